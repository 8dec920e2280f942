//! The templates of a source, and the scopes that they are instantiated in.
//!
//! A template is kept as a range of tokens. To instantiate it the parser reads those again, with the local scopes put
//! aside, the namespaces of the declaration back in force, and each parameter standing for its argument.

use super::functions::FunctionState;
use super::scope::Locals;
use super::{Checker, Entity, Overloads, Pattern};
use crate::ast::FunctionId;
use crate::diagnostics::{Error, Result};
use crate::limits;
use crate::literal::Number;
use crate::symbol::Symbol;
use crate::types::{Order, StructId, StructKind, TemplateArgument, Type};
use hilsa_ir::source::Position;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TemplateId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplateKind {
    Struct,
    Alias,
    Variable,
    Function,
}

/// The numbers are those of tokens.
#[derive(Clone, Copy)]
pub(crate) struct TemplateParameter {
    pub name: Symbol,
    /// Where its type starts, if it stands for a value.
    pub value_type: Option<usize>,
    pub is_template: bool,
    pub default: Option<usize>,
}

/// What global names mean at some point of the source.
#[derive(Clone)]
pub(crate) struct Environment {
    namespaces: Vec<Symbol>,
    parameters: Vec<(Symbol, Entity)>,
    pragma_order: Order,
    horizon: Option<Horizon>,
}

/// How many functions and templates had been declared where a template was. Its body is read later, but sees only those.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    functions: usize,
    templates: usize,
}

impl Horizon {
    /// Takes out those that were declared too late.
    pub fn narrow(self, overloads: &mut Overloads) {
        overloads.functions.retain(|id| (id.0 as usize) < self.functions);
        // A template is counted only after its environment has been taken.
        overloads.templates.retain(|id| id.0 as usize <= self.templates);
    }
}

/// One `template <...>` and what follows it. The ranges are of tokens.
pub(crate) struct Declaration {
    pub parameters: Vec<TemplateParameter>,
    pub environment: Environment,
    /// All that follows the parameters.
    pub tokens: Range<usize>,
    /// The declared name, with any qualifier and arguments.
    pub name: Range<usize>,
    /// The `<` of the arguments that it is a specialisation for.
    pub arguments: Option<usize>,
    pub has_body: bool,
    /// Of a function's parameters, of a specialisation's arguments, or of the type that an alias stands for.
    pub patterns: Vec<Pattern>,
}

pub(crate) struct Template {
    pub kind: TemplateKind,
    /// With its namespaces.
    pub name: Symbol,
    pub short_name: Symbol,
    /// The struct that a function template is a method of.
    pub owner: Option<StructId>,
    /// The one that gives the defaults of the parameters.
    pub declaration: Rc<Declaration>,
    pub definition: Rc<Declaration>,
    pub specializations: Vec<Rc<Declaration>>,
    /// The definitions of a struct's members that stand outside it.
    pub outer_members: Vec<Rc<Declaration>>,
}

/// A body that is read only if something calls its function.
#[derive(Clone)]
pub(crate) struct DeferredBody {
    pub tokens: Range<usize>,
    pub environment: Environment,
}

pub(crate) type InstanceKey = (TemplateId, Vec<TemplateArgument>);

#[derive(Default)]
pub(crate) struct Templates {
    list: Vec<Template>,
    /// The short name of each template. A `<` after one of these opens a list.
    names: FxHashSet<Symbol>,
    functions: FxHashMap<Symbol, Vec<TemplateId>>,
    /// The name that each instance of a struct, an alias or a variable is declared under.
    pub instance_names: FxHashMap<InstanceKey, Symbol>,
    /// The names of the instances that have been read, or are being read.
    pub instantiated: FxHashSet<Symbol>,
    /// By the name of a struct's instance, what it is an instance of.
    pub struct_origins: FxHashMap<Symbol, InstanceKey>,
    /// The instances of structs that have yet to get their outer members, each with how specific its definition is.
    pub new_structs: Vec<(InstanceKey, u32)>,
    /// `None` where the signature is not valid with these arguments.
    pub function_instances: FxHashMap<InstanceKey, Option<FunctionId>>,
    pub function_origins: FxHashMap<FunctionId, InstanceKey>,
    pub bodies: FxHashMap<FunctionId, DeferredBody>,
    /// The functions that were called before they had a body, each with the instantiations that led there.
    pub called: Vec<(FunctionId, Vec<Position>)>,
    ever_called: FxHashSet<FunctionId>,
    instantiations: usize,
    tokens_read: usize,
    /// Kept here, since no attempt that is allowed to fail may take it back.
    pub(super) exceeded_limit: Option<(Position, Error)>,
}

impl Templates {
    pub fn is_name(&self, short_name: Symbol) -> bool {
        self.names.contains(&short_name)
    }

    pub fn add_name(&mut self, short_name: Symbol) {
        self.names.insert(short_name);
    }

    pub fn functions_named(&self, name: Symbol) -> &[TemplateId] {
        self.functions.get(&name).map_or(&[], Vec::as_slice)
    }
}

impl std::ops::Index<TemplateId> for Templates {
    type Output = Template;

    fn index(&self, id: TemplateId) -> &Template {
        &self.list[id.0 as usize]
    }
}

impl std::ops::IndexMut<TemplateId> for Templates {
    fn index_mut(&mut self, id: TemplateId) -> &mut Template {
        &mut self.list[id.0 as usize]
    }
}

/// What the checker was in the middle of when an instantiation began.
pub(crate) struct Suspended {
    environment: Environment,
    locals: Locals,
    body: Option<FunctionState>,
}

impl Checker<'_> {
    pub fn environment(&self) -> Environment {
        let (namespaces, parameters) = (self.scopes.namespaces.clone(), self.scopes.parameters.clone());
        let here = Horizon { functions: self.program.functions.len(), templates: self.templates.list.len() };
        Environment {
            namespaces,
            parameters,
            pragma_order: self.pragma_order,
            horizon: self.scopes.horizon.or(Some(here)),
        }
    }

    fn swap_environment(&mut self, environment: &mut Environment) {
        std::mem::swap(&mut self.scopes.namespaces, &mut environment.namespaces);
        std::mem::swap(&mut self.scopes.parameters, &mut environment.parameters);
        std::mem::swap(&mut self.pragma_order, &mut environment.pragma_order);
        std::mem::swap(&mut self.scopes.horizon, &mut environment.horizon);
    }

    /// Goes to `environment`, to read this many `tokens` again for the use of a template `at`.
    pub fn suspend(&mut self, environment: &Environment, tokens: usize, at: Position) -> Result<Suspended> {
        let templates = &mut self.templates;
        templates.instantiations += 1;
        templates.tokens_read += tokens;
        let exceeded = if self.messages.instantiations.len() >= limits::TEMPLATE_DEPTH {
            Some(Error::templates_too_deep(limits::TEMPLATE_DEPTH))
        } else if templates.instantiations > limits::INSTANTIATIONS {
            Some(Error::too_many_instances(limits::INSTANTIATIONS))
        } else {
            (templates.tokens_read > limits::TEMPLATE_TOKENS)
                .then(|| Error::instances_too_large(limits::TEMPLATE_TOKENS))
        };
        templates.exceeded_limit = templates.exceeded_limit.take().or(exceeded.map(|error| (at, error)));
        self.check_limits(at)?;
        self.messages.instantiations.push(at);
        let mut environment = environment.clone();
        self.swap_environment(&mut environment);
        Ok(Suspended { environment, locals: self.scopes.hide_locals(), body: self.body.take() })
    }

    pub fn resume(&mut self, Suspended { mut environment, locals, body }: Suspended) {
        self.messages.instantiations.pop();
        self.swap_environment(&mut environment);
        self.scopes.restore_locals(locals);
        self.body = body;
    }

    /// Makes a parameter stand for `argument`, and gives that in the form by which instances are told apart. `None` if
    /// it is of the wrong kind.
    pub fn bind_parameter(
        &mut self,
        TemplateParameter { name, is_template, .. }: TemplateParameter,
        value_type: Option<Type>,
        argument: TemplateArgument,
    ) -> Option<TemplateArgument> {
        let (entity, argument) = match (argument, value_type) {
            (TemplateArgument::Template(template), _) if is_template => (Entity::Template(template), argument),
            _ if is_template => return None,
            (TemplateArgument::Type(Type::Error) | TemplateArgument::Const(Type::Error), _) => return None,
            (TemplateArgument::Const(ty), None) => {
                // The parameter is then like a typedef of a constant.
                let typedef = self.symbols.intern("const");
                self.scopes.const_typedefs.insert(typedef);
                (Entity::Type(ty, typedef), TemplateArgument::Const(self.without_spelling(ty)))
            }
            (TemplateArgument::Type(ty), None) => {
                (Entity::Type(ty, Symbol::EMPTY), TemplateArgument::Type(self.without_spelling(ty)))
            }
            (TemplateArgument::Value(value), Some(ty @ Type::Numeric(numeric)))
                if numeric.count() == 1 && !numeric.base.is_float() =>
            {
                let value = Number::Int(value).to(numeric.base).as_int();
                (Entity::Constant(value, ty), TemplateArgument::Value(value))
            }
            _ => return None,
        };
        self.scopes.parameters.extend(Some((name, entity)).filter(|_| !name.is_empty()));
        Some(argument)
    }

    /// An object's type remembers the typedef that its element was named by.
    pub(super) fn without_spelling(&mut self, ty: Type) -> Type {
        let types = &mut self.program.types;
        types
            .as_object(ty)
            .map_or(ty, |object| types.object(crate::types::Object { element_name: Symbol::EMPTY, ..object }))
    }

    /// Declares a template, or adds a definition to an earlier declaration.
    pub fn declare_template(&mut self, template: Template, at: Position) {
        let (id, name) = (TemplateId(self.templates.list.len() as u32), template.name);
        if template.kind == TemplateKind::Function {
            self.templates.functions.entry(name).or_default().push(id);
            self.scopes.note_other_functions(name);
        } else if let Entity::Template(old) = self.scopes.entity(name)
            && let old = &mut self.templates[old]
            && old.kind == template.kind
            && old.definition.parameters.len() == template.definition.parameters.len()
            && !(old.definition.has_body && template.definition.has_body)
        {
            if template.declaration.parameters.iter().any(|parameter| parameter.default.is_some()) {
                old.declaration = template.declaration;
            }
            if template.definition.has_body {
                old.definition = template.definition;
            }
            return;
        } else {
            self.declare(name, Entity::Template(id), at);
        }
        self.templates.list.push(template);
    }

    /// The template of a struct, an alias or a variable that a name before `<` stands for.
    pub fn template_of(&self, entity: Entity, short_name: Symbol) -> Option<TemplateId> {
        match entity {
            Entity::Template(id) => Some(id),
            // Inside an instance, the template's name stands for that.
            Entity::Type(Type::Struct(id), _) => {
                let origin = self.templates.struct_origins.get(&self.program.types[id].name)?.0;
                (self.templates[origin].short_name == short_name).then_some(origin)
            }
            _ => None,
        }
    }

    /// A name such as `Pair<int, 3>` that nothing else has.
    pub fn instance_name(&mut self, key: &InstanceKey) -> Symbol {
        const LONGEST: usize = 200;
        if let Some(&name) = self.templates.instance_names.get(key) {
            return name;
        }
        let spell = |argument: &TemplateArgument| match *argument {
            TemplateArgument::Type(ty) => self.type_name(ty),
            TemplateArgument::Value(value) => value.to_string(),
            TemplateArgument::Const(ty) => format!("const {}", self.type_name(ty)),
            TemplateArgument::Template(template) => self.symbols[self.templates[template].name].to_owned(),
        };
        let (stem, arguments) =
            (&self.symbols[self.templates[key.0].name], key.1.iter().map(spell).collect::<Vec<_>>().join(", "));
        let mut text = format!("{stem}<{arguments}>");
        if arguments.len() > LONGEST || self.symbols.find(&text).is_some() {
            text = format!("{stem}<#{}>", self.templates.instance_names.len());
        }
        let name = self.symbols.intern(&text);
        self.templates.instance_names.insert(key.clone(), name);
        if self.templates[key.0].kind == TemplateKind::Struct {
            self.templates.struct_origins.insert(name, key.clone());
        }
        name
    }

    /// Declares an instance of a struct without its members, if it is new, and gives its name.
    pub fn declare_instance(&mut self, key: &InstanceKey) -> Symbol {
        let name = self.instance_name(key);
        if matches!(self.scopes.entity(name), Entity::Unknown) {
            let id = self.program.types.declare_struct(name, StructKind::Struct);
            self.scopes.rebind(name, Entity::Type(Type::Struct(id), Symbol::EMPTY));
        }
        name
    }

    /// What a struct, or the element of an array, is an instance of, if its members have not been read.
    pub fn unread_instance(&self, ty: Type) -> Option<InstanceKey> {
        let types = &self.program.types;
        let Type::Struct(id) = types.innermost(ty).0 else { return None };
        let name = Some(types[id].name)
            .filter(|name| !types[id].is_complete && !self.templates.instantiated.contains(name))?;
        self.templates.struct_origins.get(&name).cloned()
    }

    /// A name that stands for what could not be instantiated.
    pub fn failed_instance(&mut self) -> Symbol {
        let name = self.symbols.intern("<error>");
        self.scopes.rebind(name, Entity::Type(Type::Error, Symbol::EMPTY));
        name
    }

    /// Takes back an instance that could not be read to its end, so that its next use reports that again.
    pub fn forget_instance(&mut self, key: &InstanceKey) {
        self.templates.instance_names.remove(key);
    }

    pub(super) fn note_call(&mut self, function: FunctionId, at: Position) {
        if self.dialect.is_dxc && self.program[function].body.is_none() && self.templates.ever_called.insert(function) {
            let chain = self.messages.instantiations.iter().copied().chain([at]).collect();
            self.templates.called.push((function, chain));
        }
    }

    pub fn has_body(&self, function: FunctionId) -> bool {
        self.program[function].body.is_some()
    }

    pub fn have_same_parameters(&self, a: FunctionId, b: FunctionId) -> bool {
        self.program.takes_same_parameters(&self.program[a].parameters, &self.program[b].parameters)
    }
}
