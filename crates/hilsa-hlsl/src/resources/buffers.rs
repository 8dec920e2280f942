//! Laying uniforms out in their buffers.

use super::{Block, Origin, Resources, TEXTURE_BUFFER};
use crate::ast::{BufferId, Program, Storage, Variable, VariableId};
use crate::source::{Messages, Result};
use crate::symbol::Symbols;
use crate::types::Packing;
use hilsa_ir::{Interface, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind};

const MOST_BYTES: u32 = 4096 * 16;

impl Variable {
    /// The offset that the source asks for.
    pub fn explicit_offset(&self) -> Option<u32> {
        let in_globals = self.storage == Storage::Uniform(BufferId::GLOBALS);
        self.pack_offset
            .or(self.register(b'c').filter(|_| in_globals).map(|register| register.number.saturating_mul(16)))
    }
}

impl Resources {
    /// The uniforms of a block that hold numbers.
    pub(super) fn members(&self, block: Block, program: &Program) -> Vec<VariableId> {
        let all = match &block {
            Block::Declared(buffer) => &program[*buffer].members,
            Block::Parameters => &self.parameters[..],
            Block::Single(variable) => std::slice::from_ref(variable),
        };
        all.iter().copied().filter(|&id| program.types.size(program[id].ty, Packing::Rows) > 0).collect()
    }

    /// The buffer that holds a uniform's numbers, and their offset in it.
    pub fn locate(
        &mut self,
        id: VariableId,
        interface: &mut Interface,
        program: &Program,
        symbols: &Symbols,
        messages: &mut Messages,
    ) -> Result<(ResourceId, u32)> {
        let block = match program[id].storage {
            _ if interface.shader_model.0 < 4 => Block::Single(id),
            Storage::Uniform(buffer) => Block::Declared(buffer),
            _ => Block::Parameters,
        };
        if !self.blocks.contains_key(&block) {
            let members = self.members(block, program);
            let (offsets, size) = match block {
                Block::Single(id) => (vec![0], program.types.stride(program[id].ty, Packing::Registers)),
                _ => lay_out(&members, program, symbols, messages)?,
            };
            self.offsets.extend(members.into_iter().zip(offsets));
            let mut resource = Resource::new("", ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size });
            if matches!(block, Block::Declared(buffer) if program[buffer].is_texture) {
                (resource.class, resource.kind, resource.flags) =
                    (ResourceClass::Srv, TEXTURE_BUFFER, ResourceFlags::TEXTURE_BUFFER);
            } else if size > MOST_BYTES {
                return Err(messages.error(
                    program[id].at,
                    4007,
                    format!("this buffer takes {size} bytes; the most is {MOST_BYTES}"),
                ));
            }
            let resource = self.add(resource, Origin::Block(block), interface);
            self.blocks.insert(block, resource);
        }
        Ok((self.blocks[&block], self.offsets.get(&id).copied().unwrap_or(0)))
    }
}

/// The offset of each uniform in a buffer, and its size. Uniforms without an offset of their own follow those with one.
pub(crate) fn lay_out(
    members: &[VariableId],
    program: &Program,
    symbols: &Symbols,
    messages: &mut Messages,
) -> Result<(Vec<u32>, u32)> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| program[members[index]].explicit_offset().unwrap_or(u32::MAX));
    let (mut offsets, mut end) = (vec![0; members.len()], 0);
    for index in order {
        let variable = &program[members[index]];
        offsets[index] =
            variable.explicit_offset().unwrap_or_else(|| program.types.align(end, variable.ty, Packing::Rows));
        if offsets[index] < end {
            return Err(messages.error(
                variable.at,
                4019,
                format!("'{}' overlaps another variable", &symbols[variable.name]),
            ));
        }
        end = offsets[index].saturating_add(program.types.size(variable.ty, Packing::Rows));
    }
    Ok((offsets, end.checked_next_multiple_of(16).unwrap_or(u32::MAX)))
}
