//! `hilsa test` on files in the format of the offload test suite.

use std::process::Command;

const TEST: &str = include_str!("../offload/shared-vectors-and-products.test");

/// The exit status and standard output, for a folder that holds one file with this text.
fn run(text: &str, options: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("one.test"), text).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_hilsa")).arg("test").arg(folder.path()).args(options).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_file_is_one_check() {
    assert_eq!(run(TEST, &[]), (0, "1 passed, 0 failed, 0 skipped\n".into()));
    let (status, output) = run(&TEST.replace("14, 4 ]", "14, 5 ]"), &[]);
    assert!(status == 1 && output.contains("number 7 of `Out` is 4.0"), "{output}");
    assert_eq!(run(&TEST.replace("Kind: ConstantBuffer", "Kind: Teapot"), &[]).0, 2);
}

#[test]
fn the_dxil_route_needs_no_outside_compiler() {
    assert_eq!(run(TEST, &["--route", "dxil"]), (0, "1 passed, 0 failed, 0 skipped\n".into()));
    // Only DXIL has this rule, so its message shows that the shader went that way.
    let large = TEST.replacen("[numthreads", "RWStructuredBuffer<float4[200]> Wide : register(u9);\n[numthreads", 1);
    let large =
        large.replacen("GroupMemoryBarrierWithGroupSync();", "GroupMemoryBarrierWithGroupSync(); Wide[0][1] = 1;", 1);
    let (status, output) = run(&large, &["--route", "dxil"]);
    assert!(status == 1 && output.contains("DXIL allows 2048 bytes"), "{output}");
}

#[test]
fn conditions_skip_a_file_or_excuse_its_failure() {
    let (wrong, skipped) = (TEST.replace("14, 4 ]", "14, 5 ]"), (0, "0 passed, 0 failed, 1 skipped\n".into()));
    for line in ["# REQUIRES: Vulkan", "# UNSUPPORTED: Metal || DirectX", "# XFAIL: DXC && !Vulkan"] {
        assert_eq!(run(&format!("{wrong}{line}\n"), &[]), skipped, "{line}");
    }
    assert_eq!(run(&format!("{wrong}# XFAIL: DXC\n"), &["--strict"]).0, 1);
    assert_eq!(run(&format!("{wrong}# XFAIL: Clang\n"), &[]).0, 1);
}
