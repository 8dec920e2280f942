//! Direct3D 12 root signatures. A compiled one is a container, alone or with a shader.

use crate::{Code, Diagnostic, Error};
use hilsa_formats::container::{self, Container, Tag};
use hilsa_formats::root_signature::{self as format, RootSignature};
use hilsa_lift::malformed;

/// FXC's code for a fault in a root signature's text.
const BAD_ROOT_SIGNATURE: Code = Code(4612);

/// A version of the binary form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// Version 1.0.
    V1_0,
    /// Version 1.1, which adds flags to ranges and descriptors.
    #[default]
    V1_1,
}

impl Version {
    /// The version that `rootsig_1_0` or `rootsig_1_1` names.
    pub fn of_profile(profile: &str) -> Option<Self> {
        match profile {
            "rootsig_1_0" => Some(Self::V1_0),
            "rootsig_1_1" => Some(Self::V1_1),
            _ => None,
        }
    }

    pub(crate) fn stored(self) -> format::Version {
        match self {
            Self::V1_0 => format::Version::V1_0,
            Self::V1_1 => format::Version::V1_1,
        }
    }
}

/// Compiles the text of a `RootSignature` attribute to a container of its own. Messages call the text `name`.
pub fn compile(text: &str, name: &str, version: Version) -> Result<Vec<u8>, Error> {
    let parsed = RootSignature::parse(text, version.stored());
    let parsed = parsed.map_err(|error| crate::assembly::in_text(error, text, name, BAD_ROOT_SIGNATURE))?;
    Ok(container::write(&[(Tag::RTS0, parsed.write())]))
}

/// Compiles the root signature that a macro of an HLSL source stands for, as FXC's `rootsig_1_x` profiles do. The entry
/// point's name is the macro's.
pub fn compile_macro(
    input: &[u8],
    options: &crate::Options,
    includes: &mut dyn crate::Includes,
    version: Version,
) -> Result<Vec<u8>, Error> {
    let name = options.hlsl.entry.as_deref().unwrap_or("main");
    let (text, _) = crate::hlsl::with_source(input, options, includes, |source, includer| {
        hilsa_hlsl::macro_string(source, includer, name)
    })?;
    compile(&text, name, version)
}

fn read(container: &Container) -> Result<RootSignature, Diagnostic> {
    let missing = || Diagnostic::bad_binary(0, "the container holds no root signature");
    RootSignature::read(container.chunk(Tag::RTS0).ok_or_else(missing)?).map_err(malformed)
}

/// Checks that the root signature in a container binds all that a compiled shader uses.
pub fn verify(shader: &[u8], root_signature: &[u8]) -> Result<(), Error> {
    let root_signature = read(&Container::parse(root_signature).map_err(malformed)?)?;
    Container::parse(shader).map_err(malformed)?;
    let (module, _) = crate::pipeline::load(shader, &crate::Options::default(), &mut crate::NoIncludes)?;
    Ok(hilsa_emit::dxbc::verify_root_signature(&root_signature, &module)?)
}

/// The text form of a container's root signature.
pub fn to_text(container: &[u8]) -> Result<String, Error> {
    Ok(read(&Container::parse(container).map_err(malformed)?)?.to_string())
}

/// The same container with its root signature in another version. Going from 1.0 to 1.1 marks everything volatile,
/// which is what 1.0 means; going back drops the flags.
pub fn convert(container: &[u8], version: Version) -> Result<Vec<u8>, Error> {
    let mut root_signature = read(&Container::parse(container).map_err(malformed)?)?;
    root_signature.convert(version.stored());
    let data = root_signature.write();
    let mut converted = crate::container::Container::parse(container)?;
    converted.set(Tag::RTS0.0, &data);
    Ok(converted.to_bytes())
}
