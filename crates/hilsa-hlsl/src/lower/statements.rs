//! Statements.

use super::calls::Exit;
use super::requirements::Feature;
use super::{Lowerer, Value};
use crate::ast::*;
use crate::diagnostics::{Result, Warning};
use hilsa_ir::{Hint, Op, Operand, Region, Stage};
use smallvec::SmallVec;

/// Beyond this, code after `if (...) return` is not moved into an `else`: DXBC limits nesting.
const MOST_GUARDS: u32 = 16;

impl Lowerer<'_> {
    /// Lowers one arm of the innermost region.
    pub(super) fn arm<T>(&mut self, is_loop: bool, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.code.flow;
        self.code.flow.depth += 1;
        self.storage.private.enter_arm(is_loop);
        let result = lower(self);
        self.storage.private.leave_arm();
        self.code.flow = outer;
        result
    }

    /// `is_last` if nothing in the function comes after them.
    pub(super) fn statements(&mut self, mut list: &[StmtId], is_last: bool) -> Result {
        while let [first, rest @ ..] = list
            && self.code.builder.is_reachable()
        {
            list = rest;
            // What follows `if (...) return` is its `else`, so that the function needs no jump.
            if let Stmt::If { condition, then, otherwise: None, hint } = self.program[*first]
                && is_last
                && matches!(self.calls.exit, Exit::Block(..))
                && self.code.flow.depth < MOST_GUARDS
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
            Stmt::Break => self.code.flow.breaks.into_iter().for_each(|region| self.code.builder.exit(region)),
            Stmt::Continue => self.next_turn()?,
            Stmt::Return(value) => {
                let value = value.map_or(Ok(Value::new()), |value| self.value(value))?;
                self.leave(&value, is_last)?;
            }
            Stmt::Warning(at, warning) => self.code.messages.warn(at, warning.clone()),
            Stmt::Trap(remark) => self.code.trap(remark),
            Stmt::Discard => {
                self.code.requirements.need_stage(Feature::Op(Op::DemoteIf), self.code.at, Stage::Pixel, "'discard'");
                let always = self.code.builder.bool(true);
                self.code.builder.demote_if(always);
            }
        }
        Ok(())
    }

    fn leave(&mut self, value: &[Operand], is_last: bool) -> Result {
        match self.calls.exit {
            Exit::Shader => self.end_shader(Some(value))?,
            Exit::Block(block, result) => {
                self.storage.store(&mut self.code, result, value)?;
                if !is_last {
                    self.code.builder.exit(block);
                }
            }
        }
        Ok(())
    }

    fn branch(&mut self, condition: ExprId, then: StmtId, otherwise: &[StmtId], hint: Hint, is_last: bool) -> Result {
        let condition = self.operand(condition)?;
        if let Some(holds) = self.code.builder.function().constant_u32(condition) {
            return self.statements(if holds != 0 { std::slice::from_ref(&then) } else { otherwise }, is_last);
        }
        self.code.builder.begin_if(condition, hint);
        self.arm(false, |this| this.statements(&[then], is_last))?;
        self.code.builder.begin_else();
        self.arm(false, |this| this.statements(otherwise, is_last))?;
        self.code.builder.end();
        Ok(())
    }

    /// Whether a loop that starts now turns at most once.
    fn is_short(&mut self, trip_count: TripCount) -> Result<bool> {
        let TripCount::Counted { counter, end, stride, is_inclusive } = trip_count else {
            return Ok(matches!(trip_count, TripCount::Once));
        };
        let is_fixed = match self.program[end].kind {
            ExprKind::Variable(id) => {
                !self.program[id].is_assigned
                    && !matches!(self.program[id].storage, StorageClass::Uniform(_) | StorageClass::GroupShared)
            }
            kind => matches!(kind, ExprKind::Number(_)),
        };
        if !is_fixed || self.base_of(counter).is_float() {
            return Ok(false);
        }
        let is_unsigned = self.base_of(counter).is_unsigned();
        let ends =
            [self.operand(counter)?, self.operand(end)?].map(|end| self.code.builder.function().constant_u32(end));
        let [first, end] = ends.map(|end| end.map(|it| if is_unsigned { i64::from(it) } else { (it as i32).into() }));
        Ok(first.zip(end).is_some_and(|(first, end)| first + stride.max(0) >= end + i64::from(is_inclusive)))
    }

    fn repeat(&mut self, repeat: Loop) -> Result {
        if self.code.dialect.flow.has_loops && !self.code.dialect.is_dxc && self.is_short(repeat.trip_count)? {
            self.code.messages.warn(repeat.at, Warning::SINGLE_ITERATION_LOOP);
        }
        let counter = repeat
            .most_turns
            .map(|_| self.storage.private.allocate(&mut self.code, crate::types::Type::UINT, false))
            .transpose()?;
        if let Some(counter) = counter {
            let zero = self.code.builder.u32(0);
            self.storage.store(&mut self.code, counter, &[zero])?;
        }
        let must_unroll = repeat.hint == Hint::None && !self.code.dialect.flow.has_loops;
        self.code.set_span(repeat.at);
        let region = self.code.builder.begin_loop(if must_unroll { Hint::UnrollIfBounded } else { repeat.hint });
        self.arm(true, |this| {
            (this.code.flow.breaks, this.code.flow.continues) = (Some(region), Some((region, repeat)));
            this.code.flow.loops.are_unrolled |= repeat.hint == Hint::Unroll;
            this.code.flow.loops.are_kept |= repeat.hint != Hint::Unroll;
            if let Some((counter, most)) = counter.zip(repeat.most_turns) {
                this.code.set_precision(crate::types::Base::Uint);
                let turns = this.storage.load(&mut this.code, counter)?[0];
                let is_over = this.code.builder.binary_int(Op::UGe, turns, most.into());
                this.code.builder.exit_if(is_over, region);
                let turns = this.code.builder.binary_int(Op::IAdd, turns, 1);
                this.storage.store(&mut this.code, counter, &[turns])?;
            }
            let holds = this.leave_unless(repeat.condition.filter(|_| repeat.tests_first), region)?;
            this.code.flow.bound = holds.and_then(|holds| this.code.bound_of(holds));
            if repeat.hint == Hint::Unroll {
                this.code.add_redundant_exit();
            }
            this.statements(&[repeat.body], false)?;
            this.next_turn()
        })?;
        self.code.builder.end();
        Ok(())
    }

    /// Gives the condition's value.
    fn leave_unless(&mut self, condition: Option<ExprId>, region: Region) -> Result<Option<Operand>> {
        let Some(condition) = condition else { return Ok(None) };
        let holds = self.operand(condition)?;
        let fails = self.code.builder.unary(Op::Not, holds);
        self.code.builder.exit_if(fails, region);
        Ok(Some(holds))
    }

    /// Each `continue` has its own copy of the loop's step, as in FXC.
    fn next_turn(&mut self) -> Result {
        let Some((region, repeat)) = self.code.flow.continues.filter(|_| self.code.builder.is_reachable()) else {
            return Ok(());
        };
        if let Some(step) = repeat.step {
            self.value(step)?;
        }
        self.leave_unless(repeat.condition.filter(|_| !repeat.tests_first), region)?;
        self.code.builder.continue_loop(region);
        Ok(())
    }

    fn switch(&mut self, selector: ExprId, mut body: &[StmtId], hint: Hint) -> Result {
        let program = self.program;
        let label = |&statement: &StmtId| if let Stmt::Label(label) = program[statement] { Some(label) } else { None };
        let (is_wide, mut selector) = (self.base_of(selector).bytes() == 8, self.operand(selector)?);
        if is_wide {
            let (builder, wide) = (&mut self.code.builder, selector);
            selector = builder.u32(u32::MAX);
            for number in body.iter().filter_map(label).flatten() {
                let (is_it, number) = (
                    builder.binary_int(Op::IEq, wide, program.wide_labels[number as usize] as u64),
                    builder.u32(number),
                );
                selector = builder.select(is_it, number, selector);
            }
        }
        let known = self.code.builder.function().constant_u32(selector);
        let live =
            known.map(|value| Some(value).filter(|_| body.iter().any(|statement| label(statement) == Some(known))));
        let region = if known.is_some() {
            self.code.builder.begin_block()
        } else {
            self.code.builder.begin_switch(selector, hint)
        };
        while !body.is_empty() {
            let labels: SmallVec<[Option<u32>; 4]> = body.iter().map_while(label).collect();
            let length = body[labels.len()..].iter().take_while(|statement| label(statement).is_none()).count();
            let arm;
            (arm, body) = body[labels.len()..].split_at(length);
            match live {
                Some(live) if !labels.contains(&live) => continue,
                Some(_) => {}
                None => self.code.builder.begin_case(
                    &labels.iter().flatten().copied().collect::<SmallVec<[u32; 4]>>(),
                    labels.contains(&None),
                ),
            }
            self.arm(false, |this| {
                this.code.flow.breaks = Some(region);
                this.statements(arm, false)
            })?;
        }
        self.code.builder.end();
        Ok(())
    }
}
