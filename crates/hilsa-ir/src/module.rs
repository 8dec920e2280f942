//! One shader: its interface, storage and functions.

use crate::source::SourceMap;
use crate::{Constant, Function, Interface, MemoryTypes, Stage, Type};

/// A mutable scalar or vector, shared by all functions of the module, and zero when an entry point starts.
///
/// Locals are free: they become values. Write all of one where its scope starts, so that its old value is seen to be
/// dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    pub index: u32,
    pub ty: Type,
}

/// An index into [`Module::arrays`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(pub u32);

/// Storage that each invocation has to itself and can index at run time. One that only constants index becomes locals.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// Any type but a handle.
    pub element: Type,
    pub length: u32,
    /// The elements of a constant array, which is never stored to. Other arrays start out unspecified.
    pub contents: Option<Vec<Constant>>,
}

/// An index into [`Module::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

/// One shader.
#[derive(Clone, Debug)]
pub struct Module {
    pub interface: Interface,
    pub functions: Vec<Function>,
    /// Runs for each invocation. In a hull shader that is each output control point, and the function is there even
    /// if it only copies.
    pub entry: FunctionId,
    /// A hull shader's second entry point, run once after all control points. It sees nothing that they left in locals
    /// or arrays.
    pub patch_constant: Option<FunctionId>,
    /// The type of each [`Local`].
    pub locals: Vec<Type>,
    pub arrays: Vec<Array>,
    pub types: MemoryTypes,
    pub source: SourceMap,
}

impl Module {
    /// A module without functions, whose entry point will be the first one added unless `entry` is set.
    pub fn new(stage: Stage) -> Self {
        Self {
            interface: Interface::new(stage),
            functions: Vec::new(),
            entry: FunctionId(0),
            patch_constant: None,
            locals: Vec::new(),
            arrays: Vec::new(),
            types: MemoryTypes::default(),
            source: SourceMap::default(),
        }
    }

    pub fn add_local(&mut self, ty: Type) -> Local {
        self.locals.push(ty);
        Local { index: self.locals.len() as u32 - 1, ty }
    }

    pub fn add_array(&mut self, array: Array) -> ArrayId {
        self.arrays.push(array);
        ArrayId(self.arrays.len() as u32 - 1)
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}
