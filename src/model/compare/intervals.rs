//! What qualifies a comparison of two configs along time, as of a canary with the rest of its fleet.

use super::caveats::{Caveat, SUSPECT_SHARE};
use crate::dataset::words::{counted, thousands};
use crate::model::moments::{self, Moment, Shared, written};
use crate::model::pairing::Pair;
use crate::model::study::Study;

/// Each side has at least one moment. `names` are quoted.
pub(super) fn caveats(study: &Study, names: &[String; 2], sides: [&[Moment]; 2]) -> Vec<Caveat> {
    let Some(shared) = moments::shared(study, sides) else {
        let message = "The two ran at different times, so a difference may come from the traffic. \
                       If one took over from the other, `draftfit report` tests for a step.";
        return vec![Caveat::new("unpaired", sides[0].len() + sides[1].len(), false, message.into())];
    };
    [fell_silent(names, sides), stepped(names, &shared), unshared(sides, &shared)]
        .into_iter()
        .flatten()
        .collect()
}

/// A drafter that has stopped leaves no rows, and so looks as well as it last did.
fn fell_silent([ours, theirs]: &[String; 2], [base, candidate]: [&[Moment]; 2]) -> Option<Caveat> {
    let last = candidate.last()?.time;
    // The latest interval of one may simply not have been scraped yet.
    let later = Some(base.iter().filter(|it| it.time > last).count()).filter(|&count| count > 1)?;
    let message = format!(
        "{theirs} has no drafts after {} UTC, while {ours} went on for {}. Check that it still runs and drafts.",
        written(last),
        counted(later, "interval")
    );
    Some(Caveat::new("fell_silent", later, true, message))
}

fn stepped([ours, theirs]: &[String; 2], shared: &Shared) -> Option<Caveat> {
    let step = shared.step.as_ref()?;
    let message = format!(
        "{theirs} went from {:.2} to {:.2} times the tokens per round of {ours} at {} UTC, so the two are compared \
         in the {} since then.",
        step.ratio_before,
        Pair::total(&shared.intervals).ratio(),
        written(step.time),
        counted(shared.intervals.len(), "interval")
    );
    Some(Caveat::new("stepped", shared.count - shared.intervals.len(), true, message))
}

fn unshared(sides: [&[Moment]; 2], shared: &Shared) -> Option<Caveat> {
    let apart = Some(sides[0].len() + sides[1].len() - 2 * shared.count).filter(|&count| count > 0)?;
    let message = format!(
        "The two have {} in common, which leaves out {}.",
        counted(shared.count, "interval"),
        thousands(apart as u64)
    );
    // A fault may lie in the very intervals that the base lacks.
    let blocks = (sides[1].len() - shared.count) as f64 > SUSPECT_SHARE * sides[1].len() as f64;
    Some(Caveat::new("unshared_intervals", apart, blocks, message))
}
