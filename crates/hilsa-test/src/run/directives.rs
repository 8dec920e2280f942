//! Carries out the lines of a `[test]` section.

use super::Run;
use super::code::Unusable;
use crate::Error;
use crate::backend::{Draw, Frame, Geometry, Program, Result};
use crate::report::Outcome;
use crate::script::{Action, Contents, Directive, Feature, Model, Slot, Stage, direct3d9};
use crate::shader::Shader;
use hilsa::d3d9::TextureStage;
use hilsa::interface::Dimension;
use hilsa_cpu::{
    Buffer, DrawRange, Format, Numeric, RasterState, Resource, Sampler, Topology, VertexElement, Viewport,
};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What `draw quad` gives the vertex shader: one triangle that covers the viewport. The fourth is for other draws.
const QUAD: [f32; 8] = [-2.0, -2.0, -2.0, 4.0, 4.0, -2.0, 4.0, 4.0];
/// Above the slots that a script can name.
const QUAD_BUFFER: u32 = 15;

#[derive(Default)]
pub(super) struct DrawState<'a> {
    pub samplers: BTreeMap<u32, Sampler>,
    pub layout: &'a [VertexElement],
    uniforms: Vec<u8>,
    raster: RasterState,
    direct3d9: direct3d9::State,
    /// Set by a draw or dispatch that did not happen, and so decides the probes after it.
    missed: Option<Outcome>,
    wants_picture: bool,
}

impl Run<'_> {
    pub(super) fn directive(&mut self, directive: &Directive) -> std::result::Result<(), Error> {
        let applies = |run: &Self, model| directive.guards.iter().all(|guard| guard.holds(run.context(model)));
        let model = match self.running_model() {
            Ok(model) if applies(self, model) => Ok(model),
            Ok(_) => Err("its `if` does not hold".to_owned()),
            Err(reason) => Err(reason),
        };
        let model = model.and_then(|model| match self.settings.compile_only {
            true => Err("only compilation was asked for".to_owned()),
            false => Ok(model),
        });
        match model {
            Ok(model) => self.perform(directive, model)?,
            Err(reason) if directive.action.is_check() => self.record(directive.line, None, Outcome::Skipped(reason)),
            Err(_) => {}
        }
        Ok(())
    }

    fn perform(&mut self, directive: &Directive, model: Model) -> std::result::Result<(), Error> {
        let action = &directive.action;
        let outcome = match action {
            Action::Probe(probe) => match self.state.missed.clone() {
                Some(outcome) => outcome,
                None => {
                    let result = self.slots.probe(self.engine, probe);
                    self.judge_directive(result, directive, model)
                }
            },
            _ if action.is_check() => {
                let outcome = self.execute(directive, model)?;
                self.state.missed = match &outcome {
                    Outcome::Passed => None,
                    Outcome::Failed(_) => Some(Outcome::Failed(format!("line {} did not run", directive.line))),
                    skipped => Some(skipped.clone()),
                };
                outcome
            }
            _ => match self.set_up(action) {
                Ok(()) => return Ok(()),
                failure => self.judge_directive(failure, directive, model),
            },
        };
        let shows_failure = matches!(outcome, Outcome::Failed(_)) && self.state.missed.is_none();
        self.record(directive.line, Some(model), outcome);
        match (action, self.checks.last_mut()) {
            (Action::Probe(probe), Some(check)) if shows_failure && self.state.wants_picture => {
                check.picture = self.slots.picture(self.engine, probe);
                self.state.wants_picture = false;
            }
            (Action::Probe(_), _) => {}
            _ => self.state.wants_picture = self.settings.keep_pictures,
        }
        Ok(())
    }

    fn judge_directive(&self, result: Result<()>, directive: &Directive, model: Model) -> Outcome {
        if result.is_err() && directive.bug.holds(self.context(model)) {
            return Outcome::Skipped("it fails, and is marked as this driver's `bug`".into());
        }
        self.judge(result, directive.todo.holds(self.context(model)))
    }

    fn set_up(&mut self, action: &Action) -> Result<()> {
        let state = &mut self.state;
        match *action {
            Action::Uniform { offset, ref bytes } => {
                state.uniforms.resize(state.uniforms.len().max(offset + bytes.len()), 0);
                state.uniforms[offset..][..bytes.len()].copy_from_slice(bytes);
            }
            Action::Clear(slot, value) => {
                self.slots.ensure_target(self.engine);
                self.engine.clear(slot, value)?;
            }
            Action::Copy { from, to } if from == to => return Err("a resource cannot be copied to itself".into()),
            Action::Copy { from, to } => self.engine.copy(from, to)?,
            Action::DepthTest(comparison) => state.raster.depth_test = comparison,
            Action::Cull(face) => state.raster.cull = face,
            Action::Blend(blend) => state.raster.targets.iter_mut().for_each(|it| it.blend = blend.map(|it| [it; 2])),
            Action::DepthBounds(bounds) => state.raster.depth_bounds = Some(bounds),
            Action::SampleMask(mask) => state.raster.sample_mask = mask,
            Action::Viewport(index, viewport) => {
                let viewports = &mut state.raster.viewports;
                viewports.resize(viewports.len().max(index + 1), viewport);
                viewports[index] = viewport;
            }
            Action::Direct3d9(change) => state.direct3d9.apply(change),
            Action::DrawQuad | Action::Draw(_) | Action::DrawMeshes(_) | Action::Dispatch(_) | Action::Probe(_) => {}
        }
        Ok(())
    }

    /// Runs a draw or a dispatch.
    fn execute(&mut self, directive: &Directive, model: Model) -> std::result::Result<Outcome, Error> {
        let mut shaders = Vec::new();
        for stage in self.stages_of(&directive.action) {
            match self.shader_for_draw(stage, model)? {
                Ok(shader) => shaders.push(shader),
                Err(Unusable::Excused(reason)) => return Ok(Outcome::Skipped(reason)),
                Err(Unusable::Broken(message)) => return Ok(self.judge_directive(Err(message), directive, model)),
            }
        }
        let result = self.launch(&directive.action, &shaders, model);
        Ok(self.judge_directive(result, directive, model))
    }

    fn stages_of(&self, action: &Action) -> Vec<Stage> {
        let declared = |stage| Some(stage).filter(|stage| self.shaders.contains_key(stage));
        let is_patches = matches!(action, Action::Draw(DrawRange { topology: Topology::PatchList(_), .. }));
        let mut stages = match action {
            Action::Dispatch(_) => return vec![Stage::Compute],
            Action::DrawMeshes(_) => vec![declared(Stage::Amplification), Some(Stage::Mesh)],
            _ if is_patches => {
                vec![Some(Stage::Vertex), Some(Stage::Hull), Some(Stage::Domain), declared(Stage::Geometry)]
            }
            _ => vec![Some(Stage::Vertex), declared(Stage::Geometry)],
        };
        stages.push(declared(Stage::Pixel));
        stages.into_iter().flatten().collect()
    }

    fn launch(&mut self, action: &Action, shaders: &[Rc<Shader>], model: Model) -> Result<()> {
        let quad_layout;
        let geometry = match *action {
            Action::DrawMeshes(groups) => Some(Geometry::Meshes(groups)),
            Action::Draw(range) if !self.state.layout.is_empty() => {
                Some(Geometry::Vertices { range, layout: self.state.layout })
            }
            Action::Draw(_) | Action::DrawQuad => {
                quad_layout = self.bind_quad();
                let range =
                    if let Action::Draw(range) = *action { range } else { DrawRange::new(Topology::TriangleStrip, 3) };
                Some(Geometry::Vertices { range, layout: &quad_layout })
            }
            _ => None,
        };
        if geometry.is_some() {
            self.slots.ensure_target(self.engine);
        }
        self.slots.check()?;
        let state = &self.state;
        let (fixed, stages) = (state.direct3d9.fixed_function(), self.texture_stages());
        let mut shaders: Vec<_> = shaders.iter().map(|shader| shader.with_state(&fixed, &stages)).collect();
        // Tests of fog are written for Direct3D 9's rules, whatever their shader model.
        let is_direct3d9 = model < Model(4, 0) || self.stretch.requirements.features.contains(&Feature::Fog);
        if let ([vertex, pixel], true) = (&mut shaders[..], fixed.fog.is_some() || model < Model(4, 0)) {
            vertex.link_by_semantic(pixel).map_err(|refusal| refusal.message)?;
        }
        let shaders = shaders.iter().collect();
        let program = Program { shaders, uniforms: &state.uniforms, samplers: &state.samplers, runs: 1 };
        match (geometry, action) {
            (Some(geometry), _) => {
                let frame = self.slots.frame()?;
                let state = state.raster_state(frame, is_direct3d9);
                self.engine.draw(&program, &Draw { geometry, state, frame, indices: None, clears: &[] }).map(drop)
            }
            (None, &Action::Dispatch(groups)) => self.engine.dispatch(&program, groups).map(drop),
            (None, ..) => Ok(()),
        }
    }

    /// What Direct3D 9 takes from the bound textures and samplers rather than from the shader.
    fn texture_stages(&self) -> Vec<TextureStage> {
        let stage = |index| {
            let mut stage = TextureStage::default();
            stage.shadow = self.state.samplers.get(&index).is_some_and(|sampler| sampler.comparison.is_some());
            stage.dimension = self.slots.dimension(Slot::ReadOnly(index)).and_then(|dimension| match dimension {
                hilsa_cpu::Dimension::D3 => Some(Dimension::Texture3D),
                hilsa_cpu::Dimension::Cube => Some(Dimension::Cube),
                _ => None,
            });
            stage
        };
        (0..16).map(stage).collect()
    }

    fn bind_quad(&mut self) -> [VertexElement; 2] {
        let format = Format::words(2, Numeric::Float);
        let corners = Buffer::new(format, QUAD.map(f32::to_le_bytes).concat());
        self.slots.create(self.engine, Slot::Vertices(QUAD_BUFFER), &Contents::Data(Resource::Buffer(corners)));
        ["POSITION", "SV_Position"].map(|semantic| VertexElement::new(semantic, 0, format, QUAD_BUFFER))
    }
}

impl DrawState<'_> {
    fn raster_state(&self, frame: Frame, is_direct3d9: bool) -> RasterState {
        let mut state = self.raster.clone();
        if state.viewports.is_empty() {
            state.viewports.push(Viewport::new(0.0, 0.0, frame.width as f32, frame.height as f32));
        }
        if is_direct3d9 {
            // Direct3D 9 puts the centre of a pixel on whole coordinates.
            for viewport in &mut state.viewports {
                (viewport.x, viewport.y) = (viewport.x + 0.5, viewport.y + 0.5);
            }
        }
        state
    }
}
