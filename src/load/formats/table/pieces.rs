//! Cuts a long text into pieces of whole rows.

use std::io::{BufRead, Read};

use crate::load::rows::builder::Builder;
use crate::load::rows::parallel;
use crate::load::rows::syntax::{JSON_BREAK, Lines};

pub(super) struct Piece {
    syntax: Lines,
    text: String,
    /// The lines before it.
    above: u32,
    lines: usize,
}

impl parallel::Piece for Piece {
    fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Blank lines make no rows, so room is kept only for as many as the text could hold.
    fn rows(&self) -> usize {
        self.lines.min(self.text.len() / 16)
    }

    fn scan(&self, header: &mut Vec<String>, rows: &mut Builder) -> Result<(), String> {
        self.syntax.scan(&self.text, self.above, header, rows)
    }
}

/// Ends after its first error.
pub(super) struct Pieces<T> {
    text: Option<T>,
    lines: Lines,
    size: usize,
    above: u32,
    /// Read, and not yet part of a piece.
    rest: Vec<u8>,
}

impl<T: BufRead> Pieces<T> {
    pub fn new(text: T, lines: Lines, above: u32, size: usize) -> Self {
        Self { text: Some(text), lines, size, above, rest: Vec::new() }
    }

    fn cut(&mut self, mut text: T) -> Result<Piece, String> {
        let mut bytes = std::mem::take(&mut self.rest);
        let mut wanted = self.size;
        loop {
            bytes.reserve_exact(wanted);
            let mut more = text.by_ref().take(wanted as u64);
            if more.read_to_end(&mut bytes).map_err(|cause| cause.to_string())? < wanted {
                break;
            }
            if let Some(last) = last_row_end(self.lines, &bytes) {
                (self.rest, self.text) = (bytes.split_off(last + 1), Some(text));
                break;
            }
            if bytes.len() as u64 > crate::limits::ROW_BYTES + self.size as u64 {
                let line = self.above.saturating_add(1);
                return Err(format!(
                    "the row on line {line} does not end within 256 MiB; close its quote or bracket"
                ));
            }
            // Each look starts from the top again, so they must come ever more rarely.
            wanted = self.size.max(bytes.len() / 2);
        }
        let (above, lines) = (self.above, memchr::memchr_iter(b'\n', &bytes).count());
        self.above = above.saturating_add(lines as u32);
        let text = String::from_utf8(bytes).map_err(|cause| cause.to_string())?;
        Ok(Piece { syntax: self.lines, text, above, lines })
    }
}

impl<T: BufRead> Iterator for Pieces<T> {
    type Item = Result<Piece, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.text.take().map(|text| self.cut(text))
    }
}

/// The last line break outside quotes, in a text that starts with a row.
fn last_row_end(lines: Lines, text: &[u8]) -> Option<usize> {
    let last_break = |from: usize, to: usize| Some(from + memchr::memrchr(b'\n', &text[from..to])?);
    let Lines::Separated(separator) = lines else {
        return Some(memchr::memmem::rfind(text, JSON_BREAK.as_bytes())? + 1);
    };

    // Where the stretch outside quotes began; `None` inside them.
    let (mut outside, mut end) = (Some(0), None);
    for at in memchr::memchr_iter(b'"', text) {
        match outside {
            None => outside = Some(at + 1),
            // A quote opens a cell only at its start, and a doubled one opens it again.
            Some(from) if at == from || [separator, b'\n', b'\r'].contains(&text[at - 1]) => {
                (outside, end) = (None, last_break(from, at).or(end));
            }
            Some(_) => {}
        }
    }
    outside.and_then(|from| last_break(from, text.len())).or(end)
}
