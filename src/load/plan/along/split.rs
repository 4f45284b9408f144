//! Keeps the values of the setting from being pooled: each gets a group or a config of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::numbers::in_cell;
use crate::dataset::groups::{self, JOINT};
use crate::dataset::plan::{By, Rule};
use crate::load::plan::draft::{Decision, Draft, Facts};
use crate::load::plan::grouping::varies;
use crate::load::plan::groups::value;
use crate::load::plan::run::{CONFIG, DEPTH, DRAFTER, GROUP, Key, Run, Text};

fn setting(facts: &Facts, draft: &Draft) -> Option<Key> {
    draft.key(facts.readings, facts.options.along.as_ref()?).ok()
}

/// The setting, if what the others are compared with ran at several of its values. Each value then needs a group, so
/// that a config meets the base that ran as it did.
pub(in crate::load::plan) fn as_condition(facts: &Facts, draft: &Draft, has_sides: bool) -> Option<Key> {
    let key = setting(facts, draft)?;
    let of_rows = Key::OfRows(key.name().into());
    let is_base =
        |run: &&Run| has_sides || run.is_baseline() || facts.options.base.as_deref() == Some(&run.arm());
    varies(
        draft.runs.iter().filter(is_base).map(|run| (run.arm(), run.get(&key).or_else(|| run.get(&of_rows)))),
    )
    .then_some(key)
}

/// A config that ran at several values within one group becomes a config for each.
pub(in crate::load::plan) fn split_configs(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let Some(key) = setting(facts, draft) else { return Vec::new() };
    let drafting = || draft.runs.iter().enumerate().filter(|(_, run)| !run.is_baseline());
    // So that `0.10` and `0.1` are one value. What is no number is refused later, by its text.
    let spelt =
        |run: &Run| value(run, &key).map(|text| in_cell(&text).map_or(text, |at| at.to_string().into()));
    let mut values: BTreeMap<_, BTreeSet<Option<Text>>> = BTreeMap::new();
    for (_, run) in drafting() {
        values.entry((run.get(&GROUP), run.arm())).or_default().insert(spelt(run));
    }
    let is_one_config = BTreeSet::from_iter(values.keys().map(|(_, arm)| arm)).len() == 1;
    let mut decisions = Vec::new();
    for (place, run) in drafting().filter(|(_, run)| values[&(run.get(&GROUP), run.arm())].len() > 1) {
        let Some(value) = spelt(run) else { continue };
        let part = groups::Groups::default().part(key.name(), &value).shown;
        let by = run.by(&Key::Arm).or(run.by(&CONFIG)).unwrap_or_default();
        // The name of the only file would add nothing.
        let is_needless = is_one_config && by == By::Guessed(Rule::FileName);
        let (name, by) = if is_needless {
            (part.clone(), By::Stated)
        } else {
            (format!("{}{JOINT}{part}", run.arm()), by)
        };
        decisions.push(Decision::replace(place, Key::Arm, name, by));
        // Otherwise the depths of all values would be taken for one sweep.
        if let Some(drafter) = run.settings.get(&DRAFTER).filter(|_| ![DRAFTER, DEPTH].contains(&key)) {
            decisions.push(Decision::replace(
                place,
                DRAFTER,
                format!("{}{JOINT}{part}", drafter.value),
                drafter.by,
            ));
        }
    }
    decisions
}
