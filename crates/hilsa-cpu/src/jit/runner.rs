//! A kernel tied to the bindings of one draw or dispatch, on one thread.

use super::frame::{Base, Fixed, Site};
use super::memory::{Memory, ThreadMemory};
use super::runtime::{Context, Handler};
use super::{Entry, Kernel};
use crate::batch::{LANES, Row};
use crate::operations::Storage;
use crate::watchdog::{TURNS_BETWEEN_CHECKS, Watchdog};
use crate::{Inputs, Program, Stop, allocation};
use hilsa_ir::{Op, Type};
use std::sync::atomic::{AtomicU32, Ordering};

/// Stands in for memory that has no first word.
static NOTHING: u32 = 0;

pub(crate) struct Runner<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) program: &'a Program,
    memory: &'a Memory<'a>,
    shared: Vec<(Vec<AtomicU32>, usize)>,
    bases: Vec<*mut u8>,
    /// For each site.
    pub(super) handlers: Vec<Handler<'a>>,
    pub(super) watchdog: Watchdog,
}

impl<'a> Runner<'a> {
    pub fn new(kernel: &'a Kernel, program: &'a Program, memory: &'a Memory<'a>) -> Result<Self, Stop> {
        let words = |size: usize| Ok((allocation::collect((0..size.div_ceil(4)).map(|_| AtomicU32::new(0)))?, size));
        let shared = program.interface().resources.iter().map(|it| words(it.shared_size as usize));
        let shared = shared.collect::<Result<Vec<_>, Stop>>()?;
        let thread_memory = ThreadMemory { memory, shared: &shared };
        let address = |base: &Base| match *base {
            Base::Table(array) => kernel.tables[array as usize].as_ptr().cast_mut().cast(),
            Base::Buffer(register) => match thread_memory.view(register) {
                Some(view) if view.bytes.size() >= 4 => view.bytes.address(),
                _ => (&raw const NOTHING).cast_mut().cast(),
            },
        };
        let bases = kernel.plan.bases.iter().map(address).collect();
        // Only atomics that go lane by lane take the locks that make a wide one whole.
        let has_wide_atomics = kernel.plan.sites.iter().any(|it| it.inst.op == Op::Atomic && it.inst.ty != Type::U32);
        let handler = |site: &Site| match site.inst.op {
            Op::Atomic if has_wide_atomics => Handler::LaneByLane,
            _ => Handler::choose(site, program.interface(), thread_memory),
        };
        let handlers = kernel.plan.sites.iter().map(handler).collect();
        Ok(Runner { kernel, program, memory, shared, bases, handlers, watchdog: program.watchdog() })
    }

    pub(super) fn thread_memory(&self) -> ThreadMemory<'a, '_> {
        ThreadMemory { memory: self.memory, shared: &self.shared }
    }

    /// Rows for one batch.
    pub fn frame(&self) -> Result<Vec<Row>, Stop> {
        let (plan, thread_memory) = (&self.kernel.plan, self.thread_memory());
        let mut rows = allocation::filled(Row::default(), self.kernel.rows)?;
        for (&word, &index) in &plan.fixed {
            let mut bytes = [0; 4];
            match word {
                Fixed::Size(register) => {
                    bytes = thread_memory.view(register).map_or(0, |it| it.bytes.size() as u32).to_le_bytes()
                }
                Fixed::Constant(register, start) => drop(thread_memory.read(register, start, &mut bytes)),
            }
            rows[plan.fixed_words + index as usize / LANES].0[index as usize % LANES] = u32::from_le_bytes(bytes);
        }
        Ok(rows)
    }

    pub(super) fn clear_shared_memory(&self) {
        self.shared.iter().flat_map(|(words, _)| words).for_each(|word| word.store(0, Ordering::Relaxed));
    }

    /// Runs the entry point on rows that [`Runner::frame`] made.
    #[inline]
    pub fn run(&self, rows: &mut [Row], inputs: &dyn Inputs) -> Result<(), Stop> {
        self.watchdog.restart();
        self.enter(self.kernel.entries[0], rows, Context::new(self, inputs))
    }

    #[inline]
    pub(super) fn enter(&self, entry: Entry, rows: &mut [Row], mut context: Context) -> Result<(), Stop> {
        let (plan, rows) = (&self.kernel.plan, &mut rows[..self.kernel.rows]);
        rows[plan.turns].0[0] = TURNS_BETWEEN_CHECKS;
        if let Some(&first) = plan.arrays.first() {
            rows[first..plan.fixed_words].fill(Row::default());
        }
        context.rows = rows.as_mut_ptr();
        // SAFETY: the frame has the rows that the code was made for. The code checks each access to a base against the
        // size that `frame` noted for it, and writes only to those that are writable.
        unsafe { entry(context.rows, self.bases.as_ptr(), &raw mut context) };
        match context.failure {
            None if rows[plan.turns].0[0] == 0 => Err(self.watchdog.reason()),
            None => Ok(()),
            Some(op) => Err(Stop::unknown(op)),
        }
    }
}
