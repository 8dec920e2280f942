//! Ray queries, and a ray-tracing shader's calls to its pipeline.
//!
//! One shader runs at a time. What the pipeline's other shaders would do is up to the [`Storage`](crate::Storage).

use super::ray_query::RayQuery;
use super::{Machine, Value, Watcher};
use crate::operations::{Answer, Handle, Step, from_floats, from_words};
use crate::{Ray, Register};
use hilsa_ir::{Constant, Op, QueryStep, RayValue, ResourceClass, ResourceFlags, Type};
use std::collections::BTreeMap;

/// Of one lane. Later calls are made, but not listed.
const MOST_LISTED_CALLS: usize = 64;

/// A ray that a shader has traced, a shader that it has called, or what it has said about a hit.
#[derive(Clone, Debug, PartialEq)]
pub struct RayCall {
    /// `TraceRay`, `QueryBegin`, `CallShader`, `ReportHit` or `EndHit`.
    pub op: Op,
    /// Scalars, in the order of the operands. An acceleration structure is its register's space and index.
    pub arguments: Vec<Constant>,
    /// The payload or the hit's attributes at that moment.
    pub payload: Vec<u32>,
}

#[derive(Default)]
pub(super) struct RayState {
    /// By lane and number.
    queries: BTreeMap<(usize, u32), RayQuery>,
    /// By lane, the last hit of an intersection shader that was accepted.
    accepted_t: BTreeMap<usize, f32>,
}

fn word(word: u32) -> Constant {
    Constant::splat(Type::U32, word.into())
}

fn ray_of(step: Step, lane: usize) -> Ray {
    let vector = |index| step.words(index, lane).map(f32::from_bits);
    let [[x, y, z, _], [least_t, ..], [dx, dy, dz, _], [most_t, ..]] = [3, 4, 5, 6].map(vector);
    let (flags, mask) = (step.word(1, lane), step.word(2, lane) as u8);
    Ray { flags, mask, origin: [x, y, z], least_t, direction: [dx, dy, dz], most_t }
}

impl<W: Watcher> Machine<'_, W> {
    /// `None` for an operation that is not on rays.
    pub(super) fn ray_operation(&mut self, step: Step, lane: usize) -> Option<Answer> {
        Some(Answer::Exact(match step.inst.op {
            Op::RayValue => return Some(self.ray_value(step, lane).map_or(Answer::Open([0; 4]), Answer::Exact)),
            Op::QueryBegin => {
                let (ray, structure) = (ray_of(step, lane), self.register_at(step, 0, lane));
                let turn = self.list_call(step, lane, None);
                let hits = structure.map(|it| self.watcher.storage().hits(it, &ray, [lane, turn])).unwrap_or_default();
                self.rays.queries.insert((lane, step.word(7, lane)), RayQuery::new(ray, hits));
                Value::default()
            }
            Op::QueryStep => from_words([self.step_query(step, lane).into()]),
            Op::TraceRay | Op::CallShader => {
                let payload = self.register_at(step, step.args.len() - 1, lane)?;
                self.list_call(step, lane, Some(payload));
                self.watcher.storage().call_shader(payload);
                Value::default()
            }
            Op::ReportHit => from_words([self.report_hit(step, lane).into()]),
            _ => return None,
        }))
    }

    fn register_at(&self, step: Step, operand: usize, lane: usize) -> Option<Register> {
        Handle::decode(&self.shader.module.interface, step.word(operand, lane)).map(|handle| handle.register)
    }

    fn ray_value(&self, step: Step, lane: usize) -> Option<Value> {
        let (value, column) = (RayValue::from_imm(step.inst.imm), usize::from(step.inst.mask >> 1));
        if step.args[0].is_some() {
            return self.rays.queries.get(&(lane, step.word(0, lane)))?.value(value, step.inst.mask & 1 != 0, column);
        }
        let accepted = self.rays.accepted_t.get(&lane).filter(|_| value == RayValue::T);
        Some(accepted.map_or_else(|| self.inputs.ray_value(lane, value, column), |&t| from_floats([t])))
    }

    fn step_query(&mut self, step: Step, lane: usize) -> bool {
        let Some(query) = self.rays.queries.get_mut(&(lane, step.word(0, lane))) else { return false };
        match QueryStep::from_imm(step.inst.imm) {
            QueryStep::Proceed => return query.proceed(),
            QueryStep::Abort => query.abort(),
            QueryStep::CommitTriangle => query.commit(None),
            QueryStep::CommitBox => query.commit(Some(f32::from_bits(step.word(1, lane)))),
        }
        false
    }

    fn report_hit(&mut self, step: Step, lane: usize) -> bool {
        let mut resources = self.shader.module.interface.resources.iter();
        let attributes = resources.position(|resource| resource.flags.contains(ResourceFlags::HIT_ATTRIBUTES));
        let turn =
            self.list_call(step, lane, attributes.map(|it| Register::new(ResourceClass::GroupShared, it as u32)));
        let is_accepted = self.inputs.accepts_hit(lane, turn);
        if is_accepted {
            self.rays.accepted_t.insert(lane, f32::from_bits(step.word(0, lane)));
        }
        is_accepted
    }

    /// Adds a call to the outputs, and gives how many of the lane's are listed before it.
    pub(super) fn list_call(&mut self, step: Step, lane: usize, payload: Option<Register>) -> usize {
        let turn = self.outputs.ray_calls.get(&lane).map_or(0, Vec::len);
        if turn < MOST_LISTED_CALLS {
            let payload = payload.map(|register| self.payload_words(register)).unwrap_or_default();
            let call = RayCall { op: step.inst.op, arguments: self.call_arguments(step, lane), payload };
            self.outputs.ray_calls.entry(lane).or_default().push(call);
        }
        turn
    }

    fn call_arguments(&self, step: Step, lane: usize) -> Vec<Constant> {
        // The last operand of most is a payload or the number of a query, which the pipeline does not see.
        let (mut arguments, operands) = match step.inst.op {
            Op::EndHit => (vec![word(step.inst.imm)], 0..0),
            Op::ReportHit => (Vec::new(), 0..2),
            Op::CallShader => (Vec::new(), 0..1),
            _ => {
                let structure = self.register_at(step, 0, lane).map_or([0; 2], |it| [it.space, it.index]);
                (structure.map(word).into(), 1..step.args.len() - 1)
            }
        };
        for operand in operands.map(|index| step.arg(index, lane)) {
            arguments.extend(operand.lanes().iter().map(|&bits| Constant::splat(operand.ty.with_lanes(1), bits)));
        }
        arguments
    }

    fn payload_words(&mut self, payload: Register) -> Vec<u32> {
        let declared = self.shader.module.interface.resources.get(payload.index as usize);
        let mut bytes = vec![0; declared.map_or(0, |it| it.shared_size as usize)];
        self.watcher.storage().read(payload, 0, &mut bytes);
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}
