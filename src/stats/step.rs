//! Looks for a step in the residuals of a fit, and tests it by flipping their signs.

use nalgebra::{DMatrix, DVector};

use super::regression::Regression;
use super::resampling::{MOST_RESAMPLED, Resampling};

const MOST_CUTS: usize = 50;
/// Cuts whose fit is within this many residual variances of the best form a 95% set for the place
/// of a step (Hansen 2000).
const PLAUSIBLE: f64 = 7.35;

/// The step that fits best.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// The first position that is past the step.
    pub at: f64,
    /// The positions that it lies between, allowing for doubt about its place.
    pub between: (f64, f64),
    pub size: f64,
    /// The squared residuals that remain with it.
    pub squares: f64,
}

/// The score of a step at each cut.
pub(crate) struct StepScan<'a> {
    fit: &'a Regression<'a>,
    distinct: &'a [f64],
    /// The index of the first distinct position past each cut.
    cuts: Vec<usize>,
    /// By cut and block, scaled so that a row's sum, squared, is the fall in squared residuals.
    /// A block is a cluster; where there are many, several share one, which leaves blocks independent.
    scores: DMatrix<f64>,
    /// The length of each step's column once the fit has explained what it can.
    norms: Vec<f64>,
    /// How each block's residuals pull on the fit.
    pulls: DMatrix<f64>,
}

impl<'a> StepScan<'a> {
    /// `positions` has one value for each row; `distinct` holds the same, sorted and without repeats.
    /// A cut needs `fewest` clusters on each side.
    pub fn new(
        fit: &'a Regression<'a>,
        positions: &[f64],
        distinct: &'a [f64],
        fewest: usize,
    ) -> Option<Self> {
        let design = &fit.design;
        let cuts = cuts(fit, positions, distinct, fewest)?;
        let (rank, blocks) = (fit.basis.rank(), design.cluster_count().min(MOST_RESAMPLED));
        // Row c first holds what lies between cuts c and c + 1, then all that lies past cut c.
        let [mut scores, mut reach] =
            [blocks, rank].map(|columns| DMatrix::<f64>::zeros(cuts.len(), columns));
        let (mut pulls, mut squares) = (DMatrix::<f64>::zeros(rank, blocks), vec![0.0; cuts.len()]);
        let mut past = vec![0.0; cuts.len()];
        let mut next = 0;
        fit.for_each(|cluster, residuals| {
            let (own, rows, block) = (fit.basis.rows(cluster, design.within), &cluster.rows(), next % blocks);
            next += 1;
            past.fill(0.0);
            for (index, (row, residual)) in rows.clone().zip(residuals).enumerate() {
                own.row(index).for_each(|(column, x)| pulls[(column, block)] += x * residual);
                let passed = cuts.partition_point(|&cut| distinct[cut] <= positions[row]);
                past[..passed].iter_mut().for_each(|count| *count += 1.0);
                if let Some(cut) = passed.checked_sub(1) {
                    scores[(cut, block)] += residual;
                    own.row(index).for_each(|(column, x)| reach[(cut, column)] += x);
                }
            }
            let centring = if design.within { 1.0 / rows.len() as f64 } else { 0.0 };
            squares.iter_mut().zip(&past).for_each(|(sum, count)| *sum += count * (1.0 - count * centring));
        });
        for sums in [&mut scores, &mut reach] {
            for cut in (1..cuts.len()).rev() {
                let both = sums.row(cut - 1) + sums.row(cut);
                sums.set_row(cut - 1, &both);
            }
        }
        scores -= &reach * &pulls;
        // A step that the controls explain, such as the border of two workloads, scores nothing.
        let norm = |(cut, &whole): (usize, &f64)| match whole - reach.row(cut).norm_squared() {
            left if left > 1e-6 * whole => left.sqrt(),
            _ => f64::INFINITY,
        };
        let norms: Vec<f64> = squares.iter().enumerate().map(norm).collect();
        scores.row_iter_mut().zip(&norms).for_each(|(mut row, &norm)| row /= norm);
        Some(Self { fit, distinct, cuts, scores, norms, pulls })
    }

    pub fn best(&self) -> Step {
        let (totals, design) = (self.scores.column_sum(), &self.fit.design);
        let best = totals.iamax();
        let gain = totals[best].powi(2);
        let squares = (self.fit.squared_residuals() - gain).max(0.0);
        let fitted = self.pulls.nrows() + 1 + if design.within { design.cluster_count() } else { 0 };
        let variance = squares / design.row_count().saturating_sub(fitted).max(1) as f64;
        let is_plausible = |&cut: &usize| {
            totals[cut] * totals[best] > 0.0 && totals[cut].powi(2) >= gain - PLAUSIBLE * variance
        };
        let first = (0..best).find(is_plausible).unwrap_or(best);
        let last = (best..self.cuts.len()).rfind(is_plausible).unwrap_or(best);
        // Places between two cuts were not tried, so the step may be at any of them.
        let below = first.checked_sub(1).map_or(self.cuts[0] - 1, |before| self.cuts[before]);
        let above = self.cuts.get(last + 1).map_or(self.cuts[last], |next| next - 1);
        Step {
            at: self.distinct[self.cuts[best]],
            between: (self.distinct[below], self.distinct[above]),
            size: totals[best] / self.norms[best],
            squares,
        }
    }

    /// The share of residuals with flipped signs, projected again, whose largest studentised score is as high.
    pub fn chance(&self, resampling: &Resampling) -> f64 {
        let squares = self.fit.squared_residuals();
        let largest = |signs: &DVector<f64>| {
            (&self.scores * signs).amax() / (squares - (&self.pulls * signs).norm_squared()).max(0.0).sqrt()
        };
        let (blocks, mut random) = (self.scores.ncols(), resampling.stream());
        let draws = (0..resampling.resamples)
            .map(|_| largest(&DVector::from_fn(blocks, |_, _| [1.0, -1.0][random.below(2)])));
        let own = largest(&DVector::repeat(blocks, 1.0));
        1.0 - draws.filter(|&draw| draw < own).count() as f64 / resampling.resamples as f64
    }
}

fn cuts(fit: &Regression, positions: &[f64], distinct: &[f64], fewest: usize) -> Option<Vec<usize>> {
    let ends =
        fit.design.clusters().filter_map(|rows| super::numeric::range(positions[rows].iter().copied()));
    let (mut lows, mut highs): (Vec<f64>, Vec<f64>) = ends.unzip();
    (lows.len() >= fewest).then_some(())?;
    let low = *lows.select_nth_unstable_by(fewest - 1, f64::total_cmp).1;
    let high = *highs.select_nth_unstable_by(fewest - 1, |a, b| b.total_cmp(a)).1;
    let [first, end] = [low, high].map(|limit| distinct.partition_point(|&x| x <= limit));
    let gaps = end.checked_sub(first + 1)?;
    let steps = gaps.min(MOST_CUTS - 1);
    Some((0..=steps).map(|step| first + step * gaps / steps.max(1)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::design::Design;
    use crate::stats::resampling::Random;

    #[test]
    fn the_scan_equals_fitting_the_step_as_a_column() {
        for within in [false, true] {
            let positions = Vec::from_iter((0..60).map(|row| f64::from(row * 7 % 20)));
            let fit = |has_step: bool| {
                let mut random = Random::new(1);
                let (noise, positions) = (Vec::from_iter((0..60).map(|_| 0.1 * random.normal())), &positions);
                Regression::new(Design::new(3, within, [3; 20].into_iter(), move |row, entries| {
                    let (x, past) = (positions[row], f64::from(positions[row] >= 12.0));
                    entries.extend([(0, past * f64::from(has_step)), (1, x), (2, 1.0)]);
                    0.1 * x - 2.0 * past + noise[row]
                }))
            };
            let (smooth, stepped, distinct) = (fit(false), fit(true), Vec::from_iter((0..20).map(f64::from)));
            let step = StepScan::new(&smooth, &positions, &distinct, 5).unwrap().best();
            assert_eq!(step.between, (11.0, 12.0));
            assert!((step.size - stepped.value(&stepped.coefficient(0))).abs() < 1e-9);
            assert!((step.squares - stepped.squared_residuals()).abs() < 1e-9);
        }
    }
}
