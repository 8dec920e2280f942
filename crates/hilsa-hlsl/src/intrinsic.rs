//! The built-in functions and the methods of resources.

pub(crate) mod model6;

pub(crate) use model6::{PackedFunction, QueryMethod, RayFunction, RayProperty, WaveFunction};

use crate::types::Base;
use hilsa_ir::{Atomic, Barrier, Dimension, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// `and` and `or`, or without an operator `select`. The checker turns them into operators.
    Logical(Option<crate::ast::Binary>),
    /// One operation of the IR, lane by lane.
    Lanewise(Op),
    /// An operation that only DXIL has, built from others.
    Expanded(Op),
    Exp,
    Log,
    Log10,
    Degrees,
    Radians,
    Abs,
    Min,
    Max,
    Clamp,
    Mad,
    Atan2,
    Sincos,
    Pow,
    Ldexp,
    Frexp,
    Modf,
    Fmod,
    Round,
    Sign,
    Step,
    Smoothstep,
    Lerp,
    Fwidth,
    IsFinite,
    FirstBitHigh,
    Reinterpret,
    AsDouble,
    SplitDouble,
    ColorToBytes,
    Msad4,
    All,
    Any,
    Dot,
    Cross,
    Length,
    Distance,
    Normalize,
    Reflect,
    Refract,
    FaceForward,
    Lit,
    Dst,
    Mul,
    Transpose,
    Determinant,
    Noise,
    Clip,
    /// `printf` and `errorf`.
    Print,
    /// `abort`, which only Direct3D's debug layer obeys.
    Abort,
    Barrier(Barrier),
    Atomic(Interlocked),
    /// One of the `Eval` operations.
    Evaluate(Op),
    SampleCount,
    SamplePosition,
    FullyMapped,
    NonUniform,
    Texture(Dimension, Lookup),
    TessFactors(TessFactors),
    IsNormal,
    /// What lies at a buffer device address.
    AtAddress,
    ReadClock,
    Wave(WaveFunction),
    Packed(PackedFunction),
    Ray(RayFunction),
    /// An atomic that compares the bits of floats. The checker makes it an `Atomic`.
    FloatAtomic(Interlocked),
    SetMeshSize,
    DispatchMesh,
    /// Shader model 6.8's `Barrier`.
    ScopedBarrier,
    RemainingRecursionLevels,
    /// `RayQuery<flags>()`
    NewQuery,
    /// `ResourceDescriptorHeap` or `SamplerDescriptorHeap`, or with an index one of its descriptors.
    Heap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interlocked {
    /// `SMin` and `SMax` stand for either sign.
    Update(Atomic),
    CompareStore,
}

impl Interlocked {
    pub fn named(name: &str) -> Option<Self> {
        Some(Self::Update(match name.strip_prefix("Interlocked")? {
            "Add" => Atomic::Add,
            "And" => Atomic::And,
            "Or" => Atomic::Or,
            "Xor" => Atomic::Xor,
            "Min" => Atomic::SMin,
            "Max" => Atomic::SMax,
            "Exchange" => Atomic::Exchange,
            "CompareExchange" => Atomic::CompareExchange,
            "CompareStore" => return Some(Self::CompareStore),
            _ => return None,
        }))
    }

    pub fn operation(self) -> Atomic {
        if let Self::Update(operation) = self { operation } else { Atomic::CompareExchange }
    }

    /// How many values follow the destination, before the one that receives the old value.
    pub fn inputs(self) -> usize {
        1 + usize::from(self.operation() == Atomic::CompareExchange)
    }
}

/// The members of the `tex2D` family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Plain,
    Bias,
    Gradient,
    Level,
    Projected,
}

/// One of the `Process...TessFactors` functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TessFactors {
    pub patch: TessPatch,
    /// `FMin`, `FMax`, or `FAdd` for the average.
    pub reduction: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TessPatch {
    Isoline,
    Triangle,
    Quad,
    /// A quad whose two axes are worked out apart.
    QuadAxes,
}

/// The numbers that an intrinsic works on. Other arguments are converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandTypes {
    Float,
    FloatOrDouble,
    Integer,
    Number,
    /// Any type of 32 bits, without conversion.
    Word,
    /// Any type of 16 bits, without conversion.
    HalfWord,
    Exactly(Base),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResultType {
    Same,
    /// The arguments' shape, of another type.
    Each(Base),
    Scalar,
    Bool,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandClasses {
    Any,
    Vectors,
    /// Vectors of this length; scalars for 1.
    Lanes(u8),
}

/// How the arguments and the result are typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// So many arguments, all brought to one type.
    Uniform { count: u8, types: OperandTypes, classes: OperandClasses, result_type: ResultType },
    /// The checker has a rule for this intrinsic alone.
    Special,
    /// Likewise, among the rules of shader model 6.
    Model6,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub intrinsic: Intrinsic,
    pub signature: Signature,
}

fn texture_lookup(name: &str) -> Option<Intrinsic> {
    let dimensions = [
        ("tex1D", Dimension::Texture1D),
        ("tex2D", Dimension::Texture2D),
        ("tex3D", Dimension::Texture3D),
        ("texCUBE", Dimension::Cube),
    ];
    let (dimension, rest) = dimensions.iter().find_map(|&(stem, shape)| Some((shape, name.strip_prefix(stem)?)))?;
    let lookup = match rest {
        "" => Lookup::Plain,
        "bias" => Lookup::Bias,
        "grad" => Lookup::Gradient,
        "lod" => Lookup::Level,
        "proj" => Lookup::Projected,
        _ => return None,
    };
    Some(Intrinsic::Texture(dimension, lookup))
}

fn tess_factors(name: &str) -> Option<Intrinsic> {
    let (patch, reduction) = match name.strip_prefix("Process")?.split_once("TessFactors")? {
        ("Isoline", "") => (TessPatch::Isoline, "Avg"),
        ("Tri", reduction) => (TessPatch::Triangle, reduction),
        ("Quad", reduction) => (TessPatch::Quad, reduction),
        ("2DQuad", reduction) => (TessPatch::QuadAxes, reduction),
        _ => return None,
    };
    let reductions = [("Avg", Op::FAdd), ("Min", Op::FMin), ("Max", Op::FMax)];
    let reduction = reductions.iter().find(|entry| entry.0 == reduction)?.1;
    Some(Intrinsic::TessFactors(TessFactors { patch, reduction }))
}

fn barrier(name: &str) -> Option<Intrinsic> {
    let (name, threads) =
        name.strip_suffix("WithGroupSync").map_or((name, Barrier::empty()), |name| (name, Barrier::THREADS));
    let memory = match name {
        "GroupMemoryBarrier" => Barrier::GROUP_SHARED,
        "DeviceMemoryBarrier" => Barrier::UAV_DEVICE,
        "AllMemoryBarrier" => Barrier::GROUP_SHARED | Barrier::UAV_DEVICE,
        _ => return None,
    };
    Some(Intrinsic::Barrier(memory | threads))
}

impl Definition {
    pub fn named(name: &str) -> Option<Definition> {
        use {Intrinsic as I, OperandClasses::*, OperandTypes::*, ResultType::*};
        let define = |intrinsic, signature| Definition { intrinsic, signature };
        let of = |intrinsic, count, types, classes, result_type| {
            define(intrinsic, Signature::Uniform { count, types, classes, result_type })
        };
        let float = |intrinsic, count| of(intrinsic, count, Float, Any, Same);
        let op = |op| float(I::Lanewise(op), 1);
        let special = |intrinsic| define(intrinsic, Signature::Special);
        let uint = Exactly(Base::Uint);
        Some(match name {
            "abs" => of(I::Abs, 1, Number, Any, Same),
            "min" => of(I::Min, 2, Number, Any, Same),
            "max" => of(I::Max, 2, Number, Any, Same),
            "clamp" => of(I::Clamp, 3, Number, Any, Same),
            "mad" => of(I::Mad, 3, Number, Any, Same),
            "sign" => of(I::Sign, 1, Number, Any, Each(Base::Int)),
            "saturate" => of(I::Lanewise(Op::Saturate), 1, FloatOrDouble, Any, Same),
            "rcp" => of(I::Lanewise(Op::Rcp), 1, FloatOrDouble, Any, Same),
            "fma" => of(I::Lanewise(Op::Fma), 3, Exactly(Base::Double), Any, Same),
            "sqrt" => op(Op::Sqrt),
            "rsqrt" => op(Op::Rsqrt),
            "exp2" => op(Op::Exp2),
            "log2" => op(Op::Log2),
            "sin" => op(Op::Sin),
            "cos" => op(Op::Cos),
            "floor" => op(Op::Floor),
            "ceil" => op(Op::Ceil),
            "trunc" => op(Op::Trunc),
            "frac" => op(Op::Fract),
            "ddx" => op(Op::Ddx),
            "ddy" => op(Op::Ddy),
            "ddx_coarse" => op(Op::DdxCoarse),
            "ddy_coarse" => op(Op::DdyCoarse),
            "ddx_fine" => op(Op::DdxFine),
            "ddy_fine" => op(Op::DdyFine),
            "exp" => float(I::Exp, 1),
            "log" => float(I::Log, 1),
            "log10" => float(I::Log10, 1),
            "degrees" => float(I::Degrees, 1),
            "radians" => float(I::Radians, 1),
            "acos" => float(I::Expanded(Op::Acos), 1),
            "asin" => float(I::Expanded(Op::Asin), 1),
            "atan" => float(I::Expanded(Op::Atan), 1),
            "atan2" => float(I::Atan2, 2),
            "tan" => float(I::Expanded(Op::Tan), 1),
            "sinh" => float(I::Expanded(Op::Sinh), 1),
            "cosh" => float(I::Expanded(Op::Cosh), 1),
            "tanh" => float(I::Expanded(Op::Tanh), 1),
            "pow" => float(I::Pow, 2),
            "ldexp" => float(I::Ldexp, 2),
            "fmod" => float(I::Fmod, 2),
            "round" => float(I::Round, 1),
            "step" => float(I::Step, 2),
            "smoothstep" => float(I::Smoothstep, 3),
            "lerp" => float(I::Lerp, 3),
            "fwidth" => float(I::Fwidth, 1),
            "isnan" => of(I::Lanewise(Op::IsNan), 1, Float, Any, Each(Base::Bool)),
            "isinf" => of(I::Lanewise(Op::IsInf), 1, Float, Any, Each(Base::Bool)),
            "isfinite" => of(I::IsFinite, 1, Float, Any, Each(Base::Bool)),
            "countbits" => of(I::Lanewise(Op::CountBits), 1, uint, Any, Same),
            "reversebits" => of(I::Lanewise(Op::ReverseBits), 1, uint, Any, Same),
            "firstbitlow" => of(I::Lanewise(Op::FirstBitLow), 1, Integer, Any, Each(Base::Uint)),
            "firstbithigh" => of(I::FirstBitHigh, 1, Integer, Any, Each(Base::Uint)),
            "f16tof32" => of(I::Lanewise(Op::F16ToF32), 1, uint, Any, Each(Base::Float)),
            "f32tof16" => of(I::Lanewise(Op::F32ToF16), 1, Exactly(Base::Float), Any, Each(Base::Uint)),
            "asfloat" => of(I::Reinterpret, 1, Word, Any, Each(Base::Float)),
            "asint" => of(I::Reinterpret, 1, Word, Any, Each(Base::Int)),
            "asuint" => of(I::Reinterpret, 1, Word, Any, Each(Base::Uint)),
            "asdouble" => of(I::AsDouble, 2, uint, Any, Each(Base::Double)),
            "D3DCOLORtoUBYTE4" => of(I::ColorToBytes, 1, Float, Lanes(4), Each(Base::Int)),
            "all" => of(I::All, 1, Exactly(Base::Bool), Any, Bool),
            "any" => of(I::Any, 1, Exactly(Base::Bool), Any, Bool),
            "dot" => of(I::Dot, 2, Number, Vectors, Scalar),
            "cross" => of(I::Cross, 2, Float, Lanes(3), Same),
            "length" => of(I::Length, 1, Float, Vectors, Scalar),
            "distance" => of(I::Distance, 2, Float, Vectors, Scalar),
            "normalize" => of(I::Normalize, 1, Float, Vectors, Same),
            "reflect" => of(I::Reflect, 2, Float, Vectors, Same),
            "faceforward" => of(I::FaceForward, 3, Float, Vectors, Same),
            "dst" => of(I::Dst, 2, Number, Lanes(4), Same),
            "noise" => of(I::Noise, 1, Float, Vectors, Scalar),
            "clip" => of(I::Clip, 1, Float, Any, Nothing),
            "CheckAccessFullyMapped" => of(I::FullyMapped, 1, uint, Lanes(1), Bool),
            "NonUniformResourceIndex" => of(I::NonUniform, 1, Integer, Any, Same),
            "refract" => special(I::Refract),
            "lit" => special(I::Lit),
            "mul" => special(I::Mul),
            "transpose" => special(I::Transpose),
            "determinant" => special(I::Determinant),
            "sincos" => special(I::Sincos),
            "modf" => special(I::Modf),
            "frexp" => special(I::Frexp),
            "msad4" => special(I::Msad4),
            "printf" | "errorf" => special(I::Print),
            "abort" => special(I::Abort),
            "EvaluateAttributeCentroid" => special(I::Evaluate(Op::EvalCentroid)),
            "EvaluateAttributeAtSample" => special(I::Evaluate(Op::EvalSample)),
            "EvaluateAttributeSnapped" => special(I::Evaluate(Op::EvalSnapped)),
            "GetRenderTargetSampleCount" => special(I::SampleCount),
            "GetRenderTargetSamplePosition" => special(I::SamplePosition),
            _ => {
                let atomic = || Interlocked::named(name).map(I::Atomic);
                special(texture_lookup(name).or_else(|| barrier(name)).or_else(atomic).or_else(|| tess_factors(name))?)
            }
        })
    }
}

/// What a method call does. The checker puts its arguments in the places listed, after the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// `Sample`, `SampleLevel`, `SampleGrad` or `Gather` of a channel, with the arguments of [`slot`].
    Sample(Op, u8),
    /// Sampler, coordinates.
    LevelOfDetail {
        is_clamped: bool,
    },
    /// Address, sample, offset, status.
    Load,
    /// Address, value.
    Store,
    /// Address, then as for the intrinsic.
    Atomic(Interlocked),
    /// Level, then the results.
    Dimensions,
    /// The `Length` property.
    Length,
    SamplePosition,
    Counter(Op),
    Append,
    Consume,
    RestartStrip,
    /// Sample.
    SubpassLoad,
    /// `GatherRaw`, with the arguments of [`slot`].
    GatherRaw,
    /// Those that the source gives.
    Query(QueryMethod),
    /// One of the `WriteSamplerFeedback` methods, and the kind of sample that it stands for.
    Feedback(Op),
    NodeStep(hilsa_ir::NodeStep),
    /// A method of a work graph's input, output or records.
    Node {
        is_writable: bool,
    },
}

/// Where the arguments of [`Method::Sample`] stand.
pub(crate) mod slot {
    pub const SAMPLER: usize = 1;
    pub const COORDINATES: usize = 2;
    pub const COMPARAND: usize = 3;
    /// The bias, the level, or the gradient in x.
    pub const LEVEL: usize = 4;
    pub const GRADIENT_Y: usize = 5;
    /// Four places, for a gather with an offset for each texel.
    pub const OFFSET: usize = 6;
    pub const CLAMP: usize = 10;
    pub const STATUS: usize = 11;
    pub const COUNT: usize = 12;
}
