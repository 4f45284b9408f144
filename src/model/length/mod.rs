//! Tokens per round against prompt length: the measured points and the fitted curve.

use serde::Serialize;

use super::cells::Cell;
use super::estimate::{Over, Units};
use super::fit::{Sample, Term};
use super::levels::stated_tokens_per_round;
use super::refusal::fit_or_refuse;
use super::row::{Row, by_unit, pooled_tokens_per_round, split_by};
use super::study::{Config, Study};
use crate::acceptance::{logistic, tokens_per_round};
use crate::stats::{self, Regression};

/// Beyond this many prompts a figure is a cloud, so they are pooled in bins.
const MOST_POINTS: usize = 300;
const BINS: f64 = 40.0;
const CURVE_STEPS: usize = 24;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ByLength {
    pub points: Vec<LengthPoint>,
    /// Whether a point pools the prompts of a range of lengths.
    pub binned: bool,
    /// For a typical prompt. Empty where the term was refused.
    pub curve: Vec<CurvePoint>,
}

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

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct CurvePoint {
    pub prompt_tokens: f64,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

pub(super) fn by_length<'a>(study: &Study<'a>, config: &Config<'a>, cells: &[Cell]) -> ByLength {
    let has_both = |row: &&Row| {
        row.prompt_tokens > Some(0) && (row.kept().is_some() || stated_tokens_per_round(row).is_some())
    };
    let rows: Vec<Row> =
        config.requests.iter().filter(has_both).filter(|_| !config.is_baseline).copied().collect();
    let sample = Sample::new(Term::PromptTokens, cells.iter());
    let curve =
        fit_or_refuse(study, &sample).map(|fit| curve(study, &sample, &fit, |x| [x])).unwrap_or_default();
    let binned = cells.len() > MOST_POINTS;
    ByLength { points: if binned { bins(&rows) } else { points(study, &rows) }, binned, curve }
}

fn doublings(row: &Row) -> f64 {
    f64::from(row.prompt_tokens.unwrap_or(1)).log2()
}

fn pooled(rows: &[Row]) -> Option<LengthPoint> {
    let counted = pooled_tokens_per_round(rows);
    Some(LengthPoint {
        prompt: None,
        workload: None,
        prompts: by_unit(rows).count(),
        prompt_tokens: stats::mean(rows.iter().map(doublings)).exp2().round(),
        tokens_per_round: counted.or_else(|| stated_tokens_per_round(&rows[0]))?,
        stated: counted.is_none(),
    })
}

fn points(study: &Study, rows: &[Row]) -> Vec<LengthPoint> {
    let text = |label: Option<_>| label.map(|it| study.dataset.strings.get(it).to_owned());
    let (counted, stated): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.kept().is_some());
    let cells = split_by(&counted, |row| Some((row.unit, row.prompt_tokens)));
    let point = |rows: &[Row]| {
        Some(LengthPoint { prompt: text(rows[0].prompt), workload: text(rows[0].workload), ..pooled(rows)? })
    };
    let mut points: Vec<_> =
        cells.iter().map(|it| &it.1[..]).chain(stated.chunks(1)).filter_map(point).collect();
    points.sort_by(|a, b| a.prompt_tokens.total_cmp(&b.prompt_tokens));
    points
}

fn bins(rows: &[Row]) -> Vec<LengthPoint> {
    let (low, high) = stats::range(rows.iter().map(doublings)).unwrap_or_default();
    let bin =
        |row: &Row| row.kept().map(|_| ((doublings(row) - low) / (high - low) * BINS).min(BINS - 1.0) as u32);
    split_by(rows, bin).iter().filter_map(|(_, rows)| pooled(rows)).collect()
}

/// The fit with every control at its average, across the measured lengths.
pub(super) fn curve<const N: usize>(
    study: &Study,
    sample: &Sample,
    fit: &Regression,
    shape: impl Fn(f64) -> [f64; N],
) -> Vec<CurvePoint> {
    let (low, high) = stats::range(sample.values.iter().copied()).unwrap_or_default();
    let (errors, average) = (fit.standard_errors(), fit.design().mean_row());
    let quantile = fit.margin(&fit.coefficient(0), &study.resampling).quantile;
    // A fit within prompts has no level of its own: it takes the prompts' mean, and that mean's error.
    let prompts = sample.cells.chunk_by(|a, b| a.unit == b.unit);
    let sums =
        prompts.map(|cells| [cells.iter().map(|cell| cell.logit_alpha).sum(), cells.len() as f64]).collect();
    let level = sample
        .is_within
        .then(|| Units { over: Over::Runs, sums }.margin(|[sum, count]| sum / count, &study.resampling))
        .flatten();
    let depth = sample.typical_depth();
    let point = |step: usize| {
        let at = low + (high - low) * step as f64 / CURVE_STEPS as f64;
        let mut contrast = average.clone();
        contrast.rows_mut(0, N).copy_from_slice(&shape(at));
        if level.is_some() {
            contrast -= &average;
        }
        let logit = fit.value(&contrast) + level.map_or(0.0, |it| it.centre);
        let reach = quantile * errors(&contrast).hypot(level.map_or(0.0, |it| it.standard_error));
        let [value, low, high] = [logit, logit - reach, logit + reach]
            .map(|logit| tokens_per_round(logistic(logit.min(20.0)), depth));
        CurvePoint { prompt_tokens: at.exp2(), value, low, high }
    };
    (0..=CURVE_STEPS).map(point).collect()
}

/// What prompt length does to the configs of a group, taken together.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Lengths {}

pub(super) fn lengths(
    _study: &Study,
    _cells: &super::cells::Cells,
    _configs: &[super::ConfigResult],
) -> Lengths {
    Lengths {}
}
