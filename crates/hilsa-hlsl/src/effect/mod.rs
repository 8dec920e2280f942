//! Effects: from what the parser kept to the parts of an effect file.

mod expression;
mod states;
mod variables;

pub(crate) use variables::object_code;

use crate::ShaderProfile;
use crate::ast::*;
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::symbol::Symbol;
use hilsa_formats::effect::{self as format, Effect, Version};
use hilsa_ir::Module;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::source::Position;
use rustc_hash::FxHashMap;

/// Makes the bytecode of one of an effect's shaders, given its profile, or of a state's expression, given the effect's.
pub type Emitter<'a> = dyn Fn(&mut Module, &str) -> std::result::Result<Vec<u8>, Diagnostic> + Sync + 'a;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub name: Symbol,
    pub index: Option<u32>,
    /// The value, or those of a list in braces.
    pub values: Vec<ExprId>,
    pub at: Position,
}

pub(crate) struct Pass {
    pub name: Symbol,
    pub annotations: Vec<VariableId>,
    pub states: Vec<State>,
}

pub(crate) struct Technique {
    pub name: Symbol,
    pub annotations: Vec<VariableId>,
    pub passes: Vec<Pass>,
    pub at: Position,
}

pub(crate) struct Group {
    pub name: Symbol,
    pub annotations: Vec<VariableId>,
    pub techniques: Vec<Technique>,
}

pub(crate) enum ShaderValue {
    Compiled {
        name: Symbol,
        profile: ShaderProfile,
        function: FunctionId,
        arguments: Vec<ExprId>,
    },
    Assembly(String),
    /// The arguments of `ConstructGSWithSO`.
    Streamed(Vec<ExprId>),
    /// The arguments of `BindInterfaces`.
    Bound(Vec<ExprId>),
}

/// What a source says that only matters in an effect.
#[derive(Default)]
pub(crate) struct EffectDeclarations {
    pub groups: Vec<Group>,
    pub shaders: Vec<ShaderValue>,
    /// Annotations, and a state block for each element.
    pub variables: FxHashMap<VariableId, (Vec<VariableId>, Vec<Vec<State>>)>,
}

struct EffectBuilder<'a> {
    context: Context<'a>,
    program: &'a Program,
    version: Version,
    emit: &'a Emitter<'a>,
}

pub(crate) fn assemble<'a>(
    context: Context<'a>,
    version: Version,
    is_child: bool,
    emit: &'a Emitter<'a>,
) -> Result<Effect> {
    let program = context.program;
    let mut builder = EffectBuilder { context, program, version, emit };
    let (buffers, variables) = builder.uniforms()?;
    let groups = program.effect.groups.iter().filter(|group| version == Version::V5_0 || group.name.is_empty());
    let groups: Vec<_> = groups.map(|group| builder.group(group)).collect::<Result<_>>()?;
    if version == Version::V2_0 && groups.is_empty() {
        return builder.fail(Position::NOWHERE, Error::NO_TECHNIQUE);
    }
    Ok(Effect { version, is_child, buffers, variables, groups })
}

impl EffectBuilder<'_> {
    fn fail<T>(&mut self, at: Position, error: Error) -> Result<T> {
        Err(self.context.messages.error(at, error))
    }

    fn text(&self, symbol: Symbol) -> String {
        self.context.symbols[symbol].to_owned()
    }

    fn group(&mut self, group: &Group) -> Result<format::Group> {
        let mut techniques: Vec<format::Technique> = Vec::new();
        for technique in &group.techniques {
            let name = self.text(technique.name);
            if !name.is_empty() && techniques.iter().any(|other| other.name == name) {
                return self.fail(technique.at, Error::technique_redefined(name));
            }
            let passes = technique.passes.iter().map(|pass| self.pass(pass)).collect::<Result<_>>()?;
            techniques.push(format::Technique { name, annotations: self.annotations(&technique.annotations)?, passes });
        }
        Ok(format::Group {
            name: self.text(group.name),
            annotations: self.annotations(&group.annotations)?,
            techniques,
        })
    }

    fn pass(&mut self, pass: &Pass) -> Result<format::Pass> {
        Ok(format::Pass {
            name: self.text(pass.name),
            annotations: self.annotations(&pass.annotations)?,
            assignments: self.assignments(&pass.states, None)?,
        })
    }
}
