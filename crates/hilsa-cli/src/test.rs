//! `hilsa test`

use crate::backend::Backend;
use crate::failure::{Failure, Result};
use crate::files;
use hilsa_test::{Check, OffloadTest, Outcome, Runner, Script, Settings, Tally};
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// .shader_test files, .test files of the offload test suite, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What runs the shaders
    #[arg(long, default_value = "cpu", default_value_if("route", "glsl", "vulkan"))]
    backend: Backend,
    /// The form that a shader takes on its way to the back end
    #[arg(long, default_value = "direct")]
    route: Route,
    /// A shell command that makes that form, with {source}, {profile} and {output} in it. Options that a test requires
    /// go in place of {options}, or else at the end
    #[arg(long, value_name = "CMD")]
    compiler: Option<String>,
    /// Count a check marked `todo` as one that must pass
    #[arg(long)]
    strict: bool,
    /// Compile the shaders, but run none
    #[arg(long)]
    compile_only: bool,
    /// Save the target of each failed probe in this folder, as FILE-LINE.png
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// List skipped checks too, with their reasons
    #[arg(short, long)]
    verbose: bool,
    /// Print every check as one line of JSON
    #[arg(long, conflicts_with = "verbose")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Route {
    Direct,
    Dxbc,
    D3dbc,
    Dxil,
    /// Through glslang, to Vulkan
    Glsl,
}

pub fn run(arguments: &Arguments) -> Result {
    let files = find_scripts(&arguments.paths)?;
    let mut runner = arguments.runner()?;
    let mut tally = Tally::default();
    let mut malformed = 0;
    for file in &files {
        let name = file.display().to_string();
        let text = files::read_text(file)?;
        let ran = match has_extension(file, "test") {
            true => OffloadTest::parse(&text).map(|test| runner.run_offload(&test, &name).map(|check| vec![check])),
            false => Script::parse(&text).map(|script| runner.run(&script, &name)),
        };
        malformed += usize::from(ran.is_err());
        let checks = ran.unwrap_or_else(|error| Ok(vec![error.into()]))?;
        tally.add(&checks);
        checks.iter().try_for_each(|check| arguments.save_picture(file, check))?;
        files::print(checks.iter().filter_map(|check| arguments.describe(&name, check)).collect::<String>())?;
    }
    if !arguments.json {
        files::print(format!("{tally}\n"))?;
    }
    match (malformed, tally.failed) {
        (0, 0) => Ok(()),
        (0, _) => Err(Failure::Negative),
        _ => Err(Failure::CannotRun(format!("{malformed} of {} test files could not be read", files.len()))),
    }
}

impl Arguments {
    fn runner(&self) -> Result<Runner> {
        let mut settings = Settings::default();
        settings.route = match self.route {
            Route::Direct => hilsa_test::Route::Direct,
            Route::Dxbc => hilsa_test::Route::Dxbc,
            Route::Glsl => hilsa_test::Route::Glsl,
            Route::D3dbc => hilsa_test::Route::D3dbc,
            Route::Dxil => hilsa_test::Route::Dxil,
        };
        settings.compiler.clone_from(&self.compiler);
        settings.keep_pictures = self.pictures.is_some();
        settings.strict = self.strict;
        settings.compile_only = self.compile_only;
        let backend = self.backend.engine().map_or(hilsa_test::Backend::Vulkan, hilsa_test::Backend::Cpu);
        Ok(Runner::new(backend, settings)?)
    }

    fn save_picture(&self, file: &Path, check: &Check) -> Result {
        let Some((folder, picture)) = self.pictures.as_ref().zip(check.picture.as_ref()) else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| files::cannot("make", folder, error))?;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        crate::pictures::write(&folder.join(format!("{stem}-{}.png", check.line)), picture)
    }

    fn describe(&self, file: &str, Check { line, model, outcome, .. }: &Check) -> Option<String> {
        let (verdict, message) = match outcome {
            Outcome::Passed => ("passed", None),
            Outcome::Failed(message) => ("failed", Some(message)),
            Outcome::Skipped(reason) => ("skipped", Some(reason)),
        };
        if self.json {
            let check = json!({"file": file, "line": line, "model": model, "outcome": verdict, "message": message});
            return Some(format!("{check}\n"));
        }
        let message = message.filter(|_| self.verbose || matches!(outcome, Outcome::Failed(_)))?;
        let model = model.as_ref().map(|model| format!(" in shader model {model}")).unwrap_or_default();
        Some(format!("{file}:{line}: {verdict}{model}: {}\n", message.replace('\n', "\n    ")))
    }
}

fn find_scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for path in paths {
        let is_folder = path.metadata().map_err(|error| files::cannot("read", path, error))?.is_dir();
        let found = if is_folder { search(path)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Failure::CannotRun(format!("there is no .shader_test or .test file under {}", path.display())));
        }
        scripts.extend(found);
    }
    Ok(scripts)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn search(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|error| files::cannot("read", folder, error))?;
    entries.sort();
    let mut found = Vec::new();
    for path in entries {
        if path.is_dir() && !path.is_symlink() {
            found.extend(search(&path)?);
        } else if has_extension(&path, "shader_test") || has_extension(&path, "test") {
            found.push(path);
        }
    }
    Ok(found)
}
