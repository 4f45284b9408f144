//! One row as text, whatever syntax it came in.

use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub(super) struct Record<'t> {
    pub line: u32,
    cells: Vec<(usize, Cow<'t, str>, bool)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell<'a> {
    pub column: usize,
    /// Trimmed, and never empty.
    pub text: &'a str,
    /// A JSON array or object, as its source.
    pub nested: bool,
}

/// As `str::trim`, and quick for the usual cell, which has nothing to trim.
#[inline(always)]
pub(super) fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// The lines of a text that follows `above` others, each with its number.
pub(super) fn numbered_lines(text: &str, above: u32) -> impl Iterator<Item = (&str, u32)> {
    let (mut start, mut number) = (0, above);
    memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(move |end| {
        let line = &text[start..end];
        (start, number) = (end + 1, number.saturating_add(1));
        (line, number)
    })
}

impl<'t> Record<'t> {
    pub fn new(line: u32, columns: usize) -> Self {
        Self { line, cells: Vec::with_capacity(columns) }
    }

    pub fn restart(&mut self, line: u32) {
        self.line = line;
        self.cells.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, column: usize, text: &'t str, nested: bool) {
        let text = trimmed(text);
        if !text.is_empty() {
            self.cells.push((column, text.into(), nested));
        }
    }

    pub fn push_copy(&mut self, column: usize, text: &str) {
        let text = text.trim();
        if !text.is_empty() {
            self.cells.push((column, text.to_owned().into(), false));
        }
    }

    /// By its place among the cells that are not empty.
    #[inline(always)]
    pub fn cell(&self, place: usize) -> Option<Cell<'_>> {
        self.cells.get(place).map(|(column, text, nested)| Cell { column: *column, text, nested: *nested })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells.iter().map(|(column, text, nested)| Cell { column: *column, text, nested: *nested })
    }
}

/// What a syntax hands its rows to.
pub(super) trait Sink {
    /// `header` only ever grows. An error gives up on the whole file.
    fn row(&mut self, header: &[String], record: &Record) -> Result<(), String>;

    /// A line that is no row: a fault if `bad`, else a comment or the like.
    fn skip(&mut self, line: u32, reason: &str, bad: bool);
}
