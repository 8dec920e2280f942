//! The classes that can fill a shader's interface slots. Only DXBC output reads this.

use crate::Variable;

/// Empty unless the shader has interface variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linkage {
    /// The interface variables, whose offsets and sizes count slots.
    pub variables: Vec<Variable>,
    pub classes: Vec<ClassType>,
    pub instances: Vec<ClassInstance>,
    /// In order, from slot 0.
    pub slots: Vec<SlotRange>,
}

/// A class, and what one instance of it takes.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassType {
    pub name: String,
    pub rows: u32,
    pub textures: u32,
    pub samplers: u32,
}

/// A global variable of a class.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassInstance {
    pub name: String,
    /// An index into [`Linkage::classes`].
    pub class: u32,
    pub elements: u32,
    /// The register of its constant buffer and its first row there, if it holds numbers.
    pub place: Option<(u32, u32)>,
    pub first_texture: Option<u32>,
    pub first_sampler: Option<u32>,
}

/// The slots of one interface variable.
#[derive(Clone, Debug, PartialEq)]
pub struct SlotRange {
    pub length: u32,
    /// Each class that fits, and the function table that [`Op::InterfaceTable`](crate::Op) gives for it. No table
    /// stands in two ranges.
    pub tables: Vec<(u32, u32)>,
}
