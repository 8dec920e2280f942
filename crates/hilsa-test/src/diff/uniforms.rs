//! Direct3D 9's constant registers, filled as an application fills them: by the uniform that each holds.

use super::numbers::{Dice, Input, Name, Range};
use hilsa_ir::{BaseType, Interface, ResourceClass, VariableClass, VariableType};
use rustc_hash::FxHashMap;

/// The constant buffers that stand for the `i` and `b` registers. The others hold floats.
pub(super) const INTEGER_BANK: u32 = 1;
pub(super) const BOOLEAN_BANK: u32 = 2;
const MOST_ROWS: usize = 1 << 13;
/// A loop turns at most 255 times. An `int` may have been a `uint` in the source, so none is negative.
const INTEGERS: Range = Range::Below(256);

/// The part of a uniform that one register holds.
#[derive(Clone, Copy)]
struct Register {
    /// One vector of the uniform, which may be in several banks.
    row: Name,
    /// For the `b` bank, which holds one lane in each register.
    lane: u32,
    base: BaseType,
}

/// By bank and number.
#[derive(Clone, Default)]
pub(super) struct Uniforms(FxHashMap<(u32, u32), Register>);

/// Adds the type and the lanes of each vector of a uniform.
fn add_rows(ty: &VariableType, rows: &mut Vec<(BaseType, u32)>) {
    for _ in 0..ty.elements.max(1) {
        let (count, lanes) = match ty.class {
            _ if rows.len() > MOST_ROWS => return,
            VariableClass::Struct => (0, 0),
            VariableClass::ColumnMajorMatrix => (ty.columns, ty.rows),
            _ => (ty.rows, ty.columns),
        };
        rows.extend(std::iter::repeat_n((ty.base, lanes.min(4)), count as usize));
        ty.members.iter().for_each(|member| add_rows(&member.ty, rows));
    }
}

impl Uniforms {
    pub fn of(interface: &Interface) -> Self {
        let mut uniforms = Self::default();
        for bank in interface.resources.iter().filter(|it| it.class == ResourceClass::ConstantBuffer) {
            for variable in &bank.variables {
                let Some(declared) = interface.legacy_uniforms.iter().find(|it| it.name == variable.name) else {
                    continue;
                };
                let mut rows = Vec::new();
                add_rows(&declared.ty, &mut rows);
                let registers = rows.into_iter().zip(0..).flat_map(|((base, lanes), index)| {
                    let row = Name::of(&variable.name).at(index);
                    (0..if bank.register == BOOLEAN_BANK { lanes } else { 1 }).map(move |lane| Register {
                        row,
                        lane,
                        base,
                    })
                });
                let numbers = (variable.offset / 16..).take(variable.size as usize / 16);
                uniforms.0.extend(numbers.map(|number| (bank.register, number)).zip(registers));
            }
        }
        uniforms
    }

    /// Makes both shaders find the same in each of the three banks of registers, whatever they call it.
    pub fn pair_by_register([first, second]: &mut [Uniforms; 2]) {
        let banks = |uniforms: &Uniforms| uniforms.0.clone().into_iter().filter(|((bank, _), _)| *bank <= BOOLEAN_BANK);
        second.0.extend(banks(first));
        first.0.extend(banks(second));
    }

    /// `None` for a float register that holds no known uniform.
    pub fn word(&self, bank: u32, word: usize, dice: &Dice) -> Option<u32> {
        let (number, lane) = ((word / 4) as u32, word as u64 % 4);
        let unknown = |base| Some(Register { row: Name::of((bank, number)), lane: 0, base });
        let register = self.0.get(&(bank, number)).copied().or_else(|| match bank {
            INTEGER_BANK => unknown(BaseType::Int),
            BOOLEAN_BANK => unknown(BaseType::Bool),
            _ => None,
        })?;
        let range = match register.base {
            BaseType::Bool => Range::Below(2),
            BaseType::Int | BaseType::Uint => INTEGERS,
            _ => Range::Float,
        };
        let value = |lane| dice.value(Input::new(register.row, lane, range));
        Some(match bank {
            // A loop's count, first value and step.
            INTEGER_BANK if lane == 0 => value(0) as u32,
            INTEGER_BANK => (lane == 2).into(),
            BOOLEAN_BANK => (value(register.lane.into()) != 0.0).into(),
            _ => (value(lane) as f32).to_bits(),
        })
    }
}
