//! Units that come in an order: neighbours that are alike, and a step in their level.

use std::f64::consts::PI;

use super::bootstrap::{Sample, leave_one_out, student_margin};
use super::numeric::{mean, squares};
use super::resampling::{Margin, Resampling};
use super::statistic::{Fraction, Statistic};

/// The variance of a series rests on its slowest waves, so many of them (Lazarus, Lewis, Stock and Watson, 2018).
pub(crate) const WAVES: usize = 4;
/// A higher correlation between blocks would make an interval endless.
const MOST_CORRELATION: f64 = 0.9;

/// The interval of a statistic over more than [`WAVES`] blocks that follow each other in time.
pub(crate) fn series_margin<const N: usize>(
    blocks: &Sample<N>,
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
    resampling: &Resampling,
) -> Option<Margin> {
    let plain = student_margin(blocks, statistic, resampling)?;
    if !plain.has_spread() {
        return Some(plain);
    }
    let (shifts, count) = (leave_one_out(blocks, statistic).shifts, blocks.len() as f64);
    // Taking out the mean lowers a correlation by about 1 / count.
    let alike = (correlation(&shifts) + 1.0 / count).clamp(0.0, MOST_CORRELATION);
    let power = |wave: usize| {
        let pace = PI * wave as f64 / count;
        let sum: f64 = shifts.iter().zip(0..).map(|(x, at)| x * (pace * (f64::from(at) + 0.5)).cos()).sum();
        // Where neighbours are alike, even the slowest waves are weaker than the drift that moves the mean.
        let lift = (1.0 + alike * alike - 2.0 * alike * pace.cos()) / (1.0 - alike).powi(2);
        2.0 / count * sum * sum * lift
    };
    let standard_error = (count - 1.0) * (mean((1..=WAVES).map(power)) / count).sqrt();
    Some(Margin::student(plain.centre, standard_error, WAVES as f64, resampling))
}

/// Of each value with the next; 0 where they do not vary.
pub(super) fn correlation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let products: f64 = values.windows(2).map(|pair| (pair[0] - centre) * (pair[1] - centre)).sum();
    let squares = squares(values);
    if squares > 0.0 { products / squares } else { 0.0 }
}

/// How many independent values would say as much of the mean.
pub(crate) fn independent_values(values: &[f64]) -> f64 {
    let alike = correlation(values).max(0.0);
    values.len() as f64 * (1.0 - alike) / (1.0 + alike)
}

/// The cut with the largest t between the means after and before it, as the number of values before it. The
/// interval of that difference allows for every cut that was tried. It takes three values.
pub(crate) fn clearest_cut(values: &[f64], resampling: &Resampling) -> Option<(usize, Margin)> {
    let freedom = values.len().checked_sub(2).filter(|&freedom| freedom > 0)? as f64;
    let left = |cut: usize| squares(&values[..cut]) + squares(&values[cut..]);
    let cut = (1..values.len()).min_by(|&a, &b| left(a).total_cmp(&left(b)))?;
    let (before, after) = values.split_at(cut);
    let weight = 1.0 / before.len() as f64 + 1.0 / after.len() as f64;
    let step = mean(after.iter().copied()) - mean(before.iter().copied());
    let error = (left(cut) / freedom * weight).sqrt();
    let margin = Margin::student(step, error, freedom, &resampling.shared_by(values.len() - 1));
    Some((cut, margin))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn five_blocks_that_alternate_get_the_plain_error_of_a_mean() {
        // Four waves span all the ways in which five values can differ. Their variance is 1.2.
        let blocks = [1.0, 3.0, 1.0, 3.0, 1.0].map(|value| [value, 1.0]);
        let margin = series_margin(&blocks, &Statistic::mean(), &Resampling::default());
        assert!((margin.unwrap().standard_error - (1.2f64 / 5.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_cut_has_the_two_sample_error() {
        let (cut, margin) = clearest_cut(&[1.0, 3.0, 11.0, 13.0], &Resampling::default()).unwrap();
        assert_eq!((cut, margin.centre), (2, 10.0));
        assert!((margin.standard_error - 2f64.sqrt()).abs() < 1e-12);
    }
}
