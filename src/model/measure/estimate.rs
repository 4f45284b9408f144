//! A figure with its error, and what that error generalises to.

use serde::Serialize;

use super::row::{FEWEST_UNITS, Row};
use crate::dataset::Covers;
use crate::stats::{Margin, Method};

/// An interval whose upper end is over this many times its value is reported as unbounded.
const WIDEST: f64 = 1000.0;

/// A run is a large sum already, so fewer of them will do.
pub(crate) const FEWEST_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub over: Over,
    pub units: usize,
    error: Result<Interval, NoInterval>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Interval {
    low: f64,
    high: f64,
    /// For a ratio or a slope, its centre is 0 where nothing changes.
    margin: Margin,
    scale: ErrorScale,
}

/// What an estimate's margin is a margin of.
#[derive(Clone, Copy, Debug, PartialEq)]
enum ErrorScale {
    /// The logarithm of its value.
    Log,
    /// Whatever was fitted, such as a logit.
    Fitted,
}

/// What an interval resamples, and so what it generalises to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Over {
    Prompts,
    Requests,
    /// Prompts that share a document or a conversation.
    Clusters,
    Runs,
    /// Totals along prompt lengths or dates.
    Totals,
    /// Blocks of neighbouring log lines.
    Time,
    /// Requests, from the mean and deviation that a source states.
    StatedSpread,
    /// Requests, from a deviation that is only assumed.
    AssumedSpread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NoInterval {
    TooFew,
    /// Every unit gives the same value, which says more about the benchmark than about the spread.
    AllEqual,
    /// One unit outweighs the rest so far that the interval would say nothing.
    Unbounded,
    /// A ratio that the source states without counts.
    Stated,
    /// True by definition, as a baseline's one token per round.
    Exact,
}

impl Estimate {
    pub fn bare(value: f64, over: Over, units: usize, why: NoInterval) -> Self {
        Self { value, over, units, error: Err(why) }
    }

    /// Maps a margin back through a rising function, and stretches the bounds to hold the value.
    pub fn around(
        value: f64,
        over: Over,
        units: usize,
        margin: Option<Margin>,
        back: impl Fn(f64) -> f64,
    ) -> Self {
        let interval = |margin: Margin| {
            if !margin.has_spread() {
                return Err(NoInterval::AllEqual);
            }
            let (low, high) = margin.bounds();
            let (low, high) = (back(low).min(value), back(high).max(value));
            if !(low.is_finite() && high.is_finite()) {
                return Err(NoInterval::Unbounded);
            }
            Ok(Interval { low, high, margin, scale: ErrorScale::Fitted })
        };
        Self { value, over, units, error: margin.ok_or(NoInterval::TooFew).and_then(interval) }
    }

    /// From the margin of its logarithm.
    pub fn from_log(value: f64, over: Over, units: usize, margin: Option<Margin>) -> Self {
        let on_log = |interval: Interval| match interval.high > WIDEST * value {
            true => Err(NoInterval::Unbounded),
            false => Ok(Interval { scale: ErrorScale::Log, ..interval }),
        };
        let estimate = Self::around(value, over, units, margin, f64::exp);
        Self { error: estimate.error.and_then(on_log), ..estimate }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.error.ok().map(|it| (it.low, it.high))
    }

    pub fn no_interval(&self) -> Option<NoInterval> {
        self.error.err()
    }

    /// The interval, or the value twice where it is known exactly, as when greedy runs repeat.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        match self.error {
            Err(NoInterval::AllEqual | NoInterval::Exact) => Some((self.value, self.value)),
            _ => self.interval(),
        }
    }

    pub fn margin(&self) -> Option<Margin> {
        self.error.ok().map(|it| it.margin)
    }

    /// The margin of its logarithm, if it was worked out on that.
    pub fn log_margin(&self) -> Option<Margin> {
        self.error.ok().filter(|it| it.scale == ErrorScale::Log).map(|it| it.margin)
    }

    /// Whether its interval holds only for the mix of workloads that was run.
    pub fn is_for_one_mix(&self) -> bool {
        self.margin().is_some_and(|margin| margin.method == Method::WithinStrata)
    }

    /// Whether its bounds rest on an assumed spread, or on nothing but the allowance for noise between runs.
    pub fn is_assumed(&self) -> bool {
        self.error.is_ok() && (self.over == Over::AssumedSpread || self.units < FEWEST_RUNS)
    }

    /// One over a ratio, which swaps its bounds.
    pub fn recip(self) -> Self {
        let turned = |Interval { low, high, margin, scale }| Interval {
            low: high.recip(),
            high: low.recip(),
            margin: Margin { centre: -margin.centre, ..margin },
            scale,
        };
        Self { value: self.value.recip(), error: self.error.map(turned), ..self }
    }

    /// The same estimate through a rising function.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let moved = |it: Interval| Interval {
            low: function(it.low),
            high: function(it.high),
            scale: ErrorScale::Fitted,
            ..it
        };
        Self { value: function(self.value), error: self.error.map(moved), ..self }
    }
}

impl Over {
    pub fn of(row: &Row) -> Self {
        match row.covers {
            _ if row.prompt.is_some() => Self::Prompts,
            Covers::Request | Covers::Batch => Self::Requests,
            Covers::Run => Self::Runs,
            Covers::Interval => Self::Time,
        }
    }

    pub fn fewest(self) -> usize {
        if self == Self::Runs { FEWEST_RUNS } else { FEWEST_UNITS }
    }
}
