//! Finds a ladder: runs whose prompts were set to a few lengths, each of which has its own baseline.

use super::draft::{Decision, Draft, Facts};
use super::run::{GROUP, Key, Run};
use crate::dataset::plan::Rule;
use crate::dataset::settings::{DATASET_FILE, PROMPT_LENGTH};
use crate::dataset::{Covers, HOMEMADE, Kind};
use crate::load::schema::level::rungs;

/// Two sets of prompts may differ in their mean length by the way. Three far apart were meant to.
const FEWEST_SETS: usize = 3;

pub(super) fn of_totals(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    // Totals with counts under one name are a series, which is fitted as requests are.
    let is_rung = |run: &Run| match run.tag("prompt_set") {
        Some(_) => run.tag(DATASET_FILE).is_none(),
        None if facts.source(run.file).format == HOMEMADE => true,
        None => {
            facts.source(run.file).kind == Kind::Table
                && run
                    .first(facts.readings)
                    .accepted
                    .get()
                    .is_none_or(|it| it == 0 || run.first(facts.readings).estimated)
        }
    };
    let length = |run: &Run| {
        run.first(facts.readings)
            .prompt_tokens
            .get()
            .filter(|_| run.covers == Covers::Run && run.get(&GROUP).is_none())
    };
    let measured = Vec::from_iter(
        draft.runs.iter().enumerate().filter_map(|(place, run)| Some((place, run, length(run)?))),
    );
    let fewest =
        if measured.iter().any(|(_, run, _)| run.tag("prompt_set").is_some()) { FEWEST_SETS } else { 2 };
    let rungs = rungs(measured.iter().map(|&(.., length)| length)).filter(|rungs| rungs.len() >= fewest);
    let Some(rungs) = rungs.filter(|_| measured.iter().all(|(_, run, _)| is_rung(run))) else {
        return Vec::new();
    };
    let tag = |&(place, _, length): &(usize, &Run, u32)| {
        let rung = rungs[rungs.partition_point(|&shortest| shortest <= length) - 1];
        Decision::guess(place, Key::tag(PROMPT_LENGTH), rung.to_string(), Rule::Ladder)
    };
    measured.iter().map(tag).chain([Decision::IsCondition { tag: PROMPT_LENGTH.into() }]).collect()
}
