//! `hilsa-fxc`, run as a build would run it.

use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const SHADER: &str = "#include \"Sub\\Tint.hlsli\"\nfloat4 shade() : SV_Target { return TINT * SCALE; }\n";

fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    std::fs::write(folder.path().join("sub/tint.hlsli"), "#define TINT float4(1, 2, 3, 4)\n").unwrap();
    std::fs::write(folder.path().join("a b.hlsl"), SHADER).unwrap();
    folder
}

/// The exit status, standard output and standard error.
fn fxc(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_hilsa-fxc")).current_dir(folder).args(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn text(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn options_are_joined_or_apart_beside_absolute_paths() {
    let folder = project();
    let (folder, input) = (folder.path(), folder.path().join("a b.hlsl"));
    let joined = format!("/Fo{}", folder.join("one.cso").display());
    assert_eq!(fxc(folder, &["/nologo", "/Tps_5_0", "-Eshade", "/DSCALE=2", &joined, input.to_str().unwrap()]).0, 0);
    std::fs::write(folder.join("more"), "# options\n-T ps_5_0 /E shade\n/D SCALE=2 \"a b.hlsl\"").unwrap();
    assert_eq!(fxc(folder, &["@more", "/Fo", "two.cso"]).0, 0);
    assert_eq!(std::fs::read(folder.join("one.cso")).unwrap(), std::fs::read(folder.join("two.cso")).unwrap());
    assert!(fxc(folder, &["/dumpbin", "one.cso"]).1.contains("l(2.000000,4.000000,6.000000,8.000000)"));
}

#[test]
fn writes_a_header_a_rule_and_the_includes() {
    let folder = project();
    let arguments = ["/T", "ps_5_0", "/E", "shade", "/DSCALE", "/Fh", "out.h", "/depfile", "out.d", "/Vi", "a b.hlsl"];
    let (status, output, _) = fxc(folder.path(), &arguments);
    assert_eq!((status, output.contains("Resolved to [sub/tint.hlsli]")), (0, true), "{output}");
    assert!(text(folder.path(), "out.h").contains("const BYTE g_shade[] =\n{\n     68,  88,  66,  67,"));
    assert_eq!(text(folder.path(), "out.d"), "out.h: \\\n  a\\ b.hlsl \\\n  sub/tint.hlsli\n");
}

#[test]
fn an_error_has_fxcs_form_and_leaves_the_output() {
    let folder = project();
    std::fs::write(folder.path().join("out"), "old").unwrap();
    let (status, _, errors) = fxc(folder.path(), &["/Tps_5_0", "/Eshade", "/Foout", "a b.hlsl"]);
    assert!(errors.starts_with("a b.hlsl(2,44): error X3004: undeclared identifier 'SCALE'"), "{errors}");
    assert_eq!((status, text(folder.path(), "out")), (1, "old".to_owned()));
    assert_eq!(fxc(folder.path(), &["/Tps_5_0", "/Zq", "a b.hlsl"]).0, 2);
}

#[test]
fn a_batch_goes_on_after_a_failure() {
    let folder = project();
    std::fs::write(folder.path().join("list"), "/DSCALE=1 /Fc 1.asm\n/Fc 2.asm\n/DSCALE=3 /Fc 3.asm\n").unwrap();
    assert_eq!(fxc(folder.path(), &["/Tps_4_0", "/Eshade", "a b.hlsl", "/batch", "list"]).0, 1);
    assert!(text(folder.path(), "3.asm").contains("12.000000") && text(folder.path(), "1.asm").contains("4.000000"));
    assert!(!folder.path().join("2.asm").exists());
}

#[test]
fn compiles_a_root_signature_from_a_macro() {
    let folder = project();
    std::fs::write(folder.path().join("root.hlsl"), "#define ROOT \"CBV(b3), \" \\\n \"SRV(t1)\"\n").unwrap();
    let (status, listing, _) = fxc(folder.path(), &["/T", "rootsig_1_0", "/E", "ROOT", "root.hlsl"]);
    assert_eq!((status, listing.contains("CBV(b3") && listing.contains("SRV(t1")), (0, true), "{listing}");
}
