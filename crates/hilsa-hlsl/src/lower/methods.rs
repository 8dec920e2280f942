//! The methods of resources, and the `tex2D` family.

use super::races::store_shared;
use super::requirements::Feature;
use super::storage::buffers;
use super::storage::path::{AccessPath, Root};
use super::{Lowerer, Value};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result, Warning};
use crate::dialect::LegacyLookups;
use crate::intrinsic::{Lookup, Method, slot};
use crate::types::{Access, Base, Numeric, Object, ObjectKind, Order, Type};
use hilsa_ir::{Dimension, Flags, Inst, Op, Operand, ResourceId, Sampling, Scalar};

const U32: hilsa_ir::Type = hilsa_ir::Type::U32;

fn has_levels(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::Typed(dimension, Access::Read) if dimension != Dimension::Buffer && !dimension.is_multisampled())
}

impl Lowerer<'_> {
    pub(super) fn given(&self, argument: ExprId) -> Option<ExprId> {
        Some(argument).filter(|_| !matches!(self.program[argument].kind, ExprKind::Omitted))
    }

    pub(super) fn method(&mut self, method: Method, arguments: &[ExprId], ty: Type) -> Result<Value> {
        let Some(object) = self.program.types.as_object(self.program[arguments[0]].ty) else { return Ok(Value::new()) };
        let this = match method {
            Method::Node { .. } => return self.node_element(arguments, ty),
            Method::NodeStep(step) => return self.node_step(step, arguments, ty),
            _ => self.operand(arguments[0])?,
        };
        let one = |operand| Value::from_elem(operand, 1);
        match method {
            Method::Sample(op, channel) => return self.sample(op, channel, this, object, arguments, ty),
            Method::GatherRaw => return self.gather_raw(this, object, arguments),
            Method::Query(method) => return self.query_method(method, this, object.kind, &arguments[1..]),
            Method::Feedback(op) => self.feedback(op, this, &arguments[1..])?,
            Method::Node { .. } | Method::NodeStep(_) => {}
            Method::SubpassLoad => return self.subpass_load(this, arguments[1], ty),
            Method::Load => return self.load_method(this, object, arguments, ty),
            Method::LevelOfDetail { is_clamped } => {
                self.code.requirements.need_model(
                    Feature::Op(Op::LevelOfDetail),
                    self.code.at,
                    (4, 1),
                    "CalculateLevelOfDetail",
                );
                let args = [this, self.operand(arguments[1])?, self.operand(arguments[2])?];
                let inst = Inst::new(Op::LevelOfDetail, Scalar::F32.vector(2)).with_imm(self.code.gradient_site());
                let levels = self.code.builder.emit(inst, &args);
                return Ok(one(levels.lane((!is_clamped).into())));
            }
            Method::SamplePosition => {
                self.code.requirements.need_model(
                    Feature::Op(Op::SamplePosition),
                    self.code.at,
                    (4, 1),
                    "GetSamplePosition",
                );
                let sample = self.operand(arguments[1])?;
                return Ok(one(self
                    .code
                    .builder
                    .emit(Inst::new(Op::SamplePosition, Scalar::F32.vector(2)), &[this, sample])));
            }
            Method::Length => {
                let level = if has_levels(object.kind) { self.code.builder.u32(0) } else { Operand::NONE };
                return Ok(one(self.code.builder.emit(Inst::new(Op::Size, self.code.leaf_type(ty)), &[this, level])));
            }
            Method::Counter(op) => return self.count(op, this).map(one),
            Method::Consume => {
                let element = self.count(Op::CounterDecrement, this)?;
                let path = self.storage.element_of_buffer(&mut self.code, this, element, ty);
                return self.storage.load(&mut self.code, path);
            }
            Method::Store if self.code.dialect.is_dxc => {
                let (address, value) = (self.operand(arguments[1])?, self.value(arguments[2])?);
                let path = self.raw_path(this, address, self.program[arguments[2]].ty);
                self.storage.store(&mut self.code, path, &value)?;
            }
            Method::Store => {
                let args = [this, Operand::NONE, self.operand(arguments[1])?, self.operand(arguments[2])?];
                store_shared(&mut self.code, Op::BufferStore, args);
            }
            Method::Atomic(interlocked) => {
                let offset = self.operand(arguments[1])?;
                self.atomic(interlocked, [this, Operand::NONE, offset], &arguments[2..])?;
            }
            Method::Dimensions => self.dimensions(this, object, arguments)?,
            Method::Append => {
                let value = self.value(arguments[1])?;
                if let ObjectKind::Stream(_) = object.kind {
                    self.stage.emit_vertex(&mut self.code, &self.storage.private, this, &value)?;
                } else {
                    let element = self.count(Op::CounterIncrement, this)?;
                    let path = self.storage.element_of_buffer(&mut self.code, this, element, object.element);
                    self.storage.store(&mut self.code, path, &value)?;
                }
            }
            Method::RestartStrip => {
                let stream = self.stage.stream(&mut self.code, this)?;
                self.code.builder.store(Op::CutStrip, stream, 0, &[]);
            }
        }
        Ok(Value::new())
    }

    fn count(&mut self, op: Op, buffer: Operand) -> Result<Operand> {
        self.code.require_model((5, 0), "a buffer's counter")?;
        Ok(self.code.builder.emit(Inst::new(op, U32), &[buffer]))
    }

    /// An offset, or none for one of zero.
    fn texel_offset(&mut self, argument: ExprId, can_vary: bool) -> Result<Operand> {
        let mut offset = self.operand(argument)?;
        if offset.is_some() && !can_vary && self.code.requirements.has_model((6, 7)) {
            // From here on an offset may vary, and its low four bits count.
            let (width, start) = (self.code.builder.u32(4), self.code.builder.u32(0));
            offset = self.code.builder.op(Op::SExtract, &[width, start, offset]);
        } else if offset.is_some() && !self.code.is_constant(offset) && self.code.builder.is_reachable() {
            self.code.add_redundant_exit();
            let loops = self.code.flow.loops;
            if loops.are_kept && !loops.are_unrolled && !can_vary && !self.code.dialect.is_dxc {
                self.code.messages.warn(self.code.at, Warning::OFFSET_FORCES_UNROLL);
            }
        }
        Ok(if self.code.builder.function().constant_splat(offset) == Some(0) { Operand::NONE } else { offset })
    }

    fn sample(
        &mut self,
        op: Op,
        channel: u8,
        texture: Operand,
        object: Object,
        arguments: &[ExprId],
        ty: Type,
    ) -> Result<Value> {
        let mut given = [Operand::NONE; slot::STATUS];
        for (index, operand) in given.iter_mut().enumerate().skip(slot::SAMPLER) {
            let is_offset = (slot::OFFSET..slot::CLAMP).contains(&index);
            if let Some(argument) = self.given(arguments[index]) {
                *operand =
                    if is_offset { self.texel_offset(argument, op == Op::Gather)? } else { self.operand(argument)? };
            }
        }
        let mut sampling = Sampling {
            texture,
            sampler: given[slot::SAMPLER],
            coordinates: given[slot::COORDINATES],
            offset: given[slot::OFFSET],
            comparand: given[slot::COMPARAND],
            least_level: given[slot::CLAMP],
            level: given[slot::LEVEL],
            gradient_y: given[slot::GRADIENT_Y],
        };
        let is_unset =
            self.code.is_constant(sampling.sampler) || !self.storage.private.is_defined(&self.code, sampling.sampler);
        if is_unset && self.code.builder.is_reachable() && !self.code.flow.is_conditional() {
            return self.code.fail(Error::UNSET_SAMPLER);
        }
        let (compares, status) =
            (sampling.comparand.is_some(), self.status_target(self.given(arguments[slot::STATUS]))?);
        let base = self.program.types.texel_base(object.element).base;
        if op == Op::Gather {
            if base.bytes() == 8 {
                return self.code.fail(Error::GATHER_OF_DOUBLES);
            }
            if compares && channel > 0 && self.code.dialect.bindings.is_for_vulkan {
                return self.code.fail(Error::COMPARED_CHANNEL_IN_VULKAN);
            }
            self.code.requirements.need_model(
                Feature::Op(op),
                self.code.at,
                if compares || channel > 0 { (5, 0) } else { (4, 1) },
                "this gather",
            );
            let texel_type =
                if compares { hilsa_ir::Type::F32X4 } else { buffers::texel_type(&self.code, object.element) };
            let inst = Inst::new(op, texel_type).with_imm(channel.into());
            let offsets = self.given(arguments[slot::OFFSET + 1]).map(|_| &given[slot::OFFSET..slot::CLAMP]);
            let texels = self.gather(inst, sampling, offsets, status)?;
            let texels = if compares {
                self.code.convert_numbers(texels, Base::Float, base)
            } else {
                buffers::narrow_texel(&mut self.code, texels, base)
            };
            return Ok(Value::from_elem(texels, 1));
        }
        if !base.is_float() && (compares || !self.code.requirements.has_model((6, 7))) || base.bytes() == 8 {
            let texel_type =
                if compares { hilsa_ir::Type::F32 } else { buffers::texel_type(&self.code, object.element) };
            let texel = self.code.invalid(texel_type, &Error::SAMPLE_OF_NON_FLOATS);
            return buffers::unpack_texel(&mut self.code, texel, ty);
        }
        if sampling.least_level.is_some() {
            self.code.require_model((5, 0), "a clamp on the level of detail")?;
        }
        if op == Op::SampleLevel && sampling.level.is_none() {
            sampling.level = self.code.builder.f32(0.0);
        }
        // DXC's SPIR-V minds this even where the result is not used.
        let stage = self.code.module.interface.stage;
        let has_derivatives = stage == hilsa_ir::Stage::Pixel || stage.has_thread_group();
        if op == Op::Sample && !has_derivatives && self.code.dialect.is_dxc && self.code.dialect.bindings.is_for_vulkan
        {
            return self.code.fail(Error::DERIVATIVE_OUTSIDE_PIXEL_SHADER);
        }
        let site = if op == Op::Sample { self.code.gradient_site() } else { 0 };
        let texel_type = if compares { hilsa_ir::Type::F32 } else { buffers::texel_type(&self.code, object.element) };
        let inst = Inst::new(op, texel_type).with_imm(site);
        let texel = self.access(inst, &sampling.to_args(), status)?;
        buffers::unpack_texel(&mut self.code, texel, ty)
    }

    /// A raw gather of 64-bit texels reads a view of two 32-bit channels.
    fn gather_raw(&mut self, texture: Operand, object: Object, arguments: &[ExprId]) -> Result<Value> {
        self.code.require_model((6, 7), "'GatherRaw'")?;
        if object.element.numeric().is_none_or(|texel| texel.count() != 1 || !texel.base.is_unsigned()) {
            return self.code.fail(Error::BAD_RAW_GATHER);
        }
        let (sampler, coordinates) =
            (self.operand(arguments[slot::SAMPLER])?, self.operand(arguments[slot::COORDINATES])?);
        let offset = self.texel_offset(arguments[slot::OFFSET], true)?;
        let operands = Sampling { texture, sampler, coordinates, offset, ..Sampling::default() }.to_args();
        let (inst, scalar) =
            (Inst::new(Op::Gather, hilsa_ir::Type::U32X4), self.program.types.texel_base(object.element).base.scalar());
        if self.code.dialect.bindings.is_for_dxil {
            let raw = Inst::new(Op::GatherRaw, scalar.vector(4));
            return Ok(Value::from_elem(self.access(raw, &operands, self.given(arguments[slot::STATUS]))?, 1));
        }
        let low = self.access(inst, &operands, self.given(arguments[slot::STATUS]))?;
        let builder = &mut self.code.builder;
        let mut texels = builder.convert(Op::UConvert, low, scalar);
        if scalar == Scalar::U64 {
            let high = builder.emit(inst.with_imm(1), &operands);
            let high = builder.convert(Op::UConvert, high, scalar);
            let high = builder.binary_int(Op::Shl, high, 32);
            texels = builder.binary(Op::Or, texels, high);
        }
        Ok(Value::from_elem(texels, 1))
    }

    /// The coordinates and the offset of a load. In DXC an offset need not be a constant, and is then added.
    fn load_offset(&mut self, coordinates: Operand, argument: ExprId) -> Result<[Operand; 2]> {
        let offset = self.texel_offset(argument, self.code.dialect.is_dxc)?;
        if offset.is_none()
            || !self.code.dialect.is_dxc
            || self.code.is_constant(offset) && !self.code.requirements.has_model((6, 7))
        {
            return Ok([coordinates, offset]);
        }
        let layer = self.code.builder.u32(0);
        let offset = self.code.builder.compose(&[offset, layer][..1 + coordinates.lanes() - offset.lanes()]);
        Ok([self.code.builder.binary(Op::IAdd, coordinates, offset), Operand::NONE])
    }

    fn gather(
        &mut self,
        inst: Inst,
        sampling: Sampling,
        offsets: Option<&[Operand]>,
        status: Option<ExprId>,
    ) -> Result<Operand> {
        let Some(offsets) = offsets else { return self.access(inst, &sampling.to_args(), status) };
        if !self.code.requirements.has_model((5, 0)) {
            return Ok(self.code.invalid(inst.ty, &Error::FOUR_OFFSETS_NEED_MODEL_5));
        }
        let inst = inst.with_flags(if status.is_some() { Flags::STATUS } else { Flags::empty() });
        let gathers: Value = offsets
            .iter()
            .map(|&offset| self.code.builder.emit(inst, &Sampling { offset, ..sampling }.to_args()))
            .collect();
        if let Some(status) = status {
            let each: Value = gathers.iter().map(|&gather| self.is_mapped(gather)).collect();
            let each = self.code.builder.compose(&each);
            let all = self.code.builder.unary(Op::All, each);
            self.write_status(status, all)?;
        }
        Ok(self.code.builder.compose(&[0, 1, 2, 3].map(|lane| gathers[lane].lane(lane))))
    }

    /// The value of type `ty` at a byte of a raw buffer.
    fn raw_path(&mut self, buffer: Operand, address: Operand, ty: Type) -> AccessPath {
        let path = AccessPath {
            offset: self.code.offset_of(address),
            matrix_order: self.code.dialect.bindings.raw_matrix_order,
            ..AccessPath::new(Root::Buffer { buffer, element: Operand::NONE }, ty)
        };
        AccessPath { ty: path.as_stored(ty), ..path }
    }

    fn load_method(&mut self, resource: Operand, object: Object, arguments: &[ExprId], ty: Type) -> Result<Value> {
        let (address, status) = (self.operand(arguments[1])?, self.status_target(self.given(arguments[4]))?);
        let path = match object.kind {
            ObjectKind::Typed(dimension, _) => {
                let lanes = dimension.coordinate_lanes();
                let level = if address.lanes() > lanes { address.lane(lanes) } else { self.operand(arguments[2])? };
                let [coordinates, offset] = self.load_offset(address.truncate(lanes), arguments[3])?;
                let load = Inst::new(Op::TexelLoad, buffers::texel_type(&self.code, ty));
                let texel = self.access(load, &[resource, coordinates, level, offset], status)?;
                return buffers::unpack_texel(&mut self.code, texel, ty);
            }
            // DXC's DXIL loads a bare matrix by rows, whatever its type and the options say.
            ObjectKind::Raw(_) if let Some(matrix) = ty.numeric().filter(|it| it.is_matrix()) => {
                self.raw_path(resource, address, Numeric { order: Order::Rows, ..matrix }.into())
            }
            ObjectKind::Raw(_) => self.raw_path(resource, address, ty),
            // The status is asked of each load as it is made, so those must be the ones that stay.
            _ if status.is_some() => AccessPath {
                buffer_packing: self.code.dialect.bindings.storage_packing,
                ..AccessPath::new(Root::Buffer { buffer: resource, element: address }, ty)
            },
            _ => self.storage.element_of_buffer(&mut self.code, resource, address, ty),
        };
        let Some(status) = status else { return self.storage.load(&mut self.code, path) };
        let first = self.code.builder.function().insts().len();
        self.code.builder.flags.insert(Flags::STATUS);
        let value = self.storage.load(&mut self.code, path)?;
        self.code.builder.flags.remove(Flags::STATUS);
        let loads = self.code.builder.function().iter().skip(first).filter(|(_, inst)| inst.op == Op::BufferLoad);
        let loads: Value = loads.map(|(id, _)| Operand::whole(id, 1)).collect();
        let mut all = self.code.builder.bool(true);
        for load in loads {
            let is_mapped = self.is_mapped(load);
            all = self.code.builder.binary(Op::And, all, is_mapped);
        }
        self.write_status(status, all).map(|()| value)
    }

    fn dimensions(&mut self, resource: Operand, object: Object, arguments: &[ExprId]) -> Result {
        let level = self.operand(arguments[1])?;
        let mut results = Value::new();
        if let ObjectKind::Typed(dimension, _) = object.kind {
            let asked = if has_levels(object.kind) && level.is_none() { self.code.builder.u32(0) } else { level };
            let size =
                self.code.builder.emit(Inst::new(Op::Size, U32.with_lanes(dimension.size_lanes())), &[resource, asked]);
            results.extend((0..size.lanes()).map(|lane| size.lane(lane)));
            let last = if dimension.is_multisampled() { Op::SampleCount } else { Op::LevelCount };
            results.push(match last {
                Op::SampleCount if !self.code.requirements.has_model((4, 1)) => {
                    self.code.builder.u32(object.samples.into())
                }
                _ => self.code.builder.emit(Inst::new(last, U32), &[resource]),
            });
        } else {
            results.push(self.code.builder.emit(Inst::new(Op::Size, U32), &[resource, Operand::NONE]));
            results.push(
                self.code
                    .builder
                    .u32(self.program.types.stride(object.element, self.code.dialect.bindings.storage_packing)),
            );
        }
        for (&argument, result) in arguments[2..].iter().zip(results) {
            if let Some(output) = self.given(argument) {
                self.write_out(output, &[result], Type::UINT)?;
            }
        }
        Ok(())
    }

    pub(super) fn texture_lookup(
        &mut self,
        dimension: Dimension,
        lookup: Lookup,
        arguments: &[ExprId],
    ) -> Result<Value> {
        let given: Value = arguments.iter().map(|&argument| self.operand(argument)).collect::<Result<_>>()?;
        let (sampler, address) = (given[0], given[1]);
        let texture = self.texture_of(sampler, dimension)?;
        let refusal = match self.code.dialect.intrinsics.legacy_lookups {
            LegacyLookups::Removed => Some(&Error::LEGACY_LOOKUP_IN_MODEL_5_1),
            LegacyLookups::Allowed => None,
            LegacyLookups::NeedCompatibility => Some(&Error::LEGACY_LOOKUP_NEEDS_COMPATIBILITY),
        };
        if let Some(error) = refusal {
            return Ok(Value::from_elem(self.code.invalid(hilsa_ir::Type::F32X4, error), 1));
        }
        let is_line = dimension == Dimension::Texture1D;
        let coordinates = match self.code.dialect.intrinsics.follows_direct3d9 && is_line && arguments.len() == 2 {
            true => self.with_next_lane(address),
            false => address.truncate(dimension.space_lanes()),
        };
        let mut sampling = Sampling { texture, sampler, coordinates, ..Sampling::default() };
        self.code.set_precision(Base::Float);
        let mut op = Op::Sample;
        match (lookup, &given[2..]) {
            (_, &[x, y]) => (op, sampling.level, sampling.gradient_y) = (Op::SampleGrad, x, y),
            (Lookup::Bias, _) => sampling.level = address.lane(3),
            (Lookup::Level, _) => (op, sampling.level) = (Op::SampleLevel, address.lane(3)),
            (Lookup::Projected, _) => {
                sampling.coordinates = self.code.builder.binary(Op::FDiv, coordinates, address.lane(3))
            }
            _ => {}
        }
        if is_line && coordinates.lanes() == 1 {
            self.as_two_dimensional(&mut sampling);
        }
        let site = if op == Op::Sample { self.code.gradient_site() } else { 0 };
        Ok(Value::from_elem(
            self.code.builder.emit(Inst::new(op, hilsa_ir::Type::F32X4).with_imm(site), &sampling.to_args()),
            1,
        ))
    }

    /// A texture of one dimension ignores the second coordinate, so FXC passes whatever lies there.
    fn with_next_lane(&self, address: Operand) -> Operand {
        let def = self.code.builder.function().def(address);
        match address.lanes() {
            1 if def.op == Op::LoadInput && address.source_lane(0) == 0 && def.ty.lanes() > 1 => {
                Operand::whole(address.inst(), 2)
            }
            1 => address.splat(2),
            _ => address.truncate(2),
        }
    }

    /// Direct3D 9 has no textures of one dimension.
    fn as_two_dimensional(&mut self, sampling: &mut Sampling) {
        if sampling.gradient_y.is_some() {
            let zero = self.code.builder.f32(0.0);
            [sampling.level, sampling.gradient_y] = [sampling.level, sampling.gradient_y].map(|gradient| {
                if self.code.dialect.intrinsics.follows_direct3d9 {
                    gradient.splat(2)
                } else {
                    self.code.builder.compose(&[gradient, zero])
                }
            });
        }
        let middle = if self.code.dialect.intrinsics.follows_direct3d9 {
            sampling.coordinates
        } else {
            self.code.builder.f32(0.5)
        };
        sampling.coordinates = self.code.builder.compose(&[sampling.coordinates, middle]);
    }

    /// The texture that goes with a Direct3D 9 sampler.
    fn texture_of(&mut self, sampler: Operand, dimension: Dimension) -> Result<Operand> {
        let function = self.code.builder.function();
        let handle = *function.def(self.storage.private.origin(&self.code, sampler));
        let index = function.args(&handle).first().copied().unwrap_or_default();
        if handle.op != Op::Handle || index.is_some() && !self.code.builder.is_visible(index) {
            return if self.code.builder.is_reachable() {
                self.code.fail(Error::SAMPLER_NOT_KNOWN)
            } else {
                Ok(sampler)
            };
        }
        let dimension = if dimension == Dimension::Texture1D { Dimension::Texture2D } else { dimension };
        let texture =
            self.uniforms.resources.texture_of(ResourceId(handle.imm), dimension, &mut self.code.module.interface);
        Ok(self.code.builder.handle(&self.code.module.interface, texture, index, false))
    }

    /// The argument that receives a residency status, if there is one and the profile has them.
    fn status_target(&mut self, argument: Option<ExprId>) -> Result<Option<ExprId>> {
        let Some(target) = argument.filter(|_| !self.code.requirements.has_model((5, 0))) else { return Ok(argument) };
        let status = self.code.invalid(hilsa_ir::Type::U32, &Error::STATUS_NEEDS_MODEL_5);
        self.write_out(target, &[status], Type::UINT).map(|()| None)
    }

    /// Makes a load, sample or gather, and writes its residency to `status` if there is one.
    fn access(&mut self, inst: Inst, args: &[Operand], status: Option<ExprId>) -> Result<Operand> {
        let Some(status) = status else { return Ok(self.code.builder.emit(inst, args)) };
        let result = self.code.builder.emit(inst.with_flags(Flags::STATUS), args);
        let is_mapped = self.is_mapped(result);
        self.write_status(status, is_mapped).map(|()| result)
    }

    /// As in FXC, a status is checked at once, so that the source only ever holds the answer.
    fn is_mapped(&mut self, access: Operand) -> Operand {
        let status =
            self.code.builder.emit(Inst::new(Op::Status, hilsa_ir::Type::U32), &[Operand::whole(access.inst(), 1)]);
        self.code.builder.emit(Inst::new(Op::FullyMapped, hilsa_ir::Type::BOOL), &[status])
    }

    fn write_status(&mut self, target: ExprId, is_mapped: Operand) -> Result {
        let status = self.code.word_from_bool(is_mapped);
        self.write_out(target, &[status], Type::UINT)
    }
}
