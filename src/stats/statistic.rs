//! A smooth function of column sums, on the scale that its interval is symmetric on.

use super::lanes::Fused;
use super::logarithm;

/// A numerator and a denominator. Dividing is slow, and two fractions are compared with one division.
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
        self.scaled(self.fraction(sums))
    }

    #[inline(always)]
    pub(super) fn fraction(&self, sums: [f64; N]) -> Fraction {
        (self.function)(sums)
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
        self.fraction(sums)
    }

    /// Sets each shift to how far the statistic moves in the `change` at its place. One that is not `wanted` gets some
    /// finite value. If a short series does not do for all, all are worked out again, since a branch for each would
    /// rule out vector instructions.
    #[inline(always)]
    pub(super) fn set_shifts(
        &self,
        fused: Fused,
        shifts: &mut [f64],
        wanted: impl Fn(usize) -> bool,
        change: impl Fn(usize) -> Change,
    ) {
        if self.is_logarithm
            && logarithm::set_if_near_one(
                fused,
                shifts,
                #[inline(always)]
                |place| change(place).ratio(),
            )
        {
            return;
        }
        for (place, shift) in shifts.iter_mut().enumerate() {
            let change = change(place);
            let own = match self.is_logarithm {
                true => logarithm::of(fused, quotient(change.ratio())),
                false => quotient(change.rest) - quotient(change.whole),
            };
            *shift = if wanted(place) { own } else { 0.0 };
        }
    }
}

impl Statistic<fn(Fraction) -> Fraction, 2> {
    /// Of units that each hold a sum and a count.
    pub fn mean() -> Statistic<impl Fn(Fraction) -> Fraction + Sync, 2> {
        Statistic::plain(|[sum, count]| [sum, count])
    }
}

/// A statistic's function without one unit, and with it.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub rest: Fraction,
    pub whole: Fraction,
}

impl Change {
    #[inline(always)]
    fn ratio(self) -> Fraction {
        [self.rest[0] * self.whole[1], self.whole[0] * self.rest[1]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_is_the_logarithm_of_the_ratio() {
        let log_ratio = |rest| {
            let mut shift = [0.0];
            Statistic::logarithm_of(|sums| sums).set_shifts(
                Fused(false),
                &mut shift,
                |_| true,
                |_| Change { rest, whole: [2.0, 2.0] },
            );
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
