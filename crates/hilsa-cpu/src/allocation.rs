//! Allocations whose size a shader or its caller decides. One that fails is an error, where `Vec` would abort.

use crate::Stop;

/// Takes no real memory until it is written.
pub(crate) fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, Stop> {
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| lacks::<T>(count))
}

pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Stop> {
    items.try_reserve(more).map_err(|_| lacks::<T>(items.len().saturating_add(more)))
}

/// Reserves as much as the iterator says that it may give.
pub(crate) fn extend<T>(items: &mut Vec<T>, more: impl Iterator<Item = T>) -> Result<(), Stop> {
    let (least, most) = more.size_hint();
    reserve(items, most.unwrap_or(least)).map(|()| items.extend(more))
}

pub(crate) fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>, Stop> {
    let mut all = Vec::new();
    extend(&mut all, items).map(|()| all)
}

pub(crate) fn filled<T: Clone>(item: T, count: usize) -> Result<Vec<T>, Stop> {
    collect(std::iter::repeat_n(item, count))
}

fn lacks<T>(count: usize) -> Stop {
    Stop::OutOfMemory(count.saturating_mul(size_of::<T>()))
}
