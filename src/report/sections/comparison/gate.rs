//! The outcome of a gate in sentences.

use super::words::{metric_name, more_units};
use crate::dataset::words::{listed, quoted};
use crate::model::Gate;
use crate::model::compare::GateResult;
use crate::report::document::{Answer, Tone};
use crate::report::layout::{Page, in_group};
use crate::report::numbers::{Unit, confidence, lower};

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let (outcome, results) = (page.analysis.gate?, &page.analysis.gate_results);
    let deciding: Vec<&GateResult> = results.iter().filter(|it| it.outcome == outcome).collect();
    let first = deciding
        .iter()
        .max_by(|a, b| a.detectable_loss.unwrap_or(1.0).total_cmp(&b.detectable_loss.unwrap_or(1.0)))?;
    let (margin, metric) = (confidence(first.margin), metric_name(first.metric));
    let whom = match results.len() {
        1 => String::new(),
        count if count == deciding.len() => " for every candidate".into(),
        _ => format!(
            " for {}",
            listed(deciding.iter().map(|it| quoted(&it.candidate) + &in_group(&it.group)), 2)
        ),
    };
    let comparison =
        page.analysis.comparisons.iter().find(|it| {
            (&it.group, &it.candidate, it.metric) == (&first.group, &first.candidate, first.metric)
        });
    let noise = comparison.and_then(|it| it.ratio.run_noise);
    let judged =
        comparison.and_then(|it| it.ratio.judged).filter(|(low, high)| low < high && results.len() == 1);
    let bounds = judged.map_or(String::new(), |(low, high)| {
        format!(", as the change lies between {} and {}", Unit::Change.plain(low), Unit::Change.plain(high))
    });
    let mut detail = match (&first.reason, outcome) {
        (Some(reason), _) if results.len() > 1 => format!("{}, {}", whom.trim_start(), lower(reason)),
        (Some(reason), _) => lower(reason),
        (None, Gate::Pass) => format!("a loss of over {margin} in {metric} is ruled out{whom}{bounds}."),
        (None, Gate::Fail) => format!("the loss in {metric} is over {margin}{whom}."),
        (None, Gate::Inconclusive) => {
            format!("a loss of over {margin} in {metric} is neither shown nor ruled out{whom}{bounds}.")
        }
    };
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
            let remedy =
                if outcome == Gate::Inconclusive { "; time 3 runs of each to measure it" } else { "" };
            detail += &format!(" That allows {:.0}% for noise between runs{remedy}.", 100.0 * noise);
        }
        _ => {}
    }
    let (tone, verb) = match outcome {
        Gate::Pass => (Tone::Result, "passes"),
        Gate::Inconclusive => (Tone::CannotTell, "is inconclusive"),
        Gate::Fail => (Tone::Caution, "fails"),
    };
    Some(Answer { tone, claim: format!("The gate at {margin} {verb}"), detail, section: "comparison" })
}
