//! The operations that DXIL adds to LLVM's instructions.

macro_rules! operations {
    ($($name:ident = $code:literal,)*) => {
        /// What a call of a `dx.op.*` function does. Its number is the call's first argument.
        ///
        /// Names and numbers are those of the DXIL specification, without its underscores.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Operation {
            $($name = $code,)*
        }

        impl Operation {
            /// Every operation, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// `None` for a number that is reserved, or newer than this table.
            #[inline]
            pub fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// As the specification spells it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// The number that stands for it in a call.
            pub const fn code(self) -> u32 {
                self as u32
            }
        }
    };
}

operations! {
    // DXIL 1.0
    TempRegLoad = 0,
    TempRegStore = 1,
    MinPrecXRegLoad = 2,
    MinPrecXRegStore = 3,
    LoadInput = 4,
    StoreOutput = 5,
    FAbs = 6,
    Saturate = 7,
    IsNaN = 8,
    IsInf = 9,
    IsFinite = 10,
    IsNormal = 11,
    Cos = 12,
    Sin = 13,
    Tan = 14,
    Acos = 15,
    Asin = 16,
    Atan = 17,
    Hcos = 18,
    Hsin = 19,
    Htan = 20,
    Exp = 21,
    Frc = 22,
    Log = 23,
    Sqrt = 24,
    Rsqrt = 25,
    RoundNe = 26,
    RoundNi = 27,
    RoundPi = 28,
    RoundZ = 29,
    Bfrev = 30,
    Countbits = 31,
    FirstbitLo = 32,
    FirstbitHi = 33,
    FirstbitSHi = 34,
    FMax = 35,
    FMin = 36,
    IMax = 37,
    IMin = 38,
    UMax = 39,
    UMin = 40,
    IMul = 41,
    UMul = 42,
    UDiv = 43,
    UAddc = 44,
    USubb = 45,
    FMad = 46,
    Fma = 47,
    IMad = 48,
    UMad = 49,
    Msad = 50,
    Ibfe = 51,
    Ubfe = 52,
    Bfi = 53,
    Dot2 = 54,
    Dot3 = 55,
    Dot4 = 56,
    CreateHandle = 57,
    CBufferLoad = 58,
    CBufferLoadLegacy = 59,
    Sample = 60,
    SampleBias = 61,
    SampleLevel = 62,
    SampleGrad = 63,
    SampleCmp = 64,
    SampleCmpLevelZero = 65,
    TextureLoad = 66,
    TextureStore = 67,
    BufferLoad = 68,
    BufferStore = 69,
    BufferUpdateCounter = 70,
    CheckAccessFullyMapped = 71,
    GetDimensions = 72,
    TextureGather = 73,
    TextureGatherCmp = 74,
    Texture2DMSGetSamplePosition = 75,
    RenderTargetGetSamplePosition = 76,
    RenderTargetGetSampleCount = 77,
    AtomicBinOp = 78,
    AtomicCompareExchange = 79,
    Barrier = 80,
    CalculateLOD = 81,
    Discard = 82,
    DerivCoarseX = 83,
    DerivCoarseY = 84,
    DerivFineX = 85,
    DerivFineY = 86,
    EvalSnapped = 87,
    EvalSampleIndex = 88,
    EvalCentroid = 89,
    SampleIndex = 90,
    Coverage = 91,
    InnerCoverage = 92,
    ThreadId = 93,
    GroupId = 94,
    ThreadIdInGroup = 95,
    FlattenedThreadIdInGroup = 96,
    EmitStream = 97,
    CutStream = 98,
    EmitThenCutStream = 99,
    GSInstanceID = 100,
    MakeDouble = 101,
    SplitDouble = 102,
    LoadOutputControlPoint = 103,
    LoadPatchConstant = 104,
    DomainLocation = 105,
    StorePatchConstant = 106,
    OutputControlPointID = 107,
    PrimitiveID = 108,
    CycleCounterLegacy = 109,
    WaveIsFirstLane = 110,
    WaveGetLaneIndex = 111,
    WaveGetLaneCount = 112,
    WaveAnyTrue = 113,
    WaveAllTrue = 114,
    WaveActiveAllEqual = 115,
    WaveActiveBallot = 116,
    WaveReadLaneAt = 117,
    WaveReadLaneFirst = 118,
    WaveActiveOp = 119,
    WaveActiveBit = 120,
    WavePrefixOp = 121,
    QuadReadLaneAt = 122,
    QuadOp = 123,
    BitcastI16toF16 = 124,
    BitcastF16toI16 = 125,
    BitcastI32toF32 = 126,
    BitcastF32toI32 = 127,
    BitcastI64toF64 = 128,
    BitcastF64toI64 = 129,
    LegacyF32ToF16 = 130,
    LegacyF16ToF32 = 131,
    LegacyDoubleToFloat = 132,
    LegacyDoubleToSInt32 = 133,
    LegacyDoubleToUInt32 = 134,
    WaveAllBitCount = 135,
    WavePrefixBitCount = 136,

    // DXIL 1.1
    AttributeAtVertex = 137,
    ViewID = 138,

    // DXIL 1.2
    RawBufferLoad = 139,
    RawBufferStore = 140,

    // DXIL 1.3
    InstanceID = 141,
    InstanceIndex = 142,
    HitKind = 143,
    RayFlags = 144,
    DispatchRaysIndex = 145,
    DispatchRaysDimensions = 146,
    WorldRayOrigin = 147,
    WorldRayDirection = 148,
    ObjectRayOrigin = 149,
    ObjectRayDirection = 150,
    ObjectToWorld = 151,
    WorldToObject = 152,
    RayTMin = 153,
    RayTCurrent = 154,
    IgnoreHit = 155,
    AcceptHitAndEndSearch = 156,
    TraceRay = 157,
    ReportHit = 158,
    CallShader = 159,
    CreateHandleForLib = 160,
    PrimitiveIndex = 161,

    // DXIL 1.4
    Dot2AddHalf = 162,
    Dot4AddI8Packed = 163,
    Dot4AddU8Packed = 164,

    // DXIL 1.5
    WaveMatch = 165,
    WaveMultiPrefixOp = 166,
    WaveMultiPrefixBitCount = 167,
    SetMeshOutputCounts = 168,
    EmitIndices = 169,
    GetMeshPayload = 170,
    StoreVertexOutput = 171,
    StorePrimitiveOutput = 172,
    DispatchMesh = 173,
    WriteSamplerFeedback = 174,
    WriteSamplerFeedbackBias = 175,
    WriteSamplerFeedbackLevel = 176,
    WriteSamplerFeedbackGrad = 177,
    AllocateRayQuery = 178,
    RayQueryTraceRayInline = 179,
    RayQueryProceed = 180,
    RayQueryAbort = 181,
    RayQueryCommitNonOpaqueTriangleHit = 182,
    RayQueryCommitProceduralPrimitiveHit = 183,
    RayQueryCommittedStatus = 184,
    RayQueryCandidateType = 185,
    RayQueryCandidateObjectToWorld3x4 = 186,
    RayQueryCandidateWorldToObject3x4 = 187,
    RayQueryCommittedObjectToWorld3x4 = 188,
    RayQueryCommittedWorldToObject3x4 = 189,
    RayQueryCandidateProceduralPrimitiveNonOpaque = 190,
    RayQueryCandidateTriangleFrontFace = 191,
    RayQueryCommittedTriangleFrontFace = 192,
    RayQueryCandidateTriangleBarycentrics = 193,
    RayQueryCommittedTriangleBarycentrics = 194,
    RayQueryRayFlags = 195,
    RayQueryWorldRayOrigin = 196,
    RayQueryWorldRayDirection = 197,
    RayQueryRayTMin = 198,
    RayQueryCandidateTriangleRayT = 199,
    RayQueryCommittedRayT = 200,
    RayQueryCandidateInstanceIndex = 201,
    RayQueryCandidateInstanceID = 202,
    RayQueryCandidateGeometryIndex = 203,
    RayQueryCandidatePrimitiveIndex = 204,
    RayQueryCandidateObjectRayOrigin = 205,
    RayQueryCandidateObjectRayDirection = 206,
    RayQueryCommittedInstanceIndex = 207,
    RayQueryCommittedInstanceID = 208,
    RayQueryCommittedGeometryIndex = 209,
    RayQueryCommittedPrimitiveIndex = 210,
    RayQueryCommittedObjectRayOrigin = 211,
    RayQueryCommittedObjectRayDirection = 212,
    GeometryIndex = 213,
    RayQueryCandidateInstanceContributionToHitGroupIndex = 214,
    RayQueryCommittedInstanceContributionToHitGroupIndex = 215,

    // DXIL 1.6
    AnnotateHandle = 216,
    CreateHandleFromBinding = 217,
    CreateHandleFromHeap = 218,
    Unpack4x8 = 219,
    Pack4x8 = 220,
    IsHelperLane = 221,

    // DXIL 1.7
    QuadVote = 222,
    TextureGatherRaw = 223,
    SampleCmpLevel = 224,
    TextureStoreSample = 225,

    // DXIL 1.8. The numbers between are reserved.
    AllocateNodeOutputRecords = 238,
    GetNodeRecordPtr = 239,
    IncrementOutputCount = 240,
    OutputComplete = 241,
    GetInputRecordCount = 242,
    FinishedCrossGroupSharing = 243,
    BarrierByMemoryType = 244,
    BarrierByMemoryHandle = 245,
    BarrierByNodeRecordHandle = 246,
    CreateNodeOutputHandle = 247,
    IndexNodeHandle = 248,
    AnnotateNodeHandle = 249,
    CreateNodeInputRecordHandle = 250,
    AnnotateNodeRecordHandle = 251,
    NodeOutputIsValid = 252,
    GetRemainingRecursionLevels = 253,
    SampleCmpGrad = 254,
    SampleCmpBias = 255,
    StartVertexLocation = 256,
    StartInstanceLocation = 257,

    // DXIL 1.9
    AllocateRayQuery2 = 258,
}
