//! Reading inputs and writing outputs. The path `-` is standard input or output.

use crate::failure::{Failure, Result};
use hilsa_cli::outputs::{self, Outputs};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// All that this run has read and written, wherever in the program that was.
fn outputs() -> MutexGuard<'static, Outputs> {
    static OUTPUTS: LazyLock<Mutex<Outputs>> = LazyLock::new(Mutex::default);
    OUTPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps any output from replacing a file that was included.
pub fn protect(includes: &hilsa::FileIncludes) {
    includes.opened().iter().for_each(|path| outputs().protect(path));
}

fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn cannot(verb: &str, path: &Path, error: io::Error) -> Failure {
    Failure::CannotRun(format!("cannot {verb} {}: {error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    outputs().protect(path);
    let mut bytes = Vec::new();
    let result =
        if is_standard_stream(path) { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(path) };
    result.map_err(|error| cannot("read", path, error))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result {
    write_all(&[(path, bytes)])
}

/// If one of them cannot be written, none is replaced.
pub fn write_all(files: &[(&Path, &[u8])]) -> Result {
    outputs().write(files).map_err(|error| Failure::CannotRun(error.to_string()))
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result {
    outputs::print(bytes.as_ref()).map_err(|error| cannot("write", Path::new("the output"), error))
}
