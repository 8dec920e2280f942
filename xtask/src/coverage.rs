//! How many lines of each crate plain `cargo test` runs.
//!
//! Cargo starts this program in place of `rustc` for the workspace's crates, so only those are instrumented.

use crate::{Result, process, repository};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

/// Set while this program stands in for `rustc`.
const WRAPPER_VARIABLE: &str = "HILSA_INSTRUMENT";
/// The crates that must have the higher share of their lines run.
const COMPILER_CRATES: [&str; 6] = ["hilsa", "hilsa-emit", "hilsa-formats", "hilsa-hlsl", "hilsa-ir", "hilsa-lift"];
const LEAST_PERCENT_OF_COMPILER: f64 = 80.0;
const LEAST_PERCENT_OF_OTHERS: f64 = 70.0;

#[derive(clap::Args)]
pub struct CoverageArguments {
    /// The folder with llvm-cov and llvm-profdata of rustc's LLVM version [default: that of rustup's llvm-tools]
    #[arg(long, value_name = "DIR", env = "HILSA_LLVM_TOOLS")]
    llvm_tools: Option<PathBuf>,
}

/// Runs the compiler, if Cargo has started this program to do so.
pub fn wrap_compiler() -> Option<ExitCode> {
    std::env::var_os(WRAPPER_VARIABLE)?;
    let mut arguments = std::env::args_os().skip(1);
    let mut compiler = Command::new(arguments.next()?);
    compiler.args(arguments);
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    if package.starts_with(repository().join("crates")) {
        compiler.args(["-C", "instrument-coverage"]);
    }
    Some(ExitCode::from(u8::from(!compiler.status().is_ok_and(|status| status.success()))))
}

/// Prints the table, and says whether the tests pass and every crate reaches its share.
pub fn measure(arguments: &CoverageArguments) -> Result<bool> {
    let tools = arguments.llvm_tools.clone().map_or_else(rustup_tools, Ok)?;
    process::run(Command::new(tools.join("llvm-cov")).arg("--version"))?;
    let target = repository().join("target/coverage");
    let (programs, profiles) = (build(&target)?, tempfile::tempdir()?);
    let merged = target.join("tests.profdata");
    let mut tests = cargo_test(&target)?;
    tests.args(["--quiet", "--no-fail-fast"]).env("LLVM_PROFILE_FILE", profiles.path().join("%4m.profraw"));
    let tests_pass = tests.stdout(std::io::stderr()).status()?.success();
    merge(&tools, profiles.path(), &merged)?;
    let files = parse_lcov(&export(&tools, &merged, &programs)?, &repository().join("crates"));
    let missed = target.join("missed.txt");
    fs::write(&missed, missed_lines(&files))?;
    let (table, is_enough) = table(&files);
    println!("{table}\nThe lines that never ran are in {}", missed.display());
    Ok(tests_pass && is_enough)
}

fn rustup_tools() -> Result<PathBuf> {
    let libraries = process::run(Command::new("rustc").args(["--print", "target-libdir"]))?.into_result()?;
    Ok(Path::new(libraries.trim()).with_file_name("bin"))
}

/// Leaves out the examples in documentation, which a stable compiler cannot instrument.
fn cargo_test(target: &Path) -> Result<Command> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--workspace", "--locked", "--tests", "--target-dir"]).arg(target).current_dir(repository());
    cargo.env("RUSTC_WORKSPACE_WRAPPER", std::env::current_exe()?).env(WRAPPER_VARIABLE, "1");
    Ok(cargo)
}

/// Builds the tests, and gives the paths of those and of the programs that they start.
fn build(target: &Path) -> Result<Vec<PathBuf>> {
    let mut cargo = cargo_test(target)?;
    // What a build script runs of Hilsa is no test.
    cargo.env("LLVM_PROFILE_FILE", target.join("build-script.profraw"));
    let built =
        cargo.args(["--no-run", "--message-format", "json-render-diagnostics"]).stderr(Stdio::inherit()).output()?;
    if !built.status.success() {
        return Err("the tests do not build".into());
    }
    let program = |line: &str| {
        let artifact: Value = serde_json::from_str(line).ok()?;
        let is_measured = Path::new(artifact["manifest_path"].as_str()?).starts_with(repository().join("crates"));
        artifact["executable"].as_str().filter(|_| is_measured).map(PathBuf::from)
    };
    Ok(String::from_utf8(built.stdout)?.lines().filter_map(program).collect())
}

/// Adds up the profiles in a folder.
fn merge(tools: &Path, profiles: &Path, merged: &Path) -> Result<()> {
    let raw = profiles.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let mut merge = Command::new(tools.join("llvm-profdata"));
    process::run(merge.args(["merge", "--sparse", "-o"]).arg(merged).args(raw))?.into_result()?;
    Ok(())
}

/// How often each line ran, in the format of `lcov`.
fn export(tools: &Path, merged: &Path, programs: &[PathBuf]) -> Result<String> {
    let mut export = Command::new(tools.join("llvm-cov"));
    export.args(["export", "--format=lcov", "--skip-functions", "--instr-profile"]).arg(merged);
    export.args(programs.iter().map(|program| format!("--object={}", program.display())));
    Ok(process::run(&mut export)?.into_result()?)
}

/// For each source file, the number of each line that has code and whether it ran.
type Files = BTreeMap<String, Vec<(u32, bool)>>;

/// Keeps the files of the product, named from the folder `crates`.
fn parse_lcov(text: &str, crates: &Path) -> Files {
    let file = |record: &str| {
        let path = Path::new(record.lines().find_map(|line| line.strip_prefix("SF:"))?).strip_prefix(crates).ok()?;
        let name = path.to_str()?.replace('\\', "/");
        let is_test = name.contains("/tests/") || name.ends_with("tests.rs") || name.starts_with("hilsa-expect/");
        let counts = record.lines().filter_map(|line| line.strip_prefix("DA:")?.split_once(','));
        (!is_test)
            .then(|| (name, counts.filter_map(|(line, count)| Some((line.parse().ok()?, count != "0"))).collect()))
    };
    text.split("end_of_record").filter_map(file).collect()
}

/// A row for each crate, and whether each reaches its share.
fn table(files: &Files) -> (String, bool) {
    let mut crates: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (name, lines) in files {
        let (ran, all) = crates.entry(name.split('/').next().unwrap_or(name)).or_default();
        (*ran, *all) = (*ran + lines.iter().filter(|line| line.1).count(), *all + lines.len());
    }
    let (mut text, mut is_enough) = ("| crate | lines | run |\n| --- | --- | --- |\n".to_owned(), !crates.is_empty());
    for (name, (ran, all)) in crates {
        let percent = 100.0 * ran as f64 / all as f64;
        let least = if COMPILER_CRATES.contains(&name) { LEAST_PERCENT_OF_COMPILER } else { LEAST_PERCENT_OF_OTHERS };
        let remark = if percent < least { format!(", below {least}%") } else { String::new() };
        is_enough &= remark.is_empty();
        _ = writeln!(text, "| `{name}` | {all} | {percent:.1}%{remark} |");
    }
    (text, is_enough)
}

/// A line for each file that has lines which never ran, with their numbers.
fn missed_lines(files: &Files) -> String {
    let mut text = String::new();
    for (name, lines) in files.iter().filter(|(_, lines)| lines.iter().any(|line| !line.1)) {
        _ = write!(text, "{name}: {} of {}:", lines.iter().filter(|line| !line.1).count(), lines.len());
        for run in lines.chunk_by(|a, b| a.1 == b.1).filter(|run| !run[0].1) {
            _ = match run {
                [(first, _), .., (last, _)] => write!(text, " {first}-{last}"),
                _ => write!(text, " {}", run[0].0),
            };
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_counted_by_crate_and_tests_are_left_out() {
        let lcov = "SF:/crates/hilsa/src/a.rs\nDA:1,5\nDA:2,0\nDA:4,0\nDA:5,1\nDA:9,0\nend_of_record\n\
                    SF:/crates/hilsa/tests/b.rs\nDA:1,1\nend_of_record\n\
                    SF:/crates/hilsa-cpu/src/c.rs\nDA:1,1\nend_of_record\nSF:/elsewhere/d.rs\nDA:1,0\nend_of_record\n";
        let files = parse_lcov(lcov, Path::new("/crates"));
        assert_eq!(missed_lines(&files), "hilsa/src/a.rs: 3 of 5: 2-4 9\n");
        let (table, is_enough) = table(&files);
        assert!(table.ends_with("| `hilsa` | 5 | 40.0%, below 80% |\n| `hilsa-cpu` | 1 | 100.0% |\n") && !is_enough);
    }
}
