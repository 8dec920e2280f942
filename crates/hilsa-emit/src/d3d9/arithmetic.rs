//! Arithmetic on floats.

use hilsa_formats::d3d9::{self, Opcode};
use hilsa_ir::{self as ir, Flags, InstId, Op};
use smallvec::SmallVec;

use super::select::{Selection, number};
use crate::Result;
use crate::vec4::{File, Operand, Traits, Words};

/// What `sincos` needs beside its angle before shader model 3: the terms of its series.
const SINCOS_TERMS: [[f32; 4]; 2] =
    [[-1.0 / 645_120.0, -1.0 / 46_080.0, 1.0 / 384.0, 1.0 / 3840.0], [-1.0 / 48.0, -1.0 / 8.0, 1.0, 0.5]];

/// The largest exponent of `lit`.
pub(super) const MAX_POWER: f32 = 127.9961;

impl Selection<'_> {
    pub(super) fn arithmetic(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let (args, lanes) = (self.function.args(inst), inst.ty.lanes());
        if inst.op == Op::Select {
            let value = self.specular(args).unwrap_or_else(|| self.select(args[0], args[1], args[2]));
            self.s.define(id, value);
            return Ok(());
        }
        if !inst.op.is_lanewise() && inst.op != Op::Dot {
            return Err(self.lacks(inst.op.name()));
        }
        let sources: SmallVec<[Operand; 4]> = args.iter().map(|&arg| self.s.float(arg)).collect();
        let (x, is_model_1) = (sources[0], self.profile.version.major == 1);
        let value = match inst.op {
            Op::FAdd | Op::FSub => self.sum(inst, args[0], args[1]),
            Op::FMul => self.normalized(args[0], args[1]).unwrap_or_else(|| self.lanewise(Opcode::Mul, &sources)),
            Op::Mad => self.mad(args[0], args[1], args[2]),
            Op::FMin => self.lanewise(Opcode::Min, &sources),
            Op::FMax => self.lanewise(Opcode::Max, &sources),
            Op::FAbs => self.absolute(x),
            Op::Saturate => {
                let range = self.ranges.get(args[0]);
                let raised = if range.low < 0.0 { self.lanewise(Opcode::Max, &[x, number(0.0, lanes)]) } else { x };
                let is_done = range.low < 0.0 && range.high <= 1.0;
                if is_done { raised } else { self.lanewise(Opcode::Min, &[raised, number(1.0, lanes)]) }
            }
            Op::Fract if is_model_1 => self.fraction_by_exponential(x),
            Op::Fract => self.lanewise(Opcode::Frc, &sources),
            Op::Dot => self.dot(&sources, number(0.0, 1)),
            Op::Rcp => self.lane_by_lane(Opcode::Rcp, &sources),
            Op::Rsqrt => self.lane_by_lane(Opcode::Rsq, &sources),
            Op::Log2 => self.lane_by_lane(Opcode::Log, &sources),
            Op::Exp2 => self.power(args[0]).unwrap_or_else(|| self.lane_by_lane(Opcode::Exp, &sources)),
            Op::Sin | Op::Cos => self.wave(args[0], inst.op == Op::Sin),
            Op::Ddx if self.profile.has_gradients => self.lanewise(Opcode::Dsx, &sources),
            Op::Ddy if self.profile.has_gradients => self.lanewise(Opcode::Dsy, &sources),
            op => return Err(self.lacks(op.name())),
        };
        self.s.define(id, value);
        Ok(())
    }

    fn traits(&self, opcode: Opcode) -> Traits {
        use Opcode::*;
        let mut traits = Traits::empty();
        traits.set(Traits::SATURATES, !matches!(opcode, Frc | SinCos));
        traits.set(Traits::COMMUTES, matches!(opcode, Add | Mul | Mad | Min | Max));
        traits.set(Traits::APART | Traits::TEMP_ONLY, matches!(opcode, Nrm | Pow | SinCos | Lrp));
        traits
    }

    pub(super) fn lanewise(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.s.temp(sources[0].count());
        let sources: SmallVec<[Operand; 4]> = sources.iter().map(|source| source.following()).collect();
        self.push(opcode, self.traits(opcode) | Traits::PACKS, Some(result), &sources);
        result
    }

    /// A vector of literals and lanes of one input, as a single `mad`. Direct3D 9's zero times anything is zero.
    pub(super) fn padded(&mut self, words: &[Operand]) -> Option<Operand> {
        let is_literal = |word: &&Operand| word.file == File::Literal;
        let first = *words.iter().find(|word| !is_literal(word))?;
        let is_input =
            matches!(first.file, File::Input(_)) && super::select::port(&first) != Some(d3d9::File::Constant);
        if !is_input || !self.profile.has_any_swizzle || !words.iter().any(|word| is_literal(&word)) {
            return None;
        }
        let (mut lanes, mut factors, mut addends) = (SmallVec::<[u8; 4]>::new(), [0; 4], [0; 4]);
        for (place, word) in words.iter().enumerate() {
            if is_literal(&word) {
                addends[place] = word.words().next()?;
            } else {
                (word.is_same_register(&first) && word.absolute == first.absolute).then_some(())?;
                factors[place] = if word.negate == first.negate { 1f32 } else { -1f32 }.to_bits();
            }
            lanes.push(if is_literal(&word) { first } else { *word }.lanes()[0]);
        }
        let others = addends.iter().filter(|&&word| word != 0 && word != 1f32.to_bits()).count();
        let sources = [
            first.with_lanes(lanes),
            Operand::literal(&factors[..words.len()]),
            Operand::literal(&addends[..words.len()]),
        ];
        (others + usize::from(factors.contains(&(-1f32).to_bits())) <= 2).then(|| self.lanewise(Opcode::Mad, &sources))
    }

    fn lane_by_lane(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.s.temp(sources[0].count());
        for lane in 0..result.count() {
            let scalars: SmallVec<[Operand; 2]> = sources.iter().map(|source| source.lane(lane)).collect();
            self.push(opcode, self.traits(opcode), Some(result.lane(lane)), &scalars);
        }
        result
    }

    pub(super) fn absolute(&mut self, mut x: Operand) -> Operand {
        x.negate = false;
        match self.profile.version.major {
            1 => self.lanewise(Opcode::Max, &[x, x.negated()]),
            2 => self.lanewise(Opcode::Abs, &[x]),
            _ => {
                x.absolute = true;
                x
            }
        }
    }

    fn dot(&mut self, sources: &[Operand], addend: Operand) -> Operand {
        let (result, opcode) = (self.s.temp(1), [Opcode::Dp2Add, Opcode::Dp3, Opcode::Dp4][sources[0].count() - 2]);
        self.push(
            opcode,
            Traits::SATURATES,
            Some(result),
            &[sources[0], sources[1], addend][..2 + usize::from(opcode == Opcode::Dp2Add)],
        );
        result
    }

    fn sum(&mut self, inst: &ir::Inst, a: ir::Operand, b: ir::Operand) -> Operand {
        let signed = |operand: Operand| if inst.op == Op::FSub { operand.negated_float() } else { operand };
        let (first, second) = (self.s.float(a), signed(self.s.float(b)));
        if inst.flags.contains(Flags::PRECISE) {
            return self.lanewise(Opcode::Add, &[first, second]);
        }
        for (dot, addend) in [(a, second), (b, first)].into_iter().take(if inst.op == Op::FSub { 1 } else { 2 }) {
            if let (Op::Dot, &[x, y], 1) =
                (self.function.def(dot).op, self.function.args(self.function.def(dot)), a.lanes())
                && x.lanes() == 2
                && self.s.is_used_once(dot)
            {
                return self.dot(&[self.s.float(x), self.s.float(y)], addend);
            }
        }
        // Fusing is no gain where it takes a move to free a read port.
        let fuses = |factors: &[Operand; 2], addend: &Operand| {
            let port = super::select::port;
            factors.iter().all(|it| {
                port(it).is_none()
                    || port(it) != port(addend)
                    || it.joins(&addend.with_lanes([]))
                    || it.is_same_register(addend)
            })
        };
        let products = (
            self.s.product(a).filter(|it| fuses(it, &second) || self.s.is_used_once(a)),
            self.s.product(b).filter(|it| fuses(it, &first) || self.s.is_used_once(b)),
        );
        match products {
            (Some([x, y]), other) if other.is_none() || self.s.prefers_to_fuse(a, b) => {
                self.lanewise(Opcode::Mad, &[x, y, second])
            }
            (_, Some([x, y])) => self.lanewise(Opcode::Mad, &[signed(x), y, first]),
            _ => self.lanewise(Opcode::Add, &[first, second]),
        }
    }

    fn mad(&mut self, a: ir::Operand, b: ir::Operand, c: ir::Operand) -> Operand {
        for (weight, span) in [(a, b), (b, a)] {
            if let Some([end, start]) = self.function.match_op(span, Op::FSub)
                && start == c
                && self.profile.version.major >= 2
                && self.s.is_used_once(span)
                && !(self.s.product(end).is_some() && self.s.is_used_once(end))
            {
                return self.lanewise(Opcode::Lrp, &[weight, end, start].map(|it| self.s.float(it)));
            }
        }
        self.lanewise(Opcode::Mad, &[a, b, c].map(|it| self.s.float(it)))
    }

    /// `nrm`, if that is what the product of these two is.
    fn normalized(&mut self, a: ir::Operand, b: ir::Operand) -> Option<Operand> {
        let (vector, scale) = if self.function.def(a).op == Op::Rsqrt { (b, a) } else { (a, b) };
        let [square] = self.function.match_op(scale, Op::Rsqrt)?;
        let dot = self.function.def(square);
        let is_length = dot.op == Op::Dot && self.function.args(dot) == [vector; 2] && vector.lanes() == 3;
        (is_length && self.profile.version.major >= 2 && self.s.is_used_once(scale) && self.s.is_used_once(square))
            .then(|| {
                let result = self.s.pinned_temp(3);
                self.push(Opcode::Nrm, self.traits(Opcode::Nrm), Some(result), &[self.s.float(vector)]);
                result
            })
    }

    /// `pow`, if that is what two to the power of `exponent` is.
    fn power(&mut self, exponent: ir::Operand) -> Option<Operand> {
        let [a, b] = self.function.match_op(exponent, Op::FMul)?;
        let (logarithm, power) = if self.function.def(a).op == Op::Log2 { (a, b) } else { (b, a) };
        let [base] = self.function.match_op(logarithm, Op::Log2)?;
        let gains = self.profile.version.major >= 2
            && exponent.lanes() == 1
            && self.s.is_used_once(exponent)
            && self.s.is_used_once(logarithm);
        // The instruction drops the base's sign itself.
        let base = self.function.match_op(base, Op::FAbs).map_or(base, |[inner]| inner);
        gains.then(|| self.lane_by_lane(Opcode::Pow, &[self.s.float(base), self.s.float(power)]))
    }

    /// The z of `lit`, if that is what a select with these operands is.
    fn specular(&mut self, args: &[ir::Operand]) -> Option<Operand> {
        let function = self.function;
        let parts = |value, op| {
            function.match_op::<2>(function.lane_source(value), op).map(|it| it.map(|it| function.lane_source(it)))
        };
        let is_zero = |value| function.constant_splat(value) == Some(0);
        (!self.profile.is_pixel() && args[0].lanes() == 1 && is_zero(args[2])).then_some(())?;
        let positive = |test| parts(test, Op::FLt).filter(|sides| is_zero(sides[0])).map(|sides| sides[1]);
        let [light, half] = parts(args[0], Op::And)?.map(positive);
        let [logarithm, power] = parts(function.match_op::<1>(function.lane_source(args[1]), Op::Exp2)?[0], Op::FMul)?;
        let [base] = function.match_op(logarithm, Op::Log2)?;
        (Some(function.lane_source(base)) == half && self.ranges.get(power).is_within(-128.0, 128.0)).then_some(())?;
        // The instruction clamps the power itself.
        let unclamped =
            parts(power, Op::FMin).filter(|it| function.constant_splat(it[1]) == Some(MAX_POWER.to_bits().into()));
        let unclamped = unclamped.and_then(|it| parts(it[0], Op::FMax));
        let unclamped = unclamped.filter(|it| function.constant_splat(it[1]) == Some((-MAX_POWER).to_bits().into()));
        let power = unclamped.map_or(power, |it| it[0]);
        let source = self.s.gather(&[light?, half?, power, power].map(|it| self.s.float(it)));
        let result = self.s.pinned_temp(3).lane(2);
        self.push(Opcode::Lit, Traits::TEMP_ONLY, Some(result), &[source]);
        Some(result)
    }

    /// In `vs_1_1`, `frc` is three instructions, and `expp` gives the same in its y.
    fn fraction_by_exponential(&mut self, x: Operand) -> Operand {
        // Moved out of their y, the fractions of several angles can go on as one vector.
        let has_company = x.count() == 1 && self.scalar_angles > 1;
        let fraction = |lane| {
            let result = self.s.pinned_temp(2).lane(1);
            self.push(Opcode::ExpP, Traits::TEMP_ONLY, Some(result), &[x.lane(lane)]);
            if has_company { self.lanewise(Opcode::Mov, &[result]) } else { result }
        };
        let words: Words = (0..x.count()).map(fraction).collect();
        self.s.gather(&words)
    }

    fn wave(&mut self, angles: ir::Operand, is_sine: bool) -> Operand {
        let mut words = Words::new();
        for angle in (0..angles.lanes()).map(|lane| angles.lane(lane)) {
            if !self.waves.contains_key(&angle) {
                let (result, has_terms) = (self.s.pinned_temp(2), !self.profile.is_model_3());
                let terms = SINCOS_TERMS.map(|terms| Operand::literal(&terms.map(f32::to_bits)));
                let mut source = self.s.float(angle);
                if has_terms && source.temp().is_none() {
                    source = self.lanewise(Opcode::Mov, &[source]);
                }
                self.push(Opcode::SinCos, self.traits(Opcode::SinCos), Some(result), &[source])
                    .operands
                    .extend(terms.into_iter().filter(|_| has_terms));
                self.waves.insert(angle, result);
            }
            words.push(self.waves[&angle].lane(is_sine.into()));
        }
        self.s.gather(&words)
    }
}
