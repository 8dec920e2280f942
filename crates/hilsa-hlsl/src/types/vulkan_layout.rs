//! Where the parts of a value lie under the layouts that Vulkan's buffers may have. Few sources need these, so they are
//! worked out on demand.

use super::{Numeric, Packing, StructId, Type, Types};
use hilsa_ir::LayoutRule;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// The bytes that a value keeps for itself, and what its offset is a multiple of.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub size: u32,
    pub alignment: u32,
}

pub(super) struct StructLayout {
    pub offsets: Vec<u32>,
    extent: Extent,
}

#[derive(Default)]
pub(crate) struct VulkanTypes {
    /// What `[[vk::offset]]` says, by struct and field.
    pub stated_offsets: FxHashMap<(StructId, usize), u32>,
    /// Each `vk::BufferPointer`, with what it points to.
    pub pointers: Vec<(Type, Type)>,
    structs: RefCell<FxHashMap<(StructId, Packing), Rc<StructLayout>>>,
}

fn round_up(bytes: u32, multiple: u32) -> u32 {
    bytes.checked_next_multiple_of(multiple).unwrap_or(u32::MAX)
}

impl Packing {
    /// `None` for the packings that every [`Footprint`](super::Footprint) has.
    pub fn rule(self) -> Option<LayoutRule> {
        match self {
            Self::Rows | Self::Tight | Self::Registers => None,
            Self::Std140 | Self::Relaxed140 | Self::VulkanRows => Some(LayoutRule::Std140),
            Self::Std430 | Self::Relaxed430 => Some(LayoutRule::Std430),
            Self::Scalar => Some(LayoutRule::Scalar),
        }
    }

    /// The lanes of a value that lies as one vector does. Vulkan has no matrices of one row or column.
    fn lanes_of_vector(self, numeric: Numeric) -> Option<u32> {
        let (vectors, lanes) = numeric.stored();
        (vectors == 1 || lanes == 1 && self != Self::VulkanRows).then_some(vectors * lanes)
    }

    /// The distance between the vectors that a matrix is stored as.
    pub(super) fn vector_stride_by(self, rule: LayoutRule, numeric: Numeric) -> u32 {
        let (lanes, size) = (numeric.stored().1, numeric.base.bytes());
        match self.lanes_of_vector(numeric) {
            Some(_) => lanes * size,
            None => round_up(lanes * size, self.aggregate_alignment(rule, rule.vector_alignment(size, lanes))),
        }
    }

    fn aggregate_alignment(self, rule: LayoutRule, of_parts: u32) -> u32 {
        if self == Self::VulkanRows { 16 } else { rule.aggregate_alignment(of_parts) }
    }

    /// In Direct3D, what follows an array, a matrix or a struct may lie in its last row.
    fn padded(self, end: u32, alignment: u32) -> Extent {
        Extent { size: if self == Self::VulkanRows { end } else { round_up(end, alignment) }, alignment }
    }
}

impl Types {
    pub(super) fn extent(&self, ty: Type, packing: Packing, rule: LayoutRule) -> Extent {
        let repeated = |element: Extent, count: u32| {
            let alignment = packing.aggregate_alignment(rule, element.alignment);
            let before_last = round_up(element.size, alignment).saturating_mul(count.saturating_sub(1));
            packing.padded(before_last.saturating_add(element.size), alignment)
        };
        match ty {
            Type::Numeric(numeric) => {
                let size = numeric.base.bytes();
                let vector = |lanes| Extent { size: lanes * size, alignment: rule.vector_alignment(size, lanes) };
                let (vectors, lanes) = numeric.stored();
                packing.lanes_of_vector(numeric).map_or_else(|| repeated(vector(lanes), vectors), vector)
            }
            Type::Array(id) if self.footprint(ty).objects == 0 || self.size(ty, Packing::Tight) > 0 => {
                repeated(self.extent(self[id].element, packing, rule), self[id].length)
            }
            Type::Struct(id) if !self.is_interface(ty) => self.struct_layout(id, packing, rule).extent,
            _ => Extent { size: 0, alignment: 1 },
        }
    }

    pub(super) fn stride_by(&self, ty: Type, packing: Packing, rule: LayoutRule) -> u32 {
        let extent = self.extent(ty, packing, rule);
        round_up(extent.size, packing.aggregate_alignment(rule, extent.alignment))
    }

    /// Where a value goes, if what is before it ends at `end`.
    pub(super) fn align_by(&self, end: u32, ty: Type, packing: Packing, rule: LayoutRule) -> u32 {
        let extent = self.extent(ty, packing, rule);
        let lane_size = ty.numeric().filter(|&it| packing.lanes_of_vector(it).is_some()).map(|it| it.base.bytes());
        match (packing, lane_size) {
            (Packing::Relaxed140 | Packing::Relaxed430, Some(size @ ..=4)) | (Packing::VulkanRows, Some(size)) => {
                let offset = round_up(end, size);
                if offset % 16 + extent.size <= 16 { offset } else { round_up(end, 16) }
            }
            _ => round_up(end, extent.alignment),
        }
    }

    pub(super) fn struct_layout(&self, id: StructId, packing: Packing, rule: LayoutRule) -> Rc<StructLayout> {
        if let Some(known) = self.vulkan.structs.borrow().get(&(id, packing)) {
            return known.clone();
        }
        // A base is laid out as a first member would be.
        let base = self[id].base.map(|base| self.struct_layout(base, packing, rule));
        let mut offsets = base.as_ref().map_or(Vec::new(), |base| base.offsets.clone());
        let Extent { size: mut end, mut alignment } = base.map_or(Extent { size: 0, alignment: 1 }, |base| base.extent);
        let mut last_end = end;
        for (index, field) in self[id].fields.iter().enumerate().skip(offsets.len()) {
            let (extent, stated) = (self.extent(field.ty, packing, rule), self.vulkan.stated_offsets.get(&(id, index)));
            let offset = stated.copied().unwrap_or_else(|| self.align_by(last_end, field.ty, packing, rule));
            last_end = offset.saturating_add(extent.size);
            (end, alignment) = (end.max(last_end), alignment.max(extent.alignment));
            offsets.push(offset);
        }
        let extent = packing.padded(end, packing.aggregate_alignment(rule, alignment));
        let layout = Rc::new(StructLayout { offsets, extent });
        self.vulkan.structs.borrow_mut().insert((id, packing), layout.clone());
        layout
    }
}
