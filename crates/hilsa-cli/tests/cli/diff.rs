//! `hilsa diff` on effects, libraries and folders.

use std::path::Path;
use std::process::Command;

/// The exit status and standard output.
fn hilsa(folder: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

/// Compares an effect with itself after one replacement.
fn change_effect(profile: &str, source: &str, from: &str, to: &str) -> (i32, String) {
    assert!(source.contains(from));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.fx"), source).unwrap();
    std::fs::write(folder.path().join("b.fx"), source.replace(from, to)).unwrap();
    hilsa(folder.path(), &format!("diff --trials 32 -T {profile} a.fx b.fx"))
}

#[test]
fn effects_are_compared_by_parameters_states_and_shaders() {
    let source = "float glow <string label = \"Glow\";> = 0.5; float size;
        float4 shade(float4 c : COLOR) : COLOR { return c * (glow + size * 2); }
        technique Draw { pass First { CullMode = CW; PointSize = (size * 3); PixelShader = compile ps_2_0 shade(); } }";
    let differences = [
        ("0.5", "0.6", "different: glow\n"),
        ("\"Glow\"", "\"Shine\"", "glow's annotation label"),
        ("Draw", "Paint", "the techniques"),
        ("= CW", "= CCW", "pass First, CullMode"),
        ("size * 3", "size * size", "pass First, PointSize"),
        ("size * 2", "size * 4", "PixelShader: different: SV_TARGET0"),
    ];
    for (from, to, expected) in differences {
        let (status, text) = change_effect("fx_2_0", source, from, to);
        assert!(status == 1 && text.contains(expected), "{to}: {text}");
    }
    for (from, to) in [("size * 3", "size + size + size"), ("c * (glow + size * 2)", "c * size * 2 + c * glow")] {
        let (status, text) = change_effect("fx_2_0", source, from, to);
        assert!(status == 0 && text.starts_with("same: 2 parts"), "{to}: {text}");
    }
}

#[test]
fn later_effects_have_state_objects_and_shader_variables() {
    let source = "cbuffer Frame { float slope; }; RasterizerState raster { SlopeScaledDepthBias = 2.5; };
        float4 shade() : SV_Target { return slope + 1; } PixelShader shader = CompileShader(ps_5_0, shade());
        technique11 Draw { pass { SetRasterizerState(raster); SetPixelShader(shader); } }";
    assert_eq!(change_effect("fx_5_0", source, "slope + 1", "1 + slope").0, 0);
    assert!(change_effect("fx_5_0", source, "2.5", "3.5").1.contains("raster, SlopeScaledDepthBias"));
    assert!(change_effect("fx_5_0", source, "slope + 1", "slope + 2").1.contains("\nshader: different"));
}

#[test]
fn folders_pair_their_shaders_by_path() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let compile = |output: &str, value: u32| {
        std::fs::create_dir_all(folder.join(output).parent().unwrap()).unwrap();
        std::fs::write(folder.join("a.hlsl"), format!("float4 main() : SV_Target {{ return {value}; }}")).unwrap();
        assert_eq!(hilsa(folder, &format!("compile a.hlsl -T ps_5_0 -o {output}")).0, 0);
    };
    ["old/sub/lit.cso", "new/sub/lit.spv", "old/sky.cso", "new/sky.cso"].iter().for_each(|path| compile(path, 1));
    std::fs::write(folder.join("old/sky.txt"), "not a shader").unwrap();
    let (status, text) = hilsa(folder, "diff old new");
    assert!(status == 0 && text.starts_with("same: 2 parts"), "{text}");
    compile("new/sky.cso", 2);
    compile("new/extra.cso", 2);
    let (status, text) = hilsa(folder, "diff old new");
    assert!(
        status == 1 && text.contains("extra.cso: different: the file") && text.contains("sky.cso: different"),
        "{text}"
    );
    assert_eq!(hilsa(folder, "diff old new/sky.cso").0, 2);
}

#[test]
fn libraries_pair_their_shaders_and_exported_functions() {
    let folder = Path::new("tests/libraries");
    let (status, text) = hilsa(folder, "diff --trials 16 first.dxil first.dxil");
    assert!(status == 0 && text.starts_with("same: 4 parts"), "{text}");
    let (status, text) = hilsa(folder, "diff --trials 16 first.dxil second.dxil");
    assert!(status == 1 && text.starts_with("different: 2 parts are the same, 2 differ"), "{text}");
    assert!(text.contains("\nscaled: different") && text.contains("\ncaller: different"), "{text}");
}
