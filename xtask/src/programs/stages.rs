//! What each stage declares, and how its entry point starts and ends.

use super::{Base, Writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
}

pub const PROFILES: [(&str, Stage); 10] = [
    ("ps_5_0", Stage::Pixel),
    ("ps_4_0", Stage::Pixel),
    ("vs_5_0", Stage::Vertex),
    ("gs_5_0", Stage::Geometry),
    ("cs_5_0", Stage::Compute),
    ("cs_5_1", Stage::Compute),
    ("vs_4_0", Stage::Vertex),
    ("hs_5_0", Stage::Hull),
    ("ds_5_0", Stage::Domain),
    ("ps_5_1", Stage::Pixel),
];

const DECLARATIONS: &str = "\
cbuffer Uniforms : register(b0) { int4 ci; uint4 cu; uint2 cus[4]; bool cb; float4 cf; float3 cfs[4]; float cs; \
float4x4 cm; row_major float4x4 rm; };
static const int2 table[4] = { 3, -1, 0, 7, -5, 2, 1, 1 };
struct Values { float4 f : A; nointerpolation int4 i : B; nointerpolation uint4 u : C; };
struct Targets { float4 f : SV_Target0; int4 i : SV_Target1; uint4 u : SV_Target2; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; Values values; };
struct Record { float2 f; int i; uint3 u; };
static Record kept = (Record)1;
static float4x4 km = cm;
";

const TEXTURES: &str = "\
Texture2D image : register(t0);
Texture2DArray<float2> layers : register(t1);
Buffer<float4> texels : register(t2);
StructuredBuffer<Record> given : register(t3);
SamplerState filter : register(s0);
";

/// Each thread keeps to its own part.
const MEMORY: &str = "\
RWStructuredBuffer<Values> results : register(u0);
RWStructuredBuffer<Record> records : register(u1);
RWByteAddressBuffer words : register(u2);
groupshared Record scratch[16];
static uint own;
";

/// The buffers of a compute program: how many records each needs, and which words of one are floats.
pub const UNIFORMS: (usize, &str) = (1, "iiiiiiiiiiiiiiiiiiiiiiiiffffffffffffffffffffffffffffffffffffffffffffffffffff");
pub const VIEWS: [(usize, &str); 3] = [(8, "ffffiiiiiiii"), (32, "ffiiii"), (32, "i")];

const CONTROL_POINTS: &str = "\
[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(4)]
[patchconstantfunc(\"patch\")]
Values main(InputPatch<Values, 4> vs, uint id : SV_OutputControlPointID) { return vs[3 - id]; }
";

impl Writer {
    pub(super) fn globals(&mut self) {
        self.text += DECLARATIONS;
        self.declare_fields("c", [4; 3], false);
        for (name, ty) in [
            ("cfs[@]", Base::Float.vector(3)),
            ("cus[@]", Base::Uint.vector(2)),
            ("cb", Base::Bool.vector(1)),
            ("cs", Base::Float.vector(1)),
            ("cm[@]", Base::Float.vector(4)),
            ("rm[@]", Base::Float.vector(4)),
            ("table[@]", Base::Int.vector(2)),
        ] {
            self.declare(name, ty, false);
        }
        if !self.is_exact {
            self.text += TEXTURES;
            self.declare_fields("given[@].", [2, 1, 3], false);
        }
        self.declare("km[1]", Base::Float.vector(4), true);
        self.declare("km._m30_m12_m01", Base::Float.vector(3), true);
        self.declare_record("kept");
        if self.stage == Stage::Compute {
            self.text += MEMORY;
            self.declare_record("records[own + (@)]");
            self.declare_record("scratch[own + (@)]");
        }
        self.global_count = self.variables.len();
    }

    /// Opens the function that does the work, with the input `v` and the output `o`.
    pub(super) fn open_entry_point(&mut self) {
        let head: &[&str] = match self.stage {
            Stage::Vertex => &["Values main(Values v, float2 extra[4] : D) {", "Values o = v;"],
            Stage::Pixel => &[
                "Targets main(Values v, float2 extra[4] : D) {",
                "Targets o = (Targets)v;",
                "o.f += image.Sample(filter, extra[0]) * fwidth(extra[1].y);",
            ],
            Stage::Hull => &["Patch patch(InputPatch<Values, 4> vs) {", "Values v = vs[1], o = v;"],
            Stage::Domain => &[
                "[domain(\"tri\")] Values main(Patch patch, OutputPatch<Values, 4> vs) {",
                "Values v = patch.values, o = vs[2];",
            ],
            Stage::Geometry => &[
                "[maxvertexcount(16)] void main(lineadj Values vs[4], inout PointStream<Values> stream) {",
                "Values v = vs[0], o = v;",
                "uint emitted = 0;",
            ],
            Stage::Compute => &[
                "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {",
                "own = 4 * id;",
                "Values v = results[4 + id], o = v;",
                "for (uint k = 0; k < 4; k++) scratch[own + k] = records[16 + own + k];",
            ],
        };
        head.iter().for_each(|line| self.line(line));
        match self.stage {
            Stage::Vertex | Stage::Pixel => self.declare("extra[@]", Base::Float.vector(2), false),
            Stage::Compute => {}
            _ => self.declare_fields("vs[@].", [4; 3], false),
        }
        self.declare_fields("v.", [4; 3], false);
        self.declare_fields("o.", [4; 3], true);
    }

    pub(super) fn close_entry_point(&mut self) {
        self.line("}");
        if self.stage == Stage::Hull {
            self.text += CONTROL_POINTS;
        }
    }
}

impl Stage {
    pub fn exit(self) -> &'static str {
        match self {
            Stage::Geometry => "stream.Append(o); return;",
            Stage::Compute => "results[id] = o; return;",
            Stage::Hull => "Patch made = { 1, 2, 3, 4, o }; return made;",
            _ => "return o;",
        }
    }
}
