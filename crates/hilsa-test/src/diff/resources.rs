//! The buffers, textures, samplers and class instances of a trial.

use super::numbers::{Dice, Numbers};
use super::usage::{self, Layout, first_register};
use hilsa_cpu::{
    Address, Bindings, Buffer, ClassInstance, Comparison, Filter, Format, Numeric, Register, Sampler, Shape, Texture,
};
use hilsa_ir::{Dimension, Hint, Module, Op, Resource, ResourceClass, ResourceFlags, ResourceKind, passes};
use std::collections::BTreeMap;

/// How many elements of an array of resources are bound.
const ARRAY_ELEMENTS: u32 = 8;
/// The buffer in which Hilsa's SPIR-V takes them.
const CLASS_INSTANCES: &str = "$ClassInstances";
const MOST_BUFFER_WORDS: u32 = 1 << 14;

/// What the two shaders need bound, between them.
pub(super) struct Needs {
    pub declared: BTreeMap<Register, Resource>,
    layouts: BTreeMap<Register, Layout>,
    legacy: super::direct3d9::Declared,
    function_tables: Vec<u32>,
    interface_slots: u32,
    /// The elements of a buffer: enough for each thread of a group to have some of its own.
    elements: u32,
}

impl Needs {
    pub fn of(modules: [&Module; 2]) -> Needs {
        let mut declared: BTreeMap<Register, Resource> = BTreeMap::new();
        for resource in modules.into_iter().flat_map(bound_resources) {
            for element in 0..resource.count.min(ARRAY_ELEMENTS) {
                let register =
                    Register { index: resource.register.saturating_add(element), ..first_register(resource) };
                widen(declared.entry(register).or_insert_with(|| resource.clone()), resource);
            }
        }
        let threads = modules[0].interface.properties.thread_group.iter().fold(1, |all, &n| n.saturating_mul(all));
        Needs {
            declared,
            layouts: usage::layouts(modules),
            legacy: super::direct3d9::Declared::of(&modules[0].interface),
            function_tables: function_tables(modules[0]),
            interface_slots: modules[0].interface.interface_slots.min(253),
            elements: threads.saturating_mul(4).clamp(48, 4096),
        }
    }

    pub fn bind(&self, dice: Dice) -> Bindings {
        let mut bindings = Bindings::default();
        for (&register, declared) in &self.declared {
            let numbers = &mut dice.numbers((register.class, register.space, register.index));
            if let ResourceKind::Sampler { .. } = declared.kind {
                bindings.samplers.insert(register, sampler(numbers));
            } else {
                bindings.resources.insert(register, self.resource(declared, dice, numbers));
            }
        }
        bindings.class_instances = (0..self.interface_slots).map(|slot| self.instance(dice, slot)).collect();
        for (&register, _) in self.declared.iter().filter(|(_, declared)| declared.name == CLASS_INSTANCES) {
            let rows = bindings.class_instances.iter().flat_map(|it| [it.this, [it.function_table; 4]]);
            let bytes = rows.flatten().flat_map(u32::to_le_bytes).collect();
            bindings.resources.insert(register, Buffer::new(Format::words(4, Numeric::Uint), bytes).into());
        }
        bindings
    }

    fn resource(&self, declared: &Resource, dice: Dice, numbers: &mut Numbers) -> hilsa_cpu::Resource {
        let is_texture_buffer = declared.flags.contains(ResourceFlags::TEXTURE_BUFFER);
        let words = match declared.kind {
            ResourceKind::ConstantBuffer { size } => size / 4,
            ResourceKind::Structured { stride } => self.elements.saturating_mul(stride / 4),
            ResourceKind::Typed { dimension, component_type, lanes, .. } if !is_texture_buffer => {
                let scalar = component_type.scalar();
                let numeric = if scalar.is_float() { Numeric::Float } else { Numeric::Uint };
                // Compilers leave anything in the lanes of a store that the declaration lacks.
                let channels = if declared.is_writable() { usize::from(lanes) << (scalar.bits() / 64) } else { 4 };
                return self.typed(dimension, Format::words(channels, numeric), dice, numbers);
            }
            _ => self.elements * 8,
        };
        let unused = Layout::default();
        let layout = self.layouts.get(&first_register(declared)).unwrap_or(&unused);
        let words = (0..words.min(MOST_BUFFER_WORDS)).map(|word| {
            let legacy = self.legacy.word(declared.register, word, numbers);
            legacy.unwrap_or_else(|| numbers.word(layout.holds_float(declared, word)))
        });
        // SPIR-V may see a raw or structured buffer as texels of one word.
        let format = Format::words(if is_texture_buffer { 4 } else { 1 }, Numeric::Uint);
        let mut buffer = Buffer::new(format, words.flat_map(u32::to_le_bytes).collect());
        buffer.counter = numbers.random.u32(8..16);
        hilsa_cpu::Resource::Buffer(buffer)
    }

    fn typed(&self, dimension: Dimension, format: Format, dice: Dice, numbers: &mut Numbers) -> hilsa_cpu::Resource {
        let shape = (dimension != Dimension::Buffer).then(|| shape(dimension, &mut dice.numbers("shape").random));
        let texels = shape.map_or(self.elements as usize, |shape| shape.texel_count());
        let words = (0..texels * format.channels()).map(|_| numbers.word(!format.is_integer()));
        let bytes = words.flat_map(u32::to_le_bytes).collect();
        match shape {
            Some(shape) => hilsa_cpu::Resource::Texture(Texture { shape, format, bytes }),
            None => hilsa_cpu::Resource::Buffer(Buffer::new(format, bytes)),
        }
    }

    fn instance(&self, dice: Dice, slot: u32) -> ClassInstance {
        let mut random = dice.numbers(("instance", slot)).random;
        let function_table = random.choice(&self.function_tables).copied().unwrap_or(0);
        let row = random.u32(..2);
        let mut register = |class| {
            let indices: Vec<_> =
                self.declared.keys().filter(|it| (it.class, it.space) == (class, 0)).map(|it| it.index).collect();
            random.choice(indices).unwrap_or(0)
        };
        let [buffer, texture, sampler] =
            [ResourceClass::ConstantBuffer, ResourceClass::Srv, ResourceClass::Sampler].map(&mut register);
        ClassInstance { function_table, this: [buffer, row, texture, sampler] }
    }
}

/// The resources that the code can reach.
fn bound_resources(module: &Module) -> Vec<&Resource> {
    let resources = &module.interface.resources;
    let mut is_used = vec![passes::uses(module, Op::SlotHandle); resources.len()];
    for inst in module.functions.iter().flat_map(|function| function.insts()).filter(|inst| inst.op == Op::Handle) {
        is_used[inst.imm as usize] = true;
    }
    let used = resources.iter().zip(is_used).filter_map(|(resource, is_used)| is_used.then_some(resource));
    used.filter(|resource| resource.class != ResourceClass::GroupShared).collect()
}

/// Makes `chosen` serve another declaration of its register too.
fn widen(chosen: &mut Resource, other: &Resource) {
    match (&mut chosen.kind, other.kind) {
        (ResourceKind::ConstantBuffer { size }, ResourceKind::ConstantBuffer { size: other }) => {
            *size = other.max(*size)
        }
        (ResourceKind::Typed { lanes, .. }, ResourceKind::Typed { lanes: other, .. }) => *lanes = other.min(*lanes),
        _ => {}
    }
}

fn function_tables(module: &Module) -> Vec<u32> {
    let mut tables = Vec::new();
    for function in &module.functions {
        let cases = function.insts().iter().filter(|inst| inst.op == Op::Case);
        for case in cases.filter(|case| function[case.link()].hint() == Hint::InterfaceCall) {
            tables.extend(function.args(case).iter().filter_map(|&table| function.constant_u32(table)));
        }
    }
    tables
}

/// All the textures of a trial have one size, since shaders often index one by the size of another.
fn shape(dimension: Dimension, random: &mut fastrand::Rng) -> Shape {
    let (width, height) = (random.u32(7..13), random.u32(6..10));
    let (kind, size) = match dimension.space_lanes() {
        _ if dimension.is_cube() => (hilsa_cpu::Dimension::Cube, [4, 4, 1]),
        1 => (hilsa_cpu::Dimension::D1, [4 * width, 1, 1]),
        2 => (hilsa_cpu::Dimension::D2, [width, height, 1]),
        _ => (hilsa_cpu::Dimension::D3, [width, height, 4]),
    };
    let layers = if dimension.is_array() { 3 } else { 1 } * if dimension.is_cube() { 6 } else { 1 };
    let (levels, samples) = if dimension.is_multisampled() { (1, 4) } else { (3, 1) };
    Shape { dimension: kind, size, layers, levels, samples }
}

fn sampler(numbers: &mut Numbers) -> Sampler {
    let random = &mut numbers.random;
    let mut sampler = Sampler::default();
    let filter = if random.u8(..4) == 0 { Filter::Point } else { Filter::Linear };
    (sampler.minify, sampler.magnify, sampler.between_levels) = (filter, filter, filter);
    sampler.address = [[Address::Wrap, Address::Wrap, Address::Mirror, Address::Clamp][random.usize(..4)]; 3];
    sampler.comparison = Some(if random.bool() { Comparison::LessEqual } else { Comparison::Greater });
    sampler
}
