//! `hilsa diff`

mod folders;

use crate::failure::{Failure, Result};
use crate::files;
use crate::input::{HlslArguments, Input};
use hilsa::effect::{self, Effect};
use hilsa::{Format, Target};
use hilsa_test::diff::{self, Report, Settings, Subject, Summary, Verdict};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A shader in any format, an effect, a library, or a folder of them
    a: PathBuf,
    /// What to compare it with
    b: PathBuf,
    /// Chooses the inputs
    #[arg(long, default_value_t = Settings::default().seed)]
    seed: u64,
    /// How many sets of inputs to try; shaders that run for long, or have few branches, get fewer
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

enum Loaded {
    Shader(Box<Subject>),
    Effect(Effect),
}

enum Compared {
    Shaders(Report),
    Parts(Summary),
}

pub fn run(arguments: &Arguments) -> Result {
    let mut settings = Settings::default();
    (settings.seed, settings.trials, settings.by_name) = (arguments.seed, arguments.trials, arguments.by_name);
    settings.engine = arguments.backend.engine()?;
    let paths = [&arguments.a, &arguments.b].map(PathBuf::as_path);
    let compared = match paths.map(Path::is_dir) {
        [true, true] => compare_folders(paths, &arguments.hlsl, &settings).map(Compared::Parts),
        [false, false] => compare_files(paths, &arguments.hlsl, &settings),
        _ => Err(Failure::CannotRun("a folder can be compared only with another folder".into())),
    };
    let (text, verdict) = match compared {
        Ok(Compared::Shaders(report)) => (report.to_string(), report.verdict),
        Ok(Compared::Parts(summary)) => (summary.to_string(), summary.verdict().clone()),
        // Status 1 means that the shaders differ, so one that does not load is status 2.
        Err(Failure::Refused(name, error)) => {
            crate::messages::show(&name, &error.diagnostics);
            return Err(Failure::Undecided);
        }
        Err(failure) => return Err(failure),
    };
    files::print(text + "\n")?;
    match verdict {
        Verdict::Same => Ok(()),
        Verdict::Different(_) => Err(Failure::Negative),
        Verdict::Inconclusive(_) => Err(Failure::Undecided),
    }
}

fn compare_files([a, b]: [&Path; 2], hlsl: &HlslArguments, settings: &Settings) -> Result<Compared> {
    let inputs = [Input::read(a, hlsl)?, Input::read(b, hlsl)?];
    if inputs[0].options.hlsl.entry.is_none()
        && let Some(summary) = diff::compare_libraries(inputs.each_ref().map(|it| &it.bytes[..]), settings)
    {
        return Ok(Compared::Parts(summary));
    }
    let [first, second] = inputs;
    Ok(match [load(a, first, hlsl)?, load(b, second, hlsl)?] {
        [Loaded::Shader(a), Loaded::Shader(b)] => Compared::Shaders(diff::compare(&a, &b, settings)),
        [Loaded::Effect(a), Loaded::Effect(b)] => Compared::Parts(diff::compare_effects(&a, &b, settings)),
        unlike => {
            let kinds = unlike.map(|it| if matches!(it, Loaded::Effect(_)) { "an effect" } else { "a shader" });
            Compared::Shaders(Report::unlike("what the file holds", kinds))
        }
    })
}

fn compare_folders(roots: [&Path; 2], hlsl: &HlslArguments, settings: &Settings) -> Result<Summary> {
    let compare = |(name, paths): (String, [Option<PathBuf>; 2])| {
        let compared = match &paths {
            [Some(a), Some(b)] => compare_files([a, b], hlsl, settings),
            _ => Ok(Compared::Shaders(Report::unlike("the file", paths.map(|it| it.map_or("absent", |_| "present"))))),
        };
        let undecided = |reason| vec![(name.clone(), Report::without_trials(Verdict::Inconclusive(reason)))];
        match compared {
            Ok(Compared::Shaders(report)) => vec![(name, report)],
            Ok(Compared::Parts(parts)) => parts.0.into_iter().map(|it| (format!("{name}, {}", it.0), it.1)).collect(),
            Err(Failure::Refused(_, error)) => undecided(error.to_string()),
            Err(Failure::CannotRun(message)) => undecided(message),
            Err(_) => undecided("it does not load".into()),
        }
    };
    let pairs = folders::pair_files(roots, hlsl.profile.is_some())?;
    Ok(Summary(pairs.into_par_iter().flat_map_iter(compare).collect()))
}

fn load(path: &Path, input: Input, hlsl: &HlslArguments) -> Result<Loaded> {
    let Input { mut bytes, mut options, mut includes } = input;
    if Format::of(&bytes) == Format::Hlsl && hlsl.profile.as_deref().map(Target::of_profile) == Some(Target::Effect) {
        options.target = Target::Effect;
        bytes = hilsa::compile(&bytes, &options, &mut includes).map_err(Failure::of(path))?.code;
    }
    let loaded = match effect::is_effect(&bytes) {
        true => Effect::read(&bytes).map(Loaded::Effect),
        false => Subject::load(&bytes, &options, &mut includes).map(Box::new).map(Loaded::Shader),
    };
    loaded.map_err(Failure::of(path))
}
