//! Requests that failed. They leave no row, so a broken candidate may look well on those that are left.

use std::collections::BTreeSet;

use super::caveats::{Caveat, Difference, SUSPECT_SHARE, Side, Whose};
use crate::dataset::{Failures, Source};
use crate::model::measure::study::Study;

/// A candidate fails the gate when its share of failed requests is this far above the base's.
const MANY: f64 = 0.1;
/// Fewer failures than this may be bad luck, whatever their share.
const FEWEST: u64 = 3;

/// Why a candidate fails the gate, whatever its figures.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// So many runs finished no request.
    LostRuns(u64),
    Failed(Failures),
    DraftsNothing,
}

fn exceeds(base: Failures, candidate: Failures, by: f64) -> bool {
    candidate.failed >= FEWEST && candidate.share() > base.share() + by
}

pub(super) fn fault(base: Failures, candidate: Failures) -> Option<Fault> {
    if candidate.lost_runs > base.lost_runs {
        return Some(Fault::LostRuns(candidate.lost_runs));
    }
    exceeds(base, candidate, MANY).then_some(Fault::Failed(candidate))
}

pub(super) fn caveats(study: &Study, sides @ [base, candidate]: [Side; 2]) -> Vec<Caveat> {
    let caveat = |(whose, side): (Whose, Side)| {
        let own = Some(side.result.failures).filter(|own| own.failed > 0)?;
        let blocks = exceeds(base.result.failures, own, SUSPECT_SHARE);
        Some(Caveat::new(Difference::FailedRequests(whose, own), own.failed as usize, blocks))
    };
    let failed = [(Whose::Candidate, candidate), (Whose::Base, base)].into_iter().filter_map(caveat);
    failed.chain(bad_rows(study, sides)).collect()
}

/// A broken candidate may write rows that cannot be true. They count against it where its files are its own.
fn bad_rows(study: &Study, sides: [Side; 2]) -> Option<Caveat> {
    let sources = &study.dataset.sources;
    let unreadable = |source: &Source| {
        let bad: u64 = source.skipped.iter().filter(|it| it.bad).map(|it| it.count).sum();
        bad.saturating_sub(source.failed_requests)
    };
    sources.iter().find(|source| unreadable(source) > 0)?;
    let [(_, of_base), (count, own)] = sides.map(|side| {
        let files = BTreeSet::from_iter(side.config.requests.iter().map(|row| row.source.0 as usize));
        let bad: u64 = files.iter().map(|&file| unreadable(&sources[file])).sum();
        let read: u64 = files.iter().map(|&file| sources[file].observations).sum();
        (bad, bad as f64 / (bad + read) as f64)
    });
    (own > of_base + SUSPECT_SHARE).then(|| Caveat::new(Difference::BadRows, count as usize, true))
}
