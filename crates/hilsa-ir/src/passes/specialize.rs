//! Fixing specialisation constants.

use super::{Result, Rewriter, rewrite_functions};
use crate::{Constant, Module, Op, Parameter};

/// Makes constants of the specialisation constants for whose ids and defaults `value` has an answer.
pub fn specialize(module: &mut Module, value: impl Fn(u32, &Constant) -> Option<Constant>) -> Result {
    let fixed = |parameter: &Parameter<Constant>| match parameter {
        Parameter::Specialization { id, default } => value(*id, default),
        _ => None,
    };
    let values: Vec<_> = module.interface.parameters.iter().map(fixed).collect();
    if values.iter().all(Option::is_none) {
        return Ok(());
    }
    for (parameter, value) in module.interface.parameters.iter_mut().zip(&values) {
        value.iter().for_each(|&value| *parameter = Parameter::Constant(value));
    }
    rewrite_functions(module, "specialisation", |_, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            match (inst.op == Op::Parameter).then(|| values[inst.imm as usize]).flatten() {
                Some(value) => {
                    let constant = rewriter.builder.constant(value);
                    rewriter.define(id, constant);
                }
                None => rewriter.copy(id),
            }
        }
        rewriter.finish()
    })
}
