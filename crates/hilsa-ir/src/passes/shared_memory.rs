//! Removing the stores to fields of group-shared memory that nothing reads.

use super::{Result, Rewriter, remove_dead_code, rewrite_functions};
use crate::{CompactSort, Function, Inst, Module, Op, Resource, ResourceClass, Type};
use std::ops::Range;

pub(super) fn remove_unread_stores(module: &mut Module) -> Result {
    // With flags, it is a payload that another stage reads.
    let is_private = |it: &Resource| it.class == ResourceClass::GroupShared && it.flags.is_empty();
    let is_linked = module.interface.model6.is_function || !module.interface.model6.imports.is_empty();
    if is_linked || !module.interface.resources.iter().any(is_private) {
        return Ok(());
    }
    let mut reads = vec![Vec::new(); module.interface.resources.len()];
    for function in &module.functions {
        for inst in function.insts().iter().filter(|inst| matches!(inst.op, Op::BufferLoad | Op::Atomic)) {
            let ty = if inst.op == Op::Atomic { function.type_of(function.args(inst)[3]) } else { inst.ty };
            let Some((resource, bytes)) = touched(function, inst, ty) else { return Ok(()) };
            reads[resource].push(bytes);
        }
    }
    for ranges in &mut reads {
        ranges.compact_sort_by_key(|bytes| (bytes.start, bytes.end));
        ranges.dedup();
    }
    let is_unread = |resources: &[Resource], function: &Function, inst: &Inst| {
        inst.op == Op::BufferStore
            && touched(function, inst, function.type_of(function.args(inst)[3])).is_some_and(|(resource, bytes)| {
                let overlaps = |read: &Range<u32>| read.start < bytes.end && bytes.start < read.end;
                is_private(&resources[resource]) && !reads[resource].iter().any(overlaps)
            })
    };
    let has_any = |it: &Function| it.insts().iter().any(|inst| is_unread(&module.interface.resources, it, inst));
    if !module.functions.iter().any(has_any) {
        return Ok(());
    }
    rewrite_functions(module, "removing unread stores", |module, function| {
        let mut rewriter = Rewriter::new(function);
        let kept = function.iter().filter(|(_, inst)| !is_unread(&module.interface.resources, function, inst));
        kept.for_each(|(id, _)| rewriter.copy(id));
        rewriter.finish()
    })?;
    remove_dead_code(module)
}

/// The resource of an access, and the bytes that it may touch in an element.
fn touched(function: &Function, inst: &Inst, ty: Type) -> Option<(usize, Range<u32>)> {
    let args = function.args(inst);
    let handle = Some(function.def(function.resource_handle(args[0]))).filter(|handle| handle.op == Op::Handle)?;
    let size = ty.lanes() as u32 * ty.scalar().bits().max(32) / 8;
    let offset = args[2].get().and_then(|offset| function.constant_u32(offset));
    Some((handle.imm as usize, offset.map_or(0..u32::MAX, |first| first..first.saturating_add(size))))
}
