//! X'X without one cluster, inverted, in a basis where the whole X'X is the identity.

use nalgebra::{DMatrix, DVector};

/// The pseudo-inverse of I − D'D, for a cluster's rows D.
pub(super) struct Without {
    rows: DMatrix<f64>,
    /// The inverse itself. Where D has fewer rows than columns, the smaller F of I + D'FD (Woodbury).
    core: DMatrix<f64>,
}

impl Without {
    pub fn new(rows: DMatrix<f64>) -> Self {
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

    pub fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        match self.core.nrows() == self.rows.ncols() {
            true => &self.core * vector,
            false => vector + self.rows.tr_mul(&(&self.core * (&self.rows * vector))),
        }
    }

    /// D'D v.
    pub fn own_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        self.rows.tr_mul(&(&self.rows * vector))
    }
}

/// W with W W' the pseudo-inverse of a symmetric matrix, whose eigenvalues under `floor` are zero.
pub(super) fn inverse_root(matrix: DMatrix<f64>, floor: f64) -> DMatrix<f64> {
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

    #[test]
    fn the_small_form_equals_the_inverse_even_where_a_cluster_alone_determines_a_column() {
        let vector = DVector::from(vec![1.0, 2.0, 3.0]);
        // I − D'D is diagonal: 0.75 or 0 in the first place, 0.64 in the second and 1 in the third.
        for (first, expected) in [(0.5, 1.0 / 0.75), (1.0, 0.0)] {
            let rows = DMatrix::from_row_slice(2, 3, &[first, 0.0, 0.0, 0.0, 0.6, 0.0]);
            let product = Without::new(rows).times(&vector);
            assert!((product - DVector::from(vec![expected, 2.0 / 0.64, 3.0])).norm() < 1e-12);
        }
    }
}
