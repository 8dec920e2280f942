//! The arrays that each invocation has to itself.

use super::body::Body;
use super::writer::Id;
use ::spirv::{GlslStd450Op as Glsl, StorageClass};
use hilsa_ir::{Constant, Inst, Op, Operand, Type};

/// Declares, reads and writes private arrays.
pub(super) struct Arrays<'e, 'a> {
    pub body: &'e mut Body<'a>,
    /// The variable of each array, or 0.
    pub variables: &'e mut [Id],
}

impl Arrays<'_, '_> {
    /// Each array has one more element, which takes the accesses past its end.
    pub fn access(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let array = &self.body.module.arrays[inst.imm as usize];
        if self.variables[inst.imm as usize] == 0 {
            self.variables[inst.imm as usize] = if let Some(contents) = &array.contents {
                let elements = contents.iter().copied().chain([Constant::zero(array.element)]);
                let elements: Vec<Id> = elements.map(|value| self.body.w.constant(&value)).collect();
                self.body.constant_table(array.element, &elements)
            } else {
                let element = self.body.w.ty(array.element);
                let ty = self.body.w.array(element, Some(array.length.saturating_add(1)), 0);
                self.body.w.variable(StorageClass::Private, ty, None)
            };
        }
        let index = match self.body.function.constant_u32(args[0]) {
            Some(index) => self.body.w.u32(index.min(array.length)),
            None => {
                let operands = [self.body.value(args[0]), self.body.w.u32(array.length)];
                self.body.w.glsl(Glsl::UMin, Type::U32, &operands)
            }
        };
        let (variable, ty) = (self.variables[inst.imm as usize], array.element);
        if inst.op == Op::ArrayLoad {
            return self.body.w.load(StorageClass::Private, ty, variable, &[index]);
        }
        if inst.mask == ty.lane_mask() {
            let value = self.body.value(args[1]);
            self.body.w.store(StorageClass::Private, ty, variable, &[index], value);
            return 0;
        }
        for (source, lane) in (0..4).filter(|lane| inst.mask >> lane & 1 != 0).enumerate() {
            let (value, lane) = (self.body.value(args[1].lane(source)), self.body.w.u32(lane));
            self.body.w.store(StorageClass::Private, ty.with_lanes(1), variable, &[index, lane], value);
        }
        0
    }
}
