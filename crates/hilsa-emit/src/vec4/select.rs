//! The part of instruction selection that is the same for every target: values, vectors and regions.

use super::staging::Staging;
use super::{Action, File, Inst, Jump, Operand, Program, Slot, Temp, Test, Traits};
use hilsa_ir::source::Span;
use hilsa_ir::{self as ir, Flags, Function, InstId, Op, Scalar};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One-lane operands for the 32-bit words of a value. A double has two.
pub type Words = SmallVec<[Operand; 4]>;

/// How many of the latest vectors are used again.
const KEPT_VECTORS: usize = 8;

pub struct Selector<'a, O> {
    pub function: &'a Function,
    pub program: Program<O>,
    /// Where each value is, without modifiers.
    values: Vec<Operand>,
    /// The same for doubles, which may take two registers.
    doubles: FxHashMap<InstId, Words>,
    /// The vectors put together since the last `else`, case or end of a region.
    gathered: Vec<(Words, Operand)>,
    /// How many operands name each instruction.
    uses: Vec<u32>,
    staging: Staging,
    /// Whether sources may take an absolute value.
    pub has_absolute: bool,
    /// The bits of a constant `true`.
    pub true_word: u32,
    /// Of the IR instruction in hand.
    pub span: Span,
}

impl<'a, O> Selector<'a, O> {
    pub fn new(function: &'a Function) -> Self {
        let count = function.insts().len();
        let program =
            Program { insts: Vec::with_capacity(count), temps: Vec::with_capacity(count), keeps_lanes: false };
        let uses = function.use_counts();
        Self {
            function,
            uses,
            program,
            values: vec![Operand::NULL; count],
            doubles: FxHashMap::default(),
            gathered: Vec::new(),
            staging: Staging::new(function),
            has_absolute: true,
            true_word: u32::MAX,
            span: Span::NONE,
        }
    }

    pub fn push(&mut self, inst: Inst<O>) -> &mut Inst<O> {
        self.program.insts.push(Inst { span: self.span, ..inst });
        let last = self.program.insts.len() - 1;
        &mut self.program.insts[last]
    }

    pub fn temp(&mut self, lanes: usize) -> Operand {
        self.program.temps.push(Temp::default());
        Operand::new(File::Temp, [self.program.temps.len() as u32 - 1, 0, 0, 0], lanes)
    }

    /// A temporary whose lanes will be the first components of its register, in order.
    pub fn pinned_temp(&mut self, lanes: usize) -> Operand {
        let temp = self.temp(lanes);
        self.pin(&temp);
        temp
    }

    pub fn pin(&mut self, temp: &Operand) {
        self.program.temps[temp.values[0] as usize].pinned = true;
    }

    /// Of two products that are added, whether to fuse the first: it is the one that fewer instructions read.
    pub fn prefers_to_fuse(&self, a: ir::Operand, b: ir::Operand) -> bool {
        let [a, b] = [a, b].map(|value| self.uses[self.peel(value).0.inst().index()]);
        a <= b
    }

    pub fn is_used_once(&self, value: ir::Operand) -> bool {
        self.uses[self.peel(value).0.inst().index()] == 1
    }

    pub fn is_used(&self, id: InstId) -> bool {
        self.uses[id.index()] != 0
    }

    pub fn define(&mut self, id: InstId, value: Operand) {
        self.values[id.index()] = value;
    }

    /// Gives a value of 32-bit lanes a temporary.
    pub fn result(&mut self, id: InstId) -> Operand {
        self.values[id.index()] = self.temp(self.function[id].ty.lanes());
        self.values[id.index()]
    }

    pub fn define_words(&mut self, id: InstId, words: Words) {
        if self.function[id].ty.scalar() == Scalar::F64 {
            self.doubles.insert(id, words);
        } else {
            self.values[id.index()] = self.gather(&words);
        }
    }

    /// A value of 32-bit lanes or booleans, without modifiers.
    pub fn plain(&self, value: ir::Operand) -> Operand {
        match self.function.constant(value) {
            Some(constant) => {
                let is_bool = constant.ty.scalar() == Scalar::Bool;
                let words = constant.bits.map(|bits| if is_bool { bits as u32 * self.true_word } else { bits as u32 });
                Operand::literal(&words[..value.lanes()])
            }
            None => self.values[value.inst().index()].pick(value.source_lanes().map(|lane| lane as u8)),
        }
    }

    /// What is left of a float value without the negations and absolute values on top, and those as modifiers.
    pub fn peel(&self, mut value: ir::Operand) -> (ir::Operand, bool, bool) {
        let (mut negate, mut absolute) = (false, false);
        loop {
            if let Some([inner]) = self.function.match_op(value, Op::FNeg) {
                (value, negate) = (inner, negate ^ !absolute);
            } else if let Some([inner]) = self.function.match_op(value, Op::FAbs).filter(|_| self.has_absolute) {
                (value, absolute) = (inner, true);
            } else {
                return (value, negate, absolute);
            }
        }
    }

    /// A value for a source that has float modifiers.
    pub fn float(&self, value: ir::Operand) -> Operand {
        let (value, negate, absolute) = self.peel(value);
        Operand { negate, absolute, ..self.plain(value) }
    }

    /// The words of any value, from where they were made. They may have float modifiers.
    pub fn words(&self, value: ir::Operand) -> Words {
        let mut words = Words::new();
        for lane in (0..value.lanes()).map(|lane| self.function.lane_source(value.lane(lane))) {
            if self.function.def(lane).ty.scalar() != Scalar::F64 {
                words.push(self.float(lane));
            } else if let Some(bits) = self.function.constant_splat(lane) {
                words.extend([bits as u32, (bits >> 32) as u32].map(|word| Operand::literal(&[word])));
            } else {
                words.extend_from_slice(&self.doubles[&lane.inst()][2 * lane.source_lane(0)..][..2]);
            }
        }
        words
    }

    /// One operand, without modifiers, for up to four words.
    pub fn gather(&mut self, words: &[Operand]) -> Operand {
        let joined = words[1..].iter().try_fold(words[0], |run, word| run.joins(word).then(|| run.join(word)));
        joined.filter(|joined| !joined.is_modified()).unwrap_or_else(|| self.in_temp(words))
    }

    /// A temporary whose first lanes hold these words: a recent one, or a new one.
    pub fn in_temp(&mut self, words: &[Operand]) -> Operand {
        let is_alike = |a: &Operand, b: &Operand| match a.file {
            File::Literal => a.joins(b) && a.words().eq(b.words()),
            _ => a.joins(b) && a.lanes() == b.lanes(),
        };
        let is_same = |old: &&(Words, Operand)| {
            old.0.len() == words.len() && old.0.iter().zip(words).all(|(a, b)| is_alike(a, b))
        };
        self.gathered.iter().rev().take(KEPT_VECTORS).find(is_same).map(|old| old.1).unwrap_or_else(|| {
            let temp = self.temp(words.len());
            self.copy(&split(temp), words);
            self.gathered.push((words.into(), temp));
            temp
        })
    }

    /// Moves word to word, in as few instructions as their registers allow.
    pub fn copy(&mut self, to: &[Operand], from: &[Operand]) {
        let mut moves: SmallVec<[(Operand, Operand); 4]> = SmallVec::new();
        for (to, from) in to.iter().zip(from) {
            match moves.iter_mut().find(|pair| pair.0.joins(to) && pair.1.joins(from)) {
                Some(pair) => *pair = (pair.0.join(to), pair.1.join(from)),
                None => moves.push((*to, *from)),
            }
        }
        self.program.insts.extend(moves.into_iter().map(|(to, from)| Inst { span: self.span, ..Inst::copy(to, from) }));
    }

    /// A scalar in a temporary, as an index must be.
    pub fn slot(&mut self, mut value: Operand) -> Slot {
        if value.temp().is_none() {
            value = self.in_temp(&[value]);
        }
        Slot::new(value.values[0], value.lanes()[0])
    }

    /// The factors of a value that may be fused into a sum, and whether it is their product negated.
    pub fn product(&self, value: ir::Operand) -> Option<[Operand; 2]> {
        let (value, negate, absolute) = self.peel(value);
        let def = self.function.def(value);
        let [a, b] = self.function.match_op(value, Op::FMul).or(self.function.match_op(value, Op::LegacyMul))?;
        let a = self.float(a);
        (!absolute && !def.flags.contains(Flags::PRECISE))
            .then(|| [if negate { a.negated_float() } else { a }, self.float(b)])
    }

    /// Selects the operations that are only moves. False for any other.
    pub fn moves(&mut self, id: InstId) -> bool {
        let inst = &self.function[id];
        let (args, is_double) = (self.function.args(inst), inst.ty.scalar() == Scalar::F64);
        match inst.op {
            Op::Nop | Op::Const | Op::Param | Op::Result | Op::Handle | Op::SlotHandle => {}
            Op::Compose => self.define_words(id, self.words(ir::Operand::whole(id, inst.ty.lanes()))),
            Op::Bitcast if is_double => self.define_words(id, self.words(args[0])),
            Op::Bitcast if args[0].lanes() != inst.ty.lanes() => self.define_words(id, self.words(args[0])),
            Op::Bitcast => self.define(id, self.plain(args[0])),
            Op::FNeg | Op::FAbs | Op::Saturate if !is_double && (self.has_absolute || inst.op != Op::FAbs) => {
                let value = if inst.op == Op::Saturate { args[0] } else { ir::Operand::whole(id, inst.ty.lanes()) };
                let (from, to) = (self.float(value), self.result(id));
                self.push(Inst::copy(to, from)).saturate = inst.op == Op::Saturate;
            }
            _ => return false,
        }
        true
    }

    fn declare(&mut self, receivers: impl Iterator<Item = InstId>) {
        for id in receivers {
            let ty = self.function[id].ty;
            if ty.scalar() == Scalar::F64 {
                let words = (0..ty.lanes()).flat_map(|_| split(self.temp(2))).collect();
                self.doubles.insert(id, words);
            } else {
                self.result(id);
            }
        }
    }

    /// Gives a jump's values to the parameters or results that receive them, all at once.
    fn send(&mut self, values: impl IntoIterator<Item = (InstId, ir::Operand)>) {
        let (mut to, mut from) = (Vec::new(), Vec::new());
        for (receiver, value) in values {
            let pairs = self.words(ir::Operand::whole(receiver, value.lanes())).into_iter().zip(self.words(value));
            for (receiver, word) in pairs.filter(|(to, from)| !to.is_same_temp(from) || from.is_modified()) {
                to.push(receiver);
                from.push(word);
            }
        }
        let temps = to.iter().filter_map(Operand::temp);
        let written = temps.clone().min().unwrap_or(1)..=temps.max().unwrap_or(0);
        let is_overwritten = |word: &Operand| {
            word.slots().chain(word.relative.into_iter().flatten()).any(|slot| written.contains(&slot.temp()))
        };
        for run in from.chunk_by_mut(|a, b| a.is_same_register(b)).filter(|run| is_overwritten(&run[0])) {
            for words in run.chunks_mut(4) {
                let saved = split(self.temp(words.len()));
                self.copy(&saved, words);
                words.copy_from_slice(&saved);
            }
        }
        let mut at = 0;
        for run in to.chunk_by(|a, b| a.is_same_register(b)) {
            self.copy(run, &from[at..at + run.len()]);
            at += run.len();
        }
    }

    /// Opens a region. `head` is an `if`'s condition, a switch's selector, or a counted loop's operands.
    pub fn open(&mut self, id: InstId, test: Test, head: &[Operand]) {
        let function = self.function;
        self.declare(function.results(id).chain(function.params(id)));
        self.send(function.params(id).zip(function.args(&function[id]).iter().copied()));
        let early = self.staging.before(function, id);
        self.send(early);
        let action = match function[id].op {
            Op::If => Action::If(test),
            Op::Switch => Action::Switch,
            _ => Action::Loop,
        };
        self.push(Inst::flow(action, head));
    }

    /// Selects what divides, closes or leaves a region. Long exits must have been lowered. False for anything else.
    pub fn flow(&mut self, id: InstId) -> bool {
        let (function, inst) = (self.function, &self.function[id]);
        let (args, jump) = (function.args(inst), |jump| Action::Jump(jump, Test::default()));
        self.gathered.clear();
        self.staging.pass(function, id);
        let action = match inst.op {
            Op::Else => Action::Else,
            Op::Case => {
                let labels: Words = args.iter().map(|&label| self.plain(label)).collect();
                self.push(Inst::new(Action::Case { is_default: inst.mask != 0 }, Traits::EFFECT, 0, &labels));
                return true;
            }
            Op::End => {
                let join = self.program.insts.len() as u32 + 1;
                // A move that stays on the way out of a loop would cost a branch around it.
                let results = function.results(inst.link()).filter(|_| function[inst.link()].op != Op::Loop);
                for temp in results.filter_map(|result| self.values[result.index()].temp()) {
                    self.program.temps[temp as usize].join = join;
                }
                match function[inst.link()].op {
                    Op::If => Action::EndIf,
                    Op::Switch => Action::EndSwitch,
                    _ => Action::EndLoop,
                }
            }
            Op::Exit => {
                self.send(self.staging.still_to_send(function, id));
                if function[inst.link()].op == Op::If {
                    return true;
                }
                jump(Jump::Break)
            }
            Op::Continue => {
                self.send(function.params(inst.link()).zip(args.iter().copied()));
                jump(Jump::Continue)
            }
            Op::Return => jump(Jump::Return),
            Op::Unreachable => {
                // No lane comes here, but a program must end in a return, and a case in a jump.
                let next =
                    function.insts()[id.index() + 1..].iter().find(|next| !matches!(next.op, Op::Const | Op::Nop));
                match next {
                    None => jump(Jump::Return),
                    Some(next) if function[next.link()].op == Op::Switch => jump(Jump::Break),
                    Some(_) => return true,
                }
            }
            _ => return false,
        };
        self.push(Inst::flow(action, &[]));
        true
    }
}

pub fn split(operand: Operand) -> Words {
    (0..operand.count()).map(|place| operand.lane(place)).collect()
}
