use super::*;
use crate::Error;
use crate::bytes::Reader;
use crate::signature::MinPrecision;

const EXTENDED: u32 = 1 << 31;

/// Reads instructions one at a time into the caller's buffer. A clone goes on from the same place.
#[derive(Clone)]
pub struct Decoder<'a> {
    version: Version,
    reader: Reader<'a>,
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
        Ok(Self { version: Version { program, major, minor }, reader: Reader::new(body, header.offset()) })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The file offset of the next instruction.
    pub fn offset(&self) -> usize {
        self.reader.offset()
    }

    /// The next instruction's opcode, if there is one and it is known.
    pub fn peek(&self) -> Option<Opcode> {
        (self.reader.remaining() != 0).then(|| Opcode::from_code(self.reader.clone().u32().ok()? & 0x7ff))?
    }

    /// Passes over the next instruction without decoding it.
    pub fn skip(&mut self) -> Result<()> {
        self.split().map(drop)
    }

    /// The next instruction's opcode, its first token and a reader of the rest.
    #[inline]
    fn split(&mut self) -> Result<(Opcode, u32, Reader<'a>)> {
        let start = self.offset();
        let mut token = self.reader.u32()?;
        let opcode = Opcode::from_code(token & 0x7ff)
            .ok_or_else(|| Error::new(start, format!("unknown opcode {}", token & 0x7ff)))?;
        let may_be_long = matches!(opcode, Opcode::DclFunctionTable | Opcode::DclInterface);
        let rest = if opcode == Opcode::CustomData {
            self.reader.u32()?.checked_sub(2)
        } else if may_be_long && token & EXTENDED != 0 {
            token &= 0x00ff_ffff;
            self.reader.u32()?.checked_sub(2)
        } else {
            (token >> 24 & 0x7f).checked_sub(1)
        };
        let rest = rest.ok_or_else(|| Error::new(start, format!("`{}` has no length", opcode.name())))?;
        let offset = self.offset();
        Ok((opcode, token, Reader::new(self.reader.bytes((rest as usize).saturating_mul(4))?, offset)))
    }

    /// Decodes the next instruction into `out`; false at the end.
    pub fn read(&mut self, out: &mut Instruction) -> Result<bool> {
        if self.reader.remaining() == 0 {
            return Ok(false);
        }
        let (opcode, token, mut body) = self.split()?;
        out.opcode = opcode;
        (out.texel_offset, out.resource, out.return_types) = (None, None, None);
        out.operands.clear();
        out.words.clear();
        let mut operand_count = opcode.operand_count() as u32;
        if opcode == Opcode::CustomData {
            out.controls = token & !0x7ff;
            if out.controls == control::MESSAGE {
                let [id, format, length, arguments, _] = body.words()?;
                out.words.extend([id, format, length]);
                operand_count = arguments;
            }
        } else {
            out.controls = token & 0x00ff_f800;
            let mut last = token;
            while last & EXTENDED != 0 {
                last = extension(&mut body, out)?;
            }
        }
        if opcode == Opcode::FCall {
            out.words.push(body.u32()?);
        }
        for _ in 0..operand_count {
            // In place: an operand that is made byte by byte and then moved stalls the processor.
            out.operands.push(Operand::NULL);
            if let Some(last) = out.operands.last_mut() {
                operand(&mut body, true, last)?;
            }
        }
        while body.remaining() != 0 {
            out.words.push(body.u32()?);
        }
        if opcode.is_declaration() && out.words.len() < self.required_words(out) {
            return Err(body.error(format!("`{}` is too short", opcode.name())));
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

fn extension(body: &mut Reader, out: &mut Instruction) -> Result<u32> {
    let token = body.u32()?;
    let bad = || Error::new(body.offset() - 4, format!("{token:#x} is not a valid opcode extension"));
    match token & 0x3f {
        0 => {}
        1 => out.texel_offset = Some([9, 13, 17].map(|shift| ((token >> shift) as i8) << 4 >> 4)),
        2 => {
            out.resource = Some((Dimension::from_code(token >> 6 & 31).ok_or_else(bad)?, (token >> 11 & 0xfff) as u16))
        }
        3 => out.return_types = Some(ReturnType::unpack(token >> 6).ok_or_else(bad)?),
        _ => return Err(bad()),
    }
    Ok(token)
}

/// Reads into `out`, which must be [`Operand::NULL`].
fn operand(body: &mut Reader, may_be_relative: bool, out: &mut Operand) -> Result<()> {
    let start = body.offset();
    let token = body.u32()?;
    let bad = |what: &str| Error::new(start, format!("the operand {token:#x} has {what}"));
    let file = File::from_code(token >> 12 & 0xff).ok_or_else(|| bad("an unknown register type"))?;
    let selection = (token >> 4) as u8;
    let components = match (token & 3, token >> 2 & 3) {
        (0, _) => Components::None,
        (1, _) => Components::Scalar,
        (2, 0) => Components::Mask(selection & 15),
        (2, 1) => Components::Swizzle(selection),
        (2, 2) => Components::Select(selection & 3),
        _ => return Err(bad("an unknown way to select components")),
    };
    (out.file, out.components) = (file, components);
    let mut last = token;
    while last & EXTENDED != 0 {
        last = body.u32()?;
        if last & 0x3f == 1 {
            (out.negate, out.absolute, out.non_uniform) = (last & 1 << 6 != 0, last & 1 << 7 != 0, last & 1 << 17 != 0);
            out.precision = MinPrecision::from_code(last >> 14 & 7).ok_or_else(|| bad("an unknown precision"))?;
        }
    }
    if out.is_immediate() {
        for index in 0..out.literal().len() {
            out.values[index] = body.u32()?;
        }
        return Ok(());
    }
    out.index_count = (token >> 20 & 3) as u8;
    for index in 0..usize::from(out.index_count) {
        let form = token >> (22 + 3 * index) & 7;
        match form {
            0 | 3 => out.values[index] = body.u32()?,
            2 => {}
            _ => return Err(bad("a 64-bit index, which no shader model allows")),
        }
        if form != 0 {
            let mut inner = Operand::NULL;
            let register = may_be_relative.then(|| operand(body, false, &mut inner)).transpose()?;
            let register = register.and_then(|()| Relative::new(&inner));
            out.relative[index] = Some(register.ok_or_else(|| bad("an index that is not a plain register"))?);
        }
    }
    Ok(())
}
