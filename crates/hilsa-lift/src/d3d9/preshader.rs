//! A preshader: code in a comment, with which an effect's runtime computes some of a shader's constant registers.
//!
//! It is translated at the start of the shader. Its uniforms are in a buffer of their own, since its register numbers
//! have nothing to do with the shader's.

use hilsa_formats::effect::{Expression, ExpressionOp as X, Lane, Step, Table};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Array, ArrayId, Constant, Op, Operand, Scalar, Type};
use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, PI};

use super::Lifter;
use super::constants::{BOOLEANS, FLOATS, INTEGERS, PRESHADER_INPUTS};
use crate::Result;

/// No constant table can name a register past these.
const MOST_ROWS: u32 = 1 << 13;

struct Translator<'a, 'b> {
    lifter: &'a mut Lifter<'b>,
    expression: &'a Expression<'a>,
    /// The float last written to each place.
    written: BTreeMap<(Table, u32), Operand>,
    /// The literals, once an index may reach them.
    literal_array: Option<ArrayId>,
}

impl Lifter<'_> {
    pub(super) fn preshader(&mut self, expression: &Expression) -> Result<()> {
        let mut translator = Translator { lifter: self, expression, written: BTreeMap::new(), literal_array: None };
        expression.steps.iter().try_for_each(|step| translator.step(step))?;
        let (written, zero) = (translator.written, self.b.f32(0.0));
        for &(table, place) in written.keys() {
            let buffer = match table {
                Table::Output => FLOATS,
                Table::IntegerOutput => INTEGERS,
                Table::BooleanOutput => BOOLEANS,
                _ => continue,
            };
            let lanes = [0, 1, 2, 3].map(|lane| *written.get(&(table, place & !3 | lane)).unwrap_or(&zero));
            let floats = self.b.compose(&lanes);
            let row = match buffer {
                FLOATS => floats,
                INTEGERS => self.nearest_integer(floats),
                _ => self.b.bitcast(floats, Scalar::U32),
            };
            // A negative zero is false.
            let row = if buffer == BOOLEANS { self.b.binary_int(Op::And, row, 0x7fff_ffff) } else { row };
            self.constants.computed.insert((buffer, place / 4), row);
        }
        Ok(())
    }

    fn nearest_integer(&mut self, value: Operand) -> Operand {
        let whole = self.b.unary(Op::RoundEven, value);
        self.b.convert(Op::FToS, whole, Scalar::U32)
    }
}

impl Translator<'_, '_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let value = if let Some(products) = step.products() {
            let [a, b] = [0, 1].map(|side| self.gather(step, products.iter().map(|factors| factors[side])));
            self.lifter.b.binary(Op::Dot, a?, b?)
        } else {
            let operand = |source| self.gather(step, (0..step.width.into()).map(|lane| (source, lane)));
            let operands = (0..step.sources.len()).map(operand).collect::<Result<Vec<_>>>()?;
            let unknown =
                || Diagnostic::unsupported(format!("a preshader's `{}` cannot be translated", step.op.name()));
            self.operation(step.op, &operands).ok_or_else(unknown)?
        };
        if step.result.index.is_some() || matches!(step.result.table, Table::Literal | Table::Input) {
            return Err(self.lifter.error("the preshader writes where it cannot"));
        }
        for lane in 0..value.lanes() {
            self.written.insert((step.result.table, step.result.place.wrapping_add(lane as u32)), value.lane(lane));
        }
        Ok(())
    }

    /// A vector of numbers, each named by its source and its lane there.
    fn gather(&mut self, step: &Step, numbers: impl Iterator<Item = (usize, u32)>) -> Result<Operand> {
        let lanes = numbers.map(|(source, lane)| self.read(step.source(source, lane))).collect::<Result<Vec<_>>>()?;
        Ok(self.lifter.b.compose(&lanes))
    }

    fn read(&mut self, Lane { table, place, index }: Lane) -> Result<Operand> {
        let index = index.map(|(table, place)| self.read(Lane::new(table, place))).transpose()?;
        let lifter = &mut *self.lifter;
        let index = index.map(|index| lifter.nearest_integer(index));
        let literal = |place: usize| self.expression.literals.get(place).copied().map(f32::from_bits);
        Ok(match (table, index) {
            (Table::Input, _) if place / 4 < MOST_ROWS => {
                let inputs = self.expression.inputs.iter().map(|it| u32::from(it.register) + u32::from(it.count));
                let rows = inputs.fold(place / 4 + 1, u32::max).min(MOST_ROWS);
                let first = lifter.b.u32(place / 4);
                let row = index.map_or(first, |index| lifter.b.binary(Op::IAdd, index, first));
                lifter.load(PRESHADER_INPUTS, row, rows).lane(place as usize % 4)
            }
            (Table::Literal, None) => lifter.b.f32(literal(place as usize).unwrap_or(0.0)),
            (Table::Literal, Some(index)) => {
                let array = *self.literal_array.get_or_insert_with(|| {
                    // An array is never empty.
                    let words = self.expression.literals.iter().chain(&[0]);
                    let contents: Vec<_> = words.map(|&bits| Constant::from_fn(Type::F32, |_| bits.into())).collect();
                    lifter.module.add_array(Array {
                        element: Type::F32,
                        length: contents.len() as u32,
                        contents: Some(contents),
                    })
                });
                let distance = lifter.b.binary_int(Op::IMul, index, 4);
                let position = lifter.b.binary_int(Op::IAdd, distance, place.into());
                lifter.b.array_load(array, Type::F32, position)
            }
            (Table::Input, _) | (_, Some(_)) => return Err(lifter.error("the preshader reads where it cannot")),
            (_, None) => self.written.get(&(table, place)).copied().unwrap_or_else(|| lifter.b.f32(0.0)),
        })
    }

    /// The runtime computes on the CPU, so zero times infinity is NaN here.
    fn operation(&mut self, op: X, operands: &[Operand]) -> Option<Operand> {
        let lifter = &mut *self.lifter;
        let plain = match (op, operands) {
            (X::MOVE, &[x]) => return Some(x),
            (X::LOG2, &[x]) => return Some(lifter.of_size(Op::Log2, x)),
            (X::RSQRT, &[x]) => return Some(lifter.of_size(Op::Rsqrt, x)),
            (X::LESS | X::GREATER_EQUAL, [_, _]) => {
                let holds = lifter.b.op(if op == X::LESS { Op::FLt } else { Op::FGe }, operands);
                return Some(lifter.one_if(holds));
            }
            (X::COMPARE, &[test, if_not_negative, if_negative]) => {
                let holds = lifter.b.binary_float(Op::FGe, test, 0.0);
                return Some(lifter.b.select(holds, if_not_negative, if_negative));
            }
            (X::ATAN2, &[y, x]) => return Some(self.angle(y, x)),
            (X::NEGATE, [_]) => Op::FNeg,
            (X::RECIPROCAL, [_]) => Op::Rcp,
            (X::FRACTION, [_]) => Op::Fract,
            (X::EXP2, [_]) => Op::Exp2,
            (X::SINE, [_]) => Op::Sin,
            (X::COSINE, [_]) => Op::Cos,
            (X::ASIN, [_]) => Op::Asin,
            (X::ACOS, [_]) => Op::Acos,
            (X::ATAN, [_]) => Op::Atan,
            (X::MIN, [_, _]) => Op::FMin,
            (X::MAX, [_, _]) => Op::FMax,
            (X::ADD, [_, _]) => Op::FAdd,
            (X::MULTIPLY, [_, _]) => Op::FMul,
            (X::DIVIDE, [_, _]) => Op::FDiv,
            _ => return None,
        };
        Some(lifter.b.op(plain, operands))
    }

    /// `atan2`
    fn angle(&mut self, y: Operand, x: Operand) -> Operand {
        let b = &mut self.lifter.b;
        let height = b.unary(Op::FAbs, y);
        let (slope, is_flat) = (b.binary(Op::FDiv, x, height), b.binary_float(Op::FEq, y, 0.0));
        let [zero, quarter_turn, half_turn] = [0.0, FRAC_PI_2, PI].map(|angle| b.f32(angle as f32));
        let (from_upright, is_left) = (b.unary(Op::Atan, slope), b.binary(Op::FLt, x, zero));
        let (sloping, flat) = (b.binary(Op::FSub, quarter_turn, from_upright), b.select(is_left, half_turn, zero));
        let size = b.select(is_flat, flat, sloping);
        let (is_below, negated) = (b.binary(Op::FLt, y, zero), b.unary(Op::FNeg, size));
        b.select(is_below, negated, size)
    }
}
