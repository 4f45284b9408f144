//! How intervals are made: their level, their quantiles and their random draws.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Above this many units the bootstrap's quantile is Student's, so nothing is resampled.
pub(crate) const MOST_RESAMPLED: usize = 500;

/// Student's t covers from one unit more than this, though with less to spare than the bootstrap.
const MOST_RESAMPLED_SPARINGLY: usize = 9;

/// A resampled quantile stays within this multiple of Student's. Resamples that miss a lone outlier have a tiny
/// error and a huge |t|, so without a cap one odd unit makes an interval absurd.
pub(super) const MOST_INFLATION: f64 = 1.5;

/// With fewer units, the far tails that a family needs are heavier than Student's. Such a member takes half its share of the risk.
const FEWEST_FOR_TAILS: usize = 20;

/// Standard errors below this are rounding noise: the units are all alike.
pub(super) const NO_SPREAD: f64 = 1e-10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Resampling {
    pub confidence: f64,
    pub resamples: usize,
    pub seed: u64,
    /// Above this many units, Student's quantile is used. It is at most [`MOST_RESAMPLED`].
    pub most_units: usize,
}

impl Default for Resampling {
    fn default() -> Self {
        Self { confidence: 0.95, resamples: 1999, seed: 0, most_units: MOST_RESAMPLED }
    }
}

impl Resampling {
    /// For very many estimates: resamples only where Student's t would not cover.
    pub fn sparing(self) -> Self {
        Self { most_units: MOST_RESAMPLED_SPARINGLY, ..self }
    }

    /// With Student's quantile alone. A resampled interval is never narrower, so this rules much out at little cost.
    pub fn without_resampling(self) -> Self {
        Self { most_units: 0, ..self }
    }

    /// Each estimate starts the stream afresh, so none depends on names, order or threads.
    pub fn stream(&self) -> Random {
        Random::new(self.seed)
    }

    /// The level for each of so many intervals that must hold together (Šidák).
    pub fn shared_by(&self, count: usize) -> Self {
        Self { confidence: self.confidence.powf(1.0 / count.max(1) as f64), ..*self }
    }

    /// How many times as wide that makes an interval over many units.
    pub fn widening(&self, count: usize) -> f64 {
        self.shared_by(count).student(f64::INFINITY) / self.student(f64::INFINITY)
    }

    /// As [`Self::shared_by`], for an interval by Student's t over so many units.
    pub fn in_family(&self, count: usize, units: usize) -> Self {
        self.shared_by(if count > 1 && units < FEWEST_FOR_TAILS { 2 * count } else { count })
    }

    /// The level at which the true best stays among the ties, whichever of its rivals happens to lead (Gupta, 1965).
    /// Only one side of each interval can rule it out.
    pub fn against_rivals(&self, rivals: usize) -> Self {
        Self { confidence: 1.0 - 2.0 * (1.0 - self.confidence) / rivals.max(1) as f64, ..*self }
    }

    /// The two-sided Student quantile.
    pub fn student(&self, degrees_of_freedom: f64) -> f64 {
        let upper = 0.5 + self.confidence / 2.0;
        if degrees_of_freedom > 1e4 {
            // Inverting the beta function is slow and inexact here (Abramowitz and Stegun 26.7.5).
            let z = Normal::standard().inverse_cdf(upper);
            return z + (z.powi(3) + z) / (4.0 * degrees_of_freedom);
        }
        StudentsT::new(0.0, 1.0, degrees_of_freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(upper))
    }

    /// How often chance alone puts an estimate so many half-widths from the truth.
    pub fn chance(&self, half_widths: f64, degrees_of_freedom: f64) -> f64 {
        let freedom = degrees_of_freedom.min(1e4);
        let reach = (half_widths.abs() * self.student(freedom)).min(1e9);
        StudentsT::new(0.0, 1.0, freedom).map_or(1.0, |t| 2.0 * t.sf(reach))
    }

    /// The value that the confidence's share of the draws stays below.
    pub(super) fn quantile(&self, mut draws: Vec<f64>) -> f64 {
        if draws.is_empty() {
            return 0.0;
        }
        let rank = (self.confidence * (draws.len() + 1) as f64 - 1e-9).ceil() as usize;
        let index = rank.clamp(1, draws.len()) - 1;
        *draws.select_nth_unstable_by(index, f64::total_cmp).1
    }
}

/// Where an interval's quantile came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    Bootstrap,
    Student,
    /// Student's, with the error taken within strata. It holds for their mix only.
    #[serde(rename = "within_workloads")]
    WithinStrata,
}

/// A symmetric interval, on the scale that the statistic was computed on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Margin {
    pub centre: f64,
    pub standard_error: f64,
    pub quantile: f64,
    /// The degrees of freedom of the error. One that is assumed has no limit.
    pub freedom: f64,
    pub method: Method,
}

impl Margin {
    pub fn student(centre: f64, standard_error: f64, freedom: f64, level: &Resampling) -> Self {
        Self { centre, standard_error, quantile: level.student(freedom), freedom, method: Method::Student }
    }

    /// No narrower than Student's interval would be with another standard error.
    pub fn at_least(self, standard_error: f64, level: &Resampling) -> Self {
        let other = Self { standard_error, quantile: level.student(self.freedom), ..self };
        if self.has_spread() && other.half_width() > self.half_width() { other } else { self }
    }

    /// The margin of a sum or a difference of two independent figures, which lies at `centre`.
    pub fn independent_of(self, other: Self, centre: f64) -> Self {
        let standard_error = self.standard_error.hypot(other.standard_error);
        let half_width = self.half_width().hypot(other.half_width());
        let quantile = if standard_error > 0.0 { half_width / standard_error } else { 0.0 };
        Self {
            centre,
            standard_error,
            quantile,
            freedom: self.freedom.min(other.freedom),
            method: self.method,
        }
    }

    pub fn half_width(&self) -> f64 {
        self.quantile * self.standard_error
    }

    pub fn bounds(&self) -> (f64, f64) {
        (self.centre - self.half_width(), self.centre + self.half_width())
    }

    pub fn has_spread(&self) -> bool {
        self.standard_error > NO_SPREAD
    }
}

/// A seeded stream that gives the same draws on every platform.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One of `0..count`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.0.next_u32()) * count as u64) >> 32) as usize
    }

    /// Draws as many units as there are, and counts how often each came.
    pub(super) fn resample(&mut self, times_drawn: &mut [u16]) {
        times_drawn.fill(0);
        (0..times_drawn.len()).for_each(|_| times_drawn[self.below(times_drawn.len())] += 1);
    }

    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    pub fn normal(&mut self) -> f64 {
        Normal::standard().inverse_cdf(self.uniform())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn student_quantiles_match_the_printed_tables() {
        let student = |degrees| Resampling::default().student(degrees);
        for (degrees, expected) in [(2.0, 4.303), (4.0, 2.776), (30.0, 2.042), (1000.0, 1.962), (1e6, 1.960)]
        {
            assert!((student(degrees) - expected).abs() < 5e-4, "{degrees}: {}", student(degrees));
        }
    }

    #[test]
    fn the_quantile_of_1999_draws_is_the_1900th() {
        assert_eq!(Resampling::default().quantile((1..=1999).rev().map(f64::from).collect()), 1900.0);
    }
}
