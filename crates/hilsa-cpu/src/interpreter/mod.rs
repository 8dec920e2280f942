//! The plain, slow statement of what the IR means.
//!
//! The lanes of a wave run in step, one instruction at a time, so derivatives and wave operations see real neighbours.
//! Waves take turns from barrier to barrier. Unless the caller says otherwise, the whole batch is one wave.

mod flow;
mod memory;
mod mesh;
mod ray_query;
mod rays;
mod stage;
mod values;
mod watcher;

use crate::operations::{BatchContext, Operands, Step, arithmetic};
use crate::watchdog::{STEPS_BETWEEN_CHECKS, Watchdog};
use crate::{Bindings, Stop};
use flow::Plan;
use hilsa_ir::{Builtin, Constant, Module, RayValue, Type};
pub(crate) use memory::check_storage;
use memory::{BoundStorage, PrivateMemory};
pub use mesh::MeshOutputs;
pub use rays::RayCall;
use rays::RayState;
pub use stage::{Emitted, Outputs};
use std::ops::Range;
use values::Values;
pub use watcher::{Site, Watcher};

/// The bits of one to four numbers. A boolean is 0 or 1.
pub type Value = [u64; 4];

/// The lanes of a wave. Waves are consecutive lanes of a batch, and so are quads.
pub const WAVE_LANES: usize = crate::batch::LANES;

/// Where in a pixel an input is evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// A point in the covered part of the pixel.
    Centroid,
    /// The position of this sample.
    Sample(u32),
    /// In pixels from the centre.
    Offset([f32; 2]),
}

/// What the pipeline gives to each lane of a batch. Elements are numbered as in the shader's interface.
pub trait Inputs {
    /// How many invocations the batch has.
    fn lanes(&self) -> usize;

    /// A system value of one invocation.
    fn builtin(&self, lane: usize, builtin: Builtin) -> Value;

    /// `vertex` is 0 in the stages whose inputs are not arrays.
    fn input(&self, _lane: usize, _element: usize, _vertex: u32) -> Value {
        Value::default()
    }

    /// An input of a pixel shader, evaluated at a location.
    fn interpolate(&self, lane: usize, element: usize, _at: Location) -> Value {
        self.input(lane, element, 0)
    }

    /// A hull shader's result for the whole patch.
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

    /// What a ray-tracing pipeline says about the shader's ray and its hit. Only a matrix has more than one column.
    fn ray_value(&self, _lane: usize, _value: RayValue, _column: usize) -> Value {
        Value::default()
    }

    /// Whether the pipeline accepts a hit that an intersection shader reports, after `turn` calls.
    fn accepts_hit(&self, _lane: usize, _turn: usize) -> bool {
        true
    }
}

/// Limits a run, and orders its lanes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Control {
    /// What is left. Each instruction takes one step in each active lane.
    pub steps: u64,
    /// The lanes that run in step, in the order of their turns. If it is empty, all do.
    pub waves: Vec<Range<usize>>,
    /// Kept from one run to the next, to spare allocations.
    cells: Vec<Value>,
    /// May grant more steps when they run out.
    watchdog: Option<Watchdog>,
}

impl Control {
    /// Lets a shader run this many instructions.
    pub fn new(steps: u64) -> Self {
        Self { steps, waves: Vec::new(), cells: Vec::new(), watchdog: None }
    }

    pub(crate) fn with_watchdog(watchdog: Watchdog) -> Self {
        Self { watchdog: Some(watchdog), ..Self::new(STEPS_BETWEEN_CHECKS) }
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.steps = match (self.steps.checked_sub(steps), &self.watchdog) {
            (Some(left), _) => left,
            (None, Some(watchdog)) if watchdog.allows_more() => STEPS_BETWEEN_CHECKS,
            (None, watchdog) => return Err(watchdog.as_ref().map_or(Stop::OutOfSteps, Watchdog::reason)),
        };
        Ok(())
    }
}

/// A module made ready to run.
#[derive(Clone, Debug)]
pub struct Shader {
    module: Module,
    plans: Vec<Plan>,
}

impl Shader {
    /// Prepares a module for the interpreter.
    pub fn new(module: Module) -> Self {
        Self { plans: module.functions.iter().map(Plan::new).collect(), module }
    }

    /// The code that it runs.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Runs one batch. A compute shader's is one thread group; a hull shader's is the output points of one patch; a
    /// pixel shader's is whole quads; a ray-tracing shader's is one invocation, since a batch has one of each payload.
    pub fn run(&self, inputs: &dyn Inputs, bindings: &mut Bindings, control: &mut Control) -> Result<Outputs, Stop> {
        check_storage(&self.module, inputs.lanes())?;
        self.run_watched(inputs, &mut BoundStorage::new(&self.module, bindings), control)
    }

    /// The same on the memory of a watcher.
    pub fn run_watched<W: Watcher>(
        &self,
        inputs: &dyn Inputs,
        watcher: &mut W,
        control: &mut Control,
    ) -> Result<Outputs, Stop> {
        let (module, lanes) = (&self.module, inputs.lanes());
        check_storage(module, lanes)?;
        let waves = match control.waves.is_empty() {
            true => vec![(0..lanes).collect()],
            false => control.waves.iter().map(|wave| wave.clone().filter(|&lane| lane < lanes).collect()).collect(),
        };
        let (outputs, private) = (Outputs::new(&module.interface, inputs), PrivateMemory::new(module, lanes, watcher)?);
        let mut machine =
            Machine { shader: self, inputs, watcher, private, control, outputs, rays: RayState::default() };
        machine.call(module.entry, waves)?;
        if let Some(function) = module.patch_constant {
            machine.private = PrivateMemory::new(module, 1, machine.watcher)?;
            machine.call(function, vec![(0..lanes.min(1)).collect()])?;
        }
        Ok(machine.outputs)
    }
}

/// One batch as it runs.
struct Machine<'a, W> {
    shader: &'a Shader,
    inputs: &'a dyn Inputs,
    watcher: &'a mut W,
    private: PrivateMemory<'a>,
    control: &'a mut Control,
    outputs: Outputs,
    rays: RayState,
}

impl<W: Watcher> Machine<'_, W> {
    /// What an instruction that is not control flow gives in one lane.
    #[inline]
    fn evaluate(&mut self, site: Site, step: Step, values: &Values, lane: usize) -> Result<Value, Stop> {
        let unknown = || Stop::unknown(step.inst.op);
        if step.is_arithmetic() {
            let mut operands = [Constant::zero(Type::VOID); 4];
            for (index, &arg) in step.args.iter().enumerate() {
                operands[index] = values.get(arg, lane);
            }
            let operands = &operands[..step.args.len()];
            let denormals = self.shader.module.interface.properties.denormals;
            let mut result =
                arithmetic::evaluate(step.inst.op, step.inst.ty, operands, denormals).ok_or_else(unknown)?;
            self.watcher.computed(site, step, lane, operands, &mut result);
            return Ok(result.bits);
        }
        let answer = self.private.operation(step, lane).or_else(|| self.output_operation(step, lane)).or_else(|| {
            let (interface, is_dropped) = (&self.shader.module.interface, &|lane: usize| self.outputs.is_dropped[lane]);
            BatchContext { interface, inputs: self.inputs, storage: self.watcher.storage(), is_dropped }
                .evaluate(step, lane)
        });
        let answer = answer.or_else(|| self.ray_operation(step, lane)).ok_or_else(unknown)?;
        Ok(self.watcher.answered(site, step, lane, answer))
    }
}

/// Spreads the lanes of `packed` over those of `target` that are in `mask`.
fn write_masked(target: &mut Value, mask: u8, packed: Value) {
    for (lane, bits) in (0..4).filter(|lane| mask >> lane & 1 != 0).zip(packed) {
        target[lane] = bits;
    }
}
