//! Prompts that share a document or a conversation, and so are resampled together.

use rayon::prelude::*;

use super::config::Config;
use crate::dataset::{self, Dataset};
use crate::model::measure::row::{Row, add};
use crate::stats::Member;

pub(crate) struct Clusters {
    /// The column or tag that names them.
    pub key: String,
    pub count: usize,
    /// Each unit's cluster. They are numbered from 0, in the order of their first units.
    pub(super) of_unit: Vec<u32>,
    numbered: usize,
}

impl Clusters {
    pub(super) fn of(dataset: &Dataset, planned: &dataset::Clusters, configs: &[Config], units: u32) -> Self {
        let rows = configs.par_iter().flat_map(|config| &config.requests).filter(|row| row.is_request());
        let member = |row: &Row| Some((row.unit, *planned.of_value.get(&dataset.value(row, planned.key))?));
        let mut planned_for = vec![None; units as usize];
        for (unit, cluster) in rows.filter_map(member).collect_vec_list().into_iter().flatten() {
            planned_for[unit as usize] = Some(cluster as usize);
        }
        let (mut numbers, mut numbered) = (vec![None; planned.of_value.len()], 0);
        let number = |cluster: Option<usize>| {
            let number = cluster.map_or(numbered, |cluster| *numbers[cluster].get_or_insert(numbered));
            numbered = numbered.max(number + 1);
            number
        };
        let of_unit = planned_for.into_iter().map(number).collect();
        let key = dataset.key_name(planned.key).to_owned();
        Self { key, count: planned.count, of_unit, numbered: numbered as usize }
    }

    /// The sums of some units, added up by cluster.
    pub(super) fn add_up<const N: usize>(
        &self,
        units: impl Iterator<Item = u32>,
        sums: &[[f64; N]],
    ) -> Member<N> {
        let clusters =
            Vec::from_iter(units.take(sums.len()).map(|unit| self.of_unit[unit as usize] as usize));
        // A bit for each cluster in use gives its place among them, far quicker than sorting them does.
        let mut used = vec![0u64; self.numbered.div_ceil(64)];
        clusters.iter().for_each(|cluster| used[cluster / 64] |= 1 << (cluster % 64));
        let mut count = 0;
        let used_before = Vec::from_iter(used.iter().map(|bits| {
            let before = count;
            count += bits.count_ones() as usize;
            before
        }));
        let mut member = Member { units: vec![0; count], sums: vec![[0.0; N]; count] };
        for (&cluster, &own) in clusters.iter().zip(sums) {
            let earlier = used[cluster / 64] & ((1 << (cluster % 64)) - 1);
            let place = used_before[cluster / 64] + earlier.count_ones() as usize;
            member.units[place] = cluster as u32;
            member.sums[place] = add(member.sums[place], own);
        }
        member
    }
}
