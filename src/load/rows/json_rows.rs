//! Tables as JSON objects, whose keys are the columns.

use std::io::BufRead;

use crate::load::json;
use crate::load::rows::raw::{Header, RawRow, Sink};

/// Reads the rows that follow `above` other lines. `names` holds the keys met in those, and takes in new ones.
pub(super) fn read(
    text: impl BufRead,
    above: u32,
    names: &mut Vec<String>,
    sink: &mut impl Sink,
) -> Result<(), String> {
    let (mut header, mut raw) = (Header::of(std::mem::take(names)), RawRow::default());
    let outcome = json::split(text, above, |line, object| match object {
        Ok(object) => {
            raw.restart(line);
            for (key, value) in object.entries() {
                raw.push_json(header.column(key)?, value);
            }
            sink.row(&header.names, &raw)
        }
        Err(skip) => {
            sink.skip(line, &skip);
            Ok(())
        }
    });
    *names = header.names;
    outcome
}
