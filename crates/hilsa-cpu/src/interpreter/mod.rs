//! The plain, slow statement of what the IR means.
//!
//! All the lanes of a batch run in step, one instruction at a time, so derivatives and wave operations see real
//! neighbours and a barrier has nothing to wait for.

mod flow;
mod memory;
mod noise;
mod stage;
mod textures;
mod values;
mod waves;

use crate::Bindings;
use flow::Plan;
use hilsa_ir::{Builtin, Constant, Inst, Module, Op, Operand};
use memory::Memory;
pub use noise::Noise;
use std::fmt;
use values::Values;

/// The bits of one to four numbers. A boolean is 0 or 1.
pub type Value = [u64; 4];

/// The lanes of a wave. Waves are consecutive lanes of a batch, and so are quads.
pub const WAVE_LANES: usize = crate::batch::LANES;

/// Where in a pixel an input is evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    Centroid,
    Sample(u32),
    /// In pixels from the centre.
    Offset([f32; 2]),
}

/// What the pipeline gives to each lane of a batch. Elements are numbered as in the shader's interface.
pub trait Inputs {
    fn lanes(&self) -> usize;

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value;

    /// `vertex` is 0 in the stages whose inputs are not arrays.
    fn input(&self, _lane: usize, _element: usize, _vertex: u32) -> Value {
        Value::default()
    }

    fn interpolate(&self, lane: usize, element: usize, _at: Location) -> Value {
        self.input(lane, element, 0)
    }

    fn patch_constant(&self, _lane: usize, _element: usize) -> Value {
        Value::default()
    }

    /// Whether the lane is there only to fill its quad.
    fn is_helper(&self, _lane: usize) -> bool {
        false
    }

    /// The rasteriser's sample count.
    fn sample_count(&self) -> u32 {
        1
    }
}

/// What a batch wrote, besides memory. Whatever it did not write is zero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outputs {
    elements: usize,
    values: Vec<Value>,
    /// For each lane: it was a helper from the start, or it discarded.
    pub is_dropped: Vec<bool>,
    /// For each lane of a geometry shader.
    pub emitted: Vec<Vec<Emitted>>,
    /// A hull shader's.
    pub patch_constants: Vec<Value>,
}

impl Outputs {
    /// A lane's value of each output element.
    pub fn of(&self, lane: usize) -> &[Value] {
        &self.values[lane * self.elements..][..self.elements]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emitted {
    pub stream: u32,
    /// Whether it is the first vertex of its strip.
    pub starts_strip: bool,
    pub values: Vec<Value>,
}

/// Why a shader did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    OutOfSteps,
    Unsupported(String),
    /// The call is wrong.
    Invalid(String),
}

impl Stop {
    pub(crate) fn invalid(message: impl Into<String>) -> Stop {
        Stop::Invalid(message.into())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::OutOfSteps => f.write_str("the shader did not end within its limit of steps"),
            Stop::Unsupported(what) => write!(f, "{what} cannot run on the CPU"),
            Stop::Invalid(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Stop {}

/// Limits a run, and watches it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Control {
    /// What is left. Each instruction takes one step in each active lane.
    pub steps: u64,
    pub noise: Option<Noise>,
    /// For each function, which instructions have run.
    pub executed: Vec<Vec<bool>>,
}

impl Control {
    pub fn new(steps: u64) -> Self {
        Self { steps, noise: None, executed: Vec::new() }
    }
}

/// A module made ready to run.
#[derive(Clone, Debug)]
pub struct Shader {
    module: Module,
    plans: Vec<Plan>,
}

impl Shader {
    pub fn new(module: Module) -> Self {
        Self { plans: module.functions.iter().map(Plan::new).collect(), module }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Runs one batch. A compute shader's is one thread group; a hull shader's is the output points of one patch; a
    /// pixel shader's is whole quads.
    pub fn run(&self, inputs: &dyn Inputs, bindings: &mut Bindings, control: &mut Control) -> Result<Outputs, Stop> {
        let (module, lanes) = (&self.module, inputs.lanes());
        let elements = module.interface.outputs.len();
        let outputs = Outputs {
            elements,
            values: vec![Value::default(); lanes * elements],
            is_dropped: (0..lanes).map(|lane| inputs.is_helper(lane)).collect(),
            emitted: vec![Vec::new(); lanes],
            patch_constants: vec![Value::default(); module.interface.patch_constants.len()],
        };
        control.executed.resize(control.executed.len().max(module.functions.len()), Vec::new());
        let memory = Memory::new(module, lanes, bindings)?;
        let mut machine = Machine { shader: self, inputs, memory, control, outputs, open_strips: vec![0; lanes] };
        machine.call(module.entry, (0..lanes).collect())?;
        if let Some(function) = module.patch_constant {
            machine.memory.clear_private();
            machine.call(function, (0..lanes.min(1)).collect())?;
        }
        Ok(machine.outputs)
    }
}

/// One batch as it runs.
struct Machine<'a> {
    shader: &'a Shader,
    inputs: &'a dyn Inputs,
    memory: Memory<'a>,
    control: &'a mut Control,
    outputs: Outputs,
    /// For each lane, a bit for each stream whose strip has a vertex.
    open_strips: Vec<u32>,
}

/// One instruction, and the lanes that run it.
#[derive(Clone, Copy)]
struct Step<'a> {
    inst: &'a Inst,
    args: &'a [Operand],
    values: &'a Values<'a>,
    /// In rising order.
    active: &'a [usize],
}

impl Step<'_> {
    fn arg(&self, index: usize, lane: usize) -> Constant {
        self.values.get(self.args[index], lane)
    }

    /// The 32-bit lanes of an operand; zero for one that is left out.
    fn words(&self, index: usize, lane: usize) -> [u32; 4] {
        self.arg(index, lane).bits.map(|bits| bits as u32)
    }

    fn word(&self, index: usize, lane: usize) -> u32 {
        self.words(index, lane)[0]
    }
}

impl Machine<'_> {
    /// What an instruction that is not control flow gives in one lane.
    fn evaluate(&mut self, step: Step, lane: usize) -> Result<Value, Stop> {
        let op = step.inst.op;
        let value = None
            .or_else(|| self.arithmetic(step, lane))
            .or_else(|| self.stage_operation(step, lane))
            .or_else(|| self.memory_operation(step, lane))
            .or_else(|| self.texture_operation(step, lane))
            .or_else(|| self.lane_operation(step, lane));
        value.ok_or_else(|| Stop::Unsupported(format!("the operation `{}`", op.name())))
    }

    fn arithmetic(&mut self, step: Step, lane: usize) -> Option<Value> {
        let Inst { op, ty, .. } = *step.inst;
        let is_arithmetic = op.is_lanewise() || matches!(op, Op::Compose | Op::Bitcast | Op::Any | Op::All | Op::Dot);
        if !is_arithmetic {
            return None;
        }
        let mut args = [Constant::zero(ty); 4];
        for (index, arg) in args.iter_mut().enumerate().take(step.args.len()) {
            *arg = step.arg(index, lane);
        }
        let args = &args[..step.args.len()];
        let exact = hilsa_ir::eval::evaluate(op, ty, args)?;
        Some(self.control.noise.as_mut().map_or(exact, |noise| noise.round(step.inst, args, exact)).bits)
    }

    /// A value that Direct3D does not specify: `usual`, unless there is noise.
    fn unspecified(&mut self, step: Step, usual: Value) -> Value {
        let noise = self.control.noise.as_mut().filter(|noise| noise.invents_values);
        noise.map_or(usual, |noise| noise.anything(step.inst.ty).bits)
    }
}

fn from_words<const N: usize>(words: [u32; N]) -> Value {
    std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0).into())
}

fn from_floats<const N: usize>(floats: [f32; N]) -> Value {
    from_words(floats.map(f32::to_bits))
}

/// Spreads the lanes of `packed` over those of `target` that are in `mask`.
fn write_masked(target: &mut Value, mask: u8, packed: Value) {
    for (lane, bits) in (0..4).filter(|lane| mask >> lane & 1 != 0).zip(packed) {
        target[lane] = bits;
    }
}
