//! IR to each target.
#![forbid(unsafe_code)]

pub mod d3d9;
pub mod dxbc;
pub mod glsl;
mod linking;
mod requirements;
mod sample_rate;
pub mod spirv;
mod vec4;

pub use requirements::Requirements;

type Result<T = ()> = std::result::Result<T, hilsa_ir::diagnostic::Diagnostic>;

/// The compiler's name in reflection data.
const CREATOR: &str = concat!("Hilsa ", env!("CARGO_PKG_VERSION"));

/// Whether a driver must be told to repeat every load. It could otherwise move a load out of a loop that waits for
/// another thread's store.
fn is_volatile(resource: &hilsa_ir::Resource, may_be_read_in_a_loop: bool) -> bool {
    use hilsa_ir::ResourceFlags as Flags;
    resource.flags.contains(Flags::VOLATILE)
        || may_be_read_in_a_loop && resource.flags.contains(Flags::GLOBALLY_COHERENT)
}
