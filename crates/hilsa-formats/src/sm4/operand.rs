use super::File;
use crate::signature::MinPrecision;

/// Which components of a register an operand takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Components {
    /// None, because the register holds no numbers, as a sampler or a label does not.
    None,
    /// The register holds one value.
    Scalar,
    /// A bit for each component, from x up.
    Mask(u8),
    /// Two bits for each component, from x up.
    Swizzle(u8),
    /// One component.
    Select(u8),
}

impl Components {
    pub const IDENTITY: Self = Self::Swizzle(0b1110_0100);

    pub fn swizzle(lanes: [u8; 4]) -> Self {
        Self::Swizzle(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
    }

    /// As a source: the component that each of the four lanes reads.
    #[inline]
    pub fn lanes(self) -> [u8; 4] {
        match self {
            Self::None | Self::Scalar => [0; 4],
            Self::Mask(_) => [0, 1, 2, 3],
            Self::Swizzle(bits) => [bits & 3, bits >> 2 & 3, bits >> 4 & 3, bits >> 6],
            Self::Select(component) => [component; 4],
        }
    }

    /// As a destination: the components that are written.
    #[inline]
    pub fn mask(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Mask(mask) => mask,
            _ => self.lanes().iter().fold(0, |mask, lane| mask | 1 << lane),
        }
    }
}

/// The register whose value is added to an index. Its own indices are constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relative {
    pub file: File,
    pub components: Components,
    pub precision: MinPrecision,
    pub index_count: u8,
    pub indices: [u16; 2],
}

impl Relative {
    /// `None` if the operand cannot serve as an index.
    pub fn new(operand: &Operand) -> Option<Self> {
        let &Operand { file, components, precision, index_count, values, .. } = operand;
        let plain = operand.relative == [None; 3] && !operand.negate && !operand.absolute;
        let indices = [values[0].try_into().ok()?, values[1].try_into().ok()?];
        (plain && index_count <= 2 && !operand.is_immediate()).then_some(Self {
            file,
            components,
            precision,
            index_count,
            indices,
        })
    }

    pub fn operand(self) -> Operand {
        let indices = &self.indices.map(u32::from)[..self.index_count.into()];
        Operand { precision: self.precision, ..Operand::new(self.file, indices, self.components) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub file: File,
    pub components: Components,
    pub negate: bool,
    pub absolute: bool,
    pub non_uniform: bool,
    pub precision: MinPrecision,
    pub index_count: u8,
    /// A literal's words, or the constant part of each index.
    pub values: [u32; 4],
    pub relative: [Option<Relative>; 3],
}

impl Operand {
    pub const NULL: Self = Self {
        file: File::Null,
        components: Components::None,
        negate: false,
        absolute: false,
        non_uniform: false,
        precision: MinPrecision::Full,
        index_count: 0,
        values: [0; 4],
        relative: [None; 3],
    };

    /// A register with up to three constant indices.
    #[inline]
    pub fn new(file: File, indices: &[u32], components: Components) -> Self {
        let mut values = [0; 4];
        values[..indices.len()].copy_from_slice(indices);
        Self { file, components, index_count: indices.len() as u8, values, ..Self::NULL }
    }

    pub fn scalar(value: u32) -> Self {
        Self { file: File::Immediate32, components: Components::Scalar, values: [value, 0, 0, 0], ..Self::NULL }
    }

    pub fn vector(values: [u32; 4]) -> Self {
        Self { file: File::Immediate32, components: Components::Mask(0), values, ..Self::NULL }
    }

    #[inline]
    pub fn is_immediate(&self) -> bool {
        matches!(self.file, File::Immediate32 | File::Immediate64)
    }

    /// The words of a literal; none for a register.
    #[inline]
    pub fn literal(&self) -> &[u32] {
        let count = match (self.file, self.components) {
            (_, Components::None) => 0,
            (File::Immediate32, Components::Scalar) => 1,
            (File::Immediate64, Components::Scalar) => 2,
            (File::Immediate32 | File::Immediate64, _) => 4,
            _ => 0,
        };
        &self.values[..count]
    }
}
