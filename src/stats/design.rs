//! The rows of a regression, in clusters. They are made as they are needed, since a million would fill memory.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// A column, and a row's value in it.
pub(crate) type Entry = (usize, f64);

type MakeRow<'a> = Box<dyn Fn(usize, &mut Vec<Entry>) -> f64 + 'a>;

pub(crate) struct Design<'a> {
    pub columns: usize,
    /// Whether each cluster has an intercept of its own, which is taken out rather than estimated.
    pub within: bool,
    /// Where each cluster starts, and then where the last ends.
    bounds: Vec<usize>,
    row: MakeRow<'a>,
}

/// The rows of one cluster.
#[derive(Default)]
pub(super) struct Cluster {
    pub rows: Range<usize>,
    /// Less their mean, in a design fitted within clusters.
    pub responses: Vec<f64>,
    entries: Vec<Entry>,
    /// The entries in each row.
    width: usize,
    within: bool,
}

impl<'a> Design<'a> {
    /// `sizes` counts each cluster's rows. `row` adds a row's entries, as many for every row, and returns its response.
    pub fn new(
        columns: usize,
        within: bool,
        sizes: impl Iterator<Item = usize>,
        row: impl Fn(usize, &mut Vec<Entry>) -> f64 + 'a,
    ) -> Self {
        let mut bounds = vec![0];
        sizes.for_each(|size| bounds.push(bounds[bounds.len() - 1] + size));
        Self { columns, within, bounds, row: Box::new(row) }
    }

    pub fn row_count(&self) -> usize {
        self.bounds[self.cluster_count()]
    }

    pub fn cluster_count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The rows of each cluster.
    pub fn clusters(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.bounds.windows(2).map(|pair| pair[0]..pair[1])
    }

    pub(super) fn for_each(&self, mut visit: impl FnMut(&Cluster)) {
        let mut cluster = Cluster { within: self.within, ..Cluster::default() };
        for rows in self.clusters() {
            cluster.rows = rows;
            cluster.responses.clear();
            cluster.entries.clear();
            cluster
                .responses
                .extend(cluster.rows.clone().map(|index| (self.row)(index, &mut cluster.entries)));
            cluster.width = cluster.entries.len() / cluster.rows.len();
            if self.within {
                centre(&mut cluster.responses);
            }
            visit(&cluster);
        }
    }
}

fn centre(values: &mut [f64]) {
    let mean = super::numeric::mean(values.iter().copied());
    values.iter_mut().for_each(|value| *value -= mean);
}

impl Cluster {
    pub fn entries(&self) -> impl Iterator<Item = &[Entry]> {
        (0..self.rows.len()).map(|row| &self.entries[row * self.width..][..self.width])
    }

    /// X v, into `product`.
    pub fn times(&self, vector: &DVector<f64>, product: &mut Vec<f64>) {
        let vector = vector.as_slice();
        product.clear();
        let dot = |row: &[Entry]| row.iter().map(|&(column, x)| x * vector[column]).sum::<f64>();
        product.extend(self.entries().map(dot));
        if self.within {
            centre(product);
        }
    }

    /// The rows, multiplied by `basis`.
    pub fn dense(&self, basis: &DMatrix<f64>) -> DMatrix<f64> {
        let mut dense = DMatrix::from_fn(self.rows.len(), basis.ncols(), |row, to| {
            let entries = &self.entries[row * self.width..][..self.width];
            entries.iter().map(|&(column, value)| value * basis[(column, to)]).sum::<f64>()
        });
        for mut column in dense.column_iter_mut().filter(|_| self.within) {
            column.add_scalar_mut(-column.mean());
        }
        dense
    }
}

/// A sum of outer products of sparse vectors.
pub(super) struct Products {
    /// Each product of two entries stands on one side of the diagonal only, and half of each square on it.
    half: DMatrix<f64>,
    /// A cluster's sums, and where each column is among them.
    sums: Vec<Entry>,
    places: Vec<Option<usize>>,
}

impl Products {
    pub fn new(columns: usize) -> Self {
        Self { half: DMatrix::zeros(columns, columns), sums: Vec::new(), places: vec![None; columns] }
    }

    /// Adds the product of each row with itself.
    pub fn add_rows(&mut self, cluster: &Cluster) {
        cluster.entries().for_each(|row| add_half(&mut self.half, row, 1.0));
    }

    /// Adds the product of X'w with itself.
    pub fn add_weighted_sum(&mut self, cluster: &Cluster, weight: impl Fn(usize) -> f64, factor: f64) {
        for (row, entries) in cluster.entries().enumerate() {
            for &(column, value) in entries {
                let place = *self.places[column].get_or_insert_with(|| {
                    self.sums.push((column, 0.0));
                    self.sums.len() - 1
                });
                self.sums[place].1 += value * weight(row);
            }
        }
        add_half(&mut self.half, &self.sums, factor);
        self.sums.drain(..).for_each(|(column, _)| self.places[column] = None);
    }

    pub fn total(self) -> DMatrix<f64> {
        self.half.transpose() + self.half
    }
}

fn add_half(half: &mut DMatrix<f64>, entries: &[Entry], factor: f64) {
    let (size, half) = (half.nrows(), half.as_mut_slice());
    for (index, &(column, x)) in entries.iter().enumerate() {
        let (line, scaled) = (&mut half[column * size..][..size], factor * x);
        line[column] += 0.5 * scaled * x;
        entries[..index].iter().for_each(|&(other, y)| line[other] += scaled * y);
    }
}
