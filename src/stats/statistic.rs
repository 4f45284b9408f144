//! A smooth function of column sums, on the scale that its interval is symmetric on.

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
        (if self.is_logarithm { whole.ln() } else { whole }, shift)
    }
}

/// ln(a / b). Most of a bootstrap's time goes here, and a is nearly always close to b, where a short
/// series for 2 artanh((a − b) / (a + b)) is exact to the last digit.
fn log_ratio(a: f64, b: f64) -> f64 {
    let z = (a - b) / (a + b);
    let square = z * z;
    if square < 1e-3 {
        z * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0)))))
    } else {
        (a / b).ln()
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
