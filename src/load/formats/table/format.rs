//! The table format as one of the formats.

use rayon::prelude::*;

use super::reading;
use crate::dataset::Kind;
use crate::dataset::settings::is_total;
use crate::dataset::{Readings, Source};
use crate::limits::check_rows;
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::json::Object;
use crate::load::rows::parallel::PIECE_BYTES;
use crate::load::rows::syntax::Syntax;
use crate::load::rows::trial::rows_confirm;
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::{FIELDS, Field, have_speed};
use crate::load::source::file::InputFile;

/// A larger file keeps all threads busy by itself. Smaller ones are read side by side.
const SMALL_BYTES: u64 = 1 << 20;
const FILES_AT_ONCE: usize = 32;

pub(in crate::load) struct Table;

fn header(syntax: Syntax, head: &str) -> Vec<String> {
    syntax.stated_header(head).unwrap_or_else(|| syntax.sample(head).header)
}

pub(super) fn confidence(head: &str, columns: &Columns) -> Confidence {
    if has_our_names(head) {
        return Confidence::Shown(Evidence::OurNames);
    }
    let Some(syntax) = Syntax::of(head, columns) else { return Confidence::No };
    let header = header(syntax, head);
    let has_numbers = header.iter().any(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    match syntax {
        _ if header.is_empty() => Confidence::No,
        _ if !columns.suffice(&header) => {
            Confidence::Lacking(columns.complaint(&header, |trial| rows_confirm(&syntax.sample(head), trial)))
        }
        Syntax::Delimited { above: 0, .. } if !has_numbers => Confidence::Shown(Evidence::Header),
        _ => Confidence::Shown(Evidence::Names),
    }
}

/// Whether the first line has `config` and a figure, spelt as `export` spells them.
fn has_our_names(head: &str) -> bool {
    let line = head.lines().next().unwrap_or_default();
    // Every row has one of these: with none of the figures, it is flagged as verbatim.
    let telling = [Field::Accepted, Field::TokensPerRound, Field::AcceptanceRate, Field::Flags];
    let is_telling = |name: &str| telling.iter().any(|it| it.name() == name);
    let Some(object) = Object::parse(line).filter(|row| row.get("config").text().starts_with('"')) else {
        return line.split(',').any(|name| name == "config")
            && line.split(',').any(is_telling)
            && Columns::default().suffice(&Vec::from_iter(line.split(',').map(String::from)));
    };
    let is_field = |name: &str| FIELDS.iter().any(|field| field.name() == name);
    object.entries().any(|(name, _)| is_telling(name))
        && object
            .entries()
            .all(|(name, value)| is_field(name) || is_total(name) || value.text().starts_with('"'))
}

impl Format for Table {
    fn name(&self) -> &'static str {
        "table"
    }

    fn kind(&self) -> Kind {
        Kind::Table
    }

    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence {
        // A table of speeds that is neither asked for nor of single requests is more likely a summary.
        let is_timed = || {
            let fields = columns.fields(self.column_names(file, columns));
            let is_of_requests = fields.contains(&Field::Prompt) || fields.contains(&Field::OutputTokens);
            have_speed(&fields) && (file.hints.is_baseline || file.hints.is_asked_for || is_of_requests)
        };
        match confidence(&file.head, columns) {
            Confidence::Lacking(_) if is_timed() => Confidence::Shown(Evidence::Names),
            confidence => confidence,
        }
    }

    fn column_names(&self, file: &InputFile, columns: &Columns) -> Vec<String> {
        Syntax::of(&file.head, columns).map(|syntax| header(syntax, &file.head)).unwrap_or_default()
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let read = |file: &InputFile, source, readings: &mut Readings| {
            let text = file.text().map_err(|cause| cause.to_string());
            let reason =
                text.and_then(|text| reading::read(text, columns, source, readings, PIECE_BYTES)).err()?;
            Some(Unreadable { source: file.source, reason })
        };
        let mut unreadable = Vec::new();
        let runs =
            files.chunk_by(|a, b| [a, b].iter().all(|it| it.bytes < SMALL_BYTES && !it.is_packed_and_long));
        for files in runs.flat_map(|run| run.chunks(FILES_AT_ONCE)) {
            // Loading then refuses the whole input.
            if check_rows(readings.observations.len()).is_err() {
                break;
            }
            if let [file] = files {
                unreadable.extend(read(file, file.source, readings));
                continue;
            }
            let apart = |file: &InputFile| {
                let mut part = Readings::default();
                let path = readings.sources[file.source.0 as usize].path.clone();
                let source = part.add_source(Source { path, ..Source::default() });
                (read(file, source, &mut part), part)
            };
            for (file, (failure, part)) in files.iter().zip(files.par_iter().map(apart).collect::<Vec<_>>()) {
                unreadable.extend(failure);
                readings.absorb(part, file.source);
            }
        }
        unreadable
    }
}
