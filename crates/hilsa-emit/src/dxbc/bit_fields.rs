//! Shifts and masks that one instruction can do.

use hilsa_formats::sm4::Opcode;
use hilsa_ir::{self as ir, Function, Op};

use super::select::Selection;
use crate::vec4::Operand;

/// How many operations deep [`possible_bits`] looks.
const DEPTH: u32 = 4;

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
        _ if depth == 0 => u32::MAX,
        Op::And => of(0) & of(1),
        Op::Or | Op::Xor => of(0) | of(1),
        Op::Select => of(1) | of(2),
        Op::Shl => shift().map_or(u32::MAX, |shift| of(0) << shift),
        Op::UShr => shift().map_or(u32::MAX, |shift| of(0) >> shift),
        _ => u32::MAX,
    }
}

/// Whether no lane can have a bit set in both, so that to `or` them is to add them.
pub(super) fn are_disjoint(function: &Function, a: ir::Operand, b: ir::Operand) -> bool {
    (0..a.lanes())
        .all(|lane| possible_bits(function, a.lane(lane), DEPTH) & possible_bits(function, b.lane(lane), DEPTH) == 0)
}

impl Selection<'_, '_> {
    /// `ubfe` or `bfi` and its sources, if one of those is `op` of `inner` and a constant.
    pub(super) fn bit_field(
        &self,
        op: Op,
        inner: ir::Operand,
        constant: ir::Operand,
    ) -> Option<(Opcode, Vec<Operand>)> {
        let inner_op = if op == Op::And { Op::UShr } else { Op::And };
        let [value, inner_constant] =
            self.function.match_op(inner, inner_op).filter(|_| self.shader.version.major >= 5)?;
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
