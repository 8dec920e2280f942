//! Turns a listing back into bytecode.

mod comments;
pub(crate) mod cursor;
mod instruction;
mod operand;

use cursor::Cursor;

use crate::Result;
use crate::container::{self, Container, Tag};
use crate::features::Features;
use crate::signature::{self, SignatureKind};
use crate::sm4::{Program, ProgramType, Version, control};
use crate::statistics::Statistics;

/// The shader model 4 or 5 program of a listing. An error's offset is into `text`.
pub fn parse(text: &str) -> Result<Program> {
    let mut text = Cursor::new(text);
    text.skip_blank();
    let start = text;
    let mut version = profile(&mut text)?;
    // A level 9 shader lists its Direct3D 9 programs first.
    while version.major < 4 {
        text.skip_line();
        if !text.skip_blank() {
            return Err(start.error("expected a shader of model 4 or 5"));
        }
        version = profile(&mut text).unwrap_or(version);
    }
    let mut instructions = Vec::new();
    while text.skip_blank() {
        instructions.push(instruction::instruction(&mut text, version)?);
        text.expect_line_end()?;
    }
    Ok(Program { version, instructions })
}

fn profile(text: &mut Cursor) -> Result<Version> {
    let start = *text;
    let word = text.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let parts: Vec<&str> = word.split('_').collect();
    let version = match parts[..] {
        [stage, major @ ("2" | "4" | "5"), minor @ ("0" | "1" | "x")] => ProgramType::from_name(stage)
            .map(|program| Version { program, major: major.as_bytes()[0] - b'0', minor: u8::from(minor == "1") }),
        _ => None,
    };
    version.ok_or_else(|| start.error("expected a profile, such as `ps_5_0`"))
}

/// A signed container for a listing.
///
/// The program, signatures and required features come from the listing, and the statistics are counted anew. Every
/// other chunk, reflection included, is copied from `base` if there is one.
pub fn assemble(text: &str, base: Option<&Container>) -> Result<Vec<u8>> {
    let program = parse(text)?;
    let mut chunks: Vec<(Tag, Vec<u8>)> =
        base.iter().flat_map(|base| &base.chunks).map(|chunk| (chunk.tag, chunk.data.to_vec())).collect();
    let mut replace =
        |old: &[Tag], tag: Tag, data: Vec<u8>| match chunks.iter_mut().find(|chunk| old.contains(&chunk.0)) {
            Some(chunk) => *chunk = (tag, data),
            None => chunks.push((tag, data)),
        };
    for kind in SignatureKind::order(program.version.program) {
        let listed = comments::signature(text, *kind, program.version.program)?;
        if listed.is_some() || base.is_none() {
            let tag = kind.tag_for(&program);
            replace(&kind.tags(), tag, signature::write(tag, &listed.unwrap_or_default()));
        }
    }
    replace(&[Tag::SHDR, Tag::SHEX], program.tag(), program.write());
    let mut features = comments::features(text);
    features
        .set(Features::RAW_AND_STRUCTURED_BUFFERS, program.global_flags() & control::RAW_AND_STRUCTURED_BUFFERS != 0);
    if !features.is_empty() {
        replace(&[Tag::SFI0], Tag::SFI0, features.write());
    }
    replace(&[Tag::STAT], Tag::STAT, Statistics::of(&program).write());
    Ok(container::write(&chunks))
}
