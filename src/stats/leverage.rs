//! X'X without one cluster, inverted, in a basis where the whole X'X is the identity.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::basis::{Rows, inverse_root};
use super::design::Entry;

/// Eigenvalues lie from 0 to 1, and those under this are zero.
const FLOOR: f64 = 1e-7;

/// The inverse of I − D'D, for a cluster's rows D. The absorbed levels' block is diagonal, so they are eliminated first.
pub(super) struct Without {
    rows: Rows,
    /// That block's inverse at each of the cluster's levels: 0 for one that no other cluster has.
    gains: Vec<Entry>,
    /// For what is left of the ordinary columns (the Schur complement).
    rest: Inverse,
}

impl Without {
    pub fn new(rows: Rows) -> Self {
        let (count, width) = rows.dense.shape();
        let mut levels = BTreeMap::<usize, Vec<usize>>::new();
        rows.levels.iter().enumerate().for_each(|(row, it)| levels.entry(it.0).or_default().push(row));
        let (mut stacked, mut gains) = (DMatrix::zeros(count + levels.len(), width), Vec::new());
        stacked.rows_mut(0, count).copy_from(&rows.dense);
        // Leaving rows out also moves their level's mean, which counts as leaving out one row more.
        for ((place, own), extra) in levels.into_iter().zip(count..) {
            let scale = rows.levels[own[0]].1;
            let left = 1.0 - own.len() as f64 * scale * scale;
            let gain = if left > FLOOR { left.recip() } else { 0.0 };
            stacked.set_row(extra, &(rows.dense.select_rows(&own).row_sum() * scale * gain.sqrt()));
            gains.push((place, gain));
        }
        Self { rows, gains, rest: Inverse::new(stacked) }
    }

    pub fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        if self.gains.is_empty() {
            return self.rest.times(vector);
        }
        let width = self.rows.dense.ncols();
        let mut part = DVector::zeros(vector.len());
        self.gains.iter().for_each(|&(place, gain)| part[place] = gain * vector[place]);
        let dense = self.rest.times(&(vector.rows(0, width) + self.own_times(&part).rows(0, width)));
        let mut solved = vector + self.own_times(&dense.clone().resize_vertically(vector.len(), 0.0));
        self.gains.iter().for_each(|&(place, gain)| solved[place] *= gain);
        solved.rows_mut(0, width).copy_from(&dense);
        solved
    }

    /// D'D v.
    pub fn own_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        self.rows.tr_mul(self.rows.times(vector).as_slice(), vector.len())
    }
}

/// The pseudo-inverse of I − D'D, for dense rows D.
struct Inverse {
    rows: DMatrix<f64>,
    /// The inverse itself. Where D has fewer rows than columns, the smaller F of I + D'FD (Woodbury).
    core: DMatrix<f64>,
}

impl Inverse {
    fn new(rows: DMatrix<f64>) -> Self {
        let size = rows.nrows().min(rows.ncols());
        let identity = || DMatrix::identity(size, size);
        if size == rows.ncols() {
            return Self { core: pseudo_inverse(identity() - rows.tr_mul(&rows)), rows };
        }
        let rest = identity() - &rows * rows.transpose();
        let inverse = pseudo_inverse(rest.clone());
        // The last two terms cancel, except along what this cluster alone determines, which they drop.
        Self { core: &inverse + rest * &inverse - identity(), rows }
    }

    fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        match self.core.nrows() == self.rows.ncols() {
            true => &self.core * vector,
            false => vector + self.rows.tr_mul(&(&self.core * (&self.rows * vector))),
        }
    }
}

/// For a symmetric matrix with eigenvalues from 0 to 1.
fn pseudo_inverse(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let inverse = matrix.clone().cholesky().map(|factor| factor.inverse());
    inverse.filter(|inverse| inverse.trace() < 1.0 / FLOOR).unwrap_or_else(|| {
        let root = inverse_root(matrix, FLOOR);
        &root * root.transpose()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_small_form_equals_the_inverse_even_where_a_cluster_alone_determines_a_column() {
        let vector = DVector::from(vec![1.0, 2.0, 3.0]);
        // I − D'D is diagonal: 0.75 or 0 in the first place, 0.64 in the second and 1 in the third.
        for (first, expected) in [(0.5, 1.0 / 0.75), (1.0, 0.0)] {
            let rows = DMatrix::from_row_slice(2, 3, &[first, 0.0, 0.0, 0.0, 0.6, 0.0]);
            let product = Inverse::new(rows).times(&vector);
            assert!((product - DVector::from(vec![expected, 2.0 / 0.64, 3.0])).norm() < 1e-12);
        }
    }
}
