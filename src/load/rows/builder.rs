//! Turns the rows of one file into observations.

use foldhash::HashSet;

use super::failures::{is_empty_request, says_it_failed};
use super::mapping::Mapping;
use super::raw::{RawRow, Sample, Sink};
use super::tally::Tally;
use super::values::{Flags, Rejection, Values, segment_counts};
use super::{totals, trace};
use crate::dataset::requests::made_up_id;
use crate::dataset::{
    Covers, Number, Observation, Readings, Segment, Skip, Source, SourceId, Speculation, Symbol, TimeOfDay,
};
use crate::limits::check_rows;
use crate::load::schema::columns::Columns;
use crate::load::schema::date::{time_of_day, without_time};
use crate::load::schema::derive::{Derivations, NO_ACCEPTED, Outcome, StandIns};
use crate::load::schema::fields::{Field, Kind};
use crate::load::schema::model_name::model_name;
use crate::load::schema::number::Marks;
use crate::load::schema::tags::Keeps;
use crate::load::schema::text::{self, is_total};

/// A trace's rounds are summed up whenever so many have been read.
const ROUNDS_HELD: usize = 8000;

const SUMS_UP: Skip = Skip::Rule("the row is a total or mean of the others");

pub(crate) struct Builder<'a, 'd> {
    pub mapping: Mapping<'a>,
    pub readings: &'d mut Readings,
    source: SourceId,
    /// Where this file's observations start.
    first: usize,
    names_totals: bool,
    tags: Vec<(Symbol, Symbol)>,
    /// The last day that was read, as written and as understood.
    last_date: Option<(String, Result<Symbol, &'static str>)>,
    tally: Tally,
    /// The dataset will be absorbed by another, which sees to it that each id is held once.
    is_piece: bool,
    /// Where a row is a round, what those so far add up to.
    requests: trace::Requests,
}

impl Sink for Builder<'_, '_> {
    fn row(&mut self, header: &[String], raw: &RawRow) -> Result<(), String> {
        if header.len() > self.mapping.columns.len() {
            self.mapping.extend(header, &Sample::default(), self.readings);
            self.names_totals = totals::names_totals(&self.mapping);
        }
        self.add(raw, Observation::default())
    }

    fn skip(&mut self, line: u32, skip: &Skip) {
        skip.count_against(self.readings.source_mut(self.source), line);
    }
}

fn is_header(raw: &RawRow) -> bool {
    let cells: Vec<String> = raw.cells().map(|cell| cell.text.into()).collect();
    raw.numbers.is_empty()
        && cells.iter().all(|cell| cell.parse::<f64>().is_err())
        && Columns::default().suffice(&cells)
}

impl<'a, 'd> Builder<'a, 'd> {
    pub fn new(mapping: Mapping<'a>, source: SourceId, readings: &'d mut Readings) -> Self {
        let (first, last_date) = (readings.observations.len(), None);
        let (names_totals, tags, tally) = (totals::names_totals(&mapping), Vec::new(), Tally::default());
        Self {
            mapping,
            readings,
            source,
            first,
            names_totals,
            tags,
            last_date,
            tally,
            is_piece: false,
            requests: Default::default(),
        }
    }

    /// For one piece of a file, in a dataset of its own.
    pub fn of_piece(mapping: Mapping<'a>, readings: &'d mut Readings, lines: usize) -> Self {
        readings.observations.reserve_exact(lines);
        Self { is_piece: true, ..Self::new(mapping, readings.add_source(Source::default()), readings) }
    }

    /// Ends a piece of a file, for `absorb`.
    pub fn into_tally(self) -> Tally {
        self.tally
    }

    /// Takes in the next piece of the file, which was read into a dataset of its own.
    pub fn absorb(&mut self, piece: Readings, tally: Tally) -> Result<(), String> {
        self.tally.add(tally);
        self.readings.absorb(piece, self.source);
        self.keep_small()
    }

    /// Adds a row, of which `known` holds what its format has already read. An error gives up on the file.
    pub fn add(&mut self, raw: &RawRow, known: Observation) -> Result<(), String> {
        match self.observe(raw, known) {
            Ok(()) => {}
            Err(Rejection::File(reason)) => return Err(reason),
            Err(Rejection::Row(_)) if is_header(raw) => {
                return Err(format!(
                    "line {} is a second header, with other columns; put each table in a file of its own",
                    raw.line
                ));
            }
            // Its request would be biased without it.
            Err(Rejection::Row(reason)) if self.mapping.is_trace => {
                return Err(format!(
                    "a row is one round, and that on line {} cannot be counted: {reason}",
                    raw.line
                ));
            }
            Err(Rejection::Row(reason)) => self.readings.source_mut(self.source).reject(raw.line, &reason),
        }
        self.keep_small()
    }

    /// Sums up the rounds of a trace as they come, and refuses more rows than memory holds.
    fn keep_small(&mut self) -> Result<(), String> {
        if self.mapping.is_trace
            && !self.is_piece
            && self.readings.observations.len() - self.first > ROUNDS_HELD
        {
            trace::sum_up(self.readings, self.first, &mut self.requests)?;
        }
        check_rows(self.readings.observations.len())
    }

    /// Settles what needed the whole file, and writes the notes.
    pub fn finish(mut self) -> Result<(), String> {
        self.leave_out_sums();
        self.forget_retried();
        let rows = &self.readings.observations[self.first..];
        if self.mapping.alias(Field::Covers).is_none() {
            totals::check_are_runs(rows)?;
        }
        if self.mapping.is_trace {
            trace::sum_up(self.readings, self.first, &mut self.requests)?;
            self.mapping
                .unvouched_accepted()
                .map_or(Ok(()), |name| trace::check_bonus(&self.requests, name))?;
            trace::finish(self.readings, std::mem::take(&mut self.requests));
        }
        self.tally.report(&self.mapping, self.source, self.readings);
        Ok(())
    }

    /// Reads cells over a row that its format has filled in, and works out again what depends on them.
    pub fn read_over(
        cells: &Sample,
        columns: &'a Columns,
        row: &mut Observation,
        readings: &'d mut Readings,
    ) -> Result<(), Skip> {
        let mapping = Mapping::new(cells, Marks::POINT, columns, &[], readings);
        let (mut builder, mut values, raw) =
            (Self::new(mapping, row.source, readings), Values::default(), &cells.rows[0]);
        let read =
            values.read(raw, &builder.mapping, row).and_then(|()| values.check(&Observation::default()));
        read.map_err(|(Rejection::Row(cause) | Rejection::File(cause))| {
            Skip::Bad(format!("{cause}; check `--column`").into())
        })?;
        builder.describe(raw, &values, Flags::of(values.flags), false, row);
        if !builder.tally.unread_dates.is_empty() {
            return Err(Skip::bad("its date cannot be read; check `--column`"));
        }
        Derivations::default().replace(row, values.given).map_err(Skip::bad)
    }

    fn observe(&mut self, raw: &RawRow, mut row: Observation) -> Result<(), Rejection> {
        let mut values = Values::default();
        values.read(raw, &self.mapping, &mut row)?;
        let mut segments =
            (!self.mapping.of_segments.is_empty()).then(|| segment_counts(raw, &self.mapping)).transpose()?;
        segments.iter_mut().for_each(|counts| counts.fill(&mut row));
        let flags = Flags::of(values.flags);
        let is_verbatim = flags.is_verbatim;
        (row.source, row.line) = (self.source, raw.line);
        if !is_verbatim && self.sums_up_others(raw, &values) {
            self.skip(raw.line, &SUMS_UP);
            return Ok(());
        }
        if flags.has_failed
            || (!is_verbatim
                && says_it_failed(raw, &self.mapping, &values, &row)
                && !self.is_total(raw, &values, &row))
        {
            self.add_failed(raw, &values, flags, &row, Skip::FAILED);
            return Ok(());
        }
        values.check(&row)?;
        self.tally.text_columns.extend(&values.unread_columns);
        let is_total = !is_verbatim
            && !self.mapping.is_trace
            && !values.has(Field::Covers)
            && self.is_total(raw, &values, &row);
        if is_total {
            self.tally
                .derivations
                .note("a row with a server's totals, a count of requests or counts too large for one is a whole run");
            row.covers = Covers::Run;
            totals::check(&row, raw, &self.mapping)?;
            totals::fill(&mut row, &mut values.given, raw, &self.mapping, &mut self.tally.derivations);
        }
        self.follow_llama_cpp(&values, &mut row);
        let (mut outcome, mut if_alone) = (Outcome::Complete, None);
        if is_verbatim {
            values.given.keep_as_stated(&mut row);
        } else if self.mapping.is_trace {
            trace::complete(&mut row, values.given)?;
        } else if !self.mapping.renames.is_for_traffic {
            self.tally.derivations.lacks_accepted = self.mapping.alias(Field::Accepted).is_none();
            if_alone = self.as_lone_answer(&row, values.given);
            outcome = match self.tally.derivations.complete(&mut row, values.given) {
                Err(NO_ACCEPTED) if is_total && totals::has_only_throughput(&row, raw, &self.mapping) => {
                    Outcome::SpeedOnly
                }
                Err(NO_ACCEPTED) if !is_total && is_empty_request(&values, &row) => {
                    self.add_failed(raw, &values, flags, &row, Skip::EMPTY);
                    return Ok(());
                }
                outcome => outcome?,
            };
        }
        if outcome == Outcome::SpeedOnly {
            Values::check_no_acceptance(raw, &self.mapping)?;
        }
        row.check()?;
        let is_silent = outcome == Outcome::NothingAccepted
            || (outcome == Outcome::SpeedOnly && self.mapping.has_outcomes());
        row.speculation = match (flags.speculation, row.speculation) {
            (Some(stated), _) => stated,
            (None, Speculation::Unstated) if is_silent => Speculation::Silent,
            // Its format saw no counts, and the cells had them.
            (None, Speculation::Silent) if outcome == Outcome::Complete => Speculation::Unstated,
            (None, known) => known,
        };
        self.describe(raw, &values, flags, is_total, &mut row);
        if if_alone.is_some() {
            row.details_mut().if_alone = if_alone;
        }
        match segments.and_then(|counts| counts.split(&row, &mut self.tally.derivations)) {
            Some(parts) => self.push_segments(parts, &row),
            None => self.readings.push_checked(row),
        }
        Ok(())
    }

    /// Sets a row's labels, date, tags, totals and flags.
    fn describe(
        &mut self,
        raw: &RawRow,
        values: &Values,
        flags: Flags,
        is_total: bool,
        row: &mut Observation,
    ) {
        self.label(row, values, flags.is_verbatim);
        if let Some((date, time)) = values.label(Field::Date).and_then(|cell| self.date(cell.text, raw.line))
        {
            (row.date, row.time) = (Some(date), row.time.or(time));
        }
        if values.has_tags {
            self.add_tags(raw, is_total, row);
        }
        if !flags.others.is_empty() {
            row.details_mut().flags = self.readings.label(&flags.others);
        }
    }

    fn add_failed(&mut self, raw: &RawRow, values: &Values, flags: Flags, stated: &Observation, why: Skip) {
        let Observation { source, line, covers, batch, depth, prompt_tokens, .. } = *stated;
        let mut row =
            Observation { source, line, covers, batch, depth, prompt_tokens, ..Observation::default() };
        let is_ours = flags.has_failed;
        self.describe(raw, values, flags, false, &mut row);
        // Only in our own tables does an id show that a later row is the same request.
        (row.request, row.details) = (row.request.filter(|_| is_ours), row.details.filter(|_| is_ours));
        self.skip(raw.line, if covers == Covers::Run { &Skip::LostRun } else { &why });
        self.readings.failed.push(row);
    }

    /// A recording that is resumed sends its failed requests again.
    fn forget_retried(&mut self) {
        let Readings { observations, failed, sources, .. } = &mut *self.readings;
        let id = |row: &Observation| row.request.filter(|_| row.source == self.source);
        if failed.iter().all(|row| id(row).is_none()) {
            return;
        }
        let (mut seen, before) =
            (HashSet::from_iter(observations[self.first..].iter().filter_map(id)), failed.len());
        failed.retain(|row| id(row).is_none_or(|id| seen.insert(id)));
        let source = &mut sources[self.source.0 as usize];
        source.failed_requests = source.failed_requests.saturating_sub((before - failed.len()) as u64);
    }

    /// An answer with no reasoning before it holds its request's first token, which changes what is worked out.
    fn as_lone_answer(&self, row: &Observation, given: StandIns) -> Option<Box<Observation>> {
        let has_gaps = row.rounds.get().and(row.accepted.get()).is_none()
            || (row.decode_s.is_none() && given.tpot_ms.or(given.tokens_per_s).is_some());
        (row.segment == Some(Segment::Answer) && row.output_tokens.is_some() && has_gaps).then_some(())?;
        let mut whole = Observation { segment: None, ..row.clone() };
        let lacks_accepted = self.tally.derivations.lacks_accepted;
        Derivations { lacks_accepted, ..Derivations::default() }.complete(&mut whole, given).ok()?;
        whole.check().is_ok().then(|| Box::new(whole.bare()))
    }

    /// A spreadsheet often ends in a row of sums with no label.
    fn leave_out_sums(&mut self) {
        let [others @ .., last] = &self.readings.observations[self.first..] else { return };
        let is_sum = |count: fn(&Observation) -> Option<u64>| {
            count(last) == Some(others.iter().filter_map(count).fold(0, u64::saturating_add))
        };
        let is_apart = last.prompt.is_none() && others.len() > 2 && last.accepted.get() > Some(0);
        if is_apart
            && self.mapping.alias(Field::Covers).is_none()
            && is_sum(|it| it.accepted.get())
            && is_sum(|it| it.rounds.get().or(it.drafted.get()))
        {
            let line = last.line;
            self.readings.observations.pop();
            self.readings.source_mut(self.source).observations -= 1;
            self.skip(line, &SUMS_UP);
        }
    }

    /// A request id joins them again.
    fn push_segments(&mut self, parts: Vec<Observation>, whole: &Observation) {
        let made_up = || self.readings.label(&made_up_id(whole.line)).filter(|_| parts.len() > 1);
        let request = whole.request.or_else(made_up);
        for mut part in parts {
            part.request = request;
            self.readings.push_checked(part);
        }
    }

    fn sums_up_others(&self, raw: &RawRow, values: &Values) -> bool {
        if let Some(prompt) = values.label(Field::Prompt) {
            return is_total(prompt.text);
        }
        let first = raw.cells().next().filter(|cell| {
            self.mapping.columns[cell.column].tag.is_none() && raw.numbers.iter().all(|it| it.0 > cell.column)
        });
        [values.label(Field::Config), values.label(Field::Workload), first]
            .iter()
            .flatten()
            .any(|it| is_total(it.text))
    }

    fn is_total(&self, raw: &RawRow, values: &Values, row: &Observation) -> bool {
        row.covers == Covers::Run
            || !values.has(Field::Prompt)
                && (self.mapping.holds_runs
                    || self.names_totals
                    || totals::counts_requests(raw, &self.mapping)
                    || totals::has_median_alone(row, raw, &self.mapping))
    }

    /// Its `prompt_n` is only the part that was not cached, and it leaves the counts out when it drafted nothing.
    fn follow_llama_cpp(&mut self, values: &Values, row: &mut Observation) {
        let is_named = |field, name| values.has(field) && self.mapping.alias(field) == Some(name);
        if values.has(Field::CachedTokens) && is_named(Field::PromptTokens, "prompt_n") {
            self.tally.derivations.note("`prompt_tokens` is `prompt_n` + `cache_n`");
            let cached = row.details().cached_tokens.unwrap_or(0);
            row.prompt_tokens = row.prompt_tokens.get().map(|tokens| tokens.saturating_add(cached)).into();
        }
        let ratios = [Field::TokensPerRound, Field::AcceptLengths, Field::AcceptanceRate, Field::PerPosition];
        if row.rounds.get().or(row.drafted.get()).or(row.accepted.get()).is_none()
            && is_named(Field::OutputTokens, "predicted_n")
            && !ratios.into_iter().any(|field| values.has(field))
        {
            self.tally
                .derivations
                .note("llama.cpp's timings without counts are those of a request without drafts");
            row.drafted = Some(0).into();
            row.accepted = Some(0).into();
        }
    }

    fn label(&mut self, row: &mut Observation, values: &Values, is_verbatim: bool) {
        let strings = &mut self.readings.strings;
        let mut label = |field| values.label(field).map(|cell| strings.intern(cell.text));
        row.config = label(Field::Config).or(row.config);
        row.drafter = label(Field::Drafter).or(row.drafter);
        row.group = label(Field::Group).or(row.group);
        row.workload = label(Field::Workload).or(row.workload);
        row.run = label(Field::Run).or(row.run);
        let mut id = |field| {
            let cell = values.label(field)?;
            let id = if is_verbatim { cell.text.into() } else { text::id(cell.text, cell.is_nested) };
            self.tally.hashed_prompts |= matches!(id, std::borrow::Cow::Owned(_));
            Some(if self.is_piece { strings.append(&id) } else { strings.intern(&id) })
        };
        row.prompt = id(Field::Prompt).or(row.prompt);
        if let Some(request) = id(Field::Request) {
            row.request = Some(request);
        }
    }

    /// A date that cannot be read costs the row only its date.
    fn date(&mut self, text: &str, line: u32) -> Option<(Symbol, Option<TimeOfDay>)> {
        let day = without_time(text);
        self.last_date.take_if(|(last, _)| *last != day);
        let (_, date) = self.last_date.get_or_insert_with(|| {
            let date = self.mapping.date_order.parse(text).map(|date| self.readings.strings.intern(&date));
            (day.into_owned(), date)
        });
        let date = date.map_err(|cause| self.tally.unread_dates.entry(cause).or_insert((0, line)).0 += 1);
        Some((date.ok()?, time_of_day(text)))
    }

    /// The figures of a total go under our names for them.
    fn add_tags(&mut self, raw: &RawRow, is_total: bool, row: &mut Observation) {
        let Self { mapping, readings, tags, tally, .. } = self;
        tags.clear();
        let mut totals: Vec<(Symbol, Number)> = Vec::new();
        for cell in raw.cells() {
            let column = &mapping.columns[cell.column];
            let Some(mut key) = column.tag else { continue };
            if column.keeps != Keeps::All && (cell.is_nested || !column.keeps.holds(cell.text)) {
                tally.text_columns.insert(cell.column);
                continue;
            }
            let figure = mapping.figures.iter().find(|it| is_total && *it.1 == cell.column);
            if let Some((name, _)) = figure {
                key = readings.strings.intern(name);
            }
            if (column.is_total || figure.is_some())
                && let Some(number) = totals::number(readings.strings.get(key), cell.text, mapping)
            {
                totals.push((key, number.into()));
                continue;
            }
            let is_localised = mapping.marks.has_decimal_comma() && cell.text.contains(',');
            let value = match is_localised.then(|| mapping.marks.parse(cell.text, Kind::Real)) {
                Some(Ok((number, ""))) => readings.strings.intern(&number.to_string()),
                _ if column.holds_model => readings.strings.intern(&model_name(cell.text)),
                _ => readings.strings.intern(cell.text),
            };
            tags.push((key, value));
        }
        let known = Vec::from_iter(
            readings.tags.pairs(row.tags).iter().filter(|old| tags.iter().all(|new| new.0 != old.0)),
        );
        tags.extend(known);
        row.tags = readings.tags.intern(tags);
        let known =
            readings.totals.pairs(row.totals).iter().filter(|old| totals.iter().all(|new| new.0 != old.0));
        totals.extend(Vec::from_iter(known.copied()));
        row.totals = readings.totals.intern(&totals);
    }
}
