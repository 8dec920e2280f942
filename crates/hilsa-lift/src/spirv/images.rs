//! Images and samplers. A combined one is a texture and a sampler at the same register.

use super::declarations::{Image, Kind};
use super::values::{Descriptor, Leaves, Value};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{ImageOperands, Op as Spv};
use hilsa_ir::{Flags, Inst, Op, Operand, ResourceClass, ResourceKind, Sampling, Scalar, Type};
use smallvec::smallvec;

/// The optional operands of an image instruction.
#[derive(Default)]
struct Extras {
    bias: Operand,
    level: Operand,
    gradients: [Operand; 2],
    offset: Operand,
    four_offsets: Leaves,
    sample: Operand,
    least_level: Operand,
}

/// What an instruction's name says about a filtered read.
#[derive(Clone, Copy)]
struct Lookup {
    is_gather: bool,
    compares: bool,
    projects: bool,
}

fn lookup(op: Spv) -> Option<Lookup> {
    use Spv::*;
    let (is_gather, compares, projects) = match op {
        ImageSampleImplicitLod | ImageSampleExplicitLod => (false, false, false),
        ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => (false, false, false),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (false, true, false),
        ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => (false, true, false),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (false, false, true),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (false, true, true),
        ImageGather | ImageSparseGather => (true, false, false),
        ImageDrefGather | ImageSparseDrefGather => (true, true, false),
        _ => return None,
    };
    Some(Lookup { is_gather, compares, projects })
}

impl Lifter<'_> {
    fn object(&mut self, id: Id) -> Result<[Descriptor; 2]> {
        match self.value(id)?.1 {
            Value::Object(descriptors) => Ok(descriptors),
            _ => self.bad(format!("%{id} is no image or sampler")),
        }
    }

    pub(super) fn object_operation(&mut self, instruction: &Instruction) -> Result<Value> {
        Ok(match instruction.op {
            Spv::Image => Value::Object(self.object(instruction.first::<3>()?[2])?),
            Spv::SampledImage => {
                let [_, _, image, sampler] = instruction.first()?;
                Value::Object([self.object(image)?[0], self.object(sampler)?[1]])
            }
            _ => {
                let [_, _, image, coordinates, sample] = instruction.first()?;
                let Value::Object([descriptor, _]) = self.pointer(image).and_then(|pointer| self.load(pointer))? else {
                    return self.bad("a texel pointer needs an image");
                };
                let (image, _) = self.image(descriptor)?;
                if image.dimension.is_multisampled() {
                    return unsupported("an atomic operation on a multisampled image");
                }
                let coordinates =
                    self.words(coordinates).and_then(|it| self.first_lanes(it, image.dimension.coordinate_lanes()))?;
                Value::Texel(descriptor, coordinates, self.word(sample)?)
            }
        })
    }

    fn image(&mut self, descriptor: Descriptor) -> Result<(Image, Operand)> {
        let (Kind::Image(image) | Kind::SampledImage(image)) = self.kind(self.variables[descriptor.variable].ty)?
        else {
            return self.bad("an image is needed");
        };
        let Image { dimension, component_type, lanes, is_storage, .. } = image;
        let class = if is_storage { ResourceClass::Uav } else { ResourceClass::Srv };
        Ok((
            image,
            self.handle(descriptor, class, ResourceKind::Typed { dimension, component_type, lanes, samples: 0 })?,
        ))
    }

    /// Whether loads from an image are volatile or coherent.
    fn texel_access(&self, descriptor: Descriptor) -> Flags {
        let variable = &self.variables[descriptor.variable];
        let is_storage = matches!(self.kind(variable.ty), Ok(Kind::Image(image)) if image.is_storage);
        if is_storage { self.coherence(variable) } else { Flags::empty() }
    }

    pub(super) fn writable_image(&mut self, descriptor: Descriptor) -> Result<Operand> {
        let (image, handle) = self.image(descriptor)?;
        self.ensure(image.is_storage, "a sampled image is written")?;
        self.check_stage_writes().map(|()| handle)
    }

    fn sampler(&mut self, descriptor: Descriptor, comparison: bool) -> Result<Operand> {
        let kind = ResourceKind::Sampler { comparison };
        let id = self.resource(descriptor.variable, ResourceClass::Sampler, kind)?;
        if comparison {
            self.module.interface.resources[id.0 as usize].kind = kind;
        }
        self.handle(descriptor, ResourceClass::Sampler, kind)
    }

    fn first_lanes(&self, value: Operand, lanes: usize) -> Result<Operand> {
        self.ensure(value.lanes() >= lanes, "a vector has too few components").map(|()| value.truncate(lanes))
    }

    fn floats(&mut self, id: Id, lanes: usize) -> Result<Operand> {
        let value = self.number(id).and_then(|value| self.first_lanes(value, lanes))?;
        self.convert(Op::FConvert, value, Scalar::F32)
    }

    fn extras(&mut self, image: Image, words: &[u32]) -> Result<Extras> {
        let (mut extras, mut ids, axes) = (Extras::default(), words.iter().copied(), image.dimension.space_lanes());
        for operand in ImageOperands::from_bits_truncate(ids.next().unwrap_or(0)) {
            let mut next = || ids.next().unwrap_or(0);
            match operand {
                ImageOperands::BIAS => extras.bias = self.floats(next(), 1)?,
                ImageOperands::LOD => extras.level = self.number(next())?.lane(0),
                ImageOperands::GRAD => extras.gradients = [self.floats(next(), axes)?, self.floats(next(), axes)?],
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    extras.offset = self.words(next()).and_then(|offset| self.first_lanes(offset, axes))?;
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => extras.four_offsets = self.leaves(next())?,
                ImageOperands::SAMPLE => extras.sample = self.word(next())?,
                ImageOperands::MIN_LOD => extras.least_level = self.floats(next(), 1)?,
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next(),
                _ => {}
            }
        }
        Ok(extras)
    }

    pub(super) fn image_operation(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        use Spv::*;
        let op = instruction.op;
        if op == ImageSparseTexelsResident {
            let status = self.word(instruction.first::<3>()?[2])?;
            return Ok(Some(smallvec![self.b.emit(Inst::new(Op::FullyMapped, Type::BOOL), &[status])]));
        }
        let is_load = matches!(op, ImageFetch | ImageRead | ImageSparseFetch | ImageSparseRead);
        let is_query =
            matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryLod | ImageQueryLevels | ImageQuerySamples);
        if !is_load && !is_query && lookup(op).is_none() {
            return Ok(None);
        }
        let [ty, _, object] = instruction.first()?;
        let (descriptors, types) = (self.object(object)?, self.leaf_types(ty)?);
        let (Some(&ty), (image, handle)) = (types.last(), self.image(descriptors[0])?) else {
            return self.bad("a result has no type");
        };
        if is_query {
            return self.query(instruction, image, handle, descriptors[1]).map(|answer| Some(smallvec![answer]));
        }
        let flags = (if types.len() == 2 { Flags::STATUS } else { Flags::empty() }) | self.texel_access(descriptors[0]);
        let inst = Inst::new(Op::TexelLoad, image.component_type.scalar().vector(4)).with_flags(flags);
        let texel = match lookup(op) {
            Some(lookup) => self.filter(instruction, lookup, inst, (image, handle), descriptors[1])?,
            None => self.fetch(instruction, inst, image, handle)?,
        };
        let mut leaves = Leaves::new();
        if types.len() == 2 {
            let access = self.b.function().lane_source(texel.lane(0));
            leaves.push(self.b.emit(Inst::new(Op::Status, Type::U32), &[access]));
        }
        leaves.push(self.first_lanes(texel, ty.lanes()).and_then(|texel| self.resize(texel, ty.scalar(), image))?);
        Ok(Some(leaves))
    }

    /// Between the width of an image's texels and that of the shader's values.
    fn resize(&mut self, value: Operand, to: Scalar, image: Image) -> Result<Operand> {
        let integers = if image.component_type.is_signed_int() { Op::SConvert } else { Op::UConvert };
        self.convert(if to.is_float() { Op::FConvert } else { integers }, value, to)
    }

    fn query(
        &mut self,
        instruction: &Instruction,
        image: Image,
        handle: Operand,
        sampler: Descriptor,
    ) -> Result<Operand> {
        let size = Inst::new(Op::Size, Scalar::U32.vector(image.dimension.size_lanes()));
        Ok(match instruction.op {
            Spv::ImageQuerySize => self.b.emit(size, &[handle, Operand::NONE]),
            Spv::ImageQuerySizeLod => {
                self.word(instruction.first::<4>()?[3]).map(|level| self.b.emit(size, &[handle, level]))?
            }
            Spv::ImageQueryLevels => self.b.emit(Inst::new(Op::LevelCount, Type::U32), &[handle]),
            Spv::ImageQuerySamples => self.b.emit(Inst::new(Op::SampleCount, Type::U32), &[handle]),
            _ => {
                let coordinates = self.floats(instruction.first::<4>()?[3], image.dimension.space_lanes())?;
                let sampler = self.sampler(sampler, false)?;
                self.b.emit(Inst::new(Op::LevelOfDetail, Scalar::F32.vector(2)), &[handle, sampler, coordinates])
            }
        })
    }

    fn fetch(&mut self, instruction: &Instruction, inst: Inst, image: Image, handle: Operand) -> Result<Operand> {
        let coordinates = self.words(instruction.first::<4>()?[3])?;
        let mut coordinates = self.first_lanes(coordinates, image.dimension.coordinate_lanes())?;
        if image.is_attachment {
            coordinates = self.pixel().and_then(|pixel| self.op(Op::IAdd, &[coordinates, pixel]))?;
        }
        let extras = self.extras(image, instruction.from(4))?;
        if let Some(offset) = extras.offset.get() {
            let layer = self.b.u32(0);
            let offset = self.compose(&[offset, layer][..1 + usize::from(image.dimension.is_array())])?;
            coordinates = self.op(Op::IAdd, &[coordinates, offset])?;
        }
        let level = extras.level.get().map(|level| self.convert(Op::UConvert, level, Scalar::U32)).transpose()?;
        Ok(self.b.emit(inst, &[handle, coordinates, level.unwrap_or(extras.sample), Operand::NONE]))
    }

    fn filter(
        &mut self,
        instruction: &Instruction,
        lookup: Lookup,
        mut inst: Inst,
        (image, texture): (Image, Operand),
        sampler: Descriptor,
    ) -> Result<Operand> {
        let (lanes, has_fifth) = (image.dimension.coordinate_lanes(), lookup.compares || lookup.is_gather);
        let coordinates = self.floats(instruction.first::<4>()?[3], lanes + usize::from(lookup.projects))?;
        let extras = self.extras(image, instruction.from(4 + usize::from(has_fifth)))?;
        let offset = extras.offset.get().and_then(|offset| self.b.function().constant(offset));
        let reach = if lookup.is_gather { -32..32 } else { -8..8 };
        if offset.is_some_and(|offset| (0..offset.ty.lanes()).any(|lane| !reach.contains(&offset.as_signed(lane)))) {
            return unsupported(format_args!("a texel offset outside {} to {}", reach.start, reach.end - 1));
        }
        let mut sampling = Sampling {
            texture,
            sampler: self.sampler(sampler, lookup.compares)?,
            coordinates: coordinates.truncate(lanes),
            offset: extras.offset,
            least_level: extras.least_level,
            ..Sampling::default()
        };
        if lookup.compares {
            sampling.comparand = self.floats(instruction.first::<5>()?[4], 1)?;
        } else if lookup.is_gather {
            inst.imm = self.literal(instruction.first::<5>()?[4])? & 3;
        }
        for projected in [&mut sampling.coordinates, &mut sampling.comparand]
            .into_iter()
            .filter(|it| lookup.projects && it.is_some())
        {
            *projected = self.b.binary(Op::FDiv, *projected, coordinates.lane(lanes));
        }
        (inst.op, sampling.level, sampling.gradient_y) = match (extras.level.get(), extras.gradients) {
            _ if lookup.is_gather => (Op::Gather, Operand::NONE, Operand::NONE),
            (Some(level), _) => (Op::SampleLevel, self.convert(Op::FConvert, level, Scalar::F32)?, Operand::NONE),
            (_, [across, down]) if across.is_some() => (Op::SampleGrad, across, down),
            _ => (Op::Sample, extras.bias, Operand::NONE),
        };
        if lookup.compares && !lookup.is_gather {
            inst.ty = inst.ty.with_lanes(1);
        }
        if extras.four_offsets.is_empty() {
            return Ok(self.b.emit(inst, &sampling.to_args()));
        }
        // With an offset for each texel, each is the upper left one of its own gather.
        let is_pair = |&offset: &Operand| self.b.type_of(offset) == Scalar::U32.vector(2);
        self.ensure(lookup.is_gather && extras.four_offsets.iter().all(is_pair), "a gather has the wrong offsets")?;
        let texel = |&offset: &Operand| self.b.emit(inst, &Sampling { offset, ..sampling }.to_args()).lane(3);
        let texels: Leaves = extras.four_offsets.iter().map(texel).collect();
        self.compose(&texels)
    }

    pub(super) fn write_image(&mut self, instruction: &Instruction) -> Result<()> {
        let [object, coordinates, value] = instruction.first()?;
        let [descriptor, _] = self.object(object)?;
        let ((image, _), handle) = (self.image(descriptor)?, self.writable_image(descriptor)?);
        let coordinates =
            self.words(coordinates).and_then(|it| self.first_lanes(it, image.dimension.coordinate_lanes()))?;
        let value = self.number(value).and_then(|value| self.resize(value, image.component_type.scalar(), image))?;
        let (value, extras) = (
            value.swizzle((0..4).map(|lane| if lane < value.lanes() { lane } else { 0 })),
            self.extras(image, instruction.from(3))?,
        );
        self.b.store(Op::TexelStore, 0, 0, &[handle, coordinates, extras.sample, value]);
        Ok(())
    }
}
