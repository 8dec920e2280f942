//! Calls through interfaces.

use super::places::{Offset, Place, Root};
use super::private::Column;
use super::{Lowerer, Value};
use crate::ast::{FunctionId, Remark, VariableId};
use crate::resources::{class_of, locate_object};
use crate::source::Result;
use crate::types::{Packing, StructId, Type};
use hilsa_ir::diagnostic::Code;
use hilsa_ir::{Hint, Inst, Op, Operand, ResourceClass};

/// The value of an interface is a slot, or this plus the number of a class instance.
const FIRST_INSTANCE: u32 = 1 << 31;

impl Lowerer<'_> {
    /// The value of an interface, or one that refers to a class instance.
    pub(super) fn as_interface(&mut self, place: Place) -> Result<Value> {
        if self.program.types.is_interface(place.ty) {
            return self.load(place);
        }
        self.instances.push(place);
        Ok(Value::from_elem(self.builder.u32(FIRST_INSTANCE + self.instances.len() as u32 - 1), 1))
    }

    /// What an interface was last given in the source's order. It is an error if a path may have given it another.
    fn known_interface(&mut self, value: Operand) -> Option<u32> {
        let known = self.builder.function().constant_u32(self.origin(value))?;
        let is_other = self.builder.binary_int(Op::INe, value, known.into());
        self.builder.begin_if(is_other, Hint::None);
        self.trap(Remark { at: self.at, code: 3104, message: "which object this is must be known when compiling" });
        self.builder.end();
        Some(known)
    }

    /// The class instance that an interface refers to.
    fn referent(&mut self, number: u32) -> Result<Place> {
        let place = self.instances[number as usize];
        let operands = match place.root {
            Root::Value => {
                &self.leaves[place.offset.fixed as usize..][..self.program.types.extent(place.ty).leaves as usize]
            }
            Root::Constants { buffer, .. } | Root::SharedArray { buffer } => &[buffer],
            Root::Buffer { buffer, element } => &[buffer, element],
            _ => &[],
        };
        let is_visible = |&operand: &Operand| self.builder.is_visible(operand);
        if operands.iter().chain(&[place.index.varying, place.offset.varying]).all(is_visible) {
            return Ok(place);
        }
        self.fail(Code::UNSUPPORTED.0, "this interface was given its class instance inside a branch or a loop")
    }

    /// The first slot of a uniform interface.
    pub(super) fn interface_slots(&mut self, id: VariableId) -> Result<u32> {
        self.require_model((5, 0), "an interface variable")?;
        if self.profile.model > (5, 0) {
            return self.fail(3708, "shader model 5.1 has no interface variables");
        }
        let slots = self.resources.slots.touch(id);
        slots.ok_or_else(|| self.messages.unsupported(self.at, "a uniform interface cannot be inside a struct"))
    }

    pub(super) fn dispatch(&mut self, method: FunctionId, object: Place, arguments: &[Place]) -> Result<Value> {
        let program = self.program;
        if let (Type::Struct(class), false) = (object.ty, program.types.is_interface(object.ty)) {
            return self.inline(program.implementation(class, method).unwrap_or(method), Some(object), arguments);
        }
        let slot = self.load(object)?[0];
        let some_slot = match self.private.columns.get(object.column as usize) {
            Some(&Column::Slots(first)) if matches!(object.root, Root::Constants { .. }) => Some(first),
            _ => self.known_interface(slot),
        };
        if let Some(number) = some_slot.and_then(|slot| slot.checked_sub(FIRST_INSTANCE)) {
            return self.referent(number).and_then(|instance| self.dispatch(method, instance, arguments));
        }
        let Some(tables) =
            some_slot.and_then(|slot| self.resources.slots.tables(slot)).filter(|tables| !tables.is_empty())
        else {
            return self.fail(3104, "this interface must be a uniform that some class implements");
        };
        let result = self.allocate_undefined(program[program[method].result].ty, false)?;
        let table = self.builder.emit(Inst::new(Op::InterfaceTable, hilsa_ir::Type::U32), &[slot]);
        self.builder.begin_switch(table, Hint::InterfaceCall);
        for (index, &(class, table)) in tables.iter().enumerate() {
            self.builder.begin_case(&[table], index + 1 == tables.len());
            self.arm(false, |this| {
                let instance = this.instance(class, slot)?;
                let value =
                    this.inline(program.implementation(class, method).unwrap_or(method), Some(instance), arguments)?;
                this.store(result, &value)
            })?;
        }
        self.builder.end();
        self.load(result)
    }

    /// The instance that is bound at a slot, taken to be of `class`.
    fn instance(&mut self, class: StructId, slot: Operand) -> Result<Place> {
        let (ty, types) = (Type::Struct(class), &self.program.types);
        let this = self.builder.emit(Inst::new(Op::InterfaceThis, hilsa_ir::Type::U32X4), &[slot]);
        let template = self.resources.template(None, &mut self.module.interface, types);
        let buffer =
            self.builder.emit(Inst::new(Op::SlotHandle, hilsa_ir::Type::HANDLE).with_imm(template.0), &[this.lane(0)]);
        let (column, mut number) = (self.private.columns.len() as u32, 0);
        self.for_each_column(ty, 1, &mut |lowerer, leaf, length| {
            let register = |element| locate_object(types, ty, number, element, None);
            let column = match types.as_object(leaf).map(|object| (object, class_of(object.kind))) {
                None if leaf.numeric().is_some() => Column::Absent,
                Some((object, Some(class @ (ResourceClass::Srv | ResourceClass::Sampler))))
                    if register(length - 1) == register(0) + length - 1 =>
                {
                    let template = lowerer.resources.template(Some(object), &mut lowerer.module.interface, types);
                    let first = this.lane(if class == ResourceClass::Srv { 2 } else { 3 });
                    Column::Bound {
                        template,
                        first: lowerer.offset_value(Offset { fixed: register(0), varying: first }),
                    }
                }
                _ => {
                    return Err(lowerer.messages.unsupported(
                        lowerer.at,
                        "a class behind an interface can hold only numbers, textures and samplers",
                    ));
                }
            };
            lowerer.private.columns.push(column);
            number += 1;
            Ok(())
        })?;
        let root = Root::Constants { buffer, packing: Packing::Rows, is_texture: false, variable: 0 };
        Ok(Place { column, offset: Offset { fixed: 0, varying: this.lane(1) }, ..Place::new(root, ty) })
    }
}
