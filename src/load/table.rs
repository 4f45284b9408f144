//! The table format as one of the formats.

use rayon::prelude::*;

use super::file::InputFile;
use super::format::{Format, Unreadable};
use crate::dataset::{Dataset, Source};
use crate::table;

/// A larger file keeps all threads busy by itself. Smaller ones are read side by side.
const SMALL_BYTES: u64 = 1 << 20;
const FILES_AT_ONCE: usize = 32;

pub(super) struct Table;

impl Format for Table {
    fn name(&self) -> &'static str {
        "table"
    }

    /// Any text may be a table once `--column` has named its columns, so `objection` decides.
    fn recognises(&self, _file: &InputFile) -> bool {
        true
    }

    fn objection(&self, file: &InputFile, columns: &[(String, String)]) -> Option<String> {
        let objection = |head| match table::header(head, columns) {
            Some(_) => table::objection(head, columns),
            None => Some(super::recognise::in_no_format()),
        };
        // The first rows nearly always show a table of counts, at a small part of the head's cost.
        match file.head.match_indices('\n').nth(32) {
            Some((end, _)) if objection(&file.head[..end]).is_none() => None,
            _ => objection(&file.head),
        }
    }

    fn column_names(&self, file: &InputFile, columns: &[(String, String)]) -> Vec<String> {
        table::header(&file.head, columns).unwrap_or_default()
    }

    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable> {
        let read = |file: &InputFile, source, dataset: &mut Dataset| {
            let text = file.open().map_err(|cause| cause.to_string());
            let reason = text.and_then(|text| table::read(text, columns, source, dataset)).err()?;
            Some(Unreadable { source: file.source, reason })
        };
        let mut unreadable = Vec::new();
        let runs = files.chunk_by(|a, b| a.bytes.max(b.bytes) < SMALL_BYTES);
        for files in runs.flat_map(|run| run.chunks(FILES_AT_ONCE)) {
            if let [file] = files {
                unreadable.extend(read(file, file.source, dataset));
                continue;
            }
            let apart = |file: &InputFile| {
                let mut part = Dataset::default();
                let path = dataset.sources[file.source.0 as usize].path.clone();
                let source = part.add_source(Source { path, ..Source::default() });
                (read(file, source, &mut part), part)
            };
            for (file, (failure, part)) in files.iter().zip(files.par_iter().map(apart).collect::<Vec<_>>()) {
                unreadable.extend(failure);
                dataset.absorb(part, file.source);
            }
        }
        unreadable
    }
}
