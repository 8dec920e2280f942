//! Whether two numbers differ by more than rounding explains.
//!
//! No fixed tolerance serves: a sum that cancels, or a branch on a rounded value, can turn one unit in the last place
//! into anything. So both shaders run again with noise in each rounded result, and a difference counts only if it is
//! well beyond how far the noise moves that number.

use super::observe::{Observed, as_float};
use hilsa_ir::{Constant, Scalar};

/// How many times the noise's reach a difference may be.
const MARGIN: f64 = 3.0;
/// What any float may differ by, in units in the last place, since compilers fold constants in their own ways.
const FOLDING_ULPS: f64 = 4.0;

/// One number on which the two exact runs disagree.
pub(super) struct Mismatch {
    pub index: usize,
    pub exact: [Observed; 2],
    /// For each side, how far noise has moved it: as a float, and as an integer.
    reach: [[f64; 2]; 2],
}

impl Mismatch {
    pub fn all(first: &[Observed], second: &[Observed]) -> Vec<Mismatch> {
        let pairs = first.iter().zip(second).enumerate().filter(|(_, (a, b))| a.bits != b.bits);
        let mismatches = pairs.map(|(index, (&a, &b))| Mismatch { index, exact: [a, b], reach: [[0.0; 2]; 2] });
        mismatches.filter(|mismatch| !mismatch.is_explained()).collect()
    }

    pub fn add_noisy_run(&mut self, side: usize, noisy: &[Observed]) {
        let distances = self.distances(self.exact[side].bits, noisy[self.index].bits);
        for (reach, distance) in self.reach[side].iter_mut().zip(distances) {
            *reach = reach.max(distance.unwrap_or(0.0));
        }
    }

    pub fn is_explained(&self) -> bool {
        let [a, b] = self.exact.map(|observed| observed.bits);
        let [as_floats, as_integers] = self.distances(a, b);
        let reach = |kind: usize| MARGIN * (self.reach[0][kind] + self.reach[1][kind]);
        as_floats.is_some_and(|distance| distance <= reach(0) + self.folding_error())
            || as_integers.is_some_and(|distance| distance <= reach(1))
    }

    /// Whether the two are so far apart that the number says nothing about either shader.
    pub fn is_wild(&self) -> bool {
        let [a, b] = self.exact.map(|observed| observed.bits);
        let size = self.float_type().map_or(0.0, |scalar| as_float(scalar, a).abs().min(as_float(scalar, b).abs()));
        self.distances(a, b)[0].is_none_or(|distance| distance > 0.01 * size.max(0.01))
    }

    fn float_type(&self) -> Option<Scalar> {
        Some(self.exact[0].scalar.unwrap_or(Scalar::F32)).filter(|scalar| scalar.is_float())
    }

    fn folding_error(&self) -> f64 {
        let Some(scalar) = self.float_type() else { return 0.0 };
        let size = as_float(scalar, self.exact[0].bits).abs();
        let (epsilon, least_normal) = match scalar {
            Scalar::F16 => (1.0 / 1024.0, 0.0),
            Scalar::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, 0.0),
        };
        // Devices may flush denormals, but in memory without a type those are small integers.
        let flushed = if self.exact[0].scalar.is_some() { least_normal } else { 0.0 };
        if size.is_finite() { FOLDING_ULPS * epsilon * size + flushed } else { 0.0 }
    }

    /// As floats and as integers, where the type allows each.
    fn distances(&self, a: u64, b: u64) -> [Option<f64>; 2] {
        let declared = self.exact[0].scalar;
        // The NaNs of memory without a type are mostly negative integers.
        let is_float = |bits: u64| declared.is_some() || bits >> 23 != 0x1ff || bits & 0x3f_ffff == 0;
        let floats = self.float_type().filter(|_| is_float(a) && is_float(b)).map(|scalar| {
            match [a, b].map(|bits| as_float(scalar, bits)) {
                [a, b] if a == b || a.is_nan() && b.is_nan() => 0.0,
                [a, b] if a.is_finite() && b.is_finite() => (a - b).abs(),
                _ => f64::INFINITY,
            }
        });
        let integers = Some(declared.unwrap_or(Scalar::U32)).filter(|scalar| !scalar.is_float()).map(|scalar| {
            let [a, b] = [a, b].map(|bits| Constant::splat(scalar.vector(1), bits).as_signed(0));
            a.abs_diff(b) as f64
        });
        [floats, integers]
    }
}
