//! Declaring variables, and converting their initialisers.

use super::{Bindings, Checker, Entity, QualifiedName, Specifier};
use crate::ast::*;
use crate::diagnostics::{Error, Warning};
use crate::symbol::Symbol;
use crate::types::{ArrayKind, Base, ObjectKind, Type};
use hilsa_ir::source::Position;

impl Checker<'_> {
    pub fn check_annotations(&mut self, annotations: &[VariableId]) {
        for Variable { name, initializer, at, .. } in annotations.iter().map(|&id| &self.program[id]) {
            let is_number = |value: ExprId| self.program.types.footprint(self.program[value].ty).objects == 0;
            if initializer.is_some_and(|value| is_number(value) && !self.program[value].is_constant) {
                self.messages.error(*at, Error::annotation_not_constant(&self.symbols[*name]));
            }
        }
    }

    /// To DXC the members of a buffer are global, whichever namespace the buffer is in.
    pub fn variable_name(&mut self, path: QualifiedName, storage: StorageClass) -> Symbol {
        let is_in_buffer = matches!(storage, StorageClass::Uniform(buffer) if buffer != BufferId::GLOBALS);
        if self.dialect.is_dxc && is_in_buffer { path.name } else { self.declared_name(path) }
    }

    pub fn variable_type(&mut self, name: Symbol, ty: Type, at: Position) -> Type {
        if ty == Type::Void { self.wrong_type(at, Error::void_variable(&self.symbols[name])) } else { ty }
    }

    /// Completes a plain `variable` with what its specifier and its bindings say.
    pub fn new_variable(&self, specifier: &Specifier, variable: Variable, bindings: Bindings) -> Variable {
        let (Specifier { type_name, mut modifiers, attributes, .. }, Bindings { semantic, registers, pack_offset, .. }) =
            (*specifier, bindings);
        let is_patch = self.program.types.as_array(variable.ty).is_some_and(|array| array.kind != ArrayKind::Plain);
        if is_patch && variable.storage == StorageClass::Local {
            modifiers |= Modifiers::CONST;
        }
        Variable { type_name, modifiers, semantic, registers, pack_offset, attributes, ..variable }
    }

    pub fn storage(&mut self, specifier: &Specifier) -> StorageClass {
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

    /// Declares a variable before its initialiser is read, if it is in scope there. For a uniform, naming itself could
    /// only be an error.
    pub fn begin_variable(
        &mut self,
        variable: &Variable,
        path: QualifiedName,
        annotations: &[VariableId],
        has_initializer: bool,
        is_counter: bool,
    ) -> Option<VariableId> {
        let Variable { name, ty, storage, at, .. } = *variable;
        if self.is_in_function() && !annotations.is_empty() {
            self.messages.error(at, Error::annotation_on_local(&self.symbols[name]));
        }
        let is_early =
            (self.is_in_function() || storage == StorageClass::Static) && has_initializer && !self.is_open_array(ty);
        (is_early && path.qualifier.is_empty() && !path.is_resolved).then(|| {
            let id = self.program.add(Variable::new(name, ty, storage, at));
            self.bind(name, Entity::Variable(id), is_counter, at);
            id
        })
    }

    /// `declared_type` is the variable's type before the initialiser had its say.
    pub fn check_initialized(&mut self, variable: &mut Variable, declared_type: Type) {
        if self.dialect.is_dxc
            && matches!(variable.storage, StorageClass::Uniform(_) | StorageClass::GroupShared)
            && self.program.types.object_kind(variable.ty) != Some(ObjectKind::String)
            && variable.initializer.is_some_and(|value| !self.program[value].is_constant)
        {
            variable.initializer = None;
        }
        let is_const_uniform =
            matches!(variable.storage, StorageClass::Uniform(_)) && variable.modifiers.contains(Modifiers::CONST);
        let is_specialized =
            self.program[variable.attributes].iter().any(|it| self.symbols[it.name] == *"vk::constant_id");
        if is_const_uniform && !is_specialized && !self.dialect.declarations.uniforms_are_writable {
            self.messages.warn(variable.at, Warning::INITIALIZED_CONST_UNIFORM);
        }
        let is_buffer = self.program.types.object_kind(declared_type) == Some(ObjectKind::ConstantBuffer);
        if is_buffer && matches!(variable.ty, Type::Struct(_)) {
            variable.modifiers |= Modifiers::CONST;
        }
    }

    /// `early` is what [`Self::begin_variable`] gave.
    pub fn declare_variable(
        &mut self,
        mut variable: Variable,
        path: QualifiedName,
        early: Option<VariableId>,
        is_counter: bool,
    ) -> VariableId {
        let (name, storage) = (variable.name, variable.storage);
        // The definition of a struct's static member.
        if let (false, Entity::Variable(declared)) = (path.qualifier.is_empty(), self.scopes.entity(name))
            && self.program[declared].initializer.is_none()
            && self.program.types.same(self.program[declared].ty, variable.ty)
        {
            self.program[declared].initializer = variable.initializer;
            // Its initialiser may name what was declared after the struct.
            if self.dialect.is_dxc && !self.templates.struct_origins.contains_key(&path.qualifier) {
                self.program.globals.retain(|&id| id != declared);
                self.program.globals.push(declared);
            }
            return declared;
        }
        self.adopt_paired_register(&mut variable);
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
        if storage != StorageClass::Local {
            self.program.globals.push(id);
        }
        if let StorageClass::Uniform(buffer) = storage {
            self.program[buffer].members.push(id);
        }
        id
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
        } else if self.dialect.is_dxc && types.is_incomplete(variable.ty) && variable.storage != StorageClass::Static {
            Some(Error::incomplete_type(self.type_name(variable.ty)))
        } else if variable.storage == StorageClass::Local
            && variable.modifiers.contains(Modifiers::CONST)
            && variable.initializer.is_none()
            && !self.dialect.is_dxc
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
        } else if variable.storage == StorageClass::Static
            && is_mixed
            && !self.dialect.is_dxc
            && variable.initializer.is_none()
        {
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
            && !self.dialect.is_dxc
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

    /// A local `ConstantBuffer` that is given a struct is that struct.
    pub fn type_initialized_by(&self, ty: Type, storage: StorageClass, value: ExprId) -> Type {
        let is_descriptor =
            matches!(self.program.types.object_kind(self.program[value].ty), Some(ObjectKind::Descriptor(_)));
        let is_struct = !is_descriptor && !matches!(self.program[value].kind, ExprKind::Contents(_));
        let buffer = self.program.types.as_object(ty).filter(|it| it.kind == ObjectKind::ConstantBuffer);
        buffer.filter(|_| storage == StorageClass::Local && is_struct).map_or(ty, |buffer| buffer.element)
    }

    /// `= value`, which starts `at`. A warning about the conversion points to the name, at `before_equals`.
    pub fn plain_initializer(&mut self, ty: Type, value: ExprId, at: Position, before_equals: Position) -> ExprId {
        let is_unsigned = ty.numeric().is_some_and(|numeric| numeric.base.is_unsigned());
        let is_negative = self.as_number(value).is_some_and(|number| number.as_int() < 0);
        if is_unsigned && is_negative && self.dialect.numbers.integers_are_floats {
            self.error_if_called(at, &Error::NEGATIVE_UNSIGNED_IN_DIRECT3D9);
        }
        self.coerce_at(before_equals, value, ty)
    }

    /// `= { parts }`. An array of open length takes its length from them. `None` if FXC ignores them.
    pub fn list_initializer(
        &mut self,
        ty: &mut Type,
        storage: StorageClass,
        parts: &[ExprId],
        at: Position,
    ) -> Option<ExprId> {
        let packed = self.holds_bit_fields(*ty).then(|| self.pack_bit_fields(*ty, parts, at));
        let parts = packed.as_deref().unwrap_or(parts);
        if let Some(array) = self.program.types.as_array(*ty).filter(|array| array.length == 0) {
            let each = self.program.types.components(array.element);
            if each == 0 {
                self.messages.error(at, Error::UNSIZED_ARRAY_OF_EMPTY_STRUCTS);
            }
            let length = self.component_count(parts) / u64::from(each.max(1));
            *ty = self.array_of(array.element, length.clamp(1, u32::MAX.into()) as u32, array.kind, at);
        }
        if matches!(storage, StorageClass::Uniform(_))
            && self.effect.is_none()
            && self.is_mismatched_default(*ty, parts)
        {
            self.messages.warn(at, Warning::MISMATCHED_DEFAULT);
            return None;
        }
        Some(self.construct(*ty, parts, at))
    }
}
