//! Parquet, as a file or a folder of parts. Its rows are a table's, and count as lines from 1 through all the parts.

mod batch;
mod cells;
mod durations;
mod part;

use std::path::Path;

use self::part::{Part, Place, Wanted};
use crate::dataset::Kind;
use crate::dataset::Readings;
use crate::dataset::words::{counted, quoted};
use crate::limits::check_rows;
use crate::load::format::{Confidence, Evidence, Format, Unreadable, read_each};
use crate::load::rows::parallel::{self, PIECE_BYTES};
use crate::load::rows::raw::{Header, Sample};
use crate::load::rows::trial;
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::have_speed;
use crate::load::schema::number::Marks;
use crate::load::source::file::InputFile;
use crate::load::source::parts::MAGIC;

/// The habits of a table are learnt from the first rows of so many parts, spread over all.
const SAMPLED_PARTS: usize = 8;
const SAMPLED_ROWS: usize = 4096;

pub(in crate::load) struct Parquet;

impl Format for Parquet {
    fn name(&self) -> &'static str {
        "parquet"
    }

    fn kind(&self) -> Kind {
        Kind::Table
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        // A page or the footer follows, and neither starts with a letter.
        Evidence::Binary
            .when(file.head.strip_prefix(MAGIC).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric)))
    }

    fn column_names(&self, file: &InputFile, columns: &Columns) -> Vec<String> {
        let names = |part: Part| part.columns.into_iter().map(|it| it.0).chain(part.text).collect();
        open(file, paths(file)[0], columns).map(names).unwrap_or_default()
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        read_each(files, |file| read_table(file, columns, readings))
    }
}

fn paths(file: &InputFile) -> Vec<&Path> {
    if file.parts.is_empty() { vec![&file.path] } else { file.parts.iter().map(|part| &**part).collect() }
}

/// Names the part in an error, where there are several.
fn in_part(file: &InputFile, path: &Path, cause: String) -> String {
    match path.strip_prefix(&file.path).ok().filter(|_| !file.parts.is_empty()) {
        Some(own) => format!("in its part {}, {cause}", quoted(&own.to_string_lossy())),
        None => cause,
    }
}

fn open(file: &InputFile, path: &Path, columns: &Columns) -> Result<Part, String> {
    Part::open(file, path, columns).map_err(|cause| in_part(file, path, cause))
}

/// The names of all parts' columns, and some rows of them.
fn survey(file: &InputFile, columns: &Columns, readings: &mut Readings) -> Result<(Header, Sample), String> {
    let (paths, mut header, mut sample) = (paths(file), Header::default(), Sample::default());
    let (mut rows, mut sampled) = (readings.observations.len(), Vec::new());
    for (index, path) in paths.iter().enumerate() {
        let part = open(file, path, columns)?;
        rows = rows.saturating_add(part.rows);
        check_rows(rows)?;
        for name in &part.text {
            let flag = quoted(&format!(
                "--column {}={name}",
                columns.meaning(name).map_or("tag:NAME", |it| it.field.name())
            ));
            readings
                .source_mut(file.source)
                .note(&format!("{} holds text, and is not read; {flag} reads it", quoted(name)));
        }
        let as_text = |(name, place): &(String, Place)| {
            Ok(Wanted { at: header.column(name)?, place: place.clone(), takes_numbers: false })
        };
        let all = part.columns.iter().map(as_text);
        let all = all.collect::<Result<Vec<_>, String>>()?;
        if index % paths.len().div_ceil(SAMPLED_PARTS) == 0 || sampled.is_empty() {
            sampled
                .extend(part.batches(all, 1).next().transpose().map_err(|cause| in_part(file, path, cause))?);
        }
    }
    sample.header.clone_from(&header.names);
    let each = SAMPLED_ROWS / sampled.len().max(1);
    for mut batch in sampled {
        batch.rows = batch.rows.min(each);
        batch.try_for_each(|raw| {
            sample.add(&header.names, raw);
            Ok(())
        })?;
    }
    Ok((header, sample))
}

fn read_table(file: &InputFile, columns: &Columns, readings: &mut Readings) -> Result<(), String> {
    let (mut header, sample) = survey(file, columns, readings)?;
    if !columns.suffice(&header.names) && !have_speed(&columns.fields(&header.names)) {
        return Err(columns.complaint(&header.names, |trial| trial::rows_confirm(&sample, trial)));
    }
    if !file.parts.is_empty() {
        let parts = counted(file.parts.len(), "part");
        readings
            .source_mut(file.source)
            .note(&format!("its lines and its hash are those of its {parts} in turn"));
    }
    let mut builder = trial::builder(&sample, Marks::POINT, columns, file.source, readings);
    let (mapping, mut next_line) = (builder.mapping.clone(), 1u32);
    let batches = paths(file).into_iter().flat_map(|path| {
        let batches = Part::open(file, path, columns).map(|part| {
            let wanted = |(name, place): &(String, Place)| {
                let at =
                    header.column(name).ok().filter(|&at| at < mapping.columns.len() && mapping.reads(at))?;
                Some(Wanted { at, place: place.clone(), takes_numbers: mapping.takes_numbers(at) })
            };
            let (wanted, first_line) = (part.columns.iter().filter_map(wanted).collect(), next_line);
            next_line = first_line.saturating_add(part.rows as u32);
            part.batches(wanted, first_line)
        });
        let unopened = batches.as_ref().err().cloned().map(Err);
        batches.into_iter().flatten().chain(unopened).map(|it| it.map_err(|cause| in_part(file, path, cause)))
    });
    parallel::read(batches, PIECE_BYTES, &mut builder)?;
    builder.finish()
}
