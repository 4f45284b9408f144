//! One file for each question. Results are plain data with their caveats; nothing here does I/O.

pub(crate) mod cache;
pub(crate) mod campaign;
mod cells;
pub(crate) mod compare;
mod configs;
pub(crate) mod depth;
mod effects;
mod estimate;
pub(crate) mod findings;
mod fit;
mod json;
pub(crate) mod length;
mod levels;
mod positions;
#[cfg(test)]
pub(crate) mod probe;
mod ranking;
mod ratio;
mod refusal;
mod row;
pub(crate) mod segments;
pub(crate) mod serving;
mod speed;
mod study;
mod sweep;
mod totals;

pub use compare::Gate;
pub(crate) use configs::{ConfigResult, quoted_in};
pub(crate) use effects::{Effect, Trend};
pub(crate) use estimate::{Estimate, NoInterval, Over};
pub(crate) use fit::Term;
pub(crate) use length::{ByLength, LengthPoint};
pub(crate) use levels::Levels;
pub(crate) use positions::Position;
pub use ratio::Metric;
pub(crate) use ratio::Ratio;
use rayon::prelude::*;
pub(crate) use refusal::NARROW_LENGTHS;
use serde::Serialize;

use self::cells::Cells;
use self::study::Study;
use crate::dataset::{Dataset, Finding, PassedOver, Source, requests};
use crate::stats::Resampling;

/// Two runs that each vary by 2% differ by less than this 19 times in 20.
pub(crate) const RUN_NOISE: f64 = 0.06;

/// Everything that a report shows. Serialised, it is `report.json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Analysis {
    pub schema: u32,
    pub version: &'static str,
    /// The command that gives this analysis again.
    pub command: String,
    #[serde(flatten)]
    pub resampling: Resampling,
    pub run_noise: f64,
    /// Some row is simulated, not measured.
    pub simulated: bool,
    /// Distinct prompt ids over all configs; unknown without any.
    pub prompts: Option<usize>,
    pub grouped_by: Vec<String>,
    pub configs: Vec<ConfigResult>,
    pub effects: Vec<Effect>,
    pub depth_advice: Vec<depth::DepthAdvice>,
    pub comparisons: Vec<compare::Comparison>,
    pub rankings: Vec<compare::Ranking>,
    /// What `compare` was asked to judge; `None` for a report.
    pub metric: Option<Metric>,
    pub gate: Option<Gate>,
    pub gate_results: Vec<compare::GateResult>,
    #[serde(flatten)]
    pub lengths: length::Lengths,
    #[serde(flatten)]
    pub segments: segments::Segments,
    #[serde(flatten)]
    pub campaign: campaign::Campaign,
    pub cache: Option<cache::Cache>,
    pub findings: Vec<Finding>,
    pub sources: Vec<Source>,
    pub passed_over: Vec<PassedOver>,
}

/// What is asked of a dataset.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub resampling: Resampling,
    pub run_noise: f64,
    pub base: Option<String>,
    /// Set for `compare`.
    pub metric: Option<Metric>,
    pub gate: Option<f64>,
    pub command: String,
}

impl Default for Question {
    fn default() -> Self {
        let (resampling, base, metric, gate, command) = Default::default();
        Self { resampling, run_noise: RUN_NOISE, base, metric, gate, command }
    }
}

pub(crate) fn analyse(dataset: &Dataset, question: Question) -> Analysis {
    let Question { resampling, run_noise, base, metric, gate, command } = question;
    let base = base.map(|name| dataset.labelled(&name).to_owned());
    let joined = requests::join(&dataset.observations);
    let mut study = Study::new(dataset, &joined, resampling);
    study.run_noise = run_noise;
    let cells = Cells::of(&study);
    let of_config = |(config, cells): (_, &Vec<_>)| ConfigResult::of(&study, config, cells);
    let mut configs: Vec<_> = study.configs.par_iter().zip(&cells.all).map(of_config).collect();
    let (mut depth_advice, mut comparisons, mut rankings) = (Vec::new(), Vec::new(), Vec::new());
    for (group, results) in study.groups().zip(configs.chunk_by_mut(|a, b| a.group == b.group)) {
        let arms = speed::speed_arms(&study, group);
        for (pace, result) in speed::paces(&study, group, results, &arms).into_iter().zip(&mut *results) {
            result.pace = pace;
        }
        depth_advice.extend(depth::depths(&study, group, results, &arms));
        // `compare` is about the base, so a group without it has nothing to say.
        if metric.is_none() || group.iter().any(|config| Some(config.name) == base.as_deref()) {
            let (compared, ranked) = compare::compare(&study, group, results, &arms, base.as_deref());
            comparisons.extend(compared);
            rankings.extend(ranked);
        }
    }
    let gated = |(margin, base): (f64, String)| {
        compare::gate(&configs, &comparisons, &base, margin, metric.unwrap_or_default())
    };
    let gate_results = gate.zip(base).map(gated).unwrap_or_default();
    let prompts: foldhash::HashSet<_> = dataset.observations.iter().filter_map(|row| row.prompt).collect();
    let mut analysis = Analysis {
        schema: 1,
        version: env!("CARGO_PKG_VERSION"),
        command,
        resampling,
        simulated: dataset.observations.iter().any(|row| row.simulated),
        prompts: Some(prompts.len()).filter(|&count| count > 0),
        grouped_by: dataset.grouped_by.clone(),
        effects: effects::effects(&study, &cells),
        lengths: length::lengths(&study, &cells, &configs),
        segments: segments::segments(&study),
        campaign: campaign::campaign(&study),
        cache: cache::cache(dataset),
        findings: [findings::findings(&study, &configs), dataset.findings.clone()].concat(),
        configs,
        depth_advice,
        comparisons,
        rankings,
        metric,
        run_noise,
        gate: gate_results.iter().map(|result| result.outcome).max(),
        gate_results,
        sources: dataset.sources.clone(),
        passed_over: dataset.passed_over.clone(),
    };
    let place = |config: &ConfigResult| {
        dataset.order.iter().position(|name| dataset.labelled(name) == config.levels.name)
    };
    for group in analysis.configs.chunk_by_mut(|a, b| a.group == b.group) {
        group.sort_by_key(|config| place(config).unwrap_or(usize::MAX));
    }
    analysis
}
