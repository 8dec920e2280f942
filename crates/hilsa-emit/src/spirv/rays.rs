//! Ray-tracing stages and ray queries.

use super::body::Body;
use super::descriptors::{Declared, Descriptors, View};
use super::writer::{Id, Words};
use ::spirv::{BuiltIn, Capability, Op as Spv, StorageClass};
use hilsa_ir::{Inst, Op, Operand, QueryStep, RayValue, Type};

/// The variable of each ray query, or the array of all.
pub(super) type QueryVariables = rustc_hash::FxHashMap<Option<u32>, Id>;

const SKIP_TRIANGLES_OR_BOXES: u32 = 0x300;

fn pipeline_builtin(value: RayValue) -> BuiltIn {
    match value {
        RayValue::LaunchId => BuiltIn::LaunchIdKHR,
        RayValue::LaunchSize => BuiltIn::LaunchSizeKHR,
        RayValue::WorldOrigin => BuiltIn::WorldRayOriginKHR,
        RayValue::WorldDirection => BuiltIn::WorldRayDirectionKHR,
        RayValue::ObjectOrigin => BuiltIn::ObjectRayOriginKHR,
        RayValue::ObjectDirection => BuiltIn::ObjectRayDirectionKHR,
        RayValue::ObjectToWorld => BuiltIn::ObjectToWorldKHR,
        RayValue::WorldToObject => BuiltIn::WorldToObjectKHR,
        RayValue::LeastT => BuiltIn::RayTminKHR,
        RayValue::T => BuiltIn::RayTmaxKHR,
        RayValue::Flags => BuiltIn::IncomingRayFlagsKHR,
        RayValue::HitKind => BuiltIn::HitKindKHR,
        RayValue::InstanceId => BuiltIn::InstanceCustomIndexKHR,
        RayValue::InstanceIndex => BuiltIn::InstanceId,
        RayValue::GeometryIndex => BuiltIn::RayGeometryIndexKHR,
        _ => BuiltIn::PrimitiveId,
    }
}

/// The instruction, and whether it takes the choice between the candidate and the committed hit.
fn query_instruction(value: RayValue) -> (Spv, bool) {
    let of_hit = match value {
        RayValue::WorldOrigin => return (Spv::RayQueryGetWorldRayOriginKHR, false),
        RayValue::WorldDirection => return (Spv::RayQueryGetWorldRayDirectionKHR, false),
        RayValue::LeastT => return (Spv::RayQueryGetRayTMinKHR, false),
        RayValue::Flags => return (Spv::RayQueryGetRayFlagsKHR, false),
        RayValue::IsOpaqueBox => return (Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false),
        RayValue::ObjectOrigin => Spv::RayQueryGetIntersectionObjectRayOriginKHR,
        RayValue::ObjectDirection => Spv::RayQueryGetIntersectionObjectRayDirectionKHR,
        RayValue::ObjectToWorld => Spv::RayQueryGetIntersectionObjectToWorldKHR,
        RayValue::WorldToObject => Spv::RayQueryGetIntersectionWorldToObjectKHR,
        RayValue::T => Spv::RayQueryGetIntersectionTKHR,
        RayValue::InstanceId => Spv::RayQueryGetIntersectionInstanceCustomIndexKHR,
        RayValue::InstanceIndex => Spv::RayQueryGetIntersectionInstanceIdKHR,
        RayValue::GeometryIndex => Spv::RayQueryGetIntersectionGeometryIndexKHR,
        RayValue::PrimitiveIndex => Spv::RayQueryGetIntersectionPrimitiveIndexKHR,
        RayValue::HitGroupContribution => Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        RayValue::IsFrontFace => Spv::RayQueryGetIntersectionFrontFaceKHR,
        RayValue::Barycentrics => Spv::RayQueryGetIntersectionBarycentricsKHR,
        _ => Spv::RayQueryGetIntersectionTypeKHR,
    };
    (of_hit, true)
}

/// Writes the operations on rays.
pub(super) struct Rays<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
    pub queries: &'e mut QueryVariables,
}

impl<'a> Rays<'_, 'a> {
    fn descriptors(&mut self) -> Descriptors<'_, 'a> {
        Descriptors { body: self.body, declared: self.declared }
    }

    pub fn ray_operation(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let is_nvidias = self.body.options.has_nvidia_rays();
        match inst.op {
            Op::RayValue => return self.ray_value(inst, args[0]),
            Op::ReportHit => {
                let operands = self.body.values(args);
                return self.body.w.op(Spv::ReportIntersectionKHR, Type::BOOL, &operands);
            }
            Op::EndHit if is_nvidias => {
                self.body.w.statement([Spv::IgnoreIntersectionNV, Spv::TerminateRayNV][inst.imm as usize], &[])
            }
            Op::EndHit => {
                self.body.call_terminator([Spv::IgnoreIntersectionKHR, Spv::TerminateRayKHR][inst.imm as usize])
            }
            Op::CallShader => {
                let operands = [self.body.value(args[0]), self.payload(args[1])];
                self.body
                    .w
                    .statement(if is_nvidias { Spv::ExecuteCallableNV } else { Spv::ExecuteCallableKHR }, &operands);
            }
            Op::TraceRay => {
                let mut operands = self.ray(args, !is_nvidias);
                operands.insert_from_slice(3, &self.body.values(&args[7..10]));
                operands.push(self.payload(args[10]));
                self.body.w.statement(if is_nvidias { Spv::TraceNV } else { Spv::TraceRayKHR }, &operands);
            }
            Op::QueryBegin => {
                let mut operands = self.ray(args, true);
                operands.insert(0, self.query_pointer(args[7]));
                self.body.w.statement(Spv::RayQueryInitializeKHR, &operands);
            }
            _ => {
                let query = self.query_pointer(args[0]);
                match QueryStep::from_imm(inst.imm) {
                    QueryStep::Proceed => return self.body.w.op(Spv::RayQueryProceedKHR, Type::BOOL, &[query]),
                    QueryStep::Abort => self.body.w.statement(Spv::RayQueryTerminateKHR, &[query]),
                    QueryStep::CommitTriangle => self.body.w.statement(Spv::RayQueryConfirmIntersectionKHR, &[query]),
                    QueryStep::CommitBox => {
                        let t = self.body.value(args[1]);
                        self.body.w.statement(Spv::RayQueryGenerateIntersectionKHR, &[query, t]);
                    }
                }
            }
        }
        0
    }

    /// `can_skip` says whether the extension has the flags that skip triangles or boxes.
    fn ray(&mut self, args: &[Operand], can_skip: bool) -> Words {
        match self.body.function.constant_u32(args[1]).map(|flags| flags & SKIP_TRIANGLES_OR_BOXES != 0) {
            None | Some(true) if can_skip => self.body.w.require(Capability::RayTraversalPrimitiveCullingKHR),
            Some(true) => _ = self.body.refuse("SPV_NV_ray_tracing cannot skip triangles or procedural primitives"),
            _ => {}
        }
        let mut operands = self.body.values(&args[1..7]);
        operands.insert(0, self.descriptors().object(args[0], View::Plain).map_or(0, |(structure, _)| structure));
        operands
    }

    /// Its variable or, for NVIDIA's extension, its location.
    fn payload(&mut self, handle: Operand) -> Id {
        let Some(descriptor) = self.descriptors().descriptor(handle, View::Memory(hilsa_ir::Scalar::U32)) else {
            return 0;
        };
        if !self.body.options.has_nvidia_rays() {
            return descriptor.variable.id;
        }
        let location = self.body.w.payload_location(descriptor.variable.class, descriptor.variable.id);
        self.body.w.u32(location)
    }

    /// Queries are variables of their own, unless one is chosen at run time.
    fn query_pointer(&mut self, query: Operand) -> Id {
        self.body.require_rays(Capability::RayQueryKHR);
        let (ty, count) =
            (self.body.w.plain_type(Spv::TypeRayQueryKHR, &[]), self.body.module.interface.properties.ray_queries);
        let known = self.body.function.constant_u32(query).filter(|_| !self.body.usage.chooses_queries);
        let variable = *self.queries.entry(known).or_insert_with(|| {
            let whole = if known.is_some() { ty } else { self.body.w.array(ty, Some(count), 0) };
            self.body.w.variable(StorageClass::Private, whole, None)
        });
        let path = Words::from_iter(known.is_none().then(|| self.body.value(query)));
        self.body.w.chain(StorageClass::Private, ty, variable, &path)
    }

    fn ray_value(&mut self, inst: &Inst, query: Operand) -> Id {
        let (value, lanes) = (RayValue::from_imm(inst.imm), self.body.w.ty(inst.ty));
        let is_matrix = matches!(value, RayValue::ObjectToWorld | RayValue::WorldToObject);
        let ty = if is_matrix { self.body.w.plain_type(Spv::TypeMatrix, &[lanes, 4]) } else { lanes };
        let whole = if query.is_some() {
            let (op, is_of_hit) = query_instruction(value);
            let mut operands = Words::from_slice(&[self.query_pointer(query)]);
            operands.extend(is_of_hit.then(|| self.body.w.u32(u32::from(inst.mask & 1))));
            self.body.w.typed(op, ty, &operands)
        } else if value == RayValue::GeometryIndex && self.body.options.has_nvidia_rays() {
            self.body.refuse("SPV_NV_ray_tracing has no geometry index")
        } else {
            let (variable, _) = self.body.builtins().builtin_variable(pipeline_builtin(value), StorageClass::Input, ty);
            self.body.w.typed(Spv::Load, ty, &[variable])
        };
        if is_matrix {
            self.body.w.typed(Spv::CompositeExtract, lanes, &[whole, u32::from(inst.mask >> 1)])
        } else {
            whole
        }
    }
}
