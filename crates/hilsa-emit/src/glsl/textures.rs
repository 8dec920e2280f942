//! Textures and typed buffers.

use super::UniformKind;
use super::usage::PairedSampler;
use super::writer::{Feature, Writer, signed_type};
use hilsa_ir::eval::STANDARD_SAMPLE_POSITIONS;
use hilsa_ir::{Constant, Dimension, Inst, Op, Operand, ResourceKind, Sampling, Scalar, Stage};

struct Texture {
    name: String,
    dimension: Dimension,
    is_signed: bool,
    is_image: bool,
}

impl Texture {
    fn has_levels(&self) -> bool {
        !self.is_image && !self.dimension.is_multisampled() && self.dimension != Dimension::Buffer
    }

    fn unsigned(&self, texel: String) -> String {
        if self.is_signed { format!("uvec4({texel})") } else { texel }
    }
}

impl Writer<'_> {
    fn texture(&mut self, handle: Operand, paired_sampler: PairedSampler) -> Option<Texture> {
        let (_, resource) = self.resource(handle)?;
        let ResourceKind::Typed { dimension, component_type, .. } = resource.kind else { return None };
        let is_image = resource.is_writable();
        let name =
            self.uniform(handle, if is_image { UniformKind::Image } else { UniformKind::Sampler }, paired_sampler);
        Some(Texture { name, dimension, is_signed: component_type.is_signed_int(), is_image })
    }

    pub fn texture_operation(&mut self, inst: &Inst, args: &[Operand]) -> String {
        if inst.op == Op::SamplePosition {
            return self.sample_position(args[0], args[1]);
        }
        if inst.op == Op::SampleCount {
            return self.sample_count(args[0]);
        }
        let paired_sampler = if inst.op == Op::LevelOfDetail { self.paired_sampler(args[1], false) } else { None };
        let Some(texture @ Texture { dimension, is_image, .. }) = self.texture(args[0], paired_sampler) else {
            return self.buffer_size(inst, args[0]);
        };
        let name = &texture.name;
        match inst.op {
            Op::TexelLoad | Op::TexelStore => {
                let mut place = self.signed(args[1]);
                if let Some(offset) =
                    args[3].get().filter(|&it| inst.op == Op::TexelLoad && self.function.constant_splat(it) != Some(0))
                {
                    let layer = if dimension.is_array() { ", 0" } else { "" };
                    place += &format!(" + {}({}{layer})", signed_type(args[1].lanes()), self.signed(offset));
                }
                if texture.has_levels() || dimension.is_multisampled() {
                    place += &args[2].get().map_or(", 0".into(), |part| format!(", {}", self.signed(part)));
                }
                if inst.op == Op::TexelLoad {
                    return texture
                        .unsigned(format!("{}({name}, {place})", if is_image { "imageLoad" } else { "texelFetch" }));
                }
                format!(
                    "imageStore({name}, {place}, {})",
                    if texture.is_signed { self.signed(args[3]) } else { self.value(args[3]) }
                )
            }
            Op::LevelOfDetail => {
                self.need(Feature::LEVEL_OF_DETAIL);
                format!("textureQueryLod({name}, {})", self.value(args[2]))
            }
            Op::LevelCount => self.level_count(&texture),
            _ => {
                let (ty, level) =
                    (self.ty(inst.ty), args[1].get().filter(|&level| self.function.constant_u32(level) != Some(0)));
                if is_image {
                    self.need(Feature::IMAGE_SIZE);
                }
                let extra = if texture.has_levels() {
                    level.map_or(", 0".into(), |level| format!(", {}", self.signed(level)))
                } else {
                    String::new()
                };
                let size = format!("{ty}({}Size({name}{extra}))", if is_image { "image" } else { "texture" });
                level.map_or(size.clone(), |level| {
                    format!("{} < {} ? {size} : {ty}(0u)", self.term(level), self.level_count(&texture))
                })
            }
        }
    }

    fn buffer_size(&mut self, inst: &Inst, handle: Operand) -> String {
        match self.resource(handle).map(|(_, resource)| resource.kind).filter(|_| inst.op == Op::Size) {
            Some(ResourceKind::Raw) => format!("uint({}.length()) * 4u", self.words(handle)),
            Some(ResourceKind::Structured { stride }) => {
                format!("uint({}.length()) / {}u", self.words(handle), (stride / 4).max(1))
            }
            _ => self.refuse("a texture operation on a resource that is no texture"),
        }
    }

    fn level_count(&mut self, texture: &Texture) -> String {
        if !texture.has_levels() {
            return "1u".into();
        }
        self.need(Feature::LEVEL_COUNT);
        format!("uint(textureQueryLevels({}))", texture.name)
    }

    fn sample_count(&mut self, handle: Operand) -> String {
        if handle.is_none() {
            self.need(Feature::SAMPLES);
            return "uint(gl_NumSamples)".into();
        }
        let Some(texture) = self.texture(handle, None).filter(|texture| texture.dimension.is_multisampled()) else {
            return "1u".into();
        };
        self.need(Feature::SAMPLE_COUNT);
        format!("uint({}Samples({}))", if texture.is_image { "image" } else { "texture" }, texture.name)
    }

    fn sample_position(&mut self, handle: Operand, sample: Operand) -> String {
        self.declare("sample_positions", |_| {
            let positions = STANDARD_SAMPLE_POSITIONS.map(|[x, y]| format!("vec2({x}, {y})"));
            let rows: Vec<_> = positions.chunks(8).map(|row| row.join(", ")).collect();
            format!("const vec2 sample_positions[] = vec2[](\n    {});", rows.join(",\n    "))
        });
        let body = "return index < count && count <= 16u ? sample_positions[count - 1u + index] / 16.0 : vec2(0.0);";
        self.add_helper("vec2 sample_position(uint count, uint index)".into(), body);
        format!("sample_position({}, {})", self.sample_count(handle), self.value(sample))
    }

    /// The low `bits` bits of each lane apply. Nothing, if that is no offset.
    fn offset(&mut self, offset: Operand, bits: u32) -> Option<String> {
        let (offset, unused) = (offset.get()?, 32 - bits);
        let ty = signed_type(offset.lanes());
        let Some(constant) = self.function.constant(offset) else {
            self.need(Feature::MODEL_5);
            return Some(if bits == 6 {
                format!("{ty}({} << {unused}u) >> {unused}", self.term(offset))
            } else {
                self.refuse("a varying offset")
            });
        };
        let lanes: Vec<_> =
            constant.lanes().iter().map(|&lane| (((lane as i32) << unused) >> unused).to_string()).collect();
        (constant.as_splat() != Some(0)).then(|| format!("{ty}({})", lanes.join(", ")))
    }

    pub fn sample(&mut self, inst: &Inst, args: &[Operand]) -> String {
        let sampling = Sampling::from_args(args);
        let compares = sampling.comparand.is_some();
        let paired_sampler = self.paired_sampler(sampling.sampler, compares);
        let Some(texture @ Texture { dimension, .. }) = self.texture(sampling.texture, paired_sampler) else {
            return self.refuse("sampling a resource that is no texture");
        };
        let offset = self.offset(sampling.offset, if inst.op == Op::Gather { 6 } else { 4 });
        let mut arguments = vec![texture.name.clone(), self.value(sampling.coordinates)];
        if compares {
            let (comparand, lanes) = (self.value(sampling.comparand), sampling.coordinates.lanes());
            match lanes {
                _ if inst.op == Op::Gather || lanes == 4 => arguments.push(comparand),
                1 => arguments[1] = format!("vec3({}, 0.0, {comparand})", arguments[1]),
                _ => arguments[1] = format!("vec{}({}, {comparand})", lanes + 1, arguments[1]),
            }
        }
        let (variant, bias) = self.level_arguments(inst, &sampling, dimension, &mut arguments);
        let offset_part = if offset.is_some() { "Offset" } else { "" };
        arguments.extend(offset);
        let least = sampling.least_level.get().filter(|_| variant != "Lod");
        if let Some(least) = least {
            self.need(Feature::LEAST_LEVEL);
            arguments.push(self.value(least));
        }
        arguments.extend(
            bias.or_else(|| (inst.op == Op::Gather && inst.imm != 0 && !compares).then(|| inst.imm.to_string())),
        );
        let clamp_part = if least.is_some() { "ClampARB" } else { "" };
        texture.unsigned(format!("texture{variant}{offset_part}{clamp_part}({})", arguments.join(", ")))
    }

    /// Adds a level or gradients. Gives their part of the function's name, and a bias, which comes last.
    fn level_arguments(
        &mut self,
        inst: &Inst,
        sampling: &Sampling,
        dimension: Dimension,
        arguments: &mut Vec<String>,
    ) -> (&'static str, Option<String>) {
        let level = sampling.level.get().map(|level| self.value(level));
        let is_zero = sampling.level.get().is_none_or(|level| self.function.constant_splat(level) == Some(0));
        // The language has few forms for shadow samplers with this many coordinates.
        let is_crowded = sampling.comparand.is_some() && sampling.coordinates.lanes() >= 3;
        match inst.op {
            Op::Gather => {
                self.need(Feature::GATHER);
                ("Gather", None)
            }
            Op::SampleGrad => {
                arguments.extend([level.unwrap_or_default(), self.value(sampling.gradient_y)]);
                ("Grad", None)
            }
            Op::Sample if self.module.interface.stage == Stage::Pixel => {
                if is_crowded && dimension.is_array() && (level.is_some() || sampling.offset.is_some() && self.is_es())
                {
                    self.need(Feature::SHADOW_LEVELS);
                }
                ("", level)
            }
            _ if is_crowded && is_zero && dimension != Dimension::CubeArray => {
                let zero = self.literal(&Constant::zero(Scalar::F32.vector(dimension.space_lanes())));
                arguments.extend([zero.clone(), zero]);
                ("Grad", None)
            }
            _ => {
                if is_crowded {
                    self.need(Feature::SHADOW_LEVELS);
                }
                arguments.push(level.unwrap_or("0.0".into()));
                ("Lod", None)
            }
        }
    }
}
