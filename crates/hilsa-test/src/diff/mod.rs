//! Runs two shaders on the same seeded inputs, and compares all that they write.

mod declarations;
mod direct3d9;
mod numbers;
mod observe;
mod pairing;
mod report;
mod resources;
mod stimulus;
mod tolerance;
mod usage;

pub use report::{Difference, Report, Verdict};

use hilsa_cpu::{Bindings, Control, Engine, Inputs, Noise, Program, Stop};
use hilsa_ir::{Effect, Module, Op, ResourceClass};
use numbers::{Dice, Landmarks};
use observe::{Observed, Observer, Spot};
use resources::Needs;
use stimulus::Stimulus;
use tolerance::Mismatch;

/// How often each shader runs with noise before a difference is believed.
const NOISY_RUNS: u64 = 24;
/// The largest error that noise adds to an operation, in units in the last place.
const NOISE_ULPS: f64 = 4.0;
/// The steps that the first shader may take in one trial: for each invocation, and in all.
const STEPS_FOR_EACH: u64 = 40_000;
const MOST_STEPS: u64 = 3_000_000;
/// The second shader may take this many times the first's limit.
const SLOWDOWN: u64 = 16;
/// Trials stop early after this many steps for each one asked for.
const STEPS_FOR_A_TRIAL: u64 = 25_000;
const LEAST_TRIALS: u32 = 4;
const LEAST_COVERAGE: f32 = 0.25;

/// A shader in any format that Hilsa reads.
#[derive(Clone, Debug)]
pub struct Subject(Module);

impl Subject {
    pub fn load(
        input: &[u8],
        options: &hilsa::Options,
        includes: &mut dyn hilsa::Includes,
    ) -> Result<Subject, hilsa::Error> {
        Ok(Subject(hilsa::internal::load(input, options, includes)?.0))
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub seed: u64,
    /// How many sets of inputs to try. Shaders that run for long get fewer.
    pub trials: u32,
    /// Pairs resources by name and not by register, for compilers that choose different registers.
    pub by_name: bool,
    /// What runs the second shader.
    pub engine: Engine,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seed: 0, trials: 128, by_name: false, engine: Engine::Interpreter }
    }
}

/// `reference` decides what is undefined: a number that it leaves open may be anything in `other`.
pub fn compare(reference: &Subject, other: &Subject, settings: &Settings) -> Report {
    let (first, mut second) = (reference.0.clone(), other.0.clone());
    if let Some(difference) = declarations::compare([&first.interface, &second.interface]) {
        return Report { verdict: Verdict::Different(difference), trials: 0, coverage: [0.0; 2] };
    }
    if settings.by_name
        && let Err(error) = pairing::pair_by_name(&first.interface, &mut second)
    {
        return Report { verdict: Verdict::Inconclusive(error.message), trials: 0, coverage: [0.0; 2] };
    }
    let compiled =
        (settings.engine != Engine::Interpreter).then(|| Program::from_module(second.clone(), settings.engine));
    let bench = match compiled.transpose() {
        Ok(compiled) => Bench::new([first, second], compiled),
        Err(stop) => return Report { verdict: Verdict::Inconclusive(stop.to_string()), trials: 0, coverage: [0.0; 2] },
    };
    let mut progress = Progress::default();
    let verdict = bench.run_trials(settings, &mut progress);
    Report { verdict, trials: progress.trials, coverage: bench.coverage(&progress) }
}

/// What all the trials of a comparison share.
struct Bench {
    shaders: [hilsa_cpu::Shader; 2],
    /// Stands in for the second shader where there is no noise.
    compiled: Option<Program>,
    needs: Needs,
    observer: Observer,
    landmarks: Landmarks,
    batch_size: usize,
}

#[derive(Default)]
struct Progress {
    trials: u32,
    /// The trials in which some invocation survived, and noise did not swamp the results.
    telling_trials: u32,
    steps: u64,
    /// For each shader, as [`Control::executed`].
    executed: [Vec<Vec<bool>>; 2],
}

/// One set of inputs.
struct Trial<'a> {
    bench: &'a Bench,
    seed: u64,
    stimuli: [Stimulus<'a>; 2],
    bindings: Bindings,
}

impl Bench {
    fn new(modules: [Module; 2], compiled: Option<Program>) -> Bench {
        let both = modules.each_ref();
        Bench {
            compiled,
            needs: Needs::of(both),
            observer: Observer::new(both.map(|module| &module.interface)),
            landmarks: Landmarks::of(both),
            batch_size: stimulus::batch_size(both),
            shaders: modules.map(hilsa_cpu::Shader::new),
        }
    }

    fn run_trials(&self, settings: &Settings, progress: &mut Progress) -> Verdict {
        let mut seeds = fastrand::Rng::with_seed(settings.seed);
        let mut is_tame = false;
        for number in 0..settings.trials {
            if number >= LEAST_TRIALS && progress.steps > u64::from(settings.trials) * STEPS_FOR_A_TRIAL {
                break;
            }
            let dice = Dice { seed: seeds.u64(..), landmarks: &self.landmarks, is_tame };
            let stimuli = self.shaders.each_ref().map(|shader| Stimulus::new(shader, dice, self.batch_size));
            match (Trial { bench: self, seed: dice.seed, stimuli, bindings: self.needs.bind(dice) }).judge(progress) {
                Ok(Some(difference)) => return Verdict::Different(difference),
                Ok(None) => {}
                Err(Stop::OutOfSteps) => is_tame = true,
                Err(stop) => return Verdict::Inconclusive(stop.to_string()),
            }
        }
        let reason = match progress {
            Progress { trials: 0, .. } => "A did not end within its limit of steps",
            Progress { telling_trials: 0, .. } => "every result was discarded, undefined or lost in rounding",
            _ if self.coverage(progress).iter().any(|&share| share < LEAST_COVERAGE) => "too little of the code ran",
            _ => return Verdict::Same,
        };
        Verdict::Inconclusive(reason.into())
    }

    fn coverage(&self, progress: &Progress) -> [f32; 2] {
        [0, 1].map(|side| {
            let (mut all, mut ran) = (0, 0);
            for (index, function) in self.shaders[side].module().functions.iter().enumerate() {
                let is_work = |op: Op| {
                    !matches!(op, Op::Nop | Op::Const | Op::Unreachable | Op::Exit) && op.effect() != Effect::Marker
                };
                for (id, _) in function.iter().filter(|(_, inst)| is_work(inst.op)) {
                    all += 1;
                    let marks = progress.executed[side].get(index);
                    ran += u32::from(marks.and_then(|marks| marks.get(id.index())) == Some(&true));
                }
            }
            ran as f32 / all.max(1) as f32
        })
    }
}

impl Trial<'_> {
    fn limit(&self, side: usize) -> u64 {
        (self.stimuli[side].lanes() as u64 * STEPS_FOR_EACH).min(MOST_STEPS) * [1, SLOWDOWN][side]
    }

    fn run(&self, side: usize, noise: Option<Noise>, progress: &mut Progress) -> Result<Vec<Observed>, Stop> {
        let (bench, mut bindings) = (self.bench, self.bindings.clone());
        let mut control = Control::new(self.limit(side));
        let is_exact = noise.is_none();
        control.noise = noise;
        if is_exact {
            control.executed.clone_from(&progress.executed[side]);
        }
        let outputs = bench.shaders[side].run(&self.stimuli[side], &mut bindings, &mut control);
        progress.steps += self.limit(side) - control.steps;
        let mut outputs = outputs?;
        if let Some(program) = bench.compiled.as_ref().filter(|_| side == 1 && is_exact) {
            bindings.clone_from(&self.bindings);
            outputs = program.run(&self.stimuli[side], &mut bindings)?;
        }
        if is_exact {
            progress.executed[side] = control.executed;
        }
        Ok(bench.observer.observe(side, &outputs, &bindings, &bench.needs))
    }

    fn noise(&self, side: usize, round: u64) -> Option<Noise> {
        let noise = Noise::new(self.seed.wrapping_add(round), NOISE_ULPS);
        Some(if side == 0 { noise } else { noise.rounding_only() })
    }

    /// An error means that the trial says nothing.
    fn judge(&self, progress: &mut Progress) -> Result<Option<Difference>, Stop> {
        let first = self.run(0, None, progress)?;
        let second = match self.run(1, None, progress) {
            Err(Stop::OutOfSteps) => return self.judge_endless(progress).map(Some),
            result => result?,
        };
        let mut mismatches = Mismatch::all(&first, &second);
        let wild = mismatches.iter().filter(|mismatch| mismatch.is_wild()).count();
        for round in 0..2 * NOISY_RUNS {
            if mismatches.is_empty() {
                break;
            }
            let side = round as usize % 2;
            let noisy = self.run(side, self.noise(side, round), progress)?;
            mismatches.iter_mut().for_each(|mismatch| mismatch.add_noisy_run(side, &noisy));
            mismatches.retain(|mismatch| !mismatch.is_explained());
        }
        let discards = || first.iter().filter(|observed| matches!(observed.spot, Spot::Discard { .. }));
        let are_all_discarded = discards().next().is_some() && discards().all(|observed| observed.bits != 0);
        let is_telling = wild <= first.len() / 2 && !are_all_discarded;
        progress.trials += 1;
        progress.telling_trials += u32::from(is_telling);
        Ok(mismatches.first().map(|Mismatch { exact, .. }| Difference {
            subject: self.bench.observer.describe(exact[0].spot),
            values: exact.each_ref().map(Observed::show),
            inputs: self.describe_inputs(exact[0].spot.lane()),
        }))
    }

    /// The second shader did not end. That counts only if the first ends however it rounds.
    fn judge_endless(&self, progress: &mut Progress) -> Result<Difference, Stop> {
        (0..NOISY_RUNS).try_for_each(|round| self.run(0, self.noise(0, round), progress).map(drop))?;
        let values = ["ends".into(), format!("runs for more than {} steps", self.limit(1))];
        Ok(Difference { subject: "whether the shader ends".into(), values, inputs: self.describe_inputs(0) })
    }

    fn describe_inputs(&self, lane: usize) -> Vec<String> {
        const MOST_ROWS: usize = 24;
        let mut lines = self.stimuli[0].describe(lane);
        let buffers = self.bindings.resources.iter().filter(|entry| entry.0.class == ResourceClass::ConstantBuffer);
        for (register, buffer) in buffers {
            for (index, row) in buffer.bytes().chunks(16).take(MOST_ROWS).enumerate() {
                let words = row.as_chunks().0.iter().map(|&bytes| match f32::from_le_bytes(bytes) {
                    float if float.is_normal() => format!("{float:?}"),
                    _ => i32::from_le_bytes(bytes).to_string(),
                });
                lines.push(format!("{register}[{index}] = ({})", words.collect::<Vec<_>>().join(", ")));
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests;
