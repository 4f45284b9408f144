//! A stable sort for short lists. The standard one is compiled afresh at every call, which slows the build;
//! this one is compiled once. Rows and other long lists keep the standard one, which runs faster.

use std::cmp::Ordering;

pub(crate) trait ShortList<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> ShortList<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        for (a, b) in swaps(self.len(), &mut |a, b| compare(&self[a], &self[b])) {
            self.swap(a, b);
        }
    }
}

/// The exchanges that put so many items in order.
#[inline(never)]
fn swaps(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut origins = Vec::from_iter(0..count);
    origins.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..count {
        // Round one cycle. A place that is settled becomes its own origin.
        let mut place = start;
        while origins[place] != start && origins[place] != place {
            let origin = std::mem::replace(&mut origins[place], place);
            swaps.push((place, origin));
            place = origin;
        }
        origins[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_list_comes_out_as_from_the_standard_sort() {
        for (length, code) in (0..=5).flat_map(|length| (0..5u32.pow(length)).map(move |code| (length, code)))
        {
            let mut ours = Vec::from_iter((0..length).map(|place| (code / 5u32.pow(place) % 5, place)));
            let mut standard = ours.clone();
            ours.order_by_key(|it| it.0);
            standard.sort_by_key(|it| it.0);
            assert_eq!(ours, standard);
        }
    }
}
