//! The declarations of a program, in the order that Microsoft's compiler writes them.

use hilsa_formats::features::Features;
use hilsa_formats::sm4::{self, Components, File, Instruction, Opcode, Operand, ReturnType, SystemName, control};
use hilsa_ir::CompactSort;
use hilsa_ir::*;
use std::collections::BTreeMap;

use super::resources::{self, Binding};
use super::select::Shader;
use super::signatures::{Reads, Usage};
use super::{DxbcOptions, Phase, features, varyings};

pub(super) struct Declarations<'a> {
    pub shader: &'a Shader<'a>,
    pub usage: &'a Usage,
    pub out: Vec<Instruction>,
}

/// Group-shared memory is not among them: it comes after the temporaries.
const CLASS_ORDER: [ResourceClass; 4] =
    [ResourceClass::ConstantBuffer, ResourceClass::Sampler, ResourceClass::Srv, ResourceClass::Uav];

fn field(value: u32) -> u32 {
    value << control::FIELD_SHIFT
}

fn flag(is_set: bool, bit: u32) -> u32 {
    if is_set { bit } else { 0 }
}

impl Declarations<'_> {
    fn interface(&self) -> &Interface {
        &self.shader.module.interface
    }

    fn add(&mut self, opcode: Opcode, controls: u32, operands: &[Operand], words: &[u32]) {
        self.out.push(Instruction::with(opcode, controls, operands, words));
    }

    /// All declarations, with the code of each phase in its place.
    pub fn program(
        mut self,
        options: &DxbcOptions,
        features: Features,
        main: Option<Phase>,
        patch: Option<Phase>,
    ) -> Vec<Instruction> {
        let shader = self.shader;
        let (interface, code) = (&shader.module.interface, main.iter().chain(&patch).flat_map(|phase| &phase.code));
        self.tessellation();
        let flags = features::global_flags(shader, options, features);
        if flags != 0 {
            self.add(Opcode::DclGlobalFlags, flags, &[], &[]);
        }
        if !shader.constants.is_empty() {
            self.add(Opcode::CustomData, control::IMMEDIATE_CONSTANT_BUFFER, &[], shader.constants.as_flattened());
        }
        let mut rows: Vec<&Operand> =
            code.flat_map(|inst| &inst.operands).filter(|it| it.file == File::ConstantBuffer).collect();
        rows.compact_sort_by_key(|row| row.values[0]);
        CLASS_ORDER.into_iter().for_each(|class| self.resources(class, &rows));
        shader.calls.declarations(&interface.linkage, &mut self.out);
        for (index, phase) in [main, patch].into_iter().enumerate() {
            let Some(mut phase) = phase else { continue };
            if interface.stage == Stage::Hull {
                self.add([Opcode::HsControlPointPhase, Opcode::HsForkPhase][index], 0, &[], &[]);
            }
            self.phase(&phase, index == 1);
            self.out.append(&mut phase.code);
        }
        self.out
    }

    fn tessellation(&mut self) {
        let (stage, properties) = (self.interface().stage, &self.shader.module.interface.properties);
        if !matches!(stage, Stage::Hull | Stage::Domain) {
            return;
        }
        self.out.extend((stage == Stage::Hull).then(|| Instruction::new(Opcode::HsDecls)));
        let least = u32::from(stage == Stage::Hull);
        self.add(Opcode::DclInputControlPoints, field(properties.input_control_points.max(least)), &[], &[]);
        if stage == Stage::Hull {
            self.add(Opcode::DclOutputControlPoints, field(properties.output_control_points), &[], &[]);
        }
        // The three enumerations are in the order of the tokens', which count from 1.
        self.add(Opcode::DclTessDomain, field(properties.domain as u32 + 1), &[], &[]);
        if stage == Stage::Hull {
            self.add(Opcode::DclTessPartitioning, field(properties.partitioning as u32 + 1), &[], &[]);
            self.add(Opcode::DclTessOutput, field(properties.tessellator_output as u32 + 1), &[], &[]);
            properties
                .max_tess_factor
                .into_iter()
                .for_each(|most| self.add(Opcode::DclMaxTessFactor, 0, &[], &[most.to_bits()]));
        }
    }

    fn resources(&mut self, class: ResourceClass, rows: &[&Operand]) {
        let shader = self.shader;
        for binding in &shader.bindings.list {
            let resource = shader.module.interface.resource(binding.resource);
            let file = resources::file(resource.class);
            if resource.class != class {
            } else if class == ResourceClass::GroupShared {
                self.resource(binding, Operand::new(file, &[binding.id], Components::None), rows);
            } else if shader.version.has_ranges() {
                let last = resource.register.saturating_add(resource.count - 1);
                let last = if resource.count == Resource::UNBOUNDED { u32::MAX } else { last };
                self.resource(
                    binding,
                    Operand::new(file, &[binding.id, resource.register, last], Components::IDENTITY),
                    rows,
                );
                self.out.last_mut().into_iter().for_each(|declaration| declaration.words.push(resource.space));
            } else {
                for element in &binding.elements {
                    self.resource(binding, Operand::new(file, &[binding.id + element], Components::None), rows);
                }
            }
        }
    }

    fn resource(&mut self, binding: &Binding, operand: Operand, rows: &[&Operand]) {
        let resource = self.shader.module.interface.resource(binding.resource);
        let (dimension, stride, return_type) = resources::view_type(resource);
        let forms = |forms: [Opcode; 2]| forms[usize::from(resource.class == ResourceClass::Uav)];
        let controls = flag(resource.flags.contains(ResourceFlags::GLOBALLY_COHERENT), control::GLOBALLY_COHERENT)
            | flag(resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED), control::RASTERIZER_ORDERED);
        let is_shared = resource.class == ResourceClass::GroupShared;
        match resource.kind {
            ResourceKind::ConstantBuffer { size } => {
                let used = resource.variables.iter().filter(|it| it.used).map(|it| it.offset.saturating_add(it.size));
                self.constant_buffer(operand, size / 16, used.max().unwrap_or(size).div_ceil(16), rows)
            }
            ResourceKind::Sampler { comparison } => {
                self.add(Opcode::DclSampler, field(comparison.into()), &[operand], &[])
            }
            ResourceKind::Typed { samples, .. } => {
                let controls = controls | field(dimension as u32) | u32::from(samples) << control::SAMPLE_COUNT_SHIFT;
                let opcode = forms([Opcode::DclResource, Opcode::DclUavTyped]);
                self.add(opcode, controls, &[operand], &[ReturnType::pack([return_type; 4])]);
            }
            ResourceKind::Structured { .. } if is_shared => {
                self.add(Opcode::DclSharedStructured, 0, &[operand], &[stride, resource.shared_size / stride.max(1)]);
            }
            ResourceKind::Structured { .. } => {
                let is_queue = resource.flags.intersects(ResourceFlags::APPEND | ResourceFlags::CONSUME);
                let controls =
                    controls | flag(binding.counts && !binding.hides_counter && !is_queue, control::HAS_COUNTER);
                self.add(
                    forms([Opcode::DclResourceStructured, Opcode::DclUavStructured]),
                    controls,
                    &[operand],
                    &[stride],
                );
            }
            _ if is_shared => self.add(Opcode::DclSharedRaw, 0, &[operand], &[resource.shared_size]),
            _ => self.add(forms([Opcode::DclResourceRaw, Opcode::DclUavRaw]), controls, &[operand], &[]),
        }
    }

    /// Only the rows up to the last one that is read are declared. An index may reach any of the `used_rows`.
    fn constant_buffer(&mut self, operand: Operand, all_rows: u32, used_rows: u32, rows: &[&Operand]) {
        let (place, number) = (1 + usize::from(self.shader.version.has_ranges()), operand.values[0]);
        let rows = &rows[rows.partition_point(|row| row.values[0] < number)..];
        let own = || rows.iter().take_while(|row| row.values[0] == number).filter(|row| row.relative[0].is_none());
        let is_indexed = own().any(|row| row.relative != [None; 3]);
        let end = |row: &&Operand| {
            if row.relative[place].is_some() { used_rows } else { row.values[place].saturating_add(1) }
        };
        let holds_instances = self.interface().interface_slots != 0;
        let size = own().map(end).chain(holds_instances.then_some(all_rows)).fold(1, u32::max);
        let controls = flag(is_indexed, control::DYNAMICALLY_INDEXED);
        if self.shader.version.has_ranges() {
            self.add(Opcode::DclConstantBuffer, controls, &[operand], &[size]);
        } else {
            let operand = Operand::new(File::ConstantBuffer, &[number, size], Components::IDENTITY);
            self.add(Opcode::DclConstantBuffer, controls, &[operand], &[]);
        }
    }

    fn phase(&mut self, phase: &Phase, is_patch_phase: bool) {
        let (interface, usage) = (&self.shader.module.interface, self.usage);
        let mut reads = usage.reads[usize::from(is_patch_phase)].clone();
        // The registers of a range are declared alike.
        for range in &phase.index_ranges {
            let keys = || range.registers().map(|register| (range.file, register));
            let mask = keys().filter_map(|key| reads.get(&key)).fold(0, |all, mask| all | mask);
            reads.extend(keys().map(|key| (key, mask)));
        }
        self.inputs(&reads);
        match interface.stage {
            Stage::Geometry => {}
            _ if is_patch_phase => self.outputs(&interface.patch_constants, &usage.patch_constants, 0),
            _ => self.outputs(&interface.outputs, &usage.outputs, 0),
        }
        if phase.temps != 0 {
            self.add(Opcode::DclTemps, 0, &[], &[phase.temps]);
        }
        phase.arrays.iter().for_each(|array| self.add(Opcode::DclIndexableTemp, 0, &[], array));
        self.index_ranges(phase, &reads);
        match interface.stage {
            Stage::Geometry => self.geometry(),
            Stage::Compute => {
                self.resources(ResourceClass::GroupShared, &[]);
                self.add(Opcode::DclThreadGroup, 0, &[], &interface.properties.thread_group);
            }
            _ => {}
        }
    }

    fn index_ranges(&mut self, phase: &Phase, reads: &Reads) {
        let mut ranges = BTreeMap::new();
        ranges.extend(phase.index_ranges.iter().map(|it| ((it.file, it.registers().start), it)));
        for (key @ (file, register), range) in ranges {
            let read = reads.get(&key).copied().unwrap_or(0);
            let mask = self.declared_lanes(file, range.first, read);
            if mask != 0 {
                let operand = self.input_operand(file, register, mask);
                self.add(Opcode::DclIndexRange, 0, &[operand], &[range.length]);
            }
        }
    }

    /// A geometry shader declares its inputs whole, whichever lanes are `read`.
    fn declared_lanes(&self, file: File, element: &Element, read: u8) -> u8 {
        let is_whole = self.interface().stage == Stage::Geometry && file == File::Input;
        element.register_mask() & if is_whole { 15 } else { read }
    }

    fn input_operand(&self, file: File, register: u32, mask: u8) -> Operand {
        let properties = &self.interface().properties;
        let vertices = match (file, self.interface().stage) {
            (File::OutputControlPoint, _) => properties.output_control_points,
            (File::Input, Stage::Geometry) => properties.input_primitive.vertices(),
            (File::Input, Stage::Hull) | (File::InputControlPoint, _) => properties.input_control_points,
            _ => return Operand::new(file, &[register], Components::Mask(mask)),
        };
        Operand::new(file, &[vertices, register], Components::Mask(mask))
    }

    fn geometry(&mut self) {
        let Interface { properties, outputs, .. } = &self.shader.module.interface;
        properties.instances.into_iter().for_each(|count| self.add(Opcode::DclGsInstances, 0, &[], &[count]));
        let primitive = match properties.input_primitive {
            InputPrimitive::Point => sm4::Primitive::Point as u32,
            InputPrimitive::Line => sm4::Primitive::Line as u32,
            InputPrimitive::Triangle => sm4::Primitive::Triangle as u32,
            InputPrimitive::LineAdjacency => sm4::Primitive::LineAdjacency as u32,
            InputPrimitive::TriangleAdjacency => sm4::Primitive::TriangleAdjacency as u32,
            InputPrimitive::Patch(points) => sm4::Primitive::PATCH_BASE + u32::from(points),
        };
        self.add(Opcode::DclInputPrimitive, field(primitive), &[], &[]);
        let topology = match properties.output_topology {
            Topology::Points => sm4::Topology::PointList,
            Topology::Lines => sm4::Topology::LineStrip,
            Topology::Triangles => sm4::Topology::TriangleStrip,
        };
        for stream in crate::vec4::lanes_of(self.usage.named_streams) {
            if self.shader.version.major >= 5 {
                self.add(Opcode::DclStream, 0, &[Operand::new(File::Stream, &[stream.into()], Components::None)], &[]);
            }
            self.add(Opcode::DclOutputTopology, field(topology as u32), &[], &[]);
            self.outputs(outputs, &self.usage.outputs, stream);
        }
        self.add(Opcode::DclMaxOutputVertices, 0, &[], &[properties.max_output_vertices]);
    }

    fn inputs(&mut self, reads: &Reads) {
        use File::*;
        let interface = &self.shader.module.interface;
        for (&(file, _), &mask) in reads {
            let components = match file {
                ThreadId | GroupId | ThreadIdInGroup | DomainPoint | CycleCounter => Components::Mask(mask),
                InputCoverage | InnerCoverage => Components::Scalar,
                PrimitiveId | OutputControlPointId | ThreadIndexInGroup | GsInstanceId => Components::None,
                _ => continue,
            };
            self.add(Opcode::DclInput, 0, &[Operand::new(file, &[], components)], &[]);
        }
        let files = [
            (PatchConstant, &interface.patch_constants),
            (Input, &interface.inputs),
            (InputControlPoint, &interface.inputs),
            (OutputControlPoint, &interface.outputs),
        ];
        for (file, elements) in files {
            for element in in_register_order(elements.iter(), |element| element) {
                let Some(register) = element.register else { continue };
                let mask = self.declared_lanes(file, element, reads.get(&(file, register)).copied().unwrap_or(0));
                if mask != 0 {
                    self.input(element, self.input_operand(file, register, mask));
                }
            }
        }
    }

    fn input(&mut self, element: &Element, operand: Operand) {
        let (stage, operand) = (self.interface().stage, Operand { precision: varyings::precision(element), ..operand });
        let is_control_point = matches!(stage, Stage::Hull | Stage::Domain) && operand.file != File::PatchConstant;
        let is_for_rasterizer = matches!(
            element.system_value,
            SystemValue::RenderTargetArrayIndex
                | SystemValue::ViewportArrayIndex
                | SystemValue::ClipDistance
                | SystemValue::CullDistance
        );
        let name =
            self.system_name(element).filter(|_| !(is_control_point || is_for_rasterizer && stage == Stage::Geometry));
        let (forms, controls) = match stage {
            Stage::Pixel => {
                ([Opcode::DclInputPs, Opcode::DclInputPsSgv, Opcode::DclInputPsSiv], field(mode(element) as u32))
            }
            _ => ([Opcode::DclInput, Opcode::DclInputSgv, Opcode::DclInputSiv], 0),
        };
        self.varying(forms, controls, operand, name);
    }

    /// `forms` are for a plain element, for a value that the system generates, and for one that it interprets.
    fn varying(&mut self, forms: [Opcode; 3], controls: u32, operand: Operand, name: Option<SystemName>) {
        use SystemName::*;
        match name {
            None => self.add(forms[0], controls, &[operand], &[]),
            Some(name @ (VertexId | InstanceId | PrimitiveId | IsFrontFace | SampleIndex)) => {
                self.add(forms[1], controls, &[operand], &[name as u32]);
            }
            Some(name) => self.add(forms[2], controls, &[operand], &[name as u32]),
        }
    }

    fn outputs(&mut self, elements: &[Element], written: &[u8], stream: u8) {
        let outputs = elements.iter().zip(written).filter(|(element, mask)| element.stream == stream && **mask != 0);
        for (element, &mask) in in_register_order(outputs, |pair| pair.0) {
            let operand = match varyings::special_file(element) {
                Some(file @ File::OutputCoverage) => Operand::new(file, &[], Components::None),
                Some(file) => Operand::new(file, &[], Components::Scalar),
                None => Operand::new(File::Output, &[element.register.unwrap_or(0)], Components::Mask(mask)),
            };
            let is_factor = matches!(element.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
            let name = self.system_name(element).filter(|_| is_factor || self.interface().stage != Stage::Hull);
            let forms = [Opcode::DclOutput, Opcode::DclOutputSgv, Opcode::DclOutputSiv];
            self.varying(forms, 0, Operand { precision: varyings::precision(element), ..operand }, name);
        }
    }

    fn system_name(&self, element: &Element) -> Option<SystemName> {
        use SystemName::*;
        let after = |first: SystemName| SystemName::from_code(element.semantic_index.saturating_add(first as u32));
        match (element.system_value, self.interface().properties.domain) {
            (SystemValue::Position, _) => Some(Position),
            (SystemValue::ClipDistance, _) => Some(ClipDistance),
            (SystemValue::CullDistance, _) => Some(CullDistance),
            (SystemValue::RenderTargetArrayIndex, _) => Some(RenderTargetArrayIndex),
            (SystemValue::ViewportArrayIndex, _) => Some(ViewportArrayIndex),
            (SystemValue::VertexId, _) => Some(VertexId),
            (SystemValue::InstanceId, _) => Some(InstanceId),
            (SystemValue::PrimitiveId, _) => Some(PrimitiveId),
            (SystemValue::IsFrontFace, _) => Some(IsFrontFace),
            (SystemValue::SampleIndex, _) => Some(SampleIndex),
            (SystemValue::TessFactor, Domain::Quad) => after(QuadEdge0),
            (SystemValue::TessFactor, Domain::Triangle) => after(TriEdge0),
            (SystemValue::TessFactor, Domain::Isoline) => {
                Some(if element.semantic_index == 0 { LineDensity } else { LineDetail })
            }
            (SystemValue::InsideTessFactor, Domain::Quad) => after(QuadInside0),
            (SystemValue::InsideTessFactor, _) => Some(TriInside),
            _ => None,
        }
    }
}

fn in_register_order<T>(items: impl Iterator<Item = T>, element: impl Fn(&T) -> &Element) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.compact_sort_by_key(|item| (element(item).register.unwrap_or(u32::MAX), element(item).first_lane));
    items
}

fn mode(element: &Element) -> sm4::Interpolation {
    use {InterpolationPoint as Point, sm4::Interpolation::*};
    let is_flat = element.interpolation == Interpolation::Flat || element.component_type != ComponentType::Float;
    let is_linear =
        element.interpolation == Interpolation::NoPerspective || element.system_value == SystemValue::Position;
    match (element.interpolation_point, is_linear) {
        _ if is_flat => Constant,
        (Point::Centroid, false) => Centroid,
        (Point::Centroid, true) => NoPerspectiveCentroid,
        (Point::Sample, false) => Sample,
        (Point::Sample, true) => NoPerspectiveSample,
        (_, false) => Linear,
        (_, true) => NoPerspective,
    }
}
