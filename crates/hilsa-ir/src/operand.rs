//! A use of a value.

use crate::InstId;
use std::fmt;

/// One to four lanes of one instruction's value, in any order, or [`Operand::NONE`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operand(u32);

// Bits 0 to 7 hold the swizzle, with unused lanes zero; 8 and 9 the lane count less one; the rest the instruction.
const INST_SHIFT: u32 = 10;
const IDENTITY: u32 = 0b11_10_01_00;

/// The bits that are set in a mask of four lanes, from the lowest.
#[inline]
pub fn lanes_of(mask: u8) -> impl Iterator<Item = usize> + Clone {
    let mut rest = mask & 15;
    std::iter::from_fn(move || {
        let lane = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
        Some(lane)
    })
}

/// For each mask, its lanes of instruction 0.
const MASKED: [Operand; 16] = {
    let (mut table, mut mask) = ([Operand::NONE; 16], 2u32);
    while mask < 16 {
        let last = Operand::pack(InstId(0), 1, mask.ilog2());
        let before = mask as usize - (1 << mask.ilog2());
        table[mask as usize] = if before == 0 { last } else { table[before].followed_by(last) };
        mask += 1;
    }
    table
};

/// By lane count and swizzle.
static SOURCE_MASKS: [u8; 1 << INST_SHIFT] = {
    let (mut table, mut bits) = ([0; 1 << INST_SHIFT], 0);
    while bits < table.len() {
        table[bits] = Operand(bits as u32).source_mask_of(15);
        bits += 1;
    }
    table
};

impl Operand {
    /// An optional operand that is left out.
    pub const NONE: Operand = Operand(0);
    /// How many instructions an operand can tell apart.
    pub const MAX_INSTS: usize = 1 << (32 - INST_SHIFT);

    /// The first `lanes` lanes of `inst`, in order.
    pub const fn whole(inst: InstId, lanes: usize) -> Operand {
        debug_assert!(lanes >= 1 && lanes <= 4);
        Self::pack(inst, lanes, IDENTITY & ((1 << (2 * lanes)) - 1))
    }

    /// The first `count` of four one-lane operands, if all four are of one instruction.
    #[inline]
    pub fn joined([x, y, z, w]: [Operand; 4], count: usize) -> Option<Operand> {
        let swizzle = (x.0 & 3) | (y.0 & 3) << 2 | (z.0 & 3) << 4 | (w.0 & 3) << 6;
        let is_one = ((x.0 ^ y.0) | (x.0 ^ z.0) | (x.0 ^ w.0)) >> INST_SHIFT == 0;
        is_one.then(|| Self::pack(x.inst(), 4, swizzle).truncate(count))
    }

    /// One operand for each of the given lanes. A lane past the last gives some lane of the same instruction.
    #[inline]
    pub fn scalars(self, lanes: [u8; 4]) -> [Operand; 4] {
        let scalar = |place: usize| Self::pack(self.inst(), 1, self.source_lane(usize::from(lanes[place] & 3)) as u32);
        [scalar(0), scalar(1), scalar(2), scalar(3)]
    }

    /// The given lanes of `inst`.
    pub fn from_lanes(inst: InstId, lanes: impl IntoIterator<Item = usize>) -> Operand {
        let (mut count, mut swizzle) = (0, 0);
        for lane in lanes {
            swizzle |= (lane as u32) << (2 * count);
            count += 1;
        }
        debug_assert!((1..=4).contains(&count));
        Self::pack(inst, count, swizzle)
    }

    const fn pack(inst: InstId, lanes: usize, swizzle: u32) -> Operand {
        Operand(inst.0 << INST_SHIFT | (lanes as u32 - 1) << 8 | swizzle)
    }

    pub const fn is_none(self) -> bool {
        self.0 >> INST_SHIFT == 0
    }

    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    pub const fn get(self) -> Option<Operand> {
        if self.is_none() { None } else { Some(self) }
    }

    pub const fn inst(self) -> InstId {
        InstId(self.0 >> INST_SHIFT)
    }

    pub const fn lanes(self) -> usize {
        (self.0 >> 8 & 3) as usize + 1
    }

    /// The lane of the instruction's value that stands at `lane` here.
    pub const fn source_lane(self, lane: usize) -> usize {
        (self.0 >> (2 * lane) & 3) as usize
    }

    pub fn source_lanes(self) -> impl Iterator<Item = usize> + Clone {
        (0..self.lanes()).map(move |lane| self.source_lane(lane))
    }

    /// One bit for each lane of the instruction's value that is read.
    #[inline]
    pub fn source_mask(self) -> u8 {
        SOURCE_MASKS[self.0 as usize % SOURCE_MASKS.len()]
    }

    /// [`Operand::source_mask`] of only the lanes in `mask`.
    #[inline]
    pub const fn source_mask_of(self, mask: u8) -> u8 {
        let mask = mask & ((1 << self.lanes()) - 1);
        (mask & 1) << self.source_lane(0)
            | (mask >> 1 & 1) << self.source_lane(1)
            | (mask >> 2 & 1) << self.source_lane(2)
            | (mask >> 3) << self.source_lane(3)
    }

    /// Whether the lanes are the first ones of the value, in order.
    pub const fn is_in_order(self) -> bool {
        self.0 == Self::whole(self.inst(), self.lanes()).0
    }

    pub const fn lane(self, lane: usize) -> Operand {
        debug_assert!(lane < self.lanes());
        Self::pack(self.inst(), 1, self.source_lane(lane) as u32)
    }

    /// Picks lanes of this operand: `swizzle([2, 0])` is `.zx`.
    pub fn swizzle(self, lanes: impl IntoIterator<Item = usize>) -> Operand {
        Self::from_lanes(self.inst(), lanes.into_iter().map(|lane| self.source_lane(lane)))
    }

    /// The lanes whose bits are set in `mask`, in order.
    pub fn masked(self, mask: u8) -> Operand {
        debug_assert!(mask & 15 != 0);
        MASKED[usize::from(mask & 15)].over(self)
    }

    /// These lanes and then those of `next`, which must be of the same instruction.
    pub const fn followed_by(self, next: Operand) -> Operand {
        Self::pack(self.inst(), self.lanes() + next.lanes(), (self.0 | next.0 << (2 * self.lanes())) & 0xff)
    }

    /// The first `lanes` lanes.
    pub const fn truncate(self, lanes: usize) -> Operand {
        Self::pack(self.inst(), lanes, self.0 & ((1 << (2 * lanes)) - 1))
    }

    /// The first lane, `lanes` times.
    pub const fn splat(self, lanes: usize) -> Operand {
        Self::pack(self.inst(), lanes, ((self.0 & 3) * 0b01_01_01_01) & ((1 << (2 * lanes)) - 1))
    }

    /// This operand's swizzle, applied to `value` in place of its own instruction.
    #[inline]
    pub fn over(self, value: Operand) -> Operand {
        let pick = |lane: usize| (value.source_lane(self.source_lane(lane)) as u32) << (2 * lane);
        let swizzle = pick(0) | pick(1) | pick(2) | pick(3);
        Self::pack(value.inst(), self.lanes(), swizzle & ((1 << (2 * self.lanes())) - 1))
    }

    /// The whole operand as a number, for hashing.
    pub const fn to_bits(self) -> u32 {
        self.0
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_none() {
            return f.write_str("_");
        }
        write!(f, "%{}.", self.inst().0)?;
        self.source_lanes().try_for_each(|lane| f.write_str(["x", "y", "z", "w"][lane]))
    }
}

#[test]
fn masks_agree_with_picking_lane_by_lane() {
    for swizzle in 0..256 {
        let operand = Operand::pack(InstId(7), 4, swizzle);
        for mask in 1..16 {
            let picked = operand.swizzle((0..4).filter(|lane| mask >> lane & 1 != 0));
            assert_eq!(operand.masked(mask), picked);
            assert_eq!(operand.swizzle(lanes_of(mask)), picked);
            assert_eq!(operand.source_mask_of(mask), picked.source_lanes().fold(0, |all, lane| all | 1 << lane));
            assert_eq!(operand.source_mask_of(mask), picked.source_mask());
            assert_eq!(Operand::joined(picked.scalars([0, 1, 2, 3]), picked.lanes()), Some(picked));
        }
    }
}
