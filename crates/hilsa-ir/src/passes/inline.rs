//! Replacing every call with its callee's body.

use super::{Result, Rewriter, check, uses};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{SourceMap, Span};
use crate::{Builder, Function, FunctionId, InstId, Module, Op, Region};

/// Calls that a front end has folded away add nothing to the output, so the work needs a bound of its own.
const MAX_STEPS: usize = 1 << 25;

/// Leaves only the entry points, as functions 0 and 1.
pub fn inline_calls(module: &mut Module) -> Result {
    let entries = std::iter::once(module.entry).chain(module.patch_constant);
    let is_done = entries.clone().map(|id| id.0).eq(0..module.functions.len() as u32) && !uses(module, Op::Call);
    if !is_done {
        let (functions, source) = (&module.functions, &mut module.source);
        module.functions = entries.map(|entry| flatten(functions, source, entry)).collect::<Result<_>>()?;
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
    call: Span,
}

fn flatten(functions: &[Function], source: &mut SourceMap, entry: FunctionId) -> Result<Function> {
    let mut rewriter = Rewriter::with_builder(&functions[entry.0 as usize], Builder::new());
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
        let own = rewriter.old.span(id);
        let span = callers.last().map_or(own, |caller| source.nest(own, caller.call));
        match (inst.op, callers.last()) {
            (Op::Call, _) if callers.len() >= functions.len() => {
                return Err(Diagnostic::unsupported("a function calls itself").at_span(span));
            }
            (Op::Call, _) if rewriter.builder.is_reachable() => {
                let block = rewriter.builder.begin_block();
                let builder = std::mem::replace(&mut rewriter.builder, Builder::with_capacity(0));
                let callee = Rewriter::with_builder(&functions[inst.imm as usize], builder);
                callers.push(Caller { rewriter: std::mem::replace(&mut rewriter, callee), next, block, call: span });
                next = 0;
            }
            (Op::Return, Some(caller)) => rewriter.builder.exit(caller.block),
            _ => rewriter.copy_with_span(id, span),
        }
        if rewriter.builder.is_full() {
            return rewriter.finish();
        }
    }
    Err(Diagnostic::error(Code::LIMIT, "the shader is too large once its calls are inlined"))
}
