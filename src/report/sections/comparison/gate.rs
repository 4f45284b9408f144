//! The outcome of a gate in sentences.

use super::words::{metric_name, more_units, relative};
use crate::dataset::words::{listed, quoted};
use crate::model::compare::{Comparison, GateResult, Verdict};
use crate::model::{Gate, Metric, Over, RunOrder};
use crate::report::document::{Answer, Tone};
use crate::report::layout::{Page, in_group};
use crate::report::numbers::{Unit, confidence, lower};

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let (outcome, results) = (page.analysis.gate?, &page.analysis.gate_results);
    let deciding: Vec<&GateResult> = results.iter().filter(|it| it.outcome == outcome).collect();
    let first = deciding
        .iter()
        .max_by(|a, b| a.detectable_loss.unwrap_or(1.0).total_cmp(&b.detectable_loss.unwrap_or(1.0)))?;
    let is_named = |metric| {
        metric == first.metric || outcome == Gate::Pass && deciding.iter().any(|it| it.metric == metric)
    };
    let metrics =
        [Metric::TokensPerRound, Metric::Speed, Metric::Throughput].into_iter().filter(|&it| is_named(it));
    let (margin, metric) = (confidence(first.margin), Vec::from_iter(metrics.map(metric_name)).join(" or "));
    let (all, named) = (
        candidates(results),
        candidates(deciding.iter().copied().filter(|it| outcome == Gate::Pass || it.metric == first.metric)),
    );
    let is_lone = named.len() == 1;
    let whom = match all.len() {
        1 => String::new(),
        count if count == named.len() => " for every candidate".into(),
        _ => format!(" for {}", listed(named, 2)),
    };
    let comparison = page.analysis.comparisons.iter().find(|it| first.judges(it));
    let is_assumed = comparison.is_some_and(|it| it.ratio.ratio.over == Over::AssumedSpread);
    let noise = comparison.and_then(|it| it.ratio.run_noise);
    let judged =
        comparison.and_then(|it| it.ratio.judged).filter(|(low, high)| low < high && results.len() == 1);
    let bounds =
        judged.map_or(String::new(), |bounds| format!(", as the change is {}", Unit::Change.range(bounds)));
    let mut detail = match (&first.reason, outcome) {
        (Some(reason), _) if all.len() > 1 && is_lone && reason.starts_with(&quoted(&first.candidate)) => {
            first.group.as_ref().map_or(String::new(), |group| format!("in {}, ", quoted(group))) + reason
        }
        (Some(reason), _) if all.len() > 1 => format!("{}, {}", whom.trim_start(), lower(reason)),
        (Some(reason), _) => lower(reason),
        (None, Gate::Pass) => format!("a loss of over {margin} in {metric} is ruled out{whom}{bounds}."),
        (None, Gate::Fail) => format!("the loss in {metric} is over {margin}{whom}."),
        (None, Gate::Inconclusive) => {
            format!("a loss of over {margin} in {metric} is neither shown nor ruled out{whom}{bounds}.")
        }
    };
    if is_assumed && first.reason.is_none() {
        detail += " That rests on an assumed spread between requests.";
    }
    if let Some(loss) = first.detectable_loss.filter(|_| first.reason.is_none()) {
        detail += &format!(
            " The smallest loss that this sample would reliably fail is {}.",
            Unit::Share.plain(loss)
        );
    }
    match (first.units_needed.zip(comparison), noise) {
        (Some((needed, comparison)), _) => {
            detail += &format!(" About {} would settle it.", more_units(&comparison.ratio.ratio, needed))
        }
        (None, Some(noise)) if first.reason.is_none() => {
            let remedy = match comparison.and_then(|it| it.ratio.run_order) {
                _ if outcome != Gate::Inconclusive => "",
                Some(RunOrder::Blocks) => "; let the configs take turns to measure it",
                _ => "; time 3 runs of each, in turns, to measure it",
            };
            detail += &format!(" That allows {:.0}% for noise between runs{remedy}.", 100.0 * noise);
        }
        _ => {}
    }
    let (tone, verb) = match outcome {
        Gate::Pass => (Tone::Result, "passes"),
        Gate::Inconclusive => (Tone::CannotTell, "is inconclusive"),
        Gate::Fail if comparison.is_some_and(|it| it.is_firm) => (Tone::Loss, "fails"),
        Gate::Fail => (Tone::Caution, "fails"),
    };
    let mut answer =
        Answer { tone, claim: format!("The gate at {margin} {verb}"), detail, section: "comparison" };
    if let Some(loss) = unjudged_loss(page).filter(|_| outcome != Gate::Fail) {
        let (word, whose) = (loss.metric.word(), quoted(&loss.candidate) + &in_group(&loss.group));
        answer.tone = if loss.is_firm { Tone::Loss } else { Tone::Caution };
        let verb = if loss.is_firm { "yields" } else { "may yield" };
        answer.claim +=
            &format!(", but {whose} {verb} {} the base", relative(&loss.ratio.ratio, loss.metric));
        answer.detail += &format!(" To gate on that too, use `--metric {},{word}`.", first.metric.word());
    }
    Some(answer)
}

/// Each once, since a candidate has a result for each metric.
fn candidates<'r>(results: impl IntoIterator<Item = &'r GateResult>) -> Vec<String> {
    let mut names =
        Vec::from_iter(results.into_iter().map(|it| quoted(&it.candidate) + &in_group(&it.group)));
    names.dedup();
    names
}

/// The largest clear loss in a metric that the gate did not judge.
fn unjudged_loss<'a>(page: &Page<'a>) -> Option<&'a Comparison> {
    let is_judged = |it: &Comparison| page.analysis.gate_results.iter().any(|gate| gate.judges(it));
    let losses = page.analysis.comparisons.iter().filter(|it| it.verdict == Verdict::Worse && !is_judged(it));
    losses.min_by(|a, b| a.ratio.ratio.value.total_cmp(&b.ratio.ratio.value))
}
