//! Variables, their annotations and their initialisers.

use super::Parser;
use crate::ast::*;
use crate::check::Specifier;
use crate::diagnostics::Result;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{ObjectKind, Type};
use hilsa_ir::source::Position;
use smallvec::SmallVec;

impl Parser<'_> {
    /// `<float a = 1; string b = "b";>`, which only effects keep.
    pub(super) fn annotations(&mut self) -> Result<Vec<VariableId>> {
        let mut annotations = Vec::new();
        if self.eat(Punct::Less) {
            self.check.open_scope();
            while !self.eat(Punct::Greater) {
                if self.eat(Punct::Semicolon) {
                    continue;
                }
                if self.peek().kind == Kind::Keyword(Keyword::Struct) && self.peek_at(2).is(Punct::OpenBrace) {
                    return Err(self.unexpected("the name of a type"));
                }
                let specifier = self.specifier()?;
                self.check.forbid(&specifier, Modifiers::STATIC, "an annotation");
                annotations.extend(self.nested(|parser| parser.variables(specifier, false))?);
            }
            self.check.close_scope();
        }
        self.check.check_annotations(&annotations);
        Ok(annotations)
    }

    /// What follows a variable's name, up to any annotations or initialiser.
    pub(super) fn declarator(
        &mut self,
        specifier: &Specifier,
        name: Symbol,
        storage: StorageClass,
        at: Position,
    ) -> Result<Variable> {
        let ty = self.array_suffix(specifier.ty)?;
        let ty = self.check.variable_type(name, ty, at);
        let bindings = self.bindings()?;
        Ok(self.check.new_variable(specifier, Variable::new(name, ty, storage, at), bindings))
    }

    /// The declarators after a type, up to the `;`. `are_counters` in the head of a `for`.
    pub(super) fn variables(&mut self, specifier: Specifier, are_counters: bool) -> Result<SmallVec<[VariableId; 2]>> {
        let mut variables = SmallVec::new();
        if self.check.dialect.is_dxc && self.eat(Punct::Semicolon) {
            return Ok(variables);
        }
        if matches!(specifier.ty, Type::Struct(id) if !self.check.types()[id].name.is_empty())
            && self.eat(Punct::Semicolon)
        {
            self.check.forbid(&specifier, Modifiers::all(), "a struct without a variable");
            return Ok(variables);
        }
        let storage = self.check.storage(&specifier);
        loop {
            variables.push(self.variable(&specifier, storage, are_counters)?);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon).map(|()| variables);
            }
        }
    }

    pub(super) fn variable(
        &mut self,
        specifier: &Specifier,
        storage: StorageClass,
        is_counter: bool,
    ) -> Result<VariableId> {
        let path = self.path()?;
        let name = self.check.variable_name(path, storage);
        let outer = (path.is_resolved && !path.qualifier.is_empty()).then(|| self.check.enter_scope(path.qualifier));
        let mut variable = self.declarator(specifier, name, storage, path.at)?;
        let annotations = self.annotations()?;
        let has_initializer = self.peek().is(Punct::Assign);
        let early = self.check.begin_variable(&variable, path, &annotations, has_initializer, is_counter);
        if self.peek().is(Punct::OpenBrace) {
            self.state_blocks(variable.ty)?;
        } else if has_initializer && self.check.dialect.is_dxc && self.holds_shaders(variable.ty) {
            while !self.peek().is(Punct::Semicolon) && self.peek().kind != Kind::End {
                self.advance();
            }
        } else if self.eat(Punct::Assign) {
            let declared_type = variable.ty;
            variable.initializer = self.initializer(&mut variable.ty, storage)?;
            self.check.check_initialized(&mut variable, declared_type);
        }
        outer.into_iter().for_each(|outer| self.check.leave_scope(outer));
        let id = self.check.declare_variable(variable, path, early, is_counter);
        let blocks = std::mem::take(&mut self.blocks);
        self.check.keep_effect_parts(id, annotations, blocks);
        Ok(id)
    }

    /// What follows the `=`, converted to `ty`. An array of open length takes its length from it.
    pub(super) fn initializer(&mut self, ty: &mut Type, storage: StorageClass) -> Result<Option<ExprId>> {
        let (at, before_equals) = (self.peek().at, self.tokens[self.next.saturating_sub(2)].at);
        let mut parts = Vec::new();
        if self.peek().is(Punct::OpenBrace) {
            self.initializer_list(&mut parts)?;
        } else if self.skip_default_object(*ty) {
            return Ok(None);
        } else if self.starts_comparison_states(*ty) {
            return self.state_value(ObjectKind::ComparisonSampler).map(Some);
        } else {
            let value = self.initializer_part()?;
            *ty = self.check.type_initialized_by(*ty, storage, value);
            if !self.check.is_open_array(*ty) {
                return Ok(Some(self.check.plain_initializer(*ty, value, at, before_equals)));
            }
            parts.push(value);
        }
        Ok(self.check.list_initializer(ty, storage, &parts, at))
    }

    /// Passes `RayQuery<flags>()` or the like, which leaves an object of type `ty` as no initialiser would.
    fn skip_default_object(&mut self, ty: Type) -> bool {
        if !self.check.dialect.is_dxc || !matches!(ty, Type::Object(_)) || !self.starts_type(0) {
            return false;
        }
        let start = self.next;
        let is_it = self.bare_specifier().is_ok_and(|it| self.check.types().same(it.ty, ty))
            && self.eat(Punct::OpenParen)
            && self.eat(Punct::CloseParen);
        if !is_it {
            self.next = start;
        }
        is_it
    }

    pub(super) fn initializer_list(&mut self, parts: &mut Vec<ExprId>) -> Result {
        self.expect(Punct::OpenBrace)?;
        while !self.peek().is(Punct::CloseBrace) {
            if self.peek().is(Punct::OpenBrace) {
                self.nested(|parser| parser.initializer_list(parts))?;
            } else {
                parts.push(self.initializer_part()?);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::CloseBrace)
    }

    pub(super) fn initializer_part(&mut self) -> Result<ExprId> {
        if self.peek().kind == Kind::Keyword(Keyword::SamplerState) {
            self.state_value(ObjectKind::Sampler(None))
        } else {
            self.assignment()
        }
    }
}
