//! From the options to a shader's bindings.

use super::arguments::Common;
use super::slot::Slot;
use crate::failure::{Failure, Result};
use crate::pictures::{Kind, png::Depth};
use crate::{files, messages};
use hilsa::interface::{ResourceClass, ResourceFlags, ResourceKind};
use hilsa_cpu::{Bindings, Buffer, Program, Register, Resource};
use std::collections::BTreeSet;

/// As many as a Direct3D 12 heap holds.
const MOST_SAMPLERS: u32 = 2048;

/// Also gives the depth of the deepest picture.
pub fn bind(program: &Program, options: &Common) -> Result<(Bindings, Depth)> {
    let (mut given, depth) = read_resources(program, options)?;
    set_counters(program, options, &mut given)?;
    let unbound = program.unbound(&given);

    let mut bindings = program.bindings(options.sampler_with(&[]));
    bindings.resources.append(&mut given.resources);
    for (name, changes) in &options.sampler {
        let first = program.sampler_register(name)?;
        if program.declared(first).is_none() {
            messages::warn(&format!("the shader uses no sampler at `{name}`; `hilsa reflect` lists its registers"));
        }
        // An array's own name stands for all of it.
        let count = program.declared(first).filter(|it| it.name == *name).map_or(1, |it| it.count.min(MOST_SAMPLERS));
        let registers = (first.index..first.index.saturating_add(count)).map(|index| first.with_index(index));
        bindings.samplers.extend(registers.map(|register| (register, options.sampler_with(changes))));
    }
    options.uniform.iter().try_for_each(|(name, numbers)| program.set_uniform_exactly(&mut bindings, name, numbers))?;
    options.instance.iter().try_for_each(|(name, instance)| program.set_instance(&mut bindings, name, instance))?;
    warn_of_unbound(program, options, &unbound, &bindings);
    warn_of_empty_interfaces(program, options);
    Ok((bindings, depth))
}

fn read_resources(program: &Program, options: &Common) -> Result<(Bindings, Depth)> {
    let formats = options.format.iter().map(|(name, format)| Ok((program.register(name)?, *format)));
    let formats = formats.collect::<Result<Vec<_>>>()?;
    let (mut given, mut depth) = (Bindings::default(), Depth::Eight);
    for (name, path) in &options.bind {
        let slot = Slot::new(program, name, &formats)?;
        let resource = match Kind::of(path) {
            Some(kind) => {
                let picture = kind.read(path)?;
                if picture.stored_bits > 8 {
                    depth = Depth::Sixteen;
                }
                slot.picture(kind, picture)?
            }
            None => slot.buffer(files::read(path)?)?,
        };
        bind_once(&mut given, name, slot.register, resource)?;
    }
    for (name, blank) in &options.zeros {
        let slot = Slot::new(program, name, &formats)?;
        bind_once(&mut given, name, slot.register, slot.zeros(*blank)?)?;
    }
    options.format.iter().try_for_each(|(name, _)| bound_register(program, &given, name).map(drop))?;
    Ok((given, depth))
}

fn bind_once(given: &mut Bindings, name: &str, register: Register, resource: impl Into<Resource>) -> Result {
    let earlier = given.resources.insert(register, resource.into());
    earlier.map_or(Ok(()), |_| Err(Failure::CannotRun(format!("`{name}` is bound twice"))))
}

pub fn bound_register(program: &Program, bindings: &Bindings, name: &str) -> Result<Register> {
    let register = Some(program.register(name)?).filter(|register| bindings.resources.contains_key(register));
    register.ok_or_else(|| Failure::CannotRun(format!("nothing is bound to `{name}`; give it with --bind or --zeros")))
}

pub fn counter<'a>(program: &Program, bindings: &'a mut Bindings, name: &str) -> Result<&'a mut u32> {
    let register = bound_register(program, bindings, name)?;
    match bindings.resources.get_mut(&register) {
        Some(Resource::Buffer(buffer)) if register.class == ResourceClass::Uav => Ok(&mut buffer.counter),
        _ => Err(Failure::CannotRun(format!("`{name}` has no counter"))),
    }
}

fn set_counters(program: &Program, options: &Common, bindings: &mut Bindings) -> Result {
    for (&register, resource) in bindings.resources.iter_mut().filter(|it| program.only_consumes(*it.0)) {
        if let (Resource::Buffer(Buffer { bytes, counter, .. }), Some(ResourceKind::Structured { stride })) =
            (resource, program.declared(register).map(|declared| declared.kind))
        {
            *counter = (bytes.len() / stride.max(1) as usize) as u32;
        }
    }
    options
        .counter
        .iter()
        .try_for_each(|(name, count)| counter(program, bindings, name).map(|counter| *counter = *count))
}

fn stem(name: &str) -> &str {
    name.split_once('[').map_or(name, |(stem, _)| stem)
}

/// `unbound` is what no file or size was given for. `bindings` also has the buffers that hold uniforms.
fn warn_of_unbound(program: &Program, options: &Common, unbound: &[(String, Register)], bindings: &Bindings) {
    let mut unset = BTreeSet::new();
    for (name, register) in unbound {
        let uniforms = program.declared(*register).filter(|declared| {
            let is_constant = declared.class == ResourceClass::ConstantBuffer;
            (is_constant || declared.flags.contains(ResourceFlags::TEXTURE_BUFFER)) && !declared.variables.is_empty()
        });
        match uniforms.filter(|_| bindings.resources.contains_key(register)) {
            Some(buffer) => {
                unset.extend(buffer.variables.iter().filter(|it| it.used && it.default.is_none()).map(|it| &it.name))
            }
            None => messages::warn(&format!("nothing is bound to `{name}`; give it with --bind or --zeros")),
        }
    }
    for name in
        unset.into_iter().filter(|&name| !options.uniform.iter().any(|(set, _)| set == name || stem(set) == name))
    {
        messages::warn(&format!("`{name}` has no value, and is zero; give it with --uniform"));
    }
}

fn warn_of_empty_interfaces(program: &Program, options: &Common) {
    let interface = program.interface();
    for variable in interface.linkage.variables.iter().filter(|it| it.offset < interface.interface_slots) {
        let given: BTreeSet<_> =
            options.instance.iter().map(|it| &it.0).filter(|it| stem(it) == variable.name).collect();
        if given.len() < variable.ty.elements.max(1) as usize {
            messages::warn(&format!("`{}` lacks a class instance; give it with --instance", variable.name));
        }
    }
}
