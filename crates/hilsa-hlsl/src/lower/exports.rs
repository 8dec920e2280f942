//! The functions that a library exports, its calls to those of others, and the static variables that they share.

use super::storage::members::{add_memory, name_memory, typed_memory};
use super::storage::path::AccessPath;
use super::{Lowered, Lowerer, Value};
use crate::ShaderProfile;
use crate::ast::{ExprId, FunctionId, Program, StorageClass, Variable, VariableId};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::dialect::Dialect;
use crate::resources::prototype;
use crate::types::Type;
use hilsa_ir::{Builder, Inst, Op, Operand, Prototype, ResourceFlags};

/// Where a library's static variables are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Statics {
    /// No other function can see them change, so they become values.
    #[default]
    Private,
    /// In memory, which this function gives its first values.
    Initialized,
    /// In memory that holds what earlier calls left.
    Kept,
}

/// Whether functions that are compiled apart must agree on a variable's value.
pub(crate) fn is_shared_static(program: &Program, variable: &Variable) -> bool {
    variable.storage == StorageClass::Static
        && variable.is_assigned
        && program.types.footprint(variable.ty).objects == 0
}

/// An exported function, or with `None` the one that gives static variables their first values.
pub(crate) fn function(context: Context, profile: ShaderProfile, id: Option<FunctionId>) -> Result<Lowered> {
    let (dialect, mut module) =
        (Dialect::of_shader(profile, context.settings), super::entry::new_module(profile, context.settings));
    let model6 = &mut module.interface.model6;
    model6.is_function = true;
    model6.prototype = match id {
        Some(id) => prototype(context.program, context.symbols, &context.program[id]),
        None => Prototype { name: "initialize_statics".into(), ..Prototype::default() },
    };
    let mut lowerer = Lowerer::new(context, profile, dialect, module, Builder::with_capacity(256));
    lowerer.statics = if id.is_some() { Statics::Kept } else { Statics::Initialized };
    lowerer.code.requirements.has_any_stage = true;
    lowerer.initialize_globals()?;
    id.map_or(Ok(()), |id| lowerer.exported_body(id))?;
    lowerer.code.builder.ret();
    lowerer.finish_function(lowerer.code.at)?;
    Ok(lowerer.finish())
}

impl Lowerer<'_> {
    fn argument_memory(&mut self, incoming: Option<usize>, ty: Type) -> (AccessPath, Operand) {
        let flags =
            ResourceFlags::ARGUMENT | if incoming.is_some() { ResourceFlags::INCOMING } else { ResourceFlags::empty() };
        let id = add_memory(&mut self.code, "$Argument", flags, ty);
        self.code.module.interface.resources[id.0 as usize].register = incoming.unwrap_or(0) as u32;
        typed_memory(&mut self.code, &mut self.storage.members, id, ty)
    }

    /// The rows of a scalar, a vector or a matrix, each from `inst` with its number as the mask.
    fn rows(&mut self, ty: Type, inst: Inst, args: &[Operand]) -> Value {
        let rows = ty
            .numeric()
            .into_iter()
            .flat_map(|it| (0..it.rows).map(move |row| inst.with_type(it.row_type()).with_mask(row)));
        rows.map(|inst| self.code.builder.emit(inst, args)).collect()
    }

    fn exported_body(&mut self, id: FunctionId) -> Result {
        let (function, result) = (&self.program[id], self.program[self.program[id].result].ty);
        self.code.stand_at(function.at);
        let in_memory =
            matches!(result, Type::Array(_) | Type::Struct(_)).then(|| self.argument_memory(Some(0), result).0);
        let mut paths = Vec::new();
        for (&parameter, number) in function.parameters.iter().zip(usize::from(in_memory.is_some())..) {
            let variable = &self.program[parameter];
            paths.push(if variable.is_output() {
                self.argument_memory(Some(number), variable.ty).0
            } else if variable.ty.numeric().is_some() {
                let value =
                    self.rows(variable.ty, Inst::new(Op::Argument, hilsa_ir::Type::VOID).with_imm(number as u32), &[]);
                self.storage.variable_holding(&mut self.code, parameter, &value)?
            } else {
                let (path, _) = self.argument_memory(Some(number), variable.ty);
                self.variable_copied_from(parameter, AccessPath { is_fixed: true, ..path })?
            });
        }
        let value = self.inline(id, None, &paths)?;
        match in_memory {
            Some(path) => self.storage.store(&mut self.code, path, &value)?,
            None if value.is_empty() => {}
            None => self.code.builder.store(Op::SetResult, 0, 0, &value),
        }
        Ok(())
    }

    /// Calls a function that another library must define.
    pub(super) fn call_import(&mut self, id: FunctionId, arguments: &[ExprId]) -> Result<Value> {
        let (program, function) = (self.program, &self.program[id]);
        if function.this.is_some() || !crate::library::can_be_linked(program, function) {
            return self.code.fail(Error::undefined_function(&self.code.symbols[function.name]));
        }
        let result = program[function.result].ty;
        let in_memory = matches!(result, Type::Array(_) | Type::Struct(_)).then(|| self.argument_memory(None, result));
        let (mut operands, mut outputs): (Value, _) = (in_memory.map(|it| it.1).into_iter().collect(), Vec::new());
        for (parameter, &argument) in function.parameters.iter().map(|&it| &program[it]).zip(arguments) {
            if !parameter.is_output() && parameter.ty.numeric().is_some() {
                operands.extend(self.value(argument)?);
                continue;
            }
            let target = parameter.is_output().then(|| self.lvalue(argument)).transpose()?;
            let value = match target {
                Some(target) if parameter.is_input() => {
                    self.read(target).and_then(|it| self.code.convert(&it, target.ty, parameter.ty))?
                }
                Some(_) => Value::new(),
                None => self.value(argument)?,
            };
            let (path, handle) = self.argument_memory(None, parameter.ty);
            if !value.is_empty() {
                self.storage.store(&mut self.code, path, &value)?;
            }
            operands.push(handle);
            outputs.extend(target.map(|target| (path, target)));
        }
        let (prototype, imports) =
            (prototype(program, self.code.symbols, function), &mut self.code.module.interface.model6.imports);
        let number = imports.iter().position(|it| it.symbol == prototype.symbol).unwrap_or(imports.len());
        imports.extend((number == imports.len()).then_some(prototype));
        let first_row = result.numeric().map_or(hilsa_ir::Type::VOID, |it| it.row_type());
        let call = self.code.builder.emit(Inst::new(Op::CallImport, first_row).with_imm(number as u32), &operands);
        for (path, target) in outputs {
            let value = self.storage.load(&mut self.code, path)?;
            self.write_out_to(target, &value, path.ty)?;
        }
        match (in_memory, result.numeric()) {
            (Some((path, _)), _) => self.storage.load(&mut self.code, path),
            (_, Some(numeric)) if numeric.rows > 1 => {
                Ok(self.rows(result, Inst::new(Op::CallResult, first_row), &[call.lane(0)]))
            }
            _ => Ok(call.get().into_iter().collect()),
        }
    }

    /// Binds a static variable to the memory that a library's functions share, and gives it its first value if due.
    pub(super) fn share_static(&mut self, id: VariableId) -> Result {
        let (variable, name) = (&self.program[id], &self.code.symbols[self.program[id].name]);
        let resource = add_memory(&mut self.code, name, ResourceFlags::STATIC, variable.ty);
        // Two functions may each have a static variable of one name.
        name_memory(&mut self.code, resource, format!("{name}.{}", id.0));
        let (path, _) = typed_memory(&mut self.code, &mut self.storage.members, resource, variable.ty);
        self.bindings.insert(id, path);
        if self.statics == Statics::Kept {
            return Ok(());
        }
        let value = match variable.initializer {
            Some(initializer) => self.value(initializer)?,
            None => self.zeros(variable.ty),
        };
        self.storage.store(&mut self.code, path, &value)
    }
}
