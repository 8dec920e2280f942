//! Input and output registers.
//!
//! Outputs are written to registers like any other, and stored when the shader returns or emits a vertex. That is how
//! a join phase reads what the fork phases wrote.

use hilsa_formats::container::Container;
use hilsa_formats::signature::{self as format, SignatureKind};
use hilsa_formats::sm4::{self, File, Instruction, Opcode, SystemName};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{
    Builtin, ComponentType, Element, Inst, Interface, Interpolation, Op, Operand, Scalar, Stage, SystemValue, lanes_of,
};
use smallvec::SmallVec;

use super::operands::written_mask;
use super::{Lifter, signature};
use crate::registers::{Lanes, Picks};
use crate::{Result, malformed};

const REGISTERS: usize = 32;
/// The outputs that have a register of their own; they are kept after the numbered ones.
const SPECIAL_OUTPUTS: [(File, SystemValue, &str, ComponentType); 5] = [
    (File::Depth, SystemValue::Depth, "SV_Depth", ComponentType::Float),
    (File::DepthGreaterEqual, SystemValue::DepthGreaterEqual, "SV_DepthGreaterEqual", ComponentType::Float),
    (File::DepthLessEqual, SystemValue::DepthLessEqual, "SV_DepthLessEqual", ComponentType::Float),
    (File::OutputCoverage, SystemValue::Coverage, "SV_Coverage", ComponentType::Uint),
    (File::StencilRef, SystemValue::StencilRef, "SV_StencilRef", ComponentType::Uint),
];
/// Where temporaries start among the lifter's registers.
pub(super) const FIRST_TEMP: usize = REGISTERS + SPECIAL_OUTPUTS.len();

const KINDS: [SignatureKind; 3] = [SignatureKind::Input, SignatureKind::Output, SignatureKind::PatchConstant];

pub(super) fn special_output(file: File) -> Option<usize> {
    SPECIAL_OUTPUTS.iter().position(|entry| entry.0 == file).map(|index| REGISTERS + index)
}

fn elements(interface: &mut Interface, kind: SignatureKind) -> &mut Vec<Element> {
    match kind {
        SignatureKind::Input => &mut interface.inputs,
        SignatureKind::Output => &mut interface.outputs,
        SignatureKind::PatchConstant => &mut interface.patch_constants,
    }
}

/// Where an output is kept among the lifter's registers.
fn output_register(element: &Element) -> Option<usize> {
    let special = || SPECIAL_OUTPUTS.iter().position(|entry| entry.1 == element.system_value);
    element.register.map(|register| register as usize).or_else(|| Some(REGISTERS + special()?))
}

#[derive(Default)]
pub(super) struct Varyings {
    /// By signature: a bit for each register that may be indexed at run time.
    indexable: [u32; 3],
    /// By signature and element: the lanes of its register that are declared.
    declared: [SmallVec<[u8; 16]>; 3],
    /// The last load of each input that has no vertex.
    loads: SmallVec<[Operand; 8]>,
    pub stream: u8,
}

impl Varyings {
    pub fn read(container: &Container, interface: &mut Interface) -> Result<Self> {
        let mut out = Self::default();
        let is_pixel = interface.stage == Stage::Pixel;
        for kind in KINDS {
            let Some(chunk) = container.first_of(&kind.tags()) else { continue };
            let stored = format::read(chunk).map_err(malformed)?;
            if stored.len() > 4 * 4 * REGISTERS {
                return Err(Diagnostic::bad_binary(chunk.offset, "a signature has more elements than lanes"));
            }
            elements(interface, kind).reserve_exact(stored.len());
            for stored in &stored {
                let Some(mut element) = signature::element(stored, is_pixel && kind == SignatureKind::Output) else {
                    let message = format!("the element `{}` has a bad register, mask, type or stream", stored.name);
                    return Err(Diagnostic::bad_binary(chunk.offset, message));
                };
                if is_pixel && kind == SignatureKind::Input && element.component_type != ComponentType::Float {
                    element.interpolation = Interpolation::Flat;
                }
                elements(interface, kind).push(element);
            }
            out.declared[kind as usize] = SmallVec::from_elem(0, stored.len());
        }
        Ok(out)
    }

    pub fn forget_loads(&mut self) {
        self.loads.clear();
    }
}

impl Lifter<'_> {
    /// The signature that a register file is described in.
    pub(super) fn signature_of(&self, file: File) -> Option<SignatureKind> {
        let stage = self.module.interface.stage;
        Some(match file {
            File::Input | File::InputControlPoint if stage != Stage::Compute => SignatureKind::Input,
            File::Output if self.flow.in_patch_phase => SignatureKind::PatchConstant,
            File::Output if stage != Stage::Compute => SignatureKind::Output,
            File::OutputControlPoint if self.flow.in_patch_phase => SignatureKind::Output,
            File::PatchConstant if self.flow.in_patch_phase || stage == Stage::Domain => SignatureKind::PatchConstant,
            _ => return None,
        })
    }

    fn declared_register(&self, operand: &sm4::Operand) -> Result<u32> {
        let register = operand.values[usize::from(operand.index_count.max(1)) - 1];
        if register as usize >= REGISTERS {
            return Err(self.error(format!("there is no register {}{register}", operand.file.name())));
        }
        Ok(register)
    }

    pub(super) fn declare_index_range(&mut self, inst: &Instruction) -> Result<()> {
        let first = self.declared_register(&inst.operands[0])?;
        let kind = self.signature_of(inst.operands[0].file).ok_or_else(|| self.error("this cannot be indexed"))?;
        let run = (1u64 << inst.words[0].min(REGISTERS as u32)) - 1;
        self.varyings.indexable[kind as usize] |= (run << first) as u32;
        Ok(())
    }

    pub(super) fn declare_varying(&mut self, inst: &Instruction) -> Result<()> {
        let operand = &inst.operands[0];
        if let Some(index) = special_output(operand.file) {
            self.require_stage(inst, &[Stage::Pixel])?;
            self.declare_special_output(index);
        }
        let Some(kind) = self.signature_of(operand.file) else { return Ok(()) };
        let (register, mask) = (self.declared_register(operand)?, operand.components.mask());
        let stream = if kind == SignatureKind::Output { self.varyings.stream } else { 0 };
        let is_here = |element: &Element| element.register == Some(register) && element.stream == stream;
        let is_pixel = self.module.interface.stage == Stage::Pixel;
        let list = elements(&mut self.module.interface, kind);
        let described =
            list.iter().filter(|element| is_here(element)).fold(0, |all, element| all | element.register_mask());
        add_missing_elements(
            list,
            inst,
            mask & !described,
            (register, stream),
            is_pixel && kind == SignatureKind::Output,
        );

        let mode = matches!(inst.opcode, Opcode::DclInputPs | Opcode::DclInputPsSgv | Opcode::DclInputPsSiv)
            .then(|| sm4::Interpolation::from_code(inst.field(4)))
            .flatten();
        let declared = &mut self.varyings.declared[kind as usize];
        if declared.len() < list.len() {
            declared.resize(list.len(), 0);
        }
        for (element, lanes) in list.iter_mut().zip(declared).filter(|(element, _)| is_here(element)) {
            *lanes |= mask & element.register_mask();
            // A register has one mode, which its unread elements share.
            let takes_mode = mask & element.register_mask() != 0 || *lanes == 0;
            if let Some(mode) = mode.filter(|_| takes_mode && element.component_type == ComponentType::Float) {
                (element.interpolation, element.interpolation_point) = signature::interpolation(mode);
            }
        }
        Ok(())
    }

    fn declare_special_output(&mut self, register: usize) {
        let outputs = &mut self.module.interface.outputs;
        let index =
            outputs.iter().position(|element| output_register(element) == Some(register)).unwrap_or_else(|| {
                let (_, system_value, name, ty) = SPECIAL_OUTPUTS[register - REGISTERS];
                outputs.push(Element::new(name, 0, ty, 1).with_system_value(system_value));
                outputs.len() - 1
            });
        let declared = &mut self.varyings.declared[SignatureKind::Output as usize];
        declared.resize(outputs.len(), 0);
        declared[index] = outputs[index].register_mask();
    }

    pub(super) fn read_varying(&mut self, operand: &sm4::Operand, picks: Picks, kind: SignatureKind) -> Result<Lanes> {
        let stage = self.module.interface.stage;
        let per_vertex =
            kind != SignatureKind::PatchConstant && matches!(stage, Stage::Geometry | Stage::Hull | Stage::Domain);
        if operand.index_count != 1 + u8::from(per_vertex) {
            return Err(self.error(format!("`{}` has the wrong number of indices", operand.file.name())));
        }
        if kind == SignatureKind::Output && stage != Stage::Hull {
            return Err(self.error("only a hull shader can read outputs"));
        }
        let vertex = if per_vertex { self.index(operand, 0, 0)? } else { Operand::NONE };
        let (op, args): (Op, &[Operand]) = match kind {
            SignatureKind::Input => (Op::LoadInput, &[vertex]),
            SignatureKind::Output => (Op::LoadOutput, &[vertex]),
            SignatureKind::PatchConstant => (Op::LoadPatch, &[]),
        };
        self.read_indexed(operand, picks, kind, op, args)
    }

    /// Chooses among the registers that the operand's last index may name.
    fn read_indexed(
        &mut self,
        operand: &sm4::Operand,
        picks: Picks,
        kind: SignatureKind,
        op: Op,
        args: &[Operand],
    ) -> Result<Lanes> {
        let place = usize::from(operand.index_count) - 1;
        if operand.relative[place].is_none() {
            return Ok(self.read_register(operand.values[place], picks, kind, op, args));
        }
        let index = self.index(operand, place, 0)?;
        if let Some(register) = self.b.function().constant_u32(index) {
            return Ok(self.read_register(register, picks, kind, op, args));
        }
        let mut chosen: Option<Lanes> = None;
        for register in self.indexable_registers(kind)? {
            let lanes = self.read_register(register, picks, kind, op, args);
            let is_named = self.b.binary_int(Op::IEq, index, register.into());
            chosen = Some(chosen.map_or(lanes, |other| self.choose(is_named, lanes, other).into()));
        }
        Ok(chosen.unwrap_or_default())
    }

    fn indexable_registers(&self, kind: SignatureKind) -> Result<impl Iterator<Item = u32> + use<>> {
        match self.varyings.indexable[kind as usize] {
            0 => Err(self.error("a register is indexed at run time without `dcl_indexrange`")),
            set => Ok((0..REGISTERS as u32).filter(move |register| set >> register & 1 != 0)),
        }
    }

    /// Lanes that no element covers read as zero.
    fn read_register(&mut self, register: u32, picks: Picks, kind: SignatureKind, op: Op, args: &[Operand]) -> Lanes {
        if op == Op::LoadPatch && self.flow.in_patch_phase && (register as usize) < REGISTERS {
            return self.registers.read(&mut self.b, &mut self.module, register as usize, picks, Scalar::F32);
        }
        let wanted = picks.mask();
        let (mut lanes, mut covered) = ([Operand::NONE; 4], 0);
        for (index, element) in elements(&mut self.module.interface, kind).iter().enumerate() {
            if element.register != Some(register) || element.register_mask() & wanted == 0 {
                continue;
            }
            let inst = Inst::new(op, element.ty()).with_imm(index as u32);
            let value = if op == Op::LoadInput && args[0].is_none() {
                let loads = &mut self.varyings.loads;
                while loads.len() <= index {
                    loads.push(Operand::NONE);
                }
                super::resources::reuse(&mut self.b, &mut loads[index], |b| b.emit(inst, args))
            } else {
                self.b.emit(inst, args)
            };
            lanes_of(element.register_mask()).enumerate().for_each(|(from, lane)| lanes[lane] = value.lane(from));
            covered |= element.register_mask();
        }
        for lane in lanes_of(wanted & !covered) {
            lanes[lane] = self.b.u32(0);
        }
        picks.of_scalars(&lanes)
    }

    pub(super) fn write_output(&mut self, operand: &sm4::Operand, mask: u8, values: Lanes) -> Result<()> {
        let kind = self.signature_of(File::Output).ok_or_else(|| self.error("a compute shader has no outputs"))?;
        let index = self.index(operand, 0, 0)?;
        if let Some(register) = self.b.function().constant_u32(index) {
            if (register as usize) < REGISTERS {
                self.registers.write(register as usize, mask, &values);
            }
            return Ok(());
        }
        let picks = Picks::of(mask);
        for register in self.indexable_registers(kind)? {
            let old = self.registers.read(&mut self.b, &mut self.module, register as usize, picks, Scalar::F32);
            let is_named = self.b.binary_int(Op::IEq, index, register.into());
            let new = Lanes::from(self.choose(is_named, values, old));
            self.registers.write(register as usize, mask, &new);
        }
        Ok(())
    }

    /// Stores the declared outputs of a stream, or the patch constants.
    pub(super) fn store_outputs(&mut self, stream: u8) {
        let (kind, op) = if self.flow.in_patch_phase {
            (SignatureKind::PatchConstant, Op::StorePatch)
        } else {
            (SignatureKind::Output, Op::StoreOutput)
        };
        for (index, &mask) in self.varyings.declared[kind as usize].iter().enumerate() {
            let element = &elements(&mut self.module.interface, kind)[index];
            let (scalar, first_lane) = (element.component_type.scalar(), element.first_lane);
            let Some(register) = output_register(element).filter(|_| mask != 0 && element.stream == stream) else {
                continue;
            };
            let picks = Picks::of(mask);
            let lanes = self.registers.read(&mut self.b, &mut self.module, register, picks, scalar);
            let value = lanes.gather(&mut self.b, scalar);
            self.b.store(op, index as u32, mask >> first_lane, &[value]);
        }
    }

    /// What a hull shader without a control-point phase does.
    pub(super) fn pass_control_point_through(&mut self) {
        let vertex = self.b.builtin(Builtin::OutputControlPointId);
        for index in 0..self.module.interface.outputs.len() {
            let element = &self.module.interface.outputs[index];
            let (ty, Some(register)) = (element.ty(), element.register) else { continue };
            let picks = Picks::of(element.register_mask());
            let lanes = self.read_register(register, picks, SignatureKind::Input, Op::LoadInput, &[vertex]);
            let value = lanes.gather(&mut self.b, ty.scalar());
            self.b.store(Op::StoreOutput, index as u32, ty.lane_mask(), &[value]);
        }
    }

    pub(super) fn stream_of(&self, operand: &sm4::Operand) -> Result<u8> {
        u8::try_from(operand.values[0])
            .ok()
            .filter(|&stream| stream < 4)
            .ok_or_else(|| self.error("there are 4 streams"))
    }

    pub(super) fn emit_or_cut(&mut self, inst: &Instruction) -> Result<()> {
        self.require_stage(inst, &[Stage::Geometry])?;
        let stream = inst.operands.first().map_or(Ok(0), |operand| self.stream_of(operand))?;
        if !matches!(inst.opcode, Opcode::Cut | Opcode::CutStream) {
            self.store_outputs(stream);
            self.b.store(Op::EmitVertex, stream.into(), 0, &[]);
        }
        if !matches!(inst.opcode, Opcode::Emit | Opcode::EmitStream) {
            self.b.store(Op::CutStrip, stream.into(), 0, &[]);
        }
        Ok(())
    }

    pub(super) fn evaluate(&mut self, inst: &Instruction) -> Result<()> {
        self.require_stage(inst, &[Stage::Pixel])?;
        let (mask, input) = (written_mask(&inst.operands[0]), &inst.operands[1]);
        if input.file != File::Input || input.index_count != 1 {
            return Err(self.error("only an input register can be evaluated"));
        }
        let (op, place) = match inst.opcode {
            Opcode::EvalCentroid => (Op::EvalCentroid, None),
            Opcode::EvalSampleIndex => (Op::EvalSample, Some(self.source(&inst.operands[2], 1, Scalar::U32)?)),
            _ => (Op::EvalSnapped, Some(self.source(&inst.operands[2], 0b11, Scalar::U32)?)),
        };
        if mask == 0 {
            return Ok(());
        }
        let picks = Picks::new(input.components.lanes(), mask);
        let lanes = self.read_indexed(input, picks, SignatureKind::Input, op, place.as_slice())?;
        let value = lanes.gather(&mut self.b, Scalar::F32);
        let value = self.modify(input, value);
        self.write_result(inst, 0, value)
    }
}

/// Describes declared lanes that the signature lacks, as in a shader that was assembled without one.
fn add_missing_elements(
    list: &mut Vec<Element>,
    inst: &Instruction,
    mut missing: u8,
    (register, stream): (u32, u8),
    is_target: bool,
) {
    let name = inst.words.first().and_then(|&code| SystemName::from_code(code)).unwrap_or(SystemName::Undefined);
    let (system_value, index, ty) = match signature::declared_value(name) {
        (SystemValue::None, _, ty) => (if is_target { SystemValue::Target } else { SystemValue::None }, register, ty),
        declared => declared,
    };
    while missing != 0 {
        let first_lane = missing.trailing_zeros() as u8;
        let lanes = (missing >> first_lane).trailing_ones() as u8;
        let element = Element::new("", index, ty, lanes)
            .with_system_value(system_value)
            .with_register(Some(register))
            .with_first_lane(first_lane)
            .with_stream(stream);
        missing &= !element.register_mask();
        let interpolation = if ty == ComponentType::Float { element.interpolation } else { Interpolation::Flat };
        list.push(element.with_interpolation(interpolation));
    }
}
