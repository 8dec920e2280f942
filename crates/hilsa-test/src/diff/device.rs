//! Answers of a real device that the CPU engine never gives.

use super::numbers::{Dice, Name};
use hilsa_cpu::Value;
use hilsa_ir::Op;

/// A level of detail is a fixed-point number, so it is finite even where the coordinates do not change.
const LEAST_LEVEL: f32 = -32.0;

#[derive(Clone, Copy)]
pub(super) struct Device {
    /// Whether tiled resources say that they are mapped.
    is_mapped: bool,
}

impl Device {
    pub fn new(dice: &Dice) -> Device {
        Device { is_mapped: dice.random(Name::of("mapped")).bool() }
    }

    /// `value` is the engine's answer.
    pub fn answer(self, op: Op, mut value: Value) -> Value {
        match op {
            Op::Status => value[0] = (!self.is_mapped).into(),
            Op::LevelOfDetail => value[1] = f32::from_bits(value[1] as u32).max(LEAST_LEVEL).to_bits().into(),
            _ => {}
        }
        value
    }
}
