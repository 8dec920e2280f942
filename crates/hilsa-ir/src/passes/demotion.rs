//! Demotion for targets that lack it: a flag, stores that are skipped while it is set, and a late end.

use super::{Result, Rewriter, promote_locals, rewrite_functions};
use crate::{Hint, InstId, Local, Module, Op, Type};

pub fn emulate_demotion(module: &mut Module) -> Result {
    let flag = module.add_local(Type::BOOL);
    rewrite_functions(module, "emulating discard", |_, function| {
        let mut rewriter = Rewriter::new(function);
        function.iter().for_each(|(id, _)| rewrite(&mut rewriter, id, flag));
        rewriter.finish()
    })?;
    promote_locals(module)
}

fn rewrite(rewriter: &mut Rewriter, id: InstId, flag: Local) {
    let inst = &rewriter.old[id];
    match inst.op {
        Op::DemoteIf => {
            let (condition, b) = (rewriter.args(id)[0], &mut rewriter.builder);
            let before = b.get(flag);
            let after = b.binary(Op::Or, before, condition);
            b.set(flag, after);
        }
        Op::IsHelper => {
            let b = &mut rewriter.builder;
            let (from_start, is_demoted) = (b.emit(*inst, &[]), b.get(flag));
            let is_helper = b.binary(Op::Or, from_start, is_demoted);
            rewriter.define(id, is_helper);
        }
        Op::Return => {
            let b = &mut rewriter.builder;
            let is_demoted = b.get(flag);
            b.begin_if(is_demoted, Hint::None);
            b.terminate();
            b.end();
            b.ret();
        }
        Op::BufferStore | Op::TexelStore | Op::Atomic | Op::CounterIncrement | Op::CounterDecrement | Op::Print => {
            let (args, b) = (rewriter.args(id), &mut rewriter.builder);
            let is_demoted = b.get(flag);
            let region = b.begin_if(is_demoted, Hint::None);
            let zero = (inst.ty != Type::VOID).then(|| b.zero(inst.ty));
            b.exit_with(region, zero.as_slice());
            b.begin_else();
            let value = b.emit(*inst, &args);
            b.exit_with(region, value.get().as_slice());
            let results = b.end();
            rewriter.define_all(zero.map(|_| id).into_iter(), &results);
        }
        _ => rewriter.copy(id),
    }
}
