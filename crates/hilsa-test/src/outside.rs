//! A compiler other than Hilsa, run as a command.

use crate::script::{CompileFlags, Model};
use std::path::Path;
use std::process::{Command, Stdio};

/// A shell command with `{source}`, `{profile}` and `{output}` in it, and perhaps `{options}`.
#[derive(Clone, Debug)]
pub(crate) struct OutsideCompiler {
    template: String,
}

pub(crate) enum Answer {
    Bytecode(Vec<u8>),
    /// With the compiler's messages.
    Rejected(String),
}

impl OutsideCompiler {
    pub fn new(template: &str) -> Result<Self, String> {
        match ["{source}", "{output}"].iter().find(|name| !template.contains(*name)) {
            Some(missing) => Err(format!("the compiler command needs `{missing}` in it")),
            None if template.contains("{options}") => Ok(Self { template: template.into() }),
            None => Ok(Self { template: format!("{} {{options}}", template.trim_end()) }),
        }
    }

    /// An error means that the command itself could not run.
    pub fn compile(&self, source: &str, profile: &str, options: &[&str]) -> Result<Answer, String> {
        let failed = |error| format!("could not run the compiler command: {error}");
        let folder = tempfile::tempdir().map_err(failed)?;
        let (input, output) = (folder.path().join("shader.hlsl"), folder.path().join("shader.bin"));
        std::fs::write(&input, source).map_err(failed)?;
        let line = (self.template.replace("{profile}", profile).replace("{options}", &options.join(" ")))
            .replace("{source}", &quoted(&input))
            .replace("{output}", &quoted(&output));
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let result = Command::new(shell).args([flag, &line]).stdin(Stdio::null()).output().map_err(failed)?;
        let messages = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).trim().to_owned();
        match result.status.code() {
            Some(0) => match std::fs::read(&output) {
                Ok(bytes) => Ok(Answer::Bytecode(bytes)),
                Err(_) => Err("the compiler command succeeded but wrote no `{output}`".into()),
            },
            // The shells' answers for a command that is missing or not executable.
            Some(126 | 127 | 9009) => Err(format!("could not run the compiler command: {messages}")),
            _ => Ok(Answer::Rejected(messages)),
        }
    }
}

fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    if path.contains(' ') { format!("\"{path}\"") } else { path }
}

/// The options of FXC, or of DXC from shader model 6 on, that stand for `flags`.
pub(crate) fn options(flags: CompileFlags, model: Model) -> Vec<&'static str> {
    let is_dxc = model >= Model(6, 0);
    let options = [
        (flags.row_major, "-Zpr"),
        (flags.column_major, "-Zpc"),
        (flags.backwards_compatible && !is_dxc, "-Gec"),
        (flags.unbounded_arrays && !is_dxc, "-enable_unbounded_descriptor_tables"),
        // Tests count on an unused resource keeping its register, as it does in FXC.
        (is_dxc, "-flegacy-resource-reservation"),
        (flags.native_16_bit && is_dxc, "-enable-16bit-types"),
    ];
    options.into_iter().filter_map(|(is_on, option)| is_on.then_some(option)).collect()
}
