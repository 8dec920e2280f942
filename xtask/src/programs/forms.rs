//! The shapes that expressions take.
//!
//! In a form, `$` is an operand of the result's type. After `#`: `F`, `I`, `U` and `B` are operands of as many floats,
//! ints, uints and bools, and `n` is that number; `f`, `u` and `b` are one of each; `T`, `V` and `W` are two, three and
//! four floats; `M` is a `float4x4`; `j` is an index from 0 to 3; `K` is a literal.

pub type Forms = &'static [&'static str];

#[rustfmt::skip]
pub const EXACT_FLOATS: Forms = &[
    "($ + $)", "($ - $)", "($ * #K)", "(#K * $ + $)", "(-($))", "abs($)", "min($, $)", "max($, $)", "saturate($)",
    "floor($)", "ceil($)", "trunc($)", "round($)", "frac($)", "step($, $)", "(#I % 64)", "(#U & 255)", "#B",
    "mad($, #K, $)", "sign($)", "clamp($, -1, #K + 2)", "(-abs($))", "saturate($ + $)", "saturate(-($))", "(1 - $)",
    "($ * #B)", "max(min($, 1), 0)",
];
#[rustfmt::skip]
pub const ROUNDED_FLOATS: Forms = &[
    "($ * saturate($))", "($ - clamp($, -2, 2) * $)", "sin(saturate($))", "cos(clamp($, -3, 3))", "($ / (abs($) + 1))",
    "sqrt(abs($))", "lerp($, $, saturate(#f))", "($ * dot(#V, saturate(#V)))", "rsqrt(abs($) + 0.3)", "exp(-abs($))",
    "log2(abs($) + 1.1)", "pow(saturate($) + 0.1, saturate($))", "smoothstep(-1.1, 2.3, $)", "fmod($, 1.7)",
    "($ % -2.3)", "atan2($, abs($) + 0.1)", "acos(0.9 * saturate($))", "ldexp($, floor(clamp($, -2, 2)))",
    "distance($, $)", "($ / 1.7)", "asfloat((#U & 0x7fffff) | 0x3f800000)", "tanh(clamp($, -3, 3))", "dot(#T, 0.3)",
];
#[rustfmt::skip]
pub const MODEL_5_FLOATS: Forms = &[
    "((double#n)$ - (double#n)$ * 0.5)", "max((double#n)$, -(double#n)$)", "f16tof32(#U & 0xbf00)",
    "((double#n)$ < (double#n)$ ? (double#n)$ : (double#n)$)", "abs((double#n)$ + (double#n)(#I % 64))",
];
/// Each of these is a `float4`, as are the next two tables'.
#[rustfmt::skip]
pub const EXACT_VECTORS: Forms = &[
    "mul(#W, floor(clamp(#M, -2, 2)))", "mul(sign(#M), #W)", "(#M)[#j]", "(#M)._m01_m33_m20_m12", "transpose(#M)[2]",
    "mul((float2x3)#M, float3(1, -2, 0.5)).xyyx",
];
#[rustfmt::skip]
pub const ROUNDED_VECTORS: Forms = &[
    "mul(saturate(#W), cm)", "mul(rm, saturate(#W))", "mul(saturate(#V), (float3x4)#M)", "mul(saturate(#M), #M)[1]",
    "cross(#V, saturate(#V)).xyzx", "normalize(abs(#W) + 0.1)", "reflect(#W, saturate(#W))",
    "determinant(saturate((float3x3)#M)).xxxx", "faceforward(#W, #W + 0.1, #W + 0.3)",
];
#[rustfmt::skip]
pub const TEXTURES: Forms = &[
    "image.SampleLevel(filter, #T, #j)", "image.Load(int3(#j, #j, 0), int2(1, 2))", "image[uint2(#j, #j)]",
    "image.SampleGrad(filter, #T, float2(0.1, 0), #T, int2(-1, 2))", "texels[#j]", "layers.SampleLevel(filter, #V, 0).xyyx",
    "layers.Load(int4(#j, 1, #j, 0)).yxxy",
];
#[rustfmt::skip]
pub const MATRICES: Forms = &[
    "cm", "rm", "km", "transpose(#M)", "float4x4(#W, #W, #W, #W)", "(#M - #M * 0.5)", "(#b ? #M : #M)", "max(#M, #f)",
];
#[rustfmt::skip]
pub const INTEGERS: Forms = &[
    "($ + $)", "($ - $)", "($ * $)", "($ * #K + $)", "($ & $)", "($ | $)", "($ ^ $)", "(~$)", "(-($))", "($ << (#U & 7))",
    "($ >> (#U & 31))", "($ << 3)", "($ >> 2)", "(($ >> 4) & 15)", "(($ & 255) << 8)", "(($ << 4) | ($ & 15))", "($ & #K)",
    "(($ & 0xffff00ff) | (($ & 255) << 8))", "(($ << 8) >> 20)", "min($, $)", "max($, $)", "($ / (($ & 7) + 1))",
    "($ % (($ & 7) + 1))", "($ / 4)", "($ % 8)", "($ / 3)", "($ * 4)", "#I", "#U", "#B", "min(abs(#F), 99)", "abs(#I)",
    "clamp($, 1, 200)", "dot($, $)", "sign(#I)", "(($ & #K) | ($ & ~#K))", "(($ >> (#K & 31)) & #K)", "($ * #K)",
    "(($ & #K) << (#K & 31))", "(($ << (#K & 31)) + ($ & #K))", "(($ << (#K & 31)) >> (#K & 31))",
    "((#I >> 1) / (#I | 1))", "(int#n)clamp(#F, -99, 99)", "($ + #K)", "(-($) * $ - $)",
];
pub const MODEL_5_INTEGERS: Forms =
    &["countbits(#U)", "reversebits(#U)", "firstbithigh(#U)", "firstbitlow(#U)", "firstbithigh(#I)", "mad($, $, $)"];
/// Each is a `uint4`.
#[rustfmt::skip]
pub const RAW_LOADS: Forms = &[
    "words.Load4(own * 8 + (#j) * 4)", "words.Load3(own * 8 + 8).xyzx",
    "uint4(words.Load(own * 8 + 4), words.Load2(own * 8 + 8), words.Load(own * 8 + (#j) * 4))",
];
#[rustfmt::skip]
pub const BOOLS: Forms = &[
    "(#F < #F)", "(#F >= #F)", "(#F == #F)", "(#I < #I)", "(#I <= #I)", "(#I != #I)", "(#U > #U)", "(#U == #U)", "(#U & 1)",
    "($ && $)", "($ || $)", "(!$)", "($ != $)", "any(#V > #V)", "all(#V > 0.25)", "#I", "#F", "(#I < #U)", "any(#W)",
];
pub const CHOICES: Forms = &["(#B ? $ : $)", "(#b ? $ : $)", "(#b ? $ : #K)"];
