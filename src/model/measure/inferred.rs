//! Each segment's tokens per round, from requests that state only how many of their tokens were reasoning.
//!
//! Rounds are reasoning tokens / x + answer tokens / y, so rounds per token is a straight line in the
//! answer's share of the tokens, from 1 / x to 1 / y.

use foldhash::HashMap;

use super::estimate::{Estimate, Over};
use super::fit::{End, Span};
use super::no_fit::{FEWEST_EFFECTIVE, NoFit};
use super::row::{FEWEST_UNITS, Row};
use super::study::{Config, Study};
use crate::acceptance::{logistic, logit_alpha};
use crate::dataset::{MAX_DEPTH, Segment};
use crate::stats::{self, Design, Regression};

/// With a smaller standard deviation of the answer's share, the line's ends are guesses.
const LEAST_SPREAD: f64 = 0.05;

#[derive(Clone, Debug)]
pub(crate) struct Inferred {
    /// Tokens per round.
    pub reasoning: Estimate,
    pub answer: Estimate,
    /// In logit alpha, from reasoning to answer.
    pub change: Estimate,
    pub span: Span,
}

struct Point<'r, 'a> {
    row: &'r Row<'a>,
    config: usize,
    answer_share: f64,
    rounds_per_token: f64,
}

/// Reasoning tokens and all tokens.
pub(crate) fn reasoning_of_all(row: &Row) -> Option<[f64; 2]> {
    let all = row
        .output_tokens
        .get()
        .or_else(|| Some(row.rounds.get()? + row.accepted.get()?))
        .filter(|&all| all > 0)?;
    let reasoning = match row.segment {
        Some(Segment::Reasoning) => all,
        Some(Segment::Answer) => 0,
        None => row.details().reasoning_tokens.filter(|&tokens| tokens <= all)?,
    };
    Some([reasoning as f64, all as f64])
}

/// `None` when no request states its reasoning tokens.
pub(crate) fn fit(study: &Study, configs: &[&Config]) -> Option<Result<Inferred, NoFit>> {
    (study.has.details || study.has.segment).then_some(())?;
    let mut points = Vec::new();
    for (index, config) in configs.iter().enumerate() {
        points.extend(config.requests.iter().filter_map(|row| {
            let ([reasoning, all], [accepted, rounds]) = (reasoning_of_all(row)?, row.kept()?);
            let (answer_share, rounds_per_token) = (1.0 - reasoning / all, rounds / (rounds + accepted));
            Some(Point { row, config: index, answer_share, rounds_per_token })
        }));
    }
    points.iter().any(|point| point.row.segment.is_none()).then_some(())?;
    let share = points[0].answer_share;
    if [0.0, 1.0].contains(&share) && points.iter().all(|point| point.answer_share == share) {
        return Some(Err(NoFit::Constant(share)));
    }
    Some(line(study, &mut points).and_then(|(points, line)| ends(study, points, &line)))
}

/// The slope is column 0. Prompt length, workload, config and depth are held fixed.
fn line<'p, 'r, 'a>(
    study: &'p Study,
    points: &'p mut [Point<'r, 'a>],
) -> Result<(&'p [Point<'r, 'a>], Regression<'p>), NoFit> {
    let squares = points.chunk_by(|a, b| a.config == b.config).flat_map(|config| {
        let mean = stats::mean(config.iter().map(|point| point.answer_share));
        config.iter().map(move |point| (point.answer_share - mean).powi(2))
    });
    let spread = stats::mean(squares).sqrt();
    let unit = |point: &Point| study.cluster(point.row.unit);
    points.sort_by_key(unit);
    let points = &*points;
    let units = points.chunk_by(|a, b| unit(a) == unit(b)).count();
    if units < FEWEST_UNITS {
        return Err(NoFit::TooFew { units, over: Over::Prompts.in_study(study) });
    }
    if spread < LEAST_SPREAD {
        return Err(NoFit::SteadyMix);
    }
    let stratum = |point: &Point| (point.config, point.row.setting.map(f32::to_bits));
    let mut strata = HashMap::default();
    for point in points {
        let next = strata.len();
        strata.entry(stratum(point)).or_insert(next);
    }
    let levels = move |row: usize| [strata[&stratum(&points[row])], study.kind(points[row].row) as usize];
    let sizes = points.chunk_by(|a, b| unit(a) == unit(b)).map(<[_]>::len);
    let line = Regression::new(Design::with_controls(3, false, sizes, levels, move |row, entries| {
        let point = &points[row];
        let length =
            point.row.prompt_tokens.get().map_or((2, 1.0), |tokens| (1, f64::from(tokens.max(1)).log2()));
        entries.extend([(0, point.answer_share), length]);
        point.rounds_per_token
    }));
    let slope = line.coefficient(0);
    if !line.can_estimate(&slope) || line.spread_left(0) < LEAST_SPREAD {
        return Err(NoFit::MixGoesWithControls);
    }
    if line.effective_clusters(&slope) < FEWEST_EFFECTIVE {
        return Err(NoFit::MixVariesInFew(units));
    }
    Ok((points, line))
}

fn ends(study: &Study, points: &[Point], line: &Regression) -> Result<Inferred, NoFit> {
    let lengths: Option<Vec<f64>> = points.iter().map(|point| point.row.draft_length()).collect();
    let depth = lengths.map(stats::mean);
    let fewest = 1.0 / (1.0 + depth.unwrap_or(MAX_DEPTH.into()));
    let centre = stats::mean(points.iter().map(|point| point.answer_share));
    let level = stats::mean(points.iter().map(|point| point.rounds_per_token));
    let on_line = |slope: f64, share: f64| level + slope * (share - centre);
    let slope = line.margin(&line.coefficient(0), &study.resampling);
    if ![0.0, 1.0].iter().all(|&share| (fewest..=1.0).contains(&on_line(slope.centre, share))) {
        return Err(NoFit::ImpossibleSplit);
    }
    let tokens = |rounds_per_token: f64| 1.0 / rounds_per_token.clamp(fewest, 1.0);
    let rounds: f64 = points.iter().filter_map(|point| Some(point.row.kept()?[1])).sum();
    let logit = |tokens: f64| logit_alpha((tokens - 1.0) * rounds, rounds, depth);
    let over = Over::of(points[0].row).in_study(study);
    // Tokens per round falls as rounds per token rises, so each margin is mirrored to map through a rising function.
    let mirrored = |margin: stats::Margin, back: &dyn Fn(f64) -> f64| {
        let mirror = stats::Margin { centre: -margin.centre, ..margin };
        Estimate::around(back(margin.centre), over, line.design.cluster_count(), Some(mirror), |x| back(-x))
    };
    let [reasoning, answer] = [0.0, 1.0].map(|share| {
        let mut typical = line.mean_row.clone();
        typical[0] = share;
        mirrored(line.margin(&typical, &study.resampling), &tokens)
    });
    let at = |slope, share| tokens(on_line(slope, share));
    let end =
        |at, level: Estimate| End { at, alpha: logistic(logit(level.value)), tokens_per_round: level.value };
    let ratio = mirrored(slope, &|slope| at(slope, 1.0) / at(slope, 0.0));
    Ok(Inferred {
        reasoning,
        answer,
        change: mirrored(slope, &|slope| logit(at(slope, 1.0)) - logit(at(slope, 0.0))),
        span: Span { from: end(0.0, reasoning), to: end(1.0, answer), ratio },
    })
}
