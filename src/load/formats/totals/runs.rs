//! What the formats of run totals share: walking a file, and counting each run once.

use std::collections::{BTreeMap, BTreeSet};

use super::total::{Caveat, Total};
use crate::dataset::Kind;

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Finding, Observation, Readings, Skip, Source, SourceId, TagSet, TotalSet};
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::formats::common::drafts;
use crate::load::json::{Json, Object, any_leading, for_each_object};
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;
use crate::load::source::pasted::after_remarks;

/// A file's results, each with the line on which it starts.
pub(super) type Results = Vec<(u32, Result<Total, Skip>)>;

pub(super) trait ReadResults:
    Fn(&InputFile, &Columns, &mut Source) -> Result<Results, String>
{
}
impl<F: Fn(&InputFile, &Columns, &mut Source) -> Result<Results, String>> ReadResults for F {}

/// A format whose results are JSON objects.
pub(in crate::load) struct Benchmark {
    pub(super) name: &'static str,
    /// A result has every key of one of these lists.
    pub(super) marks: &'static [&'static [&'static str]],
    pub(super) read_run: fn(&Object) -> Result<Total, Skip>,
}

impl Benchmark {
    /// Whether one of the first objects has every key of a mark at its top level.
    pub(super) fn wrote(&self, head: &str) -> bool {
        let has_keys = |keys: &&[&str]| {
            keys.iter().all(|key| head.contains(&format!("\"{key}\"")))
                && any_leading(head, |object| keys.iter().all(|key| object.names(key)))
        };
        after_remarks(head).starts_with(['{', '[']) && self.marks.iter().any(has_keys)
    }

    pub(super) fn results(
        &self,
        file: &InputFile,
        columns: &Columns,
        source: &mut Source,
    ) -> Result<Results, String> {
        let mut results = Results::new();
        for_each_object(file, |line, object| {
            let total =
                |object| Ok(Total { picked: columns.pick(&[object], source), ..(self.read_run)(object)? });
            results.push((line, object.and_then(total)));
        })?;
        Ok(results)
    }
}

impl Format for Benchmark {
    fn name(&self) -> &'static str {
        self.name
    }

    fn kind(&self) -> Kind {
        Kind::Benchmark
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        Evidence::Signature.when(self.wrote(&file.head))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        RunReader::new(columns, readings)
            .all(files, |file, columns, source| self.results(file, columns, source))
    }
}

pub(super) struct RunReader<'a> {
    columns: &'a Columns,
    readings: &'a mut Readings,
    /// The runs that are counted, by what distinguishes one from another.
    seen: BTreeMap<String, SourceId>,
    /// The tags and totals of each file's counted runs.
    counted: BTreeSet<(SourceId, TagSet, TotalSet)>,
    copies: Vec<String>,
    caveats: BTreeMap<Caveat, Vec<String>>,
}

impl<'a> RunReader<'a> {
    pub fn new(columns: &'a Columns, readings: &'a mut Readings) -> Self {
        let (seen, counted, copies, caveats) = Default::default();
        Self { columns, readings, seen, counted, copies, caveats }
    }

    pub fn all(mut self, files: &[InputFile], read: impl ReadResults) -> Vec<Unreadable> {
        let unreadable = self.each(files.iter().collect(), read);
        self.finish(files);
        unreadable
    }

    pub fn each(&mut self, files: Vec<&InputFile>, read: impl ReadResults) -> Vec<Unreadable> {
        let mut totals = Vec::new();
        let unreadable = read_each(files, |file| {
            let source = self.readings.source_mut(file.source);
            let results = read(file, self.columns, source)?;
            if results.is_empty() {
                return Err("it holds no result; the benchmark may not have finished".into());
            }
            let several = results.len() > 1;
            for (index, (line, result)) in results.into_iter().enumerate() {
                let run = several.then(|| format!("{} #{}", source.path, index + 1));
                match result {
                    Ok(total) => totals.push((file.source, run, Total { line, ..total })),
                    Err(skip) => skip.count_against(source, line),
                }
            }
            Ok(())
        });
        for (source, run, total) in totals {
            if let Err(skip) = self.add(source, run, &total) {
                skip.count_against(self.readings.source_mut(source), total.line);
            }
        }
        unreadable
    }

    fn add(&mut self, source: SourceId, run: Option<String>, total: &Total) -> Result<(), Skip> {
        let readings = &mut *self.readings;
        let path = readings.source_mut(source).path.clone();
        let mut row = total.row(source, readings);
        // Requests of files that share a label would otherwise be taken for one run.
        let has_own_run = total.label.is_some() && !total.each_request.is_empty();
        row.run = run.or(has_own_run.then(|| path.clone())).and_then(|run| readings.label(&run));
        self.columns.apply(&total.picked, &mut row, readings)?;
        row.check().map_err(Skip::bad)?;

        let timed = timing(&row, readings);
        let is_timed = timed.is_some();
        let key = timed.unwrap_or_else(|| counts_in_folder(&row, &path));
        let original = *self.seen.entry(key).or_insert(source);
        let is_copy = match original == source {
            true => is_timed && self.counted.contains(&(source, row.tags, row.totals)),
            false => is_timed || !is_same_kind(&path, &readings.sources[original.0 as usize].path),
        };
        if is_copy {
            self.copies.push(format!(
                "{} (also in {})",
                quoted(&path),
                quoted(&readings.source_mut(original).path)
            ));
            return Err(Skip::Rule("the same run is already counted"));
        }

        self.counted.insert((source, row.tags, row.totals));
        let Observation { line, config, drafter, run, batch, depth, tags, .. } = row;
        let setup =
            Observation { source, line, config, drafter, run, batch, depth, tags, ..Observation::default() };
        let failed = total
            .failed_lengths
            .iter()
            .map(|&tokens| Observation { prompt_tokens: Some(tokens).into(), ..setup.clone() });
        readings.failed.extend(failed);
        for row in total.rows(row, readings) {
            readings.push(row);
        }
        total.notes.iter().for_each(|note| readings.source_mut(source).note(note));
        for (caveat, detail) in &total.caveats {
            let place =
                if detail.is_empty() { quoted(&path) } else { format!("{} ({detail})", quoted(&path)) };
            self.caveats.entry(*caveat).or_default().push(place);
        }
        Ok(())
    }

    pub fn finish(self, files: &[InputFile]) {
        drafts::add_findings(files, self.readings);
        let list = |mut places: Vec<String>| {
            places.dedup();
            listed(places, 3)
        };
        for (caveat, places) in self.caveats {
            let count = places.len() as u64;
            let message = caveat.text.replacen("{}", &list(places), 1);
            self.readings.findings.push(Finding::new(caveat.code, count, message));
        }
        let count = self.copies.len() as u64;
        if count > 0 {
            let (copies, places) = (counted(count, "result"), list(self.copies));
            let message =
                format!("A run that was saved twice counts once, which leaves out {copies}: {places}.");
            self.readings.findings.push(Finding::new("duplicate", count, message));
        }
    }
}

/// What distinguishes a timed run from every other, as precisely as the terminal prints it.
fn timing(row: &Observation, readings: &Readings) -> Option<String> {
    let figure = |name| Some(format!("{:.2}", readings.total(row, name)?));
    let rest = ["output_throughput", "mean_ttft_ms", "mean_tpot_ms"].map(figure);
    Some(format!("{} {} {rest:?}", readings.tag(row, "prompt_set")?, figure("duration_s")?))
}

/// Greedy decoding repeats its counts, so without times only a summary beside its source is a copy.
fn counts_in_folder(row: &Observation, path: &str) -> String {
    let folder = path.rsplit_once('/').map(|it| it.0);
    format!(
        "{:?}",
        (
            folder,
            row.workload,
            row.tags,
            row.totals,
            row.rounds.get(),
            row.accepted.get(),
            row.details().stated_tokens_per_round
        )
    )
}

/// Whether two files can be two runs, and are not one run's results under a harness's two names for them.
fn is_same_kind(a: &str, b: &str) -> bool {
    let names = BTreeSet::from([a, b].map(|path| path.rsplit('/').next().unwrap_or(path)));
    let twins = [["acceptance.csv", "perf_results.csv"], ["acceptance_rate.json", "specbench_results.json"]];
    !twins.into_iter().any(|twins| names == twins.into())
}

pub(super) fn text(value: Json) -> Option<String> {
    value.label().map(String::from)
}

/// The two sides of `label:   12.5`.
pub(super) fn labelled(line: &str) -> Option<(&str, &str)> {
    line.rsplit_once(':').map(|(label, value)| (label.trim(), value.trim()))
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
