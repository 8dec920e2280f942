//! Turning returns, switches and continues into exits from blocks, which other passes can then remove.

use super::{Result, Rewriter, promote_locals, rewrite_functions};
use crate::builder::Values;
use crate::{Constant, Function, Hint, Inst, InstId, Local, Module, Op, Operand, Region};

/// Gives a vertex or pixel shader one return, and just before it one store to each output.
pub fn merge_returns(module: &mut Module) -> Result {
    rewrite_functions(module, "merging returns", |module, function| {
        let mut written = vec![0u8; module.interface.outputs.len()];
        let stores = function.insts().iter().filter(|inst| inst.op == Op::StoreOutput);
        stores.for_each(|store| written[store.imm as usize] |= store.mask);
        let outputs: Vec<Local> =
            (0..written.len()).map(|index| module.add_local(module.interface.outputs[index].ty())).collect();
        let mut rewriter = Rewriter::new(function);
        let body = rewriter.builder.begin_block();
        for (id, inst) in function.iter() {
            match inst.op {
                Op::Return => rewriter.builder.exit(body),
                Op::StoreOutput => {
                    let value = rewriter.args(id)[0];
                    rewriter.builder.set_lanes(outputs[inst.imm as usize], inst.mask, value);
                }
                _ => rewriter.copy(id),
            }
        }
        rewriter.builder.end();
        for ((index, local), mask) in (0..).zip(outputs).zip(written).filter(|output| output.1 != 0) {
            let value = rewriter.builder.get_lanes(local, mask, local.ty.scalar());
            rewriter.builder.store(Op::StoreOutput, index, mask, &[value]);
        }
        rewriter.finish()
    })?;
    promote_locals(module)
}

/// Turns each switch that `is_chosen` into a block of `if`s.
pub fn expand_switches(module: &mut Module, is_chosen: impl Fn(&Inst) -> bool) -> Result {
    let is_chosen = |inst: &Inst| inst.op == Op::Switch && is_chosen(inst);
    if !module.functions.iter().flat_map(Function::insts).any(is_chosen) {
        return Ok(());
    }
    rewrite_functions(module, "expanding switches", |_, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            match inst.op {
                _ if is_chosen(inst) => {
                    let block = rewriter.builder.begin_block();
                    rewriter.enter(id, block);
                }
                Op::Case | Op::End if is_chosen(&function[inst.link()]) => {
                    if rewriter.builder.innermost() != Some(rewriter.region(inst.link())) {
                        rewriter.builder.end();
                    }
                    if inst.op == Op::Case {
                        begin_case(&mut rewriter, inst);
                    } else {
                        rewriter.builder.unreachable();
                        rewriter.copy(id);
                    }
                }
                _ => rewriter.copy(id),
            }
        }
        rewriter.finish()
    })
}

fn begin_case(rewriter: &mut Rewriter, case: &Inst) {
    let (old, switch) = (rewriter.old, &rewriter.old[case.link()]);
    let (selector, is_default) = (rewriter.args(case.link())[0], case.mask != 0);
    let body = &old.insts()[case.link().index()..switch.link().index()];
    let later = body
        .iter()
        .filter(|it| it.op == Op::Case && it.link() == case.link())
        .skip_while(|it| !std::ptr::eq(*it, case))
        .skip(1);
    // The default arm takes what no later arm does, and the last arm all that is left.
    let is_last = later.clone().next().is_none();
    let labels: Values = if is_default || is_last {
        later.flat_map(|it| old.args(it)).copied().collect()
    } else {
        old.args(case).into()
    };
    let mut is_listed = rewriter.builder.bool(false);
    for label in labels {
        let label = rewriter.value(label);
        let matches = rewriter.builder.binary(Op::IEq, selector, label);
        is_listed = rewriter.builder.binary(Op::Or, is_listed, matches);
    }
    let condition = if is_default || is_last { rewriter.builder.unary(Op::Not, is_listed) } else { is_listed };
    rewriter.builder.begin_if(condition, if switch.hint() == Hint::Flatten { Hint::Flatten } else { Hint::None });
}

/// The addition and the constant by which every `continue` steps a loop's parameter, if they agree.
fn common_step(function: &Function, param: InstId, continues: &[&Inst]) -> Option<(Op, Constant)> {
    let step = |jump: &&Inst| {
        let next = function.args(jump)[function[param].imm as usize];
        let next = (next.lanes() == 1).then(|| function.lane_source(next))?;
        let op = Some(function.def(next).op).filter(|op| matches!(op, Op::IAdd | Op::FAdd))?;
        let [previous, step] = function.match_op(next, op)?.map(|part| function.lane_source(part));
        Some((op, function.constant(step).filter(|_| previous.inst() == param)?))
    };
    let first = step(continues.first()?)?;
    (continues.len() > 1 && continues.iter().all(|jump| step(jump) == Some(first))).then_some(first)
}

/// Leaves each loop with one `continue`, at its end, and steps its counter there.
pub fn merge_continues(module: &mut Module) -> Result {
    if !super::uses(module, Op::Loop) {
        return Ok(());
    }
    rewrite_functions(module, "merging continues", |_, function| {
        let mut rewriter = Rewriter::new(function);
        let mut bodies: Vec<(InstId, Region)> = Vec::new();
        for (id, inst) in function.iter() {
            let body = bodies.iter().rfind(|body| body.0 == inst.link()).map(|body| body.1);
            match (inst.op, body) {
                (Op::Continue, Some(body)) => {
                    let values = rewriter.args(id);
                    rewriter.builder.exit_with(body, &values);
                    continue;
                }
                (Op::End, Some(_)) => {
                    bodies.pop();
                    let mut values = rewriter.builder.end();
                    let inside = function.insts()[inst.link().index()..id.index()].iter();
                    let continues: Vec<_> =
                        inside.filter(|it| it.op == Op::Continue && it.link() == inst.link()).collect();
                    for (param, value) in function.params(inst.link()).zip(&mut values) {
                        if let Some((op, step)) = common_step(function, param, &continues) {
                            let (counter, step) =
                                (rewriter.value(Operand::whole(param, 1)), rewriter.builder.constant(step));
                            *value = rewriter.builder.binary(op, counter, step);
                        }
                    }
                    rewriter.builder.continue_with(rewriter.region(inst.link()), &values);
                }
                _ => {}
            }
            rewriter.copy(id);
            if inst.op == Op::Loop {
                bodies.push((id, rewriter.builder.begin_block()));
            }
        }
        rewriter.finish()
    })
}

/// Changes the hint of each region for which `choose` has one.
pub fn set_hints(module: &mut Module, mut choose: impl FnMut(&Function, InstId) -> Option<Hint>) {
    for function in &mut module.functions {
        let openers = function.iter().filter(|(_, inst)| inst.op.opens_region());
        let changes: Vec<(InstId, Hint)> = openers.filter_map(|(id, _)| Some((id, choose(function, id)?))).collect();
        changes.into_iter().for_each(|(id, hint)| function.insts[id.index()].mask = hint as u8);
    }
}
