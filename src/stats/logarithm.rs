//! Logarithms without a branch or a call, so that a loop over them becomes vector instructions. A bootstrap takes one
//! for each unit of each resample.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::lanes::Fused;

/// Sets each place to the logarithm of its fraction by a short series. Returns whether all are so near 1 that this is
/// right to nine digits, as in a bootstrap of many units they nearly always are.
#[inline(always)]
pub(super) fn set_if_near_one(
    fused: Fused,
    logarithms: &mut [f64],
    fraction: impl Fn(usize) -> [f64; 2],
) -> bool {
    // The bits of a square sort as it does, with NaN above all.
    let mut largest_square = 0;
    for (place, logarithm) in logarithms.iter_mut().enumerate() {
        let [above, below] = fraction(place);
        let z = (above - below) / (above + below);
        *logarithm = twice_artanh::<3>(fused, z);
        largest_square = (z * z).to_bits().max(largest_square);
    }
    f64::from_bits(largest_square) < 1e-3
}

/// NaN unless the value is a positive, normal number.
#[inline(always)]
pub(super) fn of(fused: Fused, value: f64) -> f64 {
    const EXPONENT_AT: u32 = f64::MANTISSA_DIGITS - 1;
    // The value is 2^power times a rest that lies from √½ to √2.
    let power = value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> EXPONENT_AT;
    let rest = f64::from_bits(value.to_bits().wrapping_sub((power << EXPONENT_AT) as u64));
    let logarithm =
        fused.mul_add(f64::from(power as i32), LN_2, twice_artanh::<10>(fused, (rest - 1.0) / (rest + 1.0)));
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&value) { logarithm } else { f64::NAN }
}

/// The first terms of 2 (z + z³/3 + z⁵/5 + …), which is ln((1 + z) / (1 − z)).
#[inline(always)]
fn twice_artanh<const TERMS: usize>(fused: Fused, z: f64) -> f64 {
    let factor = |term: usize| 2.0 / (2 * term + 1) as f64;
    let mut sum = factor(TERMS - 1);
    for term in (0..TERMS - 1).rev() {
        sum = fused.mul_add(sum, z * z, factor(term));
    }
    z * sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_standard_logarithm_over_the_whole_range() {
        for fused in [Fused(true), Fused(false)] {
            let of = |value| of(fused, value);
            let values = (-4000..4000).map(|step| 1.19f64.powi(step));
            for value in values.chain([FRAC_1_SQRT_2, FRAC_1_SQRT_2.next_down(), f64::MIN_POSITIVE, f64::MAX])
            {
                assert!((of(value) - value.ln()).abs() <= 1e-15 * value.ln().abs(), "{value}: {}", of(value));
            }
            assert!([0.0, -0.0, -1.0, f64::NAN, f64::INFINITY].iter().all(|&value| of(value).is_nan()));
        }
    }
}
