//! `ps_1_1` to `ps_1_4`: a few texture instructions, then two arithmetic pipes, for colour and for alpha.
//!
//! With next to no swizzles, where a number lies decides what can be done with it. So instructions are chosen from the
//! output backwards, over single numbers, and not through the vec4 form.

mod allocate;
mod encode;
mod forms;
mod graph;
mod select;
mod stages;

use hilsa_formats::CompileFlags;
use hilsa_formats::d3d9::{File, Modifier, Opcode, Program, Register, ctab::ConstantTable};
use hilsa_ir::Module;
use hilsa_ir::diagnostic::{Code, Diagnostic};

use super::{Profile, constant_table};
use crate::Result;
use graph::Graph;
use select::Selector;

const ALPHA: usize = 3;
const COLOR_MASK: u8 = 0b0111;
const ALPHA_MASK: u8 = 0b1000;
const OUTPUT: Register = Register::new(File::Temp, 0);

/// The colour or the alpha of a register that may be still to choose.
#[derive(Clone, Copy)]
struct Value {
    is_alpha: bool,
    register: Option<Register>,
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Value(usize),
    Register(Register),
    /// The bits of the components that matter.
    Literal([Option<u32>; 4]),
}

#[derive(Clone, Copy, PartialEq)]
struct Read {
    base: Base,
    swizzle: [u8; 4],
    modifier: Modifier,
}

impl Read {
    const fn new(base: Base) -> Self {
        Self { base, swizzle: [0, 1, 2, 3], modifier: Modifier::None }
    }

    fn is_constant(&self) -> bool {
        matches!(self.base, Base::Literal(_) | Base::Register(Register { file: File::Constant, .. }))
    }
}

#[derive(Clone)]
struct Step {
    opcode: Opcode,
    /// Both halves of a register, for a texture instruction.
    results: Vec<usize>,
    mask: u8,
    shift: i8,
    saturate: bool,
    reads: Vec<Read>,
}

impl Step {
    fn new(opcode: Opcode, results: Vec<usize>, mask: u8, reads: Vec<Read>) -> Self {
        Self { opcode, results, mask, shift: 0, saturate: false, reads }
    }

    fn values_read(&self) -> impl Iterator<Item = usize> {
        self.reads.iter().filter_map(|read| if let Base::Value(value) = read.base { Some(value) } else { None })
    }
}

/// Only `ps_1_4` can have two.
#[derive(Clone, Default)]
struct Phase {
    textures: Vec<Step>,
    arithmetic: Vec<Step>,
}

fn cannot(profile: &Profile, what: &str) -> Diagnostic {
    Diagnostic::error(Code(4532), format!("{} cannot {what}", profile.name))
}

/// The module must have been legalised.
pub(super) fn emit<'a>(
    module: &'a Module,
    profile: &Profile,
    flags: CompileFlags,
) -> Result<(Program, ConstantTable<'a>)> {
    let mut graph = Graph::of(module, profile)?;
    if !profile.has_phases() {
        stages::pin_samplers(&mut graph, &module.interface, profile)?;
    }
    let (table, registers) =
        constant_table::assign(&module.interface, &graph.uniforms, &graph.samplers, profile, flags)?;
    let attempt = |early: &[select::Want]| {
        let mut selector = Selector::new(graph.clone(), &registers, profile);
        let program = selector.select(early).and_then(|()| {
            let (slots, homes) = allocate::arrange(&selector.phases, &selector.values, profile)?;
            encode::encode(&slots, &homes, &registers, profile)
        });
        (program, selector)
    };
    // What does not fit into one phase may fit with some of its colours computed in an earlier one.
    let (first, selector) = attempt(&[]);
    let movable = selector.movable_colors();
    let program =
        first.or_else(|error| (1..=movable.len()).find_map(|count| attempt(&movable[..count]).0.ok()).ok_or(error));
    Ok((program?, table))
}
