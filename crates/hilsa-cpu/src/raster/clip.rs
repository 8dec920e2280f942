//! Culls and clips primitives, and snaps what is left to the pixel grid.

use super::Rasteriser;
use crate::pipeline::vertices::Primitives;
use crate::{Stop, Viewport};
use hilsa_ir::SystemValue;
use std::ops::Range;

/// Positions snap to eight bits of fraction.
pub(super) const SUBPIXELS: i32 = 256;
/// In pixels from the origin. Only what reaches beyond is cut in x and y, and it keeps the edge functions small.
const GUARD_BAND: f32 = 16384.0;
const LARGEST_POINT: f32 = 256.0;
const LEAST_W: f32 = 1e-20;
const PLANES: usize = 7;

/// A corner in clip space, with the weights that the second and third vertex have there.
type Point = [f32; 6];

/// A corner on the screen.
#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    pub at: [i32; 2],
    pub depth: f32,
    pub inverse_w: f32,
    pub weights: [f32; 2],
}

/// What all pieces of one primitive share.
#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub number: usize,
    /// A point or a line repeats its last vertex.
    pub vertices: [u32; 3],
    pub w: [f32; 3],
    /// Half a point's width, in subpixels.
    pub radius: i32,
    pub layer: u32,
    pub viewport: u32,
    /// The pixels that it may touch: left, top, right, bottom.
    pub limits: [i32; 4],
}

/// From clip space to pixels.
struct Projection {
    scale: [f32; 2],
    centre: [f32; 2],
    /// The guard band in clip space, for x and y: least, then most.
    guard: [[f32; 2]; 2],
    limits: [i32; 4],
}

impl Projection {
    fn new(viewport: &Viewport, raster: &Rasteriser) -> Projection {
        let scale = [viewport.width / 2.0, -viewport.height / 2.0];
        let centre = [viewport.x + viewport.width / 2.0, viewport.y + viewport.height / 2.0];
        let guard = [0, 1].map(|axis| {
            let [a, b] = [-GUARD_BAND, GUARD_BAND].map(|edge| (edge - centre[axis]) / scale[axis]);
            [a.min(b), a.max(b)]
        });
        let edges = [viewport.x, viewport.y, viewport.x + viewport.width, viewport.y + viewport.height];
        let scissor = raster.state.scissor.unwrap_or([0, 0, u32::MAX, u32::MAX]);
        let limits = std::array::from_fn(|side| {
            let edge = edges[side].floor() as u32;
            let edge = if side < 2 { edge.max(scissor[side]) } else { edge.min(scissor[side]) };
            edge.min(raster.size[side % 2]) as i32
        });
        Projection { scale, centre, guard, limits }
    }

    /// How far inside each plane a point is.
    #[inline]
    fn distances(&self, &[x, y, z, w, ..]: &Point) -> [f32; PLANES] {
        let [[left, right], [top, bottom]] = self.guard;
        [w - LEAST_W, x - left * w, right * w - x, y - top * w, bottom * w - y, z, w - z]
    }

    #[inline]
    fn project(&self, point: &Point, [near, far]: [f32; 2]) -> Corner {
        let inverse_w = 1.0 / point[3];
        let snap = |axis: usize| {
            // Adding 1.5 * 2^52 rounds to the nearest integer, without a call on processors that lack the instruction.
            const SHIFTER: f64 = 6_755_399_441_055_744.0;
            let pixels = point[axis] * inverse_w * self.scale[axis] + self.centre[axis];
            let pixels = if pixels > -GUARD_BAND { pixels.min(GUARD_BAND) } else { -GUARD_BAND };
            (f64::from(pixels * SUBPIXELS as f32) + SHIFTER).to_bits() as i32
        };
        let depth = near + point[2] * inverse_w * (far - near);
        Corner { at: [snap(0), snap(1)], depth, inverse_w, weights: [point[4], point[5]] }
    }
}

pub(super) struct Clipper<'a> {
    raster: &'a Rasteriser<'a>,
    primitives: &'a Primitives<'a>,
    projections: Vec<Projection>,
    /// Words of a vertex.
    position: usize,
    point_size: Option<usize>,
    layer: usize,
    viewport: usize,
    distances: Vec<usize>,
    /// Which vertices of a primitive are drawn: not those that are only adjacent.
    drawn: &'static [usize],
}

impl<'a> Clipper<'a> {
    pub fn new(raster: &'a Rasteriser, primitives: &'a Primitives) -> Result<Self, Stop> {
        let words = |meaning| primitives.vertices.words_of(meaning);
        let Some(position) = words(SystemValue::Position).nth(3).map(|last| last - 3) else {
            return Err(Stop::invalid("the last stage before the rasteriser writes no SV_Position"));
        };
        Ok(Clipper {
            raster,
            primitives,
            projections: raster.viewports.iter().map(|viewport| Projection::new(viewport, raster)).collect(),
            position,
            point_size: words(SystemValue::PointSize).next().filter(|_| primitives.size == 1),
            layer: words(SystemValue::RenderTargetArrayIndex).next().unwrap_or(0),
            viewport: words(SystemValue::ViewportArrayIndex).next().unwrap_or(0),
            distances: words(SystemValue::CullDistance).chain(words(SystemValue::ClipDistance)).collect(),
            drawn: match primitives.size {
                1 => &[0],
                2 => &[0, 1],
                3 => &[0, 1, 2],
                6 => &[0, 2, 4],
                _ => &[1, 2],
            },
        })
    }

    /// The layer and the rows of pixels that a primitive may touch.
    pub fn rows(&self, primitive: usize) -> Option<(u32, Range<u32>)> {
        let (mut layer, mut top, mut bottom) = (0, i32::MAX, 0);
        self.for_each_piece(primitive, |whole, corners| {
            let [left, piece_top, right, piece_bottom] =
                super::primitive_setup::bounds(whole, corners, self.raster.samples());
            if left < right && piece_top < piece_bottom {
                (layer, top, bottom) = (whole.layer, top.min(piece_top), bottom.max(piece_bottom));
            }
        });
        (top < bottom).then_some((layer, top as u32..bottom as u32))
    }

    /// Gives the point, the line or the triangles that can be seen of a primitive.
    #[inline]
    pub fn for_each_piece(&self, number: usize, mut piece: impl FnMut(&Whole, &[Corner])) {
        let (state, count) = (self.raster.state, self.drawn.len());
        let vertices = [0, 1, 2].map(|index| self.primitives.corners(number)[self.drawn[index.min(count - 1)]]);
        let words = vertices.map(|vertex| self.primitives.vertices.get(vertex));
        let is_outside = |&word: &usize| words.iter().all(|vertex| f32::from_bits(vertex[word]) < 0.0);
        let has_nan = |&word: &usize| words.iter().any(|vertex| f32::from_bits(vertex[word]).is_nan());
        if self.distances.iter().any(|word| is_outside(word) || has_nan(word)) {
            return;
        }
        // An index that is out of range stands for 0.
        let in_range = |word: usize, end: u32| Some(words[0][word]).filter(|&index| index < end).unwrap_or(0);
        let (layer, viewport) =
            (in_range(self.layer, self.raster.layers), in_range(self.viewport, self.projections.len() as u32));
        let projection = &self.projections[viewport as usize];
        let points: [Point; 3] = [0, 1, 2].map(|index| {
            let [x, y, z, w] = [0, 1, 2, 3].map(|lane| f32::from_bits(words[index][self.position + lane]));
            [x, y, z, w, f32::from(index == 1), f32::from(index == 2)]
        });
        let w = points.map(|point| point[3]);
        let size = self.point_size.map_or(1.0, |word| f32::from_bits(words[0][word]));
        let radius = ((size.min(LARGEST_POINT) * (SUBPIXELS / 2) as f32) as i32).max(1);
        let whole = Whole { number, vertices, w, radius, layer, viewport, limits: projection.limits };
        let planes = if state.depth_clip { PLANES } else { PLANES - 2 };
        let is_inside = |point| projection.distances(point)[..planes].iter().all(|&distance| distance >= 0.0);
        let mut visit = |corners: &[Corner]| {
            if super::primitive_setup::face(corners, state)
                .is_some_and(|face| corners.len() < 3 || state.cull != Some(face))
            {
                piece(&whole, corners);
            }
        };
        if points.iter().all(is_inside) {
            return visit(&points.each_ref().map(|point| projection.project(point, state.depth_range))[..count]);
        }
        let polygon = clip(&points[..count], projection, planes);
        let corners: Vec<_> = polygon.iter().map(|point| projection.project(point, state.depth_range)).collect();
        match count {
            3 => (2..corners.len()).for_each(|last| visit(&[corners[0], corners[last - 1], corners[last]])),
            _ if corners.len() == count => visit(&corners),
            _ => {}
        }
    }
}

#[cold]
fn clip(points: &[Point], projection: &Projection, planes: usize) -> Vec<Point> {
    if !points.as_flattened().iter().all(|part| part.is_finite()) {
        return Vec::new();
    }
    let mut polygon = points.to_vec();
    for plane in (0..planes).rev() {
        let distance = |point: &Point| f64::from(projection.distances(point)[plane]);
        let mut kept = Vec::new();
        for (index, point) in polygon.iter().enumerate() {
            if distance(point) >= 0.0 {
                kept.push(*point);
            }
            let Some(next) = polygon.get(index + 1).or(polygon.first().filter(|_| points.len() == 3)) else { break };
            if (distance(point) >= 0.0) != (distance(next) >= 0.0) {
                // Going from the inside out gives both triangles of a shared edge the same new corner.
                let (inside, outside) = if distance(point) >= 0.0 { (point, next) } else { (next, point) };
                let share = distance(inside) / (distance(inside) - distance(outside));
                let between = |part: usize| f64::from(inside[part]) * (1.0 - share) + f64::from(outside[part]) * share;
                kept.push(std::array::from_fn(|part| between(part) as f32));
            }
        }
        polygon = kept;
    }
    polygon.iter_mut().for_each(|point| point[3] = point[3].max(LEAST_W));
    polygon
}
