//! A figure with its interval, and the choice of what that interval resamples.

use std::cmp::Ordering;

use serde::Serialize;

use super::row::{FEWEST_UNITS, Row, add, by_unit, total};
use super::study::Study;
use crate::dataset::Covers;
use crate::stats::{self, Margin, Method, Resampling, Statistic};

/// An interval whose upper end is over this many times its value is reported as unbounded.
const WIDEST: f64 = 1000.0;
/// Runs that drew their prompts from one source have mean lengths within this factor.
const SAME_LENGTHS: f64 = 1.5;

/// A run is a large sum already, so fewer of them will do.
pub(crate) const FEWEST_RUNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub over: Over,
    pub units: usize,
    pub method: Option<Method>,
    pub no_interval: Option<NoInterval>,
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
        Self { value, low: None, high: None, over, units, method: None, no_interval: Some(why) }
    }

    /// Maps a margin back through a rising function, and stretches the bounds to hold the value.
    pub fn around(
        value: f64,
        over: Over,
        units: usize,
        margin: Option<Margin>,
        back: impl Fn(f64) -> f64,
    ) -> Self {
        let bare = |why| Self::bare(value, over, units, why);
        let Some(margin) = margin else { return bare(NoInterval::TooFew) };
        if !margin.has_spread() {
            return bare(NoInterval::AllEqual);
        }
        let (low, high) = margin.bounds();
        // Whether `back` is `exp`.
        let is_logarithmic = back(0.0) == 1.0 && back(1.0) == 1f64.exp();
        let (low, high) = (back(low).min(value), back(high).max(value));
        if !(low.is_finite() && high.is_finite()) || is_logarithmic && high > WIDEST * value {
            return bare(NoInterval::Unbounded);
        }
        Self {
            value,
            low: Some(low),
            high: Some(high),
            over,
            units,
            method: Some(margin.method),
            no_interval: None,
        }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// On which side of 1 the whole interval lies, if on one.
    pub fn side_of_one(&self) -> Option<Ordering> {
        let (low, high) = self.interval()?;
        (low > 1.0 || high < 1.0).then(|| self.value.total_cmp(&1.0))
    }

    /// Whether its bounds rest on an assumed spread, or on nothing but the allowance for noise between runs.
    pub fn is_assumed(&self) -> bool {
        self.low.is_some() && (self.over == Over::AssumedSpread || self.units < FEWEST_RUNS)
    }

    /// One over the estimate, which swaps its bounds.
    pub fn recip(self) -> Self {
        Self { low: self.high, high: self.low, ..self }.map(f64::recip)
    }

    /// The same estimate through a rising function.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self {
            value: function(self.value),
            low: self.low.map(&function),
            high: self.high.map(&function),
            ..self
        }
    }
}

/// A quantity summed within each unit.
pub(crate) struct Units<const N: usize> {
    pub over: Over,
    pub sums: Vec<[f64; N]>,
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

    /// What stands in for prompts or requests, where the study has clusters.
    pub fn in_study(self, study: &Study) -> Self {
        if study.clusters.is_some() && self <= Self::Requests { Self::Clusters } else { self }
    }

    /// What a ratio without an interval lacks, as a sentence.
    pub fn needs(self) -> &'static str {
        match self {
            Self::Time => "A log is too short for how slowly its traffic changes: log for longer.",
            Self::Clusters => "An interval takes 5 clusters in each arm.",
            _ => "An interval takes 5 prompts or 3 runs in each arm.",
        }
    }

    /// The degrees of freedom of an interval over so many units. One that is assumed has no limit.
    pub fn freedom(self, units: usize) -> f64 {
        match self {
            Self::Time => stats::WAVES as f64,
            _ if self == Self::AssumedSpread || units < FEWEST_RUNS => f64::INFINITY,
            _ => units as f64 - 1.0,
        }
    }

    pub fn fewest(self) -> usize {
        if self == Self::Runs { FEWEST_RUNS } else { FEWEST_UNITS }
    }
}

/// Totals of different workloads or prompt lengths are parts of one run, not repeats of it.
pub(super) fn are_repeats(rows: &[Row]) -> bool {
    let workloads = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row.workload));
    let length = |rows: &[Row]| rows.iter().map(|row| row.prompt_tokens.map(f64::from)).sum::<Option<f64>>();
    let Some(first) = by_unit(rows).next() else { return true };
    by_unit(rows).all(|run| {
        let is_as_long =
            length(run).zip(length(first)).is_none_or(|(a, b)| a.max(b) <= SAME_LENGTHS * a.min(b));
        workloads(run) == workloads(first) && is_as_long
    })
}

impl<const N: usize> Units<N> {
    /// Sums by unit, or by run where there are too few prompts but they were run often.
    /// `None` when no row has the quantity.
    pub fn of<'a>(
        study: &Study<'a>,
        rows: &[Row<'a>],
        quantity: impl Fn(&Row<'a>) -> Option<[f64; N]>,
    ) -> Option<Self> {
        let mut sums = UnitSums::with_room(by_unit(rows).count());
        rows.iter().for_each(|row| sums.add(row, quantity(row)));
        Self::summed(study, rows, quantity, sums)
    }

    /// As [`Self::of`], from sums that were made in a pass with other work, since a pass over a million rows is slow.
    pub fn summed<'a>(
        study: &Study<'a>,
        rows: &[Row<'a>],
        quantity: impl Fn(&Row<'a>) -> Option<[f64; N]>,
        UnitSums { sums, .. }: UnitSums<N>,
    ) -> Option<Self> {
        let unnamed = rows.iter().take_while(|_| study.has.unnamed).filter(|row| quantity(row).is_some());
        let over = unnamed.map(Over::of).max().unwrap_or(Over::Prompts);
        let ids = by_unit(rows)
            .filter(|rows| rows.iter().any(|row| quantity(row).is_some()))
            .map(|rows| rows[0].unit);
        let units = (!sums.is_empty()).then(|| Self::clustered(study, over, ids, sums))?;
        if over == Over::Runs && !are_repeats(rows) {
            return Some(Self { over, sums: vec![units.total()] });
        }
        let runs = (!units.are_enough()).then(|| Self::by_run(study, rows, &quantity)).flatten();
        Some(runs.unwrap_or(units))
    }

    /// The sums of these units, added up by cluster where there are any.
    pub fn clustered(
        study: &Study,
        over: Over,
        units: impl Iterator<Item = u32>,
        sums: Vec<[f64; N]>,
    ) -> Self {
        Self { over: over.in_study(study), sums: study.by_cluster(units, &sums).map_or(sums, |it| it.sums) }
    }

    /// `None` unless every row names its run, and enough runs hold the same prompts.
    pub fn by_run<'a>(
        study: &Study<'a>,
        rows: &[Row<'a>],
        quantity: impl Fn(&Row<'a>) -> Option<[f64; N]>,
    ) -> Option<Self> {
        rows.iter().all(|row| row.run.is_some()).then_some(())?;
        let runs = study.split_by_label(rows, |row| row.run);
        let prompts = |rows: &[Row]| Vec::from_iter(by_unit(rows).map(|rows| rows[0].prompt));
        runs.iter().all(|(_, rows)| prompts(rows) == prompts(&runs[0].1)).then_some(())?;
        let sums = runs.iter().filter_map(|(_, rows)| total(rows, &quantity)).collect();
        Some(Self { over: Over::Runs, sums }).filter(Self::are_enough)
    }

    pub fn are_enough(&self) -> bool {
        self.sums.len() >= self.over.fewest()
    }

    pub fn total(&self) -> [f64; N] {
        self.sums.iter().copied().fold([0.0; N], add)
    }

    pub fn margin(
        &self,
        statistic: &Statistic<impl Fn([f64; N]) -> f64, N>,
        resampling: &Resampling,
    ) -> Option<Margin> {
        match self.over {
            _ if !self.are_enough() => None,
            Over::Runs => stats::student_margin(&self.sums, statistic, resampling),
            Over::Time => stats::series_margin(&self.sums, statistic, resampling),
            _ => stats::margin(&self.sums, statistic, resampling),
        }
    }

    /// The interval of a positive function of the sums, worked out on its logarithm.
    pub fn positive(&self, function: impl Fn([f64; N]) -> f64, resampling: &Resampling) -> Estimate {
        let margin = self.margin(&Statistic::logarithm_of(&function), resampling);
        Estimate::around(function(self.total()), self.over, self.sums.len(), margin, f64::exp)
    }
}

/// Adds up a quantity for each unit, from rows that come sorted by unit.
#[derive(Default)]
pub(crate) struct UnitSums<const N: usize> {
    sums: Vec<[f64; N]>,
    last: Option<u32>,
}

impl<const N: usize> UnitSums<N> {
    pub fn with_room(units: usize) -> Self {
        Self { sums: Vec::with_capacity(units), last: None }
    }

    #[inline]
    pub fn add(&mut self, row: &Row, own: Option<[f64; N]>) {
        let Some(own) = own else { return };
        match self.sums.last_mut().filter(|_| self.last == Some(row.unit)) {
            Some(sum) => *sum = add(*sum, own),
            None => self.sums.push(own),
        }
        self.last = Some(row.unit);
    }
}

impl Units<2> {
    /// The first sum over the second, for counts: at least 0, and at most `ceiling` where one is known.
    pub fn count_ratio(&self, ceiling: Option<f64>, resampling: &Resampling) -> Estimate {
        let [above, below] = self.total();
        let (value, over, units) = (above / below, self.over, self.sums.len());
        if self.are_enough() && self.sums.iter().all(|[part, whole]| (part / whole - value).abs() < 1e-12) {
            return Estimate::bare(value, over, units, NoInterval::AllEqual);
        }
        match ceiling.filter(|&ceiling| self.sums.iter().all(|&[part, whole]| part <= ceiling * whole)) {
            Some(ceiling) => {
                let logit =
                    Statistic::logarithm_of(|[part, whole]| (part + 0.5) / (ceiling * whole - part + 0.5));
                let margin = self.margin(&logit, resampling);
                Estimate::around(value, over, units, margin, |logit| {
                    ceiling * crate::acceptance::logistic(logit)
                })
            }
            None => {
                let margin =
                    self.margin(&Statistic::logarithm_of(|[part, whole]| (part + 0.5) / whole), resampling);
                Estimate::around(value, over, units, margin, f64::exp)
            }
        }
    }
}
