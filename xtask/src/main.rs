//! The checks that need outside programs or the corpus. `docs/checks.md` describes them.
#![forbid(unsafe_code)]

mod corpus;
mod coverage;
mod install;
mod known;
mod mutation;
mod process;
mod programs;
mod recording;
mod results;
mod sample;
mod suites;
mod validator;
mod windows;

use clap::Parser;
use known::KnownFailures;
use sample::Sample;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use suites::{Context, SUITES, Suite};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run suites, and compare their failures with the known ones
    Check(CheckArguments),
    /// Print how many lines of each crate `cargo test` runs
    Coverage(coverage::CoverageArguments),
    /// Lay out the programs, libraries, headers, completions and manual pages
    Install(install::InstallArguments),
    /// List the suites
    List,
    /// Print one of the random programs
    Program {
        seed: u64,
        /// One of those of random-vulkan
        #[arg(long)]
        exact: bool,
        /// One of those of random-dxc
        #[arg(long, conflicts_with = "exact")]
        dxc: bool,
    },
    /// Write a folder of seeds for each parser, for `cargo fuzz`
    Seeds {
        folder: PathBuf,
        #[arg(long, value_name = "DIR", env = "HILSA_SHARED", default_value = "../shared")]
        shared: PathBuf,
    },
    /// Build d3dcompiler_47.dll, dxcompiler.dll and the programs for Windows
    Windows(windows::WindowsArguments),
    /// Stand in for FXC and DXC as the compiler of `hilsa test`
    #[command(hide = true)]
    Replay(recording::ReplayArguments),
}

#[derive(clap::Args)]
struct CheckArguments {
    /// The suites to run [default: all, and of the slow ones a sample]
    suites: Vec<String>,
    /// Run every case of every suite
    #[arg(long)]
    full: bool,
    /// Chooses the samples of the slow suites [default: a number taken from the commit's hash]
    #[arg(long, value_name = "NUMBER", conflicts_with = "full")]
    rotation: Option<u32>,
    /// The folder that holds `corpus` and `reference`
    #[arg(long, value_name = "DIR", env = "HILSA_SHARED", default_value = "../shared")]
    shared: PathBuf,
    /// Run only the jobs and files whose names hold this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// How many random programs to try
    #[arg(long, value_name = "COUNT", default_value_t = 60)]
    programs: u64,
    /// Print every current failure, in the form of known-failures.txt
    #[arg(long)]
    print_failures: bool,
    /// Rewrite known-failures.txt to match this run
    #[arg(long, conflicts_with = "print_failures")]
    bless: bool,
}

fn main() -> ExitCode {
    if let Some(status) = coverage::wrap_compiler() {
        return status;
    }
    let result = match Command::parse() {
        Command::Coverage(arguments) => coverage::measure(&arguments),
        Command::Check(arguments) => check(&arguments),
        Command::Replay(arguments) => recording::replay(&arguments),
        Command::Install(arguments) => install::install(&arguments),
        Command::Windows(arguments) => windows::build(&arguments),
        Command::Program { seed, exact, dxc } => {
            let generate = match (exact, dxc) {
                (true, _) => programs::generate_exact,
                (_, true) => programs::generate_for_dxc,
                _ => programs::generate,
            };
            print!("{}", generate(seed).source);
            Ok(true)
        }
        Command::Seeds { folder, shared } => Context::new(&shared, "", 0)
            .and_then(|context| suites::fuzzing::write_seeds(&context, &std::path::absolute(folder)?))
            .map(|()| true),
        Command::List => {
            SUITES.iter().for_each(|suite| println!("{:18}{}", suite.name, suite.about));
            Ok(true)
        }
    };
    match result {
        Ok(is_good) => ExitCode::from(u8::from(!is_good)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

fn chosen_suites(names: &[String]) -> Result<Vec<&'static Suite>> {
    if names.is_empty() {
        return Ok(SUITES.iter().collect());
    }
    let find = |name: &String| {
        let suite = SUITES.iter().find(|suite| suite.name == name);
        suite.ok_or_else(|| format!("there is no suite `{name}`; see `cargo xtask list`").into())
    };
    names.iter().map(find).collect()
}

fn check(arguments: &CheckArguments) -> Result<bool> {
    let suites = chosen_suites(&arguments.suites)?;
    let list = repository().join("xtask/known-failures.txt");
    let known = KnownFailures::parse(&std::fs::read_to_string(&list)?)?;
    let mut context = Context::new(&arguments.shared, &arguments.only, arguments.programs)?;
    let mut current = known.clone();
    let is_quick = !arguments.full && arguments.suites.is_empty();
    let rotation = arguments.rotation.or_else(|| is_quick.then(sample::rotation_of_commit));
    rotation.inspect(|rotation| eprintln!("`--rotation {rotation}` takes these samples again"));
    for suite in &suites {
        let start = Instant::now();
        context.sample = rotation.map_or(Sample::WHOLE, |rotation| Sample::new(suite.parts, rotation));
        context.judged_samples = context.sample.within(suite.parts);
        let mut results = (suite.run)(&context)?;
        // A few cases that are chosen by name may well all be skipped.
        let ceiling = if arguments.only.is_empty() { suite.most_percent_skipped } else { 100 };
        let skipped = results.limit_skips(&context.judged_samples, ceiling);
        let seconds = start.elapsed().as_secs_f32();
        eprintln!("{}: {results} (up to {skipped:.1}% of a sample) in {seconds:.0} s", suite.name);
        current.update(suite.name, |case| context.includes(case), &results.failures);
        if !arguments.print_failures {
            known.changes(&current, suite.name).iter().for_each(|change| eprintln!("  {change}"));
        }
    }
    let is_as_known = current == known;
    if arguments.bless {
        std::fs::write(&list, current.to_string())?;
    } else if arguments.print_failures {
        current.retain_suites(|name| suites.iter().any(|suite| suite.name == name));
        print!("{current}");
    }
    Ok(is_as_known || arguments.bless)
}
