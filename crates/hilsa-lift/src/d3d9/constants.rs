//! Constant registers: those that the shader defines, and the buffers that hold the rest.

use hilsa_formats::d3d9::{File, Register, ctab, find_comment};
use hilsa_ir::*;
use std::collections::BTreeMap;

use super::Lifter;
use crate::Result;

// The constant buffers.
pub(super) const FLOATS: usize = 0;
pub(super) const INTEGERS: usize = 1;
pub(super) const BOOLEANS: usize = 2;
pub(super) const PRESHADER_INPUTS: usize = 3;
const BUFFER_NAMES: [&str; 4] = ["$Floats", "$Integers", "$Booleans", "$Preshader"];

#[derive(Default)]
pub(super) struct Constants {
    /// By buffer and row.
    defined: BTreeMap<(usize, u32), [u32; 4]>,
    /// What a preshader gives, by buffer and row.
    pub computed: BTreeMap<(usize, u32), Operand>,
    /// The float registers of uniforms, if there is a preshader. An index from one of them reaches none of its results.
    pub uniforms: Vec<std::ops::Range<u32>>,
    buffers: [Option<ResourceId>; 4],
    /// How many float registers an index can reach in a vertex shader.
    vertex_rows: Option<u32>,
    /// Each run of defined floats, by its first register, once an index may reach them.
    runs: Option<Vec<(u32, ArrayId)>>,
}

/// The buffer and row of a constant register.
pub(super) fn place(Register { file, number, .. }: Register) -> Option<(usize, u32)> {
    Some(match file {
        File::Integer => (INTEGERS, number.into()),
        File::Boolean => (BOOLEANS, number.into()),
        _ => (FLOATS, 2048 * File::CONSTANTS.iter().position(|&bank| bank == file)? as u32 + u32::from(number)),
    })
}

/// Devices have 256, unless the constant table shows that the shader counts on more.
fn vertex_constants(bytes: &[u8]) -> u32 {
    let table = find_comment(bytes, ctab::NAME).and_then(|comment| ctab::ConstantTable::read(comment).ok());
    let floats = table.iter().flat_map(|table| &table.constants).filter(|it| it.set == ctab::RegisterSet::Float);
    floats.map(|it| u32::from(it.register) + u32::from(it.count)).fold(256, u32::max).min(8192)
}

fn row(buffer: usize, words: &[u32; 4]) -> Constant {
    Constant::from_fn(if buffer == FLOATS { Type::F32X4 } else { Type::U32X4 }, |lane| words[lane].into())
}

impl Lifter<'_> {
    pub(super) fn define(&mut self, register: Register, words: &[u32]) -> Result<()> {
        let place = place(register).ok_or_else(|| self.error("only a constant can be defined"))?;
        self.constants.defined.insert(place, std::array::from_fn(|lane| words[lane.min(words.len() - 1)]));
        Ok(())
    }

    /// Four floats, four integers, or a boolean four times.
    pub(super) fn constant(&mut self, register: Register, (buffer, number): (usize, u32)) -> Result<Operand> {
        let mut value = match (self.constants.defined.get(&(buffer, number)), register.relative) {
            (_, Some(_)) if buffer != FLOATS => return Err(self.error("only float constants can be indexed")),
            (_, Some(_)) => self.indexed_float(register, number)?,
            (Some(words), None) => self.b.constant(row(buffer, words)),
            (None, None) => self.constants.computed.get(&(buffer, number)).copied().unwrap_or_else(|| {
                let index = self.b.u32(number);
                self.load(buffer, index, number + 1)
            }),
        };
        if buffer == BOOLEANS {
            value = self.b.binary_int(Op::INe, value.lane(0), 0).splat(4);
        } else if self.version.is_pixel && self.version.major == 1 && buffer == FLOATS {
            value = self.b.binary_float(Op::FMax, value, -1.0);
            value = self.b.binary_float(Op::FMin, value, 1.0);
        }
        Ok(value)
    }

    pub(super) fn load(&mut self, buffer: usize, index: Operand, rows: u32) -> Operand {
        let interface = &mut self.module.interface;
        let id = *self.constants.buffers[buffer].get_or_insert_with(|| {
            let kind = ResourceKind::ConstantBuffer { size: 0 };
            let resource = Resource::new(BUFFER_NAMES[buffer], ResourceClass::ConstantBuffer, kind);
            interface.add_resource(resource.with_register(buffer as u32))
        });
        if let ResourceKind::ConstantBuffer { size } = &mut interface.resources[id.0 as usize].kind {
            *size = (16 * rows).max(*size);
        }
        let handle = self.b.handle(interface, id, Operand::NONE, false);
        let row = self.b.constant_load(handle, index);
        if matches!(buffer, INTEGERS | BOOLEANS) { self.b.bitcast(row, Scalar::U32) } else { row }
    }

    /// A defined register hides the buffer's row, also from an index.
    fn indexed_float(&mut self, register: Register, number: u32) -> Result<Operand> {
        let index = self.index(register, number)?;
        let rows = match self.version.minor {
            255 => 8192,
            _ if self.version.is_pixel => 224,
            _ => *self.constants.vertex_rows.get_or_insert_with(|| vertex_constants(self.bytes)),
        };
        let mut value = self.load(FLOATS, index, rows.max(number + 1));
        if !self.constants.uniforms.iter().any(|registers| registers.contains(&number)) {
            for (&(_, row), &computed) in self.constants.computed.range(..(INTEGERS, 0)) {
                let is_named = self.b.binary_int(Op::IEq, index, row.into());
                value = self.b.select(is_named, computed, value);
            }
        }
        for (first, array) in self.defined_runs() {
            let offset = self.b.binary_int(Op::ISub, index, first.into());
            let is_inside = self.b.binary_int(Op::ULt, offset, self.module.arrays[array.0 as usize].length.into());
            let defined = self.b.array_load(array, Type::F32X4, offset);
            value = self.b.select(is_inside, defined, value);
        }
        Ok(value)
    }

    fn defined_runs(&mut self) -> Vec<(u32, ArrayId)> {
        let Constants { defined, runs, .. } = &mut self.constants;
        let make = || {
            let floats: Vec<_> =
                defined.range(..(INTEGERS, 0)).map(|(place, words)| (place.1, row(FLOATS, words))).collect();
            let array = |run: &[(u32, Constant)]| {
                let contents = Some(run.iter().map(|entry| entry.1).collect());
                (run[0].0, self.module.add_array(Array { element: Type::F32X4, length: run.len() as u32, contents }))
            };
            floats.chunk_by(|a, b| a.0 + 1 == b.0).map(array).collect()
        };
        runs.get_or_insert_with(make).clone()
    }
}
