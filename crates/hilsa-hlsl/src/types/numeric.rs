//! Scalars, vectors and matrices.

use super::EnumId;
use hilsa_ir::{ComponentType, Op, Scalar};

/// The type of one number, in the order of promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Base {
    Bool,
    /// Of a number without a suffix, which takes the type of what it meets.
    LiteralInt,
    Min12Int,
    Min16Int,
    Min16Uint,
    Int16,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    LiteralFloat,
    Min10Float,
    Min16Float,
    /// A true 16-bit float.
    Float16,
    /// `half` where it has 32 bits.
    Half,
    Float,
    Double,
}

impl Base {
    pub fn is_float(self) -> bool {
        self >= Self::LiteralFloat
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uint | Self::Min16Uint | Self::Uint16 | Self::Uint64)
    }

    pub fn is_min_precision(self) -> bool {
        matches!(self, Self::Min12Int | Self::Min16Int | Self::Min16Uint | Self::Min10Float | Self::Min16Float)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    /// What a literal is where nothing gives it a type.
    pub fn concrete(self) -> Base {
        match self {
            Self::LiteralInt => Self::Int,
            Self::LiteralFloat => Self::Float,
            other => other,
        }
    }

    /// The type that two operands are brought to.
    pub fn common(self, other: Base) -> Base {
        match (self.min(other), self.max(other)) {
            (lower, Self::Int16) if lower.is_unsigned() => Self::Uint16,
            (lower, Self::Int) if lower.is_unsigned() => Self::Uint,
            (lower, Self::Int64) if lower.is_unsigned() => Self::Uint64,
            (Self::Bool, Self::LiteralInt) => Self::Int,
            (lower, Self::LiteralFloat | Self::Half) if !lower.is_literal() && lower != Self::Half => Self::Float,
            (_, higher) => higher,
        }
    }

    /// Of the operations for floats, signed integers and unsigned ones, the one for this type.
    pub fn pick(self, [float, signed, unsigned]: [Op; 3]) -> Op {
        match self {
            _ if self.is_float() => float,
            _ if self.is_unsigned() => unsigned,
            _ => signed,
        }
    }

    /// The operation that converts to a type of another representation. Neither is `Bool`.
    pub fn conversion_to(self, to: Base) -> Op {
        if self.is_float() {
            to.pick([Op::FConvert, Op::FToS, Op::FToU])
        } else if to.is_float() {
            self.pick([Op::FConvert, Op::SToF, Op::UToF])
        } else {
            self.pick([Op::FConvert, Op::SConvert, Op::UConvert])
        }
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool,
            Self::Double => Scalar::F64,
            Self::Float16 => Scalar::F16,
            Self::Int16 | Self::Uint16 => Scalar::U16,
            Self::Int64 | Self::Uint64 => Scalar::U64,
            _ if self.is_float() => Scalar::F32,
            _ => Scalar::U32,
        }
    }

    /// In memory and in signatures, where a boolean is an integer.
    pub fn stored_scalar(self) -> Scalar {
        if self == Self::Bool { Scalar::U32 } else { self.scalar() }
    }

    pub fn component_type(self) -> ComponentType {
        match self {
            Self::Double => ComponentType::Float64,
            Self::Float16 => ComponentType::Float16,
            Self::Int16 => ComponentType::Int16,
            Self::Uint16 => ComponentType::Uint16,
            Self::Int64 => ComponentType::Int64,
            Self::Uint64 => ComponentType::Uint64,
            _ if self.is_float() => ComponentType::Float,
            Self::Bool | Self::Uint | Self::Min16Uint => ComponentType::Uint,
            _ => ComponentType::Int,
        }
    }

    pub fn bytes(self) -> u32 {
        self.stored_scalar().bits() / 8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum NumericClass {
    Scalar,
    Vector,
    Matrix,
}

/// How a matrix is packed. One that never says is packed by columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    Unstated,
    Rows,
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Norm {
    None,
    Unorm,
    Snorm,
}

/// A name that DXC tells apart from others for the same numbers. Only the choice among overloads sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Synonym {
    None,
    /// A type of minimum precision where those are true 16-bit types: `min16float`, `min16int` or `min16uint`.
    Min16,
    /// Likewise `min10float` or `min12int`.
    BelowMin16,
    /// `int8_t4_packed`
    SignedBytes,
    /// `uint8_t4_packed`
    UnsignedBytes,
}

/// A scalar, vector or matrix type. A vector is one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numeric {
    pub base: Base,
    pub class: NumericClass,
    pub rows: u8,
    pub columns: u8,
    pub order: Order,
    pub norm: Norm,
    pub synonym: Synonym,
    /// Which enum this integer is, if any.
    pub enumeration: Option<EnumId>,
}

impl Numeric {
    pub const fn scalar(base: Base) -> Self {
        Self {
            base,
            class: NumericClass::Scalar,
            rows: 1,
            columns: 1,
            order: Order::Unstated,
            norm: Norm::None,
            synonym: Synonym::None,
            enumeration: None,
        }
    }

    pub const fn vector(base: Base, columns: u8) -> Self {
        Self { class: NumericClass::Vector, columns, ..Self::scalar(base) }
    }

    pub const fn matrix(base: Base, rows: u8, columns: u8) -> Self {
        Self { class: NumericClass::Matrix, rows, columns, ..Self::scalar(base) }
    }

    /// A scalar for one lane, and otherwise a vector.
    pub fn lanes(base: Base, lanes: usize) -> Self {
        if lanes == 1 { Self::scalar(base) } else { Self::vector(base, lanes as u8) }
    }

    pub fn with_base(self, base: Base) -> Self {
        Self { base, enumeration: None, ..self.plain() }
    }

    /// Without `row_major`, `column_major`, `unorm` and `snorm`, which matter only in memory, and by its usual name.
    pub fn plain(self) -> Self {
        Self { order: Order::Unstated, norm: Norm::None, synonym: Synonym::None, ..self }
    }

    pub fn count(self) -> usize {
        usize::from(self.rows * self.columns)
    }

    pub fn is_matrix(self) -> bool {
        self.class == NumericClass::Matrix
    }

    /// Whether it is one row or one column.
    pub fn is_line(self) -> bool {
        self.rows == 1 || self.columns == 1
    }

    pub fn row(self) -> Self {
        if self.is_matrix() { Self::vector(self.base, self.columns) } else { self }
    }

    pub fn is_packed_by_columns(self) -> bool {
        self.is_matrix() && self.order != Order::Rows
    }

    /// How many vectors it is stored as, and their length.
    pub fn stored(self) -> (u32, u32) {
        let (rows, columns) = (self.rows.into(), self.columns.into());
        if self.is_packed_by_columns() { (columns, rows) } else { (rows, columns) }
    }

    pub fn row_type(self) -> hilsa_ir::Type {
        self.base.scalar().vector(self.columns.into())
    }

    /// The shape that two operands are brought to, with the base of `self`.
    pub fn common_shape(self, other: Numeric) -> Option<Numeric> {
        let shape = match (self.is_matrix(), other.is_matrix()) {
            _ if other.count() == 1 && (self.count() > 1 || other.class != NumericClass::Scalar) => self,
            _ if self.count() == 1 => other,
            (true, true) => {
                let fits = |a: Numeric, b: Numeric| a.rows <= b.rows && a.columns <= b.columns;
                if fits(self, other) { self } else { Some(other).filter(|_| fits(other, self))? }
            }
            _ if self.count() == other.count() => self,
            _ if !self.is_line() || !other.is_line() => return None,
            _ if self.count() < other.count() => self,
            _ => other,
        };
        Some(shape.with_base(self.base))
    }
}
