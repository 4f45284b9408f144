//! Sums for each prompt, run or block of time, and the interval that suits them.

use super::estimate::{Estimate, NoInterval, Over};
use super::row::{Row, add, by_unit, total};
use super::study::Study;
use crate::acceptance::logistic;
use crate::stats::{self, Fraction, MOST_RESAMPLED, Margin, Resampling, Statistic, quotient};

/// Runs that drew their prompts from one source have mean lengths within this factor.
const SAME_LENGTHS: f64 = 1.5;

/// With fewer prompts the bootstrap is cautious enough without a floor.
const FEWEST_FLOORED: usize = 6;

/// A quantity summed within each unit.
pub(crate) struct Units<const N: usize> {
    pub over: Over,
    pub sums: Vec<[f64; N]>,
    /// Each unit's workload, where the benchmark fixed their mix.
    pub strata: Option<Vec<u32>>,
}

impl Over {
    /// What stands in for prompts or requests, where the study has clusters.
    pub fn in_study(self, study: &Study) -> Self {
        if study.clusters.is_some() && self <= Self::Requests { Self::Clusters } else { self }
    }
}

/// Totals of different workloads or prompt lengths are parts of one run, not repeats of it.
pub(crate) fn are_repeats(rows: &[Row]) -> bool {
    let workloads = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row.workload));
    let length =
        |rows: &[Row]| rows.iter().map(|row| row.prompt_tokens.get().map(f64::from)).sum::<Option<f64>>();
    let Some(first) = by_unit(rows).next() else { return true };
    by_unit(rows).all(|run| {
        let is_as_long =
            length(run).zip(length(first)).is_none_or(|(a, b)| a.max(b) <= SAME_LENGTHS * a.min(b));
        workloads(run) == workloads(first) && is_as_long
    })
}

/// Whether so many units have [a floor](Units::floor).
pub(super) fn has_floor(over: Over, units: usize) -> bool {
    over <= Over::Requests && (FEWEST_FLOORED..=MOST_RESAMPLED).contains(&units)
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
        UnitSums { sums, ids, over }: UnitSums<N>,
    ) -> Option<Self> {
        let over = over?;
        let units = Self::clustered(study, over, &ids, sums);
        if over == Over::Runs && !are_repeats(rows) {
            return Some(Self::plain(over, vec![units.total()]));
        }
        let runs = (!units.are_enough()).then(|| Self::by_run(study, rows, &quantity)).flatten();
        Some(runs.unwrap_or(units))
    }

    /// The sums of these units, added up by cluster where there are any.
    pub fn clustered(study: &Study, over: Over, ids: &[u32], sums: Vec<[f64; N]>) -> Self {
        match study.by_cluster(ids.iter().copied(), &sums) {
            Some(clusters) => Self::plain(over.in_study(study), clusters.sums),
            None => {
                Self { over, sums, strata: (over <= Over::Requests).then(|| study.strata(ids)).flatten() }
            }
        }
    }

    pub fn plain(over: Over, sums: Vec<[f64; N]>) -> Self {
        Self { over, sums, strata: None }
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
        Some(Self::plain(Over::Runs, sums)).filter(Self::are_enough)
    }

    pub fn are_enough(&self) -> bool {
        self.sums.len() >= self.over.fewest()
    }

    pub fn total(&self) -> [f64; N] {
        self.sums.iter().copied().fold([0.0; N], add)
    }

    pub fn margin(
        &self,
        statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
        resampling: &Resampling,
    ) -> Option<Margin> {
        match self.over {
            _ if !self.are_enough() => None,
            Over::Runs => stats::student_margin(&self.sums, statistic, resampling),
            Over::Time => stats::series_margin(&self.sums, statistic, resampling),
            _ => match &self.strata {
                Some(strata) => stats::stratified_margin(&self.sums, strata, statistic, resampling),
                None => stats::margin(&self.sums, statistic, resampling),
            },
        }
    }

    /// The least standard error of a pooled level's logarithm. A few long, easy outputs can carry a total, and a
    /// sample that lacks them looks steadier than it is. How far its prompts' own levels spread still shows.
    pub fn floor(&self, level: impl Fn([f64; N]) -> f64, weight: impl Fn([f64; N]) -> f64) -> f64 {
        if !has_floor(self.over, self.sums.len()) {
            return 0.0;
        }
        let logs = Vec::from_iter(self.sums.iter().map(|&unit| level(unit).ln()));
        let squared_weights: f64 = self.sums.iter().map(|&unit| weight(unit).powi(2)).sum();
        stats::deviation_within(logs, self.strata.as_deref()) * squared_weights.sqrt() / weight(self.total())
    }

    /// The interval of a positive function of the sums, worked out on its logarithm.
    pub fn positive(&self, function: impl Fn([f64; N]) -> Fraction, resampling: &Resampling) -> Estimate {
        let margin = self.margin(&Statistic::logarithm_of(&function), resampling);
        Estimate::from_log(quotient(function(self.total())), self.over, self.sums.len(), margin)
    }
}

/// Adds up a quantity for each unit, from rows that come sorted by unit.
#[derive(Default)]
pub(crate) struct UnitSums<const N: usize> {
    sums: Vec<[f64; N]>,
    ids: Vec<u32>,
    /// The coarsest of the rows' units; `None` without a row.
    over: Option<Over>,
}

impl<const N: usize> UnitSums<N> {
    pub fn with_room(units: usize) -> Self {
        Self { sums: Vec::with_capacity(units), ids: Vec::with_capacity(units), over: None }
    }

    #[inline]
    pub fn add(&mut self, row: &Row, own: Option<[f64; N]>) {
        let Some(own) = own else { return };
        self.add_to(row.unit, Over::of(row), own);
    }

    pub(super) fn into_sums(self) -> Vec<[f64; N]> {
        self.sums
    }

    #[inline]
    pub(super) fn add_to(&mut self, unit: u32, over: Over, own: [f64; N]) {
        self.over = self.over.max(Some(over));
        match self.sums.last_mut().filter(|_| self.ids.last() == Some(&unit)) {
            Some(sum) => *sum = add(*sum, own),
            None => {
                self.sums.push(own);
                self.ids.push(unit);
            }
        }
    }
}

impl Units<2> {
    /// The first sum over the second, for counts: at least 0, and at most `ceiling` where one is known. Times
    /// `per_round`, it is the accepted tokens of a round, which gives its error [a floor](Self::floor).
    pub fn count_ratio(
        &self,
        ceiling: Option<f64>,
        per_round: Option<f64>,
        resampling: &Resampling,
    ) -> Estimate {
        let [above, below] = self.total();
        let (value, over, units) = (above / below, self.over, self.sums.len());
        if self.are_enough() && self.sums.iter().all(|[part, whole]| (part / whole - value).abs() < 1e-12) {
            return Estimate::bare(value, over, units, NoInterval::AllEqual);
        }
        // In the units of the ratio itself.
        let floor = per_round.map_or(0.0, |scale| {
            let of_log = self.floor(|[part, whole]| 1.0 + scale * part / whole, |[_, whole]| whole);
            of_log * (1.0 / scale + value)
        });
        let log_slope = below / (above + 0.5);
        match ceiling.filter(|&ceiling| self.sums.iter().all(|&[part, whole]| part <= ceiling * whole)) {
            Some(ceiling) => {
                let logit =
                    Statistic::logarithm_of(|[part, whole]| [part + 0.5, ceiling * whole - part + 0.5]);
                let slope = log_slope + below / (ceiling * below - above + 0.5);
                let margin = self.margin(&logit, resampling).map(|it| it.at_least(floor * slope, resampling));
                Estimate::around(value, over, units, margin, |logit| ceiling * logistic(logit))
            }
            None => {
                let margin =
                    self.margin(&Statistic::logarithm_of(|[part, whole]| [part + 0.5, whole]), resampling);
                Estimate::from_log(
                    value,
                    over,
                    units,
                    margin.map(|it| it.at_least(floor * log_slope, resampling)),
                )
            }
        }
    }
}
