//! A point, line or triangle on the screen: the edges that bound it, and the planes that vary over it.

use super::clip::{Corner, SUBPIXELS, Whole};
use crate::{Face, RasterState};

const HALF: i32 = SUBPIXELS / 2;
/// Multisampled lines are rectangles of this width in pixels.
const LINE_WIDTH: f64 = 1.4;

/// A sample at (x, y), in sixteenths of a pixel, is inside if `across * x + down * y + constant` is not negative.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    pub across: i32,
    pub down: i32,
    pub constant: i64,
}

impl Edge {
    /// The inside is on the right. Only top and left edges own the samples that lie on them.
    #[inline]
    fn between([x0, y0]: [i32; 2], [x1, y1]: [i32; 2]) -> Edge {
        let (across, down) = (y0 - y1, x1 - x0);
        let is_top_left = across > 0 || across == 0 && down > 0;
        let constant = -i64::from(across) * i64::from(x0) - i64::from(down) * i64::from(y0) - i64::from(!is_top_left);
        Edge { across, down, constant: constant >> 4 }
    }

    #[inline]
    pub fn at_pixel(&self, x: i32, y: i32) -> i64 {
        16 * (i64::from(self.across) * i64::from(x) + i64::from(self.down) * i64::from(y)) + self.constant
    }
}

/// A value that is linear on the screen, in pixels from the shape's origin.
#[derive(Clone, Copy, Default)]
pub(super) struct Plane {
    pub value: f64,
    pub slopes: [f64; 2],
}

pub(super) struct PrimitiveSetup {
    pub whole: Whole,
    pub face: Face,
    /// Left, top, right and bottom pixels; the last two lie outside.
    pub bounds: [i32; 4],
    /// Those that it does not need are zero.
    pub edges: [Edge; 4],
    pub origin: [f64; 2],
    pub depth: Plane,
    pub inverse_w: Plane,
    /// The weights of the second and the third vertex, over w.
    pub weights: [Plane; 2],
}

#[inline]
fn twice_the_area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// `None` for a line or a triangle that has no extent.
#[inline]
pub(super) fn face(corners: &[Corner], state: &RasterState) -> Option<Face> {
    match corners {
        [a, b, c] => {
            let area = Some(twice_the_area([a.at, b.at, c.at])).filter(|&area| area != 0)?;
            Some(if (area > 0) == state.front_is_clockwise { Face::Front } else { Face::Back })
        }
        [a, b] if a.at == b.at => None,
        _ => Some(Face::Front),
    }
}

/// The pixels whose samples may be covered.
#[inline]
pub(super) fn bounds(whole: &Whole, corners: &[Corner], samples: u32) -> [i32; 4] {
    let reach = if corners.len() == 3 { 0 } else { HALF + whole.radius } + if samples > 1 { HALF } else { 0 };
    let [mut least, mut most] = [corners[0].at; 2];
    for corner in &corners[1..] {
        least = [least[0].min(corner.at[0]), least[1].min(corner.at[1])];
        most = [most[0].max(corner.at[0]), most[1].max(corner.at[1])];
    }
    let first = |axis: usize| ((least[axis] - reach + HALF - 1) >> 8).max(whole.limits[axis]);
    let end = |axis: usize| ((most[axis] + reach + HALF) >> 8).min(whole.limits[axis + 2]);
    [first(0), first(1), end(0), end(1)]
}

impl PrimitiveSetup {
    #[inline]
    pub fn new(whole: &Whole, corners: &[Corner], state: &RasterState, samples: u32) -> PrimitiveSetup {
        let gradients = gradients(corners);
        let three = [0, 1, 2].map(|index| corners[index.min(corners.len() - 1)]);
        let plane = |[a, b, c]: [f64; 3]| {
            let slope = |axis: usize| gradients[0][axis] * (b - a) + gradients[1][axis] * (c - a);
            Plane { value: a, slopes: [slope(0), slope(1)] }
        };
        let weight = |index: usize| plane(three.map(|it| f64::from(it.weights[index]) * f64::from(it.inverse_w)));
        let mut shape = PrimitiveSetup {
            whole: *whole,
            face: face(corners, state).unwrap_or(Face::Front),
            bounds: bounds(whole, corners, samples),
            edges: [Edge::default(); 4],
            origin: corners[0].at.map(|at| f64::from(at) / f64::from(SUBPIXELS)),
            depth: plane(three.map(|corner| corner.depth.into())),
            inverse_w: plane(three.map(|corner| corner.inverse_w.into())),
            weights: [weight(0), weight(1)],
        };
        match *corners {
            [a, b, c] => shape.enclose([a.at, b.at, c.at]),
            [a, b] if samples == 1 => shape.enclose_thin_line(a.at, b.at),
            [a, b] => shape.enclose_wide_line(a.at, b.at),
            _ => {
                let [[left, top], [right, bottom]] =
                    [-whole.radius, whole.radius].map(|side| corners[0].at.map(|at| at + side));
                shape.enclose([[left, top], [right, top], [right, bottom], [left, bottom]]);
            }
        }
        shape
    }

    /// Takes the corners of a convex outline, in either direction.
    #[inline]
    fn enclose<const N: usize>(&mut self, mut outline: [[i32; 2]; N]) {
        if twice_the_area([outline[0], outline[1], outline[2]]) < 0 {
            outline.reverse();
        }
        for index in 0..N {
            self.edges[index] = Edge::between(outline[index], outline[(index + 1) % N]);
        }
    }

    fn enclose_wide_line(&mut self, from: [i32; 2], to: [i32; 2]) {
        let [dx, dy] = [to[0] - from[0], to[1] - from[1]].map(f64::from);
        let [x, y] = [-dy, dx].map(|part| (part / dx.hypot(dy) * LINE_WIDTH * f64::from(HALF)).round() as i32);
        let beside = |at: [i32; 2], side: i32| [at[0] + side * x, at[1] + side * y];
        self.enclose([beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)]);
    }

    /// A pixel is drawn if the line leaves its diamond: one in each column or row, from the first such to the last.
    fn enclose_thin_line(&mut self, from: [i32; 2], to: [i32; 2]) {
        let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let is_forward = to[major] > from[major];
        // The border between the columns or rows whose diamonds the line has left at this point, and the others.
        let border = |at: [i32; 2]| {
            let off_centre = at.map(|at| (at & (SUBPIXELS - 1)) - HALF);
            let distance = off_centre[0].abs() + off_centre[1].abs();
            let is_in_diamond = distance < HALF || distance == HALF && off_centre[1] > 0;
            let has_left = !is_in_diamond && (off_centre[major] > 0) == is_forward;
            (at[major] >> 8) + i32::from(has_left == is_forward)
        };
        let (first, end) = if is_forward { (border(from), border(to)) } else { (border(to), border(from)) };
        self.bounds[major] = self.bounds[major].max(first);
        self.bounds[major + 2] = self.bounds[major + 2].min(end);
        let beside = |mut at: [i32; 2], side: i32| {
            at[1 - major] += side * HALF;
            at
        };
        self.enclose([beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)]);
        // Whichever way round the outline was taken, its long sides are edges 0 and 2.
        (self.edges[1], self.edges[3]) = Default::default();
    }
}

/// How the screen-linear weights of the second and the third corner change from one pixel to the next.
#[inline]
fn gradients(corners: &[Corner]) -> [[f64; 2]; 2] {
    let side = |to: &Corner| [0, 1].map(|axis| f64::from(to.at[axis] - corners[0].at[axis]) / f64::from(SUBPIXELS));
    match corners {
        [_, b, c] => {
            let ([x1, y1], [x2, y2]) = (side(b), side(c));
            let scale = 1.0 / (x1 * y2 - y1 * x2);
            [[y2 * scale, -x2 * scale], [-y1 * scale, x1 * scale]]
        }
        [_, b] => {
            let [x, y] = side(b);
            [[x, y].map(|part| part / (x * x + y * y)), [0.0; 2]]
        }
        _ => [[0.0; 2]; 2],
    }
}
