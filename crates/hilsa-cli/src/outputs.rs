//! Writing files, for all the programs. No output may destroy an input, another output or a read-only file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

/// Why an output was not written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {reason}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub reason: io::Error,
}

/// Where a path leads.
enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or an open descriptor. It is written where it is, after what it holds.
    Stream,
    /// An ordinary file, which may not exist yet, by its one full path. It is replaced in one step.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if path.as_os_str() == "-" {
            return Ok(Self::StandardOutput);
        }
        let mut path = std::path::absolute(path)?;
        // `canonicalize` would pass through a descriptor to its file, and fails on a link to a file that is yet to be.
        for _ in 0..MOST_LINKS {
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
            let folder = folder.canonicalize()?;
            if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
                return Ok(match name.to_str() {
                    Some("1") => Self::StandardOutput,
                    Some("2") => Self::StandardError,
                    _ => Self::Stream,
                });
            }
            match path.symlink_metadata() {
                Ok(found) if found.is_symlink() => path = folder.join(path.read_link()?),
                Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(found) if found.is_file() => return path.canonicalize().map(Self::File),
                Ok(_) => return Ok(Self::Stream),
                Err(_) => return Ok(Self::File(folder.join(name))),
            }
        }
        Err(io::Error::other("it leads through too many links"))
    }
}

/// The file that an output would replace, by its one full path. `None` for a stream, which many outputs may share.
pub fn replaced_file(path: &Path) -> Option<PathBuf> {
    if let Ok(Destination::File(file)) = Destination::of(path) { Some(file) } else { None }
}

/// The files that a run has read and written.
#[derive(Default)]
pub struct Outputs {
    /// By full path: why the file must be left alone.
    protected: HashMap<PathBuf, &'static str>,
}

impl Outputs {
    /// Keeps any output from replacing a file that was read.
    pub fn protect(&mut self, input: &Path) {
        let input = if input.as_os_str() == "-" { Path::new("/dev/stdin") } else { input };
        self.protected.extend(input.canonicalize().map(|path| (path, "it is also an input")));
    }

    /// Writes all of these, or if one cannot be written, replaces none. The path `-` is standard output.
    pub fn write(&mut self, files: &[(&Path, &[u8])]) -> Result<(), WriteError> {
        let failure = |path: &Path| {
            let path = path.to_owned();
            move |reason| WriteError { path, reason }
        };
        let (mut staged, mut streams) = (Vec::new(), Vec::new());
        if files.iter().any(|(path, _)| matches!(Destination::of(path), Ok(Destination::StandardOutput))) {
            let redirected_to = Path::new("/dev/stdout").canonicalize();
            self.protected.extend(redirected_to.map(|file| (file, "it is also the standard output")));
        }
        for &(path, bytes) in files {
            match Destination::of(path).map_err(failure(path))? {
                Destination::File(file) => staged.push((path, self.stage(&file, bytes).map_err(failure(path))?, file)),
                stream => streams.push((path, bytes, stream)),
            }
        }
        for (path, bytes, stream) in streams {
            let written = match stream {
                Destination::StandardOutput => print(bytes),
                Destination::StandardError => io::stderr().write_all(bytes),
                _ => File::options().append(true).open(path).and_then(|mut stream| stream.write_all(bytes)),
            };
            written.map_err(failure(path))?;
        }
        staged
            .into_iter()
            .try_for_each(|(path, new, file)| new.persist(file).map(drop).map_err(|it| failure(path)(it.error)))
    }

    /// The new contents of a file, beside it.
    fn stage(&mut self, file: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
        if let Some(&reason) = self.protected.get(file) {
            return Err(io::Error::other(reason));
        }
        self.protected.insert(file.to_owned(), "it is also another output");
        let old = fs::metadata(file).ok();
        // Replacing a file asks only for the folder's permission, so the file's own is checked here.
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        old.as_ref().map(|_| File::options().append(true).open(file)).transpose()?;
        // Made with `create_new`, it gets the permissions of any new file and not those of a temporary one.
        let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let mut new = tempfile::Builder::new().prefix(".hilsa").make_in(folder, |path| File::create_new(path))?;
        new.write_all(bytes)?;
        old.map(|old| new.as_file().set_permissions(old.permissions())).transpose()?;
        Ok(new)
    }
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
