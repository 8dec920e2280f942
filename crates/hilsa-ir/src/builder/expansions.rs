//! Operations of shader model 6 that the IR builds from simpler ones. HLSL and DXIL both need them.
//!
//! A builder that [has a model](Builder::native_model) keeps each as one operation, if that shader model has it.

use super::Builder;
use crate::{Constant, Hint, Inst, Op, Operand, Reduction, Scalar, Type};

impl Builder {
    /// Whether a float is neither zero, denormal, infinite nor NaN.
    pub fn is_normal(&mut self, value: Operand) -> Operand {
        let least = match self.type_of(value).scalar() {
            Scalar::F16 => 1.0 / 16384.0,
            Scalar::F32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let magnitude = self.unary(Op::FAbs, value);
        let is_finite = self.binary_float(Op::FLt, magnitude, f64::INFINITY);
        let is_large = self.binary_float(Op::FGe, magnitude, least);
        self.binary(Op::And, is_finite, is_large)
    }

    /// [`Op::CountBits`], [`Op::ReverseBits`] or one that finds a first bit, on one `u64`. A count is a `u32`.
    pub fn bits_of_u64(&mut self, op: Op, mut value: Operand) -> Operand {
        if op == Op::SFirstBitHigh {
            let sign = self.binary_int(Op::SShr, value, 63);
            value = self.binary(Op::Xor, value, sign);
        }
        let words = self.bitcast(value, Scalar::U32);
        let each = self.unary(if op == Op::SFirstBitHigh { Op::UFirstBitHigh } else { op }, words);
        // Where no bit is found, all bits are set already.
        let (low, high) = (each.lane(0), self.binary_int(Op::Or, each.lane(1), 32));
        match op {
            Op::ReverseBits => self.bitcast(each.swizzle([1, 0]), Scalar::U64),
            Op::CountBits => self.binary(Op::IAdd, low, each.lane(1)),
            Op::FirstBitLow => self.binary(Op::UMin, low, high),
            _ => self.binary(Op::SMax, low, high),
        }
    }

    fn native(&mut self, minor: u8, op: Op, ty: Type, imm: u32, args: &[Operand]) -> Option<Operand> {
        let is_constant =
            op.effect() == crate::Effect::Pure && args.iter().all(|&it| self.function().constant(it).is_some());
        let is_kept = self.native_model.is_some_and(|own| own >= minor) && !is_constant;
        is_kept.then(|| self.emit(Inst::new(op, ty).with_imm(imm), args))
    }

    /// `sum` plus the dot product of two pairs of floats, which have 16 bits unless the source has no such type.
    pub fn dot_of_halves(&mut self, pairs: [Operand; 2], sum: Operand) -> Operand {
        let are_halves = self.type_of(pairs[0]).scalar() == Scalar::F16;
        let native = are_halves.then(|| self.native(4, Op::DotHalves, Type::F32, 0, &[sum, pairs[0], pairs[1]]));
        native.flatten().unwrap_or_else(|| {
            let [x, y] = pairs.map(|halves| self.convert(Op::FConvert, halves, Scalar::F32));
            let product = self.binary(Op::Dot, x, y);
            self.binary(Op::FAdd, sum, product)
        })
    }

    fn byte_shifts(&mut self, shift: fn(u64) -> u64) -> Operand {
        self.constant(Constant::from_fn(Type::U32X4, |lane| shift(8 * lane as u64)))
    }

    /// The four bytes of a `u32`, lowest first, as a `u32x4`.
    pub fn unpack_bytes(&mut self, packed: Operand, is_signed: bool) -> Operand {
        if let Some(native) = self.native(6, Op::UnpackBytes, Type::U32X4, is_signed.into(), &[packed]) {
            return native;
        }
        let to_top = self.byte_shifts(|bits| 24 - bits);
        let raised = self.binary(Op::Shl, packed, to_top);
        self.binary_int(if is_signed { Op::SShr } else { Op::UShr }, raised, 24)
    }

    /// The low bytes of a `u32x4` as one `u32`. With a `range`, the lanes are first clamped to it as signed numbers.
    pub fn pack_bytes(&mut self, mut lanes: Operand, range: Option<[i64; 2]>) -> Operand {
        if let Some(native) =
            self.native(6, Op::PackBytes, Type::U32, range.map_or(0, |it| 1 + u32::from(it[0] < 0)), &[lanes])
        {
            return native;
        }
        if let Some([least, most]) = range {
            lanes = self.binary_int(Op::SMax, lanes, least as u64);
            lanes = self.binary_int(Op::SMin, lanes, most as u64);
        }
        let (bytes, shifts) = (self.binary_int(Op::And, lanes, 255), self.byte_shifts(|bits| bits));
        let placed = self.binary(Op::Shl, bytes, shifts);
        (1..4).fold(placed.lane(0), |word, lane| self.binary(Op::Or, word, placed.lane(lane)))
    }

    /// `sum` plus the dot product of the bytes of two `u32`s.
    pub fn dot_of_bytes(&mut self, packed: [Operand; 2], sum: Operand, is_signed: bool) -> Operand {
        if let Some(native) = self.native(4, Op::DotBytes, Type::U32, is_signed.into(), &[sum, packed[0], packed[1]]) {
            return native;
        }
        let [a, b] = packed.map(|word| self.unpack_bytes(word, is_signed));
        let products = self.binary(Op::IMul, a, b);
        (0..4).fold(sum, |sum, lane| self.binary(Op::IAdd, sum, products.lane(lane)))
    }

    /// The [`Op::And`] or [`Op::Or`] of a boolean over a quad.
    pub fn quad_vote(&mut self, op: Op, condition: Operand) -> Operand {
        if let Some(native) = self.native(7, Op::QuadVote, Type::BOOL, (op == Op::And).into(), &[condition]) {
            return native;
        }
        (0..2).fold(condition, |so_far, axis| {
            let across = self.emit(Inst::new(Op::QuadSwap, Type::BOOL).with_imm(axis), &[so_far]);
            self.binary(op, so_far, across)
        })
    }

    /// Serves the lanes that share a key, one key in each turn. `serve` runs before any of them leaves, so it does not
    /// matter where a driver puts the code that comes before a `break`.
    fn by_key(&mut self, key: Operand, serve: impl FnOnce(&mut Builder, Operand) -> Operand) -> Operand {
        let turns = self.begin_loop(Hint::None);
        let first = self.emit(Inst::new(Op::WaveReadFirst, self.type_of(key)), &[key]);
        let are_equal = self.binary(Op::IEq, first, key);
        let is_served = self.unary(Op::All, are_equal);
        let result = serve(self, is_served);
        self.begin_if(is_served, Hint::None);
        self.exit_with(turns, &[result]);
        self.end();
        self.end().first().copied().unwrap_or(result)
    }

    /// A ballot of the active lanes whose `value` has the same bits as this lane's.
    pub fn wave_match(&mut self, value: Operand) -> Operand {
        if value.lanes() > 1 && self.native_model.is_some() {
            let (first, rest) = (self.wave_match(value.lane(0)), self.wave_match(value.swizzle(1..value.lanes())));
            return self.binary(Op::And, first, rest);
        }
        if let Some(native) = self.native(5, Op::WaveMatch, Type::U32X4, 0, &[value]) {
            return native;
        }
        let bits = self.bitcast(value, self.type_of(value).scalar().as_int());
        self.by_key(bits, |b, is_served| b.emit(Inst::new(Op::WaveBallot, Type::U32X4), &[is_served]))
    }

    /// [`Op::WavePrefix`] over the lanes that have the same ballot `mask`.
    pub fn wave_prefix_within(&mut self, reduction: Reduction, value: Operand, mask: Operand) -> Operand {
        if let Some(native) =
            self.native(5, Op::WavePrefixWithin, self.type_of(value), reduction as u32, &[value, mask])
        {
            return native;
        }
        let (always, ty) = (self.bool(true), self.type_of(value));
        // The bits of lanes that are not active may differ within one partition.
        let active = self.emit(Inst::new(Op::WaveBallot, Type::U32X4), &[always]);
        let partition = self.binary(Op::And, mask, active);
        self.by_key(partition, |b, is_served| {
            let identity = b.constant(reduction.identity(ty));
            let own = b.select(is_served, value, identity);
            b.emit(Inst::new(Op::WavePrefix, ty).with_imm(reduction as u32), &[own])
        })
    }
}
