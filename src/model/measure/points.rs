//! What was measured at each prompt length, before any fit.

use super::levels::stated_tokens_per_round;
use super::row::{Row, add, by_unit, pooled_tokens_per_round, split_by};
use super::study::Study;
use crate::stats;

const BINS: f64 = 40.0;
/// Up to this many distinct lengths are taken as chosen by the benchmark (its rungs), and may be joined.
pub(crate) const MOST_RUNGS: usize = 24;

#[derive(Clone, Debug)]
pub(crate) struct LengthPoint {
    pub prompt: Option<String>,
    pub workload: Option<String>,
    pub prompts: usize,
    pub prompt_tokens: f64,
    pub tokens_per_round: f64,
    /// Given by the source without counts.
    pub stated: bool,
}

fn tokens(row: &Row) -> f64 {
    f64::from(row.prompt_tokens.get().unwrap_or(1))
}

/// The doublings of the shortest and the longest prompt.
fn ends(rows: &[Row]) -> Option<(f64, f64)> {
    stats::range(rows.iter().map(tokens)).map(|(low, high)| (low.log2(), high.log2()))
}

/// The geometric mean of the prompts' lengths, in whole tokens.
pub(crate) fn typical_length<T>(rows: &[T], tokens: impl Fn(&T) -> f64) -> f64 {
    // One logarithm serves sixteen lengths, whose product cannot overflow.
    let doublings = rows.chunks(16).map(|rows| rows.iter().map(&tokens).product::<f64>().log2());
    (doublings.sum::<f64>() / rows.len() as f64).exp2().round()
}

/// One point from rows that are sorted by unit.
fn pooled(rows: &[Row]) -> Option<LengthPoint> {
    let counted = pooled_tokens_per_round(rows);
    Some(LengthPoint {
        prompt: None,
        workload: None,
        prompts: by_unit(rows).count(),
        prompt_tokens: typical_length(rows, tokens),
        tokens_per_round: counted.or(stated_tokens_per_round(&rows[0]))?,
        stated: counted.is_none(),
    })
}

pub(crate) fn points(study: &Study, rows: &[Row]) -> Vec<LengthPoint> {
    let (counted, stated): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.kept().is_some());
    let cases = split_by(&counted, |row| Some((row.unit, row.prompt_tokens.get())));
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

pub(crate) fn bins(rows: &[Row]) -> Vec<LengthPoint> {
    let (low, high) = ends(rows).unwrap_or_default();
    // Each bin's sums, and its last unit. One pass fills all, since the rows of each lie far apart in memory.
    let mut bins = [([0.0; 5], None); BINS as usize];
    for row in rows {
        let Some([accepted, rounds]) = row.kept() else { continue };
        let doublings = tokens(row).log2();
        let (sums, last) = &mut bins[((doublings - low) / (high - low) * BINS).min(BINS - 1.0) as usize];
        let is_new = last.replace(row.unit) != Some(row.unit);
        *sums = add(*sums, [accepted, rounds, doublings, 1.0, f64::from(is_new)]);
    }
    let point = |[accepted, rounds, doublings, rows, units]: [f64; 5]| LengthPoint {
        prompt: None,
        workload: None,
        prompts: units as usize,
        prompt_tokens: (doublings / rows).exp2().round(),
        tokens_per_round: 1.0 + accepted / rounds,
        stated: false,
    };
    bins.iter().filter_map(|(sums, last)| last.map(|_| point(*sums))).collect()
}

/// One point for each length, where a line may join them: one workload, at a few lengths that span
/// a doubling. A stated ratio is pooled with nothing, so it must be alone at its length.
pub(crate) fn rungs(rows: &[Row]) -> Option<Vec<LengthPoint>> {
    let (low, high) = ends(rows)?;
    (high - low >= 1.0 && rows.iter().all(|row| row.workload == rows[0].workload)).then_some(())?;
    let lengths = split_by(rows, |row| row.prompt_tokens.get());
    (lengths.len() <= MOST_RUNGS).then_some(())?;
    let can_pool = |rows: &[Row]| rows.len() == 1 || rows.iter().all(|row| row.kept().is_some());
    lengths.iter().map(|(_, rows)| pooled(rows).filter(|_| can_pool(rows))).collect()
}
