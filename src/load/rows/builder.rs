//! Turns the rows of one file into observations.

use foldhash::{HashMap, HashSet};

use super::mapping::Mapping;
use super::raw::{RawRow, Sample, Sink};
use super::tally::Tally;
use super::values::{Rejection, Values, segment_counts};
use super::{totals, trace};
use crate::dataset::layout::arms::name_drafters;
use crate::dataset::layout::model_name::model_name;
use crate::dataset::requests::made_up_id;
use crate::dataset::schema::columns::Columns;
use crate::dataset::schema::date::time_of_day;
use crate::dataset::schema::derive::{NO_ACCEPTED, Outcome, mark_as_baseline};
use crate::dataset::schema::fields::{Field, Kind};
use crate::dataset::schema::number::Marks;
use crate::dataset::schema::tags::Keeps;
use crate::dataset::schema::text::{self, VERBATIM, is_total, says_failed};
use crate::dataset::words::quoted;
use crate::dataset::{
    Covers, Dataset, FailedSetup, Failure, Observation, Skip, Source, SourceId, Symbol, TagSet, TimeOfDay,
};
use crate::limits::check_rows;

/// So many rows show whether a loose alias means what it seems to.
const TRIAL_ROWS: usize = 1000;

pub(crate) const ASSUMED_BASELINE: &str = "a config with speeds and no draft counts is read as a baseline";

const SUMS_UP: Skip = Skip::Rule("the row is a total or mean of the others");

const ONE_TOKEN_A_ROUND: &str =
    "a config that states no drafts and makes one token a round is read as a baseline";

pub(crate) struct Builder<'a, 'd> {
    pub mapping: Mapping<'a>,
    pub dataset: &'d mut Dataset,
    source: SourceId,
    /// Where this file's observations start.
    first: usize,
    names_totals: bool,
    tags: Vec<(Symbol, Symbol)>,
    last_date: (String, Result<(Symbol, Option<TimeOfDay>), &'static str>),
    tally: Tally,
    /// The dataset will be absorbed by another, which sees to it that each id is held once.
    is_piece: bool,
}

impl Sink for Builder<'_, '_> {
    fn row(&mut self, header: &[String], raw: &RawRow) -> Result<(), String> {
        if header.len() > self.mapping.columns.len() {
            self.mapping.extend(header, &Sample::default(), self.dataset);
            self.names_totals = totals::names_totals(&self.mapping);
        }
        self.add(raw, Observation::default())
    }

    fn skip(&mut self, line: u32, skip: &Skip) {
        skip.count_against(self.dataset.source_mut(self.source), line);
    }
}

fn is_header(raw: &RawRow) -> bool {
    let cells: Vec<String> = raw.cells().map(|cell| cell.text.into()).collect();
    raw.numbers.is_empty()
        && cells.iter().all(|cell| cell.parse::<f64>().is_err())
        && Columns::default().suffice(&cells)
}

/// How many of the sample's first rows can be read. `None` where one of them ends the file.
fn trial(sample: &Sample, marks: Marks, renames: &Columns, doubted: &[Field]) -> Option<usize> {
    let mut trial = Dataset::default();
    let (mapping, source) =
        (Mapping::new(sample, marks, renames, doubted, &mut trial), trial.add_source(Source::default()));
    let mut builder = Builder::with(mapping, source, &mut trial);
    let read =
        sample.rows.iter().take(TRIAL_ROWS).try_for_each(|raw| builder.add(raw, Observation::default()));
    read.ok().map(|()| trial.observations.len())
}

/// Whether nine rows in ten can be true under these names.
pub(crate) fn bears_out(sample: &Sample, renames: &Columns) -> bool {
    trial(sample, Marks::POINT, renames, &[])
        .is_some_and(|kept| 10 * kept >= 9 * sample.rows.len().min(TRIAL_ROWS))
}

/// The fields whose loose aliases cost the sample some of its rows, as a `k` that is top-k may.
fn doubted(sample: &Sample, marks: Marks, renames: &Columns) -> Vec<Field> {
    let mut doubted = Vec::new();
    let kept = |doubted: &[Field]| trial(sample, marks, renames, doubted);
    if sample.header.iter().any(|name| renames.meaning(name).is_some_and(|alias| alias.is_loose)) {
        let mapping = Mapping::new(sample, marks, renames, &[], &mut Dataset::default());
        // A trace's counts are all that it has.
        for field in
            mapping.loose_numbers().into_iter().filter(|it| !(mapping.is_trace && it.is_draft_count()))
        {
            if kept(&[&doubted[..], &[field]].concat()) > kept(&doubted) {
                doubted.push(field);
            }
        }
    }
    doubted
}

impl<'a, 'd> Builder<'a, 'd> {
    pub fn new(
        sample: &Sample,
        marks: Marks,
        renames: &'a Columns,
        source: SourceId,
        dataset: &'d mut Dataset,
    ) -> Self {
        let mapping = Mapping::new(sample, marks, renames, &doubted(sample, marks, renames), dataset);
        Self::with(mapping, source, dataset)
    }

    fn with(mapping: Mapping<'a>, source: SourceId, dataset: &'d mut Dataset) -> Self {
        let (first, last_date) = (dataset.observations.len(), (String::new(), Err("")));
        let (names_totals, tags, tally) = (totals::names_totals(&mapping), Vec::new(), Tally::default());
        Self { mapping, dataset, source, first, names_totals, tags, last_date, tally, is_piece: false }
    }

    /// For one piece of a file, in a dataset of its own.
    pub fn of_piece(mapping: Mapping<'a>, dataset: &'d mut Dataset, lines: usize) -> Self {
        dataset.observations.reserve_exact(lines);
        Self { is_piece: true, ..Self::with(mapping, dataset.add_source(Source::default()), dataset) }
    }

    /// Ends a piece of a file, for `absorb`.
    pub fn into_tally(self) -> Tally {
        self.tally
    }

    /// Takes in the next piece of the file, which was read into a dataset of its own.
    pub fn absorb(&mut self, piece: Dataset, tally: Tally) -> Result<(), String> {
        self.tally.add(tally, self.dataset.observations.len());
        self.dataset.absorb(piece, self.source);
        check_rows(self.dataset.observations.len())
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
            Err(Rejection::Row(reason)) => self.dataset.source_mut(self.source).reject(raw.line, &reason),
        }
        check_rows(self.dataset.observations.len())
    }

    /// Settles what needed the whole file, and writes the notes.
    pub fn finish(mut self) -> Result<(), String> {
        self.leave_out_sums();
        let rows = self.first..self.dataset.observations.len();
        if let Some(key) = name_drafters(self.dataset, rows) {
            self.dataset.source_mut(self.source).note(&format!("{} tells the configs apart", quoted(&key)));
        }
        if self.mapping.is_trace {
            trace::check_bonus(&self.dataset.observations[self.first..], &self.mapping)?;
            trace::sum_up(self.dataset, self.first)?;
        }
        self.settle_baselines();
        self.tally.report(&self.mapping, self.source, self.dataset);
        Ok(())
    }

    fn observe(&mut self, raw: &RawRow, mut row: Observation) -> Result<(), Rejection> {
        let mut values = Values::default();
        values.read(raw, &self.mapping, &mut row)?;
        let mut segments =
            (!self.mapping.of_segments.is_empty()).then(|| segment_counts(raw, &self.mapping)).transpose()?;
        segments.iter_mut().for_each(|counts| counts.fill(&mut row));
        let (flags, is_verbatim) = values.flags.map_or((None, false), |text| self.flags(text));
        if !is_verbatim && self.sums_up_others(raw, &values) {
            self.skip(raw.line, &SUMS_UP);
            return Ok(());
        }
        if !is_verbatim && self.has_failed(raw, &values, &row) {
            let [config, drafter, group] = [Field::Config, Field::Drafter, Field::Group]
                .map(|field| values.label(field).map(|cell| cell.text.to_owned()));
            let depth = row.depth.map(|depth| depth.round() as u32).filter(|&depth| depth > 0);
            let setup = FailedSetup { config, drafter, group, batch: row.batch, depth };
            let failure = Failure { setup, prompt_tokens: row.prompt_tokens, ..Failure::default() };
            self.dataset.source_mut(self.source).failures.push(failure);
            self.skip(raw.line, &Skip::FAILED);
            return Ok(());
        }
        values.check(&row)?;
        self.tally.text_columns.extend(&values.unread_columns);
        let is_total = !is_verbatim
            && !self.mapping.is_exported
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
        let mut outcome = Outcome::Complete;
        if is_verbatim {
            values.given.keep_as_stated(&mut row);
        } else if self.mapping.is_trace {
            trace::complete(&mut row, values.given)?;
        } else if !self.mapping.renames.is_for_traffic {
            self.tally.derivations.lacks_accepted = self.mapping.alias(Field::Accepted).is_none();
            outcome = match self.tally.derivations.complete(&mut row, values.given) {
                Err(NO_ACCEPTED) if is_total && totals::has_only_throughput(&row, raw, &self.mapping) => {
                    Outcome::SpeedOnly
                }
                outcome => outcome?,
            };
        }
        if outcome == Outcome::SpeedOnly {
            Values::check_no_acceptance(raw, &self.mapping)?;
        }
        row.check()?;
        (row.source, row.line) = (self.source, raw.line);
        self.label(&mut row, &values, is_verbatim);
        if let Some((date, time)) = values.label(Field::Date).and_then(|cell| self.date(cell.text, raw.line))
        {
            (row.date, row.time) = (Some(date), row.time.or(time));
        }
        if values.has_tags {
            row.tags = self.tags(raw, is_total);
        }
        if flags.is_some() {
            row.details_mut().flags = flags;
        }
        if outcome != Outcome::Complete {
            self.tally.unsettled.push((self.dataset.observations.len(), outcome));
        }
        match segments.and_then(|counts| counts.split(&row, &mut self.tally.derivations)) {
            Some(parts) => self.push_segments(parts, &row),
            None => self.dataset.push_checked(row),
        }
        Ok(())
    }

    /// A spreadsheet often ends in a row of sums with no label.
    fn leave_out_sums(&mut self) {
        let [others @ .., last] = &self.dataset.observations[self.first..] else { return };
        let is_sum = |count: fn(&Observation) -> Option<u64>| {
            count(last) == Some(others.iter().filter_map(count).fold(0, u64::saturating_add))
        };
        let is_apart = last.prompt.is_none() && others.len() > 2 && last.accepted > Some(0);
        if is_apart
            && !self.mapping.is_exported
            && is_sum(|it| it.accepted)
            && is_sum(|it| it.rounds.or(it.drafted))
        {
            let line = last.line;
            self.dataset.observations.pop();
            self.dataset.source_mut(self.source).observations -= 1;
            self.skip(line, &SUMS_UP);
        }
    }

    /// A request id joins them again.
    fn push_segments(&mut self, parts: Vec<Observation>, whole: &Observation) {
        let made_up = || self.dataset.label(&made_up_id(whole.line)).filter(|_| parts.len() > 1);
        let request = whole.details().request.or_else(made_up);
        for mut part in parts {
            part.details_mut().request = request;
            self.dataset.push_checked(part);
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

    /// A request that yielded nothing, and says that it failed.
    fn has_failed(&self, raw: &RawRow, values: &Values, row: &Observation) -> bool {
        let stated = [values.given.tokens_per_round, values.given.tokens_per_s];
        row.accepted.max(row.output_tokens).unwrap_or(0) == 0
            && stated.into_iter().flatten().all(|figure| figure <= 0.0)
            && raw.cells().any(|cell| says_failed(&self.mapping.columns[cell.column].name, cell.text))
            && !self.is_total(raw, values, row)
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
            row.prompt_tokens = row.prompt_tokens.map(|tokens| tokens.saturating_add(cached));
        }
        let ratios = [Field::TokensPerRound, Field::AcceptLengths, Field::AcceptanceRate, Field::PerPosition];
        if row.rounds.or(row.drafted).or(row.accepted).is_none()
            && is_named(Field::OutputTokens, "predicted_n")
            && !ratios.into_iter().any(|field| values.has(field))
        {
            self.tally
                .derivations
                .note("llama.cpp's timings without counts are those of a request without drafts");
            mark_as_baseline(row);
        }
    }

    fn flags(&mut self, text: &str) -> (Option<Symbol>, bool) {
        match text.strip_suffix(VERBATIM).filter(|rest| rest.is_empty() || rest.ends_with(';')) {
            Some(rest) => (self.dataset.label(rest.strip_suffix(';').unwrap_or(rest)), true),
            None => (self.dataset.label(text), false),
        }
    }

    fn label(&mut self, row: &mut Observation, values: &Values, is_verbatim: bool) {
        let strings = &mut self.dataset.strings;
        let mut label = |field| values.label(field).map(|cell| strings.intern(cell.text));
        (row.config, row.drafter, row.group) =
            (label(Field::Config), label(Field::Drafter), label(Field::Group));
        (row.workload, row.run) = (label(Field::Workload), label(Field::Run));
        let mut id = |field| {
            let cell = values.label(field)?;
            let id = if is_verbatim { cell.text.into() } else { text::id(cell.text, cell.is_nested) };
            self.tally.hashed_prompts |= matches!(id, std::borrow::Cow::Owned(_));
            Some(if self.is_piece { strings.append(&id) } else { strings.intern(&id) })
        };
        row.prompt = id(Field::Prompt);
        if let Some(request) = id(Field::Request) {
            row.details_mut().request = Some(request);
        }
    }

    /// A date that cannot be read costs the row only its date.
    fn date(&mut self, text: &str, line: u32) -> Option<(Symbol, Option<TimeOfDay>)> {
        if self.last_date.0 != text {
            let date = self
                .mapping
                .date_order
                .parse(text)
                .map(|date| (self.dataset.strings.intern(&date), time_of_day(text)));
            self.last_date = (text.into(), date);
        }
        self.last_date
            .1
            .map_err(|cause| self.tally.unread_dates.entry(cause).or_insert((0, line)).0 += 1)
            .ok()
    }

    /// The figures of a total go under our names for them.
    fn tags(&mut self, raw: &RawRow, is_total: bool) -> TagSet {
        let Self { mapping, dataset, tags, tally, .. } = self;
        tags.clear();
        for cell in raw.cells() {
            let column = &mapping.columns[cell.column];
            let Some(mut key) = column.tag else { continue };
            if column.keeps != Keeps::All && (cell.is_nested || !column.keeps.holds(cell.text)) {
                tally.text_columns.insert(cell.column);
                continue;
            }
            if is_total && let Some((name, _)) = mapping.figures.iter().find(|it| *it.1 == cell.column) {
                key = dataset.strings.intern(name);
            }
            let is_localised = mapping.marks.has_decimal_comma() && cell.text.contains(',');
            let value = match is_localised.then(|| mapping.marks.parse(cell.text, Kind::Real)) {
                Some(Ok((number, ""))) => dataset.strings.intern(&number.to_string()),
                _ if column.holds_model => dataset.strings.intern(&model_name(cell.text)),
                _ => dataset.strings.intern(cell.text),
            };
            tags.push((key, value));
        }
        dataset.tags.intern(tags)
    }

    /// Engines leave the counts out when nothing was drafted, but so does a failed measurement.
    fn settle_baselines(&mut self) {
        if self.tally.unsettled.is_empty() {
            return;
        }
        let Dataset { observations, sources, .. } = &mut *self.dataset;
        let source = &mut sources[self.source.0 as usize];
        let rows = observations.split_off(self.first).into_iter().zip(self.first..);
        let unsettled = HashMap::from_iter(self.tally.unsettled.iter().copied());
        let rows = Vec::from_iter(rows.map(|(row, index)| (row, unsettled.get(&index).copied())));
        let drafting = rows.iter().filter(|(row, outcome)| outcome.is_none() && !row.drafted_nothing());
        let drafting: HashSet<_> = drafting.map(|(row, _)| (row.config, row.drafter)).collect();
        for (mut row, outcome) in rows {
            match (outcome, drafting.contains(&(row.config, row.drafter))) {
                (Some(Outcome::SpeedOnly), true) => {
                    source.observations -= 1;
                    source.reject(row.line, NO_ACCEPTED);
                    continue;
                }
                (Some(outcome), false) => {
                    source.note(if outcome == Outcome::SpeedOnly {
                        ASSUMED_BASELINE
                    } else {
                        ONE_TOKEN_A_ROUND
                    });
                    mark_as_baseline(&mut row);
                    if let Some(details) = &mut row.details {
                        (details.stated_tokens_per_round, details.stated_acceptance_rate) = (None, None);
                    }
                }
                _ => {}
            }
            observations.push(row);
        }
    }
}
