//! One draw, from vertex buffers to targets.

mod assembly;
mod geometry;
mod patches;
mod tessellator;
mod vertex_stage;
pub(crate) mod vertices;

use crate::program::Session;
use crate::raster::{Rasteriser, Targets};
use crate::{Bindings, DrawRange, Program, RasterState, Stop, Topology, VertexElement};
use hilsa_ir::Stage;

/// The most vertices that any stage may make of one instance.
const MOST_VERTICES: usize = 1 << 25;

/// The shaders and the state of one draw. Stages link by register, as in Direct3D.
#[non_exhaustive]
pub struct Draw<'a> {
    /// In any order: a vertex shader, and at most one of each other stage.
    pub programs: Vec<&'a Program>,
    /// With indices, `vertices` counts those and `first_vertex` is added to each.
    pub range: DrawRange,
    /// In a strip, `u32::MAX` starts another.
    pub indices: Option<&'a [u32]>,
    /// Where the vertex shader's inputs are in the vertex buffers.
    pub layout: &'a [VertexElement],
    /// Reading past the end gives zero.
    pub vertex_buffers: Vec<&'a [u8]>,
    /// Culling, tests and blending.
    pub state: RasterState,
}

impl<'a> Draw<'a> {
    /// A draw with these shaders, one for each stage, and the default state.
    pub fn new(programs: &[&'a Program], range: DrawRange) -> Self {
        let (programs, state) = (programs.to_vec(), RasterState::default());
        Draw { programs, range, indices: None, layout: &[], vertex_buffers: Vec::new(), state }
    }

    /// Draws, and gives the number of samples that passed the depth and stencil tests.
    pub fn run(&self, bindings: &mut Bindings, mut targets: Targets) -> Result<u64, Stop> {
        let (vertex, tessellation) = self.check_stages()?;
        let session = Session::new(&self.programs, bindings)?;
        let rasteriser = Rasteriser::new(self.stage(Stage::Pixel), &self.state, &targets)?;
        let samples = rasteriser.samples();
        let mut passed = 0;
        for instance in 0..self.range.instances {
            let mut primitives = vertex_stage::run(self, vertex, &session, instance, samples)?;
            if let Some([hull, domain]) = tessellation {
                primitives = patches::run(hull, domain, &session, &primitives)?;
            }
            if let Some(program) = self.stage(Stage::Geometry) {
                primitives = geometry::run(program, &session, &primitives)?;
            }
            passed += rasteriser.draw(&session, &primitives, &mut targets)?;
        }
        Ok(passed)
    }

    fn stage(&self, stage: Stage) -> Option<&'a Program> {
        self.programs.iter().copied().find(|program| program.interface().stage == stage)
    }

    fn check_stages(&self) -> Result<(&'a Program, Option<[&'a Program; 2]>), Stop> {
        let stages = [Stage::Vertex, Stage::Hull, Stage::Domain, Stage::Geometry, Stage::Pixel];
        let found = stages.map(|stage| self.stage(stage));
        if found.iter().flatten().count() != self.programs.len() {
            return Err(Stop::invalid("a draw takes at most one vertex, hull, domain, geometry and pixel shader"));
        }
        let interfaces = self.programs.iter().map(|program| program.interface());
        let mut elements = interfaces.flat_map(|it| it.inputs.iter().chain(&it.outputs).chain(&it.patch_constants));
        if elements.any(|element| element.ty().scalar().bits() == 64) {
            return Err(Stop::Unsupported("a 64-bit input or output of a stage".into()));
        }
        match (found, self.range.topology) {
            ([None, ..], _) => Err(Stop::invalid("a draw needs a vertex shader")),
            ([Some(vertex), Some(hull), Some(domain), ..], Topology::PatchList(_)) => {
                Ok((vertex, Some([hull, domain])))
            }
            ([Some(_), None, None, None, _], Topology::PatchList(_)) => {
                Err(Stop::invalid("patches need hull and domain shaders, or a geometry shader"))
            }
            ([Some(vertex), None, None, ..], _) => Ok((vertex, None)),
            _ => Err(Stop::invalid("hull and domain shaders go together, and draw patches")),
        }
    }
}

fn check_vertex_count(count: usize) -> Result<(), Stop> {
    match count {
        0..=MOST_VERTICES => Ok(()),
        _ => Err(Stop::Unsupported(format!("an instance of more than {MOST_VERTICES} vertices"))),
    }
}
