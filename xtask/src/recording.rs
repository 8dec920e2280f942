//! FXC's and DXC's answers for the shaders of tests, compiled in one batch and kept.
//!
//! Starting Wine for each shader would take a quarter of an hour. Instead a first pass of `hilsa test` notes each
//! request, one process answers them all, and the real pass replays the answers.

use crate::{Result, corpus, process};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// The shell's status for a command that could not run, which `hilsa test` does not take for a rejection.
const COULD_NOT_RUN: i32 = 127;

#[derive(clap::Args)]
pub struct ReplayArguments {
    shared: PathBuf,
    source: PathBuf,
    profile: String,
    output: PathBuf,
    #[arg(allow_hyphen_values = true)]
    options: Vec<String>,
}

/// Set in the first pass, to a folder for the requests that have no answer yet.
pub const REQUESTS_VARIABLE: &str = "HILSA_REQUESTS";

/// The `--compiler` of `hilsa test`.
pub fn command(shared: &Path) -> Result<String> {
    let this = std::env::current_exe()?;
    Ok(format!("'{}' replay '{}' {{source}} {{profile}} {{output}} --", this.display(), shared.display()))
}

fn answers() -> Result<PathBuf> {
    let folder = corpus::cache()?.join("hilsa-tests");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Gives the recorded answer to one request: whether the shader compiled.
pub fn replay(arguments: &ReplayArguments) -> Result<bool> {
    answer(arguments).inspect_err(|error| {
        eprintln!("{error}");
        std::process::exit(COULD_NOT_RUN)
    })
}

fn answer(arguments: &ReplayArguments) -> Result<bool> {
    let source = fs::read(&arguments.source)?;
    let mut hasher = DefaultHasher::new();
    (&source, &arguments.profile, &arguments.options).hash(&mut hasher);
    let key = format!("{:016x}", hasher.finish());
    let (accepted, rejected) = (answers()?.join(format!("{key}.bin")), answers()?.join(format!("{key}.rejected")));
    if !accepted.exists() && !rejected.exists() {
        let note = |folder: &Path| {
            fs::write(folder.join(format!("{key}.hlsl")), &source)?;
            let row = format!("{key}\t{key}.hlsl\t{}\tmain\t{}\n", arguments.profile, arguments.options.join(" "));
            fs::write(folder.join(format!("{key}.job")), row)
        };
        if let Some(folder) = std::env::var_os(REQUESTS_VARIABLE) {
            note(Path::new(&folder))?;
            return Ok(false);
        }
        let folder = tempfile::tempdir()?;
        note(folder.path())?;
        answer_requests(&arguments.shared, folder.path())?;
    }
    if rejected.exists() {
        eprint!("{}", String::from_utf8_lossy(&fs::read(rejected)?));
        return Ok(false);
    }
    fs::copy(accepted, &arguments.output)?;
    Ok(true)
}

/// Compiles every request noted in `folder`, and records the answers.
pub fn answer_requests(shared: &Path, folder: &Path) -> Result<()> {
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "job") {
            rows.push(fs::read_to_string(path)?);
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    let (jobs, answers) = (folder.join("jobs.tsv"), answers()?);
    fs::write(&jobs, format!("id\tsource\tprofile\tentry\toptions\n{}", rows.concat()))?;
    // Beside the answers, so that each can be moved into place whole.
    let made = tempfile::tempdir_in(&answers)?;
    let (made, log) = (made.path(), folder.join("log"));
    let mut command = corpus::reference(shared);
    process::run_to_end(command.arg("corpus").arg(jobs).arg("-o").arg(made).stderr(fs::File::create(&log)?))?;
    if !made.join("times.tsv").exists() {
        return Err(format!("FXC and DXC did not run: {}", fs::read_to_string(log)?).into());
    }
    let times = fs::read_to_string(made.join("times.tsv"))?;
    for key in rows.iter().filter_map(|row| row.split('\t').next()) {
        let (bytecode, messages) = (made.join(format!("{key}.bin")), made.join(format!("{key}.bin.log")));
        if times.contains(key) {
            fs::rename(bytecode, answers.join(format!("{key}.bin")))?;
        } else {
            let messages = fs::read(messages).unwrap_or_else(|_| b"the compiler gave no message".into());
            // Messages name the source by a temporary path, which is different in each run.
            let messages = String::from_utf8_lossy(&messages).into_owned();
            let lines = messages.lines().map(|line| line.split_once(".hlsl").map_or(line, |parts| parts.1));
            fs::write(answers.join(format!("{key}.rejected")), lines.collect::<Vec<_>>().join("\n"))?;
        }
    }
    Ok(())
}
