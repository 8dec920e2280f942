//! Unit tests for shaders, in the `.shader_test` format or that of LLVM's offload test suite.
//!
//! ```no_run
//! use hilsa_test::{Backend, Engine, Runner, Script, Settings, Tally};
//!
//! let script = Script::parse(&std::fs::read_to_string("blur.shader_test")?)?;
//! let mut runner = Runner::new(Backend::Cpu(Engine::default()), Settings::default())?;
//! let mut tally = Tally::default();
//! tally.add(&runner.run(&script, "blur.shader_test")?);
//! assert_eq!(tally.failed, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
#[cfg(feature = "benchmark")]
#[doc(hidden)]
pub mod benchmark;
mod cpu;
pub mod diff;
mod offload;
mod outside;
mod report;
mod run;
mod script;
mod settings;
mod shader;
mod vulkan;

pub use hilsa_cpu::Engine;
pub use offload::OffloadTest;
pub use report::{Check, Outcome, Tally};
pub use script::{Script, SyntaxError};
pub use settings::{Backend, Route, Settings};

/// Tests could not be run at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Runs scripts, one after another, on one back end.
pub struct Runner {
    engine: Box<dyn backend::Engine>,
    settings: Settings,
}

impl Runner {
    pub fn new(backend: Backend, settings: Settings) -> Result<Runner, Error> {
        settings.validate().map_err(Error)?;
        let engine: Box<dyn backend::Engine> = match backend {
            Backend::Cpu(_) if settings.route == Route::Glsl => {
                return Err(Error("the `glsl` route needs the Vulkan back end".into()));
            }
            Backend::Cpu(engine) => Box::new(cpu::Cpu::new(engine)),
            Backend::Vulkan => Box::new(vulkan::Vulkan::open("").map_err(Error)?),
        };
        Ok(Runner { engine, settings })
    }

    /// As [`Runner::run`], for a `.test` file.
    pub fn run_offload(&mut self, test: &OffloadTest, path: &str) -> Result<Check, Error> {
        test.run(path, &self.settings, self.engine.as_mut())
    }

    /// `path` names the script in messages, and `#include` looks beside it.
    pub fn run(&mut self, script: &Script, path: &str) -> Result<Vec<Check>, Error> {
        run::run(script, path, &self.settings, self.engine.as_mut())
    }
}
