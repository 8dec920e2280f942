//! The walk over the instructions: branches, loops and subroutines.

use hilsa_formats::d3d9::{Instruction, Opcode};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Hint, Local, Op, Operand, Region, Scalar, Type};
use std::collections::BTreeMap;

use super::Lifter;
use crate::Result;

/// Direct3D 9 allows 4 calls and 28 regions.
const MAX_CALL_DEPTH: usize = 32;
const MAX_NESTING: usize = 256;
/// Calls multiply the work, even where they add no code.
const MAX_STEPS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Flow {
    /// The first instruction of each subroutine.
    pub labels: BTreeMap<u16, usize>,
    /// `aL` of each open `loop`, which its subroutines see too.
    counters: Vec<Operand>,
    call_depth: usize,
    nesting: usize,
    steps: usize,
}

enum Open {
    If { has_else: bool },
    Loop { region: Region, end: Opcode, turn: Local },
}

impl Lifter<'_> {
    pub(super) fn loop_counter(&self) -> Result<Operand> {
        self.flow.counters.last().copied().ok_or_else(|| self.error("`aL` is read outside a `loop`"))
    }

    fn join(&mut self) {
        self.registers.save_and_forget(&mut self.b, &mut self.module);
    }

    /// Lifts the instructions from number `first` up to the next label.
    pub(super) fn subroutine(&mut self, first: usize) -> Result<()> {
        self.flow.call_depth += 1;
        if self.flow.call_depth > MAX_CALL_DEPTH {
            return Err(self.error("calls are recursive, or nested more than 32 deep"));
        }
        let code = &self.code[first..];
        let code = &code[..code.iter().position(|entry| entry.1.opcode == Opcode::Label).unwrap_or(code.len())];
        let code = match code {
            [body @ .., (_, last)] if last.opcode == Opcode::Ret => body,
            _ => code,
        };
        let exit = code.iter().any(|entry| entry.1.opcode == Opcode::Ret).then(|| self.b.begin_block());
        let mut open = Vec::new();
        for group in code.chunk_by(|_, next| next.1.coissue) {
            self.flow.steps += group.len();
            if self.flow.steps > MAX_STEPS || self.b.is_full() {
                return Err(Diagnostic::error(Code::LIMIT, "the shader is too large once its calls are inlined"));
            }
            self.offset = group[0].0;
            match group {
                [(_, inst)] => self.instruction(inst, &mut open, exit)?,
                [(_, first), (_, second)] => self.operations([first, second])?,
                _ => return Err(self.error("only two instructions can be issued together")),
            }
        }
        if !open.is_empty() {
            return Err(self.error("an `if`, `loop` or `rep` has no end"));
        }
        if exit.is_some() {
            self.join();
            self.b.end();
        }
        self.flow.call_depth -= 1;
        Ok(())
    }

    /// Instructions that all read their sources before any writes its result.
    fn operations<const N: usize>(&mut self, insts: [&Instruction; N]) -> Result<()> {
        let mut results = [None; N];
        for (inst, result) in insts.into_iter().zip(&mut results) {
            let mut to =
                inst.destination.ok_or_else(|| self.error(format!("`{}` is out of place", inst.opcode.name())))?;
            let value = match inst.opcode {
                _ if to.mask == 0 => None,
                opcode if opcode.is_texture() => self.texture(inst, to)?.map(|whole| whole.masked(to.mask)),
                _ => Some(self.arithmetic(inst, &mut to)?),
            };
            *result = value.filter(|_| to.mask != 0).map(|value| (inst, to, value));
        }
        results.iter().flatten().try_for_each(|&(inst, to, value)| self.write(inst, to, value))
    }

    fn instruction(&mut self, inst: &Instruction, open: &mut Vec<Open>, exit: Option<Region>) -> Result<()> {
        use Opcode::*;
        match (inst.opcode, open.last_mut()) {
            (Nop | Comment | Phase | Dcl | Def | DefI | DefB, _) => {}
            (If | IfC | Loop | Rep, _) => {
                self.flow.nesting += 1;
                if self.flow.nesting > MAX_NESTING {
                    return Err(self.error(format!("control flow is nested more than {MAX_NESTING} deep")));
                }
                open.push(if matches!(inst.opcode, If | IfC) { self.begin_if(inst)? } else { self.begin_loop(inst)? });
            }
            (Else, Some(Open::If { has_else: has_else @ false })) => {
                *has_else = true;
                self.join();
                self.b.begin_else();
            }
            (EndIf | EndLoop | EndRep, _) => self.close(inst.opcode, open.pop())?,
            (Break | BreakC | BreakP, _) => {
                let target = open
                    .iter()
                    .rev()
                    .find_map(|it| if let Open::Loop { region, .. } = it { Some(*region) } else { None });
                self.leave(inst, target.ok_or_else(|| self.error("`break` is outside any loop"))?)?;
            }
            (Ret, _) => exit.map_or(Ok(()), |region| self.leave(inst, region))?,
            (Call | CallNz, _) => self.call(inst)?,
            _ => self.operations([inst])?,
        }
        Ok(())
    }

    fn condition(&mut self, inst: &Instruction) -> Result<Operand> {
        match inst.sources.last() {
            _ if inst.opcode.compares() => self.compare(inst, 0b1000),
            Some(source) => self.typed(source, 1, Scalar::Bool),
            None => Ok(self.b.bool(true)),
        }
    }

    fn begin_if(&mut self, inst: &Instruction) -> Result<Open> {
        let condition = self.condition(inst)?;
        self.registers.save(&mut self.b, &mut self.module);
        self.b.begin_if(condition, Hint::None);
        Ok(Open::If { has_else: false })
    }

    fn begin_loop(&mut self, inst: &Instruction) -> Result<Open> {
        let (control, turn) =
            (self.typed(&inst.sources[inst.sources.len() - 1], 7, Scalar::U32)?, self.module.add_local(Type::U32));
        let (count, zero) = (self.b.binary_int(Op::SMin, control.lane(0), 255), self.b.u32(0));
        self.join();
        self.b.set(turn, zero);
        let region = self.b.begin_loop(Hint::None);
        let done = self.b.get(turn);
        let is_over = self.b.binary(Op::SGe, done, count);
        self.b.exit_if(is_over, region);
        if inst.opcode == Opcode::Rep {
            return Ok(Open::Loop { region, end: Opcode::EndRep, turn });
        }
        let distance = self.b.binary(Op::IMul, done, control.lane(2));
        self.flow.counters.push(self.b.binary(Op::IAdd, distance, control.lane(1)));
        Ok(Open::Loop { region, end: Opcode::EndLoop, turn })
    }

    fn close(&mut self, opcode: Opcode, open: Option<Open>) -> Result<()> {
        match open {
            Some(Open::If { .. }) if opcode == Opcode::EndIf => {}
            Some(Open::Loop { end, turn, .. }) if opcode == end => {
                let done = self.b.get(turn);
                let next = self.b.binary_int(Op::IAdd, done, 1);
                self.b.set(turn, next);
                self.flow.counters.truncate(self.flow.counters.len() - usize::from(end == Opcode::EndLoop));
            }
            _ => return Err(self.error(format!("`{}` does not match the open region", opcode.name()))),
        }
        self.flow.nesting -= 1;
        self.join();
        self.b.end();
        Ok(())
    }

    fn leave(&mut self, inst: &Instruction, region: Region) -> Result<()> {
        let condition = self.condition(inst)?;
        self.registers.save(&mut self.b, &mut self.module);
        self.b.exit_if(condition, region);
        Ok(())
    }

    fn call(&mut self, inst: &Instruction) -> Result<()> {
        let label = inst.sources[0].register.number;
        let first = *self.flow.labels.get(&label).ok_or_else(|| self.error(format!("there is no label l{label}")))?;
        if inst.opcode == Opcode::Call {
            return self.subroutine(first);
        }
        self.begin_if(inst)?;
        self.subroutine(first)?;
        self.join();
        self.b.end();
        Ok(())
    }
}
