//! Ray-tracing pipelines and ray queries.

use super::function::{Lanes, Translator, one};
use super::types::scalar_type;
use crate::Result;
use hilsa_formats::dxil::assembly::{Ty, Val};
use hilsa_formats::dxil::{Binary, Opcode, Operation as Dx, Predicate};
use hilsa_ir::{Function, Inst, Op, Operand, QueryStep, RayValue, ResourceFlags};

/// The operations that ask a pipeline, a query's candidate and its committed hit for a value.
fn operations(value: RayValue) -> [Dx; 3] {
    use Dx::*;
    match value {
        RayValue::LaunchId => [DispatchRaysIndex; 3],
        RayValue::LaunchSize => [DispatchRaysDimensions; 3],
        RayValue::WorldOrigin => [WorldRayOrigin, RayQueryWorldRayOrigin, RayQueryWorldRayOrigin],
        RayValue::WorldDirection => [WorldRayDirection, RayQueryWorldRayDirection, RayQueryWorldRayDirection],
        RayValue::ObjectOrigin => [ObjectRayOrigin, RayQueryCandidateObjectRayOrigin, RayQueryCommittedObjectRayOrigin],
        RayValue::ObjectDirection => {
            [ObjectRayDirection, RayQueryCandidateObjectRayDirection, RayQueryCommittedObjectRayDirection]
        }
        RayValue::ObjectToWorld => {
            [ObjectToWorld, RayQueryCandidateObjectToWorld3x4, RayQueryCommittedObjectToWorld3x4]
        }
        RayValue::WorldToObject => {
            [WorldToObject, RayQueryCandidateWorldToObject3x4, RayQueryCommittedWorldToObject3x4]
        }
        RayValue::LeastT => [RayTMin, RayQueryRayTMin, RayQueryRayTMin],
        RayValue::T => [RayTCurrent, RayQueryCandidateTriangleRayT, RayQueryCommittedRayT],
        RayValue::Flags => [RayFlags, RayQueryRayFlags, RayQueryRayFlags],
        RayValue::HitKind => [HitKind; 3],
        RayValue::InstanceId => [InstanceID, RayQueryCandidateInstanceID, RayQueryCommittedInstanceID],
        RayValue::InstanceIndex => [InstanceIndex, RayQueryCandidateInstanceIndex, RayQueryCommittedInstanceIndex],
        RayValue::GeometryIndex => [GeometryIndex, RayQueryCandidateGeometryIndex, RayQueryCommittedGeometryIndex],
        RayValue::PrimitiveIndex => [PrimitiveIndex, RayQueryCandidatePrimitiveIndex, RayQueryCommittedPrimitiveIndex],
        RayValue::HitGroupContribution => {
            let candidate = RayQueryCandidateInstanceContributionToHitGroupIndex;
            [candidate, candidate, RayQueryCommittedInstanceContributionToHitGroupIndex]
        }
        RayValue::HitType => [RayQueryCandidateType, RayQueryCandidateType, RayQueryCommittedStatus],
        RayValue::IsOpaqueBox => [RayQueryCandidateProceduralPrimitiveNonOpaque; 3],
        RayValue::IsFrontFace => {
            [RayQueryCandidateTriangleFrontFace, RayQueryCandidateTriangleFrontFace, RayQueryCommittedTriangleFrontFace]
        }
        RayValue::Barycentrics => {
            let candidate = RayQueryCandidateTriangleBarycentrics;
            [candidate, candidate, RayQueryCommittedTriangleBarycentrics]
        }
    }
}

/// The flags that every ray of a query is sure to have. A driver makes better code when it is told.
fn constant_flags(function: &Function, query: u32) -> u32 {
    let begins = function.insts().iter().filter(|it| it.op == Op::QueryBegin).map(|it| function.args(it));
    let sure = |args: &[Operand]| {
        let terms = function.match_op(args[1], Op::Or).unwrap_or([args[1]; 2]);
        terms.iter().filter_map(|&it| function.constant_u32(it)).fold(0, |all, flags| all | flags)
    };
    let own = begins.filter(|args| function.constant_u32(args[7]).is_none_or(|it| it == query));
    own.map(sure).reduce(|a, b| a & b).unwrap_or(0)
}

impl Translator<'_> {
    /// The handle of the query that has this number.
    fn query(&mut self, number: Operand) -> Val {
        let (number, code) = (self.scalar(number), &mut self.code);
        code.is_in_prologue = true;
        for query in self.queries.len() as u32..self.shader.module.interface.properties.ray_queries.max(1) {
            let flags = code.i32(constant_flags(self.function, query));
            self.queries.push(code.read(Dx::AllocateRayQuery, Ty::VOID, Ty::I32, &[flags]));
        }
        code.is_in_prologue = false;
        if let Some(&known) = code.bits(number).and_then(|number| self.queries.get(number as usize)) {
            return known;
        }
        self.queries.iter().zip(0..).fold(self.queries[0], |others, (&query, own)| {
            let own = code.i32(own);
            let is_this = code.compare(Predicate::Eq, number, own);
            code.select(is_this, query, others)
        })
    }

    fn all_lanes(&mut self, operands: &[Operand]) -> Vec<Val> {
        operands.iter().flat_map(|&it| self.lanes(it)).collect()
    }

    pub fn ray_operation(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let (op, mut arguments, payload) = match inst.op {
            Op::RayValue => return Ok(self.ray_value(inst, args[0])),
            Op::TraceRay => {
                self.bound(args[0])?;
                let arguments = self.all_lanes(&[&args[..3], &args[7..10], &args[3..7]].concat());
                (Dx::TraceRay, arguments, Some(self.payload(Some(args[10]), ResourceFlags::RAY_PAYLOAD)?))
            }
            Op::CallShader => (
                Dx::CallShader,
                self.all_lanes(&args[..1]),
                Some(self.payload(Some(args[1]), ResourceFlags::CALLABLE_DATA)?),
            ),
            Op::ReportHit => {
                let attributes = self.payload(args.get(2).copied(), ResourceFlags::HIT_ATTRIBUTES)?;
                (Dx::ReportHit, self.all_lanes(&args[..2]), Some(attributes))
            }
            Op::EndHit => {
                self.code.act([Dx::IgnoreHit, Dx::AcceptHitAndEndSearch][inst.imm as usize], Ty::VOID, Ty::VOID, &[]);
                self.leave_function(Opcode::Unreachable);
                return Ok(Lanes::new());
            }
            Op::QueryBegin => {
                self.bound(args[0])?;
                (Dx::RayQueryTraceRayInline, [vec![self.query(args[7])], self.all_lanes(&args[..7])].concat(), None)
            }
            _ => {
                let op = match QueryStep::from_imm(inst.imm) {
                    QueryStep::Proceed => Dx::RayQueryProceed,
                    QueryStep::Abort => Dx::RayQueryAbort,
                    QueryStep::CommitTriangle => Dx::RayQueryCommitNonOpaqueTriangleHit,
                    QueryStep::CommitBox => Dx::RayQueryCommitProceduralPrimitiveHit,
                };
                (op, [vec![self.query(args[0])], self.all_lanes(&args[1..])].concat(), None)
            }
        };
        arguments.extend(payload);
        let result = if inst.ty.lanes() == 0 { Ty::VOID } else { Ty::I1 };
        Ok(one(self.code.act(op, payload.map_or(result, |it| self.code.pointee(it)), result, &arguments)))
    }

    fn ray_value(&mut self, inst: &Inst, query: Operand) -> Lanes {
        let (value, query) = (RayValue::from_imm(inst.imm), query.get().map(|it| self.query(it)));
        let op = operations(value)[if query.is_some() { 1 + usize::from(inst.mask & 1) } else { 0 }];
        let (code, ty) = (&mut self.code, scalar_type(inst.ty.scalar()));
        let lane = |lane: u32| {
            let mut arguments: Lanes = query.into_iter().collect();
            match value {
                RayValue::ObjectToWorld | RayValue::WorldToObject => {
                    arguments.extend([code.i32(lane), code.i8(u32::from(inst.mask) >> 1)])
                }
                _ => arguments.extend((inst.ty.lanes() > 1).then(|| code.i8(lane))),
            }
            let answer = code.read(op, ty, ty, &arguments);
            if value == RayValue::IsOpaqueBox { code.binary_int(Binary::Xor, answer, 1) } else { answer }
        };
        (0..inst.ty.lanes() as u32).map(lane).collect()
    }
}
