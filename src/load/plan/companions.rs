//! The files that a sweep leaves beside its results: warm-ups, summaries of the runs, and each server's log.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::files::File;
use super::run::{Counts, DEPTH, DRAFTER, REPEAT, Run, Shows};
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::words::has_word;
use crate::dataset::{Covers, Drafts, Kind, Observation, Readings};
use crate::load::schema::text;
use crate::load::schema::words::{Word, is_load_mark, words};

/// Words that say what kind of file it is, and not of which run.
const KINDS: &str =
    "server serve serving log logs bench benchmark client result results output out err stdout stderr";
const COVERED: &str = "the benchmark's own results beside this log cover the same run";
const ENGINES: [&str; 2] = ["vllm", "sglang"];
const WARM_UP: [&str; 3] = ["warmup", "warmup0", "warmup1"];

/// A name such as `no_warmup` or `warmup10` says how a real run was made, and so does a word that every file has.
fn says_warm_up(file: &File) -> bool {
    let words = file.stem.last().map(|stem| words(stem)).unwrap_or_default();
    let place = words.iter().position(|word| WARM_UP.contains(&&*word.key));
    let qualifies = |word: &Word| ["no", "without", "with", "after", "post"].contains(&&*word.key);
    place.is_some_and(|place| !words[..place].last().is_some_and(qualifies))
}

/// A warm-up is for some run, or is smaller than the runs. `eagle_warmup` beside `eagle_cosine` is neither.
pub(super) fn warm_ups(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let (named, others): (Vec<_>, Vec<_>) =
        draft.by_file().partition(|runs| says_warm_up(&facts.files[runs.file]));
    let requests = |runs: &FileRuns| {
        runs.runs
            .iter()
            .map(|run| run.total(facts.readings, "requests").unwrap_or(run.rows.len() as f64))
            .sum::<f64>()
    };
    let words_of = |runs: &FileRuns| {
        let file = &facts.files[runs.file];
        let all = file.without_repeats(&file.own).into_iter().flat_map(|name| words(&name));
        let is_telling =
            |word: &Word| !WARM_UP.contains(&&*word.key) && !is_load_mark(word) && !is_kind(word);
        BTreeSet::from_iter(all.filter(is_telling).map(|word| word.key))
    };
    let of_runs = BTreeSet::from_iter(others.iter().filter(|_| !named.is_empty()).map(words_of));
    let is_warm_up = |runs: &&FileRuns| {
        let (file, own) = (&facts.files[runs.file], words_of(runs));
        let is_for_a_run =
            of_runs.contains(&own) || file.stem.last().is_some_and(|stem| words(stem).len() == 1);
        let is_users = file.found.is_explicit() || file.found.listing.is_some();
        !is_users
            && !others.is_empty()
            && (is_for_a_run || others.iter().any(|other| requests(other) > requests(runs)))
    };
    named.iter().filter(is_warm_up).flat_map(|runs| runs.dismiss("it is a warm-up")).collect()
}

/// A mark that all of a file's rows have is a setting: the script did warm up.
pub(super) fn warm_up_rows(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let Readings { tags, strings, observations, .. } = facts.readings;
    let marks = HashSet::from_iter(
        tags.all().filter(|&(key, value)| text::says_warm_up(strings.get(key), strings.get(value))),
    );
    let is_marked =
        |&row: &u32| tags.pairs(observations[row as usize].tags).iter().any(|pair| marks.contains(pair));
    let of_file = |runs: FileRuns| {
        let rows = Vec::from_iter(runs.rows().into_iter().filter(is_marked));
        (rows.len() < runs.row_count()).then(|| Decision::LeaveOut { rows, reason: "it is a warm-up".into() })
    };
    draft.by_file().filter(|_| !marks.is_empty()).filter_map(of_file).collect()
}

/// A table of totals, each of whose drafting runs is in other files; and AIPerf's summary of the requests
/// beside it.
pub(super) fn summaries(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let has_only_totals = |runs: &FileRuns| {
        facts.source(runs.file).kind == Kind::Table && runs.runs.iter().all(|run| run.covers == Covers::Run)
    };
    let (tables, others): (Vec<_>, Vec<_>) = draft.by_file().partition(has_only_totals);
    let elsewhere = sums(facts, others.iter().flat_map(|runs| runs.runs).filter(|_| !tables.is_empty()));
    let is_summary = |runs: &FileRuns| {
        let drafting = || {
            runs.runs.iter().filter(|run| !run.is_baseline()).flat_map(|run| run.observations(facts.readings))
        };
        has_only_totals(runs)
            && drafting().count() > 1
            && drafting().all(|row| row.accepted_and_rounds().is_some_and(|it| elsewhere.contains(&it)))
    };
    let found = || draft.by_file().filter(|runs| !facts.files[runs.file].is_named_alone());
    let summaries = Vec::from_iter(found().filter(is_summary));
    let has_baseline =
        draft.runs.iter().any(|run| run.is_baseline() && summaries.iter().all(|it| it.file != run.file));
    let mut decisions = Vec::new();
    for runs in summaries {
        let repeated = runs.runs.iter().filter(|run| has_baseline || !run.is_baseline());
        let reason = "the file sums up runs that are read from their own files";
        decisions.push(Decision::LeaveOut {
            rows: repeated.flat_map(|run| run.rows.clone()).collect(),
            reason: reason.into(),
        });
        decisions.push(Decision::Dismiss { file: runs.file, reason: reason.into() });
    }
    let folder_if = |format, file: usize| {
        (facts.source(file).format == format).then(|| facts.files[file].found.path.parent())
    };
    let folders = HashSet::from_iter(draft.by_file().filter_map(|runs| folder_if("aiperf", runs.file)));
    let beside =
        found().filter(|runs| folder_if("aiperf-summary", runs.file).is_some_and(|it| folders.contains(&it)));
    decisions
        .extend(beside.flat_map(|runs| runs.dismiss("the run's requests are read from the file beside it")));
    decisions
}

/// The accepted tokens and rounds that a summary might state: of each total, run, config, and set of repeats.
fn sums<'d>(facts: &Facts, runs: impl Iterator<Item = &'d Run>) -> HashSet<(u64, u64)> {
    let add = |a: (u64, u64), b: (u64, u64)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
    let (mut sums, mut pooled) = (HashSet::default(), BTreeMap::new());
    for run in runs {
        let counts = run.observations(facts.readings).filter_map(Observation::accepted_and_rounds);
        sums.extend(counts.clone().take_while(|_| run.covers == Covers::Run));
        let own = counts.fold((0, 0), add);
        sums.insert(own);
        let settings =
            run.settings.iter().filter(|(key, _)| **key != REPEAT).map(|(key, it)| (key, &it.value));
        for pool in BTreeSet::from([Vec::from_iter(settings), vec![]]) {
            let sum = pooled.entry((run.config(), pool)).or_default();
            *sum = add(*sum, own);
        }
    }
    sums.extend(pooled.into_values());
    sums
}

fn is_kind(word: &Word) -> bool {
    KINDS.split(' ').any(|kind| kind == word.key)
}

/// Gives a benchmark's totals what only its server's log states, and leaves out the logs that add nothing more.
pub(super) fn logs(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    // An engine's name distinguishes runs only where there are two engines.
    let is_named = |engine| {
        facts
            .files
            .iter()
            .any(|file| file.stem[1.min(file.stem.len() - 1)..].iter().any(|name| has_word(name, engine)))
    };
    let engines = if ENGINES.into_iter().all(is_named) { &[][..] } else { &ENGINES };
    let run_of = |file: usize, keeps_load: bool| {
        let file = &facts.files[file];
        let below = &file.stem[1.min(file.stem.len() - 1)..];
        let parts = if keeps_load { below.to_vec() } else { file.without_repeats(below) };
        let is_own = |word: &Word| {
            !is_kind(word) && !engines.contains(&&*word.key) && (keeps_load || !is_load_mark(word))
        };
        (
            &file.found.name,
            BTreeSet::from_iter(
                parts.iter().flat_map(|name| words(name)).filter(is_own).map(|word| word.key),
            ),
        )
    };
    let (mut logs, mut totals) =
        (BTreeMap::<_, Vec<FileRuns>>::new(), BTreeMap::<_, Vec<(usize, &Run)>>::new());
    for runs in draft.by_file() {
        let first = &runs.runs[0];
        let is_one_start = runs
            .runs
            .iter()
            .all(|run| (run.config(), run.get(&REPEAT)) == (first.config(), first.get(&REPEAT)));
        if first.covers == Covers::Interval && facts.source(runs.file).kind == Kind::Log && is_one_start {
            logs.entry(run_of(runs.file, true)).or_default().push(runs);
        } else if first.total(facts.readings, "output_throughput").is_some()
            && !facts.files[runs.file].is_named_alone()
        {
            // One server may have served several loads and repeats.
            for run in BTreeSet::from([run_of(runs.file, true), run_of(runs.file, false)]) {
                totals.entry(run).or_default().extend(runs.each());
            }
        }
    }
    let pairs = logs
        .iter()
        .filter(|(_, logs)| logs.len() == 1)
        .filter_map(|(run, logs)| Some((logs[0], totals.get(run)?)));
    pairs.flat_map(|(log, totals)| join(facts, log, totals)).collect()
}

fn join(facts: &Facts, log: FileRuns, totals: &[(usize, &Run)]) -> Vec<Decision> {
    if log.runs.iter().all(Run::is_baseline) {
        return log.dismiss(COVERED).into();
    }
    let lines = || log.runs.iter().flat_map(|run| run.observations(facts.readings));
    let sum = |count: fn(&Observation) -> Option<u64>| lines().map(count).sum::<Option<u64>>();
    let counts = Counts {
        rounds: sum(|it| it.rounds.get()),
        drafted: sum(|it| it.drafted.get()),
        accepted: sum(|it| it.accepted.get()),
    };
    // The log's counts cover a benchmark only if it was the server's one run.
    let is_only_run = matches!(totals, [(_, only)] if only.rows.len() == 1);
    let (mut decisions, mut have_counts) = (Vec::new(), true);
    for &(place, run) in totals {
        let mut row = run.first(facts.readings).clone();
        let lacks_counts = run.shows != Shows::Drafts;
        if lacks_counts && is_only_run {
            row.rounds = counts.rounds.into();
            row.drafted = counts.drafted.into();
            row.accepted = counts.accepted.into();
        }
        row.depth.fill(log.runs[0].depth());
        have_counts &= row.check().is_ok() && (is_only_run || !lacks_counts);
        if row.check().is_err() || (run.is_baseline() && run.drafts.by == By::Given) {
            continue;
        }
        if lacks_counts {
            // The benchmark could not see the counters.
            decisions.push(Decision::Drafts {
                run: place,
                drafts: Decided::new(Drafts::Yes, By::Guessed(Rule::ServerLog)),
            });
            decisions.push(Decision::Replace { run: place, key: DEPTH, value: None });
            decisions.extend(is_only_run.then_some(Decision::Logged { run: place, counts }));
            decisions.push(Decision::note(run.file, "the server's log shows that it drafted"));
        }
        for key in [DRAFTER, DEPTH] {
            decisions.extend(
                log.runs[0]
                    .get(&key)
                    .map(|value| Decision::guess(place, key.clone(), value.clone(), Rule::ServerLog)),
            );
        }
    }
    if have_counts {
        decisions.extend(log.dismiss(COVERED));
    }
    decisions
}
