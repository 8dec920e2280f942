use std::cell::Cell;
use std::collections::BTreeSet;

use super::*;
use crate::Result;
use crate::bytes::Reader;
use crate::container::Chunk;

const SHORT_FUNCTION_WORDS: usize = 11;
const FUNCTION_WORDS: usize = 13;
/// Records share lists and strings, so a small part could stand for a huge amount of data. This many bytes may be read
/// for each byte of the part.
const EXPANSION_LIMIT: usize = 256;

impl RuntimeData {
    pub fn parse(chunk: Chunk) -> Result<Self> {
        let sections = Sections::parse(chunk)?;
        let functions = 0..sections.count(Section::Functions)?;
        let short_functions =
            !functions.is_empty() && sections.record::<FUNCTION_WORDS>(Section::Functions, 0).is_err();

        // An import has no record. The order of their names is that of the module.
        let mut imports = BTreeSet::new();
        for index in functions.clone() {
            let [_, _, _, dependencies] = sections.record(Section::Functions, index)?;
            imports.extend(sections.list(dependencies)?);
        }
        let imports = Vec::from_iter(imports);
        let resources = 0..sections.count(Section::Resources)?;
        let subobjects = 0..sections.count(Section::Subobjects)?;
        Ok(Self {
            resources: resources.map(|index| sections.resource(index)).collect::<Result<_>>()?,
            imports: imports.iter().map(|&name| sections.string(name)).collect::<Result<_>>()?,
            functions: functions
                .map(|index| sections.function(index, &imports, short_functions))
                .collect::<Result<_>>()?,
            subobjects: subobjects.map(|index| sections.subobject(index)).collect::<Result<_>>()?,
            short_functions,
        })
    }
}

struct Sections<'a> {
    part: Reader<'a>,
    sections: [Option<Reader<'a>>; SECTION_COUNT],
    /// How many more bytes may be read.
    allowance: Cell<usize>,
}

impl<'a> Sections<'a> {
    fn parse(chunk: Chunk<'a>) -> Result<Self> {
        let part = chunk.reader();
        let mut header = part;
        let [version, count] = header.words()?;
        if version != VERSION {
            return Err(part.error(format!("unknown version {version:#x} of a library's runtime data")));
        }
        let mut sections = [None; SECTION_COUNT];
        for _ in 0..count {
            let mut section = part.at(header.u32()?)?;
            let [kind, size] = section.words()?;
            let (start, data) = (section.offset(), section.bytes(size as usize)?);
            // Later versions add sections, which older readers are meant to pass over.
            if let Some(kind) = Section::from_code(kind) {
                sections[kind as usize] = Some(Reader::new(data, start));
            }
        }
        Ok(Self { part, sections, allowance: Cell::new(chunk.data.len().saturating_mul(EXPANSION_LIMIT)) })
    }

    fn section(&self, kind: Section) -> Result<Reader<'a>> {
        self.sections[kind as usize].ok_or_else(|| self.part.error(format!("the {} are missing", kind.name())))
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.allowance.get().checked_sub(bytes);
        self.allowance.set(left.ok_or_else(|| self.part.error("the runtime data repeats itself too often"))?);
        Ok(())
    }

    fn count(&self, table: Section) -> Result<u32> {
        self.sections[table as usize].map_or(Ok(0), |mut reader| reader.u32())
    }

    /// The first `N` words of a record.
    fn record<const N: usize>(&self, table: Section, index: u32) -> Result<[u32; N]> {
        let mut reader = self.section(table)?;
        let [count, stride] = reader.words()?;
        if index >= count || (stride as usize) < 4 * N {
            return Err(reader.error(format!("record {index} of the {} is missing or too short", table.name())));
        }
        self.spend(4 * N)?;
        reader.at(index.saturating_mul(stride).saturating_add(8))?.words()
    }

    fn string(&self, offset: u32) -> Result<String> {
        let text = self.section(Section::Strings)?.string_at(offset)?;
        self.spend(text.len())?;
        Ok(text.to_owned())
    }

    fn list(&self, index: u32) -> Result<Vec<u32>> {
        if index == NULL {
            return Ok(Vec::new());
        }
        let offset = index.saturating_mul(4);
        let mut reader = self.section(Section::Lists)?.at(offset)?;
        let count = reader.u32()?;
        let items = reader.table(offset + 4, count, 4, Reader::u32)?;
        self.spend(4 * items.len())?;
        Ok(items)
    }

    fn list_of<T>(&self, index: u32, read: impl Fn(&Self, u32) -> Result<T>) -> Result<Vec<T>> {
        self.list(index)?.into_iter().map(|item| read(self, item)).collect()
    }

    fn unknown<T>(&self, what: &str, kind: u32) -> Result<T> {
        Err(self.part.error(format!("unknown kind {kind} of {what}")))
    }

    fn resource(&self, index: u32) -> Result<Resource> {
        let [class, kind, id, space, lower_bound, upper_bound, name, flags] = self.record(Section::Resources, index)?;
        Ok(Resource { class, kind, id, space, lower_bound, upper_bound, name: self.string(name)?, flags })
    }

    fn function(&self, index: u32, imports: &[u32], short: bool) -> Result<Function> {
        let [name, unmangled, resources, dependencies, kind, payload_size, attribute_size, low, high, stages, target] =
            self.record::<SHORT_FUNCTION_WORDS>(Section::Functions, index)?;
        let tail = if short { None } else { Some(self.record::<FUNCTION_WORDS>(Section::Functions, index)?) };
        let (waves_and_flags, stage) = tail.map_or((0, NULL), |[.., waves_and_flags, stage]| (waves_and_flags, stage));
        let resources = self.list(resources)?;
        let resource_count = self.count(Section::Resources)?;
        if resources.iter().any(|&resource| resource >= resource_count) {
            return Err(self.part.error("a function uses a resource that the library does not have"));
        }
        Ok(Function {
            name: self.string(name)?,
            unmangled_name: self.string(unmangled)?,
            resources,
            dependencies: self.list_of(dependencies, |_, name| Ok(imports.partition_point(|&at| at < name) as u32))?,
            kind,
            payload_size,
            attribute_size,
            features: u64::from(high) << 32 | u64::from(low),
            stages,
            minimum_target: target,
            wave_sizes: (waves_and_flags as u16).to_le_bytes(),
            flags: (waves_and_flags >> 16) as u16,
            stage: if stage == NULL { None } else { self.stage(kind, stage)? },
        })
    }

    fn stage(&self, kind: u32, index: u32) -> Result<Option<StageInfo>> {
        Ok(Some(match kind {
            0 => {
                let [inputs, outputs] = self.record(Section::Pixel, index)?;
                StageInfo::Pixel(self.signatures(inputs, outputs, NULL)?)
            }
            1 => {
                let [inputs, outputs] = self.record(Section::Vertex, index)?;
                StageInfo::Vertex(self.signatures(inputs, outputs, NULL)?)
            }
            2 => {
                let [inputs, outputs, .., state] = self.record::<7>(Section::Geometry, index)?;
                let [input_primitive, topology, max_vertices, streams] = state.to_le_bytes();
                let signatures = self.signatures(inputs, outputs, NULL)?;
                StageInfo::Geometry { signatures, input_primitive, topology, max_vertices, streams }
            }
            3 => {
                let [inputs, outputs, patch, .., state] = self.record::<12>(Section::Hull, index)?;
                let [input_points, output_points, domain, output_primitive] = state.to_le_bytes();
                let signatures = self.signatures(inputs, outputs, patch)?;
                StageInfo::Hull { signatures, input_points, output_points, domain, output_primitive }
            }
            4 => {
                let [inputs, outputs, patch, .., state] = self.record::<10>(Section::Domain, index)?;
                let [input_points, domain, ..] = state.to_le_bytes();
                StageInfo::Domain { signatures: self.signatures(inputs, outputs, patch)?, input_points, domain }
            }
            5 => {
                let [threads, shared_bytes] = self.record(Section::Compute, index)?;
                StageInfo::Compute(Group { threads: self.list(threads)?, shared_bytes })
            }
            13 => {
                let [outputs, primitives, .., threads, shared_bytes, _, payload_size, counts, topology] =
                    self.record::<12>(Section::Mesh, index)?;
                StageInfo::Mesh {
                    signatures: self.signatures(NULL, outputs, primitives)?,
                    group: Group { threads: self.list(threads)?, shared_bytes },
                    payload_size,
                    vertices: counts as u16,
                    primitives: (counts >> 16) as u16,
                    topology: topology as u8,
                }
            }
            14 => {
                let [threads, shared_bytes, payload_size] = self.record(Section::Amplification, index)?;
                StageInfo::Amplification { group: Group { threads: self.list(threads)?, shared_bytes }, payload_size }
            }
            15 => {
                let [launch, shared_bytes, attributes, outputs, inputs] = self.record(Section::Nodes, index)?;
                StageInfo::Node(Node {
                    launch,
                    shared_bytes,
                    attributes: self.list_of(attributes, Self::node_attribute)?,
                    inputs: self.list_of(inputs, Self::port)?,
                    outputs: self.list_of(outputs, Self::port)?,
                })
            }
            _ => return Ok(None),
        }))
    }

    fn signatures(&self, inputs: u32, outputs: u32, patch: u32) -> Result<Signatures> {
        let elements = |list| self.list_of(list, Self::element);
        Ok(Signatures { inputs: elements(inputs)?, outputs: elements(outputs)?, patch: elements(patch)? })
    }

    fn element(&self, index: u32) -> Result<Element> {
        let [semantic, indices, kinds, masks] = self.record(Section::Elements, index)?;
        let [semantic_kind, component_type, interpolation, start_row] = kinds.to_le_bytes();
        let [columns, masks, ..] = masks.to_le_bytes();
        Ok(Element {
            semantic: self.string(semantic)?,
            semantic_indices: self.list(indices)?,
            semantic_kind,
            component_type,
            interpolation,
            start_row,
            columns: (columns & 3) + 1,
            start_column: columns >> 2 & 3,
            stream: columns >> 4 & 3,
            usage_mask: masks & 15,
            dynamic_index_mask: masks >> 4,
        })
    }

    fn node_id(&self, index: u32) -> Result<NodeId> {
        let [name, index] = self.record(Section::NodeIds, index)?;
        Ok(NodeId { name: self.string(name)?, index })
    }

    fn node_attribute(&self, index: u32) -> Result<NodeAttribute> {
        Ok(match self.record(Section::NodeAttributes, index)? {
            [1, id] => NodeAttribute::Id(self.node_id(id)?),
            [2, sizes] => NodeAttribute::Threads(self.list(sizes)?),
            [3, id] => NodeAttribute::ShareInputOf(self.node_id(id)?),
            [4, sizes] => NodeAttribute::DispatchGrid(self.list(sizes)?),
            [5, depth] => NodeAttribute::MaxRecursionDepth(depth),
            [6, index] => NodeAttribute::LocalRootArgumentsTableIndex(index),
            [7, sizes] => NodeAttribute::MaxDispatchGrid(self.list(sizes)?),
            [kind, _] => self.unknown("a node's attribute", kind)?,
        })
    }

    fn port(&self, index: u32) -> Result<NodePort> {
        let [flags_and_kind, attributes] = self.record(Section::Ports, index)?;
        Ok(NodePort { flags_and_kind, attributes: self.list_of(attributes, Self::port_attribute)? })
    }

    fn port_attribute(&self, index: u32) -> Result<PortAttribute> {
        Ok(match self.record(Section::PortAttributes, index)? {
            [1, id] => PortAttribute::OutputId(self.node_id(id)?),
            [2, count] => PortAttribute::MaxRecords(count),
            [3, output] => PortAttribute::MaxRecordsSharedWith(output),
            [4, size] => PortAttribute::RecordSize(size),
            [5, grid] => PortAttribute::RecordDispatchGrid {
                offset: grid as u16,
                components: (grid >> 16 & 3) as u8,
                component_type: (grid >> 18) as u8,
            },
            [6, size] => PortAttribute::OutputArraySize(size),
            [7, allowed] => PortAttribute::AllowSparseNodes(allowed),
            [8, alignment] => PortAttribute::RecordAlignment(alignment),
            [kind, _] => self.unknown("a port's attribute", kind)?,
        })
    }

    fn subobject(&self, index: u32) -> Result<Subobject> {
        let [kind, name, a, b, c, d] = self.record(Section::Subobjects, index)?;
        let value = match kind {
            0 => SubobjectValue::StateObjectConfig { flags: a },
            1 => SubobjectValue::GlobalRootSignature(self.bytes(a, b)?),
            2 => SubobjectValue::LocalRootSignature(self.bytes(a, b)?),
            8 => SubobjectValue::Association { subobject: self.string(a)?, exports: self.list_of(b, Self::string)? },
            9 => SubobjectValue::ShaderConfig { payload_size: a, attribute_size: b },
            10 => SubobjectValue::PipelineConfig { recursion_depth: a },
            11 => SubobjectValue::HitGroup {
                procedural: a != 0,
                any_hit: self.string(b)?,
                closest_hit: self.string(c)?,
                intersection: self.string(d)?,
            },
            12 => SubobjectValue::PipelineConfig1 { recursion_depth: a, flags: b },
            _ => self.unknown("subobject", kind)?,
        };
        Ok(Subobject { name: self.string(name)?, value })
    }

    fn bytes(&self, offset: u32, size: u32) -> Result<Vec<u8>> {
        let bytes = self.section(Section::Bytes)?.at(offset)?.bytes(size as usize)?;
        self.spend(bytes.len())?;
        Ok(bytes.to_vec())
    }
}
