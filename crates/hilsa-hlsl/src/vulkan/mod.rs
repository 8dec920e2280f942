//! DXC's conventions for Vulkan: the `[[vk::...]]` attributes, and the options that go with them.
//!
//! `resources::descriptors` gives the bindings, and `signature::locations` the locations.

mod attributes;
mod options;
mod rules;

pub(crate) use attributes::{VulkanAttributes, prepare};
pub use options::{BufferLayout, DescriptorSlot, RegisterBinding, RegisterShift, VulkanOptions};

use hilsa_ir::DxcInterface;
use std::cmp::Ordering::{Equal, Greater, Less};

/// What SPIR-V output must know of the options, and of the entry point's attributes.
pub(crate) fn interface(options: &VulkanOptions, entry: VulkanAttributes) -> DxcInterface {
    let mut interface = DxcInterface::default();
    interface.direct3d_position_w = options.direct3d_position_w;
    interface.subtracts_base_vertex = options.subtracts_base_vertex;
    interface.subtracts_base_instance = options.subtracts_base_instance;
    interface.keeps_unused_resources = options.keeps_unused_resources;
    interface.keeps_unused_inputs = options.keeps_unused_inputs;
    interface.post_depth_coverage = entry.has("post_depth_coverage");
    interface.depth_unchanged = entry.has("depth_unchanged");
    interface.early_and_late_tests = entry.has("early_and_late_tests");
    interface.stencil_promises = ["front", "back"].map(|face| {
        let promises = [("unchanged", Equal), ("greater_equal", Greater), ("less_equal", Less)];
        promises.into_iter().find(|it| entry.has(&format!("stencil_ref_{}_{face}", it.0))).map(|it| it.1)
    });
    interface
}
