//! The debug information that is kept beside a shader, in a program database (PDB).

use hilsa_formats::pdb::{self, Database};

use crate::container::Container;
use crate::{Error, Include, Options};

const NAME: [u8; 4] = *b"ILDN";

/// What tells one database from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity([u8; 16]);

impl Identity {
    /// One that is the same for equal code: `/Zsb`.
    pub fn of_code(code: &[u8]) -> Self {
        Self(pdb::digest([code]))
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

/// A database with a shader's sources, its own first, and the options that compile them.
pub fn database(identity: Identity, options: &Options, sources: &[Include]) -> Vec<u8> {
    let defines: Vec<_> = options.hlsl.defines.iter().map(|(name, value)| format!("/D{name}={value}")).collect();
    let settings = vec![
        ("hlslFlags", format!("{:#x}", options.dxbc.flags.bits())),
        ("hlslTarget", options.hlsl.profile.clone().unwrap_or_default()),
        ("hlslEntry", options.hlsl.entry.clone().unwrap_or("main".into())),
        ("hlslDefines", defines.join(" ")),
    ];
    let sources = sources.iter().map(|source| (source.name.as_str(), &source.bytes[..])).collect();
    Database { guid: identity.0, settings, sources }.write()
}

/// A container with the name of its database. Stripping debug information leaves the name.
pub fn with_name(container: &[u8], name: &str) -> Result<Vec<u8>, Error> {
    let length = name.len().min(u16::MAX.into());
    let mut chunk = [&[0, 0], &(length as u16).to_le_bytes(), &name.as_bytes()[..length]].concat();
    chunk.resize((chunk.len() + 1).next_multiple_of(4), 0);
    let mut container = Container::parse(container)?;
    container.set(NAME, &chunk);
    Ok(container.to_bytes())
}
