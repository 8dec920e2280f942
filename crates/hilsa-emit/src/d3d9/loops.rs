//! Recognising the loops and branches that constant registers can control.

use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::{BaseType, Function, InstId, Interface, Op, Operand, ResourceId, VariableType};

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
    let Some(index) = ty.members.iter().rposition(|member| member.offset <= offset) else { return ty.base };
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

pub(super) fn counted(function: &Function, interface: &Interface, opener: InstId) -> Option<Counted> {
    let body = || function.iter().take(function[opener].link().index()).skip(opener.index() + 1);
    let is_idle = |op: Op| op.effect() == hilsa_ir::Effect::Pure || op == Op::Param;
    let mut steps = body().filter(|(_, inst)| !is_idle(inst.op));
    let [(test, branch), (exit, jump), (_, middle), (_, stay), (_, end)] =
        [(); 5].map(|()| steps.next()).map(|it| it.unwrap_or((opener, &function[opener])));
    let shape = [branch.op, jump.op, middle.op, stay.op, end.op] == [Op::If, Op::Exit, Op::Else, Op::Exit, Op::End];
    let is_ready = |lane: Operand| lane.inst() < opener || matches!(function.def(lane).op, Op::Const | Op::Param);
    let mut carried = function
        .args(jump)
        .iter()
        .flat_map(|value| (0..value.lanes()).map(|lane| function.lane_source(value.lane(lane))));
    let mut continues = body().filter(|(_, inst)| inst.op == Op::Continue && inst.link() == opener);
    let (Some((_, turn)), None) = (continues.next(), continues.next()) else { return None };
    if !shape
        || jump.link() != opener
        || stay.link() != test
        || function.results(test).len() != 0
        || !carried.all(is_ready)
    {
        return None;
    }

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
    let (mut value, step) =
        (function.constant_splat(first)?, function.constant_splat(step).filter(|_| previous == counter)?);

    let Some(bound) = function.constant_splat(bound) else {
        let is_below = matches!((op, leaves_on), (Op::SLt | Op::ULt | Op::FLt, 0) | (Op::SGe | Op::UGe | Op::FGe, 1));
        let is_one = step == if scalar.is_float() { 1f32.to_bits().into() } else { 1 };
        let word = Word::of(function, bound).filter(|_| is_below && place == 0 && value == 0 && is_one)?;
        let fits = interface.shader_model.0 >= 4
            || word.is_plain(interface) && interface.resource(word.buffer).variables[0].ty.columns == 1;
        let is_integer = matches!(word.base(interface), BaseType::Int | BaseType::Uint);
        return (fits && is_integer).then_some(Counted { count: Count::Uniform(word), test, exit });
    };
    for turns in 0..=MAX_TURNS {
        let operands = if place == 0 { [value, bound, 0, 0] } else { [bound, value, 0, 0] };
        if evaluate_lane(op, scalar, hilsa_ir::Scalar::Bool, operands)? == leaves_on {
            return Some(Counted { count: Count::Known(turns), test, exit });
        }
        value = evaluate_lane(add, scalar, scalar, [value, step, 0, 0])?;
    }
    None
}
