//! Turning arrays that only ever hold constants into tables.

use super::{Result, Rewriter, rewrite_functions};
use crate::{Constant, Module, Op, lanes_of};
use rustc_hash::FxHashMap;

/// By element and lane, the bits that an array is given.
type Stores = FxHashMap<(u32, usize), u64>;

/// An array starts out unspecified, so it does not matter when or whether each store runs.
pub(super) fn find_tables(module: &mut Module) -> Result {
    let mut stores: Vec<Option<Stores>> = vec![Some(Stores::default()); module.arrays.len()];
    for function in module.functions.iter().filter(|_| !module.arrays.is_empty()) {
        for inst in function.insts().iter().filter(|inst| inst.op == Op::ArrayStore) {
            let (args, known) = (function.args(inst), &mut stores[inst.imm as usize]);
            let agrees = |((index, value), known): ((u32, Constant), &mut Stores)| {
                lanes_of(inst.mask)
                    .zip(value.lanes())
                    .all(|(lane, &bits)| *known.entry((index, lane)).or_insert(bits) == bits)
            };
            if !function.constant_u32(args[0]).zip(function.constant(args[1])).zip(known.as_mut()).is_some_and(agrees) {
                *known = None;
            }
        }
    }
    let mut has_found = false;
    for (array, stores) in module.arrays.iter_mut().zip(stores) {
        // A few stores into a long array take less room than its table.
        let Some(stores) = stores.filter(|it| 4 * it.len() >= array.length as usize) else { continue };
        let element = |index| Constant::from_fn(array.element, |lane| stores.get(&(index, lane)).copied().unwrap_or(0));
        (array.contents, has_found) = (Some((0..array.length).map(element).collect()), true);
    }
    if !has_found {
        return Ok(());
    }
    rewrite_functions(module, "finding tables", |module, function| {
        let mut rewriter = Rewriter::new(function);
        let kept = function
            .iter()
            .filter(|(_, inst)| inst.op != Op::ArrayStore || module.arrays[inst.imm as usize].contents.is_none());
        kept.for_each(|(id, _)| rewriter.copy(id));
        rewriter.finish()
    })
}
