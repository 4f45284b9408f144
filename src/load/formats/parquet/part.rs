//! One Parquet file: which of its columns may be read, and their rows in batches.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use parquet::basic::{Compression, ConvertedType, Type};
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::batch::{Batch, Column};
use super::cells::{self, Cells, LongText, Reading};
use super::durations;
use crate::dataset::settings::{Role, role};
use crate::dataset::words::quoted;
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::Field;
use crate::load::schema::text::{names_text, says_failed};
use crate::load::source::file::InputFile;
use crate::load::source::guard::guarded;
use crate::load::source::parts::partitions;

/// Strings that take more bytes a row are text, and no id or setting.
const TEXT_BYTES: i64 = 100;
/// Whole milliseconds are common, but so many of them are more likely a duration in a finer unit.
const MOST_MILLISECONDS: i64 = 1_000_000;
const BATCH_ROWS: usize = 4096;

pub(super) struct Part {
    reader: Box<dyn FileReader>,
    /// The name of each column that is worth a look, and where its values are.
    pub columns: Vec<(String, Place)>,
    /// The names of those that hold text.
    pub text: Vec<String>,
    pub rows: usize,
}

#[derive(Clone)]
pub(super) enum Place {
    Stored(usize, Reading),
    /// A folder above the file states it.
    Folder(String),
}

pub(super) struct Wanted {
    /// Its place in the table's header.
    pub at: usize,
    pub place: Place,
    /// Its numbers, if it holds any, need not be written out.
    pub takes_numbers: bool,
}

/// Opened for each read, since columns are read side by side, and the copies of one open file share their place in it.
struct Stored {
    path: PathBuf,
    bytes: u64,
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.bytes
    }
}

impl ChunkReader for Stored {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        File::open(&self.path)?.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        match start.saturating_add(length as u64) <= self.bytes {
            true => File::open(&self.path)?.get_bytes(start, length),
            false => Err(ParquetError::EOF("a page lies past its end".into())),
        }
    }
}

fn parsed<T>(parse: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    let damaged = |cause| {
        io::Error::other(format!(
            "it cannot be read as Parquet ({cause}); copy it again, or write it with snappy or zstd"
        ))
    };
    guarded(|| parse().map_err(damaged)).map_err(|cause| cause.to_string())
}

/// The path of a column, without the levels that only make a list. A field in a struct goes by its own name,
/// unless that is a label which a column `at_top` gives already.
fn name(column: &ColumnDescriptor, columns: &Columns, at_top: &[Field]) -> String {
    let is_own = |word: &&String| {
        column.max_rep_level() == 0 || !["list", "element", "item", "array", "bag"].contains(&word.as_str())
    };
    let words = Vec::from_iter(column.path().parts().iter().filter(is_own).map(String::as_str));
    let (path, last) = (words.join("."), words.last().copied().unwrap_or_default());
    let is_ours = columns
        .meaning(last)
        .is_some_and(|alias| !alias.field.is_label() || !alias.is_loose && !at_top.contains(&alias.field));
    if is_ours && columns.rename(&path).is_none() && columns.meaning(&path).is_none() {
        last.into()
    } else {
        path
    }
}

/// The name that we know a column by, where its own is none of ours: a duration needs no unit in its name, and a
/// session's id may stand in a struct.
fn implied_name(name: &str, is_duration: bool, columns: &Columns) -> Option<String> {
    if columns.meaning(name).is_some() || columns.rename(name).is_some() || columns.is_named(name) {
        return None;
    }
    let own = name.rsplit('.').next()?;
    match is_duration {
        true => Some(format!("{own}_s")).filter(|it| columns.meaning(it).is_some()),
        false => (role(own) == Some(Role::Cluster)).then(|| own.into()),
    }
}

/// Refuses a column of times that may be durations. Parquet keeps those as bare whole numbers, in a unit that it does
/// not state, or as an interval.
fn check_time<'c>(
    name: &str,
    column: &ColumnDescriptor,
    mut chunks: impl Iterator<Item = &'c ColumnChunkMetaData>,
    columns: &Columns,
) -> Result<(), String> {
    let Some(alias) = columns.meaning(name).filter(|it| it.field.per_second().is_some()) else {
        return Ok(());
    };
    if column.converted_type() == ConvertedType::INTERVAL {
        return Err(format!("{} holds intervals. Write it as float seconds", quoted(name)));
    }
    let is_long = |chunk: &ColumnChunkMetaData| matches!(chunk.statistics(), Some(Statistics::Int64(it)) if it.max_opt() > Some(&MOST_MILLISECONDS));
    let is_in_ms = alias.name.ends_with("_ms");
    let is_bare = column.physical_type() == Type::INT64 && column.logical_type_ref().is_none();
    if !is_bare || columns.rename(name).is_some() || is_in_ms && !chunks.any(is_long) {
        return Ok(());
    }
    let [flag, name] = [&format!("--column {name}={name}"), name].map(quoted);
    let unit = if is_in_ms { "milliseconds" } else { "seconds" };
    Err(format!(
        "{name} holds whole numbers, as a duration does. Write it as float {unit}, or add {flag} if these are {unit}"
    ))
}

impl Part {
    pub fn open(file: &InputFile, path: &Path, columns: &Columns) -> Result<Self, String> {
        let reader: Box<dyn FileReader> = parsed(|| {
            Ok(match file.piped(path)? {
                Some(bytes) => {
                    Box::new(SerializedFileReader::new(bytes::Bytes::from(bytes))?) as Box<dyn FileReader>
                }
                None => Box::new(SerializedFileReader::new(Stored {
                    path: path.into(),
                    bytes: fs::metadata(path)?.len(),
                })?),
            })
        })?;
        let groups = reader.metadata().row_groups();
        let mut codecs = groups.iter().flat_map(|group| group.columns()).map(|it| it.compression());
        if codecs.any(|it| matches!(it, Compression::BROTLI(_) | Compression::LZO)) {
            return Err("Brotli and LZO are not read; write it with snappy or zstd".into());
        }
        let rows = groups.iter().fold(0i64, |sum, group| sum.saturating_add(group.num_rows().max(0)));
        let (mut kept, mut text) = (Vec::new(), Vec::new());
        let durations = durations::of(reader.metadata().file_metadata());
        let all = reader.metadata().file_metadata().schema_descr().columns();
        let at_top = columns.fields(all.iter().map(|it| it.path().string()));
        for (index, column) in reader.metadata().file_metadata().schema_descr().columns().iter().enumerate() {
            let name = name(column, columns, &at_top);
            let is_duration = durations.contains_key(&column.path().string());
            let is_alone =
                |own: &String| all.iter().all(|other| other.name() != own || other.path() == column.path());
            let name = implied_name(&name, is_duration, columns).filter(is_alone).unwrap_or(name);
            let chunks = groups.iter().filter_map(|group| group.columns().get(index));
            let meaning = columns.meaning(&name);
            // A duration is written in the unit that its name is read in.
            let in_unit = meaning.and_then(|alias| Some(alias.field.per_second()? * alias.divisor()));
            let divisor =
                durations.get(&column.path().string()).zip(in_unit).map(|(stored, wanted)| stored / wanted);
            if divisor.is_none() {
                check_time(&name, column, chunks.clone(), columns)?;
            }
            let long_text = match meaning.map(|alias| alias.field) {
                Some(Field::Prompt | Field::Request) => LongText::Hashed,
                Some(field) if !field.is_label() => LongText::Kept,
                _ => LongText::Cut,
            };
            let reading = Reading { divisor, long_text };
            let bytes =
                chunks.map(|it| it.unencoded_byte_array_data_bytes().unwrap_or(it.uncompressed_size()));
            let is_long =
                bytes.fold(0, i64::saturating_add) > TEXT_BYTES.saturating_mul(rows).saturating_add(1024);
            let is_text = match (column.physical_type(), columns.meaning(&name)) {
                _ if columns.rename(&name).is_some()
                    || columns.is_named(&name)
                    || says_failed(&name, "error") =>
                {
                    false
                }
                (Type::BYTE_ARRAY, None) => is_long || names_text(&name) || column.max_rep_level() > 0,
                (Type::BYTE_ARRAY, Some(alias)) => is_long && alias.field.is_label(),
                // Token ids are text too.
                (_, meaning) => column.max_rep_level() > 0 && meaning.is_none(),
            };
            if is_text { text.push(name) } else { kept.push((name, Place::Stored(index, reading))) }
        }
        let stated = partitions(path).into_iter().filter(|(key, _)| kept.iter().all(|it| it.0 != *key));
        let stated = Vec::from_iter(stated.map(|(key, value)| (key, Place::Folder(value))));
        Ok(Self { reader, columns: [kept, stated].concat(), text, rows: rows as usize })
    }

    /// The rows of the `wanted` columns, which count from `first_line`.
    pub fn batches(self, wanted: Vec<Wanted>, first_line: u32) -> Batches {
        Batches { part: self, wanted, first_line, next_group: 0, rows_left: 0, readers: Vec::new() }
    }
}

pub(super) struct Batches {
    part: Part,
    wanted: Vec<Wanted>,
    first_line: u32,
    next_group: usize,
    /// In the row group that is being read.
    rows_left: usize,
    /// For each stored column, its place among the wanted and in the file.
    readers: Vec<(usize, usize, Reading, ColumnReader)>,
}

impl Batches {
    fn open_group(&mut self) -> Result<(), String> {
        self.next_group += 1;
        let group = parsed(|| self.part.reader.get_row_group(self.next_group - 1))?;
        self.readers.clear();
        for (index, wanted) in self.wanted.iter().enumerate() {
            if let Place::Stored(column, reading) = wanted.place {
                self.readers.push((index, column, reading, parsed(|| group.get_column_reader(column))?));
            }
        }
        self.rows_left = group.metadata().num_rows().max(0) as usize;
        Ok(())
    }

    fn read(&mut self) -> Result<Option<Batch>, String> {
        while self.rows_left == 0 {
            if self.next_group == self.part.reader.num_row_groups() {
                return Ok(None);
            }
            self.open_group()?;
        }
        // Taken, so that an error ends the group.
        let (left, first_line) = (std::mem::take(&mut self.rows_left), self.first_line);
        let (rows, schema) =
            (left.min(BATCH_ROWS), self.part.reader.metadata().file_metadata().schema_descr());
        let stored = self.readers.par_iter_mut().map(|(index, column, reading, reader)| {
            let (wanted, column) = (&self.wanted[*index], schema.column(*column));
            let read =
                || match wanted.takes_numbers && cells::holds_numbers(&column) && reading.divisor.is_none() {
                    true => cells::numbers(reader, &column, rows).map(Column::Numbers),
                    false => Cells::read(reader, &column, *reading, rows).map(Column::Text),
                };
            Ok((wanted.at, parsed(read)?))
        });
        let mut columns = stored.collect::<Result<Vec<_>, String>>()?;
        for Wanted { at, place, .. } in &self.wanted {
            if let Place::Folder(value) = place {
                columns.push((*at, Column::Text(Cells::constant(value, rows))));
            }
        }
        (self.rows_left, self.first_line) = (left - rows, first_line.saturating_add(rows as u32));
        Ok(Some(Batch { first_line, rows, columns }))
    }
}

impl Iterator for Batches {
    type Item = Result<Batch, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
