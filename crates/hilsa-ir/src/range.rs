//! Bounds on what a lane can hold. As in FXC, they take no account of NaN.

use crate::{
    Array, ComponentType, Constant, Function, Inst, InstId, Interface, Module, Op, Operand, ResourceKind, Scalar, Stage,
};
use rustc_hash::FxHashMap;

/// Both ends are included. An integer is taken as unsigned, and a boolean as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
}

const MOST_SIGNED: f64 = i32::MAX as f64;

impl Range {
    const EMPTY: Range = Range::new(f64::INFINITY, f64::NEG_INFINITY);
    const UNBOUNDED: Range = Range::new(f64::NEG_INFINITY, f64::INFINITY);
    const NOT_NEGATIVE: Range = Range::new(0.0, f64::INFINITY);

    const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    fn point(value: f64) -> Self {
        if value.is_nan() { Self::UNBOUNDED } else { Self::new(value, value) }
    }

    fn of_type(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool | Scalar::U32 => Self::new(0.0, scalar.ones() as f64),
            _ => Self::UNBOUNDED,
        }
    }

    pub fn only_value(self) -> Option<f64> {
        (self.low == self.high && self.low.is_finite()).then_some(self.low)
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Through a function that never falls.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.low), function(self.high))
    }

    fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    fn magnitude(self) -> Self {
        Self::new(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    fn sum(self, other: Self) -> Self {
        Self::new((self.low + other.low).max(f64::NEG_INFINITY), (self.high + other.high).min(f64::INFINITY))
    }

    fn product(self, other: Self) -> Self {
        let corner = |a: f64, b: f64| Self::point(if a == 0.0 || b == 0.0 { 0.0 } else { a * b });
        let edge = |a| corner(a, other.low).union(corner(a, other.high));
        edge(self.low).union(edge(self.high))
    }

    fn reciprocal(self) -> Self {
        match self {
            _ if self.low >= 0.0 => Self::new(1.0 / self.high.abs(), 1.0 / self.low.abs()),
            _ if self.high <= 0.0 => self.negated().reciprocal().negated(),
            _ => Self::UNBOUNDED,
        }
    }

    fn least(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    fn most(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    fn is_less(self, other: Self) -> Self {
        Self::new((self.high < other.low).into(), (self.low < other.high).into())
    }

    fn is_unequal(self, other: Self) -> Self {
        self.is_less(other).most(other.is_less(self))
    }

    fn inverted(self) -> Self {
        Self::new(1.0 - self.high, 1.0 - self.low)
    }

    /// Whether an integer is the same signed as unsigned.
    pub fn has_no_sign(self) -> bool {
        self.high <= MOST_SIGNED
    }
}

/// The range of one lane of an instruction, given `of`, which knows those of the lanes that it reads.
pub(crate) fn of_operation(
    function: &Function,
    inst: &Inst,
    args: &[Operand],
    lane: usize,
    of: &mut dyn FnMut(Operand) -> Range,
) -> Range {
    let any = Range::of_type(inst.ty.scalar());
    let is_known = |scalar| matches!(scalar, Scalar::Bool | Scalar::U32 | Scalar::F32);
    if !is_known(inst.ty.scalar()) || !args.first().is_some_and(|&arg| is_known(function.def(arg).ty.scalar())) {
        return any;
    }
    let mut product = |lane: usize| {
        let (a, b) = (function.lane_source(args[0].lane(lane)), function.lane_source(args[1].lane(lane)));
        let first = of(a);
        if a == b { first.magnitude().map(|end| end * end) } else { first.product(of(b)) }
    };
    let range = match inst.op {
        Op::FMul | Op::LegacyMul => Some(product(lane)),
        Op::Mad => Some(product(lane).sum(of(args[2].lane(lane)))),
        Op::Dot => (0..args[0].lanes()).map(product).reduce(Range::sum),
        // The magnitude of an integer.
        Op::SMax if function.match_op(args[1], Op::INeg) == Some([args[0]]) => Some(Range::new(0.0, MOST_SIGNED)),
        Op::Bitcast if function.def(args[0]).ty.scalar() == Scalar::U32 && inst.ty.scalar() == Scalar::F32 => {
            of(args[0].lane(lane)).has_no_sign().then_some(Range::NOT_NEGATIVE)
        }
        op if op.is_lanewise() => of_lanewise(op, &mut |index| of(args[index].lane(lane))),
        _ => None,
    };
    match range.filter(|range| any.low <= range.low && range.low <= range.high && range.high <= any.high) {
        Some(range) if inst.ty.scalar() == Scalar::F32 => range.map(|end| (end as f32).into()),
        Some(range) => range,
        None => any,
    }
}

/// The range may be too wide for the type, in which case the operation wraps.
fn of_lanewise(op: Op, arg: &mut dyn FnMut(usize) -> Range) -> Option<Range> {
    let signless = |range: Range| range.has_no_sign().then_some(range);
    let above_zero = |range: Range| range.map(|end| end.max(0.0));
    Some(match op {
        Op::Select => arg(1).union(arg(2)),
        Op::FAdd | Op::IAdd => arg(0).sum(arg(1)),
        Op::FSub | Op::ISub => arg(0).sum(arg(1).negated()),
        Op::IMul => arg(0).product(arg(1)),
        Op::FDiv => arg(0).product(arg(1).reciprocal()),
        Op::Rcp => arg(0).reciprocal(),
        Op::FNeg => arg(0).negated(),
        Op::FAbs => arg(0).magnitude(),
        Op::FMin | Op::UMin => arg(0).least(arg(1)),
        Op::FMax | Op::UMax => arg(0).most(arg(1)),
        Op::SMin => signless(arg(0))?.least(signless(arg(1))?),
        Op::SMax => Range::new(signless(arg(1)).or_else(|| signless(arg(0)))?.low, MOST_SIGNED),
        Op::Saturate => arg(0).map(|end| end.clamp(0.0, 1.0)),
        Op::Sqrt => above_zero(arg(0)).map(f64::sqrt),
        Op::Rsqrt => above_zero(arg(0)).map(f64::sqrt).reciprocal(),
        Op::Exp2 => arg(0).map(f64::exp2),
        Op::Log2 => above_zero(arg(0)).map(f64::log2),
        Op::Pow => Range::NOT_NEGATIVE.least(power_bound(arg(0), arg(1))),
        Op::Sin | Op::Cos => Range::new(-1.0, 1.0),
        Op::Fract => Range::new(0.0, 1f32.next_down().into()),
        Op::Floor => arg(0).map(f64::floor),
        Op::Ceil => arg(0).map(f64::ceil),
        Op::Trunc | Op::FToS | Op::FToU => {
            Some(arg(0).map(f64::trunc)).filter(|it| op != Op::FToS || it.has_no_sign())?
        }
        Op::RoundEven => arg(0).map(f64::round_ties_even),
        Op::UToF => arg(0),
        Op::SToF => signless(arg(0))?,
        Op::And => Range::new(0.0, arg(0).high.min(arg(1).high)),
        Op::URem => Range::new(0.0, Some(arg(1)).filter(|divisor| divisor.low > 0.0)?.high - 1.0),
        Op::UShr => {
            let scale = (arg(1).only_value()? % 32.0).exp2();
            arg(0).map(|end| (end / scale).floor())
        }
        Op::CountBits => Range::new(0.0, 32.0),
        Op::FLt | Op::ULt => arg(0).is_less(arg(1)),
        Op::FGe | Op::UGe => arg(0).is_less(arg(1)).inverted(),
        Op::SLt => signless(arg(0))?.is_less(signless(arg(1))?),
        Op::SGe => signless(arg(0))?.is_less(signless(arg(1))?).inverted(),
        Op::FNe | Op::INe => arg(0).is_unequal(arg(1)),
        Op::FEq | Op::IEq => arg(0).is_unequal(arg(1)).inverted(),
        _ => return None,
    })
}

/// A power of a fraction is a fraction.
fn power_bound(base: Range, exponent: Range) -> Range {
    if base.low >= 0.0 && base.high <= 1.0 && exponent.low >= 0.0 { Range::point(1.0) } else { Range::NOT_NEGATIVE }
}

fn of_number(constant: &Constant, lane: usize) -> Range {
    match constant.ty.scalar() {
        Scalar::F32 => Range::point(constant.as_float(lane)),
        Scalar::Bool | Scalar::U32 => Range::point(constant.bits[lane] as f64),
        _ => Range::UNBOUNDED,
    }
}

fn of_constant(function: &Function, lane: Operand) -> Option<Range> {
    function.constant(lane).map(|constant| of_number(&constant, 0))
}

fn of_array(array: &Array) -> [Range; 4] {
    std::array::from_fn(|lane| {
        let elements = array.contents.iter().flatten().map(|element| of_number(element, lane));
        elements.reduce(Range::union).unwrap_or(Range::of_type(array.element.scalar()))
    })
}

/// Whether an instruction reads a `unorm` texel, or a colour that the rasteriser clamps before shader model 3.
fn is_declared_fraction(function: &Function, interface: &Interface, inst: &Inst) -> bool {
    match inst.op {
        Op::LoadInput if interface.stage == Stage::Pixel && interface.shader_model.0 < 3 => {
            interface.inputs[inst.imm as usize].semantic.eq_ignore_ascii_case("COLOR")
        }
        Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::TexelLoad => {
            let handle = Some(function.def(function.args(inst)[0])).filter(|it| it.op == Op::Handle);
            let kind = handle.map(|handle| &interface.resources[handle.imm as usize].kind);
            matches!(kind, Some(ResourceKind::Typed { component_type: ComponentType::Unorm, .. }))
        }
        _ => false,
    }
}

/// The range of a lane, as far as a look at `fuel` instructions shows it.
pub(crate) fn nearby(function: &Function, lane: Operand, fuel: &mut u32) -> Range {
    let lane = function.lane_source(lane);
    let def = function.def(lane);
    of_constant(function, lane).unwrap_or_else(|| {
        // An exponent that has yet to become constant may let a power be negative.
        if *fuel == 0 || def.op == Op::Pow {
            return Range::of_type(def.ty.scalar());
        }
        *fuel -= 1;
        of_operation(function, def, function.args(def), lane.source_lane(0), &mut |arg| nearby(function, arg, fuel))
    })
}

/// The range of every lane of a function, to warn by. A loop is taken to do no more than its first turn or two show.
pub(crate) struct Ranges<'a> {
    function: &'a Function,
    lanes: Vec<[Range; 4]>,
}

impl<'a> Ranges<'a> {
    pub fn new(function: &'a Function, module: &Module) -> Self {
        let mut this = Self { function, lanes: vec![[Range::EMPTY; 4]; function.insts().len()] };
        let tables: Vec<[Range; 4]> = module.arrays.iter().map(of_array).collect();
        // By opener. A loop's exits wait for its end, when all that its parameters receive is known.
        let mut exits: FxHashMap<InstId, Vec<&Inst>> = FxHashMap::default();
        for (id, inst) in function.iter() {
            match inst.op {
                Op::Nop | Op::Const | Op::Compose | Op::Param | Op::Result | Op::Undefined => {}
                Op::Loop => this.send(inst, function.params(id)),
                Op::Continue => this.send(inst, function.params(inst.link())),
                Op::Exit => exits.entry(inst.link()).or_default().push(inst),
                Op::End => {
                    for exit in exits.remove(&inst.link()).unwrap_or_default() {
                        this.send(exit, function.results(inst.link()));
                    }
                }
                Op::ArrayLoad => this.lanes[id.index()] = tables[inst.imm as usize],
                _ if is_declared_fraction(function, &module.interface, inst) => {
                    this.lanes[id.index()] = [Range::new(0.0, 1.0); 4]
                }
                _ => {
                    for lane in 0..inst.ty.lanes() {
                        let range = of_operation(function, inst, function.args(inst), lane, &mut |it| this.of(it));
                        this.lanes[id.index()][lane] = range;
                    }
                }
            }
        }
        this
    }

    fn send(&mut self, sender: &Inst, receivers: impl Iterator<Item = InstId>) {
        for (receiver, arg) in receivers.zip(self.function.args(sender)) {
            for lane in 0..arg.lanes() {
                self.lanes[receiver.index()][lane] = self.lanes[receiver.index()][lane].union(self.of(arg.lane(lane)));
            }
        }
    }

    pub fn of(&self, lane: Operand) -> Range {
        let lane = self.function.lane_source(lane);
        of_constant(self.function, lane).unwrap_or(self.lanes[lane.inst().index()][lane.source_lane(0)])
    }
}
