//! Calls of `dx.op.*`: their arguments, and which file lifts which. The numbers are those of `DXIL::OpCode`.

use super::Lifter;
use super::values::{Shape, Value};
use crate::Result;
use hilsa_formats::dxil::{NONE, ValueId, ValueKind};
use hilsa_ir::{Builtin, Hint, Inst, Op, Operand, ResourceFlags, Scalar, Stage, Topology, Type};

impl<'a> Lifter<'a> {
    pub fn any_call(&mut self, callee: ValueId, arguments: &'a [ValueId], result: ValueId) -> Result<Value> {
        let source = self.source;
        let ValueKind::Function(index) = source.value(callee).kind else {
            return self.unsupported("a call through a pointer");
        };
        let function = &source.functions[index as usize];
        let name = &source[function.name];
        if !name.starts_with(b"dx.op.") {
            let is_note =
                name.starts_with(b"llvm.lifetime.") || name.starts_with(b"llvm.dbg.") || name == b"llvm.donothing";
            return if is_note { Ok(Value::default()) } else { self.call(function, arguments, result) };
        }
        let Some(code) = arguments.first().and_then(|&code| source.number(code)) else {
            return self.malformed("the code of an operation is not a constant");
        };
        (self.arguments, self.result) = (&arguments[1..], result);
        self.operation(code as u32)
    }

    fn operation(&mut self, code: u32) -> Result<Value> {
        let nothing = |()| Value::default();
        match code {
            4 => self.load_input().map(Value::from),
            5 => self.store_element(Op::StoreOutput).map(nothing),
            106 => self.store_element(Op::StorePatch).map(nothing),
            171 => self.store_element(Op::StoreVertex).map(nothing),
            172 => self.store_element(Op::StorePrimitive).map(nothing),
            87 => self.evaluate_snapped().map(Value::from),
            89 => self.load_element(Op::EvalCentroid, &[]).map(Value::from),
            104 => self.load_element(Op::LoadPatch, &[]).map(Value::from),
            88 | 103 | 137 => {
                let (op, which) = (
                    if code == 88 {
                        Op::EvalSample
                    } else if code == 103 {
                        Op::LoadOutput
                    } else {
                        Op::LoadInput
                    },
                    self.u32(3)?,
                );
                self.load_element(op, &[which]).map(Value::from)
            }
            6..=56 | 83..=86 | 101 | 102 | 124..=134 | 162..=164 | 219 | 220 => self.arithmetic(code),
            57 => self.create_handle(),
            160 => self.value(self.argument(0)?),
            216 => self.annotate_handle(),
            217 => self.create_handle_from_binding(),
            218 => self.create_handle_from_heap(),
            58 | 59 | 68..=70 | 78 | 79 | 139 | 140 => self.buffer_operation(code),
            60..=67 | 71..=77 | 81 | 223..=225 | 254 | 255 => self.texture_operation(code),
            110 | 113..=123 | 135 | 136 | 165..=167 | 222 => self.wave_operation(code),
            141..=159 | 161 | 178..=215 | 258 => self.ray_operation(code),
            80 | 82 | 97..=99 | 168 | 169 | 173 => self.stage_statement(code).map(nothing),
            170 => {
                self.ensure_stage(&[Stage::Mesh])?;
                self.result_is_used()?;
                Ok(self.payload(self.pointee(self.result)?, ResourceFlags::MESH_PAYLOAD)?.0)
            }
            109 => Ok(Value::new(Shape::Parts, self.b.emit(Inst::new(Op::CycleCounter, Scalar::U32.vector(2)), &[]))),
            221 => Ok(self.b.emit(Inst::new(Op::IsHelper, Type::BOOL), &[]).into()),
            174..=177 => self.unsupported("sampler feedback, which Vulkan lacks,"),
            _ => self.system_value(code).map(Value::from),
        }
    }

    fn system_value(&mut self, code: u32) -> Result<Operand> {
        use Stage::*;
        const GROUPS: &[Stage] = &[Compute, Mesh, Amplification];
        let (builtin, stages): (_, &[_]) = match code {
            90 => (Builtin::SampleIndex, &[Pixel]),
            91 => (Builtin::InputCoverage, &[Pixel]),
            92 => (Builtin::InnerCoverage, &[Pixel]),
            93 => (Builtin::DispatchThreadId, GROUPS),
            94 => (Builtin::GroupId, GROUPS),
            95 => (Builtin::GroupThreadId, GROUPS),
            96 => (Builtin::GroupIndex, GROUPS),
            100 => (Builtin::GsInstanceId, &[Geometry]),
            105 => (Builtin::DomainLocation, &[Domain]),
            107 => (Builtin::OutputControlPointId, &[Hull]),
            108 => (Builtin::PrimitiveId, &[Hull, Domain, Geometry, Pixel]),
            111 => return Ok(self.b.builtin(Builtin::WaveLaneIndex)),
            112 => return Ok(self.b.builtin(Builtin::WaveLaneCount)),
            138 => (Builtin::ViewId, &[Vertex, Hull, Domain, Geometry, Pixel, Mesh]),
            _ => return self.unsupported(format_args!("DXIL operation {code}")),
        };
        self.ensure_stage(stages)?;
        let value = self.b.builtin(builtin);
        self.chosen_lane(value, 0)
    }

    fn stage_statement(&mut self, code: u32) -> Result<()> {
        match code {
            80 => self.b.store(Op::Barrier, self.known(0)? & 15, 0, &[]),
            82 => {
                self.ensure_stage(&[Stage::Pixel])?;
                let condition = self.typed(0, Type::BOOL)?;
                self.b.demote_if(condition);
            }
            97..=99 => {
                self.ensure_stage(&[Stage::Geometry])?;
                let ops: &[_] =
                    [&[Op::EmitVertex][..], &[Op::CutStrip], &[Op::EmitVertex, Op::CutStrip]][code as usize - 97];
                let stream = self.known(0)? & 3;
                ops.iter().for_each(|&op| self.b.store(op, stream, 0, &[]));
            }
            168 | 169 => {
                self.ensure_stage(&[Stage::Mesh])?;
                let corners = if self.module.interface.properties.output_topology == Topology::Lines { 2 } else { 3 };
                let operands = [self.u32(0)?, self.vector(1, if code == 168 { 1 } else { corners }, Scalar::U32)?];
                self.b.store(if code == 168 { Op::SetMeshSize } else { Op::StoreIndices }, 0, 0, &operands);
            }
            _ => self.dispatch_mesh()?,
        }
        Ok(())
    }

    fn dispatch_mesh(&mut self) -> Result<()> {
        self.ensure_stage(&[Stage::Amplification])?;
        let (groups, argument) = (self.vector(0, 3, Scalar::U32)?, self.argument(3)?);
        let (pointer, ty) = (self.value(argument)?, self.pointee(argument)?);
        if let Some(resource) = self.whole_shared(pointer) {
            self.module.interface.resources[resource.0 as usize].flags |= ResourceFlags::MESH_PAYLOAD;
        } else {
            // The first thread's payload stands for the group.
            let ((payload, _), thread) =
                (self.payload(ty, ResourceFlags::MESH_PAYLOAD)?, self.b.builtin(Builtin::GroupIndex));
            let is_first = self.b.binary_int(Op::IEq, thread, 0);
            self.b.begin_if(is_first, Hint::None);
            self.copy(pointer, payload, ty)?;
            self.b.end();
        }
        self.b.store(Op::DispatchMesh, 0, 0, &[groups]);
        Ok(())
    }

    pub fn ensure_stage(&self, stages: &[Stage]) -> Result<()> {
        self.ensure(stages.contains(&self.module.interface.stage), "an operation belongs to another stage")
    }

    #[inline]
    pub fn argument(&self, index: usize) -> Result<ValueId> {
        self.arguments.get(index).map_or_else(|| self.malformed("an operation has too few arguments"), |&id| Ok(id))
    }

    pub fn is_undefined(&self, index: usize) -> bool {
        self.arguments.get(index).is_none_or(|&id| matches!(self.source.value(id).kind, ValueKind::Undefined))
    }

    pub fn known(&self, index: usize) -> Result<u32> {
        let number = self.source.number(self.argument(index)?);
        number.map_or_else(
            || self.malformed(format!("argument {} of an operation is not a constant", index + 1)),
            |it| Ok(it as u32),
        )
    }

    /// An argument of any one-lane type.
    pub fn scalar(&mut self, index: usize) -> Result<Operand> {
        let value = self.number(self.argument(index)?)?;
        self.ensure(value.lanes() == 1, "an argument is a vector").map(|()| value)
    }

    pub fn scalar_as(&mut self, index: usize, to: Scalar, is_signed: bool) -> Result<Operand> {
        self.scalar(index)?;
        let value = self.extended(self.argument(index)?, is_signed)?;
        self.adapted(value, to, is_signed)
    }

    pub fn typed(&mut self, index: usize, ty: Type) -> Result<Operand> {
        let value = self.number(self.argument(index)?)?;
        if self.b.type_of(value) == ty {
            Ok(value)
        } else {
            self.malformed(format!("argument {} of an operation is not of type {ty}", index + 1))
        }
    }

    pub fn u32(&mut self, index: usize) -> Result<Operand> {
        self.typed(index, Type::U32)
    }

    pub fn f32(&mut self, index: usize) -> Result<Operand> {
        self.typed(index, Type::F32)
    }

    /// `count` arguments side by side.
    pub fn vector(&mut self, first: usize, count: usize, scalar: Scalar) -> Result<Operand> {
        let mut lanes = [Operand::NONE; 4];
        for (lane, index) in lanes.iter_mut().zip(first..first + count) {
            *lane = self.typed(index, scalar.vector(1))?;
        }
        Ok(self.b.compose(&lanes[..count]))
    }

    /// The lane of a vector that an argument names. A scalar needs no such argument.
    pub fn chosen_lane(&mut self, value: Operand, argument: usize) -> Result<Operand> {
        if value.lanes() == 1 {
            return Ok(value);
        }
        let lane = self.index(self.argument(argument)?)?;
        Ok(self.lane_at(value, lane))
    }

    pub fn result_is_used(&self) -> Result<()> {
        self.ensure(self.result != NONE, "an operation is declared without its result")
    }

    /// The type of the result or, if that is a struct, of its first member.
    pub fn result_type(&self) -> Result<Type> {
        self.result_is_used()?;
        let ty = self.source.value(self.result).ty;
        let number = self.number_type(self.source.part(ty, 0).unwrap_or(ty))?;
        Ok(number.with_lanes(1))
    }
}
