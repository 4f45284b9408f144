//! Takes the inputs through each step of loading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::description::Description;
use super::errors::{self, TO_INIT};
use super::format::Format;
use super::formats::FORMATS;
use super::formats::described::Described;
use super::options::LoadOptions;
use super::plan::{self, File, Hinter, Sides};
use super::recognise::{self, Context, Reader, Verdict};
use super::schema::columns::{Columns, Rename};
use super::source::discover::{self, Found, Input};
use super::source::file::InputFile;
use super::source::hints::Measurement;
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Dataset, Finding, PassedOver, Readings, Source, SourceId, natural_order};
use crate::error::Error;
use crate::limits;
use crate::sorting::ShortList;

/// Reads the inputs. Fails when a file that was named cannot be read, or when nothing is usable.
pub(crate) fn read(inputs: &[Input], options: &LoadOptions) -> Result<Dataset, Error> {
    let Read { readings, files, stored } = Loading::run(inputs, options)?.checked()?;
    finished(plan::make(readings, &files, options, None)?, &files, stored, options)
}

/// Reads each input as one side of a comparison. With `--by`, that says what the configs are.
pub(crate) fn read_sides(inputs: &[Input], options: &LoadOptions) -> Result<Dataset, Error> {
    let (mut sides, are_configs) = (Sides::of(inputs), options.by.is_empty());
    let inputs = if are_configs { sides.named(inputs) } else { inputs.to_vec() };
    let Read { readings, mut files, stored } = Loading::run(&inputs, options)?.checked()?;
    sides.find_files(&inputs, &files);
    let dataset = plan::make(readings, &files, options, are_configs.then_some(&mut sides))?;
    sides.check_all_have_rows(&dataset)?;
    if are_configs {
        sides.rename(&mut files);
    }
    finished(dataset, &files, stored, options)
}

fn finished(
    mut dataset: Dataset,
    files: &[File],
    stored: Vec<PathBuf>,
    options: &LoadOptions,
) -> Result<Dataset, Error> {
    // Only now, since the bad rows of a warm-up do not count.
    if options.strict {
        errors::of_bad_rows(&dataset)?;
    }
    dataset.arguments = Vec::from_iter(BTreeSet::from_iter(files.iter().map(|file| file.found.argument())));
    dataset.files = stored;
    Ok(dataset)
}

/// One file's rows as it states them, with no plan applied.
pub(crate) fn read_as_stated(input: Input) -> Result<Readings, Error> {
    let readings = Loading::run(&[input], &LoadOptions::default())?.checked()?.readings;
    errors::of_bad_rows(&readings).map(|()| readings)
}

pub(crate) struct Survey {
    /// Where the options have a mistake, as it is without them.
    pub dataset: Dataset,
    pub mistake: Option<Error>,
    /// The files that no reader knew.
    pub unread: Vec<PathBuf>,
}

/// Reads the inputs to describe them: what is unusable is listed with its reason, and is no error.
pub(crate) fn survey(inputs: &[Input], options: &LoadOptions) -> Result<Survey, Error> {
    let mut loading = Loading::run(inputs, options)?;
    let (unread, unused) = (std::mem::take(&mut loading.unread), loading.check_blocks().err());
    let Read { readings, files, stored } = loading.into_read()?;
    let spare = options.selects().then(|| readings.clone());
    let (mut dataset, mistake) = match (plan::make(readings, &files, options, None), spare) {
        (Ok(dataset), _) => (dataset, None),
        (Err(mistake), None) => return Err(mistake),
        (Err(mistake), Some(readings)) => {
            let (by, group, along, conditions, cluster) = Default::default();
            let plain = LoadOptions { by, group, along, conditions, cluster, ..options.clone() };
            (plan::make(readings, &files, &plain, None)?, Some(mistake))
        }
    };
    dataset.files = stored;
    Ok(Survey { dataset, mistake: unused.or(mistake), unread })
}

pub(super) struct Requests {
    pub readings: Readings,
    /// The input, as a report shows it.
    pub name: String,
    pub files: Vec<PathBuf>,
}

/// Reads the requests that `--traffic` names. They need no draft counts, and form no configs.
pub(super) fn read_requests(input: Input, columns: &[(String, String)]) -> Result<Requests, Error> {
    let mut columns = Columns::new(columns).map_err(Error::Usage)?;
    columns.is_for_traffic = true;
    let options = LoadOptions::default();
    let (mut loading, unreadable) = Loading::of_files(&[input], &options, vec![columns])?;
    loading.remove(unreadable);
    let Loading { readings, files, failures, stored, .. } = loading;
    let unread = readings
        .findings
        .iter()
        .filter(|it| it.code == "unreadable")
        .map(|it| Error::Input(it.message.clone()));
    if let Some(failure) =
        failures.into_iter().chain(unread).chain(errors::first_bad_row(&readings).map(Error::Input)).next()
    {
        return Err(failure);
    }
    let name = files.first().map(|file| file.found.argument()).unwrap_or_default();
    Ok(Requests { readings: plan::hide_workloads(readings), name, files: stored })
}

struct Loading<'a> {
    options: &'a LoadOptions,
    /// Those of the files that no block names, and then each block's.
    columns: Vec<Columns>,
    readings: Readings,
    /// Parallel to `readings.sources`.
    files: Vec<Recognised>,
    /// Where the inputs' files are.
    stored: Vec<PathBuf>,
    unread: Vec<PathBuf>,
    /// When `--column` is in use, every column name that was seen, with the source that has it, if that is read.
    column_names: BTreeSet<(String, Option<SourceId>)>,
    /// What makes `read` fail.
    failures: Vec<Error>,
}

struct Recognised {
    found: Found,
    reader: &'static str,
    measurement: Option<Measurement>,
}

/// All that the files state.
struct Read {
    readings: Readings,
    files: Vec<File>,
    stored: Vec<PathBuf>,
}

/// Files that are read together: those of one reader, block and `NAME=`, which are no copies of another's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Batch {
    block: Option<usize>,
    reader: Reader,
    name: Option<String>,
}

/// The columns that hold for the files of no block, and then for those of each.
fn columns(options: &LoadOptions) -> Result<Vec<Columns>, Error> {
    let place = |cause: String| match options.places.get("columns") {
        Some(place) => format!("{place}: {cause}"),
        None => cause,
    };
    let mut all = vec![Columns::new(&options.columns).map_err(|cause| Error::Usage(place(cause)))?];
    for source in &options.sources {
        // The reader of descriptions can use one of their names twice, and does not look here for those.
        let mut taken = BTreeSet::new();
        let shared =
            options.columns.iter().filter(|(ours, _)| source.columns.iter().all(|own| own.0 != *ours));
        let pairs = Vec::from_iter(
            source.columns.iter().chain(shared).filter(|(_, theirs)| taken.insert(theirs)).cloned(),
        );
        all.push(Columns::new(&pairs).map_err(|cause| source.fault(&cause))?);
    }
    for columns in &mut all {
        columns.named = options.keys().map(String::from).collect();
        columns.figures.clone_from(&options.figures);
    }
    Ok(all)
}

impl<'a> Loading<'a> {
    /// Each file's rows, as they stand. Also gives the reason for each source that could not be read.
    fn of_files(
        inputs: &[Input],
        options: &'a LoadOptions,
        columns: Vec<Columns>,
    ) -> Result<(Self, BTreeMap<SourceId, String>), Error> {
        options.progress.begin("Looking at the inputs", None);
        let (found, passed_over) = discover::discover(inputs)?;
        let stored = found
            .iter()
            .flat_map(|file| {
                file.place()
                    .into_iter()
                    .chain(file.older.clone())
                    .chain(file.parts.iter().filter(|it| it.1.is_none()).map(|it| it.0.clone()))
            })
            .collect();
        let (files, unread, column_names, failures) = Default::default();
        let readings = Readings { passed_over, ..Readings::default() };
        let mut loading = Self { options, columns, readings, files, stored, unread, column_names, failures };
        let batches = loading.recognise(found);
        options.progress.begin("Reading", Some(batches.values().flatten().map(|file| file.bytes).sum()));
        let unreadable = loading.read_batches(&batches);
        limits::check_rows(loading.readings.observations.len()).map_err(Error::Input)?;
        Ok((loading, unreadable))
    }

    fn run(inputs: &[Input], options: &'a LoadOptions) -> Result<Self, Error> {
        let (mut loading, unreadable) = Self::of_files(inputs, options, columns(options)?)?;
        options.progress.begin("Analysing", None);
        loading.check_columns(&unreadable)?;
        loading.remove(unreadable);
        let readings = &mut loading.readings;
        if readings.sources.len() > 1 && !readings.observations.is_sorted_by_key(|row| row.source) {
            readings.observations.sort_by_key(|row| row.source);
        }
        super::bursts::drop_times(readings);
        super::adaptive::forget_drafted(readings);
        readings
            .passed_over
            .order_by(|a, b| natural_order(&a.path, &b.path).then_with(|| a.reason.cmp(&b.reason)));
        readings.passed_over.dedup_by(|a, b| a.path == b.path && a.reason == b.reason);
        Ok(loading)
    }

    fn check_columns(&self, unreadable: &BTreeMap<SourceId, String>) -> Result<(), Error> {
        let options = self.options;
        let renames =
            self.columns[0].renames().iter().filter(|it| !options.used_elsewhere.contains(&it.theirs));
        let fault = |rename: &Rename, cause: &str| match options.places.get("columns") {
            Some(_) => options.fault("columns", &rename.ours, cause),
            None => Error::Usage(format!("{}: {cause}", rename.flag())),
        };
        errors::of_unused_columns(renames, fault, &self.column_names, &self.readings, unreadable)
    }

    /// Every block must give a row, and each of its columns a value.
    fn check_blocks(&mut self) -> Result<(), Error> {
        if let Some(place) = self.failures.iter().position(|failure| matches!(failure, Error::Usage(_))) {
            return Err(self.failures.remove(place));
        }
        let mut readers = BTreeMap::<_, Vec<&Description>>::new();
        for Recognised { found, .. } in &self.files {
            let Some(description) = self.options.description(found) else { continue };
            let others = readers.entry((&found.path, &found.shown)).or_default();
            if let Some(other) = others.iter().find(|other| other.reads_as(description)) {
                let (file, place) = (quoted(&found.shown), &other.place);
                return Err(description.fault(&format!(
                    "{file} would count twice, since the block at {place} reads it alike; name it in only one"
                )));
            }
            others.push(description);
        }
        for (block, description) in self.options.sources.iter().enumerate() {
            let is_its =
                |file: &Recognised| file.found.listing.as_ref().is_some_and(|listing| listing.block == block);
            let sources = Vec::from_iter(
                self.readings.sources.iter().zip(&self.files).filter(|(_, file)| is_its(file)).map(|it| it.0),
            );
            if let Some(cause) = errors::of_block(description, &sources, !self.readings.caches.is_empty()) {
                return Err(description.fault(&cause));
            }
        }
        Ok(())
    }

    fn checked(mut self) -> Result<Read, Error> {
        if !self.failures.is_empty() {
            return Err(self.failures.remove(0));
        }
        self.check_blocks()?;
        if self.readings.observations.is_empty() && !self.readings.has_cache_counts() {
            return Err(errors::of_no_observations(&self.readings));
        }
        // A report that lies among its inputs must not change the next one.
        self.readings.passed_over.retain(|file| file.reason != discover::OUR_OWN);
        self.into_read()
    }

    fn into_read(self) -> Result<Read, Error> {
        let files = self.files.into_iter().map(|file| (file.found, file.reader, file.measurement));
        Ok(Read {
            files: File::all(files.collect(), &self.readings, self.options)?,
            readings: self.readings,
            stored: self.stored,
        })
    }

    fn with_format<T>(options: &LoadOptions, batch: &Batch, use_it: impl FnOnce(&dyn Format) -> T) -> T {
        match batch.reader {
            Reader::Known(index) => use_it(FORMATS[index]),
            Reader::Described => use_it(&Described(&options.sources[batch.block.unwrap_or_default()])),
        }
    }

    fn recognise(&mut self, found: Vec<Found>) -> BTreeMap<Batch, Vec<InputFile>> {
        let (options, hinter) = (self.options, &Hinter::among(&found));
        let block = |file: &Found| file.listing.as_ref().map(|listing| listing.block);
        let verdict = |file: &Found, reads_documents| {
            let columns = &self.columns[block(file).map_or(0, |block| block + 1)];
            recognise::recognise(
                file,
                &Context {
                    columns,
                    source: options.description(file),
                    hinter,
                    progress: &options.progress,
                    reads_documents,
                },
            )
        };
        let mut verdicts: Vec<_> = found.par_iter().map(|file| verdict(file, false)).collect();
        let is_data = |(file, (verdict, _)): (&Found, &(Verdict, _))| {
            matches!(verdict, Verdict::Read(..)) && (file.is_explicit() || !recognise::is_document(file))
        };
        if !found.iter().zip(&verdicts).any(is_data) {
            let documents =
                found.iter().zip(&mut verdicts).filter(|(_, (it, _))| matches!(it, Verdict::Document));
            documents.for_each(|(file, own)| *own = verdict(file, true));
        }
        let mut batches = BTreeMap::<Batch, Vec<InputFile>>::new();
        for (found, (verdict, names)) in found.into_iter().zip(verdicts) {
            let source = matches!(verdict, Verdict::Read(..)).then_some(SourceId(self.files.len() as u32));
            self.column_names.extend(names.into_iter().map(|name| (name, source)));
            match verdict {
                Verdict::Read(reader, mut file) => {
                    let batch = Batch { block: block(&found), reader, name: found.name.clone() };
                    let (format, kind) =
                        Self::with_format(options, &batch, |format| (format.name(), format.kind()));
                    let mut source = Source { path: found.shown.clone(), format, kind, ..Source::default() };
                    file.notes.iter().for_each(|note| source.note(note));
                    if !found.older.is_empty() {
                        let older = counted(found.older.len(), "rotated file");
                        source.note(&format!(
                            "it is read after its {older}; its lines and its hash are those of them all"
                        ));
                    }
                    file.source = self.readings.add_source(source);
                    batches.entry(batch).or_default().push(*file);
                    self.files.push(Recognised { found, reader: format, measurement: None });
                }
                Verdict::Document => {
                    self.pass_over(&found, "it is a document; name it to read a table in it".into(), false)
                }
                Verdict::Unrelated(reason) => self.pass_over(&found, reason, found.is_explicit()),
                Verdict::Unreadable(reason) => self.give_up(&found, reason),
            }
        }
        for files in batches.values_mut() {
            hinter.pair(self.readings.source(files[0].source).kind, files);
            for file in files {
                self.files[file.source.0 as usize].measurement.clone_from(&file.hints.measurement);
            }
        }
        batches
    }

    /// Returns the reason for each source that could not be read.
    fn read_batches(&mut self, batches: &BTreeMap<Batch, Vec<InputFile>>) -> BTreeMap<SourceId, String> {
        let (readings, options) = (&mut self.readings, self.options);
        let columns = |batch: &Batch| &self.columns[batch.block.map_or(0, |block| block + 1)];
        let files: Vec<&InputFile> = batches.values().flatten().collect();
        let read = |(batch, files): (&Batch, &Vec<InputFile>)| {
            let unreadable =
                Self::with_format(options, batch, |format| format.read(files, columns(batch), readings));
            files.iter().for_each(|file| super::shared_log::add_counts(file, columns(batch), readings));
            unreadable
        };
        let (unreadable, hashes): (Vec<_>, Vec<_>) = rayon::join(
            || batches.iter().flat_map(read).collect(),
            || files.par_iter().map(|file| (file.source, file.sha256())).collect(),
        );
        let mut reasons: BTreeMap<_, _> = unreadable.into_iter().map(|it| (it.source, it.reason)).collect();
        for (source, hash) in hashes {
            match hash {
                Ok(hash) => self.readings.source_mut(source).sha256 = hash,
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
        let sources = std::mem::take(&mut self.readings.sources);
        let mut new_ids = Vec::new();
        for ((source, file), id) in sources.into_iter().zip(std::mem::take(&mut self.files)).zip(0..) {
            if let Some(reason) = unreadable.remove(&SourceId(id)) {
                self.give_up(&file.found, reason);
                new_ids.push(None);
            } else {
                new_ids.push(Some(self.readings.add_source(source)));
                self.files.push(file);
            }
        }
        for rows in [&mut self.readings.observations, &mut self.readings.failed] {
            rows.retain_mut(|row| new_ids[row.source.0 as usize].map(|id| row.source = id).is_some());
        }
    }

    /// For a file that may hold measurements, whose absence a reader must know of.
    fn give_up(&mut self, found: &Found, reason: String) {
        let message = format!(
            "{} could not be read and is left out: {}.",
            quoted(&found.shown),
            reason.trim_end_matches('.')
        );
        self.readings.findings.push(Finding::new("unreadable", 1, message));
        self.pass_over(found, reason, found.is_explicit() || self.options.strict);
    }

    fn pass_over(&mut self, found: &Found, reason: String, fails: bool) {
        if fails {
            let message = format!("cannot read {}: {reason}", quoted(&found.shown));
            self.failures.push(match self.options.description(found) {
                Some(source) => source.fault(&message),
                None => Error::Input(format!("{message}\n{TO_INIT}")),
            });
        }
        self.unread.extend(found.stored_paths().into_iter().take(1));
        self.readings.passed_over.push(PassedOver { path: found.shown.clone(), reason });
    }
}
