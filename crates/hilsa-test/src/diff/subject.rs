//! A shader that is to be compared.

use hilsa::{Format, NoIncludes, Options, Target};
use hilsa_formats::d3d9::promises;
use hilsa_ir::Module;
use std::cmp::Ordering;

/// Whose rules laid out a shader's signatures and resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    Direct3d9,
    /// Also HLSL, which Hilsa lays out as FXC does.
    Dxbc,
    Dxil,
    Spirv,
}

/// A shader in any format that Hilsa reads.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(super) module: Module,
    pub(super) family: Family,
    /// Direct3D 9 bytecode, and the options to load it again with.
    pub(super) bytecode: Option<(Vec<u8>, Options)>,
}

impl Subject {
    pub fn load(input: &[u8], options: &Options, includes: &mut dyn hilsa::Includes) -> Result<Subject, hilsa::Error> {
        let mut options = options.clone();
        options.keep_unset = true;
        let (module, _) = hilsa::internal::load(input, &options, includes)?;
        let family = match module.interface.shader_model.0 {
            _ if Format::of(input) == Format::Spirv => Family::Spirv,
            ..4 => Family::Direct3d9,
            4 | 5 => Family::Dxbc,
            _ => Family::Dxil,
        };
        let bytecode = match (family, Format::of(input)) {
            (Family::Direct3d9, Format::Hlsl) => {
                let mut options = options.clone();
                options.target = Target::D3dbc;
                Some(hilsa::compile(input, &options, includes)?.code)
            }
            (_, format) => (format == Format::D3dbc).then(|| input.to_vec()),
        };
        Ok(Subject { module, family, bytecode: bytecode.map(|code| (code, options)) })
    }

    pub(super) fn load_member(input: &[u8], member: &hilsa::internal::LibraryMember) -> Result<Subject, hilsa::Error> {
        let mut options = Options::default();
        options.keep_unset = true;
        let module = hilsa::internal::load_member(input, member, &options)?;
        let family = if Format::of(input) == Format::Spirv { Family::Spirv } else { Family::Dxil };
        Ok(Subject { module, family, bytecode: None })
    }

    /// With `#pragma def` the engine promises to fill some registers. Only Hilsa's bytecode says with what.
    pub(super) fn with_promises_of(&self, other: &Subject) -> Subject {
        let promised = self.bytecode.as_ref().zip(other.bytecode.as_ref()).and_then(|((own, options), (others, _))| {
            Subject::load(&promises::copy(others, own)?, options, &mut NoIncludes).ok()
        });
        promised.unwrap_or_else(|| self.clone())
    }

    /// An order that depends only on the two shaders. The format that says most about resources comes first.
    pub(super) fn order(&self, other: &Subject) -> Ordering {
        let size = |it: &Subject| it.module.functions.iter().map(|function| function.insts().len()).sum::<usize>();
        let text = |it: &Subject| format!("{:?}", it.module);
        (self.family, size(self)).cmp(&(other.family, size(other))).then_with(|| text(self).cmp(&text(other)))
    }
}
