//! The resources that a container declares: their numbers, registers, types and metadata.

use super::code::Symbols;
use super::function::Profile;
use super::types::{Field, Types, component_code, template_argument};
use hilsa_formats::dxil::assembly::{Assembly, Global, Linkage, Md, Ty, Val};
use hilsa_ir::{
    BaseType, CompactSort, ComponentType, Dimension, Flags, Module, Op, Reservation, Resource, ResourceClass,
    ResourceFlags, ResourceKind, Scalar, VariableClass, VariableType,
};
use rustc_hash::FxHashMap;

/// In the order of their numbers.
pub(super) const CLASSES: [ResourceClass; 4] =
    [ResourceClass::Srv, ResourceClass::Uav, ResourceClass::ConstantBuffer, ResourceClass::Sampler];

/// The order of the classes in `PSV0` and `RDAT`.
pub(super) const LISTED: [ResourceClass; 4] =
    [ResourceClass::ConstantBuffer, ResourceClass::Sampler, ResourceClass::Srv, ResourceClass::Uav];

/// By `DXIL::ResourceKind`, from 1.
const SHAPES: [(Dimension, &str); 10] = [
    (Dimension::Texture1D, "Texture1D"),
    (Dimension::Texture2D, "Texture2D"),
    (Dimension::Texture2DMs, "Texture2DMS"),
    (Dimension::Texture3D, "Texture3D"),
    (Dimension::Cube, "TextureCube"),
    (Dimension::Texture1DArray, "Texture1DArray"),
    (Dimension::Texture2DArray, "Texture2DArray"),
    (Dimension::Texture2DMsArray, "Texture2DMSArray"),
    (Dimension::CubeArray, "TextureCubeArray"),
    (Dimension::Buffer, "Buffer"),
];

pub(super) struct Binding {
    pub resource: Resource,
    /// Its number within its class.
    pub id: u32,
    pub has_counter: bool,
    pub has_64_bit_atomics: bool,
    /// The validator cannot tell which resource a handle of it is, and so sets no flag for its format.
    pub is_untraced: bool,
    /// In a library, the variable that code loads it from.
    pub global: Val,
    /// A pointer to its type, which in a library also leads to that variable.
    symbol: Val,
}

/// Every resource of a container, the heaps among them.
#[derive(Default)]
pub(super) struct Bindings {
    pub list: Vec<Binding>,
    by_symbol: FxHashMap<String, usize>,
}

impl Binding {
    pub fn class(&self) -> u32 {
        CLASSES.iter().position(|&class| class == self.resource.class).unwrap_or(0) as u32
    }

    pub fn is_in_heap(&self) -> bool {
        self.resource.space == Resource::HEAP_SPACE
    }

    pub fn is_array(&self) -> bool {
        self.resource.count != 1 || self.resource.flags.contains(ResourceFlags::ARRAY)
    }

    /// Its last register.
    pub fn last(&self) -> u32 {
        let Resource { register, count, .. } = self.resource;
        if count == Resource::UNBOUNDED { u32::MAX } else { register.wrapping_add(count - 1) }
    }

    fn feedback(&self) -> Option<u8> {
        self.resource.dxil.as_ref()?.feedback
    }

    fn has(&self, flags: ResourceFlags) -> bool {
        self.resource.flags.contains(flags)
    }

    /// Its `DXIL::ResourceKind`.
    pub fn shape(&self) -> u32 {
        match self.resource.kind {
            _ if self.has(ResourceFlags::TEXTURE_BUFFER) => 15,
            ResourceKind::Typed { dimension, .. } if self.feedback().is_some() => 17 + u32::from(dimension.is_array()),
            ResourceKind::Typed { dimension, .. } => {
                SHAPES.iter().position(|it| it.0 == dimension).unwrap_or(0) as u32 + 1
            }
            ResourceKind::Structured { .. } => 12,
            ResourceKind::ConstantBuffer { .. } => 13,
            ResourceKind::Sampler { .. } => 14,
            ResourceKind::AccelerationStructure => 16,
            _ => 11,
        }
    }

    /// A texel as the source declares it.
    pub fn texel(&self) -> Option<VariableType> {
        let ResourceKind::Typed { component_type, lanes, .. } = self.resource.kind else { return None };
        let (base, lanes) = self.resource.dxil.as_ref().and_then(|it| it.texel).unwrap_or(match component_type {
            ComponentType::Int => (BaseType::Int, lanes),
            ComponentType::Uint => (BaseType::Uint, lanes),
            _ => (BaseType::Float, lanes),
        });
        let class = if lanes == 1 { VariableClass::Scalar } else { VariableClass::Vector };
        Some(VariableType::new("", class, base, 1, lanes.into()))
    }

    /// The `DXIL::ComponentType` of a texel. Booleans and numbers of 64 bits are held in words.
    fn component(&self) -> u32 {
        let ResourceKind::Typed { component_type, .. } = self.resource.kind else { return 0 };
        match (self.texel().map_or(0, |it| component_code(it.base)), component_type) {
            (1 | 6 | 7 | 10, _) => 5,
            (float @ (8 | 9), ComponentType::Snorm) => 2 * float - 5,
            (float @ (8 | 9), ComponentType::Unorm) => 2 * float - 4,
            (code, _) => code,
        }
    }

    /// The type in which code reads and writes texels that the IR has as `ty`, and whether it has a sign. A minimum
    /// precision is 32 bits in the IR, but drivers expect the 16 that the resource declares.
    pub fn access_type(&self, ty: Ty) -> (Ty, bool) {
        match (self.component(), ty) {
            (code @ (2 | 3), Ty::I32) => (Ty::I16, code == 2),
            (8 | 11 | 12, Ty::F32) => (Ty::F16, false),
            _ => (ty, false),
        }
    }

    fn samples(&self) -> u32 {
        if let ResourceKind::Typed { samples, .. } = self.resource.kind { samples.into() } else { 0 }
    }

    /// The bytes of a constant or texture buffer, without the padding after its last variable.
    pub fn size(&self) -> u32 {
        let end = self.resource.variables.iter().map(|it| it.offset.saturating_add(it.size)).max();
        match self.resource.kind {
            ResourceKind::ConstantBuffer { size } if self.resource.dxil.is_none() => size.max(end.unwrap_or(0)),
            ResourceKind::ConstantBuffer { size } => end.unwrap_or(size),
            _ => end.unwrap_or(0),
        }
    }

    /// The two words with which code annotates a handle.
    pub fn properties(&self) -> [u32; 2] {
        let is_writable = self.resource.class == ResourceClass::Uav;
        let bits = [
            is_writable,
            self.has(ResourceFlags::RASTERIZER_ORDERED),
            is_writable && self.has(ResourceFlags::GLOBALLY_COHERENT),
            self.has_counter || self.resource.kind == ResourceKind::Sampler { comparison: true },
        ];
        let detail = match (self.resource.kind, self.texel()) {
            _ if let Some(feedback) = self.feedback() => feedback.into(),
            (ResourceKind::Structured { stride }, _) => stride,
            (_, Some(texel)) if !self.has(ResourceFlags::TEXTURE_BUFFER) => {
                self.component() | texel.columns << 8 | self.samples() << 16
            }
            _ => self.size(),
        };
        [bits.iter().zip(12..).fold(self.shape(), |word, (&is_set, bit)| word | u32::from(is_set) << bit), detail]
    }

    /// The struct that stands for one resource. Reflection reads its kind from the name.
    fn own_type(&self, asm: &mut Assembly, types: &mut Types) -> Ty {
        let resource = &self.resource;
        let access = match resource.class {
            _ if self.has(ResourceFlags::RASTERIZER_ORDERED) => "RasterizerOrdered",
            _ if self.has(ResourceFlags::APPEND) => "Append",
            _ if self.has(ResourceFlags::CONSUME) => "Consume",
            ResourceClass::Uav => "RW",
            _ => "",
        };
        let words = |bytes: u32, lanes: u32| {
            let class = if lanes == 1 { VariableClass::Scalar } else { VariableClass::Vector };
            VariableType::new("", class, BaseType::Uint, 1, lanes).with_elements(bytes.div_ceil(4 * lanes))
        };
        let name = match resource.kind {
            ResourceKind::Structured { stride } => {
                let plain = words(stride, 1);
                let element =
                    resource.variables.first().map(|it| &it.ty).filter(|it| follows_direct3d(it)).unwrap_or(&plain);
                let name = format!("class.{access}StructuredBuffer<{}>", template_argument(element));
                return types.annotated_struct(asm, &name, &[Field::new("h", 0, element, false)]);
            }
            _ if resource.class == ResourceClass::ConstantBuffer || self.has(ResourceFlags::TEXTURE_BUFFER) => {
                let variables = resource.variables.iter().filter(|it| it.ty.class != VariableClass::Object);
                let (mut members, rows): (Vec<_>, _) = (
                    variables.map(|it| Field::new(&it.name, it.offset, &it.ty, it.used)).collect(),
                    words(self.size(), 4),
                );
                if members.is_empty() || !members.iter().all(|it| follows_direct3d(it.ty)) {
                    members = vec![Field::new("rows", 0, &rows, true)];
                }
                return types.annotated_struct(asm, &resource.label(), &members);
            }
            ResourceKind::Typed { dimension, .. } if let Some(feedback) = self.feedback() => {
                format!("class.FeedbackTexture2D{}<{feedback}>", if dimension.is_array() { "Array" } else { "" })
            }
            ResourceKind::Typed { dimension, .. } if let Some(texel) = self.texel() => {
                let (mut argument, shape) = (template_argument(&texel), SHAPES[self.shape() as usize - 1].1);
                if dimension.is_multisampled() {
                    argument = format!("{}, {}", argument.trim_end(), self.samples());
                }
                let name = format!("class.{access}{shape}<{argument}>");
                let mut members = vec![types.of(asm, &texel, super::types::VectorForm::Values)];
                // Libraries share a texture only if its type is the same, so this has DXC's member for `.mips[]`.
                let has_levels = access.is_empty() && !dimension.is_cube() && dimension != Dimension::Buffer;
                if has_levels || dimension.is_multisampled() {
                    let indexer = if dimension.is_multisampled() { "sample_type" } else { "mips_type" };
                    members.push(types.named_struct(asm, &format!("{name}::{indexer}"), vec![Ty::I32]));
                }
                return types.named_struct(asm, &name, members);
            }
            ResourceKind::Sampler { comparison: false } => "struct.SamplerState".into(),
            ResourceKind::Sampler { comparison: true } => "struct.SamplerComparisonState".into(),
            ResourceKind::AccelerationStructure => "struct.RaytracingAccelerationStructure".into(),
            _ => format!("struct.{access}ByteAddressBuffer"),
        };
        types.named_struct(asm, &name, vec![Ty::I32])
    }

    fn declare(&mut self, symbols: &mut Symbols, types: &mut Types, profile: Profile) {
        let (handle, asm) = (symbols.handle_type("Handle"), &mut symbols.asm);
        let length = if self.resource.count == Resource::UNBOUNDED { 0 } else { self.resource.count };
        let own = self.own_type(asm, types);
        // Libraries share a resource only if its variable has one type, so this follows DXC's.
        let variable = if profile.minor >= 6 && !types.has_host_layout(own) { handle } else { own };
        let [own, ty] = [own, variable].map(|ty| if self.is_array() { asm.array(ty, length) } else { ty });
        let pointer = asm.pointer(own, 0);
        if !profile.is_library {
            self.symbol = asm.undefined(pointer);
            return;
        }
        self.is_untraced = profile.minor < 6 && self.is_array();
        self.global = asm.add_global(Global {
            name: symbol_of(&self.resource),
            ty,
            space: 0,
            is_constant: true,
            initializer: None,
            linkage: Linkage::External,
            alignment: 4,
        });
        self.symbol = asm.bitcast(self.global, pointer);
    }

    fn node(&self, asm: &mut Assembly, has_name: bool) -> Md {
        let resource = &self.resource;
        let mut items =
            vec![asm.word(self.id), asm.value_node(self.symbol), asm.text(if has_name { &resource.name } else { "" })];
        items.extend([resource.space, resource.register, resource.count].map(|word| asm.word(word)));
        let mut details = match resource.kind {
            _ if let Some(feedback) = self.feedback() => vec![2, feedback.into()],
            ResourceKind::Typed { .. } => vec![0, self.component()],
            ResourceKind::Structured { stride } => vec![1, stride],
            ResourceKind::AccelerationStructure => vec![0, 4],
            _ => Vec::new(),
        };
        details.extend([3, 1].into_iter().filter(|_| self.has_64_bit_atomics));
        match resource.class {
            ResourceClass::ConstantBuffer => items.push(asm.word(self.size())),
            ResourceClass::Sampler => {
                items.push(asm.word((resource.kind == ResourceKind::Sampler { comparison: true }).into()))
            }
            ResourceClass::Srv => items.extend([self.shape(), self.samples()].map(|word| asm.word(word))),
            _ => {
                items.push(asm.word(self.shape()));
                let truths = [
                    self.has(ResourceFlags::GLOBALLY_COHERENT),
                    self.has_counter,
                    self.has(ResourceFlags::RASTERIZER_ORDERED),
                ];
                items.extend(truths.map(|truth| asm.number_node(Ty::I1, truth.into())));
            }
        }
        items.push(if details.is_empty() { Md::NULL } else { asm.words(&details) });
        asm.tuple(items)
    }
}

/// Whether annotations can say how a type lies. SPIR-V's strides are free, and DXIL's are not.
fn follows_direct3d(ty: &VariableType) -> bool {
    ty.array_stride.is_none() && ty.matrix_stride.is_none() && ty.members.iter().all(|it| follows_direct3d(&it.ty))
}

fn symbol_of(resource: &Resource) -> String {
    resource.dxil.as_ref().map_or_else(|| resource.label(), |it| it.symbol.clone())
}

impl Bindings {
    /// Adds a module's resources, and gives the place of each that is bound. Those of a library meet by their symbols.
    pub fn add(&mut self, module: &Module, is_library: bool) -> Vec<Option<usize>> {
        let mut place = |resource: &Resource| {
            let is_shared = is_library && resource.space != Resource::HEAP_SPACE;
            let next = self.list.len();
            let place = if is_shared { *self.by_symbol.entry(symbol_of(resource)).or_insert(next) } else { next };
            if let Some(known) = self.list.get_mut(place) {
                known
                    .resource
                    .variables
                    .iter_mut()
                    .zip(&resource.variables)
                    .for_each(|(own, other)| own.used |= other.used);
            } else {
                let has_counter = resource.flags.intersects(ResourceFlags::APPEND | ResourceFlags::CONSUME);
                let (global, symbol) = Default::default();
                self.list.push(Binding {
                    resource: resource.clone(),
                    id: 0,
                    has_counter,
                    has_64_bit_atomics: false,
                    is_untraced: false,
                    global,
                    symbol,
                });
            }
            place
        };
        // The validator refuses a library that declares what it does not use.
        let mut is_kept = vec![!is_library && !module.interface.model6.is_linked; module.interface.resources.len()];
        let handles = module.functions.iter().flat_map(|it| it.insts()).filter(|it| it.op == Op::Handle);
        handles.for_each(|handle| is_kept[handle.imm as usize] = true);
        let resources = module.interface.resources.iter().zip(is_kept);
        let places: Vec<_> = resources
            .map(|(it, is_kept)| (is_kept && it.class != ResourceClass::GroupShared).then(|| place(it)))
            .collect();
        for function in &module.functions {
            for inst in function.insts() {
                let (counts, is_wide) = (
                    matches!(inst.op, Op::CounterIncrement | Op::CounterDecrement),
                    inst.op == Op::Atomic && inst.ty.scalar() == Scalar::U64,
                );
                let is_coherent = inst.flags.intersects(Flags::COHERENT | Flags::VOLATILE) && inst.op != Op::Handle;
                let handle = function
                    .args(inst)
                    .first()
                    .filter(|_| counts || is_wide || is_coherent)
                    .map(|&it| function.def(it));
                if let Some(place) = handle.filter(|it| it.op == Op::Handle).and_then(|it| places[it.imm as usize]) {
                    let binding = &mut self.list[place];
                    (binding.has_counter, binding.has_64_bit_atomics) =
                        (binding.has_counter || counts, binding.has_64_bit_atomics || is_wide);
                    binding.resource.flags |=
                        if is_coherent { ResourceFlags::GLOBALLY_COHERENT } else { ResourceFlags::empty() };
                }
            }
        }
        places
    }

    /// The places of the resources that are declared, in the order of the source.
    fn declared(&self) -> Vec<usize> {
        let mut places: Vec<usize> = (0..self.list.len()).filter(|&place| !self.list[place].is_in_heap()).collect();
        places.compact_sort_by_key(|&place| self.list[place].resource.dxil.as_ref().map(|it| it.order));
        places
    }

    /// Gives each resource that has no register the first that is free in its space, or else in `default_space`.
    pub fn bind_the_rest(&mut self, default_space: u32, reserved: &[Reservation]) {
        for place in self.declared() {
            let Resource { class, space, register, count, .. } = self.list[place].resource;
            if register != Resource::UNBOUND {
                continue;
            }
            let space = if space == Resource::UNBOUND { default_space } else { space };
            let others = self.list.iter().filter(|it| {
                (it.resource.class, it.resource.space) == (class, space) && it.resource.register != Resource::UNBOUND
            });
            let mut taken: Vec<_> = others.map(|it| (it.resource.register, it.last())).collect();
            taken.extend(
                reserved.iter().filter(|it| (it.0, it.1) == (class, space)).map(|it| (*it.2.start(), *it.2.end())),
            );
            taken.sort_unstable();
            let is_before =
                |first: u32, start: u32| count != Resource::UNBOUNDED && first.saturating_add(count) <= start;
            let first = taken.into_iter().fold(0, |first, (start, last)| {
                if is_before(first, start) { first } else { first.max(last.saturating_add(1)) }
            });
            (self.list[place].resource.space, self.list[place].resource.register) = (space, first);
        }
    }

    /// Numbers the resources, and makes their types.
    pub fn declare(&mut self, symbols: &mut Symbols, types: &mut Types, profile: Profile) {
        let declared = self.declared();
        // Constant buffers come first, so that a struct in both kinds of buffer is annotated with its offsets there.
        for class in LISTED {
            let own =
                declared.iter().filter(|&&place| self.list[place].resource.class == class).copied().collect::<Vec<_>>();
            for (place, id) in own.into_iter().zip(0..) {
                self.list[place].id = id;
                self.list[place].declare(symbols, types, profile);
            }
        }
    }

    /// The places of the declared resources of a class, by their numbers.
    pub fn of_class(&self, class: ResourceClass) -> impl Iterator<Item = usize> {
        self.declared().into_iter().filter(move |&place| self.list[place].resource.class == class)
    }

    /// Null if there are none.
    pub fn metadata(&self, asm: &mut Assembly, has_names: bool) -> Md {
        let lists = CLASSES.map(|class| {
            let nodes = self.of_class(class).map(|place| self.list[place].node(asm, has_names)).collect();
            asm.list(nodes)
        });
        if lists == [Md::NULL; 4] { Md::NULL } else { asm.tuple(lists) }
    }
}
