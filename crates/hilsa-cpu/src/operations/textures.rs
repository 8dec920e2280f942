//! Texels, sampling, and questions about resources.

use super::{Answer, BatchContext, Extent, Handle, Step, from_floats, from_words};
use crate::sampling::{Lookup, TextureView};
use crate::{Format, Place, Value, sample_position};
use hilsa_ir::eval::evaluate;
use hilsa_ir::{ComponentType, Constant, Dimension, Op, ResourceKind, Sampling, Scalar, Type};

/// The texel that coordinates name, the layer being the last of them.
pub(super) fn place(dimension: Dimension, coordinates: [u32; 4], level: u32, sample: u32) -> Place {
    let axes = dimension.space_lanes();
    let texel = std::array::from_fn(|axis| if axis < axes { coordinates[axis] } else { 0 });
    Place { texel, layer: if dimension.is_array() { coordinates[axes] } else { 0 }, level, sample }
}

fn floats(value: Constant) -> [f32; 4] {
    std::array::from_fn(|lane| value.as_float(lane) as f32)
}

fn first_three<T: Copy>([x, y, z, _]: [T; 4]) -> [T; 3] {
    [x, y, z]
}

/// A texel's 32-bit channels as the shader's type.
fn from_channels(channels: [u32; 4], ty: Type) -> Value {
    match ty.scalar() {
        Scalar::F16 => {
            Constant::from_fn(ty, |lane| half::f16::from_f32(f32::from_bits(channels[lane])).to_bits().into()).bits
        }
        Scalar::U64 | Scalar::F64 => {
            [0, 2, 0, 0].map(|low| u64::from(channels[low + 1]) << 32 | u64::from(channels[low]))
        }
        _ => Constant::from_fn(ty, |lane| channels[lane].into()).bits,
    }
}

fn to_channels(value: Constant, is_signed: bool) -> [u32; 4] {
    let widen = |op, scalar| evaluate(op, value.ty.with_scalar(scalar), &[value]).unwrap_or(value).bits;
    let [x, y, ..] = value.bits;
    let bits = match value.ty.scalar() {
        Scalar::F16 => widen(Op::FConvert, Scalar::F32),
        Scalar::U16 if is_signed => widen(Op::SConvert, Scalar::U32),
        Scalar::U64 | Scalar::F64 => [x, x >> 32, y, y >> 32],
        _ => value.bits,
    };
    bits.map(|bits| bits as u32)
}

impl BatchContext<'_> {
    pub(super) fn texture_operation(&mut self, step: Step, lane: usize) -> Option<Answer> {
        let value = match step.inst.op {
            Op::TexelLoad => self.load_texel(step, lane),
            Op::TexelStore => self.store_texel(step, lane).map(|()| Value::default()),
            Op::Sample | Op::LevelOfDetail if !self.is_quad_whole(step, lane) => {
                return Some(Answer::Open(self.sample(step, lane).unwrap_or_default()));
            }
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::LevelOfDetail => self.sample(step, lane),
            Op::Size => self.size(step, lane),
            Op::LevelCount | Op::SampleCount | Op::SamplePosition => self.describe(step, lane),
            // Every resource is fully mapped, and the status of such an access is 0.
            Op::Status => Some(Value::default()),
            Op::FullyMapped => Some(from_words([(step.word(0, lane) == 0).into()])),
            _ => return None,
        };
        Some(Answer::Exact(value.unwrap_or_default()))
    }

    /// A resource's format, and the first byte of one of its texels if it has that one.
    pub(super) fn locate(&self, handle: Handle, place: Place) -> Option<(Format, Option<usize>)> {
        let (format, extent) = self.storage.describe(handle.register)?;
        let index = match extent {
            Extent::Buffer(size) => Some(place.texel[0] as usize).filter(|&index| index < size / format.size()),
            Extent::Texture(shape) => shape.index_of(place),
        };
        Some((format, index.map(|index| index * format.size())))
    }

    fn load_texel(&self, step: Step, lane: usize) -> Option<Value> {
        let handle = self.handle(step, 0, lane)?;
        let dimension = handle.declared.dimension()?;
        let (mut coordinates, detail) = (step.words(1, lane), step.word(2, lane));
        for (coordinate, offset) in coordinates.iter_mut().zip(step.words(3, lane)) {
            *coordinate = coordinate.wrapping_add(offset);
        }
        let (level, sample) = if dimension.is_multisampled() { (0, detail) } else { (detail, 0) };
        let (format, start) = self.locate(handle, place(dimension, coordinates, level, sample))?;
        // Out of bounds, channels that the format lacks keep their defaults.
        let mut texel = [0; 16];
        start.and_then(|start| self.storage.read(handle.register, start, &mut texel[..format.size()]));
        Some(from_channels(format.decode(&texel), step.inst.ty))
    }

    fn store_texel(&mut self, step: Step, lane: usize) -> Option<()> {
        let handle = self.handle(step, 0, lane).filter(|_| !(self.is_dropped)(lane))?;
        let is_signed =
            matches!(handle.declared.kind, ResourceKind::Typed { component_type: ComponentType::Int16, .. });
        let place = place(handle.declared.dimension()?, step.words(1, lane), 0, step.word(2, lane));
        let ((format, start), mut texel) = (self.locate(handle, place)?, [0; 16]);
        format.encode(to_channels(step.arg(3, lane), is_signed), &mut texel);
        self.storage.write(handle.register, start?, &texel[..format.size()])
    }

    fn sample(&self, step: Step, lane: usize) -> Option<Value> {
        let (op, ty) = (step.inst.op, step.inst.ty);
        let operands = match step.args {
            &[texture, sampler, coordinates] => Sampling { texture, sampler, coordinates, ..Sampling::default() },
            args => Sampling::from_args(args),
        };
        let read = |operand| floats(step.values.get(operand, lane));
        let lookup = self.lookup(step, &operands, lane)?;
        let implicit = || {
            let at = |corner| floats(step.values.get(operands.coordinates, lane & !3 | corner));
            lookup.footprint([1, 2].map(|corner| std::array::from_fn(|axis| at(corner)[axis] - at(0)[axis])))
        };
        let mut footprint = match op {
            Op::Gather => return Some(from_channels(lookup.gather(step.inst.imm as usize & 3), ty)),
            Op::LevelOfDetail => return Some(from_floats([lookup.clamp_level(implicit().level), implicit().level])),
            Op::SampleLevel => lookup.at_level(read(operands.level)[0]),
            Op::SampleGrad => lookup.footprint([operands.level, operands.gradient_y].map(read).map(first_three)),
            _ => implicit(),
        };
        if op == Op::Sample {
            footprint.level += read(operands.level)[0];
        }
        if let Some(least) = operands.least_level.get() {
            footprint.level = footprint.level.max(read(least)[0]);
        }
        Some(from_channels(lookup.sample_footprint(footprint), ty))
    }

    fn lookup(&self, step: Step, operands: &Sampling, lane: usize) -> Option<Lookup<'_>> {
        let handle = self.handle(step, 0, lane)?;
        let dimension = handle.declared.dimension()?;
        let coordinates = floats(step.values.get(operands.coordinates, lane));
        let unused_bits = if step.inst.op == Op::Gather { 26 } else { 0 };
        let offset =
            step.values.get(operands.offset, lane).bits.map(|bits| (bits << unused_bits) as i32 >> unused_bits);
        Some(Lookup {
            texture: TextureView::bound_at(self.storage, handle.register)?,
            sampler: self.storage.sampler(self.handle(step, 1, lane)?.register),
            coordinates: first_three(coordinates),
            layer: if dimension.is_array() { coordinates[dimension.space_lanes()] } else { 0.0 },
            offset: first_three(offset),
            comparand: operands.comparand.get().map(|comparand| floats(step.values.get(comparand, lane))[0]),
        })
    }

    fn size(&self, step: Step, lane: usize) -> Option<Value> {
        let handle = self.handle(step, 0, lane)?;
        Some(match self.storage.describe(handle.register)? {
            (format, Extent::Buffer(size)) => {
                let element = match handle.declared.kind {
                    ResourceKind::Structured { stride } => stride as usize,
                    ResourceKind::Typed { .. } => format.size(),
                    _ => 1,
                };
                from_words([size.checked_div(element)? as u32])
            }
            (_, Extent::Texture(shape)) => {
                let dimension = handle.declared.dimension()?;
                let level = Some(step.word(1, lane)).filter(|&level| level < shape.levels)?;
                let mut size = from_words(shape.level_size(level));
                if dimension.is_array() {
                    size[dimension.size_lanes() - 1] = (shape.layers / if dimension.is_cube() { 6 } else { 1 }).into();
                }
                size
            }
        })
    }

    fn describe(&self, step: Step, lane: usize) -> Option<Value> {
        let (levels, samples) = match step.args[0].get() {
            None => (1, self.inputs.sample_count()),
            Some(_) => match self.storage.describe(self.handle(step, 0, lane)?.register)?.1 {
                Extent::Texture(shape) => (shape.levels, shape.samples),
                Extent::Buffer(_) => (1, 1),
            },
        };
        Some(match step.inst.op {
            Op::LevelCount => from_words([levels]),
            Op::SampleCount => from_words([samples]),
            _ => from_floats(sample_position(samples, step.word(1, lane))),
        })
    }
}
