//! The choice of what runs shaders.

use crate::failure::{Failure, Result};
use hilsa_cpu::Engine;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Backend {
    /// Machine code for this processor's widest vectors, on all cores
    Cpu,
    /// The reference interpreter
    Interp,
    /// As cpu, but always through Cranelift
    #[cfg(feature = "jit")]
    Cranelift,
    #[cfg(feature = "jit")]
    #[value(hide = true)]
    Avx2,
    /// The first Vulkan 1.3 device; for `hilsa test` only
    Vulkan,
}

impl Backend {
    pub fn engine(self) -> Result<Engine> {
        Ok(match self {
            Backend::Cpu => Engine::default(),
            Backend::Interp => Engine::Interpreter,
            #[cfg(feature = "jit")]
            Backend::Cranelift => Engine::Cranelift,
            #[cfg(feature = "jit")]
            Backend::Avx2 => Engine::Avx2,
            Backend::Vulkan => return Err(Failure::CannotRun("only `hilsa test` runs on Vulkan".into())),
        })
    }
}
