//! Writes observations so that reading them back gives the same ones.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::value::RawValue;

use super::cell::{TAG_PREFIX, VERBATIM, is_prompt_text, is_prose, is_total, names_text, neutralised};
use super::derive::{Derivations, Outcome, StandIns};
use super::field::{Alias, FIELDS, Field};
use super::names;
use crate::dataset::{Basis, Covers, Dataset, Observation, Symbol};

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

#[derive(Serialize)]
#[serde(untagged)]
enum Value<'a> {
    Text(Cow<'a, str>),
    Count(u64),
    Depth(f32),
    Real(f64),
    Counts(&'a [u64]),
    Truth(bool),
}

impl Value<'_> {
    fn in_csv(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => neutralised(text),
            Self::Count(count) => count.to_string().into(),
            Self::Depth(depth) => depth.to_string().into(),
            Self::Real(real) => real.to_string().into(),
            Self::Counts(counts) => counts.iter().map(u64::to_string).collect::<Vec<_>>().join(";").into(),
            Self::Truth(truth) => truth.to_string().into(),
        }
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

/// Whether a text starts as [`write`] would start it. Its tags may then be anything, such as the keys that
/// tell another format.
pub(crate) fn is_written(head: &str) -> bool {
    let line = head.lines().next().unwrap_or_default();
    // Every row has one of these: with none of the figures, it is flagged as verbatim.
    let telling = [Field::Accepted, Field::TokensPerRound, Field::AcceptanceRate, Field::Flags];
    let is_telling = |name: &str| telling.iter().any(|it| it.name() == name);
    if !line.starts_with("{\"config\":") {
        return line.starts_with("config,") && line.split(',').any(is_telling);
    }
    serde_json::from_str::<BTreeMap<String, &RawValue>>(line).is_ok_and(|cells| {
        let is_field = |name: &str| FIELDS.iter().any(|field| field.name() == name);
        cells.keys().any(|name| is_telling(name))
            && cells.iter().all(|(name, value)| is_field(name) || value.get().starts_with('"'))
    })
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
        let mut fields = if has_every_field { FIELDS.to_vec() } else { table.fields_in_use() };
        if !names::suffice(&fields.iter().map(|field| field.name().into()).collect::<Vec<_>>(), &[]) {
            // Such columns are only recognised as a table when they have `flags`.
            table.verbatim.fill(true);
            fields = table.fields_in_use();
        }
        table.columns.extend(fields.into_iter().map(|field| (field.name().into(), Column::Field(field))));
        for key in dataset.tag_keys() {
            let values = || dataset.observations.iter().filter_map(|row| dataset.tags.value(row.tags, key));
            let name = dataset.strings.get(key);
            let mistakable = Alias::find(name).is_some()
                || names_text(name)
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
            out.write_record(self.columns.iter().map(|(name, _)| neutralised(name).into_owned()))
                .map_err(cause)?;
        }
        for row in 0..self.verbatim.len() {
            for &(_, column) in &self.columns {
                let value = self.value(row, column);
                out.write_field(value.as_ref().map(Value::in_csv).unwrap_or_default().as_bytes())
                    .map_err(cause)?;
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
        let dataset = self.dataset;
        let row = &dataset.observations[index];
        let details = row.details();
        let word = |word: &'a str| Value::Text(word.into());
        let label = |label: Option<Symbol>| label.map(|symbol| word(dataset.strings.get(symbol)));
        let small = |count: Option<u32>| count.map(|count| Value::Count(count.into()));
        let field = match column {
            Column::Tag(key) => return label(dataset.tags.value(row.tags, key)),
            Column::Field(field) => field,
        };
        match field {
            Field::Config => label(row.config),
            Field::Drafter => label(row.drafter),
            Field::Group => label(row.group),
            Field::Prompt => label(row.prompt),
            Field::Workload => label(row.workload),
            Field::Run => label(row.run),
            Field::Request => label(details.request),
            Field::Date => label(row.date),
            Field::Segment => row.segment.map(|segment| word(segment.name())),
            Field::Depth => row.depth.map(Value::Depth),
            Field::Rounds => row.rounds.map(Value::Count),
            Field::Drafted => row.drafted.map(Value::Count),
            Field::Accepted => row.accepted.map(Value::Count),
            Field::Verified => details.verified.map(Value::Count),
            Field::TokensPerRound => details.stated_tokens_per_round.map(Value::Real),
            Field::AcceptanceRate => details.stated_acceptance_rate.map(Value::Real),
            Field::PerPosition => {
                (!details.per_position.is_empty()).then_some(Value::Counts(&details.per_position))
            }
            Field::PromptTokens => small(row.prompt_tokens),
            Field::CachedTokens => small(details.cached_tokens),
            Field::OutputTokens => row.output_tokens.map(Value::Count),
            Field::ReasoningTokens => details.reasoning_tokens.map(Value::Count),
            Field::MaxTokens => small(row.max_tokens),
            Field::Batch => small(row.batch),
            Field::DecodeS => row.decode_s.map(Value::Real),
            Field::TpotMs => None,
            Field::DecodeTokensPerS => details.stated_tokens_per_s.map(Value::Real),
            Field::TtftS => details.ttft_s.map(Value::Real),
            Field::E2eS => details.e2e_s.map(Value::Real),
            Field::RoundMs => details.round_ms.map(Value::Real),
            Field::Events => details.events.map(Value::Count),
            Field::Covers => (row.covers != Covers::Request).then(|| word(row.covers.name())),
            Field::Sequence => details.sequence.map(Value::Count),
            Field::Basis => (row.basis != Basis::Counted).then(|| word(row.basis.name())),
            Field::Estimated => row.estimated.then_some(Value::Truth(true)),
            Field::Simulated => row.simulated.then_some(Value::Truth(true)),
            Field::Flags => match (self.verbatim[index], details.flags) {
                (true, Some(_)) => {
                    Some(Value::Text(format!("{};{VERBATIM}", dataset.text(details.flags)).into()))
                }
                (true, None) => Some(word(VERBATIM)),
                (false, flags) => label(flags),
            },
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
        tpot_ms: None,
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
