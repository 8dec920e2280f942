//! The commands that work on compiled files, and `hilsa test`.

use crate::folder::Folder;

const SHADER: &str = "float4 tint; float4 main() : SV_Target { return tint * 0.1234567; }";

/// It has `a.hlsl`, and `a.cso` made of that.
fn folder_with_shader() -> Folder {
    let folder = Folder::new();
    folder.write("a.hlsl", SHADER);
    folder.run("compile a.hlsl -T ps_4_0 -o a.cso");
    folder
}

/// The names of a container's chunks, and the last word on its hash.
fn chunks(folder: &Folder, file: &str) -> String {
    let list = folder.run(&format!("container list {file}"));
    let names = list.lines().filter(|line| line.ends_with(" bytes")).map(|line| &line[..4]);
    names.chain(list.split_whitespace().last()).collect::<Vec<_>>().join(" ")
}

#[test]
fn chunks_are_set_extracted_and_stripped() {
    let folder = folder_with_shader();
    assert_eq!(chunks(&folder, "a.cso"), "RDEF ISGN OSGN SHDR STAT right");
    folder.write("notes", "four");
    folder.run("container set a.cso PRIV notes -o b.cso");
    assert_eq!(folder.run("container extract b.cso PRIV -o -"), "four");
    folder.run("container strip b.cso -o c.cso");
    assert_eq!(chunks(&folder, "c.cso"), "ISGN OSGN SHDR PRIV right");
    folder.run("container strip b.cso PRIV -o d.cso");
    assert_eq!(folder.read("d.cso"), folder.read("a.cso"));
    assert!(folder.fail(2, "container extract a.cso PRIV -o -").contains("has no PRIV chunk"));
    assert!(folder.fail(1, "container list a.hlsl").contains("not a DXBC container"));
}

#[test]
fn a_changed_container_is_signed_again() {
    let folder = folder_with_shader();
    let mut bytes = folder.read("a.cso");
    bytes[4] ^= 1;
    folder.write("b.cso", bytes);
    assert!(chunks(&folder, "b.cso").ends_with("wrong"));
    folder.run("container sign b.cso -o c.cso");
    assert_eq!(folder.read("c.cso"), folder.read("a.cso"));
}

#[test]
fn only_an_exact_listing_assembles_to_the_same_shader() {
    let folder = folder_with_shader();
    for (option, is_same) in [("--exact", true), ("", false)] {
        folder.run(&format!("disasm a.cso {option} -o a.asm"));
        folder.run("asm a.asm --base a.cso -o b.cso");
        assert_eq!(folder.read("b.cso") == folder.read("a.cso"), is_same, "{option}");
    }
}

#[test]
fn assembly_takes_macros_and_is_checked() {
    let folder = Folder::new();
    folder.write("a.asm", "ps_2_0\nmov oC0, SOURCE\n");
    folder.run("asm a.asm -DSOURCE=c3 -o a.pso");
    assert!(folder.run("disasm a.pso").contains("mov oC0, c3"));
    assert!(folder.fail(1, "asm a.asm -DSOURCE=r0 -o a.pso").contains("a.asm:2"));
    folder.run("asm a.asm -DSOURCE=r0 --skip-validation -o a.pso");
    assert!(folder.run("disasm a.pso").contains("mov oC0, r0"));
}

#[test]
fn an_effects_shaders_are_extracted() {
    let folder = Folder::new();
    folder.write(
        "a.fx",
        format!("{SHADER} technique10 Draw {{ pass First {{ SetPixelShader(CompileShader(ps_4_0, main())); }} }}"),
    );
    folder.run("compile a.fx -T fx_4_0 -o a.fxo");
    let path = folder.run("extract a.fxo -o shaders");
    assert!(path.trim().ends_with("Draw-First-PixelShader.dxbc"), "{path}");
    assert!(folder.run(&format!("disasm {path}")).contains("l(0.123457"));
}

#[test]
fn a_root_signature_is_compiled_converted_and_printed() {
    let folder = Folder::new();
    folder.write("a.txt", "srv(t1,space=2)");
    assert_eq!(folder.run("rootsig a.txt"), "SRV(t1, space = 2)\n");
    folder.run("rootsig a.txt --to 1.0 -o old.rts");
    folder.run("rootsig old.rts -o new.rts");
    assert_eq!(folder.run("disasm new.rts"), "SRV(t1, space = 2, flags = DATA_VOLATILE)\n");
}

#[test]
fn a_dependency_rule_names_the_includes() {
    let folder = folder_with_shader();
    folder.write("b.hlsl", "#include \"a.hlsl\"");
    folder.run("compile b.hlsl -T ps_4_0 -o b.spv --depfile b.d");
    let rule = String::from_utf8(folder.read("b.d")).unwrap();
    assert!(rule.starts_with("b.spv:") && rule.contains("b.hlsl") && rule.contains("a.hlsl"), "{rule}");
}

#[test]
fn vkd3d_compiler_preprocesses_and_lists() {
    let folder = folder_with_shader();
    assert!(folder.run("vkd3d-compiler -E a.hlsl").contains("0.1234567"));
    assert_eq!(folder.run("vkd3d-compiler a.cso -b d3d-asm"), folder.run("disasm a.cso"));
    assert_eq!(folder.run("vkd3d-compiler -x fx --print-target-types"), "Supported target types:\n  d3d-asm\n");
    assert!(folder.fail(2, "vkd3d-compiler a.cso -b fx").contains("dxbc-tpf source cannot become fx"));
}

/// It has `a.shader_test`, whose probe on line 9 expects this red where the shader gives 1.
fn folder_with_script(red: u32) -> Folder {
    let folder = Folder::new();
    let shader = "[pixel shader]\nfloat4 main() : SV_Target { return 1; }\n";
    let test = format!("[test]\ndraw quad\n\nprobe (0, 0) f32({red})\n");
    folder.write("a.shader_test", format!("[rtv 0]\nformat r32g32b32a32-float\nsize (2d, 2, 2)\n{shader}{test}"));
    folder
}

#[test]
fn the_status_of_a_test_run_tells_a_failure_from_a_wrong_file() {
    assert_eq!(folder_with_script(1).run("test ."), "3 passed, 0 failed, 0 skipped\n");
    let folder = folder_with_script(2);
    let printed = folder.fail(1, "test a.shader_test --pictures failed");
    assert!(
        printed.starts_with("a.shader_test:9: failed in shader model 4.0")
            && printed.ends_with("2 passed, 1 failed, 0 skipped\n")
    );
    assert!(folder.read("failed/a-9.png").starts_with(b"\x89PNG"));
    let last: serde_json::Value =
        serde_json::from_str(folder.fail(1, "test . --json").lines().last().unwrap()).unwrap();
    assert_eq!((last["line"].as_u64(), last["outcome"].as_str()), (Some(9), Some("failed")));
    folder.write("b.shader_test", "[nonsense]");
    assert!(folder.fail(2, "test .").contains("1 of 2 test files could not be read"));
}

#[test]
fn another_compiler_can_make_the_shaders_of_a_test() {
    let folder = folder_with_script(1);
    let with = |options| {
        let compiler =
            format!("\"{}\" -T {{profile}} {options} -Fo {{output}} {{source}}", env!("CARGO_BIN_EXE_hilsa-fxc"));
        folder.try_run(["test", ".", "--route", "dxbc", "--compiler", &compiler])
    };
    assert_eq!(with("").unwrap(), "3 passed, 0 failed, 0 skipped\n");
    let failure = with("-E absent").unwrap_err();
    assert!(failure.status == 1 && failure.printed.contains("the outside compiler says"), "{failure:?}");
}
