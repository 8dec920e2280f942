//! Sampling, typed loads and stores, and queries.

use hilsa_formats::sm4::{File, Opcode, control};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{self as ir, Dimension, Flags, InstId, Op, ResourceClass, Sampling};
use smallvec::SmallVec;

use super::select::{Operation, Selection, register};
use crate::Result;
use crate::vec4::{Operand, Traits};

type Sources = SmallVec<[Operand; 8]>;

/// An address is a vector even where it has one lane.
fn vector(operand: Operand) -> Operand {
    if operand.count() == 1 { operand.pick([0; 4]) } else { operand }
}

fn zero() -> Operand {
    Operand::literal(&[0])
}

impl Selection<'_, '_> {
    pub(super) fn texture(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let args = self.function.args(inst);
        let value = match inst.op {
            Op::TexelLoad => self.texel_load(id, args)?,
            Op::TexelStore if args[2].is_none() => {
                let operands = [self.handle(args[0], 4)?, vector(self.s.plain(args[1])), self.s.plain(args[3])];
                self.effect(Opcode::StoreUavTyped, &operands);
                return Ok(());
            }
            Op::Gather => self.gather(id, inst.imm, Sampling::from_args(args))?,
            Op::Sample | Op::SampleLevel | Op::SampleGrad => self.sample(id, inst, Sampling::from_args(args))?,
            Op::LevelOfDetail => {
                let sources =
                    [vector(self.s.float(args[2])), self.handle(args[0], 2)?.following(), self.handle(args[1], 0)?];
                self.query(Opcode::Lod.into(), 2, &sources)
            }
            Op::Status => *self.statuses.get(&args[0].inst()).ok_or_else(|| self.lacks(inst))?,
            Op::FullyMapped => self.query(Opcode::CheckAccessFullyMapped.into(), 1, &[self.s.plain(args[0])]),
            Op::Size | Op::LevelCount => self.size(inst, control::RESINFO_UINT)?,
            Op::SampleCount => self.sample_count(args[0], control::SAMPLEINFO_UINT)?,
            Op::SamplePosition => {
                let sources = [self.multisampled(args[0], 2)?.following(), self.s.plain(args[1])];
                self.query(Opcode::SamplePos.into(), 2, &sources)
            }
            _ => return Err(self.lacks(inst)),
        };
        self.s.define(id, value);
        Ok(())
    }

    fn query(&mut self, operation: Operation, lanes: usize, sources: &[Operand]) -> Operand {
        let result = self.s.temp(lanes);
        self.push(operation, Traits::empty(), &[result]).operands.extend_from_slice(sources);
        result
    }

    /// A read in the first of two forms, or in the second if its status is asked for.
    pub(super) fn access(
        &mut self,
        id: InstId,
        forms: [Opcode; 2],
        operation: Operation,
        lanes: usize,
        sources: &[Operand],
    ) -> Operand {
        let has_status = self.flags.contains(Flags::STATUS);
        let opcode = forms[usize::from(has_status)];
        let mut operands = Sources::from_slice(&[self.s.temp(lanes)]);
        if has_status {
            operands.push(self.s.temp(1));
            self.statuses.entry(id).or_insert(operands[1]);
        } else if opcode.destination_count() == 2 {
            operands.push(Operand::NULL);
        }
        operands.extend_from_slice(sources);
        self.push(Operation { opcode, ..operation }, Traits::empty(), &operands).operands[0]
    }

    fn small_offset(&self, offset: ir::Operand) -> Option<[i8; 3]> {
        let constant = self.function.constant(offset)?;
        let fits = (0..offset.lanes()).all(|lane| (-8..8).contains(&constant.as_signed(lane)));
        fits.then(|| std::array::from_fn(|lane| constant.bits[lane] as i8))
    }

    fn operation(&self, texture: ir::Operand, offset: ir::Operand) -> Result<Operation> {
        let bad_offset = || Diagnostic::error(Code(4539), "a texel offset must be a constant from -8 to 7");
        let texel_offset = offset.get().map(|offset| self.small_offset(offset).ok_or_else(bad_offset)).transpose()?;
        let (texel_offset, view) = (texel_offset.filter(|&offset| offset != [0; 3]), Some(self.resource(texture)?.0));
        Ok(Operation { texel_offset, view, ..Opcode::Nop.into() })
    }

    fn texel_load(&mut self, id: InstId, args: &[ir::Operand]) -> Result<Operand> {
        let (resource, operation) = (self.resource(args[0])?.1, self.operation(args[0], args[3])?);
        let dimension = resource.dimension().unwrap_or(Dimension::Buffer);
        let mut sources = Sources::from_slice(&[vector(self.s.plain(args[1])), self.handle(args[0], 4)?.following()]);
        let extra = args[2].get().map_or(zero(), |level| self.s.plain(self.function.lane_source(level)));
        let forms = if resource.class == ResourceClass::Uav {
            [Opcode::LdUavTyped, Opcode::LdUavTypedS]
        } else if dimension.is_multisampled() {
            sources.push(extra);
            [Opcode::LdMs, Opcode::LdMsS]
        } else {
            if dimension != Dimension::Buffer {
                let mut words = self.s.words(args[1]);
                let level = words.len() as u8;
                words.push(extra);
                sources[0] = self.s.gather(&words).pick([0, 1.min(level), 2.min(level), level]);
            }
            [Opcode::Ld, Opcode::LdS]
        };
        Ok(self.access(id, forms, operation, 4, &sources))
    }

    fn sample(&mut self, id: InstId, inst: &ir::Inst, args: Sampling) -> Result<Operand> {
        use Opcode::*;
        let (lanes, compares) = (inst.ty.lanes(), args.comparand.is_some());
        let texture = self.handle(args.texture, lanes)?.following();
        let mut sources =
            Sources::from_slice(&[vector(self.s.float(args.coordinates)), texture, self.handle(args.sampler, 0)?]);
        let is_layered = self.resource(args.texture)?.1.dimension().is_some_and(Dimension::is_array);
        if compares && is_layered && (self.shader.version.major, self.shader.version.minor) == (4, 0) {
            return Err(Diagnostic::error(Code(4532), "comparing with an array of textures needs shader model 4.1"));
        }
        let is_level_zero = args.level.is_some() && self.function.constant_splat(args.level) == Some(0);
        let (mut forms, extra) = match (inst.op, compares, args.level.is_some()) {
            (Op::Sample, false, false) => ([Sample, SampleClS], &[][..]),
            (Op::Sample, false, true) => ([SampleB, SampleBClS], &[args.level][..]),
            (Op::Sample, true, false) => ([SampleC, SampleCClS], &[args.comparand][..]),
            (Op::SampleLevel, false, _) => ([SampleL, SampleLS], &[args.level][..]),
            (Op::SampleLevel, true, _) if is_level_zero => ([SampleCLz, SampleCLzS], &[args.comparand][..]),
            (Op::SampleGrad, false, _) => ([SampleD, SampleDClS], &[args.level, args.gradient_y][..]),
            _ => return Err(Diagnostic::unsupported("DXBC compares only at the implicit level or at level 0")),
        };
        let shaped = |operand| if inst.op == Op::SampleGrad { vector(operand) } else { operand };
        sources.extend(extra.iter().map(|&value| shaped(self.s.float(value))));
        if inst.op != Op::SampleLevel && (args.least_level.is_some() || self.flags.contains(Flags::STATUS)) {
            sources.push(args.least_level.get().map_or(zero(), |level| self.s.float(level)));
            forms[0] = forms[1];
        }
        Ok(self.access(id, forms, self.operation(args.texture, args.offset)?, lanes, &sources))
    }

    fn gather(&mut self, id: InstId, channel: u32, args: Sampling) -> Result<Operand> {
        use Opcode::*;
        if channel != 0 && self.shader.version.major < 5 {
            return Err(Diagnostic::error(Code(4532), "gathering a channel other than red needs shader model 5.0"));
        }
        let has_offset_operand = args.offset.is_some() && self.small_offset(args.offset).is_none();
        let mut sources = Sources::from_slice(&[self.s.float(args.coordinates)]);
        sources.extend(has_offset_operand.then(|| self.s.plain(args.offset)));
        sources
            .extend([self.handle(args.texture, 4)?.following(), self.handle(args.sampler, 4)?.lane(channel as usize)]);
        sources.extend(args.comparand.get().map(|comparand| self.s.float(comparand)));
        let forms = match (has_offset_operand, args.comparand.is_some()) {
            (false, false) => [Gather4, Gather4S],
            (false, true) => [Gather4C, Gather4CS],
            (true, false) => [Gather4Po, Gather4PoS],
            (true, true) => [Gather4PoC, Gather4PoCS],
        };
        let operation =
            self.operation(args.texture, if has_offset_operand { ir::Operand::NONE } else { args.offset })?;
        Ok(self.access(id, forms, operation, 4, &sources))
    }

    fn multisampled(&mut self, texture: ir::Operand, lanes: usize) -> Result<Operand> {
        texture.get().map_or(Ok(register(File::Rasterizer, lanes)), |texture| self.handle(texture, lanes))
    }

    fn sample_count(&mut self, texture: ir::Operand, controls: u32) -> Result<Operand> {
        let source = self.multisampled(texture, 1)?.following();
        Ok(self.query(Operation { controls, ..Opcode::SampleInfo.into() }, 1, &[source]))
    }

    /// One `resinfo` gives a texture's size and its number of levels.
    fn size(&mut self, inst: &ir::Inst, controls: u32) -> Result<Operand> {
        let args = self.function.args(inst);
        let ((view, resource), level) = (self.resource(args[0])?, args.get(1).copied().unwrap_or_default());
        if resource.dimension().is_none_or(|dimension| dimension == Dimension::Buffer) {
            let buffer = self.handle(args[0], 1)?.following();
            return Ok(self.query(Operation { view: Some(view), ..Opcode::BufInfo.into() }, 1, &[buffer]));
        }
        let keys = [level, ir::Operand::NONE].map(|level| (Opcode::ResInfo, controls, [args[0], level]));
        let earlier = self.shared.get(&keys[0]).filter(|_| level.is_some() || inst.op == Op::LevelCount);
        let all = match earlier {
            Some(&at) => self.s.program.insts[at].operands[0],
            None => {
                let sources = [level.get().map_or(zero(), |it| self.s.plain(it)), self.handle(args[0], 4)?.following()];
                self.shared.extend(keys.map(|key| (key, self.s.program.insts.len())));
                self.query(Operation { controls, view: Some(view), ..Opcode::ResInfo.into() }, 4, &sources)
            }
        };
        Ok(if inst.op == Op::LevelCount { all.lane(3) } else { all.pick(0..inst.ty.lanes() as u8) })
    }

    /// Defines `id`, the conversion of `value` to float, if that is a query which can give floats itself.
    pub(super) fn float_size(&mut self, id: InstId, value: ir::Operand) -> Result<bool> {
        let def = self.function.def(value);
        let is_texture = |this: &Self| {
            let dimension = this.resource(this.function.args(def)[0]).ok().and_then(|found| found.1.dimension());
            dimension.is_some_and(|dimension| dimension != Dimension::Buffer)
        };
        let all = match def.op {
            Op::Size | Op::LevelCount if is_texture(self) => self.size(def, 0)?,
            Op::SampleCount => self.sample_count(self.function.args(def)[0], 0)?,
            _ => return Ok(false),
        };
        self.s.define(id, all.pick(value.source_lanes().map(|lane| lane as u8)));
        Ok(true)
    }
}
