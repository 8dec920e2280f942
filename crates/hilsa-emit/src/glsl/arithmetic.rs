//! Operations on values alone. Where GLSL leaves a result undefined, a small function gives Direct3D's.

use super::writer::{Feature, Writer};
use hilsa_ir::{Inst, Op, Operand, Scalar, Stage, Type};

const PARAMETERS: [&str; 4] = ["a", "b", "c", "d"];

/// The function of the language that means the same.
fn built_in(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        FAbs => "abs",
        Sqrt | Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh => op.name(),
        Floor | Ceil | Trunc | Dot | Any | All | Fma => op.name(),
        Rsqrt => "inversesqrt",
        RoundEven => "roundEven",
        IsNan => "isnan",
        IsInf => "isinf",
        UMin => "min",
        UMax => "max",
        ReverseBits => "bitfieldReverse",
        _ => return None,
    })
}

/// The name and the body of a function on scalars `a` to `d`.
fn helper(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        Op::FMin => ("min_number", "return isnan(a) ? b : isnan(b) ? a : min(a, b);"),
        Op::FMax => ("max_number", "return isnan(a) ? b : isnan(b) ? a : max(a, b);"),
        Op::Saturate => ("saturate", "return a > 0.0 ? min(a, 1.0) : 0.0;"),
        Op::LegacyMul => ("legacy_mul", "return a == 0.0 || b == 0.0 ? 0.0 : a * b;"),
        Op::FRem => ("remainder", "return a - b * trunc(a / b);"),
        Op::Select => ("pick", "return a ? b : c;"),
        Op::UDiv => ("udiv", "return b == 0u ? 0xffffffffu : a / b;"),
        Op::URem => ("urem", "return b == 0u ? 0xffffffffu : a % b;"),
        Op::SDiv => (
            "sdiv",
            "uint quotient = b == 0u ? 0xffffffffu : uint(abs(int(a))) / uint(abs(int(b)));\nreturn int(a ^ b) < 0 ? -quotient : quotient;",
        ),
        Op::SRem => (
            "srem",
            "uint rest = b == 0u ? 0xffffffffu : uint(abs(int(a))) % uint(abs(int(b)));\nreturn int(a) < 0 ? -rest : rest;",
        ),
        Op::UMulHigh => ("umul_high", "uint high, low;\numulExtended(a, b, high, low);\nreturn high;"),
        Op::SMulHigh => ("smul_high", "int high, low;\nimulExtended(int(a), int(b), high, low);\nreturn uint(high);"),
        Op::FToS => {
            ("to_int", "return isnan(a) ? 0u : a >= 2147483648.0 ? 0x7fffffffu : uint(int(max(a, -2147483648.0)));")
        }
        Op::FToU => ("to_uint", "return a >= 4294967296.0 ? 0xffffffffu : a > 0.0 ? uint(a) : 0u;"),
        Op::UExtract => ("extract_bits", "return (c >> (b & 31u)) & ((1u << (a & 31u)) - 1u);"),
        Op::SExtract => (
            "extract_signed_bits",
            "uint width = min(a & 31u, 32u - (b & 31u));\nreturn width == 0u ? 0u : uint(int(c << (32u - width - (b & 31u))) >> (32u - width));",
        ),
        Op::Insert => (
            "insert_bits",
            "uint mask = ((1u << (a & 31u)) - 1u) << (b & 31u);\nreturn ((c << (b & 31u)) & mask) | (d & ~mask);",
        ),
        Op::Msad => (
            "msad",
            "uvec4 shifts = uvec4(0u, 8u, 16u, 24u);\nivec4 x = ivec4((uvec4(a) >> shifts) & 255u), y = ivec4((uvec4(b) >> shifts) & 255u);\nivec4 terms = abs(x - y) * sign(x);\nreturn c + min(uint(terms.x + terms.y + terms.z + terms.w), ~c);",
        ),
        Op::F32ToF16 => (
            "to_half",
            "uint bits = packHalf2x16(vec2(a, 0.0));\nreturn unpackHalf2x16(bits & 0x7fffu).x > abs(a) ? bits - 1u : bits;",
        ),
        Op::F16ToF32 => ("from_half", "return unpackHalf2x16(a).x;"),
        _ => return None,
    })
}

fn operator(op: Op, is_bool: bool) -> Option<&'static str> {
    Some(match op {
        Op::FAdd | Op::IAdd => "+",
        Op::FSub | Op::ISub => "-",
        Op::FMul | Op::IMul => "*",
        Op::FDiv => "/",
        Op::And if is_bool => "&&",
        Op::Or if is_bool => "||",
        Op::Xor if is_bool => "!=",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        _ => return None,
    })
}

/// For scalars, and for vectors.
fn comparison(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        Op::FEq | Op::IEq => ("==", "equal"),
        Op::FNe | Op::INe => ("!=", "notEqual"),
        Op::FLt | Op::SLt | Op::ULt => ("<", "lessThan"),
        Op::FGe | Op::SGe | Op::UGe => (">=", "greaterThanEqual"),
        _ => return None,
    })
}

fn is_splat(operand: Operand) -> bool {
    operand == operand.splat(operand.lanes())
}

impl Writer<'_> {
    pub fn arithmetic(&mut self, inst: &Inst, args: &[Operand]) -> String {
        let (op, ty) = (inst.op, self.ty(inst.ty));
        let is_bool_vector = inst.ty.scalar() == Scalar::Bool && inst.ty.lanes() > 1;
        match op {
            Op::UMulHigh | Op::SMulHigh | Op::ReverseBits | Op::CountBits => self.need(Feature::BIT_OPERATIONS),
            Op::FirstBitLow | Op::UFirstBitHigh | Op::SFirstBitHigh => self.need(Feature::BIT_OPERATIONS),
            Op::F32ToF16 | Op::F16ToF32 => self.need(Feature::HALVES),
            Op::Fma => self.need(Feature::MODEL_5),
            _ => {}
        }
        match (op, args) {
            (Op::Compose | Op::UToF | Op::FConvert, _) => format!("{ty}({})", self.list(args)),
            (Op::SToF, &[a]) => format!("{ty}({})", self.signed(a)),
            (Op::Bitcast, &[a]) => {
                let words = self.bits(a);
                self.words_as(words, inst.ty)
            }
            (Op::Fract, &[a]) if matches!(self.function.def(a).op, Op::FAbs | Op::Saturate) => {
                format!("fract({})", self.value(a))
            }
            // The fraction of a tiny negative number rounds up to 1, and Direct3D's stays below it.
            (Op::Fract, _) => {
                let below_one = if inst.ty.scalar() == Scalar::F64 { "0.9999999999999999lf" } else { "0.99999994" };
                let body = format!("return fract(a) == 1.0 ? {below_one} : fract(a);");
                self.call_helper(("frac", &body), inst.ty, args)
            }
            (Op::FNeg | Op::INeg, &[a]) => format!("-{}", self.term(a)),
            (Op::Not, &[a]) if is_bool_vector => format!("not({})", self.value(a)),
            (Op::Not, &[a]) => format!("{}{}", if inst.ty == Type::BOOL { '!' } else { '~' }, self.term(a)),
            (Op::And, _) if is_bool_vector => self.call_helper(("both", "return a && b;"), inst.ty, args),
            (Op::Or, _) if is_bool_vector => self.call_helper(("either", "return a || b;"), inst.ty, args),
            (Op::Xor, _) if is_bool_vector => format!("notEqual({})", self.list(args)),
            // GLSL has no way to ask that NaN be kept, and drivers take these two for zero even if they are precise.
            (Op::FSub, &[a, b]) if a == b && self.is_precise(inst) => {
                let body = "return isnan(a) || isinf(a) ? uintBitsToFloat(0x7fc00000u) : 0.0;";
                self.call_helper(("minus_itself", body), inst.ty, &[a])
            }
            (Op::FMul, &[a, b]) if self.is_precise(inst) && self.function.constant_splat(b) == Some(0) => {
                let body = "return isnan(a) || isinf(a) ? uintBitsToFloat(0x7fc00000u) : a * 0.0;";
                self.call_helper(("times_zero", body), inst.ty, &[a])
            }
            (Op::Rcp, &[a]) => format!("1.0 / {}", self.term(a)),
            (Op::Mad, &[a, b, c]) => format!("{} + {}", self.infix(a, "*", b), self.term(c)),
            (Op::Select, &[test, a, b]) if is_splat(test) => {
                format!("{} ? {} : {}", self.term(test.lane(0)), self.term(a), self.term(b))
            }
            (Op::Select, &[test, a, b]) if inst.ty.scalar().is_float() => format!("mix({})", self.list(&[b, a, test])),
            (Op::UDiv | Op::URem, &[a, b])
                if self.function.constant(b).is_some_and(|divisor| !divisor.lanes().contains(&0)) =>
            {
                self.infix(a, if op == Op::UDiv { "/" } else { "%" }, b)
            }
            (Op::SMin | Op::SMax, &[a, b]) => {
                format!("{ty}({}({}, {}))", &op.name()[1..], self.signed(a), self.signed(b))
            }
            (Op::Shl | Op::UShr, &[a, b]) => {
                format!("{} {} {}", self.term(a), if op == Op::Shl { "<<" } else { ">>" }, self.shift_count(b))
            }
            (Op::SShr, &[a, b]) => format!("{ty}({} >> {})", self.signed(a), self.shift_count(b)),
            (Op::CountBits, &[a]) => format!("{ty}(bitCount({}))", self.value(a)),
            (Op::FirstBitLow, &[a]) => format!("{ty}(findLSB({}))", self.value(a)),
            (Op::UFirstBitHigh, &[a]) => format!("{ty}(findMSB({}))", self.value(a)),
            (Op::SFirstBitHigh, &[a]) => format!("{ty}(findMSB({}))", self.signed(a)),
            (Op::Ddx | Op::Ddy | Op::DdxCoarse | Op::DdyCoarse | Op::DdxFine | Op::DdyFine, &[a]) => {
                self.derivative(op, a)
            }
            _ => self.by_table(inst, args),
        }
    }

    fn by_table(&mut self, inst: &Inst, args: &[Operand]) -> String {
        if let Some(name) = built_in(inst.op) {
            format!("{name}({})", self.list(args))
        } else if let Some(helper) = helper(inst.op) {
            self.call_helper(helper, inst.ty, args)
        } else if let Some(sign) = operator(inst.op, inst.ty == Type::BOOL) {
            self.infix(args[0], sign, args[1])
        } else if let Some((sign, name)) = comparison(inst.op) {
            let is_signed = matches!(inst.op, Op::SLt | Op::SGe);
            let [a, b] = [args[0], args[1]].map(|arg| if is_signed { self.signed(arg) } else { self.term(arg) });
            if inst.ty.lanes() == 1 { format!("{a} {sign} {b}") } else { format!("{name}({a}, {b})") }
        } else {
            self.refuse(format_args!("`{}`", inst.op.name()))
        }
    }

    /// Beside a vector, a repeated scalar is written once.
    fn infix(&mut self, a: Operand, sign: &str, b: Operand) -> String {
        let (a, b) = if is_splat(b) {
            (a, b.lane(0))
        } else if is_splat(a) {
            (a.lane(0), b)
        } else {
            (a, b)
        };
        format!("{} {sign} {}", self.term(a), self.term(b))
    }

    fn shift_count(&mut self, count: Operand) -> String {
        let count = if is_splat(count) { count.lane(0) } else { count };
        match self.function.constant(count) {
            Some(known) if known.lanes().iter().all(|&bits| bits < 32) => self.value(count),
            _ => format!("({} & 31u)", self.term(count)),
        }
    }

    fn call_helper(&mut self, (name, body): (&str, &str), ty: Type, args: &[Operand]) -> String {
        for lanes in [1, ty.lanes()] {
            let parameter = |(&arg, name)| format!("{} {name}", self.ty(self.function.type_of(arg).with_lanes(lanes)));
            let parameters: Vec<_> = args.iter().zip(PARAMETERS).map(parameter).collect();
            let call =
                |lane| format!("{name}({})", PARAMETERS.map(|name| format!("{name}.{lane}"))[..args.len()].join(", "));
            let result = self.ty(ty.with_lanes(lanes));
            let by_lane = format!("return {result}({});", ['x', 'y', 'z', 'w'].map(call)[..lanes].join(", "));
            self.add_helper(
                format!("{result} {name}({})", parameters.join(", ")),
                if lanes == 1 { body } else { &by_lane },
            );
        }
        format!("{name}({})", self.list(args))
    }

    /// The same bits as another type.
    pub fn recast(&mut self, text: String, from: Type, to: Type) -> String {
        if from == to {
            return text;
        }
        let words = self.words_of(text, from);
        self.words_as(words, to)
    }

    pub fn words_of(&mut self, text: String, ty: Type) -> String {
        match (ty.scalar(), ty.lanes()) {
            (Scalar::F32, _) => format!("floatBitsToUint({text})"),
            (Scalar::F64, 1) => format!("unpackDouble2x32({text})"),
            (Scalar::F64, 2) => {
                self.add_helper(
                    "uvec4 to_words(dvec2 a)".into(),
                    "return uvec4(unpackDouble2x32(a.x), unpackDouble2x32(a.y));",
                );
                format!("to_words({text})")
            }
            (Scalar::U32, _) => text,
            _ => self.refuse(format_args!("the bits of {ty}")),
        }
    }

    pub fn words_as(&mut self, words: String, ty: Type) -> String {
        match (ty.scalar(), ty.lanes()) {
            (Scalar::F32, _) => format!("uintBitsToFloat({words})"),
            (Scalar::F64, 1) => format!("packDouble2x32({words})"),
            (Scalar::F64, 2) => {
                self.add_helper(
                    "dvec2 to_doubles(uvec4 a)".into(),
                    "return dvec2(packDouble2x32(a.xy), packDouble2x32(a.zw));",
                );
                format!("to_doubles({words})")
            }
            (Scalar::U32, _) => words,
            _ => self.refuse(format_args!("the bits of {ty}")),
        }
    }

    fn derivative(&mut self, op: Op, value: Operand) -> String {
        if self.module.interface.stage != Stage::Pixel {
            return self.refuse("derivatives outside a pixel shader");
        }
        // A fine derivative may stand in for a coarse one.
        let grain = match op {
            Op::DdxFine | Op::DdyFine => "Fine",
            Op::DdxCoarse | Op::DdyCoarse if self.has(Feature::FINE_DERIVATIVES) => "Coarse",
            _ => "",
        };
        if !grain.is_empty() {
            self.need(Feature::FINE_DERIVATIVES);
        }
        format!("dFd{}{grain}({})", &op.name()[2..3], self.value(value))
    }
}
