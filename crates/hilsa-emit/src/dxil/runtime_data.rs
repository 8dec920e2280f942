//! The `RDAT` chunk of a library.

use super::entry::{Entry, StateCodes};
use super::nodes::is_output;
use super::resources::{Bindings, LISTED};
use super::types::component_code;
use super::usage::{Usage, first_model};
use crate::Result;
use hilsa_formats::dxil::assembly::{Assembly, Val};
use hilsa_formats::dxil::{Operation as Dx, ShaderFlags, ShaderKind};
use hilsa_formats::rdat::{self, NodeAttribute, PortAttribute, StageInfo};
use hilsa_formats::root_signature::Version;
use hilsa_ir::{CompactSort, NodePort, PortFlags, ResourceFlags, Subobject, SubobjectValue, SystemValue};

struct Describer<'a> {
    asm: &'a Assembly,
    /// The places in [`Bindings`] of the resources that are listed.
    listed: Vec<usize>,
    imports: Vec<Val>,
    /// What the options add to each function's flags.
    shared_flags: ShaderFlags,
}

pub(super) fn write(
    asm: &Assembly,
    bindings: &Bindings,
    entries: &[Entry],
    subobjects: Vec<rdat::Subobject>,
    shared_flags: ShaderFlags,
) -> Vec<u8> {
    let listed: Vec<usize> = LISTED.into_iter().flat_map(|class| bindings.of_class(class)).collect();
    let usages = entries.iter().flat_map(|it| [Some(&it.usage), it.patch_constant.as_ref().map(|it| &it.1)]).flatten();
    let imports: std::collections::BTreeSet<Val> = usages.flat_map(|it| &it.imports).copied().collect();
    let describer = Describer { asm, listed, imports: imports.into_iter().collect(), shared_flags };
    let resource = |&place: &usize| {
        let (binding, resource) = (&bindings.list[place], &bindings.list[place].resource);
        let flags = [
            (resource.flags.contains(ResourceFlags::GLOBALLY_COHERENT), rdat::Resource::GLOBALLY_COHERENT),
            (binding.has_counter, rdat::Resource::HAS_COUNTER),
            (resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED), rdat::Resource::RASTERIZER_ORDERED),
            (binding.has_64_bit_atomics, rdat::Resource::ATOMICS_64),
        ];
        rdat::Resource {
            class: binding.class(),
            kind: binding.shape(),
            id: binding.id,
            space: resource.space,
            lower_bound: resource.register,
            upper_bound: binding.last(),
            name: resource.name.clone(),
            flags: flags.iter().filter(|it| it.0 && resource.is_writable()).map(|it| it.1).sum(),
        }
    };
    let mut functions = Vec::new();
    for entry in entries {
        functions.push((entry.function, describer.entry(entry)));
        functions.extend(
            entry
                .patch_constant
                .iter()
                .map(|(function, usage)| (*function, describer.function(*function, usage, ShaderKind::Library))),
        );
    }
    functions.compact_sort_by_key(|it| it.0);
    functions.dedup_by_key(|it| it.0);
    let data = rdat::RuntimeData {
        resources: describer.listed.iter().map(resource).collect(),
        imports: describer.imports.iter().map(|&it| describer.name(it)).collect(),
        functions: functions.into_iter().map(|it| it.1).collect(),
        subobjects,
        short_functions: false,
    };
    data.write()
}

impl Describer<'_> {
    fn name(&self, function: Val) -> String {
        self.asm.function(function).map(|it| it.name.clone()).unwrap_or_default()
    }

    fn function(&self, function: Val, usage: &Usage, kind: ShaderKind) -> rdat::Function {
        let (name, flags) = (self.name(function), usage.flags | self.shared_flags);
        // Drivers and linkers turn these into what older models have.
        let is_translated = |op| {
            matches!(
                op,
                Dx::RawBufferLoad | Dx::RawBufferStore | Dx::CreateHandleForLib | Dx::AnnotateHandle | Dx::QuadVote
            ) || op == Dx::BarrierByMemoryType && !usage.fences_records
        };
        let of_code = usage.operations.iter().filter(|it| !is_translated(it.0)).map(|it| it.0.first_model());
        let of_stage = match kind {
            ShaderKind::Node => 8,
            ShaderKind::Compute if flags.contains(ShaderFlags::DERIVATIVES) => 6,
            ShaderKind::Mesh | ShaderKind::Amplification => 5,
            _ if kind > ShaderKind::Library => 3,
            _ => 0,
        };
        let minor = of_code.chain([first_model(flags), of_stage]).max().unwrap_or(0);
        let mut stages = usage.operations.iter().fold(ShaderKind::ANY, |mask, it| mask & it.0.stages());
        if usage.fences_group {
            stages &= ShaderKind::mask(&[
                ShaderKind::Library,
                ShaderKind::Compute,
                ShaderKind::Mesh,
                ShaderKind::Amplification,
                ShaderKind::Node,
            ]);
        }
        if usage.fences_records {
            stages &= ShaderKind::mask(&[ShaderKind::Library, ShaderKind::Node]);
        }
        let mut resources: Vec<u32> = usage
            .resources
            .iter()
            .filter_map(|place| self.listed.iter().position(|it| it == place))
            .map(|it| it as u32)
            .collect();
        resources.compact_sort();
        rdat::Function {
            unmangled_name: name.strip_prefix("\u{1}?").and_then(|it| it.split('@').next()).unwrap_or(&name).into(),
            name,
            resources,
            dependencies: usage
                .imports
                .iter()
                .filter_map(|it| self.imports.binary_search(it).ok())
                .map(|it| it as u32)
                .collect(),
            kind: kind as u32,
            features: flags.features().bits(),
            stages: if kind == ShaderKind::Library { stages } else { kind.bit() },
            minimum_target: (kind as u32) << 16 | 6 << 4 | u32::from(minor),
            ..rdat::Function::default()
        }
    }

    fn entry(&self, entry: &Entry) -> rdat::Function {
        let mut function = self.function(entry.function, &entry.usage, entry.kind);
        if entry.kind == ShaderKind::Library {
            return function;
        }
        if entry.interface().stage.is_ray_tracing() {
            [function.payload_size, function.attribute_size] = entry.parameter_sizes;
        }
        if let [least @ (1..), most, _] = entry.wave_sizes() {
            function.wave_sizes = [least as u8, most.max(least) as u8];
            function.minimum_target =
                function.minimum_target.max(function.minimum_target & !15 | if most > 0 { 8 } else { 6 });
        }
        let flags = [
            (
                entry.interface().model6.node.as_ref().is_some_and(|it| it.is_program_entry),
                rdat::Function::NODE_IS_PROGRAM_ENTRY,
            ),
            (entry.kind != ShaderKind::Hull && entry.writes(&[SystemValue::Position]), rdat::Function::WRITES_POSITION),
            (entry.writes_depth(), rdat::Function::WRITES_DEPTH),
            (
                entry.kind == ShaderKind::Pixel && entry.shader.signatures.runs_per_sample(),
                rdat::Function::RUNS_PER_SAMPLE,
            ),
            (entry.flags().contains(ShaderFlags::VIEW_ID), rdat::Function::USES_VIEW_ID),
        ];
        rdat::Function {
            flags: flags.iter().filter(|it| it.0).map(|it| it.1).sum(),
            stage: self.stage(entry),
            ..function
        }
    }

    fn stage(&self, entry: &Entry) -> Option<StageInfo> {
        let (properties, codes, signatures) =
            (&entry.interface().properties, StateCodes::of(entry.interface()), signatures(entry));
        let group = rdat::Group {
            threads: properties.thread_group.into(),
            shared_bytes: entry.usage.shared_bytes(self.asm) as u32,
        };
        let (input_points, domain, topology) =
            (properties.input_control_points as u8, codes.domain as u8, codes.topology as u8);
        let payload_size = entry.mesh_payload_bytes(self.asm);
        Some(match entry.kind {
            ShaderKind::Vertex => StageInfo::Vertex(signatures),
            ShaderKind::Pixel => StageInfo::Pixel(signatures),
            ShaderKind::Hull => {
                let (output_points, output_primitive) =
                    (properties.output_control_points as u8, codes.output_primitive as u8);
                StageInfo::Hull { signatures, input_points, output_points, domain, output_primitive }
            }
            ShaderKind::Domain => StageInfo::Domain { signatures, input_points, domain },
            ShaderKind::Geometry => {
                let (input_primitive, max_vertices) =
                    (codes.input_primitive as u8, properties.max_output_vertices as u8);
                StageInfo::Geometry {
                    signatures,
                    input_primitive,
                    topology,
                    max_vertices,
                    streams: codes.streams as u8,
                }
            }
            ShaderKind::Compute => StageInfo::Compute(group),
            ShaderKind::Mesh => {
                let (vertices, primitives) =
                    (properties.max_output_vertices as u16, properties.max_output_primitives as u16);
                StageInfo::Mesh { signatures, group, payload_size, vertices, primitives, topology }
            }
            ShaderKind::Amplification => StageInfo::Amplification { group, payload_size },
            _ => StageInfo::Node(node(entry.interface().model6.node.as_ref()?, group)),
        })
    }
}

fn signatures(entry: &Entry) -> rdat::Signatures {
    let used = entry.used_lanes();
    let [inputs, outputs, patch] = [0, 1, 2].map(|side| {
        let signature = &entry.shader.signatures.0[side];
        let elements = signature.elements.iter().zip(&signature.sources).zip(&used[side]);
        let rows = elements.map(|((element, &(_, component_type)), &usage_mask)| rdat::Element {
            semantic: element.name.clone(),
            semantic_indices: element.indices.clone(),
            semantic_kind: element.kind,
            component_type,
            interpolation: element.interpolation,
            start_row: element.start.map_or(u8::MAX, |it| it.0 as u8),
            columns: element.lanes,
            start_column: element.start.map_or(3, |it| it.1),
            stream: element.stream,
            usage_mask,
            dynamic_index_mask: 0,
        });
        rows.collect()
    });
    rdat::Signatures { inputs, outputs, patch }
}

fn node_id((name, index): &hilsa_ir::NodeId) -> rdat::NodeId {
    rdat::NodeId { name: name.clone(), index: *index }
}

fn port(port: &NodePort) -> rdat::NodePort {
    let has_record = !port.flags.contains(PortFlags::EMPTY);
    let grid = |(offset, base, count): (u32, _, u32)| PortAttribute::RecordDispatchGrid {
        offset: offset as u16,
        components: count as u8,
        component_type: component_code(base) as u8,
    };
    let attributes = [
        is_output(port).then(|| PortAttribute::OutputId(node_id(&port.target))),
        is_output(port).then_some(PortAttribute::OutputArraySize(port.array_size)),
        (port.max_records > 0).then_some(PortAttribute::MaxRecords(port.max_records)),
        port.shares_records_with.map(PortAttribute::MaxRecordsSharedWith),
        port.allows_sparse_nodes.then_some(PortAttribute::AllowSparseNodes(1)),
        (has_record && port.record_size > 0).then_some(PortAttribute::RecordSize(port.record_size)),
        port.dispatch_grid.map(grid),
        (has_record && port.record_size > 0).then_some(PortAttribute::RecordAlignment(port.record_alignment)),
    ];
    rdat::NodePort { flags_and_kind: port.flags.bits(), attributes: attributes.into_iter().flatten().collect() }
}

fn node(node: &hilsa_ir::Node, group: rdat::Group) -> rdat::Node {
    let attributes = [
        Some(NodeAttribute::Id(node_id(&node.id))),
        Some(NodeAttribute::Threads(group.threads)),
        node.root_arguments_index.map(NodeAttribute::LocalRootArgumentsTableIndex),
        node.shares_input_of.as_ref().map(|it| NodeAttribute::ShareInputOf(node_id(it))),
        node.dispatch_grid.map(|it| NodeAttribute::DispatchGrid(it.into())),
        node.max_dispatch_grid.map(|it| NodeAttribute::MaxDispatchGrid(it.into())),
        node.max_recursion_depth.map(NodeAttribute::MaxRecursionDepth),
    ];
    let [inputs, outputs] =
        [false, true].map(|outputs| node.ports.iter().filter(|it| is_output(it) == outputs).map(port).collect());
    rdat::Node {
        launch: node.launch as u32 + 1,
        shared_bytes: group.shared_bytes,
        attributes: attributes.into_iter().flatten().collect(),
        inputs,
        outputs,
    }
}

pub(super) fn subobject(subobject: &Subobject, version: Version) -> Result<rdat::Subobject> {
    use rdat::SubobjectValue as Value;
    let value = match subobject.value.clone() {
        SubobjectValue::StateObjectConfig { flags } => Value::StateObjectConfig { flags },
        SubobjectValue::RootSignature { is_local, text } => {
            let mut parsed = crate::root_signature::parse(&text, version).map_err(|it| it.about(&subobject.name))?;
            parsed.flags |= if is_local { hilsa_formats::root_signature::RootSignature::LOCAL } else { 0 };
            (if is_local { Value::LocalRootSignature } else { Value::GlobalRootSignature })(parsed.write())
        }
        SubobjectValue::Association { subobject, exports } => Value::Association { subobject, exports },
        SubobjectValue::ShaderConfig { payload_size, attribute_size } => {
            Value::ShaderConfig { payload_size, attribute_size }
        }
        SubobjectValue::PipelineConfig { recursion_depth, flags: None } => Value::PipelineConfig { recursion_depth },
        SubobjectValue::PipelineConfig { recursion_depth, flags: Some(flags) } => {
            Value::PipelineConfig1 { recursion_depth, flags }
        }
        SubobjectValue::HitGroup { any_hit, closest_hit, intersection } => Value::HitGroup {
            procedural: intersection.is_some(),
            any_hit,
            closest_hit,
            intersection: intersection.unwrap_or_default(),
        },
    };
    Ok(rdat::Subobject { name: subobject.name.clone(), value })
}
