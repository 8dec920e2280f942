//! Sampling, typed loads and stores, and queries.

use hilsa_formats::sm4::{self, File, Instruction, Opcode, control};
use hilsa_ir::*;

use super::Lifter;
use super::operands::{first, written_mask};
use crate::Result;
use crate::registers::{Lanes, Picks};

pub(super) fn compares(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, SampleC | SampleCLz | SampleCLzS | SampleCClS | Gather4C | Gather4CS | Gather4PoC | Gather4PoCS)
}

/// A texture or typed buffer.
struct Texture {
    handle: Operand,
    dimension: Dimension,
    scalar: Scalar,
}

impl Lifter<'_> {
    fn texture(&mut self, inst: &Instruction, operand: &sm4::Operand) -> Result<Texture> {
        match self.handle(operand, Some(inst))? {
            (handle, ResourceKind::Typed { dimension, component_type, .. }) => {
                Ok(Texture { handle, dimension, scalar: component_type.scalar() })
            }
            _ => Err(self.wrong_resource(inst)),
        }
    }

    /// A texture that a sampler can filter, and the sampler.
    fn filtered(&mut self, inst: &Instruction, [texture, sampler]: [&sm4::Operand; 2]) -> Result<(Texture, Operand)> {
        let view = self.texture(inst, texture)?;
        let can_filter = view.dimension != Dimension::Buffer && !view.dimension.is_multisampled();
        if !can_filter || texture.file != File::Resource || sampler.file != File::Sampler {
            return Err(self.wrong_resource(inst));
        }
        Ok((view, self.handle(sampler, Some(inst))?.0))
    }

    pub(super) fn wrong_resource(&self, inst: &Instruction) -> diagnostic::Diagnostic {
        self.error(format!("`{}` does not work on this kind of resource", inst.opcode.name()))
    }

    fn constant_offset(&mut self, inst: &Instruction, dimension: Dimension) -> Operand {
        match inst.texel_offset.filter(|&offset| offset != [0; 3]) {
            Some(offset) if !dimension.is_cube() && dimension != Dimension::Buffer => self
                .b
                .constant(Constant::from_fn(Scalar::U32.vector(dimension.space_lanes()), |lane| offset[lane] as u64)),
            _ => Operand::NONE,
        }
    }

    /// Emits an access, and writes its status if the instruction has a place for it.
    pub(super) fn access(&mut self, inst: &Instruction, access: Inst, args: &[Operand]) -> (Operand, Operand) {
        let has_status = inst.opcode.destination_count() == 2 && written_mask(&inst.operands[1]) != 0;
        let flags = (self.b.flags & Flags::MIN_PRECISION) | if has_status { Flags::STATUS } else { Flags::empty() };
        let value = self.b.emit(access.with_flags(flags), args);
        let status = has_status.then(|| self.b.emit(Inst::new(Op::Status, Type::U32), &[value.lane(0)]));
        (value, status.unwrap_or(Operand::NONE))
    }

    /// Writes the lanes of `value` that the resource operand's swizzle picks, then any status.
    pub(super) fn write_picked(
        &mut self,
        inst: &Instruction,
        picks: Picks,
        (value, status): (Operand, Operand),
    ) -> Result<()> {
        if !picks.is_empty() {
            let lanes = self.pick(value, picks);
            let scalar = self.b.type_of(value).scalar();
            let picked = lanes.gather(&mut self.b, scalar);
            self.write_result(inst, 0, picked)?;
        }
        status.get().map_or(Ok(()), |status| self.write(&inst.operands[1], status.splat(4).into()))
    }

    pub(super) fn sample(&mut self, inst: &Instruction) -> Result<()> {
        use Opcode::*;
        let opcode = inst.opcode;
        let has_offset_operand = matches!(opcode, Gather4Po | Gather4PoC | Gather4PoS | Gather4PoCS);
        let sources = &inst.operands[opcode.destination_count()..];
        let (named, extra) = sources[1 + usize::from(has_offset_operand)..].split_at(2);
        let (view, sampler) = self.filtered(inst, [&named[0], &named[1]])?;
        let mut args = Sampling { texture: view.handle, sampler, ..Sampling::default() };
        args.coordinates = self.source(&sources[0], first(view.dimension.coordinate_lanes()), Scalar::F32)?;
        args.offset = match has_offset_operand && !view.dimension.is_cube() {
            true => self.source(&sources[1], 0b11, Scalar::U32)?,
            false => self.constant_offset(inst, view.dimension),
        };
        let op = self.sampling_mode(inst, extra, view.dimension, &mut args)?;
        if op == Op::Sample {
            self.require_stage(inst, &[Stage::Pixel])?;
        }
        let is_flat = view.dimension.space_lanes() == 2 || view.dimension.is_cube();
        if (op == Op::Gather && !is_flat) || (op != Op::Gather && compares(opcode) && view.scalar != Scalar::F32) {
            return Err(self.wrong_resource(inst));
        }
        let gives_one = compares(opcode) && op != Op::Gather;
        let channel = if op == Op::Gather { named[1].components.lanes()[0].into() } else { 0 };
        let scalar = if compares(opcode) { Scalar::F32 } else { view.scalar };
        let access = Inst::new(op, scalar.vector(if gives_one { 1 } else { 4 })).with_imm(channel);
        let swizzle = if gives_one { sm4::Components::Scalar } else { named[0].components };
        let result = self.access(inst, access, &args.to_args());
        self.write_picked(inst, Picks::new(swizzle.lanes(), written_mask(&inst.operands[0])), result)
    }

    /// Reads the operands that follow the sampler.
    fn sampling_mode(
        &mut self,
        inst: &Instruction,
        extra: &[sm4::Operand],
        dimension: Dimension,
        args: &mut Sampling,
    ) -> Result<Op> {
        use Opcode::*;
        if compares(inst.opcode) {
            args.comparand = self.source(&extra[0], 1, Scalar::F32)?;
        }
        let clamp = extra.last().filter(|_| matches!(inst.opcode, SampleClS | SampleBClS | SampleDClS | SampleCClS));
        if let Some(clamp) = clamp.filter(|clamp| clamp.literal().first() != Some(&0)) {
            args.least_level = self.source(clamp, 1, Scalar::F32)?;
        }
        Ok(match inst.opcode {
            Sample | SampleC | SampleClS | SampleCClS => Op::Sample,
            SampleB | SampleBClS | SampleL | SampleLS => {
                args.level = self.source(&extra[0], 1, Scalar::F32)?;
                if matches!(inst.opcode, SampleL | SampleLS) { Op::SampleLevel } else { Op::Sample }
            }
            SampleCLz | SampleCLzS => {
                args.level = self.b.f32(0.0);
                Op::SampleLevel
            }
            SampleD | SampleDClS => {
                args.level = self.source(&extra[0], first(dimension.space_lanes()), Scalar::F32)?;
                args.gradient_y = self.source(&extra[1], first(dimension.space_lanes()), Scalar::F32)?;
                Op::SampleGrad
            }
            _ => Op::Gather,
        })
    }

    pub(super) fn texel_load(&mut self, inst: &Instruction) -> Result<()> {
        let sources = &inst.operands[inst.opcode.destination_count()..];
        let Texture { handle, dimension, scalar } = self.texture(inst, &sources[1])?;
        if dimension.is_cube() {
            return Err(self.wrong_resource(inst));
        }
        let coordinates = self.source(&sources[0], first(dimension.coordinate_lanes()), Scalar::U32)?;
        let level = match sources.get(2) {
            Some(sample) if dimension.is_multisampled() => self.source(sample, 1, Scalar::U32)?,
            None if dimension.is_multisampled() => self.b.u32(0),
            _ if dimension == Dimension::Buffer || sources[1].file == File::Uav => Operand::NONE,
            _ => self.source(&sources[0], 0b1000, Scalar::U32)?,
        };
        let offset = self.constant_offset(inst, dimension);
        let result =
            self.access(inst, Inst::new(Op::TexelLoad, scalar.vector(4)), &[handle, coordinates, level, offset]);
        self.write_picked(inst, Picks::new(sources[1].components.lanes(), written_mask(&inst.operands[0])), result)
    }

    pub(super) fn texel_store(&mut self, inst: &Instruction) -> Result<()> {
        let Texture { handle, dimension, scalar } = self.texture(inst, &inst.operands[0])?;
        if inst.operands[0].file != File::Uav || dimension.is_cube() || dimension.is_multisampled() {
            return Err(self.wrong_resource(inst));
        }
        let coordinates = self.source(&inst.operands[1], first(dimension.coordinate_lanes()), Scalar::U32)?;
        let value = self.source(&inst.operands[2], 0b1111, scalar)?;
        self.b.store(Op::TexelStore, 0, 0, &[handle, coordinates, Operand::NONE, value]);
        Ok(())
    }

    pub(super) fn query(&mut self, inst: &Instruction) -> Result<()> {
        let resource = &inst.operands[if matches!(inst.opcode, Opcode::Lod | Opcode::ResInfo) { 2 } else { 1 }];
        let picks = Picks::new(resource.components.lanes(), written_mask(&inst.operands[0]));
        let value = match inst.opcode {
            Opcode::ResInfo => {
                let lanes = self.resource_info(inst, picks)?;
                return self.write(&inst.operands[0], lanes);
            }
            Opcode::Lod => {
                self.require_stage(inst, &[Stage::Pixel])?;
                let (view, sampler) = self.filtered(inst, [resource, &inst.operands[3]])?;
                let coordinates = self.source(&inst.operands[1], first(view.dimension.space_lanes()), Scalar::F32)?;
                self.b.emit(Inst::new(Op::LevelOfDetail, Scalar::F32.vector(2)), &[view.handle, sampler, coordinates])
            }
            Opcode::BufInfo => {
                let (handle, kind) = self.handle(resource, Some(inst))?;
                let is_view = matches!(resource.file, File::Resource | File::Uav);
                if !is_view || matches!(kind, ResourceKind::Typed { dimension, .. } if dimension != Dimension::Buffer) {
                    return Err(self.wrong_resource(inst));
                }
                self.b.emit(Inst::new(Op::Size, Type::U32), &[handle, Operand::NONE]).splat(4)
            }
            _ => self.sample_query(inst, resource)?,
        };
        self.write_picked(inst, picks, (value, Operand::NONE))
    }

    fn sample_query(&mut self, inst: &Instruction, resource: &sm4::Operand) -> Result<Operand> {
        let view = if resource.file == File::Rasterizer { None } else { Some(self.texture(inst, resource)?) };
        let is_single = view.as_ref().is_some_and(|view| !view.dimension.is_multisampled());
        let handle = view.map_or(Operand::NONE, |view| view.handle);
        if inst.opcode == Opcode::SamplePos {
            let (sample, ty) = (self.source(&inst.operands[2], 1, Scalar::U32)?, Scalar::F32.vector(2));
            return Ok(if is_single {
                self.b.zero(ty)
            } else {
                self.b.emit(Inst::new(Op::SamplePosition, ty), &[handle, sample])
            });
        }
        let count =
            if is_single { self.b.u32(1) } else { self.b.emit(Inst::new(Op::SampleCount, Type::U32), &[handle]) };
        Ok(if inst.has(control::SAMPLEINFO_UINT) { count } else { self.b.convert(Op::UToF, count, Scalar::F32) })
    }

    fn resource_info(&mut self, inst: &Instruction, picks: Picks) -> Result<Lanes> {
        let Texture { handle, dimension, .. } = self.texture(inst, &inst.operands[2])?;
        let has_levels =
            inst.operands[2].file == File::Resource && !dimension.is_multisampled() && dimension != Dimension::Buffer;
        let level = self.source(&inst.operands[1], 1, Scalar::U32)?;
        let size_type = Scalar::U32.vector(dimension.size_lanes());
        let mut size =
            self.b.emit(Inst::new(Op::Size, size_type), &[handle, if has_levels { level } else { Operand::NONE }]);
        let mut levels = if has_levels {
            self.b.emit(Inst::new(Op::LevelCount, Type::U32), &[handle])
        } else {
            let (exists, zero) = (self.b.binary_int(Op::IEq, level, 0), self.b.zero(size_type));
            size = self.b.select(exists, size, zero);
            self.b.u32(1)
        };
        if !inst.has(control::RESINFO_UINT) {
            [size, levels] = [size, levels].map(|value| self.b.convert(Op::UToF, value, Scalar::F32));
        }
        let extent_lanes = dimension.size_lanes() - usize::from(dimension.is_array());
        let lane = |&lane: &u8| {
            let value = match usize::from(lane) {
                3 => levels,
                lane if lane < extent_lanes && inst.field(2) == 1 => self.b.unary(Op::Rcp, size.lane(lane)),
                lane if lane < size.lanes() => size.lane(lane),
                _ => return self.b.u32(0),
            };
            let saturates = inst.has(control::SATURATE) && !inst.has(control::RESINFO_UINT);
            if saturates { self.b.unary(Op::Saturate, value) } else { value }
        };
        Ok(picks.iter().map(lane).collect())
    }
}
