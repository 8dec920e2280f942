//! Statements.

use super::needs::Culprit;
use super::places::Place;
use super::{Lowerer, Value};
use crate::ast::*;
use crate::source::Result;
use hilsa_ir::{Hint, Op, Operand, Region, Stage};
use smallvec::SmallVec;

/// Where `return` goes.
#[derive(Clone, Copy, Default)]
pub(super) enum Exit {
    /// Writes the outputs and ends the shader.
    #[default]
    Shader,
    /// Leaves the block that a call has become.
    Block(Region, Place),
}

/// The surroundings of the statement being lowered.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub exit: Exit,
    breaks: Option<Region>,
    continues: Option<(Region, Loop)>,
    /// A test that every turn of the innermost loop passes, and that shows how many turns there can be.
    bound: Option<Bound>,
    /// How many regions are open.
    pub depth: u32,
    pub loops: OpenLoops,
}

/// Of which kinds the loops around a statement are.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenLoops {
    /// Some have `[unroll]`.
    pub are_unrolled: bool,
    /// Some do not.
    pub are_kept: bool,
}

/// A comparison and its operands, one of which is a constant.
#[derive(Clone, Copy)]
struct Bound(Op, [Operand; 2]);

impl Frame {
    /// Whether the code here might never run.
    pub fn is_conditional(&self) -> bool {
        self.depth > 0
    }
}

/// Beyond this, code after `if (...) return` is not moved into an `else`: DXBC limits nesting.
const MOST_GUARDS: u32 = 16;

impl Lowerer<'_> {
    /// Lowers one arm of the innermost region.
    pub(super) fn arm<T>(&mut self, is_loop: bool, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.frame;
        self.frame.depth += 1;
        self.private.enter_arm(is_loop);
        let result = lower(self);
        self.private.leave_arm();
        self.frame = outer;
        result
    }

    /// `is_last` if nothing in the function comes after them.
    pub(super) fn statements(&mut self, mut list: &[StmtId], is_last: bool) -> Result {
        while let [first, rest @ ..] = list
            && self.builder.is_reachable()
        {
            list = rest;
            // What follows `if (...) return` is its `else`, so that the function needs no jump.
            if let Stmt::If { condition, then, otherwise: None, hint } = self.program[*first]
                && is_last
                && matches!(self.frame.exit, Exit::Block(..))
                && self.frame.depth < MOST_GUARDS
                && self.program.always_leaves(then, false)
            {
                return self.nested(|this| this.branch(condition, then, rest, hint, true));
            }
            self.nested(|this| this.statement(*first, is_last && rest.is_empty()))?;
        }
        Ok(())
    }

    fn statement(&mut self, id: StmtId, is_last: bool) -> Result {
        let program = self.program;
        match program[id] {
            Stmt::Expression(expression) => drop(self.value(expression)?),
            Stmt::Declare(variable) => self.declare(variable)?,
            Stmt::Block(list) => self.statements(&program[list], is_last)?,
            Stmt::If { condition, then, otherwise, hint } => {
                self.branch(condition, then, otherwise.as_slice(), hint, is_last)?
            }
            Stmt::Loop(repeat) => self.repeat(repeat)?,
            Stmt::Switch { selector, body, hint } => self.switch(selector, &program[body], hint)?,
            Stmt::Label(_) => {}
            Stmt::Break => self.frame.breaks.into_iter().for_each(|region| self.builder.exit(region)),
            Stmt::Continue => self.next_turn()?,
            Stmt::Return(value) => {
                let value = value.map_or(Ok(Value::new()), |value| self.value(value))?;
                self.leave(&value, is_last)?;
            }
            Stmt::Warning(Remark { at, code, message }) => self.messages.warn(at, code, message),
            Stmt::Trap(remark) => self.trap(remark),
            Stmt::Discard => {
                self.need_stage(Culprit::Op(Op::DemoteIf), Stage::Pixel, "'discard'");
                let always = self.builder.bool(true);
                self.builder.demote_if(always);
            }
        }
        Ok(())
    }

    fn leave(&mut self, value: &[Operand], is_last: bool) -> Result {
        match self.frame.exit {
            Exit::Shader => self.end_shader(Some(value))?,
            Exit::Block(block, result) => {
                self.store(result, value)?;
                if !is_last {
                    self.builder.exit(block);
                }
            }
        }
        Ok(())
    }

    fn branch(&mut self, condition: ExprId, then: StmtId, otherwise: &[StmtId], hint: Hint, is_last: bool) -> Result {
        let condition = self.operand(condition)?;
        if let Some(holds) = self.builder.function().constant_u32(condition) {
            return self.statements(if holds != 0 { std::slice::from_ref(&then) } else { otherwise }, is_last);
        }
        self.builder.begin_if(condition, hint);
        self.arm(false, |this| this.statements(&[then], is_last))?;
        self.builder.begin_else();
        self.arm(false, |this| this.statements(otherwise, is_last))?;
        self.builder.end();
        Ok(())
    }

    /// Whether a loop that starts now turns at most once.
    fn is_short(&mut self, length: Length) -> Result<bool> {
        let Length::Counted { counter, end, stride, is_inclusive } = length else {
            return Ok(matches!(length, Length::Once));
        };
        let is_fixed = match self.program[end].kind {
            ExprKind::Variable(id) => {
                !self.program[id].is_assigned
                    && !matches!(self.program[id].storage, Storage::Uniform(_) | Storage::GroupShared)
            }
            kind => matches!(kind, ExprKind::Number(_)),
        };
        if !is_fixed || self.base_of(counter).is_float() {
            return Ok(false);
        }
        let is_unsigned = self.base_of(counter).is_unsigned();
        let ends = [self.operand(counter)?, self.operand(end)?].map(|end| self.builder.function().constant_u32(end));
        let [first, end] = ends.map(|end| end.map(|it| if is_unsigned { i64::from(it) } else { (it as i32).into() }));
        Ok(first.zip(end).is_some_and(|(first, end)| first + stride.max(0) >= end + i64::from(is_inclusive)))
    }

    fn repeat(&mut self, repeat: Loop) -> Result {
        if self.profile.has_loops() && self.is_short(repeat.length)? {
            self.messages.warn(repeat.at, 3557, "this loop turns at most once");
        }
        let counter = repeat.most_turns.map(|_| self.allocate(crate::types::Type::UINT, false)).transpose()?;
        if let Some(counter) = counter {
            let zero = self.builder.u32(0);
            self.store(counter, &[zero])?;
        }
        let must_unroll = repeat.hint == Hint::None && !self.profile.has_loops();
        let region = self.builder.begin_loop(if must_unroll { Hint::UnrollIfBounded } else { repeat.hint });
        self.arm(true, |this| {
            (this.frame.breaks, this.frame.continues) = (Some(region), Some((region, repeat)));
            this.frame.loops.are_unrolled |= repeat.hint == Hint::Unroll;
            this.frame.loops.are_kept |= repeat.hint != Hint::Unroll;
            if let Some((counter, most)) = counter.zip(repeat.most_turns) {
                this.work_in(crate::types::Base::Uint);
                let turns = this.load(counter)?[0];
                let is_over = this.builder.binary_int(Op::UGe, turns, most.into());
                this.builder.exit_if(is_over, region);
                let turns = this.builder.binary_int(Op::IAdd, turns, 1);
                this.store(counter, &[turns])?;
            }
            let holds = this.leave_unless(repeat.condition.filter(|_| repeat.tests_first), region)?;
            this.frame.bound = holds.and_then(|holds| this.bound_of(holds));
            if repeat.hint == Hint::Unroll {
                this.show_bound();
            }
            this.statements(&[repeat.body], false)?;
            this.next_turn()
        })?;
        self.builder.end();
        Ok(())
    }

    /// Gives the condition's value.
    fn leave_unless(&mut self, condition: Option<ExprId>, region: Region) -> Result<Option<Operand>> {
        let Some(condition) = condition else { return Ok(None) };
        let holds = self.operand(condition)?;
        let fails = self.builder.unary(Op::Not, holds);
        self.builder.exit_if(fails, region);
        Ok(Some(holds))
    }

    /// `i < 4` from `i < min(n, 4)`, and the like.
    fn bound_of(&self, holds: Operand) -> Option<Bound> {
        let function = self.builder.function();
        let forms = [(Op::SLt, Op::SMin, 1), (Op::ULt, Op::UMin, 1), (Op::SGe, Op::SMin, 0), (Op::UGe, Op::UMin, 0)];
        forms.into_iter().find_map(|(comparison, least, end)| {
            let mut sides: [Operand; 2] = function.match_op(holds, comparison)?;
            let choices: [Operand; 2] = function.match_op(sides[end], least)?;
            sides[end] = choices.into_iter().find(|&choice| self.is_constant(choice))?;
            Some(Bound(comparison, sides))
        })
    }

    /// Adds an exit that is never taken, but lets the loop be unrolled.
    pub(super) fn show_bound(&mut self) {
        if let Some((Bound(comparison, [a, b]), (region, _))) = self.frame.bound.take().zip(self.frame.continues) {
            let holds = self.builder.binary(comparison, a, b);
            let fails = self.builder.unary(Op::Not, holds);
            self.builder.exit_if(fails, region);
        }
    }

    /// A loop over an array of resources must be unrolled. Whatever its condition, FXC ends it with the array.
    pub(super) fn end_loop_past(&mut self, index: Operand, length: u32) {
        if let Some((region, _)) = self.frame.continues {
            self.work_in(crate::types::Base::Uint);
            let is_past = self.builder.binary_int(Op::UGe, index, length.into());
            self.builder.exit_if(is_past, region);
        }
    }

    /// Each `continue` has its own copy of the loop's step, as in FXC.
    fn next_turn(&mut self) -> Result {
        let Some((region, repeat)) = self.frame.continues.filter(|_| self.builder.is_reachable()) else {
            return Ok(());
        };
        if let Some(step) = repeat.step {
            self.value(step)?;
        }
        self.leave_unless(repeat.condition.filter(|_| !repeat.tests_first), region)?;
        self.builder.continue_loop(region);
        Ok(())
    }

    fn switch(&mut self, selector: ExprId, mut body: &[StmtId], hint: Hint) -> Result {
        let program = self.program;
        let label = |&statement: &StmtId| if let Stmt::Label(label) = program[statement] { Some(label) } else { None };
        let selector = self.operand(selector)?;
        let known = self.builder.function().constant_u32(selector);
        let live =
            known.map(|value| Some(value).filter(|_| body.iter().any(|statement| label(statement) == Some(known))));
        let region =
            if known.is_some() { self.builder.begin_block() } else { self.builder.begin_switch(selector, hint) };
        while !body.is_empty() {
            let labels: SmallVec<[Option<u32>; 4]> = body.iter().map_while(label).collect();
            let length = body[labels.len()..].iter().take_while(|statement| label(statement).is_none()).count();
            let arm;
            (arm, body) = body[labels.len()..].split_at(length);
            match live {
                Some(live) if !labels.contains(&live) => continue,
                Some(_) => {}
                None => self.builder.begin_case(
                    &labels.iter().flatten().copied().collect::<SmallVec<[u32; 4]>>(),
                    labels.contains(&None),
                ),
            }
            self.arm(false, |this| {
                this.frame.breaks = Some(region);
                this.statements(arm, false)
            })?;
        }
        self.builder.end();
        Ok(())
    }
}
