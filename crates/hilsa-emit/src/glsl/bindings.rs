//! The default binding numbers.
//!
//! A number follows from the register, so that stages which are compiled apart agree. OpenGL has too few numbers for
//! every register, space and pair of texture and sampler. So the numbers wrap around, and a uniform whose number is
//! taken gets a spare one.

use super::UniformKind;
use super::usage::Usage;
use hilsa_ir::{Interface, Resource, ResourceKind};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// How far apart the registers of two spaces start.
const SPACE_STRIDE: u32 = 12;
// Storage blocks share their numbers: `u` registers start at 0, and these two follow.
const FIRST_READ_ONLY_BLOCK: u32 = 8;
const FIRST_COUNTER: u32 = 24;

#[derive(Default)]
pub(super) struct BindingNumbers {
    /// For each resource and kind, the number that it has by its register, if that was free.
    reserved: FxHashMap<(u32, UniformKind), u32>,
    /// For each namespace, the runs of numbers that are taken.
    taken: [Vec<Range<u32>>; 4],
}

fn namespace(kind: UniformKind) -> usize {
    (kind as usize).min(UniformKind::StorageBlock as usize)
}

/// Where a kind's numbers wrap around: what drivers commonly have.
fn capacity(kind: UniformKind, is_es: bool) -> u32 {
    match kind {
        UniformKind::UniformBlock if is_es => 24,
        UniformKind::UniformBlock => 60,
        UniformKind::Sampler if !is_es => 80,
        _ => 32,
    }
}

fn kind_of(resource: &Resource) -> Option<UniformKind> {
    match resource.kind {
        ResourceKind::ConstantBuffer { .. } => Some(UniformKind::UniformBlock),
        ResourceKind::Typed { .. } if resource.is_writable() => Some(UniformKind::Image),
        ResourceKind::Typed { .. } => Some(UniformKind::Sampler),
        ResourceKind::Raw | ResourceKind::Structured { .. } if resource.shared_size == 0 => {
            Some(UniformKind::StorageBlock)
        }
        _ => None,
    }
}

fn by_register(interface: &Interface, resource: &Resource, kind: UniformKind, is_es: bool) -> u32 {
    let first = match kind {
        UniformKind::Counter => FIRST_COUNTER,
        UniformKind::StorageBlock if !resource.is_writable() => FIRST_READ_ONLY_BLOCK,
        _ => 0,
    };
    let register = crate::linking::pipeline_register(interface, resource.class, resource.register);
    register.wrapping_add(first).wrapping_add(resource.space.wrapping_mul(SPACE_STRIDE)) % capacity(kind, is_es)
}

impl BindingNumbers {
    pub fn new(interface: &Interface, usage: &Usage, is_es: bool) -> Self {
        let mut numbers = Self::default();
        for ((number, resource), usage) in (0..).zip(&interface.resources).zip(&usage.resources) {
            let own = kind_of(resource).filter(|_| usage.is_used);
            for kind in own.into_iter().chain(usage.has_counter.then_some(UniformKind::Counter)) {
                let first = by_register(interface, resource, kind, is_es);
                if numbers.take(kind, first, resource.count) {
                    numbers.reserved.insert((number, kind), first);
                }
            }
        }
        numbers
    }

    /// Takes a run of numbers, if all are free.
    fn take(&mut self, kind: UniformKind, first: u32, count: u32) -> bool {
        let (run, taken) = (first..first.saturating_add(count), &mut self.taken[namespace(kind)]);
        let is_free = taken.iter().all(|other| other.end <= run.start || run.end <= other.start);
        taken.extend(is_free.then_some(run));
        is_free
    }

    pub fn reserved(&self, resource: u32, kind: UniformKind) -> Option<u32> {
        self.reserved.get(&(resource, kind)).copied()
    }

    /// Spare numbers count down from `top`, away from the low registers that another stage is likely to use.
    pub fn spare(&mut self, kind: UniformKind, count: u32, top: u32) -> u32 {
        let after_all = self.taken[namespace(kind)].iter().map(|run| run.end).max().unwrap_or(0);
        let mut candidates = (0..top.saturating_sub(count.saturating_sub(1))).rev().chain([after_all]);
        candidates.find(|&first| self.take(kind, first, count)).unwrap_or(after_all)
    }
}
