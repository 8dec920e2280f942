//! What mesh and amplification shaders put out.

use super::{Value, write_masked};
use crate::operations::Step;
use hilsa_ir::{Interface, Op};
use std::collections::BTreeMap;

/// The outputs of one group. Whatever it did not write is zero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshOutputs {
    /// How many vertices and primitives a mesh shader has asked for, or how many groups an amplification shader starts.
    pub counts: [u32; 3],
    /// By vertex, the value of each output element.
    pub vertices: BTreeMap<u32, Vec<Value>>,
    /// By primitive, the value of each element of [`Interface::patch_constants`].
    pub primitives: BTreeMap<u32, Vec<Value>>,
    /// By primitive, the numbers of its vertices.
    pub indices: BTreeMap<u32, Value>,
}

impl MeshOutputs {
    /// Whether the operation is one of these stages'. A store past the declared arrays is dropped.
    pub(super) fn operation(&mut self, interface: &Interface, step: Step, lane: usize) -> bool {
        let properties = &interface.properties;
        let store = |owners: &mut BTreeMap<u32, Vec<Value>>, most: u32, elements: usize| {
            let owner = step.word(1, lane);
            if owner < most {
                let values = owners.entry(owner).or_insert_with(|| vec![Value::default(); elements]);
                write_masked(&mut values[step.inst.imm as usize], step.inst.mask, step.arg(0, lane).bits);
            }
        };
        match step.inst.op {
            Op::SetMeshSize => self.counts = [step.word(0, lane), step.word(1, lane), 0],
            Op::DispatchMesh => self.counts = std::array::from_fn(|axis| step.words(0, lane)[axis]),
            Op::StoreVertex => store(&mut self.vertices, properties.max_output_vertices, interface.outputs.len()),
            Op::StorePrimitive => {
                store(&mut self.primitives, properties.max_output_primitives, interface.patch_constants.len())
            }
            Op::StoreIndices if step.word(0, lane) < properties.max_output_primitives => {
                write_masked(
                    self.indices.entry(step.word(0, lane)).or_default(),
                    step.inst.mask,
                    step.arg(1, lane).bits,
                );
            }
            Op::StoreIndices => {}
            _ => return false,
        }
        true
    }
}
