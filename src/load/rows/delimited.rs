//! Tables with a header line: CSV and its kin, and columns that are aligned with spaces or pipes.

use std::io::{BufRead, Read};

use super::raw::{RawRow, Sink, is_bare};
use crate::dataset::Skip;
use crate::load::schema::text::restored;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Byte(u8),
    /// With or without outer pipes, as a database or `tabulate` prints them.
    Pipe,
    Spaces,
}

impl Separator {
    pub const ALL: [Self; 6] =
        [Self::Byte(b','), Self::Byte(b'\t'), Self::Byte(b';'), Self::Pipe, Self::Byte(b':'), Self::Spaces];

    /// The cells of the first row of `text`.
    pub fn first_row(self, text: &str) -> Vec<String> {
        let line = text.lines().next().unwrap_or("");
        let Self::Byte(byte) = self else { return self.split(line) };
        let record = csv_reader(byte, text.as_bytes()).records().next().and_then(Result::ok);
        record.iter().flatten().map(|cell| plain(cell).to_owned()).collect()
    }

    fn split(self, line: &str) -> Vec<String> {
        if self == Self::Spaces {
            return line.split_whitespace().map(|cell| unwrapped(cell, "\"").into()).collect();
        }
        let line = line.trim().replace("\\|", "\r");
        // Without a leading pipe, a trailing one comes before an empty last cell.
        let inner = line.strip_prefix('|').map_or(&line[..], |rest| rest.strip_suffix('|').unwrap_or(rest));
        let bare = |cell: &str| unwrapped(cell.trim(), "\"").replace('\r', "|");
        inner.split('|').map(bare).collect()
    }
}

fn unwrapped<'a>(cell: &'a str, mark: &str) -> &'a str {
    cell.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark)).unwrap_or(cell)
}

/// The line under a header: `|---|:--:|`.
pub(crate) fn is_rule(line: &str) -> bool {
    line.contains('-') && line.chars().all(|c| "|-:+= \t".contains(c))
}

pub(crate) fn is_markdown_rule(line: &str) -> bool {
    is_rule(line) && line.contains('|') && !line.contains(['+', '='])
}

fn csv_reader(separator: u8, text: impl Read) -> csv::Reader<impl Read> {
    // The reader drops a byte order mark at its very start, which a piece from mid-file must keep.
    let text = b"\r".chain(text);
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// A cell without the spaces around it, and the marks that only kept it safe in its file.
#[inline]
fn plain(cell: &str) -> &str {
    let cleaned = || {
        // After a space, the CSV reader takes quotes for text.
        restored(if cell.starts_with(' ') { unwrapped(cell.trim(), "\"") } else { cell.trim() }).trim()
    };
    if is_bare(cell) && !cell.starts_with('\'') { cell } else { cleaned() }
}

/// Reads the rows that follow `above` other lines. The first is the header, unless that is known.
pub(crate) fn read_separated(
    separator: u8,
    above: u32,
    text: &str,
    header: &mut Vec<String>,
    sink: &mut impl Sink,
) -> Result<(), String> {
    let mut rows = Rows { header, sink, raw: RawRow::default() };
    // Blank lines, unless a quote is still open.
    const END: &str = "\n\r";
    let mut reader = csv_reader(separator, text.as_bytes().chain(END.as_bytes()));
    let (mut cells, has_quotes) = (csv::StringRecord::new(), text.contains('"'));
    while reader.read_record(&mut cells).map_err(|cause| cause.to_string())? {
        let text = cells.as_slice();
        let unclosed = text.ends_with(END);
        // A record's own position is that of any blank lines before it, so count back from its end.
        let inside = if has_quotes { memchr::memchr_iter(b'\n', text.as_bytes()).count() } else { 0 };
        let breaks = inside as u64 + u64::from(!unclosed);
        let line = u32::try_from(reader.position().line() - breaks + u64::from(above)).unwrap_or(u32::MAX);
        if (unclosed || cells.len() < rows.header.len()) && text.trim_end().contains('\n') {
            return Err(format!(
                "a quote on line {line} is not closed where it should be; close or remove it"
            ));
        } else if unclosed {
            rows.sink.skip(line, &Skip::bad("a quote is not closed; the row may be cut short"));
        } else {
            rows.take(line, Some(text), cells.iter().map(plain))?;
        }
    }
    Ok(())
}

/// Aligned columns, from the header on.
pub(crate) fn read_aligned(
    separator: Separator,
    above: u32,
    text: impl BufRead,
    sink: &mut impl Sink,
) -> Result<(), String> {
    let mut rows = Rows { header: &mut Vec::new(), sink, raw: RawRow::default() };
    let (mut is_ruled, mut ended) = (false, false);
    for (text, line) in text.lines().zip(above + 1..=u32::MAX) {
        let text = text.map_err(|cause| cause.to_string())?;
        let in_table = text.contains('|');
        ended |= is_ruled && !in_table;
        if is_rule(&text) {
            is_ruled |= separator == Separator::Pipe && line == above + 2;
        } else if !ended {
            rows.take(line, None, separator.split(&text).iter().map(String::as_str))?;
        } else if in_table {
            rows.sink.skip(
                line,
                &Skip::bad("the row is below the first table; put each table in a file of its own"),
            );
        }
    }
    Ok(())
}

pub(crate) fn check_width(columns: usize) -> Result<(), String> {
    match columns {
        0..=crate::limits::COLUMNS => Ok(()),
        _ => Err("it has over the limit of 10,000 columns; write one row for each request".into()),
    }
}

struct Rows<'a, S> {
    header: &'a mut Vec<String>,
    sink: &'a mut S,
    raw: RawRow,
}

impl<S: Sink> Rows<'_, S> {
    /// `whole` is the text that the cells are trimmed parts of, if there is one.
    fn take<'c>(
        &mut self,
        line: u32,
        whole: Option<&'c str>,
        cells: impl Iterator<Item = &'c str>,
    ) -> Result<(), String> {
        let Self { header, sink, raw } = self;
        if header.is_empty() {
            // Empty names at the end are no columns, and take no room however many they are.
            for (column, name) in cells.enumerate().filter(|&(column, name)| column == 0 || !name.is_empty())
            {
                check_width(column + 1)?;
                header.resize(column, String::new());
                header.push(name.into());
            }
            return Ok(());
        }
        raw.restart(line);
        let count = match whole {
            Some(whole) => raw.push_parts(whole, cells),
            None => cells.enumerate().inspect(|&(column, cell)| raw.push(column, cell, false)).count(),
        };
        let Some(first) = raw.cells().next() else { return Ok(()) };
        let too_many = count > header.len() && raw.cells().any(|cell| cell.column >= header.len());
        let repeats = first.text.trim_start_matches('\u{feff}') == header[first.column.min(header.len() - 1)]
            && !too_many
            && raw.cells().skip(1).all(|cell| cell.text == header[cell.column])
            && raw.cells().count() > 1;
        let remark = |text: &str| {
            text.starts_with("# ") || text == "```" || (text.starts_with('#') && count != header.len())
        };
        if repeats {
            sink.skip(line, &Skip::Rule("the header is repeated"));
        } else if first.column == 0 && remark(first.text) && raw.cells().count() < header.len().min(3) {
            sink.skip(line, &Skip::Rule("the line is a comment"));
        } else if count < header.len() {
            sink.skip(line, &Skip::bad("the row has fewer cells than the header; it may be cut short"));
        } else if too_many {
            sink.skip(
                line,
                &Skip::bad("the row has more cells than the header; quote any cell that holds the separator"),
            );
        } else {
            return sink.row(header, raw);
        }
        Ok(())
    }
}
