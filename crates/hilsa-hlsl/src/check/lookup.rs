//! The functions that a call may mean, and `using`, which adds to them.

use super::scope::{Import, Names};
use super::{Checker, Entity, QualifiedName, TemplateId};
use crate::ast::{ExprId, FunctionId};
use crate::diagnostics::Error;
use crate::symbol::Symbol;
use crate::types::{NumericClass, StructId, Type};
use smallvec::SmallVec;

/// Everything of one name that a call can choose from.
#[derive(Clone, Default)]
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
        let methods = self.methods_named(owner, name);
        let mut overloads = Overloads { are_methods: true, ..Overloads::default() };
        // In DXC a struct's own methods hide all of that name in its base.
        let mut next = Some(owner).filter(|_| self.dialect.is_dxc);
        while let Some(id) = next {
            let (scope, base) = (self.program.types[id].name, self.program.types[id].base);
            overloads
                .functions
                .extend(methods.iter().copied().filter(|&method| self.program[method].owner == Some(id)));
            let is_unusual = self.templates.is_name(name) || !self.scopes.unhiding_methods.is_empty();
            let full = if is_unusual { self.join(scope, name) } else { Symbol::EMPTY };
            overloads.templates.extend(self.templates.functions_named(full));
            next = base.filter(|_| overloads.is_empty() || self.scopes.unhiding_methods.contains(&full));
        }
        if overloads.is_empty() {
            overloads.functions = methods;
        }
        overloads
    }

    /// The methods of `owner` that a name without a qualifier stands for, inside that struct.
    fn methods_in_sight(&mut self, owner: StructId, path: QualifiedName) -> Overloads {
        let methods = self.methods_of(Type::Struct(owner), path.last);
        let are_inherited = methods.functions.iter().all(|&id| self.program[id].owner != Some(owner))
            && methods.templates.iter().all(|&id| self.templates[id].owner != Some(owner));
        let is_passed_over = self.program.types[owner].has_dependent_base
            && are_inherited
            && path.tokens == 1
            && (self.look_up_function(path).is_some() || self.look_up_intrinsic(path.name).is_some());
        if is_passed_over && !self.is_unhidden(owner, path.last) { Overloads::default() } else { methods }
    }

    fn is_unhidden(&mut self, owner: StructId, method: Symbol) -> bool {
        let full = self.join(self.program.types[owner].name, method);
        self.scopes.unhiding_methods.contains(&full)
    }

    /// What `path(arguments)` may call, apart from an intrinsic.
    pub fn overloads_of(&mut self, path: QualifiedName, arguments: &[ExprId]) -> Overloads {
        let owner = match self.look_up_name(path.qualifier, path.is_resolved) {
            Entity::Type(Type::Struct(owner), _) => Some(owner),
            _ => self.body.as_ref().and_then(|body| self.program[body.function].owner).filter(|_| path.tokens == 1),
        };
        let mut overloads = owner.map(|owner| self.methods_in_sight(owner, path)).unwrap_or_default();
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
                if let Some(outer) = self
                    .struct_of_scope(namespace)
                    .filter(|&it| !owner.is_some_and(|owner| self.program.types.derives_from(owner, it)))
                    && let methods = self.methods_of(Type::Struct(outer), path.name)
                    && !methods.is_empty()
                {
                    return methods;
                }
                let full = self.join(namespace, path.name);
                names.extend(Some(full).filter(|&full| self.scopes.has_functions(full)));
            }
        }
        let mut associated = Names::new();
        if is_simple {
            self.add_local_imports(&mut names, path.name);
            associated = self.associated_names(path.name, arguments);
        }
        names.retain(|name| !associated.contains(name));
        self.collect_overloads(names, &mut overloads);
        if let Some(horizon) = self.scopes.horizon {
            let all = overloads.clone();
            horizon.narrow(&mut overloads);
            // Where DXC would find nothing, a later declaration is good enough.
            if overloads.is_empty() && associated.is_empty() && self.look_up_intrinsic(path.name).is_none() {
                overloads = all;
            }
        }
        self.collect_overloads(associated, &mut overloads);
        overloads
    }

    pub fn struct_of_scope(&mut self, scope: Symbol) -> Option<StructId> {
        if let Entity::Type(Type::Struct(id), _) = self.scopes.entity(scope) { Some(id) } else { None }
    }

    /// Adds what `using` says in this function.
    fn add_local_imports(&self, names: &mut Names, wanted: Symbol) {
        for &(_, import) in &self.scopes.local_imports {
            if let Import::Functions { name, full_name } = import
                && name == wanted
            {
                names.push(full_name);
            }
        }
    }

    /// The functions of this name in the namespace of each argument's type. That of vectors, matrices and objects is the
    /// global one, and a plain scalar has none.
    fn associated_names(&mut self, wanted: Symbol, arguments: &[ExprId]) -> Names {
        let mut names = Names::new();
        for &argument in arguments {
            let types = &self.program.types;
            let type_name = match types.innermost(self.program[argument].ty).0 {
                Type::Struct(id) => types[id].name,
                ty if let Some(enumeration) = types.as_enum(ty) => enumeration.name,
                Type::Numeric(numeric) if numeric.class == NumericClass::Scalar => continue,
                _ => Symbol::EMPTY,
            };
            let mut namespace = self.scopes.parents.get(&type_name).copied().unwrap_or_default();
            while self.struct_of_scope(namespace).is_some() {
                namespace = self.scopes.parents.get(&namespace).copied().unwrap_or_default();
            }
            let name = self.join(namespace, wanted);
            if self.scopes.has_functions(name) && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    fn collect_overloads(&mut self, mut names: Names, overloads: &mut Overloads) {
        let mut seen = Names::new();
        while let Some(name) = names.pop() {
            if !seen.contains(&name) {
                seen.push(name);
                names.extend(self.scopes.function_aliases.get(&name).into_iter().flatten().copied());
                // `using` may have led to this name before.
                let last = self.scopes.function(name).filter(|last| !overloads.functions.contains(last));
                overloads.functions.extend(std::iter::successors(last, |&id| self.program[id].overloads));
                for template in self.templates.functions_named(name) {
                    if !overloads.templates.contains(template) {
                        overloads.templates.push(*template);
                    }
                }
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
            // The compiler's own namespaces are declared nowhere.
            _ if matches!(&self.symbols[path.name], "vk" | "dx" | "std") => path.name,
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
        if self.is_in_struct() {
            self.scopes.unhiding_methods.insert(name);
        }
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
