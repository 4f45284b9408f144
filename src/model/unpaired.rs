//! The ratio of two arms that share too few prompts to be paired: each has an error of its own.

use super::arm::{Arm, Metric};
use super::estimate::{Over, Units};
use super::runs;
use super::study::Study;
use super::totals::{assumed_margin, stated_speed};
use crate::stats::{self, Margin, Method, Resampling, Statistic};

/// A log that is worth fewer independent lines than this may not have seen its traffic change.
const FEWEST_INDEPENDENT_LINES: f64 = 8.0;

/// One arm's log level, with its own interval if it has one.
pub(super) struct Alone {
    pub margin: Option<Margin>,
    pub over: Over,
    pub units: usize,
}

impl Alone {
    /// `assumed` is the level of a bound from an assumed spread.
    pub fn of<'a>(study: &Study<'a>, arm: &Arm<'a>, resampling: &Resampling, assumed: &Resampling) -> Self {
        let measured = Self::measured(study, arm, resampling);
        match arm.requests.filter(|_| measured.margin.is_none()) {
            Some(units) => Self {
                margin: Some(assumed_margin(arm.level, units, assumed)),
                over: Over::AssumedSpread,
                units,
            },
            None if measured.margin.is_none() && arm.is_baseline_total && arm.metric.is_timed() => {
                let margin = Margin {
                    centre: arm.level.ln(),
                    standard_error: 0.0,
                    quantile: 0.0,
                    method: Method::Student,
                };
                Self { margin: Some(margin), over: Over::Prompts, units: usize::MAX }
            }
            None => measured,
        }
    }

    fn measured<'a>(study: &Study<'a>, arm: &Arm<'a>, resampling: &Resampling) -> Self {
        if arm.metric == Metric::Throughput {
            return Self::over(&runs::units(&arm.runs), resampling);
        }
        let stated = stated_speed(study, &arm.rows, resampling).filter(|_| arm.metric == Metric::Speed);
        match (stated, Units::of(study, &arm.rows, |row| arm.metric.sums(row))) {
            (Some((margin, units)), _) => Self { margin: Some(margin), over: Over::StatedSpread, units },
            (None, Some(units)) if units.over == Over::Time && is_short_log(arm) => {
                Self { margin: None, over: Over::Time, units: units.sums.len() }
            }
            (None, Some(units)) => Self::over(&units, resampling),
            (None, None) => Self { margin: None, over: Over::Requests, units: 0 },
        }
    }

    pub fn over(units: &Units<2>, resampling: &Resampling) -> Self {
        let margin = units.margin(&Statistic::logarithm_of(|[above, below]| above / below), resampling);
        Self { margin, over: units.over, units: units.sums.len() }
    }
}

/// Whether neighbouring lines are so alike that the log is short for its correlation.
fn is_short_log(arm: &Arm) -> bool {
    let residual = |[tokens, cost]: [f64; 2]| tokens - arm.level * cost;
    let residuals = Vec::from_iter(arm.rows.iter().filter_map(|row| arm.metric.sums(row)).map(residual));
    stats::independent_values(&residuals) < FEWEST_INDEPENDENT_LINES
}

/// The log ratio of two independent levels: Welch's interval for runs, else their own half-widths combined.
pub(super) fn difference(base: &Alone, candidate: &Alone, resampling: &Resampling) -> Option<Margin> {
    let (a, b) = (base.margin?, candidate.margin?);
    let standard_error = a.standard_error.hypot(b.standard_error);
    let share = |margin: Margin, arm: &Alone| {
        (margin.standard_error / standard_error).powi(4) / (arm.units - 1) as f64
    };
    let (quantile, method) = match (base.over, candidate.over) {
        _ if standard_error == 0.0 => (0.0, Method::Student),
        (Over::Runs, Over::Runs) => {
            (resampling.student(1.0 / (share(a, base) + share(b, candidate))), Method::Student)
        }
        _ => (a.half_width().hypot(b.half_width()) / standard_error, a.method),
    };
    Some(Margin { centre: b.centre - a.centre, standard_error, quantile, method })
}
