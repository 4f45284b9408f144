//! What differs between two arms besides the drafter.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::Serialize;

use super::{Side, depths_differ};
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Key, Value, is_setting, natural_order};
use crate::model::row::{Row, by_unit, total};
use crate::model::study::Study;

/// A prompt has become saturated when it went from under the first rate to over the second.
const SATURATES: (f64, f64) = (0.75, 0.9);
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

/// The rows of each prompt in the base and in the candidate; either may be empty.
fn side_by_side<'r, 'a>(
    base: &'r [Row<'a>],
    candidate: &'r [Row<'a>],
) -> impl Iterator<Item = [&'r [Row<'a>]; 2]> {
    let (mut ours, mut theirs) = (by_unit(base).peekable(), by_unit(candidate).peekable());
    std::iter::from_fn(move || {
        let unit = ours.peek().into_iter().chain(theirs.peek()).map(|rows| rows[0].unit).min()?;
        Some(
            [&mut ours, &mut theirs]
                .map(|side| side.next_if(|rows| rows[0].unit == unit).unwrap_or_default()),
        )
    })
}

pub(super) fn caveats(study: &Study, base: &Side, candidate: &Side) -> Vec<Caveat> {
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
        add(
            "depth",
            1,
            false,
            format!(
                "{ours} drafts at depth {a} and {theirs} at {b}. Deeper drafts always yield more tokens per round, so only speed can rank them."
            ),
        );
    }
    prompts(study, base, candidate, &names, &mut add);
    if is_newly_saturated(base, candidate) {
        add(
            "saturated",
            1,
            true,
            format!(
                "{theirs} keeps over 90% of its drafts where {ours} does not. Check its output for loops."
            ),
        );
    }
    let steps = |side: &Side| {
        Some(side.result.levels.tokens_per_step?.value / side.result.levels.tokens_per_round?.value)
    };
    if let Some((a, b)) = steps(base).zip(steps(candidate)).filter(|(a, b)| *b < (1.0 - SUSPECT_SHARE) * a) {
        let lost = 100.0 * (1.0 - b / a);
        add(
            "undrafted_steps",
            1,
            true,
            format!(
                "{theirs} skips drafting on more steps than {ours}, which costs {lost:.0}% that tokens per round does not show."
            ),
        );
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

fn prompts(
    study: &Study,
    base: &Side,
    candidate: &Side,
    names: &[String; 2],
    add: &mut impl FnMut(&'static str, usize, bool, String),
) {
    let (a, b) = (&base.arm.rows, &candidate.arm.rows);
    let [ours, theirs] = names;
    if a.iter().chain(b).any(|row| row.prompt.is_none()) {
        let are_requests = a.iter().chain(b).all(Row::is_request);
        let is_short = are_requests && (b.len() as f64) < (1.0 - SUSPECT_SHARE) * a.len() as f64;
        let sizes = if is_short {
            format!(" {theirs} has {} against {}.", counted(b.len(), "request"), a.len())
        } else {
            String::new()
        };
        return add(
            "unpaired",
            1,
            is_short,
            format!(
                "Without prompt ids nothing is paired, so a difference may come from the prompts.{sizes}"
            ),
        );
    }
    let (mut only, mut other_length, mut shared) = ([Vec::new(), Vec::new()], Vec::new(), 0);
    for [ours, theirs] in side_by_side(a, b) {
        let is_near = |a: &Row, b: &Row| {
            a.prompt_tokens.zip(b.prompt_tokens).is_none_or(|(a, b)| a.abs_diff(b) <= 8.max(a / 20))
        };
        match (ours.first(), theirs.first()) {
            (Some(first), Some(_)) => {
                shared += 1;
                // Rows are sorted by length within a run, so the ends stand for the rest.
                let is_matched = |row: &Row| theirs.iter().any(|other| is_near(row, other));
                other_length.extend(
                    first.prompt.filter(|_| !is_matched(first) || !is_matched(&ours[ours.len() - 1])),
                );
            }
            (one, other) => only[usize::from(one.is_none())].extend(one.or(other).and_then(|row| row.prompt)),
        }
    }
    let ids = |prompts: &[_]| listed(prompts.iter().map(|&it| quoted(study.dataset.strings.get(it))), 3);
    let is_apart = shared < crate::model::estimate::FEWEST_UNITS && only.iter().any(|it| !it.is_empty());
    let fate = if is_apart {
        "Too few are shared to pair, so a difference may come from the prompts"
    } else {
        "Only shared prompts are compared"
    };
    for (code, prompts, has, lacks) in
        [("only_in_base", &only[0], ours, theirs), ("only_in_candidate", &only[1], theirs, ours)]
    {
        let blocks =
            code == "only_in_base" && prompts.len() as f64 > SUSPECT_SHARE * (shared + prompts.len()) as f64;
        if !prompts.is_empty() {
            add(
                code,
                prompts.len(),
                blocks,
                format!(
                    "{lacks} lacks {} of {has} ({}). {fate}.",
                    counted(prompts.len(), "prompt"),
                    ids(prompts)
                ),
            );
        }
    }
    if !other_length.is_empty() {
        let count = other_length.len();
        let message = format!(
            "The prompt length differs between the arms for {} ({}). Check that the ids name the same prompts.",
            counted(count, "id"),
            ids(&other_length)
        );
        add("other_length", count, count as f64 > SUSPECT_SHARE * shared as f64, message);
    }
}

fn is_newly_saturated(base: &Side, candidate: &Side) -> bool {
    let rate = |rows: &[Row]| total(rows, Row::kept_of_drafted).map(|[accepted, drafted]| accepted / drafted);
    let Some((before, after)) = rate(&base.arm.rows).zip(rate(&candidate.arm.rows)) else { return false };
    let (mut shared, mut net) = (0.0, 0.0);
    for (a, b) in side_by_side(&base.arm.rows, &candidate.arm.rows).filter_map(|[a, b]| rate(a).zip(rate(b)))
    {
        let saturates = |from: f64, to: f64| f64::from(from < SATURATES.0 && to > SATURATES.1);
        (shared, net) = (shared + 1.0, net + saturates(a, b) - saturates(b, a));
    }
    // A shallower draft keeps a larger share by construction.
    let is_alike = !depths_differ(base.result, candidate.result);
    let is_perfect = after > 0.995 && before < 0.98;
    is_perfect
        || is_alike && (net > SUSPECT_SHARE * shared || after > SATURATES.1 && before < SATURATES.1 - 0.05)
}

/// The settings that both arms state and that differ, with the values of each.
fn settings(study: &Study, base: &Side, candidate: &Side) -> Vec<(Key, [String; 2])> {
    let dataset = study.dataset;
    let is_wanted = |&key: &Key| is_setting(dataset.key_name(key)) || dataset.key_name(key) == "max_tokens";
    let differing = |key: Key| {
        let [a, b] = [base, candidate].map(|side| {
            let values: HashSet<_> = side.arm.rows.iter().map(|row| dataset.value(row, key)).collect();
            values
                .into_iter()
                .filter(|&it| it != Value::Unknown)
                .map(|it| dataset.value_text(it))
                .collect::<BTreeSet<_>>()
        });
        let written = |values: BTreeSet<String>| {
            let mut values = Vec::from_iter(values);
            values.sort_by(|a, b| natural_order(a, b));
            listed(values.iter().map(|it| if it.parse::<f64>().is_ok() { it.clone() } else { quoted(it) }), 3)
        };
        (!a.is_empty() && !b.is_empty() && a != b).then(|| (key, [a, b].map(written)))
    };
    study.keys.iter().copied().filter(is_wanted).filter_map(differing).collect()
}
