//! `hilsa-fxc`: the command line of Microsoft's `fxc.exe`.
#![forbid(unsafe_code)]

mod arguments;
mod delivery;
mod job;
mod texts;

use arguments::Call;
use rayon::prelude::*;
use std::io::Write;
use std::process::ExitCode;

const WRONG_SHADER: u8 = 1;
const WRONG_CALL: u8 = 2;

fn main() -> ExitCode {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let status = Call::parse(words.collect()).and_then(|call| match (call.has("help"), call.has("version")) {
        (true, _) => print(&arguments::help()).map(|()| 0),
        (_, true) => print(concat!("hilsa-fxc ", env!("CARGO_PKG_VERSION"), "\n")).map(|()| 0),
        _ => run_all(&call),
    });
    ExitCode::from(status.unwrap_or_else(|message| complain(&message)))
}

fn print(text: &str) -> Result<(), String> {
    hilsa_cli::outputs::print(text.as_bytes()).map_err(|error| format!("cannot write the output: {error}"))
}

fn say(text: &str) {
    // There is nowhere left to report a failure to write a report.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Gives the exit status.
fn complain(message: &str) -> u8 {
    say(&format!("error: {message}\n"));
    WRONG_CALL
}

/// Nothing is written until all jobs have run, since only then are all the includes known.
fn run_all(call: &Call) -> Result<u8, String> {
    let calls = match call.path("batch") {
        Some(list) => call.with_each_line(&list)?,
        None => vec![call.check().map(|()| call.clone())?],
    };
    delivery::refuse_shared_outputs(&calls)?;
    let jobs: Vec<_> = calls.iter().flat_map(|call| call.inputs.iter().map(move |input| (call, input))).collect();
    if let [(call, input)] = jobs[..] {
        return Ok(delivery::deliver(&[job::run(call, input)]));
    }
    let progress = indicatif::ProgressBar::new(jobs.len() as u64);
    let reports: Vec<_> =
        jobs.par_iter().map(|(call, input)| job::run(call, input)).inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    Ok(delivery::deliver(&reports))
}
