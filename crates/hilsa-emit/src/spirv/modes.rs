//! The execution model and modes of the entry point.

use super::body::Body;
use ::spirv::{Capability, ExecutionMode as Mode, ExecutionModel};
use hilsa_ir::{
    Denormals, Domain, DxcInterface, InputPrimitive, Partitioning, Scalar, Stage, StatedNeed, TessellatorModes,
    TessellatorOutput, Topology,
};

/// Declares what the stage asks of the pipeline.
pub(super) struct Modes<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

impl Modes<'_, '_> {
    pub fn declare_stated_needs(&mut self) {
        for need in &self.body.module.interface.properties.stated_needs {
            match need {
                StatedNeed::Extension(name) => self.body.w.stated_extensions.push(name.clone()),
                &StatedNeed::Capability(number) => match Capability::from_u32(number) {
                    Some(capability) => self.body.w.require(capability),
                    None => _ = self.body.refuse("[[vk::ext_capability]] names a capability that Hilsa does not know"),
                },
            }
        }
    }

    pub fn declare_stage(&mut self) -> ExecutionModel {
        let (stage, properties) = (self.body.module.interface.stage, &self.body.module.interface.properties);
        if properties.denormals != Denormals::Any {
            let (capability, mode) = match properties.denormals {
                Denormals::Preserve => (Capability::DenormPreserve, Mode::DenormPreserve),
                _ => (Capability::DenormFlushToZero, Mode::DenormFlushToZero),
            };
            self.body.w.require_promoted(capability, "SPV_KHR_float_controls", 4);
            self.body.w.mode(mode, &[32]);
        }
        match stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => {
                self.declare_tessellator();
                self.body.w.mode(Mode::OutputVertices, &[properties.output_control_points.max(1)]);
                ExecutionModel::TessellationControl
            }
            Stage::Domain => {
                self.declare_tessellator();
                ExecutionModel::TessellationEvaluation
            }
            Stage::Geometry => {
                self.declare_geometry();
                ExecutionModel::Geometry
            }
            Stage::Pixel => {
                let is_from_below = self.body.options.opengl.is_some_and(|opengl| opengl.lower_left_origin);
                self.body.w.mode(if is_from_below { Mode::OriginLowerLeft } else { Mode::OriginUpperLeft }, &[]);
                self.body.dxc().into_iter().for_each(|dxc| self.declare_fragment_tests(dxc));
                if properties.early_depth_stencil {
                    self.body.w.mode(Mode::EarlyFragmentTests, &[]);
                }
                ExecutionModel::Fragment
            }
            Stage::Compute => {
                self.body.w.mode(Mode::LocalSize, &properties.thread_group);
                ExecutionModel::GLCompute
            }
            Stage::Amplification | Stage::Mesh => self.declare_mesh_stage(),
            _ => {
                self.body.require_rays(Capability::RayTracingKHR);
                match stage {
                    Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
                    Stage::Intersection => ExecutionModel::IntersectionKHR,
                    Stage::AnyHit => ExecutionModel::AnyHitKHR,
                    Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
                    Stage::Miss => ExecutionModel::MissKHR,
                    _ => ExecutionModel::CallableKHR,
                }
            }
        }
    }

    fn declare_fragment_tests(&mut self, dxc: DxcInterface) {
        const AMD_EXTENSION: &str = "SPV_AMD_shader_early_and_late_fragment_tests";
        let w = &mut self.body.w;
        if dxc.post_depth_coverage {
            w.require_extension(Capability::SampleMaskPostDepthCoverage, "SPV_KHR_post_depth_coverage");
            w.mode(Mode::PostDepthCoverage, &[]);
            w.mode(Mode::EarlyFragmentTests, &[]);
        }
        if dxc.depth_unchanged {
            w.mode(Mode::DepthUnchanged, &[]);
        }
        if dxc.early_and_late_tests {
            w.extension(AMD_EXTENSION);
            w.mode(Mode::EarlyAndLateFragmentTestsAMD, &[]);
        }
        let by_face = [
            [Mode::StencilRefLessFrontAMD, Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefGreaterFrontAMD],
            [Mode::StencilRefLessBackAMD, Mode::StencilRefUnchangedBackAMD, Mode::StencilRefGreaterBackAMD],
        ];
        for (promise, modes) in dxc.stencil_promises.into_iter().zip(by_face) {
            let Some(ordering) = promise else { continue };
            w.extension(AMD_EXTENSION);
            w.require_extension(Capability::StencilExportEXT, "SPV_EXT_shader_stencil_export");
            w.mode(modes[(ordering as isize + 1) as usize], &[]);
        }
    }

    /// Without this a driver may fold `x - x` and `x * 0`. It comes last, when the module's types are known.
    pub fn declare_float_controls(&mut self) {
        if self.body.options.assume_finite || self.body.options.opengl.is_some() {
            return;
        }
        for scalar in [Scalar::F16, Scalar::F32, Scalar::F64] {
            if self.body.w.has_scalar(scalar) {
                self.body.w.require_promoted(Capability::SignedZeroInfNanPreserve, "SPV_KHR_float_controls", 4);
                self.body.w.mode(Mode::SignedZeroInfNanPreserve, &[scalar.bits()]);
            }
        }
    }

    /// States only what is known, since the two tessellation stages must not contradict each other.
    fn declare_tessellator(&mut self) {
        self.body.w.require(Capability::Tessellation);
        let (interface, properties) = (&self.body.module.interface, &self.body.module.interface.properties);
        let given = self.body.options.tessellator.filter(|_| interface.stage == Stage::Domain);
        let (partitioning, output) = given.unwrap_or((properties.partitioning, properties.tessellator_output));
        let mut modes = interface.tessellator_modes();
        if given.is_some() {
            modes |= TessellatorModes::PARTITIONING | TessellatorModes::OUTPUT;
        }
        if modes.contains(TessellatorModes::DOMAIN) {
            let domain = match properties.domain {
                Domain::Isoline => Mode::Isolines,
                Domain::Triangle => Mode::Triangles,
                Domain::Quad => Mode::Quads,
            };
            self.body.w.mode(domain, &[]);
        }
        if modes.contains(TessellatorModes::PARTITIONING) {
            let spacing = match partitioning {
                Partitioning::Integer | Partitioning::Pow2 => Mode::SpacingEqual,
                Partitioning::FractionalOdd => Mode::SpacingFractionalOdd,
                Partitioning::FractionalEven => Mode::SpacingFractionalEven,
            };
            self.body.w.mode(spacing, &[]);
        }
        if modes.contains(TessellatorModes::OUTPUT) {
            if output == TessellatorOutput::Point {
                self.body.w.mode(Mode::PointMode, &[]);
            }
            // OpenGL's v axis points up, so the same order of vertices has the other name.
            let is_counter_clockwise =
                (output == TessellatorOutput::TriangleCounterClockwise) != self.body.options.opengl.is_some();
            self.body.w.mode(if is_counter_clockwise { Mode::VertexOrderCcw } else { Mode::VertexOrderCw }, &[]);
        }
    }

    fn declare_geometry(&mut self) {
        let properties = &self.body.module.interface.properties;
        let input = match properties.input_primitive {
            InputPrimitive::Point => Mode::InputPoints,
            InputPrimitive::Line => Mode::InputLines,
            InputPrimitive::Triangle => Mode::Triangles,
            InputPrimitive::LineAdjacency => Mode::InputLinesAdjacency,
            InputPrimitive::TriangleAdjacency => Mode::InputTrianglesAdjacency,
            InputPrimitive::Patch(_) => {
                self.body.refuse("Vulkan cannot give patches to a geometry shader");
                return;
            }
        };
        let output = match properties.output_topology {
            Topology::Points => Mode::OutputPoints,
            Topology::Lines => Mode::OutputLineStrip,
            Topology::Triangles => Mode::OutputTriangleStrip,
        };
        self.body.w.require(Capability::Geometry);
        self.body.w.mode(input, &[]);
        self.body.w.mode(output, &[]);
        self.body.w.mode(Mode::OutputVertices, &[properties.max_output_vertices.max(1)]);
        self.body.w.mode(Mode::Invocations, &[properties.instances.unwrap_or(1)]);
    }

    fn declare_mesh_stage(&mut self) -> ExecutionModel {
        let properties = &self.body.module.interface.properties;
        let [task, mesh] = if self.body.options.nvidia_meshes {
            self.body.w.require_extension(Capability::MeshShadingNV, "SPV_NV_mesh_shader");
            [ExecutionModel::TaskNV, ExecutionModel::MeshNV]
        } else {
            if self.body.w.version < 4 {
                self.body.refuse("mesh and amplification shaders need Vulkan 1.1");
            }
            self.body.w.require_extension(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader");
            [ExecutionModel::TaskEXT, ExecutionModel::MeshEXT]
        };
        self.body.w.mode(Mode::LocalSize, &properties.thread_group);
        if self.body.module.interface.stage == Stage::Amplification {
            return task;
        }
        self.body.w.mode(Mode::OutputVertices, &[properties.max_output_vertices.max(1)]);
        self.body.w.mode(Mode::OutputPrimitivesEXT, &[properties.max_output_primitives.max(1)]);
        let output = match properties.output_topology {
            Topology::Points => Mode::OutputPoints,
            Topology::Lines => Mode::OutputLinesEXT,
            Topology::Triangles => Mode::OutputTrianglesEXT,
        };
        self.body.w.mode(output, &[]);
        mesh
    }
}
