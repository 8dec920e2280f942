//! Giving signature elements their registers and lanes as DXC does by default: each takes the first place that the
//! constraints of DXIL allow, so that adding an element moves none before it.

use super::{ElementGroup, SignatureKind};
use hilsa_ir::{CompactSort, Element, Interpolation, InterpolationPoint, Stage, SystemValue};
use std::cmp::Reverse;
use std::ops::Range;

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
    /// Clip and cull distances keep to registers of their own, except where they are packed tightly.
    is_apart: bool,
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
    is_distance: bool,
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
        let is_distance = matches!(first.system_value, ClipDistance | CullDistance);
        let is_interpolated = side != SignatureKind::Patch;
        let format = Format {
            interpolation: if is_interpolated {
                (first.interpolation, first.interpolation_point)
            } else {
                Default::default()
            },
            bits: first.ty().scalar().bits(),
            is_apart: is_distance,
        };
        let is_factor = matches!(first.system_value, TessFactor | InsideTessFactor);
        Self { format, rank, rows, lanes: first.lanes.into(), is_factor, is_distance }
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
            && (self.rank == Rank::Plain || self.is_distance || is_within(register.is_indexed, self.reach(row)))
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
            register.is_closed |= self.rank != Rank::Plain && !self.is_distance;
        }
        (first, lane)
    }
}

/// The order in which `-pack-optimized` places elements: those that are hardest to fit come first.
fn difficulty(request: &Request) -> impl Ord + use<> {
    let kind = match request.rank {
        _ if request.is_distance => 4,
        Rank::Generated => 5,
        _ if request.lanes == 4 => 0,
        _ if request.is_factor && request.rows > 1 => 1,
        rank => 2 + rank as u8,
    };
    let (interpolation, point) = request.format.interpolation;
    let mode =
        (interpolation != Interpolation::Flat, point == InterpolationPoint::Sample, interpolation as u8, point as u8);
    (kind, mode, Reverse(request.rows), Reverse(request.lanes))
}

/// Makes the rows of each array neighbours: an array of structs is an array for each field. Gives the new place of
/// each element, and those of each array.
fn gather_arrays<'a>(
    elements: &mut Vec<Element>,
    groups: impl Iterator<Item = &'a ElementGroup>,
) -> (Vec<u32>, Vec<Range<usize>>) {
    let mut groups: Vec<_> = groups.collect();
    groups.compact_sort_by_key(|group| group.field);
    let (mut places, mut arrays, mut gathered) = (vec![0; elements.len()], Vec::new(), Vec::new());
    for array in groups.chunk_by(|a, b| a.field == b.field) {
        let start = gathered.len();
        for old in array.iter().flat_map(|group| group.first..group.first + group.rows) {
            places[old] = gathered.len() as u32;
            gathered.push(elements[old].clone());
            gathered[places[old] as usize].row = (places[old] as usize - start).min(u8::MAX.into()) as u8;
        }
        arrays.push(start..gathered.len());
    }
    *elements = gathered;
    (places, arrays)
}

/// Places the elements of one signature, and gives the new number of each.
pub(super) fn pack<'a>(
    elements: &mut Vec<Element>,
    groups: impl Iterator<Item = &'a ElementGroup>,
    (stage, side): (Stage, SignatureKind),
    is_tight: bool,
) -> Vec<u32> {
    let (places, mut arrays) = gather_arrays(elements, groups);
    if is_tight && (stage, side) != (Stage::Vertex, SignatureKind::Input) {
        arrays.compact_sort_by_key(|array| difficulty(&Request::of(&elements[array.start], array.len(), stage, side)));
        place_all(elements, &arrays, (stage, side), true);
        let distances = elements.iter().filter(|it| Request::of(it, 1, stage, side).is_distance);
        if distances.map(|it| it.register).collect::<std::collections::BTreeSet<_>>().len() <= 2 {
            return places;
        }
    }
    place_all(elements, &arrays, (stage, side), false);
    places
}

fn place_all(
    elements: &mut [Element],
    arrays: &[Range<usize>],
    (stage, side): (Stage, SignatureKind),
    mixes_distances: bool,
) {
    use SystemValue::*;
    let mut streams: [Vec<Register>; 4] = Default::default();
    for array in arrays {
        let members = &mut elements[array.clone()];
        let registers = &mut streams[usize::from(members[0].stream)];
        let mut request = Request::of(&members[0], members.len(), stage, side);
        request.format.is_apart &= !mixes_distances;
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
