//! Giving variables their places.

use super::Lowerer;
use super::needs::Culprit;
use super::places::{Offset, Place, Root};
use super::private::Column;
use super::sites::Subject;
use crate::ast::*;
use crate::source::Result;
use crate::types::{Access, Object, ObjectKind, Packing, Type};
use hilsa_ir::{Dimension, Operand, Resource, ResourceClass, ResourceKind, Stage};

impl Variable {
    /// Whether its value is the same constant wherever it is read, and so is worked out at its first use.
    fn is_known(&self, program: &Program) -> bool {
        let has_own_value = matches!(self.storage, Storage::Local | Storage::Static);
        has_own_value && !self.is_assigned && self.initializer.is_some_and(|value| program[value].is_constant)
    }
}

impl Lowerer<'_> {
    pub(super) fn variable(&mut self, id: VariableId) -> Result<Place> {
        if let Some(&place) = self.bindings.get(&id) {
            return Ok(place);
        }
        let variable = &self.program[id];
        let place = match (variable.storage, variable.initializer) {
            (Storage::Uniform(_), _) => return self.uniform(id),
            (Storage::GroupShared, _) => return self.group_shared(id),
            (_, Some(initializer)) if variable.is_known(self.program) => {
                let value = self.value(initializer)?;
                let place = self.place_of_value(&value, variable.ty);
                if !self.builder.is_reachable() || !value.iter().all(|&leaf| self.is_constant(leaf)) {
                    return Ok(place);
                }
                place
            }
            // A jump has passed over its declaration.
            _ => self.storage_for(id)?,
        };
        self.bindings.insert(id, place);
        Ok(place)
    }

    pub(super) fn declare(&mut self, id: VariableId) -> Result {
        let variable = &self.program[id];
        self.at = variable.at;
        let place = match variable.initializer {
            _ if variable.is_known(self.program) => return Ok(()),
            Some(initializer) if variable.initializes_itself => {
                let place = self.storage_for(id)?;
                self.bindings.insert(id, place);
                return self.value(initializer).and_then(|value| self.store(place, &value));
            }
            Some(initializer) => self.initialized(id, initializer)?,
            None => self.storage_for(id)?,
        };
        self.bindings.insert(id, place);
        Ok(())
    }

    /// Gives static variables, and the uniforms that the source writes, their first values.
    pub(super) fn initialize_globals(&mut self) -> Result {
        for &id in &self.program.globals {
            let variable = &self.program[id];
            self.at = variable.at;
            let place = match (variable.storage, variable.initializer) {
                (Storage::Static, Some(_)) => {
                    self.declare(id)?;
                    continue;
                }
                (Storage::Static, None) if variable.is_referenced => {
                    let mut leaves = Vec::new();
                    self.program.types.leaves(variable.ty, &mut leaves);
                    let zeros: super::Value =
                        leaves.into_iter().map(|leaf| self.builder.zero(self.leaf_type(leaf))).collect();
                    self.holding(id, &zeros)?
                }
                (Storage::Uniform(_), _) if variable.is_assigned => {
                    let value = self.uniform(id).and_then(|uniform| self.load(uniform))?;
                    self.holding(id, &value)?
                }
                _ => continue,
            };
            self.bindings.insert(id, place);
        }
        Ok(())
    }

    pub(super) fn storage_for(&mut self, id: VariableId) -> Result<Place> {
        let variable = &self.program[id];
        let site = self.needs.sites.add(variable.at, Subject::Variable(id));
        let place = self.allocate_unset(variable.ty, variable.is_indexed, site)?;
        Ok(Place { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..place })
    }

    /// A place for a variable that starts as `initializer`.
    pub(super) fn initialized(&mut self, id: VariableId, initializer: ExprId) -> Result<Place> {
        let (program, variable) = (self.program, &self.program[id]);
        if let (true, ExprKind::Convert(instance)) =
            (program.types.is_interface(variable.ty), program[initializer].kind)
            && !variable.is_assigned
        {
            return self.place(instance);
        }
        let is_small = variable.ty.numeric().is_some() && !variable.is_indexed;
        if is_small || variable.is_assigned || variable.modifiers.contains(Modifiers::PRECISE) {
            return self.value(initializer).and_then(|value| self.holding(id, &value));
        }
        // What nothing changes needs no copy, so an array of uniforms is still indexed where it is.
        let source = self.place(initializer)?;
        if source.is_fixed && !(variable.is_indexed && matches!(source.root, Root::Value)) {
            return Ok(source);
        }
        if let (Root::Value, Type::Array(_)) = (source.root, source.ty) {
            return self.indexable(source);
        }
        self.load(source).and_then(|value| self.holding(id, &value))
    }

    /// A place for a variable that starts as `value`.
    pub(super) fn holding(&mut self, id: VariableId, value: &[Operand]) -> Result<Place> {
        let variable = &self.program[id];
        let is_precise = variable.modifiers.contains(Modifiers::PRECISE);
        if variable.is_assigned || variable.is_output() || is_precise {
            let place = Place { is_precise, ..self.allocate(variable.ty, variable.is_indexed)? };
            return self.store(place, value).map(|()| place);
        }
        let place = self.place_of_value(value, variable.ty);
        if variable.is_indexed && matches!(variable.ty, Type::Array(_)) { self.indexable(place) } else { Ok(place) }
    }

    pub(super) fn uniform(&mut self, id: VariableId) -> Result<Place> {
        let ty = self.program[id].ty;
        let extent = self.program.types.extent(ty);
        let packing = if self.module.interface.shader_model.0 < 4 { Packing::Registers } else { Packing::Rows };
        let (mut buffer, mut offset, mut is_texture) = (Operand::NONE, 0, false);
        if extent.bytes[packing as usize] > 0 {
            let resource;
            (resource, offset) =
                self.resources.locate(id, &mut self.module.interface, self.program, self.symbols, self.messages)?;
            is_texture = self.module.interface.resource(resource).class == ResourceClass::Srv;
            buffer = self.builder.handle(&self.module.interface, resource, Operand::NONE, false);
        }
        let column = if extent.objects > 0 { self.object_columns(id)? } else { 0 };
        let root = Root::Constants { buffer, packing, is_texture, variable: id.0 };
        Ok(Place { column, offset: Offset::fixed(offset), ..Place::new(root, ty) })
    }

    /// The first of the columns that hold a uniform's objects.
    fn object_columns(&mut self, id: VariableId) -> Result<u32> {
        if let Some(&first) = self.resources.columns.get(&id) {
            return Ok(first);
        }
        let first = self.private.columns.len() as u32;
        let (ty, mut number) = (self.program[id].ty, 0);
        self.for_each_column(ty, 1, &mut |this, leaf, length| {
            let column = if this.program.types.is_interface(leaf) {
                Column::Slots(this.interface_slots(id)?)
            } else if let Some(object) = this.program.types.as_object(leaf) {
                let added =
                    this.resources.add_object(id, number, length, object, &mut this.module.interface, this.program);
                added
                    .inspect(|&id| this.check_object(object, Culprit::Resource(id)))
                    .map_or(Column::Absent, |id| Column::Resource { id, is_array: length != 1 })
            } else {
                Column::Absent
            };
            this.private.columns.push(column);
            number += 1;
            Ok(())
        })?;
        self.resources.columns.insert(id, first);
        Ok(first)
    }

    fn check_object(&mut self, object: Object, culprit: Culprit) {
        let (model, kind) = (self.profile.model, object.kind);
        match kind {
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => self.need_model(culprit, (4, 0), &kind.name()),
            ObjectKind::Typed(Dimension::CubeArray, _) => self.need_model(culprit, (4, 1), &kind.name()),
            ObjectKind::Typed(dimension, _) if dimension.is_multisampled() && object.samples == 0 => {
                self.need_model(culprit, (4, 1), "a multisampled texture without a sample count")
            }
            _ if kind.access() == Some(Access::RasterizerOrdered) => {
                self.need_stage(culprit, Stage::Pixel, &kind.name())
            }
            _ if kind.is_writable() && self.profile.stage != Stage::Compute && model < (5, 0) => {
                self.need_model(culprit, (5, 0), &kind.name())
            }
            _ => {}
        }
    }

    fn group_shared(&mut self, id: VariableId) -> Result<Place> {
        let (types, variable) = (&self.program.types, &self.program[id]);
        let (element, count) = types.innermost(variable.ty);
        let resource = *self.resources.shared.entry(id).or_insert_with(|| {
            let stride = types.stride(element, Packing::Tight);
            let kind = if count.is_some() { ResourceKind::Structured { stride } } else { ResourceKind::Raw };
            let resource = Resource::new(&self.symbols[variable.name], ResourceClass::GroupShared, kind);
            self.module.interface.add_resource(Resource { shared_size: stride * count.unwrap_or(1), ..resource })
        });
        self.need_stage(Culprit::Resource(resource), Stage::Compute, "groupshared memory");
        let buffer = self.builder.handle(&self.module.interface, resource, Operand::NONE, false);
        let root = if count.is_some() {
            Root::SharedArray { buffer }
        } else {
            Root::Buffer { buffer, element: Operand::NONE }
        };
        Ok(Place { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..Place::new(root, variable.ty) })
    }
}
