//! Ties each failed request to the finished rows that it ran beside.

use std::sync::Arc;

use foldhash::HashMap;

use crate::dataset::{Dataset, FailedSetup, Failure, Observation};

/// Must run while the rows are in order of source, and have the names that their files gave.
pub(super) fn place(dataset: &mut Dataset) {
    for index in 0..dataset.sources.len() {
        let mut failures = std::mem::take(&mut dataset.sources[index].failures);
        let rows = &dataset.observations[dataset.rows_of(index)];
        let mut known: HashMap<FailedSetup, Arc<[u32]>> = HashMap::default();
        for Failure { setup, beside, .. } in failures.iter_mut() {
            let lines = || rows.iter().filter(|row| fits(setup, row, dataset)).map(|row| row.line).collect();
            *beside = known.entry(setup.clone()).or_insert_with(lines).clone();
        }
        dataset.sources[index].failures = failures;
    }
}

fn fits(setup: &FailedSetup, row: &Observation, dataset: &Dataset) -> bool {
    let labels = [(&setup.config, row.config), (&setup.drafter, row.drafter), (&setup.group, row.group)];
    labels.iter().all(|(ours, theirs)| agree(ours.as_deref(), theirs.map(|it| dataset.strings.get(it))))
        && agree(setup.batch, row.batch)
        && agree(setup.depth, row.depth.map(|depth| depth.round() as u32))
}

/// What is not stated may be anything.
fn agree<T: PartialEq>(ours: Option<T>, theirs: Option<T>) -> bool {
    ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs)
}
