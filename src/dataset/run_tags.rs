//! The tags that describe a whole run, and stand on each of its requests.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::observation::Covers;
use super::store::Dataset;

pub(crate) const RUN_TAGS: [&str; 7] = [
    "duration_s",
    "request_throughput",
    "output_throughput",
    "mean_concurrency",
    "tokens_per_joule",
    "energy_j",
    "power_w",
];

impl Dataset {
    /// What a filter leaves of a run's requests cannot be set against the whole run's time or energy.
    /// A table does not say that it was filtered, so those tags get other names. Returns the old ones.
    pub(crate) fn rename_unfiltered_tags(&mut self) -> BTreeSet<&'static str> {
        let (mut renamed, mut sets) = (BTreeSet::new(), HashMap::default());
        if !self.findings.iter().any(|finding| finding.code == "filtered") {
            return renamed;
        }
        let Self { observations, tags, strings, .. } = self;
        for row in observations.iter_mut().filter(|row| matches!(row.covers, Covers::Request | Covers::Batch))
        {
            row.tags = *sets.entry(row.tags).or_insert_with(|| {
                let mut pairs = tags.pairs(row.tags).to_vec();
                for (key, _) in &mut pairs {
                    if let Some(name) = RUN_TAGS.into_iter().find(|&name| name == strings.get(*key)) {
                        *key = strings.intern(&format!("unfiltered_{name}"));
                        renamed.insert(name);
                    }
                }
                tags.intern(&pairs)
            });
        }
        renamed
    }
}
