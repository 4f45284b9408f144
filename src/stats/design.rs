//! The rows of a regression, stored sparsely and in clusters.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// Rows must be added cluster by cluster.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    columns: usize,
    /// Whether each cluster has an intercept of its own, which is taken out rather than estimated.
    within: bool,
    entries: Vec<(u32, f64)>,
    row_ends: Vec<usize>,
    responses: Vec<f64>,
    cluster_starts: Vec<usize>,
    last_cluster: Option<u32>,
}

impl Design {
    pub fn new(columns: usize, within: bool) -> Self {
        let (entries, row_ends, responses, cluster_starts) = Default::default();
        Self { columns, within, entries, row_ends, responses, cluster_starts, last_cluster: None }
    }

    pub fn push(&mut self, cluster: u32, response: f64, entries: impl IntoIterator<Item = (usize, f64)>) {
        if self.last_cluster.replace(cluster) != Some(cluster) {
            self.cluster_starts.push(self.responses.len());
        }
        let entries = entries.into_iter().filter(|entry| entry.1 != 0.0);
        self.entries.extend(entries.map(|(column, value)| (column as u32, value)));
        self.row_ends.push(self.entries.len());
        self.responses.push(response);
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn is_within(&self) -> bool {
        self.within
    }

    pub fn responses(&self) -> &[f64] {
        &self.responses
    }

    pub fn cluster_count(&self) -> usize {
        self.cluster_starts.len()
    }

    /// The rows of each cluster.
    pub fn clusters(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let ends = self.cluster_starts.iter().skip(1).copied().chain([self.responses.len()]);
        self.cluster_starts.iter().zip(ends).map(|(&start, end)| start..end)
    }

    /// The average row.
    pub fn mean_row(&self) -> DVector<f64> {
        self.transposed_times(0..self.responses.len(), |_| 1.0) / self.responses.len() as f64
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let start = row.checked_sub(1).map_or(0, |before| self.row_ends[before]);
        self.entries[start..self.row_ends[row]].iter().map(|&(column, value)| (column as usize, value))
    }

    /// Takes out each cluster's mean, in a design fitted within clusters.
    pub(super) fn centred(&self, mut values: Vec<f64>) -> Vec<f64> {
        for rows in self.clusters().filter(|_| self.within) {
            let mean = super::mean(values[rows.clone()].iter().copied());
            values[rows].iter_mut().for_each(|value| *value -= mean);
        }
        values
    }

    /// X v.
    pub(super) fn times(&self, vector: &DVector<f64>) -> Vec<f64> {
        let dot = |row| self.row(row).map(|(column, value)| value * vector[column]).sum();
        self.centred((0..self.responses.len()).map(dot).collect())
    }

    /// X'w over some rows. Within clusters, w must be centred.
    pub(super) fn transposed_times(&self, rows: Range<usize>, weight: impl Fn(usize) -> f64) -> DVector<f64> {
        let mut sum = DVector::zeros(self.columns);
        for row in rows {
            self.row(row).for_each(|(column, value)| sum[column] += value * weight(row));
        }
        sum
    }

    /// X'X, and the largest sum of squares before centring, which sets the scale of its rounding.
    pub(super) fn gram(&self) -> (DMatrix<f64>, f64) {
        let mut gram = DMatrix::zeros(self.columns, self.columns);
        for row in (0..self.responses.len()).map(|row| self.row(row)) {
            add_outer(&mut gram, row, 1.0);
        }
        let scale = gram.diagonal().max();
        for rows in self.clusters().filter(|_| self.within) {
            let sums = self.transposed_times(rows.clone(), |_| 1.0);
            let sums = sums.iter().copied().enumerate().filter(|entry| entry.1 != 0.0);
            add_outer(&mut gram, sums, -1.0 / rows.len() as f64);
        }
        (gram, scale)
    }

    /// One cluster's rows, multiplied by `basis`.
    pub(super) fn dense(&self, rows: Range<usize>, basis: &DMatrix<f64>) -> DMatrix<f64> {
        let mut dense = DMatrix::from_fn(rows.len(), basis.ncols(), |row, to| {
            self.row(rows.start + row).map(|(column, value)| value * basis[(column, to)]).sum::<f64>()
        });
        for mut column in dense.column_iter_mut().filter(|_| self.within) {
            column.add_scalar_mut(-column.mean());
        }
        dense
    }
}

fn add_outer(matrix: &mut DMatrix<f64>, entries: impl Iterator<Item = (usize, f64)> + Clone, factor: f64) {
    for (i, x) in entries.clone() {
        entries.clone().for_each(|(j, y)| matrix[(j, i)] += factor * x * y);
    }
}
