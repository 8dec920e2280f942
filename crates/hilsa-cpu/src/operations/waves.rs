//! Operations that look at other lanes: derivatives, quads and waves.

use super::arithmetic::evaluate;
use super::{Answer, BatchContext, Step, from_words};
use crate::{Value, WAVE_LANES};
use hilsa_ir::{Denormals, Effect, Op, Reduction, Type};

impl BatchContext<'_> {
    pub(super) fn lane_operation(&self, step: Step, lane: usize) -> Option<Answer> {
        let (quad, denormals) = (lane & !3, self.interface.properties.denormals);
        let difference = |from: usize, to: usize| {
            Some(evaluate(Op::FSub, step.inst.ty, &[step.arg(0, to), step.arg(0, from)], denormals)?.bits)
        };
        let value = match step.inst.op {
            Op::Ddx | Op::DdxCoarse => difference(quad, quad | 1)?,
            Op::Ddy | Op::DdyCoarse => difference(quad, quad | 2)?,
            Op::DdxFine => difference(lane & !1, lane | 1)?,
            Op::DdyFine => difference(lane & !2, lane | 2)?,
            Op::QuadRead => step.arg(0, quad | step.word(1, lane) as usize & 3).bits,
            Op::QuadSwap => step.arg(0, lane ^ (step.inst.imm as usize + 1)).bits,
            op if op.effect() == Effect::Wave => return self.wave_operation(step, lane),
            _ => return None,
        };
        Some(Answer::open_if(!self.is_quad_whole(step, lane), value))
    }

    pub(super) fn is_quad_whole(&self, step: Step, lane: usize) -> bool {
        let first = step.active.partition_point(|&other| other < lane & !3);
        step.active.get(first + 3) == Some(&(lane | 3))
    }

    /// The lanes of this one's wave that take part in a wave operation.
    fn participants(&self, step: Step, lane: usize) -> Vec<usize> {
        let includes_helpers = self.interface.properties.waves_include_helpers;
        let start = lane - lane % WAVE_LANES;
        let wave = step.active[step.active.partition_point(|&other| other < start)..].iter().copied();
        let wave = wave.take_while(|&other| other < start + WAVE_LANES);
        wave.filter(|&other| includes_helpers || !(self.is_dropped)(other)).collect()
    }

    fn wave_operation(&self, step: Step, lane: usize) -> Option<Answer> {
        let (wave, denormals) = (self.participants(step, lane), self.interface.properties.denormals);
        let first = wave.first().copied().unwrap_or(lane);
        let below = &wave[..wave.partition_point(|&other| other < lane)];
        let holds = |&&other: &&usize| step.word(0, other) != 0;
        let count = |lanes: &[usize]| lanes.iter().filter(holds).count() as u32;
        let is_equal = |&other: &usize| {
            let operands = [step.arg(0, first), step.arg(0, other)];
            let op = if operands[0].ty.scalar().is_float() { Op::FEq } else { Op::IEq };
            evaluate(op, Type::BOOL, &operands, denormals).is_some_and(|equal| equal.bits[0] != 0)
        };
        Some(Answer::Exact(match step.inst.op {
            Op::WaveIsFirst => from_words([(wave.first() == Some(&lane)).into()]),
            Op::WaveAny => from_words([(count(&wave) > 0).into()]),
            Op::WaveAll => from_words([(count(&wave) as usize == wave.len()).into()]),
            Op::WaveAllEqual => from_words([wave.iter().all(is_equal).into()]),
            Op::WaveBallot => from_words([wave.iter().filter(holds).map(|other| 1 << (other % WAVE_LANES)).sum()]),
            Op::WaveCount => from_words([count(&wave)]),
            Op::WavePrefixCount => from_words([count(below)]),
            Op::WaveReadFirst => step.arg(0, first).bits,
            Op::WaveRead => match lane - lane % WAVE_LANES + step.word(1, lane) as usize {
                source if wave.contains(&source) => step.arg(0, source).bits,
                _ => return Some(Answer::ANYTHING),
            },
            Op::WaveReduce => reduce(step, &wave, denormals)?,
            Op::WavePrefix => reduce(step, below, denormals)?,
            _ => return None,
        }))
    }
}

fn reduce(step: Step, lanes: &[usize], denormals: Denormals) -> Option<Value> {
    let ty = step.inst.ty;
    let reduction = Reduction::from_imm(step.inst.imm);
    let op = match (reduction, ty.scalar().is_float()) {
        (Reduction::Sum, true) => Op::FAdd,
        (Reduction::Product, true) => Op::FMul,
        (Reduction::SMin, true) => Op::FMin,
        (Reduction::SMax, true) => Op::FMax,
        (Reduction::Sum, _) => Op::IAdd,
        (Reduction::Product, _) => Op::IMul,
        (Reduction::SMin, _) => Op::SMin,
        (Reduction::SMax, _) => Op::SMax,
        (Reduction::UMin, _) => Op::UMin,
        (Reduction::UMax, _) => Op::UMax,
        (Reduction::And, _) => Op::And,
        (Reduction::Or, _) => Op::Or,
        (Reduction::Xor, _) => Op::Xor,
    };
    let identity = reduction.identity(ty);
    Some(lanes.iter().try_fold(identity, |total, &lane| evaluate(op, ty, &[total, step.arg(0, lane)], denormals))?.bits)
}
