//! The table format as one of the formats.

use super::file::InputFile;
use super::format::{Format, Unreadable};
use crate::dataset::Dataset;
use crate::table;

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
        let mut read = |file: &InputFile| {
            table::read(file.open().map_err(|cause| cause.to_string())?, columns, file.source, dataset)
        };
        files
            .iter()
            .filter_map(|file| Some(Unreadable { source: file.source, reason: read(file).err()? }))
            .collect()
    }
}
