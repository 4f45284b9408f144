//! The main figures of a report. These are copies, so that the model's own types stay free to change.

use crate::model::{self, Metric, Term, Trend, Verdict, compare};

/// A figure with its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure, unrounded.
    pub value: f64,
    /// The lower and the upper bound, at [`AnalysisOptions::confidence`](crate::AnalysisOptions::confidence).
    /// `None` where the data supports no interval, as with under 5 prompts.
    pub interval: Option<(f64, f64)>,
}

/// What was measured of one config. A figure that the input does not give is `None`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// Unique within its group.
    pub name: String,
    /// `None` when the report has only one group.
    pub group: Option<String>,
    /// It drafts nothing.
    pub baseline: bool,
    /// The draft depth, when all its rows were set to the same. A baseline's is 0.
    pub depth_setting: Option<f64>,
    /// 1 + accepted / rounds.
    pub tokens_per_round: Option<Estimate>,
    /// Accepted / drafted.
    pub acceptance_rate: Option<Estimate>,
    /// Decode tokens per second, as one user sees them.
    pub decode_tokens_per_s: Option<Estimate>,
    /// Its speed over that of its baseline.
    pub speedup: Option<Estimate>,
    /// Output tokens per second of the whole server.
    pub throughput: Option<Estimate>,
    /// Its throughput over that of its baseline.
    pub throughput_speedup: Option<Estimate>,
    /// The name of that baseline.
    pub baseline_config: Option<String>,
}

/// How acceptance depends on one term, with the other terms held fixed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// What is varied.
    pub term: Term,
    /// The group of `config`, where the report has several.
    pub group: Option<String>,
    /// `None` for all configs together.
    pub config: Option<String>,
    /// Which way acceptance goes.
    pub verdict: Trend,
    /// The slope in logit α, where α is the chance that a draft token is kept: per doubling of prompt
    /// length, from reasoning to answer, or per draft token. `None` where no fit is possible.
    pub estimate: Option<Estimate>,
}

/// A candidate against its base, on one metric.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// `None` when the report has only one group.
    pub group: Option<String>,
    /// The name of the config that is divided by.
    pub base: String,
    /// The name of the config that is judged.
    pub candidate: String,
    /// What is compared.
    pub metric: Metric,
    /// Candidate over base, paired by prompt where they share prompts.
    pub ratio: Estimate,
    /// For speed and throughput, this also allows for [`AnalysisOptions::run_noise`](crate::AnalysisOptions::run_noise).
    pub verdict: Verdict,
}

impl Estimate {
    fn of(estimate: model::Estimate) -> Self {
        Self { value: estimate.value, interval: estimate.interval() }
    }
}

impl Config {
    pub(super) fn of(config: &model::ConfigResult) -> Self {
        Self {
            name: config.levels.name.clone(),
            group: config.group.clone(),
            baseline: config.baseline,
            depth_setting: config.depth_setting,
            tokens_per_round: config.levels.tokens_per_round.map(Estimate::of),
            acceptance_rate: config.levels.acceptance_rate.map(Estimate::of),
            decode_tokens_per_s: config.levels.decode_tokens_per_s.map(Estimate::of),
            speedup: config.pace.speedup().map(Estimate::of),
            throughput: config.pace.throughput.map(Estimate::of),
            throughput_speedup: config.pace.throughput_speedup().map(Estimate::of),
            baseline_config: config.pace.baseline_config.clone(),
        }
    }
}

impl Effect {
    pub(super) fn of(effect: &model::Effect) -> Self {
        let model::Effect { term, group, config, estimate, .. } = effect.clone();
        Self { term, group, config, verdict: effect.verdict(), estimate: estimate.map(Estimate::of) }
    }
}

impl Comparison {
    pub(super) fn of(comparison: &compare::Comparison) -> Self {
        let compare::Comparison { group, base, candidate, metric, contrast, .. } = comparison.clone();
        Self {
            group,
            base,
            candidate,
            metric,
            ratio: Estimate::of(contrast.ratio),
            verdict: contrast.claim.verdict(),
        }
    }
}
