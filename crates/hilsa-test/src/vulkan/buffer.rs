//! Buffers, in memory that the host can see.

use super::device::{Device, Owned, failed};
use crate::backend::Result;
use ash::vk;

use std::rc::Rc;

pub(super) fn allocate(
    device: &Rc<Device>,
    needs: vk::MemoryRequirements,
    flags: vk::MemoryPropertyFlags,
) -> Result<Owned<vk::DeviceMemory>> {
    let mut types = device.memory.memory_types_as_slice().iter().zip(0..);
    let found =
        types.find(|(kind, index)| needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(flags));
    let (_, index) = found.ok_or("the device has no suitable memory")?;
    let mut addressable = vk::MemoryAllocateFlagsInfo::default();
    if device.features.acceleration.acceleration_structure != 0 {
        addressable.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
    }
    let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    // SAFETY: the type is one of the device's, and the structures outlive the call.
    device.own(unsafe { device.allocate_memory(&info.push_next(&mut addressable), None) }, ash::Device::free_memory)
}

pub(super) struct Buffer {
    pub handle: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
    mapped: *mut u8,
    length: usize,
}

impl Buffer {
    /// A buffer for every use. `bytes` must not be empty.
    pub fn new(device: &Rc<Device>, bytes: &[u8]) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::VERTEX_BUFFER | Usage::UNIFORM_BUFFER;
        usage |=
            Usage::INDEX_BUFFER | Usage::STORAGE_BUFFER | Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        if device.features.acceleration.acceleration_structure != 0 {
            usage |= Usage::SHADER_DEVICE_ADDRESS | Usage::ACCELERATION_STRUCTURE_STORAGE_KHR;
            usage |= Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        }
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let coherent = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory meets the buffer's requirements, so the mapping holds at least `bytes.len()` bytes.
        unsafe {
            let handle = device.own(device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = allocate(device, device.get_buffer_memory_requirements(*handle), coherent)?;
            device.bind_buffer_memory(*handle, *memory, 0).map_err(failed("binding memory"))?;
            let mapped = device.map_memory(*memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped = mapped.map_err(failed("mapping memory"))?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(Buffer { handle, _memory: memory, mapped, length: bytes.len() })
        }
    }

    pub fn contents(&self) -> Vec<u8> {
        // SAFETY: the mapping is live and initialised, and the device is idle between calls of `Device::run`.
        unsafe { std::slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }

    pub fn descriptor(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: *self.handle, offset: 0, range: vk::WHOLE_SIZE }
    }

    pub fn view(&self, device: &Rc<Device>, format: vk::Format, writable: bool) -> Result<Owned<vk::BufferView>> {
        use vk::FormatFeatureFlags as Can;
        let needed = if writable { Can::STORAGE_TEXEL_BUFFER } else { Can::UNIFORM_TEXEL_BUFFER };
        if !device.format_properties(format).buffer_features.contains(needed) {
            return Err(format!("the device has no typed buffers of format {} for this use", format.as_raw()));
        }
        let info = vk::BufferViewCreateInfo::default().buffer(*self.handle).format(format);
        // SAFETY: the buffer is live and was made for typed views, which the format supports.
        device.own(
            unsafe { device.create_buffer_view(&info.range(vk::WHOLE_SIZE), None) },
            ash::Device::destroy_buffer_view,
        )
    }

    pub fn address(&self, device: &Device) -> u64 {
        // SAFETY: only acceleration structures ask, and where those exist every buffer is addressable.
        unsafe { device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(*self.handle)) }
    }
}
