//! What DXC's SPIR-V says about each resource: its binding, its format and the names of its type.

use super::descriptors::{Descriptors, Heap};
use super::finish::{DeclaredResource, RegisterOwner};
use super::{ResourceOrigin, Resources, UniformBlock, object_number};
use crate::ast::{BufferId, Program};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::symbol::Symbols;
use crate::types::{Base, Norm, Numeric, Object, ObjectKind, Type};
use crate::vulkan::{DescriptorSlot, VulkanAttributes, VulkanOptions};
use hilsa_ir::{
    Dimension, ImageFormat, Resource, ResourceClass, ResourceId, ResourceKind, VulkanBinding, VulkanResource,
};

/// `counted` lists the resources, as lowering numbered them, whose counters the code uses.
pub(super) fn declare(
    context: Context,
    options: &VulkanOptions,
    resources: &Resources,
    entries: &mut [DeclaredResource],
    counted: &[u32],
) -> Result {
    let Context { program, symbols, messages, .. } = context;
    let with_counters: Vec<_> =
        entries.iter().filter(|entry| counted.contains(&entry.old.0)).filter_map(|entry| entry.owner).collect();
    let mut descriptors = Descriptors::assign(program, symbols, options, resources, &with_counters, messages)?;
    for entry in entries.iter_mut() {
        let (origin, resource) = (resources.origins.get(&ResourceId(entry.old.0)), &mut entry.resource);
        let mut declaration = VulkanResource::default();
        declaration.contents = resources.contents.get(&ResourceId(entry.old.0)).copied();
        let mut slot = entry.owner.and_then(|owner| descriptors.slot(owner));
        let attributes = match origin {
            Some(&ResourceOrigin::Object { variable, column, object }) => {
                let (ty, at) = (program[variable].ty, program[variable].at);
                let attributes = VulkanAttributes::of(program, symbols, program[variable].attributes);
                if let Some((slot, element)) = slot.as_mut().zip(entry.old.1) {
                    slot.binding = slot.binding.wrapping_add(object_number(&program.types, ty, column, element));
                }
                if resource.class == ResourceClass::Sampler
                    && attributes.has("combinedImageSampler")
                    && !descriptors.has_combined_texture(variable)
                {
                    return Err(messages.error(at, Error::combined_without_partner(&resource.name)));
                }
                describe_object(&mut declaration, object, attributes, program, symbols);
                resource.format = format_of(resource, object, attributes, options, program)
                    .map_err(|error| messages.error(at, error))?;
                Some(attributes)
            }
            Some(&ResourceOrigin::UniformBlock(block)) => {
                let id = if let UniformBlock::Declared(id) = block { id } else { BufferId::GLOBALS };
                let attributes = VulkanAttributes::of(program, symbols, program[id].attributes);
                declaration.user_type = if program[id].is_texture { "tbuffer" } else { "cbuffer" }.into();
                declaration.block_name = match Resources::whole_block(id, program, symbols) {
                    Some(variable) => block_name("", program[variable].ty, attributes, program, symbols),
                    None => format!("type.{}", resource.name),
                };
                Some(attributes)
            }
            _ => {
                let in_heap = resources.heaps.iter().find(|heap| heap.1.0 == entry.old.0);
                if let Some((&object, _)) = in_heap {
                    let (heap, slot) = match resource.class {
                        ResourceClass::Sampler => ("sampler", options.sampler_heap),
                        _ => ("resource", options.resource_heap),
                    };
                    if slot.is_none() && !options.register_bindings.is_empty() {
                        return Err(messages.error(hilsa_ir::source::Position::NOWHERE, Error::heap_not_bound(heap)));
                    }
                    let attributes = VulkanAttributes::of(program, symbols, Default::default());
                    describe_object(&mut declaration, object, attributes, program, symbols);
                    resource.format = format_of(resource, object, attributes, options, program).unwrap_or_default();
                }
                None
            }
        };
        resource.vulkan = Some(Box::new(declaration));
        match (slot, attributes) {
            (Some(slot), _) => bind(resource, slot),
            (_, Some(attributes)) if attributes.has("push_constant") => {
                let ends = resource.variables.iter().map(|variable| variable.offset.saturating_add(variable.size));
                resource.vulkan_binding = Some(VulkanBinding::PushConstants { size: ends.max().unwrap_or(0) });
            }
            (_, Some(attributes)) if attributes.is_unbound() => {
                resource.vulkan_binding = Some(VulkanBinding::ShaderRecord)
            }
            _ => {}
        }
    }
    let is_pushed =
        |entry: &&DeclaredResource| matches!(entry.resource.vulkan_binding, Some(VulkanBinding::PushConstants { .. }));
    if let Some(second) = entries.iter().filter(is_pushed).nth(1) {
        let at = if let Some(RegisterOwner::Variable(id)) = second.owner {
            program[id].at
        } else {
            hilsa_ir::source::Position::NOWHERE
        };
        return Err(messages.error(at, Error::SEVERAL_PUSH_CONSTANTS));
    }
    bind_what_is_left(&mut descriptors, entries, counted);
    entries.iter_mut().for_each(|entry| drop_unbound_register(&mut entry.resource));
    Ok(())
}

/// Counters and heaps take the bindings that all else has left, and only if they are used.
fn bind_what_is_left(descriptors: &mut Descriptors, entries: &mut [DeclaredResource], counted: &[u32]) {
    let is_in_heap = |entry: &DeclaredResource| entry.owner.is_none() && entry.resource.space == Resource::HEAP_SPACE;
    let set_counter = |entry: &mut DeclaredResource, slot: DescriptorSlot| {
        entry.resource.vulkan.iter_mut().for_each(|it| it.counter = Some((slot.set, slot.binding)))
    };
    for &number in counted {
        for entry in entries.iter_mut().filter(|entry| entry.old.0 == number) {
            let Some(owner) = entry.owner else { continue };
            // Each part of an array is as far from the first counter as from the first buffer.
            let first = descriptors.slot(owner).map_or(entry.resource.register, |slot| slot.binding);
            let (distance, mut slot) = (entry.resource.register.wrapping_sub(first), descriptors.counter(owner));
            slot.binding = slot.binding.wrapping_add(distance);
            set_counter(entry, slot);
        }
    }
    for (heap, is_sampler) in [(Heap::Resources, false), (Heap::Samplers, true)] {
        let is_in = |entry: &&mut DeclaredResource| {
            is_in_heap(entry) && (entry.resource.class == ResourceClass::Sampler) == is_sampler
        };
        for entry in entries.iter_mut().filter(is_in) {
            let DescriptorSlot { set, binding } = descriptors.heap(heap);
            entry.resource.vulkan_binding = Some(VulkanBinding::Descriptor { set, binding });
        }
    }
    for entry in entries.iter_mut().filter(|entry| is_in_heap(entry) && counted.contains(&entry.old.0)) {
        set_counter(entry, descriptors.heap(Heap::Counters));
    }
}

/// As in SPIR-V input, the set and binding also serve as the space and register.
fn bind(resource: &mut Resource, DescriptorSlot { set, binding }: DescriptorSlot) {
    (resource.space, resource.register) = (set, binding);
    resource.vulkan_binding = Some(VulkanBinding::Descriptor { set, binding });
}

/// A block without a descriptor must not seem to share the register of one that has one.
fn drop_unbound_register(resource: &mut Resource) {
    if matches!(resource.vulkan_binding, Some(VulkanBinding::PushConstants { .. } | VulkanBinding::ShaderRecord)) {
        resource.register = u32::MAX;
    }
}

fn describe_object(
    declaration: &mut VulkanResource,
    object: Object,
    attributes: VulkanAttributes,
    program: &Program,
    symbols: &Symbols,
) {
    let kind = object.kind.name();
    declaration.is_subpass_input = matches!(object.kind, ObjectKind::SubpassInput { .. });
    declaration.is_combined = attributes.has("combinedImageSampler");
    declaration.input_attachment = attributes.number("input_attachment_index", 0);
    declaration.block_name = block_name(&kind, object.element, attributes, program, symbols);
    let element = match (object.element, program.types.name(object.element, symbols)) {
        (Type::Void, _) => String::new(),
        (Type::Numeric(Numeric { norm: Norm::Unorm, .. }), name) => format!(":<unorm {name}>"),
        (Type::Numeric(Numeric { norm: Norm::Snorm, .. }), name) => format!(":<snorm {name}>"),
        (_, name) if object.samples > 0 => format!(":<{name},{}>", object.samples),
        (_, name) => format!(":<{name}>"),
    };
    if !matches!(object.kind, ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler) {
        declaration.user_type = kind.to_ascii_lowercase() + &element;
    }
}

/// Such as `type.StructuredBuffer.v4float`.
fn block_name(kind: &str, element: Type, attributes: VulkanAttributes, program: &Program, symbols: &Symbols) -> String {
    let class = match attributes.has("push_constant") {
        true => "PushConstant",
        false if attributes.has("shader_record_nv") => "ShaderRecordBufferNV",
        false if attributes.is_unbound() => "ShaderRecordBufferKHR",
        false => "",
    };
    let element = match element {
        Type::Void => String::new(),
        Type::Numeric(numeric) => match (Numeric::scalar(numeric.base).name(), numeric.rows, numeric.columns) {
            (base, 1, 1) => base,
            (base, 1, lanes) | (base, lanes, 1) => format!("v{lanes}{base}"),
            (base, rows, columns) => format!("mat{rows}v{columns}{base}"),
        },
        other => program.types.name(other, symbols),
    };
    ["type", class, kind, &element].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

/// Unless one is stated, DXC gives a storage image the 32-bit format of its texel type, where there is one.
fn format_of(
    resource: &Resource,
    object: Object,
    attributes: VulkanAttributes,
    options: &VulkanOptions,
    program: &Program,
) -> std::result::Result<Option<ImageFormat>, Error> {
    let named = |name: &str| {
        (1..).map_while(ImageFormat::from_number).find(|it| {
            it.name().replace(['_', 'f'], "") == name.replace('f', "")
                && it.name().ends_with('f') == name.ends_with('f')
        })
    };
    let base = program.types.texel_base(object.element).base;
    // A buffer of 64-bit integers has its format even if it is only read.
    let is_wide_buffer =
        base.bytes() == 8 && matches!(resource.kind, ResourceKind::Typed { dimension: Dimension::Buffer, .. });
    match attributes.string("image_format") {
        Some("unknown") => return Ok(None),
        Some(name) => return named(name).map(Some).ok_or_else(|| Error::unknown_image_format(name)),
        None if options.unknown_image_formats || !(resource.is_writable() || is_wide_buffer) => return Ok(None),
        None => {}
    }
    let ResourceKind::Typed { component_type, .. } = resource.kind else { return Ok(None) };
    let channels = ["r", "rg", "", "rgba"].get(program.types.components(object.element) as usize - 1);
    let kind = match base {
        Base::Double => return Ok(None),
        _ if base.is_float() => "f",
        _ if component_type.is_signed_int() || base == Base::Int64 => "i",
        _ => "ui",
    };
    let bits = if base.is_min_precision() || base == Base::Half { 16 } else { 8 * base.bytes() };
    Ok(channels.and_then(|channels| named(&format!("{channels}{bits}{kind}"))))
}
