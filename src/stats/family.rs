//! Intervals that hold together, by the largest |t| over a family of statistics.

use std::cell::LazyCell;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::bootstrap::{leave_one_out, studentised};
use super::lanes::LANES;
use super::resamples::{self, Block, Draw};
use super::resampling::{MOST_INFLATION, MOST_RESAMPLED, Margin, Method, Resampling};
use super::statistic::{Fraction, Statistic};

/// Above this much work for the members' covariance, Šidák's bound stands in for it.
const MOST_PRODUCTS: usize = 200_000_000;

/// One statistic's data. Members that name the same unit are resampled together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Member<const N: usize> {
    /// Ascending.
    pub units: Vec<u32>,
    pub sums: Vec<[f64; N]>,
}

/// A member with its own margin, and no more of its data than its family needs.
pub(crate) struct Jackknifed<const N: usize> {
    units: Vec<u32>,
    /// Empty above [`MOST_RESAMPLED`] units, which are never resampled.
    sums: Vec<[f64; N]>,
    /// How far the statistic moves without each unit, scaled to length 1.
    influences: DVector<f64>,
    margin: Option<Margin>,
}

impl<const N: usize> Jackknifed<N> {
    pub fn new(
        Member { units, sums }: Member<N>,
        statistic: &Statistic<impl Fn([f64; N]) -> Fraction, N>,
        resampling: &Resampling,
    ) -> Self {
        let left_out = leave_one_out(&sums, statistic);
        let (margin, mut influences) =
            (left_out.student_margin(resampling), DVector::from_vec(left_out.shifts));
        influences.normalize_mut();
        let sums = if units.len() <= MOST_RESAMPLED { sums } else { vec![] };
        Self { units, sums, influences, margin }
    }
}

pub(crate) fn joint_margins<const N: usize>(
    members: &[&Jackknifed<N>],
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction + Sync, N>,
    resampling: &Resampling,
) -> Vec<Option<Margin>> {
    let mut margins = Vec::from_iter(members.iter().map(|member| member.margin));
    let spread =
        members.iter().filter_map(|&member| Some((member, member.margin.filter(Margin::has_spread)?)));
    let spread: Vec<_> = spread.collect();
    let mut lists = Vec::from_iter(spread.iter().map(|it| &it.0.units[..]));
    lists.sort_unstable();
    lists.dedup();
    let mut units = lists.concat();
    units.sort();
    units.dedup();
    let is_resampled = units.len() <= resampling.most_units;
    let is_affordable = spread.len().pow(2) * units.len().max(resampling.resamples * 10) <= MOST_PRODUCTS;
    // `None` for Šidák's bound, which each member takes at its own degrees of freedom.
    let joint = if is_resampled {
        Some(resampling.quantile(largest_resampled(&spread, &units, statistic, resampling)))
    } else if spread.len() > 1 && units.len() > MOST_RESAMPLED && is_affordable {
        Some(resampling.quantile(largest_normal(&spread, &units, resampling)))
    } else {
        None
    };
    let sidak = resampling.shared_by(spread.len());
    for (margin, member) in margins.iter_mut().zip(members) {
        let Some(margin) = margin else { continue };
        let level =
            if joint.is_none() { resampling.in_family(spread.len(), member.units.len()) } else { sidak };
        let bound = level.student(margin.freedom);
        margin.quantile = margin.quantile.max(joint.map_or(bound, |joint| joint.min(MOST_INFLATION * bound)));
        margin.method = if is_resampled { Method::Bootstrap } else { Method::Student };
    }
    margins
}

fn places<const N: usize>(member: &Jackknifed<N>, units: &[u32]) -> Vec<usize> {
    let mut all = units.iter().enumerate();
    member.units.iter().filter_map(|unit| all.find(|it| it.1 == unit).map(|it| it.0)).collect()
}

fn largest_resampled<const N: usize>(
    members: &[(&Jackknifed<N>, Margin)],
    units: &[u32],
    statistic: &Statistic<impl Fn([f64; N]) -> Fraction + Sync, N>,
    resampling: &Resampling,
) -> Vec<f64> {
    // `None` for a member that has every unit, as most do.
    let places = Vec::from_iter(
        members.iter().map(|(member, _)| (member.units != units).then(|| places(member, units))),
    );
    let largest = |block: &Block| {
        let mut largest = [None::<f64>; LANES];
        for ((member, margin), places) in members.iter().zip(&places) {
            let own =
                places.as_ref().map(|places| Vec::from_iter(places.iter().map(|&place| block.drawn[place])));
            let draws = studentised(&member.sums, own.as_ref().unwrap_or(&block.drawn), statistic, margin);
            for (largest, draw) in largest.iter_mut().zip(draws) {
                *largest = largest.iter().copied().chain(draw).reduce(f64::max);
            }
        }
        block.each(largest)
    };
    resamples::of(Draw::Times, units.len(), resampling)
        .par_iter()
        .with_min_len(4)
        .flat_map_iter(largest)
        .collect()
}

/// Normal draws with the correlation that the members' jackknives show.
fn largest_normal<const N: usize>(
    members: &[(&Jackknifed<N>, Margin)],
    units: &[u32],
    resampling: &Resampling,
) -> Vec<f64> {
    let influences = Vec::from_iter(members.iter().map(|(member, _)| &member.influences));
    let (count, first) = (members.len(), units[0]);
    let correlations = |column: usize| {
        let own = &members[column].0.units;
        let by_unit = LazyCell::new(|| {
            let mut by_unit = vec![0.0; (units[units.len() - 1] - first) as usize + 1];
            own.iter().zip(influences[column]).for_each(|(unit, x)| by_unit[(unit - first) as usize] = *x);
            by_unit
        });
        let with = |row: usize| -> f64 {
            if members[row].0.units == *own {
                return influences[row].dot(influences[column]);
            }
            let shifts = members[row].0.units.iter().zip(influences[row]);
            shifts.map(|(unit, x)| x * by_unit[(unit - first) as usize]).sum()
        };
        Vec::from_iter((0..=column).map(with))
    };
    let upper: Vec<_> = (0..count).into_par_iter().map(correlations).collect();
    let eigen = DMatrix::from_fn(count, count, |row, column| upper[row.max(column)][row.min(column)])
        .symmetric_eigen();
    // The symmetric root, since the signs and order of eigenvectors can turn on a rounding error.
    let scaled =
        &eigen.eigenvectors * DMatrix::from_diagonal(&eigen.eigenvalues.map(|it| it.max(0.0).sqrt()));
    let root = scaled * eigen.eigenvectors.transpose();
    let mut random = resampling.stream();
    (0..resampling.resamples)
        .map(|_| (&root * DVector::from_fn(count, |_, _| random.normal())).amax())
        .collect()
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::stats::resampling::Random;

    fn quantile(members: &[Member<2>]) -> f64 {
        let (mean, level) = (Statistic::mean(), Resampling::default());
        let members =
            Vec::from_iter(members.iter().map(|member| Jackknifed::new(member.clone(), &mean, &level)));
        joint_margins(&Vec::from_iter(&members), &mean, &level)[0].unwrap().quantile
    }

    #[test]
    fn a_lone_outlier_widens_the_quantile_by_half_and_no_more() {
        let value = |unit: u32| if unit == 0 { 65.0 } else { 12.0 + f64::from(unit % 3) };
        let member = |count| Member {
            units: (0..count).collect(),
            sums: (0..count).map(|it| [value(it), 1.0]).collect(),
        };
        // Student's t with 19 degrees of freedom is 2.093, and with 6 it is 2.447.
        assert!((quantile(&[member(20)]) - 1.5 * 2.093).abs() < 1e-3);
        assert!((quantile(&[member(7)]) - 1.5 * 2.447).abs() < 1e-3);
    }

    #[test]
    fn independent_members_need_sidaks_quantile_and_copies_need_none() {
        let mut random = Random::new(3);
        for count in [300, 3000] {
            let mut member = |_| Member {
                units: (0..count).collect(),
                sums: (0..count).map(|_| [random.normal(), 1.0]).collect(),
            };
            let members: Vec<_> = (0..8).map(&mut member).collect();
            // The normal quantile of 1 - (1 - 0.95^(1/8)) / 2.
            assert!((quantile(&members) - 2.727).abs() < 0.12, "{}", quantile(&members));
            assert!((quantile(&vec![members[0].clone(); 8]) - 1.96).abs() < 0.12);
        }
    }
}
