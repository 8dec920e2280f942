//! The order of atomics, for targets whose own are all relaxed.

use super::{Result, Rewriter, rewrite_functions};
use crate::{Inst, Module, Op, Synchronization};

/// Puts a barrier before each atomic that releases, and after each that acquires.
pub fn lower_orderings(module: &mut Module) -> Result {
    let is_ordered = |inst: &Inst| inst.op == Op::Atomic && inst.mask != 0;
    if !module.functions.iter().any(|function| function.insts().iter().any(is_ordered)) {
        return Ok(());
    }
    rewrite_functions(module, "turning orders into barriers", |_, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if !is_ordered(inst) {
                rewriter.copy(id);
                continue;
            }
            let (order, args, b) =
                (Synchronization::from_bits_retain(inst.mask), rewriter.args(id), &mut rewriter.builder);
            let needs = |direction| order.contains(direction) && !order.barrier().is_empty();
            if needs(Synchronization::RELEASE) {
                b.store(Op::Barrier, order.barrier().bits(), 0, &[]);
            }
            let old = b.emit(inst.with_mask(0), &args);
            if needs(Synchronization::ACQUIRE) {
                b.store(Op::Barrier, order.barrier().bits(), 0, &[]);
            }
            rewriter.define(id, old);
        }
        rewriter.finish()
    })
}
