//! Direct3D's standard sample patterns.

use hilsa_ir::eval::STANDARD_SAMPLE_POSITIONS;

/// Where a sample lies, in pixels from the pixel's centre. Zero for a sample or a count that there is no pattern for.
pub fn sample_position(count: u32, sample: u32) -> [f32; 2] {
    if !count.is_power_of_two() || count > 16 || sample >= count {
        return [0.0; 2];
    }
    STANDARD_SAMPLE_POSITIONS[(count - 1 + sample) as usize].map(|sixteenths| f32::from(sixteenths) / 16.0)
}
