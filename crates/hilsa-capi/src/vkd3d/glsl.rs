//! The structures that shape GLSL output.

use super::spirv::{DUMMY_SAMPLER, is_visible, tessellator};
use super::types::{CompileInfo, InterfaceInfo};
use hilsa::glsl::{GlslOptions, GlslVersion, UniformBinding, UniformKind};
use hilsa::interface::Stage;

const SRV: u32 = 0;
const UAV: u32 = 1;
const CBV: u32 = 2;

pub fn options(info: &CompileInfo, stage: Option<Stage>) -> GlslOptions {
    let mut options = GlslOptions::default();
    options.version = GlslVersion::Desktop(440);
    (options.tessellator, options.own_coverage) = (tessellator(info), true);
    let Some(interface) = info.find::<InterfaceInfo>() else { return options };
    for it in interface.bindings.as_slice().iter().filter(|it| is_visible(it.visibility, stage)) {
        let kinds: &[_] = match it.descriptor_type {
            SRV => &[UniformKind::Sampler, UniformKind::StorageBlock],
            UAV => &[UniformKind::Image, UniformKind::StorageBlock],
            CBV => &[UniformKind::UniformBlock],
            _ => &[],
        };
        options.bindings.extend(kinds.iter().map(|&kind| {
            let mut binding = UniformBinding::new(kind, (it.space, it.register), it.binding.binding);
            binding.is_writable = it.descriptor_type == UAV;
            binding
        }));
    }
    for it in interface.combined_samplers.as_slice().iter().filter(|it| is_visible(it.visibility, stage)) {
        let mut binding =
            UniformBinding::new(UniformKind::Sampler, (it.resource_space, it.resource_index), it.binding.binding);
        binding.sampler = (it.sampler_index != DUMMY_SAMPLER).then_some((it.sampler_space, it.sampler_index));
        options.bindings.push(binding);
    }
    let counters = interface.uav_counters.as_slice().iter().filter(|it| is_visible(it.visibility, stage));
    options.bindings.extend(
        counters.map(|it| UniformBinding::new(UniformKind::Counter, (it.space, it.register), it.binding.binding)),
    );
    options
}
