//! Declaring resources. OpenGL joins each texture with its sampler, so one texture may be several uniforms.

use super::bindings::BindingNumbers;
use super::usage::{PairedSampler, Usage};
use super::writer::{Feature, Writer, identifier};
use super::{GlslVersion, Uniform, UniformBinding, UniformKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    ComponentType, Dimension, Interface, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceKind, Stage,
};
use rustc_hash::FxHashMap;

pub(super) struct Uniforms {
    pub list: Vec<Uniform>,
    positions: FxHashMap<(u32, UniformKind, PairedSampler), usize>,
    numbers: BindingNumbers,
}

impl Uniforms {
    pub fn new(interface: &Interface, usage: &Usage, version: GlslVersion) -> Self {
        Self {
            list: Vec::new(),
            positions: FxHashMap::default(),
            numbers: BindingNumbers::new(interface, usage, version),
        }
    }
}

/// OpenGL takes uniforms of one name in two stages for one uniform, and wants them declared alike. In Direct3D they
/// need not be, so only one stage of a program has plain names.
fn stage_suffix(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vs",
        Stage::Hull => "hs",
        Stage::Domain => "ds",
        Stage::Geometry => "gs",
        _ => "",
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

    pub fn paired_sampler(&mut self, sampler: Operand, compares: bool) -> PairedSampler {
        let paired_sampler = super::usage::paired_sampler(self.module, self.function, sampler, compares);
        if paired_sampler.is_none() {
            self.refuse("a sampler that is chosen at run time");
        }
        paired_sampler
    }

    /// The name of a resource, with its index if it is in an array. A block is named by its instance.
    pub fn uniform(&mut self, handle: Operand, kind: UniformKind, paired_sampler: PairedSampler) -> String {
        let Some((number, resource)) = self.resource(handle) else { return String::new() };
        // A load or a query works through any sampler that does not compare, and so needs no unit of its own.
        let paired_sampler =
            paired_sampler.or(self.usage.resources[number as usize].first_partner.filter(|&(compares, _)| !compares));
        let position = match self.uniforms.positions.get(&(number, kind, paired_sampler)) {
            Some(&position) => position,
            None => self.declare_uniform(number, resource, kind, paired_sampler),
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

    fn binding(&mut self, number: u32, kind: UniformKind, paired_sampler: PairedSampler, name: &str) -> u32 {
        let (interface, sampler) = (&self.module.interface, paired_sampler.map(|(_, sampler)| sampler));
        let resource = &interface.resources[number as usize];
        if self.options.bindings.is_empty() {
            let is_first = paired_sampler == self.usage.resources[number as usize].first_partner;
            // An array without a length is refused where it is declared.
            let count = if resource.count == Resource::UNBOUNDED { 1 } else { resource.count };
            let numbers = &mut self.uniforms.numbers;
            let reserved = numbers.reserved(number, kind).filter(|_| is_first);
            return reserved.or_else(|| numbers.spare(kind, count)).unwrap_or_else(|| {
                let message = format!("this stage has no default binding left for {name}; choose the bindings");
                self.fail(Diagnostic::error(Code::LIMIT, message));
                0
            });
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

    fn declare_uniform(
        &mut self,
        number: u32,
        resource: &Resource,
        kind: UniformKind,
        paired_sampler: PairedSampler,
    ) -> usize {
        let letter = match resource.class {
            ResourceClass::ConstantBuffer => 'b',
            ResourceClass::Srv => 't',
            _ => 'u',
        };
        let parts = [
            identifier(&resource.name),
            register_name(letter, (resource.space, resource.register)),
            paired_sampler.map(|(_, sampler)| register_name('s', sampler)).unwrap_or_default(),
            (if kind == UniformKind::Counter {
                "counter"
            } else if paired_sampler.is_some_and(|(compares, _)| compares) {
                "shadow"
            } else {
                ""
            })
            .into(),
            stage_suffix(self.module.interface.stage).into(),
        ];
        let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
        let (sampler, binding) =
            (paired_sampler.map(|(_, sampler)| sampler), self.binding(number, kind, paired_sampler, &name));
        let (layout, ty, members) = self.uniform_type(number, resource, kind, paired_sampler);
        let format = layout.clone().filter(|_| kind == UniformKind::Image);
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
        self.uniforms.list.push(Uniform { name, kind, binding, resource: number as usize, sampler, format });
        self.uniforms.positions.insert((number, kind, paired_sampler), self.uniforms.list.len() - 1);
        self.uniforms.list.len() - 1
    }

    /// A layout qualifier, the storage and type, and the members if it is a block.
    fn uniform_type(
        &mut self,
        number: u32,
        resource: &Resource,
        kind: UniformKind,
        paired_sampler: PairedSampler,
    ) -> (Option<String>, String, Option<String>) {
        let is_coherent = self.usage.orders_uavs
            || resource.flags.intersects(ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERIZER_ORDERED);
        let access = if !resource.is_writable() {
            "readonly "
        } else if self.usage.resources[number as usize].is_volatile
            || crate::may_be_waited_on(resource, self.usage.resources[number as usize].is_read && self.usage.has_loops)
        {
            "coherent volatile "
        } else if is_coherent {
            "coherent "
        } else {
            ""
        };
        let precision = if self.is_es() { "highp " } else { "" };
        match (resource.kind, kind) {
            (ResourceKind::ConstantBuffer { size }, _) => {
                // A driver may flush an integer that it takes for a denormal float.
                let row = if self.usage.needs_float_bits { "uvec4" } else { "vec4" };
                (Some("std140".into()), "uniform".into(), Some(format!("{row} rows[{}];", (size / 16).max(1))))
            }
            (ResourceKind::Typed { dimension, component_type, .. }, UniformKind::Sampler) => {
                let shadow = if paired_sampler.is_some_and(|(compares, _)| compares) { "Shadow" } else { "" };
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

    /// The format, where one is stated or must be named, and a qualifier if the image is only read or only written.
    fn image_format(&mut self, number: u32, component: ComponentType, lanes: u8) -> (Option<String>, &'static str) {
        let usage = self.usage.resources[number as usize];
        let (is_read, is_atomic) = (usage.is_read, usage.has_atomics);
        if let Some(format) = self.module.interface.resources[number as usize].format {
            let is_word = format.name().starts_with("r32");
            if format.name().starts_with("r64") || self.is_es() && !format.is_universal() {
                self.refuse(format_args!("the image format {}", format.name()));
            } else if self.is_es() && !is_word && is_read && usage.is_written {
                self.refuse(format_args!("an {} image that is both read and written", format.name()));
            }
            let only = match (is_read, usage.is_written) {
                _ if is_word => "",
                (false, _) => "writeonly ",
                (true, false) if self.is_es() => "readonly ",
                _ => "",
            };
            return (Some(format.name().into()), only);
        }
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
