//! The shape of the code, where running it cannot tell.

use super::{compile, count, listing, options, pixel};
use hilsa::{ListingOptions, NoIncludes, Target};

fn waiting(condition: &str) -> String {
    format!(
        "globallycoherent RWByteAddressBuffer b;
         [numthreads(1, 1, 1)] void main() {{
             uint seen = 0, sum = 0;
             [allow_uav_condition] for (uint i = 0; {condition}; i++) {{ seen = b.Load(0); sum += b.Load(12); }}
             DeviceMemoryBarrier();
             b.Store(8, b.Load(4));
         }}"
    )
}

#[test]
fn a_loop_that_waits_for_memory_stays_with_its_load() {
    let load_in_loop = |text: &str| {
        let body = text.split_once("\nloop").and_then(|(_, rest)| rest.split_once("endloop"));
        body.map(|(body, _)| count(body, "ld_raw"))
    };
    assert_eq!(load_in_loop(&listing("cs_5_0", &waiting("seen == 0"))), Some(1));
    assert_eq!(load_in_loop(&listing("cs_5_0", &waiting("i < 1000"))), None);
    let mut options = options("cs_5_0");
    let dxbc = compile("cs_5_0", &waiting("seen == 0")).unwrap().code;
    options.target = Target::Spirv;
    let spirv = hilsa::compile(&dxbc, &options, &mut NoIncludes).unwrap().code;
    options.target = Target::Dxbc;
    for input in [dxbc, spirv] {
        let again = hilsa::compile(&input, &options, &mut NoIncludes).unwrap().code;
        assert_eq!(load_in_loop(&hilsa::disassemble(&again, &ListingOptions::default()).unwrap()), Some(1));
    }
}

#[test]
fn pow_multiplies_while_that_is_cheaper_than_a_logarithm() {
    let multiplies = |profile: &str, power: &str| {
        let listing =
            listing(profile, &format!("float4 main(float4 a : POSITION) : SV_Position {{ return {power}; }}"));
        count(&listing, "log") + count(&listing, "pow") == 0
    };
    let powers = ["pow(a.x, 8)", "pow(a.x, -4)", "pow(a, 40)", "pow(a.x, 7)", "pow(a.x, -5)", "pow(a.x, 1000)"];
    assert_eq!(powers.map(|power| multiplies("vs_5_0", power)), [true, true, true, false, false, false]);
    assert_eq!(powers.map(|power| multiplies("vs_1_1", power)), [true; 6]);
}

#[test]
fn a_gradient_in_a_loop_whose_turns_vary_is_taken_outside_any_branch() {
    let body = "for (int i = 0; i < 6; i++) { a += t.Sample(s, a.xy * i); if (a.x > 1) break; } return a;";
    let listing = listing("ps_5_0", &pixel(body));
    assert_eq!(["loop", "if_", "sample"].map(|name| count(&listing, name)), [0, 0, 6], "{listing}");
}

#[test]
fn a_texture_of_one_dimension_has_no_gradient_across_it() {
    let mut options = options("ps_5_0");
    options.hlsl.backwards_compatible = true;
    let source = b"sampler1D s; float4 main(float x : X) : SV_Target { return tex1Dgrad(s, x, 2, 3); }";
    let code = hilsa::compile(source, &options, &mut NoIncludes).unwrap().code;
    let listing = hilsa::disassemble(&code, &ListingOptions::default()).unwrap();
    assert!(listing.contains("l(2.000000, 0.000000") && listing.contains("l(3.000000, 0.000000"), "{listing}");
}

#[test]
fn tessellation_factors_of_a_triangle_are_combined_as_documented() {
    let inside = |reduction: &str| {
        let source = format!(
            "void constants(out float edges[3] : SV_TessFactor, out float inside : SV_InsideTessFactor) {{
                 float3 rounded; float unrounded;
                 ProcessTriTessFactors{reduction}(float3(11, 22, 57), 1, rounded, inside, unrounded);
                 edges = (float[3])1;
             }}
             [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")]
             [outputcontrolpoints(1)] [patchconstantfunc(\"constants\")]
             float main() : P {{ return 0; }}"
        );
        let listing = listing("hs_5_0", &source);
        [11, 30, 57].into_iter().find(|factor| listing.contains(&format!("l({factor}.0")))
    };
    assert_eq!(["Min", "Avg", "Max"].map(inside), [Some(11), Some(30), Some(57)]);
}
