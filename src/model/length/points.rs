//! What was measured at each prompt length, before any fit.

use serde::Serialize;

use crate::model::levels::stated_tokens_per_round;
use crate::model::row::{Row, add, split_by};
use crate::model::study::Study;
use crate::stats;

const BINS: f64 = 40.0;
/// Up to this many distinct lengths are taken as chosen by the benchmark (its rungs), and may be joined.
pub(super) const MOST_RUNGS: usize = 24;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LengthPoint {
    pub prompt: Option<String>,
    pub workload: Option<String>,
    pub prompts: usize,
    pub prompt_tokens: f64,
    pub tokens_per_round: f64,
    /// Given by the source without counts.
    pub stated: bool,
}

/// The logarithms of prompt lengths, added up with one logarithm taken for many.
#[derive(Clone, Copy)]
pub(super) struct LogSum {
    doublings: f64,
    product: f64,
    count: f64,
}

impl Default for LogSum {
    fn default() -> Self {
        Self { doublings: 0.0, product: 1.0, count: 0.0 }
    }
}

impl LogSum {
    pub fn add(&mut self, tokens: u32) {
        self.product *= f64::from(tokens);
        self.count += 1.0;
        if self.product > 1e200 {
            self.doublings += std::mem::replace(&mut self.product, 1.0).log2();
        }
    }

    pub fn geometric_mean(&self) -> f64 {
        ((self.doublings + self.product.log2()) / self.count).exp2()
    }
}

/// Rows that make one point. They come sorted by unit.
#[derive(Clone, Copy, Default)]
struct Pool {
    lengths: LogSum,
    kept: [f64; 2],
    units: usize,
    last_unit: Option<u32>,
}

impl Pool {
    fn add(&mut self, row: &Row) {
        self.lengths.add(row.prompt_tokens.unwrap_or(1));
        self.kept = add(self.kept, row.kept().unwrap_or_default());
        self.units += usize::from(self.last_unit.replace(row.unit) != Some(row.unit));
    }

    fn point(&self, stated: Option<f64>) -> Option<LengthPoint> {
        let counted = (self.kept[1] > 0.0).then(|| 1.0 + self.kept[0] / self.kept[1]);
        Some(LengthPoint {
            prompt: None,
            workload: None,
            prompts: self.units,
            prompt_tokens: self.lengths.geometric_mean().round(),
            tokens_per_round: counted.or(stated)?,
            stated: counted.is_none(),
        })
    }
}

fn pooled(rows: &[Row]) -> Option<LengthPoint> {
    let mut pool = Pool::default();
    rows.iter().for_each(|row| pool.add(row));
    pool.point(stated_tokens_per_round(&rows[0]))
}

/// The doublings of the shortest and the longest prompt.
fn ends(rows: &[Row]) -> Option<(f64, f64)> {
    let (low, high) = stats::range(rows.iter().map(|row| f64::from(row.prompt_tokens.unwrap_or(1))))?;
    Some((low.log2(), high.log2()))
}

pub(super) fn points(study: &Study, rows: &[Row]) -> Vec<LengthPoint> {
    let (counted, stated): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.kept().is_some());
    let cases = split_by(&counted, |row| Some((row.unit, row.prompt_tokens)));
    let point = |rows: &[Row]| {
        Some(LengthPoint {
            prompt: study.text(rows[0].prompt),
            workload: study.text(rows[0].workload),
            ..pooled(rows)?
        })
    };
    let mut points: Vec<_> =
        cases.iter().map(|it| &it.1[..]).chain(stated.chunks(1)).filter_map(point).collect();
    points.sort_by(|a, b| a.prompt_tokens.total_cmp(&b.prompt_tokens));
    points
}

pub(super) fn bins(rows: &[Row]) -> Vec<LengthPoint> {
    let (low, high) = ends(rows).unwrap_or_default();
    let mut bins = [Pool::default(); BINS as usize];
    let bin_of = |tokens: u32| ((f64::from(tokens).log2() - low) / (high - low) * BINS).min(BINS - 1.0) as u8;
    // Where prompts far outnumber their lengths, each length's logarithm is taken once.
    let known = Vec::from_iter((0..(rows.len() / 4).min(high.exp2() as usize) as u32).map(bin_of));
    for row in rows.iter().filter(|row| row.kept().is_some()) {
        let tokens = row.prompt_tokens.unwrap_or(1);
        bins[usize::from(known.get(tokens as usize).copied().unwrap_or_else(|| bin_of(tokens)))].add(row);
    }
    bins.iter().filter_map(|bin| bin.point(None)).collect()
}

/// One point for each length, where a line may join them: one workload, at a few lengths that span
/// a doubling. A stated ratio is pooled with nothing, so it must be alone at its length.
pub(super) fn rungs(rows: &[Row]) -> Option<Vec<LengthPoint>> {
    let (low, high) = ends(rows)?;
    (high - low >= 1.0 && rows.iter().all(|row| row.workload == rows[0].workload)).then_some(())?;
    let lengths = split_by(rows, |row| row.prompt_tokens);
    (lengths.len() <= MOST_RUNGS).then_some(())?;
    let can_pool = |rows: &[Row]| rows.len() == 1 || rows.iter().all(|row| row.kept().is_some());
    lengths.iter().map(|(_, rows)| pooled(rows).filter(|_| can_pool(rows))).collect()
}
