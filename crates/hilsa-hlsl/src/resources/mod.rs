//! The resources of a shader. Lowering adds them as it meets them; once the code is optimised, [`finish`] keeps those
//! still in use, gives them registers and describes them.

mod buffers;
mod describe;
mod finish;
mod linkage;
mod registers;
mod usage;

pub(crate) use buffers::lay_out;
pub(crate) use describe::legacy_code;
pub(crate) use finish::finish;
pub(crate) use linkage::InterfaceSlots;

use crate::ast::{BufferId, Function, Modifiers, Program, VariableId};
use crate::signature::StageVariable;
use crate::symbol::Symbols;
use crate::types::{Access, Base, Norm, Object, ObjectKind, Packing, Type, Types};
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
    parameters: Vec<VariableId>,
    pub slots: InterfaceSlots,
}

pub(crate) fn class_of(kind: ObjectKind) -> Option<ResourceClass> {
    Some(match kind {
        ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler => ResourceClass::Sampler,
        ObjectKind::ConstantBuffer => ResourceClass::ConstantBuffer,
        ObjectKind::TextureBuffer => ResourceClass::Srv,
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

const TEXTURE_BUFFER: ResourceKind =
    ResourceKind::Typed { dimension: Dimension::Buffer, component_type: ComponentType::Uint, lanes: 4, samples: 0 };

/// An object as a resource with no name.
fn resource_of(object: Object, types: &Types) -> Option<Resource> {
    let kind = match object.kind {
        ObjectKind::Typed(dimension, _) => {
            let texel = types.texel_base(object.element);
            let component_type = match texel.norm {
                _ if texel.base == Base::Double => ComponentType::Uint,
                Norm::Unorm => ComponentType::Unorm,
                Norm::Snorm => ComponentType::Snorm,
                Norm::None => texel.base.component_type(),
            };
            let lanes = (types.size(object.element, Packing::Tight) / 4) as u8;
            ResourceKind::Typed { dimension, component_type, lanes, samples: object.samples }
        }
        ObjectKind::Structured(_) => ResourceKind::Structured { stride: types.stride(object.element, Packing::Tight) },
        ObjectKind::Raw(_) => ResourceKind::Raw,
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

    /// A column of `length` objects, or with a length of 0 an unbounded one. `None` if shaders cannot use them.
    pub fn add_object(
        &mut self,
        variable: VariableId,
        column: u32,
        length: u32,
        object: Object,
        interface: &mut Interface,
        program: &Program,
    ) -> Option<ResourceId> {
        let mut resource = resource_of(object, &program.types)?;
        resource.count = if length == 0 { Resource::UNBOUNDED } else { length };
        resource
            .flags
            .set(ResourceFlags::GLOBALLY_COHERENT, program[variable].modifiers.contains(Modifiers::GLOBALLY_COHERENT));
        Some(self.add(resource, ResourceOrigin::Object { variable, column, object }, interface))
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
