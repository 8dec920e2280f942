//! Values known at compile time.

use crate::{Operand, Scalar, Type};
use half::f16;

/// A typed value as bits. Bits above a lane's width, and lanes past the type's, are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Type,
    pub bits: [u64; 4],
}

impl Constant {
    pub const fn zero(ty: Type) -> Self {
        Self { ty, bits: [0; 4] }
    }

    /// Makes each lane from `lane`, cut to the type's width.
    pub fn from_fn(ty: Type, mut lane: impl FnMut(usize) -> u64) -> Self {
        let mut bits = [0; 4];
        for (index, slot) in bits.iter_mut().enumerate().take(ty.lanes()) {
            *slot = lane(index) & ty.scalar().ones();
        }
        Self { ty, bits }
    }

    /// The same bits in every lane.
    pub fn splat(ty: Type, bits: u64) -> Self {
        Self::from_fn(ty, |_| bits)
    }

    /// The same number in every lane of a float type.
    pub fn float(ty: Type, value: f64) -> Self {
        Self::splat(ty, float_bits(ty.scalar(), value))
    }

    pub fn lanes(&self) -> &[u64] {
        &self.bits[..self.ty.lanes()]
    }

    /// A lane of a float type.
    pub fn as_float(&self, lane: usize) -> f64 {
        float_value(self.ty.scalar(), self.bits[lane])
    }

    /// A lane of an integer type, read as signed.
    pub fn as_signed(&self, lane: usize) -> i64 {
        signed_value(self.ty.scalar(), self.bits[lane])
    }

    /// The bits that every lane has, if they agree.
    pub fn as_splat(&self) -> Option<u64> {
        self.lanes().iter().all(|&bits| bits == self.bits[0]).then_some(self.bits[0])
    }

    /// The lanes that `operand` picks.
    pub fn swizzled(&self, operand: Operand) -> Self {
        Self::from_fn(self.ty.with_lanes(operand.lanes()), |lane| self.bits[operand.source_lane(lane)])
    }
}

pub(crate) fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F64 => f64::from_bits(bits),
        _ => f32::from_bits(bits as u32).into(),
    }
}

pub(crate) fn float_bits(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => f16::from_f64(value).to_bits().into(),
        Scalar::F64 => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}

pub(crate) fn signed_value(scalar: Scalar, bits: u64) -> i64 {
    let unused = 64 - scalar.bits();
    (bits << unused) as i64 >> unused
}
