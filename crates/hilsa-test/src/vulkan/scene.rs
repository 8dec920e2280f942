//! Acceleration structures for ray queries.

use super::buffer::Buffer;
use super::device::{Device, failed};
use crate::backend::Result;
use ash::vk;
use hilsa_cpu::{Instance, Primitives};
use std::rc::Rc;

type GeometryInfo = vk::AccelerationStructureGeometryKHR<'static>;

/// A top-level structure, and a bottom-level one for each of its instances.
pub(super) struct Scene {
    top: Structure,
    _bottoms: Vec<Structure>,
}

impl Scene {
    pub fn new(device: &Rc<Device>, scene: &hilsa_cpu::Scene) -> Result<Scene> {
        if device.features.acceleration.acceleration_structure == 0 {
            return Err("the device has no acceleration structures".into());
        }
        let bottoms = scene.instances.iter().map(|instance| bottom_of(device, instance)).collect::<Result<Vec<_>>>()?;
        let words =
            scene.instances.iter().zip(&bottoms).flat_map(|(instance, bottom)| words_of(instance, bottom.address()));
        let (_buffer, address) = upload(device, words)?;
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(address);
        let geometry = GeometryInfo::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        let top = Structure::build(
            device,
            vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            &[geometry],
            &[bottoms.len() as u32],
        )?;
        Ok(Scene { top, _bottoms: bottoms })
    }

    pub fn handle(&self) -> vk::AccelerationStructureKHR {
        self.top.handle
    }
}

fn upload(device: &Rc<Device>, words: impl Iterator<Item = u32>) -> Result<(Buffer, vk::DeviceOrHostAddressConstKHR)> {
    // A buffer cannot be empty.
    let buffer = Buffer::new(device, &words.chain([0]).flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
    let address = vk::DeviceOrHostAddressConstKHR { device_address: buffer.address(device) };
    Ok((buffer, address))
}

fn bottom_of(device: &Rc<Device>, instance: &Instance) -> Result<Structure> {
    let (mut buffers, mut geometries, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    for geometry in &instance.geometries {
        let (points, count) = match &geometry.primitives {
            Primitives::Triangles(triangles) => (triangles.as_flattened(), triangles.len() as u32),
            Primitives::Boxes(boxes) => (boxes.as_flattened(), boxes.len() as u32),
        };
        let (buffer, address) = upload(device, points.as_flattened().iter().map(|number| number.to_bits()))?;
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(address)
            .vertex_stride(12)
            .max_vertex((3 * count).saturating_sub(1))
            .index_type(vk::IndexType::NONE_KHR);
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(address).stride(24);
        let (kind, data) = match geometry.primitives {
            Primitives::Triangles(_) => {
                (vk::GeometryTypeKHR::TRIANGLES, vk::AccelerationStructureGeometryDataKHR { triangles })
            }
            Primitives::Boxes(_) => (vk::GeometryTypeKHR::AABBS, vk::AccelerationStructureGeometryDataKHR { aabbs }),
        };
        let flags = if geometry.is_opaque { vk::GeometryFlagsKHR::OPAQUE } else { Default::default() };
        geometries.push(GeometryInfo::default().geometry_type(kind).geometry(data).flags(flags));
        buffers.push(buffer);
        counts.push(count);
    }
    Structure::build(device, vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, &geometries, &counts)
}

/// A `VkAccelerationStructureInstanceKHR`.
fn words_of(instance: &Instance, address: u64) -> impl Iterator<Item = u32> {
    let flags = [
        instance.is_two_sided,
        instance.is_counter_clockwise,
        instance.forced_opacity == Some(true),
        instance.forced_opacity == Some(false),
    ];
    let flags = flags.into_iter().rfold(0, |bits, flag| bits << 1 | u32::from(flag));
    let packed = [(instance.id, instance.mask.into()), (instance.hit_group_contribution, flags)]
        .map(|(low, high): (u32, u32)| low & 0xff_ffff | high << 24);
    let rows = (0..12).map(|index| instance.object_to_world[index % 4][index / 4].to_bits());
    rows.chain(packed).chain([address as u32, (address >> 32) as u32])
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
        geometries: &[GeometryInfo],
        counts: &[u32],
    ) -> Result<Structure> {
        /// The largest alignment that a device may ask of scratch memory.
        const ALIGNMENT: u64 = 256;
        let functions = &device.acceleration;
        let mut build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(geometries);
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: the extension is enabled, and the caller's buffers and these outlive the build.
        unsafe {
            let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
            functions.get_acceleration_structure_build_sizes(on_device, &build, counts, &mut sizes);
            let size = sizes.acceleration_structure_size;
            let storage = Buffer::new(device, &vec![0; size as usize])?;
            let scratch = Buffer::new(device, &vec![0; (sizes.build_scratch_size + ALIGNMENT) as usize])?;
            let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(*storage.handle).size(size).ty(level);
            let handle = functions.create_acceleration_structure(&info, None).map_err(failed("building a scene"))?;
            let structure = Structure { handle, _storage: storage, device: device.clone() };
            build.dst_acceleration_structure = handle;
            build.scratch_data.device_address = scratch.address(device).next_multiple_of(ALIGNMENT);
            let range = |&count: &u32| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
            let ranges: Vec<_> = counts.iter().map(range).collect();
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
