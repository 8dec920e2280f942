//! All of a library: its shaders, and the functions that it exports.

use super::entry::{Entry, unmangled};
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
    let is_entry = |function: &Function| {
        let mut functions = entries.iter().flat_map(|entry| [entry.function(), entry.patch_constant_function()]);
        functions.any(|it| it.is_some_and(|it| std::ptr::eq(it, function)))
    };
    if source.functions.len().max(entries.len()) > MOST_MEMBERS {
        return Err(Diagnostic::error(Code::LIMIT, format!("the library has more than {MOST_MEMBERS} functions")));
    }
    let left_out = |name: &str, error: Diagnostic| {
        Diagnostic::warning(error.code, format!("`{name}` is left out: {}", error.message))
    };
    for entry in &entries {
        match lift_entry(container, source, entry, true, &mut warnings) {
            Ok(module) => library.shaders.push((entry.name(), module)),
            Err(error) => warnings.push(left_out(&entry.name(), error)),
        }
    }
    for function in source.functions.iter().filter(|it| it.is_exported() && !is_entry(it)) {
        let mut module = Module::new(Stage::Callable);
        module.interface.shader_model = (6, 3);
        match Lifter::new(source, module, Entry::library_has_native_16_bit(source)).export(function) {
            Ok(export) => library.exports.push(export),
            Err(error) => warnings.push(left_out(&text(unmangled(&source[function.name])), error)),
        }
    }
    Ok((library, warnings))
}

impl<'a> Lifter<'a> {
    fn export(mut self, function: &'a Function) -> Result<Export> {
        self.declare_resources()?;
        self.b = Builder::new().simplifying();
        self.values.reset(self.source);
        let (source, mut parameters) = (self.source, Vec::new());
        for argument in
            function.values.clone().take_while(|&it| matches!(source.value(it).kind, ValueKind::Argument(_)))
        {
            let (parameter, value) = if let dxil::Type::Pointer { to, .. } = source.type_of(argument) {
                self.private_variable(to).map(|(array, pointer)| (ExportParameter::Reference(array), pointer))?
            } else {
                let local = self.module.add_local(self.number_type(source.value(argument).ty)?);
                (ExportParameter::Value(local), self.b.get(local).into())
            };
            parameters.push(parameter);
            self.define(argument, value)?;
        }
        let exit = self.b.begin_block();
        self.lift_function(function, Some(exit))?;
        let result = self.b.end().first().map(|&value| {
            let local = self.module.add_local(self.b.type_of(value));
            self.b.set(local, value);
            local
        });
        self.module.add_function(self.b.finish()?);
        let symbol = &source[function.name];
        Ok(Export { name: text(unmangled(symbol)), symbol: text(symbol), parameters, result, module: self.module })
    }
}
