//! Which samples of a block a shape covers.

use super::band::{LANE_X, LANE_Y};
use super::primitive_setup::PrimitiveSetup;
use fearless_simd::{i32x16, prelude::*, u32x16};

/// A shape's edges, made ready for stepping from block to block. An edge that it lacks is zero, and so excludes nothing.
pub(super) struct Outline<'a, S: Simd> {
    shape: &'a PrimitiveSetup,
    /// For each edge, what it gains from a block's corner to each lane's.
    in_lanes: [i32x16<S>; 4],
    /// The most that each edge gains within a block.
    gains: [i64; 4],
}

/// The values of the edges at a block's corner.
pub(super) type EdgeValues = [i64; 4];

impl<'a, S: Simd> Outline<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, shape: &'a PrimitiveSetup) -> Self {
        let (x, y) = (i32x16::load_array(simd, LANE_X), i32x16::load_array(simd, LANE_Y));
        let mut outline = Outline { shape, in_lanes: [x; 4], gains: [0; 4] };
        for (index, edge) in shape.edges.iter().enumerate() {
            outline.in_lanes[index] = x * (16 * edge.across) + y * (16 * edge.down);
            outline.gains[index] = 64 * i64::from(edge.across.max(0) + edge.down.max(0));
        }
        outline
    }

    #[inline(always)]
    pub fn values_at(&self, x: i32, y: i32) -> EdgeValues {
        let [a, b, c, d] = &self.shape.edges;
        [a.at_pixel(x, y), b.at_pixel(x, y), c.at_pixel(x, y), d.at_pixel(x, y)]
    }

    #[inline(always)]
    pub fn step_right(&self, values: &mut EdgeValues) {
        for (value, edge) in values.iter_mut().zip(&self.shape.edges) {
            *value += 64 * i64::from(edge.across);
        }
    }

    #[inline(always)]
    pub fn may_touch(&self, values: &EdgeValues) -> bool {
        let gains = &self.gains;
        (values[0] + gains[0]) | (values[1] + gains[1]) | (values[2] + gains[2]) | (values[3] + gains[3]) >= 0
    }

    /// For each lane of the block at `x` and `y`, a bit for each of the `positions` that is inside.
    #[inline(always)]
    pub fn coverage(&self, [x, y]: [i32; 2], values: &EdgeValues, positions: &[[i32; 2]]) -> u32x16<S> {
        let (simd, [left, top, right, bottom]) = (self.in_lanes[0].simd, self.shape.bounds);
        let (x, y) = (i32x16::load_array(simd, LANE_X) + x, i32x16::load_array(simd, LANE_Y) + y);
        // Negative where a pixel is outside.
        let outside = (x - left) | (y - top) | (-x + (right - 1)) | (-y + (bottom - 1));
        let zero = u32x16::splat(simd, 0);
        let mut coverage = zero;
        for (sample, &[dx, dy]) in positions.iter().enumerate() {
            let mut signs = outside;
            for ((&in_lanes, edge), &value) in self.in_lanes.iter().zip(&self.shape.edges).zip(values) {
                // Farther out only the sign matters, and the steps within a block cannot change it.
                let value = value.clamp(-(1 << 30), (1 << 30) - 1) as i32;
                signs |= in_lanes + (value + edge.across * dx + edge.down * dy);
            }
            coverage |= signs.simd_ge(0).select(zero + (1 << sample), zero);
        }
        coverage
    }
}
