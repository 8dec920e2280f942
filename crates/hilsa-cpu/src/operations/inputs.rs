//! A stage's inputs.

use super::{Answer, BatchContext, Step, from_words};
use crate::{Location, WAVE_LANES};
use hilsa_ir::{Builtin, Op, Stage};

impl BatchContext<'_> {
    pub(super) fn input_operation(&self, step: Step, lane: usize) -> Option<Answer> {
        let (inputs, element, properties) = (self.inputs, step.inst.imm as usize, &self.interface.properties);
        let vertices = match self.interface.stage {
            Stage::Pixel => 3,
            _ => properties.input_control_points.max(properties.input_primitive.vertices()),
        };
        Some(Answer::Exact(match step.inst.op {
            Op::Builtin => match Builtin::from_imm(step.inst.imm) {
                Builtin::WaveLaneIndex => from_words([(lane % WAVE_LANES) as u32]),
                Builtin::WaveLaneCount => from_words([WAVE_LANES as u32]),
                builtin => inputs.builtin(lane, builtin),
            },
            Op::LoadInput => match step.word(0, lane) {
                vertex if vertex < vertices => inputs.input(lane, element, vertex),
                _ => return Some(Answer::ANYTHING),
            },
            Op::LoadPatch => inputs.patch_constant(lane, element),
            Op::EvalCentroid => inputs.interpolate(lane, element, Location::Centroid),
            Op::EvalSample => inputs.interpolate(lane, element, Location::Sample(step.word(0, lane))),
            Op::EvalSnapped => {
                let [x, y, ..] = step.words(0, lane).map(|bits| ((bits << 28) as i32 >> 28) as f32 / 16.0);
                inputs.interpolate(lane, element, Location::Offset([x, y]))
            }
            Op::IsHelper => from_words([(self.is_dropped)(lane).into()]),
            Op::CycleCounter | Op::Unset => return Some(Answer::ANYTHING),
            _ => return None,
        }))
    }
}
