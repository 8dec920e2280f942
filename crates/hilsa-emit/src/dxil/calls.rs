//! The parameters and results of a library's functions, and calls to those of other libraries.

use super::code::Symbols;
use super::function::{Lanes, Translator, unknown_resource};
use super::types::{Types, VectorForm, is_signed, scalar_type};
use crate::Result;
use hilsa_formats::dxil::assembly::{Attribute, Instruction, Ty, TypeKind, Val};
use hilsa_formats::dxil::{Cast, Opcode};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Direction, Inst, InstId, Op, Operand, Prototype, ResourceFlags, VariableType};

/// The result and the parameters of a function.
pub(super) fn function_type(symbols: &mut Symbols, types: &mut Types, prototype: &Prototype) -> (Ty, Vec<Ty>) {
    let asm = &mut symbols.asm;
    let result = prototype.result.as_ref().map_or(Ty::VOID, |ty| types.by_value(asm, ty));
    let parameter = |parameter: &hilsa_ir::FunctionParameter| {
        if !parameter.is_reference() {
            return types.by_value(asm, &parameter.ty);
        }
        let ty = types.of(asm, &parameter.ty, VectorForm::Values);
        asm.pointer(ty, 0)
    };
    (result, prototype.parameters.iter().map(parameter).collect())
}

pub(super) fn attributes(prototype: &Prototype) -> Vec<Attribute> {
    let has_result = prototype.parameters.first().is_some_and(|it| it.direction == Direction::Result);
    [Attribute::NoUnwind].into_iter().chain(has_result.then_some(Attribute::StructReturn)).collect()
}

/// Declares a function, unless the library has done so.
pub(super) fn declare(symbols: &mut Symbols, types: &mut Types, prototype: &Prototype) -> Val {
    let (result, parameters) = function_type(symbols, types, prototype);
    let declare = |name: &String| symbols.asm.add_function(name.clone(), result, parameters, attributes(prototype));
    *symbols.named.entry(prototype.symbol.clone()).or_insert_with_key(declare)
}

impl Translator<'_> {
    pub fn call_operation(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let model6 = &self.shader.module.interface.model6;
        let missing = || Diagnostic::unsupported("only a library may call a function that it does not define");
        Ok(match inst.op {
            Op::Argument => {
                let argument = self.code.body.argument(inst.imm as usize);
                self.row_of(argument, &model6.prototype.parameters[inst.imm as usize].ty, inst)
            }
            Op::SetResult => {
                self.result = model6.prototype.result.as_ref().map(|ty| self.gather_value(ty, args));
                Lanes::new()
            }
            Op::CallResult => {
                let call = self.function.def(args[0]);
                let ty = model6.imports[call.imm as usize].result.as_ref().ok_or_else(missing)?;
                self.row_of(self.calls[&args[0].inst()], ty, inst)
            }
            _ if !self.shader.profile.is_library => return Err(missing()),
            _ => {
                let (prototype, mut rest) = (&model6.imports[inst.imm as usize], args);
                let mut operands = vec![declare(self.code.symbols, self.types, prototype)];
                for parameter in &prototype.parameters {
                    let count = if parameter.is_reference() { 1 } else { parameter.ty.rows as usize };
                    let own = rest.split_off(..count).ok_or_else(unknown_resource)?;
                    operands.push(match parameter.is_reference() {
                        true => self.payload(Some(own[0]), ResourceFlags::ARGUMENT)?,
                        false => self.gather_value(&parameter.ty, own),
                    });
                }
                let ty = prototype.result.as_ref().map_or(Ty::VOID, |ty| self.types.by_value(self.code.asm(), ty));
                let call = self.code.push(Instruction::new(Opcode::Call, ty).with_effect(), &operands);
                self.calls.insert(id, call);
                prototype.result.as_ref().map(|ty| self.row_of(call, ty, inst)).unwrap_or_default()
            }
        })
    }

    /// Memory for a matrix, as the struct that is passed and as one vector of all its numbers, row after row.
    fn matrix_memory(&mut self, matrix: Ty, declared: &VariableType) -> [Val; 2] {
        let asm = self.code.asm();
        let element = asm.part(asm.part(asm.part(matrix, 0), 0), 0);
        let (flat, of_matrix) =
            (asm.ty(TypeKind::Vector { element, length: declared.rows * declared.columns }), asm.pointer(matrix, 0));
        let flat = self.code.allocate(flat);
        [self.code.cast(Cast::Bitcast, flat, of_matrix), flat]
    }

    /// Row `inst.mask` of a value that has been passed.
    fn row_of(&mut self, mut value: Val, declared: &VariableType, inst: &Inst) -> Lanes {
        let (ty, first) = (scalar_type(inst.ty.scalar()), u32::from(inst.mask) * declared.columns);
        if self.types.is_matrix(self.code.ty(value)) {
            let [as_matrix, flat] = self.matrix_memory(self.code.ty(value), declared);
            self.code.store(as_matrix, value);
            value = self.code.load(flat);
        }
        let (element, code) = (self.code.symbols.asm.part(self.code.ty(value), 0), &mut self.code);
        let lane = |lane: u32| {
            let (index, extraction) = (code.i32(first + lane), Instruction::new(Opcode::ExtractElement, element));
            let number = if element == Ty::VOID { value } else { code.pure(extraction, &[value, index]) };
            code.adapt(number, ty, is_signed(declared.base))
        };
        (0..declared.columns).map(lane).collect()
    }

    /// The rows of a scalar, a vector or a matrix as one value that can be passed.
    fn gather_value(&mut self, declared: &VariableType, rows: &[Operand]) -> Val {
        let (ty, numbers): (_, Vec<Val>) =
            (self.types.by_value(self.code.asm(), declared), rows.iter().flat_map(|&it| self.lanes(it)).collect());
        if ty.bits() > 0 {
            return self.code.adapt(numbers[0], ty, false);
        }
        let memory = self.types.is_matrix(ty).then(|| self.matrix_memory(ty, declared));
        let (vector, code) = (memory.map_or(ty, |it| self.code.pointee(it[1])), &mut self.code);
        let value = numbers.into_iter().zip(0..).fold(code.undefined(vector), |so_far, (number, index)| {
            let operands = [so_far, code.adapt(number, code.symbols.asm.part(vector, 0), false), code.i32(index)];
            code.pure(Instruction::new(Opcode::InsertElement, vector), &operands)
        });
        memory.map_or(value, |[as_matrix, flat]| {
            code.store(flat, value);
            code.load(as_matrix)
        })
    }
}
