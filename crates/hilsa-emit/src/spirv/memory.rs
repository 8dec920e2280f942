//! Buffers and group-shared memory that are declared as plain rows or words, and atomics.

use super::bindings::unbound_class;
use super::blocks::Layer;
use super::body::{Body, Derived};
use super::descriptors::{Declared, Descriptor, Descriptors, View, units_in_element};
use super::images::Images;
use super::writer::{Id, Words};
use super::{DescriptorType, Role};
use ::spirv::{Capability, MemorySemantics, Op as Spv, Scope, StorageClass};
use hilsa_ir::{
    Atomic, Flags, Inst, InstId, Op, Operand, Resource, ResourceClass, ResourceKind, Scalar, Synchronization, Type,
};

/// The operands of a load or a store, with the word that makes it volatile if it is.
fn with_access(operands: &[Id], access: &Inst) -> Words {
    let volatile = access.flags.contains(Flags::VOLATILE).then_some(::spirv::MemoryAccess::VOLATILE.bits());
    operands.iter().copied().chain(volatile).collect()
}

/// A number that is partly known.
#[derive(Clone, Copy)]
struct Index {
    variable: Option<Id>,
    constant: u32,
}

/// The first of some consecutive units of a raw or structured buffer.
struct Address {
    descriptor: Descriptor,
    unit: Scalar,
    /// The indices before the last.
    outer: Words,
    index: Index,
}

/// Reads and writes buffers by offset.
pub(super) struct Buffers<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
}

impl<'a> Buffers<'_, 'a> {
    fn descriptors(&mut self) -> Descriptors<'_, 'a> {
        Descriptors { body: self.body, declared: self.declared }
    }

    fn images(&mut self) -> Images<'_, 'a> {
        Images { body: self.body, declared: self.declared }
    }

    fn index_id(&mut self, index: Index, step: usize) -> Id {
        match (index.variable, index.constant.wrapping_add(step as u32)) {
            (None, constant) => self.body.w.u32(constant),
            (Some(variable), 0) => variable,
            (Some(variable), constant) => self.body.w.op_int(Spv::IAdd, Type::U32, variable, constant.into()),
        }
    }

    /// A byte offset in units of `size` bytes.
    fn quotient(&mut self, offset: Operand, size: u32) -> Index {
        if let Some(constant) = self.body.function.constant_u32(offset) {
            return Index { variable: None, constant: constant / size };
        }
        let key = Derived::Quotient(offset, size);
        let variable = self.body.recall(key).unwrap_or_else(|| {
            let bytes = self.body.value(offset);
            let units = self.body.w.op_int(Spv::ShiftRightLogical, Type::U32, bytes, size.trailing_zeros().into());
            self.body.remember(key, units)
        });
        Index { variable: Some(variable), constant: 0 }
    }

    /// Adds `element * units` to an index, for an element of at most `last`.
    fn advance(&mut self, index: Index, element: Operand, last: u32, units: u32) -> Index {
        if let Some(element) = self.body.function.constant_u32(element) {
            return Index { constant: index.constant.wrapping_add(element.min(last).wrapping_mul(units)), ..index };
        }
        let mut start = self.body.bounded(element, last);
        if units != 1 {
            start = self.body.w.op_int(Spv::IMul, Type::U32, start, units.into());
        }
        let variable = index.variable.map_or(start, |rest| self.body.w.op(Spv::IAdd, Type::U32, &[start, rest]));
        Index { variable: Some(variable), ..index }
    }

    /// The integers that a buffer is seen as, for an access whose lanes are of type `scalar`.
    fn unit_and_view(&mut self, number: u32, scalar: Scalar) -> (Scalar, View) {
        let sizes = self.body.usage.resources[number as usize].access_sizes;
        let unit = match self.descriptors().binding(number, Role::Resource).map(|binding| binding.descriptor_type) {
            Some(DescriptorType::StorageBuffer)
                if scalar.bits() == 64 && !self.body.usage.resources[number as usize].has_wide_atomics =>
            {
                Scalar::U32
            }
            Some(DescriptorType::StorageBuffer) => scalar.as_int(),
            Some(_) => return (Scalar::U32, View::Plain),
            // Stages must agree on a payload's type.
            None if unbound_class(&self.body.module.interface.resources[number as usize])
                != StorageClass::Workgroup =>
            {
                Scalar::U32
            }
            // Group-shared memory cannot have two views.
            None if sizes & 2 != 0 => Scalar::U16,
            None if sizes == 8 && self.body.usage.resources[number as usize].has_atomics => Scalar::U64,
            None => Scalar::U32,
        };
        (unit, View::Memory(unit))
    }

    /// `args` starts with the buffer, the element and the byte offset.
    fn address(&mut self, args: &[Operand], scalar: Scalar) -> Option<Address> {
        let (number, resource) = self.body.resource(args[0])?;
        let (unit, view) = self.unit_and_view(number, scalar);
        let (descriptor, size) = (self.descriptors().descriptor(args[0], view)?, unit.bits() / 8);
        let is_block = matches!(descriptor.variable.class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let mut outer = Words::from_iter(is_block.then(|| self.body.w.u32(0)));
        let mut index = self.quotient(args[2], size);
        if let (Some(element), ResourceKind::Structured { stride }) = (args[1].get(), resource.kind) {
            // Drivers compute addresses in 32 bits, where an element far out of bounds would wrap around to the start.
            let last = if resource.class == ResourceClass::GroupShared {
                u32::MAX
            } else {
                (u32::MAX / stride.max(1)).max(1) - 1
            };
            if is_block && units_in_element(resource, unit).is_some() {
                outer.push(self.body.bounded(element, last));
            } else {
                index = self.advance(index, element, last, stride / size);
            }
        }
        Some(Address { descriptor, unit, outer, index })
    }

    fn unit_pointer(&mut self, address: &Address, step: usize) -> Id {
        let (mut indices, unit) = (address.outer.clone(), self.body.w.ty(address.unit.vector(1)));
        indices.push(self.index_id(address.index, step));
        self.descriptors().point_into(&address.descriptor, unit, &indices)
    }

    pub fn buffer_load(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Id {
        let (ty, Some(address)) = (inst.ty, self.address(args, inst.ty.scalar())) else { return 0 };
        let (unit, count) = (address.unit.vector(1), (ty.bits() / address.unit.bits()) as usize);
        let load_unit = |step| {
            if address.descriptor.variable.image.is_none() {
                let pointer = self.unit_pointer(&address, step);
                return self.body.w.op(Spv::Load, unit, &with_access(&[pointer], inst));
            }
            let Some((buffer, image)) = self.images().image(args[0]) else { return 0 };
            let status = (step == 0 && inst.flags.contains(Flags::STATUS)).then_some(id);
            let operands = [buffer, self.index_id(address.index, step)];
            let texel = self.images().read_image(&image, &operands, status);
            self.body.w.lane(texel, Type::U32X4, 0)
        };
        let units: Words = (0..count).map(load_unit).collect();
        let lanes_at_once = (4 * ty.lanes() / count).min(ty.lanes());
        let join = |units: &[Id]| {
            let bits = self.body.w.compose(unit.with_lanes(units.len()), units);
            self.body.w.cast(bits, unit.with_lanes(units.len()), ty.with_lanes(units.len() * ty.lanes() / count))
        };
        let parts: Words = units.chunks(lanes_at_once * count / ty.lanes()).map(join).collect();
        self.body.w.compose(ty, &parts)
    }

    pub fn buffer_store(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let ty = self.body.function.type_of(args[3]);
        let Some(address) = self.address(args, ty.scalar()) else { return 0 };
        let units = address.unit.vector((ty.scalar().bits() / address.unit.bits()) as usize);
        for lane in 0..ty.lanes() {
            let source = self.body.function.lane_source(args[3].lane(lane));
            let source = self.body.function.uncast(source).unwrap_or(source);
            let bits = match self.body.function.constant(source) {
                Some(constant) if units.lanes() == 1 => self.body.w.splat(units, constant.bits[0]),
                _ => {
                    let value = self.body.value(source);
                    self.body.w.cast(value, self.body.function.type_of(source), units)
                }
            };
            for part in 0..units.lanes() {
                let (value, step) = (self.body.w.lane(bits, units, part), lane * units.lanes() + part);
                if address.descriptor.variable.image.is_none() {
                    let pointer = self.unit_pointer(&address, step);
                    self.body.w.statement(Spv::Store, &with_access(&[pointer, value], inst));
                } else if let Some((buffer, _)) = self.images().image(args[0]) {
                    let operands = [buffer, self.index_id(address.index, step), value];
                    self.body.w.statement(Spv::ImageWrite, &operands);
                }
            }
        }
        0
    }

    /// The elements of a structured buffer, or the bytes of a raw one.
    pub fn buffer_size(&mut self, handle: Operand, number: u32, resource: &Resource) -> Id {
        if self.body.usage.resources[number as usize].root_type.is_some() {
            let Some(descriptor) = self.descriptors().descriptor(handle, View::Typed(Layer::Main)) else { return 0 };
            let block = self.descriptors().point_into(&descriptor, descriptor.variable.ty, &[]);
            return self.body.w.op(Spv::ArrayLength, Type::U32, &[block, 0]);
        }
        let stride = if let ResourceKind::Structured { stride } = resource.kind { stride.max(1) } else { 1 };
        let scalar = if stride == 1 || stride.is_multiple_of(4) { Scalar::U32 } else { Scalar::U16 };
        let (unit, view) = self.unit_and_view(number, scalar);
        let Some(descriptor) = self.descriptors().descriptor(handle, view) else { return 0 };
        let size = unit.bits() / 8;
        let (length, size) = if descriptor.variable.image.is_some() {
            let Some((buffer, _)) = self.images().image(handle) else { return 0 };
            self.body.w.require(Capability::ImageQuery);
            (self.body.w.op(Spv::ImageQuerySize, Type::U32, &[buffer]), size)
        } else {
            let block = self.descriptors().point_into(&descriptor, descriptor.variable.ty, &[]);
            (
                self.body.w.op(Spv::ArrayLength, Type::U32, &[block, 0]),
                size * units_in_element(resource, unit).unwrap_or(1),
            )
        };
        if size == stride {
            return length;
        }
        let bytes = self.body.w.op_int(Spv::IMul, Type::U32, length, size.into());
        if stride == 1 { bytes } else { self.body.w.op_int(Spv::UDiv, Type::U32, bytes, stride.into()) }
    }

    pub fn constant_load(&mut self, handle: Operand, row: Operand) -> Id {
        let Some((_, resource)) = self.body.resource(handle) else { return 0 };
        let mut pushed = self.body.options.push_constants.iter();
        if let Some(push) = pushed.find(|push| (push.space, push.register) == (resource.space, resource.register)) {
            let index = self.advance(Index { variable: None, constant: push.offset / 4 }, row, u32::MAX, 4);
            let end = push.offset.saturating_add(push.size) / 4;
            let load_word = |lane: usize| {
                if index.constant.saturating_add(lane as u32) >= end {
                    return self.body.w.u32(0);
                }
                let word = self.index_id(index, lane);
                self.descriptors().push_constant(word)
            };
            let words = [0, 1, 2, 3].map(load_word);
            let bits = self.body.w.compose(Type::U32X4, &words);
            return self.body.w.cast(bits, Type::U32X4, Type::F32X4);
        }
        let Some(descriptor) = self.descriptors().descriptor(handle, View::Plain) else { return 0 };
        let (ty, indices) = (self.body.w.ty(Type::F32X4), [self.body.w.u32(0), self.body.value(row)]);
        let pointer = self.descriptors().point_into(&descriptor, ty, &indices);
        self.body.w.typed(Spv::Load, ty, &[pointer])
    }

    /// The buffer of class instances has two rows for each slot: the instance, and then the function table.
    pub fn class_instance(&mut self, inst: &Inst, slot: Operand) -> Id {
        let Some(binding) = self.declared.bindings.iter().find(|binding| binding.role == Role::ClassInstances) else {
            return 0;
        };
        let row = self.body.w.ty(Type::U32X4);
        let rows = self.body.w.array(row, Some(2), 16);
        let slots = self.body.w.array(rows, Some(self.body.module.interface.interface_slots), 32);
        let buffer = self.descriptors().uniform_buffer(binding.set, binding.binding, 0, slots);
        if self.body.options.debug_names {
            self.body.w.name(buffer, "$ClassInstances");
        }
        let (zero, one, slot) = (self.body.w.u32(0), self.body.w.u32(1), self.body.value(slot));
        let path: &[Id] = if inst.op == Op::InterfaceThis { &[zero, slot, zero] } else { &[zero, slot, one, zero] };
        self.body.w.load(StorageClass::Uniform, inst.ty, buffer, path)
    }

    /// A pointer to one texel of a storage image.
    fn texel_pointer(&mut self, descriptor: &Descriptor, coordinates: Id, sample: Option<Id>) -> Option<(Id, Id)> {
        let image = descriptor.variable.image?;
        let texel = self.body.w.signed_type(image.scalar.vector(1), image.is_signed);
        let (ty, sample) =
            (self.body.w.pointer(StorageClass::Image, texel), sample.unwrap_or_else(|| self.body.w.u32(0)));
        let whole = self.descriptors().point_into(descriptor, descriptor.variable.ty, &[]);
        let pointer = self.body.w.typed(Spv::ImageTexelPointer, ty, &[whole, coordinates, sample]);
        Some((self.body.mark_non_uniform(pointer, descriptor.is_non_uniform), texel))
    }

    /// What an atomic acts on: a pointer, the type that it points to, and its scope.
    fn atomic_target(&mut self, inst: &Inst, args: &[Operand]) -> Option<(Id, Id, Scope)> {
        let (_, resource) = self.body.resource(args[0])?;
        if let ResourceKind::Typed { component_type, .. } = resource.kind {
            let needs_bits = component_type.scalar().is_float() && inst.imm != Atomic::Exchange as u32;
            let descriptor =
                self.descriptors().descriptor(args[0], if needs_bits { View::Bits } else { View::Plain })?;
            let coordinates = self.body.value(args[1]);
            let (pointer, ty) = self.texel_pointer(&descriptor, coordinates, None)?;
            return Some((pointer, ty, Scope::Device));
        }
        let address = self.address(args, inst.ty.scalar())?;
        if address.unit.bits() != inst.ty.bits() {
            self.body
                .refuse("a 64-bit atomic acts on a texel buffer, or on group-shared memory that has narrower accesses");
            return None;
        }
        if address.descriptor.variable.image.is_some() {
            let index = self.index_id(address.index, 0);
            let (pointer, ty) = self.texel_pointer(&address.descriptor, index, None)?;
            return Some((pointer, ty, Scope::Device));
        }
        let is_shared = matches!(
            address.descriptor.variable.class,
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT
        );
        let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
        Some((self.unit_pointer(&address, 0), self.body.w.ty(address.unit.vector(1)), scope))
    }

    pub fn atomic(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let Some((pointer, ty, scope)) = self.atomic_target(inst, args) else { return 0 };
        write_atomic(self.body, inst, args, pointer, ty, scope)
    }

    pub fn counter(&mut self, inst: &Inst, handle: Operand) -> Id {
        let Some(descriptor) = self.descriptors().descriptor(handle, View::Counter) else { return 0 };
        let (ty, zero, scope) = (self.body.w.ty(Type::U32), self.body.w.u32(0), self.body.w.u32(Scope::Device as u32));
        let pointer = match self.texel_pointer(&descriptor, zero, None) {
            Some((pointer, _)) => pointer,
            None if descriptor.variable.class == StorageClass::AtomicCounter => {
                self.descriptors().point_into(&descriptor, ty, &[])
            }
            None => self.descriptors().point_into(&descriptor, ty, &[zero]),
        };
        if inst.op == Op::CounterIncrement {
            return self.body.w.typed(Spv::AtomicIIncrement, ty, &[pointer, scope, zero]);
        }
        let old = self.body.w.typed(Spv::AtomicIDecrement, ty, &[pointer, scope, zero]);
        self.body.w.op_int(Spv::ISub, Type::U32, old, 1)
    }
}

/// An atomic on what `pointer` points to, which is of type `ty`.
pub(super) fn write_atomic(body: &mut Body, inst: &Inst, args: &[Operand], pointer: Id, ty: Id, scope: Scope) -> Id {
    let op = match Atomic::from_imm(inst.imm) {
        Atomic::Add => Spv::AtomicIAdd,
        Atomic::And => Spv::AtomicAnd,
        Atomic::Or => Spv::AtomicOr,
        Atomic::Xor => Spv::AtomicXor,
        Atomic::SMin => Spv::AtomicSMin,
        Atomic::SMax => Spv::AtomicSMax,
        Atomic::UMin => Spv::AtomicUMin,
        Atomic::UMax => Spv::AtomicUMax,
        Atomic::Exchange => Spv::AtomicExchange,
        Atomic::CompareExchange => Spv::AtomicCompareExchange,
    };
    if inst.ty.bits() == 64 {
        body.w.require(Capability::Int64Atomics);
    }
    let order = Synchronization::from_bits_retain(inst.mask);
    let scope = if order.contains(Synchronization::WITHIN_GROUP) { Scope::Workgroup } else { scope };
    let (own_type, relaxed) = (body.w.ty(inst.ty), body.w.u32(0));
    let mut operands = Words::from_slice(&[pointer, body.w.u32(scope as u32), body.w.u32(semantics(order).bits())]);
    operands.extend(args[4].is_some().then_some(relaxed));
    for arg in args[3..].iter().filter_map(|arg| arg.get()) {
        let value = body.value(arg);
        operands.push(if ty == own_type { value } else { body.w.typed(Spv::Bitcast, ty, &[value]) });
    }
    let old = body.w.typed(op, ty, &operands);
    if ty == own_type { old } else { body.w.typed(Spv::Bitcast, own_type, &[old]) }
}

fn semantics(order: Synchronization) -> MemorySemantics {
    let mut memory = MemorySemantics::empty();
    memory.set(
        MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY,
        order.contains(Synchronization::RESOURCES),
    );
    memory.set(MemorySemantics::WORKGROUP_MEMORY, order.contains(Synchronization::GROUP_SHARED));
    match [Synchronization::ACQUIRE, Synchronization::RELEASE].map(|it| order.contains(it) && !memory.is_empty()) {
        [true, true] => memory | MemorySemantics::ACQUIRE_RELEASE,
        [true, false] => memory | MemorySemantics::ACQUIRE,
        [false, true] => memory | MemorySemantics::RELEASE,
        [false, false] => MemorySemantics::empty(),
    }
}
