//! Conversions between types.

use super::Emitter;
use crate::diagnostics::{Error, Result};
use crate::literal::Number;
use crate::lower::Value;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::{Flags, Op, Operand, Scalar};
use smallvec::SmallVec;

/// Leaves, each with the type of its numbers unless it is an object.
pub(in crate::lower) type Parts = SmallVec<[(Operand, Option<Base>); 8]>;

impl Emitter<'_> {
    pub fn number(&mut self, number: Number, numeric: Numeric) -> Operand {
        match number.to(numeric.base) {
            Number::Float(value) => self.builder.float(numeric.row_type(), value),
            Number::Int(value) => self.builder.int(numeric.row_type(), value as u64),
        }
    }

    /// Marks the arithmetic that follows as of minimum precision or not, as `base` is.
    pub fn set_precision(&mut self, base: Base) {
        self.builder.flags.set(Flags::MIN_PRECISION, base.is_min_precision());
        self.module.interface.properties.min_precision |= base.is_min_precision() && self.flags_dead_min_precision;
    }

    pub fn convert_numbers(&mut self, value: Operand, from: Base, to: Base) -> Operand {
        let (source, target) = (from.scalar(), to.scalar());
        if let Some(wide) =
            self.dialect.numbers.integers_are_floats.then(|| self.convert_wide(value, from, to)).flatten()
        {
            return wide;
        }
        if source == target {
            return value;
        }
        if let Some(number) = (from == Base::Bool).then(|| self.number_from_bits(value, to)).flatten() {
            return number;
        }
        self.set_precision(if to == Base::Bool { from } else { to });
        let builder = &mut self.builder;
        let op = match (source, target) {
            (Scalar::Bool, _) => {
                let ty = Numeric::lanes(to, value.lanes());
                let [one, zero] = [1, 0].map(|number| self.number(Number::Int(number), ty));
                return self.builder.select(value, one, zero);
            }
            (_, Scalar::Bool) if !from.is_float() => return builder.binary_int(Op::INe, value, 0),
            (_, Scalar::Bool) => return builder.binary_float(Op::FNe, value, 0.0),
            _ => from.conversion_to(to),
        };
        builder.convert(op, value, target)
    }

    pub fn convert(&mut self, value: &[Operand], from: Type, to: Type) -> Result<Value> {
        match (from, to) {
            _ if from == to => return Ok(value.into()),
            (_, Type::Void) => return Ok(Value::new()),
            (Type::Null, Type::Numeric(to)) => {
                return Ok(Value::from_elem(self.builder.zero(to.row_type()), to.rows.into()));
            }
            (Type::Numeric(from), Type::Numeric(to)) if from.count() == 1 => {
                let number = self.convert_numbers(value[0], from.base, to.base);
                return Ok(Value::from_elem(number.splat(to.columns.into()), to.rows.into()));
            }
            (Type::Numeric(from), Type::Numeric(to)) if to.rows <= from.rows && to.columns <= from.columns => {
                let rows = value[..to.rows.into()].iter();
                return Ok(rows
                    .map(|row| self.convert_numbers(row.truncate(to.columns.into()), from.base, to.base))
                    .collect());
            }
            (Type::Struct(_), Type::Struct(_)) if self.program.types.is_interface(to) => {
                return Err(self.messages.error(self.at, Error::INSTANCE_AS_INTERFACE_OUTPUT));
            }
            _ => {}
        }
        let mut parts = Parts::new();
        self.add_parts(&mut parts, value, from);
        if let (Type::Numeric(numeric), &[(number, base)]) = (from, &parts[..])
            && numeric.count() == 1
        {
            parts = Parts::from_elem((number.splat(4), base), self.program.types.components(to).div_ceil(4) as usize);
        }
        self.assemble(&parts, to)
    }

    pub fn add_parts(&self, parts: &mut Parts, value: &[Operand], ty: Type) {
        if let Type::Numeric(numeric) = ty {
            return parts.extend(value.iter().map(|&row| (row, Some(numeric.base))));
        }
        let mut leaves = SmallVec::<[Type; 8]>::new();
        self.program.types.leaves(ty, &mut leaves);
        parts.extend(value.iter().zip(leaves).map(|(&leaf, ty)| (leaf, ty.numeric().map(|numeric| numeric.base))));
    }

    /// A value of type `to` from the first components of `parts`.
    pub fn assemble(&mut self, parts: &[(Operand, Option<Base>)], to: Type) -> Result<Value> {
        let mut leaves = SmallVec::<[Type; 8]>::new();
        self.program.types.leaves(to, &mut leaves);
        self.spend(leaves.len())?;
        let (mut next, mut first_lane) = (0, 0);
        let mut value = Value::new();
        for leaf in leaves {
            let mut runs = Value::new();
            let mut missing = leaf.numeric().map_or(1, Numeric::count);
            while missing > 0 {
                let Some(&(part, base)) = parts.get(next) else {
                    return self.fail(Error::cannot_construct(self.program.types.name(to, self.symbols)));
                };
                let taken = missing.min(part.lanes() - first_lane);
                let run = part.swizzle(first_lane..first_lane + taken);
                runs.push(match (base, leaf) {
                    (Some(from), Type::Numeric(to)) => self.convert_numbers(run, from, to.base),
                    (None, Type::Numeric(to)) => self.builder.zero(to.row_type().with_lanes(1)),
                    _ if self.builder.type_of(run) == self.leaf_type(leaf) => run,
                    _ => self.builder.zero(self.leaf_type(leaf)),
                });
                (missing, first_lane) = (missing - taken, (first_lane + taken) % part.lanes());
                next += usize::from(first_lane == 0);
            }
            value.push(self.join(&runs));
        }
        Ok(value)
    }
}
