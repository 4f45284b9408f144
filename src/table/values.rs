//! The cells of one row by field, read as the values that they stand for.

use super::cell::{is_gap, truth};
use super::field::{FIELDS, Field, Kind};
use super::mapping::{Mapping, Role};
use super::number;
use super::record::{Cell, Record};
use crate::dataset::words::{folded, quoted};

pub(super) enum Fault {
    /// The row is left out.
    Row(String),
    /// The file is given up, since leaving out such rows would bias what remains.
    File(String),
}

impl From<&str> for Fault {
    fn from(reason: &str) -> Self {
        Self::Row(reason.into())
    }
}

pub(super) struct Values<'a> {
    record: &'a Record<'a>,
    /// Where each field is among the record's cells.
    places: [u32; FIELDS.len()],
    mapping: &'a Mapping<'a>,
    /// Some cell is no field's.
    pub has_others: bool,
}

/// The place of a field that a row lacks.
const NOWHERE: u32 = u32::MAX;

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn new(record: &'a Record<'a>, mapping: &'a Mapping<'a>) -> Result<Self, Fault> {
        let mut values = Self { record, places: [NOWHERE; FIELDS.len()], mapping, has_others: false };
        for (cell, place) in record.cells().zip(0..) {
            let Role::Field { alias, .. } = &mapping.columns[cell.column].role else {
                values.has_others = true;
                continue;
            };
            let field = alias.field;
            if field >= Field::Date && !cell.text.as_bytes()[0].is_ascii_digit() && is_gap(cell.text) {
                continue;
            }
            match values.cell(field) {
                Some(first) => values.agree(field, first, cell)?,
                None => values.places[field as usize] = place,
            }
        }
        Ok(values)
    }

    fn agree(&self, field: Field, first: Cell, second: Cell) -> Result<(), Fault> {
        // The same time in two units is rounded in two ways.
        let slack = if field.kind() == Kind::Count { 0.0 } else { 0.01 };
        let agree = match field.kind() {
            Kind::Text => first.text == second.text,
            _ => {
                let (a, b) = (self.number(field, first)?, self.number(field, second)?);
                (a - b).abs() <= slack * a.abs()
            }
        };
        if agree {
            return Ok(());
        }
        let [a, b] = [first, second].map(|cell| &self.mapping.columns[cell.column].name);
        let remedy = match folded(a) == folded(b) {
            true => "rename one".into(),
            false => format!("pick one, as in {}", quoted(&format!("--column {}={b}", field.name()))),
        };
        let (a, b, field, line) = (quoted(a), quoted(b), field.name(), self.record.line);
        Err(Fault::File(format!("{a} and {b} both mean `{field}`, and differ on line {line}; {remedy}")))
    }

    #[inline(always)]
    pub fn cell(&self, field: Field) -> Option<Cell<'a>> {
        self.record.cell(self.places[field as usize] as usize)
    }

    #[inline(always)]
    pub fn text(&self, field: Field) -> Option<&'a str> {
        self.cell(field).map(|cell| cell.text)
    }

    #[cold]
    fn fault(&self, cell: Cell, cause: &str) -> Fault {
        Fault::Row(format!("{} {cause}", quoted(&self.mapping.columns[cell.column].name)))
    }

    fn number(&self, field: Field, cell: Cell) -> Result<f64, Fault> {
        let column = &self.mapping.columns[cell.column];
        let (value, unit) =
            self.mapping.marks.parse(cell.text, field.kind()).map_err(|fault| match fault {
                number::Fault::NotANumber => self.fault(cell, "is not a number"),
                number::Fault::Ambiguous => Fault::File(format!(
                    "{} in column {} on line {} may have a decimal mark or a thousands separator; \
                 write numbers with a decimal point and no separator",
                    quoted(cell.text),
                    quoted(&column.name),
                    self.record.line
                )),
            })?;
        let divisor = match (unit, field.per_second(), column.role) {
            ("", _, Role::Field { divisor, .. }) => divisor,
            ("%", ..) if field == Field::AcceptanceRate => 100.0,
            ("ms", Some(ours), _) => 1e3 / ours,
            ("s" | "sec", Some(ours), _) => 1.0 / ours,
            ("tok/s" | "tokens/s" | "t/s", ..) if field == Field::DecodeTokensPerS => 1.0,
            _ => return Err(self.fault(cell, "is not a number, or has a unit that does not suit it")),
        };
        Ok(value / divisor)
    }

    #[inline(always)]
    pub fn real(&self, field: Field) -> Result<Option<f64>, Fault> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        match (self.mapping.marks.plain(cell.text), &self.mapping.columns[cell.column].role) {
            (Some(value), Role::Field { divisor, .. }) => Ok(Some(value / divisor)),
            _ => self.number(field, cell).map(Some),
        }
    }

    #[inline(always)]
    pub fn count<T: TryFrom<u64>>(&self, field: Field) -> Result<Option<T>, Fault> {
        let Some(cell) = self.cell(field) else { return Ok(None) };
        match number::digits(cell.text.as_bytes()).and_then(|count| T::try_from(count).ok()) {
            Some(count) => Ok(Some(count)),
            None => self.whole(field, cell).map(Some),
        }
    }

    fn whole<T: TryFrom<u64>>(&self, field: Field, cell: Cell) -> Result<T, Fault> {
        let count = match cell.text.parse::<u64>() {
            Ok(count) => count,
            Err(_) => match self.number(field, cell)? {
                ..0.0 => return Err(self.fault(cell, "is negative")),
                // A mean length is as good as a length; a mean count has lost its weight.
                mean if field == Field::PromptTokens => mean.round() as u64,
                count if count.fract() == 0.0 => count as u64,
                _ => return Err(self.fault(cell, "is not a whole number")),
            },
        };
        T::try_from(count).map_err(|_| self.fault(cell, "is impossibly large"))
    }

    /// `91;60;33`, or a JSON array.
    pub fn counts(&self, field: Field) -> Result<Vec<u64>, Fault> {
        let Some(cell) = self.cell(field) else { return Ok(Vec::new()) };
        let list = cell.text.trim_matches(['[', ']']);
        let commas = cell.nested || !list.contains(';');
        let items = list.split(|c: char| c == ';' || (commas && (c == ',' || c.is_whitespace())));
        let items = items.map(str::trim).filter(|text| !text.is_empty());
        items.map(|text| self.whole(Field::Accepted, Cell { text, ..cell })).collect()
    }

    #[inline(always)]
    pub fn truth(&self, field: Field) -> Result<bool, Fault> {
        Ok(self.word(field, truth, "`true` or `false`")?.unwrap_or(false))
    }

    #[inline(always)]
    pub fn word<T>(
        &self,
        field: Field,
        read: fn(&str) -> Option<T>,
        expected: &str,
    ) -> Result<Option<T>, Fault> {
        let read =
            |cell: Cell| read(cell.text).ok_or_else(|| self.fault(cell, &format!("is not {expected}")));
        self.cell(field).map(read).transpose()
    }
}
