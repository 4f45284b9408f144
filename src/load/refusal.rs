//! The errors for input that was read but will not do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::recognise::{LICENCE, known_formats};
use crate::Error;
use crate::dataset::words::{counted, folded, printable, quoted};
use crate::dataset::{Dataset, Skipped, Source};
use crate::table::suggestion;

const MOST_REASONS: usize = 5;

fn place(source: &Source, skipped: &Skipped) -> String {
    let path: String = source.path.chars().map(printable).collect();
    skipped.lines.first().map_or(path.clone(), |line| format!("{path}:{line}"))
}

fn skips(dataset: &Dataset) -> impl Iterator<Item = (&Source, &Skipped)> {
    dataset.sources.iter().flat_map(|source| source.skipped.iter().map(move |skipped| (source, skipped)))
}

/// For a `--column` that names no column of any input.
pub(super) fn of_unused_columns(
    columns: &[(String, String)],
    seen: &BTreeSet<String>,
    dataset: &Dataset,
) -> Result<(), Error> {
    // A key that is nested, or first appears far down, shows only in the note on its mapping.
    let notes = || dataset.sources.iter().flat_map(|source| &source.notes);
    let noted = |theirs: &str| {
        notes().any(|note| note.split('`').skip(1).step_by(2).any(|name| folded(name) == folded(theirs)))
    };
    let used = |theirs: &str| seen.iter().any(|name| folded(name) == folded(theirs)) || noted(theirs);
    match columns.iter().find(|(_, theirs)| !used(theirs)) {
        Some((ours, theirs)) if !seen.is_empty() => Err(Error::Usage(format!(
            "{}: no input has a column {}; {}",
            quoted(&format!("--column {ours}={theirs}")),
            quoted(theirs),
            suggestion(theirs, &seen.iter().map(String::as_str).collect::<Vec<_>>())
        ))),
        _ => Ok(()),
    }
}

/// For `--strict`.
pub(super) fn of_bad_rows(dataset: &Dataset) -> Result<(), Error> {
    let bad = || skips(dataset).filter(|(_, skipped)| skipped.bad);
    let Some((source, first)) = bad().next() else { return Ok(()) };
    let count = counted(bad().map(|(_, skipped)| skipped.count).sum::<u64>(), "bad row");
    Err(Error::Input(format!(
        "{}: {}\nThe input has {count}. Without `--strict`, such rows are left out and counted.",
        place(source, first),
        first.reason
    )))
}

pub(super) fn of_no_observations(dataset: &Dataset) -> Error {
    let mut reasons: BTreeMap<(&str, &str), (u64, String)> = BTreeMap::new();
    for (source, skipped) in skips(dataset) {
        reasons.entry(("row", &skipped.reason)).or_insert_with(|| (0, place(source, skipped))).0 +=
            skipped.count;
    }
    for source in dataset.sources.iter().filter(|source| source.skipped.is_empty()) {
        let path = || source.path.chars().map(printable).collect();
        reasons.entry(("file", "it has no rows")).or_insert_with(|| (0, path())).0 += 1;
    }
    for file in dataset.passed_over.iter().filter(|file| file.reason != LICENCE) {
        let path = || file.path.chars().map(printable).collect();
        reasons.entry(("file", &file.reason)).or_insert_with(|| (0, path())).0 += 1;
    }
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|&((noun, _), (count, _))| (noun == "file", Reverse(count)));

    let mut message = String::from("no usable measurement in the input");
    for ((noun, reason), (count, place)) in reasons.iter().take(MOST_REASONS) {
        let likewise = if *count > 1 { format!(" ({})", counted(*count, noun)) } else { String::new() };
        message.push_str(&format!("\n  {place}: {reason}{likewise}"));
    }
    if reasons.len() > MOST_REASONS {
        message.push_str("\n  `draftfit inspect` lists the rest");
    }
    Error::Input(format!(
        "{message}\nExpected files in a known format ({}). A table needs a header and rows with `accepted`, \
         and `rounds` or `drafted`.",
        known_formats()
    ))
}
