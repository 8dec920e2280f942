//! Runs either shader on a scenario.

use super::decisions::Way;
use super::device::Device;
use super::memory::{Memory, Writes};
use super::noise::Noise;
use super::numbers::{Dice, Landmarks};
use super::observe::{Observer, Outcome, describe_word};
use super::probe::{Footprint, Probe, Specimen};
use super::resources::Needs;
use super::scenario::Scenario;
use super::schedule::{Schedule, Scheduler};
use super::stimulus::Stimulus;
use super::subject::{Family, Subject};
use super::trace::{Lever, Moment, Tracer};
use hilsa_cpu::{Control, Program, Stop};
use hilsa_ir::ResourceClass;

/// How many rows of constant buffers a report shows, and how many words of other resources.
const MOST_ROWS_SHOWN: usize = 24;
const MOST_WORDS_SHOWN: usize = 12;

/// What all the trials of a comparison share.
pub(super) struct Bench {
    pub specimens: [Specimen; 2],
    /// Machine code that stands in for one side where there is no noise.
    compiled: Option<(usize, Program)>,
    pub needs: Needs,
    pub observer: Observer,
    pub scheduler: Scheduler,
    pub has_spirv: bool,
    landmarks: Landmarks,
}

/// How a run differs from a plain one.
#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Exact,
    Measuring(Moment),
    Noisy(Noise),
    /// Looks for a lever, with this seed.
    Seeking(Way, u64),
    /// Notes what it reads.
    Recording,
}

pub(super) struct Run {
    /// An error if the shader did not end.
    pub outcome: Result<Outcome, Stop>,
    pub steps: u64,
    pub footprint: Footprint,
    pub lever: Option<Lever>,
    /// The words that a recording run has read, as lines of a report.
    pub readings: Vec<String>,
}

impl Bench {
    pub fn new(subjects: [Subject; 2], by_name: bool, compiled: Option<(usize, Program)>) -> Bench {
        let has_spirv = subjects.iter().any(|subject| subject.family == Family::Spirv);
        let modules = subjects.map(|subject| subject.module);
        let both = modules.each_ref();
        Bench {
            needs: Needs::of(both, by_name, compiled.is_some()),
            observer: Observer::new(both.map(|module| &module.interface)),
            scheduler: Scheduler::new(both, compiled.is_some(), has_spirv),
            landmarks: Landmarks::of(both),
            compiled,
            has_spirv,
            specimens: modules.map(Specimen::new),
        }
    }

    pub fn dice<'a>(&'a self, scenario: &'a Scenario) -> Dice<'a> {
        Dice::new(scenario, &self.landmarks, false)
    }

    pub fn memory<'a>(&'a self, side: usize, dice: &'a Dice<'a>) -> Memory<'a> {
        Memory::new(&self.needs, dice, side, &self.specimens[side].module().interface)
    }

    fn stimulus<'a>(&'a self, side: usize, dice: &'a Dice<'a>, schedule: &'a Schedule) -> Stimulus<'a> {
        let [a, b] = self.specimens.each_ref().map(|it| it.module().interface.shader_model.0);
        Stimulus::new(&self.specimens[side].shader, dice, schedule, a.min(b))
    }

    /// The run may take `control.steps`.
    pub fn run(&self, side: usize, scenario: &Scenario, mode: Mode, control: &mut Control) -> Run {
        let dice = Dice::new(scenario, &self.landmarks, matches!(mode, Mode::Seeking(..) | Mode::Recording));
        let (specimen, schedule, limit) = (&self.specimens[side], self.scheduler.schedule(&dice), control.steps);
        let stimulus = self.stimulus(side, &dice, &schedule);
        let mut probe = Probe::new(specimen, &dice, self.memory(side, &dice));
        probe.device = self.compiled.is_none().then(|| Device::new(&dice));
        let is_exact = matches!(mode, Mode::Exact | Mode::Measuring(_));
        let is_recording = matches!(mode, Mode::Recording);
        match mode {
            Mode::Exact | Mode::Recording => {}
            Mode::Measuring(moment) => probe.moment = Some(moment),
            Mode::Seeking(goal, seed) => {
                probe.tracer = Some(Tracer::new(specimen.module(), schedule.lanes, goal, seed))
            }
            Mode::Noisy(noise) => probe.noise = Some(noise),
        }
        control.waves.clone_from(&schedule.waves);
        let outputs = specimen.shader.run_watched(&stimulus, &mut probe, control);
        let mut outcome = outputs.map(|outputs| Outcome { outputs, writes: std::mem::take(&mut probe.memory.writes) });
        if let Some((_, program)) = self.compiled.as_ref().filter(|it| it.0 == side && is_exact && outcome.is_ok()) {
            let before = probe.memory.to_bindings();
            let mut after = before.clone();
            let outputs = program.run(&stimulus, &mut after);
            outcome = outputs.map(|outputs| Outcome { outputs, writes: Writes::between(&before, &after) });
        }
        let readings = if is_recording { describe_readings(&probe.memory) } else { Vec::new() };
        let lever = probe.tracer.as_ref().and_then(Tracer::lever);
        Run { outcome, steps: limit - control.steps, footprint: probe.footprint, lever, readings }
    }

    /// What a lane of the first shader is given, a line for each input.
    pub fn describe_inputs(&self, scenario: &Scenario, lane: usize, control: &mut Control) -> Vec<String> {
        let dice = self.dice(scenario);
        let mut lines = self.stimulus(0, &dice, &self.scheduler.schedule(&dice)).describe(lane);
        lines.extend(self.run(0, scenario, Mode::Recording, control).readings);
        lines
    }
}

fn describe_readings(memory: &Memory) -> Vec<String> {
    let show = |bits: u32| match f32::from_bits(bits) {
        float if float.is_normal() && (1e-12..1e12).contains(&float.abs()) => format!("{float:?}"),
        _ => (bits as i32).to_string(),
    };
    let words = memory.words_read.take().into_iter();
    let (constants, others): (Vec<_>, Vec<_>) = words.partition(|it| it.0.0.class == ResourceClass::ConstantBuffer);
    let rows = constants.chunk_by(|(a, _), (b, _)| (a.0, a.1 / 4) == (b.0, b.1 / 4)).map(|row| {
        let ((register, word), _) = row[0];
        format!("{register}[{}] = ({})", word / 4, row.iter().map(|it| show(it.1)).collect::<Vec<_>>().join(", "))
    });
    let others = others.iter().map(|&(address, bits)| format!("{} = {}", describe_word(address, memory), show(bits)));
    rows.take(MOST_ROWS_SHOWN).chain(others.take(MOST_WORDS_SHOWN)).collect()
}
