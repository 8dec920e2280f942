//! A checked program: every name is resolved, every expression has its type, and every conversion is written out.

mod flow;

use crate::diagnostics::{PendingError, Warning};
use crate::intrinsic::{Intrinsic, Method};
use crate::literal::Number;
use crate::symbol::Symbol;
use crate::token::{Kind, Punct};
use crate::types::{Base, Numeric, StructId, Type, Types};
use hilsa_ir::source::Position;
use hilsa_ir::{Hint, Op};
use std::marker::PhantomData;

macro_rules! arena {
    ($id:ident, $item:ty, $field:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl std::ops::Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }

        impl Item for $item {
            type Id = $id;

            fn add_to(self, program: &mut Program) -> $id {
                program.$field.push(self);
                $id(program.$field.len() as u32 - 1)
            }
        }
    };
}

pub(crate) trait Item {
    type Id;

    fn add_to(self, program: &mut Program) -> Self::Id;
}

arena!(ExprId, Expr, expressions);
arena!(StmtId, Stmt, statements);
arena!(VariableId, Variable, variables);
arena!(FunctionId, Function, functions);
arena!(BufferId, Buffer, buffers);

/// A run of one of the program's lists.
#[derive(Debug)]
pub(crate) struct List<T>(u32, u32, PhantomData<T>);

impl<T> Copy for List<T> {}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(0, 0, PhantomData)
    }
}

macro_rules! list {
    ($item:ty, $field:ident, $add:ident) => {
        impl std::ops::Index<List<$item>> for Program {
            type Output = [$item];

            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$field[list.0 as usize..list.1 as usize]
            }
        }

        impl Program {
            pub fn $add(&mut self, items: &[$item]) -> List<$item> {
                let start = self.$field.len() as u32;
                self.$field.extend_from_slice(items);
                List(start, self.$field.len() as u32, PhantomData)
            }
        }
    };
}

list!(ExprId, expression_lists, expression_list);
list!(StmtId, statement_lists, statement_list);
list!(Attribute, attribute_lists, attribute_list);

#[derive(Default)]
pub(crate) struct Program {
    pub types: Types,
    pub expressions: Vec<Expr>,
    expression_lists: Vec<ExprId>,
    statements: Vec<Stmt>,
    statement_lists: Vec<StmtId>,
    attribute_lists: Vec<Attribute>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// The first holds the uniforms that are in no other.
    pub buffers: Vec<Buffer>,
    /// In order, static locals among them.
    pub globals: Vec<VariableId>,
    /// The labels of switches over 64 bits. There a [`Stmt::Label`] holds an index into this.
    pub wide_labels: Vec<i64>,
    pub defined_constants: Vec<crate::pragma::DefinedConstant>,
    pub effect: crate::effect::EffectDeclarations,
    pub subobjects: Vec<crate::subobjects::DeclaredSubobject>,
}

impl Program {
    pub fn add<T: Item>(&mut self, item: T) -> T::Id {
        item.add_to(self)
    }
}

impl BufferId {
    pub const GLOBALS: BufferId = BufferId(0);
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Modifiers: u32 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const UNIFORM = 1 << 2;
        const EXTERN = 1 << 3;
        const SHARED = 1 << 4;
        const GROUP_SHARED = 1 << 5;
        const VOLATILE = 1 << 6;
        const PRECISE = 1 << 7;
        const IN = 1 << 8;
        const OUT = 1 << 9;
        const ROW_MAJOR = 1 << 10;
        const COLUMN_MAJOR = 1 << 11;
        const UNORM = 1 << 12;
        const SNORM = 1 << 13;
        const LINEAR = 1 << 14;
        const CENTROID = 1 << 15;
        const NO_INTERPOLATION = 1 << 16;
        const NO_PERSPECTIVE = 1 << 17;
        const SAMPLE = 1 << 18;
        const GLOBALLY_COHERENT = 1 << 19;
        const INLINE = 1 << 20;
        const EXPORT = 1 << 21;
        const POINT = 1 << 22;
        const LINE = 1 << 23;
        const TRIANGLE = 1 << 24;
        const LINE_ADJACENCY = 1 << 25;
        const TRIANGLE_ADJACENCY = 1 << 26;
        /// This and the next three mark a mesh shader's parameters.
        const VERTICES = 1 << 27;
        const INDICES = 1 << 28;
        const PRIMITIVES = 1 << 29;
        const PAYLOAD = 1 << 30;

        const INTERPOLATION = 0b11111 << 14;
        const PRIMITIVE = 0b11111 << 22;
        const MESH = 0b1111 << 27;
    }
}

/// One `register(t3, space1)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register {
    /// In lower case.
    pub letter: u8,
    pub number: u32,
    pub space: u32,
    pub at: Position,
}

impl Register {
    /// The letter of `register(space1)`, which leaves the register in that space open.
    pub const SPACE_ONLY: u8 = b' ';
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StorageClass {
    Local,
    Parameter,
    Static,
    GroupShared,
    Uniform(BufferId),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Qualified by its namespaces.
    pub name: Symbol,
    pub ty: Type,
    /// The name of the typedef that it was declared with, if any.
    pub type_name: Symbol,
    pub modifiers: Modifiers,
    pub storage: StorageClass,
    pub at: Position,
    /// Of the variable's type. For a parameter or a uniform, its default.
    pub initializer: Option<ExprId>,
    /// As written, with its index: `TEXCOORD3`.
    pub semantic: Option<Symbol>,
    /// The `register`s that apply to this profile, one for each letter.
    pub registers: Vec<Register>,
    /// Its `packoffset`, in bytes.
    pub pack_offset: Option<u32>,
    /// Those in double brackets. A function's result has the function's.
    pub attributes: List<Attribute>,
    pub is_referenced: bool,
    /// Something besides its initialiser writes it.
    pub is_assigned: bool,
    /// Its initialiser names it.
    pub initializes_itself: bool,
    /// An array or matrix in it is indexed with something other than a number.
    pub is_indexed: bool,
}

impl Variable {
    pub fn new(name: Symbol, ty: Type, storage: StorageClass, at: Position) -> Self {
        Self {
            name,
            ty,
            type_name: Symbol::EMPTY,
            modifiers: Modifiers::empty(),
            storage,
            at,
            initializer: None,
            semantic: None,
            registers: Vec::new(),
            pack_offset: None,
            attributes: List::default(),
            is_referenced: false,
            is_assigned: false,
            initializes_itself: false,
            is_indexed: false,
        }
    }

    pub fn register(&self, letter: u8) -> Option<Register> {
        self.registers.iter().find(|register| register.letter == letter).copied()
    }

    pub fn is_output(&self) -> bool {
        self.modifiers.contains(Modifiers::OUT)
    }

    pub fn is_input(&self) -> bool {
        self.modifiers.contains(Modifiers::IN) || !self.is_output()
    }
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Buffer {
    pub name: Symbol,
    pub is_texture: bool,
    pub register: Option<Register>,
    pub members: Vec<VariableId>,
    pub attributes: List<Attribute>,
    /// `single`, `shared` and annotations matter only in effects.
    pub is_single: bool,
    pub is_shared: bool,
    pub annotations: Vec<VariableId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    /// With its namespace, as in `vk::binding`.
    pub name: Symbol,
    pub arguments: Vec<ExprId>,
    pub at: Position,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// With its namespaces, but a method's is without its class.
    pub name: Symbol,
    pub at: Position,
    pub parameters: Vec<VariableId>,
    /// Stands for the result, and has its type, semantic and modifiers.
    pub result: VariableId,
    /// The object of a method that is not static.
    pub this: Option<VariableId>,
    pub owner: Option<StructId>,
    pub attributes: Vec<Attribute>,
    pub body: Option<List<StmtId>>,
    /// Some `return` is not the body's last statement.
    pub returns_early: bool,
    /// Its body has no `return`.
    pub never_returns: bool,
    /// It is made from a template.
    pub is_instance: bool,
    /// The first error in its body that FXC reports only if the shader calls it.
    pub fault: Option<PendingError>,
    /// The one declared before it with the same name.
    pub overloads: Option<FunctionId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub at: Position,
    /// Made only of literals and of constants that are.
    pub is_constant: bool,
}

/// A swizzle: one to four components of a vector or matrix. The index of each is four times its row plus its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Components {
    pub indices: [u8; 4],
    pub count: u8,
}

impl Components {
    pub fn new(places: impl IntoIterator<Item = u8>) -> Self {
        let mut components = Self { indices: [0; 4], count: 0 };
        for (slot, place) in components.indices.iter_mut().zip(places) {
            *slot = place;
            components.count += 1;
        }
        components
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.indices[..self.count.into()]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExprKind {
    Error,
    /// A value with this number in every component. It is rounded only when used, as FXC folds in double precision.
    Number(Number),
    /// Without quotes or escapes.
    String(Symbol),
    Null,
    /// One of an effect's shaders, by its number.
    Shader(u32),
    Variable(VariableId),
    Field(ExprId, u32),
    /// Of an array, a matrix or a vector.
    Index(ExprId, ExprId),
    Swizzle(ExprId, Components),
    /// What a `ConstantBuffer` or `TextureBuffer` holds.
    Contents(ExprId),
    /// `resource[address]`, or with a level or sample `resource.mips[level][address]`.
    Element {
        resource: ExprId,
        address: ExprId,
        level: Option<ExprId>,
    },
    Convert(ExprId),
    /// All components of the parts, in order, each converted.
    Construct(List<ExprId>),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// Evaluates all three, and chooses component by component.
    Conditional(ExprId, ExprId, ExprId),
    /// Evaluates a scalar condition, and then only one of the two values.
    ShortCircuit(ExprId, ExprId, ExprId),
    /// A bit field in an integer.
    Bits(ExprId, crate::types::BitRange),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// `target += value` and `++target`, worked out in the type `operands`; `gives_old` for `target++`.
    Update {
        operator: Binary,
        target: ExprId,
        value: ExprId,
        operands: Numeric,
        gives_old: bool,
    },
    /// A method's object comes first. Arguments that are written keep their own types.
    Call(FunctionId, List<ExprId>),
    Intrinsic(Intrinsic, List<ExprId>),
    /// The object comes first.
    Method(Method, List<ExprId>),
    /// An optional argument that is left out.
    Omitted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

impl Binary {
    /// The operator that a token spells, and how tightly it binds.
    pub fn of(token: Kind) -> Option<(Binary, u8)> {
        let Kind::Punct(punct) = token else { return None };
        Some(match punct {
            Punct::Or => (Self::Or, 0),
            Punct::And => (Self::And, 1),
            Punct::Bar => (Self::BitOr, 2),
            Punct::Caret => (Self::BitXor, 3),
            Punct::Ampersand => (Self::BitAnd, 4),
            Punct::Equal => (Self::Equal, 5),
            Punct::NotEqual => (Self::NotEqual, 5),
            Punct::Less => (Self::Less, 6),
            Punct::Greater => (Self::Greater, 6),
            Punct::LessEqual => (Self::LessEqual, 6),
            Punct::GreaterEqual => (Self::GreaterEqual, 6),
            Punct::ShiftLeft => (Self::ShiftLeft, 7),
            Punct::ShiftRight => (Self::ShiftRight, 7),
            Punct::Plus => (Self::Add, 8),
            Punct::Minus => (Self::Subtract, 8),
            Punct::Star => (Self::Multiply, 9),
            Punct::Slash => (Self::Divide, 9),
            Punct::Percent => (Self::Remainder, 9),
            _ => return None,
        })
    }

    /// The operator of `+=` and its like.
    pub fn of_assignment(token: Kind) -> Option<Binary> {
        let Kind::Punct(punct) = token else { return None };
        Some(match punct {
            Punct::PlusAssign => Self::Add,
            Punct::MinusAssign => Self::Subtract,
            Punct::StarAssign => Self::Multiply,
            Punct::SlashAssign => Self::Divide,
            Punct::PercentAssign => Self::Remainder,
            Punct::ShiftLeftAssign => Self::ShiftLeft,
            Punct::ShiftRightAssign => Self::ShiftRight,
            Punct::AmpersandAssign => Self::BitAnd,
            Punct::BarAssign => Self::BitOr,
            Punct::CaretAssign => Self::BitXor,
            _ => return None,
        })
    }

    /// The IR's operation for operands of type `base`. See [`Self::swaps_operands`].
    pub fn op(self, base: Base) -> Op {
        use Op::*;
        base.pick(match self {
            Self::Add => [FAdd, IAdd, IAdd],
            Self::Subtract => [FSub, ISub, ISub],
            Self::Multiply => [FMul, IMul, IMul],
            Self::Divide => [FDiv, SDiv, UDiv],
            Self::Remainder => [FRem, SRem, URem],
            Self::ShiftLeft => [Shl; 3],
            Self::ShiftRight => [SShr, SShr, UShr],
            Self::BitAnd | Self::And => [And; 3],
            Self::BitOr | Self::Or => [Or; 3],
            Self::BitXor => [Xor; 3],
            Self::Less | Self::Greater => [FLt, SLt, ULt],
            Self::LessEqual | Self::GreaterEqual => [FGe, SGe, UGe],
            Self::Equal => [FEq, IEq, IEq],
            Self::NotEqual => [FNe, INe, INe],
        })
    }

    /// The IR has only `<` and `>=`, so `>` and `<=` take their operands the other way round.
    pub fn swaps_operands(self) -> bool {
        matches!(self, Self::Greater | Self::LessEqual)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual | Self::Equal | Self::NotEqual)
    }

    /// The result for integers of this many `bits`, extended to 64, and not yet cut back. `None` for division by zero.
    pub fn on_integers(self, a: i64, b: i64, is_unsigned: bool, bits: u32) -> Option<i64> {
        let widen = |value: i64| if is_unsigned { i128::from(value as u64) } else { value.into() };
        let (a, b, count) = (widen(a), widen(b), b as u32 & (bits - 1));
        Some(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b)?,
            Self::Remainder => a.checked_rem(b)?,
            Self::ShiftLeft => a << count,
            Self::ShiftRight => a >> count,
            Self::BitAnd | Self::And => a & b,
            Self::BitOr | Self::Or => a | b,
            Self::BitXor => a ^ b,
            Self::Less => (a < b).into(),
            Self::Greater => (a > b).into(),
            Self::LessEqual => (a <= b).into(),
            Self::GreaterEqual => (a >= b).into(),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
        } as i64)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight | Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: StmtId,
    /// False for `do`.
    pub tests_first: bool,
    pub hint: Hint,
    /// The argument of `[unroll(n)]`, after which the loop ends.
    pub most_turns: Option<u32>,
    pub at: Position,
    /// For the warning about a loop that runs at most once.
    pub trip_count: TripCount,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TripCount {
    Unknown,
    /// It never turns a second time.
    Once,
    /// `for (...; counter < end; counter += stride)`, whose body leaves the counter alone.
    Counted {
        counter: ExprId,
        end: ExprId,
        stride: i64,
        is_inclusive: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Stmt {
    Expression(ExprId),
    Declare(VariableId),
    Block(List<StmtId>),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        hint: Hint,
    },
    Loop(Loop),
    /// The body starts with a label, and no arm falls through.
    Switch {
        selector: ExprId,
        body: List<StmtId>,
        hint: Hint,
    },
    /// `None` is `default`.
    Label(Option<u32>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
    /// Given only if the shader calls the function.
    Warning(Position, &'static Warning),
    /// An error, unless constants show that no path comes here.
    Trap(PendingError),
}

impl Program {
    pub fn takes_same_parameters(&self, a: &[VariableId], b: &[VariableId]) -> bool {
        let is_same = |(&a, &b): (&VariableId, &VariableId)| self.types.same(self[a].ty, self[b].ty);
        a.len() == b.len() && a.iter().zip(b).all(is_same)
    }

    /// Whether each parameter is an input, and whether an output.
    pub fn directions(&self, function: &Function) -> impl Iterator<Item = (bool, bool)> {
        function.parameters.iter().map(|&id| (self[id].is_input(), self[id].is_output()))
    }

    /// The method of `class` that stands for a method of one of its interfaces or bases.
    pub fn implementation(&self, class: StructId, wanted: FunctionId) -> Option<FunctionId> {
        let wanted = &self[wanted];
        let fits = |method: &Function| {
            method.name == wanted.name && self.takes_same_parameters(&method.parameters, &wanted.parameters)
        };
        self.types[class].methods.iter().copied().rfind(|&method| fits(&self[method]))
    }

    /// The initialiser of a variable that has the same constant value wherever it is read.
    pub fn constant_initializer(&self, id: VariableId) -> Option<ExprId> {
        let variable = &self[id];
        let has_own_value =
            matches!(variable.storage, StorageClass::Local | StorageClass::Static) && !variable.is_assigned;
        variable.initializer.filter(|&value| has_own_value && self[value].is_constant)
    }

    /// The last function of this full name that has a body.
    pub fn entry_named(&self, name: Option<Symbol>) -> Option<FunctionId> {
        let is_it =
            |function: &Function| Some(function.name) == name && function.owner.is_none() && function.body.is_some();
        self.functions.iter().rposition(is_it).map(|index| FunctionId(index as u32))
    }
}
