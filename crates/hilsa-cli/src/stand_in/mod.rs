//! What the programs that stand in for Microsoft's compilers share: reading a call, running its jobs and delivering
//! their results.

mod call;
mod delivery;
mod job;

pub use call::Call;
pub use job::{Job, Made, Report, Stop, read};

use rayon::prelude::*;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

const WRONG_SHADER: u8 = 1;
const WRONG_CALL: u8 = 2;

/// An option's name, and its value if it takes one.
pub type NamedValue = (&'static str, String);

/// Reads the option that a word starts, and takes its values from the end of the list. `None` for an input.
type OptionReader = fn(&str, &mut Vec<String>) -> Result<Option<NamedValue>, String>;

/// What sets one program apart.
pub struct StandIn {
    pub name: &'static str,
    pub help: fn() -> String,
    pub option: OptionReader,
    /// Says what is wrong with a whole call, or puts right what Microsoft's program would overlook.
    pub check: fn(&mut Call) -> Result<(), String>,
    /// Runs a call on one of its inputs.
    pub run: for<'a> fn(&'a Call, &'a Path) -> Report<'a>,
    /// The options that name an output which only one job can write.
    pub own_outputs: &'static [&'static str],
    /// The option that names a file of Make rules.
    pub rules_option: &'static str,
    /// What follows the errors of a shader.
    pub failure_note: &'static str,
}

/// `implied` comes before the words of the command line.
pub fn main(program: &StandIn, implied: &[&str]) -> ExitCode {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let words = implied.iter().map(|&word| word.to_owned()).chain(words);
    let status = Call::parse(program, words.collect()).and_then(|call| match (call.has("help"), call.has("version")) {
        (true, _) => print(&(program.help)()).map(|()| 0),
        (_, true) => print(&format!("{} {}\n", program.name, env!("CARGO_PKG_VERSION"))).map(|()| 0),
        _ => run_all(program, call),
    });
    ExitCode::from(status.unwrap_or_else(|message| complain(&message)))
}

fn print(text: &str) -> Result<(), String> {
    crate::outputs::print(text.as_bytes()).map_err(|error| format!("cannot write the output: {error}"))
}

/// Writes to standard error.
pub fn say(text: &str) {
    // There is nowhere left to report a failure to write a report.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Gives the exit status.
fn complain(message: &str) -> u8 {
    say(&format!("error: {message}\n"));
    WRONG_CALL
}

/// Nothing is written until all jobs have run, since only then are all the includes known.
fn run_all(program: &StandIn, mut call: Call) -> Result<u8, String> {
    let calls = match call.path("batch") {
        Some(list) => call.with_each_line(program, &list)?,
        None => vec![(program.check)(&mut call).map(|()| call)?],
    };
    delivery::refuse_shared_outputs(program, &calls)?;
    let jobs: Vec<_> = calls.iter().flat_map(|call| call.inputs.iter().map(move |input| (call, input))).collect();
    if let [(call, input)] = jobs[..] {
        return Ok(delivery::deliver(program, &[(program.run)(call, input)]));
    }
    let progress = indicatif::ProgressBar::new(jobs.len() as u64);
    let reports: Vec<_> =
        jobs.par_iter().map(|(call, input)| (program.run)(call, input)).inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    Ok(delivery::deliver(program, &reports))
}

/// A listing inside `#if 0`.
pub fn disabled_in_c(listing: &str) -> String {
    // The listing holds names from the shader, which must not end the `#if` or open a comment or string. C also spells
    // `#` as `%:` and as `??=`.
    let is_active = |character: char| "#\\\"'*?".contains(character) || character.is_control() && character != '\n';
    let inert = listing.replace(is_active, "_").replace("%:", "%_");
    format!("#if 0\n{inert}#endif\n")
}
