//! What `hilsa::build` tells Cargo. The test starts itself again to stand for a build script, whose output Cargo reads.

use std::path::Path;
use std::process::Command;

const SOURCE_VARIABLE: &str = "HILSA_TEST_SOURCE";

/// The instructions for Cargo that compiling this text gives.
fn instructions(folder: &Path, text: &str) -> Vec<String> {
    let source = folder.join("a.hlsl");
    std::fs::write(&source, text).unwrap();
    let mut script = Command::new(std::env::current_exe().unwrap());
    let output = script.arg("--nocapture").env(SOURCE_VARIABLE, source).env("OUT_DIR", folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap().replace(&folder.join("").display().to_string(), "");
    printed.lines().filter_map(|line| Some(line.split_once("cargo::")?.1.to_owned())).collect()
}

#[test]
fn cargo_hears_of_includes_warnings_and_errors() {
    if let Some(source) = std::env::var_os(SOURCE_VARIABLE) {
        let mut options = hilsa::Options::default();
        options.hlsl.profile = Some("ps_5_0".into());
        if hilsa::build::compile(&source, "a.spv", &options, &[]).is_some() {
            let dxil = hilsa::dxc::options(["-T", "ps_6_0"]).unwrap();
            hilsa::build::compile(&source, "a.dxil", &dxil, &[]);
        }
        return;
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build_script");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();

    let told = instructions(&folder, "float4 main() : SV_Target { return tint; }");
    assert!(told[0].starts_with("error=a.hlsl(1,36): error X3004"), "{told:?}");
    assert_eq!(told[1..], ["rerun-if-changed=a.hlsl", "error=a.hlsl does not compile"]);
    assert!(!folder.join("a.spv").exists());

    std::fs::write(folder.join("tint.h"), "float4 tint;").unwrap();
    let told = instructions(&folder, "#include \"tint.h\"\nfloat2 main() : SV_Target { return tint; }");
    assert!(told[0].starts_with("warning=a.hlsl(2,") && told[0].contains("X3206"), "{told:?}");
    assert_eq!(told[1..3], ["rerun-if-changed=a.hlsl", "rerun-if-changed=tint.h"]);
    assert!(hilsa::dxc::check_and_sign(&std::fs::read(folder.join("a.dxil")).unwrap()).is_ok());
    assert_eq!(std::fs::read(folder.join("a.spv")).unwrap()[..4], 0x0723_0203u32.to_le_bytes());
}
