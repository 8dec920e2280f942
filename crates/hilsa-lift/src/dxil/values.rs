//! What LLVM's values and types become.
//!
//! A minimum-precision `half` is an `f32`. An integer of a width that the IR lacks, a minimum-precision `i16` among
//! them, is the low bits of a wider one whose other bits mean nothing: see [`Lifter::extended`].

use super::Lifter;
use crate::Result;
use hilsa_formats::dxil::{self, TypeId, ValueId, ValueKind};
use hilsa_ir::{Constant, Local, Op, Operand, ResourceId, Scalar, Type};

/// Constant expressions nest no deeper in real modules, and may be circular in others.
const MAX_CONSTANT_DEPTH: u32 = 32;

/// What is known about a value at compile time, and what its operand means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Meaning {
    #[default]
    Missing,
    /// A scalar or vector.
    Number,
    /// The struct that an operation gives, as lanes. They are split or joined if its members have another width.
    Parts,
    /// The operand is the index in the resource's array.
    Handle { resource: ResourceId, is_non_uniform: bool },
    /// A descriptor that has yet to be told its type.
    HeapHandle { is_non_uniform: bool },
    /// A pointer to a resource variable of a library. The operand is as for a handle.
    HandlePointer { resource: ResourceId, is_non_uniform: bool },
    /// The operand counts cells from the start of this place.
    Pointer(u32),
    /// A matrix, long vector or struct, which this place holds. The operand is 0.
    Aggregate(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub shape: Meaning,
    pub operand: Operand,
    /// The residency status of a load, where it is asked for.
    pub status: Operand,
}

impl Value {
    pub fn new(shape: Meaning, operand: Operand) -> Self {
        Self { shape, operand, status: Operand::NONE }
    }
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Self {
        Self::new(Meaning::Number, operand)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub value: Value,
    pub needs_status: bool,
    /// It is used after the end of a loop that it is defined in, and so travels in locals.
    pub escapes: bool,
}

#[derive(Default)]
pub(super) struct Values {
    pub slots: Vec<Slot>,
    /// For the operand and the status of each value that escapes.
    pub locals: rustc_hash::FxHashMap<ValueId, [Option<Local>; 2]>,
    constant_depth: u32,
}

impl Values {
    pub fn reset(&mut self, source: &dxil::Module) {
        self.slots.clear();
        self.slots.resize(source.values.len(), Slot::default());
        self.locals.clear();
    }
}

impl Lifter<'_> {
    pub fn scalar_of(&self, ty: dxil::Type) -> Option<Scalar> {
        Some(match ty {
            dxil::Type::Integer(1) => Scalar::Bool,
            dxil::Type::Integer(16) if self.has_native_16_bit => Scalar::U16,
            dxil::Type::Integer(..=32) => Scalar::U32,
            dxil::Type::Integer(_) => Scalar::U64,
            dxil::Type::Float(16) if self.has_native_16_bit => Scalar::F16,
            dxil::Type::Float(64) => Scalar::F64,
            dxil::Type::Float(_) => Scalar::F32,
            _ => return None,
        })
    }

    /// A vector's element, or any other type itself.
    pub fn lane_type(&self, ty: TypeId) -> dxil::Type {
        match self.source.types[ty as usize] {
            dxil::Type::Vector { element, .. } => self.source.types[element as usize],
            other => other,
        }
    }

    #[inline]
    pub fn try_number_type(&self, ty: TypeId) -> Option<Type> {
        match self.source.types[ty as usize] {
            dxil::Type::Vector { length: length @ 1..=4, .. } => {
                Some(self.scalar_of(self.lane_type(ty))?.vector(length as usize))
            }
            other => Some(self.scalar_of(other)?.vector(1)),
        }
    }

    #[inline]
    pub fn number_type(&self, ty: TypeId) -> Result<Type> {
        self.try_number_type(ty).map_or_else(|| self.unsupported("a value that is no scalar or short vector"), Ok)
    }

    #[inline]
    pub fn value(&mut self, id: ValueId) -> Result<Value> {
        match self.values.slots[id as usize] {
            Slot { value: Value { shape: Meaning::Missing, .. }, .. } => self.constant(id),
            Slot { value, escapes: false, .. } => Ok(value),
            Slot { mut value, .. } => {
                let locals = self.values.locals.get(&id).copied().unwrap_or_default();
                for (operand, local) in [&mut value.operand, &mut value.status].into_iter().zip(locals) {
                    if let Some(local) = local.filter(|_| self.b.function().def(*operand).op != Op::Const) {
                        *operand = self.b.get(local);
                    }
                }
                Ok(value)
            }
        }
    }

    #[inline]
    pub fn number(&mut self, id: ValueId) -> Result<Operand> {
        match self.value(id)? {
            Value { shape: Meaning::Number, operand, .. } => Ok(operand),
            _ => self.malformed("an operand is not a number"),
        }
    }

    pub fn define(&mut self, id: ValueId, value: Value) -> Result<()> {
        let Some(slot) = self.values.slots.get_mut(id as usize) else { return Ok(()) };
        slot.value = value;
        let (escapes, ty) = (slot.escapes, self.try_number_type(self.source.value(id).ty));
        let own = (value.shape == Meaning::Number).then(|| self.b.type_of(value.operand));
        self.ensure(
            own == ty && value.shape != Meaning::Missing,
            "an operation does not give the type that its result has",
        )?;
        if escapes {
            let locals = self.values.locals.entry(id).or_default();
            for (operand, local) in [value.operand, value.status].into_iter().zip(locals).filter(|(it, _)| it.is_some())
            {
                let ty = self.b.type_of(operand);
                *local = local.filter(|local| local.ty == ty).or_else(|| Some(self.module.add_local(ty)));
                local.iter().for_each(|&local| self.b.set(local, operand));
            }
        }
        Ok(())
    }

    /// The IR's bits for a constant's.
    pub fn constant_bits(&self, ty: dxil::Type, bits: u64) -> u64 {
        match ty {
            dxil::Type::Float(16) if !self.has_native_16_bit => {
                let half = Constant::splat(Scalar::F16.vector(1), bits);
                Constant::float(Type::F32, half.as_float(0)).bits[0]
            }
            _ => bits,
        }
    }

    fn constant(&mut self, id: ValueId) -> Result<Value> {
        let dxil::Value { ty, kind } = self.source.value(id);
        self.ensure(self.values.constant_depth < MAX_CONSTANT_DEPTH, "a constant is defined by itself")?;
        self.values.constant_depth += 1;
        let value = match kind {
            ValueKind::Global(index) => self.global(index)?,
            ValueKind::Expression(index) => self.instruction(index)?,
            ValueKind::Undefined | ValueKind::Null | ValueKind::Aggregate(_) | ValueKind::Data(_)
                if self.is_aggregate(ty) =>
            {
                Value::new(Meaning::Aggregate(self.private_place(ty, Some(id))?), self.b.u32(0))
            }
            ValueKind::Undefined | ValueKind::Null => self.b.zero(self.number_type(ty)?).into(),
            ValueKind::Number(bits) => {
                self.b.int(self.number_type(ty)?, self.constant_bits(self.lane_type(ty), bits)).into()
            }
            ValueKind::Aggregate(_) | ValueKind::Data(_) => {
                let bits = |lane| self.constant_bits(self.lane_type(ty), self.source.number_in(id, lane).unwrap_or(0));
                self.b.constant(Constant::from_fn(self.number_type(ty)?, bits)).into()
            }
            ValueKind::Function(_) => return self.unsupported("a pointer to a function"),
            ValueKind::Argument(_) | ValueKind::Instruction(_) => {
                return self.malformed("a value is used before it is defined");
            }
        };
        self.values.constant_depth -= 1;
        self.ensure(self.b.function().def(value.operand).op == Op::Const, "a constant depends on a variable")?;
        self.define(id, value).map(|()| value)
    }

    /// A number whose bits are all meaningful: booleans and narrow integers are extended to fill the IR's integer.
    pub fn extended(&mut self, id: ValueId, is_signed: bool) -> Result<Operand> {
        let value = self.number(id)?;
        let ty = self.b.type_of(value);
        Ok(match self.lane_type(self.source.value(id).ty) {
            dxil::Type::Integer(1) => {
                let (one, zero) = (self.b.u32(if is_signed { u32::MAX } else { 1 }), self.b.u32(0));
                self.b.select(value, one, zero)
            }
            dxil::Type::Integer(bits) if bits < ty.scalar().bits() && is_signed => {
                let unused = u64::from(ty.scalar().bits() - bits);
                let raised = self.b.binary_int(Op::Shl, value, unused);
                self.b.binary_int(Op::SShr, raised, unused)
            }
            dxil::Type::Integer(bits) if bits < ty.scalar().bits() => {
                self.b.binary_int(Op::And, value, (1 << bits) - 1)
            }
            _ => value,
        })
    }

    /// An integer of any width as an integer of type `to`.
    pub fn resized(&mut self, id: ValueId, to: Scalar, is_signed: bool) -> Result<Operand> {
        let value = self.extended(id, is_signed)?;
        self.ensure(self.b.type_of(value).scalar().is_int() && to.is_int(), "an operand is not an integer")?;
        Ok(self.b.convert(if is_signed { Op::SConvert } else { Op::UConvert }, value, to))
    }

    /// A number as lanes of another width or, keeping its bits, another class.
    pub fn adapted(&mut self, value: Operand, to: Scalar, is_signed: bool) -> Result<Operand> {
        let from = self.b.type_of(value).scalar();
        Ok(match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (false, _) if to == Scalar::Bool => self.b.binary_int(Op::INe, value, 0),
            (_, false) if from == Scalar::Bool => {
                let [one, zero] = [1, 0].map(|bits| self.b.int(to.vector(1), bits));
                self.b.select(value, one, zero)
            }
            (true, true) => self.b.convert(Op::FConvert, value, to),
            (false, false) => self.b.convert(if is_signed { Op::SConvert } else { Op::UConvert }, value, to),
            _ if from.bits() == to.bits() => self.b.bitcast(value, to),
            _ => return self.malformed("a float is used as an integer of another width, or the reverse"),
        })
    }
}
