//! A stable sort with one copy of its code. The standard one adds about 8 KB to the library for each use.

use std::cmp::Ordering;

pub trait CompactSort<T> {
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> CompactSort<T> for [T] {
    fn order_by<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        for (place, source) in swaps(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b]))).into_iter().enumerate() {
            self.swap(place, source);
        }
    }
}

/// For each place in turn, where its item is by then.
#[inline(never)]
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..length).all(|place| compare(place - 1, place).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for place in 0..length {
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::CompactSort;

    #[test]
    fn it_agrees_with_the_standard_sort() {
        for length in 0..60u32 {
            let mut own: Vec<_> = (0..length).map(|at| ((at * at * 7 + length) % 11, at)).collect();
            let mut standard = own.clone();
            own.order_by(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(own, standard);
        }
    }
}
