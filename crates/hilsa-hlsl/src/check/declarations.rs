//! Namespaces, buffers and typedefs.

use super::{Bindings, Checker, Entity, QualifiedName, Specifier};
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::limits;
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::Type;

impl Checker<'_> {
    pub fn enter_namespace(&mut self, name: Token) -> Result {
        if self.scopes.namespaces.len() >= limits::TYPE_DEPTH as usize {
            return Err(self.messages.error(name.at, Error::namespaces_too_deep(limits::TYPE_DEPTH)));
        }
        let (name, at) = (self.qualify(name.symbol), name.at);
        if self.dialect.is_dxc && !matches!(self.scopes.entity(name), Entity::Namespace(_)) {
            self.declare(name, Entity::Namespace(name), at);
            self.note_parent(name);
        }
        self.note_namespace(name);
        self.scopes.namespaces.push(name);
        Ok(())
    }

    /// Records that a namespace, a struct or an enum is declared here.
    pub(super) fn note_parent(&mut self, name: Symbol) {
        let parent = self.current_scope();
        if !parent.is_empty() && !name.is_empty() && self.scopes.is_global() {
            self.scopes.parents.insert(name, parent);
        }
    }

    /// Goes into `scope` and all that enclose it, for a member that is defined outside. Gives the namespaces that were open.
    pub fn enter_scope(&mut self, scope: Symbol) -> Vec<Symbol> {
        let mut chain: Vec<Symbol> =
            std::iter::successors(Some(scope), |inner| self.scopes.parents.get(inner).copied())
                .take(limits::TYPE_DEPTH as usize)
                .collect();
        chain.reverse();
        std::mem::replace(&mut self.scopes.namespaces, chain)
    }

    pub fn leave_scope(&mut self, outer: Vec<Symbol>) {
        self.scopes.namespaces = outer;
    }

    pub fn leave_namespace(&mut self) {
        self.scopes.namespaces.pop();
    }

    /// Makes `buffer` the one that uniforms go into, and gives the one that was.
    pub fn enter_buffer(&mut self, buffer: Buffer, bindings: Bindings, keyword: Token) -> BufferId {
        let (name, is_texture) = (self.qualify(buffer.name), buffer.is_texture);
        let letter = if is_texture { b't' } else { b'b' };
        let register = bindings
            .registers
            .iter()
            .find(|register| [letter, Register::SPACE_ONLY].contains(&register.letter))
            .copied();
        if let (None, Some(other), true) =
            (register, bindings.registers.first(), self.dialect.bindings.has_constant_buffers)
        {
            self.messages.error(other.at, Error::wrong_buffer_register(char::from(letter)));
        }
        if let Some(register) = register.filter(|_| !is_texture && self.dialect.bindings.has_constant_buffers) {
            let count = self.dialect.bindings.constant_buffers;
            if register.number >= count {
                self.messages.error(register.at, Error::buffer_register_out_of_range(count - 1));
            }
        }
        if bindings.semantic.is_some() || bindings.pack_offset.is_some() {
            self.messages.error(keyword.at, Error::BUFFER_TAKES_ONLY_REGISTER);
        }
        std::mem::replace(&mut self.buffer, self.program.add(Buffer { name, register, ..buffer }))
    }

    pub fn leave_buffer(&mut self, outer: BufferId) {
        let buffer = std::mem::replace(&mut self.buffer, outer);
        if self.dialect.bindings.has_constant_buffers {
            self.check_offsets(buffer);
        }
    }

    pub fn check_typedef(&mut self, specifier: &Specifier) {
        let of_type = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM;
        self.forbid(specifier, !(of_type | Modifiers::CONST | Modifiers::PRECISE | Modifiers::VOLATILE), "a typedef");
    }

    pub fn declare_typedef(&mut self, specifier: &Specifier, path: QualifiedName, mut ty: Type) {
        if self.is_open_array(ty) && !self.dialect.is_dxc {
            self.messages.error(path.at, Error::UNSIZED_TYPEDEF);
            ty = Type::Error;
        }
        let name = self.declared_name(path);
        if self.dialect.is_dxc
            && matches!(self.scopes.own_entity(name), Entity::Type(old, _) if self.program.types.same(old, ty))
        {
            return;
        }
        self.declare(name, Entity::Type(ty, name), path.at);
        if specifier.modifiers.contains(Modifiers::CONST) {
            self.scopes.const_typedefs.insert(name);
        }
    }
}
