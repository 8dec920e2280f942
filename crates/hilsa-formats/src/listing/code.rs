//! Prints shader model 4 and 5 instructions.

use super::number;
use super::syntax::{Piece, name_of, pieces};
use crate::signature::MinPrecision;
use crate::sm4::*;

/// Nesting deeper than Direct3D allows is not indented further.
const MAX_INDENT: usize = 64;

pub(super) fn print(out: &mut String, program: &Program, exact: bool) {
    put!(out, "{}\n", program.version);
    let mut depth = 0usize;
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        if matches!(opcode, Opcode::Else | Opcode::EndIf | Opcode::EndLoop | Opcode::EndSwitch) {
            depth = depth.saturating_sub(1);
        }
        put!(out, "{:1$}", "", 2 * depth.min(MAX_INDENT));
        let mut line = InstructionPrinter {
            out,
            instruction,
            ranges: program.version.has_ranges(),
            exact,
            words: &instruction.words,
        };
        line.print();
        out.push('\n');
        depth += usize::from(matches!(opcode, Opcode::If | Opcode::Else | Opcode::Loop | Opcode::Switch));
    }
}

pub(super) fn mask_letters(mask: u8) -> String {
    "xyzw".chars().enumerate().filter(|(index, _)| mask >> index & 1 != 0).map(|(_, letter)| letter).collect()
}

fn join<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

struct InstructionPrinter<'a> {
    out: &'a mut String,
    instruction: &'a Instruction,
    ranges: bool,
    exact: bool,
    /// Those not yet printed.
    words: &'a [u32],
}

impl InstructionPrinter<'_> {
    fn print(&mut self) {
        if self.instruction.opcode == Opcode::CustomData {
            return self.custom_data();
        }
        self.out.push_str(self.instruction.opcode.name());
        for &piece in pieces(self.instruction.opcode) {
            let text = self.piece(piece);
            self.out.push_str(&text);
        }
        // Microsoft's compiler pads a few instructions with tokens that its listing leaves out.
        if self.exact && !self.instruction.opcode.is_declaration() {
            self.words.iter().for_each(|word| put!(self.out, " [spare {word}]"));
        }
    }

    fn word(&mut self) -> u32 {
        self.words.split_off_first().copied().unwrap_or(0)
    }

    fn piece(&mut self, piece: Piece) -> String {
        let instruction = self.instruction;
        let multisampled = || {
            matches!(
                Dimension::from_code(instruction.field(5)),
                Some(Dimension::Texture2dMs | Dimension::Texture2dMsArray)
            )
        };
        match piece {
            Piece::Text(text) => text.into(),
            Piece::Operand | Piece::Operands => self.operands(),
            Piece::Word => self.word().to_string(),
            Piece::FloatWord => number::literal(self.word(), LiteralStyle::Float, self.exact),
            Piece::NamedWord(names) => name_of(names, self.word()).into(),
            Piece::ReturnTypes => return_types(self.word()),
            Piece::Space if self.ranges => format!(", space={}", self.word()),
            Piece::RangeSize if self.ranges => format!("[{}]", self.word()),
            Piece::Field(width, names) => name_of(names, instruction.field(width)).into(),
            Piece::Count => instruction.field(6).to_string(),
            Piece::InputPrimitive => match instruction.field(6) {
                code @ ..=Primitive::PATCH_BASE => name_of(Primitive::NAMES, code).into(),
                code => format!("patch{}", code - Primitive::PATCH_BASE),
            },
            Piece::SampleCount if multisampled() => {
                format!("({})", instruction.controls >> control::SAMPLE_COUNT_SHIFT & 0x7f)
            }
            Piece::Flag(flag, text) if instruction.has(flag) => text.into(),
            Piece::FlagList(names) => {
                join(names.iter().filter(|entry| instruction.has(entry.0)), " | ", |entry| entry.1.into())
            }
            Piece::Modifiers => modifiers(instruction),
            Piece::Condition => if instruction.has(control::NONZERO) { "_nz" } else { "_z" }.into(),
            Piece::Bodies => {
                let count = self.word() as usize;
                format!(" = {{{}}}", join(self.words.iter().take(count), ", ", |body| format!("fb{body}")))
            }
            Piece::Tables => {
                let (sites, lengths) = (self.word(), self.word());
                let tables = join(self.words.iter().take(lengths as usize & 0xffff), ", ", |id| format!("ft{id}"));
                format!("[{}][{sites}] = {{{tables}}}", lengths >> 16)
            }
            Piece::CallSite => format!("{}[{}]", self.operands(), self.word()),
            Piece::Space | Piece::RangeSize | Piece::SampleCount | Piece::Flag(..) => String::new(),
        }
    }

    fn custom_data(&mut self) {
        let instruction = self.instruction;
        if let Some(message) = instruction.message() {
            let name = if message.is_error { "errorf" } else { "printf" };
            let text = String::from_utf8_lossy(&message.text);
            let text = if self.exact { text.escape_default().to_string() } else { text.into_owned() };
            let arguments = join(&instruction.operands, "", |operand| format!(", {}", self.operand(operand, None)));
            put!(self.out, "{name} \"{text}\"{arguments}");
        } else if instruction.is_custom(control::IMMEDIATE_CONSTANT_BUFFER) {
            let literal = |&word: &u32| number::literal(word, LiteralStyle::Any, self.exact);
            let separator = format!(",\n{:30}", "");
            let rows = join(self.words.chunks(4), &separator, |row| format!("{{ {}}}", join(row, ", ", literal)));
            put!(self.out, "dcl_immediateConstantBuffer {{ {rows} }}");
        } else if self.exact {
            let words = join(self.words, "", |word| format!(", {word:#010x}"));
            put!(self.out, "customdata {}{words}", instruction.controls >> control::FIELD_SHIFT);
        } else if instruction.is_custom(control::COMMENT) {
            self.out.push_str("// COMMENT: ");
        } else {
            self.out.push_str("undecipherable custom data");
        }
    }

    fn operands(&self) -> String {
        let Instruction { opcode, operands, .. } = self.instruction;
        let result = operands.iter().take(opcode.destination_count()).map(|operand| operand.precision).max();
        join(operands.iter().enumerate(), ", ", |(index, operand)| {
            self.operand(operand, result.filter(|_| takes_result_precision(*opcode, index)))
        })
    }

    fn operand(&self, operand: &Operand, target: Option<MinPrecision>) -> String {
        let mut text = if operand.is_immediate() { self.literal(operand) } else { self.register(operand) };
        let precision = operand.precision;
        match target.filter(|&target| target != precision) {
            Some(target) => put!(text, " {{{} as {}}}", precision.name(), target.name()),
            None if precision != MinPrecision::Full => put!(text, " {{{}}}", precision.name()),
            None => {}
        }
        if operand.non_uniform {
            text.push_str(" { nonuniform }");
        }
        let (sign, bar) = (if operand.negate { "-" } else { "" }, if operand.absolute { "|" } else { "" });
        format!("{sign}{bar}{text}{bar}")
    }

    fn literal(&self, operand: &Operand) -> String {
        let style = self.instruction.opcode.literal_style();
        let values = if operand.file == File::Immediate64 {
            let double = |words: &[u32]| number::double(u64::from(words[1]) << 32 | u64::from(words[0]), self.exact);
            join(operand.literal().chunks_exact(2), ", ", double)
        } else {
            let separator = if style == LiteralStyle::Any { "," } else { ", " };
            join(operand.literal(), separator, |&word| number::literal(word, style, self.exact))
        };
        format!("{}({values})", operand.file.name())
    }

    fn register(&self, operand: &Operand) -> String {
        let opcode = self.instruction.opcode;
        let is_binding = matches!(operand.file, File::Resource | File::Uav | File::Sampler | File::ConstantBuffer);
        let mut text = operand.file.name().to_owned();
        if is_binding && (self.ranges || opcode == Opcode::DclConstantBuffer) {
            text.make_ascii_uppercase();
        }
        let declares_binding = is_binding && opcode.is_declaration();
        if declares_binding && self.ranges {
            let [id, first, last, _] = operand.values;
            let last = if last == u32::MAX { "*".into() } else { last.to_string() };
            return format!("{text}{id}[{first}:{last}]");
        }
        let per_vertex =
            matches!(operand.file, File::Input | File::Output | File::InputControlPoint | File::OutputControlPoint);
        let brackets_first = operand.file == File::This || (per_vertex && operand.index_count == 2);
        for index in 0..usize::from(operand.index_count) {
            let offset = operand.values[index];
            match operand.relative[index] {
                Some(relative) => put!(text, "[{} + {}]", self.operand(&relative.operand(), None), offset as i32),
                None if index > 0 || brackets_first => put!(text, "[{offset}]"),
                None => put!(text, "{offset}"),
            }
        }
        let letter = |lane: u8| char::from(b"xyzw"[usize::from(lane)]);
        match operand.components {
            _ if declares_binding => {}
            Components::None | Components::Scalar | Components::Mask(0) => {}
            Components::Mask(mask) => put!(text, ".{}", mask_letters(mask)),
            Components::Swizzle(_) => put!(text, ".{}", String::from_iter(operand.components.lanes().map(letter))),
            Components::Select(lane) => put!(text, ".{}", letter(lane)),
        }
        text
    }
}

/// Whether the listing shows this operand's conversion to the precision of the result.
fn takes_result_precision(opcode: Opcode, index: usize) -> bool {
    use Opcode::*;
    match opcode {
        Eq | Ne | Lt | Ge | IEq | INe | ILt | IGe | ULt | UGe | DEq | DNe | DLt | DGe => false,
        IShl | IShr | UShr | EvalSnapped | EvalSampleIndex | UBfe | IBfe | Bfi | SwapC | DtoF => index == 1,
        MovC | DMovC => index >= 2,
        DAdd | DMax | DMin | DMul | DDiv | DRcp | Rcp | CountBits | BfRev | FirstBitHi | FirstBitLo | FirstBitShi => {
            index >= 1
        }
        _ => {
            let computes =
                matches!(opcode.category(), Category::Float | Category::Int | Category::Uint | Category::Mov);
            computes && index >= opcode.destination_count()
        }
    }
}

fn return_types(token: u32) -> String {
    format!("({})", join([0, 4, 8, 12], ",", |shift| name_of(ReturnType::NAMES, token >> shift & 15).into()))
}

fn modifiers(instruction: &Instruction) -> String {
    let mut text = String::new();
    let suffixes = [
        (instruction.texel_offset.is_some(), "_aoffimmi"),
        (instruction.resource.is_some(), "_indexable"),
        (instruction.has(control::SATURATE), "_sat"),
    ];
    text.extend(suffixes.iter().filter(|suffix| suffix.0).map(|suffix| suffix.1));
    match instruction.precise_mask() {
        0 => {}
        15 => text.push_str(" [precise]"),
        mask => put!(text, " [precise({})]", mask_letters(mask)),
    }
    if let Some([u, v, w]) = instruction.texel_offset {
        put!(text, "({u},{v},{w})");
    }
    match instruction.resource {
        Some((dimension @ Dimension::Structured, stride)) => put!(text, "({}, stride={stride})", dimension.name()),
        Some((dimension, _)) => put!(text, "({})", dimension.name()),
        None => {}
    }
    text.extend(instruction.return_types.map(|types| return_types(ReturnType::pack(types))));
    text
}
