//! The `RDAT` part: what Direct3D needs to know of a DXIL library without reading its bitcode.
//!
//! Microsoft's validator makes this part again from the bitcode and compares the bytes, so the writer lays out strings,
//! lists and records in DXC's order. Numbers that name a kind or a flag are those of DXIL's metadata.

mod read;
mod write;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuntimeData {
    /// Constant buffers, then samplers, then read-only and writable views.
    pub resources: Vec<Resource>,
    /// The functions that are called but not defined, in the order that the module declares them.
    pub imports: Vec<String>,
    /// In the order that the module defines them.
    pub functions: Vec<Function>,
    pub subobjects: Vec<Subobject>,
    /// Validators before 1.8 expect records of functions to end before the wave sizes.
    pub short_functions: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resource {
    /// 0 for a read-only view, 1 for a writable one, 2 for a constant buffer, 3 for a sampler.
    pub class: u32,
    pub kind: u32,
    /// Its place among the resources of its class.
    pub id: u32,
    /// This and the bounds are `u32::MAX` while the resource has no register.
    pub space: u32,
    pub lower_bound: u32,
    pub upper_bound: u32,
    pub name: String,
    pub flags: u32,
}

impl Resource {
    pub const GLOBALLY_COHERENT: u32 = 1;
    pub const HAS_COUNTER: u32 = 2;
    pub const RASTERIZER_ORDERED: u32 = 4;
    pub const DYNAMIC_INDEXING: u32 = 8;
    pub const ATOMICS_64: u32 = 16;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// As the module has it, mangled or not.
    pub name: String,
    pub unmangled_name: String,
    /// Indices into [`RuntimeData::resources`].
    pub resources: Vec<u32>,
    /// Indices into [`RuntimeData::imports`].
    pub dependencies: Vec<u32>,
    /// DXIL's shader kind; 6 for a function that is no shader.
    pub kind: u32,
    /// Of a ray's payload, or of a callable shader's parameter.
    pub payload_size: u32,
    pub attribute_size: u32,
    /// As in `SFI0`.
    pub features: u64,
    /// A bit for each shader kind that may call it.
    pub stages: u32,
    /// The least version that can run it: `kind << 16 | major << 4 | minor`.
    pub minimum_target: u32,
    /// The least and the greatest wave size, or zero.
    pub wave_sizes: [u8; 2],
    pub flags: u16,
    /// It must be the variant for `kind`. Ray-tracing shaders and plain functions have none.
    pub stage: Option<StageInfo>,
}

impl Function {
    pub const NODE_IS_PROGRAM_ENTRY: u16 = 1;
    pub const WRITES_POSITION: u16 = 2;
    pub const WRITES_DEPTH: u16 = 4;
    pub const RUNS_PER_SAMPLE: u16 = 8;
    pub const USES_VIEW_ID: u16 = 16;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StageInfo {
    Vertex(Signatures),
    Pixel(Signatures),
    Hull { signatures: Signatures, input_points: u8, output_points: u8, domain: u8, output_primitive: u8 },
    Domain { signatures: Signatures, input_points: u8, domain: u8 },
    Geometry { signatures: Signatures, input_primitive: u8, topology: u8, max_vertices: u8, streams: u8 },
    Compute(Group),
    Mesh { signatures: Signatures, group: Group, payload_size: u32, vertices: u16, primitives: u16, topology: u8 },
    Amplification { group: Group, payload_size: u32 },
    Node(Node),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub threads: Vec<u32>,
    pub shared_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signatures {
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    /// Patch constants, or a mesh shader's outputs for each primitive.
    pub patch: Vec<Element>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    pub semantic: String,
    /// One for each row.
    pub semantic_indices: Vec<u32>,
    pub semantic_kind: u8,
    pub component_type: u8,
    pub interpolation: u8,
    /// 255 if it has no register.
    pub start_row: u8,
    pub columns: u8,
    pub start_column: u8,
    pub stream: u8,
    pub usage_mask: u8,
    pub dynamic_index_mask: u8,
}

/// A shader of a work graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    pub launch: u32,
    pub shared_bytes: u32,
    pub attributes: Vec<NodeAttribute>,
    pub inputs: Vec<NodePort>,
    pub outputs: Vec<NodePort>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    pub name: String,
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeAttribute {
    Id(NodeId),
    Threads(Vec<u32>),
    ShareInputOf(NodeId),
    DispatchGrid(Vec<u32>),
    MaxRecursionDepth(u32),
    LocalRootArgumentsTableIndex(u32),
    MaxDispatchGrid(Vec<u32>),
}

/// An input or an output of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodePort {
    pub flags_and_kind: u32,
    pub attributes: Vec<PortAttribute>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PortAttribute {
    OutputId(NodeId),
    MaxRecords(u32),
    MaxRecordsSharedWith(u32),
    RecordSize(u32),
    /// Where a record has its `SV_DispatchGrid`.
    RecordDispatchGrid {
        offset: u16,
        components: u8,
        component_type: u8,
    },
    OutputArraySize(u32),
    AllowSparseNodes(u32),
    RecordAlignment(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subobject {
    pub name: String,
    pub value: SubobjectValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubobjectValue {
    StateObjectConfig {
        flags: u32,
    },
    /// The contents of an `RTS0` part.
    GlobalRootSignature(Vec<u8>),
    LocalRootSignature(Vec<u8>),
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderConfig {
        payload_size: u32,
        attribute_size: u32,
    },
    PipelineConfig {
        recursion_depth: u32,
    },
    /// A shader that the group lacks has an empty name.
    HitGroup {
        procedural: bool,
        any_hit: String,
        closest_hit: String,
        intersection: String,
    },
    PipelineConfig1 {
        recursion_depth: u32,
        flags: u32,
    },
}

const VERSION: u32 = 0x10;
/// Stands for a list or a record that is absent.
const NULL: u32 = u32::MAX;

coded_enum! {
    /// The sections of the part.
    Section {
        Strings = 1 "strings",
        Lists = 2 "lists",
        Resources = 3 "resources",
        Functions = 4 "functions",
        Bytes = 5 "bytes",
        Subobjects = 6 "subobjects",
        NodeIds = 7 "names of nodes",
        PortAttributes = 8 "attributes of ports",
        NodeAttributes = 9 "attributes of nodes",
        Ports = 10 "ports",
        Nodes = 11 "nodes",
        Elements = 13 "signature elements",
        Vertex = 14 "vertex shaders",
        Pixel = 15 "pixel shaders",
        Hull = 16 "hull shaders",
        Domain = 17 "domain shaders",
        Geometry = 18 "geometry shaders",
        Compute = 19 "compute shaders",
        Mesh = 20 "mesh shaders",
        Amplification = 21 "amplification shaders",
    }
}

const SECTION_COUNT: usize = Section::Amplification as usize + 1;
