//! Stops a shader that does not end.

use crate::Stop;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// How much work passes between two checks: steps of the interpreter, and turns of loops in machine code.
pub(crate) const STEPS_BETWEEN_CHECKS: u64 = 1 << 13;
#[cfg(feature = "jit")]
pub(crate) const TURNS_BETWEEN_CHECKS: u32 = 1 << 10;
const MOST_CHECKS: u32 = 1 << 14;

/// How long one batch or thread group may run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Limit {
    Time(Duration),
    /// A fixed amount of work, for a verdict that must not depend on the machine.
    Work,
}

#[derive(Clone, Debug)]
pub(crate) struct Watchdog {
    limit: Limit,
    /// The clock starts at the first check, so a short run never reads it.
    start: Cell<Option<Instant>>,
    checks: Cell<u32>,
}

impl Watchdog {
    pub fn new(limit: Limit) -> Self {
        Watchdog { limit, start: Cell::new(None), checks: Cell::new(0) }
    }

    #[cfg(feature = "jit")]
    #[inline]
    pub fn restart(&self) {
        self.checks.set(0);
    }

    pub fn allows_more(&self) -> bool {
        let earlier = self.checks.replace(self.checks.get().saturating_add(1));
        let Limit::Time(limit) = self.limit else { return earlier < MOST_CHECKS };
        if earlier == 0 {
            self.start.set(Some(Instant::now()));
        }
        self.start.get().is_some_and(|start| start.elapsed() < limit)
    }

    pub fn reason(&self) -> Stop {
        match self.limit {
            Limit::Time(limit) => Stop::OutOfTime(limit),
            Limit::Work => Stop::OutOfSteps,
        }
    }
}
