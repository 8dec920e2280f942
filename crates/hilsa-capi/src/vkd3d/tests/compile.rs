//! `vkd3d_shader_compile` and `vkd3d_shader_preprocess`, with each structure that can be chained to them.

use super::*;

/// What follows `word` on each line that has it.
fn after<'a>(text: &'a str, word: &str) -> Vec<&'a str> {
    text.lines().filter_map(|line| line.split_once(word)).map(|parts| parts.1.trim()).collect()
}

fn has_constant(text: &str, number: &str) -> bool {
    after(text, "OpConstant ").iter().any(|constant| constant.ends_with(number))
}

fn resource(descriptor_type: u32, register: u32, visibility: u32, binding: u32) -> ResourceBinding {
    let binding = DescriptorBinding { set: 3, binding, count: 1 };
    ResourceBinding { descriptor_type, space: 0, register, visibility, flags: 3, binding }
}

fn constant(name: u32, words: [u32; 4]) -> Parameter<WideValue> {
    let mut parameter = Parameter { name, kind: 1, data_type: 1, value: unsafe { std::mem::zeroed::<WideValue>() } };
    parameter.value.words = words;
    parameter
}

#[test]
fn the_library_says_what_it_makes() {
    let ([mut major, mut minor], mut count) = ([0u32; 2], 0u32);
    let version = Text(unsafe { vkd3d_shader_get_version(pointer(&mut major), pointer(&mut minor)) });
    assert!((major, minor) == (1, 17) && version.get().unwrap().contains("Hilsa"));
    let targets = unsafe { vkd3d_shader_get_supported_target_types(source::EFFECT, pointer(&mut count)) };
    assert_eq!(List::<u32> { start: targets.cast(), count }.as_slice(), [target::LISTING]);
}

#[test]
fn a_wrong_call_is_told_from_a_wrong_shader() {
    let hlsl = |source: &str, target| {
        Request::new(source.as_bytes(), source::HLSL).with(&mut profile(c"ps_4_0")).compile(target)
    };
    let (result, messages) = hlsl("float4 main() : SV_Target { return tint; }", target::DXBC).unwrap_err();
    assert!(result == INVALID_SHADER && messages.starts_with("test.hlsl(1,36)"), "{messages}");
    assert_eq!(hlsl(TEXTURED, target::D3DBC).unwrap_err().0, INVALID_ARGUMENT);
    let bare = |source_type, target| Request::new(TEXTURED.as_bytes(), source_type).compile(target).unwrap_err().0;
    let results =
        [bare(source::HLSL, target::DXBC), bare(source::DXBC, target::SPIRV), bare(source::DXBC, target::DXBC)];
    assert_eq!(results, [INVALID_ARGUMENT; 3]);
    assert_eq!(bare(source::D3DBC, target::SPIRV), INVALID_SHADER);
}

#[test]
fn macros_and_includes_come_from_the_caller() {
    unsafe extern "C" fn open(name: *const c_char, _: bool, _: *const u8, open: Pointer, out: *mut Code) -> c_int {
        if Text(name).get().unwrap() != "found.h" {
            return -1;
        }
        unsafe { (*out, *open.cast::<u32>()) = (code_of(b"included VALUE"), 1) };
        OK
    }
    unsafe extern "C" fn close(_: *const Code, open: Pointer) {
        unsafe { *open.cast::<u32>() += 10 };
    }
    let (macros, mut calls) = ([Macro { name: text(c"VALUE"), value: text(c"42") }], 0u32);
    let (open_include, close_include) = (Some(open as OpenInclude), Some(close as CloseInclude));
    let include_context = pointer(&mut calls);
    let mut info = PreprocessInfo { macros: list(&macros), open_include, close_include, include_context, ..chained() };
    let mut preprocess = |source: &[u8]| {
        let request = Request::new(source, source::HLSL).with(&mut info);
        outcome(|code, messages| unsafe { vkd3d_shader_preprocess(pointer(&mut request.info(0)), code, messages) })
    };
    assert!(String::from_utf8(preprocess(b"#include \"found.h\"").unwrap()).unwrap().contains("included 42"));
    assert_eq!(preprocess(b"#include \"absent.h\"").unwrap_err().0, INVALID_SHADER);
    assert_eq!(calls, 11);
}

#[test]
fn without_a_map_spirv_has_vkd3ds_bindings() {
    let text = Request::new(&bytecode(TEXTURED, c"ps_4_0"), source::DXBC).text(target::SPIRV_TEXT);
    let mut bindings = after(&text, " Binding ");
    bindings.sort_unstable();
    assert!(text.contains("OpEntryPoint Fragment") && bindings == ["0", "1", "2"], "{text}");
}

#[test]
fn the_caller_binds_each_register_for_the_stages_that_see_it() {
    let dxbc = bytecode(TEXTURED, c"ps_4_0");
    let bindings = [resource(0, 2, 1, 99), resource(0, 2, 5, 7), resource(3, 1, 0, 8)];
    let pushed = [PushConstantBuffer { space: 0, register: 0, visibility: 0, offset: 32, size: 16 }];
    let mut interface = InterfaceInfo { bindings: list(&bindings), push_constant_buffers: list(&pushed), ..chained() };
    let mut target = SpirvTargetInfo { entry_point: text(c"shade"), ..chained() };
    let text = Request::new(&dxbc, source::DXBC).with(&mut interface).with(&mut target).text(target::SPIRV_TEXT);
    assert_eq!(
        (after(&text, " Binding "), after(&text, " DescriptorSet ")),
        (vec!["7", "8"], vec!["3", "3"]),
        "{text}"
    );
    assert!(text.contains("PushConstant") && text.contains("\"shade\""), "{text}");
    // The constants are words 8 to 11 of the push constants.
    assert!([" 8", " 11"].into_iter().all(|word| has_constant(&text, word)), "{text}");
    interface.bindings.count = 2;
    assert!(Request::new(&dxbc, source::DXBC).with(&mut interface).compile(target::SPIRV).is_err());
}

#[test]
fn a_texture_and_its_sampler_can_share_a_binding() {
    let (dxbc, bindings) = (bytecode(TEXTURED, c"ps_4_0"), [resource(2, 0, 0, 4)]);
    let binding = DescriptorBinding { set: 3, binding: 6, count: 1 };
    let [resource_space, resource_index, sampler_space, sampler_index, visibility, flags] = [0, 2, 0, 1, 0, 2];
    let pairs = [CombinedResourceSampler {
        resource_space,
        resource_index,
        sampler_space,
        sampler_index,
        visibility,
        flags,
        binding,
    }];
    let mut interface = InterfaceInfo { bindings: list(&bindings), combined_samplers: list(&pairs), ..chained() };
    let spirv = Request::new(&dxbc, source::DXBC).with(&mut interface).text(target::SPIRV_TEXT);
    assert!(
        after(&spirv, " Binding ").len() == 2 && spirv.contains("Binding 6") && !spirv.contains("OpTypeSampler"),
        "{spirv}"
    );
    let glsl = Request::new(&dxbc, source::DXBC).with(&mut interface).text(target::GLSL);
    assert!(glsl.contains("binding = 6) uniform sampler2D") && glsl.contains("binding = 4) uniform"), "{glsl}");
}

#[test]
fn a_counter_and_an_element_of_a_table_are_bound_as_asked() {
    let hlsl = "AppendStructuredBuffer<uint> made; [numthreads(1, 1, 1)] void main() { made.Append(1); }";
    let (dxbc, mut bindings) = (bytecode(hlsl, c"cs_5_0"), [resource(1, 0, 0, 4)]);
    bindings[0].binding.count = 16;
    let binding = DescriptorBinding { set: 3, binding: 5, count: 1 };
    let counters = [UavCounterBinding { space: 0, register: 0, visibility: 0, binding, offset: 0 }];
    let mut interface = InterfaceInfo { bindings: list(&bindings), uav_counters: list(&counters), ..chained() };
    let offset = DescriptorOffset { static_offset: 11, dynamic_offset_index: u32::MAX };
    let mut offsets = DescriptorOffsetInfo { binding_offsets: &offset, ..chained() };
    let text = Request::new(&dxbc, source::DXBC).with(&mut interface).with(&mut offsets).text(target::SPIRV_TEXT);
    assert_eq!(after(&text, " Binding "), ["5", "4"], "{text}");
    assert!(has_constant(&text, " 11") && text.contains("OpTypeArray"), "{text}");
}

#[test]
fn what_the_device_lacks_is_refused() {
    let dxbc = bytecode("double d; float main() : SV_Target { return (float)(d * d); }", c"ps_5_0");
    let with_features = |features| {
        let request = Request::new(&dxbc, source::DXBC).option(option::API_VERSION, 17);
        request.option(option::FEATURE, features).compile(target::SPIRV)
    };
    assert!(with_features(0).unwrap_err().1.contains("64-bit floats"));
    assert_eq!(with_features(2).unwrap()[..4], 0x0723_0203u32.to_le_bytes());
}

#[test]
fn outputs_are_captured_after_any_gap() {
    let dxbc = bytecode(
        "void main(float4 p : P, out float4 o : SV_Position, out float2 t : T) { o = p; t = p.xy; }",
        c"vs_4_0",
    );
    let element = |semantic, component_count| {
        let (stream, semantic_index, first_component, output_slot) = (0, 0, 0, 1);
        TransformFeedbackElement { stream, semantic, semantic_index, first_component, component_count, output_slot }
    };
    let elements = [element(Text(null()), 3), element(text(c"T"), 2)];
    let mut feedback = TransformFeedbackInfo { elements: list(&elements), ..chained() };
    let text = Request::new(&dxbc, source::DXBC).with(&mut feedback).text(target::SPIRV_TEXT);
    assert_eq!([" XfbBuffer ", " XfbStride ", " Offset "].map(|word| after(&text, word)), [["1"], ["20"], ["12"]]);
}

#[test]
fn parameters_add_fixed_function_state() {
    let d3dbc = bytecode("float4 main(float4 c : COLOR) : COLOR { return c; }", c"ps_2_0");
    let glsl = |parameters: &[_]| {
        let mut info = ParameterInfo { parameters: list(parameters), ..chained() };
        Request::new(&d3dbc, source::D3DBC)
            .with(&mut info)
            .compile(target::GLSL)
            .map(|it| String::from_utf8(it).unwrap())
    };
    let (alpha_less, reference, flat) =
        (constant(2, [2; 4]), constant(3, [0.375f32.to_bits(); 4]), constant(4, [1; 4]));
    let text = glsl(&[alpha_less, reference, flat]).unwrap();
    assert!(text.contains(".w < 0.375") && text.contains("discard") && text.contains("flat in"), "{text}");
    let (linear_fog, end) = (constant(18, [3; 4]), constant(20, [64f32.to_bits(); 4]));
    let text = glsl(&[linear_fog, end]).unwrap();
    assert!(text.contains("64.0 - ") && !text.contains("discard"), "{text}");
    assert_eq!(glsl(&[constant(18, [9; 4])]).unwrap_err().0, INVALID_ARGUMENT);
    assert_eq!(glsl(&[Parameter { kind: 2, ..constant(2, [0; 4]) }]).unwrap_err().0, INVALID_ARGUMENT);
}

#[test]
fn a_varying_map_moves_outputs() {
    let d3dbc = bytecode("void main(inout float4 p : POSITION, out float4 t : TEXCOORD) { t = p; }", c"vs_3_0");
    let (varyings, parameters) = ([[1, 5, 15]], [constant(14, [2f32.to_bits(); 4])]);
    let mut map = VaryingMapInfo { varyings: list(&varyings), ..chained() };
    let mut state = ParameterInfo { parameters: list(&parameters), ..chained() };
    let text = Request::new(&d3dbc, source::D3DBC).with(&mut map).with(&mut state).text(target::GLSL);
    assert!(after(&text, ") out ") == ["vec4 varying5; // TEXCOORD0"] && text.contains("gl_PointSize = 2.0"), "{text}");
}

#[test]
fn direct3d_9_bytecode_needs_no_size() {
    for profile in [c"vs_1_1", c"vs_3_0"] {
        let d3dbc = bytecode("float4 main(float4 p : POSITION) : POSITION { return p * 3; }", profile);
        let mut info = Request::new(&d3dbc, source::D3DBC).info(target::LISTING);
        info.source.size = usize::MAX;
        let unmeasured = outcome(|code, messages| unsafe { vkd3d_shader_compile(pointer(&mut info), code, messages) });
        assert_eq!(unmeasured.unwrap(), Request::new(&d3dbc, source::D3DBC).compile(target::LISTING).unwrap());
    }
}

#[test]
fn a_listing_can_start_with_the_signatures() {
    let hlsl =
        "float4 main(float4 p : SV_Position, int2 i : I3, out float d : SV_Depth) : SV_Target { d = i.y; return 1; }";
    let text =
        Request::new(&bytecode(hlsl, c"ps_4_0"), source::DXBC).option(option::FORMATTING, 32).text(target::LISTING);
    let expected = "ps_4_0\n.input\n.param SV_Position.xyzw, v0, float, POS\n.param I3.xy, v1.y, int\n.output\n\
                    .param SV_Target.xyzw, o0.xyzw, float, TARGET\n.param SV_Depth, oDepth, float, DEPTH\n.text\n";
    assert!(text.starts_with(expected), "{text}");
}
