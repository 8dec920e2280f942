//! The names and values that only effects have.

use super::{Checker, Entity, QualifiedName};
use crate::ShaderProfile;
use crate::ast::*;
use crate::diagnostics::Error;
use crate::effect::{Group, ShaderValue, State, Technique};
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::ObjectKind;
use hilsa_ir::Stage;
use hilsa_ir::source::Position;

impl Checker<'_> {
    pub fn check_group_name(&mut self, name: Symbol, at: Position) {
        let is_variable = matches!(self.scopes.entity(name), Entity::Variable(_));
        if is_variable || self.program.effect.groups.iter().any(|group| group.name == name) {
            self.messages.error(at, Error::redefinition(&self.symbols[name]));
        }
    }

    pub fn add_group(&mut self, group: Group) {
        self.program.effect.groups.push(group);
    }

    /// Stands for a block of states, which is kept apart from the expression.
    pub fn state_object(&mut self, kind: ObjectKind, at: Position) -> ExprId {
        let ty = self.program.types.plain_object(kind);
        self.add(ExprKind::Null, ty, at, true)
    }

    /// As in FXC, such a variable hides a state's word of the same spelling.
    pub fn is_numeric_variable(&mut self, name: Token) -> bool {
        let Entity::Variable(id) = self.scopes.entity(name.symbol) else { return false };
        self.program[id].ty.numeric().is_some()
    }

    pub fn shader_expression(&mut self, shader: ShaderValue, stage: Stage, at: Position) -> ExprId {
        let ty = self.program.types.plain_object(ObjectKind::Shader(stage));
        self.program.effect.shaders.push(shader);
        self.add(ExprKind::Shader(self.program.effect.shaders.len() as u32 - 1), ty, at, true)
    }

    pub fn add_technique(&mut self, technique: Technique) {
        let groups = &mut self.program.effect.groups;
        match groups.iter_mut().find(|group| group.name.is_empty()) {
            Some(unnamed) => unnamed.techniques.push(technique),
            None => groups.push(Group { name: Symbol::EMPTY, annotations: Vec::new(), techniques: vec![technique] }),
        }
    }

    /// `BindInterfaces(...)` if `is_binding`, and otherwise `ConstructGSWithSO(...)`.
    pub fn derived_shader(&mut self, arguments: Vec<ExprId>, is_binding: bool, token: Token) -> ExprId {
        let Some(&first) = arguments.first().filter(|_| is_binding || matches!(arguments.len(), 2 | 6)) else {
            return self.reject(token.at, Error::SHADER_FUNCTION_ARGUMENT_COUNT);
        };
        match self.program.types.object_kind(self.program[first].ty) {
            Some(ObjectKind::Shader(stage)) if is_binding => {
                self.shader_expression(ShaderValue::Bound(arguments), stage, token.at)
            }
            _ => self.shader_expression(ShaderValue::Streamed(arguments), Stage::Geometry, token.at),
        }
    }

    /// `compile name path(given)`. It `is_ignored` in a state that the profile has no use for.
    pub fn compiled_shader(&mut self, name: Token, path: QualifiedName, given: &[ExprId], is_ignored: bool) -> ExprId {
        let last = self.look_up_function(path);
        let program = &self.program;
        let uniforms = |id: FunctionId| {
            program[id]
                .parameters
                .iter()
                .map(|&id| &program[id])
                .filter(|parameter| parameter.modifiers.contains(Modifiers::UNIFORM))
        };
        let fits = |&id: &FunctionId| {
            uniforms(id).count() >= given.len()
                && uniforms(id).skip(given.len()).all(|parameter| parameter.initializer.is_some())
        };
        let Some(function) = std::iter::successors(last, |&id| program[id].overloads).find(fits) else {
            return self.reject(path.at, Error::no_compile_overload(&self.symbols[path.name], given.len()));
        };
        let passed: Vec<_> = uniforms(function)
            .enumerate()
            .filter_map(|(index, parameter)| Some((given.get(index).copied().or(parameter.initializer)?, parameter.ty)))
            .collect();
        let passed = passed.into_iter().filter(|_| !is_ignored);
        let arguments = passed.map(|(argument, ty)| self.coerce(argument, ty)).collect();
        let upgraded =
            ShaderProfile::upgraded(&self.symbols[name.symbol], self.dialect.declarations.upgrades_old_effects);
        let name = Token { symbol: upgraded.map_or(name.symbol, |it| self.symbols.intern(it)), ..name };
        match self.profile_named(&self.symbols[name.symbol]) {
            Some(profile) => self.shader_expression(
                ShaderValue::Compiled { name: name.symbol, profile, function, arguments },
                profile.stage,
                name.at,
            ),
            None if self.effect.is_none() && (is_ignored || self.symbols[name.symbol] == *"tx_1_0") => {
                self.null(name.at)
            }
            None => self.reject(name.at, Error::unknown_profile(&self.symbols[name.symbol])),
        }
    }

    /// Keeps what only an effect needs of a variable.
    pub fn keep_effect_parts(&mut self, id: VariableId, annotations: Vec<VariableId>, blocks: Vec<Vec<State>>) {
        if self.effect.is_some() && (annotations.len() + blocks.len() > 0) {
            self.program.effect.variables.insert(id, (annotations, blocks));
        }
    }
}
