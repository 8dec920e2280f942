//! Random programs: Hilsa's DXBC against the unoptimised source, and against FXC's.

use super::{Context, Results, Verdict};
use crate::programs::{self, Program};
use crate::{Result, corpus, process};
use std::path::{Path, PathBuf};

const TRIALS: [&str; 2] = ["--trials", "24"];

struct Case {
    name: String,
    profile: &'static str,
    source: PathBuf,
}

impl Context {
    fn write_programs(&self, folder: &Path) -> Result<Vec<Case>> {
        let write = |seed: u64| {
            let (Program { profile, source }, path) = (programs::generate(seed), folder.join(format!("{seed}.hlsl")));
            std::fs::write(&path, source)?;
            Ok(Case { name: seed.to_string(), profile, source: path })
        };
        (0..self.programs).filter(|seed| seed.to_string().contains(&self.only)).map(write).collect()
    }

    /// Judges the path of each case's DXBC.
    fn judge_programs(
        &self,
        cases: &[Case],
        judge: impl Fn(&Case, &Path) -> Result<Verdict> + Sync,
    ) -> Result<Results> {
        let verdicts = process::on_all_cores(cases, |case| {
            let (mut compile, ours) = (self.hilsa("compile"), case.source.with_extension("dxbc"));
            compile.arg(&case.source).args(["--profile", case.profile, "-o"]).arg(&ours);
            let verdict = match process::run(&mut compile)?.into_result() {
                Ok(_) => judge(case, &ours)?,
                Err(message) => Verdict::Failed(message),
            };
            Ok((case.name.clone(), verdict))
        })?;
        Ok(verdicts.into_iter().collect())
    }
}

/// The source runs in the interpreter, and the DXBC in the JIT.
pub fn against_unoptimised(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    context.judge_programs(&context.write_programs(folder.path())?, |case, ours| {
        let options = ["--profile", case.profile, "--skip-optimization", "--backend", "cpu", TRIALS[0], TRIALS[1]];
        context.diff(&case.source, ours, &options)
    })
}

/// FXC's optimiser has faults of its own, so where it disagrees `/Od` decides. What FXC refuses is skipped.
pub fn against_fxc(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let cases = context.write_programs(folder.path())?;
    let judge = |cases: &[Case], option: &str| {
        let (list, made) = (folder.path().join("jobs.tsv"), folder.path().join(format!("fxc{option}")));
        let row = |case: &Case| format!("{0}\t{0}.hlsl\t{1}\tmain\t{option}\n", case.name, case.profile);
        let rows: String = cases.iter().map(row).collect();
        std::fs::write(&list, format!("id\tsource\tprofile\tentry\toptions\n{rows}"))?;
        let mut fxc = corpus::reference(&context.shared);
        process::run_to_end(fxc.arg("corpus").arg(list).arg("-o").arg(&made).stderr(std::process::Stdio::null()))?;
        if !made.join("times.tsv").exists() {
            return Err("FXC did not run".into());
        }
        context.judge_programs(cases, |case, ours| {
            let theirs = made.join(format!("{}.bin", case.name));
            if theirs.with_extension("asm").exists() {
                context.diff(&theirs, ours, &TRIALS)
            } else {
                Ok(Verdict::Skipped)
            }
        })
    };
    let first: Results = judge(&cases, "-O1")?;
    let doubtful: Vec<Case> = cases.into_iter().filter(|case| first.failures.contains_key(&case.name)).collect();
    if doubtful.is_empty() {
        return Ok(first);
    }
    let second = judge(&doubtful, "-Od")?;
    Ok(Results { passed: first.passed + second.passed, skipped: first.skipped + second.skipped, ..second })
}
