//! Says when nothing shows that the configs in a folder are rivals, so that the report names no winner among them.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Decision, Draft, Facts};
use super::experiments::is_open_to_guess;
use super::run::{CONFIG, DEPTH, DRAFTER, GROUP, Run, Text};
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Finding, UNCLEAR_RIVALS};
use crate::load::schema::words::speculation_words;

/// The configs of one group, each with one of its runs.
type Arms<'d> = BTreeMap<Text, &'d Run>;

/// Whether some config is the baseline, or most differ in their drafter or their depth.
fn are_rivals(arms: &Arms) -> bool {
    let way_to_draft =
        |run: &&Run| (run.get(&DEPTH).cloned(), speculation_words(run.get(&DRAFTER).unwrap_or(&run.arm())));
    let ways = BTreeSet::from_iter(arms.values().map(way_to_draft));
    arms.values().any(|run| run.is_baseline()) || ways.len() > 1 && 2 * ways.len() > arms.len()
}

/// One experiment runs the same configs in every group, and its files have the same columns. In any other folder, names
/// that say nothing of speculation are as likely to be machines, reruns or side studies.
pub(super) fn unclear(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let options = facts.options;
    if options.base.is_some() || !options.by.is_empty() || options.along.is_some() {
        return Vec::new();
    }
    let mut groups: BTreeMap<Option<&Text>, Arms> = BTreeMap::new();
    for run in &draft.runs {
        groups.entry(run.get(&GROUP)).or_default().insert(run.arm(), run);
    }
    let line_ups = BTreeSet::from_iter(groups.values().map(|arms| Vec::from_iter(arms.keys())));
    let has_other_tables = draft.findings.iter().any(|it| it.code == "other_tables" && it.serious);
    let contests = Vec::from_iter(groups.values().filter(|arms| arms.len() > 1));
    let is_guessed = |run: &&Run| {
        let is_named_by_rule = run.by(&CONFIG).is_some_and(|by| by.rule().is_some());
        is_open_to_guess(facts, run.file) || is_named_by_rule && !facts.files[run.file].found.is_explicit()
    };
    let is_doubtful = |arms: &&&Arms| !are_rivals(arms) && arms.values().any(is_guessed);
    let doubtful = Vec::from_iter(contests.iter().filter(is_doubtful));
    let is_mixed = line_ups.len() > 1 || has_other_tables;
    let largest = doubtful.iter().max_by_key(|arms| arms.len());
    let Some(arms) = largest.filter(|_| is_mixed && 2 * doubtful.len() > contests.len()) else {
        return Vec::new();
    };
    let message = format!(
        "{} have no baseline, and nothing shows whether they are drafters to compare, reruns or other machines.",
        listed(arms.keys().map(|name| quoted(name)), 3)
    );
    let remedy = "Name the files of one experiment, or name the config to compare with, as in `--base NAME`.";
    vec![Decision::Finding(Finding::new(UNCLEAR_RIVALS, arms.len() as u64, message).remedied_by(remedy))]
}
