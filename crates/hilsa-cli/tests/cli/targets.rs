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
