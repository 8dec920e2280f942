//! Seeded random programs give the same on every engine, and again after a trip through SPIR-V.

use fastrand::Rng;
use hilsa::{NoIncludes, Options};
use hilsa_cpu::{Bindings, Buffer, Engine, Format, Program};

/// Not a whole number of batches.
const THREADS: usize = 40;
const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

struct Writer {
    random: Rng,
    loops: u32,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    /// `d`, `seed` and the loop counters often stay uniform, so both kinds of control flow come up.
    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.random.u8(..8) {
                0 => format!("{}u", self.random.u32(..) >> self.random.u32(..32)),
                1 | 2 => self.pick(&["seed", "d"]).into(),
                3 if self.loops > 0 => format!("i{}", self.random.u32(..self.loops)),
                _ => self.pick(&VARIABLES).into(),
            };
        }
        let [x, y] = [(); 2].map(|()| self.expression(depth - 1));
        match self.random.u8(..16) {
            0 => format!("({x} {} {}u)", self.pick(&["/", "%"]), self.random.u32(1..1000)),
            1 => format!("({x} / ({y} | 1))"),
            2 => format!("{}({x}, {y})", self.pick(&["min", "max"])),
            3 => format!("(uint)((int){x} >> {y})"),
            4 => format!("own[{x} & 3]"),
            5 => format!("table[{x} % 5]"),
            6 => format!("(uint)floor((float)({x} & 0xfff) * 0.25 + ({y} & 0xff))"),
            7 => format!("{}({x})", self.pick(&["countbits", "reversebits", "firstbithigh"])),
            8 => format!("({} ? {x} : {y})", self.condition()),
            _ => format!("({x} {} {y})", self.pick(&["+", "-", "*", "&", "|", "^", "<<", ">>"])),
        }
    }

    fn condition(&mut self) -> String {
        format!("({} & 7) {} ({} & 7)", self.expression(0), self.pick(&["<", ">=", "!="]), self.expression(0))
    }

    fn block(&mut self, depth: u32) -> String {
        format!("{{ {} }}", (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n"))
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(if depth == 0 { 5..13 } else { 0..13 }) {
            0 | 1 => {
                format!("[branch] if ({}) {} else {}", self.condition(), self.block(depth - 1), self.block(depth - 1))
            }
            2 | 3 => {
                let (counter, end) = (format!("i{}", self.loops), self.expression(0));
                self.loops += 1;
                let body = self.block(depth - 1);
                self.loops -= 1;
                format!(
                    "{{ uint end = {end} & 3; [loop] for (uint {counter} = 0; {counter} <= end; ++{counter}) {body} }}"
                )
            }
            4 => {
                let (selector, loops) = (self.expression(0), std::mem::take(&mut self.loops));
                let [first, second, third] = [(); 3].map(|()| self.block(0));
                self.loops = loops;
                format!(
                    "switch ({selector} & 3) {{ case 0: {first} break; default: {second} break; case 2: {third} break; }}"
                )
            }
            5 | 6 if self.loops > 0 => format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"])),
            7 => format!("if ({} && {}) return a ^ d;", self.condition(), self.condition()),
            8 => format!("own[{} & 3] = {};", self.expression(0), self.expression(1)),
            9 => format!("d += seed ^ {}u;", self.random.u8(..)),
            _ => format!("{} += {};", self.pick(&VARIABLES[..3]), self.expression(2)),
        }
    }
}

fn source(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), loops: 0 };
    let body: Vec<_> = (0..3).map(|_| writer.statement(3)).collect();
    format!(
        "RWByteAddressBuffer results; groupshared uint passed[{THREADS}];
        static const uint table[5] = {{3, 1, 4, 15, 92}};
        uint work(uint a, uint seed) {{
            uint b = a * 7 + 1, c = a >> 2, d = seed, own[4] = {{a, b, c, d}};
            {}
            return a + 3 * b + 5 * c + 7 * d + own[a & 3];
        }}
        [numthreads({THREADS}, 1, 1)] void main(uint thread : SV_GroupIndex, uint group : SV_GroupID) {{
            passed[thread] = work(thread, group * 5 + 2);
            GroupMemoryBarrierWithGroupSync();
            results.Store(4 * ({THREADS} * group + thread), passed[{THREADS} - 1 - thread]);
        }}",
        body.join("\n")
    )
}

fn results(input: &[u8], options: &Options, engine: Engine) -> Vec<u8> {
    let program = Program::new(input, options, &mut NoIncludes, engine).unwrap();
    // SPIR-V has `u0` at binding 160, and a binding is read as a register.
    let name = if hilsa::Format::of(input) == hilsa::Format::Spirv { "u160" } else { "u0" };
    let (mut bindings, register) = (Bindings::default(), program.register(name).unwrap());
    bindings.bind(register, Buffer::new(Format::RGBA32_FLOAT, vec![0; 2 * 4 * THREADS]));
    program.dispatch([2, 1, 1], &mut bindings).unwrap();
    bindings.resources[&register].bytes().to_vec()
}

fn for_each_program(count: u64, check: impl Fn(&str, &Options, &[u8])) {
    let mut options = Options::default();
    options.hlsl.profile = Some("cs_5_0".into());
    for source in (0..count).map(source) {
        let expected = results(source.as_bytes(), &options, Engine::Interpreter);
        assert!(expected.iter().any(|&byte| byte != 0));
        check(&source, &options, &expected);
    }
}

#[test]
#[cfg(feature = "jit")]
fn the_jit_agrees_with_the_interpreter() {
    for_each_program(120, |source, options, expected| {
        for engine in [Engine::Jit, Engine::Avx2] {
            assert!(results(source.as_bytes(), options, engine) == expected, "{engine:?} differs on\n{source}");
        }
    });
}

#[test]
#[cfg(feature = "jit")]
fn cranelift_agrees_with_the_interpreter() {
    for_each_program(16, |source, options, expected| {
        assert!(results(source.as_bytes(), options, Engine::Cranelift) == expected, "{source}");
    });
}

#[test]
fn lifted_spirv_agrees_with_its_source() {
    for_each_program(60, |source, options, expected| {
        let spirv = hilsa::compile(source.as_bytes(), options, &mut NoIncludes).unwrap().code;
        assert!(results(&spirv, options, Engine::Interpreter) == expected, "{source}");
    });
}

#[test]
fn damaged_spirv_is_refused_or_read_but_never_panics() {
    let (mut random, mut refused) = (Rng::with_seed(0), 0);
    let mut options = Options::default();
    options.hlsl.profile = Some("cs_5_0".into());
    for seed in 0..4 {
        let spirv = hilsa::compile(source(seed).as_bytes(), &options, &mut NoIncludes).unwrap().code;
        for _ in 0..150 {
            let (mut damaged, word) = (spirv.clone(), random.usize(5..spirv.len() / 4));
            damaged[4 * word] = damaged[4 * word].wrapping_add(random.u8(..9).wrapping_sub(4));
            refused += usize::from(hilsa::compile(&damaged, &options, &mut NoIncludes).is_err());
        }
    }
    assert!(refused > 150, "{refused}");
}
