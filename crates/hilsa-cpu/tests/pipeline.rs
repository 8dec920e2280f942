//! The fixed-function pipeline, through the public API.

use hilsa_cpu::*;

const SIDE: u32 = 16;
const PASS_THROUGH: &str = "float4 main(float4 at : POSITION) : SV_Position { return at; }";
const WHITE: &str = "float4 main() : SV_Target { return 1; }";
const COVER: [[f32; 4]; 3] = [[-1.0, 1.0, 0.5, 1.0], [3.0, 1.0, 0.5, 1.0], [-1.0, -3.0, 0.5, 1.0]];

/// From pixels to clip space.
fn at(x: f32, y: f32) -> [f32; 4] {
    [2.0 * x / SIDE as f32 - 1.0, 1.0 - 2.0 * y / SIDE as f32, 0.5, 1.0]
}

fn target(samples: u32, format: &str) -> Texture {
    Texture::new(Shape::flat(SIDE, SIDE).with_samples(samples), Format::from_name(format).unwrap())
}

fn draw(pixel: &str, topology: Topology, vertices: &[[f32; 4]], state: &RasterState, targets: Targets) -> u64 {
    let programs = [Program::from_hlsl(PASS_THROUGH, "vs_5_0").unwrap(), Program::from_hlsl(pixel, "ps_5_0").unwrap()];
    let bytes: Vec<u8> = vertices.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    let layout = [VertexElement::new("POSITION", 0, Format::RGBA32_FLOAT, 0)];
    let mut call = Draw::new(&programs.each_ref(), DrawRange::new(topology, vertices.len() as u32));
    (call.layout, call.vertex_buffers, call.state) = (&layout, vec![&bytes[..]], state.clone());
    call.run(&mut Bindings::default(), targets).unwrap()
}

fn red(texture: &Texture, x: u32, y: u32) -> f32 {
    f32::from_bits(texture.resolve(Place { texel: [x, y, 0], ..Place::default() })[0])
}

fn lit(texture: &Texture) -> Vec<(u32, u32)> {
    (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE)).filter(|&(x, y)| red(texture, x, y) != 0.0).collect()
}

fn adding() -> RasterState {
    let mut state = RasterState::default();
    state.targets[0].blend = Some([Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::One); 2]);
    state
}

#[test]
fn a_fan_of_triangles_covers_every_sample_once() {
    let mut random = fastrand::Rng::with_seed(3);
    for samples in [1, 4, 16] {
        // On sample positions, where the fill rule decides, and far enough out to be clipped.
        let centre = at(random.u8(..64) as f32 / 4.0, random.u8(..64) as f32 / 4.0);
        let rim = [at(-7.5, -7.5), at(8.5, -1e6), at(24.5, -7.5), at(1e6, 8.5), at(24.5, 24.5), at(-7.5, 24.5)];
        let fan: Vec<_> = (0..rim.len()).flat_map(|index| [centre, rim[index], rim[(index + 1) % rim.len()]]).collect();
        let mut picture = target(samples, "r32-float");
        let passed = draw(WHITE, Topology::TriangleList, &fan, &adding(), Targets::colour(&mut picture));
        assert_eq!(passed, u64::from(SIDE * SIDE * samples));
        assert!(picture.bytes.as_chunks().0.iter().all(|&bytes| f32::from_le_bytes(bytes) == 1.0));
    }
}

#[test]
fn top_and_left_edges_own_their_pixels() {
    let mut picture = target(1, "r32-float");
    let square = [at(0.5, 0.5), at(2.5, 0.5), at(0.5, 2.5), at(2.5, 2.5)];
    draw(WHITE, Topology::TriangleStrip, &square, &RasterState::default(), Targets::colour(&mut picture));
    assert_eq!(lit(&picture), [(0, 0), (1, 0), (0, 1), (1, 1)]);
}

#[test]
fn a_line_draws_its_first_pixel_and_not_its_last() {
    for (ends, expected) in [
        ([at(1.5, 1.5), at(4.5, 2.5)], [(1, 1), (2, 1), (3, 2)]),
        ([at(4.5, 2.5), at(1.5, 1.5)], [(2, 1), (3, 2), (4, 2)]),
        ([at(3.5, 5.5), at(3.5, 2.5)], [(3, 3), (3, 4), (3, 5)]),
    ] {
        let mut picture = target(1, "r32-float");
        draw(WHITE, Topology::LineList, &ends, &RasterState::default(), Targets::colour(&mut picture));
        assert_eq!(lit(&picture), expected);
    }
}

#[test]
fn what_lies_behind_the_eye_is_clipped_away() {
    let mut picture = target(1, "r32-float");
    let floor = [[-40.0, -1.0, 3.0, 4.0], [40.0, -1.0, 3.0, 4.0], [0.0, -1.0, -9.0, -8.0]];
    let depth = "float4 main(float4 at : SV_Position) : SV_Target { return at.w; }";
    draw(depth, Topology::TriangleList, &floor, &RasterState::default(), Targets::colour(&mut picture));
    assert_eq!(lit(&picture).len(), 6 * SIDE as usize);
    assert!((red(&picture, 8, 11) - 16.0 / 7.0).abs() < 1e-3);
}

#[test]
fn a_discarded_fragment_leaves_colour_depth_stencil_and_the_count() {
    let [mut colour, mut depth, mut stencil] = ["r32-float", "r16-unorm", "r8-uint"].map(|format| target(1, format));
    depth.fill([1f32.to_bits(); 4]);
    let mut state = RasterState::default();
    state.stencil = [Stencil::default().with_on_pass(StencilOp::Increment).with_on_depth_fail(StencilOp::Invert); 2];
    let left_half = "float4 main(float4 at : SV_Position) : SV_Target { clip(8 - at.x); return 1; }";
    let mut targets = Targets::colour(&mut colour);
    (targets.depth, targets.stencil) = (Some(&mut depth), Some(&mut stencil));
    assert_eq!(draw(left_half, Topology::TriangleList, &[COVER; 2].concat(), &state, targets), 128);
    assert_eq!([0, 8].map(|x| (red(&colour, x, 0), red(&depth, x, 0) < 0.6)), [(1.0, true), (0.0, false)]);
    assert_eq!([stencil.bytes[0], stencil.bytes[8]], [!1, 0]);
}

#[test]
fn alpha_becomes_coverage_and_back_faces_are_culled() {
    let (mut picture, mut state) = (target(4, "r8g8b8a8-unorm"), RasterState::default());
    (state.alpha_to_coverage, state.cull) = (true, Some(Face::Back));
    let half = "float4 main() : SV_Target { return float4(1, 1, 1, 0.5); }";
    let both_ways = [COVER, [COVER[0], COVER[2], COVER[1]]].concat();
    assert_eq!(draw(half, Topology::TriangleList, &both_ways, &state, Targets::colour(&mut picture)), 2 * 256);
    assert_eq!(red(&picture, 5, 5), 0.5);
}

#[test]
fn the_picture_does_not_depend_on_the_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(5);
    let soup: Vec<_> = (0..90).map(|_| at(random.f32() * 16.0, random.f32() * 16.0)).collect();
    let mut state = RasterState::default();
    state.targets[0].blend = Some([Blend::OVER; 2]);
    let shade =
        "float4 main(uint id : SV_PrimitiveID) : SV_Target { return float4(frac(id * float3(.3, .7, .9)), .5); }";
    let [one, four] = [1, 4].map(|threads| {
        let mut picture = Texture::new(Shape::flat(50, 150), Format::RGBA8_UNORM);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(
            pool.install(|| draw(shade, Topology::TriangleList, &soup, &state, Targets::colour(&mut picture))) > 5000
        );
        picture
    });
    assert!(one == four);
}

#[test]
fn small_triangles_that_share_a_batch_draw_as_they_do_alone() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut soup = Vec::new();
    for index in 0..300 {
        let (x, y, size) = (random.f32() * 16.0, random.f32() * 16.0, if index % 50 == 9 { 9.0 } else { 1.5 });
        soup.extend([(); 3].map(|()| at(x + random.f32() * size, y + random.f32() * size)));
    }
    let shade = "float4 main(float4 at : SV_Position, uint id : SV_PrimitiveID, uint covered : SV_Coverage) : SV_Target
        { return float4(frac(id * .37), ddx(at.x * at.y) / 200, covered / 16.0, frac(at.x / 7)); }";
    for (samples, format) in [(1, "r8g8b8a8-unorm"), (4, "r32g32b32a32-float")] {
        // Blending keeps each triangle to batches of its own, and these factors change nothing.
        let replace = Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::Zero);
        let [shared, alone] = [None, Some([replace; 2])].map(|blend| {
            let format = Format::from_name(format).unwrap();
            let mut picture = Texture::new(Shape::flat(90, 90).with_samples(samples), format);
            let mut state = RasterState::default();
            (state.targets[0].blend, state.targets[0].write_mask) = (blend, 0b1111 >> (samples / 4));
            (draw(shade, Topology::TriangleList, &soup, &state, Targets::colour(&mut picture)), picture)
        });
        assert!(shared.0 > 1000 && shared == alone);
    }
}

#[test]
fn a_factor_of_zero_keeps_nan_and_blending_flushes_denormals() {
    let mut state = RasterState::default();
    state.targets[0].blend = Some([Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::Zero); 2]);
    let mut picture = target(1, "r32g32b32a32-float");
    picture.fill([f32::NAN, f32::INFINITY, 5.0, 0.0].map(f32::to_bits));
    let shade = "float4 main() : SV_Target { return float4(1, 1, 1, asfloat(7u)); }";
    draw(shade, Topology::TriangleList, &COVER, &state, Targets::colour(&mut picture));
    let [nan, infinity, finite, denormal] = picture.load(Place::default()).map(f32::from_bits);
    assert_eq!((nan.is_nan(), infinity.is_nan(), finite, denormal.to_bits()), (true, true, 1.0, 0));
}

#[test]
fn uniforms_are_set_by_name_in_the_order_of_the_source() {
    let source =
        "float2x2 turn; int steps[2]; float4 main() : SV_Target { return float4(turn[0], steps[0], steps[1]); }";
    let program = Program::from_hlsl(source, "ps_5_0").unwrap();
    let (mut bindings, mut picture) = (program.bindings(Sampler::default()), target(1, "r32g32b32a32-float"));
    program.set_uniform(&mut bindings, "turn", &[1.0, 2.0, 3.0, 4.0]).unwrap();
    program.set_uniform(&mut bindings, "steps", &[-5.0, 6.0]).unwrap();
    program.render(&mut bindings, &mut picture).unwrap();
    assert_eq!(picture.load(Place::default()).map(f32::from_bits), [1.0, 2.0, -5.0, 6.0]);
    let error = program.set_uniform(&mut bindings, "speed", &[1.0]).unwrap_err();
    assert_eq!(error.to_string(), "the shader has no uniform `speed`; it has turn, steps");
}
