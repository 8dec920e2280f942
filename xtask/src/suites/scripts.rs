//! The corpus's `.shader_test` files and the project's own, and its `.test` files, through `hilsa test`.

use super::{Context, Results, Verdict};
use crate::{Result, process, recording, repository};
use serde_json::Value;
use std::path::PathBuf;

#[derive(PartialEq)]
pub enum Compiler {
    Hilsa,
    Microsoft,
}

/// A file, and the folder from which its name leads to it.
type Script = (PathBuf, String);

pub fn run(context: &Context, backend: &str, route: &str, compiler: Compiler) -> Result<Results> {
    let mut scripts = Vec::new();
    for (base, folder) in [(context.shared.join("corpus"), "shader-tests"), (repository().into(), "tests")] {
        let names = context.files(&base.join(folder), &format!("{folder}/"), ".shader_test")?;
        scripts.extend(names.into_iter().map(|name| (base.clone(), name)));
    }
    // On the CPU, this file's one draw takes thousands of millions of steps.
    scripts.retain(|(_, name)| backend == "vulkan" || !name.ends_with("/rasteriser-ordered-views.shader_test"));
    let outside = recording::command(&context.shared)?;
    // A process for each file, so that a crash in the driver costs no more than that.
    let command = |(base, name): &Script| {
        let mut command = context.hilsa("test");
        command.current_dir(base).args([name, "--strict", "--json", "--backend", backend, "--route", route]);
        if compiler == Compiler::Microsoft {
            command.args(["--compiler", &outside]);
        }
        command
    };
    if compiler == Compiler::Microsoft {
        let requests = tempfile::tempdir()?;
        process::on_all_cores(&scripts, |script| {
            process::run(command(script).arg("--compile-only").env(recording::REQUESTS_VARIABLE, requests.path()))
        })?;
        recording::answer_requests(&context.shared, requests.path())?;
    }
    let verdicts =
        process::on_all_cores(&scripts, |script| read_verdicts(&script.1, process::run(&mut command(script))?))?;
    Ok(verdicts.into_iter().flatten().collect())
}

/// The `.test` files of LLVM's offload test suite.
pub fn offload(context: &Context, backend: &str, route: &str) -> Result<Results> {
    let (corpus, mut names) = (context.shared.join("corpus"), Vec::new());
    let mut folders = vec![String::from("offload-tests")];
    while let Some(folder) = folders.pop() {
        names.extend(context.files(&corpus.join(&folder), &format!("{folder}/"), ".test")?);
        let inner = corpus.join(&folder).read_dir()?.flatten().filter(|entry| entry.path().is_dir());
        folders.extend(inner.map(|entry| format!("{folder}/{}", entry.file_name().display())));
    }
    let verdicts = process::on_all_cores(&names, |name| {
        read_verdicts(
            name,
            process::run(context.hilsa("test").args([name, "--json", "--backend", backend, "--route", route]))?,
        )
    })?;
    Ok(verdicts.into_iter().flatten().collect())
}

fn read_verdicts(file: &str, finished: process::Finished) -> Result<Vec<(String, Verdict)>> {
    match finished.status {
        Some(0 | 1) => {}
        Some(2) => return Err(format!("{file}: {}{}", finished.output, finished.errors.trim()).into()),
        _ => return Ok(vec![(file.into(), finished.into_result().into())]),
    }
    let read = |line: &str| {
        let check: Value = serde_json::from_str(line)?;
        let verdict = match check["outcome"].as_str() {
            Some("passed") => Verdict::Passed,
            Some("skipped") => Verdict::Skipped,
            _ => Verdict::Failed(check["message"].as_str().unwrap_or_default().into()),
        };
        let model = check["model"].as_str().map(|model| format!(" {model}")).unwrap_or_default();
        Ok((format!("{file}:{}{model}", check["line"]), verdict))
    };
    finished.output.lines().map(read).collect()
}
