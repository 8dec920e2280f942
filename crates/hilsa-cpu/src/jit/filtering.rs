//! Sixteen lanes at once for the common ways to sample textures. The rest goes lane by lane.

use super::frame::Site;
use super::runtime::Call;
use crate::batch::{LANES, Row};
use crate::packing::{Packing, flush};
use crate::{Address, Filter, Sampler, Shape, Texture};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u16x32, u32x16, u64x8};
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

/// Two neighbouring texels along one axis, and the weight of the second in 256ths.
#[derive(Clone, Copy)]
struct Pair<S: Simd> {
    texels: [i32x16<S>; 2],
    weight: i32x16<S>,
}

/// The four texels of one level that a sample blends. `y` holds the first texels of their rows.
#[derive(Clone, Copy)]
struct Footprint<S: Simd> {
    x: Pair<S>,
    y: Pair<S>,
}

impl<S: Simd> Footprint<S> {
    #[inline(always)]
    fn texel(&self, column: usize, row: usize) -> u32x16<S> {
        (self.y.texels[row] + self.x.texels[column]).bitcast()
    }

    #[inline(always)]
    fn is_one_texel(&self) -> bool {
        (self.x.weight | self.y.weight).simd_eq(0).all_true()
    }
}

/// What a byte of 255 comes to once it has been blended in 256ths.
const FULL_BYTE: f32 = 255.0 * 256.0;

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
        level = clamp(level, sampler.level_range[0].min(sampler.level_range[1]), sampler.level_range[1]);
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
        let (mut colour, share) = ([f32x16::splat(simd, 0.0); 4], fraction(steps));
        for further in 0..1 + i32::from(is_between) {
            let level = ((steps >> 8) + further).min(self.shape.levels as i32 - 1);
            let footprint = self.footprint(at, level, first, is_linear);
            colour = match (self.packing, further) {
                (Packing::Bytes, 0) => self.filter_bytes(&footprint),
                (Packing::Bytes, _) => lerp_finite(colour, self.filter_bytes(&footprint), share),
                (_, 0) => self.filter_floats(&footprint),
                _ => lerp(colour, self.filter_floats(&footprint), share),
            };
        }
        for (row, channel) in results.iter_mut().zip(colour) {
            *row = Row::from_floats(if self.packing == Packing::Bytes { channel / FULL_BYTE } else { channel });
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
        let longest = squares[0].max_precise(squares[1]);
        let bits = longest.bitcast::<i32x16<S>>();
        let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let mantissa = (bits - (exponent << 23)).bitcast::<f32x16<S>>();
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let square = ratio * ratio;
        let series = ((square * 0.598_98 + 0.961_47) * square + 2.885_391) * ratio;
        let finite = (series + exponent.to_float::<f32x16<S>>()) * 0.5;
        let nonzero = longest.simd_lt(f32::INFINITY).select(finite, longest);
        longest.simd_eq(0.0).select(f32x16::splat(simd, f32::NEG_INFINITY), nonzero)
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
        Pair { texels, weight: steps & is_linear & 255 }
    }

    #[inline(always)]
    fn footprint<S: Simd>(
        &self,
        at: [f32x16<S>; 2],
        level: i32x16<S>,
        first: i32x16<S>,
        is_linear: i32x16<S>,
    ) -> Footprint<S> {
        let simd = level.simd;
        let width = (i32x16::splat(simd, self.shape.size[0] as i32) >> level).max(1);
        let height = (i32x16::splat(simd, self.shape.size[1] as i32) >> level).max(1);
        let (x, y) = (self.pair(0, at[0], width, is_linear), self.pair(1, at[1], height, is_linear));
        let bytes_of_start = (level * 0x0404_0404 + 0x0302_0100).to_bytes();
        let first = first + u32x16::load_array(simd, self.starts).swizzle_dyn(bytes_of_start).bitcast::<i32x16<S>>();
        Footprint { x, y: Pair { texels: [first + y.texels[0] * width, first + y.texels[1] * width], ..y } }
    }

    /// The channels come out from 0 to `FULL_BYTE`.
    #[inline(always)]
    fn filter_bytes<S: Simd>(&self, footprint: &Footprint<S>) -> [f32x16<S>; 4] {
        let weight = footprint.x.weight;
        if footprint.is_one_texel() {
            let texel = gather(self.words, footprint.texel(0, 0));
            return blend_bytes([texel, texel], weight);
        }
        let top = gather_neighbours(self.words, footprint.texel(0, 0), footprint.texel(1, 0));
        let bottom = gather_neighbours(self.words, footprint.texel(0, 1), footprint.texel(1, 1));
        lerp_finite(blend_bytes(top, weight), blend_bytes(bottom, weight), fraction(footprint.y.weight))
    }

    #[inline(always)]
    fn filter_floats<S: Simd>(&self, footprint: &Footprint<S>) -> [f32x16<S>; 4] {
        let (corner, across) = (self.texel(footprint.texel(0, 0)), fraction(footprint.x.weight));
        if footprint.is_one_texel() {
            return corner;
        }
        let top = lerp(corner, self.texel(footprint.texel(1, 0)), across);
        let bottom = lerp(self.texel(footprint.texel(0, 1)), self.texel(footprint.texel(1, 1)), across);
        lerp(top, bottom, fraction(footprint.y.weight))
    }

    #[inline(always)]
    fn texel<S: Simd>(&self, index: u32x16<S>) -> [f32x16<S>; 4] {
        let (simd, [red, green, blue, alpha]) = (index.simd, self.unpack(&Row(index.to_array())));
        [red.floats(simd), green.floats(simd), blue.floats(simd), alpha.floats(simd)]
    }

    #[inline(never)]
    fn unpack(&self, index: &Row) -> [Row; 4] {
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

/// Away from the texture's sides, one load brings both words.
#[inline(always)]
fn gather_neighbours<S: Simd>(words: &[[u8; 4]], left: u32x16<S>, right: u32x16<S>) -> [u32x16<S>; 2] {
    let (simd, Some(last)) = (left.simd, words.len().checked_sub(2)) else {
        return [gather(words, left), gather(words, right)];
    };
    if !(right.simd_eq(left + 1) & left.simd_le(last as u32)).all_true() {
        return [gather(words, left), gather(words, right)];
    }
    let mut found = [[0; LANES / 2]; 2];
    for (pair, index) in found.as_flattened_mut().iter_mut().zip(left.to_array()) {
        // SAFETY: the index is at most `last`, so another word follows it.
        *pair = u64::from_le_bytes(unsafe { words.as_ptr().add(index as usize).cast::<[u8; 8]>().read() });
    }
    let (low, high) = (u64x8::load_array(simd, found[0]), u64x8::load_array(simd, found[1]));
    low.bitcast::<u32x16<S>>().deinterleave(high.bitcast::<u32x16<S>>()).into()
}

/// Blends two channels at a time in the halves of each word, where the sum is exact.
#[inline(always)]
fn blend_bytes<S: Simd>([left, right]: [u32x16<S>; 2], weight: i32x16<S>) -> [f32x16<S>; 4] {
    let (left, right) = (left.bitcast::<u16x32<S>>(), right.bitcast::<u16x32<S>>());
    let weight = (weight | (weight << 16)).bitcast::<u16x32<S>>();
    let even = ((left << 8) + ((right & 255) - (left & 255)) * weight).bitcast::<u32x16<S>>();
    let odd = ((left & 0xff00) + ((right >> 8) - (left >> 8)) * weight).bitcast::<u32x16<S>>();
    [to_float(even & 0xffff), to_float(odd & 0xffff), to_float(even >> 16), to_float(odd >> 16)]
}

/// Of a number below 2^31, for which the signed conversion is the quicker.
#[inline(always)]
fn to_float<S: Simd>(number: u32x16<S>) -> f32x16<S> {
    number.bitcast::<i32x16<S>>().to_float()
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
        *from = is_whole.select(*from, flush(*from * rest + to * weight));
    }
    from
}

#[inline(always)]
fn lerp_finite<S: Simd>(mut from: [f32x16<S>; 4], to: [f32x16<S>; 4], weight: f32x16<S>) -> [f32x16<S>; 4] {
    for (from, to) in from.iter_mut().zip(to) {
        *from += (to - *from) * weight;
    }
    from
}

/// One corner of each quad, in all its lanes.
#[inline(always)]
fn in_quad<S: Simd>(value: f32x16<S>, corner: u32) -> f32x16<S> {
    value.swizzle_dyn_within_blocks(u32x16::splat(value.simd, corner * 0x0404_0404 + 0x0302_0100).to_bytes())
}
