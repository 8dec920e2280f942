//! Resources, and the memory that has a layout: uniform and storage buffers, push constants and workgroup memory.
//!
//! A resource keeps its set and binding. For Direct3D, the set is also its register space, and the binding its register.

use super::declarations::{ANY_BUFFER, ANY_IMAGE, Kind};
use super::pointers::{Pointer, Position, Variable};
use super::rays::payload_flags;
use super::values::{Descriptor, Leaves};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{Decoration, StorageClass};
use hilsa_ir::{
    Flags, Inst, Interface, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, Scalar,
    Stage, Type, VulkanBinding,
};

const LARGEST_CONSTANT_BUFFER: u32 = 65536;

/// In bytes. A boolean takes a word.
pub(super) fn size_of(scalar: Scalar) -> u32 {
    if scalar == Scalar::Bool { 4 } else { scalar.bits() / 8 }
}

/// The flags for accesses to a variable or a member, which `has` some decorations.
pub(super) fn coherence_flags(has: impl Fn(Decoration) -> bool) -> Flags {
    let flags = [(Decoration::Volatile, Flags::VOLATILE), (Decoration::Coherent, Flags::COHERENT)];
    flags.into_iter().filter(|&(decoration, _)| has(decoration)).map(|(_, flag)| flag).collect()
}

impl Lifter<'_> {
    /// Declares the resource on its first use.
    pub(super) fn resource(&mut self, variable: usize, class: ResourceClass, kind: ResourceKind) -> Result<ResourceId> {
        let (variable, source) = (&self.variables[variable], &self.source);
        if let Some(&id) = self.resources.get(&(variable.id, class)) {
            return Ok(id);
        }
        let named =
            [variable.id, variable.ty].iter().filter_map(|id| source.names.get(id)).find(|name| !name.is_empty());
        let mut resource = Resource::new(named.cloned().unwrap_or_default(), class, kind);
        resource.space = source.decoration(variable.id, Decoration::DescriptorSet).unwrap_or(0);
        resource.register = source.decoration(variable.id, Decoration::Binding).unwrap_or(0);
        resource.count = variable.outer_length.unwrap_or(1);
        if class == ResourceClass::Uav && !self.coherence(variable).is_empty() {
            resource.flags = ResourceFlags::GLOBALLY_COHERENT;
        }
        if let Kind::Image(image) = self.kind(variable.ty)? {
            resource.format = image.format.filter(|_| image.is_storage);
        }
        match variable.class {
            _ if class == ResourceClass::GroupShared => {
                resource.flags |= payload_flags(variable.class).unwrap_or_default();
                resource.shared_size = self.extent(variable.ty, None)?.next_multiple_of(4);
                resource.register = self.resources.keys().filter(|key| key.1 == class).count() as u32;
            }
            StorageClass::ShaderRecordBufferKHR if self.request.is_for_vulkan => {
                return unsupported("a shader record, when the output is SPIR-V,");
            }
            StorageClass::ShaderRecordBufferKHR => {
                (resource.register, resource.vulkan_binding) = (u32::MAX, Some(VulkanBinding::ShaderRecord));
            }
            StorageClass::PushConstant => {
                resource.register = self.first_free_constant_register();
                resource.vulkan_binding =
                    Some(VulkanBinding::PushConstants { size: self.extent(variable.ty, None)?.next_multiple_of(4) });
            }
            _ => {
                resource.flags |= ResourceFlags::EXPLICIT_REGISTER;
                resource.vulkan_binding =
                    Some(VulkanBinding::Descriptor { set: resource.space, binding: resource.register });
            }
        }
        let id = add_or_share(&mut self.module.interface, resource);
        self.resources.insert((variable.id, class), id);
        Ok(id)
    }

    fn first_free_constant_register(&self) -> u32 {
        let decoration = |id, decoration| self.source.decoration(id, decoration).unwrap_or(0);
        let blocks =
            self.source.globals.iter().filter(|(id, it)| {
                it.class == StorageClass::Uniform && decoration(*id, Decoration::DescriptorSet) == 0
            });
        let taken: Vec<_> = blocks.map(|&(id, _)| decoration(id, Decoration::Binding)).collect();
        (0..).find(|register| !taken.contains(register)).unwrap_or(0)
    }

    /// For each member of a variable's block, or for the variable if it is none, whether it has a decoration.
    fn decorated(&self, variable: Id, block: Id, decoration: Decoration) -> impl Iterator<Item = bool> {
        let members = if let Ok(Kind::Struct(members)) = self.kind(block) { members.len() as u32 } else { 1 };
        let has = self.source.has(variable, decoration);
        (0..members).map(move |member| has || self.source.member_decoration(block, member, decoration).is_some())
    }

    /// All that any access to a buffer or an image asks about other invocations' stores.
    pub(super) fn coherence(&self, variable: &Variable) -> Flags {
        let accessed = |id| self.source.coherence.get(&id).copied().unwrap_or_default();
        let untraced = if variable.class == StorageClass::UniformConstant { ANY_IMAGE } else { ANY_BUFFER };
        let declared =
            coherence_flags(|decoration| self.decorated(variable.id, variable.ty, decoration).any(|has| has));
        declared | accessed(variable.id) | accessed(untraced)
    }

    /// Whether nothing can change a storage buffer while the shader runs. `NonWritable` alone says only that this
    /// variable does not.
    fn is_constant(&self, variable: &Variable) -> bool {
        let is_read_only = |it: &Variable| self.decorated(it.id, it.ty, Decoration::NonWritable).all(|has| has);
        let place = |it: &Variable| {
            [Decoration::DescriptorSet, Decoration::Binding].map(|name| self.source.decoration(it.id, name))
        };
        let mut views = self.variables.iter().filter(|it| self.is_storage(it) && place(it) == place(variable));
        is_read_only(variable)
            && self.coherence(variable).is_empty()
            && !self.source.has(variable.id, Decoration::Aliased)
            // DXC gives `t0` and `u0` one binding unless it is told to shift them, but they are two resources.
            && (self.source.is_hlsl || views.all(is_read_only))
            && self.source.pointees.is_empty()
    }

    fn is_storage(&self, variable: &Variable) -> bool {
        variable.class == StorageClass::StorageBuffer || self.source.has(variable.ty, Decoration::BufferBlock)
    }

    /// The bytes from a type's start to its end, or somewhat more.
    pub(super) fn extent(&self, ty: Id, matrix_stride: Option<u32>) -> Result<u32> {
        let info = self.info(ty)?;
        Ok(match (&info.kind, self.source.decoration(ty, Decoration::ArrayStride)) {
            (Kind::Array { length, .. }, Some(stride)) => stride.saturating_mul(length.unwrap_or(u32::MAX)),
            (&Kind::Array { element, length, is_matrix: true }, _) => {
                let most = length.unwrap_or(4).max(self.number_type(element)?.lanes() as u32);
                matrix_stride.map_or(info.size, |stride| stride.saturating_mul(most))
            }
            (Kind::Struct(members), _) => {
                let decoration = |member, decoration| self.source.member_decoration(ty, member, decoration);
                let offsets =
                    (0..members.len() as u32).filter_map(|it| Some((decoration(it, Decoration::Offset)?, it)));
                let Some((offset, last)) = offsets.max() else { return Ok(info.size.min(u32::MAX / 2)) };
                offset.saturating_add(self.extent(members[last as usize], decoration(last, Decoration::MatrixStride))?)
            }
            _ => info.size,
        }
        .min(u32::MAX / 2))
    }

    pub(super) fn handle(
        &mut self,
        descriptor: Descriptor,
        class: ResourceClass,
        kind: ResourceKind,
    ) -> Result<Operand> {
        let id = self.resource(descriptor.variable, class, kind)?;
        // Saying so costs little, and the decoration may stand on any of several ids.
        let may_differ = descriptor.index.is_some() && self.b.function().constant(descriptor.index).is_none();
        Ok(self.b.handle(&self.module.interface, id, descriptor.index, may_differ))
    }

    fn buffer(&mut self, pointer: Pointer) -> Result<(ResourceClass, Operand)> {
        self.ensure(!pointer.needs_outer, "an array of buffers needs an index")?;
        if self.is_addressed(&pointer) {
            return Ok((ResourceClass::Uav, self.b.address(pointer.outer)));
        }
        let variable = &self.variables[pointer.variable];
        let is_declared_as = |class| self.resources.contains_key(&(variable.id, class));
        let (class, kind) = match variable.class {
            class if class == StorageClass::Workgroup || payload_flags(class).is_some() => {
                (ResourceClass::GroupShared, ResourceKind::Raw)
            }
            _ if is_declared_as(ResourceClass::Srv) => (ResourceClass::Srv, ResourceKind::Raw),
            _ if is_declared_as(ResourceClass::Uav) => (ResourceClass::Uav, ResourceKind::Raw),
            _ if self.is_storage(variable) => {
                (if self.is_constant(variable) { ResourceClass::Srv } else { ResourceClass::Uav }, ResourceKind::Raw)
            }
            _ => {
                let size = self.extent(variable.ty, None)?.min(LARGEST_CONSTANT_BUFFER).next_multiple_of(16);
                (ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size })
            }
        };
        Ok((class, self.handle(Descriptor { variable: pointer.variable, index: pointer.outer }, class, kind)?))
    }

    /// The runs of adjacent lanes that a leaf is stored as: one, or one for each lane in a row-major matrix.
    pub(super) fn runs(&mut self, pointer: Pointer) -> Result<Vec<(Position, Type)>> {
        let ty = self.number_type(pointer.ty)?;
        let step = pointer.matrix_strides.map_or(size_of(ty.scalar()), |[_, step]| step);
        let ty = if ty.scalar() == Scalar::Bool { ty.with_scalar(Scalar::U32) } else { ty };
        if pointer.lane.is_some() {
            return Ok(vec![(self.advance(pointer.position, pointer.lane, step), ty.with_lanes(1))]);
        }
        let lanes = if step == size_of(ty.scalar()) { ty.lanes() } else { 1 };
        let start = |lane: usize| Position {
            fixed: pointer.position.fixed.wrapping_add(step.wrapping_mul(lane as u32)),
            ..pointer.position
        };
        Ok((0..ty.lanes()).step_by(lanes).map(|lane| (start(lane), ty.with_lanes(lanes))).collect())
    }

    pub(super) fn load_memory(&mut self, pointer: Pointer) -> Result<Operand> {
        let ((class, buffer), mut parts) = (self.buffer(pointer)?, Leaves::new());
        for (position, ty) in self.runs(pointer)? {
            if class != ResourceClass::ConstantBuffer {
                let offset = self.total(position);
                parts.push(
                    self.b.emit(
                        Inst::new(Op::BufferLoad, ty).with_flags(pointer.access),
                        &[buffer, Operand::NONE, offset],
                    ),
                );
                continue;
            }
            for lane in 0..ty.lanes() as u32 {
                let fixed = position.fixed.wrapping_add(lane * size_of(ty.scalar()));
                parts.push(self.load_constant(buffer, Position { fixed, ..position }, ty.scalar())?);
            }
        }
        let value = self.compose(&parts)?;
        Ok(if self.number_type(pointer.ty)?.scalar() == Scalar::Bool {
            self.b.binary_int(Op::INe, value, 0)
        } else {
            value
        })
    }

    fn load_constant(&mut self, buffer: Operand, position: Position, scalar: Scalar) -> Result<Operand> {
        let (row, within) = match position {
            Position { is_unaligned: true, .. } => (self.total(position), self.total(position)),
            _ => (self.total(Position { fixed: position.fixed & !15, ..position }), self.b.u32(position.fixed)),
        };
        let row = self.b.binary_int(Op::UShr, row, 4);
        let row = self.b.constant_load(buffer, row);
        let index = |this: &mut Self, size: u64, count: u64| {
            let index = this.b.binary_int(Op::UShr, within, size.ilog2().into());
            this.b.binary_int(Op::And, index, count - 1)
        };
        if scalar.bits() == 64 {
            let (pairs, index) = (self.b.bitcast(row, scalar), index(self, 8, 2));
            return self.extract_lane(pairs, index);
        }
        let lane = index(self, 4, 4);
        let word = self.extract_lane(row, lane)?;
        let (lanes, half) = (self.b.bitcast(word, scalar), index(self, 2, 2));
        self.extract_lane(lanes, half)
    }

    pub(super) fn is_read_only(&mut self, pointer: Pointer) -> Result<bool> {
        let has_layout = self.variables[pointer.variable].has_layout();
        Ok(has_layout && matches!(self.buffer(pointer)?.0, ResourceClass::Srv | ResourceClass::ConstantBuffer))
    }

    pub(super) fn writable(&mut self, pointer: Pointer) -> Result<Operand> {
        match self.buffer(pointer)? {
            (ResourceClass::Uav | ResourceClass::GroupShared, buffer) => self.check_stage_writes().map(|()| buffer),
            _ => self.bad("a read-only buffer is written"),
        }
    }

    /// A hull shader's code runs twice: for the control points, and again for the patch constants.
    pub(super) fn check_stage_writes(&self) -> Result<()> {
        match self.module.interface.stage {
            Stage::Hull => unsupported("a tessellation control shader that writes to memory"),
            _ => Ok(()),
        }
    }

    pub(super) fn store_memory(&mut self, pointer: Pointer, mut value: Operand) -> Result<()> {
        if self.b.type_of(value).scalar() == Scalar::Bool {
            let [one, zero] = [1, 0].map(|word| self.b.u32(word));
            value = self.b.select(value, one, zero);
        }
        let (buffer, runs) = (self.writable(pointer)?, self.runs(pointer)?);
        for (lane, &(position, _)) in runs.iter().enumerate() {
            let (offset, part) = (self.total(position), if runs.len() == 1 { value } else { value.lane(lane) });
            self.b.emit(
                Inst::new(Op::BufferStore, Type::VOID).with_flags(pointer.access),
                &[buffer, Operand::NONE, offset, part],
            );
        }
        Ok(())
    }

    pub(super) fn array_length(&mut self, instruction: &Instruction) -> Result<Operand> {
        let [_, _, block, member] = instruction.first()?;
        let (block, member) = (self.pointer(block)?, self.b.u32(member));
        let array = self.step(block, member)?;
        let stride = self.source.decoration(array.ty, Decoration::ArrayStride).unwrap_or(1);
        let (_, buffer) = self.buffer(array)?;
        let size = self.b.emit(Inst::new(Op::Size, Type::U32), &[buffer, Operand::NONE]);
        let size = self.b.binary_int(Op::UMax, size, array.position.fixed.into());
        let room = self.b.binary_int(Op::ISub, size, array.position.fixed.into());
        Ok(self.b.binary_int(Op::UDiv, room, stride.into()))
    }
}

/// Blocks that are declared at one binding are views of one buffer, and so one resource.
fn add_or_share(interface: &mut Interface, new: Resource) -> ResourceId {
    let is_block = matches!(new.kind, ResourceKind::Raw | ResourceKind::ConstantBuffer { .. });
    let is_same = |old: &Resource| {
        (old.class, old.vulkan_binding, old.count, old.dimension()) == (new.class, new.vulkan_binding, new.count, None)
    };
    let Some(index) =
        interface.resources.iter().position(|old| is_block && new.vulkan_binding.is_some() && is_same(old))
    else {
        return interface.add_resource(new);
    };
    let old = &mut interface.resources[index];
    old.flags |= new.flags;
    if let (ResourceKind::ConstantBuffer { size }, ResourceKind::ConstantBuffer { size: other }) =
        (&mut old.kind, new.kind)
    {
        *size = other.max(*size);
    }
    ResourceId(index as u32)
}
