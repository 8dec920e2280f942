//! The default binding numbers.
//!
//! Stages are compiled apart, and must never give one number to two things. The low registers of space 0 have numbers
//! that all stages share. OpenGL has too few for the other registers, or for each pair of texture and sampler, so
//! those take numbers from a range that is the stage's own.

use super::GlslVersion::{self, Es};
use super::UniformKind;
use super::usage::Usage;
use hilsa_ir::{CompactSort, Interface, Resource, ResourceKind, Stage};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) struct BindingNumbers {
    stage: Stage,
    version: GlslVersion,
    /// For each resource and kind, the number that it has by its register, if that was free.
    reserved: FxHashMap<(u32, UniformKind), u32>,
    /// For each namespace, the runs of numbers that are taken.
    taken: [Vec<Range<u32>>; 4],
}

fn namespace(kind: UniformKind) -> usize {
    (kind as usize).min(UniformKind::StorageBlock as usize)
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

impl BindingNumbers {
    pub fn new(interface: &Interface, usage: &Usage, version: GlslVersion) -> Self {
        let mut numbers =
            Self { stage: interface.stage, version, reserved: Default::default(), taken: Default::default() };
        for ((number, resource), usage) in (0..).zip(&interface.resources).zip(&usage.resources) {
            let own = kind_of(resource).filter(|_| usage.is_used);
            for kind in own.into_iter().chain(usage.has_counter.then_some(UniformKind::Counter)) {
                let first = numbers.by_register(interface, resource, kind);
                if let Some(first) = first.filter(|&first| numbers.take(kind, first, resource.count)) {
                    numbers.reserved.insert((number, kind), first);
                }
            }
        }
        numbers
    }

    fn by_register(&self, interface: &Interface, resource: &Resource, kind: UniformKind) -> Option<u32> {
        let numbers = match kind {
            UniformKind::UniformBlock => 0..16,
            UniformKind::Sampler => self.own_numbers(kind)[0].clone(),
            UniformKind::StorageBlock if !resource.is_writable() => 8..24,
            UniformKind::Counter => 24..32,
            _ => 0..8,
        };
        let register = match kind {
            UniformKind::Sampler => resource.register,
            _ => crate::linking::pipeline_register(interface, resource.class, resource.register),
        };
        let first = numbers.start.checked_add(register)?;
        (resource.space == 0 && first.checked_add(resource.count)? <= numbers.end).then_some(first)
    }

    /// The numbers that no other stage uses. Two stages may sample one texture differently, so they share no texture
    /// unit at all.
    fn own_numbers(&self, kind: UniformKind) -> [Range<u32>; 2] {
        // Where the vertex stage's start, how many it has, and how many each of the next three stages has.
        let (first, vertex, others) = match kind {
            UniformKind::UniformBlock if self.version == Es(300) || self.version == Es(310) => (16, 4, 0),
            UniformKind::UniformBlock => (16, 12, 5),
            UniformKind::Sampler if matches!(self.version, Es(_)) => (16, 16, 16),
            UniformKind::Sampler => (32, 16, 10),
            UniformKind::Image => (8, 4, 2),
            _ => (32, 8, 4),
        };
        let between = |place: u32| first + vertex + place * others..first + vertex + (place + 1) * others;
        let rest = between(3).start..u32::MAX;
        match self.stage {
            Stage::Vertex => [first..first + vertex, 0..0],
            Stage::Hull => [between(0), 0..0],
            Stage::Domain => [between(1), 0..0],
            Stage::Geometry => [between(2), 0..0],
            Stage::Pixel if kind == UniformKind::Sampler => [0..first, rest],
            Stage::Pixel => [rest, 0..0],
            _ => [0..first, 0..u32::MAX],
        }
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

    /// The lowest free run of the stage's own numbers.
    pub fn spare(&mut self, kind: UniformKind, count: u32) -> Option<u32> {
        let mut starts: Vec<u32> = self.taken[namespace(kind)].iter().map(|run| run.end).collect();
        let own = self.own_numbers(kind);
        starts.extend(own.iter().map(|range| range.start));
        starts.compact_sort();
        let fits = |&first: &u32| own.iter().any(|it| it.start <= first && first.saturating_add(count) <= it.end);
        starts.into_iter().filter(fits).find(|&first| self.take(kind, first, count))
    }
}
