//! The command-line spelling of [`GlslOptions`].

use hilsa::glsl::{GlslOptions, GlslVersion};
use hilsa::spirv::SpirvOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "GLSL output")]
pub struct GlslArguments {
    /// 330, 400 to 460, or 300es to 320es
    #[arg(long, value_name = "VERSION", default_value = "450", value_parser = parse_version)]
    glsl: GlslVersion,
    /// Move each position's depth from 0..1 to -1..1
    #[arg(long)]
    symmetric_depth: bool,
}

impl GlslArguments {
    /// `spirv` has the options that both targets take.
    pub fn options(&self, spirv: &SpirvOptions) -> GlslOptions {
        let mut options = GlslOptions::default();
        (options.version, options.symmetric_depth) = (self.glsl, self.symmetric_depth);
        (options.invert_y, options.own_coverage) = (spirv.invert_y, spirv.own_coverage);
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
