//! Machine instructions whose vector registers are still to be chosen.

use super::Width;
use iced_x86::{Code, MemoryOperand, Register};
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};
use std::ops::Range;

/// An operand of a machine instruction.
#[derive(Clone, Copy)]
pub(super) enum Arg {
    Def(VReg),
    /// Defines the first in the register of the second, which the instruction reads too.
    Update(VReg, VReg),
    Use(VReg),
    /// A register or its spill slot.
    Any(VReg),
    /// The low 128 bits.
    Low(VReg),
    /// Memory at a base register plus each lane of a vector.
    Indexed(Register, VReg),
    Fixed(Register),
    Memory(MemoryOperand),
    Byte(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Masking {
    None,
    /// Under `k1`.
    Merge,
    Zero,
}

pub(super) enum Kind {
    Plain(Code, Range<usize>, Masking),
    Call(u32),
    /// With the offset of the count in the frame. It keeps all vector registers.
    CountTurn(usize),
    Jump,
    /// To the first successor if the zero flag is clear, and otherwise to the second.
    Branch,
    Return,
}

#[derive(Default)]
pub(super) struct BasicBlock {
    pub insts: Range<usize>,
    pub params: Vec<VReg>,
    pub successors: Vec<Block>,
    pub predecessors: Vec<Block>,
    /// What its jump passes on.
    pub passed: Vec<VReg>,
}

pub(super) struct Function {
    pub width: Width,
    /// Each with its part of `operands`.
    pub insts: Vec<(Kind, Range<usize>)>,
    pub args: Vec<Arg>,
    operands: Vec<Operand>,
    pub blocks: Vec<BasicBlock>,
    registers: usize,
}

impl Function {
    pub fn new(width: Width, blocks: usize) -> Function {
        let blocks = (0..blocks).map(|_| BasicBlock::default()).collect();
        Function { width, insts: Vec::new(), args: Vec::new(), operands: Vec::new(), blocks, registers: 0 }
    }

    pub fn register(&mut self) -> VReg {
        self.registers += 1;
        VReg::new((self.registers - 1).min(VReg::MAX - 1), RegClass::Vector)
    }

    pub fn push(&mut self, kind: Kind) {
        self.insts.push((kind, 0..0));
    }

    pub fn push_plain(&mut self, code: Code, args: &[Arg], masking: Masking) {
        let (first_arg, first_operand) = (self.args.len(), self.operands.len());
        self.args.extend(args);
        for &arg in args {
            match arg {
                Arg::Def(register) => self.operands.push(Operand::reg_def(register)),
                Arg::Update(new, old) => self.operands.extend([Operand::reg_reuse_def(new, 1), Operand::reg_use(old)]),
                Arg::Use(it) | Arg::Low(it) | Arg::Indexed(_, it) => self.operands.push(Operand::reg_use(it)),
                Arg::Any(register) => self.operands.push(Operand::any_use(register)),
                Arg::Fixed(_) | Arg::Memory(_) | Arg::Byte(_) => {}
            }
        }
        self.insts.push((Kind::Plain(code, first_arg..self.args.len(), masking), first_operand..self.operands.len()));
    }

    pub fn is_too_large(&self) -> bool {
        self.registers >= VReg::MAX
    }
}

impl regalloc2::Function for Function {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].0, Kind::Return)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].0, Kind::Jump | Kind::Branch)
    }

    fn branch_blockparams(&self, block: Block, _inst: Inst, _successor: usize) -> &[VReg] {
        &self.blocks[block.index()].passed
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].1.clone()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        match self.insts[inst.index()].0 {
            Kind::Call(_) => self.width.registers().fold(PRegSet::empty(), PRegSet::with),
            _ => PRegSet::empty(),
        }
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, _class: RegClass) -> usize {
        1
    }
}
