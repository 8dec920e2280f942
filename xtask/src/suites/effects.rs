//! Hilsa's effects beside FXC's.

use super::listings::compare;
use super::{Context, Results, Verdict};
use crate::corpus::{self, Form};
use crate::{Result, process, repository};
use std::path::Path;
use std::process::Command;

/// The lines outside shaders, and inside them the comments on reflection.
fn outline(listing: &str) -> Vec<&str> {
    let mut is_shader = false;
    let is_kept = |line: &&str| {
        let is_reflection =
            line.starts_with("//") && !line.starts_with("// Generated") && !line.starts_with("// Approx");
        is_shader &= !matches!(*line, "}" | "};" | "},");
        let is_kept = !is_shader || is_reflection;
        is_shader |= line.ends_with("asm {");
        is_kept
    };
    listing.lines().map(str::trim).filter(is_kept).collect()
}

fn trimmed(listing: &str) -> Vec<&str> {
    listing.lines().map(str::trim_end).collect()
}

/// Compares effects from `fx_4_0` on, by Microsoft's listings. Hilsa's own listing of FXC's output must be the same as well.
fn by_listing(context: &Context, theirs: &Path, ours: &Path) -> Result<Verdict> {
    let expected = std::fs::read_to_string(theirs.with_extension("asm"))?;
    let own = process::run(context.hilsa("disasm").arg(theirs))?.into_result();
    let microsofts = process::run(corpus::reference(&context.shared).arg("dis").arg(ours))?.into_result();
    Ok(match (own, microsofts) {
        (Ok(own), Ok(microsofts)) => match compare(&trimmed(&expected), &trimmed(&own)) {
            Verdict::Passed => compare(&outline(&expected), &outline(&microsofts)),
            failed => failed,
        },
        (Err(message), _) | (_, Err(message)) => Verdict::Failed(message),
    })
}

/// Compares what MojoShader finds in each effect.
fn by_client(client: &Path, theirs: &Path, ours: &Path) -> Result<Verdict> {
    let [expected, actual] = [theirs, ours].map(|effect| process::run(Command::new(client).arg(effect)));
    Ok(match (expected?.into_result(), actual?.into_result()) {
        (Ok(expected), Ok(actual)) => compare(&trimmed(&expected), &trimmed(&actual)),
        (Ok(_), Err(message)) => Verdict::Failed(message),
        // MojoShader does not read every effect that D3DX does, FXC's own included.
        (Err(_), _) => Verdict::Skipped,
    })
}

/// Compares `fx_2_0` effects by Hilsa's listings, since Microsoft has none for them.
fn by_own_listing(context: &Context, theirs: &Path, ours: &Path) -> Result<Verdict> {
    let [expected, actual] = [theirs, ours].map(|effect| process::run(context.hilsa("disasm").arg(effect)));
    // Each compiler has its own code for expressions and preshaders, and so its own registers for their results.
    fn declarations(listing: &str) -> Vec<&str> {
        let is_step = |line: &&str| line.contains(", ") && !line.contains('=');
        let lines = outline(listing).into_iter().filter(|line| !line.starts_with("//") && !is_step(line));
        lines.map(|line| line.split("eval(").next().unwrap_or(line)).collect()
    }
    Ok(match (expected?.into_result(), actual?.into_result()) {
        (Ok(expected), Ok(actual)) => compare(&declarations(&expected), &declarations(&actual)),
        (Err(message), _) | (_, Err(message)) => Verdict::Failed(message),
    })
}

pub fn run(context: &Context) -> Result<Results> {
    let (reference, folder) = (context.reference()?, tempfile::tempdir()?);
    let (client, mut build) = (folder.path().join("client"), Command::new("gcc"));
    build.args(["-Wall", "-Wextra", "-Werror", "-fanalyzer"]).arg(repository().join("xtask/clients/mojoshader.c"));
    process::run(build.args(["-lmojoshader", "-o"]).arg(&client))?.into_result()?;
    context.judge_jobs(&context.jobs(Form::Effect), |job, folder| {
        let (theirs, ours) = (reference.join(format!("{}.bin", job.id)), folder.join("effect.fxo"));
        if let Err(message) = context.compile(job, &ours)? {
            return Ok(Verdict::Failed(message));
        }
        if job.profile != "fx_2_0" {
            return by_listing(context, &theirs, &ours);
        }
        match by_own_listing(context, &theirs, &ours)? {
            Verdict::Passed => by_client(&client, &theirs, &ours),
            failed => Ok(failed),
        }
    })
}
