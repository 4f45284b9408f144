//! Coordinates in which a design's X'X is the identity.
//!
//! The first span the ordinary columns, less their means in each absorbed level. The rest are those levels.

use nalgebra::{DMatrix, DVector};

use super::design::{Block, Entry};

/// A matrix B whose columns span what the design can estimate. B B' is an inverse of X'X.
pub(super) struct Basis {
    /// The part for the ordinary columns. Its columns are orthogonal.
    root: DMatrix<f64>,
    /// A column for each level: the means of its rows, times `root`.
    means: DMatrix<f64>,
    /// The same in the design's own columns.
    plain_means: DMatrix<f64>,
    /// One over the root of each level's number of rows.
    scales: DVector<f64>,
}

/// A cluster's rows D, in the basis.
pub(super) struct Rows {
    pub dense: DMatrix<f64>,
    /// Each row's one entry past those. Empty where nothing is absorbed.
    pub levels: Vec<Entry>,
}

impl Basis {
    /// `gram` is X'X of the ordinary columns, whose eigenvalues under `floor` are zero.
    /// `sums` has a column for each level, with the sum of its rows, and `counts` their number.
    pub fn new(gram: DMatrix<f64>, floor: f64, sums: DMatrix<f64>, counts: &[f64]) -> Self {
        let plain_means = sums.map_with_location(|_, level, sum| sum / counts[level]);
        let root = inverse_root(gram - &plain_means * sums.transpose(), floor);
        let scales = DVector::from_column_slice(counts).map(|count| count.sqrt().recip());
        Self { means: root.tr_mul(&plain_means), root, plain_means, scales }
    }

    pub fn rank(&self) -> usize {
        self.root.ncols() + self.scales.len()
    }

    /// B v.
    pub fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let (dense, levels) = vector.rows_range_pair(..self.root.ncols(), self.root.ncols()..);
        stack(&self.root * dense, levels.component_mul(&self.scales) - self.means.tr_mul(&dense))
    }

    /// B' v.
    pub fn tr_mul(&self, vector: &DVector<f64>) -> DVector<f64> {
        let levels = vector.rows_range(self.root.nrows()..);
        stack(self.root.tr_mul(&self.centred(vector)), levels.component_mul(&self.scales))
    }

    /// The length of the part of a contrast that no weighting of the rows gives.
    pub fn unreached(&self, contrast: &DVector<f64>) -> f64 {
        let contrast = self.centred(contrast);
        let parts = self.root.column_iter().map(|axis| axis.dot(&contrast) / axis.norm_squared());
        (&self.root * DVector::from_iterator(self.root.ncols(), parts) - &contrast).norm()
    }

    fn centred(&self, vector: &DVector<f64>) -> DVector<f64> {
        let (plain, levels) = vector.rows_range_pair(..self.root.nrows(), self.root.nrows()..);
        plain - &self.plain_means * levels
    }

    pub fn rows(&self, cluster: &Block, within: bool) -> Rows {
        let (mut dense, mut levels) = (DMatrix::zeros(cluster.rows().len(), self.root.ncols()), Vec::new());
        for (row, (entries, absorbed)) in cluster.split().enumerate() {
            let level = absorbed.map(|column| column - self.root.nrows());
            for (to, value) in dense.row_mut(row).iter_mut().enumerate() {
                *value = entries.iter().map(|&(column, x)| x * self.root[(column, to)]).sum::<f64>()
                    - level.map_or(0.0, |level| self.means[(to, level)]);
            }
            levels.extend(level.map(|level| (self.root.ncols() + level, self.scales[level])));
        }
        for mut column in dense.column_iter_mut().filter(|_| within) {
            column.add_scalar_mut(-column.mean());
        }
        Rows { dense, levels }
    }
}

impl Rows {
    /// A row's entries.
    pub fn row(&self, row: usize) -> impl Iterator<Item = Entry> {
        let dense = (0..self.dense.ncols()).map(move |column| (column, self.dense[(row, column)]));
        dense.chain(self.levels.get(row).copied())
    }

    /// D v.
    pub fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let mut product = &self.dense * vector.rows(0, self.dense.ncols());
        product.iter_mut().zip(&self.levels).for_each(|(sum, &(place, x))| *sum += x * vector[place]);
        product
    }

    /// D' w, in a basis of this rank.
    pub fn tr_mul(&self, weights: &[f64], rank: usize) -> DVector<f64> {
        let mut product = DVector::zeros(rank);
        for (sum, column) in product.iter_mut().zip(self.dense.column_iter()) {
            *sum = column.iter().zip(weights).map(|(x, weight)| x * weight).sum();
        }
        self.levels.iter().zip(weights).for_each(|(&(place, x), weight)| product[place] += x * weight);
        product
    }
}

fn stack(first: DVector<f64>, second: DVector<f64>) -> DVector<f64> {
    DVector::from([first.as_slice(), second.as_slice()].concat())
}

/// W with W W' the pseudo-inverse of a symmetric matrix, whose eigenvalues under `floor` are zero.
pub(super) fn inverse_root(matrix: DMatrix<f64>, floor: f64) -> DMatrix<f64> {
    let eigen = matrix.symmetric_eigen();
    let kept: Vec<usize> = (0..eigen.eigenvalues.len()).filter(|&i| eigen.eigenvalues[i] > floor).collect();
    DMatrix::from_fn(eigen.eigenvalues.len(), kept.len(), |row, column| {
        eigen.eigenvectors[(row, kept[column])] / eigen.eigenvalues[kept[column]].sqrt()
    })
}
