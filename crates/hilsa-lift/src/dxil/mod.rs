//! DXIL to the IR.
//!
//! Blocks are lifted in the order of their dominators, so a value is lifted before its uses wherever it stood in the
//! stream. Nothing about the input is trusted: each operand is checked for the type that its operation needs.

mod aggregates;
mod arithmetic;
mod buffers;
mod entry;
mod function;
mod instructions;
mod library;
mod memory;
mod operations;
mod rays;
mod reflection;
mod resources;
mod signature;
mod stand_ins;
mod textures;
mod values;
mod waves;

pub use library::lift_library;
pub use stand_ins::{LibraryMember, library_members, lift_member};

use crate::{Result, malformed};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::dxil::{self, ValueId};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, Function, Module};

struct Lifter<'a> {
    source: &'a dxil::Module,
    module: Module,
    b: Builder,
    /// Whether `half` and `i16` are really 16 bits wide, rather than a minimum precision.
    has_native_16_bit: bool,
    /// Where the current instruction is in the file.
    offset: usize,
    /// The arguments of the current DXIL operation, after its code.
    arguments: &'a [ValueId],
    /// Its result.
    result: ValueId,
    values: values::Values,
    calls: function::Calls,
    memory: memory::Memory,
    resources: resources::Resources,
    signatures: signature::Signatures,
}

/// Lifts a container's shader. Of a library it takes the shader named `entry`, or else the first.
///
/// `reflect` also reads the names and layouts of resources.
pub fn lift(container: &Container, entry: Option<&str>, reflect: bool) -> Result<(Module, Vec<Diagnostic>)> {
    let (source, mut warnings) = (&read(container)?, Vec::new());
    let entry = entry::Entry::find(source, entry, &mut warnings)?;
    lift_entry(container, Lifter::for_entry(source, &entry)?, &entry, reflect, &mut warnings)
        .map(|module| (module, warnings))
}

/// The one shader of what the linker has made. Its resources are left without the registers that they lack.
pub fn lift_linked(container: &Container) -> Result<Module> {
    let (source, mut warnings) = (&read(container)?, Vec::new());
    let entry = entry::Entry::find(source, None, &mut warnings)?;
    let mut lifter = Lifter::for_entry(source, &entry)?;
    lifter.module.interface.model6.is_linked = true;
    lift_entry(container, lifter, &entry, true, &mut warnings)
}

fn read(container: &Container) -> Result<dxil::Module> {
    let chunk = container.chunk(Tag::DXIL).ok_or_else(|| Diagnostic::bad_binary(0, "the container holds no shader"))?;
    dxil::Module::read(chunk).map_err(malformed)
}

fn lift_entry<'a>(
    container: &Container,
    mut lifter: Lifter<'a>,
    entry: &entry::Entry<'a>,
    reflect: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Module> {
    lifter.declare_signatures(entry.signatures())?;
    lifter.declare_resources()?;
    let main = lifter.entry_point(entry.function())?;
    lifter.module.add_function(main);
    if let Some(function) = entry.patch_constant_function() {
        let patch = lifter.entry_point(Some(function))?;
        lifter.module.patch_constant = Some(lifter.module.add_function(patch));
    }
    if reflect {
        match container.chunk(Tag::STAT).map(dxil::Module::read) {
            Some(Ok(described)) => {
                reflection::apply(&described, lifter.has_native_16_bit, &mut lifter.module.interface)
            }
            Some(Err(error)) => {
                warnings.push(Diagnostic::warning(Code::BAD_BINARY, format!("the reflection data is ignored: {error}")))
            }
            None => reflection::apply(lifter.source, lifter.has_native_16_bit, &mut lifter.module.interface),
        }
    }
    Ok(lifter.module)
}

impl<'a> Lifter<'a> {
    fn new(source: &'a dxil::Module, module: Module, has_native_16_bit: bool) -> Self {
        Self {
            source,
            module,
            b: Builder::with_capacity(0),
            has_native_16_bit,
            offset: source.offset,
            arguments: &[],
            result: dxil::NONE,
            values: values::Values::default(),
            calls: function::Calls::new(source),
            memory: memory::Memory::default(),
            resources: resources::Resources::default(),
            signatures: signature::Signatures::default(),
        }
    }

    fn for_entry(source: &'a dxil::Module, entry: &entry::Entry) -> Result<Self> {
        Ok(Self::new(source, entry.declare()?, entry.has_native_16_bit()))
    }

    /// A hull shader that only passes its control points on has no function.
    fn entry_point(&mut self, function: Option<&'a dxil::Function>) -> Result<Function> {
        self.b = Builder::with_capacity(32 + self.source.instructions.len() * 3 / 2).simplifying();
        self.values.reset(self.source);
        match function {
            Some(function) => {
                self.initialize_globals()?;
                self.receive_ray_arguments(function)?;
                self.lift_function(function, None)?;
            }
            None => self.pass_control_points()?,
        }
        std::mem::replace(&mut self.b, Builder::with_capacity(0)).finish()
    }

    #[cold]
    fn malformed<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Diagnostic::bad_binary(self.offset, message))
    }

    #[cold]
    fn unsupported<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let mut error = Diagnostic::bad_binary(self.offset, format!("{what} is not supported"));
        error.code = Code::UNSUPPORTED;
        Err(error)
    }

    fn ensure(&self, condition: bool, fault: &str) -> Result<()> {
        if condition { Ok(()) } else { self.malformed(fault) }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
