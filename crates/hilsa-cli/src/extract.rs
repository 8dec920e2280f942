//! `hilsa extract`

use crate::failure::{Failure, Result};
use crate::files;
use hilsa::Format;
use hilsa::effect::{Effect, NamedShader};
use std::collections::HashSet;
use std::path::PathBuf;

/// Leaves room for a number and an extension in the 255 bytes of a file name.
const LONGEST_STEM: usize = 200;

#[derive(clap::Args)]
pub struct Arguments {
    /// A compiled effect; - is standard input
    input: PathBuf,
    /// Where to write the shaders
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result {
    let effect = Effect::read(&files::read(&arguments.input)?).map_err(Failure::of(&arguments.input))?;
    std::fs::create_dir_all(&arguments.output).map_err(|error| files::cannot("make", &arguments.output, error))?;
    let mut taken = HashSet::new();
    for shader in effect.shaders() {
        let path = arguments.output.join(file_name(&shader.path, extension(&shader), &mut taken));
        files::write(&path, shader.code)?;
        files::print(format!("{}\n", path.display()))?;
    }
    Ok(())
}

fn extension(shader: &NamedShader) -> &'static str {
    match (Format::of(shader.code), shader.code) {
        (Format::D3dbc, [_, _, 0xff, ..]) => "pso",
        (Format::D3dbc, _) => "vso",
        _ => "dxbc",
    }
}

/// The names come from the file, so only their letters and digits are kept. The result differs from all those in
/// `taken` even where case is ignored.
fn file_name(path: &[String], extension: &str, taken: &mut HashSet<String>) -> String {
    let harmless = |name: &String| name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let mut stem = path.iter().map(harmless).collect::<Vec<_>>().join("-");
    stem.truncate(LONGEST_STEM);
    // Windows takes these for devices, whatever the extension.
    let devices = ["", "con", "prn", "aux", "nul", "com", "lpt"];
    let letters = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if devices.iter().any(|device| device.eq_ignore_ascii_case(letters)) || stem.starts_with('-') {
        stem.insert(0, '_');
    }
    let name = format!("{stem}.{extension}");
    let name = if taken.contains(&name.to_lowercase()) { format!("{stem}.{}.{extension}", taken.len()) } else { name };
    taken.insert(name.to_lowercase());
    name
}

#[test]
fn names_are_harmless_and_distinct() {
    let mut taken = HashSet::new();
    let mut name =
        |path: &[&str]| file_name(&path.iter().map(|&part| part.into()).collect::<Vec<_>>(), "pso", &mut taken);
    assert_eq!(name(&["Draw", "0", "PixelShader"]), "Draw-0-PixelShader.pso");
    assert_eq!(name(&["draw", "0", "PixelShader"]), "draw-0-PixelShader.1.pso");
    assert_eq!(name(&["../up", "C:\\x"]), "___up-C__x.pso");
    assert_eq!([name(&["Com1"]), name(&[""])], ["_Com1.pso", "_.pso"]);
}
