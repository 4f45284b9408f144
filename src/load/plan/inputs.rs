//! For `compare`: each input is one side, whatever its files state.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, Facts};
use super::file_names::stem_path;
use super::files::File;
use super::names::InputNames;
use super::run::{CONFIG, Text};
use crate::dataset::Readings;
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::words::{counted, quoted};
use crate::error::Error;
use crate::load::source::discover::Input;
use crate::load::source::paths::{components, distinct_tails};

pub(in crate::load) struct Sides {
    /// One for each input, all different.
    names: Vec<Decided<String>>,
    /// For each source, the inputs that led to it.
    of_file: Vec<Vec<usize>>,
    /// The config that each file states, before its side's name takes its place.
    pub(super) stated: BTreeMap<usize, Text>,
}

impl Sides {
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
        let mut taken = BTreeSet::from_iter(inputs.iter().filter_map(|input| input.name.clone()));
        let name = |(input, stem): (&Input, String)| {
            if let Some(name) = &input.name {
                return Decided::new(name, By::Given);
            }
            let mut free = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem} ({number})")));
            Decided::new(
                free.find(|name| taken.insert(name.clone())).unwrap_or_default(),
                By::Guessed(Rule::InputName),
            )
        };
        let stems = distinct_tails(&Vec::from_iter(inputs.iter().map(path)));
        Self {
            names: inputs.iter().zip(stems).map(name).collect(),
            of_file: Vec::new(),
            stated: BTreeMap::new(),
        }
    }

    /// The inputs under their names, so that a file which two of them hold is read for each.
    pub fn named(&self, inputs: &[Input]) -> Vec<Input> {
        inputs
            .iter()
            .zip(&self.names)
            .map(|(input, name)| Input { name: Some(name.value.clone()), ..input.clone() })
            .collect()
    }

    /// Notes which of `inputs`, as they were read, led to each file.
    pub fn find_files(&mut self, inputs: &[Input], files: &[File]) {
        let side = |name: &Option<String>, root: &std::path::Path| {
            name.clone().ok_or_else(|| root.canonicalize().ok())
        };
        let sides = Vec::from_iter(inputs.iter().map(|input| side(&input.name, &input.path)));
        let of_file = |file: &File| {
            let own = side(&file.found.name, &file.found.root);
            (0..sides.len()).filter(|&input| sides[input] == own).collect()
        };
        self.of_file = files.iter().map(of_file).collect();
    }

    pub(super) fn base_name(&self) -> &str {
        &self.names[0].value
    }

    pub(super) fn name_of(&self, file: usize) -> Option<&Decided<String>> {
        Some(&self.names[*self.of_file[file].first()?])
    }

    /// Takes the one config that a side's files state for its name, where no other side has it.
    pub(super) fn name_files(&mut self, facts: &Facts, draft: &Draft) -> InputNames {
        let mut stated: BTreeMap<usize, BTreeSet<Option<&Text>>> = BTreeMap::new();
        for run in &draft.runs {
            self.stated.extend(run.get(&CONFIG).map(|config| (run.file, config.clone())));
            self.of_file[run.file]
                .first()
                .inspect(|&&side| _ = stated.entry(side).or_default().insert(run.get(&CONFIG)));
        }
        let mut taken = BTreeSet::from_iter(self.names.iter().map(|name| name.value.clone()));
        for (&side, configs) in stated.iter().filter(|(_, configs)| configs.len() == 1) {
            let Some(&Some(config)) = configs.first().filter(|_| self.names[side].by != By::Given) else {
                continue;
            };
            let is_its_own = stated.values().filter(|others| others.contains(&Some(config))).count() == 1;
            if is_its_own && taken.insert(config.to_string()) {
                taken.remove(&self.names[side].value);
                self.names[side] = Decided::new(&**config, By::Stated);
            }
        }
        (0..facts.files.len()).map(|file| self.name_of(file).cloned()).collect()
    }

    /// Gives the files their sides' final names, for the command that a report shows.
    pub fn rename(&self, files: &mut [File]) {
        for (index, file) in files.iter_mut().enumerate() {
            file.found.name = self.name_of(index).map(|name| name.value.clone());
        }
    }

    /// The config of the first side.
    pub(super) fn base(&self, draft: &Draft) -> Option<String> {
        Some(draft.runs.iter().find(|run| self.of_file[run.file].contains(&0))?.config().to_string())
    }

    /// A side that vanished must not leave the others to pass a gate alone.
    pub fn check_all_have_rows(&self, readings: &Readings) -> Result<(), Error> {
        let with_rows = readings.distinct(|row| row.source.0 as usize);
        let files =
            |side: usize| (0..self.of_file.len()).filter(move |&file| self.of_file[file].contains(&side));
        let Some(side) =
            (0..self.names.len()).find(|&side| !files(side).any(|file| with_rows.contains(&file)))
        else {
            return Ok(());
        };
        let sources = || files(side).map(|file| &readings.sources[file]);
        let cause = match sources().map(|source| source.failed_requests).sum::<u64>() {
            0 if sources().any(|source| !source.lost_runs.is_empty()) => ": every request failed".into(),
            0 => "; `draftfit inspect` shows why".into(),
            failed => format!(": {} failed", counted(failed, "request")),
        };
        Err(Error::Input(format!("{} has no usable rows{cause}", quoted(&self.names[side].value))))
    }
}
