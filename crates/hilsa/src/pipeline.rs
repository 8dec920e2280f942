//! From input to output, top to bottom.

use crate::{Diagnostic, Error, Format, Includes, Options, Reflection, Target};
use hilsa_ir::Module;

/// A compiled shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub code: Vec<u8>,
    pub reflection: Reflection,
    pub warnings: Vec<Diagnostic>,
}

/// Compiles HLSL, or translates a compiled shader, to `options.target`.
pub fn compile(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Output, Error> {
    let (mut module, mut warnings) = load(input, options, includes)?;
    let emitted = match options.target {
        Target::Spirv => hilsa_emit::spirv::emit(&mut module, &options.spirv),
        Target::Dxbc | Target::Ir => Err(Diagnostic::unsupported("this target is not supported")),
    };
    match emitted {
        Ok((code, bindings)) => {
            Ok(Output { code, reflection: Reflection { interface: module.interface, bindings }, warnings })
        }
        Err(error) => {
            warnings.push(error);
            Err(warnings.into())
        }
    }
}

/// What [`compile`] would report with the same arguments.
pub fn reflect(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Reflection, Error> {
    compile(input, options, includes).map(|output| output.reflection)
}

/// Any input as optimised IR, without calls or locals, and its warnings.
pub fn load(
    input: &[u8],
    _options: &Options,
    _includes: &mut dyn Includes,
) -> Result<(Module, Vec<Diagnostic>), Error> {
    Err(Diagnostic::unsupported(format!("{:?} input is not supported", Format::of(input))).into())
}
