//! For `compare`: each input is one side, whatever its files state.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Decision, Draft, Facts};
use super::file_names::stem_path;
use super::files::File;
use super::groups::settings_within;
use super::names::InputNames;
use super::run::{CONFIG, GROUP, Run, Text};
use crate::dataset::Readings;
use crate::dataset::groups::JOINT;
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
        Self { names: inputs.iter().zip(stems).map(name).collect(), of_file: Vec::new() }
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

    pub(super) fn name_of(&self, file: usize) -> Option<&Decided<String>> {
        Some(&self.names[*self.of_file[file].first()?])
    }

    /// Takes the one config that a side's files state for its name, where no other side has it.
    pub(super) fn name_files(&mut self, facts: &Facts, draft: &Draft) -> InputNames {
        let mut stated: BTreeMap<usize, BTreeSet<Option<&Text>>> = BTreeMap::new();
        for run in &draft.runs {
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

    /// Where the base holds several configs, the sides become the configs, and each config within them a group at
    /// each of its loads and conditions. So each meets its namesake.
    pub(super) fn match_namesakes(&self, facts: &Facts, draft: &Draft) -> Vec<Decision> {
        let side = |run: &Run| self.name_of(run.file).map_or("", |name| &name.value);
        let of_base = || draft.runs.iter().filter(|run| side(run) == self.names[0].value);
        let names = if BTreeSet::from_iter(of_base().map(Run::config)).len() > 1 {
            let own = |run: &Run| {
                run.config()
                    .strip_prefix(side(run))
                    .unwrap_or_default()
                    .trim_start_matches(['/', '-'])
                    .to_owned()
            };
            Vec::from_iter(draft.runs.iter().map(own))
        } else if files_differ_in_depth(of_base()) {
            let paths = own_paths(facts.files);
            Vec::from_iter(draft.runs.iter().map(|run| paths[run.file].clone()))
        } else {
            return Vec::new();
        };
        let mut decisions = Vec::new();
        for (place, (own, settings)) in names.iter().zip(settings_within(facts, draft, &names)).enumerate() {
            let run = &draft.runs[place];
            let parts = [run.get(&GROUP).map_or("", |group| group), own, &settings];
            let group = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(JOINT);
            // Giving inputs to `compare` says that they are its sides.
            decisions.push(Decision::replace(place, CONFIG, side(run), By::Given));
            let by = run.by(&GROUP).unwrap_or(By::Guessed(Rule::FileName));
            decisions.extend((!group.is_empty()).then(|| Decision::replace(place, GROUP, group, by)));
        }
        decisions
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

/// Such files are a sweep, and no runs of one config.
fn files_differ_in_depth<'a>(runs: impl Iterator<Item = &'a Run>) -> bool {
    let mut deepest = BTreeMap::new();
    for run in runs {
        if let Some(depth) = run.is_baseline().then_some(0.0).or(run.depth()) {
            let known = deepest.entry(run.file).or_insert(0);
            *known = (*known).max(depth.round() as u32);
        }
    }
    BTreeSet::from_iter(deepest.values()).len() > 1
}

/// Each file's path within its input, without repeat marks and without a file name that all have.
fn own_paths(files: &[File]) -> Vec<String> {
    let below_root = |file: &File| {
        let stem = stem_path(&file.found.path);
        let parts = file.without_repeats(stem.get(components(&file.found.root).len()..).unwrap_or_default());
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()))
    };
    let paths = Vec::from_iter(files.iter().map(below_root));
    let is_shared = paths.iter().all(|path| path.len() > 1 && path.last() == paths[0].last());
    Vec::from_iter(paths.iter().map(|path| path[..path.len() - usize::from(is_shared)].join("/")))
}
