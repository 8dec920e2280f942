//! Blends a pixel shader's colours into a target.

use crate::batch::Row;
use crate::packing::{Packing, flush, saturate};
use crate::{Blend, BlendFactor, BlendOp, Format, Numeric, RasterState};
use fearless_simd::{f32x16, prelude::*, u32x4, u32x16};
use hilsa_ir::{ComponentType, Element};

/// One colour target that the shader writes.
pub(super) struct ColourTarget {
    pub slot: usize,
    /// The first of the shader's four rows.
    row: usize,
    component_type: ComponentType,
    packing: Packing,
    /// For each word of a texel, the bits that are written.
    written: Vec<u32>,
    blend: Option<[Blend; 2]>,
    constant: [f32; 4],
    /// What a colour is clamped to before it blends.
    least: Option<f32>,
}

impl ColourTarget {
    pub fn new(output: &Element, row: usize, format: Format, state: &RasterState) -> ColourTarget {
        let slot = output.semantic_index as usize;
        let channels = state.targets[slot].write_mask & output.ty().lane_mask();
        let (mut bits, mut start) = (0u128, 0);
        for (channel, width) in format.widths().into_iter().enumerate().take(format.channels()) {
            bits |= (((1u128 << width) - 1) * u128::from(channels >> channel & 1)) << start;
            start += width;
        }
        let least = match format.numeric() {
            Numeric::Unorm | Numeric::Srgb => Some(0.0),
            Numeric::Snorm => Some(-1.0),
            _ => None,
        };
        ColourTarget {
            slot,
            row,
            component_type: output.component_type,
            packing: Packing::of(format),
            written: (0..format.size().div_ceil(4)).map(|word| (bits >> (32 * word)) as u32).collect(),
            blend: state.targets[slot].blend.filter(|_| !format.is_integer()),
            constant: state
                .blend_constant
                .map(|it| least.map_or(it, |least| if it.is_nan() { 0.0 } else { it.clamp(least, 1.0) })),
            least,
        }
    }

    pub fn blends(&self) -> bool {
        self.blend.is_some()
    }

    #[inline(always)]
    fn colour(&self, rows: &[Row]) -> [Row; 4] {
        let mut colour = [rows[self.row], rows[self.row + 1], rows[self.row + 2], rows[self.row + 3]];
        if self.component_type.scalar().bits() == 16 {
            widen(&mut colour, self.component_type);
        }
        colour
    }

    /// The shader's colour as the target stores it.
    #[inline(always)]
    pub fn words<S: Simd>(&self, simd: S, rows: &[Row]) -> [Row; 4] {
        let mut words = [Row::default(); 4];
        self.packing.pack(simd, &self.colour(rows), &mut words);
        words
    }

    /// Stores one quad of [`ColourTarget::words`] in one quad of `planes`, without blending.
    #[inline(always)]
    pub fn write_quad<S: Simd>(
        &self,
        simd: S,
        (words, coverage, from): (&[Row; 4], &Row, usize),
        samples: usize,
        (planes, to): (&mut [Row], usize),
    ) {
        let coverage = u32x4::load_array(simd, coverage.quads()[from]);
        if let ([bits], 1) = (&self.written[..], samples) {
            return store(coverage & 1, *bits, words[0].quads()[from], &mut planes[0].quads_mut()[to]);
        }
        for (index, (word, &bits)) in words.iter().zip(&self.written).enumerate() {
            for sample in 0..samples {
                let plane = &mut planes[sample * self.written.len() + index];
                store(coverage & (1 << sample), bits, word.quads()[from], &mut plane.quads_mut()[to]);
            }
        }
    }

    /// `planes` starts with the target's. `coverage` has a bit for each sample.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, rows: &[Row], coverage: u32x16<S>, samples: usize, planes: &mut [Row]) {
        let mut colour = self.colour(rows);
        let mut words = [Row::default(); 4];
        match (self.blend, self.least) {
            (None, _) => self.packing.pack(simd, &colour, &mut words),
            (Some(_), Some(least)) => {
                for row in &mut colour {
                    let value = row.floats(simd);
                    *row = Row::from_floats(saturate(value) + saturate(-value) * least);
                }
            }
            (Some(_), None) => flush_rows(simd, &mut colour),
        }
        // Samples that hold the same blend the same, and away from edges they all do.
        let mut blended_over = None;
        let count = self.written.len();
        for (sample, stored) in planes[..samples * count].chunks_exact_mut(count).enumerate() {
            let is_covered = !(coverage & (1 << sample)).simd_eq(0);
            if !is_covered.any_true() {
                continue;
            }
            if let Some(blend) = self.blend {
                let old = stored[0].words(simd);
                let is_known = match blended_over {
                    Some(earlier) if count == 1 => !(is_covered & !old.simd_eq(earlier)).any_true(),
                    _ => false,
                };
                if !is_known {
                    let (mut target, is_float) = (self.packing.unpack(simd, stored), self.least.is_none());
                    if is_float {
                        flush_rows(simd, &mut target);
                    }
                    let mut blended = self.blend(simd, blend, &colour, &target);
                    if is_float {
                        flush_rows(simd, &mut blended);
                    }
                    self.packing.pack(simd, &blended, &mut words);
                    blended_over = Some::<u32x16<S>>(old);
                }
            }
            for ((plane, word), &bits) in stored.iter_mut().zip(&words).zip(&self.written) {
                let old = plane.words(simd);
                plane.0 = is_covered.select((word.words(simd) & bits) | (old & !bits), old).to_array();
            }
        }
    }

    #[inline(always)]
    fn blend<S: Simd>(&self, simd: S, blend: [Blend; 2], source: &[Row; 4], target: &[Row; 4]) -> [Row; 4] {
        let mut blended = [Row::default(); 4];
        for (channel, result) in blended.iter_mut().enumerate() {
            let Blend { source: source_factor, op, target: target_factor } = blend[channel / 3];
            let (new, old) = (source[channel].floats(simd), target[channel].floats(simd));
            let new_part = self.scale(new, source_factor, channel, source, target);
            let old_part = self.scale(old, target_factor, channel, source, target);
            *result = Row::from_floats(match op {
                BlendOp::Add => new_part + old_part,
                BlendOp::Subtract => new_part - old_part,
                BlendOp::ReverseSubtract => old_part - new_part,
                BlendOp::Min => new.min_precise(old),
                BlendOp::Max => new.max_precise(old),
            });
        }
        blended
    }

    #[inline(always)]
    fn scale<S: Simd>(
        &self,
        value: f32x16<S>,
        factor: BlendFactor,
        channel: usize,
        source: &[Row; 4],
        target: &[Row; 4],
    ) -> f32x16<S> {
        use BlendFactor::*;
        let simd = value.simd;
        let weight = match factor {
            // A NaN or an infinity must show even so (Direct3D 11.3, section 17.5).
            Zero => return value * 0.0,
            One => return value,
            SourceAlphaSaturate if channel == 3 => return value,
            SourceAlphaSaturate => source[3].floats(simd).min_precise(-target[3].floats(simd) + 1.0),
            Source | OneMinusSource => source[channel].floats(simd),
            SourceAlpha | OneMinusSourceAlpha => source[3].floats(simd),
            Target | OneMinusTarget => target[channel].floats(simd),
            TargetAlpha | OneMinusTargetAlpha => target[3].floats(simd),
            Constant | OneMinusConstant => f32x16::splat(simd, self.constant[channel]),
        };
        match factor {
            OneMinusSource | OneMinusSourceAlpha | OneMinusTarget | OneMinusTargetAlpha | OneMinusConstant => {
                value * (-weight + 1.0)
            }
            _ => value * weight,
        }
    }
}

/// Writes `bits` of each lane that is covered. A closure would be compiled without the processor's vector extensions.
#[inline(always)]
fn store<S: Simd>(coverage: u32x4<S>, bits: u32, new: [u32; 4], stored: &mut [u32; 4]) {
    let bits = (!coverage.simd_eq(0)).to_vector().bitcast::<u32x4<S>>() & bits;
    let (new, old) = (u32x4::load_array(coverage.simd, new), u32x4::load_array(coverage.simd, *stored));
    *stored = ((new & bits) | (old & !bits)).to_array();
}

#[inline(always)]
fn flush_rows<S: Simd>(simd: S, rows: &mut [Row; 4]) {
    for row in rows {
        *row = Row::from_floats(flush(row.floats(simd)));
    }
}

fn widen(colour: &mut [Row; 4], from: ComponentType) {
    for word in colour.iter_mut().flat_map(|row| &mut row.0) {
        *word = match from {
            ComponentType::Float16 => half::f16::from_bits(*word as u16).to_f32().to_bits(),
            ComponentType::Int16 => *word as i16 as u32,
            _ => *word,
        };
    }
}
