//! The value of each instruction of a function in each lane.

use super::Value;
use crate::operations::Operands;
use hilsa_ir::{Constant, Function, InstId, Op, Operand, Type};

pub(super) struct Values<'a> {
    function: &'a Function,
    lanes: usize,
    /// Empty for an instruction that has not run.
    rows: Vec<Vec<Value>>,
}

impl<'a> Values<'a> {
    pub fn new(function: &'a Function, lanes: usize) -> Self {
        Self { function, lanes, rows: vec![Vec::new(); function.insts().len()] }
    }

    pub fn set(&mut self, id: InstId, lane: usize, value: Value) {
        let row = &mut self.rows[id.index()];
        if row.is_empty() {
            row.resize(self.lanes, Value::default());
        }
        row[lane] = value;
    }
}

impl Operands for Values<'_> {
    /// Also zero in a lane that has not run its instruction.
    fn get(&self, operand: Operand, lane: usize) -> Constant {
        if operand.is_none() {
            return Constant::zero(Type::VOID);
        }
        let inst = self.function.def(operand);
        if inst.op == Op::Const
            && let Some(constant) = self.function.constant(operand)
        {
            return constant;
        }
        let bits = self.rows[operand.inst().index()].get(lane).copied().unwrap_or_default();
        Constant { ty: inst.ty, bits }.swizzled(operand)
    }
}
