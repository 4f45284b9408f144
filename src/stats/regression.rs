//! Least squares with clustered errors: the leave-one-cluster-out jackknife and a wild cluster
//! bootstrap-t, after MacKinnon, Nielsen and Webb (2023).

use std::cell::OnceCell;

use nalgebra::{DMatrix, DVector};

use super::basis::Basis;
use super::design::{Block, Design, Products, Sum};
use super::leverage::Without;
use super::resampling::{MOST_RESAMPLED, Margin, Method, Resampling};
use super::wild;

/// A fit. A *contrast* is a weighted sum of its coefficients.
pub(crate) struct Regression<'a> {
    pub design: Design<'a>,
    pub(super) basis: Basis,
    coefficients: DVector<f64>,
    /// The average row.
    pub mean_row: DVector<f64>,
    /// Every row is taken to have the same variance.
    has_even_noise: bool,
    left_out: OnceCell<Vec<LeftOut>>,
    /// Of the first contrast that was asked about, which is mostly asked about again.
    support: OnceCell<(DVector<f64>, Support)>,
}

/// One cluster, in the fit's basis.
struct LeftOut {
    without: Without,
    /// How far the coefficients move when it is left out.
    shift: DVector<f64>,
}

/// How the clusters bear on one contrast.
#[derive(Clone, Copy)]
struct Support {
    effective_clusters: f64,
    sandwich_error: f64,
}

impl<'a> Regression<'a> {
    pub fn new(design: Design<'a>) -> Self {
        let (columns, plain) = (design.columns, design.columns - design.absorbed);
        let (mut gram, mut of_means) = (Products::new(plain), Products::new(plain));
        let (mut moments, mut sums) = (vec![0.0; columns], vec![0.0; columns]);
        let (mut by_level, mut sum) = (DMatrix::zeros(plain, design.absorbed), Sum::new(plain));
        design.for_each_block(|block| {
            block.split().for_each(|(entries, _)| gram.add(entries, 1.0));
            for (entries, response) in block.entries().zip(block.responses) {
                for &(column, value) in entries {
                    moments[column] += value * response;
                    sums[column] += value;
                }
            }
            for (entries, level) in block.split().map_while(|(entries, level)| Some((entries, level?))) {
                entries.iter().for_each(|&(column, value)| by_level[(column, level - plain)] += value);
            }
            if design.within {
                for cluster in block.clusters() {
                    of_means.add(sum.of(&cluster, |_| 1.0), 1.0 / cluster.rows().len() as f64);
                }
            }
        });
        // The largest sum of squares before centring sets the scale of the rounding.
        let gram = gram.total();
        let floor = gram.diagonal().max() * 1e-10;
        let basis = Basis::new(gram - of_means.total(), floor, by_level, &sums[plain..]);
        let coefficients = basis.times(&basis.tr_mul(&DVector::from(moments)));
        let mean_row = DVector::from(sums) / design.row_count() as f64;
        let (left_out, support) = Default::default();
        Self { design, basis, coefficients, mean_row, has_even_noise: false, left_out, support }
    }

    /// Takes the textbook errors of least squares, if each cluster is one row. For a few rows that are all about as
    /// noisy, those are much narrower than the jackknife's.
    pub fn with_even_noise(self) -> Self {
        let rows = self.design.row_count();
        Self { has_even_noise: rows == self.design.cluster_count() && rows > self.basis.rank(), ..self }
    }

    /// The deviation of a row and its degrees of freedom, under even noise.
    fn even_noise(&self) -> Option<(f64, f64)> {
        let freedom = self.has_even_noise.then(|| (self.design.row_count() - self.basis.rank()) as f64)?;
        Some(((self.squared_residuals() / freedom).sqrt(), freedom))
    }

    /// Visits each block of clusters with its residuals.
    fn for_each_block(&self, mut visit: impl FnMut(Block, &[f64])) {
        let mut residuals = Vec::new();
        self.design.for_each_block(|block| {
            block.times(&self.coefficients, &mut residuals);
            residuals.iter_mut().zip(block.responses).for_each(|(fit, response)| *fit = response - *fit);
            visit(block, &residuals);
        });
    }

    /// Visits each cluster with its residuals.
    pub(super) fn for_each(&self, mut visit: impl FnMut(&Block, &[f64])) {
        self.for_each_block(|block, residuals| {
            block.clusters().zip(block.spans()).for_each(|(cluster, rows)| visit(&cluster, &residuals[rows]));
        });
    }

    /// Visits each cluster with the weight of each of its responses in a contrast, and their residuals.
    fn for_each_weighted(&self, contrast: &DVector<f64>, mut visit: impl FnMut(&[f64], &[f64])) {
        let (direction, mut weights) = (self.basis.times(&self.basis.tr_mul(contrast)), Vec::new());
        self.for_each_block(|block, residuals| {
            block.times(&direction, &mut weights);
            block.spans().for_each(|rows| visit(&weights[rows.clone()], &residuals[rows]));
        });
    }

    pub fn squared_residuals(&self) -> f64 {
        let mut sum = 0.0;
        self.for_each_block(|_, residuals| sum += dot(residuals, residuals));
        sum
    }

    pub fn residuals(&self) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.design.row_count());
        self.for_each_block(|_, residuals| all.extend_from_slice(residuals));
        all
    }

    /// How much each cluster adds to a contrast. Their squares add up to its variance.
    pub fn influences(&self, contrast: &DVector<f64>) -> Vec<f64> {
        if self.has_jackknife() {
            return self.shifts().tr_mul(&self.basis.tr_mul(contrast)).iter().copied().collect();
        }
        let mut all = Vec::new();
        self.for_each_weighted(contrast, |weights, residuals| all.push(dot(weights, residuals)));
        all
    }

    /// The contrast that picks one coefficient.
    pub fn coefficient(&self, column: usize) -> DVector<f64> {
        DVector::from_fn(self.design.columns, |row, _| f64::from(row == column))
    }

    /// False when the contrast is aliased: no weighting of the rows isolates it.
    pub fn can_estimate(&self, contrast: &DVector<f64>) -> bool {
        self.basis.unreached(contrast) < 1e-5 * contrast.norm()
    }

    /// The standard deviation that a column keeps once the others have explained what they can.
    pub fn spread_left(&self, column: usize) -> f64 {
        let variance = self.basis.tr_mul(&self.coefficient(column)).norm_squared();
        1.0 / (variance * self.design.row_count() as f64).sqrt()
    }

    /// How many equally informative clusters the contrast rests on.
    pub fn effective_clusters(&self, contrast: &DVector<f64>) -> f64 {
        // Four equal clusters count as four, whichever way the last digit falls.
        self.support(contrast).effective_clusters + 1e-9
    }

    pub fn value(&self, contrast: &DVector<f64>) -> f64 {
        contrast.dot(&self.coefficients)
    }

    /// The standard error of each contrast, by the jackknife or, for many clusters, the sandwich.
    pub fn standard_errors(&self, contrasts: &[DVector<f64>]) -> Vec<f64> {
        let contrasts = contrasts.iter().map(|contrast| self.basis.tr_mul(contrast));
        if let Some((deviation, _)) = self.even_noise() {
            return contrasts.map(|contrast| deviation * contrast.norm()).collect();
        }
        if self.has_jackknife() {
            let shifts = self.shifts();
            return contrasts.map(|contrast| shifts.tr_mul(&contrast).norm()).collect();
        }
        let directions = Vec::from_iter(contrasts.map(|contrast| self.basis.times(&contrast)));
        let (mut squares, mut sum) = (vec![0.0; directions.len()], Sum::new(self.design.columns));
        self.for_each(|cluster, residuals| {
            let score = sum.of(cluster, |row| residuals[row]);
            for (square, direction) in squares.iter_mut().zip(&directions) {
                *square += score.iter().map(|&(column, x)| x * direction[column]).sum::<f64>().powi(2);
            }
        });
        squares.into_iter().map(f64::sqrt).collect()
    }

    pub fn margin(&self, contrast: &DVector<f64>, resampling: &Resampling) -> Margin {
        if let Some((deviation, freedom)) = self.even_noise() {
            let standard_error = deviation * self.basis.tr_mul(contrast).norm();
            return Margin::student(self.value(contrast), standard_error, freedom, resampling);
        }
        let standard_error = match self.has_jackknife() {
            true => self.shifts().tr_mul(&self.basis.tr_mul(contrast)).norm(),
            false => self.support(contrast).sandwich_error,
        };
        let freedom = self.design.cluster_count() as f64 - 1.0;
        let mut margin = Margin::student(self.value(contrast), standard_error, freedom, resampling);
        if self.design.cluster_count() <= resampling.most_units && margin.has_spread() {
            margin.quantile = margin.quantile.max(self.wild_quantile(contrast, resampling));
            margin.method = Method::Bootstrap;
        }
        margin
    }

    fn has_jackknife(&self) -> bool {
        self.design.cluster_count() <= MOST_RESAMPLED
    }

    fn support(&self, contrast: &DVector<f64>) -> Support {
        if let Some((_, support)) = self.support.get().filter(|known| known.0 == *contrast) {
            return *support;
        }
        let (mut shares, mut squared_shares, mut squared_scores) = (0.0, 0.0, 0.0);
        self.for_each_weighted(contrast, |weights, residuals| {
            let share = dot(weights, weights);
            shares += share;
            squared_shares += share * share;
            squared_scores += dot(weights, residuals).powi(2);
        });
        let support = Support {
            effective_clusters: shares * shares / squared_shares,
            sandwich_error: squared_scores.sqrt(),
        };
        self.support.get_or_init(|| (contrast.clone(), support));
        support
    }

    fn left_out(&self) -> &[LeftOut] {
        self.left_out.get_or_init(|| {
            let mut clusters = Vec::new();
            self.for_each(|cluster, residuals| {
                let rows = self.basis.rows(cluster, self.design.within);
                let score = rows.tr_mul(residuals, self.basis.rank());
                let without = Without::new(rows);
                clusters.push(LeftOut { shift: without.times(&score), without });
            });
            clusters
        })
    }

    /// A column for each cluster.
    fn shifts(&self) -> DMatrix<f64> {
        let clusters = self.left_out();
        DMatrix::from_fn(self.basis.rank(), clusters.len(), |row, cluster| clusters[cluster].shift[row])
    }

    /// In a resample, a cluster's own shift becomes without·(w·shift − its X'X·δ). Only the contrast's part of that is needed.
    fn wild_quantile(&self, contrast: &DVector<f64>, resampling: &Resampling) -> f64 {
        let contrast = self.basis.tr_mul(contrast);
        let of_cluster = |cluster: &LeftOut| {
            let reach = cluster.without.times(&contrast);
            let (own, pull) = (reach.dot(&cluster.shift), cluster.without.own_times(&reach));
            wild::Cluster { shift: cluster.shift.clone(), own, pull }
        };
        wild::quantile(&Vec::from_iter(self.left_out().iter().map(of_cluster)), &contrast, resampling)
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(x, y)| x * y).sum()
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;
    use crate::stats::resampling::Random;

    /// Cluster, x, z and y.
    fn rows() -> Vec<(u32, f64, f64, f64)> {
        let mut random = Random::new(1);
        let mut row = |index: u32| {
            let (x, z) = (random.normal(), random.normal());
            (index / 3, x, z, f64::from(index / 3) + 2.0 * x - z + random.normal())
        };
        (0..24).map(&mut row).collect()
    }

    type Made = fn((u32, f64, f64, f64)) -> [(usize, f64); 3];

    fn fit_of(
        rows: Vec<(u32, f64, f64, f64)>,
        columns: usize,
        within: bool,
        made: Made,
    ) -> Regression<'static> {
        let sizes = Vec::from_iter(rows.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
        Regression::new(Design::new(columns, within, sizes.into_iter(), move |index, entries| {
            entries.extend(made(rows[index]));
            rows[index].3
        }))
    }

    fn fit(rows: impl Iterator<Item = (u32, f64, f64, f64)>, within: bool) -> Regression<'static> {
        fit_of(rows.collect(), 3, within, |(_, x, z, _)| [(0, x), (1, z), (2, 1.0)])
    }

    #[test]
    fn the_sandwich_of_one_contrast_equals_that_of_all_and_the_textbook_one() {
        let mut random = Random::new(2);
        let rows = Vec::from_iter((0..1200).map(|index| (index / 2, random.normal(), 0.0, random.normal())));
        let line = fit(rows.iter().copied(), false);
        let slope = line.coefficient(0);
        // One regressor: the root of Σ (Σ x·e)² over clusters, over Σ x², with x and y centred.
        let [x0, y0] = [|it: &(_, f64, _, f64)| it.1, |it: &(_, _, _, f64)| it.3]
            .map(|of: fn(&(u32, f64, f64, f64)) -> f64| crate::stats::numeric::mean(rows.iter().map(of)));
        let xx: f64 = rows.iter().map(|it| (it.1 - x0).powi(2)).sum();
        let b = rows.iter().map(|it| (it.1 - x0) * (it.3 - y0)).sum::<f64>() / xx;
        let score = |rows: &[(_, f64, _, f64)]| -> f64 {
            rows.iter().map(|it| (it.1 - x0) * (it.3 - y0 - b * (it.1 - x0))).sum()
        };
        let expected = rows.chunks(2).map(|rows| score(rows).powi(2)).sum::<f64>().sqrt() / xx;
        assert!((line.margin(&slope, &Resampling::default()).standard_error - expected).abs() < 1e-12);
        assert!((line.standard_errors(&[line.coefficient(2), slope])[1] - expected).abs() < 1e-12);
    }

    #[test]
    fn even_noise_gives_the_textbook_error_of_a_slope() {
        // The residuals are 1, -1, 0, -1 and 1, and the squares of x about its mean add up to 10.
        let design = Design::with_controls(
            1,
            false,
            [1; 5].into_iter(),
            |_| [0, 0],
            |row, entries| {
                entries.push((0, row as f64));
                2.0 * row as f64 + [1.0, -1.0, 0.0, -1.0, 1.0][row]
            },
        );
        let fit = Regression::new(design).with_even_noise();
        let margin = fit.margin(&fit.coefficient(0), &Resampling::default());
        assert!((margin.half_width() - 3.1824 * (4.0f64 / 3.0 / 10.0).sqrt()).abs() < 1e-4, "{margin:?}");
    }

    #[test]
    fn the_jackknife_equals_refitting_without_each_cluster() {
        for within in [false, true] {
            let whole = fit(rows().into_iter(), within);
            let slope = whole.coefficient(0);
            let refit = |out| fit(rows().into_iter().filter(|row| row.0 != out), within).value(&slope);
            let squares: f64 = (0..8).map(|out| (refit(out) - whole.value(&slope)).powi(2)).sum();
            assert!((whole.standard_errors(&[slope])[0] - squares.sqrt()).abs() < 1e-9);
        }
    }

    #[test]
    fn a_fit_within_clusters_equals_one_with_an_intercept_for_each() {
        let dummies =
            fit_of(rows(), 10, false, |(cluster, x, z, _)| [(0, x), (1, z), (2 + cluster as usize, 1.0)]);
        let within = fit(rows().into_iter(), true);
        assert!((dummies.value(&dummies.coefficient(0)) - within.value(&within.coefficient(0))).abs() < 1e-9);
    }

    #[test]
    fn a_control_taken_out_by_its_means_gives_what_its_columns_do() {
        // Levels that cross the clusters, that hold several, and that are one each; by the jackknife and the sandwich.
        let layouts: [fn(usize) -> usize; 3] =
            [|row| row * row % 37, |row| row / 9 % 14, |row| row.min(90) / 3];
        for (level, clusters) in layouts.into_iter().flat_map(|level| [(level, 45), (level, 501)]) {
            let mut random = Random::new(4);
            let rows = Vec::from_iter((0..3 * clusters).map(|_| [random.normal(), random.normal()]));
            let [means, columns] = [true, false].map(|is_absorbed| {
                let levels = move |row| [level(row), row % 2];
                let mut design =
                    Design::with_controls(1, false, repeat_n(3, clusters), levels, |row, entries| {
                        entries.push((0, rows[row][0]));
                        rows[row][0] + rows[row][1].powi(3) + level(row) as f64
                    });
                assert!(design.absorbed > 0);
                design.absorbed *= usize::from(is_absorbed);
                let fit = Regression::new(design);
                let (slope, resampling) = (fit.coefficient(0), Resampling::default());
                assert!(fit.can_estimate(&fit.mean_row) && !fit.can_estimate(&fit.coefficient(3)));
                let margins = [&slope, &(&fit.mean_row + &slope)].map(|it| fit.margin(it, &resampling));
                let others = [fit.spread_left(0), fit.effective_clusters(&slope), fit.squared_residuals()];
                [margins.map(|it| [it.centre, it.standard_error, it.quantile]).concat(), others.into()]
                    .concat()
            });
            assert!(
                means.iter().zip(&columns).all(|(a, b)| (a / b - 1.0).abs() < 1e-8),
                "{means:?} {columns:?}"
            );
        }
    }

    #[test]
    fn four_equal_clusters_never_count_as_fewer() {
        for x in (1..200).map(|step| f64::from(step) / 7.0) {
            let line = fit((0..8).map(|row| (row / 2, x * f64::from(row % 2), 0.0, f64::from(row))), true);
            assert!((4.0..4.0001).contains(&line.effective_clusters(&line.coefficient(0))), "{x}");
        }
    }

    #[test]
    fn a_copy_of_a_column_makes_it_aliased() {
        let fit = fit(rows().into_iter().map(|(cluster, x, _, y)| (cluster, x, 2.0 * x, y)), false);
        assert!(!fit.can_estimate(&fit.coefficient(0)));
        assert!(fit.can_estimate(&fit.coefficient(2)));
    }
}
