//! What a name in an expression stands for.

use super::{Checker, Entity, Overloads, QualifiedName};
use crate::ast::*;
use crate::diagnostics::Error;
use crate::symbol::Symbol;
use crate::types::{ObjectKind, TemplateArgument, Type};

impl Checker<'_> {
    /// In `object.Base::member`, the object as its base.
    pub fn qualified_object(&mut self, object: ExprId, path: QualifiedName) -> ExprId {
        match self.look_up_name(path.qualifier, path.is_resolved) {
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
            (Entity::Constant(value, ty), _) => self.named_constant(value, ty, path.at),
            (Entity::Template(_), _) => {
                self.reject(path.at, Error::template_without_arguments(&self.symbols[path.name]))
            }
            (Entity::Type(Type::Error, _), _) => self.error_node(path.at),
            (Entity::IndirectField, Some(this)) => self.member_of(this, path.last, path.at),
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

    /// Whether a `<` after a name that is no variable or type opens a list of template arguments.
    pub fn may_be_function_template(&mut self, path: QualifiedName) -> bool {
        self.dialect.is_dxc
            && (self.templates.is_name(path.last)
                || self.symbols[path.name].starts_with("vk::")
                || self.look_up_intrinsic(path.name).is_some())
    }

    /// `overloads` has the instances of its templates.
    pub fn named_call(
        &mut self,
        path: QualifiedName,
        overloads: &Overloads,
        explicit: &[TemplateArgument],
        arguments: &[ExprId],
    ) -> ExprId {
        let intrinsic = self.look_up_intrinsic(path.name).map(|definition| (definition, explicit));
        if overloads.is_empty() && intrinsic.is_none() {
            let call = self.vulkan_call(path.name, explicit, arguments, path.at);
            return call.unwrap_or_else(|| self.reject(path.at, Error::undeclared(&self.symbols[path.name])));
        }
        let (this, name) = if overloads.are_methods { (self.this(path), path.last) } else { (None, path.name) };
        self.call(&overloads.functions, intrinsic, this, name, arguments, path.at)
    }

    /// Whether a path names an integer that is known when compiling.
    pub fn is_constant_name(&mut self, path: QualifiedName) -> bool {
        match self.look_up(path) {
            Entity::Constant(..) => true,
            Entity::Variable(id) => {
                self.program[id].modifiers.contains(Modifiers::CONST) && self.program.constant_initializer(id).is_some()
            }
            _ => false,
        }
    }

    /// Whether `object.name(...)` calls the `operator()` of a field.
    pub fn is_callable_field(&self, object: ExprId, name: Symbol) -> bool {
        self.dialect.is_dxc
            && matches!(self.program[object].ty, Type::Struct(id) if self.program.types.field_named(id, name).is_some())
    }

    /// Whether `name(...)` calls the `operator()` of a variable, where the name stands for `entity`.
    pub fn is_callable_value(&self, entity: Entity) -> bool {
        let owner = self.body.as_ref().and_then(|body| self.program[body.function].owner);
        let ty = match (entity, owner) {
            (Entity::Variable(id), _) => Some(self.program[id].ty),
            (Entity::Field(index), Some(owner)) => {
                self.program.types[owner].fields.get(index as usize).map(|field| field.ty)
            }
            _ => None,
        };
        self.dialect.is_dxc && matches!(ty, Some(Type::Struct(_)))
    }
}
