//! Mesh and amplification shaders.

use super::body::Body;
use super::descriptors::{Declared, Descriptors, View};
use super::writer::{Id, Words};
use ::spirv::{BuiltIn, Op as Spv, StorageClass};
use hilsa_ir::{Builtin, Inst, Op, Operand, ResourceFlags, Scalar, Topology, Type, lanes_of};

const GROUPS: Type = Scalar::U32.vector(3);

/// Writes the operations of mesh and amplification shaders.
pub(super) struct Meshes<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
    /// The variable that keeps the size of the dispatch until the shader ends.
    pub groups: &'e mut Option<Id>,
}

impl<'a> Meshes<'_, 'a> {
    fn descriptors(&mut self) -> Descriptors<'_, 'a> {
        Descriptors { body: self.body, declared: self.declared }
    }

    pub fn mesh_operation(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let operands = self.body.values(args);
        match inst.op {
            Op::SetMeshSize => self.body.w.statement(Spv::SetMeshOutputsEXT, &operands),
            Op::StoreIndices => {
                let topology = self.body.module.interface.properties.output_topology;
                let corners = Scalar::U32.vector(topology.corners());
                let builtin = match topology {
                    Topology::Points => BuiltIn::PrimitivePointIndicesEXT,
                    Topology::Lines => BuiltIn::PrimitiveLineIndicesEXT,
                    Topology::Triangles => BuiltIn::PrimitiveTriangleIndicesEXT,
                };
                let (element, length) =
                    (self.body.w.ty(corners), self.body.module.interface.properties.max_output_primitives);
                let all = self.body.w.array(element, Some(length), 0);
                let (variable, _) = self.body.builtins().builtin_variable(builtin, StorageClass::Output, all);
                if inst.mask == corners.lane_mask() {
                    self.body.w.store(StorageClass::Output, corners, variable, &operands[..1], operands[1]);
                    return 0;
                }
                for (source, corner) in lanes_of(inst.mask).enumerate() {
                    let (path, index) =
                        ([operands[0], self.body.w.u32(corner as u32)], self.body.value(args[1].lane(source)));
                    self.body.w.store(StorageClass::Output, Type::U32, variable, &path, index);
                }
            }
            _ => {
                let variable = self.mesh_groups();
                self.body.w.statement(Spv::Store, &[variable, operands[0]]);
            }
        }
        0
    }

    fn mesh_groups(&mut self) -> Id {
        *self.groups.get_or_insert_with(|| {
            let (ty, none) = (self.body.w.ty(GROUPS), self.body.w.splat(GROUPS, 0));
            self.body.w.variable(StorageClass::Private, ty, Some(none))
        })
    }

    /// Vulkan's dispatch ends the shader, and Direct3D's does not, so it comes after all of `main`.
    pub fn dispatch_after(&mut self, main: Id) -> Id {
        let name = self.body.w.id();
        self.body.begin_function(name);
        self.body.w.op(Spv::FunctionCall, Type::VOID, &[main]);
        let variable = self.mesh_groups();
        let groups = self.body.w.load(StorageClass::Private, Builtin::GroupId.ty(), variable, &[]);
        let mut operands: Words = (0..3).map(|lane| self.body.w.lane(groups, GROUPS, lane)).collect();
        let mut resources = self.body.module.interface.resources.iter();
        if let Some(payload) = resources.position(|resource| resource.flags.contains(ResourceFlags::MESH_PAYLOAD)) {
            operands.extend(
                self.descriptors().variable(payload as u32, View::Memory(Scalar::U32)).map(|variable| variable.id),
            );
        }
        self.body.w.statement(Spv::EmitMeshTasksEXT, &operands);
        self.body.w.statement(Spv::FunctionEnd, &[]);
        name
    }
}
