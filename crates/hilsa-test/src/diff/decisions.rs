//! The places where a shader's result turns on a comparison, and the ways in which each can go.

use hilsa_cpu::Site;
use hilsa_ir::{Class, Constant, Function, Inst, InstId, Module, Op, Scalar, Typing};
use std::cmp::Ordering;

/// One comparison that an instruction makes: of a lane, of a bound of `saturate`, or with a label of a `switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Decision {
    pub site: Site,
    pub part: usize,
}

/// A way in which a decision can go: its left side is less than, equal to or greater than its right.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub decision: Decision,
    pub order: Ordering,
}

const ORDERS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

/// Numbers the decisions of a module, and their ways.
pub(super) struct Decisions {
    all: Vec<Decision>,
    /// For each function and instruction, the number of its first decision; and one more for the end.
    firsts: Vec<Vec<u32>>,
}

impl Decisions {
    pub fn of(module: &Module) -> Decisions {
        let (mut all, mut firsts) = (Vec::new(), Vec::new());
        for (index, function) in module.functions.iter().enumerate() {
            let mut own = vec![all.len() as u32];
            for (id, _) in function.iter() {
                let site = Site { function: index, inst: id };
                all.extend((0..part_count(function, id)).map(|part| Decision { site, part }));
                own.push(all.len() as u32);
            }
            firsts.push(own);
        }
        Decisions { all, firsts }
    }

    pub fn way_count(&self) -> usize {
        ORDERS.len() * self.all.len()
    }

    /// The numbers of an instruction's decisions.
    #[inline]
    pub fn at(&self, site: Site) -> std::ops::Range<usize> {
        let firsts = &self.firsts[site.function][site.inst.index()..];
        firsts[0] as usize..firsts[1] as usize
    }

    /// The number of the way that a decision goes when its sides are `gap` apart. `None` for NaN.
    #[inline]
    pub fn way_number(decision: usize, gap: f64) -> Option<usize> {
        Some(ORDERS.len() * decision + (gap.partial_cmp(&0.0)? as isize + 1) as usize)
    }

    /// The numbers of all the ways of the same decision.
    pub fn siblings(way: usize) -> std::ops::Range<usize> {
        let first = way - way % ORDERS.len();
        first..first + ORDERS.len()
    }

    pub fn way(&self, number: usize) -> Way {
        Way { decision: self.all[number / ORDERS.len()], order: ORDERS[number % ORDERS.len()] }
    }
}

impl Way {
    /// Whether it can happen, and gives a result of its own.
    pub fn is_distinct(self, module: &Module) -> bool {
        let Site { function, inst } = self.decision.site;
        match module.functions[function][inst].op {
            Op::Switch => true,
            op if matches!(op.typing(), Typing::Test(..)) => true,
            _ => self.order != Ordering::Equal,
        }
    }
}

/// Whether an instruction acts on a boolean that a comparison made before.
pub(super) fn takes_condition(op: Op) -> bool {
    matches!(op, Op::If | Op::DemoteIf | Op::Select)
}

pub(super) fn is_comparison(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op.typing(), Typing::Test(Class::Float | Class::Int | Class::Bits, 2))
        && function.type_of(function.args(inst)[0]).scalar() != Scalar::Bool
}

fn part_count(function: &Function, id: InstId) -> usize {
    let inst = &function[id];
    match inst.op {
        Op::If | Op::DemoteIf => 1,
        Op::Switch => labels(function, id).count(),
        Op::Saturate => 2 * inst.ty.lanes(),
        Op::Select | Op::FAbs | Op::FMin | Op::FMax | Op::SMin | Op::SMax | Op::UMin | Op::UMax => inst.ty.lanes(),
        _ if is_comparison(function, inst) => inst.ty.lanes(),
        _ => 0,
    }
}

pub(super) fn labels(function: &Function, switch: InstId) -> impl Iterator<Item = u32> {
    let body = &function.insts()[switch.index()..function[switch].link().index()];
    let cases = body.iter().filter(move |inst| inst.op == Op::Case && inst.link() == switch);
    cases.flat_map(|case| function.args(case)).filter_map(|&label| function.constant_u32(label))
}

/// The left side of a decision less its right, for any instruction but a `switch`. A condition is compared with a half.
#[inline]
pub(super) fn gap(op: Op, operands: &[Constant], part: usize) -> f64 {
    let lanes = operands[0].ty.lanes();
    let number = |operand: &Constant| match op {
        _ if operand.ty.scalar().is_float() => operand.as_float(part % lanes),
        Op::ULt | Op::UGe | Op::UMin | Op::UMax => operand.bits[part] as f64,
        _ => operand.as_signed(part) as f64,
    };
    match op {
        _ if takes_condition(op) => operands[0].bits[part] as f64 - 0.5,
        Op::Saturate | Op::FAbs => number(&operands[0]) - (part / lanes) as f64,
        _ => number(&operands[0]) - number(&operands[1]),
    }
}
