//! Writes the lane form: folds, shares equal values, and turns jumps with changing values into SSA.

use super::lanes::{Binary, Block, Code, Exit, Inst, Unary, Val};
use rustc_hash::FxHashMap;

pub(super) const ZERO: Val = Val(0);
pub(super) const ONES: Val = Val(1);
/// A value that no lane will use, so any other may stand in for it.
pub(super) const UNSET: Val = Val(2);
const SIGN: u32 = 1 << 31;

/// A place that jumps go forward to.
pub(super) struct Label {
    /// The blocks that jump there, each with the values that it brings.
    arrivals: Vec<(usize, Vec<Val>)>,
    /// How many shared values dominate it.
    known: usize,
}

pub(super) struct Builder {
    code: Code,
    shared: FxHashMap<Inst, Val>,
    /// The keys of `shared` that stand in a block, oldest first.
    known: Vec<Inst>,
    is_reachable: bool,
}

impl Builder {
    pub fn new() -> Builder {
        let code = Code { blocks: vec![Block::default()], ..Code::default() };
        let mut builder = Builder { code, shared: FxHashMap::default(), known: Vec::new(), is_reachable: true };
        builder.int(0);
        builder.int(u32::MAX);
        builder.code.define(Inst::Const(0), Some(0));
        builder
    }

    pub fn finish(mut self) -> Code {
        self.code.remove_dead_code();
        self.code
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    pub fn stride(&self, value: Val) -> Option<u32> {
        self.code.strides[value.index()]
    }

    pub fn is_uniform(&self, value: Val) -> bool {
        self.code.is_uniform(value)
    }

    pub fn constant(&self, value: Val) -> Option<u32> {
        if let Inst::Const(bits) = self.code.inst(value) { Some(bits) } else { None }
    }

    /// Adds an instruction that is never shared.
    pub fn push(&mut self, inst: Inst) -> Val {
        self.place(inst, matches!(inst, Inst::LoadFirst(_) | Inst::LoadShared { .. }).then_some(0))
    }

    fn place(&mut self, inst: Inst, stride: Option<u32>) -> Val {
        let value = self.code.define(inst, stride);
        if let Some(block) = self.code.blocks.last_mut().filter(|_| self.is_reachable && !inst.is_fixed()) {
            block.insts.push(value);
        }
        value
    }

    fn share(&mut self, inst: Inst, stride: Option<u32>) -> Val {
        if let Some(&value) = self.shared.get(&inst) {
            return value;
        }
        let value = self.place(inst, stride);
        self.shared.insert(inst, value);
        self.known.extend((!inst.is_fixed()).then_some(inst));
        value
    }

    pub fn fixed(&mut self, inst: Inst) -> Val {
        let stride = match inst {
            Inst::Lane => Some(1),
            Inst::Row(_) => None,
            _ => Some(0),
        };
        self.share(inst, stride)
    }

    pub fn int(&mut self, bits: u32) -> Val {
        self.fixed(Inst::Const(bits))
    }

    pub fn float(&mut self, value: f32) -> Val {
        self.int(value.to_bits())
    }

    pub fn unary(&mut self, op: Unary, a: Val) -> Val {
        match (op, self.constant(a), self.stride(a)) {
            (Unary::ShiftLeft(0) | Unary::ShiftRight(0) | Unary::ShiftRightSigned(0), ..) => a,
            (Unary::Quad(_), _, Some(0)) => a,
            (Unary::ShiftLeft(count), Some(bits), _) => self.int(bits << count),
            (Unary::ShiftRight(count), Some(bits), _) => self.int(bits >> count),
            (Unary::ShiftLeft(count), _, stride) => self.share(Inst::Unary(op, a), stride.map(|it| it << count)),
            (.., stride) => self.share(Inst::Unary(op, a), stride.filter(|&stride| stride == 0)),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Val, b: Val) -> Val {
        use Binary::*;
        let commutes = matches!(op, FAdd | FMul | Add | Mul | And | Or | Xor | Eq | SMin | SMax | UMin | UMax);
        // Machines can read the second operand straight from memory.
        let rank = |value| (self.constant(value).is_some(), self.code.inst(value).is_fixed());
        let (a, b) = if commutes && rank(a) > rank(b) { (b, a) } else { (a, b) };
        if let Some(value) = self.fold(op, a, b) {
            return value;
        }
        let stride = match (op, self.stride(a), self.stride(b), self.constant(b)) {
            (_, Some(0), Some(0), _) => Some(0),
            (Add, Some(a), Some(b), _) => Some(a.wrapping_add(b)),
            (Sub, Some(a), Some(b), _) => Some(a.wrapping_sub(b)),
            (Mul, Some(a), _, Some(factor)) => Some(a.wrapping_mul(factor)),
            (And, Some(a), _, Some(mask)) if mask.leading_ones() + mask.trailing_zeros() == 32 && a & !mask == 0 => {
                Some(a)
            }
            _ => None,
        };
        self.share(Inst::Binary(op, a, b), stride)
    }

    fn fold(&mut self, op: Binary, a: Val, b: Val) -> Option<Val> {
        use Binary::*;
        Some(match (op, self.constant(a), self.constant(b)) {
            (Add, Some(x), Some(y)) => self.int(x.wrapping_add(y)),
            (Sub, Some(x), Some(y)) => self.int(x.wrapping_sub(y)),
            (Mul, Some(x), Some(y)) => self.int(x.wrapping_mul(y)),
            (And, Some(x), Some(y)) => self.int(x & y),
            (NotAnd, Some(x), Some(y)) => self.int(!x & y),
            (Or, Some(x), Some(y)) => self.int(x | y),
            (Xor, Some(x), Some(y)) => self.int(x ^ y),
            (UMin, Some(x), Some(y)) => self.int(x.min(y)),
            (SMax, Some(x), Some(y)) => self.int((x as i32).max(y as i32) as u32),
            (Gt, Some(x), Some(y)) => [ZERO, ONES][usize::from(x as i32 > y as i32)],
            (Add | Sub | Or | Xor, _, Some(0)) | (And, _, Some(u32::MAX)) => a,
            (NotAnd, Some(0), _) => b,
            (And | Mul | NotAnd, _, Some(0)) | (NotAnd, Some(u32::MAX), _) => ZERO,
            (Mul, _, Some(factor)) if factor.is_power_of_two() => self.unary(Unary::ShiftLeft(factor.ilog2() as u8), a),
            (ShiftLeft, _, Some(count)) => self.unary(Unary::ShiftLeft(count as u8), a),
            (ShiftRight, _, Some(count)) => self.unary(Unary::ShiftRight(count as u8), a),
            (ShiftRightSigned, _, Some(count)) => self.unary(Unary::ShiftRightSigned(count as u8), a),
            (Xor, _, Some(u32::MAX)) => self.negated(a)?,
            (NotAnd, ..) => self.negated(a).map(|a| self.binary(And, a, b))?,
            (And, ..) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(a, b)| Some((self.negated(a)?, b)))
                .map(|(a, b)| self.binary(NotAnd, a, b))?,
            _ => return None,
        })
    }

    /// What a value is the complement of.
    fn negated(&self, value: Val) -> Option<Val> {
        if let Inst::Binary(Binary::Xor, source, ONES) = self.code.inst(value) { Some(source) } else { None }
    }

    pub fn with_int(&mut self, op: Binary, a: Val, bits: u32) -> Val {
        let b = self.int(bits);
        self.binary(op, a, b)
    }

    pub fn with_float(&mut self, op: Binary, a: Val, value: f32) -> Val {
        self.with_int(op, a, value.to_bits())
    }

    pub fn and(&mut self, a: Val, b: Val) -> Val {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Val, b: Val) -> Val {
        self.binary(Binary::Or, a, b)
    }

    pub fn not(&mut self, a: Val) -> Val {
        self.binary(Binary::Xor, a, ONES)
    }

    /// `a < b`, unsigned.
    pub fn below(&mut self, a: Val, b: Val) -> Val {
        let [a, b] = [a, b].map(|value| self.with_int(Binary::Xor, value, SIGN));
        self.binary(Binary::Gt, b, a)
    }

    pub fn select(&mut self, mask: Val, a: Val, b: Val) -> Val {
        match (self.constant(mask), self.negated(mask)) {
            _ if a == b || b == UNSET => a,
            (Some(bits), _) => [a, b][usize::from(bits == 0)],
            (_, Some(mask)) => self.select(mask, b, a),
            _ if b == ZERO => self.and(mask, a),
            _ if a == ZERO => self.binary(Binary::NotAnd, mask, b),
            _ => self.share(Inst::Select(mask, a, b), [mask, a, b].iter().all(|&it| self.is_uniform(it)).then_some(0)),
        }
    }

    pub fn label(&self) -> Label {
        Label { arrivals: Vec::new(), known: self.known.len() }
    }

    fn start_block(&mut self, params: Vec<Val>) -> usize {
        self.is_reachable = true;
        self.code.blocks.push(Block { params, ..Block::default() });
        self.code.blocks.len() - 1
    }

    /// Gives the block that ends, if lanes can come there.
    fn end_block(&mut self, exit: Exit) -> Option<usize> {
        let last = self.code.blocks.len() - 1;
        std::mem::take(&mut self.is_reachable).then(|| self.code.blocks[last].exit = exit).map(|()| last)
    }

    pub fn ret(&mut self) {
        self.end_block(Exit::Return);
    }

    pub fn jump(&mut self, label: &mut Label, values: Vec<Val>) {
        label.arrivals.extend(self.end_block(Exit::Return).map(|block| (block, values)));
    }

    /// Takes the way out that `leave` writes if the mask has a lane set, or with `if_any` false if it has none.
    pub fn leave_if(&mut self, mask: Val, if_any: bool, leave: impl FnOnce(&mut Builder)) {
        match self.constant(mask) {
            _ if !self.is_reachable => {}
            Some(bits) if (bits != 0) == if_any => leave(self),
            Some(_) => {}
            None => {
                let (away, on) = (self.code.blocks.len(), self.code.blocks.len() + 1);
                let (if_any, if_none) = if if_any { (away, on) } else { (on, away) };
                self.end_block(Exit::Branch { mask, if_any, if_none });
                self.start_block(Vec::new());
                leave(self);
                self.start_block(Vec::new());
            }
        }
    }

    /// Goes on at a label, with the values that its jumps bring. `None` if there is no jump.
    pub fn arrive(&mut self, label: Label) -> Option<Vec<Val>> {
        for inst in self.known.drain(label.known..) {
            self.shared.remove(&inst);
        }
        let mut values = label.arrivals.first()?.1.clone();
        let differs = |&index: &usize| label.arrivals.iter().any(|(_, others)| others[index] != values[index]);
        let passed: Vec<usize> = (0..values.len()).filter(differs).collect();
        for &index in &passed {
            let is_uniform = label.arrivals.iter().all(|(_, others)| self.is_uniform(others[index]));
            values[index] = self.code.define(Inst::Param, is_uniform.then_some(0));
        }
        let target = self.start_block(passed.iter().map(|&index| values[index]).collect());
        for (block, brought) in label.arrivals {
            self.code.blocks[block].exit = Exit::Jump(target, passed.iter().map(|&index| brought[index]).collect());
        }
        Some(values)
    }

    /// Starts a block that [`Builder::jump_back`] can come to. Takes each first value, and whether it stays uniform.
    pub fn loop_header(&mut self, initial: &[(Val, bool)]) -> (usize, Vec<Val>) {
        self.end_block(Exit::Jump(self.code.blocks.len(), initial.iter().map(|it| it.0).collect()));
        let params: Vec<_> = initial.iter().map(|it| self.code.define(Inst::Param, it.1.then_some(0))).collect();
        (self.start_block(params.clone()), params)
    }

    pub fn jump_back(&mut self, header: usize, values: Vec<Val>) {
        self.end_block(Exit::Jump(header, values));
    }
}
