//! What the runner asks of whatever executes the shaders.

use crate::script::{Contents, Feature, Region, Slot, Tag};
use crate::shader::Shader;
use hilsa_cpu::{DrawRange, Format, Numeric, RasterState, Sampler, VertexElement};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The error is a message for the person who runs the test.
pub(crate) type Result<T> = std::result::Result<T, String>;

pub(crate) trait Engine {
    /// The names that conditions can ask for.
    fn tags(&self) -> Vec<Tag>;

    fn has(&self, feature: Feature) -> bool;

    fn loads_from_unordered_views(&self, format: Format) -> bool;

    /// Translates a shader into the form that this engine runs, and throws the result away.
    fn check(&self, shader: &Shader) -> std::result::Result<(), crate::shader::Refusal>;

    /// Drops every resource.
    fn reset(&mut self);

    /// Replaces what is in a slot. On failure the slot is empty.
    fn create(&mut self, slot: Slot, contents: &Contents) -> Result<()>;

    fn clear(&mut self, slot: Slot, value: [f32; 4]) -> Result<()>;

    fn copy(&mut self, from: Slot, to: Slot) -> Result<()>;

    fn read_buffer(&mut self, slot: Slot) -> Result<Vec<u8>>;

    /// The texels of a region that lies inside the texture, with their samples averaged.
    fn read_texture(&mut self, slot: Slot, region: &Region) -> Result<Vec<u8>>;

    fn draw(&mut self, program: &Program, draw: &Draw) -> Result<Timing>;

    fn dispatch(&mut self, program: &Program, groups: [u32; 3]) -> Result<Timing>;

    /// The names that an offload test's conditions can ask for, but for those of the compiler and the API.
    fn offload_features(&self) -> Vec<String>;

    fn takes_spirv(&self) -> bool;

    fn dispatch_offload(&mut self, dispatch: &mut crate::offload::Dispatch) -> Result<()>;
}

/// How long a draw or a dispatch took.
#[derive(Default)]
pub(crate) struct Timing {
    /// From SPIR-V or the IR to something that can run. A driver may leave some of this to the first run.
    pub preparation: Duration,
    pub runs: Vec<Duration>,
}

impl Timing {
    pub fn prepare<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, made) = (Instant::now(), work());
        self.preparation += start.elapsed();
        made
    }

    pub fn run(&mut self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        work().map(|()| self.runs.push(start.elapsed()))
    }
}

/// The shaders of one draw or dispatch, in pipeline order, and what they read besides resources.
pub(crate) struct Program<'a> {
    pub shaders: Vec<&'a Shader>,
    /// The constant buffer at `b0`.
    pub uniforms: &'a [u8],
    pub samplers: &'a BTreeMap<u32, Sampler>,
    /// How often to run.
    pub runs: u32,
}

pub(crate) struct Draw<'a> {
    pub geometry: Geometry<'a>,
    /// Has at least one viewport.
    pub state: RasterState,
    pub frame: Frame,
    pub indices: Option<&'a [u32]>,
    /// What to clear before each run.
    pub clears: &'a [(Slot, [f32; 4])],
}

pub(crate) enum Geometry<'a> {
    Vertices { range: DrawRange, layout: &'a [VertexElement] },
    Meshes([u32; 3]),
}

/// The part that all bound targets have in common.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub width: u32,
    pub height: u32,
    pub layers: u32,
    pub samples: u32,
}

/// The features of offload tests that follow from those of scripts.
pub(crate) fn common_offload_features(engine: &dyn Engine) -> Vec<String> {
    let stated = [
        ("Half", Feature::Native16Bit),
        ("Int16", Feature::Native16Bit),
        ("Int64", Feature::Int64),
        ("Double", Feature::Float64),
        ("acceleration-structure", Feature::RayQuery),
    ];
    let names = stated.into_iter().filter(|row| engine.has(row.1)).map(|row| row.0.to_owned());
    names.chain((0..=8).map(|minor| format!("SM_6_{minor}"))).collect()
}

/// A clear colour as a shader would write it to a target of this format.
pub(crate) fn clear_value(format: Format, value: [f32; 4]) -> [u32; 4] {
    value.map(|channel| match format.numeric() {
        Numeric::Uint => channel as u32,
        Numeric::Sint => channel as i32 as u32,
        _ => channel.to_bits(),
    })
}

pub(crate) fn find_element<'a>(layout: &'a [VertexElement], semantic: &str, index: u32) -> Result<&'a VertexElement> {
    let matches =
        |element: &&VertexElement| element.semantic.eq_ignore_ascii_case(semantic) && element.semantic_index == index;
    layout.iter().find(matches).ok_or_else(|| format!("the input layout has no `{semantic} {index}`"))
}
