//! The values of constant expressions: array lengths, labels, attributes, and the defaults of uniforms.
//!
//! The checker folds operators on plain numbers as it goes. This evaluator takes the rest: vectors, matrices, arrays,
//! structs, named constants and intrinsics. A value is the list of its leaves, which are its scalars, its vectors and
//! the rows of its matrices. An object is a leaf of zeros.

mod intrinsics;
mod lanes;

use crate::ast::{Binary, Expr, ExprId, ExprKind, Program, Unary, VariableId};
use crate::diagnostics::{Error, Messages, Reported, Result, Warning};
use crate::intrinsic::Intrinsic;
use crate::limits;
use crate::nesting::Nesting;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::source::Position;
use hilsa_ir::{Constant, Op};
use lanes::{apply, convert, join, lane, number};
use rustc_hash::FxHashMap;
use std::ops::{Deref, Range};
use std::rc::Rc;

const OBJECT: Constant = Constant::zero(hilsa_ir::Type::HANDLE);

/// The leaves of an expression's value, or an error if it has none when compiling.
pub(crate) fn evaluate(
    program: &Program,
    messages: &mut Messages,
    nesting: &mut Nesting,
    expression: ExprId,
) -> Result<Vec<Constant>> {
    let mut evaluator = Evaluator { program, messages, nesting, variables: FxHashMap::default(), leaves_made: 0 };
    Ok(evaluator.value(expression)?.to_vec())
}

/// A run of shared leaves, so that taking an element of a large array copies nothing.
#[derive(Clone)]
struct Value(Rc<[Constant]>, Range<usize>);

impl Value {
    fn part(&self, first: u32, count: u32) -> Value {
        let start = self.1.start + first as usize;
        Value(self.0.clone(), start..start + count as usize)
    }
}

impl Deref for Value {
    type Target = [Constant];

    fn deref(&self) -> &[Constant] {
        &self.0[self.1.clone()]
    }
}

/// One number with its type, or an object.
type Component = Option<(Constant, Base)>;

struct Evaluator<'a> {
    program: &'a Program,
    messages: &'a mut Messages,
    nesting: &'a mut Nesting,
    /// Each named constant is worked out once.
    variables: FxHashMap<VariableId, Value>,
    leaves_made: usize,
}

impl Evaluator<'_> {
    fn value(&mut self, id: ExprId) -> Result<Value> {
        self.nesting.enter(self.program[id].at, self.messages)?;
        let value = self.part_or_new_value(id);
        self.nesting.leave();
        value
    }

    fn part_or_new_value(&mut self, id: ExprId) -> Result<Value> {
        let (program, types) = (self.program, &self.program.types);
        let Expr { kind, ty, at, .. } = program[id];
        let count = types.footprint(ty).leaves;
        match kind {
            ExprKind::Variable(variable) => self.variable(variable, at),
            ExprKind::Field(whole, index) => {
                let Type::Struct(owner) = program[whole].ty else { return Err(Reported) };
                Ok(self.value(whole)?.part(types[owner].fields[index as usize].start.leaves, count))
            }
            ExprKind::Index(whole, index) => {
                let (index, value) = (self.value(index)?[0].bits[0] as u32, self.value(whole)?);
                let vector = program[whole].ty.numeric().filter(|numeric| !numeric.is_matrix());
                let length = match program[whole].ty {
                    Type::Array(array) => types[array].length,
                    _ => vector.map_or(value.len(), Numeric::count) as u32,
                };
                if index >= length {
                    return Err(self.messages.error(at, Error::index_out_of_bounds(index as i32)));
                }
                Ok(if vector.is_some() {
                    shared(vec![lane(value[0], index as usize)])
                } else {
                    value.part(index * count, count)
                })
            }
            ExprKind::Binary(..) | ExprKind::Comma(..) => self.chain(id),
            _ => self.spend(count as usize, at).and_then(|()| self.new_value(id)).map(shared),
        }
    }

    fn spend(&mut self, leaves: usize, at: Position) -> Result {
        self.leaves_made += leaves + 1;
        if self.leaves_made > limits::CONSTANT_LEAVES {
            return Err(self.messages.error(at, Error::CONSTANT_TOO_LARGE));
        }
        Ok(())
    }

    fn variable(&mut self, id: VariableId, at: Position) -> Result<Value> {
        if let Some(value) = self.variables.get(&id) {
            return Ok(value.clone());
        }
        let Some(initializer) = self.program.constant_initializer(id) else {
            return Err(self.messages.error(at, Error::NOT_CONSTANT));
        };
        let value = self.value(initializer)?;
        self.variables.insert(id, value.clone());
        Ok(value)
    }

    fn base_of(&self, id: ExprId) -> Base {
        self.program[id].ty.numeric().map_or(Base::Uint, |numeric| numeric.base)
    }

    fn new_value(&mut self, id: ExprId) -> Result<Vec<Constant>> {
        let program = self.program;
        let Expr { kind, ty, at, .. } = program[id];
        Ok(match (kind, ty) {
            (ExprKind::Error, _) | (_, Type::Error) => return Err(Reported),
            (ExprKind::Number(value), Type::Numeric(numeric)) => vec![number(value, numeric); numeric.rows.into()],
            (ExprKind::String(_) | ExprKind::Null | ExprKind::Shader(_), _) => vec![OBJECT],
            (ExprKind::Swizzle(whole, components), _) => {
                let rows = self.value(whole)?;
                vec![join(components.as_slice().iter().map(|&it| lane(rows[usize::from(it / 4)], usize::from(it % 4))))]
            }
            (ExprKind::Convert(from), _) => self.cast(from, ty, at)?,
            (ExprKind::Construct(parts), _) => self.construct(&program[parts], ty, at)?,
            (ExprKind::Unary(operator, value), _) => {
                let negation = self.base_of(value).pick([Op::FNeg, Op::INeg, Op::INeg]);
                let op = if operator == Unary::Negate { negation } else { Op::Not };
                self.value(value)?.iter().map(|&row| apply(op, &[row])).collect()
            }
            (ExprKind::Bits(integer, bits), Type::Numeric(numeric)) => {
                let top = self.value(integer)?[0].bits[0] << (64 - bits.offset - bits.width);
                let is_signed = !numeric.base.is_unsigned() && numeric.base != Base::Bool;
                let value = if is_signed { top as i64 >> (64 - bits.width) } else { (top >> (64 - bits.width)) as i64 };
                vec![number(crate::literal::Number::Int(value), numeric)]
            }
            (ExprKind::Conditional(condition, a, b) | ExprKind::ShortCircuit(condition, a, b), _) => {
                let (condition, a, b) = (self.value(condition)?, self.value(a)?, self.value(b)?);
                let choose = |(&holds, (&a, &b))| apply(Op::Select, &[holds, a, b]);
                condition.iter().cycle().zip(a.iter().zip(b.iter())).map(choose).collect()
            }
            (ExprKind::Intrinsic(intrinsic, arguments), Type::Numeric(result)) => {
                self.intrinsic(intrinsic, &program[arguments], result, at)?
            }
            _ => return Err(self.messages.error(at, Error::NOT_CONSTANT)),
        })
    }

    /// `a + b + c + ...`, without recursion down its left side, which may be very long.
    fn chain(&mut self, id: ExprId) -> Result<Value> {
        let (mut links, mut first) = (Vec::new(), id);
        while let ExprKind::Binary(_, left, _) | ExprKind::Comma(left, _) = self.program[first].kind {
            links.push(self.program[std::mem::replace(&mut first, left)]);
        }
        let mut value = self.value(first)?;
        for Expr { kind, at, .. } in links.into_iter().rev() {
            let (ExprKind::Binary(_, _, right) | ExprKind::Comma(_, right)) = kind else { continue };
            let (left, base) = (std::mem::replace(&mut value, self.value(right)?), self.base_of(right));
            if let ExprKind::Binary(operator, ..) = kind {
                let rows = left.iter().zip(value.iter()).map(|(&a, &b)| self.binary(operator, base, [a, b], at));
                value = shared(rows.collect::<Result<_>>()?);
            }
        }
        Ok(value)
    }

    fn binary(&mut self, operator: Binary, base: Base, [a, b]: [Constant; 2], at: Position) -> Result<Constant> {
        if matches!(operator, Binary::Divide | Binary::Remainder) && b.lanes().contains(&0) {
            if !base.is_float() {
                return Err(self.messages.error(at, Error::INTEGER_DIVISION_BY_ZERO));
            }
            self.messages.warn(at, Warning::DIVISION_BY_ZERO);
        }
        Ok(apply(operator.op(base), &if operator.swaps_operands() { [b, a] } else { [a, b] }))
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        result: Numeric,
        at: Position,
    ) -> Result<Vec<Constant>> {
        let values: Vec<Value> = arguments.iter().map(|&argument| self.value(argument)).collect::<Result<_>>()?;
        let typed = |(value, &argument): (_, &ExprId)| {
            Some(intrinsics::Argument { rows: Value::deref(value), ty: self.program[argument].ty.numeric()? })
        };
        let arguments: Vec<_> = values.iter().zip(arguments).filter_map(typed).collect();
        if intrinsic == Intrinsic::Abs && result.base.is_unsigned() {
            self.messages.warn(at, Warning::ABS_OF_UNSIGNED);
        }
        intrinsics::call(intrinsic, &arguments, result.base).ok_or_else(|| self.messages.error(at, Error::NOT_CONSTANT))
    }

    fn cast(&mut self, from: ExprId, to: Type, at: Position) -> Result<Vec<Constant>> {
        let (value, from) = (self.value(from)?, self.program[from].ty);
        match (from, to) {
            // A scalar is repeated, to fill any type.
            (Type::Numeric(from), _) if from.count() == 1 => {
                self.assemble(std::iter::repeat(Some((value[0], from.base))), to, at)
            }
            // A vector or a matrix keeps its top left corner.
            (Type::Numeric(from), Type::Numeric(to)) if to.rows <= from.rows && to.columns <= from.columns => {
                let cut =
                    |row: &Constant| Constant::from_fn(row.ty.with_lanes(to.columns.into()), |lane| row.bits[lane]);
                Ok(value[..to.rows.into()].iter().map(|row| convert(cut(row), from.base, to.base)).collect())
            }
            _ => {
                self.spend(value.len(), at)?;
                self.assemble(self.components(&value, from).into_iter(), to, at)
            }
        }
    }

    fn construct(&mut self, parts: &[ExprId], ty: Type, at: Position) -> Result<Vec<Constant>> {
        let target = self.program.types.innermost(ty).0.numeric().filter(|to| to.base != Base::Double);
        let mut components = Vec::new();
        for &part in parts {
            match (self.program[part].kind, self.program[part].ty, target) {
                // Straight to the target's type, so that a literal is rounded only once.
                (ExprKind::Number(value), Type::Numeric(from), Some(to)) if !from.is_matrix() => {
                    components.extend(std::iter::repeat_n(
                        Some((number(value, Numeric::scalar(to.base)), to.base)),
                        from.count(),
                    ));
                }
                (_, from, _) => {
                    let value = self.value(part)?;
                    components.extend(self.components(&value, from));
                }
            }
        }
        self.assemble(components.into_iter(), ty, at)
    }

    fn leaf_types(&self, ty: Type) -> Vec<Type> {
        let mut leaves = Vec::new();
        self.program.types.leaves(ty, &mut leaves);
        leaves
    }

    fn components(&self, value: &[Constant], ty: Type) -> Vec<Component> {
        let split = |(&leaf, ty): (&Constant, Type)| {
            (0..leaf.ty.lanes()).map(move |index| Some((lane(leaf, index), ty.numeric()?.base)))
        };
        value.iter().zip(self.leaf_types(ty)).flat_map(split).collect()
    }

    /// A value of type `to` from the first of `components`. `NULL` becomes zero.
    fn assemble(
        &mut self,
        mut components: impl Iterator<Item = Component>,
        to: Type,
        at: Position,
    ) -> Result<Vec<Constant>> {
        let leaf = |ty: Type| {
            let Type::Numeric(to) = ty else { return components.next().map(|_| OBJECT) };
            let mut row = Constant::zero(to.row_type());
            for bits in &mut row.bits[..to.count()] {
                *bits = components.next()?.map_or(0, |(value, from)| convert(value, from, to.base).bits[0]);
            }
            Some(row)
        };
        let leaves: Option<_> = self.leaf_types(to).into_iter().map(leaf).collect();
        leaves.ok_or_else(|| self.messages.error(at, Error::NOT_CONSTANT))
    }
}

fn shared(leaves: Vec<Constant>) -> Value {
    let count = leaves.len();
    Value(leaves.into(), 0..count)
}
