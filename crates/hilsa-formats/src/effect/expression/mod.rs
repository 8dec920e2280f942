//! The small programs that an effect's runtime evaluates: a state's value, an index, or a shader's constants.

mod run;

pub use run::Memory;

use super::Version;
use crate::bytes::{Reader, to_bytes};
use crate::container::{self, Chunk, Container, Tag};
use crate::d3d9::{self, ctab};
use crate::listing::number::literal;
use crate::sm4::LiteralStyle;
use crate::{Error, Result};
use std::collections::BTreeSet;

/// The comment in which a shader holds its preshader.
pub const PRESHADER: [u8; 4] = *b"PRES";
const OUTPUT_RANGES: [u8; 4] = *b"PRSI";
const END: u32 = 0xffff;
const CODE: [u8; 4] = *b"FXLC";
const WORD_LITERALS: [u8; 4] = *b"CLI4";
const DOUBLE_LITERALS: [u8; 4] = *b"CLIT";

/// An operation's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExpressionOp(pub u16);

macro_rules! operations {
    ($($op:ident $code:literal $name:literal,)*) => {
        impl ExpressionOp {
            $(pub const $op: Self = Self($code);)*

            pub fn name(self) -> String {
                match self.0 {
                    $($code => $name.into(),)*
                    code => format!("op_{code:x}"),
                }
            }
        }
    };
}

// `lt` and `ge` give 1.0 or 0.0, and the other tests a mask. `fx_2_0` has only floats, and no `sqrt`, `div` or rounding.
operations! {
    MOVE 0x100 "mov", NEGATE 0x101 "neg", RECIPROCAL 0x103 "rcp", FRACTION 0x104 "frc", EXP2 0x105 "exp",
    LOG2 0x106 "log", RSQRT 0x107 "rsq", SINE 0x108 "sin", COSINE 0x109 "cos", ASIN 0x10a "asin", ACOS 0x10b "acos",
    ATAN 0x10c "atan", SQRT 0x112 "sqrt", INT_NEGATE 0x120 "ineg", NOT 0x121 "not", INT_TO_FLOAT 0x130 "itof",
    UINT_TO_FLOAT 0x131 "utof", FLOAT_TO_INT 0x132 "ftoi", FLOAT_TO_UINT 0x133 "ftou", FLOAT_TO_BOOL 0x137 "ftob",
    ROUND 0x138 "round", FLOOR 0x139 "floor", CEIL 0x13a "ceil", MIN 0x200 "min", MAX 0x201 "max", LESS 0x202 "lt",
    GREATER_EQUAL 0x203 "ge", ADD 0x204 "add", MULTIPLY 0x205 "mul", ATAN2 0x206 "atan2", DIVIDE 0x208 "div",
    INT_LESS 0x210 "bilt", INT_GREATER_EQUAL 0x211 "bige", INT_EQUAL 0x212 "bieq", INT_NOT_EQUAL 0x213 "bine",
    UINT_GREATER_EQUAL 0x214 "buge", UINT_LESS 0x215 "bult", INT_ADD 0x216 "iadd", INT_MULTIPLY 0x219 "imul",
    UINT_DIVIDE 0x21a "udiv", UINT_REMAINDER 0x21b "umod", INT_MIN 0x21d "imin", INT_MAX 0x21e "imax",
    UINT_MIN 0x21f "umin", UINT_MAX 0x220 "umax", AND 0x230 "and", OR 0x231 "or", XOR 0x233 "xor",
    SHIFT_LEFT 0x234 "ishl", INT_SHIFT_RIGHT 0x235 "ishr", UINT_SHIFT_RIGHT 0x236 "ushr", COMPARE 0x300 "cmp",
    SELECT 0x301 "movc", DOT 0x500 "dot", NOISE 0x502 "noise", SCATTERED_DOT 0x70e "d3ds_dotswiz",
    BOOL_TO_FLOAT 0x134 "btof", BOOL_TO_INT 0x135 "btoi", INT_TO_BOOL 0x136 "itob", INT_DIVIDE 0x217 "idiv",
    UINT_MULTIPLY 0x21c "umul", SCATTERED_NOISE 0x711 "d3ds_noiseswiz",
}

coded_enum! {
    /// A file of four-number registers.
    Table {
        Literal = 1 "l",
        Input = 2 "in",
        Output = 4 "expr",
        BooleanOutput = 5 "b",
        IntegerOutput = 6 "i",
        Temporary = 7 "r",
    }
}

/// One number, by its place in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub table: Table,
    pub place: u32,
    /// Where to find how many registers further on it is.
    pub index: Option<(Table, u32)>,
}

impl Lane {
    pub const fn new(table: Table, place: u32) -> Self {
        Self { table, place, index: None }
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        let has_index = reader.u32()? != 0;
        let mut next = || -> Result<_> {
            let [table, place] = reader.words()?;
            Ok((Table::from_code(table).ok_or_else(|| reader.error(format!("unknown table {table}")))?, place))
        };
        let index = has_index.then(&mut next).transpose()?;
        next().map(|(table, place)| Self { table, place, index })
    }

    fn write(self, words: &mut Vec<u32>) {
        words.push(self.index.is_some().into());
        words.extend(self.index.into_iter().chain([(self.table, self.place)]).flat_map(|it| [it.0 as u32, it.1]));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub op: ExpressionOp,
    /// How many numbers in a row each operand stands for.
    pub width: u8,
    /// The first source is one number, whatever the width.
    pub repeats_first: bool,
    pub sources: Vec<Lane>,
    pub result: Lane,
}

impl Step {
    /// Where one lane of a source is.
    pub fn source(&self, source: usize, lane: u32) -> Lane {
        let (first, is_repeated) = (self.sources[source], source == 0 && self.repeats_first);
        Lane { place: first.place.wrapping_add(if is_repeated { 0 } else { lane }), ..first }
    }

    /// For a dot product, the source and lane of the two factors of each term.
    pub fn products(&self) -> Option<Vec<[(usize, u32); 2]>> {
        match (self.op, self.sources.len()) {
            (ExpressionOp::DOT, 2) => Some((0..self.width.into()).map(|lane| [(0, lane), (1, lane)]).collect()),
            (ExpressionOp::SCATTERED_DOT, count @ (4 | 6 | 8)) => {
                Some((0..count / 2).map(|term| [(term, 0), (count / 2 + term, 0)]).collect())
            }
            _ => None,
        }
    }

    /// The places that it writes.
    pub fn results(&self) -> impl Iterator<Item = (Table, u32)> + use<> {
        let (first, count) = (self.result, if self.op == ExpressionOp::DOT { 1 } else { self.width.into() });
        (0..count).map(move |lane| (first.table, first.place.wrapping_add(lane)))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expression<'a> {
    pub inputs: Vec<ctab::Constant<'a>>,
    /// Bits; floats in `fx_2_0`.
    pub literals: Vec<u32>,
    pub steps: Vec<Step>,
}

impl<'a> Expression<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let container = bytes.starts_with(b"DXBC").then(|| Container::parse(bytes)).transpose()?;
        let part = |name: [u8; 4]| -> Option<Chunk<'a>> {
            container.as_ref().map_or_else(|| d3d9::find_comment(bytes, name), |it| it.chunk(Tag(name)))
        };
        let mut expression = Self::default();
        if let Some(table) = part(ctab::NAME) {
            expression.inputs = ctab::read_constants(table)?;
        }
        if let Some(words) = part(WORD_LITERALS) {
            expression.literals = words.reader().table(4, words.reader().u32()?, 4, Reader::u32)?;
        } else if let Some(doubles) = part(DOUBLE_LITERALS) {
            let double = |reader: &mut Reader| Ok((f64::from_le_bytes(reader.array()?) as f32).to_bits());
            expression.literals = doubles.reader().table(4, doubles.reader().u32()?, 8, double)?;
        }
        let mut code = part(CODE).ok_or_else(|| Error::new(0, "an expression has no code"))?.reader();
        for _ in 0..code.u32()? {
            let [head, count] = code.words()?;
            expression.steps.push(Step {
                op: ExpressionOp((head >> 20 & 0x7ff) as u16),
                width: (head & 0xffff).clamp(1, 4) as u8,
                repeats_first: head >> 31 != 0,
                sources: (0..count).map(|_| Lane::read(&mut code)).collect::<Result<_>>()?,
                result: Lane::read(&mut code)?,
            });
        }
        Ok(expression)
    }

    /// The preshader of a Direct3D 9 shader, if it has one.
    pub fn preshader_of(shader: &'a [u8]) -> Result<Option<Self>> {
        d3d9::find_comment(shader, PRESHADER).map(|comment| Self::read(comment.data)).transpose()
    }

    /// As the value of a state.
    pub fn write(&self, version: Version) -> Vec<u8> {
        self.encode(version, [0x200, 0x400, 0x401, 0x500][version as usize], None)
    }

    /// As the data of a [`PRESHADER`] comment.
    pub fn write_preshader(&self) -> Vec<u8> {
        self.encode(Version::V2_0, 0x201, Some(self.output_ranges()))
    }

    /// The first float, boolean and integer register that is written, the span of each kind, and then each kind's runs.
    fn output_ranges(&self) -> Vec<u32> {
        let mut words = vec![0; 6];
        for (kind, table) in [Table::Output, Table::BooleanOutput, Table::IntegerOutput].into_iter().enumerate() {
            let places = self.steps.iter().flat_map(Step::results).filter(|result| result.0 == table);
            let registers = Vec::from_iter(places.map(|result| result.1 / 4).collect::<BTreeSet<_>>());
            if let (Some(first), Some(last)) = (registers.first(), registers.last()) {
                (words[kind], words[3 + kind]) = (*first, last - first + 1);
            }
            let runs = registers.chunk_by(|a, b| a + 1 == *b);
            words.push(runs.clone().count() as u32);
            words.extend(runs.flat_map(|run| [run[0], run.len() as u32]));
        }
        words
    }

    fn encode(&self, version: Version, token: u32, output_ranges: Option<Vec<u32>>) -> Vec<u8> {
        let token = 0x4658_0000 | token;
        let table = ctab::ConstantTable {
            version: d3d9::Version { is_pixel: false, major: 2, minor: 0 },
            creator: "".into(),
            profile: "tx".into(),
            flags: 0,
            constants: self.inputs.clone(),
        };
        let mut table = table.write();
        table[8..12].copy_from_slice(&u32::to_le_bytes(token));
        let mut code = vec![self.steps.len() as u32];
        for step in &self.steps {
            let head = u32::from(step.repeats_first) << 31 | u32::from(step.op.0) << 20 | u32::from(step.width);
            code.extend([head, step.sources.len() as u32]);
            step.sources.iter().chain([&step.result]).for_each(|lane| lane.write(&mut code));
        }
        code.extend([0xf0f0_f0f0, 0x0f0f_0f0f]);
        let mut literals = self.literals.clone();
        literals.resize(literals.len().next_multiple_of(4), 0);
        let count = to_bytes(&[literals.len() as u32]);
        if version != Version::V2_0 {
            code.push(END);
            return container::write(&[
                (Tag(ctab::NAME), table),
                (Tag(WORD_LITERALS), [count, to_bytes(&literals)].concat()),
                (Tag(CODE), to_bytes(&code)),
            ]);
        }
        let doubles = literals.iter().flat_map(|&bits| f64::from(f32::from_bits(bits)).to_le_bytes());
        let mut comments = vec![(ctab::NAME, table)];
        comments.extend(output_ranges.map(|words| (OUTPUT_RANGES, to_bytes(&words))));
        comments.extend([(DOUBLE_LITERALS, count.into_iter().chain(doubles).collect()), (CODE, to_bytes(&code))]);
        let mut bytes = to_bytes(&[token]);
        for (name, data) in comments {
            bytes.extend(to_bytes(&[(data.len() as u32 / 4 + 1) << 16 | 0xfffe, u32::from_le_bytes(name)]));
            bytes.extend(data);
        }
        bytes.extend(to_bytes(&[END]));
        bytes
    }

    /// Each step as a line of assembly.
    pub fn lines(&self) -> Vec<String> {
        let line = |step: &Step| {
            let width = |place: usize| if place == 0 && step.repeats_first { 1 } else { step.width.into() };
            let sources = step.sources.iter().enumerate().map(|(place, &lane)| self.operand(lane, width(place)));
            let result = self.operand(step.result, step.results().count());
            format!("{} {}", step.op.name(), [result].into_iter().chain(sources).collect::<Vec<_>>().join(", "))
        };
        self.steps.iter().map(line).collect()
    }

    fn operand(&self, Lane { table, place, index }: Lane, width: usize) -> String {
        if table == Table::Literal && index.is_none() {
            let numbers = self.literals.iter().skip(place as usize).take(width);
            return format!(
                "({})",
                numbers.map(|&it| literal(it, LiteralStyle::Any, false)).collect::<Vec<_>>().join(", ")
            );
        }
        let register = place / 4;
        let holds = |it: &&ctab::Constant| register.wrapping_sub(it.register.into()) < it.count.into();
        let (mut text, row) = match self.inputs.iter().find(holds).filter(|_| table == Table::Input) {
            Some(input) => (input.name.to_string(), (input.count > 1).then(|| register - u32::from(input.register))),
            None if (table, place) == (Table::Output, 0) => (table.name().to_owned(), None),
            None => (format!("{}{register}", table.name()), None),
        };
        match (index.map(|(table, place)| self.operand(Lane::new(table, place), 1)), row) {
            (Some(index), None | Some(0)) => put!(text, "[{index}]"),
            (Some(index), Some(row)) => put!(text, "[{index} + {row}]"),
            (None, Some(row)) => put!(text, "[{row}]"),
            (None, None) => {}
        }
        if width < 4 {
            text.push('.');
            text.extend("xyzw".chars().cycle().skip(place as usize % 4).take(width));
        }
        text
    }
}
