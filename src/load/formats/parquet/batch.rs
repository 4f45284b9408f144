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
    pub columns: Vec<(usize, Column)>,
}

pub(super) enum Column {
    Text(Cells),
    /// NaN where there is none.
    Numbers(Vec<f64>),
}

impl Batch {
    pub fn try_for_each(&self, mut take: impl FnMut(&RawRow) -> Result<(), String>) -> Result<(), String> {
        // One copy of each column costs far less than one of each cell.
        let (mut text, mut written, mut numbers) = (String::new(), Vec::new(), Vec::new());
        for (at, column) in &self.columns {
            match column {
                Column::Text(cells) => {
                    written.push((*at, text.len(), &cells.parts[..]));
                    text.push_str(&cells.text);
                }
                Column::Numbers(all) => numbers.push((*at, &all[..])),
            }
        }
        let mut raw = RawRow::over(text);
        (0..self.rows).try_for_each(|row| {
            let cells = written
                .iter()
                .map(|&(at, start, parts)| (at, start + parts[row].start..start + parts[row].end));
            raw.move_to(self.first_line.saturating_add(row as u32), cells);
            raw.numbers.extend(numbers.iter().map(|&(at, all)| (at, all[row])).filter(|it| !it.1.is_nan()));
            take(&raw)
        })
    }
}

impl Piece for Batch {
    fn bytes(&self) -> usize {
        let bytes = |(_, column): &(usize, Column)| match column {
            Column::Text(cells) => cells.text.len() + size_of_val(&cells.parts[..]),
            Column::Numbers(all) => size_of_val(&all[..]),
        };
        // A row without columns counts too.
        self.rows + self.columns.iter().map(bytes).sum::<usize>()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn scan(&self, _: &mut Vec<String>, rows: &mut Builder) -> Result<(), String> {
        self.try_for_each(|raw| rows.add(raw, Observation::default()))
    }
}
