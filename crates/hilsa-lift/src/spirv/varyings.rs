//! Inputs and outputs. A location is a register, and a built-in takes a free register from the top.
//!
//! Inputs are read where they are used. Outputs are private variables until the shader ends or emits a vertex.

use super::declarations::{Kind, component_type};
use super::pointers::{Pointer, Position};
use super::values::{Leaves, lanes_of};
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, StorageClass};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Builtin, CompactSort, ComponentType, Element, Inst, Interpolation, InterpolationPoint, Op, Operand, Scalar, Stage,
    SystemValue, Type,
};

const REGISTERS: u32 = 32;

/// One leaf of an input or output variable.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub slot: u32,
    pub index: u32,
    pub ty: Type,
    is_signed: bool,
    pub builtin: Option<BuiltIn>,
    location: u32,
    /// The member of the variable's block that it lies in, with that block.
    member: Option<(Id, u32)>,
}

/// Lanes of an element of a signature.
#[derive(Clone, Copy)]
pub(super) struct ElementLanes {
    pub is_patch: bool,
    pub element: u32,
    pub first_lane: usize,
}

impl Lifter<'_> {
    fn decoration_of(&self, variable: usize, port: &Port, decoration: Decoration) -> Option<u32> {
        let on_member =
            port.member.and_then(|(block, member)| self.source.member_decoration(block, member, decoration));
        on_member.or(self.source.decoration(self.variables[variable].id, decoration))
    }

    /// Every leaf of an input or output, in the order of their locations.
    pub(super) fn find_ports(&mut self, variable: usize) -> Result<Vec<Port>> {
        let (id, ty) = (self.variables[variable].id, self.variables[variable].ty);
        let (whole, mut ports) = (Pointer { variable, ty, ..Pointer::default() }, Vec::new());
        let mut location = self.source.decoration(id, Decoration::Location).unwrap_or(0);
        let members = if let Kind::Struct(members) = self.kind(ty)? { Some(members.len() as u32) } else { None };
        for member in 0..members.unwrap_or(1) {
            let (index, mut leaves) = (self.b.u32(member), Vec::new());
            let part = if members.is_some() { self.step(whole, index)? } else { whole };
            self.leaf_pointers(part, &mut leaves)?;
            location = self.source.member_decoration(ty, member, Decoration::Location).unwrap_or(location);
            for leaf in leaves {
                let Kind::Number { ty: number, is_signed } = self.kind(leaf.ty)? else { continue };
                let member = members.map(|_| (ty, member));
                let mut port = Port {
                    slot: leaf.slot,
                    index: leaf.position.fixed,
                    ty: number,
                    is_signed,
                    builtin: None,
                    location,
                    member,
                };
                port.builtin = self.decoration_of(variable, &port, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                ports.push(port);
                location = location.saturating_add(1);
            }
        }
        Ok(ports)
    }

    /// Whether the port's element is among the patch constants, as are those of a mesh's primitives.
    pub(super) fn is_patch(&self, variable: usize, port: &Port) -> bool {
        if self.module.interface.stage == Stage::Mesh {
            return port.builtin.is_some_and(super::mesh::is_of_primitive)
                || self.decoration_of(variable, port, Decoration::PerPrimitiveEXT).is_some();
        }
        matches!(port.builtin, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner))
            || self.decoration_of(variable, port, Decoration::Patch).is_some()
    }

    /// Declares the elements that have locations. Built-ins are declared when they are used.
    pub(super) fn declare_located(&mut self) -> Result<()> {
        let mut located = Vec::new();
        for (variable, ports) in self.variables.iter().map(|it| &it.ports).enumerate() {
            located.extend(ports.iter().filter(|port| port.builtin.is_none()).map(|&port| (variable, port)));
        }
        located.compact_sort_by_key(|(variable, port)| {
            (port.location, self.decoration_of(*variable, port, Decoration::Component))
        });
        located.iter().try_for_each(|(variable, port)| self.place(*variable, port).map(drop))
    }

    /// Finds or declares a port's element. Distances are numbered through, so the earlier ones are declared with it.
    pub(super) fn place(&mut self, variable: usize, port: &Port) -> Result<ElementLanes> {
        if matches!(port.builtin, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance)) {
            (0..port.index / 4)
                .try_for_each(|row| self.place_one(variable, &Port { index: 4 * row, ..*port }).map(drop))?;
        }
        self.place_one(variable, port)
    }

    fn place_one(&mut self, variable: usize, port: &Port) -> Result<ElementLanes> {
        let (is_patch, is_input) =
            (self.is_patch(variable, port), self.variables[variable].class == StorageClass::Input);
        let (mut element, first_lane) = match port.builtin {
            Some(builtin) => self.builtin_element(variable, port, builtin)?,
            None => (self.located_element(variable, port)?, 0),
        };
        let interface = &mut self.module.interface;
        let elements = match (is_patch, is_input) {
            (true, _) => &mut interface.patch_constants,
            (_, true) => &mut interface.inputs,
            _ => &mut interface.outputs,
        };
        let is_same = |other: &Element| match port.builtin {
            Some(_) => (other.system_value, other.semantic_index) == (element.system_value, element.semantic_index),
            None => (other.register, other.first_lane) == (element.register, element.first_lane),
        };
        let known = elements.iter().position(is_same);
        if known.is_none() {
            if port.builtin.is_some() {
                let is_free = |register: &u32| elements.iter().all(|other| other.register != Some(*register));
                element.register = element.register.and_then(|wanted| (0..=wanted).rev().chain(wanted..).find(is_free));
            }
            elements.push(element.clone());
        }
        let number = known.unwrap_or(elements.len() - 1);
        let fits = elements[number].ty() == element.ty() && elements.len() <= 4 * REGISTERS as usize;
        self.ensure(fits, "inputs or outputs overlap, or are too many")?;
        Ok(ElementLanes { is_patch, element: number as u32, first_lane })
    }

    fn located_element(&self, variable: usize, port: &Port) -> Result<Element> {
        let decoration = |decoration| self.decoration_of(variable, port, decoration);
        let (component, scalar) = (decoration(Decoration::Component).unwrap_or(0), port.ty.scalar());
        if !matches!(scalar.bits(), 16 | 32) {
            return unsupported("an input or output of booleans or 64-bit numbers");
        }
        let port = &match decoration(Decoration::Index) {
            None | Some(0) => *port,
            Some(1) if port.location == 0 && self.request.blends_with_second_target => Port { location: 1, ..*port },
            Some(_) => return unsupported("a second source for blending"),
        };
        self.ensure(
            component as usize + port.ty.lanes() <= 4 && port.location < 2 * REGISTERS,
            "a location is out of range",
        )?;
        let (semantic, index) = self.semantic(variable, port, component);
        let mut element = Element::new(semantic, index, component_type(scalar, port.is_signed), port.ty.lanes() as u8);
        (element.register, element.first_lane) = (Some(port.location), component as u8);
        element.stream = decoration(Decoration::Stream).unwrap_or(0).min(3) as u8;
        if (self.module.interface.stage, self.variables[variable].class) == (Stage::Pixel, StorageClass::Output) {
            self.ensure(port.location < 8, "a render target is out of range")?;
            (element.semantic, element.semantic_index, element.system_value) =
                ("SV_Target".into(), port.location, SystemValue::Target);
        }
        self.set_interpolation(variable, port, &mut element);
        Ok(element)
    }

    /// `TEXCOORD` and the location, unless the variable is named after a semantic in DXC's way.
    fn semantic(&self, variable: usize, port: &Port, component: u32) -> (String, u32) {
        let variable = &self.variables[variable];
        let name = self.source.names.get(&variable.id);
        match name.and_then(|name| name.strip_prefix("in.var.").or(name.strip_prefix("out.var."))) {
            Some(name) => {
                let (stem, first) = super::shared_registers::parse_semantic(name);
                (stem, first.saturating_add(port.location.saturating_sub(variable.ports[0].location)))
            }
            None => {
                (["TEXCOORD", "TEXCOORD_Y", "TEXCOORD_Z", "TEXCOORD_W"][component as usize & 3].into(), port.location)
            }
        }
    }

    fn set_interpolation(&self, variable: usize, port: &Port, element: &mut Element) {
        let has = |decoration| self.decoration_of(variable, port, decoration).is_some();
        if (self.module.interface.stage, self.variables[variable].class) != (Stage::Pixel, StorageClass::Input) {
            return;
        }
        if has(Decoration::Flat)
            || has(Decoration::PerPrimitiveEXT)
            || has(Decoration::PerVertexKHR)
            || !element.ty().scalar().is_float()
        {
            element.interpolation = Interpolation::Flat;
        } else if has(Decoration::NoPerspective)
            || matches!(port.builtin, Some(BuiltIn::FragCoord | BuiltIn::BaryCoordNoPerspKHR))
        {
            element.interpolation = Interpolation::NoPerspective;
        }
        if has(Decoration::Sample) {
            element.interpolation_point = InterpolationPoint::Sample;
        } else if has(Decoration::Centroid) {
            element.interpolation_point = InterpolationPoint::Centroid;
        }
    }

    /// With the port's first lane in it. The register is the one that it would like.
    fn builtin_element(&self, variable: usize, port: &Port, builtin: BuiltIn) -> Result<(Element, usize)> {
        use {ComponentType::Float, ComponentType::Uint, SystemValue as Sv};
        let (semantic, system_value, ty, lanes, register) = match builtin {
            BuiltIn::Position | BuiltIn::FragCoord => ("SV_Position", Sv::Position, Float, 4, Some(31)),
            BuiltIn::ClipDistance => ("SV_ClipDistance", Sv::ClipDistance, Float, 4, Some(30)),
            BuiltIn::CullDistance => ("SV_CullDistance", Sv::CullDistance, Float, 4, Some(28)),
            BuiltIn::Layer => ("SV_RenderTargetArrayIndex", Sv::RenderTargetArrayIndex, Uint, 1, Some(26)),
            BuiltIn::ViewportIndex => ("SV_ViewportArrayIndex", Sv::ViewportArrayIndex, Uint, 1, Some(25)),
            BuiltIn::PrimitiveId => ("SV_PrimitiveID", Sv::PrimitiveId, Uint, 1, Some(24)),
            BuiltIn::PointSize => ("PSIZE", Sv::PointSize, Float, 1, Some(23)),
            BuiltIn::PointCoord => ("POINTCOORD", Sv::PointCoord, Float, 2, Some(23)),
            BuiltIn::FrontFacing => ("SV_IsFrontFace", Sv::IsFrontFace, Uint, 1, Some(22)),
            BuiltIn::SampleId => ("SV_SampleIndex", Sv::SampleIndex, Uint, 1, Some(21)),
            BuiltIn::VertexIndex => ("SV_VertexID", Sv::VertexId, Uint, 1, Some(31)),
            BuiltIn::InstanceIndex => ("SV_InstanceID", Sv::InstanceId, Uint, 1, Some(30)),
            BuiltIn::TessLevelOuter => ("SV_TessFactor", Sv::TessFactor, Float, 1, Some(31)),
            BuiltIn::TessLevelInner => ("SV_InsideTessFactor", Sv::InsideTessFactor, Float, 1, Some(27)),
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => {
                ("SV_Barycentrics", Sv::Barycentrics, Float, 3, None)
            }
            BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
                ("SV_ShadingRate", Sv::ShadingRate, Uint, 1, Some(20))
            }
            BuiltIn::CullPrimitiveEXT => ("SV_CullPrimitive", Sv::CullPrimitive, Uint, 1, None),
            BuiltIn::FragDepth => (self.depth.0, self.depth.1, Float, 1, None),
            BuiltIn::SampleMask => ("SV_Coverage", Sv::Coverage, Uint, 1, None),
            BuiltIn::FragStencilRefEXT => ("SV_StencilRef", Sv::StencilRef, Uint, 1, None),
            _ => return unsupported(format_args!("the built-in {builtin:?}")),
        };
        let (mut element, mut first_lane) = (Element::new(semantic, port.index, ty, lanes), 0);
        if matches!(system_value, Sv::ClipDistance | Sv::CullDistance) {
            let length = self.variables[variable].slots[port.slot as usize].length;
            (element.semantic_index, first_lane) = (port.index / 4, port.index as usize % 4);
            element.lanes = (length - port.index / 4 * 4).min(4) as u8;
        }
        if builtin == BuiltIn::BaryCoordNoPerspKHR {
            let is_other = |(id, _): &(Id, _)| {
                self.source.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::BaryCoordKHR as u32)
            };
            element.semantic_index = self.source.globals.iter().any(is_other).into();
        }
        element.system_value = system_value;
        element.register = register.map(|first: u32| first.saturating_sub(element.semantic_index));
        self.set_interpolation(variable, port, &mut element);
        let is_alike =
            port.ty.scalar() == ty.scalar() || matches!(builtin, BuiltIn::FrontFacing | BuiltIn::CullPrimitiveEXT);
        self.ensure(is_alike && first_lane + port.ty.lanes() <= element.lanes.into(), "a built-in has the wrong type")?;
        Ok((element, first_lane))
    }

    /// The ports that a pointer may lead to.
    pub(super) fn ports_at(&mut self, pointer: Pointer) -> Result<Vec<Port>> {
        let Position { fixed, varying, .. } = pointer.position;
        let may_be = |port: &&Port| port.slot == pointer.slot && (varying.is_some() || port.index == fixed);
        let ports: Vec<Port> = self.variables[pointer.variable].ports.iter().filter(may_be).copied().collect();
        self.spend(self.variables[pointer.variable].ports.len()).map(|()| ports)
    }

    /// Reads each port that a pointer may lead to, and chooses among them.
    fn read_ports(&mut self, pointer: Pointer, read: impl Fn(&mut Self, &Port) -> Result<Operand>) -> Result<Operand> {
        let choices = self.ports_at(pointer)?.iter().map(|port| read(self, port)).collect::<Result<Leaves>>()?;
        let index = self.total(pointer.position);
        self.choose(index, &choices)
    }

    pub(super) fn read_place(&mut self, op: Op, place: ElementLanes, port: &Port, arg: Operand) -> Operand {
        let interface = &self.module.interface;
        let (op, elements) = match op {
            _ if place.is_patch => (Op::LoadPatch, &interface.patch_constants),
            Op::LoadOutput => (op, &interface.outputs),
            _ => (op, &interface.inputs),
        };
        let inst = Inst::new(op, elements[place.element as usize].ty()).with_imm(place.element);
        let value = self.b.emit(inst, &[arg][..usize::from(!matches!(op, Op::LoadPatch | Op::EvalCentroid))]);
        value.swizzle(place.first_lane..place.first_lane + port.ty.lanes())
    }

    /// `at` is one of the IR's ways to interpolate, with its operand.
    pub(super) fn load_input(&mut self, pointer: Pointer, at: Option<(Op, Operand)>) -> Result<Operand> {
        let (op, arg) = at.unwrap_or((Op::LoadInput, pointer.outer));
        self.read_ports(pointer, |this, port| {
            if let Some(value) = port.builtin.and_then(super::rays::pipeline_value)
                && this.module.interface.stage.is_ray_tracing()
            {
                return Ok(this.ray_value(value, Operand::NONE, false, port.index));
            }
            if let Some(value) = port.builtin.map(|builtin| this.computed_builtin(builtin)).transpose()?.flatten() {
                return Ok(value);
            }
            let value = this.place(pointer.variable, port).map(|place| this.read_place(op, place, port, arg))?;
            match port.builtin {
                Some(BuiltIn::VertexIndex) => this.with_base(value, BuiltIn::BaseVertex, Builtin::BaseVertex),
                Some(BuiltIn::InstanceIndex) => this.with_base(value, BuiltIn::BaseInstance, Builtin::BaseInstance),
                Some(BuiltIn::FrontFacing) => this.with(Op::INe, value, 0.0),
                Some(BuiltIn::FragCoord) if value.lanes() == 4 => {
                    let reciprocal = this.b.unary(Op::Rcp, value.lane(3));
                    this.compose(&[value.truncate(3), reciprocal])
                }
                _ => Ok(value),
            }
        })
    }

    /// The column and row of the pixel, whether or not the module declares `FragCoord`.
    pub(super) fn pixel(&mut self) -> Result<Operand> {
        self.ensure(self.module.interface.stage == Stage::Pixel, "a subpass input is read outside a fragment shader")?;
        let inputs = &mut self.module.interface.inputs;
        let number = inputs.iter().position(|it| it.system_value == SystemValue::Position).unwrap_or_else(|| {
            let mut element = Element::new("SV_Position", 0, ComponentType::Float, 4);
            (element.system_value, element.interpolation) = (SystemValue::Position, Interpolation::NoPerspective);
            let is_free = |register: &u32| inputs.iter().all(|other| other.register != Some(*register));
            element.register = (0..REGISTERS).rev().chain(REGISTERS..).find(is_free);
            inputs.push(element);
            inputs.len() - 1
        });
        let load = Inst::new(Op::LoadInput, Scalar::F32.vector(4)).with_imm(number as u32);
        let position = self.b.emit(load, &[Operand::NONE]);
        self.convert(Op::FToU, position.truncate(2), Scalar::U32)
    }

    fn declares(&self, builtin: BuiltIn) -> bool {
        let is_it = |port: &Port| port.builtin == Some(builtin);
        self.variables.iter().any(|variable| variable.ports.iter().any(is_it))
    }

    /// Vulkan's index includes the draw's base value. Direct3D has no such value, unless the shader takes it off again.
    fn with_base(&mut self, id: Operand, declared: BuiltIn, base: Builtin) -> Result<Operand> {
        if !self.request.is_for_direct3d || self.declares(declared) {
            let base = self.b.builtin(base);
            return self.op(Op::IAdd, &[id, base]);
        }
        if self.warnings.is_empty() {
            let message = "VertexIndex and InstanceIndex leave out the draw's base values in Direct3D";
            self.warnings.push(Diagnostic::warning(Code::UNSUPPORTED, message));
        }
        Ok(id)
    }

    /// Whether the fragment shader declares an input that makes it run for each sample.
    fn runs_per_sample(&self) -> bool {
        let inputs = &self.module.interface.inputs;
        inputs.iter().any(|input| input.interpolation_point == InterpolationPoint::Sample)
            || self.declares(BuiltIn::SampleId)
            || self.declares(BuiltIn::SamplePosition)
    }

    /// The built-in inputs that have no element.
    fn computed_builtin(&mut self, builtin: BuiltIn) -> Result<Option<Operand>> {
        let stage = self.module.interface.stage;
        let same = match builtin {
            BuiltIn::GlobalInvocationId => Builtin::DispatchThreadId,
            BuiltIn::WorkgroupId => Builtin::GroupId,
            BuiltIn::LocalInvocationId => Builtin::GroupThreadId,
            BuiltIn::LocalInvocationIndex => Builtin::GroupIndex,
            BuiltIn::PrimitiveId if stage != Stage::Pixel => Builtin::PrimitiveId,
            BuiltIn::InvocationId if stage == Stage::Geometry => Builtin::GsInstanceId,
            BuiltIn::InvocationId => return Ok(Some(self.b.get(self.invocation))),
            BuiltIn::TessCoord => Builtin::DomainLocation,
            // Vulkan shows a sample only its own bit, and Direct3D those of the whole pixel.
            BuiltIn::SampleMask if self.runs_per_sample() => {
                let [coverage, sample] = [Builtin::InputCoverage, Builtin::SampleIndex].map(|it| self.b.builtin(it));
                let one = self.b.u32(1);
                let own = self.b.binary(Op::Shl, one, sample);
                return Ok(Some(self.b.binary(Op::And, coverage, own)));
            }
            BuiltIn::SampleMask => Builtin::InputCoverage,
            BuiltIn::BaseVertex if stage == Stage::Vertex => Builtin::BaseVertex,
            BuiltIn::BaseInstance if stage == Stage::Vertex => Builtin::BaseInstance,
            BuiltIn::DrawIndex if !self.request.is_for_direct3d => Builtin::DrawIndex,
            BuiltIn::DeviceIndex if !self.request.is_for_direct3d => Builtin::DeviceIndex,
            BuiltIn::ViewIndex => Builtin::ViewId,
            BuiltIn::SubgroupSize => Builtin::WaveLaneCount,
            BuiltIn::SubgroupLocalInvocationId => Builtin::WaveLaneIndex,
            _ => return self.derived_builtin(builtin),
        };
        Ok(Some(self.b.builtin(same)))
    }

    fn derived_builtin(&mut self, builtin: BuiltIn) -> Result<Option<Operand>> {
        let b = &mut self.b;
        Ok(Some(match builtin {
            BuiltIn::HelperInvocation => b.emit(Inst::new(Op::IsHelper, Type::BOOL), &[]),
            BuiltIn::FullyCoveredEXT => {
                let coverage = b.builtin(Builtin::InnerCoverage);
                b.binary_int(Op::INe, coverage, 0)
            }
            BuiltIn::SamplePosition => {
                let sample = b.builtin(Builtin::SampleIndex);
                let offset = b.emit(Inst::new(Op::SamplePosition, Scalar::F32.vector(2)), &[Operand::NONE, sample]);
                b.binary_float(Op::FAdd, offset, 0.5)
            }
            BuiltIn::SubgroupLtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupGeMask => {
                let (own, count) = (b.builtin(Builtin::WaveLaneIndex), b.builtin(Builtin::WaveLaneCount));
                let (zero, next) = (b.u32(0), b.binary_int(Op::IAdd, own, 1));
                let ends = match builtin {
                    BuiltIn::SubgroupLtMask => [zero, own],
                    BuiltIn::SubgroupLeMask => [zero, next],
                    BuiltIn::SubgroupEqMask => [own, next],
                    BuiltIn::SubgroupGeMask => [own, count],
                    _ => [next, count],
                };
                let masks = ends.map(|end| self.lanes_below(end));
                self.b.op(Op::Xor, &masks)
            }
            _ => return Ok(None),
        }))
    }

    /// An output of a hull shader, of this invocation or of another.
    pub(super) fn load_control_point(&mut self, pointer: Pointer) -> Result<Operand> {
        let read = |this: &mut Self, port: &Port| {
            this.place(pointer.variable, port).map(|place| this.read_place(Op::LoadOutput, place, port, pointer.outer))
        };
        let (others, own, invocation) =
            (self.read_ports(pointer, read)?, self.load_stored(pointer)?, self.b.get(self.invocation));
        let is_own = self.b.binary(Op::IEq, pointer.outer, invocation);
        self.op(Op::Select, &[is_own, own, others])
    }

    pub(super) fn interpolate(&mut self, function: Glsl, ids: &[Id]) -> Result<Operand> {
        let (pointer, operand) = (self.pointer(ids[0])?, ids.get(1).copied().unwrap_or(0));
        let at = match function {
            Glsl::InterpolateAtCentroid => (Op::EvalCentroid, Operand::NONE),
            Glsl::InterpolateAtSample => (Op::EvalSample, self.word(operand)?),
            _ => {
                let sixteenths = self.number(operand).and_then(|offset| self.with(Op::FMul, offset, 16.0))?;
                let whole = self.b.unary(Op::Floor, sixteenths);
                let whole = self.with(Op::FMin, whole, 7.0).and_then(|it| self.convert(Op::FToS, it, Scalar::U32))?;
                (Op::EvalSnapped, self.compose(&[whole.lane(0), lanes_of(whole)[whole.lanes() - 1]])?)
            }
        };
        let is_input = self.variables[pointer.variable].class == StorageClass::Input;
        self.ensure(
            is_input && self.module.interface.stage == Stage::Pixel,
            "only a fragment shader's input can be interpolated",
        )?;
        let value = self.load_input(pointer, Some(at))?;
        pointer.lane.get().map_or(Ok(value), |lane| self.extract_lane(value, lane))
    }

    /// The ports of the outputs that the code touches: those of patches, or the others.
    pub(super) fn touched_outputs(&self, are_patch: bool) -> Vec<(Pointer, Port)> {
        let outputs = self.variables.iter().enumerate().filter(|(_, it)| it.class == StorageClass::Output);
        let ports = outputs.flat_map(|(variable, it)| it.ports.iter().map(move |&port| (variable, port)));
        let is_wanted = |(variable, port): &(usize, Port)| {
            let is_touched = self.variables[*variable].slots[port.slot as usize].store.is_some();
            is_touched && self.is_patch(*variable, port) == are_patch && self.is_in_domain(port)
        };
        let pointer = |variable, port: Port| Pointer {
            variable,
            slot: port.slot,
            position: Position { fixed: port.index, ..Position::default() },
            ..Pointer::default()
        };
        ports.filter(is_wanted).map(|(variable, port)| (pointer(variable, port), port)).collect()
    }

    /// Vulkan's arrays of tessellation levels have room for a quad's, and a coverage mask for any sample count.
    fn is_in_domain(&self, port: &Port) -> bool {
        let domain = self.module.interface.properties.domain as u32;
        match port.builtin {
            Some(BuiltIn::TessLevelOuter) => port.index < domain + 2,
            Some(BuiltIn::TessLevelInner) => port.index < domain,
            Some(BuiltIn::SampleMask) => port.index == 0,
            _ => true,
        }
    }

    pub(super) fn store_outputs(&mut self, are_patch: bool) -> Result<()> {
        for (pointer, port) in self.touched_outputs(are_patch) {
            let (place, value) = (self.place(pointer.variable, &port)?, self.load_stored(pointer)?);
            let op = if are_patch { Op::StorePatch } else { Op::StoreOutput };
            self.b.store(op, place.element, port.ty.lane_mask() << place.first_lane, &[value]);
        }
        Ok(())
    }
}
