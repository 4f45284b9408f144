//! One file for each question. Results are plain data with their caveats; nothing here does I/O.

pub(crate) mod campaign;
mod cells;
mod configs;
pub(crate) mod depth;
mod effects;
mod estimate;
pub(crate) mod findings;
mod fit;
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
mod speed;
mod study;
mod sweep;

pub(crate) use configs::{ConfigResult, quoted_in};
pub(crate) use effects::{Effect, Trend};
pub(crate) use estimate::{Estimate, NoInterval, Over};
pub(crate) use fit::Term;
pub(crate) use length::{ByLength, LengthPoint};
pub(crate) use levels::Levels;
pub(crate) use positions::Position;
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
    /// Some row is simulated, not measured.
    pub simulated: bool,
    /// Distinct prompt ids over all configs; unknown without any.
    pub prompts: Option<usize>,
    pub grouped_by: Vec<String>,
    pub configs: Vec<ConfigResult>,
    pub effects: Vec<Effect>,
    pub depth_advice: Vec<depth::DepthAdvice>,
    #[serde(flatten)]
    pub lengths: length::Lengths,
    #[serde(flatten)]
    pub segments: segments::Segments,
    #[serde(flatten)]
    pub campaign: campaign::Campaign,
    pub findings: Vec<Finding>,
    pub sources: Vec<Source>,
    pub passed_over: Vec<PassedOver>,
}

pub(crate) fn analyse(dataset: &Dataset, resampling: Resampling, command: String) -> Analysis {
    let joined = requests::join(&dataset.observations);
    let study = Study::new(dataset, &joined, resampling);
    let cells = Cells::of(&study);
    let of_config = |(config, cells): (_, &Vec<_>)| ConfigResult::of(&study, config, cells);
    let mut configs: Vec<_> = study.configs.par_iter().zip(&cells.whole).map(of_config).collect();
    let mut depth_advice = Vec::new();
    for (group, results) in study.groups().zip(configs.chunk_by_mut(|a, b| a.group == b.group)) {
        let arms = speed::speed_arms(&study, group);
        for (pace, result) in speed::paces(&study, group, results, &arms).into_iter().zip(&mut *results) {
            result.pace = pace;
        }
        depth_advice.extend(depth::depths(&study, group, results, &arms));
    }
    let prompts: foldhash::HashSet<_> = dataset.observations.iter().filter_map(|row| row.prompt).collect();
    Analysis {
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
        findings: [findings::findings(&study, &configs), dataset.findings.clone()].concat(),
        configs,
        depth_advice,
        sources: dataset.sources.clone(),
        passed_over: dataset.passed_over.clone(),
    }
}
