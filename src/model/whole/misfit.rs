//! Whether the model fits poorly: it misses some part of the data, or says little of any prompt.

use std::collections::BTreeMap;

use super::{Model, tokens};
use crate::dataset::words::{quoted, thousands};
use crate::dataset::{Finding, Segment};
use crate::model::cases::FitCase;
use crate::model::configs::quoted_in;
use crate::model::row::FEWEST_UNITS;
use crate::model::study::Study;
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

pub(super) fn finding(
    study: &Study,
    model: &Model,
    cases: &[&FitCase],
    residuals: &[f64],
) -> Option<Finding> {
    if let Some(miss) = worst_miss(study, cases, residuals) {
        let message = format!(
            "The model fits poorly {}: it gives {:.2} tokens per round where a typical prompt had {:.2}. Its terms \
             do not add up there, so go by the measured figures and not by its coefficients or spreads.",
            place(study, &miss),
            miss.fitted,
            miss.observed
        );
        return Some(Finding::new("poor_fit", miss.cases.len() as u64, message));
    }
    (model.explained < LITTLE_EXPLAINED && model.spread_between_prompts > WIDE_SPREAD).then(|| {
        let (low, high) = model.usual_range;
        let message = format!(
            "The model fits poorly: it explains {:.0}% of the differences, and prompts that it takes to be alike run \
             from {low:.2} to {high:.2} tokens per round. If they are of several kinds, name those in a `workload` column.",
            100.0 * model.explained
        );
        Finding::new("poor_fit", model.cases as u64, message)
    })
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
        let depth = cases.iter().map(|it| it.0.draft_length.map(f64::from)).sum::<Option<f64>>();
        let depth = depth.map(|sum| sum / cases.len() as f64);
        let logit = stats::mean(cases.iter().map(|it| it.0.logit_alpha));
        let [fitted, observed] =
            [stats::mean(cases.iter().map(|it| it.1)), 0.0].map(|it| tokens(logit - it, depth));
        ((observed / fitted).ln().abs() >= LEAST_MISS).then_some(())?;
        let of_prompt = |own: &[(_, f64)]| [own.iter().map(|it| it.1).sum(), own.len() as f64];
        let sums = Vec::from_iter(cases.chunk_by(|a, b| a.0.unit == b.0.unit).map(of_prompt));
        let margin = stats::student_margin(&sums, &Statistic::plain(|[sum, count]| sum / count), &level)?;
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

/// ``for `eagle` on `code` while answering``.
fn place(study: &Study, Miss { part, cases, .. }: &Miss) -> String {
    let config = part.config.map(|index| &study.configs[index as usize]);
    let workload = part.workload.filter(|_| study.workloads.len() > 1 || !study.confounders.is_empty());
    let lengths = part
        .range
        .and(stats::range(cases.iter().filter_map(|case| Some(f64::from(case.prompt_tokens?.get())))));
    let words = [
        config.map(|it| format!("for {}", quoted_in(it.name, it.group))),
        workload.map(|kind| format!("on {}", quoted(&study.kind_name(kind)))),
        lengths.map(|(low, high)| {
            format!("at {} to {} prompt tokens", thousands(low as u64), thousands(high as u64))
        }),
        part.segment
            .map(|it| if it == Segment::Answer { "while answering" } else { "while reasoning" }.into()),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}
