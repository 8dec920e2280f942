//! Putting vectors together, taking them apart, and choosing among them.

use super::Emitter;
use crate::lower::Value;
use crate::lower::storage::path::Offset;
use crate::types::{ObjectKind, Type};
use hilsa_ir::{Flags, Op, Operand, ResourceId, Scalar};

impl Emitter<'_> {
    pub fn offset_of(&self, operand: Operand) -> Offset {
        self.builder.function().constant_u32(operand).map_or(Offset { fixed: 0, varying: operand }, Offset::fixed)
    }

    pub fn offset_value(&mut self, offset: Offset) -> Operand {
        match offset.varying.get() {
            None => self.builder.u32(offset.fixed),
            Some(varying) if offset.fixed == 0 => varying,
            Some(varying) => self.builder.binary_int(Op::IAdd, varying, offset.fixed.into()),
        }
    }

    /// `sum + term * factor`, with a factor each for the fixed and the varying part.
    pub fn add_scaled(&mut self, sum: Offset, term: Offset, factors: [u32; 2]) -> Offset {
        let scaled = term.varying.get().map(|varying| {
            if factors[1] == 1 { varying } else { self.builder.binary_int(Op::IMul, varying, factors[1].into()) }
        });
        let varying = match (sum.varying.get(), scaled) {
            (Some(a), Some(b)) => self.builder.binary(Op::IAdd, a, b),
            (a, b) => a.or(b).unwrap_or_default(),
        };
        Offset { fixed: sum.fixed.wrapping_add(term.fixed.wrapping_mul(factors[0])), varying }
    }

    /// `choices[index]`, as selects.
    pub fn choose(&mut self, choices: &[Operand], index: Operand) -> Operand {
        if self.dialect.numbers.indexes_by_weights
            && (2..=4).contains(&choices.len())
            && self.builder.type_of(choices[0]).scalar() == Scalar::F32
        {
            return self.choose_by_weights(choices, index);
        }
        let choose_next = |chosen, (number, &choice): (u64, &Operand)| {
            let number = self.builder.int(hilsa_ir::Type::U32, number);
            let is_it = self.test_index(index, number, choices.len());
            self.select_leaf(is_it, choice, chosen)
        };
        (1..).zip(&choices[1..]).fold(choices[0], choose_next)
    }

    /// The array of resources that a value is an element of, its index, and whether that may differ between lanes.
    pub fn as_descriptor(&self, value: Operand) -> Option<(ResourceId, Operand, bool)> {
        let function = self.builder.function();
        let handle = Some(function.def(value)).filter(|def| def.op == Op::Handle && self.dialect.is_dxc)?;
        Some((ResourceId(handle.imm), function.args(handle)[0].get()?, handle.flags.contains(Flags::NON_UNIFORM)))
    }

    /// A choice between two elements of one array of resources is a choice between their indices.
    pub fn select_leaf(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        match (self.as_descriptor(a), self.as_descriptor(b)) {
            (Some(a), Some(b)) if a.0 == b.0 => {
                let index = self.builder.select(condition, a.1, b.1);
                self.builder.handle(&self.module.interface, a.0, index, a.2 || b.2)
            }
            _ => self.builder.select(condition, a, b),
        }
    }

    /// Whether an index into `count` things is each of `numbers`. Direct3D 9's loops are bounded by that count.
    pub fn test_index(&mut self, index: Operand, numbers: Operand, count: usize) -> Operand {
        let count = u8::try_from(count).ok().filter(|_| self.dialect.numbers.indexes_by_weights).unwrap_or(0);
        let test = hilsa_ir::Inst::new(Op::IEq, Scalar::Bool.vector(numbers.lanes())).with_mask(count);
        self.builder.emit(test, &[index.splat(numbers.lanes()), numbers])
    }

    /// Direct3D 9's zero times anything is zero, so a choice is a dot product. An index out of range gives zero.
    fn choose_by_weights(&mut self, choices: &[Operand], index: Operand) -> Operand {
        let numbers =
            self.builder.constant(hilsa_ir::Constant::from_fn(Scalar::U32.vector(choices.len()), |lane| lane as u64));
        let (is_it, b) = (self.test_index(index, numbers, choices.len()), &mut self.builder);
        let (one, zero) = (b.f32(1.0), b.f32(0.0));
        let weights = b.select(is_it, one, zero);
        let (first, function) = (choices[0], b.function());
        if (1..first.lanes())
            .any(|lane| function.lane_source(first.lane(lane)).inst() == function.lane_source(first.lane(0)).inst())
        {
            return choices
                .iter()
                .enumerate()
                .fold(zero, |sum, (lane, &row)| b.op(Op::Mad, &[row, weights.lane(lane), sum]));
        }
        let columns = self.transpose(choices);
        let lanes: Value = columns.into_iter().map(|column| self.builder.binary(Op::Dot, column, weights)).collect();
        self.builder.compose(&lanes)
    }

    /// Operands side by side. It is cheaper than `compose` where they are of one instruction.
    pub fn join(&mut self, parts: &[Operand]) -> Operand {
        let same = |joined: Operand, &next: &Operand| (joined.inst() == next.inst()).then(|| joined.followed_by(next));
        parts[1..].iter().try_fold(parts[0], same).unwrap_or_else(|| self.builder.compose(parts))
    }

    pub fn transpose(&mut self, vectors: &[Operand]) -> Value {
        let gather = |lane| self.join(&vectors.iter().map(|vector| vector.lane(lane)).collect::<Value>());
        (0..vectors[0].lanes()).map(gather).collect()
    }

    pub fn precise(&mut self, value: Operand) -> Operand {
        let is_number = self.builder.type_of(value).scalar() != Scalar::Handle;
        if is_number && !self.is_constant(value) { self.builder.unary(Op::Precise, value) } else { value }
    }

    pub fn leaf_type(&self, leaf: Type) -> hilsa_ir::Type {
        match (leaf, self.program.types.object_kind(leaf)) {
            (Type::Numeric(numeric), _) => numeric.row_type(),
            (Type::Struct(_), _)
            | (_, Some(ObjectKind::Stream(_) | ObjectKind::RayQuery(_) | ObjectKind::Descriptor(_))) => {
                hilsa_ir::Type::U32
            }
            _ => hilsa_ir::Type::HANDLE,
        }
    }
}
