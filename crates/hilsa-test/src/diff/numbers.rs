//! Seeded numbers that shaders can make sense of.

use fastrand::Rng;
use hilsa_ir::{Class, Constant, Module, Op, Scalar, Type, Typing};
use std::hash::{BuildHasher, Hash};

/// The constants that the shaders compare with. Inputs near them take both sides of a branch.
#[derive(Default)]
pub(super) struct Landmarks {
    floats: Vec<f64>,
    integers: Vec<u64>,
}

impl Landmarks {
    pub fn of(modules: [&Module; 2]) -> Self {
        let mut landmarks = Landmarks::default();
        for function in modules.iter().flat_map(|module| &module.functions) {
            let decides = |op: Op| {
                matches!(op.typing(), Typing::Test(..) | Typing::Same(Class::Bits, _))
                    || matches!(op, Op::Case | Op::FMin | Op::FMax)
            };
            let operands = function.insts().iter().filter(|inst| decides(inst.op)).flat_map(|inst| function.args(inst));
            for constant in operands.filter_map(|&operand| function.constant(operand)) {
                match constant.ty.scalar().is_float() {
                    true => landmarks.floats.extend(Some(constant.as_float(0)).filter(|value| value.abs() < 1e6)),
                    false => landmarks.integers.push(constant.bits[0]),
                }
            }
        }
        landmarks.floats.sort_by(f64::total_cmp);
        landmarks.floats.dedup();
        landmarks.integers.sort_unstable();
        landmarks.integers.dedup();
        landmarks
    }
}

/// All the chance in one trial. A number depends on its name, and not on when it is asked for.
#[derive(Clone, Copy)]
pub(super) struct Dice<'a> {
    pub seed: u64,
    pub landmarks: &'a Landmarks,
    /// Keeps integers small, for shaders whose loops they bound.
    pub is_tame: bool,
}

/// How many ways there are to choose a float, and an integer.
const STYLES: u8 = 8;
const TAME_STYLES: u8 = 3;

impl<'a> Dice<'a> {
    pub fn numbers(self, name: impl Hash) -> Numbers<'a> {
        let mut random = Rng::with_seed(rustc_hash::FxBuildHasher.hash_one((self.seed, name)));
        // Most of a trial is in one style, since many shaders are quiet unless all their inputs agree in scale.
        let mut trial = Rng::with_seed(self.seed);
        let (style, variety) = (trial.u8(..STYLES), [0.0, 0.1, 0.3, 0.6][trial.usize(..4)]);
        let style = if random.f32() < variety { random.u8(..STYLES) } else { style };
        Numbers { dice: self, random, style, variety }
    }
}

pub(super) struct Numbers<'a> {
    dice: Dice<'a>,
    pub random: Rng,
    style: u8,
    /// How often a number is in another style than its neighbours.
    variety: f32,
}

impl Numbers<'_> {
    fn style(&mut self) -> u8 {
        if self.random.f32() < self.variety { self.random.u8(..STYLES) } else { self.style }
    }

    pub fn float(&mut self) -> f64 {
        let (style, unit) = (self.style(), self.random.f64());
        let landmarks = &self.dice.landmarks.floats;
        match style {
            2 => 2.0 * unit - 1.0,
            3 => 8.0 * unit - 4.0,
            4 => [0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 0.25, 3.0][self.random.usize(..9)],
            5 => (12.0 * unit - 6.0).exp2(),
            6 => unit / 4.0,
            7 if !landmarks.is_empty() => {
                landmarks[self.random.usize(..landmarks.len())] * [1.0, 2.0 * unit][self.random.usize(..2)]
            }
            _ => unit,
        }
    }

    pub fn integer(&mut self) -> u64 {
        let style = self.style() % if self.dice.is_tame { TAME_STYLES } else { STYLES };
        let landmarks = &self.dice.landmarks.integers;
        match style {
            0 => self.random.u64(..8),
            1 => self.random.u64(..2),
            2 => self.random.u64(..4),
            4 => self.random.i64(-8..8) as u64,
            5 => self.random.u64(..),
            6 => self.random.u64(..1024),
            7 if !landmarks.is_empty() => {
                landmarks[self.random.usize(..landmarks.len())].wrapping_add([0, 0, 1, !0][self.random.usize(..4)])
            }
            _ => self.random.u64(..40),
        }
    }

    pub fn word(&mut self, is_float: bool) -> u32 {
        if is_float { (self.float() as f32).to_bits() } else { self.integer() as u32 }
    }

    pub fn value(&mut self, ty: Type) -> Constant {
        Constant::from_fn(ty, |_| match ty.scalar() {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => Constant::float(ty, self.float()).bits[0],
            _ => self.integer(),
        })
    }
}
