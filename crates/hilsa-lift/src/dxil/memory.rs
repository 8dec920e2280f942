//! Variables and pointers: private arrays, group-shared memory and payloads.

use super::Lifter;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::{self, Instruction, Modification, Opcode, TypeId, ValueId, ValueKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Array, ArrayId, Atomic, Constant, Inst, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceId,
    ResourceKind, Scalar, Type,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const GROUP_SHARED_SPACE: u32 = 3;
const MAX_VARIABLE_BYTES: u32 = 1 << 22;
const MAX_TYPE_DEPTH: u32 = 64;
/// The list of the functions that give a library's static variables their first values.
pub(super) const CONSTRUCTORS: &[u8] = dxil::CONSTRUCTORS.as_bytes();

/// Each number is at a multiple of its size.
#[derive(Clone, Copy, Default)]
struct Layout {
    size: u32,
    alignment: u32,
    /// The type of all its numbers or, if they differ, an integer as small as the smallest.
    cell: Option<Scalar>,
    /// It holds no vector, and all its numbers are of one size.
    is_plain: bool,
    /// The product of the lengths of nested arrays.
    elements: u32,
    depth: u32,
    /// Where a struct's entries start in [`Memory::member_offsets`].
    first_member: u32,
}

#[derive(Clone, Copy)]
enum Allocation {
    Private(ArrayId, Scalar),
    /// A structured buffer of cells of this size, or a raw one if that is 1.
    Shared(ResourceId, u32),
}

impl Allocation {
    fn cell_size(self) -> u32 {
        match self {
            Self::Private(_, cell) => cell.bits() / 8,
            Self::Shared(_, size) => size,
        }
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// By type, from the first use of a pointer on.
    layouts: Vec<Layout>,
    member_offsets: Vec<u32>,
    places: Vec<Allocation>,
    globals: FxHashMap<u32, u32>,
    /// By flags and size.
    payloads: FxHashMap<(u16, u32), u32>,
}

fn stored_as(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { scalar }
}

impl Lifter<'_> {
    fn layout(&mut self, ty: TypeId) -> Layout {
        for id in self.memory.layouts.len()..=ty as usize {
            let layout = self.lay_out(self.source.types[id]);
            self.memory.layouts.push(layout);
        }
        self.memory.layouts[ty as usize]
    }

    fn lay_out(&mut self, ty: dxil::Type) -> Layout {
        let empty = Layout { alignment: 1, is_plain: true, elements: 1, ..Layout::default() };
        let repeated = |part: Layout, length: u64| {
            let length = u32::try_from(length).unwrap_or(u32::MAX);
            Layout {
                size: part.size.saturating_mul(length),
                elements: part.elements.saturating_mul(length),
                depth: part.depth + 1,
                ..part
            }
        };
        match ty {
            dxil::Type::Array { element, length } => repeated(self.memory.layouts[element as usize], length),
            dxil::Type::Vector { element, length } => {
                Layout { is_plain: false, ..repeated(self.memory.layouts[element as usize], length.into()) }
            }
            dxil::Type::Struct { members, .. } => {
                let mut whole = Layout { first_member: self.memory.member_offsets.len() as u32, ..empty };
                for &member in &self.source[members] {
                    let part = self.memory.layouts[member as usize];
                    let offset = whole.size.checked_next_multiple_of(part.alignment).unwrap_or(u32::MAX);
                    self.memory.member_offsets.push(offset);
                    whole.is_plain &=
                        part.is_plain && whole.cell.zip(part.cell).is_none_or(|(a, b)| a.bits() == b.bits());
                    whole.cell = match (whole.cell, part.cell) {
                        (Some(a), Some(b)) if a != b => Some(if a.bits() < b.bits() { a } else { b }.as_int()),
                        (a, b) => a.or(b),
                    };
                    (whole.size, whole.alignment) =
                        (offset.saturating_add(part.size), whole.alignment.max(part.alignment));
                    whole.depth = whole.depth.max(part.depth + 1);
                }
                Layout { size: whole.size.checked_next_multiple_of(whole.alignment).unwrap_or(u32::MAX), ..whole }
            }
            other => self.scalar_of(other).map(stored_as).map_or(empty, |cell| Layout {
                size: cell.bits() / 8,
                alignment: cell.bits() / 8,
                cell: Some(cell),
                ..empty
            }),
        }
    }

    fn variable_layout(&mut self, ty: TypeId) -> Result<Layout> {
        let layout = self.layout(ty);
        if layout.size > MAX_VARIABLE_BYTES || layout.depth > MAX_TYPE_DEPTH {
            let message = format!("a variable has more than {MAX_VARIABLE_BYTES} bytes, or {MAX_TYPE_DEPTH} levels");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
        Ok(layout)
    }

    pub fn size_of(&mut self, ty: TypeId) -> Result<u32> {
        Ok(self.variable_layout(ty)?.size)
    }

    pub fn pointee(&self, pointer: ValueId) -> Result<TypeId> {
        if let dxil::Type::Pointer { to, .. } = self.source.type_of(pointer) {
            Ok(to)
        } else {
            self.malformed("an operand is not a pointer")
        }
    }

    fn add_place(&mut self, place: Allocation) -> u32 {
        self.memory.places.push(place);
        self.memory.places.len() as u32 - 1
    }

    pub fn start_of(&mut self, place: u32) -> Value {
        Value::new(Meaning::Pointer(place), self.b.u32(0))
    }

    pub fn private_place(&mut self, ty: TypeId, initial: Option<ValueId>) -> Result<u32> {
        let layout = self.variable_layout(ty)?;
        let cell = layout.cell.unwrap_or(Scalar::U32);
        let contents = initial.map(|value| self.cells_of(value, cell)).transpose()?;
        let length = (layout.size / (cell.bits() / 8)).max(1);
        let array = self.module.add_array(Array { element: cell.vector(1), length, contents });
        Ok(self.add_place(Allocation::Private(array, cell)))
    }

    /// A new variable that an invocation has to itself, and a pointer to it.
    pub fn private_variable(&mut self, ty: TypeId) -> Result<(ArrayId, Value)> {
        let place = self.private_place(ty, None)?;
        Ok((ArrayId(self.module.arrays.len() as u32 - 1), self.start_of(place)))
    }

    fn shared_place(&mut self, size: u32, cell_size: u32, flags: ResourceFlags) -> u32 {
        let kind = if cell_size == 1 { ResourceKind::Raw } else { ResourceKind::Structured { stride: cell_size } };
        let (register, shared_size) = (self.memory.places.len() as u32, size.max(1).next_multiple_of(4));
        let resource = Resource::new("", ResourceClass::GroupShared, kind)
            .with_register(register)
            .with_shared_size(shared_size)
            .with_flags(flags);
        let resource = self.module.interface.add_resource(resource);
        self.add_place(Allocation::Shared(resource, cell_size))
    }

    /// The payload that holds a type. A shader has one of each kind, except of those that it passes on.
    pub fn payload(&mut self, ty: TypeId, flags: ResourceFlags) -> Result<(Value, ResourceId)> {
        let size = self.size_of(ty)?;
        self.payload_of_size(size, flags)
    }

    pub fn payload_of_size(&mut self, size: u32, flags: ResourceFlags) -> Result<(Value, ResourceId)> {
        let key = (
            flags.bits(),
            if flags == ResourceFlags::RAY_PAYLOAD || flags == ResourceFlags::CALLABLE_DATA { size } else { 0 },
        );
        let place = self.memory.payloads.get(&key).copied().unwrap_or_else(|| self.shared_place(size, 1, flags));
        self.memory.payloads.insert(key, place);
        let Allocation::Shared(resource, _) = self.memory.places[place as usize] else {
            return self.malformed("a payload is private");
        };
        let declared = &mut self.module.interface.resources[resource.0 as usize].shared_size;
        *declared = size.next_multiple_of(4).max(*declared);
        Ok((self.start_of(place), resource))
    }

    /// The resource that a pointer points to the start of, if it does.
    pub fn whole_shared(&self, pointer: Value) -> Option<ResourceId> {
        let Meaning::Pointer(place) = pointer.shape else { return None };
        let Allocation::Shared(resource, _) = self.memory.places[place as usize] else { return None };
        (self.b.function().constant_u32(pointer.operand) == Some(0)).then_some(resource)
    }

    pub fn global(&mut self, index: u32) -> Result<Value> {
        let global = &self.source.globals[index as usize];
        if let Some(resource) = self.resources.of_variable(global.value) {
            return Ok(Value::new(Meaning::HandlePointer { resource, is_non_uniform: false }, self.b.u32(0)));
        }
        let place = match self.memory.globals.get(&index) {
            Some(&place) => place,
            None if global.space == GROUP_SHARED_SPACE => {
                let layout = self.variable_layout(global.ty)?;
                let cell_size = layout.cell.filter(|_| layout.is_plain).map_or(1, |cell| cell.bits() / 8);
                self.shared_place(layout.size, cell_size, ResourceFlags::empty())
            }
            None if global.initializer.is_none() => return self.unsupported("a variable that another library defines"),
            None => self.private_place(global.ty, global.initializer.filter(|_| global.is_constant))?,
        };
        self.memory.globals.insert(index, place);
        Ok(self.start_of(place))
    }

    pub fn initialize_globals(&mut self) -> Result<()> {
        let source = self.source;
        // DXC has inlined the constructors into each shader.
        let is_variable = |it: &&dxil::Global| !it.is_constant && &source[it.name] != CONSTRUCTORS;
        for global in source.globals.iter().filter(|global| global.space != GROUP_SHARED_SPACE).filter(is_variable) {
            let initial = global.initializer.filter(|&value| !matches!(source.value(value).kind, ValueKind::Undefined));
            if let Some(initial) = initial
                && let Meaning::Pointer(place) = self.value(global.value)?.shape
                && let Allocation::Private(array, cell) = self.memory.places[place as usize]
            {
                for (value, index) in self.cells_of(initial, cell)?.into_iter().zip(0..) {
                    let (index, value) = (self.b.u32(index), self.b.constant(value));
                    self.b.array_store(array, index, 1, value);
                }
            }
        }
        Ok(())
    }

    fn cells_of(&mut self, constant: ValueId, cell: Scalar) -> Result<Vec<Constant>> {
        let (source, cell_size) = (self.source, cell.bits() / 8);
        let count = (self.variable_layout(source.value(constant).ty)?.size / cell_size).max(1) as usize;
        self.spend(count)?;
        let mut cells = vec![Constant::zero(cell.vector(1)); count];
        let mut write = |offset: u32, size: u32, bits: u64| {
            for (cell, part) in cells.iter_mut().skip((offset / cell_size) as usize).zip(0..size.min(8) / cell_size) {
                *cell = Constant::splat(cell.ty, bits >> (8 * cell_size * part));
            }
        };
        let mut work = vec![(constant, 0u32)];
        while let Some((id, start)) = work.pop() {
            let dxil::Value { ty, kind } = source.value(id);
            let leaf = source.part(ty, 0).unwrap_or(ty);
            let (size, leaf_type) = (self.layout(leaf).size, source.types[leaf as usize]);
            let bits = |this: &Self, bits: u64| {
                if matches!(leaf_type, dxil::Type::Integer(1)) { bits & 1 } else { this.constant_bits(leaf_type, bits) }
            };
            match kind {
                ValueKind::Undefined | ValueKind::Null => {}
                ValueKind::Number(number) => write(start, size, bits(self, number)),
                ValueKind::Data(numbers) => {
                    self.spend(source[numbers].len())?;
                    for (&number, index) in source[numbers].iter().zip(0u32..) {
                        write(start.saturating_add(index.saturating_mul(size)), size, bits(self, number));
                    }
                }
                ValueKind::Aggregate(parts) => {
                    self.spend(source[parts].len())?;
                    for (&part, index) in source[parts].iter().zip(0..) {
                        self.ensure(
                            source.part(ty, index.into()) == Some(source.value(part).ty),
                            "a constant's part has the wrong type",
                        )?;
                        work.push((part, start.saturating_add(self.part_offset(ty, index))));
                    }
                }
                _ => return self.unsupported("an initial value that is not made of numbers"),
            }
        }
        Ok(cells)
    }

    /// The part must exist.
    pub fn part_offset(&mut self, ty: TypeId, index: u32) -> u32 {
        let first_member = self.layout(ty).first_member;
        match self.source.types[ty as usize] {
            dxil::Type::Struct { .. } => self.memory.member_offsets[(first_member + index) as usize],
            _ => self.source.part(ty, 0).map_or(0, |element| self.layout(element).size.saturating_mul(index)),
        }
    }

    pub fn memory_instruction(&mut self, index: u32, instruction: &Instruction) -> Result<Value> {
        let source = self.source;
        match (instruction.opcode, &source[instruction.operands]) {
            (Opcode::Alloca, &[count]) if source.number(count) == Some(1) => {
                let place = self.private_place(self.pointee(instruction.result)?, None)?;
                Ok(self.start_of(place))
            }
            (Opcode::ElementPointer, &[pointer, ref indices @ ..]) => {
                let mut element = self.element_pointer(pointer, indices)?;
                if let Meaning::HandlePointer { is_non_uniform, .. } = &mut element.shape {
                    *is_non_uniform |= self.attachment(index, self.calls.kinds.non_uniform).is_some();
                }
                Ok(element)
            }
            (Opcode::Load, &[pointer]) => match self.value(pointer)? {
                Value { shape: Meaning::HandlePointer { resource, is_non_uniform }, operand, .. } => {
                    Ok(Value::new(Meaning::Handle { resource, is_non_uniform }, operand))
                }
                place => self.read(place, self.pointee(pointer)?),
            },
            (Opcode::Store, &[value, pointer]) => {
                let pointer = self.value(pointer)?;
                self.write(pointer, value).map(|()| Value::default())
            }
            (Opcode::Modify(modification), &[pointer, value]) => Ok(self.modify(modification, pointer, value)?.into()),
            (Opcode::CompareExchange, &[pointer, comparand, value]) => {
                let (comparand, value) = (self.number(comparand)?, self.number(value)?);
                let old = self.shared_atomic(Atomic::CompareExchange, pointer, value, comparand)?;
                let is_equal = self.checked(Op::IEq, &[old, comparand])?;
                let is_equal = self.adapted(is_equal, self.b.type_of(old).scalar(), false)?;
                Ok(Value::new(Meaning::Parts, self.b.compose(&[old, is_equal])))
            }
            (opcode, _) => self.unsupported(format_args!("this form of `{opcode:?}`")),
        }
    }

    fn element_pointer(&mut self, pointer: ValueId, indices: &[ValueId]) -> Result<Value> {
        let (Value { shape, operand: mut position, .. }, mut ty) = (self.value(pointer)?, self.pointee(pointer)?);
        let cell_size = match shape {
            Meaning::Pointer(place) => self.memory.places[place as usize].cell_size(),
            Meaning::HandlePointer { .. } => 1,
            _ => return self.malformed("an address is taken inside something that is no variable"),
        };
        for (level, &index) in indices.iter().enumerate() {
            let (outer, known) = (ty, self.source.number(index));
            if level > 0 {
                let Some(part) = self.source.part(outer, known.unwrap_or(u64::MAX)) else {
                    return self.malformed("an index names no part of its type");
                };
                ty = part;
            }
            let (count, stride) = match (self.source.types[outer as usize], shape) {
                _ if known == Some(0) => continue,
                (_, Meaning::HandlePointer { .. }) => (self.index(index)?, self.layout(ty).elements),
                (dxil::Type::Struct { .. }, _) if level > 0 => {
                    (self.b.u32(1), self.part_offset(outer, known.unwrap_or(0) as u32))
                }
                _ => (self.index(index)?, self.layout(ty).size),
            };
            if !stride.is_multiple_of(cell_size) {
                return self.unsupported("a pointer into the middle of a number");
            }
            let step = if stride == cell_size {
                count
            } else {
                self.b.binary_int(Op::IMul, count, (stride / cell_size).into())
            };
            position = if self.b.function().constant_u32(position) == Some(0) {
                step
            } else {
                self.b.binary(Op::IAdd, position, step)
            };
        }
        Ok(Value::new(shape, position))
    }

    /// A pointer that is `bytes` after another.
    pub fn advanced(&mut self, pointer: Value, bytes: u32) -> Result<Value> {
        let Meaning::Pointer(place) = pointer.shape else { return self.malformed("an operand is not a pointer") };
        let cells = bytes / self.memory.places[place as usize].cell_size();
        Ok(Value::new(pointer.shape, self.b.binary_int(Op::IAdd, pointer.operand, cells.into())))
    }

    /// A place, and the cell that is `bytes` after a pointer, for an access of type `ty`.
    fn cell_at(&mut self, pointer: Value, bytes: u32, ty: Type) -> Result<(Allocation, Operand)> {
        let Meaning::Pointer(place) = pointer.shape else {
            return self.unsupported("a load or store that is not of a number in a variable");
        };
        let place = self.memory.places[place as usize];
        let fits = match place {
            Allocation::Private(_, cell) => cell.bits() <= ty.scalar().bits(),
            Allocation::Shared(_, size) => size == 1 || 8 * size == ty.bits(),
        };
        if !fits {
            return self.unsupported("an access of another width than its variable's");
        }
        let cells = u64::from(bytes / place.cell_size());
        Ok((place, if cells == 0 { pointer.operand } else { self.b.binary_int(Op::IAdd, pointer.operand, cells) }))
    }

    /// The buffer, element and byte offset of a cell.
    fn shared_address(&mut self, resource: ResourceId, cell_size: u32, cell: Operand) -> [Operand; 3] {
        let handle = self.b.handle(&self.module.interface, resource, Operand::NONE, false);
        if cell_size == 1 { [handle, Operand::NONE, cell] } else { [handle, cell, self.b.u32(0)] }
    }

    pub fn load(&mut self, pointer: Value, bytes: u32, ty: Type) -> Result<Operand> {
        let stored = ty.with_scalar(stored_as(ty.scalar()));
        let value = match self.cell_at(pointer, bytes, stored)? {
            (Allocation::Shared(resource, size), cell) => {
                let address = self.shared_address(resource, size, cell);
                self.b.emit(Inst::new(Op::BufferLoad, stored), &address)
            }
            (Allocation::Private(array, cell), first) => {
                let load_cell = |step: u32| {
                    let index = if step == 0 { first } else { self.b.binary_int(Op::IAdd, first, step.into()) };
                    self.b.array_load(array, cell.vector(1), index)
                };
                let cells: SmallVec<[Operand; 4]> = (0..stored.bits() / cell.bits()).map(load_cell).collect();
                let join = |cells: &[Operand]| {
                    let bits = self.b.compose(cells);
                    self.b.bitcast(bits, stored.scalar())
                };
                let lanes: SmallVec<[Operand; 4]> = cells.chunks(cells.len() / ty.lanes()).map(join).collect();
                self.b.compose(&lanes)
            }
        };
        self.adapted(value, ty.scalar(), false)
    }

    pub fn store(&mut self, pointer: Value, bytes: u32, value: Operand) -> Result<()> {
        let value = self.adapted(value, stored_as(self.b.type_of(value).scalar()), false)?;
        match self.cell_at(pointer, bytes, self.b.type_of(value))? {
            (Allocation::Shared(resource, size), cell) => {
                let [handle, element, offset] = self.shared_address(resource, size, cell);
                self.b.store(Op::BufferStore, 0, 0, &[handle, element, offset, value]);
            }
            (Allocation::Private(array, _), _) if self.module.arrays[array.0 as usize].contents.is_some() => {
                return self.malformed("a constant is written to");
            }
            (Allocation::Private(array, cell), first) => {
                for lane in 0..value.lanes() {
                    let cells = self.b.bitcast(value.lane(lane), cell);
                    for part in 0..cells.lanes() {
                        let step = (lane * cells.lanes() + part) as u64;
                        let index = if step == 0 { first } else { self.b.binary_int(Op::IAdd, first, step) };
                        self.b.array_store(array, index, 1, cells.lane(part));
                    }
                }
            }
        }
        Ok(())
    }

    /// Copies a value of type `ty`.
    pub fn copy(&mut self, from: Value, to: Value, ty: TypeId) -> Result<()> {
        let layout = self.variable_layout(ty)?;
        let cell = layout.cell.unwrap_or(Scalar::U32);
        self.spend(layout.size as usize)?;
        (0..layout.size).step_by(cell.bits() as usize / 8).try_for_each(|bytes| {
            let value = self.load(from, bytes, cell.vector(1))?;
            self.store(to, bytes, value)
        })
    }

    fn modify(&mut self, modification: Modification, pointer: ValueId, value: ValueId) -> Result<Operand> {
        let mut value = self.number(value)?;
        let atomic = match modification {
            Modification::Exchange => Atomic::Exchange,
            Modification::Add => Atomic::Add,
            Modification::Sub => {
                value = self.checked(Op::INeg, &[value])?;
                Atomic::Add
            }
            Modification::And => Atomic::And,
            Modification::Or => Atomic::Or,
            Modification::Xor => Atomic::Xor,
            Modification::Max => Atomic::SMax,
            Modification::Min => Atomic::SMin,
            Modification::UMax => Atomic::UMax,
            Modification::UMin => Atomic::UMin,
            Modification::Nand => return self.malformed("DXIL has no atomic `nand`"),
        };
        self.shared_atomic(atomic, pointer, value, Operand::NONE)
    }

    fn shared_atomic(
        &mut self,
        atomic: Atomic,
        pointer: ValueId,
        value: Operand,
        comparand: Operand,
    ) -> Result<Operand> {
        let (pointer, ty) = (self.value(pointer)?, self.b.type_of(value));
        self.ensure(
            ty.lanes() == 1 && matches!(ty.scalar(), Scalar::U32 | Scalar::U64),
            "an atomic is not of 32 or 64 bits",
        )?;
        let (Allocation::Shared(resource, size), cell) = self.cell_at(pointer, 0, ty)? else {
            return self.malformed("an atomic acts on private memory");
        };
        let [handle, element, offset] = self.shared_address(resource, size, cell);
        Ok(self.b.emit(Inst::new(Op::Atomic, ty).with_imm(atomic as u32), &[handle, element, offset, value, comparand]))
    }
}
