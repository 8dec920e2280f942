//! Sampling.

use hilsa_formats::d3d9::{self, Instruction, Opcode, TextureKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{self as ir, Dimension, Function, InstId, Interface, Op, ResourceId, Sampling};

use super::Profile;
use super::select::{Selection, input};
use crate::Result;
use crate::vec4::{Action, File, Operand, Traits, Words, split};

/// How many of the latest coordinates are used again.
const KEPT_COORDINATES: usize = 4;

/// A texture and a sampler that are used together, and so take one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sampler {
    pub texture: ResourceId,
    pub sampler: ResourceId,
    pub kind: TextureKind,
    /// Where the profile leaves no choice.
    pub register: Option<u16>,
}

impl Sampler {
    pub fn of(function: &Function, interface: &Interface, args: &Sampling, profile: &Profile) -> Result<Self> {
        let [texture, sampler] = [args.texture, args.sampler].map(|handle| function.def(handle));
        if texture.op != Op::Handle || sampler.op != Op::Handle {
            return Err(Diagnostic::error(Code(3512), "which sampler to use must be known at compile time"));
        }
        let kind = match interface.resources[texture.imm as usize].dimension() {
            Some(Dimension::Texture1D | Dimension::Texture2D) => TextureKind::Texture2d,
            Some(Dimension::Texture3D) => TextureKind::Volume,
            Some(Dimension::Cube) => TextureKind::Cube,
            _ => return Err(Diagnostic::error(Code(4532), format!("{} has no arrays of textures", profile.name))),
        };
        Ok(Self { texture: ResourceId(texture.imm), sampler: ResourceId(sampler.imm), kind, register: None })
    }

    /// Adds it if it is new.
    pub fn place_in(self, samplers: &mut Vec<Self>) -> usize {
        samplers.iter().position(|known| *known == self).unwrap_or_else(|| {
            samplers.push(self);
            samplers.len() - 1
        })
    }
}

impl Selection<'_> {
    fn sampler(&mut self, args: &Sampling) -> Result<Operand> {
        let place = Sampler::of(self.function, self.interface, args, self.profile)?.place_in(&mut self.samplers);
        Ok(input(d3d9::File::Sampler, place as u32, 4))
    }

    /// The coordinates and the one number that they are divided by, if they are such a quotient.
    fn projection(&self, coordinates: ir::Operand) -> Option<(ir::Operand, ir::Operand)> {
        let [dividend, inverse] = self.function.match_op(coordinates, Op::FMul)?;
        let [divisor] = self.function.match_op(inverse, Op::Rcp)?;
        (divisor.splat(divisor.lanes()) == divisor && self.s.is_used_once(coordinates))
            .then(|| (dividend, divisor.lane(0)))
    }

    pub(super) fn sample(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let args = Sampling::from_args(self.function.args(inst));
        let (sampler, compares) = (self.sampler(&args)?, args.comparand.is_some());

        let (opcode, controls, coordinates, last) = match (inst.op, self.projection(args.coordinates)) {
            // A shadow map has one level.
            (Op::SampleLevel, _) if compares && self.profile.is_pixel() => {
                (Opcode::Tex, 0, args.coordinates, ir::Operand::NONE)
            }
            (Op::SampleLevel, _) if self.profile.is_model_3() => (Opcode::TexLdl, 0, args.coordinates, args.level),
            (Op::SampleGrad, _) if self.profile.has_gradients => {
                (Opcode::TexLdd, 0, args.coordinates, ir::Operand::NONE)
            }
            (op, _) if op != Op::Sample || !self.profile.is_pixel() => return Err(self.lacks(op.name())),
            (_, Some((dividend, divisor))) if args.level.is_none() && !compares => {
                (Opcode::Tex, Instruction::PROJECT, dividend, divisor)
            }
            _ => (Opcode::Tex, if args.level.is_some() { Instruction::BIAS } else { 0 }, args.coordinates, args.level),
        };
        let mut words = self.s.words(coordinates);
        words.extend((words.len() == 1).then_some(words[0]));
        words.extend(args.comparand.get().map(|comparand| self.s.words(comparand)[0]));
        let address = self.address_of(words, last.get().map(|last| self.s.words(last)[0]));
        let mut sources = vec![address, sampler];
        if opcode == Opcode::TexLdd {
            for gradient in [args.level, args.gradient_y] {
                let mut words = self.s.words(gradient);
                words.extend((words.len() == 1).then_some(words[0]));
                let shares_port = |it: &Operand| it.temp().is_none() && it.file == words[0].file;
                let is_pinned = !self.profile.is_model_3() && sources.iter().any(shares_port);
                sources.push(if is_pinned { self.in_place(&words) } else { self.address_of(words, None) });
            }
        }
        let (result, traits) =
            (self.s.pinned_temp(4), if self.profile.is_model_3() { Traits::empty() } else { Traits::TEMP_ONLY });
        if let Action::Target(operation) = &mut self.push(opcode, traits, Some(result), &sources).action {
            operation.controls = controls;
        }
        self.s.define(id, result);
        Ok(())
    }

    /// Before shader model 3, coordinates are a temporary or a texture coordinate without swizzle or modifier.
    fn address_of(&mut self, mut words: Words, last: Option<Operand>) -> Operand {
        if let Some(last) = last {
            let is_whole_input = last.temp().is_none() && last.is_same_register(&words[0]) && last.lanes() == [3];
            words.resize(3, if is_whole_input && last.file != File::Literal { last.with_lanes([2]) } else { last });
            words.push(last);
        }
        if self.profile.is_model_3() {
            return self.s.gather(&words);
        }
        let is_in_place = |(lane, word): (u8, &Operand)| {
            word.is_same_register(&words[0]) && word.lanes() == [lane] && !word.is_modified()
        };
        if words[0].file == File::Input(d3d9::File::Texture as u8) && (0..).zip(&words).all(is_in_place) {
            return self.s.gather(&words);
        }
        if let Some((_, address)) = self.coordinates.iter().rev().take(KEPT_COORDINATES).find(|old| old.0 == words) {
            return *address;
        }
        let address = self.in_place(&words);
        self.coordinates.push((words, address));
        address
    }

    fn in_place(&mut self, words: &[Operand]) -> Operand {
        let address = self.s.pinned_temp(words.len());
        self.s.copy(&split(address), words);
        address
    }
}
