//! Packs the quads of small shapes into full batches, so that the pixel shader has few idle lanes.

use super::fragments::PixelStage;
use crate::batch::{Layout, Row};
use fearless_simd::{prelude::*, u32x16};
use hilsa_ir::Builtin;

const QUADS_IN_A_BATCH: usize = 4;
/// The queue is emptied when a block may no longer fit.
const MOST_QUADS: usize = 64;

/// Where a quad came from.
#[derive(Clone, Copy)]
pub(super) struct Home {
    /// On the canvas.
    pub block: usize,
    pub quad: usize,
}

/// Quads that have passed the tests, in the order in which they must be written.
pub(super) struct Queue {
    /// The shader's rows for the block that is pushed next.
    pub block: Vec<Row>,
    /// The rows that the shader reads.
    inputs: Vec<usize>,
    /// For each batch, the samples that passed and then its `inputs`.
    batches: Vec<Row>,
    homes: [Home; MOST_QUADS],
    count: usize,
}

/// Up to four quads.
pub(super) struct Batch<'a> {
    pub homes: &'a [Home],
    inputs: &'a [usize],
    rows: &'a [Row],
}

impl Queue {
    pub fn new(stage: &PixelStage) -> Queue {
        let (mut inputs, mut block) = (Vec::new(), Vec::new());
        if let Some(program) = stage.raster.program.filter(|_| stage.can_queue) {
            let builtins = [Builtin::PrimitiveId, Builtin::InputCoverage].into_iter();
            inputs.extend(builtins.filter(|&builtin| program.usage.reads(builtin)).map(Layout::builtin));
            for (index, lanes) in program.usage.inputs.iter().enumerate() {
                inputs.extend((0..4).filter(|lane| lanes >> lane & 1 != 0).map(|lane| Layout::input(index) + lane));
            }
            block.resize(program.layout().rows(), Row::default());
        }
        let batches = vec![Row::default(); (1 + inputs.len()) * MOST_QUADS / QUADS_IN_A_BATCH];
        Queue { block, inputs, batches, homes: [Home { block: 0, quad: 0 }; MOST_QUADS], count: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_full(&self) -> bool {
        self.count + QUADS_IN_A_BATCH > MOST_QUADS
    }

    /// Takes the quads of `self.block` that have a sample in `live`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, block: usize, live: u32x16<S>) {
        let (lanes, live) = ((!live.simd_eq(0)).to_bitmask(), Row(live.to_array()));
        // Which quads are live is hard to predict, so each is copied, and the next overwrites one that is not.
        let mut places = [(0, 0); QUADS_IN_A_BATCH];
        for (quad, place) in places.iter_mut().enumerate() {
            *place = (self.count / QUADS_IN_A_BATCH * (1 + self.inputs.len()), self.count % QUADS_IN_A_BATCH);
            self.homes[self.count] = Home { block, quad };
            self.count += usize::from(lanes >> (4 * quad) & 15 != 0);
        }
        let rows = std::iter::once(&live).chain(self.inputs.iter().map(|&row| &self.block[row]));
        for (offset, row) in rows.enumerate() {
            for (&(first, place), quad) in places.iter().zip(row.quads()) {
                self.batches[first + offset].quads_mut()[place] = *quad;
            }
        }
    }

    #[inline(always)]
    pub fn drain(&mut self) -> impl Iterator<Item = Batch<'_>> {
        let (count, size) = (std::mem::take(&mut self.count), 1 + self.inputs.len());
        if let (last, filled @ 1..) = (count / QUADS_IN_A_BATCH, count % QUADS_IN_A_BATCH) {
            self.batches[last * size].quads_mut()[filled..].fill([0; 4]);
        }
        let batches = self.homes[..count].chunks(QUADS_IN_A_BATCH).zip(self.batches.chunks(size));
        batches.map(|(homes, rows)| Batch { homes, inputs: &self.inputs, rows })
    }
}

impl Batch<'_> {
    /// Fills the shader's rows, and gives the samples that passed.
    #[inline(always)]
    pub fn load(&self, rows: &mut [Row]) -> &Row {
        self.inputs.iter().zip(&self.rows[1..]).for_each(|(&row, queued)| rows[row] = *queued);
        &self.rows[0]
    }
}
