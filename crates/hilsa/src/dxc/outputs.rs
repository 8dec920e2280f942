//! Taking a container of DXIL apart into what dxc writes beside it.

use super::{Invocation, check_root_signature};
use crate::{Code, Diagnostic, Error, IncludeRequest, Includes};
use hilsa_formats::container::{self, Chunk, Container, Tag};
use hilsa_formats::pdb;
use hilsa_lift::malformed;

/// The options that strip a part.
const STRIPS: [(&str, Tag); 4] = [
    ("Qstrip_debug", Tag::ILDB),
    ("Qstrip_reflect", Tag::STAT),
    ("Qstrip_priv", Tag::PRIV),
    ("Qstrip_rootsignature", Tag::RTS0),
];

/// What an [`Invocation`] makes. The parts that stand alone are there even if they were stripped from the object.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outputs {
    /// The container, or the SPIR-V module: `-Fo`.
    pub object: Vec<u8>,
    /// A word of flags, and sixteen bytes that identify the shader: `-Fsh`.
    pub hash: Option<Vec<u8>>,
    /// What `IDxcUtils::CreateReflection` needs of a shader: `-Fre`.
    pub reflection: Option<Vec<u8>>,
    /// A container with only the root signature: `-Frs`.
    pub root_signature: Option<Vec<u8>>,
    /// The application's own data: `-getprivate`.
    pub private: Option<Vec<u8>>,
    /// The debug information, with the path that debuggers will look for: `-Fd`.
    pub database: Option<(String, Vec<u8>)>,
    /// What may not be as it was meant.
    pub warnings: Vec<Diagnostic>,
}

impl Outputs {
    pub(super) fn of(object: Vec<u8>) -> Self {
        Self { object, ..Self::default() }
    }
}

fn missing(what: &str) -> Diagnostic {
    Diagnostic::error(Code::BAD_BINARY, format!("there is no {what}"))
}

impl Invocation {
    /// Obeys the options that add, extract, verify and strip the parts of a compiled shader, as `-dumpbin` does.
    pub fn edit(&self, code: &[u8], includes: &mut dyn Includes) -> Result<Outputs, Error> {
        let [private, new_signature, to_verify] =
            ["setprivate", "setrootsignature", "verifyrootsignature"].map(|option| self.file_of(option, includes));
        let (private, new_signature, to_verify) = (private?, new_signature?, to_verify?);
        let name = self.database_path(&Container::parse(code).map_err(malformed)?);
        let name_part = name.as_deref().map(container::debug_name_part);

        let mut edited = Container::parse(code).map_err(malformed)?;
        let original = edited.chunks.clone();
        if let Some(signature) = &to_verify {
            crate::root_signature::verify(code, signature)?;
        }
        if let Some(signature) = &new_signature {
            let part = Container::parse(signature).map_err(malformed)?.chunk(Tag::RTS0);
            edited.set(part.ok_or_else(|| missing("root signature to add"))?, None);
            check_root_signature(code, signature)?;
        }
        name_part.iter().for_each(|name| edited.set(Chunk::new(Tag::ILDN, name), Some(Tag::HASH)));
        private.iter().for_each(|private| edited.set(Chunk::new(Tag::PRIV, private), None));

        let data = |tag| edited.chunk(tag).map(|chunk| chunk.data.to_vec());
        let mut outputs = Outputs {
            hash: data(Tag::HASH),
            reflection: edited.chunk(Tag::STAT).map(|_| only(&edited, &[Tag::STAT, Tag::RDAT]).write_bare()),
            root_signature: data(Tag::RTS0).map(|signature| container::write(&[(Tag::RTS0, signature)])),
            private: data(Tag::PRIV),
            database: name.zip(database(&edited)),
            ..Outputs::default()
        };
        let keeps_debug = self.has("Qembed_debug") || !(self.has("Zi") || self.has("Zs"));
        let is_stripped = |tag| STRIPS.iter().any(|strip| strip.1 == tag && self.has(strip.0));
        edited.chunks.retain(|chunk| !is_stripped(chunk.tag) && (keeps_debug || chunk.tag != Tag::ILDB));
        outputs.object = if self.has("extractrootsignature") {
            outputs.root_signature.clone().ok_or_else(|| missing("root signature"))?
        } else if edited.chunks == original {
            code.into()
        } else {
            edited.write()
        };
        Ok(outputs)
    }

    /// The contents of the file that an option names.
    fn file_of(&self, option: &str, includes: &mut dyn Includes) -> Result<Option<Vec<u8>>, Diagnostic> {
        let Some(path) = self.value(option) else { return Ok(None) };
        // The path starts from the working folder, as if a file in there included it.
        let file = includes.open(IncludeRequest::new(path, false, &["-"]));
        let fault = |error| Diagnostic::error(Code::BAD_OPTION, format!("cannot read {path} for -{option}: {error}"));
        file.map(|file| Some(file.bytes)).map_err(fault)
    }

    /// `-Fd` gives a path, or a folder for a name that the shader has or that its hash makes.
    fn database_path(&self, container: &Container) -> Option<String> {
        let given = self.value("Fd");
        if let Some(path) = given.filter(|path| !path.is_empty() && !path.ends_with(['/', '\\'])) {
            return Some(path.into());
        }
        let by_hash = || {
            let hash = container.shader_hash().filter(|_| container.chunk(Tag::ILDB).is_some())?;
            Some(format!("{:032x}.pdb", u128::from_be_bytes(hash)))
        };
        container.debug_name().map(str::to_owned).or_else(by_hash)
    }
}

fn only<'a>(container: &Container<'a>, tags: &[Tag]) -> Container<'a> {
    Container { chunks: tags.iter().filter_map(|&tag| container.chunk(tag)).collect(), original: &[] }
}

fn database(container: &Container) -> Option<Vec<u8>> {
    container.chunk(Tag::ILDB)?;
    let kept = only(container, &[Tag::ILDN, Tag::HASH, Tag::STAT, Tag::RDAT, Tag::ILDB]);
    Some(pdb::dxil::wrap(container.shader_hash().unwrap_or_default(), &kept.write()))
}
