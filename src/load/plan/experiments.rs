//! Picks the experiment in a folder that also holds summaries of it and side studies.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::run::Run;

use crate::dataset::words::{counted, folded, listed};
use crate::dataset::{Covers, FEWEST_UNITS, Finding, HOMEMADE};
use crate::sorting::ShortList;

/// The formats that take whatever columns a script wrote.
const OPEN_FORMATS: [&str; 4] = [HOMEMADE, "table", "nested-json", "key-value"];

/// Files that one script wrote, as their columns show.
struct Family<'d> {
    /// `None` for the files that are always read: an engine's, those in our own columns, and those that the user named.
    columns: Option<BTreeSet<String>>,
    files: Vec<FileRuns<'d>>,
}

/// What makes a family the folder's main experiment, most weighty first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    is_sound: bool,
    has_speedups: bool,
    compares_speeds: bool,
    has_several_configs: bool,
    has_requests: bool,
    is_always_read: bool,
    has_counts: bool,
    rows: usize,
}

fn columns(facts: &Facts, file: usize) -> Option<BTreeSet<String>> {
    let (source, found) = (facts.source(file), &facts.files[file].found);
    let mut read = source.columns.iter().filter_map(|it| Some((&it.name, it.read_as?))).peekable();
    let is_own = read.peek().is_none() || read.any(|(name, ours)| name != ours);
    let is_asked_for = found.is_explicit() || found.listing.is_some() || found.name.is_some();
    (OPEN_FORMATS.contains(&source.format) && is_own && !is_asked_for).then(|| {
        source.columns.iter().map(|it| folded(it.name.rsplit('.').next().unwrap_or_default())).collect()
    })
}

/// Whether a file was found in a folder, and has columns of its author's own.
pub(super) fn is_open_to_guess(facts: &Facts, file: usize) -> bool {
    columns(facts, file).is_some()
}

/// A baseline's file lacks the columns about drafts, so most of the shorter header is enough.
fn are_alike(a: &Option<BTreeSet<String>>, b: &Option<BTreeSet<String>>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => 3 * a.intersection(b).count() >= 2 * a.len().min(b.len()),
        _ => a == b,
    }
}

impl Family<'_> {
    fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.files.iter().flat_map(|file| file.runs)
    }

    fn is_of_totals(&self) -> bool {
        let is_summary =
            |file: &FileRuns| file.runs.len() > 1 && file.runs.iter().all(|run| run.rows.len() == 1);
        self.files
            .iter()
            .all(|file| is_summary(file) || file.runs.iter().all(|run| run.covers == Covers::Run))
    }

    /// Whether most of its rows could be read.
    fn is_sound(&self, facts: &Facts) -> bool {
        let skipped = self.files.iter().flat_map(|file| &facts.source(file.file).skipped);
        skipped.filter(|it| it.bad).map(|it| it.count).sum::<u64>()
            <= self.runs().map(|run| run.rows.len() as u64).sum()
    }

    fn has_baseline(&self) -> bool {
        self.runs().any(Run::is_baseline)
    }

    fn configs(&self) -> usize {
        BTreeSet::from_iter(self.runs().map(Run::config)).len()
    }

    fn has_counts(&self, facts: &Facts) -> bool {
        self.runs()
            .map(|run| run.first(facts.readings))
            .any(|row| row.accepted.get() > Some(0) && !row.estimated)
    }

    /// Whether it ran another's prompts with drafters of its own, and so adds arms to it.
    fn adds_arms_to(&self, main: &Self, facts: &Facts) -> bool {
        let prompts = |family: &Self| {
            HashSet::from_iter(
                family.runs().flat_map(|run| run.observations(facts.readings)).filter_map(|row| row.prompt),
            )
        };
        let rounds = |family: &Self| {
            let of_file = |file: &FileRuns| {
                file.runs
                    .iter()
                    .flat_map(|run| run.observations(facts.readings))
                    .map(|row| row.rounds.get())
                    .sum::<Option<u64>>()
            };
            HashSet::from_iter(family.files.iter().filter_map(of_file))
        };
        let own = prompts(self);
        !self.is_of_totals()
            && !self.has_baseline()
            && 2 * own.intersection(&prompts(main)).count() > own.len()
            && rounds(self).is_disjoint(&rounds(main))
    }

    fn merit(&self, facts: &Facts) -> Merit {
        let is_timed = |run: &&Run| {
            let row = run.first(facts.readings);
            row.decode_s
                .get()
                .or(row.details().stated_tokens_per_s)
                .or(run.total(facts.readings, "output_throughput"))
                .is_some()
        };
        let timed = self.runs().filter(is_timed);
        let compares_speeds = BTreeSet::from_iter(timed.clone().map(Run::config)).len() > 1;
        let has_speedups = compares_speeds
            && timed.clone().any(Run::is_baseline)
            && timed.clone().any(|run| !run.is_baseline());
        Merit {
            is_sound: self.is_sound(facts),
            has_speedups,
            compares_speeds,
            has_several_configs: self.configs() > 1,
            has_requests: !self.is_of_totals(),
            is_always_read: self.columns.is_none(),
            has_counts: self.has_counts(facts),
            rows: self.runs().map(|run| run.rows.len()).sum(),
        }
    }
}

/// Tables with other columns were written by another script. Beside a whole experiment they restate it, or measure
/// something else, and neither belongs in its ranking.
pub(super) fn set_others_aside(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut families: Vec<Family> = Vec::new();
    for file in draft.by_file() {
        let own = Family { columns: columns(facts, file.file), files: vec![file] };
        let is_its = |family: &&mut Family| {
            are_alike(&family.columns, &own.columns)
                && (own.columns.is_none()
                    || family.is_of_totals() == own.is_of_totals()
                    || own.has_baseline() != family.has_baseline() && own.configs() == 1)
        };
        match families.iter_mut().find(is_its) {
            Some(family) => family.files.push(file),
            None => families.push(own),
        }
    }
    let Some(main) = families.iter().rev().max_by_key(|family| family.merit(facts)) else {
        return Vec::new();
    };
    let adds_nothing = |other: &&Family| {
        let completes = other.has_baseline() && !main.has_baseline() && other.configs() == 1
            || other.has_counts(facts) && !main.has_counts(facts) && !other.is_of_totals();
        let is_summary = other.is_of_totals() && !main.is_of_totals() && other.configs() <= main.configs();
        // A few of an engine's replies may be kept as samples beside the table of all the requests.
        let is_the_whole = || {
            let (own, samples) = (other.merit(facts), main.merit(facts));
            samples.is_always_read && own.has_requests && own.is_sound && own.rows > samples.rows
        };
        other.columns.is_some()
            && !is_the_whole()
            && !std::ptr::eq(*other, main)
            && (main.configs() > 1 || is_summary)
            && !(other.is_sound(facts) && (completes || other.adds_arms_to(main, facts)))
    };
    let others = Vec::from_iter(families.iter().filter(adds_nothing));
    let aside = Vec::from_iter(others.iter().flat_map(|family| &family.files));
    // The bad rows of some other script's file say nothing of these results.
    let is_foreign = |&file: &usize| {
        let own = columns(facts, file);
        facts.source(file).observations == 0
            && main.configs() > 1
            && own.is_some()
            && !are_alike(&own, &main.columns)
            && !facts.files[file].is_named_as_baseline()
    };
    let foreign = Vec::from_iter((0..facts.files.len()).filter(is_foreign));
    let files = Vec::from_iter(aside.iter().map(|it| it.file).chain(foreign.iter().copied()));
    if files.is_empty() {
        return Vec::new();
    }
    let shown = |files: &[usize]| listed(files.iter().map(|&file| facts.shown(file)), 2);
    let message = format!(
        "{} with other columns {} left out ({}), as summaries or other experiments. The results are those of {}. Name a file to read it.",
        counted(files.len(), "file"),
        if files.len() == 1 { "is" } else { "are" },
        shown(&files),
        shown(&Vec::from_iter(main.files.iter().map(|it| it.file))),
    );
    let reason = "its columns are not those of the folder's main results; name it to read it";
    let are_summaries =
        foreign.is_empty() && !main.is_of_totals() && others.iter().all(|family| family.is_of_totals());
    let finding =
        Finding { serious: !are_summaries, ..Finding::new("other_tables", files.len() as u64, message) };
    aside
        .iter()
        .flat_map(|file| file.dismiss(reason))
        .chain(foreign.into_iter().map(|file| Decision::Dismiss { file, reason: reason.into() }))
        .chain([Decision::Finding(finding)])
        .collect()
}

/// A script may write each arm's requests to a file of its own, and then all of them to one more.
pub(super) fn parts_of_a_whole(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let files = Vec::from_iter(
        draft
            .by_file()
            .filter(|runs| columns(facts, runs.file).is_some() && runs.row_count() >= FEWEST_UNITS),
    );
    let has_arms = |runs: &FileRuns| runs.runs.iter().any(|run| run.config() != runs.runs[0].config());
    let times = |runs: &FileRuns| {
        let rows = runs.runs.iter().flat_map(|run| run.observations(facts.readings));
        Option::<HashSet<_>>::from_iter(rows.map(|row| {
            Some((
                row.decode_s.get()?.to_bits(),
                row.output_tokens.get(),
                row.accepted.get().unwrap_or(0),
                row.batch.get(),
            ))
        }))
    };
    let mut by_size = Vec::from_iter(files.iter().filter(|_| files.len() > 1 && files.iter().any(has_arms)));
    by_size.order_by_key(|runs| std::cmp::Reverse(runs.row_count()));
    let (mut wholes, mut decisions) = (Vec::<(FileRuns, HashSet<_>)>::new(), Vec::new());
    for (runs, own) in by_size
        .into_iter()
        .filter_map(|runs| Some((runs, times(runs).filter(|it| it.len() >= FEWEST_UNITS)?)))
    {
        match wholes.iter().find(|(whole, all)| own.is_subset(all) && !contradicts(*runs, *whole)) {
            Some(&(whole, _)) => decisions
                .extend(runs.dismiss(&format!("its requests are in {} too", facts.shown(whole.file)))),
            None => wholes.extend(has_arms(runs).then_some((*runs, own))),
        }
    }
    decisions
}

/// Whether one file has a setting at a value that the other never has.
fn contradicts(part: FileRuns, whole: FileRuns) -> bool {
    let stated = HashSet::from_iter(whole.runs.iter().flat_map(Run::tags));
    let keys = HashSet::from_iter(stated.iter().map(|(key, _)| *key));
    part.runs.iter().flat_map(Run::tags).any(|tag| keys.contains(tag.0) && !stated.contains(&tag))
}
