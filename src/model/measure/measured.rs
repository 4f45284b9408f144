//! The levels of one config, which every question may use.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::cases::{FitCase, FitCases};
use super::curve::{ByLength, by_length};
use super::estimate::Estimate;
use super::levels::Levels;
use super::metric::Metric;
use super::saturation::{Saturation, saturation};
use super::serving::{Serving, serving};
use super::settings::Setup;
use super::speed::Pace;
use super::study::{Config, ConfigName, Study};
use crate::dataset::{Failures, settings};

#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub levels: Levels,
    pub group: Option<String>,
    pub setup: Setup,
    pub baseline: bool,
    pub drafter: String,
    /// The drafter was read from the configs' names, not from a column.
    pub drafter_assumed: bool,
    pub depth_setting: Option<f64>,
    /// Drafts are often shorter than the setting, so a late position may be rarely drafted.
    pub varying_depth: bool,
    pub failures: Failures,
    pub serving: Serving,
    pub saturated: Option<Saturation>,
    pub by_workload: Vec<Levels>,
    pub by_length: ByLength,
    /// Filled in by its group, since it depends on the other configs.
    pub pace: Pace,
}

impl Measured {
    /// Each of the study's configs.
    pub fn all(study: &Study, cases: &FitCases) -> Vec<Self> {
        study
            .configs
            .par_iter()
            .zip(&cases.all)
            .map(|(config, cases)| Self::of(study, config, cases))
            .collect()
    }

    fn of<'a>(study: &Study<'a>, config: &Config<'a>, cases: &[FitCase]) -> Self {
        let rows = &config.requests;
        let ((levels, by_length), (serving, saturated)) = rayon::join(
            || rayon::join(|| Levels::of(study, config.name, rows), || by_length(study, config, cases)),
            || rayon::join(|| serving(study, config), || saturation(study, config)),
        );
        Self {
            levels,
            group: config.group_name(),
            setup: Setup::of(study, config),
            baseline: config.is_baseline,
            drafter: config.drafter.clone(),
            drafter_assumed: config.is_drafter_assumed,
            depth_setting: config.setting,
            varying_depth: config.picks_its_length,
            failures: config.failures,
            serving,
            saturated,
            by_workload: Levels::by_workload(study, rows),
            by_length,
            pace: Pace::default(),
        }
    }

    pub fn full_name(&self) -> ConfigName {
        ConfigName { group: self.group.clone(), name: self.levels.name.clone() }
    }

    /// The share of tokens per round that is owed to saturated requests.
    pub fn saturated_share(&self) -> f64 {
        let Some((saturated, with)) = self.saturated.as_ref().zip(self.levels.tokens_per_round) else {
            return 0.0;
        };
        saturated.tokens_per_round_without.map_or(1.0, |without| 1.0 - without.value / with.value)
    }

    /// Tokens per step, where steps without a draft make that clearly less than tokens per round.
    pub fn tokens_if_it_skips_steps(&self) -> Option<Estimate> {
        self.levels
            .tokens_per_step
            .filter(|step| self.levels.tokens_per_round.is_some_and(|round| step.value < 0.95 * round.value))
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

    /// Whether a ratio on this metric can rank the two. Deeper drafts always give more tokens per round, and larger
    /// batches are always slower for each user.
    pub fn is_comparable(&self, other: &Self, metric: Metric) -> bool {
        if metric.is_timed() {
            self.levels.has_same_load(&other.levels)
        } else {
            !self.differs_in_depth(other)
        }
    }

    pub fn differs_in_depth(&self, other: &Self) -> bool {
        match (self.depth_setting, other.depth_setting) {
            _ if self.baseline || other.baseline => self.baseline != other.baseline,
            (Some(a), Some(b)) => a != b,
            _ => self.differs_in_draft_length(other),
        }
    }

    /// As measured, whatever the depth was set to.
    pub fn differs_in_draft_length(&self, other: &Self) -> bool {
        self.levels.depth.zip(other.levels.depth).is_some_and(|(a, b)| (a / b).ln().abs() > 0.1)
    }
}

/// Whether these configs of a group ran under one condition, so that one may be said to beat another.
pub(crate) fn are_rivals(configs: &[&Measured]) -> bool {
    let mut stated: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (key, value) in configs.iter().flat_map(|config| &config.setup.settings) {
        stated.entry(key).or_default().insert(value);
    }
    configs.iter().all(|config| !config.pace.has_many_baselines)
        && !stated.into_iter().any(|(key, values)| values.len() > 1 && settings::tells_condition(key))
}
