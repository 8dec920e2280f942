//! A finished shader or function, and what metadata and `PSV0` say of it.

use super::dependence::Dependences;
use super::function::Shader;
use super::resources::{Bindings, LISTED};
use super::types::field_annotation;
use super::usage::Usage;
use hilsa_formats::dxil::assembly::{Assembly, Md, Ty, Val};
use hilsa_formats::dxil::pipeline_state::{Binding, PipelineState};
use hilsa_formats::dxil::{ShaderFlags, ShaderKind};
use hilsa_ir::{
    Direction, InputPrimitive, Interface, Prototype, ResourceClass, ResourceKind, Stage, SystemValue, Topology,
};

pub(super) struct Entry<'a> {
    pub shader: Shader<'a>,
    /// [`ShaderKind::Library`] for a function that is no shader.
    pub kind: ShaderKind,
    pub name: String,
    pub function: Val,
    pub usage: Usage,
    /// A hull shader's second function, and what that alone uses.
    pub patch_constant: Option<(Val, Usage)>,
    /// The bytes of a ray's payload or a callable shader's parameter, and of a hit's attributes.
    pub parameter_sizes: [u32; 2],
    pub root_signature: Option<Vec<u8>>,
}

pub(super) fn shader_kind(stage: Stage) -> ShaderKind {
    match stage {
        Stage::Vertex => ShaderKind::Vertex,
        Stage::Hull => ShaderKind::Hull,
        Stage::Domain => ShaderKind::Domain,
        Stage::Geometry => ShaderKind::Geometry,
        Stage::Pixel => ShaderKind::Pixel,
        Stage::Amplification => ShaderKind::Amplification,
        Stage::Mesh => ShaderKind::Mesh,
        Stage::RayGeneration => ShaderKind::RayGeneration,
        Stage::Intersection => ShaderKind::Intersection,
        Stage::AnyHit => ShaderKind::AnyHit,
        Stage::ClosestHit => ShaderKind::ClosestHit,
        Stage::Miss => ShaderKind::Miss,
        Stage::Callable => ShaderKind::Callable,
        Stage::Node => ShaderKind::Node,
        _ => ShaderKind::Compute,
    }
}

/// A stage's state in the numbers that DXIL has for it.
pub(super) struct StateCodes {
    pub input_primitive: u32,
    /// Of a geometry shader's strips, or of a mesh.
    pub topology: u32,
    pub streams: u32,
    pub domain: u32,
    pub output_primitive: u32,
}

impl StateCodes {
    pub fn of(interface: &Interface) -> Self {
        let properties = &interface.properties;
        Self {
            input_primitive: match properties.input_primitive {
                InputPrimitive::LineAdjacency => 6,
                InputPrimitive::TriangleAdjacency => 7,
                InputPrimitive::Patch(points) => 7 + u32::from(points),
                plain => plain.vertices(),
            },
            topology: match (interface.stage, properties.output_topology) {
                (Stage::Mesh, topology) => topology as u32,
                (_, Topology::Points) => 1,
                (_, Topology::Lines) => 3,
                (_, Topology::Triangles) => 5,
            },
            streams: interface.outputs.iter().fold(0, |mask, it| mask | 1 << it.stream).max(1),
            domain: properties.domain as u32 + 1,
            output_primitive: properties.tessellator_output as u32 + 1,
        }
    }
}

impl Entry<'_> {
    pub fn interface(&self) -> &Interface {
        &self.shader.module.interface
    }

    pub fn writes(&self, values: &[SystemValue]) -> bool {
        self.interface().outputs.iter().any(|it| values.contains(&it.system_value))
    }

    pub fn writes_depth(&self) -> bool {
        self.writes(&[SystemValue::Depth, SystemValue::DepthLessEqual, SystemValue::DepthGreaterEqual])
    }

    /// What it uses, with what its patch-constant function does.
    pub fn flags(&self) -> ShaderFlags {
        self.usage.flags | self.patch_constant.as_ref().map_or(ShaderFlags::empty(), |it| it.1.flags)
    }

    pub fn used_lanes(&self) -> super::signatures::UsedLanes {
        let mut lanes = self.usage.lanes.clone();
        let more = self.patch_constant.iter().flat_map(|it| it.1.lanes.iter().flatten());
        lanes.iter_mut().flatten().zip(more).for_each(|(own, other)| *own |= other);
        lanes
    }

    /// The least, the most and the preferred lanes of a wave, or zeros.
    pub fn wave_sizes(&self) -> [u32; 3] {
        match self.interface().model6.wave_sizes {
            [0, ..] => [self.interface().properties.wave_size.unwrap_or(0), 0, 0],
            stated => stated,
        }
    }

    /// A mesh shader's is as it is declared, whether or not it is read.
    pub fn mesh_payload_bytes(&self, asm: &Assembly) -> u32 {
        self.parameter_sizes[0].max(self.usage.payload_bytes(asm))
    }

    fn stage_properties(&self, asm: &mut Assembly) -> Vec<(u32, Md)> {
        let (properties, codes) = (&self.interface().properties, StateCodes::of(self.interface()));
        let threads = asm.words(&properties.thread_group);
        let (vertices, points) = (properties.max_output_vertices, properties.input_control_points);
        let [payload, attributes] = self.parameter_sizes;
        match self.kind {
            ShaderKind::Compute => vec![(4, threads)],
            ShaderKind::Geometry => {
                let words =
                    [codes.input_primitive, vertices, codes.streams, codes.topology, properties.instances.unwrap_or(1)];
                vec![(1, asm.words(&words))]
            }
            ShaderKind::Domain => vec![(2, asm.words(&[codes.domain, points]))],
            ShaderKind::Hull => {
                let words = [
                    points,
                    properties.output_control_points,
                    codes.domain,
                    properties.partitioning as u32 + 1,
                    codes.output_primitive,
                ];
                let function = self.patch_constant.as_ref().map_or(Md::NULL, |it| asm.value_node(it.0));
                let most = asm.number_node(Ty::F32, properties.max_tess_factor.unwrap_or(64.0).to_bits().into());
                state_node(asm, 3, function, &words, Some(most))
            }
            ShaderKind::Mesh => {
                let words = [vertices, properties.max_output_primitives, codes.topology, self.mesh_payload_bytes(asm)];
                state_node(asm, 9, threads, &words, None)
            }
            ShaderKind::Amplification => {
                let size = self.usage.payload_bytes(asm);
                state_node(asm, 10, threads, &[size], None)
            }
            ShaderKind::AnyHit | ShaderKind::ClosestHit => vec![(6, asm.word(payload)), (7, asm.word(attributes))],
            ShaderKind::Miss | ShaderKind::Callable => vec![(6, asm.word(payload))],
            ShaderKind::Node => {
                let node = self.interface().model6.node.iter().flat_map(|node| super::nodes::properties(asm, node));
                node.chain([(4, threads)]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its item of `dx.entryPoints`. In a library the flags and the resources are in an item of their own.
    pub fn metadata(&self, asm: &mut Assembly, mut flags: ShaderFlags, resources: Md) -> Md {
        let profile = self.shader.profile;
        flags.set(ShaderFlags::EARLY_DEPTH_STENCIL, self.interface().properties.early_depth_stencil);
        let mut properties = vec![(0, flags_node(asm, flags))];
        properties.extend(profile.is_library.then(|| (8, asm.word(self.kind as u32))));
        properties.extend(self.stage_properties(asm));
        properties.extend(match self.wave_sizes() {
            [0, ..] => None,
            sizes if profile.minor >= 8 => Some((23, asm.words(&sizes))),
            [size, ..] => Some((11, asm.words(&[size]))),
        });
        if let Some(bytes) = self.root_signature.as_ref().filter(|_| profile.is_library) {
            let data = asm.data(Ty::I8, bytes.iter().map(|&byte| byte.into()).collect());
            let data = asm.value_node(data);
            properties.push((12, asm.tuple([data])));
        }
        let signatures = self.shader.signatures.metadata(asm, &self.used_lanes());
        let items =
            [asm.value_node(self.function), asm.text(&self.name), signatures, resources, asm.tagged(&properties)];
        asm.tuple(items)
    }

    /// The `PSV0` chunk.
    pub fn pipeline_state(&self, asm: &Assembly, bindings: &Bindings, dependences: &Dependences) -> Vec<u8> {
        let (properties, codes) = (&self.interface().properties, StateCodes::of(self.interface()));
        let (position, points) = (self.writes(&[SystemValue::Position]).into(), properties.input_control_points);
        let stage = match self.kind {
            ShaderKind::Vertex => [position, 0, 0, 0],
            ShaderKind::Hull => [points, properties.output_control_points, codes.domain, codes.output_primitive],
            ShaderKind::Domain => [points, position, codes.domain, 0],
            ShaderKind::Geometry => [codes.input_primitive, codes.topology, codes.streams, position],
            ShaderKind::Pixel => {
                [u32::from(self.writes_depth()) | u32::from(self.shader.signatures.runs_per_sample()) << 8, 0, 0, 0]
            }
            ShaderKind::Mesh => {
                let counts = properties.max_output_vertices | properties.max_output_primitives << 16;
                [self.usage.shared_bytes(asm) as u32, 0, self.mesh_payload_bytes(asm), counts]
            }
            ShaderKind::Amplification => [self.usage.payload_bytes(asm), 0, 0, 0],
            _ => [0; 4],
        };
        let binding = |place: usize| {
            let binding = &bindings.list[place];
            let (resource, view) =
                (&binding.resource, if binding.resource.class == ResourceClass::Uav { 6 } else { 3 });
            let kind = match resource.kind {
                ResourceKind::Sampler { .. } => 1,
                ResourceKind::ConstantBuffer { .. } => 2,
                ResourceKind::Typed { .. } => view,
                ResourceKind::Structured { .. } => view + 2 + u32::from(binding.has_counter),
                _ => view + 1,
            };
            let has_64_bit_atomics = binding.has_64_bit_atomics;
            Binding {
                kind,
                space: resource.space,
                first: resource.register,
                last: binding.last(),
                shape: binding.shape(),
                has_64_bit_atomics,
            }
        };
        let state = PipelineState {
            kind: self.kind,
            stage,
            wave_size: match self.wave_sizes() {
                [0, ..] => [0, u32::MAX],
                [least, most, _] => [least, most.max(least)],
            },
            uses_view_id: self.flags().contains(ShaderFlags::VIEW_ID),
            output: match self.kind {
                ShaderKind::Geometry => properties.max_output_vertices,
                ShaderKind::Mesh => codes.topology,
                _ => 0,
            },
            thread_group: if self.interface().stage.has_thread_group() { properties.thread_group } else { [0; 3] },
            entry_name: &self.name,
            bindings: LISTED.into_iter().flat_map(|class| bindings.of_class(class)).map(binding).collect(),
            signatures: self.shader.signatures.elements(),
            dependences: dependences.tables.clone(),
        };
        state.write()
    }
}

/// A tagged tuple of one item, some words, and perhaps one more item.
fn state_node(asm: &mut Assembly, tag: u32, first: Md, words: &[u32], last: Option<Md>) -> Vec<(u32, Md)> {
    let items: Vec<_> = [first].into_iter().chain(words.iter().map(|&it| asm.word(it))).chain(last).collect();
    vec![(tag, asm.tuple(items))]
}

pub(super) fn flags_node(asm: &mut Assembly, flags: ShaderFlags) -> Md {
    if flags.is_empty() { Md::NULL } else { asm.number_node(Ty::I64, flags.bits()) }
}

/// For a function's result and each of its parameters: its direction, and what its type does not say.
pub(super) fn function_annotation(asm: &mut Assembly, prototype: &Prototype) -> Md {
    let parameters = prototype.parameters.iter().map(|it| (it.direction, Some(&it.ty)));
    let describe = |(direction, ty): (Direction, Option<&hilsa_ir::VariableType>)| {
        let (details, nothing) = (ty.map_or(Default::default(), |ty| field_annotation(asm, ty)), asm.tuple([]));
        let details = Some(asm.tagged(&details)).filter(|&it| it != Md::NULL).unwrap_or(nothing);
        let direction = asm.word(if direction == Direction::Result { Direction::Out } else { direction } as u32);
        asm.tuple([direction, details, nothing])
    };
    let items: Vec<_> =
        [(Direction::Out, prototype.result.as_ref())].into_iter().chain(parameters).map(describe).collect();
    asm.tuple(items)
}
