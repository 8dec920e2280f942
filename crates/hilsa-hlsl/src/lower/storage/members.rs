//! Paths into constant and structured buffers, and the IR's types for what those hold.

use super::path::{AccessPath, Offset, Root};
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::{Packing, Type};
use hilsa_ir::{
    MemoryType, MemoryTypeId, Operand, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, StoredVector,
    StructMember, Variable,
};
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
    /// For DXIL, the payloads and records, by their flags and their types.
    memories: FxHashMap<(u16, Type), ResourceId>,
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

    /// The one memory that has these flags and this type.
    pub fn memory_of_type(&mut self, code: &mut Emitter, name: &str, flags: ResourceFlags, ty: Type) -> ResourceId {
        *self.memories.entry((flags.bits(), ty)).or_insert_with(|| add_memory(code, name, flags, ty))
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

/// For DXIL: new memory that is no buffer, and that keeps its type.
pub(in crate::lower) fn add_memory(code: &mut Emitter, name: &str, flags: ResourceFlags, ty: Type) -> ResourceId {
    let (size, described) = (
        code.program.types.stride(ty, Packing::Tight),
        crate::resources::describe_for_dxil(code.program, code.symbols, ty, Packing::Tight),
    );
    let resource =
        Resource::new(name, ResourceClass::GroupShared, ResourceKind::Raw).with_flags(flags).with_shared_size(size);
    code.module.interface.add_resource(resource.with_variables(vec![Variable::new(name, 0, size, described)]))
}

/// Gives memory the symbol by which the functions of a library share it.
pub(in crate::lower) fn name_memory(code: &mut Emitter, id: ResourceId, symbol: String) {
    code.module.interface.resources[id.0 as usize].dxil.get_or_insert_default().symbol = symbol;
}

/// The path to all of what a handle holds.
pub(in crate::lower) fn typed_buffer(
    code: &mut Emitter,
    members: &mut Members,
    buffer: Operand,
    ty: Type,
) -> AccessPath {
    let members = Some(MemberPath::new(members.type_of(code, ty, Packing::Tight)));
    AccessPath { members, ..AccessPath::new(Root::Buffer { buffer, element: Operand::NONE }, ty) }
}

/// The path to all of some memory from [`add_memory`], and its handle.
pub(in crate::lower) fn typed_memory(
    code: &mut Emitter,
    members: &mut Members,
    id: ResourceId,
    ty: Type,
) -> (AccessPath, Operand) {
    let buffer = code.builder.handle(&code.module.interface, id, Operand::NONE, false);
    (typed_buffer(code, members, buffer, ty), buffer)
}
