//! What ids stand for, and building operations whose operands may be ill typed.

use super::pointers::Pointer;
use super::{Id, Lifter, unsupported};
use crate::Result;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Class, Op, Operand, Scalar, Type, Typing};
use smallvec::SmallVec;

pub(super) type Leaves = SmallVec<[Operand; 4]>;

/// One descriptor of a variable.
#[derive(Clone, Copy)]
pub(super) struct Descriptor {
    pub variable: usize,
    /// Left out unless the variable is an array.
    pub index: Operand,
}

#[derive(Clone)]
pub(super) enum Value {
    Numbers(Leaves),
    Pointer(Pointer),
    /// An image, a sampler or both. Either alone stands in both places.
    Object([Descriptor; 2]),
    /// An image, coordinates and a sample.
    Texel(Descriptor, Operand, Operand),
}

impl Value {
    pub fn operands(&mut self) -> SmallVec<[&mut Operand; 4]> {
        match self {
            Value::Numbers(leaves) => leaves.iter_mut().collect(),
            Value::Pointer(it) => [&mut it.outer, &mut it.position.varying, &mut it.lane].into_iter().collect(),
            Value::Object([image, sampler]) => [&mut image.index, &mut sampler.index].into_iter().collect(),
            Value::Texel(image, coordinates, sample) => [&mut image.index, coordinates, sample].into_iter().collect(),
        }
    }
}

impl Lifter<'_> {
    /// Keeps inlining and large aggregates from taking time without end.
    pub(super) fn spend(&mut self, work: usize) -> Result<()> {
        let left = self.budget.checked_sub(work).filter(|_| !self.b.is_full());
        self.budget =
            left.ok_or_else(|| Diagnostic::error(Code::LIMIT, "the shader is too large once its calls are inlined"))?;
        Ok(())
    }

    pub(super) fn value(&mut self, id: Id) -> Result<(Id, Value)> {
        let (ty, mut value) = match (self.values.get(&id), self.source.constants.get(&id)) {
            (Some(known), _) => known.clone(),
            (_, Some((ty, leaves))) => {
                (*ty, Value::Numbers(leaves.iter().map(|&leaf| self.b.constant(leaf)).collect()))
            }
            _ => return self.bad(format!("%{id} has no value here")),
        };
        let operands = value.operands();
        self.spend(operands.len() / 4)?;
        for operand in operands.into_iter().filter(|operand| operand.is_some()) {
            if !self.b.is_visible(*operand) {
                let Some(&local) = self.escaped.get(operand) else {
                    return self.bad(format!("%{id} has no value here"));
                };
                *operand = self.b.get(local);
            }
        }
        Ok((ty, value))
    }

    pub(super) fn leaves(&mut self, id: Id) -> Result<Leaves> {
        match self.value(id)?.1 {
            Value::Numbers(leaves) => Ok(leaves),
            Value::Pointer(pointer) if self.is_addressed(&pointer) => {
                Ok(smallvec::smallvec![self.address_of(pointer)?])
            }
            _ => unsupported("a pointer, an image or a sampler that is chosen at run time"),
        }
    }

    /// The leaves of one of the values that a phi or a select chooses from.
    pub(super) fn alternative(&mut self, id: Id) -> Result<Leaves> {
        let mut leaves = self.leaves(id)?;
        if self.request.keeps_unset && self.source.undefined.contains(&id) {
            for leaf in &mut leaves {
                *leaf = self.b.emit(hilsa_ir::Inst::new(hilsa_ir::Op::Unset, self.b.type_of(*leaf)), &[]);
            }
        }
        Ok(leaves)
    }

    /// A scalar or a vector.
    pub(super) fn number(&mut self, id: Id) -> Result<Operand> {
        match self.leaves(id)?[..] {
            [leaf] => Ok(leaf),
            _ => self.bad(format!("%{id} is not a scalar or a vector")),
        }
    }

    pub(super) fn numbers<const N: usize>(&mut self, ids: &[Id]) -> Result<[Operand; N]> {
        self.ensure(ids.len() >= N, "an instruction lacks operands")?;
        let mut operands = [Operand::NONE; N];
        for (operand, &id) in operands.iter_mut().zip(ids) {
            *operand = self.number(id)?;
        }
        Ok(operands)
    }

    /// Integers of any width, as `u32`.
    pub(super) fn words(&mut self, id: Id) -> Result<Operand> {
        let value = self.number(id)?;
        self.convert(Op::SConvert, value, Scalar::U32)
    }

    pub(super) fn word(&mut self, id: Id) -> Result<Operand> {
        self.words(id).map(|words| words.lane(0))
    }

    pub(super) fn check_leaves(&self, ty: Id, leaves: &[Operand]) -> Result<()> {
        let is_right = match leaves {
            &[leaf] if self.number_type(ty).is_ok() => self.number_type(ty)? == self.b.type_of(leaf),
            _ => self.leaf_types(ty)?.into_iter().eq(leaves.iter().map(|&leaf| self.b.type_of(leaf))),
        };
        self.ensure(is_right, "a result has another type than is declared")
    }

    /// [`Builder::op`](hilsa_ir::Builder::op), if the types allow it.
    pub(super) fn op(&mut self, op: Op, args: &[Operand]) -> Result<Operand> {
        let lanes = args.iter().map(|arg| arg.lanes()).max().unwrap_or(1);
        let scalar = |index: usize| self.b.type_of(args[index]).scalar();
        let are_alike = |first: usize| (first..args.len()).all(|index| scalar(index) == scalar(first));
        let is_right = match (op, op.typing()) {
            (_, Typing::Same(class, count) | Typing::Test(class, count)) => {
                args.len() == count.into() && class.holds(scalar(0)) && are_alike(0)
            }
            (Op::Select, _) => scalar(0) == Scalar::Bool && are_alike(1),
            (Op::Dot, _) => Class::Float.holds(scalar(0)) && are_alike(0),
            _ => scalar(0) == Scalar::Bool,
        };
        self.ensure(
            is_right && args.iter().all(|arg| arg.lanes() == 1 || arg.lanes() == lanes),
            "operands have the wrong types",
        )?;
        Ok(self.b.op(op, args))
    }

    /// `op` on a value and a number of its type.
    pub(super) fn with(&mut self, op: Op, value: Operand, number: f64) -> Result<Operand> {
        let number = self.like(value, number);
        self.op(op, &[value, number])
    }

    /// A constant of a value's type.
    pub(super) fn like(&mut self, value: Operand, number: f64) -> Operand {
        let ty = self.b.type_of(value);
        if ty.scalar().is_float() { self.b.float(ty, number) } else { self.b.int(ty, number as i64 as u64) }
    }

    pub(super) fn convert(&mut self, op: Op, value: Operand, to: Scalar) -> Result<Operand> {
        let from = self.b.type_of(value).scalar();
        self.ensure(
            matches!(op.typing(), Typing::Convert(a, b) if a.holds(from) && b.holds(to)),
            "a conversion has the wrong types",
        )?;
        Ok(self.b.convert(op, value, to))
    }

    pub(super) fn bitcast(&mut self, value: Operand, to: Type) -> Result<Operand> {
        let from = self.b.type_of(value);
        self.ensure(from.bits() == to.bits() && from.scalar() != Scalar::Bool, "a bit cast changes the size")?;
        Ok(self.b.bitcast(value, to.scalar()))
    }

    pub(super) fn compose(&mut self, parts: &[Operand]) -> Result<Operand> {
        let is_alike = |&part: &Operand| self.b.type_of(part).scalar() == self.b.type_of(parts[0]).scalar();
        let lanes: usize = parts.iter().map(|part| part.lanes()).sum();
        self.ensure((1..=4).contains(&lanes) && parts.iter().all(is_alike), "these parts make no vector")?;
        Ok(self.b.compose(parts))
    }

    /// The one of `choices` that a `u32` names; the first if it names none.
    pub(super) fn choose(&mut self, index: Operand, choices: &[Operand]) -> Result<Operand> {
        self.ensure(!choices.is_empty(), "there is nothing to index")?;
        if let Some(index) = self.b.function().constant_u32(index) {
            return Ok(*choices.get(index as usize).unwrap_or(&choices[0]));
        }
        choices.iter().enumerate().skip(1).try_fold(choices[0], |chosen, (number, &choice)| {
            let is_named = self.with(Op::IEq, index, number as f64)?;
            self.op(Op::Select, &[is_named, choice, chosen])
        })
    }

    pub(super) fn extract_lane(&mut self, vector: Operand, index: Operand) -> Result<Operand> {
        self.choose(index, &lanes_of(vector))
    }

    pub(super) fn insert_lane(&mut self, vector: Operand, index: Operand, value: Operand) -> Result<Operand> {
        let (mut lanes, known) = (lanes_of(vector), self.b.function().constant_u32(index));
        for (number, lane) in lanes.iter_mut().enumerate() {
            *lane = match known {
                Some(index) => [*lane, value][usize::from(index as usize == number)],
                None => self
                    .with(Op::IEq, index, number as f64)
                    .and_then(|is_it| self.op(Op::Select, &[is_it, value, *lane]))?,
            };
        }
        self.compose(&lanes)
    }
}

pub(super) fn lanes_of(vector: Operand) -> Leaves {
    (0..vector.lanes()).map(|lane| vector.lane(lane)).collect()
}
