//! Whether two numbers differ by more than rounding explains.
//!
//! No fixed tolerance serves: a sum that cancels, or a branch on a rounded value, can turn one unit in the last place
//! into anything. So both shaders run again with noise in each rounded result, and a difference counts only if it is
//! well beyond how far the noise moves that number. An integer that no float feeds does not move, so it must be exact.

use super::observe::{Observed, Spot, as_float};
use hilsa_ir::{Constant, Scalar};

/// How many times the noise's reach a difference may be.
const MARGIN: f64 = 3.0;
/// What any float may differ by, in units in the last place, since compilers fold constants in their own ways.
const FOLDING_ULPS: f64 = 4.0;

/// One number on which the two exact runs disagree.
pub(super) struct Mismatch {
    pub spot: Spot,
    /// `None` for memory whose type is not known.
    scalar: Option<Scalar>,
    exact: [u64; 2],
    /// For each side, how far noise has moved it: as a float, and as an integer.
    reach: [[f64; 2]; 2],
}

impl Mismatch {
    pub fn new(spot: Spot, scalar: Option<Scalar>, exact: [u64; 2]) -> Mismatch {
        Mismatch { spot, scalar, exact, reach: [[0.0; 2]; 2] }
    }

    pub fn show(&self) -> [String; 2] {
        self.exact.map(|bits| Observed { scalar: self.scalar, bits }.show(self.spot))
    }

    pub fn add_rounded(&mut self, side: usize, bits: u64) {
        let distances = self.distances(self.exact[side], bits);
        for (reach, distance) in self.reach[side].iter_mut().zip(distances) {
            *reach = reach.max(distance.unwrap_or(0.0));
        }
    }

    pub fn has_moved(&self, side: usize, bits: u64) -> bool {
        self.exact[side] != bits
    }

    pub fn is_explained(&self) -> bool {
        self.would_be_explained(0, self.exact[0])
    }

    /// Whether the two would agree if one side gave `bits`.
    pub fn would_be_explained(&self, side: usize, bits: u64) -> bool {
        let [as_floats, as_integers] = self.distances(bits, self.exact[1 - side]);
        let reach = |kind: usize| MARGIN * (self.reach[0][kind] + self.reach[1][kind]);
        as_floats.is_some_and(|distance| distance <= reach(0) + self.folding_error())
            || as_integers.is_some_and(|distance| distance <= reach(1))
    }

    /// Whether the two are so far apart that the number says nothing about either shader.
    pub fn is_wild(&self) -> bool {
        let [a, b] = self.exact;
        self.distances(a, b)[0].is_none_or(|distance| distance > 0.01 * self.magnitude().max(0.01))
    }

    fn float_type(&self) -> Option<Scalar> {
        Some(self.scalar.unwrap_or(Scalar::F32)).filter(|scalar| scalar.is_float())
    }

    /// The smaller of the two as a float, or 0.
    fn magnitude(&self) -> f64 {
        let [a, b] = self.exact.map(|bits| self.float_type().map_or(0.0, |scalar| as_float(scalar, bits).abs()));
        Some(a.min(b)).filter(|size| size.is_finite()).unwrap_or(0.0)
    }

    fn folding_error(&self) -> f64 {
        match self.scalar {
            Some(Scalar::F16) => FOLDING_ULPS * self.magnitude() / 1024.0,
            // Devices may flush denormals.
            Some(Scalar::F32) => {
                FOLDING_ULPS * self.magnitude() * f64::from(f32::EPSILON) + f64::from(f32::MIN_POSITIVE)
            }
            Some(Scalar::F64) => FOLDING_ULPS * self.magnitude() * f64::EPSILON,
            _ => 0.0,
        }
    }

    /// As floats and as integers, where the type allows each.
    fn distances(&self, a: u64, b: u64) -> [Option<f64>; 2] {
        // The NaNs of memory without a type are mostly integers.
        let is_float = |bits: u64| self.scalar.is_some() || bits >> 23 & 0xff != 0xff || bits & 0x3f_ffff == 0;
        let floats = self.float_type().filter(|_| is_float(a) && is_float(b)).map(|scalar| {
            match [a, b].map(|bits| as_float(scalar, bits)) {
                [a, b] if a.is_finite() && b.is_finite() => (a - b).abs(),
                // Regrouping a sum or a product turns infinities into NaNs, but neither into a number.
                [a, b] if a == b || a.is_nan() && !b.is_finite() || b.is_nan() && !a.is_finite() => 0.0,
                _ => f64::INFINITY,
            }
        });
        let integers = Some(self.scalar.unwrap_or(Scalar::U32)).filter(|scalar| !scalar.is_float()).map(|scalar| {
            let [a, b] = [a, b].map(|bits| Constant::splat(scalar.vector(1), bits).as_signed(0));
            a.abs_diff(b) as f64
        });
        [floats, integers]
    }
}
