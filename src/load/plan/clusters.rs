//! Finds the prompts that share a document or a conversation, and so are resampled together.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use crate::dataset::settings::{Role, Setting};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{
    Clusters, Covers, FEWEST_UNITS, Finding, Key, Observation, Owner, Readings, Symbol, Value,
};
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
            Ok(usual.into_iter().find_map(|(_, key)| of_usual_column(readings, key)))
        }
    }
}

/// Those of a column that nobody named. A value that all of a config's prompts share names its run or its machine.
fn of_usual_column(readings: &Readings, key: Key) -> Option<Clusters> {
    let Joining { clusters, splits_a_config } = Joining::under(readings, key)?;
    let has_many_values = LazyCell::new(|| has_many_values(readings, key));
    (splits_a_config || *has_many_values).then_some(())?;
    let are_too_few =
        clusters.count < FEWEST_UNITS && readings.key_name(key) != "cluster" && !*has_many_values;
    Some(Clusters { are_too_few, ..clusters })
}

/// Whether some run has enough values of a key to resample, each with few of its prompts. Values that each have most
/// of them name its repeats instead.
fn has_many_values(readings: &Readings, key: Key) -> bool {
    #[derive(Default)]
    struct Run {
        values: HashSet<Value>,
        prompts: HashSet<Option<Symbol>>,
        pairs: usize,
    }
    let mut runs = HashMap::<_, Run>::default();
    let pairs = readings.distinct(|row| ((Owner::of(row), row.run), readings.value(row, key), row.prompt));
    for (run, value, prompt) in pairs.into_iter().filter(|it| it.1 != Value::Unknown) {
        let run = runs.entry(run).or_default();
        run.values.insert(value);
        run.prompts.insert(prompt);
        run.pairs += 1;
    }
    runs.values()
        .any(|run| run.values.len() >= FEWEST_UNITS && 2 * run.pairs < run.values.len() * run.prompts.len())
}

/// Says why there is no interval, where prompt ids join many sessions into a few clusters.
pub(super) fn joined_by_prompts(readings: &Readings, clusters: &Clusters) -> Option<Finding> {
    (clusters.count < FEWEST_UNITS && !clusters.are_too_few && has_many_values(readings, clusters.key))
        .then_some(())?;
    let message = format!(
        "Prompt ids recur across the values of {}, and join them into {}, which is too few for an interval.",
        quoted(readings.key_name(clusters.key)),
        counted(clusters.count, "cluster")
    );
    let remedy = "If the ids name templates and not requests, read their column as a tag, as in `--column tag:template=prompt_id`.";
    Some(Finding::new("joined_clusters", clusters.count as u64, message).remedied_by(remedy))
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
