//! The machine form, once it has registers, as instructions of the token stream.

use hilsa_formats::signature::MinPrecision;
use hilsa_formats::sm4::{self, Components, Instruction, Opcode, Relative, control};
use hilsa_ir::ResourceClass;

use super::select::{Extras, Operation, Shader};
use super::{doubles, resources};
use crate::vec4::{Action, File, Inst, Jump, Operand, Program, Test};

/// An open loop or switch.
enum Open {
    Region,
    /// An interface call, whose arms become function bodies, and the code that it interrupts.
    Call {
        caller: Vec<Instruction>,
    },
}

struct Encoder<'a, 'b> {
    shader: &'b mut Shader<'a>,
    code: Vec<Instruction>,
    bodies: Vec<Instruction>,
    open: Vec<Open>,
}

pub(super) fn encode(shader: &mut Shader, program: &Program<Operation>) -> Vec<Instruction> {
    let code = Vec::with_capacity(program.insts.len());
    let mut encoder = Encoder { shader, code, bodies: Vec::new(), open: Vec::new() };
    program.insts.iter().for_each(|inst| encoder.instruction(inst));
    encoder.code.append(&mut encoder.bodies);
    encoder.code
}

fn test_controls(test: Test) -> u32 {
    if test.inverted { 0 } else { control::NONZERO }
}

impl Encoder<'_, '_> {
    fn instruction(&mut self, inst: &Inst<Operation>) {
        let in_call = matches!(self.open.last(), Some(Open::Call { .. }));
        let (opcode, controls) = match inst.action {
            Action::Nop => return,
            Action::Move => (Opcode::Mov, 0),
            Action::Target(operation) => (operation.opcode, operation.controls),
            Action::If(test) => (Opcode::If, test_controls(test)),
            Action::Else => (Opcode::Else, 0),
            Action::EndIf => (Opcode::EndIf, 0),
            Action::Switch if inst.operands[0].file == File::Input(sm4::File::Interface as u8) => {
                return self.call(inst);
            }
            Action::Case { .. } if in_call => return self.body(inst),
            Action::Case { is_default } => {
                let labels = inst.operands.iter().flat_map(Operand::words).map(sm4::Operand::scalar);
                self.code.extend(labels.map(|label| Instruction::with(Opcode::Case, 0, &[label], &[])));
                return self.code.extend(is_default.then(|| Instruction::new(Opcode::Default)));
            }
            Action::Loop | Action::Switch => {
                self.open.push(Open::Region);
                (if inst.action == Action::Loop { Opcode::Loop } else { Opcode::Switch }, 0)
            }
            Action::EndLoop | Action::EndSwitch => {
                if let Some(Open::Call { caller }) = self.open.pop() {
                    self.finish_body();
                    return self.code = caller;
                }
                (if inst.action == Action::EndLoop { Opcode::EndLoop } else { Opcode::EndSwitch }, 0)
            }
            Action::Jump(jump, test) => {
                let forms = match jump {
                    Jump::Break if !in_call => [Opcode::Break, Opcode::BreakC],
                    Jump::Continue => [Opcode::Continue, Opcode::ContinueC],
                    _ => [Opcode::Ret, Opcode::RetC],
                };
                if inst.operands.is_empty() { (forms[0], 0) } else { (forms[1], test_controls(test)) }
            }
        };
        let encoded = self.operation(inst, opcode, controls);
        self.code.push(encoded);
    }

    fn operation(&self, inst: &Inst<Operation>, opcode: Opcode, controls: u32) -> Instruction {
        let mut out = Instruction::with(opcode, controls, &[], &[]);
        let leader = inst.leader();
        out.tag = inst.span.to_bits();
        out.controls |= if inst.saturate { control::SATURATE } else { 0 };
        if inst.precise && self.shader.version.major >= 5 {
            out.controls |= u32::from(leader.map_or(0, Operand::mask)) << control::PRECISE_SHIFT;
        }
        out.operands.extend(inst.results().iter().map(result));
        for (index, operand) in inst.sources().iter().enumerate() {
            out.operands.push(source(operand, leader, opcode));
            if operand.file == File::Literal && doubles::reads_double(opcode, index) {
                out.operands[usize::from(inst.results) + index].file = sm4::File::Immediate64;
            }
        }
        if let Action::Target(Operation { texel_offset, view, .. }) = inst.action {
            out.texel_offset = texel_offset;
            let view = view.map(|view| self.shader.module.interface.resource(view));
            let repeats_type = (self.shader.version.major, self.shader.version.minor) == (5, 0);
            if let Some(view) = view.filter(|view| repeats_type && view.class != ResourceClass::GroupShared) {
                let (dimension, stride, return_type) = resources::view_type(view);
                (out.resource, out.return_types) = (Some((dimension, stride as u16)), Some([return_type; 4]));
            }
        }
        out
    }

    fn call(&mut self, inst: &Inst<Operation>) {
        let interface = &inst.operands[0];
        let (sites, is_indexed) = self.shader.calls.interfaces.entry(interface.values[0]).or_default();
        self.code.push(Instruction::with(Opcode::FCall, 0, &[named(interface, Components::None)], &[*sites]));
        *sites += 1;
        *is_indexed |= interface.relative[1].is_some();
        self.open.push(Open::Call { caller: std::mem::take(&mut self.code) });
    }

    /// An arm without labels is the default, which no table leads to.
    fn body(&mut self, case: &Inst<Operation>) {
        self.finish_body();
        let calls = &mut self.shader.calls;
        if !case.operands.is_empty() {
            let tables = case.operands.iter().flat_map(Operand::words);
            tables.for_each(|table| calls.tables.entry(table).or_default().push(calls.bodies));
            let label = sm4::Operand::new(sm4::File::FunctionBody, &[calls.bodies], Components::None);
            self.code.push(Instruction::with(Opcode::Label, 0, &[label], &[]));
            calls.bodies += 1;
        }
    }

    fn finish_body(&mut self) {
        if self.code.first().is_some_and(|first| first.opcode == Opcode::Label) {
            self.bodies.append(&mut self.code);
        }
        self.code.clear();
    }
}

fn named(operand: &Operand, components: Components) -> sm4::Operand {
    let code = match operand.file {
        File::Null | File::Literal => return sm4::Operand::NULL,
        File::Temp => return sm4::Operand::new(sm4::File::Temp, &operand.values[..1], components),
        File::Input(code) | File::Output(code) | File::Memory(code) => code,
    };
    let file = sm4::File::from_code(code.into()).unwrap_or(sm4::File::Null);
    let Extras { index_count, precision, non_uniform } = Extras::of(operand);
    let relative = operand.relative.map(|slot| {
        let (components, indices) = (Components::Select(slot?.lane()), [slot?.temp() as u16, 0]);
        Some(Relative { file: sm4::File::Temp, components, precision: MinPrecision::Full, index_count: 1, indices })
    });
    use sm4::File::*;
    let is_scalar = matches!(file, Depth | DepthGreaterEqual | DepthLessEqual | OutputCoverage | StencilRef)
        || matches!(file, PrimitiveId | OutputControlPointId);
    let components = if is_scalar { Components::Scalar } else { components };
    let plain = sm4::Operand::new(file, &operand.values[..index_count.into()], components);
    sm4::Operand { relative, precision, non_uniform, ..plain }
}

fn result(operand: &Operand) -> sm4::Operand {
    named(operand, if operand.count() == 0 { Components::None } else { Components::Mask(operand.mask()) })
}

fn source(operand: &Operand, leader: Option<&Operand>, opcode: Opcode) -> sm4::Operand {
    use sm4::File::{Rasterizer, Resource, Shared, Uav};
    let swizzle = operand.swizzle(leader);
    let mut out = if operand.file == File::Literal {
        let used = leader.filter(|_| operand.follows).map_or((1 << operand.count()) - 1, Operand::mask);
        let word = |place: usize| if used >> place & 1 != 0 { operand.values[usize::from(swizzle[place])] } else { 0 };
        match operand.lanes() {
            &[lane] => sm4::Operand::scalar(operand.values[usize::from(lane)]),
            _ => sm4::Operand::vector(std::array::from_fn(word)),
        }
    } else {
        let mut out = named(operand, Components::swizzle(swizzle));
        let keeps_swizzle = matches!(out.file, Resource | Uav | Shared | Rasterizer)
            && !matches!(opcode, Opcode::Lod | Opcode::SampleInfo);
        match operand.lanes() {
            _ if out.components == Components::Scalar => {}
            [] => out.components = Components::None,
            &[lane] if !keeps_swizzle => out.components = Components::Select(lane),
            _ => {}
        }
        out
    };
    (out.negate, out.absolute) = (operand.negate, operand.absolute);
    out
}
