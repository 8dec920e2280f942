//! What a DXIL library holds.

use crate::{Diagnostic, Error, Reflection};
use hilsa_formats::container::Container;

/// The shaders and exported functions of a DXIL library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Library {
    /// Each with the name by which [`HlslOptions::entry`](crate::HlslOptions) chooses it.
    pub shaders: Vec<(String, Reflection)>,
    /// The signature of each function, such as `f32x3 shade(f32x3, inout f32[4])`.
    pub exports: Vec<String>,
    /// One for each shader or function that could not be read.
    pub warnings: Vec<Diagnostic>,
}

impl Library {
    /// Reads a container of DXIL. One that is no library has a single shader.
    pub fn read(input: &[u8]) -> Result<Self, Error> {
        let (library, warnings) =
            hilsa_lift::dxil::lift_library(&Container::parse(input).map_err(hilsa_lift::malformed)?)?;
        let shaders = library.shaders.into_iter().map(|(name, module)| (name, Reflection::of(module.interface)));
        Ok(Self {
            shaders: shaders.collect(),
            exports: library.exports.iter().map(|it| it.signature()).collect(),
            warnings,
        })
    }
}
