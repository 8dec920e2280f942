//! The options that `hilsa render` and `hilsa run` share.

use crate::backend::Backend;
use crate::input::HlslArguments;
use crate::pictures::{LARGEST_SIDE, png::Depth};
use clap::ValueEnum;
use hilsa_cpu::{Address, Comparison, Filter, Format, Number, Program, Sampler};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Common {
    /// HLSL or a compiled shader
    pub shader: PathBuf,
    /// Set a variable of a constant buffer, as in tint=1,0.5,0
    #[arg(short, long, value_name = "NAME=N,N,...", value_parser = |text: &str| parse_named(text, parse_numbers))]
    pub uniform: Vec<(String, Vec<Number>)>,
    /// Bind a PNG or DDS file as a texture, or any other as a buffer's bytes. NAME may be a register, such as t0
    #[arg(short, long, value_name = "NAME=FILE", value_parser = |text: &str| parse_named(text, parse_path))]
    pub bind: Vec<(String, PathBuf)>,
    /// Bind a buffer of this many zero bytes, or a texture of zeros with D slices, layers or cubes
    #[arg(short, long, value_name = "NAME=BYTES|WxH[xD]", value_parser = |text: &str| parse_named(text, parse_blank))]
    pub zeros: Vec<(String, Blank)>,
    /// The format of a texture or typed buffer, such as r8g8b8a8-unorm-srgb or r16g16-float
    #[arg(long, value_name = "NAME=FORMAT", value_parser = |text: &str| parse_named(text, parse_format))]
    pub format: Vec<(String, Format)>,
    /// Set a buffer's hidden counter. It starts full for a buffer that is only consumed, and otherwise at 0
    #[arg(long, value_name = "NAME=N", value_parser = |text: &str| parse_named(text, parse_count))]
    pub counter: Vec<(String, u32)>,
    /// Put a class instance in an interface variable
    #[arg(long, value_name = "NAME=INSTANCE", value_parser = |text: &str| parse_named(text, |name| Ok(name.to_owned())))]
    pub instance: Vec<(String, String)>,
    /// Afterwards write a resource to a file: a texture as PNG or DDS if the name ends so, and otherwise the bytes
    #[arg(short, long, value_name = "NAME=FILE", value_parser = |text: &str| parse_named(text, parse_path))]
    pub save: Vec<(String, PathBuf)>,
    /// Afterwards write a buffer's hidden counter to a file, as text
    #[arg(long, value_name = "NAME=FILE", value_parser = |text: &str| parse_named(text, parse_path))]
    pub save_counter: Vec<(String, PathBuf)>,
    /// The bits in a channel of the PNG files that are written [default: 16 if a bound picture has more than 8, or the texels need it]
    #[arg(long, value_name = "BITS")]
    pub depth: Option<Depth>,
    /// How samplers filter
    #[arg(long, default_value = "linear")]
    filter: Filtering,
    /// What samplers read outside the texture
    #[arg(long, default_value = "wrap")]
    address: Addressing,
    /// How comparison samplers test the reference against a texel
    #[arg(long, default_value = "less-equal")]
    compare: Test,
    /// The border colour of samplers
    #[arg(long, value_name = "R,G,B,A", default_value = "0,0,0,0", value_parser = parse_colour, allow_hyphen_values = true)]
    border: [f32; 4],
    /// Give one sampler other values of --filter, --address or --compare, as in shadow=point,clamp,greater
    #[arg(long, value_name = "NAME=WORD,...", value_parser = |text: &str| parse_named(text, parse_settings))]
    pub sampler: Vec<(String, Vec<Setting>)>,
    /// How long one thread group, or sixteen pixels, may run [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// What runs the shader
    #[arg(long, default_value = "cpu")]
    pub backend: Backend,
    #[command(flatten)]
    pub hlsl: HlslArguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Filtering {
    Point,
    Linear,
    Anisotropic,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Addressing {
    Wrap,
    Mirror,
    Clamp,
    Border,
    MirrorOnce,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Test {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// One part of a sampler's state.
#[derive(Clone, Copy)]
pub enum Setting {
    Filter(Filtering),
    Address(Addressing),
    Compare(Test),
}

#[derive(Clone, Copy)]
pub enum Blank {
    /// A buffer's bytes, or the width of a one-dimensional texture.
    Length(usize),
    Extent([u32; 3]),
}

impl Common {
    pub fn time_limit(&self) -> Duration {
        self.time_limit.unwrap_or(Program::DEFAULT_TIME_LIMIT)
    }

    /// The state of all samplers, with these changes.
    pub fn sampler_with(&self, changes: &[Setting]) -> Sampler {
        use Address::{Border, Clamp, Mirror, MirrorOnce, Wrap};
        use Comparison::*;
        let (mut filter, mut address, mut test) = (self.filter, self.address, self.compare);
        for &change in changes {
            match change {
                Setting::Filter(new) => filter = new,
                Setting::Address(new) => address = new,
                Setting::Compare(new) => test = new,
            }
        }
        let address = [Wrap, Mirror, Clamp, Border, MirrorOnce][address as usize];
        let mut sampler =
            Sampler::new(if filter == Filtering::Point { Filter::Point } else { Filter::Linear }, address);
        sampler.anisotropy = if filter == Filtering::Anisotropic { 16 } else { 1 };
        sampler.comparison =
            Some([Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][test as usize]);
        sampler.border = self.border;
        sampler
    }
}

type Parsed<T> = Result<T, String>;

fn parse_named<T>(text: &str, parse: fn(&str) -> Parsed<T>) -> Parsed<(String, T)> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=...")?;
    Ok((name.trim().into(), parse(value)?))
}

fn parse_path(text: &str) -> Parsed<PathBuf> {
    Ok(text.into())
}

fn parse_numbers(text: &str) -> Parsed<Vec<Number>> {
    text.split(',').map(|word| word.trim().parse()).collect()
}

fn parse_count(text: &str) -> Parsed<u32> {
    text.parse().map_err(|_| format!("`{text}` is not a count"))
}

fn parse_format(text: &str) -> Parsed<Format> {
    Format::from_name(text).ok_or_else(|| format!("`{text}` is not a format such as r8g8b8a8-unorm or r32g32-float"))
}

fn parse_colour(text: &str) -> Parsed<[f32; 4]> {
    let parts = text.split(',').map(|word| word.trim().parse().ok()).collect::<Option<Vec<f32>>>();
    parts.and_then(|parts| parts.try_into().ok()).ok_or_else(|| "expected four numbers, such as 1,1,1,1".into())
}

fn parse_seconds(text: &str) -> Parsed<Duration> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or_else(|| "expected a number of seconds above 0".into())
}

fn parse_settings(text: &str) -> Parsed<Vec<Setting>> {
    let setting = |word: &str| {
        (Filtering::from_str(word, true).map(Setting::Filter))
            .or_else(|_| Addressing::from_str(word, true).map(Setting::Address))
            .or_else(|_| Test::from_str(word, true).map(Setting::Compare))
            .map_err(|_| format!("`{word}` is not a value of --filter, --address or --compare"))
    };
    text.split(',').map(str::trim).map(setting).collect()
}

fn parse_extents(text: &str) -> Option<Vec<u32>> {
    text.split(['x', 'X']).map(|word| word.parse().ok().filter(|extent| (1..=LARGEST_SIDE).contains(extent))).collect()
}

fn expected_size() -> String {
    format!("expected a size such as 640x480, of at most {LARGEST_SIDE} each way")
}

pub fn parse_size(text: &str) -> Parsed<[u32; 2]> {
    parse_extents(text).and_then(|extents| extents.try_into().ok()).ok_or_else(expected_size)
}

fn parse_blank(text: &str) -> Parsed<Blank> {
    match (text.parse::<usize>(), parse_extents(text).as_deref()) {
        (Ok(bytes), _) if bytes < 1 << 31 => Ok(Blank::Length(bytes)),
        (Ok(_), _) => Err("a buffer holds less than 2 GiB".into()),
        (_, Some(&[width, height])) => Ok(Blank::Extent([width, height, 1])),
        (_, Some(&[width, height, depth])) => Ok(Blank::Extent([width, height, depth])),
        _ => Err(expected_size()),
    }
}

pub fn parse_groups(text: &str) -> Parsed<[u32; 3]> {
    let counts = text.split(',').map(|word| word.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let counts = counts.filter(|counts| counts.len() <= 3).ok_or("expected one to three counts, such as 8,8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}
