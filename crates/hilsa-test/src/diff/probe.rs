//! What the interpreter runs on: it holds the memory, notes what the shader does, and adds the noise.

use super::decisions::{self, Decisions};
use super::device::Device;
use super::memory::{Content, Memory};
use super::noise::{Disturbance, Noise};
use super::numbers::Dice;
use super::trace::{Moment, Tracer};
use super::undefined::{LegalRows, is_partly_unset, stored_lanes};
use super::usage;
use hilsa_cpu::{Answer, Shader, Site, Step, Storage, Value, Watcher};
use hilsa_ir::{Constant, Module, Op, Operand, ResourceClass};
use rustc_hash::FxHashMap;

/// A shader, and what is known of it before it runs.
pub(super) struct Specimen {
    pub shader: Shader,
    pub decisions: Decisions,
    /// For each function, as [`usage::contents`].
    contents: Vec<Vec<[Content; 4]>>,
    legal_rows: FxHashMap<Site, LegalRows>,
    /// For each array, as [`stored_lanes`].
    stored_lanes: Vec<u8>,
}

impl Specimen {
    pub fn new(module: Module) -> Specimen {
        let mut legal_rows = FxHashMap::default();
        for (index, function) in module.functions.iter().enumerate() {
            let entry =
                |(id, inst)| Some((Site { function: index, inst: id }, LegalRows::of(&module, function, inst)?));
            legal_rows.extend(function.iter().filter_map(entry));
        }
        let (decisions, contents) = (Decisions::of(&module), module.functions.iter().map(usage::contents).collect());
        Specimen { stored_lanes: stored_lanes(&module), shader: Shader::new(module), decisions, contents, legal_rows }
    }

    pub fn module(&self) -> &Module {
        self.shader.module()
    }
}

/// What one run has shown of a shader's code.
#[derive(Default)]
pub(super) struct Footprint {
    /// For each function, which instructions ran.
    pub reached: Vec<Vec<bool>>,
    /// Which ways the decisions went, as [`Decisions`] numbers them.
    pub ways: Vec<bool>,
    /// How far apart the sides were at the moment that was asked for.
    pub gap: Option<f64>,
    pub has_compared_nan: bool,
    /// The instructions that went out of bounds where that is undefined.
    pub strays: Vec<Site>,
}

impl Footprint {
    pub fn new(specimen: &Specimen) -> Footprint {
        let reached = specimen.module().functions.iter().map(|function| vec![false; function.insts().len()]).collect();
        Footprint { reached, ways: vec![false; specimen.decisions.way_count()], ..Footprint::default() }
    }
}

pub(super) struct Probe<'a> {
    specimen: &'a Specimen,
    dice: &'a Dice<'a>,
    pub memory: Memory<'a>,
    pub footprint: Footprint,
    pub noise: Option<Noise>,
    /// `None` where the answers must be the engine's own.
    pub device: Option<Device>,
    pub tracer: Option<Tracer<'a>>,
    /// A moment to measure. Its `turn` counts down.
    pub moment: Option<Moment>,
    /// The lanes whose last indexed load left its uniform. In Direct3D 9 they may have found a literal instead.
    lost_lanes: Vec<usize>,
}

impl<'a> Probe<'a> {
    pub fn new(specimen: &'a Specimen, dice: &'a Dice<'a>, memory: Memory<'a>) -> Self {
        let footprint = Footprint::new(specimen);
        Probe {
            specimen,
            dice,
            memory,
            footprint,
            noise: None,
            device: None,
            tracer: None,
            moment: None,
            lost_lanes: Vec::new(),
        }
    }

    #[inline]
    fn decided(&mut self, site: Site, lane: usize, mut gap: impl FnMut(usize) -> f64) {
        let numbers = self.specimen.decisions.at(site);
        if numbers.is_empty() {
            return;
        }
        let mut measured_part = None;
        if let Some(moment) = self.moment.as_mut().filter(|it| it.decision.site == site && it.lane == lane) {
            measured_part = (moment.turn == 0).then_some(moment.decision.part);
            moment.turn = moment.turn.wrapping_sub(1);
        }
        for (part, number) in numbers.enumerate() {
            let gap = gap(part);
            if let Some(way) = Decisions::way_number(number, gap) {
                self.footprint.ways[way] = true;
            }
            if measured_part == Some(part) {
                self.footprint.gap = Some(gap);
            }
        }
    }

    fn is_inventing(&self) -> bool {
        self.noise.as_ref().is_some_and(|noise| noise.disturbance == Disturbance::Invention)
    }

    /// Whether the instruction has left an array, a structure or group-shared memory. Notes it if so.
    fn check_bounds(&mut self, site: Site, step: Step, lane: usize, answer: Answer) -> bool {
        let module = self.specimen.module();
        let is_legacy = module.interface.shader_model.0 < 4;
        let is_outside = match step.inst.op {
            Op::ArrayLoad if is_legacy => return self.lost_lanes.contains(&lane),
            // Formats pad and join their tables differently, so one shader may leave a table where the other does not.
            Op::ArrayLoad if module.arrays[step.inst.imm as usize].contents.is_some() => false,
            Op::ArrayLoad | Op::BufferLoad | Op::LoadInput => matches!(answer, Answer::Open(_)),
            Op::BufferStore if self.memory.just_written.is_empty() => {
                let handle = module.functions[site.function].def(step.args[0]);
                handle.op == Op::Handle
                    && module.interface.resources[handle.imm as usize].class == ResourceClass::GroupShared
            }
            Op::ConstantLoad => {
                let Some(legal) = self.specimen.legal_rows.get(&site) else { return false };
                let is_outside = !legal.contains(step.word(1, lane));
                self.lost_lanes.retain(|&other| other != lane);
                if is_legacy && !legal.is_one_uniform {
                    // A table of literals is outside every uniform, and then what is loaded goes unused.
                    return is_outside;
                }
                self.lost_lanes.extend((is_outside && is_legacy).then_some(lane));
                is_outside
            }
            _ => false,
        };
        if is_outside && !self.footprint.strays.contains(&site) {
            self.footprint.strays.push(site);
        }
        is_outside
    }

    fn note_contents(&mut self, site: Site, step: Step) {
        let value = step.args[3];
        let made = self.specimen.contents[site.function][value.inst().index()];
        let has_a_word_for_each_lane = self.memory.just_written.len() <= value.lanes()
            && self.specimen.module().functions[site.function].type_of(value).scalar().bits() == 32;
        for (address, part) in self.memory.just_written.iter().zip(value.source_lanes()) {
            if let Some(word) = self.memory.writes.words.get_mut(address).filter(|_| has_a_word_for_each_lane) {
                word.1 = if step.inst.op == Op::Atomic { Content::Exact } else { made[part] };
            }
        }
    }
}

impl Watcher for Probe<'_> {
    fn storage(&mut self) -> &mut dyn Storage {
        &mut self.memory
    }

    #[inline]
    fn reached(&mut self, site: Site) {
        self.footprint.reached[site.function][site.inst.index()] = true;
    }

    #[inline]
    fn computed(&mut self, site: Site, step: Step, lane: usize, operands: &[Constant], result: &mut Constant) {
        if let Some(noise) = &mut self.noise {
            let function = &self.specimen.module().functions[site.function];
            *result = match noise.disturbance {
                Disturbance::Invention if is_partly_unset(function, step.inst) => noise.anything(result.ty),
                _ => noise.disturb(function, step.inst, operands, *result),
            };
            return;
        }
        self.decided(site, lane, |part| decisions::gap(step.inst.op, operands, part));
        if matches!(step.inst.op, Op::FLt | Op::FGe) {
            let has_nan = |operand: &Constant| (0..operand.ty.lanes()).any(|part| operand.as_float(part).is_nan());
            self.footprint.has_compared_nan |= operands.iter().any(has_nan);
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.computed(site, step, lane, operands, result);
        }
    }

    fn answered(&mut self, site: Site, step: Step, lane: usize, answer: Answer) -> Value {
        if step.inst.op == Op::DemoteIf {
            self.decided(site, lane, |_| f64::from(step.word(0, lane)) - 0.5);
        }
        if let Some(mut readings) = self.dice.readings.as_ref().map(|readings| readings.borrow_mut()) {
            self.tracer.iter_mut().for_each(|it| it.answered(site, step, lane, &readings, &self.memory.just_written));
            readings.clear();
        }
        let is_outside = self.check_bounds(site, step, lane, answer);
        if !self.memory.just_written.is_empty() {
            self.note_contents(site, step);
            self.memory.just_written.clear();
        }
        let (Answer::Exact(value) | Answer::Open(value)) = answer;
        let value = self.device.map_or(value, |device| device.answer(step.inst.op, value));
        let is_invented = self.is_inventing() && (is_outside || matches!(answer, Answer::Open(_)));
        self.noise.as_mut().filter(|_| is_invented).map_or(value, |noise| noise.anything(step.inst.ty).bits)
    }

    fn branched(&mut self, site: Site, step: Step, lane: usize) {
        let (left, specimen) = (f64::from(step.word(0, lane) as i32), self.specimen);
        if step.inst.op == Op::Switch {
            let mut labels = decisions::labels(&specimen.module().functions[site.function], site.inst);
            self.decided(site, lane, |_| left - labels.next().map_or(0.0, |label| f64::from(label as i32)));
        } else {
            self.decided(site, lane, |_| left - 0.5);
        }
        self.tracer.iter_mut().for_each(|tracer| tracer.branched(site, step, lane));
    }

    fn passed(&mut self, first: Site, values: &[Operand], lane: usize) {
        self.tracer.iter_mut().for_each(|tracer| tracer.passed(first, values, lane));
    }

    fn unset(&mut self, array: usize) -> Value {
        let (ty, stored) = (self.specimen.module().arrays[array].element, self.specimen.stored_lanes[array]);
        let is_inventing = self.is_inventing();
        let Some(noise) = self.noise.as_mut().filter(|_| is_inventing) else { return Value::default() };
        let invented = noise.anything(ty).bits;
        std::array::from_fn(|lane| invented[lane] * u64::from(stored >> lane & 1))
    }
}
