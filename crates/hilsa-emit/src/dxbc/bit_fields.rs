//! Shifts and masks that one instruction can do.

use hilsa_formats::sm4::Opcode;
use hilsa_ir::{self as ir, Builtin, Function, Inst, InstId, Op};
use smallvec::SmallVec;

use super::select::Selection;
use crate::vec4::Operand;

/// How many operations deep [`possible_bits`] looks.
const DEPTH: u32 = 4;
/// Longer loops are not searched, which keeps the time linear.
const LONGEST_LOOP: usize = 4096;

/// The bits that may be set in one lane of a value.
fn possible_bits(function: &Function, lane: ir::Operand, depth: u32) -> u32 {
    let lane = function.lane_source(lane);
    if let Some(bits) = function.constant_u32(lane) {
        return bits;
    }
    let def = function.def(lane);
    let arg = |index: usize| lane.over(function.args(def)[index]);
    let (of, shift) =
        (|index| possible_bits(function, arg(index), depth - 1), || function.constant_u32(arg(1)).map(|it| it & 31));
    match def.op {
        Op::F32ToF16 => 0xffff,
        Op::Builtin => match Builtin::from_imm(def.imm) {
            Builtin::GroupIndex | Builtin::GroupThreadId => 1023,
            Builtin::GroupId => 0xffff,
            Builtin::DispatchThreadId => 0x3ff_ffff,
            Builtin::GsInstanceId | Builtin::OutputControlPointId => 31,
            _ => u32::MAX,
        },
        Op::Param if counts_up(function, lane) => u32::MAX >> 1,
        _ if depth == 0 => u32::MAX,
        Op::And => of(0) & of(1),
        Op::Or | Op::Xor => of(0) | of(1),
        Op::IAdd => up_to(of(0).saturating_add(of(1))),
        Op::IMul => up_to(of(0).saturating_mul(of(1))),
        Op::SDiv | Op::SRem if (of(0) | of(1)) >> 31 == 0 && function.constant_u32(arg(1)).is_some_and(|it| it > 0) => {
            up_to(of(0))
        }
        Op::Select => of(1) | of(2),
        Op::Shl => shift().map_or(u32::MAX, |shift| of(0) << shift),
        Op::UShr => shift().map_or(u32::MAX, |shift| of(0) >> shift),
        _ => u32::MAX,
    }
}

/// The bits of all numbers up to `most`.
fn up_to(most: u32) -> u32 {
    u32::MAX.checked_shr(most.leading_zeros()).unwrap_or(0)
}

/// Whether a lane of a loop's parameter starts at a constant that is not negative, and rises by one only while it is
/// less than something.
fn counts_up(function: &Function, lane: ir::Operand) -> bool {
    let number = function.def(lane).imm;
    let opener = InstId(lane.inst().0 - number - 1);
    let sent = |inst: &Inst| function.lane_source(lane.over(function.args(inst)[number as usize]));
    let body = &function.insts()[opener.index()..function[opener].link().index()];
    let adds_one = |inst: &Inst| {
        function.match_op(sent(inst), Op::IAdd).is_some_and(|[a, b]| a == lane && function.constant_u32(b) == Some(1))
    };
    let mut flow = body[1..].iter().filter(|inst| inst.op.opens_region() || inst.op.is_terminator());
    let leaves_at_limit = match (flow.next(), flow.next()) {
        (Some(test), Some(exit)) if test.op == Op::If && exit.op == Op::Exit && exit.link() == opener => {
            function.match_op(function.args(test)[0], Op::SGe).is_some_and(|[a, _]| a == lane)
        }
        _ => false,
    };
    leaves_at_limit
        && body.len() <= LONGEST_LOOP
        && function.constant_u32(sent(&function[opener])).is_some_and(|first| first >> 31 == 0)
        && body.iter().filter(|inst| inst.op == Op::Continue && inst.link() == opener).all(adds_one)
}

pub(super) fn is_non_negative(function: &Function, value: ir::Operand) -> bool {
    (0..value.lanes()).all(|lane| possible_bits(function, value.lane(lane), DEPTH) >> 31 == 0)
}

/// Whether no lane can have a bit set in both, so that to `or` them is to add them.
pub(super) fn are_disjoint(function: &Function, a: ir::Operand, b: ir::Operand) -> bool {
    (0..a.lanes())
        .all(|lane| possible_bits(function, a.lane(lane), DEPTH) & possible_bits(function, b.lane(lane), DEPTH) == 0)
}

/// A literal whose lanes `word` makes, if it makes them all.
fn literal(lanes: usize, word: impl Fn(usize) -> Option<u32>) -> Option<Operand> {
    Some(Operand::literal(&(0..lanes).map(word).collect::<Option<SmallVec<[u32; 4]>>>()?))
}

impl Selection<'_, '_> {
    /// The one instruction, with its sources, that does an operation and those that feed it.
    pub(super) fn as_bit_field(&self, op: Op, args: &[ir::Operand]) -> Option<(Opcode, Vec<Operand>)> {
        let (&[a, b], 5..) = (args, self.shader.version.major) else { return None };
        let shifted = |opcode| Some((opcode, self.shifted_field(a, b)?.into()));
        match op {
            Op::Or | Op::IAdd => Some((Opcode::Bfi, self.inserted_field(a, b).or(self.inserted_field(b, a))?.into())),
            Op::SShr => shifted(Opcode::IBfe),
            Op::UShr => shifted(Opcode::UBfe).or_else(|| self.bit_field(op, a, b)),
            Op::And | Op::Shl => self.bit_field(op, a, b),
            _ => None,
        }
    }

    /// The operand of `value` and its constant's lanes, if it is an `op` that nothing else reads.
    fn lone_with_constant(&self, value: ir::Operand, op: Op) -> Option<(ir::Operand, [u32; 4])> {
        let [inner, constant] = self.function.match_op(value, op).filter(|_| self.s.is_used_once(value))?;
        Some((inner, self.function.constant(constant)?.bits.map(|bits| bits as u32)))
    }

    /// The sources of the `ubfe` or `ibfe` that shifts left and then right by `count`.
    fn shifted_field(&self, value: ir::Operand, count: ir::Operand) -> Option<[Operand; 3]> {
        let (inner, left) = self.lone_with_constant(value, Op::Shl)?;
        let right = self.function.constant(count)?.bits.map(|bits| bits as u32 & 31);
        let widths = literal(value.lanes(), |lane| (right[lane] > 0).then(|| 32 - right[lane]))?;
        let offsets = literal(value.lanes(), |lane| right[lane].checked_sub(left[lane] & 31))?;
        Some([widths, offsets, self.s.plain(inner)])
    }

    /// The sources of the `bfi` that adds a masked or shifted `field` to `base`, if that has no bit in its place.
    fn inserted_field(&self, field: ir::Operand, base: ir::Operand) -> Option<[Operand; 4]> {
        let shifted = self.lone_with_constant(field, Op::Shl);
        let (field, shifts) = shifted.unwrap_or((field, [0; 4]));
        let masked = self.lone_with_constant(field, Op::And);
        let (field, masks) = masked.unwrap_or((field, [u32::MAX; 4]));
        let (lanes, place) = (field.lanes(), |lane: usize| masks[lane] << (shifts[lane] & 31));
        let cleared = self.lone_with_constant(base, Op::And).filter(|it| (0..lanes).all(|at| it.1[at] == !place(at)));
        if masked.is_none() && (shifted.is_none() || cleared.is_none()) {
            return None;
        }
        let widths = literal(lanes, |lane| {
            let is_field = masks[lane] & masks[lane].wrapping_add(1) == 0 && place(lane) != u32::MAX;
            let is_clear = possible_bits(self.function, base.lane(lane), DEPTH) & place(lane) == 0;
            (is_field && is_clear).then(|| place(lane).count_ones())
        })?;
        let offsets = literal(lanes, |lane| Some(shifts[lane] & 31))?;
        Some([widths, offsets, self.s.plain(field), self.s.plain(cleared.map_or(base, |it| it.0))])
    }

    /// `ubfe` or `bfi` and its sources, if one of those is `op` of `inner` and a constant.
    fn bit_field(&self, op: Op, inner: ir::Operand, constant: ir::Operand) -> Option<(Opcode, Vec<Operand>)> {
        let inner_op = if op == Op::And { Op::UShr } else { Op::And };
        let [value, inner_constant] = self.function.match_op(inner, inner_op)?;
        let (outer, inner_constant, lanes) =
            (self.function.constant(constant)?, self.function.constant(inner_constant)?, inner.lanes());
        let (mut widths, mut offsets) = ([0; 4], [0; 4]);
        for lane in 0..lanes {
            let [outer, inner] = [outer, inner_constant].map(|it| it.bits[lane] as u32);
            let (mask, offset) = match op {
                Op::And => (outer, inner & 31),
                Op::UShr => (inner >> (outer & 31), outer & 31),
                _ => (inner, outer & 31),
            };
            mask.checked_add(1).filter(|it| it.is_power_of_two())?;
            (widths[lane], offsets[lane]) = (mask.count_ones(), offset);
        }
        let mut sources =
            vec![Operand::literal(&widths[..lanes]), Operand::literal(&offsets[..lanes]), self.s.plain(value)];
        sources.extend((op == Op::Shl).then(|| Operand::literal(&[0; 4][..lanes])));
        Some((if op == Op::Shl { Opcode::Bfi } else { Opcode::UBfe }, sources))
    }
}
