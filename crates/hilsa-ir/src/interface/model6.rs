//! What only DXIL says of a shader: the functions of libraries, and the nodes of work graphs.

use crate::{BaseType, VariableType};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Model6 {
    /// The 16-bit types are exact. Without this, 16 bits are only ever a minimum precision.
    pub has_16_bit_types: bool,
    /// It is no shader but a function of a library, so any stage may run it.
    pub is_function: bool,
    /// It has been linked from libraries, so a resource that it does not use is left out, and takes no register.
    pub is_linked: bool,
    /// The least, the most and the preferred lanes of a wave, with 0 for those that are not stated.
    pub wave_sizes: [u32; 3],
    /// The entry point, with those of its parameters that are in no signature.
    pub prototype: Prototype,
    pub patch_constant_symbol: String,
    /// What [`Op::CallImport`](crate::Op) calls.
    pub imports: Vec<Prototype>,
    pub node: Option<Box<Node>>,
    /// Registers that no resource may be given, although none that is used has them.
    pub reserved: Vec<Reservation>,
}

/// A class, a space and some registers.
pub type Reservation = (crate::ResourceClass, u32, std::ops::RangeInclusive<u32>);

/// How a function is called.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prototype {
    /// As the source spells it.
    pub name: String,
    /// What tells it from its overloads.
    pub symbol: String,
    pub parameters: Vec<FunctionParameter>,
    /// A scalar, a vector or a matrix. Any other result is the first parameter.
    pub result: Option<VariableType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionParameter {
    pub ty: VariableType,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
    Result,
}

impl FunctionParameter {
    /// Whether it is passed as memory, in a resource with [`ResourceFlags::ARGUMENT`](crate::ResourceFlags).
    pub fn is_reference(&self) -> bool {
        self.direction != Direction::In || self.ty.elements > 0 || self.ty.class == crate::VariableClass::Struct
    }
}

impl Prototype {
    /// Gives it another name, and the symbol that goes with that.
    pub fn rename(&mut self, name: &str) {
        if self.name != name {
            let rest = self.symbol.strip_prefix("\u{1}?").and_then(|it| it.split_once('@'));
            self.symbol = rest.map_or(name.into(), |(_, rest)| format!("\u{1}?{name}@{rest}"));
            self.name = name.into();
        }
    }
}

impl std::fmt::Display for Prototype {
    /// Such as `float3 shade(float3, inout Light)`.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let spelled = |ty: &VariableType| ty.lengths().iter().fold(ty.name.clone(), |text, it| format!("{text}[{it}]"));
        let (results, parameters): (Vec<_>, Vec<_>) =
            self.parameters.iter().partition(|it| it.direction == Direction::Result);
        let result = self.result.as_ref().or(results.first().map(|it| &it.ty)).map_or("void".into(), spelled);
        let parameter =
            |it: &&FunctionParameter| ["", "out ", "inout "][it.direction as usize].to_owned() + &spelled(&it.ty);
        write!(f, "{result} {}({})", self.name, parameters.iter().map(parameter).collect::<Vec<_>>().join(", "))
    }
}

/// How DXC's language declares a resource.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DxilResource {
    /// Its name among the symbols of a library.
    pub symbol: String,
    /// Where it is declared among the others.
    pub order: u32,
    /// The type and the count of a texel's numbers. The resource's kind has the words that hold them.
    pub texel: Option<(BaseType, u8)>,
    /// It takes sampler feedback: 0 for the least level, 1 for the regions that are used.
    pub feedback: Option<u8>,
}

/// A shader of a work graph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub launch: NodeLaunch,
    pub id: NodeId,
    pub is_program_entry: bool,
    pub root_arguments_index: Option<u32>,
    pub shares_input_of: Option<NodeId>,
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_dispatch_grid: Option<[u32; 3]>,
    pub max_recursion_depth: Option<u32>,
    /// Its input, if it has one, and its outputs, in the order of its parameters.
    pub ports: Vec<NodePort>,
}

/// A name, and a place in the array of nodes that have it.
pub type NodeId = (String, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeLaunch {
    #[default]
    Broadcasting,
    Coalescing,
    Thread,
}

bitflags::bitflags! {
    /// The kind of a node's input, output or records. The bits are DXIL's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PortFlags: u32 {
        const INPUT = 1;
        const OUTPUT = 2;
        const WRITABLE = 4;
        const EMPTY = 8;
        const ARRAY = 0x10;
        const THREAD = 0x20;
        const GROUP = 0x40;
        const DISPATCH = 0x60;
        const TRACKS_SHARING = 0x100;
        const GLOBALLY_COHERENT = 0x200;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePort {
    pub flags: PortFlags,
    /// The node that an output leads to.
    pub target: NodeId,
    pub record_size: u32,
    pub record_alignment: u32,
    /// The offset, the type and the count of a record's `SV_DispatchGrid`.
    pub dispatch_grid: Option<(u32, BaseType, u32)>,
    pub max_records: u32,
    /// The number, among the outputs, of the one whose budget of records this shares.
    pub shares_records_with: Option<u32>,
    /// `u32::MAX` if it is unbounded.
    pub array_size: u32,
    pub allows_sparse_nodes: bool,
}

/// A part of a ray-tracing pipeline that a library describes.
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    pub name: String,
    pub value: SubobjectValue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SubobjectValue {
    StateObjectConfig {
        flags: u32,
    },
    /// As the source spells it.
    RootSignature {
        is_local: bool,
        text: String,
    },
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
        flags: Option<u32>,
    },
    /// A shader that the group lacks has an empty name. Only a procedural group has an intersection shader.
    HitGroup {
        any_hit: String,
        closest_hit: String,
        intersection: Option<String>,
    },
}
