//! Setting a loop's results ahead of its exits.
//!
//! Each exit moves every result, which for many exits and many results is the product of the two. Nothing reads a result
//! inside its loop, so it can be set before the `if` that holds the exit. The next exit then moves only what has changed.

use hilsa_ir::{Function, InstId, Op, Operand};
use rustc_hash::FxHashMap;

/// Up to this many moves, coalescing does better, since it can keep a result in the register of its variable.
const FEW_MOVES: usize = 16_384;
/// How far into an `if` to look for an exit.
const NEAR: usize = 64;

/// What a result holds, and the `if` before which it was set.
#[derive(Clone, Copy)]
struct Held {
    value: Operand,
    since: InstId,
}

pub(super) struct Staging {
    /// By loop, for each of its results.
    loops: FxHashMap<InstId, Vec<Option<Held>>>,
}

impl Staging {
    pub fn new(function: &Function) -> Self {
        let mut moves: FxHashMap<InstId, usize> = FxHashMap::default();
        for exit in function.insts().iter().filter(|it| it.op == Op::Exit && function[it.link()].op == Op::Loop) {
            *moves.entry(exit.link()).or_default() += function.args(exit).len();
        }
        let large = moves.into_iter().filter(|&(_, moves)| moves > FEW_MOVES);
        Self { loops: large.map(|(opener, _)| (opener, vec![None; function.results(opener).len()])).collect() }
    }

    /// The results to set before a region opens, with their values.
    pub fn before(&mut self, function: &Function, opener: InstId) -> Vec<(InstId, Operand)> {
        if self.loops.is_empty() || function[opener].op != Op::If {
            return Vec::new();
        }
        let mut near = function.insts()[opener.index()..function[opener].link().index()].iter().take(NEAR);
        let exit = near.find(|it| it.op == Op::Exit && it.link() < opener && self.loops.contains_key(&it.link()));
        let Some((exit, held)) = exit.and_then(|exit| Some((exit, self.loops.get_mut(&exit.link())?))) else {
            return Vec::new();
        };
        let mut early = Vec::new();
        for ((result, &value), held) in function.results(exit.link()).zip(function.args(exit)).zip(held) {
            let is_ready = value.inst() < opener || function.constant(value).is_some();
            if is_ready && held.is_none_or(|held| held.value != value) {
                *held = Some(Held { value, since: opener });
                early.push((result, value));
            }
        }
        early
    }

    /// Where an arm ends, forgets what was set inside it: the code after it may not have come that way.
    pub fn pass(&mut self, function: &Function, marker: InstId) {
        let inst = &function[marker];
        if matches!(inst.op, Op::Else | Op::Case | Op::End) {
            self.loops.remove(&inst.link());
            let held = self.loops.iter_mut().filter(|it| *it.0 < marker).flat_map(|it| it.1);
            held.for_each(|held| *held = held.filter(|held| held.since <= inst.link()));
        }
    }

    /// The results that an exit must set itself, with their values.
    pub fn still_to_send(&self, function: &Function, exit: InstId) -> Vec<(InstId, Operand)> {
        let (exit, held) = (&function[exit], self.loops.get(&function[exit].link()));
        let is_held = |place: usize, value| held.and_then(|held| held[place]).is_some_and(|held| held.value == value);
        let sent = function.results(exit.link()).zip(function.args(exit).iter().copied());
        sent.enumerate().filter(|&(place, (_, value))| !is_held(place, value)).map(|it| it.1).collect()
    }
}
