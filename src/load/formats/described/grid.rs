//! The rows of a delimited table, or of one table in a Markdown document.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::cells::{Cell, Record, Rows};
use crate::dataset::Skip;
use crate::dataset::words::{counted, folded};
use crate::load::description::Description;
use crate::load::rows::delimited::Separator;
use crate::load::rows::raw::Sample;
use crate::load::rows::syntax::Syntax;
use crate::load::schema::columns::Columns;
use crate::load::schema::number::Marks;
use crate::load::source::file::InputFile;

/// The header and then the rows, each with its line.
#[derive(Default)]
pub(super) struct Grid {
    pub lines: Vec<(u32, Vec<String>)>,
    skips: Vec<(u32, Skip)>,
    has_semicolons: bool,
}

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

/// A document's tables, or else the text as one table.
pub(super) fn grids(text: &str, columns: &Columns, is_turned: bool) -> Vec<Grid> {
    let tables = markdown_tables(text);
    if !tables.is_empty() {
        return tables;
    }
    let Some(Syntax::Delimited { separator, mut above }) = Syntax::of(text, columns) else {
        return Vec::new();
    };
    // In a table on its side, any line may look like a header.
    if let (true, Separator::Byte(byte)) = (is_turned, separator) {
        let is_title = |line: &&str| line.split(char::from(byte)).skip(1).all(|cell| cell.trim().is_empty());
        above = text.lines().take_while(is_title).count() as u32;
    }
    let Sample { header, rows, skips, .. } = Syntax::Delimited { separator, above }.sample(text);
    let mut lines = vec![(above + 1, header.clone())];
    for row in rows {
        let mut cells = vec![String::new(); header.len()];
        row.cells().for_each(|cell| cells[cell.column] = cell.text.into());
        lines.push((row.line, cells));
    }
    vec![Grid { lines, skips, has_semicolons: separator == Separator::Byte(b';') }]
}

fn markdown_tables(text: &str) -> Vec<Grid> {
    let (mut tables, mut is_in_cell) = (Vec::<Grid>::new(), false);
    let (mut line, mut counted_to) = (1, 0);
    for (event, span) in
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        let cells = tables.last_mut().and_then(|table| table.lines.last_mut()).map(|(_, cells)| cells);
        match (event, cells) {
            (Event::Start(Tag::Table(_)), _) => tables.push(Grid::default()),
            (Event::Start(Tag::TableHead | Tag::TableRow), _) => {
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..span.start]).count() as u32;
                counted_to = span.start;
                tables.last_mut().into_iter().for_each(|table| table.lines.push((line, Vec::new())));
            }
            (Event::Start(Tag::TableCell), Some(cells)) => {
                cells.push(String::new());
                is_in_cell = true;
            }
            (Event::End(TagEnd::TableCell), _) => is_in_cell = false,
            (Event::InlineHtml(tag), Some(cells)) if is_in_cell && tag.to_lowercase().starts_with("<br") => {
                cells.last_mut().into_iter().for_each(|cell| cell.push_str("; "));
            }
            (Event::Text(words) | Event::Code(words), Some(cells)) if is_in_cell => {
                cells.last_mut().into_iter().for_each(|cell| cell.push_str(&words));
            }
            _ => {}
        }
    }
    tables
}

impl Grid {
    /// Makes the first column the header. Every row then has the line of the old header.
    fn turn(&mut self) {
        let Some((line, header)) = self.lines.first() else { return };
        let column = |index: usize| {
            (
                *line,
                self.lines.iter().map(|(_, cells)| cells.get(index).cloned().unwrap_or_default()).collect(),
            )
        };
        self.lines = (0..header.len()).map(column).collect();
    }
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
