//! Mesh and task shaders.

use super::Lifter;
use super::pointers::Pointer;
use super::words::Instruction;
use crate::Result;
use ::spirv::BuiltIn;
use hilsa_ir::{Hint, Op, Operand, Scalar, Stage};

/// Whether a built-in output of a mesh shader belongs to a primitive, with or without a decoration that says so.
pub(super) fn is_of_primitive(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(builtin, PrimitiveId | Layer | ViewportIndex | CullPrimitiveEXT | PrimitiveShadingRateKHR)
}

impl Lifter<'_> {
    pub(super) fn set_mesh_size(&mut self, instruction: &Instruction) -> Result<()> {
        let [vertices, primitives] = instruction.first()?;
        let counts = [self.word(vertices)?, self.word(primitives)?];
        self.b.store(Op::SetMeshSize, 0, 0, &counts);
        Ok(())
    }

    /// `OpEmitMeshTasksEXT`, which also ends the shader.
    pub(super) fn dispatch_mesh(&mut self, instruction: &Instruction) -> Result<()> {
        self.ensure(self.module.interface.stage == Stage::Amplification, "only a task shader starts mesh groups")?;
        let [x, y, z] = instruction.first()?;
        let groups = [self.word(x)?, self.word(y)?, self.word(z)?];
        instruction.from(3).iter().try_for_each(|&payload| self.payload(payload).map(drop))?;
        let groups = self.b.compose(&groups);
        self.b.store(Op::DispatchMesh, 0, 0, &[groups]);
        self.b.ret();
        Ok(())
    }

    /// Stores a leaf of a vertex or a primitive. Any thread may write any of those, so it cannot wait for the end.
    pub(super) fn store_mesh_output(&mut self, pointer: Pointer, mut value: Operand) -> Result<()> {
        self.ensure(pointer.outer.is_some(), "a mesh shader's output is not an array")?;
        if self.b.type_of(value).scalar() == Scalar::Bool {
            let [one, zero] = [1, 0].map(|word| self.b.u32(word));
            value = self.b.select(value, one, zero);
        }
        let index = self.total(pointer.position);
        for port in self.ports_at(pointer)? {
            let (op, element, first_lane, operands) = match port.builtin {
                Some(
                    BuiltIn::PrimitivePointIndicesEXT
                    | BuiltIn::PrimitiveLineIndicesEXT
                    | BuiltIn::PrimitiveTriangleIndicesEXT,
                ) => (Op::StoreIndices, 0, 0, [pointer.outer, value]),
                _ => {
                    let place = self.place(pointer.variable, &port)?;
                    let op = if place.is_patch { Op::StorePrimitive } else { Op::StoreVertex };
                    (op, place.element, place.first_lane, [value, pointer.outer])
                }
            };
            let is_this_port = self.b.binary_int(Op::IEq, index, port.index.into());
            for first in 0..if pointer.lane.is_some() { port.ty.lanes() } else { 1 } {
                let is_this_lane = pointer.lane.get().map(|lane| self.b.binary_int(Op::IEq, lane, first as u64));
                let is_meant = is_this_lane.map_or(is_this_port, |it| self.b.binary(Op::And, is_this_port, it));
                let mask = self.b.type_of(value).lane_mask() << (first_lane + first);
                self.store_if(is_meant, op, element, mask, &operands);
            }
        }
        Ok(())
    }

    fn store_if(&mut self, condition: Operand, op: Op, element: u32, mask: u8, operands: &[Operand]) {
        match self.b.function().constant_splat(condition) {
            Some(0) => {}
            Some(_) => self.b.store(op, element, mask, operands),
            None => {
                self.b.begin_if(condition, Hint::None);
                self.b.store(op, element, mask, operands);
                self.b.end();
            }
        }
    }
}
