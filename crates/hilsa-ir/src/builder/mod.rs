//! Writing functions. Front ends and passes both use this, so all code is folded as it is made.

mod algebra;
mod approximations;
mod control;
mod expansions;
mod fold;
mod numbering;
mod power;
mod print;
mod relaxed;
mod values;

pub use control::Region;
pub(crate) use control::Values;
pub use values::Sampling;

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::{Constant, Effect, Flags, Function, Inst, InstId, Op, Operand, Type};
use control::OpenRegion;
use numbering::Numbering;
use std::ops::Range;

/// Appends instructions to a function.
///
/// Operations on constants are folded, and an `if` on a constant leaves only its live arm. Where no lane can come,
/// such as after an exit, every method still works: it adds nothing, and values are zero.
pub struct Builder {
    function: Function,
    regions: Vec<OpenRegion>,
    /// The outermost arms that have ended, in order. What they made is out of sight, but for constants.
    ended_arms: Vec<Range<InstId>>,
    numbering: Numbering,
    reachable: bool,
    pub(crate) level: Level,
    /// Given to all arithmetic from now on: [`Flags::PRECISE`], [`Flags::MIN_PRECISION`].
    pub flags: Flags,
    /// For code that becomes DXIL, the minor number of its shader model.
    pub native_model: Option<u8>,
}

/// How hard a builder simplifies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// Evaluates constants.
    Constants,
    /// Also shares equal instructions, and applies rules that keep every result.
    Exact,
    /// Also applies rules for floats that are not precise, which may change rounding or lose a NaN.
    Relaxed,
    /// Also takes every integer to survive a trip through a float, as FXC does and DXC does not.
    Fxc,
}

#[inline]
fn has_ended(arms: &[Range<InstId>], id: InstId) -> bool {
    arms.get(arms.partition_point(|arm| arm.end <= id)).is_some_and(|arm| id >= arm.start)
}

impl Default for Builder {
    fn default() -> Self {
        Self::with_capacity(128)
    }
}

impl Builder {
    /// Leaves room for a pass to add to the largest function without running out of operand bits.
    const MAX_INSTS: usize = Operand::MAX_INSTS / 2;

    pub fn new() -> Self {
        Self::default()
    }

    /// A builder with room for about `insts` instructions.
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            function: Function::with_capacity(insts),
            regions: Vec::new(),
            ended_arms: Vec::new(),
            numbering: Numbering::with_capacity(insts),
            reachable: true,
            level: Level::Constants,
            flags: Flags::empty(),
            native_model: None,
        }
    }

    /// Makes it share equal instructions and simplify as it goes, so that code without locals needs no second pass.
    pub fn simplifying(self) -> Self {
        Self { level: Level::Exact, ..self }
    }

    /// Makes it also take FXC's liberties with floats that are not precise.
    pub fn relax(&mut self) {
        self.level = Level::Relaxed;
    }

    /// Ends the function, with a return if its end can be reached. All regions must be closed.
    pub fn finish(mut self) -> Result<Function, Diagnostic> {
        if self.is_full() {
            let message = format!("the shader needs more than {} operations", Self::MAX_INSTS);
            return Err(
                Diagnostic::error(Code::LIMIT, message).at_span(self.function.span(InstId(Self::MAX_INSTS as u32)))
            );
        }
        debug_assert!(self.regions.is_empty());
        self.ret();
        Ok(self.function)
    }

    /// Whether the function has passed the size limit, so that [`Builder::finish`] will fail. Whatever expands its
    /// input should stop when this is true.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.function.insts.len() > Self::MAX_INSTS || self.function.operands.len() > 8 * Self::MAX_INSTS
    }

    /// What has been built so far: ask it for an operand's type, constant or definition.
    pub fn function(&self) -> &Function {
        &self.function
    }

    #[inline]
    pub fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand)
    }

    /// Says where in the source the instructions come from that are added from now on.
    #[inline]
    pub fn set_span(&mut self, span: Span) {
        self.function.set_span(span);
    }

    /// Whether any lane can come to the next instruction.
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Whether the next instruction may use `operand`, whose arm may have ended.
    pub fn is_visible(&self, operand: Operand) -> bool {
        !has_ended(&self.ended_arms, operand.inst()) || self.is_constant(operand)
    }

    pub fn constant(&mut self, value: Constant) -> Operand {
        match value.as_splat() {
            Some(bits) => self.int(value.ty, bits),
            None => self.intern(value),
        }
    }

    #[inline(always)]
    fn intern(&mut self, value: Constant) -> Operand {
        let (known, function) = (self.numbering.entry(Numbering::hash_constant(&value)), &mut self.function);
        let old = &function[InstId(*known)];
        if old.op != Op::Const || function.constants[old.imm as usize] != value {
            *known = function.push(Inst::new(Op::Const, value.ty).with_imm(function.constants.len() as u32), &[]).0;
            function.constants.push(value);
        }
        Operand::whole(InstId(*known), value.ty.lanes())
    }

    /// Adds any instruction that is not control flow, and gives its value, or [`Operand::NONE`] if it has none.
    pub fn emit(&mut self, inst: Inst, args: &[Operand]) -> Operand {
        debug_assert!(!matches!(inst.op.effect(), Effect::Marker | Effect::Terminator) && inst.op != Op::Const);
        if !self.reachable {
            return if inst.ty == Type::VOID { Operand::NONE } else { self.zero(inst.ty) };
        }
        if let Some(value) = self.fold(&inst, args) {
            return value;
        }
        self.emit_unfolded(inst, args)
    }

    fn emit_unfolded(&mut self, mut inst: Inst, args: &[Operand]) -> Operand {
        if inst.op == Op::Member {
            // A buffer that is not yet known may turn out to be writable.
            let buffer = self.function.def(args[0]);
            inst.flags = if buffer.op == Op::Handle { buffer.flags } else { Flags::WRITABLE };
        }
        let id = if self.level >= Level::Exact && self.can_share(&inst, args) {
            self.push_shared(inst, args)
        } else {
            self.function.push(inst, args)
        };
        self.stop_if_full(id);
        if inst.ty == Type::VOID { Operand::NONE } else { Operand::whole(id, inst.ty.lanes()) }
    }

    fn can_share(&self, inst: &Inst, args: &[Operand]) -> bool {
        match inst.op.effect() {
            Effect::Pure | Effect::Derivative => true,
            Effect::ResourceRead => self.function.def(args[0]).is_read_only_handle(),
            _ => false,
        }
    }

    fn push_shared(&mut self, inst: Inst, args: &[Operand]) -> InstId {
        let known = self.numbering.entry(Numbering::hash_inst(&inst, args));
        if *known == 0
            || !is_same(&self.function, InstId(*known), &inst, args)
            || has_ended(&self.ended_arms, InstId(*known))
        {
            *known = self.function.push(inst, args).0;
        }
        InstId(*known)
    }

    fn push(&mut self, inst: Inst, args: &[Operand]) -> InstId {
        let id = self.function.push(inst, args);
        self.stop_if_full(id);
        id
    }

    /// Nothing more is added to a function that will be refused, so positions keep fitting in operands.
    fn stop_if_full(&mut self, last: InstId) {
        self.reachable &= last.index() <= Self::MAX_INSTS;
    }
}

fn is_same(function: &Function, id: InstId, inst: &Inst, args: &[Operand]) -> bool {
    let key = |inst: &Inst| (inst.op, inst.ty, inst.flags, inst.mask, inst.imm);
    let (old, old_args) = (&function[id], function.args(&function[id]));
    let is_swapped = || inst.op.is_commutative() && old_args[..2] == [args[1], args[0]] && old_args[2..] == args[2..];
    key(old) == key(inst) && (old_args == args || is_swapped())
}
