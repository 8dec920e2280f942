//! Replacing an instruction with something simpler as it is built: constants, vectors, casts and selects.

use super::{Builder, Level};
use crate::eval::evaluate;
use crate::{Constant, Effect, Inst, Op, Operand, Scalar, Type};

impl Builder {
    pub(super) fn fold(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        if inst.op.effect() != Effect::Pure {
            let is_never = inst.op == Op::DemoteIf && self.function.constant_u32(args[0]) == Some(0);
            return is_never.then_some(Operand::NONE);
        }
        if args.len() > 4
            || matches!(
                inst.op,
                Op::Handle | Op::Member | Op::Address | Op::Print | Op::ConstantLoad | Op::LoadInput | Op::Builtin
            )
        {
            return None;
        }
        let constants = args.iter().filter(|&&arg| self.is_constant(arg)).count();
        if constants == args.len() {
            return self.fold_constants(inst, args);
        }
        match inst.op {
            Op::Compose => return Some(self.fold_compose(inst.ty, args)),
            Op::Select if self.is_constant(args[0]) => return self.fold_known_select(args),
            Op::Pow => return self.fold_power(inst, args[0], args[1]),
            _ if self.level == Level::Constants => return None,
            _ => {}
        }
        if inst.op.is_lanewise() || inst.op == Op::Bitcast && args[0].lanes() == inst.ty.lanes() {
            if inst.ty.lanes() > 1 && args.iter().all(|arg| arg.splat(arg.lanes()) == *arg) {
                let scalars: [Operand; 4] = std::array::from_fn(|index| args[index.min(args.len() - 1)].lane(0));
                let scalar = inst.with_type(inst.ty.with_lanes(1));
                return Some(self.emit(scalar, &scalars[..args.len()]).splat(inst.ty.lanes()));
            }
            if constants + 1 == args.len()
                && let Some(value) = self.fold_into_select(inst, args)
            {
                return Some(value);
            }
        }
        match inst.op {
            Op::Bitcast => self.fold_bitcast(inst.ty, args[0]),
            Op::Select => self.fold_select(args[0], args[1], args[2]),
            Op::Dot | Op::Mad | Op::FMul | Op::LegacyMul if constants == 0 && self.level < Level::Relaxed => None,
            Op::Any | Op::All if args[0].splat(args[0].lanes()) == args[0] => Some(args[0].lane(0)),
            _ => self.fold_algebra(inst, args),
        }
    }

    pub(super) fn is_constant(&self, operand: Operand) -> bool {
        self.function.def(operand).op == Op::Const
    }

    fn fold_constants(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let mut values = [Constant::zero(Type::VOID); 4];
        for (value, &arg) in values.iter_mut().zip(args) {
            *value = self.function.constant(arg)?;
        }
        Some(self.constant(evaluate(inst.op, inst.ty, &values[..args.len()])?))
    }

    /// Makes each part as long as it can be, and none of them a `Compose`.
    fn fold_compose(&mut self, ty: Type, parts: &[Operand]) -> Operand {
        let mut runs = [Operand::NONE; 4];
        let mut count = 0;
        for lane in parts.iter().flat_map(|part| (0..part.lanes()).map(|lane| part.lane(lane))) {
            let lane = self.function.lane_source(lane);
            let last = runs[count.max(1) - 1];
            if last.inst() == lane.inst() {
                runs[count - 1] = last.followed_by(lane);
            } else if self.is_constant(last) && self.is_constant(lane) {
                let joined = Inst::new(Op::Compose, ty.with_lanes(last.lanes() + 1));
                runs[count - 1] = self.fold_constants(&joined, &[last, lane]).unwrap_or(last);
            } else {
                runs[count] = lane;
                count += 1;
            }
        }
        if count == 1 { runs[0] } else { self.emit_unfolded(Inst::new(Op::Compose, ty), &runs[..count]) }
    }

    fn fold_known_select(&mut self, args: &[Operand]) -> Option<Operand> {
        let condition = self.function.constant(args[0])?;
        let pick = |lane: usize| args[2 - condition.bits[lane] as usize];
        if condition.as_splat().is_some() {
            return Some(pick(0));
        }
        let lanes: [Operand; 4] = std::array::from_fn(|lane| pick(lane).lane(lane.min(args[0].lanes() - 1)));
        Some(self.compose(&lanes[..args[0].lanes()]))
    }

    /// `op(select(c, k1, k2), k3)` is `select(c, op(k1, k3), op(k2, k3))`. This turns the masks that stand for
    /// booleans in bytecode back into booleans.
    fn fold_into_select(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let place = args.iter().position(|&arg| !self.is_constant(arg))?;
        let [condition, if_true, if_false] = self.function.match_op(args[place], Op::Select)?;
        if !self.is_constant(if_true) || !self.is_constant(if_false) {
            return None;
        }
        let with = |value| {
            let args: [Operand; 4] =
                std::array::from_fn(|i| if i == place { value } else { args[i.min(args.len() - 1)] });
            args
        };
        let (true_args, false_args) = (with(if_true), with(if_false));
        let if_true = self.fold_constants(inst, &true_args[..args.len()])?;
        let if_false = self.fold_constants(inst, &false_args[..args.len()])?;
        Some(self.select(condition, if_true, if_false))
    }

    fn fold_bitcast(&mut self, ty: Type, value: Operand) -> Option<Operand> {
        if self.type_of(value) == ty {
            return Some(value);
        }
        if let Some(source) = self.function.uncast(value) {
            return Some(self.bitcast(source, ty.scalar()));
        }
        let def = self.function.def(value);
        let source = (def.op == Op::Bitcast).then(|| self.function.args(def)[0])?;
        if value.is_in_order() && value.lanes() == def.ty.lanes() {
            return Some(self.bitcast(source, ty.scalar()));
        }
        // Whole wide lanes that were split and are now joined again.
        let parts = def.ty.lanes() / source.lanes();
        let is_rejoined = self.type_of(source).scalar().bits() == ty.scalar().bits()
            && parts > 1
            && (0..value.lanes())
                .all(|i| value.source_lane(i) == value.source_lane(i - i % parts) / parts * parts + i % parts);
        is_rejoined.then(|| {
            let lanes = source.swizzle(value.source_lanes().step_by(parts).map(|lane| lane / parts));
            self.bitcast(lanes, ty.scalar())
        })
    }

    fn fold_select(&mut self, condition: Operand, a: Operand, b: Operand) -> Option<Operand> {
        let function = &self.function;
        if a == b {
            return Some(a);
        }
        if let Some([inverse]) = function.match_op(condition, Op::Not) {
            return Some(self.select(inverse, b, a));
        }
        let scalar = function.def(a).ty.scalar();
        if scalar == Scalar::Bool {
            return match (function.constant_splat(a), function.constant_splat(b)) {
                (Some(1), _) => Some(self.binary(Op::Or, condition, b)),
                (_, Some(0)) => Some(self.binary(Op::And, condition, a)),
                (Some(0), Some(1)) => Some(self.unary(Op::Not, condition)),
                _ => None,
            };
        }
        if let Some([inner, if_both, otherwise]) = function.match_op(a, Op::Select) {
            if inner == condition {
                return Some(self.select(condition, if_both, b));
            }
            if otherwise == b && self.is_constant(if_both) {
                let both = self.binary(Op::And, condition, inner);
                return Some(self.select(both, if_both, b));
            }
        }
        if let Some([inner, _, otherwise]) = function.match_op(b, Op::Select)
            && inner == condition
        {
            return Some(self.select(condition, a, otherwise));
        }
        // Choosing before the cast gives typeless moves the type of what they move.
        let inner = function.type_of(function.uncast(a).or(function.uncast(b))?).scalar();
        let casts_freely = |arm| self.is_constant(arm) || function.uncast(arm).is_some();
        (casts_freely(a) && casts_freely(b)).then(|| {
            let (a, b) = (self.bitcast(a, inner), self.bitcast(b, inner));
            let chosen = self.select(condition, a, b);
            self.bitcast(chosen, scalar)
        })
    }
}
