//! The scripts append to their answer file, so one file may hold several runs.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::dataset::{Observation, Readings};

/// Starts a new `run` where a question comes round again.
pub(super) fn tell_apart(rows: &mut [Observation], readings: &mut Readings) {
    let mut asked: HashMap<_, usize> = HashMap::default();
    let mut configs: BTreeMap<String, Vec<Vec<&mut Observation>>> = BTreeMap::new();
    for row in rows.iter_mut().filter(|row| row.run.is_none() && row.prompt.is_some()) {
        let times = asked.entry((row.config, row.group, row.workload, row.prompt)).or_default();
        *times += 1;
        let runs = configs.entry(readings.text(row.config).to_owned()).or_default();
        let current = runs.len().max(*times);
        runs.resize_with(current, Vec::new);
        runs[current - 1].push(row);
    }
    for runs in configs.into_values().filter(|runs| runs.len() > 1) {
        readings.source_mut(runs[0][0].source).note(
            "questions repeat, as when a run is appended to another; the runs are named `pass-1`, `pass-2` and so on",
        );
        for (rows, number) in runs.into_iter().zip(1..) {
            let run = readings.label(&format!("pass-{number}"));
            rows.into_iter().for_each(|row| row.run = run);
        }
    }
}
