//! Counts a file once when the inputs hold a copy of it, or an export of its rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::run::{CONFIG, GROUP, Key, REPEAT, Run};
use crate::dataset::plan::By;
use crate::dataset::words::{counted, listed};
use crate::dataset::{Finding, Kind, Observation};
use crate::load::schema::fields::Field;
use crate::load::schema::words::words;

/// The files that have the same bytes as another, by their hash.
fn twins<'d>(facts: &Facts, draft: &'d Draft) -> Vec<Vec<FileRuns<'d>>> {
    let mut twins: BTreeMap<&str, Vec<FileRuns>> = BTreeMap::new();
    draft.by_file().for_each(|runs| twins.entry(&facts.source(runs.file).sha256).or_default().push(runs));
    twins.into_values().filter(|twins| twins.len() > 1).collect()
}

/// `eagle (1)` or `backup/eagle` beside `eagle`. Counts may repeat under greedy decoding, but times never do.
pub(super) fn renamed(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let words_of = |runs: &FileRuns| {
        BTreeSet::from_iter(
            facts.files[runs.file].own.iter().flat_map(|name| words(name)).map(|word| word.key),
        )
    };
    let may_be_copy = |runs: &FileRuns| {
        let file = &facts.files[runs.file];
        !file.found.is_explicit() && runs.runs.iter().any(|run| run.first(facts.readings).decode_s.is_some())
    };
    let mut copies = Vec::new();
    for twins in twins(facts, draft) {
        let Some(&original) = twins.iter().min_by_key(|runs| words_of(runs).len()) else { continue };
        let is_copy = |runs: &&FileRuns| {
            facts.files[runs.file].found.name == facts.files[original.file].found.name
                && may_be_copy(runs)
                && words_of(runs).is_superset(&words_of(&original))
                && words_of(runs) != words_of(&original)
        };
        copies.extend(twins.iter().filter(is_copy).map(|&copy| (copy, original.file)));
    }
    leave_out(facts, &copies)
}

/// Runs after naming: identical files of two configs are two measurements, as greedy decoding repeats itself.
pub(super) fn within_configs(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    // A path may give labels, and then equal bytes are not equal rows.
    const LABELS: [Key; 4] = [CONFIG, GROUP, Key::Field(Field::Workload), Key::Field(Field::Prompt)];
    let mut copies = Vec::new();
    for twins in twins(facts, draft) {
        let mut originals = BTreeMap::new();
        for runs in twins {
            let is_label = |key: &Key, by| LABELS.contains(key) || (by == By::Given && *key != REPEAT);
            let settings =
                runs.runs.iter().flat_map(|run| &run.settings).filter(|(key, it)| is_label(key, it.by));
            let labels = BTreeSet::from_iter(settings.map(|(key, it)| (key, &it.value)));
            let original = *originals.entry(labels).or_insert(runs.file);
            copies.extend(
                (facts.source(original).path != facts.source(runs.file).path).then_some((runs, original)),
            );
        }
    }
    leave_out(facts, &copies)
}

/// Each copy comes with the file that it is a copy of.
fn leave_out(facts: &Facts, copies: &[(FileRuns, usize)]) -> Vec<Decision> {
    let dismiss = |(copy, original): &(FileRuns, usize)| {
        copy.dismiss(&format!("the file is a copy of {}", facts.shown(*original)))
    };
    let mut decisions = Vec::from_iter(copies.iter().flat_map(dismiss));
    if let count @ 1.. = copies.len() {
        let files = copies
            .iter()
            .map(|(copy, original)| format!("{} (of {})", facts.shown(copy.file), facts.shown(*original)));
        let message = format!(
            "Exact copies count once, which leaves out {}: {}.",
            counted(count, "file"),
            listed(files, 3)
        );
        decisions.push(Decision::Finding(Finding::new("duplicate", count as u64, message)));
    }
    decisions
}

/// What an export keeps of a row as it is.
fn fingerprint(run: &Run, row: &Observation) -> u64 {
    let details = row.details();
    let reals = [
        row.decode_s.get(),
        details.start_unix_s,
        details.stated_tokens_per_round,
        details.stated_tokens_per_s,
    ]
    .map(|it| it.map(f64::to_bits));
    let accepted = run.logged.map_or(row.accepted.get(), |counts| counts.accepted).unwrap_or(0);
    let labels = (run.get(&CONFIG), run.get(&REPEAT), row.date);
    FixedState::default().hash_one((
        labels,
        accepted,
        row.output_tokens.get(),
        row.prompt_tokens.get(),
        reals,
    ))
}

/// A table that names its configs, and every one of whose rows is in other files under the same config.
pub(super) fn exports(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut files_of: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    draft.runs.iter().for_each(|run| _ = files_of.entry(run.config()).or_default().insert(run.file));
    let may_be_export = |runs: &FileRuns| {
        let is_elsewhere =
            |run: &Run| run.by(&CONFIG) == Some(By::Stated) && files_of[&run.config()].len() > 1;
        facts.source(runs.file).kind == Kind::Table && runs.runs.iter().all(is_elsewhere)
    };
    let mut candidates = Vec::from_iter(draft.by_file().filter(may_be_export));
    if candidates.is_empty() {
        return Vec::new();
    }
    let count = |runs: &[Run]| {
        let mut counts = HashMap::<u64, usize>::default();
        for run in runs {
            run.observations(facts.readings)
                .for_each(|row| *counts.entry(fingerprint(run, row)).or_default() += 1);
        }
        counts
    };
    let mut all = count(&draft.runs);
    // Of files that repeat each other, the one that holds most is the export.
    candidates.sort_by_key(|runs| Reverse((runs.row_count(), runs.file)));
    let (mut decisions, mut files) = (Vec::new(), Vec::new());
    for runs in candidates {
        let own = count(runs.runs);
        if own.iter().all(|(row, count)| all[row] >= 2 * count) && are_alike(draft, runs) {
            own.into_iter().for_each(|(row, count)| _ = all.entry(row).and_modify(|all| *all -= count));
            decisions.extend(runs.dismiss("every row of the file is read from other files"));
            files.push(facts.shown(runs.file));
        }
    }
    if let count @ 1.. = files.len() as u64 {
        let message = format!("Every row of {} is in other files too, and counts once.", listed(files, 3));
        decisions.push(Decision::Finding(Finding::new("duplicate", count, message)));
    }
    decisions
}

/// Whether each of a file's runs has one in another file that it does not contradict. Under greedy decoding, runs of
/// one config at two loads have the same counts.
fn are_alike(draft: &Draft, runs: FileRuns) -> bool {
    let agree = |ours: &Run, theirs: &Run| {
        ours.settings.iter().all(|(key, it)| theirs.get(key).is_none_or(|other| *other == it.value))
    };
    let mut others = HashMap::<_, Vec<&Run>>::default();
    for run in draft.runs.iter().filter(|run| run.file != runs.file) {
        others.entry(run.config()).or_default().push(run);
    }
    runs.runs
        .iter()
        .all(|ours| others.get(&ours.config()).into_iter().flatten().any(|theirs| agree(ours, theirs)))
}
