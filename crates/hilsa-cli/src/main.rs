//! The `hilsa` program.
#![forbid(unsafe_code)]

mod assembly;
mod backend;
mod compile;
mod container;
mod d3d9_options;
mod diff;
mod execute;
mod extract;
mod failure;
mod files;
mod given;
mod glsl_options;
mod input;
mod messages;
mod pictures;
mod reflect;
mod reflect_effect;
mod root_signature;
mod spirv_options;
mod target_options;
mod tessellation_options;
mod test;
mod vkd3d_compiler;

use clap::{CommandFactory, Parser, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;

/// Compiles, translates, inspects and tests Direct3D shaders.
#[derive(Parser)]
#[command(name = "hilsa", version, after_help = failure::STATUS_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile HLSL, or translate a compiled shader
    Compile(Box<compile::Arguments>),
    /// List a shader's inputs, outputs and resources, with the bindings and device features that its output needs
    Reflect(Box<reflect::Arguments>),
    /// Print the listing of a compiled shader
    Disasm(assembly::DisassembleArguments),
    /// Turn a listing back into a compiled shader
    Asm(assembly::AssembleArguments),
    /// Write each shader of a compiled effect to a file
    Extract(extract::Arguments),
    /// List, extract, replace and strip a container's chunks, or sign it
    #[command(subcommand)]
    Container(container::Command),
    /// Compile, print or convert a root signature
    Rootsig(root_signature::Arguments),
    /// Run .shader_test files
    Test(test::Arguments),
    /// Draw a pixel shader to a PNG file
    Render(execute::RenderArguments),
    /// Dispatch a compute shader over files
    Run(execute::RunArguments),
    /// Say whether two shaders, two effects or two folders of them behave the same
    Diff(diff::Arguments),
    /// Compile with the options of vkd3d-compiler, as this program also does when it has that name
    Vkd3dCompiler(vkd3d_compiler::Arguments),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

fn main() -> ExitCode {
    let name = std::env::args_os().next().map(PathBuf::from);
    let command = match name.as_ref().and_then(|name| name.file_stem()) {
        Some(name) if name == "vkd3d-compiler" => Command::Vkd3dCompiler(vkd3d_compiler::Arguments::parse()),
        _ => Arguments::parse().command,
    };
    let result = match command {
        Command::Vkd3dCompiler(arguments) => vkd3d_compiler::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "hilsa", &mut script);
            files::print(script)
        }
        Command::Manual { folder } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &folder))
            .map_err(|error| files::cannot("write to", &folder, error)),
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Reflect(arguments) => reflect::run(&arguments),
        Command::Disasm(arguments) => assembly::disassemble(&arguments),
        Command::Asm(arguments) => assembly::assemble(&arguments),
        Command::Extract(arguments) => extract::run(&arguments),
        Command::Container(command) => container::run(&command),
        Command::Rootsig(arguments) => root_signature::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Render(arguments) => execute::render(&arguments),
        Command::Run(arguments) => execute::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
