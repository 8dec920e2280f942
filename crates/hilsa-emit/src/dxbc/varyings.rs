//! Inputs, outputs and system registers.

use hilsa_formats::signature::MinPrecision;
use hilsa_formats::sm4::{File, Opcode};
use hilsa_ir::{self as ir, Builtin, ComponentType, Element, InstId, Module, Op, Stage, SystemValue};

use super::select::{Extras, Selection, indexed, register};
use crate::Result;
use crate::vec4::{Inst, Operand, Traits, lanes_of, split};

pub(super) fn precision(element: &Element) -> MinPrecision {
    match element.component_type {
        _ if !element.min_precision => MinPrecision::Full,
        ComponentType::Int => MinPrecision::Int16,
        ComponentType::Uint => MinPrecision::Uint16,
        _ => MinPrecision::Float16,
    }
}

/// The register of an element that has one of its own.
pub(super) fn special_file(element: &Element) -> Option<File> {
    Some(match element.system_value {
        _ if element.register.is_some() => return None,
        SystemValue::Depth => File::Depth,
        SystemValue::DepthGreaterEqual => File::DepthGreaterEqual,
        SystemValue::DepthLessEqual => File::DepthLessEqual,
        SystemValue::Coverage => File::OutputCoverage,
        SystemValue::StencilRef => File::StencilRef,
        SystemValue::PrimitiveId => File::PrimitiveId,
        _ => return None,
    })
}

/// Whether a hull shader's control points leave as they came, so that it needs no phase for them.
pub(super) fn passes_control_points_through(module: &Module) -> bool {
    let (interface, function) = (&module.interface, module.function(module.entry));
    let place = |element: &Element| (element.register, element.register_mask(), element.component_type);
    let copies = |store: &ir::Inst| {
        let (value, output) = (function.args(store)[0], &interface.outputs[store.imm as usize]);
        let load = function.def(value);
        let is_own = |vertex: &ir::Inst| vertex.op == Op::Builtin && vertex.imm == Builtin::OutputControlPointId as u32;
        load.op == Op::LoadInput
            && is_own(function.def(function.args(load)[0]))
            && value == ir::Operand::whole(value.inst(), output.lanes.into())
            && place(&interface.inputs[load.imm as usize]) == place(output)
    };
    let is_idle = |op| matches!(op, Op::Nop | Op::Const | Op::Builtin | Op::LoadInput | Op::Return);
    let inputs = interface.inputs.iter().filter(|input| input.register.is_some());
    interface.stage == Stage::Hull
        && interface.properties.input_control_points == interface.properties.output_control_points
        && inputs.map(place).eq(interface.outputs.iter().map(place))
        && function.insts().iter().all(|inst| is_idle(inst.op) || inst.op == Op::StoreOutput && copies(inst))
}

impl Selection<'_, '_> {
    pub(super) fn varying(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let (interface, args) = (&self.shader.module.interface, self.function.args(inst));
        let index = inst.imm as usize;
        let value = match inst.op {
            Op::Builtin => self.builtin(inst)?,
            Op::LoadInput | Op::LoadOutput | Op::LoadPatch => {
                let source = super::index_ranges::source(interface, inst.op, self.is_patch_phase);
                let (file, elements) = source.ok_or_else(|| self.lacks(inst))?;
                self.element(file, &elements[index], args.first().copied().unwrap_or_default(), ir::Operand::NONE)
            }
            Op::StoreOutput | Op::StorePatch => {
                let elements = if inst.op == Op::StoreOutput { &interface.outputs } else { &interface.patch_constants };
                let output = self.element(File::Output, &elements[index], ir::Operand::NONE, ir::Operand::NONE);
                self.s.copy(&split(output.pick(lanes_of(inst.mask))), &self.s.words(args[0]));
                return Ok(());
            }
            Op::EmitVertex | Op::CutStrip => {
                let has_streams = self.shader.version.major >= 5;
                let opcodes = [[Opcode::Emit, Opcode::Cut], [Opcode::EmitStream, Opcode::CutStream]];
                let opcode = opcodes[usize::from(has_streams)][usize::from(inst.op == Op::CutStrip)];
                let stream = [indexed(register(File::Stream, 0), inst.imm)];
                self.push(opcode.into(), Traits::EFFECT | Traits::EMITS, &stream[..usize::from(has_streams)]);
                return Ok(());
            }
            Op::CycleCounter => {
                let now = self.s.temp(2);
                self.s.push(Inst::copy(now, register(File::CycleCounter, 2))).operands[0]
            }
            _ => self.evaluate(inst),
        };
        self.s.define(id, value);
        Ok(())
    }

    /// With a `row`, the same lanes that many registers on.
    pub(super) fn element(&mut self, file: File, element: &Element, vertex: ir::Operand, row: ir::Operand) -> Operand {
        let mut operand = match special_file(element) {
            Some(file) => register(file, 1),
            None => {
                let operand = register(file, 4).pick(lanes_of(element.register_mask()));
                let operand = if vertex.is_some() { self.index(operand, 0, vertex) } else { operand };
                self.index(operand, element.register.unwrap_or(0), row)
            }
        };
        Extras { precision: precision(element), ..Extras::of(&operand) }.store(&mut operand);
        operand
    }

    fn builtin(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let file = match Builtin::from_imm(inst.imm) {
            Builtin::DispatchThreadId => File::ThreadId,
            Builtin::GroupId => File::GroupId,
            Builtin::GroupThreadId => File::ThreadIdInGroup,
            Builtin::GroupIndex => File::ThreadIndexInGroup,
            Builtin::PrimitiveId => File::PrimitiveId,
            Builtin::GsInstanceId => File::GsInstanceId,
            Builtin::OutputControlPointId => File::OutputControlPointId,
            Builtin::DomainLocation => File::DomainPoint,
            Builtin::InputCoverage => File::InputCoverage,
            Builtin::InnerCoverage => File::InnerCoverage,
            _ => return Err(self.lacks(inst)),
        };
        Ok(register(file, inst.ty.lanes()))
    }

    fn evaluate(&mut self, inst: &ir::Inst) -> Operand {
        let element = &self.shader.module.interface.inputs[inst.imm as usize];
        let input = self.element(File::Input, element, ir::Operand::NONE, ir::Operand::NONE).following();
        let result = self.s.temp(input.count());
        let place = self.function.args(inst).first().map(|&place| self.s.plain(place));
        let opcode = match inst.op {
            Op::EvalCentroid => Opcode::EvalCentroid,
            Op::EvalSample => Opcode::EvalSampleIndex,
            _ => Opcode::EvalSnapped,
        };
        self.push(opcode.into(), Traits::empty(), &[result, input]).operands.extend(place);
        result
    }
}
