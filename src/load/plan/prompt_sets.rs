//! Keeps a run that lost some requests with the runs that finished the same prompts.

use std::collections::BTreeSet;

use super::draft::{Decision, Draft, Facts};
use super::run::{Key, Run};
use crate::dataset::Covers;
use crate::dataset::plan::{By, Rule};

/// The finished prompts may be this much shorter or longer on average, as a share, and still be of the same set.
const NEAR: f64 = 0.25;

/// A prompt set is known by its finished requests. A run with failures takes that of a run which finished as many as
/// it sent, and whose prompts are nearest in length.
pub(super) fn of_runs_with_failures(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let count = |run: &Run, name| run.total(facts.readings, name).map(|count| count as u64);
    let length = |run: &Run| run.first(facts.readings).prompt_tokens.get().unwrap_or(0);
    let whole = draft.runs.iter().filter(|run| count(run, "failed_requests").is_none());
    let sets = BTreeSet::from_iter(
        whole.filter_map(|run| Some((count(run, "requests")?, length(run), run.tag("prompt_set")?))),
    );
    let restore = |(place, run): (usize, &Run)| {
        let sent = count(run, "requests")?.checked_add(count(run, "failed_requests")?)?;
        let alike = sets.iter().filter(|(requests, ..)| *requests == sent);
        let (gap, set) = alike.map(|&(_, tokens, set)| (tokens.abs_diff(length(run)), set)).min()?;
        let is_near = run.covers == Covers::Run && f64::from(gap) <= NEAR * f64::from(length(run));
        is_near.then(|| {
            Decision::replace(place, Key::tag("prompt_set"), set.clone(), By::Guessed(Rule::AsManySent))
        })
    };
    draft.runs.iter().enumerate().filter_map(restore).collect()
}
