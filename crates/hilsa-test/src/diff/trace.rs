//! Follows values back to the inputs that they came from, to learn which input can turn a decision.

use super::decisions::{self, Decision, Way, is_comparison};
use super::memory::Address;
use super::numbers::{Input, Reading};
use fastrand::Rng;
use hilsa_cpu::{Site, Step};
use hilsa_ir::{Constant, Inst, Module, Op, Operand};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// One making of a decision, which another run can find again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment {
    pub decision: Decision,
    pub lane: usize,
    /// How often the lane had run the instruction before.
    pub turn: u32,
}

/// An input that moves the sides of a comparison, and where they should get to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lever {
    pub moment: Moment,
    pub gap: f64,
    pub wanted: Ordering,
    pub input: Input,
    pub value: f64,
}

/// One of the things that a value depends on.
#[derive(Clone, Copy)]
enum Cause {
    /// Only constants.
    None,
    Input(Input, f64),
    /// The outcome of a comparison, which would be the other one if its sides were in the order `flip`.
    Comparison {
        moment: Moment,
        gap: f64,
        flip: Ordering,
        sides: CauseId,
    },
}

type CauseId = u32;

/// Each value keeps one cause, chosen at random from those of its operands.
pub(super) struct Tracer<'a> {
    module: &'a Module,
    lanes: usize,
    random: Rng,
    causes: Vec<Cause>,
    /// By function, instruction and lane. Empty for an instruction that has not run.
    values: Vec<Vec<Vec<[CauseId; 4]>>>,
    turns: FxHashMap<(Site, usize), u32>,
    words: FxHashMap<Address, CauseId>,
    /// By array, element and lane.
    elements: FxHashMap<(u32, u32, usize), [CauseId; 4]>,
    goal: Way,
    /// The best lever for the goal so far, and its rank: lower is better.
    best: Option<(f64, Lever)>,
}

impl<'a> Tracer<'a> {
    pub fn new(module: &'a Module, lanes: usize, goal: Way, seed: u64) -> Self {
        Tracer {
            module,
            lanes,
            random: Rng::with_seed(seed),
            causes: vec![Cause::None],
            values: module.functions.iter().map(|function| vec![Vec::new(); function.insts().len()]).collect(),
            turns: FxHashMap::default(),
            words: FxHashMap::default(),
            elements: FxHashMap::default(),
            goal,
            best: None,
        }
    }

    pub fn lever(&self) -> Option<Lever> {
        self.best.map(|(_, lever)| lever)
    }

    fn get(&self, function: usize, operand: Operand, lane: usize) -> [CauseId; 4] {
        let whole = self.values[function][operand.inst().index()].get(lane).copied().unwrap_or_default();
        std::array::from_fn(|part| if part < operand.lanes() { whole[operand.source_lane(part)] } else { 0 })
    }

    fn set(&mut self, site: Site, lane: usize, causes: [CauseId; 4]) {
        let row = &mut self.values[site.function][site.inst.index()];
        row.resize(self.lanes, [0; 4]);
        row[lane] = causes;
    }

    fn add(&mut self, cause: Cause) -> CauseId {
        self.causes.push(cause);
        self.causes.len() as CauseId - 1
    }

    fn any_of(&mut self, causes: impl IntoIterator<Item = CauseId>) -> CauseId {
        let candidates = causes.into_iter().filter(|&cause| cause != 0).zip(1..);
        candidates
            .fold(0, |chosen, (cause, count)| if count == 1 || self.random.u32(..count) == 0 { cause } else { chosen })
    }

    fn next_turn(&mut self, site: Site, lane: usize) -> u32 {
        let turn = self.turns.entry((site, lane)).or_default();
        std::mem::replace(turn, *turn + 1)
    }

    pub fn computed(&mut self, site: Site, step: Step, lane: usize, operands: &[Constant], result: &Constant) {
        let (inst, function) = (step.inst, &self.module.functions[site.function]);
        let mut args = [[0; 4]; 4];
        step.args.iter().zip(&mut args).for_each(|(&arg, causes)| *causes = self.get(site.function, arg, lane));
        let args = &args[..operands.len()];
        let is_comparison = is_comparison(function, inst);
        let turn = if is_comparison || self.is_goal(site) { self.next_turn(site, lane) } else { 0 };
        if self.is_goal(site) {
            let decision = self.goal.decision;
            let deciding = if inst.op == Op::Select { &args[..1] } else { args };
            let sides = self.any_of(deciding.iter().map(|causes| causes[decision.part % inst.ty.lanes()]));
            self.consider(Moment { decision, lane, turn }, decisions::gap(inst.op, operands, decision.part), sides);
        }
        let mut causes = [0; 4];
        for (part, cause) in causes.iter_mut().enumerate().take(inst.ty.lanes()) {
            *cause = self.cause_of_lane(inst, operands, args, result, part);
            if is_comparison && *cause != 0 {
                let gap = decisions::gap(inst.op, operands, part);
                let flip = match inst.op {
                    Op::FEq | Op::FNe | Op::IEq | Op::INe if gap != 0.0 => Ordering::Equal,
                    Op::FEq | Op::FNe | Op::IEq | Op::INe => Ordering::Greater,
                    _ if gap < 0.0 => Ordering::Greater,
                    _ => Ordering::Less,
                };
                let moment = Moment { decision: Decision { site, part }, lane, turn };
                *cause = self.add(Cause::Comparison { moment, gap, flip, sides: *cause });
            }
        }
        self.set(site, lane, causes);
    }

    fn cause_of_lane(
        &mut self,
        inst: &Inst,
        operands: &[Constant],
        args: &[[CauseId; 4]],
        result: &Constant,
        part: usize,
    ) -> CauseId {
        let pairs = || operands.iter().zip(args);
        let all_lanes = || pairs().flat_map(|(operand, causes)| operand.lanes().iter().copied().zip(*causes));
        let own_lanes = || pairs().map(|(operand, causes)| (operand.bits[part], causes[part]));
        // These take the value of one operand, so the others do not matter until it changes.
        let decides = |&(bits, _): &(u64, CauseId)| bits == result.bits[part];
        match inst.op {
            Op::Compose => all_lanes().nth(part).map_or(0, |it| it.1),
            Op::Select => match args[2 - operands[0].bits[part] as usize][part] {
                chosen if chosen != 0 && self.random.u8(..4) != 0 => chosen,
                chosen => self.any_of([args[0][part], chosen]),
            },
            Op::Any | Op::All => self.any_of(all_lanes().filter(decides).map(|it| it.1)),
            Op::And | Op::Or if inst.ty.scalar().bits() == 1 => self.any_of(own_lanes().filter(decides).map(|it| it.1)),
            Op::Dot | Op::Bitcast if operands[0].ty.lanes() != inst.ty.lanes() => {
                self.any_of(all_lanes().map(|it| it.1))
            }
            _ => self.any_of(own_lanes().map(|it| it.1)),
        }
    }

    /// `readings` and `written` are what the instruction has read and stored.
    pub fn answered(&mut self, site: Site, step: Step, lane: usize, readings: &[Reading], written: &[Address]) {
        let (inst, operand) = (step.inst, |index: usize| self.get(site.function, step.args[index], lane));
        let causes = match inst.op {
            Op::DemoteIf => return self.branched(site, step, lane),
            Op::BufferStore | Op::TexelStore => {
                let causes = operand(3);
                return self.words.extend(written.iter().copied().zip(causes));
            }
            Op::ArrayStore => {
                let causes = operand(1);
                let element = self.elements.entry((inst.imm, step.word(0, lane), lane)).or_default();
                return hilsa_ir::lanes_of(inst.mask).zip(causes).for_each(|(part, cause)| element[part] = cause);
            }
            Op::ArrayLoad => {
                self.elements.get(&(inst.imm, step.word(0, lane), lane)).copied().unwrap_or([operand(0)[0]; 4])
            }
            _ if readings.is_empty() => {
                let operands: Vec<_> = (0..step.args.len()).map(operand).collect();
                std::array::from_fn(|part| self.any_of(operands.iter().map(|causes| causes[part])))
            }
            _ => {
                // A sample reads several texels of four channels. A gather gives one channel of each.
                let texel = self.random.usize(..readings.len().div_ceil(4));
                let place = |part| if inst.op == Op::Gather { 4 * part + inst.imm as usize } else { 4 * texel + part };
                std::array::from_fn(|part| match readings[place(part) % readings.len()] {
                    Reading::Drawn(input, value) => self.add(Cause::Input(input, value)),
                    Reading::Written(register, word) => self.words.get(&(register, word)).copied().unwrap_or(0),
                })
            }
        };
        self.set(site, lane, causes);
    }

    pub fn branched(&mut self, site: Site, step: Step, lane: usize) {
        let Some(decision) = self.is_goal(site).then_some(self.goal.decision) else { return };
        let label = || decisions::labels(&self.module.functions[site.function], site.inst).nth(decision.part);
        let right = if step.inst.op == Op::Switch { label().map_or(0.0, |it| f64::from(it as i32)) } else { 0.5 };
        let moment = Moment { decision, lane, turn: self.next_turn(site, lane) };
        self.consider(
            moment,
            f64::from(step.word(0, lane) as i32) - right,
            self.get(site.function, step.args[0], lane)[0],
        );
    }

    pub fn passed(&mut self, first: Site, values: &[Operand], lane: usize) {
        let causes: Vec<_> = values.iter().map(|&value| self.get(first.function, value, lane)).collect();
        for (causes, receiver) in causes.into_iter().zip(first.inst.0..) {
            self.set(Site { inst: hilsa_ir::InstId(receiver), ..first }, lane, causes);
        }
    }

    fn is_goal(&self, site: Site) -> bool {
        self.goal.decision.site == site
    }

    /// The goal's decision has been made. Where an earlier comparison settled it, that is the one to turn.
    fn consider(&mut self, mut moment: Moment, mut gap: f64, mut cause: CauseId) {
        let mut wanted = self.goal.order;
        let (input, value) = loop {
            match self.causes[cause as usize] {
                Cause::None => return,
                Cause::Input(input, value) => break (input, value),
                Cause::Comparison { moment: earlier, gap: its_gap, flip, sides } => {
                    (moment, gap, wanted, cause) = (earlier, its_gap, flip, sides)
                }
            }
        };
        // Near misses are easiest to turn, but always taking the nearest would repeat a failure.
        let rank = gap.abs() * self.random.f64();
        if gap.is_finite() && self.best.is_none_or(|(best, _)| rank < best) {
            self.best = Some((rank, Lever { moment, gap, wanted, input, value }));
        }
    }
}
