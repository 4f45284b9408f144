//! Some rows of a Parquet file, read column by column and given row by row.

use super::cells::Cells;
use crate::dataset::Observation;
use crate::load::rows::builder::Builder;
use crate::load::rows::parallel::Piece;
use crate::load::rows::raw::RawRow;

pub(super) struct Batch {
    pub first_line: u32,
    pub rows: usize,
    /// Each with its place in the table's header.
    pub columns: Vec<(usize, Cells)>,
}

impl Batch {
    pub fn try_for_each(&self, mut take: impl FnMut(&RawRow) -> Result<(), String>) -> Result<(), String> {
        // One copy of each column costs far less than one of each cell.
        let (mut text, mut columns) = (String::with_capacity(self.bytes()), Vec::new());
        for (at, cells) in &self.columns {
            columns.push((*at, text.len(), &cells.parts[..]));
            text.push_str(&cells.text);
        }
        let mut raw = RawRow::over(text);
        (0..self.rows).try_for_each(|row| {
            let cells = columns
                .iter()
                .map(|&(at, start, parts)| (at, start + parts[row].start..start + parts[row].end));
            raw.move_to(self.first_line.saturating_add(row as u32), cells);
            take(&raw)
        })
    }
}

impl Piece for Batch {
    fn bytes(&self) -> usize {
        // An empty or repeated cell counts too, as it would in a text.
        self.rows + self.columns.iter().map(|(_, cells)| cells.text.len().max(self.rows)).sum::<usize>()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn scan(&self, _: &mut Vec<String>, rows: &mut Builder) -> Result<(), String> {
        self.try_for_each(|raw| rows.add(raw, Observation::default()))
    }
}
