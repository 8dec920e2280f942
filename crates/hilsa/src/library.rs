//! What a DXIL library holds.

use crate::{Diagnostic, Error, Format, NoIncludes, Options, Reflection};
use hilsa_formats::container::{Container, Tag};
use hilsa_ir::Module;
use hilsa_lift::dxil::LibraryMember;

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

/// What a DXIL library or a SPIR-V module holds. `None` for any other input.
pub fn library_members(input: &[u8]) -> Result<Option<Vec<LibraryMember>>, Error> {
    if Format::of(input) == Format::Spirv {
        let names = hilsa_lift::spirv::entry_points(input)?;
        return Ok(Some(names.into_iter().map(|name| LibraryMember { name, symbol: None }).collect()));
    }
    match Container::parse(input) {
        Ok(container) if container.chunk(Tag::DXIL).is_some() => Ok(hilsa_lift::dxil::library_members(&container)?),
        _ => Ok(None),
    }
}

/// One of the [`library_members`], as a shader that runs alone.
pub fn load_member(input: &[u8], member: &LibraryMember, options: &Options) -> Result<Module, Error> {
    if Format::of(input) == Format::Spirv {
        let mut options = options.clone();
        options.hlsl.entry = Some(member.name.clone());
        return Ok(crate::pipeline::load(input, &options, &mut NoIncludes)?.0);
    }
    let mut module = hilsa_lift::dxil::lift_member(&Container::parse(input).map_err(hilsa_lift::malformed)?, member)?;
    crate::pipeline::optimize_lifted(&mut module, options)?;
    Ok(module)
}
