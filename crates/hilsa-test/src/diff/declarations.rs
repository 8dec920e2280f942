//! What two shaders must declare alike, because the program that uses them relies on it.

use super::report::Difference;
use super::resources::bound_resources;
use super::stimulus::name_of;
use super::subject::{Family, Subject};
use super::uniforms::BOOLEAN_BANK;
use super::usage::first_register;
use hilsa_ir::{
    Barrier, Element, Interface, Module, Op, Partitioning, Resource, ResourceClass, ResourceFlags, ResourceKind, Stage,
    SystemValue, Variable, lanes_of,
};
use std::collections::BTreeMap;

/// What a shader says, by subject.
type Facts = BTreeMap<String, String>;

/// The first difference. Formats are held only to what both of them state.
pub(super) fn compare(subjects: [&Subject; 2], by_name: bool) -> Option<Difference> {
    let (modules, [family, other_family]) = (subjects.map(|it| &it.module), subjects.map(|it| it.family));
    let interfaces = modules.map(|module| &module.interface);
    let has_spirv = [family, other_family].contains(&Family::Spirv);
    // SPIR-V that reads no control point does not say how many there are.
    let counts_inputs = interfaces.iter().all(|it| it.properties.input_control_points != 0);
    let has_signatures = family == other_family && matches!(family, Family::Dxbc | Family::Dxil);
    let stages = interfaces.map(|it| Facts::from([("the stage".into(), format!("{:?}", it.stage))]));
    None.or_else(|| first_unlike(stages))
        .or_else(|| first_unlike(interfaces.map(|it| state(it, counts_inputs, has_spirv))))
        .or_else(|| first_unlike_in_both(interfaces.map(ignored_attributes)))
        .or_else(|| first_unlike(interfaces.map(pixel_outputs)))
        .or_else(|| first_unlike(interfaces.map(signatures)).filter(|_| has_signatures))
        .or_else(|| first_unlike_in_both(modules.map(|it| bindings(it, has_spirv))))
        .or_else(|| first_unlike_in_both(modules.map(places)).filter(|_| !by_name && !has_spirv))
        .or_else(|| first_unlike_in_both(modules.map(fences)))
        .or_else(|| first_unlike_in_both(modules.map(shared_fences)))
        .or_else(|| unlike_default(interfaces))
}

fn first_unlike(facts: [Facts; 2]) -> Option<Difference> {
    let subject = facts.iter().flat_map(Facts::keys).find(|&it| facts[0].get(it) != facts[1].get(it))?;
    Some(Difference::declared(subject, facts.each_ref().map(|it| it.get(subject).map_or("absent", |it| it).into())))
}

/// Leaves out what only one shader speaks of, since the other's compiler may have found it unused.
fn first_unlike_in_both([mut first, mut second]: [Facts; 2]) -> Option<Difference> {
    first.retain(|subject, _| second.contains_key(subject));
    second.retain(|subject, _| first.contains_key(subject));
    first_unlike([first, second])
}

/// The fixed-function state that a shader asks for.
fn state(interface: &Interface, counts_inputs: bool, has_spirv: bool) -> Facts {
    let (properties, mut facts) = (&interface.properties, Facts::new());
    let inputs = if counts_inputs { properties.input_control_points } else { 0 };
    let mut add = |subject: &str, value: &dyn std::fmt::Debug| facts.insert(subject.into(), format!("{value:?}"));
    match interface.stage {
        Stage::Compute | Stage::Amplification => add("the thread group", &properties.thread_group),
        Stage::Mesh => {
            add("the thread group", &properties.thread_group);
            add("the output topology", &properties.output_topology);
            add("the most vertices", &properties.max_output_vertices);
            add("the most primitives", &properties.max_output_primitives)
        }
        Stage::Pixel => add("early depth and stencil", &properties.early_depth_stencil),
        Stage::Geometry => {
            add("the input primitive", &properties.input_primitive);
            add("the output topology", &properties.output_topology);
            add("the most vertices", &properties.max_output_vertices);
            add("the instances", &properties.instances.unwrap_or(1))
        }
        Stage::Hull => {
            add("the control points", &[inputs, properties.output_control_points]);
            // SPIR-V can only clamp in its code.
            add("the greatest tessellation factor", &properties.max_tess_factor.filter(|_| !has_spirv).unwrap_or(64.0));
            // Rounding to a power of two is the shader's own work.
            let partitioning =
                Some(properties.partitioning).filter(|&it| it != Partitioning::Pow2).unwrap_or(Partitioning::Integer);
            add("the tessellator", &(properties.domain, partitioning, properties.tessellator_output))
        }
        Stage::Domain => add("the patch", &(properties.domain, inputs)),
        _ => None,
    };
    facts
}

/// What only a source states.
fn ignored_attributes(interface: &Interface) -> Facts {
    let subject = "the attribute maxtessfactor, which FXC ignores unless it is a float";
    interface.properties.ignored_max_tess_factor.map(|most| (subject.into(), most.to_string())).into_iter().collect()
}

/// Each of these changes what a draw does just by being there.
fn pixel_outputs(interface: &Interface) -> Facts {
    let outputs = interface.outputs.iter().filter(|_| interface.stage == Stage::Pixel);
    outputs.map(|it| (format!("the output {}", name_of(it)), "declared".into())).collect()
}

/// Stages link by register and lane.
fn signatures(interface: &Interface) -> Facts {
    let lists =
        [("input", &interface.inputs), ("output", &interface.outputs), ("patch constant", &interface.patch_constants)];
    let mut facts = Facts::new();
    for (kind, element) in lists.iter().flat_map(|(kind, elements)| elements.iter().map(move |it| (kind, it))) {
        let stream = if element.stream == 0 { String::new() } else { format!(" of stream {}", element.stream) };
        let name = format!("{}{}", element.semantic.to_ascii_uppercase(), element.semantic_index);
        let name = if element.system_value == SystemValue::None { name } else { name_of(element) };
        let places = facts.entry(format!("the {kind} {name}{stream}")).or_default();
        *places += if places.is_empty() { "" } else { ", " };
        *places += &describe_element(element);
    }
    facts
}

fn describe_element(element: &Element) -> String {
    let lanes: String = lanes_of(element.register_mask()).map(|lane| ['x', 'y', 'z', 'w'][lane]).collect();
    let place = element.register.map_or(String::new(), |register| format!(" in register {register}.{lanes}"));
    format!("{}{:?}{place}", if element.min_precision { "minimum-precision " } else { "" }, element.component_type)
}

/// What must be bound at each register that is used. SPIR-V has other kinds of buffer, and no comparison samplers.
fn bindings(module: &Module, has_spirv: bool) -> Facts {
    let mut facts = Facts::new();
    for resource in bound_resources(module).filter(|it| !has_spirv && it.space != Resource::HEAP_SPACE) {
        let kind = match resource.kind {
            ResourceKind::ConstantBuffer { .. } => continue,
            _ if resource.flags.contains(ResourceFlags::TEXTURE_BUFFER) => continue,
            ResourceKind::Typed { dimension, component_type, .. } => {
                format!("{dimension:?} of {}", if component_type.scalar().is_float() { "floats" } else { "integers" })
            }
            kind => format!("{kind:?}"),
        };
        let has = |flag| resource.flags.contains(flag).to_string();
        let register = first_register(resource);
        facts.insert(format!("the kind of {register}"), kind);
        facts.insert(format!("whether {register} is globally coherent"), has(ResourceFlags::GLOBALLY_COHERENT));
        facts.insert(format!("whether {register} is rasteriser-ordered"), has(ResourceFlags::RASTERIZER_ORDERED));
    }
    facts
}

/// Where each resource and uniform that has a name is found.
fn places(module: &Module) -> Facts {
    let (mut facts, is_legacy) = (Facts::new(), module.interface.shader_model.0 < 4);
    for resource in bound_resources(module) {
        let register = first_register(resource);
        let namesakes =
            module.interface.resources.iter().filter(|it| (&it.name, it.class) == (&resource.name, resource.class));
        if resource.name.is_empty() || namesakes.count() > 1 {
            continue;
        }
        facts.insert(format!("the register of the {:?} {}", resource.class, resource.name), register.to_string());
        for variable in
            resource.variables.iter().filter(|it| it.used && resource.class == ResourceClass::ConstantBuffer)
        {
            let (subject, place) = match ["c", "i", "b"].get(resource.register as usize) {
                _ if !is_legacy => (format!("the offset of {}", variable.name), variable.offset),
                Some(bank) if resource.register <= BOOLEAN_BANK => {
                    (format!("the {bank} register of {}", variable.name), variable.offset / 16)
                }
                _ => continue,
            };
            facts.insert(format!("{subject} in {}", resource.name), place.to_string());
        }
    }
    facts
}

/// Whether the shader orders its writes to resources for other groups to see. No run of one group can show that.
fn fences(module: &Module) -> Facts {
    let mut insts = module.functions.iter().flat_map(|function| function.insts());
    let has_fence = insts.any(|inst| inst.op == Op::Barrier && inst.imm & Barrier::UAV_DEVICE.bits() != 0);
    let coherent = bound_resources(module).filter(|it| it.flags.contains(ResourceFlags::GLOBALLY_COHERENT));
    coherent.map(|it| (format!("whether a barrier orders {}", first_register(it)), has_fence.to_string())).collect()
}

/// Whether the shader's barriers order its shared memory. Here every write is seen at once, so no run can show that.
fn shared_fences(module: &Module) -> Facts {
    let insts = || module.functions.iter().flat_map(|function| function.insts());
    let has = |part: Barrier| insts().any(|inst| inst.op == Op::Barrier && inst.imm & part.bits() != 0);
    let is_shared = |resource: u32| module.interface.resources[resource as usize].class == ResourceClass::GroupShared;
    let matters = has(Barrier::THREADS) && insts().any(|inst| inst.op == Op::Handle && is_shared(inst.imm));
    let fact = || ("whether a barrier orders shared memory".into(), has(Barrier::GROUP_SHARED).to_string());
    matters.then(fact).into_iter().collect()
}

/// The first uniform whose initial values differ by more than two ways of folding a constant explain.
fn unlike_default(interfaces: [&Interface; 2]) -> Option<Difference> {
    fn words(variable: &Variable) -> Option<(&str, Vec<u32>)> {
        let words = variable.default.as_ref()?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        Some((&variable.name, words.collect()))
    }
    let [first, second] = interfaces.map(|interface| {
        interface.resources.iter().flat_map(|it| &it.variables).filter_map(words).collect::<BTreeMap<_, _>>()
    });
    let are_near = |(&a, &b): (&u32, &u32)| {
        let [x, y] = [a, b].map(f32::from_bits);
        a == b || x == y || x.is_normal() && y.is_normal() && a.abs_diff(b) <= 4
    };
    first.iter().find_map(|(name, a)| {
        let b = second.get(name).filter(|b| !a.iter().zip(*b).all(are_near))?;
        Some(Difference::declared(
            format!("the initial value of {name}"),
            [a, b].map(|words| format!("{words:#010x?}").split_whitespace().collect()),
        ))
    })
}
