//! Turns a listing back into bytecode.

pub(crate) mod blank;
mod check;
mod comments;
pub(crate) mod cursor;
mod instruction;
mod operand;

pub use blank::without_comments;

use cursor::Cursor;

use crate::Result;
use crate::container::{self, Container, Tag};
use crate::features::Features;
use crate::signature::{self, SignatureKind};
use crate::sm4::{Program, ProgramType, Version, control};
use crate::statistics::Statistics;

/// Whether a program must keep the rules of its profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    Checked,
    Ignored,
}

/// The shader model 4 or 5 program of a listing. An error's offset is into `text`.
pub fn parse(text: &str, rules: Rules) -> Result<Program> {
    let code = blank::only_code(text);
    let mut text = Cursor::new(&code);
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
    let (mut instructions, mut last) = (Vec::new(), start);
    let mut checker = (rules == Rules::Checked).then(|| check::Checker::new(version));
    while text.skip_blank() {
        last = text;
        let instruction = instruction::instruction(&mut text, version)?;
        text.expect_line_end()?;
        checker.iter_mut().try_for_each(|it| it.instruction(&instruction)).map_err(|fault| last.error(fault))?;
        instructions.push(instruction);
    }
    checker.iter().try_for_each(check::Checker::end).map_err(|fault| last.error(fault))?;
    Ok(Program { version, instructions })
}

fn profile(text: &mut Cursor) -> Result<Version> {
    let start = *text;
    let version = match text.profile_parts().each_ref().map(String::as_str) {
        [stage, major @ ("2" | "4" | "5"), minor @ ("0" | "1" | "x")] => ProgramType::from_name(stage)
            .map(|program| Version { program, major: major.as_bytes()[0] - b'0', minor: u8::from(minor == "1") }),
        _ => None,
    };
    version.ok_or_else(|| start.error("expected a profile, such as `ps_5_0`"))
}

/// [`parse`] and [`package`], for a listing that needs no preprocessing.
pub fn assemble(text: &str, base: Option<&Container>) -> Result<Vec<u8>> {
    package(&parse(text, Rules::Checked)?, text, base)
}

/// A signed container for a program.
///
/// The signatures and required features come from the comments in `text`, and the statistics are counted anew. Every
/// other chunk, reflection included, is copied from `base` if there is one.
pub fn package(program: &Program, text: &str, base: Option<&Container>) -> Result<Vec<u8>> {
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
            let tag = kind.tag_for(program);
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
    replace(&[Tag::STAT], Tag::STAT, Statistics::of(program).write());
    Ok(container::write(&chunks))
}
