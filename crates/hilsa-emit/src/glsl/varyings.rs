//! Inputs and outputs.
//!
//! Between stages there is one variable for each register, as that is how Direct3D links them. Vertex inputs and render
//! targets have one for each element, of its own type.

use super::GlslVersion;
use super::writer::{Feature, Writer, identifier, signed_type, swizzled};
use crate::linking::{self, registers};
use crate::sample_rate::is_per_sample;
use hilsa_ir::{
    Builtin, Element, Inst, Interpolation, InterpolationPoint, Op, Operand, Scalar, Stage, SystemValue, Type,
};

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Inputs,
    Outputs,
    PatchConstants,
}

/// Where an element's lanes are.
enum VaryingStorage {
    /// In a variable of this type, from this lane on.
    Vector { name: String, ty: Type, is_signed: bool, first: usize },
    /// In an array of floats, from this element on.
    Floats { name: String, first: u32 },
}

impl<'a> Writer<'a> {
    fn elements(&self, table: Table) -> &'a [Element] {
        let interface = &self.module.interface;
        [&interface.inputs, &interface.outputs, &interface.patch_constants][table as usize]
    }

    fn is_built_in(&self, table: Table, element: &Element) -> bool {
        use SystemValue::*;
        let (stage, is_input) = (self.module.interface.stage, table == Table::Inputs);
        let is_control_point = matches!((table, stage), (Table::Outputs, Stage::Hull) | (Table::Inputs, Stage::Domain));
        match element.system_value {
            TessFactor | InsideTessFactor => table == Table::PatchConstants,
            _ if is_control_point || table == Table::PatchConstants || element.stream != 0 => false,
            VertexId | InstanceId => is_input && stage == Stage::Vertex,
            _ if is_input && stage == Stage::Vertex => false,
            RenderTargetArrayIndex | ViewportArrayIndex => stage == Stage::Pixel || !is_input,
            PrimitiveId => stage == Stage::Pixel || !is_input && stage == Stage::Geometry,
            IsFrontFace | SampleIndex => stage == Stage::Pixel,
            None | Target => false,
            _ => true,
        }
    }

    fn built_in(&mut self, table: Table, element: &Element, vertex: &str) -> VaryingStorage {
        use SystemValue::*;
        let (stage, system_value) = (self.module.interface.stage, element.system_value);
        let block = if vertex.is_empty() { String::new() } else { format!("gl_in{vertex}.") };
        match (system_value, stage) {
            (ClipDistance, _) => self.need(Feature::CLIP_DISTANCES),
            (CullDistance, _) => self.need(Feature::CULL_DISTANCES),
            (RenderTargetArrayIndex | ViewportArrayIndex, Stage::Pixel) => self.need(Feature::PIXEL_LAYER),
            (RenderTargetArrayIndex | ViewportArrayIndex, Stage::Vertex | Stage::Domain) => {
                self.need(Feature::EARLY_LAYER)
            }
            (ViewportArrayIndex, _) => self.need(Feature::VIEWPORTS),
            (PrimitiveId, _) => self.need(Feature::GEOMETRY),
            (SampleIndex | Coverage, _) => self.need(Feature::SAMPLES),
            (StencilRef, _) => self.need(Feature::STENCIL),
            _ => {}
        }
        let (name, ty) = match system_value {
            ClipDistance | CullDistance => {
                let is_before = |other: &&Element| {
                    (other.system_value, other.stream) == (system_value, 0)
                        && (other.register, other.first_lane) < (element.register, element.first_lane)
                };
                let first = self.elements(table).iter().filter(is_before).map(|other| u32::from(other.lanes)).sum();
                return VaryingStorage::Floats { name: format!("{block}gl_{system_value:?}"), first };
            }
            TessFactor => {
                return VaryingStorage::Floats {
                    name: "gl_TessLevelOuter".into(),
                    first: element.semantic_index.min(3),
                };
            }
            InsideTessFactor => {
                return VaryingStorage::Floats {
                    name: "gl_TessLevelInner".into(),
                    first: element.semantic_index.min(1),
                };
            }
            // OpenGL moves the position to the sample whenever the shader runs for each one.
            Position
                if stage == Stage::Pixel
                    && !is_per_sample(element)
                    && self.module.interface.inputs.iter().any(is_per_sample) =>
            {
                ("vec4(floor(gl_FragCoord.xy) + 0.5, gl_FragCoord.z, 1.0 / gl_FragCoord.w)", Type::F32X4)
            }
            Position if stage == Stage::Pixel => ("vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w)", Type::F32X4),
            Position => ("gl_Position", Type::F32X4),
            Depth | DepthGreaterEqual | DepthLessEqual => ("gl_FragDepth", Type::F32),
            VertexId => {
                let name = format!("gl_VertexID - {}", self.draw_base("Vertex"));
                return VaryingStorage::Vector { name, ty: Type::U32, is_signed: true, first: 0 };
            }
            PointSize => ("gl_PointSize", Type::F32),
            PointCoord => ("gl_PointCoord", Scalar::F32.vector(2)),
            InstanceId => ("gl_InstanceID", Type::U32),
            RenderTargetArrayIndex => ("gl_Layer", Type::U32),
            ViewportArrayIndex => ("gl_ViewportIndex", Type::U32),
            PrimitiveId => ("gl_PrimitiveID", Type::U32),
            IsFrontFace => ("gl_FrontFacing ? -1 : 0", Type::U32),
            SampleIndex => ("gl_SampleID", Type::U32),
            Coverage => ("gl_SampleMask[0]", Type::U32),
            StencilRef => ("gl_FragStencilRefARB", Type::U32),
            _ => {
                return VaryingStorage::Floats {
                    name: self.refuse(format_args!("the system value {system_value:?}")),
                    first: 0,
                };
            }
        };
        VaryingStorage::Vector { name: block + name, ty, is_signed: ty == Type::U32, first: 0 }
    }

    /// The draw's base `Vertex` or `Instance`. Where the driver cannot tell, it is a uniform, which starts as 0.
    fn draw_base(&mut self, what: &str) -> String {
        const EXTENSION: &str = "GL_ARB_shader_draw_parameters";
        if self.has(Feature::DRAW_BASES) {
            return format!("gl_Base{what}");
        }
        let name = format!("base_{}", what.to_lowercase());
        self.declare(&name, |this| {
            let uniform = format!("uniform int {name};");
            // glslang knows the extension's variables only from 4.40 on.
            if !matches!(this.options.version, GlslVersion::Desktop(440..)) {
                return uniform;
            }
            this.directives = format!("#ifdef {EXTENSION}\n#extension {EXTENSION} : enable\n#endif\n");
            format!("#ifdef {EXTENSION}\n#define {name} gl_Base{what}ARB\n#else\n{uniform}\n#endif")
        });
        name
    }

    /// Declares a vertex input or a render target.
    fn own_variable(&mut self, table: Table, element: &Element) -> VaryingStorage {
        // SPIR-V's `Component` lets several elements share a location. They become lanes of one variable.
        let sharers = || linking::sharers(self.elements(table), element).filter(|it| !self.is_built_in(table, it));
        let first = sharers().min_by_key(|it| it.first_lane).unwrap_or(element);
        let lanes = sharers().map(|it| it.first_lane + it.lanes).max().unwrap_or(element.lanes);
        let (name, location, direction) = match (table, element.register.unwrap_or(0)) {
            (Table::Inputs, register) => {
                (format!("in{register}_{}{}", identifier(&first.semantic), first.semantic_index), register, "in")
            }
            _ => (format!("target{}", element.semantic_index), element.semantic_index, "out"),
        };
        let (ty, is_signed) = (first.ty().with_lanes(lanes.into()), first.component_type.is_signed_int());
        let ty_name = if is_signed { signed_type(ty.lanes()) } else { self.ty(ty) };
        self.declare(&name, |_| format!("layout(location = {location}) {direction} {ty_name} {name};"));
        VaryingStorage::Vector { name, ty, is_signed, first: element.first_lane.into() }
    }

    /// Declares the variable of an element's register, unless the element needs none.
    fn located(&mut self, table: Table, element: &Element, vertex: &str) -> Option<VaryingStorage> {
        let (interface, register) = (&self.module.interface, element.register?);
        let (stage, is_input) = (
            interface.stage,
            table == Table::Inputs || table == Table::PatchConstants && interface.stage == Stage::Domain,
        );
        let is_layer = |it: &Element| {
            matches!(it.system_value, SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex)
        };
        // A later stage before the rasteriser cannot read a layer as a built-in.
        let is_located =
            |it: &&Element| !self.is_built_in(table, it) || is_layer(it) && !is_input && stage != Stage::Geometry;
        if !is_located(&element) {
            return None;
        }
        if matches!((table, stage), (Table::Inputs, Stage::Vertex) | (Table::Outputs, Stage::Pixel)) {
            return Some(self.own_variable(table, element));
        }
        let sharers: Vec<_> = linking::sharers(self.elements(table), element).filter(is_located).collect();
        let ty = linking::register_scalar(self.elements(table), element).vector(4);
        let holds_integers = !ty.scalar().is_float() || sharers.iter().any(|it| !it.ty().scalar().is_float());
        let stream = |stream| registers(interface.outputs.iter().filter(|other| other.stream == stream));
        let location = match (table, stage) {
            _ if interface.properties.links_by_location && element.stream == 0 => register,
            (Table::PatchConstants, _) | (Table::Outputs, Stage::Hull) | (Table::Inputs, Stage::Domain) => {
                linking::tessellation_location(interface, table == Table::PatchConstants, register)
            }
            _ => register + (0..element.stream).map(stream).sum::<u32>(),
        };
        let name = match (table, stage) {
            (Table::PatchConstants, _) => format!("patch{register}"),
            (_, Stage::Vertex | Stage::Pixel) => format!("varying{location}"),
            _ => format!("{}{location}", if is_input { "input" } else { "output" }),
        };
        self.declare(&name, |this| {
            let qualifiers = this.qualifiers(table, element, location, holds_integers);
            let semantics: Vec<_> =
                sharers.iter().map(|it| format!("{}{}", identifier(&it.semantic), it.semantic_index)).collect();
            let (direction, length) = (if is_input { "in" } else { "out" }, if vertex.is_empty() { "" } else { "[]" });
            format!("{qualifiers}{direction} {} {name}{length}; // {}", this.ty(ty), semantics.join(", "))
        });
        Some(VaryingStorage::Vector { name: name + vertex, ty, is_signed: false, first: element.first_lane.into() })
    }

    fn qualifiers(&mut self, table: Table, element: &Element, location: u32, holds_integers: bool) -> String {
        let mut text = String::new();
        if !self.is_es() || self.has(Feature::LOCATIONS) {
            self.need(Feature::LOCATIONS);
            let stream = if element.stream == 0 { String::new() } else { format!(", stream = {}", element.stream) };
            text = format!("layout(location = {location}{stream}) ");
        }
        let is_interpolated = match (table, self.module.interface.stage) {
            (Table::PatchConstants, _) => return text + "patch ",
            (Table::Inputs, stage) => stage == Stage::Pixel,
            (_, stage) => stage != Stage::Hull,
        };
        if is_interpolated && (holds_integers || element.interpolation == Interpolation::Flat) {
            return text + "flat ";
        }
        if is_interpolated && element.interpolation == Interpolation::NoPerspective {
            self.need(Feature::NO_PERSPECTIVE);
            text += "noperspective ";
        }
        if is_interpolated && element.interpolation_point == InterpolationPoint::Centroid {
            text + "centroid "
        } else {
            text
        }
    }

    /// The next stage may read an output that the code never writes.
    pub fn declare_outputs(&mut self) {
        let is_hull = self.module.interface.stage == Stage::Hull;
        for element in self.elements(Table::Outputs) {
            self.located(Table::Outputs, element, if is_hull { "[]" } else { "" });
        }
        for element in self.elements(Table::PatchConstants).iter().filter(|_| is_hull) {
            self.located(Table::PatchConstants, element, "");
        }
    }

    fn system_value(&mut self, builtin: Builtin) -> String {
        let signed = match builtin {
            Builtin::DispatchThreadId => return "gl_GlobalInvocationID".into(),
            Builtin::GroupId => return "gl_WorkGroupID".into(),
            Builtin::GroupThreadId => return "gl_LocalInvocationID".into(),
            Builtin::GroupIndex => return "gl_LocalInvocationIndex".into(),
            Builtin::DomainLocation => return "gl_TessCoord".into(),
            Builtin::PrimitiveId if self.module.interface.stage == Stage::Geometry => "gl_PrimitiveIDIn",
            Builtin::PrimitiveId => "gl_PrimitiveID",
            Builtin::GsInstanceId | Builtin::OutputControlPointId => "gl_InvocationID",
            Builtin::BaseVertex => return format!("uint({})", self.draw_base("Vertex")),
            Builtin::BaseInstance => return format!("uint({})", self.draw_base("Instance")),
            Builtin::SampleIndex => "gl_SampleID",
            Builtin::InputCoverage => "gl_SampleMaskIn[0]",
            _ => return self.refuse(format_args!("the system value {builtin:?}")),
        };
        match builtin {
            Builtin::SampleIndex => self.need(Feature::SAMPLES),
            Builtin::InputCoverage | Builtin::GsInstanceId => self.need(Feature::MODEL_5),
            _ => {}
        }
        format!("uint({signed})")
    }

    pub fn load_varying(&mut self, inst: &Inst, args: &[Operand]) -> String {
        let table = match inst.op {
            Op::Builtin => return self.system_value(Builtin::from_imm(inst.imm)),
            Op::LoadOutput => Table::Outputs,
            Op::LoadPatch => Table::PatchConstants,
            _ => Table::Inputs,
        };
        let element = &self.elements(table)[inst.imm as usize];
        let vertex =
            args.first().and_then(|vertex| vertex.get()).filter(|_| matches!(inst.op, Op::LoadInput | Op::LoadOutput));
        if vertex.is_some() && self.module.interface.stage == Stage::Pixel {
            return self.refuse("an attribute at a vertex");
        }
        let vertex = vertex.map(|vertex| format!("[{}]", self.signed(vertex))).unwrap_or_default();
        let located = self.located(table, element, &vertex);
        let varies = located.is_some() && element.interpolation != Interpolation::Flat;
        match located.unwrap_or_else(|| self.built_in(table, element, &vertex)) {
            VaryingStorage::Floats { name, first } => {
                let lanes = (first..).take(inst.ty.lanes()).map(|index| format!("{name}[{index}]")).collect();
                self.joined(Scalar::F32, lanes)
            }
            VaryingStorage::Vector { name, ty, is_signed, first } => {
                let whole = if varies && ty.scalar().is_float() {
                    self.interpolated(inst.op, element, name, args)
                } else {
                    name
                };
                let lanes =
                    swizzled(whole, ty.lanes(), (first..first + inst.ty.lanes()).map(|lane| lane.min(ty.lanes() - 1)));
                let lanes =
                    if is_signed { format!("{}({lanes})", self.ty(inst.ty.with_scalar(Scalar::U32))) } else { lanes };
                self.recast(lanes, inst.ty.with_scalar(ty.scalar()), inst.ty)
            }
        }
    }

    fn interpolated(&mut self, op: Op, element: &Element, name: String, args: &[Operand]) -> String {
        let text = match op {
            Op::EvalCentroid => format!("interpolateAtCentroid({name})"),
            Op::EvalSample => format!("interpolateAtSample({name}, {})", self.signed(args[0])),
            Op::EvalSnapped => {
                format!("interpolateAtOffset({name}, vec2(ivec2({} << 28u) >> 28) / 16.0)", self.term(args[0]))
            }
            // Mesa would not link a `sample` input to an output that lacks the qualifier.
            _ if is_per_sample(element) && self.module.interface.stage == Stage::Pixel => {
                self.need(Feature::SAMPLES);
                format!("interpolateAtSample({name}, gl_SampleID)")
            }
            _ => return name,
        };
        self.need(Feature::INTERPOLATION);
        text
    }

    pub fn store_varying(&mut self, inst: &Inst, value: Operand) {
        let table = if inst.op == Op::StoreOutput { Table::Outputs } else { Table::PatchConstants };
        let element = &self.elements(table)[inst.imm as usize];
        let vertex = if table == Table::Outputs && self.module.interface.stage == Stage::Hull {
            "[gl_InvocationID]"
        } else {
            ""
        };
        let built_in = self.is_built_in(table, element).then(|| self.built_in(table, element, ""));
        let lanes = (0..4).filter(|lane| inst.mask >> lane & 1 != 0);
        for place in built_in.into_iter().chain(self.located(table, element, vertex)) {
            match place {
                VaryingStorage::Floats { name, first } => {
                    for (source, lane) in lanes.clone().enumerate() {
                        let text = self.value(value.lane(source));
                        self.line(format!("{name}[{}] = {text};", first as usize + lane));
                    }
                }
                VaryingStorage::Vector { name, ty, is_signed, first } => {
                    let (text, from) = (self.value(value), self.function.type_of(value));
                    let text = self.recast(text, from, from.with_scalar(ty.scalar()));
                    let text = if is_signed { format!("{}({text})", signed_type(value.lanes())) } else { text };
                    self.line(format!(
                        "{} = {text};",
                        swizzled(name, ty.lanes(), lanes.clone().map(|lane| (first + lane).min(3)))
                    ));
                }
            }
        }
    }
}
