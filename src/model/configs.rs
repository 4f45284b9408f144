//! Everything that is known of one config by itself.

use std::collections::BTreeSet;

use serde::Serialize;

use super::arm::Metric;
use super::cases::FitCase;
use super::depth::curve::DepthPoint;
use super::depth::decay::Decay;
use super::estimate::{Estimate, NoInterval};
use super::length::curve::{ByLength, by_length};
use super::levels::{Levels, stated_tokens_per_round};
use super::positions::{Position, positions};
use super::row::Row;
use super::saturation::{Saturation, saturation};
use super::segments::{self, SegmentPair};
use super::serving::{Serving, serving};
use super::settings::Setup;
use super::speed::Pace;
use super::study::{Config, Study};
use super::totals::{NoiseFloor, noise_floor};
use crate::dataset::Failures;
use crate::dataset::words::quoted;
use crate::dataset::{Basis, Finding, flag};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ConfigResult {
    #[serde(flatten)]
    pub levels: Levels,
    pub group: Option<String>,
    #[serde(flatten)]
    pub setup: Setup,
    pub baseline: bool,
    pub drafter: String,
    /// The drafter was read from the configs' names, not from a column.
    pub drafter_assumed: bool,
    pub depth_setting: Option<f64>,
    /// Drafts are often shorter than the setting, so a late position may be rarely drafted.
    pub varying_depth: bool,
    /// Drafts may be trees, where a position is a depth along the best branch.
    pub tree: bool,
    /// Times include prefill.
    pub wall_time: bool,
    /// The formats that its rows came from.
    #[serde(skip)]
    pub formats: BTreeSet<&'static str>,
    /// Only where tokens per round has no interval.
    pub noise_floor: Option<NoiseFloor>,
    #[serde(skip)]
    pub failures: Failures,
    pub serving: Serving,
    pub saturated: Option<Saturation>,
    pub by_workload: Vec<Levels>,
    pub by_segment: Vec<Levels>,
    pub segment_basis: Option<Basis>,
    /// Segment rows on another basis, which count in the totals only.
    pub segments_left_out: usize,
    pub segment_pairs: Vec<SegmentPair>,
    #[serde(rename = "length_fit")]
    pub by_length: ByLength,
    pub positions: Vec<Position>,
    pub stated: Vec<StatedRow>,
    /// These three depend on the group's other configs, and are filled in once all are known.
    #[serde(flatten)]
    pub pace: Pace,
    pub depth_curve: Vec<DepthPoint>,
    pub decay: Option<Decay>,
}

/// Ratios that a source gives without counts.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct StatedRow {
    pub prompt: Option<String>,
    pub workload: Option<String>,
    pub prompt_tokens: Option<u32>,
    pub tokens_per_round: Option<f64>,
    pub acceptance_rate: Option<f64>,
    pub decode_tokens_per_s: Option<f64>,
}

impl ConfigResult {
    pub(super) fn of<'a>(study: &Study<'a>, config: &Config<'a>, cases: &[FitCase]) -> Self {
        let rows = &config.requests;
        let ((levels, by_length), (serving, saturated)) = rayon::join(
            || rayon::join(|| Levels::of(study, config.name, rows), || by_length(study, config, cases)),
            || rayon::join(|| serving(study, config), || saturation(study, config)),
        );
        let has_no_interval =
            levels.tokens_per_round.is_some_and(|it| it.no_interval == Some(NoInterval::TooFew));
        let sources = rows.chunk_by(|a, b| a.source == b.source);
        let sources = sources.filter_map(|rows| study.dataset.sources.get(rows[0].source.0 as usize));
        Self {
            levels,
            formats: sources.map(|source| source.format).collect(),
            noise_floor: has_no_interval.then(|| noise_floor(rows, &study.resampling)).flatten(),
            failures: config.failures,
            serving,
            group: config.group_name(),
            setup: Setup::of(study, config),
            baseline: config.is_baseline,
            drafter: config.drafter.clone(),
            drafter_assumed: config.is_drafter_assumed,
            depth_setting: config.setting,
            varying_depth: config.picks_its_length,
            tree: study.has_flag(config, flag::TREE),
            wall_time: study.has_flag(config, flag::WALL_TIME),
            saturated,
            by_workload: Levels::by_workload(study, rows),
            by_segment: segments::by_segment(study, config),
            segment_basis: config.segment_basis(),
            segments_left_out: config.other_basis,
            segment_pairs: segments::pairs(study, config),
            by_length,
            positions: positions(study, config),
            pace: Pace::default(),
            depth_curve: vec![],
            decay: None,
            stated: study.if_detailed(rows).iter().filter_map(|row| StatedRow::of(study, row)).collect(),
        }
    }

    /// The share of tokens per round that is owed to saturated requests.
    pub fn saturated_share(&self) -> f64 {
        let Some((saturated, with)) = self.saturated.as_ref().zip(self.levels.tokens_per_round) else {
            return 0.0;
        };
        saturated.tokens_per_round_without.map_or(1.0, |without| 1.0 - without.value / with.value)
    }

    pub fn whole_depth(&self) -> Option<usize> {
        self.depth_setting.filter(|depth| depth.fract() == 0.0).map(|depth| depth as usize)
    }

    pub fn level(&self, metric: Metric) -> Option<Estimate> {
        match metric {
            Metric::TokensPerRound => self.levels.tokens_per_round,
            Metric::Speed => self.levels.decode_tokens_per_s,
            Metric::Throughput => self.pace.throughput,
        }
    }

    /// The name for a sentence, with the group where there are several.
    pub fn quoted(&self) -> String {
        quoted_in(&self.levels.name, self.group.as_deref())
    }

    pub(super) fn qualified_by(&self, finding: Finding) -> Finding {
        let (group, name) = (self.group.clone(), self.levels.name.clone());
        Finding { configs: vec![(group.clone(), name.clone())], group, config: Some(name), ..finding }
    }
}

/// Whether these configs of a group ran under one condition, so that one may be said to beat another.
pub(crate) fn are_rivals(configs: &[&ConfigResult]) -> bool {
    configs.iter().all(|it| {
        !it.pace.has_many_baselines && configs.iter().all(|other| it.setup.shares_condition(&other.setup))
    })
}

pub(crate) fn quoted_in(name: &str, group: Option<&str>) -> String {
    group.map_or_else(|| quoted(name), |group| format!("{} in {}", quoted(name), quoted(group)))
}

impl StatedRow {
    fn of(study: &Study, row: &Row) -> Option<Self> {
        let details = row.details.as_deref()?;
        details.stated_tokens_per_round.or(details.stated_acceptance_rate).or(details.stated_tokens_per_s)?;
        Some(Self {
            prompt: study.text(row.prompt),
            workload: study.text(row.workload),
            prompt_tokens: row.prompt_tokens,
            tokens_per_round: stated_tokens_per_round(row),
            acceptance_rate: details.stated_acceptance_rate,
            decode_tokens_per_s: details.stated_tokens_per_s,
        })
    }
}
