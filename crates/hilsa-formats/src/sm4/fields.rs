//! The enumerations and flags inside tokens.

coded_enum! {
    ProgramType {
        Pixel = 0 "ps",
        Vertex = 1 "vs",
        Geometry = 2 "gs",
        Hull = 3 "hs",
        Domain = 4 "ds",
        Compute = 5 "cs",
    }
}

coded_enum! {
    /// What an operand names.
    File {
        Temp = 0 "r",
        Input = 1 "v",
        Output = 2 "o",
        IndexableTemp = 3 "x",
        Immediate32 = 4 "l",
        Immediate64 = 5 "d",
        Sampler = 6 "s",
        Resource = 7 "t",
        ConstantBuffer = 8 "cb",
        ImmediateConstantBuffer = 9 "icb",
        Label = 10 "label",
        PrimitiveId = 11 "vPrim",
        Depth = 12 "oDepth",
        Null = 13 "null",
        Rasterizer = 14 "rasterizer",
        OutputCoverage = 15 "oMask",
        Stream = 16 "m",
        FunctionBody = 17 "fb",
        FunctionTable = 18 "ft",
        Interface = 19 "fp",
        FunctionInput = 20 "iv",
        FunctionOutput = 21 "ov",
        OutputControlPointId = 22 "vOutputControlPointID",
        ForkInstanceId = 23 "vForkInstanceID",
        JoinInstanceId = 24 "vJoinInstanceID",
        InputControlPoint = 25 "vicp",
        OutputControlPoint = 26 "vocp",
        PatchConstant = 27 "vpc",
        DomainPoint = 28 "vDomain",
        This = 29 "this",
        Uav = 30 "u",
        Shared = 31 "g",
        ThreadId = 32 "vThreadID",
        GroupId = 33 "vThreadGroupID",
        ThreadIdInGroup = 34 "vThreadIDInGroup",
        InputCoverage = 35 "vCoverage",
        ThreadIndexInGroup = 36 "vThreadIDInGroupFlattened",
        GsInstanceId = 37 "vGSInstanceID",
        DepthGreaterEqual = 38 "oDepthGE",
        DepthLessEqual = 39 "oDepthLE",
        CycleCounter = 40 "vCycleCounter",
        StencilRef = 41 "oStencilRef",
        InnerCoverage = 42 "vInnerCoverage",
    }
}

coded_enum! {
    Dimension {
        Unknown = 0 "<unknown dimension>",
        Buffer = 1 "buffer",
        Texture1d = 2 "texture1d",
        Texture2d = 3 "texture2d",
        Texture2dMs = 4 "texture2dms",
        Texture3d = 5 "texture3d",
        TextureCube = 6 "texturecube",
        Texture1dArray = 7 "texture1darray",
        Texture2dArray = 8 "texture2darray",
        Texture2dMsArray = 9 "texture2dmsarray",
        TextureCubeArray = 10 "texturecubearray",
        Raw = 11 "raw_buffer",
        Structured = 12 "structured_buffer",
    }
}

coded_enum! {
    /// The type of one component of a view.
    ReturnType {
        Unorm = 1 "unorm",
        Snorm = 2 "snorm",
        Sint = 3 "sint",
        Uint = 4 "uint",
        Float = 5 "float",
        Mixed = 6 "mixed",
        Double = 7 "double",
        Continued = 8 "<continued>",
        Unused = 9 "<unused>",
    }
}

coded_enum! {
    Interpolation {
        Undefined = 0 "undefined",
        Constant = 1 "constant",
        Linear = 2 "linear",
        Centroid = 3 "linear centroid",
        NoPerspective = 4 "linear noperspective",
        NoPerspectiveCentroid = 5 "linear noperspective centroid",
        Sample = 6 "linear sample",
        NoPerspectiveSample = 7 "linear noperspective sample",
    }
}

coded_enum! {
    /// A system value, as a declaration names it.
    SystemName {
        Undefined = 0 "undefined",
        Position = 1 "position",
        ClipDistance = 2 "clip_distance",
        CullDistance = 3 "cull_distance",
        RenderTargetArrayIndex = 4 "rendertarget_array_index",
        ViewportArrayIndex = 5 "viewport_array_index",
        VertexId = 6 "vertex_id",
        PrimitiveId = 7 "primitive_id",
        InstanceId = 8 "instance_id",
        IsFrontFace = 9 "is_front_face",
        SampleIndex = 10 "sampleIndex",
        QuadEdge0 = 11 "finalQuadUeq0EdgeTessFactor",
        QuadEdge1 = 12 "finalQuadVeq0EdgeTessFactor",
        QuadEdge2 = 13 "finalQuadUeq1EdgeTessFactor",
        QuadEdge3 = 14 "finalQuadVeq1EdgeTessFactor",
        QuadInside0 = 15 "finalQuadUInsideTessFactor",
        QuadInside1 = 16 "finalQuadVInsideTessFactor",
        TriEdge0 = 17 "finalTriUeq0EdgeTessFactor",
        TriEdge1 = 18 "finalTriVeq0EdgeTessFactor",
        TriEdge2 = 19 "finalTriWeq0EdgeTessFactor",
        TriInside = 20 "finalTriInsideTessFactor",
        LineDetail = 21 "finalLineDetailTessFactor",
        LineDensity = 22 "finalLineDensityTessFactor",
    }
}

coded_enum! {
    SamplerMode {
        Default = 0 "mode_default",
        Comparison = 1 "mode_comparison",
        Mono = 2 "mode_mono",
    }
}

coded_enum! {
    /// A geometry shader's input, unless it is a patch.
    Primitive {
        Undefined = 0 "undefined",
        Point = 1 "point",
        Line = 2 "line",
        Triangle = 3 "triangle",
        LineAdjacency = 6 "lineadj",
        TriangleAdjacency = 7 "triangleadj",
    }
}

impl Primitive {
    /// A patch of `n` control points has this code plus `n`.
    pub const PATCH_BASE: u32 = 7;
}

coded_enum! {
    /// A geometry shader's output.
    Topology {
        Undefined = 0 "undefined",
        PointList = 1 "pointlist",
        LineStrip = 3 "linestrip",
        TriangleStrip = 5 "trianglestrip",
    }
}

coded_enum! {
    TessDomain {
        Isoline = 1 "domain_isoline",
        Triangle = 2 "domain_tri",
        Quad = 3 "domain_quad",
    }
}

coded_enum! {
    TessPartitioning {
        Integer = 1 "partitioning_integer",
        Pow2 = 2 "partitioning_pow2",
        FractionalOdd = 3 "partitioning_fractional_odd",
        FractionalEven = 4 "partitioning_fractional_even",
    }
}

coded_enum! {
    TessOutput {
        Point = 1 "output_point",
        Line = 2 "output_line",
        TriangleCw = 3 "output_triangle_cw",
        TriangleCcw = 4 "output_triangle_ccw",
    }
}

/// Bits of [`Instruction::controls`](super::Instruction::controls), by the instructions that have them.
pub mod control {
    /// Where a declaration's one enumeration or count starts.
    pub const FIELD_SHIFT: u32 = 11;
    pub const SATURATE: u32 = 1 << 13;
    /// Conditional instructions act when their operand is not zero.
    pub const NONZERO: u32 = 1 << 18;
    /// One bit for each component written.
    pub const PRECISE_SHIFT: u32 = 19;

    pub const RESINFO_RECIPROCAL: u32 = 1 << 11;
    pub const RESINFO_UINT: u32 = 1 << 12;
    pub const SAMPLEINFO_UINT: u32 = 1 << 11;

    pub const SYNC_THREADS: u32 = 1 << 11;
    pub const SYNC_SHARED: u32 = 1 << 12;
    pub const SYNC_UAV_GROUP: u32 = 1 << 13;
    pub const SYNC_UAV_GLOBAL: u32 = 1 << 14;

    /// On a constant buffer or an interface.
    pub const DYNAMICALLY_INDEXED: u32 = 1 << 11;
    pub const SAMPLE_COUNT_SHIFT: u32 = 16;
    pub const GLOBALLY_COHERENT: u32 = 1 << 16;
    pub const RASTERIZER_ORDERED: u32 = 1 << 17;
    pub const HAS_COUNTER: u32 = 1 << 23;

    pub const REFACTORING_ALLOWED: u32 = 1 << 11;
    pub const DOUBLES: u32 = 1 << 12;
    pub const EARLY_DEPTH_STENCIL: u32 = 1 << 13;
    pub const RAW_AND_STRUCTURED_BUFFERS: u32 = 1 << 14;
    pub const SKIP_OPTIMIZATION: u32 = 1 << 15;
    pub const MIN_PRECISION: u32 = 1 << 16;
    pub const DOUBLE_EXTENSIONS: u32 = 1 << 17;
    pub const SHADER_EXTENSIONS: u32 = 1 << 18;
    pub const ALL_RESOURCES_BOUND: u32 = 1 << 19;

    /// The classes of custom data. Such an instruction's controls are its class and nothing else.
    pub const COMMENT: u32 = 0;
    pub const IMMEDIATE_CONSTANT_BUFFER: u32 = 3 << 11;
    pub const MESSAGE: u32 = 4 << 11;
}
