//! All that stands before the functions: names, decorations, types, constants and variables.

use super::values::Leaves;
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{Decoration, Dim, ImageOperands, MemoryAccess, Op as Spv, StorageClass};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{ComponentType, Constant, Dimension, Flags, ImageFormat, Scalar, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// In one value, or in one variable that is not a buffer.
const MOST_LEAVES: u32 = 1 << 16;
const DEEPEST_TYPE: u32 = 64;

// These stand for a variable where an access cannot be traced to one. No id has their numbers.
pub(super) const ANY_BUFFER: Id = 0;
pub(super) const ANY_IMAGE: Id = Id::MAX;

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub dimension: Dimension,
    pub component_type: ComponentType,
    pub is_storage: bool,
    /// A subpass input, which is addressed from the pixel itself.
    pub is_attachment: bool,
    /// The channels of its format; 4 if it states none.
    pub lanes: u8,
    pub format: Option<ImageFormat>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Number {
        ty: Type,
        is_signed: bool,
    },
    /// A matrix is an array of its columns.
    Array {
        element: Id,
        length: Option<u32>,
        is_matrix: bool,
    },
    Struct(Rc<[Id]>),
    Pointer(Id),
    Image(Image),
    SampledImage(Image),
    Sampler,
    /// An acceleration structure.
    Scene,
    RayQuery,
    /// It is an error only to use it.
    Other(Spv),
}

#[derive(Clone)]
pub(super) struct TypeInfo {
    pub kind: Kind,
    pub leaves: u32,
    /// Its leaves, with all elements of an array counted as one.
    pub slots: u32,
    /// In group-shared memory, where every leaf starts on a word.
    pub size: u32,
    depth: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Global {
    /// What it points to.
    pub ty: Id,
    pub class: StorageClass,
    pub initializer: Option<Id>,
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub names: FxHashMap<Id, String>,
    pub member_names: FxHashMap<(Id, u32), String>,
    pub strings: FxHashMap<Id, String>,
    /// The module was compiled from HLSL.
    pub is_hlsl: bool,
    /// For the type of each buffer device address, what it points to.
    pub pointees: FxHashMap<Id, Id>,
    pub debug_printf: Option<Id>,
    /// By target, member and decoration: the first literal, or 0.
    decorations: FxHashMap<(Id, Option<u32>, u32), u32>,
    pub types: FxHashMap<Id, TypeInfo>,
    /// The type and the leaves.
    pub constants: FxHashMap<Id, (Id, Rc<[Constant]>)>,
    /// The constants that are an `OpUndef`.
    pub undefined: FxHashSet<Id>,
    pub globals: Vec<(Id, Global)>,
    /// The variables that anything but a load may be given a pointer into.
    pub written: FxHashSet<Id>,
    /// What the accesses to each variable ask of it. Vulkan's memory model says so there, not by decorations.
    pub coherence: FxHashMap<Id, Flags>,
    pub glsl: Option<Id>,
    /// Extended instruction sets that only carry debugging information.
    pub ignored_sets: Vec<Id>,
    pub entry_points: Vec<Instruction<'a>>,
    pub modes: Vec<Instruction<'a>>,
    /// Each from its first parameter to its last instruction.
    pub functions: FxHashMap<Id, &'a [Instruction<'a>]>,
}

impl Declarations<'_> {
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, decoration as u32)).copied()
    }

    pub fn member_decoration(&self, structure: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(structure, Some(member), decoration as u32)).copied()
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// Notes a load, store or image access that is volatile or takes part in synchronisation.
    fn note_coherence(&mut self, instruction: &Instruction, root: impl Fn(&Id) -> Id) {
        let (variable, is_volatile, is_shared) = match (instruction.op, instruction.words) {
            (Spv::Load, [_, _, pointer, bits, ..]) | (Spv::Store, [pointer, _, bits, ..]) => {
                let access = MemoryAccess::from_bits_truncate(*bits);
                (
                    root(pointer),
                    access.contains(MemoryAccess::VOLATILE),
                    access.contains(MemoryAccess::NON_PRIVATE_POINTER),
                )
            }
            (Spv::ImageRead, [_, _, _, _, bits, ..]) | (Spv::ImageWrite, [_, _, _, bits, ..]) => {
                let has = |operand| ImageOperands::from_bits_truncate(*bits).contains(operand);
                (ANY_IMAGE, has(ImageOperands::VOLATILE_TEXEL), has(ImageOperands::NON_PRIVATE_TEXEL))
            }
            _ => return,
        };
        if is_volatile || is_shared {
            let flags = if is_volatile { Flags::VOLATILE } else { Flags::COHERENT };
            *self.coherence.entry(variable).or_default() |= flags;
        }
    }

    /// The constant that is decorated as this built-in.
    pub fn builtin_constant(&self, builtin: ::spirv::BuiltIn) -> Option<&[Constant]> {
        let is_it = |id: &Id| self.decoration(*id, Decoration::BuiltIn) == Some(builtin as u32);
        self.constants.keys().copied().filter(is_it).min().map(|id| &*self.constants[&id].1)
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn declare_all(&mut self, instructions: &'a [Instruction<'a>]) -> Result<()> {
        let first_function = instructions.iter().position(|it| it.op == Spv::Function).unwrap_or(instructions.len());
        for instruction in &instructions[..first_function] {
            self.offset = instruction.offset;
            self.declare(instruction)?;
        }
        for function in instructions[first_function..].split(|it| it.op == Spv::FunctionEnd) {
            if let Some((header, body)) = function.split_first().filter(|(header, _)| header.op == Spv::Function) {
                self.source.functions.insert(header.first::<2>()?[1], body);
            }
        }
        let mut roots = FxHashMap::default();
        for instruction in &instructions[first_function..] {
            let root = |id: &Id| *roots.get(id).unwrap_or(id);
            self.source.note_coherence(instruction, root);
            match (instruction.op, instruction.words) {
                (Spv::FunctionParameter, [_, id]) => _ = roots.insert(*id, ANY_BUFFER),
                (Spv::AccessChain | Spv::InBoundsAccessChain | Spv::CopyObject, [_, id, base, ..]) => {
                    roots.insert(*id, root(base));
                }
                (Spv::Store | Spv::CopyMemory | Spv::FunctionCall | Spv::ExtInst, words) => {
                    self.source.written.extend(words.iter().map(root))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn declare(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let (source, literal) = (&mut self.source, |index| instruction.from(index).first().copied().unwrap_or(0));
        match instruction.op {
            Spv::Name => drop(source.names.insert(literal(0), instruction.text(1))),
            Spv::MemberName => drop(source.member_names.insert((literal(0), literal(1)), instruction.text(2))),
            Spv::String => drop(source.strings.insert(literal(0), instruction.text(1))),
            Spv::Source => source.is_hlsl |= literal(0) == ::spirv::SourceLanguage::HLSL as u32,
            Spv::Decorate => source.decorations.extend([((literal(0), None, literal(1)), literal(2))]),
            Spv::MemberDecorate => {
                source.decorations.extend([((literal(0), Some(literal(1)), literal(2)), literal(3))])
            }
            Spv::GroupDecorate | Spv::GroupMemberDecorate => return unsupported("a decoration group"),
            Spv::ExtInstImport => match instruction.text(1) {
                name if name == "GLSL.std.450" => source.glsl = Some(literal(0)),
                name if name == "NonSemantic.DebugPrintf" => source.debug_printf = Some(literal(0)),
                name if name.starts_with("NonSemantic.") || name.contains("DebugInfo") => {
                    source.ignored_sets.push(literal(0))
                }
                name => return unsupported(format_args!("the instruction set {name}")),
            },
            Spv::EntryPoint => source.entry_points.push(*instruction),
            Spv::ExecutionMode | Spv::ExecutionModeId => source.modes.push(*instruction),
            Spv::TypePointer if literal(1) == StorageClass::PhysicalStorageBuffer as u32 => {
                source.pointees.insert(literal(0), literal(2));
                if !source.types.contains_key(&literal(0)) {
                    self.declare_type(instruction)?;
                }
            }
            Spv::TypeForwardPointer => self.declare_type(instruction)?,
            Spv::Variable => {
                let [ty, id, class] = instruction.first()?;
                let (Kind::Pointer(ty), Some(class)) = (self.kind(ty)?, StorageClass::from_u32(class)) else {
                    return self.bad("a variable's type is no pointer");
                };
                self.source.globals.push((id, Global { ty, class, initializer: instruction.from(3).first().copied() }));
            }
            Spv::Undef => {
                self.source.undefined.insert(instruction.first::<2>()?[1]);
                self.declare_constant(instruction)?
            }
            Spv::ConstantNull | Spv::ConstantTrue | Spv::ConstantFalse | Spv::Constant => {
                self.declare_constant(instruction)?
            }
            Spv::ConstantComposite | Spv::SpecConstantTrue | Spv::SpecConstantFalse | Spv::SpecConstant => {
                self.declare_constant(instruction)?
            }
            Spv::SpecConstantComposite | Spv::SpecConstantOp => self.declare_constant(instruction)?,
            op if op.is_type() => self.declare_type(instruction)?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn info(&self, ty: Id) -> Result<&TypeInfo> {
        self.source.types.get(&ty).map_or_else(|| self.bad(format!("%{ty} is not a type")), Ok)
    }

    pub(super) fn kind(&self, ty: Id) -> Result<Kind> {
        match self.info(ty)?.kind.clone() {
            Kind::Other(op) if !matches!(op, Spv::TypeVoid) => unsupported(format_args!("this use of Op{op:?}")),
            kind => Ok(kind),
        }
    }

    pub(super) fn number_type(&self, ty: Id) -> Result<Type> {
        if let Kind::Number { ty, .. } = self.kind(ty)? { Ok(ty) } else { self.bad("a scalar or a vector is needed") }
    }

    fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let ([id], rest) = (instruction.first()?, instruction.from(1));
        let number = |scalar: Scalar, is_signed| Kind::Number { ty: scalar.vector(1), is_signed };
        let kind = match (instruction.op, rest) {
            (Spv::TypeBool, _) => number(Scalar::Bool, false),
            (Spv::TypeInt, &[bits @ (16 | 32 | 64), sign]) => {
                number([Scalar::U16, Scalar::U32, Scalar::U64][bits as usize / 32], sign != 0)
            }
            (Spv::TypeFloat, &[bits @ (16 | 32 | 64)]) => {
                number([Scalar::F16, Scalar::F32, Scalar::F64][bits as usize / 32], false)
            }
            (Spv::TypeVector, &[scalar, lanes @ 2..=4]) => match self.kind(scalar)? {
                Kind::Number { ty, is_signed } => Kind::Number { ty: ty.with_lanes(lanes as usize), is_signed },
                _ => return self.bad("a vector holds numbers"),
            },
            (Spv::TypeMatrix, &[element, length @ 2..=4]) if self.number_type(element)?.scalar().is_float() => {
                Kind::Array { element, length: Some(length), is_matrix: true }
            }
            (Spv::TypeArray, &[element, length]) => {
                Kind::Array { element, length: Some(self.literal(length)?.max(1)), is_matrix: false }
            }
            (Spv::TypeRuntimeArray, &[element]) => Kind::Array { element, length: None, is_matrix: false },
            (Spv::TypeStruct, members) => Kind::Struct(members.into()),
            (Spv::TypePointer | Spv::TypeForwardPointer, &[class, ..])
                if class == StorageClass::PhysicalStorageBuffer as u32 =>
            {
                number(Scalar::U64, false)
            }
            (Spv::TypePointer, &[_, pointee]) => Kind::Pointer(pointee),
            (Spv::TypeSampler, _) => Kind::Sampler,
            (Spv::TypeAccelerationStructureKHR, _) => Kind::Scene,
            (Spv::TypeRayQueryKHR, _) => Kind::RayQuery,
            (Spv::TypeImage, _) => self.image_type(instruction)?.map_or(Kind::Other(Spv::TypeImage), Kind::Image),
            (Spv::TypeSampledImage, &[image]) => match self.kind(image)? {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return self.bad("a sampled image holds an image"),
            },
            (op, _) => Kind::Other(op),
        };
        let mut info = TypeInfo { kind: kind.clone(), leaves: 0, slots: 0, size: 0, depth: 0 };
        let (parts, count) = match &kind {
            Kind::Array { element, length, .. } => (std::slice::from_ref(element), length.unwrap_or(u32::MAX)),
            Kind::Struct(members) => (&members[..], 1),
            Kind::Number { ty, .. } => {
                (info.leaves, info.slots, info.size) =
                    (1, 1, (super::buffers::size_of(ty.scalar()) * ty.lanes() as u32).next_multiple_of(4));
                (&[][..], 0)
            }
            _ => (&[][..], 0),
        };
        for &part in parts {
            let part = self.info(part)?;
            info.leaves = info.leaves.saturating_add(part.leaves.saturating_mul(count));
            info.size = info.size.saturating_add(part.size.saturating_mul(count));
            (info.slots, info.depth) = (info.slots.saturating_add(part.slots), info.depth.max(part.depth + 1));
        }
        self.ensure(info.depth <= DEEPEST_TYPE, "types nest too deeply")?;
        self.ensure(!self.source.types.contains_key(&id), "a type is declared twice")?;
        self.source.types.insert(id, info);
        Ok(())
    }

    fn image_type(&self, instruction: &Instruction) -> Result<Option<Image>> {
        use Dimension::*;
        let [_, texel, dim, _, is_array, is_multisampled, usage, format] = instruction.first()?;
        // Direct3D and OpenGL read an attachment as a texture.
        let is_attachment = dim == Dim::DimSubpassData as u32 && !self.request.is_for_vulkan;
        let shapes = match if is_attachment { Some(Dim::Dim2D) } else { Dim::from_u32(dim) } {
            Some(Dim::Dim1D) => [Texture1D, Texture1DArray],
            Some(Dim::Dim2D) if is_multisampled != 0 => [Texture2DMs, Texture2DMsArray],
            Some(Dim::Dim2D) => [Texture2D, Texture2DArray],
            Some(Dim::Dim3D) => [Texture3D; 2],
            Some(Dim::DimCube) if usage == 2 => [Texture2DArray; 2],
            Some(Dim::DimCube) => [Cube, CubeArray],
            Some(Dim::DimBuffer) => [Buffer; 2],
            _ => return Ok(None),
        };
        let Kind::Number { ty, is_signed } = self.kind(texel)? else { return Ok(None) };
        let format = ImageFormat::from_number(format);
        let name = format.map_or("rgba", ImageFormat::name);
        let lanes = match name.bytes().take_while(u8::is_ascii_alphabetic).count() {
            _ if name.starts_with("r11") => 3,
            channels @ (1 | 2) => channels as u8,
            _ => 4,
        };
        let component_type = match component_type(ty.scalar(), is_signed) {
            ComponentType::Float if name.ends_with("_snorm") => ComponentType::Snorm,
            ComponentType::Float if name.ends_with(|last: char| last.is_ascii_digit()) => ComponentType::Unorm,
            other => other,
        };
        let dimension = shapes[usize::from(is_array != 0)];
        Ok(Some(Image {
            dimension,
            component_type,
            is_storage: usage == 2 && !is_attachment,
            is_attachment,
            lanes,
            format,
        }))
    }

    /// The value of a scalar constant.
    pub(super) fn literal(&self, id: Id) -> Result<u32> {
        let constant = self.source.constants.get(&id).and_then(|(_, leaves)| leaves.first());
        constant.map_or_else(|| self.bad(format!("%{id} is not a constant")), |constant| Ok(constant.bits[0] as u32))
    }

    /// The type of each leaf.
    pub(super) fn leaf_types(&self, ty: Id) -> Result<Vec<Type>> {
        let leaves = self.checked_leaves(ty)?;
        Ok(match self.kind(ty)? {
            _ if leaves == 0 => Vec::new(),
            Kind::Number { ty, .. } => vec![ty],
            Kind::Array { element, length, .. } => self.leaf_types(element)?.repeat(length.unwrap_or(0) as usize),
            Kind::Struct(members) => {
                members.iter().map(|&it| self.leaf_types(it)).collect::<Result<Vec<_>>>()?.concat()
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn checked_leaves(&self, ty: Id) -> Result<usize> {
        match self.info(ty)?.leaves {
            leaves @ 0..=MOST_LEAVES => Ok(leaves as usize),
            _ => Err(Diagnostic::error(Code::LIMIT, format!("a value holds more than {MOST_LEAVES} vectors"))),
        }
    }

    fn declare_constant(&mut self, instruction: &Instruction) -> Result<()> {
        let ([ty, id], rest) = (instruction.first()?, instruction.from(2));
        let scalar = |bits| {
            let ty = self.number_type(ty)?;
            self.given_value(id, ty).map(|given| vec![given.unwrap_or(Constant::splat(ty, bits))])
        };
        let leaves = match instruction.op {
            Spv::ConstantTrue | Spv::SpecConstantTrue => scalar(1)?,
            Spv::Constant | Spv::SpecConstant | Spv::SpecConstantFalse => {
                scalar(rest.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word)))?
            }
            Spv::ConstantComposite | Spv::SpecConstantComposite | Spv::SpecConstantOp => {
                let leaves = self.compute_constant(instruction)?;
                let constants = leaves.iter().map(|&leaf| self.b.function().constant(leaf)).collect::<Option<_>>();
                constants.map_or_else(|| self.bad("a constant depends on what is not one"), Ok)?
            }
            _ => self.leaf_types(ty)?.into_iter().map(Constant::zero).collect(),
        };
        self.spend(leaves.len())?;
        self.source.constants.insert(id, (ty, leaves.into()));
        Ok(())
    }

    /// Builds a constant that is made of others.
    pub(super) fn compute_constant(&mut self, instruction: &Instruction) -> Result<Leaves> {
        let (op, words) = match instruction.op {
            Spv::SpecConstantOp => {
                let [ty, id, op] = instruction.first()?;
                (Spv::from_u32(op).unwrap_or(Spv::Nop), [&[ty, id], instruction.from(3)].concat())
            }
            _ => (Spv::CompositeConstruct, instruction.words.to_vec()),
        };
        let leaves = self.pure(&Instruction { op, words: &words, offset: self.offset })?;
        let Some(leaves) = leaves else { return unsupported(format_args!("Op{op:?} in a constant")) };
        self.check_leaves(words[0], &leaves).map(|()| leaves)
    }
}

pub(super) fn component_type(scalar: Scalar, is_signed: bool) -> ComponentType {
    let [unsigned, signed] = match scalar {
        Scalar::F16 => [ComponentType::Float16; 2],
        Scalar::F32 => [ComponentType::Float; 2],
        Scalar::F64 => [ComponentType::Float64; 2],
        Scalar::U16 => [ComponentType::Uint16, ComponentType::Int16],
        Scalar::U64 => [ComponentType::Uint64, ComponentType::Int64],
        _ => [ComponentType::Uint, ComponentType::Int],
    };
    if is_signed { signed } else { unsigned }
}
