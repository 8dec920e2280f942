//! Direct3D's standard sample patterns.

/// In sixteenths of a pixel from its centre. The pattern for `n` samples starts at entry `n - 1`.
#[rustfmt::skip]
const PATTERNS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// Where a sample lies, in pixels from the pixel's centre. Zero for a sample or a count that there is no pattern for.
pub fn sample_position(count: u32, sample: u32) -> [f32; 2] {
    if !count.is_power_of_two() || count > 16 || sample >= count {
        return [0.0; 2];
    }
    PATTERNS[(count - 1 + sample) as usize].map(|sixteenths| f32::from(sixteenths) / 16.0)
}
