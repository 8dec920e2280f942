//! For Cargo's build scripts.

use crate::{Diagnostic, FileIncludes, Options, Reflection};
use std::path::Path;

/// Compiles the file `source` to the file named `output` in `OUT_DIR`, and tells Cargo to watch it and what it
/// includes. Paths start from the package's folder.
///
/// Warnings and errors go to Cargo, and an error fails the build once the script ends, so that one run reports every
/// shader. Then there is no reflection.
///
/// ```no_run
/// let mut options = hilsa::Options::default();
/// options.hlsl.profile = Some("cs_5_0".into());
/// hilsa::build::compile("shaders/blur.hlsl", "blur.spv", &options, &["shaders/include"]);
/// ```
pub fn compile(
    source: impl AsRef<Path>,
    output: &str,
    options: &Options,
    include_folders: &[&str],
) -> Option<Reflection> {
    let (source, mut includes) = (source.as_ref(), FileIncludes::new(include_folders));
    let result = compile_file(source, output, options, &mut includes);
    for file in std::iter::once(source).chain(includes.opened().iter().map(AsRef::as_ref)) {
        tell("rerun-if-changed", file.display());
    }
    result.map_err(|error| tell("error", error)).ok()
}

fn compile_file(
    source: &Path,
    output: &str,
    options: &Options,
    includes: &mut FileIncludes,
) -> Result<Reflection, String> {
    let options = Options { name: source.display().to_string(), ..options.clone() };
    let input = std::fs::read(source).map_err(|error| format!("cannot read {}: {error}", options.name))?;
    let show = |diagnostic: &Diagnostic| tell(if diagnostic.is_error() { "error" } else { "warning" }, diagnostic);
    let compiled = crate::compile(&input, &options, includes).map_err(|error| {
        error.diagnostics.iter().for_each(show);
        format!("{} does not compile", options.name)
    })?;
    compiled.warnings.iter().for_each(show);
    let path =
        Path::new(&std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set: this is no build script")?).join(output);
    std::fs::write(&path, compiled.code).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(compiled.reflection)
}

/// A line break in a name must not start an instruction of its own.
fn tell(key: &str, value: impl std::fmt::Display) {
    println!("cargo::{key}={}", value.to_string().replace(['\n', '\r'], " "));
}
