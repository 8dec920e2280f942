//! Declaring constant and structured buffers with the structs, matrices and names of their source.
//!
//! Offsets may be Direct3D's, which Vulkan's layout rules do not always allow. Each buffer takes the first [`Form`]
//! that they do allow, and one that has none is declared as plain rows or words.

use super::bindings::{DescriptorType, block_class, descriptor_type, is_placed_elsewhere};
use super::body::Body;
use super::usage::{ResourceUsage, Usage};
use super::writer::{Id, Words, Writer};
use super::{SpirvOptions, VulkanVersion};
use ::spirv::{Capability, Decoration, Op as Spv, StorageClass};
use hilsa_ir::{CompactSort, Footprint, LayoutRule, MemoryType, MemoryTypeId, MemoryTypes, Module, Resource, Scalar};
use hilsa_ir::{ResourceFlags, StoredVector, StructMember};
use rustc_hash::FxHashMap;

/// SPIR-V's limit for one struct.
const MOST_MEMBERS: usize = 16383;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// Vectors and matrices are what they are in the source.
    Natural,
    /// Vectors are arrays of numbers, which a storage buffer may put at any multiple of a number's size.
    Numbers,
}

/// Which of a constant buffer's two blocks. Most have only the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layer {
    Main,
    /// The variables that Direct3D packs into the padding of an array, a matrix or a struct. They are a second block at
    /// the same binding.
    InPadding,
}

#[derive(Clone)]
struct Block {
    root: MemoryTypeId,
    form: Form,
    /// For each member of a constant buffer: its layer, and its index there.
    members: Vec<(Layer, u32)>,
}

/// How each resource is declared, and the types that are written so far.
#[derive(Default)]
pub(super) struct Blocks {
    blocks: Vec<Option<Block>>,
    /// For each memory type, whether it holds any number.
    has_numbers: Vec<bool>,
    /// Likewise, any of 16 bits.
    has_halves: Vec<bool>,
    structs: FxHashMap<(MemoryTypeId, Form), Id>,
    /// The module has DXC's interface.
    follows_dxc: bool,
    /// The access chain of each matrix that has been loaded whole.
    pub matrices: FxHashMap<Words, usize>,
}

/// For each memory type, whether `is_wanted` holds of it or of any part of it.
fn any_part(types: &MemoryTypes, is_wanted: impl Fn(&MemoryType) -> bool) -> Vec<bool> {
    let mut found: Vec<bool> = Vec::with_capacity(types.all().len());
    for ty in types.all() {
        let in_part = match ty {
            MemoryType::Array { element, .. } => found[element.0 as usize],
            MemoryType::Struct { members, .. } => members.iter().any(|member| found[member.ty.0 as usize]),
            _ => false,
        };
        found.push(in_part || is_wanted(ty));
    }
    found
}

fn vector_of(ty: &MemoryType) -> Option<StoredVector> {
    if let MemoryType::Vector(vector) | MemoryType::Matrix { vector, .. } = *ty { Some(vector) } else { None }
}

/// Whether SPIR-V has a matrix type of this shape. Any other is an array of its stored vectors.
pub(super) fn is_spirv_matrix(vector: StoredVector, count: u8, form: Form) -> bool {
    form == Form::Natural && vector.component.scalar().is_float() && vector.lanes > 1 && count > 1
}

impl Blocks {
    pub fn plan(module: &Module, usage: &Usage, options: &SpirvOptions) -> Self {
        let types = &module.types;
        let is_relaxed = options.version() > VulkanVersion::V1_0;
        let [std140, std430, scalar] =
            [LayoutRule::Std140, LayoutRule::Std430, LayoutRule::Scalar].map(|rule| rule.footprints(types, is_relaxed));
        let has_doubles = any_part(types, |ty| vector_of(ty).is_some_and(|it| it.component.scalar() == Scalar::F64));
        let is_too_large =
            any_part(types, |ty| matches!(ty, MemoryType::Struct { members, .. } if members.len() > MOST_MEMBERS));
        let plan = |(resource, &usage): (&Resource, &ResourceUsage)| {
            let root = usage.root_type.filter(|_| {
                !usage.needs_offsets && (!is_placed_elsewhere(resource, options) || block_class(resource).is_some())
            })?;
            // With DXC's interface, whoever chooses a layout vouches for the device.
            let is_any_layout = options.scalar_block_layout || resource.vulkan.is_some();
            let index = root.0 as usize;
            // A double that the code leaves alone should not make the module need doubles.
            if is_too_large[index] || has_doubles[index] && !usage.has_doubles && resource.vulkan.is_none() {
                return None;
            }
            let (form, members) = match (descriptor_type(resource, usage, options), &types[root]) {
                (_, MemoryType::Struct { members, .. }) => {
                    let (rule, footprints) =
                        if is_any_layout { (LayoutRule::Scalar, &scalar) } else { (LayoutRule::Std140, &std140) };
                    (Form::Natural, layers(types, members, rule, footprints, is_relaxed)?)
                }
                (DescriptorType::StorageBuffer, MemoryType::Array { .. }) if scalar[index].is_legal => {
                    let is_natural = is_any_layout || std430[index].is_legal;
                    (if is_natural { Form::Natural } else { Form::Numbers }, Vec::new())
                }
                _ => return None,
            };
            Some(Block { root, form, members })
        };
        let blocks = module.interface.resources.iter().zip(&usage.resources).map(plan).collect();
        let has_halves = any_part(types, |ty| vector_of(ty).is_some_and(|it| it.lane_size() == 2));
        Self {
            blocks,
            has_halves,
            follows_dxc: module.interface.properties.dxc_interface.is_some(),
            has_numbers: any_part(types, |ty| vector_of(ty).is_some()),
            ..Self::default()
        }
    }

    /// `None` for a resource that is declared without members.
    pub fn form(&self, resource: u32) -> Option<Form> {
        Some(self.blocks.get(resource as usize)?.as_ref()?.form)
    }

    /// The layer of a constant buffer's member, and its index there.
    pub fn top_member(&self, resource: u32, member: u32) -> Option<(Layer, u32)> {
        self.blocks[resource as usize].as_ref()?.members.get(member as usize).copied()
    }

    /// A member's index in SPIR-V, which leaves out those that hold no number.
    pub fn member_index(&self, members: &[StructMember], member: u32) -> u32 {
        members[..member as usize].iter().filter(|it| self.has_numbers[it.ty.0 as usize]).count() as u32
    }

    /// The storage class and the block of a resource.
    pub fn declare(&mut self, body: &mut Body, number: u32, layer: Layer) -> Option<(StorageClass, Id)> {
        let (Block { root, form, members: places }, types) =
            (self.blocks[number as usize].clone()?, &body.module.types);
        let (resource, w) = (&body.module.interface.resources[number as usize], &mut body.w);
        let name =
            resource.vulkan.as_ref().map_or_else(|| format!("type.{}", resource.name), |it| it.block_name.clone());
        let is_storage =
            !matches!(types[root], MemoryType::Struct { .. }) || resource.flags.contains(ResourceFlags::TEXTURE_BUFFER);
        let (class, kind) = if is_storage {
            storage_block(w, resource)
        } else {
            (block_class(resource).unwrap_or(StorageClass::Uniform), Decoration::Block)
        };
        let elements = [StructMember { name: if self.follows_dxc { "" } else { "@data" }.into(), offset: 0, ty: root }];
        let members: Vec<_> = match &types[root] {
            MemoryType::Struct { members, .. } => {
                members.iter().zip(places).filter(|(_, place)| place.0 == layer).map(|(member, _)| member).collect()
            }
            _ => elements.iter().collect(),
        };
        let count = members.iter().filter(|member| self.has_numbers[member.ty.0 as usize]).count() as u32;
        let (block, is_new) = self.write_struct(w, types, members.into_iter(), form, &name);
        if is_new {
            w.decorate(block, kind, &[]);
            w.name(block, &name);
            // Reflection of DXC's output looks for this on the members.
            for member in (0..count).filter(|_| self.follows_dxc && is_storage && !resource.is_writable()) {
                w.decorate_member(block, member, Decoration::NonWritable, &[]);
            }
        }
        if self.has_halves[root.0 as usize] {
            let capability = match class {
                StorageClass::PushConstant => Capability::StoragePushConstant16,
                _ if is_storage => Capability::StorageBuffer16BitAccess,
                _ => Capability::UniformAndStorageBuffer16BitAccess,
            };
            w.require_promoted(capability, "SPV_KHR_16bit_storage", 3);
        }
        Some((class, block))
    }

    /// Whether a matrix of one row or one column is declared as a vector.
    pub fn is_vector(&self, vector: StoredVector, count: u8, stride: u32) -> bool {
        self.follows_dxc && (count == 1 || vector.lanes == 1 && stride == vector.lane_size())
    }

    /// Also says whether the struct is new.
    fn write_struct<'m>(
        &mut self,
        w: &mut Writer,
        types: &MemoryTypes,
        members: impl Iterator<Item = &'m StructMember>,
        form: Form,
        name: &str,
    ) -> (Id, bool) {
        let members: Vec<_> = members.filter(|member| self.has_numbers[member.ty.0 as usize]).collect();
        let parts: Words = members.iter().map(|member| self.write_type(w, types, member.ty, form)).collect();
        let describe = |it: &&StructMember| format!("{} {} {:?}", it.name, it.offset, matrix_within(types, it.ty));
        let (id, is_new) = match self.follows_dxc {
            true => w
                .described(format!("{name} {parts:?} {:?}", members.iter().map(describe).collect::<Vec<_>>()), |w| {
                    w.unique_struct(&parts)
                }),
            false => (w.unique_struct(&parts), true),
        };
        for (index, member) in (0..).zip(members).filter(|_| is_new) {
            if !member.name.is_empty() {
                w.member_name(id, index, &member.name);
            }
            w.decorate_member(id, index, Decoration::Offset, &[member.offset]);
            // As in DXC's output, a column of SPIR-V is a row of HLSL.
            if let Some(&MemoryType::Matrix { vector, count, stride, is_by_columns }) = matrix_within(types, member.ty)
                && is_spirv_matrix(vector, count, form)
            {
                w.decorate_member(id, index, Decoration::MatrixStride, &[stride]);
                w.decorate_member(
                    id,
                    index,
                    if is_by_columns { Decoration::RowMajor } else { Decoration::ColMajor },
                    &[],
                );
            }
        }
        (id, is_new)
    }

    fn write_type(&mut self, w: &mut Writer, types: &MemoryTypes, ty: MemoryTypeId, form: Form) -> Id {
        match types[ty] {
            MemoryType::Vector(vector) => write_vector(w, vector, form),
            MemoryType::Matrix { vector, count, is_by_columns, .. } if is_spirv_matrix(vector, count, form) => {
                let (lanes, columns) = if is_by_columns { (count, vector.lanes) } else { (vector.lanes, count) };
                let column = write_vector(w, StoredVector { lanes, ..vector }, form);
                w.plain_type(Spv::TypeMatrix, &[column, columns.into()])
            }
            MemoryType::Matrix { vector, count, stride, .. } if self.is_vector(vector, count, stride) => {
                write_vector(w, StoredVector { lanes: vector.lanes * count, ..vector }, form)
            }
            MemoryType::Matrix { vector, count, stride, .. } => {
                let element = write_vector(w, vector, form);
                w.array(element, Some(count.into()), stride)
            }
            MemoryType::Array { element, length, stride } => {
                let element = self.write_type(w, types, element, form);
                w.array(element, length, stride)
            }
            MemoryType::Struct { ref name, ref members } => {
                self.structs.get(&(ty, form)).copied().unwrap_or_else(|| {
                    let (id, is_new) = self.write_struct(w, types, members.iter(), form, name);
                    if is_new {
                        w.name(id, name);
                    }
                    self.structs.insert((ty, form), id);
                    id
                })
            }
            MemoryType::Empty => w.unique_struct(&[]),
        }
    }
}

/// The matrix that a type is, perhaps inside arrays.
fn matrix_within(types: &MemoryTypes, ty: MemoryTypeId) -> Option<&MemoryType> {
    match &types[ty] {
        MemoryType::Array { element, .. } => matrix_within(types, *element),
        matrix @ MemoryType::Matrix { .. } => Some(matrix),
        _ => None,
    }
}

/// The class and the decoration of a storage buffer.
pub(super) fn storage_block(w: &Writer, resource: &Resource) -> (StorageClass, Decoration) {
    // DXC keeps the old form for as long as SPIR-V has it.
    if w.version < 3 + u32::from(resource.vulkan.is_some()) {
        (StorageClass::Uniform, Decoration::BufferBlock)
    } else {
        (StorageClass::StorageBuffer, Decoration::Block)
    }
}

fn write_vector(w: &mut Writer, vector: StoredVector, form: Form) -> Id {
    let is_signed = vector.component.is_signed_int();
    if form == Form::Natural || vector.lanes == 1 {
        return w.signed_type(vector.ty(), is_signed);
    }
    let number = w.signed_type(vector.ty().with_lanes(1), is_signed);
    w.array(number, Some(vector.lanes.into()), vector.lane_size())
}

/// Shares a constant buffer's members between its two blocks. `None` if even then one breaks the rule.
fn layers(
    types: &MemoryTypes,
    members: &[StructMember],
    rule: LayoutRule,
    footprints: &[Footprint],
    is_relaxed: bool,
) -> Option<Vec<(Layer, u32)>> {
    let size = |index: usize| footprints[members[index].ty.0 as usize].size;
    let mut order: Vec<_> = (0..members.len()).filter(|&index| size(index) > 0).collect();
    order.compact_sort_by_key(|&index| members[index].offset);
    let (mut places, mut end) = (vec![(Layer::Main, 0); members.len()], 0);
    for index in order {
        match members[index].offset {
            offset if offset < end => places[index].0 = Layer::InPadding,
            offset => end = offset.saturating_add(size(index)),
        }
    }
    let mut counts = [0; 2];
    for (_, (layer, index)) in places.iter_mut().enumerate().filter(|&(member, _)| size(member) > 0) {
        *index = counts[*layer as usize];
        counts[*layer as usize] += 1;
    }
    let is_legal = |layer| {
        let own = members.iter().zip(&places).filter(|(_, place)| place.0 == layer).map(|(member, _)| member);
        rule.of_struct(types, own, footprints, is_relaxed).is_legal
    };
    [Layer::Main, Layer::InPadding].into_iter().all(is_legal).then_some(places)
}
