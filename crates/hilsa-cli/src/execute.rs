//! `hilsa render` and `hilsa run`

use crate::backend::Backend;
use crate::failure::{Failure, Result};
use crate::input::{HlslArguments, Input};
use crate::{files, pictures};
use hilsa::interface::{Dimension, ResourceClass, ResourceKind};
use hilsa_cpu::{
    Address, Bindings, Buffer, Filter, Format, Numeric, Program, Register, Resource, Sampler, Shape, Stop, Texture,
};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct RenderArguments {
    #[command(flatten)]
    common: Common,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = parse_size)]
    size: [u32; 2],
}

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    common: Common,
    /// How many thread groups to run
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = parse_groups)]
    groups: [u32; 3],
}

#[derive(clap::Args)]
struct Common {
    /// HLSL or a compiled shader
    shader: PathBuf,
    /// Set a variable of a constant buffer, as in tint=1,0.5,0
    #[arg(short, long, value_name = "NAME=N,N,...", value_parser = |text: &str| parse_named(text, parse_numbers))]
    uniform: Vec<(String, Vec<f64>)>,
    /// Bind a PNG file as a texture, or any other as a buffer's bytes. NAME may be a register, such as t0
    #[arg(short, long, value_name = "NAME=FILE", value_parser = |text: &str| parse_named(text, |path| Ok(PathBuf::from(path))))]
    bind: Vec<(String, PathBuf)>,
    /// Bind a buffer of this many zero bytes, or a texture of zeros
    #[arg(short, long, value_name = "NAME=BYTES|WxH", value_parser = |text: &str| parse_named(text, parse_blank))]
    zeros: Vec<(String, Blank)>,
    /// Afterwards write a resource to a file: a texture as PNG if the name ends so, and otherwise the bytes
    #[arg(short, long, value_name = "NAME=FILE", value_parser = |text: &str| parse_named(text, |path| Ok(PathBuf::from(path))))]
    save: Vec<(String, PathBuf)>,
    /// How every sampler filters
    #[arg(long, default_value = "linear")]
    filter: Filtering,
    /// What every sampler reads outside the texture
    #[arg(long, default_value = "wrap")]
    address: Addressing,
    /// What runs the shader
    #[arg(long, default_value = "cpu")]
    backend: Backend,
    #[command(flatten)]
    hlsl: HlslArguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Filtering {
    Point,
    Linear,
    Anisotropic,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Addressing {
    Wrap,
    Mirror,
    Clamp,
    Border,
}

#[derive(Clone, Copy)]
enum Blank {
    Buffer(usize),
    Texture([u32; 2]),
}

type Parsed<T> = std::result::Result<T, String>;

fn parse_named<T>(text: &str, parse: fn(&str) -> Parsed<T>) -> Parsed<(String, T)> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=...")?;
    Ok((name.trim().into(), parse(value)?))
}

fn parse_numbers(text: &str) -> Parsed<Vec<f64>> {
    text.split(',').map(|word| word.trim().parse().map_err(|_| format!("`{word}` is not a number"))).collect()
}

fn parse_size(text: &str) -> Parsed<[u32; 2]> {
    let extent = |word: &str| word.parse().ok().filter(|extent| (1..=16384).contains(extent));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some([extent(width)?, extent(height)?]));
    size.ok_or_else(|| "expected a size such as 640x480, of at most 16384 each way".into())
}

fn parse_blank(text: &str) -> Parsed<Blank> {
    match text.parse::<usize>() {
        Ok(bytes) if bytes < 1 << 31 => Ok(Blank::Buffer(bytes)),
        Ok(_) => Err("a buffer holds less than 2 GiB".into()),
        Err(_) => parse_size(text).map(Blank::Texture),
    }
}

fn parse_groups(text: &str) -> Parsed<[u32; 3]> {
    let counts = text.split(',').map(|word| word.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let counts = counts.filter(|counts| counts.len() <= 3).ok_or("expected one to three counts, such as 8,8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::CannotRun(stop.to_string())
    }
}

pub fn render(arguments: &RenderArguments) -> Result {
    let [width, height] = arguments.size;
    let mut target = Texture::new(Shape::flat(width, height), Format::RGBA8_UNORM);
    arguments.common.execute("ps_5_0", |program, bindings| program.render(bindings, &mut target))?;
    pictures::write(&arguments.output, &target)
}

pub fn run(arguments: &RunArguments) -> Result {
    arguments.common.execute("cs_5_0", |program, bindings| program.dispatch(arguments.groups, bindings))
}

impl Common {
    fn execute(
        &self,
        profile: &str,
        run: impl FnOnce(&Program, &mut Bindings) -> std::result::Result<(), Stop>,
    ) -> Result {
        let mut input = Input::read_with_default_profile(&self.shader, &self.hlsl, Some(profile))?;
        let program = Program::new(&input.bytes, &input.options, &mut input.includes, self.backend.engine()?);
        let program = program.map_err(|error| input.refused(error))?;
        let mut bindings = self.bind(&program)?;
        let mut saved = Vec::new();
        for (name, path) in &self.save {
            let register = Some(program.register(name)?).filter(|register| bindings.resources.contains_key(register));
            let unbound =
                || Failure::CannotRun(format!("nothing is bound to `{name}`; give it with --bind or --zeros"));
            saved.push((register.ok_or_else(unbound)?, path));
        }
        match run(&program, &mut bindings) {
            Err(Stop::OutOfSteps) => {
                return Err(
                    input.refused(hilsa::Diagnostic::error(hilsa::Code::LIMIT, Stop::OutOfSteps.to_string()).into())
                );
            }
            outcome => outcome?,
        }
        saved.into_iter().try_for_each(|(register, path)| save(&bindings.resources[&register], path))
    }

    fn bind(&self, program: &Program) -> Result<Bindings> {
        let address = [Address::Wrap, Address::Mirror, Address::Clamp, Address::Border][self.address as usize];
        let mut sampler =
            Sampler::new(if self.filter == Filtering::Point { Filter::Point } else { Filter::Linear }, address);
        sampler.anisotropy = if self.filter == Filtering::Anisotropic { 16 } else { 1 };
        let mut bindings = program.bindings(sampler);
        for (name, path) in &self.bind {
            let register = program.register(name)?;
            let resource: Resource = match pictures::is_picture(path) {
                true if register.class == ResourceClass::Uav => pictures::read(path)?.into(),
                true => pictures::read(path)?.with_levels().into(),
                false => Buffer::new(declared(program, register).0, files::read(path)?).into(),
            };
            bind(program, &mut bindings, name, resource)?;
        }
        for (name, blank) in &self.zeros {
            let (format, _) = declared(program, program.register(name)?);
            let resource: Resource = match *blank {
                Blank::Buffer(bytes) => Buffer::new(format, vec![0; bytes]).into(),
                Blank::Texture([width, height]) => Texture::new(Shape::flat(width, height), format).into(),
            };
            bind(program, &mut bindings, name, resource)?;
        }
        self.uniform.iter().try_for_each(|(name, numbers)| program.set_uniform(&mut bindings, name, numbers))?;
        Ok(bindings)
    }
}

/// The format that suits what the shader declares at a register, and whether that is a texture, if it declares any.
fn declared(program: &Program, register: Register) -> (Format, Option<bool>) {
    let is_there = |it: &&hilsa::interface::Resource| {
        (it.class, it.space, it.register) == (register.class, register.space, register.index)
    };
    match program.interface().resources.iter().find(is_there).map(|resource| resource.kind) {
        Some(ResourceKind::Typed { dimension, component_type, lanes, .. }) => {
            let integers = if component_type.is_signed_int() { Numeric::Sint } else { Numeric::Uint };
            let numeric = if component_type.scalar().is_float() { Numeric::Float } else { integers };
            (Format::words(lanes.into(), numeric), Some(dimension != Dimension::Buffer))
        }
        kind => (Format::RGBA32_FLOAT, kind.map(|_| false)),
    }
}

fn bind(program: &Program, bindings: &mut Bindings, name: &str, resource: Resource) -> Result {
    let register = program.register(name)?;
    match (declared(program, register).1, resource.as_texture()) {
        _ if register.class == ResourceClass::Sampler => Err(Failure::CannotRun(format!("`{name}` is a sampler"))),
        (Some(true), None) => Err(Failure::CannotRun(format!("`{name}` is a texture; give it a PNG file or WxH"))),
        (Some(false), Some(_)) => Err(Failure::CannotRun(format!("`{name}` is a buffer; give it bytes"))),
        _ => {
            bindings.bind(register, resource);
            Ok(())
        }
    }
}

fn save(resource: &Resource, path: &Path) -> Result {
    match resource.as_texture().filter(|_| pictures::is_picture(path)) {
        Some(texture) => pictures::write(path, texture),
        None => files::write(path, resource.bytes()),
    }
}
