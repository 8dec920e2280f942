//! Building instructions for HLSL's operators and conversions, on values that are already worked out.

mod booleans;
pub(super) mod convert;
pub(super) mod flow;
mod marks;
mod operators;
mod vectors;
mod wide_integers;

use super::requirements::{Requirements, wrong_stage};
use super::sites::Sites;
use crate::ast::Program;
use crate::context::Context;
use crate::diagnostics::{Error, Messages, Result};
use crate::dialect::Dialect;
use crate::nesting::Nesting;
use crate::symbol::Symbols;
use crate::{ShaderProfile, limits};
use flow::FlowState;
use hilsa_ir::source::{Position, Span};
use hilsa_ir::{Builder, InstId, Module, Op, Operand, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

/// The IR being built, and the point in it and in the source that lowering has reached.
pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub symbols: &'a Symbols,
    pub messages: &'a mut Messages,
    pub dialect: Dialect,
    pub module: Module,
    /// The function being built.
    pub builder: Builder,
    pub sites: Sites,
    pub requirements: Requirements,
    pub flow: FlowState,
    /// Some path has left the entry point.
    pub has_returned: bool,
    /// The expression being lowered.
    pub at: Position,
    /// How many expressions of this statement enclose it.
    pub depth: u32,
    /// The call that the function being lowered is inlined at.
    pub call: Span,
    /// The target can print.
    pub keeps_prints: bool,
    /// That expression is made of literals. FXC folds it exactly, and any other by the code that it would run.
    pub is_literal: bool,
    /// The words that this function's booleans were read as. See [`booleans`].
    pub bool_bits: FxHashMap<InstId, Operand>,
    /// The values of Direct3D 9's boolean uniforms.
    pub boolean_uniforms: FxHashSet<InstId>,
    /// The floats of Direct3D 9's integers beyond 32 bits. See [`wide_integers`].
    wide_integers: FxHashMap<InstId, Operand>,
    /// Without optimisation, FXC flags a shader for minimum precision even if nothing uses the result.
    flags_dead_min_precision: bool,
    steps: usize,
}

impl<'a> Emitter<'a> {
    /// Also gives back the context's [`Nesting`], which is for whoever recurses.
    pub fn new(
        context: Context<'a>,
        profile: ShaderProfile,
        dialect: Dialect,
        module: Module,
        builder: Builder,
    ) -> (Self, &'a mut Nesting) {
        let Context { program, symbols, messages, nesting, settings } = context;
        let emitter = Self {
            program,
            symbols,
            messages,
            dialect,
            module,
            builder,
            sites: Sites::default(),
            requirements: Requirements::new(profile),
            flow: FlowState::default(),
            has_returned: false,
            at: Position::NOWHERE,
            depth: 0,
            call: Span::NONE,
            keeps_prints: settings.keeps_prints,
            is_literal: false,
            bool_bits: FxHashMap::default(),
            boolean_uniforms: FxHashSet::default(),
            wide_integers: FxHashMap::default(),
            flags_dead_min_precision: settings.skip_optimization,
            steps: 0,
        };
        (emitter, nesting)
    }

    /// Makes `at` the position of messages, and of the instructions that follow.
    pub fn stand_at(&mut self, at: Position) {
        self.at = at;
        self.set_span(at);
    }

    pub fn set_span(&mut self, at: Position) {
        self.builder.set_span(self.module.source.inline(at, self.call));
    }

    /// Reports an error at the expression being lowered.
    pub fn fail<T>(&mut self, error: Error) -> Result<T> {
        Err(self.messages.error(self.at, error))
    }

    /// Counts work against [`limits::STEPS`].
    pub fn spend(&mut self, steps: usize) -> Result {
        self.steps += steps;
        if self.steps > limits::STEPS || self.builder.is_full() {
            return self.fail(Error::SHADER_TOO_LARGE);
        }
        Ok(())
    }

    /// Unlike [`Requirements::need_model`], this fails even in dead code.
    pub fn require_model(&mut self, model: (u8, u8), what: &str) -> Result {
        if self.requirements.has_model(model) { Ok(()) } else { self.fail(Error::needs_model(what, model.0, model.1)) }
    }

    /// Unlike [`Requirements::need_stage`], this fails even in dead code.
    pub fn may_be_stage(&self, is_it: impl Fn(Stage) -> bool) -> bool {
        self.requirements.has_any_stage || is_it(self.module.interface.stage)
    }

    pub fn require_stage(&mut self, stage: Stage, what: &str) -> Result {
        if self.may_be_stage(|it| it == stage) { Ok(()) } else { self.fail(wrong_stage(stage, what)) }
    }

    /// As [`Self::require_stage`], for what several stages have. A stage that is not among them is no fault in code that
    /// constants have shown to be dead.
    pub fn require_stages(&mut self, allows: impl Fn(Stage) -> bool, what: &str) -> Result {
        let stage = self.module.interface.stage;
        if self.may_be_stage(allows) || !self.builder.is_reachable() {
            return Ok(());
        }
        self.fail(Error::not_in_stage(what, crate::profile::stage_name(stage)))
    }

    pub fn is_constant(&self, operand: Operand) -> bool {
        self.builder.function().def(operand).op == Op::Const
    }
}
