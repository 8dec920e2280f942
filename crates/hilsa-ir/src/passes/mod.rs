//! Transformations of a module. [`optimize`] is the whole pipeline; back ends call the lowerings that they need.

mod arrays;
mod blocks;
mod buffers;
mod dead_code;
mod demotion;
mod dots;
#[cfg(test)]
mod filetests;
mod fixed_function;
mod flatten;
mod handles;
mod inline;
mod jumps;
mod lanes;
mod layout;
mod link;
mod long_exits;
mod loop_constants;
mod ordering;
mod precise;
mod regroup;
mod rewrite;
mod sample_pass;
mod share;
mod shared_memory;
mod sites;
mod ssa;
mod tables;
mod unroll;

pub use blocks::remove_blocks;
pub use dead_code::remove_dead_code;
pub use demotion::emulate_demotion;
pub use fixed_function::{AlphaTest, FixedFunction, Fog, FogMode, FogSource, apply_fixed_function};
pub use flatten::{flattening_budget, flattening_cost};
pub use inline::inline_calls;
pub use jumps::{expand_switches, merge_continues, merge_returns, set_hints};
pub use layout::lay_out_memory;
pub use link::{Varying, link_outputs};
pub use long_exits::{ContinueReach, lower_long_exits};
pub use ordering::lower_orderings;
pub use rewrite::Rewriter;
pub use sample_pass::shade_one_sample;
pub use sites::{Fact, Finding};
pub use ssa::{promote_locals, promote_locals_keeping_unset};

use crate::builder::Level;
use crate::diagnostic::Diagnostic;
use crate::{FlowPreference, Function, Module, Op};

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// How much work [`optimize`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For bytecode, which has been optimised once: makes values, folds exactly and removes dead code.
    Translate,
    /// For `/Od`: also unrolls the loops that ask for it or need it.
    Required,
    /// Everything, with FXC's liberties for floats that are not precise.
    Full,
}

/// Leaves a module with only its entry points, and without calls, locals or [`Op::Precise`].
///
/// A loop that asks to be unrolled and cannot be is left as it is, with its hint.
pub fn optimize(module: &mut Module, effort: Effort) -> Result {
    optimize_source(module, effort, &mut Vec::new())
}

/// As [`optimize`], and says what became of the sites that the front end marked.
pub fn optimize_source(module: &mut Module, effort: Effort, findings: &mut Vec<Finding>) -> Result {
    check(module, "the front end");
    inline_calls(module)?;
    if effort != Effort::Translate || !module.locals.is_empty() {
        promote_locals(module)?;
    }
    arrays::scalarize(module)?;
    precise::propagate(module)?;
    if effort != Effort::Translate {
        let may_remove_flow = effort == Effort::Full && module.interface.properties.flow != FlowPreference::Prefer;
        // Unrolling makes indices constant, and the arrays that then become values may bound further loops.
        for round in 0..8 {
            remove_dead_code(module)?;
            if round == 0 {
                sites::find_varying_loops(module, findings);
            }
            let unrolled = unroll::unroll_loops(module, may_remove_flow)?;
            if !(arrays::scalarize(module)? | unrolled) {
                break;
            }
        }
        let is_relaxed = effort == Effort::Full && !module.interface.properties.ieee_strict;
        let level = match module.interface.shader_model.0 {
            _ if !is_relaxed => Level::Exact,
            6.. => Level::Relaxed,
            _ => Level::Fxc,
        };
        simplify(module, level)?;
        sites::settle(module, level, findings)?;
        if uses(module, Op::If) || uses(module, Op::Switch) {
            remove_dead_code(module)?;
            shape_branches(module, may_remove_flow, level)?;
        }
        sites::resolve_unset(module, level, findings)?;
        // DXC does these, and what it optimises away takes no register. FXC does not.
        if module.interface.shader_model.0 >= 6 {
            loop_constants::fold_loop_constants(module, level)?;
            handles::choose_indices(module)?;
            tables::find_tables(module)?;
        }
        if effort == Effort::Full {
            share::share_lanes(module, level)?;
            remove_dead_code(module)?;
            shared_memory::remove_unread_stores(module)?;
            regroup::regroup_lanes(module, level)?;
            if is_relaxed {
                dots::find_dot_products(module)?;
            }
            lanes::split_lanes(module, level)?;
            buffers::merge_accesses(module)?;
        }
    } else if dead_code::erase_in_place(module) {
        check(module, "erasing dead code");
        return Ok(());
    }
    remove_dead_code(module)
}

/// With more exits than this, a block would become `if`s that are nested too deep for DXBC.
const MOST_BLOCK_EXITS: usize = 24;

fn shape_branches(module: &mut Module, optional: bool, level: Level) -> Result {
    expand_switches(module, |switch| switch.hint() == crate::Hint::Flatten)?;
    if module.interface.stage == crate::Stage::Pixel && flatten::derives_after_return(&module.functions[0]) {
        merge_returns(module)?;
    }
    remove_blocks(module, MOST_BLOCK_EXITS)?;
    flatten::flatten_branches(module, optional, level)?;
    flatten::hoist_derivatives(module)
}

/// Builds every function again, which folds what earlier passes have uncovered.
fn simplify(module: &mut Module, level: Level) -> Result {
    rewrite_functions(module, "simplification", |_, function| {
        let mut rewriter = Rewriter::new(function);
        rewriter.builder.level = level;
        function.iter().for_each(|(id, _)| rewriter.copy(id));
        rewriter.finish()
    })
}

/// Replaces each function with what `pass` makes of it. The module that `pass` sees has no functions.
pub fn rewrite_functions(
    module: &mut Module,
    name: &str,
    mut pass: impl FnMut(&mut Module, &Function) -> Result<Function>,
) -> Result {
    let mut functions = std::mem::take(&mut module.functions);
    for function in &mut functions {
        *function = pass(module, function)?;
    }
    module.functions = functions;
    check(module, name);
    Ok(())
}

/// Whether any function has an instruction with this operation.
pub fn uses(module: &Module, op: Op) -> bool {
    module.functions.iter().any(|function| function.contains(op))
}

fn check(module: &Module, after: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = crate::validate(module)
    {
        panic!("after {after}: {error}\n{}", crate::text::print(module));
    }
}
