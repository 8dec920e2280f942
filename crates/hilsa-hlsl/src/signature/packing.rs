//! Giving signature elements their registers and lanes, as FXC does.

use super::{Group, Side, Signatures};
use crate::source::Result;
use hilsa_ir::{Element, Interpolation, InterpolationPoint, Stage, SystemValue};

/// What may share a register. Plain values stand before interpreted ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Interpreted,
    /// Made by the rasteriser, and so in no register that an earlier stage writes.
    Generated,
    Distance,
}

impl Kind {
    fn of(element: &Element) -> Kind {
        use SystemValue::*;
        match element.system_value {
            ClipDistance | CullDistance => Kind::Distance,
            IsFrontFace | SampleIndex => Kind::Generated,
            None | TessFactor | InsideTessFactor => Kind::Plain,
            _ => Kind::Interpreted,
        }
    }
}

#[derive(Clone, Copy)]
struct Row {
    lanes: u8,
    last: Kind,
    interpolation: (Interpolation, InterpolationPoint),
}

impl Row {
    fn takes(&self, new: &Row) -> bool {
        let may_follow = self.last == new.last || (self.last, new.last) == (Kind::Plain, Kind::Interpreted);
        self.lanes + new.lanes <= 4 && self.interpolation == new.interpolation && may_follow
    }
}

/// The emptiest register that will do, or else a new one.
fn find_room(rows: &[Row], new: &Row) -> usize {
    (0..rows.len()).filter(|&row| rows[row].takes(new)).min_by_key(|&row| rows[row].lanes).unwrap_or(rows.len())
}

impl Signatures<'_> {
    /// Sorts a signature by register, and gives each element's new number.
    pub(super) fn pack(&mut self, side: Side, groups: &[Group]) -> Result<Vec<u32>> {
        let (stage, is_legacy) = (self.profile.stage, self.profile.is_legacy());
        let shares = !is_legacy && (stage, side) != (Stage::Vertex, Side::Input);
        let mut elements = std::mem::take(self.elements(side));
        let mut streams: [Vec<Row>; 4] = Default::default();
        for group in groups.iter().filter(|group| group.side == side) {
            let members = &mut elements[group.first..][..group.rows];
            let first = &members[0];
            if (stage, side) == (Stage::Pixel, Side::Output) {
                members.iter_mut().for_each(|element| {
                    element.register =
                        Some(element.semantic_index).filter(|_| element.system_value == SystemValue::Target)
                });
                continue;
            }
            if (stage, side, first.system_value) == (Stage::Geometry, Side::Input, SystemValue::PrimitiveId) {
                continue;
            }
            let interpolation =
                if side == Side::Patch { Default::default() } else { (first.interpolation, first.interpolation_point) };
            let lanes = members.iter().map(|element| element.lanes).max().unwrap_or(1);
            let new = Row { lanes, last: Kind::of(first), interpolation };
            let rows = &mut streams[usize::from(first.stream)];
            let is_factor = matches!(first.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
            let register = if shares && !group.is_array && !is_factor { find_room(rows, &new) } else { rows.len() };
            let first_lane = rows.get(register).map_or(0, |row| row.lanes);
            rows.resize(rows.len().max(register + group.rows), Row { lanes: 0, ..new });
            for (register, element) in (register..).zip(members) {
                (element.register, element.first_lane) = (Some(register as u32), first_lane);
                rows[register] = Row { lanes: first_lane + lanes, ..new };
            }
            if rows.len() > 32 {
                return Err(self.messages.error(group.at, 4571, "there are more inputs or outputs than registers"));
            }
        }
        let mut numbered: Vec<(usize, Element)> = elements.into_iter().enumerate().collect();
        numbered.sort_by_key(|(_, element)| (element.stream, element.register.unwrap_or(u32::MAX), element.first_lane));
        let mut renumbered = vec![0; numbered.len()];
        numbered.iter().enumerate().for_each(|(new, &(old, _))| renumbered[old] = new as u32);
        *self.elements(side) = numbered.into_iter().map(|(_, element)| element).collect();
        Ok(renumbered)
    }
}
