//! Draws the shapes of one band, a block at a time: coverage, tests, the pixel shader and its results.

use super::band::{BAND_HEIGHT, Band, Canvas};
use super::clip::Clipper;
use super::coverage::Outline;
use super::fragments::{Order, PixelStage};
use super::interpolation::{Block, Pixels};
use super::primitive_setup::PrimitiveSetup;
use super::quads::Queue;
use crate::Stop;
use crate::batch::{Layout, OnlyRows, Row};
use crate::program::{Session, Worker};
use fearless_simd::{Level, dispatch, mask32x16, prelude::*, u32x16};
use hilsa_ir::Builtin;

/// In pixels. A shape that is no wider, or no higher, fills so little of its blocks that queueing its quads pays.
const SMALL_SHAPE: i32 = 24;

/// What one thread draws with.
pub(super) struct Painter<'a, 'b> {
    stage: &'a PixelStage<'a>,
    worker: Option<Worker<'a, 'b>>,
    canvas: Canvas,
    corners: Vec<[f32; 3]>,
    /// Whether the rows hold the current shape's flat inputs, and for a constant shader its outputs.
    knows_shape: bool,
    passed: Row,
    queue: Queue,
}

impl<'a, 'b> Painter<'a, 'b> {
    pub fn new(stage: &'a PixelStage, session: &'a Session<'b>) -> Result<Self, Stop> {
        let worker = stage.raster.program.map(|program| Worker::new(program, session)).transpose()?;
        let (canvas, corners, passed) = Default::default();
        Ok(Painter { stage, worker, canvas, corners, knows_shape: false, passed, queue: Queue::new(stage) })
    }

    /// Gives the number of samples that passed.
    pub fn paint(&mut self, clipper: &Clipper, mut band: Band, primitives: &[u32]) -> Result<u64, Stop> {
        let (raster, level) = (self.stage.raster, Level::new());
        let (mut result, mut passed) = (Ok(()), 0);
        self.canvas.start(&band, raster.size[0])?;
        // Few enough that the counts of a lane cannot overflow.
        for primitives in primitives.chunks(256) {
            for &primitive in primitives {
                clipper.for_each_piece(primitive as usize, |whole, corners| {
                    let shape = PrimitiveSetup::new(whole, corners, raster.state, raster.samples());
                    if result.is_ok() {
                        result = dispatch!(level, simd => self.paint_shape(simd, &shape, &mut band));
                    }
                });
            }
            result = result.and_then(|()| self.flush());
            passed += std::mem::take(&mut self.passed).0.iter().map(|&count| u64::from(count)).sum::<u64>();
        }
        self.canvas.finish(&mut band);
        result.map(|()| passed)
    }

    #[inline(always)]
    fn paint_shape<S: Simd>(&mut self, simd: S, shape: &PrimitiveSetup, band: &mut Band) -> Result<(), Stop> {
        self.knows_shape = false;
        let [left, top, right, bottom] = shape.bounds;
        let is_queued = self.stage.can_queue && (right - left).min(bottom - top) <= SMALL_SHAPE;
        if !is_queued && !self.queue.is_empty() {
            self.flush()?;
        }
        let outline = Outline::new(simd, shape);
        let mut y = top.max(band.top) & !3;
        while y < bottom.min(band.top + BAND_HEIGHT as i32) {
            let mut x = left & !3;
            let mut values = outline.values_at(x, y);
            while x < right {
                if outline.may_touch(&values) {
                    let block = Block { shape, x, y };
                    let coverage = outline.coverage([x, y], &values, &self.stage.raster.positions);
                    let coverage = self.stage.restrict(&block, coverage);
                    match coverage.simd_eq(0).all_true() {
                        true => {}
                        false if is_queued => self.queue_block(block, coverage, band)?,
                        false => self.paint_block(block, coverage, band)?,
                    }
                }
                outline.step_right(&mut values);
                x += 4;
            }
            y += 4;
        }
        Ok(())
    }

    #[inline(always)]
    fn queue_block<S: Simd>(&mut self, block: Block, covered: u32x16<S>, band: &mut Band) -> Result<(), Stop> {
        let (simd, stage, first_planes) = (covered.simd, self.stage, self.canvas.first_planes);
        let home = self.canvas.block(band, block.x, block.y);
        let live = stage.test(&block, covered, None, true, (self.canvas.planes(home), &first_planes));
        if live.simd_eq(0).all_true() {
            return Ok(());
        }
        let rows = &mut self.queue.block;
        if !std::mem::replace(&mut self.knows_shape, true) {
            stage.start_shape(block.shape, rows, &mut self.corners);
        }
        let pixels = Pixels { varyings: &stage.varyings, block, coverage: &Row(covered.to_array()), sample: 0 };
        rows[Layout::builtin(Builtin::InputCoverage)] = *pixels.coverage;
        stage.varyings.fill(simd, &pixels, &self.corners, rows);
        self.queue.push(home, live);
        if self.queue.is_full() { self.flush() } else { Ok(()) }
    }

    /// Shades and writes the quads that wait.
    #[inline(never)]
    fn flush(&mut self) -> Result<(), Stop> {
        dispatch!(Level::new(), simd => self.shade_queue(simd))
    }

    #[inline(always)]
    fn shade_queue<S: Simd>(&mut self, simd: S) -> Result<(), Stop> {
        let (stage, first_planes) = (self.stage, self.canvas.first_planes);
        let (Some(worker), samples) = (&mut self.worker, stage.raster.positions.len()) else { return Ok(()) };
        for batch in self.queue.drain() {
            let live = batch.load(&mut worker.rows).words(simd);
            start_lanes(simd, live.simd_eq(0), &mut worker.rows);
            worker.run(&OnlyRows { samples: samples as u32 })?;
            let live = stage.survivors(live, &worker.rows);
            count_samples(&mut self.passed, live, samples);
            for colour in &stage.colours {
                let (words, live) = (colour.words(simd, &worker.rows), Row(live.to_array()));
                for (index, home) in batch.homes.iter().enumerate() {
                    let planes = &mut self.canvas.planes(home.block)[first_planes[colour.slot]..];
                    colour.write_quad(simd, (&words, &live, index), samples, (planes, home.quad));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn paint_block<S: Simd>(&mut self, block: Block, covered: u32x16<S>, band: &mut Band) -> Result<(), Stop> {
        let (simd, stage, first_planes) = (covered.simd, self.stage, self.canvas.first_planes);
        let home = self.canvas.block(band, block.x, block.y);
        let (planes, samples) = (self.canvas.planes(home), stage.raster.positions.len());
        let mut live = covered;
        if stage.order != Order::Late {
            live = stage.test(&block, live, None, stage.order == Order::Early, (planes, &first_planes));
        }
        let Some(worker) = &mut self.worker else {
            count_samples(&mut self.passed, live, samples);
            return Ok(());
        };
        for sample in 0..if stage.is_per_sample { samples } else { 1 } {
            let mut live = if stage.is_per_sample { live & (1 << sample) } else { live };
            let is_helper = live.simd_eq(0);
            if is_helper.all_true() {
                continue;
            }
            if !self.knows_shape {
                stage.start_shape(block.shape, &mut worker.rows, &mut self.corners);
            }
            if !(stage.is_constant && self.knows_shape) {
                let is_helper = is_helper & mask32x16::splat(simd, !stage.is_constant);
                let pixels = Pixels { varyings: &stage.varyings, block, coverage: &Row(covered.to_array()), sample };
                start_lanes(simd, is_helper, &mut worker.rows);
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
            count_samples(&mut self.passed, live, samples);
            for colour in &stage.colours {
                colour.write(simd, &worker.rows, live, samples, &mut planes[first_planes[colour.slot]..]);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn count_samples<S: Simd>(counts: &mut Row, coverage: u32x16<S>, samples: usize) {
    let count = if samples == 1 { coverage } else { coverage.count_ones() };
    counts.0 = (counts.words(coverage.simd) + count).to_array();
}

#[inline(always)]
fn start_lanes<S: Simd>(simd: S, is_helper: mask32x16<S>, rows: &mut [Row]) {
    rows[Layout::ACTIVE] = mask_row(whole_quads(simd, !is_helper));
    rows[Layout::DROPPED] = mask_row(is_helper);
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
