//! The parts of a `.test` file, as `split-file` cuts them, and its commands.

use super::conditions::Conditions;
use crate::SyntaxError;

/// What follows a line such as `#--- source.hlsl`.
#[derive(Clone)]
pub(super) struct Part {
    /// The number of that line.
    pub line: u32,
    pub text: String,
}

pub(super) struct TestFile {
    pub source: Part,
    pub pipeline: Part,
    /// The compiler's options, without its files.
    pub options: Vec<String>,
    /// Where the compiler's command is.
    pub run_line: u32,
    pub conditions: Conditions,
    /// What must be found, in order, in a listing of the buffers.
    pub checks: Vec<String>,
}

impl TestFile {
    pub fn parse(text: &str) -> Result<TestFile, SyntaxError> {
        let (mut parts, mut commands) = (Vec::<(&str, Part)>::new(), Vec::new());
        let (mut conditions, mut checks) = (Conditions::default(), Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            if let Some(name) = line.strip_prefix("#--- ").or(line.strip_prefix("//--- ")) {
                parts.push((name.trim(), Part { line: number, text: String::new() }));
                continue;
            }
            parts.last_mut().into_iter().for_each(|(_, part)| part.text.extend([line, "\n"]));
            let comment = line.trim_start().strip_prefix('#').or(line.trim_start().strip_prefix("//"));
            match comment.and_then(|comment| comment.split_once(':')).map(|(key, rest)| (key.trim(), rest.trim())) {
                Some(("RUN", command)) => commands.push((number, command)),
                Some(("CHECK" | "CHECK-NEXT" | "CHECK-LABEL" | "CHECK-SAME", wanted)) => checks.push(wanted.to_owned()),
                Some((key, rest)) => {
                    conditions.add(key, rest).map_err(|message| SyntaxError { line: number, message })?
                }
                None => {}
            }
        }
        let command = |program: &str| {
            let found = commands.iter().find(|command| command.1.starts_with(program)).copied();
            found.ok_or_else(|| SyntaxError { line: 1, message: format!("there is no `RUN: {program}` line") })
        };
        let part = |(line, command): (u32, &str)| {
            let name = command.split_whitespace().find_map(|word| word.strip_prefix("%t/"));
            let found = parts.iter().find(|part| Some(part.0) == name).map(|part| part.1.clone());
            found.ok_or_else(|| SyntaxError { line, message: "this command names no part of the file".into() })
        };
        let (compile, offload) = (command("%dxc_target")?, command("%offloader")?);
        if !offload.1.contains("FileCheck") {
            checks.clear();
        }
        let options = compile.1.split_whitespace().filter(|&word| word != "-Fo" && !word.starts_with('%'));
        let options = options.map(String::from).collect();
        Ok(TestFile {
            source: part(compile)?,
            pipeline: part(offload)?,
            options,
            run_line: compile.0,
            conditions,
            checks,
        })
    }
}
