//! What the interval of a ratio settles, and how many more prompts would settle it.

use serde::Serialize;

use crate::model::estimate::Over;
use crate::model::ratio::Ratio;
use crate::model::row::FEWEST_UNITS;

/// Ratios within this share of 1 are the same for any purpose.
const SAME_WITHIN: f64 = 0.02;
/// An interval that reaches half as far either excludes no change or fits within that, wherever it lies. One that
/// reaches this far does so more than four times in five, whatever the true ratio.
pub(super) const SETTLING: f64 = 0.54 * SAME_WITHIN;

/// How a candidate stands to its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The whole interval lies above 1.
    Better,
    /// The whole interval lies below 1.
    Worse,
    /// Any difference is too small to matter.
    Same,
    /// The data does not settle it, or the two cannot be compared on this metric.
    CannotTell,
}

impl Verdict {
    pub(crate) fn of(ratio: &Ratio, is_comparable: bool) -> Self {
        match ratio.judged.filter(|_| is_comparable) {
            Some((low, high)) if low >= 1.0 - SAME_WITHIN && high <= 1.0 + SAME_WITHIN => Self::Same,
            Some((low, _)) if low > 1.0 => Self::Better,
            Some((_, high)) if high < 1.0 => Self::Worse,
            _ => Self::CannotTell,
        }
    }
}

/// Units for an interval that reaches no further than this on the log scale.
/// `None` where the noise between runs alone reaches further.
pub(super) fn units_needed(ratio: &Ratio, reach: f64) -> Option<usize> {
    let estimate = ratio.ratio;
    let noise = ratio.run_noise.unwrap_or(0.0).powi(2);
    let room = reach.powi(2) - noise;
    let Some((low, high)) = estimate.interval() else {
        return (room > 0.0 && estimate.over != Over::Runs).then_some(FEWEST_UNITS.max(estimate.units + 1));
    };
    let needed = estimate.units as f64 * (((high / low).ln() / 2.0).powi(2) - noise) / room;
    // Rounded up to two significant figures, since it is only a rough guide.
    let step = 10f64.powf((needed.log10() - 1.0).floor().max(0.0));
    (room > 0.0).then(|| (((needed / step).ceil() * step) as usize).max(estimate.units + 1))
}
