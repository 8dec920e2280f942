//! A stage's inputs and outputs.

use super::{Emitted, Location, Machine, Step, Value, WAVE_LANES, from_words, write_masked};
use hilsa_ir::{Builtin, Op};

impl Machine<'_> {
    pub(super) fn stage_operation(&mut self, step: Step, lane: usize) -> Option<Value> {
        let (inputs, imm) = (self.inputs, step.inst.imm);
        let element = imm as usize;
        Some(match step.inst.op {
            Op::Builtin => match Builtin::from_imm(imm) {
                Builtin::WaveLaneIndex => from_words([(lane % WAVE_LANES) as u32]),
                Builtin::WaveLaneCount => from_words([WAVE_LANES as u32]),
                builtin => inputs.builtin(lane, builtin),
            },
            Op::LoadInput if step.args[0].is_none() => inputs.input(lane, element, 0),
            Op::LoadInput => match step.word(0, lane) {
                vertex if vertex < self.input_vertices() => inputs.input(lane, element, vertex),
                _ => self.unspecified(step, Value::default()),
            },
            Op::LoadOutput => match step.word(0, lane) as usize {
                point if point < inputs.lanes() => self.outputs.of(point)[element],
                _ => self.unspecified(step, Value::default()),
            },
            Op::LoadPatch => inputs.patch_constant(lane, element),
            Op::EvalCentroid => inputs.interpolate(lane, element, Location::Centroid),
            Op::EvalSample => inputs.interpolate(lane, element, Location::Sample(step.word(0, lane))),
            Op::EvalSnapped => {
                let [x, y, ..] = step.words(0, lane).map(|bits| ((bits << 28) as i32 >> 28) as f32 / 16.0);
                inputs.interpolate(lane, element, Location::Offset([x, y]))
            }
            Op::IsHelper => from_words([self.outputs.is_dropped[lane].into()]),
            Op::CycleCounter => self.unspecified(step, Value::default()),
            _ => return self.write_output(step, lane).then(Value::default),
        })
    }

    fn input_vertices(&self) -> u32 {
        let properties = &self.shader.module.interface.properties;
        properties.input_control_points.max(properties.input_primitive.vertices())
    }

    /// Says whether the instruction is one that writes an output.
    fn write_output(&mut self, step: Step, lane: usize) -> bool {
        let (outputs, element) = (&mut self.outputs, step.inst.imm as usize);
        match step.inst.op {
            Op::StoreOutput => write_masked(
                &mut outputs.values[lane * outputs.elements + element],
                step.inst.mask,
                step.arg(0, lane).bits,
            ),
            Op::StorePatch => {
                write_masked(&mut outputs.patch_constants[element], step.inst.mask, step.arg(0, lane).bits)
            }
            Op::DemoteIf => outputs.is_dropped[lane] |= step.word(0, lane) != 0,
            Op::EmitVertex => self.emit(lane, step.inst.imm),
            Op::CutStrip => self.open_strips[lane] &= !(1 << step.inst.imm),
            Op::Barrier => {}
            _ => return false,
        }
        true
    }

    fn emit(&mut self, lane: usize, stream: u32) {
        let limit = self.shader.module.interface.properties.max_output_vertices as usize;
        if self.outputs.emitted[lane].len() < limit {
            let starts_strip = self.open_strips[lane] >> stream & 1 == 0;
            let values = self.outputs.of(lane).to_vec();
            self.outputs.emitted[lane].push(Emitted { stream, starts_strip, values });
            self.open_strips[lane] |= 1 << stream;
        }
    }
}
