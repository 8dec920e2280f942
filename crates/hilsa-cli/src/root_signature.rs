//! `hilsa rootsig`

use crate::failure::{Failure, Result};
use crate::files;
use hilsa::Format;
use hilsa::root_signature::{self, Version};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A root signature as text, or a container that holds one; - is standard input
    input: PathBuf,
    /// Write the binary form here, in place of printing the text
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The version to write
    #[arg(long, value_parser = ["1.0", "1.1"], default_value = "1.1")]
    to: String,
}

pub fn run(arguments: &Arguments) -> Result {
    let version = if arguments.to == "1.0" { Version::V1_0 } else { Version::V1_1 };
    let (input, refused) = (files::read(&arguments.input)?, Failure::of(&arguments.input));
    let binary = match (Format::of(&input), &arguments.output) {
        (Format::Container, None) => input,
        (Format::Container, Some(_)) => root_signature::convert(&input, version).map_err(&refused)?,
        _ => {
            let text = encoding_rs::UTF_8.decode(&input).0;
            root_signature::compile(&text, &arguments.input.display().to_string(), version).map_err(&refused)?
        }
    };
    match &arguments.output {
        Some(path) => files::write(path, &binary),
        None => files::print(root_signature::to_text(&binary).map_err(refused)? + "\n"),
    }
}
