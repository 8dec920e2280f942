//! Which buffers, textures, samplers and class instances a trial binds, and how large they are.

use super::numbers::{Dice, Name, Range};
use super::payloads::PayloadRole;
use super::uniforms::Uniforms;
use super::usage::{self, Layout, first_register};
use fastrand::Rng;
use hilsa_cpu::{Address, ClassInstance, Comparison, Extent, Filter, Format, Numeric, Register, Sampler, Shape};
use hilsa_ir::{
    BaseType, ComponentType, Dimension, Hint, Interface, Module, Op, Resource, ResourceClass, ResourceFlags,
    ResourceKind, passes,
};
use std::collections::BTreeMap;

/// The buffer in which Hilsa's SPIR-V takes them.
pub(super) const CLASS_INSTANCES: &str = "$ClassInstances";
/// Direct3D 9's code for the type `sampler1D`.
const SAMPLER_1D: BaseType = BaseType::Other(11);
const MOST_CONSTANT_BYTES: usize = 1 << 17;

/// A resource, or an array of them, that either shader uses.
pub(super) struct Declared {
    pub resource: Resource,
    pub layout: Layout,
    /// Direct3D 9 declares it with two dimensions, and compilers leave anything in the second coordinate.
    is_one_row: bool,
}

/// What the two shaders need bound, between them.
pub(super) struct Needs {
    pub declared: Vec<Declared>,
    /// Of the memory that is not bound, which payloads are.
    shared_layouts: BTreeMap<Register, Layout>,
    /// For each shader, if they are Direct3D 9's.
    pub uniforms: Option<[Uniforms; 2]>,
    function_tables: Vec<u32>,
    pub interface_slots: u32,
    /// The elements of a small buffer: enough for each thread of a group to have some of its own.
    few_elements: usize,
    /// Whether a loop may run over a whole resource.
    may_loop_over_size: bool,
    /// Every word must be made up front, for machine code.
    are_all_small: bool,
}

/// What one register holds in one trial, but for its contents.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub declared: &'a Declared,
    pub format: Format,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    /// Many accesses meet an edge.
    Small,
    Medium,
    /// As large as Direct3D allows, so that whatever a shader touches is there.
    Large,
}

impl Needs {
    pub fn of(modules: [&Module; 2], by_name: bool, are_all_small: bool) -> Needs {
        let (mut declared, mut layouts) = (Vec::<Declared>::new(), usage::layouts(modules));
        for (module, resource) in modules.iter().flat_map(|it| bound_resources(it).map(move |used| (it, used))) {
            match declared.iter_mut().find(|it| first_register(&it.resource) == first_register(resource)) {
                Some(known) => widen(&mut known.resource, resource),
                None => declared.push(Declared {
                    resource: resource.clone(),
                    layout: layouts.remove(&first_register(resource)).unwrap_or_default(),
                    is_one_row: is_sampler_1d(&module.interface, resource),
                }),
            }
        }
        let mut uniforms = modules.map(|module| Uniforms::of(&module.interface));
        if !by_name {
            Uniforms::pair_by_register(&mut uniforms);
        }
        let threads = modules[0].interface.properties.thread_group.iter().fold(1, |all, &n| n.saturating_mul(all));
        Needs {
            declared,
            shared_layouts: layouts,
            uniforms: modules.iter().any(|it| it.interface.shader_model.0 < 4).then_some(uniforms),
            function_tables: modules.map(function_tables).into_iter().max_by_key(Vec::len).unwrap_or_default(),
            interface_slots: modules[0].interface.interface_slots.max(modules[1].interface.interface_slots).min(253),
            few_elements: threads.saturating_mul(4).clamp(48, 4096) as usize,
            may_loop_over_size: modules.iter().any(|it| passes::uses(it, Op::Size) && passes::uses(it, Op::Loop)),
            are_all_small,
        }
    }

    /// What the shaders take a word of a payload for.
    pub fn payload_range(&self, role: PayloadRole, word: usize) -> Range {
        let raw = Resource::new("", ResourceClass::GroupShared, ResourceKind::Raw);
        let is_float = self.shared_layouts.get(&role.register()).is_none_or(|it| it.holds_float(&raw, word as u32));
        if is_float { Range::Float } else { Range::Integer }
    }

    /// How many elements of an array of resources are bound.
    pub fn bound_count(&self, resource: &Resource) -> u32 {
        if self.are_all_small { resource.count.min(8) } else { resource.count }
    }

    pub fn declaration(&self, register: Register) -> Option<&Declared> {
        let holds = |Declared { resource, .. }: &&Declared| {
            (resource.class, resource.space) == (register.class, register.space)
                && register
                    .index
                    .checked_sub(resource.register)
                    .is_some_and(|element| element < self.bound_count(resource))
        };
        self.declared.iter().find(holds)
    }

    pub fn view(&self, register: Register, dice: &Dice) -> Option<View<'_>> {
        let declared = self.declaration(register)?;
        // The resources of most trials have one size, since shaders often index one by the size of another.
        let are_unlike = dice.random(Name::of("unlike sizes")).u8(..4) == 0;
        let mut random = dice.random(if are_unlike { Name::of(("size", register)) } else { Name::of("size") });
        let scale = match random.u8(..4) {
            _ if self.are_all_small || self.may_loop_over_size && dice.scenario.is_tame => Scale::Small,
            0 => Scale::Small,
            1 => Scale::Medium,
            _ => Scale::Large,
        };
        let elements = match scale {
            Scale::Small => self.few_elements + random.usize(..8),
            Scale::Medium => random.usize(1 << 12..1 << 16),
            Scale::Large => 1 << 27,
        };
        let (resource, words) = (&declared.resource, |lanes| Format::words(lanes, Numeric::Uint));
        let (format, extent) = match resource.kind {
            ResourceKind::ConstantBuffer { size } if self.are_all_small => (words(1), Extent::Buffer(size as usize)),
            ResourceKind::ConstantBuffer { .. } => (words(1), Extent::Buffer(MOST_CONSTANT_BYTES)),
            _ if resource.flags.contains(ResourceFlags::TEXTURE_BUFFER) => (words(4), Extent::Buffer(1 << 16)),
            ResourceKind::Typed { dimension, component_type, lanes, samples } => {
                let scalar = component_type.scalar();
                let numeric = if scalar.is_float() { Numeric::Float } else { Numeric::Uint };
                // Compilers leave anything in the lanes of a store that the declaration lacks.
                let channels = if resource.is_writable() { usize::from(lanes) << (scalar.bits() / 64) } else { 4 };
                let format = Format::words(channels, numeric);
                let dimension = if declared.is_one_row { Dimension::Texture1D } else { dimension };
                match dimension {
                    Dimension::Buffer => (format, Extent::Buffer(elements * format.size())),
                    _ => {
                        (format, Extent::Texture(shape(dimension, samples, resource.is_writable(), scale, &mut random)))
                    }
                }
            }
            // SPIR-V may see a raw or structured buffer as texels of one word.
            ResourceKind::Structured { stride } => {
                let (stride, most) = (stride.max(1) as usize, if self.are_all_small { 1 << 16 } else { 1 << 31 });
                (words(1), Extent::Buffer(elements.min(most / stride) * stride))
            }
            _ => (words(1), Extent::Buffer(elements.min(1 << 26) * 32)),
        };
        Some(View { declared, format, extent })
    }

    pub fn class_instance(&self, dice: &Dice, slot: u32) -> ClassInstance {
        let mut random = dice.random(Name::of(("instance", slot)));
        let function_table = random.choice(&self.function_tables).copied().unwrap_or(0);
        let row = random.u32(..2);
        let mut register = |class| {
            let resources = self.declared.iter().map(|it| &it.resource).filter(|it| (it.class, it.space) == (class, 0));
            random.choice(resources.map(|it| it.register).collect::<Vec<_>>()).unwrap_or(0)
        };
        let [buffer, texture, sampler] =
            [ResourceClass::ConstantBuffer, ResourceClass::Srv, ResourceClass::Sampler].map(&mut register);
        ClassInstance::new(function_table, [buffer, row, texture, sampler])
    }
}

impl Declared {
    /// What the declaration allows in a word.
    pub fn range(&self, word: usize) -> Range {
        let is_float = match self.resource.kind {
            ResourceKind::Typed { component_type: ComponentType::Unorm, .. } => return Range::FloatWithin(0.0, 1.0),
            ResourceKind::Typed { component_type: ComponentType::Snorm, .. } => return Range::FloatWithin(-1.0, 1.0),
            ResourceKind::Typed { component_type, .. } if self.has_format() => component_type.scalar().is_float(),
            _ => self.layout.holds_float(&self.resource, word as u32),
        };
        if is_float { Range::Float } else { Range::Integer }
    }

    /// Whether it is a texture or a typed buffer, whose words all have one type.
    pub fn has_format(&self) -> bool {
        self.resource.dimension().is_some() && !self.resource.flags.contains(ResourceFlags::TEXTURE_BUFFER)
    }
}

/// The resources that the code can reach.
pub(super) fn bound_resources(module: &Module) -> impl Iterator<Item = &Resource> {
    let resources = &module.interface.resources;
    let mut is_used = vec![passes::uses(module, Op::SlotHandle); resources.len()];
    for inst in module.functions.iter().flat_map(|function| function.insts()).filter(|inst| inst.op == Op::Handle) {
        is_used[inst.imm as usize] = true;
    }
    let used = resources.iter().zip(is_used).filter_map(|(resource, is_used)| is_used.then_some(resource));
    used.filter(|resource| resource.class != ResourceClass::GroupShared)
}

fn is_sampler_1d(interface: &Interface, resource: &Resource) -> bool {
    let stem = resource.name.split('[').next();
    interface.legacy_uniforms.iter().any(|it| it.ty.base == SAMPLER_1D && Some(it.name.as_str()) == stem)
}

/// Makes `chosen` serve another declaration of its register too.
fn widen(chosen: &mut Resource, other: &Resource) {
    chosen.count = chosen.count.max(other.count);
    if chosen.variables.is_empty() {
        chosen.variables.clone_from(&other.variables);
    }
    match (&mut chosen.kind, other.kind) {
        (ResourceKind::ConstantBuffer { size }, ResourceKind::ConstantBuffer { size: other }) => {
            *size = other.max(*size)
        }
        (
            ResourceKind::Typed { lanes, component_type, samples, .. },
            ResourceKind::Typed { lanes: other_lanes, component_type: other_type, samples: other_samples, .. },
        ) => {
            (*lanes, *samples) = (other_lanes.min(*lanes), other_samples.max(*samples));
            if matches!(other_type, ComponentType::Unorm | ComponentType::Snorm) {
                *component_type = other_type;
            }
        }
        // A buffer that SPIR-V sees as words or texels is what the other shader says.
        (ResourceKind::Raw, ResourceKind::Structured { .. }) => chosen.kind = other.kind,
        (ResourceKind::Typed { .. }, ResourceKind::Raw | ResourceKind::Structured { .. }) => chosen.kind = other.kind,
        _ => {}
    }
    chosen.flags |= other.flags & ResourceFlags::TEXTURE_BUFFER;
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

/// `samples` is 0 where the declaration leaves the count open. Above 16 there is no standard pattern.
fn shape(dimension: Dimension, samples: u8, is_writable: bool, scale: Scale, random: &mut Rng) -> Shape {
    let [width, height, depth, layers] = match scale {
        Scale::Small => [random.u32(7..13), random.u32(6..10), 4, 3],
        Scale::Medium => [random.u32(24..160), random.u32(24..160), random.u32(8..40), random.u32(6..20)],
        Scale::Large if random.u8(..4) == 0 => [16384, 16384, 2048, 2048],
        Scale::Large => [random.u32(1024..4096), random.u32(1024..4096), 256, 2048],
    };
    let (kind, size) = match dimension.space_lanes() {
        _ if dimension.is_cube() => (hilsa_cpu::Dimension::Cube, [width / 2, width / 2, 1]),
        1 => (hilsa_cpu::Dimension::D1, [(4 * width).min(16384), 1, 1]),
        2 => (hilsa_cpu::Dimension::D2, [width, height, 1]),
        _ => (hilsa_cpu::Dimension::D3, [width.min(2048), height.min(2048), depth]),
    };
    let layers = if dimension.is_array() { layers } else { 1 };
    let layers = if dimension.is_cube() { 6 * layers.min(341) } else { layers };
    let shape = Shape::new(kind, size).with_layers(layers);
    match samples {
        _ if !dimension.is_multisampled() => shape.with_levels(if is_writable { 1 } else { shape.full_levels() }),
        0 => shape.with_samples(sample_count(random)),
        _ => shape.with_samples(samples.min(16).into()),
    }
}

pub(super) fn sample_count(random: &mut Rng) -> u32 {
    [2, 4, 4, 8, 16, 16][random.usize(..6)]
}

pub(super) fn sampler(register: Register, dice: &Dice) -> Sampler {
    use Address::*;
    let mut random = dice.random(Name::of(register));
    let filter = if random.u8(..4) == 0 { Filter::Point } else { Filter::Linear };
    let mut sampler = Sampler::new(filter, [Wrap, Wrap, Wrap, Wrap, Mirror, Mirror, Clamp, Border][random.usize(..8)]);
    sampler.border = [0.25, 0.5, 0.75, 1.0];
    sampler.comparison = Some(if random.bool() { Comparison::LessEqual } else { Comparison::Greater });
    sampler
}
