//! The resources behind uniforms and group-shared variables.

use super::emitter::Emitter;
use super::requirements::Feature;
use super::storage::Storage;
use super::storage::members::{MemberPath, Members, add_memory, name_memory, typed_buffer};
use super::storage::path::{AccessPath, Offset, Root};
use super::storage::private::{Column, for_each_column};
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::resources::{ObjectColumn, Resources, UniformBlock};
use crate::types::{Access, Object, ObjectKind, Packing};
use hilsa_ir::{
    Dimension, MemoryType, Operand, Resource, ResourceClass, ResourceId, ResourceKind, Stage, StructMember,
};
use rustc_hash::FxHashMap;

/// Adds each resource to the module when the code first names it.
#[derive(Default)]
pub(super) struct Uniforms {
    pub resources: Resources,
    /// The first of the columns that hold each uniform's objects.
    first_columns: FxHashMap<VariableId, u32>,
    /// The way to each uniform of the constant buffers that the code has named.
    paths: FxHashMap<VariableId, MemberPath>,
    shared: FxHashMap<VariableId, ResourceId>,
}

impl Uniforms {
    pub fn uniform(&mut self, code: &mut Emitter, storage: &mut Storage, id: VariableId) -> Result<AccessPath> {
        let ty = code.program[id].ty;
        let footprint = code.program.types.footprint(ty);
        let rules = code.dialect.bindings;
        let packing =
            Resources::packing_of(Resources::block_of(id, rules, code.program), rules, code.program, code.symbols);
        let (mut buffer, mut offset, mut is_texture) = (Operand::NONE, 0, false);
        let mut members = None;
        if code.program.types.size(ty, packing) > 0 {
            let resource;
            (resource, offset) = self.resources.locate(
                id,
                code.dialect.bindings,
                &mut code.module.interface,
                code.program,
                code.symbols,
                code.messages,
            )?;
            is_texture = code.module.interface.resource(resource).class == ResourceClass::Srv;
            buffer = code.builder.handle(&code.module.interface, resource, Operand::NONE, false);
            if packing != Packing::Registers && !is_texture {
                (members, offset) = (Some(self.path_in_block(code, &mut storage.members, id, resource, packing)), 0);
            }
        }
        let column = if footprint.objects > 0 { self.object_columns(code, storage, id)? } else { 0 };
        let root = Root::Constants { buffer, packing, is_texture, variable: id.0 };
        Ok(AccessPath { column, members, offset: Offset::fixed(offset), ..AccessPath::new(root, ty) })
    }

    /// The path to a uniform of a constant buffer. The buffer's type is made when the code first names one of them.
    fn path_in_block(
        &mut self,
        code: &mut Emitter,
        members: &mut Members,
        id: VariableId,
        resource: ResourceId,
        packing: Packing,
    ) -> MemberPath {
        if !self.paths.contains_key(&id) {
            let (program, block) = (code.program, Resources::block_of(id, code.dialect.bindings, code.program));
            if let UniformBlock::Declared(buffer) = block
                && Resources::whole_block(buffer, program, code.symbols).is_some()
                && code.dialect.bindings.is_for_vulkan
            {
                let root = members.type_of(code, program[id].ty, packing);
                self.resources.contents.insert(resource, root);
                return MemberPath::new(root);
            }
            let uniforms = self.resources.uniforms(&block, program);
            let member = |&id: &VariableId| StructMember {
                name: code.symbols[program[id].name].to_owned(),
                offset: self.resources.offset(id),
                ty: members.type_of(code, program[id].ty, packing),
            };
            let contents = MemoryType::Struct { name: String::new(), members: uniforms.iter().map(member).collect() };
            let root = code.module.types.add(contents);
            let start = MemberPath::new(root);
            self.paths.extend((0..).zip(uniforms).map(|(index, &id)| (id, members.step(start, Offset::fixed(index)))));
            self.resources.contents.insert(resource, root);
        }
        self.paths[&id]
    }

    /// The first of the columns that hold a uniform's objects.
    fn object_columns(&mut self, code: &mut Emitter, storage: &mut Storage, id: VariableId) -> Result<u32> {
        let Storage { private, members, .. } = storage;
        if let Some(&first) = self.first_columns.get(&id) {
            return Ok(first);
        }
        let first = private.columns.len() as u32;
        let (ty, mut number) = (code.program[id].ty, 0);
        for_each_column(&code.program.types, ty, 1, &mut |leaf, length| {
            let column = if code.program.types.is_interface(leaf) {
                Column::Slots(self.interface_slots(code, id)?)
            } else if let Some(object) = code.program.types.as_object(leaf) {
                let column = ObjectColumn { variable: id, column: number, length, object };
                let added = self.resources.add_object(
                    column,
                    code.dialect.bindings,
                    &mut code.module.interface,
                    code.program,
                    code.symbols,
                );
                added.into_iter().for_each(|id| self.note_contents(code, members, id, object));
                added
                    .inspect(|&id| self.check_object(code, object, Feature::Resource(id)))
                    .map_or(Column::Absent, |id| Column::Resource { id, is_array: length != 1 })
            } else {
                Column::Absent
            };
            private.columns.push(column);
            number += 1;
            Ok(())
        })?;
        self.first_columns.insert(id, first);
        Ok(first)
    }

    /// DXC's SPIR-V declares a buffer's members even if no code reads them.
    fn note_contents(&mut self, code: &mut Emitter, members: &mut Members, id: ResourceId, object: Object) {
        let rules = code.dialect.bindings;
        let contents = match object.kind {
            _ if !rules.is_for_vulkan => return,
            ObjectKind::Structured(_) => members.structured_buffer(code, object.element),
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => {
                let packing =
                    rules.block_packing(object.kind == ObjectKind::TextureBuffer, self.resources.is_unbound(id));
                members.type_of(code, object.element, packing)
            }
            _ => return,
        };
        self.resources.contents.insert(id, contents);
    }

    fn check_object(&mut self, code: &mut Emitter, object: Object, feature: Feature) {
        let kind = object.kind;
        match kind {
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => {
                code.requirements.need_model(feature, code.at, (4, 0), &kind.name())
            }
            ObjectKind::Typed(Dimension::CubeArray, _) => {
                code.requirements.need_model(feature, code.at, (4, 1), &kind.name())
            }
            ObjectKind::Typed(dimension, _) if dimension.is_multisampled() && object.samples == 0 => {
                code.requirements.need_model(feature, code.at, (4, 1), "a multisampled texture without a sample count")
            }
            _ if kind.access() == Some(Access::RasterizerOrdered) => {
                code.requirements.need_model(feature, code.at, (5, 0), &kind.name());
                code.requirements.need_stage(feature, code.at, Stage::Pixel, &kind.name())
            }
            _ if kind.is_writable() && code.module.interface.stage != Stage::Compute => {
                code.requirements.need_model(feature, code.at, (5, 0), &kind.name())
            }
            _ => {}
        }
    }

    pub fn group_shared(&mut self, code: &mut Emitter, members: &mut Members, id: VariableId) -> Result<AccessPath> {
        let (types, variable) = (&code.program.types, &code.program[id]);
        let (element, count) = types.innermost(variable.ty);
        let resource = *self.shared.entry(id).or_insert_with(|| {
            if code.dialect.bindings.is_for_dxil {
                let resource = add_memory(code, &code.symbols[variable.name], Default::default(), variable.ty);
                name_memory(code, resource, crate::mangle::variable_symbol(code.program, code.symbols, variable));
                return resource;
            }
            let stride = types.stride(element, Packing::Tight);
            let kind = if count.is_some() { ResourceKind::Structured { stride } } else { ResourceKind::Raw };
            let resource = Resource::new(&code.symbols[variable.name], ResourceClass::GroupShared, kind);
            code.module.interface.add_resource(resource.with_shared_size(stride * count.unwrap_or(1)))
        });
        if !code.module.interface.stage.has_thread_group() {
            code.requirements.need_stage(Feature::Resource(resource), code.at, Stage::Compute, "groupshared memory");
        }
        let buffer = code.builder.handle(&code.module.interface, resource, Operand::NONE, false);
        let path = match count {
            _ if code.dialect.bindings.is_for_dxil => typed_buffer(code, members, buffer, variable.ty),
            Some(_) => AccessPath::new(Root::SharedArray { buffer }, variable.ty),
            None => AccessPath::new(Root::Buffer { buffer, element: Operand::NONE }, variable.ty),
        };
        Ok(AccessPath { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..path })
    }

    /// The first slot of a uniform interface.
    fn interface_slots(&mut self, code: &mut Emitter, id: VariableId) -> Result<u32> {
        code.require_model((5, 0), "an interface variable")?;
        if code.dialect.bindings.has_ranges {
            return code.fail(Error::INTERFACE_IN_MODEL_5_1);
        }
        let slots = self.resources.slots.touch(id);
        slots.ok_or_else(|| code.messages.error(code.at, Error::INTERFACE_IN_STRUCT))
    }
}
