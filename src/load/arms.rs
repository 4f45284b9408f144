//! For `compare`: each input is an arm, whatever its files state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::source::discover::{Found, Input};
use crate::dataset::layout::file_names::{components, distinct_tails, stem_path};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Dataset, Source, Symbol};
use crate::error::Error;

/// One name for each input, all different.
pub(crate) struct Arms {
    pub(super) names: Vec<String>,
    /// For each arm, the indices of its sources.
    sources: Vec<Vec<usize>>,
    /// Names that the user did not give, and which the files may better.
    chosen: BTreeSet<String>,
}

impl Arms {
    pub fn of(inputs: &[Input]) -> Self {
        let path = |input: &Input| {
            let mut parts = components(&input.path.canonicalize().unwrap_or(input.path.clone()));
            if let Some(last) = parts.last_mut().filter(|_| !input.path.is_dir()) {
                *last = if input.is_stdin() {
                    "stdin".into()
                } else {
                    stem_path(&input.path).pop().unwrap_or_default()
                };
            }
            (parts, 1)
        };
        let stems = distinct_tails(&inputs.iter().map(path).collect::<Vec<_>>());
        let (mut names, mut chosen) = (Vec::new(), BTreeSet::new());
        let given: BTreeSet<_> = inputs.iter().filter_map(|input| input.name.as_ref()).collect();
        for (input, stem) in inputs.iter().zip(stems) {
            let is_taken = |name: &String| chosen.contains(name) || given.contains(name);
            let mut free = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem} ({number})")));
            let name = input.name.clone().or_else(|| free.find(|name| !is_taken(name))).unwrap_or_default();
            chosen.extend(input.name.is_none().then(|| name.clone()));
            names.push(name);
        }
        Self { names, chosen, sources: vec![] }
    }

    /// Takes the name that an arm's files state, where no other arm has it.
    pub(super) fn prefer_stated(&mut self, dataset: &Dataset, files: &mut [Found]) {
        let mut stated: BTreeMap<String, BTreeSet<Option<Symbol>>> = BTreeMap::new();
        for rows in dataset.observations.chunk_by(|a, b| (a.source, a.config) == (b.source, b.config)) {
            let arm = files[rows[0].source.0 as usize].name.clone().unwrap_or_default();
            stated.entry(arm).or_default().insert(rows[0].config);
        }
        let mut arms_stating: BTreeMap<Option<Symbol>, usize> = BTreeMap::new();
        stated.values().flatten().for_each(|&config| *arms_stating.entry(config).or_default() += 1);
        let (mut taken, mut renamed) = (BTreeSet::from_iter(self.names.iter().cloned()), BTreeMap::new());
        for (arm, configs) in
            stated.iter().filter(|(arm, configs)| self.chosen.contains(*arm) && configs.len() == 1)
        {
            let Some(&Some(config)) = configs.first() else { continue };
            let name = dataset.strings.get(config);
            if arms_stating[&Some(config)] == 1 && taken.insert(name.into()) {
                taken.remove(arm);
                renamed.insert(arm, name);
            }
        }
        for arm in self.names.iter_mut().chain(files.iter_mut().filter_map(|file| file.name.as_mut())) {
            if let Some(&name) = renamed.get(&*arm) {
                *arm = name.into();
            }
        }
    }

    pub(super) fn find_sources(&mut self, inputs: &[Input], files: &[Found]) {
        let arm = |name: &Option<String>, root: &Path| name.clone().ok_or_else(|| root.canonicalize().ok());
        let mut sources: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, file) in files.iter().enumerate() {
            sources.entry(arm(&file.name, &file.root)).or_default().push(index);
        }
        let of_input =
            |input: &Input| sources.get(&arm(&input.name, &input.path)).cloned().unwrap_or_default();
        self.sources = inputs.iter().map(of_input).collect();
    }

    /// An arm that vanished must not leave the others to pass a gate alone.
    pub fn check_all_have_rows(&self, dataset: &Dataset) -> Result<(), Error> {
        let mut has_rows = vec![false; dataset.sources.len()];
        dataset.observations.iter().for_each(|row| has_rows[row.source.0 as usize] = true);
        let Some(arm) = self.sources.iter().position(|sources| !sources.iter().any(|&index| has_rows[index]))
        else {
            return Ok(());
        };
        let sources = || self.sources[arm].iter().map(|&index| &dataset.sources[index]);
        let cause = match sources().map(Source::failed_requests).sum::<u64>() {
            0 if sources().any(|it| it.lost_runs() > 0) => ": every request failed".into(),
            0 => "; `draftfit inspect` shows why".into(),
            failed => format!(": {} failed", counted(failed, "request")),
        };
        Err(Error::Input(format!("{} has no usable rows{cause}", quoted(&self.names[arm]))))
    }

    /// The config of the first arm.
    pub fn base(&self, dataset: &Dataset) -> Option<String> {
        let row = dataset
            .observations
            .iter()
            .find(|row| self.sources[0].binary_search(&(row.source.0 as usize)).is_ok())?;
        Some(dataset.text(row.config).to_owned())
    }
}
