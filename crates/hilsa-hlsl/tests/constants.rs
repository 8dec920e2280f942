//! The constant evaluator, through the defaults of uniforms and the lengths of arrays.

use hilsa_hlsl::{Settings, ShaderProfile, Source};
use hilsa_ir::{Module, Op};

const CONSTANTS: &str = "
    static const float4 v = { 0.5, -1.5, 2, 3 };
    static const int4 n = { 7, -3, 12, 0 };
    struct Pair { float2 a; int b[2]; };
    static const Pair pair = { 1, 2, { 2, 5 } };
    static const float2 table[] = { 1, 2, 3, 4, 5, 6 };
    static const float2 alias = table[1];";

fn compile(profile: &str, text: &str) -> Module {
    let (source, profile) = (
        Source { name: "case", text: &[CONSTANTS, text].concat(), defines: &[] },
        ShaderProfile::named(profile).unwrap(),
    );
    let outcome =
        hilsa_hlsl::compile(&source, &mut |_, _, _| Err(String::new()), &Settings::default(), profile, "main");
    outcome.unwrap_or_else(|messages| panic!("{text}: {messages:#?}")).0
}

/// The words of the default of `u`, which `declaration` declares and `read` reads.
fn default(profile: &str, declaration: &str, read: &str) -> Vec<f32> {
    let module = compile(profile, &format!("{declaration}; float4 main() : SV_Target {{ return {read}; }}"));
    let bytes = module.interface.resources[0].variables[0].default.as_ref().unwrap();
    bytes.chunks(4).map(|word| f32::from_le_bytes(word.try_into().unwrap())).collect()
}

/// Each expression must have these numbers as a default, and exactly the same ones in a shader's code.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let expected: Vec<f32> = expected.split(' ').map(|number| number.parse().unwrap()).collect();
        let ty = format!("float{}", expected.len());
        let evaluated = default("ps_5_0", &format!("{ty} u = {expression}"), "u.x");
        let is_near = evaluated.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(is_near, "{expression} is {evaluated:?}, not {expected:?}");

        let module = compile("ps_5_0", &format!("{ty} main() : SV_Target {{ return {expression}; }}"));
        let function = &module.functions[0];
        let store = function.insts().iter().find(|inst| inst.op == Op::StoreOutput).unwrap();
        let lowered = function.constant(function.args(store)[0]).unwrap();
        let lowered: Vec<f32> = lowered.lanes().iter().map(|&bits| f32::from_bits(bits as u32)).collect();
        assert_eq!(evaluated, lowered, "{expression}");
    }
}

#[test]
fn operators_and_casts() {
    check(&[
        ("-v + n * 2 - 1", "12.5 -5.5 21 -4"),
        ("v / v.z", "0.25 -0.75 1 1.5"),
        ("float4(v.z < 2, v.z <= 2, v.z > 2, v.z >= 2)", "0 1 0 1"),
        ("float4(n.y < 0, n.x > n.z, n.x == 7, n.x != 7)", "1 0 1 0"),
        ("float3(!n.w, n.x && n.w, n.x || n.w)", "1 0 1"),
        ("v > 1 ? n : v", "0.5 -1.5 12 0"),
        ("(int4)v", "0 -1 2 3"),
        ("(float4)(bool4)n", "1 1 1 0"),
        ("(float3)v.y", "-1.5 -1.5 -1.5"),
        ("float2x2(v)._21_12", "2 -1.5"),
        ("float2x2(v)._m11_m00", "3 0.5"),
        ("float4((float2x2)float3x3(v, n, 9))", "0.5 -1.5 3 7"),
    ]);
}

#[test]
fn arrays_structs_and_doubles() {
    check(&[
        ("table[1]", "3 4"),
        ("table[pair.b[0]].y", "6"),
        ("pair.a", "1 2"),
        ("((Pair)7).b[1]", "7"),
        ("((float4)pair).zw", "2 5"),
        ("((Pair)v).b[0]", "2"),
        ("v[n.x - 5]", "2"),
        ("(v.x, v.w)", "3"),
        ("alias.y + table.Length", "7"),
        ("(float)((double)v.x * 3.0L)", "1.5"),
        ("(uint2)v.zw", "2 3"),
        ("(float)fma((double)v.x, (double)v.z, (double)v.w)", "4"),
        ("round(v)", "1 -1 2 3"),
    ]);
}

#[test]
fn intrinsics_of_numbers() {
    check(&[
        ("abs(v)", "0.5 1.5 2 3"),
        ("abs(n)", "7 3 12 0"),
        ("min(v, 1)", "0.5 -1.5 1 1"),
        ("max(n, 1)", "7 1 12 1"),
        ("clamp(v, -1, 2.5)", "0.5 -1 2 2.5"),
        ("saturate(v)", "0.5 0 1 1"),
        ("sign(v * float4(1, 1, 0, 1))", "1 -1 0 1"),
        ("sign(n)", "1 -1 1 0"),
        ("mad(v, v.z, 1)", "2 -2 5 7"),
        ("mad(n, n.y, 1)", "-20 10 -35 1"),
        ("floor(v)", "0 -2 2 3"),
        ("ceil(v)", "1 -1 2 3"),
        ("trunc(v)", "0 -1 2 3"),
        ("frac(v * 0.5)", "0.25 0.25 0 0.5"),
        ("round(v * 1.2)", "1 -2 2 4"),
        ("fmod(v, 1.25)", "0.5 -0.25 0.75 0.5"),
        ("v % 1.25", "0.5 -0.25 0.75 0.5"),
        ("sqrt(v.zw)", "1.41421 1.73205"),
        ("rsqrt(v.zw)", "0.707107 0.57735"),
        ("rcp(v.xz)", "2 0.5"),
        ("exp(v.xy)", "1.64872 0.22313"),
        ("exp2(v.yw)", "0.353553 8"),
        ("log(v.xw)", "-0.693147 1.09861"),
        ("log2(v.xw)", "-1 1.58496"),
        ("log10(v.xw)", "-0.30103 0.477121"),
        ("pow(v.zw, v.xy)", "1.41421 0.19245"),
        ("ldexp(v.x, v.w)", "4"),
        ("degrees(v.x) / 10", "2.86479"),
        ("radians(v.w)", "0.0523599"),
        ("sin(v.xy)", "0.479426 -0.997495"),
        ("cos(v.xy)", "0.877583 0.0707372"),
        ("tan(v.xz)", "0.546302 -2.18504"),
        ("asin(v.xy / 2)", "0.25268 -0.848062"),
        ("acos(v.xy / 2)", "1.31812 2.41886"),
        ("atan(v.xy)", "0.463648 -0.982794"),
        ("atan2(v.xyzy, v.zwyy)", "0.244979 -0.463648 2.2143 -2.35619"),
        ("sinh(v.xy)", "0.521095 -2.12928"),
        ("cosh(v.xy)", "1.12763 2.35241"),
        ("tanh(v.xy)", "0.462117 -0.905148"),
        ("step(2, v)", "0 0 1 1"),
        ("smoothstep(0, v.z, v)", "0.15625 0 1 1"),
        ("lerp(v.z, v.w, v.xy)", "2.5 0.5"),
        ("D3DCOLORtoUBYTE4(v.xzwx / 4)", "191 127 31 31"),
    ]);
}

#[test]
fn intrinsics_of_vectors_and_matrices() {
    check(&[
        ("dot(v, v.wzyx)", "-3"),
        ("dot(n.xy, n.yz)", "-57"),
        ("cross(v.xyz, v.yzw)", "-8.5 -4.5 -1.25"),
        ("length(v.yz)", "2.5"),
        ("length(v.y)", "1.5"),
        ("distance(v.xy, v.zx)", "2.5"),
        ("normalize(v.yz)", "-0.6 0.8"),
        ("reflect(v.xy, float2(0, 1))", "0.5 1.5"),
        ("refract(normalize(v.zy), float2(0, 1), v.x)", "0.4 -0.916515"),
        ("refract(normalize(v.zy), float2(0, 1), v.z)", "0 0"),
        ("faceforward(v.xy, v.zw, v.xy)", "0.5 -1.5"),
        ("faceforward(v.xy, v.zw, v.zw)", "-0.5 1.5"),
        ("lit(v.z, v.x, v.w)", "1 2 0.125 1"),
        ("lit(v.y, v.x, v.w)", "1 0 0 1"),
        ("dst(v, v.wzyx)", "1 -3 2 0.5"),
        ("float2(any(n.w), any(n))", "0 1"),
        ("float2(all(n), all(float2x2(v)))", "0 1"),
        ("mul(v.x, v.zw)", "1 1.5"),
        ("mul(v.xy, v.zw)", "-3.5"),
        ("mul(v.zw, float2x2(v))", "7 6"),
        ("mul(float2x2(v), v.zw)", "-3.5 13"),
        ("mul(int2x2(n), n.xy)", "58 84"),
        ("float4(mul(float2x2(v), float2x2(v)))", "-2.75 -5.25 7 6"),
        ("float4(mul(transpose(float2x2(v)), transpose(float2x2(v))))", "-2.75 7 -5.25 6"),
        ("transpose(float2x3(v, n.xy))[2]", "2 -3"),
        ("determinant(float2x2(v))", "4.5"),
        ("determinant(float3x3(v.xyz, n.xyz, 1, 2, 4))", "40"),
        ("determinant(float4x4(v, n, 1, 2, 4, 8, 0, 1, 0, 2))", "64"),
    ]);
}

#[test]
fn integers_and_bits() {
    check(&[
        ("countbits(n)", "3 31 2 0"),
        ("reversebits(n.xz) >> 28", "14 3"),
        ("(int4)firstbitlow(n)", "0 0 2 -1"),
        ("(int4)firstbithigh(n)", "2 1 3 -1"),
        ("firstbithigh((uint)n.y)", "31"),
        ("f32tof16(v.xz)", "14336 16384"),
        ("f16tof32(n.z << 11)", "512"),
        ("asuint(v.z) >> 24", "64"),
        ("asint(v.y) >> 24", "-65"),
        ("asfloat(n.z << 24 | 0x33000000)", "0.5"),
        ("(float)asdouble((uint)n.w, (uint)n.z << 28)", "-2"),
        ("msad4(n.x, uint2(n.z, 9), uint4(0, 1, 2, 3))", "5 8 9 10"),
        ("isnan(asfloat(n.yx))", "1 0"),
        ("isinf(asfloat(n.wx | 0x7f800000))", "1 0"),
        ("isfinite(asfloat(n.yx))", "0 1"),
        ("n / 2", "3 -1 6 0"),
        ("n % 5", "2 -3 2 0"),
        ("n.xy / -1", "-7 3"),
        ("(uint2)n.xz / 5", "1 2"),
        ("n << 1", "14 -6 24 0"),
        ("n >> 1", "3 -2 6 0"),
        ("(uint)n.y >> 28", "15"),
        ("int3(n.x & n.z, n.x | n.z, n.x ^ n.z)", "4 15 11"),
        ("~n", "-8 2 -13 -1"),
    ]);
}

#[test]
fn literals_are_folded_in_double_precision() {
    check(&[
        ("16777217.0 - 16777216.0", "1"),
        ("float4(2 + 3 * 4, 2 - 7, -16 >> 2, 0.5 + 1.5 * 3)", "14 -5 -4 5"),
        ("float4(2 > 2, 2 <= 2, 1 == 1.0, 1 != 1)", "0 1 1 0"),
        ("float3(1.#INF > 3e38, 7L, (float)(double)0.25)", "1 7 0.25"),
        ("int4(010, 0x1f, 'a', 3u)", "8 31 97 3"),
        ("float3(1.5h, .5f, 2e1)", "1.5 0.5 20"),
        ("int4(7 / 2, -7 % 4, 1 << 33, ~5 & 15 ^ 3 | 16)", "3 -3 2 25"),
        ("float4(1 < 2, 2.5 >= 3, !0, true ? 7.5 % 2 : 0)", "1 0 1 1.5"),
    ]);
}

#[test]
fn lengths_and_attributes() {
    let module = compile(
        "cs_5_0",
        "static int two = 2; static const float a[max(n.y, pair.b[1])] = (float[5])0;
        [numthreads(a.Length, two * 3, (int)length(float2(3, 4)) - 4)] void main() {}",
    );
    assert_eq!(module.interface.properties.thread_group, [5, 6, 1]);
}

#[test]
fn a_default_is_laid_out_as_its_buffer_is() {
    assert_eq!(default("ps_5_0", "float u[2] = { 1, 2 }", "u[0]"), [1.0, 0.0, 0.0, 0.0, 2.0]);
    // From shader model 4 on, FXC fills a matrix's default by columns.
    assert_eq!(default("ps_5_0", "float2x2 u = { 1, 2, 3, 4 }", "u._11"), [1.0, 2.0, 0.0, 0.0, 3.0, 4.0]);
    assert_eq!(default("ps_3_0", "float2x2 u = { 1, 2, 3, 4 }", "u._11"), [1.0, 3.0, 0.0, 0.0, 2.0, 4.0]);
}

#[test]
fn a_named_constant_is_worked_out_once() {
    let doublings: String = (0..60).map(|it| format!("static const float2 c{} = c{it} + c{it};", it + 1)).collect();
    let declaration = format!("static const float2 c0 = float2(1, 0); {doublings} float2 u = c60");
    assert_eq!(default("ps_5_0", &declaration, "u.x"), [2f32.powi(60), 0.0]);
}
