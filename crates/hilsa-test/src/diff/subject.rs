//! A shader that is to be compared.

use hilsa::Format;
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
}

impl Subject {
    pub fn load(
        input: &[u8],
        options: &hilsa::Options,
        includes: &mut dyn hilsa::Includes,
    ) -> Result<Subject, hilsa::Error> {
        let mut options = options.clone();
        options.keep_unset = true;
        let (module, _) = hilsa::internal::load(input, &options, includes)?;
        let family = match module.interface.shader_model.0 {
            _ if Format::of(input) == Format::Spirv => Family::Spirv,
            ..4 => Family::Direct3d9,
            4 | 5 => Family::Dxbc,
            _ => Family::Dxil,
        };
        Ok(Subject { module, family })
    }

    /// An order that depends only on the two shaders. The format that says most about resources comes first.
    pub(super) fn order(&self, other: &Subject) -> Ordering {
        let size = |it: &Subject| it.module.functions.iter().map(|function| function.insts().len()).sum::<usize>();
        let text = |it: &Subject| format!("{:?}", it.module);
        (self.family, size(self)).cmp(&(other.family, size(other))).then_with(|| text(self).cmp(&text(other)))
    }
}
