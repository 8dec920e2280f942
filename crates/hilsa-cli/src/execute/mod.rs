//! `hilsa render` and `hilsa run`

mod arguments;
mod binding;
mod saving;
mod slot;

use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::pictures::Kind;
use crate::{files, messages};
use arguments::{Common, parse_groups, parse_size};
use hilsa::interface::SystemValue;
use hilsa_cpu::{Bindings, Format, Program, Shape, Stop, Texture};
use saving::PngDepth;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct RenderArguments {
    /// The PNG file to write, or a DDS file of 32-bit channels
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The picture's size
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = parse_size)]
    size: [u32; 2],
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct RunArguments {
    /// How many thread groups to run
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = parse_groups)]
    groups: [u32; 3],
    #[command(flatten)]
    common: Common,
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::CannotRun(stop.to_string())
    }
}

pub fn render(arguments: &RenderArguments) -> Result {
    let mut job = Job::new(&arguments.common, "ps_5_0")?;
    let kind = Kind::of(&arguments.output).unwrap_or(Kind::Png);
    let mut target = job.target(arguments.size, kind)?;
    job.execute(Some(&arguments.output), |program, bindings| program.render(bindings, &mut target))?;
    let picture = saving::picture_file(&target, kind, &arguments.output, job.depth)?;
    job.save(Some((&arguments.output, picture)))
}

pub fn run(arguments: &RunArguments) -> Result {
    let mut job = Job::new(&arguments.common, "cs_5_0")?;
    job.execute(None, |program, bindings| program.dispatch(arguments.groups, bindings))?;
    job.save(None)
}

/// A shader with all that is bound to it.
struct Job<'a> {
    options: &'a Common,
    input: Input,
    program: Program,
    bindings: Bindings,
    depth: PngDepth,
}

impl<'a> Job<'a> {
    fn new(options: &'a Common, profile: &str) -> Result<Self> {
        let mut input = Input::read_with_default_profile(&options.shader, &options.hlsl, Some(profile))?;
        let program = Program::new(&input.bytes, &input.options, &mut input.includes, options.backend.engine()?);
        let mut program = program.map_err(|error| input.refused(error))?;
        files::protect(&input.includes);
        program.set_time_limit(options.time_limit());
        let (mut bindings, deepest) = binding::bind(&program, options)?;
        // A wrong name is better found before a long run.
        options.save.iter().try_for_each(|(name, _)| binding::bound_register(&program, &bindings, name).map(drop))?;
        options
            .save_counter
            .iter()
            .try_for_each(|(name, _)| binding::counter(&program, &mut bindings, name).map(drop))?;
        let depth = options.depth.map_or(PngDepth::AtLeast(deepest), PngDepth::Exactly);
        Ok(Job { options, input, program, bindings, depth })
    }

    /// A texture that suits the shader's first colour.
    fn target(&self, [width, height]: [u32; 2], kind: Kind) -> Result<Texture> {
        let mut colours = self.program.interface().outputs.iter().filter(|it| it.system_value == SystemValue::Target);
        for other in colours.clone().filter(|colour| colour.semantic_index > 0) {
            messages::warn(&format!("SV_Target{} is not written; the picture is SV_Target0", other.semantic_index));
        }
        let (PngDepth::Exactly(depth) | PngDepth::AtLeast(depth)) = self.depth;
        let colour = colours.find(|colour| colour.semantic_index == 0);
        let format = match colour {
            Some(it) if kind == Kind::Dds || !it.ty().scalar().is_float() => {
                slot::exact_format(it.component_type, it.lanes)
            }
            _ => depth.format(),
        };
        let mut target = Texture::try_new(Shape::flat(width, height), format)?;
        if colour.is_some_and(|colour| usize::from(colour.lanes) < format.channels()) {
            target.fill(Format::RGBA8_UNORM.decode(&[0, 0, 0, 255]));
        }
        Ok(target)
    }

    fn execute(
        &mut self,
        picture: Option<&Path>,
        run: impl FnOnce(&Program, &mut Bindings) -> std::result::Result<(), Stop>,
    ) -> Result {
        let saved = self.options.save.iter().chain(&self.options.save_counter).map(|(_, path)| path.as_path());
        let writes_to_standard_output =
            saved.chain(picture).any(|path| hilsa_cli::outputs::replaced_file(path).is_none());
        let outcome = run(&self.program, &mut self.bindings);
        // Standard output may be carrying a picture or a buffer.
        if writes_to_standard_output {
            messages::say(&self.bindings.printed);
        } else {
            files::print(&self.bindings.printed)?;
        }
        outcome.map_err(|stop| match stop {
            Stop::OutOfTime(_) => {
                let message = format!("{stop}; --time-limit allows more");
                self.input.refused(hilsa::Diagnostic::error(hilsa::Code::LIMIT, message).into())
            }
            _ => stop.into(),
        })
    }

    /// Writes all files, or none.
    fn save(&mut self, picture: Option<(&Path, Vec<u8>)>) -> Result {
        let mut outputs = Vec::from_iter(picture.map(|(path, bytes)| (path, Cow::Owned(bytes))));
        for (name, path) in &self.options.save_counter {
            let count = binding::counter(&self.program, &mut self.bindings, name)?;
            outputs.push((path, format!("{count}\n").into_bytes().into()));
        }
        for (name, path) in &self.options.save {
            let register = binding::bound_register(&self.program, &self.bindings, name)?;
            outputs.push((path, saving::resource_file(&self.bindings.resources[&register], path, self.depth)?));
        }
        files::write_all(&Vec::from_iter(outputs.iter().map(|(path, bytes): &(&Path, Cow<[u8]>)| (*path, &bytes[..]))))
    }
}
