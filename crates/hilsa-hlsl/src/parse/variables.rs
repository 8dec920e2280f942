//! Variables, their annotations and their initialisers.

use super::bindings::Bindings;
use super::specifiers::Specifier;
use super::{Entity, Parser};
use crate::ast::*;
use crate::diagnostics::{Error, Result, Warning};
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{ArrayKind, Base, ObjectKind, Type};
use smallvec::SmallVec;

impl Parser<'_> {
    /// `<float a = 1; string b = "b";>`, which only effects keep.
    pub(super) fn annotations(&mut self) -> Result<Vec<VariableId>> {
        let mut annotations = Vec::new();
        if self.eat(Punct::Less) {
            self.scopes.open();
            while !self.eat(Punct::Greater) {
                if self.eat(Punct::Semicolon) {
                    continue;
                }
                if self.peek().kind == Kind::Keyword(Keyword::Struct) && self.peek_at(2).is(Punct::OpenBrace) {
                    return Err(self.unexpected("the name of a type"));
                }
                let specifier = self.specifier()?;
                self.forbid(&specifier, Modifiers::STATIC, "an annotation");
                annotations.extend(self.nested(|parser| parser.variables(specifier, false))?);
            }
            self.scopes.close();
        }
        for Variable { name, initializer, at, .. } in annotations.iter().map(|&id| &self.program[id]) {
            let is_number = |value: ExprId| self.program.types.footprint(self.program[value].ty).objects == 0;
            if initializer.is_some_and(|value| is_number(value) && !self.program[value].is_constant) {
                self.messages.error(*at, Error::annotation_not_constant(&self.symbols[*name]));
            }
        }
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
        let mut ty = self.array_suffix(specifier.ty)?;
        if ty == Type::Void {
            self.messages.error(at, Error::void_variable(&self.symbols[name]));
            ty = Type::Error;
        }
        let Bindings { semantic, registers, pack_offset } = self.bindings()?;
        let Specifier { type_name, mut modifiers, .. } = *specifier;
        let is_patch = self.program.types.as_array(ty).is_some_and(|array| array.kind != ArrayKind::Plain);
        if is_patch && storage == StorageClass::Local {
            modifiers |= Modifiers::CONST;
        }
        Ok(Variable { type_name, modifiers, semantic, registers, pack_offset, ..Variable::new(name, ty, storage, at) })
    }

    fn storage(&mut self, specifier: &Specifier) -> StorageClass {
        let modifiers = specifier.modifiers;
        self.forbid(
            specifier,
            Modifiers::IN | Modifiers::OUT | Modifiers::INLINE | Modifiers::EXPORT | Modifiers::PRIMITIVE,
            "a variable",
        );
        if !self.scopes.is_global() {
            let forbidden = Modifiers::UNIFORM | Modifiers::EXTERN | Modifiers::SHARED | Modifiers::GROUP_SHARED;
            self.forbid(specifier, forbidden, "a local variable");
            return if modifiers.contains(Modifiers::STATIC) { StorageClass::Static } else { StorageClass::Local };
        }
        if modifiers.contains(Modifiers::GROUP_SHARED) {
            self.forbid(specifier, Modifiers::UNIFORM | Modifiers::EXTERN, "a groupshared variable");
            StorageClass::GroupShared
        } else if modifiers.contains(Modifiers::STATIC) {
            self.forbid(specifier, Modifiers::UNIFORM | Modifiers::EXTERN, "a static variable");
            StorageClass::Static
        } else {
            StorageClass::Uniform(self.buffer)
        }
    }

    /// The declarators after a type, up to the `;`. `are_counters` in the head of a `for`.
    pub(super) fn variables(&mut self, specifier: Specifier, are_counters: bool) -> Result<SmallVec<[VariableId; 2]>> {
        let mut variables = SmallVec::new();
        if matches!(specifier.ty, Type::Struct(id) if !self.program.types[id].name.is_empty())
            && self.eat(Punct::Semicolon)
        {
            self.forbid(&specifier, Modifiers::all(), "a struct without a variable");
            return Ok(variables);
        }
        let storage = self.storage(&specifier);
        loop {
            variables.push(self.variable(&specifier, storage, are_counters)?);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon).map(|()| variables);
            }
        }
    }

    fn variable(&mut self, specifier: &Specifier, storage: StorageClass, is_counter: bool) -> Result<VariableId> {
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let name = self.qualify(path.name);
        let mut variable = self.declarator(specifier, name, storage, path.at)?;
        let annotations = self.annotations()?;
        if self.body.is_some() && !annotations.is_empty() {
            self.messages.error(path.at, Error::annotation_on_local(&self.symbols[name]));
        }
        // A name is in scope in its own initialiser. For a uniform, that could only be an error.
        let is_early = (self.body.is_some() || storage == StorageClass::Static)
            && self.peek().is(Punct::Assign)
            && !self.is_open_array(variable.ty);
        let early = (is_early && path.qualifier.is_empty()).then(|| {
            let id = self.program.add(Variable::new(name, variable.ty, storage, path.at));
            self.bind(name, Entity::Variable(id), is_counter, path.at);
            id
        });
        if self.peek().is(Punct::OpenBrace) {
            self.state_blocks(variable.ty)?;
        } else if self.eat(Punct::Assign) {
            let is_buffer = self.program.types.object_kind(variable.ty) == Some(ObjectKind::ConstantBuffer);
            variable.initializer = self.initializer(&mut variable.ty, storage)?;
            let is_const_uniform =
                matches!(storage, StorageClass::Uniform(_)) && variable.modifiers.contains(Modifiers::CONST);
            if is_const_uniform && !self.dialect.declarations.uniforms_are_writable {
                self.messages.warn(path.at, Warning::INITIALIZED_CONST_UNIFORM);
            }
            if is_buffer && matches!(variable.ty, Type::Struct(_)) {
                variable.modifiers |= Modifiers::CONST;
            }
        }
        // The definition of a struct's static member.
        if let (false, Entity::Variable(declared)) = (path.qualifier.is_empty(), self.scopes.entity(name))
            && self.program[declared].initializer.is_none()
            && self.program.types.same(self.program[declared].ty, variable.ty)
        {
            self.program[declared].initializer = variable.initializer;
            return Ok(declared);
        }
        self.check_registers(&variable);
        self.check_variable(&mut variable);
        let id = match early {
            Some(id) => {
                let Variable { is_referenced, is_indexed, .. } = self.program[id];
                (variable.initializes_itself, variable.is_assigned) = (is_referenced, is_referenced);
                self.program[id] = Variable { is_referenced, is_indexed, ..variable };
                id
            }
            None => {
                let id = self.program.add(variable);
                self.bind(name, Entity::Variable(id), is_counter, path.at);
                id
            }
        };
        self.keep_effect_parts(id, annotations);
        if storage != StorageClass::Local {
            self.program.globals.push(id);
        }
        if let StorageClass::Uniform(buffer) = storage {
            self.program[buffer].members.push(id);
        }
        Ok(id)
    }

    fn check_variable(&mut self, variable: &mut Variable) {
        let types = &self.program.types;
        let (element, _) = types.innermost(variable.ty);
        let is_uniform = matches!(variable.storage, StorageClass::Uniform(_));

        let footprint = types.footprint(element);
        let is_mixed = footprint.objects > 0 && footprint.components > footprint.objects;
        let is_string = |kind| kind == ObjectKind::String;
        let is_bindable = types.object_kind(element).is_some_and(|kind| kind != ObjectKind::String);
        let name = &self.symbols[variable.name];
        let fault = if self.is_open_array(variable.ty) {
            if is_uniform && is_bindable && self.dialect.bindings.allows_range_syntax {
                (!self.dialect.bindings.allows_unbounded_uniforms).then(|| Error::unbounded_array_needs_option(name))
            } else {
                variable.ty = Type::Error;
                Some(Error::unsized_variable(name))
            }
        } else if variable.storage == StorageClass::Local
            && variable.modifiers.contains(Modifiers::CONST)
            && variable.initializer.is_none()
        {
            Some(Error::uninitialized_const(name))
        } else if variable.storage == StorageClass::Local
            && (variable.semantic.is_some() || !variable.registers.is_empty())
        {
            Some(Error::binding_on_local(name))
        } else if variable.pack_offset.is_some()
            && self.dialect.bindings.has_constant_buffers
            && (self.buffer == BufferId::GLOBALS || !self.scopes.is_global())
        {
            Some(Error::pack_offset_outside_buffer(name))
        } else if is_uniform && types.holds(element, &|kind| matches!(kind, ObjectKind::Stream(_))) {
            Some(Error::uniform_stream(name))
        } else if is_uniform
            && types.is_struct_with_objects(element)
            && !self.dialect.declarations.allows_objects_in_structs
        {
            Some(Error::objects_in_uniform_struct(name))
        } else if variable.storage == StorageClass::Static && is_mixed && variable.initializer.is_none() {
            Some(Error::uninitialized_mixed_static(name))
        } else if is_uniform && is_mixed && variable.initializer.is_some() && types.holds(element, &is_string) {
            Some(Error::default_with_strings(name))
        } else if variable.storage == StorageClass::GroupShared && types.footprint(variable.ty).objects > 0 {
            Some(Error::objects_in_shared_memory(name))
        } else if is_uniform
            && !self.dialect.declarations.allows_global_half
            && self.buffer == BufferId::GLOBALS
            && variable.ty.numeric().is_some_and(|numeric| numeric.base == Base::Half)
        {
            Some(Error::global_half(name))
        } else if is_uniform
            && (footprint.objects == 0 || self.effect.is_none() && types.holds(element, &|_| true))
            && variable.initializer.is_some_and(|value| !self.program[value].is_constant)
        {
            Some(Error::uniform_default_not_constant(name))
        } else {
            None
        };
        if let Some(error) = fault {
            self.messages.error(variable.at, error);
        }
    }

    /// What follows the `=`, converted to `ty`. An array of open length takes its length from it.
    pub(super) fn initializer(&mut self, ty: &mut Type, storage: StorageClass) -> Result<Option<ExprId>> {
        let (at, before_equals) = (self.peek().at, self.tokens[self.next.saturating_sub(2)].at);
        let mut parts = Vec::new();
        if self.peek().is(Punct::OpenBrace) {
            self.initializer_list(&mut parts)?;
        } else if self.starts_comparison_states(*ty) {
            return self.state_value(ObjectKind::ComparisonSampler).map(Some);
        } else {
            let value = self.initializer_part()?;
            // A local `ConstantBuffer` that is given a struct is that struct.
            if let Some(buffer) = self.program.types.as_object(*ty)
                && (buffer.kind, storage) == (ObjectKind::ConstantBuffer, StorageClass::Local)
                && !matches!(self.program[value].kind, ExprKind::Contents(_))
            {
                *ty = buffer.element;
            }
            if !self.is_open_array(*ty) {
                let is_unsigned = ty.numeric().is_some_and(|numeric| numeric.base.is_unsigned());
                let is_negative = matches!(self.program[value].kind, ExprKind::Number(it) if it.as_int() < 0);
                if is_unsigned && is_negative && self.dialect.numbers.integers_are_floats {
                    self.fault_if_called(at, &Error::NEGATIVE_UNSIGNED_IN_DIRECT3D9);
                }
                return Ok(Some(self.coerce_for(before_equals, value, *ty)));
            }
            parts.push(value);
        }
        if let Some(array) = self.program.types.as_array(*ty).filter(|array| array.length == 0) {
            let each = self.program.types.footprint(array.element).components;
            if each == 0 {
                self.messages.error(at, Error::UNSIZED_ARRAY_OF_EMPTY_STRUCTS);
            }
            let length = self.component_count(&parts) / u64::from(each.max(1));
            *ty = self.array_of(array.element, length.clamp(1, u32::MAX.into()) as u32, array.kind, at);
        }
        if matches!(storage, StorageClass::Uniform(_))
            && self.effect.is_none()
            && self.is_mismatched_default(*ty, &parts)
        {
            self.messages.warn(at, Warning::MISMATCHED_DEFAULT);
            return Ok(None);
        }
        Ok(Some(self.construct(*ty, &parts, at)))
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
