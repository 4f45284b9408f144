//! Finds one measurement in two files that are not copies. It counts once inside a config, and is reported across configs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Covers, Dataset, Finding, Observation, SourceId, Symbol};
use crate::sorting::ShortList;

/// Smaller totals may be equal by chance.
const FEWEST_ACCEPTED: u64 = 100;
const RIVALS: &str = "They are different configs, so a run may be compared with itself. Remove one, or give both the same `NAME=`.";

/// Pairs of files: the one that is preferred, and the one that repeats it.
type Pairs = BTreeSet<(SourceId, SourceId)>;

/// Runs after naming, which settles the files that make up a config.
pub(crate) fn count_once(dataset: &mut Dataset) {
    shared_lines(dataset);
    equal_totals(dataset);
}

/// A log beside an excerpt of it, or two logs whose ends overlap.
fn shared_lines(dataset: &mut Dataset) {
    let stamps: Vec<_> = dataset.sources.iter_mut().map(|it| std::mem::take(&mut it.stamps)).collect();
    if stamps.iter().filter(|it| !it.is_empty()).count() < 2 {
        return;
    }
    let rows = dataset.observations.iter().enumerate();
    let stamp = |row: &Observation| {
        let stamps = &stamps[row.source.0 as usize];
        Some(stamps[stamps.binary_search_by_key(&row.line, |it| it.0).ok()?].1)
    };
    let mut rows: Vec<_> = rows.filter_map(|(at, row)| Some((at, row, stamp(row)?))).collect();
    // A row is best taken from the log that has its start-up lines, and else from the longer one.
    rows.sort_by_key(|(_, row, _)| {
        (row.drafter.is_none(), row.depth.is_none(), Reverse(stamps[row.source.0 as usize].len()))
    });

    let (mut first, mut first_in_config) = (HashMap::default(), HashMap::default());
    let (mut repeats, mut within, mut across) = (HashSet::default(), Pairs::new(), Pairs::new());
    for (at, row, stamp) in rows {
        let anywhere = *first.entry(stamp).or_insert(row.source);
        let in_config = *first_in_config.entry((stamp, row.config)).or_insert(row.source);
        if in_config != row.source {
            repeats.insert(at);
            within.insert((in_config, row.source));
        } else if anywhere != row.source {
            across.insert((anywhere, row.source));
        }
    }
    report(dataset, "duplicate", &within, |files| {
        format!("Overlapping logs count once, which leaves out {}: {files}.", counted(repeats.len(), "row"))
    });
    report(dataset, "same_run", &across, |files| format!("Logs share timed lines: {files}. {RIVALS}"));
    leave_out(dataset, &repeats, "another log of this config has the same line, which counts once");
}

/// Rows of one file and config that may be all of one run.
struct Run<'a> {
    first: &'a Observation,
    places: Vec<usize>,
    /// Unknown if any is missing or estimated.
    rounds: Option<u64>,
}

/// The candidates for a run, by their drafted and accepted tokens: each file's config, and each total in it.
fn runs_by_counts(rows: &[Observation]) -> BTreeMap<(u64, u64), Vec<Run<'_>>> {
    let mut parts: BTreeMap<(SourceId, Option<Symbol>), Vec<usize>> = BTreeMap::new();
    for (at, row) in rows.iter().enumerate() {
        parts.entry((row.source, row.config)).or_default().push(at);
    }
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for whole in parts.into_values() {
        let totals = whole.iter().filter(|&&at| whole.len() > 1 && rows[at].covers == Covers::Run);
        for places in Vec::from_iter(totals.map(|&at| vec![at])).into_iter().chain([whole]) {
            let sum = |of: fn(&Observation) -> Option<u64>| {
                places.iter().try_fold(0u64, |sum, &at| sum.checked_add(of(&rows[at])?))
            };
            let rounds = sum(|row| row.rounds.filter(|_| !row.estimated));
            if let Some(counts @ (_, FEWEST_ACCEPTED..)) = sum(|row| row.drafted).zip(sum(|row| row.accepted))
            {
                runs.entry(counts).or_default().push(Run { first: &rows[places[0]], places, rounds });
            }
        }
    }
    runs
}

/// One run saved in two formats. Equal totals in one format are repeats, as greedy decoding gives them.
fn equal_totals(dataset: &mut Dataset) {
    if dataset.sources.iter().all(|it| it.format == dataset.sources[0].format) {
        return;
    }
    let format = |run: &Run| dataset.sources[run.first.source.0 as usize].format;
    let (mut repeats, mut within, mut across) = (HashSet::default(), Pairs::new(), Pairs::new());
    for mut runs in runs_by_counts(&dataset.observations).into_values() {
        runs.order_by_key(|run| (Reverse(run.places.len()), run.first.decode_s.is_none(), format(run)));
        let mut best_of_config = HashMap::default();
        for run in &runs {
            let repeats_run = |best: &Run| {
                format(best) != format(run) && best.rounds.zip(run.rounds).is_none_or(|(a, b)| a == b)
            };
            let best = *best_of_config.entry(run.first.config).or_insert(run);
            if repeats_run(best) {
                repeats.extend(run.places.iter().copied());
                within.insert((best.first.source, run.first.source));
            } else if runs[0].first.config != run.first.config && repeats_run(&runs[0]) {
                across.insert((runs[0].first.source, run.first.source));
            }
        }
    }
    const EQUAL: &str = "Files in different formats have the same draft totals, and are probably one run";
    report(dataset, "same_run", &within, |files| {
        format!("{EQUAL}: {files}. It counts once, from the file named first.")
    });
    report(dataset, "same_run", &across, |files| format!("{EQUAL}: {files}. {RIVALS}"));
    leave_out(dataset, &repeats, "a file in another format has the same totals, and the run counts once");
}

fn report(dataset: &mut Dataset, code: &'static str, pairs: &Pairs, message: impl Fn(String) -> String) {
    if !pairs.is_empty() {
        let path = |id: SourceId| quoted(&dataset.sources[id.0 as usize].path);
        let files = listed(pairs.iter().map(|&(a, b)| format!("{} with {}", path(a), path(b))), 3);
        dataset.findings.push(Finding::new(code, pairs.len() as u64, message(files)));
    }
}

fn leave_out(dataset: &mut Dataset, places: &HashSet<usize>, reason: &str) {
    let mut indices = 0..;
    dataset.leave_out(|_| indices.next().filter(|at| places.contains(at)).map(|_| reason));
}
