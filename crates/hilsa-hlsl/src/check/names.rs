//! What a name in an expression stands for.

use super::{Checker, Entity, QualifiedName};
use crate::ast::*;
use crate::diagnostics::Error;
use crate::symbol::Symbol;
use crate::types::{ObjectKind, TemplateArgument, Type};
use smallvec::SmallVec;

impl Checker<'_> {
    /// In `object.Base::member`, the object as its base.
    pub fn qualified_object(&mut self, object: ExprId, path: QualifiedName) -> ExprId {
        match self.look_up_name(path.qualifier, false) {
            Entity::Type(base, _) => self.coerce(object, base),
            _ => object,
        }
    }

    /// Whether `object.name` is `texture.mips` or `texture.sample`, which two subscripts follow.
    pub fn takes_two_subscripts(&self, object: ExprId, name: Symbol) -> bool {
        let Some(ObjectKind::Typed(dimension, _)) = self.program.types.object_kind(self.program[object].ty) else {
            return false;
        };
        self.symbols[name] == *if dimension.is_multisampled() { "sample" } else { "mips" }
    }

    /// The value of a name that stands for `entity`.
    pub fn named_value(&mut self, path: QualifiedName, entity: Entity) -> ExprId {
        match (entity, self.this(path)) {
            (Entity::Variable(variable), _) => self.variable_expression(variable, path.at),
            (Entity::Field(field), Some(this)) => self.field(this, field, path.at),
            (_, Some(this)) if self.symbols[path.name] == *"this" => this,
            (_, Some(this)) if !path.qualifier.is_empty() => self.member_of(this, path.last, path.at),
            _ => self.builtin_value(path.name, path.at),
        }
    }

    /// The object of the method being read.
    fn this(&mut self, path: QualifiedName) -> Option<ExprId> {
        let this = self.program[self.body.as_ref()?.function].this?;
        Some(self.variable_expression(this, path.at))
    }

    pub fn named_call(&mut self, path: QualifiedName, explicit: &[TemplateArgument], arguments: &[ExprId]) -> ExprId {
        let owner = match self.look_up_name(path.qualifier, false) {
            Entity::Type(Type::Struct(owner), _) => Some(owner),
            _ => self.body.as_ref().and_then(|body| self.program[body.function].owner).filter(|_| path.tokens == 1),
        };
        let methods = owner.map(|owner| self.methods_named(owner, path.last)).unwrap_or_default();
        if !methods.is_empty() {
            let this = self.this(path);
            let intrinsic = self.look_up_intrinsic(path.name).map(|definition| (definition, explicit));
            return self.call(&methods, intrinsic, this, path.last, arguments, path.at);
        }
        let last = self.look_up_function(path);
        let functions: SmallVec<[FunctionId; 4]> =
            std::iter::successors(last, |&id| self.program[id].overloads).collect();
        let intrinsic = self.look_up_intrinsic(path.name).map(|definition| (definition, explicit));
        if functions.is_empty() && intrinsic.is_none() {
            return self.reject(path.at, Error::undeclared(&self.symbols[path.name]));
        }
        self.call(&functions, intrinsic, None, path.name, arguments, path.at)
    }
}
