//! Declaring resources, and making handles to them.

use super::values::{Meaning, Value};
use super::{Lifter, text};
use crate::Result;
use hilsa_formats::dxil::reflection::declared_type;
use hilsa_formats::dxil::{Node, ValueId, ValueKind};
use hilsa_ir::{
    ComponentType, Dimension, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceId, ResourceKind,
};
use rustc_hash::FxHashMap;

/// In DXIL's order.
pub(super) const CLASSES: [ResourceClass; 4] =
    [ResourceClass::Srv, ResourceClass::Uav, ResourceClass::ConstantBuffer, ResourceClass::Sampler];

const CONSTANT_BUFFER: u32 = 13;
const SAMPLER: u32 = 14;
const TEXTURE_BUFFER: u32 = 15;
const UNBOUND: u32 = u32::MAX;

/// The ways in which code names a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// A class, and a number within it.
    Range(u32, u32),
    /// A class, a space and a first register.
    Binding(u32, u32, u32),
    Variable(ValueId),
    /// The two words of a heap descriptor's properties.
    Heap(u32, u32),
}

#[derive(Default)]
pub(super) struct Resources(FxHashMap<Key, ResourceId>);

impl Resources {
    pub fn of_variable(&self, global: ValueId) -> Option<ResourceId> {
        self.0.get(&Key::Variable(global)).copied()
    }
}

impl Lifter<'_> {
    pub fn declare_resources(&mut self) -> Result<()> {
        let Some(lists) = self.source.named("dx.resources").next() else { return Ok(()) };
        for (list, class) in lists.items().zip(0..CLASSES.len() as u32) {
            let first = self.module.interface.resources.len();
            for node in list.items() {
                let resource = self.read_resource(CLASSES[class as usize], node)?;
                self.spend(resource.name.len())?;
                let variable = node.item(1).value().map(|value| match self.source.value(value).kind {
                    ValueKind::Expression(cast) => self.source[self.source.instructions[cast as usize].operands][0],
                    _ => value,
                });
                let keys = [
                    Key::Range(class, node.item(0).u32().unwrap_or(0)),
                    Key::Binding(class, resource.space, resource.register),
                ];
                let id = self.module.interface.add_resource(resource);
                self.resources.0.extend(keys.into_iter().chain(variable.map(Key::Variable)).map(|key| (key, id)));
            }
            if !self.module.interface.model6.is_linked {
                bind_the_rest(&mut self.module.interface.resources[first..]);
            }
        }
        Ok(())
    }

    fn read_resource(&self, class: ResourceClass, node: Node) -> Result<Resource> {
        let field = |index| node.item(index).u32().unwrap_or(0);
        let mut flags = ResourceFlags::empty();
        let kind = match class {
            ResourceClass::ConstantBuffer => self.resource_kind(CONSTANT_BUFFER, field(6))?,
            ResourceClass::Sampler => ResourceKind::Sampler { comparison: field(6) == 1 },
            _ => {
                let is_uav = class == ResourceClass::Uav;
                flags.set(ResourceFlags::GLOBALLY_COHERENT, is_uav && field(7) != 0);
                flags.set(ResourceFlags::RASTERIZER_ORDERED, is_uav && field(9) != 0);
                flags.set(ResourceFlags::TEXTURE_BUFFER, field(6) == TEXTURE_BUFFER);
                let details = node.item(if is_uav { 10 } else { 8 });
                let samples = if is_uav { 0 } else { field(7) & 0xff };
                let typed = |component: u32| component & 0xff | self.declared_lanes(node.item(1)) << 8 | samples << 16;
                self.resource_kind(
                    field(6),
                    details.tagged(1).u32().unwrap_or_else(|| typed(details.tagged(0).u32().unwrap_or(0))),
                )?
            }
        };
        let (space, register, count) = (field(3), field(4), field(5).max(1));
        Ok(Resource::new(text(node.item(2).text()), class, kind)
            .with_flags(flags)
            .with_space(space)
            .with_register(register)
            .with_count(count))
    }

    fn declared_lanes(&self, variable: Node) -> u32 {
        let texel = variable.value().and_then(|value| self.source.part(declared_type(self.source, value)?.0, 0));
        texel.and_then(|texel| self.try_number_type(texel)).map_or(4, |ty| ty.lanes() as u32)
    }

    /// `detail` is the second word of `ResourceProperties`: a size, a stride, or a texel's type, lanes and samples.
    fn resource_kind(&self, shape: u32, detail: u32) -> Result<ResourceKind> {
        use Dimension::*;
        const DIMENSIONS: [Dimension; 10] = [
            Texture1D,
            Texture2D,
            Texture2DMs,
            Texture3D,
            Cube,
            Texture1DArray,
            Texture2DArray,
            Texture2DMsArray,
            CubeArray,
            Buffer,
        ];
        let [component, lanes, samples, _] = detail.to_le_bytes();
        // Narrower texels are converted after the load, and wider ones are pairs of words.
        let component_type = match component {
            2 | 4 => ComponentType::Int,
            8 | 9 => ComponentType::Float,
            11 | 13 => ComponentType::Snorm,
            12 | 14 => ComponentType::Unorm,
            _ => ComponentType::Uint,
        };
        Ok(match shape {
            1..=10 => ResourceKind::Typed {
                dimension: DIMENSIONS[shape as usize - 1],
                component_type,
                lanes: lanes.clamp(1, 4),
                samples,
            },
            11 => ResourceKind::Raw,
            12 if detail <= 1 << 16 => ResourceKind::Structured { stride: detail },
            CONSTANT_BUFFER => ResourceKind::ConstantBuffer { size: detail.min(1 << 16).next_multiple_of(16) },
            TEXTURE_BUFFER => {
                ResourceKind::Typed { dimension: Buffer, component_type: ComponentType::Uint, lanes: 4, samples: 0 }
            }
            16 => ResourceKind::AccelerationStructure,
            17 | 18 => return self.unsupported("sampler feedback, which Vulkan lacks,"),
            _ => return self.malformed(format!("there is no resource of kind {shape} and size {detail}")),
        })
    }

    /// `register` is the argument that counts from the start of the space.
    fn bound_handle(&mut self, key: Key, register: usize) -> Result<Value> {
        let Some(&resource) = self.resources.0.get(&key) else {
            return self.malformed("a handle names a resource that is not declared");
        };
        let (first, is_non_uniform) =
            (self.module.interface.resource(resource).register, self.known(register + 1)? != 0);
        let mut index = self.u32(register)?;
        if first != 0 {
            index = self.b.binary_int(Op::ISub, index, first.into());
        }
        Ok(Value::new(Meaning::Handle { resource, is_non_uniform }, index))
    }

    pub fn create_handle(&mut self) -> Result<Value> {
        self.bound_handle(Key::Range(self.known(0)?, self.known(1)?), 2)
    }

    fn constant_words<const N: usize>(&self, argument: usize) -> Result<[u32; N]> {
        let (constant, mut words) = (self.argument(argument)?, [0; N]);
        for (index, word) in words.iter_mut().enumerate() {
            let Some(number) = self.source.number_in(constant, index) else {
                return self.malformed("a handle's description is not constant");
            };
            *word = number as u32;
        }
        Ok(words)
    }

    pub fn create_handle_from_binding(&mut self) -> Result<Value> {
        let [first, _, space, class] = self.constant_words(0)?;
        self.bound_handle(Key::Binding(class, space, first), 1)
    }

    pub fn create_handle_from_heap(&mut self) -> Result<Value> {
        Ok(Value::new(Meaning::HeapHandle { is_non_uniform: self.known(2)? != 0 }, self.u32(0)?))
    }

    pub fn annotate_handle(&mut self) -> Result<Value> {
        let handle = self.value(self.argument(0)?)?;
        let Meaning::HeapHandle { is_non_uniform } = handle.shape else { return Ok(handle) };
        let [basics, detail] = self.constant_words(1)?;
        let (shape, has) = (basics & 0xff, |bit: u32| basics >> bit & 1 != 0);
        if let Some(&resource) = self.resources.0.get(&Key::Heap(basics, detail)) {
            return Ok(Value::new(Meaning::Handle { resource, is_non_uniform }, handle.operand));
        }
        let (name, class, kind) = match shape {
            SAMPLER => ("SamplerDescriptorHeap", ResourceClass::Sampler, ResourceKind::Sampler { comparison: has(15) }),
            CONSTANT_BUFFER => {
                ("ResourceDescriptorHeap", ResourceClass::ConstantBuffer, self.resource_kind(shape, detail)?)
            }
            _ => ("ResourceDescriptorHeap", CLASSES[usize::from(has(12))], self.resource_kind(shape, detail)?),
        };
        let mut resource =
            Resource::new(name, class, kind).with_space(Resource::HEAP_SPACE).with_count(Resource::UNBOUNDED);
        resource.flags.set(ResourceFlags::RASTERIZER_ORDERED, has(13));
        resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, has(14));
        let resource = self.module.interface.add_resource(resource);
        self.resources.0.insert(Key::Heap(basics, detail), resource);
        Ok(Value::new(Meaning::Handle { resource, is_non_uniform }, handle.operand))
    }

    /// The handle that is an argument of the current operation.
    pub fn handle(&mut self, argument: usize) -> Result<Bound> {
        let Value { shape: Meaning::Handle { resource, is_non_uniform }, operand, .. } =
            self.value(self.argument(argument)?)?
        else {
            return self.malformed("an operand is not the handle of a resource of known type");
        };
        let &Resource { class, kind, count, .. } = self.module.interface.resource(resource);
        let index = if count == 1 { Operand::NONE } else { operand };
        let handle = self.b.handle(&self.module.interface, resource, index, is_non_uniform && count != 1);
        Ok(Bound { handle, kind, is_writable: class == ResourceClass::Uav })
    }

    pub fn writable_handle(&mut self) -> Result<Bound> {
        let bound = self.handle(0)?;
        self.ensure(bound.is_writable, "a read-only resource is written to").map(|()| bound)
    }

    pub fn wrong_resource<T>(&self) -> Result<T> {
        self.malformed("an operation is given a kind of resource that it cannot take")
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub handle: Operand,
    pub kind: ResourceKind,
    pub is_writable: bool,
}

/// A library may leave registers to its linker. These come after the last bounded one of their class.
fn bind_the_rest(resources: &mut [Resource]) {
    let bound = resources.iter().filter(|resource| resource.register != UNBOUND);
    let end = |resource: &Resource| {
        resource.register.checked_add(resource.count).filter(|_| resource.count != Resource::UNBOUNDED)
    };
    let mut next = bound.map(|resource| end(resource).unwrap_or(resource.register + 1)).max().unwrap_or(0);
    for resource in resources.iter_mut().filter(|resource| resource.register == UNBOUND) {
        (resource.register, resource.space) = (next, if resource.space == UNBOUND { 0 } else { resource.space });
        next = end(resource).unwrap_or(next.saturating_add(1));
    }
}
