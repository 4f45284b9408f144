//! The scripts append to their answer file, so one file may hold several runs.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Dataset, Finding, Observation};

/// Starts a new `run` where a question comes round again, and reports each run's figure.
pub(super) fn tell_apart(rows: &mut [Observation], dataset: &mut Dataset) {
    let mut asked: HashMap<_, usize> = HashMap::default();
    let mut configs: BTreeMap<String, Vec<Vec<&mut Observation>>> = BTreeMap::new();
    for row in rows.iter_mut().filter(|row| row.run.is_none() && row.prompt.is_some()) {
        let times = asked.entry((row.config, row.group, row.workload, row.prompt)).or_default();
        *times += 1;
        let runs = configs.entry(dataset.text(row.config).to_owned()).or_default();
        let current = runs.len().max(*times);
        runs.resize_with(current, Vec::new);
        runs[current - 1].push(row);
    }
    for mut runs in configs.into_values().filter(|runs| runs.len() > 1) {
        let mut figures = Vec::new();
        for (rows, number) in runs.iter_mut().zip(1..) {
            let name = format!("pass-{number}");
            let run = dataset.label(&name);
            rows.iter_mut().for_each(|row| row.run = run);
            let rounds: f64 = rows.iter().filter_map(|row| Some(row.rounds? as f64)).sum();
            let accepted: f64 = rows.iter().filter_map(|row| Some(row.accepted? as f64)).sum();
            let (figure, questions) = (1.0 + accepted / rounds, counted(rows.len(), "question"));
            figures.push(format!(
                "{figure:.2} in {} ({questions} from line {})",
                quoted(&name),
                rows[0].line
            ));
        }
        let message = format!(
            "Questions repeat in {}, as when a run is appended to an earlier one. All are counted. Tokens per \
             round are {}. To see one run alone, add `--where run=pass-{}`.",
            quoted(&dataset.source_mut(runs[0][0].source).path),
            listed(figures, 4),
            runs.len()
        );
        dataset.findings.push(Finding::new("repeated_ids", runs.len() as u64, message));
    }
}
