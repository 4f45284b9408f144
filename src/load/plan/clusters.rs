//! Finds the prompts that share a document or a conversation, and so are resampled together.

use foldhash::{HashMap, HashSet};

use crate::dataset::settings::{Role, Setting};
use crate::dataset::{Clusters, Covers, FEWEST_UNITS, Key, Observation, Owner, Readings, Symbol, Value};
use crate::error::Error;
use crate::load::options::LoadOptions;

/// Those that `--cluster` names, else the first usual column that joins any prompts.
pub(super) fn find(readings: &Readings, options: &LoadOptions) -> Result<Option<Clusters>, Error> {
    match options.cluster.as_deref() {
        Some("none") => Ok(None),
        Some(name) => {
            let key = readings.key(name).map_err(|cause| options.fault("cluster", "", &cause))?;
            Ok(Joining::under(readings, key).map(|joining| joining.clusters))
        }
        None => {
            let ranked = |key| {
                let setting = Setting::find(readings.key_name(key)).filter(|it| it.role == Role::Cluster)?;
                Some((setting.rank, key))
            };
            let mut usual = Vec::from_iter(readings.keys(|_| false).into_iter().filter_map(ranked));
            usual.sort_by_key(|(rank, _)| *rank);
            let mut found = usual.into_iter().filter_map(|(_, key)| Joining::under(readings, key));
            // A value that all of a config's prompts share names its run or its machine.
            Ok(found.find(|joining| joining.splits_a_config).map(|Joining { clusters, .. }| Clusters {
                are_too_few: clusters.count < FEWEST_UNITS && readings.key_name(clusters.key) != "cluster",
                ..clusters
            }))
        }
    }
}

/// What would be resampled without clusters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    Prompt(Symbol),
    /// One with no prompt id, which came as two segments.
    Request(Owner, Symbol),
    Row(usize),
}

struct Joining {
    clusters: Clusters,
    splits_a_config: bool,
}

impl Joining {
    /// `None` if the key joins no prompts of any config.
    fn under(readings: &Readings, key: Key) -> Option<Self> {
        let unit = |place: usize, row: &Observation| {
            let request = row.segment.and(row.request).map(|id| Unit::Request(Owner::of(row), id));
            row.prompt.map(Unit::Prompt).or(request).unwrap_or(Unit::Row(place))
        };
        let rows = || readings.observations.iter().enumerate().filter(|(_, row)| row.covers <= Covers::Batch);
        let (mut of_value, mut of_unit, mut links) = (HashMap::default(), HashMap::default(), Vec::new());
        let mut has_unknown = false;
        for (place, row) in rows() {
            let value = readings.value(row, key);
            has_unknown |= value == Value::Unknown;
            if value != Value::Unknown {
                let own = *of_value.entry(value).or_insert(links.len() as u32);
                links.extend((own == links.len() as u32).then_some(own));
                // A row that is a unit by itself links no values.
                if let unit @ (Unit::Prompt(_) | Unit::Request(..)) = unit(place, row) {
                    let other = *of_unit.entry(unit).or_insert(own);
                    let [a, b] = [own, other].map(|id| first_of(&mut links, id));
                    links[a.max(b) as usize] = a.min(b);
                }
            }
        }
        of_value.values_mut().chain(of_unit.values_mut()).for_each(|id| *id = first_of(&mut links, *id));
        let (mut unjoined, mut first_unit, mut first_cluster) =
            (HashSet::default(), HashMap::default(), HashMap::default());
        let (mut joins, mut splits_a_config) = (false, false);
        for (place, row) in rows() {
            if joins && splits_a_config && !has_unknown {
                break;
            }
            let (unit, value) = (unit(place, row), readings.value(row, key));
            if joins && splits_a_config && value != Value::Unknown {
                continue;
            }
            let cluster = of_value.get(&value).or_else(|| of_unit.get(&unit)).copied().ok_or(unit);
            unjoined.extend(cluster.err());
            joins = joins || *first_unit.entry((Owner::of(row), cluster)).or_insert(unit) != unit;
            splits_a_config =
                splits_a_config || *first_cluster.entry(Owner::of(row)).or_insert(cluster) != cluster;
        }
        let joined = links.iter().zip(0..).filter(|&(&link, id)| link == id).count();
        joins.then_some(Self {
            clusters: Clusters { key, count: joined + unjoined.len(), of_value, are_too_few: false },
            splits_a_config,
        })
    }
}

/// Follows the links from an id to their end, and shortens them on the way.
fn first_of(links: &mut [u32], mut id: u32) -> u32 {
    while links[id as usize] != id {
        links[id as usize] = links[links[id as usize] as usize];
        id = links[id as usize];
    }
    id
}
