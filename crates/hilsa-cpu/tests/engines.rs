//! What every engine owes: Direct3D's arithmetic and sampling, and an error in place of a crash or a hang.

use hilsa::{NoIncludes, Options};
use hilsa_cpu::*;
use hilsa_ir::{BaseType, Builder, Denormals, Inst, Module, Op, Operand, Stage, Type};
use std::time::Duration;

const ENGINES: &[Engine] = &[
    Engine::Interpreter,
    #[cfg(feature = "jit")]
    Engine::Jit,
    #[cfg(feature = "jit")]
    Engine::Avx2,
    #[cfg(feature = "jit")]
    Engine::Cranelift,
];
const ONE: u32 = 0x3f80_0000;

fn load(source: &str, profile: &str) -> Module {
    let mut options = Options::default();
    options.hlsl.profile = Some(profile.into());
    hilsa::internal::load(source.as_bytes(), &options, &mut NoIncludes).unwrap().0
}

/// `body` reads the buffer `given` and writes `found`, both of words.
fn compute(declarations: &str, threads: u32, body: &str) -> Module {
    let buffers = "StructuredBuffer<uint> given; RWStructuredBuffer<uint> found;";
    let entry = format!("[numthreads({threads}, 1, 1)] void main(uint id : SV_GroupIndex)");
    load(&format!("{buffers} {declarations} {entry} {{ {body} }}"), "cs_5_0")
}

fn bind_words(program: &Program, bindings: &mut Bindings, name: &str, words: &[u32]) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    if let Ok(register) = program.register(name) {
        bindings.bind(register, Buffer::new(Format::RGBA32_FLOAT, bytes));
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[track_caller]
fn check(module: &Module, given: &[u32], expected: &[u32], bind: impl Fn(&Program, &mut Bindings)) {
    for &engine in ENGINES {
        let program = Program::from_module(module.clone(), engine).unwrap();
        let mut bindings = program.bindings(Sampler::default());
        bind_words(&program, &mut bindings, "given", given);
        bind_words(&program, &mut bindings, "found", &vec![77; expected.len()]);
        bind(&program, &mut bindings);
        program.dispatch([1; 3], &mut bindings).unwrap();
        assert_eq!(words(bindings.resources[&program.register("found").unwrap()].bytes()), expected, "{engine:?}");
    }
}

#[test]
fn arithmetic_flushes_denormals_unless_the_shader_keeps_them() {
    let body = "float tiny = asfloat(given[0]), one = asfloat(given[1]), least = asfloat(given[2]);
        found[0] = tiny > 0; found[1] = asuint(-tiny * one); found[2] = asuint(least * 0.5);
        found[3] = asuint(ceil(tiny)); found[4] = asuint(max(tiny, -one)); found[5] = isinf(log2(tiny));
        found[6] = asuint(one > 0 ? tiny : one);
        uint low, high; asuint(asdouble(given[0], given[3]) * (double)(one + one), low, high); found[7] = low;
        found[8] = asuint(tiny + tiny * one);";
    let (mut module, given) = (compute("", 1, body), [6, ONE, 0x80_0000, 0]);
    check(&module, &given, &[0, 1 << 31, 0, 0, 0, 1, 6, 12, 0], |_, _| {});
    assert!(std::hint::black_box(f32::from_bits(6)) * 2.0 > 0.0, "the caller's mode has changed");
    module.interface.properties.denormals = Denormals::Preserve;
    check(&module, &given, &[1, 1 << 31 | 6, 0x40_0000, ONE, 6, 0, 6, 12, 12], |_, _| {});
}

#[test]
fn frac_stays_below_one() {
    let body = "found[0] = asuint(frac(asfloat(given[0]))); found[1] = asuint(frac(-1e-20f));
        found[2] = (asuint(frac(asfloat(given[1]))) & 0x7fffffff) > 0x7f800000;";
    let given = [-1e-20, f32::INFINITY].map(f32::to_bits);
    check(&compute("", 1, body), &given, &[ONE - 1, ONE - 1, 1], |_, _| {});
}

fn one_texel(format: &str, red: f32, sampler: Sampler) -> impl Fn(&Program, &mut Bindings) {
    move |program, bindings| {
        let mut texture = Texture::new(Shape::flat(1, 1), Format::from_name(format).unwrap());
        texture.fill([red.to_bits(); 4]);
        bindings.bind(program.register("map").unwrap(), texture);
        bindings.samplers.insert(program.register("how").unwrap(), sampler);
    }
}

#[test]
fn a_border_has_the_range_and_the_channels_of_its_format() {
    let body = "found[id] = asuint(map.SampleLevel(how, -3, 0)[id]);";
    let module = compute("Texture2D map; SamplerState how;", 4, body);
    let mut sampler = Sampler::new(Filter::Linear, Address::Border);
    sampler.border = [3.0, -3.0, 0.5, 0.25];
    for (format, expected) in [
        ("r8g8-snorm", [1.0, -1.0, 0.0, 1.0]),
        ("r8g8b8a8-unorm", [1.0, 0.0, 0.5, 0.25]),
        ("r32-float", [3.0, 0.0, 0.0, 1.0]),
    ] {
        check(&module, &[], &expected.map(f32::to_bits), one_texel(format, 0.75, sampler));
    }
}

#[test]
fn a_reference_is_compared_as_the_format_would_store_it() {
    let body = "found[id] = map.SampleCmpLevelZero(how, 0.5, asfloat(given[id]));";
    let module = compute("Texture2D map; SamplerComparisonState how;", 3, body);
    let mut sampler = Sampler::default();
    sampler.comparison = Some(Comparison::Equal);
    let references = [8.0, 0.999, 0.99].map(f32::to_bits);
    check(&module, &references, &[1, 1, 0], one_texel("r8-unorm", 1.0, sampler));
    check(&module, &references, &[0, 0, 0], one_texel("r32-float", 1.0, sampler));
    check(&module, &references, &[0, 1, 1], one_texel("r32-float", 1.0, Sampler::default()));
}

#[test]
fn engines_sample_alike_at_nan_and_far_away() {
    let odd = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -1e12, 70_000.375, -4096.25, 0.0, 0.3, 1.0];
    let source = "StructuredBuffer<float> given; Texture2D map; SamplerState how;
        float4 main(float4 at : SV_Position) : SV_Target {
            uint2 pixel = at.xy; float2 uv = float2(given[pixel.x % 11], given[pixel.y % 11]);
            return float4(map.SampleLevel(how, uv, given[pixel.x / 11]).r, map.Sample(how, uv).r,
                map.SampleBias(how, 0.3, uv.x).r, map.Gather(how, uv).r); }";
    let shape = Shape::flat(5, 6).with_levels(3);
    let bytes = (0..shape.texel_count()).flat_map(|texel| ((texel * 7 % 31) as f32).to_le_bytes()).collect();
    let texture = Texture::from_bytes(shape, Format::words(1, Numeric::Float), bytes);
    let programs = Vec::from_iter(ENGINES.iter().map(|&it| Program::from_module(load(source, "ps_5_0"), it).unwrap()));
    for filter in [Filter::Point, Filter::Linear] {
        for address in [Address::Wrap, Address::Mirror, Address::Clamp] {
            let draw = |program: &Program| {
                let mut bindings = program.bindings(Sampler::new(filter, address));
                bind_words(program, &mut bindings, "given", &odd.map(f32::to_bits));
                bindings.bind(program.register("map").unwrap(), texture.clone());
                let mut target = Texture::new(Shape::flat(122, 12), Format::RGBA32_FLOAT);
                program.render(&mut bindings, &mut target).unwrap();
                Vec::from_iter(words(&target.bytes).into_iter().map(f32::from_bits))
            };
            let expected = draw(&programs[0]);
            for (program, engine) in programs.iter().zip(ENGINES).skip(1) {
                let wrong = draw(program).iter().zip(&expected).position(|(a, b)| a.is_nan() || (a - b).abs() > 0.15);
                assert_eq!(wrong, None, "{engine:?} with {filter:?} and {address:?}");
            }
        }
    }
}

#[test]
fn invalid_ir_is_refused() {
    let mut builder = Builder::new();
    let value = builder.emit(Inst::new(Op::LoadInput, Type::F32).with_imm(1 << 20), &[Operand::NONE]);
    builder.store(Op::StoreOutput, 1 << 20, 1, &[value]);
    let mut outside_its_frame = Module::new(Stage::Pixel);
    outside_its_frame.add_function(builder.finish().unwrap());
    for module in [outside_its_frame, Module::new(Stage::Pixel)] {
        for &engine in ENGINES {
            assert!(matches!(Program::from_module(module.clone(), engine), Err(Stop::Invalid(_))));
        }
    }
}

#[test]
fn threads_that_share_a_word_keep_each_others_bytes() {
    let source = "RWBuffer<uint> bytes; [numthreads(1, 1, 1)] void main(uint id : SV_GroupID) { bytes[id] = id; }";
    for &engine in ENGINES {
        let program = Program::from_module(load(source, "cs_5_0"), engine).unwrap();
        let (mut bindings, register) = (Bindings::default(), program.register("bytes").unwrap());
        bindings.bind(register, Buffer::new(Format::from_name("r8-uint").unwrap(), vec![0; 255]));
        program.dispatch([256, 1, 1], &mut bindings).unwrap();
        assert_eq!(bindings.resources[&register].bytes(), Vec::from_iter(0..255));
    }
}

#[test]
fn an_endless_loop_is_an_error() {
    let module = compute("", 64, "GroupMemoryBarrierWithGroupSync(); while (found[0] == 0) found[1 + id] = id * 0.5;");
    for &engine in ENGINES {
        let (mut program, limit) = (Program::from_module(module.clone(), engine).unwrap(), Duration::from_millis(1));
        program.set_time_limit(limit);
        assert_eq!(program.dispatch([1; 3], &mut Bindings::default()), Err(Stop::OutOfTime(limit)));
        assert!(std::hint::black_box(f32::from_bits(6)) * 2.0 > 0.0, "the caller's mode has changed");
    }
}

#[test]
#[cfg(feature = "jit")]
fn only_a_limit_of_work_counts_turns() {
    const TURNS: u32 = (1 << 24) + 5000;
    let body = "uint hash = id; float tiny = 0;
        for (uint turn = 0; turn < given[0]; ++turn) { hash = hash * 5 + turn; tiny += asfloat(given[1]); }
        found[id] = hash + asuint(tiny);";
    let expected = [0, 1].map(|id| (0..TURNS).fold(id, |hash: u32, turn| hash.wrapping_mul(5).wrapping_add(turn)));
    for &engine in &ENGINES[1..] {
        let mut program = Program::from_module(compute("", 2, body), engine).unwrap();
        let mut bindings = Bindings::default();
        bind_words(&program, &mut bindings, "given", &[TURNS, 1]);
        bind_words(&program, &mut bindings, "found", &[0; 2]);
        program.set_time_limit(Duration::MAX);
        program.dispatch([1; 3], &mut bindings).unwrap();
        assert_eq!(words(bindings.resources[&program.register("found").unwrap()].bytes()), expected);
        assert_eq!(program.with_work_limit().dispatch([1; 3], &mut bindings), Err(Stop::OutOfSteps));
    }
}

#[test]
fn hundreds_of_live_values_pass_through_loops_and_branches() {
    const COUNT: usize = 200;
    let each = |part: &dyn Fn(usize) -> String| String::from_iter((0..COUNT).map(part));
    let body = format!(
        "{} [loop] for (uint turn = 0; turn < given[0] + id % 3; ++turn) {{
            uint first = v0; {} v{} = first; [branch] if ((turn + id) & 1) v7 += k9; }}
        uint hash = 0; {} found[id] = hash;",
        each(&|n| format!("uint k{n} = id * {}, v{n} = k{n} + given[0];", 2 * n + 3)),
        each(&|n| if n + 1 < COUNT { format!("v{n} = v{};", n + 1) } else { String::new() }),
        COUNT - 1,
        each(&|n| format!("hash = hash * 31 + (v{n} ^ k{n});")),
    );
    let expected = (0..18u32).map(|id| {
        let kept = Vec::from_iter((0..COUNT as u32).map(|n| id * (2 * n + 3)));
        let mut values = Vec::from_iter(kept.iter().map(|value| value + 2));
        for turn in 0..2 + id % 3 {
            values.rotate_left(1);
            values[7] += kept[9] * ((turn + id) & 1);
        }
        values.iter().zip(kept).fold(0u32, |hash, (value, kept)| hash.wrapping_mul(31).wrapping_add(value ^ kept))
    });
    check(&compute("", 18, &body), &[2], &Vec::from_iter(expected), |_, _| {});
}

#[test]
fn a_texture_beyond_any_memory_is_an_error() {
    for layers in [1 << 20, u32::MAX] {
        let shape = Shape::flat(1 << 18, 1 << 18).with_layers(layers);
        assert!(matches!(Texture::try_new(shape, Format::RGBA32_FLOAT), Err(Stop::OutOfMemory(_))));
    }
}

#[test]
fn uniforms_of_16_and_64_bits_keep_their_widths() {
    // As DXIL describes `half2`, `int16_t` and `uint64_t`.
    let mut module = compute("float2 halves; int small; uint large;", 1, "found[0] = halves.x + small + large;");
    let variables = module.interface.resources.iter_mut().flat_map(|it| &mut it.variables);
    for (variable, (code, offset)) in variables.filter(|it| it.name != "$Element").zip([(60, 0), (58, 4), (62, 8)]) {
        (variable.ty.base, variable.offset) = (BaseType::Other(code), offset);
    }
    let (program, mut bindings) = (Program::from_module(module, Engine::Interpreter).unwrap(), Bindings::default());
    let mut set = |name, texts: &[&str]| {
        program.set_uniform_exactly(&mut bindings, name, &Vec::from_iter(texts.iter().map(|it| it.parse().unwrap())))
    };
    set("large", &["18446744073709551613"]).unwrap();
    set("small", &["-2"]).unwrap();
    set("halves", &["1.5", "-0"]).unwrap();
    assert_eq!(set("small", &["0x10000"]).unwrap_err().to_string(), "`small` cannot hold 65536");
    let bytes = bindings.resources[&program.register("b0").unwrap()].bytes();
    assert_eq!(words(bytes), [0x8000_3e00, 0xfffe, u32::MAX - 2, u32::MAX]);
}

#[test]
fn another_wave_size_is_refused() {
    let mut builder = Builder::new();
    builder.emit(Inst::new(Op::WaveIsFirst, Type::BOOL), &[]);
    let mut module = Module::new(Stage::Compute);
    module.add_function(builder.finish().unwrap());
    module.interface.properties.thread_group = [64, 1, 1];
    for (size, runs) in [(16, true), (32, false)] {
        module.interface.properties.wave_size = Some(size);
        let program = Program::from_module(module.clone(), Engine::Interpreter).unwrap();
        assert_eq!(program.dispatch([1; 3], &mut Bindings::default()).is_ok(), runs);
    }
}
