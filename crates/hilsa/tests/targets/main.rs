//! What SPIR-V and GLSL declare, so that stages which are compiled apart fit together and memory keeps its meaning.

mod bytecode;
mod dxc_interface;
mod dxil_libraries;
mod dxil_output;
mod dxil_translation;
mod glsl;
mod members;
mod positions;
mod spirv_input;
mod spirv_module;
mod spirv_output;
mod vulkan_input;

use hilsa::{NoIncludes, Options, Output};

/// A vertex and a pixel shader that share one constant buffer, and read different parts of it.
const TWO_STAGES: &str = "
    cbuffer Object : register(b0) { float4x4 world; };
    cbuffer Frame : register(b1) { float4 offset; float4 tint; };
    float4 vs(float4 p : POSITION) : SV_Position { return mul(world, p) + offset; }
    float4 ps() : SV_Target { return tint; }";

/// The pixel shader reads only the first lanes of what the vertex shader writes.
const NARROW_INPUTS: &str = "
    void vs(float4 p : P, out float4 o : SV_Position, out float4 t : T, out nointerpolation float a : A, out uint id : ID) {
        o = t = p; a = p.x; id = 1;
    }
    float4 ps(float4 o : SV_Position, float t : T) : SV_Target { return t; }
    float4 flat(float4 o : SV_Position, float4 t : T, nointerpolation float a : A) : SV_Target { return t * a; }";

const TESSELLATION: &str = r#"
    struct Point { float4 p : P; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float4 k : K; };
    Patch constants() { Patch patch = { 1, 1, 1, 1, 1, 2, 3, 4 }; return patch; }
    [domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_ccw")] [outputcontrolpoints(3)]
    [patchconstantfunc("constants")]
    Point hs(InputPatch<Point, 3> points, uint i : SV_OutputControlPointID) { return points[i]; }
    [domain("tri")] float4 ds(Patch patch, OutputPatch<Point, 3> points, float3 u : SV_DomainLocation) : SV_Position {
        return points[0].p * u.x + patch.k;
    }"#;

const FRACTION: &str = "float4 a; float4 main() : SV_Target { return frac(a); }";

fn try_compile(input: impl AsRef<[u8]>, adjust: impl FnOnce(&mut Options)) -> Result<Output, String> {
    let mut options = Options::default();
    adjust(&mut options);
    hilsa::compile(input.as_ref(), &options, &mut NoIncludes).map_err(|error| error.to_string())
}

fn try_hlsl(source: &str, profile: &str, entry: &str, adjust: impl FnOnce(&mut Options)) -> Result<Output, String> {
    try_compile(source, |options| {
        (options.hlsl.profile, options.hlsl.entry) = (Some(profile.into()), Some(entry.into()));
        adjust(options);
    })
}

/// SPIR-V, with the default options.
fn hlsl(source: &str, profile: &str, entry: &str) -> Output {
    try_hlsl(source, profile, entry, |_| {}).unwrap()
}

fn text(output: Output) -> String {
    String::from_utf8(output.code).unwrap()
}
