//! Libraries: several shaders, and functions that other code may call.

use crate::{ArrayId, Local, Module};

/// Each shader and each exported function is a module of its own, with all that it calls.
#[derive(Clone, Debug, Default)]
pub struct Library {
    /// With their names.
    pub shaders: Vec<(String, Module)>,
    pub exports: Vec<Export>,
    /// Each is the entry of its module, which has its [prototype](crate::Model6). Its stage says nothing.
    pub functions: Vec<Module>,
    /// What gives static variables their first values, before any of the functions runs.
    pub initializers: Vec<Module>,
    pub subobjects: Vec<crate::Subobject>,
}

impl Library {
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.shaders.iter().map(|it| &it.1).chain(&self.functions).chain(&self.initializers)
    }
}

/// A function that is the entry of `module`. A caller fills its parameters, runs it, and reads its result and the
/// parameters that are passed by reference. So it is optimised only once it is linked.
#[derive(Clone, Debug)]
pub struct Export {
    /// As the source spells it.
    pub name: String,
    /// What tells it from its overloads.
    pub symbol: String,
    pub parameters: Vec<ExportParameter>,
    pub result: Option<Local>,
    /// Its stage says nothing.
    pub module: Module,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportParameter {
    /// A scalar or a vector that goes in.
    Value(Local),
    /// An output, an array or a struct: its numbers, one after another.
    Reference(ArrayId),
}

impl Export {
    /// Such as `f32x3 shade(f32x3, inout f32[4])`.
    pub fn signature(&self) -> String {
        let describe = |parameter: &ExportParameter| match *parameter {
            ExportParameter::Value(local) => local.ty.to_string(),
            ExportParameter::Reference(array) => {
                let array = &self.module.arrays[array.0 as usize];
                format!("inout {}[{}]", array.element, array.length)
            }
        };
        let parameters: Vec<_> = self.parameters.iter().map(describe).collect();
        let result = self.result.map_or(crate::Type::VOID, |local| local.ty);
        format!("{result} {}({})", self.name, parameters.join(", "))
    }
}
