//! Chooses the keys that separate configs which must not be compared.

use foldhash::{HashMap, HashSet};

use super::key::{Key, Value};
use super::words::folded;
use super::{Covers, Dataset, Observation, Symbol};

/// Names for the target model, the load, the prompt set and the sampling, folded.
const SETTINGS: [&str; 13] = [
    "model",
    "modelid",
    "targetmodel",
    "target",
    "window",
    "batch",
    "concurrency",
    "maxconcurrency",
    "requestrate",
    "burstiness",
    "promptset",
    "temperature",
    "topp",
];

/// The settings that say what a benchmark asked of the server.
const LOADS: [&str; 2] = ["requestrate", "promptset"];

/// The tag for the file that a benchmark drew its prompts from.
pub(crate) const DATASET_FILE: &str = "dataset_file";

/// Words in the name of a tag that marks a time, a repetition or an outcome, and so is no setting.
const MARKS: [&str; 26] = [
    "ts",
    "time",
    "timestamp",
    "tstamp",
    "datetime",
    "date",
    "day",
    "at",
    "started",
    "created",
    "rep",
    "repeat",
    "repetition",
    "run",
    "trial",
    "attempt",
    "iter",
    "iteration",
    "seed",
    "id",
    "uuid",
    "reason",
    "status",
    "cell",
    "cache",
    "hash",
];

pub(crate) fn is_setting(name: &str) -> bool {
    SETTINGS.contains(&folded(name).as_str())
}

fn is_mark(name: &str) -> bool {
    name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| MARKS.contains(&word))
}

/// The keys to split on, for the rows without a group of their own. `configs` holds each row's config.
pub(super) fn choose(dataset: &Dataset, configs: &[Symbol], by: &[Key]) -> Vec<Key> {
    let keys = dataset.keys(|column| is_setting(column) || column == "config" && !by.is_empty());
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
        let name = folded(dataset.key_name(key));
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
        let file = |row: &Observation| dataset.tags.value(row.tags, dataset.strings.find(DATASET_FILE)?);
        let mut first_file = HashMap::default();
        let mut files = values().filter_map(|(group, row, _)| Some((group, file(row.0)?)));
        name == "promptset" && files.any(|(group, file)| *first_file.entry(group).or_insert(file) != file)
            || is_setting(&name) && mixes_runs
            || LOADS.contains(&name.as_str()) && varies(beside_baseline)
    };
    let one_group = vec![0; rows.len()];
    let is_candidate = |&key: &Key| {
        let name = dataset.key_name(key);
        // With `--by`, the configs that the files name are a setting like any other.
        let is_tag = matches!(key, Key::Tag(_)) && !is_mark(name) || name == "config" && !by.is_empty();
        if by.iter().any(|&other| dataset.key_name(other) == name) {
            false
        } else if is_setting(name) {
            varies(rows.iter().map(|(row, _)| ((), dataset.value(row, key)))) || must_split(key, &one_group)
        } else {
            let text = |row| Some(dataset.value(row, key)).filter(|&it| dataset.value_number(it).is_none());
            is_tag
                && varies(rows.iter().filter_map(|&(row, config)| Some(((config, row.prompt?), text(row)?))))
        }
    };
    let mut candidates: Vec<Key> = keys.into_iter().filter(is_candidate).collect();
    // Burstiness says least of a group, so it names one only when no other setting does.
    candidates
        .sort_by_key(|&key| (!is_setting(dataset.key_name(key)), dataset.key_name(key) == "burstiness"));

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
        if numbers.len() > count && (!leaves_every_config_alone || must_split(key, &groups)) {
            (groups, count) = (split, numbers.len());
            chosen.push(key);
        }
    }
    chosen
}

/// The places of the rows that are a run's total, or stand in for one.
fn benchmark_runs(dataset: &Dataset, rows: &[(&Observation, Symbol)]) -> Vec<usize> {
    let requests = dataset.strings.find("requests");
    let is_run = |row: &Observation| match row.covers {
        Covers::Run => true,
        Covers::Request => requests.is_some_and(|key| dataset.tags.value(row.tags, key).is_some()),
        Covers::Batch | Covers::Interval => false,
    };
    (0..rows.len()).filter(|&index| is_run(rows[index].0)).collect()
}

/// Whether some place holds two different known values.
fn varies<P: std::hash::Hash + Eq>(values: impl Iterator<Item = (P, Value)>) -> bool {
    let mut first = HashMap::default();
    values
        .filter(|it| it.1 != Value::Unknown)
        .any(|(place, value)| *first.entry(place).or_insert(value) != value)
}
