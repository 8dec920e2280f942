//! IR to each target.
#![forbid(unsafe_code)]

pub mod d3d9;
pub mod dxbc;
pub mod glsl;
pub mod spirv;
mod vec4;

type Result<T = ()> = std::result::Result<T, hilsa_ir::diagnostic::Diagnostic>;

/// The compiler's name in reflection data.
const CREATOR: &str = concat!("Hilsa ", env!("CARGO_PKG_VERSION"));

/// Whether an input makes a pixel shader run for each sample.
fn is_per_sample(input: &hilsa_ir::Element) -> bool {
    input.interpolation_point == hilsa_ir::InterpolationPoint::Sample
        || input.system_value == hilsa_ir::SystemValue::SampleIndex
}
