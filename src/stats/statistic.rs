//! A smooth function of column sums, on the scale that its interval is symmetric on.

use super::resamples::{LANES, Lanes};

pub(crate) struct Statistic<F, const N: usize> {
    function: F,
    is_logarithm: bool,
}

impl<F: Fn([f64; N]) -> f64, const N: usize> Statistic<F, N> {
    pub fn plain(function: F) -> Self {
        Self { function, is_logarithm: false }
    }

    pub fn logarithm_of(function: F) -> Self {
        Self { function, is_logarithm: true }
    }

    /// The value at these sums, and how far it moves without a unit.
    pub(super) fn at(&self, total: [f64; N]) -> (f64, impl Fn(&[f64; N]) -> f64) {
        let whole = (self.function)(total);
        let shift = move |unit: &[f64; N]| {
            let rest = (self.function)(std::array::from_fn(|column| total[column] - unit[column]));
            if self.is_logarithm { log_ratio(rest, whole) } else { rest - whole }
        };
        (self.scaled(whole), shift)
    }

    pub(super) fn scaled(&self, value: f64) -> f64 {
        if self.is_logarithm { value.ln() } else { value }
    }

    /// The function of one resample's sums, less a unit.
    #[inline(always)]
    pub(super) fn without(&self, totals: &[Lanes<f64>; N], lane: usize, unit: &[f64; N]) -> f64 {
        let mut sums = [0.0; N];
        for column in 0..N {
            sums[column] = totals[column][lane] - unit[column];
        }
        (self.function)(sums)
    }

    /// How far each resample's statistic moves, where its function goes from `wholes` to `rests`.
    #[inline(always)]
    pub(super) fn shifts(&self, rests: &Lanes<f64>, wholes: &Lanes<f64>, shifts: &mut Lanes<f64>) {
        if !self.is_logarithm {
            return (0..LANES).for_each(|lane| shifts[lane] = rests[lane] - wholes[lane]);
        }
        let mut far = 0u64;
        for lane in 0..LANES {
            let (shift, is_close) = short_series(rests[lane], wholes[lane]);
            shifts[lane] = shift;
            far += u64::from(!is_close);
        }
        if far > 0 {
            (0..LANES).for_each(|lane| shifts[lane] = log_ratio(rests[lane], wholes[lane]));
        }
    }
}

/// ln(a / b) by the series for 2 artanh((a − b) / (a + b)), and whether a is so close to b that this is exact to the
/// last digit. In a bootstrap it nearly always is.
#[inline(always)]
fn short_series(a: f64, b: f64) -> (f64, bool) {
    let z = (a - b) / (a + b);
    let square = z * z;
    let sum = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    (z * sum, square < 1e-3)
}

#[inline]
fn log_ratio(a: f64, b: f64) -> f64 {
    match short_series(a, b) {
        (value, true) => value,
        _ => (a / b).ln(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_equals_the_logarithm() {
        for rise in [-0.9, -0.0612, -1e-3, 0.0, 2f64.powi(-30), 0.01, 0.065, 0.066, 5.0] {
            let (found, expected) = (log_ratio(1.0 + rise, 1.0), (1.0 + rise).ln());
            assert!((found - expected).abs() <= 1e-15 * expected.abs(), "{rise}: {found}");
        }
        assert!([0.0, -1.0, f64::NAN, f64::INFINITY].iter().all(|&a| !log_ratio(a, 1.0).is_finite()));
    }
}
