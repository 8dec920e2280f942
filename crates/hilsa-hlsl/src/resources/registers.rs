//! Choosing the registers that the source leaves open.

use crate::ast::Register;
use crate::source::{Messages, Result};
use hilsa_ir::{CompactSort, ResourceClass};
use std::collections::BTreeMap;

/// The registers of one class that a variable or a buffer takes.
pub(super) struct Claim {
    pub class: ResourceClass,
    pub count: u32,
    pub explicit: Option<Register>,
    pub is_used: bool,
    /// Claims without a register are served in this order.
    pub rank: (u32, u32, u32),
    /// The result.
    pub first: u32,
}

impl Claim {
    pub fn new(class: ResourceClass) -> Self {
        Self { class, count: 0, explicit: None, is_used: false, rank: (0, 0, 0), first: 0 }
    }
}

/// The registers taken so far in each class and space, as the start and end of each run.
#[derive(Default)]
struct Taken(BTreeMap<(ResourceClass, u32, u64), u64>);

impl Taken {
    fn runs(&self, class: ResourceClass, space: u32) -> impl DoubleEndedIterator<Item = (u64, u64)> {
        self.0.range((class, space, 0)..=(class, space, u64::MAX)).map(|(key, &end)| (key.2, end))
    }

    /// Says whether they were all free.
    fn take(&mut self, class: ResourceClass, space: u32, first: u64, count: u32) -> bool {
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

    fn first_gap(&self, class: ResourceClass, least: u64, count: u32) -> u64 {
        let mut first = least;
        for (start, end) in self.runs(class, 0) {
            if first + u64::from(count) <= start {
                break;
            }
            first = first.max(end);
        }
        first
    }
}

/// Claims with a register keep it, used or not. The others that are used each take the first gap, in order.
pub(super) fn assign(claims: &mut [Claim], first_uav: u32, messages: &mut Messages) -> Result {
    let (mut taken, mut used) = (Taken::default(), Taken::default());
    for claim in claims.iter_mut() {
        let Some(register) = claim.explicit else { continue };
        claim.first = register.number;
        taken.take(claim.class, register.space, register.number.into(), claim.count);
        if claim.is_used && !used.take(claim.class, register.space, register.number.into(), claim.count) {
            return Err(messages.error(
                register.at,
                4500,
                "this register is taken by another resource that the shader uses",
            ));
        }
        if claim.is_used && claim.class == ResourceClass::Uav && register.number < first_uav {
            return Err(messages.error(register.at, 4509, "this register is taken by a render target"));
        }
    }
    let mut open: Vec<&mut Claim> =
        claims.iter_mut().filter(|claim| claim.is_used && claim.explicit.is_none()).collect();
    open.order_by(|claim| claim.rank);
    for claim in open {
        let first = taken.first_gap(
            claim.class,
            if claim.class == ResourceClass::Uav { first_uav.into() } else { 0 },
            claim.count,
        );
        taken.take(claim.class, 0, first, claim.count);
        claim.first = u32::try_from(first).map_err(|_| {
            messages.error(
                crate::source::Position::NOWHERE,
                4509,
                "an unbounded array leaves no register for another resource",
            )
        })?;
    }
    Ok(())
}
