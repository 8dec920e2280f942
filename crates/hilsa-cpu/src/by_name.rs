//! Binding by the names that a shader declares.

use crate::{Bindings, Buffer, ClassInstance, Format, Numeric, Program, Register, Sampler, Stop};
use hilsa_ir::{Resource, ResourceClass, ResourceFlags, ResourceKind, Variable};

/// How many elements of one array are named as unbound.
const MOST_NAMED: usize = 8;
pub(crate) const LARGEST_CONSTANT_BUFFER: u32 = 1 << 16;

pub(crate) fn register_of(resource: &Resource, element: u32) -> Register {
    Register { class: resource.class, space: resource.space, index: resource.register.saturating_add(element) }
}

/// `lights[2]` as `lights` and 2; a plain name has index 0.
pub(crate) fn split_index(name: &str) -> (&str, u32) {
    let split = || name.strip_suffix(']')?.rsplit_once('[').and_then(|(name, index)| Some((name, index.parse().ok()?)));
    split().unwrap_or((name, 0))
}

pub(crate) fn holds_uniforms(resource: &Resource) -> bool {
    resource.class == ResourceClass::ConstantBuffer || resource.flags.contains(ResourceFlags::TEXTURE_BUFFER)
}

/// A constant or texture buffer whose variables have their defaults.
pub(crate) fn default_uniforms(resource: &Resource) -> Buffer {
    let ends = resource.variables.iter().map(|variable| variable.offset.saturating_add(variable.size));
    let size = if let ResourceKind::ConstantBuffer { size } = resource.kind { size } else { ends.max().unwrap_or(0) };
    let mut bytes = vec![0; size.min(LARGEST_CONSTANT_BUFFER).next_multiple_of(16) as usize];
    for Variable { offset, default, .. } in &resource.variables {
        let place = bytes.iter_mut().skip(*offset as usize);
        place.zip(default.iter().flatten()).for_each(|(byte, &value)| *byte = value);
    }
    Buffer::new(Format::words(4, Numeric::Uint), bytes)
}

impl Program {
    /// The register of the resource of this name, or of an element such as `maps[2]`. A name such as `t3` is taken as
    /// the register itself. Where a texture and a sampler share a name, as in Direct3D 9, it is the texture's.
    pub fn register(&self, name: &str) -> Result<Register, Stop> {
        let is_sampler = |class| class == ResourceClass::Sampler;
        let found = self.find(name, |class| !is_sampler(class)).or_else(|| self.find(name, is_sampler));
        found.or(name.parse().ok()).ok_or_else(|| unknown("resource", name, self.bindable().map(|it| &it.name)))
    }

    /// As [`Program::register`], among samplers alone.
    pub fn sampler_register(&self, name: &str) -> Result<Register, Stop> {
        let is_sampler = |class| class == ResourceClass::Sampler;
        let found = self.find(name, is_sampler).or(name.parse().ok().filter(|it: &Register| is_sampler(it.class)));
        found.ok_or_else(|| {
            unknown("sampler", name, self.bindable().filter(|it| is_sampler(it.class)).map(|it| &it.name))
        })
    }

    fn bindable(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.interface().resources.iter().filter(|resource| resource.class != ResourceClass::GroupShared)
    }

    fn find(&self, name: &str, accepts: impl Fn(ResourceClass) -> bool) -> Option<Register> {
        [(name, 0), split_index(name)].into_iter().find_map(|(name, element)| {
            let resource = self.bindable().find(|it| accepts(it.class) && it.name == name && element < it.count)?;
            Some(register_of(resource, element))
        })
    }

    /// What the shader declares at a register.
    pub fn declared(&self, register: Register) -> Option<&Resource> {
        self.bindable().find(|resource| covers(resource, register))
    }

    /// Constant and texture buffers that hold the variables' defaults, and `sampler` in every sampler register.
    pub fn bindings(&self, sampler: Sampler) -> Bindings {
        let mut bindings = Bindings { other_samplers: sampler, ..Bindings::default() };
        for resource in self.bindable() {
            if resource.class == ResourceClass::Sampler {
                bindings.samplers.insert(register_of(resource, 0), sampler);
            } else if holds_uniforms(resource) {
                bindings.bind(register_of(resource, 0), default_uniforms(resource));
            }
        }
        bindings
    }

    /// The buffers and textures that the code uses and `bindings` lacks, each with its name or else its register's.
    /// Of an array, only the first few are listed.
    pub fn unbound(&self, bindings: &Bindings) -> Vec<(String, Register)> {
        let mut unbound = Vec::new();
        for (resource, usage) in self.interface().resources.iter().zip(&self.usage.resources) {
            let has_any =
                || bindings.resources.keys().chain(bindings.scenes.keys()).any(|&register| covers(resource, register));
            let indexed = match resource.count {
                _ if matches!(resource.class, ResourceClass::Sampler | ResourceClass::GroupShared) => continue,
                _ if !usage.is_indexed => 0,
                Resource::UNBOUNDED => u32::from(!has_any()),
                count => count,
            };
            let needed = (0..indexed).chain(usage.elements.range(indexed..).copied());
            let is_bound =
                |register| bindings.resources.contains_key(&register) || bindings.scenes.contains_key(&register);
            let missing = needed.filter(|&element| !is_bound(register_of(resource, element)));
            unbound.extend(missing.take(MOST_NAMED).map(|element| {
                let register = register_of(resource, element);
                match (resource.name.as_str(), resource.count) {
                    ("", _) => (register.to_string(), register),
                    (name, 1) => (name.to_owned(), register),
                    (name, _) => (format!("{name}[{element}]"), register),
                }
            }));
        }
        unbound
    }

    /// Whether the code takes elements from the buffer at a register, by its hidden counter, and never adds any.
    pub fn only_consumes(&self, register: Register) -> bool {
        let mut resources = self.interface().resources.iter().zip(&self.usage.resources);
        resources.any(|(resource, usage)| covers(resource, register) && usage.counts_down && !usage.counts_up)
    }

    /// Puts a global instance of a class, or a class that has no data, in an interface variable. Either name may have
    /// an index.
    pub fn set_instance(&self, bindings: &mut Bindings, variable: &str, instance: &str) -> Result<(), Stop> {
        let (linkage, (name, element)) = (&self.interface().linkage, split_index(variable));
        let found = linkage.variables.iter().find(|it| it.name == name && element < it.ty.elements.max(1));
        let found = found.ok_or_else(|| unknown("interface", variable, linkage.variables.iter().map(|it| &it.name)))?;
        let slot = found.offset.saturating_add(element);
        let mut end = 0u32;
        let range = linkage.slots.iter().find(|range| {
            end = end.saturating_add(range.length);
            slot < end
        });
        // A variable that nothing calls has no slot.
        let Some(range) = range.filter(|_| slot < self.interface().interface_slots) else { return Ok(()) };
        let (class, this) = self.instance(instance).ok_or_else(|| {
            unknown("class instance", instance, linkage.instances.iter().map(|instance| &instance.name))
        })?;
        let &(_, function_table) = (range.tables.iter().find(|&&(fitting, _)| fitting == class))
            .ok_or_else(|| Stop::invalid(format!("`{instance}` does not have the interface of `{variable}`")))?;
        let instances = &mut bindings.class_instances;
        instances.resize(instances.len().max(slot as usize + 1), ClassInstance::default());
        instances[slot as usize] = ClassInstance { function_table, this };
        Ok(())
    }

    /// Its class, and where its data lie.
    fn instance(&self, name: &str) -> Option<(u32, [u32; 4])> {
        let (linkage, (name, element)) = (&self.interface().linkage, split_index(name));
        let Some(instance) = linkage.instances.iter().find(|it| it.name == name && element < it.elements.max(1)) else {
            let is_named = |it: &hilsa_ir::ClassType| it.name == name && [it.rows, it.textures, it.samplers] == [0; 3];
            return Some((linkage.classes.iter().position(is_named)? as u32, [0; 4]));
        };
        let (class, (buffer, row)) =
            (linkage.classes.get(instance.class as usize)?, instance.place.unwrap_or_default());
        let at = |first: Option<u32>, size: u32| first.unwrap_or(0).saturating_add(element.saturating_mul(size));
        let (texture, sampler) =
            (at(instance.first_texture, class.textures), at(instance.first_sampler, class.samplers));
        Some((instance.class, [buffer, at(Some(row), class.rows), texture, sampler]))
    }
}

fn covers(resource: &Resource, register: Register) -> bool {
    (resource.class, resource.space) == (register.class, register.space)
        && register.index.checked_sub(resource.register).is_some_and(|element| element < resource.count)
}

pub(crate) fn unknown<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a String>) -> Stop {
    let names: Vec<_> = names.map(String::as_str).filter(|name| !name.is_empty()).collect();
    let known = if names.is_empty() { "it names none".into() } else { format!("it has {}", names.join(", ")) };
    Stop::invalid(format!("the shader has no {what} `{name}`; {known}"))
}
