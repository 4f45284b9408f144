//! The files that a sweep leaves beside its results: warm-ups, summaries of the runs, and each server's log.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use crate::dataset::layout::file_names::{has_word, stem_path, without_repeat};
use crate::dataset::layout::path_words::{Word, is_load_mark, words};
use crate::dataset::schema::derive::is_baseline;
use crate::dataset::{Covers, Dataset, Observation, SourceId};
use crate::load::source::discover::Found;

/// Words that say what kind of file it is, and not of which run.
const KINDS: &str =
    "server serve serving log logs bench benchmark client result results output out err stdout stderr";
const ENGINES: [&str; 2] = ["vllm", "sglang"];

/// `files` runs parallel to `dataset.sources`. A file that the user named is taken as it is.
pub(crate) fn leave_out(dataset: &mut Dataset, files: &[Found]) {
    if files.len() < 2 {
        return;
    }
    let is_found = |source: &SourceId| !files[source.0 as usize].is_explicit();
    let warm_ups = warm_ups(dataset, files).into_iter().filter(is_found).collect();
    remove(dataset, warm_ups, |_| true, "it is a warm-up");
    let summaries = HashSet::from_iter(summaries(dataset).into_iter().filter(is_found));
    let has_baseline =
        !summaries.is_empty() && dataset.any(|row| row.drafted_nothing() && !summaries.contains(&row.source));
    let is_repeated = |row: &Observation| has_baseline || !row.drafted_nothing();
    remove(dataset, summaries, is_repeated, "the file sums up runs that are read from their own files");
    let summaries = beside_their_requests(dataset, files).filter(is_found).collect();
    remove(dataset, summaries, |_| true, "the run's requests are read from the file beside it");
    let logs = join_logs(dataset, files);
    remove(dataset, logs, |_| true, "the benchmark's own results beside this log cover the same run");
}

fn remove(
    dataset: &mut Dataset,
    sources: HashSet<SourceId>,
    goes: impl Fn(&Observation) -> bool,
    reason: &str,
) {
    if sources.is_empty() {
        return;
    }
    let mut kept = HashMap::<SourceId, u64>::default();
    dataset.observations.retain(|row| !(sources.contains(&row.source) && goes(row)));
    dataset.observations.iter().for_each(|row| *kept.entry(row.source).or_default() += 1);
    for id in sources {
        let (source, kept) = (dataset.source_mut(id), kept.get(&id).copied().unwrap_or(0));
        let rows = std::mem::replace(&mut source.observations, kept).saturating_sub(kept)
            + source.skipped.drain(..).map(|it| it.count).sum::<u64>();
        (0..rows).for_each(|_| source.leave_out(0, reason));
    }
}

/// A name such as `no_warmup` or `warmup10` says how a real run was made, and so does a word that every file has.
fn warm_ups(dataset: &Dataset, files: &[Found]) -> Vec<SourceId> {
    let is_warm_up = |file: &Found| {
        let words = stem_path(&file.path).last().map(|stem| words(stem)).unwrap_or_default();
        let place = words.iter().position(|word| ["warmup", "warmup0", "warmup1"].contains(&&*word.key));
        let qualifies = |word: &Word| ["no", "without", "with", "after", "post"].contains(&&*word.key);
        place.is_some_and(|place| !words[..place].last().is_some_and(qualifies))
    };
    let read = files.iter().zip(0..).filter(|it| dataset.sources[it.1 as usize].observations > 0);
    let (warm_ups, runs): (Vec<_>, Vec<_>) = read.partition(|it| is_warm_up(it.0));
    warm_ups.into_iter().filter(|_| !runs.is_empty()).map(|it| SourceId(it.1)).collect()
}

/// The tables of totals, each of whose drafting runs is in a file of another format.
fn summaries(dataset: &Dataset) -> Vec<SourceId> {
    let is_table = |source: SourceId| dataset.sources[source.0 as usize].format == "table";
    let counts = |row: &Observation| (row.covers == Covers::Run).then_some((row.rounds?, row.accepted?));
    let elsewhere = HashSet::from_iter(
        dataset.observations.iter().filter(|row| !is_table(row.source)).filter_map(counts),
    );
    let is_summary = |rows: &&[Observation]| {
        let drafting = || rows.iter().filter(|row| !row.drafted_nothing());
        is_table(rows[0].source)
            && drafting().all(|row| counts(row).is_some_and(|it| elsewhere.contains(&it)))
            && drafting().count() > 1
    };
    dataset
        .observations
        .chunk_by(|a, b| a.source == b.source)
        .filter(is_summary)
        .map(|rows| rows[0].source)
        .collect()
}

/// AIPerf writes each run's summary and its requests into one folder.
fn beside_their_requests<'a>(dataset: &'a Dataset, files: &'a [Found]) -> impl Iterator<Item = SourceId> {
    let of_format = move |format| {
        let read = dataset.sources.iter().zip(files).zip(0..).filter(move |it| it.0.0.format == format);
        read.map(|((_, file), id)| (file.path.parent(), SourceId(id)))
    };
    let folders = HashSet::from_iter(of_format("aiperf").map(|it| it.0));
    of_format("aiperf-summary").filter(move |it| folders.contains(&it.0)).map(|it| it.1)
}

/// Gives a benchmark's totals what only its server's log states, and returns the logs that add nothing more.
fn join_logs(dataset: &mut Dataset, files: &[Found]) -> HashSet<SourceId> {
    // An engine's name tells runs apart only where there are two engines.
    let is_named =
        |engine| files.iter().any(|it| stem_path(&it.path).iter().any(|name| has_word(name, &[engine])));
    let engines = if ENGINES.into_iter().all(is_named) { &[][..] } else { &ENGINES };
    let is_kind = |word: &Word| KINDS.split(' ').chain(engines.iter().copied()).any(|kind| kind == word.key);
    let run_of = |source: SourceId, keeps_load: bool| {
        let file = &files[source.0 as usize];
        let all = stem_path(&file.path)
            .into_iter()
            .flat_map(|name| words(&if keeps_load { name } else { without_repeat(&name) }));
        let own = all.filter(|word| !is_kind(word) && (keeps_load || !is_load_mark(word)));
        (&file.name, BTreeSet::from_iter(own.map(|word| word.key)))
    };
    let (mut logs, mut totals) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<usize>>::new());
    let mut start = 0;
    for rows in dataset.observations.chunk_by(|a, b| a.source == b.source) {
        let (source, format) = (rows[0].source, dataset.sources[rows[0].source.0 as usize].format);
        let is_one_start = rows.iter().all(|row| (row.config, row.run) == (rows[0].config, rows[0].run));
        if rows[0].covers == Covers::Interval && format != "table" && is_one_start {
            logs.entry(run_of(source, true)).or_default().push(start..start + rows.len());
        } else if dataset.tag(&rows[0], "output_throughput").is_some()
            && !files[source.0 as usize].is_explicit()
        {
            // One server may have served several loads and repeats.
            for run in BTreeSet::from([run_of(source, true), run_of(source, false)]) {
                totals.entry(run).or_default().extend(start..start + rows.len());
            }
        }
        start += rows.len();
    }
    let pairs =
        logs.into_iter().filter_map(|(run, logs)| Some((<[_; 1]>::try_from(logs).ok()?, totals.get(&run)?)));
    let joined: HashMap<_, _> =
        pairs.map(|([log], totals)| (dataset.observations[log.start].source, (log, totals))).collect();
    joined
        .into_iter()
        .filter(|(_, (log, totals))| join(dataset, log.clone(), totals))
        .map(|it| it.0)
        .collect()
}

/// Says whether the totals now have the counts.
fn join(dataset: &mut Dataset, log: std::ops::Range<usize>, totals: &[usize]) -> bool {
    let lines = &dataset.observations[log];
    let sum = |count: fn(&Observation) -> Option<u64>| lines.iter().map(count).sum::<Option<u64>>();
    let (first, counts) =
        (lines[0].clone(), (sum(|it| it.rounds), sum(|it| it.drafted), sum(|it| it.accepted)));
    let mut have_counts = true;
    for &index in totals {
        let mut row = dataset.observations[index].clone();
        if is_baseline(&row) || row.accepted.or(row.details().stated_tokens_per_round.map(|_| 0)).is_none() {
            // The benchmark could not see the counters. The log's cover it only if it was the server's one run.
            (row.rounds, row.drafted, row.accepted) =
                if totals.len() == 1 { counts } else { (None, None, None) };
            (row.depth, row.estimated) = (None, totals.len() == 1);
            have_counts &= totals.len() == 1;
            dataset.source_mut(row.source).note("the server's log shows that it drafted");
        }
        (row.drafter, row.depth) = (row.drafter.or(first.drafter), row.depth.or(first.depth));
        match row.check() {
            Ok(()) => dataset.observations[index] = row,
            Err(_) => have_counts = false,
        }
    }
    have_counts
}
