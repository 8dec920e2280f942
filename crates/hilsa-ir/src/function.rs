//! Code: a flat list of instructions.

use crate::source::Span;
use crate::{Constant, Hint, Op, Operand, Type};

/// The position of an instruction in its function, and so the name of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(pub u32);

impl InstId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

bitflags::bitflags! {
    /// Qualifiers of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No fusing, reassociating or other change to the rounding.
        const PRECISE = 1;
        /// Sixteen bits of precision are enough.
        const MIN_PRECISION = 2;
        /// On a handle: the index may differ between lanes.
        const NON_UNIFORM = 4;
        /// On a handle: the resource can change while the shader runs. [`Builder::handle`](crate::Builder) sets it.
        const WRITABLE = 8;
        /// On a load, sample or gather: [`Op::Status`] asks about it.
        const STATUS = 16;
        /// On an access to memory: it takes part in synchronisation with other thread groups.
        const COHERENT = 32;
        /// On an access to memory: it is never merged with another, nor moved out of a loop.
        const VOLATILE = 64;
    }
}

/// One instruction, without its operands, which [`Function::args`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// The type of its value.
    pub ty: Type,
    pub flags: Flags,
    /// Lanes written or read, or what else [`Op`] says.
    pub mask: u8,
    /// The number of a resource, element, local or region, or what else [`Op`] says.
    pub imm: u32,
    first_arg: u32,
    arg_count: u32,
}

impl Inst {
    pub const fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: Flags::empty(), mask: 0, imm: 0, first_arg: 0, arg_count: 0 }
    }

    pub const fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub const fn with_imm(self, imm: u32) -> Self {
        Self { imm, ..self }
    }

    pub const fn with_mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// For an opener, its `End`; for `Else`, `Case`, `End`, `Exit` and `Continue`, the opener.
    pub const fn link(&self) -> InstId {
        InstId(self.imm)
    }

    /// Whether it is a handle, or a part of a buffer, through which nothing changes while the shader runs.
    pub const fn is_read_only_handle(&self) -> bool {
        matches!(self.op, Op::Handle | Op::Member) && !self.flags.contains(Flags::WRITABLE)
    }

    /// An opener's hint.
    pub const fn hint(&self) -> Hint {
        Hint::from_imm(self.mask as u32)
    }
}

/// Instructions in program order, with their operands and constants.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) insts: Vec<Inst>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) constants: Vec<Constant>,
    /// The spans of the first instructions. It grows only when the span changes, so it is empty without a source.
    spans: Vec<Span>,
    /// The span of all later instructions.
    last_span: Span,
}

impl Default for Function {
    fn default() -> Self {
        Self::with_capacity(1)
    }
}

impl Function {
    pub(crate) fn with_capacity(count: usize) -> Self {
        let mut insts = Vec::with_capacity(count);
        insts.push(Inst::new(Op::Nop, Type::VOID));
        let (operands, constants) = (Vec::with_capacity(2 * count), Vec::with_capacity(count / 8));
        Self { insts, operands, constants, spans: Vec::new(), last_span: Span::NONE }
    }

    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (InstId, &Inst)> + ExactSizeIterator {
        self.insts.iter().enumerate().map(|(index, inst)| (InstId(index as u32), inst))
    }

    #[inline]
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// Where in the source an instruction came from.
    #[inline]
    pub fn span(&self, id: InstId) -> Span {
        self.spans.get(id.index()).copied().unwrap_or(self.last_span)
    }

    /// Sets the span of the instructions that are added from now on.
    #[inline]
    pub(crate) fn set_span(&mut self, span: Span) {
        if span != self.last_span {
            self.spans.reserve(self.insts.capacity() - self.spans.len());
            self.spans.resize(self.insts.len(), self.last_span);
            self.last_span = span;
        }
    }

    /// The handle of the whole resource, where `operand` may name only a [member](Op::Member) of it.
    #[inline]
    pub fn resource_handle(&self, operand: Operand) -> Operand {
        let def = self.def(operand);
        if def.op == Op::Member { self.args(def)[0] } else { operand }
    }

    /// The instruction that gives an operand its value.
    #[inline]
    pub fn def(&self, operand: Operand) -> &Inst {
        &self[operand.inst()]
    }

    #[inline]
    pub fn type_of(&self, operand: Operand) -> Type {
        self.def(operand).ty.with_lanes(operand.lanes())
    }

    /// An operand's lanes, if it is a constant.
    #[inline]
    pub fn constant(&self, operand: Operand) -> Option<Constant> {
        let def = self.def(operand);
        (def.op == Op::Const).then(|| self.constants[def.imm as usize].swizzled(operand))
    }

    /// The bits of every lane of an operand, if it is a constant whose lanes agree.
    pub fn constant_splat(&self, operand: Operand) -> Option<u64> {
        self.constant(operand)?.as_splat()
    }

    /// The low 32 bits of an operand's first lane, if it is a constant.
    #[inline]
    pub fn constant_u32(&self, operand: Operand) -> Option<u32> {
        let def = self.def(operand);
        (def.op == Op::Const).then(|| self.constants[def.imm as usize].bits[operand.source_lane(0)] as u32)
    }

    /// Where a one-lane operand's value comes from, looking through `Compose`.
    #[inline]
    pub fn lane_source(&self, lane: Operand) -> Operand {
        let def = self.def(lane);
        if def.op != Op::Compose {
            return lane;
        }
        let mut index = lane.source_lane(0);
        for &part in self.args(def) {
            if index < part.lanes() {
                return part.lane(index);
            }
            index -= part.lanes();
        }
        lane
    }

    /// The operands, swizzled to line up with `operand`, of the lanewise `op` that gives it its value.
    #[inline]
    pub fn match_op<const N: usize>(&self, operand: Operand, op: Op) -> Option<[Operand; N]> {
        let def = self.def(operand);
        (def.op == op).then(|| std::array::from_fn(|index| operand.over(self.args(def)[index])))
    }

    /// What `operand` is a cast of, if the cast keeps the width of the lanes.
    pub fn uncast(&self, operand: Operand) -> Option<Operand> {
        let def = self.def(operand);
        let source = (def.op == Op::Bitcast).then(|| self.args(def)[0])?;
        (source.lanes() == def.ty.lanes()).then(|| operand.over(source))
    }

    /// The site of the [`Op::Undefined`] that a lane is, if it is what a variable holds before it is set.
    pub fn unset_site(&self, mut lane: Operand) -> Option<u32> {
        while let Some(source) = self.uncast(self.lane_source(lane)) {
            lane = source;
        }
        let def = self.def(self.lane_source(lane));
        (def.op == Op::Undefined && def.mask == 0).then_some(def.imm)
    }

    /// Whether lane `n` of an instruction's value depends on lane `n` of each operand alone.
    #[inline]
    pub fn is_lanewise(&self, inst: &Inst) -> bool {
        inst.op.is_lanewise() || inst.op == Op::Bitcast && self.args(inst)[0].lanes() == inst.ty.lanes()
    }

    /// The `Param`s of the loop at `opener`.
    pub fn params(&self, opener: InstId) -> impl ExactSizeIterator<Item = InstId> + use<> {
        let count = if self[opener].op == Op::Loop { self[opener].arg_count } else { 0 };
        (opener.0 + 1..opener.0 + 1 + count).map(InstId)
    }

    /// The `Result`s of the region at `opener`.
    pub fn results(&self, opener: InstId) -> impl ExactSizeIterator<Item = InstId> + use<> {
        let first = self[opener].imm + 1;
        let count = self.insts[first as usize..].iter().take_while(|inst| inst.op == Op::Result).count();
        (first..first + count as u32).map(InstId)
    }

    /// For each instruction, how many operands name it.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.insts.len()];
        self.insts.iter().flat_map(|inst| self.args(inst)).for_each(|arg| uses[arg.inst().index()] += 1);
        uses
    }

    pub fn contains(&self, op: Op) -> bool {
        self.insts.iter().any(|inst| inst.op == op)
    }

    /// Changes the `imm` of every instruction for which `renumber` has an answer.
    pub fn renumber(&mut self, mut renumber: impl FnMut(&Inst) -> Option<u32>) {
        for inst in &mut self.insts {
            inst.imm = renumber(inst).unwrap_or(inst.imm);
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, inst: Inst, args: &[Operand]) -> InstId {
        let first_arg = self.operands.len() as u32;
        // A call to `memcpy` costs more than these few words.
        args.iter().for_each(|&arg| self.operands.push(arg));
        self.insts.push(Inst { first_arg, arg_count: args.len() as u32, ..inst });
        InstId(self.insts.len() as u32 - 1)
    }
}

impl std::ops::Index<InstId> for Function {
    type Output = Inst;

    fn index(&self, id: InstId) -> &Inst {
        &self.insts[id.index()]
    }
}

#[test]
fn instructions_stay_small() {
    assert_eq!(size_of::<Inst>(), 16);
    assert_eq!(size_of::<Operand>(), 4);
}
