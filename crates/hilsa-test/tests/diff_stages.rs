//! `hilsa diff` on meshes and rays. Each shader is the same as its own SPIR-V, and differs from a small change to it.

use hilsa::{NoIncludes, Options, Target};
use hilsa_test::diff::{Settings, Subject, Verdict, compare};

/// `source` has an `@` where one of the two `texts` goes. The report on them must name `subject`.
#[track_caller]
fn check(profile: &str, source: &str, texts: [&str; 2], subject: &str) {
    let (mut options, mut settings) = (Options::default(), Settings::default());
    (options.hlsl.profile, settings.trials) = (Some(profile.into()), 40);
    let sources = texts.map(|text| source.replace('@', text).into_bytes());
    let [first, second] = sources.each_ref().map(|it| Subject::load(it, &options, &mut NoIncludes).unwrap());
    let report = compare(&first, &second, &settings);
    assert!(matches!(&report.verdict, Verdict::Different(it) if it.subject.contains(subject)), "{report}");

    (options.target, options.spirv.debug_names, settings.by_name) = (Target::Spirv, true, true);
    let spirv = sources.map(|it| hilsa::compile(&it, &options, &mut NoIncludes).unwrap().code);
    let [same, changed] = spirv.map(|it| Subject::load(&it, &Options::default(), &mut NoIncludes).unwrap());
    let report = compare(&first, &same, &settings);
    assert_eq!(report.verdict, Verdict::Same, "{report}");
    assert!(matches!(compare(&same, &changed, &settings).verdict, Verdict::Different(_)));
}

const PAYLOAD: &str = "struct Payload { float4 color; uint count; };";

#[test]
fn a_mesh_is_compared_with_its_indices_and_primitives() {
    let source = format!(
        "{PAYLOAD} struct Vertex {{ float4 p : SV_Position; }}; struct Face {{ uint n : SV_PrimitiveID; }};
        [outputtopology(\"triangle\")] [numthreads(3, 1, 1)]
        void main(uint id : SV_GroupIndex, in payload Payload given, out vertices Vertex v[3], out indices uint3 i[1], out primitives Face f[1]) {{
            SetMeshOutputCounts(3, 1); v[id].p = given.color * id; i[0] = uint3(0, 1, 2); f[0].n = given.count; @;
        }}"
    );
    check("ms_6_5", &source, ["", "v[2].p.y = given.color.x"], "SV_POSITION0.y of vertex 2");
    check("ms_6_5", &source, ["i[0] = uint3(0, 1, 1)", ""], "index 2 of primitive 0");
    check("ms_6_5", &source, ["", "f[0].n = 0"], "SV_PRIMITIVEID0.x of primitive 0");
}

#[test]
fn an_amplification_shader_is_compared_with_its_payload() {
    let source = format!(
        "{PAYLOAD} [numthreads(2, 1, 1)] void main(uint3 group : SV_GroupID) {{
            Payload p = {{ 1, 2, 3, 4, group.x }}; uint rows = 1; @; DispatchMesh(2, rows, 1, p);
        }}"
    );
    check("as_6_5", &source, ["", "p.count = group.y"], "the payload at byte 16");
    check("as_6_5", &source, ["", "rows = 2"], "the count of groups in y");
}

#[test]
fn a_ray_is_compared_with_what_goes_out_and_what_comes_back() {
    let source = format!(
        "{PAYLOAD} RaytracingAccelerationStructure scene; RWStructuredBuffer<float4> image;
        [shader(\"raygeneration\")] void main() {{
            RayDesc ray = {{ float3(DispatchRaysIndex()), 0, float3(0, 0, 1), 9 }}; Payload p = (Payload)0; bool is_back = true; @;
            TraceRay(scene, 0, 0xff, 0, 1, 0, ray, p); image[0] = is_back ? p.color : 0;
        }}"
    );
    check("lib_6_3", &source, ["", "ray.TMax = 10"], "number 11 of the arguments of ray-tracing call 0");
    check("lib_6_3", &source, ["", "p.count = 1"], "byte 16 of the payload of ray-tracing call 0");
    check("lib_6_3", &source, ["", "is_back = false"], "u0");
}

#[test]
fn a_callee_that_ends_an_any_hit_shader_keeps_its_stores() {
    let source = format!(
        "{PAYLOAD} void judge(inout Payload p, float weight) {{ if (weight < RayTCurrent()) {{ @; }} }}
        [shader(\"anyhit\")] void main(inout Payload p, BuiltInTriangleIntersectionAttributes hit) {{
            judge(p, hit.barycentrics.x * ObjectToWorld3x4()._14); p.color = InstanceID();
        }}"
    );
    check("lib_6_3", &source, ["p.count += 1; IgnoreHit()", "IgnoreHit()"], "the payload at byte 16");
    check("lib_6_3", &source, ["AcceptHitAndEndSearch()", "IgnoreHit()"], "ray-tracing call 0");
}

#[test]
fn a_reported_hit_is_compared_with_its_attributes() {
    let source = "struct Normal { float3 n; }; [shader(\"intersection\")] void main() {
        Normal it = { ObjectRayDirection() }; if (!ReportHit(RayTMin(), 1, it)) { @; ReportHit(RayTCurrent(), 2, it); } }";
    check("lib_6_3", source, ["", "it.n.y = 0"], "byte 4 of the payload of ray-tracing call 1");
}

#[test]
fn a_ray_query_meets_candidates_of_both_kinds() {
    let source = "RaytracingAccelerationStructure scene; RWStructuredBuffer<float> found; [numthreads(2, 1, 1)]
        void main(uint id : SV_GroupIndex) {
            RayDesc ray = { 0, 0, 0, 0, 0, 0, 1, 9 }; RayQuery<0> query; query.TraceRayInline(scene, 0, 0xff, ray);
            while (query.Proceed()) if (query.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) query.CommitNonOpaqueTriangleHit(); else @;
            found[id] = query.CommittedRayT();
        }";
    check("cs_6_5", source, ["query.CommitProceduralPrimitiveHit(1)", "query.Abort()"], "u0");
}
