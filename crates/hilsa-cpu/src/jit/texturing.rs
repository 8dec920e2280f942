//! Sixteen lanes at once for the common ways to read and write textures. The rest goes lane by lane.

use super::frame::Site;
use super::memory::View;
use super::runtime::Call;
use crate::batch::{LANES, Row};
use crate::operations::Extent;
use crate::packing::{Packing, byte};
use crate::{Address, Filter, Place, Sampler, Shape, Texture};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};
use hilsa_ir::{Dimension, Op, Type};

/// Samples of a flat texture or an array of them, without offsets, comparison or anisotropy.
pub(super) struct Filtering<'a> {
    words: &'a [[u8; 4]],
    packing: Packing,
    words_in_a_texel: usize,
    shape: Shape,
    is_array: bool,
    sampler: Sampler,
    /// The first texel of each level.
    starts: [u32; LANES],
    texels_in_a_layer: u32,
    level: Level,
}

/// Two neighbouring texels along one axis, and the weight of the second.
#[derive(Clone, Copy)]
struct Pair<S: Simd> {
    texels: [i32x16<S>; 2],
    weight: f32x16<S>,
}

impl<'a> Filtering<'a> {
    pub fn new(site: &Site, dimension: Dimension, texture: &'a Texture, sampler: Sampler) -> Option<Self> {
        let Texture { shape, format, bytes } = texture;
        let is_linear = [sampler.minify, sampler.magnify] == [Filter::Linear; 2];
        let folds =
            |mode: &Address| matches!(mode, Address::Wrap | Address::Clamp) || *mode == Address::Mirror && is_linear;
        let is_plain = site.inst.ty == Type::F32X4
            && site.types[3..6].iter().all(|&ty| ty == Type::VOID)
            && [site.types[2], site.types[6]].iter().all(|ty| ty.scalar().bits() == 32 || *ty == Type::VOID)
            && matches!(dimension, Dimension::Texture2D | Dimension::Texture2DArray)
            && (shape.dimension, shape.samples, sampler.anisotropy) == (crate::Dimension::D2, 1, 1)
            && shape.full_levels() < LANES as u32
            && sampler.address[..2].iter().all(folds)
            && !format.is_integer()
            && format.size().is_multiple_of(4);
        is_plain.then(|| Filtering {
            words: bytes.as_chunks().0,
            packing: Packing::of(*format),
            words_in_a_texel: format.size() / 4,
            shape: *shape,
            is_array: dimension.is_array(),
            sampler,
            starts: std::array::from_fn(|level| shape.first_texel(0, (level as u32).min(shape.levels - 1)) as u32),
            texels_in_a_layer: shape.first_texel(1, 0) as u32,
            level: Level::new(),
        })
    }

    pub fn run(&self, call: &Call, results: &mut [Row]) {
        dispatch!(self.level, simd => self.sample(simd, call, results));
    }

    #[inline(always)]
    fn sample<S: Simd>(&self, simd: S, call: &Call, results: &mut [Row]) {
        let (coordinates, sampler) = (call.operand(2), &self.sampler);
        let at = [coordinates[0].floats(simd), coordinates[1].floats(simd)];
        let mut level = call.row(6).floats(simd) + sampler.level_bias;
        if call.site.inst.op == Op::Sample && (self.shape.levels > 1 || sampler.minify != sampler.magnify) {
            level += self.implicit_level(at);
        }
        level = clamp(level, sampler.level_range[0], sampler.level_range[1]);
        let blend = |filter| i32x16::splat(simd, -i32::from(filter == Filter::Linear));
        let is_linear = level.simd_gt(0.0).select(blend(sampler.minify), blend(sampler.magnify));
        let mut steps: i32x16<S> =
            (clamp(level, 0.0, (self.shape.levels - 1) as f32) * 256.0).round_ties_even().to_int();
        if sampler.between_levels == Filter::Point {
            steps = (steps + 128) & !255;
        }
        let mut first = i32x16::splat(simd, 0);
        if self.is_array {
            let layer = clamp(coordinates[2].floats(simd).round_ties_even(), 0.0, (self.shape.layers - 1) as f32);
            first = layer.to_int::<i32x16<S>>() * self.texels_in_a_layer as i32;
        }
        let at = [fold(at[0], sampler.address[0]), fold(at[1], sampler.address[1])];
        let is_between = !(steps & 255).simd_eq(0).all_true();
        let mut colour = [f32x16::splat(simd, 0.0); 4];
        for further in 0..1 + i32::from(is_between) {
            let level = ((steps >> 8) + further).min(self.shape.levels as i32 - 1);
            let found = self.filter(at, level, first, is_linear);
            colour = if further == 0 { found } else { lerp(colour, found, fraction(steps)) };
        }
        for (row, channel) in results.iter_mut().zip(colour) {
            *row = Row::from_floats(if self.packing == Packing::Bytes { channel / 255.0 } else { channel });
        }
    }

    #[inline(always)]
    fn implicit_level<S: Simd>(&self, at: [f32x16<S>; 2]) -> f32x16<S> {
        let simd = at[0].simd;
        let mut squares = [f32x16::splat(simd, 0.0); 2];
        for (coordinate, extent) in at.into_iter().zip(self.shape.size) {
            let corner = in_quad(coordinate, 0);
            let across = (in_quad(coordinate, 1) - corner) * extent as f32;
            let down = (in_quad(coordinate, 2) - corner) * extent as f32;
            squares = [squares[0] + across * across, squares[1] + down * down];
        }
        // log2, from the exponent and the start of the series for the mantissa.
        let bits = squares[0].max(squares[1]).bitcast::<i32x16<S>>();
        let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let mantissa = (bits - (exponent << 23)).bitcast::<f32x16<S>>();
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let square = ratio * ratio;
        (((square * 0.598_98 + 0.961_47) * square + 2.885_391) * ratio + exponent.to_float::<f32x16<S>>()) * 0.5
    }

    #[inline(always)]
    fn pair<S: Simd>(&self, axis: usize, at: f32x16<S>, size: i32x16<S>, is_linear: i32x16<S>) -> Pair<S> {
        let back = (is_linear & 0.5f32.to_bits() as i32).bitcast::<f32x16<S>>();
        let steps: i32x16<S> = ((at * size.to_float::<f32x16<S>>() - back) * 256.0).round_ties_even().to_int();
        let mut texels = [steps >> 8, (steps >> 8) + 1];
        for texel in &mut texels {
            *texel = match self.sampler.address[axis] {
                Address::Wrap => texel.simd_ge(size).select(*texel - size, *texel + (size & (*texel >> 31))),
                _ => texel.max(0).min(size - 1),
            };
        }
        Pair { texels, weight: fraction(steps & is_linear) }
    }

    #[inline(always)]
    fn filter<S: Simd>(
        &self,
        at: [f32x16<S>; 2],
        level: i32x16<S>,
        first: i32x16<S>,
        is_linear: i32x16<S>,
    ) -> [f32x16<S>; 4] {
        let simd = level.simd;
        let width = (i32x16::splat(simd, self.shape.size[0] as i32) >> level).max(1);
        let height = (i32x16::splat(simd, self.shape.size[1] as i32) >> level).max(1);
        let (x, y) = (self.pair(0, at[0], width, is_linear), self.pair(1, at[1], height, is_linear));
        let bytes_of_start = (level * 0x0404_0404 + 0x0302_0100).to_bytes();
        let first = first + u32x16::load_array(simd, self.starts).swizzle_dyn(bytes_of_start).bitcast::<i32x16<S>>();
        let (top, bottom) = (first + y.texels[0] * width, first + y.texels[1] * width);
        let corner = self.texel(top + x.texels[0]);
        if is_linear.simd_eq(0).all_true() {
            return corner;
        }
        let top = lerp(corner, self.texel(top + x.texels[1]), x.weight);
        lerp(top, lerp(self.texel(bottom + x.texels[0]), self.texel(bottom + x.texels[1]), x.weight), y.weight)
    }

    /// Normalised bytes come out from 0 to 255.
    #[inline(always)]
    fn texel<S: Simd>(&self, index: i32x16<S>) -> [f32x16<S>; 4] {
        let (simd, index) = (index.simd, index.bitcast::<u32x16<S>>());
        if self.packing == Packing::Bytes {
            let words = gather(self.words, index);
            return [byte(words, 0), byte(words, 1), byte(words, 2), byte(words, 3)];
        }
        let [red, green, blue, alpha] = self.other_texel(&Row(index.to_array()));
        [red.floats(simd), green.floats(simd), blue.floats(simd), alpha.floats(simd)]
    }

    #[inline(never)]
    fn other_texel(&self, index: &Row) -> [Row; 4] {
        dispatch!(self.level, simd => {
            let (first, mut words) = (index.words(simd) * self.words_in_a_texel as u32, [Row::default(); 4]);
            for (word, row) in words[..self.words_in_a_texel].iter_mut().enumerate() {
                row.0 = gather(self.words, first + word as u32).to_array();
            }
            self.packing.unpack(simd, &words)
        })
    }
}

#[inline(always)]
fn gather<S: Simd>(words: &[[u8; 4]], index: u32x16<S>) -> u32x16<S> {
    let mut found = [0; LANES];
    if let Some(last) = words.len().checked_sub(1) {
        for (word, index) in found.iter_mut().zip(index.min(last as u32).to_array()) {
            // SAFETY: the index is at most `last`.
            *word = u32::from_le_bytes(unsafe { *words.get_unchecked(index as usize) });
        }
    }
    u32x16::load_array(index.simd, found)
}

/// NaN gives `least`.
#[inline(always)]
fn clamp<S: Simd>(value: f32x16<S>, least: f32, most: f32) -> f32x16<S> {
    value.simd_gt(least).select(value.min(most), f32x16::splat(value.simd, least))
}

/// Brings a coordinate into 0 to 1.
#[inline(always)]
fn fold<S: Simd>(at: f32x16<S>, mode: Address) -> f32x16<S> {
    let folded = match mode {
        Address::Wrap => at - at.floor(),
        Address::Mirror => (at - (at * 0.5).round_ties_even() * 2.0).abs(),
        _ => at,
    };
    clamp(folded, 0.0, 1.0)
}

/// The low eight bits, from 0 to 1.
#[inline(always)]
fn fraction<S: Simd>(steps: i32x16<S>) -> f32x16<S> {
    (steps & 255).to_float::<f32x16<S>>() * (1.0 / 256.0)
}

/// A texel of no weight counts for nothing, even if it is infinite.
#[inline(always)]
fn lerp<S: Simd>(mut from: [f32x16<S>; 4], to: [f32x16<S>; 4], weight: f32x16<S>) -> [f32x16<S>; 4] {
    let (is_whole, rest) = (weight.simd_eq(0.0), -weight + 1.0);
    for (from, to) in from.iter_mut().zip(to) {
        *from = is_whole.select(*from, *from * rest + to * weight);
    }
    from
}

/// One corner of each quad, in all its lanes.
#[inline(always)]
fn in_quad<S: Simd>(value: f32x16<S>, corner: u32) -> f32x16<S> {
    value.swizzle_dyn_within_blocks(u32x16::splat(value.simd, corner * 0x0404_0404 + 0x0302_0100).to_bytes())
}

/// Loads and stores of 32-bit lanes in a typed buffer or a flat texture of one sample.
pub(super) struct Texels<'a> {
    view: View<'a>,
    shape: Shape,
    packing: Packing,
    level: Level,
}

impl<'a> Texels<'a> {
    pub fn new(site: &Site, dimension: Dimension, view: View<'a>) -> Option<Self> {
        let shape = match (view.extent, dimension) {
            (Extent::Buffer(size), Dimension::Buffer) => Shape::flat((size / view.format.size()) as u32, 1),
            (Extent::Texture(shape), Dimension::Texture2D) if shape.samples == 1 => shape,
            _ => return None,
        };
        let ty = if site.inst.op == Op::TexelLoad { site.inst.ty } else { site.types[3] };
        let is_plain = ty.scalar().bits() == 32 && ty.lanes() == 4 && shape.size[0] > 0;
        is_plain.then(|| Texels { view, shape, packing: Packing::of(view.format), level: Level::new() })
    }

    pub fn run(&self, call: &Call, results: &mut [Row]) {
        dispatch!(self.level, simd => self.transfer(simd, call, results));
    }

    /// The number of each lane's texel, or one that is out of bounds.
    #[inline(always)]
    fn locate<S: Simd>(&self, simd: S, call: &Call, is_load: bool) -> [u32; LANES] {
        let (coordinates, offsets) = (call.operand(1), if is_load { call.operand(3) } else { &[] });
        let mut at = [u32x16::splat(simd, 0); 2];
        for rows in [coordinates, offsets] {
            for (part, row) in at.iter_mut().zip(rows) {
                *part += row.words(simd);
            }
        }
        let ([x, y], [width, height, _], levels) = (at, self.shape.size, call.row(2));
        if is_load && !levels.words(simd).simd_eq(0).all_true() {
            return self.locate_in_levels([x.to_array(), y.to_array()], levels);
        }
        (x.simd_lt(width) & y.simd_lt(height)).select(y * width + x, u32x16::splat(simd, u32::MAX)).to_array()
    }

    fn locate_in_levels(&self, [x, y]: [[u32; LANES]; 2], levels: &Row) -> [u32; LANES] {
        let place = |lane: usize| Place { texel: [x[lane], y[lane], 0], level: levels.0[lane], ..Place::default() };
        std::array::from_fn(|lane| self.shape.index_of(place(lane)).map_or(u32::MAX, |index| index as u32))
    }

    #[inline(always)]
    fn transfer<S: Simd>(&self, simd: S, call: &Call, results: &mut [Row]) {
        let (is_load, mut words) = (call.site.inst.op == Op::TexelLoad, [Row::default(); 4]);
        let texels = self.locate(simd, call, is_load);
        if is_load {
            self.read(&texels[..if call.site.is_uniform { 1 } else { LANES }], &mut words);
            results[..4].copy_from_slice(&self.packing.unpack(simd, &words));
        } else if let Some(channels) = call.operand(3).first_chunk() {
            self.packing.pack(simd, channels, &mut words);
            self.write(call, &texels, &words);
        }
    }

    fn read(&self, texels: &[u32], words: &mut [Row; 4]) {
        let size = self.view.format.size();
        for (word, row) in words[..size.div_ceil(4)].iter_mut().enumerate() {
            for (found, &texel) in row.0.iter_mut().zip(texels) {
                let (start, mut bytes) = (texel as usize * size + 4 * word, [0; 4]);
                // With a length that is known here, the copy is one move.
                match size {
                    4.. => self.view.bytes.read(start, &mut bytes),
                    _ => self.view.bytes.read(start, &mut bytes[..size]),
                };
                *found = u32::from_le_bytes(bytes);
            }
        }
    }

    fn write(&self, call: &Call, texels: &[u32; LANES], words: &[Row; 4]) {
        let size = self.view.format.size();
        for lane in call.storing_lanes() {
            let texel = words.each_ref().map(|row| row.0[lane].to_le_bytes());
            self.view.bytes.write(texels[lane] as usize * size, &texel.as_flattened()[..size]);
        }
    }
}
