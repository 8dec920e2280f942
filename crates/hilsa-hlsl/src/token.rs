//! Tokens, as the preprocessor and the parser see them.

use crate::symbol::{Symbol, Symbols};
use hilsa_ir::source::Position;

macro_rules! spelled {
    ($name:ident { $($variant:ident $text:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant,)* }

        impl $name {
            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

macro_rules! keywords {
    ($($variant:ident $text:literal)*) => {
        spelled!(Keyword { $($variant $text)* });

        impl Keyword {
            pub fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

spelled!(Punct {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" Scope "::" Dot "." Ellipsis "..." Question "?" Hash "#" Paste "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Ampersand "&" Bar "|" Caret "^" Tilde "~" Bang "!"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!=" And "&&" Or "||"
    ShiftLeft "<<" ShiftRight ">>" Increment "++" Decrement "--"
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpersandAssign "&=" BarAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
});

keywords! {
    Break "break" Case "case" Cbuffer "cbuffer" Center "center" Centroid "centroid" Class "class" ColumnMajor "column_major"
    Compile "compile" Const "const" Continue "continue" Default "default" Discard "discard" Do "do" Else "else"
    Export "export" Extern "extern" False "false" For "for" Fxgroup "fxgroup" GloballyCoherent "globallycoherent"
    GroupShared "groupshared" If "if" In "in" Inline "inline" Inout "inout" Interface "interface" Line "line"
    LineAdj "lineadj" Linear "linear" Namespace "namespace" NoInterpolation "nointerpolation"
    NoPerspective "noperspective" Null "NULL" Out "out" PackOffset "packoffset" Point "point" Precise "precise"
    Register "register" Return "return" RowMajor "row_major" Sample "sample" SamplerState "sampler_state" Shared "shared"
    Snorm "snorm" Static "static" Struct "struct" Switch "switch" Tbuffer "tbuffer" Technique10 "technique10"
    Technique11 "technique11" Triangle "triangle" TriangleAdj "triangleadj" True "true" Typedef "typedef"
    Uniform "uniform" Unorm "unorm" Unsigned "unsigned" Void "void" Volatile "volatile" While "while"
    Enum "enum" Operator "operator" Sizeof "sizeof" StaticAssert "_Static_assert" Template "template"
    Typename "typename" Using "using" Decltype "__decltype"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    End,
    Name,
    Number,
    /// Its symbol has the quotes, as has a `Character`'s.
    String,
    Character,
    /// A character that HLSL has no use for.
    Stray,
    Punct(Punct),
    /// Only after preprocessing.
    Keyword(Keyword),
    /// A whole `#pragma` or, in preprocessed text, `#line`; its symbol is the text after the `#`.
    Directive,
    /// In a macro's body: the argument with this number.
    Parameter(u8),
    /// Among pending tokens: the expansion of the macro that is its symbol ends here.
    MacroEnd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub flags: u8,
    pub symbol: Symbol,
    pub at: Position,
}

impl Token {
    pub const AFTER_SPACE: u8 = 1;
    pub const STARTS_LINE: u8 = 2;

    /// A name with `::` in it, which FXC's preprocessor takes for one.
    pub const QUALIFIED: u8 = 4;
    /// A macro's name that was met inside its own expansion, and so is never expanded.
    pub const NOT_EXPANDED: u8 = 8;
    /// The first `>` of a `>>`. DXC's parser gets the two apart, since each may close a list of arguments.
    pub const STARTS_SHIFT: u8 = 16;

    pub fn new(kind: Kind, at: Position) -> Self {
        Self { kind, flags: 0, symbol: Symbol::EMPTY, at }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == Kind::Punct(punct)
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn text<'a>(&self, symbols: &'a Symbols) -> &'a str {
        match self.kind {
            Kind::Punct(punct) => punct.text(),
            _ => &symbols[self.symbol],
        }
    }
}

impl Keyword {
    /// Whether DXC, or else FXC, has it. To the other it is a name.
    pub fn exists(self, is_dxc: bool) -> bool {
        use Keyword::*;
        match self {
            Enum | Operator | Sizeof | StaticAssert | Template | Typename | Using | Decltype => is_dxc,
            Compile | Fxgroup | Null => !is_dxc,
            _ => true,
        }
    }

    /// Whether it may also be a name.
    pub fn is_soft(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Center
                | Centroid
                | Export
                | GloballyCoherent
                | Line
                | LineAdj
                | Linear
                | Point
                | Precise
                | Sample
                | Triangle
                | TriangleAdj
        )
    }
}
