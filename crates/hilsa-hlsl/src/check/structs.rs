//! Declaring structs, classes and interfaces.

use super::{Bindings, Checker, Entity, QualifiedName, Specifier};
use crate::ast::{Attribute, Modifiers};
use crate::diagnostics::{Error, Reported, Result};
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::{Field, Footprint, StructId, StructKind, Type};
use hilsa_ir::source::Position;

/// A struct whose members are being read.
pub(crate) struct OpenStruct {
    pub id: StructId,
    /// With its namespaces; empty if it has none.
    name: Symbol,
    at: Position,
    pub(super) own_fields: rustc_hash::FxHashSet<Symbol>,
    /// The numbers of the fields that have `read(...)` or `write(...)`.
    with_payload_access: Vec<usize>,
}

impl OpenStruct {
    fn new(id: StructId, name: Symbol, at: Position) -> Self {
        Self { id, name, at, own_fields: Default::default(), with_payload_access: Vec::new() }
    }
}

impl Checker<'_> {
    pub fn struct_named(&mut self, path: QualifiedName) -> Option<Type> {
        match self.look_up(path) {
            Entity::Type(ty @ Type::Struct(_), Symbol::EMPTY) => Some(ty),
            _ => None,
        }
    }

    /// A struct that is in no scope yet, so that it cannot be its own base.
    pub fn new_struct(&mut self, path: QualifiedName, kind: StructKind) -> OpenStruct {
        let (name, at) = (self.declared_name(path), path.at);
        if self.dialect.is_dxc && !name.is_empty() {
            return OpenStruct::new(self.declare_struct(path, kind, true), name, at);
        }
        let unnamed =
            if name.is_empty() && !self.scopes.namespaces.is_empty() { self.symbols.intern("<unnamed>") } else { name };
        let shown = if name.is_empty() { self.qualify(unnamed) } else { name };
        let id = self.program.types.declare_struct(shown, kind);
        self.program.types[id].is_unnamed = name.is_empty();
        OpenStruct::new(id, name, at)
    }

    /// As in C++, a struct can be declared before it is defined, and is in scope from its name on.
    pub fn declare_struct(&mut self, path: QualifiedName, kind: StructKind, is_definition: bool) -> StructId {
        let name = self.declared_name(path);
        let is_open = self.scopes.namespaces.contains(&name);
        let id = match self.scopes.own_entity(name) {
            Entity::Type(Type::Struct(id), Symbol::EMPTY)
                if !(is_definition && (is_open || self.program.types[id].is_complete)) =>
            {
                id
            }
            _ => {
                let id = self.program.types.declare_struct(name, kind);
                self.declare(name, Entity::Type(Type::Struct(id), Symbol::EMPTY), path.at);
                id
            }
        };
        self.note_parent(name);
        if self.templates.struct_origins.contains_key(&name) {
            let own_name = self.join(name, path.last);
            self.scopes.rebind(own_name, Entity::Type(Type::Struct(id), Symbol::EMPTY));
        }
        id
    }

    /// Declares the struct's name, and makes it the namespace of its static members and inner types.
    pub fn enter_members(&mut self, &OpenStruct { id, name, at, .. }: &OpenStruct) {
        if !name.is_empty() {
            if !self.dialect.is_dxc {
                self.declare(name, Entity::Type(Type::Struct(id), Symbol::EMPTY), at);
            } else if let Some(base) =
                self.program.types[id].base.map(|base| self.program.types[base].name).filter(|base| !base.is_empty())
            {
                self.scopes.imports.insert(name, vec![base]);
            }
            self.scopes.namespaces.push(name);
        }
    }

    pub fn complete_struct(&mut self, OpenStruct { id, name, at, .. }: OpenStruct) -> Result<Type> {
        self.scopes.namespaces.pop_if(|_| !name.is_empty());
        self.program.types.complete(id);
        let ty = self.within_limits(Type::Struct(id), at);
        if ty == Type::Error {
            return Err(Reported);
        }
        Ok(ty)
    }

    pub fn add_base(&mut self, id: StructId, ty: Type, at: Position) {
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
                    derived.bit_fields = inherited.bit_fields;
                } else {
                    self.messages.error(at, Error::SEVERAL_BASES);
                }
            }
            _ => _ = self.messages.error(at, Error::BAD_BASE),
        }
    }

    /// `tokens` are those that name the bases of struct `id`.
    pub fn note_dependent_base(&mut self, id: StructId, tokens: &[Token]) {
        let is_parameter = |token: &Token| self.scopes.parameters.iter().any(|it| it.0 == token.symbol);
        self.program.types[id].has_dependent_base = tokens.iter().any(is_parameter);
    }

    pub fn check_field_modifiers(&mut self, specifier: &Specifier) {
        let allowed = Modifiers::INTERPOLATION | Modifiers::PRECISE | Modifiers::GLOBALLY_COHERENT;
        let of_type = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM;
        let from_typedef = if specifier.type_name.is_empty() { Modifiers::empty() } else { Modifiers::CONST };
        self.forbid(specifier, !(allowed | of_type | from_typedef), "a field");
    }

    pub fn add_field(
        &mut self,
        open: &mut OpenStruct,
        specifier: Specifier,
        name: Token,
        ty: Type,
        bindings: Bindings,
    ) {
        if bindings.payload_access.is_some() {
            open.with_payload_access.push(self.program.types[open.id].fields.len());
        }
        let payload_access = bindings.payload_access.unwrap_or(0);
        let (id, names, Bindings { semantic, pack_offset, .. }) = (open.id, &mut open.own_fields, bindings);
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
            let Specifier { type_name, modifiers, attributes, .. } = specifier;
            let start = Footprint::default();
            self.program.types[id].fields.push(Field {
                payload_access,
                name: name.symbol,
                ty,
                type_name,
                modifiers,
                semantic,
                attributes,
                at: name.at,
                start,
            });
        }
    }

    /// In a `[raypayload]` that says which stages use a field, every field says so, but for the payloads inside it.
    pub fn check_payload(&mut self, open: &OpenStruct, attributes: &[Attribute]) {
        let (types, has) = (&mut self.program.types, |name| {
            attributes.iter().any(|it| self.symbols[it.name].eq_ignore_ascii_case(name))
        });
        (types[open.id].is_ray_payload, types[open.id].tracks_sharing) =
            (has("raypayload"), has("NodeTrackRWInputSharing"));
        if !types[open.id].is_ray_payload || open.with_payload_access.is_empty() {
            return;
        }
        let inherited = types[open.id].base.map_or(0, |base| types[base].fields.len());
        for (number, field) in types[open.id].fields.iter().enumerate().skip(inherited) {
            let is_payload = matches!(types.innermost(field.ty).0, Type::Struct(id) if types[id].is_ray_payload);
            let name = &self.symbols[field.name];
            match (is_payload, open.with_payload_access.binary_search(&number).is_ok()) {
                (false, false) => _ = self.messages.error(field.at, Error::payload_access_missing(name)),
                (true, true) => _ = self.messages.error(field.at, Error::payload_access_on_payload(name)),
                _ => {}
            }
        }
    }

    /// Whether the members of a struct are being read, outside any function.
    pub fn is_in_struct(&mut self) -> bool {
        let scope = self.current_scope();
        self.scopes.is_global() && self.struct_of_scope(scope).is_some_and(|id| !self.program.types[id].is_complete)
    }

    /// In DXC, `struct { ... };` inside a struct is a field whose own fields need no name before them.
    pub fn add_anonymous_field(&mut self, open: &mut OpenStruct, specifier: Specifier) {
        if self.dialect.is_dxc && self.program.types.is_unnamed(specifier.ty) && specifier.type_name.is_empty() {
            open.own_fields.remove(&Symbol::EMPTY);
            self.add_field(
                open,
                specifier,
                Token::new(crate::token::Kind::Name, specifier.at),
                specifier.ty,
                Bindings::default(),
            );
        }
    }

    /// The names of a struct's bit fields, and of the fields of its anonymous ones.
    pub(super) fn indirect_names(&self, id: StructId) -> Vec<Symbol> {
        let types = &self.program.types;
        let mut names: Vec<Symbol> = types[id].bit_fields.iter().map(|it| it.name).collect();
        for field in types[id].fields.iter().filter(|field| field.name.is_empty()) {
            if let Type::Struct(inner) = field.ty {
                names.extend(types[inner].fields.iter().map(|it| it.name).chain(self.indirect_names(inner)));
            }
        }
        names
    }

    /// The number of the anonymous field that has a member of this name.
    pub(super) fn anonymous_field_with(&self, id: StructId, name: Symbol) -> Option<u32> {
        let types = &self.program.types;
        let has_it =
            |inner: StructId| types.field_named(inner, name).is_some() || self.indirect_names(inner).contains(&name);
        let number = types[id]
            .fields
            .iter()
            .position(|field| field.name.is_empty() && matches!(field.ty, Type::Struct(inner) if has_it(inner)))?;
        Some(number as u32)
    }

    pub fn check_implemented(&mut self, id: StructId, at: Position) {
        let types = &self.program.types;
        for &wanted in types[id].interfaces.iter().flat_map(|&interface| &types[interface].methods) {
            if self.program.implementation(id, wanted).is_none() {
                let name = &self.symbols[self.program[wanted].name];
                self.messages.error(at, Error::unimplemented_method(name));
            }
        }
    }

    pub(super) fn static_member(&mut self, id: StructId, name: Symbol) -> Option<Entity> {
        let name = self.member_name(self.program.types[id].name, name);
        match self.scopes.entity(name) {
            entity @ (Entity::Variable(_) | Entity::Constant(..)) if !self.program.types[id].name.is_empty() => {
                Some(entity)
            }
            _ => None,
        }
    }
}
