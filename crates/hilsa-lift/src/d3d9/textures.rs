//! Sampling, and the addressing instructions of `ps_1_x`.

use hilsa_formats::d3d9::{Destination, File, Instruction, Opcode, Register, TextureKind};
use hilsa_ir::*;

use super::operands::TEMPS;
use super::{Lifter, TextureStage};
use crate::Result;
use crate::registers::Picks;

const SAMPLERS: usize = 16;

#[derive(Default)]
pub(super) struct Samplers {
    declared: [Option<Dimension>; SAMPLERS],
    /// The texture and the sampler of each that has been used.
    resources: [Option<[ResourceId; 2]>; SAMPLERS],
    /// The results of the `pad` instructions that the next texture instruction completes.
    rows: Vec<Operand>,
}

/// How the level of detail is chosen.
#[derive(Clone, Copy)]
enum Level {
    /// With a bias, if there is one.
    Implicit(Operand),
    Explicit(Operand),
    Gradients(Operand, Operand),
}

const IMPLICIT: Level = Level::Implicit(Operand::NONE);

impl Lifter<'_> {
    fn sampler_index(&self, number: u16) -> Result<usize> {
        Some(usize::from(number)).filter(|&index| index < SAMPLERS).ok_or_else(|| self.error("there are 16 samplers"))
    }

    pub(super) fn declare_sampler(&mut self, inst: &Instruction, to: Destination) -> Result<()> {
        self.samplers.declared[self.sampler_index(to.register.number)?] = match inst.texture_kind() {
            Some(TextureKind::Cube) => Some(Dimension::Cube),
            Some(TextureKind::Volume) => Some(Dimension::Texture3D),
            Some(TextureKind::Unknown) => None,
            Some(_) => Some(Dimension::Texture2D),
            None => return Err(self.error("a sampler has an unknown type")),
        };
        Ok(())
    }

    fn stage(&self, number: u16) -> TextureStage {
        self.options.stages.get(usize::from(number)).cloned().unwrap_or_default()
    }

    /// `coordinates` has four lanes. The texture has the shape `usual` if nothing says otherwise.
    fn sample(&mut self, number: u16, coordinates: Operand, level: Level, usual: Dimension) -> Result<Operand> {
        let (index, stage) = (self.sampler_index(number)?, self.stage(number));
        let dimension = *self.samplers.declared[index].get_or_insert(stage.dimension.unwrap_or(usual));
        if !matches!(dimension, Dimension::Texture2D | Dimension::Texture3D | Dimension::Cube) {
            return Err(diagnostic::Diagnostic::error(diagnostic::Code::BAD_OPTION, "a texture is 2D, 3D or a cube"));
        }
        let (comparison, lanes) = (stage.shadow && dimension == Dimension::Texture2D, dimension.space_lanes());
        let interface = &mut self.module.interface;
        let resources = *self.samplers.resources[index].get_or_insert_with(|| {
            let texture = ResourceKind::Typed { dimension, component_type: ComponentType::Float, lanes: 4, samples: 0 };
            let kinds = [(ResourceClass::Srv, texture), (ResourceClass::Sampler, ResourceKind::Sampler { comparison })];
            kinds.map(|(class, kind)| {
                interface.add_resource(Resource::new("", class, kind).with_register(number.into()))
            })
        });
        let [texture, sampler] = resources.map(|id| self.b.handle(interface, id, Operand::NONE, false));
        let comparand = if comparison { coordinates.lane(2) } else { Operand::NONE };
        let args =
            Sampling { texture, sampler, coordinates: coordinates.truncate(lanes), comparand, ..Sampling::default() };
        let (op, args) = match level {
            Level::Implicit(_) | Level::Gradients(..) if !self.version.is_pixel => {
                return Err(self.error("a vertex shader can sample only with `texldl`"));
            }
            Level::Implicit(level) => (Op::Sample, Sampling { level, ..args }),
            Level::Explicit(level) => (Op::SampleLevel, Sampling { level, ..args }),
            Level::Gradients(x, y) => {
                (Op::SampleGrad, Sampling { level: x.truncate(lanes), gradient_y: y.truncate(lanes), ..args })
            }
        };
        let value = self.b.emit(Inst::new(op, if comparison { Type::F32 } else { Type::F32X4 }), &args.to_args());
        Ok(if comparison { value.splat(4) } else { value })
    }

    /// Four lanes, or `None` if the instruction writes no register.
    pub(super) fn texture(&mut self, inst: &Instruction, to: Destination) -> Result<Option<Operand>> {
        let number = to.register.number;
        let value = match (inst.opcode, &inst.sources[..]) {
            (Opcode::Tex | Opcode::TexLdl | Opcode::TexLdd, [_, _, ..]) => self.texld(inst)?,
            _ if !self.version.is_pixel => return Err(self.error("only a pixel shader has this instruction")),
            (Opcode::TexKill, _) => return self.kill(inst, to).map(|()| None),
            (Opcode::TexCoord, [source]) => self.source(source, 15)?,
            (Opcode::Tex, [source]) => {
                let coordinates = self.source(source, 15)?;
                self.sample(number, coordinates, IMPLICIT, Dimension::Texture2D)?
            }
            (Opcode::TexDepth, _) => {
                let parts = self.read_variable(TEMPS + usize::from(number), Picks::of(3), Scalar::F32);
                self.set_depth(parts.lane(0), parts.lane(1));
                return Ok(None);
            }
            _ if self.has_texture_temps() && to.register.file == File::Texture => return self.addressing(inst, number),
            (opcode, _) => return Err(self.error(format!("`{}` is not allowed in {}", opcode.name(), self.version))),
        };
        Ok(Some(value))
    }

    fn texld(&mut self, inst: &Instruction) -> Result<Operand> {
        let (mut coordinates, sampler) = (self.source(&inst.sources[0], 15)?, inst.sources[1]);
        if sampler.register.file != File::Sampler {
            return Err(self.error("expected a sampler"));
        }
        let level = match (inst.opcode, inst.controls) {
            (Opcode::TexLdl, _) => Level::Explicit(coordinates.lane(3)),
            (Opcode::TexLdd, _) => {
                Level::Gradients(self.source(&inst.sources[2], 15)?, self.source(&inst.sources[3], 15)?)
            }
            (_, Instruction::BIAS) => Level::Implicit(coordinates.lane(3)),
            (_, Instruction::PROJECT) => {
                coordinates = self.b.binary(Op::FDiv, coordinates, coordinates.lane(3));
                IMPLICIT
            }
            _ => IMPLICIT,
        };
        let texel = self.sample(sampler.register.number, coordinates, level, Dimension::Texture2D)?;
        Ok(texel.swizzle(sampler.swizzle.map(usize::from)))
    }

    fn kill(&mut self, inst: &Instruction, to: Destination) -> Result<()> {
        let mask = if self.version.major == 1 { 0b0111 } else { to.mask };
        let picks = Picks::of(mask);
        let value = if to.register.file == File::Texture {
            self.input(to.register, picks)?
        } else {
            self.read(to.register, picks)?
        };
        if self.b.type_of(value).scalar() != Scalar::F32 {
            return Err(self.error("`texkill` needs a register of floats"));
        }
        let mut is_negative = self.b.binary_float(Op::FLt, value, 0.0);
        if let Some(predicate) = &inst.predicate {
            let applies = self.typed(predicate, mask, Scalar::Bool)?;
            is_negative = self.b.binary(Op::And, is_negative, applies);
        }
        let any = self.b.unary(Op::Any, is_negative);
        self.b.demote_if(any);
        Ok(())
    }

    fn set_depth(&mut self, z: Operand, w: Operand) {
        let depth = self.divide_or_one(z, w);
        let depth = self.b.unary(Op::Saturate, depth);
        self.write_depth(depth);
    }

    /// `base` moved by a perturbation, through a stage's bump matrix.
    pub(super) fn bump(&mut self, stage: u16, base: Operand, perturbation: Operand) -> Operand {
        let matrix = self.stage(stage).bump_matrix;
        let matrix = self.b.float_parameter(&mut self.module.interface, &matrix);
        let moved = self.mad(matrix.masked(0b0011), perturbation.lane(0), base);
        self.mad(matrix.masked(0b1100), perturbation.lane(1), moved)
    }

    fn coordinates(&mut self, stage: u16) -> Result<Operand> {
        self.input(Register::new(File::Texture, stage), Picks::of(15))
    }

    fn padded(&mut self, parts: &[Operand], last: f32) -> Operand {
        let (zero, last) = (self.b.f32(0.0), self.b.f32(last));
        let mut lanes = [zero, zero, zero, last];
        lanes
            .iter_mut()
            .zip(parts.iter().flat_map(|part| (0..part.lanes()).map(|lane| part.lane(lane))))
            .for_each(|(to, from)| *to = from);
        self.b.compose(&lanes)
    }

    /// The instructions of `ps_1_1` to `ps_1_3`, each of which works on the coordinates of its own stage.
    fn addressing(&mut self, inst: &Instruction, number: u16) -> Result<Option<Operand>> {
        use Opcode::*;
        let (stage, source) = (self.stage(number), inst.sources.first().map(|it| self.source(it, 15)).transpose()?);
        let source = source.unwrap_or(Operand::NONE);
        let (coordinates, usual) = match inst.opcode {
            TexReg2Ar => (source.swizzle([3, 0, 0, 0]), Dimension::Texture2D),
            TexReg2Gb => (source.swizzle([1, 2, 2, 2]), Dimension::Texture2D),
            TexReg2Rgb => (source, Dimension::Texture3D),
            TexCoord => {
                let coordinates = self.coordinates(number)?.truncate(3);
                let clamped = self.b.unary(Op::Saturate, coordinates);
                return Ok(Some(self.padded(&[clamped], 1.0)));
            }
            Tex | TexBem | TexBemL => {
                let mut coordinates = self.coordinates(number)?;
                if stage.projected {
                    coordinates = self.b.binary(Op::FDiv, coordinates, coordinates.lane(3));
                }
                if inst.opcode != Tex {
                    let moved = self.bump(number, coordinates.truncate(2), source);
                    coordinates = self.b.compose(&[moved, coordinates.masked(0b1100)]);
                }
                (coordinates, Dimension::Texture2D)
            }
            _ => return self.matrix_row(inst, number, source),
        };
        let texel = self.sample(number, coordinates, IMPLICIT, usual)?;
        if inst.opcode != TexBemL {
            return Ok(Some(texel));
        }
        let [scale, offset] = [stage.luminance_scale, stage.luminance_offset]
            .map(|it| self.b.float_parameter(&mut self.module.interface, &it));
        let luminance = self.mad(source.lane(2), scale, offset);
        Ok(Some(self.multiply(texel, luminance)))
    }

    fn matrix_row(&mut self, inst: &Instruction, number: u16, source: Operand) -> Result<Option<Operand>> {
        use Opcode::*;
        let coordinates = self.coordinates(number)?;
        let product = self.dot(coordinates.truncate(3), source.truncate(3));
        self.samplers.rows.push(product);
        let count = match inst.opcode {
            TexM3x2Pad | TexM3x3Pad => return Ok(None),
            TexDp3 | TexDp3Tex => 1,
            TexM3x2Tex | TexM3x2Depth => 2,
            _ => 3,
        };
        let rows = std::mem::take(&mut self.samplers.rows);
        if rows.len() != count || usize::from(number) + 1 < count {
            return Err(self.error(format!("`{}` must follow {} `pad` instructions", inst.opcode.name(), count - 1)));
        }
        let mut vector = self.b.compose(&rows);
        match inst.opcode {
            TexDp3 => return Ok(Some(product.splat(4))),
            TexM3x3 => return Ok(Some(self.padded(&[vector], 1.0))),
            TexM3x2Depth => {
                self.set_depth(rows[0], rows[1]);
                return Ok(None);
            }
            TexM3x3Spec => {
                let eye = self.source(&inst.sources[1], 7)?;
                vector = self.reflect(vector, eye);
            }
            TexM3x3VSpec => {
                let parts = [self.coordinates(number - 2)?, self.coordinates(number - 1)?, coordinates];
                let eye = self.b.compose(&parts.map(|part| part.lane(3)));
                vector = self.reflect(vector, eye);
            }
            _ => {}
        }
        let coordinates = self.padded(&[vector], 0.0);
        self.sample(number, coordinates, IMPLICIT, if count == 3 { Dimension::Cube } else { Dimension::Texture2D })
            .map(Some)
    }

    /// The normal need not have length 1.
    fn reflect(&mut self, normal: Operand, eye: Operand) -> Operand {
        let (along, square) = (self.dot(normal, eye), self.dot(normal, normal));
        let scale = self.b.binary(Op::FDiv, along, square);
        let scale = self.b.binary_float(Op::FMul, scale, 2.0);
        let projected = self.multiply(normal, scale);
        self.b.binary(Op::FSub, projected, eye)
    }
}
