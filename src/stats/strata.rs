//! Units that come in strata whose sizes were chosen, so that only the spread within each is chance.

use std::collections::BTreeMap;

use super::bootstrap::{LeftOut, Sample, leave_one_out};
use super::numeric::squares;
use super::resampling::{Margin, Method, Resampling};
use super::statistic::{Fraction, Statistic};

/// An interval takes so many degrees of freedom, as it takes five units without strata.
const LEAST_FREEDOM: f64 = 4.0;

fn by_stratum(values: impl Iterator<Item = f64>, strata: &[u32]) -> Vec<Vec<f64>> {
    let mut parts = BTreeMap::<u32, Vec<f64>>::new();
    values.zip(strata).for_each(|(value, &stratum)| parts.entry(stratum).or_default().push(value));
    parts.into_values().collect()
}

/// The jackknife's error within strata, with Student's t for Satterthwaite's degrees of freedom. `None` with too few
/// units, or where the statistic is not finite without one of them.
pub(crate) fn stratified_margin<const N: usize>(
    sample: &Sample<N>,
    strata: &[u32],
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
    level: &Resampling,
) -> Option<Margin> {
    let count = sample.len() as f64;
    let LeftOut { centre, shifts } = leave_one_out(sample, statistic);
    let parts = by_stratum(shifts.into_iter().map(|shift| shift * (count - 1.0) / count), strata);
    if count - (parts.len() as f64) < LEAST_FREEDOM {
        return None;
    }
    let (mut variance, mut unsteadiness, mut measured) = (0.0, 0.0, 0.0);
    for shifts in parts.iter().filter(|shifts| shifts.len() > 1) {
        let size = shifts.len() as f64;
        let own = size / (size - 1.0) * squares(shifts);
        variance += own;
        unsteadiness += own * own / (size - 1.0);
        measured += size;
    }
    let freedom = (variance * variance / unsteadiness).max(LEAST_FREEDOM);
    // A stratum of one unit shows no spread, so it is taken to spread as the others do.
    let standard_error = (variance * count / measured).sqrt();
    let margin = Margin::student(centre, standard_error, freedom, level);
    (centre + standard_error).is_finite().then_some(Margin { method: Method::WithinStrata, ..margin })
}

/// The standard deviation of some values, pooled within their strata where they have any.
pub(crate) fn deviation_within(values: Vec<f64>, strata: Option<&[u32]>) -> f64 {
    let count = values.len();
    let parts = match strata {
        Some(strata) => by_stratum(values.into_iter(), strata),
        None => vec![values],
    };
    (parts.iter().map(|part| squares(part)).sum::<f64>() / (count - parts.len()) as f64).sqrt()
}

#[cfg(test)]
mod tests {

    use super::*;

    const STRATA: [u32; 6] = [0, 0, 0, 1, 1, 1];
    /// Their variances are 1 and 4.
    const VALUES: [f64; 6] = [1.0, 2.0, 3.0, 98.0, 100.0, 102.0];

    #[test]
    fn a_mean_has_the_textbook_stratified_error() {
        let mean = Statistic::mean();
        let margin = stratified_margin(&VALUES.map(|x| [x, 1.0]), &STRATA, &mean, &Resampling::default());
        let margin = margin.unwrap();
        assert_eq!((margin.centre, margin.freedom), (51.0, 4.0));
        assert!((margin.standard_error - (0.25 * 1.0 / 3.0 + 0.25 * 4.0 / 3.0_f64).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_pooled_deviation_leaves_out_the_gap_between_strata() {
        assert!((deviation_within(VALUES.to_vec(), Some(&STRATA)) - 2.5_f64.sqrt()).abs() < 1e-12);
    }
}
