//! Requests that failed. They leave no row, so a broken candidate may look well on those that are left.

use super::caveats::Caveat;
use crate::dataset::words::{counted, quoted, thousands};
use crate::model::configs::ConfigResult;
use crate::model::failures::Failures;

/// A candidate fails the gate when its share of failed requests is this far above the base's.
const MANY: f64 = 0.1;
/// Fewer failures than this may be bad luck, whatever their share.
const FEWEST: u64 = 3;

fn tally(config: &ConfigResult) -> String {
    let Failures { failed, sent } = config.failures;
    format!("{} failed {} of {}", quoted(&config.levels.name), thousands(failed), counted(sent, "request"))
}

/// Why a candidate fails the gate, whatever its figures.
pub(super) fn fault(base: &ConfigResult, candidate: &ConfigResult) -> Option<String> {
    let is_broken =
        candidate.failures.failed >= FEWEST && candidate.failures.share() > base.failures.share() + MANY;
    is_broken.then(|| format!("{}.", tally(candidate)))
}

pub(super) fn caveats(base: &ConfigResult, candidate: &ConfigResult) -> Vec<Caveat> {
    let caveat = |config: &ConfigResult| {
        let message = format!("{}. Its figures cover only those that finished.", tally(config));
        let is_fault = std::ptr::eq(config, candidate) && fault(base, candidate).is_some();
        Caveat::new("failed_requests", config.failures.failed as usize, is_fault, message)
    };
    [candidate, base].into_iter().filter(|config| config.failures.failed > 0).map(caveat).collect()
}
