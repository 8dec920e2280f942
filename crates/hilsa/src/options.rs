//! What a caller can choose.

use crate::DxbcOptions;
use crate::d3d9::{D3d9Options, FixedFunction, Varying};
use crate::glsl::GlslOptions;
use crate::spirv::{SpecializationValue, SpirvOptions, Tessellation};

/// What to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V, for Vulkan unless [`SpirvOptions`] says otherwise.
    #[default]
    Spirv,
    /// Shader model 4 or 5 bytecode in its container.
    Dxbc,
    /// Shader model 6 bitcode in its container, signed.
    Dxil,
    /// Shader model 1 to 3 bytecode.
    D3dbc,
    /// GLSL source.
    Glsl,
    /// A compiled effect, from HLSL with a profile from `fx_2_0` to `fx_5_0`.
    Effect,
    /// The optimised IR as text: a debugging aid, whose form may change at any time.
    Ir,
}

impl Target {
    /// What Microsoft's compiler makes for a profile.
    pub fn of_profile(profile: &str) -> Self {
        match profile.as_bytes() {
            [b'v' | b'p', b's', _, b'1'..=b'3', ..] => Self::D3dbc,
            [b'f', b'x', b'_', ..] => Self::Effect,
            [.., b'_', b'6', b'_', _] => Self::Dxil,
            _ => Self::Dxbc,
        }
    }

    /// As [`of_profile`](Self::of_profile), for what stands in for FXC. Its callers cannot use DXIL, and some try a
    /// profile only to learn whether the compiler has it.
    pub fn of_fxc_profile(profile: &str) -> Result<Self, crate::Error> {
        match Self::of_profile(profile) {
            Self::Dxil => {
                let message = format!("'{profile}' is a profile of DXC, and FXC's end at shader model 5.1");
                Err(crate::Diagnostic::error(crate::Code(3506), message).into())
            }
            target => Ok(target),
        }
    }
}

/// What an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// HLSL source.
    Hlsl,
    /// A `DXBC` container, whichever shader model it holds.
    Container,
    /// Direct3D 9 bytecode.
    D3dbc,
    /// A compiled `fx_2_0` or `fx_5_0` effect. Those between are containers.
    Effect,
    /// A SPIR-V module.
    Spirv,
}

impl Format {
    /// Tells the format from the first bytes. Whatever is none of the binary formats is HLSL.
    pub fn of(input: &[u8]) -> Self {
        match input {
            [b'D', b'X', b'B', b'C', rest @ ..] if rest.len() < 20 || rest[16..20].contains(&0) => Self::Container,
            [_, 1..=3, 0xfe | 0xff, 0xff, ..] => Self::D3dbc,
            [0x01, 0x09 | 0x20, 0xff, 0xfe, ..] | [0xcf, 0x0b, 0xf0, 0xbc, ..] => Self::Effect,
            [0x03, 0x02, 0x23, 0x07, ..] => Self::Spirv,
            _ => Self::Hlsl,
        }
    }
}

/// Options for HLSL input.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HlslOptions {
    /// Such as `ps_5_0`. HLSL cannot be compiled without one.
    pub profile: Option<String>,
    /// The entry point; `main` if `None`. It also chooses one shader of a DXIL library.
    pub entry: Option<String>,
    /// Macros, as name and value.
    pub defines: Vec<(String, String)>,
    /// Packs matrices by rows unless they say otherwise: `/Zpr`.
    pub row_major: bool,
    /// Accepts Direct3D 9 style under later profiles: `/Gec`.
    pub backwards_compatible: bool,
    /// Refuses Direct3D 9's spellings, such as `sampler2D`: `/Ges`.
    pub strict: bool,
    /// In DXC's language, lets a function end without returning its value: `-Wno-return-type`.
    pub allows_missing_return: bool,
    /// Makes all arithmetic precise: `/Gis`.
    pub ieee_strict: bool,
    /// Allows arrays of resources without a length: `/enable_unbounded_descriptor_tables`.
    pub unbounded_tables: bool,
    /// Optimises only as far as the shader needs to compile: `/Od`.
    pub skip_optimization: bool,
    /// What becomes of branches and loops without an attribute: `/Gfa` and `/Gfp`.
    pub flow: crate::FlowPreference,
    /// Leaves an effect's shared variables to a pool: `/Gch`.
    pub child_effect: bool,
    /// From shader model 6.0 on, the year of the language, from 2016 to 2021: `-HV`. `None` is 2021.
    pub language_version: Option<u16>,
    /// From shader model 6.2 on, gives `half`, `int16_t` and their like 16 bits: `-enable-16bit-types`.
    pub enable_16bit_types: bool,
    /// What becomes of denormal floats: `-denorm`.
    pub denormals: crate::Denormals,
    /// Where the members of buffers lie, from shader model 4.0 on. `None` is as Microsoft's compiler has them: relaxed
    /// in SPIR-V with DXC's interface, and otherwise Direct3D's.
    pub layout: Option<crate::BufferLayout>,
    /// From shader model 6.0 on, SPIR-V has the interface that DXC gives it, and these options adjust that.
    pub vulkan: crate::VulkanOptions,
    /// Gives such SPIR-V the interface of a translated Direct3D shader instead, and ignores `[[vk::...]]` attributes.
    /// So does any choice of [`SpirvOptions::bindings`] but the default.
    pub direct3d_interface: bool,
    /// `-default-linkage`: whether a library of DXIL exports a function that has no `export`. `None` does for `lib_6_1`,
    /// `lib_6_2` and `lib_6_x`.
    pub exports_by_default: Option<bool>,
    /// `-export-shaders-only`
    pub exports_only_shaders: bool,
    /// `-exports`: if there are any, a library exports only these. Each is a name outside and a name in the source.
    pub exports: Vec<(String, String)>,
    /// `-flegacy-resource-reservation`: in DXIL, a resource that is not used still keeps others out of its registers.
    pub reserves_unused_registers: bool,
    /// `-rootsig-define`: for DXIL, the macro that holds the root signature.
    pub root_signature_macro: Option<String>,
}

/// Options for [`compile`](crate::compile). Start from the default and set fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// What to write.
    pub target: Target,
    /// The input's path: messages name it, and includes are looked for beside it.
    pub name: String,
    /// Applies to HLSL input.
    pub hlsl: HlslOptions,
    /// Applies to SPIR-V output.
    pub spirv: SpirvOptions,
    /// Applies to GLSL output.
    pub glsl: GlslOptions,
    /// Applies to DXBC output.
    pub dxbc: DxbcOptions,
    /// For DXIL output.
    pub dxil: crate::DxilOptions,
    /// Applies to Direct3D 9 input.
    pub d3d9: D3d9Options,
    /// For SPIR-V input: what a tessellation shader leaves to the other stage. DXBC and DXIL output need it.
    pub tessellation: Tessellation,
    /// For SPIR-V input: values for its specialisation constants, by id. SPIR-V output keeps the others open, and any
    /// other target takes their defaults.
    pub specialization: Vec<(u32, SpecializationValue)>,
    /// Direct3D 9 state to compile into the shader, whatever its model. Direct3D's own formats leave it out.
    pub fixed_function: FixedFunction,
    /// Where the next stage reads this one's outputs, if that is not at their own registers.
    pub varyings: Option<Vec<Varying>>,
    /// Leaves the names and buffer layouts of a compiled input, and what SPIR-V needs of a device, out of
    /// [`Output::reflection`](crate::Output), which is faster.
    pub skip_reflection: bool,
    /// For `hilsa diff`: the IR tells which registers of a compiled input may be unset. No target can be made of it.
    #[doc(hidden)]
    pub keep_unset: bool,
}
