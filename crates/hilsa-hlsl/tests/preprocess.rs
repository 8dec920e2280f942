//! The preprocessor: each file of `tests/preprocess` is a source, and then the text that it becomes.

use hilsa_hlsl::Source;

fn include(name: &str, is_system: bool, includers: &[&str]) -> Result<(String, String), String> {
    let text = match name {
        "once.h" => "#pragma once\nonce".to_owned(),
        "guarded.h" => "#ifndef GUARD\n#define GUARD\nguarded\n#endif".to_owned(),
        "outer.h" => "#include \"who.h\"\n__FILE__ __LINE__".to_owned(),
        "who.h" => format!("system_{is_system} from {}", includers.join(" from ")),
        _ => return Err("there is no such file".to_owned()),
    };
    Ok((name.to_owned(), text))
}

fn preprocess(text: &str) -> String {
    let defines = [("GIVEN".to_owned(), "1 + 2".to_owned()), ("TWICE(x)".to_owned(), "x x".to_owned())];
    let (text, warnings) =
        hilsa_hlsl::preprocess(&Source { name: "main", text, defines: &defines }, &mut include).unwrap();
    assert_eq!(warnings, []);
    text
}

#[test]
fn each_source_gives_its_text() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/preprocess");
    hilsa_expect::check_folder(folder, "hlsl", "//", |_, source| preprocess(source));
}

#[test]
fn conditions() {
    let holds = |condition: &str| preprocess(&format!("#if {condition}\nyes\n#endif")).contains("yes");
    for condition in [
        "1 + 2 * 3 == 7",
        "(1 + 2) * 3 == 9",
        "7 - 2 - 1 == 4",
        "7 / 2 == 3",
        "7 % 4 == 3",
        "1 << 4 == 16",
        "32 >> 2 == 8",
        "(6 & 3) == 2",
        "(6 | 3) == 7",
        "(6 ^ 3) == 5",
        "~0 == 0xffffffff",
        "+1",
        "!0",
        "1 < 2",
        "2 > 1",
        "2 <= 2",
        "2 >= 2",
        "1 != 2",
        "1 || 0 && 0",
        "0 ? 0 : 1",
        "010 == 8",
        "'a' == 97",
        "'\\n' == 10",
        "'\\x41' == '\\101'",
        "GIVEN == 3",
        "defined GIVEN",
        "defined(GIVEN)",
        "UNKNOWN == 0",
        // In FXC the numbers are unsigned, and a division by zero gives zero.
        "-1 > 0",
        "1 / 0 == 0",
    ] {
        assert!(holds(condition), "{condition}");
        assert!(!holds(&format!("!({condition})")), "!({condition})");
    }
}

#[test]
fn windows_line_ends_and_a_final_nul() {
    assert_eq!(preprocess("#define A 1 \\\r\n+ 2\r\nA\r\n\0ignored"), "#line 3 \"main\"\n1 + 2\n");
}

#[test]
fn a_macro_gives_its_string() {
    let text = "#define PART \"b\\t\"\n#define WHOLE \"a\" PART";
    let (string, _) =
        hilsa_hlsl::macro_string(&Source { name: "main", text, defines: &[] }, &mut include, "WHOLE").unwrap();
    assert_eq!(string, "ab\t");
}

fn preprocess_for_dxc(text: &str) -> String {
    let (source, profile) =
        (Source { name: "main", text, defines: &[] }, hilsa_hlsl::ShaderProfile::named("ms_6_5").unwrap());
    hilsa_hlsl::preprocess_for(&source, &mut include, &Default::default(), profile).unwrap().0
}

#[test]
fn each_source_for_dxc_gives_its_text() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/preprocess-dxc");
    hilsa_expect::check_folder(folder, "hlsl", "//", |_, source| preprocess_for_dxc(source));
}

#[test]
fn conditions_of_dxc() {
    let holds = |condition: &str| preprocess_for_dxc(&format!("#if {condition}\nyes\n#endif")).contains("yes");
    for condition in [
        "-1 < 0",
        "-1 > 0u",
        "-8 >> 1 == -4",
        "-7 / 2 == -3",
        "1 << 40 > 0xffffffff",
        "0b11 == 3",
        "true",
        "defined(__LINE__)",
        "!defined(DIRECT3D)",
        "__has_include(\"once.h\")",
        "__has_include(<once.h>)",
        "!__has_include(\"missing.h\")",
        "!__has_feature(anything)",
        "__HLSL_VERSION == 2021",
        "__SHADER_TARGET_STAGE == __SHADER_STAGE_MESH",
        "__SHADER_TARGET_MAJOR * 10 + __SHADER_TARGET_MINOR == 65",
    ] {
        assert!(holds(condition), "{condition}");
        assert!(!holds(&format!("!({condition})")), "!({condition})");
    }
}

#[test]
fn only_a_file_that_is_all_inside_its_guard_is_passed_over() {
    let count = |header: &str, between: &str| {
        let text = format!("#include \"h\"\n{between}\n#include \"h\"");
        let mut include = |_: &str, _: bool, _: &[&str]| Ok(("h".to_owned(), header.to_owned()));
        let source = Source { name: "main", text: &text, defines: &[] };
        hilsa_hlsl::preprocess(&source, &mut include).unwrap().0.matches("word").count()
    };
    let guarded = "// A header.\n#ifndef G\n#define G\nword\n#endif // G\n\n";
    assert_eq!([count(guarded, ""), count(guarded, "#undef G")], [1, 2]);
    for twice in [
        "word\n#ifndef G\n#define G\n#endif",
        "#ifndef G\n#define G\n#endif\nword",
        "#ifndef G\n#define G\nword\n#else\nword\n#endif",
        "#ifndef G\n#define G\nword\n#elif 1\nword\n#endif",
        "#ifndef G\n#define G\n#endif\n#ifndef H\nword\n#endif",
        "#ifndef G\nword\n#endif",
    ] {
        assert_eq!(count(twice, ""), 2, "{twice}");
    }
}
