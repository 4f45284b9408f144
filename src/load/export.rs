//! Writes observations so that reading them back gives the same ones.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use foldhash::HashSet;

use crate::dataset::settings::{Role, is_known, role};
use crate::dataset::words::without_commands;
use crate::dataset::{
    Arm, Covers, Dataset, Drafts, Observation, Owner, Readings, Segment, Symbol, flag, natural_order,
};
use crate::load::plan::shown_in_one_table;
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::derive::{Derivations, Outcome, StandIns};
use crate::load::schema::fields::{self, Alias, FIELDS, Field};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::model_name::model_name;
use crate::load::schema::text::{
    VERBATIM, is_prompt_text, is_total, names_private, names_text, neutralised, short_hash,
};
use crate::load::schema::values::Value;
use crate::sorting::ShortList;

/// The syntax in which a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// Comma-separated values under a header.
    Csv,
    /// One JSON object to a line.
    JsonLines,
}

impl Syntax {
    /// By a file's extension; CSV unless it says JSON.
    pub(crate) fn of(path: &std::path::Path) -> Self {
        let is_json = path
            .extension()
            .is_some_and(|it| ["jsonl", "ndjson", "json"].iter().any(|end| it.eq_ignore_ascii_case(end)));
        if is_json { Self::JsonLines } else { Self::Csv }
    }
}

/// A table is often printed, where an escape character would act and so might a command of GitHub Actions.
fn inert(text: Cow<str>) -> Cow<str> {
    let is_escape = |c: char| c.is_control() && !c.is_ascii_whitespace();
    match text.contains(is_escape) || text.contains("::") || text.contains("##[") {
        true => without_commands(&text.replace(is_escape, "\u{fffd}")).into(),
        false => text,
    }
}

fn in_csv<'a>(value: &'a Value) -> Cow<'a, str> {
    match value {
        Value::Text(text) => inert(neutralised(text)),
        _ => value.to_string().into(),
    }
}

#[derive(Clone, Copy)]
enum Column {
    Field(Field),
    Tag(Symbol),
    /// A tag that is written as its hash.
    Id(Symbol),
    Total(Symbol),
}

/// Writes the rows in their order, with the columns that some row has. Failed requests come last.
pub(crate) fn write(readings: &Readings, syntax: Syntax, out: &mut dyn Write) -> io::Result<()> {
    Table::new(readings, |_| None, false).write(syntax, true, out)
}

/// The same, with what the plan settled and the counts would not show.
pub(crate) fn write_planned(dataset: &Dataset, syntax: Syntax, out: &mut dyn Write) -> io::Result<()> {
    let counted =
        dataset.distinct(|row| (row.accepted.is_some() && !row.drafted_nothing()).then(|| Owner::of(row)));
    let word = |row: &Observation| match dataset.design().arms.get(&Owner::of(row)) {
        Some(Arm { drafts: Drafts::Unknown, .. }) => Some(flag::MAY_DRAFT),
        Some(Arm { drafts: Drafts::Yes, .. })
            if !shows_drafts(row, counted.contains(&Some(Owner::of(row)))) =>
        {
            Some(flag::DRAFTS)
        }
        _ => None,
    };
    Table::new(dataset, word, false).with_hashed_ids().write(syntax, true, out)
}

fn shows_drafts(row: &Observation, has_counted_neighbours: bool) -> bool {
    match row.drafted_nothing() {
        true => has_counted_neighbours,
        false => row.accepted.is_some() || row.details().states_acceptance(),
    }
}

/// Writes rows that others will follow, so with every column. All must have the same tags.
pub(crate) fn append(
    readings: &Readings,
    syntax: Syntax,
    is_first: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    Table::new(readings, |_| None, true).write(syntax, is_first, out)
}

struct Table<'a> {
    readings: &'a Readings,
    columns: Vec<(String, Column)>,
    rows: Vec<Line<'a>>,
}

struct Line<'a> {
    row: &'a Observation,
    /// A flag that only a table has.
    word: Option<&'static str>,
    /// It is to be read back as it stands.
    is_verbatim: bool,
}

impl<'a> Table<'a> {
    fn new(
        readings: &'a Readings,
        word: impl Fn(&Observation) -> Option<&'static str>,
        has_every_field: bool,
    ) -> Self {
        let finished = readings.observations.iter().map(|row| Line {
            row,
            word: word(row),
            is_verbatim: would_change(readings, row),
        });
        let failed =
            readings.failed.iter().map(|row| Line { row, word: Some(flag::FAILED), is_verbatim: false });
        let mut table = Self { readings, columns: Vec::new(), rows: finished.chain(failed).collect() };
        let every_field = FIELDS
            .into_iter()
            .filter(|field| ![Field::AcceptLengths, Field::TimeOfDay].contains(field))
            .collect();
        let mut fields = if has_every_field { every_field } else { table.fields_in_use() };
        if !fields::suffice(&fields) {
            // Such columns are only recognised as a table when they have `flags`.
            table.rows.iter_mut().for_each(|line| line.is_verbatim = true);
            fields = table.fields_in_use();
        }
        table.columns.extend(fields.into_iter().map(|field| (field.name().into(), Column::Field(field))));
        let sets = HashSet::from_iter(table.rows.iter().map(|line| (line.row.tags, line.row.totals)));
        let tags = HashSet::from_iter(sets.iter().flat_map(|&(tags, _)| readings.tags.pairs(tags)));
        let totals = HashSet::from_iter(
            sets.iter().flat_map(|&(_, totals)| readings.totals.pairs(totals)).map(|pair| pair.0),
        );
        let text = |symbol| readings.strings.get(symbol);
        let shown = shown_in_one_table(readings);
        // Any other header would be read as a column, or its values would be hidden or changed.
        let is_plain = |key, value| {
            let (name, value) = (text(key), text(value));
            (is_known(name) || shown.contains(name))
                && !name.starts_with(TAG_PREFIX)
                && Alias::find(name).is_none()
                && !names_text(name)
                && !names_private(name)
                && reads_as_label(value)
                && (!name.contains("model") || model_name(value) == value)
        };
        let marked = HashSet::from_iter(
            tags.iter().filter(|&&&(key, value)| !is_plain(key, value)).map(|pair| pair.0),
        );
        let name = |key| format!("{}{}", if marked.contains(&key) { TAG_PREFIX } else { "" }, text(key));
        let mut others = Vec::from_iter(
            HashSet::from_iter(tags.iter().map(|pair| pair.0))
                .into_iter()
                .map(|key| (key, name(key), Column::Tag(key))),
        );
        let mark = |key| if Alias::find(text(key)).is_some() { TAG_PREFIX } else { "" };
        others.extend(
            totals.into_iter().map(|key| (key, format!("{}{}", mark(key), text(key)), Column::Total(key))),
        );
        others.order_by(|a, b| {
            natural_order(&inert(text(a.0).into()), &inert(text(b.0).into())).then_with(|| a.1.cmp(&b.1))
        });
        table.columns.extend(others.into_iter().map(|(_, name, column)| (name, column)));
        table
    }

    /// The id of a session or a document often holds a customer's name, and its hash joins the same requests.
    fn with_hashed_ids(mut self) -> Self {
        for (_, column) in &mut self.columns {
            let Column::Tag(key) = *column else { continue };
            let name = self.readings.strings.get(key);
            if role(name) == Some(Role::Cluster) && !self.readings.marked.contains(name) {
                *column = Column::Id(key);
            }
        }
        self
    }

    fn fields_in_use(&self) -> Vec<Field> {
        let in_use =
            |&field: &Field| (0..self.rows.len()).any(|row| self.value(row, Column::Field(field)).is_some());
        FIELDS.into_iter().filter(in_use).collect()
    }

    fn write(&self, syntax: Syntax, has_header: bool, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match syntax {
            Syntax::Csv => self.write_csv(has_header, &mut out)?,
            Syntax::JsonLines => self.write_json_lines(&mut out)?,
        }
        out.flush()
    }

    fn write_csv(&self, has_header: bool, out: impl Write) -> io::Result<()> {
        let mut out = csv::Writer::from_writer(out);
        // Unwrapped, so that the caller can distinguish a closed pipe from a full disk.
        let cause = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        };
        if has_header {
            out.write_record(self.columns.iter().map(|(name, _)| inert(neutralised(name)).into_owned()))
                .map_err(cause)?;
        }
        for row in 0..self.rows.len() {
            for &(_, column) in &self.columns {
                let value = self.value(row, column);
                out.write_field(value.as_ref().map(in_csv).unwrap_or_default().as_bytes()).map_err(cause)?;
            }
            out.write_record(None::<&[u8]>).map_err(cause)?;
        }
        out.flush()
    }

    fn write_json_lines(&self, mut out: impl Write) -> io::Result<()> {
        for row in 0..self.rows.len() {
            out.write_all(b"{")?;
            let cells =
                self.columns.iter().filter_map(|(name, column)| Some((name, self.value(row, *column)?)));
            for (index, (name, value)) in cells.enumerate() {
                out.write_all(if index > 0 { b"," } else { b"" })?;
                serde_json::to_writer(&mut out, name)?;
                out.write_all(b":")?;
                serde_json::to_writer(&mut out, &value)?;
            }
            out.write_all(b"}\n")?;
        }
        Ok(())
    }

    fn value(&self, index: usize, column: Column) -> Option<Value<'a>> {
        let (Line { row, word, is_verbatim }, strings) = (&self.rows[index], &self.readings.strings);
        match column {
            Column::Tag(key) => {
                Some(Value::Text(strings.get(self.readings.tags.value(row.tags, key)?).into()))
            }
            Column::Id(key) => {
                let id = strings.get(self.readings.tags.value(row.tags, key)?);
                let is_hash = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
                Some(Value::Text(if is_hash { id.into() } else { short_hash(id).into() }))
            }
            Column::Total(key) => {
                Some(Value::Text(self.readings.totals.value(row.totals, key)?.get().to_string().into()))
            }
            Column::Field(Field::Flags) => {
                let words = [
                    row.details().flags.map(|flags| strings.get(flags)),
                    *word,
                    is_verbatim.then_some(VERBATIM),
                ];
                let words = Vec::from_iter(words.into_iter().flatten());
                (!words.is_empty()).then(|| Value::Text(words.join(";").into()))
            }
            // Such a request would pass for a run's total.
            Column::Field(Field::Covers)
                if row.covers == Covers::Request
                    && row.prompt.is_none()
                    && row.totals != Default::default() =>
            {
                Some(Value::Text(row.covers.name().into()))
            }
            Column::Field(field) => Value::of(row, field, strings),
        }
    }
}

/// Whether the reader would work something out, replace a label or leave the row out.
fn would_change(readings: &Readings, row: &Observation) -> bool {
    let details = row.details();
    let given = StandIns {
        tokens_per_round: details.stated_tokens_per_round,
        acceptance_rate: details.stated_acceptance_rate,
        tokens_per_s: details.stated_tokens_per_s,
        ..StandIns::default()
    };
    let mut read = row.clone();
    if let Some(details) = &mut read.details {
        (details.stated_tokens_per_round, details.stated_acceptance_rate) = (None, None);
        details.stated_tokens_per_s = None;
    }
    let mut derivations = Derivations { lacks_accepted: true, ..Derivations::default() };
    !matches!(derivations.complete(&mut read, given), Ok(Outcome::Complete | Outcome::SpeedOnly))
        || read != *row
// Alone, it would be worked out as a whole request.
|| (row.segment == Some(Segment::Answer) && row.rounds.get().and(row.accepted.get()).is_none())
        || [row.prompt, row.request].iter().any(|&id| is_prompt_text(readings.text(id)))
        || [row.config, row.prompt, row.workload].iter().any(|&label| is_total(readings.text(label)))
}
