//! The `Aon9` chunk: the Direct3D 9 program of a level 9 shader, and how the runtime feeds it.

use super::{Program, Version};
use crate::Result;
use crate::bytes::{Reader, Writer, pair};
use crate::container::Chunk;

coded_enum! {
    /// What a word of a constant buffer is. The runtime converts it to a float.
    Conversion {
        Float = 0 "FLT",
        Bool = 1 "BOOL",
        Int = 2 "INT",
        Uint = 3 "UINT",
    }
}

/// Rows of a constant buffer that are copied to float constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub buffer: u16,
    pub first: u16,
    pub count: u16,
    pub target: u16,
    pub conversions: [Conversion; 4],
}

/// A word of a constant buffer that is copied to an integer constant, as a loop's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopCount {
    pub buffer: u16,
    pub row: u16,
    pub component: u16,
    pub target: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub texture: u8,
    pub sampler: u8,
    pub target: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level9 {
    pub rows: Vec<Rows>,
    pub loop_counts: Vec<LoopCount>,
    pub samplers: Vec<Sampler>,
    /// The constant that gets the offset which moves pixel centres to where Direct3D 10 has them.
    pub position_offset: Option<u16>,
    pub program: Program,
}

fn table<'a, T>(header: &mut Reader<'a>, size: u32, read: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    let (count, offset) = (header.u16()?, header.u16()?);
    header.table(offset.into(), count.into(), size, read)
}

impl Level9 {
    pub fn read(chunk: Chunk) -> Result<Self> {
        let mut header = chunk.reader();
        let [_, _, size, offset] = header.words()?;
        let rows = table(&mut header, 12, |it| {
            let (buffer, first, count, target) = (it.u16()?, it.u16()?, it.u16()?, it.u16()?);
            let conversions = it.array()?.map(|code| Conversion::from_code(code.into()).unwrap_or(Conversion::Float));
            Ok(Rows { buffer, first, count, target, conversions })
        })?;
        let loop_counts = table(&mut header, 8, |it| {
            Ok(LoopCount { buffer: it.u16()?, row: it.u16()?, component: it.u16()?, target: it.u16()? })
        })?;
        header.u32()?;
        let samplers = table(&mut header, 4, |it| {
            it.array().map(|[texture, sampler, target, _]| Sampler { texture, sampler, target })
        })?;
        let position_offset = table(&mut header, 4, |it| it.u16().and(it.u16()))?.first().copied();
        let mut code = header.at(offset)?;
        let start = code.offset();
        Ok(Self {
            rows,
            loop_counts,
            samplers,
            position_offset,
            program: Program::read(code.bytes(size as usize)?, start)?,
        })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.reserve(9);
        let mut table = |count: usize, words: Vec<u32>| pair(count as u16, out.words(&words) as u16);
        let samplers = self.samplers.iter().map(|it| u32::from_le_bytes([it.texture, it.sampler, it.target, 0]));
        let samplers = table(self.samplers.len(), samplers.collect());
        let rows = self.rows.iter().flat_map(|it| {
            [
                pair(it.buffer, it.first),
                pair(it.count, it.target),
                u32::from_le_bytes(it.conversions.map(|it| it as u8)),
            ]
        });
        let rows = table(self.rows.len(), rows.collect());
        let counts = self.loop_counts.iter().flat_map(|it| [pair(it.buffer, it.row), pair(it.component, it.target)]);
        let (booleans, counts) = (table(0, Vec::new()), table(self.loop_counts.len(), counts.collect()));
        let offsets = self.position_offset.map(|target| pair(0, target));
        let offsets = table(offsets.iter().len(), offsets.into_iter().collect());
        let code = self.program.write();
        let (start, version) = (out.bytes(&code), Version { minor: 0, ..self.program.version });
        let size = out.position();
        out.patch(0, &[size, version.token(), code.len() as u32, start, rows, counts, booleans, samplers, offsets]);
        out.finish()
    }

    /// The comments and code that Microsoft's listing has for this chunk.
    pub(crate) fn print(&self, out: &mut String) {
        if !self.rows.is_empty() || !self.loop_counts.is_empty() {
            out.push_str("//\n// Constant buffer to DX9 shader constant mappings:\n//\n");
        }
        if !self.loop_counts.is_empty() {
            out.push_str("// Target Reg Buffer  Source Reg Component\n// ---------- ------- ---------- ---------\n");
            for LoopCount { buffer, row, component, target } in &self.loop_counts {
                put!(out, "// i{target:<9} cb{buffer:<5} {row:10} {component:9}\n");
            }
            out.push_str("//\n");
        }
        if !self.rows.is_empty() {
            out.push_str("// Target Reg Buffer  Start Reg # of Regs        Data Conversion\n");
            out.push_str("// ---------- ------- --------- --------- ----------------------\n");
            for Rows { buffer, first, count, target, conversions } in &self.rows {
                let conversions = conversions.map(|conversion| format!("{:>4}", conversion.name())).join(",");
                put!(out, "// c{target:<9} cb{buffer:<5} {first:9} {count:9}  ({conversions})\n");
            }
            out.push_str("//\n");
        }
        if !self.samplers.is_empty() {
            out.push_str("//\n// Sampler/Resource to DX9 shader sampler mappings:\n//\n");
            out.push_str("// Target Sampler Source Sampler  Source Resource\n");
            out.push_str("// -------------- --------------- ----------------\n");
            for Sampler { texture, sampler, target } in &self.samplers {
                put!(out, "// s{target:<13} s{sampler:<14} t{texture:<16}\n");
            }
            out.push_str("//\n");
        }
        if let Some(target) = self.position_offset {
            out.push_str("//\n// Runtime generated constant mappings:\n//\n");
            put!(out, "// Target Reg {:>50}\n// ---------- {}\n", "Constant Description", "-".repeat(50));
            put!(out, "// c{target:<9} {:>50}\n//\n", "Vertex Shader position offset");
        }
        out.push_str("//\n// Level9 shader bytecode:\n//\n");
        super::listing::code(out, &self.program);
    }
}
