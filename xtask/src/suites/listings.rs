//! Hilsa's listings against Microsoft's.

use super::{Context, Results, Verdict};
use crate::corpus::Form;
use crate::{Result, process};

pub fn instructions(context: &Context) -> Result<Results> {
    let reference = context.reference()?;
    context.judge_jobs(&context.jobs(Form::Dxbc), |job, _| {
        let expected = std::fs::read(reference.join(format!("{}.asm", job.id)))?;
        let listing = process::run(context.hilsa("disasm").arg(reference.join(format!("{}.bin", job.id))))?;
        let expected = String::from_utf8_lossy(&expected);
        Ok(listing.into_result().map_or_else(Verdict::Failed, |listing| compare(&code(&expected), &code(&listing))))
    })
}

/// The lines of the shader model 4 or 5 program, which follows any level 9 one.
fn code(listing: &str) -> Vec<&str> {
    let lines: Vec<_> =
        listing.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
    let is_version = |line: &&str| matches!(line.as_bytes(), [_, b's', b'_', b'4' | b'5', b'_', _]);
    lines[lines.iter().position(is_version).unwrap_or(0)..].to_vec()
}

pub(super) fn compare(expected: &[&str], actual: &[&str]) -> Verdict {
    let line = |lines: &[&str], index: usize| lines.get(index).map_or("nothing".into(), |line| format!("`{line}`"));
    match (0..expected.len().max(actual.len())).find(|&index| expected.get(index) != actual.get(index)) {
        Some(index) => Verdict::Failed(format!("expected {}, got {}", line(expected, index), line(actual, index))),
        None => Verdict::Passed,
    }
}
