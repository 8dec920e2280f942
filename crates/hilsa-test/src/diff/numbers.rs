//! Seeded numbers that shaders can make sense of.

use super::scenario::Scenario;
use fastrand::Rng;
use hilsa_cpu::Register;
use hilsa_ir::{Class, Module, Op, Typing};
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

/// Identifies an input, or a group of them. A number depends on its name, and not on when it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(u64);

impl Name {
    pub fn of(parts: impl Hash) -> Name {
        Name(rustc_hash::FxBuildHasher.hash_one(parts))
    }

    /// The name of a part of this. It is also a random number, by SplitMix64's mixing.
    #[inline]
    pub fn at(self, part: u64) -> Name {
        let mut bits = self.0.rotate_left(23).wrapping_add(part.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Name(bits ^ bits >> 31)
    }

    #[inline]
    pub fn random(self, seed: u64) -> Rng {
        Rng::with_seed(self.at(seed).0)
    }
}

/// The values that an input's declaration allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Range {
    /// Any finite float.
    Float,
    FloatWithin(f32, f32),
    /// Any 32 bits, as a signed number.
    Integer,
    /// An integer from 0 up to this one, which it excludes.
    Below(u32),
}

impl Range {
    pub fn is_float(self) -> bool {
        matches!(self, Range::Float | Range::FloatWithin(..))
    }

    /// The nearest value that is allowed.
    pub fn fit(self, value: f64) -> f64 {
        match self {
            Range::Float => (value.clamp(-1e30, 1e30) as f32).into(),
            Range::FloatWithin(least, most) => (value as f32).clamp(least, most).into(),
            Range::Integer => (value.round() as i64 as i32).into(),
            Range::Below(end) => value.round().clamp(0.0, f64::from(end.max(1) - 1)),
        }
    }

    /// How memory holds a value.
    pub fn word(self, value: f64) -> u32 {
        if self.is_float() { (value as f32).to_bits() } else { value as i64 as u32 }
    }
}

/// One number that a shader is given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    /// The vector, row or texture that it is part of, whose numbers tend to be alike.
    pub group: Name,
    pub name: Name,
    pub range: Range,
}

impl Input {
    pub fn new(group: Name, part: u64, range: Range) -> Input {
        Input { group, name: group.at(part), range }
    }
}

/// The constants that the shaders compare with. Inputs near them take both sides of a branch.
#[derive(Default)]
pub(super) struct Landmarks {
    floats: Vec<f64>,
    integers: Vec<i32>,
    /// How often an integer should have all its bits in use: the more the code takes words apart, the more often.
    share_of_bit_fields: f32,
}

impl Landmarks {
    pub fn of(modules: [&Module; 2]) -> Self {
        let mut landmarks = Landmarks::default();
        for function in modules.iter().flat_map(|module| &module.functions) {
            let decides = |op: Op| {
                matches!(op.typing(), Typing::Test(..) | Typing::Same(Class::Bits, _))
                    || matches!(op, Op::Case | Op::FMin | Op::FMax | Op::SMin | Op::SMax | Op::UMin | Op::UMax)
            };
            let operands = function.insts().iter().filter(|inst| decides(inst.op)).flat_map(|inst| function.args(inst));
            for constant in operands.filter_map(|&operand| function.constant(operand)) {
                let lanes = 0..constant.ty.lanes();
                match constant.ty.scalar().is_float() {
                    true => landmarks.floats.extend(lanes.map(|it| constant.as_float(it)).filter(|it| it.abs() < 1e6)),
                    false => landmarks.integers.extend(lanes.map(|it| constant.bits[it] as i32)),
                }
            }
        }
        let ops = || modules.iter().flat_map(|it| &it.functions).flat_map(|it| it.insts()).map(|inst| inst.op);
        let extractions = ops().filter(|op| matches!(op, Op::UShr | Op::SShr | Op::UExtract | Op::SExtract)).count();
        landmarks.share_of_bit_fields = (8.0 * extractions as f32 / ops().count() as f32).min(0.5);
        landmarks.floats.sort_by(f64::total_cmp);
        landmarks.floats.dedup();
        landmarks.integers.sort_unstable();
        landmarks.integers.dedup();
        landmarks
    }
}

/// Where a number that a shader has just read came from.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Drawn(Input, f64),
    /// A word of memory that the shader wrote before.
    Written(Register, usize),
}

/// Gives each input of a scenario its value.
pub(super) struct Dice<'a> {
    pub scenario: &'a Scenario,
    landmarks: &'a Landmarks,
    /// What has been read since the last look, in a run that is traced.
    pub readings: Option<RefCell<Vec<Reading>>>,
}

/// How many ways there are to choose a float, and an integer.
const STYLES: u8 = 12;
/// The first styles keep integers small.
const TAME_STYLES: u8 = 4;
const ANY_BITS: u8 = 5;
const LARGE_FLOATS: u8 = 10;

impl<'a> Dice<'a> {
    pub fn new(scenario: &'a Scenario, landmarks: &'a Landmarks, is_traced: bool) -> Self {
        Dice { scenario, landmarks, readings: is_traced.then(RefCell::default) }
    }

    /// For choices that are no numbers of the shader's, such as a texture's size.
    pub fn random(&self, name: Name) -> Rng {
        name.random(self.scenario.seed_of(name, name).0)
    }

    pub fn note(&self, reading: Reading) {
        self.readings.iter().for_each(|readings| readings.borrow_mut().push(reading));
    }

    pub fn value(&self, input: Input) -> f64 {
        let value = self.scenario.pinned(input.name).map_or_else(|| self.draw(input), |pinned| input.range.fit(pinned));
        self.note(Reading::Drawn(input, value));
        value
    }

    fn draw(&self, Input { group, name, range }: Input) -> f64 {
        let (seed, is_tame) = self.scenario.seed_of(group, name);
        // Most of a trial is in one style, since many shaders are quiet unless all their inputs agree in scale.
        let mut trial = Rng::with_seed(seed);
        let (mut style, variety) = (trial.u8(..STYLES), [0.0, 0.1, 0.3, 0.6][trial.usize(..4)]);
        let (mut group, mut random) = (group.random(seed), name.random(seed));
        if group.f32() < variety {
            style = group.u8(..STYLES);
        }
        if random.f32() < variety / 2.0 {
            style = random.u8(..STYLES);
        }
        let is_packed = !is_tame && group.f32() < self.landmarks.share_of_bit_fields;
        let integer_style = if is_tame {
            style % TAME_STYLES
        } else if is_packed {
            ANY_BITS
        } else {
            style
        };
        if is_tame && style == LARGE_FLOATS {
            style = 0;
        }
        match range {
            Range::Float => (self.float(style, &mut random) as f32).into(),
            Range::FloatWithin(least, most) => match self.float(style, &mut random) as f32 {
                value if (least..=most).contains(&value) => value.into(),
                _ => (least + (most - least) * random.f32()).into(),
            },
            Range::Integer => self.integer(integer_style, &mut random).into(),
            Range::Below(end) => (self.integer(style % if is_tame { TAME_STYLES } else { STYLES }, &mut random) as u32
                % end.max(1))
            .into(),
        }
    }

    fn float(&self, style: u8, random: &mut Rng) -> f64 {
        let (unit, landmarks) = (random.f64(), &self.landmarks.floats);
        match style {
            2 => 2.0 * unit - 1.0,
            3 => 8.0 * unit - 4.0,
            4 => [0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 0.25, 3.0][random.usize(..9)],
            5 => (12.0 * unit - 6.0).exp2(),
            6 => unit / 4.0,
            7 if !landmarks.is_empty() => {
                landmarks[random.usize(..landmarks.len())] * [1.0, 2.0 * unit][random.usize(..2)]
            }
            8 => 0.5 + unit / 2.0,
            9 => (-10.0 * unit).exp2(),
            LARGE_FLOATS => (10.0 * unit).exp2() * [1.0, 1.0, -1.0][random.usize(..3)],
            _ => unit,
        }
    }

    fn integer(&self, style: u8, random: &mut Rng) -> i32 {
        let landmarks = &self.landmarks.integers;
        match style {
            0 => random.i32(0..8),
            1 => random.i32(0..2),
            2 => random.i32(0..4),
            3 => random.i32(1..12),
            4 => random.i32(-8..8),
            ANY_BITS => random.i32(..),
            6 => random.i32(0..4096),
            7 if !landmarks.is_empty() => {
                landmarks[random.usize(..landmarks.len())].wrapping_add([0, 0, 1, -1][random.usize(..4)])
            }
            8 => (random.u32(..) >> random.u32(..32)) as i32,
            9 => random.i32(0..256),
            // Integers carry floats and doubles too.
            11 => (8.0 * random.f32() - 4.0).to_bits() as i32,
            _ => random.i32(0..40),
        }
    }
}
