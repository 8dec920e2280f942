//! `hilsa vkd3d-compiler`, which is also what runs when the program has that name.

use crate::failure::{Failure, Result};
use crate::{files, messages};
use hilsa::spirv::{OpenGl, SpirvOptions, VulkanVersion};
use hilsa::{FileIncludes, Format, Options, Target};
use std::path::PathBuf;

#[derive(clap::Parser)]
#[command(name = "vkd3d-compiler", version)]
pub struct Arguments {
    /// The shader; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The source's type [default: by its content]
    #[arg(short = 'x', value_name = "TYPE")]
    source: Option<Source>,
    /// The target's type [default: the first that --print-target-types lists, or what the profile gives]
    #[arg(short = 'b', value_name = "TYPE")]
    target: Option<Output>,
    #[arg(short, long, value_name = "NAME")]
    entry: Option<String>,
    #[arg(short, long, value_name = "NAME")]
    profile: Option<String>,
    /// Only preprocess
    #[arg(short = 'E')]
    preprocess: bool,
    /// What raw and structured writable buffers become
    #[arg(long, value_name = "TYPE", default_value = "buffer-texture", value_parser = ["buffer-texture", "storage-buffer"])]
    buffer_uav: String,
    #[arg(long, value_name = "ORDER", default_value = "column", value_parser = ["column", "row"])]
    matrix_storage_order: String,
    /// Accept Direct3D 9's semantics under later profiles
    #[arg(long)]
    semantic_compat_map: bool,
    /// Leave names out of SPIR-V
    #[arg(long)]
    strip_debug: bool,
    /// What SPIR-V is made for
    #[arg(long, value_name = "NAME", default_value = "vulkan-1.0", value_parser = ["vulkan-1.0", "vulkan-1.1", "opengl-4.5"])]
    spirv_environment: String,
    /// Only SPIR-V for OpenGL allows lower-left
    #[arg(long, value_name = "ORIGIN", default_value = "upper-left", value_parser = ["upper-left", "lower-left"])]
    fragment_coordinate_origin: String,
    /// No effect: listings have Microsoft's form, and SPIR-V text has numbers for ids
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    formatting: Option<String>,
    /// No effect: as in FXC, a double is always a float before shader model 4
    #[arg(long)]
    alias_double_as_float: bool,
    /// No effect: effects have the buffers that FXC gives them
    #[arg(long)]
    fx_include_empty_buffers: bool,
    #[arg(long)]
    print_source_types: bool,
    #[arg(long)]
    print_target_types: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Source {
    DxbcTpf,
    Hlsl,
    D3dbc,
    DxbcDxil,
    Fx,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    SpirvBinary,
    SpirvText,
    D3dAsm,
    Glsl,
    D3dbc,
    DxbcTpf,
    Fx,
}

fn targets(source: Source) -> &'static [Output] {
    let all = <Output as clap::ValueEnum>::value_variants();
    match source {
        Source::Hlsl => all,
        Source::Fx => &[Output::D3dAsm],
        _ => &all[..4],
    }
}

fn name(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn print_names<T: clap::ValueEnum>(title: &str, values: &[T]) -> Result {
    files::print(values.iter().fold(format!("{title}:\n"), |text, value| text + "  " + &name(value) + "\n"))
}

pub fn run(arguments: &Arguments) -> Result {
    if arguments.print_source_types {
        return print_names("Supported source types", <Source as clap::ValueEnum>::value_variants());
    }
    if arguments.print_target_types {
        return print_names("Supported target types", targets(arguments.source.unwrap_or(Source::DxbcTpf)));
    }
    let (input, mut options) = (files::read(&arguments.file)?, arguments.options()?);
    let (refused, includes) = (Failure::of(&arguments.file), &mut FileIncludes::default());
    if arguments.preprocess {
        let done = hilsa::preprocess(&input, &options, includes).map_err(&refused)?;
        messages::show(&options.name, &done.warnings);
        files::protect(includes);
        return files::write(&arguments.output, done.text.as_bytes());
    }
    let (source, own) = (arguments.source_type(&input), arguments.profile_target());
    let target = arguments.target.unwrap_or(if source == Source::Hlsl { own } else { targets(source)[0] });
    let is_bytecode = matches!(target, Output::D3dbc | Output::DxbcTpf | Output::Fx);
    if !targets(source).contains(&target) || is_bytecode && target != own {
        return Err(Failure::CannotRun(format!("this {} source cannot become {}", name(&source), name(&target))));
    }
    options.target = match target {
        Output::SpirvBinary | Output::SpirvText => Target::Spirv,
        Output::Glsl => Target::Glsl,
        _ => Target::of_fxc_profile(arguments.profile.as_deref().unwrap_or_default()).map_err(&refused)?,
    };
    let mut code = input;
    if source == Source::Hlsl || target != Output::D3dAsm {
        let output = hilsa::compile(&code, &options, includes).map_err(&refused)?;
        messages::show(&options.name, &output.warnings);
        code = output.code;
    }
    if target == Output::SpirvText {
        let unreadable = |error| Failure::CannotRun(format!("the SPIR-V cannot be listed: {error}"));
        code = hilsa::internal::list_spirv(&code).map_err(unreadable)?.into_bytes();
    } else if target == Output::D3dAsm {
        code = hilsa::disassemble(&code, &Default::default()).map_err(&refused)?.into_bytes();
    }
    files::protect(includes);
    files::write(&arguments.output, &code)
}

impl Arguments {
    fn source_type(&self, input: &[u8]) -> Source {
        self.source.unwrap_or(match Format::of(input) {
            Format::Hlsl => Source::Hlsl,
            Format::D3dbc => Source::D3dbc,
            Format::Effect => Source::Fx,
            _ => Source::DxbcTpf,
        })
    }

    fn profile_target(&self) -> Output {
        match self.profile.as_deref().unwrap_or_default() {
            profile if profile.starts_with("fx_") => Output::Fx,
            profile if Target::of_profile(profile) == Target::D3dbc => Output::D3dbc,
            _ => Output::DxbcTpf,
        }
    }

    /// With vkd3d's choices of version and descriptor types.
    fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        (options.name, options.skip_reflection) = (self.file.display().to_string(), self.strip_debug);
        (options.spirv, options.glsl.own_coverage) = (SpirvOptions::like_vkd3d(), true);
        let (hlsl, spirv) = (&mut options.hlsl, &mut options.spirv);
        (hlsl.entry, hlsl.profile) = (self.entry.clone(), self.profile.clone());
        (hlsl.row_major, hlsl.backwards_compatible) = (self.matrix_storage_order == "row", self.semantic_compat_map);
        (hlsl.unbounded_tables, spirv.debug_names) = (true, !self.strip_debug);
        spirv.texel_buffers.writable = self.buffer_uav == "buffer-texture";
        spirv.texel_buffers.counters = spirv.texel_buffers.writable;
        let mut opengl = OpenGl::default();
        opengl.lower_left_origin = self.fragment_coordinate_origin == "lower-left";
        match self.spirv_environment.as_str() {
            "opengl-4.5" => spirv.opengl = Some(opengl),
            _ if opengl.lower_left_origin => {
                return Err(Failure::CannotRun("Vulkan's pixel coordinates always start at the upper left".into()));
            }
            "vulkan-1.1" => spirv.vulkan = VulkanVersion::V1_1,
            _ => {}
        }
        Ok(options)
    }
}
