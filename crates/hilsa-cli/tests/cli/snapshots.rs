//! What each target makes of the shaders in `tests/snapshots`.
//!
//! A line `// NAME = COMMAND | COMMAND...` in a shader says how the file `expected/NAME` is made. Each command is one of
//! the `hilsa` program's, or `code`, which drops a listing's comments. SPIR-V is shown as text.

use hilsa_expect::Expectations;
use rayon::prelude::*;
use std::io::Write;
use std::process::{Command, Stdio};

const FOLDER: &str = "tests/snapshots";

/// Gives the command's output, or else its messages.
fn run(command: &str, input: &[u8]) -> Result<Vec<u8>, String> {
    if command == "code" {
        let listing = String::from_utf8_lossy(input);
        let code = listing.split_inclusive('\n').filter(|line| !line.starts_with("//") && !line.trim().is_empty());
        return Ok(code.collect::<String>().into_bytes());
    }
    let mut hilsa = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    hilsa.current_dir(FOLDER).args(command.split_whitespace());
    if command.starts_with("compile") || command.starts_with("asm") {
        hilsa.args(["-o", "-"]);
    }
    let mut child = hilsa.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let done = child.wait_with_output().unwrap();
    if done.status.success() { Ok(done.stdout) } else { Err(String::from_utf8_lossy(&done.stderr).into_owned()) }
}

fn snapshot(commands: &str) -> Result<String, String> {
    let output = commands.split(" | ").try_fold(Vec::new(), |input, command| run(command, &input));
    let output = output.map_err(|messages| format!("{commands}\n{messages}"))?;
    Ok(match hilsa::Format::of(&output) {
        hilsa::Format::Spirv => crate::spirv_text::print(&output),
        _ => String::from_utf8(output).unwrap().lines().map(|line| format!("{}\n", line.trim_end())).collect(),
    })
}

#[test]
fn outputs_are_as_expected() {
    let paths = ["hlsl", "vert", "frag"].into_iter().flat_map(|extension| hilsa_expect::files(FOLDER, extension));
    let sources: String = paths.map(|path| hilsa_expect::read(&path)).collect();
    let is_file_name = |name: &str| name.contains('.') && !name.contains(' ');
    let recipes = sources.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(" = "));
    let recipes: Vec<_> = recipes.filter(|(name, _)| is_file_name(name)).collect();
    let outputs: Vec<_> = recipes.par_iter().map(|(_, commands)| snapshot(commands)).collect();
    let (mut expectations, mut failures) = (Expectations::default(), String::new());
    for ((name, _), output) in recipes.iter().zip(outputs) {
        match output {
            Ok(text) => expectations.file(format!("{FOLDER}/expected/{name}"), &text),
            Err(messages) => failures += &messages,
        }
    }
    assert!(failures.is_empty(), "{failures}");
    for file in std::fs::read_dir(format!("{FOLDER}/expected")).unwrap() {
        let name = file.unwrap().file_name();
        assert!(recipes.iter().any(|recipe| name == recipe.0), "no shader makes expected/{}", name.display());
    }
}
