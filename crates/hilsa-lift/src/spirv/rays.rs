//! Ray-tracing stages and ray queries.

use super::declarations::Kind;
use super::values::{Leaves, Value};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{BuiltIn, Decoration, Op as Spv, StorageClass};
use hilsa_ir::{
    Inst, Op, Operand, QueryStep, RayValue, ResourceClass, ResourceFlags, ResourceKind, Scalar, Stage, Type,
};
use smallvec::smallvec;

const MOST_QUERIES: u32 = 1 << 16;

/// What marks the memory of a storage class that passes between stages.
pub(super) fn payload_flags(class: StorageClass) -> Option<ResourceFlags> {
    Some(match class {
        StorageClass::TaskPayloadWorkgroupEXT => ResourceFlags::MESH_PAYLOAD,
        StorageClass::RayPayloadKHR => ResourceFlags::RAY_PAYLOAD,
        StorageClass::IncomingRayPayloadKHR => ResourceFlags::RAY_PAYLOAD | ResourceFlags::INCOMING,
        StorageClass::CallableDataKHR => ResourceFlags::CALLABLE_DATA,
        StorageClass::IncomingCallableDataKHR => ResourceFlags::CALLABLE_DATA | ResourceFlags::INCOMING,
        StorageClass::HitAttributeKHR => ResourceFlags::HIT_ATTRIBUTES,
        _ => return None,
    })
}

/// What a built-in is in a ray-tracing stage.
pub(super) fn pipeline_value(builtin: BuiltIn) -> Option<RayValue> {
    Some(match builtin {
        BuiltIn::LaunchIdKHR => RayValue::LaunchId,
        BuiltIn::LaunchSizeKHR => RayValue::LaunchSize,
        BuiltIn::WorldRayOriginKHR => RayValue::WorldOrigin,
        BuiltIn::WorldRayDirectionKHR => RayValue::WorldDirection,
        BuiltIn::ObjectRayOriginKHR => RayValue::ObjectOrigin,
        BuiltIn::ObjectRayDirectionKHR => RayValue::ObjectDirection,
        BuiltIn::ObjectToWorldKHR => RayValue::ObjectToWorld,
        BuiltIn::WorldToObjectKHR => RayValue::WorldToObject,
        BuiltIn::RayTminKHR => RayValue::LeastT,
        BuiltIn::RayTmaxKHR | BuiltIn::HitTNV => RayValue::T,
        BuiltIn::IncomingRayFlagsKHR => RayValue::Flags,
        BuiltIn::HitKindKHR => RayValue::HitKind,
        BuiltIn::InstanceCustomIndexKHR => RayValue::InstanceId,
        BuiltIn::InstanceId => RayValue::InstanceIndex,
        BuiltIn::RayGeometryIndexKHR => RayValue::GeometryIndex,
        BuiltIn::PrimitiveId => RayValue::PrimitiveIndex,
        _ => return None,
    })
}

fn query_value(op: Spv) -> Option<RayValue> {
    Some(match op {
        Spv::RayQueryGetWorldRayOriginKHR => RayValue::WorldOrigin,
        Spv::RayQueryGetWorldRayDirectionKHR => RayValue::WorldDirection,
        Spv::RayQueryGetRayTMinKHR => RayValue::LeastT,
        Spv::RayQueryGetRayFlagsKHR => RayValue::Flags,
        Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR => RayValue::IsOpaqueBox,
        Spv::RayQueryGetIntersectionObjectRayOriginKHR => RayValue::ObjectOrigin,
        Spv::RayQueryGetIntersectionObjectRayDirectionKHR => RayValue::ObjectDirection,
        Spv::RayQueryGetIntersectionObjectToWorldKHR => RayValue::ObjectToWorld,
        Spv::RayQueryGetIntersectionWorldToObjectKHR => RayValue::WorldToObject,
        Spv::RayQueryGetIntersectionTKHR => RayValue::T,
        Spv::RayQueryGetIntersectionInstanceCustomIndexKHR => RayValue::InstanceId,
        Spv::RayQueryGetIntersectionInstanceIdKHR => RayValue::InstanceIndex,
        Spv::RayQueryGetIntersectionGeometryIndexKHR => RayValue::GeometryIndex,
        Spv::RayQueryGetIntersectionPrimitiveIndexKHR => RayValue::PrimitiveIndex,
        Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => RayValue::HitGroupContribution,
        Spv::RayQueryGetIntersectionFrontFaceKHR => RayValue::IsFrontFace,
        Spv::RayQueryGetIntersectionBarycentricsKHR => RayValue::Barycentrics,
        Spv::RayQueryGetIntersectionTypeKHR => RayValue::HitType,
        _ => return None,
    })
}

impl Lifter<'_> {
    pub(super) fn ray_value(&mut self, value: RayValue, query: Operand, is_committed: bool, column: u32) -> Operand {
        let mask = (column as u8 & 3) << 1 | u8::from(is_committed);
        self.b.emit(Inst::new(Op::RayValue, value.ty()).with_imm(value as u32).with_mask(mask), &[query])
    }

    /// The operations on rays that have a value.
    pub(super) fn ray_operation(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        if let Some(value) = query_value(instruction.op) {
            let query = self.query_number(instruction.first::<3>()?[2])?;
            let is_committed = instruction.from(3).first().map_or(Ok(0), |&id| self.literal(id))? != 0;
            let columns = if matches!(value, RayValue::ObjectToWorld | RayValue::WorldToObject) { 4 } else { 1 };
            return Ok(Some((0..columns).map(|column| self.ray_value(value, query, is_committed, column)).collect()));
        }
        let (inst, operands) = match instruction.op {
            Spv::RayQueryProceedKHR => (
                Inst::new(Op::QueryStep, Type::BOOL).with_imm(QueryStep::Proceed as u32),
                [self.query_number(instruction.first::<3>()?[2])?, Operand::NONE],
            ),
            Spv::ReportIntersectionKHR if self.module.interface.stage == Stage::Intersection => {
                let [_, _, t, kind] = instruction.first()?;
                (Inst::new(Op::ReportHit, Type::BOOL), [self.ray_floats(t, 1)?, self.word(kind)?])
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![self.b.emit(inst, &operands)]))
    }

    /// Whether the instruction is an operation on rays that has no value.
    pub(super) fn ray_statement(&mut self, instruction: &Instruction) -> Result<bool> {
        let is_in_pipeline = self.module.interface.stage.is_ray_tracing();
        let (step, t) = match instruction.op {
            op @ (Spv::TraceRayKHR | Spv::TraceNV) if is_in_pipeline => {
                let [structure, flags, mask, group, stride, miss, origin, least, direction, most, payload] =
                    instruction.first()?;
                let payload =
                    if op == Spv::TraceNV { self.at_location(StorageClass::RayPayloadKHR, payload)? } else { payload };
                let ray = self.ray([structure, flags, mask, origin, least, direction, most])?;
                let rest = [self.word(group)?, self.word(stride)?, self.word(miss)?, self.payload(payload)?];
                self.b.store(Op::TraceRay, 0, 0, &[&ray[..], &rest].concat());
                return Ok(true);
            }
            op @ (Spv::IgnoreIntersectionNV | Spv::TerminateRayNV) if self.module.interface.stage == Stage::AnyHit => {
                self.b.store(Op::EndHit, u32::from(op == Spv::TerminateRayNV), 0, &[]);
                return Ok(true);
            }
            op @ (Spv::ExecuteCallableKHR | Spv::ExecuteCallableNV) if is_in_pipeline => {
                let [shader, mut payload] = instruction.first()?;
                if op == Spv::ExecuteCallableNV {
                    payload = self.at_location(StorageClass::CallableDataKHR, payload)?;
                }
                let operands = [self.word(shader)?, self.payload(payload)?];
                self.b.store(Op::CallShader, 0, 0, &operands);
                return Ok(true);
            }
            Spv::RayQueryInitializeKHR => {
                let [query, ray @ ..] = instruction.first::<8>()?;
                let operands = [&self.ray(ray)?[..], &[self.query_number(query)?]].concat();
                self.b.store(Op::QueryBegin, 0, 0, &operands);
                return Ok(true);
            }
            Spv::RayQueryTerminateKHR => (QueryStep::Abort, Operand::NONE),
            Spv::RayQueryConfirmIntersectionKHR => (QueryStep::CommitTriangle, Operand::NONE),
            Spv::RayQueryGenerateIntersectionKHR => {
                (QueryStep::CommitBox, self.ray_floats(instruction.first::<2>()?[1], 1)?)
            }
            _ => return Ok(false),
        };
        let query = self.query_number(instruction.first::<1>()?[0])?;
        self.b.store(Op::QueryStep, step as u32, 0, &[query, t]);
        Ok(true)
    }

    /// The variable of a class whose location is a constant, which is how NVIDIA's extension names a payload.
    fn at_location(&self, class: StorageClass, constant: Id) -> Result<Id> {
        let location = self.literal(constant)?;
        let mut variables = self.variables.iter().filter(|it| it.class == class).map(|it| it.id);
        let found = variables.find(|&id| self.source.decoration(id, Decoration::Location) == Some(location));
        found.map_or_else(|| self.bad(format!("no payload has location {location}")), Ok)
    }

    fn ray_floats(&mut self, id: Id, lanes: usize) -> Result<Operand> {
        let value = self.number(id)?;
        self.ensure(self.b.type_of(value) == Scalar::F32.vector(lanes), "a part of a ray has the wrong type")?;
        Ok(value)
    }

    /// The operands that [`Op::TraceRay`] and [`Op::QueryBegin`] share.
    fn ray(&mut self, [structure, flags, mask, origin, least, direction, most]: [Id; 7]) -> Result<[Operand; 7]> {
        let descriptor = match self.value(structure)?.1 {
            Value::Object([it, _]) if matches!(self.kind(self.variables[it.variable].ty)?, Kind::Scene) => it,
            _ => return self.bad("a ray needs an acceleration structure"),
        };
        Ok([
            self.handle(descriptor, ResourceClass::Srv, ResourceKind::AccelerationStructure)?,
            self.word(flags)?,
            self.word(mask)?,
            self.ray_floats(origin, 3)?,
            self.ray_floats(least, 1)?,
            self.ray_floats(direction, 3)?,
            self.ray_floats(most, 1)?,
        ])
    }

    pub(super) fn payload(&mut self, id: Id) -> Result<Operand> {
        let pointer = self.pointer(id)?;
        self.ensure(payload_flags(self.variables[pointer.variable].class).is_some(), "a payload is needed")?;
        self.writable(pointer)
    }

    /// The number of the query that a pointer leads to. A variable's queries are numbered at its first use.
    fn query_number(&mut self, id: Id) -> Result<Operand> {
        let pointer = self.pointer(id)?;
        let (mut ty, mut count) = (self.variables[pointer.variable].ty, 1u32);
        while let Kind::Array { element, length, .. } = self.kind(ty)? {
            (ty, count) = (element, count.saturating_mul(length.unwrap_or(u32::MAX)));
        }
        let total = &mut self.module.interface.properties.ray_queries;
        let first = *self.variables[pointer.variable]
            .first_query
            .get_or_insert_with(|| std::mem::replace(total, total.saturating_add(count)));
        if *total > MOST_QUERIES || !matches!(self.kind(ty)?, Kind::RayQuery) {
            return unsupported(format_args!("a ray query in a structure, or more than {MOST_QUERIES} of them,"));
        }
        let index = self.total(pointer.position);
        Ok(self.b.binary_int(Op::IAdd, index, first.into()))
    }
}
