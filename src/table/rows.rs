//! Turns the rows of one file into observations.

use foldhash::HashSet;

use super::cell::{VERBATIM, is_prompt_text, is_prose, is_total, short_hash};
use super::derive::{NO_ACCEPTED, Outcome};
use super::field::{Field, Kind};
use super::layout::Sample;
use super::mapping::{Mapping, Role};
use super::measures::{adds_cached, is_bench_total, measures, stand_ins};
use super::names;
use super::record::{Record, Sink};
use super::tally::Tally;
use super::values::{Fault, Values};
use crate::dataset::{Dataset, Observation, Source, SourceId, Symbol, TagSet};

pub(super) struct Rows<'a, 'd> {
    pub mapping: Mapping<'a>,
    builder: Builder<'d>,
}

/// All that changes from row to row, apart from the mapping that it reads.
struct Builder<'d> {
    dataset: &'d mut Dataset,
    source: SourceId,
    /// Where this file's observations start.
    first: usize,
    tags: Vec<(Symbol, Symbol)>,
    last_date: (String, Result<Symbol, &'static str>),
    tally: Tally,
    /// The dataset will be absorbed by another, which sees to it that each id is held once.
    is_piece: bool,
}

impl Sink for Rows<'_, '_> {
    fn row(&mut self, header: &[String], record: &Record) -> Result<(), String> {
        if header.len() > self.mapping.columns.len() {
            self.mapping.extend(header, &Sample::default(), self.builder.dataset);
        }
        match self.builder.add(record, &self.mapping) {
            Ok(()) => Ok(()),
            Err(Fault::File(reason)) => Err(reason),
            Err(Fault::Row(_)) if is_header(record) => Err(format!(
                "line {} is a second header, with other columns; put each table in a file of its own",
                record.line
            )),
            Err(Fault::Row(reason)) => {
                self.skip(record.line, &reason, true);
                Ok(())
            }
        }
    }

    fn skip(&mut self, line: u32, reason: &str, bad: bool) {
        let source = self.builder.dataset.source_mut(self.builder.source);
        if bad { source.reject(line, reason) } else { source.leave_out(line, reason) }
    }
}

fn is_header(record: &Record) -> bool {
    let cells: Vec<String> = record.cells().map(|cell| cell.text.into()).collect();
    cells.iter().all(|cell| cell.parse::<f64>().is_err()) && names::suffice(&cells, &[])
}

impl<'a, 'd> Rows<'a, 'd> {
    pub fn new(mapping: Mapping<'a>, source: SourceId, dataset: &'d mut Dataset) -> Self {
        let (first, last_date) = (dataset.observations.len(), (String::new(), Err("")));
        let builder = Builder {
            first,
            dataset,
            source,
            tags: Vec::new(),
            last_date,
            tally: Tally::default(),
            is_piece: false,
        };
        Self { mapping, builder }
    }

    /// For one piece of a file, in a dataset of its own.
    pub fn of_piece(mapping: Mapping<'a>, dataset: &'d mut Dataset, lines: usize) -> Self {
        dataset.observations.reserve_exact(lines);
        let mut rows = Self::new(mapping, dataset.add_source(Source::default()), dataset);
        rows.builder.is_piece = true;
        rows
    }

    pub fn dataset(&self) -> &Dataset {
        self.builder.dataset
    }

    /// Ends a piece of a file, for `absorb`.
    pub fn into_tally(self) -> Tally {
        self.builder.tally
    }

    /// Takes in the next piece of the file, which was read into a dataset of its own.
    pub fn absorb(&mut self, piece: Dataset, tally: Tally) {
        let Builder { dataset, source, tally: own, .. } = &mut self.builder;
        own.add(tally, dataset.observations.len());
        dataset.absorb(piece, *source);
    }

    /// Settles what needed the whole file, and writes the notes.
    pub fn finish(self) {
        let Self { mapping, mut builder } = self;
        builder.settle_speed_only();
        let Builder { dataset, source, tally, .. } = builder;
        let facts = [
            (adds_cached(&mapping), "`prompt_tokens` is `prompt_n` + `cache_n`"),
            (is_bench_total(&mapping), "each row is a whole run, as vLLM's `spec_decode_` figures are"),
        ];
        tally.report(&mapping, facts.into_iter().filter(|fact| fact.0).map(|fact| fact.1), source, dataset);
    }
}

fn sums_up_others(record: &Record, values: &Values, mapping: &Mapping) -> bool {
    if let Some(prompt) = values.text(Field::Prompt) {
        return is_total(prompt);
    }
    let first = record.cell(0).filter(|cell| !matches!(mapping.columns[cell.column].role, Role::Tag { .. }));
    [values.cell(Field::Config), values.cell(Field::Workload), first]
        .iter()
        .flatten()
        .any(|cell| is_total(cell.text))
}

impl Builder<'_> {
    fn add(&mut self, record: &Record, mapping: &Mapping) -> Result<(), Fault> {
        let values = Values::new(record, mapping)?;
        let (flags, verbatim) = values.text(Field::Flags).map_or((None, false), |text| self.flags(text));
        if !verbatim && sums_up_others(record, &values, mapping) {
            self.dataset
                .source_mut(self.source)
                .leave_out(record.line, "the row is a total or mean of the others");
            return Ok(());
        }
        let mut row = measures(&values, mapping)?;
        let given = stand_ins(&values, &row)?;
        let mut outcome = Outcome::Complete;
        if verbatim {
            given.keep_as_stated(&mut row);
        } else {
            self.tally.derivations.lacks_accepted = !mapping.has(Field::Accepted);
            outcome = self.tally.derivations.complete(&mut row, given)?;
        }
        row.check()?;
        (row.source, row.line) = (self.source, record.line);
        self.label(&mut row, &values, verbatim);
        row.date = values.text(Field::Date).and_then(|text| self.date(text, record.line, mapping));
        if values.has_others {
            row.tags = self.tags(record, mapping);
        }
        if flags.is_some() {
            row.details_mut().flags = flags;
        }
        if outcome == Outcome::SpeedOnly {
            self.tally.speed_only.push(self.dataset.observations.len());
        }
        self.dataset.push_checked(row);
        Ok(())
    }

    fn flags(&mut self, text: &str) -> (Option<Symbol>, bool) {
        match text.strip_suffix(VERBATIM).filter(|rest| rest.is_empty() || rest.ends_with(';')) {
            Some(rest) => (self.dataset.label(rest.strip_suffix(';').unwrap_or(rest)), true),
            None => (self.dataset.label(text), false),
        }
    }

    fn label(&mut self, row: &mut Observation, values: &Values, verbatim: bool) {
        let strings = &mut self.dataset.strings;
        let mut label = |field| values.text(field).map(|text| strings.intern(text));
        (row.config, row.drafter, row.group) =
            (label(Field::Config), label(Field::Drafter), label(Field::Group));
        (row.workload, row.run) = (label(Field::Workload), label(Field::Run));
        let mut id = |field| {
            let cell = values.cell(field)?;
            let is_text = !verbatim && (cell.nested || is_prompt_text(cell.text));
            self.tally.hashed_prompts |= is_text;
            let hash = is_text.then(|| short_hash(cell.text));
            let id = hash.as_deref().unwrap_or(cell.text);
            Some(if self.is_piece { strings.append(id) } else { strings.intern(id) })
        };
        row.prompt = id(Field::Prompt);
        if let Some(request) = id(Field::Request) {
            row.details_mut().request = Some(request);
        }
    }

    /// A date that cannot be read costs the row only its date.
    fn date(&mut self, text: &str, line: u32, mapping: &Mapping) -> Option<Symbol> {
        if self.last_date.0 != text {
            let date = mapping.date_order.parse(text).map(|date| self.dataset.strings.intern(&date));
            self.last_date = (text.into(), date);
        }
        self.last_date
            .1
            .map_err(|cause| self.tally.unread_dates.entry(cause).or_insert((0, line)).0 += 1)
            .ok()
    }

    fn tags(&mut self, record: &Record, mapping: &Mapping) -> TagSet {
        self.tags.clear();
        for cell in record.cells() {
            let Role::Tag { key, trusted } = mapping.columns[cell.column].role else { continue };
            if !trusted && (cell.nested || is_prose(cell.text)) {
                self.tally.text_columns.insert(cell.column);
                continue;
            }
            let localised = mapping.marks.has_decimal_comma() && cell.text.contains(',');
            let value = match localised.then(|| mapping.marks.parse(cell.text, Kind::Real)) {
                Some(Ok((number, ""))) => self.dataset.strings.intern(&number.to_string()),
                _ => self.dataset.strings.intern(cell.text),
            };
            self.tags.push((key, value));
        }
        self.dataset.tags.intern(&self.tags)
    }

    /// Engines leave the counts out when nothing was drafted, but so does a failed measurement.
    fn settle_speed_only(&mut self) {
        if self.tally.speed_only.is_empty() {
            return;
        }
        let Dataset { observations, sources, .. } = &mut *self.dataset;
        let source = &mut sources[self.source.0 as usize];
        let rows = observations.split_off(self.first).into_iter().zip(self.first..);
        let rows: Vec<_> =
            rows.map(|(row, index)| (row, self.tally.speed_only.binary_search(&index).is_ok())).collect();
        let drafting = rows.iter().filter(|(row, speed_only)| !speed_only && !row.drafted_nothing());
        let drafting: HashSet<_> = drafting.map(|(row, _)| (row.config, row.drafter)).collect();
        for (mut row, speed_only) in rows {
            if speed_only && drafting.contains(&(row.config, row.drafter)) {
                source.observations -= 1;
                source.reject(row.line, NO_ACCEPTED);
                continue;
            }
            if speed_only {
                source.note("a config with speeds and no draft counts is read as a baseline");
                (row.drafted, row.accepted) = (Some(0), Some(0));
            }
            observations.push(row);
        }
    }
}
