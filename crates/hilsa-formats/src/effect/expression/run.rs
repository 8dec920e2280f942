//! Running an expression, as an effect's runtime does.

use super::{Expression, ExpressionOp as X, Lane, Step, Table};
use crate::d3d9::ctab;
use crate::rdef::TypeClass;
use crate::{Error, Result};
use std::collections::BTreeMap;

/// The bits at each place of each table. The places that are absent hold zero.
pub type Memory = BTreeMap<(Table, u32), u32>;

impl Expression<'_> {
    /// `uniform` gives a variable's numbers, row by row. With `has_only_floats`, as in `fx_2_0`, indices are floats too.
    pub fn run(&self, uniform: impl Fn(&str) -> Option<Vec<u32>>, has_only_floats: bool) -> Result<Memory> {
        let mut memory: Memory = (0..).zip(&self.literals).map(|(at, &bits)| ((Table::Literal, at), bits)).collect();
        for input in &self.inputs {
            let missing = || Error::new(0, format!("an expression reads `{}`, which is no parameter", input.name));
            let numbers = uniform(&input.name).ok_or_else(missing)?;
            let mut rows = Vec::new();
            lay_out(&input.ty, &mut &numbers[..], &mut rows);
            let first = 4 * u32::from(input.register);
            let words = rows.into_iter().take(input.count.into()).flatten();
            memory.extend((first..).zip(words).map(|(at, bits)| ((Table::Input, at), bits)));
        }
        for step in &self.steps {
            let read = |source: usize, lane: u32| {
                let Lane { table, place, index } = step.source(source, lane);
                let index = index.and_then(|at| memory.get(&at)).copied().unwrap_or(0);
                let rows = if has_only_floats { f32::from_bits(index).round_ties_even() as i32 as u32 } else { index };
                memory.get(&(table, place.wrapping_add(rows.wrapping_mul(4)))).copied().unwrap_or(0)
            };
            let results = results(step, read)
                .ok_or_else(|| Error::new(0, format!("`{}` cannot be evaluated", step.op.name())))?;
            let places = (0..).map(|lane| (step.result.table, step.result.place.wrapping_add(lane)));
            memory.extend(places.zip(results));
        }
        Ok(memory)
    }
}

/// Moves a value's numbers into registers: one for each vector, and for each row or column of a matrix.
fn lay_out(ty: &ctab::Type, numbers: &mut &[u32], registers: &mut Vec<[u32; 4]>) {
    for _ in 0..ty.elements.max(1) {
        let before = numbers.len();
        ty.members.iter().for_each(|member| lay_out(&member.1, numbers, registers));
        let (rows, columns) = (usize::from(ty.rows.min(4)), usize::from(ty.columns.min(4)));
        if let Some(own) = (ty.class != TypeClass::Struct).then(|| numbers.split_off(..rows * columns)).flatten() {
            let at = |row, column| if row < rows && column < columns { own[row * columns + column] } else { 0 };
            if ty.class == TypeClass::ColumnMajorMatrix {
                registers.extend((0..columns).map(|column| std::array::from_fn(|row| at(row, column))));
            } else {
                registers.extend((0..rows).map(|row| std::array::from_fn(|column| at(row, column))));
            }
        }
        if numbers.len() == before {
            break;
        }
    }
}

fn results(step: &Step, read: impl Fn(usize, u32) -> u32) -> Option<Vec<u32>> {
    if let Some(terms) = step.products() {
        let number = |(source, lane)| f32::from_bits(read(source, lane));
        return Some(vec![terms.into_iter().map(|[a, b]| number(a) * number(b)).sum::<f32>().to_bits()]);
    }
    let operands =
        |lane| std::array::from_fn(|source| if source < step.sources.len() { read(source, lane) } else { 0 });
    (0..step.width.into()).map(|lane| operate(step.op, operands(lane))).collect()
}

fn operate(op: X, [a, b, c]: [u32; 3]) -> Option<u32> {
    let (x, y, i, j) = (f32::from_bits(a), f32::from_bits(b), a as i32, b as i32);
    let mask = |holds: bool| u32::from(holds).wrapping_neg();
    Some(match op {
        X::MOVE => a,
        X::COMPARE if x >= 0.0 => b,
        X::SELECT if a != 0 => b,
        X::COMPARE | X::SELECT => c,
        X::FLOAT_TO_INT => x as i32 as u32,
        X::FLOAT_TO_UINT => x as u32,
        X::FLOAT_TO_BOOL => mask(x != 0.0),
        X::INT_TO_FLOAT => (i as f32).to_bits(),
        X::UINT_TO_FLOAT => (a as f32).to_bits(),
        X::BOOL_TO_FLOAT => f32::from(a != 0).to_bits(),
        X::BOOL_TO_INT => (a != 0).into(),
        X::INT_TO_BOOL => mask(a != 0),
        X::INT_DIVIDE => i.checked_div(j).unwrap_or(-1) as u32,
        X::INT_NEGATE => a.wrapping_neg(),
        X::NOT => !a,
        X::INT_LESS => mask(i < j),
        X::INT_GREATER_EQUAL => mask(i >= j),
        X::INT_EQUAL => mask(a == b),
        X::INT_NOT_EQUAL => mask(a != b),
        X::UINT_LESS => mask(a < b),
        X::UINT_GREATER_EQUAL => mask(a >= b),
        X::INT_ADD => a.wrapping_add(b),
        X::INT_MULTIPLY | X::UINT_MULTIPLY => a.wrapping_mul(b),
        X::UINT_DIVIDE => a.checked_div(b).unwrap_or(u32::MAX),
        X::UINT_REMAINDER => a.checked_rem(b).unwrap_or(u32::MAX),
        X::INT_MIN => i.min(j) as u32,
        X::INT_MAX => i.max(j) as u32,
        X::UINT_MIN => a.min(b),
        X::UINT_MAX => a.max(b),
        X::AND => a & b,
        X::OR => a | b,
        X::XOR => a ^ b,
        X::SHIFT_LEFT => a.wrapping_shl(b),
        X::INT_SHIFT_RIGHT => i.wrapping_shr(b) as u32,
        X::UINT_SHIFT_RIGHT => a.wrapping_shr(b),
        _ => operate_on_floats(op, x, y)?.to_bits(),
    })
}

fn operate_on_floats(op: X, x: f32, y: f32) -> Option<f32> {
    Some(match op {
        X::NEGATE => -x,
        X::RECIPROCAL => x.recip(),
        X::FRACTION => x - x.floor(),
        X::EXP2 => x.exp2(),
        X::LOG2 => x.abs().log2(),
        X::RSQRT => x.abs().sqrt().recip(),
        X::SQRT => x.sqrt(),
        X::SINE => x.sin(),
        X::COSINE => x.cos(),
        X::ASIN => x.asin(),
        X::ACOS => x.acos(),
        X::ATAN => x.atan(),
        X::ATAN2 => x.atan2(y),
        X::ROUND => x.round_ties_even(),
        X::FLOOR => x.floor(),
        X::CEIL => x.ceil(),
        X::MIN => x.min(y),
        X::MAX => x.max(y),
        X::LESS => f32::from(x < y),
        X::GREATER_EQUAL => f32::from(x >= y),
        X::ADD => x + y,
        X::MULTIPLY => x * y,
        X::DIVIDE => x / y,
        _ => return None,
    })
}
