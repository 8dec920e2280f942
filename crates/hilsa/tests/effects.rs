//! Effects: what is compiled reads back, and a state's expression computes its HLSL.

use hilsa::effect::{Effect, Value};
use hilsa::{NoIncludes, Options, Target};
use hilsa_formats::effect::{self as format, Expression, ExpressionOp as X, Lane, Table};
use std::collections::HashMap;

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

/// Runs an expression as an effect's runtime does, and gives its first result. A uniform has one word in each row.
fn evaluate(expression: &Expression, uniforms: &[(&str, &[u32])], has_only_floats: bool) -> u32 {
    let mut memory: HashMap<(Table, u32), u32> =
        (0..).zip(&expression.literals).map(|(at, &it)| ((Table::Literal, at), it)).collect();
    for input in &expression.inputs {
        let words = uniforms.iter().find(|uniform| uniform.0 == input.name).unwrap().1;
        memory.extend((u32::from(input.register)..).zip(words).map(|(row, &word)| ((Table::Input, 4 * row), word)));
    }
    for step in &expression.steps {
        let read = |lane: &Lane| {
            let index = lane.index.map_or(0, |at| memory[&at]);
            memory[&(lane.table, lane.place + 4 * if has_only_floats { f32::from_bits(index) as u32 } else { index })]
        };
        let [a, b, c] = [0, 1, 2].map(|place| step.sources.get(place).map_or(0, read));
        let ([x, y], mask) = ([a, b].map(f32::from_bits), |holds: bool| u32::from(holds).wrapping_neg());
        let result = match step.op {
            X::MOVE => a,
            X::NEGATE => (-x).to_bits(),
            X::ADD => (x + y).to_bits(),
            X::MULTIPLY => (x * y).to_bits(),
            X::DIVIDE => (x / y).to_bits(),
            X::RECIPROCAL => x.recip().to_bits(),
            X::FRACTION => (x - x.floor()).to_bits(),
            X::MIN => x.min(y).to_bits(),
            X::MAX => x.max(y).to_bits(),
            X::LESS => f32::from(x < y).to_bits(),
            X::GREATER_EQUAL => f32::from(x >= y).to_bits(),
            X::COMPARE => [c, b][usize::from(x >= 0.0)],
            X::SELECT => [c, b][usize::from(a != 0)],
            X::FLOAT_TO_BOOL => mask(x != 0.0),
            X::INT_LESS => mask((a as i32) < b as i32),
            X::INT_TO_FLOAT => (a as i32 as f32).to_bits(),
            X::INT_NEGATE => a.wrapping_neg(),
            X::INT_ADD => a.wrapping_add(b),
            X::INT_MULTIPLY => a.wrapping_mul(b),
            X::INT_MAX => (a as i32).max(b as i32) as u32,
            X::UINT_DIVIDE => a / b,
            X::XOR => a ^ b,
            X::AND => a & b,
            X::NOT => !a,
            op => panic!("{op:?} in {:?}", expression.lines()),
        };
        memory.insert((step.result.table, step.result.place), result);
    }
    memory[&(Table::Output, 0)]
}

#[test]
fn an_expression_computes_its_source() {
    const HEAD: &str = "float a; int i, n; float rows[3]; static const float table[3] = { 10, 20, 40 };
        float sum(float x) { float total = 0; for (int k = 1; k < 4; k++) if (x > k) total += k; return total; }";
    let cases = [
        ("a / 2 - 1", 0.25),
        ("sum(a)", 3.0),
        ("rows[i] + table[i + 1]", 46.0),
        ("n / 2", -3.0),
        ("a == 2.5 && a != 3 ? abs(a - 4) : 9", 1.5),
    ];
    for (text, expected) in cases {
        let passes = [
            ("fx_2_0", format!("technique T {{ pass {{ FogStart = ({text}); }} }}")),
            ("fx_4_0", format!("technique10 T {{ pass {{ SetBlendState(NULL, (float4)({text}), 0); }} }}")),
        ];
        for (profile, pass) in passes {
            let effect = format::Effect::read(&compile(&format!("{HEAD}{pass}"), profile)).unwrap();
            let value = &effect.groups[0].techniques[0].passes[0].assignments[0].value;
            let format::Value::Expression { code, .. } = value else { panic!("{value:?}") };
            let has_only_floats = profile == "fx_2_0";
            let [i, n] = [1, -7].map(|it: i32| [if has_only_floats { (it as f32).to_bits() } else { it as u32 }]);
            let uniforms =
                [("a", &[2.5f32.to_bits()][..]), ("i", &i), ("n", &n), ("rows", &[5.0, 6.0, 7.0].map(f32::to_bits))];
            let actual = evaluate(&Expression::read(code).unwrap(), &uniforms, has_only_floats);
            assert_eq!(f32::from_bits(actual), expected, "{text} in {profile}");
        }
    }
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
    let source = "half gain; BlendState blend; Texture2DArray layers; technique {} technique10 {}";
    let count = |profile| Effect::read(&compile(source, profile)).unwrap().parameters.len();
    assert_eq!((count("fx_2_0"), count("fx_4_0")), (1, 3));
}
