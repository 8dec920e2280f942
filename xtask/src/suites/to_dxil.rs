//! Compiled shaders translate to DXIL that Microsoft's validator accepts, and that behaves as they do.

use super::{Context, Results, Verdict};
use crate::corpus::{Form, Job};
use crate::{Result, process, validator};
use std::path::{Path, PathBuf};

/// A job's name, its input, and the DXIL that was made of that.
type Translated<'a> = (&'a str, PathBuf, PathBuf);

/// From Microsoft's output.
pub fn from_bytecode(context: &Context, form: Form) -> Result<Results> {
    let reference = context.reference()?;
    run(context, &context.jobs(form), |job, _| Ok(Some(reference.join(format!("{}.bin", job.id)))))
}

/// From the SPIR-V that Hilsa makes of Microsoft's output.
pub fn from_own_spirv(context: &Context) -> Result<Results> {
    let (reference, jobs) = (context.reference()?, [Form::Dxbc, Form::Dxil].map(|form| context.jobs(form)).concat());
    run(context, &jobs, |job, folder| {
        let (mut compile, spirv) = (context.hilsa("compile"), folder.join(format!("{}.spv", job.id)));
        compile.arg(reference.join(format!("{}.bin", job.id)));
        compile.args(["--debug-names", "--sample-count", "4", "-o"]).arg(&spirv);
        // The suites that translate to SPIR-V list what is refused.
        Ok(process::run(&mut compile)?.into_result().ok().map(|_| spirv))
    })
}

/// From what DXC makes of the samples with `-spirv`.
pub fn from_dxcs_spirv(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let samples = super::comparison::samples_in_spirv(context, folder.path())?;
    let jobs: Vec<_> = samples.iter().map(|sample| sample.0).collect();
    run(context, &jobs, |job, _| Ok(samples.iter().find(|it| it.0.id == job.id).and_then(|it| it.1.clone())))
}

/// `input_of` is given a folder to write in. A job without an input is skipped.
fn run(
    context: &Context,
    jobs: &[&Job],
    input_of: impl Fn(&Job, &Path) -> Result<Option<PathBuf>> + Sync,
) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let outcomes = process::on_all_cores(jobs, |&job| {
        let Some(input) = input_of(job, folder.path())? else { return Ok(Err((job.id.clone(), Verdict::Skipped))) };
        let output = folder.path().join(format!("{}.dxil", job.id));
        Ok(match translate(context, &input, &output)? {
            Ok(_) => Ok((job.id.as_str(), input, output)),
            Err(message) => Err((job.id.clone(), Verdict::Failed(message))),
        })
    })?;
    let (mut translated, mut verdicts) = (Vec::<Translated>::new(), Vec::new());
    outcomes.into_iter().for_each(|it| it.map_or_else(|verdict| verdicts.push(verdict), |it| translated.push(it)));
    let faults = validator::faults(&translated.iter().map(|it| it.2.clone()).collect::<Vec<_>>())?;
    let cases: Vec<_> = translated.into_iter().zip(faults).collect();
    verdicts.extend(process::on_all_cores(&cases, |((name, input, output), fault)| {
        let verdict = match fault {
            Some(fault) => Verdict::Failed(format!("the validator says: {fault}")),
            None => context.diff(input, output, &["--trials", "8"])?,
        };
        Ok(((*name).to_owned(), verdict))
    })?);
    Ok(verdicts.into_iter().collect())
}

/// SPIR-V does not tell a patch of 32 points from one of any size.
fn translate(context: &Context, input: &Path, output: &Path) -> Result<std::result::Result<String, String>> {
    let mut command = context.hilsa("compile");
    command.arg(input).arg("-o").arg(output);
    if !std::fs::read(input)?.starts_with(b"DXBC") {
        command.args(["--control-points", "32"]);
    }
    // The second line only names the file.
    Ok(process::run(&mut command)?
        .into_result()
        .map_err(|it| it.lines().filter(|line| !line.contains("-->")).collect()))
}
