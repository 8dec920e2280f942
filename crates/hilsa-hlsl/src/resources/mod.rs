//! The resources of a shader. Lowering adds them as it meets them; once the code is optimised, [`finish`] keeps those
//! still in use, gives them registers and describes them.

mod buffers;
mod describe;
mod descriptors;
mod dxil;
mod finish;
mod linkage;
mod registers;
mod split;
mod usage;
mod vulkan;

pub(crate) use buffers::lay_out;
pub(crate) use describe::{base_type, legacy_code};
pub(crate) use dxil::{describe_for_dxil, parameter, prototype};
pub(crate) use finish::finish;
pub(crate) use linkage::InterfaceSlots;

use crate::ast::{BufferId, Function, Modifiers, Program, VariableId};
use crate::dialect::BindingRules;
use crate::signature::StageVariable;
use crate::symbol::Symbols;
use crate::types::{Access, Heap, Norm, Object, ObjectKind, Packing, Type, Types};
use crate::vulkan::VulkanAttributes;
use hilsa_ir::{ComponentType, Dimension, Interface, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A set of uniforms that share a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum UniformBlock {
    Declared(BufferId),
    /// The entry point's uniform parameters.
    Parameters,
    /// In Direct3D 9 each uniform is by itself.
    Single(VariableId),
}

/// What a resource stands for.
#[derive(Clone, Copy, Debug)]
enum ResourceOrigin {
    UniformBlock(UniformBlock),
    /// One column of a uniform's objects.
    Object {
        variable: VariableId,
        column: u32,
        object: Object,
    },
    /// The texture that goes with a Direct3D 9 sampler.
    Paired(ResourceId),
    /// No resource by itself: it gives the type of one that belongs to a class instance behind an interface.
    Template,
}

#[derive(Default)]
pub(crate) struct Resources {
    origins: FxHashMap<ResourceId, ResourceOrigin>,
    blocks: FxHashMap<UniformBlock, ResourceId>,
    /// Of the uniforms in the blocks that have been met, in bytes.
    offsets: FxHashMap<VariableId, u32>,
    paired: FxHashMap<(ResourceId, Dimension), ResourceId>,
    /// A heap is one unbounded array for each type that its descriptors are given.
    heaps: FxHashMap<Object, ResourceId>,
    /// The type of what each buffer holds, where that has been made.
    pub contents: FxHashMap<ResourceId, hilsa_ir::MemoryTypeId>,
    /// The `ConstantBuffer`s that are push constants or shader records.
    unbound: Vec<ResourceId>,
    parameters: Vec<VariableId>,
    pub slots: InterfaceSlots,
}

/// One column of a uniform's objects.
#[derive(Clone, Copy)]
pub(crate) struct ObjectColumn {
    pub variable: VariableId,
    pub column: u32,
    /// How many objects; 0 if they are unbounded.
    pub length: u32,
    pub object: Object,
}

pub(crate) fn class_of(kind: ObjectKind) -> Option<ResourceClass> {
    Some(match kind {
        ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler => ResourceClass::Sampler,
        ObjectKind::ConstantBuffer => ResourceClass::ConstantBuffer,
        ObjectKind::Feedback(_) => ResourceClass::Uav,
        ObjectKind::TextureBuffer | ObjectKind::AccelerationStructure | ObjectKind::SubpassInput { .. } => {
            ResourceClass::Srv
        }
        _ if kind.access()? == Access::Read => ResourceClass::Srv,
        _ => ResourceClass::Uav,
    })
}

/// How many registers of a class a value of this type takes.
fn registers_in(types: &Types, ty: Type, class: ResourceClass) -> u32 {
    match ty {
        _ if types.footprint(ty).objects == 0 => 0,
        Type::Array(id) if types[id].length == 0 => {
            registers_in(types, types[id].element, class).min(1) * Resource::UNBOUNDED
        }
        Type::Array(id) => registers_in(types, types[id].element, class).saturating_mul(types[id].length),
        Type::Struct(id) => types[id].fields.iter().map(|field| registers_in(types, field.ty, class)).sum(),
        _ => (types.object_kind(ty).and_then(class_of) == Some(class)).into(),
    }
}

/// Which of a variable's registers holds an element of one of its columns. `path` gains the `.field[2]` that leads there.
pub(crate) fn locate_object(
    types: &Types,
    mut ty: Type,
    mut column: u32,
    mut element: u32,
    mut path: Option<(&mut String, &Symbols)>,
) -> u32 {
    let mut steps = smallvec::SmallVec::<[(Type, usize); 4]>::new();
    let mut stride = 1u32;
    while let Type::Array(_) | Type::Struct(_) = ty {
        let (outer, mut field) = (ty, 0);
        if let Type::Struct(id) = ty {
            let Some(found) = types[id]
                .fields
                .iter()
                .rposition(|field| field.start.columns <= column && types.footprint(field.ty).columns > 0)
            else {
                break;
            };
            (field, ty, column) = (found, types[id].fields[found].ty, column - types[id].fields[found].start.columns);
        } else if let Some(array) = types.as_array(ty) {
            (ty, stride) = (array.element, stride.saturating_mul(array.length.max(1)));
        }
        steps.push((outer, field));
    }
    let Some(class) = types.object_kind(ty).and_then(class_of) else { return 0 };
    let mut register = 0;
    for (outer, field) in steps {
        if let Some(array) = types.as_array(outer) {
            stride = (stride / array.length.max(1)).max(1);
            register += element / stride * registers_in(types, array.element, class);
            path.iter_mut().for_each(|(text, _)| _ = write!(text, "[{}]", element / stride));
            element %= stride;
        } else if let Type::Struct(id) = outer {
            register += types[id].fields[..field].iter().map(|field| registers_in(types, field.ty, class)).sum::<u32>();
            let bases = std::iter::successors(types[id].base, |&base| types[base].base);
            let supers = ".$super".repeat(bases.take_while(|&base| field < types[base].fields.len()).count());
            path.iter_mut()
                .for_each(|(text, symbols)| _ = write!(text, "{supers}.{}", &symbols[types[id].fields[field].name]));
        }
    }
    register
}

/// As [`locate_object`], but counting the objects of all classes together.
fn object_number(types: &Types, ty: Type, column: u32, element: u32) -> u32 {
    match ty {
        Type::Array(id) => {
            let inner = types[id].element;
            let each = column_length(types, inner, column);
            element / each * types.footprint(inner).objects + object_number(types, inner, column, element % each)
        }
        Type::Struct(id) => field_of_column(types, id, column).map_or(0, |field| {
            field.start.objects + object_number(types, field.ty, column - field.start.columns, element)
        }),
        _ => 0,
    }
}

/// How many objects one column of a value holds.
fn column_length(types: &Types, ty: Type, column: u32) -> u32 {
    match ty {
        Type::Array(id) => column_length(types, types[id].element, column).saturating_mul(types[id].length.max(1)),
        Type::Struct(id) => {
            field_of_column(types, id, column).map_or(1, |it| column_length(types, it.ty, column - it.start.columns))
        }
        _ => 1,
    }
}

/// How many of a column's objects belong to one field: its own array, without the arrays of structs around it.
fn field_length(types: &Types, ty: Type, column: u32) -> u32 {
    match types.innermost(ty) {
        (Type::Struct(id), _) => {
            field_of_column(types, id, column).map_or(1, |it| field_length(types, it.ty, column - it.start.columns))
        }
        (_, count) => count.unwrap_or(1).max(1),
    }
}

fn field_of_column(types: &Types, id: crate::types::StructId, column: u32) -> Option<&crate::types::Field> {
    types[id].fields.iter().rfind(|field| field.start.columns <= column && types.footprint(field.ty).columns > 0)
}

const TEXTURE_BUFFER: ResourceKind =
    ResourceKind::Typed { dimension: Dimension::Buffer, component_type: ComponentType::Uint, lanes: 4, samples: 0 };

/// An object as a resource with no name.
fn resource_of(mut object: Object, types: &Types) -> Option<Resource> {
    if let ObjectKind::SubpassInput { is_multisampled } = object.kind {
        object.kind = ObjectKind::Typed(
            if is_multisampled { Dimension::Texture2DMs } else { Dimension::Texture2D },
            Access::Read,
        );
    }
    let kind = match object.kind {
        ObjectKind::Typed(dimension, _) => {
            let texel = types.texel_base(object.element);
            let component_type = match texel.norm {
                _ if texel.base.bytes() == 8 => ComponentType::Uint,
                Norm::Unorm => ComponentType::Unorm,
                Norm::Snorm => ComponentType::Snorm,
                // A texture gives 32 bits, which the shader narrows.
                Norm::None if texel.base.is_float() => ComponentType::Float,
                Norm::None if texel.base.component_type().is_signed_int() => ComponentType::Int,
                Norm::None => ComponentType::Uint,
            };
            let lanes = (types.size(object.element, Packing::Tight) / texel.base.bytes().min(4)) as u8;
            ResourceKind::Typed { dimension, component_type, lanes, samples: object.samples }
        }
        ObjectKind::Structured(_) => ResourceKind::Structured { stride: types.stride(object.element, Packing::Tight) },
        ObjectKind::Feedback(dimension) => {
            ResourceKind::Typed { dimension, component_type: ComponentType::Uint, lanes: 1, samples: 0 }
        }
        ObjectKind::Raw(_) => ResourceKind::Raw,
        ObjectKind::AccelerationStructure => ResourceKind::AccelerationStructure,
        ObjectKind::ConstantBuffer => {
            ResourceKind::ConstantBuffer { size: types.stride(object.element, Packing::Rows) }
        }
        ObjectKind::TextureBuffer => TEXTURE_BUFFER,
        kind => ResourceKind::Sampler { comparison: kind == ObjectKind::ComparisonSampler },
    };
    let mut flags = match object.kind.access() {
        Some(Access::RasterizerOrdered) => ResourceFlags::RASTERIZER_ORDERED,
        Some(Access::Append) => ResourceFlags::APPEND,
        Some(Access::Consume) => ResourceFlags::CONSUME,
        _ if object.kind == ObjectKind::TextureBuffer => ResourceFlags::TEXTURE_BUFFER,
        _ => ResourceFlags::empty(),
    };
    let is_typed = matches!(object.kind, ObjectKind::Typed(..));
    flags.set(ResourceFlags::MIN_PRECISION, is_typed && types.texel_base(object.element).base.is_min_precision());
    Some(Resource::new("", class_of(object.kind)?, kind).with_flags(flags))
}

/// Gives a buffer the size or stride that its layout has. In Vulkan a `TextureBuffer` is a block like any other.
fn laid_out(mut resource: Resource, object: Object, rules: BindingRules, is_unbound: bool, types: &Types) -> Resource {
    let is_texture = object.kind == ObjectKind::TextureBuffer;
    resource.dxil = rules.is_for_dxil.then(|| dxil::details(object, types));
    if let ResourceKind::Structured { stride } = &mut resource.kind {
        *stride = types.stride(object.element, rules.storage_packing);
    } else if rules.uniform_packing.rule().is_some()
        && (object.kind == ObjectKind::ConstantBuffer || is_texture && rules.is_for_vulkan)
    {
        let size = types.size(object.element, rules.block_packing(is_texture, is_unbound));
        let size = size.checked_next_multiple_of(16).unwrap_or(u32::MAX);
        (resource.class, resource.kind) = (ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size });
    }
    resource
}

impl Resources {
    fn add(&mut self, resource: Resource, origin: ResourceOrigin, interface: &mut Interface) -> ResourceId {
        let id = interface.add_resource(resource);
        self.origins.insert(id, origin);
        id
    }

    /// Notes the entry point's uniform parameters, which are those without a port.
    pub fn parameters(&mut self, function: &Function, ports: &[StageVariable]) {
        let is_new = |id: &VariableId| !self.parameters.contains(id) && ports.iter().all(|port| port.variable != *id);
        let new: Vec<_> = function.parameters.iter().copied().filter(is_new).collect();
        self.parameters.extend(new);
    }

    pub fn is_unbound(&self, id: ResourceId) -> bool {
        self.unbound.contains(&id)
    }

    /// `None` if shaders cannot use such objects.
    pub fn add_object(
        &mut self,
        ObjectColumn { variable, column, length, object }: ObjectColumn,
        rules: BindingRules,
        interface: &mut Interface,
        program: &Program,
        symbols: &Symbols,
    ) -> Option<ResourceId> {
        let is_unbound =
            rules.is_for_vulkan && VulkanAttributes::of(program, symbols, program[variable].attributes).is_unbound();
        self.unbound.extend(is_unbound.then_some(ResourceId(interface.resources.len() as u32)));
        let mut resource = laid_out(resource_of(object, &program.types)?, object, rules, is_unbound, &program.types);
        resource.count = if length == 0 { Resource::UNBOUNDED } else { length };
        resource
            .flags
            .set(ResourceFlags::GLOBALLY_COHERENT, program[variable].modifiers.contains(Modifiers::GLOBALLY_COHERENT));
        Some(self.add(resource, ResourceOrigin::Object { variable, column, object }, interface))
    }

    /// A heap, as an array of objects of one type. `None` if shaders cannot use them.
    pub fn in_heap(
        &mut self,
        heap: Heap,
        object: Object,
        is_coherent: impl FnOnce() -> bool,
        rules: BindingRules,
        interface: &mut Interface,
        types: &Types,
    ) -> Option<ResourceId> {
        if let Some(&known) = self.heaps.get(&object) {
            return Some(known);
        }
        let mut resource = laid_out(resource_of(object, types)?, object, rules, false, types);
        (resource.name, resource.space, resource.count) =
            (heap.name().into(), Resource::HEAP_SPACE, Resource::UNBOUNDED);
        resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, resource.is_writable() && is_coherent());
        Some(*self.heaps.entry(object).or_insert(interface.add_resource(resource)))
    }

    pub fn texture_of(&mut self, sampler: ResourceId, dimension: Dimension, interface: &mut Interface) -> ResourceId {
        if let Some(&texture) = self.paired.get(&(sampler, dimension)) {
            return texture;
        }
        let kind = ResourceKind::Typed { dimension, component_type: ComponentType::Float, lanes: 4, samples: 0 };
        let resource = Resource::new("", ResourceClass::Srv, kind).with_count(interface.resource(sampler).count);
        let texture = self.add(resource, ResourceOrigin::Paired(sampler), interface);
        self.paired.insert((sampler, dimension), texture);
        texture
    }

    /// A resource like `object`, or without one a constant buffer.
    pub fn template(&mut self, object: Option<Object>, interface: &mut Interface, types: &Types) -> ResourceId {
        let buffer = || Resource::new("", ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size: 16 });
        self.add(
            object.and_then(|object| resource_of(object, types)).unwrap_or_else(buffer),
            ResourceOrigin::Template,
            interface,
        )
    }
}
