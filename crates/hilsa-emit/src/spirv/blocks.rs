//! Declaring constant and structured buffers with the structs, matrices and names of their source.
//!
//! Offsets are always Direct3D's, which Vulkan's layout rules do not always allow. Each buffer takes the first [`Form`]
//! that they do allow, and one that has none is declared as plain rows or words.

use super::bindings::{DescriptorType, descriptor_type, is_placed_elsewhere};
use super::body::Body;
use super::usage::{ResourceUsage, Usage};
use super::writer::{Id, Words, Writer};
use super::{SpirvOptions, VulkanVersion};
use ::spirv::{Decoration, Op as Spv, StorageClass};
use hilsa_ir::{Footprint, LayoutRule, MemoryType, MemoryTypeId, MemoryTypes, Module, Resource, Scalar};
use hilsa_ir::{StoredVector, StructMember};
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
    structs: FxHashMap<(MemoryTypeId, Form), Id>,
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
            let root = usage.root_type.filter(|_| !usage.needs_offsets && !is_placed_elsewhere(resource, options))?;
            let index = root.0 as usize;
            // A double that the code leaves alone should not make the module need doubles.
            if is_too_large[index] || has_doubles[index] && !usage.has_doubles || !scalar[index].is_legal {
                return None;
            }
            let (form, members) = match (descriptor_type(resource, usage, options), &types[root]) {
                (DescriptorType::UniformBuffer, MemoryType::Struct { members, .. }) => {
                    let (rule, footprints) = if options.scalar_block_layout {
                        (LayoutRule::Scalar, &scalar)
                    } else {
                        (LayoutRule::Std140, &std140)
                    };
                    (Form::Natural, layers(types, members, rule, footprints, is_relaxed)?)
                }
                (DescriptorType::StorageBuffer, MemoryType::Array { .. }) => {
                    let is_natural = options.scalar_block_layout || std430[index].is_legal;
                    (if is_natural { Form::Natural } else { Form::Numbers }, Vec::new())
                }
                _ => return None,
            };
            Some(Block { root, form, members })
        };
        let blocks = module.interface.resources.iter().zip(&usage.resources).map(plan).collect();
        Self { blocks, has_numbers: any_part(types, |ty| vector_of(ty).is_some()), ..Self::default() }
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
        let (name, w) = (&body.module.interface.resources[number as usize].name, &mut body.w);
        let (class, kind, block) = if let MemoryType::Struct { members, .. } = &types[root] {
            let own = members.iter().zip(places).filter(|(_, place)| place.0 == layer).map(|(member, _)| member);
            (StorageClass::Uniform, Decoration::Block, self.write_struct(w, types, own, form))
        } else {
            let elements = StructMember { name: "@data".into(), offset: 0, ty: root };
            let block = self.write_struct(w, types, [&elements].into_iter(), form);
            match w.version {
                ..3 => (StorageClass::Uniform, Decoration::BufferBlock, block),
                _ => (StorageClass::StorageBuffer, Decoration::Block, block),
            }
        };
        w.decorate(block, kind, &[]);
        w.name(block, &format!("type.{name}"));
        Some((class, block))
    }

    fn write_struct<'m>(
        &mut self,
        w: &mut Writer,
        types: &MemoryTypes,
        members: impl Iterator<Item = &'m StructMember>,
        form: Form,
    ) -> Id {
        let members: Vec<_> = members.filter(|member| self.has_numbers[member.ty.0 as usize]).collect();
        let parts: Words = members.iter().map(|member| self.write_type(w, types, member.ty, form)).collect();
        let id = w.unique_struct(&parts);
        for (index, member) in (0..).zip(members) {
            w.member_name(id, index, &member.name);
            w.decorate_member(id, index, Decoration::Offset, &[member.offset]);
            let mut innermost = &types[member.ty];
            while let MemoryType::Array { element, .. } = innermost {
                innermost = &types[*element];
            }
            // As in DXC's output, a column of SPIR-V is a row of HLSL.
            if let MemoryType::Matrix { vector, count, stride, is_by_columns } = *innermost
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
        id
    }

    fn write_type(&mut self, w: &mut Writer, types: &MemoryTypes, ty: MemoryTypeId, form: Form) -> Id {
        match types[ty] {
            MemoryType::Vector(vector) => write_vector(w, vector, form),
            MemoryType::Matrix { vector, count, is_by_columns, .. } if is_spirv_matrix(vector, count, form) => {
                let (lanes, columns) = if is_by_columns { (count, vector.lanes) } else { (vector.lanes, count) };
                let column = write_vector(w, StoredVector { lanes, ..vector }, form);
                w.plain_type(Spv::TypeMatrix, &[column, columns.into()])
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
                    let id = self.write_struct(w, types, members.iter(), form);
                    w.name(id, name);
                    self.structs.insert((ty, form), id);
                    id
                })
            }
            MemoryType::Empty => w.unique_struct(&[]),
        }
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
    order.sort_by_key(|&index| members[index].offset);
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
