//! A temporary folder in which to run the `hilsa` program.

use std::path::Path;
use std::process::Command;

pub struct Folder(tempfile::TempDir);

/// How a command that did not succeed ended.
#[derive(Debug)]
pub struct Failure {
    pub status: i32,
    /// Its standard output, and then its standard error.
    pub printed: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One that has a copy of each file in `original`.
    pub fn copy_of(original: impl AsRef<Path>) -> Self {
        let folder = Self::new();
        for file in original.as_ref().read_dir().unwrap().map(Result::unwrap).filter(|file| file.path().is_file()) {
            std::fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        folder
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn try_run<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Result<String, Failure> {
        let done = Command::new(env!("CARGO_BIN_EXE_hilsa")).current_dir(&self.0).args(arguments).output().unwrap();
        let [output, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        match done.status.code() {
            Some(0) => Ok(output),
            status => Err(Failure { status: status.unwrap_or(-1), printed: output + &errors }),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        match self.try_run(command.split_whitespace()) {
            Ok(output) => output,
            Err(failure) => panic!("hilsa {command}\n{}", failure.printed),
        }
    }

    /// What a command prints that must end with this status.
    #[track_caller]
    pub fn fail(&self, status: i32, command: &str) -> String {
        let failure = self.try_run(command.split_whitespace()).expect_err(command);
        assert_eq!(failure.status, status, "hilsa {command}\n{}", failure.printed);
        failure.printed
    }
}
