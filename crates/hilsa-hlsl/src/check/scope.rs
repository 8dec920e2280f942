//! What names stand for.

use super::templates::Horizon;
use super::{Checker, TemplateId};
use crate::ast::{FunctionId, StorageClass, VariableId};
use crate::diagnostics::{Error, Warning};
use crate::intrinsic::Definition;
use crate::symbol::Symbol;
use crate::types::{BuiltinType, Type};
use hilsa_ir::source::Position;
use rustc_hash::FxHashMap;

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
    /// A bit field of that object, or a field of one of its anonymous structs.
    IndirectField,
    /// An enumerator, or the value of a template's parameter.
    Constant(i64, Type),
    /// With its full name.
    Namespace(Symbol),
    /// Of a struct, an alias or a variable.
    Template(TemplateId),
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
    /// A function template has this name, or `using` has given it to functions.
    has_other_functions: bool,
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
    /// The parameters of the templates being instantiated.
    pub parameters: Vec<(Symbol, Entity)>,
    /// For a namespace or a struct, the one that it is declared in.
    pub parents: FxHashMap<Symbol, Symbol>,
    /// For a namespace, those that it is `using`; for a struct, its base.
    pub imports: FxHashMap<Symbol, Vec<Symbol>>,
    /// What `using` says inside the open scopes, each with its depth.
    pub local_imports: Vec<(usize, Import)>,
    /// For a full name, the functions that `using` has given it to.
    pub function_aliases: FxHashMap<Symbol, Vec<Symbol>>,
    /// `vk`, once the source has opened it or is `using` it.
    pub vulkan_namespace: Option<Symbol>,
    /// Of the template being instantiated.
    pub horizon: Option<Horizon>,
    /// The methods, by their full names, beside which `using` has kept those of the base in sight.
    pub unhiding_methods: rustc_hash::FxHashSet<Symbol>,
}

#[derive(Clone, Copy)]
pub(super) enum Import {
    Namespace(Symbol),
    Functions { name: Symbol, full_name: Symbol },
}

/// The local scopes, put aside while a template is instantiated.
pub(super) struct Locals {
    hidden: Vec<(Symbol, Binding)>,
    marks: Vec<usize>,
    imports: Vec<(usize, Import)>,
}

pub(super) type Names = smallvec::SmallVec<[Symbol; 4]>;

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
        self.local_imports.retain(|import| import.0 <= self.marks.len());
    }

    /// Leaves only the global names in sight.
    pub fn hide_locals(&mut self) -> Locals {
        let mut hidden = std::mem::take(&mut self.hidden);
        for (name, binding) in hidden.iter_mut().rev() {
            std::mem::swap(&mut self.by_symbol[name.index()].binding, binding);
        }
        Locals { hidden, marks: std::mem::take(&mut self.marks), imports: std::mem::take(&mut self.local_imports) }
    }

    pub fn restore_locals(&mut self, Locals { mut hidden, marks, imports }: Locals) {
        while !self.is_global() {
            self.close();
        }
        for (name, binding) in &mut hidden {
            std::mem::swap(&mut self.by_symbol[name.index()].binding, binding);
        }
        (self.hidden, self.marks, self.local_imports) = (hidden, marks, imports);
    }

    pub fn depth(&self) -> usize {
        self.marks.len()
    }

    /// Gives a name that is already declared another meaning.
    pub fn rebind(&mut self, name: Symbol, entity: Entity) {
        self.entry_of(name).binding.entity = entity;
    }

    /// What has exactly this name in the innermost scope.
    pub fn own_entity(&mut self, name: Symbol) -> Entity {
        let binding = self.entry_of(name).binding;
        if binding.depth as usize == self.marks.len() { binding.entity } else { Entity::Unknown }
    }

    pub fn note_other_functions(&mut self, name: Symbol) {
        self.entry_of(name).has_other_functions = true;
    }

    pub fn has_functions(&mut self, name: Symbol) -> bool {
        let entry = self.entry_of(name);
        entry.function.is_some() || entry.has_other_functions
    }

    /// The namespaces, and all that they import.
    pub fn with_imports(&self, mut namespaces: Names) -> Names {
        let mut next = 0;
        while let Some(namespace) = namespaces.get(next).filter(|_| next < crate::limits::IMPORTS) {
            for imported in self.imports.get(namespace).into_iter().flatten() {
                if !namespaces.contains(imported) {
                    namespaces.push(*imported);
                }
            }
            next += 1;
        }
        namespaces
    }

    /// The namespaces that a name is looked for in at one level. Level 0 is the global one, and the last the innermost.
    pub fn level(&self, level: usize) -> Names {
        let mut namespaces =
            Names::from_elem(level.checked_sub(1).map_or(Symbol::EMPTY, |index| self.namespaces[index]), 1);
        for &(_, import) in self.local_imports.iter().filter(|_| level == 0) {
            if let Import::Namespace(used) = import {
                namespaces.push(used);
            }
        }
        self.with_imports(namespaces)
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
    /// `name` and `qualifier` are full names, which need no search.
    pub is_resolved: bool,
    /// How many tokens it takes.
    pub tokens: usize,
    pub at: Position,
}

impl QualifiedName {
    /// A name without `::`.
    pub fn simple(name: Symbol, tokens: usize, at: Position) -> Self {
        Self { name, qualifier: Symbol::EMPTY, last: name, is_absolute: false, is_resolved: false, tokens, at }
    }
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

    /// The full name of what a declarator declares.
    pub fn declared_name(&mut self, path: QualifiedName) -> Symbol {
        if path.is_resolved { path.name } else { self.qualify(path.name) }
    }

    /// The full name of a member of a namespace or a struct, or of what that imports.
    pub fn member_name(&mut self, scope: Symbol, name: Symbol) -> Symbol {
        for namespace in self.scopes.with_imports(Names::from_elem(scope, 1)) {
            let full = self.join(namespace, name);
            if !matches!(self.scopes.entity(full), Entity::Unknown) || self.scopes.has_functions(full) {
                return full;
            }
        }
        self.join(scope, name)
    }

    /// The full name of the namespace, struct or enum that a path before `::` stands for.
    pub fn scope_named(&mut self, path: QualifiedName) -> Option<Symbol> {
        let is_scope = |entity: &Entity| matches!(entity, Entity::Namespace(_) | Entity::Type(..));
        // A variable does not hide a scope.
        let entity = Some(self.look_up(path)).filter(is_scope).or_else(|| {
            self.search(path.name, path.is_absolute || path.is_resolved, |entry| {
                Some(entry.binding.entity).filter(is_scope)
            })
        });
        match entity? {
            Entity::Namespace(name) => Some(name),
            Entity::Type(Type::Struct(id), _) => Some(self.program.types[id].name).filter(|name| !name.is_empty()),
            Entity::Type(ty, _) => self.program.types.as_enum(ty).map(|it| it.name),
            _ => None,
        }
    }

    /// Tries the name in each enclosing namespace, innermost first.
    fn search<T>(&mut self, name: Symbol, is_absolute: bool, find: impl Fn(&mut NameEntry) -> Option<T>) -> Option<T> {
        if !self.scopes.imports.is_empty() || !self.scopes.local_imports.is_empty() {
            let innermost = if is_absolute { 0 } else { self.scopes.namespaces.len() };
            return (0..=innermost).rev().find_map(|level| {
                self.scopes.level(level).into_iter().find_map(|namespace| {
                    let full = self.join(namespace, name);
                    find(self.scopes.entry_of(full))
                })
            });
        }
        for index in (0..self.scopes.namespaces.len()).rev().filter(|_| !is_absolute) {
            let full = self.join(self.scopes.namespaces[index], name);
            if let Some(found) = find(self.scopes.entry_of(full)) {
                return Some(found);
            }
        }
        find(self.scopes.entry_of(name))
    }

    pub fn look_up(&mut self, path: QualifiedName) -> Entity {
        if path.is_resolved {
            return self.look_up_name(path.name, true);
        }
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
        if let Some(&(_, entity)) = self.scopes.parameters.iter().rfind(|parameter| parameter.0 == name && !is_absolute)
        {
            return entity;
        }
        let declared =
            |entry: &mut NameEntry| Some(entry.binding.entity).filter(|entity| !matches!(entity, Entity::Unknown));
        self.search(name, is_absolute, declared).unwrap_or_else(|| {
            let text = &self.symbols[name];
            let builtin = || match self.dialect.is_dxc {
                true => BuiltinType::named_in_dxc(text, self.dialect.numbers.has_16bit_types),
                false => BuiltinType::named(text).or_else(|| BuiltinType::named_in_any_case(text)),
            };
            self.scopes.entry_of(name).builtin.get_or_insert_with(builtin).map_or(Entity::Unknown, Entity::Builtin)
        })
    }

    pub fn look_up_function(&mut self, path: QualifiedName) -> Option<FunctionId> {
        self.search(path.name, path.is_absolute || path.is_resolved, |entry| entry.function)
    }

    pub(super) fn look_up_intrinsic(&mut self, name: Symbol) -> Option<Definition> {
        let (text, is_dxc) = (&self.symbols[name], self.dialect.is_dxc);
        let find = || is_dxc.then(|| Definition::of_model_6(text)).flatten().or_else(|| Definition::named(text));
        *self.scopes.entry_of(name).intrinsic.get_or_insert_with(find)
    }

    /// `name` is the full name.
    pub(super) fn declare(&mut self, name: Symbol, entity: Entity, at: Position) {
        self.bind(name, entity, false, at);
    }

    pub(super) fn bind(&mut self, name: Symbol, entity: Entity, is_counter: bool, at: Position) {
        if name.is_empty() && self.dialect.is_dxc {
            return;
        }
        let text = &self.symbols[name];
        let is_reserved = match text {
            "float" | "double" | "int" | "bool" if self.dialect.is_dxc => true,
            _ if self.dialect.is_dxc => false,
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
        // In C++ a function, a variable or an enumerator hides a struct or an enum of its name.
        let is_tag = |entity| self.dialect.is_dxc && matches!(entity, Entity::Type(_, Symbol::EMPTY));
        let is_function = depth == 0 && entry.function.is_some() && !is_tag(entity);
        let may_hide = is_tag(old.entity) && matches!(entity, Entity::Variable(_) | Entity::Constant(..));
        if depth > 0 {
            self.scopes.hidden.push((name, old));
        }
        if is_function || old.depth == depth && !may_hide && !matches!(old.entity, Entity::Unknown) {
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
