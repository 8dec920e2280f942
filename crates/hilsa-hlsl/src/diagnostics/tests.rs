//! Every row of the table, with its position, in the files of `tests/diagnostics`.
//!
//! A case starts with `== PROFILE OPTIONS`. Its source is indented by two spaces, and gets an empty entry point if it
//! never says `main`. The lines that start with `|` are the expected messages, each with its caret under the source;
//! `HILSA_BLESS=1 cargo test` writes them. In a source, `@3@a$i @` stands for `a0 a1 a2`, `$j` for one more than `$i`,
//! and `$n` for a new line. If the options end in `chain`, a message also shows the uses of templates that led to it.

use super::{errors, warnings};
use crate::{Settings, ShaderProfile, Source};
use hilsa_formats::effect::Version;
use hilsa_ir::diagnostic::{Diagnostic, Origin};
use std::collections::BTreeSet;
use std::fmt::Write;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/diagnostics");

pub(super) struct Row {
    pub name: &'static str,
    pub number: u16,
    pub words: &'static str,
}

impl Row {
    /// If `message` is this row with its blanks filled, how many of its bytes are the row's own.
    fn matches(&self, mut message: &str) -> Option<usize> {
        let pieces: Vec<&str> = self.words.split(['{', '}']).step_by(2).collect();
        message = message.strip_prefix(pieces[0])?;
        if let [_, middle @ .., last] = &pieces[..] {
            middle.iter().try_fold(message.strip_suffix(last)?, |rest, piece| Some(rest.split_once(piece)?.1))?;
        } else if !message.is_empty() {
            return None;
        }
        Some(pieces.concat().len())
    }
}

fn expand(source: &str) -> String {
    let (mut text, mut parts) = (String::new(), source.split('@'));
    while let Some(plain) = parts.next() {
        text += plain;
        let Some((count, unit)) = parts.next().zip(parts.next()) else { break };
        let (count, unit) = (count.parse().expect("a count"), unit.replace("$n", "\n"));
        match unit.contains('$') {
            true => text.extend(
                (0..count).map(|i: usize| unit.replace("$i", &i.to_string()).replace("$j", &(i + 1).to_string())),
            ),
            false => text += &unit.repeat(count),
        }
    }
    text
}

fn compile(header: &str, text: &str) -> Vec<Diagnostic> {
    let has = |option| header.split(' ').any(|word| word == option);
    let settings = Settings {
        backwards_compatible: has("/Gec"),
        strict: has("/Ges"),
        unbounded_tables: has("/enable_unbounded_descriptor_tables"),
        keeps_prints: true,
        language_version: has("-HV2018").then_some(2018),
        layout: if has("-spirv") { crate::BufferLayout::Relaxed } else { crate::BufferLayout::Direct3d },
        vulkan: has("-spirv").then(|| crate::VulkanOptions {
            register_bindings: Vec::from_iter(
                has("-vkbr")
                    .then(|| crate::RegisterBinding::new(hilsa_ir::ResourceClass::Srv, 0, 0, Default::default())),
            ),
            ..Default::default()
        }),
        dxil: has("-dxil").then(|| crate::DxilSettings {
            exports_by_default: has("-external"),
            exports: Vec::from_iter(has("-exports").then(|| ("absent".into(), "absent".into()))),
            ..Default::default()
        }),
        ..Settings::default()
    };
    let mut included = 0;
    let includer = &mut |name: &str, _, _: &[&str]| {
        included += 1;
        match name {
            "empty.h" => Ok((name.to_owned(), String::new())),
            "itself.h" => Ok((name.to_owned(), "#include \"itself.h\"".to_owned())),
            "undeclared.h" => Ok((name.to_owned(), "\nstatic float x = y;".to_owned())),
            "mebibyte.h" => Ok((name.to_owned(), format!("//{}", "-".repeat(1 << 20)))),
            "long-name.h" => Ok((format!("{included}{}", "-".repeat(1 << 20)), "__FILE__".to_owned())),
            _ => Err("there is no such file".to_owned()),
        }
    };
    let source = Source { name: "case", text, defines: &[] };
    let version = [Version::V2_0, Version::V4_0, Version::V4_1, Version::V5_0].into_iter().find(|it| has(it.profile()));
    let outcome = match (version, header.split(' ').find_map(ShaderProfile::named)) {
        (Some(version), _) => {
            crate::compile_effect(&source, includer, &settings, version, false, &|_, _| Ok(Vec::new())).map(|it| it.1)
        }
        (_, Some(profile)) if has("-dxil") => {
            crate::compile_library(&source, includer, &settings, profile).map(|it| it.1)
        }
        (_, Some(profile)) => crate::compile(&source, includer, &settings, profile, "main").map(|it| it.1),
        _ if has("/P") => crate::preprocess(&source, includer).map(|it| it.1),
        _ if has("rootsig_1_1") => crate::macro_string(&source, includer, "ROOT").map(|it| it.1),
        _ => panic!("'{header}' names no profile"),
    };
    outcome.unwrap_or_else(|messages| messages)
}

/// A case, with the messages that it now gives.
fn run(case: &str) -> String {
    let header = case.lines().next().unwrap_or_default();
    let lines: Vec<&str> = case.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    let mut text = expand(&lines.join("\n"));
    if !text.contains("main") {
        text += "\nvoid main() {}";
    }
    let (mut output, mut messages) = (format!("== {header}\n"), compile(header, &text));
    assert!(!messages.is_empty(), "this case gives no message: {case}");
    for (number, line) in (1..).zip(lines) {
        _ = writeln!(output, "  {line}");
        messages.retain(|message| match &message.origin {
            Origin::Source(at) if (&*at.file, at.line, &*at.line_text) == ("case", number, line) => {
                let mut plain = message.clone();
                plain.origin = Origin::Shader;
                _ = writeln!(output, "|{}{} {plain}", " ".repeat(at.column as usize), "^".repeat(at.length as usize));
                for (_, line) in at.called_from.iter().filter(|_| header.ends_with(" chain")) {
                    _ = writeln!(output, "|   through line {line}");
                }
                false
            }
            _ => true,
        });
    }
    for message in messages {
        // The name of `long-name.h` is a mebibyte of dashes.
        _ = writeln!(output, "| {}", message.to_string().replace(&"-".repeat(1 << 20), ".h"));
    }
    output
}

#[test]
fn each_case_gives_its_messages() {
    let mut expectations = hilsa_expect::Expectations::default();
    for path in hilsa_expect::files(FOLDER, "txt") {
        let text = hilsa_expect::read(&path);
        let mut cases = text.split("\n== ");
        let title = cases.next().unwrap_or_default().to_owned();
        expectations.file(&path, &std::iter::once(title).chain(cases.map(run)).collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn each_row_has_a_case() {
    let text: String = hilsa_expect::files(FOLDER, "txt").iter().map(|path| hilsa_expect::read(path)).collect();
    let mut missing = BTreeSet::new();
    for (severity, rows) in [(" error X", errors::ROWS), (" warning X", warnings::ROWS)] {
        let mut unseen: BTreeSet<_> = rows.iter().map(|row| row.name).collect();
        let messages = text.lines().filter_map(|line| line.strip_prefix('|')?.split_once(severity)?.1.split_once(": "));
        for (number, message) in messages {
            let same_number = rows.iter().filter(|row| number.parse() == Ok(row.number));
            if let Some((_, name)) = same_number.filter_map(|row| Some((row.matches(message)?, row.name))).max() {
                unseen.remove(name);
            }
        }
        missing.append(&mut unseen);
    }
    assert!(missing.is_empty(), "no case in {FOLDER} gives {missing:?}");
}
