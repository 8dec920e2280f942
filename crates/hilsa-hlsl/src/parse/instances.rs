//! Instantiating templates, by reading their tokens again.
//!
//! A struct, an alias or a variable is instantiated where it is first named, and a function's signature where a call
//! might choose it. Bodies are read at the end of the source, and only those that something calls.

use super::Parser;
use crate::ast::{ExprId, FunctionId};
use crate::check::{
    Declaration, Deduced, DeferredBody, Environment, InstanceKey, Overloads, QualifiedName, TemplateId, TemplateKind,
};
use crate::diagnostics::{Error, Reported, Result};
use crate::symbol::Symbol;
use crate::token::Punct;
use crate::types::{StructId, TemplateArgument, Type};
use hilsa_ir::CompactSort;
use hilsa_ir::source::Position;
use std::ops::Range;
use std::rc::Rc;

impl Parser<'_> {
    /// Runs a rule on `tokens` in their own `environment`, for the use of a template `at`.
    fn in_environment<T>(
        &mut self,
        environment: &Environment,
        tokens: Range<usize>,
        at: Position,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let suspended = self.check.suspend(environment, tokens.len(), at)?;
        let outer = (std::mem::take(&mut self.paths), self.is_in_angles, self.is_in_instance, self.only_named.take());
        (self.is_in_angles, self.is_in_instance) = (false, true);
        let result = self.replay(tokens.start, |parser| parser.nested(|parser| parser.nested(rule)));
        (self.paths, self.is_in_angles, self.is_in_instance, self.only_named) = outer;
        self.check.resume(suspended);
        result
    }

    /// Runs a rule that is allowed to fail, and takes its messages back if it does.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let checkpoint = self.check.messages.checkpoint();
        let result = rule(self).ok().filter(|_| !self.check.messages.has_failed_since(checkpoint));
        if result.is_none() {
            self.check.messages.roll_back(checkpoint);
        }
        result
    }

    /// Makes each parameter stand for its argument or else its default, and gives all of those. `None` if some do not fit.
    fn bind_parameters(
        &mut self,
        declaration: &Declaration,
        given: &[Option<TemplateArgument>],
    ) -> Result<Option<Vec<TemplateArgument>>> {
        let mut arguments = Vec::new();
        for (number, parameter) in declaration.parameters.iter().enumerate() {
            let value_type = parameter.value_type.map(|start| self.replay(start, Self::bare_specifier)).transpose()?;
            let argument = match (given.get(number), parameter.default) {
                (Some(&Some(argument)), _) => argument,
                (_, Some(start)) => self.replay(start, Self::type_or_value)?,
                _ => return Ok(None),
            };
            let Some(argument) = self.check.bind_parameter(*parameter, value_type.map(|it| it.ty), argument) else {
                return Ok(None);
            };
            arguments.push(argument);
        }
        Ok((given.len() <= arguments.len()).then_some(arguments))
    }

    /// Runs a rule on the first `tokens` of a declaration whose parameters stand for `given`.
    fn with_arguments<T>(
        &mut self,
        (template, declaration): (TemplateId, &Declaration),
        given: &[Option<TemplateArgument>],
        tokens: usize,
        at: Position,
        rule: impl FnOnce(&mut Self, Vec<TemplateArgument>) -> Result<T>,
    ) -> Result<T> {
        let start = declaration.tokens.start;
        let result = self.in_environment(&declaration.environment, start..start + tokens, at, |parser| {
            parser.bind_parameters(declaration, given)?.map(|arguments| rule(parser, arguments)).transpose()
        })?;
        result.ok_or_else(|| {
            self.check
                .messages
                .error(at, Error::bad_template_arguments(&self.check.symbols[self.check.templates[template].name]))
        })
    }

    /// The arguments with their defaults, in the form by which instances are told apart.
    fn instance_key(
        &mut self,
        template: TemplateId,
        given: &[Option<TemplateArgument>],
        at: Position,
    ) -> Result<InstanceKey> {
        let templates = &self.check.templates;
        if let Some(arguments) = given.iter().copied().collect()
            && let key = (template, arguments)
            && (templates.instance_names.contains_key(&key) || templates.function_instances.contains_key(&key))
        {
            return Ok(key);
        }
        let declaration = templates[template].declaration.clone();
        self.with_arguments((template, &declaration), given, 0, at, |_, arguments| Ok((template, arguments)))
    }

    /// The name of an instance of a struct, an alias or a variable, which is declared if it is new.
    pub(super) fn instantiate(
        &mut self,
        template: TemplateId,
        given: &[TemplateArgument],
        at: Position,
    ) -> Result<Symbol> {
        let key = self.instance_key(template, &known(given), at)?;
        let name = self.check.instance_name(&key);
        if self.check.templates.instantiated.contains(&name) {
            return Ok(name);
        }
        let (definition, arguments) = self.choose_definition(&key, at)?;
        let (kind, last) = (self.check.templates[template].kind, self.check.templates[template].short_name);
        if definition.has_body {
            self.check.templates.instantiated.insert(name);
        }
        if definition.has_body && kind == TemplateKind::Struct {
            self.check.templates.new_structs.push((key.clone(), definition.specificity()));
        }
        let checkpoint = self.check.messages.checkpoint();
        let result =
            self.with_arguments((template, &definition), &arguments, definition.tokens.len(), at, |parser, _| {
                // The declaration is read as any other, but for its name.
                let own_name =
                    QualifiedName::simple(name, definition.name.len(), parser.tokens[definition.name.start].at);
                parser.paths.insert(definition.name.start, QualifiedName { last, is_resolved: true, ..own_name });
                parser.global_declaration()
            });
        if result.is_err() || self.check.messages.has_failed_since(checkpoint) {
            self.check.forget_instance(&key);
            return Err(Reported);
        }
        Ok(name)
    }

    /// As [`Self::instantiate`], but a struct is only declared. Its members are read once something needs them.
    pub(super) fn name_instance(
        &mut self,
        template: TemplateId,
        given: &[TemplateArgument],
        at: Position,
    ) -> Result<Symbol> {
        if self.check.templates[template].kind != TemplateKind::Struct {
            return self.instantiate(template, given, at);
        }
        let key = self.instance_key(template, &known(given), at)?;
        Ok(self.check.declare_instance(&key))
    }

    /// Reads the members of `ty`, if it is an instance that has only been named.
    pub(super) fn complete_instance(&mut self, ty: Type, at: Position) -> Result {
        match self.check.unread_instance(ty) {
            Some((template, arguments)) => self.instantiate(template, &arguments, at).map(drop),
            None => Ok(()),
        }
    }

    /// The most specific specialisation that fits, or else the template's own definition, with its arguments.
    fn choose_definition(&mut self, key: &InstanceKey, at: Position) -> Result<(Rc<Declaration>, Deduced)> {
        let mut fitting = Vec::new();
        for specialization in self.check.templates[key.0].specializations.clone() {
            if let Some(deduced) = self.fit(&specialization, key, at) {
                let rank =
                    (specialization.parameters.is_empty(), specialization.specificity(), specialization.has_body);
                fitting.push((rank, specialization, deduced));
            }
        }
        fitting.compact_sort_by_key(|entry| entry.0);
        let template = &self.check.templates[key.0];
        match fitting.pop() {
            Some((rank @ (_, _, true), ..)) if fitting.last().is_some_and(|second| second.0 == rank) => {
                Err(self.check.messages.error(at, Error::ambiguous_specialization(&self.check.symbols[template.name])))
            }
            Some((_, specialization, deduced)) => Ok((specialization, deduced)),
            None => Ok((template.definition.clone(), known(&key.1))),
        }
    }

    /// The arguments that make a specialisation be for the instance `key`, if there are any.
    fn fit(&mut self, specialization: &Declaration, key: &InstanceKey, at: Position) -> Option<Deduced> {
        let deduced = self.check.deduce_specialization(specialization, &key.1)?;
        let own = self.attempt(|parser| parser.specialized_key(key.0, specialization, &deduced, at))?;
        self.check.are_same_arguments(&own.1, &key.1).then_some(deduced)
    }

    /// The instance that a specialisation is for, when its own parameters stand for `deduced`.
    fn specialized_key(
        &mut self,
        template: TemplateId,
        specialization: &Declaration,
        deduced: &Deduced,
        at: Position,
    ) -> Result<InstanceKey> {
        let list = specialization.arguments.ok_or(Reported)?;
        let given =
            self.with_arguments((template, specialization), deduced, specialization.name.len(), at, |parser, _| {
                parser.replay(list, Self::template_arguments)
            })?;
        self.instance_key(template, &known(&given), at)
    }

    /// `template <> struct Name<int> { ... };`, or the same for a variable.
    pub(super) fn specialize_fully(
        &mut self,
        template: TemplateId,
        specialization: Rc<Declaration>,
        at: Position,
    ) -> Result {
        let key = self.specialized_key(template, &specialization, &Vec::new(), at)?;
        let name = self.check.instance_name(&key);
        if self.check.templates.instantiated.contains(&name) {
            return Err(self.check.messages.error(at, Error::late_specialization(&self.check.symbols[name])));
        }
        // It is instantiated at once, so only one that is yet to be defined has to be found again.
        let is_defined = specialization.has_body;
        self.check.templates[template].specializations.push(specialization);
        let index = self.check.templates[template].specializations.len() - 1;
        self.instantiate(template, &key.1, at)?;
        if is_defined {
            self.check.templates[template].specializations.remove(index);
        }
        Ok(())
    }

    /// Reads a function's declaration up to its body or its `;`, and adds it under no name.
    fn unlisted_function(
        &mut self,
        declaration: &Declaration,
        name: Symbol,
        owner: Option<StructId>,
    ) -> Result<FunctionId> {
        self.next = declaration.tokens.start;
        let attributes = self.attributes()?;
        let specifier = self.specifier_after(&attributes)?;
        self.next = declaration.name.end;
        let function = self.signature(specifier, name, self.tokens[declaration.name.start].at, attributes)?;
        Ok(self.check.add_function(function, owner))
    }

    /// `None` if the template's signature is not valid with these arguments.
    fn function_instance(&mut self, template: TemplateId, deduced: &Deduced, at: Position) -> Option<FunctionId> {
        let key = self.attempt(|parser| parser.instance_key(template, deduced, at))?;
        if let Some(&known) = self.check.templates.function_instances.get(&key) {
            return known;
        }
        self.check.templates.function_instances.insert(key.clone(), None);
        let it = &self.check.templates[template];
        let (declaration, owner, name) =
            (it.declaration.clone(), it.owner, if it.owner.is_some() { it.short_name } else { it.name });
        let tokens = declaration.name.end - declaration.tokens.start;
        let function = self.attempt(|parser| {
            parser.with_arguments((template, &declaration), &known(&key.1), tokens, at, |parser, _| {
                let function = parser.unlisted_function(&declaration, name, owner)?;
                if declaration.has_body {
                    parser.defer_body(function, parser.next..declaration.tokens.end);
                }
                Ok(function)
            })
        })?;
        self.check.templates.function_instances.insert(key.clone(), Some(function));
        self.check.mark_instance(function);
        self.check.templates.function_origins.insert(function, key);
        Some(function)
    }

    pub(super) fn defer_body(&mut self, function: FunctionId, tokens: Range<usize>) {
        let environment = self.check.environment();
        self.check.templates.bodies.insert(function, DeferredBody { tokens, environment });
    }

    /// Adds to the functions an instance of each template that can take the arguments. With `explicit` arguments, only
    /// templates are left.
    pub(super) fn instantiate_overloads(
        &mut self,
        overloads: &mut Overloads,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[ExprId],
        at: Position,
    ) {
        if explicit.is_some() {
            overloads.functions.clear();
        }
        if !overloads.templates.is_empty() {
            let types = self.check.argument_types(arguments);
            overloads.functions.extend(self.instances_for(
                &overloads.templates,
                explicit.unwrap_or_default(),
                &types,
                at,
            ));
        }
    }

    /// A template that is declared twice gives one instance: that of its first declaration.
    fn instances_for(
        &mut self,
        templates: &[TemplateId],
        explicit: &[TemplateArgument],
        types: &[[Type; 2]],
        at: Position,
    ) -> Vec<FunctionId> {
        let mut instances: Vec<FunctionId> = Vec::new();
        for &template in templates {
            let deduced = self.check.deduce_call(&self.check.templates[template].declaration, explicit, types);
            if let Some(instance) = deduced.and_then(|deduced| self.function_instance(template, &deduced, at))
                && !instances.iter().any(|&earlier| self.redeclares(earlier, instance))
            {
                instances.push(instance);
            }
        }
        instances
    }

    /// Whether two instances are of two declarations of one template.
    fn redeclares(&self, a: FunctionId, b: FunctionId) -> bool {
        let templates = &self.check.templates;
        let [first, second] = [a, b].map(|function| &templates.function_origins[&function]);
        let [one, other] = [first, second].map(|origin| &templates[origin.0].declaration);
        first.1 == second.1
            && !(one.has_body && other.has_body)
            && one.specificity() == other.specificity()
            && self.check.have_same_parameters(a, b)
    }

    /// `template <> float name<int>(int x) { ... }`. The next token is the one after the name.
    pub(super) fn specialize_function(
        &mut self,
        path: QualifiedName,
        declaration: &Declaration,
        owner: Option<StructId>,
    ) -> Result {
        let explicit = if self.peek().is(Punct::Less) { self.template_arguments()? } else { Vec::new() };
        let templates = self.check.overloads_of(path, &[]).templates;
        if templates.is_empty() && self.check.templates.struct_origins.contains_key(&path.qualifier) {
            // A plain method of one instance of a struct.
            return self.replay(declaration.tokens.start, Self::global_declaration);
        }
        let outer = (path.is_resolved && !path.qualifier.is_empty()).then(|| self.check.enter_scope(path.qualifier));
        let own = self.unlisted_function(declaration, path.last, None)?;
        let types = self.check.parameter_types(own);
        let mut instances = self.instances_for(&templates, &explicit, &types, path.at);
        instances.retain(|&instance| self.check.have_same_parameters(instance, own));
        let Some(instance) = instances.into_iter().min_by_key(|&instance| self.check.generality(instance)) else {
            return Err(self.check.messages.error(path.at, Error::not_a_template(&self.check.symbols[path.name])));
        };
        self.check.templates.bodies.remove(&instance);
        if declaration.has_body {
            let function = self.check.adopt_definition(instance, own);
            if owner.is_some() {
                self.defer_body(function, self.next..declaration.tokens.end)
            } else {
                self.function_body(function)?
            }
        }
        outer.into_iter().for_each(|outer| self.check.leave_scope(outer));
        Ok(())
    }

    /// At the end of the source, reads the bodies that are called, and those that they call.
    pub(super) fn complete_instances(&mut self) -> Result {
        loop {
            if let Some((key, specificity)) = self.check.templates.new_structs.pop() {
                self.define_outer_members(&key, specificity)?;
            } else if let Some((function, mut chain)) = self.check.templates.called.pop() {
                let at = chain.pop().unwrap_or_default();
                self.check.messages.instantiations = chain;
                let result = self.instantiate_body(function, at);
                self.check.messages.instantiations.clear();
                result?;
            } else {
                return Ok(());
            }
        }
    }

    /// Reads `template <class T> void Name<T>::method() { ... }` and its like for one instance of the struct.
    fn define_outer_members(&mut self, key: &InstanceKey, specificity: u32) -> Result {
        for member in self.check.templates[key.0].outer_members.clone() {
            let at = self.tokens[member.name.start].at;
            if member.specificity() == specificity
                && let Some(deduced) = self.fit(&member, key, at)
            {
                self.with_arguments((key.0, &member), &deduced, member.name.len(), at, |parser, _| {
                    parser.global_declaration()
                })?;
            }
        }
        Ok(())
    }

    fn instantiate_body(&mut self, function: FunctionId, at: Position) -> Result {
        if self.check.has_body(function) {
            return Ok(());
        }
        let body = self.check.templates.bodies.remove(&function).or_else(|| self.later_definition(function, at));
        let Some(DeferredBody { tokens, environment }) = body else { return Ok(()) };
        self.in_environment(&environment, tokens, at, |parser| {
            parser.is_in_instance = false;
            parser.function_body(function)
        })
    }

    /// The body for an instance of a template that was declared without one.
    fn later_definition(&mut self, function: FunctionId, at: Position) -> Option<DeferredBody> {
        let (template, arguments) = self.check.templates.function_origins.get(&function)?.clone();
        let others = self.check.templates.functions_named(self.check.templates[template].name).to_vec();
        others.into_iter().filter(|&other| other != template).find_map(|other| {
            let definition =
                self.function_instance(other, &known(&arguments), at).filter(|&it| self.redeclares(function, it))?;
            let body = self.check.templates.bodies.get(&definition)?.clone();
            self.check.adopt_definition(function, definition);
            Some(body)
        })
    }
}

fn known(arguments: &[TemplateArgument]) -> Deduced {
    arguments.iter().copied().map(Some).collect()
}
