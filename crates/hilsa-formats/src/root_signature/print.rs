//! Prints the text form, leaving out what has its default value.

use std::fmt;

use super::names::*;
use super::*;
use crate::listing::syntax::{Names, name_of};

fn flag_set(names: Names, flags: u32) -> String {
    names.iter().filter(|entry| flags & entry.0 != 0).map(|entry| entry.1).collect::<Vec<_>>().join(" | ")
}

/// A call under construction.
struct Call(Vec<String>);

impl Call {
    fn on(kind: RangeKind, register: u32, space: u32) -> Self {
        Self(vec![format!("{}{register}", kind.letter())]).with(space != 0, "space", space)
    }

    fn with(mut self, is_shown: bool, name: &str, value: impl fmt::Display) -> Self {
        self.0.extend(is_shown.then(|| format!("{name} = {value}")));
        self
    }

    fn flags(self, flags: u32) -> Self {
        self.with(flags != 0, "flags", flag_set(DATA_FLAGS, flags))
    }

    fn finish(self, name: &str, visibility: Visibility) -> String {
        format!("{name}({})", self.with(visibility != Visibility::All, "visibility", visibility.name()).0.join(", "))
    }
}

fn range(range: &Range) -> String {
    let count = if range.count == Range::UNBOUNDED { "unbounded".into() } else { range.count.to_string() };
    (Call::on(range.kind, range.register, range.space).with(range.count != 1, "numDescriptors", count))
        .with(range.offset != Range::APPEND, "offset", range.offset)
        .flags(range.flags)
        .finish(range.kind.name(), Visibility::All)
}

fn parameter(parameter: &Parameter) -> String {
    let (name, call) = match parameter.binding {
        Binding::Table(ref ranges) => ("DescriptorTable", Call(ranges.iter().map(range).collect())),
        Binding::Constants { register, space, count } => {
            ("RootConstants", Call::on(RangeKind::Cbv, register, space).with(true, "num32BitConstants", count))
        }
        Binding::Descriptor { kind, register, space, flags } => {
            (kind.name(), Call::on(kind, register, space).flags(flags))
        }
    };
    call.finish(name, parameter.visibility)
}

fn sampler(sampler: &StaticSampler) -> String {
    let usual = StaticSampler::default();
    let filter = [name_of(REDUCTIONS, sampler.filter & 0x180), name_of(FILTERS, sampler.filter & !0x180)].concat();
    let mut call = Call::on(RangeKind::Sampler, sampler.register, sampler.space).with(
        sampler.filter != usual.filter,
        "filter",
        filter,
    );
    for (name, mode) in ["addressU", "addressV", "addressW"].into_iter().zip(sampler.address) {
        call = call.with(mode != usual.address[0], name, name_of(ADDRESS_MODES, mode));
    }
    (call.with(sampler.lod_bias != usual.lod_bias, "mipLODBias", sampler.lod_bias))
        .with(sampler.max_anisotropy != usual.max_anisotropy, "maxAnisotropy", sampler.max_anisotropy)
        .with(sampler.comparison != usual.comparison, "comparisonFunc", name_of(COMPARISONS, sampler.comparison))
        .with(sampler.border_color != usual.border_color, "borderColor", name_of(BORDER_COLORS, sampler.border_color))
        .with(sampler.min_lod != usual.min_lod, "minLOD", sampler.min_lod)
        .with(sampler.max_lod != usual.max_lod, "maxLOD", sampler.max_lod)
        .finish("StaticSampler", sampler.visibility)
}

impl fmt::Display for RootSignature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let flags = (self.flags != 0).then(|| format!("RootFlags({})", flag_set(ROOT_FLAGS, self.flags)));
        let lines =
            flags.into_iter().chain(self.parameters.iter().map(parameter)).chain(self.samplers.iter().map(sampler));
        f.write_str(&lines.collect::<Vec<_>>().join(",\n"))
    }
}
