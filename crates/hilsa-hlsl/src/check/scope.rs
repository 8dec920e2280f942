//! What names stand for.

use super::Checker;
use crate::ast::{FunctionId, StorageClass, VariableId};
use crate::diagnostics::{Error, Warning};
use crate::intrinsic::Definition;
use crate::symbol::Symbol;
use crate::types::{BuiltinType, Type};
use hilsa_ir::source::Position;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Entity {
    #[default]
    Unknown,
    Variable(VariableId),
    /// A field of the object whose method is being read.
    Field(u32),
    /// A struct, or a typedef and its name.
    Type(Type, Symbol),
    Builtin(BuiltinType),
}

#[derive(Clone, Copy, Default)]
struct Binding {
    entity: Entity,
    /// How many scopes were open where it was declared.
    depth: u32,
    /// Declared in a `for`, whose variables outlive it and may be declared again.
    is_counter: bool,
}

/// All that one name stands for. A function and a variable or type may share a name.
#[derive(Clone, Copy, Default)]
struct NameEntry {
    binding: Binding,
    /// The last one declared.
    function: Option<FunctionId>,
    /// The built-in type of this name, if any. It is looked up at the name's first use, and is `None` until then.
    builtin: Option<Option<BuiltinType>>,
    /// The intrinsic of this name, if any, found in the same way.
    intrinsic: Option<Option<Definition>>,
}

#[derive(Default)]
pub(super) struct Scopes {
    by_symbol: Vec<NameEntry>,
    /// The bindings that inner scopes have replaced, to put back when those close.
    hidden: Vec<(Symbol, Binding)>,
    /// For each open scope, how much of `hidden` was there before.
    marks: Vec<usize>,
    /// The enclosing namespaces and structs, each by its full name.
    pub namespaces: Vec<Symbol>,
    /// The typedefs that make what they declare constant.
    pub const_typedefs: rustc_hash::FxHashSet<Symbol>,
}

impl Scopes {
    fn entry_of(&mut self, name: Symbol) -> &mut NameEntry {
        if name.index() >= self.by_symbol.len() {
            self.by_symbol.resize(name.index() + 64, NameEntry::default());
        }
        &mut self.by_symbol[name.index()]
    }

    pub fn open(&mut self) {
        self.marks.push(self.hidden.len());
    }

    pub fn close(&mut self) {
        for (name, binding) in self.hidden.drain(self.marks.pop().unwrap_or(0)..).rev() {
            self.by_symbol[name.index()].binding = binding;
        }
    }

    pub fn is_global(&self) -> bool {
        self.marks.is_empty()
    }

    /// The last function declared with this full name.
    pub fn function(&mut self, name: Symbol) -> &mut Option<FunctionId> {
        &mut self.entry_of(name).function
    }

    /// What has exactly this name, leaving aside namespaces and built-in names.
    pub fn entity(&mut self, name: Symbol) -> Entity {
        self.entry_of(name).binding.entity
    }
}

/// A name in the source, with any `::` in it.
#[derive(Clone, Copy)]
pub(crate) struct QualifiedName {
    pub name: Symbol,
    /// The part before the last `::`, and the part after it.
    pub qualifier: Symbol,
    pub last: Symbol,
    /// It starts with `::`.
    pub is_absolute: bool,
    /// How many tokens it takes.
    pub tokens: usize,
    pub at: Position,
}

impl Checker<'_> {
    pub fn open_scope(&mut self) {
        self.scopes.open();
    }

    pub fn close_scope(&mut self) {
        self.scopes.close();
    }

    /// `outer::name`
    pub fn join(&mut self, outer: Symbol, name: Symbol) -> Symbol {
        if outer.is_empty() {
            return name;
        }
        let text = [&self.symbols[outer], "::", &self.symbols[name]].concat();
        self.symbols.intern(&text)
    }

    /// The full name of something declared here.
    pub fn qualify(&mut self, name: Symbol) -> Symbol {
        match self.scopes.namespaces.last() {
            Some(&namespace) if self.scopes.is_global() && !name.is_empty() => self.join(namespace, name),
            _ => name,
        }
    }

    /// Tries the name in each enclosing namespace, innermost first.
    fn search<T>(&mut self, name: Symbol, is_absolute: bool, find: impl Fn(&mut NameEntry) -> Option<T>) -> Option<T> {
        for index in (0..self.scopes.namespaces.len()).rev().filter(|_| !is_absolute) {
            let full = self.join(self.scopes.namespaces[index], name);
            if let Some(found) = find(self.scopes.entry_of(full)) {
                return Some(found);
            }
        }
        find(self.scopes.entry_of(name))
    }

    pub fn look_up(&mut self, path: QualifiedName) -> Entity {
        if path.is_absolute
            && let Some((_, global)) = self.scopes.hidden.iter().find(|entry| entry.0 == path.name)
        {
            return global.entity;
        }
        self.look_up_name(path.name, path.is_absolute)
    }

    pub fn look_up_name(&mut self, name: Symbol, is_absolute: bool) -> Entity {
        let binding = self.scopes.entry_of(name).binding;
        if binding.depth > 0 {
            return binding.entity;
        }
        let declared =
            |entry: &mut NameEntry| Some(entry.binding.entity).filter(|entity| !matches!(entity, Entity::Unknown));
        self.search(name, is_absolute, declared).unwrap_or_else(|| {
            let text = &self.symbols[name];
            let builtin = || BuiltinType::named(text).or_else(|| BuiltinType::named_in_any_case(text));
            self.scopes.entry_of(name).builtin.get_or_insert_with(builtin).map_or(Entity::Unknown, Entity::Builtin)
        })
    }

    pub fn look_up_function(&mut self, path: QualifiedName) -> Option<FunctionId> {
        self.search(path.name, path.is_absolute, |entry| entry.function)
    }

    pub(super) fn look_up_intrinsic(&mut self, name: Symbol) -> Option<Definition> {
        *self.scopes.entry_of(name).intrinsic.get_or_insert_with(|| Definition::named(&self.symbols[name]))
    }

    /// `name` is the full name.
    pub(super) fn declare(&mut self, name: Symbol, entity: Entity, at: Position) {
        self.bind(name, entity, false, at);
    }

    pub(super) fn bind(&mut self, name: Symbol, entity: Entity, is_counter: bool, at: Position) {
        let text = &self.symbols[name];
        let is_reserved = match text {
            "matrix" | "vector" | "string" | "String" => true,
            "vertexshader" | "VertexShader" | "pixelshader" | "PixelShader" => true,
            _ if text.eq_ignore_ascii_case("technique") => true,
            "ConstantBuffer" => self.dialect.declarations.reserves_constant_buffer,
            // These are typedefs to FXC, and so an inner scope may hide them.
            "float" | "double" | "dword" | "int" | "uint" | "bool" | "half" => self.scopes.is_global(),
            _ => false,
        };
        if is_reserved {
            self.messages.error(at, Error::reserved_word(text));
        }
        let depth = self.scopes.marks.len() as u32;
        let entry = self.scopes.entry_of(name);
        let old = std::mem::replace(&mut entry.binding, Binding { entity, depth, is_counter });
        let is_function = depth == 0 && entry.function.is_some();
        if depth > 0 {
            self.scopes.hidden.push((name, old));
        }
        if is_function || old.depth == depth && !matches!(old.entity, Entity::Unknown) {
            let name = &self.symbols[name];
            if !is_counter && !old.is_counter {
                self.messages.error(at, Error::redefinition(name));
            } else if is_counter
                && matches!(old.entity, Entity::Variable(it) if self.program[it].storage != StorageClass::Parameter)
            {
                self.messages.warn(at, Warning::loop_variable_hides(name));
            }
        }
    }
}
