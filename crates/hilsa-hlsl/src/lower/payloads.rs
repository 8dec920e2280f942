//! The memory that passes between mesh shaders, or between ray-tracing shaders.

use super::Lowerer;
use super::storage::path::{AccessPath, Root};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result};
use crate::types::{Packing, Type};
use hilsa_ir::{
    Barrier, Builtin, Hint, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind, Stage,
};

const MOST_MESH_PAYLOAD_BYTES: u32 = 16384;

impl Lowerer<'_> {
    /// The payload of this role for a value of type `ty`, and its handle. A shader has one of each role, except that
    /// it has one of each size of those that it passes on.
    pub(super) fn payload(&mut self, role: ResourceFlags, ty: Type) -> Result<(AccessPath, Operand)> {
        let size = self.program.types.stride(ty, Packing::Tight).max(1).saturating_add(3) & !3;
        if role.contains(ResourceFlags::MESH_PAYLOAD) && size > MOST_MESH_PAYLOAD_BYTES {
            return self.code.fail(Error::payload_too_large(MOST_MESH_PAYLOAD_BYTES));
        }
        if self.code.dialect.bindings.is_for_dxil {
            let id = self.storage.members.memory_of_type(&mut self.code, "$Payload", role, ty);
            return Ok(super::storage::members::typed_memory(&mut self.code, &mut self.storage.members, id, ty));
        }
        let is_passed_on = role == ResourceFlags::RAY_PAYLOAD || role == ResourceFlags::CALLABLE_DATA;
        let interface = &mut self.code.module.interface;
        let known =
            interface.resources.iter().position(|it| it.flags == role && (!is_passed_on || it.shared_size == size));
        let id = known.map(|index| ResourceId(index as u32)).unwrap_or_else(|| {
            let name = if role == ResourceFlags::HIT_ATTRIBUTES { "$Attributes" } else { "$Payload" };
            interface.add_resource(Resource::new(name, ResourceClass::GroupShared, ResourceKind::Raw).with_flags(role))
        });
        let declared = &mut interface.resources[id.0 as usize].shared_size;
        *declared = size.max(*declared);
        let buffer = self.code.builder.handle(interface, id, Operand::NONE, false);
        Ok((AccessPath::new(Root::Buffer { buffer, element: Operand::NONE }, ty), buffer))
    }

    /// Copies an argument into the payload of this role. Gives its handle if the target needs to be told.
    pub(super) fn fill_payload(&mut self, role: ResourceFlags, argument: ExprId) -> Result<Option<Operand>> {
        let (value, (path, handle)) = (self.value(argument)?, self.payload(role, self.program[argument].ty)?);
        self.storage
            .store(&mut self.code, path, &value)
            .map(|()| self.code.dialect.bindings.is_for_dxil.then_some(handle))
    }

    pub(super) fn set_mesh_size(&mut self, arguments: &[ExprId]) -> Result {
        self.code.require_stage(Stage::Mesh, "'SetMeshOutputCounts'")?;
        let counts = [self.operand(arguments[0])?, self.operand(arguments[1])?];
        self.code.builder.store(Op::SetMeshSize, 0, 0, &counts);
        Ok(())
    }

    pub(super) fn dispatch_mesh(&mut self, arguments: &[ExprId]) -> Result {
        self.code.require_stage(Stage::Amplification, "'DispatchMesh'")?;
        let groups = [self.operand(arguments[0])?, self.operand(arguments[1])?, self.operand(arguments[2])?];
        let source = self.path_to(arguments[3])?;
        let mut operands = vec![self.code.builder.compose(&groups)];
        match (self.whole_shared_variable(arguments[3], source), source.root) {
            (Some(id), Root::Buffer { buffer, .. }) => {
                self.code.module.interface.resources[id].flags |= ResourceFlags::MESH_PAYLOAD;
                operands.extend(self.code.dialect.bindings.is_for_dxil.then_some(buffer));
            }
            _ => operands.extend(self.copy_mesh_payload(source)?),
        }
        self.code.builder.store(Op::DispatchMesh, 0, 0, &operands);
        Ok(())
    }

    /// The resource of a group-shared variable that can itself be the payload.
    fn whole_shared_variable(&self, argument: ExprId, path: AccessPath) -> Option<usize> {
        let (ExprKind::Variable(_), Root::Buffer { buffer, .. }) = (self.program[argument].kind, path.root) else {
            return None;
        };
        let (handle, resources) = (self.code.builder.function().def(buffer), &self.code.module.interface.resources);
        let size = self.program.types.stride(path.ty, Packing::Tight);
        let mut payloads = (0..resources.len()).filter(|&it| resources[it].flags.contains(ResourceFlags::MESH_PAYLOAD));
        Some(handle.imm as usize).filter(|&id| {
            handle.op == Op::Handle
                && (1..=MOST_MESH_PAYLOAD_BYTES).contains(&size)
                && resources[id].shared_size == size
                && payloads.all(|other| other == id)
        })
    }

    /// The first thread's value stands for the group. In DXIL each thread passes its own, whose handle this gives.
    fn copy_mesh_payload(&mut self, source: AccessPath) -> Result<Option<Operand>> {
        if let Root::Buffer { .. } = source.root {
            self.code.builder.store(Op::Barrier, (Barrier::THREADS | Barrier::GROUP_SHARED).bits(), 0, &[]);
        }
        let (value, is_private) = (self.storage.load(&mut self.code, source)?, self.code.dialect.bindings.is_for_dxil);
        let role =
            ResourceFlags::MESH_PAYLOAD | if is_private { ResourceFlags::ARGUMENT } else { ResourceFlags::empty() };
        let (payload, handle) = self.payload(role, source.ty)?;
        if is_private {
            return self.storage.store(&mut self.code, payload, &value).map(|()| Some(handle));
        }
        let thread = self.code.builder.builtin(Builtin::GroupIndex);
        let is_first = self.code.builder.binary_int(Op::IEq, thread, 0);
        self.code.builder.begin_if(is_first, Hint::None);
        self.storage.store(&mut self.code, payload, &value)?;
        self.code.builder.end();
        Ok(None)
    }
}
