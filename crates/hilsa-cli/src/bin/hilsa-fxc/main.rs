//! `hilsa-fxc`: the command line of Microsoft's `fxc.exe`.
#![forbid(unsafe_code)]

mod arguments;
mod header;
mod job;

use arguments::Call;
use job::Report;
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let reports = match Call::parse(words.collect()) {
        Ok(call) if call.has("help") => vec![Report { output: arguments::help(), ..Report::default() }],
        Ok(call) => run_all(&call).unwrap_or_else(|message| vec![Report::wrong_call(&message)]),
        Err(message) => vec![Report::wrong_call(&message)],
    };
    for report in &reports {
        // A reader that has gone away cannot be told.
        let _ = std::io::stdout().write_all(report.output.as_bytes());
        let _ = std::io::stderr().write_all(report.errors.as_bytes());
    }
    ExitCode::from(reports.iter().map(|report| report.status).max().unwrap_or(0))
}

/// One report for each input, in order, however many threads there are.
fn run_all(call: &Call) -> Result<Vec<Report>, String> {
    let calls = match call.value("batch") {
        Some(list) => call.with_each_line(Path::new(list))?,
        None => vec![call.clone()],
    };
    calls.iter().try_for_each(Call::check)?;
    let jobs: Vec<_> = calls.iter().flat_map(|call| call.inputs.iter().map(move |input| (call, input))).collect();
    if let [(call, input)] = jobs[..] {
        return Ok(vec![job::run(call, input)]);
    }
    let progress = indicatif::ProgressBar::new(jobs.len() as u64);
    let reports = jobs.par_iter().map(|(call, input)| job::run(call, input)).inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    Ok(reports)
}
