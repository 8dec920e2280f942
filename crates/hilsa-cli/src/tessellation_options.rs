//! The options that tell a tessellation shader what the other stage declares.

use hilsa::glsl::{Partitioning, TessellatorOutput};
use hilsa::spirv::{Domain, Tessellation};

#[derive(clap::Args)]
#[command(next_help_heading = "Tessellation: what the other stage declares, unless --link-to names it")]
pub struct TessellationArguments {
    /// The hull shader's partitioning. A domain shader needs it in GLSL, and a control shader in DXBC
    #[arg(long, value_name = "KIND")]
    partitioning: Option<Spacing>,
    /// The hull shader's output topology, which is needed likewise
    #[arg(long, value_name = "KIND")]
    output_topology: Option<Primitives>,
    /// For SPIR-V input, the domain
    #[arg(long, value_name = "KIND")]
    domain: Option<Patch>,
    /// For SPIR-V input, the control points in each patch that the shader reads
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=32))]
    control_points: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Spacing {
    Integer,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Primitives {
    Point,
    Line,
    TriangleCw,
    TriangleCcw,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Patch {
    Isoline,
    Tri,
    Quad,
}

impl TessellationArguments {
    /// `linked` is what the other stage states.
    pub fn options(&self, mut linked: Tessellation) -> Tessellation {
        let partitioning = self.partitioning.map(|spacing| match spacing {
            Spacing::Integer => Partitioning::Integer,
            Spacing::FractionalOdd => Partitioning::FractionalOdd,
            Spacing::FractionalEven => Partitioning::FractionalEven,
        });
        let output = self.output_topology.map(|primitives| match primitives {
            Primitives::Point => TessellatorOutput::Point,
            Primitives::Line => TessellatorOutput::Line,
            Primitives::TriangleCw => TessellatorOutput::TriangleClockwise,
            Primitives::TriangleCcw => TessellatorOutput::TriangleCounterClockwise,
        });
        let domain = self.domain.map(|patch| match patch {
            Patch::Isoline => Domain::Isoline,
            Patch::Tri => Domain::Triangle,
            Patch::Quad => Domain::Quad,
        });
        (linked.partitioning, linked.output) = (partitioning.or(linked.partitioning), output.or(linked.output));
        (linked.domain, linked.control_points) =
            (domain.or(linked.domain), self.control_points.or(linked.control_points));
        linked
    }
}
