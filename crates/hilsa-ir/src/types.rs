//! The types of values.

use std::fmt;

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    /// A resource, from [`Op::Handle`](crate::Op::Handle). It may pass through locals and selects, but must be known
    /// once those are folded.
    Handle,
}

impl Scalar {
    pub const ALL: [Scalar; 8] =
        [Self::Bool, Self::U16, Self::U32, Self::U64, Self::F16, Self::F32, Self::F64, Self::Handle];

    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::U16 | Self::F16 => 16,
            Self::U32 | Self::F32 | Self::Handle => 32,
            Self::U64 | Self::F64 => 64,
        }
    }

    /// Every bit of a lane set.
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Self::U16 | Self::U32 | Self::U64)
    }

    /// The integer type of the same width as a float; any other type is returned as it is.
    pub const fn as_int(self) -> Scalar {
        match self {
            Self::F16 => Self::U16,
            Self::F32 => Self::U32,
            Self::F64 => Self::U64,
            other => other,
        }
    }

    /// A vector of one to four lanes.
    pub const fn vector(self, lanes: usize) -> Type {
        debug_assert!(lanes >= 1 && lanes <= 4);
        Type(self as u8 | (lanes as u8) << 3)
    }

    pub const fn name(self) -> &'static str {
        ["bool", "u16", "u32", "u64", "f16", "f32", "f64", "handle"][self as usize]
    }
}

/// A scalar, a vector of up to four, or nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u8);

impl Type {
    pub const VOID: Type = Type(0);
    pub const BOOL: Type = Scalar::Bool.vector(1);
    pub const U32: Type = Scalar::U32.vector(1);
    pub const F32: Type = Scalar::F32.vector(1);
    pub const U32X4: Type = Scalar::U32.vector(4);
    pub const F32X4: Type = Scalar::F32.vector(4);
    pub const HANDLE: Type = Scalar::Handle.vector(1);
    /// One more than the largest [`Type::index`].
    pub const COUNT: usize = 40;

    pub const fn scalar(self) -> Scalar {
        Scalar::ALL[(self.0 & 7) as usize]
    }

    /// Zero for [`Type::VOID`].
    pub const fn lanes(self) -> usize {
        (self.0 >> 3) as usize
    }

    /// One bit for each lane.
    pub const fn lane_mask(self) -> u8 {
        (1 << self.lanes()) - 1
    }

    pub const fn bits(self) -> u32 {
        self.scalar().bits() * self.lanes() as u32
    }

    pub const fn with_lanes(self, lanes: usize) -> Type {
        self.scalar().vector(lanes)
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Type {
        scalar.vector(self.lanes())
    }

    /// A small number that is this type's alone, for tables.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes() {
            0 => f.write_str("void"),
            1 => f.write_str(self.scalar().name()),
            lanes => write!(f, "{}x{lanes}", self.scalar().name()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
