//! The entry point, its layout, and the operations that belong to one stage.

use super::writer::{Feature, Writer};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Barrier, Domain, InputPrimitive, Inst, Op, Operand, Partitioning, ResourceFlags, Stage, SystemValue,
    TessellatorModes, TessellatorOutput, Topology,
};

impl Writer<'_> {
    fn layout(&mut self, qualifiers: impl std::fmt::Display, direction: &str) {
        let text = format!("layout({qualifiers}) {direction};");
        self.declare(&text.clone(), |_| text);
    }

    pub fn declare_stage(&mut self) {
        let (stage, properties) = (self.module.interface.stage, &self.module.interface.properties);
        match stage {
            Stage::Vertex => {}
            Stage::Pixel if properties.early_depth_stencil => {
                self.need(Feature::IMAGES);
                self.layout("early_fragment_tests", "in");
            }
            Stage::Pixel => {}
            Stage::Hull => {
                self.need(Feature::TESSELLATION);
                self.layout(format_args!("vertices = {}", properties.output_control_points.max(1)), "out");
            }
            Stage::Domain => self.declare_tessellator(),
            Stage::Geometry => self.declare_geometry(),
            Stage::Compute => {
                self.need(Feature::COMPUTE);
                let [x, y, z] = properties.thread_group;
                self.layout(format_args!("local_size_x = {x}, local_size_y = {y}, local_size_z = {z}"), "in");
            }
            _ => drop(self.refuse(format_args!("the {stage:?} stage"))),
        }
        // Direct3D promises the same position from the same arithmetic in any shader.
        if stage != Stage::Hull && self.writes_position() {
            self.declare("gl_Position", |_| "invariant gl_Position;".into());
        }
        self.declare_outputs();
    }

    fn declare_tessellator(&mut self) {
        self.need(Feature::TESSELLATION);
        let (interface, properties) = (&self.module.interface, &self.module.interface.properties);
        let own = (interface.tessellator_modes() == TessellatorModes::all())
            .then_some((properties.partitioning, properties.tessellator_output));
        let known = self.options.tessellator.or(own);
        let Some((partitioning, output)) =
            known.filter(|_| interface.tessellator_modes().contains(TessellatorModes::DOMAIN))
        else {
            let message = "OpenGL sets up the tessellator in the domain shader, and this one leaves that to its hull \
                           shader: name that with `--link-to`, or give `--partitioning` and `--output-topology`";
            return drop(self.fail(Diagnostic::error(Code::BAD_OPTION, message)));
        };
        let domain = match properties.domain {
            Domain::Isoline => "isolines",
            Domain::Triangle => "triangles",
            Domain::Quad => "quads",
        };
        let spacing = match partitioning {
            Partitioning::FractionalOdd => "fractional_odd",
            Partitioning::FractionalEven => "fractional_even",
            _ => "equal",
        };
        // OpenGL's v axis points up, so the same order of vertices has the other name.
        let output = match output {
            TessellatorOutput::Point => "point_mode",
            TessellatorOutput::TriangleCounterClockwise => "cw",
            _ => "ccw",
        };
        self.layout(format_args!("{domain}, {spacing}_spacing, {output}"), "in");
    }

    fn declare_geometry(&mut self) {
        self.need(Feature::GEOMETRY);
        let properties = &self.module.interface.properties;
        let input = match properties.input_primitive {
            InputPrimitive::Point => "points",
            InputPrimitive::Line => "lines",
            InputPrimitive::Triangle => "triangles",
            InputPrimitive::LineAdjacency => "lines_adjacency",
            InputPrimitive::TriangleAdjacency => "triangles_adjacency",
            InputPrimitive::Patch(_) => return drop(self.refuse("patches as a geometry shader's input")),
        };
        let output = match properties.output_topology {
            Topology::Points => "points",
            Topology::Lines => "line_strip",
            Topology::Triangles => "triangle_strip",
        };
        self.layout(input, "in");
        if let Some(instances) = properties.instances.filter(|&count| count > 1) {
            self.need(Feature::MODEL_5);
            self.layout(format_args!("invocations = {instances}"), "in");
        }
        self.layout(format_args!("{output}, max_vertices = {}", properties.max_output_vertices.max(1)), "out");
    }

    pub fn write_functions(&mut self) {
        let (module, main) = (self.module, self.module.function(self.module.entry));
        let is_ordered =
            module.interface.resources.iter().any(|it| it.flags.contains(ResourceFlags::RASTERIZER_ORDERED));
        let calls: &[_] = if let Some(patch) = module.patch_constant {
            self.write_function("control_point", main);
            self.write_function("patch_constants", module.function(patch));
            &["control_point();", "barrier();", "if (gl_InvocationID == 0) patch_constants();"]
        } else if is_ordered && module.interface.stage == Stage::Pixel {
            self.need(Feature::INTERLOCK);
            self.layout("pixel_interlock_ordered", "in");
            self.write_function("in_order", main);
            &["beginInvocationInterlockARB();", "in_order();", "endInvocationInterlockARB();"]
        } else {
            return self.write_function("main", main);
        };
        self.open("\nvoid main() {");
        calls.iter().for_each(|call| self.line(call));
        self.close("}");
    }

    fn writes_position(&self) -> bool {
        self.module.interface.outputs.iter().any(|it| it.system_value == SystemValue::Position && it.stream == 0)
    }

    /// Moves a finished position to OpenGL's conventions, as the options ask.
    pub fn finish_position(&mut self, is_emitted: bool) {
        let interface = &self.module.interface;
        if self.writes_position() && (is_emitted || matches!(interface.stage, Stage::Vertex | Stage::Domain)) {
            if self.options.invert_y {
                self.line("gl_Position.y = -gl_Position.y;");
            }
            if self.options.symmetric_depth {
                self.line("gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;");
            }
        }
    }

    pub fn stage_operation(&mut self, inst: &Inst, args: &[Operand]) -> String {
        match inst.op {
            Op::DemoteIf if self.function.constant_u32(args[0]).is_some() => "discard".into(),
            Op::DemoteIf => format!("if ({}) discard", self.value(args[0])),
            Op::IsHelper if self.module.interface.stage != Stage::Pixel => "false".into(),
            Op::IsHelper => {
                self.need(Feature::HELPERS);
                "gl_HelperInvocation".into()
            }
            Op::Barrier => self.barrier(Barrier::from_bits_retain(inst.imm)),
            _ => {
                let (verb, noun) = if inst.op == Op::EmitVertex { ("Emit", "Vertex") } else { ("End", "Primitive") };
                if inst.imm == 0 {
                    self.finish_position(inst.op == Op::EmitVertex);
                    return format!("{verb}{noun}()");
                }
                self.need(Feature::STREAMS);
                format!("{verb}Stream{noun}({})", inst.imm)
            }
        }
    }

    fn barrier(&mut self, barrier: Barrier) -> String {
        let has_group = self.module.interface.stage == Stage::Compute;
        if barrier.contains(Barrier::UAV_DEVICE) || !has_group {
            self.need(Feature::IMAGES);
            self.line("memoryBarrier();");
        } else if barrier.contains(Barrier::UAV_GROUP) {
            self.line("groupMemoryBarrier();");
        } else if barrier.contains(Barrier::GROUP_SHARED) {
            self.line("memoryBarrierShared();");
        }
        (if has_group && barrier.contains(Barrier::THREADS) { "barrier()" } else { "" }).into()
    }
}
