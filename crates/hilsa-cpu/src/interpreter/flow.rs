//! Control flow: which lanes run which instructions.

use super::values::Values;
use super::{Machine, Stop, Value};
use crate::operations::{Operands, Step};
use hilsa_ir::{Effect, Function, FunctionId, InstId, Op, Operand, Type};
use std::mem::take;

/// Where each arm ends, so that one without lanes can be skipped.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// For each opener, `Else` and `Case`, the position of its region's next marker.
    arm_ends: Vec<u32>,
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
        Plan { arm_ends }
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

/// One call of a function.
struct Frame<'a> {
    function: &'a Function,
    plan: &'a Plan,
    values: Values<'a>,
    regions: Vec<Region>,
    active: Vec<usize>,
    returned: Vec<usize>,
}

impl Machine<'_> {
    /// Runs a function in some lanes, and gives those that come back.
    pub(super) fn call(&mut self, id: FunctionId, active: Vec<usize>) -> Result<Vec<usize>, Stop> {
        let (function, index) = (self.shader.module.function(id), id.0 as usize);
        let (plan, values) = (&self.shader.plans[index], Values::new(function, self.inputs.lanes()));
        let mut frame = Frame { function, plan, values, regions: Vec::new(), active, returned: Vec::new() };
        self.control.executed[index].resize(function.insts().len(), false);
        let mut position = InstId(0);
        while position.index() < function.insts().len() {
            let cost = frame.active.len() as u64;
            self.control.steps = self.control.steps.checked_sub(cost).ok_or(Stop::OutOfSteps)?;
            self.control.executed[index][position.index()] |= cost > 0;
            let next = self.execute(&mut frame, position)?;
            position = match frame.regions.last() {
                _ if !frame.active.is_empty() => next,
                Some(region) => plan.arm_end(region.arm),
                None => break,
            };
        }
        frame.returned.sort_unstable();
        Ok(frame.returned)
    }

    /// Gives the position of the next instruction.
    fn execute(&mut self, frame: &mut Frame, id: InstId) -> Result<InstId, Stop> {
        let inst = &frame.function[id];
        let args = frame.function.args(inst);
        match inst.op {
            Op::Nop | Op::Const | Op::Param | Op::Result => {}
            Op::End => return Ok(frame.close(id)),
            Op::Else | Op::Case => frame.start_arm(id),
            Op::Exit | Op::Continue => frame.leave(inst.op, inst.link(), args),
            Op::Return => frame.returned.append(&mut frame.active),
            Op::Terminate => frame.active.drain(..).for_each(|lane| self.outputs.is_dropped[lane] = true),
            Op::Unreachable => return Err(Stop::Unsupported("code that is marked unreachable".into())),
            Op::Call => frame.active = self.call(FunctionId(inst.imm), take(&mut frame.active))?,
            op if op.effect() == Effect::Marker => frame.open(id, args),
            _ => {
                for &lane in &frame.active {
                    let value =
                        self.evaluate(Step { inst, args, values: &frame.values, active: &frame.active }, lane)?;
                    if inst.ty != Type::VOID {
                        frame.values.set(id, lane, value);
                    }
                }
            }
        }
        Ok(InstId(id.0 + 1))
    }
}

impl Frame<'_> {
    fn open(&mut self, opener: InstId, args: &[Operand]) {
        let op = self.function[opener].op;
        if op == Op::Loop {
            self.pass(args, self.function.params(opener));
        }
        let arm_of = |lane| match op {
            Op::If if self.values.get(args[0], lane).bits[0] == 0 => self.plan.arm_end(opener),
            Op::Switch => self.case_of(opener, self.values.get(args[0], lane).bits[0] as u32),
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

    fn leave(&mut self, op: Op, opener: InstId, args: &[Operand]) {
        match op {
            Op::Continue => self.pass(args, self.function.params(opener)),
            _ => self.pass(args, self.function.results(opener)),
        }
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

    /// Reads every operand before it writes any, since a loop's values may change places.
    fn pass(&mut self, args: &[Operand], receivers: impl Iterator<Item = InstId>) {
        let receivers: Vec<InstId> = receivers.collect();
        let mut passed: Vec<Value> = Vec::new();
        for &lane in &self.active {
            passed.extend(args.iter().map(|&arg| self.values.get(arg, lane).bits));
            for (&receiver, value) in receivers.iter().zip(passed.drain(..)) {
                self.values.set(receiver, lane, value);
            }
        }
    }
}
