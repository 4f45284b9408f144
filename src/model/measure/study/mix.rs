//! Whether a benchmark fixed its mix of workloads, as equal numbers of prompts show.

use foldhash::HashMap;
use rayon::prelude::*;

use super::config::Config;
use super::order::Ranks;
use crate::model::measure::row::{FEWEST_UNITS, by_unit};

/// The rank of each unit's workload.
pub(super) struct FixedMix(Vec<u32>);

impl FixedMix {
    /// `None` unless some config ran equally many prompts of each workload.
    pub fn of(configs: &[Config], ranks: &Ranks, units: u32) -> Option<Self> {
        let is_fixed =
            |config: &Config| is_even(by_unit(&config.requests).map(|rows| ranks.rank(rows[0].workload)));
        configs.par_iter().any(is_fixed).then_some(())?;
        let mut workloads = vec![0; units as usize];
        for row in configs.iter().flat_map(|config| &config.requests) {
            workloads[row.unit as usize] = ranks.rank(row.workload);
        }
        Some(Self(workloads))
    }

    /// The workloads of these units, unless so many are missing that the mix is no longer the chosen one.
    pub fn strata(&self, units: &[u32]) -> Option<Vec<u32>> {
        let strata = Vec::from_iter(units.iter().map(|&unit| self.0[unit as usize]));
        is_even(strata.iter().copied()).then_some(strata)
    }
}

/// Whether the counts are equal to within one, and leave enough spread within workloads for an interval.
fn is_even(workloads: impl Iterator<Item = u32>) -> bool {
    let mut counts = HashMap::<u32, usize>::default();
    workloads.for_each(|workload| *counts.entry(workload).or_default() += 1);
    let Some((least, most)) = counts.values().min().zip(counts.values().max()) else { return false };
    let spare = counts.values().sum::<usize>() - counts.len();
    counts.len() > 1 && most - least <= 1 && *least > 1 && spare >= FEWEST_UNITS - 1
}
