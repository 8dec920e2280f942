//! A stable sort that adds little code at each place where it is used.
//!
//! The standard library's is compiled again for each type and key, at 7 kB a time, and most of a compiler's lists have
//! a handful of items. Here one copy of it sorts positions, and the items are then moved to theirs.

use smallvec::SmallVec;
use std::cmp::Ordering;

/// As the slice's own `sort` and `sort_by_key`, for lists that take no noticeable time to sort.
pub trait CompactSort<T> {
    /// Items with equal keys keep their order.
    fn compact_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    /// Sorts by the items themselves.
    fn compact_sort(&mut self)
    where
        T: Ord;
}

impl<T> CompactSort<T> for [T] {
    fn compact_sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        let swaps = swaps_that_sort(self.len(), &mut |a, b| key(&self[a]).cmp(&key(&self[b])));
        swaps.iter().enumerate().for_each(|(place, &other)| self.swap(place, other));
    }

    fn compact_sort(&mut self)
    where
        T: Ord,
    {
        let swaps = swaps_that_sort(self.len(), &mut |a, b| self[a].cmp(&self[b]));
        swaps.iter().enumerate().for_each(|(place, &other)| self.swap(place, other));
    }
}

/// For each place in turn, the place with which to exchange its item.
#[inline(never)]
fn swaps_that_sort(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> SmallVec<[usize; 16]> {
    if (1..length).all(|place| compare(place - 1, place).is_le()) {
        return SmallVec::new();
    }
    let mut order: SmallVec<[usize; 16]> = (0..length).collect();
    let (mut place_of, mut item_at) = (order.clone(), order.clone());
    order.sort_by(|&a, &b| compare(a, b));
    for (place, wanted) in order.iter_mut().enumerate() {
        let (other, displaced) = (place_of[*wanted], item_at[place]);
        (place_of[displaced], item_at[other], *wanted) = (other, displaced, other);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::CompactSort;

    #[test]
    fn it_agrees_with_the_standard_sort() {
        for length in 0..70 {
            let mut ours: Vec<(u32, u32)> = (0..length).map(|place| (place * place * 7 % 11, length - place)).collect();
            let mut theirs = ours.clone();
            ours.compact_sort_by_key(|item| item.0);
            theirs.sort_by_key(|item| item.0);
            assert_eq!(ours, theirs);
            ours.compact_sort();
            theirs.sort();
            assert_eq!(ours, theirs);
        }
    }
}
