//! The lane form: SSA in basic blocks, where every value is one 32-bit word in each lane.
//!
//! Lanes never part. Divergence has become masks, and a branch only asks whether any lane of a mask is set.

/// A value, named by its place in [`Code::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Val(pub u32);

impl Val {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Nearest,
    /// From a signed integer.
    ToFloat,
    /// Truncates to a signed integer. Out of range the result is open.
    ToInt,
    ShiftLeft(u8),
    ShiftRight(u8),
    ShiftRightSigned(u8),
    /// Each lane takes the lane of its quad that two bits of this number name.
    Quad(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `if a < b { a } else { b }`, so NaN gives `b`.
    FMin,
    /// `if a > b { a } else { b }`.
    FMax,
    FEq,
    FNe,
    FLt,
    FLe,
    Add,
    Sub,
    Mul,
    And,
    /// `!a & b`
    NotAnd,
    Or,
    Xor,
    Eq,
    /// Signed.
    Gt,
    SMin,
    SMax,
    UMin,
    UMax,
    /// Counts are below 32.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

/// The base that is the frame itself.
pub(super) const FRAME: u32 = u32::MAX;

/// Words of the memory at a base address. A lane that is off touches nothing, and reads 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// An index into the table of addresses, or [`FRAME`].
    pub base: u32,
    /// In bytes, below 2^31 in the lanes that are on.
    pub offset: Val,
    pub mask: Val,
    /// Each lane's word follows that of the lane before.
    pub is_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Inst {
    // `Const`, `Word`, `Row` and `Lane` belong to no block. Their values do not change while they are needed, so each
    // use reads them afresh and they hold no register.
    /// The same bits in every lane.
    Const(u32),
    /// A word of the frame, in every lane.
    Word(u32),
    /// A row of the frame.
    Row(u32),
    /// Each lane's number.
    Lane,
    Param,
    Unary(Unary, Val),
    Binary(Binary, Val, Val),
    /// A mask, then what its set and its clear lanes give.
    Select(Val, Val, Val),
    LoadRow(u32),
    /// The first word of a row, in every lane.
    LoadFirst(u32),
    StoreRow(u32, Val),
    /// One word, at an offset that all lanes share and that is in bounds.
    LoadShared {
        base: u32,
        offset: Val,
    },
    Gather(Access),
    /// Where lanes share a word, the last one wins.
    Scatter(Access, Val),
    /// Calls the runtime with this number. It reads and writes rows.
    Call(u32),
    /// Counts down the first word of a row. At zero it asks the runtime for more turns, and returns if there are none.
    CountTurn(u32),
    /// Whether floats are flushed from here on.
    FlushDenormals(bool),
}

impl Inst {
    pub fn operands(self) -> impl Iterator<Item = Val> {
        let operands = match self {
            Inst::Unary(_, a) | Inst::StoreRow(_, a) | Inst::LoadShared { offset: a, .. } => [Some(a), None, None],
            Inst::Binary(_, a, b) | Inst::Gather(Access { offset: a, mask: b, .. }) => [Some(a), Some(b), None],
            Inst::Select(a, b, c) | Inst::Scatter(Access { offset: a, mask: b, .. }, c) => [Some(a), Some(b), Some(c)],
            _ => [None; 3],
        };
        operands.into_iter().flatten()
    }

    pub fn is_fixed(self) -> bool {
        matches!(self, Inst::Const(_) | Inst::Word(_) | Inst::Row(_) | Inst::Lane)
    }

    pub fn has_effect(self) -> bool {
        matches!(self, Inst::StoreRow(..) | Inst::Scatter(..) | Inst::Call(_))
            || matches!(self, Inst::CountTurn(_) | Inst::FlushDenormals(_))
    }

    /// Whether its value depends on how denormals are treated.
    pub fn reads_floats(self) -> bool {
        use {Binary::*, Unary::*};
        matches!(self, Inst::Unary(Sqrt | Floor | Ceil | Trunc | Nearest, _))
            || matches!(self, Inst::Binary(FAdd | FSub | FMul | FDiv | FMin | FMax | FEq | FNe | FLt | FLe, ..))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) enum Exit {
    #[default]
    Return,
    Jump(usize, Vec<Val>),
    /// Both targets have no parameters, and no other way in.
    Branch {
        mask: Val,
        if_any: usize,
        if_none: usize,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub params: Vec<Val>,
    pub insts: Vec<Val>,
    pub exit: Exit,
}

/// One entry point. A block comes after those that dominate it.
#[derive(Debug, Default)]
pub(super) struct Code {
    pub values: Vec<Inst>,
    /// For each value, how much it grows from one lane to the next, where that is known.
    pub strides: Vec<Option<u32>>,
    pub blocks: Vec<Block>,
    /// Denormals are being flushed at each [`Inst::CountTurn`].
    pub flushes: bool,
}

impl Code {
    /// Makes a value that stands in no block yet.
    pub fn define(&mut self, inst: Inst, stride: Option<u32>) -> Val {
        self.values.push(inst);
        self.strides.push(stride);
        Val(self.values.len() as u32 - 1)
    }

    /// Whether it names only the first `readable` rows of the frame, and stores only to the first `writable`.
    pub fn keeps_to_rows(&self, writable: usize, readable: usize) -> bool {
        self.values.iter().all(|inst| match *inst {
            Inst::StoreRow(row, _) | Inst::CountTurn(row) => (row as usize) < writable,
            Inst::Row(row) | Inst::LoadRow(row) | Inst::LoadFirst(row) => (row as usize) < readable,
            Inst::Word(word) => (word as usize) < readable * crate::batch::LANES,
            _ => true,
        })
    }

    pub fn inst(&self, value: Val) -> Inst {
        self.values[value.index()]
    }

    /// Whether all lanes hold the same, be they active or not.
    pub fn is_uniform(&self, value: Val) -> bool {
        self.strides[value.index()] == Some(0)
    }

    pub fn remove_dead_code(&mut self) {
        let mut incoming = vec![Vec::new(); self.values.len()];
        let mut work = Vec::new();
        for block in &self.blocks {
            work.extend(block.insts.iter().filter(|&&value| self.inst(value).has_effect()));
            match &block.exit {
                Exit::Jump(target, args) => {
                    self.blocks[*target].params.iter().zip(args).for_each(|(to, &from)| incoming[to.index()].push(from))
                }
                Exit::Branch { mask, .. } => work.push(*mask),
                Exit::Return => {}
            }
        }
        let mut is_live = vec![false; self.values.len()];
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut is_live[value.index()], true) {
                work.extend(self.inst(value).operands().chain(incoming[value.index()].iter().copied()));
            }
        }
        let live_params: Vec<Vec<bool>> =
            self.blocks.iter().map(|block| block.params.iter().map(|it| is_live[it.index()]).collect()).collect();
        for block in &mut self.blocks {
            block.params.retain(|value| is_live[value.index()]);
            block.insts.retain(|value| is_live[value.index()]);
            if let Exit::Jump(target, args) = &mut block.exit {
                let mut keep = live_params[*target].iter();
                args.retain(|_| keep.next() == Some(&true));
            }
        }
    }
}
