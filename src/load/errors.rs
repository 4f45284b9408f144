//! The errors for input that was read but will not do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::recognise::{LICENCE, known_formats};
use crate::dataset::schema::columns::Rename;
use crate::dataset::words::{counted, printable, quoted, suggestion};
use crate::dataset::{Dataset, Skipped, Source, SourceId};
use crate::error::Error;
use crate::sorting::ShortList;

const MOST_REASONS: usize = 5;

fn place(source: &Source, skipped: &Skipped) -> String {
    let path: String = source.path.chars().map(printable).collect();
    skipped.lines.first().map_or(path.clone(), |line| format!("{path}:{line}"))
}

fn skips(dataset: &Dataset) -> impl Iterator<Item = (&Source, &Skipped)> {
    dataset.sources.iter().flat_map(|source| source.skipped.iter().map(move |skipped| (source, skipped)))
}

/// For a `--column` that gave no file a value. `seen` has the names in each file's head.
pub(super) fn of_unused_columns<'r>(
    renames: impl Iterator<Item = &'r Rename>,
    seen: &BTreeSet<(String, Option<SourceId>)>,
    dataset: &Dataset,
    unreadable: &BTreeMap<SourceId, String>,
) -> Result<(), Error> {
    // A file that could not be read has its own error, which says more.
    let was_read = |source: Option<SourceId>| source.is_some_and(|id| !unreadable.contains_key(&id));
    let is_anything_read = dataset.sources.len() > unreadable.len();
    for rename in renames {
        let holders = || seen.iter().filter(|it| rename.takes(&it.0));
        if dataset.sources.iter().any(|source| source.renamed.contains(&rename.theirs))
            || holders().any(|it| !was_read(it.1))
            || (seen.is_empty() && !is_anything_read)
        {
            continue;
        }
        let theirs = quoted(&rename.theirs);
        let cause = if holders().next().is_some() {
            format!(
                "no measurement has a value for {theirs}; if it lies in another object, give its dotted path"
            )
        } else if seen.is_empty() {
            format!("no input has a column {theirs}, as logs and counters have none; leave the flag out")
        } else {
            let names = BTreeSet::from_iter(seen.iter().map(|it| it.0.as_str()));
            format!(
                "no input has a column {theirs}; {}",
                suggestion(&rename.theirs, "column", &Vec::from_iter(names))
            )
        };
        return Err(Error::Usage(format!("{}: {cause}", rename.flag())));
    }
    Ok(())
}

pub(super) fn first_bad_row(dataset: &Dataset) -> Option<String> {
    let (source, first) = skips(dataset).find(|(_, skipped)| skipped.bad)?;
    Some(format!("{}: {}", place(source, first), first.reason))
}

/// For `--strict`.
pub(super) fn of_bad_rows(dataset: &Dataset) -> Result<(), Error> {
    let Some(first) = first_bad_row(dataset) else { return Ok(()) };
    let bad = skips(dataset).filter(|(_, skipped)| skipped.bad);
    let count = counted(bad.map(|(_, skipped)| skipped.count).sum::<u64>(), "bad row");
    Err(Error::Input(format!(
        "{first}\nThe input has {count}. Without `--strict`, such rows are left out and counted."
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
    reasons.order_by_key(|&((noun, _), (count, _))| (noun == "file", Reverse(count)));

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
