//! Arithmetic, by Direct3D 9's rules.

use hilsa_formats::d3d9::{Comparison, Destination, File, Instruction, Opcode, Register, Source};
use hilsa_ir::{Op, Operand, Scalar, lanes_of};

use super::Lifter;
use crate::Result;
use crate::registers::Lanes;

/// What fits `lit`'s exponent, which has eight bits on each side of the point.
const MAX_POWER: f64 = 127.9961;

impl Lifter<'_> {
    /// Whether a zero factor may meet one that is infinite or NaN.
    fn needs_legacy_product(&self, a: Operand, b: Operand) -> bool {
        let is_tame = |factor| {
            let constant = self.b.function().constant(factor);
            constant.is_some_and(|it| (0..it.ty.lanes()).all(|lane| it.as_float(lane).is_normal()))
        };
        !(self.options.ieee_products || a == b || is_tame(a) || is_tame(b))
    }

    pub(super) fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        self.b.binary(if self.needs_legacy_product(a, b) { Op::LegacyMul } else { Op::FMul }, a, b)
    }

    pub(super) fn mad(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        if !self.needs_legacy_product(a, b) {
            return self.b.op(Op::Mad, &[a, b, c]);
        }
        let product = self.b.binary(Op::LegacyMul, a, b);
        self.b.binary(Op::FAdd, product, c)
    }

    pub(super) fn dot(&mut self, a: Operand, b: Operand) -> Operand {
        if !self.needs_legacy_product(a, b) {
            return self.b.binary(Op::Dot, a, b);
        }
        let (products, one) = (self.b.binary(Op::LegacyMul, a, b), self.b.f32(1.0));
        self.b.binary(Op::Dot, products, one)
    }

    pub(super) fn of_size(&mut self, op: Op, x: Operand) -> Operand {
        let size = self.b.unary(Op::FAbs, x);
        self.b.unary(op, size)
    }

    fn power(&mut self, base: Operand, exponent: Operand) -> Operand {
        let logarithm = self.of_size(Op::Log2, base);
        let product = self.multiply(logarithm, exponent);
        self.b.unary(Op::Exp2, product)
    }

    pub(super) fn one_if(&mut self, condition: Operand) -> Operand {
        let (one, zero) = (self.b.f32(1.0), self.b.f32(0.0));
        self.b.select(condition, one, zero)
    }

    pub(super) fn compare(&mut self, inst: &Instruction, mask: u8) -> Result<Operand> {
        let (a, b) = (self.source(&inst.sources[0], mask)?, self.source(&inst.sources[1], mask)?);
        let (op, args) = match Comparison::from_code(inst.controls.into()) {
            Some(Comparison::Greater) => (Op::FLt, [b, a]),
            Some(Comparison::Equal) => (Op::FEq, [a, b]),
            Some(Comparison::GreaterEqual) => (Op::FGe, [a, b]),
            Some(Comparison::Less) => (Op::FLt, [a, b]),
            Some(Comparison::NotEqual) => (Op::FNe, [a, b]),
            Some(Comparison::LessEqual) => (Op::FGe, [b, a]),
            None => return Err(self.error(format!("unknown comparison {}", inst.controls))),
        };
        Ok(self.b.op(op, &args))
    }

    /// The value of each lane that is written. `to` loses the lanes that the instruction leaves alone.
    pub(super) fn arithmetic(&mut self, inst: &Instruction, to: &mut Destination) -> Result<Operand> {
        use Opcode::*;
        let whole = match inst.opcode {
            SetP => return self.compare(inst, to.mask),
            Rcp | Rsq | Exp | ExpP | Log | LogP | Pow | SinCos => self.of_scalars(inst)?,
            Dp3 | Dp4 | Dp2Add => {
                let mask = [(Dp2Add, 3), (Dp3, 7)].into_iter().find(|it| it.0 == inst.opcode).map_or(15, |it| it.1);
                let (a, b) = (self.source(&inst.sources[0], mask)?, self.source(&inst.sources[1], mask)?);
                let (product, addend) = (self.dot(a, b), inst.sources.get(2).map(|it| self.scalar(it)).transpose()?);
                addend.map_or(product, |addend| self.b.binary(Op::FAdd, product, addend)).splat(4)
            }
            M4x4 | M4x3 | M3x4 | M3x3 | M3x2 => self.transform(inst)?,
            Lit | Dst | Crs | Nrm | Bem => self.geometry(inst, to.register.number)?,
            _ => return self.lanewise(inst, *to),
        };
        to.mask &= (1 << whole.lanes()) - 1;
        Ok(whole.masked(to.mask.max(u8::from(to.mask == 0))))
    }

    fn lanewise(&mut self, inst: &Instruction, to: Destination) -> Result<Operand> {
        use Opcode::*;
        let sources = &inst.sources[..if inst.opcode == Sgn { 1 } else { inst.sources.len() }];
        let mut args = Lanes::default();
        for source in sources {
            args.push(self.source(source, to.mask)?);
        }
        let op = match inst.opcode {
            Mov | MovA if to.register.file == File::ADDRESS && !self.version.is_pixel => {
                let whole = self.b.unary(if inst.opcode == Mov { Op::Floor } else { Op::RoundEven }, args[0]);
                return Ok(self.b.convert(Op::FToS, whole, Scalar::U32));
            }
            Mov => return Ok(args[0]),
            Mul => return Ok(self.multiply(args[0], args[1])),
            Mad => return Ok(self.mad(args[0], args[1], args[2])),
            Lrp => {
                let difference = self.b.binary(Op::FSub, args[1], args[2]);
                return Ok(self.mad(args[0], difference, args[2]));
            }
            Slt | Sge => {
                let holds = self.b.op(if inst.opcode == Slt { Op::FLt } else { Op::FGe }, &args);
                return Ok(self.one_if(holds));
            }
            Cmp | Cnd => {
                let half = self.b.f32(0.5);
                let holds = if inst.opcode == Cmp {
                    self.b.binary_float(Op::FGe, args[0], 0.0)
                } else {
                    self.b.binary(Op::FLt, half, args[0])
                };
                return Ok(self.b.select(holds, args[1], args[2]));
            }
            Sgn => {
                let zero = self.b.f32(0.0);
                let [above, below] = [[zero, args[0]], [args[0], zero]].map(|args| self.b.op(Op::FLt, &args));
                let [above, below] = [above, below].map(|holds| self.one_if(holds));
                return Ok(self.b.binary(Op::FSub, above, below));
            }
            Add => Op::FAdd,
            Sub => Op::FSub,
            Min => Op::FMin,
            Max => Op::FMax,
            Abs => Op::FAbs,
            Frc => Op::Fract,
            Dsx if self.version.is_pixel => Op::Ddx,
            Dsy if self.version.is_pixel => Op::Ddy,
            opcode => return Err(self.error(format!("`{}` is not allowed here in {}", opcode.name(), self.version))),
        };
        Ok(self.b.op(op, &args))
    }

    fn of_scalars(&mut self, inst: &Instruction) -> Result<Operand> {
        let x = self.scalar(&inst.sources[0])?;
        let value = match inst.opcode {
            Opcode::Rcp => self.b.unary(Op::Rcp, x),
            Opcode::Rsq => self.of_size(Op::Rsqrt, x),
            Opcode::Log | Opcode::LogP => self.of_size(Op::Log2, x),
            Opcode::Pow => {
                let exponent = self.scalar(&inst.sources[1])?;
                self.power(x, exponent)
            }
            Opcode::SinCos => {
                let parts = [Op::Cos, Op::Sin].map(|op| self.b.unary(op, x));
                return Ok(self.b.compose(&parts));
            }
            Opcode::ExpP if self.version.major == 1 => {
                let whole = self.b.unary(Op::Floor, x);
                let parts = [(Op::Exp2, whole), (Op::Fract, x), (Op::Exp2, x)].map(|(op, x)| self.b.unary(op, x));
                let one = self.b.f32(1.0);
                return Ok(self.b.compose(&[parts[0], parts[1], parts[2], one]));
            }
            _ => self.b.unary(Op::Exp2, x),
        };
        Ok(value.splat(4))
    }

    /// A vector times the matrix whose rows are the registers from the second source on.
    fn transform(&mut self, inst: &Instruction) -> Result<Operand> {
        let (mask, rows) = match inst.opcode {
            Opcode::M4x4 => (15, 4),
            Opcode::M4x3 => (15, 3),
            Opcode::M3x4 => (7, 4),
            Opcode::M3x3 => (7, 3),
            _ => (7, 2),
        };
        let (vector, first) = (self.source(&inst.sources[0], mask)?, inst.sources[1]);
        let product = |row: u16| {
            let register = Register { number: first.register.number + row, ..first.register };
            self.source(&Source { register, ..first }, mask).map(|row| self.dot(vector, row))
        };
        let products: Lanes = (0..rows).map(product).collect::<Result<_>>()?;
        Ok(self.b.compose(&products))
    }

    fn geometry(&mut self, inst: &Instruction, stage: u16) -> Result<Operand> {
        let args: Lanes = inst.sources.iter().map(|source| self.source(source, 15)).collect::<Result<_>>()?;
        let (a, b, one) = (args[0], args[args.len() - 1], self.b.f32(1.0));
        Ok(match inst.opcode {
            Opcode::Dst => {
                let product = self.multiply(a.lane(1), b.lane(1));
                self.b.compose(&[one, product, a.lane(2), b.lane(3)])
            }
            Opcode::Crs => {
                let [first, second] =
                    [(a, b), (b, a)].map(|(a, b)| self.multiply(a.swizzle([1, 2, 0]), b.swizzle([2, 0, 1])));
                self.b.binary(Op::FSub, first, second)
            }
            Opcode::Nrm => {
                let square = self.dot(a.truncate(3), a.truncate(3));
                let scale = self.b.unary(Op::Rsqrt, square);
                self.multiply(a, scale)
            }
            Opcode::Bem => self.bump(stage, a.truncate(2), b),
            _ => {
                let zero = self.b.f32(0.0);
                let exponent = self.b.binary_float(Op::FMax, a.lane(3), -MAX_POWER);
                let exponent = self.b.binary_float(Op::FMin, exponent, MAX_POWER);
                let (power, is_lit) = (self.power(a.lane(1), exponent), self.b.binary(Op::FLt, zero, a.truncate(2)));
                let shines =
                    lanes_of(3).fold(is_lit.lane(0), |all, lane| self.b.binary(Op::And, all, is_lit.lane(lane)));
                let (diffuse, specular) =
                    (self.b.binary(Op::FMax, a.lane(0), zero), self.b.select(shines, power, zero));
                self.b.compose(&[one, diffuse, specular, one])
            }
        })
    }
}
