//! Replacing every call with its callee's body.

use super::{Result, Rewriter, check, uses};
use crate::diagnostic::{Code, Diagnostic};
use crate::{Builder, Function, FunctionId, InstId, Module, Op, Region};

/// Calls that a front end has folded away add nothing to the output, so the work needs a bound of its own.
const MAX_STEPS: usize = 1 << 25;

/// Leaves only the entry points, as functions 0 and 1.
pub fn inline_calls(module: &mut Module) -> Result {
    let entries = std::iter::once(module.entry).chain(module.patch_constant);
    let is_done = entries.clone().map(|id| id.0).eq(0..module.functions.len() as u32) && !uses(module, Op::Call);
    if !is_done {
        module.functions = entries.map(|entry| flatten(module, entry)).collect::<Result<_>>()?;
        module.entry = FunctionId(0);
        module.patch_constant = module.patch_constant.map(|_| FunctionId(1));
        check(module, "inlining");
    }
    Ok(())
}

/// A function whose copying has stopped at a call.
struct Caller<'a> {
    rewriter: Rewriter<'a>,
    next: u32,
    /// The block that the callee's returns leave.
    block: Region,
}

fn flatten(module: &Module, entry: FunctionId) -> Result<Function> {
    let mut rewriter = Rewriter::with_builder(module.function(entry), Builder::new());
    let mut callers: Vec<Caller> = Vec::new();
    let mut next = 0;
    for _ in 0..MAX_STEPS {
        let id = InstId(next);
        next += 1;
        let Some(inst) = rewriter.old.insts().get(id.index()) else {
            let Some(mut caller) = callers.pop() else { return rewriter.finish() };
            std::mem::swap(&mut caller.rewriter.builder, &mut rewriter.builder);
            (rewriter, next) = (caller.rewriter, caller.next);
            rewriter.builder.end();
            continue;
        };
        match (inst.op, callers.last()) {
            (Op::Call, _) if callers.len() >= module.functions.len() => {
                return Err(Diagnostic::unsupported("a function calls itself"));
            }
            (Op::Call, _) if rewriter.builder.is_reachable() => {
                let block = rewriter.builder.begin_block();
                let builder = std::mem::replace(&mut rewriter.builder, Builder::with_capacity(0));
                let callee = Rewriter::with_builder(module.function(FunctionId(inst.imm)), builder);
                callers.push(Caller { rewriter: std::mem::replace(&mut rewriter, callee), next, block });
                next = 0;
            }
            (Op::Return, Some(caller)) => rewriter.builder.exit(caller.block),
            _ => rewriter.copy(id),
        }
        if rewriter.builder.is_full() {
            return rewriter.finish();
        }
    }
    Err(Diagnostic::error(Code::LIMIT, "the shader is too large once its calls are inlined"))
}
