//! The options for Direct3D 9 bytecode and for its fixed-function state.

use crate::spirv_options::{Parsed, parse_count, parse_parameter};
use hilsa::Options;
use hilsa::d3d9::{AlphaTest, Fog, FogMode, FogSource, TextureStage};
use hilsa::interface::Dimension;
use hilsa::spirv::Parameter;

#[derive(clap::Args)]
#[command(next_help_heading = "Direct3D 9 state (a SOURCE is a value, spec:ID:VALUE or buffer:SET:BINDING:OFFSET)")]
pub struct D3d9Arguments {
    /// Let zero times infinity be NaN, which is faster
    #[arg(long)]
    ieee_products: bool,
    /// Leave the registers that a preshader computes for the application to fill
    #[arg(long)]
    skip_preshader: bool,
    /// A sampler's texture in shader model 1: 2d, 3d or cube
    #[arg(long, value_name = "N=TYPE", value_parser = |text: &str| for_stage(text, parse_dimension))]
    sampler_type: Vec<(usize, Dimension)>,
    /// This sampler compares depths
    #[arg(long, value_name = "N", value_parser = parse_stage)]
    shadow_sampler: Vec<usize>,
    /// Up to ps_1_3, this sampler's coordinates are divided by w
    #[arg(long, value_name = "N", value_parser = parse_stage)]
    projected: Vec<usize>,
    /// A stage's bump matrix: m00,m01,m10,m11
    #[arg(long, value_name = "N=SOURCE", value_parser = |text: &str| for_stage(text, parse_vector))]
    bump_matrix: Vec<(usize, Parameter<[f32; 4]>)>,
    /// A stage's luminance scale
    #[arg(long, value_name = "N=SOURCE", value_parser = |text: &str| for_stage(text, parse_scalar))]
    luminance_scale: Vec<(usize, Parameter<f32>)>,
    /// A stage's luminance offset
    #[arg(long, value_name = "N=SOURCE", value_parser = |text: &str| for_stage(text, parse_scalar))]
    luminance_offset: Vec<(usize, Parameter<f32>)>,
    /// Discard pixels unless their alpha compares like this with --alpha-reference
    #[arg(long, value_name = "TEST")]
    alpha_test: Option<Comparison>,
    /// What the alpha test compares with
    #[arg(long, value_name = "SOURCE", default_value = "0", value_parser = parse_scalar, requires = "alpha_test")]
    alpha_reference: Parameter<f32>,
    /// Blend a pixel shader's first colour with --fog-color
    #[arg(long, value_name = "MODE")]
    fog: Option<Falloff>,
    /// r,g,b,a
    #[arg(long, value_name = "SOURCE", default_value = "0,0,0,0", value_parser = parse_vector, requires = "fog")]
    fog_color: Parameter<[f32; 4]>,
    /// Where linear fog is complete
    #[arg(long, value_name = "SOURCE", default_value = "1", allow_hyphen_values = true, value_parser = parse_scalar)]
    fog_end: Parameter<f32>,
    /// What the fog coordinate is multiplied by
    #[arg(long, value_name = "SOURCE", default_value = "1", allow_hyphen_values = true, value_parser = parse_scalar)]
    fog_scale: Parameter<f32>,
    /// What a vertex shader passes on as the fog coordinate
    #[arg(long, value_name = "VALUE", default_value = "fog")]
    fog_source: Coordinate,
    /// Do not interpolate a pixel shader's colours
    #[arg(long)]
    flat_shading: bool,
    /// A pixel shader's texture coordinates are the place within a point
    #[arg(long)]
    point_sprite: bool,
    /// The point size, for a shader that writes none
    #[arg(long, value_name = "SOURCE", value_parser = parse_scalar)]
    default_point_size: Option<Parameter<f32>>,
    /// The least point size
    #[arg(long, value_name = "SOURCE", value_parser = parse_scalar)]
    min_point_size: Option<Parameter<f32>>,
    /// The largest point size
    #[arg(long, value_name = "SOURCE", value_parser = parse_scalar)]
    max_point_size: Option<Parameter<f32>>,
    /// A plane in clip space: a,b,c,d. Up to eight
    #[arg(long, value_name = "SOURCE", allow_hyphen_values = true, value_parser = parse_vector)]
    clip_plane: Vec<Parameter<[f32; 4]>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Falloff {
    Linear,
    Exp,
    Exp2,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Coordinate {
    Fog,
    FogOrSpecular,
    Z,
    W,
}

impl D3d9Arguments {
    pub fn apply(&self, options: &mut Options) {
        options.d3d9.ieee_products = self.ieee_products;
        options.d3d9.skip_preshader = self.skip_preshader;
        options.d3d9.stages = self.stages();
        let state = &mut options.fixed_function;
        state.alpha_test = self.alpha_test.map(|test| (test.into(), self.alpha_reference.clone()));
        state.fog = self.fog.map(|falloff| {
            Fog::new(
                [FogMode::Linear, FogMode::Exponential, FogMode::SquareExponential][falloff as usize],
                self.fog_color.clone(),
                self.fog_end.clone(),
                self.fog_scale.clone(),
            )
        });
        state.fog_source =
            [FogSource::Fog, FogSource::FogOrSpecular, FogSource::Z, FogSource::W][self.fog_source as usize];
        (state.flat_shading, state.point_sprite) = (self.flat_shading, self.point_sprite);
        state.point_size.clone_from(&self.default_point_size);
        state.min_point_size.clone_from(&self.min_point_size);
        state.max_point_size.clone_from(&self.max_point_size);
        state.clip_planes.clone_from(&self.clip_plane);
    }

    fn stages(&self) -> Vec<TextureStage> {
        let mut stages = vec![TextureStage::default(); STAGES];
        self.sampler_type.iter().for_each(|&(stage, dimension)| stages[stage].dimension = Some(dimension));
        self.shadow_sampler.iter().for_each(|&stage| stages[stage].shadow = true);
        self.projected.iter().for_each(|&stage| stages[stage].projected = true);
        self.bump_matrix.iter().for_each(|(stage, source)| stages[*stage].bump_matrix = source.clone());
        self.luminance_scale.iter().for_each(|(stage, source)| stages[*stage].luminance_scale = source.clone());
        self.luminance_offset.iter().for_each(|(stage, source)| stages[*stage].luminance_offset = source.clone());
        stages
    }
}

impl From<Comparison> for AlphaTest {
    fn from(comparison: Comparison) -> Self {
        AlphaTest::ALL[comparison as usize]
    }
}

const STAGES: usize = 16;

fn parse_stage(text: &str) -> Parsed<usize> {
    Some(parse_count(text)? as usize)
        .filter(|&stage| stage < STAGES)
        .ok_or_else(|| "samplers are numbered 0 to 15".into())
}

fn for_stage<T>(text: &str, parse: fn(&str) -> Parsed<T>) -> Parsed<(usize, T)> {
    let (stage, value) = text.split_once('=').ok_or("expected a sampler's number and `=` first")?;
    Ok((parse_stage(stage)?, parse(value)?))
}

fn parse_dimension(text: &str) -> Parsed<Dimension> {
    let names = [("2d", Dimension::Texture2D), ("3d", Dimension::Texture3D), ("cube", Dimension::Cube)];
    names.into_iter().find(|name| name.0 == text).map(|name| name.1).ok_or_else(|| "expected 2d, 3d or cube".into())
}

fn parse_float(text: &str) -> Parsed<f32> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a number"))
}

fn parse_scalar(text: &str) -> Parsed<Parameter<f32>> {
    parse_parameter(text, parse_float)
}

fn parse_vector(text: &str) -> Parsed<Parameter<[f32; 4]>> {
    parse_parameter(text, |text| {
        let numbers = text.split(',').map(parse_float).collect::<Parsed<Vec<f32>>>()?;
        numbers.try_into().map_err(|_| "expected four numbers, with commas between".into())
    })
}
