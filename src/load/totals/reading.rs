//! What the formats of run totals share: walking a file, naming its runs, and counting each run once.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use super::total::{Caveat, Total};
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Dataset, Finding, Observation, Source, SourceId, TagSet};
use crate::load::drafts;
use crate::load::file::InputFile;
use crate::load::format::{Format, Unreadable, read_each};
use crate::load::record::{Columns, Json, Lines, NOT_JSON, Record, Skip, after_remarks, without_non_finite};

/// A file's results, each with the line on which it starts.
pub(super) type Results = Vec<(u32, Result<Total, Skip>)>;

/// A format whose results are JSON objects.
pub(in crate::load) struct JsonResults {
    pub(super) name: &'static str,
    /// A result has every key of one of these lists.
    pub(super) marks: &'static [&'static [&'static str]],
    pub(super) read_run: fn(&Record) -> Result<Total, Skip>,
}

impl Format for JsonResults {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognises(&self, file: &InputFile) -> bool {
        self.marks.iter().any(|keys| starts_with_keys(file, keys))
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        Reading::new(columns, dataset).json(files, self.read_run)
    }
}

pub(super) struct Reading<'a> {
    columns: Columns<'a>,
    dataset: &'a mut Dataset,
    /// The runs that are counted, by what tells one from another.
    seen: BTreeMap<String, SourceId>,
    /// The tags of each file's counted runs.
    counted: BTreeSet<(SourceId, TagSet)>,
    copies: Vec<String>,
    caveats: BTreeMap<Caveat, Vec<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(columns: &'a [(String, String)], dataset: &'a mut Dataset) -> Self {
        let columns = Columns::new(columns);
        let (seen, counted, copies, caveats) = Default::default();
        Self { columns, dataset, seen, counted, copies, caveats }
    }

    /// Also leaves out the runs that were already read from another form of `format`.
    pub fn after(mut self, format: &str) -> Self {
        let dataset = &*self.dataset;
        let rows =
            dataset.observations.iter().filter(|it| dataset.sources[it.source.0 as usize].format == format);
        let runs = rows.filter_map(|row| Some((timing(row, dataset)?, row.source)));
        self.seen.extend(runs);
        self
    }

    /// Reads files of JSON objects: one, a list of them, or several in a row.
    fn json(self, files: &[InputFile], read: fn(&Record) -> Result<Total, Skip>) -> Vec<Unreadable> {
        self.each(files, |file, columns, source| {
            let text = file.whole().map_err(|cause| cause.to_string())?;
            let text = without_non_finite(&text);
            let mut lines = Lines::new(&text);
            let mut total = |value: Json| {
                let record = value.record().ok_or(NOT_JSON)?;
                Ok(Total { picked: columns.pick(&[&record], source), ..read(&record)? })
            };
            let mut results = Results::new();
            let mut rest = after_remarks(&text);
            while !rest.trim().is_empty() {
                let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
                if let Some(Ok(value)) = values.next() {
                    let value = Json::document(value.get())?;
                    let items = value.items().unwrap_or_else(|| vec![value]);
                    results.extend(items.into_iter().map(|item| (lines.of(item), total(item))));
                    rest = after_remarks(&rest[values.byte_offset()..]);
                    continue;
                }
                // An appended result starts a line, so the next one may be whole.
                results.push((lines.at(rest), Err(NOT_JSON)));
                rest = rest.find("\n{").map_or("", |at| &rest[at + 1..]);
            }
            if results.iter().all(|(_, result)| result.as_ref().err() == Some(&NOT_JSON)) {
                Json::document(&text)?;
            }
            Ok(results)
        })
    }

    pub fn each(
        mut self,
        files: &[InputFile],
        read: impl Fn(&InputFile, &Columns, &mut Source) -> Result<Results, String>,
    ) -> Vec<Unreadable> {
        let mut totals = Vec::new();
        let unreadable = read_each(files, |file| {
            let source = self.dataset.source_mut(file.source);
            let results = read(file, &self.columns, source)?;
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
        tell_depths_apart(&mut Vec::from_iter(totals.iter_mut().map(|it| &mut it.2)));
        for (source, run, total) in totals {
            if let Err(skip) = self.add(source, run, &total) {
                skip.count_against(self.dataset.source_mut(source), total.line);
            }
        }
        drafts::add_findings(files, self.dataset);
        self.add_findings();
        unreadable
    }

    fn add(&mut self, source: SourceId, run: Option<String>, total: &Total) -> Result<(), Skip> {
        let dataset = &mut *self.dataset;
        let path = dataset.source_mut(source).path.clone();
        let mut row = total.row(source, dataset);
        // Requests of files that share a label would otherwise be taken for one run.
        let has_own_run = total.label.is_some() && !total.each_request.is_empty();
        row.run = run.or(has_own_run.then(|| path.clone())).and_then(|run| dataset.label(&run));
        self.columns.apply(&total.picked, &mut row, dataset)?;
        row.check().map_err(Skip::bad)?;

        let timed = timing(&row, dataset);
        let is_timed = timed.is_some();
        let key = timed.unwrap_or_else(|| counts_in_folder(&row, &path));
        let original = *self.seen.entry(key).or_insert(source);
        let is_copy = match original == source {
            true => is_timed && self.counted.contains(&(source, row.tags)),
            false => is_timed || !is_same_kind(&path, &dataset.sources[original.0 as usize].path),
        };
        if is_copy {
            self.copies.push(format!(
                "{} (also in {})",
                quoted(&path),
                quoted(&dataset.source_mut(original).path)
            ));
            return Err(Skip::Rule("the same run is already counted"));
        }

        self.counted.insert((source, row.tags));
        for row in total.rows(row, dataset) {
            dataset.push(row);
        }
        total.notes.iter().for_each(|note| dataset.source_mut(source).note(note));
        for (caveat, detail) in &total.caveats {
            let place =
                if detail.is_empty() { quoted(&path) } else { format!("{} ({detail})", quoted(&path)) };
            self.caveats.entry(*caveat).or_default().push(place);
        }
        Ok(())
    }

    fn add_findings(self) {
        let list = |mut places: Vec<String>| {
            places.dedup();
            listed(places, 3)
        };
        for (caveat, places) in self.caveats {
            let count = places.len() as u64;
            let message = caveat.text.replacen("{}", &list(places), 1);
            self.dataset.findings.push(Finding::new(caveat.code, count, message));
        }
        let count = self.copies.len() as u64;
        if count > 0 {
            let (copies, places) = (counted(count, "result"), list(self.copies));
            let message =
                format!("A run that was saved twice counts once, which leaves out {copies}: {places}.");
            self.dataset.findings.push(Finding::new("duplicate", count, message));
        }
    }
}

/// What tells a timed run from every other, as precisely as the terminal prints it.
fn timing(row: &Observation, dataset: &Dataset) -> Option<String> {
    let tag = |name| Some(dataset.strings.get(dataset.tags.value(row.tags, dataset.strings.find(name)?)?));
    let figure = |name| Some(format!("{:.2}", tag(name)?.parse::<f64>().ok()?));
    let rest = ["output_throughput", "mean_ttft_ms", "mean_tpot_ms"].map(figure);
    Some(format!("{} {} {rest:?}", tag("prompt_set")?, figure("duration_s")?))
}

/// Greedy decoding repeats its counts, so without times only a summary beside its source is a copy.
fn counts_in_folder(row: &Observation, path: &str) -> String {
    let folder = path.rsplit_once('/').map(|it| it.0);
    format!(
        "{:?}",
        (folder, row.workload, row.tags, row.rounds, row.accepted, row.details().stated_tokens_per_round)
    )
}

/// Whether two files can be two runs, and are not one run's results under a harness's two names for them.
fn is_same_kind(a: &str, b: &str) -> bool {
    let names = BTreeSet::from([a, b].map(|path| path.rsplit('/').next().unwrap_or(path)));
    let twins = [["acceptance.csv", "perf_results.csv"], ["acceptance_rate.json", "specbench_results.json"]];
    !twins.into_iter().any(|twins| names == twins.into())
}

/// One label over several depths, or with and without speculation, is several configs.
fn tell_depths_apart(totals: &mut [&mut Total]) {
    let mut depths: BTreeMap<String, BTreeSet<u32>> = BTreeMap::new();
    for (label, depth) in totals.iter().filter_map(|total| total.label.clone().zip(total.depth)) {
        depths.entry(label).or_default().insert(depth as u32);
    }
    for total in totals {
        let Some((label, depth)) = total.label.clone().zip(total.depth) else { continue };
        if depths[&label].len() > 1 {
            total.label =
                Some(if depth == 0.0 { format!("{label}-off") } else { format!("{label}-k{depth}") });
            total.drafter.get_or_insert(label);
        }
    }
}

fn is_json_with(file: &InputFile, keys: &[&str]) -> bool {
    let has = |key: &&str| file.head.contains(&format!("\"{key}\""));
    after_remarks(&file.head).starts_with(['{', '[']) && keys.iter().all(has)
}

/// Whether one of the file's first objects has every key at its top level, even if it is cut short.
fn starts_with_keys(file: &InputFile, keys: &[&str]) -> bool {
    let test = |record: &Record| keys.iter().all(|key| record.names(key));
    let first = || {
        after_remarks(&file.head)
            .trim_start_matches(|c: char| c == '[' || c.is_whitespace())
            .replace('\n', " ")
    };
    is_json_with(file, keys) && (Record::any_leading(&first(), test) || Record::any_leading(&file.head, test))
}

pub(super) fn text(value: Json) -> Option<String> {
    value.label().map(String::from)
}

/// A line without its colour codes and no-break spaces.
pub(super) fn plain(line: &str) -> Cow<'_, str> {
    if !line.contains('\u{1b}') && !line.contains('\u{a0}') {
        return line.into();
    }
    let mut parts = line.split('\u{1b}');
    let first = parts.next().unwrap_or_default();
    let after_code = |part| str::split_once(part, |c: char| c.is_ascii_alphabetic()).map_or("", |it| it.1);
    std::iter::once(first).chain(parts.map(after_code)).collect::<String>().replace('\u{a0}', " ").into()
}

/// The two sides of `label:   12.5`.
pub(super) fn labelled(line: &str) -> Option<(&str, &str)> {
    line.rsplit_once(':').map(|(label, value)| (label.trim(), value.trim()))
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
