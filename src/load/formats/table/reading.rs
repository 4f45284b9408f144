//! Reads one table, from its first line to its last.

use std::io::{BufRead, Read};

use super::pieces::Pieces;
use crate::dataset::words::counted;
use crate::dataset::{Readings, SourceId};
use crate::limits::HEAD_BYTES;
use crate::load::rows::delimited::{Separator, check_width};
use crate::load::rows::parallel;
use crate::load::rows::syntax::Syntax;
use crate::load::rows::trial;
use crate::load::schema::columns::Columns;
use crate::load::schema::number::Marks;

/// Adds the rows of a table to the dataset. An error is a reason to use none of them.
pub(crate) fn read(
    mut text: impl BufRead + Send,
    columns: &Columns,
    source: SourceId,
    readings: &mut Readings,
    piece_bytes: usize,
) -> Result<(), String> {
    let mut start = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut start).map_err(|cause| cause.to_string())?;
    let head = String::from_utf8_lossy(&start);
    let syntax = Syntax::of(&head, columns).ok_or("it has no header that names its columns")?;
    let mut marks = Marks::POINT;
    // A number that the end of the head cuts in two would mislead.
    let cut = head.rfind('\n').filter(|_| start.len() as u64 == HEAD_BYTES && syntax != Syntax::JsonStream);
    let sample = syntax.sample(&head[..cut.unwrap_or(head.len())]);
    if let Syntax::Delimited { separator, above } = syntax {
        check_width(sample.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1))?;
        marks = Marks::new(separator == Separator::Byte(b';'));
        if above > 0 {
            readings
                .source_mut(source)
                .note(&format!("the header is below {} of other text", counted(above, "line")));
        }
    }
    let mut builder = trial::builder(&sample, marks, columns, source, readings);
    syntax.scan(start.as_slice().chain(text), &mut builder, |lines, text, above, builder| {
        parallel::read(Pieces::new(text, lines, above, piece_bytes), piece_bytes, builder)
    })?;
    builder.finish()
}
