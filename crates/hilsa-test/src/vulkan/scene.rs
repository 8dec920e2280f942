//! Acceleration structures for ray queries.

use super::buffer::Buffer;
use super::device::{Device, failed};
use crate::backend::Result;
use ash::vk;
use std::rc::Rc;

/// One instance, at the origin, of one list of opaque triangles.
pub(super) struct Scene {
    top: Structure,
    _bottom: Structure,
}

impl Scene {
    pub fn new(device: &Rc<Device>, vertices: &[u8]) -> Result<Scene> {
        if device.features.acceleration.acceleration_structure == 0 {
            return Err("the device has no acceleration structures".into());
        }
        let address = |buffer: &Buffer| vk::DeviceOrHostAddressConstKHR { device_address: buffer.address(device) };
        let count = (vertices.len() / 36) as u32;
        let vertices = Buffer::new(device, vertices)?;
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(address(&vertices))
            .vertex_stride(12)
            .max_vertex(count * 3 - 1)
            .index_type(vk::IndexType::NONE_KHR);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
            .flags(vk::GeometryFlagsKHR::OPAQUE)
            .geometry(vk::AccelerationStructureGeometryDataKHR { triangles });
        let bottom = Structure::build(device, vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, geometry, count)?;

        let instance = Buffer::new(device, &instance_of(bottom.address()))?;
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(address(&instance));
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        let top = Structure::build(device, vk::AccelerationStructureTypeKHR::TOP_LEVEL, geometry, 1)?;
        Ok(Scene { top, _bottom: bottom })
    }

    pub fn handle(&self) -> vk::AccelerationStructureKHR {
        self.top.handle
    }
}

/// The bytes of a `VkAccelerationStructureInstanceKHR` with no transform, which every ray can hit.
fn instance_of(address: u64) -> Vec<u8> {
    let identity = (0..12).map(|index| if index % 5 == 0 { 1f32.to_bits() } else { 0 });
    let words = identity.chain([0xff << 24, 0, address as u32, (address >> 32) as u32]);
    words.flat_map(u32::to_le_bytes).collect()
}

struct Structure {
    handle: vk::AccelerationStructureKHR,
    _storage: Buffer,
    device: Rc<Device>,
}

impl Structure {
    fn build(
        device: &Rc<Device>,
        level: vk::AccelerationStructureTypeKHR,
        geometry: vk::AccelerationStructureGeometryKHR,
        count: u32,
    ) -> Result<Structure> {
        /// The largest alignment that a device may ask of scratch memory.
        const ALIGNMENT: u64 = 256;
        let (functions, geometries) = (&device.acceleration, [geometry]);
        let mut build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: the extension is enabled, and the caller's buffers and these outlive the build.
        unsafe {
            let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
            functions.get_acceleration_structure_build_sizes(on_device, &build, &[count], &mut sizes);
            let size = sizes.acceleration_structure_size;
            let storage = Buffer::new(device, &vec![0; size as usize])?;
            let scratch = Buffer::new(device, &vec![0; (sizes.build_scratch_size + ALIGNMENT) as usize])?;
            let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(*storage.handle).size(size).ty(level);
            let handle = functions.create_acceleration_structure(&info, None).map_err(failed("building a scene"))?;
            let structure = Structure { handle, _storage: storage, device: device.clone() };
            build.dst_acceleration_structure = handle;
            build.scratch_data.device_address = scratch.address(device).next_multiple_of(ALIGNMENT);
            let ranges = [vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count)];
            device.run(|commands| functions.cmd_build_acceleration_structures(commands, &[build], &[&ranges]))?;
            Ok(structure)
        }
    }

    fn address(&self) -> u64 {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(self.handle);
        // SAFETY: the structure is live.
        unsafe { self.device.acceleration.get_acceleration_structure_device_address(&info) }
    }
}

impl Drop for Structure {
    fn drop(&mut self) {
        // SAFETY: the handle is this value's alone, and the device is idle.
        unsafe { self.device.acceleration.destroy_acceleration_structure(self.handle, None) }
    }
}
