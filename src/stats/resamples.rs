//! The resamples of so many units. Every estimate starts the stream afresh, so those of one size all draw the same ones.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::resampling::Resampling;

/// What each thread keeps, in drawn units.
const MOST_KEPT: usize = 4 << 20;

pub(super) struct Resample {
    /// Each unit that was drawn, and how often.
    pub drawn: Vec<(u16, u16)>,
    /// How many of the resamples were this one. Five units have only 126.
    pub copies: usize,
}

pub(super) fn of(units: usize, resampling: &Resampling) -> Arc<[Resample]> {
    type Kept = BTreeMap<(usize, usize, u64), Arc<[Resample]>>;
    thread_local!(static KEPT: RefCell<Kept> = RefCell::default());
    KEPT.with_borrow_mut(|kept| {
        let key = (units, resampling.resamples, resampling.seed);
        if !kept.contains_key(&key)
            && kept.keys().map(|(units, resamples, _)| units * resamples).sum::<usize>() > MOST_KEPT
        {
            kept.clear();
        }
        kept.entry(key).or_insert_with(|| draw(units, resampling)).clone()
    })
}

fn draw(units: usize, resampling: &Resampling) -> Arc<[Resample]> {
    let (mut random, mut times_drawn) = (resampling.stream(), vec![0u16; units]);
    let mut copies: BTreeMap<Vec<(u16, u16)>, usize> = BTreeMap::new();
    for _ in 0..resampling.resamples {
        random.resample(&mut times_drawn);
        let mut drawn = Vec::new();
        list_drawn(times_drawn.iter().copied(), &mut drawn);
        *copies.entry(drawn).or_default() += 1;
    }
    copies.into_iter().map(|(drawn, copies)| Resample { drawn, copies }).collect()
}

/// Lists the units that were drawn without a branch, which would often be mispredicted.
pub(super) fn list_drawn(times_drawn: impl ExactSizeIterator<Item = u16>, drawn: &mut Vec<(u16, u16)>) {
    drawn.resize(times_drawn.len(), (0, 0));
    let mut count = 0;
    for (times, unit) in times_drawn.zip(0..) {
        drawn[count] = (unit, times);
        count += usize::from(times > 0);
    }
    drawn.truncate(count);
}
