//! DXIL: an LLVM 3.7 module, as bitcode in a container's chunk.
//!
//! Everything is in flat arenas. A [`Module`] that was read is closed: every type, value, block and metadata number
//! in it exists, and each operand of an instruction has the type that its record gave or implied.

pub mod assembly;
mod bits;
mod bitstream;
#[cfg(test)]
mod bitstream_tests;
mod classes;
mod constants;
mod flags;
mod function;
pub mod link;
mod listing;
mod metadata;
mod operation;
pub mod pipeline_state;
mod read;
pub mod reflection;

pub use classes::{Memory, ShaderKind};
pub use flags::ShaderFlags;
pub use listing::disassemble;
pub use metadata::{Metadata, Node};
pub use operation::Operation;

use std::marker::PhantomData;
use std::ops::Range;

/// An index into [`Module::types`].
pub type TypeId = u32;
/// An index into [`Module::values`]. Unlike in bitcode, each function's values have numbers of their own.
pub type ValueId = u32;

/// Stands for no value, or no metadata.
pub const NONE: u32 = u32::MAX;

/// The variable that lists the functions which give static variables their first values.
pub const CONSTRUCTORS: &str = "llvm.global_ctors";

/// The version of the validator whose rules Hilsa's containers follow. Later ones apply them too.
pub const VALIDATOR: [u32; 2] = [1, 9];

/// The data of the `HASH` chunk that goes with a `DXIL` chunk: a word of flags, and the digest of the bitcode.
pub fn hash_chunk(code: &[u8]) -> Vec<u8> {
    const HEADER: usize = 24;
    [&[0; 4], &crate::md5(&code[HEADER..])[..]].concat()
}

/// A stretch of one of a module's pools. Index the module with it.
#[derive(Debug)]
pub struct Span<T>(u32, u32, PhantomData<T>);

impl<T> Span<T> {
    fn of_new(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len() as u32;
        pool.extend(items);
        Self(start, pool.len() as u32, PhantomData)
    }

    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }
}

impl<T> Default for Span<T> {
    fn default() -> Self {
        Self(0, 0, PhantomData)
    }
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

/// The parts of a type, other than what a pointer points to, come before it.
#[derive(Clone, Copy, Debug)]
pub enum Type {
    Void,
    Label,
    Metadata,
    Integer(u32),
    /// Of 16, 32 or 64 bits.
    Float(u32),
    Pointer {
        to: TypeId,
        space: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    Vector {
        element: TypeId,
        length: u32,
    },
    Struct {
        name: Span<u8>,
        members: Span<u32>,
    },
    Function {
        result: TypeId,
        parameters: Span<u32>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub ty: TypeId,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug)]
pub enum ValueKind {
    Global(u32),
    Function(u32),
    Argument(u32),
    /// The result of an entry of [`Module::instructions`].
    Instruction(u32),
    /// A constant that an entry of [`Module::instructions`], which is in no function, computes.
    Expression(u32),
    Undefined,
    /// Zero, in every part.
    Null,
    /// A float's bits, or an integer extended with its sign.
    Number(u64),
    /// The values of an array, vector or struct.
    Aggregate(Span<u32>),
    /// The bits of the numbers of an array or vector.
    Data(Span<u64>),
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Span<u8>,
    pub value: ValueId,
    /// The type of its contents.
    pub ty: TypeId,
    pub space: u32,
    pub is_constant: bool,
    pub initializer: Option<ValueId>,
    linkage: u8,
    alignment: u8,
    has_unnamed_address: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Span<u8>,
    pub ty: TypeId,
    /// Its arguments, constants and results, in that order.
    pub values: Range<ValueId>,
    /// Entries of [`Module::blocks`]; none for a declaration.
    pub blocks: Range<u32>,
    attributes: u32,
    linkage: u8,
}

impl Function {
    /// Whether it has a body, and other modules may call it.
    pub fn is_exported(&self) -> bool {
        const EXTERNAL: u8 = 0;
        !self.blocks.is_empty() && self.linkage == EXTERNAL
    }
}

coded_enum! {
    /// [`Opcode::Binary`]. On floats, `SDiv` and `SRem` are division and remainder.
    Binary {
        Add = 0 "add", Sub = 1 "sub", Mul = 2 "mul", UDiv = 3 "udiv", SDiv = 4 "sdiv", URem = 5 "urem", SRem = 6 "srem",
        Shl = 7 "shl", LShr = 8 "lshr", AShr = 9 "ashr", And = 10 "and", Or = 11 "or", Xor = 12 "xor",
    }
}

coded_enum! {
    Cast {
        Trunc = 0 "trunc", ZExt = 1 "zext", SExt = 2 "sext", FpToUi = 3 "fptoui", FpToSi = 4 "fptosi",
        UiToFp = 5 "uitofp", SiToFp = 6 "sitofp", FpTrunc = 7 "fptrunc", FpExt = 8 "fpext", PtrToInt = 9 "ptrtoint",
        IntToPtr = 10 "inttoptr", Bitcast = 11 "bitcast", AddrSpace = 12 "addrspacecast",
    }
}

coded_enum! {
    /// For floats, `O` is false and `Un` is true where either operand is NaN.
    Predicate {
        False = 0 "false", OEq = 1 "oeq", OGt = 2 "ogt", OGe = 3 "oge", OLt = 4 "olt", OLe = 5 "ole", ONe = 6 "one",
        Ordered = 7 "ord", Unordered = 8 "uno", UnEq = 9 "ueq", UnGt = 10 "ugt", UnGe = 11 "uge", UnLt = 12 "ult",
        UnLe = 13 "ule", UnNe = 14 "une", True = 15 "true",
        Eq = 32 "eq", Ne = 33 "ne", UGt = 34 "ugt", UGe = 35 "uge", ULt = 36 "ult", ULe = 37 "ule",
        SGt = 38 "sgt", SGe = 39 "sge", SLt = 40 "slt", SLe = 41 "sle",
    }
}

coded_enum! {
    Modification {
        Exchange = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "and", Nand = 4 "nand", Or = 5 "or", Xor = 6 "xor",
        Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin",
    }
}

/// What an instruction does. Operands are in brackets, in the order of LLVM's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Binary(Binary),
    Cast(Cast),
    Compare(Predicate),
    Select,
    /// `[pointer, indices...]`
    ElementPointer,
    ExtractElement,
    InsertElement,
    Shuffle,
    /// The literals are indices into the aggregate, as those of `InsertValue` are.
    ExtractValue,
    InsertValue,
    /// The literals are the block of each operand.
    Phi,
    /// `[count]`
    Alloca,
    Load,
    /// `[value, pointer]`
    Store,
    /// `[pointer, value]`
    Modify(Modification),
    /// `[pointer, comparand, value]`
    CompareExchange,
    Fence,
    /// `[function, arguments...]`, without arguments that are metadata.
    Call,
    Return,
    /// `[condition?]` The literals are the targets.
    Branch,
    /// `[selector, labels...]` The literals are the default and then the other targets.
    Switch,
    Unreachable,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Fast-math, wrapping, exactness, in-bounds or alignment bits, as the opcode has them.
    pub flags: u8,
    pub result: ValueId,
    pub operands: Span<u32>,
    /// Blocks are numbered within their function.
    pub literals: Span<u32>,
    /// Where its record is in the file.
    pub offset: u32,
}

/// Metadata on an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    pub instruction: u32,
    pub kind: u32,
    pub node: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Where the bitcode starts in the file.
    pub offset: usize,
    pub types: Vec<Type>,
    pub values: Vec<Value>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// Each basic block's instructions. The last, and no other, is a terminator.
    pub blocks: Vec<Range<u32>>,
    pub instructions: Vec<Instruction>,
    /// In the order of their instructions.
    pub attachments: Vec<Attachment>,
    metadata: Vec<Metadata>,
    named_metadata: Vec<(Span<u8>, Span<u32>)>,
    attachment_kinds: Vec<(u32, Span<u8>)>,
    /// For each list of attributes, its groups.
    attribute_lists: Vec<Span<u32>>,
    /// The group and code of each attribute that has no value.
    plain_attributes: Vec<(u32, u64)>,
    /// The group, key and value of each attribute that is text.
    text_attributes: Vec<(u32, Span<u8>, Span<u8>)>,
    layout: Span<u8>,
    triple: Span<u8>,
    text: Vec<u8>,
    words: Vec<u32>,
    numbers: Vec<u64>,
}

macro_rules! pools {
    ($($item:ty: $pool:ident),*) => {$(
        impl std::ops::Index<Span<$item>> for Module {
            type Output = [$item];

            #[inline]
            fn index(&self, span: Span<$item>) -> &[$item] {
                &self.$pool[span.0 as usize..span.1 as usize]
            }
        }
    )*};
}

pools!(u8: text, u32: words, u64: numbers);

impl Module {
    #[inline]
    pub fn value(&self, id: ValueId) -> Value {
        self.values[id as usize]
    }

    #[inline]
    pub fn type_of(&self, id: ValueId) -> Type {
        self.types[self.value(id).ty as usize]
    }

    /// The value of a constant number.
    #[inline]
    pub fn number(&self, id: ValueId) -> Option<u64> {
        match self.value(id).kind {
            ValueKind::Number(bits) => Some(bits),
            ValueKind::Null => Some(0),
            _ => None,
        }
    }

    /// Number `index` of a constant aggregate of numbers.
    pub fn number_in(&self, id: ValueId, index: usize) -> Option<u64> {
        match self.value(id).kind {
            ValueKind::Null => Some(0),
            ValueKind::Data(numbers) => self[numbers].get(index).copied(),
            ValueKind::Aggregate(parts) => self.number(*self[parts].get(index)?),
            _ => None,
        }
    }

    /// The type of part `index` of an aggregate type. Only a struct's index is checked.
    pub fn part(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match self.types[ty as usize] {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
            Type::Struct { members, .. } => self[members].get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    pub fn block(&self, function: &Function, number: u32) -> Range<u32> {
        self.blocks[(function.blocks.start + number) as usize].clone()
    }

    /// The value of one of a function's text attributes, which may be empty.
    pub fn attribute(&self, function: &Function, key: &str) -> Option<&[u8]> {
        self.attributes(function).find(|(name, _)| *name == key.as_bytes()).map(|(_, value)| value)
    }

    fn attribute_groups(&self, function: &Function) -> &[u32] {
        self.attribute_lists.get((function.attributes as usize).wrapping_sub(1)).map_or(&[], |&groups| &self[groups])
    }

    /// Whether a function, or one of its parameters, has the attribute of this code.
    fn has_attribute(&self, function: &Function, code: u64) -> bool {
        self.plain_attributes.iter().any(|it| it.1 == code && self.attribute_groups(function).contains(&it.0))
    }

    fn attributes(&self, function: &Function) -> impl Iterator<Item = (&[u8], &[u8])> {
        let groups = self.attribute_groups(function);
        let own = self.text_attributes.iter().filter(|(group, ..)| groups.contains(group));
        own.map(|&(_, key, value)| (&self[key], &self[value]))
    }
}
