//! Some rows of every target, and a working copy of them in blocks of four by four pixels.

use super::Targets;
use crate::batch::{LANES, Row};
use crate::{Stop, Texture, allocation};

pub(super) const BAND_HEIGHT: u32 = 32;
/// The slots of a band's surfaces. Colour targets come first.
pub(super) const DEPTH: usize = 8;
pub(super) const STENCIL: usize = 9;

/// Where each lane lies in its block. Every four lanes are a quad.
pub(super) const LANE_X: [i32; LANES] = [0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3];
pub(super) const LANE_Y: [i32; LANES] = [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3];

/// The rows of one target that lie in a band.
struct Surface<'a> {
    slot: usize,
    bytes: &'a mut [u8],
    width: usize,
    samples: usize,
    /// The bytes in one sample.
    size: usize,
}

pub(super) struct Band<'a> {
    pub top: i32,
    surfaces: Vec<Surface<'a>>,
}

impl<'a> Band<'a> {
    /// All bands of the first layer, then of the next.
    pub fn split(targets: &'a mut Targets, layers: u32, bands_in_a_layer: usize) -> Vec<Band<'a>> {
        let band = |index| Band { top: (index % bands_in_a_layer) as i32 * BAND_HEIGHT as i32, surfaces: Vec::new() };
        let mut bands: Vec<_> = (0..layers as usize * bands_in_a_layer).map(band).collect();
        let others = [(DEPTH, &mut targets.depth), (STENCIL, &mut targets.stencil)];
        for (slot, texture) in targets.colours.iter_mut().enumerate().chain(others) {
            let Some(Texture { shape, format, bytes }) = texture.as_deref_mut() else { continue };
            let ([width, height, depth], samples) = (shape.size.map(|it| it as usize), shape.samples as usize);
            let (size, row) = (format.size(), width * samples * format.size());
            let layer_size = if depth > 1 { row * height } else { shape.first_texel(1, 0) * size };
            for (bands, layer) in bands.chunks_mut(bands_in_a_layer.max(1)).zip(bytes.chunks_exact_mut(layer_size)) {
                for (bytes, band) in layer[..row * height].chunks_mut(row * BAND_HEIGHT as usize).zip(bands) {
                    band.surfaces.push(Surface { slot, bytes, width, samples, size });
                }
            }
        }
        bands
    }
}

impl Surface<'_> {
    /// The rows that a block of it takes: for each sample, one for each word.
    fn planes(&self) -> usize {
        self.samples * self.size.div_ceil(4)
    }

    /// Moves one block into its planes, or out of them.
    #[inline]
    fn transfer<const LOADS: bool>(&mut self, [left, top]: [usize; 2], planes: &mut [Row]) {
        let pixel_size = self.samples * self.size;
        let is_whole = left + 4 <= self.width && (top + 4) * self.width * pixel_size <= self.bytes.len();
        match (is_whole && self.size >= 4, planes.len()) {
            (true, 1) => return self.transfer_words::<LOADS, 1>([left, top], planes),
            (true, 4) => return self.transfer_words::<LOADS, 4>([left, top], planes),
            _ => {}
        }
        for lane in 0..LANES {
            let (x, y) = (left + LANE_X[lane] as usize, top + LANE_Y[lane] as usize);
            let start = (y * self.width + x) * pixel_size;
            let Some(pixel) = self.bytes.get_mut(start..start + pixel_size).filter(|_| x < self.width) else {
                continue;
            };
            for (bytes, plane) in pixel.chunks_exact_mut(self.size.min(4)).zip(&mut *planes) {
                if LOADS {
                    plane.0[lane] = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
                } else {
                    bytes.iter_mut().zip(plane.0[lane].to_le_bytes()).for_each(|(to, from)| *to = from);
                }
            }
        }
    }

    #[inline]
    fn transfer_words<const LOADS: bool, const PLANES: usize>(&mut self, [left, top]: [usize; 2], planes: &mut [Row]) {
        let planes = &mut planes[..PLANES];
        let words = self.bytes.as_chunks_mut::<4>().0;
        for y in 0..4 {
            let row = &mut words[((top + y) * self.width + left) * PLANES..][..4 * PLANES];
            for (index, bytes) in row.iter_mut().enumerate() {
                let x = index / PLANES;
                let word = &mut planes[index % PLANES].0[(y & 2) * 4 + (x & 2) * 2 + (y & 1) * 2 + (x & 1)];
                if LOADS { *word = u32::from_le_bytes(*bytes) } else { *bytes = word.to_le_bytes() }
            }
        }
    }
}

/// The blocks of a band that have been touched. One thread keeps it from band to band.
#[derive(Default)]
pub(super) struct Canvas {
    /// For each slot, its first plane in a block.
    pub first_planes: [usize; STENCIL + 1],
    planes_in_a_block: usize,
    blocks_across: usize,
    /// For each block, where its planes start.
    starts: Vec<Option<u32>>,
    planes: Vec<Row>,
    used: usize,
}

impl Canvas {
    pub fn start(&mut self, band: &Band, width: u32) -> Result<(), Stop> {
        (self.planes_in_a_block, self.used) = (0, 0);
        for surface in &band.surfaces {
            self.first_planes[surface.slot] = self.planes_in_a_block;
            self.planes_in_a_block += surface.planes();
        }
        self.blocks_across = width.div_ceil(4) as usize;
        self.starts.clear();
        self.starts.resize(self.blocks_across * BAND_HEIGHT as usize / 4, None);
        let missing = (self.starts.len() * self.planes_in_a_block).saturating_sub(self.planes.len());
        allocation::reserve(&mut self.planes, missing)
    }

    /// Names the block whose first pixel is at `x` and `y` of the targets.
    #[inline]
    pub fn block(&mut self, band: &mut Band, x: i32, y: i32) -> usize {
        let at = [x as usize, (y - band.top) as usize];
        let index = at[1] / 4 * self.blocks_across + at[0] / 4;
        match self.starts[index] {
            Some(start) => start as usize,
            None => self.load(band, index, at),
        }
    }

    #[inline]
    pub fn planes(&mut self, block: usize) -> &mut [Row] {
        &mut self.planes[block..][..self.planes_in_a_block]
    }

    fn load(&mut self, band: &mut Band, index: usize, at: [usize; 2]) -> usize {
        let start = self.used;
        self.starts[index] = Some(start as u32);
        self.used += self.planes_in_a_block;
        self.planes.resize(self.planes.len().max(self.used), Row::default());
        for surface in &mut band.surfaces {
            let planes = &mut self.planes[start + self.first_planes[surface.slot]..][..surface.planes()];
            surface.transfer::<true>(at, planes);
        }
        start
    }

    pub fn finish(&mut self, band: &mut Band) {
        for surface in &mut band.surfaces {
            for (y, starts) in self.starts.chunks(self.blocks_across).enumerate() {
                for (x, start) in starts.iter().enumerate().filter_map(|(x, start)| Some((x, (*start)? as usize))) {
                    let planes = &mut self.planes[start + self.first_planes[surface.slot]..][..surface.planes()];
                    surface.transfer::<false>([4 * x, 4 * y], planes);
                }
            }
        }
    }
}
