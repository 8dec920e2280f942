//! One trial: whether the two shaders differ on a scenario, beyond what rounding and undefined values explain.

use super::bench::{Bench, Mode, Run};
use super::noise::Disturbance::{self, Invention, Liberties, Rounding};
use super::noise::Noise;
use super::observe::{Outcome, Spot, Start};
use super::probe::{Footprint, Specimen};
use super::report::{Difference, Tally};
use super::scenario::Scenario;
use super::strays::Strays;
use super::tolerance::Mismatch;
use super::trace::Moment;
use hilsa_cpu::{Control, Stop};
use std::collections::BTreeMap;

/// Each shader runs with each of these in turn, until nothing is left to explain.
const DISTURBANCES: [Disturbance; 8] =
    [Rounding, Rounding, Invention, Rounding, Liberties, Rounding, Invention, Liberties];
/// For [`Noise::scale`]. There is an odd number of them, so each meets each disturbance.
const SCALES: [f64; 7] = [1e4, 0.1, 4.0, 100.0, 1e300, 1.0, 1e-4];
/// A trial says nothing once noise has kept more runs than this from ending.
const MOST_UNFINISHED: u32 = 4;
/// An undefined number agrees by chance, but hardly once in this many times.
const CHANCE: u64 = 50;
const ROUNDS: usize = 6 * DISTURBANCES.len();
/// The steps that a patient trial allows: for each invocation, and in all.
const STEPS_FOR_EACH: u64 = 40_000;
const MOST_STEPS: u64 = 3_000_000;
/// A shader counts as endless once it has taken this many times the steps of the other, and at least `LEAST_STEPS`.
const SLOWDOWN: u64 = 32;
const LEAST_STEPS: u64 = 50_000;

pub(super) enum Finding {
    Alike,
    Different(Difference),
    /// A run took too long for the trial to say anything.
    TooLong,
}

/// How the numbers of one output or resource have fared.
#[derive(Default)]
struct SeriesTally {
    agreed: u64,
    undefined: u64,
    /// One of those that were undefined.
    example: String,
}

/// Runs trials, and keeps count of what they showed.
pub(super) struct Judge<'a> {
    bench: &'a Bench,
    control: Control,
    /// What all runs have taken.
    pub steps: u64,
    /// What a run may usually take. Inputs that keep a loop turning for far longer than others did are not worth it.
    usual_limit: u64,
    /// How many times the steps of a patient trial the next one may take; 0 for the usual limit.
    pub patience: u64,
    /// For the trial in hand, as [`Noise::is_nan_order_open`].
    is_nan_order_open: bool,
    pub tally: Tally,
    pub strays: Strays,
    /// For each output or resource.
    series: BTreeMap<Spot, SeriesTally>,
}

impl<'a> Judge<'a> {
    pub fn new(bench: &'a Bench) -> Self {
        let size =
            |it: &Specimen| it.module().functions.iter().map(|function| function.insts().len() as u64).sum::<u64>();
        let [a, b] = bench.specimens.each_ref().map(size);
        Judge {
            bench,
            control: Control::new(0),
            steps: 0,
            usual_limit: (bench.scheduler.lanes() as u64 * (2 * a.max(b) + 1000)).min(MOST_STEPS),
            patience: 0,
            is_nan_order_open: false,
            tally: Tally::default(),
            strays: Strays::new(&bench.specimens),
            series: BTreeMap::new(),
        }
    }

    /// A number of an output or resource that one of the shaders all but always left undefined.
    pub fn never_compared(&self) -> Option<&str> {
        self.series.values().find(|it| it.undefined > CHANCE * it.agreed).map(|it| it.example.as_str())
    }

    fn limit(&self) -> u64 {
        let patient_limit = (self.bench.scheduler.lanes() as u64 * STEPS_FOR_EACH).min(MOST_STEPS);
        self.usual_limit.max(self.patience * patient_limit)
    }

    pub fn run(&mut self, side: usize, scenario: &Scenario, mode: Mode) -> Run {
        self.run_within(side, scenario, mode, self.limit())
    }

    fn run_within(&mut self, side: usize, scenario: &Scenario, mode: Mode, limit: u64) -> Run {
        self.control.steps = limit;
        let run = self.bench.run(side, scenario, mode, &mut self.control);
        self.steps += run.steps;
        run
    }

    /// Also gives what each shader's run has covered. `measured` names a moment on one side, for [`Footprint::gap`].
    pub fn try_scenario(
        &mut self,
        scenario: &Scenario,
        measured: Option<(usize, Moment)>,
    ) -> Result<(Finding, [Footprint; 2]), Stop> {
        let mode = |side| measured.filter(|it| it.0 == side).map_or(Mode::Exact, |it| Mode::Measuring(it.1));
        let mut runs = [0, 1].map(|side| self.run(side, scenario, mode(side)));
        let is_endless = |run: &Run| matches!(run.outcome, Err(Stop::OutOfSteps));
        let mut limit = self.limit();
        if let Some(side) = (0..2).find(|&side| is_endless(&runs[side]) && runs[1 - side].outcome.is_ok()) {
            limit = (SLOWDOWN * runs[1 - side].steps).max(LEAST_STEPS * self.bench.scheduler.lanes().min(16) as u64);
            runs[side] = self.run_within(side, scenario, mode(side), limit);
        }
        self.is_nan_order_open = runs.iter().all(|run| run.footprint.has_compared_nan);
        let [first, second] = runs;
        let finding = match (first.outcome, second.outcome) {
            (Ok(a), Ok(b)) => {
                let longest = first.steps.max(second.steps);
                self.usual_limit = self.usual_limit.max((2 * longest).min(MOST_STEPS).max(longest));
                let footprints = [&first.footprint, &second.footprint];
                (0..2).for_each(|side| self.strays.add(side, footprints[side]));
                // SPIR-V is given guards and padding, so that it does not stray where its source does.
                let has_strayed = footprints.map(|footprint| !footprint.strays.is_empty() && !self.bench.has_spirv);
                self.compare(scenario, [&a, &b], has_strayed, (4 * longest).max(LEAST_STEPS))
            }
            (Ok(_), Err(Stop::OutOfSteps)) => self.judge_endless(scenario, 1, limit),
            (Err(Stop::OutOfSteps), Ok(_)) => self.judge_endless(scenario, 0, limit),
            (Err(Stop::OutOfSteps), Err(Stop::OutOfSteps)) => Finding::TooLong,
            (Err(Stop::OutOfSteps) | Ok(_), Err(stop)) | (Err(stop), _) => return Err(stop),
        };
        Ok((finding, [first.footprint, second.footprint]))
    }

    fn run_noisy(&mut self, side: usize, scenario: &Scenario, round: usize, limit: u64) -> Option<Outcome> {
        let random = fastrand::Rng::with_seed(scenario.seed ^ (2 * round + side) as u64);
        let noise = Noise {
            disturbance: DISTURBANCES[round % DISTURBANCES.len()],
            random,
            is_nan_order_open: self.is_nan_order_open,
            scale: SCALES[round % SCALES.len()],
        };
        self.run_within(side, scenario, Mode::Noisy(noise), limit).outcome.ok()
    }

    fn compare(&mut self, scenario: &Scenario, outcomes: [&Outcome; 2], has_strayed: [bool; 2], limit: u64) -> Finding {
        let (bench, dice) = (self.bench, self.bench.dice(scenario));
        let (observer, start) = (&bench.observer, Start { needs: &bench.needs, memory: &bench.memory(0, &dice) });
        let (mut agreed, mut mismatches, mut tally) = (Vec::new(), Vec::new(), Tally::default());
        for spot in observer.spots(outcomes) {
            match [0, 1].map(|side| observer.bits(side, outcomes[side], spot, &start)) {
                [a, b] if a == b => agreed.push(spot),
                bits => mismatches.push(Mismatch::new(spot, observer.scalar(outcomes, spot, &bench.needs), bits)),
            }
        }
        agreed.extend(mismatches.extract_if(.., |it| it.is_explained()).map(|it| it.spot));
        let mut unfinished = 0;
        for (round, side) in (0..ROUNDS).flat_map(|round| [(round, 0), (round, 1)]) {
            if mismatches.is_empty() {
                break;
            }
            let Some(noisy) = self.run_noisy(side, scenario, round, limit) else {
                unfinished += 1;
                if unfinished > MOST_UNFINISHED {
                    return Finding::TooLong;
                }
                continue;
            };
            let disturbance = DISTURBANCES[round % DISTURBANCES.len()];
            let is_explained = |mismatch: &mut Mismatch| {
                let bits = observer.bits(side, &noisy, mismatch.spot, &start);
                match disturbance {
                    Invention => mismatch.has_moved(side, bits),
                    Liberties => mismatch.would_be_explained(side, bits),
                    Rounding => {
                        mismatch.add_rounded(side, bits);
                        mismatch.is_explained()
                    }
                }
            };
            for mismatch in mismatches.extract_if(.., is_explained) {
                match disturbance {
                    Invention => {
                        tally.undefined[side] += 1;
                        if has_strayed[side] && !has_strayed[1 - side] && self.strays.excused(side).is_none() {
                            *self.strays.excused(side) = Some(self.describe(scenario, &mismatch, &start, limit));
                        }
                        let series = self.series.entry(mismatch.spot.series()).or_default();
                        series.undefined += 1;
                        if series.example.is_empty() {
                            series.example = observer.describe(mismatch.spot, &start);
                        }
                    }
                    _ if mismatch.is_wild() => tally.lost_in_rounding += 1,
                    _ => agreed.push(mismatch.spot),
                }
            }
        }
        tally.trials = 1;
        // A discard alone says little, unless the shader has nothing else to say.
        let counts = |spot: &&Spot| !matches!(spot, Spot::Discard { .. }) || !observer.has_outputs();
        tally.agreed = agreed.iter().filter(counts).count() as u64;
        self.tally += tally;
        agreed.iter().for_each(|spot| self.series.entry(spot.series()).or_default().agreed += 1);
        mismatches.first().map_or(Finding::Alike, |it| Finding::Different(self.describe(scenario, it, &start, limit)))
    }

    fn describe(&mut self, scenario: &Scenario, mismatch: &Mismatch, start: &Start, limit: u64) -> Difference {
        let inputs = self.describe_inputs(scenario, mismatch.spot.lane(), limit);
        Difference { subject: self.bench.observer.describe(mismatch.spot, start), values: mismatch.show(), inputs }
    }

    /// One shader did not end. That counts only if neither rounding nor an undefined value decides it.
    fn judge_endless(&mut self, scenario: &Scenario, endless: usize, limit: u64) -> Finding {
        let mut runs = (0..DISTURBANCES.len()).flat_map(|round| [(round, 1 - endless), (round, endless)]);
        if !runs.all(|(round, side)| self.run_noisy(side, scenario, round, limit).is_none() == (side == endless)) {
            return Finding::TooLong;
        }
        let mut values = ["ends".into(), format!("runs for more than {limit} steps")];
        values.rotate_left(1 - endless);
        let inputs = self.describe_inputs(scenario, 0, limit);
        Finding::Different(Difference { subject: "whether the shader ends".into(), values, inputs })
    }

    fn describe_inputs(&mut self, scenario: &Scenario, lane: usize, limit: u64) -> Vec<String> {
        self.control.steps = limit;
        self.bench.describe_inputs(scenario, lane, &mut self.control)
    }
}
