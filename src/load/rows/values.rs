//! Reads the cells of one row into the fields that their columns stand for.

use super::mapping::Mapping;
use super::raw::{RawCell, RawRow};
use crate::dataset::words::{folded, quoted};
use crate::dataset::{Observation, Speculation, flag};
use crate::load::schema::derive::StandIns;
use crate::load::schema::fields::{Field, Kind};
use crate::load::schema::segments::SegmentCounts;
use crate::load::schema::text::{VERBATIM, is_gap};
use crate::load::schema::values::{Fault, Reader};

pub(super) enum Rejection {
    /// The row is left out.
    Row(String),
    /// The file is given up, since leaving out such rows would bias what remains.
    File(String),
}

impl From<&str> for Rejection {
    fn from(reason: &str) -> Self {
        Self::Row(reason.into())
    }
}

/// The words of a `flags` cell.
#[derive(Default)]
pub(super) struct Flags {
    pub is_verbatim: bool,
    pub has_failed: bool,
    pub speculation: Option<Speculation>,
    /// Those that stay with the row.
    pub others: String,
}

impl Flags {
    pub fn of(cell: Option<&str>) -> Self {
        let Some(cell) = cell else { return Self::default() };
        let (mut flags, mut words) = (Self::default(), Vec::from_iter(cell.split(';')));
        flags.is_verbatim = words.pop_if(|word| *word == VERBATIM).is_some();
        words.retain(|&word| {
            match word {
                flag::FAILED => flags.has_failed = true,
                flag::DRAFTS => flags.speculation = Some(Speculation::On),
                flag::MAY_DRAFT => flags.speculation = Some(Speculation::Possible),
                _ => return true,
            }
            false
        });
        Self { others: words.join(";"), ..flags }
    }
}

/// What a row states beside its counts and times.
#[derive(Default)]
pub(super) struct Values<'r> {
    pub given: StandIns,
    pub flags: Option<&'r str>,
    pub has_tags: bool,
    pub unread_columns: Vec<usize>,
    labels: [Option<RawCell<'r>>; Field::Date as usize + 1],
    /// One bit for each field that has a value.
    stated: u64,
    /// Each with its column.
    faults: Vec<(usize, Field, Rejection)>,
}

impl<'r> Values<'r> {
    /// Sets the counts and times of `row`. Values that cannot be read wait for [`Values::check`].
    pub fn read(
        &mut self,
        raw: &'r RawRow,
        mapping: &Mapping,
        row: &mut Observation,
    ) -> Result<(), Rejection> {
        for cell in raw.cells() {
            let column = &mapping.columns[cell.column];
            self.has_tags |= column.tag.is_some();
            let Some(reader @ Reader { field, .. }) = &column.reader else { continue };
            if is_missing(*field, cell) {
                self.unread_columns.extend(cell.is_nested.then_some(cell.column));
                continue;
            } else if self.has(*field) {
                agree(raw, mapping, reader, cell)?;
            } else if field.is_label() {
                self.labels[*field as usize] = Some(cell);
            } else if *field == Field::Flags {
                self.flags = Some(cell.text);
            } else if let Err(fault) = reader.set(cell.text, row, &mut self.given)
                // A round of another phase, such as a tool call, still counts.
                && !(mapping.is_trace && *field == Field::Segment)
            {
                self.faults.push((cell.column, *field, rejection(fault, cell, raw, mapping)));
            }
            self.stated |= 1 << *field as u32;
        }
        for &(column, number) in &raw.numbers {
            let Some(reader) = &mapping.columns[column].reader else { continue };
            if let Err(fault) = reader.set_number(number, row, &mut self.given) {
                let cell = RawCell { column, text: &number.to_string(), is_nested: false };
                self.faults.push((column, reader.field, rejection(fault, cell, raw, mapping)));
            }
            self.stated |= 1 << reader.field as u32;
        }
        Ok(())
    }

    pub fn has(&self, field: Field) -> bool {
        self.stated & 1 << field as u32 != 0
    }

    pub fn label(&self, field: Field) -> Option<RawCell<'r>> {
        self.labels[field as usize]
    }

    /// A row that states acceptance under a name that we do not know is no baseline.
    pub fn check_no_acceptance(raw: &RawRow, mapping: &Mapping) -> Result<(), Rejection> {
        let unread =
            raw.cells().map(|cell| (&mapping.columns[cell.column], cell.text)).find(|(column, text)| {
                column.reader.is_none()
                    && folded(&column.name).contains("accept")
                    && text.parse().is_ok_and(|figure: f64| figure > 0.0 && figure != 1.0)
            });
        unread.map_or(Ok(()), |(column, _)| {
            Err(Rejection::File(format!(
                "line {} shows drafting only in {}, which is no known count or ratio. Say what it is with `--column`: \
                 `accepted`, `acceptance_rate`, or `tokens_per_round` if it includes the bonus token",
                raw.line,
                quoted(&column.name)
            )))
        })
    }

    /// A ratio or a speed that is not needed cannot spoil its row.
    pub fn check(&mut self, row: &Observation) -> Result<(), Rejection> {
        let is_spare = |field| match field {
            Field::TokensPerRound | Field::AcceptLengths | Field::AcceptanceRate => row.accepted.is_some(),
            Field::TpotMs | Field::DecodeTokensPerS => row.decode_s.is_some(),
            _ => false,
        };
        let faults = self.faults.drain(..).filter(|fault| !is_spare(fault.1));
        faults.min_by_key(|fault| fault.0).map_or(Ok(()), |fault| Err(fault.2))
    }
}

/// The counts that a row gives for each of its segments.
pub(super) fn segment_counts(raw: &RawRow, mapping: &Mapping) -> Result<SegmentCounts, Rejection> {
    let mut counts = SegmentCounts::default();
    for &(column, segment, alias) in &mapping.of_segments {
        let Some(cell) = raw.cells().find(|cell| cell.column == column && !is_gap(cell.text)) else {
            continue;
        };
        let count = Reader::new(alias, mapping.marks).count(cell.text);
        counts.set(alias.field, segment, count.map_err(|fault| rejection(fault, cell, raw, mapping))?);
    }
    Ok(counts)
}

/// A label may well be `none`. A nested length or time is a summary of several, and none of the row's own.
fn is_missing(field: Field, cell: RawCell) -> bool {
    let is_gap = field >= Field::Date && !cell.text.as_bytes()[0].is_ascii_digit() && is_gap(cell.text);
    is_gap || (cell.is_nested && (field.is_length_or_time() || field == Field::Date))
}

fn rejection(fault: Fault, cell: RawCell, raw: &RawRow, mapping: &Mapping) -> Rejection {
    let column = quoted(&mapping.columns[cell.column].name);
    match fault {
        Fault::Value(cause) => Rejection::Row(format!("{column} {cause}")),
        Fault::AmbiguousNumber => Rejection::File(format!(
            "{} in column {column} on line {} may have a decimal mark or a thousands separator; \
             write numbers with a decimal point and no separator",
            quoted(cell.text),
            raw.line
        )),
    }
}

/// Checks a cell against the first one of its row that has the same field.
fn agree<'r>(raw: &'r RawRow, mapping: &Mapping, reader: &Reader, second: RawCell) -> Result<(), Rejection> {
    let field = reader.field;
    let has_field =
        |cell: RawCell<'r>| Some((cell, mapping.columns[cell.column].reader.filter(|it| it.field == field)?));
    let mut earlier = raw.cells().filter(|&cell| !is_missing(field, cell)).filter_map(has_field);
    let Some((first, first_reader)) =
        earlier.next().filter(|it| it.0.text != second.text || field.kind() != Kind::Text)
    else {
        return Ok(());
    };
    if field.kind() != Kind::Text {
        let number = |reader: &Reader, cell: RawCell| {
            reader.number(cell.text).map_err(|it| rejection(it, cell, raw, mapping))
        };
        let (one, other) = (number(&first_reader, first)?, number(reader, second)?);
        // The same time in two units is rounded in two ways.
        let slack = if field.kind() == Kind::Count { 0.0 } else { 0.01 };
        if (one - other).abs() <= slack * one.abs() {
            return Ok(());
        }
    }
    let [one, other] = [first, second].map(|cell| &mapping.columns[cell.column].name);
    let remedy = match folded(one) == folded(other) {
        true => "rename one".into(),
        false => format!("pick one, as in {}", quoted(&format!("--column {}={other}", field.name()))),
    };
    let (one, other, field, line) = (quoted(one), quoted(other), field.name(), raw.line);
    Err(Rejection::File(format!(
        "{one} and {other} both mean `{field}`, and differ on line {line}; {remedy}"
    )))
}
