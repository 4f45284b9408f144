//! Chooses the keys that separate configs which must not be compared.

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::draft::{Draft, Facts};
use super::run::{BATCH, CONFIG, GROUP, Key, Run, Text};
use crate::dataset::Covers;
use crate::dataset::settings::{self, CONDITION, DATASET_FILE, Role, is_incidental, makes_groups};

use crate::sorting::ShortList;

/// The keys to split on, for the runs without a group of their own. `by` made the arms, and `conditions` are the tags
/// that were found to be such.
pub(super) fn choose(facts: &Facts, draft: &Draft, by: &[Key], conditions: &BTreeSet<Text>) -> Vec<Key> {
    let runs = Vec::from_iter(draft.runs.iter().filter(|run| run.get(&GROUP).is_none()));
    let chooser = Chooser { facts, runs, conditions };
    // With `--by`, the configs that the files name are a setting like any other.
    let fields = [CONFIG].into_iter().filter(|_| !by.is_empty()).chain([BATCH]);
    let keys = fields.chain(draft.tag_keys().into_iter().map(Key::Tag));
    let unused = keys.filter(|key| by.iter().all(|other| other.name() != key.name()));
    let mut candidates = Vec::from_iter(unused.filter(|key| chooser.is_candidate(key)));
    let is_laid_out = chooser.order(&mut candidates);
    let (mut chosen, mut groups, mut count) = (Vec::new(), vec![0; chooser.runs.len()], 1);
    for key in candidates {
        let split = numbered(chooser.runs.iter().zip(&groups).map(|(run, group)| (group, run.get(&key))));
        let parts = split.iter().max().map_or(0, |last| last + 1);
        let members =
            HashSet::from_iter(split.iter().zip(&chooser.runs).map(|(group, run)| (group, run.arm())));
        let leaves_every_config_alone = members.len() == parts;
        if parts > count
            && (chooser.is_found(&key) || !leaves_every_config_alone || chooser.must_split(&key, &groups))
        {
            (groups, count) = (split, parts);
            chosen.push(key);
        }
    }
    chosen.order_by_key(|key| is_laid_out && is_load(key));
    chosen
}

pub(super) fn is_load(key: &Key) -> bool {
    settings::role(key.name()) == Some(Role::Load)
}

struct Chooser<'a> {
    facts: &'a Facts<'a>,
    runs: Vec<&'a Run>,
    conditions: &'a BTreeSet<Text>,
}

impl Chooser<'_> {
    fn is_found(&self, key: &Key) -> bool {
        matches!(key, Key::Tag(tag) if self.conditions.contains(tag))
    }

    fn is_candidate(&self, key: &Key) -> bool {
        if self.is_found(key) {
            true
        } else if makes_groups(key.name()) {
            varies(self.runs.iter().map(|run| ((), run.get(key))))
                || self.must_split(key, &vec![0; self.runs.len()])
        } else {
            !is_incidental(key.name()) && self.meets_a_prompt_twice(key)
        }
    }

    /// Whether some config ran one prompt under two values that are words.
    fn meets_a_prompt_twice(&self, key: &Key) -> bool {
        let words = Vec::from_iter(self.runs.iter().map(|run| {
            (
                run,
                run.get(key)
                    .filter(|it| it.parse::<f64>().is_err() && !self.facts.privacy.is_id(key.name(), it)),
            )
        }));
        let of_prompts = words.iter().flat_map(|&(run, word)| {
            let arm = run.arm();
            run.observations(self.facts.readings)
                .filter_map(move |row| Some(((arm.clone(), row.prompt?), word)))
        });
        varies(words.iter().map(|(run, word)| (run.arm(), *word))) && varies(of_prompts)
    }

    /// Whether benchmarks in one group differ in a key in a way that forbids pooling them.
    fn must_split(&self, key: &Key, groups: &[usize]) -> bool {
        let is_benchmark = |run: &Run| match run.covers {
            Covers::Run => true,
            Covers::Request => run.total(self.facts.readings, "requests").is_some(),
            Covers::Batch | Covers::Interval => false,
        };
        let runs = || groups.iter().zip(&self.runs).filter(|(_, run)| is_benchmark(run));
        let [is_prompt_set, is_rate] =
            ["prompt_set", "request_rate"].map(|ours| settings::is(key.name(), ours));
        // Runs of one config under different settings are not repeats of one another.
        let mixes_runs = varies(runs().map(|(group, run)| ((group, run.arm()), Some(run.get(key)))));
        // Nor is a baseline any measure for a run under another load.
        let with_baseline =
            HashSet::from_iter(runs().filter(|(_, run)| run.is_baseline()).map(|(group, _)| group));
        let beside_baseline = runs().filter(|(group, _)| with_baseline.contains(group));
        // Token totals may differ by chance or by tokenizer, but two named files are two sets of prompts.
        let mixes_files = is_prompt_set && varies(runs().map(|(group, run)| (group, run.tag(DATASET_FILE))));
        mixes_files
            || makes_groups(key.name()) && mixes_runs
            || (is_prompt_set || is_rate) && varies(beside_baseline.map(|(group, run)| (group, run.get(key))))
    }

    /// Puts first the keys that name a group best. Says whether the input is a sweep over conditions.
    fn order(&self, candidates: &mut [Key]) -> bool {
        // These name a group only when no other setting does: burstiness says least of it, and the input's own word
        // for the batch is the better name.
        let has_own_word =
            candidates.iter().any(|key| matches!(key, Key::Tag(tag) if settings::is(tag, "batch")));
        let is_alias = |(theirs, ours): &(String, &str)| *ours == "batch" && settings::is(theirs, "batch");
        let is_renamed = has_own_word && self.facts.readings.aliases.iter().any(is_alias);
        let comes_last = |name: &str| name == "burstiness" || (name == "batch" && is_renamed);
        candidates.order_by_key(|key| (!makes_groups(key.name()), comes_last(key.name())));
        let has = |ours| candidates.iter().any(|key| settings::is(key.name(), ours));
        let rates = self.runs.iter().filter(|run| run.is_baseline()).map(|run| ((), run.tag("request_rate")));
        let is_laid_out = candidates.iter().any(|key| self.is_found(key))
            || (has("prompt_set") && has("request_rate") && varies(rates));
        if is_laid_out {
            // The number of prompts may grow with the load, so a prompt set names a group only when nothing else does.
            candidates.order_by_key(|key| {
                (!is_load(key), key.name() != CONDITION, settings::is(key.name(), "prompt_set"))
            });
        }
        is_laid_out
    }
}

/// For each item, a number that it shares with those equal to it.
pub(super) fn numbered<T: Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<usize> {
    let mut numbers = HashMap::default();
    let number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    items.map(number).collect()
}

/// Whether some place holds two different known values.
pub(super) fn varies<P: Hash + Eq, V: PartialEq + Copy>(
    values: impl Iterator<Item = (P, Option<V>)>,
) -> bool {
    let mut first = HashMap::default();
    values
        .filter_map(|(place, value)| Some((place, value?)))
        .any(|(place, value)| *first.entry(place).or_insert(value) != value)
}
