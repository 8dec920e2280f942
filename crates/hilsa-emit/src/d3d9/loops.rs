//! Recognising the loops and branches that constant registers can control.

use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::{BaseType, Function, InstId, Interface, Op, Operand, ResourceId, Scalar, VariableType};

/// The most turns that an integer constant can count.
pub(super) const MAX_TURNS: u32 = 255;

/// One word of a constant buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word {
    pub buffer: ResourceId,
    pub row: u32,
    pub lane: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Count {
    Known(u32),
    Uniform(Word),
}

/// A loop whose first act is to leave once it has turned `count` times.
pub(super) struct Counted {
    pub count: Count,
    /// The `if` that tests for that, and the exit inside it.
    pub test: InstId,
    pub exit: InstId,
}

/// The type of the numbers at a byte offset into a variable of type `ty`, which takes `size` bytes.
fn base_within(ty: &VariableType, size: u32, offset: u32) -> BaseType {
    let stride = size.div_ceil(16 * ty.elements.max(1)).max(1) * 16;
    let offset = if ty.elements > 1 { offset % stride } else { offset };
    let Some(index) = ty.members.iter().rposition(|member| member.offset <= offset) else {
        let lanes = if ty.class == hilsa_ir::VariableClass::ColumnMajorMatrix { ty.rows } else { ty.columns };
        return if offset % 16 < 4 * lanes { ty.base } else { BaseType::Void };
    };
    let (member, end) = (&ty.members[index], ty.members.get(index + 1).map_or(size.min(stride), |next| next.offset));
    base_within(&member.ty, end.saturating_sub(member.offset), offset - member.offset)
}

impl Word {
    /// The word that a value is, casts aside.
    pub fn of(function: &Function, value: Operand) -> Option<Self> {
        let mut lane = function.lane_source(value.lane(0));
        while let Some(source) = function.uncast(lane) {
            lane = function.lane_source(source);
        }
        let load = Some(function.def(lane)).filter(|load| load.op == Op::ConstantLoad)?;
        let (handle, row) = (function.def(function.args(load)[0]), function.constant(function.args(load)[1])?);
        let row = if row.ty.scalar().is_float() { row.as_float(0) as u32 } else { row.bits[0] as u32 };
        (handle.op == Op::Handle).then_some(Self {
            buffer: ResourceId(handle.imm),
            row,
            lane: lane.source_lane(0) as u8,
        })
    }

    /// What the source declared it as. Padding is `Void`.
    pub fn base(self, interface: &Interface) -> BaseType {
        let offset = self.row.saturating_mul(16).saturating_add(4 * u32::from(self.lane));
        let mut variables = interface.resource(self.buffer).variables.iter();
        let variable = variables.find(|it| (it.offset..it.offset.saturating_add(it.size)).contains(&offset));
        variable.map_or(BaseType::Void, |variable| base_within(&variable.ty, variable.size, offset - variable.offset))
    }

    /// Whether it is of a variable that is one scalar or vector, or an array of those, and no struct.
    fn is_plain(self, interface: &Interface) -> bool {
        matches!(&interface.resource(self.buffer).variables[..], [only] if only.ty.members.is_empty() && only.ty.rows == 1)
    }
}

/// The boolean uniform that a condition is, if it can have a register of its own.
pub(super) fn boolean_uniform(function: &Function, interface: &Interface, condition: Operand) -> Option<Word> {
    let [value, zero] = function.match_op(condition, Op::INe).or(function.match_op(condition, Op::FNe))?;
    let word = Word::of(function, value).filter(|_| function.constant_splat(zero) == Some(0))?;
    (interface.shader_model.0 < 4 && word.base(interface) == BaseType::Bool && word.is_plain(interface)).then_some(word)
}

/// The test with which a loop starts, if that compares a counter that has a known start and step.
pub(super) struct Head {
    /// The `if` that leaves, and the exit inside it.
    pub test: InstId,
    exit: InstId,
    pub op: Op,
    pub scalar: Scalar,
    leaves_on: u64,
    is_counter_first: bool,
    pub counter: Operand,
    pub bound: Operand,
    pub first: u64,
    step: u64,
}

impl Head {
    pub fn of(function: &Function, opener: InstId) -> Option<Self> {
        let body = || function.iter().take(function[opener].link().index()).skip(opener.index() + 1);
        let is_idle = |op: Op| op.effect() == hilsa_ir::Effect::Pure || op == Op::Param;
        let mut steps = body().filter(|(_, inst)| !is_idle(inst.op));
        let [(test, branch), (exit, jump), (_, middle), (_, stay), (_, end)] =
            [(); 5].map(|()| steps.next()).map(|it| it.unwrap_or((opener, &function[opener])));
        let shape = [branch.op, jump.op, middle.op, stay.op, end.op] == [Op::If, Op::Exit, Op::Else, Op::Exit, Op::End];
        let mut continues = body().filter(|(_, inst)| inst.op == Op::Continue && inst.link() == opener);
        let (Some((_, turn)), None) = (continues.next(), continues.next()) else { return None };
        (shape && jump.link() == opener && stay.link() == test && function.results(test).len() == 0).then_some(())?;

        let (mut condition, mut leaves_on) = (function.args(branch)[0], 1);
        while let Some([inner]) = function.match_op(condition, Op::Not) {
            (condition, leaves_on) = (inner, leaves_on ^ 1);
        }
        let op = function.def(condition).op;
        matches!(op.typing(), hilsa_ir::Typing::Test(_, 2)).then_some(())?;
        let sides = function.match_op::<2>(condition, op)?.map(|side| function.lane_source(side));
        let place = sides.iter().position(|side| function.params(opener).any(|param| param == side.inst()))?;
        let (counter, bound, number) = (sides[place], sides[1 - place], function.def(sides[place]).imm as usize);
        let scalar = function.type_of(counter).scalar();
        let [first, next] =
            [&function[opener], turn].map(|sender| function.lane_source(counter.over(function.args(sender)[number])));
        let add = if scalar.is_float() { Op::FAdd } else { Op::IAdd };
        let [previous, step] = function.match_op(next, add)?.map(|part| function.lane_source(part));
        let (first, step) =
            (function.constant_splat(first)?, function.constant_splat(step).filter(|_| previous == counter)?);
        Some(Self { test, exit, op, scalar, leaves_on, is_counter_first: place == 0, counter, bound, first, step })
    }

    /// The counter's bits in each turn, without end.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        let add = if self.scalar.is_float() { Op::FAdd } else { Op::IAdd };
        let next = move |&value: &u64| evaluate_lane(add, self.scalar, self.scalar, [value, self.step, 0, 0]);
        std::iter::successors(Some(self.first), next)
    }

    pub fn leaves(&self, value: u64, bound: u64) -> Option<bool> {
        let operands = if self.is_counter_first { [value, bound, 0, 0] } else { [bound, value, 0, 0] };
        Some(evaluate_lane(self.op, self.scalar, Scalar::Bool, operands)? == self.leaves_on)
    }

    /// Whether the bound is known, but too far for an integer constant to count to.
    pub fn is_long(&self, function: &Function) -> bool {
        function.constant(self.bound).is_some() && self.turns(function).is_none()
    }

    fn turns(&self, function: &Function) -> Option<u32> {
        let bound = function.constant_splat(self.bound)?;
        let mut values = self.values().take(MAX_TURNS as usize + 1);
        values.position(|value| self.leaves(value, bound) == Some(true)).map(|turns| turns as u32)
    }

    /// The integer uniform that the counter goes up to from zero.
    fn uniform(&self, function: &Function, interface: &Interface) -> Option<Word> {
        use Op::*;
        let is_below = matches!((self.op, self.leaves_on), (SLt | ULt | FLt, 0) | (SGe | UGe | FGe, 1));
        let is_one = self.step == if self.scalar.is_float() { 1f32.to_bits().into() } else { 1 };
        let word = Word::of(function, self.bound)?;
        let fits = interface.shader_model.0 >= 4
            || word.is_plain(interface) && interface.resource(word.buffer).variables[0].ty.columns == 1;
        let is_integer = matches!(word.base(interface), BaseType::Int | BaseType::Uint);
        (is_below && self.is_counter_first && self.first == 0 && is_one && fits && is_integer).then_some(word)
    }
}

pub(super) fn counted(function: &Function, interface: &Interface, opener: InstId) -> Option<Counted> {
    let head = Head::of(function, opener)?;
    let is_ready = |lane: Operand| lane.inst() < opener || matches!(function.def(lane).op, Op::Const | Op::Param);
    let values = function.args(&function[head.exit]).iter();
    let mut carried = values.flat_map(|value| (0..value.lanes()).map(|lane| function.lane_source(value.lane(lane))));
    let count =
        head.turns(function).map(Count::Known).or_else(|| head.uniform(function, interface).map(Count::Uniform))?;
    carried.all(is_ready).then_some(Counted { count, test: head.test, exit: head.exit })
}
