//! A checked program to IR.
//!
//! Calls are inlined here, so that structs, matrices and resources never outlive the front end. A value is the list of
//! its leaves: scalars, vectors, rows of matrices and handles. A variable that nothing assigns is only a name for its
//! value.
//!
//! Only [`Lowerer`] reads expressions and statements. It hands operands and paths to the types that it owns:
//!
//! | type | job |
//! | --- | --- |
//! | [`Emitter`] | builds instructions for operators and conversions; knows the current position and the open loops |
//! | [`Storage`] | loads and stores through an [`AccessPath`] |
//! | [`Uniforms`] | adds the resources behind uniforms |
//! | [`StageInterface`] | writes the entry point's outputs |
//! | [`CallStack`] | knows which functions are being inlined, and where `return` goes |
//! | [`Sites`], [`Requirements`] | hold the messages that depend on what optimisation leaves |

mod atomics;
mod calls;
mod emitter;
mod entry;
mod exports;
mod expressions;
mod formulas;
mod interfaces;
mod intrinsics;
mod lvalues;
mod methods;
mod model6;
mod nodes;
mod payloads;
mod races;
mod rays;
mod requirements;
mod sites;
mod stage_interface;
mod statements;
mod storage;
mod uniforms;
mod variables;
mod vulkan;

pub(crate) use entry::{Shader, shader, state_expression};
pub(crate) use exports::{Statics, function, is_shared_static};

use crate::ShaderProfile;
use crate::ast::{ExprId, Program, VariableId};
use crate::context::Context;
use crate::diagnostics::Result;
use crate::dialect::Dialect;
use crate::nesting::Nesting;
use crate::resources::Resources;
use calls::CallStack;
use emitter::Emitter;
use hilsa_ir::{Builder, Module, Operand};
use lvalues::CastView;
use requirements::Requirements;
use rustc_hash::FxHashMap;
use sites::Sites;
use smallvec::SmallVec;
use stage_interface::StageInterface;
use storage::Storage;
use storage::path::AccessPath;
use uniforms::Uniforms;

type Value = SmallVec<[Operand; 4]>;

/// A module before optimisation, with what is needed to finish it afterwards.
pub(crate) struct Lowered {
    pub module: Module,
    pub dialect: Dialect,
    pub resources: Resources,
    pub sites: Sites,
    pub requirements: Requirements,
}

/// Walks the syntax tree.
struct Lowerer<'a> {
    program: &'a Program,
    nesting: &'a mut Nesting,
    code: Emitter<'a>,
    storage: Storage,
    uniforms: Uniforms,
    stage: StageInterface,
    calls: CallStack,
    /// Where each variable is, in the innermost call that has declared it.
    bindings: FxHashMap<VariableId, AccessPath>,
    /// By the cast that each stands for.
    views: FxHashMap<ExprId, CastView>,
    /// The class instances that have become values of an interface.
    instances: Vec<AccessPath>,
    statics: Statics,
}

impl<'a> Lowerer<'a> {
    fn new(
        context: Context<'a>,
        profile: ShaderProfile,
        dialect: Dialect,
        module: Module,
        mut builder: Builder,
    ) -> Self {
        builder.native_model = dialect.bindings.is_for_dxil.then_some(profile.model.1);
        let (code, nesting) = Emitter::new(context, profile, dialect, module, builder);
        let (storage, uniforms, stage, calls, bindings, views, instances, statics) = Default::default();
        Self {
            program: code.program,
            nesting,
            code,
            storage,
            uniforms,
            stage,
            calls,
            bindings,
            views,
            instances,
            statics,
        }
    }

    fn finish(self) -> Lowered {
        let Emitter { module, dialect, sites, requirements, .. } = self.code;
        Lowered { module, dialect, resources: self.uniforms.resources, sites, requirements }
    }

    /// Does work that may recurse, within the limit on nesting.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.code.spend(1)?;
        self.nesting.enter(self.code.at, self.code.messages)?;
        let result = work(self);
        self.nesting.leave();
        result
    }
}
