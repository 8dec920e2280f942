//! A shader made ready for one engine, and the state that runs it.

use crate::batch::{Layout, Row, RowInputs, store_outputs};
use crate::{Bindings, Control, Inputs, Outputs, Shader, Stop};
use hilsa_ir::{Builtin, Effect, Inst, Interface, Module, Op};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// The steps that the interpreter may take for one batch or thread group.
const MOST_STEPS: u64 = 1 << 27;

/// What executes a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Plain and slow, on one thread.
    Interpreter,
}

/// One shader, ready to run.
pub struct Program {
    shader: Shader,
    pub(crate) usage: Usage,
}

/// What a shader's code does, as far as the pipeline cares.
#[derive(Default)]
pub(crate) struct Usage {
    /// For each input element, a bit for each lane that is loaded.
    pub inputs: Vec<u8>,
    builtins: u32,
    pub discards: bool,
    pub writes_memory: bool,
    /// The results depend on the place in the pixel grid or in the wave, whatever the inputs are.
    pub sees_lanes: bool,
}

impl Usage {
    fn of(module: &Module) -> Usage {
        let mut usage = Usage { inputs: vec![0; module.interface.inputs.len()], ..Usage::default() };
        for function in &module.functions {
            for inst in function.insts() {
                usage.note(inst);
                for &arg in function.args(inst).iter().filter(|&&arg| function.def(arg).op == Op::LoadInput) {
                    usage.inputs[function.def(arg).imm as usize] |= arg.source_mask();
                }
            }
        }
        usage
    }

    fn note(&mut self, inst: &Inst) {
        match inst.op {
            Op::Builtin => self.builtins |= 1 << inst.imm,
            Op::DemoteIf | Op::Terminate => self.discards = true,
            Op::BufferStore | Op::TexelStore | Op::Atomic | Op::CounterIncrement | Op::CounterDecrement => {
                self.writes_memory = true
            }
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped | Op::IsHelper => self.sees_lanes = true,
            op => self.sees_lanes |= op.effect() == Effect::Wave,
        }
    }

    pub fn reads(&self, builtin: Builtin) -> bool {
        self.builtins >> builtin as u32 & 1 != 0
    }

    pub fn reads_builtins(&self) -> bool {
        self.builtins != 0
    }
}

impl Program {
    /// Takes a module that has been through [`hilsa_ir::passes::optimize`].
    #[doc(hidden)]
    pub fn from_module(module: Module, engine: Engine) -> Result<Program, Stop> {
        let Engine::Interpreter = engine;
        Ok(Program { usage: Usage::of(&module), shader: Shader::new(module) })
    }

    pub fn interface(&self) -> &Interface {
        &self.shader.module().interface
    }

    pub(crate) fn shader(&self) -> &Shader {
        &self.shader
    }

    pub(crate) fn layout(&self) -> Layout {
        Layout::of(self.interface())
    }
}

/// The bindings of one draw or dispatch, as its threads share them.
pub(crate) struct Session<'a> {
    bindings: Mutex<&'a mut Bindings>,
    is_parallel: bool,
}

impl<'a> Session<'a> {
    pub fn new(_programs: &[&Program], bindings: &'a mut Bindings) -> Result<Self, Stop> {
        Ok(Session { bindings: Mutex::new(bindings), is_parallel: false })
    }

    /// Does `work` for each job, on all cores if the engine allows it, and gives the results in order.
    pub fn for_each<J: Send, W, R: Send>(
        &self,
        jobs: Vec<J>,
        state: impl Fn() -> W + Sync + Send,
        work: impl Fn(&mut W, J) -> Result<R, Stop> + Sync + Send,
    ) -> Result<Vec<R>, Stop> {
        if self.is_parallel && jobs.len() > 1 {
            return jobs.into_par_iter().map_init(state, work).collect();
        }
        let mut state = state();
        jobs.into_iter().map(|job| work(&mut state, job)).collect()
    }

    /// Runs a batch of any size. See [`Shader::run`].
    pub fn run(&self, program: &Program, inputs: &dyn Inputs) -> Result<Outputs, Stop> {
        let mut bindings = self.bindings.lock().unwrap_or_else(PoisonError::into_inner);
        program.shader.run(inputs, &mut bindings, &mut Control::new(MOST_STEPS))
    }
}

/// Runs one program on one thread, a batch at a time.
pub(crate) struct Worker<'a, 'b> {
    program: &'a Program,
    session: &'a Session<'b>,
    pub rows: Vec<Row>,
}

impl<'a, 'b> Worker<'a, 'b> {
    pub fn new(program: &'a Program, session: &'a Session<'b>) -> Self {
        Worker { program, session, rows: vec![Row::default(); program.layout().rows()] }
    }

    /// `others` answers what the rows do not hold.
    pub fn run(&mut self, others: &dyn Inputs) -> Result<(), Stop> {
        let outputs = self.session.run(self.program, &RowInputs::new(&self.rows, others))?;
        store_outputs(&outputs, self.program.layout(), &mut self.rows);
        Ok(())
    }
}
