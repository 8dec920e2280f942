//! A shader made ready for one engine, and the state that runs it.

use crate::batch::{Layout, Row, RowInputs, store_outputs};
#[cfg(feature = "jit")]
use crate::jit;
use crate::usage::Usage;
use crate::watchdog::{Limit, Watchdog};
use crate::{Bindings, Control, Inputs, Outputs, Shader, Stop};
use hilsa::{Includes, Options};
use hilsa_ir::{Interface, Module, Stage};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const MOST_THREADS: usize = 1024;

/// What executes a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Plain and slow, on one thread.
    Interpreter,
    /// Vector machine code on all cores: AVX-512 or AVX2 where there is one, and otherwise Cranelift's.
    #[cfg(feature = "jit")]
    Jit,
    /// Cranelift's machine code, whatever the processor has.
    #[cfg(feature = "jit")]
    Cranelift,
    /// As `Jit`, but never AVX-512.
    #[cfg(feature = "jit")]
    #[doc(hidden)]
    Avx2,
}

/// The fastest one in this build.
impl Default for Engine {
    fn default() -> Engine {
        #[cfg(feature = "jit")]
        return Engine::Jit;
        #[cfg(not(feature = "jit"))]
        Engine::Interpreter
    }
}

/// One shader, ready to run.
pub struct Program {
    shader: Shader,
    engine: Engine,
    limit: Limit,
    pub(crate) usage: Usage,
    #[cfg(feature = "jit")]
    kernel: Option<jit::Kernel>,
}

impl Program {
    /// See [`Program::set_time_limit`].
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30);

    /// Takes a shader in any format that [`hilsa::compile`] reads.
    pub fn new(
        input: &[u8],
        options: &Options,
        includes: &mut dyn Includes,
        engine: Engine,
    ) -> Result<Program, hilsa::Error> {
        let module = hilsa::internal::load_to_run(input, options, includes)?;
        Program::from_module(module, engine).map_err(|stop| hilsa::Diagnostic::unsupported(stop.to_string()).into())
    }

    /// HLSL without includes, whose entry point is `main`, on the fastest engine.
    pub fn from_hlsl(source: &str, profile: &str) -> Result<Program, hilsa::Error> {
        let mut options = Options::default();
        options.hlsl.profile = Some(profile.into());
        Program::new(source.as_bytes(), &options, &mut hilsa::NoIncludes, Engine::default())
    }

    /// Takes a module that has been through [`hilsa_ir::passes::optimize`].
    #[doc(hidden)]
    pub fn from_module(module: Module, engine: Engine) -> Result<Program, Stop> {
        // Machine code trusts the numbers of elements, arrays and resources.
        hilsa_ir::validate(&module).map_err(|error| Stop::invalid(error.message))?;
        if [module.entry].iter().chain(&module.patch_constant).any(|id| id.0 as usize >= module.functions.len()) {
            return Err(Stop::invalid("invalid IR: there is no entry point"));
        }
        if [hilsa_ir::Op::Member, hilsa_ir::Op::Address].into_iter().any(|op| hilsa_ir::passes::uses(&module, op)) {
            return Err(Stop::invalid("invalid IR: its memory is not laid out"));
        }
        let (usage, shader) = (Usage::of(&module), Shader::new(module));
        let lanes = match shader.module().interface.stage {
            stage if stage.has_thread_group() => crate::ThreadGroup::new(&shader, [0; 3]).threads(),
            _ => crate::batch::LANES,
        };
        if !(1..=MOST_THREADS).contains(&lanes) {
            return Err(Stop::invalid(format!("a thread group has 1 to {MOST_THREADS} threads")));
        }
        crate::interpreter::check_storage(shader.module(), lanes)?;
        Ok(Program {
            #[cfg(feature = "jit")]
            // One thread prints its messages in the same order each time.
            kernel: (engine != Engine::Interpreter && jit::CAN_FLUSH && !Self::has_meshes_or_rays(shader.module()) && !hilsa_ir::passes::uses(shader.module(), hilsa_ir::Op::Print))
                .then(|| jit::Kernel::new(&shader, engine))
                .transpose()?,
            limit: Limit::Time(Self::DEFAULT_TIME_LIMIT),
            engine,
            shader,
            usage,
        })
    }

    /// Whether a shader has what only the interpreter runs, whichever engine is asked for.
    #[doc(hidden)]
    pub fn has_meshes_or_rays(module: &Module) -> bool {
        let Interface { stage, properties, .. } = &module.interface;
        matches!(stage, Stage::Mesh | Stage::Amplification) || stage.is_ray_tracing() || properties.ray_queries > 0
    }

    /// Sets how long one thread group, or one batch of another stage, may run before it is taken never to end.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.limit = Limit::Time(limit);
    }

    /// Bounds the work in place of the time, so that the outcome is the same on every machine.
    #[doc(hidden)]
    pub fn with_work_limit(self) -> Program {
        Program { limit: Limit::Work, ..self }
    }

    pub(crate) fn watchdog(&self) -> Watchdog {
        Watchdog::new(self.limit)
    }

    /// Runs one batch, as [`Shader::run`] does, on this program's engine.
    #[doc(hidden)]
    pub fn run(&self, inputs: &dyn Inputs, bindings: &mut Bindings) -> Result<Outputs, Stop> {
        Session::new(&[self], bindings)?.run(self, inputs)
    }

    #[doc(hidden)]
    pub fn interface(&self) -> &Interface {
        &self.shader.module().interface
    }

    pub(crate) fn engine(&self) -> Engine {
        self.engine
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
    access: Access<'a>,
    is_parallel: bool,
}

enum Access<'a> {
    Interpreter(Mutex<&'a mut Bindings>),
    #[cfg(feature = "jit")]
    Jit(jit::Memory<'a>),
}

impl<'a> Session<'a> {
    pub fn new(programs: &[&Program], bindings: &'a mut Bindings) -> Result<Self, Stop> {
        let is_broken = |resource: &crate::Resource| resource.as_texture().is_some_and(|texture| !texture.is_valid());
        if let Some((register, _)) = bindings.resources.iter().find(|(_, resource)| is_broken(resource)) {
            return Err(Stop::invalid(format!("the bytes of the texture at {register} do not fit its shape")));
        }
        #[cfg(feature = "jit")]
        if programs.iter().all(|program| program.kernel.is_some()) {
            // A draw that writes memory keeps to one thread, so that its writes always come in the same order.
            let is_parallel =
                programs.iter().all(|it| it.interface().stage == Stage::Compute || !it.usage.writes_memory);
            return Ok(Session { access: Access::Jit(jit::Memory::new(bindings)?), is_parallel });
        }
        let _ = programs;
        Ok(Session { access: Access::Interpreter(Mutex::new(bindings)), is_parallel: false })
    }

    #[cfg(feature = "jit")]
    pub fn compiled<'b>(&'b self, program: &'b Program) -> Option<(&'b jit::Kernel, &'b jit::Memory<'b>)> {
        if let Access::Jit(memory) = &self.access { Some((program.kernel.as_ref()?, memory)) } else { None }
    }

    /// Does `work` for each job, on all cores if the engine allows it, and gives the results in order.
    pub fn for_each<J: Send, W, R: Send>(
        &self,
        jobs: Vec<J>,
        state: impl Fn() -> Result<W, Stop> + Sync + Send,
        work: impl Fn(&mut W, J) -> Result<R, Stop> + Sync + Send,
    ) -> Result<Vec<R>, Stop> {
        if self.is_parallel && jobs.len() > 1 {
            let work = |state: &mut Result<W, Stop>, job| work(state.as_mut().map_err(|stop| stop.clone())?, job);
            return jobs.into_par_iter().map_init(state, work).collect();
        }
        let mut state = state()?;
        jobs.into_iter().map(|job| work(&mut state, job)).collect()
    }

    /// Runs a batch of any size. See [`Shader::run`].
    pub fn run(&self, program: &Program, inputs: &dyn Inputs) -> Result<Outputs, Stop> {
        match &self.access {
            Access::Interpreter(bindings) => {
                let mut bindings = bindings.lock().unwrap_or_else(PoisonError::into_inner);
                program.shader.run(inputs, &mut bindings, &mut Control::with_watchdog(program.watchdog()))
            }
            #[cfg(feature = "jit")]
            Access::Jit(_) => {
                let (kernel, memory) = self.compiled(program).ok_or(Stop::invalid("the program is not compiled"))?;
                jit::run(kernel, program, memory, inputs)
            }
        }
    }
}

/// Runs one program on one thread, a batch at a time.
pub(crate) struct Worker<'a, 'b> {
    program: &'a Program,
    session: &'a Session<'b>,
    /// Only those of the [`Layout`] are the caller's to change.
    pub rows: Vec<Row>,
    #[cfg(feature = "jit")]
    runner: Option<jit::Runner<'a>>,
}

impl<'a, 'b> Worker<'a, 'b> {
    pub fn new(program: &'a Program, session: &'a Session<'b>) -> Result<Self, Stop> {
        #[cfg(feature = "jit")]
        if let Some((kernel, memory)) = session.compiled(program) {
            let runner = jit::Runner::new(kernel, program, memory)?;
            return Ok(Worker { program, session, rows: runner.frame()?, runner: Some(runner) });
        }
        let rows = vec![Row::default(); program.layout().rows()];
        Ok(Worker {
            program,
            session,
            rows,
            #[cfg(feature = "jit")]
            runner: None,
        })
    }

    /// `others` answers what the rows do not hold.
    pub fn run(&mut self, others: &dyn Inputs) -> Result<(), Stop> {
        #[cfg(feature = "jit")]
        if let Some(runner) = &self.runner {
            return runner.run(&mut self.rows, others);
        }
        let outputs = self.session.run(self.program, &RowInputs::new(&self.rows, others))?;
        store_outputs(&outputs, self.program.layout(), &mut self.rows);
        Ok(())
    }
}
