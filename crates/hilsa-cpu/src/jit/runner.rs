//! A kernel tied to the bindings of one draw or dispatch, on one thread.

use super::frame::{Base, Fixed};
use super::memory::{Memory, Reach};
use super::runtime::{Context, Handler};
use super::{Entry, Kernel};
use crate::batch::{LANES, Row};
use crate::operations::Storage;
use crate::{Inputs, Program, Stop};
use std::sync::atomic::{AtomicU64, Ordering};

/// How often the loops of one batch may turn. A thread group shares this among its batches, up to sixteen ways.
const MOST_TURNS: usize = 1 << 24;
/// Stands in for memory that has no first word.
static NOTHING: u32 = 0;

pub(crate) struct Runner<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) program: &'a Program,
    memory: &'a Memory<'a>,
    shared: Vec<(Box<[AtomicU64]>, usize)>,
    bases: Vec<*mut u8>,
    /// For each site.
    pub(super) handlers: Vec<Handler<'a>>,
}

impl<'a> Runner<'a> {
    pub fn new(kernel: &'a Kernel, program: &'a Program, memory: &'a Memory<'a>) -> Self {
        let cells = |size: usize| ((0..size.div_ceil(8)).map(|_| AtomicU64::new(0)).collect(), size);
        let shared: Vec<_> = program.interface().resources.iter().map(|it| cells(it.shared_size as usize)).collect();
        let reach = Reach { memory, shared: &shared };
        let address = |base: &Base| match *base {
            Base::Table(array) => kernel.tables[array as usize].as_ptr().cast_mut().cast(),
            Base::Buffer(register) => match reach.view(register) {
                Some(view) if view.bytes.size >= 4 => view.bytes.start,
                _ => (&raw const NOTHING).cast_mut().cast(),
            },
        };
        let bases = kernel.plan.bases.iter().map(address).collect();
        let handlers = kernel.plan.sites.iter().map(|site| Handler::choose(site, program.interface(), reach)).collect();
        Runner { kernel, program, memory, shared, bases, handlers }
    }

    pub(super) fn reach(&self) -> Reach<'a, '_> {
        Reach { memory: self.memory, shared: &self.shared }
    }

    /// Rows for one batch.
    pub fn frame(&self) -> Vec<Row> {
        let (plan, reach) = (&self.kernel.plan, self.reach());
        let mut rows = vec![Row::default(); self.kernel.rows];
        for (&word, &index) in &plan.fixed {
            let mut bytes = [0; 4];
            match word {
                Fixed::Size(register) => {
                    bytes = reach.view(register).map_or(0, |it| it.bytes.size as u32).to_le_bytes()
                }
                Fixed::Constant(register, start) => drop(reach.read(register, start, &mut bytes)),
            }
            rows[plan.fixed_words + index as usize / LANES].0[index as usize % LANES] = u32::from_le_bytes(bytes);
        }
        rows
    }

    pub(super) fn clear_shared_memory(&self) {
        self.shared.iter().flat_map(|(cells, _)| cells).for_each(|cell| cell.store(0, Ordering::Relaxed));
    }

    /// Runs the entry point on rows that [`Runner::frame`] made.
    #[inline]
    pub fn run(&self, rows: &mut [Row], inputs: &dyn Inputs) -> Result<(), Stop> {
        self.enter(self.kernel.entries[0], rows, Context::new(self, inputs))
    }

    #[inline]
    pub(super) fn enter(&self, entry: Entry, rows: &mut [Row], mut context: Context) -> Result<(), Stop> {
        let (plan, rows) = (&self.kernel.plan, &mut rows[..self.kernel.rows]);
        rows[plan.turns] = Row::splat((MOST_TURNS / plan.batches.min(16)) as u32);
        if let Some(&first) = plan.arrays.first() {
            rows[first..plan.fixed_words].fill(Row::default());
        }
        context.rows = rows.as_mut_ptr();
        // SAFETY: the frame has the rows that the code was made for. The code checks each access to a base against the
        // size that `frame` noted for it, and writes only to those that are writable.
        unsafe { entry(context.rows, self.bases.as_ptr(), &raw mut context) };
        match context.failure {
            None if rows[plan.turns].0[0] == 0 => Err(Stop::OutOfSteps),
            None => Ok(()),
            Some(op) => Err(Stop::unknown(op)),
        }
    }
}
