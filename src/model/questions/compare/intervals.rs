//! What qualifies a comparison of two configs along time, as of a canary with the rest of its fleet.

use super::caveats::{Caveat, Difference, SUSPECT_SHARE};
use crate::model::measure::moments::{self, Moment, Shared};
use crate::model::measure::pairing::Pair;
use crate::model::measure::study::Study;

/// Each side has at least one moment. `reported` are the times of all the candidate's rows, with or without drafts.
pub(super) fn caveats(study: &Study, sides: [&[Moment]; 2], reported: &[i64]) -> Vec<Caveat> {
    let Some(shared) = moments::shared(study, sides) else {
        return vec![Caveat::new(Difference::OtherTimes, sides[0].len() + sides[1].len(), false)];
    };
    [fell_silent(sides, reported), stepped(&shared), unshared(sides, &shared)].into_iter().flatten().collect()
}

/// A drafter that has stopped leaves no rounds, and so looks as well as it last did.
fn fell_silent([base, candidate]: [&[Moment]; 2], reported: &[i64]) -> Option<Caveat> {
    let last = candidate.last()?.time;
    // The latest interval of one may simply not have been scraped yet.
    let times = base.iter().map(|it| it.time).chain(reported.iter().copied());
    let later = Some(std::collections::BTreeSet::from_iter(times.filter(|&time| time > last)).len())
        .filter(|&count| count > 1)?;
    Some(Caveat::new(Difference::FellSilent { last }, later, true))
}

fn stepped(shared: &Shared) -> Option<Caveat> {
    let (step, intervals) = (shared.step.as_ref()?, shared.intervals.len());
    let after = Pair::total(&shared.intervals).ratio();
    let difference = Difference::Stepped { time: step.time, before: step.ratio_before, after, intervals };
    Some(Caveat::new(difference, shared.count - intervals, true))
}

/// A fault may lie in the very intervals that either lacks. Those before the candidate started do not count.
fn unshared([base, candidate]: [&[Moment]; 2], shared: &Shared) -> Option<Caveat> {
    let apart = Some(base.len() + candidate.len() - 2 * shared.count).filter(|&count| count > 0)?;
    let lifetime = candidate.first()?.time..=candidate.last()?.time;
    let of_base = base.iter().filter(|it| lifetime.contains(&it.time)).count();
    let blocks = [of_base, candidate.len()]
        .iter()
        .any(|&own| (own - shared.count) as f64 > SUSPECT_SHARE * own as f64);
    Some(Caveat::new(Difference::UnsharedIntervals { shared: shared.count }, apart, blocks))
}
