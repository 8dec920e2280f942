//! Where the parts of a value lie.

use super::{Array, Base, Footprint, Numeric, StructId, StructKind, Type, Types};

/// A set of rules for laying values out in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    /// Constant buffers: no vector straddles 16 bytes, and arrays, structs and matrices start a row.
    Rows,
    /// Structured buffers and group-shared memory.
    Tight,
    /// Direct3D 9's constants: every vector has a row to itself.
    Registers,
    /// GLSL's rules, and those with DXC's relaxed vectors. These and the rest are in [`super::vulkan_layout`].
    Std140,
    Std430,
    Relaxed140,
    Relaxed430,
    /// As `Tight`, but a field may state its offset.
    Scalar,
    /// As `Rows`, but a field may state its offset, and minimum precision plays no part.
    VulkanRows,
}

fn round_up(bytes: u32, multiple: u32) -> u32 {
    bytes.checked_next_multiple_of(multiple).unwrap_or(u32::MAX)
}

impl Packing {
    const ALL: [Packing; 3] = [Self::Rows, Self::Tight, Self::Registers];

    /// The distance between the vectors that a matrix is stored as.
    pub fn vector_stride(self, numeric: Numeric) -> u32 {
        if let Some(rule) = self.rule() {
            return self.vector_stride_by(rule, numeric);
        }
        let bytes = numeric.stored().1 * numeric.base.bytes();
        if self == Self::Tight { bytes } else { round_up(bytes, 16) }
    }

    fn size(self, numeric: Numeric) -> u32 {
        let (vectors, length) = numeric.stored();
        (vectors - 1) * self.vector_stride(numeric) + length * numeric.base.bytes()
    }

    fn stride(self, footprint: &Footprint) -> u32 {
        let tight = footprint.alignment();
        round_up(footprint.bytes[self as usize], if self == Self::Tight { tight } else { 16 })
    }
}

impl Footprint {
    /// What its offset must be a multiple of, where it is packed tightly.
    pub fn alignment(&self) -> u32 {
        self.widest.max(1).into()
    }

    /// The first byte that this may take after `before`, which ends at `end`. Numbers share a row only with those of
    /// the same least precision.
    pub fn start_after(&self, before: &Footprint, end: u32, packing: Packing) -> u32 {
        let is_apart = self.least_bits != before.least_bits && self.components > self.objects;
        if packing == Packing::Rows && is_apart { round_up(end, 16) } else { end }
    }
}

impl Types {
    pub fn footprint(&self, ty: Type) -> Footprint {
        match ty {
            Type::Numeric(numeric) => Footprint {
                components: numeric.count() as u32,
                leaves: numeric.rows.into(),
                columns: 1,
                bytes: Packing::ALL.map(|packing| packing.size(numeric)),
                widest: numeric.base.bytes() as u8,
                least_bits: match numeric.base {
                    Base::Min10Float => 10,
                    Base::Min12Int => 12,
                    Base::Min16Float | Base::Min16Int | Base::Min16Uint => 16,
                    _ => 0,
                },
                ..Footprint::default()
            },
            Type::Array(id) => self.arrays[id.0 as usize].1,
            Type::Struct(id) if self[id].kind != StructKind::Interface => self[id].footprint,
            Type::Struct(_) | Type::Object(_) | Type::Null => {
                Footprint { components: 1, objects: 1, leaves: 1, columns: 1, ..Footprint::default() }
            }
            Type::Error | Type::Void => Footprint::default(),
        }
    }

    /// The footprint's `components`, which is all that most callers want.
    pub fn components(&self, ty: Type) -> u32 {
        ty.numeric().map_or_else(|| self.footprint(ty).components, |numeric| numeric.count() as u32)
    }

    pub fn size(&self, ty: Type, packing: Packing) -> u32 {
        match packing.rule() {
            Some(rule) => self.extent(ty, packing, rule).size,
            None => self.footprint(ty).bytes[packing as usize],
        }
    }

    /// The bytes from the start of a struct to one of its fields.
    pub fn offset_of(&self, id: StructId, field: usize, packing: Packing) -> u32 {
        match packing.rule() {
            Some(rule) => self.struct_layout(id, packing, rule).offsets[field],
            None => self[id].fields[field].start.bytes[packing as usize],
        }
    }

    /// The distance between the elements of an array of `ty`.
    pub fn stride(&self, ty: Type, packing: Packing) -> u32 {
        packing.rule().map_or_else(|| packing.stride(&self.footprint(ty)), |rule| self.stride_by(ty, packing, rule))
    }

    /// Where a value goes, if what is before it ends at `end`.
    pub fn align(&self, end: u32, ty: Type, packing: Packing) -> u32 {
        let is_of_objects = || self.footprint(ty).objects > 0 && self.size(ty, packing) == 0;
        if self.objects_take_no_row && packing == Packing::Rows && is_of_objects() {
            end
        } else {
            self.align_field(end, ty, packing)
        }
    }

    /// The same inside a struct.
    fn align_field(&self, end: u32, ty: Type, packing: Packing) -> u32 {
        if let Some(rule) = packing.rule() {
            return self.align_by(end, ty, packing, rule);
        }
        let footprint = self.footprint(ty);
        let size = footprint.bytes[packing as usize];
        let offset = round_up(end, footprint.alignment());
        let is_one_vector = ty.numeric().is_some_and(|numeric| numeric.stored().0 == 1);
        match packing {
            _ if size == 0 && (packing != Packing::Rows || matches!(ty, Type::Object(_))) => end,
            Packing::Tight => offset,
            Packing::Rows if is_one_vector && offset % 16 + size <= 16 => offset,
            _ => round_up(end, 16),
        }
    }

    pub(super) fn array_footprint(&self, array: Array) -> Footprint {
        let (element, length) = (self.footprint(array.element), array.length);
        let bytes = |packing: Packing| {
            let before_last = packing.stride(&element).saturating_mul(length.saturating_sub(1));
            before_last.saturating_add(element.bytes[packing as usize])
        };
        Footprint {
            components: element.components.saturating_mul(length),
            objects: element.objects.saturating_mul(length.max(1)),
            leaves: element.leaves.saturating_mul(length),
            bytes: Packing::ALL.map(bytes),
            depth: element.depth + 1,
            ..element
        }
    }

    /// Lays out a struct whose fields are all there.
    pub fn complete(&mut self, id: StructId) {
        let mut total = Footprint::default();
        let bases = std::iter::successors(self[id].base, |&base| self[base].base);
        let ends_of_bases: Vec<usize> = bases.map(|base| self[base].fields.len()).collect();
        for index in 0..self[id].fields.len() {
            let ty = self[id].fields[index].ty;
            let field = self.footprint(ty);
            if self.bases_keep_padding && ends_of_bases.contains(&index) {
                total.bytes[Packing::Tight as usize] = Packing::Tight.stride(&total);
            }
            let free = |packing| field.start_after(&total, total.bytes[packing as usize], packing);
            total.bytes = Packing::ALL.map(|packing| self.align_field(free(packing), ty, packing));
            self[id].fields[index].start = total;
            total = Footprint {
                components: total.components.saturating_add(field.components),
                objects: total.objects.saturating_add(field.objects),
                leaves: total.leaves.saturating_add(field.leaves),
                columns: total.columns.saturating_add(field.columns),
                bytes: std::array::from_fn(|packing| total.bytes[packing].saturating_add(field.bytes[packing])),
                widest: total.widest.max(field.widest),
                least_bits: if field.components > field.objects { field.least_bits } else { total.least_bits },
                depth: total.depth.max(field.depth + 1),
            };
        }
        total.bytes[Packing::Tight as usize] = Packing::Tight.stride(&total);
        self[id].footprint = total;
        self[id].is_complete = true;
        for early in std::mem::take(&mut self.early_arrays) {
            self.arrays[early.0 as usize].1 = self.array_footprint(self[early]);
            if self.is_incomplete(Type::Array(early)) {
                self.early_arrays.push(early);
            }
        }
        let fields = &self.structs[id.0 as usize].fields;
        if fields.len() > super::FEW_FIELDS {
            self.field_numbers.extend(fields.iter().zip(0..).map(|(field, number)| ((id, field.name), number)));
        }
    }
}
