//! The order of instructions, and the slots that they take.

use super::{Verdict, is_declaration, name, require};
use crate::d3d9::{File, Instruction, Opcode, Slots, Version};

#[derive(Default)]
pub(super) struct OrderChecker {
    /// The instruction before, declarations aside.
    previous: Option<Instruction>,
    /// The instruction slots used since the start of the program, or of `ps_1_4`'s second phase.
    slots: Slots,
    has_arithmetic: bool,
    has_read_colour: bool,
    is_second_phase: bool,
}

impl OrderChecker {
    pub fn instruction(&mut self, inst: &Instruction, version: Version) -> Verdict {
        if is_declaration(inst.opcode) {
            require!(self.previous.is_none(), "`{}` comes before the instructions", inst.opcode.name());
            return Ok(());
        }
        if version.is_pixel_1() {
            self.pairing(inst)?;
            self.phases(inst, version)?;
        }
        if version.has_texture_stages() {
            self.stages(inst, version)?;
        }
        self.previous = Some(inst.clone());
        self.count(inst, version)
    }

    fn count(&mut self, inst: &Instruction, version: Version) -> Verdict {
        let mut slots = inst.slots(version);
        if matches!(inst.opcode, Opcode::TexKill | Opcode::TexDepth) {
            slots = Slots { texture: 1, arithmetic: 0 };
        }
        self.slots.texture += slots.texture;
        self.slots.arithmetic += slots.arithmetic;
        let (Slots { texture, arithmetic }, (most, most_texture)) = (self.slots, version.slots());
        if let Some(most_texture) = most_texture {
            require!(texture <= most_texture, "this is past the {most_texture} texture slots of {version}");
        }
        let counted = arithmetic + if most_texture.is_some() { 0 } else { texture };
        require!(counted <= most, "this is past the {most} instruction slots of {version}");
        Ok(())
    }

    fn pairing(&self, inst: &Instruction) -> Verdict {
        const ALPHA: u8 = 8;
        let mask = |it: &Instruction| {
            it.destination.filter(|_| !it.opcode.is_texture() && it.opcode != Opcode::Dp4).map(|to| to.mask)
        };
        let first = self.previous.as_ref().filter(|previous| !previous.coissue).and_then(mask);
        let is_pair = first.zip(mask(inst)).is_some_and(|(a, b)| a & b == 0 && (a == ALPHA || b == ALPHA));
        require!(!inst.coissue || is_pair, "`+` pairs one instruction that writes colour with one that writes alpha");
        Ok(())
    }

    fn phases(&mut self, inst: &Instruction, version: Version) -> Verdict {
        let reads = |file| inst.sources.iter().any(|source| source.register.file == file);
        if inst.opcode == Opcode::Phase {
            require!(!self.is_second_phase, "there is at most one `phase`");
            require!(!self.has_read_colour, "`v0` and `v1` cannot be read before `phase`");
            *self = Self { is_second_phase: true, ..Self::default() };
        } else if inst.opcode.is_texture() {
            require!(!self.has_arithmetic, "in {version}, `{}` comes before the arithmetic", name(inst, version));
            require!(!reads(File::Temp) || self.is_second_phase, "a dependent read comes after `phase`");
        } else {
            self.has_arithmetic |= inst.opcode != Opcode::Nop;
            self.has_read_colour |= reads(File::Input);
        }
        Ok(())
    }

    /// Texture stages go in order, and the rows of a matrix take stages in a row.
    fn stages(&self, inst: &Instruction, version: Version) -> Verdict {
        use Opcode::*;
        let stage = |it: &Instruction| it.destination.filter(|_| it.opcode.is_texture()).map(|to| to.register.number);
        let (before, earlier_stage) =
            (self.previous.as_ref().map(|it| it.opcode), self.previous.as_ref().and_then(stage));
        let is_in_order = earlier_stage.zip(stage(inst)).is_none_or(|(earlier, this)| earlier < this);
        require!(is_in_order, "{version} takes its texture stages in order, once each");
        let padding = match inst.opcode {
            TexM3x2Tex | TexM3x2Depth => Some(TexM3x2Pad),
            TexM3x3 | TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec => Some(TexM3x3Pad),
            TexM3x3Pad if before == Some(TexM3x3Pad) => before,
            _ => None,
        };
        let is_next_row = earlier_stage.map(|stage| stage + 1) == stage(inst);
        let is_whole = padding == before.filter(|&it| is_padding(it)) && (padding.is_none() || is_next_row);
        require!(is_whole, "the `texm` instructions of a matrix come together, on stages in a row");
        Ok(())
    }

    pub fn end(&self, version: Version) -> Verdict {
        require!(
            self.previous.as_ref().is_none_or(|it| !is_padding(it.opcode)),
            "a matrix of {version} lacks its last row"
        );
        Ok(())
    }
}

fn is_padding(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::TexM3x2Pad | Opcode::TexM3x3Pad)
}
