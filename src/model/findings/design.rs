//! What in the choice of prompts may pass for an effect: clusters, other kinds of prompt, and failures.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{Failures, Finding};

use crate::model::configs::ConfigResult;
use crate::model::effects::{Effect, Trend};
use crate::model::fit::Term;
use crate::model::row::{FEWEST_UNITS, Row, by_unit};
use crate::model::study::{Clusters, Study};
use crate::stats;

/// Prompts this long and this close in length may be questions on one document.
const LONG: u32 = 1000;
const QUESTION: u32 = 100;
/// From this share of failed requests, those that finished may be the easier ones.
const MANY_FAILED: f64 = 0.05;
/// More prompts than this are not searched for clusters: their lengths lie close by chance.
const MOST_SEARCHED: usize = 20_000;

/// What no interval allows for.
#[derive(Clone, Copy)]
pub(in crate::model) struct Doubts {
    /// The prompts seem to come in so many clusters that nobody named.
    pub sets: Option<usize>,
    /// Those, or failed requests, may pass for an effect of length.
    pub of_length: bool,
}

pub(in crate::model) fn findings(
    study: &Study,
    configs: &[ConfigResult],
    effects: &[Effect],
) -> (Vec<Finding>, Doubts) {
    let (suspected, (failures, go_with_length)) =
        (possible_clusters(study), failures(study, configs).unzip());
    let sets = suspected.as_ref().map(|it| it.count as usize);
    let findings = [failures, suspected, confounded(study, effects), clusters(study)].into_iter().flatten();
    (findings.collect(), Doubts { sets, of_length: sets.is_some() || go_with_length == Some(true) })
}

fn clusters(study: &Study) -> Option<Finding> {
    let Some(clusters) = &study.clusters else {
        let key = &study.dataset.plan().cluster.as_ref().filter(|key| key.value != "none")?.value;
        let message = format!(
            "No two prompts of a config share a value of {}, so each is resampled by itself.",
            quoted(key)
        );
        return Some(Finding { serious: false, ..Finding::new("clusters", 0, message) });
    };
    let are_few = clusters.count < FEWEST_UNITS;
    let message = format!(
        "Prompts that share a value of {} are resampled together, as {}. {}",
        quoted(&clusters.key),
        counted(clusters.count, "cluster"),
        match are_few {
            true =>
                "An interval takes 5: add more, or use `--cluster none` if such prompts have nothing in common.",
            false => "`--cluster none` takes each prompt by itself.",
        }
    );
    Some(Finding { serious: are_few, ..Finding::new("clusters", clusters.count as u64, message) })
}

fn possible_clusters(study: &Study) -> Option<Finding> {
    if let Some(Clusters { key, count, .. }) = &study.too_few_clusters {
        let message = format!(
            "The prompts share {count} values of {}, which are too few to resample. If such prompts are alike, intervals are too narrow. If not, add `--cluster none`.",
            quoted(key)
        );
        return Some(Finding::new("possible_clusters", *count as u64, message));
    }
    (study.clusters.is_none() && study.dataset.plan().cluster.is_none()).then_some(())?;
    let config = study.configs.iter().filter(|it| !it.is_baseline).max_by_key(|it| it.requests.len())?;
    let prompts = by_unit(&config.requests).map(|rows| &rows[0]).filter(|row| row.is_request());
    let prompts = Some(Vec::from_iter(prompts.take(MOST_SEARCHED))).filter(|it| it.len() < MOST_SEARCHED)?;
    let are_clusters = |sets: &Vec<Vec<&Row>>| {
        let is_rung = |set: &&Vec<&Row>| set.iter().all(|row| row.prompt_tokens.is_some_and(is_round));
        let lengths = || sets.iter().filter_map(|set| set[0].prompt_tokens);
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
    let by_id = Some(by_stem(study, &prompts)).filter(are_clusters).map(|sets| (sets, "their ids"));
    let (sets, sign) = by_id
        .or_else(|| Some((Some(by_length(&prompts)).filter(are_clusters)?, "their nearly equal lengths")))?;
    let message = format!(
        "By {sign}, the {} come in {} sets. If a set shares a document or a conversation, intervals are too narrow: \
         name the sets in a `cluster` column. If not, add `--cluster none`.",
        counted(prompts.len(), "prompt"),
        thousands(sets.len() as u64)
    );
    Some(Finding::new("possible_clusters", sets.len() as u64, message))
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
    let length = |row: &Row| row.prompt_tokens.unwrap_or(0);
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

fn confounded(study: &Study, effects: &[Effect]) -> Option<Finding> {
    let names = Vec::from_iter(study.confounders.iter().map(|&key| study.dataset.strings.get(key)));
    let length = effects.iter().find(|it| it.term == Term::PromptTokens && it.config.is_none())?;
    let stands = matches!(length.verdict, Trend::Rises | Trend::Falls);
    let message = format!(
        "Prompt length goes with {}, so the fits compare only prompts that are alike in that. {} See each kind with {}.",
        listed(names.iter().map(|name| quoted(name)), 3),
        if stands { "The effect of length remains." } else { "No effect of length is shown then." },
        quoted(&format!("--column workload={}", names.first()?))
    );
    Some(Finding { serious: !stands, ..Finding::new("confounded", names.len() as u64, message) })
}

/// Requests that failed and left no row, and whether that may go with their length.
fn failures(study: &Study, configs: &[ConfigResult]) -> Option<(Finding, bool)> {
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
    let lost = Vec::from_iter(dataset.failed.iter().filter_map(|row| row.prompt_tokens).map(doublings));
    let kept = Vec::from_iter(finished.iter().filter_map(|row| row.prompt_tokens).map(doublings));
    let [ours, theirs] = [&lost, &kept].map(|lengths| stats::mean(lengths.iter().copied()));
    let variance = stats::mean(kept.iter().chain(&lost).map(|it| (it - theirs).powi(2)));
    let error = (variance / lost.len() as f64 + variance / kept.len() as f64).sqrt();
    let of_total = |row: &Row| {
        let [failed, finished] =
            ["failed_requests", "requests"].map(|name| study.stated(row, name).map(|count| count as u64));
        Some((
            row.prompt_tokens?,
            Failures { failed: failed.unwrap_or(0), finished: finished.unwrap_or(1), lost_runs: 0 },
        ))
    };
    let of_totals = || study.requests().filter(|row| !row.is_request()).filter_map(of_total);
    let is_series = BTreeSet::from_iter(of_totals().map(|it| it.0.max(1).ilog2())).len() > 2;
    let worst_total = of_totals()
        .filter(|it| is_series && it.1.share() >= MANY_FAILED)
        .max_by(|a, b| a.1.share().total_cmp(&b.1.share()));
    let are_many = failed as f64 >= MANY_FAILED * (failed as f64 + finished.len() as f64);
    let (remark, doubts_length) = match [ours, theirs].map(|it| thousands(it.exp2().round() as u64)) {
        [ours_shown, theirs_shown]
            if (ours - theirs).abs() > study.resampling.student(f64::INFINITY) * error =>
        {
            (
                format!(
                    " They typically had {ours_shown} prompt tokens, against {theirs_shown} for the rest, so an effect of length may come from the failures."
                ),
                true,
            )
        }
        _ if lost.is_empty() && are_many && !kept.is_empty() => {
            (" If they timed out on long prompts, that can pass for an effect of length.".into(), true)
        }
        _ => worst_total.map_or((String::new(), false), |(tokens, failures)| {
            (
                format!(
                    " At {} prompt tokens {:.0}% failed, which can pass for an effect of length.",
                    thousands(tokens.into()),
                    100.0 * failures.share()
                ),
                true,
            )
        }),
    };
    // A run's total has a finding of its own for the requests that it counts as failed.
    (doubts_length || !sources.is_empty()).then_some(())?;
    let worst = configs.iter().filter(|it| {
        configs.len() > 1 && it.failures.failed >= FEWEST_UNITS as u64 && it.failures.share() >= MANY_FAILED
    });
    let worst = worst
        .max_by(|a, b| a.failures.share().total_cmp(&b.failures.share()))
        .map(|it| format!(" {} lost {:.0}% of its own.", it.quoted(), 100.0 * it.failures.share()));
    let serious = are_many || doubts_length || worst.is_some();
    let message = format!(
        "{} failed, and every figure covers only those that finished.{}{remark}",
        counted(failed, "request"),
        worst.unwrap_or_default()
    );
    Some((Finding { serious, ..Finding::new("failed_requests", failed, message) }, doubts_length))
}
