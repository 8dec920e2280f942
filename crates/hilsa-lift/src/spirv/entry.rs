//! The entry point: its stage and modes, its variables, and the functions around its code.

use super::declarations::{Global, Kind};
use super::values::Value;
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel, MemorySemantics, Op as Spv, Scope, StorageClass,
};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Barrier, Builder, Builtin, Denormals, Domain, FunctionId, Hint, InputPrimitive, InterpolationPoint, Module, Op,
    Partitioning, Resource, ResourceClass, ResourceFlags, Stage, Synchronization, SystemValue, TessellatorModes,
    TessellatorOutput, Topology,
};

const BODY: FunctionId = FunctionId(0);
/// Copies the outputs to the signature. It is written after the body, when it is known which of them are touched.
const OUTPUTS: FunctionId = FunctionId(1);

impl<'a> Lifter<'a> {
    pub(super) fn lift(mut self, instructions: &'a [Instruction<'a>]) -> Result<(Module, Vec<Diagnostic>)> {
        self.declare_all(instructions)?;
        let entry = self.choose_entry_point(self.request.entry)?;
        let [model, function] = entry.first()?;
        self.module.interface.stage = match ExecutionModel::from_u32(model) {
            Some(ExecutionModel::Vertex) => Stage::Vertex,
            Some(ExecutionModel::TessellationControl) => Stage::Hull,
            Some(ExecutionModel::TessellationEvaluation) => Stage::Domain,
            Some(ExecutionModel::Geometry) => Stage::Geometry,
            Some(ExecutionModel::Fragment) => Stage::Pixel,
            Some(ExecutionModel::GLCompute) => Stage::Compute,
            Some(ExecutionModel::TaskEXT) => Stage::Amplification,
            Some(ExecutionModel::MeshEXT) => Stage::Mesh,
            Some(ExecutionModel::RayGenerationKHR) => Stage::RayGeneration,
            Some(ExecutionModel::IntersectionKHR) => Stage::Intersection,
            Some(ExecutionModel::AnyHitKHR) => Stage::AnyHit,
            Some(ExecutionModel::ClosestHitKHR) => Stage::ClosestHit,
            Some(ExecutionModel::MissKHR) => Stage::Miss,
            Some(ExecutionModel::CallableKHR) => Stage::Callable,
            model => {
                return unsupported(format_args!(
                    "the execution model {}",
                    model.map_or("?".into(), |it| format!("{it:?}"))
                ));
            }
        };
        self.read_modes(function)?;
        self.open_specialization(instructions)?;
        self.add_globals(entry.from(2 + entry.text(2).len() / 4 + 1))?;
        self.check_tessellator()?;
        self.call(function, &[], &[])?;
        self.end_function()?;
        self.store_outputs(false)?;
        self.end_function()?;
        if self.module.interface.stage == Stage::Hull {
            self.write_hull_phases()?;
        } else {
            self.b.call(BODY);
            if self.module.interface.stage != Stage::Geometry {
                self.b.call(OUTPUTS);
            }
            self.module.entry = self.end_function()?;
        }
        if self.request.reflects {
            self.reflect_blocks()?;
        }
        self.finish_interface();
        Ok((self.module, self.warnings))
    }

    fn end_function(&mut self) -> Result<FunctionId> {
        Ok(self.module.add_function(std::mem::replace(&mut self.b, Builder::new().simplifying()).finish()?))
    }

    fn choose_entry_point(&self, name: Option<&str>) -> Result<Instruction<'a>> {
        let all = &self.source.entry_points;
        let chosen = match (&all[..], name) {
            ([], _) => return self.bad("the module has no entry point"),
            ([only], None) => Some(only),
            _ => all.iter().find(|entry| entry.text(2) == name.unwrap_or("main")),
        };
        let names: Vec<_> = all.iter().map(|entry| entry.text(2)).collect();
        chosen
            .copied()
            .ok_or_else(|| Diagnostic::error(Code::BAD_OPTION, format!("the entry points are: {}", names.join(", "))))
    }

    fn read_modes(&mut self, function: Id) -> Result<()> {
        let stage = self.module.interface.stage;
        if stage == Stage::Hull {
            // GLSL states the domain in the next stage only. A quad has room for the factors of any.
            self.module.interface.properties.domain = Domain::Quad;
        }
        let (mut is_point_mode, mut stated, mut has_linear_quads) = (false, TessellatorModes::empty(), false);
        for instruction in self.source.modes.clone().iter().filter(|mode| mode.words.first() == Some(&function)) {
            let ([_, mode], number) = (instruction.first()?, instruction.from(2).first().copied().unwrap_or(0));
            let Some(mode) = Mode::from_u32(mode) else { continue };
            if mode == Mode::LocalSizeId {
                let [_, _, x, y, z] = instruction.first()?;
                self.module.interface.properties.thread_group = [self.literal(x)?, self.literal(y)?, self.literal(z)?];
            }
            stated |= match mode {
                Mode::Triangles | Mode::Quads | Mode::Isolines => TessellatorModes::DOMAIN,
                Mode::SpacingEqual | Mode::SpacingFractionalEven | Mode::SpacingFractionalOdd => {
                    TessellatorModes::PARTITIONING
                }
                Mode::VertexOrderCw | Mode::VertexOrderCcw | Mode::PointMode => TessellatorModes::OUTPUT,
                _ => TessellatorModes::empty(),
            };
            let properties = &mut self.module.interface.properties;
            match mode {
                Mode::LocalSize => properties.thread_group = instruction.first().map(|[_, _, x, y, z]| [x, y, z])?,
                Mode::EarlyFragmentTests => properties.early_depth_stencil = true,
                Mode::DepthGreater => self.depth = ("SV_DepthGreaterEqual", SystemValue::DepthGreaterEqual),
                Mode::DepthLess => self.depth = ("SV_DepthLessEqual", SystemValue::DepthLessEqual),
                Mode::Invocations => properties.instances = Some(number).filter(|&count| count > 1),
                Mode::InputPoints => properties.input_primitive = InputPrimitive::Point,
                Mode::InputLines => properties.input_primitive = InputPrimitive::Line,
                Mode::InputLinesAdjacency => properties.input_primitive = InputPrimitive::LineAdjacency,
                Mode::Triangles if stage == Stage::Geometry => properties.input_primitive = InputPrimitive::Triangle,
                Mode::InputTrianglesAdjacency => properties.input_primitive = InputPrimitive::TriangleAdjacency,

                Mode::OutputPrimitivesEXT => properties.max_output_primitives = number.min(1024),
                Mode::OutputPoints => properties.output_topology = Topology::Points,
                Mode::OutputLineStrip | Mode::OutputLinesEXT => properties.output_topology = Topology::Lines,
                Mode::OutputTriangleStrip | Mode::OutputTrianglesEXT => {
                    properties.output_topology = Topology::Triangles
                }
                Mode::OutputVertices if matches!(stage, Stage::Geometry | Stage::Mesh) => {
                    properties.max_output_vertices = number.min(1024)
                }
                Mode::OutputVertices => properties.output_control_points = number.min(32),
                Mode::Triangles => properties.domain = Domain::Triangle,
                Mode::Quads => properties.domain = Domain::Quad,
                Mode::Isolines => properties.domain = Domain::Isoline,
                Mode::SpacingFractionalEven => properties.partitioning = Partitioning::FractionalEven,
                Mode::SpacingFractionalOdd => properties.partitioning = Partitioning::FractionalOdd,
                Mode::VertexOrderCcw => properties.tessellator_output = TessellatorOutput::TriangleCounterClockwise,
                Mode::PointMode => is_point_mode = true,
                Mode::DenormPreserve if number == 32 => properties.denormals = Denormals::Preserve,
                Mode::DenormFlushToZero if number == 32 => properties.denormals = Denormals::Flush,
                Mode::DerivativeGroupLinearKHR => has_linear_quads = true,
                Mode::DenormFlushToZero | Mode::RoundingModeRTZ | Mode::PostDepthCoverage | Mode::Xfb => {
                    return unsupported(format_args!("the execution mode {mode:?}"));
                }
                Mode::OriginLowerLeft | Mode::PixelCenterInteger => {
                    return unsupported(format_args!("OpenGL's {mode:?}"));
                }
                _ => {}
            }
        }
        let properties = &mut self.module.interface.properties;
        if let Some([size]) = self.source.builtin_constant(BuiltIn::WorkgroupSize).filter(|_| stage.has_thread_group())
        {
            properties.thread_group = [0, 1, 2].map(|axis| size.bits[axis] as u32);
        }
        // Direct3D makes square quads of any group whose sides allow it.
        if stage == Stage::Compute && properties.thread_group.contains(&0) {
            return self.bad("a workgroup needs at least one invocation each way");
        }
        if has_linear_quads && properties.thread_group[..2].iter().all(|side| side.is_multiple_of(2)) {
            return unsupported("DerivativeGroupLinearKHR in a group of even width and height");
        }
        if is_point_mode {
            properties.tessellator_output = TessellatorOutput::Point;
        }
        if matches!(stage, Stage::Hull | Stage::Domain) {
            self.complete_tessellator(stated);
        }
        Ok(())
    }

    /// Whether a variable's outermost array is one of descriptors or of vertices.
    fn has_outer(&self, id: Id, global: &Global) -> Result<bool> {
        let Kind::Array { element, is_matrix: false, .. } = self.kind(global.ty)? else { return Ok(false) };
        let is_level = |builtin| builtin == BuiltIn::TessLevelOuter as u32 || builtin == BuiltIn::TessLevelInner as u32;
        let is_patch = self.source.has(id, Decoration::Patch)
            || self.source.member_decoration(element, 0, Decoration::Patch).is_some()
            || self.source.decoration(id, Decoration::BuiltIn).is_some_and(is_level);
        Ok(match (global.class, self.module.interface.stage) {
            (StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer, _) => true,
            (StorageClass::Input, Stage::Hull | Stage::Domain | Stage::Geometry)
            | (StorageClass::Output, Stage::Hull) => !is_patch,
            (StorageClass::Output, Stage::Mesh) => true,
            (StorageClass::Input, Stage::Pixel) => self.source.has(id, Decoration::PerVertexKHR),
            _ => false,
        })
    }

    /// `interface` lists the entry point's inputs and outputs.
    fn add_globals(&mut self, interface: &[Id]) -> Result<()> {
        use StorageClass::*;
        for (id, global) in self.source.globals.clone() {
            let is_varying = matches!(global.class, Input | Output);
            let is_known =
                matches!(global.class, Private | Uniform | UniformConstant | StorageBuffer | PushConstant | Workgroup)
                    || global.class == ShaderRecordBufferKHR
                    || super::rays::payload_flags(global.class).is_some();
            if !(is_known || is_varying && interface.contains(&id)) {
                continue;
            }
            let pointer = self.add_variable(id, global, self.has_outer(id, &global)?)?;
            self.values.insert(id, (global.ty, Value::Pointer(pointer)));
            if is_varying {
                self.variables[pointer.variable].ports = self.find_ports(pointer.variable)?;
            }
            let (length, interface) = (self.variables[pointer.variable].outer_length, &mut self.module.interface);
            if let (Some(length), Input, Stage::Hull | Stage::Domain) = (length, global.class, interface.stage) {
                interface.properties.input_control_points = length.min(32);
            }
            global.initializer.map_or(Ok(()), |initializer| self.initialize(pointer, initializer))?;
        }
        // Every thread has just initialised workgroup memory, and none may do so after another has used it.
        if self.source.globals.iter().any(|(_, global)| global.class == Workgroup && global.initializer.is_some()) {
            self.b.store(Op::Barrier, (Barrier::THREADS | Barrier::GROUP_SHARED).bits(), 0, &[]);
        }
        self.declare_located()
    }

    /// The body runs for each control point. Then it runs again for all of them in a loop, for the patch constants.
    fn write_hull_phases(&mut self) -> Result<()> {
        let (patch, invocation) = (self.touched_outputs(true), self.b.builtin(Builtin::OutputControlPointId));
        self.b.set(self.invocation, invocation);
        // A control point that depends on what another invocation wrote there keeps one of these loads, and is refused.
        for (pointer, port) in &patch {
            let value = self
                .place(pointer.variable, port)
                .map(|place| self.read_place(Op::LoadPatch, place, port, invocation))?;
            self.store_leaf(*pointer, value)?;
        }
        self.b.call(BODY);
        self.b.call(OUTPUTS);
        self.module.entry = self.end_function()?;

        let points = self.module.interface.properties.output_control_points;
        let region = self.b.begin_loop(Hint::None);
        self.b.call(BODY);
        let invocation = self.b.get(self.invocation);
        let next = self.b.binary_int(Op::IAdd, invocation, 1);
        let is_done = self.b.binary_int(Op::UGe, next, points.into());
        self.b.set(self.invocation, next);
        self.b.exit_if(is_done, region);
        self.b.end();
        self.store_outputs(true)?;
        self.module.patch_constant = Some(self.end_function()?);
        Ok(())
    }

    fn finish_interface(&mut self) {
        self.separate_arrays();
        let reads_sample = |it: &hilsa_ir::Inst| it.op == Op::Builtin && it.imm == Builtin::SampleIndex as u32;
        let has_builtin = self.module.functions[0].insts().iter().any(reads_sample);
        let interface = &mut self.module.interface;
        let per_sample = |it: &hilsa_ir::Element| {
            it.system_value == SystemValue::SampleIndex || it.interpolation_point == InterpolationPoint::Sample
        };
        if has_builtin || interface.inputs.iter().any(per_sample) {
            let positions = interface.inputs.iter_mut().filter(|it| it.system_value == SystemValue::Position);
            positions.for_each(|position| position.interpolation_point = InterpolationPoint::Sample);
        }
        for resource in interface.resources.iter_mut().filter(|it| self.is_ordered && it.class == ResourceClass::Uav) {
            resource.flags |= ResourceFlags::RASTERIZER_ORDERED;
        }
        interface.shader_model = (5, interface.resources.iter().any(Resource::needs_model_5_1).into());
        interface.properties.links_by_location = true;
    }

    /// Whether the instruction is one of those that have no value and belong to a stage.
    pub(super) fn stage_statement(&mut self, instruction: &Instruction) -> Result<bool> {
        let stage = self.module.interface.stage;
        let stream = |this: &Self| instruction.words.first().map_or(Ok(0), |&id| this.literal(id).map(|it| it & 3));
        match (instruction.op, stage) {
            (Spv::DemoteToHelperInvocation, Stage::Pixel) => {
                let always = self.b.bool(true);
                self.b.demote_if(always);
            }
            (Spv::EmitVertex | Spv::EmitStreamVertex, Stage::Geometry) => {
                self.b.call(OUTPUTS);
                self.b.store(Op::EmitVertex, stream(self)?, 0, &[]);
            }
            (Spv::EndPrimitive | Spv::EndStreamPrimitive, Stage::Geometry) => {
                self.b.store(Op::CutStrip, stream(self)?, 0, &[])
            }
            (Spv::SetMeshOutputsEXT, Stage::Mesh) => self.set_mesh_size(instruction)?,
            (Spv::BeginInvocationInterlockEXT | Spv::EndInvocationInterlockEXT, _) => self.is_ordered = true,
            (Spv::ControlBarrier | Spv::MemoryBarrier, Stage::Hull) => {}
            (Spv::ControlBarrier, _) => {
                let [threads, scope, semantics] = instruction.first()?;
                self.barrier(
                    self.literal(threads)? <= Scope::Workgroup as u32 && stage.has_thread_group(),
                    [scope, semantics],
                )?;
            }
            (Spv::MemoryBarrier, _) => self.barrier(false, instruction.first()?)?,
            _ => return self.ray_statement(instruction),
        }
        Ok(true)
    }

    /// What memory semantics ask, in a scope.
    pub(super) fn synchronization(&self, [scope, semantics]: [Id; 2]) -> Result<Synchronization> {
        let semantics = MemorySemantics::from_bits_truncate(self.literal(semantics)?);
        let both_ways = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let has_group = self.module.interface.stage.has_thread_group();
        let parts = [
            (Synchronization::ACQUIRE, semantics.intersects(MemorySemantics::ACQUIRE | both_ways)),
            (Synchronization::RELEASE, semantics.intersects(MemorySemantics::RELEASE | both_ways)),
            (
                Synchronization::RESOURCES,
                semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY),
            ),
            (Synchronization::GROUP_SHARED, semantics.contains(MemorySemantics::WORKGROUP_MEMORY) && has_group),
            (Synchronization::WITHIN_GROUP, self.literal(scope)? == Scope::Workgroup as u32 && has_group),
        ];
        Ok(parts.into_iter().filter(|part| part.1).map(|part| part.0).collect())
    }

    fn barrier(&mut self, waits: bool, operands: [Id; 2]) -> Result<()> {
        let mut barrier = self.synchronization(operands)?.barrier();
        barrier.set(Barrier::THREADS, waits);
        if !barrier.is_empty() {
            self.b.store(Op::Barrier, barrier.bits(), 0, &[]);
        }
        Ok(())
    }
}
