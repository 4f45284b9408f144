//! The symmetric studentised bootstrap for a smooth function of sums over units.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::lanes::{Fused, LANES, Lanes};
use super::resamples::{self, Draw};
use super::resampling::{MOST_INFLATION, Margin, Method, NO_SPREAD, Resampling};
use super::statistic::{Change, Fraction, Statistic};

/// Each unit's own sums, in an order that does not depend on the input's.
pub(crate) type Sample<const N: usize> = [[f64; N]];

/// The interval of `statistic(column sums)`, with jackknife errors in the sample and each resample.
/// `None` where the statistic is not finite without one of the units.
pub(crate) fn margin<const N: usize>(
    sample: &Sample<N>,
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
    resampling: &Resampling,
) -> Option<Margin> {
    let mut margin = student_margin(sample, statistic, resampling)?;
    if sample.len() > resampling.most_units || !margin.has_spread() {
        return Some(margin);
    }
    let blocks = resamples::of(Draw::Times, sample.len(), resampling);
    let draws =
        blocks.iter().flat_map(|block| block.each(studentised(sample, &block.drawn, statistic, &margin)));
    margin.quantile =
        resampling.quantile(draws.collect()).clamp(margin.quantile, MOST_INFLATION * margin.quantile);
    margin.method = Method::Bootstrap;
    Some(margin)
}

/// The jackknife error with Student's quantile, for units that are each a large sum already.
pub(crate) fn student_margin<const N: usize>(
    sample: &Sample<N>,
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
    resampling: &Resampling,
) -> Option<Margin> {
    leave_one_out(sample, statistic).student_margin(resampling)
}

pub(super) struct LeftOut {
    /// The statistic of all units.
    pub centre: f64,
    /// How far it moves without each.
    pub shifts: Vec<f64>,
}

impl LeftOut {
    pub fn student_margin(&self, resampling: &Resampling) -> Option<Margin> {
        let (count, mut sum, mut squares) = (self.shifts.len() as f64, 0.0, 0.0);
        for shift in &self.shifts {
            sum += shift;
            squares += shift * shift;
        }
        let standard_error = jackknife_error(count, sum, squares).filter(|_| self.centre.is_finite())?;
        Some(Margin::student(self.centre, standard_error, count - 1.0, resampling))
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
pub(super) fn leave_one_out<F: Fn([f64; N]) -> Fraction, const N: usize>(
    sample: &Sample<N>,
    statistic: &Statistic<F, N>,
) -> LeftOut {
    let fused = Fused(target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")));
    let mut total = [0.0; N];
    for unit in sample {
        for column in 0..N {
            total[column] += unit[column];
        }
    }
    let (whole, mut shifts) = (statistic.fraction(total), vec![0.0; sample.len()]);
    for (units, shifts) in sample.chunks(LANES).zip(shifts.chunks_mut(LANES)) {
        statistic.set_shifts(
            fused,
            shifts,
            |_| true,
            #[inline(always)]
            |place| Change { rest: statistic.without(total, &units[place]), whole },
        );
    }
    LeftOut { centre: statistic.scaled(whole), shifts }
}

/// |t| of each resample in a block, which drew each unit so many `times`. One without spread uses the sample's
/// standard error. Most of a report on a few hundred prompts is spent here.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
pub(super) fn studentised<F: Fn([f64; N]) -> Fraction, const N: usize>(
    units: &Sample<N>,
    times: &[Lanes<u16>],
    statistic: &Statistic<F, N>,
    sample: &Margin,
) -> [Option<f64>; LANES] {
    let fused = Fused(target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")));
    let (mut totals, mut counts) = ([Lanes::<f64>::default(); N], Lanes::<u16>::default());
    for (unit, times) in units.iter().zip(times) {
        for lane in 0..LANES {
            counts[lane] += times[lane];
            for column in 0..N {
                totals[column][lane] = fused.mul_add(times[lane].into(), unit[column], totals[column][lane]);
            }
        }
    }
    let [mut above, mut below, mut shifts, mut sums, mut squares] = [Lanes::<f64>::default(); 5];
    for lane in 0..LANES {
        [above[lane], below[lane]] = statistic.fraction(in_lane(&totals, lane));
    }
    for (unit, times) in units.iter().zip(times) {
        // A unit that was not drawn cannot be left out.
        statistic.set_shifts(
            fused,
            &mut shifts[..],
            |lane| times[lane] > 0,
            #[inline(always)]
            |lane| Change {
                rest: statistic.without(in_lane(&totals, lane), unit),
                whole: [above[lane], below[lane]],
            },
        );
        for lane in 0..LANES {
            let counted = f64::from(times[lane]) * shifts[lane];
            sums[lane] += counted;
            squares[lane] = fused.mul_add(counted, shifts[lane], squares[lane]);
        }
    }
    std::array::from_fn(|lane| {
        let value = Some(statistic.scaled([above[lane], below[lane]])).filter(|value| value.is_finite())?;
        let error = jackknife_error(counts[lane].into(), sums[lane], squares[lane])?;
        Some((value - sample.centre).abs() / if error > NO_SPREAD { error } else { sample.standard_error })
    })
}

#[inline(always)]
fn in_lane<const N: usize>(columns: &[Lanes<f64>; N], lane: usize) -> [f64; N] {
    let mut values = [0.0; N];
    for column in 0..N {
        values[column] = columns[column][lane];
    }
    values
}

/// From the number of units, and the sum and the squares of the shifts without each.
fn jackknife_error(count: f64, sum: f64, squares: f64) -> Option<f64> {
    let spread = squares - sum * sum / count;
    // Equal shifts, as of one unit drawn every time, leave a rounding error that must not pass for spread.
    let variance =
        if spread <= 1e-12 * squares && spread.is_finite() { 0.0 } else { (count - 1.0) / count * spread };
    (count >= 2.0 && variance.is_finite()).then(|| variance.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean(sum_and_count: [f64; 2]) -> Fraction {
        sum_and_count
    }

    #[test]
    fn one_unit_drawn_every_time_has_no_spread() {
        let logit = Statistic::logarithm_of(|[kept, all]| [kept + 0.5, all - kept + 0.5]);
        for (times, kept) in (2..12).flat_map(|times| (0..7).map(move |kept| (times, kept))) {
            let unit = [f64::from(kept), 7.0];
            let margin = student_margin(&vec![unit; times], &logit, &Resampling::default());
            assert_eq!(margin.unwrap().standard_error, 0.0);
        }
    }

    #[test]
    fn each_lane_equals_the_jackknife_of_its_resample() {
        let (ratio, level) = (Statistic::logarithm_of(mean), Resampling::default());
        let sample =
            Vec::from_iter((1..40).map(|unit| [f64::from(unit * unit % 17 + 1), f64::from(unit % 5 + 1)]));
        let whole = student_margin(&sample, &ratio, &level).unwrap();
        let block = &resamples::of(Draw::Times, sample.len(), &level)[0];
        for (lane, found) in studentised(&sample, &block.drawn, &ratio, &whole).into_iter().enumerate() {
            let copies =
                sample.iter().zip(&block.drawn).flat_map(|(&unit, times)| vec![unit; times[lane].into()]);
            let own = student_margin(&Vec::from_iter(copies), &ratio, &level).unwrap();
            assert!((found.unwrap() - (own.centre - whole.centre).abs() / own.standard_error).abs() < 1e-9);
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
