//! Paths to what can be loaded or stored.

use super::members::MemberPath;
use crate::ast::Components;
use crate::types::{Numeric, Order, Packing, Type};
use hilsa_ir::Operand;

/// The sum of a constant and, if there is one, a value that is known only at run time.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::lower) struct Offset {
    pub fixed: u32,
    pub varying: Operand,
}

impl Offset {
    pub fn fixed(fixed: u32) -> Self {
        Self { fixed, varying: Operand::NONE }
    }
}

/// The memory that an [`AccessPath`] leads into.
#[derive(Clone, Copy, Debug)]
pub(in crate::lower) enum Root {
    /// A value, whose leaves start at `offset` in [`Storage`](super::Storage)'s list of them.
    Value,
    /// Element `index` of the columns from `column` on. See [`super::private`].
    PrivateMemory,
    /// At `offset` bytes of a constant buffer, whose varying part counts rows. Objects are in columns.
    Constants {
        buffer: Operand,
        packing: Packing,
        is_texture: bool,
        variable: u32,
    },
    /// At `offset` bytes of a raw buffer, or of an element of a structured one.
    Buffer {
        buffer: Operand,
        element: Operand,
    },
    /// An array in group-shared memory, of whose elements `index` is the first.
    SharedArray {
        buffer: Operand,
    },
    Texel {
        resource: Operand,
        address: Operand,
        level: Operand,
    },
    /// The vertices of a primitive or a patch, by their number in [`Storage`](super::Storage).
    Vertices {
        port: u32,
    },
}

/// A variable or a value, or a field, element or swizzle of one: whatever can be loaded or stored.
#[derive(Clone, Copy, Debug)]
pub(in crate::lower) struct AccessPath {
    pub root: Root,
    /// With `components`, the type that they are of.
    pub ty: Type,
    /// Its first column. See [`super::private`].
    pub column: u32,
    pub index: Offset,
    /// With `members`, this counts only the bytes from the start of a vector to a lane.
    pub offset: Offset,
    /// The way there, in a constant or structured buffer whose type is known.
    pub members: Option<MemberPath>,
    pub components: Option<Components>,
    /// Which one of `components` is meant, if that is chosen at run time.
    pub lane: Operand,
    /// Among Direct3D 9's uniforms, the row after the array that is indexed at run time, or 0.
    pub end_row: u8,
    /// How the contents of a [`Root::Buffer`] lie.
    pub buffer_packing: Packing,
    /// Outranks the order that each matrix here is declared with.
    pub matrix_order: Option<Order>,
    pub is_precise: bool,
    /// Nothing can change it, so it needs no copy.
    pub is_fixed: bool,
}

impl AccessPath {
    pub fn new(root: Root, ty: Type) -> Self {
        let is_fixed = matches!(root, Root::Value | Root::Constants { .. } | Root::Vertices { .. });
        let (index, offset, lane) = Default::default();
        Self {
            root,
            ty,
            column: 0,
            index,
            offset,
            members: None,
            components: None,
            lane,
            end_row: 0,
            buffer_packing: Packing::Tight,
            matrix_order: None,
            is_precise: false,
            is_fixed,
        }
    }

    pub fn packing(&self) -> Packing {
        if let Root::Constants { packing, .. } = self.root { packing } else { self.buffer_packing }
    }

    /// The type of a part of this, with the order that it has here.
    pub fn as_stored(&self, part: Type) -> Type {
        match (part, self.matrix_order) {
            (Type::Numeric(matrix), Some(order)) if matrix.is_matrix() => Numeric { order, ..matrix }.into(),
            _ => part,
        }
    }

    /// Whether a matrix here is stored as its columns.
    pub fn holds_columns(&self, numeric: Numeric) -> bool {
        matches!(self.root, Root::Constants { .. } | Root::Buffer { .. }) && numeric.is_packed_by_columns()
    }

    /// The stored vector and its lane that hold a component.
    pub fn locate(&self, numeric: Numeric, component: u8) -> (usize, usize) {
        let (row, column) = (usize::from(component / 4), usize::from(component % 4));
        if self.holds_columns(numeric) { (column, row) } else { (row, column) }
    }

    pub fn swizzled(self, components: Components) -> AccessPath {
        let Some(outer) = self.components else { return AccessPath { components: Some(components), ..self } };
        if self.lane.is_some() {
            return self;
        }
        AccessPath {
            components: Some(Components::new(
                components.as_slice().iter().map(|&lane| outer.indices[usize::from(lane)]),
            )),
            ..self
        }
    }
}
