//! What each profile has. The extended ones have all that any device may give them.

use crate::d3d9::{File, Modifier, Opcode, Version};

impl Version {
    pub(super) fn is_software(self) -> bool {
        self.minor == 255
    }

    pub(super) fn is_pixel_1(self) -> bool {
        self.is_pixel && self.major == 1
    }

    /// `ps_1_1` to `ps_1_3`, where a texture instruction writes the `t` register of its stage.
    pub(super) fn has_texture_stages(self) -> bool {
        self.is_pixel && self.model() < (1, 4)
    }

    pub(super) fn has(self, opcode: Opcode) -> bool {
        use Opcode::*;
        let (is_pixel, model) = (self.is_pixel, self.model());
        match opcode {
            Nop | Mov | Add | Sub | Mul | Mad | Dp3 | Def | Comment => true,
            Dp4 => !is_pixel || model >= (1, 2),
            Min | Max | Frc | Rcp | Rsq | Exp | Log | M4x4 | M4x3 | M3x4 | M3x3 | M3x2 | Dcl => !self.is_pixel_1(),
            Slt | Sge | Dst | Lit | ExpP | LogP => !is_pixel,
            Abs | Nrm | Pow | Crs | SinCos => model >= (2, 0),
            Lrp => is_pixel || model >= (2, 0),
            Sgn | MovA => !is_pixel && model >= (2, 0),
            If | Else | EndIf | Rep | EndRep | Call | CallNz | Ret | Label | DefB | DefI => {
                model >= (2, is_pixel.into())
            }
            Loop | EndLoop => model >= (2 + u8::from(is_pixel), 0),
            IfC | Break | BreakC | BreakP | SetP => model >= (2, 1),
            TexLdl => model >= (3, 0),
            _ if !is_pixel => false,
            Tex | TexKill => true,
            Cnd | TexCoord => model < (2, 0),
            Cmp => model >= (1, 2),
            Dp2Add => model >= (2, 0),
            Dsx | Dsy | TexLdd => model >= (2, 1),
            TexBem | TexBemL | TexReg2Ar | TexReg2Gb | TexM3x2Pad | TexM3x2Tex | TexM3x3Pad | TexM3x3Tex
            | TexM3x3Spec | TexM3x3VSpec => model < (1, 4),
            TexReg2Rgb | TexDp3 | TexDp3Tex | TexM3x3 => matches!(model, (1, 2 | 3)),
            TexM3x2Depth => model == (1, 3),
            Bem | TexDepth | Phase => model == (1, 4),
        }
    }

    pub(super) fn register_count(self, file: File) -> u16 {
        use File::*;
        let (model, is_software) = (self.model(), self.is_software());
        match (file, self.is_pixel, model) {
            (Temp | Integer | Boolean | Label, ..) if is_software => 2048,
            // A vertex shader has as many constants as its device.
            (Constant | Constant2 | Constant3 | Constant4, is_pixel, _) if is_software || !is_pixel => 2048,
            (Temp, true, (1, 4)) | (Texture, true, (1, 4)) => 6,
            (Temp, true, (1, _)) | (Input, true, (..=2, _)) | (ColorVarying, false, (..=2, _)) => 2,
            (Temp, _, (1, _) | (2, 0)) => 12,
            (Temp, ..) | (Constant, true, (2, _)) => 32,
            (Constant, true, (1, _)) | (Texture, true, (2, _)) | (Output, false, (..=2, _)) => 8,
            (Constant, ..) => 224,
            (Input, true, (3, 0)) => 10,
            (Input, ..) | (Sampler, true, (2.., _)) | (Output, false, (3, 255)) => 16,
            (Output, false, _) => 12,
            (Texture, true, (1, _)) | (Sampler, false, (3, _)) | (Target, true, (2.., _)) => 4,
            (File::ADDRESS, false, _) | (Depth, true, (2.., _)) => 1,
            (Rasterizer, false, (..=2, _)) => 3,
            (Misc, true, (3, _)) => 2,
            (Label, _, (3, _)) => 2048,
            (Integer | Boolean | Label, ..) if self.has(Opcode::Rep) => 16,
            (Loop, ..) => self.has(Opcode::Loop).into(),
            (Predicate, ..) => self.has(Opcode::SetP).into(),
            _ => 0,
        }
    }

    /// How many different registers of a file one instruction can read.
    pub(super) fn read_ports(self, file: File) -> usize {
        match file {
            _ if self.is_software() => usize::MAX,
            File::Temp if !self.is_pixel_1() || self.minor == 4 => usize::MAX,
            File::Texture if self.is_pixel_1() && self.minor > 1 => 3,
            File::Temp | File::Constant | File::Input | File::Texture if self.is_pixel_1() => 2,
            File::Constant | File::Input | File::Texture => 1,
            _ => usize::MAX,
        }
    }

    pub(super) fn has_modifier(self, modifier: Modifier) -> bool {
        use Modifier::*;
        match modifier {
            None | Negate | Not => true,
            Bias | NegateBias | Sign | NegateSign | Complement => self.is_pixel_1(),
            Double | NegateDouble | DivideByZ | DivideByW => self.is_pixel && self.model() == (1, 4),
            Absolute | NegateAbsolute => self.major == 3,
        }
    }

    /// The powers of two by which a result can be multiplied.
    pub(super) fn shifts(self) -> std::ops::RangeInclusive<i8> {
        match (self.is_pixel, self.model()) {
            (true, (1, 4)) => -3..=3,
            (true, (1, _)) => -1..=2,
            _ => 0..=0,
        }
    }

    /// The most slots for arithmetic, and for texture instructions if those are counted apart. In `ps_1_4` the limits
    /// are for each phase.
    pub(super) fn slots(self) -> (u32, Option<u32>) {
        match (self.is_pixel, self.model()) {
            (_, (_, 255)) => (u32::MAX, None),
            (_, (3, _)) => (32768, None),
            (false, (1, _)) => (128, None),
            (false, _) => (256, None),
            (true, (1, 4)) => (8, Some(6)),
            (true, (1, _)) => (8, Some(4)),
            (true, (2, 0)) => (64, Some(32)),
            (true, _) => (512, None),
        }
    }
}
