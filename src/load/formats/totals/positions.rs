//! Whole counts that add up to a known total.

use crate::sorting::ShortList;
use std::ops::RangeInclusive;

/// Moves the counts as evenly as their limits allow until they add up to `target`.
pub(super) fn settle(counts: &mut [u64], limits: &[RangeInclusive<u64>], target: u64) -> Option<()> {
    for (count, limit) in counts.iter_mut().zip(limits) {
        *count = (*count).min(*limit.end()).max(*limit.start());
    }
    let sum: u64 = counts.iter().sum();
    let (rises, mut left) = (sum < target, sum.abs_diff(target));
    let room = |count: u64, limit: &RangeInclusive<u64>| match rises {
        true => limit.end().saturating_sub(count),
        false => count - limit.start(),
    };
    while left > 0 {
        let free = counts.iter().zip(limits).filter(|(count, limit)| room(**count, limit) > 0).count();
        let share = left.checked_div(free as u64)?.max(1);
        for (count, limit) in counts.iter_mut().zip(limits) {
            let change = share.min(left).min(room(*count, limit));
            *count = if rises { *count + change } else { *count - change };
            left -= change;
        }
    }
    Some(())
}

/// Counts by position from shares of all rounds, unless no counts that round to them add up to `accepted`.
pub(super) fn from_shares(shares: &[f64], step: f64, rounds: u64, accepted: u64) -> Option<Vec<u64>> {
    shares.iter().all(|share| (0.0..=1.0).contains(share)).then_some(())?;
    let (rounds, slack) = (rounds as f64, step / 2.0 + 1e-9);
    let limit = |share: &f64| {
        ((share - slack) * rounds).ceil() as u64..=((share + slack).min(1.0) * rounds).floor() as u64
    };
    let mut counts: Vec<_> = shares.iter().map(|share| (share * rounds).round() as u64).collect();
    settle(&mut counts, &Vec::from_iter(shares.iter().map(limit)), accepted)?;
    // Equal shares may have been moved apart, and no position is reached more often than the one before.
    if shares.is_sorted_by(|a, b| a >= b) {
        counts.order_by(|a, b| b.cmp(a));
    }
    Some(counts)
}
