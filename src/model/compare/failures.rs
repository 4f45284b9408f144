//! Requests that failed. They leave no row, so a broken candidate may look well on those that are left.

use super::caveats::Caveat;
use crate::dataset::Failures;
use crate::dataset::words::{counted, quoted, thousands};
use crate::model::configs::ConfigResult;

/// A candidate fails the gate when its share of failed requests is this far above the base's.
const MANY: f64 = 0.1;
/// Fewer failures than this may be bad luck, whatever their share.
const FEWEST: u64 = 3;

fn tally(name: &str, failures: Failures) -> String {
    format!(
        "{} failed {} of {}",
        quoted(name),
        thousands(failures.failed),
        counted(failures.sent(), "request")
    )
}

/// Why a candidate fails the gate, whatever its figures.
pub(super) fn fault(base: Failures, name: &str, candidate: Failures) -> Option<String> {
    if candidate.lost_runs > base.lost_runs {
        return Some(format!(
            "{} finished no request in {}.",
            quoted(name),
            counted(candidate.lost_runs, "run")
        ));
    }
    let is_broken = candidate.failed >= FEWEST && candidate.share() > base.share() + MANY;
    is_broken.then(|| format!("{}.", tally(name, candidate)))
}

pub(super) fn caveats(base: &ConfigResult, candidate: &ConfigResult) -> Vec<Caveat> {
    let caveat = |config: &ConfigResult| {
        let (name, failures) = (&config.levels.name, config.failures);
        let message = format!("{}. Its figures cover only those that finished.", tally(name, failures));
        let is_fault = fault(base.failures, name, failures).is_some();
        Caveat::new("failed_requests", failures.failed as usize, is_fault, message)
    };
    [candidate, base].into_iter().filter(|config| config.failures.failed > 0).map(caveat).collect()
}
