//! Finds the few lines of a long text that matter, block by block, without looking at each of the others.

use std::io::{self, BufRead};
use std::ops::ControlFlow;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use super::file::InputFile;
use super::pasted::plain_text;

pub(crate) struct Skimmer {
    marks: Vec<Finder<'static>>,
    /// The number of the line that the next block starts with.
    line: u32,
    found: Vec<(usize, usize)>,
}

impl Skimmer {
    pub fn new(marks: &[&'static str]) -> Self {
        let marks = marks.iter().map(|mark| Finder::new(mark.as_bytes())).collect();
        Self { marks, line: 1, found: Vec::new() }
    }

    /// Calls `each` with the number and the plain text of every line of `block` that holds a mark.
    pub fn skim<B>(
        &mut self,
        block: &str,
        mut each: impl FnMut(u32, &str) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let text = plain_text(block);
        let bytes = text.as_bytes();
        self.found.clear();
        for mark in &self.marks {
            let mut end = 0;
            while let Some(at) = mark.find(&bytes[end..]).map(|at| end + at) {
                end = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                self.found.push((memrchr(b'\n', &bytes[..at]).map_or(0, |at| at + 1), end));
            }
        }
        self.found.sort_unstable();
        self.found.dedup();
        let mut counted = 0;
        let mut line_at = |offset: usize| {
            self.line = self.line.saturating_add(memchr_iter(b'\n', &bytes[counted..offset]).count() as u32);
            counted = offset;
            self.line
        };
        self.found.iter().try_for_each(|&(start, end)| each(line_at(start), &text[start..end]))?;
        line_at(bytes.len());
        ControlFlow::Continue(())
    }
}

/// Skims the first `most_bytes` of a file, until `each` breaks off.
pub(crate) fn file<B>(
    file: &InputFile,
    marks: &[&'static str],
    most_bytes: u64,
    mut each: impl FnMut(u32, &str) -> ControlFlow<B>,
) -> io::Result<Option<B>> {
    let mut text = file.text()?;
    // Lines that are skipped cost no memory, and a server that is stuck may repeat one for hours.
    let mut expansion = text.expansion.take();
    let mut text = io::Read::take(text, most_bytes);
    let (mut skimmer, mut lines) = (Skimmer::new(marks), Vec::new());
    loop {
        let block = text.fill_buf()?;
        let (length, last_break) = (block.len(), memrchr(b'\n', block));
        let (whole, rest) = block.split_at(last_break.map_or(length, |at| at + 1));
        lines.extend_from_slice(whole);
        if length == 0 || last_break.is_some() {
            let decoded = str::from_utf8(&lines).map_or_else(|_| String::from_utf8_lossy(&lines), Into::into);
            let flow = skimmer.skim(&decoded, &mut each);
            if flow.is_break() || length == 0 {
                return Ok(flow.break_value());
            }
            expansion.as_mut().map_or(Ok(()), |it| it.add(&lines, skimmer.found.len()))?;
            lines.clear();
        }
        lines.extend_from_slice(rest);
        text.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_lines_keep_their_numbers_across_blocks_and_colours() {
        let line = |number: u32| match number % 7 {
            0 => format!("{number} one \u{1b}[31mma\u{1b}[0mrk, two\u{a0}marks"),
            1 => "\u{1b}[12".into(),
            2 => String::new(),
            _ => "é".repeat(if number == 703 { 100_000 } else { number as usize % 90 }),
        };
        let text = Vec::from_iter((1..=7000).map(line)).join("\n");
        let input = InputFile::from_pipe("log".into(), io::Cursor::new(text)).unwrap();
        let mut found = Vec::new();
        let all = file(&input, &["one mark", "two marks"], u64::MAX, |number, line| {
            found.push((number, line.to_owned()));
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(all.unwrap(), None);
        let expected = (7..=7000).step_by(7).map(|number| (number, format!("{number} one mark, two marks")));
        assert_eq!(found, Vec::from_iter(expected));
    }
}
