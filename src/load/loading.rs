//! Takes the inputs through each step of loading.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::arms::Arms;
use super::duplicates::{companions, copies, overlaps};
use super::formats::FORMATS;
use super::recognise::{self, Verdict};
use super::source::discover::{self, Found, Input};
use super::source::file::InputFile;
use super::{errors, namesakes};
use crate::dataset::layout::configs::{Located, name_configs};
use crate::dataset::layout::file_names::components;
use crate::dataset::layout::paths::follow_pattern;
use crate::dataset::layout::pattern::Pattern;
use crate::dataset::layout::sweep;
use crate::dataset::schema::columns::Columns;
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Dataset, Finding, PassedOver, Source, SourceId, natural_order};
use crate::error::Error;
use crate::sorting::ShortList;
use crate::{limits, progress};

/// How files are read.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    /// Pairs of draftfit's name for a column and the input's, as in `--column rounds=n_steps`.
    pub columns: Vec<(String, String)>,
    /// `--path`.
    pub path: Option<String>,
    /// Makes a bad row an error, where it would be left out and counted.
    pub strict: bool,
    /// The keys that the flags name.
    pub keys: Vec<String>,
    /// The input's names in `columns` that the traffic has, and so no other file need have.
    pub used_elsewhere: BTreeSet<String>,
}

/// Reads the inputs. Fails when a file that was named cannot be read, or when nothing is usable.
pub(crate) fn read(inputs: &[Input], options: &ReadOptions) -> Result<Dataset, Error> {
    checked(Loading::run(inputs, options, None)?)
}

/// Reads each input as one arm. Without `are_configs` the files keep the configs that they state.
pub(crate) fn read_arms(
    inputs: &[Input],
    arms: &mut Arms,
    are_configs: bool,
    options: &ReadOptions,
) -> Result<Dataset, Error> {
    if !are_configs {
        let loading = Loading::run(inputs, options, None)?;
        arms.find_sources(inputs, &loading.files);
        return checked(loading);
    }
    let named = |arms: &Arms| {
        Vec::from_iter(
            inputs
                .iter()
                .zip(&arms.names)
                .map(|(input, name)| Input { name: Some(name.clone()), ..input.clone() }),
        )
    };
    let mut loading = Loading::run(&named(arms), options, Some(arms))?;
    arms.find_sources(&named(arms), &loading.files);
    namesakes::match_configs(&arms.names[0], &mut loading.dataset, &loading.files);
    checked(loading)
}

fn checked(Loading { mut dataset, failures, options, .. }: Loading) -> Result<Dataset, Error> {
    if let Some(failure) = failures.into_iter().next() {
        return Err(Error::Input(failure));
    }
    if options.strict {
        errors::of_bad_rows(&dataset)?;
    }
    if dataset.observations.is_empty() && !dataset.has_cache_counts() {
        return Err(errors::of_no_observations(&dataset));
    }
    // A report that lies among its inputs must not change the next one.
    dataset.passed_over.retain(|file| file.reason != discover::OUR_OWN);
    Ok(dataset)
}

/// Reads the inputs to describe them: what is unusable is listed with its reason, and is no error.
pub(crate) fn survey(inputs: &[Input], options: &ReadOptions) -> Result<Dataset, Error> {
    Ok(Loading::run(inputs, options, None)?.dataset)
}

/// Reads the requests that `--traffic` names. They need no draft counts, and form no configs.
pub(super) fn read_requests(input: Input, columns: &[(String, String)]) -> Result<Dataset, Error> {
    let mut columns = Columns::new(columns).map_err(Error::Usage)?;
    columns.is_for_traffic = true;
    let options = ReadOptions::default();
    let (mut loading, unreadable) = Loading::of_files(&[input], &options, columns)?;
    loading.remove(unreadable);
    loading.dataset.arguments = Vec::from_iter(loading.files.first().map(Found::argument));
    let unread =
        loading.dataset.findings.iter().filter(|it| it.code == "unreadable").map(|it| it.message.clone());
    match loading.failures.into_iter().chain(unread).chain(errors::first_bad_row(&loading.dataset)).next() {
        Some(failure) => Err(Error::Input(failure)),
        None => Ok(loading.dataset),
    }
}

struct Loading<'a> {
    options: &'a ReadOptions,
    columns: Columns,
    dataset: Dataset,
    /// Parallel to `dataset.sources`.
    files: Vec<Found>,
    /// When `--column` is in use, every column name that was seen, with the source that has it, if that is read.
    column_names: BTreeSet<(String, Option<SourceId>)>,
    /// What makes `read` fail.
    failures: Vec<String>,
}

/// The files that one format reads together: those under one `NAME=`, which are no copies of another's.
type Batches = BTreeMap<(usize, Option<String>), Vec<InputFile>>;

impl<'a> Loading<'a> {
    /// Each file's rows, as they stand. Also gives the reason for each source that could not be read.
    fn of_files(
        inputs: &[Input],
        options: &'a ReadOptions,
        columns: Columns,
    ) -> Result<(Self, BTreeMap<SourceId, String>), Error> {
        progress::stage("Looking at the inputs");
        let (found, passed_over) = discover::discover(inputs)?;
        let files = found
            .iter()
            .flat_map(|file| file.place().into_iter().chain(file.older.clone()).chain(file.parts.clone()))
            .collect();
        let dataset = Dataset { passed_over, files, ..Dataset::default() };
        let mut loading = Self {
            options,
            columns,
            dataset,
            files: Vec::new(),
            column_names: BTreeSet::new(),
            failures: Vec::new(),
        };
        let batches = loading.recognise(found);
        progress::reading(batches.values().flatten().map(|file| file.bytes).sum());
        let unreadable = loading.read_batches(&batches);
        limits::check_rows(loading.dataset.observations.len()).map_err(Error::Input)?;
        Ok((loading, unreadable))
    }

    fn run(inputs: &[Input], options: &'a ReadOptions, arms: Option<&mut Arms>) -> Result<Self, Error> {
        let mut columns = Columns::new(&options.columns).map_err(Error::Usage)?;
        columns.named.clone_from(&options.keys);
        let pattern = options.path.as_deref().map(Pattern::new).transpose().map_err(Error::Usage)?;
        let (mut loading, unreadable) = Self::of_files(inputs, options, columns)?;
        progress::stage("Analysing");
        let renames =
            loading.columns.renames().iter().filter(|it| !options.used_elsewhere.contains(&it.theirs));
        errors::of_unused_columns(renames, &loading.column_names, &loading.dataset, &unreadable)?;
        loading.remove(unreadable);

        let dataset = &mut loading.dataset;
        if !dataset.observations.is_sorted_by_key(|row| row.source) {
            dataset.observations.sort_by_key(|row| row.source);
        }
        super::failures::place(dataset);
        super::bursts::drop_times(dataset);
        if let Some(pattern) = &pattern {
            let paths = Vec::from_iter(loading.files.iter().map(|file| components(&file.path).join("/")));
            follow_pattern(dataset, pattern, &paths).map_err(Error::Usage)?;
        }
        let incomplete = sweep::sources_that_need_their_paths(dataset);
        if let Some(arms) = arms {
            arms.prefer_stated(dataset, &mut loading.files);
            for (source, file) in dataset.sources.iter_mut().zip(&loading.files) {
                source.arm.clone_from(&file.name);
            }
        }
        let origins = loading.files.iter().map(|it| Located {
            path: &it.path,
            root: &it.root,
            name: it.name.as_deref(),
        });
        name_configs(dataset, &Vec::from_iter(origins));
        copies::count_once(dataset);
        companions::leave_out(dataset, &loading.files);
        overlaps::count_once(dataset);
        let files = loading.files.iter().zip(0..).map(|(file, id)| sweep::File {
            path: &file.path,
            is_named: file.name.is_some(),
            is_complete: !incomplete.contains(&Some(SourceId(id))),
        });
        let files = Vec::from_iter(files);
        sweep::lay_out(dataset, &files);

        dataset.arguments = Vec::from_iter(BTreeSet::from_iter(loading.files.iter().map(Found::argument)));
        dataset
            .passed_over
            .order_by(|a, b| natural_order(&a.path, &b.path).then_with(|| a.reason.cmp(&b.reason)));
        dataset.passed_over.dedup_by(|a, b| a.path == b.path && a.reason == b.reason);
        Ok(loading)
    }

    fn recognise(&mut self, found: Vec<Found>) -> Batches {
        let columns = &self.columns;
        let verdicts: Vec<_> = found.par_iter().map(|file| recognise::recognise(file, columns)).collect();
        let mut batches = Batches::new();
        for (found, (verdict, names)) in found.into_iter().zip(verdicts) {
            let source = matches!(verdict, Verdict::Read(..)).then_some(SourceId(self.files.len() as u32));
            self.column_names.extend(names.into_iter().map(|name| (name, source)));
            match verdict {
                Verdict::Read(index, mut file) => {
                    let (path, format) = (found.shown.clone(), FORMATS[index].name());
                    file.source = self.dataset.add_source(Source { path, format, ..Source::default() });
                    file.notes.iter().for_each(|note| self.dataset.source_mut(file.source).note(note));
                    if !found.older.is_empty() {
                        let older = counted(found.older.len(), "rotated file");
                        let note = format!(
                            "it is read after its {older}; its lines and its hash are those of them all"
                        );
                        self.dataset.source_mut(file.source).note(&note);
                    }
                    batches.entry((index, found.name.clone())).or_default().push(*file);
                    self.files.push(found);
                }
                Verdict::Unrelated(reason) => self.pass_over(&found, reason, found.is_explicit()),
                Verdict::Unreadable(reason) => self.give_up(&found, reason),
            }
        }
        batches
    }

    /// Returns the reason for each source that could not be read.
    fn read_batches(&mut self, batches: &Batches) -> BTreeMap<SourceId, String> {
        let (dataset, columns) = (&mut self.dataset, &self.columns);
        let files: Vec<&InputFile> = batches.values().flatten().collect();
        let (unreadable, hashes): (Vec<_>, Vec<_>) = rayon::join(
            || batches.iter().flat_map(|(key, files)| FORMATS[key.0].read(files, columns, dataset)).collect(),
            || files.par_iter().map(|file| (file.source, file.sha256())).collect(),
        );
        files.iter().for_each(|file| super::shared_log::add_counts(file, columns, dataset));
        let mut reasons: BTreeMap<_, _> = unreadable.into_iter().map(|it| (it.source, it.reason)).collect();
        for (source, hash) in hashes {
            match hash {
                Ok(hash) => dataset.source_mut(source).sha256 = hash,
                Err(cause) => drop(reasons.insert(source, cause.to_string())),
            }
        }
        reasons
    }

    /// Takes sources out with whatever was read of them, since half a file is a biased sample.
    fn remove(&mut self, mut unreadable: BTreeMap<SourceId, String>) {
        if unreadable.is_empty() {
            return;
        }
        let sources = std::mem::take(&mut self.dataset.sources);
        let mut new_ids = Vec::new();
        for ((source, found), id) in sources.into_iter().zip(std::mem::take(&mut self.files)).zip(0..) {
            if let Some(reason) = unreadable.remove(&SourceId(id)) {
                self.give_up(&found, reason);
                new_ids.push(None);
            } else {
                new_ids.push(Some(self.dataset.add_source(source)));
                self.files.push(found);
            }
        }
        let observations = &mut self.dataset.observations;
        observations.retain_mut(|row| new_ids[row.source.0 as usize].map(|id| row.source = id).is_some());
    }

    /// For a file that may hold measurements, whose absence a reader must know of.
    fn give_up(&mut self, found: &Found, reason: String) {
        let message = format!(
            "{} could not be read and is left out: {}.",
            quoted(&found.shown),
            reason.trim_end_matches('.')
        );
        self.dataset.findings.push(Finding::new("unreadable", 1, message));
        self.pass_over(found, reason, found.is_explicit() || self.options.strict);
    }

    fn pass_over(&mut self, found: &Found, reason: String, fails: bool) {
        if fails {
            self.failures.push(format!("cannot read {}: {reason}", quoted(&found.shown)));
        }
        self.dataset.passed_over.push(PassedOver { path: found.shown.clone(), reason });
    }
}
