//! Writes observations so that reading them back gives the same ones.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use crate::dataset::schema::columns::TAG_PREFIX;
use crate::dataset::schema::derive::{Derivations, Outcome, StandIns};
use crate::dataset::schema::fields::{self, Alias, FIELDS, Field};
use crate::dataset::schema::text::{
    VERBATIM, is_prompt_text, is_prose, is_total, names_private, names_text, neutralised,
};
use crate::dataset::schema::values::Value;
use crate::dataset::words::without_commands;
use crate::dataset::{Dataset, Observation, Symbol, natural_order};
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
}

/// Writes the rows in the dataset's order, with the columns that some row has.
pub(crate) fn write(dataset: &Dataset, syntax: Syntax, out: &mut dyn Write) -> io::Result<()> {
    Table::new(dataset, false).write(syntax, true, out)
}

/// Writes rows that others will follow, so with every column. All must have the same tags.
pub(crate) fn append(
    dataset: &Dataset,
    syntax: Syntax,
    is_first: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    Table::new(dataset, true).write(syntax, is_first, out)
}

struct Table<'a> {
    dataset: &'a Dataset,
    columns: Vec<(String, Column)>,
    /// The rows that are to be read back as they stand.
    verbatim: Vec<bool>,
}

impl<'a> Table<'a> {
    fn new(dataset: &'a Dataset, has_every_field: bool) -> Self {
        let verbatim = dataset.observations.iter().map(|row| would_change(dataset, row)).collect();
        let mut table = Self { dataset, columns: Vec::new(), verbatim };
        // A recording that is resumed must keep its columns, so this list does not grow.
        let every_field = FIELDS
            .into_iter()
            .filter(|field| ![Field::AcceptLengths, Field::TimeOfDay].contains(field))
            .collect();
        let mut fields = if has_every_field { every_field } else { table.fields_in_use() };
        if !fields::suffice(&fields) {
            // Such columns are only recognised as a table when they have `flags`.
            table.verbatim.fill(true);
            fields = table.fields_in_use();
        }
        table.columns.extend(fields.into_iter().map(|field| (field.name().into(), Column::Field(field))));
        // In the order of the names as they are written, which is how they are read back.
        let (mut keys, written) =
            (dataset.tag_keys(), |&key: &Symbol| inert(dataset.strings.get(key).into()));
        keys.order_by(|a, b| natural_order(&written(a), &written(b)));
        for key in keys {
            let values = || dataset.observations.iter().filter_map(|row| dataset.tags.value(row.tags, key));
            let name = dataset.strings.get(key);
            let mistakable = Alias::find(name).is_some()
                || names_text(name)
                || names_private(name)
                || name.starts_with(TAG_PREFIX)
                || values().any(|value| is_prose(dataset.strings.get(value)));
            if values().next().is_some() {
                let prefix = if mistakable { TAG_PREFIX } else { "" };
                table.columns.push((format!("{prefix}{name}"), Column::Tag(key)));
            }
        }
        table
    }

    fn fields_in_use(&self) -> Vec<Field> {
        let in_use = |&field: &Field| {
            (0..self.verbatim.len()).any(|row| self.value(row, Column::Field(field)).is_some())
        };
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
        // Unwrapped, so that the caller can tell a closed pipe from a full disk.
        let cause = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        };
        if has_header {
            out.write_record(self.columns.iter().map(|(name, _)| inert(neutralised(name)).into_owned()))
                .map_err(cause)?;
        }
        for row in 0..self.verbatim.len() {
            for &(_, column) in &self.columns {
                let value = self.value(row, column);
                out.write_field(value.as_ref().map(in_csv).unwrap_or_default().as_bytes()).map_err(cause)?;
            }
            out.write_record(None::<&[u8]>).map_err(cause)?;
        }
        out.flush()
    }

    fn write_json_lines(&self, mut out: impl Write) -> io::Result<()> {
        for row in 0..self.verbatim.len() {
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
        let (row, strings) = (&self.dataset.observations[index], &self.dataset.strings);
        match column {
            Column::Tag(key) => {
                Some(Value::Text(strings.get(self.dataset.tags.value(row.tags, key)?).into()))
            }
            Column::Field(Field::Flags) if self.verbatim[index] => {
                let own =
                    row.details().flags.map_or(String::new(), |flags| format!("{};", strings.get(flags)));
                Some(Value::Text((own + VERBATIM).into()))
            }
            Column::Field(field) => Value::of(row, field, strings),
        }
    }
}

/// Whether the reader would work something out, replace a label or leave the row out.
fn would_change(dataset: &Dataset, row: &Observation) -> bool {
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
    derivations.complete(&mut read, given) != Ok(Outcome::Complete)
        || read != *row
        || [row.prompt, details.request].iter().any(|&id| is_prompt_text(dataset.text(id)))
        || [row.config, row.prompt, row.workload].iter().any(|&label| is_total(dataset.text(label)))
}
