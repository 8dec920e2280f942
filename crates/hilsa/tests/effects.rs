//! Effects: what is compiled reads back, and a state's expression computes its HLSL.

use hilsa::effect::{Effect, Value};
use hilsa::{NoIncludes, Options, Target};
use hilsa_formats::effect::{self as format, Expression, StateLayout, Table};

fn compile(source: &str, profile: &str) -> Vec<u8> {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::Effect, Some(profile.into()));
    hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code
}

#[test]
fn parameters_states_and_shaders_read_back() {
    let source = |sampler: &str, keyword: &str, state: &str| {
        format!(
            "float2 size : SIZE < string label = \"Size\"; > = {{ 3, 4 }};
             Texture2D image; {sampler} {{ AddressU = Clamp; }};
             float4 main() : SV_Target {{ return size.x; }}
             {keyword} Draw {{ pass First {{ {state} }} }}"
        )
    };
    let old = source("sampler near = sampler_state", "technique", "PixelShader = compile ps_2_0 main();");
    let new = source("SamplerState near", "technique10", "SetPixelShader(CompileShader(ps_4_0, main()));");
    for (source, profile) in [(&old, "fx_2_0"), (&new, "fx_4_0"), (&new, "fx_5_0")] {
        let code = compile(source, profile);
        let effect = Effect::read(&code).unwrap();
        let [size, _, near] = &effect.parameters[..] else { panic!("{effect:?}") };
        assert_eq!((effect.profile, &*size.semantic), (profile, "SIZE"));
        assert_eq!(size.values, [Value::Float(3.0), Value::Float(4.0)]);
        assert_eq!(size.annotations[0].values, [Value::String("Size".into())]);
        let [Value::States(states)] = &near.values[..] else { panic!("{near:?}") };
        assert_eq!((states[0].name, &states[0].values[..]), ("AddressU", &[Value::Integer(3)][..]));
        let [Value::Shader(shader)] = &effect.techniques[0].passes[0].states[0].values[..] else {
            panic!("{effect:?}")
        };
        let reflection = hilsa::reflect(shader, &Options::default(), &mut NoIncludes).unwrap();
        assert_eq!(reflection.resources()[0].variables[0].name, "size");
        assert!(hilsa::disassemble(&code, &Default::default()).unwrap().contains("AddressU = uint(CLAMP /* 3 */);"));
        assert!((0..code.len()).all(|length| Effect::read(&code[..length]).is_err()), "{profile}");
    }
}

fn floats(numbers: &[f32]) -> Vec<Value> {
    numbers.iter().copied().map(Value::Float).collect()
}

/// Each state of the first pass, with its value when the parameters are as they start.
fn first_pass(source: &str, profile: &str) -> Vec<(&'static str, Vec<Value>)> {
    let effect = Effect::read(&compile(source, profile)).unwrap();
    effect.techniques[0].passes[0].states.iter().map(|state| (state.name, effect.evaluate(state).unwrap())).collect()
}

#[test]
fn an_expression_computes_its_source() {
    const HEAD: &str = "float a = 2.5; int i = 1, n = -7; float rows[3] = { 5, 6, 7 }; float3 v = { 1, 2, 3 };
        static const float table[3] = { 10, 20, 40 };
        float sum(float x) { float total = 0; for (int k = 1; k < 4; k++) if (x > k) total += k; return total; }";
    let cases = [
        ("a / 2 - 1", 0.25),
        ("sum(a)", 3.0),
        ("rows[i] + table[i + 1]", 46.0),
        ("n / 2", -3.0),
        ("a == 2.5 && a != 3 ? abs(a - 4) : 9", 1.5),
        ("dot(v * a + 1, v.zyx) + dot(v, v)", 45.0),
    ];
    for (text, expected) in cases {
        let old = first_pass(&format!("{HEAD} technique {{ pass {{ FogStart = ({text}); }} }}"), "fx_2_0");
        assert_eq!(old[0].1, floats(&[expected]), "{text}");
        // One number fills all four.
        let new = first_pass(&format!("{HEAD} technique10 {{ pass {{ SetBlendState(NULL, {text}, a); }} }}"), "fx_4_0");
        assert_eq!([&new[0].1[..], &new[1].1], [&floats(&[expected; 4])[..], &[Value::Integer(2)]], "{text}");
    }
}

#[test]
fn a_matrix_state_has_a_register_for_each_column() {
    let source = "row_major float2x3 m = { 1, 2, 3, 4, 5, 6 }; technique { pass { WorldTransform[0] = (m); } }";
    let effect = format::Effect::read(&compile(source, "fx_2_0")).unwrap();
    let assignment = &effect.groups[0].techniques[0].passes[0].assignments[0];
    assert_eq!(
        assignment.layout,
        Some(StateLayout { base: format::NumberType::Float, rows: 2, columns: 3, elements: 0 })
    );
    let format::Value::Expression(code) = &assignment.value else { panic!("{assignment:?}") };
    let memory = Expression::read(code).unwrap().run(|_| Some((1..=6).collect()), true).unwrap();
    let outputs = memory.iter().filter(|entry| entry.0.0 == Table::Output).map(|entry| (entry.0.1, *entry.1));
    assert_eq!(outputs.collect::<Vec<_>>(), [(0, 1), (1, 4), (4, 2), (5, 5), (8, 3), (9, 6)]);
    assert_eq!(first_pass(source, "fx_2_0")[0].1, floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
}

#[test]
fn direct3d_9_states_take_every_spelling() {
    let source =
        "technique { pass { Filter[1] = MIN_POINT_MAG_LINEAR_MIP_POINT; MipLODBias[1] = -0.5; Sampler[2] = NULL;
        FVF = XYZ | TEX2 | TEXCOORDSIZE3_1; LightDirection[0] = { 0, 1, 0, 2 }; FogColor = float4(1, 0, 0, 0);
        VertexShaderConstantB[0] = 0.5; } }";
    let word = |name, value| (name, vec![Value::Integer(value)]);
    let expected = [
        word("MagFilter", 2),
        word("MinFilter", 1),
        word("MipFilter", 1),
        ("MipMapLodBias", floats(&[-0.5])),
        word("FVF", 0x4_0202),
        ("LightDirection", floats(&[0.0, 1.0, 0.0, 2.0])),
        word("FogColor", 0xff_0000),
        ("VertexShaderConstantB", vec![Value::Boolean(true)]),
    ];
    assert_eq!(first_pass(source, "fx_2_0"), expected);
}

#[test]
fn a_later_effect_keeps_what_it_can_of_direct3d_9() {
    let source = "SamplerComparisonState shadow = sampler_state { MinFilter = Linear; AddressU = Mirror; };
        PixelShader old = asm { ps_2_0 mov oC0, c0 };";
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::Effect, Some("fx_4_0".into()));
    assert!(
        hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap_err().to_string().contains("MinFilter")
    );
    options.hlsl.backwards_compatible = true;
    let output = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap();
    let effect = Effect::read(&output.code).unwrap();
    let [Value::States(states)] = &effect.parameters[0].values[..] else { panic!("{effect:?}") };
    assert_eq!((states.len(), states[0].name, output.warnings.len()), (1, "AddressU", 1));
    assert_eq!(effect.parameters[1].values, [Value::Null]);
}

#[test]
fn a_semicolon_in_assembly_hides_the_rest_of_its_line() {
    let source =
        "technique Draw { pass { PixelShader = asm {\n ; isn't a vertex shader }\n ps.1.1\n mov r0, v0\n }; } }";
    let effect = Effect::read(&compile(source, "fx_2_0")).unwrap();
    let [shader] = &effect.shaders()[..] else { panic!("{effect:?}") };
    assert_eq!(shader.path, ["Draw", "0", "PixelShader"]);
    assert!(hilsa::disassemble(shader.code, &Default::default()).unwrap().contains("ps_1_1\n    mov r0, v0\n"));
}

#[test]
fn a_state_of_one_word_has_one_value() {
    let mut effect = format::Effect::read(&compile("technique { pass { Ambient = 7; } }", "fx_2_0")).unwrap();
    let ambient = &mut effect.groups[0].techniques[0].passes[0].assignments[0];
    ambient.value = format::Value::Constant([7, 0, 0, 0].map(|word| (format::NumberType::Int, word)).into());
    ambient.layout = Some(StateLayout::vector(format::NumberType::Int, 4));
    assert_eq!(Effect::read(&effect.write()).unwrap().techniques[0].passes[0].states[0].values, [Value::Integer(7)]);
}

#[test]
fn a_variable_hides_a_word() {
    let source = "int None = 3; technique { pass { CullMode = None; FogTableMode = NONE; } }";
    assert_eq!(
        first_pass(source, "fx_2_0"),
        [("CullMode", vec![Value::Integer(3)]), ("FogTableMode", vec![Value::Integer(0)])]
    );
}

#[test]
fn a_pass_holds_static_shaders_and_those_after_a_declaration() {
    let source = "static PixelShader white = asm { ps_1_1 mov r0, c0 };
        technique { pass { PixelShader = white; VertexShader = decl { stream 0; } asm { vs_1_1 mov oPos, c0 }; } }";
    assert_eq!(Effect::read(&compile(source, "fx_2_0")).unwrap().shaders().len(), 2);
}

#[test]
fn later_effects_have_fxcs_names_and_order() {
    let source = "typedef float2 Pair; cbuffer Empty {} cbuffer Full { Pair pair; half3 tint; }
        interface Light { float level(); }; Light light; RenderTargetView targets[2]; DepthStencilView depth;
        fxgroup First { technique10 A { pass { OMSetRenderTargets(targets[0], targets[1], depth); } } } technique10 B {}";
    let code = compile(source, "fx_5_0");
    assert_eq!(format::Effect::read(&code).unwrap().buffers.len(), 1);
    let effect = Effect::read(&code).unwrap();
    assert_eq!([&effect.parameters[0].type_name, &effect.parameters[1].type_name], ["float2", "float3"]);
    let states = effect.techniques[0].passes[0].states.iter().map(|state| (state.name, state.index));
    assert_eq!(states.collect::<Vec<_>>(), [("RenderTargetView", 1), ("DepthStencilView", 0), ("RenderTargetView", 0)]);
    let older = Effect::read(&compile(source, "fx_4_0")).unwrap();
    assert!(older.parameters.iter().all(|parameter| parameter.name != "light"));
}

#[test]
fn what_fxc_refuses_is_refused() {
    let cases = [
        ("fx_2_0", "technique < int a = 1; int b = a; > {}", 3011),
        ("fx_2_0", "technique {} technique11 {}", 3000),
        ("fx_4_0", "void f() { float v < int a = 1; > = 0; }", 3040),
        ("fx_4_0", "BlendState state { SrcBlend[0] = One; };", 3090),
        ("fx_5_0", "fxgroup empty {}", 3000),
        ("fx_5_0", "float name; fxgroup name { technique11 {} }", 3003),
    ];
    for (profile, source, code) in cases {
        let mut options = Options::default();
        (options.target, options.hlsl.profile) = (Target::Effect, Some(profile.into()));
        let error = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap_err();
        assert_eq!(error.diagnostics[0].code, hilsa::Code(code), "{source}");
    }
}

#[test]
fn one_source_serves_direct3d_9_and_10() {
    let source = "half gain; BlendState blend; Texture2DArray layers; technique {} technique10 {}
        float4 white() : COLOR { return 1; } pixelfragment part = compile_fragment ps_2_0 white();";
    let count = |profile| Effect::read(&compile(source, profile)).unwrap().parameters.len();
    assert_eq!((count("fx_2_0"), count("fx_4_0")), (1, 3));
}
