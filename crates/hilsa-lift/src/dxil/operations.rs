//! Calls of `dx.op.*`: their arguments, and which file lifts which.

use super::values::{Meaning, Value};
use super::{Lifter, arithmetic, buffers, rays, textures, waves};
use crate::Result;
use hilsa_formats::dxil::{NONE, Operation as Dx, ValueId, ValueKind};
use hilsa_ir::{Barrier, Builtin, Hint, Inst, Op, Operand, ResourceFlags, Scalar, Stage, Type};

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
            return if is_note { Ok(Value::default()) } else { self.call(function, arguments) };
        }
        let Some(code) = arguments.first().and_then(|&code| source.number(code)) else {
            return self.malformed("the code of an operation is not a constant");
        };
        let Some(operation) = Dx::from_code(code as u32) else {
            return self.unsupported(format_args!("DXIL operation {code}"));
        };
        (self.arguments, self.result) = (&arguments[1..], result);
        self.operation(operation)
    }

    fn operation(&mut self, operation: Dx) -> Result<Value> {
        let nothing = |()| Value::default();
        match operation {
            Dx::LoadInput => self.load_input().map(Value::from),
            Dx::StoreOutput => self.store_element(Op::StoreOutput).map(nothing),
            Dx::StorePatchConstant => self.store_element(Op::StorePatch).map(nothing),
            Dx::StoreVertexOutput => self.store_element(Op::StoreVertex).map(nothing),
            Dx::StorePrimitiveOutput => self.store_element(Op::StorePrimitive).map(nothing),
            Dx::EvalSnapped => self.evaluate_snapped().map(Value::from),
            Dx::EvalCentroid => self.load_element(Op::EvalCentroid, &[]).map(Value::from),
            Dx::LoadPatchConstant => self.load_element(Op::LoadPatch, &[]).map(Value::from),
            Dx::EvalSampleIndex => self.load_element_at(Op::EvalSample),
            Dx::LoadOutputControlPoint => self.load_element_at(Op::LoadOutput),
            Dx::AttributeAtVertex => self.load_element_at(Op::LoadInput),
            Dx::CreateHandle => self.create_handle(),
            Dx::CreateHandleForLib => self.value(self.argument(0)?),
            Dx::AnnotateHandle => self.annotate_handle(),
            Dx::CreateHandleFromBinding => self.create_handle_from_binding(),
            Dx::CreateHandleFromHeap => self.create_handle_from_heap(),
            Dx::Barrier
            | Dx::Discard
            | Dx::EmitStream
            | Dx::CutStream
            | Dx::EmitThenCutStream
            | Dx::SetMeshOutputCounts
            | Dx::EmitIndices
            | Dx::DispatchMesh => self.stage_statement(operation).map(nothing),
            Dx::BarrierByMemoryType | Dx::BarrierByMemoryHandle => self.scoped_barrier(operation).map(nothing),
            Dx::GetMeshPayload => {
                self.ensure_stage(&[Stage::Mesh])?;
                self.result_is_used()?;
                Ok(self.payload(self.pointee(self.result)?, ResourceFlags::MESH_PAYLOAD)?.0)
            }
            Dx::CycleCounterLegacy => {
                Ok(Value::new(Meaning::Parts, self.b.emit(Inst::new(Op::CycleCounter, Scalar::U32.vector(2)), &[])))
            }
            Dx::IsHelperLane => Ok(self.b.emit(Inst::new(Op::IsHelper, Type::BOOL), &[]).into()),
            Dx::WriteSamplerFeedback
            | Dx::WriteSamplerFeedbackBias
            | Dx::WriteSamplerFeedbackLevel
            | Dx::WriteSamplerFeedbackGrad => self.unsupported("sampler feedback, which Vulkan lacks,"),
            _ if arithmetic::lifts(operation) => self.arithmetic(operation),
            _ if buffers::lifts(operation) => self.buffer_operation(operation),
            _ if textures::lifts(operation) => self.texture_operation(operation),
            _ if waves::lifts(operation) => self.wave_operation(operation),
            _ if rays::lifts(operation) => self.ray_operation(operation),
            _ => self.system_value(operation).map(Value::from),
        }
    }

    /// Loads an element at the sample, control point or vertex that the last argument names.
    fn load_element_at(&mut self, op: Op) -> Result<Value> {
        let which = self.u32(3)?;
        self.load_element(op, &[which]).map(Value::from)
    }

    fn system_value(&mut self, operation: Dx) -> Result<Operand> {
        use Stage::*;
        const GROUPS: &[Stage] = &[Compute, Mesh, Amplification];
        let (builtin, stages): (_, &[_]) = match operation {
            Dx::SampleIndex => (Builtin::SampleIndex, &[Pixel]),
            Dx::Coverage => (Builtin::InputCoverage, &[Pixel]),
            Dx::InnerCoverage => (Builtin::InnerCoverage, &[Pixel]),
            Dx::ThreadId => (Builtin::DispatchThreadId, GROUPS),
            Dx::GroupId => (Builtin::GroupId, GROUPS),
            Dx::ThreadIdInGroup => (Builtin::GroupThreadId, GROUPS),
            Dx::FlattenedThreadIdInGroup => (Builtin::GroupIndex, GROUPS),
            Dx::GSInstanceID => (Builtin::GsInstanceId, &[Geometry]),
            Dx::DomainLocation => (Builtin::DomainLocation, &[Domain]),
            Dx::OutputControlPointID => (Builtin::OutputControlPointId, &[Hull]),
            Dx::PrimitiveID => (Builtin::PrimitiveId, &[Hull, Domain, Geometry, Pixel]),
            Dx::WaveGetLaneIndex => return Ok(self.b.builtin(Builtin::WaveLaneIndex)),
            Dx::WaveGetLaneCount => return Ok(self.b.builtin(Builtin::WaveLaneCount)),
            Dx::StartVertexLocation => (Builtin::BaseVertex, &[Vertex]),
            Dx::StartInstanceLocation => (Builtin::BaseInstance, &[Vertex]),
            Dx::ViewID => (Builtin::ViewId, &[Vertex, Hull, Domain, Geometry, Pixel, Mesh]),
            _ => return self.unsupported(format_args!("DXIL operation {} ({operation:?})", operation.code())),
        };
        self.ensure_stage(stages)?;
        let value = self.b.builtin(builtin);
        self.chosen_lane(value, 0)
    }

    fn stage_statement(&mut self, operation: Dx) -> Result<()> {
        match operation {
            Dx::Barrier => self.b.store(Op::Barrier, self.known(0)? & 15, 0, &[]),
            Dx::Discard => {
                self.ensure_stage(&[Stage::Pixel])?;
                let condition = self.typed(0, Type::BOOL)?;
                self.b.demote_if(condition);
            }
            Dx::EmitStream | Dx::CutStream | Dx::EmitThenCutStream => {
                self.ensure_stage(&[Stage::Geometry])?;
                let ops: &[_] = match operation {
                    Dx::EmitStream => &[Op::EmitVertex],
                    Dx::CutStream => &[Op::CutStrip],
                    _ => &[Op::EmitVertex, Op::CutStrip],
                };
                let stream = self.known(0)? & 3;
                ops.iter().for_each(|&op| self.b.store(op, stream, 0, &[]));
            }
            Dx::SetMeshOutputCounts | Dx::EmitIndices => {
                self.ensure_stage(&[Stage::Mesh])?;
                let corners = self.module.interface.properties.output_topology.corners();
                let (op, lanes) =
                    if operation == Dx::EmitIndices { (Op::StoreIndices, corners) } else { (Op::SetMeshSize, 1) };
                let operands = [self.u32(0)?, self.vector(1, lanes, Scalar::U32)?];
                self.b.store(op, 0, if op == Op::StoreIndices { (1 << lanes) - 1 } else { 0 }, &operands);
            }
            _ => self.dispatch_mesh()?,
        }
        Ok(())
    }

    fn scoped_barrier(&mut self, operation: Dx) -> Result<()> {
        let memory = if operation == Dx::BarrierByMemoryType { self.known(0)? } else { Barrier::UAV_MEMORY };
        let barrier = Barrier::scoped(memory, self.known(1)?, self.module.interface.stage);
        if !barrier.is_empty() {
            self.b.store(Op::Barrier, barrier.bits(), 0, &[]);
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
