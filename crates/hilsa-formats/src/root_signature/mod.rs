//! Direct3D 12 root signatures, versions 1.0 and 1.1: the `RTS0` chunk and HLSL's text form.

mod binary;
mod check;
mod names;
mod parse;
mod print;

pub use check::Registers;

coded_enum! {
    Version {
        V1_0 = 1 "1.0",
        V1_1 = 2 "1.1",
    }
}

coded_enum! {
    /// `D3D12_DESCRIPTOR_RANGE_TYPE`.
    RangeKind {
        Srv = 0 "SRV",
        Uav = 1 "UAV",
        Cbv = 2 "CBV",
        Sampler = 3 "Sampler",
    }
}

impl RangeKind {
    /// The letter of its registers.
    pub fn letter(self) -> &'static str {
        ["t", "u", "b", "s"][self as usize]
    }
}

coded_enum! {
    /// `D3D12_SHADER_VISIBILITY`.
    Visibility {
        All = 0 "SHADER_VISIBILITY_ALL",
        Vertex = 1 "SHADER_VISIBILITY_VERTEX",
        Hull = 2 "SHADER_VISIBILITY_HULL",
        Domain = 3 "SHADER_VISIBILITY_DOMAIN",
        Geometry = 4 "SHADER_VISIBILITY_GEOMETRY",
        Pixel = 5 "SHADER_VISIBILITY_PIXEL",
        Amplification = 6 "SHADER_VISIBILITY_AMPLIFICATION",
        Mesh = 7 "SHADER_VISIBILITY_MESH",
    }
}

/// The flags of version 1.1's ranges and root descriptors.
pub mod flags {
    pub const DESCRIPTORS_VOLATILE: u32 = 1;
    pub const DATA_VOLATILE: u32 = 2;
    pub const DATA_STATIC_WHILE_SET_AT_EXECUTE: u32 = 4;
    pub const DATA_STATIC: u32 = 8;
    pub const DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS: u32 = 0x10000;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub kind: RangeKind,
    /// Or [`Range::UNBOUNDED`].
    pub count: u32,
    pub register: u32,
    pub space: u32,
    /// 0 in version 1.0.
    pub flags: u32,
    /// In descriptors from the table's start, or [`Range::APPEND`].
    pub offset: u32,
}

impl Range {
    pub const UNBOUNDED: u32 = u32::MAX;
    pub const APPEND: u32 = u32::MAX;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    Table(Vec<Range>),
    Constants {
        register: u32,
        space: u32,
        count: u32,
    },
    /// Of any kind but a sampler.
    Descriptor {
        kind: RangeKind,
        register: u32,
        space: u32,
        flags: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub binding: Binding,
    pub visibility: Visibility,
}

/// `D3D12_STATIC_SAMPLER_DESC`, with Direct3D's numbers for its enumerations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaticSampler {
    pub filter: u32,
    pub address: [u32; 3],
    pub lod_bias: f32,
    pub max_anisotropy: u32,
    pub comparison: u32,
    pub border_color: u32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub register: u32,
    pub space: u32,
    pub visibility: Visibility,
}

/// Its `Display` is the text form.
#[derive(Clone, Debug, PartialEq)]
pub struct RootSignature {
    pub version: Version,
    /// `D3D12_ROOT_SIGNATURE_FLAGS`.
    pub flags: u32,
    pub parameters: Vec<Parameter>,
    pub samplers: Vec<StaticSampler>,
}

impl RootSignature {
    /// The flag of one that belongs to a single shader of a ray-tracing pipeline.
    pub const LOCAL: u32 = 0x80;
    /// The flags that let shaders index the heap of resources, and that of samplers.
    pub const INDEXES_HEAPS: [u32; 2] = [0x400, 0x800];

    /// Changes the version. Version 1.0 promises nothing about when data changes, so going up marks all as volatile.
    pub fn convert(&mut self, version: Version) {
        if std::mem::replace(&mut self.version, version) == version {
            return;
        }
        let if_new = |flags: u32| if version == Version::V1_1 { flags } else { 0 };
        for parameter in &mut self.parameters {
            match &mut parameter.binding {
                Binding::Constants { .. } => {}
                Binding::Descriptor { flags, .. } => *flags = if_new(flags::DATA_VOLATILE),
                Binding::Table(ranges) => ranges.iter_mut().for_each(|range| {
                    let data = if range.kind == RangeKind::Sampler { 0 } else { flags::DATA_VOLATILE };
                    range.flags = if_new(flags::DESCRIPTORS_VOLATILE | data);
                }),
            }
        }
    }
}
