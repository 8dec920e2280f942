//! Reading inputs and writing outputs. The path `-` is standard input or output.

use crate::failure::{Failure, Result};
use std::io::{self, Read, Write};
use std::path::Path;

fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn cannot(verb: &str, path: &Path, error: io::Error) -> Failure {
    Failure::CannotRun(format!("cannot {verb} {}: {error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result =
        if is_standard_stream(path) { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(path) };
    result.map_err(|error| cannot("read", path, error))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

/// Replaces the file in one step, so that a failure leaves what was there.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    if is_standard_stream(path) {
        return print(bytes);
    }
    hilsa_cli::replace(path, bytes).map_err(|error| cannot("write", path, error))
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot("write", Path::new("the output"), error)),
        _ => Ok(()),
    }
}
