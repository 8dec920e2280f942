//! IR to each target.
#![forbid(unsafe_code)]

pub mod d3d9;
pub mod dxbc;
pub mod dxil;
pub mod glsl;
mod linking;
mod positions;
mod requirements;
mod root_signature;
mod sample_rate;
pub mod spirv;
mod vec4;

pub use requirements::Requirements;
pub use sample_rate::needs_sample_passes;

type Result<T = ()> = std::result::Result<T, hilsa_ir::diagnostic::Diagnostic>;

/// The compiler's name in reflection data.
pub const CREATOR: &str = concat!("Hilsa ", env!("CARGO_PKG_VERSION"));

/// Whether a driver must be told to repeat every load. It could otherwise move a load out of a loop that waits for
/// another thread's store.
fn may_be_waited_on(resource: &hilsa_ir::Resource, may_be_read_in_a_loop: bool) -> bool {
    may_be_read_in_a_loop && resource.flags.contains(hilsa_ir::ResourceFlags::GLOBALLY_COHERENT)
}
