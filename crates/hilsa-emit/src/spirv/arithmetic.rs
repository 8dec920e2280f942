//! Operations on values alone. Where SPIR-V leaves a result undefined, these give Direct3D's.

use super::body::Body;
use super::writer::{Id, Words};
use ::spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv};
use hilsa_ir::{Flags, Inst, Op, Operand, Scalar, Type};

/// The core instruction that means the same as `op` on operands of type `scalar`.
fn core_instruction(op: Op, scalar: Scalar) -> Option<Spv> {
    Some(match (op, scalar) {
        (Op::And, Scalar::Bool) => Spv::LogicalAnd,
        (Op::Or, Scalar::Bool) => Spv::LogicalOr,
        (Op::Not, Scalar::Bool) => Spv::LogicalNot,
        (Op::Xor | Op::INe, Scalar::Bool) => Spv::LogicalNotEqual,
        (Op::IEq, Scalar::Bool) => Spv::LogicalEqual,
        (Op::And, _) => Spv::BitwiseAnd,
        (Op::Or, _) => Spv::BitwiseOr,
        (Op::Xor, _) => Spv::BitwiseXor,
        (Op::Not, _) => Spv::Not,
        (Op::Bitcast, _) => Spv::Bitcast,
        (Op::Any, _) => Spv::Any,
        (Op::All, _) => Spv::All,
        (Op::FAdd, _) => Spv::FAdd,
        (Op::FSub, _) => Spv::FSub,
        (Op::FDiv, _) => Spv::FDiv,
        (Op::FRem, _) => Spv::FRem,
        (Op::FNeg, _) => Spv::FNegate,
        (Op::Dot, _) => Spv::Dot,
        (Op::FEq, _) => Spv::FOrdEqual,
        (Op::FNe, _) => Spv::FUnordNotEqual,
        (Op::FLt, _) => Spv::FOrdLessThan,
        (Op::FGe, _) => Spv::FOrdGreaterThanEqual,
        (Op::IsNan, _) => Spv::IsNan,
        (Op::IsInf, _) => Spv::IsInf,
        (Op::IEq, _) => Spv::IEqual,
        (Op::INe, _) => Spv::INotEqual,
        (Op::SLt, _) => Spv::SLessThan,
        (Op::SGe, _) => Spv::SGreaterThanEqual,
        (Op::ULt, _) => Spv::ULessThan,
        (Op::UGe, _) => Spv::UGreaterThanEqual,
        (Op::IAdd, _) => Spv::IAdd,
        (Op::ISub, _) => Spv::ISub,
        (Op::IMul, _) => Spv::IMul,
        (Op::INeg, _) => Spv::SNegate,
        (Op::CountBits, _) => Spv::BitCount,
        (Op::ReverseBits, _) => Spv::BitReverse,
        (Op::SToF, _) => Spv::ConvertSToF,
        (Op::UToF, _) => Spv::ConvertUToF,
        (Op::FConvert, _) => Spv::FConvert,
        (Op::SConvert, _) => Spv::SConvert,
        (Op::UConvert, _) => Spv::UConvert,
        _ => return None,
    })
}

/// What DXC writes for an operation whose odd cases, such as a division by zero, it leaves to Vulkan.
fn unguarded_instruction(op: Op) -> Option<Spv> {
    Some(match op {
        Op::FToS => Spv::ConvertFToS,
        Op::FToU => Spv::ConvertFToU,
        Op::UDiv => Spv::UDiv,
        Op::URem => Spv::UMod,
        Op::SDiv => Spv::SDiv,
        _ => return None,
    })
}

fn extended_instruction(op: Op) -> Option<Glsl> {
    Some(match op {
        Op::FAbs => Glsl::FAbs,
        Op::FMin => Glsl::NMin,
        Op::FMax => Glsl::NMax,
        Op::Fma => Glsl::Fma,
        Op::Sqrt => Glsl::Sqrt,
        Op::Rsqrt => Glsl::InverseSqrt,
        Op::Exp2 => Glsl::Exp2,
        Op::Log2 => Glsl::Log2,
        Op::Sin => Glsl::Sin,
        Op::Cos => Glsl::Cos,
        Op::Tan => Glsl::Tan,
        Op::Asin => Glsl::Asin,
        Op::Acos => Glsl::Acos,
        Op::Atan => Glsl::Atan,
        Op::Sinh => Glsl::Sinh,
        Op::Cosh => Glsl::Cosh,
        Op::Tanh => Glsl::Tanh,
        Op::Floor => Glsl::Floor,
        Op::Ceil => Glsl::Ceil,
        Op::Trunc => Glsl::Trunc,
        Op::RoundEven => Glsl::RoundEven,
        Op::SMin => Glsl::SMin,
        Op::SMax => Glsl::SMax,
        Op::UMin => Glsl::UMin,
        Op::UMax => Glsl::UMax,
        Op::FirstBitLow => Glsl::FindILsb,
        Op::UFirstBitHigh => Glsl::FindUMsb,
        Op::SFirstBitHigh => Glsl::FindSMsb,
        _ => return None,
    })
}

fn derivative_instruction(op: Op) -> Option<Spv> {
    Some(match op {
        Op::Ddx => Spv::DPdx,
        Op::Ddy => Spv::DPdy,
        Op::DdxCoarse => Spv::DPdxCoarse,
        Op::DdyCoarse => Spv::DPdyCoarse,
        Op::DdxFine => Spv::DPdxFine,
        Op::DdyFine => Spv::DPdyFine,
        _ => return None,
    })
}

fn is_splat(operand: Operand) -> bool {
    operand.lanes() > 1 && operand == operand.splat(operand.lanes())
}

/// Writes the operations whose values follow from their operands.
pub(super) struct Arithmetic<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

impl Arithmetic<'_, '_> {
    pub fn arithmetic(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let Some(&first) = args.first() else {
            return self.body.refuse(format!("`{}` has no SPIR-V form", inst.op.name()));
        };
        if let Some(result) = super::idioms::Idioms::of(self.body).and_then(|mut idioms| idioms.write(inst, args)) {
            return result;
        }
        let unguarded = || self.body.dxc().and_then(|_| unguarded_instruction(inst.op));
        let result =
            if let Some(op) = core_instruction(inst.op, self.body.function.def(first).ty.scalar()).or_else(unguarded) {
                let operands = self.body.values(args);
                self.body.w.op(op, inst.ty, &operands)
            } else if let Some(function) = extended_instruction(inst.op) {
                let operands = self.body.values(args);
                self.body.w.glsl(function, inst.ty, &operands)
            } else {
                self.expand(inst, args)
            };
        if matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Dot | Op::Mad | Op::Fma) {
            if self.is_precise(inst) || inst.op == Op::Fma {
                self.body.w.decorate(result, Decoration::NoContraction, &[]);
            } else if inst.flags.contains(Flags::MIN_PRECISION) && inst.ty.scalar() == Scalar::F32 {
                self.body.w.decorate(result, Decoration::RelaxedPrecision, &[]);
            }
        }
        result
    }

    /// Shader model 4.0 has no way to allow refactoring, and Direct3D's drivers do it all the same.
    fn is_precise(&self, inst: &Inst) -> bool {
        let interface = &self.body.module.interface;
        inst.flags.contains(Flags::PRECISE) || interface.properties.ieee_strict && interface.shader_model > (4, 0)
    }

    fn expand(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let ty = inst.ty;
        match (inst.op, args) {
            (Op::Select, &[condition, yes, no]) => {
                let condition =
                    if self.body.w.version >= 4 && is_splat(condition) { condition.lane(0) } else { condition };
                let operands = self.body.values(&[condition, yes, no]);
                self.body.w.op(Spv::Select, ty, &operands)
            }
            (Op::FMul, &[a, b]) => self.multiply(ty, a, b),
            (Op::Mad, &[a, b, c]) if self.is_precise(inst) => {
                let (product, addend) = (self.multiply(ty, a, b), self.body.value(c));
                self.body.w.decorate(product, Decoration::NoContraction, &[]);
                self.body.w.op(Spv::FAdd, ty, &[product, addend])
            }
            (Op::Mad, _) => {
                let operands = self.body.values(args);
                self.body.w.glsl(Glsl::Fma, ty, &operands)
            }
            (Op::Saturate, &[value]) => {
                let operands = [self.body.value(value), self.body.w.float(ty, 0.0), self.body.w.float(ty, 1.0)];
                self.body.w.glsl(Glsl::NClamp, ty, &operands)
            }
            (Op::Fract, &[value]) => self.fraction(ty, value),
            (Op::Rcp, &[value]) => {
                let operands = [self.body.w.float(ty, 1.0), self.body.value(value)];
                self.body.w.op(Spv::FDiv, ty, &operands)
            }
            (Op::LegacyMul, &[a, b]) => self.legacy_multiply(ty, a, b),
            (Op::UMulHigh | Op::SMulHigh, _) => {
                let (half, operands) = (self.body.w.ty(ty), self.body.values(args));
                let pair = self.body.w.plain_type(Spv::TypeStruct, &[half, half]);
                let op = if inst.op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
                let product = self.body.w.typed(op, pair, &operands);
                self.body.w.op(Spv::CompositeExtract, ty, &[product, 1])
            }
            (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[a, b]) => self.divide(inst.op, ty, a, b),
            (Op::Shl, &[value, count]) => self.shift(Spv::ShiftLeftLogical, ty, value, count),
            (Op::UShr, &[value, count]) => self.shift(Spv::ShiftRightLogical, ty, value, count),
            (Op::SShr, &[value, count]) => self.shift(Spv::ShiftRightArithmetic, ty, value, count),
            (Op::UExtract | Op::SExtract | Op::Insert, _) => self.bit_field(inst.op, args),
            (Op::Msad, _) => self.masked_difference(ty, args),
            (Op::FToS | Op::FToU, &[value]) => self.float_to_int(inst.op == Op::FToS, ty, value),
            (Op::F32ToF16, &[value]) => self.by_lane(ty, value, Self::pack_half),
            (Op::F32ToNearestF16, &[value]) => self.by_lane(ty, value, Self::pack_nearest_half),
            (Op::F16ToF32, &[value]) => self.by_lane(ty, value, Self::unpack_half),
            (op, _) => match derivative_instruction(op) {
                Some(derivative) => self.derivative(derivative, ty, args[0]),
                None => self.body.refuse(format!("`{}` has no SPIR-V form", op.name())),
            },
        }
    }

    /// The fraction of a tiny negative number rounds up to 1, and Direct3D's stays below it.
    fn fraction(&mut self, ty: Type, operand: Operand) -> Id {
        let value = self.body.value(operand);
        let fraction = self.body.w.glsl(Glsl::Fract, ty, &[value]);
        if matches!(self.body.function.def(operand).op, Op::FAbs | Op::Saturate) || self.body.dxc().is_some() {
            return fraction;
        }
        let one = hilsa_ir::Constant::float(ty, 1.0);
        let (one, below_one) = (self.body.w.constant(&one), self.body.w.splat(ty, one.bits[0] - 1));
        // A minimum could drop NaN.
        let is_one = self.body.w.op(Spv::FOrdEqual, ty.with_scalar(Scalar::Bool), &[fraction, one]);
        self.body.w.op(Spv::Select, ty, &[is_one, below_one, fraction])
    }

    fn by_lane(&mut self, ty: Type, operand: Operand, convert: fn(&mut Self, Id) -> Id) -> Id {
        let convert_lane = |lane| {
            let value = self.body.value(operand.lane(lane));
            convert(self, value)
        };
        let lanes: Words = (0..ty.lanes()).map(convert_lane).collect();
        self.body.w.compose(ty, &lanes)
    }

    fn multiply(&mut self, ty: Type, a: Operand, b: Operand) -> Id {
        let (op, operands) = match (a, b) {
            (vector, scalar) | (scalar, vector) if is_splat(scalar) => {
                (Spv::VectorTimesScalar, [vector, scalar.lane(0)])
            }
            _ => (Spv::FMul, [a, b]),
        };
        let operands = self.body.values(&operands);
        self.body.w.op(op, ty, &operands)
    }

    /// Drivers know this form, and turn it into their own instruction.
    fn legacy_multiply(&mut self, ty: Type, a: Operand, b: Operand) -> Id {
        let (a, b, zero) = (self.body.value(a), self.body.value(b), self.body.w.splat(ty, 0));
        let factors = [(a, b), (b, a)].map(|(factor, other)| {
            let is_zero = self.body.w.op(Spv::FOrdEqual, ty.with_scalar(Scalar::Bool), &[other, zero]);
            self.body.w.op(Spv::Select, ty, &[is_zero, zero, factor])
        });
        self.body.w.op(Spv::FMul, ty, &factors)
    }

    /// Vulkan's signed remainder is undefined for negative operands, so signed operations work on magnitudes.
    fn divide(&mut self, op: Op, ty: Type, a: Operand, b: Operand) -> Id {
        let is_always = |test: fn(i64) -> bool| {
            self.body
                .function
                .constant(b)
                .is_some_and(|divisor| (0..ty.lanes()).all(|lane| test(divisor.as_signed(lane))))
        };
        let (is_never_zero, is_positive) = (is_always(|value| value != 0), is_always(|value| value > 0));
        let (a, b, test) = (self.body.value(a), self.body.value(b), ty.with_scalar(Scalar::Bool));
        if op == Op::SDiv && is_positive {
            return self.body.w.op(Spv::SDiv, ty, &[a, b]);
        }
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        let [dividend, divisor] = [a, b].map(|x| if is_signed { self.body.w.glsl(Glsl::SAbs, ty, &[x]) } else { x });
        let unsigned = if matches!(op, Op::UDiv | Op::SDiv) { Spv::UDiv } else { Spv::UMod };
        let magnitude = if is_never_zero {
            self.body.w.op(unsigned, ty, &[dividend, divisor])
        } else {
            let [zero, one, ones] = [0, 1, u64::MAX].map(|bits| self.body.w.splat(ty, bits));
            let safe = self.body.w.glsl(Glsl::UMax, ty, &[divisor, one]);
            let result = self.body.w.op(unsigned, ty, &[dividend, safe]);
            let is_zero = self.body.w.op(Spv::IEqual, test, &[divisor, zero]);
            self.body.w.op(Spv::Select, ty, &[is_zero, ones, result])
        };
        if !is_signed {
            return magnitude;
        }
        let sign = if op == Op::SDiv { self.body.w.op(Spv::BitwiseXor, ty, &[a, b]) } else { a };
        let zero = self.body.w.splat(ty, 0);
        let is_negative = self.body.w.op(Spv::SLessThan, test, &[sign, zero]);
        let negated = self.body.w.op(Spv::SNegate, ty, &[magnitude]);
        self.body.w.op(Spv::Select, ty, &[is_negative, negated, magnitude])
    }

    /// A count modulo the width of its type.
    fn bit_count(&mut self, count: Operand) -> Id {
        let (function, ty) = (self.body.function, self.body.function.type_of(count));
        let most = u64::from(ty.scalar().bits() - 1);
        if let Some(constant) = function.constant(count) {
            return self.body.w.constant(&hilsa_ir::Constant::from_fn(ty, |lane| constant.bits[lane] & most));
        }
        let is_small = |mask: &Operand| function.constant(*mask).is_some_and(|m| m.bits.iter().all(|&x| x <= most));
        let is_masked = function.match_op::<2>(count, Op::And).is_some_and(|operands| operands.iter().any(is_small));
        let count = self.body.value(count);
        if is_masked { count } else { self.body.w.op_int(Spv::BitwiseAnd, ty, count, most) }
    }

    fn shift(&mut self, op: Spv, ty: Type, value: Operand, count: Operand) -> Id {
        let operands = [self.body.value(value), self.bit_count(count)];
        self.body.w.op(op, ty, &operands)
    }

    /// SPIR-V takes one width and offset for all lanes, and their sum must not pass 32.
    fn bit_field(&mut self, op: Op, args: &[Operand]) -> Id {
        let (width, offset, ty) = (args[0], args[1], self.body.function.type_of(args[2]));
        if ty.lanes() > 1 && !(is_splat(width) && is_splat(offset)) {
            let one_lane = |lane| {
                let args: smallvec::SmallVec<[Operand; 4]> = args.iter().map(|arg| arg.lane(lane)).collect();
                self.bit_field(op, &args)
            };
            let lanes: Words = (0..ty.lanes()).map(one_lane).collect();
            return self.body.w.compose(ty, &lanes);
        }
        let first = self.bit_count(offset.lane(0));
        let count = match [width, offset].map(|operand| self.body.function.constant_u32(operand)) {
            [Some(width), Some(offset)] => self.body.w.u32((width & 31).min(32 - (offset & 31))),
            _ => {
                let (width, all) = (self.bit_count(width.lane(0)), self.body.w.u32(32));
                let room = self.body.w.op(Spv::ISub, Type::U32, &[all, first]);
                self.body.w.glsl(Glsl::UMin, Type::U32, &[width, room])
            }
        };
        let value = self.body.value(args[2]);
        match op {
            Op::UExtract => self.body.w.op(Spv::BitFieldUExtract, ty, &[value, first, count]),
            Op::SExtract => self.body.w.op(Spv::BitFieldSExtract, ty, &[value, first, count]),
            _ => {
                let base = self.body.value(args[3]);
                self.body.w.op(Spv::BitFieldInsert, ty, &[base, value, first, count])
            }
        }
    }

    fn masked_difference(&mut self, ty: Type, args: &[Operand]) -> Id {
        let (values, zero, eight) = (self.body.values(args), self.body.w.splat(ty, 0), self.body.w.u32(8));
        let mut sum = zero;
        for byte in 0..4 {
            let first = self.body.w.u32(8 * byte);
            let bytes = [0, 1].map(|index| self.body.w.op(Spv::BitFieldUExtract, ty, &[values[index], first, eight]));
            let difference = self.body.w.op(Spv::ISub, ty, &bytes);
            let distance = self.body.w.glsl(Glsl::SAbs, ty, &[difference]);
            let is_masked = self.body.w.op(Spv::IEqual, ty.with_scalar(Scalar::Bool), &[bytes[0], zero]);
            let term = self.body.w.op(Spv::Select, ty, &[is_masked, zero, distance]);
            sum = if byte == 0 { term } else { self.body.w.op(Spv::IAdd, ty, &[sum, term]) };
        }
        let room = self.body.w.op(Spv::Not, ty, &[values[2]]);
        let sum = self.body.w.glsl(Glsl::UMin, ty, &[sum, room]);
        self.body.w.op(Spv::IAdd, ty, &[values[2], sum])
    }

    fn float_to_int(&mut self, is_signed: bool, ty: Type, operand: Operand) -> Id {
        let (mut value, mut from) = (self.body.value(operand), self.body.function.type_of(operand));
        // The bounds do not fit a half.
        if from.scalar() == Scalar::F16 {
            from = from.with_scalar(Scalar::F32);
            value = self.body.w.op(Spv::FConvert, from, &[value]);
        }
        let (test, bits) = (ty.with_scalar(Scalar::Bool), ty.scalar().bits() - u32::from(is_signed));
        let limit = 2f64.powi(bits as i32);
        let least = self.body.w.float(from, if is_signed { -limit } else { 0.0 });
        let (limit, most) = (self.body.w.float(from, limit), self.body.w.splat(ty, u64::MAX >> (64 - bits)));
        let raised = self.body.w.glsl(Glsl::NMax, from, &[value, least]);
        let converted = self.body.w.op(if is_signed { Spv::ConvertFToS } else { Spv::ConvertFToU }, ty, &[raised]);
        let is_over = self.body.w.op(Spv::FOrdGreaterThanEqual, test, &[value, limit]);
        let bounded = self.body.w.op(Spv::Select, ty, &[is_over, most, converted]);
        if !is_signed {
            return bounded;
        }
        let (is_nan, zero) = (self.body.w.op(Spv::IsNan, test, &[value]), self.body.w.splat(ty, 0));
        self.body.w.op(Spv::Select, ty, &[is_nan, zero, bounded])
    }

    fn pack_nearest_half(&mut self, value: Id) -> Id {
        let zero = self.body.w.splat(Type::F32, 0);
        let pair = self.body.w.compose(Scalar::F32.vector(2), &[value, zero]);
        self.body.w.glsl(Glsl::PackHalf2x16, Type::U32, &[pair])
    }

    /// Packing may round away from zero; then the half one step back is the right one.
    fn pack_half(&mut self, value: Id) -> Id {
        let packed = self.pack_nearest_half(value);
        // The sign goes while it is packed, since NVIDIA's compiler takes unpacking to undo packing.
        let size = self.body.w.op_int(Spv::BitwiseAnd, Type::U32, packed, 0x7fff);
        let magnitudes = [self.unpack_half(size), self.body.w.glsl(Glsl::FAbs, Type::F32, &[value])];
        let has_grown = self.body.w.op(Spv::FOrdGreaterThan, Type::BOOL, &magnitudes);
        let smaller = self.body.w.op_int(Spv::ISub, Type::U32, packed, 1);
        self.body.w.op(Spv::Select, Type::U32, &[has_grown, smaller, packed])
    }

    fn unpack_half(&mut self, value: Id) -> Id {
        let ty = Scalar::F32.vector(2);
        let pair = self.body.w.glsl(Glsl::UnpackHalf2x16, ty, &[value]);
        self.body.w.lane(pair, ty, 0)
    }

    fn derivative(&mut self, op: Spv, ty: Type, operand: Operand) -> Id {
        if !self.body.enable_derivatives() {
            return self.body.w.splat(ty, 0);
        }
        if !matches!(op, Spv::DPdx | Spv::DPdy) {
            self.body.w.require(Capability::DerivativeControl);
        }
        let (value, wide) = (self.body.value(operand), ty.with_scalar(Scalar::F32));
        if ty == wide {
            return self.body.w.op(op, ty, &[value]);
        }
        let value = self.body.w.op(Spv::FConvert, wide, &[value]);
        let derivative = self.body.w.op(op, wide, &[value]);
        self.body.w.op(Spv::FConvert, ty, &[derivative])
    }
}
