//! The memory model in Direct3D's terms, where atomics are relaxed and coherence belongs to a whole resource.

use super::{Result, Rewriter, rewrite_functions};
use crate::{Flags, Inst, Module, Op, ResourceClass, ResourceFlags, Synchronization};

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
            let (order, args, b) = (Synchronization::from_bits_retain(inst.mask), rewriter.args(id), &mut rewriter.builder);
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

/// Declares as coherent each writable resource that has a coherent or volatile access.
pub fn declare_coherence(module: &mut Module) {
    for function in &module.functions {
        for inst in function.insts().iter().filter(|it| it.flags.intersects(Flags::COHERENT | Flags::VOLATILE)) {
            let handle = function.args(inst).first().map(|&it| function.def(function.resource_handle(it)));
            let resource = handle.filter(|it| it.op == Op::Handle).map(|it| &mut module.interface.resources[it.imm as usize]);
            if let Some(resource) = resource.filter(|it| it.class == ResourceClass::Uav) {
                resource.flags |= ResourceFlags::GLOBALLY_COHERENT;
            }
        }
    }
}
