//! The tessellator's state, which SPIR-V may state in either tessellation stage, and Direct3D in a fixed one.
#![warn(missing_docs)]

use super::Lifter;
use crate::Result;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Domain, Interface, Partitioning, Stage, TessellatorModes, TessellatorOutput};

/// GLSL declares every patch of inputs as this long, whatever the draw has.
const LONGEST_PATCH: u32 = 32;

/// What a tessellation shader in SPIR-V leaves to the other stage or to the pipeline. What it states itself stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tessellation {
    /// The shape that is tessellated.
    pub domain: Option<Domain>,
    /// How its edges are divided.
    pub partitioning: Option<Partitioning>,
    /// The primitives that this makes.
    pub output: Option<TessellatorOutput>,
    /// The control points in each patch of the shader's input.
    pub control_points: Option<u32>,
}

impl Tessellation {
    /// What one tessellation stage tells the other. `None` unless they are a hull and a domain shader.
    #[doc(hidden)]
    pub fn stated_by(other: &Interface, own: &Interface) -> Option<Self> {
        let (properties, states) = (&other.properties, |mode| other.tessellator_modes().contains(mode));
        matches!((own.stage, other.stage), (Stage::Hull, Stage::Domain) | (Stage::Domain, Stage::Hull)).then(|| Self {
            domain: states(TessellatorModes::DOMAIN).then_some(properties.domain),
            partitioning: states(TessellatorModes::PARTITIONING).then_some(properties.partitioning),
            output: states(TessellatorModes::OUTPUT).then_some(properties.tessellator_output),
            control_points: (other.stage == Stage::Hull).then_some(properties.output_control_points),
        })
    }
}

impl Lifter<'_> {
    /// Adds what the caller knows to the modes that the module states.
    pub(super) fn complete_tessellator(&mut self, mut stated: TessellatorModes) {
        let (given, properties) = (self.request.tessellation, &mut self.module.interface.properties);
        if let Some(domain) = given.domain.filter(|_| !stated.contains(TessellatorModes::DOMAIN)) {
            (properties.domain, stated) = (domain, stated | TessellatorModes::DOMAIN);
        }
        if let Some(partitioning) = given.partitioning.filter(|_| !stated.contains(TessellatorModes::PARTITIONING)) {
            (properties.partitioning, stated) = (partitioning, stated | TessellatorModes::PARTITIONING);
        }
        let own = stated.contains(TessellatorModes::OUTPUT).then_some(properties.tessellator_output);
        // Point mode in either stage overrides all else, and lines have no winding.
        let output = match [own, given.output] {
            outputs if outputs.contains(&Some(TessellatorOutput::Point)) => Some(TessellatorOutput::Point),
            _ if properties.domain == Domain::Isoline => Some(TessellatorOutput::Line),
            _ => own.or(given.output),
        };
        if let Some(output) = output {
            (properties.tessellator_output, stated) = (output, stated | TessellatorModes::OUTPUT);
        }
        properties.stated_modes = Some(stated);
    }

    /// Direct3D declares all of the state in the hull shader, and the size of a patch in both.
    pub(super) fn check_tessellator(&mut self) -> Result<()> {
        let interface = &mut self.module.interface;
        let needed = match interface.stage {
            Stage::Hull => TessellatorModes::all(),
            Stage::Domain => TessellatorModes::DOMAIN,
            _ => return Ok(()),
        };
        let (missing, points) =
            (needed - interface.tessellator_modes(), &mut interface.properties.input_control_points);
        let given = self.request.tessellation.control_points;
        let lacks_points = *points == LONGEST_PATCH && given.is_none();
        *points =
            given.filter(|_| matches!(*points, 0 | LONGEST_PATCH)).map_or(*points, |it| it.clamp(1, LONGEST_PATCH));
        let options = [
            (missing.contains(TessellatorModes::DOMAIN), "`--domain`"),
            (missing.contains(TessellatorModes::PARTITIONING), "`--partitioning`"),
            (missing.contains(TessellatorModes::OUTPUT), "`--output-topology`"),
            (lacks_points, "`--control-points`"),
        ];
        let options: Vec<_> = options.into_iter().filter(|option| option.0).map(|option| option.1).collect();
        if options.is_empty() || !self.request.is_for_direct3d {
            return Ok(());
        }
        let message = format!(
            "Direct3D needs the domain and the patch in this shader, which leaves some of that to the other stage or \
             to the pipeline: give {}. `--link-to` takes what the other stage states",
            options.join(", ")
        );
        Err(Diagnostic::error(Code::BAD_OPTION, message))
    }
}
