//! The `RDEF` chunk.

use hilsa_formats::CompileFlags;
use hilsa_formats::rdef::{self, BindingKind, BufferKind, Definitions, TypeClass, TypeId, ViewDimension};
use hilsa_formats::sm4::ReturnType;
use hilsa_ir::CompactSort;
use hilsa_ir::*;
use rustc_hash::FxHashMap;

use super::resources::{self, Binding};
use super::{DxbcOptions, Shader};

const BINDING_ORDER: [ResourceClass; 4] =
    [ResourceClass::Sampler, ResourceClass::Srv, ResourceClass::Uav, ResourceClass::ConstantBuffer];

pub(super) fn definitions<'a>(shader: &Shader<'a>, options: &DxbcOptions) -> Definitions<'a> {
    let interface = &shader.module.interface;
    let of_class = |class| shader.bindings.list.iter().filter(move |it| interface.resource(it.resource).class == class);
    let bindings = BINDING_ORDER.into_iter().flat_map(of_class).map(|it| binding(it, shader));
    let mut bindings: Vec<_> = bindings.collect();
    if interface.shader_model.0 < 5 {
        // The elements of an array have become records of one name and register, the last of which covers them all.
        bindings.reverse();
        bindings.dedup_by(|a, b| (&a.name, a.kind, a.register) == (&b.name, b.kind, b.register));
        bindings.reverse();
    }

    let mut types = Types::default();
    let mut described: Vec<ResourceId> = shader.bindings.list.iter().map(|binding| binding.resource).collect();
    // Constant and texture buffers come as they were declared; the elements of structured buffers as they are bound.
    described.compact_sort_by_key(|&id| {
        if buffer_kind(interface.resource(id)) == Some(BufferKind::Element) { u32::MAX } else { id.0 }
    });
    let mut buffers: Vec<_> = described.into_iter().filter_map(|id| types.buffer(interface.resource(id))).collect();
    if !interface.linkage.variables.is_empty() {
        let variables =
            types.variables(&interface.linkage.variables, rdef::Variable::INTERFACE_POINTER, Sharing::Globals);
        let (kind, size) = (BufferKind::InterfacePointers, interface.interface_slots.next_multiple_of(16));
        let place = usize::from(buffers.first().is_some_and(|first| first.name == "$Globals"));
        buffers.insert(place, rdef::Buffer { name: "$ThisPointer".into(), kind, size, flags: 0, variables });
    }
    // FXC records `NO_PRESHADER` for every shader, and for shader model 5.1 prefers branches unless it is told not to.
    let mut flags = options.flags | CompileFlags::NO_PRESHADER;
    let avoids_branches = flags.intersects(CompileFlags::AVOID_FLOW_CONTROL | CompileFlags::ALL_RESOURCES_BOUND);
    if shader.version.has_ranges() && !avoids_branches {
        flags |= CompileFlags::PREFER_FLOW_CONTROL;
    }
    Definitions {
        version: shader.version,
        flags: flags.bits(),
        creator: crate::CREATOR.into(),
        interface_slots: interface.interface_slots,
        bindings,
        buffers,
        types: types.list,
    }
}

fn buffer_kind(resource: &Resource) -> Option<BufferKind> {
    match resource.kind {
        _ if resource.class == ResourceClass::GroupShared => None,
        ResourceKind::ConstantBuffer { .. } => Some(BufferKind::Constant),
        ResourceKind::Structured { .. } => Some(BufferKind::Element),
        _ => resource.flags.contains(ResourceFlags::TEXTURE_BUFFER).then_some(BufferKind::Texture),
    }
}

fn binding<'a>(binding: &Binding, shader: &Shader<'a>) -> rdef::Binding<'a> {
    let resource = shader.module.interface.resource(binding.resource);
    let (has, is_uav) = (|flag| resource.flags.contains(flag), resource.class == ResourceClass::Uav);
    let is_block = matches!(buffer_kind(resource), Some(BufferKind::Constant | BufferKind::Texture))
        && !matches!(&resource.variables[..], [only] if only.name == resource.name);
    let mut out = rdef::Binding {
        name: resource.name.as_str().into(),
        kind: BindingKind::ConstantBuffer,
        return_type: 0,
        dimension: ViewDimension::Unknown,
        samples: 0,
        register: resource.register,
        count: if resource.count == Resource::UNBOUNDED && resource.class != ResourceClass::ConstantBuffer {
            0
        } else {
            resource.count
        },
        flags: if has(ResourceFlags::EXPLICIT_REGISTER) && (is_block || !shader.version.has_ranges()) {
            rdef::Binding::USER_PACKED
        } else {
            0
        },
        space: resource.space,
        id: binding.id,
    };
    // In shader model 4 an array is one record, which ends at the last element that is used.
    let has_whole_arrays = shader.module.interface.shader_model.0 < 5 && buffer_kind(resource).is_none();
    if let Some((element, (name, _))) = resource.element.zip(resource.name.split_once('[')).filter(|_| has_whole_arrays)
    {
        (out.name, out.register, out.count) = (name.into(), resource.register - element, element + 1);
    }
    match resource.kind {
        ResourceKind::ConstantBuffer { .. } => {}
        ResourceKind::Sampler { comparison } => {
            out.kind = BindingKind::Sampler;
            out.flags |= if comparison { rdef::Binding::COMPARISON_SAMPLER } else { 0 };
        }
        _ if has(ResourceFlags::TEXTURE_BUFFER) => out.kind = BindingKind::TextureBuffer,
        ResourceKind::Typed { dimension, lanes, samples, .. } => {
            out.kind = if is_uav { BindingKind::TypedUav } else { BindingKind::Texture };
            (out.return_type, out.dimension) = (resources::view_type(resource).2 as u32, view_dimension(dimension));
            out.samples = if dimension.is_multisampled() { samples.into() } else { u32::MAX };
            out.flags |= (u32::from(lanes.max(1)) - 1) << rdef::Binding::COMPONENTS_SHIFT;
        }
        kind => {
            (out.return_type, out.dimension) = (ReturnType::Mixed as u32, ViewDimension::Buffer);
            out.samples = resources::view_type(resource).1;
            out.kind = match (kind, is_uav) {
                (ResourceKind::Raw, false) => BindingKind::Raw,
                (ResourceKind::Raw, true) => BindingKind::RawUav,
                (_, false) => BindingKind::Structured,
                _ if has(ResourceFlags::APPEND) => BindingKind::Append,
                _ if has(ResourceFlags::CONSUME) => BindingKind::Consume,
                _ if binding.counts && !binding.hides_counter => BindingKind::StructuredUavWithCounter,
                _ => BindingKind::StructuredUav,
            };
        }
    }
    out
}

fn view_dimension(dimension: Dimension) -> ViewDimension {
    match dimension {
        Dimension::Texture1D => ViewDimension::Texture1d,
        Dimension::Texture1DArray => ViewDimension::Texture1dArray,
        Dimension::Texture2D => ViewDimension::Texture2d,
        Dimension::Texture2DArray => ViewDimension::Texture2dArray,
        Dimension::Texture2DMs => ViewDimension::Texture2dMs,
        Dimension::Texture2DMsArray => ViewDimension::Texture2dMsArray,
        Dimension::Texture3D => ViewDimension::Texture3d,
        Dimension::Cube => ViewDimension::TextureCube,
        Dimension::CubeArray => ViewDimension::TextureCubeArray,
        _ => ViewDimension::Buffer,
    }
}

/// Which declarations of one type have one record between them in FXC's output.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sharing<'a> {
    /// Globals, which are `const`.
    Globals,
    /// Members, elements and parameters.
    Others,
    /// An array is a type of its own, wherever it is declared.
    Array { owner: &'a str, name: &'a str },
}

impl<'a> Sharing<'a> {
    fn of(self, owner: &'a str, name: &'a str, ty: &VariableType) -> Self {
        if ty.elements == 0 { self } else { Self::Array { owner, name } }
    }
}

#[derive(Default)]
struct Types<'a> {
    list: Vec<rdef::Type<'a>>,
    known: FxHashMap<(&'a VariableType, Sharing<'a>), TypeId>,
    interfaces: FxHashMap<&'a str, TypeId>,
}

impl<'a> Types<'a> {
    fn buffer(&mut self, resource: &'a Resource) -> Option<rdef::Buffer<'a>> {
        let kind = buffer_kind(resource)?;
        let size = match resource.kind {
            ResourceKind::ConstantBuffer { size } | ResourceKind::Structured { stride: size } => size,
            _ => {
                resource
                    .variables
                    .iter()
                    .map(|it| it.offset.saturating_add(it.size))
                    .max()
                    .unwrap_or(0)
                    .saturating_add(15)
                    & !15
            }
        };
        let are_globals = kind != BufferKind::Element && resource.name != "$Params";
        let sharing = if are_globals { Sharing::Globals } else { Sharing::Others };
        let variables = self.variables(&resource.variables, 0, sharing);
        let is_element_of_array =
            kind == BufferKind::Element && (resource.count != 1 || resource.flags.contains(ResourceFlags::ARRAY));
        let name =
            if is_element_of_array { format!("{}[0]", resource.name).into() } else { resource.name.as_str().into() };
        Some(rdef::Buffer { name, kind, size, flags: 0, variables })
    }

    fn variables(&mut self, variables: &'a [Variable], flags: u32, sharing: Sharing<'a>) -> Vec<rdef::Variable<'a>> {
        let describe = |variable: &'a Variable| rdef::Variable {
            name: variable.name.as_str().into(),
            offset: variable.offset,
            size: variable.size,
            flags: flags | if variable.used { rdef::Variable::USED } else { 0 },
            ty: self.add(&variable.ty, sharing.of("", &variable.name, &variable.ty)),
            default: variable.default.as_deref().map(Into::into),
            textures: rdef::Variable::NO_SLOTS,
            samplers: rdef::Variable::NO_SLOTS,
        };
        variables.iter().map(describe).collect()
    }

    fn interface(&mut self, name: &'a str) -> TypeId {
        *self.interfaces.entry(name).or_insert_with(|| {
            self.list.push(rdef::Type {
                name: Some(name.into()),
                class: TypeClass::InterfaceClass,
                base: rdef::BaseType::VOID,
                rows: 1,
                columns: 0,
                elements: 0,
                members: Vec::new(),
                pointee: None,
                base_class: None,
                interfaces: Vec::new(),
            });
            self.list.len() - 1
        })
    }

    fn add(&mut self, ty: &'a VariableType, sharing: Sharing<'a>) -> TypeId {
        if let Some(&id) = self.known.get(&(ty, sharing)) {
            return id;
        }
        let member = |member: &'a Member| rdef::Member {
            name: member.name.as_str().into(),
            ty: self.add(&member.ty, Sharing::Others.of(&ty.name, &member.name, &member.ty)),
            offset: member.offset,
        };
        let members: Vec<_> = ty.members.iter().map(member).collect();
        let base_class = members.first().filter(|first| first.name == "$super").map(|first| first.ty);
        let mut stored = rdef::Type {
            name: Some(if ty.name == "uint" { "dword" } else { &ty.name }.into()),
            class: type_class(ty.class),
            base: base_type(ty.base),
            rows: ty.rows as u16,
            columns: ty.columns as u16,
            elements: ty.elements as u16,
            members,
            pointee: None,
            base_class,
            interfaces: ty.interfaces.iter().map(|name| self.interface(name)).collect(),
        };
        if ty.class == VariableClass::InterfacePointer {
            (stored.base, stored.columns) = (rdef::BaseType::INTERFACE_POINTER, 4);
            stored.pointee = Some(self.interface(&ty.name));
        }
        self.list.push(stored);
        self.known.insert((ty, sharing), self.list.len() - 1);
        self.list.len() - 1
    }
}

pub(crate) fn type_class(class: VariableClass) -> TypeClass {
    match class {
        VariableClass::Scalar => TypeClass::Scalar,
        VariableClass::Vector => TypeClass::Vector,
        VariableClass::RowMajorMatrix => TypeClass::RowMajorMatrix,
        VariableClass::ColumnMajorMatrix => TypeClass::ColumnMajorMatrix,
        VariableClass::Struct => TypeClass::Struct,
        VariableClass::InterfaceClass => TypeClass::InterfaceClass,
        VariableClass::InterfacePointer => TypeClass::InterfacePointer,
        _ => TypeClass::Object,
    }
}

pub(crate) fn base_type(base: BaseType) -> rdef::BaseType {
    match base {
        BaseType::Bool => rdef::BaseType::BOOL,
        BaseType::Int => rdef::BaseType::INT,
        BaseType::Uint => rdef::BaseType::UINT,
        BaseType::Float => rdef::BaseType::FLOAT,
        BaseType::Double => rdef::BaseType::DOUBLE,
        BaseType::Min16Float => rdef::BaseType::MIN16FLOAT,
        BaseType::Min10Float => rdef::BaseType::MIN10FLOAT,
        BaseType::Min16Int => rdef::BaseType::MIN16INT,
        BaseType::Min12Int => rdef::BaseType::MIN12INT,
        BaseType::Min16Uint => rdef::BaseType::MIN16UINT,
        BaseType::Other(code) => rdef::BaseType(code),
        _ => rdef::BaseType::VOID,
    }
}
