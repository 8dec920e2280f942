//! Linking libraries into one library, by copying the bitcode that its exports reach.
//!
//! | file | job |
//! | --- | --- |
//! | `symbols` | which definition each name means |
//! | `constants`, `body` | copying types, constants and metadata; copying instructions |
//! | `initializers` | giving static variables their first values |
//! | `description` | the metadata of the result: resources, entry points and layouts |
//! | `runtime_data` | its `RDAT` chunk and its flags |

mod body;
mod constants;
mod description;
mod initializers;
mod runtime_data;
mod symbols;

use super::assembly::{Assembly, Contents, Linkage, Val};
use super::{Module, Node, ShaderFlags, ShaderKind, ValueKind};
use crate::container::{self, Container, Tag};
use crate::rdat::RuntimeData;
use constants::Copies;
use rustc_hash::FxHashMap;
use symbols::{Place, Symbols};

/// Why libraries cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkError(pub String);

type Result<T> = std::result::Result<T, LinkError>;

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(LinkError(message.into()))
}

/// What to make of the libraries.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// A library with each pair's second function under the pair's first name, or else with all that the inputs export.
    Library { exports: &'a [(String, String)], only_shaders: bool },
    /// A library with one shader, which calls nothing that is undefined. It has no
    /// `RDAT`, and is only fit to be translated.
    Shader(&'a str),
}

/// A linked library.
pub struct Linked {
    pub container: Vec<u8>,
    /// The `RTS0` chunk of a [`Goal::Shader`] that has one.
    pub root_signature: Option<Vec<u8>>,
}

/// One of the libraries.
struct Input<'a> {
    name: &'a str,
    code: Module,
    /// Has the layouts of structs, unless the code has them.
    reflection: Option<Module>,
    runtime_data: Option<RuntimeData>,
    minor: u32,
    flags: ShaderFlags,
}

impl<'a> Input<'a> {
    fn read(name: &'a str, bytes: &[u8]) -> Result<Self> {
        let broken = |error: crate::Error| LinkError(format!("{name}: {error}"));
        let container = Container::parse(bytes).map_err(broken)?;
        let module = |tag| container.chunk(tag).map(Module::read).transpose().map_err(broken);
        let Some(code) = module(Tag::DXIL)? else { return refuse(format!("{name} holds no DXIL")) };
        let model = code.named("dx.shaderModel").next().filter(|model| model.item(0).text() == b"lib");
        let Some(minor) = model.and_then(|model| model.item(2).u32()) else {
            return refuse(format!("{name} is no library; compile it with a profile such as lib_6_3"));
        };
        let flags = code.named("dx.entryPoints").next().and_then(|first| first.item(4).tagged(0).u64());
        let (flags, reflection) = (ShaderFlags::from_bits_retain(flags.unwrap_or(0)), module(Tag::STAT)?);
        let runtime_data = container.chunk(Tag::RDAT).map(RuntimeData::parse).transpose().map_err(broken)?;
        Ok(Self { name, code, reflection, runtime_data, minor, flags })
    }

    /// The number of the function that a piece of metadata is.
    fn function_in(&self, node: Node) -> Option<usize> {
        let ValueKind::Function(index) = self.code.value(node.value()?).kind else { return None };
        Some(index as usize)
    }

    /// The items of `dx.entryPoints` that are shaders, each with the number of its function.
    fn shaders(&self) -> impl Iterator<Item = (usize, Node<'_>)> {
        self.code.named("dx.entryPoints").filter_map(|entry| Some((self.function_in(entry.item(0))?, entry)))
    }
}

/// A function of the result that has a body.
struct Copied {
    source: Place,
    value: Val,
    linkage: Linkage,
    /// It is a shader, or a hull shader's second function.
    is_entry: bool,
    /// The functions that it calls, but for DXIL's operations.
    callees: Vec<Val>,
}

struct Linker<'a> {
    inputs: &'a [Input<'a>],
    asm: Assembly,
    symbols: Symbols,
    /// For each input, what has been copied of its code and of its reflection.
    copies: Vec<[Copies; 2]>,
    functions: Vec<Copied>,
    structs: FxHashMap<String, constants::Members>,
}

/// Links named containers for shader model 6.`minor`. `creator` names the linker in the result.
pub fn link(libraries: &[(&str, &[u8])], goal: Goal, minor: u8, creator: &str) -> Result<Linked> {
    let inputs: Vec<Input> = libraries.iter().map(|(name, bytes)| Input::read(name, bytes)).collect::<Result<_>>()?;
    let is_native = |input: &&Input| input.flags.contains(ShaderFlags::NATIVE_16_BIT);
    let native = inputs.iter().find(is_native);
    if let Some((native, other)) = native.zip(inputs.iter().find(|input| !is_native(input))) {
        return refuse(format!("{} was compiled with -enable-16bit-types, and {} was not", native.name, other.name));
    }
    let (asm, symbols) = (Assembly::new(native.is_some()), Symbols::of(&inputs)?);
    let (copies, functions, structs) = Default::default();
    let mut linker = Linker { inputs: &inputs, asm, symbols, copies, functions, structs };
    inputs.iter().for_each(|input| linker.copy_types(input));
    linker.choose_roots(goal)?;
    let initializers = linker.copy_reached_code()?;
    linker.refuse_recursion()?;

    let resources = linker.merge_resources()?;
    let (mut chunks, mut flags) = (Vec::new(), inputs.iter().fold(ShaderFlags::empty(), |all, it| all | it.flags));
    let mut root_signature = None;
    if let Goal::Library { .. } = goal {
        linker.asm.list_initializers(&initializers);
        let data = linker.runtime_data(&resources, minor)?;
        flags = linker.flags(&data, minor);
        chunks.extend([(Tag::SFI0, flags.features().write()), (Tag::RDAT, data.write())]);
    } else {
        linker.refuse_undefined()?;
        root_signature = linker.root_signature();
    }
    let [for_code, for_reflection] = linker.named_metadata(&resources, flags, minor, creator)?;
    let write = |named_metadata: &[_], has_bodies| {
        linker.asm.write(ShaderKind::Library as u32, minor, Contents { named_metadata, has_bodies, locations: None })
    };
    let code = write(&for_code, true);
    chunks.extend([
        (Tag::STAT, write(&for_reflection, false)),
        (Tag::HASH, super::hash_chunk(&code)),
        (Tag::DXIL, code),
    ]);
    Ok(Linked { container: container::write(&chunks), root_signature })
}

impl Linker<'_> {
    /// Copies each function that the roots reach, and gives the initialisers of the variables that those use.
    fn copy_reached_code(&mut self) -> Result<Vec<Val>> {
        let mut waiting: Vec<Place> = (0..self.inputs.len()).flat_map(|input| self.initializers_of(input)).collect();
        let (mut bodies, mut initializers) = (Vec::new(), Vec::new());
        while bodies.len() < self.functions.len() {
            while bodies.len() < self.functions.len() {
                bodies.push(self.copy_body(bodies.len())?);
            }
            let is_reached = |variable: Place| self.symbols.variable(variable).is_some();
            let needed = waiting.extract_if(.., |&mut place| self.variables_of(place).any(is_reached));
            for place in needed.collect::<Vec<_>>() {
                initializers.push(self.function(place)?);
            }
        }
        self.call_initializers(&initializers, &mut bodies);
        for (function, mut body) in self.functions.iter().zip(bodies) {
            body.finish();
            self.asm.define(function.value, function.linkage, body);
        }
        Ok(initializers)
    }

    /// The places in `functions`, each after those that it calls. Recursive ones are missing.
    fn callees_first(&self) -> Vec<usize> {
        let mut callers = FxHashMap::<Val, Vec<usize>>::default();
        let mut waits: Vec<usize> = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let defined = function.callees.iter().filter(|&&it| self.is_defined(it));
            waits.push(defined.map(|&callee| callers.entry(callee).or_default().push(index)).count());
        }
        let mut order: Vec<usize> = (0..waits.len()).filter(|&index| waits[index] == 0).collect();
        let mut done = 0;
        while let Some(&index) = order.get(done) {
            for &caller in callers.get(&self.functions[index].value).into_iter().flatten() {
                waits[caller] -= 1;
                order.extend((waits[caller] == 0).then_some(caller));
            }
            done += 1;
        }
        order
    }

    fn is_defined(&self, function: Val) -> bool {
        self.asm.function(function).is_some_and(|it| it.body.is_some())
    }

    fn name_of(&self, function: Val) -> &str {
        self.asm.function(function).map_or("", |it| &it.name)
    }

    fn refuse_recursion(&self) -> Result<()> {
        let mut is_recursive = vec![true; self.functions.len()];
        self.callees_first().into_iter().for_each(|index| is_recursive[index] = false);
        match is_recursive.iter().rposition(|&it| it).map(|index| self.name_of(self.functions[index].value)) {
            Some(name) => refuse(format!("the calls of `{}` lead to a function that calls itself", unmangled(name))),
            None => Ok(()),
        }
    }

    fn refuse_undefined(&self) -> Result<()> {
        for function in &self.functions {
            if let Some(&callee) = function.callees.iter().find(|&&it| !self.is_defined(it)) {
                let (name, library) = (unmangled(self.name_of(callee)), self.inputs[function.source.input].name);
                return refuse(format!("{library} calls `{name}`, but no library exports it with those parameters"));
            }
        }
        Ok(())
    }
}

/// `Name` of `\x01?Name@@YAXXZ`.
fn unmangled(symbol: &str) -> &str {
    symbol.strip_prefix("\u{1}?").and_then(|rest| rest.split('@').next()).unwrap_or(symbol)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
