//! When a term cannot be fitted, and why.

use std::collections::BTreeMap;

use super::estimate::Over;
use super::fit::{Sample, Term};
use super::row::FEWEST_UNITS;
use super::study::Study;
use crate::sorting::ShortList;
use crate::stats::{self, Regression};

/// Length goes with the workload where less than this share of its variance lies within workloads.
pub(crate) const LEFT_BY_WORKLOAD: f64 = 0.75;
/// In doublings. With less spread than this a slope is an extrapolation.
const LEAST_LENGTH_SPREAD: f64 = 0.25;
/// In doublings. Lengths that span less are reported as too alike, even if they go with the workload.
pub(crate) const NARROW_LENGTHS: f64 = 2.0;
/// A slope must rest on at least this many prompts, counted by their influence on it.
pub(crate) const FEWEST_EFFECTIVE: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NoFit {
    NothingDrafted,
    NoCounts,
    /// Totals have only a mean prompt length.
    OnlyTotals,
    /// No row states the term.
    Absent,
    /// The term has this one value.
    Constant(f64),
    TooFew {
        units: usize,
        over: Over,
    },
    /// Each config, or for depth each drafter, has one value of the term.
    OneValueEach,
    /// It changes together with the kind of prompt.
    Confounded(Option<Confounding>),
    /// In doublings.
    AlikeLengths {
        low: f64,
        high: f64,
    },
    /// So few of the units would decide the slope.
    FewDecide {
        effective: f64,
        units: usize,
        over: Over,
        cause: Option<Confounding>,
    },
    /// Too few prompts are left without so many short segments.
    ShortSegments(usize),
    /// The last four are for a split that is inferred. Here the mix of segments barely varies.
    SteadyMix,
    MixGoesWithControls,
    /// It varies in too few of so many prompts.
    MixVariesInFew(usize),
    ImpossibleSplit,
}

/// Kinds of prompt that account for much of the spread in length.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confounding {
    /// The tags that distinguish the kinds, besides the workload.
    pub tags: Vec<String>,
    /// Shortest first.
    pub kinds: Vec<KindOfPrompt>,
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KindOfPrompt {
    /// Empty beyond the first few, since finding a name may take a pass over the rows.
    pub name: String,
    /// In doublings.
    pub lengths: (f64, f64),
}

impl NoFit {
    /// True where the input lacks the term or never varies it; false where it varies but settles nothing.
    pub fn lacks_data(&self) -> bool {
        matches!(
            self,
            Self::NothingDrafted | Self::NoCounts | Self::OnlyTotals | Self::Absent | Self::Constant(_)
        )
    }
}

/// The straight-line fit, if the sample supports one.
pub(crate) fn try_fit<'s>(study: &Study, sample: &'s Sample) -> Result<Regression<'s>, NoFit> {
    let (low, high) = sample.ends.ok_or_else(|| absent(study, sample.term))?;
    if low == high {
        return Err(NoFit::Constant(low));
    }
    let (units, over) = (sample.units(), sample.over());
    if units < FEWEST_UNITS {
        return Err(NoFit::TooFew { units, over });
    }
    let fit = sample.line();
    let slope = fit.coefficient(0);
    if !fit.can_estimate(&slope) {
        return Err(aliased(study, sample));
    }
    if sample.term == Term::PromptTokens && fit.spread_left(0) < LEAST_LENGTH_SPREAD {
        return Err(match confounding(study, sample).filter(|_| high - low >= NARROW_LENGTHS) {
            Some(cause) => NoFit::Confounded(Some(cause)),
            None => NoFit::AlikeLengths { low, high },
        });
    }
    let effective = fit.effective_clusters(&slope);
    // A total is a large sum already, so a few may decide.
    if effective < FEWEST_EFFECTIVE && over != Over::Totals {
        return Err(NoFit::FewDecide { effective, units, over, cause: confounding(study, sample) });
    }
    Ok(fit)
}

fn absent(study: &Study, term: Term) -> NoFit {
    match term {
        _ if study.requests().all(|row| row.drafted_nothing()) => NoFit::NothingDrafted,
        _ if study.requests().all(|row| row.kept().is_none()) => NoFit::NoCounts,
        Term::PromptTokens if !study.has.requests => NoFit::OnlyTotals,
        _ => NoFit::Absent,
    }
}

fn aliased(study: &Study, sample: &Sample) -> NoFit {
    let mut first = BTreeMap::new();
    let mut cases = sample.cases.iter().zip(sample.values());
    let is_one_each =
        cases.all(|(case, value)| *first.entry(sample.term.stratum(case)).or_insert(value) == value);
    if is_one_each { NoFit::OneValueEach } else { NoFit::Confounded(confounding(study, sample)) }
}

fn confounding(study: &Study, sample: &Sample) -> Option<Confounding> {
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
    let kind = |(index, (lengths, rank))| KindOfPrompt {
        name: if index <= 3 { study.kind_name(rank) } else { String::new() },
        lengths,
    };
    Some(Confounding {
        tags: study.confounders.iter().map(|&key| study.dataset.strings.get(key).to_owned()).collect(),
        kinds: ranges.into_iter().enumerate().map(kind).collect(),
        is_partial: within > 0.25 * whole,
    })
}
