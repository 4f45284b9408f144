//! Gives each run its arm under `--by` and its group, and keeps what each group's name stands for.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::draft::{Decision, Draft, Facts};
use super::grouping::{choose, is_load, numbered, varies};
use super::run::{BATCH, DEPTH, GROUP, Key, Run, Text};
use crate::dataset::groups::{Group, GroupPart, Groups, JOINT, name};
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::settings::{self, CONDITION};
use crate::dataset::{Readings, Value};
use crate::error::Error;
use crate::sorting::ShortList;

/// The one group of `--group none`. It has a name so that an export reads back pooled.
const POOLED: &str = "all";
/// The group of the rows that name none, beside rows that do.
const UNGROUPED: &str = "other";

fn namer(conditions: &BTreeSet<Text>) -> Groups {
    Groups { conditions: conditions.iter().map(|tag| tag.to_string()).collect(), ..Groups::default() }
}

/// A run's value under a key that a flag names. Where the plan has set none, it is the one that the rows share.
pub(super) fn value(run: &Run, key: &Key) -> Option<Text> {
    if key.name() == DEPTH.name() && run.is_baseline() {
        return Some("0".into());
    }
    run.get(key).or_else(|| run.get(&Key::OfRows(key.name().into()))).cloned()
}

fn parts(namer: &Groups, keys: &[Key], run: &Run, with_unknown: bool) -> Vec<GroupPart> {
    let part = |key: &Key| {
        let value = value(run, key).or(with_unknown.then(|| "unknown".into()))?;
        Some(namer.part(key.name(), &value))
    };
    keys.iter().filter_map(part).collect()
}

/// The keys that `by` or `group` lists.
fn named_keys(facts: &Facts, draft: &Draft, flag: &'static str, names: &[String]) -> Result<Vec<Key>, Error> {
    let key = |name: &String| {
        draft.key(facts.readings, name).map_err(|cause| facts.options.fault(flag, "", &cause))
    };
    names.iter().map(key).collect()
}

pub(super) fn arms(facts: &Facts, draft: &Draft) -> Result<Vec<Decision>, Error> {
    let (keys, namer) =
        (named_keys(facts, draft, "by", &facts.options.by)?, namer(&conditions(facts, draft)));
    let arm =
        |(place, run)| Decision::replace(place, Key::Arm, name(&parts(&namer, &keys, run, true)), By::Given);
    Ok(draft.runs.iter().enumerate().filter(|_| !keys.is_empty()).map(arm).collect())
}

/// Where the user has chosen the base, the words of paths need not find one.
fn conditions(facts: &Facts, draft: &Draft) -> BTreeSet<Text> {
    let is_guessed =
        draft.runs.iter().any(|run| run.by(&Key::tag(CONDITION)) == Some(By::Guessed(Rule::PathWords)));
    let is_needless = |tag: &Text| facts.options.has_base && is_guessed && &**tag == CONDITION;
    draft.conditions.iter().filter(|tag| !is_needless(tag)).cloned().collect()
}

fn pool(draft: &Draft, by: By) -> Vec<Decision> {
    let mut decisions =
        Vec::from_iter((0..draft.runs.len()).map(|run| Decision::replace(run, GROUP, POOLED, By::Given)));
    let keys = Decided::new(Vec::new(), by);
    decisions.push(Decision::Groups { keys, parts: BTreeMap::new(), conditions: draft.conditions.clone() });
    decisions
}

/// `needed` is a key to split on, whatever others are chosen or given.
pub(super) fn assign(facts: &Facts, draft: &Draft, needed: Option<Key>) -> Result<Vec<Decision>, Error> {
    let given = &facts.options.group;
    if matches!(&given[..], [only] if only.eq_ignore_ascii_case("none")) {
        return Ok(pool(draft, By::Given));
    }
    let mut conditions = conditions(facts, draft);
    let (mut keys, by) = if given.is_empty() {
        let arms = named_keys(facts, draft, "by", &facts.options.by)?;
        if conditions.contains(CONDITION) && are_words_needless(facts, draft, &arms, &conditions) {
            conditions.remove(CONDITION);
        }
        (choose(facts, draft, &arms, &conditions), By::Guessed(Rule::VaryingSettings))
    } else {
        (named_keys(facts, draft, "group", given)?, By::Given)
    };
    keys.extend(needed.filter(|needed| keys.iter().all(|key| key.name() != needed.name())));
    let stated =
        HashSet::from_iter(draft.runs.iter().filter_map(|run| run.get(&GROUP)).filter(|_| given.is_empty()));
    let mut names = Vec::from_iter(keys.iter().map(|key| key.name().to_owned()));
    names.splice(..0, (!stated.is_empty() && !keys.is_empty()).then(|| GROUP.name().to_owned()));
    let (mut decisions, mut all_parts) = (Vec::new(), BTreeMap::new());
    if keys.is_empty() && !stated.is_empty() {
        decisions.extend(
            (0..draft.runs.len()).map(|run| Decision::guess(run, GROUP, UNGROUPED, Rule::VaryingSettings)),
        );
    } else if !keys.is_empty() {
        for (run, parts) in labels(&namer(&conditions), &keys, draft, &stated).into_iter().enumerate() {
            let (key, value) = (GROUP, Decided::new(label(&parts), by));
            all_parts.insert(label(&parts), parts);
            decisions.push(if by == By::Given {
                Decision::Replace { run, key, value: Some(value) }
            } else {
                Decision::Fill { run, key, value }
            });
        }
    }
    let by = if keys.is_empty() { By::Stated } else { by };
    decisions.push(Decision::Groups { keys: Decided::new(names, by), parts: all_parts, conditions });
    Ok(decisions)
}

fn label(parts: &[GroupPart]) -> String {
    if parts.is_empty() { UNGROUPED.into() } else { name(parts) }
}

/// Each run's group. A name leaves out its unknown parts, unless another group would then share it.
fn labels(namer: &Groups, keys: &[Key], draft: &Draft, stated: &HashSet<&Text>) -> Vec<Vec<GroupPart>> {
    let both = Vec::from_iter(
        draft.runs.iter().map(|run| [false, true].map(|whole| parts(namer, keys, run, whole))),
    );
    let mut meanings: HashMap<String, HashSet<String>> = HashMap::default();
    both.iter().for_each(|[short, whole]| _ = meanings.entry(label(short)).or_default().insert(name(whole)));
    let is_clear = |name: &str| meanings[name].len() == 1 && !stated.iter().any(|other| &***other == name);
    both.into_iter().map(|[short, whole]| if is_clear(&label(&short)) { short } else { whole }).collect()
}

/// Stated settings come before words. Words are needed only to split a group, or to follow a dataset across loads where
/// its prompts change.
fn are_words_needless(facts: &Facts, draft: &Draft, by: &[Key], conditions: &BTreeSet<Text>) -> bool {
    let stated = conditions.iter().filter(|tag| &***tag != CONDITION).cloned().collect();
    let keys = choose(facts, draft, by, &stated);
    let groups = numbered(draft.runs.iter().map(|run| Vec::from_iter(keys.iter().map(|key| run.get(key)))));
    let split_a_group =
        varies(groups.into_iter().zip(&draft.runs).map(|(group, run)| (group, Some(run.tag(CONDITION)))));
    let baselines = draft.runs.iter().filter(|run| run.is_baseline());
    let has_curve =
        varies(baselines.map(|run| (run.tag(CONDITION), Some((run.get(&BATCH), run.tag("request_rate"))))));
    !(split_a_group || has_curve && keys.iter().any(|key| settings::is(key.name(), "prompt_set")))
}

/// The sides of a comparison may differ in a setting, so groups that would separate one from the base are undone.
pub(super) fn pool_unless_all_meet(facts: &Facts, draft: &Draft, base: &str) -> Vec<Decision> {
    let of_base =
        HashSet::from_iter(draft.runs.iter().filter(|run| &*run.arm() == base).map(|run| run.get(&GROUP)));
    let meeting =
        HashSet::from_iter(draft.runs.iter().filter(|run| of_base.contains(&run.get(&GROUP))).map(Run::arm));
    let all_meet = draft.runs.iter().all(|run| meeting.contains(&run.arm()));
    if all_meet || !facts.options.group.is_empty() {
        Vec::new()
    } else {
        pool(draft, By::Guessed(Rule::InputName))
    }
}

/// For each run, its load and whatever else must not be pooled under its name, such as `batch 8`. Only settings that
/// vary within a config count.
pub(super) fn settings_within(facts: &Facts, draft: &Draft, names: &[String]) -> Vec<String> {
    let mut keys = choose(facts, draft, &[], &draft.conditions);
    keys.retain(|key| varies(draft.runs.iter().map(|run| (run.config(), run.get(key)))));
    let loads = numbered(
        draft
            .runs
            .iter()
            .map(|run| Vec::from_iter(keys.iter().filter(|key| is_load(key)).map(|key| run.get(key)))),
    );
    let places = || draft.runs.iter().zip(names).zip(&loads);
    keys.retain(|key| {
        is_load(key) || varies(places().map(|((run, name), load)| ((run.config(), name, load), run.get(key))))
    });
    let namer = namer(&draft.conditions);
    draft.runs.iter().map(|run| name(&parts(&namer, &keys, run, false))).collect()
}

/// The groups as the plan leaves them, with what the runs of each share.
pub(super) fn planned(draft: &Draft) -> Groups {
    let namer = namer(&draft.conditions);
    let mut by_name: BTreeMap<String, Group> = BTreeMap::new();
    for run in &draft.runs {
        let Some(name) = run.get(&GROUP) else { continue };
        let new = || Group {
            parts: draft.group_parts.get(&**name).cloned().unwrap_or_default(),
            shared: run.settings.iter().map(|(key, it)| namer.part(key.name(), &it.value)).collect(),
        };
        let is_shared = |part: &GroupPart| {
            run.settings.iter().any(|(key, it)| key.name() == part.key && *it.value == *part.value)
        };
        by_name.entry(name.to_string()).or_insert_with(new).shared.retain(is_shared);
    }
    Groups { by_name, ..namer }
}

/// A file states only a group's name. A part of it that spells one of its rows' values has that value's key, so an
/// export comes back with the groups that it left with.
pub(super) fn explained(readings: &Readings, draft: &Draft) -> Groups {
    let mut groups = planned(draft);
    if groups.by_name.values().all(|group| !group.parts.is_empty()) {
        return groups;
    }
    let mut examples = HashMap::default();
    readings.observations.iter().for_each(|row| _ = examples.entry(row.group).or_insert(row));
    let mut keys = readings
        .keys(|column| ["workload", "run", "date", "batch", "max_tokens", "prompt_tokens"].contains(&column));
    keys.order_by_key(|&key| !settings::makes_groups(readings.key_name(key)));
    for (group, row) in examples {
        let values = keys
            .iter()
            .map(|&key| (readings.key_name(key), readings.value(row, key)))
            .filter(|it| it.1 != Value::Unknown);
        let own = Vec::from_iter(values.map(|(key, value)| groups.part(key, &readings.value_text(value))));
        let part = |shown: &str| {
            let is_it =
                |part: &&GroupPart| part.shown == shown || format!("{} {}", part.key, part.value) == shown;
            own.iter().find(is_it).map_or_else(
                || GroupPart::stated(shown),
                |part| GroupPart { shown: shown.into(), ..part.clone() },
            )
        };
        let name = readings.text(group);
        if let Some(group) = groups.by_name.get_mut(name).filter(|group| group.parts.is_empty()) {
            group.parts = name.split(JOINT).map(part).collect();
        }
    }
    groups
}
