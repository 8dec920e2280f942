//! Leaving only the control flow that a profile has.

use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::passes::{self, ContinueReach, Effort};
use hilsa_ir::{Effect, Function, Hint, Inst, InstId, Interface, Module, Op};

use super::profile::{Flow, Profile};
use super::{bounds, loops};
use crate::Result;

/// A branch on a boolean uniform is flattened if its arms have no more operations than this.
const MOST_FLATTENED: usize = 28;

pub(super) fn legalize(module: &mut Module, profile: &Profile, effort: Effort) -> Result {
    passes::expand_switches(module, |_| true)?;
    // The branches that stand in for early returns may be small enough to flatten.
    let mut has_work = module.functions[0].insts().iter().filter(|inst| inst.op == Op::Return).count() > 1;
    passes::merge_returns(module)?;
    let has_regions = |module: &Module| module.functions[0].insts().iter().any(|inst| inst.op.opens_region());
    if !has_regions(module) {
        return Ok(());
    }
    let (interface, function) = (module.interface.clone(), &module.functions[0]);
    let is_forced = |inst: &Inst| inst.op == Op::If && inst.hint() == Hint::Branch;
    if function.iter().any(|(id, inst)| is_forced(inst) && !is_possible(function, &interface, profile, id)) {
        return Err(Diagnostic::error(
            Code(3528),
            format!("{} cannot keep an `if` that is marked [branch]", profile.name),
        ));
    }
    // An inner loop's bounds may be known only once the loop around it is unrolled.
    for _ in 0..4 {
        passes::merge_continues(module)?;
        passes::remove_blocks(module, usize::MAX)?;
        passes::lower_long_exits(module, ContinueReach::Switches)?;
        passes::remove_blocks(module, usize::MAX)?;
        passes::set_hints(module, |function, id| {
            let hint = wanted_hint(function, &interface, profile, effort == Effort::Full, id);
            has_work |= hint.is_some();
            hint
        });
        if !std::mem::take(&mut has_work) {
            break;
        }
        bounds::add_limits(module, |inst| inst.hint() == Hint::Unroll)?;
        passes::optimize(module, effort)?;
    }
    let function = &module.functions[0];
    let mut regions = function.iter().filter(|(_, inst)| inst.op.opens_region());
    let Some((_, stuck)) = regions.find(|&(id, _)| !is_possible(function, &interface, profile, id)) else {
        return Ok(());
    };
    let (code, what) = match stuck.op {
        Op::If => (3528, "a branch can neither be flattened nor kept"),
        _ => (3511, "a loop cannot be unrolled, since it has no small known bound, nor kept"),
    };
    Err(Diagnostic::error(Code(code), format!("{what} in {}", profile.name)))
}

fn body(function: &Function, opener: InstId) -> &[Inst] {
    &function.insts()[opener.index() + 1..function[opener].link().index()]
}

/// Whether the profile has instructions for a region.
fn is_possible(function: &Function, interface: &Interface, profile: &Profile, opener: InstId) -> bool {
    let (inst, body) = (&function[opener], body(function, opener));
    let is_static = || match inst.op {
        Op::If => loops::boolean_uniform(function, interface, function.args(inst)[0]).is_some(),
        _ => {
            let exits = body.iter().filter(|it| it.op == Op::Exit && it.link() == opener).count();
            inst.op == Op::Loop && exits == 1 && loops::counted(function, interface, opener).is_some()
        }
    };
    let is_loop_test = || {
        let outer =
            function.iter().take(opener.index()).rfind(|(_, it)| it.op.opens_region()).filter(|it| it.1.op == Op::Loop);
        outer.and_then(|(id, _)| loops::counted(function, interface, id)).is_some_and(|counted| counted.test == opener)
    };
    // Only an input can be sampled at, or differentiated, where pixels may go different ways.
    let needs_neighbours = |it: &Inst| {
        it.op.effect() == Effect::Derivative
            && function.def(function.args(it)[if it.op == Op::Sample { 2 } else { 0 }]).op != Op::LoadInput
    };
    // `rep` would end it after 255 turns.
    let is_long = || {
        let has_one_exit = body.iter().filter(|it| it.op == Op::Exit && it.link() == opener).count() == 1;
        inst.op == Op::Loop && has_one_exit && loops::Head::of(function, opener).is_some_and(|it| it.is_long(function))
    };
    match profile.flow {
        Flow::None => false,
        _ if is_long() => false,
        Flow::Static if inst.op == Op::If => is_static() || is_loop_test(),
        Flow::Static => is_static() && body.iter().all(|it| it.op != Op::Loop),
        Flow::Dynamic => !body.iter().any(needs_neighbours) || is_static(),
    }
}

fn wanted_hint(
    function: &Function,
    interface: &Interface,
    profile: &Profile,
    is_optimized: bool,
    opener: InstId,
) -> Option<Hint> {
    let inst = &function[opener];
    let varies = |index| function.constant(index).is_none();
    // Without an index register, an index is a chain of choices.
    let indexes = |it: &Inst| match it.op {
        Op::ArrayLoad | Op::ArrayStore => varies(function.args(it)[0]),
        Op::ConstantLoad => profile.is_pixel() && varies(function.args(it)[1]),
        _ => false,
    };
    let is_known =
        || loops::counted(function, interface, opener).is_some_and(|it| matches!(it.count, loops::Count::Known(_)));
    // Which way this goes decides the uniform's register, so it follows Microsoft's compiler.
    let is_cheap_switch = || {
        let is_plain = |it: &Inst| it.op.effect() == Effect::Pure || matches!(it.op, Op::Else | Op::ConstantLoad);
        let work = body(function, opener).iter().map(|it| match it.op {
            Op::Const | Op::Compose | Op::Bitcast | Op::FNeg | Op::Handle | Op::ConstantLoad | Op::LoadInput => 0,
            Op::Exit if it.link() == opener => 0,
            _ if is_plain(it) => 1,
            _ => MOST_FLATTENED + 1,
        });
        inst.hint() == Hint::None
            && is_optimized
            && loops::boolean_uniform(function, interface, function.args(inst)[0]).is_some()
            && work.sum::<usize>() <= MOST_FLATTENED
    };
    match inst.op {
        Op::If => (!is_possible(function, interface, profile, opener) || is_cheap_switch()).then_some(Hint::Flatten),
        Op::Loop if !is_possible(function, interface, profile, opener) => Some(Hint::Unroll),
        Op::Loop if inst.hint() == Hint::None && body(function, opener).iter().any(indexes) && is_known() => {
            Some(Hint::Unroll)
        }
        _ => None,
    }
}
