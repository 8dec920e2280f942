//! All of a library: its shaders, and the functions that it exports.

use super::entry::{Entry, unmangled};
use super::memory::CONSTRUCTORS;
use super::values::Value;
use super::{Lifter, lift_entry, read, text};
use crate::Result;
use hilsa_formats::container::Container;
use hilsa_formats::dxil::{self, Function, ValueKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, Export, ExportParameter, Library, Module, Stage};

/// Each shader and function is lifted by itself, at a cost that grows with the whole library.
const MOST_MEMBERS: usize = 4096;

/// Also gives a warning for each shader or function that is left out, because it cannot be lifted. A container that is
/// no library has one shader.
pub fn lift_library(container: &Container) -> Result<(Library, Vec<Diagnostic>)> {
    let (source, mut library, mut warnings) = (&read(container)?, Library::default(), Vec::new());
    let entries = Entry::all(source)?;
    if source.functions.len().max(entries.len()) > MOST_MEMBERS {
        return Err(Diagnostic::error(Code::LIMIT, format!("the library has more than {MOST_MEMBERS} functions")));
    }
    let left_out = |name: &str, error: Diagnostic| {
        Diagnostic::warning(error.code, format!("`{name}` is left out: {}", error.message))
    };
    for entry in &entries {
        match Lifter::for_entry(source, entry).and_then(|it| lift_entry(container, it, entry, true, &mut warnings)) {
            Ok(module) => library.shaders.push((entry.name(), module)),
            Err(error) => warnings.push(left_out(&entry.name(), error)),
        }
    }
    for function in exports(source, &entries) {
        match in_some_stage(source, |lifter| lifter.export(function)) {
            Ok(export) => library.exports.push(export),
            Err(error) => warnings.push(left_out(&text(unmangled(&source[function.name])), error)),
        }
    }
    Ok((library, warnings))
}

/// The functions that other libraries may call.
pub(super) fn exports<'a>(source: &'a dxil::Module, entries: &[Entry<'a>]) -> impl Iterator<Item = &'a Function> {
    let shaders = entries.iter().flat_map(|entry| [entry.function(), entry.patch_constant_function()]).flatten();
    let first_blocks: rustc_hash::FxHashSet<u32> = shaders.map(|function| function.blocks.start).collect();
    source.functions.iter().filter(move |it| it.is_exported() && !first_blocks.contains(&it.blocks.start))
}

/// An exported function has no stage, but its operations may need one. This takes the first in which `lift` succeeds.
pub(super) fn in_some_stage<'a, T>(source: &'a dxil::Module, lift: impl Fn(Lifter<'a>) -> Result<T>) -> Result<T> {
    use Stage::*;
    let attempt = |stage| {
        let mut module = Module::new(stage);
        module.interface.shader_model = (6, 3);
        module.interface.properties.thread_group = [u32::from(stage == Compute); 3];
        let mut lifter = Lifter::new(source, module, Entry::library_has_native_16_bit(source));
        lifter.declare_resources()?;
        lifter.b = Builder::new().simplifying();
        lifter.values.reset(source);
        lift(lifter)
    };
    attempt(Callable).or_else(|error| {
        let others = [ClosestHit, AnyHit, Intersection, Pixel, Compute];
        others.into_iter().filter(|_| error.code != Code::LIMIT).find_map(|stage| attempt(stage).ok()).ok_or(error)
    })
}

impl<'a> Lifter<'a> {
    /// Gives static variables their first values, as a shader that calls an exported function does first.
    pub fn run_constructors(&mut self) -> Result<()> {
        let source = self.source;
        self.initialize_globals()?;
        let parts = |id: dxil::ValueId| match source.value(id).kind {
            ValueKind::Aggregate(parts) => &source[parts],
            _ => &[],
        };
        let list = source.globals.iter().find(|it| &source[it.name] == CONSTRUCTORS).and_then(|it| it.initializer);
        for &part in list.into_iter().flat_map(parts).flat_map(|&record| parts(record)) {
            if let ValueKind::Function(index) = source.value(part).kind {
                self.inline(&source.functions[index as usize], Vec::new())?;
            }
        }
        Ok(())
    }

    /// An aggregate that is passed or returned by value becomes a reference.
    fn export(mut self, function: &'a Function) -> Result<Export> {
        let (mut parameters, mut arguments) = (Vec::new(), Vec::<Value>::new());
        for &ty in self.parameter_types(function) {
            let (parameter, argument) = if let dxil::Type::Pointer { to, .. } = self.source.types[ty as usize] {
                self.private_variable(to).map(|(array, pointer)| (ExportParameter::Reference(array), pointer))?
            } else if self.is_aggregate(ty) {
                let (array, pointer) = self.private_variable(ty)?;
                (ExportParameter::Reference(array), self.read(pointer, ty)?)
            } else {
                let local = self.module.add_local(self.number_type(ty)?);
                (ExportParameter::Value(local), self.b.get(local).into())
            };
            parameters.push(parameter);
            arguments.push(argument);
        }
        let (value, mut result) = (self.inline(function, arguments)?, None);
        match self.returned_type(function) {
            Some(ty) if self.is_aggregate(ty) => {
                let (array, pointer) = self.private_variable(ty)?;
                self.write_value(pointer, value, ty)?;
                parameters.push(ExportParameter::Reference(array));
            }
            Some(ty) => self.b.set(*result.insert(self.module.add_local(self.number_type(ty)?)), value.operand),
            None => {}
        }
        self.module.add_function(self.b.finish()?);
        let symbol = &self.source[function.name];
        Ok(Export { name: text(unmangled(symbol)), symbol: text(symbol), parameters, result, module: self.module })
    }
}
