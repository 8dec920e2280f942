//! The built-in functions and constants that only DXC has.

use super::{Definition, Interlocked, Intrinsic, OperandClasses, OperandTypes, ResultType, Signature};
use crate::types::Base;
use hilsa_ir::{Atomic, Builtin, Op, QueryStep, RayValue, Reduction};

/// A function of a wave or a quad. In a [`Reduction`], `SMin` and `SMax` stand for either sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaveFunction {
    Builtin(Builtin),
    /// `WaveIsFirst` or `IsHelper`.
    Status(Op),
    /// An operation on one boolean.
    Vote(Op),
    AllEqual,
    /// `WaveRead` or `QuadRead`.
    Read(Op),
    ReadFirst,
    /// Across x, y or the diagonal.
    QuadSwap(u8),
    /// `And` or `Or`.
    QuadVote(Op),
    Reduce(Reduction),
    Prefix(Reduction),
    Match,
    MultiPrefix(Reduction),
    MultiPrefixCount,
}

/// Arithmetic on several numbers in one word, or on one number in two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PackedFunction {
    /// To four lanes of this type.
    Unpack(Base),
    /// With the range that the lanes are clamped to, if any.
    Pack(Option<[i16; 2]>),
    DotOfBytes {
        is_signed: bool,
    },
    DotOfHalves,
    AddUint64,
}

/// A function of the ray-tracing stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RayFunction {
    Value(RayProperty),
    Trace,
    CallShader,
    ReportHit,
    IgnoreHit,
    AcceptHit,
}

/// What a shader asks about a ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RayProperty {
    pub value: RayValue,
    /// Of a matrix: it has four rows, and not four columns.
    pub is_transposed: bool,
}

/// A method of `RayQuery`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueryMethod {
    Begin,
    Step(QueryStep),
    Candidate(RayProperty),
    Committed(RayProperty),
}

impl WaveFunction {
    fn named(name: &str) -> Option<Self> {
        let reduction = |name| {
            Some(match name {
                "Sum" => Reduction::Sum,
                "Product" => Reduction::Product,
                "BitAnd" => Reduction::And,
                "BitOr" => Reduction::Or,
                "BitXor" => Reduction::Xor,
                _ => return None,
            })
        };
        Some(match name {
            "WaveGetLaneIndex" => Self::Builtin(Builtin::WaveLaneIndex),
            "WaveGetLaneCount" => Self::Builtin(Builtin::WaveLaneCount),
            "WaveIsFirstLane" => Self::Status(Op::WaveIsFirst),
            "IsHelperLane" => Self::Status(Op::IsHelper),
            "WaveActiveAnyTrue" => Self::Vote(Op::WaveAny),
            "WaveActiveAllTrue" => Self::Vote(Op::WaveAll),
            "WaveActiveBallot" => Self::Vote(Op::WaveBallot),
            "WaveActiveCountBits" => Self::Vote(Op::WaveCount),
            "WavePrefixCountBits" => Self::Vote(Op::WavePrefixCount),
            "WaveActiveAllEqual" => Self::AllEqual,
            "WaveReadLaneAt" => Self::Read(Op::WaveRead),
            "WaveReadLaneFirst" => Self::ReadFirst,
            "WaveActiveMin" => Self::Reduce(Reduction::SMin),
            "WaveActiveMax" => Self::Reduce(Reduction::SMax),
            "WavePrefixSum" => Self::Prefix(Reduction::Sum),
            "WavePrefixProduct" => Self::Prefix(Reduction::Product),
            "WaveMatch" => Self::Match,
            "WaveMultiPrefixCountBits" => Self::MultiPrefixCount,
            "QuadReadLaneAt" => Self::Read(Op::QuadRead),
            "QuadReadAcrossX" => Self::QuadSwap(0),
            "QuadReadAcrossY" => Self::QuadSwap(1),
            "QuadReadAcrossDiagonal" => Self::QuadSwap(2),
            "QuadAny" => Self::QuadVote(Op::Or),
            "QuadAll" => Self::QuadVote(Op::And),
            _ => match name.strip_prefix("WaveActive") {
                Some(rest) => Self::Reduce(reduction(rest)?),
                None => Self::MultiPrefix(reduction(name.strip_prefix("WaveMultiPrefix")?)?),
            },
        })
    }
}

impl PackedFunction {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "unpack_s8s16" => Self::Unpack(Base::Int16),
            "unpack_u8u16" => Self::Unpack(Base::Uint16),
            "unpack_s8s32" => Self::Unpack(Base::Int),
            "unpack_u8u32" => Self::Unpack(Base::Uint),
            "pack_s8" | "pack_u8" => Self::Pack(None),
            "pack_clamp_s8" => Self::Pack(Some([-128, 127])),
            "pack_clamp_u8" => Self::Pack(Some([0, 255])),
            "dot4add_i8packed" => Self::DotOfBytes { is_signed: true },
            "dot4add_u8packed" => Self::DotOfBytes { is_signed: false },
            "dot2add" => Self::DotOfHalves,
            "AddUint64" => Self::AddUint64,
            _ => return None,
        })
    }
}

impl RayProperty {
    fn of(value: RayValue) -> Self {
        Self { value, is_transposed: false }
    }

    /// What a pipeline and a query both say about a ray, by the same name.
    fn of_ray(name: &str) -> Option<Self> {
        Some(Self::of(match name {
            "WorldRayOrigin" => RayValue::WorldOrigin,
            "WorldRayDirection" => RayValue::WorldDirection,
            "RayTMin" => RayValue::LeastT,
            "RayFlags" => RayValue::Flags,
            _ => return None,
        }))
    }

    /// Likewise about a hit.
    fn of_hit(name: &str) -> Option<Self> {
        let value = match name {
            "ObjectRayOrigin" => RayValue::ObjectOrigin,
            "ObjectRayDirection" => RayValue::ObjectDirection,
            "ObjectToWorld3x4" | "ObjectToWorld4x3" => RayValue::ObjectToWorld,
            "WorldToObject3x4" | "WorldToObject4x3" => RayValue::WorldToObject,
            "InstanceID" => RayValue::InstanceId,
            "InstanceIndex" => RayValue::InstanceIndex,
            "GeometryIndex" => RayValue::GeometryIndex,
            "PrimitiveIndex" => RayValue::PrimitiveIndex,
            _ => return None,
        };
        Some(Self { value, is_transposed: name.ends_with("4x3") })
    }

    pub fn is_matrix(self) -> bool {
        matches!(self.value, RayValue::ObjectToWorld | RayValue::WorldToObject)
    }
}

impl RayFunction {
    fn named(name: &str) -> Option<Self> {
        let value = |value| Self::Value(RayProperty::of(value));
        Some(match name {
            "TraceRay" => Self::Trace,
            "CallShader" => Self::CallShader,
            "ReportHit" => Self::ReportHit,
            "IgnoreHit" => Self::IgnoreHit,
            "AcceptHitAndEndSearch" => Self::AcceptHit,
            "DispatchRaysIndex" => value(RayValue::LaunchId),
            "DispatchRaysDimensions" => value(RayValue::LaunchSize),
            "RayTCurrent" => value(RayValue::T),
            "HitKind" => value(RayValue::HitKind),
            "ObjectToWorld" => value(RayValue::ObjectToWorld),
            "WorldToObject" => value(RayValue::WorldToObject),
            _ => Self::Value(RayProperty::of_ray(name).or_else(|| RayProperty::of_hit(name))?),
        })
    }
}

impl QueryMethod {
    pub fn named(name: &str) -> Option<Self> {
        let of_hit = |name| match name {
            "InstanceContributionToHitGroupIndex" => Some(RayProperty::of(RayValue::HitGroupContribution)),
            "TriangleBarycentrics" => Some(RayProperty::of(RayValue::Barycentrics)),
            "TriangleFrontFace" => Some(RayProperty::of(RayValue::IsFrontFace)),
            _ => RayProperty::of_hit(name),
        };
        Some(match name {
            "TraceRayInline" => Self::Begin,
            "Proceed" => Self::Step(QueryStep::Proceed),
            "Abort" => Self::Step(QueryStep::Abort),
            "CommitNonOpaqueTriangleHit" => Self::Step(QueryStep::CommitTriangle),
            "CommitProceduralPrimitiveHit" => Self::Step(QueryStep::CommitBox),
            "CandidateType" => Self::Candidate(RayProperty::of(RayValue::HitType)),
            "CandidateTriangleRayT" => Self::Candidate(RayProperty::of(RayValue::T)),
            "CandidateProceduralPrimitiveNonOpaque" => Self::Candidate(RayProperty::of(RayValue::IsOpaqueBox)),
            "CommittedStatus" => Self::Committed(RayProperty::of(RayValue::HitType)),
            "CommittedRayT" => Self::Committed(RayProperty::of(RayValue::T)),
            _ => match (name.strip_prefix("Candidate"), name.strip_prefix("Committed")) {
                (Some(rest), _) => Self::Candidate(of_hit(rest)?),
                (_, Some(rest)) => Self::Committed(of_hit(rest)?),
                _ => Self::Candidate(RayProperty::of_ray(name)?),
            },
        })
    }
}

impl Interlocked {
    /// The forms that compare the bits of floats.
    pub fn of_floats(name: &str) -> Option<Self> {
        match name {
            "InterlockedCompareStoreFloatBitwise" => Some(Self::CompareStore),
            "InterlockedCompareExchangeFloatBitwise" => Some(Self::Update(Atomic::CompareExchange)),
            _ => None,
        }
    }
}

impl Definition {
    /// The intrinsics that DXC adds to FXC's, or types in another way.
    pub fn of_model_6(name: &str) -> Option<Definition> {
        let logical = [("select", None), ("and", Some(crate::ast::Binary::And)), ("or", Some(crate::ast::Binary::Or))];
        if let Some((_, operator)) = logical.into_iter().find(|entry| entry.0 == name) {
            return Some(Definition { intrinsic: Intrinsic::Logical(operator), signature: Signature::Special });
        }
        use {Intrinsic as I, OperandTypes::*, ResultType::*};
        let unary = |intrinsic, types, result_type| Definition {
            intrinsic,
            signature: Signature::Uniform { count: 1, types, classes: OperandClasses::Any, result_type },
        };
        let intrinsic = match name {
            "countbits" => return Some(unary(I::Lanewise(Op::CountBits), Integer, Each(Base::Uint))),
            "reversebits" => return Some(unary(I::Lanewise(Op::ReverseBits), Integer, Same)),
            "asfloat16" => return Some(unary(I::Reinterpret, HalfWord, Each(Base::Float16))),
            "asint16" => return Some(unary(I::Reinterpret, HalfWord, Each(Base::Int16))),
            "asuint16" => return Some(unary(I::Reinterpret, HalfWord, Each(Base::Uint16))),
            "isnormal" => return Some(unary(I::IsNormal, Float, Each(Base::Bool))),
            "GetAttributeAtVertex" => I::Evaluate(Op::LoadInput),
            "SetMeshOutputCounts" => I::SetMeshSize,
            "DispatchMesh" => I::DispatchMesh,
            "Barrier" => I::ScopedBarrier,
            "GetRemainingRecursionLevels" => I::RemainingRecursionLevels,
            _ => None
                .or_else(|| WaveFunction::named(name).map(I::Wave))
                .or_else(|| PackedFunction::named(name).map(I::Packed))
                .or_else(|| RayFunction::named(name).map(I::Ray))
                .or_else(|| Interlocked::of_floats(name).map(I::FloatAtomic))?,
        };
        Some(Definition { intrinsic, signature: Signature::Model6 })
    }
}

// The flags of `Barrier`.
pub(crate) const UAV_MEMORY: u32 = 0x1;
pub(crate) const GROUP_SHARED_MEMORY: u32 = 0x2;
pub(crate) const ALL_MEMORY: u32 = 0xf;
pub(crate) const GROUP_SYNC: u32 = 0x1;
pub(crate) const GROUP_SCOPE: u32 = 0x2;
pub(crate) const DEVICE_SCOPE: u32 = 0x4;

/// The value of one of the `uint` constants that every source has.
pub(crate) fn constant_named(name: &str) -> Option<u32> {
    Some(match name {
        "RAY_FLAG_NONE" => 0,
        "RAY_FLAG_FORCE_OPAQUE" => 0x1,
        "RAY_FLAG_FORCE_NON_OPAQUE" => 0x2,
        "RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH" => 0x4,
        "RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" => 0x8,
        "RAY_FLAG_CULL_BACK_FACING_TRIANGLES" => 0x10,
        "RAY_FLAG_CULL_FRONT_FACING_TRIANGLES" => 0x20,
        "RAY_FLAG_CULL_OPAQUE" => 0x40,
        "RAY_FLAG_CULL_NON_OPAQUE" => 0x80,
        "RAY_FLAG_SKIP_TRIANGLES" | "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES" => 0x100,
        "RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES" | "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => 0x200,
        "RAY_FLAG_FORCE_OMM_2_STATE" | "RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS" => 0x400,
        "RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS" => 0x1,
        "RAYTRACING_PIPELINE_FLAG_NONE" | "RAYQUERY_FLAG_NONE" => 0,
        "COMMITTED_NOTHING" | "CANDIDATE_NON_OPAQUE_TRIANGLE" => 0,
        "COMMITTED_TRIANGLE_HIT" | "CANDIDATE_PROCEDURAL_PRIMITIVE" => 1,
        "COMMITTED_PROCEDURAL_PRIMITIVE_HIT" => 2,
        "HIT_KIND_NONE" => 0,
        "HIT_KIND_TRIANGLE_FRONT_FACE" => 254,
        "HIT_KIND_TRIANGLE_BACK_FACE" => 255,
        "STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS" => 0x1,
        "STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS" => 0x2,
        "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS" => 0x1,
        "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS" => 0x2,
        "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS" => 0x4,
        "SAMPLER_FEEDBACK_MIN_MIP" => 0,
        "SAMPLER_FEEDBACK_MIP_REGION_USED" => 1,
        "UAV_MEMORY" => UAV_MEMORY,
        "GROUP_SHARED_MEMORY" => GROUP_SHARED_MEMORY,
        "NODE_INPUT_MEMORY" => 0x4,
        "NODE_OUTPUT_MEMORY" => 0x8,
        "ALL_MEMORY" => ALL_MEMORY,
        "GROUP_SYNC" => GROUP_SYNC,
        "GROUP_SCOPE" => GROUP_SCOPE,
        "DEVICE_SCOPE" => DEVICE_SCOPE,
        _ => return None,
    })
}
