//! Textures and typed buffers.

use super::Parameter;
use super::body::{Body, Derived};
use super::descriptors::{Declared, Descriptors, Image, View};
use super::memory::Buffers;
use super::writer::{Id, Words};
use ::spirv::{Capability, GlslStd450Op, GlslStd450Op as Glsl, ImageOperands, Op as Spv, StorageClass};
use hilsa_ir::eval::STANDARD_SAMPLE_POSITIONS;
use hilsa_ir::{Constant, Dimension, Flags, Inst, InstId, Op, Operand, Sampling, Scalar, Type};

const POSITION: Type = Scalar::F32.vector(2);
const MAX_SAMPLES: u32 = 16;

/// The optional operands of an image instruction. They must be added in the order of their bits.
#[derive(Default)]
struct Extras(u32, Words);

impl Extras {
    fn add(&mut self, kind: ImageOperands, ids: &[Id]) {
        self.0 |= kind.bits();
        self.1.extend_from_slice(ids);
    }

    fn after(self, operands: &[Id]) -> Words {
        operands.iter().copied().chain((self.0 != 0).then_some(self.0)).chain(self.1).collect()
    }
}

fn sparse_form(op: Spv) -> Spv {
    match op {
        Spv::ImageSampleImplicitLod => Spv::ImageSparseSampleImplicitLod,
        Spv::ImageSampleExplicitLod => Spv::ImageSparseSampleExplicitLod,
        Spv::ImageSampleDrefImplicitLod => Spv::ImageSparseSampleDrefImplicitLod,
        Spv::ImageSampleDrefExplicitLod => Spv::ImageSparseSampleDrefExplicitLod,
        Spv::ImageGather => Spv::ImageSparseGather,
        Spv::ImageDrefGather => Spv::ImageSparseDrefGather,
        Spv::ImageFetch => Spv::ImageSparseFetch,
        _ => Spv::ImageSparseRead,
    }
}

fn has_levels(image: &Image) -> bool {
    !image.is_storage && !image.dimension.is_multisampled() && image.dimension != Dimension::Buffer
}

/// Writes the operations on textures and typed buffers.
pub(super) struct Images<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
}

impl<'a> Images<'_, 'a> {
    fn descriptors(&mut self) -> Descriptors<'_, 'a> {
        Descriptors { body: self.body, declared: self.declared }
    }

    fn buffers(&mut self) -> Buffers<'_, 'a> {
        Buffers { body: self.body, declared: self.declared }
    }

    /// The combined sampler, if any, that the options give for a texture and a sampler.
    fn combined_view(&mut self, texture: Operand, sampler: Option<Operand>) -> Option<View> {
        let pairs = &self.body.options.combined_samplers;
        let (_, texture) =
            self.body.resource(texture).filter(|(_, texture)| !pairs.is_empty() && !texture.is_writable())?;
        let sampler = sampler.and_then(|sampler| self.body.resource(sampler)).map(|(_, it)| (it.space, it.register));
        let candidates = pairs.iter().enumerate().filter(|(_, pair)| pair.texture == (texture.space, texture.register));
        let usable = candidates.filter(|(_, pair)| sampler.is_none() || pair.sampler == sampler);
        usable.min_by_key(|(_, pair)| pair.sampler != sampler).map(|(index, _)| View::Combined(index))
    }

    pub fn image(&mut self, handle: Operand) -> Option<(Id, Image)> {
        let view = self.combined_view(handle, None);
        let (object, descriptor) = self.descriptors().object(handle, view.unwrap_or(View::Plain))?;
        let image = self.image_of(descriptor.variable.image)?;
        let is_combined = descriptor.variable.ty != image.ty;
        Some((if is_combined { self.body.w.typed(Spv::Image, image.ty, &[object]) } else { object }, image))
    }

    fn image_of(&mut self, image: Option<Image>) -> Option<Image> {
        if image.is_none() {
            self.body.refuse("a texture operation names a resource that is no texture");
        }
        image
    }

    /// In OpenGL a texture's own binding holds a sampler, but only one.
    fn texture_unit(&mut self, texture: Operand, sampler: Operand) -> Option<View> {
        self.body.options.opengl?;
        let index = self.body.function.args(self.body.function.def(sampler)).first().and_then(|index| index.get());
        let element = index.map_or(Some(0), |index| self.body.function.constant_u32(index));
        let (texture, sampler) = (self.body.resource(texture)?.0, (self.body.resource(sampler)?.0, element));
        if *self.declared.samplers_of_textures.entry(texture).or_insert(sampler) != sampler || element.is_none() {
            self.body.refuse("in OpenGL, a texture with several samplers needs a combined sampler for each pair");
        }
        Some(View::Plain)
    }

    fn sampled_image(&mut self, texture: Operand, sampler: Operand) -> Option<(Id, Image)> {
        if let Some(view) = self.combined_view(texture, Some(sampler)).or_else(|| self.texture_unit(texture, sampler)) {
            let (object, descriptor) = self.descriptors().object(texture, view)?;
            return Some((object, descriptor.variable.image?));
        }
        let (texture, sampler) =
            (self.descriptors().object(texture, View::Plain)?, self.descriptors().object(sampler, View::Plain)?);
        let image = self.image_of(texture.1.variable.image)?;
        let ty = self.body.w.plain_type(Spv::TypeSampledImage, &[image.ty]);
        let pair = self.body.w.typed(Spv::SampledImage, ty, &[texture.0, sampler.0]);
        Some((self.body.mark_non_uniform(pair, texture.1.is_non_uniform || sampler.1.is_non_uniform), image))
    }

    /// Reads `lanes` lanes, unsigned, of an image's own type. The residency is kept for the access `status`.
    fn access(&mut self, op: Spv, image: &Image, lanes: usize, operands: &[Id], status: Option<InstId>) -> Id {
        let ty = self.body.w.signed_type(image.scalar.vector(lanes), image.is_signed);
        let texel = if let Some(access) = status {
            self.body.w.require(Capability::SparseResidency);
            let code = self.body.w.ty(Type::U32);
            let pair = self.body.w.plain_type(Spv::TypeStruct, &[code, ty]);
            let both = self.body.w.typed(sparse_form(op), pair, operands);
            let code = self.body.w.typed(Spv::CompositeExtract, code, &[both, 0]);
            self.body.remember(Derived::Status(access), code);
            self.body.w.typed(Spv::CompositeExtract, ty, &[both, 1])
        } else {
            self.body.w.typed(op, ty, operands)
        };
        if image.is_signed { self.body.w.op(Spv::Bitcast, image.scalar.vector(lanes), &[texel]) } else { texel }
    }

    pub fn read_image(&mut self, image: &Image, operands: &[Id], status: Option<InstId>) -> Id {
        self.access(if image.is_storage { Spv::ImageRead } else { Spv::ImageFetch }, image, 4, operands, status)
    }

    /// Between an image's own lanes and those of the IR, which may be narrower.
    fn convert_texel(&mut self, value: Id, from: Type, to: Type, is_signed: bool) -> Id {
        let op = match to.scalar() {
            // One 64-bit channel stands for the first two words.
            Scalar::U32 if from.scalar() == Scalar::U64 => {
                let first_two = self.body.w.op(Spv::VectorShuffle, from.with_lanes(2), &[value, value, 0, 0]);
                return self.body.w.op(Spv::Bitcast, to, &[first_two]);
            }
            Scalar::U64 if from.scalar() == Scalar::U32 => {
                let first_two = self.body.w.op(Spv::Bitcast, to.with_lanes(2), &[value]);
                return self.body.w.compose(to, &[first_two; 2]);
            }
            _ if from.bits() == to.bits() => return self.body.w.cast(value, from, to),
            // Direct3D keeps a finite texel finite.
            Scalar::F16 => {
                let [low, high, infinity] =
                    [-65504.0, 65504.0, f32::INFINITY].map(|it| self.body.w.splat(from, it.to_bits().into()));
                let (size, clamped) = (
                    self.body.w.glsl(GlslStd450Op::FAbs, from, &[value]),
                    self.body.w.glsl(GlslStd450Op::FClamp, from, &[value, low, high]),
                );
                let is_finite = self.body.w.op(Spv::FOrdLessThan, from.with_scalar(Scalar::Bool), &[size, infinity]);
                let value = self.body.w.op(Spv::Select, from, &[is_finite, clamped, value]);
                return self.body.w.op(Spv::FConvert, to, &[value]);
            }
            scalar if scalar.is_float() => Spv::FConvert,
            _ if is_signed => Spv::SConvert,
            _ => Spv::UConvert,
        };
        self.body.w.op(op, to, &[value])
    }

    /// A constant offset, signed as drivers expect, unless it is zero.
    fn constant_offset(&mut self, offset: Constant, bits: u32) -> Option<Id> {
        if offset.as_splat() == Some(0) {
            return None;
        }
        let (lane, whole) = (self.body.w.signed_type(Type::U32, true), self.body.w.signed_type(offset.ty, true));
        let extend = |&value: &u64| ((value as i32) << (32 - bits) >> (32 - bits)) as u32;
        let lanes: Words = offset
            .lanes()
            .iter()
            .map(|value| self.body.w.shared_constant(Spv::Constant, lane, &[extend(value)]))
            .collect();
        Some(if let [only] = lanes[..] {
            only
        } else {
            self.body.w.shared_constant(Spv::ConstantComposite, whole, &lanes)
        })
    }

    pub fn texel_load(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Id {
        let Some((object, image)) = self.image(args[0]) else { return 0 };
        let (mut coordinates, mut extras) = (self.body.value(args[1]), Extras::default());
        if let Some(offset) = args[3].get().filter(|&offset| self.body.function.constant_splat(offset) != Some(0)) {
            let ty = self.body.function.type_of(args[1]);
            let mut parts = Words::from_slice(&[self.body.value(offset)]);
            parts.extend((offset.lanes()..ty.lanes()).map(|_| self.body.w.u32(0)));
            let offset = self.body.w.compose(ty, &parts);
            coordinates = self.body.w.op(Spv::IAdd, ty, &[coordinates, offset]);
        }
        if has_levels(&image) || image.dimension.is_multisampled() {
            let part = if args[2].is_some() { self.body.value(args[2]) } else { self.body.w.u32(0) };
            extras.add(if has_levels(&image) { ImageOperands::LOD } else { ImageOperands::SAMPLE }, &[part]);
        }
        let status = inst.flags.contains(Flags::STATUS).then_some(id);
        let texel = self.read_image(&image, &extras.after(&[object, coordinates]), status);
        self.convert_texel(texel, image.scalar.vector(4), inst.ty, image.is_signed)
    }

    pub fn texel_store(&mut self, args: &[Operand]) -> Id {
        let Some((object, image)) = self.image(args[0]) else { return 0 };
        let (coordinates, value, mut extras) = (self.body.value(args[1]), self.body.value(args[3]), Extras::default());
        let own = image.scalar.vector(4);
        let mut texel = self.convert_texel(value, self.body.function.type_of(args[3]), own, image.is_signed);
        if image.is_signed {
            let signed = self.body.w.signed_type(own, true);
            texel = self.body.w.typed(Spv::Bitcast, signed, &[texel]);
        }
        if let Some(sample) = args[2].get() {
            extras.add(ImageOperands::SAMPLE, &[self.body.value(sample)]);
        }
        self.body.w.statement(Spv::ImageWrite, &extras.after(&[object, coordinates, texel]));
        0
    }

    pub fn sample(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Id {
        let sampling = Sampling::from_args(args);
        let is_implicit = inst.op == Op::Sample && self.body.enable_derivatives();
        let mut extras = Extras::default();
        match (inst.op, sampling.level.get()) {
            (Op::Gather, _) => {}
            (Op::Sample, None) if is_implicit => {}
            (Op::Sample, Some(bias)) if is_implicit => extras.add(ImageOperands::BIAS, &[self.body.value(bias)]),
            (Op::SampleGrad, _) => extras.add(ImageOperands::GRAD, &self.body.values(&args[6..8])),
            (_, Some(level)) => extras.add(ImageOperands::LOD, &[self.body.value(level)]),
            (_, None) => extras.add(ImageOperands::LOD, &[self.body.w.splat(Type::F32, 0)]),
        }
        if let Some(offset) = sampling.offset.get() {
            self.add_offset(&mut extras, offset, if inst.op == Op::Gather { 6 } else { 4 });
        }
        if let Some(least) = sampling.least_level.get().filter(|_| is_implicit || inst.op == Op::SampleGrad) {
            self.body.w.require(Capability::MinLod);
            extras.add(ImageOperands::MIN_LOD, &[self.body.value(least)]);
        }
        let mut operands = Words::from_slice(&[0, self.body.value(sampling.coordinates)]);
        match sampling.comparand.get() {
            Some(comparand) => operands.push(self.body.value(comparand)),
            None => operands.extend((inst.op == Op::Gather).then(|| self.body.w.u32(inst.imm))),
        }
        let Some((pair, image)) = self.sampled_image(sampling.texture, sampling.sampler) else { return 0 };
        operands[0] = pair;
        let (op, lanes) = match (inst.op == Op::Gather, sampling.comparand.is_some(), is_implicit) {
            (true, false, _) => (Spv::ImageGather, 4),
            (true, true, _) => (Spv::ImageDrefGather, 4),
            (false, false, true) => (Spv::ImageSampleImplicitLod, 4),
            (false, false, false) => (Spv::ImageSampleExplicitLod, 4),
            (false, true, true) => (Spv::ImageSampleDrefImplicitLod, 1),
            (false, true, false) => (Spv::ImageSampleDrefExplicitLod, 1),
        };
        let status = inst.flags.contains(Flags::STATUS).then_some(id);
        let texel = self.access(op, &image, lanes, &extras.after(&operands), status);
        self.convert_texel(texel, image.scalar.vector(lanes), inst.ty, image.is_signed)
    }

    /// The low `bits` bits of each lane apply.
    fn add_offset(&mut self, extras: &mut Extras, offset: Operand, bits: u32) {
        if let Some(constant) = self.body.function.constant(offset) {
            if let Some(id) = self.constant_offset(constant, bits) {
                extras.add(ImageOperands::CONST_OFFSET, &[id]);
            }
            return;
        }
        self.body.w.require(Capability::ImageGatherExtended);
        let operands = [self.body.value(offset), self.body.w.u32(0), self.body.w.u32(bits)];
        let extended = self.body.w.op(Spv::BitFieldSExtract, self.body.function.type_of(offset), &operands);
        extras.add(ImageOperands::OFFSET, &[extended]);
    }

    pub fn residency(&mut self, inst: &Inst, operand: Operand) -> Id {
        if inst.op == Op::Status {
            let code = self.body.recall(Derived::Status(operand.inst()));
            return code.unwrap_or_else(|| self.body.refuse("the residency of group-shared memory is asked for"));
        }
        self.body.w.require(Capability::SparseResidency);
        let code = self.body.value(operand);
        self.body.w.op(Spv::ImageSparseTexelsResident, Type::BOOL, &[code])
    }

    pub fn query(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        if inst.op == Op::SampleCount {
            return self.sample_count(args[0]);
        }
        let Some((number, resource)) = self.body.resource(args[0]) else { return 0 };
        if resource.dimension().is_none() {
            return self.buffers().buffer_size(args[0], number, resource);
        }
        self.body.w.require(Capability::ImageQuery);
        if inst.op == Op::LevelOfDetail {
            if !self.body.enable_derivatives() {
                return self.body.w.splat(inst.ty, 0);
            }
            let coordinates = self.body.value(args[2]);
            let Some((pair, _)) = self.sampled_image(args[0], args[1]) else { return 0 };
            return self.body.w.op(Spv::ImageQueryLod, inst.ty, &[pair, coordinates]);
        }
        let Some((object, image)) = self.image(args[0]) else { return 0 };
        let level_count = |this: &mut Self| match has_levels(&image) {
            true => this.body.w.op(Spv::ImageQueryLevels, Type::U32, &[object]),
            false => this.body.w.u32(1),
        };
        if inst.op == Op::LevelCount {
            return level_count(self);
        }
        let level = args[1].get().filter(|&level| self.body.function.constant_u32(level) != Some(0));
        let (zero, level) = (self.body.w.u32(0), level.map(|level| self.body.value(level)));
        let size = match has_levels(&image) {
            true => self.body.w.op(Spv::ImageQuerySizeLod, inst.ty, &[object, level.unwrap_or(zero)]),
            false => self.body.w.op(Spv::ImageQuerySize, inst.ty, &[object]),
        };
        let Some(level) = level else { return size };
        let count = level_count(self);
        let exists = self.body.w.op(Spv::ULessThan, Type::BOOL, &[level, count]);
        self.zero_unless(exists, size, inst.ty)
    }

    fn zero_unless(&mut self, condition: Id, value: Id, ty: Type) -> Id {
        let condition = self.body.w.compose(ty.with_scalar(Scalar::Bool), &[condition; 4][..ty.lanes()]);
        let zero = self.body.w.splat(ty, 0);
        self.body.w.op(Spv::Select, ty, &[condition, value, zero])
    }

    fn sample_count(&mut self, texture: Operand) -> Id {
        if texture.is_none() {
            let count = &self.body.options.sample_count;
            return self.descriptors().parameter(count, Type::U32, |&count, _| count.into());
        }
        match self.image(texture) {
            Some((object, image)) if image.dimension.is_multisampled() => {
                self.body.w.require(Capability::ImageQuery);
                self.body.w.op(Spv::ImageQuerySamples, Type::U32, &[object])
            }
            _ => self.body.w.u32(1),
        }
    }

    pub fn sample_position(&mut self, texture: Operand, sample: Operand) -> Id {
        let (count, sample, most) =
            (self.sample_count(texture), self.body.value(sample), self.body.w.u32(MAX_SAMPLES - 1));
        let index = self.body.w.glsl(Glsl::UMin, Type::U32, &[sample, most]);
        let position = match &self.body.options.sample_positions {
            Some(table) if texture.is_none() => self.custom_position(table, index),
            _ => {
                let table = self.standard_positions();
                // The pattern for n samples starts at entry n - 1.
                let first = self.body.w.op_int(Spv::ISub, Type::U32, count, 1);
                let first = self.body.w.glsl(Glsl::UMin, Type::U32, &[first, most]);
                let entry = self.body.w.op(Spv::IAdd, Type::U32, &[first, index]);
                self.body.w.load(StorageClass::Private, POSITION, table, &[entry])
            }
        };
        let exists = self.body.w.op(Spv::ULessThan, Type::BOOL, &[sample, count]);
        self.zero_unless(exists, position, POSITION)
    }

    fn standard_positions(&mut self) -> Id {
        let table = self.declared.standard_positions.unwrap_or_else(|| {
            let positions = STANDARD_SAMPLE_POSITIONS.map(|sixteenths| {
                let bits = |lane: usize| (f32::from(sixteenths[lane]) / 16.0).to_bits().into();
                self.body.w.constant(&Constant::from_fn(POSITION, bits))
            });
            self.body.constant_table(POSITION, &positions)
        });
        *self.declared.standard_positions.insert(table)
    }

    fn custom_position(&mut self, table: &Parameter<Vec<[f32; 2]>>, index: Id) -> Id {
        let (positions, first_id) = match *table {
            Parameter::Constant(ref positions) => (positions, None),
            Parameter::Specialization { id, ref default } => (default, Some(id)),
            Parameter::Buffer { set, binding, offset } => {
                let row = self.body.w.ty(Type::F32X4);
                let rows = self.body.w.array(row, Some(MAX_SAMPLES / 2), 16);
                let (buffer, member) =
                    (self.descriptors().uniform_buffer(set, binding, offset, rows), self.body.w.u32(0));
                let row = self.body.w.op_int(Spv::ShiftRightLogical, Type::U32, index, 1);
                let half = self.body.w.op_int(Spv::BitwiseAnd, Type::U32, index, 1);
                let x = self.body.w.op_int(Spv::IMul, Type::U32, half, 2);
                let lanes = [x, self.body.w.op_int(Spv::IAdd, Type::U32, x, 1)];
                let lanes =
                    lanes.map(|lane| self.body.w.load(StorageClass::Uniform, Type::F32, buffer, &[member, row, lane]));
                return self.body.w.compose(POSITION, &lanes);
            }
        };
        let (ty, composite) = (
            self.body.w.ty(POSITION),
            if first_id.is_some() { Spv::SpecConstantComposite } else { Spv::ConstantComposite },
        );
        let position = |sample: u32| {
            let lanes = [0, 1].map(|lane| {
                let bits = positions.get(sample as usize).map_or(0, |position| position[lane as usize].to_bits());
                match first_id {
                    Some(id) => {
                        self.body.w.specialization_constant(Type::F32, id.wrapping_add(2 * sample + lane), bits.into())
                    }
                    None => self.body.w.splat(Type::F32, bits.into()),
                }
            });
            self.body.w.shared_constant(composite, ty, &lanes)
        };
        let elements: Vec<Id> = (0..MAX_SAMPLES).map(position).collect();
        let array = self.body.w.array(ty, Some(MAX_SAMPLES), 0);
        let contents = self.body.w.shared_constant(composite, array, &elements);
        let table = self.body.w.variable(StorageClass::Private, array, Some(contents));
        self.body.w.load(StorageClass::Private, POSITION, table, &[index])
    }
}
