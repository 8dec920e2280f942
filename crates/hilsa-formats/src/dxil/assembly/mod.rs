//! A module under construction, and its bitcode.
//!
//! Types, constants and metadata are interned. [`Assembly::write`] keeps only the values and metadata that its
//! [`Contents`] reach, so one assembly gives a container's code, its reflection and its debug information.

mod bit_writer;
mod body;
mod metadata;
mod write;
mod write_body;

pub use body::{Attachment, Body, Instruction};
pub use metadata::{Field, Md};
pub use write::{Contents, Location};

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A type of an [`Assembly`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ty(u32);

impl Ty {
    pub const VOID: Ty = Ty(0);
    pub const I1: Ty = Ty(1);
    pub const I8: Ty = Ty(2);
    pub const I16: Ty = Ty(3);
    pub const I32: Ty = Ty(4);
    pub const I64: Ty = Ty(5);
    pub const F16: Ty = Ty(6);
    pub const F32: Ty = Ty(7);
    pub const F64: Ty = Ty(8);

    pub fn is_float(self) -> bool {
        (Self::F16..=Self::F64).contains(&self)
    }

    pub fn is_integer(self) -> bool {
        (Self::I1..=Self::I64).contains(&self)
    }

    /// The width of a number, or 0 for any other type.
    pub fn bits(self) -> u32 {
        [0, 1, 8, 16, 32, 64, 16, 32, 64].get(self.0 as usize).copied().unwrap_or(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Integer(u32),
    Float(u32),
    Pointer {
        to: Ty,
        space: u32,
    },
    Array {
        element: Ty,
        length: u32,
    },
    Vector {
        element: Ty,
        length: u32,
    },
    /// Without a name it is a literal struct. No two structs of a module may have one name.
    Struct {
        name: String,
        members: Vec<Ty>,
    },
    Function {
        result: Ty,
        parameters: Vec<Ty>,
    },
}

/// A value of the module, or an instruction, argument or block of one [`Body`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Val(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ValKind {
    OfModule,
    Instruction,
    Argument,
    Label,
}

impl Val {
    const KIND_SHIFT: u32 = 30;
    /// Stands for no value.
    pub const NONE: Val = Val(0);

    fn new(kind: ValKind, index: usize) -> Self {
        Val((kind as u32) << Self::KIND_SHIFT | index as u32)
    }

    fn kind(self) -> ValKind {
        [ValKind::OfModule, ValKind::Instruction, ValKind::Argument, ValKind::Label]
            [(self.0 >> Self::KIND_SHIFT) as usize]
    }

    fn index(self) -> usize {
        (self.0 & ((1 << Self::KIND_SHIFT) - 1)) as usize
    }

    /// Whether it is a constant, a global or a function.
    pub fn is_constant(self) -> bool {
        self.kind() == ValKind::OfModule
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undefined,
    /// A number's bits. With 0, any type's zero.
    Bits(u64),
    Aggregate(Vec<Val>),
    /// The bits of each number of an array.
    Data(Vec<u64>),
    Bitcast(Val),
    /// A pointer and its indices.
    ElementPointer(Vec<Val>),
    Global(u32),
    Function(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External = 0,
    Appending = 2,
    Internal = 3,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    /// The type of its contents.
    pub ty: Ty,
    pub space: u32,
    pub is_constant: bool,
    pub initializer: Option<Val>,
    pub linkage: Linkage,
    /// In bytes.
    pub alignment: u32,
}

/// An attribute of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    NoDuplicate,
    NoReturn,
    NoUnwind,
    ReadNone,
    ReadOnly,
    /// The first parameter points to the result.
    StructReturn,
    Text(&'static str, &'static str),
}

impl Attribute {
    /// Those that are no text, each with its code.
    pub(crate) const PLAIN: [(Self, u64); 6] = [
        (Self::NoDuplicate, 12),
        (Self::NoReturn, 17),
        (Self::NoUnwind, 18),
        (Self::ReadNone, 20),
        (Self::ReadOnly, 21),
        (Self::StructReturn, 29),
    ];
}

pub struct Function {
    pub name: String,
    pub ty: Ty,
    pub attributes: Vec<Attribute>,
    pub linkage: Linkage,
    pub body: Option<Body>,
}

/// A list in which equal items are one.
struct Interned<T> {
    items: Vec<T>,
    places: FxHashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Interned<T> {
    fn with_capacity(count: usize) -> Self {
        Self {
            items: Vec::with_capacity(count),
            places: FxHashMap::with_capacity_and_hasher(count, Default::default()),
        }
    }

    fn add(&mut self, item: T) -> u32 {
        *self.places.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

pub struct Assembly {
    types: Interned<TypeKind>,
    values: Interned<(Ty, Constant)>,
    metadata: Interned<metadata::Metadata>,
    globals: Vec<Global>,
    functions: Vec<Function>,
    has_native_16_bit: bool,
}

impl Assembly {
    /// Without `has_native_16_bit`, the 16-bit types are minimum precisions, which take four bytes.
    pub fn new(has_native_16_bit: bool) -> Self {
        let mut assembly = Self {
            types: Interned::with_capacity(48),
            values: Interned::with_capacity(96),
            metadata: Interned::with_capacity(96),
            globals: Vec::new(),
            functions: Vec::new(),
            has_native_16_bit,
        };
        let numbers = [1, 8, 16, 32, 64].map(TypeKind::Integer).into_iter().chain([16, 32, 64].map(TypeKind::Float));
        std::iter::once(TypeKind::Void).chain(numbers).for_each(|kind| _ = assembly.ty(kind));
        // `Val::NONE` and `Md::NULL`.
        assembly.undefined(Ty::VOID);
        assembly.value_node(Val::NONE);
        assembly
    }

    pub fn has_native_16_bit(&self) -> bool {
        self.has_native_16_bit
    }

    pub fn ty(&mut self, kind: TypeKind) -> Ty {
        Ty(self.types.add(kind))
    }

    pub fn kind(&self, ty: Ty) -> &TypeKind {
        &self.types.items[ty.0 as usize]
    }

    pub fn pointer(&mut self, to: Ty, space: u32) -> Ty {
        self.ty(TypeKind::Pointer { to, space })
    }

    pub fn array(&mut self, element: Ty, length: u32) -> Ty {
        self.ty(TypeKind::Array { element, length })
    }

    pub fn structure(&mut self, name: &str, members: &[Ty]) -> Ty {
        self.ty(TypeKind::Struct { name: name.into(), members: members.into() })
    }

    /// What a pointer type points to, and its address space.
    pub fn pointee(&self, pointer: Ty) -> (Ty, u32) {
        if let TypeKind::Pointer { to, space } = *self.kind(pointer) { (to, space) } else { (Ty::VOID, 0) }
    }

    /// The type of part `index` of an aggregate.
    pub fn part(&self, ty: Ty, index: usize) -> Ty {
        match self.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
            TypeKind::Struct { members, .. } => members.get(index).copied().unwrap_or(Ty::VOID),
            _ => Ty::VOID,
        }
    }

    /// The bytes that a value takes in memory, and their alignment. A vector is aligned as its lanes are.
    pub fn size_and_alignment(&self, ty: Ty) -> (u64, u64) {
        match *self.kind(ty) {
            TypeKind::Integer(16) | TypeKind::Float(16) if self.has_native_16_bit => (2, 2),
            TypeKind::Integer(64) | TypeKind::Float(64) => (8, 8),
            TypeKind::Array { element, length } | TypeKind::Vector { element, length } => {
                let (size, alignment) = self.size_and_alignment(element);
                (size.saturating_mul(length.into()), alignment)
            }
            TypeKind::Struct { ref members, .. } => {
                let (end, alignment) = members.iter().fold((0u64, 1), |(end, most), &member| {
                    let (size, alignment) = self.size_and_alignment(member);
                    (end.next_multiple_of(alignment) + size.min(u32::MAX.into()), most.max(alignment))
                });
                (end.next_multiple_of(alignment), alignment)
            }
            _ => (4, 4),
        }
    }

    pub fn constant(&mut self, ty: Ty, constant: Constant) -> Val {
        Val(self.values.add((ty, constant)))
    }

    pub fn undefined(&mut self, ty: Ty) -> Val {
        self.constant(ty, Constant::Undefined)
    }

    /// A number with the low bits of `bits`, or with 0 the zero of any type.
    pub fn number(&mut self, ty: Ty, bits: u64) -> Val {
        self.constant(ty, Constant::Bits(bits & u64::MAX.unbounded_shr(64 - ty.bits())))
    }

    /// A constant struct of these numbers.
    pub fn numbers(&mut self, ty: Ty, numbers: &[u32]) -> Val {
        if numbers.iter().all(|&number| number == 0) {
            return self.number(ty, 0);
        }
        let parts = numbers.iter().enumerate().map(|(index, &it)| self.number(self.part(ty, index), it.into()));
        let parts = parts.collect();
        self.constant(ty, Constant::Aggregate(parts))
    }

    /// A constant array of numbers with these bits.
    pub fn data(&mut self, element: Ty, bits: Vec<u64>) -> Val {
        let ty = self.array(element, bits.len() as u32);
        self.constant(ty, if bits.iter().all(|&it| it == 0) { Constant::Bits(0) } else { Constant::Data(bits) })
    }

    /// A constant as another type. The validator refuses a cast of a cast.
    pub fn bitcast(&mut self, value: Val, to: Ty) -> Val {
        let original = if let Some(&Constant::Bitcast(original)) = self.constant_of(value) { original } else { value };
        if self.type_of(original) == to { original } else { self.constant(to, Constant::Bitcast(original)) }
    }

    /// The bits of a constant number.
    pub fn bits_of(&self, value: Val) -> Option<u64> {
        if let Some(&Constant::Bits(bits)) = self.constant_of(value) { Some(bits) } else { None }
    }

    pub fn constant_of(&self, value: Val) -> Option<&Constant> {
        value.is_constant().then(|| &self.values.items[value.index()].1)
    }

    /// The type of a constant, a global or a function.
    pub fn type_of(&self, constant: Val) -> Ty {
        self.values.items[constant.index()].0
    }

    pub fn add_global(&mut self, global: Global) -> Val {
        let pointer = self.pointer(global.ty, global.space);
        self.globals.push(global);
        self.constant(pointer, Constant::Global(self.globals.len() as u32 - 1))
    }

    /// Declares a function. It is external until it is given a body.
    pub fn add_function(&mut self, name: String, result: Ty, parameters: Vec<Ty>, attributes: Vec<Attribute>) -> Val {
        let ty = self.ty(TypeKind::Function { result, parameters });
        let pointer = self.pointer(ty, 0);
        self.functions.push(Function { name, ty, attributes, linkage: Linkage::External, body: None });
        self.constant(pointer, Constant::Function(self.functions.len() as u32 - 1))
    }

    pub fn function(&self, value: Val) -> Option<&Function> {
        let &Constant::Function(index) = self.constant_of(value)? else { return None };
        Some(&self.functions[index as usize])
    }

    /// Names the functions that give static variables their first values, where a linker finds them.
    pub fn list_initializers(&mut self, functions: &[Val]) {
        const LAST: u64 = 65535;
        let Some(&first) = functions.first() else { return };
        let data = self.pointer(Ty::I8, 0);
        let item = self.structure("", &[Ty::I32, self.type_of(first), data]);
        let (priority, nothing, ty) =
            (self.number(Ty::I32, LAST), self.number(data, 0), self.array(item, functions.len() as u32));
        let items =
            functions.iter().map(|&it| self.constant(item, Constant::Aggregate(vec![priority, it, nothing]))).collect();
        let (name, initializer) = (super::CONSTRUCTORS.into(), Some(self.constant(ty, Constant::Aggregate(items))));
        self.add_global(Global {
            name,
            ty,
            space: 0,
            is_constant: false,
            initializer,
            linkage: Linkage::Appending,
            alignment: 0,
        });
    }

    pub fn define(&mut self, function: Val, linkage: Linkage, body: Body) {
        if let Some(&Constant::Function(index)) = self.constant_of(function) {
            let function = &mut self.functions[index as usize];
            (function.linkage, function.body) = (linkage, Some(body));
        }
    }
}
