//! Direct3D 9 assembly text to a program.

use super::listing::{NAMED, file_name, mnemonic};
use super::*;
use crate::assembler::cursor::{Cursor, parse_float};

/// Whether the text is a Direct3D 9 shader and nothing more, unlike the listing of a level 9 shader.
pub fn is_assembly(text: &str) -> bool {
    let starts_model_4 = |line: &str| line.starts_with("ps_4") || line.starts_with("vs_4");
    let mut cursor = Cursor::new(text);
    skip_blank(&mut cursor) && version(&mut cursor).is_ok() && !text.lines().any(starts_model_4)
}

/// An error's offset is into `text`.
pub fn assemble(text: &str) -> Result<Program> {
    let mut text = Cursor::new(text);
    skip_blank(&mut text);
    let version = version(&mut text)?;
    let mut instructions = Vec::new();
    while skip_blank(&mut text) {
        instructions.push(Parser { text: &mut text, version }.instruction()?);
    }
    Ok(Program { version, instructions })
}

/// Also passes block comments. False at the end of the text.
fn skip_blank(text: &mut Cursor) -> bool {
    while text.skip_blank() {
        if !text.eat("/*") {
            return true;
        }
        while !text.eat_adjacent("*/") && (text.eat_adjacent("*") || !text.take_while(|it| it != '*').is_empty()) {}
    }
    false
}

fn version(text: &mut Cursor) -> Result<Version> {
    let start = *text;
    let word = text.take_while(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter)).to_ascii_lowercase();
    let parse = || {
        let [stage, major, minor] = word.split(['_', '.']).collect::<Vec<_>>().try_into().ok()?;
        let minor = match minor {
            "x" | "a" | "b" => 1,
            "sw" => 255,
            _ => minor.parse().ok()?,
        };
        let is_pixel = ["vs", "ps"].iter().position(|&known| known == stage)? == 1;
        Version::from_token(Version { is_pixel, major: major.parse().ok()?, minor }.token())
    };
    parse().ok_or_else(|| start.error("expected a profile, such as `ps_3_0`"))
}

struct Parser<'a, 'b> {
    text: &'b mut Cursor<'a>,
    version: Version,
}

impl Parser<'_, '_> {
    fn instruction(&mut self) -> Result<Instruction> {
        let coissue = self.text.eat("+");
        let predicate = if self.text.eat("(") { Some(self.source()?) } else { None };
        self.text.expect(if predicate.is_some() { ")" } else { "" })?;
        self.text.skip_spaces();
        let start = *self.text;
        let word = self.text.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_').to_ascii_lowercase();
        let mut parts = word.split('_');
        let name = parts.next().unwrap_or_default();
        let mut inst = self.named(name).ok_or_else(|| start.error(format!("unknown instruction `{name}`")))?;
        (inst.coissue, inst.predicate) = (coissue, predicate);
        inst.words.extend((inst.opcode == Opcode::Dcl).then_some(1 << 31));
        inst.destination = if inst.opcode.has_destination() { Some(self.destination()?) } else { None };
        for suffix in parts {
            apply_suffix(&mut inst, suffix).ok_or_else(|| start.error(format!("`_{suffix}` does not fit `{name}`")))?;
        }
        if inst.opcode.compares() && inst.controls == 0 {
            return Err(start.error(format!("`{name}` needs a comparison, such as `_lt`")));
        }
        if inst.opcode == Opcode::Break
            && !self.text.at_line_end()
            && ["p0", "!"].iter().any(|start| self.text.starts_with(start))
        {
            inst.opcode = Opcode::BreakP;
        }
        for index in 0..inst.opcode.source_count(self.version) {
            self.text.expect(if index != 0 || inst.destination.is_some() { "," } else { "" })?;
            inst.sources.push(self.source()?);
        }
        for _ in 0..inst.opcode.value_count() {
            self.text.expect(",")?;
            inst.words.push(self.value(inst.opcode)?);
        }
        Ok(inst)
    }

    fn named(&self, name: &str) -> Option<Instruction> {
        let name = if name == "breakp" { "break" } else { name };
        let opcodes = Opcode::NAMES.iter().filter_map(|entry| Opcode::from_code(entry.0));
        let forms = opcodes
            .map(|opcode| (opcode, 0))
            .chain([Instruction::PROJECT, Instruction::BIAS].map(|it| (Opcode::Tex, it)));
        let mut forms = forms.filter(|form| form.0 != Opcode::Comment);
        let (opcode, controls) = forms.find(|&(opcode, controls)| mnemonic(opcode, controls, self.version) == name)?;
        Some(Instruction { controls, ..Instruction::new(opcode, None, &[]) })
    }

    fn value(&mut self, opcode: Opcode) -> Result<u32> {
        let start = *self.text;
        match opcode {
            Opcode::DefB => self.text.name(&[(0, "false"), (1, "true")], "`true` or `false`"),
            Opcode::DefI => self.text.integer(),
            _ => {
                let number = self.text.number_text();
                let value = parse_float(number).or_else(|| parse_float(number.strip_suffix(['f', 'F'])?));
                value.map(f32::to_bits).ok_or_else(|| start.error("expected a number"))
            }
        }
    }

    /// The register, without an index in brackets.
    fn register(&mut self) -> Result<Register> {
        self.text.skip_spaces();
        let start = *self.text;
        let name = self.text.take_while(|letter| letter.is_ascii_alphabetic());
        if let Some(&(_, file, number)) = NAMED.iter().find(|named| named.0.eq_ignore_ascii_case(name)) {
            return Ok(Register::new(file, number));
        }
        let mut files = File::NAMES.iter().filter_map(|entry| File::from_code(entry.0));
        let file = files.find(|&file| file_name(file, self.version).eq_ignore_ascii_case(name));
        let file = file.ok_or_else(|| start.error("expected a register"))?;
        let number = if self.text.starts_with("[") { 0 } else { self.text.integer_up_to(8191)? };
        Ok(Register::new(file, number as u16))
    }

    /// Reads any brackets, which hold a sum of numbers and at most one register.
    fn index(&mut self, mut register: Register) -> Result<Register> {
        let (start, mut number) = (*self.text, u32::from(register.number));
        if self.text.eat("[") {
            loop {
                self.text.skip_spaces();
                if self.text.at_digit() {
                    number = number.saturating_add(self.text.integer()?);
                } else {
                    let file = self.register()?.file;
                    register.relative = Some((file, if self.text.eat(".") { self.text.lanes()?[0] } else { 0 }));
                }
                if !self.text.eat("+") {
                    break self.text.expect("]")?;
                }
            }
        }
        match File::CONSTANTS.get(number as usize / 2048) {
            Some(&file) if register.file == File::Constant => {
                Ok(Register { file, number: number as u16 % 2048, ..register })
            }
            _ if number < 2048 => Ok(Register { number: number as u16, ..register }),
            _ => Err(start.error("there is no such register")),
        }
    }

    fn destination(&mut self) -> Result<Destination> {
        let register = self.register()?;
        let register = self.index(register)?;
        Ok(Destination::new(register, if self.text.eat_adjacent(".") { self.text.mask()? } else { 15 }))
    }

    fn suffix(&mut self) -> String {
        let is_there = self.text.starts_with("_");
        let suffix = if is_there { self.text.take_while(|it| it.is_ascii_alphanumeric() || it == '_') } else { "" };
        suffix.to_ascii_lowercase().replace("_db", "_dz").replace("_da", "_dw")
    }

    fn source(&mut self) -> Result<Source> {
        let start = *self.text;
        let prefix = if self.text.eat("1") {
            self.text.expect("-").map(|()| "1-")?
        } else {
            ["-", "!"].into_iter().find(|prefix| self.text.eat(prefix)).unwrap_or_default()
        };
        let register = self.register()?;
        let mut suffix = self.suffix();
        let register = self.index(register)?;
        suffix += &self.suffix();
        let lanes = if self.text.eat_adjacent(".") { self.text.lanes()? } else { Source::IDENTITY.into() };
        suffix += &self.suffix();
        let mut modifiers = Modifier::NAMES.iter().filter_map(|entry| Modifier::from_code(entry.0));
        let modifier = modifiers.find(|modifier| modifier.prefix() == prefix && modifier.name() == suffix);
        let modifier = modifier.ok_or_else(|| start.error("these modifiers are unknown, or do not go together"))?;
        Ok(Source { register, swizzle: std::array::from_fn(|place| lanes[place.min(lanes.len() - 1)]), modifier })
    }
}

fn apply_suffix(inst: &mut Instruction, suffix: &str) -> Option<()> {
    if let Some(comparison) = Comparison::from_name(suffix) {
        inst.controls = comparison as u8;
        inst.opcode = match inst.opcode {
            Opcode::If => Opcode::IfC,
            Opcode::Break => Opcode::BreakC,
            opcode => Some(opcode).filter(|opcode| opcode.compares())?,
        };
        return Some(());
    }
    let destination = inst.destination.as_mut()?;
    match suffix {
        "sat" => destination.saturate = true,
        "pp" => destination.partial_precision = true,
        "centroid" => destination.centroid = true,
        "x2" | "x4" | "x8" => destination.shift = (suffix.as_bytes()[1] - b'0').ilog2() as i8,
        "d2" | "d4" | "d8" => destination.shift = -((suffix.as_bytes()[1] - b'0').ilog2() as i8),
        _ => {
            let name = suffix.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let index =
                if name == suffix { 0 } else { suffix[name.len()..].parse::<u32>().ok().filter(|&it| it < 16)? };
            let kind = TextureKind::from_name(suffix).map(|kind| (kind as u32) << 27);
            *inst.words.first_mut()? |= kind.or_else(|| Some(Usage::from_name(name)? as u32 | index << 16))?;
        }
    }
    Some(())
}
