//! Preshaders: what is moved into one still gives the same picture, whether it is translated or run.

use hilsa::effect::{ConstantRegister, Effect, Value};
use hilsa::{CompileFlags, NoIncludes, Options, Target};
use hilsa_cpu::{Engine, Format, Place, Program, Sampler, Shape, Texture};
use hilsa_formats::assembler::Rules;
use hilsa_formats::d3d9::{self, Instruction};
use hilsa_formats::effect::{Expression, ExpressionOp, Lane, PRESHADER, Step, Table};

const UNIFORMS: &str =
    "float4 a = { 1, 2, 3, 4 }; float k = 0.5; int n = 2; bool on = true; float2 rows[3] = { 5, 6, 7, 8, 9, 10 };
    float2x2 m = { 1, 2, 3, 4 }; float4 fixed : register(c9) = 3;";

fn compile(body: &str, profile: &str, flags: CompileFlags) -> Result<Effect, hilsa::Error> {
    let source = format!(
        "{UNIFORMS} float4 main(float2 uv : TEXCOORD) : COLOR {{ {body} }}
         technique {{ pass {{ PixelShader = compile {profile} main(); }} }}"
    );
    let mut options = Options::default();
    (options.target, options.hlsl.profile, options.dxbc.flags) = (Target::Effect, Some("fx_2_0".into()), flags);
    Effect::read(&hilsa::compile(source.as_bytes(), &options, &mut NoIncludes)?.code)
}

/// The colour where `uv` is 0.5, with the effect's initial values in the uniforms that reflection names.
fn colour(effect: &Effect, shader: &[u8]) -> [f32; 4] {
    let program = Program::new(shader, &Options::default(), &mut NoIncludes, Engine::default()).unwrap();
    let names: Vec<_> =
        program.interface().resources.iter().flat_map(|it| &it.variables).map(|it| it.name.clone()).collect();
    let mut bindings = program.bindings(Sampler::default());
    let number = |value: &Value| match *value {
        Value::Float(number) => number.into(),
        Value::Integer(number) => number as f64,
        _ => f64::from(*value == Value::Boolean(true)),
    };
    for parameter in effect.parameters.iter().filter(|it| names.contains(&it.name)) {
        program
            .set_uniform(&mut bindings, &parameter.name, &Vec::from_iter(parameter.values.iter().map(number)))
            .unwrap();
    }
    let mut target = Texture::new(Shape::flat(1, 1), Format::RGBA32_FLOAT);
    program.render(&mut bindings, &mut target).unwrap();
    target.load(Place::default()).map(f32::from_bits)
}

fn has_preshader(effect: &Effect) -> bool {
    Expression::preshader_of(effect.shaders()[0].code).unwrap().is_some()
}

#[test]
fn a_shader_gives_the_same_with_its_preshader() {
    let cases = [
        ("return uv.x * (a * k + 1) + a;", [1.75, 3.0, 4.25, 5.5]),
        ("return float4(mul(a.xy, m), rows[n]) * k + uv.x;", [4.0, 5.5, 5.0, 5.5]),
        ("return a.wzyx > 2 && on ? uv.x : n / 2 + uv.y;", [0.5, 0.5, 1.5, 1.5]),
        ("float s = 0; [loop] for (int i = 0; i < n * 2; i++) s += uv.x * (k + 1); return s;", [3.0; 4]),
        ("[branch] if (k * 4 > n) uv *= uv; return uv.x;", [0.5; 4]),
    ];
    for (body, expected) in cases {
        for flags in [CompileFlags::empty(), CompileFlags::NO_PRESHADER] {
            let effect = compile(body, "ps_3_0", flags).unwrap();
            assert_eq!(has_preshader(&effect), flags.is_empty(), "{body}");
            assert_eq!(colour(&effect, effect.shaders()[0].code), expected, "{body} with flags {flags:?}");
        }
    }
}

#[test]
fn a_preshader_spares_slots() {
    let body = "float s = k; for (int i = 0; i < 12; i++) s = sin(s) + a[i % 4]; return s * uv.x;";
    assert!(compile(body, "ps_2_0", CompileFlags::empty()).is_ok());
    assert_eq!(compile(body, "ps_2_0", CompileFlags::NO_PRESHADER).unwrap_err().diagnostics[0].code, hilsa::Code(5608));
}

#[test]
fn a_uniform_with_a_register_of_its_own_stays_in_the_shader() {
    assert!(!has_preshader(&compile("return uv.x * (fixed * fixed);", "ps_2_0", CompileFlags::empty()).unwrap()));
}

#[test]
fn a_preshader_runs_on_the_parameters() {
    let mut effect = compile("return uv.x * (a * k);", "ps_2_0", CompileFlags::empty()).unwrap();
    effect.parameters[1].values = vec![Value::Float(3.0)];
    assert_eq!(
        effect.run_preshader(effect.shaders()[0].code).unwrap(),
        [ConstantRegister::Float(0, [3.0, 6.0, 9.0, 12.0])]
    );
}

/// A preshader may also have dot products of scattered numbers and indexed literals, and fill boolean registers.
#[test]
fn the_rarer_steps_are_translated() {
    let effect = compile("return uv.x * (a * a);", "ps_2_0", CompileFlags::empty()).unwrap();
    let mut preshader = Expression::preshader_of(effect.shaders()[0].code).unwrap().unwrap();
    let step = |op, sources: &[u32], table, place| {
        let sources = sources.iter().map(|&place| Lane::new(Table::Input, place)).collect();
        Step { op, width: 1, repeats_first: false, sources, result: Lane::new(table, place) }
    };
    let indexed_literal = Lane { index: Some((Table::Input, 0)), ..Lane::new(Table::Literal, 1) };
    preshader.literals = [0.0, 0.0, 0.0, 0.0, 0.0, 7.0f32].map(f32::to_bits).into();
    preshader.steps = vec![
        step(ExpressionOp::SCATTERED_DOT, &[2, 1, 0, 0, 3, 3], Table::Output, 5),
        step(ExpressionOp::LESS, &[0, 1], Table::BooleanOutput, 8),
        Step { sources: vec![indexed_literal], ..step(ExpressionOp::MOVE, &[], Table::Output, 4) },
    ];
    let mut program =
        d3d9::assemble("ps_3_0\n mov r0, c1.x\n if b2\n mov r0.y, c1.y\n endif\n mov oC0, r0", Rules::Checked).unwrap();
    let table = d3d9::find_comment(effect.shaders()[0].code, d3d9::ctab::NAME).unwrap();
    let comments = [(table.tag.0, table.data), (PRESHADER, &preshader.write_preshader())];
    program.instructions.splice(..0, comments.map(|(name, data)| Instruction::comment(name, data)));
    assert_eq!(colour(&effect, &program.write()), [7.0, 15.0, 7.0, 7.0]);
    let registers = [ConstantRegister::Float(1, [7.0, 15.0, 0.0, 0.0]), ConstantRegister::Boolean(2, true)];
    assert_eq!(effect.run_preshader(&program.write()).unwrap(), registers);
}
