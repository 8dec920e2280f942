//! Spreading `precise` backward over all the arithmetic that feeds a value.

use super::{Result, Rewriter, rewrite_functions, uses};
use crate::{Flags, Function, InstId, Module, Op};
use rustc_hash::FxHashMap;

pub(super) fn propagate(module: &mut Module) -> Result {
    if !uses(module, Op::Precise) {
        return Ok(());
    }
    rewrite_functions(module, "spreading precise", |_, function| {
        let feeds_precise = feeders(function);
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if inst.op == Op::Precise {
                let value = rewriter.value(function.args(inst)[0]);
                rewriter.define(id, value);
            } else if feeds_precise[id.index()] && (inst.op.is_lanewise() || inst.op == Op::Dot) {
                let args = rewriter.args(id);
                let value = rewriter.builder.emit(inst.with_flags(Flags::PRECISE), &args);
                rewriter.define(id, value);
            } else {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    })
}

/// For each instruction, whether a precise value depends on it, through data or through the choice of an exit.
fn feeders(function: &Function) -> Vec<bool> {
    // What gives values to a region's results or parameters, or to an array's loads.
    let mut senders: FxHashMap<(Op, u32), Vec<InstId>> = FxHashMap::default();
    let mut pending = Vec::new();
    let mut open = Vec::new();
    let mut parents = Vec::with_capacity(function.insts().len());
    for (id, inst) in function.iter() {
        parents.push(open.last().copied());
        match inst.op {
            Op::Exit | Op::Continue | Op::ArrayStore => senders.entry((inst.op, inst.imm)).or_default().push(id),
            Op::Precise => pending.push(id),
            Op::End => _ = open.pop(),
            op if op.opens_region() => open.push(id),
            _ => {}
        }
    }
    let senders_of = |op, target: u32| senders.get(&(op, target)).into_iter().flatten().copied();
    let mut marked = vec![false; function.insts().len()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut marked[id.index()], true) {
            continue;
        }
        let inst = &function[id];
        let before = InstId(id.0.wrapping_sub(inst.imm).wrapping_sub(1));
        let carried = |sender: InstId| [function.args(&function[sender])[inst.imm as usize].inst(), sender];
        match inst.op {
            Op::Param => pending.extend(senders_of(Op::Continue, before.0).chain([before]).flat_map(carried)),
            Op::Result => pending.extend(senders_of(Op::Exit, function[before].imm).flat_map(carried)),
            Op::Exit | Op::Continue | Op::Loop | Op::Block => pending.extend(parents[id.index()]),
            _ => pending.extend(function.args(inst).iter().map(|arg| arg.inst())),
        }
        if inst.op == Op::ArrayLoad {
            pending.extend(senders_of(Op::ArrayStore, inst.imm));
        }
    }
    marked
}
