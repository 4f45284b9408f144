//! The sums of each unit of some rows, workload by workload.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::estimate::Over;
use super::row::Row;
use super::study::Study;
use super::units::UnitSums;
use crate::dataset::Symbol;

/// The tokens and the cost of each unit, by the rank of its workload.
pub(super) type Workloads = BTreeMap<u32, Vec<[f64; 2]>>;

/// A row, cut down to what an unpaired contrast needs of it.
#[derive(Clone, Copy)]
pub(super) struct Summand {
    unit: u32,
    over: Over,
    workload: Option<Symbol>,
    /// Its tokens and their cost.
    sums: [f64; 2],
}

impl Summand {
    pub fn new(row: &Row, sums: [f64; 2]) -> Self {
        Self { unit: row.unit, over: Over::of(row), workload: row.workload, sums }
    }

    pub fn add_to(&self, units: &mut UnitSums<2>) {
        units.add_to(self.unit, self.over, self.sums);
    }
}

pub(super) fn by_workload(study: &Study, rows: &[Summand]) -> Workloads {
    let mut parts = HashMap::<_, UnitSums<2>>::default();
    rows.iter().for_each(|row| row.add_to(parts.entry(row.workload).or_default()));
    parts.into_iter().map(|(workload, units)| (study.rank(workload), units.into_sums())).collect()
}
