//! Booleans as floats.
//!
//! In a pixel shader a true value is any below zero, which is what `cmp` and `texkill` test. In a vertex shader it is
//! 1 and false is 0, which is what `slt` gives.

use hilsa_formats::d3d9::{self, Opcode};
use hilsa_ir::{self as ir, InstId, Op};

use super::select::{Selection, number};
use crate::Result;
use crate::vec4::{File, Inst, Operand, Traits};

/// A boolean, or with `inverted` its opposite. The value may have modifiers.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub value: Operand,
    pub inverted: bool,
}

impl Truth {
    fn new(value: Operand) -> Self {
        Self { value, inverted: false }
    }

    fn not(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }

    fn pick(self, places: impl IntoIterator<Item = u8>) -> Self {
        Self { value: self.value.pick(places), ..self }
    }
}

fn is_number(operand: &Operand, value: f32) -> bool {
    operand.file == File::Literal && !operand.is_modified() && operand.words().all(|word| f32::from_bits(word) == value)
}

impl Selection<'_> {
    pub(super) fn truth(&self, value: ir::Operand) -> Truth {
        let places = value.source_lanes().map(|lane| lane as u8);
        self.truths.get(&value.inst()).map_or_else(|| Truth::new(self.s.plain(value)), |truth| truth.pick(places))
    }

    pub(super) fn logic(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let args = self.function.args(inst);
        let truth = match inst.op {
            Op::FLt | Op::FGe | Op::FEq | Op::FNe => self.compare(inst.op, args[0], args[1]),
            Op::Not => self.truth(args[0]).not(),
            Op::And => self.both(self.truth(args[0]), self.truth(args[1])),
            Op::Or => self.both(self.truth(args[0]).not(), self.truth(args[1]).not()).not(),
            Op::All => self.all(self.truth(args[0])),
            Op::Any => self.all(self.truth(args[0]).not()).not(),
            Op::Xor | Op::INe | Op::IEq => {
                let (same, opposite) = (self.s.plain(args[1]), self.upright(self.truth(args[1]).not()));
                Truth { value: self.choose(self.truth(args[0]), opposite, same), inverted: inst.op == Op::IEq }
            }
            Op::Select => Truth::new(self.choose(self.truth(args[0]), self.s.plain(args[1]), self.s.plain(args[2]))),
            op => return Err(self.lacks(op.name())),
        };
        self.truths.insert(id, truth);
        let plain = self.upright(truth);
        self.s.define(id, plain);
        Ok(())
    }

    /// A value that is neither inverted nor modified.
    fn upright(&mut self, truth: Truth) -> Operand {
        let lanes = truth.value.count();
        match truth {
            Truth { inverted: true, .. } => {
                self.choose(truth, Operand::literal(&[self.s.true_word; 4][..lanes]), number(0.0, lanes))
            }
            Truth { value, .. } => self.unmodified(value),
        }
    }

    fn unmodified(&mut self, value: Operand) -> Operand {
        if !value.is_modified() {
            return value;
        }
        let temp = self.s.temp(value.count());
        self.s.push(Inst::copy(temp, value));
        temp
    }

    fn compare(&mut self, op: Op, a: ir::Operand, b: ir::Operand) -> Truth {
        let (x, y, inverted) = (self.s.float(a), self.s.float(b), matches!(op, Op::FGe | Op::FEq));
        if !self.profile.is_pixel() && matches!(op, Op::FLt | Op::FGe) {
            // Against its own negation, a constant needs no second read port.
            let sources = match (is_number(&x, 0.0), is_number(&y, 0.0)) {
                (true, false) => [y.negated(), y],
                (false, true) => [x, x.negated()],
                _ => [x, y],
            };
            return Truth::new(self.lanewise(if inverted { Opcode::Sge } else { Opcode::Slt }, &sources));
        }
        let difference = match (self.s.product(a), self.s.product(b)) {
            _ if is_number(&y, 0.0) => x,
            _ if is_number(&x, 0.0) => y.negated(),
            (Some([m, n]), _) if self.s.is_used_once(a) => self.lanewise(Opcode::Mad, &[m, n, y.negated_float()]),
            (_, Some([m, n])) if self.s.is_used_once(b) => self.lanewise(Opcode::Mad, &[m.negated_float(), n, x]),
            _ => self.lanewise(Opcode::Add, &[x, y.negated_float()]),
        };
        if matches!(op, Op::FLt | Op::FGe) {
            return Truth { value: difference, inverted };
        }
        if let Some(face) = self.face(a).filter(|_| is_number(&y, 0.0)) {
            return Truth { value: face, inverted: !inverted };
        }
        let range = Some(self.ranges.get(a)).filter(|_| is_number(&y, 0.0));
        if !self.profile.is_pixel() && range.is_some_and(|range| range.is_zero_or_one()) {
            return Truth { value: x, inverted };
        }
        let size = match self.profile.version.major {
            _ if range.is_some_and(|range| range.low >= 0.0) => x,
            // As in FXC, where numbers that differ by next to nothing are equal.
            2 => self.lanewise(Opcode::Mul, &[difference; 2]),
            _ => self.absolute(difference),
        };
        match self.profile.is_pixel() {
            true => Truth { value: size.negated(), inverted },
            false => {
                Truth::new(self.lanewise(if inverted { Opcode::Sge } else { Opcode::Slt }, &[size.negated(), size]))
            }
        }
    }

    fn both(&mut self, a: Truth, b: Truth) -> Truth {
        let [and, or] = if self.profile.is_pixel() { [Opcode::Max, Opcode::Min] } else { [Opcode::Mul, Opcode::Max] };
        let zero = number(0.0, a.value.count());
        match (a.inverted, b.inverted) {
            (false, false) => Truth::new(self.lanewise(and, &[a.value, b.value])),
            (true, true) => Truth::new(self.lanewise(or, &[a.value, b.value])).not(),
            (true, false) => Truth::new(self.choose(a, b.value, zero)),
            (false, true) => Truth::new(self.choose(b, a.value, zero)),
        }
    }

    fn all(&mut self, mut lanes: Truth) -> Truth {
        if lanes.value.count() == 4 && self.profile.has_any_swizzle {
            lanes = self.both(lanes.pick([0, 1]), lanes.pick([2, 3]));
        }
        (1..lanes.value.count() as u8).fold(lanes.pick([0]), |all, lane| self.both(all, lanes.pick([lane])))
    }

    pub(super) fn select(&mut self, condition: ir::Operand, a: ir::Operand, b: ir::Operand) -> Operand {
        let value = self.choose(self.truth(condition), self.s.float(a), self.s.float(b));
        self.unmodified(value)
    }

    pub(super) fn choose(&mut self, condition: Truth, a: Operand, b: Operand) -> Operand {
        let (weight, (a, b)) = (condition.value, if condition.inverted { (b, a) } else { (a, b) });
        if self.profile.is_pixel() {
            return self.lanewise(Opcode::Cmp, &[weight, b, a]);
        }
        // Direct3D 9's zero times anything is zero, so the side that is not chosen does no harm.
        match (is_number(&a, 0.0), is_number(&b, 0.0)) {
            (_, true) if is_number(&a, 1.0) => weight,
            (_, true) => self.lanewise(Opcode::Mul, &[weight, a]),
            (true, _) => self.lanewise(Opcode::Mad, &[weight, b.negated_float(), b]),
            _ if self.profile.version.major >= 2 => self.lanewise(Opcode::Lrp, &[weight, a, b]),
            _ => {
                let span = self.lanewise(Opcode::Add, &[a, b.negated_float()]);
                self.lanewise(Opcode::Mad, &[weight, span, b])
            }
        }
    }

    /// `texkill` tests all four components of a temporary or a texture coordinate.
    pub(super) fn kill(&mut self, condition: ir::Operand) {
        let def = self.function.def(condition);
        let truth = self.truth(if def.op == Op::Any { self.function.args(def)[0] } else { condition });
        let mut tested = truth.pick((0..4).map(|lane: u8| lane.min(truth.value.count() as u8 - 1)));
        if tested.inverted {
            tested = Truth::new(self.upright(tested));
        }
        let coordinates = if self.profile.is_model_3() { d3d9::File::Input } else { d3d9::File::Texture };
        let is_ready = tested.value.file == File::Input(coordinates as u8) && tested.value.lanes() == [0, 1, 2, 3];
        if !is_ready || tested.value.is_modified() {
            let whole = self.s.pinned_temp(4);
            self.s.push(Inst::copy(whole, tested.value));
            tested.value = whole;
        }
        self.push(Opcode::TexKill, Traits::EFFECT, None, &[tested.value]);
    }
}
