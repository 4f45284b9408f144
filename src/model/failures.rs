//! How many of each config's requests failed.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::row::Row;
use super::study::Study;
use crate::dataset::{Failure, Source};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Failures {
    pub failed: u64,
    pub finished: u64,
    /// Runs that finished nothing. Their requests are not among `failed`.
    pub lost_runs: u64,
}

impl Failures {
    pub fn sent(self) -> u64 {
        self.failed.saturating_add(self.finished)
    }

    pub fn share(self) -> f64 {
        self.failed as f64 / self.sent().max(1) as f64
    }

    /// What the totals among these rows state.
    pub fn stated<'r, 'a: 'r>(study: &Study, rows: impl IntoIterator<Item = &'r Row<'a>>) -> Self {
        let count = |row: &Row, tag| study.stated(row, tag).map(|count| count as u64);
        let (mut all, mut runs) = (Self::default(), BTreeSet::new());
        for row in rows {
            // The requests of a run each carry its tags.
            let is_new = |_: &u64| !row.is_request() || runs.insert((row.source, row.run, row.tags));
            let finished = count(row, "requests").filter(|_| !row.is_request());
            all.failed = all.failed.saturating_add(count(row, "failed_requests").filter(is_new).unwrap_or(0));
            all.finished = all.finished.saturating_add(finished.unwrap_or(1));
        }
        all
    }
}

/// The failures that belong to no one config of one group, as when all of its requests failed, by config name.
pub(crate) type Unplaced = BTreeMap<String, Failures>;

/// Each config's failures, in the study's order, and the rest.
pub(super) fn count(study: &Study) -> (Vec<Failures>, Unplaced) {
    let (sources, mut unplaced) = (&study.dataset.sources, Unplaced::new());
    let has_failures = |source: &Source| source.failed_requests() + source.lost_runs() > 0;
    if !sources.iter().any(has_failures) && study.dataset.strings.find("failed_requests").is_none() {
        return (vec![Failures::default(); study.configs.len()], unplaced);
    }
    let mut placed = Vec::from_iter(study.configs.iter().map(|it| Failures::stated(study, &it.requests)));
    let mut configs_by_line = vec![HashMap::<u32, BTreeSet<usize>>::default(); sources.len()];
    for (index, config) in study.configs.iter().enumerate() {
        for row in
            config.requests.iter().filter(|row| sources.get(row.source.0 as usize).is_some_and(has_failures))
        {
            configs_by_line[row.source.0 as usize].entry(row.line).or_default().insert(index);
        }
    }
    for (source, by_line) in sources.iter().zip(&configs_by_line).filter(|it| has_failures(it.0)) {
        let all = BTreeSet::from_iter(by_line.values().flatten().copied());
        let names = BTreeSet::from_iter(all.iter().map(|&index| study.configs[index].name));
        let name = |stated: Option<&str>| {
            let only = names.first().copied().filter(|_| names.len() == 1);
            study
                .dataset
                .labelled(source.arm.as_deref().or(stated).or(only).unwrap_or(&source.path))
                .to_owned()
        };
        if source.lost_runs() > 0 {
            unplaced.entry(name(None)).or_default().lost_runs += source.lost_runs();
        }
        let everything = Failure { beside: by_line.keys().copied().collect(), ..Failure::default() };
        for (failure, failed) in by_setup(source, &everything) {
            let beside = failure.beside.iter().filter_map(|line| by_line.get(line));
            let mut fitting = BTreeSet::from_iter(beside.flatten().copied());
            let name = name(failure.setup.config.as_deref());
            // Rows may share a line.
            let is_named = |index: &usize| study.configs[*index].name == name;
            if fitting.iter().any(is_named) {
                fitting.retain(is_named);
            }
            match Vec::from_iter(fitting)[..] {
                [only] => placed[only].failed = placed[only].failed.saturating_add(failed),
                // `--where` left out all that it ran beside.
                [] if !failure.beside.is_empty() => {}
                _ => {
                    let rest = unplaced.entry(name).or_default();
                    (rest.failed, rest.finished) =
                        (rest.failed + failed, rest.finished + failure.beside.len() as u64);
                }
            }
        }
    }
    (placed, unplaced)
}

/// One failure for each setup, with their number. Those that the file only counts are like `unlisted`.
fn by_setup<'s>(source: &'s Source, unlisted: &'s Failure) -> Vec<(&'s Failure, u64)> {
    let mut counts = HashMap::default();
    let failures = source.failures.iter().chain(std::iter::repeat(unlisted));
    for failure in failures.take(source.failed_requests() as usize) {
        counts.entry(&failure.setup).or_insert((failure, 0)).1 += 1;
    }
    counts.into_values().collect()
}
