//! The sums of each unit of some rows, workload by workload.

use std::collections::BTreeMap;

use super::estimate::Over;
use super::metric::Metric;
use super::row::{Row, add};
use super::study::Study;

/// The tokens and the cost of each unit, by the rank of its workload.
pub(super) type Workloads = BTreeMap<u32, Vec<[f64; 2]>>;

pub(super) struct ByWorkload {
    pub units: Workloads,
    pub over: Option<Over>,
}

impl ByWorkload {
    pub fn of(study: &Study, rows: &[Row], metric: Metric) -> Self {
        let (mut parts, mut over) = (BTreeMap::<_, (u32, Vec<[f64; 2]>)>::new(), None);
        for row in rows {
            over = over.max(Some(Over::of(row)));
            let Some(sums) = metric.sums(row) else { continue };
            let (last_unit, units) = parts.entry(row.workload).or_default();
            match units.last_mut().filter(|_| *last_unit == row.unit) {
                Some(unit) => *unit = add(*unit, sums),
                None => units.push(sums),
            }
            *last_unit = row.unit;
        }
        let units = parts.into_iter().map(|(workload, (_, units))| (study.rank(workload), units)).collect();
        Self { units, over }
    }
}
