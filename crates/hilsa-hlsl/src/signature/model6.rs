//! The parameters of mesh and ray-tracing shaders, and the semantics that only DXC has.

use super::semantics::Meaning;
use super::{ElementGroup, Inherited, SignatureKind, Signatures, StageRole, StageVariable};
use crate::ast::{Function, Modifiers, VariableId};
use crate::diagnostics::{Error, Result};
use crate::profile::stage_name;
use crate::types::{Numeric, Type};
use hilsa_ir::{Builtin, ResourceFlags, Scalar, Stage, SystemValue};

/// Of vertices, and of primitives.
const MOST_MESH_OUTPUTS: u32 = 256;

/// What a semantic means where DXC differs from FXC, with the first minor shader model that has it.
pub(super) fn system_meaning(name: &str, stage: Stage, inherited: &Inherited) -> Option<(Meaning, u8)> {
    use {Meaning::Builtin as B, Meaning::Element as E, Stage::*, SystemValue as V};
    let is_lone_input = inherited.role == StageRole::Input;
    let is_primitive = stage == Mesh && inherited.side == SignatureKind::Patch;
    let is_between_shaders = match stage {
        Vertex | Pixel => is_lone_input == (stage == Pixel),
        _ => matches!(stage, Hull | Domain | Geometry) && !is_lone_input && inherited.side != SignatureKind::Patch,
    };
    Some(match (name, stage, is_lone_input) {
        ("sv_dispatchthreadid", Mesh | Amplification, true) => (B(Builtin::DispatchThreadId), 0),
        ("sv_groupid", Mesh | Amplification, true) => (B(Builtin::GroupId), 0),
        ("sv_groupthreadid", Mesh | Amplification, true) => (B(Builtin::GroupThreadId), 0),
        ("sv_groupindex", Mesh | Amplification, true) => (B(Builtin::GroupIndex), 0),
        ("sv_viewid", Vertex | Hull | Domain | Geometry | Pixel | Mesh, true) => (B(Builtin::ViewId), 1),
        ("sv_startvertexlocation", Vertex, true) => (B(Builtin::BaseVertex), 8),
        ("sv_startinstancelocation", Vertex, true) => (B(Builtin::BaseInstance), 8),
        ("sv_barycentrics", Pixel, true) => (E(V::Barycentrics), 1),
        ("sv_shadingrate", ..) if is_primitive || is_between_shaders => (E(V::ShadingRate), 4),
        ("sv_cullprimitive", ..) if is_primitive => (E(V::CullPrimitive), 0),
        ("sv_primitiveid", ..) if is_primitive => (E(V::PrimitiveId), 0),
        ("sv_rendertargetarrayindex", ..) if is_primitive => (E(V::RenderTargetArrayIndex), 0),
        ("sv_viewportarrayindex", ..) if is_primitive => (E(V::ViewportArrayIndex), 0),
        _ => return None,
    })
}

impl Signatures<'_> {
    /// A ray-tracing shader has no signature. Its parameters are its payload and its hit's attributes, by position.
    pub(super) fn ray_ports(&mut self, function: &Function) -> Result<Vec<StageVariable>> {
        let (program, payload) = (self.program, ResourceFlags::RAY_PAYLOAD | ResourceFlags::INCOMING);
        let (roles, wanted): (&[ResourceFlags], _) = match self.profile.stage {
            Stage::AnyHit | Stage::ClosestHit => {
                (&[payload, ResourceFlags::HIT_ATTRIBUTES], "an inout struct and an in struct")
            }
            Stage::Miss => (&[payload], "one inout struct"),
            Stage::Callable => (&[ResourceFlags::CALLABLE_DATA | ResourceFlags::INCOMING], "one inout struct"),
            _ => (&[], "nothing"),
        };
        let ports = function.parameters.iter().zip(roles);
        let fits = |(&id, role): (&VariableId, &ResourceFlags)| {
            self.is_payload(id)
                && program[id].is_input()
                && program[id].is_output() == role.contains(ResourceFlags::INCOMING)
        };
        if function.parameters.len() != roles.len()
            || !ports.clone().all(fits)
            || program[function.result].ty != Type::Void
        {
            return Err(self
                .messages
                .error(function.at, Error::bad_ray_parameters(stage_name(self.profile.stage), wanted)));
        }
        Ok(ports
            .map(|(&variable, &role)| StageVariable { variable, role: StageRole::Payload(role), parts: Vec::new() })
            .collect())
    }

    fn is_payload(&self, id: VariableId) -> bool {
        let ty = self.program[id].ty;
        matches!(ty, Type::Struct(_)) && self.program.types.footprint(ty).objects == 0
    }

    /// A parameter that is marked `vertices`, `indices`, `primitives` or `payload`.
    pub(super) fn mesh_port(
        &mut self,
        id: VariableId,
        earlier: &[StageVariable],
        groups: &mut Vec<ElementGroup>,
    ) -> Result<StageVariable> {
        let (program, variable) = (self.program, &self.program[id]);
        let mark = variable.modifiers & Modifiers::MESH;
        let is_first = earlier.iter().all(|port| !program[port.variable].modifiers.intersects(mark));
        let is_allowed = is_first && self.profile.stage == Stage::Mesh;
        let without_parts = |role| Ok(StageVariable { variable: id, role, parts: Vec::new() });
        if mark == Modifiers::PAYLOAD && is_allowed && self.is_payload(id) && !variable.is_output() {
            return without_parts(StageRole::Payload(ResourceFlags::MESH_PAYLOAD));
        }
        let is_output = is_allowed && !variable.is_input();
        let array = program.types.as_array(variable.ty).filter(|it| is_output && it.length <= MOST_MESH_OUTPUTS);
        let properties = &mut self.interface.properties;
        let corners = properties.output_topology.corners() as u8;
        let are_indices = |ty: Numeric| ty.base.scalar() == Scalar::U32 && (ty.rows, ty.columns) == (1, corners);
        match array {
            Some(array) if mark == Modifiers::VERTICES => {
                properties.max_output_vertices = array.length;
                return self.port(id, array.element, SignatureKind::Output, StageRole::MeshOutput, groups);
            }
            Some(array) if [0, array.length].contains(&properties.max_output_primitives) => {
                properties.max_output_primitives = array.length;
                if mark == Modifiers::PRIMITIVES {
                    return self.port(id, array.element, SignatureKind::Patch, StageRole::MeshOutput, groups);
                }
                if mark == Modifiers::INDICES && array.element.numeric().is_some_and(are_indices) {
                    return without_parts(StageRole::MeshOutput);
                }
            }
            _ => {}
        }
        Err(self.messages.error(variable.at, Error::BAD_MESH_PARAMETER))
    }
}
