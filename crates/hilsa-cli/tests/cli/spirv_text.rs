//! SPIR-V as text for a reviewer.
//!
//! Plain types and constants are spelled out where they are used, decorations stand beside what they decorate, and each
//! kind of id is numbered by itself. So a small change to a module is a small change to its text.

use rspirv::binary::Disassemble;
use std::collections::HashMap;

/// One instruction of a disassembly.
struct Line<'a> {
    result: Option<&'a str>,
    opcode: &'a str,
    operands: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let (result, rest) = text.split_once(" = ").map_or((None, text), |(id, rest)| (Some(id), rest));
        let mut words = rest.split_whitespace();
        Self { result, opcode: words.next().unwrap().trim_start_matches("Op"), operands: words.collect() }
    }

    fn is_annotation(&self) -> bool {
        matches!(self.opcode, "Decorate" | "MemberDecorate" | "Name" | "MemberName")
    }
}

/// What stands for each id.
#[derive(Default)]
struct Names<'a> {
    by_id: HashMap<&'a str, String>,
    counts: HashMap<String, u32>,
}

impl<'a> Names<'a> {
    fn join(&self, words: &[&str]) -> String {
        let names: Vec<&str> = words.iter().map(|&word| self.by_id.get(word).map_or(word, String::as_str)).collect();
        names.join(" ")
    }

    /// The spelling of a type or constant that needs no line of its own.
    fn inline(&self, line: &Line) -> Option<String> {
        Some(match (line.opcode, &line.operands[..]) {
            ("TypeVoid" | "TypeBool" | "TypeSampler", _) => line.opcode["Type".len()..].to_lowercase(),
            ("TypeInt", [bits, sign]) => format!("{}{bits}", if *sign == "0" { 'u' } else { 'i' }),
            ("TypeFloat", [bits]) => format!("f{bits}"),
            ("TypeVector", [lane, count]) => format!("{}x{count}", self.join(&[lane])),
            ("TypePointer", [class, pointee]) => format!("{class}({})", self.join(&[pointee])),
            ("TypeFunction", types) => format!("fn({})", self.join(types)),
            ("TypeSampledImage", image) => format!("sampled({})", self.join(image)),
            ("ConstantTrue" | "ConstantFalse", _) => line.opcode["Constant".len()..].to_lowercase(),
            ("ConstantNull", ty) => format!("null({})", self.join(ty)),
            ("Constant", [ty, value]) => format!("{}({value})", self.join(&[ty])),
            ("ConstantComposite", [_, parts @ ..]) => format!("{{{}}}", self.join(parts)),
            ("ExtInstImport", [name]) => name.trim_matches('"').into(),
            _ => return None,
        })
    }

    fn numbered(&mut self, line: &Line) -> String {
        let kind = match line.opcode {
            "Variable" => line.operands[1].to_lowercase(),
            "Label" | "Function" => line.opcode.to_lowercase(),
            opcode => opcode.strip_prefix("Type").unwrap_or_default().to_lowercase(),
        };
        let count = self.counts.entry(kind.clone()).or_default();
        *count += 1;
        format!("%{kind}{count}")
    }
}

pub fn print(code: &[u8]) -> String {
    let module = rspirv::dr::load_bytes(code).unwrap();
    let ((major, minor), disassembly) = (module.header.as_ref().unwrap().version(), module.disassemble());
    let lines = disassembly.lines().filter(|line| !line.starts_with(';')).map(Line::parse);
    let (annotations, mut lines): (Vec<_>, Vec<_>) = lines.partition(Line::is_annotation);
    let annotations_of = |id| annotations.iter().filter(move |annotation| Some(annotation.operands[0]) == id);
    let mut names = Names::default();
    lines.retain(|line| {
        let Some(id) = line.result else { return true };
        let inline = names.inline(line).filter(|_| annotations_of(line.result).count() == 0);
        let (has_line, name) = (inline.is_none(), inline.unwrap_or_else(|| names.numbered(line)));
        names.by_id.insert(id, name);
        has_line
    });
    let mut text = format!("; SPIR-V {major}.{minor}\n");
    for line in &lines {
        let result = line.result.map(|id| format!("{} = ", names.join(&[id]))).unwrap_or_default();
        text += format!("{result}{} {}", line.opcode, names.join(&line.operands)).trim_end();
        for annotation in annotations_of(line.result) {
            let member = if annotation.opcode.starts_with("Member") { "member " } else { "" };
            text += &format!(" [{member}{}]", names.join(&annotation.operands[1..]));
        }
        text.push('\n');
    }
    text
}
