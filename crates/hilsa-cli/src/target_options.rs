//! The options that `hilsa compile` and `hilsa reflect` share, so that reflection describes the output.

use crate::d3d9_options::D3d9Arguments;
use crate::failure::{Failure, Result};
use crate::files;
use crate::given::Given;
use crate::glsl_options::GlslArguments;
use crate::input::{HlslArguments, Input};
use crate::spirv_options::SpirvArguments;
use crate::tessellation_options::TessellationArguments;
use hilsa::d3d9::Varying;
use hilsa::spirv::Tessellation;
use hilsa::{Format, NoIncludes};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Target {
    Spirv,
    Dxbc,
    Dxil,
    D3dbc,
    /// An effect
    Fx,
    Glsl,
    /// The optimised IR as text, for debugging
    Ir,
}

#[derive(clap::Args)]
pub struct TargetArguments {
    /// Fit the shader to this compiled one: a vertex shader's outputs to a pixel shader's semantics, or one
    /// tessellation stage to what the other declares
    #[arg(long, value_name = "SHADER")]
    link_to: Option<PathBuf>,
    /// Add the source of HLSL input and the line of each instruction, to SPIR-V, DXBC, DXIL or Direct3D 9 bytecode
    #[arg(short = 'g', long)]
    debug: bool,
    #[command(flatten)]
    pub hlsl: Given<HlslArguments>,
    #[command(flatten)]
    spirv: Given<SpirvArguments>,
    #[command(flatten)]
    pub glsl: Given<GlslArguments>,
    #[command(flatten)]
    tessellation: Given<TessellationArguments>,
    #[command(flatten)]
    d3d9: Given<D3d9Arguments>,
}

impl TargetArguments {
    /// Sets the input's options for a target.
    pub fn apply(&self, target: Target, input: &mut Input) -> Result {
        if let Some(name) = self.ignored_option(target, Format::of(&input.bytes)) {
            let target = clap::ValueEnum::to_possible_value(&target).unwrap_or_default();
            return Err(Failure::CannotRun(format!(
                "`--{name}` has no effect on {} output from this input",
                target.get_name()
            )));
        }
        let options = &mut input.options;
        options.target = match target {
            Target::Spirv => hilsa::Target::Spirv,
            Target::Dxbc => hilsa::Target::Dxbc,
            Target::Dxil => hilsa::Target::Dxil,
            Target::D3dbc => hilsa::Target::D3dbc,
            Target::Fx => hilsa::Target::Effect,
            Target::Glsl => hilsa::Target::Glsl,
            Target::Ir => hilsa::Target::Ir,
        };
        options.spirv = self.spirv.options();
        if self.debug {
            (options.spirv.debug_names, options.spirv.debug_lines) = (true, true);
            options.dxbc.flags |= hilsa::CompileFlags::DEBUG;
            options.dxil.debug_information = true;
        }
        options.glsl = self.glsl.options(&options.spirv);
        self.d3d9.apply(options);
        let linked = self.link_to.as_ref().map(|path| link(input, path)).transpose()?;
        let (known, options) = (self.tessellation.options(linked.unwrap_or_default()), &mut input.options);
        options.tessellation = known;
        // SPIR-V input may state some of this itself, so there the two are merged as it is read.
        if Format::of(&input.bytes) != Format::Spirv && (known.partitioning.is_some() || known.output.is_some()) {
            options.spirv.tessellator =
                Some((known.partitioning.unwrap_or_default(), known.output.unwrap_or_default()));
            options.glsl.tessellator = options.spirv.tessellator;
        }
        Ok(())
    }

    /// The first option on the command line that the target would take no notice of.
    fn ignored_option(&self, target: Target, format: Format) -> Option<&str> {
        let (is_translated, is_from_spirv) = (matches!(target, Target::Spirv | Target::Glsl), format == Format::Spirv);
        let in_glsl_too = |name| target == Target::Glsl && matches!(name, "invert-y" | "own-coverage");
        let for_effects = |name| matches!(name, "no-preshaders" | "child-effect");
        let for_any_input = |name| is_translated && matches!(name, "partitioning" | "output-topology");
        let has_state = is_translated || target == Target::Ir;
        let link = self.link_to.as_ref().filter(|_| !has_state && !is_from_spirv).map(|_| "link-to");
        let has_lines = format == Format::Hlsl && !matches!(target, Target::Fx | Target::Glsl | Target::Ir);
        link.or((self.debug && !has_lines).then_some("debug"))
            .or_else(|| self.spirv.find(|name| target != Target::Spirv && !in_glsl_too(name)))
            .or_else(|| self.glsl.find(|_| target != Target::Glsl))
            .or_else(|| self.d3d9.find(|_| !has_state))
            .or_else(|| self.tessellation.find(|name| !is_from_spirv && !for_any_input(name)))
            .or_else(|| self.hlsl.find(|name| target != Target::Fx && for_effects(name)))
    }
}

/// Moves the input's outputs to where the shader at `path` reads them, or gives what that states about tessellation.
fn link(input: &mut Input, path: &Path) -> Result<Tessellation> {
    let mut options = input.options.clone();
    // Reflection of a translation could itself need the link.
    options.target = hilsa::Target::Spirv;
    let own =
        hilsa::internal::load(&input.bytes, &options, &mut input.includes).map_err(|error| input.refused(error))?;
    (options.hlsl.entry, options.specialization) = Default::default();
    let other = hilsa::internal::load(&files::read(path)?, &options, &mut NoIncludes).map_err(Failure::of(path))?;
    let (own, other) = (own.0.interface, other.0.interface);
    if let Some(tessellation) = Tessellation::stated_by(&other, &own) {
        return Ok(tessellation);
    }
    if matches!(input.options.target, hilsa::Target::Dxbc | hilsa::Target::Dxil) {
        return Err(Failure::CannotRun("for DXBC and DXIL, `--link-to` must name the other tessellation stage".into()));
    }
    input.options.varyings = Some(Varying::by_semantic(&own.outputs, &other.inputs));
    Ok(Tessellation::default())
}
