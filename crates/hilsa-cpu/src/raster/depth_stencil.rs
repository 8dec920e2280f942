//! The depth and stencil tests.

use super::Targets;
use crate::batch::Row;
use crate::packing::{flush, nearest};
use crate::{Comparison, RasterState, Stencil, StencilOp};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

pub(super) struct DepthTest {
    comparison: Comparison,
    pub writes: bool,
    range: [f32; 2],
    bounds: Option<[f32; 2]>,
    is_16_bits: bool,
}

const LARGEST_16_BITS: f32 = 65535.0;

impl DepthTest {
    pub fn new(state: &RasterState, targets: &Targets) -> Option<DepthTest> {
        let [near, far] = state.depth_range;
        Some(DepthTest {
            comparison: state.depth_test,
            writes: state.depth_write,
            range: [near.min(far), near.max(far)],
            bounds: state.depth_bounds,
            is_16_bits: targets.depth.as_ref()?.format.size() == 2,
        })
    }

    /// Gives the lanes that are within the bounds, those that pass, and the words that they would store.
    #[inline(always)]
    pub fn run<S: Simd>(&self, depth: f32x16<S>, stored: &Row) -> (mask32x16<S>, mask32x16<S>, u32x16<S>) {
        let (simd, [near, far]) = (depth.simd, self.range);
        let mut new = depth.simd_gt(near).select(depth.min(far), f32x16::splat(simd, near));
        let (mut old, mut words) = (stored.floats(simd), new.bitcast());
        if self.is_16_bits {
            words = nearest(new * LARGEST_16_BITS).bitcast::<u32x16<S>>();
            new = words.to_float::<f32x16<S>>() / LARGEST_16_BITS;
            old = stored.words(simd).to_float::<f32x16<S>>() / LARGEST_16_BITS;
        }
        let in_bounds = match self.bounds {
            Some([least, most]) => old.simd_ge(least) & old.simd_le(most),
            None => mask32x16::splat(simd, true),
        };
        (in_bounds, compare(self.comparison, flush(new), flush(old)), words)
    }
}

#[inline(always)]
fn compare<S: Simd>(comparison: Comparison, new: f32x16<S>, old: f32x16<S>) -> mask32x16<S> {
    match comparison {
        Comparison::Never => mask32x16::splat(new.simd, false),
        Comparison::Less => new.simd_lt(old),
        Comparison::Equal => new.simd_eq(old),
        Comparison::LessEqual => new.simd_le(old),
        Comparison::Greater => new.simd_gt(old),
        Comparison::NotEqual => !new.simd_eq(old),
        Comparison::GreaterEqual => new.simd_ge(old),
        Comparison::Always => mask32x16::splat(new.simd, true),
    }
}

/// Tests and updates the lanes in `covered`, a bit for each, and gives those that pass.
pub(super) fn test_stencil(
    state: &Stencil,
    references: &Row,
    covered: u64,
    passes_depth: u64,
    stored: &mut Row,
) -> u64 {
    let mut passed = 0;
    for (lane, word) in stored.0.iter_mut().enumerate().filter(|(lane, _)| covered >> lane & 1 != 0) {
        let (old, reference) = (*word as u8, references.0[lane] as u8);
        let passes = state.test.passes(reference & state.read_mask, old & state.read_mask);
        let op = match (passes, passes_depth >> lane & 1 != 0) {
            (false, _) => state.on_fail,
            (true, false) => state.on_depth_fail,
            (true, true) => state.on_pass,
        };
        let new = match op {
            StencilOp::Keep => old,
            StencilOp::Zero => 0,
            StencilOp::Replace => reference,
            StencilOp::IncrementSaturate => old.saturating_add(1),
            StencilOp::DecrementSaturate => old.saturating_sub(1),
            StencilOp::Invert => !old,
            StencilOp::Increment => old.wrapping_add(1),
            StencilOp::Decrement => old.wrapping_sub(1),
        };
        *word = (new & state.write_mask | old & !state.write_mask).into();
        passed |= u64::from(passes) << lane;
    }
    passed
}
