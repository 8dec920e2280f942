//! A use of a value.

use crate::InstId;
use std::fmt;

/// One to four lanes of one instruction's value, in any order, or [`Operand::NONE`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operand(u32);

// Bits 0 to 7 hold the swizzle, with unused lanes zero; 8 and 9 the lane count less one; the rest the instruction.
const INST_SHIFT: u32 = 10;
const IDENTITY: u32 = 0b11_10_01_00;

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
    pub fn source_mask(self) -> u8 {
        self.source_lanes().fold(0, |mask, lane| mask | 1 << lane)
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
        self.swizzle((0..4).filter(|lane| mask >> lane & 1 != 0))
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
    pub fn over(self, value: Operand) -> Operand {
        let swizzle =
            (0..4).fold(0, |bits, lane| bits | (value.source_lane(self.source_lane(lane)) as u32) << (2 * lane));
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
