//! Reading an entry point's inputs and writing its outputs.

use super::Value;
use super::emitter::Emitter;
use super::sites::SiteKind;
use super::storage::private::PrivateMemory;
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::signature::{StageRole, StageVariable, StageVector, VectorLocation};
use crate::types::{Base, Numeric};

use hilsa_ir::{Builtin, Element, Inst, Op, Operand, Scalar, Stage, SystemValue};

/// How the parameters and the result of the entry point being lowered meet the pipeline.
#[derive(Default)]
pub(super) struct StageInterface {
    pub ports: Vec<StageVariable>,
    /// The variable that stands for the entry point's result.
    pub result: Option<VariableId>,
    /// The values of the arguments of `[clipplanes]`.
    pub clip_planes: Value,
}

pub(super) fn read_port(code: &mut Emitter, port: &StageVariable, vertex: Operand) -> Result<Value> {
    let mut value = Value::new();
    for &(numeric, ref slots) in &port.parts {
        code.spend(slots.len())?;
        let lanes = numeric.stored().1 as usize;
        let vectors: Value =
            slots.iter().map(|&slot| read_slot(code, slot, vertex, Numeric::lanes(numeric.base, lanes))).collect();
        value.extend(if numeric.is_packed_by_columns() { code.transpose(&vectors) } else { vectors });
    }
    Ok(value)
}

/// The type of an element's lanes, which the source declares as `declared`.
fn stored_base(element: &Element, declared: Base) -> Base {
    match element.ty().scalar() {
        Scalar::F32 => Base::Float,
        Scalar::U32 => Base::Uint,
        _ => declared,
    }
}

fn read_slot(code: &mut Emitter, slot: StageVector, vertex: Operand, numeric: Numeric) -> Operand {
    let interface = &code.module.interface;
    let (op, elements, index, args) = match slot.source {
        VectorLocation::Input(index) => (Op::LoadInput, &interface.inputs, index, &[vertex][..]),
        VectorLocation::Output(index) => (Op::LoadOutput, &interface.outputs, index, &[vertex][..]),
        VectorLocation::Patch(index) => (Op::LoadPatch, &interface.patch_constants, index, &[][..]),
        VectorLocation::IsHelper => {
            let is_helper = code.builder.emit(Inst::new(Op::IsHelper, hilsa_ir::Type::BOOL), &[]);
            return code.convert_numbers(is_helper.splat(numeric.count()), Base::Bool, numeric.base);
        }
        VectorLocation::Builtin(builtin) => {
            let value = code.builder.builtin(builtin);
            let value = value.swizzle((0..numeric.count()).map(|lane| lane.min(value.lanes() - 1)));
            return code.convert_numbers(
                value,
                if builtin == Builtin::DomainLocation { Base::Float } else { Base::Uint },
                numeric.base,
            );
        }
    };
    let element = &elements[index as usize];
    let (is_float, stored) = (element.ty().scalar().is_float(), stored_base(element, numeric.base));
    let is_from_shader = code.module.interface.stage != Stage::Vertex && element.system_value == SystemValue::None;
    let has_bits = numeric.base == Base::Bool && !is_float && is_from_shader;
    let value = code.builder.emit(Inst::new(op, element.ty()).with_imm(index), args);
    let value = value.swizzle((0..numeric.count()).map(|lane| lane.min(value.lanes() - 1)));
    if slot.is_signed_face {
        let is_front = code.builder.binary_int(Op::INe, value, 0);
        let [front, back] = [1.0, -1.0].map(|sign| code.builder.f32(sign));
        let sign = code.builder.select(is_front, front, back);
        return code.convert_numbers(sign, Base::Float, numeric.base);
    }
    if has_bits {
        return code.bool_with_bits(value);
    }
    // Direct3D 9 keeps integers as floats, and takes an integer input to be whole already.
    if code.dialect.numbers.integers_are_floats && is_float && numeric.base.scalar().is_int() {
        return code.builder.bitcast(value, numeric.base.scalar());
    }
    code.convert_numbers(value, stored, numeric.base)
}

impl StageInterface {
    pub fn write_port(&self, code: &mut Emitter, private: &PrivateMemory, port: usize, mut value: &[Operand]) {
        for &(numeric, ref slots) in &self.ports[port].parts {
            let Some(rows) = value.split_off(..usize::from(numeric.rows)) else { return };
            let vectors = if numeric.is_packed_by_columns() { code.transpose(rows) } else { rows.into() };
            for (slot, vector) in slots.iter().copied().zip(vectors) {
                self.write_slot(code, private, slot, vector, numeric.base, self.ports[port].variable);
            }
        }
    }

    /// Lanes that the source never gives a value are left unwritten, which the signature shows.
    fn write_slot(
        &self,
        code: &mut Emitter,
        private: &PrivateMemory,
        slot: StageVector,
        value: Operand,
        base: Base,
        variable: VariableId,
    ) {
        let (op, element, index) = match slot.source {
            VectorLocation::Output(index) => (Op::StoreOutput, &code.module.interface.outputs[index as usize], index),
            VectorLocation::Patch(index) => {
                (Op::StorePatch, &code.module.interface.patch_constants[index as usize], index)
            }
            _ => return,
        };
        let (ty, stored) = (element.ty(), stored_base(element, base));
        let is_position = element.system_value == SystemValue::Position;
        let is_factor = matches!(element.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
        let most = code.module.interface.properties.max_tess_factor.filter(|_| is_factor);
        let mask = (0..value.lanes().min(ty.lanes()))
            .fold(0, |mask, lane| mask | u8::from(private.is_defined(code, value.lane(lane))) << lane);
        let unset = ty.with_lanes(value.lanes().min(ty.lanes())).lane_mask() & !mask;
        if unset != 0 {
            let is_result = Some(variable) == self.result;
            let subject = if is_result { SiteKind::Result(variable) } else { SiteKind::Variable(variable) };
            let at = if code.module.interface.stage == Stage::Geometry { code.at } else { code.program[variable].at };
            let site = code.sites.add(at, subject);
            let nothing = code.unset(ty.with_lanes(unset.count_ones() as usize), site);
            code.builder.store(op, index, unset, &[nothing]);
        }
        if mask != 0 {
            let value = if slot.is_precise { code.precise(value.masked(mask)) } else { value.masked(mask) };
            let value = if ty.scalar().is_float() || base.bytes() == 2 {
                code.convert_numbers(value, base, stored)
            } else {
                code.word_from_bool(value)
            };
            let value = most.map_or(value, |most| code.builder.binary_float(Op::FMin, value, most.into()));
            code.builder.store(op, index, mask, &[value]);
            if is_position && mask == 0b1111 {
                self.write_clip_distances(code, private, value);
            }
        }
    }

    fn write_clip_distances(&self, code: &mut Emitter, private: &PrivateMemory, position: Operand) {
        let Some(port) = self.ports.iter().position(|port| port.role == StageRole::ClipDistances) else { return };
        code.set_precision(Base::Float);
        let distances: Value =
            self.clip_planes.iter().map(|&plane| code.builder.binary(Op::Dot, position, plane)).collect();
        let vectors: Value =
            distances.chunks(self.ports[port].parts[0].0.count()).map(|lanes| code.builder.compose(lanes)).collect();
        self.write_port(code, private, port, &vectors);
    }

    pub fn stream(&self, code: &mut Emitter, stream: Operand) -> Result<u32> {
        code.require_stage(Stage::Geometry, "a stream")?;
        code.builder.function().constant_u32(stream).map_or_else(|| code.fail(Error::STREAM_NOT_KNOWN), Ok)
    }

    pub fn emit_vertex(
        &self,
        code: &mut Emitter,
        private: &PrivateMemory,
        stream: Operand,
        value: &[Operand],
    ) -> Result {
        let stream = self.stream(code, stream)?;
        if let Some(port) = self.ports.iter().position(|port| port.role == StageRole::Stream(stream as u8)) {
            self.write_port(code, private, port, value);
        }
        code.builder.store(Op::EmitVertex, stream, 0, &[]);
        Ok(())
    }
}
