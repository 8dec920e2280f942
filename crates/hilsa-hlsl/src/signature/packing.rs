//! Giving signature elements their registers and lanes, as FXC does.

use super::{ElementGroup, SignatureKind, Signatures};
use crate::diagnostics::{Error, Result};
use hilsa_ir::{CompactSort, Element, Interpolation, InterpolationPoint, Stage, SystemValue};

/// What decides which elements may share a register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PackingClass {
    Plain,
    Interpreted,
    /// Made by the rasteriser, unless a geometry shader writes it.
    Generated,
    Distance,
}

impl PackingClass {
    fn of(element: &Element, side: SignatureKind) -> PackingClass {
        use SystemValue::*;
        match element.system_value {
            ClipDistance | CullDistance => PackingClass::Distance,
            IsFrontFace | SampleIndex => PackingClass::Generated,
            PrimitiveId if side == SignatureKind::Output => PackingClass::Generated,
            None if element.semantic.eq_ignore_ascii_case("SV_InstanceID") => PackingClass::Interpreted,
            None | TessFactor | InsideTessFactor => PackingClass::Plain,
            _ => PackingClass::Interpreted,
        }
    }
}

#[derive(Clone, Copy)]
struct Row {
    lanes: u8,
    last: PackingClass,
    has_factor: bool,
    interpolation: (Interpolation, InterpolationPoint),
}

impl Row {
    fn takes(&self, new: &Row) -> bool {
        let may_follow =
            self.last == new.last || new.last == PackingClass::Interpreted && self.last != PackingClass::Distance;
        self.lanes + new.lanes <= 4
            && self.interpolation == new.interpolation
            && may_follow
            && !(self.has_factor && new.has_factor)
    }
}

/// The emptiest register that will do, or else a new one.
fn find_room(rows: &[Row], new: &Row) -> usize {
    (0..rows.len()).filter(|&row| rows[row].takes(new)).min_by_key(|&row| rows[row].lanes).unwrap_or(rows.len())
}

impl Signatures<'_> {
    /// Sorts a signature by register, and gives each element's new number.
    pub(super) fn pack(&mut self, side: SignatureKind, groups: &[ElementGroup]) -> Result<Vec<u32>> {
        let (stage, is_legacy) = (self.profile.stage, self.dialect.signatures.follows_direct3d9);
        let shares = !is_legacy && (stage, side) != (Stage::Vertex, SignatureKind::Input);
        let mut elements = std::mem::take(self.elements(side));
        let mut streams: [Vec<Row>; 4] = Default::default();
        let groups = groups.iter().filter(|group| group.side == side);
        if self.dialect.is_dxc {
            let numbers =
                super::dxc_packing::pack(&mut elements, groups, (stage, side), self.dialect.signatures.packs_tightly);
            *self.elements(side) = elements;
            return Ok(numbers);
        }
        for group in groups {
            let members = &mut elements[group.first..][..group.rows];
            let first = &members[0];
            if (stage, side) == (Stage::Pixel, SignatureKind::Output) {
                members.iter_mut().for_each(|element| {
                    element.register =
                        Some(element.semantic_index).filter(|_| element.system_value == SystemValue::Target)
                });
                continue;
            }
            if (stage, side, first.system_value) == (Stage::Geometry, SignatureKind::Input, SystemValue::PrimitiveId) {
                continue;
            }
            let interpolation = if side == SignatureKind::Patch {
                Default::default()
            } else {
                (first.interpolation, first.interpolation_point)
            };
            let lanes = members.iter().map(|element| element.lanes).max().unwrap_or(1);
            let has_factor = matches!(first.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
            let new = Row { lanes, last: PackingClass::of(first, side), has_factor, interpolation };
            let rows = &mut streams[usize::from(first.stream)];
            let register = if shares && !group.is_array { find_room(rows, &new) } else { rows.len() };
            let follows_generated = rows.iter().take(register + 1).any(|row| row.last == PackingClass::Generated);
            if stage == Stage::Pixel && !is_legacy && follows_generated && new.last != PackingClass::Generated {
                return Err(self.messages.error(group.at, Error::INPUT_AFTER_GENERATED_VALUE));
            }
            let first_lane = rows.get(register).map_or(0, |row| row.lanes);
            rows.resize(rows.len().max(register + group.rows), Row { lanes: 0, ..new });
            for (register, element) in (register..).zip(members) {
                (element.register, element.first_lane) = (Some(register as u32), first_lane);
                rows[register] =
                    Row { lanes: first_lane + lanes, has_factor: has_factor || rows[register].has_factor, ..new };
            }
            if rows.iter().filter(|row| row.last == PackingClass::Distance).count() > 2 {
                return Err(self.messages.error(group.at, Error::TOO_MANY_DISTANCES));
            }
            if rows.len() > 32 {
                return Err(self.messages.error(group.at, Error::TOO_MANY_SIGNATURE_ELEMENTS));
            }
        }
        let mut numbered: Vec<(usize, Element)> = elements.into_iter().enumerate().collect();
        numbered.compact_sort_by_key(|(_, element)| match (element.register, element.system_value) {
            (Some(register), _) => (element.stream, register, element.first_lane),
            (None, SystemValue::Coverage) => (0, u32::MAX, 0),
            (None, SystemValue::StencilRef) => (0, u32::MAX, 2),
            (None, _) => (0, u32::MAX, 1),
        });
        let mut renumbered = vec![0; numbered.len()];
        numbered.iter().enumerate().for_each(|(new, &(old, _))| renumbered[old] = new as u32);
        *self.elements(side) = numbered.into_iter().map(|(_, element)| element).collect();
        Ok(renumbered)
    }
}
