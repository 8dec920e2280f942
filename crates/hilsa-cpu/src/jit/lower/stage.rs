//! A stage's inputs and outputs, which lie in the rows of the batch.

use super::Lowering;
use crate::batch::{LANES, Layout};
use crate::jit::builder::ZERO;
use crate::jit::lanes::{Binary, Inst as LaneInst, Val};
use hilsa_ir::{Builtin, Inst, Op, Operand, Stage};

pub(super) fn is_uniform(stage: Stage, builtin: Builtin) -> bool {
    builtin == Builtin::WaveLaneCount || stage == Stage::Compute && builtin == Builtin::GroupId
}

impl Lowering<'_> {
    /// What a shader does not write is zero. Lanes that it writes before its first region need no clearing.
    pub(super) fn clear_outputs(&mut self) {
        let insts = self.function.insts();
        let straight = insts.iter().position(|inst| inst.op.opens_region() || inst.op == Op::EmitVertex);
        for inst in &insts[straight.unwrap_or(insts.len())..] {
            for row in self.stored_rows(inst) {
                self.b.push(LaneInst::StoreRow(row, ZERO));
            }
        }
    }

    fn stored_rows(&self, inst: &Inst) -> impl Iterator<Item = u32> + use<> {
        let (first, mask) = match inst.op {
            Op::StoreOutput => (self.plan.layout.output(inst.imm as usize), inst.mask),
            Op::StorePatch => (self.plan.patch_constant(inst.imm as usize), inst.mask),
            _ => (0, 0),
        };
        (0..4).filter(move |lane| mask >> lane & 1 != 0).map(move |lane| first as u32 + lane)
    }

    pub(super) fn stage_operation(&mut self, inst: &Inst, args: &[Operand]) -> Option<[Val; 4]> {
        let mut lanes = [ZERO; 4];
        match inst.op {
            Op::Builtin => {
                (0..inst.ty.lanes()).for_each(|it| lanes[it] = self.builtin(Builtin::from_imm(inst.imm), it))
            }
            Op::LoadInput if args[0].is_none() => {
                let first = Layout::input(inst.imm as usize);
                (0..inst.ty.lanes()).for_each(|lane| lanes[lane] = self.b.fixed(LaneInst::Row((first + lane) as u32)));
            }
            Op::StoreOutput | Op::StorePatch => {
                for (row, mut word) in self.stored_rows(inst).zip(self.lanes(args[0])) {
                    if self.active != self.everyone {
                        let old = self.b.push(LaneInst::LoadRow(row));
                        word = self.b.select(self.active, word, old);
                    }
                    self.b.push(LaneInst::StoreRow(row, word));
                }
            }
            Op::DemoteIf => {
                let condition = self.scalar(args[0]);
                self.drop_lanes(condition);
            }
            Op::IsHelper => lanes[0] = self.dropped_lanes(),
            // One batch runs in step, and memory is the same for all.
            Op::Barrier if self.plan.batches == 1 || inst.imm & hilsa_ir::Barrier::THREADS.bits() == 0 => {}
            _ => return None,
        }
        Some(lanes)
    }

    pub(super) fn drop_lanes(&mut self, condition: Val) {
        let (old, new) = (self.dropped_lanes(), self.b.and(condition, self.active));
        let dropped = self.b.or(old, new);
        self.b.push(LaneInst::StoreRow(Layout::DROPPED as u32, dropped));
    }

    fn builtin(&mut self, builtin: Builtin, lane: usize) -> Val {
        let (row, size) = (Layout::builtin(builtin) + lane, self.module.interface.properties.thread_group);
        let (first, number) = (self.b.fixed(LaneInst::Word((row * LANES) as u32)), self.b.fixed(LaneInst::Lane));
        // Knowing that neighbouring lanes count up turns their gathers into plain loads.
        let is_one_line =
            self.plan.is_in_thread_order && (size[0].is_multiple_of(LANES as u32) || size[1] * size[2] == 1);
        match builtin {
            Builtin::WaveLaneIndex => number,
            Builtin::WaveLaneCount => self.b.int(LANES as u32),
            Builtin::GroupId => first,
            Builtin::GroupIndex if self.plan.is_in_thread_order => self.b.binary(Binary::Add, first, number),
            Builtin::GroupThreadId if is_one_line => {
                self.b.binary(Binary::Add, first, if lane == 0 { number } else { ZERO })
            }
            Builtin::DispatchThreadId => {
                let [group, thread] = [Builtin::GroupId, Builtin::GroupThreadId].map(|it| self.builtin(it, lane));
                let start = self.b.with_int(Binary::Mul, group, size[lane]);
                self.b.binary(Binary::Add, start, thread)
            }
            _ => self.b.fixed(LaneInst::Row(row as u32)),
        }
    }
}
