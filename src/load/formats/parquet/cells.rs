//! One column of a Parquet file, as the text of its cells or as plain numbers.

use std::ops::Range;

use jiff::Timestamp;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

use crate::load::rows::raw::trimmed;
use crate::load::schema::text::id;

/// Some rows of one column. A null is an empty cell, and a list has `;` after each item.
pub(super) struct Cells {
    pub text: String,
    /// Each cell's part of the text. Equal neighbours share one.
    pub parts: Vec<Range<usize>>,
}

/// No label is so long. A dictionary can hold a megabyte once, and repeat it on every row.
const LONGEST_LABEL: usize = 1024;
/// Of one column in one batch of rows.
const MOST_TEXT: usize = 256 << 20;

/// What a column's type does not say of how to read it.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// It holds durations, which are divided by this.
    pub divisor: Option<f64>,
    pub long_text: LongText,
}

/// What becomes of a cell that is longer than any label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LongText {
    Cut,
    /// All of an id counts.
    Hashed,
    /// It may be a list of counts.
    Kept,
}

/// What a column's whole numbers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    /// With so many digits after the point.
    Decimal(i32),
    /// A float of 16 bits.
    Half,
    Day,
    /// So many to a second.
    Moment(i64),
    /// Since midnight, with so many to a second.
    TimeOfDay(i64),
    /// With its divisor.
    Duration(f64),
    Uuid,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => {
                Self::Moment(1_000_000_000)
            }
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::MICROS => {
                Self::Moment(1_000_000)
            }
            (Some(LogicalType::Time(time)), _) if time.unit == TimeUnit::NANOS => {
                Self::TimeOfDay(1_000_000_000)
            }
            (Some(LogicalType::Time(time)), _) if time.unit == TimeUnit::MICROS => Self::TimeOfDay(1_000_000),
            (_, TIME_MICROS) => Self::TimeOfDay(1_000_000),
            (Some(LogicalType::Time(_)), _) | (_, TIME_MILLIS) => Self::TimeOfDay(1000),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, TIMESTAMP_MICROS) => Self::Moment(1_000_000),
            (Some(LogicalType::Timestamp(_)), _) | (_, TIMESTAMP_MILLIS) => Self::Moment(1000),
            (_, DATE) => Self::Day,
            (_, DECIMAL) => Self::Decimal(column.type_scale()),
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    /// `unsigned` is the same bits without a sign.
    fn write(self, number: i64, unsigned: u64, out: &mut String) {
        let stamp = |second: i64, pattern| {
            Timestamp::from_second(second).map_or(number.to_string(), |it| it.strftime(pattern).to_string())
        };
        match self {
            Self::Plain | Self::Half | Self::Uuid | Self::Decimal(0) => {
                out.push_str(itoa::Buffer::new().format(number))
            }
            Self::Unsigned => out.push_str(itoa::Buffer::new().format(unsigned)),
            Self::Decimal(digits) => {
                out.push_str(whole(zmij::Buffer::new().format(number as f64 / 10f64.powi(digits))))
            }
            Self::TimeOfDay(per_second) => out.push_str(&stamp(number.div_euclid(per_second), "%T")),
            Self::Duration(divisor) => {
                out.push_str(whole(zmij::Buffer::new().format(number as f64 / divisor)))
            }
            Self::Day => out.push_str(&stamp(number.saturating_mul(86_400), "%F")),
            Self::Moment(per_second) => out.push_str(&stamp(number.div_euclid(per_second), "%F %T")),
        }
    }

    fn write_bytes(self, bytes: &[u8], out: &mut String) {
        match (self, str::from_utf8(bytes)) {
            (Self::Decimal(digits), _) => {
                let is_negative = bytes.first().is_some_and(|&first| first > 127);
                let size = bytes
                    .iter()
                    .fold(0.0, |sum, &byte| 256.0 * sum + f64::from(if is_negative { !byte } else { byte }));
                let value = if is_negative { -size - 1.0 } else { size } / 10f64.powi(digits);
                // With 38 digits after the point, the division is off in the last place.
                out.push_str(&format!("{value:.14e}").parse().unwrap_or(value).to_string());
            }
            (Self::Uuid, _) if bytes.len() == 16 => out
                .push_str(&[0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")),
            (Self::Half, _) if bytes.len() == 2 => {
                out.push_str(&half::f16::from_le_bytes([bytes[0], bytes[1]]).to_string())
            }
            (_, Ok(text)) => out.push_str(text),
            (_, Err(_)) => out.push_str(&hex::encode(bytes)),
        }
    }
}

impl Cells {
    /// The next so many rows.
    pub fn read(
        reader: &mut ColumnReader,
        column: &ColumnDescriptor,
        reading: Reading,
        rows: usize,
    ) -> Result<Self> {
        let meaning = reading.divisor.map_or(Meaning::of(column), Meaning::Duration);
        match reader {
            ColumnReader::BoolColumnReader(it) => {
                Self::of(it, column, rows, |&truth, out| out.push_str(if truth { "true" } else { "false" }))
            }
            ColumnReader::Int32ColumnReader(it) => Self::of(it, column, rows, |&number, out| {
                meaning.write(number.into(), (number as u32).into(), out)
            }),
            ColumnReader::Int64ColumnReader(it) => {
                Self::of(it, column, rows, |&number, out| meaning.write(number, number as u64, out))
            }
            ColumnReader::Int96ColumnReader(it) => {
                Self::of(it, column, rows, |stamp, out| Meaning::Moment(1).write(stamp.to_seconds(), 0, out))
            }
            ColumnReader::FloatColumnReader(it) => Self::of(it, column, rows, |&number, out| {
                out.push_str(whole(zmij::Buffer::new().format(number)))
            }),
            ColumnReader::DoubleColumnReader(it) => Self::of(it, column, rows, |&number, out| {
                out.push_str(whole(zmij::Buffer::new().format(number)))
            }),
            ColumnReader::ByteArrayColumnReader(it) => {
                let cells = Self::of(it, column, rows, |bytes, out| match bytes.data() {
                    _ if out.len() > MOST_TEXT => {}
                    long if long.len() > LONGEST_LABEL && reading.long_text == LongText::Hashed => {
                        out.push_str(&id(&String::from_utf8_lossy(long), false))
                    }
                    long if long.len() > LONGEST_LABEL && reading.long_text == LongText::Cut => {
                        out.push_str(&String::from_utf8_lossy(&long[..LONGEST_LABEL]))
                    }
                    bytes => meaning.write_bytes(bytes, out),
                })?;
                let too_long = || {
                    ParquetError::General(format!("the cells of {} are too long for counts", column.path()))
                };
                (cells.text.len() <= MOST_TEXT).then_some(cells).ok_or_else(too_long)
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                Self::of(it, column, rows, |bytes, out| meaning.write_bytes(bytes.data(), out))
            }
        }
    }

    fn of<T: DataType>(
        reader: &mut ColumnReaderImpl<T>,
        column: &ColumnDescriptor,
        rows: usize,
        write: impl Fn(&T::T, &mut String),
    ) -> Result<Self> {
        let items = Items::read(reader, column, rows)?;
        let (mut text, mut parts) = (String::new(), Vec::with_capacity(rows));
        if column.max_rep_level() == 0 {
            let (mut part, mut last) = (0..0, None);
            parts.extend(items.iter().map(|value| {
                if value != std::mem::replace(&mut last, value) {
                    let start = text.len();
                    value.inspect(|value| write(value, &mut text));
                    part = last_cell(&text, start);
                }
                part.clone()
            }));
            return Ok(Self { text, parts });
        }
        let ((levels, full), mut start) = (&items.defined, 0);
        for (item, value) in items.iter().enumerate() {
            if let Some(value) = value {
                write(value, &mut text);
                text.push(';');
            } else if column.self_type().is_optional() && levels.get(item) == Some(&(full - 1)) {
                // Without it, the later items would move up.
                text.push_str("null;");
            }
            if items.ends_row(item) {
                parts.push(last_cell(&text, start));
                start = text.len();
            }
        }
        Ok(Self { text, parts })
    }

    /// One value on every row.
    pub fn constant(value: &str, rows: usize) -> Self {
        Self { text: value.into(), parts: vec![last_cell(value, 0); rows] }
    }
}

/// The text from `start` on, without the spaces around it.
fn last_cell(text: &str, start: usize) -> Range<usize> {
    let cell = trimmed(&text[start..]);
    let start = cell.as_ptr().addr() - text.as_ptr().addr();
    start..start + cell.len()
}

/// Whether [`numbers`] can read the column, and give what its text would.
pub(super) fn holds_numbers(column: &ColumnDescriptor) -> bool {
    matches!(column.physical_type(), Type::INT32 | Type::INT64 | Type::DOUBLE)
        && matches!(Meaning::of(column), Meaning::Plain)
        && column.max_rep_level() == 0
}

/// The next so many rows, with NaN for a null.
pub(super) fn numbers(reader: &mut ColumnReader, column: &ColumnDescriptor, rows: usize) -> Result<Vec<f64>> {
    fn of<T: DataType>(
        reader: &mut ColumnReaderImpl<T>,
        column: &ColumnDescriptor,
        rows: usize,
        number: impl Fn(&T::T) -> f64,
    ) -> Result<Vec<f64>> {
        let items = Items::read(reader, column, rows)?;
        Ok(items.iter().map(|value| value.map_or(f64::NAN, &number)).collect())
    }
    match reader {
        ColumnReader::Int32ColumnReader(it) => of(it, column, rows, |&number| number.into()),
        ColumnReader::Int64ColumnReader(it) => of(it, column, rows, |&number| number as f64),
        ColumnReader::DoubleColumnReader(it) => of(it, column, rows, |&number| number),
        _ => Err(ParquetError::General(format!("column {} holds no numbers", column.path()))),
    }
}

/// Some rows of a column as Parquet keeps them. An item is a value, a null or an empty list.
struct Items<T: DataType> {
    values: Vec<T::T>,
    count: usize,
    /// How deep each item is defined, and the depth of a value. Empty where all are values.
    defined: (Vec<i16>, i16),
    /// 0 for each item that starts a row. Empty where all do.
    repeated: Vec<i16>,
}

impl<T: DataType> Items<T> {
    fn read(reader: &mut ColumnReaderImpl<T>, column: &ColumnDescriptor, rows: usize) -> Result<Self> {
        let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (read, _, count) =
            reader.read_records(rows, Some(&mut defined), Some(&mut repeated), &mut values)?;
        let items = Self { values, count, defined: (defined, column.max_def_level()), repeated };
        match (read, (0..count).filter(|&item| items.ends_row(item)).count()) == (rows, rows) {
            true => Ok(items),
            false => Err(ParquetError::General(format!("column {} has too few rows", column.path()))),
        }
    }

    fn iter(&self) -> impl Iterator<Item = Option<&T::T>> {
        let (mut values, (levels, full)) = (self.values.iter(), &self.defined);
        (0..self.count)
            .map(move |item| levels.get(item).is_none_or(|it| it == full).then(|| values.next())?)
    }

    fn ends_row(&self, item: usize) -> bool {
        self.repeated.get(item + 1).is_none_or(|&level| level == 0)
    }
}

/// pandas makes floats of a column of ids or counts as soon as one is missing.
fn whole(number: &str) -> &str {
    if number == "-0.0" { "0" } else { number.strip_suffix(".0").unwrap_or(number) }
}
