//! One side of a contrast: some rows of a config, summed for one metric.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::OnceLock;

use super::by_workload::{Summand, Workloads, by_workload};
use super::estimate::{FEWEST_RUNS, Over};
use super::grid::Cell;
use super::levels::{self, commonest_batch};
use super::metric::Metric;
use super::row::{Row, Rows, add, by_unit, split_and_sum, total};
use super::runs::Run;
use super::study::Study;
use super::totals::requests_of_totals;
use super::units::{UnitSums, Units, are_repeats};
use crate::dataset::Covers;
use crate::stats::quotient;

/// The rows of one side that have the metric, sorted by unit.
pub(crate) struct Arm<'a> {
    pub metric: Metric,
    pub rows: Rows<'a>,
    /// Those with an id, worked out once since an arm may be in many pairs.
    pub(crate) prompts: Vec<Prompt>,
    /// For throughput, the tokens and seconds of each run.
    pub(crate) runs: Vec<Run>,
    /// For totals that draft, the requests behind them.
    pub(crate) requests: Option<usize>,
    /// Totals that draft nothing, whose speed hardly depends on the prompts.
    pub(crate) is_baseline_total: bool,
    /// It drafts nothing.
    pub(crate) is_baseline: bool,
    /// For totals at one depth of a sweep.
    pub(crate) cell: Option<Cell>,
    /// For a part of an arm, its shortest and its longest prompt.
    pub(crate) lengths: Option<(u32, u32)>,
    /// Over all its rows, or as stated where it has none.
    pub level: f64,
    /// The coarsest of its rows' units.
    pub(super) over: Option<Over>,
    /// The rows without a prompt id. If all are, these stand in for them, since those of a part lie far apart in memory.
    unnamed: Vec<Summand>,
    /// Only an unpaired contrast needs these sums. They are kept, since an arm may be in many.
    by_workload: OnceLock<Workloads>,
    units: OnceLock<Option<Units<2>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Prompt {
    pub unit: u32,
    /// It was run at several lengths or budgets.
    pub has_variants: bool,
    /// The metric's sums for an average repeat.
    pub average: [f64; 2],
}

/// Adds up rows that come sorted by unit.
#[derive(Default)]
struct Tally {
    kept: usize,
    whole: [f64; 2],
    lengths: Option<(u32, u32)>,
    prompts: Vec<Prompt>,
    unnamed: Vec<Summand>,
    over: Option<Over>,
    /// Of the last prompt: its sums, its repeats and its first variant.
    last: ([f64; 2], f64, (Option<u32>, Option<u32>)),
}

impl Tally {
    #[inline]
    fn add(&mut self, row: &Row, own: [f64; 2]) {
        (self.kept, self.whole) = (self.kept + 1, add(self.whole, own));
        self.over = self.over.max(Some(Over::of(row)));
        if let Some(tokens) = row.prompt_tokens.get() {
            self.lengths = Some(
                self.lengths.map_or((tokens, tokens), |(least, most)| (least.min(tokens), most.max(tokens))),
            );
        }
        if let Some(prompt) = self.prompts.last_mut().filter(|it| it.unit == row.unit) {
            let (sums, repeats, variant) = &mut self.last;
            (*sums, *repeats) = (add(*sums, own), *repeats + 1.0);
            prompt.average = sums.map(|sum| sum / *repeats);
            prompt.has_variants |= *variant != row.variant();
        } else if row.prompt.is_some() {
            self.prompts.push(Prompt { unit: row.unit, has_variants: false, average: own });
            self.last = (own, 1.0, row.variant());
        } else {
            self.unnamed.push(Summand::new(row, own));
        }
    }
}

impl<'a> Arm<'a> {
    /// `None` when the rows do not have the metric.
    pub fn of(study: &Study<'a>, all: Rows<'a>, metric: Metric) -> Option<Self> {
        let is_baseline = all.iter().all(|row| row.drafted_nothing());
        let batch = commonest_batch(study, &all);
        let sums_of = |row: &Row| {
            metric.sums(row).filter(|_| match metric {
                Metric::Speed | Metric::Throughput => row.batch.get() == batch,
                Metric::TokensPerRound => is_baseline || !row.drafted_nothing(),
            })
        };
        let mut tally = Tally { prompts: Vec::with_capacity(by_unit(&all).count()), ..Tally::default() };
        for (row, sums) in all.iter().filter_map(|row| Some((row, sums_of(row)?))) {
            tally.add(row, sums);
        }
        let level = match metric {
            _ if tally.kept > 0 => quotient(tally.whole),
            Metric::Throughput => return None,
            Metric::Speed => levels::speed(study, &all)?.value,
            Metric::TokensPerRound => levels::tokens_per_round(study, &all)?.value,
        };
        let requests = requests_of_totals(study, &all);
        let is_baseline_total = is_baseline && all.iter().all(|row| row.covers == Covers::Run);
        let rows = if tally.kept == all.len() { all } else { all.filtered(|row| sums_of(row).is_some()) };
        Some(Self {
            requests,
            is_baseline_total,
            lengths: None,
            level,
            ..Self::tallied(metric, rows, tally, is_baseline)
        })
    }

    fn tallied(metric: Metric, rows: Rows<'a>, tally: Tally, is_baseline: bool) -> Self {
        Self {
            metric,
            rows,
            prompts: tally.prompts,
            runs: vec![],
            requests: None,
            is_baseline_total: false,
            is_baseline,
            cell: None,
            lengths: tally.lengths,
            level: quotient(tally.whole),
            over: tally.over,
            unnamed: tally.unnamed,
            by_workload: OnceLock::new(),
            units: OnceLock::new(),
        }
    }

    /// All of a config. `runs` are those of its serving.
    pub fn of_config(study: &Study<'a>, rows: &'a [Row<'a>], runs: &[Run], metric: Metric) -> Option<Self> {
        match metric {
            Metric::Throughput => Self::of_runs(study, rows, runs),
            _ => Self::of(study, Rows::All(rows), metric),
        }
    }

    /// An arm for throughput, which has no prompts to pair and no parts.
    fn of_runs(study: &Study, rows: &'a [Row<'a>], runs: &[Run]) -> Option<Self> {
        let whole = runs.iter().map(|run| run.sums).reduce(add)?;
        let is_baseline = rows.iter().all(|row| row.drafted_nothing());
        let tally = Tally { whole, over: rows.iter().map(Over::of).max(), ..Tally::default() };
        Some(Self {
            runs: runs.to_vec(),
            requests: requests_of_totals(study, rows),
            is_baseline_total: is_baseline,
            ..Self::tallied(Metric::Throughput, Rows::All(rows), tally, is_baseline)
        })
    }

    fn summands(&self) -> Cow<'_, [Summand]> {
        match self.unnamed.len() == self.rows.len() {
            true => Cow::Borrowed(&self.unnamed),
            false => {
                self.rows.iter().filter_map(|row| Some(Summand::new(row, self.metric.sums(row)?))).collect()
            }
        }
    }

    pub(super) fn by_workload(&self, study: &Study) -> &Workloads {
        self.by_workload.get_or_init(|| by_workload(study, &self.summands()))
    }

    pub(super) fn units(&self, study: &Study<'a>) -> Option<&Units<2>> {
        let units = || {
            let (rows, mut sums) = (self.summands(), UnitSums::with_room(self.rows.len()));
            rows.iter().for_each(|row| row.add_to(&mut sums));
            Units::summed(study, &self.rows, |row| self.metric.sums(row), sums)
        };
        self.units.get_or_init(units).as_ref()
    }

    /// An arm for the rows under each value of a key, in the key's order.
    pub fn split_by<K: Ord + Hash>(&self, key: impl Fn(&Row) -> Option<K>) -> Vec<(K, Self)> {
        let parts = split_and_sum(
            self.rows.iter(),
            |row| self.metric.sums(row).and_then(|_| key(row)),
            |tally: &mut Tally, row| self.metric.sums(row).into_iter().for_each(|sums| tally.add(row, sums)),
        );
        let arm = |(key, (rows, tally))| {
            (key, Self::tallied(self.metric, Rows::Some(rows), tally, self.is_baseline))
        };
        parts.into_iter().map(arm).collect()
    }

    /// Its runs, where they repeat each other often enough for an interval.
    pub(crate) fn repeats(&self, study: &Study<'a>) -> Option<Vec<Run>> {
        let sums = |row: &Row| self.metric.sums(row);
        let run = |rows: &[Row]| Some(Run::of(study, rows, total(rows, sums)?));
        let runs = match self.metric {
            Metric::Throughput => self.runs.clone(),
            _ if Units::by_run(study, &self.rows, sums).is_some() => {
                study.split_by_label(&self.rows, |row| row.run).iter().filter_map(|it| run(&it.1)).collect()
            }
            _ if self.rows.iter().all(|row| row.covers == Covers::Run) && are_repeats(&self.rows) => {
                by_unit(&self.rows).filter_map(run).collect()
            }
            _ => vec![],
        };
        (runs.len() >= FEWEST_RUNS).then_some(runs)
    }

    pub fn rows_of(&self, unit: u32) -> &[Row<'a>] {
        let start = self.rows.partition_point(|row| row.unit < unit);
        by_unit(&self.rows[start..]).next().unwrap_or_default()
    }
}
