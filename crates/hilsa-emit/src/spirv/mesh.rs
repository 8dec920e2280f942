//! Mesh and amplification shaders.

use super::body::Body;
use super::descriptors::{Declared, Descriptors, Variable, View};
use super::writer::{Id, Words, Writer};
use ::spirv::{BuiltIn, Decoration, MemorySemantics, Op as Spv, Scope, StorageClass};
use hilsa_ir::{Builtin, Inst, Op, Operand, ResourceFlags, Scalar, Stage, Topology, Type, lanes_of};

const GROUPS: Type = Scalar::U32.vector(3);

/// Where the shader finds a payload that `SPV_EXT_mesh_shader` would have in a class of its own.
pub(super) fn payload_class(body: &Body) -> StorageClass {
    match (body.options.nvidia_meshes, body.module.interface.stage) {
        (false, _) => StorageClass::TaskPayloadWorkgroupEXT,
        (true, Stage::Mesh) => StorageClass::Input,
        (true, _) => StorageClass::Workgroup,
    }
}

/// Makes an input or output the payload of NVIDIA's extension.
pub(super) fn decorate_per_task(w: &mut Writer, variable: Id) {
    w.decorate(variable, Decoration::PerTaskNV, &[]);
    w.decorate(variable, Decoration::Offset, &[0]);
}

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
            Op::SetMeshSize if self.body.options.nvidia_meshes => {
                self.store_count(BuiltIn::PrimitiveCountNV, operands[1])
            }
            Op::StoreIndices if self.body.options.nvidia_meshes => self.store_flat_indices(inst, args),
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

    fn store_count(&mut self, builtin: BuiltIn, count: Id) {
        let word = self.body.w.ty(Type::U32);
        let (variable, _) = self.body.builtins().builtin_variable(builtin, StorageClass::Output, word);
        self.body.w.statement(Spv::Store, &[variable, count]);
    }

    /// NVIDIA's extension has the corners of all primitives in one array.
    fn store_flat_indices(&mut self, inst: &Inst, args: &[Operand]) {
        let properties = &self.body.module.interface.properties;
        let (corners, word) = (properties.output_topology.corners() as u32, self.body.w.ty(Type::U32));
        let all = self.body.w.array(word, Some(corners * properties.max_output_primitives), 0);
        let (variable, _) =
            self.body.builtins().builtin_variable(BuiltIn::PrimitiveIndicesNV, StorageClass::Output, all);
        let primitive = self.body.value(args[0]);
        let first = self.body.w.op_int(Spv::IMul, Type::U32, primitive, corners.into());
        for (source, corner) in lanes_of(inst.mask).enumerate() {
            let place =
                if corner == 0 { first } else { self.body.w.op_int(Spv::IAdd, Type::U32, first, corner as u64) };
            let index = self.body.value(args[1].lane(source));
            self.body.w.store(StorageClass::Output, Type::U32, variable, &[place], index);
        }
    }

    /// In NVIDIA's extension the groups are only counted, and the payload is an output, which has no atomics. So the
    /// payload is made in group-shared memory, and copied once all threads are done with it.
    fn leave_tasks(&mut self, groups: &[Id], payload: Option<Variable>) {
        if let Some(payload) = payload {
            let w = &mut self.body.w;
            let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
            let operands = [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics.bits()].map(|it| w.u32(it));
            w.statement(Spv::ControlBarrier, &operands);
            let output = w.variable(StorageClass::Output, payload.ty, None);
            decorate_per_task(w, output);
            let words = w.typed(Spv::Load, payload.ty, &[payload.id]);
            w.statement(Spv::Store, &[output, words]);
        }
        let area = self.body.w.op(Spv::IMul, Type::U32, &groups[..2]);
        let count = self.body.w.op(Spv::IMul, Type::U32, &[area, groups[2]]);
        self.store_count(BuiltIn::TaskCountNV, count);
        self.body.w.statement(Spv::Return, &[]);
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
        let payload = resources.position(|resource| resource.flags.contains(ResourceFlags::MESH_PAYLOAD));
        let payload = payload.and_then(|it| self.descriptors().variable(it as u32, View::Memory(Scalar::U32)));
        if self.body.options.nvidia_meshes {
            self.leave_tasks(&operands, payload);
        } else {
            operands.extend(payload.map(|variable| variable.id));
            self.body.w.statement(Spv::EmitMeshTasksEXT, &operands);
        }
        self.body.w.statement(Spv::FunctionEnd, &[]);
        name
    }
}
