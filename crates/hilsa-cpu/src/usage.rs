//! What a shader's code does, as far as the pipeline and its bindings care.

use hilsa_ir::{Builtin, Effect, Function, Inst, Module, Op};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Usage {
    /// For each input element, a bit for each lane that is loaded.
    pub inputs: Vec<u8>,
    /// Some input is loaded without naming a vertex.
    pub has_plain_inputs: bool,
    builtins: u32,
    pub discards: bool,
    pub writes_memory: bool,
    /// The results depend on the place in the pixel grid or in the wave, whatever the inputs are.
    pub sees_lanes: bool,
    /// For each declared resource.
    pub resources: Vec<ResourceUsage>,
}

#[derive(Clone, Default)]
pub(crate) struct ResourceUsage {
    /// Those that constants name. A resource that is no array has element 0.
    pub elements: BTreeSet<u32>,
    /// An element is chosen as the shader runs.
    pub is_indexed: bool,
    pub counts_up: bool,
    pub counts_down: bool,
}

impl Usage {
    pub fn of(module: &Module) -> Usage {
        let resources = vec![ResourceUsage::default(); module.interface.resources.len()];
        let mut usage = Usage { inputs: vec![0; module.interface.inputs.len()], resources, ..Usage::default() };
        for function in &module.functions {
            for inst in function.insts() {
                usage.note(inst);
                usage.note_resource(function, inst);
                if inst.op == Op::LoadInput {
                    let names_vertex = function.args(inst)[0].is_some();
                    usage.has_plain_inputs |= !names_vertex;
                    // A pixel asks its own triangle for a vertex, so triangles cannot share a batch.
                    usage.sees_lanes |= names_vertex;
                }
                for &arg in function.args(inst).iter().filter(|&&arg| function.def(arg).op == Op::LoadInput) {
                    usage.inputs[function.def(arg).imm as usize] |= arg.source_mask();
                }
            }
        }
        usage
    }

    fn note(&mut self, inst: &Inst) {
        match inst.op {
            Op::Builtin => self.builtins |= 1 << inst.imm,
            Op::DemoteIf | Op::Terminate => self.discards = true,
            Op::BufferStore | Op::TexelStore | Op::Atomic | Op::CounterIncrement | Op::CounterDecrement | Op::Print => {
                self.writes_memory = true
            }
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped | Op::IsHelper => self.sees_lanes = true,
            op => self.sees_lanes |= op.effect() == Effect::Wave,
        }
    }

    fn note_resource(&mut self, function: &Function, inst: &Inst) {
        match (inst.op, function.args(inst)) {
            (Op::Handle, &[index]) => {
                let element = index.get().map_or(Some(0), |index| function.constant_u32(index));
                self.resources[inst.imm as usize].elements.extend(element);
                self.resources[inst.imm as usize].is_indexed |= element.is_none();
            }
            (Op::CounterIncrement | Op::CounterDecrement, &[handle]) if function.def(handle).op == Op::Handle => {
                let resource = &mut self.resources[function.def(handle).imm as usize];
                resource.counts_up |= inst.op == Op::CounterIncrement;
                resource.counts_down |= inst.op == Op::CounterDecrement;
            }
            _ => {}
        }
    }

    pub fn reads(&self, builtin: Builtin) -> bool {
        self.builtins >> builtin as u32 & 1 != 0
    }

    pub fn reads_builtins(&self) -> bool {
        self.builtins != 0
    }
}
