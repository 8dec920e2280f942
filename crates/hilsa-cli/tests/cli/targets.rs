//! The options that `hilsa compile` and `hilsa reflect` share.

use std::process::Command;

const SOURCE: &str = r#"
    cbuffer Lights : register(b2) { float4 tint; };
    float4 main(float4 color : COLOR) : SV_Target { return color * tint; }
    struct Point { float4 p : P; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
    Patch constants() { return (Patch)2; }
    [domain("tri")] [partitioning("fractional_even")] [outputtopology("point")] [outputcontrolpoints(3)]
    [patchconstantfunc("constants")]
    Point hs(InputPatch<Point, 3> points, uint i : SV_OutputControlPointID) { return points[i]; }
    [domain("tri")] float4 ds(Patch patch, OutputPatch<Point, 3> points) : SV_Position { return points[0].p; }"#;

/// Runs each line in a folder that has `a.hlsl`. Gives the last one's output, or its status and message.
fn hilsa(lines: &[&str]) -> Result<String, (i32, String)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.hlsl"), SOURCE).unwrap();
    lines.iter().try_fold(String::new(), |_, line| {
        let done =
            Command::new(env!("CARGO_BIN_EXE_hilsa")).current_dir(&folder).args(line.split(' ')).output().unwrap();
        let [output, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if done.status.success() { Ok(output) } else { Err((done.status.code().unwrap(), errors)) }
    })
}

#[test]
fn an_option_that_the_target_ignores_is_an_error() {
    let cases = [
        ("a.frag", "--vulkan 1.3"),
        ("a.frag", "--shift b=1"),
        ("a.spv", "--glsl 450"),
        ("a.spv", "--symmetric-depth"),
        ("a.spv", "--domain tri"),
        ("a.cso", "--invert-y"),
        ("a.cso", "--alpha-test less"),
        ("a.cso", "--child-effect"),
    ];
    for (output, option) in cases {
        let (status, message) = hilsa(&[&format!("compile a.hlsl -T ps_5_0 -o {output} {option}")]).unwrap_err();
        assert!(status == 2 && message.contains(option.split(' ').next().unwrap()), "{message}");
    }
    hilsa(&["compile a.hlsl -T ps_5_0 -o a.frag --invert-y --alpha-test less"]).unwrap();
}

#[test]
fn reflection_describes_what_the_same_options_compile() {
    let dxbc = "compile a.hlsl -T ps_5_0 -o a.cso";
    assert!(
        hilsa(&[dxbc, "compile a.cso --target glsl --glsl 420 -o -"])
            .unwrap()
            .contains("binding = 2) uniform Lights_b2_block")
    );
    assert!(hilsa(&[dxbc, "reflect a.cso --target glsl --glsl 420"]).unwrap().contains("Lights_b2_block at binding 2"));
    let report = hilsa(&[dxbc, "reflect a.cso --vulkan 1.0 --discard demote --alpha-test less --fog exp"]).unwrap();
    assert!(report.contains("FOG 0") && report.contains("VK_EXT_shader_demote_to_helper_invocation"), "{report}");
}

#[test]
fn a_domain_shader_takes_the_tessellator_from_its_hull_shader() {
    let lines = [
        "compile a.hlsl -T hs_5_0 -E hs -o hull.cso",
        "compile a.hlsl -T ds_5_0 -E ds --target glsl --link-to hull.cso -o -",
    ];
    assert!(hilsa(&lines).unwrap().contains("layout(triangles, fractional_even_spacing, point_mode) in;"));
}

#[test]
fn vkd3d_compiler_writes_spirv_as_text_and_for_opengl() {
    let command = "vkd3d-compiler a.hlsl -p ps_5_0 -b spirv-text";
    let text = hilsa(&[command]).unwrap();
    assert!(
        text.contains("Binding 0") && text.contains("DescriptorSet 0") && text.contains("OriginUpperLeft"),
        "{text}"
    );
    let from_below = format!("{command} --fragment-coordinate-origin lower-left");
    assert_eq!(hilsa(&[&from_below]).unwrap_err().0, 2);
    let text = hilsa(&[&format!("{from_below} --spirv-environment opengl-4.5")]).unwrap();
    assert!(text.contains("OriginLowerLeft") && !text.contains("DescriptorSet"), "{text}");
}

#[test]
fn dxil_is_what_shader_model_6_means() {
    for output in ["-o a.dxil", "-o a.cso", "-o a.bin", "--target dxil -o a.spv"] {
        let name = output.rsplit(' ').next().unwrap();
        let listing = hilsa(&[&format!("compile a.hlsl -T ps_6_2 {output}"), &format!("disasm {name}")]).unwrap();
        assert!(listing.contains(r#"!"ps", i32 6, i32 2"#), "{output}: {listing}");
    }
    let parts = hilsa(&["compile a.hlsl -T ps_6_0 -g -o a.dxil", "container list a.dxil"]).unwrap();
    assert!(parts.contains("ILDB"), "{parts}");
    let text = hilsa(&["reflect a.hlsl -T ps_6_0 --target dxil"]).unwrap();
    assert!(text.contains("b2") && !text.contains("binding"), "{text}");
    assert_eq!(hilsa(&["compile a.hlsl -T ps_6_0 --invert-y -o a.dxil"]).unwrap_err().0, 2);
}

#[test]
fn a_profile_chooses_the_model_of_a_translation() {
    let dxbc = "compile a.hlsl -T ps_5_0 -o a.dxbc";
    let listing = hilsa(&[dxbc, "compile a.dxbc -T ps_6_6 -o a.dxil", "disasm a.dxil"]).unwrap();
    assert!(listing.contains(r#"!"ps", i32 6, i32 6"#), "{listing}");
    assert!(hilsa(&[dxbc, "compile a.dxbc -T vs_6_0 -o a.dxil"]).unwrap_err().1.contains("another stage"));
}

#[test]
fn what_stands_in_for_fxc_has_no_shader_model_6() {
    let (status, message) = hilsa(&["vkd3d-compiler a.hlsl -p ps_6_0 -o a.bin"]).unwrap_err();
    assert!(status == 1 && message.contains("X3506"), "{message}");
}
