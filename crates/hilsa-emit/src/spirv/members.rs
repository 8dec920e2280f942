//! Memory that is reached through a typed pointer: the members of buffers, and buffer device addresses.

use super::blocks::{Form, Layer, is_spirv_matrix};
use super::body::{Body, Derived};
use super::descriptors::{Declared, Descriptor, Descriptors, View};
use super::memory::write_atomic;
use super::writer::{Id, Words};
use ::spirv::{Capability, MemoryAccess, Op as Spv, Scope, StorageClass};
use hilsa_ir::{Flags, Inst, MemoryType, MemoryTypeId, Op, Operand, Scalar, StoredVector, Type};

/// Writes loads, stores and atomics on an [`Op::Member`] or an [`Op::Address`].
pub(super) struct Members<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
}

/// The vector that a path leads to.
struct Target {
    descriptor: Descriptor,
    chain: Words,
    vector: StoredVector,
    access: VectorAccess,
}

#[derive(Clone, Copy, PartialEq)]
enum VectorAccess {
    /// The chain ends at the vector.
    Whole,
    /// The chain ends at an array of its numbers.
    ByLane,
    /// The chain ends at a matrix with `count` rows, and the vector is that `row`: one number of each column.
    Row { row: Operand, count: u8 },
}

impl<'a> Members<'_, 'a> {
    fn descriptors(&mut self) -> Descriptors<'_, 'a> {
        Descriptors { body: self.body, declared: self.declared }
    }

    pub fn access(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        if self.body.function.def(args[0]).op == Op::Address {
            return self.access_address(inst, args);
        }
        let Some(target) = self.follow(args[0]) else { return self.body.refuse("a path leads into no typed buffer") };
        let offset = if inst.op == Op::ConstantLoad { args[1] } else { args[2] };
        match inst.op {
            Op::BufferStore => self.store(&target, offset, args[3]),
            Op::Atomic => {
                let (pointer, ty) = self.point_at_lane(&target, offset, 0);
                write_atomic(self.body, inst, args, pointer, ty, Scope::Device)
            }
            _ => self.load(&target, offset, inst.ty, self.body.function.def(args[0]).is_read_only_handle()),
        }
    }

    fn follow(&mut self, member: Operand) -> Option<Target> {
        let (function, types) = (self.body.function, &self.body.module.types);
        let (number, _) = self.body.resource(member)?;
        let (form, member_inst) = (self.declared.blocks.form(number)?, function.def(member));
        let (mut ty, mut path) = (MemoryTypeId(member_inst.imm), function.args(member_inst)[1..].iter().copied());
        let (mut chain, mut layer) = (Words::new(), Layer::Main);
        let mut access = if form == Form::Natural { VectorAccess::Whole } else { VectorAccess::ByLane };
        let vector = loop {
            ty = match types[ty] {
                MemoryType::Vector(vector) => break vector,
                MemoryType::Matrix { vector, count, is_by_columns, stride } => {
                    match path.next()? {
                        _ if count == 1 && self.declared.blocks.is_vector(vector, count, stride) => {}
                        row if is_by_columns && is_spirv_matrix(vector, count, form) => {
                            access = VectorAccess::Row { row, count }
                        }
                        index => chain.push(self.body.value(index)),
                    }
                    break vector;
                }
                MemoryType::Array { element, length: None, stride } => {
                    // Drivers compute addresses in 32 bits, where an element far out of bounds would wrap around.
                    let last = (u32::MAX / stride.max(1)).max(1) - 1;
                    chain.extend([self.body.w.u32(0), self.body.bounded(path.next()?, last)]);
                    element
                }
                MemoryType::Array { element, .. } => {
                    chain.push(self.body.value(path.next()?));
                    element
                }
                MemoryType::Struct { ref members, .. } => {
                    let member = function.constant_u32(path.next()?)?;
                    let index;
                    (layer, index) = match chain.is_empty() {
                        true => self.declared.blocks.top_member(number, member)?,
                        false => (layer, self.declared.blocks.member_index(members, member)),
                    };
                    chain.push(self.body.w.u32(index));
                    members[member as usize].ty
                }
                MemoryType::Empty => return None,
            };
        };
        // Tools take the first variable at a binding for the buffer.
        self.descriptors().variable(number, View::Typed(Layer::Main));
        Some(Target { descriptor: self.descriptors().descriptor(member, View::Typed(layer))?, chain, vector, access })
    }

    /// A pointer to the lane that is `step` lanes after the one at a byte offset, and the type that it points to.
    fn point_at_lane(&mut self, target: &Target, offset: Operand, step: usize) -> (Id, Id) {
        let (size, mut chain) = (target.vector.lane_size(), target.chain.clone());
        if target.vector.lanes > 1 {
            chain.push(match self.body.function.constant_u32(offset) {
                Some(offset) => self.body.w.u32(offset / size + step as u32),
                None => {
                    let bytes = self.body.value(offset);
                    let first = self.body.w.op_int(Spv::UDiv, Type::U32, bytes, size.into());
                    if step == 0 { first } else { self.body.w.op_int(Spv::IAdd, Type::U32, first, step as u64) }
                }
            });
        }
        if let VectorAccess::Row { row, .. } = target.access {
            chain.push(self.body.value(row));
        }
        let ty = self.body.w.signed_type(target.vector.ty().with_lanes(1), target.vector.component.is_signed_int());
        (self.descriptors().point_into(&target.descriptor, ty, &chain), ty)
    }

    fn is_whole(&self, target: &Target, offset: Operand, lanes: usize) -> bool {
        lanes == target.vector.lanes.into() && self.body.function.constant_u32(offset) == Some(0)
    }

    fn load(&mut self, target: &Target, offset: Operand, ty: Type, is_read_only: bool) -> Id {
        let (is_signed, is_whole) =
            (target.vector.component.is_signed_int(), self.is_whole(target, offset, ty.lanes()));
        let stored = self.body.w.signed_type(target.vector.ty().with_lanes(ty.lanes()), is_signed);
        let value = match target.access {
            VectorAccess::Whole if is_whole => {
                let pointer = self.descriptors().point_into(&target.descriptor, stored, &target.chain);
                self.body.w.typed(Spv::Load, stored, &[pointer])
            }
            VectorAccess::Row { row, count }
                if is_whole && is_read_only && self.body.function.constant(row).is_some() =>
            {
                let ([matrix, rows], row) =
                    (self.transposed(target, count), self.body.function.constant_u32(row).unwrap_or(0));
                let row = row.min(u32::from(count) - 1);
                let value = self.body.w.typed(Spv::CompositeExtract, stored, &[rows, row]);
                if self.body.dxc().is_some() {
                    self.body
                        .loaded_rows
                        .insert(value, super::idioms::LoadedRow { matrix, index: row as usize, count: count.into() });
                }
                value
            }
            _ => {
                let load_lane = |step| {
                    let (pointer, lane) = self.point_at_lane(target, offset, step);
                    self.body.w.typed(Spv::Load, lane, &[pointer])
                };
                let lanes: Words = (0..ty.lanes()).map(load_lane).collect();
                if let [only] = lanes[..] { only } else { self.body.w.typed(Spv::CompositeConstruct, stored, &lanes) }
            }
        };
        if stored == self.body.w.ty(ty) { value } else { self.body.w.op(Spv::Bitcast, ty, &[value]) }
    }

    /// The whole matrix, and the same turned so that its columns are the stored vectors.
    fn transposed(&mut self, target: &Target, count: u8) -> [Id; 2] {
        let mut path = target.chain.clone();
        path.extend([target.descriptor.variable.id, target.descriptor.element.unwrap_or(0)]);
        let known = self.declared.blocks.matrices.len();
        let number = *self.declared.blocks.matrices.entry(path).or_insert(known);
        let keys = [Derived::Loaded(number), Derived::Transposed(number)];
        self.body.recall(keys[0]).zip(self.body.recall(keys[1])).map(Into::into).unwrap_or_else(|| {
            let [declared, turned] =
                [(count, target.vector.lanes), (target.vector.lanes, count)].map(|(lanes, columns)| {
                    let column = self.body.w.ty(target.vector.ty().with_lanes(lanes.into()));
                    self.body.w.plain_type(Spv::TypeMatrix, &[column, columns.into()])
                });
            let pointer = self.descriptors().point_into(&target.descriptor, declared, &target.chain);
            let matrix = self.body.w.typed(Spv::Load, declared, &[pointer]);
            let rows = self.body.w.typed(Spv::Transpose, turned, &[matrix]);
            [self.body.remember(keys[0], matrix), self.body.remember(keys[1], rows)]
        })
    }

    fn store(&mut self, target: &Target, offset: Operand, value: Operand) -> Id {
        if target.access == VectorAccess::Whole && self.is_whole(target, offset, value.lanes()) {
            let stored = self.body.w.signed_type(target.vector.ty(), target.vector.component.is_signed_int());
            let pointer = self.descriptors().point_into(&target.descriptor, stored, &target.chain);
            self.store_as(pointer, stored, value);
            return 0;
        }
        for lane in 0..value.lanes() {
            let (pointer, stored) = self.point_at_lane(target, offset, lane);
            self.store_as(pointer, stored, self.body.function.lane_source(value.lane(lane)));
        }
        0
    }

    fn store_as(&mut self, pointer: Id, stored: Id, value: Operand) {
        let (id, own) = (self.body.value(value), self.body.w.ty(self.body.function.type_of(value)));
        let id = if own == stored { id } else { self.body.w.typed(Spv::Bitcast, stored, &[id]) };
        self.body.w.statement(Spv::Store, &[pointer, id]);
    }

    /// Each lane is accessed by itself, since only a lane's alignment is known.
    fn access_address(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let (body, wide) = (&mut *self.body, Scalar::U64.vector(1));
        if body.options.opengl.is_some() {
            return body.refuse("OpenGL has no buffer device addresses");
        }
        body.w.require_promoted(Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", 5);
        let ty = if inst.op == Op::BufferStore { body.function.type_of(args[3]) } else { inst.ty };
        let (base, offset) = (body.value(body.function.args(body.function.def(args[0]))[0]), body.value(args[2]));
        let offset = body.w.op(Spv::UConvert, wide, &[offset]);
        let (start, size) = (body.w.op(Spv::IAdd, wide, &[base, offset]), ty.scalar().bits() / 8);
        if size == 2 {
            body.w.require_promoted(Capability::StorageBuffer16BitAccess, "SPV_KHR_16bit_storage", 3);
        }
        let lane_type = body.w.ty(ty.with_lanes(1));
        let pointer_type = body.w.pointer(StorageClass::PhysicalStorageBuffer, lane_type);
        // Without a variable to decorate, volatile is the only way to make an access coherent.
        let mut access = MemoryAccess::ALIGNED;
        access.set(MemoryAccess::VOLATILE, inst.flags.intersects(Flags::VOLATILE | Flags::COHERENT));
        let access_lane = |lane: usize| {
            let address =
                if lane == 0 { start } else { body.w.op_int(Spv::IAdd, wide, start, lane as u64 * u64::from(size)) };
            let pointer = body.w.typed(Spv::ConvertUToPtr, pointer_type, &[address]);
            match inst.op {
                Op::Atomic => write_atomic(body, inst, args, pointer, lane_type, Scope::Device),
                Op::BufferStore => {
                    let value = body.value(args[3].lane(lane));
                    body.w.statement(Spv::Store, &[pointer, value, access.bits(), size]);
                    0
                }
                _ => body.w.typed(Spv::Load, lane_type, &[pointer, access.bits(), size]),
            }
        };
        let lanes: Words = (0..ty.lanes()).map(access_lane).collect();
        if inst.op == Op::BufferStore { 0 } else { body.w.compose(ty, &lanes) }
    }
}
