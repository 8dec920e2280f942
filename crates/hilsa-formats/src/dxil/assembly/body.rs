//! The instructions of a function under construction.

use super::{Assembly, Md, Ty, Val, ValKind};
use crate::dxil::Opcode;

/// The kinds of metadata that an instruction may carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attachment {
    Precise,
    ControlFlowHint,
    Loop,
    NonUniform,
}

impl Attachment {
    /// Each with its name.
    pub(crate) const ALL: [(Self, &str); 4] = [
        (Self::Precise, "dx.precise"),
        (Self::ControlFlowHint, "dx.controlflow.hints"),
        (Self::Loop, "llvm.loop"),
        (Self::NonUniform, "dx.nonuniform"),
    ];
}

/// An instruction without its operands, which are those that [`Opcode`] lists, with labels for blocks: a phi has a
/// value and a label by turns, a branch its condition and then its labels, and a switch its selector, its default, and
/// then a value and a label by turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The type of its result.
    pub ty: Ty,
    /// The fast-math bits of arithmetic, whether an element pointer is in bounds, whether an access is volatile, or
    /// the index of an extraction.
    pub detail: u8,
    /// It is kept even if nothing uses its result.
    pub has_effect: bool,
    pub attachment: Option<(Attachment, Md)>,
}

impl Instruction {
    /// The `detail` that allows every liberty with floats.
    pub const FAST: u8 = 31;

    pub fn new(opcode: Opcode, ty: Ty) -> Self {
        Self { opcode, ty, detail: 0, has_effect: ty == Ty::VOID, attachment: None }
    }

    pub fn with_detail(self, detail: u8) -> Self {
        Self { detail, ..self }
    }

    pub fn with_effect(self) -> Self {
        Self { has_effect: true, ..self }
    }
}

pub(super) struct Stored {
    pub instruction: Instruction,
    operands: std::ops::Range<u32>,
    pub tag: u32,
}

#[derive(Default)]
pub struct Body {
    pub(super) parameters: Vec<Ty>,
    pub(super) stored: Vec<Stored>,
    operands: Vec<Val>,
    /// What comes before all else in the first block.
    prologue: Vec<u32>,
    pub(super) order: Vec<u32>,
    /// For each label, the number of its block.
    pub(super) blocks: Vec<u32>,
    pub(super) block_count: u32,
    /// Is given to each new instruction, for debug information to find its line by.
    pub tag: u32,
}

impl Body {
    pub fn new(parameters: Vec<Ty>) -> Self {
        Self { parameters, ..Self::default() }
    }

    pub fn argument(&self, index: usize) -> Val {
        Val::new(ValKind::Argument, index)
    }

    pub fn new_label(&mut self) -> Val {
        self.blocks.push(0);
        Val::new(ValKind::Label, self.blocks.len() - 1)
    }

    /// Starts the next block. The one before it must have ended.
    pub fn place(&mut self, label: Val) {
        self.blocks[label.index()] = self.block_count;
        self.block_count += 1;
    }

    fn store(&mut self, instruction: Instruction, operands: &[Val]) -> Val {
        let value = Val::new(ValKind::Instruction, self.stored.len());
        self.stored.push(Stored { instruction, operands: 0..0, tag: self.tag });
        self.set_operands(value, operands);
        value
    }

    pub fn push(&mut self, instruction: Instruction, operands: &[Val]) -> Val {
        self.order.push(self.stored.len() as u32);
        self.store(instruction, operands)
    }

    /// Adds an instruction at the start of the function, after those that were put there before.
    pub fn push_to_prologue(&mut self, instruction: Instruction, operands: &[Val]) -> Val {
        self.prologue.push(self.stored.len() as u32);
        self.store(instruction, operands)
    }

    /// Completes the phi of a loop, whose operands come after it.
    pub fn set_operands(&mut self, value: Val, operands: &[Val]) {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        self.stored[value.index()].operands = start..self.operands.len() as u32;
    }

    pub(super) fn operands(&self, stored: &Stored) -> &[Val] {
        &self.operands[stored.operands.start as usize..stored.operands.end as usize]
    }

    /// The instruction that gives a value, and its operands.
    pub fn definition(&self, value: Val) -> Option<(&Instruction, &[Val])> {
        let stored = self.stored.get(value.index()).filter(|_| value.kind() == ValKind::Instruction)?;
        Some((&stored.instruction, self.operands(stored)))
    }

    /// `void` for a label.
    pub fn type_of(&self, assembly: &Assembly, value: Val) -> Ty {
        match value.kind() {
            ValKind::OfModule => assembly.type_of(value),
            ValKind::Instruction => self.stored[value.index()].instruction.ty,
            ValKind::Argument => self.parameters[value.index()],
            ValKind::Label => Ty::VOID,
        }
    }

    /// Puts the prologue in its place, and removes the instructions that nothing with an effect needs.
    pub fn finish(&mut self) {
        let mut is_live: Vec<bool> = self.stored.iter().map(|it| it.instruction.has_effect).collect();
        let mut pending: Vec<usize> = (0..is_live.len()).filter(|&index| is_live[index]).collect();
        while let Some(index) = pending.pop() {
            let operands = self.operands(&self.stored[index]).iter().filter(|it| it.kind() == ValKind::Instruction);
            pending.extend(operands.map(|it| it.index()).filter(|&it| !std::mem::replace(&mut is_live[it], true)));
        }
        self.order.splice(0..0, self.prologue.drain(..));
        self.order.retain(|&index| is_live[index as usize]);
    }

    /// Each instruction in order, with its operands and its tag.
    pub fn iter(&self) -> impl Iterator<Item = (&Instruction, &[Val], u32)> {
        self.order
            .iter()
            .map(|&index| &self.stored[index as usize])
            .map(|it| (&it.instruction, self.operands(it), it.tag))
    }
}
