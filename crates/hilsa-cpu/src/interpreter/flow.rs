//! Control flow: which lanes run which instructions.

use super::values::{Slots, Values};
use super::{Machine, Site, Stop, Value, Watcher};
use crate::operations::{Operands, Step};
use hilsa_ir::{Barrier, Effect, Function, FunctionId, InstId, Op, Operand};
use std::mem::take;

/// What is worked out once for a function.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// For each opener, `Else` and `Case`, the position of its region's next marker. An arm without lanes is
    /// skipped to there.
    arm_ends: Vec<u32>,
    slots: Slots,
}

impl Plan {
    pub fn new(function: &Function) -> Plan {
        let mut arm_ends = vec![0; function.insts().len()];
        let mut open = Vec::new();
        for (id, inst) in function.iter() {
            if matches!(inst.op, Op::Else | Op::Case | Op::End)
                && let Some(start) = open.pop()
            {
                arm_ends[start] = id.0;
            }
            if inst.op.opens_region() || matches!(inst.op, Op::Else | Op::Case) {
                open.push(id.index());
            }
        }
        Plan { arm_ends, slots: Slots::new(function) }
    }

    fn arm_end(&self, start: InstId) -> InstId {
        InstId(self.arm_ends[start.index()])
    }
}

/// A region that some lanes are inside.
struct Region {
    opener: InstId,
    /// The marker that the current arm starts with.
    arm: InstId,
    /// Lanes that a later arm, or the next turn of the loop, will take, with the position of that arm.
    waiting: Vec<(InstId, usize)>,
    exited: Vec<usize>,
}

/// One call of a function, in the lanes of one wave.
struct Frame<'a> {
    function: &'a Function,
    plan: &'a Plan,
    /// The next instruction, or `None` at the end.
    next: Option<Site>,
    regions: Vec<Region>,
    active: Vec<usize>,
    returned: Vec<usize>,
    /// Room for the values on their way to a region's parameters or results.
    passing: Vec<Value>,
}

impl<W: Watcher> Machine<'_, W> {
    /// Runs a function in the lanes of some waves, and gives those that come back.
    pub(super) fn call(&mut self, id: FunctionId, waves: Vec<Vec<usize>>) -> Result<Vec<usize>, Stop> {
        let (function, plan) = (self.shader.module.function(id), &self.shader.plans[id.0 as usize]);
        let mut values = Values::new(&plan.slots, self.inputs.lanes(), take(&mut self.control.cells))?;
        let start = |active| {
            let next = Some(Site { function: id.0 as usize, inst: InstId(0) });
            Frame { function, plan, next, regions: Vec::new(), active, returned: Vec::new(), passing: Vec::new() }
        };
        let mut frames: Vec<Frame> = waves.into_iter().map(start).collect();
        while frames.iter().any(|frame| frame.next.is_some()) {
            frames.iter_mut().try_for_each(|frame| self.run_to_barrier(frame, &mut values))?;
        }
        self.control.cells = values.into_cells();
        let mut returned: Vec<usize> = frames.into_iter().flat_map(|frame| frame.returned).collect();
        returned.sort_unstable();
        Ok(returned)
    }

    fn run_to_barrier(&mut self, frame: &mut Frame, values: &mut Values) -> Result<(), Stop> {
        while let Some(site) = frame.next {
            let cost = frame.active.len() as u64;
            self.control.spend(cost)?;
            if cost > 0 {
                self.watcher.reached(site);
            }
            let next = self.execute(frame, values, site)?;
            let next = match frame.active.is_empty() {
                false => Some(next).filter(|next| next.index() < frame.function.insts().len()),
                true => frame.regions.last().map(|region| frame.plan.arm_end(region.arm)),
            };
            frame.next = next.map(|inst| Site { inst, ..site });
            let inst = &frame.function[site.inst];
            if inst.op == Op::Barrier && inst.imm & Barrier::THREADS.bits() != 0 {
                break;
            }
        }
        Ok(())
    }

    /// Gives the position of the next instruction.
    #[inline]
    fn execute(&mut self, frame: &mut Frame, values: &mut Values, site: Site) -> Result<InstId, Stop> {
        let (id, function) = (site.inst, frame.function);
        let inst = &function[id];
        let args = function.args(inst);
        match inst.op {
            Op::Nop | Op::Const | Op::Param | Op::Result => {}
            Op::End => return Ok(frame.close(id)),
            Op::Else | Op::Case => frame.start_arm(id),
            Op::Exit | Op::Continue => {
                let before = if inst.op == Op::Exit { function[inst.link()].link() } else { inst.link() };
                self.pass(frame, values, args, Site { inst: InstId(before.0 + 1), ..site });
                frame.leave(inst.op, inst.link());
            }
            Op::Return => frame.returned.append(&mut frame.active),
            Op::Terminate => frame.active.drain(..).for_each(|lane| self.outputs.is_dropped[lane] = true),
            Op::EndHit => {
                for lane in take(&mut frame.active) {
                    self.list_call(Step { inst, args, values, active: &[] }, lane, None);
                }
            }
            Op::Unreachable => return Err(Stop::Unsupported("code that is marked unreachable".into())),
            Op::Call => frame.active = self.call(FunctionId(inst.imm), vec![take(&mut frame.active)])?,
            op if op.effect() == Effect::Marker => {
                let step = Step { inst, args, values, active: &frame.active };
                match op {
                    Op::Loop => self.pass(frame, values, args, Site { inst: InstId(id.0 + 1), ..site }),
                    Op::If | Op::Switch => step.active.iter().for_each(|&lane| self.watcher.branched(site, step, lane)),
                    _ => {}
                }
                frame.open(id, args, values);
            }
            _ => {
                for &lane in &frame.active {
                    let value =
                        self.evaluate(site, Step { inst, args, values, active: &frame.active }, values, lane)?;
                    values.set(id, lane, value);
                }
            }
        }
        Ok(InstId(id.0 + 1))
    }

    /// Reads every operand before it writes any, since a loop's values may change places.
    fn pass(&mut self, frame: &mut Frame, values: &mut Values, args: &[Operand], first: Site) {
        for &lane in frame.active.iter().filter(|_| !args.is_empty()) {
            frame.passing.extend(args.iter().map(|&arg| values.get(arg, lane).bits));
            for (value, receiver) in frame.passing.drain(..).zip(first.inst.0..) {
                values.set(InstId(receiver), lane, value);
            }
            self.watcher.passed(first, args, lane);
        }
    }
}

impl Frame<'_> {
    fn open(&mut self, opener: InstId, args: &[Operand], values: &Values) {
        let arm_of = |lane| match self.function[opener].op {
            Op::If if values.get(args[0], lane).bits[0] == 0 => self.plan.arm_end(opener),
            Op::Switch => self.case_of(opener, values.get(args[0], lane).bits[0] as u32),
            _ => opener,
        };
        let waiting = self.active.iter().map(|&lane| (arm_of(lane), lane)).collect();
        self.regions.push(Region { opener, arm: opener, waiting, exited: Vec::new() });
        self.start_arm(opener);
    }

    fn case_of(&self, switch: InstId, selector: u32) -> InstId {
        let markers = std::iter::successors(Some(self.plan.arm_end(switch)), |&case| Some(self.plan.arm_end(case)));
        let mut default = switch;
        for case in markers.take_while(|&marker| self.function[marker].op == Op::Case) {
            let inst = &self.function[case];
            if self.function.args(inst).iter().any(|&value| self.function.constant_u32(value) == Some(selector)) {
                return case;
            }
            if inst.mask == 1 {
                default = case;
            }
        }
        default
    }

    fn start_arm(&mut self, arm: InstId) {
        let Some(region) = self.regions.last_mut() else { return };
        region.arm = arm;
        self.active.clear();
        self.active.extend(region.waiting.extract_if(.., |waiting| waiting.0 == arm).map(|(_, lane)| lane));
        self.active.sort_unstable();
    }

    fn leave(&mut self, op: Op, opener: InstId) {
        let Some(region) = self.regions.iter_mut().rfind(|region| region.opener == opener) else { return };
        match op {
            Op::Continue => region.waiting.extend(self.active.drain(..).map(|lane| (opener, lane))),
            _ => region.exited.append(&mut self.active),
        }
    }

    /// Starts another turn if lanes wait for one, or else leaves the region.
    fn close(&mut self, end: InstId) -> InstId {
        let opener = self.function[end].link();
        self.start_arm(opener);
        if !self.active.is_empty() {
            return InstId(opener.0 + 1);
        }
        self.active = self.regions.pop().map(|region| region.exited).unwrap_or_default();
        self.active.sort_unstable();
        InstId(end.0 + 1)
    }
}
