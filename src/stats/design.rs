//! The rows of a regression, in clusters. They are made as they are needed, since a million would fill memory.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// A control with more levels than this is taken out by its means. With fewer, columns are cheaper.
const MOST_DUMMIES: usize = 12;

/// A column, and a row's value in it.
pub(crate) type Entry = (usize, f64);

type MakeRow<'a> = Box<dyn Fn(usize, &mut Vec<Entry>) -> f64 + 'a>;

pub(crate) struct Design<'a> {
    pub columns: usize,
    /// So many of the last columns are the levels of one control, and each row's last entry is among them.
    /// They never enter a matrix.
    pub(super) absorbed: usize,
    /// Whether each cluster has an intercept of its own, which is taken out rather than estimated.
    pub within: bool,
    /// Where each cluster starts, and then where the last ends.
    bounds: Vec<usize>,
    row: MakeRow<'a>,
    /// For each control, the column of each of its levels; 0 for one that no row has.
    places: [Vec<usize>; 2],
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
    absorbs: bool,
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
        Self { columns, absorbed: 0, within, bounds, row: Box::new(row), places: Default::default() }
    }

    /// The same, with further columns that hold two controls fixed. `levels` gives a row's two, as small numbers.
    pub fn with_controls(
        mut columns: usize,
        within: bool,
        sizes: impl Iterator<Item = usize>,
        levels: impl Fn(usize) -> [usize; 2] + 'a,
        row: impl Fn(usize, &mut Vec<Entry>) -> f64 + 'a,
    ) -> Self {
        let outline = Self::new(columns, within, sizes, |_, _| 0.0);
        // Each level's place among those of its control, from 1; 0 until it is met.
        let (mut places, mut counts, mut varies) = ([vec![], vec![]], [0; 2], [false; 2]);
        for rows in outline.clusters() {
            let first = levels(rows.start);
            for (control, level) in rows.flat_map(|row| levels(row).into_iter().enumerate()) {
                let places = &mut places[control];
                if places.get(level).is_none_or(|&place| place == 0) {
                    places.resize(places.len().max(level + 1), 0);
                    counts[control] += 1;
                    places[level] = counts[control];
                }
                varies[control] |= level != first[control];
            }
        }
        // The clusters' own intercepts already hold a control that no cluster varies.
        for control in (0..2).filter(|&control| within && !varies[control]) {
            places[control].fill(1);
            counts[control] = 1;
        }
        let order = if counts[0] > counts[1] { [1, 0] } else { [0, 1] };
        for control in order {
            places[control].iter_mut().filter(|place| **place > 0).for_each(|place| *place += columns - 1);
            columns += counts[control];
        }
        // Means can take out only one set of intercepts exactly, and within clusters that is the clusters'.
        let absorbed = Some(counts[order[1]]).filter(|&count| !within && count > MOST_DUMMIES).unwrap_or(0);
        let kept = places.clone();
        let row = move |index, entries: &mut Vec<Entry>| {
            let (response, levels) = (row(index, entries), levels(index));
            entries.extend_from_slice(&order.map(|control| (places[control][levels[control]], 1.0)));
            response
        };
        Self { columns, absorbed, row: Box::new(row), places: kept, ..outline }
    }

    /// Counts each row so many times. In a design fitted within clusters, a cluster's rows must weigh the same.
    pub fn weighted(self, weight: impl Fn(usize) -> f64 + 'a) -> Self {
        let plain = self.row;
        let row = move |index, entries: &mut Vec<Entry>| {
            let (first, root) = (entries.len(), weight(index).sqrt());
            let response = plain(index, entries);
            entries[first..].iter_mut().for_each(|entry| entry.1 *= root);
            root * response
        };
        Self { absorbed: 0, row: Box::new(row), ..self }
    }

    /// Each level of a control, with its column.
    pub fn levels(&self, control: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.places[control].iter().copied().enumerate().filter(|it| it.1 > 0)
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
        let mut cluster = Cluster { within: self.within, absorbs: self.absorbed > 0, ..Cluster::default() };
        for rows in self.clusters() {
            cluster.rows = rows;
            cluster.responses.clear();
            cluster.entries.clear();
            for index in cluster.rows.clone() {
                let before = cluster.entries.len();
                cluster.responses.push((self.row)(index, &mut cluster.entries));
                cluster.width = cluster.entries.len() - before;
            }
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

    /// Each row's entries, and apart from them its absorbed column.
    pub fn split(&self) -> impl Iterator<Item = (&[Entry], Option<usize>)> {
        let split = self.entries().map(|row| row.split_at(self.width - usize::from(self.absorbs)));
        split.map(|(entries, level)| (entries, level.first().map(|it| it.0)))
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
}

/// A cluster's X'w, as a sparse vector.
pub(super) struct Sum {
    entries: Vec<Entry>,
    /// Where each column is among them.
    places: Vec<Option<usize>>,
}

impl Sum {
    pub fn new(columns: usize) -> Self {
        Self { entries: Vec::new(), places: vec![None; columns] }
    }

    pub fn of(&mut self, cluster: &Cluster, weight: impl Fn(usize) -> f64) -> &[Entry] {
        self.entries.drain(..).for_each(|(column, _)| self.places[column] = None);
        for (row, entries) in cluster.entries().enumerate() {
            for &(column, value) in entries {
                let place = *self.places[column].get_or_insert_with(|| {
                    self.entries.push((column, 0.0));
                    self.entries.len() - 1
                });
                self.entries[place].1 += value * weight(row);
            }
        }
        &self.entries
    }
}

/// A sum of outer products of sparse vectors.
pub(super) struct Products {
    /// Each product of two entries stands on one side of the diagonal only, and half of each square on it.
    half: DMatrix<f64>,
}

impl Products {
    pub fn new(columns: usize) -> Self {
        Self { half: DMatrix::zeros(columns, columns) }
    }

    /// Adds the product of a vector with itself.
    pub fn add(&mut self, entries: &[Entry], factor: f64) {
        let (size, half) = (self.half.nrows(), self.half.as_mut_slice());
        for (index, &(column, x)) in entries.iter().enumerate() {
            let (line, scaled) = (&mut half[column * size..][..size], factor * x);
            line[column] += 0.5 * scaled * x;
            entries[..index].iter().for_each(|&(other, y)| line[other] += scaled * y);
        }
    }

    pub fn total(self) -> DMatrix<f64> {
        self.half.transpose() + self.half
    }
}
