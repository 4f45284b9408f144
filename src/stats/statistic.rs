//! A smooth function of column sums, on the scale that its interval is symmetric on.

use super::logarithm;

/// A numerator and a denominator. Dividing is slow, and two fractions are compared with
/// one division.
pub(crate) type Fraction = [f64; 2];

#[inline(always)]
pub(crate) fn quotient([above, below]: Fraction) -> f64 {
    above / below
}

pub(crate) struct Statistic<F, const N: usize> {
    function: F,
    is_logarithm: bool,
}

impl<F: Fn([f64; N]) -> Fraction, const N: usize> Statistic<F, N> {
    pub fn plain(function: F) -> Self {
        Self { function, is_logarithm: false }
    }

    pub fn logarithm_of(function: F) -> Self {
        Self { function, is_logarithm: true }
    }

    pub fn of(&self, sums: [f64; N]) -> f64 {
        self.scaled((self.function)(sums))
    }

    pub(super) fn scaled(&self, fraction: Fraction) -> f64 {
        if self.is_logarithm { quotient(fraction).ln() } else { quotient(fraction) }
    }

    /// The function of these sums, less a unit.
    #[inline(always)]
    pub(super) fn without(&self, mut sums: [f64; N], unit: &[f64; N]) -> Fraction {
        for column in 0..N {
            sums[column] -= unit[column];
        }
        (self.function)(sums)
    }

    /// Sets each shift to how far the statistic moves, where `fractions` gives the function for its place: first
    /// without a unit, and then with it. One that is not `wanted` gets some finite value.
    #[inline(always)]
    pub(super) fn set_shifts(
        &self,
        shifts: &mut [f64],
        wanted: impl Fn(usize) -> bool,
        fractions: impl Fn(usize) -> [Fraction; 2],
    ) {
        if self.is_logarithm
            && logarithm::set_if_near_one(
                shifts,
                #[inline(always)]
                |place| divided(fractions(place)),
            )
        {
            return;
        }
        for (place, shift) in shifts.iter_mut().enumerate() {
            let both @ [rest, whole] = fractions(place);
            let own = match self.is_logarithm {
                true => logarithm::of(quotient(divided(both))),
                false => quotient(rest) - quotient(whole),
            };
            *shift = if wanted(place) { own } else { 0.0 };
        }
    }
}

/// The first over the second.
#[inline(always)]
fn divided([[a_above, a_below], [b_above, b_below]]: [Fraction; 2]) -> Fraction {
    [a_above * b_below, b_above * a_below]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_is_the_logarithm_of_the_ratio() {
        let log_ratio = |rest| {
            let mut shift = [0.0];
            Statistic::logarithm_of(|sums| sums).set_shifts(&mut shift, |_| true, |_| [rest, [2.0, 2.0]]);
            shift[0]
        };
        for rise in [-0.9, -0.0612, -1e-3, 0.0, 2f64.powi(-30), 0.01, 0.065, 0.066, 5.0] {
            let (found, expected) = (log_ratio([4.0 * (1.0 + rise), 4.0]), (1.0 + rise).ln());
            assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{rise}: {found}");
        }
        for rest in [[0.0, 1.0], [-1.0, 1.0], [1.0, 0.0], [0.0, 0.0], [f64::NAN, 1.0], [f64::INFINITY, 1.0]] {
            assert!(!log_ratio(rest).is_finite(), "{rest:?}");
        }
    }
}
