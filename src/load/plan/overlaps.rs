//! Finds one measurement in two files that are not copies. It counts once inside a config, and is reported across configs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::draft::{Decision, Draft, Facts};
use super::run::{DEPTH, DRAFTER, Run, Text};
use crate::dataset::words::{counted, listed};
use crate::dataset::{Covers, Finding, Observation};
use crate::sorting::ShortList;

/// Smaller totals may be equal by chance.
const FEWEST_ACCEPTED: u64 = 100;
const RIVALS: &str = "They are different configs, so a run may be compared with itself. Remove one, or give both the same `NAME=`.";

/// Pairs of files: the one that is preferred, and the one that repeats it.
type Pairs = BTreeSet<(usize, usize)>;

fn report(
    facts: &Facts,
    code: &'static str,
    pairs: &Pairs,
    message: impl Fn(String) -> String,
) -> Option<Decision> {
    let files = listed(pairs.iter().map(|&(a, b)| format!("{} with {}", facts.shown(a), facts.shown(b))), 3);
    (!pairs.is_empty()).then(|| Decision::Finding(Finding::new(code, pairs.len() as u64, message(files))))
}

/// A log beside an excerpt of it, or two logs whose ends overlap.
pub(super) fn shared_lines(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let stamps = |run: &Run| &facts.source(run.file).stamps;
    let mut runs = Vec::from_iter(draft.runs.iter().filter(|run| !stamps(run).is_empty()));
    if runs.iter().all(|run| run.file == runs[0].file) {
        return Vec::new();
    }
    // A row is best taken from the log that has its start-up lines, and else from the longer one.
    runs.sort_by_key(|run| {
        (run.get(&DRAFTER).is_none(), run.get(&DEPTH).is_none(), Reverse(stamps(run).len()))
    });
    let (mut first, mut first_in_config) = (HashMap::default(), HashMap::default());
    let (mut rows, mut within, mut across) = (Vec::new(), Pairs::new(), Pairs::new());
    for run in runs {
        let config = run.config();
        for (&place, row) in run.rows.iter().zip(run.observations(facts.readings)) {
            let Ok(at) = stamps(run).binary_search_by_key(&row.line, |it| it.0) else { continue };
            let stamp = stamps(run)[at].1;
            let anywhere = *first.entry(stamp).or_insert(run.file);
            let in_config = *first_in_config.entry((stamp, config.clone())).or_insert(run.file);
            if in_config != run.file {
                rows.push(place);
                within.insert((in_config, run.file));
            } else if anywhere != run.file {
                across.insert((anywhere, run.file));
            }
        }
    }
    let count = counted(rows.len(), "row");
    let decisions = [
        report(facts, "duplicate", &within, |files| {
            format!("Overlapping logs count once, which leaves out {count}: {files}.")
        }),
        report(facts, "same_run", &across, |files| format!("Logs share timed lines: {files}. {RIVALS}")),
        Some(Decision::LeaveOut {
            rows,
            reason: "another log of this config has the same line, which counts once".into(),
        }),
    ];
    decisions.into_iter().flatten().collect()
}

/// Rows of one file and config that may be all of one measurement.
struct Whole {
    file: usize,
    config: Text,
    rows: Vec<u32>,
    /// Unknown if any is missing or estimated.
    rounds: Option<u64>,
    is_timed: bool,
}

/// The candidates, by their drafted and accepted tokens: each file's config, and each total in it.
fn wholes_by_counts(facts: &Facts, draft: &Draft) -> BTreeMap<(u64, u64), Vec<Whole>> {
    let mut configs: BTreeMap<(usize, Text), Vec<&Run>> = BTreeMap::new();
    draft.runs.iter().for_each(|run| configs.entry((run.file, run.config())).or_default().push(run));
    let mut wholes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((file, config), all) in configs {
        let totals =
            all.iter().filter(|run| all.len() > 1 && run.covers == Covers::Run).map(std::slice::from_ref);
        for runs in totals.chain([&all[..]]) {
            let sum = |of: fn(&Observation) -> Option<u64>| {
                runs.iter()
                    .flat_map(|run| run.observations(facts.readings))
                    .try_fold(0u64, |sum, row| sum.checked_add(of(row)?))
            };
            if let Some(counts @ (_, FEWEST_ACCEPTED..)) =
                sum(|row| row.drafted.get()).zip(sum(|row| row.accepted.get()))
            {
                wholes.entry(counts).or_default().push(Whole {
                    file,
                    config: config.clone(),
                    rows: runs.iter().flat_map(|run| run.rows.iter().copied()).collect(),
                    rounds: sum(|row| row.rounds.get().filter(|_| !row.estimated)),
                    is_timed: runs[0].first(facts.readings).decode_s.is_some(),
                });
            }
        }
    }
    wholes
}

/// One run saved in two formats, or as its requests and their sum. Other equal totals are repeats, as greedy decoding
/// gives them.
pub(super) fn equal_totals(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    if draft.by_file().nth(1).is_none() {
        return Vec::new();
    }
    let format = |whole: &Whole| facts.source(whole.file).format;
    let (mut rows, mut within, mut across) = (Vec::new(), Pairs::new(), Pairs::new());
    for mut wholes in wholes_by_counts(facts, draft).into_values() {
        wholes.order_by_key(|whole| (Reverse(whole.rows.len()), !whole.is_timed, format(whole)));
        let mut best_of_config = HashMap::default();
        for whole in &wholes {
            let repeats = |best: &Whole| {
                let is_its_sum = best.file != whole.file && best.rows.len() > 1 && whole.rows.len() == 1;
                (format(best) != format(whole) || is_its_sum)
                    && best.rounds.zip(whole.rounds).is_none_or(|(a, b)| a == b)
            };
            let best = *best_of_config.entry(&whole.config).or_insert(whole);
            if repeats(best) {
                rows.extend(&whole.rows);
                within.insert((best.file, whole.file));
            } else if wholes[0].config != whole.config && repeats(&wholes[0]) {
                across.insert((wholes[0].file, whole.file));
            }
        }
    }
    const EQUAL: &str = "Files of different kinds have the same draft totals, and are probably one run";
    let decisions = [
        report(facts, "same_run", &within, |files| {
            format!("{EQUAL}: {files}. It counts once, from the file named first.")
        }),
        report(facts, "same_run", &across, |files| format!("{EQUAL}: {files}. {RIVALS}")),
        Some(Decision::LeaveOut {
            rows,
            reason: "another file has the same totals, and the run counts once".into(),
        }),
    ];
    decisions.into_iter().flatten().collect()
}
