//! Least squares with clustered errors: the leave-one-cluster-out jackknife and a wild cluster
//! bootstrap-t, after MacKinnon, Nielsen and Webb (2023).

use std::cell::OnceCell;
use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{DMatrix, DVector};

use super::{Design, MOST_RESAMPLED, Margin, Method, NO_SPREAD, Resampling};

/// Webb's six weights, with their negatives: two would allow too few resamples of a few clusters.
const WEBB_WEIGHTS: [f64; 3] = [FRAC_1_SQRT_2, 1.0, 1.224_744_871_391_589];

/// A fit. A *contrast* is a weighted sum of its coefficients.
pub(crate) struct Regression {
    design: Design,
    /// Columns that span what the design can estimate, scaled so that X'X is the identity in them.
    pub(super) basis: DMatrix<f64>,
    coefficients: DVector<f64>,
    pub(super) residuals: Vec<f64>,
    clusters: OnceCell<Vec<Cluster>>,
}

/// One cluster, in the fit's basis.
struct Cluster {
    /// The pseudo-inverse of X'X without this cluster.
    without: DMatrix<f64>,
    /// How far the coefficients move when it is left out.
    shift: DVector<f64>,
}

impl Regression {
    pub fn new(design: Design) -> Self {
        let (gram, scale) = design.gram();
        let basis = inverse_root(gram, scale * 1e-10);
        let responses = design.centred(design.responses().to_vec());
        let moments = design.transposed_times(0..responses.len(), |row| responses[row]);
        let coefficients = &basis * basis.tr_mul(&moments);
        let residuals = responses.iter().zip(design.times(&coefficients)).map(|(y, fit)| y - fit).collect();
        Self { design, basis, coefficients, residuals, clusters: OnceCell::new() }
    }

    pub fn design(&self) -> &Design {
        &self.design
    }

    pub fn squared_residuals(&self) -> f64 {
        self.residuals.iter().map(|residual| residual * residual).sum()
    }

    /// The contrast that picks one coefficient.
    pub fn coefficient(&self, column: usize) -> DVector<f64> {
        DVector::from_fn(self.design.columns(), |row, _| f64::from(row == column))
    }

    /// False when the contrast is aliased: no weighting of the rows isolates it.
    pub fn can_estimate(&self, contrast: &DVector<f64>) -> bool {
        let weights = self.row_weights(contrast);
        let reached = self.design.transposed_times(0..weights.len(), |row| weights[row]);
        (reached - contrast).norm() < 1e-5 * contrast.norm()
    }

    /// The standard deviation that a column keeps once the others have explained what they can.
    pub fn spread_left(&self, column: usize) -> f64 {
        1.0 / (self.basis.row(column).norm_squared() * self.residuals.len() as f64).sqrt()
    }

    /// How many equally informative clusters the contrast rests on.
    pub fn effective_clusters(&self, contrast: &DVector<f64>) -> f64 {
        let weights = self.row_weights(contrast);
        let shares = self.design.clusters().map(|rows| weights[rows].iter().map(|w| w * w).sum::<f64>());
        let (sum, squares) = shares.fold((0.0, 0.0), |(sum, squares), s| (sum + s, squares + s * s));
        sum * sum / squares
    }

    pub fn value(&self, contrast: &DVector<f64>) -> f64 {
        contrast.dot(&self.coefficients)
    }

    /// The standard error of any contrast, by the jackknife or, for many clusters, the sandwich.
    pub fn standard_errors(&self) -> impl Fn(&DVector<f64>) -> f64 + '_ {
        let mut spread = DMatrix::zeros(self.basis.ncols(), self.basis.ncols());
        let mut add = |shift: &DVector<f64>| spread.ger(1.0, shift, shift, 1.0);
        if self.is_resampled() {
            self.clusters().iter().for_each(|cluster| add(&cluster.shift));
        } else {
            self.design.clusters().for_each(|rows| add(&self.score(rows)));
        }
        move |contrast| {
            let contrast = self.basis.tr_mul(contrast);
            contrast.dot(&(&spread * &contrast)).max(0.0).sqrt()
        }
    }

    pub fn margin(&self, contrast: &DVector<f64>, resampling: &Resampling) -> Margin {
        let mut margin = Margin {
            centre: self.value(contrast),
            standard_error: self.standard_errors()(contrast),
            quantile: resampling.student(self.design.cluster_count() as f64 - 1.0),
            method: Method::Student,
        };
        if self.is_resampled() && margin.has_spread() {
            margin.quantile = margin.quantile.max(self.wild_quantile(contrast, resampling));
            margin.method = Method::Bootstrap;
        }
        margin
    }

    fn is_resampled(&self) -> bool {
        self.design.cluster_count() <= MOST_RESAMPLED
    }

    /// The weight of each response in the contrast.
    fn row_weights(&self, contrast: &DVector<f64>) -> Vec<f64> {
        self.design.times(&(&self.basis * self.basis.tr_mul(contrast)))
    }

    fn score(&self, rows: std::ops::Range<usize>) -> DVector<f64> {
        self.basis.tr_mul(&self.design.transposed_times(rows, |row| self.residuals[row]))
    }

    fn clusters(&self) -> &[Cluster] {
        let rank = self.basis.ncols();
        let cluster = |rows: std::ops::Range<usize>| {
            let dense = self.design.dense(rows.clone(), &self.basis);
            let without = pseudo_inverse(DMatrix::identity(rank, rank) - dense.transpose() * &dense);
            Cluster { shift: &without * self.score(rows), without }
        };
        self.clusters.get_or_init(|| self.design.clusters().map(cluster).collect())
    }

    /// With weights w, the coefficients move by δ = Σ w·shift, and a cluster's own shift becomes
    /// without·(w·shift − its X'X·δ). Only the contrast's part of that is needed.
    fn wild_quantile(&self, contrast: &DVector<f64>, resampling: &Resampling) -> f64 {
        let contrast = self.basis.tr_mul(contrast);
        let clusters = self.clusters();
        let shifts = DMatrix::from_fn(contrast.len(), clusters.len(), |row, g| clusters[g].shift[row]);
        let mut own = DVector::zeros(clusters.len());
        let mut pull = DMatrix::zeros(clusters.len(), contrast.len());
        for (g, (cluster, rows)) in clusters.iter().zip(self.design.clusters()).enumerate() {
            let reach = &cluster.without * &contrast;
            let dense = self.design.dense(rows, &self.basis);
            own[g] = reach.dot(&cluster.shift);
            pull.set_row(g, &dense.tr_mul(&(&dense * reach)).transpose());
        }
        let mut random = resampling.stream();
        let (mut weights, mut moved) = (own.clone(), contrast.clone());
        let draws = (0..resampling.resamples).filter_map(|_| {
            weights.apply(|weight| {
                let pick = random.below(6);
                *weight = WEBB_WEIGHTS[pick / 2] * [1.0, -1.0][pick % 2];
            });
            moved.gemv(1.0, &shifts, &weights, 0.0);
            weights.component_mul_assign(&own);
            weights.gemv(-1.0, &pull, &moved, 1.0);
            let error = weights.norm();
            (error > NO_SPREAD).then(|| contrast.dot(&moved).abs() / error)
        });
        resampling.quantile(draws.collect())
    }
}

/// W with W W' the pseudo-inverse of a symmetric matrix, whose eigenvalues under `floor` are zero.
fn inverse_root(matrix: DMatrix<f64>, floor: f64) -> DMatrix<f64> {
    let eigen = matrix.symmetric_eigen();
    let kept: Vec<usize> = (0..eigen.eigenvalues.len()).filter(|&i| eigen.eigenvalues[i] > floor).collect();
    DMatrix::from_fn(eigen.eigenvalues.len(), kept.len(), |row, column| {
        eigen.eigenvectors[(row, kept[column])] / eigen.eigenvalues[kept[column]].sqrt()
    })
}

/// For a symmetric matrix with eigenvalues from 0 to 1.
fn pseudo_inverse(matrix: DMatrix<f64>) -> DMatrix<f64> {
    const FLOOR: f64 = 1e-7;
    let inverse = matrix.clone().cholesky().map(|factor| factor.inverse());
    inverse.filter(|inverse| inverse.trace() < 1.0 / FLOOR).unwrap_or_else(|| {
        let root = inverse_root(matrix, FLOOR);
        &root * root.transpose()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Random;

    /// Cluster, x, z and y.
    fn rows() -> Vec<(u32, f64, f64, f64)> {
        let mut random = Random::new(1);
        let mut row = |index: u32| {
            let (x, z) = (random.normal(), random.normal());
            (index / 3, x, z, f64::from(index / 3) + 2.0 * x - z + random.normal())
        };
        (0..24).map(&mut row).collect()
    }

    fn fit(rows: impl Iterator<Item = (u32, f64, f64, f64)>, within: bool) -> Regression {
        let mut design = Design::new(3, within);
        rows.for_each(|(cluster, x, z, y)| design.push(cluster, y, [(0, x), (1, z), (2, 1.0)]));
        Regression::new(design)
    }

    #[test]
    fn the_jackknife_equals_refitting_without_each_cluster() {
        for within in [false, true] {
            let whole = fit(rows().into_iter(), within);
            let slope = whole.coefficient(0);
            let refit = |out| fit(rows().into_iter().filter(|row| row.0 != out), within).value(&slope);
            let squares: f64 = (0..8).map(|out| (refit(out) - whole.value(&slope)).powi(2)).sum();
            assert!((whole.standard_errors()(&slope) - squares.sqrt()).abs() < 1e-9);
        }
    }

    #[test]
    fn a_fit_within_clusters_equals_one_with_an_intercept_for_each() {
        let mut design = Design::new(10, false);
        for (cluster, x, z, y) in rows() {
            design.push(cluster, y, [(0, x), (1, z), (2 + cluster as usize, 1.0)]);
        }
        let (dummies, within) = (Regression::new(design), fit(rows().into_iter(), true));
        assert!((dummies.value(&dummies.coefficient(0)) - within.value(&within.coefficient(0))).abs() < 1e-9);
    }

    #[test]
    fn a_copy_of_a_column_makes_it_aliased() {
        let fit = fit(rows().into_iter().map(|(cluster, x, _, y)| (cluster, x, 2.0 * x, y)), false);
        assert!(!fit.can_estimate(&fit.coefficient(0)));
        assert!(fit.can_estimate(&fit.coefficient(2)));
    }
}
