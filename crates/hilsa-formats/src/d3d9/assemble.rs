//! Direct3D 9 assembly text to a program.

use super::check::Checker;
use super::listing::{NAMED, file_name, mnemonic};
use super::*;
use crate::assembler::cursor::{Cursor, parse_float};
use crate::assembler::{Rules, blank};

/// Whether the text is a Direct3D 9 shader and nothing more, unlike the listing of a level 9 shader.
pub fn is_assembly(text: &str) -> bool {
    let code = blank::only_code(text);
    let starts_model_4 = |line: &str| Cursor::new(line).profile_parts()[1] == "4";
    let mut cursor = Cursor::new(&code);
    skip_preshader(&mut cursor);
    version(&mut cursor).is_ok() && !code.lines().any(starts_model_4)
}

/// Whether the text starts with a preshader, as Microsoft's listing of a shader from an effect does.
pub fn lists_preshader(text: &str) -> bool {
    skip_preshader(&mut Cursor::new(&blank::only_code(text)))
}

/// Any preshader in the text is passed over. An error's offset is into `text`.
pub fn assemble(text: &str, rules: Rules) -> Result<Program> {
    let code = blank::only_code(text);
    // An instruction may span lines, and a line may hold several.
    let one_line = code.replace('\n', " ");
    let mut text = Cursor::new(&code);
    skip_preshader(&mut text);
    let mut text = text.over(&one_line);
    let (mut last, version) = (text, version(&mut text)?);
    let (mut instructions, mut checker) = (Vec::new(), (rules == Rules::Checked).then(|| Checker::new(version)));
    while text.skip_blank() {
        last = text;
        let mut instruction = Parser { text: &mut text, version }.instruction()?;
        if !version.is_pixel && version.major == 1 {
            imply_components(&mut instruction);
        }
        if instruction.opcode == Opcode::Sub && !(version.is_pixel && version.major == 1) {
            add_negation(&mut instruction);
        }
        checker.iter_mut().try_for_each(|it| it.instruction(&instruction)).map_err(|fault| last.error(fault))?;
        instructions.push(instruction);
    }
    checker.iter().try_for_each(Checker::end).map_err(|fault| last.error(fault))?;
    Ok(Program { version, instructions })
}

/// Leaves the cursor where the profile should be.
fn skip_preshader(text: &mut Cursor) -> bool {
    let is_there = text.skip_blank() && text.starts_with("preshader");
    while is_there && text.skip_blank() && version(&mut text.clone()).is_err() {
        text.skip_line();
    }
    is_there
}

/// `vs_1_1` lets a source leave out the component of a scalar, and the mask of a product with a matrix.
fn imply_components(inst: &mut Instruction) {
    use Opcode::*;
    if matches!(inst.opcode, Rcp | Rsq | Exp | ExpP | Log | LogP) && inst.sources[0].swizzle == Source::IDENTITY {
        inst.sources[0].swizzle = [3; 4];
    }
    if let Some((to, rows)) = inst.destination.as_mut().filter(|to| to.mask == 15).zip(inst.opcode.matrix_rows()) {
        to.mask = (1 << rows) - 1;
    }
}

/// Only the first pixel shaders have `sub` as an instruction of its own.
fn add_negation(inst: &mut Instruction) {
    use Modifier::*;
    let opposites = [(None, Negate), (Negate, None), (Absolute, NegateAbsolute), (NegateAbsolute, Absolute)];
    if let Some(&(_, opposite)) = opposites.iter().find(|pair| pair.0 == inst.sources[1].modifier) {
        (inst.opcode, inst.sources[1].modifier) = (Opcode::Add, opposite);
    }
}

fn version(text: &mut Cursor) -> Result<Version> {
    let (start, [stage, major, minor]) = (*text, text.profile_parts());
    let parse = || {
        let minor = match (&*major, &*minor) {
            ("1", "0") | ("2", "x" | "a" | "b") => 1,
            (_, "sw") => 255,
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
        match opcode {
            Opcode::DefB => self.text.name(&[(0, "false"), (1, "true"), (0, "0"), (1, "1")], "`true` or `false`"),
            Opcode::DefI => self.text.integer(),
            _ => {
                let (is_negative, start) = (self.text.sign(), *self.text);
                let number = self.text.number_text().to_ascii_lowercase();
                // Whole numbers are as in C.
                let (digits, radix) = number.strip_prefix("0x").map_or((&*number, 8), |digits| (digits, 16));
                let whole = u32::from_str_radix(digits, radix).ok().filter(|_| number.starts_with('0'));
                let value = whole.map(|whole| whole as f32).or_else(|| parse_float(&number));
                let value = value.ok_or_else(|| start.error("expected a number"))?;
                Ok(if is_negative { -value } else { value }.to_bits())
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
        while self.text.eat("[") {
            loop {
                self.text.skip_spaces();
                if self.text.at_digit() {
                    number = number.saturating_add(self.text.integer()?);
                } else {
                    let (file, is_first) = (self.register()?, register.relative.is_none());
                    let file = Some(file.file).filter(|_| is_first && file.number == 0);
                    let file = file.ok_or_else(|| start.error("an index has at most one register, `a0` or `aL`"))?;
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
        Ok(Destination::new(register, if self.text.eat(".") { self.text.mask()? } else { 15 }))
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
        let lanes = if self.text.eat(".") { self.text.lanes()? } else { Source::IDENTITY.into() };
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
