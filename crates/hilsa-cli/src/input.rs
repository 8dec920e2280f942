//! The options of every command that takes a shader, which may be HLSL.

use crate::failure::{Failure, Result};
use crate::{files, messages};
use hilsa::spirv::SpecializationValue;
use hilsa::{BufferLayout, FileIncludes, Format, Options, Output};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "HLSL input")]
pub struct HlslArguments {
    /// The stage and shader model, such as ps_5_0. For compiled input, the shader model of DXIL output
    #[arg(short = 'T', long, value_name = "PROFILE")]
    pub profile: Option<String>,
    /// The entry point [default: main]
    #[arg(short = 'E', long, value_name = "NAME")]
    entry: Option<String>,
    /// Define a macro; without a value it is 1
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Look for includes here too
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Pack matrices by rows unless they say otherwise
    #[arg(long)]
    row_major: bool,
    /// From shader model 6.0 on, the year of the language [default: 2021]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(u16).range(2016..=2021))]
    language: Option<u16>,
    /// From shader model 6.2 on, give half, int16_t and their like 16 bits
    #[arg(long)]
    enable_16bit_types: bool,
    /// Where the members of buffers lie [default: relaxed in SPIR-V from shader model 6.0 on; otherwise direct3d]
    #[arg(long, value_name = "RULES")]
    layout: Option<Layout>,
    /// From shader model 6.0 on, bind and link as for a translated Direct3D shader, not as DXC's SPIR-V does
    #[arg(long)]
    direct3d_interface: bool,
    /// Accept Direct3D 9 style under later profiles
    #[arg(long)]
    backwards_compatible: bool,
    /// Refuse Direct3D 9's spellings, such as sampler2D
    #[arg(long, conflicts_with = "backwards_compatible")]
    strict: bool,
    /// Make all arithmetic precise
    #[arg(long)]
    ieee_strict: bool,
    /// Allow arrays of resources without a length
    #[arg(long)]
    unbounded_tables: bool,
    /// Optimise only as far as the shader needs to compile
    #[arg(long)]
    skip_optimization: bool,
    /// Give an fx_2_0 effect's shaders no preshaders
    #[arg(long)]
    no_preshaders: bool,
    /// Leave an effect's shared variables to a pool
    #[arg(long)]
    child_effect: bool,
    /// Set a specialisation constant of SPIR-V input
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_specialization, help_heading = "SPIR-V input")]
    specialize: Vec<(u32, SpecializationValue)>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Layout {
    Direct3d,
    /// std140 in constant buffers, and std430 in structured ones
    Std140,
    /// std430 in both
    Std430,
    /// As std140, but a vector may be anywhere that it does not straddle 16 bytes
    Relaxed,
    /// Everything is aligned as its numbers are
    Scalar,
}

fn parse_specialization(text: &str) -> std::result::Result<(u32, SpecializationValue), String> {
    let (id, value) = text.split_once('=').ok_or("expected a form such as 0=16")?;
    let value = match value.parse()? {
        hilsa_cpu::Number::Integer(value) => SpecializationValue::Integer(value),
        // A zero is read as a float, to keep its sign.
        hilsa_cpu::Number::Float(value) if value.to_bits() == 0 => SpecializationValue::Integer(0),
        hilsa_cpu::Number::Float(value) => SpecializationValue::Float(value),
    };
    Ok((id.parse().map_err(|_| format!("`{id}` is not the id of a constant"))?, value))
}

/// The name and value that `-D` gives.
pub fn define(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.to_owned(), value.to_owned())
}

/// A shader file, read and ready to compile.
pub struct Input {
    pub bytes: Vec<u8>,
    pub options: Options,
    pub includes: FileIncludes,
}

impl Input {
    pub fn read(path: &Path, hlsl: &HlslArguments) -> Result<Input> {
        Input::read_with_default_profile(path, hlsl, None)
    }

    pub fn read_with_default_profile(path: &Path, hlsl: &HlslArguments, profile: Option<&str>) -> Result<Input> {
        let profile = hlsl.profile.as_deref().or(profile);
        let bytes = files::read(path)?;
        if Format::of(&bytes) == Format::Hlsl && profile.is_none() {
            let name = path.display();
            return Err(Failure::CannotRun(format!(
                "{name} is not a compiled shader, and HLSL needs `--profile`, such as ps_5_0"
            )));
        }
        let mut options = Options::default();
        options.name = path.display().to_string();
        options.hlsl.profile = profile.map(str::to_owned);
        options.hlsl.entry.clone_from(&hlsl.entry);
        options.hlsl.defines = hlsl.define.iter().map(|text| define(text)).collect();
        options.hlsl.row_major = hlsl.row_major;
        (options.hlsl.language_version, options.hlsl.enable_16bit_types) = (hlsl.language, hlsl.enable_16bit_types);
        options.hlsl.direct3d_interface = hlsl.direct3d_interface;
        options.hlsl.layout = hlsl.layout.map(|layout| match layout {
            Layout::Direct3d => BufferLayout::Direct3d,
            Layout::Std140 => BufferLayout::Glsl,
            Layout::Std430 => BufferLayout::Std430,
            Layout::Relaxed => BufferLayout::Relaxed,
            Layout::Scalar => BufferLayout::Scalar,
        });
        options.hlsl.backwards_compatible = hlsl.backwards_compatible;
        options.hlsl.strict = hlsl.strict;
        options.hlsl.ieee_strict = hlsl.ieee_strict;
        options.hlsl.unbounded_tables = hlsl.unbounded_tables;
        options.hlsl.skip_optimization = hlsl.skip_optimization;
        options.hlsl.child_effect = hlsl.child_effect;
        options.dxbc.flags.set(hilsa::CompileFlags::NO_PRESHADER, hlsl.no_preshaders);
        options.specialization.clone_from(&hlsl.specialize);
        Ok(Input { bytes, options, includes: FileIncludes::new(&hlsl.include) })
    }

    /// Shows any warnings.
    pub fn compile(&mut self) -> Result<Output> {
        let output =
            hilsa::compile(&self.bytes, &self.options, &mut self.includes).map_err(|error| self.refused(error))?;
        messages::show(&self.options.name, &output.warnings);
        files::protect(&self.includes);
        Ok(output)
    }

    pub fn refused(&self, error: hilsa::Error) -> Failure {
        Failure::Refused(self.options.name.clone(), error)
    }
}
