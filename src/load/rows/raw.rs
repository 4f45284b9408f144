//! Rows of unread cells, whatever syntax they came in.

use std::ops::Range;

use foldhash::HashMap;

use crate::dataset::Skip;
use crate::limits;
use crate::load::json::Json;

#[derive(Clone, Debug, Default)]
pub(crate) struct RawRow {
    pub line: u32,
    text: String,
    /// The column, the start and end in `text`, and whether it is nested.
    cells: Vec<(u32, usize, usize, bool)>,
    /// Cells that were never text, each with its column. Only for columns that the mapping `takes_numbers` in.
    pub numbers: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RawCell<'a> {
    pub column: usize,
    /// Trimmed, and never empty.
    pub text: &'a str,
    /// A JSON array or object, as its source.
    pub is_nested: bool,
}

/// Nearly every cell ends in plain characters, which is quicker to see than that they are no Unicode spaces.
#[inline]
pub(super) fn is_bare(cell: &str) -> bool {
    [cell.as_bytes().first(), cell.as_bytes().last()]
        .into_iter()
        .all(|end| end.is_some_and(u8::is_ascii_graphic))
}

#[inline]
pub(crate) fn trimmed(cell: &str) -> &str {
    if is_bare(cell) { cell } else { cell.trim() }
}

impl RawRow {
    /// Holds the text of many rows, for [`Self::move_to`].
    pub fn over(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Becomes the row whose cells are these trimmed parts of its text, each with its column.
    #[inline]
    pub fn move_to(&mut self, line: u32, cells: impl Iterator<Item = (usize, Range<usize>)>) {
        self.line = line;
        self.cells.clear();
        self.numbers.clear();
        for (column, part) in cells.filter(|cell| !cell.1.is_empty()) {
            self.cells.push((column as u32, part.start, part.end, false));
        }
    }

    pub fn restart(&mut self, line: u32) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
    }

    #[inline]
    pub fn push(&mut self, column: usize, text: &str, is_nested: bool) {
        let start = self.text.len();
        self.text.push_str(trimmed(text));
        if self.text.len() > start {
            self.cells.push((column as u32, start, self.text.len(), is_nested));
        }
    }

    /// Takes a whole record's text in one copy. Each of the cells is a trimmed part of it. Returns their number.
    pub fn push_parts<'t>(&mut self, whole: &'t str, cells: impl Iterator<Item = &'t str>) -> usize {
        let (before, mut count) = (self.text.len(), 0);
        self.text.push_str(whole);
        for cell in cells {
            if !cell.is_empty() {
                let start = before + (cell.as_ptr().addr() - whole.as_ptr().addr());
                self.cells.push((count as u32, start, start + cell.len(), false));
            }
            count += 1;
        }
        count
    }

    pub fn push_json(&mut self, column: usize, value: Json) {
        self.push(column, &value.cell(), value.is_nested());
    }

    fn cell(&self, place: usize) -> RawCell<'_> {
        let (column, start, end, is_nested) = self.cells[place];
        RawCell { column: column as usize, text: &self.text[start..end], is_nested }
    }

    /// Those that are text, and so none of `numbers`.
    pub fn cells(&self) -> impl Iterator<Item = RawCell<'_>> {
        (0..self.cells.len()).map(|place| self.cell(place))
    }
}

/// The columns of JSON rows, which grow as new keys come.
#[derive(Clone, Default)]
pub(crate) struct Header {
    pub names: Vec<String>,
    columns: HashMap<String, usize>,
}

impl Header {
    pub fn of(names: Vec<String>) -> Self {
        Self { columns: names.iter().cloned().zip(0..).collect(), names }
    }

    pub fn column(&mut self, key: &str) -> Result<usize, String> {
        if let Some(&column) = self.columns.get(key) {
            return Ok(column);
        }
        // Objects that are keyed by an id would otherwise grow the header without end.
        if self.names.len() == limits::COLUMNS {
            return Err(
                "its objects have over 10,000 different keys; a table has the same keys in each".into()
            );
        }
        self.columns.insert(key.into(), self.names.len());
        self.names.push(key.into());
        Ok(self.names.len() - 1)
    }
}

/// What a syntax hands its rows to.
pub(crate) trait Sink {
    /// `header` only ever grows. An error gives up on the whole file.
    fn row(&mut self, header: &[String], row: &RawRow) -> Result<(), String>;

    /// A line that is no row.
    fn skip(&mut self, line: u32, skip: &Skip);
}

/// The first rows of a file, from which its habits are learnt.
#[derive(Default)]
pub(crate) struct Sample {
    pub header: Vec<String>,
    pub rows: Vec<RawRow>,
    pub skips: Vec<(u32, Skip)>,
    /// For each column, its cells by row and place.
    columns: Vec<Vec<(u32, u32)>>,
}

impl Sample {
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.columns.get(column).into_iter().flatten();
        cells.map(|&(row, place)| self.rows[row as usize].cell(place as usize).text)
    }

    pub fn add(&mut self, header: &[String], row: &RawRow) {
        self.header.extend(header.iter().skip(self.header.len()).cloned());
        self.columns.resize(self.header.len(), Vec::new());
        row.cells()
            .zip(0..)
            .for_each(|(cell, place)| self.columns[cell.column].push((self.rows.len() as u32, place)));
        // Not a clone, which would copy the text of other rows too.
        let mut own = RawRow { line: row.line, ..RawRow::default() };
        row.cells().for_each(|cell| own.push(cell.column, cell.text, cell.is_nested));
        self.rows.push(own);
    }
}

impl Sink for Sample {
    fn row(&mut self, header: &[String], row: &RawRow) -> Result<(), String> {
        self.add(header, row);
        Ok(())
    }

    fn skip(&mut self, line: u32, skip: &Skip) {
        self.skips.push((line, skip.clone()));
    }
}
