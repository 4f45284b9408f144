//! The symmetric studentised bootstrap for a smooth function of sums over units.

use std::iter::repeat_n;

use super::resamples;
use super::resampling::{MOST_INFLATION, Margin, Method, NO_SPREAD, Resampling};
use super::statistic::Statistic;

/// Each unit's own sums, in an order that does not depend on the input's.
pub(crate) type Sample<const N: usize> = [[f64; N]];

/// The interval of `statistic(column sums)`, with jackknife errors in the sample and each resample.
/// `None` where the statistic is not finite without one of the units.
pub(crate) fn margin<const N: usize>(
    sample: &Sample<N>,
    statistic: &Statistic<impl Fn([f64; N]) -> f64, N>,
    resampling: &Resampling,
) -> Option<Margin> {
    let mut margin = student_margin(sample, statistic, resampling)?;
    if sample.len() > resampling.most_units || !margin.has_spread() {
        return Some(margin);
    }
    let resamples = resamples::of(sample.len(), resampling);
    let draws = resamples
        .iter()
        .filter_map(|it| Some(repeat_n(studentised(sample, &it.drawn, statistic, &margin)?, it.copies)))
        .flatten();
    margin.quantile =
        resampling.quantile(draws.collect()).clamp(margin.quantile, MOST_INFLATION * margin.quantile);
    margin.method = Method::Bootstrap;
    Some(margin)
}

/// The jackknife error with Student's quantile, for units that are each a large sum already.
pub(crate) fn student_margin<const N: usize>(
    sample: &Sample<N>,
    statistic: &Statistic<impl Fn([f64; N]) -> f64, N>,
    resampling: &Resampling,
) -> Option<Margin> {
    let (centre, standard_error) = jackknife(sample.iter().map(|unit| (unit, 1.0)), statistic)?;
    Some(Margin::student(centre, standard_error, sample.len() as f64 - 1.0, resampling))
}

/// How far the statistic moves without each unit.
pub(super) fn leave_one_out<'a, const N: usize>(
    sample: &'a Sample<N>,
    statistic: &'a Statistic<impl Fn([f64; N]) -> f64, N>,
) -> impl Iterator<Item = f64> + 'a {
    let total: [f64; N] = std::array::from_fn(|column| sample.iter().map(|unit| unit[column]).sum());
    sample.iter().map(statistic.at(total).1)
}

/// |t| of one resample. One without spread uses the sample's standard error.
pub(super) fn studentised<const N: usize>(
    units: &Sample<N>,
    drawn: &[(u16, u16)],
    statistic: &Statistic<impl Fn([f64; N]) -> f64, N>,
    sample: &Margin,
) -> Option<f64> {
    let resample = drawn.iter().map(|&(unit, times)| (&units[usize::from(unit)], f64::from(times)));
    let (value, error) = jackknife(resample, statistic)?;
    Some((value - sample.centre).abs() / if error > NO_SPREAD { error } else { sample.standard_error })
}

/// The statistic and its leave-one-out standard error, over units taken so many times each.
fn jackknife<'a, const N: usize>(
    units: impl Iterator<Item = (&'a [f64; N], f64)> + Clone,
    statistic: &Statistic<impl Fn([f64; N]) -> f64, N>,
) -> Option<(f64, f64)> {
    let (mut total, mut count) = ([0.0; N], 0.0);
    for (unit, times) in units.clone() {
        count += times;
        for (sum, value) in total.iter_mut().zip(unit) {
            *sum += times * value;
        }
    }
    let (value, shift_without) = statistic.at(total);
    let (mut sum, mut squares) = (0.0, 0.0);
    for (unit, times) in units {
        let shift = shift_without(unit);
        sum += times * shift;
        squares += times * shift * shift;
    }
    let spread = squares - sum * sum / count;
    // Equal shifts, as of one unit drawn every time, leave a rounding error that must not pass for spread.
    let variance =
        if spread <= 1e-12 * squares && spread.is_finite() { 0.0 } else { (count - 1.0) / count * spread };
    (count >= 2.0 && value.is_finite() && variance.is_finite()).then(|| (value, variance.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean([sum, count]: [f64; 2]) -> f64 {
        sum / count
    }

    #[test]
    fn one_unit_drawn_every_time_has_no_spread() {
        let logit = Statistic::logarithm_of(|[kept, all]| (kept + 0.5) / (all - kept + 0.5));
        for (times, kept) in (2..12).flat_map(|times| (0..7).map(move |kept| (times, kept))) {
            let unit = [f64::from(kept), 7.0];
            assert_eq!(jackknife([(&unit, f64::from(times))].into_iter(), &logit).unwrap().1, 0.0);
        }
    }

    #[test]
    fn the_jackknife_of_a_mean_is_the_textbook_interval() {
        // Mean 3.7612, deviation 0.76457, t(4) = 2.7764: a half-width of 0.9493.
        let sample = [4.704, 3.432, 2.702, 3.735, 4.233].map(|x| [x, 1.0]);
        let margin = student_margin(&sample, &Statistic::plain(mean), &Resampling::default()).unwrap();
        assert!((margin.centre - 3.7612).abs() < 1e-9);
        assert!((margin.half_width() - 0.9493).abs() < 1e-3, "{margin:?}");
    }

    #[test]
    fn an_outlier_widens_students_quantile_by_half() {
        let sample = [1.0, 1.1, 0.9, 1.2, 0.8, 1.05, 0.95, 9.0].map(|x| [x, 1.0]);
        let margin = margin(&sample, &Statistic::plain(mean), &Resampling::default()).unwrap();
        assert!((margin.quantile - 1.5 * 2.365).abs() < 1e-3, "{margin:?}");
    }

    #[test]
    fn equal_units_have_no_spread() {
        assert!(
            !margin(&[[3.0, 1.0]; 6], &Statistic::plain(mean), &Resampling::default()).unwrap().has_spread()
        );
    }
}
