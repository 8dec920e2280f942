//! `hilsa diff`: what it catches, and what it finds between FXC and DXC.

use super::{Context, Results, Verdict};
use crate::corpus::{Form, Job};
use crate::mutation::Mutator;
use crate::results::WHOLE_RUN;
use crate::sample::Sample;
use crate::{Result, process};
use std::path::{Path, PathBuf};

const MUTANTS_FOR_EACH_JOB: usize = 2;
const LEAST_SHARE_CAUGHT: f64 = 0.98;
const EQUIVALENT_MUTANTS: &str = include_str!("../../equivalent-mutants.txt");

impl Context {
    /// `Skipped` if the comparison is inconclusive.
    pub(super) fn diff(&self, reference: &Path, other: &Path, options: &[&str]) -> Result<Verdict> {
        let finished = process::run(self.hilsa("diff").args([reference, other]).args(options))?;
        Ok(match finished.status {
            Some(1) => Verdict::Failed(finished.output.lines().take(3).map(str::trim).collect::<Vec<_>>().join(", ")),
            Some(2) if finished.output.starts_with("inconclusive") => Verdict::Skipped,
            _ => finished.into_result().into(),
        })
    }

    /// `None` for a shader that Hilsa refuses.
    fn ir_of(&self, shader: &Path) -> Result<Option<String>> {
        let mut command = self.hilsa("compile");
        Ok(process::run(command.arg(shader).args(["--target", "ir", "-o", "-"]))?.into_result().ok())
    }
}

/// The share of mutants caught is one case for the whole corpus, since a search may miss any single mutant.
pub fn mutants(context: &Context) -> Result<Results> {
    let reference = context.reference()?;
    let results = process::on_all_cores(&context.jobs(Form::Dxbc), |job| {
        try_mutants(context, job, &reference.join(format!("{}.bin", job.id)))
    })?;
    let is_equivalent = |mutant: &Mutant| EQUIVALENT_MUTANTS.lines().any(|line| line == mutant.description);
    let (equivalent, mutants): (Vec<_>, Vec<_>) = results.into_iter().flatten().partition(is_equivalent);
    mutants.iter().filter(|it| !it.is_caught).for_each(|mutant| eprintln!("  missed: {}", mutant.description));
    let caught = mutants.iter().filter(|mutant| mutant.is_caught).count();
    let figure =
        format!("`hilsa diff` caught {caught} of {} mutants; {} more are equivalent", mutants.len(), equivalent.len());
    eprintln!("{figure}");
    let has_enough = |sample: &Sample| {
        let tried: Vec<_> = mutants.iter().filter(|mutant| sample.includes(&mutant.description)).collect();
        // A sample of the jobs has the same share only on average, so it gets two standard deviations of slack.
        let allowed = (1.0 - LEAST_SHARE_CAUGHT) * tried.len() as f64;
        let slack = if *sample != Sample::WHOLE || !context.only.is_empty() { 2.0 * allowed.sqrt() } else { 0.0 };
        !tried.is_empty() && tried.iter().filter(|mutant| !mutant.is_caught).count() as f64 <= allowed + slack
    };
    let is_enough = context.judged_samples.iter().chain([&context.sample]).all(has_enough);
    let refuted = equivalent.into_iter().filter(|mutant| mutant.is_caught);
    let refuted = refuted.map(|it| (it.description, Verdict::Failed("it is listed as equivalent, but differs".into())));
    Ok(refuted.chain([(WHOLE_RUN.into(), if is_enough { Verdict::Passed } else { Verdict::Failed(figure) })]).collect())
}

struct Mutant {
    description: String,
    is_caught: bool,
}

fn try_mutants(context: &Context, job: &Job, original: &Path) -> Result<Vec<Mutant>> {
    let bytes = std::fs::read(original)?;
    let (mut mutator, folder) = (Mutator::new(&bytes, &job.id)?, tempfile::tempdir()?);
    let (mutant, original_ir) = (folder.path().join("mutant.dxbc"), context.ir_of(original)?);
    let mut results = Vec::new();
    for (description, bytes) in (0..4 * MUTANTS_FOR_EACH_JOB).filter_map(|_| mutator.next_mutant()) {
        std::fs::write(&mutant, bytes)?;
        // A change that leaves the IR as it was touched no live code.
        if context.ir_of(&mutant)?.is_some_and(|ir| Some(ir) != original_ir) {
            let is_caught =
                matches!(context.diff(original, &mutant, &[])?, Verdict::Failed(it) if it.starts_with("diff"));
            results.push(Mutant { description: format!("{}: {description}", job.id), is_caught });
        }
        if results.len() == MUTANTS_FOR_EACH_JOB {
            break;
        }
    }
    Ok(results)
}

/// Each source that has both a shader model 5.0 and a 6.0 job.
pub fn fxc_against_dxc(context: &Context) -> Result<Results> {
    let reference = context.reference()?;
    let twin = |job: &Job| {
        let profile = format!("{}6_0", job.profile.strip_suffix("5_0")?);
        context
            .jobs
            .iter()
            .find(|other| (&other.source, &other.entry, &other.profile) == (&job.source, &job.entry, &profile))
    };
    let pairs: Vec<_> = context.jobs(Form::Dxbc).into_iter().filter_map(|job| Some([job, twin(job)?])).collect();
    let verdicts = process::on_all_cores(&pairs, |jobs| {
        let [dxbc, dxil] = jobs.map(|job| reference.join(format!("{}.bin", job.id)));
        Ok((jobs[0].id.clone(), context.diff(&dxbc, &dxil, &["--by-name", "--trials", "32"])?))
    })?;
    Ok(verdicts.into_iter().collect())
}

/// Each of Microsoft's outputs against itself, interpreted and compiled.
pub fn engine_against_interpreter(context: &Context, backend: &str) -> Result<Results> {
    let (reference, jobs) = (context.reference()?, [Form::Dxbc, Form::Dxil].map(|form| context.jobs(form)).concat());
    context.judge_jobs(&jobs, |job, _| {
        let shader = reference.join(format!("{}.bin", job.id));
        context.diff(&shader, &shader, &["--backend", backend, "--trials", "8"])
    })
}

/// Microsoft's outputs against the SPIR-V that Hilsa makes of them.
pub fn spirv_round_trip(context: &Context) -> Result<Results> {
    let (reference, jobs) = (context.reference()?, [Form::Dxbc, Form::Dxil].map(|form| context.jobs(form)).concat());
    context.judge_jobs(&jobs, |job, folder| {
        let (shader, spirv) = (reference.join(format!("{}.bin", job.id)), folder.join("shader.spv"));
        let mut compile = context.hilsa("compile");
        compile.arg(&shader).args(["--debug-names", "--sample-count", "4", "-o"]).arg(&spirv);
        match process::run(&mut compile)?.into_result() {
            Ok(_) => context.diff(&shader, &spirv, &["--by-name", "--trials", "8"]),
            Err(message) if message.starts_with(process::CRASH) => Ok(Verdict::Failed(message)),
            // The suites that translate to SPIR-V list what is refused.
            Err(_) => Ok(Verdict::Skipped),
        }
    })
}

/// The chosen samples, each with what DXC makes of it with `-spirv` in `folder`, unless it refuses.
pub fn samples_in_spirv<'a>(context: &'a Context, folder: &Path) -> Result<Vec<(&'a Job, Option<PathBuf>)>> {
    let jobs: Vec<_> = context.jobs(Form::Dxil).into_iter().filter(|job| job.id.starts_with("samples.")).collect();
    let row = |job: &&Job| {
        let (source, options) = (context.shared.join("corpus").join(&job.source), job.options.join(" "));
        format!(
            "{}\t{}\t{}\t{}\t{options} -spirv -fvk-use-dx-layout -fvk-use-dx-position-w\n",
            job.id,
            source.display(),
            job.profile,
            job.entry
        )
    };
    let (list, made) = (folder.join("jobs.tsv"), folder.join("spirv"));
    std::fs::write(
        &list,
        format!("id\tsource\tprofile\tentry\toptions\n{}", jobs.iter().map(row).collect::<String>()),
    )?;
    process::run(crate::corpus::reference(&context.shared).arg("corpus").arg(list).arg("-o").arg(&made))?;
    let compiled = std::fs::read_to_string(made.join("times.tsv"))?;
    let output = |job: &Job| compiled.contains(&job.id).then(|| made.join(format!("{}.bin", job.id)));
    Ok(jobs.into_iter().map(|job| (job, output(job))).collect())
}

/// What DXC makes of each sample with `-spirv`, against its DXIL.
pub fn dxc_spirv(context: &Context) -> Result<Results> {
    let (reference, folder) = (context.reference()?, tempfile::tempdir()?);
    let verdicts = process::on_all_cores(&samples_in_spirv(context, folder.path())?, |(job, spirv)| {
        let compare =
            |spirv| context.diff(&reference.join(format!("{}.bin", job.id)), spirv, &["--by-name", "--trials", "8"]);
        Ok((job.id.clone(), spirv.as_deref().map_or(Ok(Verdict::Skipped), compare)?))
    })?;
    Ok(verdicts.into_iter().collect())
}
