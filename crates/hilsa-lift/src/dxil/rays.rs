//! Ray-tracing pipelines and ray queries.
//!
//! A query's handle is a `u32`: its number above the 16 bits of its constant flags.

use super::Lifter;
use super::resources::Bound;
use super::values::Value;
use crate::Result;
use hilsa_formats::dxil::{Function, Operation as Dx};
use hilsa_ir::{Inst, Op, Operand, QueryStep, RayValue, ResourceFlags, ResourceKind, Scalar, Stage, Type};

const QUERY_SHIFT: u32 = 16;

const HITS: &[Stage] = &[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit];
const RAYS: &[Stage] = &[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit, Stage::Miss];
const ALL: &[Stage] =
    &[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss, Stage::Callable, Stage::Intersection, Stage::AnyHit];

fn pipeline_value(operation: Dx) -> Option<(RayValue, &'static [Stage])> {
    use RayValue::*;
    Some(match operation {
        Dx::InstanceID => (InstanceId, HITS),
        Dx::InstanceIndex => (InstanceIndex, HITS),
        Dx::HitKind => (HitKind, &HITS[1..]),
        Dx::RayFlags => (Flags, RAYS),
        Dx::DispatchRaysIndex => (LaunchId, ALL),
        Dx::DispatchRaysDimensions => (LaunchSize, ALL),
        Dx::WorldRayOrigin => (WorldOrigin, RAYS),
        Dx::WorldRayDirection => (WorldDirection, RAYS),
        Dx::ObjectRayOrigin => (ObjectOrigin, HITS),
        Dx::ObjectRayDirection => (ObjectDirection, HITS),
        Dx::ObjectToWorld => (ObjectToWorld, HITS),
        Dx::WorldToObject => (WorldToObject, HITS),
        Dx::RayTMin => (LeastT, RAYS),
        Dx::RayTCurrent => (T, RAYS),
        Dx::PrimitiveIndex => (PrimitiveIndex, HITS),
        Dx::GeometryIndex => (GeometryIndex, HITS),
        _ => return None,
    })
}

/// What is asked of a query, and whether of its committed hit.
fn query_value(operation: Dx) -> Option<(RayValue, bool)> {
    use RayValue::*;
    Some(match operation {
        Dx::RayQueryCommittedStatus => (HitType, true),
        Dx::RayQueryCandidateType => (HitType, false),
        Dx::RayQueryCandidateObjectToWorld3x4 => (ObjectToWorld, false),
        Dx::RayQueryCandidateWorldToObject3x4 => (WorldToObject, false),
        Dx::RayQueryCommittedObjectToWorld3x4 => (ObjectToWorld, true),
        Dx::RayQueryCommittedWorldToObject3x4 => (WorldToObject, true),
        Dx::RayQueryCandidateProceduralPrimitiveNonOpaque => (IsOpaqueBox, false),
        Dx::RayQueryCandidateTriangleFrontFace => (IsFrontFace, false),
        Dx::RayQueryCommittedTriangleFrontFace => (IsFrontFace, true),
        Dx::RayQueryCandidateTriangleBarycentrics => (Barycentrics, false),
        Dx::RayQueryCommittedTriangleBarycentrics => (Barycentrics, true),
        Dx::RayQueryRayFlags => (Flags, false),
        Dx::RayQueryWorldRayOrigin => (WorldOrigin, false),
        Dx::RayQueryWorldRayDirection => (WorldDirection, false),
        Dx::RayQueryRayTMin => (LeastT, false),
        Dx::RayQueryCandidateTriangleRayT => (T, false),
        Dx::RayQueryCommittedRayT => (T, true),
        Dx::RayQueryCandidateInstanceIndex => (InstanceIndex, false),
        Dx::RayQueryCandidateInstanceID => (InstanceId, false),
        Dx::RayQueryCandidateGeometryIndex => (GeometryIndex, false),
        Dx::RayQueryCandidatePrimitiveIndex => (PrimitiveIndex, false),
        Dx::RayQueryCandidateObjectRayOrigin => (ObjectOrigin, false),
        Dx::RayQueryCandidateObjectRayDirection => (ObjectDirection, false),
        Dx::RayQueryCommittedInstanceIndex => (InstanceIndex, true),
        Dx::RayQueryCommittedInstanceID => (InstanceId, true),
        Dx::RayQueryCommittedGeometryIndex => (GeometryIndex, true),
        Dx::RayQueryCommittedPrimitiveIndex => (PrimitiveIndex, true),
        Dx::RayQueryCommittedObjectRayOrigin => (ObjectOrigin, true),
        Dx::RayQueryCommittedObjectRayDirection => (ObjectDirection, true),
        Dx::RayQueryCandidateInstanceContributionToHitGroupIndex => (HitGroupContribution, false),
        Dx::RayQueryCommittedInstanceContributionToHitGroupIndex => (HitGroupContribution, true),
        _ => return None,
    })
}

/// Whether this file lifts the operation.
pub(super) fn lifts(operation: Dx) -> bool {
    pipeline_value(operation).is_some()
        || query_value(operation).is_some()
        || matches!(
            operation,
            Dx::IgnoreHit
                | Dx::AcceptHitAndEndSearch
                | Dx::TraceRay
                | Dx::ReportHit
                | Dx::CallShader
                | Dx::AllocateRayQuery
                | Dx::RayQueryTraceRayInline
                | Dx::RayQueryProceed
                | Dx::RayQueryAbort
                | Dx::RayQueryCommitNonOpaqueTriangleHit
                | Dx::RayQueryCommitProceduralPrimitiveHit
                | Dx::AllocateRayQuery2
        )
}

impl Lifter<'_> {
    pub fn receive_ray_arguments(&mut self, function: &Function) -> Result<()> {
        let payload = ResourceFlags::RAY_PAYLOAD | ResourceFlags::INCOMING;
        let kinds: &[_] = match self.module.interface.stage {
            Stage::AnyHit | Stage::ClosestHit => &[payload, ResourceFlags::HIT_ATTRIBUTES],
            Stage::Miss => &[payload],
            Stage::Callable => &[ResourceFlags::CALLABLE_DATA | ResourceFlags::INCOMING],
            _ => &[],
        };
        for (argument, &flags) in function.values.clone().zip(kinds) {
            if matches!(self.source.value(argument).kind, hilsa_formats::dxil::ValueKind::Argument(_)) {
                let (pointer, _) = self.payload(self.pointee(argument)?, flags)?;
                self.define(argument, pointer)?;
            }
        }
        Ok(())
    }

    pub fn ray_operation(&mut self, operation: Dx) -> Result<Value> {
        if let Some((value, stages)) = pipeline_value(operation) {
            self.ensure_stage(stages)?;
            return self.ray_value(value, Operand::NONE, false).map(Value::from);
        }
        match operation {
            Dx::IgnoreHit | Dx::AcceptHitAndEndSearch => {
                self.ensure_stage(&[Stage::AnyHit])?;
                self.b.store(Op::EndHit, u32::from(operation == Dx::AcceptHitAndEndSearch), 0, &[]);
            }
            Dx::TraceRay => {
                self.ensure_stage(&ALL[..3])?;
                let shaders = [self.u32(3)?, self.u32(4)?, self.u32(5)?];
                let operands = [&self.ray(0, 6)?[..], &shaders].concat();
                self.pass_payload(Op::TraceRay, operands, 14, ResourceFlags::RAY_PAYLOAD)?;
            }
            Dx::ReportHit => return self.report_hit().map(Value::from),
            Dx::CallShader => {
                self.ensure_stage(&ALL[..4])?;
                let shader = self.u32(0)?;
                self.pass_payload(Op::CallShader, vec![shader], 1, ResourceFlags::CALLABLE_DATA)?;
            }
            Dx::AllocateRayQuery | Dx::AllocateRayQuery2 => {
                let (flags, count) =
                    (self.known(0)? & ((1 << QUERY_SHIFT) - 1), self.module.interface.properties.ray_queries);
                self.ensure(count >> QUERY_SHIFT == 0, "there are too many ray queries")?;
                self.module.interface.properties.ray_queries += 1;
                return Ok(self.b.u32(count << QUERY_SHIFT | flags).into());
            }
            _ => return self.query_operation(operation),
        }
        Ok(Value::default())
    }

    /// The operands that [`Op::TraceRay`] and [`Op::QueryBegin`] share, from the arguments at two places.
    fn ray(&mut self, structure: usize, origin: usize) -> Result<[Operand; 7]> {
        let Bound { handle, kind: ResourceKind::AccelerationStructure, .. } = self.handle(structure)? else {
            return self.wrong_resource();
        };
        let (flags, mask) = (self.u32(structure + 1)?, self.u32(structure + 2)?);
        let (start, direction) = (self.vector(origin, 3, Scalar::F32)?, self.vector(origin + 4, 3, Scalar::F32)?);
        Ok([handle, flags, mask, start, self.f32(origin + 3)?, direction, self.f32(origin + 7)?])
    }

    /// Copies a variable into a payload and back, so that the variable itself can become values.
    fn pass_payload(
        &mut self,
        op: Op,
        mut operands: Vec<Operand>,
        argument: usize,
        flags: ResourceFlags,
    ) -> Result<()> {
        let argument = self.argument(argument)?;
        let (variable, ty) = (self.value(argument)?, self.pointee(argument)?);
        let (payload, resource) = self.payload(ty, flags)?;
        self.copy(variable, payload, ty)?;
        operands.push(self.b.handle(&self.module.interface, resource, Operand::NONE, false));
        self.b.store(op, 0, 0, &operands);
        self.copy(payload, variable, ty)
    }

    fn report_hit(&mut self) -> Result<Operand> {
        self.ensure_stage(&[Stage::Intersection])?;
        let (operands, argument) = ([self.f32(0)?, self.u32(1)?], self.argument(2)?);
        let (variable, ty) = (self.value(argument)?, self.pointee(argument)?);
        let (attributes, _) = self.payload(ty, ResourceFlags::HIT_ATTRIBUTES)?;
        self.copy(variable, attributes, ty)?;
        Ok(self.b.emit(Inst::new(Op::ReportHit, Type::BOOL), &operands))
    }

    fn query_operation(&mut self, operation: Dx) -> Result<Value> {
        let handle = self.u32(0)?;
        let query = self.b.binary_int(Op::UShr, handle, QUERY_SHIFT.into());
        if let Some((value, is_committed)) = query_value(operation) {
            let answer = self.ray_value(value, query, is_committed)?;
            return Ok(if value == RayValue::IsOpaqueBox { self.b.unary(Op::Not, answer) } else { answer }.into());
        }
        match operation {
            Dx::RayQueryTraceRayInline => {
                let [structure, flags, mask, origin, least, direction, most] = self.ray(1, 4)?;
                let constant_flags = self.b.binary_int(Op::And, handle, (1 << QUERY_SHIFT) - 1);
                let flags = self.b.binary(Op::Or, flags, constant_flags);
                self.b.store(Op::QueryBegin, 0, 0, &[structure, flags, mask, origin, least, direction, most, query]);
            }
            Dx::RayQueryProceed => {
                return Ok(self
                    .b
                    .emit(
                        Inst::new(Op::QueryStep, Type::BOOL).with_imm(QueryStep::Proceed as u32),
                        &[query, Operand::NONE],
                    )
                    .into());
            }
            Dx::RayQueryAbort => self.b.store(Op::QueryStep, QueryStep::Abort as u32, 0, &[query, Operand::NONE]),
            Dx::RayQueryCommitNonOpaqueTriangleHit => {
                self.b.store(Op::QueryStep, QueryStep::CommitTriangle as u32, 0, &[query, Operand::NONE])
            }
            _ => self.f32(1).map(|t| self.b.store(Op::QueryStep, QueryStep::CommitBox as u32, 0, &[query, t]))?,
        }
        Ok(Value::default())
    }

    fn ray_value(&mut self, value: RayValue, query: Operand, is_committed: bool) -> Result<Operand> {
        let first = usize::from(query.is_some());
        let is_matrix = matches!(value, RayValue::ObjectToWorld | RayValue::WorldToObject);
        let column = if is_matrix { self.known(first + 1)? as u8 & 3 } else { 0 };
        let inst =
            Inst::new(Op::RayValue, value.ty()).with_imm(value as u32).with_mask(column << 1 | u8::from(is_committed));
        let lanes = self.b.emit(inst, &[query]);
        self.chosen_lane(lanes, first)
    }
}
