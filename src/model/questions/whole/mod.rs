//! The model in one piece: its coefficients, what they leave unexplained, and where they miss.

pub(crate) mod misfit;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::misfit::Misfit;
use crate::acceptance::{logistic, tokens_per_round};
use crate::model::measure::cases::{FitCase, FitCases, Scale};
use crate::model::measure::estimate::{Estimate, Over};
use crate::model::measure::fit::{Term, typical_depth};
use crate::model::measure::row::FEWEST_UNITS;
use crate::model::measure::study::Study;
use crate::stats::{self, Design, Regression};

/// Of more cases, a sample of the prompts is fitted. The slopes are those of all.
const MOST_CASES: usize = 20_000;
/// More workloads or drafters than this are held fixed, and not listed.
const MOST_LEVELS: usize = 16;
const MOST_POINTS: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub coefficients: Vec<Coefficient>,
    /// Standard deviations of what the terms leave, in logits.
    pub spread_between_prompts: f64,
    /// `None` where no prompt has several cases. The spread between prompts then includes it.
    pub spread_within_prompts: Option<f64>,
    /// The share of the cases' variance that the terms account for.
    pub explained: f64,
    pub cases: usize,
    /// The cases are a sample.
    pub sampled: bool,
    /// The draft length at which logits are turned into tokens per round.
    pub at_depth: Option<f64>,
    /// The length of the typical prompt, where that is a term.
    pub at_prompt_tokens: Option<f64>,
    /// Two prompts in three lie between these, in tokens per round.
    pub usual_range: (f64, f64),
    /// The controls with too many levels to list.
    pub unlisted: Vec<Factor>,
    /// Of many cases, an evenly spaced sample.
    pub points: Vec<Point>,
    pub misfit: Option<Misfit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Factor {
    /// The typical prompt, with every term at its mean.
    Intercept,
    Workload,
    Drafter,
    /// In place of the drafter, where depth is no term.
    Config,
    #[serde(untagged)]
    Slope(Term),
}

#[derive(Clone, Debug)]
pub(crate) struct Coefficient {
    pub term: Factor,
    pub level: Option<String>,
    pub group: Option<String>,
    /// In logit alpha. That of a level is its distance from the typical prompt.
    pub estimate: Estimate,
    /// Of the typical prompt with this coefficient added.
    pub tokens_per_round: Estimate,
    /// By how much that differs from the typical prompt's. `None` for the intercept.
    pub added_tokens: Option<Estimate>,
}

/// One case, in tokens per round.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub config: String,
    pub fitted: f64,
    pub observed: f64,
}

/// A term's fit for all configs together.
#[derive(Clone, Copy)]
pub(crate) struct Slope {
    pub estimate: Estimate,
    pub is_within_prompts: bool,
}

fn tokens(logit: f64, depth: Option<f64>) -> f64 {
    tokens_per_round(logistic(logit.min(20.0)), depth)
}

/// `None` unless some term could be fitted over prompts.
pub(crate) fn model(study: &Study, cases: &FitCases, slopes: [Option<Slope>; 3]) -> Option<Model> {
    slopes.iter().flatten().next()?;
    let (cases, sampled) = chosen(cases);
    let units = Vec::from_iter(cases.chunk_by(|a, b| a.unit == b.unit).map(<[_]>::len));
    (units.len() >= FEWEST_UNITS).then_some(())?;
    let arm = if slopes[Term::Depth as usize].is_some() { Factor::Drafter } else { Factor::Config };
    let levels =
        |case: &FitCase| [if arm == Factor::Drafter { case.drafter } else { case.config }, case.workload];
    let means = Term::ALL.map(|term| stats::mean(cases.iter().filter_map(|case| term.of(case))));
    // A slope from prompts compared with themselves is better than this fit would give, so it is taken as it stands.
    let row = |row: usize, entries: &mut Vec<_>| {
        let mut response = cases[row].logit_alpha;
        for term in Term::ALL {
            let (column, value) =
                (2 * term as usize, term.of(cases[row]).map(|it| it - means[term as usize]));
            entries.push(match (slopes[term as usize], value) {
                (None, _) => (column, 0.0),
                (_, None) => (column + 1, 1.0),
                (Some(Slope { is_within_prompts: false, .. }), Some(value)) => (column, value),
                (Some(slope), Some(value)) => {
                    response -= slope.estimate.value * value;
                    (column, 0.0)
                }
            });
        }
        response
    };
    let of_row = |row: usize| levels(cases[row]).map(|level| level as usize);
    let fit = Regression::new(Design::with_controls(6, false, units.iter().copied(), of_row, row));
    let estimate = |contrast: &_, prompts: usize| {
        let margin = (prompts >= FEWEST_UNITS).then(|| fit.margin(contrast, &study.resampling));
        Estimate::around(fit.value(contrast), cases[0].over, prompts, margin, |logit| logit)
    };
    let typical = estimate(&fit.mean_row, units.len());
    let at_depth = typical_depth(cases.iter().filter_map(|case| case.draft_length.get()).collect());
    let at = |logit: f64| tokens(typical.value + logit, at_depth);
    let coefficient = |term, (group, level), estimate: Estimate| {
        let added_tokens = Some(estimate.map(|logit| at(logit) - at(0.0)));
        Coefficient { term, level, group, estimate, tokens_per_round: estimate.map(at), added_tokens }
    };
    let mut coefficients = vec![Coefficient {
        tokens_per_round: typical.map(|logit| tokens(logit, at_depth)),
        added_tokens: None,
        ..coefficient(Factor::Intercept, (None, None), typical)
    }];
    coefficients.extend(Term::ALL.into_iter().zip(slopes).filter_map(|(term, slope)| {
        Some(coefficient(
            Factor::Slope(term),
            (None, (term == Term::Segment).then(|| "answer".into())),
            slope?.estimate,
        ))
    }));
    let mut unlisted = Vec::new();
    for (control, factor) in [(1, Factor::Workload), (0, arm)] {
        let all = fit.design.levels(control);
        let count = all.clone().count();
        unlisted.extend((count > MOST_LEVELS).then_some(factor));
        for (level, column) in all.clone().filter(|_| (2..=MOST_LEVELS).contains(&count)) {
            let mut contrast = fit.coefficient(column);
            all.clone().for_each(|(_, other)| contrast[other] -= fit.mean_row[other]);
            let own = cases.iter().filter(|case| levels(case)[control] == level as u32);
            let prompts = BTreeSet::from_iter(own.map(|case| case.unit)).len();
            let config = || &study.configs[level];
            let name = match factor {
                Factor::Workload => (None, Some(study.kind_name(level as u32))),
                Factor::Drafter => (config().group_name(), Some(config().drafter.clone())),
                _ => (config().group_name(), Some(config().name.into())),
            };
            coefficients.extend(
                fit.can_estimate(&contrast).then(|| coefficient(factor, name, estimate(&contrast, prompts))),
            );
        }
    }
    let residuals = fit.residuals();
    let between =
        fit.design.levels(1).count() + slopes.iter().flatten().filter(|it| !it.is_within_prompts).count();
    let within =
        fit.design.levels(0).count() - 1 + slopes.iter().flatten().filter(|it| it.is_within_prompts).count();
    let (spread_between_prompts, spread_within_prompts) = spreads(&residuals, &units, [between, within]);
    let all: f64 = cases.iter().map(|case| (case.logit_alpha - typical.value).powi(2)).sum();
    let explained = (1.0 - fit.squared_residuals() / all.max(f64::MIN_POSITIVE)).max(0.0);
    Some(Model {
        coefficients,
        spread_between_prompts,
        spread_within_prompts,
        explained,
        cases: cases.len(),
        sampled,
        at_depth,
        at_prompt_tokens: slopes[0].map(|_| means[0].exp2().round()),
        usual_range: (at(-spread_between_prompts), at(spread_between_prompts)),
        unlisted,
        points: points(study, &cases, &residuals),
        misfit: Misfit::of(study, &cases, &residuals, explained, spread_between_prompts),
    })
}

/// The cases of single requests, prompt by prompt, and whether they are only a sample.
fn chosen(cases: &FitCases) -> (Vec<&FitCase>, bool) {
    let share = MOST_CASES as f64 / cases.all.iter().map(Vec::len).sum::<usize>() as f64;
    // Multiples of the golden ratio spread evenly, whatever pattern the prompts come in.
    let is_drawn =
        |case: &FitCase| f64::from(case.unit.wrapping_mul(0x9E37_79B9)) <= share * f64::from(u32::MAX);
    let mut cases = Vec::from_iter(
        cases.all.iter().flatten().filter(|it| is_drawn(it) && it.over <= Over::Clusters && !it.is_short),
    );
    let scale = Scale::commonest(cases.iter().map(|case| case.scale));
    cases.retain(|case| case.scale == scale);
    cases.sort_by_key(|case| case.unit);
    (cases, share < 1.0)
}

/// The one-way analysis of variance of the residuals. `spent` is the coefficients fitted between prompts, and within.
fn spreads(residuals: &[f64], sizes: &[usize], spent: [usize; 2]) -> (f64, Option<f64>) {
    let (mut rest, mut between, mut within) = (residuals, 0.0, 0.0);
    for &size in sizes {
        let own;
        (own, rest) = rest.split_at(size);
        let mean = stats::mean(own.iter().copied());
        between += size as f64 * mean * mean;
        within += own.iter().map(|it| (it - mean).powi(2)).sum::<f64>();
    }
    let (cases, prompts) = (residuals.len() as f64, sizes.len() as f64);
    let between = between / (prompts - spent[0] as f64).max(1.0);
    let freedom = cases - prompts - spent[1] as f64;
    let within = (freedom >= FEWEST_UNITS as f64 - 1.0).then(|| within / freedom);
    let usual_size =
        (cases - sizes.iter().map(|&size| (size * size) as f64).sum::<f64>() / cases) / (prompts - 1.0);
    (((between - within.unwrap_or(0.0)) / usual_size).max(0.0).sqrt(), within.map(f64::sqrt))
}

fn points(study: &Study, cases: &[&FitCase], residuals: &[f64]) -> Vec<Point> {
    let mut by_config = BTreeMap::<_, Vec<_>>::new();
    cases.iter().zip(residuals).for_each(|it| by_config.entry(it.0.config).or_default().push(it));
    // An odd step, so that it does not pick one of two segments every time.
    let step = cases.len().div_ceil(MOST_POINTS) | 1;
    let point = |(case, residual): (&&FitCase, &f64)| {
        let [fitted, observed] =
            [residual, &0.0].map(|it| tokens(case.logit_alpha - it, case.draft_length.get().map(f64::from)));
        Point { config: study.configs[case.config as usize].name.into(), fitted, observed }
    };
    by_config.into_values().flatten().step_by(step).map(point).collect()
}
