//! Constant, raw and structured buffers, group-shared memory, private arrays and atomics.

use super::bindings::unbound_class;
use super::descriptors::{Descriptor, View, units_in_element};
use super::emitter::{Derived, Emitter};
use super::writer::{Id, Words};
use super::{DescriptorType, Role};
use ::spirv::{Capability, GlslStd450Op as Glsl, Op as Spv, Scope, StorageClass};
use hilsa_ir::{
    Atomic, Constant, Flags, Inst, InstId, Op, Operand, Resource, ResourceClass, ResourceKind, Scalar, Type,
};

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

impl Emitter<'_> {
    fn index_id(&mut self, index: Index, step: usize) -> Id {
        match (index.variable, index.constant.wrapping_add(step as u32)) {
            (None, constant) => self.w.u32(constant),
            (Some(variable), 0) => variable,
            (Some(variable), constant) => self.w.op_int(Spv::IAdd, Type::U32, variable, constant.into()),
        }
    }

    /// A byte offset in units of `size` bytes.
    fn quotient(&mut self, offset: Operand, size: u32) -> Index {
        if let Some(constant) = self.function.constant_u32(offset) {
            return Index { variable: None, constant: constant / size };
        }
        let key = Derived::Quotient(offset, size);
        let variable = self.recall(key).unwrap_or_else(|| {
            let bytes = self.value(offset);
            let units = self.w.op_int(Spv::ShiftRightLogical, Type::U32, bytes, size.trailing_zeros().into());
            self.remember(key, units)
        });
        Index { variable: Some(variable), constant: 0 }
    }

    /// Adds `element * units` to an index, for an element of at most `last`.
    fn advance(&mut self, index: Index, element: Operand, last: u32, units: u32) -> Index {
        if let Some(element) = self.function.constant_u32(element) {
            return Index { constant: index.constant.wrapping_add(element.min(last).wrapping_mul(units)), ..index };
        }
        let mut start = self.bounded(element, last);
        if units != 1 {
            start = self.w.op_int(Spv::IMul, Type::U32, start, units.into());
        }
        let variable = index.variable.map_or(start, |rest| self.w.op(Spv::IAdd, Type::U32, &[start, rest]));
        Index { variable: Some(variable), ..index }
    }

    /// The integers that a buffer is seen as, for an access whose lanes are of type `scalar`.
    fn unit_and_view(&mut self, number: u32, scalar: Scalar) -> (Scalar, View) {
        let sizes = self.usage.resources[number as usize].access_sizes;
        let unit = match self.binding(number, Role::Resource).map(|binding| binding.descriptor_type) {
            Some(DescriptorType::StorageBuffer)
                if scalar.bits() == 64 && !self.usage.resources[number as usize].has_wide_atomics =>
            {
                Scalar::U32
            }
            Some(DescriptorType::StorageBuffer) => scalar.as_int(),
            Some(_) => return (Scalar::U32, View::Plain),
            // Stages must agree on a payload's type.
            None if unbound_class(&self.module.interface.resources[number as usize]) != StorageClass::Workgroup => {
                Scalar::U32
            }
            // Group-shared memory cannot have two views.
            None if sizes & 2 != 0 => Scalar::U16,
            None if sizes == 8 && self.usage.resources[number as usize].has_atomics => Scalar::U64,
            None => Scalar::U32,
        };
        (unit, View::Memory(unit))
    }

    fn bounded(&mut self, element: Operand, last: u32) -> Id {
        let number = self.value(element);
        if last == u32::MAX || self.function.constant_u32(element).is_some_and(|it| it <= last) {
            return number;
        }
        let key = Derived::Bounded(element, last);
        self.recall(key).unwrap_or_else(|| {
            let last = self.w.u32(last);
            let bounded = self.w.glsl(Glsl::UMin, Type::U32, &[number, last]);
            self.remember(key, bounded)
        })
    }

    /// `args` starts with the buffer, the element and the byte offset.
    fn address(&mut self, args: &[Operand], scalar: Scalar) -> Option<Address> {
        let (number, resource) = self.resource(args[0])?;
        let (unit, view) = self.unit_and_view(number, scalar);
        let (descriptor, size) = (self.descriptor(args[0], view)?, unit.bits() / 8);
        let is_block = matches!(descriptor.variable.class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let mut outer = Words::from_iter(is_block.then(|| self.w.u32(0)));
        let mut index = self.quotient(args[2], size);
        if let (Some(element), ResourceKind::Structured { stride }) = (args[1].get(), resource.kind) {
            // Drivers compute addresses in 32 bits, where an element far out of bounds would wrap around to the start.
            let last = if resource.class == ResourceClass::GroupShared {
                u32::MAX
            } else {
                (u32::MAX / stride.max(1)).max(1) - 1
            };
            if is_block && units_in_element(resource, unit).is_some() {
                outer.push(self.bounded(element, last));
            } else {
                index = self.advance(index, element, last, stride / size);
            }
        }
        Some(Address { descriptor, unit, outer, index })
    }

    fn unit_pointer(&mut self, address: &Address, step: usize) -> Id {
        let (mut indices, unit) = (address.outer.clone(), self.w.ty(address.unit.vector(1)));
        indices.push(self.index_id(address.index, step));
        self.point_into(&address.descriptor, unit, &indices)
    }

    pub fn buffer_load(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Id {
        let (ty, Some(address)) = (inst.ty, self.address(args, inst.ty.scalar())) else { return 0 };
        let (unit, count) = (address.unit.vector(1), (ty.bits() / address.unit.bits()) as usize);
        let load_unit = |step| {
            if address.descriptor.variable.image.is_none() {
                let pointer = self.unit_pointer(&address, step);
                return self.w.op(Spv::Load, unit, &[pointer]);
            }
            let Some((buffer, image)) = self.image(args[0]) else { return 0 };
            let status = (step == 0 && inst.flags.contains(Flags::STATUS)).then_some(id);
            let operands = [buffer, self.index_id(address.index, step)];
            let texel = self.read_image(&image, &operands, status);
            self.w.lane(texel, Type::U32X4, 0)
        };
        let units: Words = (0..count).map(load_unit).collect();
        let lanes_at_once = (4 * ty.lanes() / count).min(ty.lanes());
        let join = |units: &[Id]| {
            let bits = self.w.compose(unit.with_lanes(units.len()), units);
            self.w.cast(bits, unit.with_lanes(units.len()), ty.with_lanes(units.len() * ty.lanes() / count))
        };
        let parts: Words = units.chunks(lanes_at_once * count / ty.lanes()).map(join).collect();
        self.w.compose(ty, &parts)
    }

    pub fn buffer_store(&mut self, args: &[Operand]) -> Id {
        let ty = self.function.type_of(args[3]);
        let Some(address) = self.address(args, ty.scalar()) else { return 0 };
        let units = address.unit.vector((ty.scalar().bits() / address.unit.bits()) as usize);
        for lane in 0..ty.lanes() {
            let source = self.function.lane_source(args[3].lane(lane));
            let source = self.function.uncast(source).unwrap_or(source);
            let bits = match self.function.constant(source) {
                Some(constant) if units.lanes() == 1 => self.w.splat(units, constant.bits[0]),
                _ => {
                    let value = self.value(source);
                    self.w.cast(value, self.function.type_of(source), units)
                }
            };
            for part in 0..units.lanes() {
                let (value, step) = (self.w.lane(bits, units, part), lane * units.lanes() + part);
                if address.descriptor.variable.image.is_none() {
                    let pointer = self.unit_pointer(&address, step);
                    self.w.statement(Spv::Store, &[pointer, value]);
                } else if let Some((buffer, _)) = self.image(args[0]) {
                    let operands = [buffer, self.index_id(address.index, step), value];
                    self.w.statement(Spv::ImageWrite, &operands);
                }
            }
        }
        0
    }

    /// The elements of a structured buffer, or the bytes of a raw one.
    pub fn buffer_size(&mut self, handle: Operand, number: u32, resource: &Resource) -> Id {
        let stride = if let ResourceKind::Structured { stride } = resource.kind { stride.max(1) } else { 1 };
        let scalar = if stride == 1 || stride.is_multiple_of(4) { Scalar::U32 } else { Scalar::U16 };
        let (unit, view) = self.unit_and_view(number, scalar);
        let Some(descriptor) = self.descriptor(handle, view) else { return 0 };
        let size = unit.bits() / 8;
        let (length, size) = if descriptor.variable.image.is_some() {
            let Some((buffer, _)) = self.image(handle) else { return 0 };
            self.w.require(Capability::ImageQuery);
            (self.w.op(Spv::ImageQuerySize, Type::U32, &[buffer]), size)
        } else {
            let block = self.point_into(&descriptor, descriptor.variable.ty, &[]);
            (self.w.op(Spv::ArrayLength, Type::U32, &[block, 0]), size * units_in_element(resource, unit).unwrap_or(1))
        };
        if size == stride {
            return length;
        }
        let bytes = self.w.op_int(Spv::IMul, Type::U32, length, size.into());
        if stride == 1 { bytes } else { self.w.op_int(Spv::UDiv, Type::U32, bytes, stride.into()) }
    }

    pub fn constant_load(&mut self, handle: Operand, row: Operand) -> Id {
        let Some((_, resource)) = self.resource(handle) else { return 0 };
        let mut pushed = self.options.push_constants.iter();
        if let Some(push) = pushed.find(|push| (push.space, push.register) == (resource.space, resource.register)) {
            let index = self.advance(Index { variable: None, constant: push.offset / 4 }, row, u32::MAX, 4);
            let end = push.offset.saturating_add(push.size) / 4;
            let load_word = |lane: usize| {
                if index.constant.saturating_add(lane as u32) >= end {
                    return self.w.u32(0);
                }
                let word = self.index_id(index, lane);
                self.push_constant(word)
            };
            let words = [0, 1, 2, 3].map(load_word);
            let bits = self.w.compose(Type::U32X4, &words);
            return self.w.cast(bits, Type::U32X4, Type::F32X4);
        }
        let Some(descriptor) = self.descriptor(handle, View::Plain) else { return 0 };
        let (ty, indices) = (self.w.ty(Type::F32X4), [self.w.u32(0), self.value(row)]);
        let pointer = self.point_into(&descriptor, ty, &indices);
        self.w.typed(Spv::Load, ty, &[pointer])
    }

    /// The buffer of class instances has two rows for each slot: the instance, and then the function table.
    pub fn class_instance(&mut self, inst: &Inst, slot: Operand) -> Id {
        let Some(binding) = self.bindings.iter().find(|binding| binding.role == Role::ClassInstances) else { return 0 };
        let row = self.w.ty(Type::U32X4);
        let rows = self.w.array(row, Some(2), 16);
        let slots = self.w.array(rows, Some(self.module.interface.interface_slots), 32);
        let buffer = self.uniform_buffer(binding.set, binding.binding, 0, slots);
        if self.options.debug_names {
            self.w.name(buffer, "$ClassInstances");
        }
        let (zero, one, slot) = (self.w.u32(0), self.w.u32(1), self.value(slot));
        let path: &[Id] = if inst.op == Op::InterfaceThis { &[zero, slot, zero] } else { &[zero, slot, one, zero] };
        self.w.load(StorageClass::Uniform, inst.ty, buffer, path)
    }

    /// A pointer to one texel of a storage image.
    fn texel_pointer(&mut self, descriptor: &Descriptor, coordinates: Id, sample: Option<Id>) -> Option<(Id, Id)> {
        let image = descriptor.variable.image?;
        let texel = self.w.signed_type(image.scalar.vector(1), image.is_signed);
        let (ty, sample) = (self.w.pointer(StorageClass::Image, texel), sample.unwrap_or_else(|| self.w.u32(0)));
        let whole = self.point_into(descriptor, descriptor.variable.ty, &[]);
        let pointer = self.w.typed(Spv::ImageTexelPointer, ty, &[whole, coordinates, sample]);
        Some((self.mark_non_uniform(pointer, descriptor.is_non_uniform), texel))
    }

    /// What an atomic acts on: a pointer, the type that it points to, and its scope.
    fn atomic_target(&mut self, inst: &Inst, args: &[Operand]) -> Option<(Id, Id, Scope)> {
        let (_, resource) = self.resource(args[0])?;
        if let ResourceKind::Typed { component_type, .. } = resource.kind {
            let needs_bits = component_type.scalar().is_float() && inst.imm != Atomic::Exchange as u32;
            let descriptor = self.descriptor(args[0], if needs_bits { View::Bits } else { View::Plain })?;
            let coordinates = self.value(args[1]);
            let (pointer, ty) = self.texel_pointer(&descriptor, coordinates, None)?;
            return Some((pointer, ty, Scope::Device));
        }
        let address = self.address(args, inst.ty.scalar())?;
        if address.unit.bits() != inst.ty.bits() {
            self.refuse("a 64-bit atomic acts on a texel buffer, or on group-shared memory that has narrower accesses");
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
        Some((self.unit_pointer(&address, 0), self.w.ty(address.unit.vector(1)), scope))
    }

    pub fn atomic(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let Some((pointer, ty, scope)) = self.atomic_target(inst, args) else { return 0 };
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
            self.w.require(Capability::Int64Atomics);
        }
        let (own_type, relaxed) = (self.w.ty(inst.ty), self.w.u32(0));
        let mut operands = Words::from_slice(&[pointer, self.w.u32(scope as u32), relaxed]);
        operands.extend(args[4].is_some().then_some(relaxed));
        for arg in args[3..].iter().filter_map(|arg| arg.get()) {
            let value = self.value(arg);
            operands.push(if ty == own_type { value } else { self.w.typed(Spv::Bitcast, ty, &[value]) });
        }
        let old = self.w.typed(op, ty, &operands);
        if ty == own_type { old } else { self.w.typed(Spv::Bitcast, own_type, &[old]) }
    }

    pub fn counter(&mut self, inst: &Inst, handle: Operand) -> Id {
        let Some(descriptor) = self.descriptor(handle, View::Counter) else { return 0 };
        let (ty, zero, scope) = (self.w.ty(Type::U32), self.w.u32(0), self.w.u32(Scope::Device as u32));
        let pointer = match self.texel_pointer(&descriptor, zero, None) {
            Some((pointer, _)) => pointer,
            None if descriptor.variable.class == StorageClass::AtomicCounter => self.point_into(&descriptor, ty, &[]),
            None => self.point_into(&descriptor, ty, &[zero]),
        };
        if inst.op == Op::CounterIncrement {
            return self.w.typed(Spv::AtomicIIncrement, ty, &[pointer, scope, zero]);
        }
        let old = self.w.typed(Spv::AtomicIDecrement, ty, &[pointer, scope, zero]);
        self.w.op_int(Spv::ISub, Type::U32, old, 1)
    }

    /// A private array that holds `elements`, each of type `ty`.
    pub fn constant_table(&mut self, ty: Type, elements: &[Id]) -> Id {
        let element = self.w.ty(ty);
        let array = self.w.array(element, Some(elements.len() as u32), 0);
        let contents = self.w.shared_constant(Spv::ConstantComposite, array, elements);
        self.w.variable(StorageClass::Private, array, Some(contents))
    }

    /// Each array has one more element, which takes the accesses past its end.
    pub fn array_access(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let array = &self.module.arrays[inst.imm as usize];
        if self.arrays[inst.imm as usize] == 0 {
            self.arrays[inst.imm as usize] = if let Some(contents) = &array.contents {
                let elements = contents.iter().copied().chain([Constant::zero(array.element)]);
                let elements: Vec<Id> = elements.map(|value| self.w.constant(&value)).collect();
                self.constant_table(array.element, &elements)
            } else {
                let element = self.w.ty(array.element);
                let ty = self.w.array(element, Some(array.length.saturating_add(1)), 0);
                self.w.variable(StorageClass::Private, ty, None)
            };
        }
        let index = match self.function.constant_u32(args[0]) {
            Some(index) => self.w.u32(index.min(array.length)),
            None => {
                let operands = [self.value(args[0]), self.w.u32(array.length)];
                self.w.glsl(Glsl::UMin, Type::U32, &operands)
            }
        };
        let (variable, ty) = (self.arrays[inst.imm as usize], array.element);
        if inst.op == Op::ArrayLoad {
            return self.w.load(StorageClass::Private, ty, variable, &[index]);
        }
        if inst.mask == ty.lane_mask() {
            let value = self.value(args[1]);
            self.w.store(StorageClass::Private, ty, variable, &[index], value);
            return 0;
        }
        for (source, lane) in (0..4).filter(|lane| inst.mask >> lane & 1 != 0).enumerate() {
            let (value, lane) = (self.value(args[1].lane(source)), self.w.u32(lane));
            self.w.store(StorageClass::Private, ty.with_lanes(1), variable, &[index, lane], value);
        }
        0
    }
}
