//! Replacing an instruction with something simpler as it is built.

use super::Builder;
use crate::eval::evaluate;
use crate::{Constant, Effect, Inst, Operand, Type};

impl Builder {
    pub(super) fn fold(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        self.fold_constants(inst, args)
    }

    fn fold_constants(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let is_constant = |&arg: &Operand| self.function.def(arg).op == crate::Op::Const;
        if inst.op.effect() != Effect::Pure || args.len() > 4 || !args.iter().all(is_constant) {
            return None;
        }
        let mut values = [Constant::zero(Type::VOID); 4];
        for (value, &arg) in values.iter_mut().zip(args) {
            *value = self.function.constant(arg)?;
        }
        Some(self.constant(evaluate(inst.op, inst.ty, &values[..args.len()])?))
    }
}
