use super::*;
use crate::Error;
use crate::signature::MinPrecision;
use crate::tokens::Tokens;

const EXTENDED: u32 = 1 << 31;

/// Reads instructions one at a time into the caller's buffer. A clone goes on from the same place.
#[derive(Clone)]
pub struct Decoder<'a> {
    version: Version,
    tokens: Tokens<'a>,
}

impl<'a> Decoder<'a> {
    pub fn new(chunk: Chunk<'a>) -> Result<Self> {
        let mut header = chunk.reader();
        let [token, length] = header.words()?;
        let (major, minor) = ((token >> 4 & 15) as u8, (token & 15) as u8);
        let Some(program) = ProgramType::from_code(token >> 16).filter(|_| matches!((major, minor), (4 | 5, 0 | 1)))
        else {
            return Err(Error::new(chunk.offset, format!("{token:#x} is not a shader of model 4.0 to 5.1")));
        };
        let Some(body) = chunk.data.get(8..(length as usize).saturating_mul(4)) else {
            return Err(header.error(format!("a program of {length} tokens does not fit its chunk")));
        };
        Ok(Self { version: Version { program, major, minor }, tokens: Tokens::new(body, header.offset()) })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The file offset of the next instruction.
    #[inline]
    pub fn offset(&self) -> usize {
        self.tokens.offset()
    }

    /// The next instruction's opcode, if there is one and it is known.
    #[inline]
    pub fn peek(&self) -> Option<Opcode> {
        Opcode::from_code(self.tokens.peek()? & 0x7ff)
    }

    /// Passes over the next instruction without decoding it.
    pub fn skip(&mut self) -> Result<()> {
        self.split().map(drop)
    }

    /// The next instruction's opcode, its first token and the rest.
    #[inline(always)]
    fn split(&mut self) -> Result<(Opcode, u32, Tokens<'a>)> {
        let start = self.offset();
        let mut token = self.tokens.next()?;
        let opcode = Opcode::from_code(token & 0x7ff)
            .ok_or_else(|| Error::new(start, format!("unknown opcode {}", token & 0x7ff)))?;
        let rest = match opcode {
            Opcode::CustomData => self.tokens.next()?.checked_sub(2),
            Opcode::DclFunctionTable | Opcode::DclInterface if token & EXTENDED != 0 => {
                token &= 0x00ff_ffff;
                self.tokens.next()?.checked_sub(2)
            }
            _ => (token >> 24 & 0x7f).checked_sub(1),
        };
        let rest = rest.ok_or_else(|| Error::new(start, format!("`{}` has no length", opcode.name())))?;
        Ok((opcode, token, self.tokens.take(rest as usize)?))
    }

    /// Decodes the next instruction into `out`; false at the end.
    pub fn read(&mut self, out: &mut Instruction) -> Result<bool> {
        if self.tokens.rest.is_empty() {
            return Ok(false);
        }
        let (opcode, token, mut body) = self.split()?;
        out.opcode = opcode;
        (out.texel_offset, out.resource, out.return_types) = (None, None, None);
        out.words.clear();
        let mut operand_count = opcode.operand_count();
        if opcode == Opcode::CustomData {
            out.controls = token & !0x7ff;
            if out.controls == control::MESSAGE {
                out.words.extend(body.take(3)?.words());
                operand_count = body.take(2)?.next()? as usize;
            }
        } else {
            out.controls = token & 0x00ff_f800;
            let mut last = token;
            while last & EXTENDED != 0 {
                last = body.next()?;
                let bad = || Error::new(body.offset() - 4, format!("{last:#x} is not a valid opcode extension"));
                extension(last, out).ok_or_else(bad)?;
            }
        }
        if opcode == Opcode::FCall {
            out.words.push(body.next()?);
        }
        // The operand is decoded in place, since writing one byte by byte and then moving it stalls the processor.
        out.operands.truncate(operand_count);
        for _ in out.operands.len()..operand_count.min(body.rest.len() + 1) {
            out.operands.push(Operand::NULL);
        }
        for out in &mut out.operands {
            if let Some(relative) = operand(&mut body, out)? {
                body = relative_indices(body, relative, out)?;
            }
        }
        body.words().for_each(|word| out.words.push(word));
        if opcode.is_declaration() && out.words.len() < self.required_words(out) {
            return Err(Error::new(self.offset(), format!("`{}` is too short", opcode.name())));
        }
        Ok(true)
    }

    fn required_words(&self, declaration: &Instruction) -> usize {
        use Opcode::*;
        let space = usize::from(self.version.has_ranges());
        let word = |index: usize| declaration.words.get(index).map_or(0, |&word| word as usize);
        match declaration.opcode {
            DclSampler | DclUavRaw | DclResourceRaw => space,
            DclResource | DclUavTyped | DclUavStructured | DclResourceStructured => 1 + space,
            DclConstantBuffer => 2 * space,
            DclIndexRange | DclMaxOutputVertices | DclInputSgv | DclInputSiv | DclInputPsSgv | DclInputPsSiv
            | DclOutputSgv | DclOutputSiv | DclTemps | DclFunctionBody | DclMaxTessFactor | DclForkInstances
            | DclJoinInstances | DclSharedRaw | DclGsInstances => 1,
            DclSharedStructured => 2,
            DclIndexableTemp | DclThreadGroup => 3,
            DclFunctionTable => word(1).saturating_add(2),
            DclInterface => 3 + (word(2) & 0xffff),
            _ => 0,
        }
    }
}

fn extension(token: u32, out: &mut Instruction) -> Option<()> {
    match token & 0x3f {
        0 => {}
        1 => out.texel_offset = Some([9, 13, 17].map(|shift| ((token >> shift) as i8) << 4 >> 4)),
        2 => out.resource = Some((Dimension::from_code(token >> 6 & 31)?, (token >> 11 & 0xfff) as u16)),
        3 => out.return_types = Some(ReturnType::unpack(token >> 6)?),
        _ => return None,
    }
    Some(())
}

/// An operand's first token, and its offset.
#[derive(Clone, Copy)]
struct OperandToken(u32, usize);

impl OperandToken {
    #[cold]
    fn has(self, what: &str) -> Error {
        Error::new(self.1, format!("the operand {:#x} has {what}", self.0))
    }
}

/// Reads an operand. If some index is not a plain number, it stops before the indices and gives its token.
#[inline(always)]
fn operand(body: &mut Tokens, out: &mut Operand) -> Result<Option<OperandToken>> {
    let start = body.offset();
    let token = body.next()?;
    let head = OperandToken(token, start);
    *out = Operand::NULL;
    out.file = File::from_code(token >> 12 & 0xff).ok_or_else(|| head.has("an unknown register type"))?;
    let selection = (token >> 4) as u8;
    out.components = match token & 15 {
        0b0010 => Components::Mask(selection & 15),
        0b0110 => Components::Swizzle(selection),
        0b1010 => Components::Select(selection & 3),
        _ if token & 3 == 0 => Components::None,
        _ if token & 3 == 1 => Components::Scalar,
        _ => return Err(head.has("an unknown way to select components")),
    };
    let mut last = token;
    while last & EXTENDED != 0 {
        last = body.next()?;
        if last & 0x3f == 1 {
            (out.negate, out.absolute, out.non_uniform) = (last & 1 << 6 != 0, last & 1 << 7 != 0, last & 1 << 17 != 0);
            out.precision = MinPrecision::from_code(last >> 14 & 7).ok_or_else(|| head.has("an unknown precision"))?;
        }
    }
    let count = if out.is_immediate() {
        out.literal().len()
    } else {
        out.index_count = (token >> 20 & 3) as u8;
        if token >> 22 & ((1 << (3 * out.index_count)) - 1) != 0 {
            return Ok(Some(head));
        }
        out.index_count.into()
    };
    for value in &mut out.values[..count] {
        *value = body.next()?;
    }
    Ok(None)
}

#[inline(never)]
fn relative_indices<'a>(mut body: Tokens<'a>, head: OperandToken, out: &mut Operand) -> Result<Tokens<'a>> {
    for index in 0..usize::from(out.index_count) {
        let form = head.0 >> (22 + 3 * index) & 7;
        match form {
            0 | 3 => out.values[index] = body.next()?,
            2 => {}
            _ => return Err(head.has("a 64-bit index, which no shader model allows")),
        }
        if form != 0 {
            let mut inner = Operand::NULL;
            let register = operand(&mut body, &mut inner)?.is_none().then(|| Relative::new(&inner)).flatten();
            out.relative[index] = Some(register.ok_or_else(|| head.has("an index that is not a plain register"))?);
        }
    }
    Ok(body)
}
