//! Loading, storing, sampling and asking about textures.

use super::function::{Lanes, Translator, one};
use super::resources::Binding;
use super::types::scalar_type;
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_formats::dxil::assembly::{Ty, Val};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Dimension, Inst, InstId, Op, Operand, ResourceKind, Sampling};

/// The range of a bias on the level of detail.
const BIAS: (f32, f32) = (-16.0, 15.99);

impl Translator<'_> {
    pub fn texture_operation(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        match inst.op {
            // A status may only be tested, so it becomes the answer.
            Op::Status => {
                let is_mapped = match self.calls.get(&args[0].inst()) {
                    Some(&call) => {
                        let status = self.code.extract(call, 4);
                        self.code.compute(Dx::CheckAccessFullyMapped, Ty::I32, Ty::I1, &[status])
                    }
                    None => self.code.i1(true),
                };
                Ok(one(self.code.adapt(is_mapped, Ty::I32, false)))
            }
            Op::FullyMapped => {
                let status = self.scalar(args[0]);
                Ok(one(self.code.adapt(status, Ty::I1, false)))
            }
            Op::SampleCount if args[0].is_none() => {
                Ok(one(self.code.compute(Dx::RenderTargetGetSampleCount, Ty::VOID, Ty::I32, &[])))
            }
            Op::SamplePosition => {
                let op = if args[0].is_some() {
                    Dx::Texture2DMSGetSamplePosition
                } else {
                    Dx::RenderTargetGetSamplePosition
                };
                let arguments: Lanes = args.iter().flat_map(|&it| self.lanes(it)).collect();
                let ty = self.code.symbols.builtin("SamplePos", &[Ty::F32; 2]);
                let position = self.code.compute(op, Ty::VOID, ty, &arguments);
                Ok(self.members(position, 2))
            }
            Op::Size | Op::LevelCount | Op::SampleCount => self.dimensions(inst, args),
            Op::TexelLoad => self.texel_load(id, args),
            Op::TexelStore => self.texel_store(args).map(|()| Lanes::new()),
            Op::LevelOfDetail => {
                let ([x, y, z], texture, sampler) =
                    (self.padded(args[2], Ty::F32), self.bound(args[0])?.0, self.bound(args[1])?.0);
                let level = |is_clamped| {
                    let arguments = [texture, sampler, x, y, z, self.code.i1(is_clamped)];
                    self.code.compute(Dx::CalculateLOD, Ty::F32, Ty::F32, &arguments)
                };
                Ok([true, false].map(level).into_iter().collect())
            }
            Op::WriteFeedback => self.write_feedback(inst, args).map(|()| Lanes::new()),
            _ => self.sample(id, inst, Sampling::from_args(args)),
        }
    }

    fn dimensions(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let (handle, binding) = self.bound(args[0])?;
        let has_levels =
            binding.resource.dimension().is_some_and(|it| it != Dimension::Buffer && !it.is_multisampled());
        if inst.op == Op::LevelCount && (!has_levels || binding.resource.is_writable()) {
            return Ok(one(self.code.i32(1)));
        }
        let level = match args.get(1).and_then(|it| it.get()) {
            _ if !has_levels => self.code.undefined(Ty::I32),
            Some(level) => self.scalar(level),
            None => self.code.i32(0),
        };
        let ty = self.code.symbols.builtin("Dimensions", &[Ty::I32; 4]);
        let sizes = self.code.compute(Dx::GetDimensions, Ty::VOID, ty, &[handle, level]);
        Ok(if inst.op == Op::Size { self.members(sizes, inst.ty.lanes()) } else { one(self.code.extract(sizes, 3)) })
    }

    /// Calls an operation that reads a texel, and gives the lanes that the instruction has.
    fn read_texel(&mut self, id: InstId, op: Dx, binding: &Binding, arguments: &[Val]) -> Lanes {
        let wanted = self.function[id].ty;
        let ty = scalar_type(wanted.scalar());
        let (stored, is_signed) = binding.access_type(ty);
        let texel = self.access(id, op, stored, arguments);
        self.members(texel, wanted.lanes()).into_iter().map(|lane| self.code.adapt(lane, ty, is_signed)).collect()
    }

    fn texel_load(&mut self, id: InstId, args: &[Operand]) -> Result<Lanes> {
        let (handle, binding) = self.bound(args[0])?;
        let ([x, y, z], [level]) = (self.padded(args[1], Ty::I32), self.padded(args[2], Ty::I32));
        let [u, v, w] = self.padded(args[3], Ty::I32);
        Ok(match binding.resource.dimension() {
            Some(Dimension::Buffer) => self.read_texel(id, Dx::BufferLoad, binding, &[handle, x, y]),
            _ => self.read_texel(id, Dx::TextureLoad, binding, &[handle, level, x, y, z, u, v, w]),
        })
    }

    fn texel_store(&mut self, args: &[Operand]) -> Result {
        let ((handle, binding), [x, y, z]) = (self.bound(args[0])?, self.padded(args[1], Ty::I32));
        let (texel, [sample]) = (self.padded(args[3], Ty::I32), self.padded(args[2], Ty::I32));
        let (stored, _) = binding.access_type(self.code.ty(texel[0]));
        let [r, g, b, a] = texel.map(|lane| self.code.adapt(lane, stored, false));
        let (ty, mask) = (self.code.ty(r), self.code.i8(15));
        let arguments = [handle, x, y, z, r, g, b, a, mask, sample];
        match binding.resource.dimension() {
            Some(Dimension::Buffer) => self.code.act(Dx::BufferStore, ty, Ty::VOID, &[handle, x, y, r, g, b, a, mask]),
            _ if args[2].is_some() => self.code.act(Dx::TextureStoreSample, ty, Ty::VOID, &arguments),
            _ => self.code.act(Dx::TextureStore, ty, Ty::VOID, &arguments[..9]),
        };
        Ok(())
    }

    /// A bias, a level or gradients, and then the least level, where the operation takes each.
    fn level_arguments(&mut self, op: Op, sampling: Sampling, arguments: &mut Vec<Val>) {
        match op {
            Op::SampleGrad => {
                arguments.extend(self.padded::<3>(sampling.level, Ty::F32));
                arguments.extend(self.padded::<3>(sampling.gradient_y, Ty::F32));
            }
            Op::Sample if let Some(bits) = self.function.constant_u32(sampling.level) => {
                arguments.push(self.code.float(Ty::F32, f32::from_bits(bits).max(BIAS.0).min(BIAS.1).into()))
            }
            _ => arguments.extend(self.lanes(sampling.level)),
        }
        if op != Op::SampleLevel {
            arguments.extend(self.padded::<1>(sampling.least_level, Ty::F32));
        }
    }

    fn sample(&mut self, id: InstId, inst: &Inst, sampling: Sampling) -> Result<Lanes> {
        let ((texture, binding), (sampler, state)) = (self.bound(sampling.texture)?, self.bound(sampling.sampler)?);
        let compares = sampling.comparand.is_some();
        if state.resource.kind != (ResourceKind::Sampler { comparison: compares }) {
            let (name, kind) =
                (state.resource.label(), if compares { "SamplerComparisonState" } else { "SamplerState" });
            return Err(Diagnostic::error(
                Code::UNSUPPORTED,
                format!("in DXIL '{name}' must be a {kind} to be used so"),
            ));
        }
        let mut arguments = vec![texture, sampler];
        arguments.extend(self.padded::<4>(sampling.coordinates, Ty::F32));
        let mut offsets: [Val; 3] = self.padded(sampling.offset, Ty::I32);
        let offset_count = binding.resource.dimension().filter(|it| !it.is_cube()).map_or(0, Dimension::space_lanes);
        offsets[..if sampling.offset.is_none() { offset_count } else { 0 }].fill(self.code.i32(0));
        let is_gather = matches!(inst.op, Op::Gather | Op::GatherRaw);
        arguments.extend(&offsets[..if is_gather { 2 } else { 3 }]);
        arguments.extend((inst.op == Op::Gather).then(|| self.code.i32(inst.imm)));
        arguments.extend(self.lanes(sampling.comparand));
        let is_level_zero = compares && self.function.constant_u32(sampling.level) == Some(0);
        let op = match (inst.op, sampling.level.is_some(), compares) {
            (Op::GatherRaw, ..) => Dx::TextureGatherRaw,
            (Op::Gather, _, false) => Dx::TextureGather,
            (Op::Gather, _, true) => Dx::TextureGatherCmp,
            (Op::Sample, false, false) => Dx::Sample,
            (Op::Sample, false, true) => Dx::SampleCmp,
            (Op::Sample, true, false) => Dx::SampleBias,
            (Op::Sample, true, true) => Dx::SampleCmpBias,
            (Op::SampleLevel, ..) if is_level_zero => Dx::SampleCmpLevelZero,
            (Op::SampleLevel, _, false) => Dx::SampleLevel,
            (Op::SampleLevel, _, true) => Dx::SampleCmpLevel,
            (_, _, false) => Dx::SampleGrad,
            (_, _, true) => Dx::SampleCmpGrad,
        };
        if !is_gather && op != Dx::SampleCmpLevelZero {
            self.level_arguments(inst.op, sampling, &mut arguments);
        }
        Ok(self.read_texel(id, op, binding, &arguments))
    }

    fn write_feedback(&mut self, inst: &Inst, args: &[Operand]) -> Result {
        let sampling = Sampling::from_args(&args[..8]);
        let mut arguments =
            vec![self.bound(args[8])?.0, self.bound(sampling.texture)?.0, self.bound(sampling.sampler)?.0];
        arguments.extend(self.padded::<4>(sampling.coordinates, Ty::F32));
        let (like, op) = match inst.imm {
            0 if sampling.level.is_none() => (Op::Sample, Dx::WriteSamplerFeedback),
            0 => (Op::Sample, Dx::WriteSamplerFeedbackBias),
            1 => (Op::SampleLevel, Dx::WriteSamplerFeedbackLevel),
            _ => (Op::SampleGrad, Dx::WriteSamplerFeedbackGrad),
        };
        self.level_arguments(like, sampling, &mut arguments);
        self.code.act(op, Ty::VOID, Ty::VOID, &arguments);
        Ok(())
    }
}
