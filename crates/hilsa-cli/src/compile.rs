//! `hilsa compile`

use crate::d3d9_options::D3d9Arguments;
use crate::failure::{Failure, Result};
use crate::files;
use crate::glsl_options::GlslArguments;
use crate::input::{HlslArguments, Input};
use crate::spirv_options::SpirvArguments;
use hilsa::Format;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// HLSL or a compiled shader; - is standard input
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to make [default: by the output's extension; else dxbc or d3dbc from HLSL and spirv from bytecode]
    #[arg(long)]
    target: Option<Target>,
    #[command(flatten)]
    hlsl: HlslArguments,
    #[command(flatten)]
    spirv: SpirvArguments,
    #[command(flatten)]
    glsl: GlslArguments,
    #[command(flatten)]
    d3d9: D3d9Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Spirv,
    Dxbc,
    D3dbc,
    Glsl,
    /// The optimised IR as text, for debugging
    Ir,
}

pub fn run(arguments: &Arguments) -> Result {
    let mut input = Input::read(&arguments.input, &arguments.hlsl)?;
    input.options.target = match arguments.target.map_or_else(|| implied_target(arguments, &input), Ok)? {
        Target::Spirv => hilsa::Target::Spirv,
        Target::Dxbc => hilsa::Target::Dxbc,
        Target::D3dbc => hilsa::Target::D3dbc,
        Target::Glsl => hilsa::Target::Glsl,
        Target::Ir => hilsa::Target::Ir,
    };
    input.options.spirv = arguments.spirv.options();
    input.options.glsl = arguments.glsl.options(input.options.spirv.invert_y);
    input.options.skip_reflection = true;
    arguments.d3d9.apply(&input.bytes, &mut input.options)?;
    files::write(&arguments.output, &input.compile()?.code)
}

fn implied_target(arguments: &Arguments, input: &Input) -> Result<Target> {
    let extension = arguments.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_legacy =
        input.options.hlsl.profile.iter().any(|profile| matches!(profile.as_bytes(), [_, b's', b'_', b'1'..=b'3', ..]));
    let bytecode = if is_legacy { Target::D3dbc } else { Target::Dxbc };
    Ok(match extension.as_str() {
        "spv" | "spirv" => Target::Spirv,
        "dxbc" => Target::Dxbc,
        "d3dbc" => Target::D3dbc,
        "cso" | "fxc" => bytecode,
        "ir" => Target::Ir,
        "glsl" | "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" => Target::Glsl,
        "dxil" | "fxo" | "hlsl" => {
            return Err(Failure::CannotRun(format!(
                "Hilsa does not write .{extension} files; `--target` names what it can"
            )));
        }
        _ if Format::of(&input.bytes) == Format::Hlsl => bytecode,
        _ => Target::Spirv,
    })
}
