//! Turning the resources that lowering met into those that the shader declares.

use super::describe::{default_bytes, describe};
use super::registers::{RegisterRequest, assign};
use super::split::{parts_named, renumber};
use super::usage::Usage;
use super::{ResourceOrigin, Resources, UniformBlock, field_length, locate_object, registers_in};
use crate::ast::{BufferId, Register, StorageClass, VariableId};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::dialect::BindingRules;
use crate::types::{Object, ObjectKind, Packing, Type};
use hilsa_ir::source::{Position, Span};
use hilsa_ir::{
    ClassInstance, CompactSort, LegacyUniform, Module, Resource, ResourceClass, ResourceFlags, ResourceId, SystemValue,
    Variable,
};
use rustc_hash::FxHashMap;

/// What takes a run of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum RegisterOwner {
    /// The textures of a Direct3D 9 sampler.
    Paired(VariableId),
    Globals,
    Parameters,
    Buffer(BufferId),
    Variable(VariableId),
    Template(u32),
}

/// A resource that the shader declares.
pub(super) struct DeclaredResource {
    pub resource: Resource,
    pub owner: Option<RegisterOwner>,
    /// Which of the owner's registers it starts at.
    offset: u32,
    /// The resource that lowering met, and which element of it if it has been split.
    pub old: (u32, Option<u32>),
}

struct Finisher<'a> {
    context: Context<'a>,
    resources: Resources,
    usage: Usage,
    /// The lowest element that the code names, of each resource that lowering met.
    first_elements: FxHashMap<u32, u32>,
    /// The uniforms that may be bound to an interface, each with its class.
    bindable: Vec<(VariableId, u32)>,
    rules: BindingRules,
    at: Position,
}

pub(super) const CLASSES: [(ResourceClass, u8); 4] = [
    (ResourceClass::ConstantBuffer, b'b'),
    (ResourceClass::Srv, b't'),
    (ResourceClass::Sampler, b's'),
    (ResourceClass::Uav, b'u'),
];

/// `at` is the entry point, which faults of the whole shader point to.
pub(crate) fn finish(
    context: Context,
    module: &mut Module,
    resources: Resources,
    rules: BindingRules,
    at: Position,
) -> Result {
    let usage = Usage::of(module, context.messages)?;
    let first_elements =
        usage.elements.iter().rev().map(|(&(number, element), _)| (number, element.unwrap_or(0))).collect();
    let bindable = resources.slots.instances(context.program);
    let mut finisher = Finisher { context, resources, usage, first_elements, bindable, rules, at };
    let lowered = std::mem::take(&mut module.interface.resources);
    let mut entries = finisher.entries(module, &lowered)?;
    let targets = module.interface.outputs.iter().filter(|output| output.system_value == SystemValue::Target);
    let first_uav = targets.map(|target| target.semantic_index + 1).max().filter(|_| !rules.has_ranges).unwrap_or(0);
    match &finisher.context.settings.vulkan {
        Some(options) => super::vulkan::declare(
            finisher.context.reborrow(),
            options,
            &finisher.resources,
            &mut entries,
            &finisher.usage.counted,
        )?,
        None if rules.is_for_dxil => finisher.declare_for_dxil(&mut entries),
        None => finisher.assign_registers(&mut entries, first_uav)?,
    }
    entries.compact_sort_by_key(|DeclaredResource { resource, owner, offset, .. }| {
        let is_structured = matches!(resource.kind, hilsa_ir::ResourceKind::Structured { .. });
        (
            is_structured.then_some((resource.class, resource.space, resource.register)),
            owner.map(|it| finisher.declaration_order(it)),
            *offset,
        )
    });
    if finisher.context.settings.dxil.as_ref().is_some_and(|it| it.reserves_unused_registers) {
        let named = finisher.explicit_requests().into_iter().filter(|it| it.1.letter != Register::SPACE_ONLY);
        let reserved = named.map(|((_, class), first, count)| {
            (class, first.space, first.number..=first.number.saturating_add(count - 1))
        });
        module.interface.model6.reserved = reserved.collect();
    }
    finisher.resources.slots.describe(finisher.context.program, finisher.context.symbols, &mut module.interface);
    module.interface.linkage.instances = finisher.instances(&entries);
    if !rules.has_constant_buffers {
        module.interface.legacy_uniforms = finisher.legacy_uniforms();
        module.interface.promised_constants =
            crate::pragma::DefinedConstant::for_shader(&finisher.context.program.defined_constants, &module.interface);
    }
    let (program, symbols) = (finisher.context.program, finisher.context.symbols);
    let globals = program.globals.iter().chain(&finisher.resources.parameters).map(|&id| &program[id]);
    let declared = globals.filter(|it| it.is_referenced).map(|it| (symbols[it.name].to_owned(), it.at));
    module.source.declarations.extend(declared);
    let numbers = entries.iter().zip(0..).map(|(entry, number)| (entry.old, number)).collect();
    module.interface.resources = entries.into_iter().map(|entry| entry.resource).collect();
    renumber(module, &lowered, numbers).map_err(|error| finisher.context.messages.add(at, error))
}

impl Finisher<'_> {
    fn entries(&mut self, module: &Module, lowered: &[Resource]) -> Result<Vec<DeclaredResource>> {
        let mut entries: Vec<DeclaredResource> = Vec::new();
        let instances = &self.bindable;
        let vulkan = self.context.settings.vulkan.as_ref();
        for (number, resource) in (0..).zip(lowered) {
            let is_bindable = |variable| instances.iter().any(|instance| instance.0 == variable);
            let holds_instance = match self.resources.origins.get(&ResourceId(number)) {
                Some(&ResourceOrigin::Object { variable, .. }) => is_bindable(variable),
                Some(&ResourceOrigin::UniformBlock(block)) => {
                    !instances.is_empty()
                        && self.resources.members(block, self.context.program).into_iter().any(is_bindable)
                }
                _ => false,
            };
            let origin = self.resources.origins.get(&ResourceId(number)).copied();
            if vulkan.is_some_and(|it| it.keeps_unused_resources)
                && origin.is_some()
                && !self.first_elements.contains_key(&number)
            {
                let count = if self.part_length(origin, resource).is_some() { resource.count } else { 1 };
                self.usage.elements.extend((0..count).map(|element| ((number, Some(element)), Span::NONE)));
            }
            self.usage.elements.extend(
                (0..resource.count).take_while(|_| holds_instance).map(|element| ((number, Some(element)), Span::NONE)),
            );
        }
        let elements = std::mem::take(&mut self.usage.elements);
        let mut declared = rustc_hash::FxHashSet::default();
        for (&(number, element), &span) in &elements {
            let (origin, whole) = (self.resources.origins.get(&ResourceId(number)).copied(), &lowered[number as usize]);
            let length = self.part_length(origin, whole);
            let firsts = parts_named(whole, length, element, self.rules.is_for_vulkan);
            let firsts = firsts.map_err(|error| self.context.messages.late_error(module, span, error))?;
            for first in firsts.into_iter().filter(|&first| declared.insert((number, first))) {
                let resource = whole.clone().with_count(length.unwrap_or(whole.count));
                let mut entry = DeclaredResource { resource, owner: None, offset: 0, old: (number, first) };
                origin.map_or(Ok(()), |origin| self.describe(&mut entry, origin))?;
                // DXIL gives the size of a heap's texture buffer, which only its contents show.
                let in_heap = self.resources.heaps.iter().find(|it| it.1.0 == number && self.rules.is_for_dxil);
                if let Some((&object, &id)) = in_heap.filter(|it| it.0.kind == ObjectKind::TextureBuffer) {
                    entry.resource.variables.extend(self.contents(object, &whole.name, id));
                }
                entries.push(entry);
            }
        }
        let is_like = |a: &Resource, b: &Resource| {
            a.class == b.class && (a.kind == b.kind || a.class == ResourceClass::ConstantBuffer)
        };
        let mut kept: Vec<DeclaredResource> = Vec::with_capacity(entries.len());
        entries.compact_sort_by_key(|entry| matches!(entry.owner, Some(RegisterOwner::Template(_))));
        for entry in entries {
            if !matches!(entry.owner, Some(RegisterOwner::Template(_)))
                || !kept.iter().any(|other| is_like(&other.resource, &entry.resource))
            {
                kept.push(entry);
            }
        }
        Ok(kept)
    }

    /// How many elements each declaration has, if an array is declared in parts. For Vulkan, an array that is a field
    /// stays whole.
    fn part_length(&self, origin: Option<ResourceOrigin>, resource: &Resource) -> Option<u32> {
        let (program, vulkan) = (self.context.program, self.context.settings.vulkan.as_ref());
        match (origin, vulkan) {
            (_, Some(it)) if it.flattens_resource_arrays && !matches!(resource.count, 1 | Resource::UNBOUNDED) => {
                Some(1)
            }
            _ if !self.is_split(origin) => None,
            (Some(ResourceOrigin::Object { variable, column, .. }), Some(_)) => {
                Some(field_length(&program.types, program[variable].ty, column))
            }
            _ => Some(1),
        }
    }

    /// Whether each element of an array is declared by itself, as before shader model 5.1 and in structs.
    fn is_split(&self, origin: Option<ResourceOrigin>) -> bool {
        let program = self.context.program;
        match origin {
            Some(ResourceOrigin::Object { variable, .. }) if self.rules.has_ranges => {
                matches!(program.types.innermost(program[variable].ty).0, Type::Struct(_))
            }
            Some(ResourceOrigin::Paired(sampler)) => self.is_split(self.resources.origins.get(&sampler).copied()),
            _ => matches!(origin, Some(ResourceOrigin::Object { .. })),
        }
    }

    fn name_of(&self, id: VariableId) -> String {
        let variable = &self.context.program[id];
        let is_parameter =
            variable.storage == StorageClass::Parameter && variable.modifiers.contains(crate::ast::Modifiers::UNIFORM);
        [if is_parameter { "$" } else { "" }, &self.context.symbols[variable.name]].concat()
    }

    fn describe(&mut self, entry: &mut DeclaredResource, origin: ResourceOrigin) -> Result {
        let (program, symbols) = (self.context.program, self.context.symbols);
        match origin {
            ResourceOrigin::Template => entry.owner = Some(RegisterOwner::Template(entry.old.0)),
            ResourceOrigin::UniformBlock(block) => {
                let (owner, name) = match block {
                    UniformBlock::Declared(BufferId::GLOBALS) => (RegisterOwner::Globals, "$Globals".to_owned()),
                    UniformBlock::Declared(buffer) => {
                        (RegisterOwner::Buffer(buffer), symbols[program[buffer].name].to_owned())
                    }
                    UniformBlock::Parameters => (RegisterOwner::Parameters, "$Params".to_owned()),
                    UniformBlock::Single(variable) => (RegisterOwner::Variable(variable), self.name_of(variable)),
                };
                (entry.owner, entry.resource.name) = (Some(owner), name);
                entry.resource.variables = self.variables(block, ResourceId(entry.old.0))?;
            }
            ResourceOrigin::Object { variable, column, object } => {
                (entry.owner, entry.resource.name) = (Some(RegisterOwner::Variable(variable)), self.name_of(variable));
                let declared = &program[variable];
                let is_placed = declared.pack_offset.is_some() || !declared.registers.is_empty();
                if entry.resource.class == ResourceClass::Sampler
                    && is_placed
                    && self.rules.places_all_samplers
                    && declared.register(b's').is_none()
                {
                    return Err(self
                        .context
                        .messages
                        .error(declared.at, Error::sampler_without_register(&entry.resource.name)));
                }
                entry.resource.variables.extend(self.contents(object, &entry.resource.name, ResourceId(entry.old.0)));
                if let Some(element) = entry.old.1 {
                    entry.offset = locate_object(
                        &program.types,
                        program[variable].ty,
                        column,
                        element,
                        Some((&mut entry.resource.name, symbols)),
                    );
                    if entry.resource.count > 1 {
                        let name = &mut entry.resource.name;
                        name.truncate(name.trim_end_matches("[0]").len());
                        entry.resource.flags |= ResourceFlags::ARRAY;
                    }
                    entry.resource.element = matches!(declared.ty, Type::Array(_)).then_some(entry.offset);
                } else if matches!(program[variable].ty, Type::Array(_)) {
                    entry.resource.flags |= ResourceFlags::ARRAY;
                    if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
                        && !self.rules.is_for_dxil
                    {
                        entry.resource.variables.iter_mut().for_each(|contents| contents.ty.elements = 1);
                    }
                }
            }
            ResourceOrigin::Paired(sampler) => {
                let is_used = |&(&(other, _), id): &(&(ResourceId, _), &ResourceId)| {
                    other == sampler && self.first_elements.contains_key(&id.0)
                };
                if self.rules.has_constant_buffers && self.resources.paired.iter().filter(is_used).count() > 1 {
                    return Err(self.context.messages.error(self.at, Error::SAMPLER_OF_SEVERAL_DIMENSIONS));
                }
                self.describe(entry, self.resources.origins[&sampler])?;
                if let Some(RegisterOwner::Variable(variable)) = entry.owner {
                    entry.owner = Some(RegisterOwner::Paired(variable));
                }
            }
        }
        Ok(())
    }

    /// The one variable of a structured buffer or a `ConstantBuffer`.
    fn contents(&self, object: Object, name: &str, id: ResourceId) -> Option<Variable> {
        let (name, packing) = match object.kind {
            ObjectKind::Structured(_) => ("$Element", self.rules.storage_packing),
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => (
                name,
                self.rules.block_packing(object.kind == ObjectKind::TextureBuffer, self.resources.is_unbound(id)),
            ),
            _ => return None,
        };
        let program = self.context.program;
        let (size, ty) =
            (program.types.size(object.element, packing), self.described(object.element, object.element_name, packing));
        Some(Variable::new(name.to_owned(), 0, size, ty))
    }

    fn variables(&mut self, block: UniformBlock, buffer: ResourceId) -> Result<Vec<Variable>> {
        let (program, symbols) = (self.context.program, self.context.symbols);
        let packing = Resources::packing_of(block, self.rules, program, symbols);
        let mut members = self.resources.members(block, program);
        if block == UniformBlock::Declared(BufferId::GLOBALS) {
            members.compact_sort_by_key(|&id| program[id].explicit_offset().is_none());
        }
        let describe_one = |id: VariableId| {
            let variable = &program[id];
            let (offset, size) =
                (self.resources.offsets.get(&id).copied().unwrap_or(0), program.types.size(variable.ty, packing));
            Ok(Variable::new(
                if self.rules.has_constant_buffers { symbols[variable.name].to_owned() } else { self.name_of(id) },
                offset,
                size,
                self.described(variable.ty, variable.type_name, packing),
            )
            .with_used(self.usage.reads(id, buffer, offset, size) || self.bindable.iter().any(|it| it.0 == id))
            .with_explicit_offset(variable.explicit_offset().is_some())
            .with_default(
                variable
                    .initializer
                    .map(|value| default_bytes(self.context.reborrow(), value, variable.ty, packing))
                    .transpose()?,
            ))
        };
        members.into_iter().map(describe_one).collect()
    }

    /// The registers that the source names, and how many each takes.
    fn explicit_requests(&self) -> Vec<((RegisterOwner, ResourceClass), Register, u32)> {
        let program = self.context.program;
        let mut requests = Vec::new();
        for (number, buffer) in (0..).zip(&program.buffers) {
            let class = if buffer.is_texture { ResourceClass::Srv } else { ResourceClass::ConstantBuffer };
            requests.extend(
                buffer.register.map(|register| ((RegisterOwner::Buffer(BufferId(number)), class), register, 1)),
            );
        }
        for &id in program
            .globals
            .iter()
            .chain(&self.resources.parameters)
            .filter(|&&id| program[id].storage != StorageClass::Static)
        {
            for (class, letter) in CLASSES {
                let Some(register) = program[id].register(letter).or(program[id].register(Register::SPACE_ONLY)) else {
                    continue;
                };
                let count = registers_in(&program.types, program[id].ty, class);
                requests.extend((count > 0).then_some(((RegisterOwner::Variable(id), class), register, count)));
            }
        }
        requests
    }

    /// Where an owner is declared: a buffer counts as its first member.
    fn declaration_order(&self, owner: RegisterOwner) -> RegisterOwner {
        match owner {
            RegisterOwner::Buffer(id) => {
                self.context.program[id].members.first().map_or(owner, |&first| RegisterOwner::Variable(first))
            }
            _ => owner,
        }
    }

    /// The order in which resources without a `register` get theirs: lower comes first.
    fn rank(&self, entry: &DeclaredResource, owner: RegisterOwner, declared: u32, needed: u32) -> (u32, u32, u32) {
        let (class, has_ranges) = (entry.resource.class, self.rules.has_ranges);
        let first_element = self.first_elements.get(&entry.old.0).copied().unwrap_or(0);
        match (owner, self.declaration_order(owner)) {
            (RegisterOwner::Paired(_), _) => (0, u32::MAX - needed, entry.old.0),
            (RegisterOwner::Buffer(_), _) if has_ranges && class == ResourceClass::Srv => (1, 0, entry.old.0 | 1 << 31),
            (_, RegisterOwner::Variable(place)) if has_ranges => (1, first_element, place.0.saturating_add(1)),
            _ if class == ResourceClass::Sampler => (1, u32::MAX - declared, 0),
            _ => (1, 0, 0),
        }
    }

    fn assign_registers(&mut self, entries: &mut [DeclaredResource], first_uav: u32) -> Result {
        let program = self.context.program;

        let mut requests = std::collections::BTreeMap::new();
        for (key, register, count) in self.explicit_requests() {
            requests.insert(key, RegisterRequest { count, explicit: Some(register), ..RegisterRequest::new(key.1) });
        }
        for entry in entries.iter() {
            let (Some(owner), class) = (entry.owner, entry.resource.class) else { continue };
            let declared = if let RegisterOwner::Variable(id) = owner {
                registers_in(&program.types, program[id].ty, class)
            } else {
                1
            };
            // Samplers, and their textures, end at the last one that is used.
            let is_trimmed = matches!(owner, RegisterOwner::Paired(_)) || class == ResourceClass::Sampler;
            let request = requests.entry((owner, class)).or_insert(RegisterRequest::new(class));
            let needed = if is_trimmed { entry.offset.saturating_add(entry.resource.count) } else { declared };
            (request.count, request.is_used) = (if request.is_used { request.count.max(needed) } else { needed }, true);
            request.rank = self.rank(entry, owner, declared, request.count);
        }
        requests.retain(|_, request| request.is_used || !self.rules.has_ranges);
        let (keys, mut requests): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
        assign(&mut requests, first_uav, self.context.messages)?;
        for entry in entries {
            let Some(Ok(index)) = entry.owner.map(|owner| keys.binary_search(&(owner, entry.resource.class))) else {
                continue;
            };
            let (request, resource) = (&requests[index], &mut entry.resource);
            (resource.register, resource.space) =
                (request.first.saturating_add(entry.offset), request.explicit.map_or(0, |register| register.space));
            resource.flags.set(ResourceFlags::EXPLICIT_REGISTER, request.explicit.is_some());
        }
        Ok(())
    }

    /// Gives the resources their symbols, and the registers that the source names. The DXIL writer chooses the rest,
    /// since it sees all of a library.
    fn declare_for_dxil(&self, entries: &mut [DeclaredResource]) {
        let (Context { program, symbols, .. }, explicit) = (&self.context, self.explicit_requests());
        let buffers = program.buffers.iter().enumerate().rev();
        let first_buffers: FxHashMap<_, _> = buffers.map(|(index, it)| (it.name, index as u32)).collect();
        for DeclaredResource { resource, owner, offset, old } in entries {
            let Some(owner) = *owner else { continue };
            let named = explicit.iter().find(|it| it.0 == (owner, resource.class)).map(|it| it.1);
            let numbered = named.filter(|it| it.letter != Register::SPACE_ONLY);
            resource.register = numbered.map_or(Resource::UNBOUND, |it| it.number.saturating_add(*offset));
            resource.space =
                named.map_or(if owner == RegisterOwner::Globals { 0 } else { Resource::UNBOUND }, |it| it.space);
            let own_name = resource.name.rsplit("::").next().unwrap_or_default().replace('[', ".").replace(']', "");
            let full_name = std::mem::replace(&mut resource.name, own_name);
            resource
                .variables
                .iter_mut()
                .for_each(|it| it.name = it.name.rsplit("::").next().unwrap_or_default().into());
            resource.flags.set(ResourceFlags::EXPLICIT_REGISTER, numbered.is_some());
            let details = resource.dxil.get_or_insert_default();
            details.symbol = match owner {
                RegisterOwner::Variable(id) if old.1.is_none() && resource.class != ResourceClass::ConstantBuffer => {
                    crate::mangle::variable_symbol(program, symbols, &program[id])
                }
                // Two buffers may have one name, but not one symbol.
                RegisterOwner::Buffer(id) if first_buffers[&program[id].name] != id.0 => {
                    format!("{full_name}.{}", id.0)
                }
                _ => full_name,
            };
            // Those in structs come after the others, and texture buffers last.
            let tier = if resource.flags.contains(ResourceFlags::TEXTURE_BUFFER) { 3 } else { 0 };
            details.order = match self.declaration_order(owner) {
                RegisterOwner::Variable(id) if old.1.is_some() => {
                    (id.0 + 1)
                        | if program[id].storage == StorageClass::Uniform(BufferId::GLOBALS) {
                            1 << 30
                        } else {
                            2 << 30
                        }
                }
                RegisterOwner::Variable(id) => (id.0 + 1) | tier << 30,
                _ => 0,
            };
        }
    }

    fn described(&self, ty: Type, spelling: crate::symbol::Symbol, packing: Packing) -> hilsa_ir::VariableType {
        let Context { program, symbols, .. } = self.context;
        match self.rules.is_for_dxil {
            true => super::describe_for_dxil(program, symbols, ty, packing),
            false => describe(program, symbols, ty, spelling, packing),
        }
    }

    /// What Direct3D 9's back end needs to choose registers.
    fn legacy_uniforms(&self) -> Vec<LegacyUniform> {
        let Context { program, symbols, .. } = self.context;
        let uniform = |&id: &VariableId| {
            let variable = &program[id];
            let ty = describe(program, symbols, variable.ty, variable.type_name, Packing::Registers);
            LegacyUniform {
                name: self.name_of(id),
                ty,
                registers: b"bics".map(|letter| variable.register(letter).map(|register| register.number)),
            }
        };
        let globals = program.globals.iter().filter(|&&id| matches!(program[id].storage, StorageClass::Uniform(_)));
        globals.chain(&self.resources.parameters).map(uniform).collect()
    }

    fn instances(&self, entries: &[DeclaredResource]) -> Vec<ClassInstance> {
        let program = self.context.program;
        let first = |owner, class| {
            entries
                .iter()
                .find(|entry| (entry.owner, entry.resource.class) == (Some(owner), class))
                .map(|entry| entry.resource.register)
        };
        let instance = |(id, class): (VariableId, u32)| {
            let StorageClass::Uniform(buffer) = program[id].storage else { return None };
            let buffer =
                if buffer == BufferId::GLOBALS { RegisterOwner::Globals } else { RegisterOwner::Buffer(buffer) };
            (program.types.footprint(program[id].ty).components > 0).then(|| ClassInstance {
                name: self.name_of(id),
                class,
                elements: program.types.innermost(program[id].ty).1.unwrap_or(1),
                place: first(buffer, ResourceClass::ConstantBuffer)
                    .zip(self.resources.offsets.get(&id).map(|offset| offset / 16))
                    .filter(|_| program.types.size(program[id].ty, Packing::Rows) > 0),
                first_texture: first(RegisterOwner::Variable(id), ResourceClass::Srv),
                first_sampler: first(RegisterOwner::Variable(id), ResourceClass::Sampler),
            })
        };
        self.bindable.iter().copied().filter_map(instance).collect()
    }
}
