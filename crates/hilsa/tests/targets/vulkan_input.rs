//! What only Vulkan's SPIR-V and DXIL libraries have. The sources of the inputs are beside them.

use crate::spirv_module::Module;
use crate::*;
use hilsa::Target;
use hilsa::interface::{Stage, VariableClass};
use hilsa::spirv::SpecializationValue::{self, Float, Integer};
use spirv::{Decoration, Op, StorageClass};

const SPECIALIZED: &[u8] = include_bytes!("inputs/specialized.spv");
const VIEWS: &[u8] = include_bytes!("inputs/views.spv");
const ADDRESSES: &[u8] = include_bytes!("inputs/addresses.spv");

fn specialized(target: Target, values: &[(u32, SpecializationValue)]) -> Result<Output, String> {
    try_compile(SPECIALIZED, |options| (options.target, options.specialization) = (target, values.to_vec()))
}

fn open_ids(output: &Output) -> Vec<u32> {
    let mut ids: Vec<_> = Module::of(output).decorated(Decoration::SpecId).iter().map(|it| it.1).collect();
    ids.sort();
    ids
}

#[test]
fn specialisation_constants_stay_open_unless_they_are_set_or_shape_the_shader() {
    let open = specialized(Target::Spirv, &[]).unwrap();
    assert_eq!(open_ids(&open), [1, 2]);
    assert!(open.warnings[0].message.contains("constant 0 shapes the shader"));
    let set = specialized(Target::Spirv, &[(0, Integer(64)), (2, Integer(1))]).unwrap();
    assert_eq!((open_ids(&set), set.reflection.thread_group(), set.warnings), (vec![1], Some([64, 1, 1]), vec![]));
}

#[test]
fn other_targets_take_the_values_or_the_defaults() {
    let code = |values| text(specialized(Target::Ir, values).unwrap());
    assert!(code(&[]).contains("u32(6)"));
    assert!(code(&[(1, Integer(-5)), (2, Integer(1))]).contains("u32(10)"));
    for (wrong, cause) in [
        ((1, Float(0.5)), "cannot hold"),
        ((2, Integer(2)), "cannot hold"),
        ((9, Integer(0)), "no specialisation constant 9"),
    ] {
        assert!(specialized(Target::Ir, &[wrong]).unwrap_err().contains(cause));
    }
}

#[test]
fn a_module_keeps_its_bindings_and_push_constants() {
    let output = try_compile(VIEWS, |_| {}).unwrap();
    let mut bindings: Vec<_> = output.reflection.bindings().iter().map(|it| (it.set, it.binding)).collect();
    bindings.sort();
    assert_eq!(bindings, [(0, 0), (0, 0), (0, 1), (0, 2), (0, 3)]);
    assert!(Module::of(&output).all(Op::Variable).any(|it| it[2] == StorageClass::PushConstant as u32));
}

#[test]
fn two_blocks_at_one_binding_are_one_buffer() {
    let dxbc = try_compile(VIEWS, |options| options.target = Target::Dxbc).unwrap();
    let listing = hilsa::disassemble(&dxbc.code, &Default::default()).unwrap();
    assert_eq!(listing.matches("dcl_uav_raw").count(), 1, "{listing}");
    assert!(listing.contains("dcl_resource_raw t3"), "{listing}");
}

#[test]
fn blocks_are_reflected_by_member() {
    let reflection = try_compile(VIEWS, |_| {}).unwrap().reflection;
    let frame = reflection.resources().iter().find(|it| it.name == "Frame").unwrap();
    let [turn, lights, spare] = &frame.variables[..] else { panic!("{frame:?}") };
    assert_eq!(
        (turn.ty.class, turn.ty.rows, turn.ty.columns, turn.ty.matrix_stride),
        (VariableClass::RowMajorMatrix, 2, 3, Some(16))
    );
    assert_eq!((lights.offset, lights.ty.array_stride, &*lights.ty.members[1].name), (32, Some(48), "weights"));
    assert_eq!((lights.used, spare.used, spare.offset), (true, false, 128));
}

#[test]
fn only_spirv_output_follows_an_address() {
    let output = try_compile(ADDRESSES, |_| {}).unwrap();
    assert!(output.reflection.requirements().features.contains(&"bufferDeviceAddress"));
    // One atomic, the address of the next node, and two lanes each way.
    assert_eq!(Module::of(&output).all(Op::ConvertUToPtr).count(), 6);
    assert!(
        try_compile(ADDRESSES, |options| options.target = Target::Glsl).unwrap_err().contains("buffer device address")
    );
}

#[test]
fn a_library_lists_its_shaders_and_exports() {
    let library = hilsa::Library::read(include_bytes!("inputs/library.dxil")).unwrap();
    let shaders: Vec<_> = library.shaders.iter().map(|(name, shader)| (&**name, shader.stage())).collect();
    assert_eq!(shaders, [("Sky", Stage::Miss), ("Start", Stage::RayGeneration)]);
    assert_eq!((library.exports, library.warnings), (vec!["f32x3 shade(f32x3, inout f32[2])".to_owned()], vec![]));
}

#[test]
fn vertex_inputs_that_share_a_location_are_lanes_of_one_in_glsl() {
    let output = try_compile(include_bytes!("inputs/components.spv"), |options| options.target = Target::Glsl);
    let code = text(output.unwrap());
    assert_eq!(code.matches("location = 2").count(), 1, "{code}");
    assert!(code.contains("in vec3 in2_TEXCOORD2;") && code.contains("in2_TEXCOORD2.yz"), "{code}");
}

#[test]
fn a_workgroup_cannot_be_specialised_to_nothing() {
    assert!(specialized(Target::Spirv, &[(0, Integer(0))]).is_err());
}

#[test]
fn hlsl_registers_that_dxc_left_at_one_binding_stay_two_resources() {
    let output = try_compile(include_bytes!("inputs/unshifted.spv"), |options| options.target = Target::Dxbc).unwrap();
    let classes: Vec<_> = output.reflection.resources().iter().map(|it| (it.name.as_str(), it.is_writable())).collect();
    assert!(classes.contains(&("numbers", false)) && classes.contains(&("doubles", true)), "{classes:?}");
}

#[test]
fn start_locations_are_the_draws_bases() {
    let shader = include_bytes!("inputs/starts.dxil");
    let compile = |target| try_compile(shader, |options| options.target = target);
    let module = crate::spirv_module::Module::of(&compile(Target::Spirv).unwrap());
    assert!(module.has_builtin(spirv::BuiltIn::BaseVertex) && module.has_builtin(spirv::BuiltIn::BaseInstance));
    assert!(compile(Target::Dxbc).unwrap_err().contains("DXBC has no system value Base"));
}

#[test]
fn for_direct3d_an_attachment_is_a_texture_and_a_second_source_a_target() {
    let source = "
        [[vk::input_attachment_index(0)]] SubpassInput last;
        float4 main([[vk::location(0), vk::index(1)]] out float4 weight : SV_Target1) : SV_Target0 {
            weight = 0.5;
            return last.SubpassLoad();
        }"
    .replace("float4 main", "[[vk::location(0)]] float4 main");
    let options = hilsa::dxc::options(["-spirv", "-T", "ps_6_0"]).unwrap();
    let shader = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code;
    let compile = |target| try_compile(&shader, |options| options.target = target);
    let listing = hilsa::disassemble(&compile(Target::Dxbc).unwrap().code, &Default::default()).unwrap();
    for part in ["dcl_resource_texture2d", "position", "ftou", "mov o1.xyzw"] {
        assert!(listing.contains(part), "{part} in {listing}");
    }
    assert!(compile(Target::Spirv).is_err());
}
