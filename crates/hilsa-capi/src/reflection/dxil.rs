//! The reflection of DXIL, with the numbers that DXC gives.

use super::Convention;
use super::library::Function;
use super::resources::{Named, Resources};
use super::shader::{Counts, EARLY_DEPTH_STENCIL, Shader};
use super::variables::{Buffer, Object, Type, TypeData, Variable, c_text};
use crate::com::NOT_FOUND;
use hilsa_formats::container::Chunk;
use hilsa_formats::dxil::ShaderFlags;
use hilsa_formats::dxil::reflection::{
    BitField, Class, Element, Field, FieldType, Reflection, Resource, ResourceKind, Shape,
};
use hilsa_formats::rdat::RuntimeData;
use hilsa_formats::rdef::{self, BindingKind, BufferKind, TypeClass, ViewDimension};
use hilsa_formats::signature::{ComponentType, MinPrecision, SystemValue};
use hilsa_formats::sm4::Primitive;
use hilsa_formats::statistics::Statistic;
use hilsa_ir::CompactSort;
use std::collections::HashMap;
use std::sync::Arc;

/// The stages by their numbers in a version. The gap is that of libraries and ray tracing.
const STAGES: [(&str, u32); 8] =
    [("ps", 0), ("vs", 1), ("gs", 2), ("hs", 3), ("ds", 4), ("cs", 5), ("ms", 13), ("as", 14)];
const FEATURE_LEVEL_12_0: u32 = 0xc000;
/// It is among a function's features, but is not reported.
const USES_DERIVATIVES: u64 = 1 << 40;
/// A `D3D_SHADER_VARIABLE_CLASS` that only DXIL has.
const BIT_FIELD: u32 = 8;
// Two values of `D3D_SHADER_INPUT_TYPE` that only DXIL has.
const ACCELERATION_STRUCTURE: u32 = 12;
const FEEDBACK_TEXTURE: u32 = 13;

fn version(kind: u32, reflection: &Reflection) -> u32 {
    kind << 16 | (reflection.shader_model.0 & 15) << 4 | reflection.shader_model.1 & 15
}

fn early_depth(flags: ShaderFlags) -> u64 {
    if flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL) { EARLY_DEPTH_STENCIL } else { 0 }
}

pub fn shader(reflection: &Reflection, convention: Convention) -> Shader {
    let describer = Describer::new(reflection, convention);
    let kind = STAGES.iter().find(|stage| stage.0 == reflection.stage).map_or(0, |stage| stage.1);
    let classes = [Class::ConstantBuffer, Class::Uav, Class::Srv];
    let with_buffers =
        classes.iter().flat_map(|&class| reflection.resources.iter().filter(move |it| it.class == class));
    Shader {
        version: version(kind, reflection),
        creator: reflection.creator.as_deref().map(c_text),
        flags: 0,
        counts: Counts::new(|statistic| count(reflection, statistic)),
        input_primitive: reflection.settings.input_primitive,
        interface_slots: 0,
        feature_level: FEATURE_LEVEL_12_0,
        requirements: reflection.flags.features().bits() | early_depth(reflection.flags),
        thread_group: reflection.settings.thread_group,
        signatures: [0, 1, 2].map(|signature| describer.signature(signature)),
        resources: Resources {
            bindings: reflection.listed_resources().map(binding).collect(),
            buffers: with_buffers.filter_map(|resource| describer.buffer(resource)).collect(),
            unknown_name: NOT_FOUND,
        },
    }
}

/// A library's functions, in the order of their names.
pub fn functions(reflection: &Reflection, runtime_data: Chunk, convention: Convention) -> Option<Vec<Function>> {
    let (mut data, describer) = (RuntimeData::parse(runtime_data).ok()?, Describer::new(reflection, convention));
    // Here DXC gives no layout for an array of structured buffers.
    let has_layout = |it: &Resource| it.kind != ResourceKind::StructuredBuffer || it.dimensions == 0;
    let describe =
        |it: &Resource| ((it.class as u32, it.id), (binding(it), describer.buffer(it).filter(|_| has_layout(it))));
    let entry_flags: HashMap<_, _> = reflection.entry_flags.iter().cloned().collect();
    let described: HashMap<_, _> = reflection.resources.iter().map(describe).collect();
    data.functions.compact_sort_by_key(|it| it.name.clone());
    let functions = data.functions.iter().map(|function| {
        let used = function.resources.iter().map(|&index| &data.resources[index as usize]);
        let mut used: Vec<_> = used.map(|it| (it.class, it.id)).collect();
        used.compact_sort_by_key(|&(class, id)| (class < Class::ConstantBuffer as u32, class, id));
        let used = || used.iter().filter_map(|key| described.get(key));
        Function {
            name: c_text(&function.name),
            version: version(function.kind, reflection),
            requirements: function.features & !USES_DERIVATIVES
                | entry_flags.get(&function.name).map_or(0, |&flags| early_depth(flags)),
            resources: Resources {
                bindings: used().map(|it| it.0.clone()).collect(),
                buffers: used().filter_map(|it| it.1.clone()).collect(),
                unknown_name: NOT_FOUND,
            },
        }
    });
    Some(functions.collect())
}

fn count(reflection: &Reflection, statistic: Statistic) -> u32 {
    use Statistic::*;
    let (settings, is_hull) = (reflection.settings, reflection.stage == "hs");
    let counters: &[&str] = match statistic {
        Instructions => &["insts"],
        TempArrayRegisters => &["array_local_bytes", "array_static_bytes", "array_tgsm_bytes"],
        ArrayInstructions => &["array_local_ldst", "array_static_ldst", "array_tgsm_ldst"],
        Samples => &["tex_norm"],
        Loads => &["tex_load"],
        Comparisons => &["tex_cmp"],
        Biases => &["tex_bias"],
        Gradients => &["tex_grad"],
        Stores => &["tex_store"],
        Float => &["floats"],
        Int => &["ints"],
        Uint => &["uints"],
        DynamicFlow => &["branches"],
        Cuts => &["gs_cut"],
        Emits => &["gs_emit"],
        Barriers => &["barrier"],
        Atomics => &["atomic"],
        OutputTopology => return settings.output_topology,
        MaxOutputVertices => return settings.max_vertices,
        InputPrimitive if is_hull => return Primitive::PATCH_BASE.wrapping_add(settings.input_points),
        InputPrimitive => return settings.input_primitive,
        GsInstances => return settings.instances,
        ControlPoints => return if is_hull { settings.output_points } else { settings.input_points },
        TessOutput => return settings.tessellator_output,
        TessPartitioning => return settings.partitioning,
        TessDomain => return settings.domain,
        _ => &[],
    };
    counters.iter().map(|name| reflection.counter(name)).fold(0, u32::wrapping_add)
}

fn binding(resource: &Resource) -> Named<9> {
    use {BindingKind as B, ResourceKind::*, ViewDimension as D};
    let is_writable = resource.class == Class::Uav;
    let either = |read_only: B, writable: B| (if is_writable { writable } else { read_only }) as u32;
    let dimension = match resource.kind {
        TypedBuffer | RawBuffer | StructuredBuffer => D::Buffer,
        Texture1d => D::Texture1d,
        Texture1dArray => D::Texture1dArray,
        Texture2d | Feedback2d => D::Texture2d,
        Texture2dArray | Feedback2dArray => D::Texture2dArray,
        Texture2dMs => D::Texture2dMs,
        Texture2dMsArray => D::Texture2dMsArray,
        Texture3d => D::Texture3d,
        TextureCube => D::TextureCube,
        TextureCubeArray => D::TextureCubeArray,
        _ => D::Unknown,
    };
    // The numbers of `D3D_RESOURCE_RETURN_TYPE`.
    let mixed = 6;
    let return_type = match resource.component_type {
        12 | 14 => 1,
        11 | 13 => 2,
        2 | 4 => 3,
        3 | 5 => 4,
        8 | 9 => 5,
        10 | 15 | 16 => 7,
        _ => mixed,
    };
    let components = (resource.components - 1) << rdef::Binding::COMPONENTS_SHIFT;
    let typed = either(B::Texture, B::TypedUav);
    let (kind, flags, return_type, samples) = match resource.kind {
        ConstantBuffer => (B::ConstantBuffer as u32, rdef::Binding::USER_PACKED, 0, 0),
        TextureBuffer => (B::TextureBuffer as u32, rdef::Binding::USER_PACKED, 0, 0),
        Sampler => (B::Sampler as u32, u32::from(resource.is_comparison) * rdef::Binding::COMPARISON_SAMPLER, 0, 0),
        RawBuffer => (either(B::Raw, B::RawUav), 0, mixed, 0),
        StructuredBuffer if resource.has_counter => (B::StructuredUavWithCounter as u32, 0, mixed, resource.size),
        StructuredBuffer => (either(B::Structured, B::StructuredUav), 0, mixed, resource.size),
        AccelerationStructure => (ACCELERATION_STRUCTURE, 0, return_type, u32::MAX),
        Feedback2d | Feedback2dArray => (FEEDBACK_TEXTURE, 0, mixed, u32::MAX),
        Texture2dMs | Texture2dMsArray => (typed, components, return_type, resource.samples),
        _ => (typed, components, return_type, u32::MAX),
    };
    let is_unbounded = resource.count == Resource::UNBOUNDED && resource.kind != ConstantBuffer;
    let count = if is_unbounded { 0 } else { resource.count };
    let Resource { register, space, id, .. } = *resource;
    (c_text(&resource.name), [kind, register, count, flags, return_type, dimension as u32, samples, space, id])
}

struct Describer<'a> {
    reflection: &'a Reflection,
    convention: Convention,
    has_native_16_bit: bool,
}

impl<'a> Describer<'a> {
    fn new(reflection: &'a Reflection, convention: Convention) -> Self {
        Self { reflection, convention, has_native_16_bit: reflection.flags.contains(ShaderFlags::NATIVE_16_BIT) }
    }

    /// A description for each row of each element.
    fn signature(&self, signature: usize) -> Vec<Named<7>> {
        let is_input = signature == 0;
        let rows = |element: &'a Element| (0..element.indices.len()).map(move |row| self.row(element, row, is_input));
        self.reflection.signatures[signature].iter().flat_map(rows).collect()
    }

    fn row(&self, element: &Element, row: usize, is_input: bool) -> Named<7> {
        use ComponentType::*;
        let system_value = element.system_value(self.reflection.settings.domain);
        let (register, column) = element.start.map_or((u32::MAX, 0), |it| (it.0.wrapping_add(row as u32), it.1));
        let (mask, used) = (((1 << element.columns) - 1) << column, (element.usage_mask << column) as u8);
        // The 16-bit types count as minimum precisions, even where they are exact.
        let (component_type, precision) = match element.component_type {
            2 => (I32, MinPrecision::Int16),
            3 => (U32, MinPrecision::Uint16),
            8 | 11 | 12 => (F32, MinPrecision::Float16),
            1 | 5 => (U32, MinPrecision::Full),
            4 => (I32, MinPrecision::Full),
            6 => (I64, MinPrecision::Full),
            7 => (U64, MinPrecision::Full),
            9 | 13 | 14 => (F32, MinPrecision::Full),
            10 | 15 | 16 => (F64, MinPrecision::Full),
            _ => (Unknown, MinPrecision::Full),
        };
        // Outputs and patch constants tell what is never used.
        let masks = u32::from_ne_bytes([mask, if is_input { used } else { !used & 15 }, 0, 0]);
        let name =
            if system_value == SystemValue::None { element.semantic.clone() } else { element.semantic.to_uppercase() };
        let index = element.indices[row];
        (
            c_text(&name),
            [index, register, system_value as u32, component_type as u32, masks, element.stream, precision as u32],
        )
    }

    fn buffer(&self, resource: &Resource) -> Option<Arc<Object<Buffer>>> {
        let (mut name, contents) = (resource.name.clone(), resource.contents.as_ref());
        let rows = resource.size.checked_next_multiple_of(16)?;
        let (kind, size, slots) = match resource.kind {
            ResourceKind::ConstantBuffer => (BufferKind::Constant, rows, [0; 2]),
            ResourceKind::TextureBuffer => (BufferKind::Texture, rows, rdef::Variable::NO_SLOTS),
            ResourceKind::StructuredBuffer => (BufferKind::Element, resource.size, rdef::Variable::NO_SLOTS),
            _ => return None,
        };
        // Each variable's name, offset, size, use and type.
        let variables: Vec<_> = if kind == BufferKind::Element {
            name += &"[0]".repeat(resource.dimensions as usize);
            let ty = contents.map_or_else(|| self.object(None, [0; 6], Vec::new(), 0), |it| self.ty(it, 0));
            vec![("$Element", 0, size, true, ty)]
        } else {
            let fields = contents.map_or(&[][..], |it| it.ty.fields());
            let variable = |field: &Field| {
                // DXC calls the contents of an array of `ConstantBuffer` an array of one.
                let elements = field.elements.or((resource.dimensions > 0).then_some(1));
                self.ty(&Field { elements, ..field.clone() }, 0)
            };
            fields
                .iter()
                .map(|it| (&*it.name, it.offset, it.size, it.is_used || fields.len() == 1, variable(it)))
                .collect()
        };
        Some(Arc::new_cyclic(|buffer| {
            let numbers = [kind as u32, variables.len() as u32, size, 0];
            let variables = variables.into_iter().map(|(name, offset, size, is_used, ty)| {
                let numbers = [offset, size, u32::from(is_used) * rdef::Variable::USED];
                let (name, buffer) = (c_text(name), buffer.clone());
                Object::new(
                    Some(Variable { name, numbers, default: None, slots: [slots; 2], ty, buffer }),
                    self.convention,
                )
            });
            Object::new(Some(Buffer { name: c_text(&name), numbers, variables: variables.collect() }), self.convention)
        }))
    }

    fn ty(&self, field: &Field, offset: u32) -> Arc<Object<Type>> {
        let (name, base) = field.ty.name_and_code(self.has_native_16_bit);
        let name = if name == "uint" { "dword" } else { &name };
        let (class, members): (_, Vec<_>) = match &field.ty {
            FieldType::Struct { fields, .. } => {
                (TypeClass::Struct, fields.iter().map(|it| (c_text(&it.name), self.ty(it, it.offset))).collect())
            }
            FieldType::Numbers { shape, bit_fields, .. } => {
                let class = match shape {
                    Shape::Scalar => TypeClass::Scalar,
                    Shape::Vector(_) => TypeClass::Vector,
                    Shape::Matrix { is_row_major: true, .. } => TypeClass::RowMajorMatrix,
                    Shape::Matrix { .. } => TypeClass::ColumnMajorMatrix,
                };
                let member = |it: &BitField| {
                    let numbers = [BIT_FIELD, base, 1, it.width, 0, 0];
                    (c_text(&it.name), self.object(Some(name), numbers, Vec::new(), it.first_bit))
                };
                (class, bit_fields.iter().map(member).collect())
            }
        };
        let (rows, columns) = field.ty.rows_and_columns();
        let numbers = [class as u32, base, rows, columns, field.elements.unwrap_or(0), members.len() as u32];
        self.object(Some(name), numbers, members, offset)
    }

    fn object(
        &self,
        name: Option<&str>,
        numbers: [u32; 6],
        members: Vec<(std::ffi::CString, Arc<Object<Type>>)>,
        offset: u32,
    ) -> Arc<Object<Type>> {
        let data = TypeData { name: name.map(c_text), numbers, members, pointee: None, base: None, interfaces: vec![] };
        Arc::new(Object::new(Some(Type { data: Arc::new(data), offset }), self.convention))
    }
}
