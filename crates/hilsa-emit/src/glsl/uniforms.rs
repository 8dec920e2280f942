//! Declaring resources. OpenGL joins each texture with its sampler, so one texture may be several uniforms.

use super::writer::{Feature, Writer, identifier};
use super::{Uniform, UniformBinding, UniformKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Barrier, ComponentType, Dimension, Module, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A texture's sampler: its space and register, and whether it compares.
pub(super) type Partner = Option<((u32, u32), bool)>;

#[derive(Default)]
pub(super) struct Uniforms {
    list: Vec<Uniform>,
    positions: FxHashMap<(u32, UniformKind, Partner), usize>,
    /// The next free number of each kind.
    next_bindings: [u32; 4],
    read: FxHashSet<u32>,
    changed_atomically: FxHashSet<u32>,
    /// A barrier orders writable resources.
    are_ordered: bool,
}

impl Uniforms {
    pub fn of(module: &Module) -> Self {
        let mut uniforms = Self::default();
        for (function, inst) in
            module.functions.iter().flat_map(|function| function.insts().iter().map(move |inst| (function, inst)))
        {
            match inst.op {
                Op::TexelLoad => drop(uniforms.read.insert(function.def(function.args(inst)[0]).imm)),
                Op::Atomic => drop(uniforms.changed_atomically.insert(function.def(function.args(inst)[0]).imm)),
                Op::Barrier => {
                    uniforms.are_ordered |= inst.imm & (Barrier::UAV_DEVICE | Barrier::UAV_GROUP).bits() != 0
                }
                _ => {}
            }
        }
        uniforms
    }

    pub fn into_list(self) -> Vec<Uniform> {
        self.list
    }
}

fn register_name(letter: char, (space, register): (u32, u32)) -> String {
    if space == 0 { format!("{letter}{register}") } else { format!("{letter}{register}space{space}") }
}

/// What comes before `sampler`, `image` and `vec4`.
fn prefix(component: ComponentType) -> &'static str {
    if component.scalar().is_float() {
        ""
    } else if component.is_signed_int() {
        "i"
    } else {
        "u"
    }
}

impl<'a> Writer<'a> {
    pub fn resource(&mut self, handle: Operand) -> Option<(u32, &'a Resource)> {
        let def = self.function.def(handle);
        if def.op != Op::Handle {
            self.refuse("class instances, or a resource that is chosen at run time");
            return None;
        }
        Some((def.imm, &self.module.interface.resources[def.imm as usize]))
    }

    pub fn partner(&mut self, sampler: Operand, compares: bool) -> Partner {
        let ((_, resource), index) = (self.resource(sampler)?, self.function.args(self.function.def(sampler))[0]);
        let element = index.get().map_or(Some(0), |index| self.function.constant_u32(index));
        if element.is_none() {
            self.refuse("a sampler that is chosen at run time");
        }
        Some(((resource.space, resource.register.wrapping_add(element?)), compares))
    }

    /// The name of a resource, with its index if it is in an array. A block is named by its instance.
    pub fn uniform(&mut self, handle: Operand, kind: UniformKind, partner: Partner) -> String {
        let Some((number, resource)) = self.resource(handle) else { return String::new() };
        let position = match self.uniforms.positions.get(&(number, kind, partner)) {
            Some(&position) => position,
            None => self.declare_uniform(number, resource, kind, partner),
        };
        let name = &self.uniforms.list[position].name;
        let name = name.strip_suffix("_block").unwrap_or(name).to_owned();
        match self.function.args(self.function.def(handle))[0].get() {
            _ if resource.count == 1 => name,
            Some(index) => {
                if self.function.constant_u32(index).is_none_or(|index| index >= resource.count) {
                    self.need(if matches!(kind, UniformKind::Sampler | UniformKind::UniformBlock) {
                        Feature::MODEL_5
                    } else {
                        Feature::BUFFER_ARRAYS
                    });
                    return format!("{name}[min({}, {}u)]", self.value(index), resource.count.wrapping_sub(1));
                }
                format!("{name}[{}]", self.signed(index))
            }
            None => name + "[0]",
        }
    }

    fn binding(&mut self, resource: &Resource, kind: UniformKind, sampler: Option<(u32, u32)>, name: &str) -> u32 {
        if self.options.bindings.is_empty() {
            let next = &mut self.uniforms.next_bindings[(kind as usize).min(UniformKind::StorageBlock as usize)];
            return std::mem::replace(next, next.saturating_add(resource.count));
        }
        let wanted = (kind, resource.is_writable(), (resource.space, resource.register));
        let is_usable = |it: &&UniformBinding| {
            (it.kind, it.is_writable, it.resource) == wanted && (sampler.is_none() || it.sampler == sampler)
        };
        let found = self.options.bindings.iter().filter(is_usable).min_by_key(|it| it.sampler != sampler);
        if found.is_none() {
            self.fail(Diagnostic::error(Code::BAD_OPTION, format!("there is no binding for {name}")));
        }
        found.map_or(0, |it| it.binding)
    }

    fn declare_uniform(&mut self, number: u32, resource: &Resource, kind: UniformKind, partner: Partner) -> usize {
        let letter = match resource.class {
            ResourceClass::ConstantBuffer => 'b',
            ResourceClass::Srv => 't',
            _ => 'u',
        };
        let parts = [
            identifier(&resource.name),
            register_name(letter, (resource.space, resource.register)),
            partner.map(|(sampler, _)| register_name('s', sampler)).unwrap_or_default(),
            (if kind == UniformKind::Counter {
                "counter"
            } else if partner.is_some_and(|it| it.1) {
                "shadow"
            } else {
                ""
            })
            .into(),
        ];
        let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
        let sampler = partner.map(|(sampler, _)| sampler);
        let binding = self.binding(resource, kind, sampler, &name);
        let (layout, ty, members) = self.uniform_type(number, resource, kind, partner);
        let layout: Vec<_> =
            layout.into_iter().chain(self.has(Feature::BINDINGS).then(|| format!("binding = {binding}"))).collect();
        let layout = if layout.is_empty() { String::new() } else { format!("layout({}) ", layout.join(", ")) };
        let length = match resource.count {
            1 => String::new(),
            Resource::UNBOUNDED => self.refuse("an unbounded array of resources"),
            count => format!("[{count}]"),
        };
        let block = members.as_ref().map(|members| format!("{name}_block {{ {members} }} ")).unwrap_or_default();
        self.declare(&name, |_| format!("{layout}{ty} {block}{name}{length};"));
        let name = if members.is_some() { name + "_block" } else { name };
        self.uniforms.list.push(Uniform { name, kind, binding, resource: number as usize, sampler });
        self.uniforms.positions.insert((number, kind, partner), self.uniforms.list.len() - 1);
        self.uniforms.list.len() - 1
    }

    /// A layout qualifier, the storage and type, and the members if it is a block.
    fn uniform_type(
        &mut self,
        number: u32,
        resource: &Resource,
        kind: UniformKind,
        partner: Partner,
    ) -> (Option<String>, String, Option<String>) {
        let is_coherent = self.uniforms.are_ordered
            || resource.flags.intersects(ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERIZER_ORDERED);
        let access = if !resource.is_writable() {
            "readonly "
        } else if is_coherent {
            "coherent "
        } else {
            ""
        };
        let precision = if self.is_es() { "highp " } else { "" };
        match (resource.kind, kind) {
            (ResourceKind::ConstantBuffer { size }, _) => {
                (Some("std140".into()), "uniform".into(), Some(format!("vec4 rows[{}];", (size / 16).max(1))))
            }
            (ResourceKind::Typed { dimension, component_type, .. }, UniformKind::Sampler) => {
                let shadow = if partner.is_some_and(|(_, compares)| compares) { "Shadow" } else { "" };
                (
                    None,
                    format!("uniform {precision}{}sampler{}{shadow}", prefix(component_type), self.shape(dimension)),
                    None,
                )
            }
            (ResourceKind::Typed { dimension, component_type, lanes, .. }, _) => {
                self.need(Feature::IMAGES);
                let (format, only) = self.image_format(number, component_type, lanes);
                (
                    format,
                    format!(
                        "{access}{only}uniform {precision}{}image{}",
                        prefix(component_type),
                        self.shape(dimension)
                    ),
                    None,
                )
            }
            _ => {
                self.need(Feature::STORAGE);
                let member = if kind == UniformKind::Counter { "uint count;" } else { "uint words[];" };
                (Some("std430".into()), format!("{access}buffer"), Some(member.into()))
            }
        }
    }

    /// The format, where one must be named, and a qualifier if the image is only written.
    fn image_format(&mut self, number: u32, component: ComponentType, lanes: u8) -> (Option<String>, &'static str) {
        let (is_read, is_atomic) =
            (self.uniforms.read.contains(&number), self.uniforms.changed_atomically.contains(&number));
        let kind = match component {
            ComponentType::Unorm => "8",
            ComponentType::Snorm => "8_snorm",
            _ if component.scalar().is_float() => "32f",
            _ if component.is_signed_int() => "32i",
            _ => "32ui",
        };
        if is_atomic || lanes == 1 && kind.starts_with("32") && (is_read || self.is_es()) {
            return (Some(format!("r{kind}")), "");
        }
        if is_read {
            self.need(Feature::FORMATTED_LOADS);
        }
        (self.is_es().then(|| format!("rgba{kind}")), if is_read { "" } else { "writeonly " })
    }

    fn shape(&mut self, dimension: Dimension) -> &'static str {
        let (name, feature) = match dimension {
            Dimension::Buffer => ("Buffer", Feature::TEXEL_BUFFERS),
            Dimension::Texture1D => ("1D", Feature::ONE_DIMENSION),
            Dimension::Texture1DArray => ("1DArray", Feature::ONE_DIMENSION),
            Dimension::Texture2DMs => ("2DMS", Feature::MULTISAMPLING),
            Dimension::Texture2DMsArray => ("2DMSArray", Feature::MULTISAMPLED_ARRAYS),
            Dimension::CubeArray => ("CubeArray", Feature::CUBE_ARRAYS),
            Dimension::Texture2DArray => return "2DArray",
            Dimension::Texture3D => return "3D",
            Dimension::Cube => return "Cube",
            _ => return "2D",
        };
        self.need(feature);
        name
    }
}
