//! Giving signature elements their registers and lanes as DXC does by default: each takes the first place that the
//! constraints of DXIL allow, so that adding an element moves none before it.

use super::{ElementGroup, SignatureKind};
use hilsa_ir::{Element, Interpolation, InterpolationPoint, Stage, SystemValue};

/// Within a register, an element stands to the right of those of a lower rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Plain,
    Interpreted,
    Generated,
}

/// What all elements of one register have in common.
#[derive(Clone, Copy, PartialEq)]
struct Format {
    interpolation: (Interpolation, InterpolationPoint),
    bits: u32,
    is_distance: bool,
}

#[derive(Clone, Copy, Default)]
struct Register {
    format: Option<Format>,
    lanes: [Option<Rank>; 4],
    /// An array goes on in the register before this, and in the one after it.
    is_indexed: [bool; 2],
    /// No array may reach further than `is_indexed` says already.
    is_closed: bool,
}

/// One element, or an array of them, that needs a place.
struct Request {
    format: Format,
    rank: Rank,
    rows: usize,
    lanes: usize,
    is_factor: bool,
}

impl Request {
    fn of(first: &Element, rows: usize, stage: Stage, side: SignatureKind) -> Self {
        use SystemValue::*;
        let rank = match first.system_value {
            None => Rank::Plain,
            IsFrontFace => Rank::Generated,
            PrimitiveId if stage != Stage::Mesh => Rank::Generated,
            _ => Rank::Interpreted,
        };
        let is_interpolated = side != SignatureKind::Patch;
        let format = Format {
            interpolation: if is_interpolated {
                (first.interpolation, first.interpolation_point)
            } else {
                Default::default()
            },
            bits: first.ty().scalar().bits(),
            is_distance: matches!(first.system_value, ClipDistance | CullDistance),
        };
        let is_factor = matches!(first.system_value, TessFactor | InsideTessFactor);
        Self { format, rank, rows, lanes: first.lanes.into(), is_factor }
    }

    fn reach(&self, row: usize) -> [bool; 2] {
        [row > 0, row + 1 < self.rows]
    }

    fn fits(&self, register: &Register, row: usize, first_lane: usize) -> bool {
        let is_within = |inner: [bool; 2], outer: [bool; 2]| (0..2).all(|way| outer[way] || !inner[way]);
        let (before, rest) = register.lanes.split_at(first_lane);
        let (own, after) = rest.split_at(self.lanes);
        register.format.is_none_or(|format| format == self.format)
            && (!register.is_closed || is_within(self.reach(row), register.is_indexed))
            && (self.rank == Rank::Plain || self.format.is_distance || is_within(register.is_indexed, self.reach(row)))
            && own.iter().all(Option::is_none)
            && before.iter().flatten().all(|&rank| rank <= self.rank)
            && after.iter().flatten().all(|&rank| rank >= self.rank)
    }

    /// Takes the first place that fits, from register `start` on.
    fn place(&self, registers: &mut Vec<Register>, start: usize) -> (usize, usize) {
        let (end, empty) = (registers.len(), Register::default());
        // An array of factors keeps to the last lane, which leaves most room beside it.
        let lanes = if self.is_factor && self.rows > 1 { 3 } else { 0 }..=4 - self.lanes;
        let mut places = (start..=end).flat_map(|first| lanes.clone().map(move |lane| (first, lane)));
        let fits = |&(first, lane): &(usize, usize)| {
            (0..self.rows).all(|row| self.fits(registers.get(first + row).unwrap_or(&empty), row, lane))
        };
        let (first, lane) = places.find(fits).unwrap_or((end, 0));
        registers.resize(end.max(first + self.rows), empty);
        for (row, register) in registers[first..][..self.rows].iter_mut().enumerate() {
            register.format = Some(self.format);
            register.lanes[lane..][..self.lanes].fill(Some(self.rank));
            register.is_indexed = [0, 1].map(|way| register.is_indexed[way] || self.reach(row)[way]);
            register.is_closed |= self.rank != Rank::Plain && !self.format.is_distance;
        }
        (first, lane)
    }
}

/// Places the elements of one signature.
pub(super) fn pack<'a>(
    elements: &mut [Element],
    groups: impl Iterator<Item = &'a ElementGroup>,
    stage: Stage,
    side: SignatureKind,
) {
    use SystemValue::*;
    let mut streams: [Vec<Register>; 4] = Default::default();
    for group in groups {
        let members = &mut elements[group.first..][..group.rows];
        let registers = &mut streams[usize::from(members[0].stream)];
        let request = Request::of(&members[0], group.rows, stage, side);
        let (first, lane) = match (members[0].system_value, stage, side) {
            (Target, ..) => (members[0].semantic_index as usize, 0),
            (_, Stage::Pixel, SignatureKind::Output) | (PrimitiveId, Stage::Geometry, SignatureKind::Input) => continue,
            (SampleIndex | Barycentrics | CullPrimitive, ..) => continue,
            (_, Stage::Vertex, SignatureKind::Input) => request.place(registers, registers.len()),
            _ => request.place(registers, 0),
        };
        for (register, element) in (first as u32..).zip(members) {
            (element.register, element.first_lane) = (Some(register), lane as u8);
        }
    }
}
