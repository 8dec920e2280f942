//! Giving resources the descriptor sets and bindings that DXC gives them.
//!
//! Everything that the source declares takes a binding, used or not: first what has `[[vk::binding]]`, then what has a
//! `register`, and then the rest in order.

use super::finish::RegisterOwner;
use super::registers::TakenRegisters;
use super::{Resources, UniformBlock, class_of};
use crate::ast::{Attribute, BufferId, List, Program, Register, StorageClass, Variable};
use crate::diagnostics::{Error, Messages, Result};
use crate::symbol::{Symbol, Symbols};
use crate::types::{Access, ObjectKind};
use crate::vulkan::{DescriptorSlot, VulkanAttributes, VulkanOptions};
use hilsa_ir::ResourceClass;
use hilsa_ir::source::Position;
use rustc_hash::FxHashMap;

/// A declaration that needs bindings.
#[derive(Clone, Copy)]
struct Request<'a> {
    owner: RegisterOwner,
    /// It is for the owner's counter.
    is_counter: bool,
    class: ResourceClass,
    count: u32,
    register: Option<Register>,
    attributes: VulkanAttributes<'a>,
    name: Symbol,
    at: Position,
}

/// The three unbounded arrays behind the descriptor heaps, in the order in which they get bindings.
#[derive(Clone, Copy)]
pub(super) enum Heap {
    Resources,
    Samplers,
    Counters,
}

pub(super) struct Descriptors<'a> {
    program: &'a Program,
    symbols: &'a Symbols,
    options: &'a VulkanOptions,
    taken: TakenRegisters,
    /// By owner, and whether it is the counter's.
    slots: FxHashMap<(RegisterOwner, bool), DescriptorSlot>,
    heaps: [Option<DescriptorSlot>; 3],
}

/// Bindings of all classes are counted together, under this one.
const ANY_CLASS: ResourceClass = ResourceClass::Srv;

fn class_of_letter(letter: u8) -> Option<ResourceClass> {
    super::finish::CLASSES.iter().find(|class| class.1 == letter).map(|class| class.0)
}

impl<'a> Descriptors<'a> {
    /// `with_counters` are the buffers whose counters the code uses.
    pub fn assign(
        program: &'a Program,
        symbols: &'a Symbols,
        options: &'a VulkanOptions,
        resources: &Resources,
        with_counters: &[RegisterOwner],
        messages: &mut Messages,
    ) -> Result<Self> {
        let heaps = [options.resource_heap, options.sampler_heap, options.counter_heap];
        let (taken, slots) = Default::default();
        let mut this = Self { program, symbols, options, taken, slots, heaps };
        let requests = this.requests(resources, with_counters);
        for request in &requests {
            let stated = this.stated_slot(request).map_err(|error| messages.error(request.at, error))?;
            stated.into_iter().for_each(|slot| this.take(request, slot));
        }
        for request in &requests {
            if !this.slots.contains_key(&(request.owner, request.is_counter)) {
                let (set, shifts) = (this.set_of(request), options.shifts_open_registers && !request.is_counter);
                let least = if shifts { this.shift(request.class, set) } else { 0 };
                this.take(request, this.free_slot(set, least, request.count));
            }
        }
        Ok(this)
    }

    /// `None` for a block that has no descriptor.
    pub fn slot(&self, owner: RegisterOwner) -> Option<DescriptorSlot> {
        self.slots.get(&(owner, false)).copied()
    }

    /// Whether a texture that is to be combined with a sampler has the slot of this one.
    pub fn has_combined_texture(&self, sampler: crate::ast::VariableId) -> bool {
        let (program, slot) = (self.program, |id| self.slot(RegisterOwner::Variable(id)));
        program.globals.iter().any(|&id| {
            slot(id) == slot(sampler)
                && program.types.holds(program[id].ty, &|kind| matches!(kind, ObjectKind::Typed(..)))
                && VulkanAttributes::of(program, self.symbols, program[id].attributes).has("combinedImageSampler")
        })
    }

    /// The counter of an `RWStructuredBuffer` that states no binding for it gets one when it is first asked for.
    /// This gives the first of those of a flattened array.
    pub fn counter(&mut self, owner: RegisterOwner) -> DescriptorSlot {
        self.slots.get(&(owner, true)).copied().unwrap_or_else(|| {
            let set = self.slot(owner).map_or(self.options.default_set, |slot| slot.set);
            let slot = self.take_free_slots(set, self.counter_count(owner));
            *self.slots.entry((owner, true)).or_insert(slot)
        })
    }

    /// How many bindings an owner's counters take.
    fn counter_count(&self, owner: RegisterOwner) -> u32 {
        let RegisterOwner::Variable(id) = owner else { return 1 };
        let (types, ty) = (&self.program.types, self.program[id].ty);
        let is_split = self.options.flattens_resource_arrays || types.is_struct_with_objects(ty);
        if is_split { types.footprint(ty).objects } else { 1 }
    }

    /// Likewise for a heap.
    pub fn heap(&mut self, heap: Heap) -> DescriptorSlot {
        let slot = self.heaps[heap as usize].unwrap_or_else(|| self.take_free_slots(self.options.default_set, 1));
        *self.heaps[heap as usize].insert(slot)
    }

    fn take(&mut self, request: &Request, slot: DescriptorSlot) {
        self.taken.take(ANY_CLASS, slot.set, slot.binding.into(), request.count);
        self.slots.insert((request.owner, request.is_counter), slot);
    }

    fn free_slot(&self, set: u32, least: u32, count: u32) -> DescriptorSlot {
        DescriptorSlot::new(set, self.taken.first_gap(ANY_CLASS, set, least.into(), count) as u32)
    }

    fn take_free_slots(&mut self, set: u32, count: u32) -> DescriptorSlot {
        let slot = self.free_slot(set, 0, count);
        self.taken.take(ANY_CLASS, set, slot.binding.into(), count);
        slot
    }

    fn shift(&self, class: ResourceClass, space: u32) -> u32 {
        let applies = |shift: &&crate::RegisterShift| shift.class == class && shift.space.is_none_or(|it| it == space);
        self.options.shifts.iter().rfind(applies).map_or(0, |shift| shift.amount)
    }

    fn set_of(&self, request: &Request) -> u32 {
        let space = request.register.filter(|_| !request.attributes.has("binding")).map(|register| register.space);
        let space = space.filter(|&space| space != 0);
        request.attributes.number("binding", 1).or(space).unwrap_or(self.options.default_set)
    }

    /// The slot that the source or the options name.
    fn stated_slot(&self, request: &Request) -> std::result::Result<Option<DescriptorSlot>, Error> {
        let in_own_set = |binding| DescriptorSlot::new(self.set_of(request), binding);
        let numbered = request.register.and_then(|register| Some((register, class_of_letter(register.letter)?)));
        if request.is_counter {
            return Ok(request.attributes.number("counter_binding", 0).map(in_own_set));
        }
        if request.owner == RegisterOwner::Globals && self.options.globals.is_some() {
            return Ok(self.options.globals);
        }
        if !self.options.register_bindings.is_empty() {
            let place = numbered.map(|(register, class)| (class, register.number, register.space));
            let listed =
                self.options.register_bindings.iter().find(|it| Some((it.class, it.register, it.space)) == place);
            return listed
                .map(|it| Some(it.slot))
                .ok_or_else(|| Error::register_not_bound(&self.symbols[request.name]));
        }
        let shifted = numbered.map(|(register, class)| {
            let class = if request.attributes.has("combinedImageSampler") { ResourceClass::Srv } else { class };
            register.number.wrapping_add(self.shift(class, self.set_of(request)))
        });
        Ok(request.attributes.number("binding", 0).or(shifted).map(in_own_set))
    }

    /// In the order of the declarations. A `cbuffer` follows the resources in it.
    fn requests(&self, resources: &Resources, with_counters: &[RegisterOwner]) -> Vec<Request<'a>> {
        let (program, types) = (self.program, &self.program.types);
        let attributes = |list: List<Attribute>| VulkanAttributes::of(program, self.symbols, list);
        let numbers = |buffer: usize| resources.members(UniformBlock::Declared(BufferId(buffer as u32)), program);
        let first_numbers: Vec<_> = (0..program.buffers.len()).map(|it| numbers(it).first().copied()).collect();
        // Once any struct has to be taken apart, every element of every array keeps a binding free.
        let is_taken_apart = |&id: &_| {
            let variable: &Variable = &program[id];
            variable.storage != StorageClass::Static && types.is_struct_with_objects(variable.ty)
        };
        let counts_elements = self.options.flattens_resource_arrays || program.globals.iter().any(is_taken_apart);
        let mut requests = Vec::new();
        for &id in program.globals.iter().chain(&resources.parameters) {
            let (variable, own) = (&program[id], attributes(program[id].attributes));
            let (buffer_id, is_parameter) = match variable.storage {
                StorageClass::Uniform(buffer) if !own.is_unbound() && !own.has("constant_id") => (buffer, false),
                StorageClass::Parameter => (BufferId::GLOBALS, true),
                _ => continue,
            };
            let (buffer, first_number) = (&program[buffer_id], first_numbers[buffer_id.0 as usize]);
            let mut request = Request {
                owner: RegisterOwner::Variable(id),
                is_counter: false,
                class: ResourceClass::ConstantBuffer,
                count: 1,
                register: variable.registers.iter().find(|register| !b"cC".contains(&register.letter)).copied(),
                attributes: own,
                name: variable.name,
                at: variable.at,
            };
            let block = Request {
                register: buffer.register,
                attributes: attributes(buffer.attributes),
                name: buffer.name,
                ..request
            };
            if types.holds(variable.ty, &|kind| class_of(kind).is_some()) {
                let (element, _) = types.innermost(variable.ty);
                let kind = types.object_kind(element);
                request.class = kind.and_then(class_of).unwrap_or(ResourceClass::Srv);
                if counts_elements {
                    request.count = types.footprint(variable.ty).objects;
                }
                requests.push(request);
                let is_list = matches!(kind, Some(ObjectKind::Structured(Access::Append | Access::Consume)));
                if is_list || own.has("counter_binding") && with_counters.contains(&request.owner) {
                    requests.push(Request { is_counter: true, count: self.counter_count(request.owner), ..request });
                }
            } else if is_parameter && requests.iter().all(|other| other.owner != RegisterOwner::Parameters) {
                requests.push(Request { owner: RegisterOwner::Parameters, ..block });
            }
            if buffer_id == BufferId::GLOBALS {
                requests
                    .extend((first_number == Some(id)).then_some(Request { owner: RegisterOwner::Globals, ..block }));
            } else if buffer.members.last() == Some(&id) && first_number.is_some() && !block.attributes.is_unbound() {
                let class = if buffer.is_texture { ResourceClass::Srv } else { ResourceClass::ConstantBuffer };
                requests.push(Request { owner: RegisterOwner::Buffer(buffer_id), class, ..block });
            }
        }
        requests
    }
}
