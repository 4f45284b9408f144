//! Turns the rows of one file into observations.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::cell::{VERBATIM, is_prompt_text, is_prose, is_total, short_hash};
use super::derive::{Derivations, NO_ACCEPTED, Outcome, StandIns};
use super::field::{Field, Kind};
use super::layout::Sample;
use super::mapping::{Mapping, Role, text_note};
use super::names;
use super::record::{Record, Sink};
use super::values::{Fault, Values};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{
    Basis, Covers, Dataset, Details, Finding, Observation, Segment, SourceId, Symbol, TagSet,
};

pub(super) struct Rows<'a> {
    mapping: Mapping<'a>,
    builder: Builder<'a>,
}

/// All that changes from row to row, apart from the mapping that it reads.
struct Builder<'a> {
    dataset: &'a mut Dataset,
    source: SourceId,
    /// Where this file's observations start.
    first: usize,
    derivations: Derivations,
    speed_only: Vec<usize>,
    tags: Vec<(Symbol, Symbol)>,
    last_date: (String, Result<Symbol, &'static str>),
    /// For each cause: how many, and the first line.
    unread_dates: BTreeMap<&'static str, (u64, u32)>,
    text_columns: BTreeSet<usize>,
    hashed_prompts: bool,
}

impl Sink for Rows<'_> {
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

impl<'a> Rows<'a> {
    pub fn new(mapping: Mapping<'a>, source: SourceId, dataset: &'a mut Dataset) -> Self {
        let builder = Builder {
            first: dataset.observations.len(),
            dataset,
            source,
            derivations: Derivations::default(),
            speed_only: Vec::new(),
            tags: Vec::new(),
            last_date: (String::new(), Err("")),
            unread_dates: BTreeMap::new(),
            text_columns: BTreeSet::new(),
            hashed_prompts: false,
        };
        Self { mapping, builder }
    }

    /// Settles what needed the whole file, and writes the notes.
    pub fn finish(self) {
        let Self { mapping, mut builder } = self;
        builder.settle_speed_only();
        let Builder { dataset, source, .. } = builder;
        let source = dataset.source_mut(source);
        source.notes.extend(mapping.notes.iter().cloned());
        builder
            .text_columns
            .iter()
            .for_each(|&column| source.note(&text_note(&mapping.columns[column].name)));
        let facts = [
            (builder.hashed_prompts, "prompt text is replaced by the start of its SHA-256"),
            (adds_cached(&mapping), "`prompt_tokens` is `prompt_n` + `cache_n`"),
            (is_bench_total(&mapping), "each row is a whole run, as vLLM's `spec_decode_` figures are"),
        ];
        let facts = facts.into_iter().filter(|fact| fact.0).map(|fact| fact.1);
        facts.chain(builder.derivations.notes).for_each(|note| source.note(note));
        let path = quoted(&source.path);
        for (cause, (count, line)) in builder.unread_dates {
            let rows = counted(count, "row");
            let message = format!(
                "In {path}, the date on line {line} {cause}, which leaves {rows} without one. Write dates as `YYYY-MM-DD`."
            );
            dataset.findings.push(Finding::new("unread_date", count, message));
        }
    }
}

/// llama.cpp's `prompt_n` is only the part that was not cached.
fn adds_cached(mapping: &Mapping) -> bool {
    mapping.alias(Field::PromptTokens) == "prompt_n" && mapping.has(Field::CachedTokens)
}

fn is_bench_total(mapping: &Mapping) -> bool {
    let fields = [Field::Accepted, Field::TokensPerRound, Field::AcceptanceRate];
    !mapping.has(Field::Covers)
        && fields.iter().any(|&field| mapping.alias(field).starts_with("spec_decode_"))
}

fn segment(word: &str) -> Option<Segment> {
    let thinking = ["thinking", "think"].iter().any(|other| other.eq_ignore_ascii_case(word));
    Segment::from_name(word).or(thinking.then_some(Segment::Reasoning))
}

impl Builder<'_> {
    fn add(&mut self, record: &Record, mapping: &Mapping) -> Result<(), Fault> {
        let values = Values::new(record, mapping)?;
        let (flags, verbatim) = self.flags(values.text(Field::Flags).unwrap_or(""));
        let first = record
            .cells()
            .next()
            .filter(|cell| !matches!(mapping.columns[cell.column].role, Role::Tag { .. }));
        let labels = [Field::Config, Field::Prompt, Field::Workload].map(|field| values.cell(field));
        let names_a_prompt = values.cell(Field::Prompt).is_some_and(|cell| !is_total(cell.text));
        if !verbatim
            && !names_a_prompt
            && labels.into_iter().chain([first]).flatten().any(|cell| is_total(cell.text))
        {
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
            self.derivations.lacks_accepted = !mapping.has(Field::Accepted);
            outcome = self.derivations.complete(&mut row, given)?;
        }
        row.check()?;
        (row.source, row.line) = (self.source, record.line);
        self.label(&mut row, &values, verbatim);
        row.date = values.text(Field::Date).and_then(|text| self.date(text, record.line, mapping));
        row.tags = self.tags(record, mapping);
        if flags.is_some() {
            row.details_mut().flags = flags;
        }
        if outcome == Outcome::SpeedOnly {
            self.speed_only.push(self.dataset.observations.len());
        }
        self.dataset.push(row);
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
            self.hashed_prompts |= is_text;
            Some(if is_text { strings.intern(&short_hash(cell.text)) } else { strings.intern(cell.text) })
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
        self.last_date.1.map_err(|cause| self.unread_dates.entry(cause).or_insert((0, line)).0 += 1).ok()
    }

    fn tags(&mut self, record: &Record, mapping: &Mapping) -> TagSet {
        self.tags.clear();
        for cell in record.cells() {
            let Role::Tag { key, trusted } = mapping.columns[cell.column].role else { continue };
            if !trusted && (cell.nested || is_prose(cell.text)) {
                self.text_columns.insert(cell.column);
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
        if self.speed_only.is_empty() {
            return;
        }
        let Dataset { observations, sources, .. } = &mut *self.dataset;
        let source = &mut sources[self.source.0 as usize];
        let rows = observations.split_off(self.first).into_iter().zip(self.first..);
        let rows: Vec<_> =
            rows.map(|(row, index)| (row, self.speed_only.binary_search(&index).is_ok())).collect();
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

fn measures(values: &Values, mapping: &Mapping) -> Result<Observation, Fault> {
    let details = Details {
        verified: values.count(Field::Verified)?,
        cached_tokens: values.count(Field::CachedTokens)?,
        reasoning_tokens: values.count(Field::ReasoningTokens)?,
        per_position: values.counts(Field::PerPosition)?,
        ttft_s: values.real(Field::TtftS)?,
        e2e_s: values.real(Field::E2eS)?,
        round_ms: values.real(Field::RoundMs)?,
        events: values.count(Field::Events)?,
        sequence: values.count(Field::Sequence)?,
        ..Details::default()
    };
    let cached = details.cached_tokens.filter(|_| adds_cached(mapping)).unwrap_or(0);
    let covers = values.word(Field::Covers, Covers::from_name, "`request`, `batch`, `interval` or `run`")?;
    Ok(Observation {
        covers: covers.unwrap_or(if is_bench_total(mapping) { Covers::Run } else { Covers::Request }),
        segment: values.word(Field::Segment, segment, "`reasoning`, `answer` or empty")?,
        basis: values
            .word(Field::Basis, Basis::from_name, "`counted`, `estimated` or `inferred`")?
            .unwrap_or_default(),
        rounds: values.count(Field::Rounds)?,
        drafted: values.count(Field::Drafted)?,
        accepted: values.count(Field::Accepted)?,
        depth: values.real(Field::Depth)?.map(|depth| depth as f32),
        prompt_tokens: values.count::<u32>(Field::PromptTokens)?.map(|tokens| tokens.saturating_add(cached)),
        output_tokens: values.count(Field::OutputTokens)?,
        max_tokens: values.count(Field::MaxTokens).or_else(|fault| match values.text(Field::MaxTokens) {
            Some("-1") => Ok(None), // llama.cpp's "no limit"
            _ => Err(fault),
        })?,
        batch: values.count(Field::Batch)?,
        decode_s: values.real(Field::DecodeS)?,
        estimated: values.truth(Field::Estimated)?,
        simulated: values.truth(Field::Simulated)?,
        details: (details != Details::default()).then(|| Box::new(details)),
        ..Observation::default()
    })
}

/// A stand-in that is not needed cannot spoil its row.
fn stand_ins(values: &Values, row: &Observation) -> Result<StandIns, Fault> {
    let read =
        |field, spare: bool| values.real(field).or_else(|fault| if spare { Ok(None) } else { Err(fault) });
    let (counted, timed) = (row.accepted.is_some(), row.decode_s.is_some());
    Ok(StandIns {
        tokens_per_round: read(Field::TokensPerRound, counted)?,
        acceptance_rate: read(Field::AcceptanceRate, counted)?,
        tokens_per_s: read(Field::DecodeTokensPerS, timed)?,
        tpot_ms: read(Field::TpotMs, timed)?,
    })
}
