//! The suites, and what they share.

mod bytecode;
mod clients;
mod comparison;
mod direct3d9;
mod dxc_spirv;
mod effects;
pub mod fuzzing;
mod listings;
mod pipelines;
mod pixel1;
mod random;
mod random_vulkan;
mod scripts;
mod table;
mod to_dxil;
mod translation;
mod windows;

pub use table::{SUITES, Suite};

use crate::corpus::{self, Form, Job};
use crate::results::{Results, Verdict};
use crate::sample::Sample;
use crate::{Result, process, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds a package, and gives the path of one of its programs.
fn build(package: &str, program: &str) -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(repository().join("target"), PathBuf::from);
    let mut build = Command::new(env!("CARGO"));
    // With the same packages named each time, their dependencies keep their features and are built once.
    build.args(["build", "--quiet", "--profile", "checks", "--package", "hilsa-cli", "--package", package]);
    if !process::run_to_end(build.arg("--target-dir").arg(&target).current_dir(repository()))? {
        return Err(format!("{package} does not build").into());
    }
    Ok(repository().join(target).join("checks").join(program).with_extension(std::env::consts::EXE_EXTENSION))
}

pub struct Context {
    shared: PathBuf,
    program: PathBuf,
    jobs: Vec<Job>,
    only: String,
    /// The jobs and files that the running suite takes.
    pub sample: Sample,
    /// The samples whose figures must be good enough. A full run has all that a quick run could take, so that it shows
    /// whatever some later commit's rotation would.
    pub judged_samples: Vec<Sample>,
    /// How many random programs there are.
    programs: u64,
}

impl Context {
    /// Builds the `hilsa` program, unless `HILSA_PROGRAM` holds the full path of one.
    pub fn new(shared: &Path, only: &str, programs: u64) -> Result<Context> {
        if !shared.join("corpus/jobs.tsv").exists() {
            return Err(format!("there is no corpus in {}; name its folder with --shared", shared.display()).into());
        }
        let shared = shared.canonicalize()?;
        let program =
            std::env::var_os("HILSA_PROGRAM").map_or_else(|| build("hilsa-cli", "hilsa"), |path| Ok(path.into()))?;
        Ok(Context {
            jobs: corpus::read_jobs(&shared.join("corpus"))?,
            shared,
            program,
            only: only.into(),
            sample: Sample::WHOLE,
            judged_samples: vec![Sample::WHOLE],
            programs,
        })
    }

    /// Whether the run takes a job, a file, or a case whose name starts with that of one.
    pub fn includes(&self, name: &str) -> bool {
        name.contains(&self.only) && self.sample.includes(name)
    }

    /// Runs in the corpus's folder, so that messages name files by short paths.
    fn hilsa(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(subcommand).current_dir(self.shared.join("corpus"));
        command
    }

    fn jobs(&self, form: Form) -> Vec<&Job> {
        self.jobs.iter().filter(|job| job.form() == form && self.includes(&job.id)).collect()
    }

    /// The folder of Microsoft's `ID.bin` and `ID.asm`.
    fn reference(&self) -> Result<PathBuf> {
        corpus::build(&self.shared, &self.jobs)
    }

    /// Compiles a job's source with Hilsa. The target follows from the extension of `output`.
    fn compile(&self, job: &Job, output: &Path) -> Result<std::result::Result<String, String>> {
        let mut command = self.hilsa("compile");
        Ok(process::run(command.arg(&job.source).args(job.hlsl_options()).arg("-o").arg(output))?.into_result())
    }

    /// The names of the chosen files in a folder that have an extension, each behind `prefix`.
    fn files(&self, folder: &Path, prefix: &str, extension: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in folder.read_dir()? {
            names.push(format!("{prefix}{}", entry?.file_name().display()));
        }
        names.retain(|name| name.ends_with(extension) && self.includes(name));
        Ok(names)
    }

    /// Judges each of `jobs`, given an empty folder to work in.
    fn judge_jobs(&self, jobs: &[&Job], judge: impl Fn(&Job, &Path) -> Result<Verdict> + Sync) -> Result<Results> {
        let judge = |job: &&Job| Ok((job.id.clone(), judge(job, tempfile::tempdir()?.path())?));
        Ok(process::on_all_cores(jobs, judge)?.into_iter().collect())
    }
}
