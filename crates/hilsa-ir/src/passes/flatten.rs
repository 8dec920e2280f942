//! Running both arms of an `if` and choosing between their results.
//!
//! This is not only for speed. A derivative is undefined where neighbouring pixels branch differently, and HLSL
//! shaders count on the compiler to take it outside the branch.

use super::{Result, Rewriter, rewrite_functions, uses};
use crate::builder::{Level, Values};
use crate::{
    CompactSort, Effect, FlowPreference, Function, Hint, Inst, InstId, Interface, Module, Op, Operand, Scalar,
};

/// What a branch itself costs, in selects.
const BRANCH_COST: usize = 3;

/// For each instruction, whether all lanes are known to agree on its value.
fn uniform_values(function: &Function) -> Vec<bool> {
    let mut uniform = vec![true; function.insts().len()];
    for (id, inst) in function.iter().skip(1) {
        let is_shared = inst.op.is_lanewise()
            || matches!(
                inst.op,
                Op::Const | Op::Compose | Op::Bitcast | Op::Dot | Op::Any | Op::All | Op::Handle | Op::Member
            )
            || matches!(inst.op, Op::ConstantLoad | Op::Size | Op::LevelCount | Op::SampleCount | Op::Parameter);
        uniform[id.index()] = is_shared && function.args(inst).iter().all(|arg| uniform[arg.inst().index()]);
    }
    uniform
}

/// Whether an instruction may run in lanes that would not have come to it.
pub(super) fn can_speculate(function: &Function, inst: &Inst) -> bool {
    let is_fixed = Inst::is_read_only_handle;
    match inst.op.effect() {
        // An index that the branch guards may name no descriptor at all.
        _ if inst.op == Op::Handle => {
            function.args(inst)[0].get().is_none_or(|index| function.constant(index).is_some())
        }
        Effect::Pure | Effect::Derivative => inst.op != Op::SlotHandle,
        Effect::ResourceRead => is_fixed(function.def(function.args(inst)[0])),
        _ => inst.op == Op::ArrayLoad,
    }
}

/// An `if` that does not ask for it is flattened if its arms cost no more than this.
pub fn flattening_budget(interface: &Interface) -> u32 {
    if interface.shader_model.0 < 4 { 24 } else { 48 }
}

/// What an instruction costs when it runs needlessly. The weights are those that FXC shows, because in Direct3D 9 the
/// choice decides which kind of register a boolean uniform gets.
pub fn flattening_cost(function: &Function, interface: &Interface, inst: &Inst) -> u32 {
    use Op::*;
    let is_legacy = interface.shader_model.0 < 4;
    let reads_resource =
        || function.args(inst).first().is_some_and(|&arg| function.def(arg).ty.scalar() == Scalar::Handle);
    match inst.op {
        Nop | Const | Compose | Bitcast | FNeg | INeg | Not | FAdd | FSub | IAdd | ISub | DemoteIf => 0,
        Handle | ConstantLoad | LoadInput | Builtin | Undefined | Else | Exit | End | Result => 0,
        _ if reads_resource() => flattening_budget(interface) + 1,
        Exp2 | Log2 => 4,
        Saturate => 2,
        Sin | Cos if is_legacy => 11,
        Rcp | Sqrt | FDiv | Select if is_legacy => 2,
        _ => 1,
    }
}

/// What is known of the inside of an open region.
struct Summary {
    /// Something inside must not run needlessly.
    has_effect: bool,
    /// The outermost region that a jump from inside leaves.
    outermost_left: InstId,
    cost: u32,
    has_derivative: bool,
    has_loop: bool,
    /// A region inside stays.
    has_branch: bool,
}

/// Whether a Direct3D 9 `if` may be a branch on a boolean register. Only the back end knows enough to flatten those.
fn may_be_static(function: &Function, interface: &Interface, branch: &Inst) -> bool {
    let condition = function.args(branch)[0];
    let sides = function.match_op(condition, Op::INe).or(function.match_op(condition, Op::IEq));
    interface.shader_model.0 < 4
        && branch.hint() != Hint::Flatten
        && sides.is_some_and(|[value, zero]| {
            let value = function.lane_source(value);
            let load = function.def(function.lane_source(function.uncast(value).unwrap_or(value)));
            load.op == Op::ConstantLoad && function.constant_splat(zero) == Some(0)
        })
}

/// For each instruction, whether it is an `if` to flatten.
fn choose(function: &Function, interface: &Interface, optional: bool) -> Vec<bool> {
    let uniform = uniform_values(function);
    let is_avoided = interface.properties.flow == FlowPreference::Avoid;
    // Direct3D allows 24 or 64 levels, and a back end may add a few.
    let most_depth = if interface.shader_model.0 < 4 { 20 } else { 60 };
    let can_choose = |inst: &Inst| inst.op == Op::If && !may_be_static(function, interface, inst);
    let mut chosen = vec![false; function.insts().len()];
    let mut open: Vec<(InstId, Summary)> = Vec::new();
    for (id, inst) in function.iter() {
        if inst.op.opens_region() {
            let has_loop = inst.op == Op::Loop && inst.hint() == Hint::Bounded;
            let has_effect = inst.op != Op::If && !has_loop;
            let (cost, has_derivative, has_branch) = Default::default();
            open.push((id, Summary { has_effect, outermost_left: id, cost, has_derivative, has_loop, has_branch }));
            continue;
        }
        let Some((_, inside)) = open.last_mut() else { continue };
        match inst.op {
            Op::Else | Op::Result | Op::Param | Op::DemoteIf => {}
            Op::Exit | Op::Continue => inside.outermost_left = inside.outermost_left.min(inst.link()),
            Op::End => {
                let Some((opener, mut inside)) = open.pop() else { continue };
                let (hint, results) = (function[opener].hint(), || function.results(opener));
                let selects = results()
                    .map(|result| function[result].ty.lanes())
                    .sum::<usize>()
                    .div_ceil(4)
                    .max(results().len().div_ceil(2));
                let diverges = function.args(&function[opener]).iter().any(|arg| !uniform[arg.inst().index()]);
                let is_small =
                    !inside.has_branch && inside.cost <= flattening_budget(interface) && selects <= BRANCH_COST;
                let is_wanted = inside.has_derivative && diverges
                    || open.len() >= most_depth
                    || optional && !inside.has_loop && (is_small || is_avoided);
                chosen[opener.index()] = (hint == Hint::Flatten || hint != Hint::Branch && is_wanted)
                    && can_choose(&function[opener])
                    && !inside.has_effect
                    && inside.outermost_left >= opener;
                if chosen[opener.index()] && inside.has_branch && !inside.has_loop {
                    let inner = function.iter().take(id.index()).skip(opener.index());
                    inner.filter(|it| can_choose(it.1)).for_each(|it| chosen[it.0.index()] = true);
                    inside.has_branch = false;
                }
                if let Some((_, outer)) = open.last_mut() {
                    outer.has_effect |= inside.has_effect;
                    outer.outermost_left = outer.outermost_left.min(inside.outermost_left);
                    outer.has_derivative |= inside.has_derivative;
                    outer.has_loop |= inside.has_loop;
                    outer.has_branch |= inside.has_branch || !chosen[opener.index()];
                    outer.cost = outer.cost.saturating_add(inside.cost + selects as u32).min(1 << 20);
                }
            }
            _ => {
                inside.has_effect |= !can_speculate(function, inst);
                inside.has_derivative |= inst.op.effect() == Effect::Derivative;
                inside.cost = (inside.cost + flattening_cost(function, interface, inst)).min(1 << 20);
            }
        }
    }
    chosen
}

/// Flattens the `if`s that ask for it or hold a derivative, and with `optional` those that are small.
pub(super) fn flatten_branches(module: &mut Module, optional: bool, level: Level) -> Result {
    if !uses(module, Op::If) {
        return Ok(());
    }
    rewrite_functions(module, "flattening", |module, function| {
        let chosen = choose(function, &module.interface, optional);
        let mut rewriter = Rewriter::new(function);
        rewriter.builder.level = level;
        // For each open `if` that is being flattened: when the arm in hand runs, and what the first arm gave.
        let mut open: Vec<(Operand, Values)> = Vec::new();
        for (id, inst) in function.iter() {
            let opener = if inst.op == Op::If { id } else { inst.link() };
            if inst.op == Op::DemoteIf {
                let condition = rewriter.args(id)[0];
                let condition = open.iter().fold(condition, |all, arm| rewriter.builder.binary(Op::And, all, arm.0));
                rewriter.builder.demote_if(condition);
            } else if matches!(inst.op, Op::If | Op::Else | Op::Exit | Op::End) && chosen[opener.index()] {
                flatten_marker(&mut rewriter, &mut open, id, inst);
            } else {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    })
}

fn flatten_marker(rewriter: &mut Rewriter, open: &mut Vec<(Operand, Values)>, id: InstId, inst: &Inst) {
    let args = rewriter.args(id);
    match (inst.op, open.last_mut()) {
        (Op::If, _) => open.push((args[0], Values::new())),
        (Op::Else, Some((condition, _))) => *condition = rewriter.builder.unary(Op::Not, *condition),
        (Op::Exit, Some((_, first))) if first.is_empty() => *first = args,
        (Op::Exit, Some((_, first))) => {
            let condition = rewriter.value(rewriter.old.args(&rewriter.old[inst.link()])[0]);
            first
                .iter_mut()
                .zip(args)
                .for_each(|(first, second)| *first = rewriter.builder.select(condition, *first, second));
        }
        _ => rewriter.define_all(rewriter.old.results(inst.link()), &open.pop().unwrap_or_default().1),
    }
}

/// Whether a derivative comes after a return that only `if`s surround.
pub(super) fn derives_after_return(function: &Function) -> bool {
    let (mut others, mut has_returned) = (0, false);
    function.insts().iter().any(|inst| {
        others += i32::from(inst.op.opens_region() && inst.op != Op::If);
        others -= i32::from(inst.op == Op::End && function[inst.link()].op != Op::If);
        has_returned |= inst.op == Op::Return && others == 0;
        has_returned && inst.op.effect() == Effect::Derivative
    })
}

/// Moves the derivatives, and what they need, out of the diverging `if`s that could not be flattened.
pub(super) fn hoist_derivatives(module: &mut Module) -> Result {
    if !uses(module, Op::If) || module.functions.iter().all(|function| derivatives_to_hoist(function).is_empty()) {
        return Ok(());
    }
    rewrite_functions(module, "hoisting derivatives", |_, function| {
        let mut moves = derivatives_to_hoist(function);
        let mut is_moved = vec![false; function.insts().len()];
        moves.compact_sort();
        let mut moves = moves.into_iter().peekable();
        let mut rewriter = Rewriter::new(function);
        for (id, _) in function.iter() {
            while let Some((_, moved)) = moves.next_if(|next| next.0 == id) {
                rewriter.copy(moved);
                is_moved[moved.index()] = true;
            }
            if !is_moved[id.index()] {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    })
}

/// Pairs of an `if` and an instruction to move before it.
fn derivatives_to_hoist(function: &Function) -> Vec<(InstId, InstId)> {
    let uniform = uniform_values(function);
    // For each open region, the outermost diverging `if` that its code could move before.
    let mut open: Vec<Option<InstId>> = Vec::new();
    // The last instruction that each value needs and that cannot move.
    let mut anchors = vec![InstId(0); function.insts().len()];
    let mut targets: Vec<Option<InstId>> = vec![None; anchors.len()];
    for (id, inst) in function.iter() {
        let (args, outer) = (function.args(inst), open.last().copied().flatten());
        let can_move = can_speculate(function, inst) && inst.op != Op::ArrayLoad;
        anchors[id.index()] =
            if can_move { args.iter().map(|arg| anchors[arg.inst().index()]).max().unwrap_or(InstId(0)) } else { id };
        match inst.op {
            Op::If if inst.hint() != Hint::Branch => {
                open.push(outer.or((!uniform[args[0].inst().index()]).then_some(id)))
            }
            op if op.opens_region() => open.push(None),
            Op::End => _ = open.pop(),
            op if op.effect() == Effect::Derivative => {
                targets[id.index()] = outer.filter(|&opener| anchors[id.index()] < opener)
            }
            _ => {}
        }
    }
    let mut moves = Vec::new();
    for (id, inst) in function.iter().rev() {
        let Some(opener) = targets[id.index()] else { continue };
        moves.push((opener, id));
        for arg in function.args(inst).iter().filter(|arg| arg.inst() > opener) {
            targets[arg.inst().index()] = Some(opener);
        }
    }
    moves
}
