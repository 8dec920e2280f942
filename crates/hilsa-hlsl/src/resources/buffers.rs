//! Laying uniforms out in their buffers.

use super::{ResourceOrigin, Resources, TEXTURE_BUFFER, UniformBlock};
use crate::ast::{BufferId, Program, StorageClass, Variable, VariableId};
use crate::diagnostics::{Error, Messages, Result};
use crate::dialect::BindingRules;
use crate::symbol::Symbols;
use crate::types::{Footprint, ObjectKind, Packing, Type, Types};
use crate::vulkan::VulkanAttributes;
use hilsa_ir::{CompactSort, Interface, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind};

const MOST_BYTES: u32 = 4096 * 16;

impl Variable {
    /// The offset that the source asks for.
    pub fn explicit_offset(&self) -> Option<u32> {
        let in_globals = self.storage == StorageClass::Uniform(BufferId::GLOBALS);
        self.pack_offset
            .or(self.register(b'c').filter(|_| in_globals).map(|register| register.number.saturating_mul(16)))
    }
}

impl Resources {
    pub fn uniforms<'a>(&'a self, block: &'a UniformBlock, program: &'a Program) -> &'a [VariableId] {
        match block {
            UniformBlock::Declared(buffer) => &program[*buffer].members,
            UniformBlock::Parameters => &self.parameters,
            UniformBlock::Single(variable) => std::slice::from_ref(variable),
        }
    }

    /// The uniforms of a block that hold numbers.
    pub(super) fn members(&self, block: UniformBlock, program: &Program) -> Vec<VariableId> {
        let all = self.uniforms(&block, program).iter().copied();
        all.filter(|&id| program.types.size(program[id].ty, Packing::Rows) > 0).collect()
    }

    /// The block that holds a uniform.
    pub fn block_of(id: VariableId, rules: BindingRules, program: &Program) -> UniformBlock {
        match program[id].storage {
            _ if !rules.has_constant_buffers => UniformBlock::Single(id),
            StorageClass::Uniform(buffer) => UniformBlock::Declared(buffer),
            _ => UniformBlock::Parameters,
        }
    }

    pub fn packing_of(block: UniformBlock, rules: BindingRules, program: &Program, symbols: &Symbols) -> Packing {
        let UniformBlock::Declared(id) = block else { return rules.uniform_packing };
        rules.block_packing(
            program[id].is_texture,
            VulkanAttributes::of(program, symbols, program[id].attributes).is_unbound(),
        )
    }

    /// The struct variable that a block of push constants, or a shader record, is.
    pub fn whole_block(buffer: BufferId, program: &Program, symbols: &Symbols) -> Option<VariableId> {
        let is_unbound = |&id: &VariableId| VulkanAttributes::of(program, symbols, program[id].attributes).is_unbound();
        let is_struct = |&id: &VariableId| matches!(program[id].ty, Type::Struct(_));
        program[buffer].members.first().copied().filter(is_unbound).filter(is_struct)
    }

    /// The offset of a uniform whose block has been located.
    pub fn offset(&self, id: VariableId) -> u32 {
        self.offsets.get(&id).copied().unwrap_or(0)
    }

    /// The buffer that holds a uniform's numbers, and their offset in it.
    pub fn locate(
        &mut self,
        id: VariableId,
        rules: BindingRules,
        interface: &mut Interface,
        program: &Program,
        symbols: &Symbols,
        messages: &mut Messages,
    ) -> Result<(ResourceId, u32)> {
        let block = Self::block_of(id, rules, program);
        if !self.blocks.contains_key(&block) {
            let members = self.uniforms(&block, program).to_vec();
            let packing = Self::packing_of(block, rules, program, symbols);
            let (offsets, size) = match block {
                UniformBlock::Single(id) => (vec![0], program.types.stride(program[id].ty, Packing::Registers)),
                _ if packing != Packing::Rows => lay_out_for_vulkan(&members, packing, program, symbols),
                _ => lay_out(&members, program, symbols, messages)?,
            };
            if let Some(id) =
                rules.is_for_vulkan.then(|| first_overlapping(&members, &offsets, packing, program)).flatten()
            {
                return Err(messages.error(program[id].at, Error::overlapping_variables(&symbols[program[id].name])));
            }
            self.offsets.extend(members.into_iter().zip(offsets));
            let mut resource = Resource::new("", ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size });
            let is_texture = matches!(block, UniformBlock::Declared(buffer) if program[buffer].is_texture);
            if rules.is_for_vulkan {
                resource.flags.set(ResourceFlags::TEXTURE_BUFFER, is_texture);
            } else if is_texture {
                (resource.class, resource.kind, resource.flags) =
                    (ResourceClass::Srv, TEXTURE_BUFFER, ResourceFlags::TEXTURE_BUFFER);
            } else if size > MOST_BYTES {
                return Err(messages.error(program[id].at, Error::buffer_too_large(size, MOST_BYTES)));
            }
            let resource = self.add(resource, ResourceOrigin::UniformBlock(block), interface);
            self.blocks.insert(block, resource);
        }
        Ok((self.blocks[&block], self.offset(id)))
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
    // Objects that name a register are placed among the uniforms that do.
    let mut highest = 0;
    let key = |&id: &VariableId| {
        let variable = &program[id];
        highest = variable.explicit_offset().unwrap_or(0).max(highest);
        let is_bound = b"tsu".iter().any(|&letter| variable.register(letter).is_some());
        let is_empty = program.types.size(variable.ty, Packing::Rows) == 0;
        variable.explicit_offset().unwrap_or(if is_bound && is_empty { highest } else { u32::MAX })
    };
    let keys: Vec<u32> = members.iter().map(key).collect();
    order.compact_sort_by_key(|&index| keys[index]);
    let (mut offsets, mut end, mut has_overlap) = (vec![0; members.len()], 0, false);
    let (types, mut last) = (&program.types, Footprint::default());
    for index in order {
        let variable = &program[members[index]];
        if types.size(variable.ty, Packing::Rows) == 0 {
            // An array of textures takes no room, but like any array it starts a row.
            let kind = types.object_kind(types.innermost(variable.ty).0);
            if !matches!(kind, Some(ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)) {
                end = types.align(end, variable.ty, Packing::Rows);
            }
            offsets[index] = end;
            continue;
        }
        let free = types.footprint(variable.ty).start_after(&last, end, Packing::Rows);
        offsets[index] = variable.explicit_offset().unwrap_or_else(|| types.align(free, variable.ty, Packing::Rows));
        last = types.footprint(variable.ty);
        has_overlap |= offsets[index] < end;
        end = end.max(offsets[index].saturating_add(program.types.size(variable.ty, Packing::Rows)));
    }
    // A uniform may lie in the padding of another, and in a `tbuffer` anywhere.
    let is_texture =
        |id: VariableId| matches!(program[id].storage, StorageClass::Uniform(it) if program[it].is_texture);
    if has_overlap && end <= MOST_BYTES && !is_texture(members[0]) {
        let mut taken = vec![false; end as usize / 4];
        let mut placed = members.iter().map(|&id| &program[id]).zip(&offsets);
        if let Some((variable, _)) = placed.find(|(it, offset)| !take_words(types, it.ty, **offset, &mut taken)) {
            return Err(messages.error(variable.at, Error::overlapping_variables(&symbols[variable.name])));
        }
    }
    Ok((offsets, end.checked_next_multiple_of(16).unwrap_or(u32::MAX)))
}

/// As [`lay_out`], under one of Vulkan's layouts. A uniform follows the one before it, but in `$Globals` it follows all
/// that have a `register`.
fn lay_out_for_vulkan(
    members: &[VariableId],
    packing: Packing,
    program: &Program,
    symbols: &Symbols,
) -> (Vec<u32>, u32) {
    let size = |id: VariableId| program.types.size(program[id].ty, packing);
    let stated = |id: VariableId| {
        VulkanAttributes::of(program, symbols, program[id].attributes)
            .number("offset", 0)
            .or(program[id].explicit_offset())
    };
    let is_global = |id: VariableId| program[id].storage == StorageClass::Uniform(BufferId::GLOBALS);
    let stated_ends =
        members.iter().filter(|&&id| is_global(id)).filter_map(|&id| Some(stated(id)?.saturating_add(size(id))));
    let mut free = stated_ends.max().unwrap_or(0);
    let mut end = free;
    let place = |&id: &VariableId| {
        let offset = stated(id).unwrap_or_else(|| program.types.align(free, program[id].ty, packing));
        if size(id) > 0 && !(is_global(id) && stated(id).is_some()) {
            free = offset.saturating_add(size(id));
            end = end.max(free);
        }
        offset
    };
    let offsets = members.iter().map(place).collect();
    (offsets, end.checked_next_multiple_of(16).unwrap_or(u32::MAX))
}

/// The first uniform that starts inside another, or inside its padding.
fn first_overlapping(
    members: &[VariableId],
    offsets: &[u32],
    packing: Packing,
    program: &Program,
) -> Option<VariableId> {
    let sized = |(&offset, &id): (&u32, &VariableId)| (offset, id, program.types.size(program[id].ty, packing));
    let mut placed: Vec<_> = offsets.iter().zip(members).map(sized).filter(|it| it.2 > 0).collect();
    placed.compact_sort();
    placed.windows(2).find(|pair| pair[1].0 - pair[0].0 < pair[0].2).map(|pair| pair[1].1)
}

/// Marks the words that hold a value's numbers, and says whether they were all free.
fn take_words(types: &Types, ty: Type, offset: u32, taken: &mut [bool]) -> bool {
    const ROWS: Packing = Packing::Rows;
    match ty {
        _ if types.size(ty, ROWS) == 0 => true,
        Type::Array(id) => {
            let (element, stride) = (types[id].element, types.stride(types[id].element, ROWS));
            (0..types[id].length).all(|index| take_words(types, element, offset + index * stride, taken))
        }
        Type::Struct(id) => {
            types[id].fields.iter().all(|it| take_words(types, it.ty, offset + it.start.bytes[ROWS as usize], taken))
        }
        Type::Numeric(numeric) => {
            let (vectors, length) = numeric.stored();
            let starts = (0..vectors).map(|vector| (offset + vector * ROWS.vector_stride(numeric)) / 4);
            let mut words = starts.flat_map(|start| start..start + length * numeric.base.bytes() / 4);
            words.all(|word| !std::mem::replace(&mut taken[word as usize], true))
        }
        _ => true,
    }
}
