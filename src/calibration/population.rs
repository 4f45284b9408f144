//! The true values behind a simulation, worked out without the estimators.

use statrs::distribution::{ContinuousCDF, Normal};

use super::run;
use crate::acceptance::logistic;
use crate::model::Term;
use crate::simulate::Truth;
use crate::stats::mean;

/// Tokens per round at the last depth, from the plain totals of so many thousand fresh prompts.
pub(super) fn level(truth: &Truth, thousands: u64) -> f64 {
    let depths = Vec::from_iter(truth.depths.last().copied());
    let truth = Truth { prompts: 1000, repeats: 1, depths, ..truth.clone() };
    let totals = run(thousands, |index| {
        let rows = Truth { seed: u64::MAX - index, ..truth.clone() }.simulate().observations;
        let counts = rows.iter().map(|row| (row.accepted.get().unwrap(), row.rounds.get().unwrap()));
        counts.fold((0, 0), |sum, row| (sum.0 + row.0, sum.1 + row.1))
    });
    1.0 + mean(totals.iter().map(|it| it.0 as f64)) / mean(totals.iter().map(|it| it.1 as f64))
}

/// The planted effect, for a truth without decay. Bursts change what is true: see [`slope_with_bursts`].
pub(super) fn slope(truth: &Truth, term: Term) -> f64 {
    match term {
        _ if truth.bursts => slope_with_bursts(truth, term),
        Term::PromptTokens => truth.length_effect,
        Term::Segment => truth.segment_effect,
        Term::Depth => truth.depth_effect,
    }
}

/// A bursty prompt has two alphas. Its true one is that which gives the same tokens per round over
/// an endless output, and the slope of that is averaged over a grid of prompts. For two depths.
fn slope_with_bursts(truth: &Truth, term: Term) -> f64 {
    let grid = || (0..24).map(|step| (f64::from(step) + 0.5) / 24.0);
    let ratio = |(low, high): (u32, u32)| f64::from(high) / f64::from(low);
    let [shallow, deep] = truth.depths[..] else { panic!("expected two depths") };

    // Logit alpha of the reasoning and the answer.
    let logits = |logit: f64, depth: u32| {
        let logit = logit + truth.depth_effect * f64::from(depth - 1);
        [logit, logit + truth.segment_effect]
            .map(|logit| 0.8 * tokens(logit, depth) + 0.2 * tokens(logit + 2.0, depth))
            .map(|target| solve_rising(|it| tokens(it, depth), target, (-10.0, 10.0)))
    };
    let doublings = || grid().map(|share| (share - 0.5) * ratio(truth.prompt_tokens).log2());
    let variance = mean(doublings().map(|it| it * it));
    let of_prompt = |(doublings, share): (f64, f64)| {
        let logit = (truth.alpha / (1.0 - truth.alpha)).ln()
            + truth.spread * Normal::standard().inverse_cdf(share)
            + truth.length_effect * doublings;
        let [low, high] = [shallow, deep].map(|depth| logits(logit, depth));
        match term {
            Term::PromptTokens => (mean(low) + mean(high)) / 2.0 * doublings / variance,
            Term::Segment => (low[1] - low[0] + high[1] - high[0]) / 2.0,
            Term::Depth => (mean(high) - mean(low)) / f64::from(deep - shallow),
        }
    };
    mean(doublings().flat_map(|at| grid().map(move |share| (at, share))).map(of_prompt))
}

/// Where a rising function reaches the target between two ends, by halving.
fn solve_rising(function: impl Fn(f64) -> f64, target: f64, (mut low, mut high): (f64, f64)) -> f64 {
    for _ in 0..48 {
        let middle = (low + high) / 2.0;
        if function(middle) < target { low = middle } else { high = middle }
    }
    (low + high) / 2.0
}

/// Tokens per round over endless outputs, at the first depth, for prompts that differ only by `spread` and `lopsided`.
fn endless_level(truth: &Truth) -> f64 {
    let centre = (truth.alpha / (1.0 - truth.alpha)).ln();
    let lifts = if truth.lopsided { [0.0, 0.0, 0.0, 2.0] } else { [0.0; 4] };
    let logits = (0..400).flat_map(|step| {
        let offset = truth.spread * Normal::standard().inverse_cdf((f64::from(step) + 0.5) / 400.0);
        lifts.map(|lift| centre + offset + lift)
    });
    mean(logits.map(|logit| tokens(logit, truth.depths[0]).recip())).recip()
}

/// The truth with its alpha lowered until it loses this share of [`endless_level`].
pub(super) fn losing(truth: &Truth, loss: f64) -> Truth {
    let with = |alpha| Truth { alpha, ..truth.clone() };
    let target = (1.0 - loss) * endless_level(truth);
    with(solve_rising(|alpha| endless_level(&with(alpha)), target, (0.0, truth.alpha)))
}

fn tokens(logit: f64, depth: u32) -> f64 {
    (0..=depth as i32).map(|at| logistic(logit).powi(at)).sum()
}
