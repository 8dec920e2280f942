//! Turning arrays that only constants index into values.

use super::{Result, Rewriter, promote_locals, rewrite_functions};
use crate::{Constant, Function, Local, Module, Op};
use rustc_hash::FxHashMap;

/// Whether anything changed.
pub(super) fn scalarize(module: &mut Module) -> Result<bool> {
    let mut changed = false;
    // What was loaded from one array may index another. Each round removes at least one load.
    for _ in 0..16 {
        let Some(is_dynamic) = find_work(module) else { break };
        rewrite_functions(module, "splitting arrays", |module, function| split(module, function, &is_dynamic))?;
        promote_locals(module)?;
        changed = true;
    }
    Ok(changed)
}

/// For each array, whether it must stay in memory; `None` if no access can be removed.
fn find_work(module: &Module) -> Option<Vec<bool>> {
    if module.arrays.is_empty() {
        return None;
    }
    let mut is_dynamic = vec![false; module.arrays.len()];
    let mut has_constant_index = is_dynamic.clone();
    for function in &module.functions {
        for inst in function.insts().iter().filter(|inst| matches!(inst.op, Op::ArrayLoad | Op::ArrayStore)) {
            let is_constant = function.constant_u32(function.args(inst)[0]).is_some();
            has_constant_index[inst.imm as usize] |= is_constant;
            is_dynamic[inst.imm as usize] |= !is_constant && module.arrays[inst.imm as usize].contents.is_none();
        }
    }
    is_dynamic.iter().zip(has_constant_index).any(|(&dynamic, constant)| constant && !dynamic).then_some(is_dynamic)
}

fn split(module: &mut Module, function: &Function, is_dynamic: &[bool]) -> Result<Function> {
    let mut rewriter = Rewriter::new(function);
    let mut elements: FxHashMap<(u32, u32), Local> = FxHashMap::default();
    for (id, inst) in function.iter() {
        let is_split = matches!(inst.op, Op::ArrayLoad | Op::ArrayStore) && !is_dynamic[inst.imm as usize];
        let args = if is_split { rewriter.args(id) } else { Default::default() };
        let Some(index) = args.first().and_then(|&index| rewriter.builder.function().constant_u32(index)) else {
            rewriter.copy(id);
            continue;
        };
        let array = &module.arrays[inst.imm as usize];
        let (ty, is_inside) = (array.element, index < array.length);
        if array.contents.is_some() || !is_inside {
            let value = array.contents.as_ref().and_then(|contents| contents.get(index as usize)).copied();
            let value = rewriter.builder.constant(value.unwrap_or(Constant::zero(ty)));
            rewriter.define(id, value);
            continue;
        }
        let local = *elements.entry((inst.imm, index)).or_insert_with(|| module.add_local(ty));
        if inst.op == Op::ArrayLoad {
            let value = rewriter.builder.get(local);
            rewriter.define(id, value);
        } else {
            rewriter.builder.set_lanes(local, inst.mask, args[1]);
        }
    }
    rewriter.finish()
}
