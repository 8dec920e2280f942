//! Shaders translate to SPIR-V that `spirv-val` accepts, and to GLSL that glslang does.

use super::{Context, Results, Verdict};
use crate::corpus::Form;
use crate::{Result, process, sample};
use std::path::Path;
use std::process::Command;

pub fn from_hlsl(context: &Context) -> Result<Results> {
    context.judge_jobs(&context.jobs(Form::Dxbc), |job, folder| {
        let module = folder.join("shader.spv");
        context.compile(job, &module)?.map_or_else(|message| Ok(Verdict::Failed(message)), |_| validate(&module))
    })
}

pub fn from_bytecode(context: &Context, form: Form) -> Result<Results> {
    let (reference, binaries) = (context.reference()?, context.shared.join("corpus/binaries"));
    let compiled = context.jobs(form).into_iter().map(|job| (job.id.clone(), &reference, format!("{}.bin", job.id)));
    let loose = context.files(&binaries, "", &format!(".{form:?}").to_lowercase())?;
    let cases: Vec<_> = compiled.chain(loose.into_iter().map(|name| (name.clone(), &binaries, name))).collect();
    let verdicts = process::on_all_cores(&cases, |(case, folder, file)| {
        let scratch = tempfile::tempdir()?;
        let module = scratch.path().join("shader.spv");
        let result = process::run(context.hilsa("compile").current_dir(folder).args([file, "-o"]).arg(&module))?;
        let verdict = match result.into_result() {
            Ok(_) => validate(&module)?,
            // The second line only names the file.
            Err(message) => Verdict::Failed(message.lines().filter(|line| !line.contains("-->")).collect()),
        };
        Ok((case.clone(), verdict))
    })?;
    Ok(verdicts.into_iter().collect())
}

pub(super) fn validate(module: &Path) -> Result<Verdict> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.3", "--scalar-block-layout"]).arg(module);
    Ok(process::run(&mut command)?.into_result().map_err(|message| format!("spirv-val: {message}")).into())
}

/// Skips what a version cannot express, and what needs an extension that glslang lacks.
pub fn to_glsl(context: &Context) -> Result<Results> {
    const OLDER: [&str; 5] = ["330", "300es", "410", "310es", "320es"];
    const STAGES: [(&str, &str); 6] =
        [("vs", "vert"), ("hs", "tesc"), ("ds", "tese"), ("gs", "geom"), ("ps", "frag"), ("cs", "comp")];
    let (reference, jobs) = (context.reference()?, context.jobs(Form::Dxbc));
    // A job's older version follows from its name, so that it is the same in every sample.
    let older = |id: &str| OLDER[sample::hash(id) as usize % OLDER.len()];
    let cases: Vec<_> = jobs.iter().flat_map(|job| [(job, "460"), (job, older(&job.id))]).collect();
    let verdicts = process::on_all_cores(&cases, |&(job, version)| {
        let (scratch, stage) =
            (tempfile::tempdir()?, STAGES.iter().find(|(prefix, _)| job.profile.starts_with(prefix)));
        let text = scratch.path().join("shader").with_extension(stage.map_or("", |(_, extension)| extension));
        let mut command = context.hilsa("compile");
        command.arg(reference.join(format!("{}.bin", job.id))).args(["--glsl", version, "-o"]).arg(&text);
        command.arg("--own-coverage");
        if job.profile.starts_with("ds") {
            command.args(["--partitioning", "fractional-odd", "--output-topology", "triangle-cw"]);
        }
        let verdict = match process::run(&mut command)?.into_result() {
            Ok(_) => match process::run(Command::new("glslang").arg(&text))?.into_result() {
                Err(message) if message.contains("extension not supported") => Verdict::Skipped,
                result => result.into(),
            },
            Err(message) if message.contains("cannot express") => Verdict::Skipped,
            Err(message) => Verdict::Failed(message),
        };
        Ok((format!("{} {version}", job.id), verdict))
    })?;
    Ok(verdicts.into_iter().collect())
}
