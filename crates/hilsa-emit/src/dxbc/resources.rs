//! Which resources a shader uses, and the operands that name them.

use hilsa_formats::sm4::{self, File, ReturnType, Version};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    self as ir, CompactSort, ComponentType, Dimension, Flags, Module, Op, Resource, ResourceClass, ResourceId,
    ResourceKind,
};

use super::select::{Extras, Selection, indexed, register};
use crate::Result;
use crate::vec4::Operand;

/// Of any one class, before shader model 5.1.
const MOST_REGISTERS: u32 = 128;

/// A resource that the code uses.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub resource: ResourceId,
    /// Its range in shader model 5.1, or its number if it is group-shared; otherwise its register.
    pub id: u32,
    /// Before shader model 5.1, the elements that are used, each of which is declared by itself.
    pub elements: Vec<u32>,
    pub counts: bool,
    /// Of an array in shader model 5.1, FXC declares the counter only if its first use is at a constant above 0.
    pub hides_counter: bool,
}

pub(super) struct Bindings {
    /// By class, then by space and register.
    pub list: Vec<Binding>,
    /// Each resource's place in the list.
    places: Vec<usize>,
}

pub(super) fn varying_resource() -> Diagnostic {
    let message = "which resource to use must be known at compile time; shader model 5.1 can index an array of them";
    Diagnostic::error(Code(3512), message)
}

impl Bindings {
    pub fn new(module: &Module, version: Version) -> Result<Self> {
        let resources = &module.interface.resources;
        let mut used: Vec<Option<Binding>> = vec![None; resources.len()];
        for (function, (id, inst)) in module.functions.iter().flat_map(|it| it.iter().map(move |inst| (it, inst))) {
            let counts = matches!(inst.op, Op::CounterIncrement | Op::CounterDecrement);
            let handle = if counts { function.def(function.args(inst)[0]) } else { inst };
            if handle.op != Op::Handle {
                continue;
            }
            let resource = ResourceId(handle.imm);
            let binding = used[handle.imm as usize].get_or_insert_with(|| {
                let index = function.args(handle)[0].get().filter(|_| version.has_ranges());
                let hides_counter = index.is_some_and(|index| function.constant_u32(index).unwrap_or(0) == 0);
                Binding { resource, id: 0, elements: Vec::new(), counts, hides_counter }
            });
            binding.counts |= counts;
            if !version.has_ranges() {
                let element = function.args(handle)[0].get().map_or(Some(0), |index| function.constant_u32(index));
                let element = element.ok_or_else(|| varying_resource().at_span(function.span(id)))?;
                if element >= resources[handle.imm as usize].count {
                    let name = &resources[handle.imm as usize].name;
                    return Err(Diagnostic::error(Code(3504), format!("`{name}` has no element {element}"))
                        .at_span(function.span(id)));
                }
                if let Err(place) = binding.elements.binary_search(&element) {
                    binding.elements.insert(place, element);
                }
            }
        }
        // What class instances hold is reached only through their slots.
        for (id, resource) in
            (0..).zip(resources).filter(|it| module.interface.interface_slots != 0 && !it.1.name.is_empty())
        {
            let elements = (0..resource.count.min(MOST_REGISTERS)).collect();
            used[id as usize].get_or_insert(Binding {
                resource: ResourceId(id),
                id: 0,
                elements,
                counts: false,
                hides_counter: false,
            });
        }
        let mut list: Vec<Binding> = used.into_iter().flatten().collect();
        let of = |binding: &Binding| module.interface.resource(binding.resource);
        list.compact_sort_by_key(|binding| (of(binding).class, of(binding).space, of(binding).register));
        for class in list.chunk_by_mut(|a, b| of(a).class == of(b).class) {
            for (number, binding) in (0..).zip(class) {
                let is_numbered = version.has_ranges() || of(binding).class == ResourceClass::GroupShared;
                binding.id = if is_numbered { number } else { of(binding).register };
            }
        }
        let mut places = vec![0; resources.len()];
        list.iter().enumerate().for_each(|(place, binding)| places[binding.resource.0 as usize] = place);
        Ok(Self { list, places })
    }
}

pub(super) fn file(class: ResourceClass) -> File {
    match class {
        ResourceClass::ConstantBuffer => File::ConstantBuffer,
        ResourceClass::Srv => File::Resource,
        ResourceClass::Sampler => File::Sampler,
        ResourceClass::Uav => File::Uav,
        _ => File::Shared,
    }
}

/// A view's dimension, stride and type, as tokens give them.
pub(super) fn view_type(resource: &Resource) -> (sm4::Dimension, u32, ReturnType) {
    use sm4::Dimension as D;
    let (dimension, component_type) = match resource.kind {
        ResourceKind::Typed { dimension, component_type, .. } => (dimension, component_type),
        ResourceKind::Structured { stride } => return (D::Structured, stride, ReturnType::Mixed),
        _ => return (D::Raw, 0, ReturnType::Mixed),
    };
    let dimension = match dimension {
        Dimension::Texture1D => D::Texture1d,
        Dimension::Texture1DArray => D::Texture1dArray,
        Dimension::Texture2D => D::Texture2d,
        Dimension::Texture2DArray => D::Texture2dArray,
        Dimension::Texture2DMs => D::Texture2dMs,
        Dimension::Texture2DMsArray => D::Texture2dMsArray,
        Dimension::Texture3D => D::Texture3d,
        Dimension::Cube => D::TextureCube,
        Dimension::CubeArray => D::TextureCubeArray,
        _ => D::Buffer,
    };
    let return_type = match component_type {
        _ if resource.flags.contains(ir::ResourceFlags::TEXTURE_BUFFER) => ReturnType::Mixed,
        ComponentType::Float | ComponentType::Float16 => ReturnType::Float,
        ComponentType::Unorm => ReturnType::Unorm,
        ComponentType::Snorm => ReturnType::Snorm,
        ComponentType::Int | ComponentType::Int16 => ReturnType::Sint,
        _ => ReturnType::Uint,
    };
    (dimension, 0, return_type)
}

impl<'a> Selection<'a, '_> {
    pub(super) fn resource(&self, handle: ir::Operand) -> Result<(ResourceId, &'a Resource)> {
        let def = self.function.def(handle);
        let id = matches!(def.op, Op::Handle | Op::SlotHandle).then_some(ResourceId(def.imm));
        id.map(|id| (id, self.shader.module.interface.resource(id))).ok_or_else(varying_resource)
    }

    /// The register of a resource, with its first `lanes` lanes.
    pub(super) fn handle(&mut self, handle: ir::Operand, lanes: usize) -> Result<Operand> {
        let (def, (id, resource)) = (self.function.def(handle), self.resource(handle)?);
        let (operand, index) = (register(file(resource.class), lanes), self.function.args(def)[0]);
        if def.op == Op::SlotHandle {
            return Ok(self.index(operand, 0, index));
        }
        let bindings = &self.shader.bindings;
        let number = bindings.list[bindings.places[id.0 as usize]].id;
        if !self.shader.version.has_ranges() || resource.class == ResourceClass::GroupShared {
            return Ok(self.index(operand, number, index));
        }
        let mut operand = self.index(indexed(operand, number), resource.register, index);
        let non_uniform = def.flags.contains(Flags::NON_UNIFORM) && operand.relative[1].is_some();
        Extras { non_uniform, ..Extras::of(&operand) }.store(&mut operand);
        Ok(operand)
    }
}
