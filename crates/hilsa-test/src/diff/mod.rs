//! Runs two shaders on the same seeded inputs, and compares all that they write.
//!
//! [`compare`] first looks at the declarations. Then a `Search` chooses scenarios, which are sets of inputs, and a
//! `Judge` decides for each whether the shaders differ on it. The `Bench` does the running.

mod bench;
mod coverage;
mod decisions;
mod declarations;
mod device;
mod effects;
mod expressions;
mod judge;
mod libraries;
mod memory;
mod noise;
mod numbers;
mod observe;
mod pairing;
mod payloads;
mod probe;
mod rays;
mod report;
mod resources;
mod scenario;
mod schedule;
mod search;
mod stimulus;
mod strays;
mod subject;
mod summary;
mod tolerance;
mod trace;
mod undefined;
mod uniforms;
mod usage;

pub use coverage::Coverage;
pub use effects::compare_effects;
pub use libraries::compare_libraries;
pub use report::{Difference, Report, Tally, Verdict};
pub use subject::Subject;
pub use summary::Summary;

use bench::Bench;
use hilsa_cpu::{Engine, Program};
use hilsa_ir::{Function, Inst, Module, Op};
use search::{End, Search};

const LEAST_COVERAGE: f64 = 0.25;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub seed: u64,
    /// How many sets of inputs to try. Shaders that run for long, or have few branches, get fewer.
    pub trials: u32,
    /// Pairs resources by name and not by register, for compilers that choose different registers.
    pub by_name: bool,
    /// What runs the second shader.
    pub engine: Engine,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seed: 0, trials: 1600, by_name: false, engine: Engine::Interpreter }
    }
}

/// The verdict is the same whichever shader comes first.
pub fn compare(a: &Subject, b: &Subject, settings: &Settings) -> Report {
    let [a, b] = [a.with_promises_of(b), b.with_promises_of(a)];
    // The search is random and follows each shader's code, so only a fixed order makes it try the same inputs.
    if a.order(&b).is_le() {
        return compare_in_order([a, b], settings, 1);
    }
    let mut report = compare_in_order([b, a], settings, 0);
    report.swap_sides();
    report
}

/// The settings' engine runs the shader at `engine_side`.
fn compare_in_order([first, mut second]: [Subject; 2], settings: &Settings, engine_side: usize) -> Report {
    let inconclusive = |reason: String| Report::without_trials(Verdict::Inconclusive(reason));
    if settings.by_name
        && let Err(error) = pairing::pair_by_name(&first.module.interface, &mut second.module)
    {
        return inconclusive(error.message);
    }
    if let Some(difference) = declarations::compare([&first, &second], settings.by_name) {
        return Report::without_trials(Verdict::Different(difference));
    }
    let subjects = [first, second];
    if settings.engine != Engine::Interpreter && Program::has_meshes_or_rays(&subjects[engine_side].module) {
        return inconclusive("only the interpreter runs meshes and rays".into());
    }
    // This also refuses the sizes that the interpreter cannot run.
    let compiled = match Program::from_module(subjects[engine_side].module.clone(), settings.engine) {
        Ok(program) => (settings.engine != Engine::Interpreter).then_some((engine_side, program.with_work_limit())),
        Err(stop) => return inconclusive(stop.to_string()),
    };
    let may_discard = subjects.iter().any(|subject| may_discard(&subject.module));
    let bench = Bench::new(subjects, settings.by_name, compiled);
    let mut search = Search::new(&bench, settings.seed, settings.trials);
    let end = search.run();
    let coverage = search.coverage();
    let verdict = match end {
        End::Different(difference) => Verdict::Different(difference),
        End::Stopped(stop) => Verdict::Inconclusive(stop.to_string()),
        End::OutOfTrials => doubt(&search, &coverage, may_discard).map_or(Verdict::Same, Verdict::Inconclusive),
    };
    Report { verdict, tally: search.tally(), coverage }
}

/// Whether a pixel's fate depends on its inputs.
fn may_discard(module: &Module) -> bool {
    let is_open = |function: &Function, inst: &Inst| {
        inst.op == Op::DemoteIf && function.constant(function.args(inst)[0]).is_none()
    };
    module.functions.iter().any(|function| function.insts().iter().any(|inst| is_open(function, inst)))
}

/// Why a search that found no difference proves too little.
fn doubt(search: &Search, coverage: &[Coverage; 2], may_discard: bool) -> Option<String> {
    let tally = search.tally();
    let has_run_all = coverage.iter().all(|it| it.missed_branches.is_empty()) && !may_discard;
    let writes_nothing = has_run_all && tally == Tally { trials: tally.trials, ..Tally::default() };
    Some(match search.never_compared() {
        _ if tally.trials == 0 => "the shaders did not end within their limit of steps".into(),
        Some(name) => format!("one of the shaders nearly always leaves {name} undefined"),
        _ if tally.agreed == 0 && !writes_nothing => "every result was discarded or lost in rounding".into(),
        _ if coverage.iter().any(|it| it.share() < LEAST_COVERAGE) => "too little of the code ran".into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
