//! Chooses the keys that separate configs which must not be compared.

use foldhash::{HashMap, HashSet};

use crate::dataset::key::{Key, Value};
use crate::dataset::observation::{Covers, Observation};
use crate::dataset::schema::settings::{self, CONDITION, DATASET_FILE, Role, is_incidental, makes_groups};
use crate::dataset::store::Dataset;
use crate::dataset::symbol::Symbol;
use crate::sorting::ShortList;

/// The keys to split on, for the rows without a group of their own. `configs` holds each row's config, and
/// `conditions` the tags that the layout found, or `None` to choose as release 0.1 did.
pub(super) fn choose(
    dataset: &Dataset,
    configs: &[Symbol],
    by: &[Key],
    conditions: Option<&[Symbol]>,
) -> Vec<Key> {
    let keys = dataset.keys(|column| makes_groups(column) || column == "config" && !by.is_empty());
    if keys.is_empty() {
        return keys;
    }
    let rows: Vec<(&Observation, Symbol)> = dataset
        .observations
        .iter()
        .zip(configs.iter().copied())
        .filter(|(row, _)| row.group.is_none())
        .collect();
    let runs = benchmark_runs(dataset, &rows);
    let must_split = |key: Key, groups: &[usize]| {
        let name = dataset.key_name(key);
        let [is_prompt_set, is_rate] = ["prompt_set", "request_rate"].map(|ours| settings::is(name, ours));
        let values = || runs.iter().map(|&at| (groups[at], rows[at], dataset.value(rows[at].0, key)));
        // Runs of one config under different settings are not repeats of one another.
        let mut first = HashMap::default();
        let mixes_runs =
            values().any(|(group, row, value)| *first.entry((group, row.1)).or_insert(value) != value);
        // Nor is a baseline any measure for a run under another load.
        let with_baseline: HashSet<_> =
            values().filter(|it| it.1.0.drafted_nothing()).map(|it| it.0).collect();
        let beside_baseline = values().filter(|it| with_baseline.contains(&it.0)).map(|it| (it.0, it.2));
        // Token totals may differ by chance or by tokenizer, but two named files are two sets of prompts.
        let file = |row: &Observation| dataset.tag(row, DATASET_FILE);
        let mut first_file = HashMap::default();
        let mut files = values().filter_map(|(group, row, _)| Some((group, file(row.0)?)));
        is_prompt_set && files.any(|(group, file)| *first_file.entry(group).or_insert(file) != file)
            || makes_groups(name) && mixes_runs
            || (is_prompt_set || is_rate) && varies(beside_baseline)
    };
    let one_group = vec![0; rows.len()];
    let is_found = |key: Key| matches!(key, Key::Tag(tag) if conditions.is_some_and(|it| it.contains(&tag)));
    let is_candidate = |&key: &Key| {
        let name = dataset.key_name(key);
        // With `--by`, the configs that the files name are a setting like any other.
        let is_tag = matches!(key, Key::Tag(_)) && !is_incidental(name) || name == "config" && !by.is_empty();
        if by.iter().any(|&other| dataset.key_name(other) == name) {
            false
        } else if is_found(key) {
            true
        } else if makes_groups(name) {
            varies(rows.iter().map(|(row, _)| ((), dataset.value(row, key)))) || must_split(key, &one_group)
        } else {
            let text = |row| Some(dataset.value(row, key)).filter(|&it| dataset.value_number(it).is_none());
            is_tag
                && varies(rows.iter().filter_map(|&(row, config)| Some(((config, row.prompt?), text(row)?))))
        }
    };
    let mut candidates: Vec<Key> = keys.into_iter().filter(is_candidate).collect();
    // These name a group only when no other setting does: burstiness says least of it, and the input's own word
    // for the batch is the better name.
    let has_own_word = candidates
        .iter()
        .any(|&key| matches!(key, Key::Tag(_)) && settings::is(dataset.key_name(key), "batch"));
    let is_renamed =
        has_own_word && dataset.aliases.iter().any(|it| it.1 == "batch" && settings::is(&it.0, "batch"));
    let comes_last = |name| name == "burstiness" || (name == "batch" && is_renamed);
    candidates.order_by_key(|&key| (!makes_groups(dataset.key_name(key)), comes_last(dataset.key_name(key))));
    let is_load = |key: Key| settings::role(dataset.key_name(key)) == Some(Role::Load);
    let has = |ours| candidates.iter().any(|&key| settings::is(dataset.key_name(key), ours));
    let has_rate_sweep = has("prompt_set") && has("request_rate") && {
        let baselines = rows.iter().filter(|(row, _)| row.drafted_nothing());
        varies(baselines.map(|(row, _)| {
            (
                (),
                dataset
                    .strings
                    .find("request_rate")
                    .map_or(Value::Unknown, |key| dataset.value(row, Key::Tag(key))),
            )
        }))
    };
    let is_laid_out = candidates.iter().any(|&key| is_found(key)) || (has_rate_sweep && conditions.is_some());
    if is_laid_out {
        // The number of prompts may grow with the load, so a prompt set names a group only when nothing else does.
        let place = |name| (name != CONDITION, settings::is(name, "prompt_set"));
        candidates.order_by_key(|&key| (!is_load(key), place(dataset.key_name(key))));
    }

    let (mut chosen, mut groups, mut count) = (Vec::new(), vec![0; rows.len()], 1);
    for key in candidates {
        let mut numbers: HashMap<(usize, Value), usize> = HashMap::default();
        let mut number = |part| {
            let next = numbers.len();
            *numbers.entry(part).or_insert(next)
        };
        let split: Vec<usize> = rows
            .iter()
            .zip(&groups)
            .map(|((row, _), &group)| number((group, dataset.value(row, key))))
            .collect();
        let members: HashSet<_> = split.iter().zip(&rows).map(|(&group, row)| (group, row.1)).collect();
        let leaves_every_config_alone = members.len() == numbers.len();
        if numbers.len() > count && (is_found(key) || !leaves_every_config_alone || must_split(key, &groups))
        {
            (groups, count) = (split, numbers.len());
            chosen.push(key);
        }
    }
    chosen.order_by_key(|&key| is_laid_out && is_load(key));
    chosen
}

/// The places of the rows that are a run's total, or stand in for one.
fn benchmark_runs(dataset: &Dataset, rows: &[(&Observation, Symbol)]) -> Vec<usize> {
    let has_requests = dataset.strings.find("requests").is_some();
    let is_run = |row: &Observation| match row.covers {
        Covers::Run => true,
        Covers::Request => has_requests && dataset.tag(row, "requests").is_some(),
        Covers::Batch | Covers::Interval => false,
    };
    (0..rows.len()).filter(|&index| is_run(rows[index].0)).collect()
}

/// Whether some place holds two different known values.
pub(super) fn varies<P: std::hash::Hash + Eq>(values: impl Iterator<Item = (P, Value)>) -> bool {
    let mut first = HashMap::default();
    values
        .filter(|it| it.1 != Value::Unknown)
        .any(|(place, value)| *first.entry(place).or_insert(value) != value)
}
