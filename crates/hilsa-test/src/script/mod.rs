//! A `.shader_test` file as data.

mod condition;
mod cursor;
pub(crate) mod direct3d9;
mod directive;
mod probe;
mod require;
mod resource;
mod section;

pub(crate) use condition::{Condition, Context, Model, Tag};
pub(crate) use directive::{Action, Directive};
pub(crate) use probe::{Probe, Region};
pub(crate) use require::{CompileFlags, Feature, Requirements};
pub(crate) use resource::{Contents, Slot};

use hilsa_cpu::{Sampler, VertexElement};

/// A parsed `.shader_test` file.
#[derive(Debug)]
pub struct Script {
    pub(crate) sections: Vec<Section>,
}

impl Script {
    pub fn parse(text: &str) -> Result<Script, SyntaxError> {
        Ok(Script { sections: section::parse(text)? })
    }
}

/// A line that is not in the `.shader_test` format.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
}

#[derive(Debug)]
pub(crate) struct Section {
    /// The line of the header.
    pub line: u32,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Require(Requirements),
    Shader(Stage, Code),
    Effect(Code),
    Preprocess(Code),
    Resource(Slot, Contents),
    Sampler(u32, Sampler),
    InputLayout(Vec<VertexElement>),
    Test(Vec<Directive>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Amplification,
    Mesh,
    Pixel,
    Compute,
}

impl Stage {
    const ALL: [(Stage, &str, &str); 8] = [
        (Stage::Vertex, "vertex", "vs"),
        (Stage::Hull, "hull", "hs"),
        (Stage::Domain, "domain", "ds"),
        (Stage::Geometry, "geometry", "gs"),
        (Stage::Amplification, "amplification", "as"),
        (Stage::Mesh, "mesh", "ms"),
        (Stage::Pixel, "pixel", "ps"),
        (Stage::Compute, "compute", "cs"),
    ];

    fn from_name(name: &str) -> Option<Stage> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn profile_prefix(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}

/// The text of a shader, an effect or a preprocessor test, with what its header expects.
#[derive(Debug)]
pub(crate) struct Code {
    pub text: Text,
    /// Where it must be rejected: `fail` or `notimpl`.
    pub rejected: Condition,
    pub todo: Condition,
}

#[derive(Debug)]
pub(crate) enum Text {
    Hlsl(String),
    Bytecode(Vec<u8>),
}
