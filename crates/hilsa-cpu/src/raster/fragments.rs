//! What a draw does with covered samples: which tests run, when, and what the pixel shader may change.

use super::band::{DEPTH, STENCIL};
use super::blend::ColourTarget;
use super::depth_stencil::{DepthTest, test_stencil};
use super::interpolation::{Block, Varyings, mix, places, values};
use super::primitive_setup::PrimitiveSetup;
use super::{Rasteriser, Targets};
use crate::Program;
use crate::batch::{Layout, Row};
use crate::packing::{nearest, saturate};
use crate::pipeline::vertices::Primitives;
use fearless_simd::{mask32x16, prelude::*, u32x16};
use hilsa_ir::{Builtin, InterpolationPoint, SystemValue};

/// When the depth and stencil tests run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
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
    pub raster: &'a Rasteriser<'a>,
    pub primitives: &'a Primitives<'a>,
    pub varyings: Varyings<'a>,
    clip_distances: Vec<usize>,
    pub colours: Vec<ColourTarget>,
    depth: Option<DepthTest>,
    has_stencil: bool,
    overrides: Overrides,
    pub order: Order,
    pub is_per_sample: bool,
    /// The shader gives the same all over a primitive, so it runs once.
    pub is_constant: bool,
    /// Quads of different shapes may share a run of the shader, and their colours may be written later.
    pub can_queue: bool,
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
            can_queue: false,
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
        let needs_block = self.is_constant || self.is_per_sample || usage.sees_lanes || usage.writes_memory;
        self.can_queue = self.order == Order::Early && !needs_block && !self.colours.iter().any(ColourTarget::blends);
    }

    /// Fills the rows that are the same all over a shape, and notes the corners of the others in `corners`.
    pub fn start_shape(&self, shape: &PrimitiveSetup, rows: &mut [Row], corners: &mut Vec<[f32; 3]>) {
        rows[Layout::builtin(Builtin::PrimitiveId)] = Row::splat(self.primitives.id(shape.whole.number));
        self.varyings.start_shape(shape, rows, corners);
    }

    /// Takes away the samples that the clip distances and the sample mask rule out.
    #[inline(always)]
    pub fn restrict<S: Simd>(&self, block: &Block, mut coverage: u32x16<S>) -> u32x16<S> {
        for &word in &self.clip_distances {
            for (sample, &position) in self.raster.positions.iter().enumerate() {
                let weights = block.weights(places(coverage.simd, position), true);
                let is_inside = mix(values(self.primitives, block.shape, word), weights).simd_ge(0.0);
                coverage = is_inside.select(coverage, coverage & !(1 << sample));
            }
        }
        coverage & self.raster.state.sample_mask
    }

    /// Gives the samples that pass. `outputs` are the shader's rows, if it has run.
    #[inline(always)]
    pub fn test<S: Simd>(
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
    pub fn survivors<S: Simd>(&self, mut coverage: u32x16<S>, rows: &[Row]) -> u32x16<S> {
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
