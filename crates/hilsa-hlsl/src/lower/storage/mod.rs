//! Where values are kept, and how they are loaded and stored.
//!
//! An [`AccessPath`] names a part of some memory. [`Storage`] narrows paths to fields and elements, and turns a load or
//! a store of any type into one for each vector. Those go to [`private`] memory or to a [`buffers`] resource.

pub(super) mod buffers;
mod load_store;
pub(super) mod members;
mod mesh;
mod parts;
pub(super) mod path;
pub(super) mod private;

use super::emitter::Emitter;
use super::sites::SiteKind;
use super::stage_interface::read_port;
use crate::ast::{Modifiers, VariableId};
use crate::diagnostics::Result;
use crate::signature::StageVariable;
use crate::types::Type;
use hilsa_ir::Operand;
use path::{AccessPath, Offset, Root};
use private::{AccessPattern, PrivateMemory};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Storage {
    pub members: members::Members,
    pub private: PrivateMemory,
    /// The leaves of the values that paths lead into.
    pub leaves: Vec<Operand>,
    /// The constant values that have been made indexable in this function, by their first leaf.
    pub tables: FxHashMap<(u32, Type), AccessPath>,
    /// The parameters that are arrays of vertices. A vertex is read only when it is indexed.
    vertex_inputs: Vec<StageVariable>,
}

impl Storage {
    /// A copy of a value that can be indexed at run time.
    pub fn indexable(&mut self, code: &mut Emitter, path: AccessPath) -> Result<AccessPath> {
        let key = (path.offset.fixed, path.ty);
        if let Some(&table) = self.tables.get(&key) {
            return Ok(table);
        }
        let value = self.load(code, path)?;
        let is_table =
            code.program.types.footprint(path.ty).objects == 0 && value.iter().all(|&leaf| code.is_constant(leaf));
        let copy = AccessPath {
            is_fixed: true,
            ..self.private.allocate_for(
                code,
                path.ty,
                if is_table { AccessPattern::Table } else { AccessPattern::Indexed },
            )?
        };
        self.store(code, copy, &value)?;
        if is_table {
            self.tables.insert(key, copy);
        }
        Ok(copy)
    }

    fn vertex(&mut self, code: &mut Emitter, port: u32, index: Offset, ty: Type) -> Result<AccessPath> {
        let index = code.offset_value(index);
        let value = read_port(code, &self.vertex_inputs[port as usize], index)?;
        Ok(self.path_to_value(&value, ty))
    }

    pub fn unset_variable(&mut self, code: &mut Emitter, id: VariableId) -> Result<AccessPath> {
        let variable = &code.program[id];
        let site = code.sites.add(variable.at, SiteKind::Variable(id));
        let path = self.private.allocate_unset(code, variable.ty, variable.is_indexed, site)?;
        Ok(AccessPath { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..path })
    }

    /// A path for a variable that starts as `value`.
    pub fn variable_holding(&mut self, code: &mut Emitter, id: VariableId, value: &[Operand]) -> Result<AccessPath> {
        let variable = &code.program[id];
        let is_precise = variable.modifiers.contains(Modifiers::PRECISE);
        if variable.is_assigned || variable.is_output() || is_precise {
            let path = AccessPath { is_precise, ..self.private.allocate(code, variable.ty, variable.is_indexed)? };
            return self.store(code, path, value).map(|()| path);
        }
        let path = self.path_to_value(value, variable.ty);
        if variable.is_indexed && matches!(variable.ty, Type::Array(_)) { self.indexable(code, path) } else { Ok(path) }
    }

    pub fn path_to_value(&mut self, value: &[Operand], ty: Type) -> AccessPath {
        let offset = Offset::fixed(self.leaves.len() as u32);
        self.leaves.extend_from_slice(value);
        AccessPath { offset, ..AccessPath::new(Root::Value, ty) }
    }

    /// The path to a parameter that is an array of vertices.
    pub fn vertices(&mut self, port: &StageVariable, ty: Type) -> AccessPath {
        self.vertex_inputs.push(port.clone());
        AccessPath::new(Root::Vertices { port: self.vertex_inputs.len() as u32 - 1 }, ty)
    }
}
