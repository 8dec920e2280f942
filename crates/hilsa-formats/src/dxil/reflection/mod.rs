//! What a module's metadata says of a shader's interface: its signatures, resources, buffer layouts and stage settings.
//!
//! DXC keeps the names and layouts in a second module without code, the `STAT` part. Numbers that name a kind of
//! something are those of DXIL's specification.

mod layout;
mod tables;

pub use layout::{BitField, Field, FieldType, Shape};
pub use tables::comment_tables;

use super::{Module, Node, ShaderFlags, Type, TypeId, ValueId};
use crate::container::{Container, Tag};
use crate::signature::SystemValue;
use crate::{Error, Result};
use layout::Layouts;

/// Metadata nodes can be listed again and again, so a small module could describe a vast interface.
const MOST_ITEMS: usize = 1 << 16;
const MOST_NAME_BYTES: usize = 1 << 12;
/// No signature has more rows than this.
const MOST_ROWS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Reflection {
    /// The start of the profile, such as `ps` or `lib`.
    pub stage: String,
    pub shader_model: (u32, u32),
    pub creator: Option<String>,
    pub flags: ShaderFlags,
    /// The flags of each of a library's shaders, by its name.
    pub entry_flags: Vec<(String, ShaderFlags)>,
    /// How many instructions of each sort there are, under names such as `tex_load`.
    pub counters: Vec<(String, u32)>,
    /// The inputs, the outputs, and the patch constants or a mesh's outputs for each primitive.
    pub signatures: [Vec<Element>; 3],
    /// In the order of [`Class`].
    pub resources: Vec<Resource>,
    pub settings: StageSettings,
}

/// Zero where the stage has no such setting.
#[derive(Clone, Copy, Debug, Default)]
pub struct StageSettings {
    pub thread_group: [u32; 3],
    pub input_primitive: u32,
    pub max_vertices: u32,
    pub output_topology: u32,
    pub instances: u32,
    pub input_points: u32,
    pub output_points: u32,
    pub domain: u32,
    pub partitioning: u32,
    pub tessellator_output: u32,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub semantic: String,
    /// One for each row.
    pub indices: Vec<u32>,
    pub semantic_kind: u32,
    pub component_type: u32,
    /// The first row and column, if it has a register.
    pub start: Option<(u32, u32)>,
    pub columns: u32,
    pub stream: u32,
    /// The columns that are read or written, from its own first.
    pub usage_mask: u32,
}

coded_enum! {
    Class {
        Srv = 0 "texture",
        Uav = 1 "UAV",
        ConstantBuffer = 2 "cbuffer",
        Sampler = 3 "sampler",
    }
}

coded_enum! {
    /// With the names that listings give them.
    ResourceKind {
        Invalid = 0 "invalid",
        Texture1d = 1 "1d",
        Texture2d = 2 "2d",
        Texture2dMs = 3 "2dMS",
        Texture3d = 4 "3d",
        TextureCube = 5 "cube",
        Texture1dArray = 6 "1darray",
        Texture2dArray = 7 "2darray",
        Texture2dMsArray = 8 "2darrayMS",
        TextureCubeArray = 9 "cubearray",
        TypedBuffer = 10 "buf",
        RawBuffer = 11 "rawbuf",
        StructuredBuffer = 12 "structbuf",
        ConstantBuffer = 13 "cbuffer",
        Sampler = 14 "sampler",
        TextureBuffer = 15 "tbuffer",
        AccelerationStructure = 16 "ras",
        Feedback2d = 17 "fbtex2d",
        Feedback2dArray = 18 "fbtex2darray",
    }
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub class: Class,
    pub kind: ResourceKind,
    /// Its place among the resources of its class.
    pub id: u32,
    pub space: u32,
    pub register: u32,
    /// [`Resource::UNBOUNDED`] for an array without a length.
    pub count: u32,
    /// How many subscripts choose one of an array.
    pub dimensions: u32,
    pub samples: u32,
    /// Of a typed view: the type of its numbers, and how many an element has.
    pub component_type: u32,
    pub components: u32,
    /// The bytes of a constant or texture buffer, or of a structured buffer's element.
    pub size: u32,
    pub has_counter: bool,
    pub is_comparison: bool,
    /// A constant or texture buffer as one struct, or a structured buffer's element. `None` if it was stripped.
    pub contents: Option<Field>,
}

impl Resource {
    pub const UNBOUNDED: u32 = u32::MAX;
}

impl Reflection {
    /// Reads a container's `STAT` part, or its program if that was stripped.
    pub fn of_container(container: &Container) -> Result<Self> {
        let chunk = container.chunk(Tag::STAT).or(container.chunk(Tag::DXIL));
        Ok(Self::of(&Module::read(chunk.ok_or_else(|| Error::new(0, "the container holds no DXIL"))?)?))
    }

    pub fn of(module: &Module) -> Self {
        let first = |name| module.named(name).next().unwrap_or(module.node(super::NONE));
        let (model, entry, counters) = (first("dx.shaderModel"), first("dx.entryPoints"), first("dx.counters"));
        let flags_of = |entry: Node| ShaderFlags::from_bits_retain(entry.item(4).tagged(0).u64().unwrap_or(0));
        let (flags, entries) = (flags_of(entry), module.named("dx.entryPoints").take(MOST_ITEMS));
        let counter = |index| (text(counters.item(2 * index)), number(counters, 2 * index + 1));
        Self {
            stage: text(model.item(0)),
            shader_model: (number(model, 1), number(model, 2)),
            creator: module.named("llvm.ident").next().map(|node| text(node.item(0))),
            flags,
            entry_flags: entries.map(|entry| (text(entry.item(1)), flags_of(entry))).collect(),
            counters: (0..counters.items().len().min(256) / 2).map(counter).collect(),
            signatures: [0, 1, 2].map(|kind| entry.item(2).item(kind).items().take(1024).map(Element::read).collect()),
            resources: resources(module, flags.contains(ShaderFlags::NATIVE_16_BIT)),
            settings: StageSettings::read(entry.item(4)),
        }
    }

    pub fn counter(&self, name: &str) -> u32 {
        self.counters.iter().find(|counter| counter.0 == name).map_or(0, |counter| counter.1)
    }

    /// The resources in the order in which Microsoft's tools list them.
    pub fn listed_resources(&self) -> impl Iterator<Item = &Resource> {
        let classes = [Class::ConstantBuffer, Class::Sampler, Class::Srv, Class::Uav];
        classes.into_iter().flat_map(|class| self.resources.iter().filter(move |it| it.class == class))
    }
}

fn text(node: Node) -> String {
    String::from_utf8_lossy(&node.text()[..node.text().len().min(MOST_NAME_BYTES)]).into_owned()
}

fn number(list: Node, index: usize) -> u32 {
    list.item(index).u32().unwrap_or(0)
}

impl StageSettings {
    fn read(properties: Node) -> Self {
        let [geometry, domain, hull, compute, mesh, amplification] =
            [1, 2, 3, 4, 9, 10].map(|it| properties.tagged(it));
        let threads = [compute, mesh.item(0), amplification.item(0)].into_iter().find(|list| list.get().is_some());
        Self {
            thread_group: [0, 1, 2].map(|axis| threads.map_or(0, |list| number(list, axis))),
            input_primitive: number(geometry, 0),
            max_vertices: number(geometry, 1),
            output_topology: number(geometry, 3),
            instances: number(geometry, 4),
            input_points: number(hull, 1) | number(domain, 1),
            output_points: number(hull, 2),
            domain: number(hull, 3) | number(domain, 0),
            partitioning: number(hull, 4),
            tessellator_output: number(hull, 5),
        }
    }
}

impl Element {
    fn read(node: Node) -> Self {
        let (row, extra) = (number(node, 8), node.item(10));
        Self {
            semantic: text(node.item(1)),
            indices: node.item(4).items().take(MOST_ROWS).map(|index| index.u32().unwrap_or(0)).collect(),
            semantic_kind: number(node, 3),
            component_type: number(node, 2),
            start: (row != u32::MAX).then_some((row, number(node, 9) & 3)),
            columns: number(node, 7).min(4),
            stream: extra.tagged(0).u32().unwrap_or(0),
            usage_mask: extra.tagged(3).u32().unwrap_or(0),
        }
    }

    /// What DXC's reflection says that it holds. The tessellation factors' names depend on the domain.
    pub fn system_value(&self, domain: u32) -> SystemValue {
        use SystemValue::*;
        const ISOLINE: u32 = 1;
        const TRIANGLE: u32 = 2;
        match (self.semantic_kind, domain) {
            (1, _) => VertexId,
            (2, _) => InstanceId,
            (3, _) => Position,
            (4, _) => RenderTargetArrayIndex,
            (5, _) => ViewportArrayIndex,
            (6, _) => ClipDistance,
            (7, _) => CullDistance,
            (10, _) => PrimitiveId,
            (12, _) => SampleIndex,
            (13, _) => IsFrontFace,
            (14, _) => Coverage,
            (15, _) => InnerCoverage,
            (16, _) => Target,
            (17, _) => Depth,
            (18, _) => DepthLessEqual,
            (19, _) => DepthGreaterEqual,
            (20, _) => StencilRef,
            (25, ISOLINE) => LineDetailTessFactor,
            (25, TRIANGLE) => TriEdgeTessFactor,
            (25, _) => QuadEdgeTessFactor,
            (26, TRIANGLE) => TriInsideTessFactor,
            (26, _) => QuadInsideTessFactor,
            (28, _) => Barycentrics,
            (29, _) => ShadingRate,
            (30, _) => CullPrimitive,
            _ => None,
        }
    }
}

/// The type of a resource's variable without its arrays, and how many of those there were.
pub fn declared_type(module: &Module, variable: ValueId) -> Option<(TypeId, u32)> {
    let Type::Pointer { to, .. } = module.type_of(variable) else { return None };
    let inner = |&ty: &TypeId| match module.types[ty as usize] {
        Type::Array { element, .. } => Some(element),
        _ => None,
    };
    std::iter::successors(Some(to), inner).zip(0..64).last()
}

/// All the resources of a module, in the order of [`Class`].
pub fn resources(module: &Module, has_native_16_bit: bool) -> Vec<Resource> {
    let mut layouts = Layouts::new(module, has_native_16_bit);
    let lists = module.named("dx.resources").take(1).flat_map(Node::items);
    let classes = [Class::Srv, Class::Uav, Class::ConstantBuffer, Class::Sampler];
    let nodes = lists.zip(classes).flat_map(|(list, class)| list.items().take(MOST_ITEMS).map(move |it| (it, class)));
    nodes.map(|(node, class)| Resource::read(module, node, class, &mut layouts)).collect()
}

impl Resource {
    fn read(module: &Module, node: Node, class: Class, layouts: &mut Layouts) -> Self {
        let (kind, extra) = match class {
            Class::Srv => (ResourceKind::from_code(number(node, 6)), node.item(8)),
            Class::Uav => (ResourceKind::from_code(number(node, 6)), node.item(10)),
            Class::ConstantBuffer => (Some(ResourceKind::ConstantBuffer), node.item(7)),
            Class::Sampler => (Some(ResourceKind::Sampler), node.item(7)),
        };
        let kind = kind.unwrap_or(ResourceKind::Invalid);
        let declared = node.item(1).value().and_then(|variable| declared_type(module, variable));
        let ty = declared.map(|it| it.0);
        let contents = match kind {
            ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => ty.and_then(|ty| layouts.in_rows(ty)),
            ResourceKind::StructuredBuffer => ty.and_then(|ty| layouts.element(ty)),
            _ => None,
        };
        let texel = ty.and_then(|ty| module.part(ty, 0)).map(|texel| module.types[texel as usize]);
        Self {
            name: text(node.item(2)),
            class,
            kind,
            id: number(node, 0),
            space: number(node, 3),
            register: number(node, 4),
            count: number(node, 5),
            dimensions: declared.map_or(0, |it| it.1),
            samples: if class == Class::Srv { number(node, 7) } else { 0 },
            component_type: if class == Class::ConstantBuffer { 0 } else { extra.tagged(0).u32().unwrap_or(0) },
            components: if let Some(Type::Vector { length, .. }) = texel { length.clamp(1, 4) } else { 1 },
            size: match kind {
                ResourceKind::ConstantBuffer => number(node, 6),
                ResourceKind::TextureBuffer => contents.as_ref().map_or(0, |it| it.size),
                _ => extra.tagged(1).u32().unwrap_or(0),
            },
            has_counter: class == Class::Uav && number(node, 8) != 0,
            is_comparison: class == Class::Sampler && number(node, 6) == 1,
            contents,
        }
    }
}
