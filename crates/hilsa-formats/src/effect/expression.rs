//! The small programs that an effect's runtime evaluates to get a state's value.

use super::Version;
use crate::bytes::to_bytes;
use crate::container::{self, Tag};
use crate::d3d9::{self, ctab};

/// The values are those of the encoding. `fx_2_0` has only floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpressionOp {
    Move = 0x100,
    Negate = 0x101,
    Reciprocal = 0x103,
    Fraction = 0x104,
    Exp2 = 0x105,
    Log2 = 0x106,
    Sine = 0x108,
    Cosine = 0x109,
    IntNegate = 0x120,
    IntToFloat = 0x130,
    UintToFloat = 0x131,
    FloatToUint = 0x133,
    Min = 0x200,
    Max = 0x201,
    Less = 0x202,
    GreaterEqual = 0x203,
    Add = 0x204,
    Multiply = 0x205,
    IntAdd = 0x216,
    IntMultiply = 0x219,
    UintDivide = 0x21a,
    And = 0x230,
    Or = 0x231,
}

/// One number, by its place in a file of four-number registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Literal(u32),
    Input(u32),
    Temporary(u32),
    Output(u32),
}

impl Lane {
    fn words(self) -> [u32; 3] {
        match self {
            Self::Literal(place) => [0, 1, place],
            Self::Input(place) => [0, 2, place],
            Self::Output(place) => [0, 4, place],
            Self::Temporary(place) => [0, 7, place],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expression {
    pub inputs: Vec<ctab::Constant<'static>>,
    /// Bits; floats in `fx_2_0`.
    pub literals: Vec<u32>,
    /// Each operation with its sources and then its destination.
    pub code: Vec<(ExpressionOp, Vec<Lane>)>,
}

impl Expression {
    pub fn outputs(&self) -> usize {
        let written = self
            .code
            .iter()
            .filter_map(|(_, lanes)| if let Some(Lane::Output(place)) = lanes.last() { Some(place + 1) } else { None });
        written.max().unwrap_or(0) as usize
    }

    pub(super) fn write(&self, version: Version) -> Vec<u8> {
        const END: u32 = 0xffff;
        let token = 0x4658_0000 | [0x200, 0x400, 0x401, 0x500][version as usize];
        let any_version = d3d9::Version { is_pixel: false, major: 2, minor: 0 };
        let table = ctab::ConstantTable {
            version: any_version,
            creator: "".into(),
            profile: "tx".into(),
            flags: 0,
            constants: self.inputs.clone(),
        };
        let mut table = table.write();
        table[8..12].copy_from_slice(&u32::to_le_bytes(token));
        let mut code = vec![self.code.len() as u32];
        for (op, lanes) in &self.code {
            code.extend([(*op as u32) << 20 | 1, lanes.len() as u32 - 1]);
            code.extend(lanes.iter().flat_map(|lane| lane.words()));
        }
        code.extend([0xf0f0_f0f0, 0x0f0f_0f0f]);
        let mut literals = self.literals.clone();
        literals.resize(literals.len().next_multiple_of(4), 0);
        let count = to_bytes(&[literals.len() as u32]);
        if version != Version::V2_0 {
            code.push(END);
            return container::write(&[
                (Tag(ctab::NAME), table),
                (Tag(*b"CLI4"), [count, to_bytes(&literals)].concat()),
                (Tag(*b"FXLC"), to_bytes(&code)),
            ]);
        }
        let doubles = literals.iter().flat_map(|&bits| f64::from(f32::from_bits(bits)).to_le_bytes());
        let comments =
            [(ctab::NAME, table), (*b"CLIT", count.into_iter().chain(doubles).collect()), (*b"FXLC", to_bytes(&code))];
        let mut bytes = to_bytes(&[token]);
        for (name, data) in comments {
            bytes.extend(to_bytes(&[(data.len() as u32 / 4 + 1) << 16 | 0xfffe, u32::from_le_bytes(name)]));
            bytes.extend(data);
        }
        bytes.extend(to_bytes(&[END]));
        bytes
    }
}
