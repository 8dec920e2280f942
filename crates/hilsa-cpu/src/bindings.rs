//! What is bound to a shader's registers.

use crate::{Resource, Sampler, Scene};
use hilsa_ir::ResourceClass;
use std::collections::BTreeMap;
use std::fmt;

/// Where a shader finds a resource or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Register {
    /// The register's letter: `b`, `t`, `s` or `u`.
    pub class: ResourceClass,
    /// The register space; 0 before shader model 5.1.
    pub space: u32,
    /// The register's number.
    pub index: u32,
}

hilsa_ir::setters!(Register {
    with_space => space: u32,
    with_index => index: u32,
});

impl Register {
    /// A register of space 0.
    pub fn new(class: ResourceClass, index: u32) -> Self {
        Self { class, space: 0, index }
    }
}

/// As HLSL writes it: `t3`, or `t3,space1`.
impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let letter = match self.class {
            ResourceClass::ConstantBuffer => 'b',
            ResourceClass::Srv => 't',
            ResourceClass::Sampler => 's',
            ResourceClass::Uav => 'u',
            _ => 'g',
        };
        write!(f, "{letter}{}", self.index)?;
        if self.space == 0 { Ok(()) } else { write!(f, ",space{}", self.space) }
    }
}

/// Reads what `Display` writes.
impl std::str::FromStr for Register {
    type Err = String;

    fn from_str(text: &str) -> Result<Register, String> {
        use ResourceClass::{ConstantBuffer, Sampler, Srv, Uav};
        let (name, space) = text.split_once(",space").unwrap_or((text, "0"));
        let classes = [('b', ConstantBuffer), ('t', Srv), ('s', Sampler), ('u', Uav)];
        let parse = |&(letter, class)| {
            Some(Register { class, space: space.parse().ok()?, index: name.strip_prefix(letter)?.parse().ok()? })
        };
        classes.iter().find_map(parse).ok_or_else(|| format!("`{text}` is not a register such as t3 or u0,space1"))
    }
}

/// What is bound at one interface slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassInstance {
    /// Which of the shader's function tables holds the instance's methods.
    pub function_table: u32,
    /// Its constant buffer's register, its first row there, its first texture and its first sampler.
    pub this: [u32; 4],
}

impl ClassInstance {
    /// An instance whose methods are those of `function_table`.
    pub const fn new(function_table: u32, this: [u32; 4]) -> Self {
        Self { function_table, this }
    }
}

/// An empty register reads as zero and drops writes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bindings {
    /// The buffers and textures, by register.
    pub resources: BTreeMap<Register, Resource>,
    /// The samplers, by register.
    pub samplers: BTreeMap<Register, Sampler>,
    /// What a sampler register holds that `samplers` lacks.
    pub other_samplers: Sampler,
    /// The acceleration structures.
    pub scenes: BTreeMap<Register, Scene>,
    /// The object behind each interface slot.
    pub class_instances: Vec<ClassInstance>,
    /// What shaders have printed, each message ending a line. After 64 MiB the rest is left out.
    pub printed: String,
}

impl Bindings {
    /// Puts a buffer or texture at a register, in place of what was there.
    pub fn bind(&mut self, register: Register, resource: impl Into<Resource>) {
        self.resources.insert(register, resource.into());
    }
}
