//! Constant registers: those that the shader defines, and the buffers that hold the rest.

use hilsa_formats::d3d9::{File, Register};
use hilsa_ir::*;
use std::collections::BTreeMap;

use super::Lifter;
use crate::Result;

const BUFFER_NAMES: [&str; 3] = ["$Floats", "$Integers", "$Booleans"];

#[derive(Default)]
pub(super) struct Constants {
    /// By buffer and row.
    defined: BTreeMap<(usize, u32), [u32; 4]>,
    buffers: [Option<ResourceId>; 3],
    /// Each run of defined floats, by its first register, once an index may reach them.
    runs: Option<Vec<(u32, ArrayId)>>,
}

/// The buffer and row of a constant register.
pub(super) fn place(Register { file, number, .. }: Register) -> Option<(usize, u32)> {
    Some(match file {
        File::Integer => (1, number.into()),
        File::Boolean => (2, number.into()),
        _ => (0, 2048 * File::CONSTANTS.iter().position(|&bank| bank == file)? as u32 + u32::from(number)),
    })
}

fn row(buffer: usize, words: &[u32; 4]) -> Constant {
    Constant::from_fn(if buffer == 0 { Type::F32X4 } else { Type::U32X4 }, |lane| words[lane].into())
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
            (_, Some(_)) if buffer != 0 => return Err(self.error("only float constants can be indexed")),
            (_, Some(_)) => self.indexed_float(register, number)?,
            (Some(words), None) => self.b.constant(row(buffer, words)),
            (None, None) => {
                let index = self.b.u32(number);
                self.load(buffer, index, number + 1)
            }
        };
        if buffer == 2 {
            value = self.b.binary_int(Op::INe, value.lane(0), 0).splat(4);
        } else if self.version.is_pixel && self.version.major == 1 && buffer == 0 {
            value = self.b.binary_float(Op::FMax, value, -1.0);
            value = self.b.binary_float(Op::FMin, value, 1.0);
        }
        Ok(value)
    }

    fn load(&mut self, buffer: usize, index: Operand, rows: u32) -> Operand {
        let interface = &mut self.module.interface;
        let id = *self.constants.buffers[buffer].get_or_insert_with(|| {
            let kind = ResourceKind::ConstantBuffer { size: 0 };
            let resource = Resource::new(BUFFER_NAMES[buffer], ResourceClass::ConstantBuffer, kind);
            interface.add_resource(Resource { register: buffer as u32, ..resource })
        });
        if let ResourceKind::ConstantBuffer { size } = &mut interface.resources[id.0 as usize].kind {
            *size = (16 * rows).max(*size);
        }
        let handle = self.b.handle(interface, id, Operand::NONE, false);
        let row = self.b.constant_load(handle, index);
        if buffer == 0 { row } else { self.b.bitcast(row, Scalar::U32) }
    }

    /// A defined register hides the buffer's row, also from an index.
    fn indexed_float(&mut self, register: Register, number: u32) -> Result<Operand> {
        let index = self.index(register, number)?;
        let rows = match self.version.minor {
            255 => 8192,
            _ if self.version.is_pixel => 224,
            _ => 256,
        };
        let mut value = self.load(0, index, rows.max(number + 1));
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
            let floats: Vec<_> = defined.range(..(1, 0)).map(|(place, words)| (place.1, row(0, words))).collect();
            let array = |run: &[(u32, Constant)]| {
                let contents = Some(run.iter().map(|entry| entry.1).collect());
                (run[0].0, self.module.add_array(Array { element: Type::F32X4, length: run.len() as u32, contents }))
            };
            floats.chunk_by(|a, b| a.0 + 1 == b.0).map(array).collect()
        };
        runs.get_or_insert_with(make).clone()
    }
}
