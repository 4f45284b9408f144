//! Gives rows the settings that only their file's path states.

use std::collections::BTreeSet;

use super::path_words::{CONCURRENCY, DEPTH, RATE, Word, loose_words, pairs};
use super::pattern::Pattern;
use crate::dataset::observation::{Observation, flag};
use crate::dataset::schema::derive::{Derivations, ROUNDS_FROM_OUTPUT, StandIns};
use crate::dataset::schema::fields::{Alias, Field};
use crate::dataset::schema::number::Marks;
use crate::dataset::schema::settings::{Role, role};
use crate::dataset::schema::values::{Reader, Value, label_mut};
use crate::dataset::source::Finding;
use crate::dataset::store::{Dataset, Origin};
use crate::dataset::words::{listed, quoted};

/// A greater number after `c` is more likely a context's length.
const MOST_USERS: f64 = 1024.0;
/// A drafter that picks its own length is seldom set deeper than this.
const DEEPEST_UNSEEN: f64 = 16.0;

/// The places of each source's rows, which are sorted by source.
fn by_source(dataset: &Dataset) -> Vec<(usize, std::ops::Range<usize>)> {
    (0..dataset.sources.len())
        .map(|source| (source, dataset.rows_of(source)))
        .filter(|it| !it.1.is_empty())
        .collect()
}

/// Sets a field or a tag by its name. Without `overrides`, what the row states stands.
fn set(
    dataset: &mut Dataset,
    index: usize,
    (key, text): (&str, &str),
    overrides: bool,
) -> Result<(), String> {
    let key = if role(key) == Some(Role::Repeat) { "run" } else { key };
    let origin = if overrides { Origin::Flag } else { Origin::Path };
    let mut row = dataset.observations[index].clone();
    match Alias::find(key).filter(|alias| alias.field.is_shared()) {
        Some(alias) if !overrides && Value::of(&row, alias.field, &dataset.strings).is_some() => {
            return Ok(());
        }
        // A baseline may lie in a folder that is named for a depth.
        Some(alias) if alias.field == Field::Depth && row.drafted_nothing() => return Ok(()),
        Some(alias) => {
            let fault = |_| format!("{} is no value for `{}`", quoted(text), alias.field.name());
            match label_mut(&mut row, alias.field) {
                Some(label) => *label = dataset.label(text),
                None => Reader::new(alias, Marks::POINT)
                    .set(text, &mut row, &mut StandIns::default())
                    .map_err(fault)?,
            }
            row.check().map_err(|cause| {
                format!("with {} as its `{}`, a row has {cause}", quoted(text), alias.field.name())
            })?;
            dataset.note_origin(alias.field.name(), origin);
        }
        None if !overrides && dataset.tag(&row, key).is_some() => return Ok(()),
        None => {
            row.tags = dataset.with_tag(row.tags, key, text);
            dataset.note_origin(key, origin);
        }
    }
    dataset.observations[index] = row;
    Ok(())
}

/// `paths` has each source's whole path.
pub(crate) fn follow_pattern(
    dataset: &mut Dataset,
    pattern: &Pattern,
    paths: &[String],
) -> Result<(), String> {
    let flag = quoted(&format!("--path {}", pattern.text));
    let (sources, mut unmatched) = (by_source(dataset), Vec::new());
    for (source, rows) in sources.iter().cloned() {
        let shown = quoted(&dataset.sources[source].path);
        let Some(settings) = pattern.settings(&paths[source]) else {
            unmatched.push(shown);
            continue;
        };
        for (index, setting) in rows.flat_map(|index| settings.iter().map(move |&it| (index, it))) {
            set(dataset, index, setting, true).map_err(|cause| format!("{flag}: in {shown}, {cause}"))?;
        }
    }
    let (count, files) = (unmatched.len(), listed(unmatched, 3));
    match count {
        0 => {}
        _ if count == sources.len() => {
            return Err(format!("{flag} fits the end of no file's path, such as {files}"));
        }
        _ => {
            let message =
                format!("{flag} does not fit {files}, whose settings are taken from the files alone.");
            dataset.findings.push(Finding::new("unmatched_path", count as u64, message));
        }
    }
    Ok(())
}

/// Reads `key=value` and marks such as `k3` and `c32`, where they vary between files. `paths` has each source's
/// folders and stem, or nothing for a file that needs no more than it states.
pub(super) fn follow_marks(dataset: &mut Dataset, paths: &[Vec<String>]) {
    let words = Vec::from_iter(
        paths.iter().map(|path| Vec::from_iter(path.iter().flat_map(|name| loose_words(name)))),
    );
    let all_marks = Vec::from_iter(words.iter().flatten().filter_map(Word::mark));
    let numbers = |known: &[&str]| {
        BTreeSet::from_iter(all_marks.iter().filter(|it| known.contains(&it.0)).map(|it| it.1.to_bits()))
            .len()
    };
    let [has_depths, has_users, has_rates] =
        [&DEPTH[..], &CONCURRENCY, &RATE].map(|known| numbers(known) > 1);
    for (source, rows) in by_source(dataset) {
        let marks = |known: &'static [&str]| {
            words[source]
                .iter()
                .rev()
                .filter_map(Word::mark)
                .filter(move |it| known.contains(&it.0))
                .map(|it| it.1)
        };
        let users = marks(&CONCURRENCY).find(|&users| has_users && (1.0..=MOST_USERS).contains(&users));
        let rate = marks(&RATE).next().filter(|_| has_rates);
        let marked = [("batch", users), ("request_rate", rate)].map(|(key, it)| Some((key, it?.to_string())));
        let stated = paths[source].iter().rev().flat_map(|name| pairs(name));
        // Depths are checked against the counts below, and the naming of configs has dealt with the rest.
        let is_left = |key| Alias::find(key).is_some_and(|it| matches!(it.field, Field::Config | Field::Run));
        let (depths, stated): (Vec<_>, Vec<_>) = stated
            .filter(|it| !is_left(it.0))
            .partition(|it| Alias::find(it.0).is_some_and(|it| it.field == Field::Depth));
        for setting in stated.into_iter().chain(marked.iter().flatten().map(|it| (it.0, it.1.as_str()))) {
            // A value that does not suit its field is only a word.
            let _ = rows.clone().try_for_each(|index| set(dataset, index, setting, false));
        }
        let mut depths =
            depths.iter().filter_map(|it| it.1.parse().ok()).chain(marks(&DEPTH).filter(|_| has_depths));
        if let Some(depth) = depths.find(|&depth| allows(dataset, &dataset.observations[rows.clone()], depth))
        {
            set_depth(dataset, source, rows, depth);
        }
    }
}

/// Whether a file's counts may come from this depth setting, and it states no other.
fn allows(dataset: &Dataset, rows: &[Observation], depth: f64) -> bool {
    let drafting = || rows.iter().filter(|row| !row.drafted_nothing());
    let is_within = |row: &Observation| {
        let most = row.accepted.max(row.drafted).zip(row.rounds);
        // Rounds that were worked out from the output miss the last one, which a stop token cut short.
        most.is_none_or(|(tokens, rounds)| tokens as f64 <= depth * (rounds + 1) as f64)
    };
    let lengths =
        drafting().filter_map(|row| row.drafted.zip(row.rounds)).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    let length = lengths.map(|(drafted, rounds)| drafted as f64 / rounds as f64);
    let is_another_setting =
        |length: f64| length < 0.8 * depth && (length.round() - length).abs() < 0.03 * length;
    depth >= 1.0
        && depth.fract() == 0.0
        && drafting().next().is_some()
        && drafting().all(|row| row.depth.is_none() && is_within(row) && !dataset.has_flag(row, flag::TREE))
        && !length.is_some_and(is_another_setting)
        && (depth <= DEEPEST_UNSEEN || length.is_some_and(|length| length > depth / 2.0))
}

/// Works the rounds out again, as they would have been had the file stated its depth.
fn set_depth(dataset: &mut Dataset, source: usize, rows: std::ops::Range<usize>, depth: f64) {
    let were_derived = dataset.sources[source].notes.iter().any(|note| note == ROUNDS_FROM_OUTPUT);
    for row in dataset.observations[rows].iter_mut().filter(|row| !row.drafted_nothing()) {
        let mut new = Observation { depth: Some(depth as f32), ..row.clone() };
        new.rounds = new.rounds.filter(|_| !were_derived);
        let is_complete = new.rounds.is_some() || new.accepted.is_none();
        let is_sound = is_complete || Derivations::default().complete(&mut new, StandIns::default()).is_ok();
        if is_sound && new.check().is_ok() {
            *row = new;
        }
    }
    dataset.note_origin("depth", Origin::Path);
}
