use rustc_hash::FxHashMap;

use super::*;
use crate::bytes::{pair, to_bytes};

/// The order of the sections in the part.
const ORDER: [Section; 20] = {
    use Section::*;
    [
        Strings,
        Resources,
        Functions,
        Lists,
        Bytes,
        Subobjects,
        NodeIds,
        NodeAttributes,
        PortAttributes,
        Ports,
        Nodes,
        Elements,
        Vertex,
        Pixel,
        Hull,
        Domain,
        Geometry,
        Compute,
        Mesh,
        Amplification,
    ]
};

impl RuntimeData {
    /// The part's bytes.
    ///
    /// # Panics
    /// If a function depends on an import that is not listed.
    pub fn write(&self) -> Vec<u8> {
        let mut sections = Sections::default();
        sections.string("");
        for resource in &self.resources {
            let Resource { class, kind, id, space, lower_bound, upper_bound, flags, .. } = *resource;
            let name = sections.string(&resource.name);
            sections.record(Section::Resources, &[class, kind, id, space, lower_bound, upper_bound, name, flags]);
        }
        let imports: Vec<u32> = self.imports.iter().map(|name| sections.string(name)).collect();
        for function in &self.functions {
            let record = sections.function(function, &imports, self.short_functions);
            sections.record(Section::Functions, &record);
        }
        self.subobjects.iter().for_each(|subobject| sections.subobject(subobject));
        sections.finish()
    }
}

/// One section, in which equal items are stored once.
#[derive(Default)]
struct Pool {
    data: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
    /// The size of a record, if this is a table.
    stride: u32,
}

impl Pool {
    fn offset_of(&mut self, item: Vec<u8>) -> u32 {
        *self.offsets.entry(item).or_insert_with_key(|item| {
            self.data.extend_from_slice(item);
            (self.data.len() - item.len()) as u32
        })
    }
}

#[derive(Default)]
struct Sections([Pool; SECTION_COUNT]);

impl Sections {
    fn string(&mut self, text: &str) -> u32 {
        self.0[Section::Strings as usize].offset_of([text.as_bytes(), &[0]].concat())
    }

    fn list(&mut self, items: &[u32]) -> u32 {
        self.0[Section::Lists as usize].offset_of(to_bytes(&[&[items.len() as u32], items].concat())) / 4
    }

    fn list_of<T>(&mut self, items: &[T], add: impl Fn(&mut Self, &T) -> u32) -> u32 {
        let references: Vec<u32> = items.iter().map(|item| add(self, item)).collect();
        self.list(&references)
    }

    fn list_or_null(&mut self, items: &[u32]) -> u32 {
        if items.is_empty() { NULL } else { self.list(items) }
    }

    fn record(&mut self, table: Section, words: &[u32]) -> u32 {
        let pool = &mut self.0[table as usize];
        pool.stride = 4 * words.len() as u32;
        pool.offset_of(to_bytes(words)) / pool.stride
    }

    fn function(&mut self, function: &Function, imports: &[u32], short: bool) -> Vec<u32> {
        let dependencies: Vec<u32> = function.dependencies.iter().map(|&index| imports[index as usize]).collect();
        let mut record = vec![
            self.string(&function.name),
            self.string(&function.unmangled_name),
            self.list_or_null(&function.resources),
            self.list_or_null(&dependencies),
            function.kind,
            function.payload_size,
            function.attribute_size,
            function.features as u32,
            (function.features >> 32) as u32,
            function.stages,
            function.minimum_target,
        ];
        if !short {
            record.push(pair(u16::from_le_bytes(function.wave_sizes), function.flags));
            record.push(function.stage.as_ref().map_or(NULL, |stage| self.stage(stage)));
        }
        record
    }

    /// The runs of zeros are references to tables of dependencies between inputs and outputs, which DXC leaves empty.
    fn stage(&mut self, stage: &StageInfo) -> u32 {
        let word = u32::from_le_bytes;
        let (table, record) = match *stage {
            StageInfo::Vertex(ref signatures) => {
                (Section::Vertex, vec![self.elements(&signatures.inputs), self.elements(&signatures.outputs), 0, 0])
            }
            StageInfo::Pixel(ref signatures) => {
                (Section::Pixel, vec![self.elements(&signatures.inputs), self.elements(&signatures.outputs)])
            }
            StageInfo::Hull { ref signatures, input_points, output_points, domain, output_primitive } => {
                let state = word([input_points, output_points, domain, output_primitive]);
                (Section::Hull, [&self.patch_signatures(signatures)[..], &[0; 8], &[state]].concat())
            }
            StageInfo::Domain { ref signatures, input_points, domain } => {
                let state = word([input_points, domain, 0, 0]);
                (Section::Domain, [&self.patch_signatures(signatures)[..], &[0; 6], &[state]].concat())
            }
            StageInfo::Geometry { ref signatures, input_primitive, topology, max_vertices, streams } => {
                let lists = [self.elements(&signatures.inputs), self.elements(&signatures.outputs)];
                let state = word([input_primitive, topology, max_vertices, streams]);
                (Section::Geometry, [&lists[..], &[0; 4], &[state]].concat())
            }
            StageInfo::Compute(ref group) => (Section::Compute, self.group(group).to_vec()),
            StageInfo::Mesh { ref signatures, ref group, payload_size, vertices, primitives, topology } => {
                let lists = [self.elements(&signatures.outputs), self.elements(&signatures.patch)];
                let state = [0, payload_size, pair(vertices, primitives), topology.into()];
                (Section::Mesh, [&lists[..], &[0; 4], &self.group(group), &state].concat())
            }
            StageInfo::Amplification { ref group, payload_size } => {
                (Section::Amplification, [&self.group(group)[..], &[payload_size]].concat())
            }
            StageInfo::Node(ref node) => {
                let attributes = self.list_of(&node.attributes, Self::node_attribute);
                let inputs = self.list_of(&node.inputs, Self::port);
                let outputs = self.list_of(&node.outputs, Self::port);
                (Section::Nodes, vec![node.launch, node.shared_bytes, attributes, outputs, inputs])
            }
        };
        self.record(table, &record)
    }

    fn group(&mut self, group: &Group) -> [u32; 2] {
        [self.list(&group.threads), group.shared_bytes]
    }

    fn patch_signatures(&mut self, signatures: &Signatures) -> [u32; 3] {
        [&signatures.inputs, &signatures.outputs, &signatures.patch].map(|elements| self.elements(elements))
    }

    fn elements(&mut self, elements: &[Element]) -> u32 {
        self.list_of(elements, |sections, element| {
            let columns = element.columns.saturating_sub(1) | element.start_column << 2 | element.stream << 4;
            let kinds = [element.semantic_kind, element.component_type, element.interpolation, element.start_row];
            let record = [
                sections.string(&element.semantic),
                sections.list(&element.semantic_indices),
                u32::from_le_bytes(kinds),
                u32::from_le_bytes([columns, element.usage_mask | element.dynamic_index_mask << 4, 0, 0]),
            ];
            sections.record(Section::Elements, &record)
        })
    }

    fn node_id(&mut self, id: &NodeId) -> u32 {
        let name = self.string(&id.name);
        self.record(Section::NodeIds, &[name, id.index])
    }

    fn node_attribute(&mut self, attribute: &NodeAttribute) -> u32 {
        let record = match attribute {
            NodeAttribute::Id(id) => [1, self.node_id(id)],
            NodeAttribute::Threads(sizes) => [2, self.list(sizes)],
            NodeAttribute::ShareInputOf(id) => [3, self.node_id(id)],
            NodeAttribute::DispatchGrid(sizes) => [4, self.list(sizes)],
            NodeAttribute::MaxRecursionDepth(depth) => [5, *depth],
            NodeAttribute::LocalRootArgumentsTableIndex(index) => [6, *index],
            NodeAttribute::MaxDispatchGrid(sizes) => [7, self.list(sizes)],
        };
        self.record(Section::NodeAttributes, &record)
    }

    fn port(&mut self, port: &NodePort) -> u32 {
        let attributes = self.list_of(&port.attributes, Self::port_attribute);
        self.record(Section::Ports, &[port.flags_and_kind, attributes])
    }

    fn port_attribute(&mut self, attribute: &PortAttribute) -> u32 {
        let record = match *attribute {
            PortAttribute::OutputId(ref id) => [1, self.node_id(id)],
            PortAttribute::MaxRecords(count) => [2, count],
            PortAttribute::MaxRecordsSharedWith(output) => [3, output],
            PortAttribute::RecordSize(size) => [4, size],
            PortAttribute::RecordDispatchGrid { offset, components, component_type } => {
                [5, pair(offset, u16::from(components) | u16::from(component_type) << 2)]
            }
            PortAttribute::OutputArraySize(size) => [6, size],
            PortAttribute::AllowSparseNodes(allowed) => [7, allowed],
            PortAttribute::RecordAlignment(alignment) => [8, alignment],
        };
        self.record(Section::PortAttributes, &record)
    }

    fn subobject(&mut self, subobject: &Subobject) {
        let name = self.string(&subobject.name);
        let (kind, [a, b, c, d]) = match &subobject.value {
            SubobjectValue::StateObjectConfig { flags } => (0, [*flags, 0, 0, 0]),
            SubobjectValue::GlobalRootSignature(bytes) => (1, self.root_signature(bytes)),
            SubobjectValue::LocalRootSignature(bytes) => (2, self.root_signature(bytes)),
            SubobjectValue::Association { subobject, exports } => {
                (8, [self.string(subobject), self.list_of(exports, |sections, name| sections.string(name)), 0, 0])
            }
            SubobjectValue::ShaderConfig { payload_size, attribute_size } => {
                (9, [*payload_size, *attribute_size, 0, 0])
            }
            SubobjectValue::PipelineConfig { recursion_depth } => (10, [*recursion_depth, 0, 0, 0]),
            SubobjectValue::HitGroup { procedural, any_hit, closest_hit, intersection } => (
                11,
                [u32::from(*procedural), self.string(any_hit), self.string(closest_hit), self.string(intersection)],
            ),
            SubobjectValue::PipelineConfig1 { recursion_depth, flags } => (12, [*recursion_depth, *flags, 0, 0]),
        };
        self.record(Section::Subobjects, &[kind, name, a, b, c, d]);
    }

    fn root_signature(&mut self, bytes: &[u8]) -> [u32; 4] {
        [self.0[Section::Bytes as usize].offset_of(bytes.to_vec()), bytes.len() as u32, 0, 0]
    }

    fn finish(self) -> Vec<u8> {
        let used: Vec<Section> = ORDER.into_iter().filter(|&kind| !self.0[kind as usize].data.is_empty()).collect();
        let mut header = vec![VERSION, used.len() as u32];
        let mut body = Vec::new();
        for &kind in &used {
            header.push((8 + 4 * used.len() + body.len()) as u32);
            let Pool { data, stride, .. } = &self.0[kind as usize];
            let size = data.len().next_multiple_of(4) as u32;
            body.extend(match size.checked_div(*stride) {
                Some(count) => to_bytes(&[kind as u32, size + 8, count, *stride]),
                None => to_bytes(&[kind as u32, size]),
            });
            body.extend_from_slice(data);
            body.resize(body.len().next_multiple_of(4), 0);
        }
        [to_bytes(&header), body].concat()
    }
}
