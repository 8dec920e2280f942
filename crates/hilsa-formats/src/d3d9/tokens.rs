//! Instructions to tokens and back.

use super::*;
use crate::Error;
use crate::bytes::to_bytes;
use crate::tokens::Tokens;

const END: u32 = 0xffff;
const PARAMETER: u32 = 1 << 31;
const RELATIVE: u32 = 1 << 13;
const PREDICATED: u32 = 1 << 28;
const COISSUE: u32 = 1 << 30;

/// Reads instructions one by one. A clone goes on from the same place.
#[derive(Clone)]
pub struct Decoder<'a> {
    tokens: Tokens<'a>,
    version: Version,
    /// Gives comments without their words.
    pub skips_comments: bool,
}

impl<'a> Decoder<'a> {
    /// `offset` is where `bytes` start in their file.
    pub fn new(bytes: &'a [u8], offset: usize) -> Result<Self> {
        let mut tokens = Tokens::new(bytes, offset);
        let token = tokens.next()?;
        let unknown = || Error::new(offset, format!("{token:#010x} is not the version of a Direct3D 9 shader"));
        Ok(Self { tokens, version: Version::from_token(token).ok_or_else(unknown)?, skips_comments: false })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Where the next instruction is in the file.
    #[inline]
    pub fn offset(&self) -> usize {
        self.tokens.offset()
    }

    /// `None` at the end token, which is not passed.
    pub fn read(&mut self) -> Result<Option<Instruction>> {
        let mut inst = Instruction::new(Opcode::Nop, None, &[]);
        Ok(self.read_into(&mut inst)?.then_some(inst))
    }

    /// Every instruction up to the end token, with its offset.
    pub fn read_all(&mut self) -> Result<Vec<(usize, Instruction)>> {
        let mut all = Vec::with_capacity(self.tokens.rest.len().min(1 << 14) / 4);
        while self.tokens.peek().is_none_or(|token| token & 0xffff != END) {
            all.push((self.offset(), Instruction::new(Opcode::Nop, None, &[])));
            if let Some((_, last)) = all.last_mut() {
                self.read_into(last)?;
            }
        }
        Ok(all)
    }

    /// Decodes the next instruction into `inst`, which must be empty. Gives false at the end token.
    fn read_into(&mut self, inst: &mut Instruction) -> Result<bool> {
        if self.tokens.peek().is_some_and(|token| token & 0xffff == END) {
            return Ok(false);
        }
        let (start, token) = (self.offset(), self.tokens.next()?);
        let code = match token & 0xffff {
            code @ 0xfffd.. => code & 0xff,
            code @ ..0xfd => code,
            _ => u32::MAX,
        };
        let unknown = || Error::new(start, format!("unknown opcode {:#x}", token & 0xffff));
        inst.opcode = Opcode::from_code(code).ok_or_else(unknown)?;
        if inst.opcode == Opcode::Comment {
            let data = self.tokens.take((token >> 16 & 0x7fff) as usize)?;
            if !self.skips_comments {
                inst.words.extend(data.words());
            }
            return Ok(true);
        }
        (inst.controls, inst.coissue) = ((token >> 16) as u8, token & COISSUE != 0);
        self.operands(inst, token & PREDICATED != 0)?;
        if self.version.major >= 2 && (self.offset() - start) / 4 - 1 != (token >> 24 & 15) as usize {
            return Err(Error::new(start, format!("`{}` has the wrong length", inst.opcode.name())));
        }
        Ok(true)
    }

    fn operands(&mut self, inst: &mut Instruction, is_predicated: bool) -> Result<()> {
        if inst.opcode == Opcode::Dcl {
            inst.words.push(self.tokens.next()?);
        }
        if inst.opcode.has_destination() {
            let (token, register) = self.register()?;
            let [saturate, partial_precision, centroid] = [20, 21, 22].map(|bit| token >> bit & 1 != 0);
            let (mask, shift) = ((token >> 16 & 15) as u8, (token >> 20) as i8 >> 4);
            inst.destination = Some(Destination { register, mask, saturate, partial_precision, centroid, shift });
        }
        if is_predicated {
            inst.predicate = Some(self.source()?);
        }
        for _ in 0..inst.opcode.source_count(self.version) {
            inst.sources.push(self.source()?);
        }
        for _ in 0..inst.opcode.value_count() {
            inst.words.push(self.tokens.next()?);
        }
        Ok(())
    }

    #[inline(always)]
    fn file(&mut self) -> Result<(u32, File)> {
        let token = self.tokens.next()?;
        let code = token >> 28 & 7 | token >> 8 & 0x18;
        Ok((token, File::from_code(code).ok_or_else(|| self.unknown("register type", code))?))
    }

    /// A fault in the token just read.
    #[cold]
    fn unknown(&self, what: &str, code: u32) -> Error {
        Error::new(self.offset() - 4, format!("unknown {what} {code}"))
    }

    #[inline(always)]
    fn register(&mut self) -> Result<(u32, Register)> {
        let (token, file) = self.file()?;
        let relative = match token & RELATIVE {
            0 => None,
            _ if self.version.major < 2 => Some((File::ADDRESS, 0)),
            _ => self.file().map(|(token, file)| Some((file, (token >> 16 & 3) as u8)))?,
        };
        Ok((token, Register { file, number: token as u16 & 0x7ff, relative }))
    }

    #[inline(always)]
    fn source(&mut self) -> Result<Source> {
        let (token, register) = self.register()?;
        let code = token >> 24 & 15;
        let modifier = Modifier::from_code(code).ok_or_else(|| self.unknown("source modifier", code))?;
        Ok(Source { register, swizzle: [16, 18, 20, 22].map(|shift| (token >> shift & 3) as u8), modifier })
    }
}

impl Program {
    pub fn write(&self) -> Vec<u8> {
        let mut tokens = Vec::with_capacity(4 * self.instructions.len() + 64);
        tokens.push(self.version.token());
        self.instructions.iter().for_each(|inst| encode(inst, self.version, &mut tokens));
        tokens.push(END);
        to_bytes(&tokens)
    }

    /// The byte at which each instruction starts.
    pub fn offsets(&self) -> impl Iterator<Item = u32> {
        let mut tokens = vec![self.version.token()];
        self.instructions.iter().map(move |inst| {
            let start = 4 * tokens.len() as u32;
            encode(inst, self.version, &mut tokens);
            start
        })
    }
}

fn file_bits(file: File) -> u32 {
    PARAMETER | (file as u32 & 7) << 28 | (file as u32 & 0x18) << 8
}

fn swizzle_bits(swizzle: [u8; 4]) -> u32 {
    swizzle.iter().rev().fold(0, |bits, &lane| bits << 2 | u32::from(lane)) << 16
}

fn encode(inst: &Instruction, version: Version, tokens: &mut Vec<u32>) {
    let start = tokens.len();
    let code = inst.opcode as u32 | if inst.opcode >= Opcode::Phase { 0xff00 } else { 0 };
    let flags = if inst.coissue { COISSUE } else { 0 } | if inst.predicate.is_some() { PREDICATED } else { 0 };
    tokens.push(code | u32::from(inst.controls) << 16 | flags);
    let (leading, trailing) = inst.words.split_at(if inst.opcode == Opcode::Dcl { inst.words.len() } else { 0 });
    tokens.extend(leading);
    let mut operand = |register: Register, bits: u32| {
        let relative = if register.relative.is_some() { RELATIVE } else { 0 };
        tokens.push(file_bits(register.file) | u32::from(register.number) | relative | bits);
        if let Some((file, lane)) = register.relative.filter(|_| version.major >= 2) {
            tokens.push(file_bits(file) | swizzle_bits(if file == File::Loop { Source::IDENTITY } else { [lane; 4] }));
        }
    };
    if let Some(Destination { register, mask, saturate, partial_precision, centroid, shift }) = inst.destination {
        let modifiers = u32::from(saturate) | u32::from(partial_precision) << 1 | u32::from(centroid) << 2;
        operand(register, u32::from(mask) << 16 | modifiers << 20 | (shift as u32 & 15) << 24);
    }
    for source in inst.predicate.iter().chain(&inst.sources) {
        operand(source.register, swizzle_bits(source.swizzle) | (source.modifier as u32) << 24);
    }
    tokens.extend(trailing);
    let length = (tokens.len() - start - 1) as u32;
    match inst.opcode {
        Opcode::Comment => tokens[start] |= length << 16,
        _ if version.major >= 2 => tokens[start] |= length << 24,
        _ => {}
    }
}
