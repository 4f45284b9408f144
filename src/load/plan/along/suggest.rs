//! Notices that `--along` would give a curve.

use std::collections::BTreeSet;

use super::curves::{along, owner, sound_curves};
use super::numbers::{numbers, word_before};
use crate::dataset::settings::{self, Role, is_incidental, role};
use crate::dataset::{Covers, Design};
use crate::load::plan::draft::{Draft, Facts};
use crate::load::plan::grouping::varies;
use crate::load::plan::run::{BATCH, GROUP, Run, Text};
use crate::load::schema::condition::number;

/// Fewer configs are a comparison, and nobody need be told of a curve.
const FEWEST_SUGGESTED: usize = 3;

/// The one number that the runs which draft differ in: a setting, or else a part of their configs' names. Depth, load
/// and prompt length have curves of their own.
pub(in crate::load::plan) fn suggested(facts: &Facts, draft: &Draft, design: &Design) -> Option<String> {
    let arm = |run: &Run| design.arms.get(&owner(facts.readings, run.get(&GROUP), &run.arm()));
    let runs = Vec::from_iter(draft.runs.iter().filter(|run| !run.is_baseline() && arm(run).is_some()));
    let is_timeline = runs.iter().any(|run| run.covers == Covers::Interval);
    (facts.options.along.is_none() && !is_timeline && !varies(runs.iter().map(|run| ((), run.get(&BATCH)))))
        .then_some(())?;
    let is_axis = |name: &str| {
        let is_setting =
            matches!(role(name), None | Some(Role::Condition | Role::Detail | Role::Label | Role::Arm));
        let is_about_prompts = ["prompt_length", "prompt_set"].iter().any(|ours| settings::is(name, ours));
        is_setting && !is_about_prompts && !is_incidental(name) && !name.is_empty()
    };
    let values = |key: &Text| BTreeSet::from_iter(runs.iter().map(|run| run.tag(key)));
    let varying =
        Vec::from_iter(draft.tag_keys().into_iter().filter(|key| is_axis(key) && values(key).len() > 1));
    match &varying[..] {
        [key] => {
            let are_numbers = values(key).iter().all(|text| text.is_some_and(|text| number(text).is_some()));
            (are_numbers && values(key).len() >= FEWEST_SUGGESTED).then(|| key.to_string())
        }
        [] if !varies(runs.iter().map(|run| ((), arm(run).and_then(|arm| arm.setting)))) => {
            let name = runs.first()?.arm();
            let is_whole = |word: &&str| {
                let curves = along(facts, draft, word).unwrap_or_default();
                runs.iter().all(|run| curves.contains_key(&(run.get(&GROUP).cloned(), run.arm())))
                    && curves.values().all(|point| point.curve.series.as_deref() != Some(&name))
                    && sound_curves(curves.values()).values().all(|&places| places >= FEWEST_SUGGESTED)
            };
            // A single letter, as in `k4`, is more often a depth than a setting.
            let words = numbers(&name).into_iter().map(|number| word_before(&name, &number));
            words.filter(|word| word.len() > 1 && is_axis(word)).find(is_whole).map(String::from)
        }
        _ => None,
    }
}
