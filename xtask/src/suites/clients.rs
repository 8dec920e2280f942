//! An installed Hilsa, as C programs and CMake use it.

use super::{Context, Results, Verdict};
use crate::install::{InstallArguments, install};
use crate::{Result, process, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where Debian's `libvkd3d-headers` are.
const SYSTEM_HEADERS: &str = "/usr/include/vkd3d";

pub fn run(_: &Context) -> Result<Results> {
    if !Path::new(SYSTEM_HEADERS).join("vkd3d_shader.h").exists() {
        return Err(format!("vkd3d's headers are not in {SYSTEM_HEADERS}. docs/checks.md says what to install").into());
    }
    let folder = tempfile::tempdir()?;
    let prefix = folder.path();
    install(&InstallArguments { prefix: prefix.into(), destdir: None, profile: "checks".into() })?;
    let cases = [
        ("own-header", client(prefix, &prefix.join("include/hilsa"), &["lib/libhilsa_capi.so"])?),
        (
            "vkd3d-header",
            client(
                prefix,
                Path::new(SYSTEM_HEADERS),
                &["lib/hilsa/libvkd3d-shader.so.1", "lib/hilsa/utils/libvkd3d-utils.so.1"],
            )?,
        ),
        ("dxcompiler", dxc_client(prefix)?),
        ("cmake", cmake(prefix)?),
    ];
    Ok(cases.into_iter().map(|(name, verdict)| (name.into(), verdict)).collect())
}

/// Runs commands until one fails, and gives the last one's output.
pub fn in_turn<const N: usize>(commands: [&mut Command; N]) -> Result<std::result::Result<String, String>> {
    let mut last = Ok(String::new());
    for command in commands {
        last = process::run(command)?.into_result();
        if last.is_err() {
            break;
        }
    }
    Ok(last)
}

fn client(prefix: &Path, headers: &Path, libraries: &[&str]) -> Result<Verdict> {
    let (program, mut build) = (prefix.join("client"), Command::new("gcc"));
    build
        .args(["-Wall", "-Wextra", "-Werror", "-fanalyzer", "-pthread", "-I"])
        .arg(headers)
        .arg("-I")
        .arg(prefix.join("include/hilsa"));
    build.arg(repository().join("crates/hilsa-capi/tests/client.c")).arg("-o").arg(&program);
    for library in libraries.iter().map(|library| prefix.join(library)) {
        build.arg(&library).arg(format!("-Wl,-rpath,{}", library.parent().unwrap_or(prefix).display()));
    }
    let mut run = Command::new("valgrind");
    run.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]).arg(&program);
    Ok(in_turn([&mut build, &mut run])?.into())
}

pub fn dxc_client_source(name: &str) -> PathBuf {
    repository().join("crates/hilsa-capi/tests").join(name)
}

/// Names the first line in which two texts differ.
pub fn first_difference(expected: &str, printed: &str) -> std::result::Result<(), String> {
    let [expected, printed] = [expected, printed].map(|text| text.lines().chain(["(the end)"]));
    match expected.zip(printed).find(|lines| lines.0 != lines.1) {
        Some((expected, printed)) => Err(format!("DXC has `{}`, and Hilsa `{}`", expected.trim(), printed.trim())),
        None => Ok(()),
    }
}

/// Whether `dxc_client.c` has printed what it prints with Microsoft's library.
pub fn has_dxcs_transcript(printed: std::result::Result<String, String>) -> Result<Verdict> {
    let expected = std::fs::read_to_string(dxc_client_source("dxc_client.txt"))?;
    Ok(printed.and_then(|printed| first_difference(&expected, &printed)).into())
}

fn dxc_client(prefix: &Path) -> Result<Verdict> {
    let (program, [mut build, mut run]) = (prefix.join("dxc_client"), ["gcc", "valgrind"].map(Command::new));
    build.args(["-Wall", "-Wextra", "-Werror", "-o"]).arg(&program).arg(dxc_client_source("dxc_client.c")).arg("-ldl");
    run.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]).arg(&program).arg("libdxcompiler.so");
    has_dxcs_transcript(in_turn([&mut build, run.env("LD_LIBRARY_PATH", prefix.join("lib/hilsa"))])?)
}

/// Builds the example, changes a file that a shader includes, and sees that shader compiled again.
fn cmake(prefix: &Path) -> Result<Verdict> {
    let (examples, build) = (prefix.join("examples"), prefix.join("build"));
    let [mut copy, mut configure, mut first, mut touch, mut second] =
        ["cp", "cmake", "ninja", "touch", "ninja"].map(Command::new);
    copy.arg("-r").arg(repository().join("examples")).arg(&examples);
    configure
        .args(["-G", "Ninja", "-S"])
        .arg(examples.join("cmake"))
        .arg("-B")
        .arg(&build)
        .env("CMAKE_PREFIX_PATH", prefix);
    touch.args(["-d", "2 seconds"]).arg(examples.join("palette.hlsli"));
    let log = in_turn([&mut copy, &mut configure, first.current_dir(&build), &mut touch, second.current_dir(&build)])?;
    let is_rebuilt =
        |log: String| if log.contains("rings.spv") { Ok(()) } else { Err(format!("nothing was built again: {log}")) };
    Ok(log.and_then(is_rebuilt).into())
}
