//! The command-line spelling of [`GlslOptions`].

use hilsa::glsl::{GlslOptions, GlslVersion, Partitioning, TessellatorOutput};

#[derive(clap::Args)]
#[command(next_help_heading = "GLSL output")]
pub struct GlslArguments {
    /// 330, 400 to 460, or 300es to 320es
    #[arg(long, value_name = "VERSION", default_value = "450", value_parser = parse_version)]
    glsl: GlslVersion,
    /// Move each position's depth from 0..1 to -1..1
    #[arg(long)]
    symmetric_depth: bool,
    /// For a domain shader, its hull shader's partitioning
    #[arg(long, value_name = "KIND", default_value = "integer")]
    partitioning: Spacing,
    /// For a domain shader, its hull shader's output topology
    #[arg(long, value_name = "KIND", default_value = "triangle-cw")]
    output_topology: Primitives,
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

impl GlslArguments {
    pub fn options(&self, invert_y: bool) -> GlslOptions {
        let mut options = GlslOptions::default();
        (options.version, options.symmetric_depth, options.invert_y) = (self.glsl, self.symmetric_depth, invert_y);
        options.partitioning = match self.partitioning {
            Spacing::Integer => Partitioning::Integer,
            Spacing::FractionalOdd => Partitioning::FractionalOdd,
            Spacing::FractionalEven => Partitioning::FractionalEven,
        };
        options.tessellator_output = match self.output_topology {
            Primitives::Point => TessellatorOutput::Point,
            Primitives::Line => TessellatorOutput::Line,
            Primitives::TriangleCw => TessellatorOutput::TriangleClockwise,
            Primitives::TriangleCcw => TessellatorOutput::TriangleCounterClockwise,
        };
        options
    }
}

fn parse_version(text: &str) -> Result<GlslVersion, String> {
    let version = match text.strip_suffix("es") {
        Some(number) => number.trim().parse().map(GlslVersion::Es),
        None => text.parse().map(GlslVersion::Desktop),
    };
    version.map_err(|_| "expected a form such as 450 or 310es".into())
}
