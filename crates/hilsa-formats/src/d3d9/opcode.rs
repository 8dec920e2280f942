//! The table of shader model 1 to 3 instructions.

use super::{Instruction, Version};

macro_rules! opcodes {
    ($($variant:ident = $code:literal $text:literal $results:literal $sources:literal $slots:literal,)*) => {
        coded_enum! {
            /// The low byte of an opcode. In tokens, the high byte of `Phase` and `Comment` is `0xff`.
            Opcode { $($variant = $code $text,)* }
        }

        impl Opcode {
            #[inline]
            fn row(self) -> (u8, u8, u32) {
                match self {
                    $(Self::$variant => ($results, $sources, $slots),)*
                }
            }
        }
    };
}

opcodes! {
    Nop = 0 "nop" 0 0 0,
    Mov = 1 "mov" 1 1 1,
    Add = 2 "add" 1 2 1,
    Sub = 3 "sub" 1 2 1,
    Mad = 4 "mad" 1 3 1,
    Mul = 5 "mul" 1 2 1,
    Rcp = 6 "rcp" 1 1 1,
    Rsq = 7 "rsq" 1 1 1,
    Dp3 = 8 "dp3" 1 2 1,
    Dp4 = 9 "dp4" 1 2 1,
    Min = 10 "min" 1 2 1,
    Max = 11 "max" 1 2 1,
    Slt = 12 "slt" 1 2 1,
    Sge = 13 "sge" 1 2 1,
    Exp = 14 "exp" 1 1 1,
    Log = 15 "log" 1 1 1,
    Lit = 16 "lit" 1 1 3,
    Dst = 17 "dst" 1 2 1,
    Lrp = 18 "lrp" 1 3 1,
    Frc = 19 "frc" 1 1 1,
    M4x4 = 20 "m4x4" 1 2 4,
    M4x3 = 21 "m4x3" 1 2 3,
    M3x4 = 22 "m3x4" 1 2 4,
    M3x3 = 23 "m3x3" 1 2 3,
    M3x2 = 24 "m3x2" 1 2 2,
    Call = 25 "call" 0 1 2,
    CallNz = 26 "callnz" 0 2 3,
    Loop = 27 "loop" 0 2 3,
    Ret = 28 "ret" 0 0 1,
    EndLoop = 29 "endloop" 0 0 2,
    Label = 30 "label" 0 1 0,
    Dcl = 31 "dcl" 1 0 0,
    Pow = 32 "pow" 1 2 3,
    Crs = 33 "crs" 1 2 2,
    Sgn = 34 "sgn" 1 3 1,
    Abs = 35 "abs" 1 1 1,
    Nrm = 36 "nrm" 1 1 3,
    SinCos = 37 "sincos" 1 3 8,
    Rep = 38 "rep" 0 1 3,
    EndRep = 39 "endrep" 0 0 2,
    If = 40 "if" 0 1 3,
    IfC = 41 "if" 0 2 3,
    Else = 42 "else" 0 0 1,
    EndIf = 43 "endif" 0 0 1,
    Break = 44 "break" 0 0 1,
    BreakC = 45 "break" 0 2 3,
    MovA = 46 "mova" 1 1 1,
    DefB = 47 "defb" 1 0 0,
    DefI = 48 "defi" 1 0 0,
    TexCoord = 64 "texcoord" 1 0 1,
    TexKill = 65 "texkill" 1 0 1,
    Tex = 66 "tex" 1 0 1,
    TexBem = 67 "texbem" 1 1 1,
    TexBemL = 68 "texbeml" 1 1 1,
    TexReg2Ar = 69 "texreg2ar" 1 1 1,
    TexReg2Gb = 70 "texreg2gb" 1 1 1,
    TexM3x2Pad = 71 "texm3x2pad" 1 1 1,
    TexM3x2Tex = 72 "texm3x2tex" 1 1 1,
    TexM3x3Pad = 73 "texm3x3pad" 1 1 1,
    TexM3x3Tex = 74 "texm3x3tex" 1 1 1,
    TexM3x3Spec = 76 "texm3x3spec" 1 2 1,
    TexM3x3VSpec = 77 "texm3x3vspec" 1 1 1,
    ExpP = 78 "expp" 1 1 1,
    LogP = 79 "logp" 1 1 1,
    Cnd = 80 "cnd" 1 3 1,
    Def = 81 "def" 1 0 0,
    TexReg2Rgb = 82 "texreg2rgb" 1 1 1,
    TexDp3Tex = 83 "texdp3tex" 1 1 1,
    TexM3x2Depth = 84 "texm3x2depth" 1 1 1,
    TexDp3 = 85 "texdp3" 1 1 1,
    TexM3x3 = 86 "texm3x3" 1 1 1,
    TexDepth = 87 "texdepth" 1 0 1,
    Cmp = 88 "cmp" 1 3 1,
    Bem = 89 "bem" 1 2 1,
    Dp2Add = 90 "dp2add" 1 3 2,
    Dsx = 91 "dsx" 1 1 2,
    Dsy = 92 "dsy" 1 1 2,
    TexLdd = 93 "texldd" 1 4 3,
    SetP = 94 "setp" 1 2 1,
    TexLdl = 95 "texldl" 1 2 2,
    BreakP = 96 "break" 0 1 3,
    Phase = 0xfd "phase" 0 0 0,
    Comment = 0xfe "comment" 0 0 0,
}

impl Opcode {
    pub fn has_destination(self) -> bool {
        self.row().0 != 0
    }

    pub fn source_count(self, version: Version) -> usize {
        match self {
            Self::SinCos if version.major >= 3 => 1,
            Self::Tex if version.major >= 2 => 2,
            Self::Tex | Self::TexCoord if version.model() == (1, 4) => 1,
            _ => self.row().1.into(),
        }
    }

    /// How many values follow the destination of a definition.
    pub fn value_count(self) -> usize {
        match self {
            Self::Def | Self::DefI => 4,
            Self::DefB => 1,
            _ => 0,
        }
    }

    /// For a product with a matrix, how many registers the matrix takes.
    pub fn matrix_rows(self) -> Option<u8> {
        match self {
            Self::M4x4 | Self::M3x4 => Some(4),
            Self::M4x3 | Self::M3x3 => Some(3),
            Self::M3x2 => Some(2),
            _ => None,
        }
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::IfC | Self::BreakC | Self::SetP)
    }

    /// Whether it is one of the `tex` instructions.
    pub fn is_texture(self) -> bool {
        use Opcode::*;
        (TexCoord..=TexM3x3VSpec).contains(&self)
            || (TexReg2Rgb..=TexDepth).contains(&self)
            || matches!(self, TexLdd | TexLdl)
    }
}

/// Instruction slots, which are what a profile limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    pub texture: u32,
    pub arithmetic: u32,
}

impl Instruction {
    /// The instruction slots that the program takes, as Microsoft's compiler counts them.
    pub fn slots(&self, version: Version) -> Slots {
        use Opcode::*;
        let count = match self.opcode {
            _ if self.coissue => 0,
            Exp | Log if version.major == 1 => 10,
            Frc if version.major == 1 => 3,
            Lit if version.major == 1 => 1,
            opcode => opcode.row().2,
        };
        let texture = match self.opcode {
            TexKill | TexDepth => 0,
            TexLdd => count.min(1),
            opcode => count * u32::from(opcode.is_texture()),
        };
        Slots { texture, arithmetic: count - texture }
    }
}
