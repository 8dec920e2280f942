//! Recognising the loops that constant registers can control.

use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{BaseType, Function, Hint, InstId, Interface, Module, Op, Operand, Scalar};
use rustc_hash::FxHashMap;

use super::uniforms::Word;
use crate::Result;

/// The most turns that an integer constant can count.
pub(super) const MAX_TURNS: u32 = 255;

/// FXC unrolls a loop that a uniform counts if something else ends it within this many turns. The uniform is then a float.
pub(super) const FEW_TURNS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Count {
    Known(u32),
    Uniform(Word),
}

/// A loop whose first act is to leave once it has turned `count` times.
pub(super) struct Counted {
    pub count: Count,
    /// The `if` that tests for that, and the exit inside it.
    pub test: InstId,
    pub exit: InstId,
}

/// The test with which a loop starts, if that compares a counter that has a known start and step.
pub(super) struct Head {
    /// The `if` that leaves, and the exit inside it.
    pub test: InstId,
    exit: InstId,
    pub op: Op,
    pub scalar: Scalar,
    leaves_on: u64,
    is_counter_first: bool,
    pub counter: Operand,
    pub bound: Operand,
    pub first: u64,
    step: u64,
}

/// The `if` with which a loop starts and the exit inside it, if all that it does is to leave the loop.
fn first_test(function: &Function, opener: InstId) -> Option<(InstId, InstId)> {
    let body = function.iter().take(function[opener].link().index()).skip(opener.index() + 1);
    let is_idle = |op: Op| op.effect() == hilsa_ir::Effect::Pure || op == Op::Param;
    let mut steps = body.filter(|(_, inst)| !is_idle(inst.op));
    let [(test, branch), (exit, jump), (_, middle), (_, stay), (_, end)] =
        [(); 5].map(|()| steps.next()).map(|it| it.unwrap_or((opener, &function[opener])));
    let shape = [branch.op, jump.op, middle.op, stay.op, end.op] == [Op::If, Op::Exit, Op::Else, Op::Exit, Op::End];
    (shape && jump.link() == opener && stay.link() == test && function.results(test).len() == 0).then_some((test, exit))
}

/// Conditions, each with whether it is inverted, of which any one makes `condition` true.
fn alternatives(function: &Function, condition: Operand, inverted: bool, depth: u32) -> Vec<(Operand, bool)> {
    let condition = function.lane_source(condition);
    let either = function.match_op::<2>(condition, if inverted { Op::And } else { Op::Or });
    match (function.match_op(condition, Op::Not), either) {
        (Some([inner]), _) if depth > 0 => alternatives(function, inner, !inverted, depth - 1),
        (_, Some(parts)) if depth > 0 => {
            parts.into_iter().flat_map(|part| alternatives(function, part, inverted, depth - 1)).collect()
        }
        _ => vec![(condition, inverted)],
    }
}

/// Where a loop goes on while `i < n && i < 8` with a uniform `n`, makes that two tests, so that `n` counts it as in FXC.
pub(super) fn split_tests(module: &mut Module) -> Result {
    let function = &module.functions[0];
    let split = |opener: InstId| {
        let (test, exit) = first_test(function, opener)?;
        let mut parts = alternatives(function, function.args(&function[test])[0], false, 4);
        let counts = |&(part, _): &(Operand, bool)| match *function.args(function.def(part)) {
            [counter, bound] if function.def(counter).op == Op::Param => Word::of(function, bound)
                .is_some_and(|word| matches!(word.base(&module.interface), BaseType::Int | BaseType::Uint)),
            _ => false,
        };
        let place = parts.iter().position(counts).filter(|_| parts.len() > 1)?;
        parts.swap(0, place);
        let counter = function.args(function.def(parts[0].0))[0];
        let is_far_limit = |&(part, _): &(Operand, bool)| match *function.args(function.def(part)) {
            [tested, bound] if tested == counter => {
                function.constant_splat(bound).is_some_and(|bound| bound > FEW_TURNS as u64)
            }
            _ => false,
        };
        parts[1..].iter().all(is_far_limit).then_some(())?;
        let is_ready = |&value: &Operand| value.inst() < test || function.constant(value).is_some();
        function.args(&function[exit]).iter().all(is_ready).then_some((test, (exit, parts)))
    };
    let loops = function.iter().filter(|(_, inst)| inst.op == Op::Loop);
    let splits: FxHashMap<_, _> = loops.filter_map(|(id, _)| split(id)).collect();
    if splits.is_empty() {
        return Ok(());
    }
    passes::rewrite_functions(module, "splitting loop tests", |_, function| {
        let (mut rewriter, mut resumes_at) = (Rewriter::new(function), InstId(0));
        for (id, inst) in function.iter() {
            let Some((exit, parts)) = splits.get(&id) else {
                if id >= resumes_at {
                    rewriter.copy(id);
                }
                continue;
            };
            let (values, target) = (rewriter.args(*exit), rewriter.region(function[*exit].link()));
            for &(part, inverted) in parts {
                let part = rewriter.value(part);
                let leaves = if inverted { rewriter.builder.unary(Op::Not, part) } else { part };
                rewriter.builder.begin_if(leaves, Hint::None);
                rewriter.builder.exit_with(target, &values);
                rewriter.builder.end();
            }
            resumes_at = InstId(inst.link().0 + 1);
        }
        rewriter.finish()
    })
}

impl Head {
    pub fn of(function: &Function, opener: InstId) -> Option<Self> {
        let body = || function.iter().take(function[opener].link().index()).skip(opener.index() + 1);
        let (test, exit) = first_test(function, opener)?;
        let mut continues = body().filter(|(_, inst)| inst.op == Op::Continue && inst.link() == opener);
        let (Some((_, turn)), None) = (continues.next(), continues.next()) else { return None };

        let (mut condition, mut leaves_on) = (function.args(&function[test])[0], 1);
        while let Some([inner]) = function.match_op(condition, Op::Not) {
            (condition, leaves_on) = (inner, leaves_on ^ 1);
        }
        let op = function.def(condition).op;
        matches!(op.typing(), hilsa_ir::Typing::Test(_, 2)).then_some(())?;
        let sides = function.match_op::<2>(condition, op)?.map(|side| function.lane_source(side));
        let place = sides.iter().position(|side| function.params(opener).any(|param| param == side.inst()))?;
        let (counter, bound, number) = (sides[place], sides[1 - place], function.def(sides[place]).imm as usize);
        let scalar = function.type_of(counter).scalar();
        let [first, next] =
            [&function[opener], turn].map(|sender| function.lane_source(counter.over(function.args(sender)[number])));
        let add = if scalar.is_float() { Op::FAdd } else { Op::IAdd };
        let [previous, step] = function.match_op(next, add)?.map(|part| function.lane_source(part));
        let (first, step) =
            (function.constant_splat(first)?, function.constant_splat(step).filter(|_| previous == counter)?);
        Some(Self { test, exit, op, scalar, leaves_on, is_counter_first: place == 0, counter, bound, first, step })
    }

    /// The counter's bits in each turn, without end.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        let add = if self.scalar.is_float() { Op::FAdd } else { Op::IAdd };
        let next = move |&value: &u64| evaluate_lane(add, self.scalar, self.scalar, [value, self.step, 0, 0]);
        std::iter::successors(Some(self.first), next)
    }

    pub fn leaves(&self, value: u64, bound: u64) -> Option<bool> {
        let operands = if self.is_counter_first { [value, bound, 0, 0] } else { [bound, value, 0, 0] };
        Some(evaluate_lane(self.op, self.scalar, Scalar::Bool, operands)? == self.leaves_on)
    }

    /// Whether the bound is known, but too far for an integer constant to count to.
    pub fn is_long(&self, function: &Function) -> bool {
        function.constant(self.bound).is_some() && self.turns(function).is_none()
    }

    fn turns(&self, function: &Function) -> Option<u32> {
        let bound = function.constant_splat(self.bound)?;
        let mut values = self.values().take(MAX_TURNS as usize + 1);
        values.position(|value| self.leaves(value, bound) == Some(true)).map(|turns| turns as u32)
    }

    /// The integer uniform that the counter goes up to from zero.
    fn uniform(&self, function: &Function, interface: &Interface) -> Option<Word> {
        use Op::*;
        let is_below = matches!((self.op, self.leaves_on), (SLt | ULt | FLt, 0) | (SGe | UGe | FGe, 1));
        let is_one = self.step == if self.scalar.is_float() { 1f32.to_bits().into() } else { 1 };
        let word = Word::of(function, self.bound)?;
        let is_integer = matches!(word.base(interface), BaseType::Int | BaseType::Uint);
        (is_below && self.is_counter_first && self.first == 0 && is_one && is_integer).then_some(word)
    }
}

pub(super) fn counted(function: &Function, interface: &Interface, opener: InstId) -> Option<Counted> {
    let head = Head::of(function, opener)?;
    let is_ready = |lane: Operand| lane.inst() < opener || matches!(function.def(lane).op, Op::Const | Op::Param);
    let values = function.args(&function[head.exit]).iter();
    let mut carried = values.flat_map(|value| (0..value.lanes()).map(|lane| function.lane_source(value.lane(lane))));
    let count =
        head.turns(function).map(Count::Known).or_else(|| head.uniform(function, interface).map(Count::Uniform))?;
    carried.all(is_ready).then_some(Counted { count, test: head.test, exit: head.exit })
}
