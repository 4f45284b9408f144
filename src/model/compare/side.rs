//! One config as a side of a comparison, and which sides can be compared.

use crate::model::arm::{Arm, Metric};
use crate::model::configs::ConfigResult;
use crate::model::study::Config;

/// A config of the group, with its rows for one metric.
pub(super) struct Side<'r, 'a> {
    pub config: &'r Config<'a>,
    pub result: &'r ConfigResult,
    pub arm: &'r Arm<'a>,
}

impl Side<'_, '_> {
    /// Deeper drafts always give more tokens per round.
    pub fn is_comparable(&self, other: &Self, metric: Metric) -> bool {
        match metric {
            Metric::TokensPerRound => !depths_differ(self.result, other.result),
            Metric::Speed | Metric::Throughput => self.result.levels.has_same_load(&other.result.levels),
        }
    }
}

pub(super) fn depths_differ(a: &ConfigResult, b: &ConfigResult) -> bool {
    match (a.depth_setting, b.depth_setting) {
        _ if a.baseline || b.baseline => a.baseline != b.baseline,
        (Some(a), Some(b)) => a != b,
        _ => a.levels.depth.zip(b.levels.depth).is_some_and(|(a, b)| (a / b).ln().abs() > 0.1),
    }
}
