//! The types of what lies in buffers, which [`Op::Member`](crate::Op) walks.

mod rules;

pub use rules::{Footprint, LayoutRule};

use crate::{ComponentType, Type};

/// An index into a module's [`MemoryTypes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryTypeId(pub u32);

/// One to four adjacent numbers of 16, 32 or 64 bits. A boolean is stored as a `Uint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredVector {
    pub component: ComponentType,
    pub lanes: u8,
}

impl StoredVector {
    pub fn ty(self) -> Type {
        self.component.scalar().vector(self.lanes.into())
    }

    /// The bytes of one lane.
    pub fn lane_size(self) -> u32 {
        self.component.scalar().bits() / 8
    }
}

/// A type together with its layout. Offsets and strides are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryType {
    Vector(StoredVector),
    /// `count` vectors, which are the source's columns or its rows.
    Matrix {
        vector: StoredVector,
        count: u8,
        stride: u32,
        is_by_columns: bool,
    },
    /// Without a length, it is the elements of a structured buffer.
    Array {
        element: MemoryTypeId,
        length: Option<u32>,
        stride: u32,
    },
    Struct {
        name: String,
        members: Vec<StructMember>,
    },
    /// A member that takes no bytes, such as a texture.
    Empty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StructMember {
    pub name: String,
    pub offset: u32,
    pub ty: MemoryTypeId,
}

/// A module's memory types. Each refers only to earlier ones.
#[derive(Clone, Debug, Default)]
pub struct MemoryTypes(Vec<MemoryType>);

/// What one index of a path does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStep {
    /// Goes to the member at this offset.
    Member(u32),
    /// Goes as many strides as the index says.
    Stride(u32),
    /// Chooses an element of a structured buffer, of this stride.
    Element(u32),
}

impl MemoryTypes {
    pub fn add(&mut self, ty: MemoryType) -> MemoryTypeId {
        self.0.push(ty);
        MemoryTypeId(self.0.len() as u32 - 1)
    }

    pub fn all(&self) -> &[MemoryType] {
        &self.0
    }

    /// Follows a path from `root`, of whose indices the constant ones are given, and tells `visit` of each step. `None`
    /// unless it ends at a vector.
    pub fn walk(
        &self,
        root: MemoryTypeId,
        indices: impl IntoIterator<Item = Option<u32>>,
        mut visit: impl FnMut(PathStep),
    ) -> Option<StoredVector> {
        let (mut ty, mut indices) = (root, indices.into_iter());
        let vector = loop {
            ty = match *self.0.get(ty.0 as usize)? {
                MemoryType::Vector(vector) => break vector,
                MemoryType::Matrix { vector, stride, .. } => {
                    indices.next().map(|_| visit(PathStep::Stride(stride)))?;
                    break vector;
                }
                MemoryType::Array { element, length, stride } => {
                    let step = if length.is_some() { PathStep::Stride(stride) } else { PathStep::Element(stride) };
                    indices.next().map(|_| visit(step))?;
                    element
                }
                MemoryType::Struct { ref members, .. } => {
                    let member = members.get(indices.next()?? as usize)?;
                    visit(PathStep::Member(member.offset));
                    member.ty
                }
                MemoryType::Empty => return None,
            };
        };
        indices.next().is_none().then_some(vector)
    }
}

impl std::ops::Index<MemoryTypeId> for MemoryTypes {
    type Output = MemoryType;

    fn index(&self, id: MemoryTypeId) -> &MemoryType {
        &self.0[id.0 as usize]
    }
}
