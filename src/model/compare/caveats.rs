//! What differs between two arms besides the drafter.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::Serialize;

use super::side::{Side, depths_differ};
use crate::dataset::settings::makes_groups;
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Key, Value, natural_order};
use crate::model::arm::Metric;
use crate::model::study::Study;
use crate::sorting::ShortList;

/// A gap in prompts, or a share of them newly saturated, that may hide a broken drafter.
pub(super) const SUSPECT_SHARE: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Caveat {
    pub code: &'static str,
    pub message: String,
    pub count: usize,
    /// It keeps a gate from passing.
    pub blocks_gate: bool,
}

impl Caveat {
    pub(super) fn new(code: &'static str, count: usize, blocks_gate: bool, message: String) -> Self {
        Self { code, message, count, blocks_gate }
    }
}

pub(super) fn caveats<'a>(
    study: &Study<'a>,
    base: &Side<'_, 'a>,
    candidate: &Side<'_, 'a>,
    metric: Metric,
) -> Vec<Caveat> {
    let names = [base, candidate].map(|side| quoted(side.config.name));
    let mut caveats = Vec::new();
    let mut add =
        |code, count, blocks_gate, message| caveats.push(Caveat { code, message, count, blocks_gate });
    let [ours, theirs] = &names;

    if depths_differ(base.result, candidate.result)
        && !base.config.is_baseline
        && !candidate.config.is_baseline
    {
        let [a, b] = [base, candidate].map(|it| {
            (it.result.depth_setting.or(it.result.levels.depth).unwrap_or(0.0) * 10.0).round() / 10.0
        });
        let message = format!(
            "{ours} drafts at depth {a} and {theirs} at {b}. Deeper drafts always yield more tokens per round, so only timings can rank them."
        );
        add("depth", 1, false, message);
    }
    let lengths = base
        .result
        .levels
        .depth
        .zip(candidate.result.levels.depth)
        .filter(|_| !depths_differ(base.result, candidate.result));
    if let Some((a, b)) = lengths.filter(|(a, b)| (a / b).ln().abs() > 0.03) {
        let message = format!(
            "Drafts average {a:.1} tokens for {ours} and {b:.1} for {theirs}. Longer drafts yield more tokens per round, so check speed too."
        );
        add("draft_length", 1, false, message);
    }
    for (side, name) in
        [base, candidate].into_iter().zip(&names).filter(|_| metric == Metric::Speed && study.has.batch)
    {
        let others =
            side.config.requests.iter().filter(|row| row.timed().is_some()).count() - side.arm.rows.len();
        if others > 0 {
            let message = format!(
                "The speed of {name} leaves out {} at other batch sizes. Add `--group batch`.",
                counted(others, "request")
            );
            add("mixed_batches", others, true, message);
        }
    }
    let steps = |side: &Side| {
        Some(side.result.levels.tokens_per_step?.value / side.result.levels.tokens_per_round?.value)
    };
    if let Some((a, b)) = steps(base).zip(steps(candidate)).filter(|(a, b)| *b < (1.0 - SUSPECT_SHARE) * a) {
        let lost = 100.0 * (1.0 - b / a);
        let message = format!(
            "{theirs} skips drafting on more steps than {ours}, which costs {lost:.0}% that tokens per round does not show."
        );
        add("undrafted_steps", 1, true, message);
    }
    for (key, [a, b]) in settings(study, base, candidate) {
        let (code, name) = match study.dataset.key_name(key) {
            "batch" => ("batch", "batch size".into()),
            "max_tokens" => ("budget", "token budget".into()),
            name => ("setting", quoted(name)),
        };
        let effect = if code == "batch" { ", so speeds cannot be compared" } else { "" };
        add(code, 1, false, format!("The {name} is {a} for {ours} and {b} for {theirs}{effect}."));
    }
    caveats
}

/// The settings that both arms state and that differ, with the values of each.
fn settings(study: &Study, base: &Side, candidate: &Side) -> Vec<(Key, [String; 2])> {
    let dataset = study.dataset;
    let is_wanted = |&key: &Key| makes_groups(dataset.key_name(key)) || dataset.key_name(key) == "max_tokens";
    let differing = |key: Key| {
        let [a, b] = [base, candidate].map(|side| {
            let values: HashSet<_> = side.arm.rows.iter().map(|row| dataset.value(row, key)).collect();
            let known = values.into_iter().filter(|&it| it != Value::Unknown);
            BTreeSet::from_iter(known.map(|it| (dataset.value_text(it), dataset.value_number(it).is_some())))
        });
        let written = |values: BTreeSet<(String, bool)>| {
            let mut values = Vec::from_iter(values);
            values.order_by(|a, b| natural_order(&a.0, &b.0));
            listed(
                values.into_iter().map(|(text, is_number)| if is_number { text } else { quoted(&text) }),
                3,
            )
        };
        (!a.is_empty() && !b.is_empty() && a != b).then(|| (key, [a, b].map(written)))
    };
    study.keys.iter().copied().filter(is_wanted).filter_map(differing).collect()
}
