//! Two sets of rows, summed by prompt at three strengths of matching.

use crate::model::estimate::{Estimate, NoInterval, Over, Units};
use crate::model::row::{Row, add, total};
use crate::stats::{Margin, Resampling, Statistic};

/// Where a unit's four sums begin: accepted and rounds before, then after.
const EVERYTHING: usize = 0;
const SHARED: usize = 4;
const MATCHED: usize = 8;
type Sums = [f64; 12];

/// Log ratios closer to 0 than this are rounding noise.
const NOTHING: f64 = 1e-12;

pub(super) struct Pairing {
    units: Units<12>,
    /// Units before and after.
    pub sides: [usize; 2],
    pub shared: usize,
    /// Shared prompts that ran at the same budget on both sides.
    pub matched: usize,
}

/// After over before, with the margin of its logarithm.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub ratio: Estimate,
    pub margin: Option<Margin>,
    /// The fewest units that any of its sums rests on.
    pub support: usize,
}

fn log_ratio(sums: &Sums, at: usize) -> f64 {
    ((1.0 + sums[at + 2] / sums[at + 3]) / (1.0 + sums[at] / sums[at + 1])).ln()
}

/// Both sides' sums, as if the second had as many repeats as the first. Running a prompt more often
/// then changes the mix and nothing else, and an unchanged mix changes nothing.
fn at_equal_repeats([before, after]: [&[Row]; 2]) -> [f64; 4] {
    let scale = before.len() as f64 / after.len() as f64;
    let [a, b, c, d] = kept_on_both([before, after]);
    [a, b, c * scale, d * scale]
}

fn kept_on_both(sides: [&[Row]; 2]) -> [f64; 4] {
    let [[a, b], [c, d]] = sides.map(|rows| total(rows, Row::kept).unwrap_or_default());
    [a, b, c, d]
}

/// Two lists sorted by a key, in step: each key's rows on either side.
fn in_step<'r, 'a, K: Ord + Copy>(
    mut sides: [&'r [Row<'a>]; 2],
    key: impl Fn(&Row) -> K,
) -> impl Iterator<Item = [&'r [Row<'a>]; 2]> {
    std::iter::from_fn(move || {
        let next = sides.iter().filter_map(|rows| rows.first()).map(&key).min()?;
        Some(sides.each_mut().map(|rows| {
            let (taken, rest) = rows.split_at(rows.iter().take_while(|row| key(row) == next).count());
            *rows = rest;
            taken
        }))
    })
}

fn sums_of_unit(sides @ [before, after]: [&[Row]; 2]) -> Sums {
    let mut sums = [0.0; 12];
    sums[EVERYTHING..SHARED].copy_from_slice(&kept_on_both(sides));
    if after.is_empty() || before.first().is_none_or(|row| row.prompt.is_none()) {
        return sums;
    }
    sums[SHARED..MATCHED].copy_from_slice(&at_equal_repeats(sides));
    let budgets = in_step(sides, |row| row.max_tokens);
    let matched = budgets.filter(|sides| sides.iter().all(|rows| !rows.is_empty()));
    sums[MATCHED..].copy_from_slice(&matched.map(at_equal_repeats).fold([0.0; 4], add));
    sums
}

impl Pairing {
    /// `None` unless both sides speculated.
    pub fn of<'a>(before: &[Row<'a>], after: &[Row<'a>]) -> Option<Self> {
        let [before, after] = [before, after].map(|rows| {
            let mut rows: Vec<_> = rows.iter().filter(|row| row.kept().is_some()).copied().collect();
            rows.sort_by_key(|row| (row.unit, row.max_tokens));
            rows
        });
        let over = before.iter().map(Over::of).max()?.max(after.iter().map(Over::of).max()?);
        let sums: Vec<_> = in_step([&before, &after], |row| row.unit).map(sums_of_unit).collect();
        let having = |column: usize| sums.iter().filter(|unit| unit[column] > 0.0).count();
        let [earlier, later, shared, matched] = [1, 3, SHARED + 1, MATCHED + 1].map(having);
        Some(Self { units: Units { over, sums }, sides: [earlier, later], shared, matched })
    }

    /// Pooled tokens per round, before and after.
    pub fn levels(&self) -> [f64; 2] {
        let sums = self.units.total();
        [0, 2].map(|at| 1.0 + sums[at] / sums[at + 1])
    }

    pub fn total(&self, resampling: &Resampling) -> Change {
        let support = self.sides[0].min(self.sides[1]);
        self.change(|sums| log_ratio(sums, EVERYTHING), self.units.sums.len(), support, resampling)
    }

    pub fn prompt_mix(&self, resampling: &Resampling) -> Option<Change> {
        let part = |sums: &Sums| log_ratio(sums, EVERYTHING) - log_ratio(sums, SHARED);
        (self.shared > 0).then(|| self.change(part, self.units.sums.len(), self.shared, resampling))
    }

    pub fn on_shared_prompts(&self, resampling: &Resampling) -> Option<Change> {
        let part = |sums: &Sums| log_ratio(sums, SHARED);
        (self.shared > 0).then(|| self.change(part, self.shared, self.shared, resampling))
    }

    pub fn output_length(&self, resampling: &Resampling) -> Option<Change> {
        let part = |sums: &Sums| log_ratio(sums, SHARED) - log_ratio(sums, MATCHED);
        (self.matched > 0).then(|| self.change(part, self.shared, self.matched, resampling))
    }

    pub fn like_for_like(&self, resampling: &Resampling) -> Option<Change> {
        let part = |sums: &Sums| log_ratio(sums, MATCHED);
        (self.matched > 0).then(|| self.change(part, self.matched, self.matched, resampling))
    }

    /// Every call draws the same resamples, since the units and the seed are the same.
    fn change(
        &self,
        part: impl Fn(&Sums) -> f64,
        units: usize,
        support: usize,
        resampling: &Resampling,
    ) -> Change {
        let (over, log) = (self.units.over, part(&self.units.total()));
        let margin = (support >= over.fewest())
            .then(|| self.units.margin(&Statistic::plain(|sums| part(&sums)), resampling));
        // Units that only one side has add no degrees of freedom to a part that needs both.
        let margin = margin.flatten().map(|margin| Margin {
            quantile: margin.quantile.max(resampling.student(support as f64 - 1.0)),
            ..margin
        });
        let ratio = if log.abs() < NOTHING && margin.is_none_or(|margin| !margin.has_spread()) {
            Estimate::bare(1.0, over, units, NoInterval::Exact)
        } else {
            Estimate::around(log.exp(), over, units, margin, f64::exp)
        };
        Change { ratio, margin, support }
    }
}
