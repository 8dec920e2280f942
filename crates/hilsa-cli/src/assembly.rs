//! `hilsa disasm` and `hilsa asm`

use crate::failure::{Failure, Result};
use crate::{files, input};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct DisassembleArguments {
    /// A compiled shader, effect or root signature; - is standard input
    input: PathBuf,
    /// Where to write the listing
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Print literals so that `hilsa asm` gives the same bits
    #[arg(long)]
    exact: bool,
}

#[derive(clap::Args)]
pub struct AssembleArguments {
    /// A listing, or assembly written by hand; - is standard input
    input: PathBuf,
    /// Where to write the shader; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep this shader's reflection, root signature and other chunks
    #[arg(long, value_name = "SHADER")]
    base: Option<PathBuf>,
    /// Define a macro; without a value it is 1
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Look for includes here too
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Write the shader even if it breaks the rules of its profile
    #[arg(long)]
    skip_validation: bool,
}

pub fn disassemble(arguments: &DisassembleArguments) -> Result {
    let mut options = hilsa::ListingOptions::default();
    options.exact = arguments.exact;
    let listing = hilsa::disassemble(&files::read(&arguments.input)?, &options);
    files::write(&arguments.output, listing.map_err(Failure::of(&arguments.input))?.as_bytes())
}

pub fn assemble(arguments: &AssembleArguments) -> Result {
    let base = arguments.base.as_deref().map(files::read).transpose()?;
    if let Some((path, bytes)) =
        arguments.base.as_ref().zip(base.as_ref()).filter(|it| hilsa::Format::of(it.1) != hilsa::Format::D3dbc)
    {
        hilsa::container::Container::parse(bytes).map_err(Failure::of(path))?;
    }
    let mut options = hilsa::AssemblyOptions::default();
    options.name = arguments.input.display().to_string();
    options.defines = arguments.define.iter().map(|text| input::define(text)).collect();
    (options.base, options.skip_validation) = (base.as_deref(), arguments.skip_validation);
    let mut includes = hilsa::FileIncludes::new(&arguments.include);
    let shader = hilsa::assemble_with(&files::read_text(&arguments.input)?, &options, &mut includes);
    files::protect(&includes);
    files::write(&arguments.output, &shader.map_err(Failure::of(&arguments.input))?)
}
