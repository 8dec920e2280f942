//! Control flow, subroutines and hull-shader phases.

use hilsa_formats::sm4::{self, Decoder, File, Instruction, Opcode, control};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, CompactSort, Hint, Inst, Op, Operand, Region, Scalar, Stage, Type};

use super::Lifter;
use crate::{Result, malformed};

/// Direct3D allows 32 calls and 64 regions in each; FXC stays far below both.
const MAX_CALL_DEPTH: usize = 32;
const MAX_NESTING: usize = 256;
/// Calls multiply the work, even where they add no code.
const MAX_STEPS: usize = 1 << 23;
/// A phase's instance writes at least one of the 128 patch constants.
const MAX_PHASE_INSTANCES: u32 = 128;

#[derive(Default)]
pub(super) struct Flow<'a> {
    /// Where to look for labels: the start of the program or of the phase.
    scope: Option<Decoder<'a>>,
    /// Each label of the scope and its body, once a call has asked.
    labels: Option<Vec<((File, u32), Decoder<'a>)>>,
    call_depth: usize,
    nesting: usize,
    steps: usize,
    pub in_patch_phase: bool,
    pub instance: u32,
    pub instance_count: u32,
}

enum Open {
    If { has_else: bool },
    Loop(Region),
    Switch(Switch),
}

struct Switch {
    region: Region,
    /// Every label so far, with `None` for the default.
    seen: Vec<Option<u32>>,
    /// How many of those have an arm.
    started: usize,
}

/// The state of one subroutine, phase or main program.
struct Body {
    /// What `ret` leaves; `None` to leave the shader.
    exit: Option<Region>,
    open: Vec<Open>,
}

fn is_phase(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::HsControlPointPhase | Opcode::HsForkPhase | Opcode::HsJoinPhase)
}

impl<'a> Lifter<'a> {
    /// Leaves the last function in the builder.
    pub(super) fn program(&mut self, mut decoder: Decoder<'a>) -> Result<()> {
        if self.module.interface.stage == Stage::Hull {
            return self.hull_program(decoder);
        }
        self.flow.scope = Some(decoder.clone());
        self.body(&mut decoder, None)?;
        if decoder.peek().is_some_and(is_phase) {
            return Err(self.error("only a hull shader has phases"));
        }
        Ok(())
    }

    fn finish_control_point_phase(&mut self) -> Result<()> {
        self.registers.forget();
        self.varyings.forget_loads();
        self.storage.forget_handles();
        self.module.add_function(std::mem::replace(&mut self.b, Builder::new().simplifying()).finish()?);
        Ok(())
    }

    fn hull_program(&mut self, mut decoder: Decoder<'a>) -> Result<()> {
        self.declarations(&mut decoder)?;
        if decoder.peek() == Some(Opcode::HsControlPointPhase) {
            self.enter_phase(&mut decoder)?;
            if decoder.peek().is_none_or(is_phase) {
                self.pass_control_point_through();
            } else {
                self.body(&mut decoder, None)?;
            }
            self.skip_subroutines(&mut decoder)?;
        } else {
            self.pass_control_point_through();
        }
        self.finish_control_point_phase()?;
        self.flow.in_patch_phase = true;
        while let Some(opcode) = decoder.peek() {
            if !matches!(opcode, Opcode::HsForkPhase | Opcode::HsJoinPhase) {
                return Err(self.error(format!("`{}` stands where a fork or join phase must start", opcode.name())));
            }
            self.patch_phase(&mut decoder)?;
        }
        // Nothing but the end of the tokens, or an unknown opcode, stops that loop.
        decoder.read(&mut Instruction::new(Opcode::Nop)).map_err(malformed)?;
        self.store_outputs(0);
        Ok(())
    }

    fn enter_phase(&mut self, decoder: &mut Decoder<'a>) -> Result<()> {
        decoder.skip().map_err(malformed)?;
        (self.flow.scope, self.flow.labels, self.flow.instance_count) = (Some(decoder.clone()), None, 1);
        self.storage.enter_phase();
        self.declarations(decoder)
    }

    fn patch_phase(&mut self, decoder: &mut Decoder<'a>) -> Result<()> {
        self.enter_phase(decoder)?;
        if self.flow.instance_count > MAX_PHASE_INSTANCES {
            return Err(self.error(format!("a phase has {} instances", self.flow.instance_count)));
        }
        for instance in 0..self.flow.instance_count.max(1) {
            self.flow.instance = instance;
            self.inline(decoder.clone())?;
        }
        self.skip_subroutines(decoder)
    }

    fn skip_subroutines(&mut self, decoder: &mut Decoder) -> Result<()> {
        while decoder.peek().is_some_and(|opcode| !is_phase(opcode)) {
            decoder.skip().map_err(malformed)?;
        }
        Ok(())
    }

    fn declarations(&mut self, decoder: &mut Decoder) -> Result<()> {
        let mut inst = Instruction::new(Opcode::Nop);
        while decoder.peek().is_some_and(|opcode| opcode.is_declaration() && !is_phase(opcode)) {
            self.offset = decoder.offset();
            decoder.read(&mut inst).map_err(malformed)?;
            self.declare(&inst)?;
        }
        Ok(())
    }

    /// Lifts instructions up to the next label or phase.
    fn body(&mut self, decoder: &mut Decoder<'a>, exit: Option<Region>) -> Result<()> {
        let mut body = Body { exit, open: Vec::new() };
        let mut inst = Instruction::new(Opcode::Nop);
        while !decoder.peek().is_some_and(|opcode| opcode == Opcode::Label || is_phase(opcode)) {
            self.offset = decoder.offset();
            if !decoder.read(&mut inst).map_err(malformed)? {
                break;
            }
            self.flow.steps += 1;
            if self.flow.steps > MAX_STEPS || self.b.is_full() {
                return Err(Diagnostic::error(Code::LIMIT, "the shader is too large once its calls are inlined"));
            }
            self.instruction(&inst, &mut body)?;
        }
        if !body.open.is_empty() {
            return Err(self.error("an `if`, `loop` or `switch` has no end"));
        }
        self.leave(exit);
        Ok(())
    }

    fn instruction(&mut self, inst: &Instruction, body: &mut Body) -> Result<()> {
        use Opcode::*;
        if let Some(Open::Switch(switch)) = body.open.last_mut() {
            if matches!(inst.opcode, Case | Default) {
                return self.case(inst, switch);
            }
            self.start_arm(switch);
        }
        match inst.opcode {
            If | Loop | Switch => self.open(inst).map(|open| body.open.push(open)),
            Else => match body.open.last_mut() {
                Some(Open::If { has_else: has_else @ false }) => {
                    *has_else = true;
                    self.join();
                    self.b.begin_else();
                    Ok(())
                }
                _ => Err(self.error("`else` has no `if`")),
            },
            EndIf | EndLoop | EndSwitch => self.close(inst.opcode, body.open.pop()),
            Case | Default => Err(self.error("a case label is not directly inside a `switch`")),
            _ if inst.opcode.is_declaration() => self.declare(inst),
            _ if !self.b.is_reachable() => Ok(()),
            Break | BreakC | Continue | ContinueC | Ret | RetC | Call | CallC => self.jump(inst, body),
            FCall => self.interface_call(inst),
            Abort => {
                self.warn(Code::UNSUPPORTED, "`abort` ends only its own invocation, not the whole draw");
                self.leave(None);
                Ok(())
            }
            _ => self.operation(inst),
        }
    }

    fn join(&mut self) {
        self.registers.save_and_forget(&mut self.b, &mut self.module);
    }

    pub(super) fn condition(&mut self, inst: &Instruction) -> Result<Operand> {
        self.b.flags = hilsa_ir::Flags::empty();
        let lanes = self.read(&inst.operands[0], 1, Scalar::U32)?;
        if inst.has(control::NONZERO) {
            Ok(lanes.gather(&mut self.b, Scalar::Bool))
        } else if lanes.are_booleans(&self.b) {
            Ok(self.b.unary(Op::Not, lanes[0]))
        } else {
            let bits = lanes.gather(&mut self.b, Scalar::U32);
            Ok(self.b.binary_int(Op::IEq, bits, 0))
        }
    }

    fn open(&mut self, inst: &Instruction) -> Result<Open> {
        self.flow.nesting += 1;
        if self.flow.nesting > MAX_NESTING {
            return Err(self.error(format!("control flow is nested more than {MAX_NESTING} deep")));
        }
        Ok(match inst.opcode {
            Opcode::If => {
                let condition = self.condition(inst)?;
                self.registers.save(&mut self.b, &mut self.module);
                self.b.begin_if(condition, Hint::None);
                Open::If { has_else: false }
            }
            Opcode::Loop => {
                self.join();
                Open::Loop(self.b.begin_loop(Hint::None))
            }
            _ => {
                let selector = self.source(&inst.operands[0], 1, Scalar::U32)?;
                self.join();
                Open::Switch(Switch { region: self.b.begin_switch(selector, Hint::None), seen: Vec::new(), started: 0 })
            }
        })
    }

    fn close(&mut self, opcode: Opcode, open: Option<Open>) -> Result<()> {
        use Opcode::*;
        if !matches!(
            (opcode, open),
            (EndIf, Some(Open::If { .. })) | (EndLoop, Some(Open::Loop(_))) | (EndSwitch, Some(Open::Switch(_)))
        ) {
            return Err(self.error(format!("`{}` does not match the open region", opcode.name())));
        }
        self.flow.nesting -= 1;
        self.join();
        self.b.end();
        Ok(())
    }

    fn case(&mut self, inst: &Instruction, switch: &mut Switch) -> Result<()> {
        if self.b.is_reachable() {
            return Err(self.error("a case that has code falls through to the next"));
        }
        let label = match inst.operands.first() {
            Some(value) => Some(*value.literal().first().ok_or_else(|| self.error("a case label is not a literal"))?),
            None => None,
        };
        if switch.seen.contains(&label) {
            return Err(self.error("a `switch` has the same label twice"));
        }
        switch.seen.push(label);
        Ok(())
    }

    /// Starts one arm for the labels that have gathered.
    fn start_arm(&mut self, switch: &mut Switch) {
        let labels = &switch.seen[switch.started..];
        if !labels.is_empty() {
            self.registers.forget();
            self.b.begin_case(&labels.iter().flatten().copied().collect::<Vec<_>>(), labels.contains(&None));
            switch.started = switch.seen.len();
        }
    }

    fn jump(&mut self, inst: &Instruction, body: &Body) -> Result<()> {
        use Opcode::*;
        let condition = if inst.opcode.is_conditional() { Some(self.condition(inst)?) } else { None };
        if let Some(condition) = condition {
            self.registers.save(&mut self.b, &mut self.module);
            self.b.begin_if(condition, Hint::None);
        }
        match inst.opcode {
            Ret | RetC => self.leave(body.exit),
            Call | CallC => self.call(&inst.operands[inst.operands.len() - 1])?,
            opcode => {
                let breaks = matches!(opcode, Break | BreakC);
                let target = body.open.iter().rev().find_map(|open| match open {
                    Open::Loop(region) => Some(*region),
                    Open::Switch(switch) if breaks => Some(switch.region),
                    _ => None,
                });
                let target = target.ok_or_else(|| self.error(format!("`{}` is outside any loop", opcode.name())))?;
                self.registers.save(&mut self.b, &mut self.module);
                if breaks { self.b.exit(target) } else { self.b.continue_loop(target) }
            }
        }
        if condition.is_some() {
            // What was remembered before a plain jump still holds for the lanes that did not take it.
            if !matches!(inst.opcode, BreakC | ContinueC) {
                self.join();
            }
            self.b.end();
        }
        Ok(())
    }

    fn leave(&mut self, exit: Option<Region>) {
        if !self.b.is_reachable() {
            return;
        }
        if let Some(region) = exit {
            self.registers.save(&mut self.b, &mut self.module);
            return self.b.exit(region);
        }
        if self.module.interface.stage != Stage::Geometry {
            self.store_outputs(0);
        }
        self.b.ret();
    }

    /// Lifts the body that starts at `decoder`, here.
    fn inline(&mut self, mut decoder: Decoder<'a>) -> Result<()> {
        if self.flow.call_depth >= MAX_CALL_DEPTH {
            return Err(self.error("calls are recursive, or nested more than 32 deep"));
        }
        self.flow.call_depth += 1;
        let region = self.b.begin_block();
        self.body(&mut decoder, Some(region))?;
        self.registers.forget();
        self.b.end();
        self.flow.call_depth -= 1;
        Ok(())
    }

    fn call(&mut self, label: &sm4::Operand) -> Result<()> {
        if self.flow.labels.is_none() {
            self.flow.labels = Some(self.find_labels().map_err(malformed)?);
        }
        let labels = self.flow.labels.as_deref().unwrap_or_default();
        match labels.binary_search_by_key(&(label.file, label.values[0]), |entry| entry.0) {
            Ok(index) => self.inline(labels[index].1.clone()),
            Err(_) => Err(self.error(format!("there is no label {}{}", label.file.name(), label.values[0]))),
        }
    }

    fn find_labels(&self) -> hilsa_formats::Result<Vec<((File, u32), Decoder<'a>)>> {
        let mut labels = Vec::new();
        let Some(mut decoder) = self.flow.scope.clone() else { return Ok(labels) };
        let mut inst = Instruction::new(Opcode::Nop);
        while decoder.read(&mut inst)? && !is_phase(inst.opcode) {
            if inst.opcode == Opcode::Label {
                labels.push(((inst.operands[0].file, inst.operands[0].values[0]), decoder.clone()));
            }
        }
        labels.compact_sort_by_key(|entry| entry.0);
        Ok(labels)
    }

    fn interface_call(&mut self, inst: &Instruction) -> Result<()> {
        let interface = &inst.operands[0];
        let targets = self.storage.call_targets(interface.values[0], inst.words[0]);
        let targets =
            targets.ok_or_else(|| self.error("`fcall` names an interface or a method that is not declared"))?;
        let slot = self.index(interface, 1, interface.values[0].wrapping_neg())?;
        let table = self.b.emit(Inst::new(Op::InterfaceTable, Type::U32), &[slot]);
        self.join();
        self.b.begin_switch(table, Hint::InterfaceCall);
        let last = targets.last().map(|target| target.0);
        for (table, body) in targets {
            self.b.begin_case(&[table], Some(table) == last);
            self.call(&sm4::Operand::new(File::FunctionBody, &[body], sm4::Components::None))?;
        }
        self.b.end();
        Ok(())
    }
}
