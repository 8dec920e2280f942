//! The benchmark's six workloads.

use crate::Route;
use crate::backend::Frame;
use crate::script::{CompileFlags, Model, Slot, Stage};
use crate::shader::{Recipe, Shader};
use hilsa_cpu::{
    Blend, Buffer, DrawRange, Face, Format, Numeric, RasterState, Resource, Shape, Texture, Topology, VertexElement,
};

const SOURCE: &str = include_str!("workloads.hlsl");
const SIZE: [u32; 2] = [1920, 1080];
const MATRIX_SIDE: u32 = 512;
const REDUCED_WORDS: u32 = 1 << 22;

pub(super) struct Workload {
    pub name: &'static str,
    /// The entry points.
    stages: Vec<(Stage, &'static str)>,
    pub uniforms: Vec<u8>,
    /// The first holds the result.
    pub resources: Vec<(Slot, Resource)>,
    pub work: Work,
}

pub(super) enum Work {
    Draw {
        range: DrawRange,
        indices: Option<Vec<u32>>,
        layout: Vec<VertexElement>,
        state: Box<RasterState>,
        frame: Frame,
    },
    Dispatch([u32; 3]),
}

impl Workload {
    pub fn shaders(&self) -> Vec<Shader> {
        let shader = |&(stage, entry): &(Stage, &str)| {
            let (model, flags, file) = (Model(5, 0), CompileFlags::default(), "workloads.hlsl".into());
            let recipe = Recipe { stage, route: Route::Direct, model, flags, file, header_line: 0 };
            Shader::new(recipe, format!("#define {entry} main\n{SOURCE}").into())
        };
        self.stages.iter().map(shader).collect()
    }
}

pub(super) fn all() -> Vec<Workload> {
    vec![whole_screen("arithmetic"), whole_screen("march"), terrain(), foliage(), product(), reduction()]
}

/// Lets each engine set itself up before anything is timed.
pub(super) fn warm_up() -> Workload {
    whole_screen("gradient")
}

fn floats(numbers: impl IntoIterator<Item = f32>) -> Vec<u8> {
    numbers.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn buffer(bytes: Vec<u8>) -> Resource {
    Buffer::new(Format::words(1, Numeric::Uint), bytes).into()
}

fn drawing(name: &'static str, vertex: &'static str, samples: u32, vertices: u32) -> Workload {
    let [width, height] = SIZE;
    let target = Texture::new(Shape { samples, ..Shape::flat(width, height) }, Format::RGBA8_UNORM);
    let (range, frame) =
        (DrawRange::new(Topology::TriangleList, vertices), Frame { width, height, layers: 1, samples });
    Workload {
        name,
        stages: vec![(Stage::Vertex, vertex), (Stage::Pixel, name)],
        uniforms: floats([1.25, 0.0, 0.0, 0.0, 0.48, 0.8, -0.36, 0.0]),
        resources: vec![(Slot::Target(0), target.into())],
        work: Work::Draw { range, indices: None, layout: Vec::new(), state: Box::default(), frame },
    }
}

fn whole_screen(name: &'static str) -> Workload {
    drawing(name, "cover", 1, 3)
}

/// Vertices of a position and texture coordinates, drawn with a depth test and one texture.
fn scene(
    name: &'static str,
    samples: u32,
    vertices: &[[f32; 5]],
    order: Vec<u32>,
    texture: Texture,
    set: fn(&mut RasterState),
) -> Workload {
    let mut workload = drawing(name, "project", samples, order.len() as u32);
    let depth = Texture::new(Shape { samples, ..Shape::flat(SIZE[0], SIZE[1]) }, Format::DEPTH32);
    let vertices = buffer(floats(vertices.as_flattened().iter().copied()));
    workload.resources.extend([
        (Slot::Depth, depth.into()),
        (Slot::Vertices(0), vertices),
        (Slot::ReadOnly(0), texture.with_levels().into()),
    ]);
    if let Work::Draw { indices, layout, state, .. } = &mut workload.work {
        let element = |(semantic, lanes, offset)| VertexElement {
            offset,
            stride: 20,
            ..VertexElement::new(semantic, 0, Format::words(lanes, Numeric::Float), 0)
        };
        (*indices, *layout) = (Some(order), [("POSITION", 3, 0), ("TEXCOORD", 2, 12)].map(element).into());
        set(state);
    }
    workload
}

/// `colour` takes coordinates from 0 to 1.
fn picture(side: u32, colour: impl Fn(f32, f32) -> [f32; 4]) -> Texture {
    let mut texture = Texture::new(Shape::flat(side, side), Format::RGBA8_UNORM);
    for (texel, index) in texture.bytes.chunks_mut(4).zip(0..) {
        let [u, v] = [index % side, index / side].map(|at| (at as f32 + 0.5) / side as f32);
        Format::RGBA8_UNORM.encode(colour(u, v).map(f32::to_bits), texel);
    }
    texture
}

/// Hills of 100,000 triangles that fill the screen.
fn terrain() -> Workload {
    let [columns, rows] = [250, 200];
    let vertex = |index: u32| {
        let (across, along) =
            ((index % (columns + 1)) as f32 / columns as f32, (index / (columns + 1)) as f32 / rows as f32);
        let z = 2.0 * 12f32.powf(along);
        let x = (2.0 * across - 1.0) * z * 1.05;
        let y = z * (1.3 * along - 0.65 + 0.04 * (9.0 * across).sin() * (40.0 * along).cos());
        [x, y, z, 0.3 * x, 0.3 * (y + z)]
    };
    let vertices: Vec<_> = (0..(columns + 1) * (rows + 1)).map(vertex).collect();
    let corners = (0..columns * rows).map(|cell| cell / columns * (columns + 1) + cell % columns);
    let order =
        corners.flat_map(|at| [at, at + columns + 1, at + 1, at + 1, at + columns + 1, at + columns + 2]).collect();
    let wave = |at: f32| 0.5 + 0.4 * (std::f32::consts::TAU * at).sin();
    let texture = picture(1024, |u, v| [wave(8.0 * u), wave(5.0 * v), wave(3.0 * (u + v)), 1.0]);
    scene("terrain", 1, &vertices, order, texture, |state| state.cull = Some(Face::Back))
}

/// 4,000 leaves, which cover each pixel about five times.
fn foliage() -> Workload {
    let mut random = fastrand::Rng::with_seed(6);
    let mut leaf = |_| {
        let z = 3.0 + 9.0 * random.f32();
        let (x, y, (sine, cosine)) =
            ((2.0 * random.f32() - 1.0) * z, (1.2 * random.f32() - 0.6) * z, (6.3 * random.f32()).sin_cos());
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|[u, v]: [f32; 2]| {
            [x + 0.35 * (u * cosine - v * sine), y + 0.35 * (u * sine + v * cosine), z + 0.2 * u, u, v]
        })
    };
    let vertices: Vec<_> = (0..4000).flat_map(&mut leaf).collect();
    let order = (0..4000).flat_map(|leaf| [0, 1, 2, 2, 1, 3].map(|corner| 4 * leaf + corner)).collect();
    let texture = picture(128, |u, v| [0.3 * u, 0.4 + 0.4 * v, 0.1, 2.4 - 5.0 * (u - 0.5).hypot(v - 0.5)]);
    scene("foliage", 4, &vertices, order, texture, |state| state.targets[0].blend = Some([Blend::OVER; 2]))
}

fn computing(name: &'static str, result_bytes: u32, inputs: Vec<Vec<u8>>, groups: [u32; 3]) -> Workload {
    let mut resources = vec![(Slot::ReadWrite(0), buffer(vec![0; result_bytes as usize]))];
    resources.extend(inputs.into_iter().zip(0..).map(|(bytes, slot)| (Slot::ReadOnly(slot), buffer(bytes))));
    let uniforms = MATRIX_SIDE.to_le_bytes().into();
    Workload { name, stages: vec![(Stage::Compute, name)], uniforms, resources, work: Work::Dispatch(groups) }
}

fn product() -> Workload {
    let (mut random, cells) = (fastrand::Rng::with_seed(1), MATRIX_SIDE * MATRIX_SIDE);
    let matrices = (0..2).map(|_| floats((0..cells).map(|_| f32::from(random.i8(-8..8))))).collect();
    computing("product", 4 * cells, matrices, [MATRIX_SIDE / 16, MATRIX_SIDE / 16, 1])
}

fn reduction() -> Workload {
    let mut random = fastrand::Rng::with_seed(2);
    let words = (0..REDUCED_WORDS).flat_map(|_| random.u32(..1000).to_le_bytes()).collect();
    computing("reduction", 8, vec![words], [REDUCED_WORDS / 1024, 1, 1])
}
