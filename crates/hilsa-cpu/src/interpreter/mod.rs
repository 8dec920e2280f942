//! The plain, slow statement of what the IR means.
//!
//! All the lanes of a batch run in step, one instruction at a time, so derivatives and wave operations see real
//! neighbours and a barrier has nothing to wait for.

mod flow;
mod memory;
mod noise;
mod stage;
mod values;

use crate::Bindings;
use crate::operations::{Answer, Step, Surroundings};
use flow::Plan;
use hilsa_ir::{Builtin, Module};
use memory::Memory;
pub(crate) use memory::check_storage;
pub use noise::Noise;
pub use stage::{Emitted, Outputs};
use std::fmt;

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
    pub(crate) fn unknown(op: hilsa_ir::Op) -> Stop {
        Stop::Unsupported(format!("the operation `{}`", op.name()))
    }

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
        let outputs = Outputs::new(&module.interface, inputs);
        control.executed.resize(control.executed.len().max(module.functions.len()), Vec::new());
        let memory = Memory::new(module, lanes, bindings)?;
        let mut machine = Machine { shader: self, inputs, memory, control, outputs };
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
}

impl Machine<'_> {
    /// What an instruction that is not control flow gives in one lane.
    fn evaluate(&mut self, step: Step, lane: usize) -> Result<Value, Stop> {
        if let Some(value) = self.arithmetic(step, lane) {
            return Ok(value);
        }
        let answer = self.private_operation(step, lane).or_else(|| self.output_operation(step, lane)).or_else(|| {
            let (interface, is_dropped) = (&self.shader.module.interface, &|lane: usize| self.outputs.is_dropped[lane]);
            Surroundings { interface, inputs: self.inputs, storage: &mut self.memory, is_dropped }.evaluate(step, lane)
        });
        match (answer.ok_or_else(|| Stop::unknown(step.inst.op))?, &mut self.control.noise) {
            (Answer::Open(_), Some(noise)) if noise.invents_values => Ok(noise.anything(step.inst.ty).bits),
            (Answer::Open(value) | Answer::Exact(value), _) => Ok(value),
        }
    }

    fn arithmetic(&mut self, step: Step, lane: usize) -> Option<Value> {
        let args = step.arithmetic_operands(lane)?;
        let args = &args[..step.args.len()];
        let exact = hilsa_ir::eval::evaluate(step.inst.op, step.inst.ty, args)?;
        Some(self.control.noise.as_mut().map_or(exact, |noise| noise.round(step.inst, args, exact)).bits)
    }
}

/// Spreads the lanes of `packed` over those of `target` that are in `mask`.
fn write_masked(target: &mut Value, mask: u8, packed: Value) {
    for (lane, bits) in (0..4).filter(|lane| mask >> lane & 1 != 0).zip(packed) {
        target[lane] = bits;
    }
}
