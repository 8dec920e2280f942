//! What a caller can choose about GLSL output, and what it is told.
#![warn(missing_docs)]

use hilsa_ir::{Partitioning, TessellatorOutput};

/// A version of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlslVersion {
    /// 330, or 400 to 460.
    Desktop(u16),
    /// 300, 310 or 320.
    Es(u16),
}

impl Default for GlslVersion {
    fn default() -> Self {
        Self::Desktop(450)
    }
}

/// As in `#version`: `450` or `310 es`.
impl std::fmt::Display for GlslVersion {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Desktop(number) => write!(f, "{number}"),
            Self::Es(number) => write!(f, "{number} es"),
        }
    }
}

/// Each kind has its own binding numbers in OpenGL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UniformKind {
    /// A constant buffer.
    UniformBlock,
    /// A texture or a typed buffer, with its sampler if it has one.
    Sampler,
    /// An `image` that is loaded and stored.
    Image,
    /// A raw or structured buffer.
    StorageBlock,
    /// A storage block of one `uint`: the counter of a structured buffer. It shares their binding numbers.
    Counter,
}

/// Something that a GLSL shader needs bound.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uniform {
    /// The name to look up in the program.
    pub name: String,
    /// What GLSL declares it as.
    pub kind: UniformKind,
    /// Before GLSL 4.20 and ES 3.10 the text cannot say this, so the application sets it.
    pub binding: u32,
    /// An index into the shader's resources.
    pub resource: usize,
    /// The space and register of the sampler, unless the texture is only loaded from or measured.
    pub sampler: Option<(u32, u32)>,
    /// The format that an image is declared with, such as `rgba8`. It must be bound with that format.
    pub format: Option<String>,
}

/// A binding number that the caller has chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UniformBinding {
    /// The kind of declaration that this applies to.
    pub kind: UniformKind,
    /// Tells a read-only storage block from a writable one.
    pub is_writable: bool,
    /// A space and a register, as is `sampler`.
    pub resource: (u32, u32),
    /// The space and register of the sampler that the texture is used with.
    pub sampler: Option<(u32, u32)>,
    /// The unit or binding point to give it.
    pub binding: u32,
}

impl UniformBinding {
    /// Binds the resource at this space and register.
    pub fn new(kind: UniformKind, resource: (u32, u32), binding: u32) -> Self {
        Self {
            kind,
            is_writable: matches!(kind, UniformKind::Image | UniformKind::Counter),
            resource,
            sampler: None,
            binding,
        }
    }
}

/// Options for GLSL output.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GlslOptions {
    /// The version to write.
    pub version: GlslVersion,
    /// If there are none, a binding follows from the register. Otherwise every uniform must be here.
    pub bindings: Vec<UniformBinding>,
    /// Negates the y of each position, in place of `glClipControl(GL_UPPER_LEFT, ...)`.
    pub invert_y: bool,
    /// Moves each position's depth to -1..1, in place of `glClipControl(..., GL_ZERO_TO_ONE)`.
    pub symmetric_depth: bool,
    /// What a domain shader's hull shader declares. OpenGL reads that from the later stage, so it must be given.
    pub tessellator: Option<(Partitioning, TessellatorOutput)>,
    /// In a shader that runs for each sample, lets `SV_Coverage` hold only that sample's bit. OpenGL has no more.
    pub own_coverage: bool,
}
