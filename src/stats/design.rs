//! The rows of a regression, in clusters. They are made as they are needed, since a million would fill memory.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// A control with more levels than this is taken out by its means. With fewer, columns are cheaper.
const MOST_DUMMIES: usize = 12;

/// So many clusters are made at a time. Most have a row or two, and a loop over those alone is slow.
const BLOCK_CLUSTERS: usize = 128;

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

/// The rows of one cluster, or of some that follow each other.
#[derive(Clone, Copy)]
pub(super) struct Block<'b> {
    /// Where each cluster starts among the design's rows, and then where the last ends.
    bounds: &'b [usize],
    /// Less their cluster's mean, in a design fitted within clusters.
    pub responses: &'b [f64],
    entries: &'b [Entry],
    /// The entries in each row.
    width: usize,
    within: bool,
    absorbs: bool,
}

impl<'a> Design<'a> {
    /// `sizes` counts each cluster's rows, at least one. `row` adds a row's entries, as many for every row, and returns
    /// its response.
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

    pub(super) fn for_each_block(&self, mut visit: impl FnMut(Block)) {
        let (mut responses, mut entries) = (Vec::new(), Vec::new());
        for first in (0..self.cluster_count()).step_by(BLOCK_CLUSTERS) {
            let bounds = &self.bounds[first..=self.cluster_count().min(first + BLOCK_CLUSTERS)];
            responses.clear();
            entries.clear();
            responses.extend((bounds[0]..bounds[bounds.len() - 1]).map(|row| (self.row)(row, &mut entries)));
            if self.within {
                centre(&mut responses, bounds);
            }
            let (width, absorbs) = (entries.len() / responses.len(), self.absorbed > 0);
            visit(Block {
                bounds,
                responses: &responses,
                entries: &entries,
                width,
                within: self.within,
                absorbs,
            });
        }
    }
}

/// Each cluster's rows, counted from the first cluster's start.
fn spans(bounds: &[usize]) -> impl Iterator<Item = Range<usize>> {
    bounds.windows(2).map(|pair| pair[0] - bounds[0]..pair[1] - bounds[0])
}

fn centre(values: &mut [f64], bounds: &[usize]) {
    for rows in spans(bounds) {
        let mean = values[rows.clone()].iter().sum::<f64>() / rows.len() as f64;
        values[rows].iter_mut().for_each(|value| *value -= mean);
    }
}

impl<'b> Block<'b> {
    /// Its place among the design's rows.
    pub fn rows(&self) -> Range<usize> {
        self.bounds[0]..self.bounds[self.bounds.len() - 1]
    }

    /// The places of each cluster's rows among its own.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> + use<'b> {
        spans(self.bounds)
    }

    pub fn clusters(self) -> impl Iterator<Item = Self> {
        self.bounds.windows(2).zip(self.spans()).map(move |(bounds, rows)| Self {
            bounds,
            entries: &self.entries[rows.start * self.width..rows.end * self.width],
            responses: &self.responses[rows],
            ..self
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = &[Entry]> {
        (0..self.responses.len()).map(|row| &self.entries[row * self.width..][..self.width])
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
        product.resize(self.responses.len(), 0.0);
        // A row has few entries, so the inner loop is the one over rows.
        for place in 0..self.width {
            for (sum, &(column, x)) in
                product.iter_mut().zip(self.entries[place..].iter().step_by(self.width))
            {
                *sum += x * vector[column];
            }
        }
        if self.within {
            centre(product, self.bounds);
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

    pub fn of(&mut self, cluster: &Block, weight: impl Fn(usize) -> f64) -> &[Entry] {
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
