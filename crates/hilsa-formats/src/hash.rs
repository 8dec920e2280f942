//! MD5, and the container's hash, which has its rounds and a final block of Microsoft's own.

const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501, 0x698098d8,
    0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340,
    0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87,
    0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c,
    0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039,
    0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92,
    0xffeff47d, 0x85845dd1, 0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
    0xeb86d391,
];
const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

fn mix(state: &mut [u32; 4], block: &[u8; 64]) {
    let words = block.as_chunks::<4>().0;
    let [mut a, mut b, mut c, mut d] = *state;
    let mut round = |round: usize, combine: fn(u32, u32, u32) -> u32, first: usize, stride: usize| {
        for step in 0..16 {
            let word = u32::from_le_bytes(words[(first + step * stride) % 16]);
            let sum = a.wrapping_add(combine(b, c, d)).wrapping_add(SINES[round * 16 + step]).wrapping_add(word);
            (a, b, c, d) = (d, b.wrapping_add(sum.rotate_left(ROTATIONS[round][step % 4])), b, c);
        }
    };
    round(0, |b, c, d| (b & c) | (!b & d), 0, 1);
    round(1, |b, c, d| (d & b) | (!d & c), 1, 5);
    round(2, |b, c, d| b ^ c ^ d, 5, 3);
    round(3, |b, c, d| c ^ (b | !d), 0, 7);
    for (total, part) in state.iter_mut().zip([a, b, c, d]) {
        *total = total.wrapping_add(part);
    }
}

/// The state after the whole blocks of `data`, and the bytes that are left.
fn absorb(data: &[u8]) -> ([u32; 4], &[u8]) {
    let mut state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
    let (blocks, tail) = data.as_chunks::<64>();
    blocks.iter().for_each(|block| mix(&mut state, block));
    (state, tail)
}

fn digest(state: [u32; 4]) -> [u8; 16] {
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}

/// What the `HASH` chunk holds of a DXIL program.
pub fn md5(data: &[u8]) -> [u8; 16] {
    let (mut state, tail) = absorb(data);
    let mut last = [tail, &[0x80]].concat();
    last.resize((last.len() + 8).next_multiple_of(64) - 8, 0);
    last.extend((8 * data.len() as u64).to_le_bytes());
    last.as_chunks().0.iter().for_each(|block| mix(&mut state, block));
    digest(state)
}

/// With `debug`, the variant that only the debug layer accepts.
pub(crate) fn hash(data: &[u8], debug: bool) -> [u8; 16] {
    let (mut state, tail) = absorb(data);
    // The length in bits opens the last block, so a short tail follows it and a long one gets a block of its own.
    let fits = tail.len() < 56;
    let start = if fits { 4 } else { 0 };
    let mut last = [0; 64];
    last[start..start + tail.len()].copy_from_slice(tail);
    last[start + tail.len()] = 0x80;
    if !fits {
        mix(&mut state, &last);
        last = [0; 64];
    }
    let length = data.len() as u32;
    let (opening, closing) =
        if debug { (length << 4 | 15, length << 2 | 1 << 28) } else { (length << 3, length << 1 | 1) };
    last[..4].copy_from_slice(&opening.to_le_bytes());
    last[60..].copy_from_slice(&closing.to_le_bytes());
    mix(&mut state, &last);
    digest(state)
}

#[test]
fn md5_gives_the_digests_of_its_specification() {
    assert_eq!(u128::from_be_bytes(md5(b"abc")), 0x900150983cd24fb0d6963f7d28e17f72);
    assert_eq!(u128::from_be_bytes(md5("1234567890".repeat(8).as_bytes())), 0x57edf4a22be3c955ac49da2e2107b67a);
}
