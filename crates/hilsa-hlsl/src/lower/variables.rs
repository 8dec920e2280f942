//! Binding each variable to its storage.

use super::storage::path::{AccessPath, Root};
use super::{Lowerer, Value};
use crate::ast::*;
use crate::diagnostics::Result;
use crate::types::{ObjectKind, Type};

impl Lowerer<'_> {
    pub(super) fn variable(&mut self, id: VariableId) -> Result<AccessPath> {
        let variable = &self.program[id];
        if !self.program[variable.attributes].is_empty() {
            self.note_needs(variable.attributes);
            if let Some(path) = self.builtin_input(id) {
                return Ok(path);
            }
        }
        if let Some(&path) = self.bindings.get(&id) {
            return Ok(path);
        }
        let path = match (variable.storage, variable.initializer) {
            (StorageClass::Uniform(_), Some(default)) if self.specialization_id(id).is_some() => {
                return self.specialization_constant(id, default);
            }
            (StorageClass::Uniform(_), _) => {
                return self.uniforms.uniform(&mut self.code, &mut self.storage, id);
            }
            (StorageClass::GroupShared, _) => {
                return self.uniforms.group_shared(&mut self.code, &mut self.storage.members, id);
            }
            // A constant is worked out at its first use.
            (_, Some(initializer)) if self.program.constant_initializer(id).is_some() => {
                let value = self.value(initializer)?;
                let path = self.storage.path_to_value(&value, variable.ty);
                if !self.code.builder.is_reachable() || !value.iter().all(|&leaf| self.code.is_constant(leaf)) {
                    return Ok(path);
                }
                path
            }
            // A jump has passed over its declaration.
            _ => self.storage.unset_variable(&mut self.code, id)?,
        };
        self.bindings.insert(id, path);
        Ok(path)
    }

    pub(super) fn declare(&mut self, id: VariableId) -> Result {
        let variable = &self.program[id];
        self.code.stand_at(variable.at);
        let path = match variable.initializer {
            _ if self.program.constant_initializer(id).is_some() => return Ok(()),
            Some(initializer) if variable.initializes_itself => {
                let path = self.storage.unset_variable(&mut self.code, id)?;
                self.bindings.insert(id, path);
                return self.value(initializer).and_then(|value| self.storage.store(&mut self.code, path, &value));
            }
            Some(initializer) => self.variable_initialized_by(id, initializer)?,
            None => self
                .storage
                .unset_variable(&mut self.code, id)
                .and_then(|path| self.number_queries(path).map(|()| path))?,
        };
        self.bindings.insert(id, path);
        Ok(())
    }

    pub(super) fn zeros(&mut self, ty: Type) -> Value {
        let mut leaves = Vec::new();
        self.program.types.leaves(ty, &mut leaves);
        leaves.into_iter().map(|leaf| self.code.builder.zero(self.code.leaf_type(leaf))).collect()
    }

    /// Gives static variables, and the uniforms that the source writes, their first values.
    pub(super) fn initialize_globals(&mut self) -> Result {
        for &id in &self.program.globals {
            let variable = &self.program[id];
            self.code.stand_at(variable.at);
            let path = match (variable.storage, variable.initializer) {
                _ if self.statics != super::Statics::Private && super::is_shared_static(self.program, variable) => {
                    self.share_static(id)?;
                    continue;
                }
                (StorageClass::Static, Some(_)) => {
                    self.declare(id)?;
                    continue;
                }
                (StorageClass::Static, None)
                    if self.program.types.holds(variable.ty, &|kind| matches!(kind, ObjectKind::RayQuery(_))) =>
                {
                    let path = self.storage.private.allocate(&mut self.code, variable.ty, variable.is_indexed)?;
                    self.number_queries(path).map(|()| path)?
                }
                (StorageClass::Static, None) if variable.is_referenced => {
                    let zeros = self.zeros(variable.ty);
                    self.storage.variable_holding(&mut self.code, id, &zeros)?
                }
                (StorageClass::Uniform(_), _) if variable.is_assigned => {
                    let value = self
                        .uniforms
                        .uniform(&mut self.code, &mut self.storage, id)
                        .and_then(|uniform| self.storage.load(&mut self.code, uniform))?;
                    self.storage.variable_holding(&mut self.code, id, &value)?
                }
                _ => continue,
            };
            self.bindings.insert(id, path);
        }
        Ok(())
    }

    /// A path for a variable that starts as `initializer`.
    pub(super) fn variable_initialized_by(&mut self, id: VariableId, initializer: ExprId) -> Result<AccessPath> {
        let (program, variable) = (self.program, &self.program[id]);
        if let (true, ExprKind::Convert(instance)) =
            (program.types.is_interface(variable.ty), program[initializer].kind)
            && !variable.is_assigned
        {
            return self.path_to(instance);
        }
        let is_small = variable.ty.numeric().is_some() && !variable.is_indexed;
        if is_small || variable.is_assigned || variable.modifiers.contains(Modifiers::PRECISE) {
            return self.value(initializer).and_then(|value| self.storage.variable_holding(&mut self.code, id, &value));
        }
        // A source that cannot change is not copied, so an array of uniforms is still indexed in its buffer.
        let source = self.path_to(initializer)?;
        if source.is_fixed && !(variable.is_indexed && matches!(source.root, Root::Value)) {
            return Ok(source);
        }
        if let (Root::Value, Type::Array(_)) = (source.root, source.ty) {
            return self.storage.indexable(&mut self.code, source);
        }
        self.storage
            .load(&mut self.code, source)
            .and_then(|value| self.storage.variable_holding(&mut self.code, id, &value))
    }
}
