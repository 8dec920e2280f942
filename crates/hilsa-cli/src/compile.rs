//! `hilsa compile`

use crate::failure::{Failure, Result};
use crate::files;
use crate::input::Input;
use crate::target_options::{Target, TargetArguments};
use hilsa::Format;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// HLSL or a compiled shader; - is standard input
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to make [default: by the output's extension; else what the profile means from HLSL and spirv from bytecode]
    #[arg(long)]
    target: Option<Target>,
    /// Also write a Make rule that lists the input and its includes
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    options: TargetArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let mut input = Input::read(&arguments.input, &arguments.options.hlsl)?;
    let target = arguments.target.map_or_else(|| implied_target(arguments, &input), Ok)?;
    arguments.options.apply(target, &mut input)?;
    input.options.skip_reflection = !input.options.spirv.debug_names;
    let code = input.compile()?.code;
    if let Some(path) = &arguments.depfile {
        let sources = std::iter::once(&arguments.input).chain(input.includes.opened()).map(PathBuf::as_path);
        let rule = hilsa_cli::dependency_rule(&arguments.output, sources)
            .map_err(|error| files::cannot("write", path, error))?;
        return files::write_all(&[(path, rule.as_bytes()), (&arguments.output, &code)]);
    }
    files::write(&arguments.output, &code)
}

fn implied_target(arguments: &Arguments, input: &Input) -> Result<Target> {
    let extension = arguments.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let bytecode = match hilsa::Target::of_profile(input.options.hlsl.profile.as_deref().unwrap_or_default()) {
        hilsa::Target::D3dbc => Target::D3dbc,
        hilsa::Target::Effect => Target::Fx,
        hilsa::Target::Dxil => Target::Dxil,
        _ => Target::Dxbc,
    };
    Ok(match extension.as_str() {
        "spv" | "spirv" => Target::Spirv,
        "dxbc" => Target::Dxbc,
        "dxil" => Target::Dxil,
        "d3dbc" => Target::D3dbc,
        "cso" | "fxc" => bytecode,
        "ir" => Target::Ir,
        "glsl" | "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" => Target::Glsl,
        "fxo" | "fxb" => Target::Fx,
        "hlsl" => {
            return Err(Failure::CannotRun("Hilsa does not write .hlsl files; `--target` names what it can".into()));
        }
        _ if Format::of(&input.bytes) == Format::Hlsl => bytecode,
        _ => Target::Spirv,
    })
}
