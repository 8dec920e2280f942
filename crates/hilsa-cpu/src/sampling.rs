//! Texture filtering, as section 7.18 of the Direct3D 11.3 functional specification describes it.

use crate::operations::arithmetic::flush;
use crate::operations::{Extent, Storage};
use crate::{Address, Comparison, Dimension, Filter, Format, Place, Register, Sampler, Shape, Texture};

/// Direct3D asks for eight bits of fraction in texel coordinates and in the level of detail.
const FRACTION_STEPS: f32 = 256.0;

/// A texture as a sampler reads it.
#[derive(Clone, Copy)]
pub(crate) struct TextureView<'a> {
    shape: Shape,
    format: Format,
    texels: Texels<'a>,
}

#[derive(Clone, Copy)]
enum Texels<'a> {
    Whole(&'a Texture),
    Behind(&'a dyn Storage, Register),
}

impl<'a> TextureView<'a> {
    fn of(texture: &'a Texture) -> Self {
        TextureView { shape: texture.shape, format: texture.format, texels: Texels::Whole(texture) }
    }

    pub fn bound_at(storage: &'a dyn Storage, register: Register) -> Option<Self> {
        storage.texture(register).map(Self::of).or_else(|| match storage.describe(register)? {
            (format, Extent::Texture(shape)) => Some(Self { shape, format, texels: Texels::Behind(storage, register) }),
            _ => None,
        })
    }

    fn load(&self, place: Place) -> [u32; 4] {
        match self.texels {
            Texels::Whole(texture) => texture.load(place),
            Texels::Behind(storage, register) => {
                let (mut texel, size) = ([0; 16], self.format.size());
                let read = |index: usize| storage.read(register, index.checked_mul(size)?, &mut texel[..size]);
                self.shape.index_of(place).and_then(read).map_or([0; 4], |()| self.format.decode(&texel))
            }
        }
    }
}

/// One filtered read, without its level of detail.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub texture: TextureView<'a>,
    pub sampler: Sampler,
    /// Normalised, or a direction for a cube. Lanes that the texture's dimension lacks are ignored.
    pub coordinates: [f32; 3],
    pub layer: f32,
    pub offset: [i32; 3],
    pub comparand: Option<f32>,
}

/// The part of a texture that one pixel covers.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// Unclamped.
    pub level: f32,
    /// The long side, along which an anisotropic filter spreads its taps.
    axis: [f32; 3],
    taps: u32,
}

/// For each face of a cube, the axis and sign of its normal, of its u and of its v.
const FACES: [[(usize, f32); 3]; 6] = [
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, -1.0), (2, 1.0), (1, -1.0)],
    [(1, 1.0), (0, 1.0), (2, 1.0)],
    [(1, -1.0), (0, 1.0), (2, -1.0)],
    [(2, 1.0), (0, 1.0), (1, -1.0)],
    [(2, -1.0), (0, -1.0), (1, -1.0)],
];

fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// A vector's parts along a face's normal, u and v.
fn on_face(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign)
}

/// The face that a direction meets, and the normalised coordinates there.
fn project(direction: [f32; 3]) -> (usize, [f32; 3]) {
    let face = face_of(direction);
    let [major, u, v] = on_face(face, direction);
    (face, [0.5 * u / major + 0.5, 0.5 * v / major + 0.5, 0.0])
}

fn snap(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { (value.clamp(-1e9, 1e9) * FRACTION_STEPS).round_ties_even() / FRACTION_STEPS }
}

/// Takes whole periods off a coordinate before it is scaled, so that a large one keeps its fraction. NaN counts as 0,
/// and so does an infinity that repeats.
fn reduce(mode: Address, at: f32) -> f32 {
    let reduced = match mode {
        Address::Wrap => at - at.floor(),
        Address::Mirror => at - (at * 0.5).round_ties_even() * 2.0,
        Address::Clamp | Address::Border | Address::MirrorOnce => at,
    };
    if reduced.is_nan() { 0.0 } else { reduced }
}

/// The texel that a coordinate stands for, or `None` for the border.
fn wrap(mode: Address, texel: i64, size: u32) -> Option<u32> {
    let size = i64::from(size);
    let mirrored = |texel: i64| if texel < 0 { -1 - texel } else { texel };
    let texel = match mode {
        Address::Wrap => texel.rem_euclid(size),
        Address::Mirror => mirrored((texel + size).rem_euclid(2 * size) - size),
        Address::Clamp => texel.clamp(0, size - 1),
        Address::MirrorOnce => mirrored(texel).min(size - 1),
        Address::Border => texel,
    };
    (0..size).contains(&texel).then_some(texel as u32)
}

impl Lookup<'_> {
    fn axes(&self) -> usize {
        match self.texture.shape.dimension {
            Dimension::D1 => 1,
            Dimension::D2 | Dimension::Cube => 2,
            Dimension::D3 => 3,
        }
    }

    fn is_cube(&self) -> bool {
        self.texture.shape.dimension == Dimension::Cube
    }

    /// What a pixel covers, given the gradients of the coordinates.
    pub fn footprint(&self, gradients: [[f32; 3]; 2]) -> Footprint {
        let size = self.texture.shape.size.map(|extent| extent as f32);
        let length = |mut gradient: [f32; 3]| {
            if self.is_cube() {
                let face = face_of(self.coordinates);
                let ([major, u, v], [d_major, du, dv]) = (on_face(face, self.coordinates), on_face(face, gradient));
                gradient =
                    [(u, du), (v, dv), (0.0, 0.0)].map(|(at, d)| 0.5 * (major * d - at * d_major) / (major * major));
            }
            (0..self.axes()).map(|axis| (gradient[axis] * size[axis]).powi(2)).sum::<f32>().sqrt()
        };
        let [across, down] = gradients.map(length);
        let (long, short) = (across.max(down), across.min(down));
        // Taps that are less than a texel apart add nothing.
        let ratio = (long / short.max(1.0)).min(self.sampler.anisotropy.min(16) as f32).max(1.0);
        let axis = gradients[usize::from(down > across)];
        Footprint { axis, taps: ratio.ceil() as u32, ..self.at_level((long / ratio).log2()) }
    }

    pub fn at_level(&self, level: f32) -> Footprint {
        Footprint { level: level + self.sampler.level_bias, axis: [0.0; 3], taps: 1 }
    }

    pub fn clamp_level(&self, level: f32) -> f32 {
        let [least, most] = self.sampler.level_range;
        level.max(least).min(most).max(0.0).min((self.texture.shape.levels - 1) as f32)
    }

    pub fn sample_footprint(&self, Footprint { level, axis, taps }: Footprint) -> [u32; 4] {
        let tap = |index: u32| {
            let along = (index as f32 + 0.5) / taps as f32 - 0.5;
            let coordinates = std::array::from_fn(|lane| self.coordinates[lane] + along * axis[lane]);
            Lookup { coordinates, ..*self }.sample(level)
        };
        if taps == 1 || self.texture.format.is_integer() {
            return self.sample(level);
        }
        (1..taps).fold(tap(0), |mean, index| lerp(mean, tap(index), 1.0 / (index + 1) as f32))
    }

    /// Floats as their bits. Integer textures cannot be filtered, and give their nearest texel.
    fn sample(&self, level: f32) -> [u32; 4] {
        let level = level.max(self.sampler.level_range[0]).min(self.sampler.level_range[1]);
        let filter = if level > 0.0 { self.sampler.minify } else { self.sampler.magnify };
        let level = snap(self.clamp_level(level));
        if self.sampler.between_levels == Filter::Point || self.texture.format.is_integer() || level.fract() == 0.0 {
            return self.filter((level + 0.5) as u32, filter);
        }
        lerp(self.filter(level as u32, filter), self.filter(level as u32 + 1, filter), level.fract())
    }

    /// One channel of the four texels that a linear filter would blend, counterclockwise from the lower left.
    pub fn gather(&self, channel: usize) -> [u32; 4] {
        let (face, [x, y, z], _) = self.locate(0, 0.5);
        [[0, 1], [1, 1], [1, 0], [0, 0]].map(|[right, down]| self.tap(0, face, [x + right, y + down, z])[channel])
    }

    /// The face, texel and fraction that lie `back` texels before the coordinates.
    fn locate(&self, level: u32, back: f32) -> (usize, [i64; 3], [f32; 3]) {
        let reduced = || (0, std::array::from_fn(|axis| reduce(self.sampler.address[axis], self.coordinates[axis])));
        let (face, coordinates) = if self.is_cube() { project(self.coordinates) } else { reduced() };
        let size = self.texture.shape.level_size(level);
        let (mut texel, mut fraction) = ([0; 3], [0.0; 3]);
        for axis in 0..self.axes() {
            let position = snap(coordinates[axis] * size[axis] as f32 - back);
            texel[axis] = position.floor() as i64 + i64::from(self.offset[axis]);
            fraction[axis] = position - position.floor();
        }
        (face, texel, fraction)
    }

    fn filter(&self, level: u32, filter: Filter) -> [u32; 4] {
        if filter == Filter::Point || self.texture.format.is_integer() {
            let (face, mut texel, _) = self.locate(level, 0.0);
            if self.is_cube() {
                texel = texel.map(|at| at.clamp(0, i64::from(self.texture.shape.level_size(level)[0]) - 1));
            }
            return self.tap(level, face, texel);
        }
        let (face, texel, fraction) = self.locate(level, 0.5);
        self.blend(level, face, texel, &fraction[..self.axes()])
    }

    /// Interpolates along as many axes as there are fractions.
    fn blend(&self, level: u32, face: usize, mut texel: [i64; 3], fractions: &[f32]) -> [u32; 4] {
        let Some((&fraction, others)) = fractions.split_last() else { return self.tap(level, face, texel) };
        let near = self.blend(level, face, texel, others);
        if fraction == 0.0 {
            return near;
        }
        texel[others.len()] += 1;
        lerp(near, self.blend(level, face, texel, others), fraction)
    }

    /// One texel after addressing and comparison.
    fn tap(&self, level: u32, face: usize, texel: [i64; 3]) -> [u32; 4] {
        let value = if self.is_cube() {
            self.cube_texel(level, face, texel[0], texel[1])
        } else {
            self.flat_texel(level, texel)
        };
        let Some(comparand) = self.comparand else { return value };
        let [comparand, stored] = [self.texture.format.quantise(comparand), f32::from_bits(value[0])].map(flush);
        [f32::from(self.sampler.comparison.unwrap_or(Comparison::LessEqual).passes(comparand, stored)).to_bits(); 4]
    }

    fn nearest_layer(&self, count: u32) -> u32 {
        (self.layer.round_ties_even() as u32).min(count - 1)
    }

    fn flat_texel(&self, level: u32, texel: [i64; 3]) -> [u32; 4] {
        let size = self.texture.shape.level_size(level);
        let [Some(x), Some(y), Some(z)] =
            [0, 1, 2].map(|axis| wrap(self.sampler.address[axis], texel[axis], size[axis]))
        else {
            return self.texture.format.border(self.sampler.border);
        };
        self.texture.load(Place {
            texel: [x, y, z],
            layer: self.nearest_layer(self.texture.shape.layers),
            level,
            sample: 0,
        })
    }

    /// A tap that falls off a face lands on the next one. At a corner the three texels there share its weight.
    fn cube_texel(&self, level: u32, face: usize, x: i64, y: i64) -> [u32; 4] {
        let edge = i64::from(self.texture.shape.level_size(level)[0]);
        let (inside_x, inside_y) = (x.clamp(0, edge - 1), y.clamp(0, edge - 1));
        if x != inside_x && y != inside_y {
            let [a, b, c] =
                [(x, inside_y), (inside_x, y), (inside_x, inside_y)].map(|(x, y)| self.cube_texel(level, face, x, y));
            return if self.texture.format.is_integer() { c } else { lerp(lerp(a, b, 0.5), c, 1.0 / 3.0) };
        }
        let mut direction = [0.0; 3];
        let centre = |texel: i64| (2 * texel + 1) as f32 / edge as f32 - 1.0;
        for ((axis, sign), part) in FACES[face].into_iter().zip([1.0, centre(x), centre(y)]) {
            direction[axis] = sign * part;
        }
        let (face, coordinates) = project(direction);
        let texel = coordinates.map(|at| ((at * edge as f32) as u32).min(edge as u32 - 1));
        let layer = 6 * self.nearest_layer((self.texture.shape.layers / 6).max(1)) + face as u32;
        self.texture.load(Place { texel, layer, level, sample: 0 })
    }
}

fn lerp(from: [u32; 4], to: [u32; 4], fraction: f32) -> [u32; 4] {
    std::array::from_fn(|channel| {
        let [from, to] = [from[channel], to[channel]].map(|bits| f64::from(f32::from_bits(bits)));
        flush((from * (1.0 - f64::from(fraction)) + to * f64::from(fraction)) as f32).to_bits()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Numeric;

    fn counting(shape: Shape) -> Texture {
        let bytes = (0..shape.texel_count()).flat_map(|texel| (texel as f32).to_le_bytes()).collect();
        Texture { shape, format: Format::words(1, Numeric::Float), bytes }
    }

    fn linear(texture: &Texture, coordinates: [f32; 3]) -> Lookup<'_> {
        let filter = Filter::Linear;
        let sampler = Sampler { minify: filter, magnify: filter, between_levels: filter, ..Sampler::default() };
        Lookup { texture: TextureView::of(texture), sampler, coordinates, layer: 0.0, offset: [0; 3], comparand: None }
    }

    #[test]
    fn address_modes_fold_coordinates_into_the_texture() {
        let row = |mode| (-4..5).map(|texel| wrap(mode, texel, 3).map_or(9, |texel| texel)).collect::<Vec<_>>();
        assert_eq!(row(Address::Wrap), [2, 0, 1, 2, 0, 1, 2, 0, 1]);
        assert_eq!(row(Address::Mirror), [2, 2, 1, 0, 0, 1, 2, 2, 1]);
        assert_eq!(row(Address::MirrorOnce), [2, 2, 1, 0, 0, 1, 2, 2, 2]);
        assert_eq!(row(Address::Border), [9, 9, 9, 9, 0, 1, 2, 9, 9]);
    }

    #[test]
    fn a_trilinear_sample_blends_texels_and_levels() {
        let texture = counting(Shape { levels: 2, ..Shape::flat(2, 2) });
        let lookup = linear(&texture, [0.5, 0.5, 0.0]);
        assert_eq!([0.0, 0.5, 7.0].map(|level| f32::from_bits(lookup.sample(level)[0])), [1.5, 2.75, 4.0]);
        assert_eq!(lookup.gather(0).map(f32::from_bits), [2.0, 3.0, 1.0, 0.0]);
        assert_eq!(lookup.footprint([[2.0, 0.0, 0.0], [0.0, 0.5, 0.0]]).level, 2.0);
    }

    #[test]
    fn an_anisotropic_sample_stays_sharp_across_the_long_axis() {
        let texture = counting(Shape { levels: 3, ..Shape::flat(4, 4) });
        let mut lookup = linear(&texture, [0.5, 0.375, 0.0]);
        lookup.sampler.anisotropy = 16;
        let footprint = lookup.footprint([[1.0, 0.0, 0.0], [0.0, 0.25, 0.0]]);
        assert_eq!((footprint.level, f32::from_bits(lookup.sample_footprint(footprint)[0])), (0.0, 5.5));
    }

    #[test]
    fn a_cube_is_filtered_across_its_edges() {
        let texture = counting(Shape { dimension: Dimension::Cube, layers: 6, ..Shape::flat(1, 1) });
        let at = |direction| f32::from_bits(linear(&texture, direction).sample(0.0)[0]);
        assert_eq!(at([0.0, -1.0, 0.0]), 3.0);
        assert_eq!(at([1.0, 0.0, 1.0]), 2.0);
        assert_eq!(at([1.0, 1.0, 1.0]), 2.0);
    }
}
