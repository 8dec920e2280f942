//! Vulkan's SPIR-V to the IR.
//!
//! Calls are inlined as they are read, so every pointer is known down to its variable. Arrays, matrices and structures
//! become lists of their vectors, which are called leaves here.
#![warn(missing_docs)]

mod addresses;
mod arithmetic;
mod atomics;
mod bindings;
mod buffers;
mod composites;
mod declarations;
mod entry;
mod extended;
mod function;
mod images;
mod mesh;
mod packing;
mod pointers;
mod rays;
mod reflection;
mod shared_registers;
mod specialization;
mod tessellation;
mod values;
mod varyings;
mod waves;
mod words;

pub use specialization::SpecializationValue;
pub use tessellation::Tessellation;

use crate::Result;
use declarations::Declarations;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Builder, Builtin, Inst, Local, Module, Op, Operand, ResourceClass, ResourceId, Stage, SystemValue};
use pointers::Variable;
use rustc_hash::FxHashMap;
use values::Value;

type Id = u32;

struct Lifter<'a> {
    source: Declarations<'a>,
    module: Module,
    b: Builder,
    /// Of the instruction being read, in bytes.
    offset: usize,
    /// With their types.
    values: FxHashMap<Id, (Id, Value)>,
    /// Where values wait that are used after their loop.
    escaped: FxHashMap<Operand, Local>,
    variables: Vec<Variable>,
    resources: FxHashMap<(Id, ResourceClass), ResourceId>,
    /// The variable that stands for all memory behind buffer device addresses.
    addressed_memory: Option<usize>,
    /// The members of blocks that the code reaches, by variable.
    used_members: rustc_hash::FxHashSet<(Id, u32)>,
    /// The functions being inlined, outermost first.
    calls: Vec<Id>,
    /// How many more instructions inlining may read.
    budget: usize,
    /// A hull shader's `InvocationId`, which its patch-constant function sets in a loop.
    invocation: Local,
    /// The semantic and the meaning of `FragDepth`.
    depth: (&'static str, SystemValue),
    /// The shader has a fragment interlock.
    is_ordered: bool,
    request: &'a Request<'a>,
    warnings: Vec<Diagnostic>,
}

/// What to lift, and for which target.
pub struct Request<'a> {
    /// Without a name, the only entry point or else `main`.
    pub entry: Option<&'a str>,
    /// What the other tessellation stage declares.
    pub tessellation: &'a Tessellation,
    /// Direct3D cannot say all that the other targets can.
    pub is_for_direct3d: bool,
    /// The target is SPIR-V, the only one that has buffer device addresses and specialisation constants.
    pub is_for_vulkan: bool,
    /// The second source for blending is `SV_Target1`, as in Direct3D.
    pub blends_with_second_target: bool,
    /// The target can print. For any other, `printf` is left out with a warning.
    pub keeps_prints: bool,
    /// Where paths join, an `OpUndef` is [`hilsa_ir::Op::Unset`], and not zero. Only a comparison can take that.
    pub keeps_unset: bool,
    /// Also reads the members of blocks.
    pub reflects: bool,
    /// Values for specialisation constants, by id.
    pub specialization: &'a [(u32, SpecializationValue)],
}

/// Gives a module that is still to be optimised, and any warnings.
pub fn lift(bytes: &[u8], request: &Request) -> Result<(Module, Vec<Diagnostic>)> {
    let words = words::to_words(bytes)?;
    let instructions = words::split(&words)?;
    let mut module = Module::new(Stage::Vertex);
    let lifter = Lifter {
        source: Declarations::default(),
        invocation: module.add_local(hilsa_ir::Type::U32),
        module,
        b: Builder::new().simplifying(),
        offset: 0,
        values: FxHashMap::default(),
        escaped: FxHashMap::default(),
        variables: Vec::new(),
        resources: FxHashMap::default(),
        addressed_memory: None,
        used_members: Default::default(),
        calls: Vec::new(),
        depth: ("SV_Depth", SystemValue::Depth),
        is_ordered: false,
        request,
        warnings: Vec::new(),
        budget: words.len() + (1 << 22),
    };
    let (mut module, warnings) = lifter.lift(&instructions)?;
    hilsa_ir::validate(&module)
        .map_err(|error| Diagnostic::bad_binary(0, format!("the module is ill typed: {}", error.message)))?;
    shared_registers::split(&mut module)?;
    // SPIR-V that wants helper lanes left out of wave operations says so in its code.
    let is_of_wave = |inst: &Inst| {
        inst.op.effect() == hilsa_ir::Effect::Wave && !matches!(inst.op, Op::QuadRead | Op::QuadSwap | Op::QuadVote)
    };
    let has_waves = module.functions.iter().flat_map(|it| it.insts()).any(is_of_wave);
    module.interface.properties.waves_include_helpers = module.interface.stage == Stage::Pixel && has_waves;
    Ok((module, warnings))
}

/// The names of a module's entry points.
pub fn entry_points(bytes: &[u8]) -> Result<Vec<String>> {
    let words = words::to_words(bytes)?;
    Ok(words::split(&words)?.iter().filter(|it| it.op == ::spirv::Op::EntryPoint).map(|it| it.text(2)).collect())
}

/// Refuses what only shows once the module has been optimised.
pub fn check_optimized(module: &Module, request: &Request) -> Result<()> {
    let entry = module.function(module.entry);
    let is_base = |inst: &Inst| {
        inst.op == Op::Builtin && matches!(Builtin::from_imm(inst.imm), Builtin::BaseVertex | Builtin::BaseInstance)
    };
    if request.is_for_direct3d && entry.insts().iter().any(is_base) {
        return Err(Diagnostic::unsupported("a Direct3D shader cannot read the draw's BaseVertex or BaseInstance"));
    }
    if !request.is_for_vulkan && hilsa_ir::passes::uses(module, Op::Address) {
        return Err(Diagnostic::unsupported("only SPIR-V output can follow a buffer device address"));
    }
    if module.interface.stage == Stage::Hull && (entry.contains(Op::LoadOutput) || entry.contains(Op::LoadPatch)) {
        return Err(Diagnostic::unsupported(
            "a control point that depends on the outputs of other invocations is not supported",
        ));
    }
    Ok(())
}

impl Lifter<'_> {
    fn bad<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Diagnostic::bad_binary(self.offset, message))
    }

    fn ensure(&self, holds: bool, fault: &str) -> Result<()> {
        if holds { Ok(()) } else { self.bad(fault) }
    }
}

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Diagnostic::unsupported(format!("{what} is not supported in SPIR-V input")))
}
