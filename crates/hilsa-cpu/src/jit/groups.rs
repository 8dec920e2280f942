//! Runs of more than one batch: thread groups, whose batches wait for one another, and the stages before the rasteriser.

use super::runtime::Context;
use super::{Kernel, Memory, Runner};
use crate::batch::{LANES, Layout, Row};
use crate::{Inputs, Outputs, Program, Stop, ThreadGroup, Value};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use hilsa_ir::{Builtin, Stage};
use std::cell::RefCell;

/// For each batch of a group that has barriers. Only what is touched takes memory.
const STACK_BYTES: usize = 4 << 20;

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Runs the thread groups of a dispatch, one at a time.
pub(crate) struct Groups<'a> {
    runner: Runner<'a>,
    group: ThreadGroup,
    frames: Vec<Vec<Row>>,
}

impl<'a> Groups<'a> {
    pub fn new(kernel: &'a Kernel, program: &'a Program, memory: &'a Memory<'a>) -> Result<Self, Stop> {
        let (runner, group) = (Runner::new(kernel, program, memory)?, ThreadGroup::new(program.shader(), [0; 3]));
        let mut frames = (0..kernel.plan.batches).map(|_| runner.frame()).collect::<Result<Vec<_>, _>>()?;
        frames.iter_mut().enumerate().for_each(|(batch, rows)| fill(program, &group, batch * LANES, rows));
        Ok(Groups { runner, group, frames })
    }

    pub fn run(&mut self, id: [u32; 3]) -> Result<(), Stop> {
        for rows in &mut self.frames {
            rows[Layout::builtin(Builtin::GroupId)..].iter_mut().zip(id).for_each(|(row, part)| row.0[0] = part);
        }
        self.runner.clear_shared_memory();
        let (runner, group) = (&self.runner, &self.group);
        if !runner.kernel.has_barriers() {
            return self.frames.iter_mut().try_for_each(|rows| runner.run(rows, group));
        }
        runner.watchdog.restart();
        let stack = || SPARE_STACKS.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
        let stacks = self
            .frames
            .iter()
            .map(|_| stack())
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| Stop::OutOfMemory(self.frames.len() * STACK_BYTES))?;
        let start = |(stack, rows): (DefaultStack, &mut Vec<Row>)| {
            let addresses =
                (std::ptr::from_ref(runner).cast::<()>(), std::ptr::from_ref(group), std::ptr::from_mut(rows));
            Coroutine::<(), (), _>::with_stack(stack, move |yielder, ()| {
                // SAFETY: every coroutine runs to its end below, while these three are still borrowed.
                let (runner, group, rows) =
                    unsafe { (&*addresses.0.cast::<Runner>(), &*addresses.1, &mut *addresses.2) };
                runner.enter(
                    runner.kernel.entries[0],
                    rows,
                    Context { yielder: Some(yielder), ..Context::new(runner, group) },
                )
            })
        };
        let mut batches: Vec<_> = stacks.into_iter().zip(&mut self.frames).map(start).collect();
        let (mut result, mut running) = (Ok(()), batches.len());
        while running > 0 {
            for batch in batches.iter_mut().filter(|batch| !batch.done()) {
                if let CoroutineResult::Return(outcome) = batch.resume(()) {
                    (result, running) = (result.and(outcome), running - 1);
                }
            }
        }
        SPARE_STACKS.with_borrow_mut(|spare| spare.extend(batches.into_iter().map(Coroutine::into_stack)));
        result
    }
}

/// Fills the rows of the batch that starts at lane `first`.
fn fill(program: &Program, inputs: &dyn Inputs, first: usize, rows: &mut [Row]) {
    let (interface, count) = (program.interface(), (inputs.lanes() - first).min(LANES));
    rows[Layout::ACTIVE] = Row::first(count);
    rows[Layout::DROPPED] =
        Row::from_fn(|lane| u32::from(lane < count && inputs.is_helper(first + lane)).wrapping_neg());
    let mut spread = |row: usize, width: usize, value: &dyn Fn(usize) -> Value| {
        for lane in 0..count {
            rows[row..][..width].iter_mut().zip(value(first + lane)).for_each(|(row, bits)| row.0[lane] = bits as u32);
        }
    };
    let is_read = |builtin| program.usage.reads(builtin) || interface.stage == Stage::Compute;
    for &builtin in Builtin::ALL.iter().filter(|&&builtin| is_read(builtin)) {
        spread(Layout::builtin(builtin), 3, &|lane| inputs.builtin(lane, builtin));
    }
    if program.usage.has_plain_inputs {
        for element in (0..interface.inputs.len()).filter(|&element| program.usage.inputs[element] != 0) {
            spread(Layout::input(element), 4, &|lane| inputs.input(lane, element, 0));
        }
    }
}

/// What [`Shader::run`](crate::Shader::run) does in the interpreter.
pub(crate) fn run(kernel: &Kernel, program: &Program, memory: &Memory, inputs: &dyn Inputs) -> Result<Outputs, Stop> {
    let outputs = RefCell::new(Outputs::new(program.interface(), inputs));
    if program.interface().stage == Stage::Compute {
        let [x, y, z, _] = inputs.builtin(0, Builtin::GroupId).map(|part| part as u32);
        return Groups::new(kernel, program, memory)?.run([x, y, z]).map(|()| outputs.into_inner());
    }
    let runner = Runner::new(kernel, program, memory)?;
    let mut rows = runner.frame()?;
    let context = |first_lane| Context { first_lane, outputs: Some(&outputs), ..Context::new(&runner, inputs) };
    for first in (0..inputs.lanes()).step_by(LANES) {
        fill(program, inputs, first, &mut rows);
        runner.enter(kernel.entries[0], &mut rows, context(first))?;
        let mut outputs = outputs.borrow_mut();
        for lane in first..inputs.lanes().min(first + LANES) {
            outputs.is_dropped[lane] = rows[Layout::DROPPED].0[lane % LANES] != 0;
            read_lane(&rows[kernel.plan.layout.output(0)..], lane, outputs.of_mut(lane));
        }
    }
    if let Some(&entry) = kernel.entries.get(1).filter(|_| inputs.lanes() > 0) {
        fill(program, inputs, 0, &mut rows);
        rows[Layout::ACTIVE] = Row::first(1);
        runner.enter(entry, &mut rows, context(0))?;
        read_lane(&rows[kernel.plan.patch_constant(0)..], 0, &mut outputs.borrow_mut().patch_constants);
    }
    Ok(outputs.into_inner())
}

pub(super) fn read_lane(rows: &[Row], lane: usize, values: &mut [Value]) {
    values.as_flattened_mut().iter_mut().zip(rows).for_each(|(bits, row)| *bits = row.0[lane % LANES].into());
}
