//! A pixel shader's inputs.

use super::band::{LANE_X, LANE_Y};
use super::clip::SUBPIXELS;
use super::primitive_setup::{Plane, PrimitiveSetup};
use crate::batch::{LANES, Layout, Row};
use crate::pipeline::vertices::{Primitives, Source};
use crate::{Face, Inputs, Location, Program, Value};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use half::f16;
use hilsa_ir::{Builtin, Element, Interpolation, InterpolationPoint, Scalar, SystemValue};

/// Sixteen pixels of one shape.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub shape: &'a PrimitiveSetup,
    pub x: i32,
    pub y: i32,
}

/// A place in each lane's pixel, from the block's corner.
pub(super) type Places<S> = [f32x16<S>; 2];

/// `offset` is in sixteenths, from each pixel's corner.
#[inline(always)]
pub(super) fn places<S: Simd>(simd: S, offset: [i32; 2]) -> Places<S> {
    let x: f32x16<S> = i32x16::load_array(simd, LANE_X).to_float();
    let y: f32x16<S> = i32x16::load_array(simd, LANE_Y).to_float();
    [x + offset[0] as f32 / 16.0, y + offset[1] as f32 / 16.0]
}

const CENTRE: [i32; 2] = [8, 8];

impl Block<'_> {
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, plane: &Plane, [x, y]: Places<S>) -> f32x16<S> {
        let ([left, top], [across, down]) = (self.shape.origin, plane.slopes);
        let corner = plane.value + across * (f64::from(self.x) - left) + down * (f64::from(self.y) - top);
        x * across as f32 + y * down as f32 + corner as f32
    }

    /// The weights of the second and the third vertex.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, at: Places<S>, has_perspective: bool) -> [f32x16<S>; 2] {
        let shape = self.shape;
        let (second, third) = (self.evaluate(&shape.weights[0], at), self.evaluate(&shape.weights[1], at));
        if !has_perspective {
            return [second * shape.whole.w[1], third * shape.whole.w[2]];
        }
        let w = f32x16::splat(second.simd, 1.0) / self.evaluate(&shape.inverse_w, at);
        [second * w, third * w]
    }
}

#[inline(always)]
pub(super) fn mix<S: Simd>(values: [f32; 3], weights: [f32x16<S>; 2]) -> f32x16<S> {
    weights[0] * (values[1] - values[0]) + weights[1] * (values[2] - values[0]) + values[0]
}

/// One word of each of a shape's vertices.
#[inline]
pub(super) fn values(primitives: &Primitives, shape: &PrimitiveSetup, word: usize) -> [f32; 3] {
    shape.whole.vertices.map(|vertex| f32::from_bits(primitives.vertices.get(vertex)[word]))
}

/// The inputs that are interpolated in one way.
struct Group {
    point: InterpolationPoint,
    has_perspective: bool,
    /// Rows, each with the word of a vertex that feeds it.
    lanes: Vec<(usize, usize)>,
}

/// How each row of the pixel shader is filled.
pub(super) struct Varyings<'a> {
    elements: &'a [Element],
    primitives: &'a Primitives<'a>,
    positions: &'a [[i32; 2]],
    sources: Vec<Source>,
    groups: Vec<Group>,
    /// The elements that are the same all over a primitive.
    flat: Vec<usize>,
    /// The elements that the rasteriser makes for each pixel.
    generated: Vec<usize>,
    /// The rows of 16-bit inputs, which are interpolated as 32-bit ones.
    halves: Vec<usize>,
}

fn is_flat(element: &Element) -> bool {
    element.interpolation == Interpolation::Flat || !element.ty().scalar().is_float()
}

impl<'a> Varyings<'a> {
    pub fn new(program: Option<&'a Program>, primitives: &'a Primitives, positions: &'a [[i32; 2]]) -> Self {
        let (elements, used) = program.map_or((&[][..], &[][..]), |it| (&it.interface().inputs, &it.usage.inputs));
        let sources = primitives.vertices.link_all(elements);
        let (groups, flat, generated, halves) = Default::default();
        let mut varyings = Varyings { elements, primitives, positions, sources, groups, flat, generated, halves };
        for (index, element) in elements.iter().enumerate().filter(|&(index, _)| used[index] != 0) {
            match element.system_value {
                SystemValue::Position
                | SystemValue::SampleIndex
                | SystemValue::Barycentrics
                | SystemValue::PointCoord => varyings.generated.push(index),
                _ if is_flat(element) => varyings.flat.push(index),
                _ => (0..4).filter(|lane| used[index] >> lane & 1 != 0).for_each(|lane| varyings.add(index, lane)),
            }
        }
        varyings
    }

    fn add(&mut self, index: usize, lane: usize) {
        let element = &self.elements[index];
        let (point, has_perspective) =
            (element.interpolation_point, element.interpolation == Interpolation::Perspective);
        let known = self.groups.iter().position(|it| (it.point, it.has_perspective) == (point, has_perspective));
        let position = known.unwrap_or_else(|| {
            self.groups.push(Group { point, has_perspective, lanes: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[position].lanes.push((Layout::input(index) + lane, self.sources[index][lane]));
        self.halves.extend((element.ty().scalar() == Scalar::F16).then_some(Layout::input(index) + lane));
    }

    pub fn are_all_flat(&self) -> bool {
        self.groups.is_empty() && self.generated.is_empty()
    }

    fn flat_value(&self, shape: &PrimitiveSetup, index: usize) -> [u32; 4] {
        let (vertex, source) = (self.primitives.vertices.get(shape.whole.vertices[0]), self.sources[index]);
        let word = match self.elements[index].system_value {
            SystemValue::IsFrontFace => u32::from(shape.face == Face::Front).wrapping_neg(),
            SystemValue::PrimitiveId if !self.primitives.vertices.has(SystemValue::PrimitiveId) => {
                self.primitives.id(shape.whole.number)
            }
            SystemValue::RenderTargetArrayIndex if source[0] == 0 => shape.whole.layer,
            SystemValue::ViewportArrayIndex if source[0] == 0 => shape.whole.viewport,
            _ => return source.map(|word| vertex[word]),
        };
        [word, 0, 0, 0]
    }

    /// Fills the flat rows, and notes the corners of the others in `corners`.
    pub fn start_shape(&self, shape: &PrimitiveSetup, rows: &mut [Row], corners: &mut Vec<[f32; 3]>) {
        for &index in &self.flat {
            let lanes = usize::from(self.elements[index].lanes);
            for (row, word) in rows[Layout::input(index)..][..lanes].iter_mut().zip(self.flat_value(shape, index)) {
                *row = Row::splat(word);
            }
        }
        corners.clear();
        for &(row, word) in self.groups.iter().flat_map(|group| &group.lanes) {
            let values = values(self.primitives, shape, word);
            corners.push(if self.halves.contains(&row) { values.map(from_half) } else { values });
        }
    }

    /// The centre of a pixel that is covered wholly or not at all, or else its first covered sample.
    fn centroid(&self, coverage: u32) -> [i32; 2] {
        let is_partial = coverage != 0 && coverage.count_ones() < self.positions.len() as u32;
        if is_partial { self.positions[coverage.trailing_zeros() as usize] } else { CENTRE }
    }

    #[inline(always)]
    fn places<S: Simd>(&self, simd: S, point: InterpolationPoint, pixels: &Pixels) -> Places<S> {
        match point {
            InterpolationPoint::Centroid if self.positions.len() > 1 => {
                let ([x, y], offsets) = (places(simd, [0, 0]), self.centroids(pixels.coverage));
                [x + offsets[0].floats(simd), y + offsets[1].floats(simd)]
            }
            InterpolationPoint::Sample => places(simd, self.positions[pixels.sample]),
            _ => places(simd, CENTRE),
        }
    }

    fn centroids(&self, coverage: &Row) -> [Row; 2] {
        [0, 1].map(|axis| Row::from_fn(|lane| (self.centroid(coverage.0[lane])[axis] as f32 / 16.0).to_bits()))
    }

    /// Fills the rows that change from pixel to pixel.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, simd: S, pixels: &Pixels, corners: &[[f32; 3]], rows: &mut [Row]) {
        let (block, mut corners) = (&pixels.block, corners.iter());
        for group in &self.groups {
            let weights = block.weights(self.places(simd, group.point, pixels), group.has_perspective);
            for (&(row, _), &values) in group.lanes.iter().zip(&mut corners) {
                rows[row] = Row::from_floats(mix(values, weights));
            }
        }
        for &row in &self.halves {
            rows[row].0 = rows[row].0.map(to_half);
        }
        for &index in &self.generated {
            let (element, rows) = (&self.elements[index], &mut rows[Layout::input(index)..][..4]);
            let at = self.places(simd, element.interpolation_point, pixels);
            match element.system_value {
                SystemValue::Position => {
                    rows[0] = Row::from_floats(at[0] + block.x as f32);
                    rows[1] = Row::from_floats(at[1] + block.y as f32);
                    rows[2] = Row::from_floats(block.evaluate(&block.shape.depth, at));
                    rows[3] = Row::from_floats(f32x16::splat(simd, 1.0) / block.evaluate(&block.shape.inverse_w, at));
                }
                SystemValue::PointCoord => {
                    let width = 2.0 * block.shape.whole.radius as f32 / SUBPIXELS as f32;
                    for (axis, start) in [block.x, block.y].into_iter().enumerate() {
                        let from_centre = at[axis] + (f64::from(start) - block.shape.origin[axis]) as f32;
                        rows[axis] = Row::from_floats(from_centre / width + 0.5);
                    }
                }
                SystemValue::Barycentrics => {
                    let [second, third] = block.weights(at, element.interpolation == Interpolation::Perspective);
                    rows[0] = Row::from_floats(-(second + third) + 1.0);
                    (rows[1], rows[2]) = (Row::from_floats(second), Row::from_floats(third));
                }
                _ => rows[0] = Row::splat(pixels.sample as u32),
            }
        }
    }
}

fn to_half(bits: u32) -> u32 {
    f16::from_f32(f32::from_bits(bits)).to_bits().into()
}

fn from_half(word: f32) -> f32 {
    f16::from_bits(word.to_bits() as u16).to_f32()
}

/// One run of the pixel shader. It answers the shader's own requests to interpolate.
pub(super) struct Pixels<'a> {
    pub varyings: &'a Varyings<'a>,
    pub block: Block<'a>,
    /// For each lane, a bit for each sample that the shape covers.
    pub coverage: &'a Row,
    pub sample: usize,
}

impl Inputs for Pixels<'_> {
    fn lanes(&self) -> usize {
        LANES
    }

    fn builtin(&self, _lane: usize, _builtin: Builtin) -> Value {
        Value::default()
    }

    /// For `GetAttributeAtVertex`.
    fn input(&self, _lane: usize, index: usize, vertex: u32) -> Value {
        let words = self.varyings.primitives.vertices.get(self.block.shape.whole.vertices[vertex as usize]);
        self.varyings.sources[index].map(|word| words[word].into())
    }

    fn interpolate(&self, lane: usize, index: usize, at: Location) -> Value {
        let (varyings, element) = (self.varyings, &self.varyings.elements[index]);
        if is_flat(element) {
            return varyings.flat_value(self.block.shape, index).map(u64::from);
        }
        let offset = match at {
            Location::Centroid => varyings.centroid(self.coverage.0[lane]),
            Location::Sample(sample) => varyings.positions.get(sample as usize).copied().unwrap_or(CENTRE),
            Location::Offset(offset) => offset.map(|part| (part * 16.0) as i32 + 8),
        };
        let has_perspective = element.interpolation == Interpolation::Perspective;
        let [second, third] = dispatch!(Level::new(), simd => {
            let [second, third] = self.block.weights(places(simd, offset), has_perspective);
            [second[lane], third[lane]]
        });
        let mix = |[a, b, c]: [f32; 3]| (second * (b - a) + third * (c - a) + a).to_bits();
        varyings.sources[index].map(|word| match values(varyings.primitives, self.block.shape, word) {
            values if element.ty().scalar() == Scalar::F16 => to_half(mix(values.map(from_half))).into(),
            values => mix(values).into(),
        })
    }

    fn sample_count(&self) -> u32 {
        self.varyings.positions.len() as u32
    }
}
