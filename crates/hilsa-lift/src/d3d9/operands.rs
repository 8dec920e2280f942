//! Reading and writing registers, with their modifiers.

use hilsa_formats::d3d9::{Destination, File, Instruction, Modifier, Register, Source};
use hilsa_ir::{Op, Operand, Scalar};

use super::{Lifter, constants};
use crate::Result;
use crate::registers::{Lanes, Picks};

// Where each file starts among the lifter's registers.
pub(super) const OUTPUTS: usize = 0;
const ADDRESS: usize = 32;
const PREDICATE: usize = 33;
pub(super) const TEXTURES: usize = 34;
pub(super) const TEMPS: usize = 42;

impl Lifter<'_> {
    /// Whether `t` registers are written by the shader, as they are up to `ps_1_3`.
    pub(super) fn has_texture_temps(&self) -> bool {
        self.version.is_pixel && self.version.model() < (1, 4)
    }

    /// The place of a register that can be written and read again.
    fn variable(&self, register: Register) -> Option<usize> {
        let number = usize::from(register.number);
        match register.file {
            _ if register.relative.is_some() => None,
            File::Temp => Some(TEMPS + number),
            File::Texture if !self.version.is_pixel => Some(ADDRESS),
            File::Texture if self.has_texture_temps() && number < 8 => Some(TEXTURES + number),
            File::Predicate => Some(PREDICATE),
            _ => None,
        }
    }

    pub(super) fn read_variable(&mut self, index: usize, picks: Picks, scalar: Scalar) -> Operand {
        self.registers.read(&mut self.b, &mut self.module, index, picks, scalar).gather(&mut self.b, scalar)
    }

    /// `number` plus the register's relative address.
    pub(super) fn index(&mut self, register: Register, number: u32) -> Result<Operand> {
        let offset = match register.relative {
            Some((File::ADDRESS, lane)) if !self.version.is_pixel => {
                self.read_variable(ADDRESS, Picks::of(1 << lane), Scalar::U32)
            }
            Some((File::Loop, _)) => self.loop_counter()?,
            _ => return Err(self.error("an index must be `a0` or `aL`")),
        };
        Ok(self.b.binary_int(Op::IAdd, offset, number.into()))
    }

    /// Some lanes of a register: floats, but integers from `i` and booleans from `b` and `p`.
    pub(super) fn read(&mut self, register: Register, picks: Picks) -> Result<Operand> {
        let whole = match (self.variable(register), constants::place(register)) {
            (Some(PREDICATE), _) => return Ok(self.read_variable(PREDICATE, picks, Scalar::Bool)),
            (Some(ADDRESS), _) => return Err(self.error("`a0` can only be an index")),
            (Some(index), _) => return Ok(self.read_variable(index, picks, Scalar::F32)),
            (_, Some(place)) => self.constant(register, place)?,
            _ if register.file == File::Loop => {
                let counter = self.loop_counter()?;
                self.b.convert(Op::SToF, counter, Scalar::F32).splat(4)
            }
            _ => return self.input(register, picks),
        };
        Ok(picks.swizzle(whole))
    }

    /// The lanes of `mask`, after the swizzle, of a source that must have type `scalar`.
    pub(super) fn typed(&mut self, source: &Source, mask: u8, scalar: Scalar) -> Result<Operand> {
        let value = self.read(source.register, Picks::new(source.swizzle, mask))?;
        if source.modifier == Modifier::None && self.b.function().def(value).ty.scalar() == scalar {
            return Ok(value);
        }
        let is_logical = source.modifier == Modifier::Not;
        let suits = scalar == if is_logical { Scalar::Bool } else { Scalar::F32 };
        if self.b.type_of(value).scalar() != scalar || !suits {
            return Err(self.error("a source has the wrong kind of register or modifier"));
        }
        self.modify(source, value)
    }

    pub(super) fn source(&mut self, source: &Source, mask: u8) -> Result<Operand> {
        self.typed(source, mask, Scalar::F32)
    }

    /// An instruction that takes one value reads the last lane.
    pub(super) fn scalar(&mut self, source: &Source) -> Result<Operand> {
        self.source(source, 0b1000)
    }

    fn modify(&mut self, source: &Source, x: Operand) -> Result<Operand> {
        use Modifier::*;
        let value = match source.modifier {
            None | Negate => x,
            Bias | NegateBias => self.b.binary_float(Op::FSub, x, 0.5),
            Sign | NegateSign => {
                let doubled = self.b.binary_float(Op::FMul, x, 2.0);
                self.b.binary_float(Op::FSub, doubled, 1.0)
            }
            Complement => {
                let one = self.b.f32(1.0);
                self.b.binary(Op::FSub, one, x)
            }
            Double | NegateDouble => self.b.binary_float(Op::FMul, x, 2.0),
            DivideByZ | DivideByW => {
                let divisor = self.read(
                    source.register,
                    Picks::new(source.swizzle, if source.modifier == DivideByZ { 4 } else { 8 }),
                )?;
                self.divide_or_one(x, divisor)
            }
            Absolute | NegateAbsolute => self.b.unary(Op::FAbs, x),
            Not => self.b.unary(Op::Not, x),
        };
        Ok(if source.modifier.negates() { self.b.unary(Op::FNeg, value) } else { value })
    }

    /// Shader model 1's division, in which a zero divisor gives 1.
    pub(super) fn divide_or_one(&mut self, x: Operand, divisor: Operand) -> Operand {
        let (quotient, is_zero) = (self.b.binary(Op::FDiv, x, divisor), self.b.binary_float(Op::FEq, divisor, 0.0));
        let one = self.b.f32(1.0);
        self.b.select(is_zero, one, quotient)
    }

    /// `value` has a lane for each bit of the mask.
    pub(super) fn write(&mut self, inst: &Instruction, to: Destination, mut value: Operand) -> Result<()> {
        let place = self.variable(to.register);
        let scalar = match place {
            Some(ADDRESS) => Scalar::U32,
            Some(PREDICATE) => Scalar::Bool,
            _ => Scalar::F32,
        };
        if self.b.type_of(value).scalar() != scalar {
            return Err(self.error(format!("`{}` cannot write this register", inst.opcode.name())));
        }
        if to.shift != 0 && scalar == Scalar::F32 {
            value = self.b.binary_float(Op::FMul, value, 2f64.powi(to.shift.into()));
        }
        if to.saturate && scalar == Scalar::F32 {
            value = self.b.unary(Op::Saturate, value);
        }
        let condition = inst.predicate.map(|predicate| self.typed(&predicate, to.mask, Scalar::Bool)).transpose()?;
        match place {
            Some(index) => self.write_if(index, to.mask, value, condition),
            None => self.write_output(to, value, condition)?,
        }
        Ok(())
    }

    pub(super) fn write_if(&mut self, index: usize, mask: u8, mut value: Operand, condition: Option<Operand>) {
        if let Some(condition) = condition {
            let picks = Picks::of(mask);
            let old = self.read_variable(index, picks, self.b.type_of(value).scalar());
            value = self.b.select(condition, value, old);
        }
        self.registers.write(index, mask, &Lanes::from(value));
    }
}
