//! The memory that passes between mesh or ray-tracing shaders.
//!
//! Each shader numbers its payloads in its own way. Here one goes by its role, so that two shaders get the same
//! contents, and their stores can be compared.

use hilsa_cpu::Register;
use hilsa_ir::{Resource, ResourceClass, ResourceFlags, Stage};

const ROLES: ResourceFlags = ResourceFlags::MESH_PAYLOAD
    .union(ResourceFlags::RAY_PAYLOAD)
    .union(ResourceFlags::CALLABLE_DATA)
    .union(ResourceFlags::HIT_ATTRIBUTES)
    .union(ResourceFlags::INCOMING);

/// What a payload is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PayloadRole(u16);

impl PayloadRole {
    pub fn of(resource: &Resource) -> Option<Self> {
        resource.flags.intersects(ROLES).then_some(Self((resource.flags & ROLES).bits()))
    }

    /// The inverse of [`Self::register`].
    pub fn at(register: Register) -> Option<Self> {
        (register.class == ResourceClass::GroupShared && register.space != 0).then_some(Self(register.space as u16))
    }

    /// A register that no shader names: group-shared memory has only space 0.
    pub fn register(self) -> Register {
        Register::new(ResourceClass::GroupShared, 0).with_space(self.0.into())
    }

    fn has(self, flag: ResourceFlags) -> bool {
        self.0 & flag.bits() != 0
    }

    /// Whether the shader passes it to others, and gets it back. A shader may have several of these.
    pub fn is_lent(self) -> bool {
        self.has(ResourceFlags::RAY_PAYLOAD | ResourceFlags::CALLABLE_DATA) && !self.has(ResourceFlags::INCOMING)
    }

    /// Whether another shader has filled it before this one starts.
    pub fn is_input(self, stage: Stage) -> bool {
        self.has(ResourceFlags::INCOMING)
            || self.has(ResourceFlags::MESH_PAYLOAD) && stage == Stage::Mesh
            || self.has(ResourceFlags::HIT_ATTRIBUTES) && stage != Stage::Intersection
    }

    /// Whether another shader reads it after this one ends.
    pub fn is_output(self) -> bool {
        self.has(ResourceFlags::INCOMING | ResourceFlags::MESH_PAYLOAD)
    }

    pub fn name(self) -> &'static str {
        if self.has(ResourceFlags::HIT_ATTRIBUTES) { "the hit's attributes" } else { "the payload" }
    }
}
