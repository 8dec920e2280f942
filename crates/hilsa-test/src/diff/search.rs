//! Choosing the inputs of each trial.
//!
//! Three kinds take turns. Fresh ones are drawn at random. Aimed ones move one input until a decision goes a way that
//! it has not gone. Varied ones start from inputs that took a rare way, so that what lies behind it gets several tries.

use super::bench::{Bench, Mode};
use super::coverage::Coverage;
use super::decisions::{Decisions, takes_condition};
use super::judge::{Finding, Judge};
use super::probe::Footprint;
use super::report::{Difference, Tally};
use super::scenario::Scenario;
use super::trace::{Lever, Moment};
use fastrand::Rng;
use hilsa_cpu::Stop;
use hilsa_ir::Op;
use std::cmp::Ordering;
use std::rc::Rc;

/// The search stops early after this many steps for each trial that was asked for.
const STEPS_FOR_A_TRIAL: u64 = 25_000;
const LEAST_TRIALS: u32 = 4;
/// It may take this many times as long while much of the code has not run.
const THIN_EXTENSION: u32 = 3;
/// With nothing left to aim at, it stops once this many trials have shown no new way: more of them if they took
/// fewer steps than the first number, and fewer if they took more than the second.
const QUIET_TRIALS: u32 = 300;
const QUIET_STEPS: [u64; 2] = [1_000_000, 20_000_000];
/// The first trials are fresh, and half of them tame.
const FRESH_TRIALS: u32 = 8;
/// How often a way is aimed at, how many comparisons one attempt may turn, and in how many moves each.
const ATTEMPTS: u32 = 6;
const LEVERS: usize = 3;
const MOVES: usize = 3;

/// Why the search has ended.
pub(super) enum End {
    OutOfTrials,
    Different(Difference),
    Stopped(Stop),
}

/// What is known of one way of a decision.
#[derive(Clone, Default)]
struct WayRecord {
    /// How many trials took it, and one of them.
    hits: u32,
    witness: Option<Rc<Scenario>>,
    /// How often it was aimed at or, once it has been taken, its witness was varied.
    attempts: u32,
}

pub(super) struct Search<'a> {
    bench: &'a Bench,
    judge: Judge<'a>,
    random: Rng,
    most_trials: u32,
    /// Trials that were started, and those of them that took too long.
    started: u32,
    too_long: u32,
    /// The trials and steps up to the last time that a new way was taken or aimed at.
    last_news: (u32, u64),
    ways: [Vec<WayRecord>; 2],
    /// For each shader and function, which instructions have run.
    reached: [Vec<Vec<bool>>; 2],
    /// The same for the first shader's runs that took too long.
    glimpsed: Vec<Vec<bool>>,
}

impl<'a> Search<'a> {
    pub fn new(bench: &'a Bench, seed: u64, most_trials: u32) -> Self {
        let specimens = bench.specimens.each_ref();
        Search {
            bench,
            judge: Judge::new(bench),
            random: Rng::with_seed(seed),
            most_trials,
            started: 0,
            too_long: 0,
            last_news: (0, 0),
            glimpsed: Footprint::new(specimens[0]).reached,
            ways: specimens.map(|it| vec![WayRecord::default(); it.decisions.way_count()]),
            reached: specimens.map(|it| Footprint::new(it).reached),
        }
    }

    pub fn tally(&self) -> Tally {
        self.judge.tally
    }

    pub fn never_compared(&self) -> Option<&str> {
        self.judge.never_compared()
    }

    pub fn run(&mut self) -> End {
        loop {
            let is_early =
                self.started < FRESH_TRIALS.min(self.most_trials / 2) && self.judge.steps < self.budget() / 4;
            let round = if is_early { self.try_fresh() } else { self.try_each_kind() };
            match round {
                Err(End::OutOfTrials) => return self.judge.strays.fault().map_or(End::OutOfTrials, End::Different),
                Err(end) => return end,
                Ok(()) => {}
            }
        }
    }

    fn budget(&self) -> u64 {
        u64::from(self.most_trials) * STEPS_FOR_A_TRIAL
    }

    /// Whether the search has taken `times` the trials or the steps that it was given.
    fn is_spent(&self, times: u32) -> bool {
        self.started >= self.most_trials.saturating_mul(times)
            || self.started >= LEAST_TRIALS * times && self.judge.steps > self.budget() * u64::from(times)
    }

    /// Whether so little has run or been written that stopping would prove little.
    fn is_thin(&self) -> bool {
        self.judge.tally.agreed == 0
            || self.judge.tally.trials < LEAST_TRIALS
            || self.coverage().iter().any(|coverage| coverage.share() < 0.75)
    }

    pub fn coverage(&self) -> [Coverage; 2] {
        [0, 1].map(|side| Coverage::of(self.bench.specimens[side].module(), &self.reached[side]))
    }

    fn try_each_kind(&mut self) -> Result<(), End> {
        self.aim()?;
        self.try_varied()?;
        self.try_fresh()
    }

    fn try_fresh(&mut self) -> Result<(), End> {
        let is_tame = match self.started {
            ..FRESH_TRIALS => self.started.is_multiple_of(2) || self.too_long > 0,
            _ => self.random.u32(..4 + 2 * self.too_long) >= 3,
        };
        let scenario = Scenario::new(self.random.u64(..), is_tame);
        self.try_scenario(scenario, None).map(drop)
    }

    fn try_varied(&mut self) -> Result<(), End> {
        let taken = self.ways.iter_mut().flatten().filter(|way| way.witness.is_some());
        let Some(rarest) = taken.min_by_key(|way| (way.hits + way.attempts, self.random.u32(..))) else {
            return Ok(());
        };
        rarest.attempts += 1;
        let scenario = rarest.witness.as_ref().map(|witness| witness.varied(&mut self.random));
        scenario.map_or(Ok(()), |scenario| self.try_scenario(scenario, None).map(drop))
    }

    /// Gives the gap at the measured moment, if the run came to it.
    fn try_scenario(&mut self, scenario: Scenario, measured: Option<(usize, Moment)>) -> Result<Option<f64>, End> {
        let (trials, steps) = (self.started - self.last_news.0, self.judge.steps - self.last_news.1);
        let is_quiet = trials >= QUIET_TRIALS && steps >= QUIET_STEPS[0] || steps >= QUIET_STEPS[1];
        if self.judge.patience == 0
            && (is_quiet || self.is_spent(1))
            && (self.is_spent(THIN_EXTENSION) || !self.is_thin())
        {
            return Err(End::OutOfTrials);
        }
        self.started += 1;
        let (finding, footprints) = self.judge.try_scenario(&scenario, measured).map_err(End::Stopped)?;
        let gap = measured.and_then(|(side, _)| footprints[side].gap);
        if matches!(finding, Finding::TooLong) {
            if let Some(patience) = self.deserved_patience(footprints) {
                self.judge.patience = patience;
                let gap = self.try_scenario(scenario, measured);
                self.judge.patience = 0;
                return gap;
            }
            self.too_long += 1;
            return Ok(None);
        }
        let scenario = Rc::new(scenario);
        footprints.into_iter().enumerate().for_each(|(side, footprint)| self.learn(side, footprint, &scenario));
        if let Finding::Different(difference) = finding { Err(End::Different(difference)) } else { Ok(gap) }
    }

    /// Inputs that lead to new code deserve more time than those that only keep a loop turning.
    fn deserved_patience(&mut self, [footprint, _]: [Footprint; 2]) -> Option<u64> {
        let mut is_new = false;
        let marks = self.glimpsed.iter_mut().flatten().zip(self.reached[0].iter().flatten());
        for ((glimpsed, &known), is_reached) in marks.zip(footprint.reached.into_iter().flatten()) {
            is_new |= is_reached && !known && !std::mem::replace(glimpsed, true);
        }
        let is_stuck = self.judge.tally.trials == 0 && self.too_long.is_power_of_two();
        let patience = if is_stuck && self.too_long >= 4 { 4 } else { 1 };
        (self.judge.patience == 0 && (is_new || is_stuck)).then_some(patience)
    }

    fn learn(&mut self, side: usize, footprint: Footprint, scenario: &Rc<Scenario>) {
        for (known, is_reached) in self.reached[side].iter_mut().flatten().zip(footprint.reached.into_iter().flatten())
        {
            *known |= is_reached;
        }
        for (way, _) in self.ways[side].iter_mut().zip(footprint.ways).filter(|(_, is_taken)| *is_taken) {
            if way.hits == 0 {
                (way.attempts, self.last_news) = (0, (self.started, self.judge.steps));
            }
            way.hits += 1;
            if self.random.u32(..way.hits) == 0 {
                way.witness = Some(scenario.clone());
            }
        }
    }

    /// A way that has not been taken, though its decision has been made, and inputs that make the decision.
    fn choose_goal(&mut self) -> Option<(usize, usize, Rc<Scenario>)> {
        let mut goals = Vec::new();
        for (side, (ways, specimen)) in self.ways.iter().zip(&self.bench.specimens).enumerate() {
            for (number, record) in ways.iter().enumerate().filter(|(_, it)| it.hits == 0 && it.attempts < ATTEMPTS) {
                let way = specimen.decisions.way(number);
                if way.is_distinct(specimen.module()) && ways[Decisions::siblings(number)].iter().any(|it| it.hits > 0)
                {
                    let site = way.decision.site;
                    // Whole arms matter most, and the very edge of a comparison least.
                    let rank = match specimen.module().functions[site.function][site.inst].op {
                        Op::If | Op::Switch => 0,
                        op if takes_condition(op) => 1,
                        _ if way.order == Ordering::Equal => 3,
                        _ => 2,
                    };
                    goals.push((rank + record.attempts, self.random.u32(..), side, number));
                }
            }
        }
        let (.., side, number) = goals.into_iter().min()?;
        self.ways[side][number].attempts += 1;
        let witnesses: Vec<_> =
            self.ways[side][Decisions::siblings(number)].iter().flat_map(|it| &it.witness).collect();
        Some((side, number, self.random.choice(witnesses)?.clone()))
    }

    fn aim(&mut self) -> Result<(), End> {
        let Some((side, number, witness)) = self.choose_goal() else { return Ok(()) };
        let (goal, mut scenario) = (self.bench.specimens[side].decisions.way(number), Scenario::clone(&witness));
        self.last_news = (self.started, self.judge.steps);
        for _ in 0..LEVERS {
            let mode = Mode::Seeking(goal, self.random.u64(..));
            let Some(lever) = self.judge.run(side, &scenario, mode).lever else {
                self.ways[side][number].attempts += 2;
                break;
            };
            match self.pull(side, &scenario, lever)? {
                Some(turned) if self.ways[side][number].hits == 0 => scenario = turned,
                _ => break,
            }
        }
        Ok(())
    }

    /// Moves the lever's input by the secant method. Gives inputs for which its comparison goes the wanted way.
    fn pull(&mut self, side: usize, scenario: &Scenario, lever: Lever) -> Result<Option<Scenario>, End> {
        let Lever { moment, wanted, input, mut gap, mut value } = lever;
        let least = if input.range.is_float() { 1e-3 } else { 1.0 };
        let beyond = f64::from(wanted as i8) * (gap.abs() * self.random.f64() / 2.0).max(least);
        // An input is most often one side of the comparison itself.
        let mut slope = if self.random.u8(..4) == 0 { -1.0 } else { 1.0 };
        for _ in 0..MOVES {
            let mut next = input.range.fit(value + (beyond - gap) / slope);
            if next == value || next.is_nan() {
                next = input.range.fit(value - (beyond - gap) / slope);
            }
            if next == value || next.is_nan() {
                break;
            }
            let moved = scenario.pinning(input.name, next);
            let Some(next_gap) = self.try_scenario(moved.clone(), Some((side, moment)))? else { break };
            if next_gap.partial_cmp(&0.0) == Some(wanted) {
                return Ok(Some(moved));
            }
            if next_gap == gap || !next_gap.is_finite() {
                // Nothing moved that way, as behind a mask or a clamp: try the other, and much further or nearer.
                slope *= -(self.random.f64() * 12.0 - 8.0).exp2();
                continue;
            }
            (slope, value, gap) = ((next_gap - gap) / (next - value), next, next_gap);
        }
        Ok(None)
    }
}
