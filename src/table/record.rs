//! One row as text, whatever syntax it came in.

use std::ops::Range;

/// Reused from row to row, so that reading allocates nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub line: u32,
    text: String,
    cells: Vec<(usize, Range<usize>, bool)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell<'a> {
    pub column: usize,
    /// Trimmed, and never empty.
    pub text: &'a str,
    /// A JSON array or object, as its source.
    pub nested: bool,
}

impl Record {
    pub fn start(&mut self, line: u32) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
    }

    pub fn push(&mut self, column: usize, text: &str, nested: bool) {
        let (start, text) = (self.text.len(), text.trim());
        if !text.is_empty() {
            self.text.push_str(text);
            self.cells.push((column, start..self.text.len(), nested));
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let cell = |(column, range, nested): &(_, Range<_>, _)| Cell {
            column: *column,
            text: &self.text[range.clone()],
            nested: *nested,
        };
        self.cells.iter().map(cell)
    }
}

/// What a syntax hands its rows to.
pub(super) trait Sink {
    /// `header` only ever grows. An error gives up on the whole file.
    fn row(&mut self, header: &[String], record: &Record) -> Result<(), String>;

    /// A line that is no row: a fault if `bad`, else a comment or the like.
    fn skip(&mut self, line: u32, reason: &str, bad: bool);
}
