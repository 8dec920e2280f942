//! `hilsa container`

use crate::failure::{Failure, Result};
use crate::files;
use hilsa::container::{self, Container};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each chunk's name and size, and whether the hash is right
    List { input: PathBuf },
    /// Write one chunk's data
    Extract {
        #[command(flatten)]
        files: Files,
        /// The chunk's four-letter name, such as RDEF
        #[arg(value_parser = chunk_name)]
        chunk: [u8; 4],
    },
    /// Add or replace one chunk, and sign
    Set {
        #[command(flatten)]
        files: Files,
        /// The chunk's four-letter name, such as PRIV
        #[arg(value_parser = chunk_name)]
        chunk: [u8; 4],
        /// The file that holds its data
        data: PathBuf,
    },
    /// Remove chunks, and sign
    Strip {
        #[command(flatten)]
        files: Files,
        /// The chunks to remove [default: reflection and debug information]
        #[arg(value_parser = chunk_name)]
        chunks: Vec<[u8; 4]>,
    },
    /// Correct the hash, as is needed after any change to the bytes
    Sign {
        #[command(flatten)]
        files: Files,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// A DXBC container; - is standard input
    input: PathBuf,
    /// Where to write the result; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

fn chunk_name(text: &str) -> std::result::Result<[u8; 4], &'static str> {
    text.as_bytes().try_into().map_err(|_| "a chunk's name has four letters")
}

pub fn run(command: &Command) -> Result {
    let (Command::List { input }
    | Command::Extract { files: Files { input, .. }, .. }
    | Command::Set { files: Files { input, .. }, .. }
    | Command::Strip { files: Files { input, .. }, .. }
    | Command::Sign { files: Files { input, .. } }) = command;
    let (bytes, new_data);
    bytes = files::read(input)?;
    let mut container = Container::parse(&bytes).map_err(Failure::of(input))?;
    let files = match command {
        Command::List { .. } => return files::print(list(&container, container::is_signed(&bytes))),
        Command::Extract { files, chunk } => {
            let missing = || Failure::CannotRun(format!("{} has no {} chunk", input.display(), chunk.escape_ascii()));
            return files::write(&files.output, container.get(*chunk).ok_or_else(missing)?);
        }
        Command::Set { files, chunk, data } => {
            new_data = files::read(data)?;
            container.set(*chunk, &new_data);
            files
        }
        Command::Strip { files, chunks } => {
            let usual = [container::REFLECTION, container::DEBUG].concat();
            container.remove(if chunks.is_empty() { &usual } else { chunks });
            files
        }
        Command::Sign { files } => files,
    };
    files::write(&files.output, &container.to_bytes())
}

fn list(container: &Container, is_signed: bool) -> String {
    let rows = container.chunks().map(|(name, data)| format!("{} {:>8} bytes\n", name.escape_ascii(), data.len()));
    rows.collect::<String>() + if is_signed { "the hash is right\n" } else { "the hash is wrong\n" }
}
