//! Running what an effect leaves to its runtime: the expressions of states, and preshaders.

use super::{Effect, State, Value, number, reference};
use crate::Error;
use hilsa_formats::effect::states::StateType;
use hilsa_formats::effect::{
    self as format, Expression, Memory, NumberType, StateLayout, Table, Version, as_float, converted,
};
use hilsa_lift::malformed;

/// A register that a preshader fills.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstantRegister {
    /// A `c` register's number and value.
    Float(u32, [f32; 4]),
    /// An `i` register's number and value.
    Integer(u32, [i32; 4]),
    /// A `b` register's number and value.
    Boolean(u32, bool),
}

/// The code of a state that has any, and what its result is for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Computed {
    Numbers {
        code: Vec<u8>,
        takes: StateType,
        layout: Option<StateLayout>,
    },
    Element {
        code: Vec<u8>,
        array: String,
    },
    /// From `fx_4_0` on, a parameter stands for its own value, or for an index, without code.
    Parameter {
        name: String,
        takes: StateType,
    },
    ElementAtParameter {
        name: String,
        array: String,
    },
}

impl Computed {
    pub(super) fn of(assignment: &format::Assignment, takes: StateType, version: Version) -> Option<Self> {
        Some(match assignment.value.clone() {
            format::Value::Expression(code) => Self::Numbers { code, takes, layout: assignment.layout },
            format::Value::Chosen { name, index, .. } => Self::Element { code: index, array: name },
            _ if version == Version::V2_0 => return None,
            format::Value::Variable { name, element: None, .. } if !matches!(takes, StateType::Object(_)) => {
                Self::Parameter { name, takes }
            }
            format::Value::Indexed { name, index } => Self::ElementAtParameter { name: index, array: name },
            _ => return None,
        })
    }
}

impl Effect {
    /// What a state is set to, given the present `values` of the parameters: its numbers row by row, or a reference to the
    /// element that it chooses. A state that computes nothing gives its own values.
    pub fn evaluate(&self, state: &State) -> Result<Vec<Value>, Error> {
        let outputs = |code: &[u8],
                       base: NumberType,
                       layout: Option<StateLayout>|
         -> Result<Vec<(NumberType, u32)>, Error> {
            let memory = self.run(&Expression::read(code).map_err(malformed)?)?;
            let written = memory.keys().filter(|place| place.0 == Table::Output).count() as u32;
            let place = |position| layout.map_or(position, |layout| layout.output_place(position));
            let bits = |position| memory.get(&(Table::Output, place(position))).copied().unwrap_or(0);
            let base = if self.has_only_floats() { NumberType::Float } else { base };
            Ok((0..layout.map_or(written, |layout| layout.count().min(written))).map(|at| (base, bits(at))).collect())
        };
        let element = |array: &str, index: Vec<(NumberType, u32)>| {
            vec![reference(array, Some(index.first().map_or(0, |&index| converted(index, NumberType::Int).1 as i32)))]
        };
        let stored = |name| self.numbers(name).unwrap_or_default();
        Ok(match &state.computed {
            None => state.values.clone(),
            Some(Computed::Numbers { code, takes, layout }) => taken(outputs(code, takes.base(), *layout)?, *takes),
            Some(Computed::Parameter { name, takes }) => taken(stored(name), *takes),
            Some(Computed::Element { code, array }) => element(array, outputs(code, NumberType::Int, None)?),
            Some(Computed::ElementAtParameter { name, array }) => element(array, stored(name)),
        })
    }

    /// The registers that the preshader of one of this effect's shaders fills, given the present `values` of the
    /// parameters. There are none if it has no preshader.
    pub fn run_preshader(&self, shader: &[u8]) -> Result<Vec<ConstantRegister>, Error> {
        let Some(preshader) = Expression::preshader_of(shader).map_err(malformed)? else { return Ok(Vec::new()) };
        let memory = self.run(&preshader)?;
        let mut written: Vec<_> = memory.keys().map(|&(table, place)| (table, place / 4)).collect();
        written.dedup();
        let register = |(table, number): (Table, u32)| {
            let lanes = [0, 1, 2, 3].map(|lane| memory.get(&(table, 4 * number + lane)).copied().unwrap_or(0));
            let floats = lanes.map(f32::from_bits);
            match table {
                Table::Output => Some(ConstantRegister::Float(number, floats)),
                Table::IntegerOutput => {
                    Some(ConstantRegister::Integer(number, floats.map(|it| it.round_ties_even() as i32)))
                }
                Table::BooleanOutput => Some(ConstantRegister::Boolean(number, floats[0] != 0.0)),
                _ => None,
            }
        };
        Ok(written.into_iter().filter_map(register).collect())
    }

    fn has_only_floats(&self) -> bool {
        self.profile == Version::V2_0.profile()
    }

    fn run(&self, expression: &Expression) -> Result<Memory, Error> {
        let stored = |number: (NumberType, u32)| match number.0 {
            _ if self.has_only_floats() => as_float(number).to_bits(),
            NumberType::Bool => number.1.wrapping_neg(),
            _ => number.1,
        };
        let uniform = |name: &str| Some(self.numbers(name)?.into_iter().map(stored).collect());
        Ok(expression.run(uniform, self.has_only_floats()).map_err(malformed)?)
    }

    fn numbers(&self, name: &str) -> Option<Vec<(NumberType, u32)>> {
        let typed = |value: &Value| match *value {
            Value::Float(number) => (NumberType::Float, number.to_bits()),
            Value::Integer(number) => (if number < 0 { NumberType::Int } else { NumberType::Uint }, number as u32),
            Value::Boolean(truth) => (NumberType::Bool, truth.into()),
            _ => (NumberType::Int, 0),
        };
        Some(self.parameters.iter().find(|parameter| parameter.name == name)?.values.iter().map(typed).collect())
    }
}

/// Numbers as the state stores them.
fn taken(numbers: Vec<(NumberType, u32)>, takes: StateType) -> Vec<Value> {
    if takes.is_word() && numbers.len() > 1 {
        return vec![number((NumberType::Int, format::packed_color(&numbers)))];
    }
    numbers.into_iter().map(|it| number(converted(it, takes.base()))).collect()
}
