//! The rules of HLSL that depend on the profile and the options.
//!
//! A [`Dialect`] is chosen once, here, and all other code asks it. The profile itself is only asked for its stage, and
//! for whether it has a feature that the language has everywhere, such as gathers. The parser reads an effect under
//! one dialect, and each of the effect's shaders is then lowered under its own.

use crate::literal::{self, Number};
use crate::types::{Base, Order, Packing};
use crate::{BufferLayout, Settings, ShaderProfile, limits};
use hilsa_formats::effect::Version;
use hilsa_ir::Stage;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// The language is DXC's, which is built on C++, and has none of FXC's quirks.
    pub is_dxc: bool,
    /// DXC's `-HV`, from 2016 to 2021; 0 for FXC.
    pub version: u16,
    pub numbers: NumberRules,
    pub declarations: DeclarationRules,
    pub intrinsics: IntrinsicRules,
    pub flow: FlowRules,
    pub bindings: BindingRules,
    pub signatures: SignatureRules,
}

/// Literals, conversions and operators.
#[derive(Clone, Copy)]
pub(crate) struct NumberRules {
    /// The value and type of a number token; `None` if it is malformed.
    pub literal: fn(&str) -> Option<(Number, Base)>,
    /// The type that two operands are promoted to.
    pub common_base: fn(Base, Base) -> Base,
    /// What passing one type as another costs an overload. The cheapest overload is called.
    pub conversion_cost: fn(Base, Base) -> u64,
    /// Integers are kept as floats, as in Direct3D 9. They do not wrap, and have no bits to work on.
    pub integers_are_floats: bool,
    /// A cast to another type of number can be assigned to.
    pub casts_are_lvalues: bool,
    /// `!(a < b)` means `a >= b`, though NaN tells them apart.
    pub inverts_comparisons: bool,
    /// It is an error if the shader needs an infinite constant.
    pub refuses_infinity: bool,
    /// A component is chosen at run time by a dot product, since zero times anything is zero. The number of
    /// components also bounds a loop whose counter chooses.
    pub indexes_by_weights: bool,
    /// `int16_t` and its like exist, and `half` and the types of minimum precision have 16 bits.
    pub has_16bit_types: bool,
    /// `&&`, `||` and `?:` take a scalar condition, and evaluate only what it asks for.
    pub short_circuits: bool,
}

/// What can be declared, and how.
#[derive(Clone, Copy)]
pub(crate) struct DeclarationRules {
    /// Direct3D 9's spellings, such as `sampler2D`, are errors.
    pub refuses_old_spellings: bool,
    /// In DXC's language, a function may end without returning its value, which is then undefined.
    pub allows_missing_return: bool,
    /// Matrices that do not say how they are packed are packed by rows.
    pub is_row_major: bool,
    /// A shader may write its own copy of a uniform, and so `const` on one is worth no warning.
    pub uniforms_are_writable: bool,
    pub allows_global_half: bool,
    /// A uniform or a parameter may be a struct that holds textures or samplers.
    pub allows_objects_in_structs: bool,
    /// Arrays and textures have a `Length`.
    pub has_array_length: bool,
    pub has_texture_length: bool,
    /// `ConstantBuffer` cannot be used as a name.
    pub reserves_constant_buffer: bool,
    /// The elements of an array of state objects may share one state block.
    pub shares_state_blocks: bool,
    /// `ps_1_x` means `ps_2_0`, and Direct3D 9's sampler states are ignored in later effects.
    pub upgrades_old_effects: bool,
}

/// Intrinsics whose meaning differs.
#[derive(Clone, Copy)]
pub(crate) struct IntrinsicRules {
    /// `round`, `lit`, `frexp`, `clip` and `tex1D` work as Direct3D 9's instructions do.
    pub follows_direct3d9: bool,
    /// `lit` limits its exponent, as the vertex shader's instruction does.
    pub clamps_lit_exponent: bool,
    /// How many multiplications a logarithm is worth, when `pow` chooses between them.
    pub logarithm_cost: u8,
    /// `f32tof16` rounds to the nearest half and not toward zero, as in DXC's SPIR-V.
    pub packs_nearest_half: bool,
    pub legacy_lookups: LegacyLookups,
}

/// Whether `tex2D` and its family can be used.
#[derive(Clone, Copy)]
pub(crate) enum LegacyLookups {
    Allowed,
    /// Only with backwards compatibility, which is off.
    NeedCompatibility,
    Removed,
}

/// Loops, and what is said about the flow of data.
#[derive(Clone, Copy)]
pub(crate) struct FlowRules {
    /// Without instructions for loops, every loop is unrolled.
    pub has_loops: bool,
    /// A gradient may be inside a loop whose turns vary by pixel.
    pub has_gradients_in_loops: bool,
    /// Unset variables and outputs, and gradients in loops, are reported as by FXC's Direct3D 9 compiler.
    pub has_direct3d9_analysis: bool,
    /// Arguments are evaluated from the last to the first, as in DXC's DXIL.
    pub evaluates_arguments_backwards: bool,
    /// An output argument of its parameter's type is not copied, as in DXC's SPIR-V.
    pub passes_outputs_by_reference: bool,
    /// In `a[i]`, `i` is evaluated before `a`. Only DXC's SPIR-V has it the other way round.
    pub evaluates_index_first: bool,
    /// `[unroll(n)]` ends a loop after so many turns. To DXC's SPIR-V it is only a hint.
    pub unroll_count_ends_loop: bool,
}

/// How uniforms are packed, and how resources get their registers.
#[derive(Clone, Copy)]
pub(crate) struct BindingRules {
    /// Without constant buffers, each uniform has `b`, `i`, `c` or `s` registers of its own, and a `packoffset` or a
    /// buffer's register means nothing.
    pub has_constant_buffers: bool,
    /// Registers are bound in ranges, as in Direct3D 12. An array of resources is one resource that can be indexed at
    /// run time, and a `register` applies whichever profile it names. There are no interface variables.
    pub has_ranges: bool,
    /// Register spaces and unbounded arrays can be declared. An effect allows them for its shaders that have ranges.
    pub allows_range_syntax: bool,
    /// An unbounded array can be a uniform.
    pub allows_unbounded_uniforms: bool,
    /// A variable that has any register or offset must have a register for its samplers too.
    pub places_all_samplers: bool,
    /// How many `b` registers there are.
    pub constant_buffers: u32,
    /// What a `register` must name, if it names a profile or a stage, to apply.
    pub register_profile: Option<ShaderProfile>,
    /// How the uniforms of a constant buffer lie.
    pub uniform_packing: Packing,
    /// How the elements of a structured buffer lie. In Vulkan so do push constants, and a `tbuffer`.
    pub storage_packing: Packing,
    /// Resources have the sets and bindings that DXC gives them, and no registers.
    pub is_for_vulkan: bool,
    /// Group-shared memory and payloads keep their types, and resources are described as DXC describes them.
    pub is_for_dxil: bool,
    /// How `Load<T>` and `Store<T>` keep every matrix, whatever its type says.
    pub raw_matrix_order: Option<Order>,
}

/// Semantics and signatures.
#[derive(Clone, Copy)]
pub(crate) struct SignatureRules {
    /// Each element is made of floats, has a register to itself and keeps its name. `half` is of partial precision.
    pub follows_direct3d9: bool,
    /// `POSITION`, `COLOR`, `DEPTH`, `VPOS` and `VFACE` are system values.
    pub has_legacy_semantics: bool,
    /// DXC's `-pack-optimized`.
    pub packs_tightly: bool,
    pub fog_is_scalar: bool,
}

impl BindingRules {
    /// The packing of a `cbuffer` or a `tbuffer`, or of push constants and their like, which have no descriptor.
    pub fn block_packing(self, is_texture: bool, is_unbound: bool) -> Packing {
        match self.is_for_vulkan {
            true if is_texture && self.uniform_packing == Packing::VulkanRows => self.uniform_packing,
            true if is_texture || is_unbound => self.storage_packing,
            false if is_texture && self.has_constant_buffers => Packing::Rows,
            _ => self.uniform_packing,
        }
    }
}

/// The packings of constant and of structured buffers.
fn packings(profile: ShaderProfile, settings: &Settings) -> (Packing, Packing) {
    match settings.layout {
        _ if profile.is_legacy() => (Packing::Registers, Packing::Tight),
        BufferLayout::Direct3d if settings.vulkan.is_some() => (Packing::VulkanRows, Packing::Scalar),
        BufferLayout::Direct3d => (Packing::Rows, Packing::Tight),
        BufferLayout::Glsl => (Packing::Std140, Packing::Std430),
        BufferLayout::Relaxed => (Packing::Relaxed140, Packing::Relaxed430),
        BufferLayout::Std430 => (Packing::Std430, Packing::Std430),
        BufferLayout::Scalar => (Packing::Scalar, Packing::Scalar),
    }
}

impl Dialect {
    pub fn of_shader(profile: ShaderProfile, settings: &Settings) -> Self {
        if profile.is_dxc() { Self::of_dxc(profile, settings) } else { Self::of_fxc(profile, settings) }
    }

    fn of_dxc(profile: ShaderProfile, settings: &Settings) -> Self {
        let mut dialect = Self::of_fxc(profile, settings);
        let Self { is_dxc, version, numbers, declarations, flow, bindings, signatures, .. } = &mut dialect;
        (*is_dxc, *version) = (true, settings.language_year());
        numbers.literal = if *version > 2021 { literal::conforming_number } else { literal::dxc_number };
        numbers.short_circuits = *version >= 2021;
        numbers.conversion_cost = crate::check::dxc_conversion_cost;
        numbers.inverts_comparisons = false;
        numbers.has_16bit_types = settings.enable_16bit_types;
        declarations.refuses_old_spellings = false;
        declarations.allows_global_half = true;
        declarations.has_array_length = *version == 2016;
        declarations.has_texture_length = false;
        flow.evaluates_arguments_backwards = !bindings.is_for_vulkan;
        flow.passes_outputs_by_reference = bindings.is_for_vulkan;
        flow.evaluates_index_first = !bindings.is_for_vulkan;
        flow.unroll_count_ends_loop = !bindings.is_for_vulkan;
        bindings.allows_unbounded_uniforms = true;
        signatures.has_legacy_semantics = settings.backwards_compatible;
        signatures.packs_tightly = settings.dxil.as_ref().is_some_and(|it| it.packs_tightly);
        dialect
    }

    fn of_fxc(profile: ShaderProfile, settings: &Settings) -> Self {
        let ShaderProfile { stage, model, .. } = profile;
        let (is_legacy, is_compatible) = (profile.is_legacy(), settings.backwards_compatible);
        let has_ranges = model >= (5, 1);
        let (uniform_packing, storage_packing) = packings(profile, settings);
        Self {
            is_dxc: false,
            version: 0,
            numbers: NumberRules {
                literal: literal::number,
                common_base: Base::common,
                conversion_cost: crate::check::conversion_cost,
                integers_are_floats: is_legacy,
                casts_are_lvalues: is_legacy,
                inverts_comparisons: !settings.ieee_strict,
                refuses_infinity: matches!(model.0, 2 | 3),
                indexes_by_weights: is_legacy,
                has_16bit_types: false,
                short_circuits: false,
            },
            declarations: DeclarationRules {
                refuses_old_spellings: settings.strict,
                allows_missing_return: settings.allows_missing_return,
                is_row_major: settings.row_major,
                uniforms_are_writable: is_compatible,
                allows_global_half: is_compatible,
                allows_objects_in_structs: model >= (5, 0),
                has_array_length: !is_legacy,
                has_texture_length: !is_legacy,
                reserves_constant_buffer: has_ranges,
                shares_state_blocks: has_ranges,
                upgrades_old_effects: is_compatible,
            },
            intrinsics: IntrinsicRules {
                follows_direct3d9: is_legacy,
                clamps_lit_exponent: is_legacy && stage == Stage::Vertex,
                logarithm_cost: if (stage, model.0) == (Stage::Vertex, 1) { 10 } else { 1 },
                packs_nearest_half: profile.is_dxc() && settings.vulkan.is_some(),
                legacy_lookups: match has_ranges {
                    true => LegacyLookups::Removed,
                    false if is_legacy || is_compatible => LegacyLookups::Allowed,
                    false => LegacyLookups::NeedCompatibility,
                },
            },
            flow: FlowRules {
                has_loops: model.0 >= if stage == Stage::Vertex { 2 } else { 3 },
                has_gradients_in_loops: stage == Stage::Pixel && model.0 >= 3,
                has_direct3d9_analysis: is_legacy,
                evaluates_arguments_backwards: false,
                passes_outputs_by_reference: false,
                evaluates_index_first: true,
                unroll_count_ends_loop: true,
            },
            bindings: BindingRules {
                has_constant_buffers: !is_legacy,
                has_ranges,
                allows_range_syntax: has_ranges,
                allows_unbounded_uniforms: settings.unbounded_tables,
                places_all_samplers: !profile.is_dxc() && settings.vulkan.is_none(),
                constant_buffers: if has_ranges { u32::MAX } else { limits::CONSTANT_BUFFERS },
                register_profile: Some(profile),
                uniform_packing,
                storage_packing,
                is_for_vulkan: settings.vulkan.is_some(),
                is_for_dxil: settings.dxil.is_some(),
                raw_matrix_order: settings
                    .vulkan
                    .as_ref()
                    .map(|it| if it.raw_matrices_by_rows { Order::Rows } else { Order::Columns }),
            },
            signatures: SignatureRules {
                follows_direct3d9: is_legacy,
                has_legacy_semantics: is_legacy || is_compatible,
                packs_tightly: false,
                fog_is_scalar: model.0 < 3,
            },
        }
    }

    /// For reading an effect. It accepts whatever one of the effect's shaders might.
    pub fn of_effect(version: Version, settings: &Settings) -> Self {
        let mut dialect = Self::of_shader(ShaderProfile::like_effect(version), settings);
        let Self { declarations, bindings, .. } = &mut dialect;
        declarations.allows_global_half = true;
        declarations.allows_objects_in_structs = true;
        declarations.has_array_length = true;
        bindings.allows_range_syntax = true;
        bindings.constant_buffers = u32::MAX;
        bindings.register_profile = None;
        dialect
    }

    /// For the code that works out one of an effect's states. In every version its uniforms are as in Direct3D 9.
    pub fn of_state_expression(version: Version, settings: &Settings) -> Self {
        let legacy = Self::of_shader(ShaderProfile::like_effect(Version::V2_0), settings);
        Self {
            bindings: legacy.bindings,
            flow: legacy.flow,
            ..Self::of_shader(ShaderProfile::like_effect(version), settings)
        }
    }
}
