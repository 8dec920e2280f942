//! Copying a function instruction by instruction, which is how every pass works.

use crate::builder::{Level, Values};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::{Builder, Function, InstId, Op, Operand, Region};
use smallvec::SmallVec;

/// Builds a new function from an old one. A pass calls [`Rewriter::copy`] for each instruction that it leaves alone,
/// and for the others builds something else and [`Rewriter::define`]s it.
pub struct Rewriter<'a> {
    pub old: &'a Function,
    pub builder: Builder,
    /// The new value of each old instruction. Constants are filled in when first used.
    values: Vec<Operand>,
    /// The old opener of each open region, outermost first, and the region that its exits now leave.
    regions: Vec<(InstId, Region)>,
}

impl<'a> Rewriter<'a> {
    pub fn new(old: &'a Function) -> Self {
        let mut builder = Builder::with_capacity(old.insts().len() + 8);
        builder.level = Level::Exact;
        Self::with_builder(old, builder)
    }

    pub(crate) fn with_builder(old: &'a Function, builder: Builder) -> Self {
        Self { old, builder, values: vec![Operand::NONE; old.insts().len()], regions: Vec::new() }
    }

    pub fn finish(self) -> Result<Function, Diagnostic> {
        self.builder.finish()
    }

    /// What an old operand has become.
    #[inline]
    pub fn value(&mut self, old: Operand) -> Operand {
        let new = self.values[old.inst().index()];
        if matches!(self.builder.function().def(new).op, Op::Nop | Op::Const | Op::Compose) {
            return self.constant_or_composed(old);
        }
        old.over(new)
    }

    #[inline(never)]
    fn constant_or_composed(&mut self, old: Operand) -> Operand {
        let mut new = self.values[old.inst().index()];
        if new.is_none() {
            let def = self.old.def(old);
            if def.op != Op::Const {
                return Operand::NONE;
            }
            new = self.builder.constant(self.old.constants[def.imm as usize]);
            self.values[old.inst().index()] = new;
        }
        self.shorten(old.over(new))
    }

    /// Reads lanes from where they were made, if a `Compose` only passed them on.
    fn shorten(&mut self, value: Operand) -> Operand {
        let function = self.builder.function();
        let def = function.def(value);
        if def.op == Op::Const && def.ty.lanes() > 1 && value != Operand::whole(value.inst(), def.ty.lanes()) {
            return function.constant(value).map_or(value, |constant| self.builder.constant(constant));
        }
        if def.op != Op::Compose {
            return value;
        }
        let first = function.lane_source(value.lane(0));
        let mut rest = (1..value.lanes()).map(|lane| function.lane_source(value.lane(lane)));
        rest.try_fold(first, |run, lane| (lane.inst() == run.inst()).then(|| run.followed_by(lane))).unwrap_or(value)
    }

    /// Gives what is built from now on the span of an old instruction.
    #[inline]
    pub fn stand_at(&mut self, id: InstId) {
        self.builder.set_span(self.old.span(id));
    }

    /// The new operands of an old instruction, which is about to be built again and so lends its span.
    pub fn args(&mut self, id: InstId) -> SmallVec<[Operand; 8]> {
        self.stand_at(id);
        self.new_operands(id)
    }

    fn new_operands(&mut self, id: InstId) -> Values {
        let mut args = Values::new();
        for &arg in self.old.args(&self.old[id]) {
            args.push(self.value(arg));
        }
        args
    }

    /// Makes later uses of an old instruction read `value`.
    pub fn define(&mut self, old: InstId, value: Operand) {
        self.values[old.index()] = value;
    }

    /// The new region that stands for an old one that is open.
    pub fn region(&self, opener: InstId) -> Region {
        self.regions[self.regions.partition_point(|&(open, _)| open < opener)].1
    }

    /// Says that the old region at `opener` has been opened as `region`.
    pub fn enter(&mut self, opener: InstId, region: Region) {
        self.regions.push((opener, region));
    }

    /// Closes the innermost region, and gives its new results without defining the old ones.
    pub fn leave(&mut self) -> SmallVec<[Operand; 8]> {
        self.regions.pop();
        self.builder.end()
    }

    /// Defines old parameters or results. If the region has lost its exits there are no values, and no lane needs any.
    pub fn define_all(&mut self, old: impl Iterator<Item = InstId>, values: &[Operand]) {
        for (index, id) in old.enumerate() {
            let value = values.get(index).copied().unwrap_or_else(|| self.builder.zero(self.old[id].ty));
            self.define(id, value);
        }
    }

    /// Copies one instruction.
    pub fn copy(&mut self, id: InstId) {
        self.copy_with_span(id, self.old.span(id));
    }

    pub(super) fn copy_with_span(&mut self, id: InstId, span: Span) {
        let inst = &self.old[id];
        if matches!(inst.op, Op::Nop | Op::Const | Op::Param | Op::Result) {
            return;
        }
        self.builder.set_span(span);
        let args = self.new_operands(id);
        self.copy_with_args(id, &args);
    }

    /// Copies one instruction, with other operands than its own.
    #[inline(always)]
    pub(super) fn copy_with_args(&mut self, id: InstId, args: &[Operand]) {
        let inst = &self.old[id];
        match inst.op {
            Op::Nop | Op::Const | Op::Param | Op::Result => {}
            Op::Block | Op::If | Op::Switch => self.open(id, args),
            Op::Loop => {
                let (region, params) = self.builder.begin_loop_with(inst.hint(), args);
                self.enter(id, region);
                self.define_all(self.old.params(id), &params);
            }
            Op::Else => self.builder.begin_else(),
            Op::Case => {
                let labels: SmallVec<[u32; 8]> =
                    args.iter().filter_map(|&label| self.builder.function().constant_u32(label)).collect();
                self.builder.begin_case(&labels, inst.mask != 0);
            }
            Op::End => {
                let results = self.leave();
                self.define_all(self.old.results(inst.link()), &results);
            }
            Op::Exit => self.builder.exit_with(self.region(inst.link()), args),
            Op::Continue => self.builder.continue_with(self.region(inst.link()), args),
            Op::Return => self.builder.ret(),
            Op::Terminate => self.builder.terminate(),
            Op::Unreachable => self.builder.unreachable(),
            _ => self.values[id.index()] = self.builder.emit(*inst, args),
        }
    }

    fn open(&mut self, id: InstId, args: &[Operand]) {
        let inst = &self.old[id];
        let region = match (inst.op, args) {
            (Op::If, &[condition]) => self.builder.begin_if(condition, inst.hint()),
            (Op::Switch, &[selector]) => match self.builder.function().constant_u32(selector) {
                Some(value) => self.builder.begin_known_switch(value, self.has_case(id, value)),
                None => self.builder.begin_switch(selector, inst.hint()),
            },
            _ => self.builder.begin_block(),
        };
        self.enter(id, region);
    }

    fn has_case(&self, switch: InstId, value: u32) -> bool {
        let body = &self.old.insts()[switch.index()..self.old[switch].link().index()];
        let cases = body.iter().filter(|inst| inst.op == Op::Case && inst.link() == switch);
        cases.flat_map(|case| self.old.args(case)).any(|&label| self.old.constant_u32(label) == Some(value))
    }
}
