//! The corpus's jobs, and what Microsoft's compilers make of them.

use crate::{Result, process};
use std::path::{Path, PathBuf};
use std::process::Command;

/// One compilation that Microsoft's compilers accept.
pub struct Job {
    pub id: String,
    /// From the folder of the corpus.
    pub source: PathBuf,
    pub profile: String,
    pub entry: String,
    pub options: Vec<String>,
}

/// The form that Microsoft's compiler gives a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Dxbc,
    Dxil,
    D3dbc,
    Effect,
}

impl Job {
    pub fn form(&self) -> Form {
        match self.profile.split('_').collect::<Vec<_>>()[..] {
            ["fx", ..] => Form::Effect,
            [_, "4" | "5", ..] => Form::Dxbc,
            [_, "6", ..] => Form::Dxil,
            _ => Form::D3dbc,
        }
    }

    /// The options that make `hilsa` read the source as FXC did.
    pub fn hlsl_options(&self) -> Vec<&str> {
        let options = self.options.iter().filter_map(|option| match option.as_str() {
            "-Zpr" => Some("--row-major"),
            "-enable_unbounded_descriptor_tables" => Some("--unbounded-tables"),
            "-Od" => Some("--skip-optimization"),
            "-Gec" => Some("--backwards-compatible"),
            other => other.starts_with("-D").then_some(other),
        });
        options.chain(["--profile", &self.profile, "--entry", &self.entry]).collect()
    }
}

pub fn read_jobs(corpus: &Path) -> Result<Vec<Job>> {
    read_list(&corpus.join("jobs.tsv"))
}

pub fn read_list(list: &Path) -> Result<Vec<Job>> {
    let parse = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [id, source, profile, entry, options] => Ok(Job {
            id: id.into(),
            source: source.into(),
            profile: profile.into(),
            entry: entry.into(),
            options: options.split_whitespace().map(String::from).collect(),
        }),
        _ => Err(format!("{} has a line without five fields: {line}", list.display()).into()),
    };
    std::fs::read_to_string(list)?.lines().skip(1).map(parse).collect()
}

/// Where `ref.py` keeps what it makes.
pub fn cache() -> Result<PathBuf> {
    let home = || std::env::home_dir().map(|home| home.join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home);
    Ok(cache.ok_or("there is no home folder")?.join("shader-reference"))
}

/// Microsoft's compilers.
pub fn reference(shared: &Path) -> Command {
    let mut command = Command::new("python3");
    command.arg(shared.join("reference/ref.py"));
    command
}

/// A program for Windows, in the Wine prefix that `ref.py` makes.
pub fn wine(program: &Path) -> Result<Command> {
    let mut command = Command::new("wine");
    command.arg(program).env("WINEPREFIX", cache()?.join("prefix")).env("WINEDEBUG", "-all");
    command.env("WINEDLLOVERRIDES", "d3dcompiler_47=n;mscoree=;mshtml=;winedbg.exe=d");
    Ok(command)
}

/// The folder that holds `ID.bin` and `ID.asm` for each job. Makes them if they are not there.
pub fn build(shared: &Path, jobs: &[Job]) -> Result<PathBuf> {
    let folder = cache()?.join("corpus");
    let is_built = |job: &Job| job.profile == "fx_2_0" || folder.join(format!("{}.asm", job.id)).exists();
    if !jobs.iter().all(is_built) {
        eprintln!("compiling the corpus with FXC and DXC");
        if !process::run_to_end(reference(shared).args(["corpus", "-o"]).arg(&folder))? {
            return Err("FXC and DXC could not compile the corpus".into());
        }
    }
    Ok(folder)
}
