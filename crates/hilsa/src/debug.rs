//! The debug information of a shader: its sources, options and lines, in a program database (PDB).
//!
//! With [`CompileFlags::DEBUG`] a container has such a database inside it.

use hilsa_formats::pdb::{self, Database};

use crate::container::Container;
use crate::{CompileFlags, Error, Include, Options};

pub use hilsa_formats::lines::Line;

const NAME: [u8; 4] = *b"ILDN";
const DATABASE: [u8; 4] = *b"SPDB";

/// What tells one database from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity([u8; 16]);

impl Identity {
    /// One that is the same for equal code: `/Zsb`.
    pub fn of_code(code: &[u8]) -> Self {
        let Ok(container) = Container::parse(code) else { return Self(pdb::digest([code])) };
        let chunks = container.chunks().filter(|chunk| !crate::container::DEBUG.contains(&chunk.0));
        Self(pdb::digest(chunks.map(|chunk| chunk.1)))
    }

    /// One that also depends on the sources, the shader's own first: `/Zss`.
    pub fn of_sources(code: &[u8], sources: &[Include]) -> Self {
        Self(pdb::digest(sources.iter().map(|source| &source.bytes[..]).chain([code])))
    }

    /// The name under which debuggers look for the database.
    pub fn file_name(self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".pdb"
    }
}

/// A database with a shader's sources, its own first, and the options that compile them to `code`. `lines` are those of
/// the [`Output`](crate::Output).
pub fn database(identity: Identity, options: &Options, sources: &[Include], code: &[u8], lines: &[Line]) -> Vec<u8> {
    let entry = options.hlsl.entry.as_deref().unwrap_or("main");
    let defines: Vec<_> = options.hlsl.defines.iter().map(|(name, value)| format!("/D{name}={value}")).collect();
    let settings = vec![
        ("hlslFlags", format!("{:#x}", options.dxbc.flags.bits())),
        ("hlslTarget", options.hlsl.profile.clone().unwrap_or_default()),
        ("hlslEntry", entry.into()),
        ("hlslDefines", defines.join(" ")),
    ];
    let sources = sources.iter().map(|source| (source.name.as_str(), &source.bytes[..])).collect();
    let program = Container::parse(code).ok().and_then(|it| it.get(*b"SHEX").or(it.get(*b"SHDR")).map(<[u8]>::len));
    let code_size = program.unwrap_or(code.len()) as u32;
    Database { guid: identity.0, settings, sources, entry, code_size, lines }.write()
}

/// Puts the database into a container that was just compiled from HLSL, if the flags ask for that.
pub(crate) fn embed(code: Vec<u8>, lines: &[Line], module: &hilsa_ir::Module, options: &Options) -> Vec<u8> {
    let files = &module.source.sources.files;
    let is_wanted = options.dxbc.flags.contains(CompileFlags::DEBUG) && !files.is_empty();
    if !is_wanted {
        return code;
    }
    let sources: Vec<_> = files.iter().map(|file| Include::new(&file.name, file.text.as_bytes())).collect();
    let database = database(Identity::of_sources(&code, &sources), options, &sources, &code, lines);
    let Ok(mut container) = Container::parse(&code) else { return code };
    container.set(DATABASE, &database);
    container.to_bytes()
}

/// A container with the name of its database. Stripping debug information leaves the name.
pub fn with_name(container: &[u8], name: &str) -> Result<Vec<u8>, Error> {
    let chunk = hilsa_formats::container::debug_name_part(name);
    let mut container = Container::parse(container)?;
    container.set(NAME, &chunk);
    Ok(container.to_bytes())
}
