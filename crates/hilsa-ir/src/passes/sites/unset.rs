//! Variables that are read before they are set.

use super::{Fact, Finding};
use crate::builder::{Level, Values};
use crate::passes::{Result, Rewriter, rewrite_functions, uses};
use crate::{Effect, Function, Hint, Inst, InstId, Module, Op, Operand, ResourceClass, Scalar, Type, lanes_of, range};
use rustc_hash::FxHashMap;

/// Says which unset values operations read. Merely moving one is no fault.
pub(super) fn find_unset_operands(module: &Module, function: &Function, findings: &mut Vec<Finding>) {
    if !function.contains(Op::Undefined) {
        return;
    }
    let is_shared = |handle: &Inst| {
        handle.op == Op::Handle && module.interface.resources[handle.imm as usize].class == ResourceClass::GroupShared
    };
    let (mut loop_end, mut doubtful_end) = (InstId(0), InstId(0));
    for (id, inst) in function.iter() {
        let args = function.args(inst);
        // FXC may know from a loop's bounds that a branch in it is never taken.
        let fact = if id < doubtful_end { Fact::UnsetOnSomePath } else { Fact::UnsetOperand };
        if id < loop_end && matches!(inst.op, Op::If | Op::Switch) {
            doubtful_end = doubtful_end.max(inst.link());
        }
        let read = match inst.op {
            Op::Loop => {
                loop_end = loop_end.max(inst.link());
                continue;
            }
            Op::Compose | Op::Bitcast | Op::Exit | Op::Continue | Op::StoreOutput | Op::StorePatch => continue,
            Op::ArrayStore => &args[..1],
            Op::BufferStore if is_shared(function.def(args[0])) => &args[..3],
            // FXC unrolls a loop that writes a vector at a varying index, and so has no such select.
            Op::Select if id < loop_end => &args[..1],
            _ => args,
        };
        for arg in read.iter().filter(|&&arg| arg.is_some() && function.def(arg).ty != Type::HANDLE) {
            let sites = (0..arg.lanes()).filter_map(|lane| function.unset_site(arg.lane(lane)));
            findings.extend(sites.take(1).map(|site| Finding { site, fact }));
        }
    }
}

/// Copies a store to an output, without the lanes that have no value.
pub(super) fn store_set_lanes(rewriter: &mut Rewriter, store: &Inst, findings: &mut Vec<Finding>) {
    let value = rewriter.old.args(store)[0];
    let (mut kept, mut sources) = (0, 0);
    for (source, lane) in lanes_of(store.mask).enumerate() {
        match rewriter.old.unset_site(value.lane(source)) {
            Some(site) => findings.push(Finding {
                site,
                fact: Fact::UnsetOutput { store: store.op, element: store.imm, lanes: 1 << lane },
            }),
            None => (kept, sources) = (kept | 1 << lane, sources | 1 << source),
        }
    }
    if kept != 0 {
        let value = rewriter.value(value.masked(sources));
        rewriter.builder.emit(store.with_mask(kept), &[value]);
    }
}

/// Gives unset values a value. Where one meets a set value it becomes that, as in FXC; elsewhere it becomes zero.
pub(in crate::passes) fn resolve_unset(module: &mut Module, level: Level, findings: &mut Vec<Finding>) -> Result {
    if !uses(module, Op::Undefined) {
        return Ok(());
    }
    rewrite_functions(module, "resolving unset values", |_, function| {
        find_unset_paths(function, findings);
        let joins = Joins::new(function);
        let mut rewriter = Rewriter::new(function);
        rewriter.builder.level = level;
        for (id, inst) in function.iter() {
            let args = function.args(inst);
            let value = match inst.op {
                Op::Undefined => rewriter.builder.zero(inst.ty),
                Op::Select => {
                    let [a, b] = [[args[1], args[2]], [args[2], args[1]]]
                        .map(|[own, other]| filled(&mut rewriter, own, |lane| Some(other.lane(lane))));
                    let condition = rewriter.value(args[0]);
                    rewriter.builder.emit(*inst, &[condition, a, b])
                }
                Op::Exit => {
                    let fill =
                        |(result, &arg)| filled(&mut rewriter, arg, |it| joins.stand_ins.get(&(result, it)).copied());
                    let values: Values = function.results(inst.link()).zip(args).map(fill).collect();
                    rewriter.builder.exit_with(rewriter.region(inst.link()), &values);
                    continue;
                }
                Op::Result => {
                    let Some(&Some(handle)) = joins.handles.get(&id) else { continue };
                    let index = rewriter.args(handle);
                    rewriter.builder.emit(function[handle], &index)
                }
                _ => {
                    rewriter.copy(id);
                    continue;
                }
            };
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}

/// The new value of an old operand, with a stand-in for each unset lane that has one.
fn filled(rewriter: &mut Rewriter, value: Operand, stand_in: impl Fn(usize) -> Option<Operand>) -> Operand {
    let old = rewriter.old;
    let replacement = |lane: usize| old.unset_site(value.lane(lane)).and_then(|_| stand_in(lane));
    if (0..value.lanes()).all(|lane| replacement(lane).is_none()) {
        return rewriter.value(value);
    }
    let lanes: Values =
        (0..value.lanes()).map(|lane| rewriter.value(replacement(lane).unwrap_or(value.lane(lane)))).collect();
    rewriter.builder.compose(&lanes)
}

/// What the paths that do set a region's results give them.
#[derive(Default)]
struct Joins {
    /// By result and lane: such a value that every path can see.
    stand_ins: FxHashMap<(InstId, usize), Operand>,
    /// For a result that is a resource: its handle, if all those paths name the same.
    handles: FxHashMap<InstId, Option<InstId>>,
}

impl Joins {
    fn new(function: &Function) -> Self {
        let mut this = Self::default();
        for exit in function.insts().iter().filter(|inst| inst.op == Op::Exit) {
            for (result, &arg) in function.results(exit.link()).zip(function.args(exit)) {
                for lane in (0..arg.lanes()).filter(|&lane| function.unset_site(arg.lane(lane)).is_none()) {
                    let source = function.lane_source(arg.lane(lane));
                    if function[result].ty == Type::HANDLE {
                        this.note_handle(function, result, source);
                    } else if source.inst() < exit.link() || function.def(source).op == Op::Const {
                        this.stand_ins.insert((result, lane), source);
                    }
                }
            }
        }
        this
    }

    fn note_handle(&mut self, function: &Function, result: InstId, source: Operand) {
        let name = |handle: InstId| {
            let index = *function.args(&function[handle]).first().filter(|_| function[handle].op == Op::Handle)?;
            Some((function[handle].imm, index.get().map_or(Some(0), |index| function.constant_u32(index))?))
        };
        let handle = self.handles.get(&source.inst()).copied().unwrap_or(Some(source.inst()));
        let known = self.handles.entry(result).or_insert(handle);
        *known = known.filter(|&known| name(known).is_some() && name(known) == handle.and_then(name));
    }
}

/// FXC warns of a value that only some arms set if it keeps the branch, so only those that it is sure to keep count.
fn find_unset_paths(function: &Function, findings: &mut Vec<Finding>) {
    // Before each instruction: how many there are that make FXC keep a branch, and how many that make it flatten one.
    let mut counts = vec![(0, 0)];
    for inst in function.insts() {
        let is_access = !matches!(inst.op, Op::ConstantLoad | Op::Member)
            && function.args(inst).first().is_some_and(|&arg| function.def(arg).ty.scalar() == Scalar::Handle);
        let (keeps, flattens) = counts[counts.len() - 1];
        let is_derivative = inst.op.effect() == Effect::Derivative;
        counts.push((keeps + u32::from(is_access || inst.op == Op::Loop), flattens + u32::from(is_derivative)));
    }
    let mut loop_end = InstId(0);
    for (id, inst) in function.iter() {
        if inst.op == Op::Loop {
            loop_end = loop_end.max(inst.link());
        } else if inst.op == Op::Exit {
            let opener = &function[inst.link()];
            let (before, after) = (counts[inst.link().index()], counts[opener.link().index()]);
            let is_kept = match (opener.op, opener.hint()) {
                (Op::If | Op::Switch, Hint::Branch) => true,
                (Op::If | Op::Switch, Hint::None) if id > loop_end && after.1 == before.1 => {
                    // FXC sees that a selector such as `n & 1` needs no default.
                    let selector = range::nearby(function, function.args(opener)[0], &mut 4);
                    if opener.op == Op::Switch { !selector.has_no_sign() } else { after.0 > before.0 }
                }
                _ => false,
            };
            let numbers = function.args(inst).iter().filter(|&&arg| is_kept && function.def(arg).ty != Type::HANDLE);
            let sites = numbers.filter_map(|arg| (0..arg.lanes()).find_map(|lane| function.unset_site(arg.lane(lane))));
            findings.extend(sites.map(|site| Finding { site, fact: Fact::UnsetOnSomePath }));
        }
    }
}
