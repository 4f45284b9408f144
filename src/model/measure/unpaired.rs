//! The ratio of two arms that share too few prompts to be paired: each has an error of its own.

use super::arm::Arm;
use super::contrast::{Contrast, Pairing};
use super::estimate::{Estimate, NoInterval, Over};
use super::metric::Metric;
use super::runs::{self, Run};
use super::same_mix;
use super::study::Study;
use super::totals::{assumed_margin, stated_speed};
use super::units::Units;
use crate::stats::{self, Margin, Resampling, Statistic};

/// A log that is worth fewer independent lines than this may not have seen its traffic change.
const FEWEST_INDEPENDENT_LINES: f64 = 8.0;

/// One arm's log level, with its own interval if it has one.
struct Alone {
    margin: Option<Margin>,
    over: Over,
    units: usize,
}

/// With whether an arm's interval is only from run to run. The levels are those of what is measured, and of what is
/// assumed.
pub(super) fn contrast<'a>(
    study: &Study<'a>,
    arms: [&Arm<'a>; 2],
    level: &Resampling,
    assumed: &Resampling,
) -> (Contrast, bool) {
    let weighted = same_mix::weighted(study, arms);
    let (levels, pairing) = match &weighted {
        Some(sides) => (sides.each_ref().map(same_mix::level), Pairing::Workloads),
        None => (arms.map(|arm| arm.level), Pairing::Apart),
    };
    let value = levels[1] / levels[0];
    if arms.iter().any(|arm| arm.rows.is_empty() && arm.requests.is_none() && !arm.is_baseline_total) {
        return (
            Contrast::new(Estimate::bare(value, Over::Requests, 1, NoInterval::Stated), levels, pairing),
            false,
        );
    }
    let alone = |side: usize| {
        let by_request =
            weighted.as_ref().map(|sides| &sides[side]).filter(|units| units.over <= Over::Requests);
        let within_workloads =
            by_request.map(|units| Alone::over(units, level)).filter(|it| it.margin.is_some());
        within_workloads.or_else(|| Alone::of(study, arms[side], level, assumed))
    };
    let sides = Vec::from_iter([0, 1].into_iter().filter_map(alone));
    let margin = match &sides[..] {
        [base, candidate] => difference(base, candidate, level),
        [only] => only.margin,
        _ => None,
    };
    // An assumption is named only where a bound rests on it.
    let shown = || sides.iter().filter(|side| margin.is_some() || side.over != Over::AssumedSpread);
    let over = shown().map(|side| side.over).max().unwrap_or(Over::Runs);
    let counted = shown().filter(|side| over != Over::AssumedSpread || side.over == over);
    let units = counted.map(|side| side.units).min().unwrap_or(1);
    let ratio = Estimate::from_log(value, over, units, margin.map(|it| Margin { centre: value.ln(), ..it }));
    (Contrast::new(ratio, levels, pairing), sides.iter().any(|side| side.over == Over::Runs))
}

pub(super) fn bare_ratio<'a>(study: &Study<'a>, arms: [&Arm<'a>; 2]) -> f64 {
    let weighted = same_mix::weighted(study, arms).map(|sides| sides.each_ref().map(same_mix::level));
    let [base, candidate] = weighted.unwrap_or(arms.map(|arm| arm.level));
    candidate / base
}

/// Welch's interval for the log ratio of two arms' runs.
pub(super) fn of_runs(arms: [&[Run]; 2], level: &Resampling) -> Option<Margin> {
    let [base, candidate] = arms.map(|own| Alone::over(&runs::units(own), level));
    difference(&base, &candidate, level)
}

impl Alone {
    /// `None` for the timing of totals that draft nothing, which has no error but the noise between runs.
    fn of<'a>(study: &Study<'a>, arm: &Arm<'a>, level: &Resampling, assumed: &Resampling) -> Option<Self> {
        let measured = Self::measured(study, arm, level);
        match arm.requests {
            _ if measured.margin.is_some() => Some(measured),
            Some(units) => {
                let margin = Some(assumed_margin(arm.level, units, assumed));
                Some(Self { margin, over: Over::AssumedSpread, units })
            }
            None if arm.is_baseline_total && arm.metric.is_timed() => None,
            None => Some(measured),
        }
    }

    fn measured<'a>(study: &Study<'a>, arm: &Arm<'a>, resampling: &Resampling) -> Self {
        if arm.metric == Metric::Throughput {
            return Self::over(&runs::units(&arm.runs), resampling);
        }
        let stated = stated_speed(study, &arm.rows, resampling).filter(|_| arm.metric == Metric::Speed);
        match (stated, arm.units(study)) {
            (Some((margin, units)), _) => Self { margin: Some(margin), over: Over::StatedSpread, units },
            (None, Some(units)) if units.over == Over::Time && is_short_log(arm) => {
                Self { margin: None, over: Over::Time, units: units.sums.len() }
            }
            (None, Some(units)) => Self::over(units, resampling),
            (None, None) => Self { margin: None, over: Over::Requests, units: 0 },
        }
    }

    fn over(units: &Units<2>, resampling: &Resampling) -> Self {
        let margin = units.margin(&Statistic::logarithm_of(|[tokens, cost]| [tokens, cost]), resampling);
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
fn difference(base: &Alone, candidate: &Alone, level: &Resampling) -> Option<Margin> {
    let (a, b) = (base.margin?, candidate.margin?);
    let both = a.independent_of(b, b.centre - a.centre);
    if (base.over, candidate.over) != (Over::Runs, Over::Runs) || both.standard_error == 0.0 {
        return Some(both);
    }
    let share = |margin: Margin| (margin.standard_error / both.standard_error).powi(4) / margin.freedom;
    Some(Margin::student(both.centre, both.standard_error, 1.0 / (share(a) + share(b)), level))
}
