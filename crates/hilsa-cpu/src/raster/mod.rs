//! From primitives to pixels. The targets are cut into bands of rows, and one thread draws all of a band in order, so
//! the image does not depend on the number of threads.

mod band;
mod blend;
mod clip;
mod coverage;
mod depth_stencil;
mod fragments;
mod interpolation;
mod painter;
mod primitive_setup;
mod quads;

use crate::pipeline::vertices::Primitives;
use crate::program::Session;
use crate::{Numeric, Program, RasterState, Stop, Texture, Viewport, allocation, sample_position};
use band::{BAND_HEIGHT, Band};
use clip::Clipper;
use fragments::PixelStage;
use painter::Painter;

const PRIMITIVES_IN_A_JOB: usize = 4096;
const LARGEST_TARGET: u32 = 16384;

/// What a draw writes to. Level 0 of each texture is used, as far as all of them reach.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Targets<'a> {
    /// By `SV_Target` index.
    pub colours: Vec<Option<&'a mut Texture>>,
    /// `r32-float`, `r32-float-shadow` or `r16-unorm`.
    pub depth: Option<&'a mut Texture>,
    /// `r8-uint`.
    pub stencil: Option<&'a mut Texture>,
}

impl<'a> Targets<'a> {
    /// One colour target, and no depth.
    pub fn colour(texture: &'a mut Texture) -> Self {
        Targets { colours: vec![Some(texture)], ..Targets::default() }
    }

    fn all(&self) -> impl Iterator<Item = &Texture> {
        self.colours.iter().chain([&self.depth, &self.stencil]).flatten().map(|texture| &**texture)
    }

    fn check(&self) -> Result<(), Stop> {
        let holds = |texture: &Option<&mut Texture>, formats: &[([u8; 4], Numeric)]| {
            texture.as_ref().is_none_or(|it| formats.contains(&(it.format.widths(), it.format.numeric())))
        };
        let depths =
            [([32, 0, 0, 0], Numeric::Depth), ([32, 0, 0, 0], Numeric::Float), ([16, 0, 0, 0], Numeric::Unorm)];
        let is_whole = |it: &Texture| it.is_valid() && it.shape.size.iter().all(|&extent| extent <= LARGEST_TARGET);
        let samples = self.all().next().map_or(1, |texture| texture.shape.samples);
        Err(Stop::invalid(match () {
            _ if self.colours.len() > 8 => "a draw has at most eight colour targets",
            _ if !self.all().all(is_whole) => "a target is larger than 16384 texels, or its bytes do not fit its shape",
            _ if self.all().any(|it| it.shape.samples != samples) => "the targets differ in their sample counts",
            _ if !samples.is_power_of_two() || samples > 16 => "a target has 1, 2, 4, 8 or 16 samples",
            _ if !holds(&self.depth, &depths) => "the depth target's format holds no depth",
            _ if !holds(&self.stencil, &[([8, 0, 0, 0], Numeric::Uint)]) => "the stencil target is not `r8-uint`",
            _ => return Ok(()),
        }))
    }
}

/// What stays the same for a whole draw.
pub(crate) struct Rasteriser<'a> {
    program: Option<&'a Program>,
    state: &'a RasterState,
    viewports: Vec<Viewport>,
    size: [u32; 2],
    layers: u32,
    /// Each sample's place in sixteenths, from the pixel's corner.
    positions: Vec<[i32; 2]>,
}

impl<'a> Rasteriser<'a> {
    pub fn new(program: Option<&'a Program>, state: &'a RasterState, targets: &Targets) -> Result<Self, Stop> {
        targets.check()?;
        let least = |count: fn(&Texture) -> u32| targets.all().map(count).min();
        let size = match (least(|it| it.shape.size[0]), least(|it| it.shape.size[1]), state.viewports.first()) {
            (Some(width), Some(height), _) => [width, height],
            (.., Some(it)) => [it.x + it.width, it.y + it.height].map(|end| (end.ceil() as u32).min(LARGEST_TARGET)),
            _ => return Err(Stop::invalid("a draw without targets needs a viewport")),
        };
        let whole = Viewport { x: 0.0, y: 0.0, width: size[0] as f32, height: size[1] as f32 };
        let viewports = if state.viewports.is_empty() { vec![whole] } else { state.viewports.clone() };
        let samples = least(|it| it.shape.samples).unwrap_or(1);
        let position = |sample| sample_position(samples, sample).map(|offset| (offset * 16.0) as i32 + 8);
        let (layers, positions) = (least(Texture::slices).unwrap_or(1), (0..samples).map(position).collect());
        Ok(Rasteriser { program, state, viewports, size, layers, positions })
    }

    pub fn samples(&self) -> u32 {
        self.positions.len() as u32
    }

    /// Gives the number of samples that passed.
    pub fn draw(&self, session: &Session, primitives: &Primitives, targets: &mut Targets) -> Result<u64, Stop> {
        let clipper = Clipper::new(self, primitives)?;
        let stage = PixelStage::new(self, primitives, targets);
        let bands_in_a_layer = self.size[1].div_ceil(BAND_HEIGHT) as usize;
        let sort = |_: &mut (), first: usize| {
            let mut entries = Vec::new();
            for primitive in first..primitives.count().min(first + PRIMITIVES_IN_A_JOB) {
                let Some((layer, rows)) = clipper.rows(primitive) else { continue };
                let bands = rows.start / BAND_HEIGHT..rows.end.div_ceil(BAND_HEIGHT);
                let entry = |band| (layer * bands_in_a_layer as u32 + band, primitive as u32);
                allocation::extend(&mut entries, bands.map(entry))?;
            }
            Ok(entries)
        };
        let sorted =
            session.for_each((0..primitives.count()).step_by(PRIMITIVES_IN_A_JOB).collect(), || Ok(()), sort)?;
        let mut bins = vec![Vec::new(); bands_in_a_layer * self.layers as usize];
        for (band, primitive) in sorted.into_iter().flatten() {
            allocation::extend(&mut bins[band as usize], std::iter::once(primitive))?;
        }

        let bands = Band::split(targets, self.layers, bands_in_a_layer);
        let jobs = bands.into_iter().zip(bins).filter(|(_, bin)| !bin.is_empty()).collect();
        let paint = |painter: &mut Painter, (band, bin): (Band, Vec<u32>)| painter.paint(&clipper, band, &bin);
        Ok(session.for_each(jobs, || Painter::new(&stage, session), paint)?.iter().sum())
    }
}
