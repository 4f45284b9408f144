//! What no interval allows for: clusters that nobody named, and failed requests that may go with their length.

use std::collections::{BTreeMap, BTreeSet};

use super::claim::budget::Budget;
use super::row::{Row, by_unit};
use super::study::{Clusters, Study};
use crate::dataset::Failures;
use crate::stats;

/// Prompts this long and this close in length may be questions on one document.
const LONG: u32 = 1000;
const QUESTION: u32 = 100;
/// From this share of failed requests, those that finished may be the easier ones.
pub(crate) const MANY_FAILED: f64 = 0.05;
/// More prompts than this are not searched for clusters: their lengths lie close by chance.
const MOST_SEARCHED: usize = 20_000;

pub(crate) struct Doubts {
    pub sets: Option<Sets>,
    pub failed: Option<Failed>,
}

/// Prompts that seem to share documents or conversations.
#[derive(Clone, Debug)]
pub(crate) struct Sets {
    pub count: usize,
    pub sign: SignOfSets,
}

#[derive(Clone, Debug)]
pub(crate) enum SignOfSets {
    /// A column that has too few values to resample.
    Column(String),
    Ids {
        prompts: usize,
    },
    Lengths {
        prompts: usize,
    },
}

/// Requests that failed and left no counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed {
    pub count: u64,
    pub are_many: bool,
    pub length: Option<FailedLengths>,
}

/// How failures may go with prompt length.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FailedLengths {
    /// The typical prompt tokens of those that failed, and of the rest.
    Differ {
        failed: f64,
        finished: f64,
    },
    Unknown,
    /// In a series of totals, this share failed at one length.
    InTotal {
        prompt_tokens: u32,
        share: f64,
    },
}

impl Doubts {
    pub fn of(study: &Study) -> Self {
        Self { sets: possible_clusters(study), failed: failures(study) }
    }

    pub fn tighten(&self, budget: &mut Budget) {
        budget.suspected_sets = self.sets.as_ref().map(|sets| sets.count);
        budget.doubts_length = self.sets.is_some() || self.failed.is_some_and(|it| it.length.is_some());
    }
}

fn possible_clusters(study: &Study) -> Option<Sets> {
    if let Some(Clusters { key, count, .. }) = &study.too_few_clusters {
        return Some(Sets { count: *count, sign: SignOfSets::Column(key.clone()) });
    }
    (study.clusters.is_none() && study.dataset.plan().cluster.is_none()).then_some(())?;
    let config = study.configs.iter().filter(|it| !it.is_baseline).max_by_key(|it| it.requests.len())?;
    let prompts = by_unit(&config.requests).map(|rows| &rows[0]).filter(|row| row.is_request());
    let prompts = Some(Vec::from_iter(prompts.take(MOST_SEARCHED))).filter(|it| it.len() < MOST_SEARCHED)?;
    let are_clusters = |sets: &Vec<Vec<&Row>>| {
        let is_rung = |set: &&Vec<&Row>| set.iter().all(|row| row.prompt_tokens.get().is_some_and(is_round));
        let lengths = || sets.iter().filter_map(|set| set[0].prompt_tokens.get());
        let is_ladder = 4 * sets.iter().filter(is_rung).count() >= 3 * sets.len()
            && lengths()
                .min()
                .zip(lengths().max())
                .is_some_and(|(shortest, longest)| longest / 2 >= shortest);
        let workloads = BTreeSet::from_iter(prompts.iter().map(|row| study.rank(row.workload))).len();
        sets.len() >= 3.max(workloads + 1)
            && 5 * sets.iter().map(Vec::len).sum::<usize>() >= 4 * prompts.len()
            && !is_ladder
    };
    let found = |sets, sign| Some(Sets { count: Some(sets).filter(are_clusters)?.len(), sign });
    found(by_stem(study, &prompts), SignOfSets::Ids { prompts: prompts.len() })
        .or_else(|| found(by_length(&prompts), SignOfSets::Lengths { prompts: prompts.len() }))
}

/// Sets of ids with two numbers, such as `doc3-q7`, that differ only in the last.
fn by_stem<'r, 'a>(study: &Study, prompts: &[&'r Row<'a>]) -> Vec<Vec<&'r Row<'a>>> {
    let mut sets = BTreeMap::<&str, Vec<&Row>>::new();
    for (&row, id) in prompts.iter().filter_map(|row| Some((row, study.dataset.strings.get(row.prompt?)))) {
        let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
        let words = stem.split(|c: char| !c.is_alphanumeric());
        if stem.len() < id.len() && words.into_iter().any(is_numbered) {
            sets.entry(stem).or_default().push(row);
        }
    }
    sets.into_values().filter(|set| set.len() > 1).collect()
}

/// `doc3`, `3` or `d3q`, but not a name such as `gsm8k` or a size such as `8k`.
fn is_numbered(word: &str) -> bool {
    word.trim_end_matches(['q', 't']).ends_with(|c: char| c.is_ascii_digit())
}

/// Sets of long prompts whose lengths differ, but by no more than a question.
fn by_length<'r, 'a>(prompts: &[&'r Row<'a>]) -> Vec<Vec<&'r Row<'a>>> {
    let length = |row: &Row| row.prompt_tokens.get().unwrap_or(0);
    let mut long = Vec::from_iter(prompts.iter().copied().filter(|row| length(row) >= LONG));
    long.sort_by_key(|row| length(row));
    let sets = long.chunk_by(|a, b| length(b) - length(a) <= QUESTION);
    let is_tight =
        |set: &&[&Row]| (1..=2 * QUESTION).contains(&(length(set[set.len() - 1]) - length(set[0])));
    sets.filter(|set| set.len() >= 3).filter(is_tight).map(<[_]>::to_vec).collect()
}

/// Whether a length is one that a benchmark would choose, give or take a chat template.
fn is_round(tokens: u32) -> bool {
    let thousands = (0..11)
        .flat_map(|power| [2 << power, 3 << power])
        .chain([1, 5, 10, 20, 30, 40, 50, 60, 80, 100, 200]);
    let mut round = thousands.flat_map(|count| [1000 * count, 1024 * count]).chain([32, 64, 128, 256, 512]);
    round.any(|round: u32| round.abs_diff(tokens) <= (round / 50).max(QUESTION.min(round / 4)))
}

fn failures(study: &Study) -> Option<Failed> {
    let dataset = study.dataset;
    let unplaced = dataset.design().unplaced.values();
    let failed = study
        .configs
        .iter()
        .map(|config| &config.failures)
        .chain(unplaced)
        .map(|it| it.failed)
        .fold(0, u64::saturating_add);
    (failed > 0).then_some(())?;
    let sources = BTreeSet::from_iter(dataset.failed.iter().map(|row| row.source));
    let finished = Vec::from_iter(study.requests().filter(|row| sources.contains(&row.source)));
    let doublings = |tokens: u32| f64::from(tokens.max(1)).log2();
    let lost = Vec::from_iter(dataset.failed.iter().filter_map(|row| row.prompt_tokens.get()).map(doublings));
    let kept = Vec::from_iter(finished.iter().filter_map(|row| row.prompt_tokens.get()).map(doublings));
    let [ours, theirs] = [&lost, &kept].map(|lengths| stats::mean(lengths.iter().copied()));
    let variance = stats::mean(kept.iter().chain(&lost).map(|it| (it - theirs).powi(2)));
    let error = (variance / lost.len() as f64 + variance / kept.len() as f64).sqrt();
    let of_total = |row: &Row| {
        let [failed, finished] =
            ["failed_requests", "requests"].map(|name| study.stated(row, name).map(|count| count as u64));
        Some((
            row.prompt_tokens.get()?,
            Failures { failed: failed.unwrap_or(0), finished: finished.unwrap_or(1), lost_runs: 0 },
        ))
    };
    let of_totals = || study.requests().filter(|row| !row.is_request()).filter_map(of_total);
    let is_series = BTreeSet::from_iter(of_totals().map(|it| it.0.max(1).ilog2())).len() > 2;
    let worst_total = of_totals()
        .filter(|it| is_series && it.1.share() >= MANY_FAILED)
        .max_by(|a, b| a.1.share().total_cmp(&b.1.share()));
    let are_many = failed as f64 >= MANY_FAILED * (failed as f64 + finished.len() as f64);
    let length = if (ours - theirs).abs() > study.resampling.student(f64::INFINITY) * error {
        Some(FailedLengths::Differ { failed: ours.exp2(), finished: theirs.exp2() })
    } else if lost.is_empty() && are_many && !kept.is_empty() {
        Some(FailedLengths::Unknown)
    } else {
        worst_total.map(|(prompt_tokens, failures)| FailedLengths::InTotal {
            prompt_tokens,
            share: failures.share(),
        })
    };
    // A run's total has a finding of its own for the requests that it counts as failed.
    (length.is_some() || !sources.is_empty()).then_some(Failed { count: failed, are_many, length })
}
