//! Vulkan's rules for the layout of a block, from the chapter "Offset and Stride Assignment" of its specification.

use super::{MemoryType, MemoryTypeId, MemoryTypes, StoredVector, StructMember};
use crate::CompactSort;

/// What a block's offsets and strides must be multiples of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayoutRule {
    /// Uniform buffers: as `Std430`, but arrays, matrices and structs are aligned to 16 bytes.
    Std140,
    /// Storage buffers: a vector is aligned to the size of two or four lanes.
    Std430,
    /// Everything is aligned as its lanes are.
    Scalar,
}

/// What a rule makes of one type.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub alignment: u32,
    /// The bytes that no later member may use. It is 0 for a type without numbers.
    pub size: u32,
    /// Whether every offset and stride within the type obeys the rule.
    pub is_legal: bool,
}

impl LayoutRule {
    pub fn vector_alignment(self, lane_size: u32, lanes: u32) -> u32 {
        if self == Self::Scalar { lane_size } else { lane_size * lanes.next_power_of_two() }
    }

    /// The alignment of an array, matrix or struct, from the largest of its parts'.
    pub fn aggregate_alignment(self, of_parts: u32) -> u32 {
        if self == Self::Std140 { of_parts.max(16) } else { of_parts }
    }

    /// The footprint of each type. `is_relaxed` allows a vector wherever it does not straddle 16 bytes, as Vulkan 1.1
    /// does.
    pub fn footprints(self, types: &MemoryTypes, is_relaxed: bool) -> Vec<Footprint> {
        let mut footprints: Vec<Footprint> = Vec::with_capacity(types.all().len());
        for ty in types.all() {
            let of = |id: MemoryTypeId| footprints[id.0 as usize];
            footprints.push(match *ty {
                MemoryType::Vector(vector) => self.of_vector(vector),
                MemoryType::Matrix { vector, count, stride, .. } => {
                    // Unlike an array, a matrix owns its last stride whole under every rule.
                    let footprint = self.of_array(self.of_vector(vector), count.into(), stride);
                    Footprint { size: footprint.size.max(stride.saturating_mul(count.into())), ..footprint }
                }
                MemoryType::Array { element, length, stride } => {
                    self.of_array(of(element), length.unwrap_or(1), stride)
                }
                MemoryType::Struct { ref members, .. } => {
                    self.of_struct(types, members.iter(), &footprints, is_relaxed)
                }
                MemoryType::Empty => Footprint { alignment: 1, size: 0, is_legal: true },
            });
        }
        footprints
    }

    fn of_vector(self, vector: StoredVector) -> Footprint {
        let (size, lanes) = (vector.lane_size(), vector.lanes.into());
        Footprint { alignment: self.vector_alignment(size, lanes), size: size * lanes, is_legal: true }
    }

    fn of_array(self, element: Footprint, length: u32, stride: u32) -> Footprint {
        if element.size == 0 {
            return element;
        }
        let alignment = self.aggregate_alignment(element.alignment);
        let is_legal = element.is_legal && stride.is_multiple_of(alignment) && stride >= element.size;
        let end = stride.saturating_mul(length.saturating_sub(1)).saturating_add(element.size);
        Footprint { alignment, size: end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX), is_legal }
    }

    /// The footprint of a struct of these members. `footprints` has those of their types.
    pub fn of_struct<'a>(
        self,
        types: &MemoryTypes,
        members: impl Iterator<Item = &'a StructMember>,
        footprints: &[Footprint],
        is_relaxed: bool,
    ) -> Footprint {
        let mut members: Vec<_> = members.map(|it| (it, footprints[it.ty.0 as usize])).collect();
        members.retain(|(_, footprint)| footprint.size > 0);
        members.compact_sort_by_key(|(member, _)| member.offset);
        let alignment = self.aggregate_alignment(members.iter().map(|it| it.1.alignment).max().unwrap_or(1));
        let (mut end, mut is_legal) = (0, true);
        for (&StructMember { offset, ty, .. }, footprint) in members {
            // Only in a struct that starts on 16 bytes does an offset tell whether a vector straddles them.
            let is_excused = matches!(types[ty], MemoryType::Vector(vector) if offset.is_multiple_of(vector.lane_size()))
                && is_relaxed
                && alignment >= 16
                && (offset % 16 + footprint.size <= 16 || offset.is_multiple_of(16));
            is_legal &=
                footprint.is_legal && offset >= end && (offset.is_multiple_of(footprint.alignment) || is_excused);
            end = offset.saturating_add(footprint.size);
        }
        Footprint { alignment, size: end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX), is_legal }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ComponentType::Float;

    /// Whether vectors of these lanes at these offsets obey std140, relaxed std430, strict std430 and the scalar rule,
    /// as the elements of an array.
    fn verdicts(members: &[(u8, u32)], stride: u32) -> [bool; 4] {
        let mut types = MemoryTypes::default();
        let member = |&(lanes, offset): &(u8, u32)| {
            let ty = types.add(MemoryType::Vector(StoredVector { component: Float, lanes }));
            StructMember { name: String::new(), offset, ty }
        };
        let members = members.iter().map(member).collect();
        let element = types.add(MemoryType::Struct { name: String::new(), members });
        types.add(MemoryType::Array { element, length: Some(2), stride });
        [
            (LayoutRule::Std140, true),
            (LayoutRule::Std430, true),
            (LayoutRule::Std430, false),
            (LayoutRule::Scalar, false),
        ]
        .map(|(rule, is_relaxed)| rule.footprints(&types, is_relaxed).last().unwrap().is_legal)
    }

    #[test]
    fn a_matrix_owns_its_last_stride() {
        let mut types = MemoryTypes::default();
        let vector = StoredVector { component: Float, lanes: 2 };
        types.add(MemoryType::Matrix { vector, count: 3, stride: 16, is_by_columns: false });
        assert_eq!(LayoutRule::Scalar.footprints(&types, false).last().unwrap().size, 48);
    }

    #[test]
    fn each_rule_allows_more_than_the_one_before() {
        assert_eq!(verdicts(&[(3, 0), (1, 12)], 16), [true; 4]);
        assert_eq!(verdicts(&[(1, 0), (3, 4)], 16), [true, true, false, true]);
        assert_eq!(verdicts(&[(2, 0)], 8), [false, true, true, true]);
        assert_eq!(verdicts(&[(3, 0), (3, 12)], 24), [false, false, false, true]);
        assert_eq!(verdicts(&[(1, 0), (2, 4), (2, 16)], 24), [false, false, false, true]);
        assert_eq!(verdicts(&[(2, 0), (1, 4)], 16), [false; 4]);
    }
}
