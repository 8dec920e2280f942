//! Loading, storing, sampling and asking about textures.

use super::Lifter;
use super::resources::Bound;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_ir::{ComponentType, Dimension, Inst, Op, Operand, ResourceKind, Sampling, Scalar, Type};

const POSITION: Type = Scalar::F32.vector(2);

#[derive(Clone, Copy)]
struct Texture {
    handle: Operand,
    dimension: Dimension,
    component: ComponentType,
    is_writable: bool,
}

impl Texture {
    fn texel_type(self) -> Type {
        self.component.scalar().vector(4)
    }
}

/// Whether this file lifts the operation.
pub(super) fn lifts(operation: Dx) -> bool {
    matches!(
        operation,
        Dx::Sample
            | Dx::SampleBias
            | Dx::SampleLevel
            | Dx::SampleGrad
            | Dx::SampleCmp
            | Dx::SampleCmpLevelZero
            | Dx::TextureLoad
            | Dx::TextureStore
            | Dx::CheckAccessFullyMapped
            | Dx::GetDimensions
            | Dx::TextureGather
            | Dx::TextureGatherCmp
            | Dx::Texture2DMSGetSamplePosition
            | Dx::RenderTargetGetSamplePosition
            | Dx::RenderTargetGetSampleCount
            | Dx::CalculateLOD
            | Dx::TextureGatherRaw
            | Dx::SampleCmpLevel
            | Dx::TextureStoreSample
            | Dx::SampleCmpGrad
            | Dx::SampleCmpBias
    )
}

impl Lifter<'_> {
    pub fn texture_operation(&mut self, operation: Dx) -> Result<Value> {
        let (op, ty, operands): (_, _, &[_]) = match operation {
            Dx::TextureLoad => return self.texture_load(),
            Dx::TextureStore | Dx::TextureStoreSample => {
                return self.texture_store(operation == Dx::TextureStoreSample).map(|()| Value::default());
            }
            Dx::GetDimensions => return Ok(Value::new(Meaning::Parts, self.dimensions()?)),
            Dx::TextureGather | Dx::TextureGatherCmp | Dx::TextureGatherRaw => return self.gather(operation),
            Dx::CalculateLOD => {
                let (texture, sampling) = self.sampling(0)?;
                let operands =
                    [sampling.texture, sampling.sampler, self.vector(2, texture.dimension.space_lanes(), Scalar::F32)?];
                let levels = self.b.emit(Inst::new(Op::LevelOfDetail, POSITION), &operands);
                return Ok(levels.lane(usize::from(self.known(5)? == 0)).into());
            }
            Dx::CheckAccessFullyMapped => (Op::FullyMapped, Type::BOOL, &[self.u32(0)?]),
            Dx::Texture2DMSGetSamplePosition => (Op::SamplePosition, POSITION, &[self.texture()?.handle, self.u32(1)?]),
            Dx::RenderTargetGetSamplePosition => (Op::SamplePosition, POSITION, &[Operand::NONE, self.u32(0)?]),
            Dx::RenderTargetGetSampleCount => (Op::SampleCount, Type::U32, &[Operand::NONE]),
            _ => return self.sample(operation),
        };
        Ok(Value::new(
            if ty == POSITION { Meaning::Parts } else { Meaning::Number },
            self.b.emit(Inst::new(op, ty), operands),
        ))
    }

    fn texture(&mut self) -> Result<Texture> {
        match self.handle(0)? {
            Bound { handle, kind: ResourceKind::Typed { dimension, component_type: component, .. }, is_writable } => {
                Ok(Texture { handle, dimension, component, is_writable })
            }
            _ => self.wrong_resource(),
        }
    }

    /// Emits an access that gives a texel, and brings that to the type of the result.
    pub fn texel(&mut self, inst: Inst, operands: &[Operand]) -> Result<Value> {
        let (mut loaded, scalar) = (self.access(inst, operands), self.result_type()?.scalar());
        if scalar == Scalar::F16 && inst.ty.scalar() == Scalar::F32 {
            loaded.operand = self.b.half_toward_zero(loaded.operand);
        } else if scalar.bits() <= 32 {
            loaded.operand = self.adapted(loaded.operand, scalar, false)?;
        }
        if loaded.operand.lanes() == 1 {
            loaded.operand = loaded.operand.splat(4);
        }
        Ok(loaded)
    }

    pub fn texel_to_store(&mut self, first: usize, component: ComponentType) -> Result<Operand> {
        let [x, y, z, w] =
            [0, 1, 2, 3].map(|lane| self.scalar_as(first + lane, component.scalar(), component.is_signed_int()));
        Ok(self.b.compose(&[x?, y?, z?, w?]))
    }

    /// Nothing, if every lane is zero or undefined.
    fn offset(&mut self, first: usize, lanes: usize) -> Result<Operand> {
        let offset = self.vector(first, lanes, Scalar::U32)?;
        Ok(if self.b.function().constant_splat(offset) == Some(0) { Operand::NONE } else { offset })
    }

    fn texture_load(&mut self) -> Result<Value> {
        let texture @ Texture { dimension, .. } = self.texture()?;
        self.ensure(!dimension.is_cube(), "a texel is loaded from a cube")?;
        let mut coordinates = self.vector(2, dimension.coordinate_lanes(), Scalar::U32)?;
        if let Some(offset) = self.offset(5, dimension.space_lanes())?.get() {
            let layer = self.b.u32(0);
            let offset = self.b.compose(&[offset, layer][..1 + usize::from(dimension.is_array())]);
            coordinates = self.b.binary(Op::IAdd, coordinates, offset);
        }
        let has_level = dimension.is_multisampled() || !texture.is_writable && dimension != Dimension::Buffer;
        let level = if has_level { self.u32(1)? } else { Operand::NONE };
        self.texel(Inst::new(Op::TexelLoad, texture.texel_type()), &[texture.handle, coordinates, level, Operand::NONE])
    }

    fn texture_store(&mut self, has_sample: bool) -> Result<()> {
        let Texture { handle, dimension, component, is_writable } = self.texture()?;
        if !is_writable || dimension.is_cube() {
            return self.wrong_resource();
        }
        let sample = match dimension.is_multisampled() {
            true if has_sample => self.u32(9)?,
            true => self.b.u32(0),
            false => Operand::NONE,
        };
        let operands = [
            handle,
            self.vector(1, dimension.coordinate_lanes(), Scalar::U32)?,
            sample,
            self.texel_to_store(4, component)?,
        ];
        self.b.store(Op::TexelStore, 0, 0, &operands);
        Ok(())
    }

    fn dimensions(&mut self) -> Result<Operand> {
        let (Bound { handle, kind, is_writable }, zero) = (self.handle(0)?, self.b.u32(0));
        let dimension = match kind {
            ResourceKind::Typed { dimension, .. } => dimension,
            ResourceKind::Raw | ResourceKind::Structured { .. } => Dimension::Buffer,
            _ => return self.wrong_resource(),
        };
        let has_levels = dimension != Dimension::Buffer && !dimension.is_multisampled() && !is_writable;
        let level = if has_levels { self.u32(1)? } else { Operand::NONE };
        let size = self.b.emit(Inst::new(Op::Size, Scalar::U32.vector(dimension.size_lanes())), &[handle, level]);
        let last = match dimension {
            Dimension::Buffer => zero,
            _ if dimension.is_multisampled() => self.b.emit(Inst::new(Op::SampleCount, Type::U32), &[handle]),
            _ => self.b.emit(Inst::new(Op::LevelCount, Type::U32), &[handle]),
        };
        let lanes: [Operand; 4] = std::array::from_fn(|lane| {
            if lane < size.lanes() {
                size.lane(lane)
            } else if lane == 3 {
                last
            } else {
                zero
            }
        });
        Ok(self.b.compose(&lanes))
    }

    /// What all sampling starts with: a texture, a sampler, four coordinates, and then up to this many offsets.
    fn sampling(&mut self, offsets: usize) -> Result<(Texture, Sampling)> {
        let (texture @ Texture { dimension, .. }, sampler) = (self.texture()?, self.handle(1)?);
        let is_sampled = !texture.is_writable && !dimension.is_multisampled() && dimension != Dimension::Buffer;
        if !is_sampled || !matches!(sampler.kind, ResourceKind::Sampler { .. }) {
            return self.wrong_resource();
        }
        let mut sampling = Sampling { texture: texture.handle, sampler: sampler.handle, ..Sampling::default() };
        if offsets > 0 {
            sampling.coordinates = self.vector(2, dimension.coordinate_lanes(), Scalar::F32)?;
            if !dimension.is_cube() {
                sampling.offset = self.offset(6, dimension.space_lanes().min(offsets))?;
            }
        }
        Ok((texture, sampling))
    }

    fn sample(&mut self, operation: Dx) -> Result<Value> {
        let (texture, mut sampling) = self.sampling(3)?;
        if sampling.offset.is_some() {
            // Only the low four bits count.
            let (width, start) = (self.b.u32(4), self.b.u32(0));
            sampling.offset = self.b.op(Op::SExtract, &[width, start, sampling.offset]);
        }
        let (mut next, mut ty) = (9, texture.texel_type());
        if matches!(
            operation,
            Dx::SampleCmp | Dx::SampleCmpLevelZero | Dx::SampleCmpLevel | Dx::SampleCmpGrad | Dx::SampleCmpBias
        ) {
            (sampling.comparand, ty, next) = (self.f32(next)?, Type::F32, next + 1);
        }
        let op = match operation {
            Dx::SampleLevel | Dx::SampleCmpLevelZero | Dx::SampleCmpLevel => Op::SampleLevel,
            Dx::SampleGrad | Dx::SampleCmpGrad => Op::SampleGrad,
            _ => Op::Sample,
        };
        match operation {
            Dx::SampleBias | Dx::SampleLevel | Dx::SampleCmpLevel | Dx::SampleCmpBias => {
                (sampling.level, next) = (self.f32(next)?, next + 1)
            }
            Dx::SampleGrad | Dx::SampleCmpGrad => {
                let lanes = texture.dimension.space_lanes();
                sampling.level = self.vector(next, lanes, Scalar::F32)?;
                (sampling.gradient_y, next) = (self.vector(next + 3, lanes, Scalar::F32)?, next + 6);
            }
            Dx::SampleCmpLevelZero => sampling.level = self.b.f32(0.0),
            _ => {}
        }
        if op != Op::SampleLevel && !self.is_undefined(next) && self.source.number(self.argument(next)?) != Some(0) {
            sampling.least_level = self.f32(next)?;
        }
        self.texel(Inst::new(op, ty), &sampling.to_args())
    }

    fn gather(&mut self, operation: Dx) -> Result<Value> {
        let (texture, mut sampling) = self.sampling(2)?;
        if texture.dimension.size_lanes() - usize::from(texture.dimension.is_array()) != 2 {
            return self.wrong_resource();
        }
        let channel = if operation == Dx::TextureGatherRaw { 0 } else { self.known(8)? & 3 };
        if operation == Dx::TextureGatherCmp {
            sampling.comparand = self.f32(9)?;
        }
        let inst = Inst::new(Op::Gather, texture.texel_type());
        let mut gathered = self.texel(inst.with_imm(channel), &sampling.to_args())?;
        // A raw gather of 64-bit texels reads a view of two 32-bit channels.
        if self.result_type()?.scalar() == Scalar::U64 && texture.texel_type() == Type::U32X4 {
            let high = self.b.emit(inst.with_imm(1), &sampling.to_args());
            let [low, high] = [gathered.operand, high].map(|words| self.b.convert(Op::UConvert, words, Scalar::U64));
            let high = self.b.binary_int(Op::Shl, high, 32);
            gathered.operand = self.b.binary(Op::Or, low, high);
        }
        Ok(gathered)
    }
}
