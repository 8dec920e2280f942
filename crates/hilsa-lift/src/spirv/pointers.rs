//! Variables, and the pointers into them.

use super::buffers::coherence_flags;
use super::declarations::{Global, Kind};
use super::values::{Descriptor, Leaves, Value};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{Decoration, MemoryAccess, Op as Spv, StorageClass};
use hilsa_ir::{Array, ArrayId, Flags, Local, Op, Operand, Stage, Type};

/// A `u32` as a sum.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub fixed: u32,
    /// May be left out.
    pub varying: Operand,
    /// The varying part need not be a multiple of sixteen.
    pub is_unaligned: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pointer {
    pub variable: usize,
    /// What it points to, or the vector if it points to a lane.
    pub ty: Id,
    /// The descriptor or the vertex, if the variable is an array of those.
    pub outer: Operand,
    pub needs_outer: bool,
    pub slot: u32,
    /// Bytes in memory that has a layout, and otherwise the element of the slot.
    pub position: Position,
    pub lane: Operand,
    /// In a matrix: the bytes from column to column, and from row to row.
    pub matrix_strides: Option<[u32; 2]>,
    /// Whether accesses through it are volatile or coherent.
    pub access: Flags,
}

/// Where all leaves of one slot are kept.
#[derive(Clone, Copy)]
pub(super) enum Store {
    Local(Local),
    Array(ArrayId, Type),
}

pub(super) struct Slot {
    pub ty: Type,
    pub length: u32,
    /// `None` until it is used.
    pub store: Option<Store>,
}

pub(super) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// Without the array of descriptors or vertices.
    pub ty: Id,
    /// The length of that array; `u32::MAX` if it has none stated.
    pub outer_length: Option<u32>,
    pub slots: Vec<Slot>,
    /// Of an input or an output.
    pub ports: Vec<super::varyings::Port>,
    /// The number of its first ray query, once one is used.
    pub first_query: Option<u32>,
}

impl Variable {
    pub fn new(id: Id, class: StorageClass, ty: Id) -> Self {
        Self { id, class, ty, outer_length: None, slots: Vec::new(), ports: Vec::new(), first_query: None }
    }

    pub fn has_layout(&self) -> bool {
        use StorageClass::*;
        matches!(self.class, Uniform | StorageBuffer | PushConstant | Workgroup | PhysicalStorageBuffer)
            || self.class == ShaderRecordBufferKHR
            || super::rays::payload_flags(self.class).is_some()
    }
}

impl Lifter<'_> {
    /// Gives a pointer to all of it.
    pub(super) fn add_variable(&mut self, id: Id, global: Global, has_outer: bool) -> Result<Pointer> {
        let mut variable = Variable::new(id, global.class, global.ty);
        if let (Kind::Array { element, length, .. }, true) = (self.kind(global.ty)?, has_outer) {
            (variable.ty, variable.outer_length) = (element, Some(length.unwrap_or(u32::MAX)));
        }
        // An array of arrays of descriptors is one long array.
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        while let (Kind::Array { element, length, .. }, Some(outer)) = (self.kind(variable.ty)?, variable.outer_length)
            && matches!(global.class, Uniform | UniformConstant | StorageBuffer)
        {
            (variable.ty, variable.outer_length) = (element, Some(outer.saturating_mul(length.unwrap_or(u32::MAX))));
        }
        if !variable.has_layout() {
            self.checked_leaves(variable.ty)?;
            self.add_slots(variable.ty, 1, &mut variable.slots)?;
            self.spend(variable.slots.len())?;
        }
        let needs_outer = variable.outer_length.is_some();
        self.variables.push(variable);
        let access = coherence_flags(|decoration| self.source.has(id, decoration));
        Ok(Pointer { variable: self.variables.len() - 1, ty: global.ty, needs_outer, access, ..Pointer::default() })
    }

    fn add_slots(&self, ty: Id, length: u32, slots: &mut Vec<Slot>) -> Result<()> {
        match self.kind(ty)? {
            _ if self.info(ty)?.leaves == 0 => {}
            Kind::Number { ty, .. } => slots.push(Slot { ty, length, store: None }),
            Kind::Array { element, length: count, .. } => {
                self.add_slots(element, length * count.unwrap_or(1), slots)?
            }
            Kind::Struct(members) => members.iter().try_for_each(|&member| self.add_slots(member, length, slots))?,
            _ => {}
        }
        Ok(())
    }

    /// A variable that is never written becomes a table.
    pub(super) fn initialize(&mut self, pointer: Pointer, initializer: Id) -> Result<()> {
        let (variable, leaves) = (&self.variables[pointer.variable], self.leaves_of_constant(initializer));
        match (&variable.slots[..], leaves) {
            (&[Slot { ty, length, .. }], Some(contents))
                if variable.class != StorageClass::Output
                    && !self.source.written.contains(&variable.id)
                    && contents.len() == length as usize
                    && contents.iter().all(|leaf| leaf.ty == ty) =>
            {
                let array = self.module.add_array(Array { element: ty, length, contents: Some(contents) });
                self.variables[pointer.variable].slots[0].store = Some(Store::Array(array, ty));
                Ok(())
            }
            _ => self.leaves(initializer).and_then(|leaves| self.store(pointer, &leaves)),
        }
    }

    fn leaves_of_constant(&self, id: Id) -> Option<Vec<hilsa_ir::Constant>> {
        // One that is still to be specialised has a value as well.
        self.source.constants.get(&id).filter(|_| !self.values.contains_key(&id)).map(|(_, leaves)| leaves.to_vec())
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        let (ty, value) = self.value(id)?;
        self.as_pointer(ty, value).map_or_else(|| self.bad(format!("%{id} is not a pointer")), Ok)
    }

    /// The pointer of a load or a store, with what the instruction's `memory_operands` add.
    pub(super) fn accessed_pointer(&mut self, id: Id, memory_operands: &[u32]) -> Result<Pointer> {
        let (mut pointer, asked) =
            (self.pointer(id)?, MemoryAccess::from_bits_truncate(*memory_operands.first().unwrap_or(&0)));
        pointer.access |= coherence_flags(|decoration| match decoration {
            Decoration::Volatile => asked.contains(MemoryAccess::VOLATILE),
            _ => asked.contains(MemoryAccess::NON_PRIVATE_POINTER),
        });
        Ok(pointer)
    }

    pub(super) fn pointer_operation(&mut self, instruction: &Instruction) -> Result<Value> {
        let [ty, id, base] = instruction.first()?;
        if instruction.op != Spv::Variable {
            let (pointer, indices) = match instruction.op {
                Spv::PtrAccessChain => (self.step_over(base, instruction.first::<4>()?[3])?, instruction.from(4)),
                _ => (self.pointer(base)?, instruction.from(3)),
            };
            let step = |pointer, &index: &Id| self.word(index).and_then(|index| self.step(pointer, index));
            return indices.iter().try_fold(pointer, step).map(Value::Pointer);
        }
        let Kind::Pointer(ty) = self.kind(ty)? else { return self.bad("a variable's type is no pointer") };
        let pointer = self.add_variable(id, Global { ty, class: StorageClass::Function, initializer: None }, false)?;
        instruction.from(3).first().map_or(Ok(()), |&initializer| self.initialize(pointer, initializer))?;
        Ok(Value::Pointer(pointer))
    }

    /// Goes one index further in.
    pub(super) fn step(&mut self, mut pointer: Pointer, index: Operand) -> Result<Pointer> {
        let has_layout = self.variables[pointer.variable].has_layout();
        match (self.kind(pointer.ty)?, self.b.function().constant_u32(index)) {
            (Kind::Array { element, length, .. }, _) if pointer.needs_outer => {
                let before = pointer.outer.get().map(|it| self.b.binary_int(Op::IMul, it, length.unwrap_or(0).into()));
                pointer.outer = before.map_or(index, |before| self.b.binary(Op::IAdd, before, index));
                (pointer.ty, pointer.needs_outer) = (element, element != self.variables[pointer.variable].ty);
            }
            (Kind::Array { element, is_matrix, .. }, _) if has_layout => {
                let stride = match (pointer.matrix_strides, self.source.decoration(pointer.ty, Decoration::ArrayStride))
                {
                    (Some([stride, _]), _) if is_matrix => stride,
                    (_, stride) => stride.unwrap_or(self.info(element)?.size),
                };
                pointer.ty = element;
                if self.is_addressed(&pointer) {
                    pointer.outer = self.advance_address(pointer.outer, index, stride)?;
                } else {
                    pointer.position = self.advance(pointer.position, index, stride);
                }
            }
            (Kind::Array { element, length, .. }, _) => {
                let Position { fixed, varying, .. } = pointer.position;
                let length = length.unwrap_or(1);
                let varying = varying.get().map_or(varying, |it| self.b.binary_int(Op::IMul, it, length.into()));
                let scaled = Position { fixed: fixed.wrapping_mul(length), varying, is_unaligned: false };
                (pointer.ty, pointer.position) = (element, self.advance(scaled, index, 1));
            }
            (Kind::Struct(members), Some(member)) if (member as usize) < members.len() => {
                self.enter_member(&mut pointer, &members, member)?;
            }
            (Kind::Number { .. }, _) if pointer.lane.is_none() => pointer.lane = index,
            _ => return self.bad("an index leads nowhere"),
        }
        Ok(pointer)
    }

    fn enter_member(&mut self, pointer: &mut Pointer, members: &[Id], member: u32) -> Result<()> {
        let (structure, mut offset) = (pointer.ty, 0u32);
        self.spend(member as usize / 16)?;
        for &earlier in &members[..member as usize] {
            let info = self.info(earlier)?;
            (pointer.slot, offset) = (pointer.slot.saturating_add(info.slots), offset.saturating_add(info.size));
        }
        pointer.ty = members[member as usize];
        let variable = &self.variables[pointer.variable];
        if variable.has_layout() {
            self.used_members.extend((variable.ty == structure).then_some((variable.id, member)));
            let decoration = |decoration| self.source.member_decoration(structure, member, decoration);
            pointer.access |= coherence_flags(|name| decoration(name).is_some());
            pointer.position.fixed =
                pointer.position.fixed.wrapping_add(decoration(Decoration::Offset).unwrap_or(offset));
            let mut number = pointer.ty;
            while let Kind::Array { element, .. } = self.kind(number)? {
                number = element;
            }
            let size = self.number_type(number).map_or(4, |ty| super::buffers::size_of(ty.scalar()));
            let is_row_major = decoration(Decoration::RowMajor).is_some();
            pointer.matrix_strides =
                decoration(Decoration::MatrixStride).map(|it| if is_row_major { [size, it] } else { [it, size] });
        }
        Ok(())
    }

    pub(super) fn advance(&mut self, mut position: Position, index: Operand, stride: u32) -> Position {
        if let Some(index) = self.b.function().constant_u32(index) {
            return Position { fixed: position.fixed.wrapping_add(index.wrapping_mul(stride)), ..position };
        }
        let step = self.b.binary_int(Op::IMul, index, stride.into());
        position.varying = position.varying.get().map_or(step, |before| self.b.binary(Op::IAdd, before, step));
        Position { is_unaligned: position.is_unaligned || !stride.is_multiple_of(16), ..position }
    }

    pub(super) fn total(&mut self, Position { fixed, varying, .. }: Position) -> Operand {
        match varying.get() {
            Some(varying) => self.b.binary_int(Op::IAdd, varying, fixed.into()),
            None => self.b.u32(fixed),
        }
    }

    /// A pointer to each leaf.
    pub(super) fn leaf_pointers(&mut self, pointer: Pointer, found: &mut Vec<Pointer>) -> Result<()> {
        let count = match self.kind(pointer.ty)? {
            _ if self.checked_leaves(pointer.ty)? == 0 => 0,
            Kind::Array { length, .. } => length.unwrap_or(0),
            Kind::Struct(members) => members.len() as u32,
            _ => return self.spend(1).map(|()| found.push(pointer)),
        };
        for index in 0..count {
            let index = self.b.u32(index);
            self.step(pointer, index).and_then(|part| self.leaf_pointers(part, found))?;
        }
        Ok(())
    }

    pub(super) fn load(&mut self, pointer: Pointer) -> Result<Value> {
        if self.variables[pointer.variable].class == StorageClass::UniformConstant {
            // Descriptors never change, so a pointer can stand for a whole array of them.
            if pointer.needs_outer {
                return Ok(Value::Pointer(pointer));
            }
            return Ok(Value::Object([Descriptor { variable: pointer.variable, index: pointer.outer }; 2]));
        }
        if let Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_) | Kind::Scene = self.kind(pointer.ty)? {
            return unsupported("an image or a sampler in a variable of a function");
        }
        let mut pointers = Vec::new();
        self.leaf_pointers(pointer, &mut pointers)?;
        pointers.into_iter().map(|leaf| self.load_leaf(leaf)).collect::<Result<Leaves>>().map(Value::Numbers)
    }

    /// `OpCompositeExtract` from an array of descriptors that was loaded whole.
    pub(super) fn extract_descriptor(&mut self, mut array: Pointer, indices: &[u32]) -> Result<Value> {
        for &index in indices {
            let index = self.b.u32(index);
            array = self.step(array, index)?;
        }
        self.load(array)
    }

    fn load_leaf(&mut self, pointer: Pointer) -> Result<Operand> {
        let vector = match &self.variables[pointer.variable] {
            variable if variable.has_layout() => return self.load_memory(pointer),
            Variable { class: StorageClass::Input, .. } => self.load_input(pointer, None)?,
            Variable { class: StorageClass::Output, .. } if self.module.interface.stage == Stage::Mesh => {
                return unsupported("a load from a mesh shader's output");
            }
            Variable { class: StorageClass::Output, outer_length: Some(_), .. } => self.load_control_point(pointer)?,
            _ => self.load_stored(pointer)?,
        };
        pointer.lane.get().map_or(Ok(vector), |lane| self.extract_lane(vector, lane))
    }

    fn store_of(&mut self, pointer: Pointer) -> Result<Store> {
        let Some(slot) = self.variables[pointer.variable].slots.get_mut(pointer.slot as usize) else {
            return self.bad("a pointer leads to no numbers");
        };
        Ok(*slot.store.get_or_insert_with(|| match slot.length {
            1 => Store::Local(self.module.add_local(slot.ty)),
            length => Store::Array(self.module.add_array(Array { element: slot.ty, length, contents: None }), slot.ty),
        }))
    }

    /// The whole vector, in a variable that the invocation has to itself.
    pub(super) fn load_stored(&mut self, pointer: Pointer) -> Result<Operand> {
        let index = self.total(pointer.position);
        Ok(match self.store_of(pointer)? {
            Store::Local(local) => self.b.get(local),
            Store::Array(array, ty) => self.b.array_load(array, ty, index),
        })
    }

    pub(super) fn store(&mut self, pointer: Pointer, leaves: &[Operand]) -> Result<()> {
        let mut pointers = Vec::new();
        self.leaf_pointers(pointer, &mut pointers)?;
        self.ensure(pointers.len() == leaves.len(), "a store's value has the wrong type")?;
        for (pointer, &leaf) in pointers.into_iter().zip(leaves) {
            let ty = self.number_type(pointer.ty)?;
            let expected = if pointer.lane.is_some() { ty.with_lanes(1) } else { ty };
            self.ensure(self.b.type_of(leaf) == expected, "a store's value has the wrong type")?;
            match (&self.variables[pointer.variable], self.module.interface.stage) {
                (variable, _) if variable.has_layout() => self.store_memory(pointer, leaf)?,
                (Variable { class: StorageClass::Output, .. }, Stage::Mesh) => self.store_mesh_output(pointer, leaf)?,
                _ => self.store_leaf(pointer, leaf)?,
            }
        }
        Ok(())
    }

    pub(super) fn store_leaf(&mut self, pointer: Pointer, mut value: Operand) -> Result<()> {
        if pointer.lane.is_some() {
            value = self.load_stored(pointer).and_then(|old| self.insert_lane(old, pointer.lane, value))?;
        }
        let index = self.total(pointer.position);
        match self.store_of(pointer)? {
            Store::Local(local) => self.b.set(local, value),
            Store::Array(array, _) if self.module.arrays[array.0 as usize].contents.is_some() => {
                return self.bad("a constant is written");
            }
            Store::Array(array, ty) => self.b.array_store(array, index, ty.lane_mask(), value),
        }
        Ok(())
    }
}
