//! The errors for input that was read but will not do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::description::Description;
use super::recognise::LICENCE;
use crate::dataset::Kind;
use crate::dataset::words::{counted, printable, quoted, suggestion};
use crate::dataset::{Readings, Skipped, Source, SourceId};
use crate::error::Error;
use crate::load::schema::columns::Rename;
use crate::sorting::ShortList;

const MOST_REASONS: usize = 5;
/// The remedy for any input that is not understood.
pub(crate) const TO_INIT: &str = "`draftfit init INPUT` writes a campaign file in which to say where the rows are and what the columns mean.";

fn place(source: &Source, skipped: &Skipped) -> String {
    let path: String = source.path.chars().map(printable).collect();
    skipped.lines.first().map_or(path.clone(), |line| format!("{path}:{line}"))
}

fn skips(readings: &Readings) -> impl Iterator<Item = (&Source, &Skipped)> {
    readings.sources.iter().flat_map(|source| source.skipped.iter().map(move |skipped| (source, skipped)))
}

/// For a `--column` that gave no file a value. `seen` has the names in each file's head.
pub(super) fn of_unused_columns<'r>(
    renames: impl Iterator<Item = &'r Rename>,
    fault: impl Fn(&Rename, &str) -> Error,
    seen: &BTreeSet<(String, Option<SourceId>)>,
    readings: &Readings,
    unreadable: &BTreeMap<SourceId, String>,
) -> Result<(), Error> {
    // A file that could not be read has its own error, which says more.
    let was_read = |source: Option<SourceId>| source.is_some_and(|id| !unreadable.contains_key(&id));
    let is_anything_read = readings.sources.len() > unreadable.len();
    for rename in renames {
        let holders = || seen.iter().filter(|it| rename.takes(&it.0));
        if readings.sources.iter().any(|source| source.renamed.contains(&rename.theirs))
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
        return Err(fault(rename, &cause));
    }
    Ok(())
}

pub(super) fn first_bad_row(readings: &Readings) -> Option<String> {
    let (source, first) = skips(readings).find(|(_, skipped)| skipped.bad)?;
    Some(format!("{}: {}", place(source, first), first.reason))
}

/// For `--strict`.
pub(super) fn of_bad_rows(readings: &Readings) -> Result<(), Error> {
    let Some(first) = first_bad_row(readings) else { return Ok(()) };
    let bad = skips(readings).filter(|(_, skipped)| skipped.bad);
    let count = counted(bad.map(|(_, skipped)| skipped.count).sum::<u64>(), "bad row");
    Err(Error::Input(format!(
        "{first}\nThe input has {count}. Without `--strict`, such rows are left out and counted."
    )))
}

pub(super) fn of_no_observations(readings: &Readings) -> Error {
    let mut reasons: BTreeMap<(&str, &str), (u64, String)> = BTreeMap::new();
    for (source, skipped) in skips(readings) {
        reasons.entry(("row", &skipped.reason)).or_insert_with(|| (0, place(source, skipped))).0 +=
            skipped.count;
    }
    for source in readings.sources.iter().filter(|source| source.skipped.is_empty()) {
        let path = || source.path.chars().map(printable).collect();
        reasons.entry(("file", "it has no rows")).or_insert_with(|| (0, path())).0 += 1;
    }
    for file in readings.passed_over.iter().filter(|file| file.reason != LICENCE) {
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
    Error::Input(format!("{message}\n{TO_INIT}"))
}

/// Why a `[[source]]` block will not do, if it gave no row or one of its columns no value.
pub(super) fn of_block(block: &Description, sources: &[&Source], has_caches: bool) -> Option<String> {
    let is_unused =
        |(_, theirs): &&(String, String)| sources.iter().all(|source| !source.renamed.contains(theirs));
    if let Some((_, theirs)) = block.columns.iter().find(is_unused) {
        let names = BTreeSet::from_iter(
            sources.iter().flat_map(|source| &source.columns).map(|column| column.name.as_str()),
        );
        return Some(format!(
            "no row has {}; {}",
            quoted(theirs),
            suggestion(theirs, "key", &Vec::from_iter(names))
        ));
    }
    let is_used = |source: &&Source| {
        source.observations > 0 || source.failed_requests > 0 || (has_caches && source.kind == Kind::Snapshot)
    };
    let reason = sources.iter().find_map(|source| {
        Some(format!("; {}: {}", place(source, source.skipped.first()?), source.skipped[0].reason))
    });
    (!sources.iter().any(is_used)).then(|| format!("the block gives no row{}", reason.unwrap_or_default()))
}
