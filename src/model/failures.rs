//! How many of a config's requests failed.

use std::collections::BTreeSet;

use super::study::{Config, Study};
use crate::dataset::{Failure, SourceId};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Failures {
    pub failed: u64,
    pub sent: u64,
}

impl Failures {
    /// Those that a config's totals state, and those left out of a file that name it or have no other config.
    pub fn of(study: &Study, config: &Config) -> Self {
        let (dataset, rows) = (study.dataset, &config.requests);
        let count = |row, tag| study.stated(row, tag).map(|count| count as u64);
        let mut failed = 0u64;
        if dataset.strings.find("failed_requests").is_some() {
            // The requests of a run each carry its tags.
            let stated =
                rows.iter().filter_map(|row| Some((row.source, row.tags, count(row, "failed_requests")?)));
            failed = BTreeSet::from_iter(stated).iter().map(|it| it.2).fold(0, u64::saturating_add);
        }
        for (source, index) in dataset.sources.iter().zip(0..).filter(|it| it.0.failed_requests() > 0) {
            let has_it = |it: &&Config| it.requests.iter().any(|row| row.source == SourceId(index));
            let is_its_own = has_it(&config) && study.configs.iter().filter(has_it).count() == 1;
            let names_it = |it: &&Failure| {
                it.config.as_deref().is_some_and(|name| dataset.labelled(name) == config.name)
            };
            let named =
                || source.failures.iter().filter(names_it).count() as u64 * u64::from(has_it(&config));
            failed = failed.saturating_add(if is_its_own { source.failed_requests() } else { named() });
        }
        if failed == 0 {
            return Self::default();
        }
        let finished =
            rows.iter().map(|row| count(row, "requests").filter(|_| !row.is_request()).unwrap_or(1));
        Self { failed, sent: finished.fold(failed, u64::saturating_add) }
    }

    pub fn share(self) -> f64 {
        self.failed as f64 / self.sent.max(1) as f64
    }
}
