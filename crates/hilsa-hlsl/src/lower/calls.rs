//! Inlining calls.

use super::places::{Place, Root};
use super::statements::Exit;
use super::{Lowerer, Value};
use crate::ast::*;
use crate::source::Result;
use crate::types::Type;
use smallvec::SmallVec;

/// A call's arguments, evaluated and in their parameters' storage.
#[derive(Default)]
pub(super) struct Passed {
    pub places: SmallVec<[Place; 4]>,
    outputs: Vec<(Place, ExprId)>,
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[ExprId]) -> Result<Value> {
        let function = &self.program[id];
        let (this, arguments) = arguments.split_at(function.this.is_some().into());
        let object = this.first().map(|&this| self.place(this)).transpose()?;
        let passed = self.pass(function, arguments)?;
        let result = match (object, function.owner) {
            (Some(object), Some(owner)) if self.program.types.is_interface(Type::Struct(owner)) => {
                self.dispatch(id, object, &passed.places)?
            }
            _ => self.inline(id, object, &passed.places)?,
        };
        // FXC works out where each output goes only now, even if it did so before to read an input from there.
        for (place, argument) in passed.outputs {
            let value = self.load(place)?;
            self.write_out(argument, &value, place.ty)?;
        }
        Ok(result)
    }

    fn pass(&mut self, function: &Function, arguments: &[ExprId]) -> Result<Passed> {
        let mut passed = Passed::default();
        for (index, (&id, &argument)) in function.parameters.iter().zip(arguments).enumerate() {
            let parameter = &self.program[id];
            let is_stream = self.program.types.as_stream(parameter.ty).is_some();
            let is_interface = self.program.types.is_interface(parameter.ty);
            let is_reference = is_stream || is_interface && !parameter.is_assigned;
            let place = if is_reference || function.this.is_none() && self.can_lend(id, arguments, index) {
                self.place(argument)?
            } else if is_interface && !parameter.is_output() {
                let value = self.place(argument).and_then(|place| self.as_interface(place))?;
                self.holding(id, &value)?
            } else if parameter.is_output() {
                let place = self.storage_for(id)?;
                if parameter.is_input() {
                    let target = self.target(argument)?;
                    let value = self.read(target)?;
                    let value = self.convert(&value, target.ty, parameter.ty)?;
                    self.store(place, &value)?;
                }
                passed.outputs.push((place, argument));
                place
            } else {
                self.initialized(id, argument)?
            };
            passed.places.push(place);
        }
        Ok(passed)
    }

    /// Whether a callee can work on the caller's own array rather than on a copy, with no way to tell.
    fn can_lend(&self, parameter: VariableId, arguments: &[ExprId], index: usize) -> bool {
        let (program, parameter) = (self.program, &self.program[parameter]);
        let ExprKind::Variable(array) = program[arguments[index]].kind else { return false };
        let is_own =
            matches!(program[array].storage, Storage::Local | Storage::Parameter) && !program[array].name.is_empty();
        let is_as_fast = self.bindings.get(&array).is_some_and(|place| self.is_in_arrays(*place));
        let mut others = arguments.iter().enumerate().filter(|other| other.0 != index);
        matches!(parameter.ty, Type::Array(_))
            && program.types.same(program[array].ty, parameter.ty)
            && is_own
            && is_as_fast
            && !parameter.modifiers.contains(Modifiers::PRECISE)
            && (parameter.is_output() || !parameter.is_assigned)
            && others.all(|(_, &other)| self.is_plain_and_without(other, array, 8))
    }

    fn is_in_arrays(&self, place: Place) -> bool {
        let first = self.private.columns.get(place.column as usize);
        matches!((place.root, first), (Root::Private, Some(super::private::Column::Array(_))))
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
        let name = &self.symbols[self.program[id].name];
        if self.callers.contains(&id) {
            return self.fail(3500, format!("'{name}' calls itself"));
        }
        let function = &self.program[id];
        if let Some(Remark { at, code, message }) = function.fault {
            return Err(self.messages.error(at, code, message));
        }
        if function.never_returns && self.program[function.result].ty != Type::Void {
            return Err(self.messages.error(function.at, 3080, format!("'{name}' must return a value")));
        }
        self.program[id].body.map_or_else(|| self.fail(3501, format!("'{name}' is declared but never defined")), Ok)
    }

    pub(super) fn inline(&mut self, id: FunctionId, object: Option<Place>, arguments: &[Place]) -> Result<Value> {
        let (program, function) = (self.program, &self.program[id]);
        let body = &program[self.body_of(id)?];
        if let Some((this, mut object)) = function.this.zip(object) {
            object.ty = program[this].ty;
            if object.is_fixed && program[this].is_assigned {
                let value = self.load(object)?;
                object = self.holding(this, &value)?;
            }
            self.bindings.insert(this, object);
        }
        self.bindings.extend(function.parameters.iter().copied().zip(arguments.iter().copied()));
        self.callers.push(id);
        let mut value = match body.split_last().map(|(&last, before)| (program[last], before)) {
            _ if function.returns_early => self.inline_as_block(function, body)?,
            Some((Stmt::Return(Some(value)), before)) => {
                self.statements(before, false)?;
                if self.builder.is_reachable() {
                    self.value(value)?
                } else {
                    self.undefined(program[function.result].ty)?
                }
            }
            Some((Stmt::Return(None), before)) => self.statements(before, false).map(|()| Value::new())?,
            _ => self.statements(body, false).map(|()| Value::new())?,
        };
        self.callers.pop();
        if program[function.result].modifiers.contains(Modifiers::PRECISE) {
            value.iter_mut().for_each(|leaf| *leaf = self.precise(*leaf));
        }
        Ok(value)
    }

    fn undefined(&mut self, ty: Type) -> Result<Value> {
        self.allocate(ty, false).and_then(|place| self.load(place))
    }

    fn inline_as_block(&mut self, function: &Function, body: &[StmtId]) -> Result<Value> {
        let result = self.allocate_undefined(self.program[function.result].ty, false)?;
        let block = self.builder.begin_block();
        self.arm(false, |this| {
            this.frame.exit = Exit::Block(block, result);
            this.statements(body, true)
        })?;
        self.builder.end();
        self.load(result)
    }
}
