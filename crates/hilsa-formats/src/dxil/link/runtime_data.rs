//! The `RDAT` chunk and the flags of the linked library, from those of its inputs.

use super::description::Resources;
use super::{LinkError, Linker, Result, refuse, unmangled};
use crate::dxil::assembly::Val;
use crate::dxil::{ShaderFlags, ShaderKind};
use crate::features::Features;
use crate::rdat::{self, RuntimeData};
use rustc_hash::{FxHashMap, FxHashSet};

/// The classes of resources, in the order that `RDAT` lists them.
const LISTED: [usize; 4] = [2, 3, 0, 1];
const WRITABLE: u32 = 1;

impl<'a> Linker<'a> {
    fn data_of(&self, input: usize) -> Result<&'a RuntimeData> {
        let input = &self.inputs[input];
        input.runtime_data.as_ref().ok_or_else(|| LinkError(format!("{} lacks its RDAT chunk", input.name)))
    }

    pub(super) fn runtime_data(&self, resources: &Resources, minor: u8) -> Result<RuntimeData> {
        let (mut data, mut records, mut places) = (RuntimeData::default(), FxHashMap::default(), FxHashMap::default());
        for input in 0..self.inputs.len() {
            records.extend(self.data_of(input)?.resources.iter().map(|it| ((input, it.class as usize, it.id), it)));
            data.subobjects.extend_from_slice(&self.data_of(input)?.subobjects);
        }
        let mut names = FxHashSet::default();
        if let Some(twice) = data.subobjects.iter().find(|it| !names.insert(&it.name)) {
            return refuse(format!("two libraries have a subobject `{}`", twice.name));
        }
        for class in LISTED {
            for (resource, id) in resources[class].iter().zip(0..) {
                let mut merged = rdat::Resource::default();
                for &(input, node) in &resource.declarations {
                    self.check_handles(input, minor)?;
                    let key = (input, class, node.item(0).u32().unwrap_or(0));
                    let Some(&record) = records.get(&key) else { return self.unsupported(input, "a resource") };
                    merged = rdat::Resource { id, flags: merged.flags | record.flags, ..record.clone() };
                    places.insert(key, data.resources.len() as u32);
                }
                data.resources.push(merged);
            }
        }
        let mut imports: Vec<Val> = self.functions.iter().flat_map(|it| &it.callees).copied().collect();
        imports.retain(|&it| !self.is_defined(it));
        imports.sort_unstable();
        imports.dedup();
        data.imports = imports.iter().map(|&it| self.name_of(it).into()).collect();
        data.functions = self.function_records(&places, &imports, minor)?;
        Ok(data)
    }

    /// Shader model 6.6 changed how a library's code names a resource.
    fn check_handles(&self, input: usize, minor: u8) -> Result<()> {
        match (self.inputs[input].minor >= 6, minor >= 6) {
            (true, false) => {
                refuse(format!("{} can only be linked into a library from lib_6_6 on", self.inputs[input].name))
            }
            (false, true) => {
                refuse(format!("{} can only be linked into a library before lib_6_6", self.inputs[input].name))
            }
            _ => Ok(()),
        }
    }

    /// `resources` gives the new place of each input's class and number.
    fn function_records(
        &self,
        resources: &FxHashMap<(usize, usize, u32), u32>,
        imports: &[Val],
        minor: u8,
    ) -> Result<Vec<rdat::Function>> {
        let mut sources = FxHashMap::default();
        for input in 0..self.inputs.len() {
            sources.extend(self.data_of(input)?.functions.iter().map(|it| ((input, it.name.clone()), it)));
        }
        let mut records = std::collections::BTreeMap::<Val, rdat::Function>::new();
        for function in self.callees_first().into_iter().map(|index| &self.functions[index]) {
            let (input, name) = (function.source.input, self.name_of(function.value));
            let Some(&source) = sources.get(&(input, self.symbol(function.source))) else {
                return self.unsupported(input, "a function");
            };
            let own = &self.data_of(input)?.resources;
            let used = source.resources.iter().filter_map(|&it| own.get(it as usize));
            let mut record = rdat::Function {
                name: name.into(),
                unmangled_name: unmangled(name).into(),
                resources: used.filter_map(|it| resources.get(&(input, it.class as usize, it.id)).copied()).collect(),
                dependencies: function
                    .callees
                    .iter()
                    .filter_map(|it| Some(imports.binary_search(it).ok()? as u32))
                    .collect(),
                ..source.clone()
            };
            record.resources.sort_unstable();
            for callee in function.callees.iter().filter_map(|it| records.get(it)) {
                record.features |= callee.features;
                record.stages &= callee.stages;
                record.minimum_target =
                    record.minimum_target.max(record.minimum_target & !15 | callee.minimum_target & 15);
            }
            if record.kind != ShaderKind::Library as u32 && record.stages == 0 {
                return refuse(format!("`{}` calls a function that its stage cannot run", record.unmangled_name));
            }
            if record.minimum_target & 15 > minor.into() {
                return refuse(format!(
                    "`{}` needs shader model 6.{}",
                    record.unmangled_name,
                    record.minimum_target & 15
                ));
            }
            records.insert(function.value, record);
        }
        Ok(records.into_values().collect())
    }

    /// The validator wants no flag for a function or a resource that has been left out.
    pub(super) fn flags(&self, data: &RuntimeData, minor: u8) -> ShaderFlags {
        const FEW_UAVS: u32 = 8;
        const RAW_AND_STRUCTURED: [u32; 2] = [11, 12];
        let of_options = ShaderFlags::SKIP_OPTIMIZATION | ShaderFlags::ALL_RESOURCES_BOUND | ShaderFlags::NATIVE_16_BIT;
        let features = Features::from_bits_retain(data.functions.iter().fold(0, |all, it| all | it.features));
        let mut flags = self.inputs.iter().fold(of_options, |all, it| all & it.flags) | ShaderFlags::of(features);
        let uavs = || data.resources.iter().filter(|it| it.class == WRITABLE);
        let slots = uavs().map(|it| it.upper_bound.wrapping_sub(it.lower_bound).min(FEW_UAVS) + 1).sum::<u32>();
        flags.set(ShaderFlags::UAV_SLOTS_64, slots > FEW_UAVS);
        flags.set(
            ShaderFlags::RAW_AND_STRUCTURED_BUFFERS,
            data.resources.iter().any(|it| RAW_AND_STRUCTURED.contains(&it.kind)),
        );
        flags.set(
            ShaderFlags::RASTERIZER_ORDERED_VIEWS,
            uavs().any(|it| it.flags & rdat::Resource::RASTERIZER_ORDERED != 0),
        );
        let promises = |it: &super::Input| it.flags.contains(ShaderFlags::RESOURCES_DO_NOT_ALIAS);
        let may_write = slots > 0 || flags.contains(ShaderFlags::RESOURCE_HEAP);
        flags.set(ShaderFlags::RESOURCES_DO_NOT_ALIAS, minor >= 7 && may_write && self.inputs.iter().any(promises));
        flags - ShaderFlags::DERIVATIVES - ShaderFlags::NEEDS_GROUP
    }
}
