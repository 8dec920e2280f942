//! Running other programs, with a time limit and on all cores.

use crate::Result;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// How the message of a program that did not end in an orderly way starts.
pub const CRASH: &str = "crashed or ran out of time";
/// The status of a Rust program that has panicked.
const PANIC: i32 = 101;

pub struct Finished {
    /// `None` if it crashed, panicked or passed the time limit.
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Finished {
    /// Its output, or else why it failed.
    pub fn into_result(self) -> std::result::Result<String, String> {
        match self.status {
            Some(0) => Ok(self.output),
            Some(_) => Err(format!("{}{}", self.errors, self.output).trim().to_owned()),
            None => Err(format!("{CRASH}. {}", self.errors.trim())),
        }
    }
}

fn cannot_start(command: &Command, error: std::io::Error) -> String {
    format!("cannot run `{}`: {error}. docs/checks.md says what to install", command.get_program().display())
}

pub fn run(command: &mut Command) -> Result<Finished> {
    // Files and not pipes, which Wine's server would hold open.
    let mut files = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdin(Stdio::null()).stdout(files[0].try_clone()?).stderr(files[1].try_clone()?);
    let mut child = command.spawn().map_err(|error| cannot_start(command, error))?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status.code().filter(|&code| code != PANIC);
        }
        if start.elapsed() > TIME_LIMIT {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_micros(500) + start.elapsed() / 20);
    };
    let [output, errors] = files.each_mut().map(|file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    });
    Ok(Finished { status, output: output?, errors: errors? })
}

/// Runs a program for as long as it takes, and says whether it succeeded. It can speak on standard error.
pub fn run_to_end(command: &mut Command) -> Result<bool> {
    Ok(command.stdout(Stdio::null()).status().map_err(|error| cannot_start(command, error))?.success())
}

/// Does `work` for each item, and gives the results in no particular order.
pub fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let queue = Mutex::new(items.iter());
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism()?.get();
        let spawn = |_| scope.spawn(|| std::iter::from_fn(next).map(&work).collect::<Result<Vec<R>>>());
        let mut results = Vec::new();
        for worker in (0..cores).map(spawn).collect::<Vec<_>>() {
            results.extend(worker.join().map_err(|_| "a worker panicked")??);
        }
        Ok(results)
    })
}

#[test]
#[cfg(unix)]
fn a_panic_is_a_crash_and_not_a_refusal() {
    let message = |script| run(Command::new("sh").args(["-c", script])).unwrap().into_result().unwrap_err();
    assert_eq!(message("echo refused; exit 1"), "refused");
    assert!(message("echo refused; exit 101").starts_with(CRASH));
}
