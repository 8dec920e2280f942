//! Which invocations a trial runs, and in what order.
//!
//! Where the order can show, each wave runs alone up to its next barrier, and both shaders get the same order. So a
//! race that both have comes out alike, and one that only one has, such as from a lost barrier, does not.

use super::numbers::{Dice, Name};
use super::resources::sample_count;
use hilsa_cpu::WAVE_LANES;
use hilsa_ir::{Effect, Module, Op, ResourceClass, Stage};
use std::ops::Range;

/// How many of a group's threads run, where they cannot see one another.
const SAMPLED_THREADS: usize = 16;

/// What the two shaders ask of a schedule.
pub(super) struct Scheduler {
    /// The invocations of a batch, or of a whole group.
    invocations: usize,
    /// The fewest lanes that can run apart from the others; `None` if the order cannot show.
    wave_lanes: Option<usize>,
    may_sample_threads: bool,
    is_for_machine_code: bool,
    /// SPIR-V has the count of samples compiled in.
    has_fixed_samples: bool,
}

pub(super) struct Schedule {
    pub lanes: usize,
    /// As [`hilsa_cpu::Control::waves`].
    pub waves: Vec<Range<usize>>,
    /// Each lane's thread, if only some of a group run.
    threads: Vec<usize>,
    /// For each pixel.
    pub samples: u32,
    pub is_for_machine_code: bool,
}

impl Scheduler {
    pub fn new(modules: [&Module; 2], is_for_machine_code: bool, has_spirv: bool) -> Scheduler {
        let insts = || modules.iter().flat_map(|module| &module.functions).flat_map(|function| function.insts());
        let has = |effect| insts().any(|inst| inst.op.effect() == effect);
        let (interface, has_waves) = (&modules[0].interface, has(Effect::Wave));
        let resources = || modules.iter().flat_map(|module| &module.interface.resources);
        let wave_lanes = match () {
            _ if has_waves || is_for_machine_code => WAVE_LANES,
            _ if has(Effect::Derivative) => 4,
            _ => 1,
        };
        let invocations = match interface.stage {
            stage if stage.is_ray_tracing() => 1,
            stage if stage.has_thread_group() => {
                interface.properties.thread_group.iter().fold(1, |all, &n| n.saturating_mul(all)) as usize
            }
            Stage::Hull => interface.properties.output_control_points.max(1) as usize,
            _ if has_waves => WAVE_LANES,
            Stage::Pixel => 8,
            _ => 4,
        };
        let is_cooperative = resources().any(|it| it.class == ResourceClass::GroupShared)
            || insts().any(|inst| matches!(inst.op, Op::Barrier | Op::Atomic));
        Scheduler {
            invocations,
            wave_lanes: resources().any(|resource| resource.is_writable()).then_some(wave_lanes),
            may_sample_threads: interface.stage == Stage::Compute && wave_lanes == 1 && !is_cooperative,
            is_for_machine_code,
            has_fixed_samples: is_for_machine_code || has_spirv,
        }
    }

    pub fn lanes(&self) -> usize {
        if self.may_sample_threads { self.invocations.min(SAMPLED_THREADS) } else { self.invocations }
    }

    pub fn schedule(&self, dice: &Dice) -> Schedule {
        let (lanes, mut random) = (self.lanes(), dice.random(Name::of("schedule")));
        let mut threads = Vec::new();
        if lanes < self.invocations {
            threads = random.choose_multiple(1..self.invocations - 1, lanes - 2);
            threads.extend([0, self.invocations - 1]);
        }
        let waves = |width: usize| (0..lanes).step_by(width).map(|first| first..first + width).collect::<Vec<_>>();
        let mut waves = self.wave_lanes.map(waves).unwrap_or_default();
        match random.u8(..3) {
            _ if self.is_for_machine_code => {}
            0 => waves.reverse(),
            1 => random.shuffle(&mut waves),
            _ => {}
        }
        let samples = if self.has_fixed_samples { 4 } else { sample_count(&mut random) };
        Schedule { lanes, waves, threads, samples, is_for_machine_code: self.is_for_machine_code }
    }
}

impl Schedule {
    pub fn thread(&self, lane: usize) -> usize {
        self.threads.get(lane).copied().unwrap_or(lane)
    }
}
