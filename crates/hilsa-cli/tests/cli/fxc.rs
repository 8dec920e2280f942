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

const COMPILE: [&str; 4] = ["/Tps_5_0", "/Eshade", "/DSCALE", "a b.hlsl"];

fn compile(folder: &Path, more: &[&str]) -> (i32, String, String) {
    fxc(folder, &[&COMPILE, more].concat())
}

#[test]
fn colons_and_backslashes_are_read_as_on_windows() {
    let folder = project();
    let arguments = ["/t:ps_5_0", "/E:shade", "/D:SCALE=2", "/Fo:sub\\a.cso", "/Fx", "sub\\a.cod", ".\\a b.hlsl"];
    assert_eq!(fxc(folder.path(), &arguments), (0, String::new(), String::new()));
    assert!(folder.path().join("sub/a.cso").exists());
    assert!(
        text(folder.path(), "sub/a.cod")
            .contains("ret \n// Approximately 2 instruction slots used\n\n// 0000:  43425844")
    );
    assert!(compile(folder.path(), &["/Fo", "NUL"]).0 == 0 && !folder.path().join("NUL").exists());
    assert!(fxc(folder.path(), &["--version"]).1.starts_with("hilsa-fxc "));
}

#[test]
fn a_database_holds_the_sources_and_the_shader_holds_its_name() {
    let folder = project();
    let holds = |name: &str, wanted: &str| {
        std::fs::read(folder.path().join(name)).unwrap().windows(wanted.len()).any(|part| part == wanted.as_bytes())
    };
    assert_eq!(compile(folder.path(), &["/Zi", "/Fdsub\\a.pdb", "/Qstrip_debug", "/Fo", "a.cso"]).0, 0);
    assert!(holds("a.cso", "a.pdb") && holds("sub/a.pdb", SHADER) && holds("sub/a.pdb", "/src/files/sub/tint.hlsli"));
    std::fs::create_dir(folder.path().join("symbols")).unwrap();
    std::fs::write(folder.path().join("list"), "/Fo 1.cso\n/Fo 2.cso /DUNUSED").unwrap();
    assert_eq!(compile(folder.path(), &["/Zi", "/Zsb", "/Fd", "symbols\\", "/batch", "list"]).0, 0);
    let names: Vec<_> = folder.path().join("symbols").read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    assert!(names.len() == 1 && holds("2.cso", names[0].to_str().unwrap()), "{names:?}");
}

#[test]
fn a_shader_is_verified_against_a_root_signature() {
    let folder = project();
    let source = "#define GOOD \"CBV(b0)\"\n#define BAD \"CBV(b1)\"\nfloat4 k; float4 main() : SV_Target { return k; }";
    std::fs::write(folder.path().join("k.hlsl"), source).unwrap();
    assert_eq!(fxc(folder.path(), &["/Tps_5_0", "/Fok.cso", "k.hlsl"]).0, 0);
    for (name, status) in [("GOOD", 0), ("BAD", 1)] {
        assert_eq!(fxc(folder.path(), &["/Trootsig_1_1", "/E", name, "/Fo", name, "k.hlsl"]).0, 0);
        assert_eq!(fxc(folder.path(), &["/dumpbin", "k.cso", "/verifyrootsignature", name]).0, status);
    }
}

#[test]
fn no_output_replaces_an_input_an_include_or_another_output() {
    let folder = project();
    for option in ["/Fo", "/Fc", "/Fx", "/Fh", "/Fd", "/Fe", "/P", "/depfile"] {
        for victim in ["a b.hlsl", "sub/../sub/tint.hlsli"] {
            let before = text(folder.path(), victim);
            let (status, _, errors) = compile(folder.path(), &["/Fo", "out", option, victim]);
            assert_eq!((status, text(folder.path(), victim)), (2, before), "{option}");
            assert!(errors.contains("it is also an input"), "{errors}");
        }
    }
    assert_eq!(compile(folder.path(), &["/Fo", "one", "/Fc", "./one"]).0, 2);
    assert!(!folder.path().join("one").exists());
    let mut hilsa = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    hilsa.current_dir(&folder).args(["compile", "a b.hlsl", "-Tps_5_0", "-Eshade", "-DSCALE", "-o", "new.spv"]);
    assert_eq!(hilsa.args(["--depfile", "sub/tint.hlsli"]).output().unwrap().status.code(), Some(2));
    assert!(text(folder.path(), "sub/tint.hlsli").starts_with("#define") && !folder.path().join("new.spv").exists());
}

#[test]
fn a_read_only_file_stays_and_so_do_the_other_outputs() {
    let folder = project();
    ["locked", "other"].into_iter().for_each(|name| std::fs::write(folder.path().join(name), "old").unwrap());
    let mut permissions = folder.path().join("locked").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path().join("locked"), permissions).unwrap();
    assert_eq!(compile(folder.path(), &["/Fc", "other", "/Fo", "locked"]).0, 2);
    assert_eq!([text(folder.path(), "locked"), text(folder.path(), "other")], ["old"; 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn devices_and_descriptors_are_written_in_place() {
    let folder = project();
    let run = |output: &Path, more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hilsa-fxc"));
        command.current_dir(&folder).args(COMPILE).args(more);
        command.stdout(std::fs::File::options().append(true).open(output).unwrap()).output().unwrap().status.code()
    };
    std::fs::write(folder.path().join("log"), "earlier\n").unwrap();
    assert_eq!(run(&folder.path().join("log"), &["/Fc", "/dev/stdout"]), Some(0));
    assert!(text(folder.path(), "log").starts_with("earlier\n//"));
    assert_eq!(run(Path::new("/dev/full"), &[]), Some(2));
    assert_eq!(run(Path::new("/dev/null"), &["/Fc", "/dev/full"]), Some(2));
    assert_eq!(run(Path::new("/dev/null"), &["/Fc", "/dev/null", "/Fo", "/dev/null"]), Some(0));
}

#[test]
fn a_batch_merges_messages_and_rules_but_not_shaders() {
    let folder = project();
    let batch = |lines: &str| {
        std::fs::write(folder.path().join("list"), lines).unwrap();
        fxc(folder.path(), &["/Tps_4_0", "/Eshade", "a b.hlsl", "/Fe", "log", "/depfile", "rules", "/batch", "list"])
    };
    assert_eq!(batch("/DSCALE=one /Fo 1\r/DSCALE /Fo 2\r/DSCALE=three /Fo 3\r/DSCALE /Fo 4\r").0, 1);
    let (log, rules) = (text(folder.path(), "log"), text(folder.path(), "rules"));
    assert!(log.find("'one'").unwrap() < log.find("'three'").unwrap());
    assert!(rules.starts_with("2:") && rules.contains("\n4:"), "{rules}");
    let (status, _, errors) = batch("/DSCALE /Fo same\n/DSCALE=2 /Fo sub/../same\n");
    assert!(status == 2 && errors.contains("more than one output") && !folder.path().join("same").exists(), "{errors}");
    assert!(batch("/DSCALE /Fo 1\n/Zq\n").2.contains("list(2): unknown option"));
}

#[test]
fn a_comment_that_swallows_a_line_by_its_encoding_is_warned_of() {
    let folder = project();
    let source = b"float4 main(float4 v : V) : SV_Target {\n// \x95\x5c\nv *= 2;\nreturn v; }";
    std::fs::write(folder.path().join("sjis.hlsl"), source).unwrap();
    let (status, _, messages) = fxc(folder.path(), &["/Tps_4_0", "sjis.hlsl"]);
    assert!(status == 0 && messages.starts_with("sjis.hlsl(2,5): warning X9005"), "{messages}");
}

#[test]
fn a_log_replaces_neither_the_output_nor_an_include_that_an_error_hides() {
    let folder = project();
    let folder = folder.path();
    std::fs::write(folder.join("bad.hlsl"), "#include \"missing.h\"\n#include \"sub/tint.hlsli\"\n").unwrap();
    assert_eq!(fxc(folder, &["/Tps_5_0", "bad.hlsl", "/Fe", "sub/tint.hlsli"]).0, 2);
    assert!(text(folder, "sub/tint.hlsli").starts_with("#define"));
    std::fs::write(folder.join("old"), "kept").unwrap();
    assert_eq!(fxc(folder, &["/Tps_5_0", "bad.hlsl", "/Fo", "old", "/Fe", "old"]).0, 2);
    assert_eq!(text(folder, "old"), "kept");
}
