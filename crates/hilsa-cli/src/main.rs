//! The `hilsa` program.
#![forbid(unsafe_code)]

mod assembly;
mod backend;
mod compile;
mod container;
mod d3d9_options;
mod diff;
mod failure;
mod files;
mod glsl_options;
mod input;
mod messages;
mod reflect;
mod root_signature;
mod spirv_options;
mod test;

use clap::{Parser, Subcommand};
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
    /// List a shader's inputs, outputs and resources, and their SPIR-V bindings
    Reflect(reflect::Arguments),
    /// Print the listing of a compiled shader
    Disasm(assembly::DisassembleArguments),
    /// Turn a listing back into a compiled shader
    Asm(assembly::AssembleArguments),
    /// List, extract, replace and strip a container's chunks, or sign it
    #[command(subcommand)]
    Container(container::Command),
    /// Compile, print or convert a root signature
    Rootsig(root_signature::Arguments),
    /// Run .shader_test files
    Test(test::Arguments),
    /// Run two shaders on the same inputs, and say whether they behave the same
    Diff(diff::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Reflect(arguments) => reflect::run(&arguments),
        Command::Disasm(arguments) => assembly::disassemble(&arguments),
        Command::Asm(arguments) => assembly::assemble(&arguments),
        Command::Container(command) => container::run(&command),
        Command::Rootsig(arguments) => root_signature::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
