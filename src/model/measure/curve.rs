//! The fitted curve of one config: straight, bent, or with a cliff.

use std::collections::BTreeMap;

use foldhash::HashMap;
use nalgebra::DVector;
use serde::Serialize;

use super::cases::FitCase;
use super::claim::Claim;
use super::estimate::Estimate;
use super::fit::{Sample, Term};
use super::levels::stated_tokens_per_round;
use super::no_fit::try_fit;
use super::points::{self, LengthPoint};
use super::row::{FEWEST_UNITS, Row, Rows};
use super::study::{Config, Study};
use crate::acceptance::{logistic, tokens_per_round};
use crate::stats::{self, Margin, Regression, Spline, Statistic, StepScan};

const CURVE_STEPS: usize = 24;
const FEWEST_LENGTHS_FOR_BEND: usize = 5;
/// With fewer, the spline that a step must beat fits every length exactly.
const FEWEST_LENGTHS_FOR_CLIFF: usize = 6;
/// In logit alpha.
const LEAST_CLIFF: f64 = 0.5;
/// Beyond twice this many prompts, neighbours in length are averaged down to about this many.
const POOLED_CASES: usize = 2000;
/// Beyond this many prompts a figure is a cloud, so they are pooled in bins.
const MOST_POINTS: usize = 300;

#[derive(Clone, Debug, Default)]
pub(crate) struct ByLength {
    pub points: Vec<LengthPoint>,
    /// Whether a point pools the prompts of a range of lengths.
    pub binned: bool,
    pub shape: Option<Shape>,
    /// For a typical prompt. Empty where the term was refused.
    pub curve: Vec<CurvePoint>,
    pub bend: Option<Bend>,
    /// In place of a curve: one value for each length, with no interval.
    pub joined: Vec<LengthPoint>,
    /// Published in `steps`.
    pub cliff: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Straight,
    Bent,
    Cliff,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CurvePoint {
    pub prompt_tokens: f64,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// Tokens per round at two prompt lengths, by the fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub below: u32,
    pub above: u32,
    pub before: f64,
    pub after: f64,
    pub ratio: Estimate,
    /// That the curve has this cliff or bend.
    pub claim: Claim,
    /// That the two lengths differ.
    pub direction: Claim,
}

/// A bent curve from the shortest prompt to the longest, and at the median length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bend {
    pub change: Change,
    pub middle: CurvePoint,
}

/// The cases to fit, with what they stand for. Lengths are in doublings.
struct Evidence<'e> {
    study: &'e Study<'e>,
    sample: Sample<'e>,
    distinct: Vec<f64>,
    ends: (f64, f64),
    units: usize,
}

pub(crate) fn by_length<'a>(study: &Study<'a>, config: &Config<'a>, cases: &[FitCase]) -> ByLength {
    let has_both = |row: &Row| {
        let has_level = row.kept().is_some() || stated_tokens_per_round(row).is_some();
        !config.is_baseline && row.prompt_tokens.get() > Some(0) && has_level
    };
    let rows = Rows::All(&config.requests).filtered(has_both);
    let unfitted = || ByLength { joined: points::rungs(&rows).unwrap_or_default(), ..ByLength::default() };
    let binned = cases
        .chunk_by(|a, b| (a.unit, a.prompt_tokens) == (b.unit, b.prompt_tokens))
        .nth(MOST_POINTS)
        .is_some();
    let points = if binned { points::bins(&rows) } else { points::points(study, &rows) };
    ByLength { points, binned, ..fit(study, cases).unwrap_or_else(unfitted) }
}

/// `None` where prompt length cannot be fitted.
pub(crate) fn fit(study: &Study, cases: &[FitCase]) -> Option<ByLength> {
    let whole = Sample::new(Term::PromptTokens, [cases]);
    let pooled = pooled(&whole);
    let evidence = Evidence::new(study, whole, pooled.as_deref())?;
    let line = try_fit(study, &evidence.sample).ok()?;
    let straight = || {
        let curve = Curve::new(&evidence, line, |x| [x]).trace(evidence.grid());
        ByLength { shape: Some(Shape::Straight), curve, ..ByLength::default() }
    };
    Some(evidence.with_cliff().or_else(|| evidence.bent()).unwrap_or_else(straight))
}

pub(crate) fn shared_bend(study: &Study, cases: &[Vec<FitCase>]) -> Option<Bend> {
    let whole = Sample::new(Term::PromptTokens, cases.iter().map(Vec::as_slice));
    let evidence = Evidence::new(study, whole, None)?;
    try_fit(study, &evidence.sample).ok()?;
    evidence.bent()?.bend
}

/// Means of equally many prompts that are alike in their controls and next to each other in length.
/// They are independent only where each prompt is one case.
fn pooled(sample: &Sample) -> Option<Vec<FitCase>> {
    (sample.cases.len() > 2 * POOLED_CASES && sample.units() == sample.cases.len()).then_some(())?;
    let controls = |case: &FitCase| (case.workload, case.setting.get().map(f32::to_bits), case.segment);
    let mut kinds = HashMap::<_, Vec<_>>::default();
    for (case, place) in sample.cases.iter().zip(0u32..) {
        // By length, and then by place among the cases.
        let order = u64::from(case.prompt_tokens?.get()) << 32 | u64::from(place);
        kinds.entry(controls(case)).or_default().push((order, case.logit_alpha));
    }
    let mut kinds = BTreeMap::from_iter(kinds);
    kinds.values_mut().for_each(|alike| alike.sort_unstable_by_key(|it| it.0));
    let size = sample.cases.len() / POOLED_CASES;
    let pools = kinds.values().flat_map(|alike| {
        let count = alike.len().div_ceil(size);
        (0..count).map(move |pool| &alike[pool * alike.len() / count..(pool + 1) * alike.len() / count])
    });
    let mean = |pool: &[(u64, f64)]| FitCase {
        logit_alpha: stats::mean(pool.iter().map(|it| it.1)),
        ..*sample.cases[pool[pool.len() / 2].0 as u32 as usize]
    };
    Some(pools.map(mean).collect())
}

impl<'e> Evidence<'e> {
    fn new(study: &'e Study, whole: Sample<'e>, pooled: Option<&'e [FitCase]>) -> Option<Self> {
        let (ends, units) = (whole.ends?, whole.units());
        let sample = pooled.map_or(whole, |cases| Sample::new(Term::PromptTokens, [cases]));
        let mut distinct = Vec::from_iter(sample.values());
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        Some(Self { study, sample, distinct, ends, units })
    }

    fn grid(&self) -> impl Iterator<Item = f64> + Clone {
        let (low, high) = self.ends;
        (0..=CURVE_STEPS).map(move |step| low + (high - low) * step as f64 / CURVE_STEPS as f64)
    }

    fn bent(&self) -> Option<ByLength> {
        (self.distinct.len() >= FEWEST_LENGTHS_FOR_BEND).then_some(())?;
        let spline = Spline::<2>::over(&self.distinct);
        let fit = self.sample.fit(|x| spline.columns(x));
        let bend = Some(fit.coefficient(1)).filter(|bend| fit.can_estimate(bend))?;
        let if_clear = |level| {
            Some(fit.margin(&bend, &level)).filter(|it| it.has_spread() && it.centre.abs() > it.half_width())
        };
        if_clear(self.study.resampling.without_resampling())?;
        let bend = if_clear(self.study.resampling)?;
        let chance =
            self.study.resampling.chance(bend.centre / bend.half_width(), self.sample.units() as f64 - 1.0);
        let curve = Curve::new(self, fit, |x| spline.columns(x));
        let mut points = curve.trace(self.grid().chain([self.distinct[self.distinct.len() / 2]]));
        let bend = Some(Bend { change: curve.change(self.ends, chance), middle: points.pop()? });
        Some(ByLength { shape: Some(Shape::Bent), curve: points, bend, ..ByLength::default() })
    }

    /// Whether the longer prompts as a whole differ from the shorter as the step does. A step can also be what a
    /// curve needs to fit, against the way that the measured values go.
    fn confirms(&self, at: f64, size: f64) -> bool {
        let level = |is_past: bool| {
            stats::mean(
                self.sample
                    .cases
                    .iter()
                    .filter(|it| (it.doublings >= at) == is_past)
                    .map(|it| it.logit_alpha),
            )
        };
        (level(true) - level(false)) * size.signum() >= LEAST_CLIFF / 2.0
    }

    fn with_cliff(&self) -> Option<ByLength> {
        (self.distinct.len() >= FEWEST_LENGTHS_FOR_CLIFF).then_some(())?;
        let middle = (self.ends.0 + self.ends.1) / 2.0;
        let quadratic = self.sample.fit(|x| [x - middle, (x - middle).powi(2)]);
        let scan =
            StepScan::new(&quadratic, &Vec::from_iter(self.sample.values()), &self.distinct, FEWEST_UNITS)?;
        let step = Some(scan.best()).filter(|step| step.size.abs() >= LEAST_CLIFF)?;
        let rival = Spline::<4>::over(&self.distinct);
        let beats_rival = step.squares < self.sample.fit(|x| rival.columns(x)).squared_residuals();
        // Every config that drafts gets this search, so they share the chance of a false alarm.
        let searches = self.study.configs.iter().filter(|config| !config.is_baseline).count();
        (beats_rival && self.confirms(step.at, step.size)).then_some(())?;
        let chance = 1.0 - (1.0 - scan.chance(&self.study.resampling)).powi(searches as i32);
        (chance < 1.0 - self.study.resampling.confidence).then_some(())?;

        let shape = |x: f64| [x - middle, (x - middle).powi(2), f64::from(x >= step.at)];
        let curve = Curve::new(self, self.sample.fit(shape), shape);
        // No length was measured inside the step, so a straight line joins its two sides.
        let (below, above) = step.between;
        let lengths = self.grid().filter(|&x| x < below).chain([below, above]);
        let cliff = curve.change(step.between, chance);
        // A step is reported only if the interval of its own size excludes no change.
        cliff.ratio.interval().filter(|&(low, high)| low > 1.0 || high < 1.0)?;
        Some(ByLength {
            shape: Some(Shape::Cliff),
            curve: curve.trace(lengths.chain(self.grid().filter(|&x| x > above))),
            cliff: Some(cliff),
            ..ByLength::default()
        })
    }
}

/// A fit whose first N columns are `shape` of the length, read with every control at its average.
struct Curve<'e, F> {
    evidence: &'e Evidence<'e>,
    fit: Regression<'e>,
    shape: F,
    /// A fit within prompts has no level of its own: it takes the prompts' mean, and that mean's error.
    level: Option<Margin>,
    depth: Option<f64>,
}

impl<'e, const N: usize, F: Fn(f64) -> [f64; N]> Curve<'e, F> {
    fn new(evidence: &'e Evidence, fit: Regression<'e>, shape: F) -> Self {
        let Evidence { study, sample, .. } = evidence;
        let level = || {
            let sum = |cases: &[&FitCase]| [cases.iter().map(|it| it.logit_alpha).sum(), cases.len() as f64];
            let sums = Vec::from_iter(sample.cases.chunk_by(|a, b| a.unit == b.unit).map(sum));
            stats::student_margin(&sums, &Statistic::mean(), &study.resampling)
        };
        let level = sample.is_within.then(level).flatten();
        Self { evidence, fit, shape, level, depth: sample.typical_depth }
    }

    fn contrast(&self, at: f64) -> DVector<f64> {
        let mut contrast = self.fit.mean_row.clone();
        contrast.rows_mut(0, N).copy_from_slice(&(self.shape)(at));
        if self.level.is_some() { contrast - &self.fit.mean_row } else { contrast }
    }

    fn logit(&self, at: f64) -> f64 {
        self.fit.value(&self.contrast(at)) + self.level.map_or(0.0, |level| level.centre)
    }

    fn tokens(&self, logit: f64) -> f64 {
        tokens_per_round(logistic(logit.min(20.0)), self.depth)
    }

    fn trace(&self, lengths: impl Iterator<Item = f64>) -> Vec<CurvePoint> {
        let lengths = Vec::from_iter(lengths);
        let errors = self.fit.standard_errors(&Vec::from_iter(lengths.iter().map(|&at| self.contrast(at))));
        let quantile = self.fit.margin(&self.fit.coefficient(0), &self.evidence.study.resampling).quantile;
        let point = |(at, error): (f64, f64)| {
            let error = error.hypot(self.level.map_or(0.0, |it| it.standard_error));
            let [value, low, high] =
                [0.0, -quantile, quantile].map(|reach| self.tokens(self.logit(at) + reach * error));
            CurvePoint { prompt_tokens: at.exp2().round(), value, low, high }
        };
        lengths.into_iter().zip(errors).map(point).collect()
    }

    fn change(&self, (from, to): (f64, f64), chance: f64) -> Change {
        let Evidence { study, sample, units, .. } = self.evidence;
        let margin = self.fit.margin(&(self.contrast(to) - self.contrast(from)), &study.resampling);
        let middle = (self.logit(from) + self.logit(to)) / 2.0;
        let ratio = |rise: f64| self.tokens(middle + rise / 2.0) / self.tokens(middle - rise / 2.0);

        let ratio = Estimate::around(ratio(margin.centre), sample.over(), *units, Some(margin), ratio);
        Change {
            below: from.exp2().round() as u32,
            above: to.exp2().round() as u32,
            before: self.tokens(self.logit(from)),
            after: self.tokens(self.logit(to)),
            ratio,
            claim: study.budget.shape(chance),
            direction: study.budget.of_length(study.budget.ratio(&ratio, None)),
        }
    }
}
