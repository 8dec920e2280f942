//! What each of dxc's options means.

use crate::interface::ResourceClass;
use crate::spirv::{Discard, VulkanVersion};
use crate::{BufferLayout, DescriptorSlot, FlowPreference, Options, RegisterBinding, RegisterShift};
use hilsa_ir::Denormals;

/// Options that contradict each other.
const CLASHES: [(&str, &str); 13] = [
    ("Oconfig=", "O0"),
    ("Oconfig=", "O3"),
    ("Qstrip_reflect", "spirv"),
    ("Zpr", "Zpc"),
    ("Gfa", "Gfp"),
    ("Gec", "Ges"),
    ("fvk-use-dx-layout", "fvk-use-gl-layout"),
    ("fvk-use-dx-layout", "fvk-use-scalar-layout"),
    ("fvk-use-gl-layout", "fvk-use-scalar-layout"),
    ("fvk-bind-register", "fvk-b-shift"),
    ("fvk-bind-register", "fvk-t-shift"),
    ("fvk-bind-register", "fvk-s-shift"),
    ("fvk-bind-register", "fvk-u-shift"),
];

/// The options for a list of names and values, as [`read_option`](super::read_option) gives them.
pub fn meaning_of(named: &[(&'static str, String)]) -> Result<Options, String> {
    let has = |name: &str| named.iter().any(|option| option.0 == name);
    if let Some((a, b)) = CLASHES.into_iter().find(|(a, b)| has(a) && has(b)) {
        return Err(format!("-{a} and -{b} cannot go together"));
    }
    let mut options = Options::default();
    let spirv = &mut options.spirv;
    spirv.vulkan = VulkanVersion::V1_0;
    (spirv.assume_finite, spirv.assume_reconvergence, spirv.own_coverage) = (true, true, true);
    options.hlsl.direct3d_interface = !has("spirv");
    for (name, value) in named {
        apply(&mut options, name, value).ok_or_else(|| format!("'{value}' is not a value for -{name}"))?;
    }
    let (hlsl, spirv) = (&mut options.hlsl, &mut options.spirv);
    if !has("spirv") {
        (hlsl.layout, options.target) = (None, crate::Target::Dxil);
    }
    if hlsl.profile.as_ref().is_some_and(|profile| profile.starts_with("lib")) {
        hlsl.entry = None;
    }
    let has_text = |kind: &str| kind == "line" || kind.contains("source");
    spirv.omits_source_text =
        has("fspv-debug=") && !named.iter().any(|(name, kind)| *name == "fspv-debug=" && has_text(kind));
    spirv.entry_point = spirv.entry_point.take().or(hlsl.entry.clone());
    let names = |extension: &str| spirv.allowed_extensions.iter().any(|name| name == extension);
    let may_demote = names("SPV_EXT_demote_to_helper_invocation");
    spirv.nvidia_meshes =
        !names("SPV_EXT_mesh_shader") && (names("SPV_NV_mesh_shader") || spirv.minor_version(false) < 4);
    spirv.discard =
        if may_demote || spirv.vulkan >= VulkanVersion::V1_3 { Discard::Demote } else { Discard::Terminate };
    // Without optimisation, and with strict floats, DXC declares all that the source does.
    let keeps_all = hlsl.skip_optimization && !hlsl.vulkan.packs_locations || hlsl.ieee_strict;
    hlsl.vulkan.keeps_unused_resources |= keeps_all;
    hlsl.vulkan.keeps_unused_inputs |= keeps_all;
    Ok(options)
}

/// `None` if the value is wrong.
fn apply(options: &mut Options, name: &str, value: &str) -> Option<()> {
    let Options { hlsl, spirv, dxil, .. } = options;
    let words: Vec<&str> = value.split(' ').collect();
    let number = |index: usize| words.get(index)?.parse::<u32>().ok();
    let slot = |first: usize| Some(DescriptorSlot::new(number(first + 1)?, number(first)?));
    match name {
        "T" => hlsl.profile = Some(promoted(value)),
        "E" => hlsl.entry = Some(value.into()),
        "D" => {
            let (name, text) = value.split_once('=').unwrap_or((value, "1"));
            hlsl.defines.push((name.into(), text.into()));
        }
        "U" => hlsl.defines.retain(|define| define.0 != value),
        "HV" if value == "202x" => hlsl.language_version = Some(2029),
        "HV" => hlsl.language_version = Some(value.parse().ok().filter(|year| matches!(year, 2016..=2018 | 2021))?),
        "enable-16bit-types" => hlsl.enable_16bit_types = true,
        "Od" | "O0" | "O3" => hlsl.skip_optimization = name != "O3",
        "Gfa" => hlsl.flow = FlowPreference::Avoid,
        "Gfp" => hlsl.flow = FlowPreference::Prefer,
        "W" if matches!(value, "no-return-type" | "no-error=return-type") => hlsl.allows_missing_return = true,
        "Zpr" => hlsl.row_major = true,
        "Gec" => hlsl.backwards_compatible = true,
        "Gis" => (hlsl.ieee_strict, spirv.assume_finite) = (true, false),
        "denorm" => {
            let modes = [("any", Denormals::Any), ("preserve", Denormals::Preserve), ("ftz", Denormals::Flush)];
            hlsl.denormals = modes.iter().find(|mode| mode.0.eq_ignore_ascii_case(value))?.1;
        }
        "Zi" => (spirv.debug_lines, dxil.debug_information) = (true, true),
        "fspv-debug=" => {
            let kinds = ["file", "source", "line", "tool", "rich", "vulkan"];
            kinds.iter().find(|kind| value.starts_with(**kind))?;
            spirv.debug_lines |= value != "tool";
        }
        "auto-binding-space" => (hlsl.vulkan.default_set, dxil.binding_space) = (number(0)?, number(0)),
        "default-linkage" => {
            hlsl.exports_by_default =
                Some(["internal", "external"].iter().position(|it| value.eq_ignore_ascii_case(it))? == 1)
        }
        "flegacy-resource-reservation" => hlsl.reserves_unused_registers = true,
        "export-shaders-only" => hlsl.exports_only_shaders = true,
        "exports" => {
            for (outside, inside) in
                value.split(';').filter(|it| !it.is_empty()).map(|it| it.split_once('=').unwrap_or((it, it)))
            {
                hlsl.exports.extend(
                    outside.split(',').map(|name| (name.into(), if outside == inside { name } else { inside }.into())),
                );
            }
        }
        "rootsig-define" => hlsl.root_signature_macro = Some(value.into()),
        "force-rootsig-ver" => {
            dxil.root_signature_1_0 = ["rootsig_1_1", "rootsig_1_0"].iter().position(|&it| it == value)? == 1
        }
        "all-resources-bound" => dxil.all_resources_bound = true,
        "res-may-alias" => dxil.resources_may_alias = true,
        "Qkeep_reflect_in_dxil" => dxil.keeps_reflection_in_code = true,
        "enable-payload-qualifiers" => dxil.payload_qualifiers = Some(true),
        "disable-payload-qualifiers" => dxil.payload_qualifiers = Some(false),
        "pack-optimized" => hlsl.vulkan.packs_locations = true,
        "fvk-b-shift" | "fvk-t-shift" | "fvk-s-shift" | "fvk-u-shift" => {
            let space = if words.get(1) == Some(&"all") { None } else { Some(number(1)?) };
            hlsl.vulkan.shifts.push(RegisterShift::new(class_of(&name[4..5])?, space, number(0)?));
        }
        "fvk-auto-shift-bindings" => hlsl.vulkan.shifts_open_registers = true,
        "fvk-bind-register" => {
            let (letter, register) = words[0].split_at_checked(1)?;
            let binding = RegisterBinding::new(class_of(letter)?, register.parse().ok()?, number(1)?, slot(2)?);
            hlsl.vulkan.register_bindings.push(binding);
        }
        "fvk-bind-globals" => hlsl.vulkan.globals = Some(slot(0)?),
        "fvk-bind-resource-heap" => hlsl.vulkan.resource_heap = Some(slot(0)?),
        "fvk-bind-sampler-heap" => hlsl.vulkan.sampler_heap = Some(slot(0)?),
        "fvk-bind-counter-heap" => hlsl.vulkan.counter_heap = Some(slot(0)?),
        "fvk-use-dx-layout" => hlsl.layout = Some(BufferLayout::Direct3d),
        "fvk-use-gl-layout" => hlsl.layout = Some(BufferLayout::Glsl),
        "fvk-use-scalar-layout" => hlsl.layout = Some(BufferLayout::Scalar),
        "fvk-invert-y" => spirv.invert_y = true,
        "fvk-use-dx-position-w" => hlsl.vulkan.direct3d_position_w = true,
        "fvk-support-nonzero-base-vertex" => hlsl.vulkan.subtracts_base_vertex = true,
        "fvk-support-nonzero-base-instance" => hlsl.vulkan.subtracts_base_instance = true,
        "fvk-stage-io-order=" => {
            hlsl.vulkan.sorts_locations = ["decl", "alpha"].iter().position(|&it| it == value)? == 1
        }
        "fspv-target-env=" => {
            spirv.vulkan = match value {
                "vulkan1.0" => VulkanVersion::V1_0,
                "vulkan1.1" | "vulkan1.1spirv1.4" => VulkanVersion::V1_1,
                "vulkan1.2" | "universal1.5" => VulkanVersion::V1_2,
                "vulkan1.3" | "vulkan1.4" => VulkanVersion::V1_3,
                _ => return None,
            };
            spirv.has_spirv_1_4 = value == "vulkan1.1spirv1.4";
        }
        "fspv-extension=" => spirv.allowed_extensions.push(value.into()),
        "fspv-entrypoint-name=" => spirv.entry_point = Some(value.into()),
        "fspv-reflect" => spirv.reflection_decorations = true,
        "fspv-flatten-resource-arrays" => hlsl.vulkan.flattens_resource_arrays = true,
        "fspv-use-unknown-image-format" => hlsl.vulkan.unknown_image_formats = true,
        "fspv-preserve-bindings" => hlsl.vulkan.keeps_unused_resources = true,
        "fspv-preserve-interface" => hlsl.vulkan.keeps_unused_inputs = true,
        "fspv-enable-maximal-reconvergence" => spirv.maximal_reconvergence = true,
        "fspv-use-legacy-buffer-matrix-order" => hlsl.vulkan.raw_matrices_by_rows = true,
        _ => {}
    }
    Some(())
}

/// dxc takes `ps_5_0` and its like for shader model 6.0.
fn promoted(profile: &str) -> String {
    match profile.split_once('_') {
        Some((stage, "4_0" | "4_1" | "5_0" | "5_1")) => format!("{stage}_6_0"),
        _ => profile.into(),
    }
}

fn class_of(letter: &str) -> Option<ResourceClass> {
    match letter {
        "b" => Some(ResourceClass::ConstantBuffer),
        "t" => Some(ResourceClass::Srv),
        "s" => Some(ResourceClass::Sampler),
        "u" => Some(ResourceClass::Uav),
        _ => None,
    }
}
