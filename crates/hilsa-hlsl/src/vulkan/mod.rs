//! DXC's conventions for Vulkan: the `[[vk::...]]` attributes, and the options that go with them.

mod options;

pub use options::{BufferLayout, DescriptorSlot, RegisterBinding, RegisterShift, VulkanOptions};
