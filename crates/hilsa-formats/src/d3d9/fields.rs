//! The enumerations inside tokens.

coded_enum! {
    /// `D3DSHADER_PARAM_REGISTER_TYPE`.
    File {
        Temp = 0 "r",
        Input = 1 "v",
        Constant = 2 "c",
        /// In a vertex shader, the address register.
        Texture = 3 "t",
        /// Position, fog and point size, in that order.
        Rasterizer = 4 "oPos",
        ColorVarying = 5 "oD",
        /// Before shader model 3, a texture coordinate.
        Output = 6 "o",
        Integer = 7 "i",
        Target = 8 "oC",
        Depth = 9 "oDepth",
        Sampler = 10 "s",
        /// A token holds register numbers below 2048, so `c2048`, `c4096` and `c6144` each start a file of their own.
        Constant2 = 11 "c",
        Constant3 = 12 "c",
        Constant4 = 13 "c",
        Boolean = 14 "b",
        Loop = 15 "aL",
        /// The pixel's position, then its face.
        Misc = 17 "vPos",
        Label = 18 "l",
        Predicate = 19 "p",
    }
}

impl File {
    pub const ADDRESS: Self = Self::Texture;
    /// The four files of float constants, each of 2048 registers.
    pub const CONSTANTS: [Self; 4] = [Self::Constant, Self::Constant2, Self::Constant3, Self::Constant4];
}

coded_enum! {
    /// What is done to a source. The name is the suffix in listings.
    Modifier {
        None = 0 "",
        Negate = 1 "",
        Bias = 2 "_bias",
        NegateBias = 3 "_bias",
        Sign = 4 "_bx2",
        NegateSign = 5 "_bx2",
        Complement = 6 "",
        Double = 7 "_x2",
        NegateDouble = 8 "_x2",
        DivideByZ = 9 "_dz",
        DivideByW = 10 "_dw",
        Absolute = 11 "_abs",
        NegateAbsolute = 12 "_abs",
        Not = 13 "",
    }
}

impl Modifier {
    pub fn negates(self) -> bool {
        matches!(self, Self::Negate | Self::NegateBias | Self::NegateSign | Self::NegateDouble | Self::NegateAbsolute)
    }

    pub fn prefix(self) -> &'static str {
        match self {
            _ if self.negates() => "-",
            Self::Complement => "1-",
            Self::Not => "!",
            _ => "",
        }
    }
}

coded_enum! {
    /// `D3DDECLUSAGE`.
    Usage {
        Position = 0 "position",
        BlendWeight = 1 "blendweight",
        BlendIndices = 2 "blendindices",
        Normal = 3 "normal",
        PointSize = 4 "psize",
        TexCoord = 5 "texcoord",
        Tangent = 6 "tangent",
        Binormal = 7 "binormal",
        TessFactor = 8 "tessfactor",
        PositionT = 9 "positiont",
        Color = 10 "color",
        Fog = 11 "fog",
        Depth = 12 "depth",
        Sample = 13 "sample",
    }
}

coded_enum! {
    TextureKind {
        Unknown = 0 "unknown",
        Texture1d = 1 "1d",
        Texture2d = 2 "2d",
        Cube = 3 "cube",
        Volume = 4 "volume",
    }
}

coded_enum! {
    /// One bit each for greater, equal and less.
    Comparison {
        Greater = 1 "gt",
        Equal = 2 "eq",
        GreaterEqual = 3 "ge",
        Less = 4 "lt",
        NotEqual = 5 "ne",
        LessEqual = 6 "le",
    }
}
