//! Paths into constant and structured buffers, and the IR's types for what those hold.

use super::path::Offset;
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::{Packing, Type};
use hilsa_ir::{MemoryType, MemoryTypeId, Operand, StoredVector, StructMember};
use rustc_hash::FxHashMap;

/// The members and elements that lead from the start of a buffer to a part of it.
#[derive(Clone, Copy, Debug)]
pub(in crate::lower) struct MemberPath {
    root: MemoryTypeId,
    /// The last step, by its place in [`Members::steps`].
    last: Option<u32>,
}

impl MemberPath {
    pub fn new(root: MemoryTypeId) -> Self {
        Self { root, last: None }
    }
}

#[derive(Default)]
pub(in crate::lower) struct Members {
    /// Each index, with the step before it. Paths share their beginnings.
    steps: Vec<(Offset, Option<u32>)>,
    types: FxHashMap<(Type, Packing), MemoryTypeId>,
    /// By the type of an element, the type of a whole structured buffer.
    structured: FxHashMap<Type, MemoryTypeId>,
}

impl Members {
    pub fn step(&mut self, path: MemberPath, index: Offset) -> MemberPath {
        self.steps.push((index, path.last));
        MemberPath { last: Some(self.steps.len() as u32 - 1), ..path }
    }

    /// From the last to the first.
    pub fn indices(&self, path: MemberPath) -> impl Iterator<Item = Offset> {
        let at = |step: Option<u32>| step.map(|step| self.steps[step as usize]);
        std::iter::successors(at(path.last), move |&(_, before)| at(before)).map(|(index, _)| index)
    }

    /// What loads and stores take for the vector at the end of a path.
    pub fn handle(&self, code: &mut Emitter, buffer: Operand, path: MemberPath) -> Operand {
        let mut indices: Value = self.indices(path).map(|index| code.offset_value(index)).collect();
        indices.reverse();
        code.builder.member(buffer, path.root, &indices)
    }

    /// The path to an element of a structured buffer.
    pub fn element(&mut self, code: &mut Emitter, ty: Type, index: Operand) -> MemberPath {
        let root = self.structured_buffer(code, ty);
        self.step(MemberPath::new(root), code.offset_of(index))
    }

    /// The type of a whole structured buffer.
    pub fn structured_buffer(&mut self, code: &mut Emitter, element: Type) -> MemoryTypeId {
        let packing = code.dialect.bindings.storage_packing;
        let stride = code.program.types.stride(element, packing);
        let array = MemoryType::Array { element: self.type_of(code, element, packing), length: None, stride };
        *self.structured.entry(element).or_insert_with(|| code.module.types.add(array))
    }

    pub fn type_of(&mut self, code: &mut Emitter, ty: Type, packing: Packing) -> MemoryTypeId {
        if let Some(&known) = self.types.get(&(ty, packing)) {
            return known;
        }
        let (types, symbols) = (&code.program.types, code.symbols);
        let memory_type = match ty {
            _ if types.size(ty, packing) == 0 => MemoryType::Empty,
            Type::Numeric(numeric) => {
                let (count, lanes) = numeric.stored();
                let vector = StoredVector { component: numeric.base.component_type(), lanes: lanes as u8 };
                let (stride, is_by_columns) = (packing.vector_stride(numeric), numeric.is_packed_by_columns());
                match numeric.is_matrix() {
                    true => MemoryType::Matrix { vector, count: count as u8, stride, is_by_columns },
                    false => MemoryType::Vector(vector),
                }
            }
            Type::Array(id) => MemoryType::Array {
                element: self.type_of(code, types[id].element, packing),
                length: Some(types[id].length),
                stride: types.stride(types[id].element, packing),
            },
            Type::Struct(id) => {
                let members = types[id].fields.iter().enumerate().map(|(index, field)| StructMember {
                    name: symbols[field.name].to_owned(),
                    offset: types.offset_of(id, index, packing),
                    ty: self.type_of(code, field.ty, packing),
                });
                MemoryType::Struct { name: types.name(ty, symbols), members: members.collect() }
            }
            _ => MemoryType::Empty,
        };
        *self.types.entry((ty, packing)).or_insert(code.module.types.add(memory_type))
    }
}
