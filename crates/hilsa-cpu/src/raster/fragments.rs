//! One shape in one band, a block at a time: coverage, tests, the pixel shader and its results.

use super::band::{BAND_HEIGHT, Band, Canvas, DEPTH, LANE_X, LANE_Y, STENCIL};
use super::blend::ColourTarget;
use super::clip::Clipper;
use super::depth_stencil::{DepthTest, test_stencil};
use super::interpolation::{Block, Pixels, Varyings, mix, places, values};
use super::shape::Shape;
use super::{Rasteriser, Targets};
use crate::batch::{Layout, Row};
use crate::packing::{nearest, saturate};
use crate::pipeline::vertices::Primitives;
use crate::program::{Session, Worker};
use crate::{Program, Stop};
use fearless_simd::{Level, dispatch, i32x16, mask32x16, prelude::*, u32x16};
use hilsa_ir::{Builtin, InterpolationPoint, SystemValue};

/// When the depth and stencil tests run.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Early,
    /// Late, but what would fail is not shaded.
    Both,
    Late,
}

/// The rows of the shader's outputs that are not colours.
#[derive(Clone, Copy, Default)]
struct Overrides {
    depth: Option<usize>,
    coverage: Option<usize>,
    stencil: Option<usize>,
    alpha_to_coverage: Option<usize>,
}

/// What all threads share.
pub(super) struct PixelStage<'a> {
    raster: &'a Rasteriser<'a>,
    primitives: &'a Primitives<'a>,
    varyings: Varyings<'a>,
    clip_distances: Vec<usize>,
    colours: Vec<ColourTarget>,
    depth: Option<DepthTest>,
    has_stencil: bool,
    overrides: Overrides,
    order: Order,
    is_per_sample: bool,
    /// The shader gives the same all over a primitive, so it runs once.
    is_constant: bool,
}

impl<'a> PixelStage<'a> {
    pub fn new(raster: &'a Rasteriser, primitives: &'a Primitives, targets: &Targets) -> Self {
        let mut stage = PixelStage {
            raster,
            primitives,
            varyings: Varyings::new(raster.program, primitives, &raster.positions),
            clip_distances: primitives.vertices.words_of(SystemValue::ClipDistance).collect(),
            colours: Vec::new(),
            depth: DepthTest::new(raster.state, targets),
            has_stencil: targets.stencil.is_some(),
            overrides: Overrides::default(),
            order: Order::Early,
            is_per_sample: false,
            is_constant: false,
        };
        if let Some(program) = raster.program {
            stage.add_program(program, targets);
        }
        stage
    }

    fn add_program(&mut self, program: &Program, targets: &Targets) {
        use SystemValue::{Coverage, Depth, DepthGreaterEqual, DepthLessEqual, SampleIndex, StencilRef, Target};
        let (interface, usage, state) = (program.interface(), &program.usage, self.raster.state);
        for (index, output) in interface.outputs.iter().enumerate() {
            let row = program.layout().output(index);
            match output.system_value {
                Depth | DepthGreaterEqual | DepthLessEqual => self.overrides.depth = Some(row),
                Coverage => self.overrides.coverage = Some(row),
                StencilRef => self.overrides.stencil = Some(row),
                Target => {
                    if output.semantic_index == 0 && state.alpha_to_coverage {
                        self.overrides.alpha_to_coverage = Some(row + 3);
                    }
                    let target = targets.colours.get(output.semantic_index as usize).and_then(Option::as_ref);
                    self.colours.extend(target.map(|texture| ColourTarget::new(output, row, texture.format, state)));
                }
                _ => {}
            }
        }
        let Overrides { depth, coverage, stencil, alpha_to_coverage } = self.overrides;
        self.order = match () {
            _ if interface.properties.early_depth_stencil => Order::Early,
            _ if usage.writes_memory || depth.or(stencil).is_some() => Order::Late,
            _ if !usage.discards && coverage.or(alpha_to_coverage).is_none() => Order::Early,
            _ if self.has_stencil => Order::Late,
            _ => Order::Both,
        };
        let mut inputs = interface.inputs.iter();
        self.is_per_sample = usage.reads(Builtin::SampleIndex)
            || inputs.any(|it| it.system_value == SampleIndex || it.interpolation_point == InterpolationPoint::Sample);
        let sees_pixel = usage.reads_builtins() || usage.sees_lanes || usage.writes_memory;
        self.is_constant = self.varyings.are_all_flat() && !sees_pixel;
    }

    /// For each lane, a bit for each sample that the shape covers. `edges` are their values at the block's corner.
    #[inline(always)]
    fn coverage<S: Simd>(&self, simd: S, block: &Block, edges: &[i64; 4]) -> u32x16<S> {
        let (shape, zero) = (block.shape, u32x16::splat(simd, 0));
        let (x, y) = (i32x16::load_array(simd, LANE_X), i32x16::load_array(simd, LANE_Y));
        let [left, top, right, bottom] = shape.bounds;
        // Negative where a pixel is outside.
        let outside = (x + (block.x - left))
            | (y + (block.y - top))
            | (-x + (right - 1 - block.x))
            | (-y + (bottom - 1 - block.y));
        let mut at_corners = [outside; 4];
        for ((at_corner, edge), &value) in at_corners.iter_mut().zip(shape.edges()).zip(edges) {
            // Farther out only the sign matters, and the steps within a block cannot change it.
            let value = value.clamp(-(1 << 30), (1 << 30) - 1) as i32;
            *at_corner = x * (16 * edge.across) + y * (16 * edge.down) + value;
        }
        let mut coverage = zero;
        for (sample, &[dx, dy]) in self.raster.positions.iter().enumerate() {
            let mut signs = outside;
            for (&at_corner, edge) in at_corners.iter().zip(shape.edges()) {
                signs |= at_corner + (edge.across * dx + edge.down * dy);
            }
            let mut is_inside = signs.simd_ge(0);
            for &word in &self.clip_distances {
                let weights = block.weights(places(simd, [dx, dy]), true);
                is_inside &= mix(values(self.primitives, shape, word), weights).simd_ge(0.0);
            }
            coverage |= is_inside.select(zero + (1 << sample), zero);
        }
        coverage & self.raster.state.sample_mask
    }

    /// Gives the samples that pass. `outputs` are the shader's rows, if it has run.
    #[inline(always)]
    fn test<S: Simd>(
        &self,
        block: &Block,
        mut coverage: u32x16<S>,
        outputs: Option<&[Row]>,
        writes: bool,
        (planes, first_planes): (&mut [Row], &[usize]),
    ) -> u32x16<S> {
        let simd = coverage.simd;
        if self.depth.is_none() && !self.has_stencil {
            return coverage;
        }
        for (sample, &position) in self.raster.positions.iter().enumerate() {
            let mut is_covered = !(coverage & (1 << sample)).simd_eq(0);
            let (mut passes, mut words) = (is_covered, coverage);
            if let Some(test) = &self.depth {
                let depth = match outputs.zip(self.overrides.depth) {
                    Some((rows, row)) => rows[row].floats(simd),
                    None => block.evaluate(&block.shape.depth, places(simd, position)),
                };
                let (in_bounds, passes_depth, new) = test.run(depth, &planes[first_planes[DEPTH] + sample]);
                is_covered &= in_bounds;
                (passes, words) = (is_covered & passes_depth, new);
            }
            if self.has_stencil {
                let state = &self.raster.state.stencil[block.shape.face as usize];
                let references = outputs.zip(self.overrides.stencil).map(|(rows, row)| rows[row]);
                let references = references.unwrap_or(Row::splat(state.reference.into()));
                let stored = &mut planes[first_planes[STENCIL] + sample];
                let passed = test_stencil(state, &references, is_covered.to_bitmask(), passes.to_bitmask(), stored);
                passes &= mask32x16::from_bitmask(simd, passed);
            }
            if writes && self.depth.as_ref().is_some_and(|test| test.writes) {
                let stored = &mut planes[first_planes[DEPTH] + sample];
                stored.0 = passes.select(words, stored.words(simd)).to_array();
            }
            coverage = passes.select(coverage, coverage & !(1 << sample));
        }
        coverage
    }

    /// The samples that the shader leaves.
    #[inline(always)]
    fn survivors<S: Simd>(&self, mut coverage: u32x16<S>, rows: &[Row]) -> u32x16<S> {
        let simd = coverage.simd;
        coverage &= !rows[Layout::DROPPED].words(simd);
        if let Some(row) = self.overrides.coverage {
            coverage &= rows[row].words(simd);
        } else if let Some(row) = self.overrides.alpha_to_coverage {
            let count = nearest(saturate(rows[row].floats(simd)) * self.raster.samples() as f32);
            coverage &= (u32x16::splat(simd, 1) << count.bitcast::<u32x16<S>>()) - 1;
        }
        coverage
    }
}

/// What one thread draws with.
pub(super) struct Painter<'a, 'b> {
    stage: &'a PixelStage<'a>,
    worker: Option<Worker<'a, 'b>>,
    canvas: Canvas,
    corners: Vec<[f32; 3]>,
    /// Whether the rows hold the current shape's flat inputs, and for a constant shader its outputs.
    knows_shape: bool,
    passed: Row,
}

impl<'a, 'b> Painter<'a, 'b> {
    pub fn new(stage: &'a PixelStage, session: &'a Session<'b>) -> Self {
        let worker = stage.raster.program.map(|program| Worker::new(program, session));
        let (canvas, corners, passed) = Default::default();
        Painter { stage, worker, canvas, corners, knows_shape: false, passed }
    }

    /// Gives the number of samples that passed.
    pub fn paint(&mut self, clipper: &Clipper, mut band: Band, primitives: &[u32]) -> Result<u64, Stop> {
        let (raster, level) = (self.stage.raster, Level::new());
        let (mut result, mut passed) = (Ok(()), 0);
        self.canvas.start(&band, raster.size[0]);
        // Few enough that the counts of a lane cannot overflow.
        for primitives in primitives.chunks(256) {
            for &primitive in primitives {
                clipper.for_each_piece(primitive as usize, |whole, corners| {
                    let shape = Shape::new(whole, corners, raster.state, raster.samples());
                    if result.is_ok() {
                        result = dispatch!(level, simd => self.paint_shape(simd, &shape, &mut band));
                    }
                });
            }
            passed += std::mem::take(&mut self.passed).0.iter().map(|&count| u64::from(count)).sum::<u64>();
        }
        self.canvas.finish(&mut band);
        result.map(|()| passed)
    }

    #[inline(always)]
    fn paint_shape<S: Simd>(&mut self, simd: S, shape: &Shape, band: &mut Band) -> Result<(), Stop> {
        self.knows_shape = false;
        let [left, top, right, bottom] = shape.bounds;
        // For each edge: how it changes from one block to the next, and the most that it gains within one.
        let (mut steps, mut gains) = ([0; 4], [0; 4]);
        for (index, edge) in shape.edges().iter().enumerate() {
            steps[index] = 64 * i64::from(edge.across);
            gains[index] = 64 * i64::from(edge.across.max(0) + edge.down.max(0));
        }
        let mut y = top.max(band.top) & !3;
        while y < bottom.min(band.top + BAND_HEIGHT as i32) {
            let (mut x, mut edges) = (left & !3, [0; 4]);
            for (value, edge) in edges.iter_mut().zip(shape.edges()) {
                *value = edge.at_pixel(x, y);
            }
            while x < right {
                if (edges[0] + gains[0]) | (edges[1] + gains[1]) | (edges[2] + gains[2]) | (edges[3] + gains[3]) >= 0 {
                    let block = Block { shape, x, y };
                    let coverage = self.stage.coverage(simd, &block, &edges);
                    if !coverage.simd_eq(0).all_true() {
                        self.paint_block(block, coverage, band)?;
                    }
                }
                edges = [edges[0] + steps[0], edges[1] + steps[1], edges[2] + steps[2], edges[3] + steps[3]];
                x += 4;
            }
            y += 4;
        }
        Ok(())
    }

    #[inline(always)]
    fn paint_block<S: Simd>(&mut self, block: Block, covered: u32x16<S>, band: &mut Band) -> Result<(), Stop> {
        let (simd, stage, first_planes) = (covered.simd, self.stage, self.canvas.first_planes);
        let (planes, samples) = (self.canvas.block(band, block.x, block.y), stage.raster.positions.len());
        let mut live = covered;
        if stage.order != Order::Late {
            live = stage.test(&block, live, None, stage.order == Order::Early, (planes, &first_planes));
        }
        let Some(worker) = &mut self.worker else {
            self.passed.0 = (self.passed.words(simd) + live.count_ones()).to_array();
            return Ok(());
        };
        for sample in 0..if stage.is_per_sample { samples } else { 1 } {
            let mut live = if stage.is_per_sample { live & (1 << sample) } else { live };
            let is_helper = live.simd_eq(0);
            if is_helper.all_true() {
                continue;
            }
            if !self.knows_shape {
                let id = stage.primitives.id(block.shape.whole.number);
                worker.rows[Layout::builtin(Builtin::PrimitiveId)] = Row::splat(id);
                stage.varyings.start_shape(block.shape, &mut worker.rows, &mut self.corners);
            }
            if !(stage.is_constant && self.knows_shape) {
                let is_helper = is_helper & mask32x16::splat(simd, !stage.is_constant);
                let pixels = Pixels { varyings: &stage.varyings, block, coverage: &Row(covered.to_array()), sample };
                worker.rows[Layout::ACTIVE] = mask_row(whole_quads(simd, !is_helper));
                worker.rows[Layout::DROPPED] = mask_row(is_helper);
                worker.rows[Layout::builtin(Builtin::InputCoverage)] = *pixels.coverage;
                worker.rows[Layout::builtin(Builtin::SampleIndex)] = Row::splat(sample as u32);
                stage.varyings.fill(simd, &pixels, &self.corners, &mut worker.rows);
                worker.run(&pixels)?;
            }
            self.knows_shape = true;
            live = stage.survivors(live, &worker.rows);
            if stage.order != Order::Early {
                live = stage.test(&block, live, Some(&worker.rows), true, (planes, &first_planes));
            }
            let count = if samples == 1 { live } else { live.count_ones() };
            self.passed.0 = (self.passed.words(simd) + count).to_array();
            for colour in &stage.colours {
                colour.write(simd, &worker.rows, live, samples, &mut planes[first_planes[colour.slot]..]);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn mask_row<S: Simd>(mask: mask32x16<S>) -> Row {
    Row(mask.to_vector().bitcast::<u32x16<S>>().to_array())
}

/// Every lane of each quad that has one.
#[inline(always)]
fn whole_quads<S: Simd>(simd: S, lanes: mask32x16<S>) -> mask32x16<S> {
    let bits = lanes.to_bitmask();
    let pairs = bits | bits >> 1;
    mask32x16::from_bitmask(simd, ((pairs | pairs >> 2) & 0x1111) * 15)
}
