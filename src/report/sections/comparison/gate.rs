//! The outcome of a gate in sentences.

use super::caveats;
use super::words::{metric_name, more_units};
use crate::dataset::words::{counted, listed, quoted};
use crate::model::compare::failures::Fault;
use crate::model::compare::{Comparison, GateResult};
use crate::model::questions::compare::gate::Why;
use crate::model::{Claim, Gate, Metric, Need, Over, RunOrder, Verdict};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::numbers::{Unit, confidence, lower};
use crate::report::remedy;
use crate::report::sections::comparison::words::{figure_name, judged_relative};

/// Why a result is what it is, where its interval alone did not decide.
pub(in crate::report) fn reason(naming: &Names, result: &GateResult) -> Option<String> {
    let name = naming.config(&result.candidate);
    Some(match result.why.as_ref()? {
        Why::Fault(Fault::LostRuns(runs)) => {
            format!("{name} finished no request in {}.", counted(*runs, "run"))
        }
        Why::Fault(Fault::Failed(failures)) => format!("{}.", caveats::failed(&name, *failures)),
        Why::Fault(Fault::DraftsNothing) => format!("{name} drafts nothing."),
        Why::Blocked(caveat) => caveats::message(naming, caveat, &result.base, &result.candidate),
        Why::Absent => format!("{name} has no rows in this group."),
        Why::Lacks { metric: Metric::Speed, stands_in: true } => {
            "The depths differ, so only speed can be judged. Record `decode_s` in both arms.".into()
        }
        Why::Lacks { metric: Metric::Speed, .. } => {
            "An arm has no timings. Record `decode_s` in both.".into()
        }
        Why::Lacks { metric: Metric::Throughput, .. } => {
            "An arm has no throughput. Record `output_throughput`, or `duration_s`, in both.".into()
        }
        Why::Lacks { metric: Metric::TokensPerRound, .. } => {
            "An arm has no counts of rounds and accepted tokens.".into()
        }
        Why::BatchesDiffer => "The batch sizes differ.".into(),
        Why::NoInterval(ratio) => remedy::for_ratio(ratio).into(),
        Why::MayBeTheMachine => format!(
            "The loss in {} may come from a slower machine. Time a baseline on both sides to find out, or use {} to fail on it.",
            metric_name(result.metric),
            quoted(&format!("--metric tokens-per-round,{}", result.metric.word()))
        ),
    })
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let (outcome, results) = (page.analysis.gate?, &page.analysis.gate_results);
    let deciding: Vec<&GateResult> = results.iter().filter(|it| it.outcome == outcome).collect();
    let first = deciding
        .iter()
        .max_by(|a, b| a.detectable_loss.unwrap_or(1.0).total_cmp(&b.detectable_loss.unwrap_or(1.0)))?;
    let is_named = |metric| {
        metric == first.metric || outcome == Gate::Pass && deciding.iter().any(|it| it.metric == metric)
    };
    let metrics = Metric::ALL.into_iter().filter(|&it| is_named(it));
    let comparison = page.analysis.comparisons.iter().find(|it| first.judges(it));
    let name = |metric| comparison.filter(|it| it.metric == metric).map_or(metric_name(metric), figure_name);
    let (margin, metric) = (confidence(first.margin), Vec::from_iter(metrics.map(name)).join(" or "));
    let (all, named) = (
        candidates(&page.names, results),
        candidates(
            &page.names,
            deciding.iter().copied().filter(|it| outcome == Gate::Pass || it.metric == first.metric),
        ),
    );
    let is_lone = named.len() == 1;
    let whom = match all.len() {
        1 => String::new(),
        count if count == named.len() => " for every candidate".into(),
        _ => format!(" for {}", listed(named, 2)),
    };
    let is_assumed = comparison.is_some_and(|it| it.judged().ratio.over == Over::AssumedSpread);
    let noise = comparison.and_then(|it| it.judged().run_noise);
    let judged = comparison.and_then(|it| it.judged().ratio.interval()).filter(|_| results.len() == 1);
    let bounds =
        judged.map_or(String::new(), |bounds| format!(", as the change is {}", Unit::Change.range(bounds)));
    let mut detail = match (&reason(&page.names, first), outcome) {
        // The reason for a fault names its candidate.
        (Some(reason), _)
            if all.len() > 1 && is_lone && matches!(first.why, Some(Why::Fault(_) | Why::Absent)) =>
        {
            first.group.as_ref().map_or(String::new(), |group| format!("{}, ", page.names.place(group)))
                + reason
        }
        (Some(reason), _) if all.len() > 1 => format!("{}, {}", whom.trim_start(), lower(reason)),
        (Some(reason), _) => lower(reason),
        (None, Gate::Pass) => format!("a loss of over {margin} in {metric} is ruled out{whom}{bounds}."),
        (None, Gate::Fail) => format!("the loss in {metric} is over {margin}{whom}."),
        (None, Gate::Inconclusive) => {
            format!("a loss of over {margin} in {metric} is neither shown nor ruled out{whom}{bounds}.")
        }
    };
    if is_assumed && first.why.is_none() {
        detail += " That rests on an assumed spread between requests.";
    }
    if let Some(loss) = first.detectable_loss.filter(|_| first.why.is_none()) {
        detail += &format!(
            " The smallest loss that this sample would reliably fail is {}.",
            Unit::Share.plain(loss)
        );
    }
    match (first.need.zip(comparison), noise) {
        (Some((Need::Quiet, _)), _) => {
            detail += &format!(" The runs are too noisy to tell. {}", remedy::QUIETER)
        }
        (Some((Need::Units(needed), comparison)), _) => {
            detail += &format!(" About {} would settle it.", more_units(&comparison.judged().ratio, needed))
        }
        (_, Some(noise)) if first.why.is_none() => {
            let remedy = match comparison.and_then(|it| it.judged().run_order()) {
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
        Gate::Fail => (Tone::warning(comparison.map_or(Claim::OPEN, |it| it.judged().claim)), "fails"),
    };
    let mut answer = Answer {
        tone,
        claim: format!("The gate at {margin} {verb}"),
        detail,
        remedy: None,
        section: "comparison",
    };
    if page.analysis.judges_all {
        answer.detail += &unsettled_timing(page).filter(|_| outcome == Gate::Pass).unwrap_or_default();
    } else if let Some(loss) = unjudged_loss(page).filter(|_| outcome != Gate::Fail) {
        let (word, whose) =
            (loss.metric.word(), page.names.config(&loss.candidate) + &page.names.in_group(&loss.group));
        answer.tone = Tone::warning(loss.judged().claim);
        let verb = if loss.judged().claim.is_fact() { "yields" } else { "may yield" };
        answer.claim += &format!(", but {whose} {verb} {} the base", judged_relative(loss));
        answer.remedy = Some(format!("To gate on that too, use `--metric {},{word}`.", first.metric.word()));
    }
    Some(answer)
}

/// Each once, since a candidate has a result for each metric.
fn candidates<'r>(naming: &Names, results: impl IntoIterator<Item = &'r GateResult>) -> Vec<String> {
    let mut names = Vec::from_iter(
        results.into_iter().map(|it| naming.config(&it.candidate) + &naming.in_group(&it.group)),
    );
    names.dedup();
    names
}

/// The largest clear loss in a metric that the gate did not judge.
fn unjudged_loss<'a>(page: &Page<'a>) -> Option<&'a Comparison> {
    let is_judged = |it: &Comparison| page.analysis.gate_results.iter().any(|gate| gate.judges(it));
    let losses = page
        .analysis
        .comparisons
        .iter()
        .filter(|it| it.judged().claim.verdict() == Verdict::Worse && !it.is_control && !is_judged(it));
    losses.min_by(|a, b| a.judged().ratio.value.total_cmp(&b.judged().ratio.value))
}

/// What a pass leaves open: the timing that could hide the largest loss.
fn unsettled_timing(page: &Page) -> Option<String> {
    let is_open = |it: &&Comparison| {
        it.comparable && !it.is_control && !page.analysis.gate_results.iter().any(|gate| gate.judges(it))
    };
    let lows = page
        .analysis
        .comparisons
        .iter()
        .filter(is_open)
        .filter_map(|it| Some((it, it.judged().ratio.interval()?.0)));
    let (comparison, low) = lows.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!(
        " No loss in {} shows, though one of up to {:.0}% could hide in the noise.",
        comparison.metric.word(),
        100.0 * (1.0 - low)
    ))
}
