//! SPIR-V as the text that `spirv-as` reads, with numbers for ids.
//!
//! The grammar is kept as text because a table of structs, with its pointers, takes ten times the room in a shared
//! library. `grammar.txt` has a section for each kind of number, which starts with its name and `:`, or `|` for a set of
//! bits. A line there is a value, its name, and the kinds of the operands that follow it. Besides the sections, those are:
//!
//! | kind | operand |
//! | --- | --- |
//! | `T`, `R`, `I` | the type of the result, the result, and any other id |
//! | `N`, `S` | a word, and a string |
//! | `C` | a constant, as wide as its type |
//! | `X`, `O` | an extended instruction, and the opcode of a specialisation constant |
//! | `*` | the kinds after it repeat |

use crate::{Error, Result};
use rustc_hash::FxHashMap;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const EXTENDED_SET: &str = "GLSL.std.450";

#[derive(Default)]
struct Section {
    is_mask: bool,
    /// The name of each value, and the kinds of its operands.
    values: FxHashMap<u32, (&'static str, &'static str)>,
}

type Grammar = FxHashMap<&'static str, Section>;

fn grammar() -> Grammar {
    let (mut grammar, mut current) = (Grammar::default(), "");
    for line in include_str!("grammar.txt").lines() {
        let mut fields = line.splitn(3, ' ');
        let [first, name, operands] = [(); 3].map(|()| fields.next().unwrap_or_default());
        if let Ok(value) = first.parse() {
            grammar.entry(current).or_default().values.insert(value, (name, operands));
        } else {
            current = line.trim_end_matches([':', '|']);
            grammar.entry(current).or_default().is_mask = line.ends_with('|');
        }
    }
    grammar
}

/// What decides how a constant is written.
#[derive(Clone, Copy)]
enum Number {
    Integer { bits: u32, is_signed: bool },
    Float { bits: u32 },
}

struct Lister<'a> {
    grammar: &'a Grammar,
    /// By the id of a type, or of a value that has it.
    numbers: FxHashMap<u32, Number>,
    extended_set: Option<u32>,
    /// Of the current instruction: the words still to be listed, its result, and its other ids so far.
    words: &'a [u32],
    result: Option<u32>,
    ids: Vec<u32>,
    operands: Vec<String>,
}

/// The listing of a module. An operand that the grammar lacks is written as its words, each after a `!`.
pub fn list(module: &[u8]) -> Result<String> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let &[MAGIC, version, generator, bound, _, ..] = &words[..] else {
        return Err(Error::new(0, "this is no SPIR-V module"));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    let mut text = format!("; SPIR-V\n; Version: {major}.{minor}\n; Generator: {generator:#x}\n; Bound: {bound}\n");
    let (grammar, (numbers, extended_set, result, ids, operands)) = (&grammar(), Default::default());
    let mut lister = Lister { grammar, numbers, extended_set, words: &[], result, ids, operands };
    let mut start = HEADER_WORDS;
    while let Some(first) = words.get(start) {
        let instruction = words[start..].get(..(first >> 16) as usize).filter(|it| !it.is_empty());
        let instruction = instruction.ok_or_else(|| Error::new(4 * start, "an instruction has a wrong length"))?;
        text += &lister.line(instruction);
        start += instruction.len();
    }
    Ok(text)
}

impl<'a> Lister<'a> {
    fn look_up(&self, section: &str, value: u32) -> Option<(&'static str, &'static str)> {
        self.grammar.get(section)?.values.get(&value).copied()
    }

    fn line(&mut self, instruction: &'a [u32]) -> String {
        let known = self.look_up("Op", instruction[0] & 0xffff);
        (self.words, self.result) = (&instruction[usize::from(known.is_some())..], None);
        self.ids.clear();
        if let Some((name, kinds)) = known {
            self.operands.push(format!("Op{name}"));
            self.list_operands(kinds);
            self.note_result(name, &instruction[1..]);
        }
        self.operands.extend(self.words.iter().map(|word| format!("!{word}")));
        let result = self.result.map(|id| format!("%{id} = ")).unwrap_or_default();
        result + &std::mem::take(&mut self.operands).join(" ") + "\n"
    }

    fn note_result(&mut self, name: &str, words: &[u32]) {
        let Some(id) = self.result else { return };
        let number = match (name, words) {
            ("TypeInt", &[_, bits, sign]) => Some(Number::Integer { bits, is_signed: sign != 0 }),
            ("TypeFloat", &[_, bits]) => Some(Number::Float { bits }),
            ("ExtInstImport", [_, name @ ..]) if string_of(name) == EXTENDED_SET => {
                return self.extended_set = Some(id);
            }
            _ if words[0] == id => None,
            _ => self.numbers.get(&words[0]).copied(),
        };
        self.numbers.extend(number.map(|number| (id, number)));
    }

    /// Stops where the words end, since the operands that may be left out come last.
    fn list_operands(&mut self, kinds: &str) -> Option<()> {
        let (single, repeated) = kinds.split_once('*').unwrap_or((kinds, ""));
        single.split_whitespace().chain(repeated.split_whitespace().cycle()).try_for_each(|kind| self.operand(kind))
    }

    /// `None` if the words are used up, or the grammar has no meaning for them.
    fn operand(&mut self, kind: &str) -> Option<()> {
        let word = *self.words.first()?;
        let (text, length) = match kind {
            "R" => {
                (self.result, self.words) = (Some(word), &self.words[1..]);
                return Some(());
            }
            "T" | "I" => {
                self.ids.push(word);
                (format!("%{word}"), 1)
            }
            "N" => (word.to_string(), 1),
            "S" => {
                let length = self.words.iter().position(|word| word.to_le_bytes().contains(&0))? + 1;
                (format!("\"{}\"", string_of(self.words).replace('\\', "\\\\").replace('"', "\\\"")), length)
            }
            "C" => constant(*self.numbers.get(self.ids.first()?)?, self.words)?,
            "X" => {
                let known = self.look_up(EXTENDED_SET, word).filter(|_| self.ids.last() == self.extended_set.as_ref());
                (known.map_or_else(|| word.to_string(), |it| it.0.into()), 1)
            }
            "O" => {
                let (name, kinds) = self.look_up("Op", word)?;
                self.push(name.into(), 1);
                return self.list_operands(kinds.strip_prefix("T R")?);
            }
            _ => return self.named_operand(kind, word),
        };
        self.push(text, length);
        Some(())
    }

    fn named_operand(&mut self, kind: &str, word: u32) -> Option<()> {
        let parts: Option<Vec<_>> = match self.grammar.get(kind)?.is_mask && word != 0 {
            true => (0..32).filter(|bit| word >> bit & 1 != 0).map(|bit| self.look_up(kind, 1 << bit)).collect(),
            false => self.look_up(kind, word).map(|part| vec![part]),
        };
        let (names, kinds): (Vec<_>, Vec<_>) = parts?.into_iter().unzip();
        self.push(names.join("|"), 1);
        kinds.into_iter().try_for_each(|kinds| self.list_operands(kinds))
    }

    fn push(&mut self, text: String, length: usize) {
        self.operands.push(text);
        self.words = &self.words[length..];
    }
}

fn string_of(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Its text, and its length in words. `None` for an infinity or a NaN, whose words say more than a name would.
fn constant(number: Number, words: &[u32]) -> Option<(String, usize)> {
    let (word, wide) = (words[0], words.get(1).map(|&high| u64::from(high) << 32 | u64::from(words[0])));
    Some(match number {
        Number::Integer { bits: 64, is_signed: true } => ((wide? as i64).to_string(), 2),
        Number::Integer { bits: 64, .. } => (wide?.to_string(), 2),
        Number::Integer { is_signed: true, .. } => ((word as i32).to_string(), 1),
        Number::Integer { .. } => (word.to_string(), 1),
        Number::Float { bits: 64 } => (format!("{:?}", Some(f64::from_bits(wide?)).filter(|it| it.is_finite())?), 2),
        Number::Float { bits: 32 } => (format!("{:?}", Some(f32::from_bits(word)).filter(|it| it.is_finite())?), 1),
        Number::Float { .. } => {
            // As a float of 32 bits, the same exponent and fraction stand for 2^112 times less.
            let small = f32::from_bits((word & 0x8000) << 16 | (word & 0x7fff) << 13);
            (word & 0x7c00 != 0x7c00).then(|| (format!("{:?}", f64::from(small) * 2f64.powi(112)), 1))?
        }
    })
}

#[cfg(test)]
mod tests {
    /// Each instruction is its opcode and its operands.
    fn lines(instructions: &[&[u32]]) -> Vec<String> {
        let with_length = |words: &&[u32]| [&[words[0] | (words.len() as u32) << 16], &words[1..]].concat();
        let words = [super::MAGIC, 0x1_0300, 0, 99, 0].into_iter().chain(instructions.iter().flat_map(with_length));
        let text = super::list(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
        text.lines().filter(|line| !line.starts_with(';')).map(String::from).collect()
    }

    #[test]
    fn constants_are_written_as_their_types_say() {
        let types: [&[u32]; 4] = [&[21, 1, 64, 1], &[22, 2, 32], &[22, 3, 16], &[43, 1, 4, u32::MAX, u32::MAX]];
        let rest: [&[u32]; 5] = [
            &[43, 2, 5, 0x3fc0_0000],
            &[43, 2, 6, 0x7f80_0000],
            &[43, 3, 7, 0xb800],
            &[251, 4, 8, 5, 0, 9],
            &[52, 1, 10, 128, 4, 4],
        ];
        let expected = [
            "%4 = OpConstant %1 -1",
            "%5 = OpConstant %2 1.5",
            "%6 = OpConstant %2 !2139095040",
            "%7 = OpConstant %3 -0.5",
            "OpSwitch %4 %8 5 %9",
            "%10 = OpSpecConstantOp %1 IAdd %4 %4",
        ];
        assert_eq!(lines(&[&types[..], &rest].concat())[3..], expected);
    }

    #[test]
    fn names_bring_their_own_operands() {
        let quoted = u32::from_le_bytes(*b"a\"\\\0");
        let listed =
            lines(&[&[71, 1, 11, 15], &[88, 1, 2, 3, 4, 0xa, 5, 6], &[5, 1, quoted], &[71, 1, 60_000, 2], &[60_000]]);
        let expected = [
            "OpDecorate %1 BuiltIn FragCoord",
            "%2 = OpImageSampleExplicitLod %1 %3 %4 Lod|ConstOffset %5 %6",
            r#"OpName %1 "a\"\\""#,
            "OpDecorate %1 !60000 !2",
            "!125536",
        ];
        assert_eq!(listed, expected);
    }

    #[test]
    fn a_cut_module_is_refused() {
        let module: Vec<u8> = [super::MAGIC, 0, 0, 0, 0, 2 << 16].into_iter().flat_map(u32::to_le_bytes).collect();
        assert!(super::list(&module[..12]).is_err() && super::list(&module).is_err());
    }
}
