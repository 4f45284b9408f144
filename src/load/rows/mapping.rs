//! The part that each column of one file plays, settled once and not for each row.

use std::collections::{BTreeMap, BTreeSet};

use super::raw::Sample;
use super::trace;
use crate::dataset::plan::{By, Rule};
use crate::dataset::settings::{Role, Setting, is_total};
use crate::dataset::words::{folded, quoted};
use crate::dataset::{Readings, Segment, Symbol};
use crate::limits::COLUMNS;
use crate::load::schema::columns::{Columns, TAG_PREFIX};
use crate::load::schema::date::DateOrder;
use crate::load::schema::fields::{Alias, FIELDS, Field, Kind, have_speed};
use crate::load::schema::number::Marks;
use crate::load::schema::tags::Keeps;
use crate::load::schema::text::{is_gap, is_prompt_text, is_prose, says_broken, says_failed};
use crate::load::schema::values::{Reader, is_list, segment};

/// With nothing else to go by, so many accepted tokens are more than one request's.
const RUN_SIZED: u64 = 10_000;

/// A column may be a field, a tag, both, or neither.
#[derive(Clone)]
pub(crate) struct Column {
    pub name: String,
    pub reader: Option<Reader>,
    pub tag: Option<Symbol>,
    /// Which of its values that tag may take.
    pub keeps: Keeps,
    /// Its values go without the folders that the model was loaded from.
    pub holds_model: bool,
    /// Its tag is our name for a total of the row's run.
    pub is_total: bool,
    /// It may say that a request broke off, and so is looked at in every row.
    pub may_say_broken: bool,
    /// Who says that it is its field.
    pub by: By,
}

#[derive(Clone)]
pub(crate) struct Mapping<'a> {
    pub columns: Vec<Column>,
    /// The columns that count one segment of their row.
    pub of_segments: Vec<(usize, Segment, Alias)>,
    pub marks: Marks,
    pub date_order: DateOrder,
    pub notes: Vec<String>,
    /// The column of each figure of a whole run, by our name for it.
    pub figures: BTreeMap<&'static str, usize>,
    /// The values show that each row is a whole run.
    pub holds_runs: bool,
    /// They show that each row is one round.
    pub is_trace: bool,
    pub renames: &'a Columns,
    /// The best name that the file has for each field.
    best: [Option<(Rank, Alias)>; FIELDS.len()],
    /// The fields whose loose aliases mean something else in this file.
    doubted: Vec<Field>,
}

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Renamed,
    Known(usize),
    /// An id says more than a hash of the text does.
    PromptText,
    Loose(usize),
}

impl<'a> Mapping<'a> {
    pub fn new(
        sample: &Sample,
        marks: Marks,
        renames: &'a Columns,
        doubted: &[Field],
        readings: &mut Readings,
    ) -> Self {
        let (columns, of_segments, date_order, notes, figures, holds_runs) = Default::default();
        let is_trace = trace::is_shown_by(sample, renames);
        let (best, doubted) = ([None; FIELDS.len()], doubted.to_vec());
        let mut mapping = Self {
            columns,
            of_segments,
            marks,
            date_order,
            notes,
            figures,
            holds_runs,
            is_trace,
            renames,
            best,
            doubted,
        };
        mapping.extend(&sample.header, sample, readings);
        mapping.learn_habits(sample);
        mapping.find_figures(readings);
        mapping.holds_runs = !is_trace && (mapping.are_run_sized(sample) || mapping.are_benchmarks(sample));
        mapping
    }

    /// The same mapping for rows that go into another dataset.
    pub fn moved(&self, from: &Readings, to: &mut Readings) -> Self {
        let mut moved = self.clone();
        for key in moved.columns.iter_mut().filter_map(|column| column.tag.as_mut()) {
            *key = to.strings.intern(from.strings.get(*key));
        }
        moved
    }

    /// Whether a column's values are of any use.
    pub fn reads(&self, index: usize) -> bool {
        let Column { name, reader, tag, .. } = &self.columns[index];
        reader.is_some()
            || tag.is_some()
            || says_failed(name, "error")
            || self.of_segments.iter().any(|it| it.0 == index)
    }

    /// Whether a column's numbers need not be written out, since nothing but its own reader looks at them.
    pub fn takes_numbers(&self, index: usize) -> bool {
        let Column { name, reader: Some(reader), tag: None, .. } = &self.columns[index] else { return false };
        reader.takes_numbers()
            && self.columns.iter().filter(|it| it.reader.is_some_and(|it| it.field == reader.field)).count()
                == 1
            && !self.figures.values().chain(self.of_segments.iter().map(|it| &it.0)).any(|&it| it == index)
            && !["error", "0"].iter().any(|value| says_failed(name, value))
    }

    /// The known name under which the file has a field.
    pub fn alias(&self, field: Field) -> Option<&'static str> {
        self.best[field as usize].map(|(_, alias)| alias.name)
    }

    /// The counts and settings that the file has only under a loose alias.
    pub fn loose_numbers(&self) -> Vec<Field> {
        let loose = self.best.iter().flatten().filter(|(rank, _)| matches!(rank, Rank::Loose(_)));
        loose.map(|(_, alias)| alias.field).filter(|field| !field.is_label()).collect()
    }

    /// Takes in the columns that are new, as JSON keys may be on any row.
    pub fn extend(&mut self, header: &[String], sample: &Sample, readings: &mut Readings) {
        let new = self.columns.len()..header.len();
        let claims: Vec<_> = new.clone().map(|column| self.claim(&header[column], column, sample)).collect();
        let settled = self.best;
        for &(rank, alias) in claims.iter().flatten() {
            let best = &mut self.best[alias.field as usize];
            if settled[alias.field as usize].is_none() && best.is_none_or(|(other, _)| rank < other) {
                *best = Some((rank, alias));
            }
        }
        for (index, claim) in new.zip(claims) {
            let name = &header[index];
            let marked = self.renames.rename(name).and_then(|it| it.tag()).or(name.strip_prefix(TAG_PREFIX));
            let holds_model = Setting::find(name).is_some_and(|it| it.name.ends_with("model"));
            let mut column = Column {
                name: name.clone(),
                reader: None,
                tag: None,
                keeps: Keeps::Numbers,
                holds_model,
                is_total: false,
                may_say_broken: says_broken(marked.unwrap_or(name), "error"),
                by: By::Stated,
            };
            if self.renames.rename(name).is_some() {
                column.by = By::Given;
            }
            let won = claim.filter(|&(rank, alias)| self.wins(rank, alias.field));
            if let Some((rank, alias)) = won {
                if matches!(rank, Rank::Loose(_)) {
                    column.by = By::Guessed(Rule::LooseName);
                }
                readings.add_alias(name, alias.field.name());
                column.reader = Some(self.reader(name, alias));
            }
            let of_segment = self.renames.meaning(name).and_then(|alias| Some((alias.segment?, alias)));
            if let Some((segment, alias)) = of_segment {
                self.of_segments.push((index, segment, alias));
                let (name, field, segment) = (quoted(name), alias.field.name(), segment.name());
                self.notes.push(format!("{name} is read as `{field}` of the {segment}"));
            // A setting under a loose name stays a tag too, in case it means something else.
            } else if won
                .is_none_or(|(rank, alias)| matches!(rank, Rank::Loose(_)) && alias.field.is_shared())
                && let Some((key, keeps)) = self.tag(name, marked, sample.values(index), readings)
            {
                (column.tag, column.keeps) = (Some(key), keeps);
                column.is_total = is_total(readings.strings.get(key)) || self.renames.is_figure(name);
            }
            if let (Some((_, alias)), None, Some(_)) = (claim, won, column.tag) {
                let (field, name) = (alias.field.name(), name.as_str());
                let flag = quoted(&format!("--column {field}={name}"));
                self.notes.push(format!(
                    "{} is a tag, since another column is `{field}`; {flag} picks it",
                    quoted(name)
                ));
            }
            self.columns.push(column);
        }
    }

    fn claim(&self, name: &str, column: usize, sample: &Sample) -> Option<(Rank, Alias)> {
        let alias =
            if self.is_trace { self.renames.meaning_in_trace(name) } else { self.renames.meaning(name) };
        let alias = alias.filter(|alias| alias.segment.is_none())?;
        let rank = match alias.field {
            _ if self.renames.rename(name).is_some() => Rank::Renamed,
            // The user's speed would lose to a time that the file happens to have.
            field if have_speed(&[field]) && self.has_given_speed(sample) => return None,
            Field::Segment if alias.is_loose && sample.values(column).all(|it| segment(it).is_none()) => {
                return None;
            }
            // A list, or the text itself, may go by the name of a length or a time.
            field
                if field.is_length_or_time()
                    && !alias.is_listed()
                    && !sample.values(column).all(may_be_number) =>
            {
                return None;
            }
            Field::DecodeTokensPerS if is_bare_speed(alias) && self.doubts_bare_speed(sample) => {
                return None;
            }
            field if alias.is_loose && self.doubted.contains(&field) => return None,
            Field::Prompt if !alias.is_loose && sample.values(column).any(is_prompt_text) => Rank::PromptText,
            field if field.is_label() && alias.rank > 0 && sample.values(column).any(is_prose) => {
                return None;
            }
            // Two such names may well be two different times, so they need not agree.
            field if field.is_length_or_time() && !alias.is_listed() => {
                Rank::Loose(alias.rank.saturating_mul(COLUMNS).saturating_add(column))
            }
            _ if alias.is_loose => Rank::Loose(alias.rank),
            _ => Rank::Known(alias.rank),
        };
        Some((rank, alias))
    }

    fn has_given_speed(&self, sample: &Sample) -> bool {
        let given = sample.header.iter().filter_map(|name| self.renames.rename(name)?.field());
        have_speed(&Vec::from_iter(given))
    }

    /// Whether the file has a place for draft counts, so that a row without them has left them out.
    pub fn has_outcomes(&self) -> bool {
        FIELDS.iter().any(|field| field.is_outcome() && self.alias(*field).is_some())
    }

    /// The column of accepted tokens, unless the user vouched for it.
    pub fn unvouched_accepted(&self) -> Option<&str> {
        let column =
            self.columns.iter().find(|it| it.reader.is_some_and(|it| it.field == Field::Accepted))?;
        (column.by != By::Given).then_some(&column.name)
    }

    /// Under load a `tok_s` is as often the whole server's, and beside latencies it is a worse guide than they are.
    fn doubts_bare_speed(&self, sample: &Sample) -> bool {
        let fields = self.renames.fields(&sample.header);
        let is_load = |(column, name): (usize, &String)| {
            self.renames.meaning(name).is_some_and(|it| it.field == Field::Batch)
                && sample.values(column).any(|it| it != "1")
        };
        sample.header.iter().enumerate().any(is_load)
            || [Field::TtftS, Field::E2eS].iter().all(|it| fields.contains(it))
    }

    /// All the columns that are known to hold one count are read, and must agree, unless `--column` chose one.
    fn wins(&self, rank: Rank, field: Field) -> bool {
        let Some((best, _)) = self.best[field as usize] else { return false };
        rank <= best || (matches!((rank, best), (Rank::Known(_), Rank::Known(_))) && !field.is_label())
    }

    fn reader(&mut self, name: &str, alias: Alias) -> Reader {
        let mut reader = Reader::new(alias, self.marks);
        if alias.field == Field::AcceptanceRate && name.contains('%') {
            reader.divisor = 100.0;
        }
        if name != alias.field.name() {
            self.notes.push(reader.note(name));
        }
        if is_bare_speed(alias) {
            self.notes.push(format!(
                "{} is taken to leave out prefill, though its name does not say so",
                quoted(name)
            ));
        }
        reader
    }

    /// The key to keep a column under, unless it has no name or holds text.
    fn tag<'v>(
        &mut self,
        name: &str,
        marked: Option<&str>,
        values: impl Iterator<Item = &'v str>,
        readings: &mut Readings,
    ) -> Option<(Symbol, Keeps)> {
        let key = readings.label(marked.unwrap_or(name))?;
        let values: Vec<_> = values.collect();
        let keeps = match marked {
            Some(marked) => {
                readings.marked.insert(marked.trim().to_owned());
                Some(Keeps::All)
            }
            None if self.renames.is_figure(name) => Some(Keeps::Numbers),
            None if self.renames.is_named(name) && !values.iter().any(|it| is_prose(it)) => {
                Some(Keeps::Short)
            }
            None => Keeps::of(name, &values, self.alias(Field::Covers).is_some() || is_total(name)),
        };
        let Some(keeps) = keeps else {
            self.notes.push(text_note(name));
            return None;
        };
        let is_taken = self.columns.iter().any(|column| column.tag == Some(key));
        let key = if is_taken {
            readings.label(&format!("{name} (column {})", self.columns.len() + 1))?
        } else {
            key
        };
        Some((key, keeps))
    }

    fn learn_habits(&mut self, sample: &Sample) {
        for (index, column) in self.columns.iter().enumerate() {
            let Some(Reader { field, .. }) = column.reader else { continue };
            if field == Field::Date {
                sample.values(index).for_each(|text| self.date_order.observe(text));
            } else if field.kind() != Kind::Text {
                let marked = sample.values(index).filter(|text| text.contains(['.', ',']));
                marked.for_each(|text| self.marks.observe(text, field.kind()));
            }
        }
        if self.marks.has_decimal_comma() {
            self.notes.push("numbers have a decimal comma".into());
        }
        for (index, Column { name, reader, .. }) in self.columns.iter_mut().enumerate() {
            let Some(reader) = reader else { continue };
            reader.marks = self.marks;
            // With the bonus token no round is 0 long. A rare zero is more likely a fault.
            let is_length = matches!(reader.field, Field::TokensPerRound | Field::AcceptLengths);
            let of_rounds = sample.values(index).filter(|text| is_length && (self.is_trace || is_list(text)));
            let have_zero =
                Vec::from_iter(of_rounds.flat_map(|text| reader.counts(text)).map(|it| it.contains(&0)));
            if have_zero.iter().filter(|&&has| has).count() >= (have_zero.len() / 50).max(2) {
                reader.field = Field::Accepted;
                self.notes
                    .push(format!("{} has rounds of 0, so it leaves out the bonus token", quoted(name)));
            }
            // A rate of 2.6 is more likely a length under the wrong name than a percentage.
            let is_percent = |text| matches!(self.marks.parse(text, Kind::Small), Ok((10.0..=100.0, "")));
            if (reader.field, reader.divisor) == (Field::AcceptanceRate, 1.0)
                && sample.values(index).any(is_percent)
            {
                reader.divisor = 100.0;
                self.notes.push(format!(
                    "{} is read as a percentage, since it has values of 10 and over",
                    quoted(name)
                ));
            }
        }
    }

    fn are_run_sized(&self, sample: &Sample) -> bool {
        let accepted = self.columns.iter().enumerate().filter_map(|(index, column)| {
            let reader = column.reader.filter(|it| it.field == Field::Accepted)?;
            Some(sample.values(index).filter_map(move |text| reader.count(text).ok()))
        });
        [Field::Request, Field::Segment, Field::OutputTokens].iter().all(|&field| self.alias(field).is_none())
            && accepted.flatten().filter(|&count| count > 0).min() >= Some(RUN_SIZED)
    }

    /// Whether each row has a load and a server's throughput of its own. The requests of one run would share it.
    fn are_benchmarks(&self, sample: &Sample) -> bool {
        let Some(&column) = self.figures.get("output_throughput") else { return false };
        let values = Vec::from_iter(sample.values(column));
        // Its other names, such as `output_tok_s`, may be a request's speed.
        folded(&self.columns[column].name).ends_with("outputthroughput")
            && self.alias(Field::Batch).is_some()
            && [Field::Request, Field::Segment].iter().all(|&field| self.alias(field).is_none())
            && 2 * BTreeSet::from_iter(&values).len() > values.len()
    }

    fn find_figures(&mut self, readings: &mut Readings) {
        let tags = self.columns.iter().enumerate().filter_map(|(index, column)| {
            let setting = Setting::find(readings.strings.get(column.tag?))?;
            (setting.role == Role::Figure).then_some((setting.rank, setting.name, index))
        });
        let mut figures = Vec::from_iter(tags);
        figures.sort_unstable();
        for (_, name, index) in figures {
            if *self.figures.entry(name).or_insert(index) == index {
                readings.add_alias(&self.columns[index].name, name);
            }
        }
    }
}

/// Its name does not say that it is of decoding alone.
fn is_bare_speed(alias: Alias) -> bool {
    alias.field == Field::DecodeTokensPerS && alias.is_loose && alias.name != alias.field.name()
}

fn may_be_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) || is_gap(text)
}

pub(super) fn text_note(column: &str) -> String {
    let flag = quoted(&format!("--column tag:NAME={column}"));
    format!(
        "{} is not kept, as it holds text, nested values or a new value on most rows; {flag} keeps it",
        quoted(column)
    )
}
