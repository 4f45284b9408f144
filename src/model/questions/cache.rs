//! A fleet's prefix-cache hit rate: by instance, pooled, and without the instances that dilute it.

use crate::dataset::{Dataset, natural_order};
use crate::sorting::ShortList;

/// An instance with more than this multiple of the usual queries dominates the pooled rate.
pub(crate) const HEAVY: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    pub instances: Vec<Instance>,
    /// Unknown without any query.
    pub pooled_hit_rate: Option<f64>,
    pub undiluted_hit_rate: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub name: String,
    pub queries: Option<u64>,
    pub hits: Option<u64>,
    pub dilutes: bool,
    /// Why the counts are unknown.
    pub missing: Option<String>,
}

impl Instance {
    pub fn hit_rate(&self) -> Option<f64> {
        hit_rate([self])
    }
}

fn hit_rate<'a>(instances: impl IntoIterator<Item = &'a Instance>) -> Option<f64> {
    let counts = instances.into_iter().filter_map(|it| it.queries.zip(it.hits));
    let (queries, hits) = counts.fold((0.0, 0.0), |sum, it| (sum.0 + it.0 as f64, sum.1 + it.1 as f64));
    (queries > 0.0).then(|| hits / queries)
}

pub(crate) fn cache(dataset: &Dataset) -> Option<Cache> {
    dataset.has_cache_counts().then_some(())?;
    let mut instances = Vec::from_iter(dataset.caches.iter().map(|snapshot| {
        let (queries, hits) = snapshot.counts.clone().ok().unzip();
        let (name, missing) = (snapshot.instance.clone(), snapshot.counts.clone().err());
        Instance { name, queries, hits, dilutes: false, missing }
    }));
    instances.order_by(|a, b| natural_order(&a.name, &b.name));
    // Idle instances would make any working one look heavy.
    let mut loads: Vec<_> = instances.iter().filter_map(|it| it.queries).filter(|&it| it > 0).collect();
    loads.sort_unstable();
    let mean = loads.iter().sum::<u64>() as f64 / loads.len() as f64;
    let is_heavy = |instance: &Instance| {
        let queries = instance.queries.unwrap_or(0);
        median_of_others(&loads, queries).is_some_and(|median| queries as f64 > HEAVY * median.min(mean))
    };
    let usual = hit_rate(instances.iter().filter(|it| !is_heavy(it)));
    for instance in &mut instances {
        instance.dilutes = is_heavy(instance) && instance.hit_rate() < usual;
    }
    Some(Cache {
        pooled_hit_rate: hit_rate(&instances),
        undiluted_hit_rate: hit_rate(instances.iter().filter(|it| !it.dilutes)),
        instances,
    })
}

fn median_of_others(sorted: &[u64], own: u64) -> Option<f64> {
    let (own, last) = (sorted.binary_search(&own).ok()?, sorted.len().checked_sub(2)?);
    let other = |index: usize| sorted[index + usize::from(index >= own)] as f64;
    Some((other(last / 2) + other(last.div_ceil(2))) / 2.0)
}
