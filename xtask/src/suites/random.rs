//! Random programs: Hilsa's DXBC against the unoptimised source and against FXC's, and HLSL 2021 against DXC.

use super::{Context, Results, Verdict};
use crate::programs::{self, Program};
use crate::{Result, corpus, process};
use std::path::{Path, PathBuf};

const TRIALS: [&str; 2] = ["--trials", "24"];

struct Case {
    name: String,
    profile: &'static str,
    has_16bit_types: bool,
    source: PathBuf,
}

impl Context {
    pub(super) fn seeds(&self) -> impl Iterator<Item = u64> {
        (0..self.programs).filter(|seed| self.includes(&seed.to_string()))
    }

    fn write_programs(&self, folder: &Path, generate: fn(u64) -> Program) -> Result<Vec<Case>> {
        let write = |seed: u64| {
            let (Program { profile, has_16bit_types, source }, path) =
                (generate(seed), folder.join(format!("{seed}.hlsl")));
            std::fs::write(&path, source)?;
            Ok(Case { name: seed.to_string(), profile, has_16bit_types, source: path })
        };
        self.seeds().map(write).collect()
    }

    /// Judges the path of each case's DXBC.
    fn judge_programs(
        &self,
        cases: &[Case],
        judge: impl Fn(&Case, &Path) -> Result<Verdict> + Sync,
    ) -> Result<Vec<(String, Verdict)>> {
        process::on_all_cores(cases, |case| {
            let (mut compile, ours) = (self.hilsa("compile"), case.source.with_extension("dxbc"));
            compile.arg(&case.source).args(["--profile", case.profile, "-o"]).arg(&ours);
            let verdict = match process::run(&mut compile)?.into_result() {
                Ok(_) => judge(case, &ours)?,
                Err(message) => Verdict::Failed(message),
            };
            Ok((case.name.clone(), verdict))
        })
    }

    /// Compiles with FXC, or with DXC for a model of 6, and gives the folder of the outputs.
    fn compile_with_microsoft(
        &self,
        cases: &[Case],
        folder: &Path,
        model: Option<&str>,
        option: &str,
    ) -> Result<PathBuf> {
        let (list, made) = (folder.join("jobs.tsv"), folder.join(format!("made{}", &option[..3])));
        let row = |case: &Case| {
            let (stage, own_model) = case.profile.split_at(3);
            let types = if case.has_16bit_types { " -enable-16bit-types" } else { "" };
            format!("{0}\t{0}.hlsl\t{stage}{1}\tmain\t{option}{types}\n", case.name, model.unwrap_or(own_model))
        };
        let rows: String = cases.iter().map(row).collect();
        std::fs::write(&list, format!("id\tsource\tprofile\tentry\toptions\n{rows}"))?;
        let mut compiler = corpus::reference(&self.shared);
        process::run_to_end(compiler.arg("corpus").arg(list).arg("-o").arg(&made).stderr(std::process::Stdio::null()))?;
        if !made.join("times.tsv").exists() {
            return Err("Microsoft's compiler did not run".into());
        }
        Ok(made)
    }

    /// Compares the sources themselves with DXC's DXIL. What it refuses is skipped.
    fn ask_dxc(&self, cases: &[Case], folder: &Path, option: &str) -> Result<Vec<(String, Verdict)>> {
        let made = self.compile_with_microsoft(cases, folder, None, option)?;
        process::on_all_cores(cases, |case| {
            let theirs = made.join(format!("{}.bin", case.name));
            let mut options = vec!["--profile", case.profile, "--by-name", TRIALS[0], TRIALS[1]];
            options.extend(case.has_16bit_types.then_some("--enable-16bit-types"));
            let is_made = theirs.with_extension("asm").exists();
            Ok((
                case.name.clone(),
                if is_made { self.diff(&theirs, &case.source, &options)? } else { Verdict::Skipped },
            ))
        })
    }

    /// Compares with FXC, or with DXC for a `model` of 6. What they refuse is skipped.
    fn ask_microsoft(
        &self,
        cases: &[Case],
        folder: &Path,
        model: Option<&str>,
        option: &str,
    ) -> Result<Vec<(String, Verdict)>> {
        let made = self.compile_with_microsoft(cases, folder, model, option)?;
        self.judge_programs(cases, |case, ours| {
            let theirs = made.join(format!("{}.bin", case.name));
            if theirs.with_extension("asm").exists() { self.diff(&theirs, ours, &TRIALS) } else { Ok(Verdict::Skipped) }
        })
    }
}

/// The source runs in the interpreter, and the DXBC in the JIT.
pub fn against_unoptimised(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let verdicts =
        context.judge_programs(&context.write_programs(folder.path(), programs::generate)?, |case, ours| {
            let options = ["--profile", case.profile, "--skip-optimization", "--backend", "cpu", TRIALS[0], TRIALS[1]];
            context.diff(&case.source, ours, &options)
        })?;
    Ok(verdicts.into_iter().collect())
}

/// FXC has faults of its own, so a disagreement stands only if neither `/Od` nor DXC sides with Hilsa.
pub fn against_fxc(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let mut cases = context.write_programs(folder.path(), programs::generate)?;
    let mut results: Results = context.ask_microsoft(&cases, folder.path(), None, "-O1")?.into_iter().collect();
    for (judge, model, option) in [("FXC with /Od", None, "-Od"), ("DXC", Some("6_0"), "-HV 2018")] {
        cases.retain(|case| results.failures.contains_key(&case.name));
        if cases.is_empty() {
            break;
        }
        let mut agreed = context.ask_microsoft(&cases, folder.path(), model, option)?;
        agreed.retain(|(_, verdict)| matches!(verdict, Verdict::Passed));
        let names: Vec<_> = agreed.into_iter().map(|(name, _)| name).collect();
        eprintln!("{judge} sides with Hilsa on {} of {} programs: {}", names.len(), cases.len(), names.join(" "));
        results.failures.retain(|name, _| !names.contains(name));
        results.passed.extend(names);
    }
    Ok(results)
}

/// Hilsa's reading of each source in HLSL 2021 against DXC's DXIL. DXC's optimiser takes it that signed integers never
/// overflow, and has faults of its own, so a program that it refuses or changes is tried again with `-Od`.
pub fn against_dxc(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let mut cases = context.write_programs(folder.path(), programs::generate_for_dxc)?;
    let mut verdicts = context.ask_dxc(&cases, folder.path(), "-O3")?;
    verdicts.retain(|(_, verdict)| matches!(verdict, Verdict::Passed));
    cases.retain(|case| !verdicts.iter().any(|(name, _)| *name == case.name));
    if !cases.is_empty() {
        let again = context.ask_dxc(&cases, folder.path(), "-Od")?;
        let names: Vec<_> = again.iter().filter(|it| matches!(it.1, Verdict::Passed)).map(|it| it.0.as_str()).collect();
        eprintln!("DXC with -Od sides with Hilsa on {} of {} programs: {}", names.len(), cases.len(), names.join(" "));
        verdicts.extend(again);
    }
    Ok(verdicts.into_iter().collect())
}
