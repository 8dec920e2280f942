//! Leaving only the control flow that a profile has.

use hilsa_formats::d3d9::ctab::RegisterSet;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::passes::{self, ContinueReach, Effort};
use hilsa_ir::{BaseType, Effect, FlowPreference, Function, Hint, Inst, InstId, Interface, Module, Op};
use rustc_hash::FxHashMap;

use super::bounds;
use super::loops::{self, Count, FEW_TURNS, Head};
use super::profile::{Flow, Profile};
use super::ranges::Ranges;
use super::uniforms::{Word, boolean_uniform};
use crate::Result;

/// The optimiser flattens the branches that are nested deeper.
const MOST_DEPTH: i32 = 20;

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
    if let Some((id, _)) =
        function.iter().find(|&(id, inst)| is_forced(inst) && !is_possible(function, &interface, profile, id))
    {
        return Err(Diagnostic::error(
            Code(3528),
            format!("{} cannot keep an `if` that is marked [branch]", profile.name),
        )
        .at_span(function.span(id)));
    }
    if profile.flow == Flow::Dynamic {
        loops::split_tests(module)?;
    }
    // An inner loop's bounds may be known only once the loop around it is unrolled.
    for _ in 0..4 {
        passes::merge_continues(module)?;
        passes::remove_blocks(module, usize::MAX)?;
        passes::lower_long_exits(module, ContinueReach::Switches)?;
        passes::remove_blocks(module, usize::MAX)?;
        let (function, is_optimized) = (&module.functions[0], effort == Effort::Full);
        let chooser = Chooser { module, profile, ranges: Ranges::of(function, &interface), is_optimized };
        let (mut hints, mut open_loops, mut depth) = (FxHashMap::default(), 0, 0);
        for (id, inst) in function.iter() {
            let hint = inst.op.opens_region().then(|| chooser.hint(id, open_loops > 0)).flatten();
            has_work |= hint.is_some_and(|hint| hint != Hint::Bounded) || depth > MOST_DEPTH;
            hints.extend(hint.map(|hint| (id, hint)));
            let (opener, step) =
                if inst.op == Op::End { (inst.link(), -1) } else { (id, inst.op.opens_region().into()) };
            depth += step;
            open_loops += step * i32::from(hints.get(&opener) == Some(&Hint::Bounded));
        }
        passes::set_hints(module, |_, id| hints.get(&id).copied());
        if !std::mem::take(&mut has_work) {
            break;
        }
        bounds::add_limits(module, |inst| inst.hint() == Hint::Unroll)?;
        passes::optimize(module, effort)?;
    }
    let function = &module.functions[0];
    let mut regions = function.iter().filter(|(_, inst)| inst.op.opens_region());
    let Some((id, stuck)) = regions.find(|&(id, _)| !is_possible(function, &interface, profile, id)) else {
        return Ok(());
    };
    let (code, what) = match stuck.op {
        Op::If => (3528, "a branch can neither be flattened nor kept"),
        _ => (3511, "a loop cannot be unrolled, since it has no small known bound, nor kept"),
    };
    Err(Diagnostic::error(Code(code), format!("{what} in {}", profile.name)).at_span(function.span(id)))
}

fn body(function: &Function, opener: InstId) -> &[Inst] {
    &function.insts()[opener.index() + 1..function[opener].link().index()]
}

/// Whether the profile has instructions for a region.
fn is_possible(function: &Function, interface: &Interface, profile: &Profile, opener: InstId) -> bool {
    let (inst, body) = (&function[opener], body(function, opener));
    let is_static = || match inst.op {
        Op::If => boolean_uniform(function, interface, function.args(inst)[0]).is_some(),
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
        inst.op == Op::Loop && has_one_exit && Head::of(function, opener).is_some_and(|it| it.is_long(function))
    };
    let inner_loops = || (opener.0 + 1..).zip(body).filter(|it| it.1.op == Op::Loop).map(|it| InstId(it.0));
    match profile.flow {
        Flow::None => false,
        _ if is_long() => false,
        Flow::Static if inst.op == Op::If => is_static() || is_loop_test(),
        Flow::Static => is_static() && !inner_loops().any(|inner| !is_known(function, interface, inner)),
        Flow::Dynamic => !body.iter().any(needs_neighbours) || is_static(),
    }
}

fn is_known(function: &Function, interface: &Interface, opener: InstId) -> bool {
    loops::counted(function, interface, opener).is_some_and(|it| matches!(it.count, Count::Known(_)))
}

/// Decides which regions stay. Where that decides a uniform's register, it follows Microsoft's compiler.
struct Chooser<'a> {
    module: &'a Module,
    profile: &'a Profile,
    ranges: Ranges,
    is_optimized: bool,
}

impl Chooser<'_> {
    /// `None` for a branch that stays.
    fn hint(&self, opener: InstId, is_in_loop: bool) -> Option<Hint> {
        let (function, interface) = (&self.module.functions[0], &self.module.interface);
        let must_go = !is_possible(function, interface, self.profile, opener);
        match function[opener].op {
            Op::If => (must_go || self.is_cheap_switch(opener)).then_some(Hint::Flatten),
            Op::Loop if must_go || is_in_loop && self.profile.flow == Flow::Static => Some(Hint::Unroll),
            Op::Loop if function[opener].hint() == Hint::Unroll => None,
            Op::Loop if function[opener].hint() == Hint::None && self.is_better_unrolled(opener) => Some(Hint::Unroll),
            Op::Loop => Some(Hint::Bounded),
            _ => None,
        }
    }

    fn is_cheap_switch(&self, opener: InstId) -> bool {
        let (function, interface) = (&self.module.functions[0], &self.module.interface);
        let (condition, flow) = (function.args(&function[opener])[0], interface.properties.flow);
        let tests_uniform = matches!(function.def(condition).op, Op::INe | Op::IEq)
            && Word::of(function, function.args(function.def(condition))[0]).is_some();
        let needs_register = boolean_uniform(function, interface, condition)
            .is_some_and(|(word, _)| word.is_bound_in(interface, RegisterSet::Boolean));
        let cost = |inst: &Inst| match inst.op {
            Op::Loop | Op::Block => None,
            Op::Exit | Op::Continue if function[inst.link()].op != Op::If => None,
            _ if flow == FlowPreference::Avoid => Some(0),
            _ => Some(passes::flattening_cost(function, interface, inst)),
        };
        let total = || body(function, opener).iter().map(cost).sum::<Option<u32>>();
        function[opener].hint() == Hint::None
            && self.is_optimized
            && flow != FlowPreference::Prefer
            && tests_uniform
            && !needs_register
            && total().is_some_and(|total| total <= passes::flattening_budget(interface))
    }

    fn is_better_unrolled(&self, opener: InstId) -> bool {
        let (function, interface) = (&self.module.functions[0], &self.module.interface);
        let varies = |index| function.constant(index).is_none();
        let holds_switches = |buffer: &Inst| {
            let variables = interface.resources.get(buffer.imm as usize).map_or(&[][..], |it| &it.variables);
            matches!(variables, [only] if matches!(only.ty.base, BaseType::Bool | BaseType::Int | BaseType::Uint))
        };
        // Without an index register, an index is a chain of choices. `b` and `i` registers have none at all.
        let indexes = |it: &Inst| match (it.op, function.args(it)) {
            (Op::ArrayLoad | Op::ArrayStore, &[index, ..]) => varies(index),
            (Op::ConstantLoad, &[buffer, row]) => {
                varies(row) && (self.profile.is_pixel() || holds_switches(function.def(buffer)))
            }
            _ => false,
        };
        let has_few_turns = || {
            let turns =
                Head::of(function, opener).and_then(|head| bounds::turns(self.module, &self.ranges, opener, &head));
            turns.is_some_and(|turns| turns.count <= FEW_TURNS) && interface.properties.flow != FlowPreference::Prefer
        };
        match loops::counted(function, interface, opener).map(|counted| counted.count) {
            Some(Count::Known(_)) => body(function, opener).iter().any(indexes),
            Some(Count::Uniform(word)) => {
                let needs_register = word.is_bound_in(interface, RegisterSet::Integer)
                    && !word.is_bound_in(interface, RegisterSet::Float);
                self.is_optimized && !needs_register && has_few_turns()
            }
            None => false,
        }
    }
}
