//! The rows of a delimited table, or of one table in a Markdown document.

use super::cells::{Cell, Record, Rows};
use crate::dataset::words::{counted, folded};
use crate::load::description::Description;
use crate::load::rows::grid::grids;
use crate::load::schema::columns::Columns;
use crate::load::schema::number::Marks;
use crate::load::source::file::InputFile;

pub(super) fn read(
    file: &InputFile,
    source: &Description,
    columns: &Columns,
    rows: &mut Rows,
) -> Result<(), String> {
    if source.rows.is_some() {
        return Err("it is no JSON, so `rows` leads nowhere; `table = 1` picks a table".into());
    }
    let mut grids = grids(&file.whole().map_err(|cause| cause.to_string())?, columns, source.transpose);
    let number = match source.table.filter(|_| !file.hints.is_member || grids.len() > 1) {
        _ if grids.is_empty() => return Err("it is no JSON, and holds no table".into()),
        None if grids.len() > 1 => {
            return Err(format!("it holds {}; pick one, as in `table = 1`", counted(grids.len(), "table")));
        }
        Some(number) if number > grids.len() => {
            return Err(format!("it has no table {number}, only {}", grids.len()));
        }
        number => number.unwrap_or(1),
    };
    let mut grid = grids.swap_remove(number - 1);
    if source.transpose {
        grid.turn();
    }
    (rows.skips, rows.marks) = (grid.skips, Marks::new(grid.has_semicolons));
    let Some(((_, header), lines)) = grid.lines.split_first() else { return Ok(()) };
    lines.iter().try_for_each(|(line, cells)| rows.add(*line, &Row { header, cells }))
}

struct Row<'g> {
    header: &'g [String],
    cells: &'g [String],
}

impl Record for Row<'_> {
    /// A column goes by its name, or by its place as in `#2`, since a header may be empty or come twice.
    fn get(&self, theirs: &str) -> Option<Cell> {
        let named = |is_it: &dyn Fn(&String) -> bool| self.header.iter().position(is_it);
        let numbered = || theirs.strip_prefix('#')?.parse::<usize>().ok()?.checked_sub(1);
        let alike = || named(&|name| !folded(name).is_empty() && folded(name) == folded(theirs));
        let column = named(&|name| name.trim() == theirs).or_else(numbered).or_else(alike)?;
        self.cells.get(column).map(|text| Cell::plain(text))
    }

    fn items(&self, theirs: &str) -> Option<Vec<Cell>> {
        let cell = self.get(theirs)?;
        // Outside brackets, a comma with no space after it is part of a number.
        let text = cell.text.replace(if cell.text.trim_start().starts_with('[') { "," } else { ", " }, ";");
        Some(
            text.split(['[', ']', ';', '/'])
                .filter(|item| !item.trim().is_empty())
                .map(Cell::plain)
                .collect(),
        )
    }

    fn entries(&self) -> Vec<(String, Cell)> {
        let named = self.header.iter().zip(self.cells).filter(|(name, _)| !name.trim().is_empty());
        named.map(|(name, text)| (name.trim().to_owned(), Cell::plain(text))).collect()
    }
}
