//! Prompts that share a document or a conversation, and so are resampled together.

use foldhash::HashMap;

use super::config::Config;
use crate::dataset::{self, Dataset};

pub(crate) struct Clusters {
    /// The column or tag that names them.
    pub key: String,
    pub count: usize,
    /// By unit, the first unit of its cluster.
    pub(super) firsts: Vec<u32>,
}

impl Clusters {
    pub(super) fn of(dataset: &Dataset, planned: &dataset::Clusters, configs: &[Config], units: u32) -> Self {
        let rows = configs.iter().flat_map(|config| &config.requests).filter(|row| row.is_request());
        let members =
            Vec::from_iter(rows.filter_map(|row| {
                Some((row.unit, *planned.of_value.get(&dataset.value(row, planned.key))?))
            }));
        let mut first_of = HashMap::default();
        for &(unit, cluster) in &members {
            first_of.entry(cluster).and_modify(|first: &mut u32| *first = unit.min(*first)).or_insert(unit);
        }
        let mut firsts = Vec::from_iter(0..units);
        members.iter().for_each(|(unit, cluster)| firsts[*unit as usize] = first_of[cluster]);
        Self { key: dataset.key_name(planned.key).to_owned(), count: planned.count, firsts }
    }
}
