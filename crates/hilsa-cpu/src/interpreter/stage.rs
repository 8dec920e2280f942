//! A stage's outputs.

use super::{Machine, MeshOutputs, RayCall, Value, write_masked};
use crate::operations::{Answer, Step};
use hilsa_ir::{Op, Properties};
use std::collections::BTreeMap;

/// What a batch wrote, besides memory. Whatever it did not write is zero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outputs {
    elements: usize,
    values: Vec<Value>,
    /// For each lane: it was a helper from the start, or it discarded.
    pub is_dropped: Vec<bool>,
    /// For each lane of a geometry shader.
    pub emitted: Vec<Vec<Emitted>>,
    /// For each lane, a bit for each stream whose strip has a vertex.
    open_strips: Vec<u32>,
    /// A hull shader's.
    pub patch_constants: Vec<Value>,
    /// A mesh or amplification shader's.
    pub mesh: MeshOutputs,
    /// By lane, in order.
    pub ray_calls: BTreeMap<usize, Vec<RayCall>>,
}

/// A vertex that a geometry shader has emitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Emitted {
    /// The output stream that it went to.
    pub stream: u32,
    /// Whether it is the first vertex of its strip.
    pub starts_strip: bool,
    /// One for each output element.
    pub values: Vec<Value>,
}

impl Outputs {
    pub(crate) fn new(interface: &hilsa_ir::Interface, inputs: &dyn super::Inputs) -> Outputs {
        let (lanes, elements) = (inputs.lanes(), interface.outputs.len());
        Outputs {
            elements,
            values: vec![Value::default(); lanes * elements],
            is_dropped: (0..lanes).map(|lane| inputs.is_helper(lane)).collect(),
            emitted: vec![Vec::new(); lanes],
            open_strips: vec![0; lanes],
            patch_constants: vec![Value::default(); interface.patch_constants.len()],
            mesh: MeshOutputs::default(),
            ray_calls: BTreeMap::new(),
        }
    }

    /// A lane's value of each output element.
    pub fn of(&self, lane: usize) -> &[Value] {
        &self.values[lane * self.elements..][..self.elements]
    }

    pub(crate) fn of_mut(&mut self, lane: usize) -> &mut [Value] {
        &mut self.values[lane * self.elements..][..self.elements]
    }

    /// The operations that read outputs or make primitives of them.
    pub(crate) fn operation(&mut self, properties: &Properties, step: Step, lane: usize) -> Option<Answer> {
        let imm = step.inst.imm;
        match step.inst.op {
            Op::LoadOutput => {
                let point = Some(step.word(0, lane) as usize).filter(|&point| point < self.is_dropped.len());
                return Some(point.map_or(Answer::Open([0; 4]), |point| Answer::Exact(self.of(point)[imm as usize])));
            }
            Op::EmitVertex if self.emitted[lane].len() < properties.max_output_vertices as usize => {
                let (starts_strip, values) = (self.open_strips[lane] >> imm & 1 == 0, self.of(lane).to_vec());
                self.emitted[lane].push(Emitted { stream: imm, starts_strip, values });
                self.open_strips[lane] |= 1 << imm;
            }
            Op::EmitVertex => {}
            Op::CutStrip => self.open_strips[lane] &= !(1 << imm),
            _ => return None,
        }
        Some(Answer::Exact(Value::default()))
    }
}

impl<W> Machine<'_, W> {
    pub(super) fn output_operation(&mut self, step: Step, lane: usize) -> Option<Answer> {
        let (outputs, element, mask) = (&mut self.outputs, step.inst.imm as usize, step.inst.mask);
        match step.inst.op {
            Op::StoreOutput => write_masked(&mut outputs.of_mut(lane)[element], mask, step.arg(0, lane).bits),
            Op::StorePatch => write_masked(&mut outputs.patch_constants[element], mask, step.arg(0, lane).bits),
            Op::DemoteIf => outputs.is_dropped[lane] |= step.word(0, lane) != 0,
            Op::Barrier => {}
            _ if outputs.mesh.operation(&self.shader.module.interface, step, lane) => {}
            _ => return outputs.operation(&self.shader.module.interface.properties, step, lane),
        }
        Some(Answer::Exact(Value::default()))
    }
}
