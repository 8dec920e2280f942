//! Inlining calls.

use super::lvalues::Lvalue;
use super::storage::path::{AccessPath, Root};
use super::storage::private::Column;
use super::{Lowerer, Value};
use crate::ast::*;
use crate::diagnostics::{Error, PendingError, Result};
use crate::types::{ObjectKind, Type};
use hilsa_ir::Region;
use smallvec::SmallVec;

/// Where `return` goes.
#[derive(Clone, Copy, Default)]
pub(super) enum Exit {
    /// Writes the outputs and ends the shader.
    #[default]
    Shader,
    /// Leaves the block that a call has become, after storing the result.
    Block(Region, AccessPath),
}

/// The functions being inlined.
#[derive(Default)]
pub(super) struct CallStack {
    /// Outermost first. One that is met twice is recursive.
    pub functions: Vec<FunctionId>,
    pub exit: Exit,
    /// A hull shader and its patch-constant function, where neither may call the other.
    pub hull_phases: Option<[FunctionId; 2]>,
}

/// A call's arguments, evaluated and in their parameters' storage.
#[derive(Default)]
pub(super) struct PassedArguments {
    pub paths: SmallVec<[AccessPath; 4]>,
    /// Each parameter with its argument and, if that is already worked out, its target.
    outputs: Vec<(AccessPath, ExprId, Option<Lvalue>)>,
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[ExprId]) -> Result<Value> {
        let function = &self.program[id];
        if function.body.is_none() && self.code.dialect.bindings.is_for_dxil && self.code.requirements.is_in_library() {
            return self.call_import(id, arguments);
        }
        let (this, arguments) = arguments.split_at(function.this.is_some().into());
        let object = this.first().map(|&this| self.path_to(this)).transpose()?;
        let passed = self.pass(function, this, arguments)?;
        let result = match (object, function.owner) {
            (Some(object), Some(owner)) if self.program.types.is_interface(Type::Struct(owner)) => {
                self.dispatch(id, object, &passed.paths)?
            }
            _ => self.inline(id, object, &passed.paths)?,
        };
        // FXC works out where each output goes only now, even if it did so before to read an input from there.
        for (path, argument, target) in passed.outputs {
            let value = self.storage.load(&mut self.code, path)?;
            let target = target.map_or_else(|| self.lvalue(argument), Ok)?;
            self.write_out_to(target, &value, path.ty)?;
        }
        Ok(result)
    }

    fn pass(&mut self, function: &Function, this: &[ExprId], arguments: &[ExprId]) -> Result<PassedArguments> {
        let (mut passed, mut late_inputs) = (PassedArguments::default(), Vec::new());
        for index in self.argument_order(arguments.len()) {
            let (id, argument) = (function.parameters[index], arguments[index]);
            let parameter = &self.program[id];
            let is_stream = self.program.types.as_stream(parameter.ty).is_some();
            let is_interface = self.program.types.is_interface(parameter.ty);
            let is_reference = is_stream
                || parameter.modifiers.contains(Modifiers::GROUP_SHARED)
                || self.program.types.as_array(parameter.ty).is_some_and(|array| array.length == 0)
                    && self.code.dialect.is_dxc
                || is_interface && !parameter.is_assigned
                || self.must_alias(parameter, argument)
                || self.would_see_copy(parameter, argument, [this, arguments]);
            let path = if is_reference || function.this.is_none() && self.can_pass_by_reference(id, arguments, index) {
                self.path_to(argument)?
            } else if is_interface && !parameter.is_output() {
                let value = self.path_to(argument).and_then(|path| self.as_interface(path))?;
                self.storage.variable_holding(&mut self.code, id, &value)?
            } else if parameter.is_output() {
                let path = self.storage.unset_variable(&mut self.code, id)?;
                let is_dxc = self.code.dialect.is_dxc;
                let target = (parameter.is_input() || is_dxc).then(|| self.lvalue(argument)).transpose()?;
                // DXC passes a variable of the right type by reference, so what the callee leaves unset keeps its value.
                let keeps_value = |target: &Lvalue| {
                    matches!(target.path.root, Root::PrivateMemory) && self.program.types.same(target.ty, parameter.ty)
                };
                match target.filter(|target| parameter.is_input() || keeps_value(target)) {
                    // DXC reads it only once the other arguments have had their effects.
                    Some(target) if is_dxc => late_inputs.push((target, path)),
                    Some(target) => self.copy_in(target, path)?,
                    None => {}
                }
                passed.outputs.push((path, argument, target.filter(|_| is_dxc)));
                path
            } else {
                self.variable_initialized_by(id, argument)?
            };
            passed.paths.push(path);
        }
        late_inputs.into_iter().try_for_each(|(target, path)| self.copy_in(target, path))?;
        if self.code.dialect.flow.evaluates_arguments_backwards {
            passed.paths.reverse();
            passed.outputs.reverse();
        }
        Ok(passed)
    }

    fn copy_in(&mut self, argument: Lvalue, parameter: AccessPath) -> Result {
        let value = self.read(argument)?;
        let value = self.code.convert(&value, argument.ty, parameter.ty)?;
        self.storage.store(&mut self.code, parameter, &value)
    }

    /// Whether an output argument is one that a copy would not serve. Other threads write the rest of a mesh's
    /// outputs, a callee may end a shader before its payload is copied back, and a ray query is no value.
    fn must_alias(&self, parameter: &Variable, argument: ExprId) -> bool {
        let (program, mut root) = (self.program, argument);
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, _) =
            program[root].kind
        {
            root = whole;
        }
        let ExprKind::Variable(variable) = program[root].kind else { return false };
        let is_payload = |path: &AccessPath| {
            matches!(path.root, Root::Buffer { .. }) && program[variable].storage == StorageClass::Parameter
        };
        let is_shared = |path: &AccessPath| is_payload(path) || self.storage.private.is_mesh_output(*path);
        parameter.is_output()
            && self.code.dialect.is_dxc
            && program.types.same(parameter.ty, program[argument].ty)
            && (self.bindings.get(&variable).is_some_and(is_shared)
                || program.types.holds(parameter.ty, &|kind| matches!(kind, ObjectKind::RayQuery(_))))
    }

    /// Whether the dialect passes an output by reference, and the callee or another thread could tell that from a copy.
    fn would_see_copy(&self, parameter: &Variable, argument: ExprId, all: [&[ExprId]; 2]) -> bool {
        let program = self.program;
        if !self.code.dialect.flow.passes_outputs_by_reference
            || !parameter.is_output()
            || parameter.modifiers.contains(Modifiers::PRECISE)
            || !program.types.same(parameter.ty, program[argument].ty)
            || program.types.footprint(parameter.ty).objects > 0
        {
            return false;
        }
        let whole_of = |mut part: ExprId| loop {
            part = match program[part].kind {
                ExprKind::Field(whole, _) => whole,
                ExprKind::Index(whole, _) if matches!(program[whole].ty, Type::Array(_)) => whole,
                whole => return whole,
            }
        };
        match whole_of(argument) {
            ExprKind::Variable(own) if program[own].storage == StorageClass::Local => {
                let is_own = |other: &&ExprId| matches!(whole_of(**other), ExprKind::Variable(it) if it == own);
                all.into_iter().flatten().filter(is_own).count() > 1
            }
            ExprKind::Variable(own) => !matches!(program[own].storage, StorageClass::Uniform(_)),
            ExprKind::Element { resource, .. } => program
                .types
                .as_object(program[resource].ty)
                .is_some_and(|it| matches!(it.kind, ObjectKind::Structured(_))),
            _ => false,
        }
    }

    /// Whether an array can be passed by reference, because nothing could tell that from a copy.
    fn can_pass_by_reference(&self, parameter: VariableId, arguments: &[ExprId], index: usize) -> bool {
        let (program, parameter) = (self.program, &self.program[parameter]);
        let ExprKind::Variable(array) = program[arguments[index]].kind else { return false };
        let is_own = matches!(program[array].storage, StorageClass::Local | StorageClass::Parameter)
            && !program[array].name.is_empty();
        let is_as_fast = self.bindings.get(&array).is_some_and(|path| self.is_in_arrays(*path));
        let mut others = arguments.iter().enumerate().filter(|other| other.0 != index);
        matches!(parameter.ty, Type::Array(_))
            && program.types.same(program[array].ty, parameter.ty)
            && is_own
            && is_as_fast
            && !parameter.modifiers.contains(Modifiers::PRECISE)
            && (parameter.is_output() || !parameter.is_assigned)
            && others.all(|(_, &other)| self.is_plain_and_without(other, array, 8))
    }

    fn is_in_arrays(&self, path: AccessPath) -> bool {
        let first = self.storage.private.columns.get(path.column as usize);
        matches!((path.root, first), (Root::PrivateMemory, Some(Column::Array(_))))
    }

    /// Whether an expression is sure to change nothing, and not to name `variable`.
    fn is_plain_and_without(&self, id: ExprId, variable: VariableId, depth: u32) -> bool {
        let is_plain = |inner| depth > 0 && self.is_plain_and_without(inner, variable, depth - 1);
        match self.program[id].kind {
            ExprKind::Number(_) => true,
            ExprKind::Variable(other) => other != variable && !matches!(self.program[other].ty, Type::Array(_)),
            ExprKind::Field(inner, _)
            | ExprKind::Swizzle(inner, _)
            | ExprKind::Convert(inner)
            | ExprKind::Unary(_, inner) => is_plain(inner),
            ExprKind::Binary(_, left, right) => is_plain(left) && is_plain(right),
            _ => false,
        }
    }

    pub(super) fn body_of(&mut self, id: FunctionId) -> Result<List<StmtId>> {
        self.note_needs(self.program[self.program[id].result].attributes);
        let name = &self.code.symbols[self.program[id].name];
        if self.calls.functions.contains(&id) {
            return self.code.fail(Error::recursion(name));
        }
        if !self.calls.functions.is_empty() && self.calls.hull_phases.is_some_and(|phases| phases.contains(&id)) {
            return self.code.fail(Error::HULL_PHASE_CALLED);
        }
        let function = &self.program[id];
        if let Some(PendingError { at, error }) = function.fault {
            return Err(self.code.messages.error(at, error.clone()));
        }
        if function.never_returns && self.program[function.result].ty != Type::Void {
            return Err(self.code.messages.error(function.at, Error::never_returns(name)));
        }
        self.program[id].body.map_or_else(|| self.code.fail(Error::undefined_function(name)), Ok)
    }

    pub(super) fn inline(
        &mut self,
        id: FunctionId,
        object: Option<AccessPath>,
        arguments: &[AccessPath],
    ) -> Result<Value> {
        let (program, function) = (self.program, &self.program[id]);
        let body = &program[self.body_of(id)?];
        if let Some((this, mut object)) = function.this.zip(object) {
            object.ty = program[this].ty;
            if object.is_fixed && program[this].is_assigned {
                let value = self.storage.load(&mut self.code, object)?;
                object = self.storage.variable_holding(&mut self.code, this, &value)?;
            }
            self.bindings.insert(this, object);
        }
        self.bindings.extend(function.parameters.iter().copied().zip(arguments.iter().copied()));
        self.calls.functions.push(id);
        let (at, call, depth) = (self.code.at, self.code.call, std::mem::take(&mut self.code.depth));
        // The entry point is not called from anywhere.
        if depth > 0 {
            self.code.call = self.code.module.source.inline(at, call);
        }
        let mut value = match body.split_last().map(|(&last, before)| (program[last], before)) {
            _ if function.returns_early => self.inline_as_block(function, body)?,
            Some((Stmt::Return(Some(value)), before)) => {
                self.statements(before, false)?;
                if self.code.builder.is_reachable() {
                    self.value(value)?
                } else {
                    self.undefined(program[function.result].ty)?
                }
            }
            Some((Stmt::Return(None), before)) => self.statements(before, false).map(|()| Value::new())?,
            _ => self.statements(body, false).map(|()| Value::new())?,
        };
        self.calls.functions.pop();
        (self.code.call, self.code.depth) = (call, depth);
        if depth > 0 {
            self.code.set_span(at);
        }
        if program[function.result].modifiers.contains(Modifiers::PRECISE) {
            value.iter_mut().for_each(|leaf| *leaf = self.code.precise(*leaf));
        }
        Ok(value)
    }

    fn undefined(&mut self, ty: Type) -> Result<Value> {
        self.storage
            .private
            .allocate(&mut self.code, ty, false)
            .and_then(|path| self.storage.load(&mut self.code, path))
    }

    fn inline_as_block(&mut self, function: &Function, body: &[StmtId]) -> Result<Value> {
        let result =
            self.storage.private.allocate_undefined(&mut self.code, self.program[function.result].ty, false)?;
        let block = self.code.builder.begin_block();
        let outer = std::mem::replace(&mut self.calls.exit, Exit::Block(block, result));
        self.arm(false, |this| this.statements(body, true))?;
        self.calls.exit = outer;
        self.code.builder.end();
        self.storage.load(&mut self.code, result)
    }
}
