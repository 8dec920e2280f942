//! The entry point, its execution modes, and the operations that belong to one stage.

use super::Discard;
use super::emitter::Emitter;
use super::varyings::Table;
use super::writer::Id;
use ::spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel, MemorySemantics, Op as Spv, Scope};
use hilsa_ir::{
    Barrier, Builtin, Denormals, Domain, InputPrimitive, Inst, Op, Operand, Partitioning, ResourceFlags, Scalar, Stage,
    TessellatorModes, TessellatorOutput, Topology, Type,
};

impl Emitter<'_> {
    /// Writes every function, and gives the one to run.
    pub fn write_entry_point(&mut self) -> Id {
        let module = self.module;
        self.declare_outputs();
        let main = self.write_function(module.function(module.entry));
        let patch = module.patch_constant.map(|function| self.write_function(module.function(function)));
        let is_ordered = |(resource, usage): (&hilsa_ir::Resource, &super::usage::ResourceUsage)| {
            usage.is_used && resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED)
        };
        let entry = if let Some(patch) = patch {
            self.wrap(|this| this.call_hull_phases(main, patch))
        } else if module.interface.stage == Stage::Pixel
            && module.interface.resources.iter().zip(&self.usage.resources).any(is_ordered)
        {
            self.wrap(|this| this.call_in_order(main))
        } else if module.interface.stage == Stage::Amplification {
            self.dispatch_after(main)
        } else {
            main
        };
        self.write_called_functions();
        entry
    }

    /// The next stage may read an output that the code never writes.
    fn declare_outputs(&mut self) {
        let interface = &self.module.interface;
        if interface.stage != Stage::Pixel {
            (0..interface.outputs.len()).for_each(|index| _ = self.slots(Table::Outputs, index));
        }
        if matches!(interface.stage, Stage::Hull | Stage::Mesh) {
            (0..interface.patch_constants.len()).for_each(|index| _ = self.slots(Table::PatchConstants, index));
        }
    }

    /// What a function does before its own code.
    pub fn write_prologue(&mut self) {
        // An input makes the shader run for each sample even if it is never read.
        if self.module.interface.stage == Stage::Pixel && self.runs_per_sample() {
            self.builtin(Builtin::SampleIndex);
        }
    }

    fn wrap(&mut self, body: impl FnOnce(&mut Self)) -> Id {
        let name = self.w.id();
        self.begin_function(name);
        body(self);
        self.w.statement(Spv::Return, &[]);
        self.w.statement(Spv::FunctionEnd, &[]);
        name
    }

    fn call_hull_phases(&mut self, control_point: Id, patch: Id) {
        self.w.op(Spv::FunctionCall, Type::VOID, &[control_point]);
        if self.usage.has(Op::LoadOutput) {
            let operands = [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|value| self.w.u32(value));
            self.w.statement(Spv::ControlBarrier, &operands);
        }
        let operands = [self.builtin(Builtin::OutputControlPointId), self.w.u32(0)];
        let is_first = self.w.op(Spv::IEqual, Type::BOOL, &operands);
        self.guarded(is_first, |this| {
            this.w.op(Spv::FunctionCall, Type::VOID, &[patch]);
        });
    }

    /// Vulkan allows one critical section, outside all control flow.
    fn call_in_order(&mut self, main: Id) {
        let (capability, mode) = match self.runs_per_sample() {
            true => (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT),
            false => (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT),
        };
        self.w.require_extension(capability, "SPV_EXT_fragment_shader_interlock");
        self.w.mode(mode, &[]);
        self.w.statement(Spv::BeginInvocationInterlockEXT, &[]);
        self.w.op(Spv::FunctionCall, Type::VOID, &[main]);
        self.w.statement(Spv::EndInvocationInterlockEXT, &[]);
    }

    pub fn declare_stage(&mut self) -> ExecutionModel {
        let (stage, properties) = (self.module.interface.stage, &self.module.interface.properties);
        if properties.denormals != Denormals::Any {
            let (capability, mode) = match properties.denormals {
                Denormals::Preserve => (Capability::DenormPreserve, Mode::DenormPreserve),
                _ => (Capability::DenormFlushToZero, Mode::DenormFlushToZero),
            };
            self.w.require_promoted(capability, "SPV_KHR_float_controls", 4);
            self.w.mode(mode, &[32]);
        }
        match stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => {
                self.declare_tessellator();
                self.w.mode(Mode::OutputVertices, &[properties.output_control_points.max(1)]);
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
                let is_from_below = self.options.opengl.is_some_and(|opengl| opengl.lower_left_origin);
                self.w.mode(if is_from_below { Mode::OriginLowerLeft } else { Mode::OriginUpperLeft }, &[]);
                if properties.early_depth_stencil {
                    self.w.mode(Mode::EarlyFragmentTests, &[]);
                }
                ExecutionModel::Fragment
            }
            Stage::Compute => {
                self.w.mode(Mode::LocalSize, &properties.thread_group);
                ExecutionModel::GLCompute
            }
            Stage::Amplification | Stage::Mesh => self.declare_mesh_stage(),
            _ => {
                self.require_rays(Capability::RayTracingKHR);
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

    /// Without this a driver may fold `x - x` and `x * 0`. It comes last, when the module's types are known.
    pub fn declare_float_controls(&mut self) {
        if self.options.assume_finite || self.options.opengl.is_some() {
            return;
        }
        for scalar in [Scalar::F16, Scalar::F32, Scalar::F64] {
            if self.w.has_scalar(scalar) {
                self.w.require_promoted(Capability::SignedZeroInfNanPreserve, "SPV_KHR_float_controls", 4);
                self.w.mode(Mode::SignedZeroInfNanPreserve, &[scalar.bits()]);
            }
        }
    }

    /// States only what is known, since the two tessellation stages must not contradict each other.
    fn declare_tessellator(&mut self) {
        self.w.require(Capability::Tessellation);
        let (interface, properties) = (&self.module.interface, &self.module.interface.properties);
        let given = self.options.tessellator.filter(|_| interface.stage == Stage::Domain);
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
            self.w.mode(domain, &[]);
        }
        if modes.contains(TessellatorModes::PARTITIONING) {
            let spacing = match partitioning {
                Partitioning::Integer | Partitioning::Pow2 => Mode::SpacingEqual,
                Partitioning::FractionalOdd => Mode::SpacingFractionalOdd,
                Partitioning::FractionalEven => Mode::SpacingFractionalEven,
            };
            self.w.mode(spacing, &[]);
        }
        if modes.contains(TessellatorModes::OUTPUT) {
            if output == TessellatorOutput::Point {
                self.w.mode(Mode::PointMode, &[]);
            }
            // OpenGL's v axis points up, so the same order of vertices has the other name.
            let is_counter_clockwise =
                (output == TessellatorOutput::TriangleCounterClockwise) != self.options.opengl.is_some();
            self.w.mode(if is_counter_clockwise { Mode::VertexOrderCcw } else { Mode::VertexOrderCw }, &[]);
        }
    }

    fn declare_geometry(&mut self) {
        let properties = &self.module.interface.properties;
        let input = match properties.input_primitive {
            InputPrimitive::Point => Mode::InputPoints,
            InputPrimitive::Line => Mode::InputLines,
            InputPrimitive::Triangle => Mode::Triangles,
            InputPrimitive::LineAdjacency => Mode::InputLinesAdjacency,
            InputPrimitive::TriangleAdjacency => Mode::InputTrianglesAdjacency,
            InputPrimitive::Patch(_) => {
                self.refuse("Vulkan cannot give patches to a geometry shader");
                return;
            }
        };
        let output = match properties.output_topology {
            Topology::Points => Mode::OutputPoints,
            Topology::Lines => Mode::OutputLineStrip,
            Topology::Triangles => Mode::OutputTriangleStrip,
        };
        self.w.require(Capability::Geometry);
        self.w.mode(input, &[]);
        self.w.mode(output, &[]);
        self.w.mode(Mode::OutputVertices, &[properties.max_output_vertices.max(1)]);
        self.w.mode(Mode::Invocations, &[properties.instances.unwrap_or(1)]);
    }

    /// Whether the stage has derivatives. Elsewhere they are zero.
    pub fn enable_derivatives(&mut self) -> bool {
        let interface = &self.module.interface;
        let [width, height, _] = interface.properties.thread_group;
        let (capability, mode) = match interface.stage {
            Stage::Pixel => return true,
            _ if width == 0 => return false,
            _ if width.is_multiple_of(2) && height.is_multiple_of(2) => {
                (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR)
            }
            _ if width.is_multiple_of(4) => {
                (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR)
            }
            _ => return false,
        };
        self.w.require_extension(capability, "SPV_KHR_compute_shader_derivatives");
        self.w.mode(mode, &[]);
        true
    }

    fn require_demotion(&mut self) {
        self.w.require_promoted(Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation", 6);
    }

    pub fn stage_operation(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let discard = super::lower::discard_form(self.options);
        match inst.op {
            Op::DemoteIf => {
                let body = |this: &mut Self| {
                    if discard == Discard::Terminate {
                        return this.call_terminator(this.terminate_op());
                    }
                    this.require_demotion();
                    this.w.statement(Spv::DemoteToHelperInvocation, &[]);
                };
                match self.function.constant_u32(args[0]) {
                    Some(0) => {}
                    Some(_) => body(self),
                    None => {
                        let condition = self.value(args[0]);
                        self.guarded(condition, body);
                    }
                }
            }
            Op::IsHelper if self.module.interface.stage != Stage::Pixel => return self.w.splat(Type::BOOL, 0),
            Op::IsHelper if discard == Discard::Demote || self.w.version >= 6 => {
                self.require_demotion();
                return self.w.op(Spv::IsHelperInvocationEXT, Type::BOOL, &[]);
            }
            Op::IsHelper => return self.load_builtin(BuiltIn::HelperInvocation, Type::BOOL),
            Op::CycleCounter => {
                self.w.require_extension(Capability::ShaderClockKHR, "SPV_KHR_shader_clock");
                let scope = self.w.u32(Scope::Subgroup as u32);
                return self.w.op(Spv::ReadClockKHR, inst.ty, &[scope]);
            }
            Op::Barrier => self.barrier(Barrier::from_bits_retain(inst.imm)),
            _ => self.advance_stream(inst.op == Op::EmitVertex, inst.imm),
        }
        0
    }

    fn advance_stream(&mut self, emits: bool, stream: u32) {
        self.flush_outputs();
        if !self.usage.uses_streams {
            return self.w.statement(if emits { Spv::EmitVertex } else { Spv::EndPrimitive }, &[]);
        }
        self.w.require(Capability::GeometryStreams);
        let stream = self.w.u32(stream);
        self.w.statement(if emits { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive }, &[stream]);
    }

    fn barrier(&mut self, barrier: Barrier) {
        let has_group = self.module.interface.properties.thread_group[0] != 0;
        let mut semantics = MemorySemantics::empty();
        if barrier.intersects(Barrier::UAV_DEVICE | Barrier::UAV_GROUP) {
            semantics |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, has_group && barrier.contains(Barrier::GROUP_SHARED));
        let orders_memory = !semantics.is_empty();
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, orders_memory);
        let scope = if barrier.contains(Barrier::UAV_DEVICE) || !has_group { Scope::Device } else { Scope::Workgroup };
        let (scope, semantics) = (self.w.u32(scope as u32), self.w.u32(semantics.bits()));
        if has_group && barrier.contains(Barrier::THREADS) {
            let group = self.w.u32(Scope::Workgroup as u32);
            self.w.statement(Spv::ControlBarrier, &[group, scope, semantics]);
        } else if orders_memory {
            self.w.statement(Spv::MemoryBarrier, &[scope, semantics]);
        }
    }
}
