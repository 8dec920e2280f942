//! A checked program to IR.
//!
//! Calls are inlined here, so that structs, matrices and resources never outlive the front end. A value is the list of
//! its leaves: scalars, vectors, rows of matrices and handles. A variable that nothing assigns is only a name for its
//! value.

mod arithmetic;
mod atomics;
mod booleans;
mod calls;
mod convert;
mod entry;
mod expressions;
mod geometry;
mod interfaces;
mod intrinsics;
mod memory;
mod methods;
mod needs;
mod places;
mod private;
mod races;
mod sites;
mod stage;
mod statements;
mod targets;
mod tessellation;
mod transcendental;
mod variables;
mod wide_integers;

pub(crate) use entry::{Shader, shader};

use crate::ast::{ExprId, FunctionId, Program, VariableId};
use crate::nesting::Nesting;
use crate::resources::Resources;
use crate::source::{Messages, Position, Result};
use crate::symbol::Symbols;
use crate::types::Base;
use crate::{Settings, ShaderProfile, limits};
use hilsa_ir::{Builder, Constant, Element, InstId, Module, Op, Operand, Stage};
use places::Place;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Value = SmallVec<[Operand; 4]>;

/// A module before optimisation, what its resources stand for, and what must not be left in it.
pub(crate) type Lowered = (Module, Resources, needs::Needs);

/// What lowering reads, and where it reports.
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub symbols: &'a Symbols,
    pub messages: &'a mut Messages,
    pub nesting: &'a mut Nesting,
    pub settings: &'a Settings,
}

impl Context<'_> {
    pub fn reborrow(&mut self) -> Context<'_> {
        Context { messages: self.messages, nesting: self.nesting, ..*self }
    }
}

struct Lowerer<'a> {
    program: &'a Program,
    symbols: &'a Symbols,
    messages: &'a mut Messages,
    nesting: &'a mut Nesting,
    settings: &'a Settings,
    profile: ShaderProfile,
    module: Module,
    builder: Builder,
    resources: Resources,
    needs: needs::Needs,
    bindings: FxHashMap<VariableId, Place>,
    /// The leaves of the values that have been given a place.
    leaves: Vec<Operand>,
    /// The values of Direct3D 9's boolean uniforms.
    boolean_uniforms: rustc_hash::FxHashSet<hilsa_ir::InstId>,
    private: private::Private,
    /// By the cast that each stands for.
    views: FxHashMap<ExprId, targets::View>,
    /// The class instances that have become values of an interface.
    instances: Vec<Place>,
    /// The words that booleans were read as.
    bool_bits: FxHashMap<InstId, Operand>,
    /// The floats of Direct3D 9's integers beyond 32 bits.
    wide_integers: FxHashMap<InstId, Operand>,
    frame: statements::Frame,
    /// Some path has left the entry point.
    has_returned: bool,
    /// The functions being inlined.
    callers: Vec<FunctionId>,
    ports: entry::Ports,
    /// The expression being lowered, for messages.
    at: Position,
    /// That expression is made of literals. FXC folds it exactly, and any other by the code that it would run.
    is_literal: bool,
    steps: usize,
}

impl<'a> Lowerer<'a> {
    fn new(context: Context<'a>, profile: ShaderProfile, builder: Builder) -> Self {
        let Context { program, symbols, messages, nesting, settings } = context;
        let mut module = Module::new(profile.stage);
        module.interface.shader_model = profile.model;
        module.interface.properties.ieee_strict = settings.ieee_strict;
        module.interface.properties.flow = settings.flow;
        Self {
            program,
            symbols,
            messages,
            nesting,
            settings,
            profile,
            module,
            builder,
            resources: Resources::default(),
            needs: needs::Needs::default(),
            bindings: FxHashMap::default(),
            leaves: Vec::new(),
            boolean_uniforms: Default::default(),
            private: private::Private::default(),
            views: FxHashMap::default(),
            instances: Vec::new(),
            bool_bits: FxHashMap::default(),
            wide_integers: FxHashMap::default(),
            frame: statements::Frame::default(),
            has_returned: false,
            callers: Vec::new(),
            ports: entry::Ports::default(),
            at: Position::NOWHERE,
            is_literal: false,
            steps: 0,
        }
    }

    fn fail<T>(&mut self, code: u16, message: impl Into<String>) -> Result<T> {
        Err(self.messages.error(self.at, code, message))
    }

    fn spend(&mut self, steps: usize) -> Result {
        self.steps += steps;
        if self.steps > limits::STEPS || self.builder.is_full() {
            return Err(self.messages.limit(self.at, "the shader is too large once its calls are inlined"));
        }
        Ok(())
    }

    /// Does work that may come back to itself.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        self.nesting.enter(self.at, self.messages)?;
        let result = work(self);
        self.nesting.leave();
        result
    }

    fn require_model(&mut self, model: (u8, u8), what: &str) -> Result {
        if self.profile.model < model {
            return self.fail(4532, format!("{what} needs shader model {}.{}", model.0, model.1));
        }
        Ok(())
    }

    fn require_stage(&mut self, stage: Stage, what: &str) -> Result {
        if self.profile.stage != stage {
            return self.fail(4532, format!("{what} is only for {} shaders", format!("{stage:?}").to_lowercase()));
        }
        Ok(())
    }

    fn is_constant(&self, operand: Operand) -> bool {
        self.builder.function().def(operand).op == hilsa_ir::Op::Const
    }
}

/// The leaves of a constant expression.
pub(crate) fn evaluate(context: Context, expression: ExprId) -> Result<Vec<Constant>> {
    let profile = ShaderProfile { stage: Stage::Pixel, model: (5, 0), variant: "" };
    let mut lowerer = Lowerer::new(context, profile, Builder::with_capacity(16));
    let value = lowerer.value(expression)?;
    let constants: Option<_> = value.iter().map(|&leaf| lowerer.builder.function().constant(leaf)).collect();
    constants.map_or_else(|| lowerer.fail(3011, "this must be a constant"), Ok)
}

/// A module with an output for each number of `values`, for an effect's state. Its uniforms are laid out as in
/// Direct3D 9, whichever arithmetic it has.
pub(crate) fn numbers(context: Context, values: &[ExprId], to: Base, is_legacy: bool) -> Result<Lowered> {
    let profile = ShaderProfile { stage: Stage::Vertex, model: (if is_legacy { 3 } else { 5 }, 0), variant: "" };
    let mut this = Lowerer::new(context, profile, Builder::with_capacity(64));
    this.module.interface.shader_model = (3, 0);
    this.initialize_globals()?;
    for &value in values {
        let mut types = Vec::new();
        this.program.types.leaves(this.program[value].ty, &mut types);
        for (leaf, ty) in this.value(value)?.into_iter().zip(types) {
            let Some(numeric) = ty.numeric() else { return this.fail(3090, "this state takes numbers") };
            let leaf = this.convert_numbers(leaf, numeric.base, to);
            for lane in 0..leaf.lanes() {
                let number = this.module.interface.outputs.len() as u32;
                this.module.interface.outputs.push(Element::new("NUMBER", number, to.component_type(), 1));
                this.builder.store(Op::StoreOutput, number, 1, &[leaf.lane(lane)]);
            }
        }
    }
    this.builder.ret();
    let function = this.builder.finish().map_err(|error| this.messages.add(this.at, error))?;
    this.module.add_function(function);
    Ok((this.module, this.resources, this.needs))
}
