//! Tags that distinguish kinds of prompt and go with prompt length. The fits hold them fixed, as they do the workload.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::config::Config;
use crate::dataset::settings::{may_be_kind_of_prompt, names_lengths};
use crate::dataset::{Dataset, Observation, Symbol, TagSet, Tags};
use crate::model::measure::row::{add, by_unit};
use crate::sorting::ShortList;

/// A tag with more values is an id.
const MOST_VALUES: usize = 12;
/// A tag goes with length when it accounts for this share of its variance.
const LEAST_SHARE: f64 = 0.25;
/// And when chance would give as much less often than this.
const CHANCE: f64 = 0.01;

/// The count, sum and sum of squares of log lengths, by config, workload and tags.
type Cells = HashMap<(usize, Option<Symbol>, TagSet), [f64; 3]>;

/// In the order of their names. `cluster` is the key that names clusters.
pub(super) fn find(dataset: &Dataset, configs: &[Config], cluster: Option<&str>) -> Vec<Symbol> {
    let mut keys = dataset.tag_keys();
    keys.retain(|&key| {
        Some(dataset.strings.get(key)) != cluster && may_be_kind_of_prompt(dataset.strings.get(key))
    });
    let drafting = || configs.iter().enumerate().filter(|it| !it.1.is_baseline);
    keys.retain(|&key| has_few_values(dataset, drafting().flat_map(|(_, config)| with_lengths(config)), key));
    if keys.is_empty() {
        return keys;
    }
    // With ids among the tags, each row would be a cell.
    let mut tags = Tags::default();
    let without_ids =
        tags.intern_all(&dataset.tags, |key, value| keys.contains(&key).then_some((key, value)));
    let (mut cells, mut prompts) = (Cells::default(), 0);
    for (index, config) in drafting() {
        prompts = prompts.max(by_unit(&config.requests).count());
        for (row, tokens) in with_lengths(config) {
            let length = f64::from(tokens.max(1)).log2();
            let cell = cells.entry((index, row.workload, without_ids[row.tags.index()])).or_default();
            *cell = add(*cell, [1.0, length, length * length]);
        }
    }
    let whole = squares_left(&cells, |_| None);
    keys.retain(|&key| {
        let values = HashSet::from_iter(cells.keys().map(|cell| tags.value(cell.2, key)));
        // Values that differ only in a size are the length itself, and holding that fixed would hide its effect.
        let are_lengths = names_lengths(values.iter().flatten().map(|&value| dataset.strings.get(value)));
        if are_lengths || whole < 1e-6 {
            return false;
        }
        let share = 1.0 - squares_left(&cells, |set| tags.value(set, key)) / whole;
        let (used, free) = (values.len() as f64 - 1.0, prompts as f64 - values.len() as f64);
        let chance = FisherSnedecor::new(used, free)
            .map_or(1.0, |it| it.sf(share.max(0.0) / used / ((1.0 - share).max(1e-9) / free)));
        share >= LEAST_SHARE && chance < CHANCE
    });
    keys.order_by_key(|&key| dataset.strings.get(key));
    keys
}

/// A config's requests, with their prompt tokens.
fn with_lengths<'c>(config: &'c Config) -> impl Iterator<Item = (&'c Observation, u32)> {
    config
        .requests
        .iter()
        .filter(|row| row.is_request())
        .filter_map(|row| Some((row.observation, row.prompt_tokens.get()?)))
}

fn has_few_values<'r>(
    dataset: &Dataset,
    mut rows: impl Iterator<Item = (&'r Observation, u32)>,
    key: Symbol,
) -> bool {
    let (mut values, mut last) = (HashSet::default(), None);
    rows.all(|(row, _)| {
        if last.replace(row.tags) != Some(row.tags) {
            values.insert(dataset.tags.value(row.tags, key));
        }
        values.len() <= MOST_VALUES
    })
}

/// What is left of the lengths' spread inside each config, workload and value.
fn squares_left(cells: &Cells, value: impl Fn(TagSet) -> Option<Symbol>) -> f64 {
    let mut parts = BTreeMap::<_, [f64; 3]>::new();
    for (&(config, workload, tags), &sums) in cells {
        let part =
            parts.entry((config, workload.map(Symbol::index), value(tags).map(Symbol::index))).or_default();
        *part = add(*part, sums);
    }
    parts.values().map(|[count, sum, squares]| squares - sum * sum / count).sum()
}
