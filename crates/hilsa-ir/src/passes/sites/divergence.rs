//! Derivatives in loops that neighbouring pixels may leave at different turns.
//!
//! Such a derivative is undefined. FXC unrolls the loop, so that its exits become branches that can be flattened.

use super::{Fact, Finding, carries_site};
use crate::passes::set_hints;
use crate::{Effect, Flags, Function, Hint, Inst, InstId, Module, Op};

/// Each scan carries what varies once more around each loop. Real shaders settle in two or three.
const MOST_SCANS: usize = 8;

/// Reports the derivatives that have a site and are in such a loop, and asks for the loop to be unrolled.
pub(in crate::passes) fn find_varying_loops(module: &mut Module, findings: &mut Vec<Finding>) {
    let is_watched = |inst: &Inst| inst.op.effect() == Effect::Derivative && carries_site(inst);
    let [function] = &module.functions[..] else { return };
    if !function.insts().iter().any(is_watched) {
        return;
    }
    let count = function.insts().len();
    let mut divergence =
        Divergence { varies: vec![false; count], arrays: vec![false; module.arrays.len()], grew: true };
    for _ in 0..MOST_SCANS {
        if std::mem::take(&mut divergence.grew) {
            divergence.scan(function);
        }
    }
    // Before shader model 4, FXC minds only a loop with a `break`, and the back end knows which loops to unroll.
    let is_legacy = module.interface.shader_model.0 < 4;
    let mut exits = vec![0u32; count];
    function.insts().iter().filter(|inst| inst.op == Op::Exit).for_each(|exit| exits[exit.link().index()] += 1);
    let is_minded = |id: InstId| divergence.varies[id.index()] && (!is_legacy || exits[id.index()] > 1);
    let mut must_unroll = vec![false; count];
    let mut loops: Vec<InstId> = Vec::new();
    for (id, inst) in function.iter() {
        loops.pop_if(|&mut opener| function[opener].link() == id);
        if inst.op == Op::Loop && is_minded(id) && inst.hint() != Hint::Unroll {
            loops.push(id);
        } else if let Some(&innermost) = loops.last().filter(|_| is_watched(inst)) {
            let is_rolled = function[innermost].hint() == Hint::Rolled;
            findings.push(Finding { site: inst.imm, fact: Fact::VaryingLoop { is_rolled } });
            loops.iter().for_each(|opener| must_unroll[opener.index()] = !is_legacy);
        }
    }
    set_hints(module, |function, id| {
        (must_unroll[id.index()] && function[id].hint() == Hint::None).then_some(Hint::UnrollIfBounded)
    });
}

struct Divergence {
    /// For a value, whether pixels may disagree on it. For a loop, whether they may take different turns of it.
    varies: Vec<bool>,
    /// Whether pixels may disagree on what each array holds.
    arrays: Vec<bool>,
    grew: bool,
}

struct OpenRegion {
    opener: InstId,
    /// Whether only some pixels come to the region, and whether only some come to each of its arms.
    was_split: bool,
    arms_are_split: bool,
    /// The outermost region that only some pixels jump to from inside this one.
    leaves_to: InstId,
}

impl Divergence {
    fn mark(&mut self, id: InstId, varies: bool) {
        self.grew |= varies && !self.varies[id.index()];
        self.varies[id.index()] |= varies;
    }

    fn scan(&mut self, function: &Function) {
        let mut open: Vec<OpenRegion> = Vec::new();
        // Whether only some of a quad's pixels may be here.
        let mut is_split = false;
        for (id, inst) in function.iter() {
            let args = function.args(inst);
            let reads_varying = args.iter().any(|arg| self.varies[arg.inst().index()]);
            match inst.op {
                op if op.opens_region() => {
                    let was_split = is_split;
                    if op == Op::Loop {
                        self.mark(id, is_split);
                        self.send(function.params(id), function, inst, false);
                        is_split = self.varies[id.index()];
                    } else {
                        self.mark(id, reads_varying);
                        is_split |= reads_varying && inst.hint() != Hint::Flatten;
                    }
                    open.push(OpenRegion { opener: id, was_split, arms_are_split: is_split, leaves_to: inst.link() });
                }
                Op::Else | Op::Case => is_split = open.last().is_some_and(|region| region.arms_are_split),
                Op::Exit | Op::Continue | Op::Return => {
                    let target = if inst.op == Op::Return { InstId(0) } else { inst.link() };
                    match inst.op {
                        Op::Exit => {
                            let is_chosen = is_split || self.varies[target.index()];
                            self.send(function.results(target), function, inst, is_chosen)
                        }
                        Op::Continue => self.send(function.params(target), function, inst, is_split),
                        _ => {}
                    }
                    if let Some(region) = open.last_mut().filter(|_| is_split) {
                        region.leaves_to = region.leaves_to.min(target);
                    }
                }
                Op::End => {
                    let Some(region) = open.pop() else { continue };
                    if function[region.opener].op == Op::Loop {
                        self.mark(region.opener, region.leaves_to <= region.opener);
                    }
                    is_split = region.was_split || region.leaves_to < region.opener;
                    if let Some(outer) = open.last_mut().filter(|_| region.leaves_to < region.opener) {
                        outer.leaves_to = outer.leaves_to.min(region.leaves_to);
                    }
                }
                Op::ArrayStore if reads_varying || is_split => {
                    self.grew |= !std::mem::replace(&mut self.arrays[inst.imm as usize], true)
                }
                Op::ArrayLoad => self.mark(id, reads_varying || self.arrays[inst.imm as usize]),
                Op::LoadInput | Op::Builtin | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                    self.mark(id, true)
                }
                Op::Handle => self.mark(id, reads_varying || inst.flags.contains(Flags::WRITABLE)),
                _ => self.mark(id, reads_varying),
            }
        }
    }

    fn send(&mut self, receivers: impl Iterator<Item = InstId>, function: &Function, sender: &Inst, is_split: bool) {
        for (receiver, arg) in receivers.zip(function.args(sender)) {
            self.mark(receiver, is_split || self.varies[arg.inst().index()]);
        }
    }
}
