//! Powers, as FXC takes them.

use super::{Builder, Level};
use crate::{Flags, Inst, Op, Operand};

impl Builder {
    /// A small whole exponent multiplies, so that negative numbers have those powers.
    pub(super) fn fold_power(&mut self, inst: &Inst, base: Operand, exponent: Operand) -> Option<Operand> {
        if self.level >= Level::Relaxed && !inst.flags.contains(Flags::PRECISE) && self.float_splat(base) == Some(0.0) {
            return Some(base);
        }
        let exponent = self.float_splat(exponent)?;
        let (count, weight) = (exponent.abs() as u32, u32::from(inst.mask));
        let division = if exponent < 0.0 { weight } else { 0 };
        let is_cheap = count > 0 && count.ilog2() + count.count_ones() - 1 + division <= 2 * weight + 1;
        self.with_flags(inst.flags, |this| match exponent {
            0.0 => Some(this.float(inst.ty, 1.0)),
            0.5 => Some(this.unary(Op::Sqrt, base)),
            -0.5 => Some(this.unary(Op::Rsqrt, base)),
            _ if is_cheap && f64::from(count) == exponent.abs() => {
                let (one, power) = (this.float(inst.ty, 1.0), this.whole_power(base, count));
                Some(if exponent < 0.0 { this.binary(Op::FDiv, one, power) } else { power })
            }
            _ => None,
        })
    }

    fn whole_power(&mut self, base: Operand, count: u32) -> Operand {
        let (mut square, mut product) = (base, None);
        for bit in 0..count.ilog2() {
            if count >> bit & 1 != 0 {
                product = Some(product.map_or(square, |product| self.binary(Op::FMul, product, square)));
            }
            square = self.binary(Op::FMul, square, square);
        }
        product.map_or(square, |product| self.binary(Op::FMul, product, square))
    }

    pub(crate) fn power_by_logarithm(&mut self, flags: Flags, base: Operand, exponent: Operand) -> Operand {
        self.with_flags(flags, |this| {
            let logarithm = this.unary(Op::Log2, base);
            let product = this.binary(Op::FMul, logarithm, exponent);
            this.unary(Op::Exp2, product)
        })
    }

    fn with_flags<T>(&mut self, flags: Flags, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.flags, flags);
        let built = build(self);
        self.flags = outer;
        built
    }
}
