//! When a term cannot be fitted: why, and what to measure instead.

use std::collections::BTreeMap;

use super::estimate::Over;
use super::fit::{Sample, Term};
use super::row::FEWEST_UNITS;
use super::study::Study;
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::sorting::ShortList;
use crate::stats::{self, Regression};

/// Length goes with the workload where less than this share of its variance lies within workloads.
pub(super) const LEFT_BY_WORKLOAD: f64 = 0.75;
/// In doublings. With less spread than this a slope is an extrapolation.
const LEAST_LENGTH_SPREAD: f64 = 0.25;
/// In doublings. Lengths that span less are reported as too alike, even if they go with the workload.
pub(crate) const NARROW_LENGTHS: f64 = 2.0;
/// A slope must rest on at least this many prompts, counted by their influence on it.
pub(super) const FEWEST_EFFECTIVE: f64 = 4.0;

pub(super) struct NoFit {
    /// True where the input lacks the term or never varies it; false where it varies but settles nothing.
    pub lacks_data: bool,
    pub reason: String,
    pub remedy: &'static str,
}

/// The straight-line fit, if the sample supports one.
pub(super) fn try_fit<'s>(study: &Study, sample: &'s Sample) -> Result<Regression<'s>, NoFit> {
    let term = sample.term;
    let refuse = |lacks_data, reason: String| NoFit { lacks_data, reason, remedy: remedy(term, lacks_data) };
    let Some((low, high)) = sample.ends else {
        let absent = refuse(true, absent(study, term));
        let lacks_counts = study.requests().all(|row| row.kept().is_none())
            && !study.requests().all(|row| row.drafted_nothing());
        let remedy = if lacks_counts {
            "Record `accepted` for each request, with `rounds` or `depth`."
        } else {
            absent.remedy
        };
        return Err(NoFit { remedy, ..absent });
    };
    if low == high {
        return Err(refuse(true, constant(term, low)));
    }
    let units = sample.units();
    if units < FEWEST_UNITS {
        return Err(refuse(false, too_few(units, sample.over())));
    }
    let fit = sample.line();
    let slope = fit.coefficient(0);
    if !fit.can_estimate(&slope) {
        return Err(refuse(false, aliased(study, sample)));
    }
    if term == Term::PromptTokens && fit.spread_left(0) < LEAST_LENGTH_SPREAD {
        let is_wide = high - low >= NARROW_LENGTHS;
        let reason = confounding(study, sample).filter(|_| is_wide).unwrap_or_else(|| {
            format!("the prompts are too alike in length ({} tokens)", lengths(low, high))
        });
        return Err(refuse(false, reason));
    }
    let effective = fit.effective_clusters(&slope);
    // A total is a large sum already, so a few may decide.
    if effective < FEWEST_EFFECTIVE && sample.over() != Over::Totals {
        let few = format!(
            "about {:.0} of the {} would decide the slope",
            effective.floor().max(1.0),
            counted(units, noun(sample.over()))
        );
        let reason = confounding(study, sample)
            .map_or(few.clone(), |cause| format!("{cause}, and once that is allowed for, {few}"));
        return Err(refuse(false, reason));
    }
    Ok(fit)
}

pub(super) fn remedy(term: Term, lacks_data: bool) -> &'static str {
    match (term, lacks_data) {
        (Term::PromptTokens, true) => {
            "Record `prompt_tokens` for 16 or more prompts that span a tenfold range of lengths."
        }
        (Term::PromptTokens, false) => {
            "Run more prompts of one workload, spread over a tenfold range of lengths."
        }
        (Term::Segment, true) => "Record the counts of each request by `segment`, on a model that reasons.",
        (Term::Segment, false) => "Keep both segments in one config, and run more prompts to their answer.",
        (Term::Depth, true) => "Run the same prompts at a second depth.",
        (Term::Depth, false) => "Run one drafter at each depth on the same 10 or more prompts.",
    }
}

fn absent(study: &Study, term: Term) -> String {
    match term {
        _ if study.requests().all(|row| row.drafted_nothing()) => "nothing was drafted",
        _ if study.requests().all(|row| row.kept().is_none()) => {
            "the input has no counts of rounds and accepted tokens"
        }
        Term::PromptTokens if study.requests().all(|row| !row.is_request()) => {
            "the input has totals, not single prompts"
        }
        Term::PromptTokens => "the input has no prompt lengths",
        Term::Segment => "the input does not split counts into reasoning and answer",
        Term::Depth => "the input has no fixed draft depth",
    }
    .into()
}

fn noun(over: Over) -> &'static str {
    match over {
        Over::Prompts | Over::Requests => "prompt",
        Over::Clusters => "cluster",
        _ => "total",
    }
}

pub(super) fn too_few(units: usize, over: Over) -> String {
    format!("the fit would rest on {}, and an interval needs {FEWEST_UNITS}", counted(units, noun(over)))
}

pub(super) fn constant(term: Term, value: f64) -> String {
    match term {
        Term::PromptTokens => format!("every prompt has {} tokens", lengths(value, value)),
        Term::Segment if value == 0.0 => "no request reached its answer".into(),
        Term::Segment => "no request had reasoning".into(),
        Term::Depth => format!("only depth {} was run", value as f32),
    }
}

fn aliased(study: &Study, sample: &Sample) -> String {
    let mut first = BTreeMap::new();
    let mut cases = sample.cases.iter().zip(sample.values());
    let is_one_each =
        cases.all(|(case, value)| *first.entry(sample.term.stratum(case)).or_insert(value) == value);
    match (sample.term, is_one_each) {
        (Term::PromptTokens, true) => {
            "each config ran at one prompt length, so the two cannot be told apart".into()
        }
        (Term::Segment, true) => "each config has only one of the two segments".into(),
        (Term::Depth, true) => {
            "each drafter ran at one depth (a `drafter` column says which configs belong together)".into()
        }
        (_, false) => {
            confounding(study, sample).unwrap_or_else(|| "it changes together with the workload".into())
        }
    }
}

/// Names the workloads and their lengths, where they account for much of the spread in length.
fn confounding(study: &Study, sample: &Sample) -> Option<String> {
    (sample.term == Term::PromptTokens).then_some(())?;
    let mut workloads: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for (case, value) in sample.cases.iter().zip(sample.values()) {
        workloads.entry(case.workload).or_default().push(value);
    }
    let within: f64 = workloads.values().map(|values| stats::squares(values)).sum();
    let whole = stats::squares(&Vec::from_iter(sample.values()));
    (within < LEFT_BY_WORKLOAD * whole).then_some(())?;
    let mut ranges: Vec<_> =
        workloads.into_iter().filter_map(|(rank, values)| Some((stats::range(values)?, rank))).collect();
    ranges.order_by(|a, b| a.0.1.total_cmp(&b.0.1));
    let described = ranges.into_iter().enumerate().map(|(index, ((low, high), rank))| {
        // Only the first few are named, and finding a name may take a pass over the rows.
        let name = if index <= 3 { quoted(&study.kind_name(rank)) } else { String::new() };
        format!("{name} {}", lengths(low, high))
    });
    let partly = if within > 0.25 * whole { " partly" } else { "" };
    let tags = listed(study.confounders.iter().map(|&key| quoted(study.dataset.strings.get(key))), 3);
    let cause = if tags.is_empty() { "the workload" } else { &tags };
    Some(format!("prompt length goes{partly} with {cause} (in tokens: {})", listed(described, 3)))
}

fn lengths(low: f64, high: f64) -> String {
    let [low, high] = [low, high].map(|doublings| thousands(doublings.exp2().round() as u64));
    if low == high { low } else { format!("{low} to {high}") }
}
