//! Mesh and amplification shaders.

use super::descriptors::View;
use super::emitter::Emitter;
use super::writer::{Id, Words};
use ::spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, Op as Spv, StorageClass};
use hilsa_ir::{Builtin, Inst, Op, Operand, ResourceFlags, Scalar, Stage, Topology, Type};

const GROUPS: Type = Scalar::U32.vector(3);

impl Emitter<'_> {
    pub fn declare_mesh_stage(&mut self) -> ExecutionModel {
        let properties = &self.module.interface.properties;
        if self.w.version < 4 {
            self.refuse("mesh and amplification shaders need Vulkan 1.1");
        }
        self.w.require_extension(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader");
        self.w.mode(Mode::LocalSize, &properties.thread_group);
        if self.module.interface.stage == Stage::Amplification {
            return ExecutionModel::TaskEXT;
        }
        self.w.mode(Mode::OutputVertices, &[properties.max_output_vertices.max(1)]);
        self.w.mode(Mode::OutputPrimitivesEXT, &[properties.max_output_primitives.max(1)]);
        let is_lines = properties.output_topology == Topology::Lines;
        self.w.mode(if is_lines { Mode::OutputLinesEXT } else { Mode::OutputTrianglesEXT }, &[]);
        ExecutionModel::MeshEXT
    }

    pub fn mesh_operation(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let operands = self.values(args);
        match inst.op {
            Op::SetMeshSize => self.w.statement(Spv::SetMeshOutputsEXT, &operands),
            Op::StoreIndices => {
                let corners = self.function.type_of(args[1]);
                let builtin = if corners.lanes() == 2 {
                    BuiltIn::PrimitiveLineIndicesEXT
                } else {
                    BuiltIn::PrimitiveTriangleIndicesEXT
                };
                let (element, length) = (self.w.ty(corners), self.module.interface.properties.max_output_primitives);
                let all = self.w.array(element, Some(length), 0);
                let (variable, _) = self.builtin_variable(builtin, StorageClass::Output, all);
                self.w.store(StorageClass::Output, corners, variable, &operands[..1], operands[1]);
            }
            _ => {
                let variable = self.mesh_groups();
                self.w.statement(Spv::Store, &[variable, operands[0]]);
            }
        }
        0
    }

    fn mesh_groups(&mut self) -> Id {
        *self.descriptors.mesh_groups.get_or_insert_with(|| {
            let (ty, none) = (self.w.ty(GROUPS), self.w.splat(GROUPS, 0));
            self.w.variable(StorageClass::Private, ty, Some(none))
        })
    }

    /// Vulkan's dispatch ends the shader, and Direct3D's does not, so it comes after all of `main`.
    pub fn dispatch_after(&mut self, main: Id) -> Id {
        let name = self.w.id();
        self.begin_function(name);
        self.w.op(Spv::FunctionCall, Type::VOID, &[main]);
        let variable = self.mesh_groups();
        let groups = self.w.load(StorageClass::Private, Builtin::GroupId.ty(), variable, &[]);
        let mut operands: Words = (0..3).map(|lane| self.w.lane(groups, GROUPS, lane)).collect();
        let mut resources = self.module.interface.resources.iter();
        if let Some(payload) = resources.position(|resource| resource.flags.contains(ResourceFlags::MESH_PAYLOAD)) {
            operands.extend(self.variable(payload as u32, View::Memory(Scalar::U32)).map(|variable| variable.id));
        }
        self.w.statement(Spv::EmitMeshTasksEXT, &operands);
        self.w.statement(Spv::FunctionEnd, &[]);
        name
    }
}
