//! The checks that stand where Microsoft's validator would.

use crate::{Code, Diagnostic, Error, NoIncludes, Options};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::dxil::Module;
use hilsa_formats::rdat::RuntimeData;
use hilsa_formats::root_signature::RootSignature;
use hilsa_formats::signature;
use hilsa_lift::malformed;

/// Checks that a container of DXIL is well formed, and gives it back with the hash that Direct3D expects.
///
/// This is not Microsoft's validator, and lets through much that it would refuse. The parts must be there and
/// readable, the bitcode must be complete and its operations well typed, and a root signature must bind all that the
/// shader uses. What Hilsa cannot translate is checked only as bitcode.
pub fn check_and_sign(code: &[u8]) -> Result<Vec<u8>, Error> {
    let container = Container::parse(code).map_err(malformed)?;
    let refuse = |message: String| Err(Diagnostic::error(Code::BAD_BINARY, message).into());
    if let Some(chunk) = container.chunks.iter().find(|&&chunk| container.chunk(chunk.tag) != Some(chunk)) {
        return refuse(format!("the container has more than one part {}", chunk.tag));
    }
    let root_signature = container.chunk(Tag::RTS0).map(RootSignature::read).transpose().map_err(malformed)?;
    if root_signature.is_some() && container.chunks.len() == 1 {
        return Ok(container.write());
    }
    let Some(program) = container.chunk(Tag::DXIL) else { return refuse("the container holds no DXIL".into()) };
    let module = Module::read(program).map_err(malformed)?;
    if module.named("dx.shaderModel").any(|model| model.item(0).text() == b"lib") {
        let Some(data) = container.chunk(Tag::RDAT) else { return refuse("the library has no part RDAT".into()) };
        RuntimeData::parse(data).map_err(malformed)?;
        return Ok(container.write());
    }
    if container.chunk(Tag::PSV0).is_none() {
        return refuse("the shader has no part PSV0".into());
    }
    for chunk in [Tag::ISG1, Tag::OSG1, Tag::PSG1].into_iter().filter_map(|tag| container.chunk(tag)) {
        signature::read(chunk).map_err(malformed)?;
    }
    match root_signature {
        Some(_) => check_root_signature(code, code)?,
        None => unless_unsupported(crate::pipeline::load(code, &Options::default(), &mut NoIncludes).map(drop))?,
    }
    Ok(container.write())
}

pub(super) fn check_root_signature(shader: &[u8], root_signature: &[u8]) -> Result<(), Error> {
    unless_unsupported(crate::root_signature::verify(shader, root_signature))
}

fn unless_unsupported(outcome: Result<(), Error>) -> Result<(), Error> {
    let is_fault = |it: &Diagnostic| it.is_error() && it.code != Code::UNSUPPORTED;
    outcome.or_else(|error| if error.diagnostics.iter().any(is_fault) { Err(error) } else { Ok(()) })
}
