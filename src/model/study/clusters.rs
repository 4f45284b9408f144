//! Prompts that share a document or a conversation, and so are resampled together.

use foldhash::{HashMap, HashSet};

use super::config::Config;
use crate::dataset::schema::settings::{Role, Setting};
use crate::dataset::{Dataset, Key, Value};
use crate::model::row::{Row, by_unit};

pub(crate) struct Clusters {
    /// The column or tag that names them.
    pub key: String,
    pub count: usize,
    /// By unit, the first unit of its cluster.
    pub(super) firsts: Vec<u32>,
}

impl Clusters {
    /// Those that `--cluster` names, else the first usual column that joins any prompts.
    pub(super) fn find(dataset: &Dataset, configs: &[Config], units: u32) -> Option<Self> {
        if let Some(name) = &dataset.cluster {
            return Self::under(dataset, dataset.key(name).ok().filter(|_| name != "none")?, configs, units);
        }
        let ranked = |key| {
            let setting = Setting::find(dataset.key_name(key)).filter(|it| it.role == Role::Cluster)?;
            Some((setting.rank, key))
        };
        let mut usual = Vec::from_iter(dataset.keys(|_| false).into_iter().filter_map(ranked));
        usual.sort_by_key(|it| it.0);
        let mut found = usual.into_iter().filter_map(|(_, key)| Self::under(dataset, key, configs, units));
        // A value that all of a config's prompts share names its run or its machine.
        found.find(|it| configs.iter().any(|config| it.count_in(&config.requests) > 1))
    }

    /// Two prompts are of one cluster when they share a value in any config, since session ids differ by run.
    fn under(dataset: &Dataset, key: Key, configs: &[Config], units: u32) -> Option<Self> {
        let (mut firsts, mut holders) = (Vec::from_iter(0..units), HashMap::default());
        let rows = || configs.iter().flat_map(|config| &config.requests).filter(|row| row.is_request());
        for row in rows() {
            let value = dataset.value(row, key);
            if value != Value::Unknown {
                let holder = *holders.entry(value).or_insert(row.unit);
                let [a, b] = [holder, row.unit].map(|unit| first_of(&mut firsts, unit));
                firsts[a.max(b) as usize] = a.min(b);
            }
        }
        (0..units).for_each(|unit| firsts[unit as usize] = first_of(&mut firsts, unit));
        let count = HashSet::from_iter(rows().map(|row| firsts[row.unit as usize])).len();
        let clusters = Self { key: dataset.key_name(key).to_owned(), count, firsts };
        let joins = |it: &Config| clusters.count_in(&it.requests) < by_unit(&it.requests).count();
        configs.iter().any(joins).then_some(clusters)
    }

    fn count_in(&self, rows: &[Row]) -> usize {
        HashSet::from_iter(rows.iter().map(|row| self.firsts[row.unit as usize])).len()
    }
}

/// Follows the links from a unit to their end, and shortens them on the way.
fn first_of(links: &mut [u32], mut unit: u32) -> u32 {
    while links[unit as usize] != unit {
        links[unit as usize] = links[links[unit as usize] as usize];
        unit = links[unit as usize];
    }
    unit
}
