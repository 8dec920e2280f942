//! The contents of a trial's resources. A word is drawn when it is read, so a resource of any size costs nothing.

use super::numbers::{Dice, Input, Name, Range, Reading};
use super::payloads::PayloadRole;
use super::resources::{self, CLASS_INSTANCES, Needs, View};
use hilsa_cpu::{
    Bindings, Buffer, ClassInstance, Extent, Format, Hit, Ray, Register, Resource, Sampler, Storage, Texture,
};
use hilsa_ir::{Interface, ResourceClass, ResourceKind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// A word's register, and its number there.
pub(super) type Address = (Register, usize);

/// What the code that stored a word shows of its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Content {
    /// A constant, or the result of integer arithmetic.
    Exact,
    /// It was only moved.
    #[default]
    Unknown,
    Float,
}

/// What a run has changed.
#[derive(Default)]
pub(super) struct Writes {
    pub words: FxHashMap<Address, (u32, Content)>,
    pub counters: BTreeMap<Register, u32>,
}

/// How the texels of a texture resemble one another. Edges and flat areas take branches that noise does not.
#[derive(Clone, Copy)]
enum Pattern {
    Noise,
    /// Texels are copies of this few.
    Palette(u64),
    /// Texels are near the first, by this share of their own distance.
    Smooth(f64),
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    view: View<'a>,
    name: Name,
    pattern: Pattern,
}

pub(super) struct Memory<'a> {
    needs: &'a Needs,
    dice: &'a Dice<'a>,
    side: usize,
    interface: &'a Interface,
    bindings: RefCell<Vec<(Register, Option<Binding<'a>>)>>,
    pub writes: Writes,
    /// The words that the last instruction stored.
    pub just_written: Vec<Address>,
    /// How many shaders have been called, and the last of those calls that each payload was lent to.
    calls: u32,
    last_calls: BTreeMap<Register, u32>,
    /// Every drawn word that was read, in a run that is traced.
    pub words_read: RefCell<BTreeMap<Address, u32>>,
}

impl<'a> Memory<'a> {
    pub fn new(needs: &'a Needs, dice: &'a Dice<'a>, side: usize, interface: &'a Interface) -> Self {
        Memory {
            needs,
            dice,
            side,
            interface,
            bindings: RefCell::default(),
            writes: Writes::default(),
            just_written: Vec::new(),
            calls: 0,
            last_calls: BTreeMap::new(),
            words_read: RefCell::default(),
        }
    }

    fn binding(&self, register: Register) -> Option<Binding<'a>> {
        let mut bindings = self.bindings.borrow_mut();
        if let Some((_, known)) = bindings.iter().find(|it| it.0 == register) {
            return *known;
        }
        let binding = self.needs.view(register, self.dice).map(|view| {
            let name = Name::of(register);
            let pattern = match self.dice.random(name.at(!0)).u8(..12) {
                _ if !matches!(view.extent, Extent::Texture(_)) => Pattern::Noise,
                0 => Pattern::Palette(1),
                1 => Pattern::Palette(2),
                2 => Pattern::Smooth(1.0 / 16.0),
                3 => Pattern::Smooth(1.0 / 256.0),
                _ => Pattern::Noise,
            };
            Binding { view, name, pattern }
        });
        bindings.push((register, binding));
        binding
    }

    /// The declaration of group-shared memory or of a payload.
    fn shared(&self, register: Register) -> Option<&'a hilsa_ir::Resource> {
        let resources = &self.interface.resources;
        match PayloadRole::at(register) {
            Some(role) => resources.iter().find(|it| PayloadRole::of(it) == Some(role)),
            None => resources.get(register.index as usize).filter(|_| register.class == ResourceClass::GroupShared),
        }
    }

    /// The register under which both shaders know the same memory.
    fn common_register(&self, register: Register) -> Register {
        let role = self.shared(register).and_then(PayloadRole::of).filter(|role| !role.is_lent());
        role.map_or(register, PayloadRole::register)
    }

    /// What another shader has left in a payload, if one has.
    fn draw_payload(&self, (register, word): Address) -> Option<u32> {
        let role = PayloadRole::at(register).or_else(|| PayloadRole::of(self.shared(register)?))?;
        let call = if role.is_input(self.interface.stage) { 0 } else { *self.last_calls.get(&register)? };
        let range = self.needs.payload_range(role, word);
        Some(range.word(self.dice.value(Input::new(Name::of((role, call)), word as u64, range))))
    }

    /// The bytes at a register, and what is bound there unless it is group-shared memory.
    fn open(&self, register: Register) -> Option<(usize, Option<Binding<'a>>)> {
        if register.class == ResourceClass::GroupShared {
            return Some((self.shared(register)?.shared_size as usize, None));
        }
        let binding = self.binding(register)?;
        match binding.view.extent {
            Extent::Buffer(size) => Some((size, Some(binding))),
            // Texels are located before they are read.
            Extent::Texture(_) => Some((usize::MAX, Some(binding))),
        }
    }

    /// What a word holds before the shader runs.
    pub fn initial(&self, (register, word): Address) -> u32 {
        self.draw(self.open(register).and_then(|opened| opened.1), (register, word))
    }

    fn draw(&self, binding: Option<Binding>, (register, word): Address) -> u32 {
        // Group-shared memory starts as zeros. It excuses nothing, for a lost barrier reads it before it is written.
        let Some(Binding { view, name, pattern }) = binding else {
            return self.draw_payload((register, word)).unwrap_or(0);
        };
        let (declared, word_number) = (view.declared, word as u64);
        let is_constant = register.class == ResourceClass::ConstantBuffer;
        let uniforms = self.needs.uniforms.as_ref().filter(|_| is_constant);
        if let Some(bits) = uniforms.and_then(|it| it[self.side].word(register.index, word, self.dice)) {
            return bits;
        }
        if declared.resource.name == CLASS_INSTANCES {
            let instance = self.class_instance((word / 8) as u32);
            return instance.this.get(word % 8).copied().unwrap_or(instance.function_table);
        }
        let (range, channels) = (declared.range(word), view.format.channels() as u64);
        let (texel, channel) = (word_number / channels, word_number % channels);
        let group = match declared.resource.kind {
            _ if is_constant => name.at(word_number / 4),
            ResourceKind::Structured { stride } => name.at(word_number % u64::from(stride.div_ceil(4).max(1)) / 4),
            _ => name,
        };
        let value = |part| self.dice.value(Input::new(group, part, range));
        range.word(match pattern {
            Pattern::Palette(count) => value(name.at(texel).random(0).u64(..count) * channels + channel),
            Pattern::Smooth(share) if range.is_float() => {
                value(channel) * (1.0 - share * name.at(word_number).random(self.dice.scenario.seed).f64())
            }
            _ => value(word_number),
        })
    }

    fn word(&self, binding: Option<Binding>, address: Address) -> u32 {
        if address.0.class >= ResourceClass::Uav
            && let Some(&(bits, _)) = self.writes.words.get(&address)
        {
            self.dice.note(Reading::Written(address.0, address.1));
            return bits;
        }
        let bits = self.draw(binding, address);
        if self.dice.readings.is_some() && binding.is_some() {
            self.words_read.borrow_mut().insert(address, bits);
        }
        bits
    }

    pub fn initial_counter(&self, register: Register) -> u32 {
        self.dice.random(Name::of(("counter", register))).u32(8..16)
    }

    /// The same contents in real memory. Resources must be small.
    pub fn to_bindings(&self) -> Bindings {
        let mut bindings = Bindings::default();
        for resource in self.needs.declared.iter().map(|declared| &declared.resource) {
            for index in (resource.register..=u32::MAX).take(self.needs.bound_count(resource) as usize) {
                let register = Register::new(resource.class, index).with_space(resource.space);
                let bytes = |size: usize| (0..size / 4).flat_map(|word| self.initial((register, word)).to_le_bytes());
                match self.describe(register) {
                    _ if resource.class == ResourceClass::Sampler => {
                        bindings.samplers.insert(register, self.sampler(register));
                    }
                    Some((format, Extent::Texture(shape))) => {
                        let bytes = bytes(shape.texel_count() * format.size()).collect();
                        bindings.bind(register, Texture::from_bytes(shape, format, bytes));
                    }
                    Some((format, Extent::Buffer(size))) => {
                        let counter = self.initial_counter(register);
                        bindings.bind(register, Buffer::new(format, bytes(size).collect()).with_counter(counter));
                    }
                    None => {}
                }
            }
        }
        bindings.class_instances = (0..self.needs.interface_slots).map(|slot| self.class_instance(slot)).collect();
        bindings
    }
}

impl Writes {
    /// What machine code has changed.
    pub fn between(before: &Bindings, after: &Bindings) -> Writes {
        let mut writes = Writes::default();
        for ((&register, old), new) in before.resources.iter().zip(after.resources.values()) {
            let words = old.bytes().as_chunks().0.iter().zip(new.bytes().as_chunks().0).enumerate();
            for (word, (_, &bytes)) in words.filter(|(_, (old, new))| old != new) {
                writes.words.insert((register, word), (u32::from_le_bytes(bytes), Content::Unknown));
            }
            if let Resource::Buffer(buffer) = new {
                writes.counters.insert(register, buffer.counter);
            }
        }
        writes
    }
}

impl Storage for Memory<'_> {
    fn describe(&self, register: Register) -> Option<(Format, Extent)> {
        let (size, binding) = self.open(register)?;
        Some(binding.map_or((Format::RGBA32_FLOAT, Extent::Buffer(size)), |it| (it.view.format, it.view.extent)))
    }

    fn read(&self, register: Register, start: usize, mut bytes: &mut [u8]) -> Option<()> {
        let register = self.common_register(register);
        let (_, binding) = self.open(register).filter(|(size, _)| start.saturating_add(bytes.len()) <= *size)?;
        let mut position = start;
        while !bytes.is_empty() {
            let word = self.word(binding, (register, position / 4)).to_le_bytes();
            let (part, rest) = bytes.split_at_mut(bytes.len().min(4 - position % 4));
            part.copy_from_slice(&word[position % 4..][..part.len()]);
            (position, bytes) = (position + part.len(), rest);
        }
        Some(())
    }

    fn write(&mut self, register: Register, start: usize, mut bytes: &[u8]) -> Option<()> {
        let register = self.common_register(register);
        let (_, binding) = self.open(register).filter(|(size, _)| start.saturating_add(bytes.len()) <= *size)?;
        let mut position = start;
        while !bytes.is_empty() {
            let (address, (part, rest)) = ((register, position / 4), bytes.split_at(bytes.len().min(4 - position % 4)));
            let mut word = if part.len() == 4 { [0; 4] } else { self.word(binding, address).to_le_bytes() };
            word[position % 4..][..part.len()].copy_from_slice(part);
            self.writes.words.insert(address, (u32::from_le_bytes(word), Content::Unknown));
            self.just_written.push(address);
            (position, bytes) = (position + part.len(), rest);
        }
        Some(())
    }

    fn add_to_counter(&mut self, register: Register, amount: u32) -> Option<u32> {
        self.binding(register)?;
        let initial = self.initial_counter(register);
        let counter = self.writes.counters.entry(register).or_insert(initial);
        Some(std::mem::replace(counter, counter.wrapping_add(amount)))
    }

    fn hits(&self, _structure: Register, ray: &Ray, caller: [usize; 2]) -> Vec<Hit> {
        super::rays::hits(self.dice, ray, caller)
    }

    fn call_shader(&mut self, payload: Register) {
        self.calls += 1;
        self.last_calls.insert(payload, self.calls);
        self.writes.words.retain(|&(register, _), _| register != payload);
    }

    fn texture(&self, _register: Register) -> Option<&Texture> {
        None
    }

    fn sampler(&self, register: Register) -> Sampler {
        resources::sampler(register, self.dice)
    }

    fn class_instance(&self, slot: u32) -> ClassInstance {
        if slot < self.needs.interface_slots { self.needs.class_instance(self.dice, slot) } else { Default::default() }
    }
}

/// What a `unorm` or `snorm` view keeps of a float.
pub(super) fn as_stored(range: Range, bits: u32) -> u32 {
    match (range, f32::from_bits(bits)) {
        (Range::FloatWithin(..), value) if value.is_nan() => 0,
        (Range::FloatWithin(least, most), value) => value.clamp(least, most).to_bits(),
        _ => bits,
    }
}
