//! `hilsa diff`

use crate::failure::{Failure, Result};
use crate::files;
use crate::input::{HlslArguments, Input};
use hilsa_test::diff::{self, Settings, Subject, Verdict};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The reference, in any format. What it leaves undefined may be anything in B
    a: PathBuf,
    /// The shader to check
    b: PathBuf,
    /// Chooses the inputs
    #[arg(long, default_value_t = Settings::default().seed)]
    seed: u64,
    /// How many sets of inputs to try; shaders that run for long get fewer
    #[arg(long, default_value_t = Settings::default().trials, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// Pair resources by name and not by register
    #[arg(long)]
    by_name: bool,
    /// What runs B. A always runs in the interpreter
    #[arg(long, default_value = "interp")]
    backend: crate::backend::Backend,
    #[command(flatten)]
    hlsl: HlslArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let (a, b) = (load(&arguments.a, &arguments.hlsl)?, load(&arguments.b, &arguments.hlsl)?);
    let mut settings = Settings::default();
    (settings.seed, settings.trials, settings.by_name) = (arguments.seed, arguments.trials, arguments.by_name);
    settings.engine = arguments.backend.engine()?;
    let report = diff::compare(&a, &b, &settings);
    files::print(format!("{report}\n"))?;
    match report.verdict {
        Verdict::Same => Ok(()),
        Verdict::Different(_) => Err(Failure::Negative),
        Verdict::Inconclusive(_) => Err(Failure::Undecided),
    }
}

/// Status 1 means that the shaders differ, so one that does not load is status 2.
fn load(path: &Path, hlsl: &HlslArguments) -> Result<Subject> {
    let mut input = Input::read(path, hlsl)?;
    Subject::load(&input.bytes, &input.options, &mut input.includes).map_err(|error| {
        crate::messages::show(&input.options.name, &error.diagnostics);
        Failure::Undecided
    })
}
