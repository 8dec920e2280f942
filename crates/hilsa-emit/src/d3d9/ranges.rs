//! What is known of each number's size, and whether it is whole. Integers count as the floats that they become.

use hilsa_ir::{BaseType, Function, Inst, InstId, Interface, Op, Operand, Scalar};

use super::uniforms::Word;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub low: f32,
    pub high: f32,
    pub is_whole: bool,
}

impl Range {
    const ANY: Self = Self::new(f32::NEG_INFINITY, f32::INFINITY);
    const POSITIVE: Self = Self::new(0.0, f32::INFINITY);
    pub const UNIT: Self = Self::new(0.0, 1.0);

    pub const fn new(low: f32, high: f32) -> Self {
        Self { low, high, is_whole: false }
    }

    const fn whole(self, is_whole: bool) -> Self {
        Self { is_whole, ..self }
    }

    pub fn is_within(self, low: f32, high: f32) -> bool {
        low <= self.low && self.high <= high
    }

    pub fn is_zero_or_one(self) -> bool {
        self.is_whole && self.is_within(0.0, 1.0)
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high)).whole(self.is_whole && other.is_whole)
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn sum(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high).whole(self.is_whole && other.is_whole)
    }

    fn product(self, other: Self) -> Self {
        let times = |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| times(a, b)));
        let [low, high] = [f32::min, f32::max].map(|pick| corners.into_iter().flatten().fold(f32::NAN, pick));
        Self::new(low, high).whole(self.is_whole && other.is_whole)
    }

    fn rounded(self, round: fn(f32) -> f32) -> Self {
        Self::new(round(self.low), round(self.high)).whole(true)
    }

    fn of_declared(base: BaseType) -> Self {
        match base {
            BaseType::Bool => Self::UNIT.whole(true),
            BaseType::Uint | BaseType::Min16Uint => Self::POSITIVE.whole(true),
            BaseType::Int | BaseType::Min16Int | BaseType::Min12Int => Self::ANY.whole(true),
            _ => Self::ANY,
        }
    }
}

pub(super) struct Ranges(Vec<[Range; 4]>);

impl Ranges {
    pub fn of(function: &Function, interface: &Interface) -> Self {
        Self::assuming(function, interface, |_| None)
    }

    /// With the ranges that `assumed` gives for some lanes.
    pub fn assuming(function: &Function, interface: &Interface, assumed: impl Fn(Operand) -> Option<Range>) -> Self {
        let mut ranges = Self(Vec::with_capacity(function.insts().len()));
        for (id, inst) in function.iter() {
            let mut lanes = [Range::ANY; 4];
            let is_number = inst.ty.scalar().is_float() || inst.ty.scalar().is_int();
            for (lane, range) in lanes.iter_mut().enumerate().take(if is_number { inst.ty.lanes() } else { 0 }) {
                let found = assumed(Operand::from_lanes(id, [lane]))
                    .unwrap_or_else(|| ranges.lane(function, interface, id, lane));
                *range = if found.low <= found.high { found } else { Range::ANY };
                range.is_whole |= inst.ty.scalar().is_int();
            }
            ranges.0.push(lanes);
        }
        ranges
    }

    /// Of all the lanes of a value.
    pub fn get(&self, value: Operand) -> Range {
        value.source_lanes().map(|lane| self.0[value.inst().index()][lane]).reduce(Range::union).unwrap_or(Range::ANY)
    }

    fn lane(&self, function: &Function, interface: &Interface, id: InstId, lane: usize) -> Range {
        let (inst, value) = (&function[id], Operand::whole(id, function[id].ty.lanes()).lane(lane));
        match inst.op {
            Op::Const => function.constant(value).map_or(Range::ANY, |it| {
                let number = if inst.ty.scalar().is_int() { it.as_signed(0) as f32 } else { it.as_float(0) as f32 };
                Range::new(number, number).whole(number.fract() == 0.0)
            }),
            Op::Compose => self.get(function.lane_source(value)),
            Op::ConstantLoad => {
                Word::of(function, value).map_or(Range::ANY, |word| Range::of_declared(word.base(interface)))
            }
            Op::Dot => {
                let (a, b) = (function.args(inst)[0], function.args(inst)[1]);
                let products = (0..a.lanes()).map(|lane| self.product(a.lane(lane), b.lane(lane)));
                products.reduce(Range::sum).unwrap_or(Range::ANY)
            }
            // Shader model 1 has only fixed-point colours.
            Op::LoadInput if is_fixed_point(interface) => {
                let is_color = !interface.inputs[inst.imm as usize].semantic.eq_ignore_ascii_case("texcoord");
                if is_color { Range::UNIT } else { Range::ANY }
            }
            _ if function.is_lanewise(inst) && inst.ty.scalar() != Scalar::F64 => self.lanewise(function, inst, value),
            _ => Range::ANY,
        }
    }

    fn product(&self, a: Operand, b: Operand) -> Range {
        let range = self.get(a).product(self.get(b));
        if a == b { Range { low: range.low.max(0.0), ..range } } else { range }
    }

    fn lanewise(&self, function: &Function, inst: &Inst, value: Operand) -> Range {
        use Op::*;
        let operand = |index: usize| value.over(function.args(inst)[index]);
        let arg = |index: usize| self.get(operand(index));
        let x = arg(0);
        match inst.op {
            Bitcast | SToF | UToF => x,
            FNeg | INeg => x.negated(),
            FAbs => Range { low: x.low.max(-x.high).max(0.0), high: x.high.max(-x.low), ..x },
            FSub if function.match_op(operand(1), Fract) == Some([operand(0)]) => x.rounded(f32::floor),
            FAdd | IAdd => x.sum(arg(1)),
            FSub | ISub => x.sum(arg(1).negated()),
            FMul | IMul | LegacyMul => self.product(operand(0), operand(1)),
            Mad => self.product(operand(0), operand(1)).sum(arg(2)),
            FMin | SMin | UMin => Range { high: x.high.min(arg(1).high), ..x.union(arg(1)) },
            FMax | SMax | UMax => Range { low: x.low.max(arg(1).low), ..x.union(arg(1)) },
            Saturate => Range { low: x.low.clamp(0.0, 1.0), high: x.high.clamp(0.0, 1.0), ..x },
            Select => arg(1).union(arg(2)),
            Floor | FToU => x.rounded(f32::floor),
            Ceil => x.rounded(f32::ceil),
            Trunc | FToS => x.rounded(f32::trunc),
            Fract => Range::new(0.0, 1f32.next_down()),
            Sin | Cos => Range::new(-1.0, 1.0),
            Sqrt | Rsqrt | Exp2 => Range::POSITIVE,
            Rcp if x.low >= 0.0 && function.def(operand(0)).op != FNeg => Range::POSITIVE,
            SRem | URem if arg(1).low > 0.0 => {
                Range::new(x.low.clamp(-arg(1).high, 0.0), x.high.clamp(0.0, arg(1).high))
            }
            And if arg(1).low >= 0.0 => Range::new(0.0, arg(1).high),
            SDiv | UDiv if x.low >= 0.0 && arg(1).low > 0.0 => Range::new(0.0, x.high / arg(1).low).rounded(f32::floor),
            _ => Range::ANY,
        }
    }
}

fn is_fixed_point(interface: &Interface) -> bool {
    interface.stage == hilsa_ir::Stage::Pixel && interface.shader_model.0 == 1
}
