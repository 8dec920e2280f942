//! Sixteen lanes at once for the common ways to load and store texels. The rest goes lane by lane.

use super::frame::Site;
use super::memory::View;
use super::runtime::Call;
use crate::batch::{LANES, Row};
use crate::operations::Extent;
use crate::packing::Packing;
use crate::{Place, Shape};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use hilsa_ir::{Dimension, Op};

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
