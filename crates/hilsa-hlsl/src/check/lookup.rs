//! The functions that a call may mean, and `using`, which adds to them.

use super::scope::{Import, Names};
use super::{Checker, Entity, QualifiedName, TemplateId};
use crate::ast::{ExprId, FunctionId};
use crate::diagnostics::Error;
use crate::symbol::Symbol;
use crate::types::{StructId, Type};
use smallvec::SmallVec;

/// Everything of one name that a call can choose from.
#[derive(Default)]
pub(crate) struct Overloads {
    pub functions: SmallVec<[FunctionId; 4]>,
    /// The parser instantiates those that fit the arguments, and adds them to `functions`.
    pub templates: Vec<TemplateId>,
    pub are_methods: bool,
}

impl Overloads {
    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.templates.is_empty()
    }
}

impl Checker<'_> {
    /// The methods of a value of type `object`.
    pub fn methods_of(&mut self, object: Type, name: Symbol) -> Overloads {
        let Type::Struct(owner) = object else { return Overloads::default() };
        let mut overloads =
            Overloads { functions: self.methods_named(owner, name), templates: Vec::new(), are_methods: true };
        let mut next = Some(owner).filter(|_| self.templates.is_name(name));
        while let Some(id) = next {
            let full = self.join(self.program.types[id].name, name);
            overloads.templates.extend(self.templates.functions_named(full));
            next = self.program.types[id].base.filter(|_| overloads.is_empty());
        }
        overloads
    }

    /// What `path(arguments)` may call, apart from an intrinsic.
    pub fn overloads_of(&mut self, path: QualifiedName, arguments: &[ExprId]) -> Overloads {
        let owner = match self.look_up_name(path.qualifier, path.is_resolved) {
            Entity::Type(Type::Struct(owner), _) => Some(owner),
            _ => self.body.as_ref().and_then(|body| self.program[body.function].owner).filter(|_| path.tokens == 1),
        };
        let mut overloads = owner.map(|owner| self.methods_of(Type::Struct(owner), path.last)).unwrap_or_default();
        if !overloads.is_empty() {
            return overloads;
        }
        overloads.are_methods = false;
        if !self.dialect.is_dxc {
            let last = self.look_up_function(path);
            overloads.functions.extend(std::iter::successors(last, |&id| self.program[id].overloads));
            return overloads;
        }
        let is_simple = !path.is_resolved && !path.is_absolute && path.qualifier.is_empty();
        let mut names = if is_simple { Names::new() } else { Names::from_elem(path.name, 1) };
        for level in (0..=self.scopes.namespaces.len()).rev() {
            if !names.is_empty() {
                break;
            }
            for namespace in self.scopes.level(level) {
                if let Some(owner) = self.struct_of_scope(namespace)
                    && let methods = self.methods_of(Type::Struct(owner), path.name)
                    && !methods.is_empty()
                {
                    return methods;
                }
                let full = self.join(namespace, path.name);
                names.extend(Some(full).filter(|&full| self.scopes.has_functions(full)));
            }
        }
        if is_simple {
            self.add_indirect_names(&mut names, path.name, arguments);
        }
        self.collect_overloads(names, &mut overloads);
        overloads
    }

    pub fn struct_of_scope(&mut self, scope: Symbol) -> Option<StructId> {
        if let Entity::Type(Type::Struct(id), _) = self.scopes.entity(scope) { Some(id) } else { None }
    }

    /// Adds what `using` says in this function, and the name in the namespace of each argument's type.
    fn add_indirect_names(&mut self, names: &mut Names, wanted: Symbol, arguments: &[ExprId]) {
        for &(_, import) in &self.scopes.local_imports {
            if let Import::Functions { name, full_name } = import
                && name == wanted
            {
                names.push(full_name);
            }
        }
        for &argument in arguments {
            let types = &self.program.types;
            let type_name = match types.innermost(self.program[argument].ty).0 {
                Type::Struct(id) => Some(types[id].name),
                other => types.as_enum(other).map(|it| it.name),
            };
            if let Some(&namespace) = type_name.and_then(|name| self.scopes.parents.get(&name))
                && self.struct_of_scope(namespace).is_none()
            {
                names.push(self.join(namespace, wanted));
            }
        }
    }

    fn collect_overloads(&mut self, mut names: Names, overloads: &mut Overloads) {
        let mut seen = Names::new();
        while let Some(name) = names.pop() {
            if !seen.contains(&name) {
                seen.push(name);
                names.extend(self.scopes.function_aliases.get(&name).into_iter().flatten().copied());
                overloads
                    .functions
                    .extend(std::iter::successors(*self.scopes.function(name), |&id| self.program[id].overloads));
                overloads.templates.extend(self.templates.functions_named(name));
            }
        }
    }

    /// The namespace or struct that declarations now go into.
    pub fn current_scope(&self) -> Symbol {
        self.scopes.namespaces.last().copied().unwrap_or_default()
    }

    /// The full name of the built-in type or function of `vk` that a bare name stands for, inside or `using` that namespace.
    pub fn imported_builtin(&mut self, name: Symbol) -> Option<Symbol> {
        let vulkan = self.scopes.vulkan_namespace?;
        let is_in_sight = (0..=self.scopes.namespaces.len()).any(|level| self.scopes.level(level).contains(&vulkan));
        if !is_in_sight || !matches!(self.look_up_name(name, false), Entity::Unknown) {
            return None;
        }
        let full = self.join(vulkan, name);
        (matches!(self.look_up_name(full, true), Entity::Builtin(_)) || self.look_up_intrinsic(full).is_some())
            .then_some(full)
    }

    /// Notes that the source names a namespace, which may be the compiler's own.
    pub(super) fn note_namespace(&mut self, name: Symbol) {
        if self.dialect.is_dxc && self.symbols[name] == *"vk" {
            self.scopes.vulkan_namespace = Some(name);
        }
    }

    /// `using namespace path;`
    pub fn use_namespace(&mut self, path: QualifiedName) {
        let used = match self.look_up(path) {
            Entity::Namespace(used) => used,
            // The compiler's own namespace is declared nowhere.
            _ if self.symbols[path.name] == *"vk" => path.name,
            _ => {
                self.messages.error(path.at, Error::not_a_namespace(&self.symbols[path.name]));
                return;
            }
        };
        self.note_namespace(used);
        if self.scopes.is_global() {
            let scope = self.current_scope();
            let imports = self.scopes.imports.entry(scope).or_default();
            if !imports.contains(&used) {
                imports.push(used);
            }
        } else {
            self.scopes.local_imports.push((self.scopes.depth(), Import::Namespace(used)));
        }
    }

    /// `using path;`
    pub fn use_name(&mut self, path: QualifiedName) {
        let (name, entity) = (self.qualify(path.last), self.look_up(path));
        if self.scopes.has_functions(path.name) {
            if self.scopes.is_global() {
                self.scopes.function_aliases.entry(name).or_default().push(path.name);
                self.scopes.note_other_functions(name);
            } else {
                self.scopes.local_imports.push((self.scopes.depth(), Import::Functions { name, full_name: path.name }));
            }
        } else if !matches!(entity, Entity::Unknown) {
            if matches!(self.scopes.own_entity(name), Entity::Unknown) {
                self.declare(name, entity, path.at);
            }
        } else if self.struct_of_scope(path.qualifier).is_none() && self.look_up_intrinsic(path.name).is_none() {
            // A struct's fields and methods are in sight of those derived from it anyway.
            self.messages.error(path.at, Error::undeclared(&self.symbols[path.name]));
        }
    }
}
