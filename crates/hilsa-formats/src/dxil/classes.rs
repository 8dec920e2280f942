//! How each operation is declared, and where it may be used.

use super::Operation::{self, *};

coded_enum! {
    /// `DXIL::ShaderKind`, with the name of its profile.
    ShaderKind {
        Pixel = 0 "ps", Vertex = 1 "vs", Geometry = 2 "gs", Hull = 3 "hs", Domain = 4 "ds", Compute = 5 "cs",
        Library = 6 "lib", RayGeneration = 7 "raygeneration", Intersection = 8 "intersection", AnyHit = 9 "anyhit",
        ClosestHit = 10 "closesthit", Miss = 11 "miss", Callable = 12 "callable", Mesh = 13 "ms",
        Amplification = 14 "as", Node = 15 "node",
    }
}

impl ShaderKind {
    /// A bit for every kind.
    pub const ANY: u32 = (1 << 16) - 1;

    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn mask(kinds: &[Self]) -> u32 {
        kinds.iter().fold(0, |mask, kind| mask | kind.bit())
    }
}

/// What a call does besides giving its result. It decides the attributes of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Untouched,
    Read,
    Written,
    /// A barrier, which may not be duplicated.
    Synchronized,
    /// It does not return.
    Abandoned,
}

impl Operation {
    /// Operations of one class share a function, which is named `dx.op.`, the class, and the overload if it has any.
    pub fn class(self) -> std::borrow::Cow<'static, str> {
        let shared = match self {
            _ if self.is_between(IsNaN, IsNormal) => "isSpecialFloat",
            _ if self.is_between(FAbs, Bfrev) || self.is_between(DerivCoarseX, DerivFineY) => "unary",
            _ if self.is_between(Countbits, FirstbitSHi) => "unaryBits",
            _ if self.is_between(FMax, UMin) => "binary",
            IMul | UMul | UDiv => "binaryWithTwoOuts",
            UAddc | USubb => "binaryWithCarryOrBorrow",
            _ if self.is_between(FMad, Ubfe) => "tertiary",
            Bfi => "quaternary",
            CBufferLoad => "cbufferLoad",
            CBufferLoadLegacy => "cbufferLoadLegacy",
            GSInstanceID => "gsInstanceID",
            WaveAllBitCount => "waveAllOp",
            WavePrefixBitCount => "wavePrefixOp",
            Dot4AddI8Packed | Dot4AddU8Packed => "dot4AddPacked",
            RayQueryTraceRayInline => "rayQuery_TraceRayInline",
            RayQueryProceed => "rayQuery_Proceed",
            RayQueryAbort => "rayQuery_Abort",
            RayQueryCommitNonOpaqueTriangleHit => "rayQuery_CommitNonOpaqueTriangleHit",
            RayQueryCommitProceduralPrimitiveHit => "rayQuery_CommitProceduralPrimitiveHit",
            _ if self.is_between(RayQueryCandidateObjectToWorld3x4, RayQueryCommittedWorldToObject3x4) => {
                "rayQuery_StateMatrix"
            }
            RayQueryCandidateTriangleBarycentrics
            | RayQueryCommittedTriangleBarycentrics
            | RayQueryWorldRayOrigin
            | RayQueryWorldRayDirection
            | RayQueryCandidateObjectRayOrigin
            | RayQueryCandidateObjectRayDirection
            | RayQueryCommittedObjectRayOrigin
            | RayQueryCommittedObjectRayDirection => "rayQuery_StateVector",
            _ if self.is_query_state() => "rayQuery_StateScalar",
            _ => return format!("{}{}", self.name()[..1].to_ascii_lowercase(), &self.name()[1..]).into(),
        };
        shared.into()
    }

    fn is_between(self, first: Self, last: Self) -> bool {
        (first.code()..=last.code()).contains(&self.code())
    }

    fn is_query_state(self) -> bool {
        self.is_between(RayQueryCommittedStatus, RayQueryCommittedInstanceContributionToHitGroupIndex)
            && self != GeometryIndex
    }

    /// Whether it works across the lanes of a wave or a quad.
    pub fn is_wave(self) -> bool {
        self.is_between(WaveIsFirstLane, QuadOp)
            || self.is_between(WaveMatch, WaveMultiPrefixBitCount)
            || matches!(self, WaveAllBitCount | WavePrefixBitCount | QuadVote)
    }

    /// Whether it reads the neighbours of a pixel or thread to find a gradient.
    pub fn takes_derivatives(self) -> bool {
        self.is_between(DerivCoarseX, DerivFineY)
            || matches!(self, Sample | SampleBias | SampleCmp | SampleCmpBias | CalculateLOD)
            || matches!(self, WriteSamplerFeedback | WriteSamplerFeedbackBias)
    }

    pub fn memory(self) -> Memory {
        match self {
            Barrier | BarrierByMemoryType | BarrierByMemoryHandle | BarrierByNodeRecordHandle => Memory::Synchronized,
            IgnoreHit | AcceptHitAndEndSearch => Memory::Abandoned,
            WaveGetLaneCount => Memory::Untouched,
            WaveGetLaneIndex | CalculateLOD | BufferLoad | RawBufferLoad | RayTCurrent | CreateHandleForLib => {
                Memory::Read
            }
            GetMeshPayload | IsHelperLane | TextureGatherRaw | SampleCmpLevel | SampleCmpGrad | SampleCmpBias => {
                Memory::Read
            }
            GetInputRecordCount | NodeOutputIsValid | GetRemainingRecursionLevels => Memory::Read,
            _ if self.is_between(CreateHandle, TextureLoad) || self.is_query_state() => Memory::Read,
            _ if self.is_between(CheckAccessFullyMapped, RenderTargetGetSampleCount) => Memory::Read,
            StoreOutput
            | TextureStore
            | BufferStore
            | BufferUpdateCounter
            | AtomicBinOp
            | AtomicCompareExchange
            | Discard
            | EmitStream
            | CutStream
            | EmitThenCutStream
            | StorePatchConstant
            | CycleCounterLegacy
            | RawBufferStore
            | TraceRay
            | ReportHit
            | CallShader
            | TextureStoreSample
            | AllocateNodeOutputRecords
            | IncrementOutputCount
            | OutputComplete
            | FinishedCrossGroupSharing
            | AllocateRayQuery2 => Memory::Written,
            _ if self.is_wave() || self.is_between(SetMeshOutputCounts, RayQueryCommitProceduralPrimitiveHit) => {
                Memory::Written
            }
            _ => Memory::Untouched,
        }
    }

    /// The minor number of the first shader model that has it.
    pub fn first_model(self) -> u8 {
        let firsts = [AttributeAtVertex, RawBufferLoad, InstanceID, Dot2AddHalf, WaveMatch, AnnotateHandle, QuadVote];
        let later = [AllocateNodeOutputRecords, AllocateRayQuery2];
        firsts.iter().chain(&later).filter(|first| first.code() <= self.code()).count() as u8
    }

    /// A bit for each [`ShaderKind`] that may use it.
    pub fn stages(self) -> u32 {
        use ShaderKind::*;
        ShaderKind::mask(match self {
            WriteSamplerFeedback | WriteSamplerFeedbackBias => &[Library, Pixel],
            QuadReadLaneAt | QuadOp | QuadVote => &[Library, Compute, Amplification, Mesh, Pixel, Node],
            _ if self.takes_derivatives() => &[Library, Compute, Amplification, Mesh, Pixel, Node],
            RenderTargetGetSamplePosition | RenderTargetGetSampleCount | Discard | AttributeAtVertex => &[Pixel],
            _ if self.is_between(EvalSnapped, InnerCoverage) => &[Pixel],
            _ if self.is_between(ThreadId, FlattenedThreadIdInGroup) => &[Compute, Mesh, Amplification, Node],
            _ if self.is_between(EmitStream, GSInstanceID) => &[Geometry],
            LoadOutputControlPoint | LoadPatchConstant => &[Domain, Hull],
            DomainLocation => &[Domain],
            StorePatchConstant | OutputControlPointID => &[Hull],
            PrimitiveID => &[Geometry, Domain, Hull],
            ViewID => &[Vertex, Hull, Domain, Geometry, Pixel, Mesh],
            StartVertexLocation | StartInstanceLocation => &[Vertex],
            IgnoreHit | AcceptHitAndEndSearch => &[AnyHit],
            CallShader => &[Library, ClosestHit, RayGeneration, Miss, Callable],
            DispatchRaysIndex | DispatchRaysDimensions => {
                &[Library, RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable]
            }
            InstanceID | InstanceIndex | HitKind | PrimitiveIndex | GeometryIndex => {
                &[Library, Intersection, AnyHit, ClosestHit]
            }
            _ if self.is_between(ObjectRayOrigin, WorldToObject) => &[Library, Intersection, AnyHit, ClosestHit],
            RayFlags | WorldRayOrigin | WorldRayDirection | RayTMin | RayTCurrent => {
                &[Library, Intersection, AnyHit, ClosestHit, Miss]
            }
            ReportHit => &[Library, Intersection],
            TraceRay => &[Library, RayGeneration, ClosestHit, Miss],
            DispatchMesh => &[Amplification],
            _ if self.is_between(SetMeshOutputCounts, StorePrimitiveOutput) => &[Mesh],
            BarrierByMemoryType | BarrierByMemoryHandle => return ShaderKind::ANY,
            _ if self.is_between(AllocateNodeOutputRecords, GetRemainingRecursionLevels) => &[Node],
            _ => return ShaderKind::ANY,
        })
    }
}

#[test]
fn operations_are_declared_as_the_specification_lists_them() {
    let declared = |it: Operation| (it.class().into_owned(), it.memory(), it.first_model());
    assert_eq!(declared(Sin), ("unary".into(), Memory::Untouched, 0));
    assert_eq!(declared(SampleCmpLevel), ("sampleCmpLevel".into(), Memory::Read, 7));
    assert_eq!(declared(RayQueryCommittedRayT), ("rayQuery_StateScalar".into(), Memory::Read, 5));
    assert_eq!(declared(GeometryIndex), ("geometryIndex".into(), Memory::Untouched, 5));
    assert_eq!(declared(RawBufferStore), ("rawBufferStore".into(), Memory::Written, 2));
    assert_eq!(Discard.stages(), ShaderKind::Pixel.bit());
}
