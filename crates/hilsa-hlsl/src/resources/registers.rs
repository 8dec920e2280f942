//! Choosing the registers that the source leaves open.

use crate::ast::Register;
use crate::diagnostics::{Error, Messages, Result};
use hilsa_ir::{CompactSort, ResourceClass};
use std::collections::BTreeMap;

/// The registers of one class that a variable or a buffer takes.
pub(super) struct RegisterRequest {
    pub class: ResourceClass,
    pub count: u32,
    pub explicit: Option<Register>,
    pub is_used: bool,
    /// Requests without a register are served in this order.
    pub rank: (u32, u32, u32),
    /// The first register, once [`assign`] has run.
    pub first: u32,
}

impl RegisterRequest {
    fn is_open(&self) -> bool {
        self.explicit.is_none_or(|register| register.letter == Register::SPACE_ONLY)
    }

    pub fn new(class: ResourceClass) -> Self {
        Self { class, count: 0, explicit: None, is_used: false, rank: (0, 0, 0), first: 0 }
    }
}

/// The registers taken so far in each class and space, as the start and end of each run.
#[derive(Default)]
pub(super) struct TakenRegisters(BTreeMap<(ResourceClass, u32, u64), u64>);

impl TakenRegisters {
    fn runs(&self, class: ResourceClass, space: u32) -> impl DoubleEndedIterator<Item = (u64, u64)> {
        self.0.range((class, space, 0)..=(class, space, u64::MAX)).map(|(key, &end)| (key.2, end))
    }

    /// Says whether they were all free.
    pub fn take(&mut self, class: ResourceClass, space: u32, first: u64, count: u32) -> bool {
        let (mut start, mut end, mut was_free) = (first, first + u64::from(count), true);
        while let Some((&key, &other_end)) =
            self.0.range((class, space, 0)..=(class, space, end)).next_back().filter(|run| *run.1 >= start)
        {
            was_free &= other_end <= first || key.2 >= first + u64::from(count);
            (start, end) = (start.min(key.2), end.max(other_end));
            self.0.remove(&key);
        }
        self.0.insert((class, space, start), end);
        was_free
    }

    pub fn first_gap(&self, class: ResourceClass, space: u32, least: u64, count: u32) -> u64 {
        let mut first = least;
        for (start, end) in self.runs(class, space) {
            if first + u64::from(count) <= start {
                break;
            }
            first = first.max(end);
        }
        first
    }
}

/// Requests with a register keep it, used or not. The others that are used each take the first gap, in order.
pub(super) fn assign(requests: &mut [RegisterRequest], first_uav: u32, messages: &mut Messages) -> Result {
    let (mut taken, mut used) = (TakenRegisters::default(), TakenRegisters::default());
    for request in requests.iter_mut() {
        let Some(register) = request.explicit.filter(|_| !request.is_open()) else { continue };
        request.first = register.number;
        taken.take(request.class, register.space, register.number.into(), request.count);
        if request.is_used && !used.take(request.class, register.space, register.number.into(), request.count) {
            return Err(messages.error(register.at, Error::REGISTER_TAKEN));
        }
        if request.is_used && request.class == ResourceClass::Uav && register.number < first_uav {
            return Err(messages.error(register.at, Error::REGISTER_OF_RENDER_TARGET));
        }
    }
    let mut open: Vec<&mut RegisterRequest> =
        requests.iter_mut().filter(|request| request.is_used && request.is_open()).collect();
    open.compact_sort_by_key(|request| request.rank);
    for request in open {
        let space = request.explicit.map_or(0, |register| register.space);
        let first = taken.first_gap(
            request.class,
            space,
            if request.class == ResourceClass::Uav { first_uav.into() } else { 0 },
            request.count,
        );
        taken.take(request.class, space, first, request.count);
        request.first = u32::try_from(first)
            .map_err(|_| messages.error(hilsa_ir::source::Position::NOWHERE, Error::NO_REGISTER_LEFT))?;
    }
    Ok(())
}
