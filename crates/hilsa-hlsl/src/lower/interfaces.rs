//! Calls through interfaces.

use super::storage::path::{AccessPath, Offset, Root};
use super::storage::private::{Column, for_each_column};
use super::{Lowerer, Value};
use crate::ast::FunctionId;
use crate::diagnostics::{Error, PendingError, Result};
use crate::resources::{class_of, locate_object};
use crate::types::{Packing, StructId, Type};
use hilsa_ir::{Hint, Inst, Op, Operand, ResourceClass};

/// The value of an interface is a slot, or this plus the number of a class instance.
const FIRST_INSTANCE: u32 = 1 << 31;

impl Lowerer<'_> {
    /// The value of an interface, or one that refers to a class instance.
    pub(super) fn as_interface(&mut self, path: AccessPath) -> Result<Value> {
        if self.program.types.is_interface(path.ty) {
            return self.storage.load(&mut self.code, path);
        }
        self.instances.push(path);
        Ok(Value::from_elem(self.code.builder.u32(FIRST_INSTANCE + self.instances.len() as u32 - 1), 1))
    }

    /// The value that was last assigned to an interface, in the source's order. The shader is refused if, once
    /// optimised, it may hold any other value here.
    fn known_interface(&mut self, value: Operand) -> Option<u32> {
        let known = self.code.builder.function().constant_u32(self.storage.private.origin(&self.code, value))?;
        let is_other = self.code.builder.binary_int(Op::INe, value, known.into());
        self.code.builder.begin_if(is_other, Hint::None);
        self.code.trap(PendingError { at: self.code.at, error: &Error::INSTANCE_NOT_KNOWN });
        self.code.builder.end();
        Some(known)
    }

    /// The class instance that an interface refers to.
    fn referent(&mut self, number: u32) -> Result<AccessPath> {
        let path = self.instances[number as usize];
        let operands = match path.root {
            Root::Value => {
                &self.storage.leaves[path.offset.fixed as usize..]
                    [..self.program.types.footprint(path.ty).leaves as usize]
            }
            Root::Constants { buffer, .. } | Root::SharedArray { buffer } => &[buffer],
            Root::Buffer { buffer, element } => &[buffer, element],
            _ => &[],
        };
        let is_visible = |&operand: &Operand| self.code.builder.is_visible(operand);
        let mut indices = path.members.into_iter().flat_map(|members| self.storage.members.indices(members));
        if operands.iter().chain(&[path.index.varying, path.offset.varying]).all(is_visible)
            && indices.all(|index| is_visible(&index.varying))
        {
            return Ok(path);
        }
        drop(indices);
        self.code.fail(Error::INSTANCE_FROM_BRANCH)
    }

    pub(super) fn dispatch(
        &mut self,
        method: FunctionId,
        object: AccessPath,
        arguments: &[AccessPath],
    ) -> Result<Value> {
        let program = self.program;
        if let (Type::Struct(class), false) = (object.ty, program.types.is_interface(object.ty)) {
            return self.inline(program.implementation(class, method).unwrap_or(method), Some(object), arguments);
        }
        let slot = self.storage.load(&mut self.code, object)?[0];
        let some_slot = match self.storage.private.columns.get(object.column as usize) {
            Some(&Column::Slots(first)) if matches!(object.root, Root::Constants { .. }) => Some(first),
            _ => self.known_interface(slot),
        };
        if let Some(number) = some_slot.and_then(|slot| slot.checked_sub(FIRST_INSTANCE)) {
            return self.referent(number).and_then(|instance| self.dispatch(method, instance, arguments));
        }
        let Some(tables) =
            some_slot.and_then(|slot| self.uniforms.resources.slots.tables(slot)).filter(|tables| !tables.is_empty())
        else {
            return self.code.fail(Error::INTERFACE_WITHOUT_CLASS);
        };
        let result =
            self.storage.private.allocate_undefined(&mut self.code, program[program[method].result].ty, false)?;
        let table = self.code.builder.emit(Inst::new(Op::InterfaceTable, hilsa_ir::Type::U32), &[slot]);
        self.code.builder.begin_switch(table, Hint::InterfaceCall);
        for (index, &(class, table)) in tables.iter().enumerate() {
            self.code.builder.begin_case(&[table], index + 1 == tables.len());
            self.arm(false, |this| {
                let instance = this.instance(class, slot)?;
                let value =
                    this.inline(program.implementation(class, method).unwrap_or(method), Some(instance), arguments)?;
                this.storage.store(&mut this.code, result, &value)
            })?;
        }
        self.code.builder.end();
        self.storage.load(&mut self.code, result)
    }

    /// The instance that is bound at a slot, taken to be of `class`.
    fn instance(&mut self, class: StructId, slot: Operand) -> Result<AccessPath> {
        let (ty, types) = (Type::Struct(class), &self.program.types);
        let this = self.code.builder.emit(Inst::new(Op::InterfaceThis, hilsa_ir::Type::U32X4), &[slot]);
        let template = self.uniforms.resources.template(None, &mut self.code.module.interface, types);
        let buffer = self
            .code
            .builder
            .emit(Inst::new(Op::SlotHandle, hilsa_ir::Type::HANDLE).with_imm(template.0), &[this.lane(0)]);
        let (column, mut number) = (self.storage.private.columns.len() as u32, 0);
        for_each_column(types, ty, 1, &mut |leaf, length| {
            let register = |element| locate_object(types, ty, number, element, None);
            let column = match types.as_object(leaf).map(|object| (object, class_of(object.kind))) {
                None if leaf.numeric().is_some() => Column::Absent,
                Some((object, Some(class @ (ResourceClass::Srv | ResourceClass::Sampler))))
                    if register(length - 1) == register(0) + length - 1 =>
                {
                    let template =
                        self.uniforms.resources.template(Some(object), &mut self.code.module.interface, types);
                    let first = this.lane(if class == ResourceClass::Srv { 2 } else { 3 });
                    Column::Bound {
                        template,
                        first: self.code.offset_value(Offset { fixed: register(0), varying: first }),
                    }
                }
                _ => {
                    return Err(self.code.messages.error(self.code.at, Error::UNSUPPORTED_CLASS_MEMBER));
                }
            };
            self.storage.private.columns.push(column);
            number += 1;
            Ok(())
        })?;
        let root = Root::Constants { buffer, packing: Packing::Rows, is_texture: false, variable: 0 };
        Ok(AccessPath { column, offset: Offset { fixed: 0, varying: this.lane(1) }, ..AccessPath::new(root, ty) })
    }
}
