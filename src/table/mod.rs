//! The table format, read and written.
//!
//! A `layout` splits text into records, a `mapping` gives each column its part, and `rows` makes
//! an observation of each record, with `derive` for what the record leaves out.
//! A long text is cut into `pieces`, which are read in `parallel`.

mod cell;
mod date;
mod delimited;
mod derive;
mod field;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod json;
mod layout;
mod mapping;
mod measures;
mod names;
mod number;
mod parallel;
mod pieces;
mod record;
mod rows;
mod tally;
#[cfg(test)]
mod tests;
mod values;
mod write;

use std::io::{BufRead, Read};

pub(crate) use cell::short_hash;
pub(crate) use date::is_day;
pub(crate) use names::{check_renames, suggestion};
pub(crate) use write::Syntax;
pub(crate) use write::{append, is_written, write};

use self::layout::{Layout, Sample};
use self::mapping::Mapping;
use self::names::Renames;
use self::pieces::Pieces;
use self::rows::Rows;
use crate::dataset::words::counted;
use crate::dataset::{Dataset, SourceId};

/// How much of a text shows its layout and its habits, such as a decimal comma.
const HEAD_BYTES: u64 = 256 << 10;

/// What one thread reads at a time. Fuzzing needs cuts in its short inputs.
const PIECE_BYTES: usize = if cfg!(fuzzing) { 32 } else { 256 << 10 };

/// The column names of the table that a text starts with, if it starts with one.
pub(crate) fn header(head: &str, renames: &Renames) -> Option<Vec<String>> {
    let layout = Layout::of(head, renames)?;
    let header = layout.stated_header(head).unwrap_or_else(|| Sample::take(head, layout).header);
    (!header.is_empty()).then_some(header)
}

/// Why the table that a text starts with cannot hold measurements, and how to map its columns.
pub(crate) fn objection(head: &str, renames: &Renames) -> Option<String> {
    let layout = Layout::of(head, renames)?;
    if layout.stated_header(head).is_some_and(|header| names::suffice(&header, renames)) {
        return None;
    }
    let Sample { header, has_nested, .. } = Sample::take(head, layout);
    let flatten =
        if has_nested { ". Nested values are not read: write one flat object for each request" } else { "" };
    (!names::suffice(&header, renames)).then(|| format!("{}{flatten}", names::complaint(&header, renames)))
}

/// Adds the rows of a table to the dataset. An error is a reason to use none of them.
pub(crate) fn read(
    text: impl BufRead + Send,
    renames: &Renames,
    source: SourceId,
    dataset: &mut Dataset,
) -> Result<(), String> {
    read_in_pieces(text, renames, source, dataset, PIECE_BYTES)
}

fn read_in_pieces(
    mut text: impl BufRead + Send,
    renames: &Renames,
    source: SourceId,
    dataset: &mut Dataset,
    size: usize,
) -> Result<(), String> {
    let mut start = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut start).map_err(|cause| cause.to_string())?;
    let head = String::from_utf8_lossy(&start);
    let layout = Layout::of(&head, renames).ok_or("it has no header that names its columns")?;
    if let Layout::Delimited { above: above @ 1.., .. } = layout {
        dataset
            .source_mut(source)
            .note(&format!("the header is below {} of other text", counted(above, "line")));
    }
    // A number that the end of the head cuts in two would mislead.
    let cut = head.rfind('\n').filter(|_| start.len() as u64 == HEAD_BYTES && layout != Layout::JsonStream);
    let sample = Sample::take(&head[..cut.unwrap_or(head.len())], layout);
    if let Layout::Delimited { .. } = layout {
        delimited::check_width(
            sample.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1),
        )?;
    }
    let mapping = Mapping::new(layout, &sample, renames, dataset);
    let mut rows = Rows::new(mapping, source, dataset);
    layout.scan(start.as_slice().chain(text), &mut rows, |lines, text, above, rows| {
        parallel::read(lines, Pieces::new(text, lines, above, size), size, rows)
    })?;
    rows.finish();
    Ok(())
}
