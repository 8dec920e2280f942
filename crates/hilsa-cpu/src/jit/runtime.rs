//! What compiled code calls for the operations that it has no vector code for.

use super::Runner;
use super::filtering::Filtering;
use super::frame::Site;
use super::lower::word_places;
use super::memory::ThreadMemory;
use super::texels::Texels;
use crate::batch::{LANES, Layout, Row};
use crate::operations::{Answer, BatchContext, Handle, Operands, Step, Storage, arithmetic, combine};
use crate::watchdog::TURNS_BETWEEN_CHECKS;
use crate::{Inputs, Outputs, Register, Value};
use corosensei::Yielder;
use hilsa_ir::{Atomic, Constant, InstId, Interface, Op, Operand, ResourceClass, ResourceKind, Scalar, Type};
use std::cell::RefCell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// One run of one batch.
pub(super) struct Context<'a> {
    pub runner: &'a Runner<'a>,
    pub rows: *mut Row,
    pub inputs: &'a dyn Inputs,
    /// The number that `inputs` and `outputs` have for lane 0.
    pub first_lane: usize,
    pub outputs: Option<&'a RefCell<Outputs>>,
    pub yielder: Option<&'a Yielder<(), ()>>,
    /// An operation that the CPU lacks.
    pub failure: Option<Op>,
}

/// How a site is carried out with what is bound.
pub(super) enum Handler<'a> {
    Barrier,
    Filtering(Box<Filtering<'a>>),
    Texels(Box<Texels<'a>>),
    /// On the words of a raw buffer, or of one with this stride.
    Atomic(Register, Option<u32>),
    LaneByLane,
}

impl<'a> Handler<'a> {
    pub fn choose(site: &Site, interface: &Interface, thread_memory: ThreadMemory<'a, '_>) -> Handler<'a> {
        Self::special(site, interface, thread_memory).unwrap_or(Handler::LaneByLane)
    }

    fn special(site: &Site, interface: &Interface, thread_memory: ThreadMemory<'a, '_>) -> Option<Handler<'a>> {
        let handle = |index: usize| Handle::decode(interface, site.handles[index]?);
        Some(match site.inst.op {
            Op::Barrier => Handler::Barrier,
            Op::Sample | Op::SampleLevel => {
                let (texture, sampler) =
                    (thread_memory.bound_texture(handle(0)?.register)?, thread_memory.sampler(handle(1)?.register));
                Handler::Filtering(Box::new(Filtering::new(site, handle(0)?.declared.dimension()?, texture, sampler)?))
            }
            Op::TexelLoad | Op::TexelStore => {
                let (dimension, view) = (handle(0)?.declared.dimension()?, thread_memory.bound(handle(0)?.register)?);
                Handler::Texels(Box::new(Texels::new(site, dimension, view)?))
            }
            Op::Atomic if site.types[3] == Type::U32 => match handle(0)?.declared.kind {
                ResourceKind::Structured { stride } if site.types[1] != Type::VOID => {
                    Handler::Atomic(handle(0)?.register, Some(stride))
                }
                ResourceKind::Raw | ResourceKind::Structured { .. } => Handler::Atomic(handle(0)?.register, None),
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// # Safety
/// `context` must be the one that the calling code was entered with, and `site` one of its kernel's.
pub(super) unsafe extern "C" fn call(context: *mut Context, site: u32) {
    // SAFETY: the code that called is waiting, so nothing else uses the context or the frame until this returns.
    let (context, rows) = unsafe {
        let context = &mut *context;
        let rows = std::slice::from_raw_parts_mut(context.rows, context.runner.kernel.rows);
        (context, rows)
    };
    let (plan, handler) = (&context.runner.kernel.plan, &context.runner.handlers[site as usize]);
    let site = &plan.sites[site as usize];
    let (batch, rest) = rows.split_at_mut(plan.scratch);
    let (operands, results) = rest.split_at_mut(plan.results() - plan.scratch);
    let call = Call { site, operands, dropped: &batch[Layout::DROPPED] };
    match handler {
        Handler::Barrier => context.yielder.into_iter().for_each(|yielder| yielder.suspend(())),
        Handler::Filtering(filtering) => filtering.run(&call, results),
        Handler::Texels(texels) => texels.run(&call, results),
        &Handler::Atomic(register, stride) => context.atomic(&call, register, stride, &mut results[0]),
        Handler::LaneByLane => context.lane_by_lane(&call, batch, results),
    }
}

/// Gives the loops more turns, unless the run has taken too long.
///
/// # Safety
/// `context` must be the one that the calling code was entered with.
pub(super) unsafe extern "C" fn renew_turns(context: *mut Context) {
    // SAFETY: the code that called is waiting, and the row lies in its frame.
    let (runner, turns) = unsafe {
        let context = &*context;
        (context.runner, &mut *context.rows.add(context.runner.kernel.plan.turns))
    };
    if runner.watchdog.allows_more() {
        turns.0[0] = TURNS_BETWEEN_CHECKS;
    }
}

/// The operands of one call.
pub(super) struct Call<'a> {
    pub site: &'a Site,
    /// The mask of the active lanes, and then the operands.
    operands: &'a [Row],
    dropped: &'a Row,
}

impl Call<'_> {
    /// The rows of an operand; none for one that is left out.
    #[inline]
    pub fn operand(&self, index: usize) -> &[Row] {
        &self.operands[self.site.first_rows[index]..self.site.first_rows[index + 1]]
    }

    /// The first word of an operand; zero for one that is left out.
    #[inline]
    pub fn row(&self, index: usize) -> &Row {
        self.operand(index).first().unwrap_or(const { &Row::splat(0) })
    }

    /// The active lanes that are not helpers.
    #[inline]
    pub fn storing_lanes(&self) -> impl Iterator<Item = usize> {
        (0..LANES).filter(|&lane| self.operands[0].0[lane] & !self.dropped.0[lane] != 0)
    }
}

/// Operand `n` of a call is named as the value of instruction `n + 1`.
impl Operands for Call<'_> {
    fn get(&self, operand: Operand, lane: usize) -> Constant {
        let Some(index) = operand.inst().index().checked_sub(1) else { return Constant::zero(Type::VOID) };
        let (ty, mut bits) = (self.site.types[index], Value::default());
        for ((half, component), row) in word_places(ty).zip(self.operand(index)) {
            bits[component] |= u64::from(row.0[lane % LANES]) << (32 * half);
        }
        Constant::from_fn(ty, |component| bits[component])
    }
}

pub(super) fn to_words(ty: Type, bits: Value) -> impl Iterator<Item = u32> {
    word_places(ty).map(move |(half, lane)| match ty.scalar() {
        Scalar::Bool => (bits[lane] as u32 & 1).wrapping_neg(),
        scalar => ((bits[lane] & scalar.ones()) >> (32 * half)) as u32,
    })
}

impl<'a> Context<'a> {
    #[inline]
    pub fn new(runner: &'a Runner<'a>, inputs: &'a dyn Inputs) -> Self {
        let rows = std::ptr::null_mut();
        Context { runner, rows, inputs, first_lane: 0, outputs: None, yielder: None, failure: None }
    }

    fn atomic(&self, call: &Call, register: Register, stride: Option<u32>, result: &mut Row) {
        *result = Row::default();
        let Some(view) = self.runner.thread_memory().view(register) else { return };
        let (op, [elements, offsets, values, comparands]) =
            (Atomic::from_imm(call.site.inst.imm), [1, 2, 3, 4].map(|index| &call.row(index).0));
        let start = |lane: usize| match (stride, offsets[lane] as usize) {
            (Some(stride), offset) if offset + 4 > stride as usize => usize::MAX,
            (stride, offset) => (elements[lane] as usize * stride.unwrap_or(0) as usize + offset) & !3,
        };
        let (mut lanes, mut count) = ([0; LANES], 0);
        call.storing_lanes().for_each(|lane| (lanes[count], count) = (lane, count + 1));
        // Neighbours that name the same word change it in one step.
        for lanes in lanes[..count].chunk_by(|&a, &b| start(a) == start(b)) {
            let Some(word) = view.bytes.word(start(lanes[0])) else { continue };
            let mut change = |first: u32| {
                lanes.iter().fold(first, |old, &lane| {
                    result.0[lane] = old;
                    combine(op, Scalar::U32, old.into(), [values[lane].into(), comparands[lane].into()]) as u32
                })
            };
            if register.class == ResourceClass::GroupShared {
                // A group runs on one thread.
                word.store(change(word.load(Relaxed)), Relaxed);
            } else {
                let _ = word.fetch_update(SeqCst, SeqCst, |old| Some(change(old)).filter(|&new| new != old));
            }
        }
    }

    fn lane_by_lane(&mut self, call: &Call, batch: &[Row], results: &mut [Row]) {
        let (site, first, runner) = (call.site, self.first_lane, self.runner);
        let mut args = [Operand::NONE; 8];
        for (index, (arg, ty)) in args.iter_mut().zip(&site.types).enumerate().filter(|it| *it.1.1 != Type::VOID) {
            *arg = Operand::whole(InstId(index as u32 + 1), ty.lanes());
        }
        let (mut active, mut count) = ([0; LANES], 0);
        for lane in (0..LANES).filter(|&lane| if site.is_uniform { lane == 0 } else { call.operands[0].0[lane] != 0 }) {
            (active[count], count) = (first + lane, count + 1);
        }
        let step =
            Step { inst: &site.inst, args: &args[..site.types.len().min(8)], values: call, active: &active[..count] };
        let (interface, is_dropped) = (runner.program.interface(), &|lane: usize| call.dropped.0[lane % LANES] != 0);
        let mut surroundings =
            BatchContext { interface, inputs: self.inputs, storage: &mut runner.thread_memory(), is_dropped };
        results[..word_places(site.inst.ty).count()].fill(Row::default());
        // These give every lane the same.
        let is_wave_wide = matches!(site.inst.op, Op::WaveAny | Op::WaveAll | Op::WaveAllEqual | Op::WaveBallot)
            || matches!(site.inst.op, Op::WaveReduce | Op::WaveCount);
        for &lane in &step.active[..if is_wave_wide { count.min(1) } else { count }] {
            let arithmetic = step.arithmetic_operands(lane).and_then(|operands| {
                let operands = &operands[..step.args.len()];
                arithmetic::evaluate(site.inst.op, site.inst.ty, operands, interface.properties.denormals)
            });
            let answer =
                arithmetic.map(|value| Answer::Exact(value.bits)).or_else(|| surroundings.evaluate(step, lane));
            let Some(Answer::Exact(value) | Answer::Open(value)) =
                answer.or_else(|| self.output_operation(step, lane, batch))
            else {
                return self.failure = Some(site.inst.op);
            };
            for (row, word) in results.iter_mut().zip(to_words(site.inst.ty, value)) {
                if is_wave_wide { *row = Row::splat(word) } else { row.0[lane % LANES] = word }
            }
        }
    }

    fn output_operation(&self, step: Step, lane: usize, batch: &[Row]) -> Option<Answer> {
        let mut outputs = self.outputs?.borrow_mut();
        if step.inst.op == Op::EmitVertex {
            super::groups::read_lane(&batch[self.runner.kernel.plan.layout.output(0)..], lane, outputs.of_mut(lane));
        }
        outputs.operation(&self.runner.program.interface().properties, step, lane)
    }
}
