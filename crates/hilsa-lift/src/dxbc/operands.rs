//! Reading and writing operands.

use hilsa_formats::sm4::{self, Components, File, Instruction, control};
use hilsa_ir::{ArrayId, Builtin, Constant, Inst, Op, Operand, Scalar, Stage, Type};

use super::Lifter;
use super::varyings::{FIRST_TEMP, special_output};
use crate::Result;
use crate::registers::{Lanes, Picks, retype};

const MAX_TEMPS: u32 = 4096;

/// The mask of the first `count` lanes.
pub(super) fn first(count: usize) -> u8 {
    (1 << count) - 1
}

impl Lifter<'_> {
    /// The lanes of `mask`, after swizzle and modifiers, as one vector.
    pub(super) fn source(&mut self, operand: &sm4::Operand, mask: u8, scalar: Scalar) -> Result<Operand> {
        let value = self.read(operand, mask, scalar)?.gather(&mut self.b, scalar);
        Ok(self.modify(operand, value))
    }

    #[inline(always)]
    pub(super) fn modify(&mut self, operand: &sm4::Operand, value: Operand) -> Operand {
        if operand.absolute || operand.negate { self.apply_modifiers(operand, value) } else { value }
    }

    #[inline(never)]
    fn apply_modifiers(&mut self, operand: &sm4::Operand, mut value: Operand) -> Operand {
        let scalar = self.b.type_of(value).scalar();
        if operand.absolute && scalar.is_float() {
            value = self.b.unary(Op::FAbs, value);
        }
        if operand.negate && scalar != Scalar::Bool {
            value = self.b.unary(if scalar.is_float() { Op::FNeg } else { Op::INeg }, value);
        }
        value
    }

    /// The lanes of `mask` after the swizzle, without modifiers. They have type `hint` where that costs nothing.
    #[inline]
    pub(super) fn read(&mut self, operand: &sm4::Operand, mask: u8, hint: Scalar) -> Result<Lanes> {
        let picks = Picks::new(operand.components.lanes(), mask);
        if operand.file != File::Temp {
            return self.read_other(operand, picks, hint);
        }
        let index = self.temp(operand)?;
        Ok(self.registers.read(&mut self.b, &mut self.module, index, picks, hint))
    }

    #[inline(never)]
    fn read_other(&mut self, operand: &sm4::Operand, picks: Picks, hint: Scalar) -> Result<Lanes> {
        let whole = match operand.file {
            File::Immediate32 => {
                let scalar = if hint == Scalar::F32 { hint } else { Scalar::U32 };
                if picks.mask().is_power_of_two() || operand.values == [operand.values[0]; 4] {
                    let bits = operand.values[usize::from(picks[0])];
                    return Ok(self.b.int(scalar.vector(picks.len()), bits.into()).into());
                }
                let bits = |lane: usize| operand.values[usize::from(picks[lane])].into();
                return Ok(self.b.constant(Constant::from_fn(scalar.vector(picks.len()), bits)).into());
            }
            File::ConstantBuffer => {
                let (buffer, _) = self.handle(operand, None)?;
                let row = self.index(operand, 1 + usize::from(self.version.has_ranges()), 0)?;
                self.b.constant_load(buffer, row)
            }
            File::IndexableTemp | File::ImmediateConstantBuffer => {
                let (array, element, index) = self.array_element(operand)?;
                self.b.array_load(array, element, index)
            }
            File::This => {
                let slot = self.index(operand, 0, 0)?;
                self.b.emit(Inst::new(Op::InterfaceThis, Type::U32X4), &[slot])
            }
            file => match self.signature_of(file) {
                Some(kind) => return self.read_varying(operand, picks, kind),
                None => self.system_register(file)?,
            },
        };
        Ok(self.pick(whole, picks))
    }

    /// Lanes past the end of `whole` are zero.
    pub(super) fn pick(&mut self, whole: Operand, picks: Picks) -> Lanes {
        if picks.mask() >> whole.lanes() == 0 {
            return picks.of_vector(whole);
        }
        let lane = |&lane: &u8| match usize::from(lane) {
            lane if lane < whole.lanes() => whole.lane(lane),
            _ => self.b.zero(self.b.type_of(whole).with_lanes(1)),
        };
        picks.iter().map(lane).collect()
    }

    fn system_register(&mut self, file: File) -> Result<Operand> {
        let stage = self.module.interface.stage;
        let builtin = match (file, stage) {
            (File::ThreadId, Stage::Compute) => Builtin::DispatchThreadId,
            (File::GroupId, Stage::Compute) => Builtin::GroupId,
            (File::ThreadIdInGroup, Stage::Compute) => Builtin::GroupThreadId,
            (File::ThreadIndexInGroup, Stage::Compute) => Builtin::GroupIndex,
            (File::PrimitiveId, Stage::Geometry | Stage::Hull | Stage::Domain) => Builtin::PrimitiveId,
            (File::GsInstanceId, Stage::Geometry) => Builtin::GsInstanceId,
            (File::OutputControlPointId, Stage::Hull) => Builtin::OutputControlPointId,
            (File::DomainPoint, Stage::Domain) => Builtin::DomainLocation,
            (File::InputCoverage, Stage::Pixel) => Builtin::InputCoverage,
            (File::InnerCoverage, Stage::Pixel) => Builtin::InnerCoverage,
            (File::ForkInstanceId | File::JoinInstanceId, Stage::Hull) => {
                return Ok(self.b.u32(self.flow.instance).splat(4));
            }
            (File::CycleCounter, _) => return Ok(self.b.emit(Inst::new(Op::CycleCounter, Scalar::U32.vector(2)), &[])),
            _ => return Err(self.error(format!("`{}` cannot be read here in {}", file.name(), self.version))),
        };
        let value = self.b.builtin(builtin);
        Ok(if value.lanes() == 1 { value.splat(4) } else { value })
    }

    #[inline]
    fn temp(&self, operand: &sm4::Operand) -> Result<usize> {
        if operand.values[0] >= MAX_TEMPS || operand.relative[0].is_some() {
            return Err(self.error("a temporary's number must be a constant below 4096"));
        }
        Ok(FIRST_TEMP + operand.values[0] as usize)
    }

    /// One of the operand's indices, less `base`.
    pub(super) fn index(&mut self, operand: &sm4::Operand, place: usize, base: u32) -> Result<Operand> {
        let offset = operand.values[place].wrapping_sub(base);
        let Some(relative) = operand.relative[place] else { return Ok(self.b.u32(offset)) };
        let value = self.source(&relative.operand(), 1, Scalar::U32)?;
        if offset == 0 {
            return Ok(value);
        }
        // An address keeps all its bits, whatever the precision of the instruction.
        let flags = std::mem::take(&mut self.b.flags);
        let sum = self.b.binary_int(Op::IAdd, value, offset.into());
        self.b.flags = flags;
        Ok(sum)
    }

    fn array_element(&mut self, operand: &sm4::Operand) -> Result<(ArrayId, Type, Operand)> {
        let (array, place) = match operand.file {
            File::IndexableTemp => (self.storage.indexable_temp(operand.values[0]), 1),
            _ => (self.storage.immediate_constants, 0),
        };
        let array = array.ok_or_else(|| self.error(format!("this `{}` is not declared", operand.file.name())))?;
        Ok((array, self.module.arrays[array.0 as usize].element, self.index(operand, place, 0)?))
    }

    /// `condition ? a : b` on typeless lanes.
    pub(super) fn choose(&mut self, condition: Operand, a: Lanes, b: Lanes) -> Operand {
        let scalar = match (a.natural_type(&self.b), b.natural_type(&self.b)) {
            _ if a.are_booleans(&self.b) && b.are_booleans(&self.b) => Scalar::Bool,
            (Some(Scalar::F32), _) | (_, Some(Scalar::F32)) => Scalar::F32,
            _ => Scalar::U32,
        };
        let (a, b) = (a.gather(&mut self.b, scalar), b.gather(&mut self.b, scalar));
        self.b.select(condition, a, b)
    }

    /// Writes a destination of `inst`, saturating if that asks for it. `value` has a lane for each one written.
    pub(super) fn write_result(&mut self, inst: &Instruction, destination: usize, mut value: Operand) -> Result<()> {
        if inst.has(control::SATURATE) {
            value = retype(&mut self.b, value, Scalar::F32);
            value = self.b.unary(Op::Saturate, value);
        }
        self.write(&inst.operands[destination], value.into())
    }

    pub(super) fn write(&mut self, operand: &sm4::Operand, values: Lanes) -> Result<()> {
        let mask = written_mask(operand);
        match operand.file {
            _ if mask == 0 => {}
            File::Temp => {
                let index = self.temp(operand)?;
                self.registers.write(index, mask, &values);
            }
            File::Output => self.write_output(operand, mask, values)?,
            File::IndexableTemp => {
                let (array, element, index) = self.array_element(operand)?;
                let mask = mask & element.lane_mask();
                if mask != 0 {
                    let value = values.gather(&mut self.b, Scalar::U32).truncate(mask.count_ones() as usize);
                    self.b.array_store(array, index, mask, value);
                }
            }
            file => {
                let register = special_output(file);
                let register = register.ok_or_else(|| self.error(format!("`{}` cannot be written", file.name())))?;
                self.registers.write(register, 1, &values);
            }
        }
        Ok(())
    }
}

/// The lanes that a destination takes. A register that holds one value takes the first.
#[inline]
pub(super) fn written_mask(operand: &sm4::Operand) -> u8 {
    match (operand.file, operand.components) {
        (File::Null, _) => 0,
        (_, Components::None) => 1,
        (_, components) => components.mask(),
    }
}
