//! Keeping arrays of descriptors apart. An array has one binding in Vulkan, and a register for each element in Direct3D.

use super::Lifter;
use ::spirv::Decoration;
use hilsa_ir::{CompactSort, Resource, ResourceFlags};
use rustc_hash::FxHashMap;

impl Lifter<'_> {
    /// Moves each array that would reach another resource's register past the last binding of its set. An array without
    /// a length has no room there, and gets a space of its own.
    pub(super) fn separate_arrays(&mut self) {
        let resources = &mut self.module.interface.resources;
        let mut order: Vec<usize> = (0..resources.len()).collect();
        order.compact_sort_by_key(|&index| (resources[index].class, resources[index].space, resources[index].register));
        // By set and binding, the longest array there that has to move.
        let mut crowded = std::collections::BTreeMap::new();
        let runs: Vec<_> = order.chunk_by(|&a, &b| place(&resources[a]) == place(&resources[b])).collect();
        for pair in runs.windows(2) {
            let (first, next) = (&resources[pair[0][0]], &resources[pair[1][0]]);
            let count = pair[0].iter().map(|&index| resources[index].count).max().unwrap_or(1);
            if (first.class, first.space) == (next.class, next.space) && next.register - first.register < count {
                let longest = crowded.entry((first.space, first.register)).or_insert(count);
                *longest = count.max(*longest);
            }
        }
        if crowded.is_empty() {
            return;
        }
        // By set, the first register past all that is declared, used or not.
        let mut ends: FxHashMap<u32, u32> = FxHashMap::default();
        for variable in &self.variables {
            let decoration = |decoration| self.source.decoration(variable.id, decoration);
            if let Some(binding) = decoration(Decoration::Binding) {
                let end = ends.entry(decoration(Decoration::DescriptorSet).unwrap_or(0)).or_default();
                *end = binding.saturating_add(variable.outer_length.unwrap_or(1)).max(*end);
            }
        }
        let pushed =
            resources.iter().filter(|it| !it.flags.contains(ResourceFlags::EXPLICIT_REGISTER) && it.shared_size == 0);
        pushed.for_each(|it| _ = ends.entry(0).and_modify(|end| *end = (it.register + 1).max(*end)));
        let mut last_space = ends.keys().copied().max().unwrap_or(0);
        let mut homes = FxHashMap::default();
        for ((space, register), count) in crowded {
            let end = ends.entry(space).or_default();
            let home = match end.checked_add(count).filter(|_| count != Resource::UNBOUNDED) {
                Some(after) => (space, std::mem::replace(end, after)),
                None => {
                    last_space = last_space.wrapping_add(1);
                    (last_space, 0)
                }
            };
            homes.insert((space, register), home);
        }
        for resource in resources.iter_mut().filter(|it| it.flags.contains(ResourceFlags::EXPLICIT_REGISTER)) {
            let own = (resource.space, resource.register);
            (resource.space, resource.register) = homes.get(&own).copied().unwrap_or(own);
        }
    }
}

fn place(resource: &Resource) -> impl PartialEq + use<> {
    (resource.class, resource.space, resource.register)
}
