//! Structs, classes and interfaces.

use super::specifiers::Specifier;
use super::{Entity, Parser};
use crate::ast::{FunctionId, Modifiers, VariableId};
use crate::diagnostics::{Error, Result};
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Field, Footprint, StructId, StructKind, Type};

/// A method's body, which is read once its struct is complete.
pub(super) struct Deferred {
    pub function: FunctionId,
    pub token: usize,
}

impl Parser<'_> {
    pub(super) fn struct_type(&mut self) -> Result<Type> {
        let keyword = self.advance();
        let kind = match keyword.kind {
            Kind::Keyword(Keyword::Class) => StructKind::Class,
            Kind::Keyword(Keyword::Interface) => StructKind::Interface,
            _ => StructKind::Struct,
        };
        let at = self.peek().at;
        let short_name = self.optional_name();
        if !self.peek().is(Punct::OpenBrace) && !self.peek().is(Punct::Colon) {
            return match self.look_up_name(short_name, false) {
                Entity::Type(ty @ Type::Struct(_), Symbol::EMPTY) => Ok(ty),
                _ => Err(self.unexpected("'{'")),
            };
        }
        let name = self.qualify(short_name);
        let unnamed =
            if name.is_empty() && !self.scopes.namespaces.is_empty() { self.symbols.intern("<unnamed>") } else { name };
        let shown = if name.is_empty() { self.qualify(unnamed) } else { name };
        let id = self.program.types.declare_struct(shown, kind);
        if self.eat(Punct::Colon) {
            self.bases(id)?;
        }
        if !name.is_empty() {
            self.declare(name, Entity::Type(Type::Struct(id), Symbol::EMPTY), at);
        }
        self.expect(Punct::OpenBrace)?;
        let mut deferred = Vec::new();
        let mut names: rustc_hash::FxHashSet<Symbol> = Default::default();
        self.scopes.namespaces.extend(Some(name).filter(|name| !name.is_empty()));
        while !self.eat(Punct::CloseBrace) {
            if !self.eat(Punct::Semicolon) {
                self.member(id, &mut names, &mut deferred)?;
            }
        }
        self.scopes.namespaces.pop_if(|_| !name.is_empty());
        self.program.types.complete(id);
        let ty = self.within_limits(Type::Struct(id), at);
        if ty == Type::Error {
            return Err(crate::diagnostics::Reported);
        }
        let after = self.next;
        for Deferred { function, token } in deferred {
            self.next = token;
            self.function_body(function)?;
        }
        self.next = after;
        self.check_implemented(id, at);
        Ok(ty)
    }

    fn bases(&mut self, id: StructId) -> Result {
        loop {
            let Specifier { ty, at, .. } = self.bare_specifier()?;
            let types = &mut self.program.types;
            match ty {
                Type::Struct(base) if types[base].is_complete && types[id].kind != StructKind::Interface => {
                    let inherited = types[base].clone();
                    let derived = &mut types[id];
                    derived.interfaces.extend(inherited.interfaces);
                    if inherited.kind == StructKind::Interface {
                        derived.interfaces.push(base);
                    } else if derived.base.replace(base).is_none() {
                        (derived.fields, derived.methods) = (inherited.fields, inherited.methods);
                    } else {
                        self.messages.error(at, Error::SEVERAL_BASES);
                    }
                }
                _ => _ = self.messages.error(at, Error::BAD_BASE),
            }
            if !self.eat(Punct::Comma) {
                return Ok(());
            }
        }
    }

    fn member(
        &mut self,
        id: StructId,
        names: &mut rustc_hash::FxHashSet<Symbol>,
        deferred: &mut Vec<Deferred>,
    ) -> Result {
        if self.eat_keyword(Keyword::Typedef) {
            return self.typedef();
        }
        let attributes = self.attributes()?;
        let specifier = self.specifier()?;
        if self.peek_at(1).is(Punct::OpenParen) {
            deferred.extend(self.method(id, specifier, attributes)?);
            return Ok(());
        }
        if specifier.modifiers.contains(Modifiers::STATIC) {
            return self.variables(specifier, false).map(drop::<smallvec::SmallVec<[VariableId; 2]>>);
        }
        let allowed = Modifiers::INTERPOLATION | Modifiers::PRECISE | Modifiers::GLOBALLY_COHERENT;
        let of_type = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM;
        let from_typedef = if specifier.type_name.is_empty() { Modifiers::empty() } else { Modifiers::CONST };
        self.forbid(&specifier, !(allowed | of_type | from_typedef), "a field");
        while !self.peek().is(Punct::Semicolon) {
            let name = self.name()?;
            let ty = self.array_suffix(specifier.ty)?;
            let super::bindings::Bindings { semantic, pack_offset, .. } = self.bindings()?;
            if pack_offset.is_some() {
                self.messages.error(name.at, Error::PACK_OFFSET_ON_FIELD);
            }
            let types = &self.program.types;
            let is_incomplete = matches!(types.innermost(ty).0, Type::Struct(inner) if !types[inner].is_complete);
            if ty == Type::Void || is_incomplete || self.is_open_array(ty) || types[id].kind == StructKind::Interface {
                self.messages.error(name.at, Error::bad_field(&self.symbols[name.symbol]));
            } else if !names.insert(name.symbol) {
                self.messages.error(name.at, Error::redefinition(&self.symbols[name.symbol]));
            } else {
                let Specifier { type_name, modifiers, .. } = specifier;
                let start = Footprint::default();
                self.program.types[id].fields.push(Field {
                    name: name.symbol,
                    ty,
                    type_name,
                    modifiers,
                    semantic,
                    at: name.at,
                    start,
                });
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::Semicolon)
    }

    fn check_implemented(&mut self, id: StructId, at: Position) {
        let types = &self.program.types;
        for &wanted in types[id].interfaces.iter().flat_map(|&interface| &types[interface].methods) {
            if self.program.implementation(id, wanted).is_none() {
                let name = &self.symbols[self.program[wanted].name];
                self.messages.error(at, Error::unimplemented_method(name));
            }
        }
    }
}

impl Parser<'_> {
    pub fn static_member(&mut self, id: StructId, name: Symbol) -> Option<VariableId> {
        let name = self.join(self.program.types[id].name, name);
        match self.scopes.entity(name) {
            Entity::Variable(variable) if !self.program.types[id].name.is_empty() => Some(variable),
            _ => None,
        }
    }
}
