//! Whether the model fits poorly: it misses some part of the data, or says little of any prompt.

use std::collections::BTreeMap;

use super::tokens;
use crate::dataset::Segment;
use crate::model::measure::cases::FitCase;
use crate::model::measure::row::FEWEST_UNITS;
use crate::model::measure::study::{Config, ConfigName, Study};
use crate::stats::{self, Statistic};

/// A smaller miss in tokens per round is not worth a finding.
const LEAST_MISS: f64 = 0.1;
/// Lengths are cut into so many ranges of equally many cases.
const LENGTH_RANGES: usize = 4;
/// A model says little where it explains less than this, and prompts spread by more than this many logits.
const LITTLE_EXPLAINED: f64 = 0.2;
const WIDE_SPREAD: f64 = 0.75;

/// Some of the cases. What is `None` may be anything.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    config: Option<u32>,
    workload: Option<u32>,
    segment: Option<Segment>,
    range: Option<usize>,
}

struct Miss<'c> {
    part: Part,
    cases: Vec<&'c FitCase>,
    fitted: f64,
    observed: f64,
}

#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    /// It misses a typical prompt of some part, in tokens per round.
    Misses {
        place: MissedPart,
        cases: usize,
        fitted: f64,
        observed: f64,
    },
    SaysLittle,
}

#[derive(Clone, Debug)]
pub(crate) struct MissedPart {
    pub config: Option<ConfigName>,
    pub workload: Option<String>,
    pub lengths: Option<(f64, f64)>,
    pub segment: Option<Segment>,
}

impl Misfit {
    pub(super) fn of(
        study: &Study,
        cases: &[&FitCase],
        residuals: &[f64],
        explained: f64,
        spread: f64,
    ) -> Option<Self> {
        let missed = worst_miss(study, cases, residuals).map(|miss| Self::Misses {
            place: place(study, &miss),
            cases: miss.cases.len(),
            fitted: miss.fitted,
            observed: miss.observed,
        });
        missed.or((explained < LITTLE_EXPLAINED && spread > WIDE_SPREAD).then_some(Self::SaysLittle))
    }
}

/// The largest miss among those that chance does not explain.
fn worst_miss<'c>(study: &Study, cases: &[&'c FitCase], residuals: &[f64]) -> Option<Miss<'c>> {
    let mut lengths = Vec::from_iter(cases.iter().filter_map(|case| case.prompt_tokens));
    lengths.sort_unstable();
    let mut parts = BTreeMap::<Part, Vec<(&FitCase, f64)>>::new();
    for (&case, &residual) in cases.iter().zip(residuals) {
        let (config, workload, segment) = (Some(case.config), Some(case.workload), case.segment);
        let range = case
            .prompt_tokens
            .map(|own| lengths.partition_point(|&it| it < own) * LENGTH_RANGES / lengths.len());
        let any = Part::default();
        let mut own = vec![
            Part { config, workload, ..any },
            Part { config, segment, ..any },
            Part { config, range, ..any },
            Part { workload, segment, ..any },
            Part { workload, range, ..any },
        ];
        own.sort_unstable();
        own.dedup();
        own.into_iter().for_each(|part| parts.entry(part).or_default().push((case, residual)));
    }
    let level = study.resampling.shared_by(parts.len());
    let miss = |(part, cases): (Part, Vec<(&'c FitCase, f64)>)| {
        let depth = cases.iter().map(|it| it.0.draft_length.get().map(f64::from)).sum::<Option<f64>>();
        let depth = depth.map(|sum| sum / cases.len() as f64);
        let logit = stats::mean(cases.iter().map(|it| it.0.logit_alpha));
        let [fitted, observed] =
            [stats::mean(cases.iter().map(|it| it.1)), 0.0].map(|it| tokens(logit - it, depth));
        ((observed / fitted).ln().abs() >= LEAST_MISS).then_some(())?;
        let of_prompt = |own: &[(_, f64)]| [own.iter().map(|it| it.1).sum(), own.len() as f64];
        let sums = Vec::from_iter(cases.chunk_by(|a, b| a.0.unit == b.0.unit).map(of_prompt));
        let margin = stats::student_margin(&sums, &Statistic::mean(), &level)?;
        (sums.len() >= FEWEST_UNITS && margin.centre.abs() > margin.half_width()).then(|| Miss {
            part,
            cases: cases.iter().map(|it| it.0).collect(),
            fitted,
            observed,
        })
    };
    let size = |miss: &Miss| (miss.observed / miss.fitted).ln().abs();
    parts.into_iter().filter_map(miss).max_by(|a, b| size(a).total_cmp(&size(b)))
}

fn place(study: &Study, Miss { part, cases, .. }: &Miss) -> MissedPart {
    let config = part.config.map(|index| &study.configs[index as usize]);
    let workload = part.workload.filter(|_| study.workloads.len() > 1 || !study.confounders.is_empty());
    let lengths = part
        .range
        .and(stats::range(cases.iter().filter_map(|case| Some(f64::from(case.prompt_tokens?.get())))));
    MissedPart {
        config: config.map(Config::full_name),
        workload: workload.map(|kind| study.kind_name(kind)),
        lengths,
        segment: part.segment,
    }
}
